//! The shape of a function's frame before each of its instructions, worked out from their meanings.
//!
//! The code is followed from its entry, with each register known as what it was on entry plus a number. Compiled
//! code has one depth of stack at each label, so the first way to reach a label settles it. Two ways are less sure
//! than jumps, and are taken last, by rising address: on from a call, which may not return, and through a table,
//! whose length is not known.

mod state;

use crate::Program;
use crate::stack::StackModel;
use rustc_hash::{FxHashMap, FxHashSet};
use state::{Interpreter, Known, State};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use tilecc_assembler::decode::Decoder;
use tilecc_linker::Symbol;
use tilecc_machine::isa::RegisterId;
use tilecc_syntax::Section;

/// Offsets are from the stack pointer on entry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub top: i64,
    /// Where the link register and the callee-saved ones are kept.
    pub saved: Vec<(RegisterId, i64)>,
}

#[derive(Default)]
pub struct Frames {
    pub shapes: BTreeMap<u64, Shape>,
    /// For the address that each call returns to: that of the call, and how far the call moves the stack pointer.
    pub calls: FxHashMap<u64, (u64, i64)>,
}

struct Walk<'a> {
    interpreter: Interpreter<'a>,
    model: &'a StackModel,
    decoder: &'a Decoder,
    code: Range<u64>,
    frames: Frames,
    labels: FxHashSet<u64>,
    sure: Vec<(u64, State)>,
    /// By the address, and then by that of the table's entry, which for a call is the greatest.
    unsure: BTreeMap<(u64, u64), (u64, Rc<State>)>,
    tables: BTreeSet<u64>,
}

pub fn analyze(program: &Program, model: &StackModel, decoder: &Decoder, function: &Symbol) -> Frames {
    let Some(stack_pointer) = model.register() else { return Frames::default() };
    let registers = (0..program.machine.isa.registers.len() as u16).map(|id| Known::Entry(RegisterId(id), 0));
    let mut walk = Walk {
        interpreter: Interpreter { program, stack_pointer, word: model.word },
        model,
        decoder,
        code: function.address..function.address + function.size,
        frames: Frames::default(),
        labels: FxHashSet::default(),
        sure: Vec::new(),
        unsure: BTreeMap::new(),
        tables: BTreeSet::new(),
    };
    walk.jump(function.address, State { registers: registers.collect(), cells: Vec::new() });
    loop {
        while let Some((address, state)) = walk.sure.pop() {
            walk.follow(address, state);
        }
        let Some(((address, entry), (table, state))) = walk.unsure.pop_first() else { return walk.frames };
        if entry == u64::MAX || walk.tables.range(table..=entry).count() == 1 {
            walk.jump(address, Rc::unwrap_or_clone(state));
        }
    }
}

impl Walk<'_> {
    fn jump(&mut self, target: u64, mut state: State) {
        if self.code.contains(&target) && self.labels.insert(target) {
            state.forget_numbers();
            self.sure.push((target, state));
        }
    }

    /// Goes straight on, up to a label or an instruction that does not fall through.
    fn follow(&mut self, mut address: u64, first: State) {
        let program = self.interpreter.program;
        let (code, pc) = (program.image.part(Section::Code), program.machine.isa.pc);
        let (mut going, mut outcomes) = (Some(first), Vec::new());
        while let Some(state) = going.take() {
            self.record(address, &state);
            let bytes = code.bytes.get(address.wrapping_sub(code.address) as usize..).unwrap_or_default();
            let Some(decoded) = self.decoder.decode_slice(address, bytes) else { return };
            let next = address + u64::from(decoded.instruction.size);
            self.interpreter.run(&decoded, state, &mut outcomes);
            for state in outcomes.drain(..) {
                match state.register(pc) {
                    _ if self.is_call(&state, next) => self.call(address, next, state),
                    Known::Number(target) if target == next => _ = going.get_or_insert(state),
                    Known::Number(target) => self.jump(target, state),
                    Known::Element(table) => self.table(table, Rc::new(state)),
                    _ => {}
                }
            }
            going.take_if(|_| self.labels.contains(&next) || !self.code.contains(&next));
            address = next;
        }
    }

    fn record(&mut self, address: u64, state: &State) {
        let Some(top) = self.interpreter.top(state) else { return };
        let mut saved = Vec::new();
        for cell in &state.cells {
            if let Known::Entry(register, 0) = cell.value
                && (Some(register) == self.model.link || self.model.callee_saved.contains(&register))
            {
                saved.push((register, cell.offset));
            }
        }
        self.frames.shapes.insert(address, Shape { top, saved });
    }

    fn is_call(&self, state: &State, next: u64) -> bool {
        let interpreter = &self.interpreter;
        let on_top = || interpreter.load(state, state.register(interpreter.stack_pointer), self.model.word);
        let target = state.register(interpreter.program.machine.isa.pc);
        // The function that is called may be the very next one.
        (target != Known::Number(next) || next == self.code.end)
            && self.model.link.map_or_else(on_top, |link| state.register(link)) == Known::Number(next)
    }

    fn call(&mut self, address: u64, next: u64, mut state: State) {
        let (stack_pointer, top) = (self.interpreter.stack_pointer, self.interpreter.top(&state));
        let moved = top.zip(self.frames.shapes.get(&address)).map_or(0, |(top, before)| top - before.top);
        self.frames.calls.insert(next, (address, moved));
        let lost = (0..state.registers.len() as u16)
            .map(RegisterId)
            .filter(|id| !self.model.callee_saved.contains(id));
        lost.for_each(|id| state.set(id, Known::Nothing));
        top.into_iter().for_each(|top| {
            state.set(stack_pointer, Known::Entry(stack_pointer, top + self.model.popped() as i64))
        });
        self.unsure.insert((next, u64::MAX), (0, Rc::new(state)));
    }

    fn table(&mut self, table: u64, state: Rc<State>) {
        if !self.tables.insert(table) {
            return;
        }
        for entry in (table..).step_by(self.model.word.into()) {
            let target = self.interpreter.constant(entry).filter(|target| self.code.contains(target));
            let Some(target) = target.filter(|_| entry == table || !self.tables.contains(&entry)) else {
                return;
            };
            self.unsure.insert((target, entry), (table, state.clone()));
        }
    }
}
