//! A record of a front end's calls to the [`Builder`], kept while `Function::trace` is present.

use crate::*;
use std::fmt::Write;

#[derive(Clone, Copy, Debug)]
pub enum Traced {
    /// What was asked for in a block, and the value that came back: another one if the call was folded.
    Value(Block, Value, Value),
    Terminator(Block),
    Block(Block),
    Slot(Slot),
}

impl Function {
    #[inline]
    pub(crate) fn note(&mut self, call: Traced) {
        if let Some(trace) = &mut self.trace {
            trace.push(call);
        }
    }

    /// Ends the record, and gives it as text. The function must not have been compacted.
    pub fn take_trace(&mut self, module: &Module, name: &str) -> String {
        let Some(trace) = self.trace.take() else { return String::new() };
        let (text, mut out) = (FunctionText(module, self), format!("; calls to the IR builder for {name}\n"));
        let mut shown = Location::default();
        for call in trace {
            let (location, call) = match call {
                Traced::Block(block) => (shown, format!("add_block() -> {block}")),
                Traced::Slot(slot) => {
                    let SlotData { size, align } = self.slots[slot];
                    (shown, format!("add_slot(size {size}, align {align}) -> {slot}"))
                }
                Traced::Terminator(block) => {
                    (self[block].location, format!("{block}.terminate({})", text.terminator(block)))
                }
                Traced::Value(block, asked, given) => {
                    let (data, whole) = (&self.values[asked], text.instruction(asked).to_string());
                    let inst = data.ty.and(whole.split_once(" = ")).map_or(&*whole, |sides| sides.1);
                    let result = match data.ty {
                        Some(_) if asked != given => format!(" -> {} (folded)", text.operand(given)),
                        Some(ty) => format!(" -> {given}:{ty}"),
                        None => String::new(),
                    };
                    (data.location, format!("{block}.{}({inst}){result}", method(&data.inst)))
                }
            };
            if std::mem::replace(&mut shown, location) != location {
                let _ = writeln!(out, "{}:{}", module.file_of(location), location.line);
            }
            let _ = writeln!(out, "    {call}");
        }
        out
    }
}

impl Builder<'_> {
    /// Gives `result`, which has been found without appending `inst`.
    #[inline]
    pub(crate) fn folded(&mut self, inst: Inst, ty: Type, result: Value) -> Value {
        if self.function.trace.is_some() {
            let asked = self.function.add_value(inst, Some(ty), self.location);
            self.function.note(Traced::Value(self.block, asked, result));
        }
        result
    }

    pub(crate) fn folded_constant(&mut self, inst: Inst, ty: Type, bits: u128) -> Value {
        let result = self.constant(ty, bits);
        self.folded(inst, ty, result)
    }
}

fn method(inst: &Inst) -> &'static str {
    match inst {
        Inst::Unary(..) => "unary",
        Inst::Binary(..) => "binary",
        Inst::Compare(..) => "compare",
        Inst::Convert(..) => "convert",
        Inst::Select(..) => "select",
        Inst::Load(..) => "load",
        Inst::Store { .. } => "store",
        Inst::Call(_) => "call",
        Inst::Phi(_) => "phi",
        _ => "append",
    }
}
