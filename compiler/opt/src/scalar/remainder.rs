//! A remainder is computed from the quotient of the same numbers, where that is wanted too.

use crate::context::Context;
use crate::edit::rewrite_blocks;
use rustc_hash::FxHashMap;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::analysis::{Cfg, Dominators};
use tilecc_ir::*;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let mut quotients = FxHashMap::default();
    for (block, data) in &function.blocks {
        for &value in &data.insts {
            if let Inst::Binary(op @ (SDiv | UDiv), x, y, _) = function[value] {
                quotients.insert((op, x, y), block);
            }
        }
    }
    if quotients.is_empty() {
        return false;
    }
    let dominators = Dominators::new(&Cfg::new(function));
    let mut changed = false;
    rewrite_blocks(function, |builder, value| {
        let Inst::Binary(op @ (SRem | URem), x, y, _) = builder[value] else { return true };
        let (divide, ty, costs) = (if op == SRem { SDiv } else { UDiv }, builder.ty(x), context.costs);
        let divisor = builder.as_constant(y);
        let by_product =
            costs.binary(Mul, ty, divisor) + costs.binary(Sub, ty, None) + 2 * costs.variable(ty);
        let is_near = |&home: &Block| {
            dominators.dominates(home, builder.block) || dominators.dominates(builder.block, home)
        };
        if quotients.get(&(divide, x, y)).is_some_and(is_near) && by_product < costs.binary(op, ty, divisor) {
            // Value numbering then shares this division with the other.
            let wrap = if op == SRem { Wrap::NO_SIGNED } else { Wrap::NO_UNSIGNED };
            let quotient = builder.binary(divide, x, y);
            let product = builder.binary_with(Mul, quotient, y, wrap);
            builder[value] = Inst::Binary(Sub, x, product, wrap);
            changed = true;
        }
        true
    });
    changed
}
