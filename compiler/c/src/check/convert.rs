//! Conversions: of places to values, between types, by assignment and by casts (C17 6.3, 6.5.4, 6.5.16.1).

use super::Checker;
use crate::source::Position;
use crate::tree::{Expr, ExprId, ExprKind, Initial};
use crate::types::{ATOMIC, Kind, Type};
use crate::warning::Warning;
use std::fmt;
use tilecc_ir::{Condition, Conversion, fold};

pub const VARIABLE_SIZE_VALUE: &str =
    "a struct of variable size can be assigned, but using its value is not supported";

/// Why a value is converted as if by assignment.
#[derive(Clone, Copy)]
pub enum Purpose {
    Assignment,
    Initialization,
    Return,
    /// Counted from 1.
    Argument(usize),
}

impl fmt::Display for Purpose {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Purpose::Assignment => formatter.write_str("the assignment"),
            Purpose::Initialization => formatter.write_str("the initializer"),
            Purpose::Return => formatter.write_str("the return"),
            Purpose::Argument(number) => write!(formatter, "argument {number}"),
        }
    }
}

impl Checker<'_> {
    /// The type of what a place holds, once it is read.
    pub(super) fn value_type(&mut self, place: ExprId) -> Type {
        match self.bit_width(place) {
            Some(width) => self.unit.types.bit_field_value(self.ty(place), width),
            None => self.ty(place).unqualified(),
        }
    }

    pub(super) fn bit_width(&self, place: ExprId) -> Option<u8> {
        let ExprKind::Member(_, field) = self.unit[place].kind else { return None };
        self.unit.types.fields[field].bits.map(|bits| bits.width)
    }

    /// Reads a place, and turns an array or a function into a pointer.
    pub fn value(&mut self, id: ExprId) -> ExprId {
        let Expr { kind, ty, position } = self.unit[id];
        if !kind.is_place() {
            return id;
        }
        match self.unit.types.kind(ty) {
            Kind::Array(element, _) => self.make_address(id, element),
            Kind::Function(_) => match kind {
                ExprKind::Dereference(pointer) => pointer,
                _ => self.make_address(id, ty),
            },
            Kind::Record(_) | Kind::Enum(_) if !self.unit.types.is_complete(ty) => {
                self.fault(position, format!("the type `{}` is incomplete here", self.spell(ty)))
            }
            Kind::Record(_) if self.unit.types.has_variable_size(ty) => {
                self.fault(position, VARIABLE_SIZE_VALUE)
            }
            _ => {
                if let (ExprKind::Local(local), 0) = (kind, self.unevaluated) {
                    self.unit.locals[local].first_read.get_or_insert(position);
                }
                let ty = self.value_type(id);
                self.node(ExprKind::Load(id), ty, position)
            }
        }
    }

    /// A value after the integer promotions.
    pub fn promote(&mut self, id: ExprId) -> ExprId {
        let value = self.value(id);
        let ty = self.unit.types.promoted(self.ty(value));
        self.convert(value, ty)
    }

    /// An integer or pointer that is zero exactly if the scalar `id` is.
    pub fn condition(&mut self, id: ExprId) -> ExprId {
        let value = self.value(id);
        match self.unit.types.kind(self.ty(value)) {
            Kind::Integer(_) | Kind::Enum(_) | Kind::Pointer(_) => value,
            Kind::Float(_) => self.compare_with(Condition::FNe, value, 0),
            Kind::Complex(_) => self.share(value, |checker, value| {
                let [real, imaginary] = checker.complex_parts(value).map(|part| checker.condition(part));
                checker.make_logical(false, real, imaginary, checker.position(value))
            }),
            _ => self.wrong_type(value, "a condition must be a number or a pointer"),
        }
    }

    pub(super) fn is_null_pointer(&self, id: ExprId) -> bool {
        let ty = self.ty(id);
        self.unit.constant(id) == Some(0)
            && (self.unit.types.is_integer(ty) || ty == self.unit.types.void_pointer)
    }

    /// Converts a value between types that are known to allow it.
    #[inline]
    pub(super) fn convert(&mut self, value: ExprId, to: Type) -> ExprId {
        if self.ty(value) == to.unqualified() { value } else { self.change_type(value, to.unqualified()) }
    }

    fn change_type(&mut self, value: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, position, .. } = self.unit[value];
        let types = &self.unit.types;
        if from.is_error() || to.is_error() {
            return self.invalid(position);
        }
        if types.is_bool(to) && !types.is_bool(from) {
            let condition = self.condition(value);
            let truth = self.compare_with(Condition::Ne, condition, 0);
            return self.reinterpret(Some(Conversion::Truncate), truth, to);
        }
        let (Some(source), Some(target)) = (types.ir(from), types.ir(to)) else {
            if !types.is_void(to) && (types.is_complex(from) || types.is_complex(to)) {
                return self.convert_complex(value, to);
            }
            return self.node(ExprKind::Retype(value), to, position);
        };
        let conversion = match (source.is_float(), target.is_float()) {
            _ if source == target => None,
            (true, true) => Some(Conversion::FloatResize),
            (true, false) => Some(if types.is_signed(to) {
                Conversion::FloatToSigned
            } else {
                Conversion::FloatToUnsigned
            }),
            (false, true) => Some(if types.is_signed(from) {
                Conversion::SignedToFloat
            } else {
                Conversion::UnsignedToFloat
            }),
            _ if target < source => Some(Conversion::Truncate),
            _ => Some(if types.is_signed(from) { Conversion::SignExtend } else { Conversion::ZeroExtend }),
        };
        self.reinterpret(conversion, value, to)
    }

    /// Applies one of the IR's conversions, or none, to a scalar.
    pub(super) fn reinterpret(&mut self, conversion: Option<Conversion>, value: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, position, .. } = self.unit[value];
        let types = &self.unit.types;
        match (self.unit.constant(value), conversion, types.ir(from).zip(types.ir(to))) {
            (Some(bits), Some(conversion), Some((source, target))) => {
                self.constant(fold::convert(conversion, source, target, bits), to, position)
            }
            (Some(bits), ..) => self.constant(bits, to, position),
            (None, Some(conversion), _) => self.node(ExprKind::Convert(conversion, value), to, position),
            (None, None, _) => self.node(ExprKind::Retype(value), to, position),
        }
    }

    /// Converts as assignment does. What GCC only warns about passes with a warning.
    pub fn assignable(&mut self, id: ExprId, to: Type, purpose: Purpose) -> ExprId {
        let (value, to) = (self.value(id), to.unqualified());
        let Expr { ty: from, position, .. } = self.unit[value];
        if from == to {
            return value;
        }
        let types = &self.unit.types;
        let warning = match (types.kind(from), types.kind(to)) {
            (Kind::Error, _) | (_, Kind::Error) => None,
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => {
                return self.convert_number(value, to);
            }
            (_, Kind::Pointer(_)) if self.is_null_pointer(value) => None,
            (Kind::Pointer(source), Kind::Pointer(target)) => self.pointer_mismatch(source, target),
            (Kind::Pointer(_), _) if types.is_bool(to) => None,
            (Kind::Pointer(_), _) if types.is_integer(to) => {
                Some((Warning::IntConversion, "makes an integer from a pointer"))
            }
            (_, Kind::Pointer(_)) if types.is_integer(from) => {
                Some((Warning::IntConversion, "makes a pointer from an integer"))
            }
            (Kind::Vector(..), Kind::Vector(..)) if types.size(from) == types.size(to) => None,
            (Kind::Record(_), _) if types.compatible(from, to) => None,
            (_, Kind::Record(id))
                if types.records[id].transparent && matches!(purpose, Purpose::Argument(_)) =>
            {
                return self.union_from_member(value, to, true);
            }
            _ => {
                return self.fault(
                    position,
                    format!("{purpose} cannot convert `{}` to `{}`", self.spell(from), self.spell(to)),
                );
            }
        };
        if let Some((warning, problem)) = warning {
            let message = format!("{purpose} {problem}: from `{}` to `{}`", self.spell(from), self.spell(to));
            self.report.warn(warning, position, message);
        }
        self.convert(value, to)
    }

    fn convert_number(&mut self, value: ExprId, to: Type) -> ExprId {
        let converted = self.convert(value, to);
        if let (Some(before), Some(after), Some(target)) =
            (self.folded_integer(value), self.folded_integer(converted), self.unit.types.integer(to))
        {
            // A change of sign alone, as in `unsigned x = -1`, is meant.
            let fits =
                [true, false].iter().any(|&signed| crate::types::Integer { signed, ..target }.holds(before));
            if !fits && !self.unit.types.is_bool(to) {
                let message = format!("the conversion to `{}` changes {before} to {after}", self.spell(to));
                self.warn_if_evaluated(Warning::Overflow, self.position(value), message);
            }
        }
        converted
    }

    fn pointer_mismatch(&self, source: Type, target: Type) -> Option<(Warning, &'static str)> {
        let types = &self.unit.types;
        if !types.is_void(source) && !types.is_void(target) && !types.compatible_unqualified(source, target) {
            let level = |ty| {
                types
                    .integer(ty)
                    .filter(|_| !types.is_bool(ty))
                    .map(|integer| integer.rank.max(crate::types::Rank::Char))
            };
            return Some(match level(source).is_some() && level(source) == level(target) {
                true => (Warning::PointerSign, "changes the signedness of what is pointed to"),
                false => (Warning::IncompatiblePointers, "mixes incompatible pointer types"),
            });
        }
        let lost = types.innermost(source).qualifiers() & !types.innermost(target).qualifiers() & !ATOMIC;
        (lost != 0).then_some((Warning::DiscardedQualifiers, "discards a qualifier"))
    }

    /// A union that holds `value` in the member of its type.
    fn union_from_member(&mut self, value: ExprId, union: Type, any_pointer: bool) -> ExprId {
        let Expr { ty: from, position, .. } = self.unit[value];
        let types = &self.unit.types;
        let fits = |ty: Type| {
            types.compatible(ty.unqualified(), from)
                || any_pointer
                    && types.pointee(ty).is_some()
                    && (types.pointee(from).is_some() || self.is_null_pointer(value))
        };
        let mut fields =
            types.record(union).into_iter().flat_map(|record| record.field_ids()).map(|id| types.fields[id]);
        let Some(field) = fields.find(|field| fits(field.ty)) else {
            return self.fault(
                position,
                format!("`{}` has no member of type `{}`", self.spell(union), self.spell(from)),
            );
        };
        let value = Some(self.convert(value, field.ty));
        let initializer = self.unit.initializers.push(vec![Initial {
            offset: field.offset,
            ty: field.ty,
            bits: field.bits,
            value,
        }]);
        let local = self.temporary(union, position);
        let literal = self.node(ExprKind::Literal(local, initializer), union, position);
        self.value(literal)
    }

    pub fn cast(&mut self, id: ExprId, to: Type, position: Position) -> ExprId {
        let (value, to) = (self.value(id), to.unqualified());
        let (from, types) = (self.ty(value), &self.unit.types);
        let differs_in_size = || types.size(from) != types.size(to) && self.unit.constant(value).is_none();
        match (types.kind(from), types.kind(to)) {
            (Kind::Error, _) | (_, Kind::Error | Kind::Void) | (Kind::Pointer(_), Kind::Pointer(_)) => {}
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => {}
            (Kind::Pointer(_), _) if types.is_integer(to) => {
                if differs_in_size() && types.size(to) < types.size(from) && !types.is_bool(to) {
                    self.report.warn(
                        Warning::PointerToIntCast,
                        position,
                        "the cast loses part of the pointer",
                    );
                }
                // The traditional `offsetof` must count as an integer constant.
                if let Some(bits) = self.evaluator(false).number(value) {
                    let address = self.constant(bits, from, position);
                    return self.convert(address, to);
                }
            }
            (_, Kind::Pointer(_)) if types.is_integer(from) => {
                if differs_in_size() {
                    self.report.warn(
                        Warning::IntToPointerCast,
                        position,
                        "the cast makes a pointer from an integer of another size",
                    );
                }
            }
            (Kind::Vector(..), Kind::Vector(..) | Kind::Integer(_))
            | (Kind::Integer(_), Kind::Vector(..))
                if types.size(from) == types.size(to) =>
            {
                return self.same_bytes(value, to);
            }
            (Kind::Record(_), _) if types.compatible(from, to) => {}
            (_, Kind::Record(id)) if types.records[id].is_union => {
                return self.union_from_member(value, to, false);
            }
            _ => {
                return self
                    .fault(position, format!("cannot cast `{}` to `{}`", self.spell(from), self.spell(to)));
            }
        }
        self.convert(value, to)
    }

    /// The bytes of a vector or an integer, read as another.
    fn same_bytes(&mut self, mut value: ExprId, to: Type) -> ExprId {
        let Expr { ty: from, position, .. } = self.unit[value];
        if self.unit.types.is_integer(from) {
            let vector = self.unit.types.intern(Kind::Vector(from, 1));
            value = self.build(&[value], vector, position);
        }
        let view = self.node(ExprKind::View(value), to, position);
        self.value(view)
    }
}
