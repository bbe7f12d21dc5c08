//! Gives innermost loops the form of their last test that the machine branches on most cheaply. This
//! hides the number of iterations, so it comes after all else.

use super::counter::{Counter, counters};
use super::{Nest, nests, prepare};
use crate::analysis::as_offset;
use crate::context::Context;
use crate::edit::at_end;
use tilecc_ir::Condition::*;
use tilecc_ir::*;

/// No object lies this close to either end of a large address space.
const MARGIN: u128 = 64;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let price = |condition| context.costs.branch(condition, context.costs.word(), None);
    if context.for_size() || price(ULe) >= price(Ne).max(price(ULt)) {
        return false;
    }
    let Some(shape) = prepare(function) else { return false };
    let counters = counters(function, &shape, context);
    let mut changed = false;
    for nest in nests(&shape).filter(Nest::is_innermost) {
        let Some(counter) = counters[nest.id].filter(|counter| counter.is_strict() && counter.most > 4)
        else {
            continue;
        };
        let Some(signed) = ordering(function, nest, &counter) else { continue };
        let closed = if counter.step > 0 { ULe } else { UGe };
        let (ty, closed) = (function.ty(counter.phi), if signed { closed.signed() } else { closed });
        let bound = function.as_constant(counter.limit);
        let last = bound.map(|bits| bits.wrapping_sub(counter.step.signum() as u128) & ty.mask());
        if context.costs.branch(closed, ty, last) >= context.costs.branch(counter.condition, ty, bound) {
            continue;
        }
        let mut builder = at_end(function, nest.preheader);
        let (op, one) =
            (if counter.step > 0 { BinaryOp::Sub } else { BinaryOp::Add }, builder.constant(ty, 1));
        let wrap = Wrap {
            no_signed: signed || (counter.signed == Some(true) && counter.condition != Ne),
            no_unsigned: !signed,
        };
        let last = builder.binary_with(op, counter.limit, one, wrap);
        let mut builder = at_end(function, nest.latch);
        let goes_on = builder.compare(closed, counter.tested, last, ty);
        builder.branch(goes_on, nest.header, counter.exit);
        changed = true;
    }
    changed
}

/// Whether the counter stays on one side of the limit as a signed number, or as an unsigned one.
fn ordering(function: &Function, nest: Nest, counter: &Counter) -> Option<bool> {
    if counter.condition != Ne {
        return Some(counter.condition.is_signed());
    }
    let is_near = |address: Value| {
        let (base, offset) = as_offset(function, address).map_or((address, 0), |parts| (parts.0, parts.1));
        base == counter.phi && function.pointer.signed(offset).unsigned_abs() <= MARGIN
    };
    let accesses = |&value: &Value| matches!(function[value], Inst::Load(address, _) | Inst::Store { address, .. } if is_near(address));
    let is_address = nest
        .blocks()
        .iter()
        .any(|&block| nest.always_runs(block) && function[block].insts.iter().any(accesses));
    let is_short = counter.step > 0 || counter.step.unsigned_abs() <= MARGIN;
    (is_address && is_short && function.pointer >= Type::I32 && nest.ends_only_at_latch(function))
        .then_some(false)
        .or(counter.signed)
}
