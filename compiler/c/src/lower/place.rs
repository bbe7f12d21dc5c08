//! Places: their addresses, what may overlap them, and loads and stores, of bit-fields too.

use super::function::Body;
use crate::names::Name;
use crate::tree::{Expr, ExprId, ExprKind, LocalId};
use crate::types::{ATOMIC, BitField, Field, Kind, Type, VOLATILE};
use tilecc_ir::{self as ir, Access, AliasClass, BinaryOp, Inst, Value};

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub ty: Type,
    pub bits: Option<BitField>,
    pub context: Context,
    /// The struct that it is a member of, as `AliasClass` names it, and its offset there.
    member: Option<(u32, u16)>,
}

/// What a place's surroundings say about it.
#[derive(Clone, Copy)]
pub struct Context {
    /// The address is a multiple of this, or else of the type's alignment if that is less.
    align: u32,
    /// Whether other types may be used for the same memory, as in a union.
    is_punned: bool,
}

impl Context {
    const FREE: Context = Context { align: 16, is_punned: false };

    fn at(self, offset: u64) -> Context {
        Context { align: self.align.min(1 << (offset | 16).trailing_zeros()), ..self }
    }
}

impl Place {
    pub fn new(address: Value, ty: Type) -> Place {
        Place { address, ty, bits: None, context: Context::FREE, member: None }
    }

    /// Lets its accesses overlap any other.
    pub fn punned(self) -> Place {
        Place { context: Context { is_punned: true, ..self.context }, ..self }
    }
}

impl Body<'_, '_> {
    pub fn local_place(&mut self, id: LocalId) -> Place {
        Place::new(self.local_address(id), self.unit.locals[id].ty)
    }

    /// The place that an expression names, or in which an aggregate value lies.
    pub fn place(&mut self, id: ExprId) -> Place {
        let Expr { kind, ty, position } = self.unit[id];
        match kind {
            ExprKind::Local(local) => Place::new(self.local_address(local), ty),
            ExprKind::Global(global) => Place::new(self.global_address(global, position), ty),
            ExprKind::Dereference(pointer) => {
                Place { context: self.context_of_pointer(pointer), ..Place::new(self.pointer(pointer), ty) }
            }
            ExprKind::Member(whole, field) => {
                let whole = self.deeper(|body| body.place(whole));
                self.field_place(&whole, self.types.fields[field], ty)
            }
            ExprKind::Part(whole, index) => {
                let whole = self.place(whole).punned();
                self.part_place(&whole, u64::from(index) * self.types.size(ty), ty)
            }
            ExprKind::View(whole) => {
                let whole = self.place(whole).punned();
                self.part_place(&whole, 0, ty)
            }
            ExprKind::Literal(local, initializer) => {
                self.deeper(|body| body.initialize(local, initializer));
                self.local_place(local)
            }
            ExprKind::Load(place) => self.place(place),
            // The copy of a packed member is not made, so nothing is known of its alignment.
            _ => Place { context: Context { align: 1, is_punned: true }, ..Place::new(self.value(id), ty) },
        }
    }

    pub fn part_place(&mut self, whole: &Place, offset: u64, ty: Type) -> Place {
        let context = Context {
            align: self.align(whole),
            is_punned: whole.context.is_punned || self.types.may_alias(whole.ty),
        };
        Place {
            context: context.at(offset),
            ..Place::new(self.code.offset(whole.address, offset as i64), ty)
        }
    }

    fn field_place(&mut self, whole: &Place, field: Field, ty: Type) -> Place {
        let (record, mut place) =
            (&self.types.records[field.record], self.part_place(whole, field.offset, ty));
        place.context.is_punned |= record.is_union;
        place.bits = field.bits;
        if record.tag != Name::EMPTY && self.lowering.options.optimize {
            let hash =
                self.lowering.names.bytes(record.tag).iter().fold(record.size as u32, |hash, &byte| {
                    (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
                });
            place.member = u16::try_from(field.offset).ok().map(|offset| (hash | 1, offset));
        }
        place
    }

    /// An element of an array in a union or a packed struct is no better placed than the array.
    fn context_of_pointer(&self, mut id: ExprId) -> Context {
        let mut context = Context::FREE;
        for _ in 0..32 {
            id = match self.unit[id].kind {
                ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, inner, _)
                | ExprKind::Address(inner)
                | ExprKind::Dereference(inner) => inner,
                ExprKind::Member(inner, field) => {
                    let field = &self.types.fields[field];
                    let record = &self.types.records[field.record];
                    context = Context {
                        align: context.align.min(field.align),
                        is_punned: context.is_punned || record.is_union || record.may_alias,
                    };
                    inner
                }
                ExprKind::View(_) | ExprKind::Part(..) => return Context { align: 1, is_punned: true },
                // A cast of an object's own address is plain enough a sign that it is meant to be punned.
                ExprKind::Retype(inner) if matches!(self.unit[inner].kind, ExprKind::Address(_)) => {
                    return Context { is_punned: true, ..context };
                }
                _ => break,
            };
        }
        context
    }

    fn align(&self, place: &Place) -> u32 {
        place.context.align.min(self.types.align(place.ty))
    }

    fn is_volatile(&self, ty: Type) -> bool {
        ty.qualifiers() & (VOLATILE | ATOMIC) != 0
    }

    fn access(&self, place: &Place, ty: ir::Type) -> Access {
        let is_typed = self.lowering.options.strict_aliasing
            && !place.context.is_punned
            && place.bits.is_none()
            && !self.types.may_alias(place.ty);
        let kind = match self.types.kind(place.ty) {
            Kind::Pointer(_) => 8,
            _ => ty as u8,
        };
        let (record, offset) = place.member.unwrap_or_default();
        Access {
            ty,
            signed: false,
            volatile: self.is_volatile(place.ty),
            align: if place.bits.is_some() {
                place.context.align.min(ty.size().into())
            } else {
                self.align(place)
            } as u8,
            alias: if is_typed { AliasClass { kind, record, offset } } else { AliasClass::default() },
        }
    }

    /// Reads a place as a value of type `ty`, which differs from its own only for a bit-field.
    pub fn load(&mut self, place: &Place, ty: Type) -> Value {
        match (self.types.ir(ty), place.bits) {
            (Some(scalar), Some(field)) => self.load_bits(place, field, scalar),
            (Some(scalar), None) => self.code.load(place.address, self.access(place, scalar)),
            (None, _) if self.is_volatile(place.ty) && !self.types.is_void(ty) => {
                let copy = Place::new(self.temporary(ty), ty);
                self.copy(&copy, place);
                copy.address
            }
            (None, _) => place.address,
        }
    }

    /// Returns the value that the place now holds.
    pub fn store(&mut self, place: &Place, value: Value) -> Value {
        match (self.types.ir(place.ty), place.bits) {
            (_, Some(field)) => return self.store_bits(place, field, value),
            (Some(scalar), None) => self.code.store(place.address, value, self.access(place, scalar)),
            (None, None) => self.copy(
                place,
                &Place {
                    context: Context { align: 1, is_punned: true },
                    ..Place::new(value, place.ty.unqualified())
                },
            ),
        }
        value
    }

    /// Copies as many bytes as the smaller place has.
    pub fn copy(&mut self, to: &Place, from: &Place) {
        let size = self.types.size(to.ty).min(self.types.size(from.ty));
        if size > 0 {
            let (align, volatile) = (
                self.align(to).min(self.align(from)) as u8,
                self.is_volatile(to.ty) || self.is_volatile(from.ty),
            );
            let size = self.code.constant(self.types.ir_pointer, size.into());
            self.code
                .append(Inst::MemCopy { to: to.address, from: from.address, size, align, volatile }, None);
        }
    }

    pub fn clear(&mut self, place: &Place, size: u64) {
        if size > 0 {
            let (byte, size) =
                (self.code.constant(ir::Type::I8, 0), self.code.constant(self.types.ir_pointer, size.into()));
            self.code.append(
                Inst::MemSet {
                    to: place.address,
                    byte,
                    size,
                    align: self.align(place) as u8,
                    volatile: self.is_volatile(place.ty),
                },
                None,
            );
        }
    }

    fn unit_access(&self, place: &Place, field: BitField) -> Access {
        self.access(place, ir::Type::integer(field.unit.into()).unwrap_or(ir::Type::I8))
    }

    fn load_bits(&mut self, place: &Place, field: BitField, ty: ir::Type) -> Value {
        let (access, mut value) = (self.unit_access(place, field), self.code.constant(ty, 0));
        for piece in field.pieces(self.types.layout.big_endian) {
            let address = self.code.offset(place.address, piece.offset as i64);
            let unit = self.code.load(address, access);
            let mut bits = self.code.binary_constant(BinaryOp::LShr, unit, piece.shift_in_unit.into());
            if piece.shift_in_unit + piece.width < access.ty.bits() {
                bits = self.code.binary_constant(BinaryOp::And, bits, piece.mask());
            }
            let bits = self.code.resize(bits, ty, false);
            let bits = self.code.binary_constant(BinaryOp::Shl, bits, piece.shift_in_value.into());
            value = self.code.binary(BinaryOp::Or, value, bits);
        }
        if self.types.is_signed(place.ty) { self.extend_sign(value, field.width) } else { value }
    }

    /// Extends the sign of a number of `width` bits above which all is zero.
    fn extend_sign(&mut self, value: Value, width: u8) -> Value {
        if u32::from(width) == self.code.ty(value).bits() {
            return value;
        }
        let flipped = self.code.binary_constant(BinaryOp::Xor, value, 1 << (width - 1));
        self.code.binary_constant(BinaryOp::Sub, flipped, 1 << (width - 1))
    }

    /// The number that the low `width` bits of a value stand for.
    pub fn narrow(&mut self, value: Value, width: u8, signed: bool) -> Value {
        let low = self.code.binary_constant(BinaryOp::And, value, u128::MAX >> (128 - width));
        if signed { self.extend_sign(low, width) } else { low }
    }

    fn store_bits(&mut self, place: &Place, field: BitField, value: Value) -> Value {
        let access = self.unit_access(place, field);
        for piece in field.pieces(self.types.layout.big_endian) {
            let address = self.code.offset(place.address, piece.offset as i64);
            let bits = self.code.binary_constant(BinaryOp::LShr, value, piece.shift_in_value.into());
            let mut unit = self.code.resize(bits, access.ty, false);
            if piece.width < access.ty.bits() {
                let bits = self.code.binary_constant(BinaryOp::And, unit, piece.mask());
                let bits = self.code.binary_constant(BinaryOp::Shl, bits, piece.shift_in_unit.into());
                let old = self.code.load(address, access);
                let kept =
                    self.code.binary_constant(BinaryOp::And, old, !(piece.mask() << piece.shift_in_unit));
                unit = self.code.binary(BinaryOp::Or, kept, bits);
            }
            self.code.store(address, unit, access);
        }
        self.narrow(value, field.width, self.types.is_signed(place.ty))
    }
}
