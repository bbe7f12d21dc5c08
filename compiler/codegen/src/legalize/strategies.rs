//! The ways to compute one operation through others.
//!
//! A strategy gives `None` where it does not apply. Wherever two could undo each other, one of them
//! insists that what it writes is direct.

use super::{Query, Rewriter, halves, helpers};
use tilecc_ir::BinaryOp::*;
use tilecc_ir::Conversion::*;
use tilecc_ir::UnaryOp::*;
use tilecc_ir::*;
use tilecc_machine::grammar::Operator::{self, Binary, Convert, Set, Unary};

/// For one operand, `y` means nothing. A comparison yields the type of its operands.
#[derive(Clone, Copy)]
pub struct Operation {
    pub query: Query,
    pub x: Value,
    pub y: Value,
}

type Strategy = (fn(Operator) -> bool, fn(&mut Rewriter, Operation) -> Option<Value>);

pub const STRATEGIES: &[Strategy] = &[
    (|op| op == Binary(Sub), add_the_negative),
    (|op| matches!(op, Unary(Neg | Not)), subtract_from_constant),
    (|op| matches!(op, Unary(Neg | Not | FNeg)), flip_bits),
    (|op| matches!(op, Binary(Or | Xor)), through_and),
    (|op| matches!(op, Binary(Shl | LShr)), shift_by_scaling),
    (|op| matches!(op, Binary(Shl | LShr | AShr)), shift_in_steps),
    (|op| op == Binary(AShr), shift_with_bias),
    (|op| op == Binary(AShr), spread_sign),
    (|op| op == Binary(Mul), multiply_by_shifting),
    (|op| matches!(op, Binary(UDiv | URem | SDiv | SRem)), divide_by_power_of_two),
    (|op| op == Binary(UDiv), divide_by_multiplying),
    (|op| matches!(op, Binary(URem | SRem)), remainder_by_dividing),
    (|op| matches!(op, Binary(SDiv | SRem)), divide_magnitudes),
    (|op| matches!(op, Binary(UMulWide | SMulWide)), multiply_in_two),
    (|op| op == Binary(UMulHigh), high_of_wide_product),
    (|op| matches!(op, Set(_)), other_comparison),
    (|op| matches!(op, Convert(SignExtend, _)), extend_with_bias),
    (|op| matches!(op, Convert(High, _) | Binary(Pair)), halves_by_shifting),
    (|op| op == Unary(SwapBytes), swap_halves),
    (|_| true, promote),
    (|_| true, halves::split),
    (|_| true, helpers::call_routine),
];

impl Rewriter<'_> {
    /// `x op count`, with the count in the type that rules expect.
    pub fn shift(&mut self, op: BinaryOp, x: Value, count: u32) -> Value {
        let ty = self.target.count_type(self.ty(x));
        let count = self.constant(ty, count.into());
        self.binary(op, x, count)
    }

    fn is_direct(&mut self, operator: Operator, ty: Type, constant: Option<u128>) -> bool {
        self.oracle.direct(Query::new(operator, ty, constant)).is_some()
    }

    /// Writes the operation again, on other operands.
    pub fn repeat(&mut self, operator: Operator, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        match operator {
            Unary(op) => Some(self.unary(op, x)),
            Binary(op) => Some(self.binary(op, x, y)),
            Set(condition) => Some(self.compare(condition, x, y, ty)),
            _ => None,
        }
    }
}

fn add_the_negative(out: &mut Rewriter, Operation { x, y, .. }: Operation) -> Option<Value> {
    let negative = out.unary(Neg, y);
    Some(out.binary(Add, x, negative))
}

fn subtract_from_constant(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    let constant = out.integer(query.ty, if query.operator == Unary(Neg) { 0 } else { -1 });
    out.oracle.has(Sub, query.ty).then(|| out.binary(Sub, constant, x))
}

fn flip_bits(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    Some(match query.operator {
        Unary(FNeg) => out.binary_constant(Xor, x, query.ty.sign_bit()),
        Unary(Not) if out.oracle.has(Xor, query.ty) => out.binary_constant(Xor, x, u128::MAX),
        Unary(Not) => return None,
        _ => {
            let inverse = out.unary(Not, x);
            out.binary_constant(Add, inverse, 1)
        }
    })
}

/// `x | y` is `x + y - (x & y)`, and `x ^ y` takes the common bits away once more.
fn through_and(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    if !out.oracle.has(And, query.ty) || out.is_direct(query.operator, query.ty, None) {
        return None;
    }
    let common = out.binary(And, x, y);
    let either = if query.operator == Binary(Xor) { out.binary(Or, x, y) } else { out.binary(Add, x, y) };
    Some(out.binary(Sub, either, common))
}

fn shift_by_scaling(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    let (op, factor) = (if query.operator == Binary(Shl) { Mul } else { UDiv }, 1 << query.constant?);
    let is_new = !out.is_direct(query.operator, query.ty, query.constant);
    (is_new && out.is_direct(Binary(op), query.ty, Some(factor))).then(|| out.binary_constant(op, x, factor))
}

/// A shift by a constant, as the longest direct shift and the rest. `x + x` is a shift by one.
fn shift_in_steps(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    let (Binary(op), count) = (query.operator, query.constant? as u32) else { return None };
    let generic = out.oracle.direct(Query { constant: None, ..query });
    let has_own_rule = |step: &u32| {
        let cost = out.oracle.direct(Query { constant: Some((*step).into()), ..query });
        cost.is_some_and(|cost| generic.is_none_or(|generic| cost < generic))
    };
    let first = match (1..count).rev().find(has_own_rule) {
        Some(step) => (out.shift(op, x, step), step),
        None if op == Shl && out.oracle.has(Add, query.ty) => (out.binary(Add, x, x), 1),
        None => return None,
    };
    Some(out.shift(op, first.0, count - first.1))
}

/// Moves the range so that no value is negative, shifts, and moves it back.
fn shift_with_bias(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    if query.ty > out.target.word {
        return None;
    }
    let bias = out.constant(query.ty, query.ty.sign_bit());
    let biased = out.binary(Add, x, bias);
    let (shifted, shifted_bias) = (out.binary(LShr, biased, y), out.binary(LShr, bias, y));
    Some(out.binary(Sub, shifted, shifted_bias))
}

fn spread_sign(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    if query.constant != Some((query.ty.bits() - 1).into()) || query.ty > out.target.word {
        return None;
    }
    let sign = out.binary(LShr, x, y);
    Some(out.unary(Neg, sign))
}

/// Horner's rule on the signed digits of the constant, or a factor `2^n ± 1` first if that has fewer.
fn multiply_by_shifting(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    fn digits(number: u128) -> u32 {
        (number.wrapping_mul(3) ^ number).count_ones()
    }
    fn product(out: &mut Rewriter, x: Value, factor: u128) -> Value {
        let zeros = factor.trailing_zeros();
        if factor == 1 {
            return x;
        } else if zeros > 0 {
            let odd = product(out, x, factor >> zeros);
            return out.shift(Shl, odd, zeros);
        }
        let mut parts = (1..12).flat_map(|bits| [(1 << bits) + 1, (4 << bits) - 1]);
        if let Some(part) = parts.find(|part| {
            *part < factor && factor.is_multiple_of(*part) && digits(factor / part) + 1 < digits(factor)
        }) {
            let partial = product(out, x, part);
            return product(out, partial, factor / part);
        }
        let (op, even) = if factor & 3 == 3 && factor != 3 { (Sub, factor + 1) } else { (Add, factor - 1) };
        let rest = product(out, x, even);
        out.binary(op, rest, x)
    }
    let factor = query.ty.signed(query.constant?);
    if factor == 0 || digits(factor.unsigned_abs()) > 10 {
        return None;
    }
    let magnitude = product(out, x, factor.unsigned_abs());
    Some(if factor < 0 { out.unary(Neg, magnitude) } else { magnitude })
}

fn divide_by_power_of_two(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    let divisor = query.constant.filter(|divisor| divisor.is_power_of_two())?;
    let bits = divisor.trailing_zeros();
    match query.operator {
        // Where a shift is a division, the division stays.
        Binary(UDiv)
            if out.oracle.has(UDiv, query.ty)
                && !out.is_direct(Binary(LShr), query.ty, Some(bits.into())) =>
        {
            None
        }
        Binary(UDiv) => Some(out.shift(LShr, x, bits)),
        Binary(URem) => Some(out.binary_constant(And, x, divisor - 1)),
        _ if divisor == query.ty.sign_bit() => None,
        operator => {
            let sign = out.shift(AShr, x, query.ty.bits() - 1);
            let bias = out.binary_constant(And, sign, divisor - 1);
            let biased = out.binary(Add, x, bias);
            if operator == Binary(SDiv) {
                return Some(out.shift(AShr, biased, bits));
            }
            let rest = out.binary_constant(And, biased, divisor - 1);
            Some(out.binary(Sub, rest, bias))
        }
    }
}

/// By a rounded-up reciprocal that fits a word and is exact for every dividend (Granlund and Montgomery).
fn divide_by_multiplying(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    let (divisor, bits) =
        (query.constant.filter(|&divisor| divisor > 2 && !divisor.is_power_of_two())?, query.ty.bits());
    if bits > 32 || query.ty != out.target.word {
        return None;
    }
    let reciprocal = |extra: u32| (1u128 << (bits + extra)).div_ceil(divisor);
    let is_exact = |&extra: &u32| reciprocal(extra) * divisor - (1 << (bits + extra)) <= 1 << extra;
    let extra = (0..=divisor.ilog2()).find(is_exact)?;
    let high = out.binary_constant(UMulHigh, x, reciprocal(extra));
    Some(out.shift(LShr, high, extra))
}

fn remainder_by_dividing(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    let divide = if query.operator == Binary(URem) { UDiv } else { SDiv };
    let quotient = out.binary(divide, x, y);
    let whole = out.binary(Mul, quotient, y);
    Some(out.binary(Sub, x, whole))
}

/// Multiplies each operand by its sign, 1 or -1, divides without a sign, and puts the signs back.
fn divide_magnitudes(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    let unsigned = if query.operator == Binary(SDiv) { UDiv } else { URem };
    if !out.oracle.has(UDiv, query.ty) || !out.oracle.has(Mul, query.ty) {
        return None;
    }
    let [(x, x_sign), (y, y_sign)] = [x, y].map(|value| {
        let largest = out.constant(query.ty, query.ty.sign_bit() - 1);
        let negative = out.compare(Condition::UGt, value, largest, query.ty);
        let mask = out.unary(Neg, negative);
        let sign = out.binary_constant(Or, mask, 1);
        (out.binary(Mul, value, sign), sign)
    });
    let magnitude = out.binary(unsigned, x, y);
    let signed = out.binary(Mul, magnitude, x_sign);
    Some(if unsigned == UDiv { out.binary(Mul, signed, y_sign) } else { signed })
}

/// The low and the high half by separate multiplications; a signed high half is corrected for the signs.
fn multiply_in_two(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    let (low, mut high) = if out.oracle.has(UMulHigh, query.ty) {
        (out.binary(Mul, x, y), out.binary(UMulHigh, x, y))
    } else if query.operator == Binary(SMulWide) {
        let product = out.binary(UMulWide, x, y);
        out.halves(product)
    } else if out.oracle.has(Mul, query.ty) {
        (out.binary(Mul, x, y), high_product_by_parts(out, x, y))
    } else {
        return None;
    };
    if query.operator == Binary(SMulWide) {
        for (signed, other) in [(x, y), (y, x)] {
            let sign = out.shift(AShr, signed, query.ty.bits() - 1);
            let excess = out.binary(And, sign, other);
            high = out.binary(Sub, high, excess);
        }
    }
    Some(out.binary(Pair, low, high))
}

/// Long multiplication with two digits.
fn high_product_by_parts(out: &mut Rewriter, x: Value, y: Value) -> Value {
    let half = out.ty(x).bits() / 2;
    let digits = |out: &mut Rewriter, value| {
        (out.binary_constant(And, value, (1 << half) - 1), out.shift(LShr, value, half))
    };
    let multiply_add = |out: &mut Rewriter, x, y, carry| {
        let product = out.binary(Mul, x, y);
        out.binary(Add, product, carry)
    };
    let ((x_low, x_high), (y_low, y_high)) = (digits(out, x), digits(out, y));
    let lowest = out.binary(Mul, x_low, y_low);
    let carry = out.shift(LShr, lowest, half);
    let first = multiply_add(out, x_high, y_low, carry);
    let (first_low, first_high) = digits(out, first);
    let second = multiply_add(out, x_low, y_high, first_low);
    let carry = out.shift(LShr, second, half);
    let top = multiply_add(out, x_high, y_high, first_high);
    out.binary(Add, top, carry)
}

fn high_of_wide_product(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    out.oracle.has(UMulWide, query.ty).then(|| {
        let product = out.binary(UMulWide, x, y);
        out.convert(High, product, query.ty)
    })
}

fn other_comparison(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    use Condition::*;
    let (Set(condition), ty) = (query.operator, query.ty) else { return None };
    if out.is_direct(query.operator, ty, query.constant) || !out.is_direct(Set(ULt), ty, None) {
        return None;
    }
    for (condition, constant, opposite) in super::branch_variants(condition, ty, query.constant) {
        if out.is_direct(Set(condition), ty, constant) {
            let y = constant.map_or(y, |bits| out.constant(ty, bits));
            let holds = out.compare(condition, x, y, ty);
            return Some(out.binary_constant(Xor, holds, opposite.into()));
        }
    }
    let (condition, x, y) = match condition {
        Eq | Ne => (condition, out.binary(Xor, x, y), out.constant(ty, 0)),
        _ if condition.is_signed() => out.without_sign(condition, x, y),
        _ => return None,
    };
    Some(out.compare(condition, x, y, ty))
}

fn extend_with_bias(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    if query.result > out.target.word {
        return None;
    }
    let extended = out.convert(ZeroExtend, x, query.result);
    let biased = out.binary_constant(Xor, extended, query.ty.sign_bit());
    Some(out.binary_constant(Sub, biased, query.ty.sign_bit()))
}

/// For halves that the machine does not hold, of a value that fits a word.
fn halves_by_shifting(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    let (half, whole) = (query.ty.min(query.result), query.ty.max(query.result));
    if !out.target.widens(half) {
        return None;
    } else if query.operator != Binary(Pair) {
        let shifted = out.shift(LShr, x, half.bits());
        return Some(out.convert(Truncate, shifted, half));
    }
    let (low, high) = (out.convert(ZeroExtend, x, whole), out.convert(ZeroExtend, y, whole));
    let shifted = out.shift(Shl, high, half.bits());
    Some(out.binary(Or, shifted, low))
}

fn swap_halves(out: &mut Rewriter, Operation { query, x, .. }: Operation) -> Option<Value> {
    if query.ty == Type::I8 {
        return Some(x);
    }
    let (low, high) = out.halves(x);
    let (low, high) = (out.unary(SwapBytes, low), out.unary(SwapBytes, high));
    Some(out.binary(Pair, high, low))
}

/// Computes in a word what the machine holds in less.
fn promote(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    let word = out.target.word;
    let signed = match query.operator {
        _ if query.ty >= word || query.is_float() => return None,
        Binary(op) if op <= AShr => matches!(op, SDiv | SRem | AShr),
        Set(condition) => condition.is_signed(),
        Unary(Neg | Not) => false,
        Convert(conversion @ (ZeroExtend | SignExtend), _) if query.result > word => {
            let halfway = out.convert(conversion, x, word);
            return Some(out.convert(conversion, halfway, query.result));
        }
        _ => return None,
    };
    // A word may itself be split into such halves, but only where they are direct.
    if out.is_direct(query.operator, query.ty, None) {
        return None;
    }
    let (x, y) = (out.resize(x, word, signed), out.resize(y, word, signed));
    let result = out.repeat(query.operator, x, y)?;
    Some(out.convert(Truncate, result, query.ty))
}
