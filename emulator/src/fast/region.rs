//! A region: the blocks that are compiled as one host function, and what can be left out between them.
//!
//! Two things are worked out over the region's edges. Blocks whose anchors are a known distance apart share
//! one check of their frames. And fuel is checked only where a run can come round again, for the longest way
//! to the next check.

use super::cache::{BlockId, Cache};
use super::ir::{Anchor, Code, union};
use super::model::Model;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// In instructions. The compiler's time grows faster than a function's size.
const LARGEST_REGION: u64 = 40_000;

const RARE: u32 = 16;

pub struct Member {
    pub id: BlockId,
    pub code: Arc<Code>,
    /// Control can come here from outside, or by a computed jump.
    pub is_entry: bool,
    /// It ends in a computed jump that has gone elsewhere than back to a caller.
    pub switches: bool,
    /// For a call to a known address: where the host address of the callee is kept.
    pub callee: u64,
    /// How often it has been interpreted.
    runs: u32,
    /// Names the member in the reasons that compiled code gives for leaving.
    pub number: u64,
}

/// The first member is the one where runs usually start.
pub struct Region {
    pub members: Vec<Member>,
    index: FxHashMap<u64, usize>,
}

pub struct Plan {
    /// For each member: its anchor's distance from that of the first in its cluster.
    depths: Vec<(usize, i64)>,
    /// The frame of each cluster, by its first member.
    frames: Vec<Option<(i64, i64)>>,
    /// The most instructions from a member's start to where fuel is next checked.
    pub fuel: Vec<u64>,
    /// Run far less often than a member that leads to it.
    pub is_rare: Vec<bool>,
}

impl Region {
    /// The blocks that have run and can be reached from a group's entries without a call.
    pub fn gather(cache: &mut Cache, model: &Model, group: u32) -> Region {
        let own = &cache.groups[group as usize];
        let entries = own.members.iter().copied().filter(|&id| cache.blocks[id as usize].is_entry);
        let mut queue: std::collections::VecDeque<_> =
            [own.root].into_iter().chain(entries).map(|id| (id, true)).collect();
        let (mut region, mut size) = (Region { members: Vec::new(), index: FxHashMap::default() }, 0);
        while let Some((id, is_entry)) = queue.pop_front() {
            cache.thin(model, id);
            let block = &cache.blocks[id as usize];
            if let Some(&known) = region.index.get(&block.code.address) {
                region.members[known].is_entry |= is_entry;
            } else if size < LARGEST_REGION {
                size += block.code.counts.instructions;
                queue.extend(
                    block.code.successors().filter_map(|address| cache.find(address)).map(|id| (id, false)),
                );
                queue.extend(block.targets.iter().map(|&id| (id, true)));
                let switches = !block.targets.is_empty();
                region.index.insert(block.code.address, region.members.len());
                region.members.push(Member {
                    id,
                    code: block.code.clone(),
                    is_entry,
                    switches,
                    callee: 0,
                    runs: block.runs,
                    number: 0,
                });
            }
        }
        region
    }

    pub fn find(&self, address: u64) -> Option<usize> {
        self.index.get(&address).copied()
    }

    /// The members that follow directly, and how far the anchor moves on the way, if that is known.
    fn edges(&self, from: usize) -> impl Iterator<Item = (usize, Option<i64>)> {
        let code = &self.members[from].code;
        let moved = if let Anchor::MovesBy(distance) = code.anchor { Some(distance) } else { None };
        let moved = moved.filter(|distance| distance.unsigned_abs() < 1 << 30);
        let direct = code.successors().filter(|_| code.returns_to.is_none());
        direct.filter_map(move |address| Some((self.find(address)?, moved)))
    }

    /// Every cycle has such an edge.
    pub fn goes_back(&self, from: usize, to: usize) -> bool {
        self.members[to].code.address <= self.members[from].code.address
    }

    pub fn plan(&self) -> Plan {
        let count = self.members.len();
        let mut neighbours = vec![Vec::new(); count];
        for from in 0..count {
            for (to, moved) in self.edges(from) {
                neighbours[from].extend(moved.map(|moved| (to, moved)));
                neighbours[to].extend(moved.map(|moved| (from, -moved)));
            }
        }
        let (mut depths, mut frames) = (vec![(usize::MAX, 0); count], vec![None; count]);
        for (first, frame) in frames.iter_mut().enumerate() {
            let mut stack = vec![(first, 0)];
            while let Some((member, depth)) = stack.pop() {
                if depths[member].0 == usize::MAX {
                    depths[member] = (first, depth);
                    stack.extend(neighbours[member].iter().map(|&(other, moved)| (other, depth + moved)));
                    let own = self.members[member].code.frame.map(|(low, high)| (low + depth, high + depth));
                    *frame = own.into_iter().chain(*frame).reduce(union);
                }
            }
        }

        let (mut order, mut fuel): (Vec<_>, _) = ((0..count).collect(), vec![0; count]);
        order.sort_unstable_by_key(|&member| std::cmp::Reverse(self.members[member].code.address));
        for from in order {
            let further =
                self.edges(from).filter(|&(to, _)| !self.goes_back(from, to)).map(|(to, _)| fuel[to]);
            let code = &self.members[from].code;
            fuel[from] = code.counts.instructions + further.fold(code.lookahead, u64::max);
        }
        let mut is_rare = vec![false; count];
        for (from, (to, _)) in (0..count).flat_map(|from| self.edges(from).map(move |edge| (from, edge))) {
            is_rare[to] |= to > 0 && self.members[to].runs < self.members[from].runs / RARE;
        }
        Plan { depths, frames, fuel, is_rare }
    }
}

impl Plan {
    /// The frame to check on coming to a member from outside its cluster.
    pub fn frame(&self, member: usize) -> Option<(i64, i64)> {
        let (cluster, depth) = self.depths[member];
        self.frames[cluster].map(|(low, high)| (low - depth, high - depth))
    }

    /// Whether the frame that was checked for one member also serves the next.
    pub fn keeps_frame(&self, region: &Region, from: usize, to: usize) -> bool {
        let (cluster, depth) = self.depths[from];
        matches!(region.members[from].code.anchor, Anchor::MovesBy(moved) if self.depths[to] == (cluster, depth.wrapping_add(moved)))
    }
}
