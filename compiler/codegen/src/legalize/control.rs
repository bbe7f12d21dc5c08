//! What takes new blocks: selects, comparisons that only a branch can decide, and wide branches.

use super::{Query, Rewriter};
use crate::target::{Error, Result};
use tilecc_ir::Condition::*;
use tilecc_ir::*;
use tilecc_machine::grammar::Operator;

impl Rewriter<'_> {
    /// Returns the comparisons that the branches now test. Nothing else uses them.
    pub fn lower_control(&mut self) -> Result<EntitySet<Value>> {
        let uses = self.use_counts();
        // Uses other than as a condition, which can look at the comparison's operands instead.
        let mut as_value = uses.clone();
        for block in self.blocks.values() {
            let selects = block.insts.iter().filter_map(|&value| match self.function[value] {
                Inst::Select(condition, ..) => Some(condition),
                _ => None,
            });
            let branch =
                block.terminator.operand().filter(|_| matches!(block.terminator, Terminator::Branch { .. }));
            selects.chain(branch).for_each(|condition| as_value[condition] -= 1);
        }
        let mut tests = Vec::new();
        for block in self.blocks.keys() {
            self.make_diamonds(block, &as_value, &mut tests);
        }
        let mut conditions = EntitySet::new();
        let mut next = 0;
        while next < self.blocks.len() {
            let block = Block::new(next);
            (self.block, self.location) = (block, self.function[block].location);
            self.lower_switch(block);
            self.block = block;
            if let Terminator::Branch { condition, .. } = self.function[block].terminator {
                conditions.insert(self.lower_branch(condition, &as_value)?);
            }
            next += 1;
        }
        // Only now, as the branches above have looked at what these comparisons compare.
        for (comparison, phi) in tests {
            self.replace(comparison, phi);
        }
        self.resolve_copies();
        self.remove_dead_values(|function, value| function[value].has_effect());
        Ok(conditions)
    }

    /// Works from the end of the block, so that each instruction moves once.
    fn make_diamonds(
        &mut self,
        block: Block,
        as_value: &SecondaryMap<Value, u32>,
        tests: &mut Vec<(Value, Value)>,
    ) {
        let mut index = self.function[block].insts.len();
        while index > 0 {
            index -= 1;
            let value = self.function[block].insts[index];
            let is_test = as_value[value] > 0 && self.needs_branch(value);
            let (condition, first) = match self.function[value] {
                Inst::Select(condition, ..) => {
                    // Neighbours share the diamond, unless one chooses from another.
                    let insts = &self.function[block].insts;
                    let joins = |first: &usize| {
                        matches!(self.function[insts[*first]], Inst::Select(other, ..) if other == condition)
                            && insts[first + 1..=index]
                                .iter()
                                .all(|&later| !self.function[later].operands().contains(&insts[*first]))
                    };
                    (
                        condition,
                        (index.saturating_sub(8)..index).rev().take_while(joins).last().unwrap_or(index),
                    )
                }
                _ if is_test => (value, index + 1),
                _ => continue,
            };
            self.location = self.values[value].location;
            let join = self.split_block(block, index + 1);
            let selects = self.function[block].insts.split_off(first);
            let then = self.add_block();
            self.block = then;
            self.jump(join);
            self.block = block;
            self.branch(condition, then, join);
            self.block = join;
            if selects.is_empty() {
                let ty = self.ty(value);
                let entries = vec![(then, self.constant(ty, 1)), (block, self.constant(ty, 0))];
                tests.push((value, self.phi(ty, entries)));
            }
            for select in selects {
                if let Inst::Select(_, x, y) = self.function[select] {
                    self.function[select] = Inst::Phi(vec![(then, x), (block, y)]);
                    self.function[join].phis.push(select);
                }
            }
            index = index.min(first);
        }
    }

    fn needs_branch(&mut self, comparison: Value) -> bool {
        let query = Query::of(self, comparison).filter(|query| matches!(query.operator, Operator::Set(_)));
        query.is_some_and(|query| !self.oracle.is_left_to_widen(query) && self.oracle.plan(query).is_none())
    }

    /// Gives the current block's branch a comparison of its own that some rule covers.
    fn lower_branch(&mut self, tested: Value, as_value: &SecondaryMap<Value, u32>) -> Result<Value> {
        let (word, ty) = (self.target.word, self.ty(tested));
        // Floats are dear to compare, so a result that is needed anyway is used again.
        let is_computed = as_value[tested] > 0 && !self.needs_branch(tested);
        let (mut condition, mut x, mut y) = match self.function[tested] {
            Inst::Compare(condition, x, y) if !(is_computed && condition.is_float()) => (condition, x, y),
            _ => (Ne, tested, self.constant(ty, 0)),
        };
        loop {
            if self.as_constant(x).is_some() && self.as_constant(y).is_none() {
                (condition, x, y) = (condition.swapped(), y, x);
            }
            let (ty, constant) = (self.ty(x), self.as_constant(y));
            let query = Query::new(Operator::Branch(condition), ty, constant);
            let gap = || Error::Gap(query.spell());
            let half = ty.half().unwrap_or(ty);
            (condition, x, y) = if ty > word
                && let Some(test) = self.test_of_one_half(condition, x, y)
            {
                test
            } else if self.oracle.is_left_to_widen(query) || self.oracle.can_branch(condition, ty, constant) {
                break;
            } else if condition.is_float() {
                self.compare_floats(condition, x, y).ok_or_else(gap)?
            } else if ty > word || (ty == word && !self.can_order(ty) && self.can_order(half)) {
                self.branch_by_halves(condition, x, y)
            } else if ty < word && self.can_order(word) {
                (
                    condition,
                    self.resize(x, word, condition.is_signed()),
                    self.resize(y, word, condition.is_signed()),
                )
            } else if !self.can_order(ty) {
                return Err(gap());
            } else if condition.is_equality() {
                (
                    if condition == Eq { ULt } else { UGe },
                    self.binary(BinaryOp::Xor, x, y),
                    self.constant(ty, 1),
                )
            } else {
                self.without_sign(condition, x, y)
            };
        }
        let comparison = self.append(Inst::Compare(condition, x, y), Some(word));
        let block = self.block;
        if let Some(operand) = self.function[block].terminator.operand_mut() {
            *operand = comparison;
        }
        Ok(comparison)
    }

    fn can_order(&mut self, ty: Type) -> bool {
        self.oracle.can_branch(ULt, ty, None) || self.oracle.can_branch(SLt, ty, None)
    }

    /// The same test with the other signedness, for which both sides flip their top bit.
    pub fn without_sign(&mut self, condition: Condition, x: Value, y: Value) -> (Condition, Value, Value) {
        let ty = self.ty(x);
        let sign = self.constant(ty, ty.sign_bit());
        match (condition, self.as_constant(y).map(|bits| ty.signed(bits))) {
            (SLt, Some(0)) | (SLe, Some(-1)) => (UGe, x, sign),
            (SGe, Some(0)) | (SGt, Some(-1)) => (ULt, x, sign),
            _ => {
                let other = if condition.is_signed() { condition.unsigned() } else { condition.signed() };
                (other, self.binary(BinaryOp::Add, x, sign), self.binary(BinaryOp::Add, y, sign))
            }
        }
    }

    /// A wide test against a constant that a single narrower test decides.
    fn test_of_one_half(
        &mut self,
        condition: Condition,
        x: Value,
        y: Value,
    ) -> Option<(Condition, Value, Value)> {
        let (bits, half) = (self.as_constant(y)?, self.ty(x).half()?);
        let high_decides = match condition.unsigned() {
            Eq | Ne if bits == 0 => false,
            ULt | UGe if bits & half.mask() == 0 => true,
            ULe | UGt if bits & half.mask() == half.mask() => true,
            _ => return None,
        };
        let (low, high) = self.halves(x);
        let tested = if high_decides { high } else { self.binary(BinaryOp::Or, low, high) };
        Some((condition, tested, self.constant(half, bits >> half.bits())))
    }

    /// Branches on whether the high halves are equal, and returns that test.
    fn branch_by_halves(&mut self, condition: Condition, x: Value, y: Value) -> (Condition, Value, Value) {
        let block = self.block;
        let ((x_low, x_high), (y_low, y_high)) = (self.halves(x), self.halves(y));
        let Terminator::Branch { then, otherwise, likely, .. } = self.function[block].terminator else {
            unreachable!("only branches are lowered")
        };
        let same = then == otherwise;
        let then = self.split_edge(block, then);
        let otherwise = if same { then } else { self.split_edge(block, otherwise) };
        let mut test = |condition, x, y| {
            self.block = self.add_block();
            let word = self.target.word;
            let condition = self.compare(condition, x, y, word);
            self.terminate(Terminator::Branch { condition, then, otherwise, likely });
            self.block
        };
        let equal = test(condition.unsigned(), x_low, y_low);
        let unequal = match condition {
            Eq => otherwise,
            Ne => then,
            _ => test(condition, x_high, y_high),
        };
        self.block = block;
        self.branch(x_high, equal, unequal);
        (Eq, x_high, y_high)
    }
}
