//! The calls that led to where a machine has stopped, read from its stack.
//!
//! A return address counts only if a call in the program would leave it. So a damaged stack ends the list, and
//! nothing is made up.

use crate::frames::{Frames, Shape, analyze};
use crate::stack::StackModel;
use crate::{Program, Site};
use rustc_hash::FxHashMap;
use tilecc_assembler::decode::Decoder;
use tilecc_emulator::Emulator;

/// A stack that has overflowed may hold millions.
const MOST_CALLS: usize = 200_000;

struct Unwinder<'a> {
    program: &'a Program<'a>,
    model: StackModel,
    decoder: Decoder,
    known: FxHashMap<u64, Frames>,
}

/// From `address`, where the machine is or has faulted, out to `main`.
pub fn backtrace<'a>(program: &'a Program, emulator: &mut Emulator, address: u64) -> Vec<Site<'a>> {
    let (machine, address) = (program.machine, address.wrapping_sub(emulator.image_base()));
    let (model, decoder) = (StackModel::new(machine), Decoder::new(&machine.isa));
    let mut unwinder = Unwinder { program, model, decoder, known: FxHashMap::default() };
    let (link, word) =
        (unwinder.model.link.map(|link| emulator.register(link)), i64::from(unwinder.model.word));
    let mut sites = program.sites(address);
    let top = unwinder.model.top(emulator).unwrap_or(0);
    // An instruction that faults may have pushed or popped first.
    let tops = [0, -word, -2 * word, word].map(|moved| top.wrapping_add_signed(moved));
    let mut frame = tops.into_iter().find_map(|top| unwinder.caller(emulator, address, top, link));
    for _ in 0..MOST_CALLS {
        let is_done = sites.last().is_some_and(|site| site.function == "main");
        let Some((call, top)) = frame.filter(|_| !is_done) else { break };
        sites.extend(program.sites(call));
        frame = unwinder.caller(emulator, call, top, None);
    }
    sites
}

impl Unwinder<'_> {
    fn frames(&mut self, address: u64) -> Option<&Frames> {
        let function = self.program.image.function_at(address)?;
        Some(
            self.known
                .entry(function.address)
                .or_insert_with(|| analyze(self.program, &self.model, &self.decoder, function)),
        )
    }

    /// The address of the call that led to a function, and the stack pointer before that call.
    fn caller(
        &mut self,
        emulator: &mut Emulator,
        address: u64,
        top: u64,
        link: Option<u64>,
    ) -> Option<(u64, u64)> {
        // Outside any function, a call has just gone astray.
        let shape = self
            .frames(address)
            .map_or(Some(Shape::default()), |frames| frames.shapes.get(&address).cloned())?;
        let entry = top.wrapping_add_signed(shape.top.wrapping_neg());
        let kept =
            self.model.link.map_or(Some(0), |link| Some(shape.saved.iter().find(|saved| saved.0 == link)?.1));
        let returns_to = kept.map_or(link, |offset| {
            emulator.peek_number(entry.wrapping_add_signed(offset), self.model.word)
        })?;
        let returns_to = returns_to.wrapping_sub(emulator.image_base());
        let frames = self.frames(returns_to.wrapping_sub(1))?;
        let &(call, moved) = frames.calls.get(&returns_to)?;
        Some((call, entry.wrapping_add_signed(-moved)))
    }
}
