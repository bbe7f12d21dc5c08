//! Primary and postfix expressions, addresses and sizes (C17 6.5.1 to 6.5.3).

use super::{Binding, Checker};
use crate::attribute::Flag;
use crate::literal::{self, Encoding, Number};
use crate::names::Name;
use crate::source::Position;
use crate::token::Token;
use crate::tree::{Definition, Expr, ExprId, ExprKind, Global, GlobalId, Image};
use crate::types::{CONST, FieldId, Integer, Kind, Length, Rank, Type};
use crate::warning::Warning;

impl Checker<'_> {
    pub fn identifier(&mut self, name: Name, position: Position) -> ExprId {
        match self.look_up(name) {
            Binding::Local(id) => {
                let local = &mut self.unit.locals[id];
                local.used = true;
                let ty = local.ty;
                match local.storage {
                    Some(pointer) => {
                        let pointer = self.load_local(pointer, position);
                        self.node(ExprKind::Dereference(pointer), ty, position)
                    }
                    None => self.node(ExprKind::Local(id), ty, position),
                }
            }
            Binding::Global(id) => self.global_place(id, position),
            Binding::Constant(id) => self.node(self.unit[id].kind, self.ty(id), position),
            Binding::Typedef(_) => self.fault(
                position,
                format!("expected an expression, but `{}` names a type", self.names.text(name)),
            ),
            Binding::None => self.undeclared(name, position),
        }
    }

    fn undeclared(&mut self, name: Name, position: Position) -> ExprId {
        let text = self.names.text(name).into_owned();
        if matches!(&*text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            return self.function_name(position);
        }
        if let Some(id) =
            text.strip_prefix("__builtin_").and_then(|plain| self.library_function(plain, position))
        {
            return self.global_place(id, position);
        }
        // Say it once for each scope.
        let invalid = self.fault(position, format!("`{text}` is not declared"));
        self.bind(name, Binding::Constant(invalid));
        invalid
    }

    pub(super) fn function_name(&mut self, position: Position) -> ExprId {
        let name = self
            .body
            .function
            .map_or(Name::EMPTY, |id| self.unit.globals[self.unit.functions[id].global].name);
        let element = self.unit.types.qualified(Type::CHAR, CONST);
        self.string_object(self.names.bytes(name).to_vec(), element, position)
    }

    pub(super) fn global_place(&mut self, id: GlobalId, position: Position) -> ExprId {
        let global = &mut self.unit.globals[id];
        global.used = true;
        if global.attributes.has(Flag::Deprecated) {
            self.report.warn(
                Warning::Deprecated,
                position,
                format_args!("`{}` is deprecated", self.names.text(global.name)),
            );
        }
        let ty = global.ty;
        self.node(ExprKind::Global(id), ty, position)
    }

    pub fn number(&mut self, token: Token) -> ExprId {
        let position = token.position;
        let (value, imaginary) = match literal::number(self.names.bytes(token.name), &self.unit.types.layout)
        {
            Ok((Number::Integer(integer), imaginary)) => {
                let ty = self.literal_type(integer, position);
                (self.constant(integer.value.into(), ty, position), imaginary)
            }
            Ok((Number::Float(value, precision), imaginary)) => {
                if value.is_infinite() {
                    self.report.warn(Warning::Overflow, position, "the constant is too large for its type");
                }
                (self.float(value, Type::float(precision), position), imaginary)
            }
            Err(message) => return self.fault(position, message),
        };
        if !imaginary {
            return value;
        }
        let (zero, ty) =
            (self.constant_like(0, value), self.unit.types.intern(Kind::Complex(self.ty(value))));
        self.build(&[zero, value], ty, position)
    }

    /// The first type that holds the value, of those that its form allows (C17 6.4.4.1).
    fn literal_type(&mut self, literal: literal::Integer, position: Position) -> Type {
        let layout = &self.unit.types.layout;
        for &rank in &[Rank::Int, Rank::Long, Rank::LongLong][literal.longs.into()..] {
            let may_be_unsigned = literal.unsigned
                || !literal.decimal
                || rank == Rank::Long && self.options.standard.year < 1999;
            for (signed, allowed) in [(true, !literal.unsigned), (false, may_be_unsigned)] {
                if allowed && Integer::new(rank, signed, layout).max() >= literal.value.into() {
                    return Type::integer(rank, signed);
                }
            }
        }
        self.report.warn(Warning::Overflow, position, "the constant is too large for `long long`");
        if layout.int128.is_some() {
            Type::integer(Rank::Int128, true)
        } else {
            Type::integer(Rank::LongLong, false)
        }
    }

    pub fn truth_literal(&mut self, truth: bool, position: Position) -> ExprId {
        self.constant(truth.into(), Type::BOOL, position)
    }

    pub fn null_pointer(&mut self, position: Position) -> ExprId {
        self.constant(0, self.unit.types.void_pointer, position)
    }

    fn unit_type(&self, encoding: Encoding) -> Type {
        match encoding {
            Encoding::Plain | Encoding::Utf8 => Type::CHAR,
            _ => self.unit.types.integer_of_size(encoding.unit_size() as u64, encoding == Encoding::Wide),
        }
    }

    pub fn character(&mut self, token: Token) -> ExprId {
        let text = self.names.bytes(token.name);
        let value = literal::character(text, &self.unit.types.layout, token.position, self.report);
        let ty = match Encoding::of(text) {
            Encoding::Plain => Type::INT,
            Encoding::Utf8 => Type::integer(Rank::Char, false),
            encoding => self.unit_type(encoding),
        };
        self.constant(value as u128, ty, token.position)
    }

    /// The bytes of adjacent string literals, without the final zero, and their encoding.
    pub fn concatenate(&mut self, tokens: &[Token]) -> (Vec<u8>, Encoding) {
        let mut encoding = Encoding::Plain;
        for token in tokens {
            match Encoding::of(self.names.bytes(token.name)) {
                Encoding::Plain => {}
                other if encoding == Encoding::Plain || encoding == other => encoding = other,
                _ => _ = self.report.error(token.position, "strings of different kinds cannot be joined"),
            }
        }
        let (mut bytes, size, big_endian) =
            (Vec::new(), encoding.unit_size(), self.unit.types.layout.big_endian);
        for token in tokens {
            literal::decode(self.names.bytes(token.name), encoding, token.position, self.report, |unit| {
                match size {
                    1 => bytes.push(unit as u8),
                    _ if big_endian => bytes.extend_from_slice(&unit.to_be_bytes()[4 - size..]),
                    _ => bytes.extend_from_slice(&unit.to_le_bytes()[..size]),
                }
            });
        }
        (bytes, encoding)
    }

    pub fn string(&mut self, tokens: &[Token]) -> ExprId {
        let (bytes, encoding) = self.concatenate(tokens);
        self.string_object(bytes, self.unit_type(encoding), tokens[0].position)
    }

    pub(super) fn string_object(&mut self, bytes: Vec<u8>, element: Type, position: Position) -> ExprId {
        let ty = self.unit.types.array_of(element, bytes.len() as u64 / self.unit.types.size(element) + 1);
        let id = *self.strings.entry((self.names.intern(&bytes), element)).or_insert_with(|| {
            let definition = Definition::Data(Image { bytes, ..Image::default() });
            self.unit.globals.push(Global { ty, position, definition, is_string: true, ..Global::default() })
        });
        self.node(ExprKind::Global(id), ty, position)
    }

    /// The contents of the string literal that an expression is or points to.
    pub(super) fn string_bytes(&self, mut id: ExprId) -> Option<&[u8]> {
        while let ExprKind::Retype(inner) | ExprKind::Address(inner) = self.unit[id].kind {
            id = inner;
        }
        let ExprKind::Global(id) = self.unit[id].kind else { return None };
        match &self.unit.globals[id] {
            Global { is_string: true, definition: Definition::Data(image), .. } => Some(&image.bytes),
            _ => None,
        }
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, position: Position) -> ExprId {
        let base = self.vector_as_array(base);
        self.check_bounds(base, index);
        let (mut base, mut index) = (self.value(base), self.value(index));
        if self.unit.types.is_integer(self.ty(base)) && self.unit.types.pointee(self.ty(index)).is_some() {
            std::mem::swap(&mut base, &mut index);
        }
        if self.unit.types.pointee(self.ty(base)).is_none() {
            return self.wrong_type(base, "only an array or a pointer can be subscripted");
        }
        if !self.unit.types.is_integer(self.ty(index)) {
            return self.wrong_type(index, "a subscript must be an integer");
        }
        if self.ty(index) == Type::CHAR && self.unit.constant(index).is_none() {
            self.report.warn(
                Warning::CharSubscripts,
                position,
                "the subscript is a `char`, which may be negative",
            );
        }
        let address = self.advance(base, index, false, position);
        self.make_dereference(address, position)
    }

    fn check_bounds(&mut self, array: ExprId, index: ExprId) {
        // One past the end may have its address taken.
        if let (ExprKind::Local(_) | ExprKind::Global(_), Kind::Array(_, Length::Known(length))) =
            (self.unit[array].kind, self.unit.types.kind(self.ty(array)))
            && let Some(number) =
                self.folded_integer(index).filter(|number| !(0..=length.into()).contains(number))
        {
            self.warn_if_evaluated(
                Warning::ArrayBounds,
                self.position(index),
                format_args!("index {number} is outside an array of {length}"),
            );
        }
    }

    pub fn dereference(&mut self, pointer: ExprId, position: Position) -> ExprId {
        let pointer = self.value(pointer);
        if self.unit.types.pointee(self.ty(pointer)).is_none() {
            return self.wrong_type(pointer, "only a pointer can be dereferenced");
        }
        self.make_dereference(pointer, position)
    }

    /// The member called `name`, or the anonymous one that holds it.
    pub(super) fn find_field(&mut self, record: Type, name: Name, position: Position) -> Option<FieldId> {
        let found = self.unit.types.record(record).and_then(|record| record.by_name.get(&name).copied());
        if found.is_none() && !record.is_error() {
            let (spelling, name) = (self.spell(record.unqualified()), self.names.text(name));
            let message = match self.unit.types.record(record) {
                Some(record) if record.complete => format!("`{spelling}` has no member `{name}`"),
                Some(_) => format!("`{spelling}` is incomplete here, so it has no member `{name}`"),
                None if self.unit.types.pointee(record).is_some() => {
                    format!("`{spelling}` is a pointer; reach `{name}` with `->`")
                }
                None => format!("`{spelling}` is not a struct or union, so it has no member `{name}`"),
            };
            self.report.error(position, message);
        }
        found
    }

    pub fn member(&mut self, mut base: ExprId, name: Name, position: Position) -> ExprId {
        loop {
            let Some(id) = self.find_field(self.ty(base), name, position) else {
                return self.invalid(position);
            };
            let field = self.unit.types.fields[id];
            let ty = self.unit.types.qualified(field.ty, self.ty(base).qualifiers());
            if let Some(shift) = field.shift {
                let (start, shift) =
                    (self.make_address(base, self.ty(base)), self.load_local(shift, position));
                let shifted = self.make_binary(tilecc_ir::BinaryOp::Add, start, shift, position);
                base = self.make_dereference(shifted, position);
            }
            base = self.node(ExprKind::Member(base, id), ty, position);
            if field.name == name {
                return base;
            }
        }
    }

    pub fn address_of(&mut self, place: ExprId, position: Position) -> ExprId {
        let problem = match self.root_local(place) {
            _ if self.ty(place).is_error() => return place,
            _ if !self.is_lvalue(place) => "`&` needs an lvalue",
            _ if self.bit_width(place).is_some() => "a bit-field has no address",
            Some(id) if self.unit.locals[id].is_register => "a `register` variable has no address",
            _ => return self.make_address(place, self.ty(place)),
        };
        self.fault(position, problem)
    }

    /// The lvalue from which `__builtin_offsetof` starts: an object at address 0.
    pub fn object_at_zero(&mut self, ty: Type, position: Position) -> ExprId {
        let pointer = self.unit.types.pointer_to(ty);
        let null = self.constant(0, pointer, position);
        self.make_dereference(null, position)
    }

    pub fn offset_of(&mut self, place: ExprId, position: Position) -> ExprId {
        let address = self.address_of(place, position);
        self.cast(address, self.unit.types.size_t, position)
    }

    fn check_measurable(&mut self, ty: Type, position: Position) -> bool {
        let types = &self.unit.types;
        let measurable = types.is_complete(ty) || types.is_void(ty) || types.is_function(ty);
        if !measurable {
            self.report.error(
                position,
                format!("the type `{}` is incomplete here, so it has no size", self.spell(ty)),
            );
        }
        measurable && !ty.is_error()
    }

    pub fn size_of_type(&mut self, ty: Type, position: Position) -> ExprId {
        if self.check_measurable(ty, position) {
            self.size_expression(ty, position)
        } else {
            self.invalid(position)
        }
    }

    pub fn size_of(&mut self, operand: ExprId, position: Position) -> ExprId {
        if self.bit_width(operand).is_some() {
            return self.fault(position, "a bit-field has no size");
        }
        if let ExprKind::Local(id) = self.unit[operand].kind
            && self.unit.locals[id].declared_as_array
        {
            self.report.warn(
                Warning::SizeofArrayArgument,
                position,
                "this is the size of a pointer, as the array is a parameter",
            );
        }
        let size = self.size_of_type(self.ty(operand), position);
        if !self.unit.types.has_variable_size(self.ty(operand)) {
            return size;
        }
        let address = self.make_address(operand, Type::VOID);
        self.make_comma(address, size)
    }

    /// `typeof`. An operand of a variably modified type is evaluated.
    pub fn type_of(&mut self, operand: ExprId) -> Type {
        let ty = self.ty(operand);
        if self.unit.types.is_variably_modified(ty) && self.may_have_effect(operand, 0) {
            let value = self.value(operand);
            self.pending_lengths.push(value);
        }
        ty
    }

    pub fn align_of_type(&mut self, ty: Type, position: Position) -> ExprId {
        self.check_measurable(self.unit.types.innermost(ty), position);
        self.constant(self.unit.types.align(ty).into(), self.unit.types.size_t, position)
    }

    pub fn align_of(&mut self, operand: ExprId, position: Position) -> ExprId {
        let Expr { kind, ty, .. } = self.unit[operand];
        let align = match kind {
            ExprKind::Member(_, field) => self.unit.types.fields[field].align,
            ExprKind::Local(id) => self.unit.locals[id].align,
            ExprKind::Global(id) => self.unit.globals[id].attributes.align,
            _ => 0,
        };
        if align == 0 {
            self.align_of_type(ty, position)
        } else {
            self.constant(align.into(), self.unit.types.size_t, position)
        }
    }
}
