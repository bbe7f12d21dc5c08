//! What ranges allow: settled tests go, signed operations on numbers that are not negative become
//! unsigned, and operations that cannot wrap say so.

use crate::analysis::{Point, Range, Ranges, Shape, as_offset, is_tracked};
use crate::context::Context;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

enum Edit {
    Become(Value, Inst),
    Constant(Value, u128),
    /// `x - amount`, which does not go below zero.
    Decrease(Value, Value, u128),
    /// The operand has this one value where the instruction uses it.
    Operand(Value, Value, u128),
    /// The switch's operand lies in this range.
    Cases(Block, Range),
    Jump(Block, Block),
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let shape = Shape::new(function);
    let mut edits = Vec::new();
    Ranges::new(function, &shape, context).walk(function, |ranges, block, point| match point {
        Point::Value(value) => edits.extend(improve(function, context, ranges, value)),
        Point::End => match function[block].terminator {
            Terminator::Switch { value, .. } if is_tracked(function.ty(value)) && !function.legalized => {
                edits.push(Edit::Cases(block, ranges.of(value)))
            }
            // The comparison may be shared with a branch that knew less.
            Terminator::Branch { condition, then, otherwise, .. } => {
                if let Inst::Compare(condition, x, y) = function[condition] {
                    let holds = ranges.decide(function, condition, x, y);
                    edits.extend(holds.map(|holds| Edit::Jump(block, if holds { then } else { otherwise })));
                }
            }
            _ => {}
        },
    });
    let mut changed = false;
    let mut lost_edges = false;
    for edit in edits {
        changed |= !matches!(edit, Edit::Cases(..));
        match edit {
            Edit::Become(value, inst) => function[value] = inst,
            Edit::Constant(value, bits) => {
                function[value] = Inst::Copy(function.constant(function.ty(value), bits))
            }
            Edit::Decrease(value, x, amount) => {
                function[value] =
                    Inst::Binary(Sub, x, function.constant(function.ty(x), amount), Wrap::NO_UNSIGNED)
            }
            Edit::Operand(value, operand, bits) => {
                let constant = function.constant(function.ty(operand), bits);
                function.map_operands(value, |_, own| if own == operand { constant } else { own });
            }
            Edit::Jump(block, target) => {
                (function[block].terminator, lost_edges) = (Terminator::Jump(target), true)
            }
            Edit::Cases(block, range) => lost_edges |= prune_cases(function, block, range),
        }
    }
    if lost_edges {
        crate::edit::tidy(function);
    }
    changed | lost_edges
}

fn improve(function: &Function, context: &Context, ranges: &Ranges, value: Value) -> Option<Edit> {
    let inst = &function[value];
    let only = |value: Value| ranges.of(value).only().filter(|_| is_tracked(function.ty(value)));
    if let Inst::Compare(condition, x, y) = *inst
        && let Some(holds) = ranges.decide(function, condition, x, y)
    {
        return Some(Edit::Constant(value, holds.into()));
    }
    if !inst.is_pure() && !matches!(inst, Inst::Phi(_)) {
        return None;
    }
    if let Some(bits) = only(value) {
        return Some(Edit::Constant(value, bits));
    }
    let (Inst::Binary(_, x, y, _) | Inst::Compare(_, x, y)) = *inst else { return None };
    let (ty, left, right) = (function.ty(x), ranges.of(x), ranges.of(y));
    if !is_tracked(ty) || !is_tracked(function.ty(y)) || left.is_empty() || right.is_empty() {
        return None;
    }
    for operand in [x, y].into_iter().filter(|&operand| function.as_constant(operand).is_none()) {
        if let Some(bits) = only(operand) {
            return Some(Edit::Operand(value, operand, bits));
        }
    }
    let both_positive = left.is_non_negative() && right.is_non_negative();
    let to = |op| Some(Edit::Become(value, Inst::Binary(op, x, y, Wrap::ANY)));
    let is_below = left.bounds(false).1 < right.bounds(false).0;
    match *inst {
        Inst::Compare(condition, ..)
            if both_positive && !condition.is_equality() && !condition.is_float() =>
        {
            let price = |condition| context.costs.branch(condition, ty, function.as_constant(y));
            let best = if price(condition.signed()) < price(condition.unsigned()) {
                condition.signed()
            } else {
                condition.unsigned()
            };
            (best != condition).then_some(Edit::Become(value, Inst::Compare(best, x, y)))
        }
        Inst::Binary(SDiv, ..) if both_positive => to(UDiv),
        Inst::Binary(SRem, ..) if both_positive => to(URem),
        Inst::Binary(AShr, ..) if left.is_non_negative() => to(LShr),
        Inst::Binary(URem, ..) if is_below => Some(Edit::Become(value, Inst::Copy(x))),
        Inst::Binary(And, ..) => {
            let kept = function.as_constant(y)?.trailing_ones();
            (left.bounds(false).1 >> kept == 0).then_some(Edit::Become(value, Inst::Copy(x)))
        }
        Inst::Binary(op @ (Add | Sub | Mul | Shl), _, _, old) if !function.legalized => {
            let fits = |signed| {
                let (least, most) = Range::full(ty).bounds(signed);
                Range::exact(op, ty, left, right, signed)
                    .is_some_and(|(low, high)| least <= low && high <= most)
            };
            let stays_positive = op == Sub && ranges.decide(function, Condition::UGe, x, y) == Some(true);
            let wrap = Wrap {
                no_signed: old.no_signed || fits(true),
                no_unsigned: old.no_unsigned || fits(false) || stays_positive,
            };
            let amount =
                as_offset(function, value).map(|parts| -ty.signed(parts.1)).filter(|&amount| amount > 0);
            match amount {
                Some(amount)
                    if wrap == Wrap::ANY && !context.costs.holds(ty) && left.bounds(false).0 >= amount =>
                {
                    Some(Edit::Decrease(value, x, amount as u128))
                }
                Some(_) if op == Sub => None,
                _ => (wrap != old).then_some(Edit::Become(value, Inst::Binary(op, x, y, wrap))),
            }
        }
        _ => None,
    }
}

/// Drops the cases that cannot occur, and the default if the others cover the range.
fn prune_cases(function: &mut Function, block: Block, range: Range) -> bool {
    let Terminator::Switch { value, ref cases, default } = function[block].terminator else { return false };
    let ty = function.ty(value);
    let kept: Vec<_> =
        cases.iter().copied().filter(|case| range.join(Range::exactly(ty, case.0)) == range).collect();
    let (low, high) = range.bounds(false);
    let is_open =
        !function[default].insts.is_empty() || function[default].terminator != Terminator::Unreachable;
    let closes = is_open && kept.len() as i128 == high - low + 1;
    let changed = closes || kept.len() < cases.len();
    let default = if closes { function.add_block() } else { default };
    function[block].terminator = Terminator::Switch { value, cases: kept, default };
    changed
}
