//! The hot tier: having regions compiled, and running the result.
//!
//! A compiled function takes and returns the guest's program counter and a host pointer to where the anchor
//! points. Given an address that is not one of its entries, it returns at once. A guest's
//! call becomes a host call, but the host's stack is only a prediction: if the callee comes back with
//! another address than the one after the call, `resume` runs the guest by all tiers until it gets there,
//! and may instead give up, which unwinds every compiled function.

// Compiled code is reached through raw addresses, and calls back through one.
#![allow(unsafe_code)]

use super::cache::{BlockId, Origin};
use super::emit::{Compiler, Function, Settings};
use super::ir::{Arg, Code, End, Exit};
use super::region::Region;
use super::{Runner, Tier};
use crate::Counts;
use crate::mapping::Mapping;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use tilecc_machine::meaning::{Micro, Service};

/// The words of `Model::extra` through which compiled code and the runner talk.
pub const REASON: u32 = 4;
pub const FRAME: u32 = 5;
pub const FUEL: u32 = 6;

/// A reason is an index into `Links::members` times 2^16, plus one of these or the number of an exit.
pub const CHECK_FAILED: u64 = 0xFFFF;
pub const UNKNOWN_TARGET: u64 = 0xFFFE;
pub const NEEDS_STEP: u64 = 0xFFFD;
pub const TOO_DEEP: u64 = 0xFFFC;
/// With no block: the emulator already has the state.
const GAVE_UP: u64 = u64::MAX;
pub const NO_REASON: u64 = u64::MAX - 1;

/// The program counter that goes with a reason. No call returns there.
pub const LEAVING: u64 = u64::MAX;

pub const INDIRECT_CALLS: usize = 4096;

const CODE_ROOM: usize = 1 << 28;
/// A call that `longjmp` has abandoned waits for ever, so at this many all are given up.
const MOST_WAITING_CALLS: u32 = 256;

/// A group is compiled once its blocks have been interpreted this many times on average. Compiling costs as
/// much as some 1,500 such runs, so without a core to spare it waits longer.
const HOT: u64 = 200;
const HOT_ON_ONE_CORE: u64 = 1000;
/// What any compilation costs, as a number of guest instructions.
const OVERHEAD: u64 = 100;
const MOST_PENDING: usize = 2;

/// The addresses of compiled functions, where compiled code looks them up.
#[derive(Default)]
pub struct Links {
    /// By the guest's address.
    direct: FxHashMap<u64, Box<Cell<u64>>>,
    /// By the low bits of the guest's address.
    indirect: Option<Rc<[Cell<u64>]>>,
    /// Each block as it was when it was compiled.
    members: Vec<(BlockId, Arc<Code>)>,
    /// The groups that are hot enough to compile.
    candidates: Vec<u32>,
}

struct Job {
    number: u64,
    region: Region,
    settings: Settings,
}

/// A job that has been sent off.
struct Pending {
    group: u32,
    entries: Vec<BlockId>,
    /// Tells which cache it belongs to.
    indirect: Rc<[Cell<u64>]>,
}

enum Worker {
    Here(Box<Compiler>),
    Thread(Sender<Job>, Receiver<(u64, Option<Function>)>),
}

struct Engine {
    worker: Worker,
    room: Mapping,
    used: usize,
    /// The tables that functions in `room` read.
    tables: Vec<Box<[u16]>>,
}

#[derive(Default)]
pub struct Jit {
    is_wanted: bool,
    engine: Option<Engine>,
    /// The addresses of `Compiler::helpers`, once they are there.
    helpers: Option<[u64; 3]>,
    pending: FxHashMap<u64, Pending>,
    /// Finished jobs whose mode is not the present one.
    waiting: Vec<(Pending, u64)>,
    jobs: u64,
    stack_limit: u64,
    waiting_calls: u32,
    /// The fuel that compiled code was last given.
    given: u64,
    /// A check at the next block's start has failed, so it must be interpreted.
    is_refused: bool,
}

impl Jit {
    pub fn new(tier: Tier, host_stack: usize) -> Jit {
        // Other hosts would need their instruction caches flushed.
        let is_wanted = matches!(tier, Tier::Compile | Tier::CompileEagerly) && cfg!(target_arch = "x86_64");
        let stack_limit = (&raw const is_wanted).addr().saturating_sub(host_stack) as u64;
        Jit { is_wanted, stack_limit, ..Jit::default() }
    }

    /// No compiled code may be running.
    pub fn forget_code(&mut self) {
        self.pending.clear();
        self.waiting.clear();
        self.helpers = None;
        if let Some(engine) = &mut self.engine {
            (engine.used, engine.tables) = (0, Vec::new());
        }
    }
}

impl Engine {
    fn start(in_background: bool) -> Option<Engine> {
        let room = Mapping::new(CODE_ROOM, 0, true).ok()?;
        let worker = if in_background {
            let ((jobs, inbox), (outbox, results)) = (channel::<Job>(), channel());
            let work = move || {
                let mut compiler = Compiler::new();
                for job in inbox {
                    let function =
                        compiler.as_mut().and_then(|compiler| compiler.region(&job.region, &job.settings));
                    if outbox.send((job.number, function)).is_err() {
                        break;
                    }
                }
            };
            std::thread::Builder::new().spawn(work).ok()?;
            Worker::Thread(jobs, results)
        } else {
            Worker::Here(Box::new(Compiler::new()?))
        };
        Some(Engine { worker, room, used: 0, tables: Vec::new() })
    }

    fn install(&mut self, function: Function) -> Option<u64> {
        let start = self.used.next_multiple_of(32);
        self.room.get_mut(start..start + function.bytes.len())?.copy_from_slice(&function.bytes);
        self.used = start + function.bytes.len();
        self.tables.push(function.table);
        Some(self.room.address() + start as u64)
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
        let Some((id, code)) = self.cache.links.members.get((reason >> 16) as usize).cloned() else {
            self.origin = Origin::Unknown;
            return self.settle(pc, anchor, counts);
        };
        match (kind, code.end) {
            (UNKNOWN_TARGET, _) => {
                self.settle(pc, anchor, counts);
                self.origin = Origin::End(id, 0);
            }
            (NEEDS_STEP, End::Step(pc)) => {
                self.leave(id, Exit { pc, steps: 1, ..Exit::default() }, anchor, counts)
            }
            (CHECK_FAILED, _) => {
                self.settle(code.address, anchor, counts);
                (self.jit.is_refused, self.origin) = (true, Origin::Unknown);
            }
            _ => self.take_exit(id, &code, kind as u16, anchor, counts),
        }
    }

    /// Returns false if the block has to be interpreted.
    pub(super) fn run_native(&mut self, id: BlockId) -> bool {
        let block = &self.cache.blocks[id as usize];
        let (function, address) = (block.native, block.code.address);
        let (false, Some([enter, ..]), true) =
            (std::mem::take(&mut self.jit.is_refused), self.jit.helpers, function != 0)
        else {
            return false;
        };
        if let Some(table) =
            self.cache.links.indirect.as_ref().filter(|_| self.cache.groups[block.group as usize].root == id)
        {
            table[address as usize % INDIRECT_CALLS].set(function);
        }
        self.hand_over();
        // SAFETY: `enter` was compiled with this signature. Compiled code touches only the guest's memory, within
        // the bounds that it checks, the registers, and tables that live as long as it can run.
        let pc = unsafe {
            std::mem::transmute::<usize, extern "C" fn(u64, u64, *mut Self) -> u64>(enter as usize)(
                function, address, self,
            )
        };
        self.take_back(pc);
        true
    }

    pub(super) fn report_heat(&mut self, id: BlockId, runs: u32) {
        if !self.jit.is_wanted {
            return;
        }
        self.collect_results();
        let block = &mut self.cache.blocks[id as usize];
        let group = &mut self.cache.groups[block.group as usize];
        group.heat += runs as u64 * (block.code.counts.instructions + 4);
        let is_alone = matches!(self.jit.engine, Some(Engine { worker: Worker::Here(_), .. }));
        let is_hot = group.heat >= (if is_alone { HOT_ON_ONE_CORE } else { HOT }) * (group.size + OVERHEAD)
            || self.pace.tier == Tier::CompileEagerly;
        if is_hot && !group.is_compiling && block.native == 0 {
            (block.is_entry, group.is_compiling) = (true, true);
            self.cache.links.candidates.push(block.group);
        }
        // Waiting for the compiler lets the hottest go first, with all that is known by then.
        while self.jit.is_wanted && self.jit.pending.len() < MOST_PENDING {
            let (groups, candidates) = (&self.cache.groups, &mut self.cache.links.candidates);
            let worth = |index: &usize| {
                groups[candidates[*index] as usize].heat
                    / (groups[candidates[*index] as usize].size + OVERHEAD)
            };
            let Some(best) = (0..candidates.len()).max_by_key(worth) else { break };
            let group = candidates.swap_remove(best);
            self.jit.is_wanted = self.compile(group).is_some();
        }
    }

    fn settings(&mut self, indirect: u64) -> Settings {
        let (model, pace) = (self.model.clone(), self.pace);
        let mut meanings = model.machine.isa.instructions.iter().flat_map(|instruction| instruction.meaning);
        let has_clock = meanings.any(|micro| matches!(micro, Micro::Service(Service::Host, _)));
        let checks_fuel = pace.limit.is_some() || !model.hosted;
        Settings {
            memory: self.emulator.memory.bytes.address(),
            code_map: self.emulator.memory.code_map as u64,
            registers: self.emulator.registers.as_mut_ptr().expose_provenance() as u64,
            indirect,
            runner: (&raw mut *self).expose_provenance() as u64,
            resume: resume as *const () as u64,
            after_miss: self.jit.helpers.map_or(0, |helpers| helpers[2]),
            stack_limit: self.jit.stack_limit,
            checks_fuel,
            counts_cycles: checks_fuel || has_clock || pace.counts,
            counts_accesses: pace.counts,
            model,
        }
    }

    /// `None` if this host cannot compile.
    fn compile(&mut self, group: u32) -> Option<()> {
        if self.jit.engine.is_none() {
            let has_spare_core = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
            self.jit.engine = Some(Engine::start(has_spare_core && self.pace.tier == Tier::Compile)?);
        }
        if self.jit.helpers.is_none() {
            let functions = Compiler::new()?.helpers(&self.settings(0))?;
            let engine = self.jit.engine.as_mut()?;
            let [enter, identity, after_miss] = functions.map(|function| engine.install(function));
            self.jit.helpers = Some([enter?, identity?, after_miss?]);
        }
        let identity = self.jit.helpers?[1];
        let mut region = Region::gather(&mut self.cache, &self.model, group);
        for member in &mut region.members {
            member.number = self.cache.links.members.len() as u64;
            self.cache.links.members.push((member.id, member.code.clone()));
        }
        for member in region.members.iter_mut().filter(|member| member.code.returns_to.is_some()) {
            if let End::Jump(Arg::Number(address)) = member.code.end {
                let known = self
                    .cache
                    .find(address)
                    .map(|id| self.cache.blocks[id as usize].native)
                    .filter(|&native| native != 0);
                let cell = self
                    .cache
                    .links
                    .direct
                    .entry(address)
                    .or_insert_with(|| Box::new(Cell::new(known.unwrap_or(identity))));
                member.callee = cell.as_ptr().expose_provenance() as u64;
            }
        }
        let indirect = self
            .cache
            .links
            .indirect
            .get_or_insert_with(|| vec![Cell::new(identity); INDIRECT_CALLS].into())
            .clone();
        let settings = self.settings(indirect.as_ptr().expose_provenance() as u64);
        let entries =
            region.members.iter().filter(|member| member.is_entry).map(|member| member.id).collect();
        let pending = Pending { group, entries, indirect };
        match &mut self.jit.engine.as_mut()?.worker {
            Worker::Here(compiler) => {
                let function = compiler.region(&region, &settings);
                self.finish_job(pending, function);
                self.collect_results();
            }
            Worker::Thread(jobs, _) => {
                self.jit.jobs += 1;
                self.jit.pending.insert(self.jit.jobs, pending);
                jobs.send(Job { number: self.jit.jobs, region, settings }).ok()?;
            }
        }
        Some(())
    }

    fn finish_job(&mut self, pending: Pending, function: Option<Function>) {
        let (Some(engine), Some(function)) = (&mut self.jit.engine, function) else { return };
        match engine.install(function) {
            Some(address) => self.jit.waiting.push((pending, address)),
            None => self.drop_all_code(),
        }
    }

    fn collect_results(&mut self) {
        while let Some(Engine { worker: Worker::Thread(_, results), .. }) = &self.jit.engine
            && !self.jit.pending.is_empty()
            && let Ok((number, function)) = results.try_recv()
        {
            if let Some(pending) = self.jit.pending.remove(&number) {
                self.finish_job(pending, function);
            }
        }
        let cache = &mut self.cache;
        self.jit.waiting.retain(|(pending, function)| {
            if !cache.links.indirect.as_ref().is_some_and(|own| Rc::ptr_eq(own, &pending.indirect)) {
                // Its cache is that of another mode, or else is gone.
                return Rc::strong_count(&pending.indirect) > 1;
            }
            let group = &mut cache.groups[pending.group as usize];
            (group.heat, group.is_compiling) = (0, false);
            for &id in &pending.entries {
                let block = &mut cache.blocks[id as usize];
                if block.group == pending.group || block.native == 0 {
                    block.native = *function;
                    cache
                        .links
                        .direct
                        .get(&block.code.address)
                        .into_iter()
                        .for_each(|cell| cell.set(*function));
                }
            }
            false
        });
    }
}
