//! Expressions, for the way that control goes. `targets` are the blocks for true and for false.

use super::Body;
use super::operand::Operand;
use crate::kinds::Kinds;
use crate::limits::with_stack;
use crate::tree::{ExpressionId, Form};
use tilecc_ir::{Block, Condition};

impl Body<'_> {
    pub fn condition(&mut self, id: ExpressionId, targets @ [then, otherwise]: [Block; 2]) {
        with_stack(|| match *self.function.form(id) {
            Form::Not(operand) => self.condition(operand, [otherwise, then]),
            ref form @ (Form::And([left, right]) | Form::Or([left, right])) => {
                let next = self.code.add_block();
                self.condition(
                    left,
                    if matches!(form, Form::Or(_)) { [then, next] } else { [next, otherwise] },
                );
                self.code.block = next;
                self.condition(right, targets);
            }
            Form::Compare(Condition::Ne, pair) => self.compare(id, Condition::Eq, pair, [otherwise, then]),
            Form::Compare(condition, pair) => self.compare(id, condition, pair, targets),
            _ => {
                let value = self.expression(id);
                self.truth(value, targets);
            }
        })
    }

    pub fn truth(&mut self, value: Operand, targets: [Block; 2]) {
        self.case(&[value], Kinds::OBJECT, |this| {
            let object = this.bits_as(value, Kinds::OBJECT);
            let length = this.length(object, this.layout.word);
            this.branch(length, targets);
        });
        let number = self.convert(value, value.kinds.without(Kinds::OBJECT));
        self.branch(number.bits, targets);
    }

    fn compare(
        &mut self,
        id: ExpressionId,
        condition: Condition,
        pair: [ExpressionId; 2],
        targets: [Block; 2],
    ) {
        let (values, is_ordered) = (self.pair(id, pair), condition != Condition::Eq);
        let is_empty = |&operand: &ExpressionId| match self.function.form(operand) {
            Form::List(elements) => elements.is_empty(),
            form => matches!(form, Form::Text(text) if text.is_empty()),
        };
        let only_lengths = pair.iter().any(is_empty);
        self.case(&values, Kinds::NUMBER, |this| {
            let [x, y] = values.map(|value| this.bits_as(value, values[0].kinds | values[1].kinds));
            let holds = this.test(condition, x, y);
            this.branch(holds, targets);
        });
        for kind in [Kinds::STRING, Kinds::LIST] {
            self.case(&values, kind, |this| {
                let [x, y] = values.map(|value| this.bits_as(value, kind));
                let (ordered, line, int) = (this.word(is_ordered.into()), this.line(), this.layout.int);
                let holds = if only_lengths {
                    let [x, y] = [x, y].map(|object| this.length(object, tilecc_ir::Type::I64));
                    this.test(condition, x, y)
                } else {
                    let order = match kind {
                        Kinds::STRING => this.runtime("__py_compare_strings", &[x, y, ordered], Some(int)),
                        _ => this.runtime("__py_compare_lists", &[x, y, ordered, line], Some(int)),
                    };
                    this.test_zero(condition, order)
                };
                this.branch(holds, targets);
            });
        }
        if is_ordered {
            let failure = self.failure("only two numbers, two strings or two lists have an order");
            self.code.jump(failure);
        } else {
            self.case(&values, Kinds::NONE, |this| this.code.jump(targets[0]));
            self.code.jump(targets[1]);
        }
    }
}
