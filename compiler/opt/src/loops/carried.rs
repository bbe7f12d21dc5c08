//! Keeps the old and the new value of a loop's variable from being needed at once, which would cost a
//! copy in each iteration. Late uses of the old value are computed from the new one instead.

use super::has_cycle;
use crate::analysis::{Shape, as_offset, homes};
use crate::context::Context;
use crate::edit::{at_end, rewrite_blocks};
use tilecc_ir::*;

pub fn run(function: &mut Function, _: &Context) -> bool {
    has_cycle(function) && (after_loops(function) | within_blocks(function))
}

/// Once a block has needed a variable's next value, it uses that in place of the old one.
fn within_blocks(function: &mut Function) -> bool {
    let mut feeds = SecondaryMap::<Value, bool>::new();
    for &phi in function.blocks.values().flat_map(|block| &block.phis) {
        function.phi_entries(phi).iter().for_each(|entry| feeds[entry.1] = true);
    }
    let homes = homes(function);
    // For each phi, the block that has its successor in hand, and that successor with its step.
    let mut current = SecondaryMap::<Value, Option<(Block, Value, u128)>>::new();
    let mut changed = false;
    rewrite_blocks(function, |builder, value| {
        let block = builder.block;
        // An offset is restated where it is used, which is where it will be computed.
        if as_offset(builder, value).is_some_and(|parts| matches!(builder[parts.0], Inst::Phi(_))) {
            return true;
        }
        let operands = builder[value].operands();
        for &operand in &operands {
            if let Some((base, step, _)) =
                as_offset(builder, operand).filter(|_| feeds[operand] && homes[operand] == Some(block))
                && matches!(builder[base], Inst::Phi(_))
                && current[base].is_none_or(|known| known.0 != block)
                && !operands.contains(&base)
            {
                current[base] = Some((block, operand, step));
            }
        }
        for operand in operands {
            let (base, offset) = as_offset(builder, operand)
                .filter(|_| !feeds[operand])
                .map_or((operand, 0), |parts| (parts.0, parts.1));
            if let Some((_, next, step)) = current[base].filter(|known| known.0 == block) {
                let restated = builder.binary_constant(BinaryOp::Add, next, offset.wrapping_sub(step));
                builder.map_operands(value, |_, own| if own == operand { restated } else { own });
                changed = true;
            }
        }
        true
    });
    changed
}

fn after_loops(function: &mut Function) -> bool {
    let (Shape { dominators, loops, .. }, homes, uses) =
        (Shape::new(function), homes(function), function.use_counts());
    let mut successors = SecondaryMap::<Value, Option<_>>::new();
    for (id, data) in &loops.loops {
        for &phi in &function[data.header].phis {
            let Some(next) = function.phi_input(phi, data.latches[0]) else { continue };
            if let (Some((base, step, _)), Some(home)) = (as_offset(function, next), homes[next]) {
                successors[phi] = (base == phi).then_some((next, step, home, id));
            }
        }
    }
    let mut changed = false;
    let mut restate = |builder: &mut Builder, value: Value| match successors[value] {
        Some((next, step, home, id))
            if !loops.contains(id, builder.block) && dominators.dominates(home, builder.block) =>
        {
            changed = true;
            builder.binary_constant(BinaryOp::Add, next, step.wrapping_neg())
        }
        _ => value,
    };
    rewrite_blocks(function, |builder, value| {
        if builder[value].operands().into_iter().any(|operand| successors[operand].is_some()) {
            let mut inst = builder[value].clone();
            inst.for_each_operand_mut(|operand| *operand = restate(builder, *operand));
            builder[value] = inst;
        }
        true
    });
    for block in function.blocks.keys() {
        for phi in function[block].phis.clone() {
            let mut entries = function.phi_entries(phi).to_vec();
            entries.iter_mut().for_each(|entry| entry.1 = restate(&mut at_end(function, entry.0), entry.1));
            function[phi] = Inst::Phi(entries);
        }
    }
    // `while (n--)`: the test comes after the decrement.
    for block in function.blocks.keys() {
        let Terminator::Branch { condition: test, .. } = function[block].terminator else { continue };
        let Inst::Compare(condition, x, y) = function[test] else { continue };
        let (Some((next, step, home, _)), Some(bound)) = (successors[x], function.as_constant(y)) else {
            continue;
        };
        if home == block && condition.is_equality() && uses[test] == 1 {
            let mut builder = at_end(function, block);
            let (ty, result) = (builder.ty(x), builder.ty(test));
            let moved = builder.constant(ty, bound.wrapping_add(step));
            let later = builder.compare(condition, next, moved, result);
            function[block].terminator.operand_mut().into_iter().for_each(|operand| *operand = later);
            changed = true;
        }
    }
    changed
}
