//! Values with their tags, the tests on them, and run-time errors.

use super::Body;
use crate::kinds::Kinds;
use tilecc_ir::{BinaryOp, Block, Builder, Condition, Terminator, Type, Value};

#[derive(Clone, Copy)]
pub struct Operand {
    pub kinds: Kinds,
    /// A constant unless the kinds are mixed.
    pub tag: Value,
    /// Of the type `Layout::bits(kinds)`.
    pub bits: Value,
}

/// A block where paths meet, each with a value.
#[derive(Clone)]
pub struct Join {
    block: Block,
    kinds: Kinds,
    entries: Vec<(Block, Operand)>,
}

impl Join {
    pub fn new(code: &mut Builder, kinds: Kinds) -> Join {
        Join { block: code.add_block(), kinds, entries: Vec::new() }
    }
}

/// The address of a new frame slot.
pub fn slot(code: &mut Builder, ty: Type) -> Value {
    let slot = code.add_slot(ty.size().into(), ty.size().into());
    code.local(slot, 0)
}

impl Body<'_> {
    /// A value of one kind.
    pub fn known(&mut self, kinds: Kinds, bits: Value) -> Operand {
        Operand { kinds, tag: self.word(kinds.0.into()), bits }
    }

    pub fn literal(&mut self, kinds: Kinds, number: i64) -> Operand {
        let bits = self.code.integer(self.layout.bits(kinds), number);
        self.known(kinds, bits)
    }

    /// The same value, as one of these kinds, which must include the one that it has.
    pub fn convert(&mut self, value: Operand, kinds: Kinds) -> Operand {
        if kinds.is_within(Kinds::NONE) {
            return self.literal(kinds, 0);
        }
        let bits = self.code.resize(value.bits, self.layout.bits(kinds), false);
        if kinds.is_mixed() { Operand { kinds, tag: value.tag, bits } } else { self.known(kinds, bits) }
    }

    /// The bits of a value that is known to have one of these kinds.
    pub fn bits_as(&mut self, value: Operand, kinds: Kinds) -> Value {
        self.code.resize(value.bits, self.layout.bits(kinds), false)
    }

    /// A word that is not zero if the value has one of these kinds.
    pub fn is(&mut self, value: Operand, kinds: Kinds) -> Value {
        match value.kinds {
            own if !own.meets(kinds) => self.word(0),
            own if own.is_within(kinds) => self.word(1),
            own => self.code.binary_constant(BinaryOp::And, value.tag, (own & kinds).0.into()),
        }
    }

    /// Goes on only if the value has one of these kinds.
    pub fn require(&mut self, value: Operand, kinds: Kinds, cause: &str) -> Operand {
        let holds = self.is(value, kinds);
        self.check(holds, cause);
        self.convert(value, if value.kinds.meets(kinds) { value.kinds & kinds } else { kinds })
    }

    pub fn check(&mut self, holds: Value, cause: &str) {
        if self.code.as_constant(holds).is_none_or(|holds| holds == 0) {
            let failure = self.failure(cause);
            self.go_on_if(holds, failure);
        }
    }

    /// A block that ends the program with an error at the current line.
    pub fn failure(&mut self, cause: &str) -> Block {
        let key = (self.code.location.line, cause.to_string());
        if let Some(&block) = self.failures.get(&key) {
            return block;
        }
        let block = self.code.add_block();
        let here = std::mem::replace(&mut self.code.block, block);
        let arguments = [self.c_string(cause), self.line()];
        self.runtime("__py_fail", &arguments, None);
        self.code.terminate(Terminator::Unreachable);
        self.code.block = here;
        self.failures.insert(key, block);
        block
    }

    pub fn test(&mut self, condition: Condition, x: Value, y: Value) -> Value {
        self.code.compare(condition, x, y, self.layout.word)
    }

    pub fn test_zero(&mut self, condition: Condition, x: Value) -> Value {
        let ty = self.code.ty(x);
        let zero = self.code.integer(ty, 0);
        self.test(condition, x, zero)
    }

    pub fn branch(&mut self, condition: Value, [then, otherwise]: [Block; 2]) {
        match self.code.as_constant(condition) {
            Some(0) => self.code.jump(otherwise),
            Some(_) => self.code.jump(then),
            None => self.code.branch(condition, then, otherwise),
        }
    }

    pub fn go_on_if(&mut self, condition: Value, otherwise: Block) {
        if self.code.as_constant(condition).is_none_or(|holds| holds == 0) {
            let next = self.code.add_block();
            self.branch(condition, [next, otherwise]);
            self.code.block = next;
        }
    }

    /// If all the values have one of these kinds, runs the code that `case` makes, which must end its
    /// block. Goes on with the other cases.
    pub fn case(&mut self, values: &[Operand], kinds: Kinds, case: impl FnOnce(&mut Self)) {
        if values.iter().all(|value| value.kinds.meets(kinds)) {
            let otherwise = self.code.add_block();
            for &value in values {
                let holds = self.is(value, kinds);
                self.go_on_if(holds, otherwise);
            }
            case(self);
            self.code.block = otherwise;
        }
    }

    /// Ends the current block with a jump to the join.
    pub fn arrive(&mut self, join: &mut Join, value: Operand) {
        let value = self.convert(value, join.kinds);
        join.entries.push((self.code.block, value));
        self.code.jump(join.block);
    }

    /// Ends the current block by returning from the function.
    pub fn leave(&mut self, value: Operand) {
        let value = self.convert(value, self.exit.kinds);
        self.exit.entries.push((self.code.block, value));
        self.code.jump(self.exit.block);
    }

    /// Goes on at the join.
    pub fn gather(&mut self, Join { block, kinds, entries }: Join) -> Operand {
        self.code.block = block;
        let mut phi = |ty, part: fn(&Operand) -> Value| match &entries[..] {
            [] => self.code.undefined(ty),
            [(_, first), rest @ ..] if rest.iter().all(|entry| part(&entry.1) == part(first)) => part(first),
            _ => self.code.phi(ty, entries.iter().map(|(from, value)| (*from, part(value))).collect()),
        };
        let tag = phi(self.layout.word, |value| value.tag);
        let bits = phi(self.layout.bits(kinds), |value| value.bits);
        self.convert(Operand { kinds, tag, bits }, kinds)
    }
}
