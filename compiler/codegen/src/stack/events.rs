//! A tree's cover as a flat run of events. Where a variable or a slot lies is left open, as that
//! depends on how much has been pushed by then.

use crate::code::{Emitter, TARGET};
use crate::select::{Derivation, Operand, TileId, guarded};
use crate::target::{Error, Result};
use crate::trees::{Area, Body, NodeKind, Tree, Variable};
use smallvec::SmallVec;
use tilecc_ir::EntityRef;
use tilecc_machine::grammar::{Kind, Nonterminal, Operator, Step};
use tilecc_syntax::{Item, Value};

#[derive(Clone)]
pub enum Event {
    Read(Variable),
    Address(Area, i64),
    /// An item, and how many entries it pops and then pushes.
    Code(Option<Item>, u8, u8),
}

/// A rule's operands: the values of its holes, and the tiles that its template has to push.
#[derive(Default)]
struct Operands {
    values: SmallVec<[Value; 4]>,
    tiles: SmallVec<[TileId; 4]>,
}

impl Event {
    pub fn is_remark(&self) -> bool {
        matches!(self, Event::Code(Some(item), ..) if crate::code::is_remark(item))
    }
}

impl Emitter<'_> {
    pub(super) fn stack(&self) -> Nonterminal {
        self.selector.nonterminal(Kind::Stack, self.target.word.size()).unwrap_or(Nonterminal::STATEMENT)
    }

    /// Labels a tree. Commutative operands are ordered so that the variables in `leaders` are pushed
    /// first and in that order, where they can be. Also returns the index of the one that leads.
    pub(super) fn stack_tile(&mut self, body: &Body, tree: Tree, leaders: &[Variable]) -> (TileId, usize) {
        let (tile, rank) = self.label_node(body, tree, leaders);
        self.selector.tiles[tile as usize].tree = tree.into();
        (tile, rank)
    }

    fn label_node(&mut self, body: &Body, tree: Tree, leaders: &[Variable]) -> (TileId, usize) {
        let size = body.nodes[tree].size;
        match body.nodes[tree].kind {
            NodeKind::Constant(number) => (self.selector.constant(size, number), usize::MAX),
            NodeKind::Global(address) => (self.selector.global(size, address), usize::MAX),
            kind @ (NodeKind::Variable(_) | NodeKind::Local(..)) => {
                let rank = leaders.iter().position(|&leader| kind == NodeKind::Variable(leader));
                let stack = Some(self.stack());
                (
                    self.selector.variable(size, None, stack, Operand::Late(tree.as_u32())),
                    rank.unwrap_or(usize::MAX),
                )
            }
            NodeKind::Unary(operator, x) => {
                let (x, rank) = self.stack_tile(body, x, leaders);
                (self.selector.node(operator, size, &[x]), rank)
            }
            NodeKind::Binary(operator, x, y) => {
                let mut sides = [self.stack_tile(body, x, leaders), self.stack_tile(body, y, leaders)];
                // Of two sides with one leader, the bare variable stays in place for the other to copy.
                let rank = |side: usize, tree| (sides[side].1, body.as_variable(tree).is_none());
                if operator.mirrored() == Some(operator)
                    && sides[1].1 != usize::MAX
                    && rank(1, y) < rank(0, x)
                {
                    sides.swap(0, 1);
                }
                // A store pushes its value first.
                (
                    self.selector.node(operator, size, &sides.map(|side| side.0)),
                    sides[usize::from(operator == Operator::Store)].1,
                )
            }
        }
    }

    /// Appends the events of the cheapest cover. Returns `None` if there is none.
    pub(super) fn events(
        &mut self,
        body: Option<&Body>,
        tile: TileId,
        result: Nonterminal,
        events: &mut Vec<Event>,
    ) -> Option<()> {
        let grammar = self.selector.grammar;
        let mut operands = Operands::default();
        let rule = match self.selector.choice(tile, result, 0)?.derivation {
            Derivation::Variable => {
                // Any other is a value that is on top already.
                let Operand::Late(tree) = self.selector.tile(tile).operand else { return Some(()) };
                events.push(match body?.nodes[Tree::new(tree as usize)].kind {
                    NodeKind::Variable(variable) => Event::Read(variable),
                    NodeKind::Local(area, offset) => Event::Address(area, offset),
                    _ => return None,
                });
                return Some(());
            }
            Derivation::Chain(_) => return None,
            Derivation::Production { index, .. } => {
                self.gather(tile, index, &mut operands)?;
                &grammar.rules[usize::from(grammar.productions[usize::from(index)].rule?)]
            }
        };
        let holes = self.holes(rule, &operands.values, Value::default(), TARGET);
        let (stack, mut height, mut is_unmarked) = (self.stack(), 0, self.marker.is_some());
        for step in rule.steps {
            let (pops, pushes) = match *step {
                Step::Push(operand) => {
                    self.events(body, operands.tiles[usize::from(operand)], stack, events)?;
                    height += 1;
                    continue;
                }
                Step::Instruction(template) => (template.pops, template.pushes),
                _ => (0, 0),
            };
            if std::mem::take(&mut is_unmarked) {
                let choice = (tile, result, 0);
                let remarks = [self.line_of(rule, choice), self.explain_rule(rule, choice, body.is_some())];
                events.extend(remarks.into_iter().flatten().map(|item| Event::Code(Some(item), 0, 0)));
            }
            events.push(Event::Code(self.item(step, &holes), pops, pushes));
            height += i32::from(pushes) - i32::from(pops);
        }
        // A template that branches or calls does not add up, but every rule leaves just its result.
        let excess = height - i32::from(result == stack);
        if excess != 0 {
            events.push(Event::Code(None, excess.max(0) as u8, (-excess).max(0) as u8));
        }
        Some(())
    }

    /// The items of a tile that has no variables.
    pub(super) fn plain_items(
        &mut self,
        tile: TileId,
        result: Nonterminal,
        items: &mut Vec<Item>,
    ) -> Option<()> {
        let mut events = Vec::with_capacity(6);
        self.events(None, tile, result, &mut events)?;
        items.extend(
            events
                .into_iter()
                .filter_map(|event| if let Event::Code(item, ..) = event { item } else { None }),
        );
        Some(())
    }

    fn gather(&self, tile: TileId, production: u16, operands: &mut Operands) -> Option<()> {
        let (grammar, data) = (self.selector.grammar, self.selector.tile(tile));
        let production = &grammar.productions[usize::from(production)];
        if let Operand::Value(value) = guarded(grammar, production.guard, data) {
            operands.values.push(value);
            operands.tiles.push(tile);
        }
        for (index, &id) in production.children.iter().enumerate() {
            let child = data.children[index ^ usize::from(production.swapped)];
            match self.selector.choice(child, id, 0)?.derivation {
                Derivation::Production { index, .. } if grammar.nonterminal(id).kind == Kind::Inner => {
                    self.gather(child, index, operands)?
                }
                _ => {
                    operands.values.push(Value::default());
                    operands.tiles.push(child);
                }
            }
        }
        Some(())
    }
}

/// A jump to a label.
pub fn jump(emitter: &mut Emitter, label: Value, items: &mut Vec<Item>) -> Result<()> {
    let size = emitter.target.pointer.size();
    let label = emitter.selector.global(size, label);
    let jump = emitter.selector.node(Operator::Jump, size, &[label]);
    emitter.plain_items(jump, Nonterminal::STATEMENT, items).ok_or_else(|| Error::Gap("JUMP(ADDRG)".into()))
}
