//! The blocks that have been lifted in one mode, and what has been learnt by running them.
//!
//! Blocks fall into groups that follow the guest's functions: the target of a call or a `switch`
//! starts a group, and any other block joins that of the block that leads to it.

use super::interpret::{Program, prepare};
use super::ir::{Arg, Code, End};
use super::model::Model;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub type BlockId = u32;

pub const UNLINKED: BlockId = BlockId::MAX;

pub struct Block {
    pub code: Arc<Code>,
    pub program: Program,
    /// For each end, the address that it last went to and the block there.
    pub links: [(u64, BlockId); 2],
    pub runs: u32,
    /// The address of compiled code that starts here, or 0.
    pub native: u64,
    pub group: u32,
    /// Runs often start here: at a loop's head, or after a single step.
    pub is_entry: bool,
    /// A call returns here.
    pub follows_call: bool,
    /// `Code::thinned` has been tried.
    is_thin: bool,
    /// It ends in a computed jump that has gone elsewhere than back to a caller.
    pub switches: bool,
}

#[derive(Default)]
pub struct Group {
    pub root: BlockId,
    pub members: Vec<BlockId>,
    /// Instructions: in all its blocks, and interpreted since it was last compiled.
    pub size: u64,
    pub heat: u64,
}

#[derive(Default)]
pub struct Cache {
    pub blocks: Vec<Block>,
    pub groups: Vec<Group>,
    pub index: FxHashMap<u64, BlockId>,
    /// The groups that await blocks at these addresses.
    expected: FxHashMap<u64, u32>,
    return_addresses: FxHashSet<u64>,
    /// For each page of code that goes through translation: an address in it, and its offset in memory.
    pub pages: FxHashMap<u64, (u64, usize)>,
    pub links: super::native::Links,
    pub templates: super::skim::Templates,
}

/// How control came to an address.
#[derive(Clone, Copy)]
pub enum Origin {
    Unknown,
    /// From one of a block's ends.
    End(BlockId, usize),
    /// Through single steps that started in a block.
    Steps(BlockId),
}

impl Cache {
    pub fn find(&self, address: u64) -> Option<BlockId> {
        self.index.get(&address).copied()
    }

    pub fn add(&mut self, model: &Model, code: Code, origin: Origin) -> BlockId {
        let (id, address) = (self.blocks.len() as BlockId, code.address);
        let inherited = match origin {
            Origin::End(from, _) if self.starts_group(from, address) => None,
            Origin::End(from, _) | Origin::Steps(from) => {
                self.expected.remove(&address).or(Some(self.blocks[from as usize].group))
            }
            Origin::Unknown => self.expected.remove(&address),
        };
        let group = inherited.unwrap_or_else(|| self.new_group(id));
        self.groups[group as usize].members.push(id);
        self.groups[group as usize].size += code.counts.instructions;
        code.successors().for_each(|successor| _ = self.expected.entry(successor).or_insert(group));
        self.return_addresses.extend(code.returns_to);
        self.index.insert(address, id);
        let (program, code) = (prepare(&code, model.sound_anchors(code.frame)), Arc::new(code));
        self.blocks.push(Block {
            code,
            program,
            links: [(0, UNLINKED); 2],
            runs: 0,
            native: 0,
            group,
            is_entry: false,
            follows_call: self.return_addresses.contains(&address),
            is_thin: false,
            switches: false,
        });
        id
    }

    pub fn replace(&mut self, model: &Model, id: BlockId, code: Code) {
        let block = &mut self.blocks[id as usize];
        (block.program, block.code, block.is_thin) =
            (prepare(&code, model.sound_anchors(code.frame)), Arc::new(code), false);
    }

    /// Drops needless stores from a block, once all the blocks after it are known.
    pub fn thin(&mut self, model: &Model, id: BlockId) {
        let block = &self.blocks[id as usize];
        let addresses = match block.code.end {
            _ if block.is_thin => return,
            End::Jump(Arg::Number(address)) => [address; 2],
            End::Branch(_, addresses) => addresses,
            _ => return,
        };
        if let [Some(first), Some(second)] =
            addresses.map(|address| Some(&*self.blocks[self.find(address)? as usize].code))
        {
            block.code.thinned(&[first, second]).into_iter().for_each(|code| self.replace(model, id, code));
            self.blocks[id as usize].is_thin = true;
        }
    }

    /// Whether going from a block to this address is a call or a `switch`.
    fn starts_group(&self, from: BlockId, address: u64) -> bool {
        let code = &self.blocks[from as usize].code;
        code.returns_to.is_some()
            || matches!(code.end, End::Jump(Arg::Node(_))) && !self.return_addresses.contains(&address)
    }

    fn new_group(&mut self, root: BlockId) -> u32 {
        self.groups.push(Group { root, ..Group::default() });
        self.groups.len() as u32 - 1
    }

    /// Learns from control's arrival at a block.
    pub fn link(&mut self, origin: Origin, to: BlockId) {
        let (address, group) = (self.blocks[to as usize].code.address, self.blocks[to as usize].group);
        let Origin::End(from, end) = origin else {
            self.blocks[to as usize].is_entry |= matches!(origin, Origin::Steps(_));
            return;
        };
        let starts_group = self.starts_group(from, address);
        let source = &mut self.blocks[from as usize];
        source.links[end] = (address, to);
        source.switches |= starts_group;
        if !starts_group {
            let goes_back =
                address <= source.code.address && !matches!(source.code.end, End::Jump(Arg::Node(_)));
            self.blocks[to as usize].is_entry |= goes_back;
        } else if self.groups[group as usize].root != to {
            let own = self.new_group(to);
            self.groups[own as usize].size = self.groups[group as usize].size;
            self.blocks[to as usize].group = own;
        }
    }
}
