//! Makes nodes from operands that are already of the right types, folding constants.

use super::Checker;
use crate::constant::Evaluator;
use crate::names::Name;
use crate::source::Position;
use crate::tree::{Expr, ExprId, ExprKind, List, Local, LocalId};
use crate::types::{Kind, Length, Type};
use tilecc_ir::{self as ir, BinaryOp, Condition, UnaryOp, fold};

impl Checker<'_> {
    #[inline]
    pub(super) fn node(&mut self, kind: ExprKind, ty: Type, position: Position) -> ExprId {
        self.unit.expressions.push(Expr { kind, ty, position })
    }

    pub fn invalid(&mut self, position: Position) -> ExprId {
        self.node(ExprKind::Error, Type::ERROR, position)
    }

    /// The low bits of `bits` as a value of a scalar type.
    pub(super) fn constant(&mut self, bits: u128, ty: Type, position: Position) -> ExprId {
        let types = &self.unit.types;
        let bits = match types.integer(ty) {
            Some(integer) => integer.value(bits) as u128 & integer.ir().mask(),
            None => bits & types.ir(ty).map_or(0, ir::Type::mask),
        };
        self.node(ExprKind::Constant(bits.into()), ty, position)
    }

    pub fn int(&mut self, value: i128, position: Position) -> ExprId {
        self.constant(value as u128, Type::INT, position)
    }

    pub(super) fn float(&mut self, value: f64, ty: Type, position: Position) -> ExprId {
        let bits =
            if self.unit.types.size(ty) == 4 { (value as f32).to_bits().into() } else { value.to_bits() };
        self.constant(bits.into(), ty, position)
    }

    /// A constant of the type and at the position of `model`.
    pub(super) fn constant_like(&mut self, bits: u128, model: ExprId) -> ExprId {
        self.constant(bits, self.ty(model), self.position(model))
    }

    pub(super) fn nothing(&mut self, position: Position) -> ExprId {
        let zero = self.int(0, position);
        self.node(ExprKind::Retype(zero), Type::VOID, position)
    }

    pub(super) fn evaluator(&self, reads_objects: bool) -> Evaluator<'_> {
        Evaluator { unit: &self.unit, reads_objects }
    }

    /// The value of an integer that has been folded.
    pub(super) fn folded_integer(&self, id: ExprId) -> Option<i128> {
        let bits = self.unit.constant(id)?;
        Some(self.unit.types.integer(self.ty(id))?.value(bits))
    }

    pub(super) fn try_integer_constant(&self, id: ExprId) -> Option<i128> {
        Some(self.unit.types.integer(self.ty(id))?.value(self.evaluator(false).number(id)?))
    }

    /// Demands an integer constant expression.
    pub fn integer_constant(&mut self, id: ExprId) -> Option<i128> {
        let value = self.try_integer_constant(id);
        if value.is_none() && !self.ty(id).is_error() {
            self.report.error(self.position(id), "expected an integer constant expression");
        }
        value
    }

    /// What a condition is known to be.
    pub fn known_truth(&self, id: ExprId) -> Option<bool> {
        self.unit.constant(id).map(|bits| bits != 0)
    }

    pub(super) fn list(&mut self, items: &[ExprId]) -> List {
        let start = self.unit.expression_lists.len() as u32;
        self.unit.expression_lists.extend_from_slice(items);
        List { start, end: self.unit.expression_lists.len() as u32 }
    }

    pub(super) fn make_unary(&mut self, op: UnaryOp, operand: ExprId) -> ExprId {
        let Expr { ty, position, .. } = self.unit[operand];
        match self.unit.constant(operand).and_then(|bits| fold::unary(op, self.unit.types.ir(ty)?, bits)) {
            Some(bits) => self.constant(bits, ty, position),
            None => self.node(ExprKind::Unary(op, operand), ty, position),
        }
    }

    /// The result has the type of `left`.
    pub(super) fn make_binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        position: Position,
    ) -> ExprId {
        let ty = self.ty(left);
        let operands = self.unit.constant(left).zip(self.unit.constant(right));
        match operands.and_then(|(left, right)| fold::binary(op, self.unit.types.ir(ty)?, left, right)) {
            Some(bits) => self.constant(bits, ty, position),
            None => self.node(ExprKind::Binary(op, left, right), ty, position),
        }
    }

    pub(super) fn with_constant(&mut self, op: BinaryOp, left: ExprId, right: u128) -> ExprId {
        let right = self.constant_like(right, left);
        self.make_binary(op, left, right, self.position(left))
    }

    pub(super) fn make_compare(
        &mut self,
        condition: Condition,
        left: ExprId,
        right: ExprId,
        position: Position,
    ) -> ExprId {
        match (self.unit.constant(left), self.unit.constant(right), self.unit.types.ir(self.ty(left))) {
            (Some(left), Some(right), Some(ty)) => {
                self.int(fold::compare(condition, ty, left, right).into(), position)
            }
            _ => self.node(ExprKind::Compare(condition, left, right), Type::INT, position),
        }
    }

    pub(super) fn compare_with(&mut self, condition: Condition, left: ExprId, right: u128) -> ExprId {
        let right = self.constant_like(right, left);
        self.make_compare(condition, left, right, self.position(left))
    }

    pub(super) fn make_not(&mut self, condition: ExprId, position: Position) -> ExprId {
        match self.known_truth(condition) {
            Some(truth) => self.int((!truth).into(), position),
            None => self.node(ExprKind::Not(condition), Type::INT, position),
        }
    }

    pub fn make_logical(&mut self, is_and: bool, left: ExprId, right: ExprId, position: Position) -> ExprId {
        match self.known_truth(left) {
            _ if self.ty(left).is_error() || self.ty(right).is_error() => self.invalid(position),
            Some(truth) if truth != is_and => self.int(truth.into(), position),
            Some(_) => self.compare_with(Condition::Ne, right, 0),
            None => self.node(
                if is_and { ExprKind::And(left, right) } else { ExprKind::Or(left, right) },
                Type::INT,
                position,
            ),
        }
    }

    pub(super) fn make_conditional(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        match self.known_truth(condition) {
            Some(truth) => {
                if truth {
                    then
                } else {
                    otherwise
                }
            }
            None => self.node(
                ExprKind::Conditional(condition, then, otherwise),
                self.ty(then),
                self.position(condition),
            ),
        }
    }

    pub(super) fn make_comma(&mut self, first: ExprId, second: ExprId) -> ExprId {
        self.node(ExprKind::Comma(first, second), self.ty(second), self.position(second))
    }

    pub(super) fn make_assign(&mut self, target: ExprId, value: ExprId) -> ExprId {
        self.node(ExprKind::Assign(target, value), self.ty(value), self.position(target))
    }

    pub(super) fn make_dereference(&mut self, pointer: ExprId, position: Position) -> ExprId {
        let ty = self.unit.types.pointee(self.ty(pointer)).unwrap_or(Type::ERROR);
        self.node(ExprKind::Dereference(pointer), ty, position)
    }

    /// The address of a place, as a pointer to `target`.
    pub(super) fn make_address(&mut self, place: ExprId, target: Type) -> ExprId {
        if let Some(id) = self.root_local(place) {
            self.unit.locals[id].address_taken = true;
        }
        let ty = self.unit.types.pointer_to(target);
        self.node(ExprKind::Address(place), ty, self.position(place))
    }

    /// The variable that a place is, or is a member of.
    pub(super) fn root_local(&self, mut place: ExprId) -> Option<LocalId> {
        loop {
            match self.unit[place].kind {
                ExprKind::Local(id) => return Some(id),
                ExprKind::Member(inner, _) | ExprKind::Part(inner, _) | ExprKind::View(inner) => {
                    place = inner
                }
                _ => return None,
            }
        }
    }

    /// Lets `body` use a value any number of times, though it is computed once.
    pub(super) fn share(&mut self, value: ExprId, body: impl FnOnce(&mut Self, ExprId) -> ExprId) -> ExprId {
        let Expr { kind, ty, position } = self.unit[value];
        let is_repeatable = match kind {
            ExprKind::Constant(_) | ExprKind::Shared(_) | ExprKind::Error => true,
            ExprKind::Build(parts) => {
                self.unit.list(parts).iter().all(|&part| self.unit.constant(part).is_some())
            }
            _ => false,
        };
        if is_repeatable {
            return body(self, value);
        }
        let shared = self.node(ExprKind::Shared(value), ty, position);
        let body = body(self, shared);
        self.node(ExprKind::Let(value, body), self.ty(body), self.position(body))
    }

    pub(super) fn share_both(
        &mut self,
        first: ExprId,
        second: ExprId,
        body: impl FnOnce(&mut Self, ExprId, ExprId) -> ExprId,
    ) -> ExprId {
        self.share(first, |checker, first| {
            checker.share(second, |checker, second| body(checker, first, second))
        })
    }

    pub(super) fn temporary(&mut self, ty: Type, position: Position) -> LocalId {
        self.unit.locals.push(Local {
            name: Name::EMPTY,
            ty,
            position,
            owner: self.body.function,
            ..Local::default()
        })
    }

    pub(super) fn local_place(&mut self, id: LocalId, position: Position) -> ExprId {
        self.node(ExprKind::Local(id), self.unit.locals[id].ty, position)
    }

    pub(super) fn load_local(&mut self, id: LocalId, position: Position) -> ExprId {
        let place = self.local_place(id, position);
        self.value(place)
    }

    pub(super) fn store_local(&mut self, id: LocalId, value: ExprId) -> ExprId {
        let (place, value) =
            (self.local_place(id, self.position(value)), self.convert(value, self.unit.locals[id].ty));
        self.make_assign(place, value)
    }

    /// The size of a complete type, as a `size_t`.
    pub(super) fn size_expression(&mut self, ty: Type, position: Position) -> ExprId {
        let size_t = self.unit.types.size_t;
        match self.unit.types.kind(ty) {
            Kind::Array(element, length) if self.unit.types.has_variable_size(ty) => {
                let count = match length {
                    Length::Variable(id) => self.load_local(id, position),
                    Length::Known(count) => self.constant(count.into(), size_t, position),
                    Length::Unknown => self.constant(0, size_t, position),
                };
                let element = self.size_expression(element, position);
                self.make_binary(BinaryOp::Mul, count, element, position)
            }
            _ => match self.unit.types.record(ty).and_then(|record| record.variable_size) {
                Some(size) => self.load_local(size, position),
                None => self.constant(self.unit.types.size(ty).into(), size_t, position),
            },
        }
    }

    /// Puts the array lengths that have become pending since `mark` ahead of a value.
    pub fn after_lengths(&mut self, mark: usize, mut value: ExprId) -> ExprId {
        while self.pending_lengths.len() > mark
            && let Some(length) = self.pending_lengths.pop()
        {
            value = self.make_comma(length, value);
        }
        value
    }
}
