//! Sets of integers, bounded both as signed and as unsigned numbers. Types above 64 bits are not tracked.

use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    low: i64,
    high: i64,
    unsigned_low: u64,
    unsigned_high: u64,
}

pub fn is_tracked(ty: Type) -> bool {
    ty <= Type::I64
}

impl Range {
    pub const EMPTY: Range =
        Range { low: i64::MAX, high: i64::MIN, unsigned_low: u64::MAX, unsigned_high: 0 };

    pub fn full(ty: Type) -> Range {
        let ty = ty.min(Type::I64);
        let high = (ty.sign_bit() - 1) as i64;
        Range { low: !high, high, unsigned_low: 0, unsigned_high: ty.mask() as u64 }
    }

    pub fn exactly(ty: Type, bits: u128) -> Range {
        let (signed, unsigned) = (ty.signed(bits) as i64, bits as u64);
        Range { low: signed, high: signed, unsigned_low: unsigned, unsigned_high: unsigned }
    }

    /// The low bits of the numbers from `low` to `high`.
    pub fn wrapping(ty: Type, low: i128, high: i128) -> Range {
        if low > high {
            return Range::EMPTY;
        }
        let mut range = Range::full(ty);
        if high.abs_diff(low) <= ty.mask() {
            let (first, last) = (low as u128 & ty.mask(), high as u128 & ty.mask());
            if first <= last {
                (range.unsigned_low, range.unsigned_high) = (first as u64, last as u64);
            }
            if ty.signed(first) <= ty.signed(last) {
                (range.low, range.high) = (ty.signed(first) as i64, ty.signed(last) as i64);
            }
        }
        range
    }

    pub fn bounds(self, signed: bool) -> (i128, i128) {
        if signed {
            (self.low.into(), self.high.into())
        } else {
            (self.unsigned_low.into(), self.unsigned_high.into())
        }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high || self.unsigned_low > self.unsigned_high
    }

    pub fn is_non_negative(self) -> bool {
        self.low >= 0
    }

    pub fn only(self) -> Option<u128> {
        (self.unsigned_low == self.unsigned_high).then_some(self.unsigned_low.into())
    }

    /// Whether every member is the extension of a narrower type's.
    pub fn fits(self, ty: Type, signed: bool) -> bool {
        let ((low, high), (least, most)) = (self.bounds(signed), Range::full(ty).bounds(signed));
        least <= low && high <= most
    }

    pub fn join(self, other: Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            unsigned_low: self.unsigned_low.min(other.unsigned_low),
            unsigned_high: self.unsigned_high.max(other.unsigned_high),
        }
    }

    pub fn meet(self, other: Range, ty: Type) -> Range {
        let both = self.overlap(other);
        if both.is_empty() {
            return Range::EMPTY;
        }
        let view = |signed| Range::wrapping(ty, both.bounds(signed).0, both.bounds(signed).1);
        let tight = both.overlap(view(true)).overlap(view(false));
        if tight.is_empty() { Range::EMPTY } else { tight }
    }

    fn overlap(self, other: Range) -> Range {
        Range {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
            unsigned_low: self.unsigned_low.max(other.unsigned_low),
            unsigned_high: self.unsigned_high.min(other.unsigned_high),
        }
    }

    /// Takes in `other`, moving each bound that must move as far as the next sign change.
    pub fn widen(self, other: Range, ty: Type) -> Range {
        let (mut all, full) = (self.join(other), Range::full(ty));
        if all.low < self.low {
            all.low = if all.low >= 0 { 0 } else { full.low };
        }
        if all.high > self.high {
            all.high = full.high;
        }
        if all.unsigned_low < self.unsigned_low {
            all.unsigned_low = 0;
        }
        if all.unsigned_high > self.unsigned_high {
            all.unsigned_high = if all.low >= 0 { full.high as u64 } else { full.unsigned_high };
        }
        all
    }

    /// The members that stand in this relation to some member of `other`.
    pub fn given(self, condition: Condition, other: Range, ty: Type) -> Range {
        use Condition::*;
        let signed = condition.is_signed();
        let ((least, most), (low, high)) = (Range::full(ty).bounds(signed), other.bounds(signed));
        let allowed = match (condition.unsigned(), other.only()) {
            _ if other.is_empty() => Range::EMPTY,
            (Eq, _) => other,
            (Ne, Some(_)) => {
                let without = |signed| {
                    let ((low, high), (only, _)) = (self.bounds(signed), other.bounds(signed));
                    Range::wrapping(ty, low + i128::from(low == only), high - i128::from(high == only))
                };
                without(true).overlap(without(false))
            }
            (ULt, _) => Range::wrapping(ty, least, high - 1),
            (ULe, _) => Range::wrapping(ty, least, high),
            (UGt, _) => Range::wrapping(ty, low + 1, most),
            (UGe, _) => Range::wrapping(ty, low, most),
            _ => return self,
        };
        self.meet(allowed, ty)
    }

    /// The bounds of a sum, difference or product, before it wraps.
    pub fn exact(op: BinaryOp, ty: Type, x: Range, y: Range, signed: bool) -> Option<(i128, i128)> {
        let ((a, b), (mut c, mut d)) = (x.bounds(signed), y.bounds(signed));
        match op {
            Add => return Some((a + c, b + d)),
            Sub => return Some((a - d, b - c)),
            Shl if y.unsigned_high < ty.bits().into() => (c, d) = (1 << y.unsigned_low, 1 << y.unsigned_high),
            Mul => {}
            _ => return None,
        }
        let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
        corners.into_iter().min().zip(corners.into_iter().max())
    }

    pub fn binary(op: BinaryOp, ty: Type, x: Range, y: Range, wrap: Wrap) -> Range {
        let (full, between) = (Range::full(ty), |low, high| Range::wrapping(ty, low, high));
        let ((low, high), (least, most)) = (x.bounds(false), y.bounds(false));
        let (signed_low, signed_high) = x.bounds(true);
        let last = i128::from(ty.bits() - 1);
        let all_ones = (1 << (128 - (high | most).leading_zeros())) - 1;
        match op {
            Add | Sub | Mul | Shl => {
                let view = |signed, promised: bool| {
                    let Some((low, high)) = Range::exact(op, ty, x, y, signed) else { return full };
                    let (least, most) = full.bounds(signed);
                    // Programs that hash with signed products overflow, and expect the low bits all the same.
                    let is_trusted = promised && matches!(op, Add | Sub) && low <= most && high >= least;
                    if is_trusted { between(low.max(least), high.min(most)) } else { between(low, high) }
                };
                view(true, wrap.no_signed).meet(view(false, wrap.no_unsigned), ty)
            }
            And => between(0, high.min(most)),
            Or => between(low.max(least), all_ones),
            Xor => between(0, all_ones),
            LShr => between(low >> most.min(last), high >> least.min(last)),
            AShr => {
                let (far, near) = (most.min(last), least.min(last));
                between(
                    (signed_low >> far).min(signed_low >> near),
                    (signed_high >> far).max(signed_high >> near),
                )
            }
            UDiv => between(low / most.max(1), high / least.max(1)),
            URem if most > 0 => between(0, high.min(most - 1)),
            SDiv if y.is_non_negative() => {
                between(signed_low.min(0) / least.max(1), signed_high.max(0) / least.max(1))
            }
            SRem => {
                let largest = (y.low.unsigned_abs().max(y.high.unsigned_abs()).max(1) - 1).into();
                between(signed_low.clamp(-i128::abs(largest), 0), signed_high.clamp(0, largest))
            }
            _ => full,
        }
    }
}

/// The ways that two integers can be ordered, as signed and as unsigned numbers, where a condition holds.
pub fn orders(condition: Condition) -> u8 {
    use Condition::*;
    const EQUAL: u8 = 1;
    const SIGNED_LESS: u8 = 0b00110;
    const SIGNED_MORE: u8 = 0b11000;
    const UNSIGNED_LESS: u8 = 0b01010;
    const UNSIGNED_MORE: u8 = 0b10100;
    match condition {
        Eq => EQUAL,
        Ne => SIGNED_LESS | SIGNED_MORE,
        SLt => SIGNED_LESS,
        SLe => SIGNED_LESS | EQUAL,
        SGt => SIGNED_MORE,
        SGe => SIGNED_MORE | EQUAL,
        ULt => UNSIGNED_LESS,
        ULe => UNSIGNED_LESS | EQUAL,
        UGt => UNSIGNED_MORE,
        UGe => UNSIGNED_MORE | EQUAL,
        _ => ANY_ORDER,
    }
}

pub const ANY_ORDER: u8 = 0b11111;
/// The orders in which the signed and the unsigned view agree.
const SAME_SIGN: u8 = 0b10011;

/// Whether a comparison is settled by its operands' ranges and possible orders.
pub fn decide(condition: Condition, ty: Type, x: Range, y: Range, mut possible: u8) -> Option<bool> {
    let opposite = condition.negated().filter(|_| !condition.is_float())?;
    if is_tracked(ty) {
        if x.is_empty() || y.is_empty() {
            return None;
        }
        if x.is_non_negative() && y.is_non_negative() {
            possible &= SAME_SIGN;
        }
    }
    let never = |condition| {
        possible & orders(condition) == 0 || (is_tracked(ty) && x.given(condition, y, ty).is_empty())
    };
    if never(condition) { Some(false) } else { never(opposite).then_some(true) }
}

/// The numbers that meet a condition, as the first and the last of a run that may wrap around.
fn run_of(condition: Condition, ty: Type, bits: u128) -> Option<(u128, u128)> {
    use Condition::*;
    let least = if condition.is_signed() { ty.sign_bit() } else { 0 };
    let (most, before, after) = (least.wrapping_sub(1) & ty.mask(), bits.wrapping_sub(1), bits + 1);
    match condition.unsigned() {
        Eq => Some((bits, bits)),
        Ne => Some((after, before)),
        ULt if bits != least => Some((least, before)),
        ULe => Some((least, bits)),
        UGt if bits != most => Some((after, most)),
        UGe => Some((bits, most)),
        _ => None,
    }
}

/// Two tests of one number against constants, as one: whether `number + offset` is at most `width`.
pub fn common_run(ty: Type, one: (Condition, u128), other: (Condition, u128)) -> Option<(u128, u128)> {
    let ((start, end), (other_start, other_end)) = (run_of(one.0, ty, one.1)?, run_of(other.0, ty, other.1)?);
    // Counted from the start of the first run.
    let [last, from, to] = [end, other_start, other_end].map(|at| at.wrapping_sub(start) & ty.mask());
    let low = match (from <= to, from <= last) {
        (true, true) => from,
        (false, false) => 0,
        _ => return None,
    };
    Some(((start + low).wrapping_neg() & ty.mask(), to.min(last) - low))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every result of every operation on small random ranges lies in the range computed for it.
    #[test]
    fn ranges_hold_their_members() {
        let (ty, mut seed) = (Type::I8, 1u32);
        let mut random = |below: u32| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            i128::from((seed >> 12) % below)
        };
        let has = |range: Range, bits: u128| range.join(Range::exactly(ty, bits)) == range;
        for _ in 0..3000 {
            let mut span = || {
                let low = [random(256), random(10), 250 + random(6), 122 + random(8)][random(4) as usize];
                (low, low + random(9))
            };
            let (one, other) = (span(), span());
            let (x, y) = (Range::wrapping(ty, one.0, one.1), Range::wrapping(ty, other.0, other.1));
            let members = |span: (i128, i128)| (span.0..=span.1).map(|number| number as u128 & 255);
            for (a, b) in members(one).flat_map(|a| members(other).map(move |b| (a, b))) {
                for &op in &BinaryOp::ALL[..=AShr as usize] {
                    let result = fold::binary(op, ty, a, b);
                    assert!(
                        result.is_none_or(|bits| has(Range::binary(op, ty, x, y, Wrap::ANY), bits)),
                        "{op:?} {a} {b}"
                    );
                }
                for &condition in Condition::ALL.iter().filter(|condition| !condition.is_float()) {
                    let holds = fold::compare(condition, ty, a, b);
                    assert!(!holds || has(x.given(condition, y, ty), a), "{condition:?} {a} {b}");
                    assert_ne!(decide(condition, ty, x, y, ANY_ORDER), Some(!holds), "{condition:?} {a} {b}");
                }
            }
        }
    }
}
