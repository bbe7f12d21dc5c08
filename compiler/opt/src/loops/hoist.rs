//! Moves out of a loop what is the same in every iteration, and keeps in a variable the memory that the
//! loop reaches through one address only.

use super::{Nest, nests, prepare};
use crate::analysis::{Aliases, Homes, as_offset, homes};
use crate::context::Context;
use crate::edit::at_end;
use crate::memory::loads::may_write;
use crate::memory::promote::restore;
use std::collections::BTreeMap;
use tilecc_ir::analysis::Frequencies;
use tilecc_ir::*;

/// In a loop with more writes or accesses than these, memory is left alone.
const MOST_WRITES: usize = 64;
const MOST_ACCESSES: usize = 200;

struct Hoister<'a> {
    context: &'a Context<'a>,
    aliases: Aliases<'a>,
    frequencies: Frequencies,
    homes: Homes,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(shape) = prepare(function) else { return false };
    let (aliases, frequencies) = (Aliases::new(function, context), context.frequencies(function, &shape));
    let mut hoister = Hoister { context, aliases, frequencies, homes: homes(function) };
    let mut changed = false;
    nests(&shape).for_each(|nest| changed |= hoister.hoist(function, nest));
    if function.legalized || context.for_size() {
        return changed;
    }
    // The outermost loop that can keep an address takes it.
    let mut taken = SecondaryMap::<Value, bool>::new();
    let mut plans = Vec::new();
    for nest in nests(&shape).collect::<Vec<_>>().into_iter().rev() {
        let groups = hoister.promotable(function, nest, &taken);
        groups.iter().flatten().for_each(|&access| taken[access] = true);
        plans.extend((!groups.is_empty()).then_some((nest, groups)));
    }
    if !plans.is_empty() {
        let mut on_edge = BTreeMap::new();
        plans.into_iter().for_each(|(nest, groups)| promote(function, nest, &groups, &mut on_edge));
        restore(function, context);
        changed = true;
    }
    changed
}

impl Hoister<'_> {
    fn is_invariant(&self, nest: Nest, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !nest.contains(home))
    }

    /// The instructions that are sure to run once the loop is entered.
    fn certain(&self, function: &Function, nest: Nest) -> rustc_hash::FxHashSet<Value> {
        let dominators = &nest.shape.dominators;
        let last = nest.exits().fold(nest.latch, |last, edge| dominators.common(last, edge.0));
        let may_not_return = |value: Value| {
            matches!(function[value], Inst::Call(_) | Inst::Asm(_))
                && self.context.has_effect(function, value)
        };
        let insts = nest
            .blocks()
            .iter()
            .flat_map(|&block| function[block].insts.iter().map(move |&value| (block, value)));
        let before_calls = insts.take_while(|entry| !may_not_return(entry.1));
        let may_fault =
            |inst: &Inst| !inst.is_pure() || matches!(inst, Inst::Binary(op, ..) if op.is_division());
        before_calls
            .filter(|&(block, value)| may_fault(&function[value]) && dominators.dominates(block, last))
            .map(|entry| entry.1)
            .collect()
    }

    fn hoist(&mut self, function: &mut Function, nest: Nest) -> bool {
        let writes: Vec<Value> =
            nest.insts(function).filter(|&value| may_write(&function[value])).take(MOST_WRITES + 1).collect();
        let certain = self.certain(function, nest);
        let mut changed = false;
        for &block in nest.blocks() {
            if !nest.owns(block) || self.frequencies.of(block) < 1.2 * self.frequencies.of(nest.preheader) {
                continue;
            }
            let mut insts = std::mem::take(&mut function[block].insts);
            insts.retain(|&value| {
                let mut is_invariant = true;
                function[value].for_each_operand(|operand| is_invariant &= self.is_invariant(nest, operand));
                let moves = is_invariant && self.may_move(function, value, certain.contains(&value), &writes);
                if moves {
                    function[nest.preheader].insts.push(value);
                    self.homes[value] = Some(nest.preheader);
                    changed = true;
                }
                !moves
            });
            function[block].insts = insts;
        }
        changed
    }

    fn may_move(&self, function: &Function, value: Value, is_certain: bool, writes: &[Value]) -> bool {
        match function[value] {
            Inst::Binary(op, _, y, _) if op.is_division() => {
                is_certain
                    || function.as_constant(y).is_some_and(|bits| bits != 0 && bits != function.ty(y).mask())
            }
            Inst::Load(address, access) if !access.volatile && !function.legalized => {
                let place = self.aliases.accessed(function, address, access);
                let is_kept = || {
                    writes.len() <= MOST_WRITES
                        && !writes.iter().any(|&write| self.aliases.touches(function, write, &place, true))
                };
                (is_certain || place.is_in_bounds(function, self.context))
                    && (self.aliases.is_constant(&place) || is_kept())
            }
            Inst::Call(ref call) if is_certain && !self.context.has_effect(function, value) => {
                let summary = self.context.summary(function, call);
                let on_scalars =
                    call.signature.params.iter().all(|passing| matches!(passing, Passing::Scalar { .. }));
                let is_quiet = || writes.len() <= MOST_WRITES && writes.iter().all(|&write| write == value);
                on_scalars && summary.writes.is_empty() && (summary.reads.is_empty() || is_quiet())
            }
            // A branch repeats its comparison anyway.
            Inst::Compare(condition, ..) => condition.is_float(),
            ref inst => inst.is_pure(),
        }
    }

    /// The accesses of each address that is worth a variable, and can have one.
    fn promotable(
        &self,
        function: &Function,
        nest: Nest,
        taken: &SecondaryMap<Value, bool>,
    ) -> Vec<Vec<Value>> {
        let touches_memory = |value: &Value| !function[*value].is_pure();
        let accesses: Vec<Value> =
            nest.insts(function).filter(touches_memory).take(MOST_ACCESSES + 1).collect();
        if accesses.len() > MOST_ACCESSES {
            return Vec::new();
        }
        let mut groups = BTreeMap::<Value, Vec<Value>>::new();
        for &value in accesses.iter().filter(|&&value| !taken[value]) {
            if let Some((address, _)) =
                plain_access(function, value).filter(|access| self.is_invariant(nest, access.0))
            {
                groups.entry(address).or_default().push(value);
            }
        }
        let is_store = |value: &Value| matches!(function[*value], Inst::Store { .. });
        groups.retain(|_, group| group.iter().any(is_store));
        let certain = if groups.is_empty() { Default::default() } else { self.certain(function, nest) };
        let is_worthwhile = |group: &Vec<Value>| {
            let Some((address, access)) = plain_access(function, group[0]) else { return false };
            let mut place = self.aliases.accessed(function, address, access);
            let like = |value: &Value| plain_access(function, *value).map(|own| own.1);
            if group.iter().filter_map(like).any(|own| own.alias != access.alias) {
                place.class = AliasClass::default();
            }
            let is_writable = group.iter().any(|value| is_store(value) && certain.contains(value))
                || (place.is_in_bounds(function, self.context) && !self.aliases.is_constant(&place));
            let is_disturbed = |value: &Value| {
                !group.contains(value)
                    && [false, true]
                        .into_iter()
                        .any(|writes| self.aliases.touches(function, *value, &place, writes))
            };
            is_writable
                && group.iter().filter_map(like).all(|own| own.ty == access.ty)
                && self.saves(function, nest, group, address, access.ty)
                && !accesses.iter().any(is_disturbed)
        };
        groups.into_values().filter(is_worthwhile).collect()
    }

    fn saves(&self, function: &Function, nest: Nest, group: &[Value], address: Value, ty: Type) -> bool {
        let costs = self.context.costs;
        let fetch = if function[address].is_leaf() && !matches!(function[address], Inst::Param(_)) {
            0
        } else {
            costs.variable(function.pointer) + as_offset(function, address).map_or(0, |_| costs.offset())
        };
        let (memory, variable) =
            ((self.context.price(function, group[0]) + fetch) as f32, costs.variable(ty) as f32);
        let often: f32 =
            group.iter().filter_map(|&value| self.homes[value]).map(|home| self.frequencies.of(home)).sum();
        often * (memory - variable) > 2.0 * self.frequencies.of(nest.preheader) * (memory + variable / 2.0)
    }
}

fn plain_access(function: &Function, value: Value) -> Option<(Value, Access)> {
    match function[value] {
        Inst::Load(address, access) | Inst::Store { address, access, .. } if !access.volatile => {
            Some((address, access))
        }
        _ => None,
    }
}

/// Has the loop work on a slot, which is filled before it and written back on each way out.
fn promote(
    function: &mut Function,
    nest: Nest,
    groups: &[Vec<Value>],
    on_edge: &mut BTreeMap<(Block, Block), Block>,
) {
    let exits: Vec<Block> = nest
        .exits()
        .map(|edge| *on_edge.entry(edge).or_insert_with(|| function.split_edge(edge.0, edge.1)))
        .collect();
    for group in groups {
        let Some((address, access)) = plain_access(function, group[0]) else { continue };
        let is_uniform =
            group.iter().all(|&value| plain_access(function, value).is_some_and(|own| own.1 == access));
        let access = if is_uniform { access } else { Access { alias: AliasClass::default(), ..access } };
        let own = Access::plain(access.ty);
        let slot = function.add_slot(own.ty.size().into(), own.align.into());
        let home = function.local(slot, 0);
        let mut builder = at_end(function, nest.preheader);
        let first = builder.load(address, access);
        builder.store(home, first, own);
        for &exit in &exits {
            builder.block = exit;
            let last = builder.load(home, own);
            builder.store(address, last, access);
        }
        for &value in group {
            if let Inst::Load(address, access) | Inst::Store { address, access, .. } = &mut function[value] {
                (*address, *access) = (home, own);
            }
        }
    }
}
