//! The cold tier: a block as a compact list of actions, and the loop that runs them.
//!
//! Each value has the slot that its node names. The commonest actions hold their constants, and an access
//! through a pointer is one action with its checks.

// The lifter's checks already keep every access in the guest's memory, and a second set costs a third of the speed.
#![allow(unsafe_code)]

use super::ir::{Anchor, Arg, Code, End, Node, Op, Place, Window};
use crate::Counts;
use tilecc_machine::meaning::Binary;

/// So many that a slot's number needs no check.
pub type Slots = [u64; 1 << 16];

const ZERO: Node = Node::MAX;
/// Two slots for constants that an action cannot hold.
const CONSTANTS: Node = ZERO - 2;

/// The first slot is the destination, or for a store the value.
#[derive(Clone, Copy, Debug)]
enum Action {
    Number(Node, u64),
    Get(Node, u32),
    GetAt(Node, Node, u32),
    Set(Node, u32),
    SetAt(Node, Node, u32),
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
    /// These have the unused bits of a 64-bit word, and an offset as a slot plus a number.
    Load(Node, u8, Node, u64),
    Store(Node, u8, Node, u64),
    /// These have a distance from the anchor.
    LoadFrame(Node, u8, i32),
    StoreFrame(Node, u8, i32),
    LoadSlot(Node, i32),
    LoadSlots(Node, i32, Node, i32),
    StoreSlot(Node, i32),
    StoreSlots(Node, i32, Node, i32),
    StoreSum(Node, i32, u64),
    Guard(Node, u16),
    /// These have the slot that the check reads, and an index into `Program::checks`.
    Bound(Node, u16),
    CheckedLoad(Node, u8, Node, u16),
    CheckedStore(Node, u8, Node, u16),
    NotCode(Node, u8, u16),
    Done,
}

/// An `Op::Bound`, and its own slot.
#[derive(Clone, Copy, Debug)]
struct Check {
    addend: u64,
    /// The limit is `limit` plus the bits of the anchor's offset that `relative` has.
    limit: u64,
    relative: u64,
    /// Offsets to avoid, as the first one's distance from the anchor and their number.
    window: (i32, u32),
    exit: u16,
    to: Node,
}

/// Has all that a run needs, so that it does not touch the `Code`.
#[derive(Debug)]
pub struct Program {
    actions: Box<[Action]>,
    checks: Box<[Check]>,
    pub counts: Counts,
    pub fuel: u64,
    /// The anchor's lowest sound offset, and how many there are.
    frame: (u64, u64),
    /// The new anchor is a slot plus a number, and so is the address of each end.
    anchor: (Node, u64),
    condition: Node,
    target: Node,
    ends: [u64; 2],
    pub needs_step: bool,
}

fn sum(arg: Arg) -> (Node, u64) {
    match arg {
        Arg::Number(number) => (ZERO, number),
        Arg::Node(node) => (node, 0),
    }
}

pub fn prepare(code: &Code, frame: (u64, u64)) -> Program {
    let mut uses = code.uses();
    // A sum that is only stored is worked out by the store.
    let stored_sum = |arg: Arg, uses: &[u16]| match (
        arg,
        arg.node().map(|node| (code.ops[node as usize], uses[node as usize])),
    ) {
        (_, Some((Op::Binary(Binary::Add, Arg::Node(base), Arg::Number(addend)), 1))) => Some((base, addend)),
        (Arg::Number(number), _) => Some((ZERO, number)),
        _ => None,
    };
    let mut sums = vec![None; code.ops.len()];
    for (index, op) in code.ops.iter().enumerate() {
        if let Op::Store { size: 8, at: Place::Frame(_), value } = *op {
            sums[index] = stored_sum(value, &uses);
            value
                .node()
                .filter(|_| sums[index].is_some())
                .into_iter()
                .for_each(|node| uses[node as usize] = 0);
        }
    }

    let (mut actions, mut checks) = (Vec::with_capacity(code.ops.len()), Vec::<Check>::new());
    let place = |at: Place| {
        if let Place::Offset(node) = at {
            (node, 0)
        } else if let Place::Fixed(offset) = at {
            (ZERO, offset)
        } else {
            (ZERO, 0)
        }
    };
    for (&op, to) in
        code.ops.iter().zip(0..).filter(|(op, to): &(&Op, Node)| op.has_effect() || uses[*to as usize] > 0)
    {
        let mut slot = |arg: Arg, spare: Node| match arg {
            Arg::Node(node) => node,
            Arg::Number(0) => ZERO,
            Arg::Number(number) => {
                actions.push(Action::Number(CONSTANTS + spare, number));
                CONSTANTS + spare
            }
        };
        let action = match op {
            Op::Anchor => continue,
            Op::Get(register) => Action::Get(to, register),
            Op::GetAt { first, index } => Action::GetAt(to, index, first),
            Op::Set(register, value) => Action::Set(slot(value, 0), register),
            Op::SetAt { first, index, value } => Action::SetAt(slot(value, 0), index, first),
            Op::Select(condition, yes, no) => Action::Select(to, condition, slot(yes, 0), slot(no, 1)),
            Op::Binary(Binary::Subtract, Arg::Number(0), Arg::Node(value)) => Action::Negate(to, value),
            Op::Binary(operator, left, Arg::Number(number)) => {
                with_number(operator, to, slot(left, 0), number)
            }
            Op::Binary(operator, left, Arg::Node(right)) => with_slot(operator, to, slot(left, 0), right),
            Op::Load { size: 8, at: Place::Frame(distance) } => Action::LoadSlot(to, distance),
            Op::Load { size, at: Place::Frame(distance) } => Action::LoadFrame(to, 64 - 8 * size, distance),
            Op::Load { size, at } => Action::Load(to, 64 - 8 * size, place(at).0, place(at).1),
            Op::Store { size, at: Place::Frame(distance), value } => match (size, sums[to as usize]) {
                (_, Some((base, addend))) => Action::StoreSum(base, distance, addend),
                (8, _) => Action::StoreSlot(slot(value, 0), distance),
                _ => Action::StoreFrame(slot(value, 0), 64 - 8 * size, distance),
            },
            Op::Store { size, at, value } => {
                Action::Store(slot(value, 0), 64 - 8 * size, place(at).0, place(at).1)
            }
            Op::Guard { condition, exit } => Action::Guard(condition, exit),
            Op::Bound { value, addend, limit, window, exit } => {
                let (limit, relative) =
                    if window == Window::Below { (code.below() as u64, u64::MAX) } else { (limit, 0) };
                let window = if let Window::Around { low, width } = window { (low, width) } else { (0, 0) };
                checks.push(Check { addend, limit, relative, window, exit, to });
                Action::Bound(value, checks.len() as u16 - 1)
            }
            Op::NotCode { size, offset, exit } => Action::NotCode(offset, 64 - 8 * size, exit),
        };
        actions.push(action);
        fuse(&mut actions, &checks);
    }
    actions.push(Action::Done);

    let (condition, (target, next), other) = match code.end {
        End::Branch(condition, [yes, no]) => (condition, (ZERO, no), yes),
        End::Jump(target) => (ZERO, sum(target), 0),
        End::Step(address) => (ZERO, (ZERO, address), 0),
    };
    Program {
        actions: actions.into(),
        checks: checks.into(),
        counts: code.counts,
        fuel: code.counts.instructions + code.lookahead,
        frame,
        anchor: match code.anchor {
            Anchor::MovesBy(distance) => (super::ir::ANCHOR, distance as u64),
            Anchor::Becomes(value) => sum(value),
        },
        condition,
        target,
        ends: [next, other],
        needs_step: matches!(code.end, End::Step(_)),
    }
}

/// Joins the last action with those before it.
fn fuse(actions: &mut Vec<Action>, checks: &[Check]) {
    let yields = |check: u16, offset: Node| checks[check as usize].to == offset;
    let (count, fused) = match actions[..] {
        [.., Action::LoadSlot(first, near), Action::LoadSlot(second, far)] => {
            (2, Action::LoadSlots(first, near, second, far))
        }
        [.., Action::StoreSlot(first, near), Action::StoreSlot(second, far)] => {
            (2, Action::StoreSlots(first, near, second, far))
        }
        [.., Action::Bound(base, check), Action::Load(to, unused, offset, 0)] if yields(check, offset) => {
            (2, Action::CheckedLoad(to, unused, base, check))
        }
        [
            ..,
            Action::Bound(base, check),
            Action::NotCode(tested, width, exit),
            Action::Store(value, unused, offset, 0),
        ] if yields(check, offset)
            && (tested, width, exit) == (offset, unused, checks[check as usize].exit) =>
        {
            (3, Action::CheckedStore(value, unused, base, check))
        }
        _ => return,
    };
    actions.truncate(actions.len() - count);
    actions.push(fused);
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

/// `Memory::bytes`, in a byte order.
pub struct Bytes<'a, const BIG: bool> {
    pub bytes: &'a mut [u8],
    pub code_map: u64,
}

impl<const BIG: bool> Bytes<'_, BIG> {
    #[inline(always)]
    fn pointer(&mut self, offset: u64) -> *mut u8 {
        debug_assert!(offset < self.bytes.len() as u64 - 8);
        self.bytes.as_mut_ptr().wrapping_add(offset as usize)
    }

    #[inline(always)]
    fn load(&mut self, offset: u64, unused: u8) -> u64 {
        // SAFETY: a `Place` lies in the guest's memory, and both that and the code map have spare bytes after them.
        let word = unsafe { self.pointer(offset).cast::<[u8; 8]>().read() };
        if BIG {
            u64::from_be_bytes(word).wrapping_shr(unused as u32)
        } else {
            u64::from_le_bytes(word) & u64::MAX.wrapping_shr(unused as u32)
        }
    }

    #[inline(always)]
    fn store(&mut self, offset: u64, unused: u8, value: u64) {
        let (pointer, bytes) = (
            self.pointer(offset),
            if BIG { value.wrapping_shl(unused as u32).to_be_bytes() } else { value.to_le_bytes() },
        );
        // SAFETY: as in `load`.
        unsafe {
            match unused {
                0 => pointer.copy_from_nonoverlapping(bytes.as_ptr(), 8),
                32 => pointer.cast::<[u8; 4]>().write([bytes[0], bytes[1], bytes[2], bytes[3]]),
                48 => pointer.cast::<[u8; 2]>().write([bytes[0], bytes[1]]),
                _ => pointer.write(bytes[0]),
            }
        }
    }

    #[inline(always)]
    fn is_code(&mut self, offset: u64, unused: u8) -> bool {
        self.load(offset.wrapping_add(self.code_map), unused) != 0
    }
}

impl Program {
    /// Whether the block cannot run with the anchor at this offset.
    #[inline(always)]
    pub fn is_stray(&self, frame: u64) -> bool {
        frame.wrapping_sub(self.frame.0) >= self.frame.1
    }

    /// Runs the block, or gives the exit that it took. `frame` is the anchor's offset, which must be one of the
    /// sound ones. The result is the new anchor, which of the ends is taken, and its address.
    #[inline(always)]
    pub fn run<const BIG: bool>(
        &self,
        slots: &mut Slots,
        registers: &mut [u64],
        memory: &mut Bytes<BIG>,
        frame: u64,
    ) -> Result<(u64, usize, u64), u16> {
        macro_rules! slot {
            ($node:expr) => {
                slots[$node as usize]
            };
        }
        macro_rules! checked {
            ($base:expr, $check:expr) => {{
                let check = &self.checks[$check as usize];
                let offset = slot!($base).wrapping_add(check.addend);
                if offset >= check.limit.wrapping_add(frame & check.relative)
                    || offset.wrapping_sub(frame).wrapping_sub(check.window.0 as u64) < check.window.1 as u64
                {
                    return Err(check.exit);
                }
                slot!(check.to) = offset;
                offset
            }};
        }
        let near = |distance: i32| frame.wrapping_add(distance as u64);
        let mut next = self.actions.as_ptr();
        loop {
            // SAFETY: the list ends in `Done`.
            let action = unsafe { &*next };
            next = next.wrapping_add(1);
            match *action {
                Action::Number(to, number) => slot!(to) = number,
                Action::Get(to, register) => slot!(to) = registers[register as usize],
                Action::GetAt(to, index, first) => {
                    slot!(to) = registers[first as usize + slot!(index) as usize]
                }
                Action::Set(value, register) => registers[register as usize] = slot!(value),
                Action::SetAt(value, index, first) => {
                    registers[first as usize + slot!(index) as usize] = slot!(value)
                }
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
                Action::Load(to, unused, base, offset) => {
                    slot!(to) = memory.load(slot!(base).wrapping_add(offset), unused)
                }
                Action::Store(value, unused, base, offset) => {
                    memory.store(slot!(base).wrapping_add(offset), unused, slot!(value))
                }
                Action::LoadFrame(to, unused, distance) => slot!(to) = memory.load(near(distance), unused),
                Action::StoreFrame(value, unused, distance) => {
                    memory.store(near(distance), unused, slot!(value))
                }
                Action::LoadSlot(to, distance) => slot!(to) = memory.load(near(distance), 0),
                Action::LoadSlots(first, distance, second, other) => {
                    slot!(first) = memory.load(near(distance), 0);
                    slot!(second) = memory.load(near(other), 0);
                }
                Action::StoreSlot(value, distance) => memory.store(near(distance), 0, slot!(value)),
                Action::StoreSlots(first, distance, second, other) => {
                    memory.store(near(distance), 0, slot!(first));
                    memory.store(near(other), 0, slot!(second));
                }
                Action::StoreSum(base, distance, addend) => {
                    memory.store(near(distance), 0, slot!(base).wrapping_add(addend))
                }
                Action::Guard(condition, exit) if slot!(condition) != 0 => return Err(exit),
                Action::NotCode(offset, unused, exit) if memory.is_code(slot!(offset), unused) => {
                    return Err(exit);
                }
                Action::Guard(..) | Action::NotCode(..) => {}
                Action::Bound(base, check) => _ = checked!(base, check),
                Action::CheckedLoad(to, unused, base, check) => {
                    slot!(to) = memory.load(checked!(base, check), unused)
                }
                Action::CheckedStore(value, unused, base, check) => {
                    let offset = checked!(base, check);
                    if memory.is_code(offset, unused) {
                        return Err(self.checks[check as usize].exit);
                    }
                    memory.store(offset, unused, slot!(value));
                }
                Action::Done => break,
            }
        }
        let anchor = slot!(self.anchor.0).wrapping_add(self.anchor.1);
        // A real branch lets the host run ahead into the next block.
        if slot!(self.condition) != 0 {
            std::hint::black_box(());
            return Ok((anchor, 1, self.ends[1]));
        }
        Ok((anchor, 0, slot!(self.target).wrapping_add(self.ends[0])))
    }
}
