//! The operations of one block, as Cranelift's instructions.

use super::{Builder, FLAGS};
use crate::fast::ir::{Arg, Code, Node, Op, Place, Window};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use tilecc_machine::meaning::{Binary, mask};

/// The host values of one block's operations.
pub struct Values<'a> {
    ops: &'a [Op],
    done: Vec<Option<Value>>,
    frame: Value,
    registers: Option<Value>,
    /// The limit of `Window::Below` once it is worked out, and `Code::below`.
    below: (Option<Value>, i64),
}

fn type_of(size: u8) -> Type {
    [I8, I16, I32, I64][size.ilog2() as usize]
}

impl<'a> Values<'a> {
    pub fn new(code: &'a Code, frame: Value) -> Values<'a> {
        Values {
            ops: &code.ops,
            done: vec![None; code.ops.len()],
            frame,
            registers: None,
            below: (None, code.below()),
        }
    }

    pub fn registers(&mut self, builder: &mut Builder) -> Value {
        *self.registers.get_or_insert_with(|| builder.number(builder.settings.registers))
    }

    fn entry(&mut self, builder: &mut Builder, index: Node) -> Value {
        let (registers, offset) = (self.registers(builder), builder.at.ins().ishl_imm_u(self.node(index), 3));
        builder.at.ins().iadd(registers, offset)
    }

    fn node(&self, node: Node) -> Value {
        self.done[node as usize].expect("what a live operation uses is live")
    }

    pub fn get(&self, builder: &mut Builder, arg: Arg) -> Value {
        match arg {
            Arg::Number(number) => builder.number(number),
            Arg::Node(node) => self.node(node),
        }
    }

    /// A value to branch on, which lets the host use its flags.
    pub fn condition(&self, builder: &mut Builder, node: Node) -> Value {
        match self.ops[node as usize] {
            Op::Binary(operator @ (Binary::Equal | Binary::Less | Binary::SignedLess), left, right) => {
                self.compare(builder, operator, left, right)
            }
            _ => self.node(node),
        }
    }

    fn compare(&self, builder: &mut Builder, operator: Binary, left: Arg, right: Arg) -> Value {
        let condition = match operator {
            Binary::Equal => IntCC::Equal,
            Binary::Less => IntCC::UnsignedLessThan,
            _ => IntCC::SignedLessThan,
        };
        let (left, right) = (self.get(builder, left), self.get(builder, right));
        builder.at.ins().icmp(condition, left, right)
    }

    /// The host address of a place, plus `beyond`.
    fn address(&self, builder: &mut Builder, at: Place, beyond: u64) -> (Value, i32) {
        let start = builder.settings.memory + beyond;
        let (base, constant) = match at {
            Place::Frame(distance) => return (self.frame, distance),
            Place::Fixed(offset) => return (builder.number(start + offset), 0),
            // Going by the unchecked value takes the check out of the chain of dependent instructions.
            Place::Offset(node) if let Op::Bound { value, addend, .. } = self.ops[node as usize] => {
                (value, start.wrapping_add(addend))
            }
            Place::Offset(node) => (node, start),
        };
        i32::try_from(constant as i64)
            .map_or_else(|_| (builder.add(self.node(base), constant), 0), |near| (self.node(base), near))
    }

    pub fn hits_window(&self, builder: &mut Builder, index: usize) -> Option<Value> {
        let Op::Bound { value, addend, window: Window::Around { low, width }, .. } = self.ops[index] else {
            return None;
        };
        let distance = builder.at.ins().isub(self.node(value), self.frame);
        let within =
            builder.add(distance, builder.settings.memory.wrapping_add(addend).wrapping_sub(low as u64));
        Some(builder.compare(IntCC::UnsignedLessThan, within, width as u64))
    }

    /// For a guard, returns what is true when it fails, and its exit.
    pub fn emit(&mut self, builder: &mut Builder, index: usize) -> Option<(Value, u16)> {
        let swaps = builder.settings.model.machine.layout.big_endian;
        let mut guard = None;
        let value = match self.ops[index] {
            Op::Anchor => builder.add(self.frame, builder.bias().wrapping_neg()),
            Op::Get(register) => {
                let registers = self.registers(builder);
                builder.at.ins().load(I64, FLAGS, registers, 8 * register as i32)
            }
            Op::GetAt { first, index } => {
                let address = self.entry(builder, index);
                builder.at.ins().load(I64, FLAGS, address, 8 * first as i32)
            }
            Op::SetAt { first, index, value } => {
                let (address, value) = (self.entry(builder, index), self.get(builder, value));
                builder.at.ins().store(FLAGS, value, address, 8 * first as i32);
                return None;
            }
            Op::Set(register, value) => {
                let (registers, value) = (self.registers(builder), self.get(builder, value));
                builder.at.ins().store(FLAGS, value, registers, 8 * register as i32);
                return None;
            }
            Op::Binary(operator, left, right) => self.binary(builder, operator, left, right),
            Op::Select(condition, yes, no) => {
                let (yes, no, condition) =
                    (self.get(builder, yes), self.get(builder, no), self.condition(builder, condition));
                builder.at.ins().select(condition, yes, no)
            }
            Op::Load { size, at } => {
                let (base, offset) = self.address(builder, at, 0);
                let value = builder.at.ins().load(type_of(size), FLAGS, base, offset);
                let value = if swaps && size > 1 { builder.at.ins().bswap(value) } else { value };
                if size < 8 { builder.at.ins().uextend(I64, value) } else { value }
            }
            Op::Store { size, at, value } => {
                let ((base, offset), value) = (self.address(builder, at, 0), self.get(builder, value));
                let value = if size < 8 { builder.at.ins().ireduce(type_of(size), value) } else { value };
                let value = if swaps && size > 1 { builder.at.ins().bswap(value) } else { value };
                builder.at.ins().store(FLAGS, value, base, offset);
                return None;
            }
            Op::Guard { condition, exit } => return Some((self.condition(builder, condition), exit)),
            Op::Bound { value, addend, limit, window, exit } => {
                let limit = match window {
                    Window::Below => *self.below.0.get_or_insert_with(|| {
                        builder.add(self.frame, (self.below.1 as u64).wrapping_sub(builder.settings.memory))
                    }),
                    _ => builder.number(limit),
                };
                let offset = builder.add(self.node(value), addend);
                guard = Some((builder.at.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, offset, limit), exit));
                offset
            }
            Op::NotCode { size, offset, exit } => {
                let (base, offset) = self.address(builder, Place::Offset(offset), builder.settings.code_map);
                return Some((builder.at.ins().load(type_of(size), FLAGS, base, offset), exit));
            }
        };
        self.done[index] = Some(value);
        guard
    }

    fn binary(&self, builder: &mut Builder, operator: Binary, left_arg: Arg, right_arg: Arg) -> Value {
        if let Binary::Equal | Binary::Less | Binary::SignedLess = operator {
            let flag = self.compare(builder, operator, left_arg, right_arg);
            return builder.at.ins().uextend(I64, flag);
        }
        let (left, right) = (self.get(builder, left_arg), self.get(builder, right_arg));
        let ins = builder.at.ins();
        match (operator, right_arg) {
            (Binary::Add, _) => ins.iadd(left, right),
            (Binary::Subtract, _) if left_arg == Arg::Number(0) => ins.ineg(right),
            (Binary::Subtract, _) => ins.isub(left, right),
            (Binary::Multiply, _) => ins.imul(left, right),
            (Binary::And, Arg::Number(kept)) if kept == mask(32) => {
                let low = ins.ireduce(I32, left);
                builder.at.ins().uextend(I64, low)
            }
            (Binary::And, _) => ins.band(left, right),
            (Binary::Or, _) => ins.bor(left, right),
            (Binary::Xor, _) => ins.bxor(left, right),
            (Binary::ShiftLeft, Arg::Number(0..64)) => ins.ishl(left, right),
            (Binary::ShiftRight, Arg::Number(0..64)) => ins.ushr(left, right),
            (Binary::ShiftLeft | Binary::ShiftRight, _) => {
                let shifted =
                    if operator == Binary::ShiftLeft { ins.ishl(left, right) } else { ins.ushr(left, right) };
                let (zero, is_near) =
                    (builder.number(0), builder.compare(IntCC::UnsignedLessThan, right, 64));
                builder.at.ins().select(is_near, shifted, zero)
            }
            (Binary::SignedShiftRight, Arg::Number(count)) => ins.sshr_imm_u(left, count.min(63) as i64),
            (Binary::SignedShiftRight, _) => {
                let most = builder.number(63);
                let count = builder.at.ins().umin(right, most);
                builder.at.ins().sshr(left, count)
            }
            (Binary::SignExtend, Arg::Number(bits @ (8 | 16 | 32))) => {
                let low = ins.ireduce(type_of(bits as u8 / 8), left);
                builder.at.ins().sextend(I64, low)
            }
            (Binary::SignExtend, _) => {
                let unused = ins.ineg(right);
                let top = builder.at.ins().ishl(left, unused);
                builder.at.ins().sshr(top, unused)
            }
            (Binary::Divide | Binary::Remainder, Arg::Number(divisor @ 2..)) => {
                let quotient = quotient(builder, left, divisor);
                let product = builder.at.ins().imul(quotient, right);
                if operator == Binary::Divide { quotient } else { builder.at.ins().isub(left, product) }
            }
            _ => divide(builder, operator, left, right),
        }
    }
}

/// Division by a constant as a multiplication, by Granlund and Montgomery's method.
fn quotient(builder: &mut Builder, dividend: Value, divisor: u64) -> Value {
    let bits = 64 - (divisor - 1).leading_zeros();
    let factor = builder.number(((((1 << bits) - divisor as u128) << 64) / divisor as u128 + 1) as u64);
    let high = builder.at.ins().umulhi(dividend, factor);
    let rest = builder.at.ins().isub(dividend, high);
    let half = builder.at.ins().ushr_imm_u(rest, 1);
    let sum = builder.at.ins().iadd(half, high);
    builder.at.ins().ushr_imm_u(sum, bits as i64 - 1)
}

/// The host traps on a divisor of 0, and perhaps of -1, so it divides by 1 instead. The result is then
/// the dividend times that divisor, or no remainder.
fn divide(builder: &mut Builder, operator: Binary, left: Value, right: Value) -> Value {
    let is_signed = matches!(operator, Binary::SignedDivide | Binary::SignedRemainder) as u64;
    let shifted = builder.add(right, is_signed);
    let (one, is_special) =
        (builder.number(1), builder.compare(IntCC::UnsignedLessThanOrEqual, shifted, is_signed));
    let divisor = builder.at.ins().select(is_special, one, right);
    let quotient = match operator {
        Binary::Remainder => return builder.at.ins().urem(left, divisor),
        Binary::SignedRemainder => return builder.at.ins().srem(left, divisor),
        Binary::Divide => builder.at.ins().udiv(left, divisor),
        _ => builder.at.ins().sdiv(left, divisor),
    };
    let product = builder.at.ins().imul(left, right);
    builder.at.ins().select(is_special, product, quotient)
}
