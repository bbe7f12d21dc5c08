//! What lifted code takes for granted about a machine and its memory.
//!
//! `Emulator::registers` goes on after the machine's own registers: first come a few words that lifted
//! code uses, then a queue of the output services that it has asked for, and then, on bare metal, a cache of
//! translated pages for each space and direction.

use crate::Emulator;
use crate::memory::Plain;
use tilecc_machine::Machine;
use tilecc_machine::isa::RegisterId;
use tilecc_machine::meaning::{Meaning, Micro};

/// Counts that lifted code has yet to hand in.
pub const CYCLES: u32 = 0;
pub const LOADS: u32 = 1;
pub const STORES: u32 = 2;
/// How many words of the queue are in use.
pub const QUEUED: u32 = 3;
/// After four words of compiled code's: the address of the instruction that is being skimmed, and its operands.
pub const HERE: u32 = 8;
/// Room for the values that compiled code has no registers for.
pub const SPILLED: u32 = 16;
pub const QUEUE: u32 = SPILLED + MOST_OPS;
pub const QUEUE_LENGTH: u32 = 4096;
const EXTRA_WORDS: u32 = QUEUE + QUEUE_LENGTH + 8;

/// A block ends at half as many operations, and is compiled only if it has no more than this.
pub const MOST_OPS: u32 = 2048;

pub const CACHED_PAGES: u32 = 256;

/// The most that one `cycles +=` of a lifted instruction may add, if it is not a constant.
pub const MOST_VARYING_CYCLES: u64 = 63;

#[derive(Clone, Debug)]
pub struct Model {
    pub machine: &'static Machine,
    pub hosted: bool,
    /// The register near which accesses are checked once for a whole block.
    pub anchor: Option<RegisterId>,
    /// How far from the anchor that goes.
    pub reach: u64,
    /// The registers that translation reads. Code is lifted apart for each set of their values.
    pub modes: Vec<RegisterId>,
    /// The registers that only the single-stepper may write: the modes, and those that allow interrupts.
    pub is_guarded: Vec<bool>,
    pub start: u64,
    pub size: u64,
    /// An offset that parts code and static data, below it, from the stack.
    pub floor: u64,
    pub stack_floor: u64,
    code: u64,
    plain: Vec<Plain>,
    /// The offset of bytes that mean nothing, for an access that does not happen.
    pub spare: u64,
    /// No lifted instruction takes more.
    pub most_cycles: u64,
    /// Output may wait in the queue, as nobody is watching it.
    pub queues_output: bool,
    /// Every instruction takes one cycle.
    pub is_uniform: bool,
}

impl Model {
    /// `None` if something can happen after any step, so that the steps cannot be merged.
    pub fn new(emulator: &Emulator) -> Option<Model> {
        let (machine, memory, hosted) = (emulator.machine, &emulator.memory, emulator.hosted);
        let (isa, system) = (&machine.isa, &machine.system);
        let translations = system.spaces.iter().flat_map(|space| space.translate);
        let mut modes: Vec<_> = translations
            .filter_map(|micro| if let Micro::Get(register) = *micro { Some(register) } else { None })
            .collect();
        modes.sort_unstable();
        modes.dedup();
        let mut is_guarded = vec![false; isa.registers.len()];
        let triggers = if hosted { Vec::new() } else { triggers(system.on_step)? };
        modes.iter().chain(&triggers).for_each(|register| is_guarded[register.0 as usize] = true);

        let anchor = isa
            .stack_pointer
            .or(isa.register_named("sp"))
            .filter(|&anchor| hosted && !is_guarded[anchor.0 as usize]);
        let anchor_bits = anchor.map_or(0, |anchor| isa.register(anchor).bits);
        let spans_memory =
            |bits: u8| (memory.start + memory.size - 1).checked_shr(bits as u32).unwrap_or(0) == 0;
        let is_plain =
            spans_memory(anchor_bits) && system.spaces.iter().all(|space| spans_memory(space.bits));
        let cycles = isa.instructions.iter().map(|instruction| {
            let extra = instruction.meaning.iter().map(|micro| match *micro {
                Micro::Cycles(value) if let Micro::Number(cycles) = instruction.meaning[value as usize] => {
                    cycles
                }
                Micro::Cycles(_) => MOST_VARYING_CYCLES,
                _ => 0,
            });
            (instruction.cycles as u64, extra.fold(0, u64::saturating_add))
        });
        let end = emulator.program_break.max(memory.stack_floor).saturating_sub(memory.start);
        (!is_guarded[isa.pc.0 as usize]).then(|| Model {
            machine,
            hosted,
            anchor: anchor.filter(|_| is_plain),
            reach: (memory.size / 16).min(1 << 20),
            modes,
            is_guarded,
            start: memory.start,
            size: memory.size,
            // A raw image does not say how much zeroed data follows it.
            floor: if is_plain { end.max(memory.size / 8).max(8).min(memory.size) } else { 0 },
            stack_floor: memory.stack_floor,
            code: memory.code,
            plain: emulator.plain.clone(),
            spare: memory.size + memory.code,
            most_cycles: cycles.clone().map(|(base, extra)| base.saturating_add(extra)).fold(1, u64::max),
            queues_output: !emulator.world.terminals[1],
            is_uniform: cycles.clone().all(|cycles| cycles == (1, 0)),
        })
    }

    pub fn extra(&self, word: u32) -> u32 {
        self.machine.isa.registers.len() as u32 + word
    }

    pub fn lifted_registers(&self) -> usize {
        self.extra(SPILLED) as usize
    }

    /// The index of the cache's tags, which are page numbers. After them comes what to add to an address.
    pub fn page_cache(&self, space: u8, writes: bool) -> u32 {
        self.extra(EXTRA_WORDS) + (2 * space as u32 + writes as u32) * 2 * CACHED_PAGES
    }

    pub fn all_registers(&self) -> usize {
        self.page_cache(if self.hosted { 0 } else { self.machine.system.spaces.len() as u8 }, false) as usize
    }

    /// Pages are small on a small machine, whose devices lie close to its memory.
    pub fn page_bits(&self, space: u8) -> u32 {
        let space = &self.machine.system.spaces[space as usize];
        space.page_bits.min(space.bits.saturating_sub(8).clamp(4, 12)) as u32
    }

    /// Where a hosted space starts in `Memory::bytes`.
    pub fn offset_of(&self, space: u8) -> u64 {
        self.plain[space as usize].offset
    }

    /// How much of a hosted memory a space reaches before it wraps.
    pub fn extent(&self, space: u8) -> u64 {
        self.plain[space as usize].length
    }

    pub fn may_hold_code(&self, space: u8) -> bool {
        self.code == 0 || space == self.machine.system.code_space
    }

    /// The lowest offset of the anchor at which a frame is sound, and how many such offsets there are.
    pub fn sound_anchors(&self, frame: Option<(i64, i64)>) -> (u64, u64) {
        let Some((low, high)) = frame else { return (1 << 63, u64::MAX) };
        (
            self.floor.wrapping_sub(low as u64),
            (self.size - self.floor + 1).saturating_sub((high - low) as u64),
        )
    }
}

/// The registers that decide whether `on step` does anything.
fn triggers(meaning: Meaning) -> Option<Vec<RegisterId>> {
    let (mut registers, mut index) = (Vec::new(), 0);
    while let Some(&micro) = meaning.get(index) {
        index += 1;
        match micro {
            Micro::Get(register) => registers.push(register),
            Micro::SkipUnless { to, .. } => index = to as usize,
            Micro::Number(_)
            | Micro::Hosted
            | Micro::Binary(..)
            | Micro::Select(..)
            | Micro::GetEntry { .. } => {}
            _ => return None,
        }
    }
    let has_else = meaning.iter().any(|micro| matches!(micro, Micro::Skip { .. }));
    if has_else {
        registers.extend(
            meaning
                .iter()
                .filter_map(|micro| if let Micro::Get(register) = *micro { Some(register) } else { None }),
        );
    }
    Some(registers)
}
