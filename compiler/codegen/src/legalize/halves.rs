//! Computing a wide value by its halves.
//!
//! The result is a `Pair`, and taking a half of a `Pair` folds. So where the machine does not hold the
//! wide type, no value of that type is left in the end.

use super::Rewriter;
use super::strategies::Operation;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::Conversion::*;
use tilecc_ir::*;
use tilecc_machine::grammar::Operator::{Binary, Convert, Unary};

impl Rewriter<'_> {
    /// The low and the high half.
    pub fn halves(&mut self, value: Value) -> (Value, Value) {
        let half = self.ty(value).half().unwrap_or(Type::I8);
        let [low, high] = [Truncate, High].map(|part| match self.known_part(part, value, half) {
            Some(known) => known,
            None => self.convert(part, value, half),
        });
        (low, high)
    }

    /// A `Truncate` or `High` of a value whose parts are at hand.
    pub fn known_part(&mut self, part: Conversion, value: Value, ty: Type) -> Option<Value> {
        let value = self.resolve(value);
        Some(match (part, self.function[value].clone()) {
            (_, Inst::Undefined) => self.undefined(ty),
            (_, Inst::Const(_)) => self.convert(part, value, ty),
            (High, Inst::Binary(Pair, _, high, _)) => self.resolve(high),
            (Truncate, Inst::Binary(Pair, low, ..)) => {
                let low = self.resolve(low);
                self.convert(Truncate, low, ty)
            }
            (Truncate, Inst::Convert(extension @ (ZeroExtend | SignExtend), x)) => {
                self.resize(x, ty, extension == SignExtend)
            }
            (High, Inst::Convert(ZeroExtend, _)) => self.constant(ty, 0),
            (High, Inst::Convert(SignExtend, x)) if ty >= self.target.word => {
                let low = self.convert(SignExtend, x, ty);
                self.shift(AShr, low, ty.bits() - 1)
            }
            _ => return None,
        })
    }

    /// The half that `value` is the extension of, if it is one.
    pub fn extended_half(&mut self, value: Value, signed: bool) -> Option<Value> {
        let half = self.ty(value).half()?;
        let is_extension = match self.function[value] {
            Inst::Const(bits) => {
                fold::convert(
                    if signed { SignExtend } else { ZeroExtend },
                    half,
                    self.ty(value),
                    bits & half.mask(),
                ) == bits
            }
            Inst::Convert(SignExtend, _) => signed,
            Inst::Convert(ZeroExtend, x) => !signed || self.ty(x) < half,
            Inst::Binary(Pair, low, high, _) => match self.function[self.resolve(high)] {
                Inst::Const(0) => !signed,
                Inst::Binary(AShr, x, count, _) => {
                    signed && x == low && self.as_constant(count) == Some((half.bits() - 1).into())
                }
                _ => false,
            },
            _ => false,
        };
        if is_extension { self.known_part(Truncate, value, half) } else { None }
    }
}

pub fn split(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    let half = query.result.half()?;
    let on_bits = matches!(query.operator, Binary(And | Or | Xor) | Unary(UnaryOp::Not));
    let half_is_direct = out.oracle.direct(super::Query::new(query.operator, half, None)).is_some();
    let extends = matches!(query.operator, Convert(ZeroExtend, _)) && out.target.holds(half);
    if query.result <= out.target.word && !(on_bits && half_is_direct) && !extends {
        return None;
    }
    let (low, high) = match query.operator {
        Convert(extension @ (ZeroExtend | SignExtend), _) => {
            let low = out.convert(extension, x, half);
            (
                low,
                if extension == ZeroExtend {
                    out.constant(half, 0)
                } else {
                    out.shift(AShr, low, half.bits() - 1)
                },
            )
        }
        Unary(UnaryOp::Not) => {
            let (low, high) = out.halves(x);
            (out.unary(UnaryOp::Not, low), out.unary(UnaryOp::Not, high))
        }
        Binary(op @ (Shl | LShr | AShr)) => {
            let count = query.constant? as u32;
            let halves = out.halves(x);
            shift(out, op, halves, count)
        }
        Binary(op @ (And | Or | Xor | Add | Sub | Mul)) => {
            // Long multiplication is worth its size only on the machine's own multiplier.
            if op == Mul && !out.oracle.has(Mul, half) {
                return None;
            }
            let (x, y) = (out.halves(x), out.halves(y));
            arithmetic(out, op, x, y)
        }
        _ => return None,
    };
    Some(out.binary(Pair, low, high))
}

fn arithmetic(
    out: &mut Rewriter,
    op: BinaryOp,
    (x_low, x_high): (Value, Value),
    (y_low, y_high): (Value, Value),
) -> (Value, Value) {
    let half = out.ty(x_low);
    if op == Mul {
        let product = out.binary(UMulWide, x_low, y_low);
        let (low, mut high) = out.halves(product);
        for (x, y) in [(x_low, y_high), (x_high, y_low)] {
            let across = out.binary(Mul, x, y);
            high = out.binary(Add, high, across);
        }
        return (low, high);
    }
    let (low, high) = (out.binary(op, x_low, y_low), out.binary(op, x_high, y_high));
    let carry = match op {
        _ if out.as_constant(y_low) == Some(0) => return (low, high),
        Add => out.compare(Condition::ULt, low, y_low, half),
        Sub => out.compare(Condition::ULt, x_low, y_low, half),
        _ => return (low, high),
    };
    (low, out.binary(op, high, carry))
}

fn shift(out: &mut Rewriter, op: BinaryOp, (low, high): (Value, Value), count: u32) -> (Value, Value) {
    let half = out.ty(low);
    let bits = half.bits();
    // Bits move out of `from` and into `into`.
    let (from, into, forward, back) = if op == Shl { (low, high, Shl, LShr) } else { (high, low, LShr, Shl) };
    let (from, into) = if count >= bits {
        let fill = if op == AShr { out.shift(AShr, from, bits - 1) } else { out.constant(half, 0) };
        (fill, out.shift(op, from, count - bits))
    } else {
        let (stays, arrives) = (out.shift(forward, into, count), out.shift(back, from, bits - count));
        (out.shift(op, from, count), out.binary(Or, stays, arrives))
    };
    if op == Shl { (from, into) } else { (into, from) }
}
