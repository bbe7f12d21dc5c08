//! Control-flow clean-up: decided branches become jumps, edges skip empty blocks, and a block joins
//! its only predecessor.

use crate::context::Context;
use crate::edit::{at_end, tidy};
use crate::scalar::constants::destination;
use rustc_hash::FxHashMap;
use tilecc_ir::analysis::Cfg;
use tilecc_ir::*;

/// Phis do not grow beyond this, as each is searched entry by entry.
const MOST_ENTRIES: usize = 200;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let mut changed = false;
    for _ in 0..3 {
        let mut folded = false;
        for block in function.blocks.keys().rev() {
            folded |= end_at_no_return(function, context, block) | fold_terminator(function, block);
        }
        if folded {
            tidy(function);
        }
        let skipped = skip_empty_blocks(function);
        changed |= folded | skipped | merge_chains(function);
        let is_pointless = |block: &BlockData| matches!(block.terminator, Terminator::Branch { then, otherwise, .. } if then == otherwise);
        if !skipped || !function.blocks.values().any(is_pointless) {
            break;
        }
        tidy(function);
    }
    changed
}

fn end_at_no_return(function: &mut Function, context: &Context, block: Block) -> bool {
    let never_returns = |&value: &Value| {
        matches!(&function[value], Inst::Call(call)
            if context.callee(function, call).is_some_and(|callee| callee.attributes.no_return))
    };
    let Some(index) = function[block].insts.iter().position(never_returns) else { return false };
    let data = &mut function[block];
    let changed = data.insts.len() > index + 1 || data.terminator != Terminator::Unreachable;
    data.insts.truncate(index + 1);
    data.terminator = Terminator::Unreachable;
    changed
}

fn fold_terminator(function: &mut Function, block: Block) -> bool {
    let is_dead_end = |block: Block| {
        function[block].insts.is_empty() && function[block].terminator == Terminator::Unreachable
    };
    let terminator = &function[block].terminator;
    let known = terminator.operand().and_then(|operand| match function[operand] {
        Inst::Const(bits) => destination(terminator, bits),
        Inst::Undefined => destination(terminator, 0),
        _ => None,
    });
    let folded = match (terminator, known) {
        (_, Some(target)) => Terminator::Jump(target),
        (&Terminator::Jump(target), _) if is_dead_end(target) => Terminator::Unreachable,
        (&Terminator::Branch { then, otherwise, .. }, _) if then == otherwise || is_dead_end(otherwise) => {
            Terminator::Jump(then)
        }
        (&Terminator::Branch { then, otherwise, .. }, _) if is_dead_end(then) => Terminator::Jump(otherwise),
        (&Terminator::Switch { value, ref cases, default }, _) => {
            // The result of `asm goto` stays in the shape that the back end looks for.
            if matches!(function[value], Inst::Asm(_)) || function.legalized {
                return false;
            }
            let kept: Vec<_> = cases.iter().copied().filter(|case| case.1 != default).collect();
            match kept[..] {
                [] => Terminator::Jump(default),
                [(bits, then)] => {
                    let ty = function.ty(value);
                    let mut builder = at_end(function, block);
                    let case = builder.constant(ty, bits);
                    let condition = builder.compare(Condition::Eq, value, case, ty);
                    Terminator::Branch { condition, then, otherwise: default, likely: None }
                }
                _ if kept.len() == cases.len() => return false,
                _ => Terminator::Switch { value, cases: kept, default },
            }
        }
        _ => return false,
    };
    function[block].terminator = folded;
    true
}

/// Leads edges past blocks that hold only a jump, and phis that only feed those of its target.
fn skip_empty_blocks(function: &mut Function) -> bool {
    let is_empty = |(block, data): (Block, &BlockData)| match data.terminator {
        Terminator::Jump(target) if data.insts.is_empty() && target != block && block != Block::ENTRY => {
            Some(block)
        }
        _ => None,
    };
    let empty: Vec<Block> = function.blocks.iter().rev().filter_map(is_empty).collect();
    if empty.is_empty() {
        return false;
    }
    let mut predecessors = Cfg::new(function).predecessors;
    let mut uses = None;
    // Applied at the end, so that a large switch is walked only once.
    let mut redirected = FxHashMap::<(Block, Block), Block>::default();
    let follow = |redirected: &FxHashMap<_, _>, from: Block, mut to: Block| {
        while let Some(&next) = redirected.get(&(from, to)) {
            to = next;
        }
        to
    };
    let mut is_skipped = SecondaryMap::<Block, bool>::new();
    for block in empty {
        let Terminator::Jump(first) = function[block].terminator else { continue };
        let target = follow(&redirected, block, first);
        let is_crowded =
            function[target].phis.first().is_some_and(|&phi| function.phi_entries(phi).len() > MOST_ENTRIES);
        if target == block || is_skipped[target] || is_crowded {
            continue;
        }
        let inputs: Vec<Value> =
            function[target].phis.iter().filter_map(|&phi| function.phi_input(phi, block)).collect();
        let own = function[block].phis.clone();
        if !own.is_empty() {
            let uses = uses.get_or_insert_with(|| function.use_counts());
            let passed_on = |phi: Value| inputs.iter().filter(|&&input| input == phi).count() as u32;
            if own.len() > 64
                || predecessors[block].len() > MOST_ENTRIES
                || own.iter().any(|&phi| uses[phi] != passed_on(phi))
            {
                continue;
            }
        }
        let phis = function[target].phis.clone();
        let through = |function: &Function, input: Value, from: Block| {
            if own.contains(&input) { function.phi_input(input, from).unwrap_or(input) } else { input }
        };
        let agrees = |from: Block| {
            phis.iter().zip(&inputs).all(|(&phi, &input)| {
                function.phi_input(phi, from).is_none_or(|direct| direct == through(function, input, from))
            })
        };
        let (moved, kept): (Vec<Block>, Vec<Block>) =
            predecessors[block].iter().partition(|&&from| agrees(from));
        if !own.is_empty() && !kept.is_empty() {
            continue;
        }
        for &from in &moved {
            for (&phi, &input) in phis.iter().zip(&inputs) {
                let input = through(function, input, from);
                if let Inst::Phi(entries) = &mut function[phi]
                    && entries.iter().all(|entry| entry.0 != from)
                {
                    entries.push((from, input));
                    uses.iter_mut().for_each(|uses| uses[input] += 1);
                }
            }
            redirected.insert((from, block), target);
            predecessors[target].push(from);
        }
        is_skipped[block] = true;
        if kept.is_empty() {
            function.remove_predecessor(target, block);
            function[block].terminator = Terminator::Unreachable;
            function[block].phis.clear();
        }
        predecessors[block] = kept.into();
    }
    for (from, data) in &mut function.blocks {
        data.terminator.for_each_target_mut(|target| *target = follow(&redirected, from, *target));
    }
    !redirected.is_empty()
}

fn merge_chains(function: &mut Function) -> bool {
    let mut entering = vec![0u32; function.blocks.len()];
    for data in function.blocks.values_mut() {
        data.terminator.for_each_target_mut(|target| entering[target.index()] += 1);
    }
    let mut merged_into = SecondaryMap::<Block, Option<Block>>::new();
    let mut changed = false;
    for block in function.blocks.keys() {
        while let Terminator::Jump(next) = function[block].terminator {
            if entering[next.index()] != 1 || next <= block {
                break;
            }
            let data = std::mem::take(&mut function[next]);
            for phi in data.phis {
                let is_own = |from: Block| merged_into[from].unwrap_or(from) == block;
                let input =
                    function.phi_entries(phi).iter().find(|entry| is_own(entry.0)).map(|entry| entry.1);
                let input = input.unwrap_or_else(|| function.undefined(function.ty(phi)));
                function.replace(phi, input);
            }
            let own = &mut function[block];
            own.insts.extend(data.insts);
            (own.terminator, own.location) = (data.terminator, data.location);
            merged_into[next] = Some(block);
            changed = true;
        }
    }
    for block in function.blocks.keys().filter(|_| changed) {
        function.edit_phis(block, |entries| {
            entries.iter_mut().for_each(|entry| entry.0 = merged_into[entry.0].unwrap_or(entry.0))
        });
    }
    changed
}
