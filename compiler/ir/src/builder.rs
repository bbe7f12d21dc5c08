//! Appends instructions to a block, folding constants and constant offsets on the way.

use crate::*;
use std::ops::{Deref, DerefMut};

/// A cursor at the end of one block. It derefs to the function, which makes the leaves.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    /// Given to everything that is appended.
    pub location: Location,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Builder<'f> {
        Builder { function, block, location: Location::default() }
    }

    /// Appends an instruction as it is.
    pub fn append(&mut self, inst: Inst, ty: Option<Type>) -> Value {
        let value = self.function.add_value(inst, ty, self.location);
        self.function[self.block].insts.push(value);
        self.function.note(Traced::Value(self.block, value, value));
        value
    }

    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        let ty = self.ty(x);
        match self.as_constant(x).and_then(|x| fold::unary(op, ty, x)) {
            Some(bits) => self.folded_constant(Inst::Unary(op, x), ty, bits),
            None => self.append(Inst::Unary(op, x), Some(ty)),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.binary_with(op, x, y, Wrap::ANY)
    }

    pub fn binary_with(&mut self, op: BinaryOp, x: Value, y: Value, wrap: Wrap) -> Value {
        use BinaryOp::*;
        let (x, y) = if op.commutes() && self.as_constant(x).is_some() { (y, x) } else { (x, y) };
        let operand = self.ty(x);
        let ty = if op.doubles() { operand.double().expect("there is a wider type") } else { operand };
        let Some(right) = self.as_constant(y) else {
            return self.append(Inst::Binary(op, x, y, wrap), Some(ty));
        };
        let known = self.as_constant(x).and_then(|left| fold::binary(op, operand, left, right));
        let result = match (op, &self.function[x]) {
            _ if let Some(bits) = known => self.constant(ty, bits),
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _) if right == 0 => x,
            (Mul | SDiv | UDiv, _) if right == 1 => x,
            (And, _) if right == ty.mask() => x,
            (And | Mul, _) if right == 0 => y,
            (Add, &Inst::Global(symbol, at)) => self.global(symbol, at.wrapping_add(right as i64)),
            (Add, &Inst::Local(slot, at)) => self.local(slot, at.wrapping_add(right as i64)),
            _ => return self.append(Inst::Binary(op, x, y, wrap), Some(ty)),
        };
        self.folded(Inst::Binary(op, x, y, wrap), ty, result)
    }

    /// `x op number`.
    pub fn binary_constant(&mut self, op: BinaryOp, x: Value, number: u128) -> Value {
        let ty = self.ty(x);
        let y = self.constant(ty, number);
        self.binary(op, x, y)
    }

    pub fn offset(&mut self, address: Value, offset: i64) -> Value {
        self.binary_constant(BinaryOp::Add, address, offset as u128)
    }

    /// 1 or 0, as a `ty`.
    pub fn compare(&mut self, condition: Condition, x: Value, y: Value, ty: Type) -> Value {
        match (self.as_constant(x), self.as_constant(y)) {
            (Some(left), Some(right)) => {
                let holds = fold::compare(condition, self.ty(x), left, right);
                self.folded_constant(Inst::Compare(condition, x, y), ty, holds.into())
            }
            (Some(_), None) => self.append(Inst::Compare(condition.swapped(), y, x), Some(ty)),
            _ => self.append(Inst::Compare(condition, x, y), Some(ty)),
        }
    }

    /// A conversion to the value's own type gives the value.
    pub fn convert(&mut self, conversion: Conversion, x: Value, to: Type) -> Value {
        let from = self.ty(x);
        match self.as_constant(x) {
            _ if from == to && !conversion.is_float() => x,
            _ if from == to && conversion == Conversion::FloatResize => x,
            Some(bits) => self.folded_constant(
                Inst::Convert(conversion, x),
                to,
                fold::convert(conversion, from, to, bits),
            ),
            None => self.append(Inst::Convert(conversion, x), Some(to)),
        }
    }

    /// Extends or truncates an integer.
    pub fn resize(&mut self, x: Value, to: Type, signed: bool) -> Value {
        let conversion = match signed {
            _ if to < self.ty(x) => Conversion::Truncate,
            true => Conversion::SignExtend,
            false => Conversion::ZeroExtend,
        };
        self.convert(conversion, x, to)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match self.as_constant(condition) {
            Some(bits) => {
                let chosen = if bits == 0 { otherwise } else { then };
                self.folded(Inst::Select(condition, then, otherwise), self.ty(then), chosen)
            }
            None => self.append(Inst::Select(condition, then, otherwise), Some(self.ty(then))),
        }
    }

    pub fn load(&mut self, address: Value, access: Access) -> Value {
        self.append(Inst::Load(address, access), Some(access.ty))
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        self.append(Inst::Store { address, value, access }, None);
    }

    /// Copies a fixed number of bytes.
    pub fn copy_bytes(&mut self, to: Value, from: Value, size: u64, align: u32) {
        let size = self.function.constant(self.function.pointer, size.into());
        self.append(Inst::MemCopy { to, from, size, align: align.min(16) as u8, volatile: false }, None);
    }

    /// The result, if it is a scalar.
    pub fn call(&mut self, callee: Value, signature: Signature, arguments: Vec<Value>) -> Option<Value> {
        let ty = signature.result_type();
        let value = self.append(Inst::Call(Box::new(Call { callee, signature, arguments })), ty);
        ty.map(|_| value)
    }

    /// Adds a phi to the current block.
    pub fn phi(&mut self, ty: Type, entries: Vec<(Block, Value)>) -> Value {
        let value = self.function.add_value(Inst::Phi(entries), Some(ty), self.location);
        self.function[self.block].phis.push(value);
        self.function.note(Traced::Value(self.block, value, value));
        value
    }

    /// Ends the current block. The caller then sets `block` to go on elsewhere.
    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function[self.block];
        block.terminator = terminator;
        block.location = self.location;
        self.function.note(Traced::Terminator(self.block));
    }

    pub fn jump(&mut self, target: Block) {
        self.terminate(Terminator::Jump(target));
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.terminate(Terminator::Branch { condition, then, otherwise, likely: None });
    }
}

impl Deref for Builder<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}
