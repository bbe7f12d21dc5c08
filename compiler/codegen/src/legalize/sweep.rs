//! The sweep over instructions. What an instruction is rewritten into is looked at next, so each block
//! leaves the sweep legal. Definitions come before uses, so a use sees its operand's halves.

use super::strategies::{Operation, STRATEGIES};
use super::{Query, Rewriter};
use crate::target::{Error, Result};
use tilecc_ir::analysis::reverse_postorder;
use tilecc_ir::*;
use tilecc_machine::grammar::Operator;

pub enum Outcome {
    Legal,
    /// The instructions just appended take its place, with this value if it has one.
    Replaced(Option<Value>),
}

impl Rewriter<'_> {
    /// Leaves the comparisons in `conditions` alone. Returns whether `control` has more to do.
    pub fn sweep(&mut self, conditions: &EntitySet<Value>) -> Result<bool> {
        let order = reverse_postorder(self);
        order.iter().for_each(|&block| self.split_phis(block));
        let mut needs_blocks = false;
        for block in order {
            self.block = block;
            let mut work = std::mem::take(&mut self.function[block].insts);
            self.function[block].insts.reserve(work.len());
            work.reverse();
            while let Some(value) = work.pop() {
                self.location = self.values[value].location;
                self.map_operands(value, |function, operand| function.resolve(operand));
                let done = self.function[block].insts.len();
                let outcome = if conditions.contains(value) {
                    Outcome::Legal
                } else {
                    self.rewrite(value, &mut needs_blocks)?
                };
                match outcome {
                    Outcome::Legal => self.function[block].insts.push(value),
                    Outcome::Replaced(result) => {
                        work.extend(self.function[block].insts.drain(done..).rev());
                        if let Some(result) = result {
                            self.replace(value, result);
                        }
                    }
                }
            }
        }
        Ok(needs_blocks)
    }

    fn split_phis(&mut self, block: Block) {
        let mut index = 0;
        while let Some(&phi) = self.function[block].phis.get(index) {
            let ty = self.ty(phi);
            let Some(half) = ty.half().filter(|_| self.target.splits(ty)) else {
                index += 1;
                continue;
            };
            self.function[block].phis.swap_remove(index);
            let [low, high] = [Conversion::Truncate, Conversion::High].map(|part| {
                let mut entries = self.phi_entries(phi).to_vec();
                for (from, input) in &mut entries {
                    self.block = *from;
                    *input = self.convert(part, *input, half);
                }
                self.block = block;
                self.phi(half, entries)
            });
            self.function[phi] = Inst::Binary(BinaryOp::Pair, low, high, Wrap::ANY);
            self.function[block].insts.insert(0, phi);
        }
    }

    fn rewrite(&mut self, value: Value, needs_blocks: &mut bool) -> Result<Outcome> {
        let Some(query) = Query::of(self, value) else {
            return match self.function[value] {
                Inst::Call(_) => Ok(self.lower_call(value)),
                Inst::VaArg(list, passing) => Ok(Outcome::Replaced(Some(self.next_variadic(list, passing)))),
                _ => self.lower_access(value),
            };
        };
        let (block, done) = (self.block, self.function[self.block].insts.len());
        match self.normalize(value, query) {
            Some(simpler) => return Ok(Outcome::Replaced(Some(simpler))),
            None => self.function[block].insts.truncate(done),
        }
        if self.is_plainly_legal(query) {
            return Ok(Outcome::Legal);
        }
        let strategy = match (self.oracle.plan(query), query.operator) {
            (Some(plan), _) => plan.strategy,
            (None, Operator::Set(_)) => {
                *needs_blocks = true;
                return Ok(Outcome::Legal);
            }
            (None, _) => return Err(Error::Gap(query.spell())),
        };
        let operands = self.function[value].operands();
        let (x, y, ty) = (operands[0], operands[operands.len() - 1], self.ty(value));
        let result = match strategy {
            Some(strategy) => STRATEGIES[strategy].1(self, Operation { query, x, y }),
            None if ty == query.result => return Ok(Outcome::Legal),
            None => self.repeat(query.operator, x, y),
        };
        let result = result.ok_or_else(|| Error::Gap(query.spell()))?;
        Ok(Outcome::Replaced(Some(self.resize(result, ty, false))))
    }

    /// Spares the oracle a plan for every constant that is ever added or masked with.
    fn is_plainly_legal(&mut self, query: Query) -> bool {
        use BinaryOp::*;
        match query.operator {
            _ if self.oracle.is_left_to_widen(query) => true,
            Operator::Binary(Pair) if query.result > self.target.word => true,
            Operator::Binary(op @ (Add | And | Or | Xor)) => {
                query.ty <= self.target.word && self.oracle.has(op, query.ty)
            }
            _ => false,
        }
    }

    /// The rewrites that depend on what the operands are, not only on their types.
    fn normalize(&mut self, value: Value, query: Query) -> Option<Value> {
        use BinaryOp::*;
        use Conversion::*;
        let (ty, word) = (self.ty(value), self.target.word);
        match self.function[value] {
            Inst::Convert(part @ (Truncate | High), x) => self.known_part(part, x, ty).or_else(|| {
                // Only a word can be cut down to a type that is then widened again.
                (query.ty > word && self.target.widens(ty)).then(|| {
                    let low = self.convert(Truncate, x, word);
                    self.convert(Truncate, low, ty)
                })
            }),
            Inst::Compare(condition, x, y) if self.target.splits(ty) => {
                let holds = self.compare(condition, x, y, word);
                Some(self.convert(ZeroExtend, holds, ty))
            }
            Inst::Convert(conversion, x) if self.as_constant(x).is_some() => {
                Some(self.convert(conversion, x, ty))
            }
            Inst::Binary(op, ..)
                if op.is_shift() && query.constant.is_some_and(|count| count >= ty.bits().into()) =>
            {
                Some(self.constant(ty, 0))
            }
            Inst::Binary(op, x, y, wrap)
                if op.is_shift() && self.ty(y) != self.target.count_type(ty) && !self.target.widens(ty) =>
            {
                let count_type = self.target.count_type(ty);
                let count = self.resize(y, count_type, false);
                Some(self.binary_with(op, x, count, wrap))
            }
            Inst::Binary(op, x, y, _) if op.is_shift() && self.ty(y) > word => {
                let count = self.resize(y, word, false);
                Some(self.binary(op, x, count))
            }
            Inst::Binary(Mul, x, y, _)
                if ty > word && query.constant.is_none_or(|factor| factor.count_ones() > 3) =>
            {
                [(false, UMulWide), (true, SMulWide)].into_iter().find_map(|(signed, op)| {
                    let (x, y) = (self.extended_half(x, signed)?, self.extended_half(y, signed)?);
                    let wide = self.oracle.cost(Query::new(
                        Operator::Binary(op),
                        ty.half()?,
                        self.builder.as_constant(y),
                    ))?;
                    (wide < self.oracle.cost(query)?).then(|| self.binary(op, x, y))
                })
            }
            // Halves that turn out to be constants often leave nothing to do.
            Inst::Binary(op, x, y, wrap)
                if [x, y].iter().any(|&operand| self.as_constant(operand).is_some()) =>
            {
                let again = self.binary_with(op, x, y, wrap);
                (self.function[again] != self.function[value]).then_some(again)
            }
            _ => None,
        }
    }
}
