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
    SetAt {
        first: u32,
        index: Node,
        value: Arg,
    },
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
    /// Yields the offset `value + addend`, and leaves unless that is below `limit` and outside the window.
    Bound {
        value: Node,
        addend: u64,
        limit: u64,
        window: Window,
        exit: u16,
    },
    /// Leaves if any of these bytes has been lifted as code.
    NotCode {
        size: u8,
        offset: Node,
        exit: u16,
    },
}

/// How an access through a pointer makes sure that it misses the stores to the frame that are held back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Window {
    /// None are.
    Empty,
    /// It lies wholly below the block's frame, which also settles the limit.
    Below,
    /// It does not start in this range of distances from the anchor.
    Around { low: i32, width: u32 },
}

/// What a block expects of its pointers. It moves down this list each time that it proves wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pointers {
    #[default]
    BelowTheStack,
    BesideHeldStores,
    Anywhere,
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
    /// Parts of the frame that its instructions write before anything can look at them.
    pub overwrites: Vec<(i64, u8)>,
    /// If it leaves out stores that the next block overwrites: how many more instructions must be sure to run.
    pub lookahead: u64,
    pub pointers: Pointers,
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
            Op::SetAt { index, value, .. } => [Some(index), value.node(), None],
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
    /// How often each value is needed by an effect or the end, directly or not.
    pub fn uses(&self) -> Vec<u16> {
        let mut uses = vec![0; self.ops.len()];
        let target = match self.end {
            End::Jump(target) => target.node(),
            End::Branch(condition, _) => Some(condition),
            End::Step(_) => None,
        };
        let anchor = if let Anchor::Becomes(value) = self.anchor { value.node() } else { None };
        target.into_iter().chain(anchor).for_each(|node| uses[node as usize] += 1);
        for (index, op) in self.ops.iter().enumerate().rev() {
            if op.has_effect() || uses[index] > 0 {
                op.uses().into_iter().flatten().for_each(|node| uses[node as usize] += 1);
            }
        }
        uses
    }

    /// For `Window::Below`: the distance from the anchor that an offset must be under.
    pub fn below(&self) -> i64 {
        self.frame.map_or(0, |frame| frame.0) - 7
    }

    pub fn has_window(&self, exit: u16) -> bool {
        self.ops.iter().any(
            |op| matches!(*op, Op::Bound { window, exit: own, .. } if own == exit && window != Window::Empty),
        )
    }

    /// The block without its last stores to the frame that every block after it overwrites. It takes on
    /// their checks, so that they are sure to run.
    pub fn thinned(&self, next: &[&Code]) -> Option<Code> {
        let Anchor::MovesBy(moved) = self.anchor else { return None };
        let is_last =
            |op: &&Op| matches!(op, Op::Store { .. } | Op::Set(..) | Op::SetAt { .. } | Op::Binary(..));
        let tail = self.ops.len() - self.ops.iter().rev().take_while(is_last).count();
        let is_needless = |index: &usize| match self.ops[*index] {
            Op::Store { size, at: Place::Frame(distance), .. } => next
                .iter()
                .all(|code| code.overwrites.contains(&((distance as i64).wrapping_sub(moved), size))),
            _ => false,
        };
        let mut needless = (tail..self.ops.len()).filter(is_needless).peekable();
        needless.peek()?;
        let mut code = self.clone();
        needless.for_each(|index| code.ops[index] = Op::Anchor);
        let frames = next.iter().filter_map(|code| code.frame).map(|(low, high)| (low + moved, high + moved));
        code.frame = frames.chain(self.frame).reduce(union);
        code.lookahead = next.iter().map(|code| code.counts.instructions).max()?;
        Some(code)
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

pub fn union(one: (i64, i64), other: (i64, i64)) -> (i64, i64) {
    (one.0.min(other.0), one.1.max(other.1))
}
