//! Turns the parts of slots into values.
//!
//! Phis go on the iterated dominance frontier of a part's stores, where it is live. One walk down the
//! dominator tree then gives each load the value last stored.

use super::split::{Part, divide};
use crate::context::Context;
use crate::edit::{field_shift, reinterpret, tidy};
use tilecc_ir::analysis::{Cfg, Dominators};
use tilecc_ir::*;

/// A part that is live in more blocks than this is taken to be live everywhere.
const LIVENESS_BUDGET: usize = 400;

struct Variable {
    part: Part,
    stored_in: Vec<Block>,
    /// The blocks that read it before they write it.
    read_in: Vec<Block>,
}

struct Variables {
    all: Vec<Variable>,
    of_slot: SecondaryMap<Slot, (u32, u32)>,
}

/// Ends an edit that began with `edit::demote`.
pub fn restore(function: &mut Function, context: &Context) {
    tidy(function);
    run(function, context);
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let (parts, changed) = divide(function, context);
    let mut variables = Variables { all: Vec::new(), of_slot: SecondaryMap::new() };
    for (slot, parts) in parts.iter() {
        variables.of_slot[slot] = (variables.all.len() as u32, parts.len() as u32);
        variables.all.extend(parts.iter().map(|&part| Variable { part, stored_in: vec![], read_in: vec![] }));
    }
    if variables.all.is_empty() {
        return changed;
    }
    variables.find_accesses(function);
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let phis = place_phis(function, &cfg, &dominators, &variables.all);
    rename(function, context, &cfg, &dominators, &variables, &phis);
    true
}

impl Variables {
    /// The variable that an instruction accesses, and the bytes of the slot that it names.
    fn accessed(&self, function: &Function, value: Value) -> Option<(usize, Part)> {
        let (Inst::Load(address, access) | Inst::Store { address, access, .. }) = function[value] else {
            return None;
        };
        let Inst::Local(slot, at) = function[address] else { return None };
        let (first, count) = self.of_slot[slot];
        let own = &self.all[first as usize..][..count as usize];
        let index = own.partition_point(|variable| variable.part.end() <= at as u64);
        (index < own.len()).then_some((first as usize + index, Part { start: at as u64, ty: access.ty }))
    }

    fn find_accesses(&mut self, function: &Function) {
        for (block, data) in &function.blocks {
            for &value in &data.insts {
                let Some((index, field)) = self.accessed(function, value) else { continue };
                let variable = &mut self.all[index];
                if variable.stored_in.last() == Some(&block) {
                    continue;
                }
                let stores = matches!(function[value], Inst::Store { .. });
                let reads = !stores || field.ty.size() < variable.part.ty.size();
                if reads && variable.read_in.last() != Some(&block) {
                    variable.read_in.push(block);
                }
                if stores {
                    variable.stored_in.push(block);
                }
            }
        }
    }
}

type Phis = SecondaryMap<Block, Vec<(usize, Value)>>;

fn place_phis(function: &mut Function, cfg: &Cfg, dominators: &Dominators, variables: &[Variable]) -> Phis {
    let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
    for &join in cfg.order.iter().filter(|&&block| cfg.predecessors[block].len() > 1) {
        for &from in &cfg.predecessors[join] {
            let mut runner = from;
            while Some(runner) != dominators.parent(join) && frontiers[runner].last() != Some(&join) {
                frontiers[runner].push(join);
                runner = dominators.parent(runner).unwrap_or(Block::ENTRY);
            }
        }
    }
    let mut phis = Phis::new();
    // Each holds the last variable that marked the block.
    let [mut stores, mut live, mut placed] = [(); 3].map(|_| vec![usize::MAX; function.blocks.len()]);
    let mut work = Vec::new();
    for (index, variable) in variables.iter().enumerate().filter(|(_, variable)| !variable.read_in.is_empty())
    {
        variable.stored_in.iter().for_each(|block| stores[block.index()] = index);
        work.clone_from(&variable.read_in);
        let mut budget = LIVENESS_BUDGET;
        while let Some(block) = work.pop().filter(|_| budget > 0) {
            if std::mem::replace(&mut live[block.index()], index) != index {
                budget -= 1;
                work.extend(cfg.predecessors[block].iter().filter(|from| stores[from.index()] != index));
            }
        }
        work.clone_from(&variable.stored_in);
        while let Some(block) = work.pop() {
            for &join in &frontiers[block] {
                let is_live = budget == 0 || live[join.index()] == index;
                if is_live && std::mem::replace(&mut placed[join.index()], index) != index {
                    let entries = Vec::with_capacity(cfg.predecessors[join].len());
                    phis[join].push((index, Builder::new(function, join).phi(variable.part.ty, entries)));
                    work.push(join);
                }
            }
        }
    }
    phis
}

fn rename(
    function: &mut Function,
    context: &Context,
    cfg: &Cfg,
    dominators: &Dominators,
    variables: &Variables,
    phis: &Phis,
) {
    let mut current: Vec<Value> =
        variables.all.iter().map(|variable| function.undefined(variable.part.ty)).collect();
    let mut undo: Vec<(Block, usize, Value)> = Vec::new();
    // Each part's values, if a debugger will want them.
    let mut assigned = vec![Vec::new(); if function.origins.is_some() { variables.all.len() } else { 0 }];
    for &block in &dominators.preorder {
        while let Some((_, index, old)) = undo.pop_if(|entry| !dominators.dominates(entry.0, block)) {
            current[index] = old;
        }
        for &(index, phi) in &phis[block] {
            undo.push((block, index, std::mem::replace(&mut current[index], phi)));
            assigned.get_mut(index).into_iter().for_each(|values| values.push(phi));
        }
        for value in std::mem::take(&mut function[block].insts) {
            let Some((index, field)) = variables.accessed(function, value) else {
                function[block].insts.push(value);
                continue;
            };
            let part = variables.all[index].part;
            let (whole, size) = (part.ty.size().into(), field.ty.size().into());
            let shift = field_shift(context.module.big_endian, whole, field.start - part.start, size);
            let location = function.values[value].location;
            let builder = &mut Builder { function, block, location };
            let old = current[index];
            if let Inst::Store { value: written, .. } = builder[value] {
                let stored = builder.resolve(written);
                current[index] = if field == part { stored } else { insert(builder, old, stored, shift) };
                undo.push((block, index, old));
                let own = if field == part { written } else { current[index] };
                assigned.get_mut(index).into_iter().for_each(|values| values.push(own));
            } else {
                let loaded = if field == part { old } else { reinterpret(builder, old, shift, field.ty) };
                builder.replace(value, loaded);
            }
        }
        for &next in &cfg.successors[block] {
            for &(index, phi) in &phis[next] {
                if let Inst::Phi(entries) = &mut function[phi] {
                    entries.push((block, current[index]));
                }
            }
        }
    }
    if !assigned.is_empty() {
        let sizes: PrimaryMap<Slot, u64> = function.slots.values().map(|slot| slot.size).collect();
        function.bind_promoted(|slot| match variables.of_slot[slot] {
            (first, 1) if u64::from(variables.all[first as usize].part.ty.size()) == sizes[slot] => {
                &assigned[first as usize]
            }
            _ => &[],
        });
    }
}

/// Replaces some bits of an integer.
fn insert(builder: &mut Builder, whole: Value, field: Value, shift: u32) -> Value {
    let (ty, mask) = (builder.ty(whole), builder.ty(field).mask());
    let bits = reinterpret(builder, field, 0, ty);
    if mask == ty.mask() {
        return bits;
    }
    let moved = builder.binary_constant(BinaryOp::Shl, bits, shift.into());
    let kept = builder.binary_constant(BinaryOp::And, whole, !(mask << shift));
    builder.binary(BinaryOp::Or, kept, moved)
}
