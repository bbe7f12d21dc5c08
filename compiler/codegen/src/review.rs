//! What a porter should know about a grammar that works: the rules that can never be chosen, and the
//! operations that cost most for want of one.

use crate::Backend;
use crate::legalize::Query;
use crate::select::{Derivation, Operand, Selector, TileId};
use std::collections::BTreeMap;
use tilecc_ir::{BinaryOp, Type};
use tilecc_machine::grammar::{GOAL_WEIGHT, Goal, Kind, Operator};
use tilecc_machine::pattern::{Part, Pattern};

impl Backend {
    /// The lines none of whose rules is the cheapest even for its own pattern, with its operands at hand.
    pub fn losing_lines(&self) -> Vec<u32> {
        let (machine, grammar) = (self.target.machine, &self.target.machine.grammar);
        let mut selector = Selector::new(grammar);
        // One constant from each class that the guards can tell apart.
        let mut samples: Vec<i64> = grammar
            .guards
            .iter()
            .flat_map(|&(low, high)| [low.wrapping_sub(1), low, high, high.wrapping_add(1)])
            .collect();
        samples.push(0x1234_5678_9abc_def0);
        let mut lines = BTreeMap::<u32, bool>::new();
        for (index, rule) in grammar.rules.iter().enumerate().filter(|entry| entry.1.line != 0) {
            let wins = lines.entry(rule.line).or_default();
            let (result, patterns) = Pattern::of_rule(machine, index);
            let cases =
                patterns.iter().flat_map(|pattern| [Goal::Speed, Goal::Size].map(|goal| (pattern, goal)));
            *wins = *wins
                || cases.flat_map(|case| samples.iter().map(move |&sample| (case, sample))).any(
                    |((pattern, goal), sample)| {
                        selector.goal = goal;
                        selector.tiles.clear();
                        let tile = witness(&mut selector, pattern, sample);
                        (0..1 << grammar.accumulators.len()).any(|keep| {
                            match selector.choice(tile, result, keep).map(|choice| choice.derivation) {
                                Some(Derivation::Chain(chain)) => {
                                    usize::from(grammar.chains[usize::from(chain)].rule) == index
                                }
                                Some(Derivation::Production { index: production, .. }) => {
                                    grammar.productions[usize::from(production)].rule == Some(index as u16)
                                }
                                _ => false,
                            }
                        })
                    },
                );
        }
        lines.into_iter().filter(|entry| !entry.1).map(|entry| entry.0).collect()
    }

    /// The integer operations that no rule covers, with a guess at their cycles, dearest first.
    pub fn legalized_costs(&self) -> Vec<(String, u32)> {
        let long = Type::integer(self.target.machine.layout.long.size.into()).unwrap_or(Type::I64);
        let types = Type::INTEGERS.into_iter().filter(|&ty| ty >= self.target.word && ty <= long);
        let operations = types.flat_map(|ty| {
            BinaryOp::ALL
                .iter()
                .filter(|&&op| op <= BinaryOp::AShr)
                .map(move |&op| Query::new(Operator::Binary(op), ty, None))
        });
        let mut costs: Vec<_> = self.with_oracle(|oracle| {
            oracle.selector.goal = Goal::Speed;
            operations
                .filter_map(|query| {
                    oracle
                        .plan(query)
                        .filter(|plan| plan.strategy.is_some())
                        .map(|plan| (query.spell(), plan.cost / GOAL_WEIGHT))
                })
                .collect()
        });
        costs.sort_by_key(|entry: &(String, u32)| std::cmp::Reverse(entry.1));
        costs
    }
}

fn witness(selector: &mut Selector, pattern: &Pattern, sample: i64) -> TileId {
    let size = pattern.size;
    match pattern.part {
        Part::Nonterminal(id) if selector.grammar.nonterminal(id).kind == Kind::Accumulator => {
            selector.variable(size, Some(id), None, Operand::Implied)
        }
        Part::Nonterminal(id) => selector.variable(size, None, Some(id), Operand::Implied),
        Part::Operator(operator @ (Operator::Constant | Operator::Local), guard) => {
            let number = guard.map_or(sample, |(low, high)| sample.clamp(low, high.max(low)));
            let number = Type::integer(size.into()).map_or(number, |ty| ty.signed(number as u128) as i64);
            if operator == Operator::Local {
                selector.local(size, number)
            } else {
                selector.constant(size, number)
            }
        }
        Part::Operator(Operator::Global, _) => selector.global(size, Default::default()),
        Part::Operator(operator, _) => {
            let children: Vec<TileId> =
                pattern.children.iter().map(|child| witness(selector, child, sample)).collect();
            selector.node(operator, size, &children)
        }
    }
}
