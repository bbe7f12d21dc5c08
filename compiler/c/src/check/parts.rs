//! Complex numbers and GNU vectors. Their operators are rewritten as operators on their parts.

use super::Checker;
use super::operator::conditions;
use crate::source::Position;
use crate::token::Kind as Token;
use crate::tree::{Expr, ExprId, ExprKind};
use crate::types::{Kind, Type};
use tilecc_ir::UnaryOp;

impl Checker<'_> {
    /// A complex number or vector of type `ty`.
    pub(super) fn build(&mut self, parts: &[ExprId], ty: Type, position: Position) -> ExprId {
        let part_type = self.unit.types.parts(ty).map_or(Type::ERROR, |parts| parts.0);
        let parts: Vec<ExprId> = parts.iter().map(|&part| self.convert(part, part_type)).collect();
        let list = self.list(&parts);
        self.node(ExprKind::Build(list), ty.unqualified(), position)
    }

    fn build_each(
        &mut self,
        ty: Type,
        position: Position,
        mut part: impl FnMut(&mut Self, u32) -> ExprId,
    ) -> ExprId {
        let count = self.unit.types.parts(ty).map_or(0, |parts| parts.1);
        let parts: Vec<ExprId> = (0..count).map(|index| part(self, index)).collect();
        self.build(&parts, ty, position)
    }

    fn part_place(&mut self, whole: ExprId, index: u32) -> ExprId {
        let Expr { ty, position, .. } = self.unit[whole];
        let part = self.unit.types.parts(ty).map_or(Type::ERROR, |parts| parts.0);
        let part = self.unit.types.qualified(part, ty.qualifiers());
        self.node(ExprKind::Part(whole, index), part, position)
    }

    /// One part of a value that `share` has given. A scalar stands for each of its parts.
    fn part(&mut self, whole: ExprId, index: u32) -> ExprId {
        match self.unit[whole].kind {
            _ if self.unit.types.parts(self.ty(whole)).is_none() => whole,
            ExprKind::Build(parts) => self.unit.list(parts)[index as usize],
            _ => {
                let place = self.part_place(whole, index);
                self.value(place)
            }
        }
    }

    /// The real and imaginary parts of a shared number.
    pub(super) fn complex_parts(&mut self, number: ExprId) -> [ExprId; 2] {
        match self.unit.types.is_complex(self.ty(number)) {
            true => [self.part(number, 0), self.part(number, 1)],
            false => [number, self.constant_like(0, number)],
        }
    }

    /// `__real__` or `__imag__`.
    pub fn complex_part(&mut self, operand: ExprId, index: u32) -> ExprId {
        let (ty, is_place) = (self.ty(operand), self.unit[operand].kind.is_place());
        if !self.unit.types.is_arithmetic(ty) {
            self.wrong_type(operand, "only a number has a real and an imaginary part")
        } else if is_place && self.unit.types.is_complex(ty) {
            self.part_place(operand, index)
        } else {
            let value = self.value(operand);
            self.share(value, |checker, value| checker.complex_parts(value)[index as usize])
        }
    }

    fn real_type(&self, ty: Type) -> Type {
        if let Kind::Complex(part) = self.unit.types.kind(ty) { part } else { ty }
    }

    /// The usual arithmetic conversions, complex types included.
    pub(super) fn common_arithmetic(&mut self, first: Type, second: Type) -> Type {
        let (a, b) = (self.real_type(first), self.real_type(second));
        let types = &mut self.unit.types;
        if a == first && b == second {
            return types.common(a, b);
        }
        // GCC does not promote the parts of complex integers of one type.
        let part = if a == b { a } else { types.common(a, b) };
        types.intern(Kind::Complex(part))
    }

    pub(super) fn convert_complex(&mut self, value: ExprId, to: Type) -> ExprId {
        self.share(value, |checker, value| {
            let parts = checker.complex_parts(value);
            if checker.unit.types.is_complex(to) {
                checker.build(&parts, to, checker.position(value))
            } else {
                checker.convert(parts[0], to)
            }
        })
    }

    /// `-`, or `~`, which conjugates a complex number.
    pub(super) fn unary_on_parts(&mut self, operator: Token, operand: ExprId, position: Position) -> ExprId {
        let ty = self.ty(operand);
        let conjugates = operator == Token::Tilde && self.unit.types.is_complex(ty);
        self.share(operand, |checker, operand| {
            checker.build_each(ty, position, |checker, index| {
                let part = checker.part(operand, index);
                if conjugates && index == 0 {
                    part
                } else {
                    checker.unary(if conjugates { Token::Minus } else { operator }, part, position)
                }
            })
        })
    }

    pub(super) fn complex_binary(
        &mut self,
        operator: Token,
        left: ExprId,
        right: ExprId,
        position: Position,
    ) -> Option<ExprId> {
        use Token::{BangEqual, EqualEqual, Minus, Plus, Slash, Star};
        if !matches!(operator, Plus | Minus | Star | Slash | EqualEqual | BangEqual) {
            return None;
        }
        let ty = self.common_arithmetic(self.ty(left), self.ty(right));
        // A real operand stays real, so that no zero is added to or multiplied with the other's parts.
        let is_real = [left, right].map(|operand| self.unit.types.is_real(self.ty(operand)));
        let [left, right] = [(left, is_real[0]), (right, is_real[1])]
            .map(|(operand, is_real)| self.convert(operand, if is_real { self.real_type(ty) } else { ty }));
        Some(self.share_both(left, right, |checker, left, right| {
            let ([a, b], [c, d]) = (checker.complex_parts(left), checker.complex_parts(right));
            let parts = match (operator, is_real) {
                (EqualEqual | BangEqual, _) => {
                    let (real, imaginary) = (checker.apply(a, operator, c), checker.apply(b, operator, d));
                    return checker.make_logical(operator == EqualEqual, real, imaginary, position);
                }
                (Plus | Minus, [_, true]) => [checker.apply(a, operator, c), b],
                (Plus | Minus, [true, _]) => {
                    [checker.apply(a, operator, c), checker.unary(operator, d, position)]
                }
                (Plus | Minus, _) => [checker.apply(a, operator, c), checker.apply(b, operator, d)],
                (_, [_, true]) => [checker.apply(a, operator, c), checker.apply(b, operator, c)],
                (Star, [true, _]) => [checker.apply(a, Star, c), checker.apply(a, Star, d)],
                _ if checker.unit.types.is_float(checker.ty(a))
                    && [a, b, c, d].iter().any(|&part| checker.unit.constant(part).is_none()) =>
                {
                    let names =
                        if operator == Star { ["__mulsc3", "__muldc3"] } else { ["__divsc3", "__divdc3"] };
                    let name = names[usize::from(checker.unit.types.size(checker.ty(a)) > 4)];
                    let result = checker.call_library(name, &mut [a, b, c, d], position);
                    return checker.convert(result, ty);
                }
                (Star, _) => {
                    [checker.products([a, c], Minus, [b, d]), checker.products([a, d], Plus, [b, c])]
                }
                _ => return checker.complex_quotient([a, b, c, d], ty, position),
            };
            checker.build(&parts, ty, position)
        }))
    }

    fn products(&mut self, first: [ExprId; 2], operator: Token, second: [ExprId; 2]) -> ExprId {
        let [first, second] = [first, second].map(|[x, y]| self.apply(x, Token::Star, y));
        self.apply(first, operator, second)
    }

    /// (a + bi) / (c + di), for integers and constants. Floats use Smith's method, which does not overflow where the result does not.
    fn complex_quotient(&mut self, [a, b, c, d]: [ExprId; 4], ty: Type, position: Position) -> ExprId {
        use Token::{Minus, Plus, Slash};
        let divide = |checker: &mut Self, [x, y]: [ExprId; 2]| {
            let divisor = checker.products([c, x], Plus, [d, y]);
            checker.share(divisor, |checker, divisor| {
                let dividends =
                    [checker.products([a, x], Plus, [b, y]), checker.products([b, x], Minus, [a, y])];
                let parts = dividends.map(|dividend| checker.apply(dividend, Slash, divisor));
                checker.build(&parts, ty, position)
            })
        };
        if !self.unit.types.is_float(self.ty(c)) {
            return divide(self, [c, d]);
        }
        let one = self.float(1.0, self.ty(c), position);
        let [by_d, by_c] = [(c, d, true), (d, c, false)].map(|(smaller, larger, first)| {
            let ratio = self.apply(smaller, Slash, larger);
            self.share(ratio, |checker, ratio| {
                divide(checker, if first { [ratio, one] } else { [one, ratio] })
            })
        });
        let (size_of_c, size_of_d) = (self.absolute(c), self.absolute(d));
        let d_is_larger = self.apply(size_of_c, Token::Less, size_of_d);
        self.make_conditional(d_is_larger, by_d, by_c)
    }

    pub(super) fn vector_binary(
        &mut self,
        operator: Token,
        left: ExprId,
        right: ExprId,
        position: Position,
    ) -> Option<ExprId> {
        let types = &self.unit.types;
        let ty = self.ty(if types.is_vector(self.ty(left)) { left } else { right });
        let (part, count) = types.parts(ty)?;
        let fits = |operand: Type| {
            types.is_real(operand)
                || types.is_vector(operand)
                    && types.size(operand) == types.size(ty)
                    && types.parts(operand).is_some_and(|parts| parts.1 == count)
        };
        let is_comparison = conditions(operator).is_some();
        let takes_floats =
            is_comparison || matches!(operator, Token::Plus | Token::Minus | Token::Star | Token::Slash);
        if !fits(self.ty(left)) || !fits(self.ty(right)) || types.is_float(part) && !takes_floats {
            return None;
        }
        let mask = types.integer_of_size(types.size(part), true);
        let result = if is_comparison { self.unit.types.intern(Kind::Vector(mask, count)) } else { ty };
        Some(self.share_both(left, right, |checker, left, right| {
            checker.build_each(result, position, |checker, index| {
                let [x, y] = [left, right].map(|operand| {
                    let operand = checker.part(operand, index);
                    checker.convert(operand, part)
                });
                let value = checker.apply(x, operator, y);
                if is_comparison { checker.make_unary(UnaryOp::Neg, value) } else { value }
            })
        }))
    }

    /// A vector seen as an array, for subscripting.
    pub(super) fn vector_as_array(&mut self, vector: ExprId) -> ExprId {
        let Expr { ty, position, .. } = self.unit[vector];
        let Kind::Vector(part, count) = self.unit.types.kind(ty) else { return vector };
        let part = self.unit.types.qualified(part, ty.qualifiers());
        let array = self.unit.types.array_of(part, count.into());
        self.node(ExprKind::View(vector), array, position)
    }

    /// `__builtin_shuffle`: each part of the mask chooses from the parts of the sources.
    pub(super) fn shuffle(&mut self, sources: [ExprId; 2], mask: ExprId, position: Position) -> ExprId {
        let (ty, types) = (self.ty(sources[0]), &self.unit.types);
        let count = |id: ExprId| {
            types.parts(self.ty(id)).filter(|_| types.is_vector(self.ty(id))).map(|parts| parts.1)
        };
        let Some(count) =
            count(mask).filter(|&parts| sources.iter().all(|&source| count(source) == Some(parts)))
        else {
            return self.fault(position, "`__builtin_shuffle` needs vectors of one length");
        };
        self.share(mask, |checker, mask| {
            checker.share(sources[0], |checker, first| {
                checker.share(if sources[0] == sources[1] { first } else { sources[1] }, |checker, second| {
                    checker.build_each(ty, position, |checker, index| {
                        let choice = checker.part(mask, index);
                        let [within, which] = [count - 1, count].map(|bits| {
                            let bits = checker.int(bits.into(), position);
                            checker.apply(choice, Token::Ampersand, bits)
                        });
                        let [first, second] =
                            [first, second].map(|source| checker.subscript(source, within, position));
                        checker.conditional(which, second, first, position)
                    })
                })
            })
        })
    }

    /// `__builtin_convertvector`.
    pub fn convert_vector(&mut self, vector: ExprId, to: Type, position: Position) -> ExprId {
        let vector = self.value(vector);
        match (self.unit.types.kind(self.ty(vector)), self.unit.types.kind(to)) {
            (Kind::Vector(_, from_count), Kind::Vector(_, to_count)) if from_count == to_count => {
                self.share(vector, |checker, vector| {
                    checker.build_each(to, position, |checker, index| checker.part(vector, index))
                })
            }
            _ => self.fault(position, "`__builtin_convertvector` needs vectors of one length"),
        }
    }
}
