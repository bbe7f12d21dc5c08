//! Structs and unions: where their members go (C17 6.7.2.1).

use super::{CONST, Kind, Type, Types, VOLATILE};
use crate::names::Name;
use crate::source::Position;
use crate::tree::LocalId;
use cranelift_entity::{EntityRef, entity_impl};
use rustc_hash::FxHashMap;
use std::ops::Range;
use tilecc_machine::layout::BitFields;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId, "record");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldId(u32);
entity_impl!(FieldId, "field");

#[derive(Default)]
pub struct Record {
    pub tag: Name,
    pub is_union: bool,
    pub complete: bool,
    pub being_defined: bool,
    pub size: u64,
    /// In GNU C a member may have a variable size. This hidden variable then holds the real size.
    pub variable_size: Option<LocalId>,
    pub align: u32,
    pub depth: u16,
    pub has_const_member: bool,
    pub may_alias: bool,
    /// A parameter of this union type takes an argument of any member's type.
    pub transparent: bool,
    /// Indexes of `Types::fields`. Unnamed bit-fields are left out.
    pub fields: Range<usize>,
    /// For each name, its field, or the anonymous member that holds it.
    pub by_name: FxHashMap<Name, FieldId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    pub offset: u64,
    /// The hidden variable that holds what earlier members of variable size add to the offset.
    pub shift: Option<LocalId>,
    pub align: u32,
    pub bits: Option<BitField>,
    pub record: RecordId,
}

/// A bit-field is read and written in pieces of `unit` bytes, the first at its field's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    /// The bits of the first piece that come before the field, in the order of filling.
    pub start: u8,
    pub width: u8,
    pub unit: u8,
}

/// The part of a bit-field that lies in one unit.
pub struct Piece {
    pub offset: u64,
    pub width: u32,
    pub shift_in_unit: u32,
    pub shift_in_value: u32,
}

/// A member as it is declared.
pub struct Member {
    pub name: Name,
    pub position: Position,
    pub ty: Type,
    pub width: Option<u8>,
    pub packed: bool,
    /// From an attribute or `_Alignas`; else 0.
    pub align: u32,
}

#[derive(Clone, Copy)]
pub struct Packing {
    pub packed: bool,
    /// The least alignment of the whole.
    pub align: u32,
    /// From `#pragma pack`: the greatest alignment of a member.
    pub limit: Option<u32>,
}

impl BitField {
    /// The bytes that its pieces cover.
    pub fn span(self) -> u8 {
        (u32::from(self.start) + u32::from(self.width)).div_ceil(u32::from(self.unit) * 8) as u8 * self.unit
    }

    pub fn pieces(self, big_endian: bool) -> impl Iterator<Item = Piece> {
        let (start, unit) = (u32::from(self.start), u32::from(self.unit) * 8);
        let end = start + u32::from(self.width);
        (0..end.div_ceil(unit)).map(move |index| {
            let (low, high) = (start.max(index * unit), end.min((index + 1) * unit));
            let (shift_in_unit, shift_in_value) = if big_endian {
                ((index + 1) * unit - high, end - high)
            } else {
                (low - index * unit, low - start)
            };
            Piece { offset: (index * unit / 8).into(), width: high - low, shift_in_unit, shift_in_value }
        })
    }
}

impl Piece {
    pub fn mask(&self) -> u128 {
        u128::MAX >> (128 - self.width)
    }
}

impl Record {
    pub fn field_ids(&self) -> impl Iterator<Item = FieldId> + use<> {
        self.fields.clone().map(FieldId::new)
    }
}

impl Types {
    /// Completes a record. Returns the index of a member whose name was already taken, if any.
    pub fn lay_out(&mut self, id: RecordId, members: &[Member], packing: Packing) -> Option<usize> {
        let (is_union, first) = (self.records[id].is_union, self.fields.len());
        let (mut next, mut end, mut record_align) = (0u128, 0u128, packing.align.max(1));
        // Where the current run of lcc's bit-field units ends.
        let mut unit_end = 0;
        let (mut by_name, mut duplicate, mut bit_offsets) = (FxHashMap::default(), None, Vec::new());
        by_name.reserve(members.len());
        for (index, member) in members.iter().enumerate() {
            let packed = packing.packed || member.packed;
            let natural = self.align(member.ty);
            let align =
                member.align.max(if packed { 1 } else { natural }).min(packing.limit.unwrap_or(u32::MAX));
            let (type_bits, align_bits) = (u128::from(self.size(member.ty)) * 8, u128::from(align) * 8);
            if is_union {
                (next, unit_end) = (0, 0);
            }
            let width = member.width.map_or(type_bits, u128::from);
            match (member.width, self.layout.bit_fields) {
                (None, _) => next = next.max(unit_end).next_multiple_of(align_bits),
                (Some(0), _) => next = next.max(unit_end).next_multiple_of(u128::from(natural) * 8),
                (Some(_), _) if member.align != 0 => next = next.max(unit_end).next_multiple_of(align_bits),
                (Some(_), _) if packed || packing.limit.is_some() => {}
                (Some(_), BitFields::SystemV) if next % align_bits + width > type_bits => {
                    next = next.next_multiple_of(align_bits)
                }
                (Some(_), BitFields::IntUnits) if next + width > unit_end => {
                    next = next.max(unit_end).next_multiple_of(align_bits);
                    let int_bits = u128::from(self.layout.int.size) * 8;
                    unit_end = next + if width > int_bits { type_bits } else { int_bits };
                }
                _ => {}
            }
            if member.width.is_none() || member.name != Name::EMPTY {
                record_align = record_align.max(align);
                let offset = (next / 8).min(u64::MAX.into()) as u64;
                let field = self.fields.push(Field {
                    name: member.name,
                    ty: member.ty,
                    offset,
                    shift: None,
                    align,
                    bits: None,
                    record: id,
                });
                bit_offsets.extend(member.width.map(|width| (field, next, width)));
                let mut add = |name| {
                    if by_name.insert(name, field).is_some() {
                        duplicate.get_or_insert(index);
                    }
                };
                match self.record(member.ty).filter(|_| member.name == Name::EMPTY) {
                    Some(inner) => inner.by_name.keys().copied().for_each(add),
                    None => add(member.name),
                }
            }
            next += width;
            end = end.max(next).max(unit_end);
        }
        let size = end.div_ceil(8).next_multiple_of(record_align.into()).min(u64::MAX.into()) as u64;
        for (field, bit, width) in bit_offsets {
            self.place_bit_field(field, bit, width, size);
        }
        let is_const = |member: &Member| self.has_const_part(self.innermost(member.ty));
        let has_const_member = members.iter().any(is_const);
        let depth = members.iter().map(|member| self.depth(member.ty)).max().unwrap_or(0).saturating_add(1);
        let (fields, record) = (first..self.fields.len(), &mut self.records[id]);
        *record = Record {
            complete: true,
            being_defined: false,
            size,
            align: record_align,
            depth,
            has_const_member,
            fields,
            by_name,
            ..*record
        };
        duplicate
    }

    /// Chooses the narrowest single access inside the record that covers the field, or else bytes. A
    /// volatile field, which may be a device's register, is accessed as its declared type if it can be.
    fn place_bit_field(&mut self, id: FieldId, bit: u128, width: u8, record_size: u64) {
        let Field { ty, offset: first, .. } = self.fields[id];
        let last = first.saturating_add(((bit % 8) as u64 + u64::from(width) - 1) / 8);
        let preferred = (ty.qualifiers() & VOLATILE != 0).then(|| self.size(ty));
        let windows =
            preferred.into_iter().chain([1, 2, 4, 8]).filter(|&unit| unit <= record_size).flat_map(|unit| {
                let unaligned = (self.align(self.integer_of_size(unit, false)) == 1).then_some(first);
                std::iter::once(first - first % unit)
                    .chain(unaligned)
                    .map(move |offset| (offset.min(record_size - unit), unit))
            });
        let (offset, unit) =
            windows.into_iter().find(|&(offset, unit)| last < offset + unit).unwrap_or((first, 1));
        let start = (bit - u128::from(offset) * 8) as u8;
        self.fields[id].offset = offset;
        self.fields[id].bits = Some(BitField { start, width, unit: unit as u8 });
    }

    pub fn has_const_part(&self, ty: Type) -> bool {
        ty.qualifiers() & CONST != 0
            || matches!(self.kind(ty), Kind::Record(id) if self.records[id].has_const_member)
    }
}
