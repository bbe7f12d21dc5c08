//! `for`. A loop is skipped or entered by a first test, and from then on tests at its bottom.

use super::Body;
use super::operand::{Operand, slot};
use crate::kinds::Kinds;
use crate::tree::{ExpressionId, Form, Statement, VariableId};
use tilecc_ir::BinaryOp::{Add, Mul};
use tilecc_ir::{Access, Condition, Type, Value, Wrap};

/// The values of a loop's counter, of which there is at least one.
struct Counter {
    first: Value,
    step: Value,
    wrap: Wrap,
    end: End,
}

enum End {
    /// The loop goes on while the next value is so related to this one.
    While(Condition, Value),
    /// This value is the last. The one after it might overflow.
    After(Value),
}

impl Body<'_> {
    pub fn for_loop(
        &mut self,
        whole: &Statement,
        variable: VariableId,
        list: ExpressionId,
        body: &[Statement],
    ) {
        self.holding(|this| {
            let (after, shape) = (this.code.add_block(), this.version.expressions[list].elements);
            let (counter, elements) = match this.function.form(list) {
                Form::Range(bounds) => (this.count_range(bounds, after), None),
                _ => {
                    let value = this.expression(list);
                    let value = this.require(value, Kinds::LIST, "`for` needs a list");
                    if this.allocates(list + 1..whole.expressions.end) {
                        this.hold(value);
                    }
                    let (first, step) = (this.word(0), this.word(1));
                    let length = this.length(value.bits, this.layout.word);
                    this.go_on_if(length, after);
                    let end = End::While(Condition::ULt, length);
                    (Counter { first, step, wrap: Wrap::NO_UNSIGNED, end }, Some(value.bits))
                }
            };
            this.pending += 2;
            let ty = this.code.ty(counter.first);
            let (home, access, top) = (slot(&mut this.code, ty), Access::plain(ty), this.code.add_block());
            this.code.store(home, counter.first, access);
            this.code.jump(top);

            this.code.block = top;
            let outer_start = this.roots.loop_start;
            this.roots.loop_start.get_or_insert(list + 1);
            let current = this.code.load(home, access);
            let value: Operand = match elements {
                Some(list) => {
                    let address = this.address_in(list, current, shape);
                    this.load_element(address, shape)
                }
                None => this.known(Kinds::INTEGER, current),
            };
            this.assign(variable, value, list + 1);
            if this.block(body, false) {
                this.code.location.line = whole.line;
                if let End::After(last) = counter.end {
                    let has_more = this.test(Condition::Ne, current, last);
                    this.go_on_if(has_more, after);
                }
                let next = this.code.binary_with(Add, current, counter.step, counter.wrap);
                this.code.store(home, next, access);
                let has_more = match counter.end {
                    End::While(condition, bound) => this.test(condition, next, bound),
                    End::After(_) => this.word(1),
                };
                this.branch(has_more, [top, after]);
            }
            this.roots.loop_start = outer_start;
            this.code.block = after;
        })
    }

    fn count_range(&mut self, bounds: &[ExpressionId], if_empty: tilecc_ir::Block) -> Counter {
        let [first, stop, step] = self.range_bounds(bounds);
        let [known_stop, known_step] =
            [stop, step].map(|it| self.code.as_constant(it).map(|bits| bits as i64));
        let cannot_overflow = |step: &i64| match known_stop {
            _ if matches!(step, 1 | -1) => true,
            stop => *step != 0 && stop.is_some_and(|stop| stop.checked_add(*step).is_some()),
        };
        let end = if let Some(step) = known_step.filter(cannot_overflow) {
            let condition = if step > 0 { Condition::SLt } else { Condition::SGt };
            let has_any = self.test(condition, first, stop);
            self.go_on_if(has_any, if_empty);
            End::While(condition, stop)
        } else {
            let length = self.range_length([first, stop, step]);
            self.go_on_if(length, if_empty);
            let steps = self.code.offset(length, -1);
            let distance = self.code.binary(Mul, steps, step);
            End::After(self.code.binary(Add, first, distance))
        };
        Counter { first, step, wrap: Wrap::NO_SIGNED, end }
    }

    /// The start, the stop and the step.
    pub fn range_bounds(&mut self, bounds: &[ExpressionId]) -> [Value; 3] {
        let values: Vec<Operand> = bounds.iter().map(|&bound| self.expression(bound)).collect();
        let mut all = [0, 0, 1].map(|default| self.code.integer(Type::I64, default));
        for (place, &value) in all[usize::from(bounds.len() == 1)..].iter_mut().zip(&values) {
            *place = self.require(value, Kinds::INTEGER, "`range` needs integers").bits;
        }
        all
    }

    pub fn range_length(&mut self, [start, stop, step]: [Value; 3]) -> Value {
        let line = self.line();
        self.runtime("__py_range_length", &[start, stop, step, line], Some(Type::I64))
    }
}
