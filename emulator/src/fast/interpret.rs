//! The cold tier: a block as a compact list of actions, and the loop that runs them.
//!
//! Each value has the slot that its node names, and constants are part of the commonest actions.

use super::ir::{Anchor, Arg, Code, End, Node, Op, Place};
use tilecc_machine::meaning::Binary;

/// So many that a slot's number needs no check.
pub type Slots = [u64; 1 << 16];

/// Holds the anchor's offset in memory.
pub const FRAME: Node = Node::MAX;
const ZERO: Node = FRAME - 1;
/// Two slots for constants that an action cannot hold.
const CONSTANTS: Node = FRAME - 3;

/// The first slot is the destination, or for a store the value.
#[derive(Clone, Copy)]
pub enum Action {
    Number(Node, u64),
    Get(Node, u32),
    GetAt(Node, Node, u32),
    Set(Node, u32),
    Select(Node, Node, Node, Node),
    Binary(Binary, Node, Node, Node),
    Add(Node, Node, Node),
    Subtract(Node, Node, Node),
    Multiply(Node, Node, Node),
    And(Node, Node, Node),
    Or(Node, Node, Node),
    Xor(Node, Node, Node),
    Equal(Node, Node, Node),
    Less(Node, Node, Node),
    WithNumber(Binary, Node, Node, u64),
    AddNumber(Node, Node, u64),
    Negate(Node, Node),
    AndNumber(Node, Node, u64),
    XorNumber(Node, Node, u64),
    EqualNumber(Node, Node, u64),
    LessNumber(Node, Node, u64),
    ShiftLeft(Node, Node, u32),
    ShiftRight(Node, Node, u32),
    SignExtend(Node, Node, u32),
    Load1(Node, Node, u64),
    Load2(Node, Node, u64),
    Load4(Node, Node, u64),
    Load8(Node, Node, u64),
    Store1(Node, Node, u64),
    Store2(Node, Node, u64),
    Store4(Node, Node, u64),
    Store8(Node, Node, u64),
    /// Stores 8 bytes at a distance from the anchor.
    PushNumber(i32, u64),
    Guard(Node, u16),
    /// `check` is an index into `Program::checks`.
    Bound {
        to: Node,
        value: Node,
        check: u16,
        addend: u64,
    },
    NotCode {
        size: u8,
        offset: Node,
        exit: u16,
    },
}

#[derive(Default)]
pub struct Program {
    actions: Box<[Action]>,
    /// The limit and the exit of each `Bound`.
    checks: Box<[(u64, u16)]>,
}

pub fn prepare(code: &Code) -> Program {
    let (mut actions, mut checks) = (Vec::with_capacity(code.ops.len()), Vec::new());
    let place = |at: Place| match at {
        Place::Frame(distance) => (FRAME, distance as u64),
        Place::Fixed(offset) => (ZERO, offset),
        Place::Offset(node) => (node, 0),
    };
    for ((&op, live), to) in code.ops.iter().zip(code.live(|_| false)).zip(0..) {
        let mut slot = |arg: Arg, spare: Node| match arg {
            Arg::Node(node) => node,
            Arg::Number(0) => ZERO,
            Arg::Number(number) => {
                actions.push(Action::Number(CONSTANTS + spare, number));
                CONSTANTS + spare
            }
        };
        let action = match op {
            _ if !live => continue,
            Op::Anchor => continue,
            Op::Get(register) => Action::Get(to, register),
            Op::GetAt { first, index } => Action::GetAt(to, index, first),
            Op::Set(register, value) => Action::Set(slot(value, 0), register),
            Op::Select(condition, yes, no) => Action::Select(to, condition, slot(yes, 0), slot(no, 1)),
            Op::Binary(Binary::Subtract, Arg::Number(0), Arg::Node(value)) => Action::Negate(to, value),
            Op::Binary(operator, left, Arg::Number(number)) => {
                with_number(operator, to, slot(left, 0), number)
            }
            Op::Binary(operator, left, Arg::Node(right)) => with_slot(operator, to, slot(left, 0), right),
            Op::Load { size, at } => [Action::Load1, Action::Load2, Action::Load4, Action::Load8]
                [size.ilog2() as usize](to, place(at).0, place(at).1),
            Op::Store { size: 8, at: Place::Frame(distance), value: Arg::Number(number) } => {
                Action::PushNumber(distance, number)
            }
            Op::Store { size, at, value } => [Action::Store1, Action::Store2, Action::Store4, Action::Store8]
                [size.ilog2() as usize](
                slot(value, 0), place(at).0, place(at).1
            ),
            Op::Guard { condition, exit } => Action::Guard(condition, exit),
            Op::Bound { value, addend, limit, exit } => {
                checks.push((limit, exit));
                Action::Bound { to, value, check: checks.len() as u16 - 1, addend }
            }
            Op::NotCode { size, offset, exit } => Action::NotCode { size, offset, exit },
        };
        actions.push(action);
    }
    Program { actions: actions.into(), checks: checks.into() }
}

fn with_number(operator: Binary, to: Node, value: Node, number: u64) -> Action {
    match (operator, number) {
        (Binary::Add, _) => Action::AddNumber(to, value, number),
        (Binary::And, _) => Action::AndNumber(to, value, number),
        (Binary::Xor, _) => Action::XorNumber(to, value, number),
        (Binary::Equal, _) => Action::EqualNumber(to, value, number),
        (Binary::Less, _) => Action::LessNumber(to, value, number),
        (Binary::ShiftLeft, 0..64) => Action::ShiftLeft(to, value, number as u32),
        (Binary::ShiftRight, 0..64) => Action::ShiftRight(to, value, number as u32),
        (Binary::SignExtend, 1..=64) => Action::SignExtend(to, value, 64 - number as u32),
        _ => Action::WithNumber(operator, to, value, number),
    }
}

fn with_slot(operator: Binary, to: Node, left: Node, right: Node) -> Action {
    let action = match operator {
        Binary::Add => Action::Add,
        Binary::Subtract => Action::Subtract,
        Binary::Multiply => Action::Multiply,
        Binary::And => Action::And,
        Binary::Or => Action::Or,
        Binary::Xor => Action::Xor,
        Binary::Equal => Action::Equal,
        Binary::Less => Action::Less,
        _ => return Action::Binary(operator, to, left, right),
    };
    action(to, left, right)
}

#[inline(always)]
fn load<const SIZE: usize, const BIG: bool>(memory: &[u8], base: u64, distance: u64) -> u64 {
    let mut bytes = [0; 8];
    let at = base.wrapping_add(distance) as usize;
    bytes[..SIZE].copy_from_slice(&memory[at..at.wrapping_add(SIZE)]);
    if BIG { u64::from_be_bytes(bytes) >> (64 - 8 * SIZE) } else { u64::from_le_bytes(bytes) }
}

#[inline(always)]
fn store<const SIZE: usize, const BIG: bool>(memory: &mut [u8], base: u64, distance: u64, value: u64) {
    let bytes = if BIG { (value << (64 - 8 * SIZE)).to_be_bytes() } else { value.to_le_bytes() };
    let at = base.wrapping_add(distance) as usize;
    memory[at..at.wrapping_add(SIZE)].copy_from_slice(&bytes[..SIZE]);
}

impl Program {
    /// Runs the block's body, or gives the exit that it took. `code_map` is `Memory::code_map`.
    #[inline(always)]
    pub fn run<const BIG: bool>(
        &self,
        slots: &mut Slots,
        registers: &mut [u64],
        memory: &mut [u8],
        code_map: u64,
    ) -> Result<(), u16> {
        macro_rules! slot {
            ($node:expr) => {
                slots[$node as usize]
            };
        }
        for action in &self.actions {
            match *action {
                Action::Number(to, number) => slot!(to) = number,
                Action::Get(to, register) => slot!(to) = registers[register as usize],
                Action::GetAt(to, index, first) => {
                    slot!(to) = registers[first as usize + slot!(index) as usize]
                }
                Action::Set(value, register) => registers[register as usize] = slot!(value),
                Action::Select(to, condition, yes, no) => {
                    slot!(to) = slot!(if slot!(condition) != 0 { yes } else { no })
                }
                Action::Binary(operator, to, left, right) => {
                    slot!(to) = operator.apply(slot!(left), slot!(right))
                }
                Action::Add(to, left, right) => slot!(to) = slot!(left).wrapping_add(slot!(right)),
                Action::Subtract(to, left, right) => slot!(to) = slot!(left).wrapping_sub(slot!(right)),
                Action::Multiply(to, left, right) => slot!(to) = slot!(left).wrapping_mul(slot!(right)),
                Action::And(to, left, right) => slot!(to) = slot!(left) & slot!(right),
                Action::Or(to, left, right) => slot!(to) = slot!(left) | slot!(right),
                Action::Xor(to, left, right) => slot!(to) = slot!(left) ^ slot!(right),
                Action::Equal(to, left, right) => slot!(to) = (slot!(left) == slot!(right)) as u64,
                Action::Less(to, left, right) => slot!(to) = (slot!(left) < slot!(right)) as u64,
                Action::WithNumber(operator, to, value, number) => {
                    slot!(to) = operator.apply(slot!(value), number)
                }
                Action::AddNumber(to, value, number) => slot!(to) = slot!(value).wrapping_add(number),
                Action::Negate(to, value) => slot!(to) = slot!(value).wrapping_neg(),
                Action::AndNumber(to, value, number) => slot!(to) = slot!(value) & number,
                Action::XorNumber(to, value, number) => slot!(to) = slot!(value) ^ number,
                Action::EqualNumber(to, value, number) => slot!(to) = (slot!(value) == number) as u64,
                Action::LessNumber(to, value, number) => slot!(to) = (slot!(value) < number) as u64,
                Action::ShiftLeft(to, value, count) => slot!(to) = slot!(value).wrapping_shl(count),
                Action::ShiftRight(to, value, count) => slot!(to) = slot!(value).wrapping_shr(count),
                Action::SignExtend(to, value, unused) => {
                    slot!(to) = (slot!(value) as i64).wrapping_shl(unused).wrapping_shr(unused) as u64
                }
                Action::Load1(to, base, distance) => {
                    slot!(to) = load::<1, BIG>(memory, slot!(base), distance)
                }
                Action::Load2(to, base, distance) => {
                    slot!(to) = load::<2, BIG>(memory, slot!(base), distance)
                }
                Action::Load4(to, base, distance) => {
                    slot!(to) = load::<4, BIG>(memory, slot!(base), distance)
                }
                Action::Load8(to, base, distance) => {
                    slot!(to) = load::<8, BIG>(memory, slot!(base), distance)
                }
                Action::Store1(value, base, distance) => {
                    store::<1, BIG>(memory, slot!(base), distance, slot!(value))
                }
                Action::Store2(value, base, distance) => {
                    store::<2, BIG>(memory, slot!(base), distance, slot!(value))
                }
                Action::Store4(value, base, distance) => {
                    store::<4, BIG>(memory, slot!(base), distance, slot!(value))
                }
                Action::Store8(value, base, distance) => {
                    store::<8, BIG>(memory, slot!(base), distance, slot!(value))
                }
                Action::PushNumber(distance, number) => {
                    store::<8, BIG>(memory, slot!(FRAME), distance as u64, number)
                }
                Action::Guard(condition, exit) if slot!(condition) != 0 => return Err(exit),
                Action::Guard(..) => {}
                Action::Bound { to, value, check, addend } => {
                    let ((limit, exit), offset) =
                        (self.checks[check as usize], slot!(value).wrapping_add(addend));
                    if offset >= limit {
                        return Err(exit);
                    }
                    slot!(to) = offset;
                }
                Action::NotCode { size, offset, exit } => {
                    if load::<8, false>(memory, slot!(offset), code_map) << (64 - 8 * size) != 0 {
                        return Err(exit);
                    }
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn value(slots: &Slots, arg: Arg) -> u64 {
    match arg {
        Arg::Number(number) => number,
        Arg::Node(node) => slots[node as usize],
    }
}

/// After the body: the anchor's new value, which of the block's ends is taken, and its address.
#[inline(always)]
pub fn conclude(code: &Code, slots: &Slots, anchor: u64) -> (u64, usize, u64) {
    let anchor = match code.anchor {
        Anchor::MovesBy(distance) => anchor.wrapping_add(distance as u64),
        Anchor::Becomes(arg) => value(slots, arg),
    };
    match code.end {
        End::Branch(condition, [yes, _]) if slots[condition as usize] != 0 => (anchor, 0, yes),
        End::Branch(_, [_, no]) => (anchor, 1, no),
        End::Jump(target) => (anchor, 0, value(slots, target)),
        End::Step(address) => (anchor, 0, address),
    }
}
