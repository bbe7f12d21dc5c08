//! Where values are computed. A value with one use in its own block costs nothing to keep; any other
//! is a variable, which costs something each time it is read.

use crate::analysis::{Aliases, Homes, Shape, homes};
use crate::context::Context;
use crate::edit::{at_end, rewrite_blocks};
use crate::memory::loads::may_write;
use tilecc_ir::*;

/// How many instructions are searched for a store that keeps a load from being repeated.
const SEARCH_BUDGET: usize = 200;

/// Visits each use with its user and the block that it counts for, which for a phi is the predecessor.
fn for_each_use(function: &Function, block: Block, mut visit: impl FnMut(Value, Option<Value>, Block)) {
    for &phi in &function[block].phis {
        function.phi_entries(phi).iter().for_each(|&(from, input)| visit(input, Some(phi), from));
    }
    for &value in &function[block].insts {
        function[value].for_each_operand(|operand| visit(operand, Some(value), block));
    }
    function[block].terminator.operand().into_iter().for_each(|operand| visit(operand, None, block));
}

/// Moves computations down to where they are used, if that runs less often or saves a variable.
pub fn sink(function: &mut Function, context: &Context) -> bool {
    if function.blocks.len() == 1 {
        return false;
    }
    let mut changed = !context.for_size() && open_edges(function);
    let shape = Shape::new(function);
    let Shape { cfg, dominators, loops } = &shape;
    let (frequencies, uses, homes) =
        (context.frequencies(function, &shape), function.use_counts(), homes(function));
    // The lowest block that dominates all the uses seen so far.
    let mut needed = SecondaryMap::<Value, Option<Block>>::new();
    let need = |needed: &mut SecondaryMap<Value, Option<Block>>, value: Value, block: Block| {
        if homes[value].is_some() {
            needed[value] = Some(needed[value].map_or(block, |other| dominators.common(other, block)));
        }
    };
    for data in function.blocks.values() {
        let entries = data.phis.iter().flat_map(|&phi| function.phi_entries(phi));
        entries.for_each(|&(from, input)| need(&mut needed, input, from));
    }
    let mut arrivals = SecondaryMap::<Block, Vec<Value>>::new();
    for &block in cfg.order.iter().rev() {
        function[block]
            .terminator
            .operand()
            .into_iter()
            .for_each(|operand| need(&mut needed, operand, block));
        let mut kept = Vec::new();
        let mut is_overwritten = false;
        for value in std::mem::take(&mut function[block].insts).into_iter().rev() {
            let inst = &function[value];
            let may_go = |to: &Block| {
                let is_next = cfg.predecessors[*to][..] == [block] && !is_overwritten;
                let movable =
                    inst.is_pure() || (matches!(inst, Inst::Load(..)) && !inst.has_effect() && is_next);
                let enters_loop = loops.innermost[*to].is_some_and(|id| !loops.contains(id, block));
                *to != block && movable && !enters_loop && {
                    let stranded = stranded(function, &uses, &homes, value, is_next, 0);
                    let is_rarer = frequencies.of(*to) < 0.8 * frequencies.of(block);
                    stranded <= u32::from(is_rarer) && (is_rarer || uses[value] == 1)
                }
            };
            let to = needed[value].filter(may_go).unwrap_or(block);
            inst.for_each_operand(|operand| need(&mut needed, operand, to));
            is_overwritten |= may_write(inst);
            if to == block { &mut kept } else { &mut arrivals[to] }.push(value);
        }
        kept.reverse();
        function[block].insts = kept;
    }
    for (block, values) in arrivals.iter().filter(|entry| !entry.1.is_empty()) {
        function[block].insts.splice(0..0, values.iter().rev().copied());
        changed = true;
    }
    changed
}

/// Puts a block on each forward edge of a branch that hands a computed value to a phi, so that the
/// computation can move there.
fn open_edges(function: &mut Function) -> bool {
    let mut edges = Vec::new();
    for (block, data) in &function.blocks {
        let entries = data
            .phis
            .iter()
            .map(|&phi| function.phi_entries(phi))
            .filter(|entries| entries.len() <= 64)
            .flatten();
        let is_wanted = |&&(from, input): &&(Block, Value)| {
            from < block
                && matches!(function[from].terminator, Terminator::Branch { .. })
                && matches!(function[input], Inst::Binary(..) | Inst::Unary(..))
        };
        edges.extend(entries.filter(is_wanted).map(|entry| (entry.0, block)));
    }
    edges.sort_unstable();
    edges.dedup();
    edges.iter().for_each(|&(from, to)| _ = function.split_edge(from, to));
    !edges.is_empty()
}

/// How many parts of a value's tree cannot move with it, and so would become variables.
fn stranded(
    function: &Function,
    uses: &SecondaryMap<Value, u32>,
    homes: &Homes,
    value: Value,
    loads_move: bool,
    depth: u32,
) -> u32 {
    let of_operand = |operand: Value| match &function[operand] {
        _ if uses[operand] > 1 || homes[operand] != homes[value] => 0,
        Inst::Phi(_) => 0,
        inst if depth < 6 && (inst.is_pure() || (loads_move && !inst.has_effect())) => {
            stranded(function, uses, homes, operand, loads_move, depth + 1)
        }
        _ => 1,
    };
    function[value].operands().into_iter().map(of_operand).sum()
}

#[derive(Clone, Default)]
struct Demand {
    count: u32,
    frequency: f32,
    /// Something uses it that needs it in a variable anyway.
    pinned: bool,
    elsewhere: bool,
}

/// Computes a value again at each use, where that is cheaper than reading it from a variable. Loads are
/// treated before legalization, when more is known of memory, and the rest after it.
pub fn repeat(function: &mut Function, context: &Context) -> bool {
    let word = context.costs.variable(context.costs.word());
    if word == 0 {
        return false;
    }
    let shape = Shape::new(function);
    let (frequencies, homes) = (context.frequencies(function, &shape), homes(function));
    let often = |block: Block| if context.for_size() { 1.0 } else { frequencies.of(block) };
    let mut demands = SecondaryMap::<Value, Demand>::with_capacity(function.values.len());
    for block in function.blocks.keys() {
        for_each_use(function, block, |value, user, at| {
            let (demand, user) = (&mut demands[value], user.map(|user| &function[user]));
            let is_phi = matches!(user, Some(Inst::Phi(_)));
            let frequency = if is_phi && !context.for_size() {
                frequencies.of_edge(&shape.cfg, at, block)
            } else {
                often(at)
            };
            (demand.count, demand.frequency) = (demand.count + 1, demand.frequency + frequency);
            // A value that goes straight into a phi is computed in the phi's own place.
            let is_in_place = homes[value] == Some(at) && frequency > often(at) / 2.0;
            demand.pinned |= matches!(user, None | Some(Inst::Asm(_)))
                || (is_phi && (is_in_place || !function.legalized || context.for_size()));
            demand.elsewhere |= homes[value] != Some(at);
        });
    }
    let is_variable = |value: Value| {
        demands[value].count > 1 || demands[value].elsewhere || matches!(function[value], Inst::Phi(_))
    };
    let mut chosen = SecondaryMap::<Value, bool>::new();
    let mut any = false;
    for (block, value) in
        function.blocks.iter().flat_map(|(block, data)| data.insts.iter().map(move |&value| (block, value)))
    {
        let is_eligible = match function[value] {
            Inst::Load(address, access) => {
                !access.volatile && function[address].is_leaf() && !function.legalized
            }
            Inst::Binary(..) | Inst::Unary(..) | Inst::Convert(..) => function.legalized,
            _ => false,
        };
        if !is_eligible || !is_variable(value) || demands[value].pinned {
            continue;
        }
        let mut operands = function[value].operands();
        operands.retain(|operand| {
            !matches!(function[*operand], Inst::Const(_))
                && (function.legalized || matches!(function[*operand], Inst::Param(_)))
        });
        if operands.iter().any(|&operand| !is_variable(operand) || chosen[operand]) {
            continue;
        }
        let variable = context.costs.variable(function.ty(value)) as f32;
        let again = context.price(function, value) as f32 + operands.len() as f32 * word as f32;
        let uses = demands[value].frequency;
        chosen[value] = uses * again < often(block) * again + uses * variable;
        any |= chosen[value];
    }
    if !any {
        return false;
    }
    if !function.legalized {
        keep_overwritten(function, context, &shape, &homes, &mut chosen);
    }
    let mut changed = false;
    rewrite_blocks(function, |builder, value| {
        if builder[value].operands().into_iter().any(|operand| chosen[operand]) {
            let mut inst = builder[value].clone();
            inst.for_each_operand_mut(|operand| {
                if chosen[*operand] {
                    let ValueData { inst, ty, .. } = builder.values[*operand].clone();
                    *operand = builder.append(inst, ty);
                }
            });
            builder[value] = inst;
            changed = true;
        }
        !chosen[value]
    });
    for block in function.blocks.keys() {
        for phi in function[block].phis.clone() {
            for index in 0..function.phi_entries(phi).len() {
                let (mut from, input) = function.phi_entries(phi)[index];
                if !chosen[input] {
                    continue;
                }
                if !matches!(function[from].terminator, Terminator::Jump(_)) {
                    from = function.split_edge(from, block);
                }
                let ValueData { inst, ty, .. } = function.values[input].clone();
                let again = at_end(function, from).append(inst, ty);
                if let Inst::Phi(entries) = &mut function[phi] {
                    entries[index].1 = again;
                }
                changed = true;
            }
        }
    }
    changed
}

/// Gives up on each load that may be overwritten on the way to one of its uses.
fn keep_overwritten(
    function: &Function,
    context: &Context,
    shape: &Shape,
    homes: &Homes,
    chosen: &mut SecondaryMap<Value, bool>,
) {
    let aliases = Aliases::new(function, context);
    let survives = |load: Value, block: Block, index: usize| {
        let Inst::Load(address, access) = function[load] else { return false };
        let place = aliases.accessed(function, address, access);
        let (mut work, mut seen, mut budget) = (vec![(block, index)], Vec::new(), SEARCH_BUDGET);
        while let Some((block, end)) = work.pop() {
            for &value in function[block].insts[..end].iter().rev().take_while(|&&value| value != load) {
                budget = budget.saturating_sub(1);
                if budget == 0
                    || (may_write(&function[value]) && aliases.touches(function, value, &place, true))
                {
                    return false;
                }
            }
            for &from in shape.cfg.predecessors[block].iter().filter(|_| homes[load] != Some(block)) {
                if seen.len() > SEARCH_BUDGET / 8 {
                    return false;
                } else if !seen.contains(&from) {
                    seen.push(from);
                    work.push((from, function[from].insts.len()));
                }
            }
        }
        true
    };
    for (block, data) in &function.blocks {
        for (index, &user) in data.insts.iter().enumerate() {
            function[user].for_each_operand(|operand| {
                if chosen[operand] && !survives(operand, block, index) {
                    chosen[operand] = false;
                }
            });
        }
    }
}
