//! A block of guest code after lifting: straight-line operations, guards that leave it, and one end.
//!
//! Each operation yields one 64-bit value, named by its index. The counts and the anchor, which is the
//! guest's stack pointer, are not updated as a block runs; its end and each exit say what they gain.

use crate::Counts;
use tilecc_machine::meaning::Binary;

pub type Node = u16;

/// The first operation of every block is `Op::Anchor`.
pub const ANCHOR: Node = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arg {
    Number(u64),
    Node(Node),
}

/// An offset in `Memory::bytes`, which is known to be in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// From where the anchor pointed at the start of the block.
    Frame(i32),
    Fixed(u64),
    Offset(Node),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Anchor,
    /// Reads an entry of `Emulator::registers`.
    Get(u32),
    GetAt {
        first: u32,
        index: Node,
    },
    Set(u32, Arg),
    Binary(Binary, Arg, Arg),
    Select(Node, Arg, Arg),
    Load {
        size: u8,
        at: Place,
    },
    Store {
        size: u8,
        at: Place,
        value: Arg,
    },
    /// Leaves if the condition is not zero.
    Guard {
        condition: Node,
        exit: u16,
    },
    /// Yields `value + addend`, and leaves unless that is below `limit`.
    Bound {
        value: Node,
        addend: u64,
        limit: u64,
        exit: u16,
    },
    /// Leaves if any of these bytes has been lifted as code.
    NotCode {
        size: u8,
        offset: Node,
        exit: u16,
    },
}

/// A point between two instructions at which the guest's state is all in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    pub pc: u64,
    pub anchor: i64,
    pub counts: Counts,
    /// The single steps from there that get past the instruction whose guard failed.
    pub steps: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum End {
    Jump(Arg),
    /// Goes to the first address if the condition is not zero.
    Branch(Node, [u64; 2]),
    /// The instruction at this address needs the single-stepper.
    Step(u64),
}

#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    MovesBy(i64),
    Becomes(Arg),
}

#[derive(Clone, Debug)]
pub struct Code {
    pub address: u64,
    pub ops: Vec<Op>,
    pub exits: Vec<Exit>,
    pub end: End,
    pub anchor: Anchor,
    pub counts: Counts,
    /// The block may run only if this range around the anchor is plain memory, above all code.
    pub frame: Option<(i64, i64)>,
    /// For a call: the address after it.
    pub returns_to: Option<u64>,
}

impl Op {
    pub fn has_effect(&self) -> bool {
        !matches!(
            self,
            Op::Anchor | Op::Get(_) | Op::GetAt { .. } | Op::Binary(..) | Op::Select(..) | Op::Load { .. }
        )
    }

    fn uses(&self) -> [Option<Node>; 3] {
        let place = |at: Place| if let Place::Offset(node) = at { Some(node) } else { None };
        match *self {
            Op::Anchor | Op::Get(_) => [None; 3],
            Op::Set(_, value) => [value.node(), None, None],
            Op::Binary(_, left, right) => [left.node(), right.node(), None],
            Op::Select(condition, yes, no) => [Some(condition), yes.node(), no.node()],
            Op::Load { at, .. } => [place(at), None, None],
            Op::Store { at, value, .. } => [place(at), value.node(), None],
            Op::GetAt { index: node, .. }
            | Op::Guard { condition: node, .. }
            | Op::Bound { value: node, .. }
            | Op::NotCode { offset: node, .. } => [Some(node), None, None],
        }
    }
}

impl Arg {
    pub fn node(self) -> Option<Node> {
        if let Arg::Node(node) = self { Some(node) } else { None }
    }
}

impl Code {
    /// Which operations must run, if the effects that `is_needless` picks are left out.
    pub fn live(&self, is_needless: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut live = vec![false; self.ops.len()];
        let target = match self.end {
            End::Jump(target) => target.node(),
            End::Branch(condition, _) => Some(condition),
            End::Step(_) => None,
        };
        let anchor = if let Anchor::Becomes(value) = self.anchor { value.node() } else { None };
        target.into_iter().chain(anchor).for_each(|node| live[node as usize] = true);
        for (index, op) in self.ops.iter().enumerate().rev() {
            live[index] |= op.has_effect() && !is_needless(index);
            if live[index] {
                op.uses().into_iter().flatten().for_each(|node| live[node as usize] = true);
            }
        }
        live
    }

    /// The addresses where the same function is sure to be able to go on.
    pub fn successors(&self) -> impl Iterator<Item = u64> + use<> {
        let successors = match (self.returns_to, self.end) {
            (Some(next), _) | (_, End::Jump(Arg::Number(next))) => [Some(next), None],
            (_, End::Branch(_, targets)) => targets.map(Some),
            _ => [None; 2],
        };
        successors.into_iter().flatten()
    }
}
