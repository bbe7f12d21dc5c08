//! The hot tier: having regions compiled, linking them to one another, and running the result.
//!
//! Compiled code runs until it comes to a guest address that has none, and returns that. A guest's
//! call becomes a host call, but the host's stack is only a prediction: if the callee comes back with
//! another address than the one after the call, `resume` runs the guest by all tiers until it gets there,
//! and may instead give up, which unwinds every compiled function.

// Compiled code is reached through raw addresses, and calls back through one.
#![allow(unsafe_code)]

use super::cache::{BlockId, Origin};
use super::emit::{self, Directory, Helpers, Settings};
use super::ir::{Code, End, Exit};
use super::model::MOST_OPS;
use super::region::Region;
use super::{Runner, Tier};
use crate::Counts;
use crate::mapping::Mapping;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use tilecc_machine::meaning::{Micro, Service};

/// The words of `Model::extra` through which compiled code and the runner talk.
pub const REASON: u32 = 4;
pub const FRAME: u32 = 5;
pub const FUEL: u32 = 6;
pub const STACK_LIMIT: u32 = 7;

/// A reason is an index into `Links::members` times 2^16, plus one of these or the number of an exit.
pub const CHECK_FAILED: u64 = 0xFFFF;
pub const NEEDS_STEP: u64 = 0xFFFD;
pub const TOO_DEEP: u64 = 0xFFFC;
/// With no block: the emulator already has the state.
const GAVE_UP: u64 = u64::MAX;
const NO_REASON: u64 = u64::MAX - 1;

/// The program counter that goes with a reason. No call returns there.
pub const LEAVING: u64 = u64::MAX;

const CODE_ROOM: usize = 1 << 28;
/// The directory covers at most this many bits of the guest's addresses.
const DIRECTORY_BITS: u8 = 26;
/// A call that `longjmp` has abandoned waits for ever, so at this many all are given up.
const MOST_WAITING_CALLS: u32 = 256;

/// Heat is time lost, in interpreted instructions. A group is compiled once it has lost what that takes:
/// this much for each of its instructions.
const HOT: u64 = 32;
/// What any compilation costs, as a number of guest instructions.
const OVERHEAD: u64 = 60;
/// The heat of leaving compiled code and coming back.
const DETOUR: u64 = 100;

/// How the compiled code of one mode hangs together.
#[derive(Default)]
pub struct Links {
    /// By guest address: the offset after each jump and call that goes there from another region.
    sites: FxHashMap<u64, Vec<u32>>,
    directory: Option<(Mapping, Directory)>,
    /// Each block as it was when it was compiled, and the group that it was compiled for.
    members: Vec<(BlockId, Arc<Code>, u32)>,
}

#[derive(Default)]
pub struct Jit {
    is_wanted: bool,
    room: Option<Mapping>,
    used: usize,
    helpers: Option<Helpers>,
    stack_limit: u64,
    waiting_calls: u32,
    /// The fuel that compiled code was last given.
    given: u64,
    /// A check at the next block's start has failed, so it must be interpreted.
    is_refused: bool,
}

impl Jit {
    pub fn new(tier: Tier, host_stack: usize) -> Jit {
        let is_wanted = matches!(tier, Tier::Compile | Tier::CompileEagerly) && emit::suits_host();
        let stack_limit = (&raw const is_wanted).addr().saturating_sub(host_stack) as u64;
        Jit { is_wanted, stack_limit, ..Jit::default() }
    }

    /// No compiled code may be running.
    pub fn forget_code(&mut self) {
        (self.helpers, self.used) = (None, 0);
    }

    /// The host address of the next code.
    fn next(&mut self) -> Option<u64> {
        if self.room.is_none() {
            self.room = Some(Mapping::new(CODE_ROOM, 0, true).ok()?);
        }
        Some(self.room.as_ref()?.address() + self.used as u64)
    }

    /// `None` if there is no room left.
    fn install(&mut self, bytes: &[u8]) -> Option<()> {
        self.room.as_mut()?.get_mut(self.used..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        self.used = (self.used + bytes.len()).next_multiple_of(32);
        Some(())
    }
}

impl Links {
    pub fn is_target(&self, address: u64) -> bool {
        self.sites.contains_key(&address)
    }

    /// Lets computed jumps and calls reach the code for a guest address, or if `only_if_known`, its new code.
    fn publish(&mut self, address: u64, distance: u64, only_if_known: bool) {
        let Some((table, directory)) = &mut self.directory else { return };
        let index = address.wrapping_sub(directory.first);
        if index < directory.length {
            let entry = &mut table[4 * index as usize..][..4];
            if !only_if_known || *entry != [0; 4] {
                entry.copy_from_slice(&(distance as u32).to_ne_bytes());
            }
        }
    }
}

/// Called by compiled code after a call that did not come back to `awaited`.
extern "C" fn resume(runner: *mut Runner, pc: u64, awaited: u64) -> u64 {
    // SAFETY: the runner is waiting in `run_native`, which has given up its borrow for the call.
    let runner = unsafe { &mut *runner };
    runner.take_back(pc);
    runner.jit.waiting_calls += 1;
    runner.is_leaving |= runner.jit.waiting_calls == MOST_WAITING_CALLS;
    runner.dispatch(Some(awaited));
    runner.jit.waiting_calls -= 1;
    if runner.is_leaving {
        *runner.word(REASON) = GAVE_UP;
        return LEAVING;
    }
    runner.hand_over();
    awaited
}

impl Runner<'_, '_> {
    fn word(&mut self, word: u32) -> &mut u64 {
        &mut self.emulator.registers[self.model.extra(word) as usize]
    }

    /// What to add to a guest's address to get the host's.
    fn bias(&self) -> u64 {
        self.emulator.memory.bytes.address().wrapping_sub(self.model.start)
    }

    fn hand_over(&mut self) {
        self.jit.given = self.fuel();
        *self.word(FUEL) = self.jit.given;
        *self.word(FRAME) = self.anchor().wrapping_add(self.bias());
        *self.word(REASON) = NO_REASON;
        *self.word(STACK_LIMIT) = self.jit.stack_limit;
    }

    fn take_back(&mut self, pc: u64) {
        let (reason, anchor) = (
            *self.word(REASON),
            self.emulator.registers[self.model.extra(FRAME) as usize].wrapping_sub(self.bias()),
        );
        if reason == GAVE_UP {
            return;
        }
        let instructions = self.jit.given - *self.word(FUEL);
        let counts = Counts {
            instructions,
            cycles: if self.model.is_uniform { instructions } else { 0 },
            loads: 0,
            stores: 0,
        };
        let kind = reason & 0xFFFF;
        if kind == TOO_DEEP {
            self.is_leaving = true;
            return self.settle(self.emulator.pc(), anchor, counts);
        }
        let Some((id, code, group)) = self.cache.links.members.get((reason >> 16) as usize).cloned() else {
            self.origin = Origin::Unknown;
            return self.settle(pc, anchor, counts);
        };
        match (kind, code.end) {
            (NEEDS_STEP, End::Step(pc)) => {
                self.leave(id, Exit { pc, steps: 1, ..Exit::default() }, anchor, counts)
            }
            (CHECK_FAILED, _) => {
                self.settle(code.address, anchor, counts);
                (self.jit.is_refused, self.origin) = (true, Origin::Unknown);
            }
            _ => {
                self.take_exit(id, &code, kind as u16, anchor, counts);
                // The block has been lifted again, and the new one would not fail here.
                if self.cache.blocks[id as usize].code.pointers != code.pointers
                    && self.warm(group, 4 * DETOUR)
                {
                    self.compile(group);
                }
            }
        }
    }

    /// Returns false if the block has to be interpreted.
    pub(super) fn run_native(&mut self, id: BlockId) -> bool {
        let block = &self.cache.blocks[id as usize];
        let (entry, is_refused) = (block.native, std::mem::take(&mut self.jit.is_refused));
        let Some(helpers) = self.jit.helpers.filter(|_| entry != 0 && !is_refused) else {
            self.cache.groups[block.group as usize].heat += DETOUR / 2;
            return false;
        };
        if !block.follows_call {
            self.cache.links.publish(block.code.address, entry - helpers.nothing, false);
        }
        self.hand_over();
        // SAFETY: `enter` was written with this signature. Compiled code touches only the guest's memory, within
        // the bounds that it checks, the registers, and a directory that lives as long as it can run. It calls
        // back with the pointer to the runner that this passes.
        let pc = unsafe {
            std::mem::transmute::<usize, extern "C" fn(u64, *mut Self) -> u64>(helpers.enter as usize)(
                entry, self,
            )
        };
        self.take_back(pc);
        true
    }

    /// Returns whether the group is now worth compiling.
    fn warm(&mut self, group: u32, heat: u64) -> bool {
        let group = &mut self.cache.groups[group as usize];
        group.heat += heat;
        self.jit.is_wanted
            && (group.heat >= HOT * (group.size + OVERHEAD) || self.pace.tier == Tier::CompileEagerly)
    }

    pub(super) fn report_heat(&mut self, id: BlockId, runs: u32) {
        let block = &self.cache.blocks[id as usize];
        let (group, is_interpreted) = (block.group, block.native == 0);
        if self.warm(group, runs as u64 * (block.code.counts.instructions + 4)) && is_interpreted {
            self.cache.blocks[id as usize].is_entry = true;
            self.compile(group);
        }
    }

    fn settings(&mut self) -> Settings {
        let (model, pace) = (self.model.clone(), self.pace);
        let mut meanings = model.machine.isa.instructions.iter().flat_map(|instruction| instruction.meaning);
        let has_clock = meanings.any(|micro| matches!(micro, Micro::Service(Service::Host, _)));
        let checks_fuel = pace.limit.is_some() || !model.hosted;
        Settings {
            memory: self.emulator.memory.bytes.address(),
            code_map: self.emulator.memory.code_map as u64,
            registers: self.emulator.registers.as_mut_ptr().expose_provenance() as u64,
            checks_fuel,
            counts_cycles: checks_fuel || has_clock || pace.counts,
            counts_accesses: pace.counts,
            model,
        }
    }

    /// The routines and the directory, which are made when first needed. `None` if the host has no room.
    fn prepare(&mut self, settings: &Settings, address: u64) -> Option<(Helpers, Directory)> {
        if self.jit.helpers.is_none() {
            let runner = (&raw mut *self).expose_provenance() as u64;
            let (helpers, bytes) =
                emit::helpers(self.jit.next()?, settings, resume as *const () as u64, runner);
            self.jit.install(&bytes)?;
            self.jit.helpers = Some(helpers);
        }
        if self.cache.links.directory.is_none() {
            let isa = &self.model.machine.isa;
            let length = 1 << isa.register(isa.pc).bits.min(DIRECTORY_BITS);
            let table = Mapping::new(4 * length as usize, 0, false).ok()?;
            let directory = Directory { table: table.address(), first: address & !(length - 1), length };
            self.cache.links.directory = Some((table, directory));
        }
        Some((self.jit.helpers?, self.cache.links.directory.as_ref()?.1))
    }

    fn compile(&mut self, group: u32) {
        let (settings, mut region) = (self.settings(), Region::gather(&mut self.cache, &self.model, group));
        let is_ordinary = region.members.iter().all(|member| member.code.ops.len() <= MOST_OPS as usize);
        let prepared = self.prepare(&settings, region.members[0].code.address).filter(|_| is_ordinary);
        let Some(((helpers, directory), start)) = prepared.zip(self.jit.next()) else {
            return self.jit.is_wanted = false;
        };
        for member in &mut region.members {
            member.number = self.cache.links.members.len() as u64;
            self.cache.links.members.push((member.id, member.code.clone(), group));
        }
        let function = emit::region(start, &region, &settings, helpers, directory);
        let (Some(()), Some(room)) = (self.jit.install(&function.bytes), &mut self.jit.room) else {
            return self.drop_all_code();
        };
        let cache = &mut self.cache;
        cache.groups[group as usize].heat = 0;
        for (address, end) in function.links {
            let end = end - helpers.nothing;
            cache.links.sites.entry(address).or_default().push(end as u32);
            if let Some(entry @ 1..) = cache.find(address).map(|id| cache.blocks[id as usize].native) {
                emit::aim(room, end as usize, entry - helpers.nothing);
            }
        }
        for (member, entry) in function.entries {
            let block = &mut cache.blocks[region.members[member].id as usize];
            if block.group == group || block.native == 0 {
                let (address, distance) = (block.code.address, entry - helpers.nothing);
                if std::mem::replace(&mut block.native, entry) != 0 {
                    cache.links.publish(address, distance, true);
                }
                let sites = cache.links.sites.get(&address).into_iter().flatten();
                sites.for_each(|&end| emit::aim(room, end as usize, distance));
            }
        }
    }
}
