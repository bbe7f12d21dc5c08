//! The dominator tree, by the simple method of Lengauer and Tarjan. Its nodes are numbered
//! in preorder, so that a dominance test compares two numbers.

use super::Cfg;
use crate::{Block, SecondaryMap};

pub struct Dominators {
    /// The reachable blocks, each before those that it dominates, which follow it without a gap.
    pub preorder: Vec<Block>,
    parent: SecondaryMap<Block, Option<Block>>,
    /// Each block's index in `preorder`, and the number of blocks that it dominates.
    span: SecondaryMap<Block, (u32, u32)>,
    /// An ancestor's index in `preorder` for each there, so spaced that a climb takes logarithmic time.
    leaps: Vec<u32>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let (count, parent) = (cfg.order.len(), parents(cfg));
        let mut size = vec![1; count];
        for rank in (1..count).rev() {
            size[parent[rank]] += size[rank];
        }
        let mut tree = Dominators {
            preorder: cfg.order.clone(),
            parent: SecondaryMap::new(),
            span: SecondaryMap::new(),
            leaps: vec![0; count],
        };
        let (mut depth, mut leap) = (vec![0; count], vec![0; count]);
        let mut next_child = vec![1; count];
        tree.span[Block::ENTRY] = (0, size[0]);
        for rank in 1..count {
            let (block, start) = (cfg.order[rank], next_child[parent[rank]]);
            next_child[parent[rank]] += size[rank];
            next_child[rank] = start + 1;
            tree.preorder[start as usize] = block;
            tree.parent[block] = Some(cfg.order[parent[rank]]);
            tree.span[block] = (start, size[rank]);
            let (near, far) = (parent[rank], leap[parent[rank]]);
            depth[rank] = depth[near] + 1;
            leap[rank] =
                if depth[near] - depth[far] == depth[far] - depth[leap[far]] { leap[far] } else { near };
            tree.leaps[start as usize] = tree.span[cfg.order[leap[rank]]].0;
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
            let far = self.preorder[self.leaps[self.span[first].0 as usize] as usize];
            first =
                if self.dominates(far, second) { self.parent[first].unwrap_or(Block::ENTRY) } else { far };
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

/// The rank of each block's immediate dominator, by the block's own rank.
fn parents(cfg: &Cfg) -> Vec<usize> {
    const UNSET: usize = usize::MAX;
    let count = cfg.order.len();
    let rank = |block: Block| cfg.rank[block] as usize;
    // From here on, blocks go by the order in which a depth-first search finds them.
    let (mut number, mut blocks, mut above) =
        (vec![UNSET; count], Vec::with_capacity(count), Vec::with_capacity(count));
    let mut work = vec![(Block::ENTRY, 0)];
    while let Some((block, from)) = work.pop() {
        if number[rank(block)] == UNSET {
            number[rank(block)] = blocks.len();
            work.extend(cfg.successors[block].iter().map(|&next| (next, blocks.len())));
            blocks.push(block);
            above.push(from);
        }
    }
    let (mut semi, mut best): (Vec<usize>, Vec<usize>) = ((0..count).collect(), (0..count).collect());
    let (mut link, mut dominator) = (above.clone(), vec![0; count]);
    // The blocks of each semidominator, as a list through `next_waiting`.
    let (mut waiting, mut next_waiting) = (vec![UNSET; count], vec![UNSET; count]);
    let mut path = Vec::new();
    // The block of least semidominator on the tree's path to `node` through the blocks from `done` on.
    let mut least = |node: usize, done: usize, semi: &[usize]| {
        let mut top = node;
        while top >= done && link[top] >= done {
            path.push(top);
            top = link[top];
        }
        while let Some(below) = path.pop() {
            if semi[best[top]] < semi[best[below]] {
                best[below] = best[top];
            }
            (link[below], top) = (link[top], below);
        }
        best[node]
    };
    for node in (1..count).rev() {
        for &from in &cfg.predecessors[blocks[node]] {
            semi[node] = semi[node].min(semi[least(number[rank(from)], node + 1, &semi)]);
        }
        next_waiting[node] = std::mem::replace(&mut waiting[semi[node]], node);
        let mut other = std::mem::replace(&mut waiting[above[node]], UNSET);
        while other != UNSET {
            let found = least(other, node, &semi);
            dominator[other] = if semi[found] < semi[other] { found } else { above[node] };
            other = next_waiting[other];
        }
    }
    for node in 1..count {
        if dominator[node] != semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
    }
    number.iter().map(|&node| rank(blocks[dominator[node]])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{EntityRef, Function, Signature, Terminator, Type};

    /// In random graphs, a block dominates exactly those that cannot be reached without it.
    #[test]
    fn dominance_matches_its_definition() {
        let mut seed = 7u32;
        let mut random = |below: usize| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 12) as usize % below
        };
        for _ in 0..300 {
            let (mut function, count) = (Function::new(Signature::default(), Type::I16), 2 + random(30));
            let condition = function.undefined(Type::I8);
            (1..count).for_each(|_| _ = function.add_block());
            for block in function.blocks.keys() {
                let (then, otherwise) = (
                    Block::new((block.index() + 1 + random(2)).min(count - 1)),
                    Block::new(1 + random(count - 1)),
                );
                function[block].terminator = Terminator::Branch { condition, then, otherwise, likely: None };
            }
            let cfg = Cfg::new(&function);
            let tree = Dominators::new(&cfg);
            for &above in &cfg.order {
                let mut cut = function.clone();
                cut[above].terminator = Terminator::Unreachable;
                let without = Cfg::new(&cut);
                for &below in &cfg.order {
                    assert_eq!(tree.dominates(above, below), above == below || !without.is_reachable(below));
                    let mut ancestors = std::iter::successors(Some(above), |&block| tree.parent(block));
                    assert_eq!(
                        Some(tree.common(above, below)),
                        ancestors.find(|&block| tree.dominates(block, below))
                    );
                }
            }
        }
    }
}
