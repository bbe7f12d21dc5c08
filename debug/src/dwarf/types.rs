//! The entries for types.

use super::Writer;
use gimli::write::{AttributeValue, UnitEntryId};
use tilecc_debug_info::{Kind, Type, TypeId};

impl Writer<'_> {
    pub(super) fn set_type(&mut self, entry: UnitEntryId, source: u32, ty: TypeId) {
        if let Some(ty) = self.types[source as usize][ty as usize] {
            self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    pub(super) fn describe_types(&mut self) {
        for (declarations, source) in self.notes.sources.iter().zip(0..) {
            let entries: Vec<_> = declarations.types.iter().map(|ty| self.declare(ty)).collect();
            self.types.push(entries.clone());
            for (ty, entry) in declarations.types.iter().zip(entries) {
                entry.into_iter().for_each(|entry| self.define(entry, source, ty));
            }
        }
    }

    fn declare(&mut self, ty: &Type) -> Option<UnitEntryId> {
        let (tag, name) = match &ty.kind {
            Kind::Void => return None,
            Kind::Pointer(_) => (gimli::DW_TAG_pointer_type, ""),
            Kind::Array(..) => (gimli::DW_TAG_array_type, ""),
            Kind::Record { tag, is_union: false, .. } => (gimli::DW_TAG_structure_type, &**tag),
            Kind::Record { tag, .. } => (gimli::DW_TAG_union_type, &**tag),
            Kind::Enum { tag, .. } => (gimli::DW_TAG_enumeration_type, &**tag),
            Kind::Function(_) => (gimli::DW_TAG_subroutine_type, ""),
            _ => (gimli::DW_TAG_base_type, &*ty.name),
        };
        Some(self.add(self.unit.root(), tag, name))
    }

    fn define(&mut self, entry: UnitEntryId, source: u32, ty: &Type) {
        match &ty.kind {
            Kind::Array(..) | Kind::Function(_) => {}
            Kind::Record { fields, .. } if fields.is_empty() => {
                self.set(entry, gimli::DW_AT_declaration, AttributeValue::FlagPresent)
            }
            _ => self.set_number(entry, gimli::DW_AT_byte_size, ty.size),
        }
        let encoding = match ty.kind {
            Kind::Void => return,
            Kind::Boolean => gimli::DW_ATE_boolean,
            Kind::Character { signed: true } => gimli::DW_ATE_signed_char,
            Kind::Character { signed: false } => gimli::DW_ATE_unsigned_char,
            Kind::Integer { signed: true } => gimli::DW_ATE_signed,
            Kind::Integer { signed: false } => gimli::DW_ATE_unsigned,
            Kind::Float => gimli::DW_ATE_float,
            Kind::Pointer(inner) | Kind::Function(inner) => return self.set_type(entry, source, inner),
            Kind::Array(element, length) => {
                let range = self.add(entry, gimli::DW_TAG_subrange_type, "");
                self.set_number(range, gimli::DW_AT_count, length);
                return self.set_type(entry, source, element);
            }
            Kind::Record { ref fields, .. } => {
                for field in fields {
                    let member = self.add(entry, gimli::DW_TAG_member, &field.name);
                    self.set_type(member, source, field.ty);
                    match field.bit_width {
                        None => {
                            self.set_number(member, gimli::DW_AT_data_member_location, field.bit_offset / 8)
                        }
                        Some(width) => {
                            self.set_number(member, gimli::DW_AT_bit_size, width);
                            self.set_number(member, gimli::DW_AT_data_bit_offset, field.bit_offset);
                        }
                    }
                }
                return;
            }
            Kind::Enum { signed, ref constants, .. } => {
                for (name, number) in constants {
                    let constant = self.add(entry, gimli::DW_TAG_enumerator, name);
                    self.set(constant, gimli::DW_AT_const_value, AttributeValue::Sdata(*number));
                }
                if signed { gimli::DW_ATE_signed } else { gimli::DW_ATE_unsigned }
            }
        };
        self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
    }
}
