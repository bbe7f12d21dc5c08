//! Decides which values are folded into the trees of their users, and the order of the rest.
//!
//! Folding moves a computation down to its use. It never moves one past a call, nor a load past a
//! store. A loop variable's next value is put off until its old one has been read for the last time, so
//! that the two can share a place.

use tilecc_ir::*;

/// Trees are walked by recursion.
const TALLEST_TREE: u8 = 48;

pub struct Schedule {
    /// Computed anew in each tree that uses it.
    pub folded: Vec<bool>,
    /// For each block, the values that are statements of their own.
    pub roots: SecondaryMap<Block, Vec<Value>>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Those that an addressing mode can take in.
    as_address: u32,
    feeds_phi: Option<Value>,
    /// In the current block: the indexes of the first and the last statement that reads it, and the
    /// depth at which it is read.
    first: u32,
    last: u32,
    depth: u8,
    block: Option<Block>,
}

pub fn schedule(function: &Function) -> Schedule {
    let mut uses = vec![Uses::default(); function.values.len()];
    function.for_each_use(|value| uses[value.index()].count += 1);
    for value in function.blocks.values().flat_map(BlockData::values) {
        match function[value] {
            Inst::Load(address, _) | Inst::Store { address, .. } => uses[address.index()].as_address += 1,
            Inst::Phi(ref entries) => {
                entries.iter().for_each(|entry| uses[entry.1.index()].feeds_phi = Some(value))
            }
            _ => {}
        }
    }
    let mut schedule = Schedule { folded: vec![false; function.values.len()], roots: SecondaryMap::new() };
    for value in function.blocks.values().flat_map(BlockData::values) {
        let Uses { count, as_address, .. } = uses[value.index()];
        let is_free = match function[value] {
            Inst::VaStart => true,
            // What it is a part of, or an offset from, is read in its stead, and so must be a variable.
            Inst::Convert(Conversion::Truncate | Conversion::High, x) => {
                uses[x.index()].count > 1 || function[x].is_leaf()
            }
            Inst::Binary(BinaryOp::Add, x, y, _) => {
                as_address == count
                    && function.as_constant(y).is_some()
                    && (uses[x.index()].count > 1 || function[x].is_leaf())
            }
            _ => false,
        };
        schedule.folded[value.index()] = is_free;
    }
    for block in function.blocks.keys() {
        schedule.roots[block] = schedule_block(function, block, &mut uses, &mut schedule.folded);
    }
    schedule
}

fn schedule_block(function: &Function, block: Block, uses: &mut [Uses], folded: &mut [bool]) -> Vec<Value> {
    let insts = &function[block].insts;
    let end = insts.len() as u32;
    let read = |uses: &mut [Uses], folded: &[bool], mut value: Value, at: u32, depth: u8| loop {
        let entry = &mut uses[value.index()];
        if entry.block.replace(block) != Some(block) {
            (entry.first, entry.last) = (at, at);
        }
        (entry.first, entry.last, entry.depth) = (entry.first.min(at), entry.last.max(at), depth);
        match function[value] {
            Inst::Convert(_, x) | Inst::Binary(_, x, ..) if folded[value.index()] => value = x,
            _ => break,
        }
    };
    if let Some(operand) = function[block].terminator.operand() {
        read(uses, folded, operand, end, 0);
    }
    // The nearest call and the nearest effect below the current instruction.
    let (mut call, mut effect) = (u32::MAX, u32::MAX);
    let mut roots = Vec::new();
    for (index, &value) in insts.iter().enumerate().rev() {
        let (index, inst, entry) = (index as u32, &function[value], uses[value.index()]);
        if folded[value.index()] {
            continue;
        }
        let barrier = match inst {
            // A rule may read only a part of what it is given to load.
            Inst::Load(_, access) if !access.volatile => effect,
            _ if inst.is_pure() => call,
            _ => 0,
        };
        let is_condition =
            matches!(function[block].terminator, Terminator::Branch { condition, .. } if condition == value);
        let folds = is_condition
            || (entry.count == 1
                && entry.block == Some(block)
                && entry.first <= barrier
                && entry.depth < TALLEST_TREE);
        let (at, depth) = if folds { (entry.first, entry.depth + 1) } else { (index, 0) };
        inst.for_each_operand(|operand| read(uses, folded, operand, at, depth));
        folded[value.index()] = folds;
        if !folds {
            roots.push((2 * index + 1, value));
        }
        if inst.has_effect() {
            effect = index;
        }
        if matches!(inst, Inst::Call(_) | Inst::Asm(_)) {
            call = index;
        }
    }
    roots.reverse();
    for (key, value) in &mut roots {
        let entry = uses[value.index()];
        let old = entry.feeds_phi.map(|phi| uses[phi.index()]).filter(|old| old.block == Some(block));
        if let Some(old) = old.filter(|old| 2 * old.last > *key && is_movable(function, *value, folded)) {
            let needed = if entry.block == Some(block) { entry.first } else { end };
            if old.last < needed {
                *key = 2 * old.last + 2;
            }
        }
    }
    roots.sort_by_key(|root| root.0);
    roots.into_iter().map(|root| root.1).collect()
}

fn is_movable(function: &Function, value: Value, folded: &[bool]) -> bool {
    let operands = function[value].operands();
    function[value].is_pure()
        && operands.iter().all(|&operand| !folded[operand.index()] || is_movable(function, operand, folded))
}
