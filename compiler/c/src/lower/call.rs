//! Calls, and inline assembly.

use super::function::{Body, signature};
use super::place::Place;
use crate::attribute::Flag;
use crate::tree::{Asm, ExprId, ExprKind};
use tilecc_ir::{self as ir, Inst, Terminator, Value};

impl Body<'_, '_> {
    /// An aggregate result goes to `destination`, which the callee must be unable to reach, or to a temporary.
    pub fn call(&mut self, id: ExprId, destination: Option<Value>) -> Value {
        let (unit, types, result) = (self.unit, self.types, self.unit[id].ty);
        let ExprKind::Call(callee, arguments) = unit[id].kind else { return self.value(id) };
        let (arguments, named) = (unit.list(arguments), unit.named_function(callee));
        let prototype = types.pointee(unit[callee].ty).and_then(|function| types.prototype(function));
        let fixed =
            prototype.filter(|prototype| prototype.variadic).map(|prototype| prototype.parameters.len());
        let signature = signature(types, result, arguments.iter().map(|&argument| unit[argument].ty), fixed);
        let destination =
            signature.returns_aggregate().then(|| destination.unwrap_or_else(|| self.temporary(result)));
        let address = match named.map(|global| self.lowering.symbol(global)) {
            Some(symbol) => self.code.global(symbol, 0),
            None => self.pointer(callee),
        };
        let values =
            destination.into_iter().chain(arguments.iter().map(|&argument| self.value(argument))).collect();
        named.inspect(|&global| self.count_call(global, unit[callee].position));
        named.inspect(|&global| self.pass_chain(global));
        let value = self.code.call(address, signature, values);
        if named.is_some_and(|global| unit.globals[global].attributes.has(Flag::NoReturn)) {
            self.start_dead_code();
        }
        value.or(destination).unwrap_or_else(|| self.code.undefined(types.ir_pointer))
    }

    pub fn asm(&mut self, asm: &Asm) {
        let operands: Vec<_> = (asm.operands.iter())
            .map(|operand| ir::AsmOperand {
                kind: operand.kind,
                value: self.value(operand.value),
                constraint: operand.constraint.clone(),
            })
            .collect();
        // All inputs are read before any is stored in the output that it matches.
        let matched = asm
            .operands
            .iter()
            .zip(&operands)
            .filter_map(|(operand, lowered)| Some((operand.initial?, lowered.value)));
        let stores: Vec<_> = matched
            .map(|(initial, address)| (Place::new(address, self.unit[initial].ty), self.value(initial)))
            .collect();
        for (place, value) in stores {
            self.store(&place, value);
        }
        let labels = asm.labels.len() as u32;
        let inst = Inst::Asm(Box::new(ir::Asm {
            template: asm.template.clone(),
            operands,
            clobbers: asm.clobbers.clone(),
            labels,
        }));
        let value = self.code.append(inst, (labels > 0).then_some(self.types.ir_pointer));
        if labels > 0 {
            let (cases, default) = (
                (1..).zip(&asm.labels).map(|(number, &label)| (number, self.label_block(label))).collect(),
                self.code.add_block(),
            );
            self.code.terminate(Terminator::Switch { value, cases, default });
            self.code.block = default;
        }
    }
}
