//! A function as statements over trees and variables: the form that both ways of placing start from.
//!
//! `build` folds each value with one nearby use into its user's tree; every other value is a variable.
//! A phi is a copy on each incoming edge and one at the top of its block, which is right in any order.
//! `liveness` gives each variable its `Lifetime`, and `coalesce` then removes most of the copies.
//!
//! Invariant: a statement reads its variables at its `position` and writes them at `position + 1`.

mod build;
mod calls;
mod coalesce;
mod liveness;
mod origins;
mod print;
mod schedule;

pub use build::{build, return_early};
pub use liveness::Lifetime;

use crate::target::ArgumentPlace;
use cranelift_entity::entity_impl;
use smallvec::SmallVec;
use tilecc_ir::{AsmOperandKind, AsmPiece, Block, Condition, Location, PrimaryMap, Slot, SlotData};
use tilecc_machine::convention::Place;
use tilecc_machine::grammar::{Goal, Operator};
use tilecc_syntax::Value;

/// The distance between statements. It leaves room for those that placing adds.
pub const STRIDE: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "x");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tree(u32);
entity_impl!(Tree, "tree");

#[derive(Default)]
pub struct Body {
    /// In reverse postorder. Those that coalescing emptied are no longer reached.
    pub blocks: PrimaryMap<Block, Statements>,
    pub nodes: PrimaryMap<Tree, Node>,
    pub variables: PrimaryMap<Variable, VariableData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The bytes that the arguments take on the stack.
    pub incoming: u32,
    pub outgoing: u32,
    /// Where the stack has room for each argument that comes in an accumulator.
    pub spare_places: Vec<(Place, u32)>,
    /// How many words the result takes.
    pub result_words: u32,
    /// The argument registers that a variadic function must set beside its arguments on the stack.
    pub unnamed_registers: &'static [u8],
    pub keeps_slots: bool,
    pub is_interrupt: bool,
    pub origins: Option<Box<crate::notes::Origins>>,
}

pub struct Statements {
    pub statements: Vec<Statement>,
    pub exit: Exit,
    pub location: Location,
    /// The position at which what enters the block is live, and that of the exit.
    pub start: u32,
    pub end: u32,
    pub frequency: f32,
    pub goal: Goal,
    /// The distinct successors, with how often each edge is taken.
    pub successors: SmallVec<[(Block, f32); 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    /// For a loop's header, the blocks of the loop in order, and whether it has no inner loop.
    pub loop_blocks: Vec<Block>,
    pub is_innermost: bool,
    /// The header of the innermost loop around it.
    pub header: Option<Block>,
}

#[derive(Clone, Default)]
pub struct VariableData {
    pub size: u8,
    /// The bank register that a convention puts it in.
    pub fixed: Option<u8>,
    pub lifetime: Lifetime,
    /// How often it is read or written.
    pub weight: f32,
    pub assignments: u32,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub kind: NodeKind,
    pub size: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NodeKind {
    Constant(i64),
    Global(Value),
    Local(Area, i64),
    Variable(Variable),
    Unary(Operator, Tree),
    Binary(Operator, Tree, Tree),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Slot(Slot),
    Incoming,
    Outgoing,
}

pub struct Statement {
    pub action: Action,
    pub position: u32,
    pub location: Location,
}

pub enum Action {
    Assign(Variable, Tree),
    /// Gives the variable any value, which takes no code.
    Forget(Variable),
    /// A parameter. All of them come first in the entry block.
    Receive(Variable, ArgumentPlace),
    /// A store or block copy. `same` is the load, if any, of what the store overwrites.
    Effect {
        tree: Tree,
        same: Option<Tree>,
    },
    Call(Box<Call>),
}

/// On a machine with registers, earlier statements have put the arguments where they go, and those
/// listed here are variables. On a stack machine they are trees and have no places.
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<(Tree, Option<Place>)>,
    pub results: SmallVec<[(Variable, Option<Place>); 2]>,
}

pub enum Callee {
    Function(Tree),
    /// Inline assembly, which may do to the registers whatever a call may.
    Text(Assembly),
}

pub struct Assembly {
    pub template: Vec<AsmPiece>,
    /// Each operand is a leaf, or is in a place.
    pub operands: Vec<(AsmOperandKind, Tree, Option<Place>)>,
    pub clobbers: Vec<String>,
    /// With labels, the last result says which was taken.
    pub labels: u32,
}

pub enum Exit {
    Jump(Block),
    /// To the first target if the condition holds.
    Branch {
        condition: Condition,
        x: Tree,
        y: Tree,
        targets: [Block; 2],
    },
    /// `tree` jumps through the table at `table`.
    Table {
        tree: Tree,
        table: Value,
        targets: Vec<Block>,
    },
    /// As with a call's arguments, these are variables on a machine with registers.
    Return(SmallVec<[(Tree, Option<Place>); 2]>),
    Unreachable,
}

impl Body {
    pub fn add(&mut self, kind: NodeKind, size: u8) -> Tree {
        self.nodes.push(Node { kind, size })
    }

    pub fn new_variable(&mut self, size: u8) -> Variable {
        self.variables.push(VariableData { size, ..VariableData::default() })
    }

    pub fn read(&mut self, variable: Variable) -> Tree {
        self.add(NodeKind::Variable(variable), self.variables[variable].size)
    }

    pub fn as_variable(&self, tree: Tree) -> Option<Variable> {
        if let NodeKind::Variable(variable) = self.nodes[tree].kind { Some(variable) } else { None }
    }

    pub fn children(&self, tree: Tree) -> impl Iterator<Item = Tree> + use<> {
        let children = match self.nodes[tree].kind {
            NodeKind::Unary(_, x) => [Some(x), None],
            NodeKind::Binary(_, x, y) => [Some(x), Some(y)],
            _ => [None; 2],
        };
        children.into_iter().flatten()
    }

    pub fn for_each_read(&self, tree: Tree, visit: &mut impl FnMut(Variable)) {
        match self.nodes[tree].kind {
            NodeKind::Variable(variable) => visit(variable),
            _ => self.children(tree).for_each(|child| self.for_each_read(child, visit)),
        }
    }

    pub fn is_live(&self, variable: Variable, position: u32) -> bool {
        self.variables[variable].lifetime.contains(position)
    }

    /// The blocks that are reached, in order.
    pub fn order(&self) -> impl Iterator<Item = Block> {
        self.blocks
            .keys()
            .filter(|&block| block == Block::ENTRY || !self.blocks[block].predecessors.is_empty())
    }
}

impl Action {
    pub fn trees(&self) -> SmallVec<[Tree; 4]> {
        match self {
            Action::Assign(_, tree) | Action::Effect { tree, .. } => smallvec::smallvec![*tree],
            Action::Forget(_) | Action::Receive(..) => SmallVec::new(),
            Action::Call(call) => {
                let callee = if let Callee::Function(tree) = call.callee { Some(tree) } else { None };
                call.arguments.iter().map(|argument| argument.0).chain(callee).collect()
            }
        }
    }

    pub fn assigned(&self) -> SmallVec<[Variable; 2]> {
        match self {
            Action::Assign(variable, _) | Action::Forget(variable) | Action::Receive(variable, _) => {
                smallvec::smallvec![*variable]
            }
            Action::Effect { .. } => SmallVec::new(),
            Action::Call(call) => call.results.iter().map(|result| result.0).collect(),
        }
    }
}

impl Exit {
    pub fn trees(&self) -> SmallVec<[Tree; 4]> {
        match self {
            Exit::Jump(_) | Exit::Unreachable => SmallVec::new(),
            Exit::Branch { x, y, .. } => smallvec::smallvec![*x, *y],
            Exit::Table { tree, .. } => smallvec::smallvec![*tree],
            Exit::Return(results) => results.iter().map(|result| result.0).collect(),
        }
    }

    pub fn targets_mut(&mut self) -> &mut [Block] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch { targets, .. } => targets,
            Exit::Table { targets, .. } => targets,
            Exit::Return(_) | Exit::Unreachable => &mut [],
        }
    }
}
