//! Follows a single-stepped program's calls and returns.
//!
//! A jump to a function's start is a call, unless it is a loop within that function. A jump to the return address is a
//! return, if the frame is gone. Any other jump out of a function, such as `longjmp`'s, ends the calls up to the
//! nearest one of the function that it lands in.

use crate::Program;
use crate::stack::StackModel;
use std::ops::Range;
use tilecc_emulator::{Counts, Emulator};

pub struct Activation<T> {
    pub code: Range<u64>,
    /// The address of the call, in the activation before.
    pub call: u64,
    returns_to: u64,
    /// The stack pointer on entry.
    pub frame: Option<u64>,
    pub data: T,
}

pub struct CallStack<T> {
    pub model: StackModel,
    /// Never empty.
    pub activations: Vec<Activation<T>>,
}

impl<T> CallStack<T> {
    pub fn new(program: &Program, emulator: &mut Emulator, data: T) -> CallStack<T> {
        let (model, pc) =
            (StackModel::new(program.machine), emulator.pc().wrapping_sub(emulator.image_base()));
        let first = Activation {
            code: code_around(program, pc),
            call: 0,
            returns_to: u64::MAX,
            frame: model.top(emulator),
            data,
        };
        CallStack { model, activations: vec![first] }
    }

    pub fn top(&mut self) -> &mut Activation<T> {
        self.activations.last_mut().expect("there is always one")
    }

    /// Comes after each step, with the address and the counts from before it. `data` is given the caller's.
    #[inline]
    pub fn follow(
        &mut self,
        program: &Program,
        emulator: &mut Emulator,
        (from, before): (u64, Counts),
        data: impl FnOnce(&T, &Emulator) -> T,
    ) {
        let base = emulator.image_base();
        let (pc, sequel, top) =
            (emulator.pc().wrapping_sub(base), emulator.sequel().wrapping_sub(base), self.top());
        if pc > top.code.start && pc < top.code.end && (pc == sequel || pc != top.returns_to) {
            return;
        }
        let (is_within, is_return_address, entry) = (top.code.contains(&pc), pc == top.returns_to, top.frame);
        let (code, frame) = (code_around(program, pc), self.model.top(emulator));
        // Without a stack pointer in a register, calls and returns are the jumps that use memory.
        let (is_gone, has_pushed) = match self.model.register() {
            Some(_) => {
                let link = self.model.link.map(|link| emulator.register(link));
                let return_address = link.or_else(|| emulator.peek_number(frame?, self.model.word));
                (
                    frame >= entry.map(|entry| entry + self.model.popped()),
                    return_address == Some(emulator.sequel()),
                )
            }
            None => (emulator.counts.loads != before.loads, emulator.counts.stores != before.stores),
        };
        let is_call = pc == code.start && has_pushed;
        let returned_to = match () {
            _ if is_call => None,
            _ if is_return_address && (is_gone || !is_within) => self.activations.len().checked_sub(2),
            _ if is_within => return,
            _ if pc == code.start => None,
            _ => self.activations.iter().rposition(|activation| activation.code == code),
        };
        match returned_to {
            Some(index) => self.activations.truncate(index + 1),
            None => {
                let returns_to = if has_pushed { sequel } else { u64::MAX };
                let data = data(&self.top().data, emulator);
                self.activations.push(Activation { code, call: from, returns_to, frame, data });
            }
        }
    }
}

/// The function that holds an address, or else the gap between two.
fn code_around(program: &Program, address: u64) -> Range<u64> {
    program.image.function_at(address).map_or_else(
        || {
            let ends =
                program.functions().map(|symbol| symbol.address + symbol.size).filter(|&end| end <= address);
            let starts = program.functions().map(|symbol| symbol.address).filter(|&start| start > address);
            ends.max().unwrap_or(0)..starts.min().unwrap_or(u64::MAX)
        },
        |function| function.address..function.address + function.size,
    )
}
