//! C's types (C17 6.2.5), as indexes into one table with the qualifiers in their low bits.
//!
//! Equal indexes mean the same type, but not the reverse: use `Types::compatible`. The qualifiers of
//! an array stand on its element.

mod integer;
mod record;
mod relations;
mod spell;

pub use integer::{Integer, Rank};
pub use record::{BitField, Field, FieldId, Member, Packing, Record, RecordId};

pub use crate::literal::Precision;
use crate::names::Name;
use crate::tree::LocalId;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use tilecc_ir as ir;
use tilecc_machine::DataLayout;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

pub type Qualifiers = u8;
pub const CONST: Qualifiers = 1;
pub const VOLATILE: Qualifiers = 2;
pub const RESTRICT: Qualifiers = 4;
pub const ATOMIC: Qualifiers = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EnumId(u32);
entity_impl!(EnumId, "enum");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PrototypeId(u32);
entity_impl!(PrototypeId, "prototype");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The type of what has been reported as faulty. It causes no further errors.
    Error,
    Void,
    Integer(Integer),
    Float(Precision),
    Complex(Type),
    Vector(Type, u32),
    Pointer(Type),
    Array(Type, Length),
    Function(PrototypeId),
    Record(RecordId),
    Enum(EnumId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Known(u64),
    Unknown,
    /// Computed into this hidden variable when the declaration is reached.
    Variable(LocalId),
}

#[derive(Clone, Debug)]
pub struct Prototype {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub variadic: bool,
    /// Declared as `f()`, or defined with a list of names.
    pub old_style: bool,
}

pub struct Enum {
    pub tag: Name,
    /// `None` until the list has been read.
    pub underlying: Option<Integer>,
    pub constants: Vec<(Name, i128)>,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: Kind,
    /// From an `aligned` attribute on a typedef; else 0.
    align: u32,
    may_alias: bool,
    variably_modified: bool,
    depth: u16,
}

pub struct Types {
    pub layout: DataLayout,
    entries: Vec<Entry>,
    interned: FxHashMap<Kind, Type>,
    pub prototypes: PrimaryMap<PrototypeId, Prototype>,
    pub records: PrimaryMap<RecordId, Record>,
    pub fields: PrimaryMap<FieldId, Field>,
    pub enums: PrimaryMap<EnumId, Enum>,
    pub size_t: Type,
    pub ptrdiff_t: Type,
    pub void_pointer: Type,
    pub ir_pointer: ir::Type,
}

impl Type {
    pub const ERROR: Type = Type(0);
    pub const VOID: Type = Type(1 << 4);
    pub const FLOAT: Type = Type(2 << 4);
    pub const DOUBLE: Type = Type(3 << 4);
    pub const LONG_DOUBLE: Type = Type(4 << 4);
    pub const BOOL: Type = Type::integer(Rank::Bool, false);
    pub const CHAR: Type = Type::integer(Rank::PlainChar, false);
    pub const INT: Type = Type::integer(Rank::Int, true);
    pub const UNSIGNED: Type = Type::integer(Rank::Int, false);
    pub const LONG: Type = Type::integer(Rank::Long, true);

    pub const fn integer(rank: Rank, signed: bool) -> Type {
        let signed = signed && rank as u32 > Rank::PlainChar as u32;
        Type((5 + 2 * rank as u32 + signed as u32) << 4)
    }

    pub fn float(precision: Precision) -> Type {
        [Type::FLOAT, Type::DOUBLE, Type::LONG_DOUBLE][precision as usize]
    }

    pub fn qualifiers(self) -> Qualifiers {
        self.0 as u8 & 15
    }

    pub fn unqualified(self) -> Type {
        Type(self.0 & !15)
    }

    pub fn is_error(self) -> bool {
        self.unqualified() == Type::ERROR
    }
}

pub fn biggest_alignment(layout: &DataLayout) -> u32 {
    [layout.long_long, layout.long_double, layout.pointer]
        .iter()
        .chain(&layout.int128)
        .map(|scalar| scalar.align.into())
        .fold(1, u32::max)
}

impl Types {
    pub fn new(layout: &DataLayout) -> Types {
        let pointer_sized = Integer::of_size(layout.pointer.size, true, layout).rank;
        let mut types = Types {
            layout: *layout,
            entries: Vec::with_capacity(1024),
            interned: FxHashMap::default(),
            prototypes: PrimaryMap::new(),
            records: PrimaryMap::new(),
            fields: PrimaryMap::new(),
            enums: PrimaryMap::new(),
            size_t: Type::integer(pointer_sized, false),
            ptrdiff_t: Type::integer(pointer_sized, true),
            void_pointer: Type::ERROR,
            ir_pointer: ir::Type::integer(layout.pointer.size.into()).unwrap_or(ir::Type::I64),
        };
        // In the order of the constants of `Type`.
        let floats = [Precision::Float, Precision::Double, Precision::LongDouble].map(Kind::Float);
        let integers = Rank::ALL
            .iter()
            .flat_map(|&rank| [false, true].map(|signed| Kind::Integer(Integer::new(rank, signed, layout))));
        for kind in [Kind::Error, Kind::Void].into_iter().chain(floats).chain(integers) {
            let ty = types.add(kind);
            types.interned.entry(kind).or_insert(ty);
        }
        types.void_pointer = types.pointer_to(Type::VOID);
        types
    }

    #[inline]
    fn entry(&self, ty: Type) -> &Entry {
        &self.entries[(ty.0 >> 4) as usize]
    }

    fn push(&mut self, entry: Entry) -> Type {
        self.entries.push(entry);
        Type((self.entries.len() as u32 - 1) << 4)
    }

    fn add(&mut self, kind: Kind) -> Type {
        let (inner, depth) = match kind {
            Kind::Pointer(inner) | Kind::Array(inner, _) => (inner, self.depth(inner)),
            Kind::Function(id) => {
                let Prototype { result, parameters, .. } = &self.prototypes[id];
                (*result, parameters.iter().map(|&ty| self.depth(ty)).fold(self.depth(*result), u16::max))
            }
            _ => {
                return self.push(Entry {
                    kind,
                    align: 0,
                    may_alias: false,
                    variably_modified: false,
                    depth: 0,
                });
            }
        };
        let variably_modified =
            self.is_variably_modified(inner) || matches!(kind, Kind::Array(_, Length::Variable(_)));
        self.push(Entry {
            kind,
            align: 0,
            may_alias: false,
            variably_modified,
            depth: depth.saturating_add(1),
        })
    }

    pub fn intern(&mut self, kind: Kind) -> Type {
        self.interned.get(&kind).copied().unwrap_or_else(|| {
            let ty = self.add(kind);
            self.interned.insert(kind, ty);
            ty
        })
    }

    pub fn pointer_to(&mut self, target: Type) -> Type {
        self.intern(Kind::Pointer(target))
    }

    pub fn array_of(&mut self, element: Type, length: u64) -> Type {
        self.intern(Kind::Array(element, Length::Known(length)))
    }

    pub fn function(&mut self, prototype: Prototype) -> Type {
        let id = self.prototypes.push(prototype);
        self.add(Kind::Function(id))
    }

    /// The same type with another alignment, or able to alias anything.
    pub fn variant(&mut self, ty: Type, align: u32, may_alias: bool) -> Type {
        let old = *self.entry(ty);
        let entry = Entry {
            align: if align == 0 { old.align } else { align },
            may_alias: may_alias || old.may_alias,
            ..old
        };
        if ty.is_error() { ty } else { Type(self.push(entry).0 | u32::from(ty.qualifiers())) }
    }

    pub fn qualified(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        match self.kind(ty) {
            _ if qualifiers == 0 => ty,
            Kind::Array(element, length) => {
                let element = self.qualified(element, qualifiers);
                let (array, align) = (self.intern(Kind::Array(element, length)), self.entry(ty).align);
                if align == 0 { array } else { self.variant(array, align, false) }
            }
            Kind::Function(_) => ty,
            _ => Type(ty.0 | u32::from(qualifiers)),
        }
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> Kind {
        self.entry(ty).kind
    }

    pub fn depth(&self, ty: Type) -> u16 {
        if let Kind::Record(id) = self.kind(ty) { self.records[id].depth } else { self.entry(ty).depth }
    }

    pub fn may_alias(&self, ty: Type) -> bool {
        self.entry(ty).may_alias || self.record(ty).is_some_and(|record| record.may_alias)
    }

    pub fn is_variably_modified(&self, ty: Type) -> bool {
        self.entry(ty).variably_modified
            || self.record(ty).is_some_and(|record| record.variable_size.is_some())
    }

    /// Whether its size is known only at run time.
    pub fn has_variable_size(&self, ty: Type) -> bool {
        match self.kind(ty) {
            Kind::Array(element, length) => {
                matches!(length, Length::Variable(_)) || self.has_variable_size(element)
            }
            Kind::Record(id) => self.records[id].variable_size.is_some(),
            _ => false,
        }
    }

    /// The type itself, or for an array what it is made of in the end.
    pub fn innermost(&self, ty: Type) -> Type {
        if let Kind::Array(element, _) = self.kind(ty) { self.innermost(element) } else { ty }
    }

    #[inline]
    pub fn integer(&self, ty: Type) -> Option<Integer> {
        match self.kind(ty) {
            Kind::Integer(integer) => Some(integer),
            Kind::Enum(id) => self.enums[id].underlying,
            _ => None,
        }
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        self.integer(ty).is_some()
    }

    pub fn is_signed(&self, ty: Type) -> bool {
        self.integer(ty).is_some_and(|integer| integer.signed)
    }

    pub fn is_bool(&self, ty: Type) -> bool {
        self.integer(ty).is_some_and(|integer| integer.rank == Rank::Bool)
    }

    pub fn is_float(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Float(_))
    }

    pub fn is_void(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Void)
    }

    pub fn is_array(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Array(..))
    }

    pub fn is_complex(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Complex(_))
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Vector(..))
    }

    pub fn is_real(&self, ty: Type) -> bool {
        self.is_integer(ty) || self.is_float(ty)
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_real(ty) || self.is_complex(ty)
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || self.pointee(ty).is_some()
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let Kind::Pointer(target) = self.kind(ty) { Some(target) } else { None }
    }

    /// The type and number of the parts of a complex number or a vector.
    pub fn parts(&self, ty: Type) -> Option<(Type, u32)> {
        match self.kind(ty) {
            Kind::Complex(part) => Some((part, 2)),
            Kind::Vector(part, count) => Some((part, count)),
            _ => None,
        }
    }

    pub fn prototype(&self, ty: Type) -> Option<&Prototype> {
        if let Kind::Function(id) = self.kind(ty) { Some(&self.prototypes[id]) } else { None }
    }

    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Function(_))
    }

    pub fn record(&self, ty: Type) -> Option<&Record> {
        if let Kind::Record(id) = self.kind(ty) { Some(&self.records[id]) } else { None }
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        match self.kind(ty) {
            Kind::Void | Kind::Function(_) | Kind::Array(_, Length::Unknown) => false,
            Kind::Record(id) => self.records[id].complete,
            Kind::Enum(id) => self.enums[id].underlying.is_some(),
            _ => true,
        }
    }

    /// As in GNU C, `void` and functions have size 1. What has no fixed size has size 0.
    pub fn size(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            Kind::Error | Kind::Void | Kind::Function(_) => 1,
            Kind::Integer(_) | Kind::Enum(_) => {
                self.integer(ty).map_or(0, |integer| integer.rank.scalar(&self.layout).size.into())
            }
            Kind::Float(precision) => precision.scalar(&self.layout).size.into(),
            Kind::Complex(part) => 2 * self.size(part),
            Kind::Vector(part, count) => u64::from(count) * self.size(part),
            Kind::Pointer(_) => self.layout.pointer.size.into(),
            Kind::Array(element, Length::Known(length)) => self.size(element).saturating_mul(length),
            Kind::Array(..) => 0,
            Kind::Record(id) => self.records[id].size,
        }
    }

    pub fn align(&self, ty: Type) -> u32 {
        match self.kind(ty) {
            _ if self.entry(ty).align != 0 => self.entry(ty).align,
            Kind::Error | Kind::Void | Kind::Function(_) => 1,
            Kind::Integer(_) | Kind::Enum(_) => {
                self.integer(ty).map_or(1, |integer| integer.rank.scalar(&self.layout).align.into())
            }
            Kind::Float(precision) => precision.scalar(&self.layout).align.into(),
            Kind::Complex(inner) | Kind::Array(inner, _) => self.align(inner),
            Kind::Vector(..) => biggest_alignment(&self.layout).min(self.size(ty) as u32),
            Kind::Pointer(_) => self.layout.pointer.align.into(),
            Kind::Record(id) => self.records[id].align,
        }
    }

    /// The IR's type for a value that is not kept in memory.
    #[inline]
    pub fn ir(&self, ty: Type) -> Option<ir::Type> {
        match self.kind(ty) {
            Kind::Integer(_) | Kind::Enum(_) => self.integer(ty).map(Integer::ir),
            Kind::Pointer(_) => Some(self.ir_pointer),
            Kind::Float(precision) => {
                Some(if precision.scalar(&self.layout).size == 4 { ir::Type::F32 } else { ir::Type::F64 })
            }
            _ => None,
        }
    }

    pub fn integer_of_size(&self, size: u64, signed: bool) -> Type {
        Type::integer(Integer::of_size(size as u8, signed, &self.layout).rank, signed)
    }

    /// The size of the largest object, whose size `size_t` can still hold.
    pub fn largest_size(&self) -> u64 {
        (self.ir_pointer.mask() as u64).min(i64::MAX as u64)
    }
}
