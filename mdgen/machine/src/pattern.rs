//! A rule's pattern as a tree again, with the size of every value, for the tools that test rules.

use crate::Machine;
use crate::grammar::{Kind, Nonterminal, Operator, Production};

#[derive(Clone, Debug)]
pub struct Pattern {
    pub part: Part,
    pub size: u8,
    pub children: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug)]
pub enum Part {
    Nonterminal(Nonterminal),
    Operator(Operator, Option<(i64, i64)>),
}

impl Pattern {
    /// What a rule yields, and its pattern at each size that it applies to.
    pub fn of_rule(machine: &Machine, rule: usize) -> (Nonterminal, Vec<Pattern>) {
        let grammar = &machine.grammar;
        let each = |sizes: u8| (0..5).map(|bit| 1u8 << bit).filter(move |size| sizes & size != 0);
        if let Some(chain) = grammar.chains.iter().find(|chain| usize::from(chain.rule) == rule) {
            let sizes = grammar.nonterminal(chain.from).sizes & grammar.nonterminal(chain.result).sizes;
            return (
                chain.result,
                each(sizes).map(|size| Pattern::reducing(machine, chain.from, size)).collect(),
            );
        }
        let is_it =
            |production: &&Production| production.rule.map(usize::from) == Some(rule) && !production.swapped;
        let Some(production) = grammar.productions.iter().find(is_it) else {
            return (Nonterminal::STATEMENT, Vec::new());
        };
        let pointer = machine.layout.pointer.size;
        let own = match production.operator {
            Operator::Constant if production.sizes == 0 => u8::MAX,
            _ if production.sizes == 0 => pointer,
            _ => production.sizes,
        };
        let sizes = if production.result == Nonterminal::STATEMENT {
            own
        } else {
            own & grammar.nonterminal(production.result).sizes
        };
        (production.result, each(sizes).map(|size| Pattern::producing(machine, production, size)).collect())
    }

    pub fn operator(&self) -> Option<Operator> {
        if let Part::Operator(operator, _) = self.part { Some(operator) } else { None }
    }

    fn reducing(machine: &Machine, id: Nonterminal, size: u8) -> Pattern {
        let grammar = &machine.grammar;
        let inner =
            grammar.productions.iter().find(|production| production.result == id && !production.swapped);
        match inner.filter(|_| grammar.nonterminal(id).kind == Kind::Inner) {
            Some(production) => Pattern::producing(
                machine,
                production,
                if production.sizes == 0 { size } else { production.sizes },
            ),
            None => Pattern { part: Part::Nonterminal(id), size, children: Vec::new() },
        }
    }

    fn producing(machine: &Machine, production: &Production, size: u8) -> Pattern {
        let (pointer, convention) = (machine.layout.pointer.size, &machine.convention);
        let sizes = match production.operator {
            Operator::Store => [pointer, if convention.sizes & size == 0 { convention.word } else { size }],
            Operator::Convert(_, from) => [from; 2],
            Operator::Binary(op) if op.doubles() => [size / 2; 2],
            Operator::Binary(op) if op.is_shift() => [size, size.min(convention.word)],
            Operator::Unary(_) | Operator::Binary(_) | Operator::Set(_) | Operator::Branch(_) => [size; 2],
            _ => [pointer; 2],
        };
        let children = production
            .children
            .iter()
            .zip(sizes)
            .map(|(&id, size)| Pattern::reducing(machine, id, size))
            .collect();
        let guard = production.guard.map(|guard| machine.grammar.guards[usize::from(guard)]);
        Pattern { part: Part::Operator(production.operator, guard), size, children }
    }
}
