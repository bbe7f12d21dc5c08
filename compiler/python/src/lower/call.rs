//! Calls and returns.
//!
//! An argument travels as its bits and, if its type is mixed, its tag. A result's tag goes through a
//! variable. There is no mutual recursion, so only a function's call of itself checks the stack.

use super::Body;
use super::layout::Layout;
use super::operand::Operand;
use crate::infer::Version;
use crate::kinds::Kinds;
use crate::limits::with_stack;
use crate::tree::{ExpressionId, Form};
use tilecc_ir::{Access, Condition, Passing, Signature, Terminator};

/// Tail calls take no stack. So that endless ones end too, a function may make only this many in a row,
/// which is more than the stack would have held.
const MOST_TAIL_CALLS: u64 = 1 << 24;
const TOO_DEEP: &str = "out of stack: the recursion is too deep";

fn has_bits(kinds: Kinds) -> bool {
    !kinds.is_within(Kinds::NONE)
}

pub fn signature(layout: Layout, version: &Version) -> Signature {
    let bits = |kinds| has_bits(kinds).then(|| Passing::unsigned(layout.bits(kinds)));
    let parts = |kinds: Kinds| {
        bits(kinds).into_iter().chain(kinds.is_mixed().then(|| Passing::unsigned(layout.word)))
    };
    let params = version.parameters.iter().flat_map(|parameter| parts(parameter.kinds)).collect();
    Signature { params, result: bits(version.result.kinds), variadic: None }
}

impl Body<'_> {
    pub fn receive_parameters(&mut self) {
        let mut next = 0..;
        for (variable, parameter) in self.version.parameters.iter().enumerate() {
            let mut value = self.literal(parameter.kinds, 0);
            for (part, is_passed) in
                [(&mut value.bits, has_bits(value.kinds)), (&mut value.tag, value.kinds.is_mixed())]
            {
                if is_passed && let Some(index) = next.next() {
                    *part = self.code.param(index);
                }
            }
            self.set(variable, value);
        }
        let most = self.word(MOST_TAIL_CALLS.min(self.layout.word.mask() as u64));
        self.code.store(self.rounds, most, Access::plain(self.layout.word));
    }

    pub fn give_result(&mut self, result: Operand) {
        if result.kinds.is_mixed() {
            let address = self.code.global(self.unit.result_tag, 0);
            self.code.store(address, result.tag, Access::plain(self.layout.word));
        }
        self.code.terminate(Terminator::Return(has_bits(result.kinds).then_some(result.bits)));
    }

    pub fn call(&mut self, id: ExpressionId) -> Operand {
        let (callee, symbol) = match self.version.callees.get(&id) {
            Some(&index) => (&self.versions[index], self.unit.callees[index].symbol),
            None => (self.version, self.symbol),
        };
        let mut arguments = Vec::new();
        for (&argument, parameter) in self.function.form(id).operands().iter().zip(&callee.parameters) {
            let value = self.held(argument, id + 1);
            let value = self.convert(value, parameter.kinds);
            arguments.extend(has_bits(value.kinds).then_some(value.bits));
            arguments.extend(value.kinds.is_mixed().then_some(value.tag));
        }
        if symbol == self.symbol {
            self.check_stack();
        }
        let (address, mut result) = (self.code.global(symbol, 0), self.literal(callee.result.kinds, 0));
        result.bits =
            self.code.call(address, signature(self.layout, callee), arguments).unwrap_or(result.bits);
        if result.kinds.is_mixed() {
            let address = self.code.global(self.unit.result_tag, 0);
            result.tag = self.code.load(address, Access::plain(self.layout.word));
        }
        result
    }

    /// The slot's address also keeps the optimizer from making a loop that nothing would end.
    fn check_stack(&mut self) {
        let slot = *self.stack_mark.get_or_insert_with(|| self.code.add_slot(0, 1));
        let (here, limit) = (self.code.local(slot, 0), self.import("__py_stack_limit"));
        let limit = self.code.load(limit, Access::plain(self.layout.word));
        let has_room = self.test(Condition::UGe, here, limit);
        self.check(has_room, TOO_DEEP);
    }

    pub fn recurses(&self, id: ExpressionId) -> bool {
        matches!(self.function.form(id), Form::Call(callee, _) if *callee == self.version.function)
    }

    /// Ends the current block.
    pub fn return_value(&mut self, id: ExpressionId) {
        match *self.function.form(id) {
            _ if self.recurses(id) => self.tail_call(id),
            Form::And([left, right]) | Form::Or([left, right]) => {
                self.decide(id, left, Self::leave);
                with_stack(|| self.return_value(right));
            }
            _ => {
                let value = self.expression(id);
                self.leave(value);
            }
        }
    }

    /// Ends the current block with a jump to the function's start.
    pub fn tail_call(&mut self, id: ExpressionId) {
        let arguments = self.function.form(id).operands();
        let values: Vec<Operand> =
            self.holding(|this| arguments.iter().map(|&it| this.held(it, id)).collect());
        for (variable, value) in values.into_iter().enumerate() {
            self.assign(variable, value, 0);
        }
        let access = Access::plain(self.layout.word);
        let rounds = self.code.load(self.rounds, access);
        let rounds = self.code.offset(rounds, -1);
        self.code.store(self.rounds, rounds, access);
        self.check(rounds, TOO_DEEP);
        self.code.jump(self.again);
    }
}
