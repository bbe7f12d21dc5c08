//! Identities of arithmetic, logic and shifts.

use super::Simplifier;
use crate::analysis::{as_offset, common_run, is_tracked};
use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

const ANY: Wrap = Wrap::ANY;

fn both(one: Wrap, other: Wrap) -> Wrap {
    Wrap { no_signed: one.no_signed && other.no_signed, no_unsigned: one.no_unsigned && other.no_unsigned }
}

impl Simplifier<'_> {
    pub(super) fn rewrite_unary(&mut self, op: UnaryOp, x: Value) -> Option<Value> {
        use UnaryOp::*;
        match (op, &self.function[x]) {
            (Neg | Not | FNeg | SwapBytes, &Inst::Unary(inner, a)) if inner == op => Some(a),
            (Neg, &Inst::Binary(Sub, a, b, _)) if self.is_single(x) => Some(self.binary(Sub, b, a, ANY)),
            _ => None,
        }
    }

    pub(super) fn rewrite_binary(&mut self, op: BinaryOp, x: Value, y: Value, wrap: Wrap) -> Option<Value> {
        let ty = self.ty(x);
        if op.doubles() || op == UMulHigh {
            return None;
        }
        if op.commutes() && self.number(x).is_some() && self.number(y).is_none() {
            return Some(self.binary(op, y, x, wrap));
        }
        if op.is_float() {
            return self.rewrite_float(op, x, self.number(y)?);
        }
        if self.number(x) == Some(0) && (op.is_shift() || op.is_division()) {
            return Some(x);
        }
        if let Some(right) = self.number(y) {
            return match op {
                Add => self.add_constant(x, right, wrap),
                Sub if right == 0 => Some(x),
                Sub if wrap == Wrap::NO_UNSIGNED => {
                    let (a, first, _) = self.with_constant(x, Sub).filter(|inner| inner.2.no_unsigned)?;
                    Some(self.binary_with(Sub, a, first.wrapping_add(right), wrap))
                }
                Sub if self.function.legalized && as_offset(self.function, x).is_none() => None,
                Sub => {
                    let wrap =
                        Wrap { no_signed: wrap.no_signed && right != ty.sign_bit(), no_unsigned: false };
                    Some(self.binary_with(Add, x, right.wrapping_neg(), wrap))
                }
                Mul => self.multiply_constant(x, right, wrap),
                And | Or | Xor => self.logic_constant(op, x, right),
                Shl | LShr | AShr if right < ty.bits().into() => {
                    self.shift_constant(op, x, right as u32, wrap)
                }
                SDiv | UDiv | SRem | URem => self.divide_constant(op, x, right),
                _ => None,
            };
        }
        match op {
            Add => self.add(x, y, wrap),
            Sub => self.subtract(x, y, wrap),
            Or | Xor => self.rotate(x, y).or_else(|| self.logic(op, x, y)),
            And => self.logic(op, x, y),
            Shl | LShr | AShr if !self.function.legalized => {
                let (count, _) = self.extended(y).filter(|_| self.ty(y) > self.context.costs.word())?;
                Some(self.binary(op, x, count, wrap))
            }
            _ => None,
        }
    }

    fn add_constant(&mut self, x: Value, right: u128, wrap: Wrap) -> Option<Value> {
        let ty = self.ty(x);
        if right == 0 {
            return Some(x);
        }
        if let Some((a, first, inner)) = as_offset(self.function, x) {
            let sum = first.wrapping_add(right) & ty.mask();
            let mut wrap = both(wrap, inner);
            wrap.no_signed &= ty.signed(first).checked_add(ty.signed(right)) == Some(ty.signed(sum));
            return Some(self.binary_with(Add, a, sum, wrap));
        }
        match self.function[x] {
            Inst::Binary(Add, base, index, _) if self.is_single(x) && self.is_address(base) => {
                let moved = self.binary_with(Add, base, right, ANY);
                Some(self.binary(Add, moved, index, ANY))
            }
            Inst::Binary(Sub, a, b, inner) if self.is_single(x) => {
                let first = self.number(a)?;
                let sum = self.constant(ty, first.wrapping_add(right));
                let exact = ty.signed(first).checked_add(ty.signed(right))
                    == Some(ty.signed(first.wrapping_add(right)));
                Some(self.binary(
                    Sub,
                    sum,
                    b,
                    Wrap { no_signed: exact && both(wrap, inner).no_signed, ..ANY },
                ))
            }
            Inst::Unary(UnaryOp::Not, a) if right == 1 => Some(self.unary(UnaryOp::Neg, a)),
            _ => None,
        }
    }

    pub(super) fn is_address(&self, value: Value) -> bool {
        matches!(self.function[value], Inst::Global(..) | Inst::Local(..))
    }

    fn negated(&self, value: Value) -> Option<(Value, Wrap)> {
        match self.function[value] {
            Inst::Unary(UnaryOp::Neg, x) => Some((x, ANY)),
            Inst::Binary(Sub, zero, x, wrap) if self.number(zero) == Some(0) => {
                Some((x, Wrap { no_unsigned: false, ..wrap }))
            }
            _ => None,
        }
    }

    fn add(&mut self, x: Value, y: Value, wrap: Wrap) -> Option<Value> {
        for (one, other) in [(x, y), (y, x)] {
            if let Some((a, _)) = self.operands(other, Sub).filter(|pair| pair.1 == one) {
                return Some(a);
            }
            if let Some((b, inner)) = self.negated(other) {
                return Some(self.binary(Sub, one, b, both(wrap, inner)));
            }
        }
        let ty = self.ty(x);
        if self.function.legalized || ty == Type::I128 {
            return None;
        }
        let scaled = |value: Value| self.as_product(value).filter(|_| self.is_single(value));
        let ((a, first, inner), (b, second, other)) =
            (scaled(x).unwrap_or((x, 1, wrap)), scaled(y).unwrap_or((y, 1, wrap)));
        let small = first + second < ty.sign_bit();
        (a == b).then(|| {
            self.binary_with(Mul, a, first + second, if small { both(wrap, both(inner, other)) } else { ANY })
        })
    }

    fn subtract(&mut self, x: Value, y: Value, wrap: Wrap) -> Option<Value> {
        let ty = self.ty(x);
        let parts =
            |value: Value| as_offset(self.function, value).map_or((value, 0), |parts| (parts.0, parts.1));
        let ((left, first), (right, second)) = (parts(x), parts(y));
        if left == right {
            return Some(self.constant(ty, first.wrapping_sub(second)));
        }
        if self.number(x) == Some(0) && wrap == ANY && !self.function.legalized {
            return Some(self.unary(UnaryOp::Neg, y));
        }
        if let Some((b, inner)) = self.negated(y) {
            return Some(self.binary(Add, x, b, both(wrap, inner)));
        }
        match (self.operands(x, Add), self.operands(y, Add)) {
            (Some((a, b)), _) if a == y => Some(b),
            (Some((a, b)), _) if b == y => Some(a),
            (Some((a, b)), _) if self.is_address(a) && self.is_address(y) => {
                let distance = self.rewrite(&Inst::Binary(Sub, a, y, ANY), ty)?;
                Some(self.binary(Add, b, distance, ANY))
            }
            (_, Some((a, b))) if a == x => Some(self.unary(UnaryOp::Neg, b)),
            (Some((a, b)), Some((c, d))) if a == c && ty == self.function.pointer => {
                Some(self.binary(Sub, b, d, ANY))
            }
            _ => self.operands(y, Sub).filter(|pair| pair.0 == x).map(|pair| pair.1),
        }
    }

    /// Reads a value as a product with a constant.
    pub(super) fn as_product(&self, value: Value) -> Option<(Value, u128, Wrap)> {
        self.with_constant(value, Mul).or_else(|| {
            let (x, count, wrap) = self.with_constant(value, Shl)?;
            (count + 1 < self.ty(x).bits().into()).then(|| (x, 1 << count, wrap))
        })
    }

    fn multiply_constant(&mut self, x: Value, right: u128, wrap: Wrap) -> Option<Value> {
        let ty = self.ty(x);
        match right {
            0 => return Some(self.constant(ty, 0)),
            1 => return Some(x),
            _ => {}
        }
        if let Some(product) = self.merge_products(x, right, wrap) {
            return Some(product);
        }
        match right {
            _ if self.function.legalized => {
                self.scale_field(x, right.is_power_of_two().then(|| right.ilog2())?)
            }
            _ if right == ty.mask() => {
                let zero = self.constant(ty, 0);
                Some(self.binary(Sub, zero, x, Wrap { no_unsigned: false, ..wrap }))
            }
            _ if right.is_power_of_two() => {
                let wrap = Wrap { no_signed: wrap.no_signed && right != ty.sign_bit(), ..wrap };
                Some(self.binary_with(Shl, x, right.ilog2().into(), wrap))
            }
            _ => None,
        }
    }

    fn merge_products(&mut self, x: Value, right: u128, wrap: Wrap) -> Option<Value> {
        let ty = self.ty(x);
        let (a, first, inner) = self.as_product(x).filter(|_| self.is_single(x))?;
        let product = first.wrapping_mul(right);
        let mut wrap = both(wrap, inner);
        wrap.no_signed &= ty.signed(first).checked_mul(ty.signed(right)) == Some(ty.signed(product));
        Some(self.binary_with(Mul, a, product, wrap))
    }

    fn divide_constant(&mut self, op: BinaryOp, x: Value, right: u128) -> Option<Value> {
        let ty = self.ty(x);
        let exact = self.as_product(x).filter(|&(_, factor, wrap)| {
            factor == right && if matches!(op, SDiv | SRem) { wrap.no_signed } else { wrap.no_unsigned }
        });
        match op {
            _ if right == 0 => None,
            SDiv | UDiv if right == 1 => Some(x),
            SDiv | UDiv if exact.is_some() => exact.map(|product| product.0),
            SRem | URem if right == 1 || exact.is_some() => Some(self.constant(ty, 0)),
            SDiv if right == ty.mask() => Some(self.unary(UnaryOp::Neg, x)),
            SRem if right == ty.mask() => Some(self.constant(ty, 0)),
            UDiv if self.function.legalized => {
                let (a, first, _) = self.with_constant(x, UDiv).filter(|_| self.is_single(x))?;
                let product = first.checked_mul(right).filter(|&product| product <= ty.mask())?;
                Some(self.binary_with(UDiv, a, product, ANY))
            }
            _ if self.function.legalized || !right.is_power_of_two() => None,
            UDiv => Some(self.binary_with(LShr, x, right.ilog2().into(), ANY)),
            URem => Some(self.binary_with(And, x, right - 1, ANY)),
            _ => None,
        }
    }

    fn logic_constant(&mut self, op: BinaryOp, x: Value, right: u128) -> Option<Value> {
        let ty = self.ty(x);
        let (absorbing, neutral) = if op == And { (0, ty.mask()) } else { (ty.mask(), 0) };
        if right == neutral {
            return Some(x);
        }
        if right == absorbing && op != Xor {
            return Some(self.constant(ty, right));
        }
        if let Some((a, first, _)) = self.with_constant(x, op) {
            let merged = fold::binary(op, ty, first, right)?;
            return Some(if merged == first { x } else { self.binary_with(op, a, merged, ANY) });
        }
        match (op, &self.function[x]) {
            (Xor, _) if right == absorbing && !self.function.legalized => Some(self.unary(UnaryOp::Not, x)),
            (Xor, &Inst::Compare(condition, a, b)) if right == 1 && self.is_single(x) => {
                Some(self.compare(condition.negated()?, a, b, ty))
            }
            (And, Inst::Compare(..)) => Some(if right & 1 == 1 { x } else { self.constant(ty, 0) }),
            (And, &Inst::Binary(inner @ (Or | Xor), a, b, _)) => match self.number(b)? & right {
                0 => Some(self.binary_with(And, a, right, ANY)),
                common if common == right && inner == Or => Some(self.constant(ty, right)),
                _ => None,
            },
            // Masking off all of an extension leaves it free to be the cheap kind.
            (And, &Inst::Convert(Conversion::SignExtend, a))
                if right <= self.ty(a).mask() && self.is_single(x) =>
            {
                let masked = self.binary_with(And, a, right, ANY);
                Some(self.resize(masked, ty, false))
            }
            _ => None,
        }
    }

    fn logic(&mut self, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        if x == y {
            return Some(if op == Xor { self.constant(ty, 0) } else { x });
        }
        for (one, other) in [(x, y), (y, x)] {
            match self.function[other] {
                Inst::Unary(UnaryOp::Not, a) if a == one => {
                    return Some(self.constant(ty, if op == And { 0 } else { !0 }));
                }
                Inst::Binary(inner, a, b, _) if a == one || b == one => match (op, inner) {
                    (Xor, Xor) => return Some(if a == one { b } else { a }),
                    (And, And) | (Or, Or) => return Some(other),
                    (And, Or) | (Or, And) => return Some(one),
                    _ => {}
                },
                _ => {}
            }
        }
        if !self.is_single(x) || !self.is_single(y) {
            return None;
        }
        match (&self.function[x], &self.function[y]) {
            (&Inst::Binary(And, a, b, _), &Inst::Binary(And, c, d, _)) if op != And && (a == c || b == d) => {
                let (shared, one, other) = if a == c { (a, b, d) } else { (b, a, c) };
                let rest = self.binary(op, one, other, ANY);
                Some(self.binary(And, shared, rest, ANY))
            }
            (&Inst::Compare(one, a, b), &Inst::Compare(other, c, d))
                if op != Xor && a == c && is_tracked(self.ty(a)) && !one.is_float() && !other.is_float() =>
            {
                let test = |condition: Condition, bound| {
                    Some((if op == Or { condition.negated()? } else { condition }, self.number(bound)?))
                };
                let (offset, width) = common_run(self.ty(a), test(one, b)?, test(other, d)?)?;
                let moved = self.binary_with(Add, a, offset, ANY);
                Some(self.compare_with(
                    if op == Or { Condition::UGt } else { Condition::ULe },
                    moved,
                    width,
                    ty,
                ))
            }
            (&Inst::Unary(UnaryOp::Not, a), &Inst::Unary(UnaryOp::Not, b)) if op == Xor => {
                Some(self.binary(Xor, a, b, ANY))
            }
            _ => {
                let ((a, signed), (b, other)) = (self.extended(x)?, self.extended(y)?);
                (signed == other && self.ty(a) == self.ty(b)).then(|| {
                    let narrow = self.binary(op, a, b, ANY);
                    self.resize(narrow, ty, signed)
                })
            }
        }
    }

    /// In a word of twice the width, a product puts two copies of a number side by side, and one shift
    /// then rotates it.
    fn rotate(&mut self, x: Value, y: Value) -> Option<Value> {
        let halves = |left, right| self.with_constant(left, Shl).zip(self.with_constant(right, LShr));
        let ((value, left, _), (same, right, _)) = halves(x, y).or(halves(y, x))?;
        let (costs, ty) = (self.context.costs, self.ty(x));
        let largest = match (self.extended(value), self.with_constant(value, And)) {
            (Some((narrow, false)), _) => self.ty(narrow).mask(),
            (_, Some((_, mask, _))) => mask,
            _ => ty.mask(),
        };
        let (word, width) =
            (costs.word(), left.checked_add(right).filter(|&width| width <= ty.bits().into())?);
        if value != same
            || ty >= word
            || costs.holds(ty)
            || largest >> width != 0
            || !self.is_single(x)
            || !self.is_single(y)
        {
            return None;
        }
        let apart = self.context.price(self.function, x) + costs.variable(ty) + costs.binary(Or, ty, None);
        (costs.binary(Mul, word, Some(1 + (1 << width))) < apart).then(|| {
            let wide = self.resize(value, word, false);
            let doubled = self.binary_with(Mul, wide, 1 + (1 << width), ANY);
            let shifted = self.binary_with(LShr, doubled, right, ANY);
            self.resize(shifted, ty, false)
        })
    }

    /// A field that is extracted and then scaled needs only one shift.
    fn scale_field(&mut self, field: Value, count: u32) -> Option<Value> {
        let (shifted, mask, _) = self.with_constant(field, And).filter(|_| self.is_single(field))?;
        let Inst::Binary(op, x, amount, _) = self.function[shifted] else { return None };
        let amount = self.number(amount).filter(|_| self.is_single(shifted))?;
        let rest = match op {
            LShr if amount < self.ty(x).bits().into() => amount.checked_sub(count.into())?,
            UDiv if amount.is_power_of_two() && amount >> count > 0 => amount >> count,
            _ => return None,
        };
        let moved = self.binary_with(op, x, rest, ANY);
        Some(self.binary_with(And, moved, mask << count, ANY))
    }

    fn shift_constant(&mut self, op: BinaryOp, x: Value, count: u32, wrap: Wrap) -> Option<Value> {
        let ty = self.ty(x);
        if count == 0 {
            return Some(x);
        }
        if let Some(scaled) = (op == Shl).then(|| self.scale_field(x, count)).flatten() {
            return Some(scaled);
        }
        let Inst::Binary(inner, a, b, promised) = self.function[x] else { return None };
        let first = self.number(b)?;
        if op == Shl && inner == Mul && count + 1 < ty.bits() {
            return self.merge_products(x, 1 << count, wrap);
        }
        let first = u32::try_from(first).ok().filter(|&first| inner.is_shift() && first < ty.bits())?;
        match (inner, op) {
            (Shl, AShr) if first == count && promised.no_signed => Some(a),
            (Shl, LShr) if first == count && promised.no_unsigned => Some(a),
            (Shl, Shl) | (LShr, LShr) if first + count >= ty.bits() => Some(self.constant(ty, 0)),
            // Where a shift's price grows with its count, the first one is worth building on.
            _ if !self.is_single(x) => None,
            _ if inner == op => {
                Some(self.binary_with(op, a, (first + count).min(ty.bits() - 1).into(), both(wrap, promised)))
            }
            (Shl, LShr) if first == count => Some(self.binary_with(And, a, ty.mask() >> count, ANY)),
            (LShr | AShr, Shl) if first == count => Some(self.binary_with(And, a, ty.mask() << count, ANY)),
            (Shl, AShr) if first == count && count.is_multiple_of(8) && !self.function.legalized => {
                let low = self.resize(a, Type::integer(((ty.bits() - count) / 8).into())?, true);
                Some(self.resize(low, ty, true))
            }
            _ => None,
        }
    }

    /// Only what gives the same result for every number. A signalling NaN may stay signalling.
    fn rewrite_float(&mut self, op: BinaryOp, x: Value, right: u128) -> Option<Value> {
        let ty = self.ty(x);
        let fraction_bits = if ty.size() == 4 { 23 } else { 52 };
        let one = fold::convert(Conversion::UnsignedToFloat, Type::I8, ty, 1);
        let exponent = (right & !ty.sign_bit()) >> fraction_bits;
        let has_reciprocal =
            right.trailing_zeros() >= fraction_bits && (1..2 * (one >> fraction_bits)).contains(&exponent);
        match op {
            FMul | FDiv if right == one => Some(x),
            FSub if right == 0 => Some(x),
            FAdd if right == ty.sign_bit() => Some(x),
            FDiv if has_reciprocal => {
                Some(self.binary_with(FMul, x, fold::binary(FDiv, ty, one, right)?, ANY))
            }
            _ => None,
        }
    }
}
