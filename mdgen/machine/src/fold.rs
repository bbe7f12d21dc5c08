//! What each operator computes, in the target's arithmetic.
//!
//! Values are bit patterns, zero-extended to 128 bits. `None` means that the result is undefined. The
//! operator decides whether they are floats; the type gives only their size.

use crate::op::{BinaryOp, Condition, Conversion, UnaryOp};
use crate::ty::Type;
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert};
use std::cmp::Ordering;

pub fn unary(op: UnaryOp, ty: Type, x: u128) -> Option<u128> {
    let unused = 128 - ty.bits();
    let result = match op {
        UnaryOp::Neg => x.wrapping_neg(),
        UnaryOp::Not => !x,
        UnaryOp::FNeg => x ^ ty.sign_bit(),
        UnaryOp::LeadingZeros | UnaryOp::TrailingZeros if x == 0 => return None,
        UnaryOp::LeadingZeros => (x.leading_zeros() - unused).into(),
        UnaryOp::TrailingZeros => x.trailing_zeros().into(),
        UnaryOp::CountOnes => x.count_ones().into(),
        UnaryOp::SwapBytes => x.swap_bytes() >> unused,
    };
    Some(result & ty.mask())
}

/// `ty` is the type of the left operand.
pub fn binary(op: BinaryOp, ty: Type, x: u128, y: u128) -> Option<u128> {
    use BinaryOp::*;
    if (op.is_division() && y == 0) || (op.is_shift() && y >= ty.bits().into()) {
        return None;
    }
    let result = match op {
        Add => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul | UMulWide => x.wrapping_mul(y),
        SMulWide => ty.signed(x).wrapping_mul(ty.signed(y)) as u128,
        UMulHigh => x.checked_mul(y)?.checked_shr(ty.bits())?,
        SDiv => ty.signed(x).wrapping_div(ty.signed(y)) as u128,
        SRem => ty.signed(x).wrapping_rem(ty.signed(y)) as u128,
        UDiv => x / y,
        URem => x % y,
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl => x << y,
        LShr => x >> y,
        AShr => (ty.signed(x) >> y) as u128,
        Pair => x | y.checked_shl(ty.bits())?,
        FAdd | FSub | FMul | FDiv if ty.size() == 4 => float_binary::<Single>(op, x, y),
        FAdd | FSub | FMul | FDiv => float_binary::<Double>(op, x, y),
    };
    Some(result & if op.doubles() { ty.double()? } else { ty }.mask())
}

/// `ty` is the type of the operands.
pub fn compare(condition: Condition, ty: Type, x: u128, y: u128) -> bool {
    use Condition::*;
    let order = match ty {
        _ if condition.is_float() && ty.size() == 4 => {
            Single::from_bits(x).partial_cmp(&Single::from_bits(y))
        }
        _ if condition.is_float() => Double::from_bits(x).partial_cmp(&Double::from_bits(y)),
        _ if condition.is_signed() => Some(ty.signed(x).cmp(&ty.signed(y))),
        _ => Some(x.cmp(&y)),
    };
    match condition {
        Eq | FEq => order.is_some_and(Ordering::is_eq),
        Ne | FNe => !order.is_some_and(Ordering::is_eq),
        SLt | ULt | FLt => order.is_some_and(Ordering::is_lt),
        SLe | ULe | FLe => order.is_some_and(Ordering::is_le),
        SGt | UGt | FGt => order.is_some_and(Ordering::is_gt),
        SGe | UGe | FGe => order.is_some_and(Ordering::is_ge),
        FUnordered => order.is_none(),
    }
}

/// A float beyond an integer's range saturates, and a NaN gives 0.
pub fn convert(conversion: Conversion, from: Type, to: Type, x: u128) -> u128 {
    use Conversion::*;
    let result = match conversion {
        ZeroExtend | Truncate | Bitcast => x,
        SignExtend => from.signed(x) as u128,
        High => x >> to.bits(),
        FloatToSigned => to_double(from, x).to_i128(to.bits() as usize).value as u128,
        FloatToUnsigned => to_double(from, x).to_u128(to.bits() as usize).value,
        SignedToFloat if to.size() == 4 => Single::from_i128(from.signed(x)).value.to_bits(),
        SignedToFloat => Double::from_i128(from.signed(x)).value.to_bits(),
        UnsignedToFloat if to.size() == 4 => Single::from_u128(x).value.to_bits(),
        UnsignedToFloat => Double::from_u128(x).value.to_bits(),
        FloatResize if to.size() == 4 => {
            FloatConvert::<Single>::convert(to_double(from, x), &mut false).value.to_bits()
        }
        FloatResize => to_double(from, x).to_bits(),
    };
    result & to.mask()
}

fn to_double(ty: Type, x: u128) -> Double {
    if ty.size() == 4 { Single::from_bits(x).convert(&mut false).value } else { Double::from_bits(x) }
}

fn float_binary<F: Float>(op: BinaryOp, x: u128, y: u128) -> u128 {
    let (x, y) = (F::from_bits(x), F::from_bits(y));
    let result = match op {
        BinaryOp::FAdd => x + y,
        BinaryOp::FSub => x - y,
        BinaryOp::FMul => x * y,
        _ => x / y,
    };
    result.value.to_bits()
}
