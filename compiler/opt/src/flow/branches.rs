//! Fewer branches: two tests of one value against bounds become one, what both sides of a branch begin
//! with moves above it, and a choice between near values becomes arithmetic where that is cheaper.

use crate::analysis::{common_run, edge_condition, homes, is_tracked};
use crate::context::Context;
use crate::edit::{at_end, resolve_operands};
use tilecc_ir::BinaryOp::*;
use tilecc_ir::analysis::Cfg;
use tilecc_ir::*;

pub fn merge_tests(function: &mut Function, context: &Context) -> bool {
    let (cfg, uses) = (Cfg::new(function), function.use_counts());
    let mut is_changed = SecondaryMap::<Block, bool>::new();
    let mut any = false;
    for &second in &cfg.order {
        let [first] = cfg.predecessors[second][..] else { continue };
        let is_only_a_test = matches!(function[second].insts[..], [test] if uses[test] == 1 && function[second].terminator.operand() == Some(test))
            && function[second].phis.is_empty();
        if is_only_a_test && !is_changed[first] && merge_pair(function, context, first, second).is_some() {
            (is_changed[second], any) = (true, true);
        }
    }
    any
}

fn merge_pair(function: &mut Function, context: &Context, first: Block, second: Block) -> Option<()> {
    let other = |from: Block, known: Block| match function[from].terminator {
        Terminator::Branch { then, otherwise, .. } if then == known => Some(otherwise),
        Terminator::Branch { then, otherwise, .. } if otherwise == known => Some(then),
        _ => None,
    };
    let shared = other(first, second)?;
    let inside = other(second, shared)?;
    let ((one, x, a), (two, y, b)) =
        (edge_condition(function, first, second)?, edge_condition(function, second, inside)?);
    let ty = function.ty(x);
    let agree = |&phi: &Value| function.phi_input(phi, first) == function.phi_input(phi, second);
    if x != y || !is_tracked(ty) || ty > context.costs.word() || !function[shared].phis.iter().all(agree) {
        return None;
    }
    let (bound, other_bound) = (function.as_constant(a)?, function.as_constant(b)?);
    let (offset, width) = common_run(ty, (one, bound), (two, other_bound))?;
    let costs = context.costs;
    let moving = if offset == 0 { 0 } else { costs.binary(Add, ty, Some(offset)) };
    let before = costs.branch(one, ty, Some(bound))
        + (costs.variable(ty) + costs.branch(two, ty, Some(other_bound))) * 2 / 3;
    if moving + costs.branch(Condition::ULe, ty, Some(width)) > before {
        return None;
    }
    let mut builder = at_end(function, second);
    let (moved, width) = (builder.binary_constant(Add, x, offset), builder.constant(ty, width));
    let test = builder.compare(Condition::ULe, moved, width, costs.word());
    builder.branch(test, inside, shared);
    builder.function[first].terminator = Terminator::Jump(second);
    Some(())
}

/// Moves up what both sides of a branch compute before they do anything else.
pub fn hoist_common(function: &mut Function, _: &Context) -> bool {
    const WINDOW: usize = 6;
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        let Terminator::Branch { then, otherwise, .. } = function[block].terminator else { continue };
        if then == otherwise
            || [then, otherwise]
                .iter()
                .any(|&side| cfg.predecessors[side].len() > 1 || !function[side].phis.is_empty())
        {
            continue;
        }
        // Only where the sides are otherwise nearly empty: elsewhere it would just make a variable.
        if function[then].insts.len().max(function[otherwise].insts.len()) > WINDOW
            || cfg.successors[then] != cfg.successors[otherwise]
        {
            continue;
        }
        while let (Some(&one), Some(&other)) =
            (function[then].insts.first(), function[otherwise].insts.first())
        {
            resolve_operands(function, other);
            let is_same =
                function[one] == function[other] && function.values[one].ty == function.values[other].ty;
            if !is_same || function[one].has_effect() {
                break;
            }
            [then, otherwise].into_iter().for_each(|side| _ = function[side].insts.remove(0));
            function[block].insts.push(one);
            function.replace(other, one);
            changed = true;
        }
    }
    changed
}

pub fn convert_choices(function: &mut Function, context: &Context) -> bool {
    let (cfg, homes) = (Cfg::new(function), homes(function));
    let mut changed = false;
    for &head in &cfg.order {
        let Terminator::Branch { condition, then, otherwise, likely: None } = function[head].terminator
        else {
            continue;
        };
        // The block that each side enters the join from, and the join.
        let side = |first: Block| match function[first].terminator {
            Terminator::Jump(join)
                if cfg.predecessors[first].len() == 1 && function[first].phis.is_empty() =>
            {
                (first, join)
            }
            _ => (head, first),
        };
        let ((yes, join), (no, other)) = (side(then), side(otherwise));
        if join != other || yes == no {
            continue;
        }
        let inputs = |phi: Value| function.phi_input(phi, yes).zip(function.phi_input(phi, no));
        let mut differing = function[join]
            .phis
            .iter()
            .filter_map(|&phi| Some((phi, inputs(phi).filter(|pair| pair.0 != pair.1)?)));
        let (Some((phi, (if_yes, if_no))), None) = (differing.next(), differing.next()) else { continue };
        let work: Vec<Value> = [yes, no]
            .iter()
            .filter(|&&side| side != head)
            .flat_map(|&side| function[side].insts.iter().take(2))
            .copied()
            .collect();
        let ty = function.ty(phi);
        let is_early = |value: Value| !work.contains(&value);
        let choice = match (&work[..], function.as_constant(if_yes), function.as_constant(if_no)) {
            _ if !is_tracked(ty) || homes[condition] != Some(head) => continue,
            ([], Some(one), Some(other)) => {
                let is_up = ty.signed(one) > ty.signed(other);
                let amount = function
                    .constant(ty, if is_up { one.wrapping_sub(other) } else { other.wrapping_sub(one) });
                Choice {
                    holds: is_up,
                    base: if is_up { if_no } else { if_yes },
                    op: Add,
                    amount,
                    wrap: Wrap::ANY,
                }
            }
            (&[only], ..) => match function[only] {
                Inst::Binary(op @ (Add | Sub | Or | Xor), base, amount, wrap)
                    if is_early(base) && [(only, base), (base, only)].contains(&(if_yes, if_no)) =>
                {
                    Choice { holds: only == if_yes, base, op, amount, wrap }
                }
                _ => continue,
            },
            _ => continue,
        };
        let Some(result) = choice.build(&mut at_end(function, head), context, condition) else { continue };
        let through = if yes == head { no } else { yes };
        function[through].insts.clear();
        function[head].terminator = Terminator::Jump(through);
        if let Inst::Phi(entries) = &mut function[phi] {
            entries.iter_mut().filter(|entry| entry.0 == through).for_each(|entry| entry.1 = result);
        }
        changed = true;
    }
    changed
}

/// `base op amount` if the test comes out as `holds`, else `base`.
struct Choice {
    holds: bool,
    base: Value,
    op: BinaryOp,
    amount: Value,
    wrap: Wrap,
}

impl Choice {
    fn build(&self, builder: &mut Builder, context: &Context, test: Value) -> Option<Value> {
        let (costs, ty) = (context.costs, builder.ty(self.base));
        let Inst::Compare(condition, x, y) = builder[test] else { return None };
        let condition = if self.holds { condition } else { condition.negated()? };
        let (compared, bound, factor) =
            (builder.ty(x), builder.as_constant(y), builder.as_constant(self.amount));
        let is_low_bit = condition == Condition::Ne
            && bound == Some(0)
            && matches!(builder[x], Inst::Binary(And, _, one, _) if builder.as_constant(one) == Some(1));
        let scaling = match factor {
            Some(1) => 0,
            Some(_) => costs.binary(Mul, ty, factor),
            None => costs.binary(Mul, ty, None) + costs.variable(ty) / 2,
        };
        let combining =
            if builder.as_constant(self.base) == Some(0) { 0 } else { costs.binary(self.op, ty, None) };
        let straight =
            if is_low_bit { 0 } else { costs.compare(condition, compared, bound) } + scaling + combining;
        let branching =
            costs.branch(condition, compared, bound) + (costs.jump() + combining) / 2 + costs.variable(ty);
        if straight > branching || ty > costs.word() {
            return None;
        }
        let bit =
            if is_low_bit { builder.resize(x, ty, false) } else { builder.compare(condition, x, y, ty) };
        let wrap = Wrap { no_signed: true, no_unsigned: true };
        let amount = builder.binary_with(Mul, bit, self.amount, wrap);
        Some(builder.binary_with(self.op, self.base, amount, self.wrap))
    }
}
