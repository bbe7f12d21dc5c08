//! The BURS automaton: a state for each class of trees that have the same cheapest covers.
//!
//! A state lists, for every nonterminal that its trees can be reduced to and every set of accumulators
//! to keep, the first step of the cheapest way. Costs are relative to the state's lowest, so trees of
//! different sizes share states. A transition is worked out when it is first needed and then remembered.
//!
//! Children are computed one after the other, in the cheaper order. The first must keep the accumulators
//! that the second reads, and the second those that hold the first. Failing that, one child is set aside in
//! a slot and fetched after the other, so two children never compete for an accumulator in vain.

use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;
use tilecc_machine::grammar::{Goal, Grammar, Kind, Nonterminal, Operator, Production};

const INFINITE: u32 = u32::MAX / 4;
const ABSENT: u16 = u16::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StateId(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Variable {
        size: u8,
        accumulator: Option<Nonterminal>,
        home: Option<Nonterminal>,
    },
    /// `guards` has a bit for each range that holds the leaf's value.
    Leaf {
        operator: Operator,
        size: u8,
        guards: u128,
    },
    Node {
        operator: Operator,
        size: u8,
        first: StateId,
        second: Option<StateId>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Choice {
    pub cost: u32,
    pub derivation: Derivation,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Derivation {
    /// A variable that is already there.
    Variable,
    Chain(u16),
    Production {
        index: u16,
        order: Order,
    },
}

/// The children are numbered as in the production.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Order {
    Either,
    First(u8),
    /// This child is computed into a slot, and loaded after the other.
    Aside(u8),
}

#[derive(Default, PartialEq, Eq, Hash)]
struct State {
    size: u8,
    reads: u8,
    /// For each nonterminal, where its choices start in `choices`.
    rows: Vec<u16>,
    choices: Vec<Choice>,
}

pub struct Automaton {
    grammar: &'static Grammar,
    goal: Goal,
    /// The number of sets of accumulators.
    sets: u8,
    states: Vec<Arc<State>>,
    known: FxHashMap<Arc<State>, StateId>,
    /// The state, and what its costs lie above the sum of the children's bases.
    transitions: FxHashMap<Key, (StateId, u32)>,
}

impl Automaton {
    pub fn new(grammar: &'static Grammar, goal: Goal) -> Automaton {
        let sets = 1 << grammar.accumulators.len();
        Automaton {
            grammar,
            goal,
            sets,
            states: Vec::new(),
            known: Default::default(),
            transitions: Default::default(),
        }
    }

    #[inline]
    pub fn transition(&mut self, key: Key) -> (StateId, u32) {
        match self.transitions.get(&key) {
            Some(&found) => found,
            None => self.add_transition(key),
        }
    }

    #[inline]
    pub fn choice(&self, state: StateId, result: Nonterminal, keep: u8) -> Option<Choice> {
        self.state(state)
            .row(result)
            .map(|row| row[usize::from(keep)])
            .filter(|choice| choice.cost < INFINITE)
    }

    pub fn reads(&self, state: StateId) -> u8 {
        self.state(state).reads
    }

    fn state(&self, id: StateId) -> &State {
        &self.states[id.0 as usize]
    }

    /// What one production would cost at a node, above the sum of the children's bases.
    pub fn cost_by(&mut self, production: usize, key: Key, keep: u8) -> Option<u32> {
        let state = self.matches(key, |_| production..production + 1);
        Some(state.cost(self.grammar.productions[production].result, keep)).filter(|&cost| cost < INFINITE)
    }

    /// The state before the chain rules, with those productions of the key's operator that are `tried`.
    fn matches(&mut self, key: Key, tried: impl Fn(Operator) -> Range<usize>) -> State {
        let mut state = State { rows: vec![ABSENT; self.grammar.nonterminals.len()], ..State::default() };
        let size = match key {
            Key::Variable { size, accumulator, home } => {
                state.reads = accumulator.map_or(0, |id| self.grammar.nonterminal(id).holds);
                for id in accumulator.into_iter().chain(home) {
                    for keep in 0..self.sets {
                        state.offer(
                            id,
                            keep,
                            self.sets,
                            Choice { cost: 0, derivation: Derivation::Variable },
                        );
                    }
                }
                size
            }
            Key::Leaf { operator, size, guards } => {
                self.match_productions(&mut state, tried(operator), size, guards, &[]);
                size
            }
            Key::Node { operator, size, first, second } => {
                let slots = [first, second.unwrap_or(first)].map(|child| {
                    let size = self.state(child).size;
                    let home = self.grammar.holding(Kind::Slot { owned: false }, size).next();
                    self.transition(Key::Variable { size, accumulator: None, home }).0
                });
                let children = [(first, slots[0]), (second.unwrap_or(first), slots[1])]
                    .map(|(child, slot)| (self.state(child), self.state(slot)));
                state.reads = children[0].0.reads | children[1].0.reads;
                self.match_productions(
                    &mut state,
                    tried(operator),
                    size,
                    0,
                    &children[..1 + usize::from(second.is_some())],
                );
                size
            }
        };
        State { size, ..state }
    }

    #[cold]
    fn add_transition(&mut self, key: Key) -> (StateId, u32) {
        let grammar = self.grammar;
        let mut state = self.matches(key, |operator| grammar.productions_of(operator));
        let size = state.size;
        self.close(&mut state, size);

        let base = state.choices.iter().map(|choice| choice.cost).min().unwrap_or(0);
        state
            .choices
            .iter_mut()
            .filter(|choice| choice.cost < INFINITE)
            .for_each(|choice| choice.cost -= base);
        let id = *self.known.entry(Arc::new(state)).or_insert_with_key(|state| {
            self.states.push(state.clone());
            StateId(self.states.len() as u32 - 1)
        });
        self.transitions.insert(key, (id, base));
        (id, base)
    }

    /// With each child comes the state of a slot of its size.
    fn match_productions(
        &self,
        state: &mut State,
        productions: Range<usize>,
        size: u8,
        guards: u128,
        children: &[(&State, &State)],
    ) {
        for index in productions {
            let production = &self.grammar.productions[index];
            let child = |index: usize| children[index ^ usize::from(production.swapped)];
            if (production.sizes != 0 && production.sizes & size == 0)
                || production.guard.is_some_and(|guard| guards >> guard & 1 == 0)
                || production.children.iter().enumerate().any(|(index, &id)| child(index).0.row(id).is_none())
                || !self.holds(production.result, size)
            {
                continue;
            }
            let Some((cost, clobbers)) = production.rule.map_or(Some((0, 0)), |rule| self.price(rule)) else {
                continue;
            };
            for keep in (0..self.sets).filter(|keep| keep & clobbers == 0) {
                let (below, order) = self.children_cost(production, child, keep);
                let derivation = Derivation::Production { index: index as u16, order };
                state.offer(production.result, keep, self.sets, Choice { cost: below + cost, derivation });
            }
        }
    }

    fn children_cost<'a>(
        &self,
        production: &Production,
        child: impl Fn(usize) -> (&'a State, &'a State),
        keep: u8,
    ) -> (u32, Order) {
        let cost = |index: usize, keep: u8| child(index).0.cost(production.children[index], keep);
        let holds = |index: usize| self.grammar.nonterminal(production.children[index]).holds;
        if production.children.len() < 2 {
            return (if production.children.is_empty() { 0 } else { cost(0, keep) }, Order::Either);
        }
        let in_turn = |first: usize| {
            cost(first, keep | child(1 - first).0.reads) + cost(1 - first, keep | holds(first))
        };
        let mut best = match (in_turn(0), in_turn(1)) {
            (forward, backward) if forward == backward => (forward, Order::Either),
            (forward, backward) => (forward.min(backward), Order::First((backward < forward).into())),
        };
        for first in (0..2).filter(|&first| holds(first) != 0) {
            let (own, slot) = child(first);
            let Some(home) = self.grammar.holding(Kind::Slot { owned: false }, own.size).next() else {
                continue;
            };
            let aside = own.cost(home, keep | child(1 - first).0.reads) + cost(1 - first, keep);
            let total = aside + slot.cost(production.children[first], keep | holds(1 - first));
            if total < best.0 {
                best = (total, Order::Aside(first as u8));
            }
        }
        best
    }

    /// Applies the chain rules until none helps.
    fn close(&self, state: &mut State, size: u8) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, chain) in self.grammar.chains.iter().enumerate() {
                if state.row(chain.from).is_none() || !self.holds(chain.result, size) {
                    continue;
                }
                let Some((cost, clobbers)) = self.price(chain.rule) else { continue };
                for keep in (0..self.sets).filter(|keep| keep & clobbers == 0) {
                    let choice = Choice {
                        cost: state.cost(chain.from, keep) + cost,
                        derivation: Derivation::Chain(index as u16),
                    };
                    changed |= state.offer(chain.result, keep, self.sets, choice);
                }
            }
        }
    }

    fn holds(&self, id: Nonterminal, size: u8) -> bool {
        let data = self.grammar.nonterminal(id);
        matches!(data.kind, Kind::Statement | Kind::Inner) || data.sizes & size != 0
    }

    fn price(&self, rule: u16) -> Option<(u32, u8)> {
        let rule = &self.grammar.rules[usize::from(rule)];
        Some((rule.cost(self.goal)?, rule.clobbers))
    }
}

impl State {
    #[inline]
    fn row(&self, id: Nonterminal) -> Option<&[Choice]> {
        self.choices.get(usize::from(self.rows[usize::from(id.0)])..)
    }

    fn cost(&self, id: Nonterminal, keep: u8) -> u32 {
        self.row(id).map_or(INFINITE, |row| row[usize::from(keep)].cost)
    }

    /// Takes the choice if it is the cheapest so far.
    fn offer(&mut self, id: Nonterminal, keep: u8, sets: u8, choice: Choice) -> bool {
        if choice.cost >= self.cost(id, keep) {
            return false;
        }
        let row = &mut self.rows[usize::from(id.0)];
        if *row == ABSENT {
            *row = self.choices.len() as u16;
            self.choices
                .extend((0..sets).map(|_| Choice { cost: INFINITE, derivation: Derivation::Variable }));
        }
        self.choices[usize::from(*row) + usize::from(keep)] = choice;
        true
    }
}
