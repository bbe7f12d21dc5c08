//! From specifiers and a declarator to a type (C17 6.7.6).

use super::scope::Entry;
use super::{Binding, Checker, Storage};
use crate::attribute::{Attributes, Flag};
use crate::limits;
use crate::names::Name;
use crate::source::Position;
use crate::tree::{ExprId, Local, LocalId};
use crate::types::{Kind, Length, Prototype, Qualifiers, RESTRICT, Type};
use crate::warning::Warning;
use smallvec::SmallVec;

#[derive(Clone, Copy, Default)]
pub struct Specifiers {
    pub ty: Type,
    pub position: Position,
    pub storage: Storage,
    pub is_inline: bool,
    pub is_constexpr: bool,
    pub is_thread_local: bool,
    /// Whether no type was named, so that it is `int` or, if `infers`, the initializer's.
    pub untyped: bool,
    pub infers: bool,
    pub attributes: Attributes,
}

#[derive(Default)]
pub struct Declarator {
    pub name: Name,
    pub position: Position,
    /// From the name outwards: `*a[2]` is an array, then a pointer.
    pub derivations: SmallVec<[Derivation; 2]>,
    pub attributes: Attributes,
}

pub enum Derivation {
    Pointer(Qualifiers),
    /// With the qualifiers that a parameter's brackets may hold.
    Array(ArrayLength, Qualifiers),
    Function(Box<Parameters>),
}

#[derive(Clone, Copy)]
pub enum ArrayLength {
    Absent,
    /// `[*]`.
    Unspecified,
    Given(ExprId),
}

#[derive(Default)]
pub struct Parameters {
    pub locals: Vec<LocalId>,
    /// An old-style list of names.
    pub names: Vec<(Name, Position)>,
    pub variadic: bool,
    pub old_style: bool,
    /// What the list declared, last first; a definition's body sees it again.
    pub scope: Vec<Entry>,
    /// The assignments of array lengths, which a definition runs on entry.
    pub lengths: Vec<ExprId>,
}

impl Declarator {
    /// The parameters, if it declares a function.
    pub fn parameters(&mut self) -> Option<&mut Parameters> {
        if let Some(Derivation::Function(parameters)) = self.derivations.first_mut() {
            Some(parameters)
        } else {
            None
        }
    }
}

impl Checker<'_> {
    /// The declared type, and all the attributes of the declaration.
    pub fn declared_type(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> (Type, Attributes) {
        let (mut attributes, position) = (specifiers.attributes, declarator.position);
        attributes.merge(&declarator.attributes);
        let mut ty = self.with_type_attributes(specifiers.ty, &attributes, position);
        for derivation in declarator.derivations.iter().rev() {
            if self.unit.types.depth(ty) >= limits::TYPE_DEPTH {
                self.report.fatal(
                    position,
                    format!("the type is nested deeper than the limit of {}", limits::TYPE_DEPTH),
                );
                return (Type::ERROR, attributes);
            }
            ty = match derivation {
                _ if ty.is_error() => ty,
                &Derivation::Pointer(qualifiers) => {
                    let pointer = self.unit.types.pointer_to(ty);
                    self.unit.types.qualified(pointer, qualifiers)
                }
                &Derivation::Array(length, _) => self.array_type(ty, length, position),
                Derivation::Function(parameters) => self.function_type(ty, parameters, position),
            };
        }
        (ty, attributes)
    }

    pub fn qualify(&mut self, ty: Type, qualifiers: Qualifiers, position: Position) -> Type {
        let types = &mut self.unit.types;
        if qualifiers & RESTRICT != 0 && types.pointee(types.innermost(ty)).is_none() && !ty.is_error() {
            self.report.error(position, "only a pointer can be `restrict`");
        }
        types.qualified(ty, qualifiers)
    }

    fn with_type_attributes(&mut self, mut ty: Type, attributes: &Attributes, position: Position) -> Type {
        let (types, qualifiers) = (&mut self.unit.types, ty.qualifiers());
        if let Some((size, is_float)) = attributes.mode {
            let size = u64::from(size);
            let sized = if !is_float {
                types.integer_of_size(size, types.is_signed(ty))
            } else if size == 4 {
                Type::FLOAT
            } else {
                Type::DOUBLE
            };
            if types.size(sized) != size || !types.is_real(ty) || types.is_float(ty) != is_float {
                self.report.error(position, "the target has no such type of this `mode`");
            }
            ty = types.qualified(sized, qualifiers);
        }
        if attributes.vector_size != 0 && !ty.is_error() {
            let count = attributes.vector_size / types.size(ty).max(1) as u32;
            if !types.is_real(ty)
                || !count.is_power_of_two()
                || u64::from(count) * types.size(ty) != attributes.vector_size.into()
            {
                self.report.error(position, "a vector holds a power of two of integers or floats");
                return Type::ERROR;
            }
            let vector = types.intern(Kind::Vector(ty.unqualified(), count));
            ty = types.qualified(vector, qualifiers);
        }
        // In `(int __attribute__((may_alias)) *)`, it is the `int` that is meant.
        if attributes.has(Flag::MayAlias) {
            ty = types.variant(ty, 0, true);
        }
        ty
    }

    /// The type that a typedef or a type name stands for, which takes in some attributes.
    pub fn named_type(&mut self, ty: Type, attributes: &Attributes) -> Type {
        if let (Kind::Record(id), true) = (self.unit.types.kind(ty), attributes.has(Flag::TransparentUnion)) {
            self.unit.types.records[id].transparent = true;
        }
        let may_alias = attributes.has(Flag::MayAlias);
        if attributes.align == 0 && !may_alias {
            ty
        } else {
            self.unit.types.variant(ty, attributes.align, may_alias)
        }
    }

    fn array_type(&mut self, element: Type, length: ArrayLength, position: Position) -> Type {
        if !self.unit.types.is_complete(element) {
            self.report.error(
                position,
                format!("an array cannot have elements of type `{}`, which has no size", self.spell(element)),
            );
            return Type::ERROR;
        }
        let length = match length {
            ArrayLength::Absent => Some(Length::Unknown),
            ArrayLength::Unspecified => {
                Some(Length::Variable(self.temporary(self.unit.types.size_t, position)))
            }
            ArrayLength::Given(length) => self.array_length(element, length),
        };
        length.map_or(Type::ERROR, |length| self.unit.types.intern(Kind::Array(element, length)))
    }

    fn array_length(&mut self, element: Type, length: ExprId) -> Option<Length> {
        let length = self.value(length);
        let (position, types) = (self.position(length), &self.unit.types);
        let Some(integer) = types.integer(self.ty(length)) else {
            self.wrong_type(length, "an array's length must be an integer");
            return None;
        };
        let problem =
            match self.evaluator(self.at_file_scope()).number(length).map(|bits| integer.value(bits)) {
                Some(..0) => "an array's length cannot be negative",
                Some(count)
                    if (count as u128).saturating_mul(types.size(element).max(1).into())
                        > types.largest_size().into() =>
                {
                    "the array is too large for the target's address space"
                }
                Some(count) => return Some(Length::Known(count as u64)),
                None if self.at_file_scope() => "an array outside a function needs a constant length",
                None => {
                    self.report.warn(Warning::Vla, position, "the array has a variable length");
                    let count = self.temporary(self.unit.types.size_t, position);
                    let assignment = self.store_local(count, length);
                    self.pending_lengths.push(assignment);
                    return Some(Length::Variable(count));
                }
            };
        self.report.error(position, problem);
        None
    }

    fn function_type(&mut self, result: Type, list: &Parameters, position: Position) -> Type {
        if self.unit.types.is_array(result)
            || self.unit.types.has_variable_size(result)
            || self.unit.types.is_function(result)
        {
            self.report.error(position, format!("a function cannot return `{}`", self.spell(result)));
            return Type::ERROR;
        }
        if list.old_style {
            self.report.warn(Warning::StrictPrototypes, position, "this function type has no prototype");
        }
        let parameters = list.locals.iter().map(|&id| self.unit.locals[id].ty.unqualified()).collect();
        self.unit.types.function(Prototype {
            result: result.unqualified(),
            parameters,
            variadic: list.variadic,
            old_style: list.old_style,
        })
    }

    pub fn declare_parameter(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> LocalId {
        let ((declared, attributes), position) =
            (self.declared_type(specifiers, declarator), declarator.position);
        if !matches!(specifiers.storage, Storage::None | Storage::Register) {
            self.report.error(specifiers.position, "a parameter can have no storage class but `register`");
        }
        let types = &mut self.unit.types;
        let ty = match (types.kind(declared), declarator.derivations.first()) {
            (Kind::Array(element, _), Some(&Derivation::Array(_, qualifiers))) => {
                let pointer = types.pointer_to(element);
                types.qualified(pointer, qualifiers)
            }
            (Kind::Array(element, _), _) => types.pointer_to(element),
            (Kind::Function(_), _) => types.pointer_to(declared),
            (Kind::Void, _) => {
                self.report.error(position, "a parameter cannot have type `void`");
                Type::ERROR
            }
            _ => declared,
        };
        let id = self.unit.locals.push(Local {
            name: declarator.name,
            ty,
            position,
            is_parameter: true,
            is_register: specifiers.storage == Storage::Register,
            declared_as_array: self.unit.types.is_array(declared),
            used: attributes.has(Flag::Unused),
            ..Local::default()
        });
        self.bind_new(declarator.name, Binding::Local(id), position);
        id
    }
}
