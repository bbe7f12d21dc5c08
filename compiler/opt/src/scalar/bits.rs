//! Known and demanded bits.
//!
//! First, operations go that change no bit, given what is known of their operands. Then those go that
//! change only bits which nothing looks at. The second step changes values, so it cannot share the
//! first one's facts, and it takes the promises off what it reaches.

use crate::analysis::{Users, is_tracked};
use crate::context::Context;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

/// Rounds around loops, after which nothing is known of a phi.
const ROUNDS: usize = 3;

/// The bits that may be one, and those that may be zero.
#[derive(Clone, Copy, Default, PartialEq)]
struct Bits {
    ones: u64,
    zeros: u64,
}

fn mask(ty: Type) -> u64 {
    ty.mask() as u64
}

/// The highest set bit and all below it.
fn filled(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

fn count(function: &Function, value: Value, ty: Type) -> Option<u32> {
    function.as_constant(value).filter(|&count| count < ty.bits().into()).map(|count| count as u32)
}

/// The operation as a shift, where the machine multiplies or divides instead.
fn as_shift(function: &Function, op: BinaryOp, y: Value, ty: Type) -> Option<(BinaryOp, u32)> {
    match op {
        Shl | LShr | AShr => Some((op, count(function, y, ty)?)),
        Mul | UDiv => {
            let power = function.as_constant(y).filter(|bits| bits.is_power_of_two())?;
            Some((if op == Mul { Shl } else { LShr }, power.ilog2()))
        }
        _ => None,
    }
}

pub fn run(function: &mut Function, _: &Context) -> bool {
    let is_small = |value: &Value| function.values[*value].ty.is_some_and(is_tracked);
    let values: Vec<Value> = function.blocks.values().flat_map(BlockData::values).filter(is_small).collect();
    let by_known = use_known(function, &values);
    if by_known {
        function.resolve_copies();
    }
    by_known | use_demanded(function)
}

fn use_known(function: &mut Function, values: &[Value]) -> bool {
    let mut known = SecondaryMap::<Value, Bits>::with_capacity(function.values.len());
    for (value, data) in &function.values {
        let all = data.ty.map_or(0, mask);
        known[value] = match data.inst {
            Inst::Const(bits) if data.ty.is_some_and(is_tracked) => {
                Bits { ones: bits as u64, zeros: !(bits as u64) & all }
            }
            _ => Bits { ones: all, zeros: all },
        };
    }
    values.iter().for_each(|&value| known[value] = Bits::default());
    for round in 0.. {
        let mut changed = false;
        for &value in values {
            let (all, old) = (mask(function.ty(value)), known[value]);
            let is_phi = matches!(function[value], Inst::Phi(_));
            let mut bits = compute(function, &known, value).unwrap_or(Bits { ones: all, zeros: all });
            if is_phi
                && round >= ROUNDS
                && (bits.ones & all & !old.ones != 0
                    || bits.zeros & all & !old.zeros != 0
                    || round > 2 * ROUNDS)
            {
                bits = Bits { ones: all, zeros: all };
            }
            known[value] = Bits { ones: (bits.ones | old.ones) & all, zeros: (bits.zeros | old.zeros) & all };
            changed |= is_phi && known[value] != old;
        }
        if !changed {
            break;
        }
    }
    let mut changed = false;
    for &value in values {
        let (ty, own) = (function.ty(value), known[value]);
        let same = match function[value] {
            ref inst if own.ones ^ own.zeros == mask(ty) && !inst.has_effect() => {
                function.constant(ty, own.ones.into())
            }
            Inst::Binary(And, x, y, _) if known[x].ones & known[y].zeros == 0 => x,
            Inst::Binary(Or, x, y, _) if known[x].zeros & known[y].ones == 0 => x,
            Inst::Binary(Add, ..) => match sign_extension(function, value) {
                Some((x, sign)) if known[x].ones < sign => x,
                _ => continue,
            },
            _ => continue,
        };
        function[value] = Inst::Copy(same);
        changed = true;
    }
    changed
}

/// Reads a value as `(x ^ sign) - sign`, which extends a sign on machines that have no other way.
fn sign_extension(function: &Function, value: Value) -> Option<(Value, u64)> {
    let Inst::Binary(Add, biased, minus, _) = function[value] else { return None };
    let Inst::Binary(Xor, x, sign, _) = function[biased] else { return None };
    let sign = function.as_constant(sign).filter(|sign| sign.is_power_of_two())?;
    (function.as_constant(minus)? == sign.wrapping_neg() & function.ty(value).mask())
        .then_some((x, sign as u64))
}

fn compute(function: &Function, known: &SecondaryMap<Value, Bits>, value: Value) -> Option<Bits> {
    let ty = function.ty(value);
    let at_most = |ones: u64| Bits { ones, zeros: !0 };
    let either = |x: Bits, y: Bits| Bits { ones: x.ones | y.ones, zeros: x.zeros | y.zeros };
    let extend = |bits: u64, from: Type| from.signed(bits.into()) as i64;
    Some(match function[value] {
        Inst::Phi(ref entries) => entries.iter().map(|entry| known[entry.1]).fold(Bits::default(), either),
        Inst::Compare(..) => at_most(1),
        Inst::Unary(UnaryOp::Not, x) => Bits { ones: known[x].zeros, zeros: known[x].ones },
        Inst::Load(_, access) if !access.signed => at_most(mask(access.ty)),
        Inst::Convert(conversion, x) if is_tracked(function.ty(x)) => {
            let (from, Bits { ones, zeros }) = (function.ty(x), known[x]);
            match conversion {
                Conversion::ZeroExtend => Bits { ones, zeros: zeros | !mask(from) },
                Conversion::SignExtend => {
                    Bits { ones: extend(ones, from) as u64, zeros: extend(zeros, from) as u64 }
                }
                Conversion::Truncate => known[x],
                _ => return None,
            }
        }
        Inst::Binary(op, left, right, _) => {
            let (x, y) = (known[left], known[right]);
            let above = |zeros: u32| u64::MAX.checked_shl(zeros).unwrap_or(0);
            match (op, as_shift(function, op, right, ty)) {
                (_, Some((Shl, count))) => {
                    Bits { ones: x.ones << count, zeros: x.zeros << count | !above(count) }
                }
                (_, Some((LShr, count))) => {
                    Bits { ones: x.ones >> count, zeros: x.zeros >> count | !(mask(ty) >> count) }
                }
                (_, Some((_, count))) => Bits {
                    ones: (extend(x.ones, ty) >> count) as u64,
                    zeros: (extend(x.zeros, ty) >> count) as u64,
                },
                (And, _) => Bits { ones: x.ones & y.ones, zeros: x.zeros | y.zeros },
                (Or, _) => Bits { ones: x.ones | y.ones, zeros: x.zeros & y.zeros },
                (Xor, _) => Bits {
                    ones: x.ones & y.zeros | x.zeros & y.ones,
                    zeros: x.ones & y.ones | x.zeros & y.zeros,
                },
                (Add, _) if x.ones & y.ones == 0 => at_most(x.ones | y.ones),
                (Add, _) => {
                    at_most(filled(x.ones.saturating_add(y.ones)) & above((x.ones | y.ones).trailing_zeros()))
                }
                (Sub, _) => at_most(above((x.ones | y.ones).trailing_zeros())),
                (Mul, _) => at_most(
                    filled(x.ones.saturating_mul(y.ones))
                        & above(x.ones.trailing_zeros() + y.ones.trailing_zeros()),
                ),
                (Shl, _) => at_most(above(x.ones.trailing_zeros())),
                (UDiv | LShr, _) => at_most(filled(x.ones)),
                (URem, _) => at_most(filled(x.ones.min(y.ones))),
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// The bits of each value that something depends on.
fn demands(function: &Function) -> SecondaryMap<Value, u64> {
    let mut demanded = SecondaryMap::<Value, u64>::with_capacity(function.values.len());
    let mut work: Vec<(Value, u64)> = Vec::new();
    for block in function.blocks.values() {
        work.extend(
            block.insts.iter().filter(|&&value| function[value].has_effect()).map(|&value| (value, !0)),
        );
        work.extend(block.terminator.operand().map(|operand| (operand, !0)));
    }
    while let Some((value, more)) = work.pop() {
        let ty = function.values[value].ty.filter(|&ty| is_tracked(ty));
        let more = ty.map_or(!0, |ty| more & mask(ty));
        if more & !demanded[value] == 0 {
            continue;
        }
        demanded[value] |= more;
        let wanted = demanded[value];
        let number = |value: Value| function.as_constant(value).map(|bits| bits as u64);
        match (&function[value], ty) {
            (&Inst::Store { address, value, access }, _) => {
                work.extend([(address, !0), (value, mask(access.ty))])
            }
            (Inst::Phi(entries), _) => work.extend(entries.iter().map(|entry| (entry.1, wanted))),
            (
                &(Inst::Unary(UnaryOp::Not, x)
                | Inst::Convert(Conversion::Truncate | Conversion::ZeroExtend, x)),
                _,
            ) => work.push((x, wanted)),
            (&Inst::Unary(UnaryOp::Neg, x), _) => work.push((x, filled(wanted))),
            (&Inst::Convert(Conversion::SignExtend, x), Some(_)) => {
                let from = function.ty(x);
                work.push((x, wanted | if wanted > mask(from) { from.sign_bit() as u64 } else { 0 }));
            }
            (&Inst::Binary(op, x, y, _), Some(ty)) => {
                let (left, right) = match (op, as_shift(function, op, y, ty)) {
                    (_, Some((Shl, count))) => (wanted >> count, !0),
                    (_, Some((AShr, count))) if wanted > mask(ty) >> count => {
                        (wanted << count | ty.sign_bit() as u64, !0)
                    }
                    (_, Some((_, count))) => (wanted << count, !0),
                    (And, _) => (wanted & number(y).unwrap_or(!0), wanted),
                    (Or, _) => (wanted & !number(y).unwrap_or(0), wanted),
                    (Xor, _) => (wanted, wanted),
                    (Add | Sub | Mul, _) => (filled(wanted), filled(wanted)),
                    (Shl, _) => (filled(wanted), !0),
                    _ => (!0, !0),
                };
                // One bit is always asked for, so that what the operand traps on is computed in full.
                work.extend([(x, left.max(1)), (y, right)]);
            }
            (inst, _) => inst.for_each_operand(|operand| work.push((operand, !0))),
        }
    }
    demanded
}

fn use_demanded(function: &mut Function) -> bool {
    let demanded = demands(function);
    let mut edits = Vec::new();
    for &value in function.blocks.values().flat_map(|block| &block.insts) {
        let Inst::Binary(op, x, y, _) = function[value] else { continue };
        let (ty, wanted) = (function.ty(value), demanded[value]);
        let Some(right) =
            function.as_constant(y).filter(|_| is_tracked(ty) && wanted != 0 && wanted != mask(ty))
        else {
            continue;
        };
        let inst = match op {
            And if wanted & !(right as u64) == 0 => Inst::Copy(x),
            Or | Xor if wanted & right as u64 == 0 => Inst::Copy(x),
            Add if filled(wanted) & right as u64 == 0 && ty != function.pointer => Inst::Copy(x),
            Add => match sign_extension(function, value) {
                Some((x, sign)) if wanted / 2 < sign => Inst::Copy(x),
                _ => continue,
            },
            AShr if count(function, y, ty).is_some_and(|count| wanted <= mask(ty) >> count)
                && !function.legalized =>
            {
                Inst::Binary(LShr, x, y, Wrap::ANY)
            }
            _ => continue,
        };
        edits.push((value, inst));
    }
    if edits.is_empty() {
        return false;
    }
    let users = Users::new(function);
    let mut differs = SecondaryMap::<Value, bool>::new();
    let mut work: Vec<Value> = edits.iter().map(|edit| edit.0).collect();
    while let Some(value) = work.pop() {
        if let Inst::Binary(.., wrap) = &mut function[value] {
            *wrap = Wrap::ANY;
        }
        let is_partial =
            function.values[value].ty.is_some_and(|ty| is_tracked(ty) && demanded[value] != mask(ty));
        if is_partial && !std::mem::replace(&mut differs[value], true) {
            work.extend(users.of(value));
        }
    }
    function.rebind(|bound| Some(bound).filter(|_| !matches!(bound, Bound::Value(value) if differs[value])));
    edits.into_iter().for_each(|(value, inst)| function[value] = inst);
    true
}
