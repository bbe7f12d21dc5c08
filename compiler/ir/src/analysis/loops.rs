//! Natural loops and their nesting. A cycle with several entries is no loop here.

use super::{Cfg, Dominators};
use crate::{Block, PrimaryMap, SecondaryMap};
use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// In reverse postorder, those of inner loops included.
    pub blocks: Vec<Block>,
    /// The blocks that jump back to the header.
    pub latches: Vec<Block>,
}

pub struct Loops {
    /// Inner loops come before those around them.
    pub loops: PrimaryMap<Loop, LoopData>,
    pub innermost: SecondaryMap<Block, Option<Loop>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = PrimaryMap::<Loop, LoopData>::new();
        let mut innermost = SecondaryMap::<Block, Option<Loop>>::new();
        for &header in cfg.order.iter().rev() {
            let predecessors = cfg.predecessors[header].iter().copied();
            let latches: Vec<_> = predecessors.filter(|&from| dominators.dominates(header, from)).collect();
            if latches.is_empty() {
                continue;
            }
            let mut work = latches.clone();
            let this = loops.push(LoopData { header, parent: None, depth: 0, blocks: Vec::new(), latches });
            innermost[header] = Some(this);
            while let Some(block) = work.pop() {
                let Some(mut outer) = innermost[block] else {
                    innermost[block] = Some(this);
                    work.extend(&cfg.predecessors[block]);
                    continue;
                };
                while let Some(parent) = loops[outer].parent {
                    outer = parent;
                }
                if outer != this {
                    loops[outer].parent = Some(this);
                    work.extend(&cfg.predecessors[loops[outer].header]);
                }
            }
        }
        for id in loops.keys().rev() {
            loops[id].depth = 1 + loops[id].parent.map_or(0, |parent| loops[parent].depth);
        }
        for &block in &cfg.order {
            let mut around = innermost[block];
            while let Some(id) = around {
                loops[id].blocks.push(block);
                around = loops[id].parent;
            }
        }
        Loops { loops, innermost }
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self.loops[id].depth)
    }

    /// The loops around a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.around(block).find(|&around| around >= id) == Some(id)
    }

    /// The loop that this block is the header of.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }
}
