//! Moves below a join what all the ways into it do alike.
//!
//! A phi of like operations becomes that operation on phis. That saves code, and a variable where the
//! operands' phis are there already. For size, stores and calls that end several predecessors move too,
//! and the phis that they leave are then factored in turn.

use crate::analysis::{Homes, homes};
use crate::context::Context;
use crate::edit::{at_end, join_edges, resolve_operands};
use crate::memory::loads::may_write;
use rustc_hash::FxHashMap;
use tilecc_ir::analysis::Cfg;
use tilecc_ir::*;

/// How far from the end of its block a load may be.
const LOOK_BACK: usize = 12;
const MOST_PHIS: usize = 48;

struct Joiner<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    homes: Homes,
    uses: SecondaryMap<Value, u32>,
}

/// An instruction with its operands and promises blanked out.
fn outline(function: &Function, value: Value) -> (Inst, Vec<Option<Type>>) {
    let (mut inst, mut types) = (function[value].clone(), vec![function.values[value].ty]);
    inst.for_each_operand_mut(|operand| {
        types.push(function.values[std::mem::replace(operand, Value::new(0))].ty)
    });
    if let Inst::Binary(.., wrap) = &mut inst {
        *wrap = Wrap::ANY;
    }
    (inst, types)
}

pub fn factor_phis(function: &mut Function, context: &Context) -> bool {
    let mut joiner = Joiner { homes: homes(function), uses: function.use_counts(), function, context };
    let mut changed = false;
    for block in joiner.function.blocks.keys() {
        // A phi that is made or freed by one step may allow another.
        for _ in 0..8 {
            let phis = joiner.function[block].phis.clone();
            if phis.len() > MOST_PHIS
                || !phis.into_iter().fold(false, |any, phi| joiner.factor(block, phi).is_some() | any)
            {
                break;
            }
            changed = true;
        }
    }
    changed
}

impl Joiner<'_> {
    fn factor(&mut self, block: Block, phi: Value) -> Option<()> {
        resolve_operands(self.function, phi);
        let function = &*self.function;
        let entries = function.phi_entries(phi);
        let first = entries.first().filter(|_| entries.len() > 1)?.1;
        let is_last_access = |&(from, load): &(Block, Value)| {
            let recent = function[from].insts.iter().rev().take(LOOK_BACK);
            recent.take_while(|&&value| !may_write(&function[value])).any(|&value| value == load)
        };
        let is_movable = match function[first] {
            Inst::Binary(..) | Inst::Convert(..) | Inst::Unary(..) => true,
            Inst::Load(_, access) => !access.volatile && entries.iter().all(is_last_access),
            _ => false,
        };
        let is_kin = |input: Value| {
            std::mem::discriminant(&function[input]) == std::mem::discriminant(&function[first])
        };
        if !is_movable || !entries.iter().all(|entry| is_kin(entry.1)) {
            return None;
        }
        let entries = entries.to_vec();
        // Where the originals stay, the operation is done twice, which must cost less than a variable.
        let all_go =
            entries.iter().all(|entry| self.uses[entry.1] == 1 && self.homes[entry.1] != Some(block));
        let is_cheap = || {
            self.context.price(function, first) < self.context.costs.variable(function.ty(phi))
                && !self.context.for_size()
        };
        if !all_go && !is_cheap() {
            return None;
        }
        let inst = self.merge(block, &entries, usize::from(all_go))?;
        self.function[phi] = inst;
        self.function[block].phis.retain(|&other| other != phi);
        self.function[block].insts.insert(0, phi);
        Some(())
    }

    /// One instruction for the start of a block that does what one in each predecessor does.
    fn merge(&mut self, block: Block, entries: &[(Block, Value)], new_phis: usize) -> Option<Inst> {
        entries.iter().for_each(|entry| resolve_operands(self.function, entry.1));
        let (function, first) = (&*self.function, entries[0].1);
        let shape = outline(function, first);
        if entries.iter().any(|entry| outline(function, entry.1) != shape) {
            return None;
        }
        let mut columns = Vec::new();
        for index in 0..shape.1.len() - 1 {
            let column: Vec<(Block, Value)> =
                entries.iter().map(|&(from, value)| (from, function[value].operands()[index])).collect();
            let sorted = |entries: &[(Block, Value)]| {
                let mut entries = entries.to_vec();
                entries.sort_unstable();
                entries
            };
            let is_it = |&phi: &Value| {
                function.phi_entries(phi).contains(&column[0])
                    && sorted(function.phi_entries(phi)) == sorted(&column)
            };
            let is_common =
                column.iter().all(|entry| entry.1 == column[0].1) && self.homes[column[0].1] != Some(block);
            let known =
                if is_common { Some(column[0].1) } else { function[block].phis.iter().copied().find(is_it) };
            // A constant operand is cheaper than a variable one, and a direct call than an indirect one.
            if known.is_none()
                && column
                    .iter()
                    .any(|entry| function[entry.1].is_leaf() && !matches!(function[entry.1], Inst::Param(_)))
            {
                return None;
            }
            columns.push(known.ok_or(column));
        }
        if columns.iter().filter(|column| column.is_err()).count() > new_phis {
            return None;
        }
        let mut inst = function[first].clone();
        for entry in entries {
            if let (Inst::Binary(.., wrap), Inst::Binary(.., other)) = (&mut inst, &function[entry.1]) {
                *wrap = Wrap {
                    no_signed: wrap.no_signed && other.no_signed,
                    no_unsigned: wrap.no_unsigned && other.no_unsigned,
                };
            }
        }
        let mut columns = columns.into_iter();
        inst.for_each_operand_mut(|operand| match columns.next() {
            Some(Ok(known)) => {
                self.uses[known] += 1;
                *operand = known;
            }
            Some(Err(column)) => {
                let ty = self.function.ty(*operand);
                *operand = at_end(self.function, block).phi(ty, column);
                (self.homes[*operand], self.uses[*operand]) = (Some(block), 1);
            }
            None => {}
        });
        Some(inst)
    }
}

/// The store or call that a block ends with, if nothing needs its result.
fn ending(function: &Function, uses: &SecondaryMap<Value, u32>, block: Block) -> Option<Value> {
    let last = *function[block].insts.last()?;
    (matches!(function[last], Inst::Store { .. } | Inst::Call(_)) && uses[last] == 0).then_some(last)
}

/// Lets blocks that end alike, and go on alike, share that ending.
pub fn share_tails(function: &mut Function, context: &Context) -> bool {
    let cfg = Cfg::new(function);
    let mut joiner = Joiner { homes: homes(function), uses: function.use_counts(), function, context };
    let mut groups = FxHashMap::<_, Vec<Block>>::default();
    for &block in &cfg.order {
        let function = &*joiner.function;
        let Some(last) = ending(function, &joiner.uses, block) else { continue };
        let next = match function[block].terminator {
            Terminator::Jump(next) if context.for_size() && cfg.predecessors[next].len() <= 256 => Some(next),
            Terminator::Unreachable => None,
            _ => continue,
        };
        let handed_on: Vec<_> = next
            .iter()
            .flat_map(|&next| &function[next].phis)
            .map(|&phi| function.phi_input(phi, block))
            .collect();
        // Leaves must be the same, and so must all but one of the other operands.
        let leaves: Vec<_> = function[last]
            .operands()
            .into_iter()
            .map(|operand| function[operand].is_leaf().then_some(operand))
            .collect();
        groups.entry((next, handed_on, outline(function, last), leaves)).or_default().push(block);
    }
    let mut groups: Vec<(Vec<Block>, Option<Block>)> =
        groups.into_iter().filter(|group| group.1.len() > 1).map(|(key, blocks)| (blocks, key.0)).collect();
    groups.sort_unstable();
    let mut changed = false;
    for (mut blocks, next) in groups {
        blocks.sort_unstable();
        let entries: Vec<(Block, Value)> =
            blocks.iter().filter_map(|&block| Some((block, *joiner.function[block].insts.last()?))).collect();
        let tail = joiner.function.add_block();
        let is_call = matches!(joiner.function[entries[0].1], Inst::Call(_));
        let Some(inst) = joiner.merge(tail, &entries, usize::from(is_call && context.for_size())) else {
            continue;
        };
        let function = &mut *joiner.function;
        if let Some(next) = next {
            function[tail].terminator = Terminator::Jump(join_edges(function, next, &blocks));
        }
        for &block in &blocks {
            function[block].insts.pop();
            function[block].terminator = Terminator::Jump(tail);
        }
        function[entries[0].1] = inst;
        function[tail].insts.push(entries[0].1);
        changed = true;
    }
    changed
}
