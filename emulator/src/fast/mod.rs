//! The fast tiers, and the loop that moves between them and the single-stepper.
//!
//! New code runs an instruction at a time (`skim`). It is then lifted a block at a time (`lift`), interpreted while it is cold (`interpret`), and compiled a
//! region at a time when it is hot (`native`). Lifted code leaves to the single-stepper before anything
//! unusual: a fault, a device, a service, a change of mode, a write to code, or the end of its fuel, which
//! is the number of instructions that are sure to come before the next event or the step limit.
//!
//! Invariant: between two turns of `dispatch`, the emulator is as single steps would have left it.

mod cache;
mod emit;
mod fold;
mod interpret;
mod ir;
mod lift;
mod model;
mod native;
mod region;
mod skim;

pub use model::Model;

use crate::memory::Cell;
use crate::step::Abort;
use crate::{Counts, Emulator, Stop};
use cache::{BlockId, Cache, Origin, UNLINKED};
use interpret::{Bytes, Slots};
use ir::{ANCHOR, Code, Exit, Pointers};
use lift::{Lifter, Source};
use rustc_hash::{FxHashMap, FxHashSet};
use tilecc_assembler::decode::Decoded;
use tilecc_machine::isa::RegisterId;
use tilecc_machine::meaning::SERVICES;

/// An interpreted block reports its heat once in so many runs.
const RUNS_PER_REPORT: u32 = 16;
/// After so many blocks whose stack is not where stacks usually are, it is treated like any other memory.
const MOST_STRAY_FRAMES: u32 = 1000;
/// Beyond so many blocks, or modes, all are dropped and lifted again.
const MOST_BLOCKS: usize = 1 << 20;
const MOST_MODES: usize = 1024;
/// Code above the floor is lifted only if it is this far below the stack.
const STACK_ROOM: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    SingleStep,
    Interpret,
    /// Compiles hot code, where the host allows; otherwise it interprets.
    Compile,
    /// Compiles all code as soon as it has run. For testing the compiler.
    CompileEagerly,
}

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub tier: Tier,
    /// Stops when `Counts::instructions` reaches this.
    pub limit: Option<u64>,
    /// Without this, compiled code keeps only the counts that the guest or the limit could notice.
    pub counts: bool,
}

struct Runner<'e, 'w> {
    emulator: &'e mut Emulator<'w>,
    pace: Pace,
    model: Model,
    lifter: Lifter,
    slots: Box<Slots>,
    /// The blocks of the present mode, and those of the others.
    cache: Cache,
    mode: Vec<u64>,
    resting: FxHashMap<Vec<u64>, Cache>,
    /// Offsets that lifted code writes without looking whether they are code.
    reserved: FxHashSet<u64>,
    /// Offsets of code that has been overwritten, and is no longer lifted.
    volatile: FxHashSet<usize>,
    visits: skim::Visits,
    /// Single steps to take before any more lifted code.
    owed: u64,
    origin: Origin,
    stray_frames: u32,
    /// What must be seen to once no compiled code is on the host's stack.
    stop: Option<Stop>,
    is_stale: bool,
    is_leaving: bool,
    jit: native::Jit,
}

impl Emulator<'_> {
    pub fn run(&mut self, pace: Pace) -> Stop {
        let Some(model) = Model::new(self).filter(|_| pace.tier != Tier::SingleStep) else {
            while pace.limit.is_none_or(|limit| self.counts.instructions < limit) {
                if let Err(stop) = self.step() {
                    return stop;
                }
            }
            return Stop::StepLimit;
        };
        self.registers.resize(model.all_registers(), 0);
        self.page_cache = (!self.hosted).then(|| model.clone());
        let (host_stack, visits) = (self.host_stack, skim::Visits::new(pace.tier, self.hosted));
        let mut runner = Runner {
            emulator: self,
            pace,
            model,
            lifter: Lifter::default(),
            slots: vec![0; 1 << 16].try_into().expect("the length is that of the type"),
            cache: Cache::default(),
            mode: Vec::new(),
            resting: FxHashMap::default(),
            reserved: FxHashSet::default(),
            volatile: FxHashSet::default(),
            visits,
            // An interrupt may be due.
            owed: 1,
            origin: Origin::Unknown,
            stray_frames: 0,
            stop: None,
            is_stale: true,
            is_leaving: false,
            jit: native::Jit::new(pace.tier, host_stack),
        };
        loop {
            runner.refresh();
            runner.dispatch(None);
            if let Some(stop) = runner.stop.take() {
                return stop;
            }
        }
    }

    /// Lets lifted code reach the page of an access that the single-stepper has just translated.
    pub(crate) fn cache_page(&mut self, space: u8, address: u64, writes: bool, offset: usize) {
        let Some(model) = &self.page_cache else { return };
        let (bits, first) = (model.page_bits(space), model.page_cache(space, writes) as usize);
        let page_start = (offset as u64).wrapping_sub(address & ((1 << bits) - 1));
        if matches!(
            (self.memory.cell(false, page_start, 1 << bits), writes),
            (Cell::Ram(_), _) | (Cell::Rom(_), false)
        ) {
            let index = first + (address >> bits) as usize % model::CACHED_PAGES as usize;
            self.registers[index] = address >> bits;
            self.registers[index + model::CACHED_PAGES as usize] = (offset as u64).wrapping_sub(address);
        }
    }
}

impl Runner<'_, '_> {
    fn present_mode(&self) -> impl Iterator<Item = u64> {
        self.model.modes.iter().map(|&register| self.emulator.register(register))
    }

    /// Catches up with changed code, modes and page tables.
    fn refresh(&mut self) {
        if std::mem::take(&mut self.is_stale) || self.resting.len() > MOST_MODES {
            self.volatile.extend(self.emulator.memory.overwritten.drain(..));
            self.emulator.memory.forget_code();
            self.resting.clear();
            self.reserved.clear();
            self.cache = Cache::default();
            self.jit.forget_code();
        }
        let mode: Vec<u64> = self.present_mode().collect();
        if mode != self.mode {
            let cache = self.resting.remove(&mode).unwrap_or_default();
            self.resting
                .insert(std::mem::replace(&mut self.mode, mode), std::mem::replace(&mut self.cache, cache));
        }
        let first = self.model.page_cache(0, false) as usize;
        self.emulator.registers[first..].fill(u64::MAX);
        if !self
            .cache
            .pages
            .values()
            .all(|&(address, offset)| self.emulator.code_offset(address, 0) == Some(offset))
        {
            self.cache = Cache::default();
        }
        (self.is_leaving, self.emulator.wrote_table, self.origin) = (false, false, Origin::Unknown);
    }

    fn drop_all_code(&mut self) {
        (self.is_stale, self.is_leaving) = (true, true);
    }

    fn fuel(&self) -> u64 {
        let (counts, event) = (&self.emulator.counts, self.emulator.devices.next_event);
        let to_limit = self.pace.limit.unwrap_or(u64::MAX).saturating_sub(counts.instructions).min(1 << 62);
        if event == u64::MAX {
            to_limit
        } else {
            to_limit.min(event.saturating_sub(counts.cycles + 1) / self.model.most_cycles)
        }
    }

    /// Performs the services that lifted code has queued.
    fn drain_queue(&mut self) -> Result<(), Stop> {
        let queue = self.model.extra(model::QUEUE) as usize;
        let (mut next, length) =
            (queue, std::mem::take(&mut self.emulator.registers[self.model.extra(model::QUEUED) as usize]));
        while next < queue + length as usize {
            let words = &self.emulator.registers[next..];
            let (_, service, count) = SERVICES[words[0] as usize];
            let arguments = std::array::from_fn(|index| words[index + 1]);
            if let Err(Abort::Stop(stop)) = self.emulator.serve(service, arguments) {
                return Err(*stop);
            }
            next += 1 + count;
        }
        Ok(())
    }

    fn step(&mut self) {
        let is_at_limit = self.pace.limit.is_some_and(|limit| self.emulator.counts.instructions >= limit);
        let has_queue = self.emulator.registers[self.model.extra(model::QUEUED) as usize] != 0;
        let drained = if has_queue { self.drain_queue() } else { Ok(()) };
        if let Err(stop) =
            drained.and_then(|()| if is_at_limit { Err(Stop::StepLimit) } else { self.emulator.step() })
        {
            self.stop = Some(stop);
        }
        self.owed = (self.owed - 1).max(self.emulator.was_diverted as u64);
        self.is_stale |= !self.emulator.memory.overwritten.is_empty();
        let is_remapped = self.emulator.wrote_table
            || self.present_mode().zip(&self.mode).any(|(now, &before)| now != before);
        self.is_leaving |= self.stop.is_some() || self.is_stale || is_remapped;
    }

    /// Runs until the guest comes to `awaited`, where compiled code is waiting for a call to return, or
    /// until `is_leaving`.
    fn dispatch(&mut self, awaited: Option<u64>) {
        while !self.is_leaving {
            let address = self.emulator.pc();
            if self.owed > 0 {
                self.step();
            } else if Some(address) == awaited {
                self.origin = Origin::Unknown;
                return;
            } else if self.visits.is_new(address) {
                match self.model.machine.layout.big_endian {
                    true => self.skim::<true>(awaited),
                    false => self.skim::<false>(awaited),
                }
            } else if let Some(id) = self.block_at(address) {
                if self.run_native(id) {
                    continue;
                }
                match self.model.machine.layout.big_endian {
                    true => self.interpret::<true>(id, awaited),
                    false => self.interpret::<false>(id, awaited),
                }
            }
        }
    }

    fn block_at(&mut self, address: u64) -> Option<BlockId> {
        let origin = std::mem::replace(&mut self.origin, Origin::Unknown);
        let id = match self.cache.find(address) {
            Some(id) => id,
            None => {
                let code = self.lift(address, Pointers::default());
                if self.is_leaving || self.cache.blocks.len() == MOST_BLOCKS {
                    self.drop_all_code();
                    return None;
                }
                self.cache.add(&self.model, code, origin)
            }
        };
        self.cache.link(origin, id);
        Some(id)
    }

    fn lift(&mut self, address: u64, pointers: Pointers) -> Code {
        let (mut lifter, model) = (std::mem::take(&mut self.lifter), self.model.clone());
        let code = lifter.lift(&model, self, address, pointers);
        self.lifter = lifter;
        code
    }

    /// An instruction that lies in one piece of memory, and its offset there. Notes the pages that it is on.
    fn decode_mapped(&mut self, address: u64) -> Option<(Decoded, usize)> {
        let (decoded, first) = (self.emulator.peek(address)?, self.emulator.code_offset(address, 0)?);
        let space = &self.model.machine.system.spaces[self.model.machine.system.code_space as usize];
        for (byte, offset) in (0..decoded.instruction.size).zip(first..) {
            (self.emulator.code_offset(address, byte)? == offset).then_some(())?;
            if !self.model.hosted && !space.translate.is_empty() {
                let address = address.wrapping_add(byte as u64);
                let page = address.checked_shr(space.page_bits as u32).unwrap_or(0);
                self.cache.pages.entry(page).or_insert((address, offset));
            }
        }
        Some((decoded, first))
    }

    /// Goes on from a failed guard. If a pointer may have hit the frame, the block stops counting on it not to.
    fn take_exit(&mut self, id: BlockId, code: &Code, exit: u16, anchor: u64, counts: Counts) {
        self.leave(id, code.exits[exit as usize], anchor, counts);
        if self.cache.blocks[id as usize].code.pointers == code.pointers && code.has_window(exit) {
            let is_first = code.pointers == Pointers::BelowTheStack;
            let code = self
                .lift(code.address, if is_first { Pointers::BesideHeldStores } else { Pointers::Anywhere });
            self.cache.replace(&self.model, id, code);
        }
    }

    fn anchor(&self) -> u64 {
        self.model.anchor.map_or(0, |anchor| self.emulator.register(anchor))
    }

    /// Hands what lifted code has kept to itself back to the emulator.
    fn settle(&mut self, pc: u64, anchor: u64, mut counts: Counts) {
        let registers = &mut self.emulator.registers;
        registers[self.model.machine.isa.pc.0 as usize] = pc;
        self.model.anchor.into_iter().for_each(|register| registers[register.0 as usize] = anchor);
        let mut take = |word: u32| std::mem::take(&mut registers[self.model.extra(word) as usize]);
        counts += Counts {
            instructions: 0,
            cycles: take(model::CYCLES),
            loads: take(model::LOADS),
            stores: take(model::STORES),
        };
        self.emulator.counts += counts;
    }

    /// Goes on from a guard's exit. The anchor and the counts are those at the start of the block.
    fn leave(&mut self, id: BlockId, exit: Exit, anchor: u64, mut counts: Counts) {
        counts += exit.counts;
        self.settle(exit.pc, anchor.wrapping_add(exit.anchor as u64), counts);
        (self.owed, self.origin) = (exit.steps, Origin::Steps(id));
    }

    /// Interprets one block after another, for as long as the way is known.
    fn interpret<const BIG: bool>(&mut self, mut id: BlockId, awaited: Option<u64>) {
        let (fuel, mut anchor, mut counts) = (self.fuel(), self.anchor(), Counts::default());
        let period = if self.pace.tier == Tier::CompileEagerly { 1 } else { RUNS_PER_REPORT };
        let mut memory = Bytes::<BIG> {
            code_map: self.emulator.memory.code_map as u64,
            bytes: &mut self.emulator.memory.bytes,
        };
        let (blocks, slots, registers) =
            (&mut self.cache.blocks[..], &mut *self.slots, &mut self.emulator.registers[..]);
        let (start, awaited) = (self.model.start, awaited.unwrap_or(u64::MAX));
        loop {
            let block = &mut blocks[id as usize];
            let (program, frame) = (&block.program, anchor.wrapping_sub(start));
            let is_stray = program.is_stray(frame);
            if is_stray || counts.instructions + program.fuel > fuel {
                let exit = Exit {
                    pc: block.code.address,
                    steps: program.counts.instructions.max(1),
                    ..Exit::default()
                };
                self.leave(id, exit, anchor, counts);
                self.stray_frames += is_stray as u32;
                if self.stray_frames == MOST_STRAY_FRAMES && self.model.anchor.take().is_some() {
                    self.drop_all_code();
                }
                return;
            }
            slots[ANCHOR as usize] = anchor;
            let (end, pc);
            (anchor, end, pc) = match program.run(slots, registers, &mut memory, frame) {
                Ok(outcome) => outcome,
                Err(exit) => {
                    let code = block.code.clone();
                    return self.take_exit(id, &code, exit, anchor, counts);
                }
            };
            counts += program.counts;
            block.runs = block.runs.wrapping_add(1);
            let (is_due, needs_step, (linked_pc, mut next)) =
                (block.runs & (period - 1) == 0, program.needs_step, block.links[end]);
            if linked_pc != pc {
                // There is nothing to learn from a return.
                let found = self
                    .cache
                    .index
                    .get(&pc)
                    .filter(|&&next| blocks[next as usize].follows_call && !needs_step);
                next = found.map_or(UNLINKED, |&next| next);
            }
            if next != UNLINKED && !is_due && pc != awaited && blocks[next as usize].native == 0 {
                id = next;
                continue;
            }
            self.settle(pc, anchor, counts);
            (self.owed, self.origin) =
                if needs_step { (1, Origin::Steps(id)) } else { (0, Origin::End(id, end)) };
            if is_due {
                self.cache.thin(&self.model, id);
                self.report_heat(id, period);
            }
            return;
        }
    }
}

impl Source for Runner<'_, '_> {
    fn instruction(&mut self, address: u64) -> Option<Decoded> {
        let (decoded, first) = self.emulator.decode_plain(address).or_else(|| self.decode_mapped(address))?;
        let range = first..first + decoded.instruction.size as usize;
        if !self.volatile.is_empty() && range.clone().any(|offset| self.volatile.contains(&offset)) {
            return None;
        }
        // Writes near the anchor do not look for code, so none is lifted where the stack may be.
        if self.model.anchor.is_some()
            && self.emulator.memory.code == 0
            && range.end as u64 > self.model.floor
        {
            let stack = self.anchor().wrapping_sub(self.model.start);
            if stack <= self.model.size && range.end as u64 + STACK_ROOM < stack {
                self.model.floor = (range.end as u64).midpoint(stack);
                self.drop_all_code();
            }
            return None;
        }
        if !self.reserved.is_empty() && range.clone().any(|offset| self.reserved.contains(&(offset as u64))) {
            return None;
        }
        self.emulator.memory.mark_code(range);
        Some(decoded)
    }

    fn reserve_as_data(&mut self, offset: u64, size: u8) -> bool {
        let is_data = !self.emulator.memory.holds_code(offset as usize, size as usize);
        if is_data && self.emulator.memory.code == 0 {
            self.reserved.extend(offset..offset + size as u64);
        }
        is_data
    }

    fn register(&self, register: RegisterId) -> u64 {
        self.emulator.register(register)
    }
}
