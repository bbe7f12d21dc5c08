//! The steps of one block as host instructions.
//!
//! A value gets a register when it is made and keeps it until its last use. When there is none to be had,
//! the value that is needed longest goes to memory, and is used from there.

use super::steps::{Step, Steps, Test, Where};
use super::x64::{
    Address, Arithmetic, Assembler, Condition, Label, Operand, RAX, RDX, Register, at, indexed, put, small,
};
use super::{FRAME, MEMORY, REGISTERS, Settings};
use crate::fast::ir::{Arg, Code, Node, Window};
use crate::fast::model::SPILLED;
use tilecc_machine::meaning::{Binary, mask};

const POOL: [Register; 9] = [1, 6, 7, 5, 8, 9, 10, 11, 12];

#[derive(Clone, Copy)]
enum Home {
    Register(Register),
    /// Its number among the spilled values.
    Spilled(u16),
}

pub struct Values<'a> {
    pub host: &'a mut Assembler,
    settings: &'a Settings,
    code: &'a Code,
    last_use: &'a [u16],
    homes: Vec<Home>,
    holders: [Option<Node>; POOL.len()],
    spilled: u16,
    /// The present step.
    now: Node,
}

impl<'a> Values<'a> {
    pub fn new(
        host: &'a mut Assembler,
        settings: &'a Settings,
        code: &'a Code,
        steps: &'a Steps,
    ) -> Values<'a> {
        let homes = vec![Home::Register(FRAME); steps.list.len()];
        let last_use = &steps.last_use;
        Values { host, settings, code, last_use, homes, holders: [None; POOL.len()], spilled: 0, now: 0 }
    }

    /// Gives the present step's value a register: that of `heir`, if this is its last use.
    fn define(&mut self, heir: Option<Node>) -> Register {
        let (now, last_use) = (self.now, self.last_use);
        let need = |holder: Option<Node>| match holder {
            Some(node) if holder == heir && last_use[node as usize] == now => 0,
            Some(node) if last_use[node as usize] >= now => u32::MAX - u32::from(last_use[node as usize]),
            _ => 1,
        };
        let index = (0..POOL.len()).min_by_key(|&index| need(self.holders[index])).unwrap_or(0);
        if let Some(node) = self.holders[index].filter(|&node| need(Some(node)) > 1) {
            self.host.store(8, self.settings.word(SPILLED + u32::from(self.spilled)), POOL[index]);
            self.homes[node as usize] = Home::Spilled(self.spilled);
            self.spilled += 1;
        }
        (self.holders[index], self.homes[now as usize]) = (Some(now), Home::Register(POOL[index]));
        POOL[index]
    }

    fn operand(&self, node: Node) -> Operand {
        match self.homes[node as usize] {
            Home::Register(register) => register.into(),
            Home::Spilled(number) => self.settings.word(SPILLED + u32::from(number)).into(),
        }
    }

    pub fn copy(&mut self, to: Register, from: Arg) {
        match from {
            Arg::Number(number) => self.host.number(to, number),
            Arg::Node(node) => self.host.copy(to, self.operand(node)),
        }
    }

    /// The value's own register, or else `spare` with a copy.
    pub fn register(&mut self, arg: Arg, spare: Register) -> Register {
        if let Some(Home::Register(own)) = arg.node().map(|node| self.homes[node as usize]) {
            return own;
        }
        self.copy(spare, arg);
        spare
    }

    fn operand_or(&mut self, arg: Arg, spare: Register) -> Operand {
        arg.node().map(|node| self.operand(node)).unwrap_or_else(|| self.register(arg, spare).into())
    }

    fn operate(&mut self, operation: Arithmetic, to: Register, with: Arg) {
        match with {
            Arg::Number(number) => self.host.operate_with(operation, to, number),
            Arg::Node(node) => self.host.operate(operation, to, self.operand(node)),
        }
    }

    /// May take `RAX`, and changes `RDX` on the way.
    fn address(&mut self, place: Where) -> Address {
        let (constant, index) = match place {
            Where::Frame(distance) => return at(FRAME, distance),
            Where::Sum(constant, index) => (constant, index),
        };
        let index = index.map(|(node, shift)| (self.register(Arg::Node(node), RAX), shift));
        let bases = [(REGISTERS, self.settings.registers), (MEMORY, self.settings.memory)];
        let near =
            bases.into_iter().find_map(|(base, start)| Some((base, small(constant.wrapping_sub(start))?)));
        match (index, small(constant), near) {
            (Some((index, 0)), Some(offset), _) => at(index, offset),
            (Some((index, shift)), _, Some((base, offset))) => indexed(base, index, shift, offset),
            (None, _, Some((base, offset))) => at(base, offset),
            _ => {
                self.host.number(RDX, constant);
                put!(
                    self.host,
                    leaq_rm,
                    RAX,
                    index.map_or(at(RDX, 0), |(index, shift)| indexed(RDX, index, shift, 0))
                );
                at(RAX, 0)
            }
        }
    }

    /// Sets the host's flags, and returns the condition that the test comes to.
    pub fn test(&mut self, test: Test) -> Condition {
        match test {
            Test::Compare(condition, left, right) => {
                let left = self.register(Arg::Node(left), RAX);
                self.operate(Arithmetic::Compare, left, right);
                condition
            }
            Test::Bits(value, bits) => {
                put!(self.host, testq_mi, self.operand(value), bits);
                Condition::NotEqual
            }
        }
    }

    /// `exit` gives the label of one of the block's exits.
    pub fn emit(&mut self, index: usize, step: Step, mut exit: impl FnMut(&mut Assembler, u16) -> Label) {
        self.now = index as Node;
        let (fails, number) = match step {
            Step::Guard(test, number) => (self.test(test), number),
            Step::NotCode { size, at, exit: number } => {
                let address = self.address(at);
                self.host.load(size, RAX, address);
                put!(self.host, testq_mr, RAX, RAX);
                (Condition::NotEqual, number)
            }
            Step::Bound { value, addend, limit, window, exit: number } => {
                let label = exit(self.host, number);
                return self.bound(value, addend, limit, window, label);
            }
            _ => return self.compute(step),
        };
        let label = exit(self.host, number);
        self.host.jump_if(fails, label);
    }

    fn bound(&mut self, value: Node, addend: u64, limit: u64, window: Window, exit: Label) {
        let offset = if self.last_use[self.now as usize] == 0 { RAX } else { self.define(Some(value)) };
        let value = self.register(Arg::Node(value), offset);
        match (small(addend), small(addend.wrapping_add(self.settings.memory))) {
            (None, Some(rest)) => {
                self.host.sum(offset, value, rest as u64);
                self.host.operate(Arithmetic::Subtract, offset, MEMORY);
            }
            _ => self.host.sum(offset, value, addend),
        }
        if window == Window::Below {
            self.host.sum(RDX, FRAME, self.code.below() as u64);
            self.host.operate(Arithmetic::Subtract, RDX, MEMORY);
            self.host.operate(Arithmetic::Compare, offset, RDX);
        } else {
            self.host.operate_with(Arithmetic::Compare, offset, limit);
        }
        self.host.jump_if(Condition::NotBelow, exit);
        if let Window::Around { low, width } = window {
            put!(self.host, leaq_rm, RAX, indexed(MEMORY, offset, 0, -low));
            self.host.operate(Arithmetic::Subtract, RAX, FRAME);
            self.host.operate_with(Arithmetic::Compare, RAX, width.into());
            self.host.jump_if(Condition::Below, exit);
        }
    }

    fn compute(&mut self, step: Step) {
        match step {
            // Where the guest's addresses are the host's, the anchor is the frame.
            Step::Anchor if self.settings.bias() != 0 => {
                let to = self.define(None);
                self.host.sum(to, FRAME, self.settings.bias().wrapping_neg());
            }
            Step::Load { size, at, swaps } => {
                let (to, address) = (self.define(step.nodes().next()), self.address(at));
                self.host.load(size, to, address);
                swaps.then(|| self.host.swap(size, to));
            }
            Step::Store { size, at, swaps, value } => self.store(size, at, swaps && size > 1, value),
            Step::Indexed(base, index, shift) => {
                let heir = if self.last_use[base as usize] == self.now { base } else { index };
                let to = self.define(Some(heir));
                let [base, index] =
                    [(base, RAX), (index, RDX)].map(|(node, spare)| self.register(Arg::Node(node), spare));
                put!(self.host, leaq_rm, to, indexed(base, index, shift, 0));
            }
            Step::Flag(test) => {
                let (to, condition) = (self.define(step.nodes().next()), self.test(test));
                self.host.flag(condition, to);
            }
            Step::Select(test, yes, no) => {
                let (to, condition) = (self.define(no.node()), self.test(test));
                let yes = self.operand_or(yes, RAX);
                self.copy(to, no);
                self.host.move_if(condition, to, yes);
            }
            Step::Binary(operator, left, Arg::Number(number))
                if self.with_number(operator, left, number).is_some() => {}
            Step::Binary(operator, left, right) => self.binary(operator, left, right),
            _ => {}
        }
    }

    fn store(&mut self, size: u8, place: Where, swaps: bool, value: Arg) {
        let address = self.address(place);
        let from = match value {
            Arg::Number(number) if let (8, false, Some(number)) = (size, swaps, small(number)) => {
                return put!(self.host, movq_mi_sxl, address, number);
            }
            _ if swaps => {
                self.copy(RDX, value);
                self.host.swap(size, RDX);
                RDX
            }
            _ => self.register(value, RDX),
        };
        self.host.store(size, address, from);
    }

    /// `None`, having done nothing, if the number is of no special use.
    fn with_number(&mut self, operator: Binary, left: Arg, number: u64) -> Option<()> {
        let (node, size) =
            (left.node()?, [1, 2, 4].into_iter().find(|&size| number == mask(8 * size as u32)));
        match (operator, number) {
            (Binary::Add, _) => {
                let (to, from) = (self.define(Some(node)), self.register(left, RAX));
                self.host.sum(to, from, number);
            }
            (Binary::And, _) => {
                let (size, to) = (size?, self.define(Some(node)));
                self.host.load(size, to, self.operand(node));
            }
            (Binary::Multiply, _) => {
                let (factor, to) = (small(number)?, self.define(Some(node)));
                put!(self.host, imulq_rmi_sxl, to, self.operand(node), factor);
            }
            (Binary::SignExtend, 8 | 16 | 32) => {
                let (to, from) = (self.define(Some(node)), self.operand(node));
                match number {
                    8 => put!(self.host, movsbq_rm, to, from),
                    16 => put!(self.host, movswq_rm, to, from),
                    _ => put!(self.host, movslq_rm, to, from),
                }
            }
            (Binary::ShiftLeft | Binary::ShiftRight | Binary::SignedShiftRight, 0..64) => {
                let to = self.define(Some(node));
                self.copy(to, left);
                match operator {
                    Binary::ShiftLeft => put!(self.host, shlq_mi, to, number as u8),
                    Binary::ShiftRight => put!(self.host, shrq_mi, to, number as u8),
                    _ => put!(self.host, sarq_mi, to, number as u8),
                }
            }
            (Binary::Divide | Binary::Remainder, 2..) => self.divide_by_number(operator, node, number),
            _ => return None,
        }
        Some(())
    }

    fn binary(&mut self, operator: Binary, mut left: Arg, mut right: Arg) {
        let ends_here = |arg: Arg| arg.node().is_some_and(|node| self.last_use[node as usize] == self.now);
        if matches!(operator, Binary::Multiply | Binary::And | Binary::Or | Binary::Xor) && ends_here(right) {
            (left, right) = (right, left);
        }
        let operation = match operator {
            Binary::Add => Some(Arithmetic::Add),
            Binary::Subtract => Some(Arithmetic::Subtract),
            Binary::And => Some(Arithmetic::And),
            Binary::Or => Some(Arithmetic::Or),
            Binary::Xor => Some(Arithmetic::Xor),
            Binary::Multiply => None,
            Binary::Divide | Binary::Remainder | Binary::SignedDivide | Binary::SignedRemainder => {
                return self.divide(operator, left, right);
            }
            _ => return self.shift(operator, left, right),
        };
        let to = self.define(left.node());
        self.copy(to, left);
        match operation {
            Some(operation) => self.operate(operation, to, right),
            None => {
                let factor = self.operand_or(right, RAX);
                put!(self.host, imulq_rm, to, factor);
            }
        }
    }

    /// The host takes a count modulo 64.
    fn shift(&mut self, operator: Binary, left: Arg, count: Arg) {
        let to = self.define(None);
        let (value, count) = (self.operand_or(left, to), self.register(count, RDX));
        match operator {
            Binary::SignExtend => {
                self.host.number(RAX, 0);
                self.host.operate(Arithmetic::Subtract, RAX, count);
                put!(self.host, shlxq_rmv, to, value, RAX);
                put!(self.host, sarxq_rmv, to, to, RAX);
            }
            Binary::SignedShiftRight => {
                self.host.number(RAX, 63);
                self.host.operate(Arithmetic::Compare, count, RAX);
                self.host.move_if(Condition::Below, RAX, count.into());
                put!(self.host, sarxq_rmv, to, value, RAX);
            }
            _ => {
                match operator {
                    Binary::ShiftLeft => put!(self.host, shlxq_rmv, to, value, count),
                    _ => put!(self.host, shrxq_rmv, to, value, count),
                }
                self.host.number(RAX, 0);
                self.host.operate_with(Arithmetic::Compare, count, 64);
                self.host.move_if(Condition::NotBelow, to, RAX.into());
            }
        }
    }

    /// A multiplication, by Granlund and Montgomery's method.
    fn divide_by_number(&mut self, operator: Binary, dividend: Node, divisor: u64) {
        let (to, bits) = (self.define(Some(dividend)), 64 - (divisor - 1).leading_zeros());
        let dividend = self.operand(dividend);
        self.host.number(RAX, ((((1 << bits) - divisor as u128) << 64) / divisor as u128 + 1) as u64);
        self.host.multiply_wide(dividend);
        self.host.copy(RAX, dividend);
        self.host.operate(Arithmetic::Subtract, RAX, RDX);
        put!(self.host, shrq_mi, RAX, 1);
        self.host.operate(Arithmetic::Add, RAX, RDX);
        put!(self.host, shrq_mi, RAX, bits as u8 - 1);
        if operator == Binary::Divide {
            return self.host.copy(to, RAX);
        }
        self.host.number(RDX, divisor);
        put!(self.host, imulq_rm, RAX, RDX);
        self.host.copy(to, dividend);
        self.host.operate(Arithmetic::Subtract, to, RAX);
    }

    /// The host traps on a divisor of 0, and perhaps of -1. For those the quotient is the dividend times
    /// the divisor, and there is no remainder.
    fn divide(&mut self, operator: Binary, left: Arg, right: Arg) {
        let is_signed = matches!(operator, Binary::SignedDivide | Binary::SignedRemainder);
        let (to, ordinary, done) = (self.define(None), self.host.label(), self.host.label());
        self.copy(RAX, left);
        self.copy(to, right);
        self.host.sum(RDX, to, is_signed.into());
        self.host.operate_with(Arithmetic::Compare, RDX, is_signed.into());
        self.host.jump_if(Condition::Above, ordinary);
        put!(self.host, imulq_rm, RAX, to);
        self.host.number(RDX, 0);
        self.host.jump(done);
        self.host.bind(ordinary);
        self.host.divide(to, is_signed);
        self.host.bind(done);
        self.host.copy(to, if matches!(operator, Binary::Divide | Binary::SignedDivide) { RAX } else { RDX });
    }
}
