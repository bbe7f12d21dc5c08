//! The tier for code that has hardly run, which is most of a program and not worth lifting.
//!
//! Each kind of instruction is lifted once, with its address and operands as variables. Running one is then
//! decoding it and interpreting that. Nothing is remembered of the code, so it may change at any time.

use super::cache::Origin;
use super::interpret::{Bytes, Program, prepare};
use super::ir::ANCHOR;
use super::{Runner, Tier, model};
use crate::Counts;
use tilecc_assembler::decode::Decoded;

/// Lifting an instruction costs as much as skimming it this many times.
const RUNS_BEFORE_LIFTING: u8 = 10;
const COUNTED_ADDRESSES: usize = 1 << 20;

/// How often each address has been run as new code, by its low bits.
pub struct Visits {
    counts: Vec<u8>,
    most: u8,
}

/// By index in `Isa::instructions`: nothing until it is first met, and then its program if it can have one.
pub type Templates = Vec<Option<Option<Program>>>;

impl Visits {
    pub fn new(tier: Tier, hosted: bool) -> Visits {
        // On bare metal new code is single-stepped, which is dearer.
        let most = if hosted { RUNS_BEFORE_LIFTING } else { 1 };
        Visits {
            counts: vec![0; COUNTED_ADDRESSES],
            most: if tier == Tier::CompileEagerly { 0 } else { most },
        }
    }

    /// Counts a visit to an address, unless it has had enough to be lifted.
    #[inline]
    pub fn is_new(&mut self, address: u64) -> bool {
        let count = &mut self.counts[address as usize % COUNTED_ADDRESSES];
        let is_new = *count < self.most;
        *count += u8::from(is_new);
        is_new
    }
}

impl Runner<'_, '_> {
    /// Runs instructions for as long as they are new. It owes a step for one that it cannot run.
    pub(super) fn skim<const BIG: bool>(&mut self, awaited: Option<u64>) {
        let (fuel, mut pc, mut anchor, mut counts) =
            (self.fuel(), self.emulator.pc(), self.anchor(), Counts::default());
        let (instructions, here) =
            (self.model.machine.isa.instructions, self.model.extra(model::HERE) as usize);
        self.cache.templates.resize_with(instructions.len(), || None);
        (self.owed, self.origin) = (1, Origin::Unknown);
        while let Some((decoded, _)) = self.emulator.decode_plain(pc).filter(|_| counts.instructions < fuel) {
            let index = instructions.element_offset(decoded.instruction).unwrap_or(0);
            if self.cache.templates[index].is_none() {
                self.cache.templates[index] = Some(self.template(&decoded));
            }
            let frame = anchor.wrapping_sub(self.model.start);
            let Some(Some(program)) = &self.cache.templates[index] else { break };
            if program.is_stray(frame) {
                break;
            }
            let (registers, memory) = (&mut self.emulator.registers, &mut self.emulator.memory);
            registers[here] = pc;
            (0..decoded.instruction.fields.len())
                .for_each(|index| registers[here + 1 + index] = decoded.operand(index) as u64);
            self.slots[ANCHOR as usize] = anchor;
            let mut memory = Bytes::<BIG> { code_map: memory.code_map as u64, bytes: &mut memory.bytes };
            // A guard leaves before the instruction has done anything.
            let Ok(outcome) = program.run(&mut self.slots, registers, &mut memory, frame) else { break };
            (anchor, _, pc) = outcome;
            counts += program.counts;
            if Some(pc) == awaited || !self.visits.is_new(pc) {
                self.owed = 0;
                break;
            }
        }
        self.settle(pc, anchor, counts);
    }

    #[cold]
    fn template(&mut self, decoded: &Decoded) -> Option<Program> {
        let (mut lifter, model) = (std::mem::take(&mut self.lifter), self.model.clone());
        let code = lifter.template(&model, self, decoded);
        self.lifter = lifter;
        code.map(|code| prepare(&code, model.sound_anchors(code.frame)))
    }
}
