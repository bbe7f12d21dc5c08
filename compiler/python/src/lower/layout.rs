//! How values lie in registers and in memory. `targets/runtime/python/python.h` is the library's half.

use crate::kinds::Kinds;
use tilecc_ir::{Access, AliasClass, Type};
use tilecc_machine::DataLayout;

/// The shape of a string. That of a list is the kinds of its elements.
pub const CHARACTERS: Kinds = Kinds(32);
/// Where a cell's tag is, after its bits.
pub const TAG_OFFSET: u64 = 8;

/// A variable's claim, and the epoch that it is a copy of.
pub const CLAIM: Access = Access {
    ty: Type::I32,
    signed: false,
    volatile: false,
    align: 1,
    alias: AliasClass { kind: 0, record: 0, offset: 0 },
};

/// Alias kinds. C's are below these, and the elements of lists have one for each shape above them.
const ROOT: u8 = 13;
const HEADER: u8 = 14;
const LENGTH: u8 = 15;
const ELEMENT: u8 = 16;

#[derive(Clone, Copy)]
pub struct Layout {
    /// The type of addresses, tags, Booleans and line numbers.
    pub word: Type,
    pub int: Type,
    pub length: Type,
    pub big_endian: bool,
    /// The alignment of objects and of their wide fields.
    pub unit: u64,
}

impl Layout {
    pub fn new(data: &DataLayout) -> Layout {
        let [word, int] =
            [data.pointer, data.int].map(|it| Type::integer(it.size.into()).unwrap_or(Type::I64));
        let is_unaligned = data.macros.iter().any(|definition| definition.0 == "__TILECC_UNALIGNED__");
        let unit = if is_unaligned { 1 } else { data.pointer.align.into() };
        Layout { word, int, length: word.min(Type::I32), big_endian: data.big_endian, unit }
    }

    pub fn word_size(&self) -> u64 {
        self.word.size().into()
    }

    /// The type of the bits of a value.
    pub fn bits(&self, kinds: Kinds) -> Type {
        if kinds.meets(Kinds::INTEGER) { Type::I64 } else { self.word }
    }

    /// The header is the length, the shape and the link.
    pub fn shape_offset(&self) -> u64 {
        self.length.size().into()
    }

    pub fn link_offset(&self) -> u64 {
        (self.shape_offset() + 1).next_multiple_of(self.unit)
    }

    pub fn header_size(&self) -> u64 {
        self.link_offset() + self.word_size()
    }

    pub fn element_size(&self, shape: Kinds) -> u64 {
        match shape.is_mixed() {
            true => (TAG_OFFSET + 1).next_multiple_of(self.unit),
            false => self.element(shape).ty.size().into(),
        }
    }

    pub fn object_size(&self, length: usize, shape: Kinds) -> u64 {
        let grain = self.unit.max(self.length.size().into());
        (self.header_size() + length as u64 * self.element_size(shape)).next_multiple_of(grain)
    }

    /// The bits of an element.
    pub fn element(&self, shape: Kinds) -> Access {
        let ty = match shape {
            _ if shape.is_mixed() || shape == Kinds::INTEGER => Type::I64,
            Kinds::STRING | Kinds::LIST => self.word,
            _ => Type::I8,
        };
        self.access(ty, ELEMENT + shape.0, 0)
    }

    pub fn element_tag(&self, shape: Kinds) -> Access {
        self.access(Type::I8, ELEMENT + shape.0, TAG_OFFSET as u16)
    }

    /// Only the library changes it, so no store to an element makes a loop read it again.
    pub fn length_field(&self) -> Access {
        self.access(self.length, LENGTH, 0)
    }

    pub fn header_field(&self, ty: Type) -> Access {
        self.access(ty, HEADER, 0)
    }

    pub fn root(&self) -> Access {
        self.access(self.word, ROOT, 0)
    }

    fn access(&self, ty: Type, kind: u8, offset: u16) -> Access {
        let alias = AliasClass { kind, record: 1, offset };
        Access { align: ty.size().min(self.unit as u8), alias, ..Access::plain(ty) }
    }

    /// Writes a number into the bytes of a constant.
    pub fn write(&self, image: &mut [u8], offset: u64, ty: Type, number: u64) {
        let field = &mut image[offset as usize..][..ty.size().into()];
        field.copy_from_slice(&number.to_le_bytes()[..field.len()]);
        if self.big_endian {
            field.reverse();
        }
    }

    /// A constant object whose elements are zero. Its link is not null, so the collector leaves it alone.
    pub fn image(&self, length: usize, shape: Kinds) -> Vec<u8> {
        let mut image = vec![0; self.object_size(length, shape) as usize];
        self.write(&mut image, 0, self.length, length as u64);
        self.write(&mut image, self.shape_offset(), Type::I8, shape.0.into());
        self.write(&mut image, self.link_offset(), self.word, 1);
        image
    }
}
