//! Passes over loops. All but inversion work on the form that `prepare` gives: one block leads into the
//! header from outside and does nothing else, and one, the *latch*, leads back to it.

pub mod carried;
mod counter;
pub mod exits;
pub mod hoist;
mod idiom;
pub mod induction;
pub mod invert;
mod linear;
mod selection;
pub mod unroll;

use crate::analysis::Shape;
use crate::edit::join_edges;
use tilecc_ir::analysis::Loop;
use tilecc_ir::*;

/// Each level of a nest looks at all that is inside it, so a function with a deeper one is left alone.
const DEEPEST_NEST: u32 = 32;

/// One prepared loop.
#[derive(Clone, Copy)]
pub struct Nest<'a> {
    pub shape: &'a Shape,
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
}

pub fn has_cycle(function: &Function) -> bool {
    function.blocks.iter().any(|(block, data)| data.terminator.successors().iter().any(|&next| next <= block))
}

/// Returns nothing if there is no loop.
pub fn prepare(function: &mut Function) -> Option<Shape> {
    let shape = has_cycle(function).then(|| Shape::new(function))?;
    shape.loops.loops.values().all(|data| data.depth <= DEEPEST_NEST).then_some(())?;
    let blocks = function.blocks.len();
    for data in shape.loops.loops.values() {
        let (mut latches, mut entries): (Vec<Block>, Vec<Block>) = shape.cfg.predecessors[data.header]
            .iter()
            .partition(|&&from| shape.dominators.dominates(data.header, from));
        latches.sort_unstable();
        entries.sort_unstable();
        if entries.len() > 1 || !matches!(function[entries[0]].terminator, Terminator::Jump(_)) {
            join_edges(function, data.header, &entries);
        }
        if latches.len() > 1 || shape.loops.innermost[latches[0]] != shape.loops.innermost[data.header] {
            join_edges(function, data.header, &latches);
        }
    }
    if function.blocks.len() == blocks {
        return Some(shape);
    }
    function.compact();
    Some(Shape::new(function))
}

/// Inner loops come first.
pub fn nests(shape: &Shape) -> impl Iterator<Item = Nest<'_>> {
    shape.loops.loops.iter().filter_map(move |(id, data)| {
        let ([latch], [preheader, _]) = (&data.latches[..], &shape.cfg.predecessors[data.header][..]) else {
            return None;
        };
        Some(Nest { shape, id, preheader: *preheader, header: data.header, latch: *latch })
    })
}

impl<'a> Nest<'a> {
    pub fn blocks(&self) -> &'a [Block] {
        &self.shape.loops.loops[self.id].blocks
    }

    pub fn contains(&self, block: Block) -> bool {
        self.shape.loops.contains(self.id, block)
    }

    /// Whether the block is in no loop inside this one.
    pub fn owns(&self, block: Block) -> bool {
        self.shape.loops.innermost[block] == Some(self.id)
    }

    pub fn is_innermost(&self) -> bool {
        self.blocks().iter().all(|&block| self.owns(block))
    }

    /// The edges that leave it.
    pub fn exits(&self) -> impl Iterator<Item = (Block, Block)> {
        let edges = self
            .blocks()
            .iter()
            .flat_map(|&from| self.shape.cfg.successors[from].iter().map(move |&to| (from, to)));
        edges.filter(|edge| !self.contains(edge.1))
    }

    pub fn insts<'f>(&self, function: &'f Function) -> impl Iterator<Item = Value> + use<'a, 'f> {
        self.blocks().iter().flat_map(|&block| function[block].insts.iter().copied())
    }

    /// Whether the latch's test is the only way out: a call may not return.
    pub fn ends_only_at_latch(&self, function: &Function) -> bool {
        self.exits().all(|edge| edge.0 == self.latch)
            && !self.insts(function).any(|value| matches!(function[value], Inst::Call(_) | Inst::Asm(_)))
    }

    /// Whether the block runs in each iteration that reaches the latch.
    pub fn always_runs(&self, block: Block) -> bool {
        self.shape.dominators.dominates(block, self.latch)
    }
}
