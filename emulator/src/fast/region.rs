//! A region: the blocks that are compiled as one host function, and what can be left out between them.
//!
//! Two things are worked out over the region's edges. Blocks whose anchors are a known distance apart share
//! one check of their frames. And fuel is checked only where a run can come round again, for the longest way
//! to the next check.

use super::cache::{Block, BlockId, Cache};
use super::ir::{Anchor, Code, union};
use super::model::Model;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// In instructions.
const LARGEST_REGION: u64 = 40_000;

const RARE: u32 = 16;

pub struct Member {
    pub id: BlockId,
    pub code: Arc<Code>,
    /// Control can come here from outside.
    pub is_entry: bool,
    /// It ends in a computed jump that has gone elsewhere than back to a caller.
    pub switches: bool,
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
    is_rare: Vec<bool>,
}

impl Region {
    /// The blocks that have run and can be reached from a group's entries without a call or a computed jump,
    /// up to where another group's code can be entered.
    pub fn gather(cache: &mut Cache, model: &Model, group: u32) -> Region {
        let own = &cache.groups[group as usize];
        let is_entry = |&id: &BlockId| {
            let block = &cache.blocks[id as usize];
            block.group == group
                && (block.is_entry || block.native != 0 || cache.links.is_target(block.code.address))
        };
        let entries = [own.root].into_iter().chain(own.members.iter().copied().filter(is_entry));
        let mut queue: std::collections::VecDeque<_> = entries.map(|id| (id, true)).collect();
        let (mut region, mut size) = (Region { members: Vec::new(), index: FxHashMap::default() }, 0);
        while let Some((id, is_entry)) = queue.pop_front() {
            let block = &cache.blocks[id as usize];
            let is_foreign = block.group != group && block.native != 0;
            if region.index.contains_key(&block.code.address)
                || !is_entry && (is_foreign || size >= LARGEST_REGION)
            {
                continue;
            }
            cache.thin(model, id);
            let Block { code, switches, runs, .. } = &cache.blocks[id as usize];
            size += code.counts.instructions;
            queue.extend(code.successors().filter_map(|address| cache.find(address)).map(|id| (id, false)));
            region.index.insert(code.address, region.members.len());
            region.members.push(Member {
                id,
                code: code.clone(),
                is_entry,
                switches: *switches,
                runs: *runs,
                number: 0,
            });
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
    fn goes_back(&self, from: usize, to: usize) -> bool {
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

    /// Whether the checks of frame and fuel that were made for one member also serve the next.
    pub fn is_covered(&self, region: &Region, from: usize, to: usize, checks_fuel: bool) -> bool {
        let ((cluster, depth), code) = (self.depths[from], &region.members[from].code);
        matches!(code.anchor, Anchor::MovesBy(moved) if self.depths[to] == (cluster, depth.wrapping_add(moved)))
            && code.returns_to.is_none()
            && !(checks_fuel && region.goes_back(from, to))
    }

    /// Whether each member can be come to without those checks.
    pub fn checked_members(&self, region: &Region, checks_fuel: bool) -> Vec<bool> {
        let mut is_checked: Vec<bool> = region.members.iter().map(|member| member.is_entry).collect();
        for (from, member) in region.members.iter().enumerate() {
            for to in member.code.successors().filter_map(|address| region.find(address)) {
                is_checked[to] |= !self.is_covered(region, from, to, checks_fuel);
            }
        }
        is_checked
    }

    /// Chains of members, each followed by the busiest that it leads forward to, with the rare ones last.
    pub fn order(&self, region: &Region) -> Vec<usize> {
        let mut heads: Vec<usize> = (0..region.members.len()).collect();
        heads.sort_unstable_by_key(|&member| (self.is_rare[member], region.members[member].code.address));
        let (mut order, mut is_placed) = (Vec::with_capacity(heads.len()), vec![false; heads.len()]);
        for head in heads {
            let mut next = Some(head).filter(|&head| !is_placed[head]);
            while let Some(member) = next {
                order.push(member);
                is_placed[member] = true;
                let successors =
                    region.members[member].code.successors().filter_map(|address| region.find(address));
                let open =
                    successors.filter(|&to| !is_placed[to] && (self.is_rare[member] || !self.is_rare[to]));
                next = open.max_by_key(|&to| region.members[to].runs);
            }
        }
        order
    }
}
