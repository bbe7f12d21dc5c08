//! What else the automaton could have chosen, and what its choice covers.

use super::automaton::Key;
use super::{Derivation, Operand, Selector, TileId};
use smallvec::SmallVec;
use tilecc_machine::grammar::{Kind, Nonterminal, Operator, Rule};

impl Selector {
    /// Each rule that yields the tile as `result`, with the cost of the cheapest cover that ends in it.
    pub fn offers(&mut self, id: TileId, result: Nonterminal, keep: u8) -> Vec<(&'static Rule, u32)> {
        let (tile, grammar) = (*self.tile(id), self.grammar);
        let mut offers = Vec::new();
        for chain in grammar.chains.iter().filter(|chain| chain.result == result) {
            let rule = &grammar.rules[usize::from(chain.rule)];
            let before = |&from: &Nonterminal| match self.choice(id, from, keep)?.derivation {
                Derivation::Chain(index) => Some(grammar.chains[usize::from(index)].from),
                _ => None,
            };
            let is_circular =
                std::iter::successors(Some(chain.from), before).take(16).any(|from| from == result);
            let costs = rule.cost(self.goal).zip(self.cost(id, chain.from, keep));
            offers.extend(
                costs
                    .filter(|_| !is_circular && rule.clobbers & keep == 0)
                    .map(|(own, rest)| (rule, own + rest)),
            );
        }
        let (Some(operator), size) = (tile.operator, tile.size) else { return offers };
        let children: Vec<_> =
            tile.children[..tile.arity.into()].iter().map(|&child| *self.tile(child)).collect();
        let key = match (children.first(), tile.operand) {
            (Some(first), _) => Key::Node {
                operator,
                size,
                first: first.state,
                second: children.get(1).map(|child| child.state),
            },
            (None, Operand::Value(value)) if operator != Operator::Global => {
                Key::Leaf { operator, size, guards: self.guards(size, value.addend) }
            }
            _ => Key::Leaf { operator, size, guards: 0 },
        };
        let below: u32 = children.iter().map(|child| child.base).sum();
        for index in
            grammar.productions_of(operator).filter(|&index| grammar.productions[index].result == result)
        {
            let cost = self.automata[self.goal as usize].cost_by(index, key, keep);
            let rule = grammar.productions[index].rule.map(|rule| &grammar.rules[usize::from(rule)]);
            offers.extend(rule.zip(cost.map(|cost| cost + below)));
        }
        offers
    }

    /// The tiles that the pattern of the chosen rule matches, the top one first.
    pub fn pattern(&self, id: TileId, result: Nonterminal, keep: u8) -> SmallVec<[TileId; 4]> {
        let mut tiles = smallvec::smallvec![id];
        if let Some(Derivation::Production { index, .. }) =
            self.choice(id, result, keep).map(|choice| choice.derivation)
        {
            let production = &self.grammar.productions[usize::from(index)];
            for (index, &part) in production.children.iter().enumerate() {
                if self.grammar.nonterminal(part).kind == Kind::Inner {
                    tiles.extend(self.pattern(
                        self.tile(id).children[index ^ usize::from(production.swapped)],
                        part,
                        keep,
                    ));
                }
            }
        }
        tiles
    }
}
