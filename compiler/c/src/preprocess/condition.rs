//! The expressions of `#if` (C17 6.10.1), in 64-bit arithmetic.

use super::Preprocessor;
use crate::limits;
use crate::literal::{self, Encoding, Number};
use crate::report::{Reported, Result};
use crate::source::Position;
use crate::token::{Kind, Token};
use crate::warning::Warning;

#[derive(Clone, Copy)]
pub struct Value {
    pub bits: u64,
    unsigned: bool,
}

impl Value {
    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    fn truth(value: bool) -> Value {
        Value { bits: value.into(), unsigned: false }
    }

    fn widened(self, unsigned: bool) -> i128 {
        if unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

struct Evaluator<'a, 'b> {
    preprocessor: &'a mut Preprocessor<'b>,
    token: Token,
    depth: u32,
}

impl Preprocessor<'_> {
    pub(super) fn evaluate(&mut self, line: &[Token], position: Position) -> Result<Value> {
        self.push_bounded(line, position);
        let mut evaluator = Evaluator { token: self.next_expanded(), preprocessor: self, depth: 0 };
        let mut result = evaluator.binary(0, true);
        if result.is_ok() && evaluator.token.kind != Kind::End {
            result = Err(evaluator.expected("an operator"));
        }
        while evaluator.token.kind != Kind::End {
            evaluator.token = evaluator.preprocessor.next_raw();
        }
        result
    }
}

impl Evaluator<'_, '_> {
    fn advance(&mut self) {
        self.token = self.preprocessor.next_expanded();
    }

    fn expected(&mut self, what: &str) -> Reported {
        let found = match self.token.kind {
            Kind::End => "the end of the line".into(),
            _ => self.token.describe(self.preprocessor.names),
        };
        self.preprocessor.report.error(self.token.position, format!("expected {what}, found {found}"))
    }

    fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.token.kind != kind {
            return Err(self.expected(&format!("`{}`", kind.text())));
        }
        self.advance();
        Ok(())
    }

    /// Operators that bind at least as tightly as `least`. Only a `live` operand can be at fault.
    fn binary(&mut self, least: u8, live: bool) -> Result<Value> {
        if self.depth == limits::NESTING {
            return Err(self.preprocessor.report.too_deep(self.token.position));
        }
        self.depth += 1;
        let result = limits::with_stack(|| self.operators(least, live));
        self.depth -= 1;
        result
    }

    fn operators(&mut self, least: u8, live: bool) -> Result<Value> {
        let mut left = self.unary(live)?;
        while let Some(level) = self.token.kind.precedence().filter(|&level| level >= least) {
            let operator = self.token;
            self.advance();
            left = match operator.kind {
                Kind::Question => {
                    let first = self.binary(0, live && left.is_true())?;
                    self.expect(Kind::Colon)?;
                    let second = self.binary(level, live && !left.is_true())?;
                    Value {
                        unsigned: first.unsigned || second.unsigned,
                        ..if left.is_true() { first } else { second }
                    }
                }
                Kind::AndAnd => {
                    Value::truth(self.binary(level + 1, live && left.is_true())?.is_true() && left.is_true())
                }
                Kind::BarBar => {
                    Value::truth(self.binary(level + 1, live && !left.is_true())?.is_true() || left.is_true())
                }
                _ => {
                    let right = self.binary(level + 1, live)?;
                    self.apply(operator, left, right, live)?
                }
            };
        }
        Ok(left)
    }

    fn apply(&mut self, operator: Token, left: Value, right: Value, live: bool) -> Result<Value> {
        let is_shift = matches!(operator.kind, Kind::ShiftLeft | Kind::ShiftRight);
        let unsigned = left.unsigned || right.unsigned && !is_shift;
        let (a, b) =
            (left.widened(unsigned), right.widened(if is_shift { right.unsigned } else { unsigned }));
        let report = &mut *self.preprocessor.report;
        let exact = match operator.kind {
            Kind::Comma => return Ok(right),
            Kind::Less => return Ok(Value::truth(a < b)),
            Kind::Greater => return Ok(Value::truth(a > b)),
            Kind::LessEqual => return Ok(Value::truth(a <= b)),
            Kind::GreaterEqual => return Ok(Value::truth(a >= b)),
            Kind::EqualEqual => return Ok(Value::truth(a == b)),
            Kind::BangEqual => return Ok(Value::truth(a != b)),
            Kind::Slash | Kind::Percent if b == 0 && live => {
                return Err(report.error(operator.position, "division by zero"));
            }
            Kind::Slash => a.checked_div(b).unwrap_or(0),
            Kind::Percent => a.checked_rem(b).unwrap_or(0),
            Kind::Star => a.wrapping_mul(b),
            Kind::Plus => a + b,
            Kind::Minus => a - b,
            Kind::Ampersand => a & b,
            Kind::Caret => a ^ b,
            Kind::Bar => a | b,
            _ if (operator.kind == Kind::ShiftLeft) == (b >= 0) => a << b.abs().min(64),
            _ => a >> b.abs().min(64),
        };
        if live && !unsigned && i64::try_from(exact).is_err() {
            report.warn(
                Warning::Overflow,
                operator.position,
                "integer overflow in a preprocessor expression",
            );
        }
        Ok(Value { bits: exact as u64, unsigned })
    }

    fn unary(&mut self, live: bool) -> Result<Value> {
        let Token { kind, name, position, .. } = self.token;
        let Preprocessor { names, report, layout, macros, .. } = &mut *self.preprocessor;
        let value = match kind {
            Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang => {
                self.advance();
                let operand = self.binary(u8::MAX, live)?;
                return Ok(match kind {
                    Kind::Minus => Value { bits: operand.bits.wrapping_neg(), ..operand },
                    Kind::Tilde => Value { bits: !operand.bits, ..operand },
                    Kind::Bang => Value::truth(!operand.is_true()),
                    _ => operand,
                });
            }
            Kind::LeftParen => {
                self.advance();
                let value = self.binary(0, live)?;
                self.expect(Kind::RightParen)?;
                return Ok(value);
            }
            Kind::Number => match literal::number(names.bytes(name), layout) {
                Ok((Number::Integer(integer), false)) => Value {
                    bits: integer.value,
                    unsigned: integer.unsigned || integer.value > i64::MAX as u64,
                },
                Ok(_) => return Err(self.expected("an integer")),
                Err(message) => return Err(report.error(position, message)),
            },
            Kind::Character => Value {
                bits: literal::character(names.bytes(name), layout, position, report) as u64,
                unsigned: matches!(Encoding::of(names.bytes(name)), Encoding::Utf16 | Encoding::Utf32),
            },
            Kind::Identifier if name == macros.defined => self.defined()?,
            Kind::Identifier if names.bytes(name) == b"true" => Value::truth(true),
            Kind::Identifier => {
                if live {
                    report.warn(
                        Warning::Undef,
                        position,
                        format_args!("`{}` is not defined", names.text(name)),
                    );
                }
                Value::truth(false)
            }
            _ => return Err(self.expected("a value")),
        };
        self.advance();
        Ok(value)
    }

    /// Leaves the operand's last token current.
    fn defined(&mut self) -> Result<Value> {
        self.token = self.preprocessor.next_raw();
        let parenthesized = self.token.kind == Kind::LeftParen;
        if parenthesized {
            self.token = self.preprocessor.next_raw();
        }
        if self.token.kind != Kind::Identifier {
            return Err(self.expected("a macro name"));
        }
        let value = Value::truth(self.preprocessor.macros.find(self.token.name).is_some());
        if parenthesized {
            self.token = self.preprocessor.next_raw();
            if self.token.kind != Kind::RightParen {
                return Err(self.expected("`)`"));
            }
        }
        Ok(value)
    }
}
