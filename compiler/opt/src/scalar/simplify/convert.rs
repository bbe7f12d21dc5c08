//! Identities of conversions, and arithmetic in the narrower type where only that part is kept.

use super::Simplifier;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::Conversion::*;
use tilecc_ir::*;

impl Simplifier<'_> {
    pub(super) fn rewrite_convert(&mut self, conversion: Conversion, x: Value, to: Type) -> Option<Value> {
        let from = self.ty(x);
        match (conversion, self.function[x].is_pure().then(|| self.function[x].clone())?) {
            (Bitcast, Inst::Convert(Bitcast, a)) => Some(a),
            (ZeroExtend | SignExtend, Inst::Convert(ZeroExtend, a)) => Some(self.resize(a, to, false)),
            (SignExtend, Inst::Convert(SignExtend, a)) => Some(self.resize(a, to, true)),
            (Truncate, Inst::Convert(inner @ (ZeroExtend | SignExtend | Truncate), a)) => {
                Some(self.resize(a, to, inner == SignExtend))
            }
            (ZeroExtend, Inst::Convert(Truncate, a))
                if self.ty(a) == to && to <= self.context.costs.word() =>
            {
                self.is_single(x).then(|| self.binary_with(And, a, from.mask(), Wrap::ANY))
            }
            (ZeroExtend | SignExtend | Truncate, Inst::Compare(condition, a, b)) if self.is_single(x) => {
                (to < from || to <= self.context.costs.word()).then(|| self.compare(condition, a, b, to))
            }
            (Truncate, Inst::Binary(Pair, low, ..)) => Some(self.resize(low, to, false)),
            (High, Inst::Binary(Pair, _, high, _)) => Some(high),
            _ if self.function.legalized => None,
            (Truncate, inst) if self.is_single(x) => self.narrow(&inst, from, to),
            (SignedToFloat, Inst::Convert(SignExtend, a)) if from > Type::I32 => {
                let a = self.resize(a, self.ty(a).max(Type::I32), true);
                Some(self.make(Inst::Convert(SignedToFloat, a), to))
            }
            (FloatToSigned, Inst::Convert(SignedToFloat, a)) if self.ty(a).size() < from.size() => {
                Some(self.resize(a, to, true))
            }
            (FloatToSigned | FloatToUnsigned, Inst::Convert(FloatResize, a)) if from == Type::F64 => {
                Some(self.make(Inst::Convert(conversion, a), to))
            }
            (FloatResize, inst) if to == Type::F32 => self.narrow_float(&inst),
            _ => None,
        }
    }

    /// The low part of an operation's result, from the low parts of its operands.
    fn narrow(&mut self, inst: &Inst, from: Type, to: Type) -> Option<Value> {
        let costs = self.context.costs;
        let is_free = |value: Value| {
            self.number(value).is_some() || self.extended(value).is_some_and(|(x, _)| self.ty(x) <= to)
        };
        match *inst {
            Inst::Unary(op @ (UnaryOp::Neg | UnaryOp::Not), a) if is_free(a) || from > costs.word() => {
                let a = self.resize(a, to, false);
                Some(self.unary(op, a))
            }
            Inst::Binary(op, a, b, _) => {
                let small_count = self.number(b).is_some_and(|count| count < to.bits().into());
                let source = self.extended(a).filter(|&(x, _)| self.ty(x) <= to);
                let op = match (op, source) {
                    (Add | Sub | Mul | And | Or | Xor, _) => op,
                    (Shl, _) if small_count => op,
                    (LShr | AShr, Some((_, false))) if small_count => LShr,
                    (AShr, Some((_, true))) if small_count => AShr,
                    _ => return None,
                };
                // Where both types become words, truncating is free and saves an extension.
                let saves_extension =
                    [a, b].into_iter().any(|side| is_free(side) && self.number(side).is_none());
                let pays = from > costs.word()
                    || (is_free(a) && is_free(b))
                    || (saves_extension && !costs.holds(to));
                pays.then(|| {
                    let (a, b) = (self.resize(a, to, false), self.resize(b, to, false));
                    self.binary(op, a, b, Wrap::ANY)
                })
            }
            _ => None,
        }
    }

    /// A double has more than twice a float's digits, so rounding one basic operation twice is harmless.
    fn narrow_float(&mut self, inst: &Inst) -> Option<Value> {
        match *inst {
            Inst::Convert(FloatResize, a) => Some(a),
            Inst::Convert(conversion @ (SignedToFloat | UnsignedToFloat), a) if self.ty(a) <= Type::I32 => {
                Some(self.make(Inst::Convert(conversion, a), Type::F32))
            }
            Inst::Unary(UnaryOp::FNeg, a) => {
                let a = self.as_single_float(a)?;
                Some(self.unary(UnaryOp::FNeg, a))
            }
            Inst::Binary(op, a, b, _) => {
                let (a, b) = (self.as_single_float(a)?, self.as_single_float(b)?);
                Some(self.binary(op, a, b, Wrap::ANY))
            }
            _ => None,
        }
    }

    /// The float that a double equals.
    pub(super) fn as_single_float(&mut self, value: Value) -> Option<Value> {
        match self.function[value] {
            _ if self.ty(value) != Type::F64 => None,
            Inst::Convert(FloatResize, x) => Some(x),
            Inst::Const(bits) => {
                let narrow = fold::convert(FloatResize, Type::F64, Type::F32, bits);
                (fold::convert(FloatResize, Type::F32, Type::F64, narrow) == bits)
                    .then(|| self.constant(Type::F32, narrow))
            }
            _ => None,
        }
    }
}
