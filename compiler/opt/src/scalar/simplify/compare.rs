//! Identities of comparisons.

use super::Simplifier;
use crate::analysis::as_offset;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::Condition::*;
use tilecc_ir::*;

impl Simplifier<'_> {
    pub(super) fn rewrite_compare(
        &mut self,
        condition: Condition,
        x: Value,
        y: Value,
        ty: Type,
    ) -> Option<Value> {
        if self.number(x).is_some() && !self.function.legalized {
            return Some(self.compare(condition.swapped(), y, x, ty));
        }
        if condition.is_float() {
            let (x, y) = (self.as_single_float(x)?, self.as_single_float(y)?);
            return Some(self.compare(condition, x, y, ty));
        }
        if x == y {
            return Some(self.constant(ty, fold::compare(condition, ty, 0, 0).into()));
        }
        if let Some(right) = self.number(y) {
            return self.compare_constant(condition, x, right, ty);
        }
        if let (Some((a, signed)), Some((b, other))) = (self.extended(x), self.extended(y))
            && signed == other
        {
            let common = self.ty(a).max(self.ty(b));
            let (a, b) = (self.resize(a, common, signed), self.resize(b, common, signed));
            return Some(self.compare(if signed { condition } else { condition.unsigned() }, a, b, ty));
        }
        let keeps_order = |wrap: Wrap| if condition.is_signed() { wrap.no_signed } else { wrap.no_unsigned };
        match (&self.function[x], &self.function[y]) {
            (&Inst::Binary(op @ (Add | Sub | Xor), a, b, one), &Inst::Binary(same, c, d, other))
                if op == same
                    && (condition.is_equality() || (op == Add && keeps_order(one) && keeps_order(other)))
                    && self.is_single(x)
                    && self.is_single(y) =>
            {
                let (a, b) = if a == c { (b, d) } else { (b == d).then_some((a, c))? };
                Some(self.compare(condition, a, b, ty))
            }
            (&Inst::Binary(Add, a, b, wrap), _)
                if a == y && (condition.is_equality() || keeps_order(wrap)) =>
            {
                Some(self.compare_with(condition, b, 0, ty))
            }
            _ => None,
        }
    }

    fn compare_constant(&mut self, condition: Condition, x: Value, right: u128, ty: Type) -> Option<Value> {
        let operand = self.ty(x);
        let holds = |left: u128| fold::compare(condition, operand, left & operand.mask(), right);
        if !condition.is_equality() {
            let least = if condition.is_signed() { operand.sign_bit() } else { 0 };
            if holds(least) == holds(least.wrapping_sub(1)) {
                return Some(self.constant(ty, holds(least).into()));
            }
            if least == 0 && holds(0) != holds(1) && !self.function.legalized {
                return Some(self.compare_with(if holds(0) { Eq } else { Ne }, x, 0, ty));
            }
        }
        if let Some((a, signed)) = self.extended(x) {
            return self.compare_extended(condition, a, signed, operand, right, ty);
        }
        if let Inst::Compare(inner, a, b) = self.function[x] {
            return match (holds(0), holds(1)) {
                (false, true) if ty == operand => Some(x),
                (false, true) => Some(self.compare(inner, a, b, ty)),
                (true, false) => Some(self.compare(inner.negated()?, a, b, ty)),
                (always, _) => Some(self.constant(ty, always.into())),
            };
        }
        if !self.is_single(x) {
            return None;
        }
        if let Some((a, amount, wrap)) = as_offset(self.function, x) {
            let moved = right.wrapping_sub(amount);
            let exact =
                operand.signed(right).checked_sub(operand.signed(amount)) == Some(operand.signed(moved));
            let is_same = condition.is_equality() || (condition.is_signed() && wrap.no_signed && exact);
            return is_same.then(|| self.compare_with(condition, a, moved, ty));
        }
        if !condition.is_equality() {
            return None;
        }
        match self.function[x] {
            Inst::Unary(op @ (UnaryOp::Neg | UnaryOp::Not), a) => {
                Some(self.compare_with(condition, a, fold::unary(op, operand, right)?, ty))
            }
            Inst::Binary(Sub | Xor, a, b, _) if right == 0 => Some(self.compare(condition, a, b, ty)),
            Inst::Binary(Xor, a, b, _) => Some(self.compare_with(condition, a, self.number(b)? ^ right, ty)),
            Inst::Binary(And, a, b, _) => self.compare_masked(condition, x, a, self.number(b)?, right, ty),
            _ if self.function.legalized || right != 0 => None,
            Inst::Binary(Shl, a, _, wrap) if wrap != Wrap::ANY => {
                Some(self.compare_with(condition, a, 0, ty))
            }
            Inst::Binary(SRem, a, b, _) => {
                let divisor = self.number(b).filter(|divisor| divisor.is_power_of_two())?;
                let low = self.binary_with(And, a, divisor - 1, Wrap::ANY);
                Some(self.compare_with(condition, low, 0, ty))
            }
            Inst::Binary(LShr | AShr, a, b, _) => {
                let count = self.number(b).filter(|&count| count < operand.bits().into())?;
                Some(self.compare_with(if condition == Eq { ULt } else { UGe }, a, 1 << count, ty))
            }
            _ => None,
        }
    }

    /// `masked`, which is `x & mask`, for equality with `right`.
    fn compare_masked(
        &mut self,
        condition: Condition,
        masked: Value,
        x: Value,
        mask: u128,
        right: u128,
        ty: Type,
    ) -> Option<Value> {
        if right & !mask != 0 {
            return Some(self.constant(ty, (condition == Ne).into()));
        }
        if right == mask && mask.is_power_of_two() {
            return Some(self.compare_with(condition.negated()?, masked, 0, ty));
        }
        // The constants can be shifted instead.
        let (a, count, _) = self.with_constant(x, LShr).or(self.with_constant(x, AShr))?;
        let fits = count < self.ty(x).bits().into() && mask <= self.ty(x).mask() >> count;
        (fits && self.is_single(x)).then(|| {
            let field = self.binary_with(And, a, mask << count, Wrap::ANY);
            self.compare_with(condition, field, right << count, ty)
        })
    }

    /// `x`, extended to `wide`, against a constant.
    fn compare_extended(
        &mut self,
        condition: Condition,
        x: Value,
        signed: bool,
        wide: Type,
        right: u128,
        ty: Type,
    ) -> Option<Value> {
        let narrow = self.ty(x);
        let extension = if signed { Conversion::SignExtend } else { Conversion::ZeroExtend };
        if fold::convert(extension, narrow, wide, right & narrow.mask()) == right {
            return Some(self.compare_with(
                if signed { condition } else { condition.unsigned() },
                x,
                right,
                ty,
            ));
        }
        // The constant lies outside the range, which is one interval unless negative numbers count as large.
        let is_interval = !signed || condition.is_signed() || condition.is_equality();
        is_interval.then(|| self.constant(ty, fold::compare(condition, wide, 0, right).into()))
    }
}
