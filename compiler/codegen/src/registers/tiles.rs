//! Labels a statement's tree, with each variable where it is at that moment.

use super::frame::Frame;
use super::held::Held;
use super::homes::{Home, Homes};
use crate::select::{Operand, Selector, TileId};
use crate::trees::{Area, Body, NodeKind, Tree, Variable};
use tilecc_ir::{BinaryOp, Conversion};
use tilecc_machine::grammar::{Kind, Nonterminal, Operator};

pub struct Scene<'a> {
    pub body: &'a Body,
    pub homes: &'a Homes,
    pub frame: &'a Frame,
    /// The first, roomiest layout. It alone decides what is within reach, so that plans stay valid.
    pub reach: &'a Frame,
}

/// Where a statement's value goes, and the tile that then has to be reduced.
#[derive(Clone, Copy)]
pub struct Root {
    pub tile: TileId,
    pub result: Nonterminal,
    pub target: Option<Operand>,
}

pub struct Tiler<'a> {
    pub scene: &'a Scene<'a>,
    pub selector: &'a mut Selector,
    pub held: Held,
    pub pointer: u8,
    pub big_endian: bool,
    /// A load to be taken as `SAME`.
    pub same: Option<Tree>,
    /// Subtrees that have been computed into slots already.
    pub set_aside: &'a [(Tree, Operand)],
}

/// The place that is being assigned to, for the leaves that may own it.
#[derive(Clone, Copy)]
struct Owner {
    variable: Variable,
    /// How many operators lie above, not counting those that only join halves.
    depth: u8,
    is_read_once: bool,
    part: Option<(i64, u8)>,
}

impl Scene<'_> {
    /// A register, a slot, or as the error the offset of a slot that is out of reach.
    pub fn home(&self, variable: Variable) -> Result<Operand, i64> {
        let offset_in = |frame: &Frame| match self.homes.of[variable] {
            Home::Slot(offset) => frame.variables + i64::from(offset),
            Home::Incoming(offset) => frame.incoming + i64::from(offset),
            _ => 0,
        };
        match self.homes.of[variable] {
            Home::Register(register) => Ok(Operand::Register(register)),
            _ if self.reach.is_within_reach(offset_in(self.reach)) => {
                Ok(Operand::Slot { offset: offset_in(self.frame), size: self.body.variables[variable].size })
            }
            _ => Err(offset_in(self.frame)),
        }
    }

    /// The same for a part of the frame.
    pub fn place(&self, area: Area, offset: i64, size: u8) -> Result<Operand, i64> {
        let real = self.frame.offset(area, offset);
        if real >= 0 && self.reach.is_within_reach(self.reach.offset(area, offset)) {
            Ok(Operand::Slot { offset: real, size })
        } else {
            Err(real)
        }
    }

    fn has_loads(&self, tree: Tree) -> bool {
        matches!(self.body.nodes[tree].kind, NodeKind::Unary(Operator::Load, _))
            || self.body.children(tree).any(|child| self.has_loads(child))
    }
}

impl Tiler<'_> {
    pub fn tile(&mut self, tree: Tree) -> TileId {
        self.build(tree, None)
    }

    /// `variable = tree`, into its home.
    pub fn assignment(&mut self, variable: Variable, tree: Tree) -> Option<Root> {
        let mut reads = 0;
        self.scene.body.for_each_read(tree, &mut |read| reads += u32::from(read == variable));
        let tile = self.build(
            tree,
            (reads > 0).then_some(Owner { variable, depth: 0, is_read_once: reads == 1, part: None }),
        );
        self.storing(tile, self.scene.home(variable))
    }

    /// A store or block copy. What cannot be in the way of a store to the frame is computed right there.
    pub fn effect(&mut self, tree: Tree) -> Option<Root> {
        let nodes = &self.scene.body.nodes;
        if let NodeKind::Binary(Operator::Store, address, value) = nodes[tree].kind
            && let NodeKind::Local(area, offset) = nodes[address].kind
            && nodes[value].size == nodes[tree].size
            && (area == Area::Outgoing || !self.scene.has_loads(value))
        {
            let tile = self.tile(value);
            return self.storing(tile, self.scene.place(area, offset, nodes[tree].size));
        }
        Some(Root { tile: self.tile(tree), result: Nonterminal::STATEMENT, target: None })
    }

    pub fn statement(&mut self, operator: Operator, size: u8, children: &[TileId]) -> Root {
        Root {
            tile: self.selector.node(operator, size, children),
            result: Nonterminal::STATEMENT,
            target: None,
        }
    }

    /// A copy of a variable, from wherever it is, to an accumulator or its home.
    pub fn transfer(&mut self, variable: Variable, to: Option<Nonterminal>) -> Option<Root> {
        let tile = self.variable(variable, false);
        match to {
            Some(result) => Some(Root { tile, result, target: None }),
            None => self.storing(tile, self.scene.home(variable)),
        }
    }

    pub fn storing(&mut self, tile: TileId, place: Result<Operand, i64>) -> Option<Root> {
        let size = self.selector.tile(tile).size;
        match place {
            Ok(operand) => {
                Some(Root { tile, result: self.nonterminal(operand, size, true)?, target: Some(operand) })
            }
            Err(offset) => {
                let address = self.far_address(offset);
                Some(self.statement(Operator::Store, size, &[address, tile]))
            }
        }
    }

    pub fn reading(
        &mut self,
        place: Result<Operand, i64>,
        size: u8,
        accumulator: Option<Nonterminal>,
        owned: bool,
    ) -> TileId {
        match place {
            Ok(operand) => {
                self.selector.variable(size, accumulator, self.nonterminal(operand, size, owned), operand)
            }
            Err(_) if accumulator.is_some() => {
                self.selector.variable(size, accumulator, None, Operand::Implied)
            }
            Err(offset) => {
                let address = self.far_address(offset);
                self.selector.node(Operator::Load, size, &[address])
            }
        }
    }

    fn nonterminal(&self, operand: Operand, size: u8, owned: bool) -> Option<Nonterminal> {
        self.selector.nonterminal(
            if let Operand::Register(_) = operand { Kind::Bank { owned } } else { Kind::Slot { owned } },
            size,
        )
    }

    fn far_address(&mut self, offset: i64) -> TileId {
        let shift = 64 - 8 * u32::from(self.pointer);
        let sides = [
            self.selector.local(self.pointer, 0),
            self.selector.constant(self.pointer, offset << shift >> shift),
        ];
        self.selector.node(Operator::Binary(BinaryOp::Add), self.pointer, &sides)
    }

    fn variable(&mut self, variable: Variable, owned: bool) -> TileId {
        let size = self.scene.body.variables[variable].size;
        match self.held.find(variable) {
            Some(entry) if entry.dirty => {
                self.selector.variable(size, Some(entry.place), None, Operand::Implied)
            }
            entry => self.reading(self.scene.home(variable), size, entry.map(|entry| entry.place), owned),
        }
    }

    /// The variable, offset and size of a tree that is a part of a variable in a slot.
    fn slot_part(&self, tree: Tree) -> Option<(Variable, i64, i64)> {
        let node = self.scene.body.nodes[tree];
        match node.kind {
            NodeKind::Variable(variable) => match self.scene.home(variable) {
                Ok(Operand::Slot { offset, .. }) if self.held.find(variable).is_none() => {
                    Some((variable, offset, 0))
                }
                _ => None,
            },
            NodeKind::Unary(
                Operator::Convert(part @ (Conversion::Truncate | Conversion::High), whole),
                child,
            ) => {
                let (variable, home, inner) = self.slot_part(child)?;
                let is_first = (part == Conversion::High) == self.big_endian;
                Some((variable, home, inner + if is_first { 0 } else { i64::from(whole - node.size) }))
            }
            _ => None,
        }
    }

    fn build(&mut self, tree: Tree, owner: Option<Owner>) -> TileId {
        let tile = self.label_node(tree, owner);
        self.selector.tiles[tile as usize].tree = tree.into();
        tile
    }

    fn label_node(&mut self, tree: Tree, owner: Option<Owner>) -> TileId {
        let (scene, node) = (self.scene, self.scene.body.nodes[tree]);
        let size = node.size;
        if self.same == Some(tree) {
            return self.selector.node(Operator::Same, size, &[]);
        } else if let Some(&(_, operand)) = self.set_aside.iter().find(|entry| entry.0 == tree) {
            return self.reading(Ok(operand), size, None, true);
        }
        // The leaf may be changed in place if nothing else will read it afterwards.
        let owns = |variable: Variable, part: (i64, u8)| {
            owner.is_some_and(|owner| {
                let whole = (0, scene.body.variables[variable].size);
                owner.variable == variable
                    && (owner.depth <= 1 || owner.is_read_once)
                    && owner.part.unwrap_or(whole) == part
            })
        };
        let below = owner.map(|owner| Owner { depth: owner.depth.saturating_add(1), ..owner });
        match node.kind {
            NodeKind::Constant(number) => self.selector.constant(size, number),
            NodeKind::Global(address) => self.selector.global(size, address),
            NodeKind::Local(area, offset) => match scene.place(area, offset, size) {
                Ok(_) => self.selector.local(size, scene.frame.offset(area, offset)),
                Err(offset) => self.far_address(offset),
            },
            NodeKind::Variable(variable) => self.variable(variable, owns(variable, (0, size))),
            NodeKind::Unary(operator, x) => {
                if let Some((variable, home, offset)) = self.slot_part(tree) {
                    return self.reading(
                        Ok(Operand::Slot { offset: home + offset, size }),
                        size,
                        None,
                        owns(variable, (offset, size)),
                    );
                } else if let (Operator::Load, NodeKind::Local(area, offset)) =
                    (operator, scene.body.nodes[x].kind)
                {
                    return self.reading(scene.place(area, offset, size), size, None, false);
                }
                let x = self.build(x, below);
                self.selector.node(operator, size, &[x])
            }
            NodeKind::Binary(operator, x, y) => {
                let half = |is_high: bool| match owner {
                    Some(owner @ Owner { depth: 0, part: None, .. })
                        if operator == Operator::Binary(BinaryOp::Pair) =>
                    {
                        let offset = if is_high == self.big_endian { 0 } else { size / 2 };
                        Some(Owner { part: Some((offset.into(), size / 2)), ..owner })
                    }
                    _ => below,
                };
                let (left, right) = (half(false), half(true));
                let children = [self.build(x, left), self.build(y, right)];
                self.selector.node(operator, size, &children)
            }
        }
    }
}
