//! The dominator tree, by the iterative method of Cooper, Harvey and Kennedy. Its nodes are numbered
//! in preorder, so that a dominance test compares two numbers.

use super::Cfg;
use crate::{Block, SecondaryMap};

pub struct Dominators {
    /// The reachable blocks, each before those that it dominates, which follow it without a gap.
    pub preorder: Vec<Block>,
    parent: SecondaryMap<Block, Option<Block>>,
    /// Each block's index in `preorder`, and the number of blocks that it dominates.
    span: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        const UNSET: usize = usize::MAX;
        let count = cfg.order.len();
        let mut parent = vec![UNSET; count];
        parent[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for rank in 1..count {
                let mut common = UNSET;
                // Late predecessors first, so that a join of a long chain climbs the chain only once.
                for &predecessor in cfg.predecessors[cfg.order[rank]].iter().rev() {
                    let mut other = cfg.rank[predecessor] as usize;
                    if parent[other] == UNSET {
                        continue;
                    }
                    while common != UNSET && other != common {
                        if other > common { other = parent[other] } else { common = parent[common] }
                    }
                    common = other;
                }
                changed |= std::mem::replace(&mut parent[rank], common) != common;
            }
        }

        let mut size = vec![1; count];
        for rank in (1..count).rev() {
            size[parent[rank]] += size[rank];
        }
        let mut tree = Dominators {
            preorder: cfg.order.clone(),
            parent: SecondaryMap::new(),
            span: SecondaryMap::new(),
        };
        let mut next_child = vec![1; count];
        tree.span[Block::ENTRY] = (0, size[0]);
        for rank in 1..count {
            let (block, start) = (cfg.order[rank], next_child[parent[rank]]);
            next_child[parent[rank]] += size[rank];
            next_child[rank] = start + 1;
            tree.preorder[start as usize] = block;
            tree.parent[block] = Some(cfg.order[parent[rank]]);
            tree.span[block] = (start, size[rank]);
        }
        tree
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// A block dominates itself. `below` must be reachable.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (start, size) = self.span[above];
        self.span[below].0.wrapping_sub(start) < size
    }

    pub fn common(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            first = self.parent[first].unwrap_or(Block::ENTRY);
        }
        first
    }

    /// The blocks whose immediate dominator this is, in reverse postorder.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let (start, size) = self.span[block];
        let mut next = start + 1;
        std::iter::from_fn(move || {
            let child = (next < start + size).then(|| self.preorder[next as usize])?;
            next += self.span[child].1;
            Some(child)
        })
    }
}
