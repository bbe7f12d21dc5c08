//! Unary, binary, conditional and assignment operators (C17 6.5.3 to 6.5.17).

use super::{Checker, Purpose};
use crate::source::Position;
use crate::token::Kind as Token;
use crate::tree::{Expr, ExprId, ExprKind};
use crate::types::{Kind, Type};
use crate::warning::Warning;
use tilecc_ir::{BinaryOp, Condition, UnaryOp};

/// The IR's operators for a C operator: on signed integers, on unsigned ones, and on floats.
fn arithmetic_operators(operator: Token) -> Option<(BinaryOp, BinaryOp, Option<BinaryOp>)> {
    use BinaryOp::*;
    Some(match operator {
        Token::Plus => (Add, Add, Some(FAdd)),
        Token::Minus => (Sub, Sub, Some(FSub)),
        Token::Star => (Mul, Mul, Some(FMul)),
        Token::Slash => (SDiv, UDiv, Some(FDiv)),
        Token::Percent => (SRem, URem, None),
        Token::Ampersand => (And, And, None),
        Token::Bar => (Or, Or, None),
        Token::Caret => (Xor, Xor, None),
        Token::ShiftLeft => (Shl, Shl, None),
        Token::ShiftRight => (AShr, LShr, None),
        _ => return None,
    })
}

/// The IR's conditions for a C operator: on signed integers and on floats.
pub fn conditions(operator: Token) -> Option<(Condition, Condition)> {
    use Condition::*;
    Some(match operator {
        Token::EqualEqual => (Eq, FEq),
        Token::BangEqual => (Ne, FNe),
        Token::Less => (SLt, FLt),
        Token::LessEqual => (SLe, FLe),
        Token::Greater => (SGt, FGt),
        Token::GreaterEqual => (SGe, FGe),
        _ => return None,
    })
}

impl Checker<'_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(&mut self, operator: Token, operand: ExprId, position: Position) -> ExprId {
        if operator == Token::Bang {
            let condition = self.condition(operand);
            return if self.ty(condition).is_error() {
                condition
            } else {
                self.make_not(condition, position)
            };
        }
        let operand = self.promote(operand);
        let result = match (self.unit.types.kind(self.ty(operand)), operator) {
            (Kind::Integer(_) | Kind::Float(_) | Kind::Complex(_) | Kind::Vector(..), Token::Plus) => {
                return operand;
            }
            (Kind::Integer(_), Token::Minus) => self.make_unary(UnaryOp::Neg, operand),
            (Kind::Integer(_), _) => self.make_unary(UnaryOp::Not, operand),
            (Kind::Float(_), Token::Minus) => self.make_unary(UnaryOp::FNeg, operand),
            (Kind::Complex(_) | Kind::Vector(..), _) => self.unary_on_parts(operator, operand, position),
            _ => {
                return self.wrong_type(
                    operand,
                    &format!(
                        "`{}` needs {}",
                        operator.text(),
                        if operator == Token::Tilde { "an integer" } else { "a number" }
                    ),
                );
            }
        };
        self.unit.expressions[result].position = position;
        result
    }

    /// Any binary operator but `&&`, `||`, the comma and the assignments.
    pub fn binary(&mut self, operator: Token, left: ExprId, right: ExprId, position: Position) -> ExprId {
        let (left, right) = (self.value(left), self.value(right));
        let (first, second, types) = (self.ty(left), self.ty(right), &self.unit.types);
        let result = match (types.kind(first), types.kind(second)) {
            _ if types.is_real(first) && types.is_real(second) => {
                self.real_binary(operator, left, right, position)
            }
            (Kind::Error, _) | (_, Kind::Error) => Some(self.invalid(position)),
            (Kind::Pointer(_), _) | (_, Kind::Pointer(_)) => {
                self.pointer_binary(operator, left, right, position)
            }
            (Kind::Vector(..), _) | (_, Kind::Vector(..)) => {
                self.vector_binary(operator, left, right, position)
            }
            _ if types.is_arithmetic(first) && types.is_arithmetic(second) => {
                self.complex_binary(operator, left, right, position)
            }
            _ => None,
        };
        result.unwrap_or_else(|| {
            let message = format!(
                "`{}` cannot be applied to `{}` and `{}`",
                operator.text(),
                self.spell(first),
                self.spell(second)
            );
            self.fault(position, message)
        })
    }

    /// `binary` for expressions that the compiler writes, which give no warnings.
    pub(super) fn apply(&mut self, left: ExprId, operator: Token, right: ExprId) -> ExprId {
        self.unevaluated += 1;
        let result = self.binary(operator, left, right, self.position(left));
        self.unevaluated -= 1;
        result
    }

    fn real_binary(
        &mut self,
        operator: Token,
        left: ExprId,
        right: ExprId,
        position: Position,
    ) -> Option<ExprId> {
        let is_shift = matches!(operator, Token::ShiftLeft | Token::ShiftRight);
        let (first, second) = (self.ty(left), self.ty(right));
        let types = &mut self.unit.types;
        let ty = if is_shift { types.promoted(first) } else { types.common(first, second) };
        let right_type = if is_shift { types.promoted(second) } else { ty };
        let (is_float, is_signed) = (types.is_float(ty) || types.is_float(right_type), types.is_signed(ty));
        if conditions(operator).is_some() && !is_float && self.unevaluated == 0 {
            self.check_comparison(operator, left, right, ty, position);
        }
        let (left, right) = (self.convert(left, ty), self.convert(right, right_type));
        if let Some((signed, float)) = conditions(operator) {
            let condition = if is_float {
                float
            } else if is_signed {
                signed
            } else {
                signed.unsigned()
            };
            return Some(self.make_compare(condition, left, right, position));
        }
        let (signed, unsigned, float) = arithmetic_operators(operator)?;
        let op = if is_float {
            float?
        } else if is_signed {
            signed
        } else {
            unsigned
        };
        if let Some(number) = self.folded_integer(right) {
            self.check_constant_operand(op, left, number, position);
            // Like GCC, give a constant to a constant that is shifted too far.
            let bits = self.unit.types.ir(ty)?.bits();
            if let Some(value) = self.folded_integer(left).filter(|_| is_shift && number >= bits.into()) {
                return Some(self.constant(
                    if op == BinaryOp::AShr { (value >> 127) as u128 } else { 0 },
                    ty,
                    position,
                ));
            }
        }
        Some(self.make_binary(op, left, right, position))
    }

    fn check_constant_operand(&mut self, op: BinaryOp, left: ExprId, right: i128, position: Position) {
        let ty = self.ty(left);
        let Some(integer) = self.unit.types.integer(ty).filter(|_| self.unevaluated == 0) else { return };
        if op.is_division() && right == 0 {
            self.report.warn(Warning::DivByZero, position, "division by zero");
        } else if op.is_shift() && right < 0 {
            self.report.warn(Warning::ShiftCountNegative, position, "the shift count is negative");
        } else if op.is_shift() && right >= integer.bits.into() {
            let message = format!(
                "the shift count is {right}, but `{}` has only {} bits",
                self.spell(ty),
                integer.bits
            );
            self.report.warn(Warning::ShiftCountOverflow, position, message);
        } else if let Some(left) = self.folded_integer(left).filter(|_| integer.signed && integer.bits <= 64)
        {
            let (warning, exact) = match op {
                BinaryOp::Add => (Warning::Overflow, left + right),
                BinaryOp::Sub => (Warning::Overflow, left - right),
                BinaryOp::Mul => (Warning::Overflow, left * right),
                // Shifting into the sign bit is common and works.
                BinaryOp::Shl if left > 0 && (left << right) >> integer.bits != 0 => {
                    (Warning::ShiftOverflow, left << right)
                }
                _ => return,
            };
            if !integer.holds(exact) {
                let message = format!(
                    "the result, {exact}, does not fit in `{}`, which has {} bits",
                    self.spell(ty),
                    integer.bits
                );
                self.report.warn(warning, position, message);
            }
        }
    }

    /// Warns of integers that are compared in a way that their types make pointless or surprising.
    fn check_comparison(
        &mut self,
        operator: Token,
        left: ExprId,
        right: ExprId,
        common: Type,
        position: Position,
    ) {
        for (operand, other) in [(left, right), (right, left)] {
            let types = &self.unit.types;
            let Some(range) =
                types.integer(self.ty(operand)).filter(|_| self.unit.constant(operand).is_none())
            else {
                continue;
            };
            if range.signed && !types.is_signed(common) {
                if !matches!(self.unit[operand].kind, ExprKind::Compare(..) | ExprKind::Not(_)) {
                    self.report.warn(
                        Warning::SignCompare,
                        position,
                        "a signed integer is compared as unsigned",
                    );
                }
            } else if let Some(number) = self.folded_integer(other).filter(|_| types.is_signed(common))
                && !range.holds(number)
                && matches!(types.kind(self.ty(operand)), Kind::Integer(_))
            {
                let message = format!(
                    "`{}` always gives the same result, as `{}` cannot hold {number}",
                    operator.text(),
                    self.spell(self.ty(operand))
                );
                self.report.warn(Warning::TypeLimits, position, message);
            }
        }
    }

    fn pointer_binary(
        &mut self,
        operator: Token,
        left: ExprId,
        right: ExprId,
        position: Position,
    ) -> Option<ExprId> {
        let types = &self.unit.types;
        let targets = (types.pointee(self.ty(left)), types.pointee(self.ty(right)));
        let has_integer = types.is_integer(self.ty(left)) || types.is_integer(self.ty(right));
        match (operator, targets) {
            (Token::Plus | Token::Minus, (Some(_), None)) if has_integer => {
                Some(self.advance(left, right, operator == Token::Minus, position))
            }
            (Token::Plus, (None, Some(_))) if has_integer => Some(self.advance(right, left, false, position)),
            (Token::Minus, (Some(first), Some(second))) if types.compatible_unqualified(first, second) => {
                let (size, ty) = (self.step_size(first, position), self.unit.types.ptrdiff_t);
                let bytes = self.make_binary(BinaryOp::Sub, left, right, position);
                let bytes = self.convert(bytes, ty);
                Some(match self.unit.constant(size) {
                    Some(size) if size.is_power_of_two() => {
                        self.with_constant(BinaryOp::AShr, bytes, size.trailing_zeros().into())
                    }
                    _ if self.ty(size).is_error() => size,
                    _ => self.make_binary(BinaryOp::SDiv, bytes, size, position),
                })
            }
            _ => {
                let condition = conditions(operator)?.0.unsigned();
                match targets {
                    (Some(first), Some(second)) => {
                        if !types.is_void(first)
                            && !types.is_void(second)
                            && !types.compatible_unqualified(first, second)
                        {
                            self.report.warn(
                                Warning::IncompatiblePointers,
                                position,
                                "the compared pointers have different types",
                            );
                        } else if self.string_bytes(left).or(self.string_bytes(right)).is_some()
                            && !self.is_null_pointer(right)
                        {
                            self.report.warn(
                                Warning::StringCompare,
                                position,
                                "this compares a string's address, not its text",
                            );
                        }
                    }
                    _ if !has_integer => return None,
                    _ if self.is_null_pointer(left) || self.is_null_pointer(right) => {}
                    _ => self.report.warn(
                        Warning::IntConversion,
                        position,
                        "a pointer is compared with an integer",
                    ),
                }
                let ty = self.ty(if targets.0.is_some() { left } else { right });
                let (left, right) = (self.convert(left, ty), self.convert(right, ty));
                Some(self.make_compare(condition, left, right, position))
            }
        }
    }

    /// How far a pointer to `target` moves in one step, as a `ptrdiff_t`.
    fn step_size(&mut self, target: Type, position: Position) -> ExprId {
        let types = &self.unit.types;
        if !types.is_complete(target) && !types.is_void(target) && !types.is_function(target) {
            return self.fault(
                position,
                format!("arithmetic on a pointer to the incomplete type `{}`", self.spell(target)),
            );
        }
        let size = self.size_expression(target, position);
        self.convert(size, self.unit.types.ptrdiff_t)
    }

    pub(super) fn advance(
        &mut self,
        pointer: ExprId,
        count: ExprId,
        backwards: bool,
        position: Position,
    ) -> ExprId {
        let target = self.unit.types.pointee(self.ty(pointer)).unwrap_or(Type::ERROR);
        let size = self.step_size(target, position);
        if self.ty(size).is_error() {
            return size;
        }
        let mut offset = self.convert(count, self.unit.types.ptrdiff_t);
        if self.unit.constant(size) != Some(1) {
            offset = self.make_binary(BinaryOp::Mul, offset, size, position);
        }
        self.make_binary(if backwards { BinaryOp::Sub } else { BinaryOp::Add }, pointer, offset, position)
    }

    /// `test ? then : otherwise`, where `test` is already a condition.
    pub fn conditional(
        &mut self,
        test: ExprId,
        then: ExprId,
        otherwise: ExprId,
        position: Position,
    ) -> ExprId {
        let (then, otherwise) = (self.value(then), self.value(otherwise));
        let (first, second, types) = (self.ty(then), self.ty(otherwise), &self.unit.types);
        let ty = match (types.kind(first), types.kind(second)) {
            _ if first.is_error() || second.is_error() || self.ty(test).is_error() => {
                return self.invalid(position);
            }
            _ if types.is_arithmetic(first) && types.is_arithmetic(second) => {
                self.common_arithmetic(first, second)
            }
            (Kind::Void, _) | (_, Kind::Void) => Type::VOID,
            (Kind::Pointer(_), _) if self.is_null_pointer(otherwise) => first,
            (_, Kind::Pointer(_)) if self.is_null_pointer(then) => second,
            (Kind::Pointer(a), Kind::Pointer(b)) => self.common_pointer(a, b, position),
            (Kind::Pointer(_), _) | (_, Kind::Pointer(_))
                if types.is_integer(first) || types.is_integer(second) =>
            {
                let ty = if types.is_integer(first) { second } else { first };
                self.report.warn(
                    Warning::IntConversion,
                    position,
                    "one branch is a pointer and the other an integer",
                );
                ty
            }
            _ if types.compatible(first, second) => first,
            _ => {
                return self.fault(
                    position,
                    format!(
                        "the branches have different types, `{}` and `{}`",
                        self.spell(first),
                        self.spell(second)
                    ),
                );
            }
        };
        let (then, otherwise) = (self.convert(then, ty), self.convert(otherwise, ty));
        self.make_conditional(test, then, otherwise)
    }

    /// GNU C's `value ?: otherwise`.
    pub fn value_or(&mut self, value: ExprId, otherwise: ExprId, position: Position) -> ExprId {
        let value = self.value(value);
        self.share(value, |checker, value| {
            let test = checker.condition(value);
            checker.conditional(test, value, otherwise, position)
        })
    }

    fn common_pointer(&mut self, first: Type, second: Type, position: Position) -> Type {
        let types = &mut self.unit.types;
        let target = if types.compatible_unqualified(first, second) {
            types.composite(first.unqualified(), second.unqualified())
        } else {
            if !types.is_void(first) && !types.is_void(second) {
                self.report.warn(
                    Warning::IncompatiblePointers,
                    position,
                    "the branches are pointers of different types",
                );
            }
            Type::VOID
        };
        let target = types
            .qualified(target, types.innermost(first).qualifiers() | types.innermost(second).qualifiers());
        types.pointer_to(target)
    }

    pub fn comma(&mut self, first: ExprId, second: ExprId) -> ExprId {
        let (first, second) = (self.value(first), self.value(second));
        self.make_comma(first, second)
    }

    pub(super) fn is_lvalue(&self, mut id: ExprId) -> bool {
        while let ExprKind::Member(inner, _) | ExprKind::Part(inner, _) | ExprKind::View(inner) =
            self.unit[id].kind
        {
            id = inner;
        }
        self.unit[id].kind.is_place()
    }

    pub(super) fn check_modifiable(&mut self, target: ExprId) -> bool {
        let (Expr { ty, position, .. }, types) = (self.unit[target], &self.unit.types);
        let problem = match types.kind(ty) {
            Kind::Error => return false,
            _ if !self.is_lvalue(target) => "this is not an lvalue, so it cannot be modified".into(),
            Kind::Array(..) => "an array cannot be assigned to".into(),
            Kind::Function(_) => "a function cannot be assigned to".into(),
            _ if !types.is_complete(ty) => {
                format!("an object of the incomplete type `{}` cannot be modified", self.spell(ty))
            }
            _ if types.has_const_part(ty) => {
                format!("this has the type `{}`, which is read-only", self.spell(ty))
            }
            _ => {
                if let Some(local) = self.root_local(target) {
                    self.unit.locals[local].assigned = true;
                }
                return true;
            }
        };
        self.report.error(position, problem);
        false
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, position: Position) -> ExprId {
        if !self.check_modifiable(target) {
            return self.invalid(position);
        }
        let types = &self.unit.types;
        if types.has_variable_size(self.ty(target))
            && types.compatible_unqualified(self.ty(target), self.ty(value))
        {
            let size = self.size_expression(self.ty(target), position);
            let mut arguments =
                [self.make_address(target, Type::VOID), self.make_address(value, Type::VOID), size];
            let copy = self.call_library("memmove", &mut arguments, position);
            return self.convert(copy, Type::VOID);
        }
        if types.has_variable_size(self.ty(target)) && types.is_void(self.ty(value)) {
            return self.fault(position, super::convert::VARIABLE_SIZE_VALUE);
        }
        let value = self.assignable(value, self.ty(target), Purpose::Assignment);
        let ty = self.value_type(target);
        let value = self.convert(value, ty);
        self.node(ExprKind::Assign(target, value), ty, position)
    }

    /// `target operator= operand`.
    pub fn update(
        &mut self,
        operator: Token,
        target: ExprId,
        operand: ExprId,
        yields_old: bool,
        position: Position,
    ) -> ExprId {
        if !self.check_modifiable(target) {
            return self.invalid(position);
        }
        if let ExprKind::Local(local) = self.unit[target].kind {
            self.unit.locals[local].first_read.get_or_insert(position);
        }
        let make = |checker: &mut Self, operand| {
            let ty = checker.value_type(target);
            let old = checker.node(ExprKind::Shared(target), ty, position);
            let new = checker.binary(operator, old, operand, position);
            let value = checker.assignable(new, ty, Purpose::Assignment);
            checker.node(ExprKind::Update { target, value, yields_old }, ty, position)
        };
        // A call on the right must not come between the load and the store (C17 6.5.16.2).
        let operand = self.value(operand);
        if self.may_have_effect(operand, 0) { self.share(operand, make) } else { make(self, operand) }
    }

    /// `++` or `--`, given as `+` or `-`.
    pub fn increment(
        &mut self,
        operator: Token,
        target: ExprId,
        postfix: bool,
        position: Position,
    ) -> ExprId {
        let one = self.int(1, position);
        self.update(operator, target, one, postfix, position)
    }

    /// Looks only so deep, and then says yes.
    pub(super) fn may_have_effect(&self, id: ExprId, depth: u32) -> bool {
        use ExprKind::*;
        let any =
            |operands: &[ExprId]| operands.iter().any(|&operand| self.may_have_effect(operand, depth + 1));
        match self.unit[id].kind {
            _ if depth > 12 => true,
            Local(_) | Global(_) | Constant(_) | Shared(_) => false,
            Load(place) if self.ty(place).qualifiers() & crate::types::VOLATILE != 0 => true,
            Dereference(a)
            | Member(a, _)
            | Part(a, _)
            | View(a)
            | Load(a)
            | Address(a)
            | Retype(a)
            | Convert(_, a)
            | Unary(_, a)
            | Not(a)
            | Expect(a, _) => any(&[a]),
            Binary(_, a, b) | Compare(_, a, b) | And(a, b) | Or(a, b) | Comma(a, b) | Let(a, b) => {
                any(&[a, b])
            }
            Conditional(a, b, c) => any(&[a, b, c]),
            _ => true,
        }
    }
}
