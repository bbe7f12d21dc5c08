//! Expressions, for their values.

use super::Body;
use super::layout::CHARACTERS;
use super::operand::{Join, Operand};
use crate::kinds::Kinds;
use crate::limits::with_stack;
use crate::tree::{ExpressionId, Form};
use tilecc_ir::{BinaryOp, Condition, Type, UnaryOp};

impl Body<'_> {
    /// The operand has the kinds that inference gave the expression.
    pub fn expression(&mut self, id: ExpressionId) -> Operand {
        let value = with_stack(|| self.evaluate(id));
        self.convert(value, self.version.expressions[id].kinds & Kinds::VALUE)
    }

    fn evaluate(&mut self, id: ExpressionId) -> Operand {
        let kinds = self.version.expressions[id].kinds;
        let number = match *self.function.form(id) {
            Form::None | Form::Unresolved(_) => return self.literal(Kinds::NONE, 0),
            Form::Boolean(value) => return self.literal(Kinds::BOOLEAN, value.into()),
            Form::Text(ref text) => return self.string(text),
            Form::Variable(variable) => {
                if !self.function.expressions[id].is_borrowed {
                    self.disclaim(variable);
                }
                return self.read(variable, kinds);
            }
            Form::Blank(length) => return self.blank(id, length),
            Form::List(ref elements) => return self.list(id, elements),
            Form::Range(ref bounds) => return self.range(id, bounds),
            Form::Call(..) => return self.holding(|this| this.call(id)),
            Form::Add(pair) | Form::Append(_, pair) => return self.holding(|this| this.add(id, pair)),
            Form::Index(pair) => {
                let [list, index] = self.pair(id, pair);
                let shape = self.version.expressions[pair[0]].elements;
                let address = self.element_address(list, index, shape);
                return self.load_element(address, shape);
            }
            Form::And([left, right]) | Form::Or([left, right]) => {
                let mut join = Join::new(&mut self.code, kinds);
                self.decide(id, left, |this, value| this.arrive(&mut join, value));
                let value = self.expression(right);
                self.arrive(&mut join, value);
                return self.gather(join);
            }
            Form::Not(_) | Form::Compare(..) => {
                let (mut join, blocks) =
                    (Join::new(&mut self.code, kinds), [(); 2].map(|()| self.code.add_block()));
                self.condition(id, blocks);
                for (block, bits) in blocks.into_iter().zip([1, 0]) {
                    self.code.block = block;
                    let value = self.literal(Kinds::BOOLEAN, bits);
                    self.arrive(&mut join, value);
                }
                return self.gather(join);
            }
            Form::Integer(number) => self.code.integer(Type::I64, number),
            Form::Negate(operand) => {
                let value = self.expression(operand);
                let value = self.require(value, Kinds::INTEGER, "`-` needs an integer");
                self.code.unary(UnaryOp::Neg, value.bits)
            }
            Form::Length(operand) => {
                let value = self.expression(operand);
                let value = self.require(value, Kinds::OBJECT, "`len` needs a string or a list");
                self.length(value.bits, Type::I64)
            }
            Form::Arithmetic(op, pair) => {
                let cause = match op {
                    BinaryOp::Sub => "`-` needs integers",
                    BinaryOp::Mul => "`*` needs integers",
                    BinaryOp::SDiv => "`//` needs integers",
                    _ => "`%` needs integers",
                };
                let [x, y] = self.pair(id, pair).map(|value| self.require(value, Kinds::INTEGER, cause).bits);
                if op.is_division() {
                    let is_divisor = self.test_zero(Condition::Ne, y);
                    self.check(is_divisor, "division by zero");
                }
                self.code.binary(op, x, y)
            }
        };
        self.known(Kinds::INTEGER, number)
    }

    /// The operands of an operation that allocates nothing itself.
    pub fn pair(&mut self, id: ExpressionId, pair: [ExpressionId; 2]) -> [Operand; 2] {
        let values = self.holding(|this| pair.map(|operand| this.held(operand, id)));
        self.code.location.line = self.function.expressions[id].span.line;
        values
    }

    /// Evaluates the left operand of an `and` or an `or`. `decided` ends the path on which that is the
    /// result, and the code goes on where the right operand is needed.
    pub fn decide(&mut self, id: ExpressionId, left: ExpressionId, decided: impl FnOnce(&mut Self, Operand)) {
        let (value, [done, undecided]) = (self.expression(left), [(); 2].map(|()| self.code.add_block()));
        let is_or = matches!(self.function.form(id), Form::Or(_));
        self.truth(value, if is_or { [done, undecided] } else { [undecided, done] });
        self.code.block = done;
        decided(self, value);
        self.code.block = undecided;
    }

    fn add(&mut self, id: ExpressionId, pair: [ExpressionId; 2]) -> Operand {
        let (values, sum) = (pair.map(|operand| self.held(operand, id + 1)), self.version.expressions[id]);
        if values.iter().all(|value| value.kinds == Kinds::INTEGER) {
            let bits = self.code.binary(BinaryOp::Add, values[0].bits, values[1].bits);
            return self.known(Kinds::INTEGER, bits);
        }
        let mut join = Join::new(&mut self.code, sum.kinds);
        for (kind, shape) in
            [(Kinds::INTEGER, None), (Kinds::STRING, Some(CHARACTERS)), (Kinds::LIST, Some(sum.elements))]
        {
            self.case(&values, kind, |this| {
                let [x, y] = values.map(|value| this.bits_as(value, kind));
                let bits = match shape {
                    None => this.code.binary(BinaryOp::Add, x, y),
                    Some(shape) => this.join(id, [x, y], shape),
                };
                let value = this.known(kind, bits);
                this.arrive(&mut join, value);
            });
        }
        let failure = self.failure("`+` needs two integers, two strings or two lists");
        self.code.jump(failure);
        self.gather(join)
    }
}
