//! Keeps the old and the new value of a loop's variable from being needed at once, which would cost a
//! copy in each iteration. Late uses of the old value are computed from the new one instead.

use super::has_cycle;
use crate::analysis::{Shape, as_offset, homes};
use crate::context::Context;
use crate::edit::{at_end, rewrite_blocks};
use tilecc_ir::*;

pub fn run(function: &mut Function, _: &Context) -> bool {
    if !has_cycle(function) {
        return false;
    }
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
