//! Jump threading: a small block whose test is settled by the way that it is entered gets a copy for
//! that way. The headers of loops are left alone, so that loops keep one entry.

use crate::analysis::{ANY_ORDER, Homes, Range, decide, edge_condition, homes, is_tracked, orders};
use crate::context::Context;
use crate::edit::{copy_block_for, demote, is_copyable, is_huge};
use crate::memory::promote::restore;
use crate::program::inline::weight;
use crate::scalar::constants::{destination, evaluate};
use std::collections::BTreeMap;
use tilecc_ir::analysis::Cfg;
use tilecc_ir::*;

/// How many edges back a test may have been made.
const LOOK_BACK: usize = 4;
const MOST_PREDECESSORS: usize = 128;

/// What the copy for some predecessors does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Goes(Block),
    /// It tests this comparison itself, which then need not be made a number.
    Tests(Value),
}

struct Edge<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    cfg: &'a Cfg,
    homes: &'a Homes,
    from: Block,
    block: Block,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if is_huge(function) {
        return false;
    }
    let (cfg, homes) = (Cfg::new(function), homes(function));
    let largest = if context.for_size() {
        0
    } else if context.is_cramped() {
        3
    } else {
        6
    };
    let mut plans = Vec::new();
    let mut regions = SecondaryMap::new();
    for &block in &cfg.order {
        let predecessors = &cfg.predecessors[block];
        let ending = match &function[block].terminator {
            Terminator::Branch { .. } => 2,
            Terminator::Switch { cases, .. } => 3 + cases.len(),
            _ => continue,
        };
        if !(2..=MOST_PREDECESSORS).contains(&predecessors.len())
            || predecessors.iter().any(|&from| cfg.goes_back(from, block))
        {
            continue;
        }
        let size = weight(function, [block].into_iter()).saturating_sub(ending + function[block].phis.len());
        if size > largest || !is_copyable(function, block) {
            continue;
        }
        let mut groups = BTreeMap::<Outcome, Vec<Block>>::new();
        for &from in predecessors {
            let outcome = Edge { function, context, cfg: &cfg, homes: &homes, from, block }.outcome();
            if let Some(outcome) = outcome.filter(|outcome| size == 0 || matches!(outcome, Outcome::Goes(_)))
            {
                groups.entry(outcome).or_default().push(from);
            }
        }
        if !groups.is_empty() && size * (groups.len() - 1) <= 2 * largest {
            regions[block] = Some(block.as_u32());
            plans.push((block, groups));
        }
    }
    if plans.is_empty() {
        return false;
    }
    demote(function, &regions);
    // The block that each copy was made of.
    let mut originals = SecondaryMap::<Block, Option<Block>>::new();
    // Later blocks go first, so that their predecessors are still the ones that were planned for.
    for (block, groups) in plans.into_iter().rev() {
        for (outcome, mut predecessors) in groups {
            predecessors.sort_unstable();
            let copy = copy_block_for(function, block, &predecessors);
            originals[copy] = Some(block);
            let is_wanted = |&next: &Block| outcome == Outcome::Goes(originals[next].unwrap_or(next));
            if let Some(target) = function[copy].terminator.successors().into_iter().find(is_wanted) {
                function[copy].terminator = Terminator::Jump(target);
            }
        }
    }
    restore(function, context);
    true
}

impl Edge<'_> {
    fn outcome(&mut self) -> Option<Outcome> {
        let operand = self.function[self.block].terminator.operand()?;
        let bits = match self.function[operand] {
            Inst::Compare(condition, x, y) => {
                let (x, y) = (self.translate(x, 0)?, self.translate(y, 0)?);
                if self.homes[x] == Some(self.from)
                    && matches!(self.function[x], Inst::Compare(..))
                    && matches!(self.function[self.from].terminator, Terminator::Jump(_))
                    && self.function.as_constant(y).is_some()
                {
                    return Some(Outcome::Tests(x));
                }
                match evaluate(
                    self.function,
                    self.context,
                    &Inst::Compare(condition, x, y),
                    Type::I8,
                    |value| value,
                ) {
                    Some(Inst::Const(bits)) => bits,
                    _ => self.recall(condition, x, y)?.into(),
                }
            }
            _ => {
                let operand = self.translate(operand, 0)?;
                self.function.as_constant(operand)?
            }
        };
        destination(&self.function[self.block].terminator, bits).map(Outcome::Goes)
    }

    /// The value from before the edge that one after it equals.
    fn translate(&mut self, value: Value, depth: u32) -> Option<Value> {
        let mut inst = match &self.function[value] {
            _ if self.homes[value] != Some(self.block) => return Some(value),
            Inst::Phi(_) => return self.function.phi_input(value, self.from),
            inst if inst.is_pure() && depth < 3 => inst.clone(),
            _ => return None,
        };
        let mut complete = true;
        inst.for_each_operand_mut(|operand| match self.translate(*operand, depth + 1) {
            Some(earlier) => *operand = earlier,
            None => complete = false,
        });
        let ty = self.function.ty(value);
        let leaf = evaluate(self.function, self.context, &inst, ty, |value| value).filter(|_| complete)?;
        Some(self.function.leaf(leaf, ty))
    }

    /// What the tests on the way here say of a comparison.
    fn recall(&self, condition: Condition, x: Value, y: Value) -> Option<bool> {
        let (function, ty) = (&*self.function, self.function.ty(x));
        let range = |value: Value| match function.as_constant(value) {
            Some(bits) if is_tracked(ty) => Range::exactly(ty, bits),
            _ => Range::full(ty),
        };
        let (mut left, mut possible) = (range(x), ANY_ORDER);
        let (mut from, mut to) = (self.from, self.block);
        for _ in 0..LOOK_BACK {
            match edge_condition(function, from, to) {
                Some((known, a, b)) if a == x => {
                    possible &= if b == y { orders(known) } else { ANY_ORDER };
                    left = if is_tracked(ty) { left.given(known, range(b), ty) } else { left };
                }
                Some((known, a, b)) if (a, b) == (y, x) => possible &= orders(known.swapped()),
                _ => {}
            }
            let [earlier] = self.cfg.predecessors[from][..] else { break };
            (from, to) = (earlier, from);
        }
        decide(condition, ty, left, range(y), possible)
    }
}
