//! Loop inversion: a copy of the test at the top guards the loop, and the original ends it.

use super::has_cycle;
use crate::analysis::Shape;
use crate::context::Context;
use crate::edit::{copy_block_for, demote, is_copyable, is_huge};
use crate::memory::promote::restore;
use crate::program::inline::weight;
use tilecc_ir::*;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if !has_cycle(function) || is_huge(function) {
        return false;
    }
    let Shape { cfg, loops, .. } = Shape::new(function);
    let largest = if context.for_size() {
        2
    } else if context.is_cramped() {
        8
    } else {
        14
    };
    let mut regions = SecondaryMap::new();
    let mut plans = Vec::new();
    for (id, data) in &loops.loops {
        let header = data.header;
        let leaves = |block: Block| cfg.successors[block].iter().any(|&next| !loops.contains(id, next));
        let size = weight(function, [header].into_iter()) - function[header].phis.len();
        let mut entries: Vec<Block> =
            cfg.predecessors[header].iter().copied().filter(|&from| !loops.contains(id, from)).collect();
        // A guard that is sure to let the loop run costs no bytes.
        let starts_known = || match function[header].terminator.operand().map(|test| &function[test]) {
            Some(&Inst::Compare(_, x, y)) => {
                function[y].is_leaf()
                    && function
                        .phi_input(x, entries[0])
                        .is_some_and(|start| function.as_constant(start).is_some())
            }
            _ => false,
        };
        let is_test = matches!(function[header].terminator, Terminator::Branch { .. }) && leaves(header);
        if is_test
            && !data.latches.iter().all(|&latch| leaves(latch))
            && size <= largest
            && is_copyable(function, header)
            && (!context.for_size() || starts_known())
        {
            entries.sort_unstable();
            regions[header] = Some(header.as_u32());
            plans.push((header, entries));
        }
    }
    if plans.is_empty() {
        return false;
    }
    demote(function, &regions);
    // Later headers come first, so the entries of each are still those that were planned for.
    for (header, entries) in plans {
        copy_block_for(function, header, &entries);
    }
    restore(function, context);
    true
}
