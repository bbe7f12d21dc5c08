//! Expressions, for their value, for their effect alone, or for a branch.

use super::function::Body;
use super::place::Place;
use crate::limits;
use crate::tree::{Expr, ExprId, ExprKind, List};
use crate::types::Type;
use tilecc_ir::{BinaryOp, Block, Condition, Conversion, Inst, Terminator, Value, Wrap};

impl Body<'_, '_> {
    /// One level of recursion on the tree.
    #[inline]
    pub fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        limits::with_stack(|| step(self))
    }

    /// An expression of type `void` gives an undefined value.
    pub fn value(&mut self, id: ExprId) -> Value {
        let Expr { kind, ty, .. } = self.unit[id];
        match (kind, self.types.ir(ty)) {
            (ExprKind::Constant(bits), Some(scalar)) => self.code.constant(scalar, bits.get()),
            _ => self.deeper(|body| body.compute(id)),
        }
    }

    fn compute(&mut self, id: ExprId) -> Value {
        let Expr { kind, ty, .. } = self.unit[id];
        let scalar = self.types.ir(ty).unwrap_or(self.types.ir_pointer);
        match kind {
            ExprKind::Load(place) => {
                let place = self.place(place);
                self.load(&place, ty)
            }
            ExprKind::Address(place) => {
                self.exempt_from_null_check(place);
                self.place(place).address
            }
            ExprKind::Retype(_) | ExprKind::Conditional(..) if self.types.is_void(ty) => {
                self.without_value(id)
            }
            ExprKind::Retype(inner) => {
                let value = self.value(inner);
                self.normalize(value, ty)
            }
            ExprKind::Convert(conversion, inner) => {
                let value = self.value(inner);
                let value = self.code.convert(conversion, value, scalar);
                self.normalize(value, ty)
            }
            ExprKind::Unary(op, inner) => {
                let value = self.value(inner);
                let value = self.code.unary(op, value);
                self.normalize(value, ty)
            }
            ExprKind::Binary(op, left, right) => self.binary(op, left, right, ty),
            ExprKind::Compare(condition, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.code.compare(condition, left, right, scalar)
            }
            ExprKind::Not(inner) => {
                let value = self.value(inner);
                let operand = self.code.ty(value);
                let zero = self.code.constant(operand, 0);
                self.code.compare(Condition::Eq, value, zero, scalar)
            }
            ExprKind::And(..) | ExprKind::Or(..) => {
                self.choose(id, |body, is_true| body.code.constant(scalar, is_true.into()))
            }
            ExprKind::Conditional(test, then, otherwise) => self.choose(test, |body, is_true| {
                let arm = if is_true { then } else { otherwise };
                body.count(arm);
                body.value(arm)
            }),
            ExprKind::Expect(inner, _) | ExprKind::IsConstant(inner) => self.value(inner),
            ExprKind::Comma(first, second) => {
                self.effect(first);
                self.value(second)
            }
            ExprKind::Let(bound, body) => {
                let value = self.value(bound);
                self.with_shared(bound, value, |this| this.value(body))
            }
            ExprKind::Shared(bound) => match self.shared.iter().rfind(|entry| entry.0 == bound) {
                Some(entry) => entry.1,
                None => self.code.undefined(scalar),
            },
            ExprKind::Assign(target, value) if self.types.ir(ty).is_none() => {
                let (source, target) = (self.place(value), self.place(target));
                self.copy(&target, &source);
                target.address
            }
            ExprKind::Assign(target, value) => {
                let (value, target) = (self.value(value), self.place(target));
                self.store(&target, value)
            }
            ExprKind::Update { target, value, yields_old } => self.update(target, value, yields_old, ty),
            ExprKind::Call(..) => self.call(id, None),
            ExprKind::Build(parts) => self.build(parts, ty),
            ExprKind::VaStart => self.code.append(Inst::VaStart, Some(scalar)),
            ExprKind::VaArg(list, argument) => {
                let list = self.value(list);
                self.code
                    .append(Inst::VaArg(list, super::function::passing(self.types, argument)), Some(scalar))
            }
            ExprKind::Statements(_) | ExprKind::Unreachable | ExprKind::Constant(_) | ExprKind::Error => {
                self.without_value(id)
            }
            _ => self.place(id).address,
        }
    }

    fn without_value(&mut self, id: ExprId) -> Value {
        self.effect(id);
        self.code.undefined(self.types.ir_pointer)
    }

    /// Keeps a value of a bit-field's own integer type within that type.
    #[inline]
    fn normalize(&mut self, value: Value, ty: Type) -> Value {
        match self.types.integer(ty) {
            Some(integer) if integer.unused_bits() > 0 => self.narrow(value, integer.bits, integer.signed),
            _ => value,
        }
    }

    fn wrap(&self, ty: Type) -> Wrap {
        if self.types.integer(ty).is_some_and(|integer| integer.signed && integer.unused_bits() == 0) {
            self.signed_wrap
        } else {
            Wrap::ANY
        }
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, ty: Type) -> Value {
        // GNU C defines a signed shift into the sign, so `Shl` promises nothing.
        let wrap = if matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) {
            self.wrap(ty)
        } else {
            Wrap::ANY
        };
        let (left, right) = (self.value(left), self.value(right));
        let value = match self.code.as_constant(right) {
            Some(offset) if op == BinaryOp::Sub && self.types.pointee(ty).is_some() => {
                self.code.binary_constant(BinaryOp::Add, left, offset.wrapping_neg())
            }
            _ => self.code.binary_with(op, left, right, wrap),
        };
        self.normalize(value, ty)
    }

    fn with_shared<T>(&mut self, key: ExprId, value: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        self.shared.push((key, value));
        let result = body(self);
        self.shared.pop();
        result
    }

    fn update(&mut self, target: ExprId, value: ExprId, yields_old: bool, ty: Type) -> Value {
        let place = self.place(target);
        let mut old = self.load(&place, ty);
        if yields_old && self.types.ir(ty).is_none() {
            let copy = Place::new(self.temporary(ty), ty);
            self.copy(&copy, &place);
            old = copy.address;
        }
        let new = self.with_shared(target, old, |body| body.value(value));
        let new = self.store(&place, new);
        if yields_old { old } else { new }
    }

    fn build(&mut self, parts: List, ty: Type) -> Value {
        let whole = Place::new(self.temporary(ty), ty).punned();
        for (&part, index) in self.unit.list(parts).iter().zip(0..) {
            let (value, ty) = (self.value(part), self.unit[part].ty);
            let place = self.part_place(&whole, index * self.types.size(ty), ty);
            self.store(&place, value);
        }
        whole.address
    }

    /// Joins the values that `arm` gives where `test` is true and where it is false.
    fn choose(&mut self, test: ExprId, mut arm: impl FnMut(&mut Self, bool) -> Value) -> Value {
        let [then, otherwise, join] = [(); 3].map(|()| self.code.add_block());
        self.branch(test, then, otherwise);
        let entries = [(then, true), (otherwise, false)].map(|(block, is_true)| {
            self.code.block = block;
            let value = arm(self, is_true);
            self.code.jump(join);
            (self.code.block, value)
        });
        self.code.block = join;
        let ty = self.code.ty(entries[0].1);
        self.code.phi(ty, entries.into())
    }

    /// Runs `arm` for the outcome of `test`. The arm for false is left out unless `has_else`.
    pub fn fork(&mut self, test: ExprId, has_else: bool, mut arm: impl FnMut(&mut Self, bool)) {
        let (then, otherwise) = (self.code.add_block(), self.code.add_block());
        let join = if has_else { self.code.add_block() } else { otherwise };
        self.branch(test, then, otherwise);
        for (block, is_true) in [(then, true), (otherwise, false)].into_iter().filter(|arm| arm.0 != join) {
            self.code.block = block;
            arm(self, is_true);
            self.code.jump(join);
        }
        self.code.block = join;
    }

    pub fn effect(&mut self, id: ExprId) {
        self.deeper(|body| match body.unit[id].kind {
            ExprKind::Constant(_) | ExprKind::Error => {}
            ExprKind::Retype(inner) | ExprKind::Convert(_, inner) => body.effect(inner),
            ExprKind::Comma(first, second) => {
                body.effect(first);
                body.effect(second);
            }
            ExprKind::Conditional(test, then, otherwise) => body.fork(test, true, |body, is_true| {
                let arm = if is_true { then } else { otherwise };
                body.count(arm);
                body.effect(arm)
            }),
            ExprKind::Statements(list) => body.statements(list),
            ExprKind::Unreachable => body.start_dead_code(),
            _ => _ = body.compute(id),
        })
    }

    /// Ends the current block with jumps to `then` or `otherwise`.
    pub fn branch(&mut self, test: ExprId, then: Block, otherwise: Block) {
        self.branch_with_hint(test, then, otherwise, None);
    }

    fn branch_with_hint(&mut self, test: ExprId, then: Block, otherwise: Block, likely: Option<bool>) {
        self.deeper(|body| match body.unit[test].kind {
            ExprKind::Not(inner) => {
                body.branch_with_hint(inner, otherwise, then, likely.map(|likely| !likely))
            }
            ExprKind::Expect(inner, likely) => body.branch_with_hint(inner, then, otherwise, Some(likely)),
            ExprKind::Convert(Conversion::ZeroExtend | Conversion::SignExtend, inner) => {
                body.branch_with_hint(inner, then, otherwise, likely)
            }
            ExprKind::Convert(Conversion::Truncate, inner) if body.types.is_bool(body.unit[test].ty) => {
                body.branch_with_hint(inner, then, otherwise, likely)
            }
            ExprKind::Compare(condition @ (Condition::Eq | Condition::Ne), inner, zero)
                if body.unit.constant(zero) == Some(0) && body.is_truth_value(inner) =>
            {
                match condition {
                    Condition::Ne => body.branch_with_hint(inner, then, otherwise, likely),
                    _ => body.branch_with_hint(inner, otherwise, then, likely.map(|likely| !likely)),
                }
            }
            kind @ (ExprKind::And(left, right) | ExprKind::Or(left, right)) => {
                let (middle, is_and) = (body.code.add_block(), matches!(kind, ExprKind::And(..)));
                let (left_then, left_otherwise) = if is_and { (middle, otherwise) } else { (then, middle) };
                body.branch_with_hint(
                    left,
                    left_then,
                    left_otherwise,
                    likely.filter(|&likely| likely == is_and),
                );
                body.code.block = middle;
                body.count(right);
                body.branch_with_hint(right, then, otherwise, likely);
            }
            ExprKind::Comma(first, second) => {
                body.effect(first);
                body.branch_with_hint(second, then, otherwise, likely);
            }
            _ => {
                let condition = body.value(test);
                let terminator = match body.code.as_constant(condition) {
                    Some(bits) => Terminator::Jump(if bits == 0 { otherwise } else { then }),
                    None => Terminator::Branch { condition, then, otherwise, likely },
                };
                body.code.terminate(terminator);
            }
        })
    }

    fn is_truth_value(&self, id: ExprId) -> bool {
        matches!(
            self.unit[id].kind,
            ExprKind::Compare(..)
                | ExprKind::Not(_)
                | ExprKind::And(..)
                | ExprKind::Or(..)
                | ExprKind::Expect(..)
        )
    }
}
