//! Value numbering: a computation that an equal one dominates is replaced by it.

use crate::context::Context;
use crate::edit::resolve_operands;
use rustc_hash::FxHashMap;
use tilecc_ir::analysis::{Cfg, Dominators};
use tilecc_ir::*;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let dominators = Dominators::new(&Cfg::new(function));
    // In preorder, an entry that does not dominate the current block dominates no later one either.
    let mut seen = FxHashMap::<(Inst, Option<Type>), (Value, Block)>::default();
    seen.reserve(function.values.len() / 2);
    let mut changed = false;
    for &block in &dominators.preorder {
        for value in function[block].values().collect::<Vec<_>>() {
            resolve_operands(function, value);
            let Some(key) = key(function, context, value) else { continue };
            let entry = seen.entry((key, function.values[value].ty)).or_insert((value, block));
            let (earlier, home) = *entry;
            let is_phi = matches!(function[value], Inst::Phi(_));
            if earlier == value || !dominators.dominates(home, block) || (is_phi && home != block) {
                *entry = (value, block);
                continue;
            }
            if let Inst::Binary(.., promised) = function[value]
                && let Inst::Binary(.., wrap) = &mut function[earlier]
            {
                wrap.no_signed &= promised.no_signed;
                wrap.no_unsigned &= promised.no_unsigned;
            }
            function.replace(value, earlier);
            changed = true;
        }
    }
    changed
}

fn key(function: &Function, context: &Context, value: Value) -> Option<Inst> {
    Some(match function[value] {
        // Which operand is on the left says which object an address belongs to.
        Inst::Binary(op, x, y, _)
            if op.commutes() && y < x && (op != BinaryOp::Add || function.ty(x) != function.pointer) =>
        {
            Inst::Binary(op, y, x, Wrap::ANY)
        }
        Inst::Binary(op, x, y, _) => Inst::Binary(op, x, y, Wrap::ANY),
        Inst::Compare(condition, x, y) if y < x => Inst::Compare(condition.swapped(), y, x),
        Inst::Phi(ref entries) => {
            let mut entries = entries.clone();
            entries.sort_unstable();
            Inst::Phi(entries)
        }
        Inst::Call(ref call) => {
            let summary = context.summary(function, call);
            let on_scalars =
                call.signature.params.iter().all(|passing| matches!(passing, Passing::Scalar { .. }));
            let is_function = summary.removable && summary.reads.is_empty() && summary.writes.is_empty();
            (is_function && on_scalars && call.signature.result_type().is_some())
                .then(|| function[value].clone())?
        }
        ref inst => inst.is_pure().then(|| inst.clone())?,
    })
}
