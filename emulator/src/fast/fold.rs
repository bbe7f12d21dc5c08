//! Building operations with constants folded, idioms recognized and repeats shared.
//!
//! A value is a node plus a constant, so adding a constant costs nothing until something needs the sum.
//! Each node records which of its bits can be set.

use super::ir::{ANCHOR, Arg, Node, Op};
use rustc_hash::FxHashMap;
use tilecc_machine::meaning::Binary::{self, *};
use tilecc_machine::meaning::mask;

const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub node: Option<Node>,
    pub addend: u64,
}

pub const fn number(addend: u64) -> Value {
    Value { node: None, addend }
}

impl Value {
    pub fn of(node: Node) -> Value {
        Value { node: Some(node), addend: 0 }
    }

    pub fn known(self) -> Option<u64> {
        self.node.is_none().then_some(self.addend)
    }

    pub fn plus(self, addend: u64) -> Value {
        Value { addend: self.addend.wrapping_add(addend), ..self }
    }

    /// How far it is from the anchor.
    pub fn anchored(self) -> Option<i64> {
        (self.node == Some(ANCHOR)).then_some(self.addend as i64)
    }
}

impl From<Arg> for Value {
    fn from(arg: Arg) -> Value {
        match arg {
            Arg::Number(value) => number(value),
            Arg::Node(node) => Value::of(node),
        }
    }
}

#[derive(Default)]
pub struct Folder {
    pub ops: Vec<Op>,
    bits: Vec<u64>,
    shared: FxHashMap<Op, Node>,
}

/// All bits up to the highest that is set.
fn smear(value: u64) -> u64 {
    mask(64 - value.leading_zeros())
}

impl Folder {
    pub fn restart(&mut self, anchor_bits: u64) {
        self.ops.clear();
        self.bits.clear();
        self.shared.clear();
        self.push(Op::Anchor, anchor_bits);
    }

    pub fn push(&mut self, op: Op, bits: u64) -> Node {
        self.ops.push(op);
        self.bits.push(bits);
        (self.ops.len() - 1) as Node
    }

    /// For an operation that gives the same value wherever it stands in the block.
    pub fn share(&mut self, op: Op, bits: u64) -> Value {
        let next = self.ops.len() as Node;
        let node = *self.shared.entry(op).or_insert(next);
        Value::of(if node == next { self.push(op, bits) } else { node })
    }

    /// The bits that can be set.
    pub fn bits(&self, value: Value) -> u64 {
        match value.node {
            None => value.addend,
            Some(node) if value.addend == 0 => self.bits[node as usize],
            Some(node) => self.bits[node as usize].checked_add(value.addend).map_or(u64::MAX, smear),
        }
    }

    pub fn arg(&mut self, value: Value) -> Arg {
        match value.node {
            None => Arg::Number(value.addend),
            Some(node) if value.addend == 0 => Arg::Node(node),
            Some(node) => {
                let sum =
                    self.share(Op::Binary(Add, Arg::Node(node), Arg::Number(value.addend)), self.bits(value));
                self.arg(sum)
            }
        }
    }

    pub fn node(&mut self, value: Value) -> Node {
        match self.arg(value) {
            Arg::Node(node) => node,
            constant => self.push(Op::Binary(Or, constant, Arg::Number(0)), value.addend),
        }
    }

    pub fn definition(&self, value: Value) -> Option<Op> {
        Some(self.ops[value.node.filter(|_| value.addend == 0)? as usize])
    }

    /// The operands, if the value comes from this operator.
    pub fn parts(&self, value: Value, operator: Binary) -> Option<(Value, Value)> {
        match self.definition(value)? {
            Op::Binary(own, left, right) if own == operator => Some((left.into(), right.into())),
            _ => None,
        }
    }

    fn with_constant(&self, value: Value, operator: Binary) -> Option<(Value, u64)> {
        self.parts(value, operator).and_then(|(left, right)| Some((left, right.known()?)))
    }

    fn negation_of(&self, value: Value) -> Option<Value> {
        self.parts(value, Subtract).filter(|parts| parts.0 == number(0)).map(|parts| parts.1)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary(Equal, value, number(0))
    }

    pub fn cut(&mut self, value: Value, bits: u32) -> Value {
        self.binary(And, value, number(mask(bits)))
    }

    /// The simplest value that is zero exactly when this one is, or if the flag is set, when it is not.
    pub fn condition(&self, mut value: Value) -> (Value, bool) {
        let mut inverted = false;
        loop {
            if let Some((inner, 0)) = self.with_constant(value, Equal) {
                (value, inverted) = (inner, !inverted);
            } else if let Some(inner) = self.negation_of(value) {
                value = inner;
            } else {
                return (value, inverted);
            }
        }
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let (condition, inverted) = self.condition(condition);
        let (yes, no) = if inverted { (no, yes) } else { (yes, no) };
        match condition.known() {
            _ if yes == no => yes,
            Some(0) => no,
            Some(_) => yes,
            None if (yes, no) == (number(1), number(0)) && self.bits(condition) == 1 => condition,
            None => {
                let op = Op::Select(self.node(condition), self.arg(yes), self.arg(no));
                self.share(op, self.bits(yes) | self.bits(no))
            }
        }
    }

    #[inline]
    pub fn binary(&mut self, operator: Binary, left: Value, right: Value) -> Value {
        match (operator, left.node, right.node) {
            (_, None, None) => number(operator.apply(left.addend, right.addend)),
            (Add, Some(ANCHOR), None) => left.plus(right.addend),
            (Subtract, Some(ANCHOR), None) => left.plus(right.addend.wrapping_neg()),
            (Add | Multiply | And | Or | Xor | Equal, None, _) => self.general(operator, right, left),
            _ => self.general(operator, left, right),
        }
    }

    fn general(&mut self, operator: Binary, left: Value, right: Value) -> Value {
        let simpler = match right.known() {
            Some(constant) => self.by_constant(operator, left, constant),
            None => self.by_variable(operator, left, right),
        };
        if let Some(value) = simpler {
            return value;
        }
        let (left_bits, right_bits) = (self.bits(left), self.bits(right));
        let bits = match (operator, right.known()) {
            (And, _) => left_bits & right_bits,
            (Or | Xor, _) => left_bits | right_bits,
            (Equal | Less | SignedLess, _) => 1,
            (ShiftLeft | ShiftRight, Some(count)) => operator.apply(left_bits, count),
            (ShiftRight | Divide | Remainder, _) => smear(left_bits),
            (Add, _) => left_bits.checked_add(right_bits).map_or(u64::MAX, smear),
            (Multiply, _) => left_bits.checked_mul(right_bits).map_or(u64::MAX, smear),
            _ => u64::MAX,
        };
        let op = Op::Binary(operator, self.arg(left), self.arg(right));
        if bits == 0 { number(0) } else { self.share(op, bits) }
    }

    fn by_constant(&mut self, operator: Binary, value: Value, constant: u64) -> Option<Value> {
        let (bits, power) = (self.bits(value), constant.is_power_of_two().then(|| constant.ilog2() as u64));
        Some(match (operator, constant) {
            (Subtract, _) => return self.by_constant(Add, value, constant.wrapping_neg()),
            (Add, _) => match self.with_constant(Value { addend: 0, ..value }, Xor) {
                // Flipping the top bit of a field and then subtracting it extends its sign.
                Some((field, top))
                    if top == constant.wrapping_neg()
                        && top.is_power_of_two()
                        && self.bits(field) / 2 < top =>
                {
                    self.binary(SignExtend, field, number(top.ilog2() as u64 + 1)).plus(value.addend)
                }
                _ => value.plus(constant),
            },
            (Or | Xor | ShiftLeft | ShiftRight | SignedShiftRight, 0) | (SignExtend, 64) => value,
            (Multiply | Divide | Remainder | SignedDivide | SignedRemainder | Less, 0) => number(0),
            (ShiftLeft | ShiftRight, 64..) => number(0),
            (Multiply, u64::MAX) => self.binary(Subtract, number(0), value),
            (Multiply, _) => self.binary(ShiftLeft, value, number(power?)),
            (Divide, _) => self.binary(ShiftRight, value, number(power?)),
            (Remainder, _) => self.cut(value, power? as u32),
            (And, _) if bits & !constant == 0 => value,
            (And, _) => return self.masked(value, constant),
            (Xor, u64::MAX)
                if let Some(flag) = self.negation_of(value).filter(|&flag| self.bits(flag) == 1) =>
            {
                let opposite = self.not(flag);
                self.binary(Subtract, number(0), opposite)
            }
            (Xor, _) => {
                let (inner, first) = self.with_constant(value, Xor)?;
                self.binary(Xor, inner, number(first ^ constant))
            }
            (Less, 1) => self.not(value),
            (Less, _) if bits < constant => number(1),
            (Equal, _) if value.addend != 0 => {
                self.binary(Equal, Value { addend: 0, ..value }, number(constant.wrapping_sub(value.addend)))
            }
            (Equal, 0) => {
                match (self.condition(value), self.parts(value, Xor).or(self.parts(value, Subtract))) {
                    ((flag, true), _) if self.bits(flag) == 1 => flag,
                    ((simpler, false), _) if simpler != value => self.not(simpler),
                    (_, parts) => self.binary(Equal, parts?.0, parts?.1),
                }
            }
            (SignExtend, _) if bits >> (constant - 1) == 0 => value,
            (SignExtend, _) => {
                let inner = self.low_bits(value, constant as u32)?;
                self.binary(SignExtend, inner, number(constant))
            }
            _ => return None,
        })
    }

    /// A simpler value with the same low bits.
    fn low_bits(&self, value: Value, count: u32) -> Option<Value> {
        let base = Value { addend: 0, ..value };
        let masked = self.with_constant(base, And).filter(|&(_, kept)| kept.trailing_ones() >= count);
        let extended = self.with_constant(base, SignExtend).filter(|&(_, width)| width >= count as u64);
        masked.or(extended).map(|(inner, _)| inner.plus(value.addend))
    }

    fn masked(&mut self, value: Value, kept: u64) -> Option<Value> {
        if let Some((inner, first)) = self.with_constant(value, And) {
            return Some(self.binary(And, inner, number(first & kept)));
        } else if let Some(inner) = self.low_bits(value, 64 - kept.leading_zeros()) {
            return Some(self.binary(And, inner, number(kept)));
        } else if let Some(flag) = self.negation_of(value).filter(|&flag| kept == 1 && self.bits(flag) == 1) {
            return Some(flag);
        }
        let (left, right) = self.parts(value, Or)?;
        let survivor =
            [(left, right), (right, left)].into_iter().find(|&(_, other)| self.bits(other) & kept == 0)?.0;
        Some(self.binary(And, survivor, number(kept)))
    }

    fn by_variable(&mut self, operator: Binary, left: Value, right: Value) -> Option<Value> {
        let bare = |value: Value| Value { addend: 0, ..value };
        let power = |this: &Self, value: Value| {
            this.parts(value, ShiftLeft).filter(|parts| parts.0 == number(1)).map(|parts| parts.1)
        };
        Some(match operator {
            Subtract if left.node == right.node => number(left.addend.wrapping_sub(right.addend)),
            Add | Subtract if left.addend != 0 || right.addend != 0 => {
                self.binary(operator, bare(left), bare(right)).plus(operator.apply(left.addend, right.addend))
            }
            Add => {
                let (minuend, subtrahend) = [(left, right), (right, left)]
                    .into_iter()
                    .find_map(|(one, other)| Some((one, self.negation_of(other)?)))?;
                self.binary(Subtract, minuend, subtrahend)
            }
            Multiply => {
                let (value, count) = [(left, right), (right, left)]
                    .into_iter()
                    .find_map(|(one, other)| Some((one, power(self, other)?)))?;
                self.binary(ShiftLeft, value, count)
            }
            Divide => self.binary(ShiftRight, left, power(self, right)?),
            Xor | Less | SignedLess if left == right => number(0),
            And | Or if left == right => left,
            Xor => [(left, right), (right, left)].into_iter().find_map(|(one, other)| {
                let (first, second) = self.parts(other, Xor)?;
                (first == one).then_some(second).or((second == one).then_some(first))
            })?,
            Less => {
                let unbiased = |value: Value| match value.addend {
                    constant if value.node.is_none() => Some(number(constant ^ SIGN)),
                    SIGN => Some(bare(value)),
                    _ => self.with_constant(value, Xor).filter(|pair| pair.1 == SIGN).map(|pair| pair.0),
                };
                let (left, right) = (unbiased(left)?, unbiased(right)?);
                self.binary(SignedLess, left, right)
            }
            _ => return None,
        })
    }
}
