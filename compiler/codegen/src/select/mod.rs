//! Instruction selection: labels a tree bottom-up, so that its cheapest cover can be read off.
//!
//! The caller builds the tree as `Tile`s, with each variable where it lives at that moment. Building a
//! node is one look-up in the `automaton`. Every cost comes in a version for each set of accumulators
//! that must keep their contents, which is how the placers price their choices.

mod automaton;
mod offers;

pub use automaton::{Choice, Derivation, Order};

use crate::trees::Tree;
use automaton::{Automaton, Key, StateId};
use cranelift_entity::packed_option::PackedOption;
use tilecc_machine::grammar::{Expr, Goal, Grammar, Kind, Nonterminal, Operator, Template};
use tilecc_machine::meaning::Binary;
use tilecc_syntax::{Instruction, SymbolId, Value};

/// An index into `Selector::tiles`.
pub type TileId = u32;

/// What a leaf stands for, and where a computed value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// In an accumulator or on the operand stack, where templates need no name for it.
    Implied,
    Value(Value),
    Register(u8),
    Slot {
        offset: i64,
        size: u8,
    },
    /// On a stack machine: a leaf whose place is known only once it is pushed.
    Late(u32),
}

#[derive(Clone, Copy)]
pub struct Tile {
    state: StateId,
    /// What the state's costs are relative to.
    base: u32,
    pub children: [TileId; 2],
    pub arity: u8,
    pub size: u8,
    /// The height of the subtree; the taller child goes first where the costs allow.
    pub height: u8,
    pub operand: Operand,
    /// For line records and dumps: `None` for a variable, and the tree that it stands for, if any.
    pub operator: Option<Operator>,
    pub tree: PackedOption<Tree>,
}

pub struct Selector {
    pub grammar: &'static Grammar,
    pub goal: Goal,
    pub tiles: Vec<Tile>,
    automata: [Automaton; 2],
}

impl Selector {
    pub fn new(grammar: &'static Grammar) -> Selector {
        let automata = [Goal::Speed, Goal::Size].map(|goal| Automaton::new(grammar, goal));
        Selector { grammar, goal: Goal::Speed, tiles: Vec::new(), automata }
    }

    pub fn tile(&self, id: TileId) -> &Tile {
        &self.tiles[id as usize]
    }

    /// `number` is read as a signed number of `size` bytes.
    pub fn constant(&mut self, size: u8, number: i64) -> TileId {
        self.classed(Operator::Constant, size, number)
    }

    pub fn local(&mut self, size: u8, offset: i64) -> TileId {
        self.classed(Operator::Local, size, offset)
    }

    pub fn global(&mut self, size: u8, address: Value) -> TileId {
        self.add(
            Key::Leaf { operator: Operator::Global, size, guards: 0 },
            size,
            &[],
            Operand::Value(address),
        )
    }

    /// A value that is at hand in an accumulator, in its home, or in both.
    pub fn variable(
        &mut self,
        size: u8,
        accumulator: Option<Nonterminal>,
        home: Option<Nonterminal>,
        operand: Operand,
    ) -> TileId {
        self.add(Key::Variable { size, accumulator, home }, size, &[], operand)
    }

    pub fn node(&mut self, operator: Operator, size: u8, children: &[TileId]) -> TileId {
        let state = |index: usize| children.get(index).map(|&child| self.tile(child).state);
        let key = match state(0) {
            Some(first) => Key::Node { operator, size, first, second: state(1) },
            None => Key::Leaf { operator, size, guards: 0 },
        };
        self.add(key, size, children, Operand::Implied)
    }

    /// The cost of computing the tile as `result` without touching the accumulators in `keep`.
    pub fn cost(&self, id: TileId, result: Nonterminal, keep: u8) -> Option<u32> {
        self.choice(id, result, keep).map(|choice| choice.cost.saturating_add(self.tile(id).base))
    }

    pub fn choice(&self, id: TileId, result: Nonterminal, keep: u8) -> Option<Choice> {
        self.automata[self.goal as usize].choice(self.tile(id).state, result, keep)
    }

    /// The accumulators that the tile's variables are in.
    pub fn reads(&self, id: TileId) -> u8 {
        self.automata[self.goal as usize].reads(self.tile(id).state)
    }

    /// The nonterminal of this kind for a value of this size.
    pub fn nonterminal(&self, kind: Kind, size: u8) -> Option<Nonterminal> {
        self.grammar.holding(kind, size).next()
    }

    fn classed(&mut self, operator: Operator, size: u8, number: i64) -> TileId {
        let guards = self.guards(size, number);
        self.add(Key::Leaf { operator, size, guards }, size, &[], Operand::Value(Value::number(number)))
    }

    fn guards(&self, size: u8, number: i64) -> u128 {
        let unsigned = if size >= 8 { number } else { number & ((1 << (8 * size)) - 1) };
        let mut guards = 0;
        for (bit, &(low, high)) in self.grammar.guards.iter().enumerate() {
            guards |= u128::from((low..=high).contains(&number) || (low..=high).contains(&unsigned)) << bit;
        }
        guards
    }

    fn add(&mut self, key: Key, size: u8, children: &[TileId], operand: Operand) -> TileId {
        let (state, base) = self.automata[self.goal as usize].transition(key);
        let operator = match key {
            Key::Variable { .. } => None,
            Key::Leaf { operator, .. } | Key::Node { operator, .. } => Some(operator),
        };
        let (arity, tree) = (children.len() as u8, None.into());
        let mut tile =
            Tile { state, base, children: [0; 2], arity, size, height: 0, operand, operator, tree };
        for (index, &id) in children.iter().enumerate() {
            let child = self.tile(id);
            tile.base = tile.base.saturating_add(child.base);
            tile.height = tile.height.max(child.height.saturating_add(1));
            tile.children[index] = id;
        }
        self.tiles.push(tile);
        self.tiles.len() as TileId - 1
    }
}

/// What a template's holes stand for.
pub struct Holes<'a> {
    pub operands: &'a [Value],
    pub result: Value,
    pub target: Value,
    /// The first of the rule's own labels.
    pub labels: u32,
    /// The symbol that `Grammar::symbols` starts at.
    pub symbols: u32,
}

impl Holes<'_> {
    pub fn instruction(&self, template: &Template) -> Instruction {
        let operands = template.operands.iter().map(|operand| self.value(operand)).collect();
        Instruction { operation: template.operation, operands }
    }

    pub fn value(&self, expression: &Expr) -> Value {
        match *expression {
            Expr::Number(number) => Value::number(number),
            Expr::Symbol(index) => Value::symbol(SymbolId(self.symbols + u32::from(index)), 0),
            Expr::Label(index) => Value::symbol(SymbolId(self.labels + u32::from(index)), 0),
            Expr::Operand(index) => self.operands[usize::from(index)],
            Expr::Result => self.result,
            Expr::Target => self.target,
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                let (plus, minus) = if operator == Binary::Subtract {
                    (right.minus, right.plus)
                } else {
                    (right.plus, right.minus)
                };
                let addend = operator.apply(left.addend as u64, right.addend as u64) as i64;
                Value { plus: left.plus.or(plus), minus: left.minus.or(minus), addend }
            }
        }
    }
}

/// A constant as a rule with this guard wants it: unsigned, if only that lies in the range.
pub fn guarded(grammar: &Grammar, guard: Option<u8>, tile: &Tile) -> Operand {
    match (guard, tile.operand) {
        (Some(guard), Operand::Value(value))
            if value.addend < grammar.guards[usize::from(guard)].0 && tile.size < 8 =>
        {
            Operand::Value(Value::number(value.addend & ((1 << (8 * tile.size)) - 1)))
        }
        _ => tile.operand,
    }
}
