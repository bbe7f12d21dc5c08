//! The edges between the blocks that the entry reaches.

use crate::{Block, EntityRef, Function, SecondaryMap};
use smallvec::SmallVec;

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    pub predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    pub successors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// Each block's index in `order`; `u32::MAX` if it is unreachable.
    pub rank: SecondaryMap<Block, u32>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let mut cfg = Cfg {
            order: reverse_postorder(function),
            predecessors: SecondaryMap::new(),
            successors: SecondaryMap::new(),
            rank: SecondaryMap::with_default(u32::MAX),
        };
        cfg.predecessors.resize(function.blocks.len());
        cfg.successors.resize(function.blocks.len());
        cfg.rank.resize(function.blocks.len());
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.rank[block] = rank as u32;
            cfg.successors[block] = function[block].terminator.successors();
            for &successor in &cfg.successors[block] {
                cfg.predecessors[successor].push(block);
            }
        }
        cfg
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != u32::MAX
    }

    /// Whether the edge closes a cycle, reducible or not.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }
}

/// A branch's `then` side comes before its other side, so the order follows the source.
pub fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut path = vec![(Block::ENTRY, function[Block::ENTRY].terminator.successors())];
    seen[Block::ENTRY.index()] = true;
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
            Some(next) => path.push((next, function[next].terminator.successors())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
