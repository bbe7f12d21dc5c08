//! A block's operations as the host likes them: comparisons join what tests them, and additions join
//! the accesses that they make addresses for. What is then needed by nothing is dropped.

use super::Settings;
use super::x64::{Condition, small};
use crate::fast::ir::{Anchor, Arg, Code, End, Node, Op, Place, Window};
use tilecc_machine::meaning::Binary;

/// A host address.
#[derive(Clone, Copy)]
pub enum Where {
    Frame(i32),
    /// A constant, plus a value shifted left.
    Sum(u64, Option<(Node, u8)>),
}

#[derive(Clone, Copy)]
pub enum Test {
    Compare(Condition, Node, Arg),
    /// Holds if the value has any of these bits.
    Bits(Node, i32),
}

#[derive(Clone, Copy)]
pub enum Step {
    Nothing,
    Anchor,
    Load {
        size: u8,
        at: Where,
        swaps: bool,
    },
    Store {
        size: u8,
        at: Where,
        swaps: bool,
        value: Arg,
    },
    Binary(Binary, Arg, Arg),
    /// The first value, plus the second shifted left.
    Indexed(Node, Node, u8),
    Flag(Test),
    Select(Test, Arg, Arg),
    Guard(Test, u16),
    Bound {
        value: Node,
        addend: u64,
        limit: u64,
        window: Window,
        exit: u16,
    },
    NotCode {
        size: u8,
        at: Where,
        exit: u16,
    },
}

pub struct Steps {
    /// One for each operation.
    pub list: Vec<Step>,
    /// For each value, the last step that needs it; the length of the list for the end, and 0 for none.
    pub last_use: Vec<u16>,
    /// That of a block that ends in a branch.
    pub test: Option<Test>,
}

impl Where {
    fn node(self) -> Option<Node> {
        if let Where::Sum(_, Some((node, _))) = self { Some(node) } else { None }
    }
}

impl Test {
    fn nodes(self) -> [Option<Node>; 2] {
        match self {
            Test::Compare(_, left, right) => [Some(left), right.node()],
            Test::Bits(value, _) => [Some(value), None],
        }
    }
}

impl Step {
    pub fn nodes(self) -> impl Iterator<Item = Node> {
        let (first, second) = match self {
            Step::Nothing | Step::Anchor => ([None; 2], [None; 2]),
            Step::Load { at, .. } | Step::NotCode { at, .. } => ([at.node(), None], [None; 2]),
            Step::Store { at, value, .. } => ([at.node(), value.node()], [None; 2]),
            Step::Binary(_, left, right) => ([left.node(), right.node()], [None; 2]),
            Step::Indexed(base, index, _) => ([Some(base), Some(index)], [None; 2]),
            Step::Flag(test) | Step::Guard(test, _) => (test.nodes(), [None; 2]),
            Step::Select(test, yes, no) => (test.nodes(), [yes.node(), no.node()]),
            Step::Bound { value, .. } => ([Some(value), None], [None; 2]),
        };
        first.into_iter().chain(second).flatten()
    }
}

pub fn choose(code: &Code, settings: &Settings) -> Steps {
    let (ops, count) = (&code.ops[..], code.ops.len());
    let mut steps = Steps { list: vec![Step::Nothing; count], last_use: vec![0; count], test: None };
    let mut target = None;
    match code.end {
        End::Branch(condition, _) => steps.test = Some(test(ops, condition)),
        End::Jump(address) => target = address.node(),
        End::Step(_) => {}
    }
    let anchor = if let Anchor::Becomes(value) = code.anchor { value.node() } else { None };
    let at_end = steps.test.map_or([None; 2], Test::nodes).into_iter().chain([target, anchor]);
    at_end.flatten().for_each(|node| steps.last_use[node as usize] = count as u16);
    for (index, op) in ops.iter().enumerate().rev() {
        if op.has_effect() || steps.last_use[index] != 0 {
            steps.list[index] = step(ops, index as Node, settings);
            for node in steps.list[index].nodes() {
                steps.last_use[node as usize] = steps.last_use[node as usize].max(index as u16);
            }
        }
    }
    steps
}

fn step(ops: &[Op], node: Node, settings: &Settings) -> Step {
    let swaps = settings.model.machine.layout.big_endian;
    let register = |first: u32, index: Option<Node>| {
        Where::Sum(settings.registers + 8 * u64::from(first), index.map(|index| (index, 3)))
    };
    match ops[node as usize] {
        Op::Anchor => Step::Anchor,
        Op::Get(first) => Step::Load { size: 8, at: register(first, None), swaps: false },
        Op::GetAt { first, index } => Step::Load { size: 8, at: register(first, Some(index)), swaps: false },
        Op::Set(first, value) => Step::Store { size: 8, at: register(first, None), swaps: false, value },
        Op::SetAt { first, index, value } => {
            Step::Store { size: 8, at: register(first, Some(index)), swaps: false, value }
        }
        Op::Load { size, at } => Step::Load { size, at: place(ops, at, settings.memory), swaps },
        Op::Store { size, at, value } => {
            Step::Store { size, at: place(ops, at, settings.memory), swaps, value }
        }
        Op::NotCode { size, offset, exit } => {
            let at = place(ops, Place::Offset(offset), settings.memory + settings.code_map);
            Step::NotCode { size, at, exit }
        }
        Op::Binary(Binary::Equal | Binary::Less | Binary::SignedLess, ..) => Step::Flag(test(ops, node)),
        Op::Binary(Binary::Add, Arg::Node(left), Arg::Node(right)) => {
            let scaled = |base: Node, other: Node| match ops[other as usize] {
                Op::Binary(Binary::ShiftLeft, Arg::Node(index), Arg::Number(shift @ 1..=3)) => {
                    Some(Step::Indexed(base, index, shift as u8))
                }
                _ => None,
            };
            scaled(left, right).or(scaled(right, left)).unwrap_or(Step::Indexed(left, right, 0))
        }
        Op::Binary(operator, left, right) => Step::Binary(operator, left, right),
        Op::Select(condition, yes, no) => Step::Select(test(ops, condition), yes, no),
        Op::Guard { condition, exit } => Step::Guard(test(ops, condition), exit),
        Op::Bound { value, addend, limit, window, exit } => {
            Step::Bound { value, addend, limit, window, exit }
        }
    }
}

/// Going by the unchecked value takes the check out of the chain of dependent instructions.
fn place(ops: &[Op], at: Place, mut start: u64) -> Where {
    let mut node = match at {
        Place::Frame(distance) => return Where::Frame(distance),
        Place::Fixed(offset) => return Where::Sum(start + offset, None),
        Place::Offset(node) => node,
    };
    while let Op::Bound { value, addend, .. }
    | Op::Binary(Binary::Add, Arg::Node(value), Arg::Number(addend)) = ops[node as usize]
    {
        (node, start) = (value, start.wrapping_add(addend));
    }
    Where::Sum(start, Some((node, 0)))
}

/// What holds if the value is not zero.
fn test(ops: &[Op], node: Node) -> Test {
    let compare = |condition, mirrored, left: Arg, right: Arg| match (left, right) {
        (Arg::Node(left), _) => Some(Test::Compare(condition, left, right)),
        (_, Arg::Node(right)) => Some(Test::Compare(mirrored, right, left)),
        _ => None,
    };
    let joined = match ops[node as usize] {
        Op::Binary(Binary::Equal, left, right) => compare(Condition::Equal, Condition::Equal, left, right),
        Op::Binary(Binary::Xor | Binary::Subtract, left, right) => {
            compare(Condition::NotEqual, Condition::NotEqual, left, right)
        }
        Op::Binary(Binary::Less, left, right) => compare(Condition::Below, Condition::Above, left, right),
        Op::Binary(Binary::SignedLess, left, right) => {
            compare(Condition::Less, Condition::Greater, left, right)
        }
        Op::Binary(Binary::And, Arg::Node(value), Arg::Number(bits)) => {
            small(bits).map(|bits| Test::Bits(value, bits))
        }
        _ => None,
    };
    joined.unwrap_or(Test::Compare(Condition::NotEqual, node, Arg::Number(0)))
}
