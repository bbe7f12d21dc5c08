//! Loops whose latch compares a counter with a limit, so that the number of iterations is known on entry.

use super::{Nest, nests};
use crate::analysis::{Homes, Point, Range, Ranges, Shape, as_offset, edge_condition, homes, is_tracked};
use crate::context::Context;
use crate::scalar::constants::evaluate;
use tilecc_ir::analysis::Loop;
use tilecc_ir::*;

/// The loop goes on while `tested condition limit`. Unless the condition is `Ne`, the counter moves
/// toward the limit and does not wrap before it passes it.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Value,
    pub start: Value,
    pub step: i128,
    /// `phi + step + lead`.
    pub tested: Value,
    pub lead: i128,
    pub condition: Condition,
    pub limit: Value,
    pub exit: Block,
    /// How to extend `start` and `limit` so that their difference is the true distance, if there is a way.
    pub signed: Option<bool>,
    /// Bounds on the number of iterations.
    pub exact: Option<u128>,
    pub most: u128,
}

pub type Counters = SecondaryMap<Loop, Option<Counter>>;

pub fn counters(function: &Function, shape: &Shape, context: &Context) -> Counters {
    let homes = homes(function);
    let mut pending = SecondaryMap::<Block, Option<(Loop, Counter)>>::new();
    let mut any = false;
    for nest in nests(shape) {
        pending[nest.preheader] = candidate(function, nest, &homes).map(|counter| (nest.id, counter));
        any |= pending[nest.preheader].is_some();
    }
    let mut counters = Counters::new();
    if any {
        Ranges::new(function, shape, context).walk(function, |ranges, block, point| {
            if let (Point::End, Some((id, counter))) = (point, pending[block]) {
                counters[id] = prove(function, context, ranges, counter);
            }
        });
    }
    counters
}

/// What a phi of the header has added to it in each iteration, if that is a constant.
pub fn constant_step(function: &Function, nest: Nest, phi: Value) -> Option<(i128, Value)> {
    let next = function.phi_input(phi, nest.latch)?;
    let (_, amount, _) = as_offset(function, next).filter(|parts| parts.0 == phi && parts.1 != 0)?;
    Some((function.ty(phi).signed(amount), next))
}

fn candidate(function: &Function, nest: Nest, homes: &Homes) -> Option<Counter> {
    let (condition, x, y) = edge_condition(function, nest.latch, nest.header)?;
    let exit = nest.shape.cfg.successors[nest.latch].iter().copied().find(|&next| !nest.contains(next))?;
    let varies = |value: Value| homes[value].is_some_and(|home| nest.contains(home));
    let (condition, tested, limit) = if varies(y) { (condition.swapped(), y, x) } else { (condition, x, y) };
    let ty = function.ty(tested);
    let (phi, offset) =
        as_offset(function, tested).map_or((tested, 0), |parts| (parts.0, ty.signed(parts.1)));
    if varies(limit) || homes[phi] != Some(nest.header) || !is_tracked(ty) {
        return None;
    }
    let (step, _) = constant_step(function, nest, phi)?;
    let start = function.phi_input(phi, nest.preheader)?;
    let (signed, exact, most) = (None, None, ty.mask() + 1);
    Some(Counter {
        phi,
        start,
        step,
        tested,
        lead: offset - step,
        condition,
        limit,
        exit,
        signed,
        exact,
        most,
    })
}

fn prove(function: &Function, context: &Context, ranges: &Ranges, mut counter: Counter) -> Option<Counter> {
    use Condition::*;
    let Counter { start, step, lead, condition, limit, .. } = counter;
    let ty = function.ty(start);
    let (first, bound) = (ranges.of(start), ranges.of(limit));
    if first.is_empty() || bound.is_empty() {
        return None;
    }
    let is_up = step > 0;
    let is_strict = match condition.unsigned() {
        Ne => true,
        ULt | ULe if is_up => condition.unsigned() == ULt,
        UGt | UGe if !is_up => condition.unsigned() == UGt,
        _ => return None,
    };
    let toward = match (is_up, is_strict) {
        (true, true) => ULt,
        (true, false) => ULe,
        (false, true) => UGt,
        (false, false) => UGe,
    };
    // The greatest distance from the start to the limit, if the start is sure not to be past it.
    let distance = |signed: bool| {
        let ((least, most), (low, high)) = (Range::full(ty).bounds(signed), first.bounds(signed));
        let ((low, high), (bottom, top)) = ((low + lead, high + lead), bound.bounds(signed));
        let (shortest, longest) = if is_up { (bottom - high, top - low) } else { (low - top, high - bottom) };
        let is_related = lead == 0
            && ranges.decide(function, if signed { toward.signed() } else { toward }, start, limit)
                == Some(true);
        let overshoot = step - step.signum() * i128::from(is_strict);
        let has_room = least <= bottom + overshoot && top + overshoot <= most;
        let is_promised = lead == 0 && promises(function, counter.tested, signed, is_up);
        let starts_inside = least <= low && high <= most;
        ((shortest >= is_strict.into() || is_related) && (has_room || is_promised) && starts_inside)
            .then_some(longest.max(0) as u128)
    };
    let both_positive = first.is_non_negative() && bound.is_non_negative() && lead == 0;
    let kinds =
        [true, false].into_iter().filter(|&signed| condition == Ne || condition.is_signed() == signed);
    let proven = kinds.filter_map(|signed| Some((signed, distance(signed)?))).next();
    match proven {
        Some((signed, longest)) if condition != Ne || step.abs() == 1 => {
            counter.signed =
                Some(signed || (both_positive && promises(function, counter.tested, true, is_up)));
            counter.most = (longest + u128::from(!is_strict)).div_ceil(step.unsigned_abs());
        }
        _ if condition == Ne => {}
        _ => return None,
    }
    counter.exact = gap(function, context, start, limit).and_then(|gap| {
        let gap = gap.wrapping_sub(lead as u128);
        let length = if is_up { gap } else { gap.wrapping_neg() } & ty.mask();
        let is_met = condition != Ne || (length > 0 && length.is_multiple_of(step.unsigned_abs()));
        is_met.then(|| (length + u128::from(!is_strict)).div_ceil(step.unsigned_abs()))
    });
    counter.most = counter.exact.unwrap_or(counter.most);
    Some(counter)
}

/// Whether an increment says that it does not wrap.
pub fn promises(function: &Function, next: Value, signed: bool, is_up: bool) -> bool {
    match function[next] {
        Inst::Binary(_, _, _, wrap) if signed => wrap.no_signed,
        Inst::Binary(op, _, _, wrap) => wrap.no_unsigned && (op == BinaryOp::Add) == is_up,
        _ => false,
    }
}

/// `to - from`, if that is a constant.
fn gap(function: &Function, context: &Context, from: Value, to: Value) -> Option<u128> {
    let parts = |value: Value| as_offset(function, value).map_or((value, 0), |parts| (parts.0, parts.1));
    let ((from, first), (to, second)) = (parts(from), parts(to));
    let bases = match evaluate(
        function,
        context,
        &Inst::Binary(BinaryOp::Sub, to, from, Wrap::ANY),
        function.ty(to),
        |value| value,
    ) {
        _ if from == to => 0,
        Some(Inst::Const(bits)) => bits,
        _ => return None,
    };
    Some(bases.wrapping_add(second).wrapping_sub(first))
}

impl Counter {
    pub fn is_strict(&self) -> bool {
        !matches!(self.condition.unsigned(), Condition::ULe | Condition::UGe)
    }

    /// Appends the distance from `start + lead` to the limit, as an unsigned number.
    pub fn distance(&self, builder: &mut Builder) -> Value {
        let (start, limit) = (builder.resolve(self.start), builder.resolve(self.limit));
        let origin = builder.binary_constant(BinaryOp::Add, start, self.lead as u128);
        let (far, near) = if self.step > 0 { (limit, origin) } else { (origin, limit) };
        let is_exact = self.signed.is_some()
            && self.most.saturating_mul(self.step.unsigned_abs()) < builder.ty(start).sign_bit();
        let wrap = Wrap {
            no_signed: is_exact && self.signed == Some(true),
            no_unsigned: self.signed == Some(false),
        };
        builder.binary_with(BinaryOp::Sub, far, near, wrap)
    }
}
