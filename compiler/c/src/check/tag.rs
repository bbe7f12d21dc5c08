//! Struct, union and enum specifiers (C17 6.7.2.1 to 6.7.2.3).

use super::scope::Entry;
use super::{Binding, Checker, TagKind};
use crate::attribute::{Attributes, Flag};
use crate::limits;
use crate::names::Name;
use crate::source::Position;
use crate::token::Kind as Token;
use crate::tree::{ExprId, LocalId};
use crate::types::{Enum, Integer, Kind, Length, Member, Packing, Rank, Record, RecordId, Type};
use tilecc_ir::BinaryOp;

impl Checker<'_> {
    fn tag_kind(&self, ty: Type) -> TagKind {
        self.unit
            .types
            .record(ty)
            .map_or(TagKind::Enum, |record| if record.is_union { TagKind::Union } else { TagKind::Struct })
    }

    fn new_tag(&mut self, kind: TagKind, tag: Name) -> Type {
        let types = &mut self.unit.types;
        let kind = match kind {
            TagKind::Enum => {
                Kind::Enum(types.enums.push(Enum { tag, underlying: None, constants: Vec::new() }))
            }
            _ => Kind::Record(types.records.push(Record {
                tag,
                is_union: kind == TagKind::Union,
                align: 1,
                ..Record::default()
            })),
        };
        let ty = types.intern(kind);
        if tag != Name::EMPTY {
            self.enter(Entry::Tag(tag, Some(ty)));
        }
        ty
    }

    /// The type of a tag. With `only_here`, a tag of an outer scope does not count.
    pub fn tagged_type(&mut self, kind: TagKind, tag: Name, only_here: bool, position: Position) -> Type {
        match self.look_up_tag(tag).filter(|&(_, here)| here || !only_here) {
            Some((ty, _)) if self.tag_kind(ty) == kind => ty,
            Some((ty, _)) => {
                self.report.error(position, format!("this tag belongs to `{}`", self.spell(ty)));
                self.new_tag(kind, Name::EMPTY)
            }
            None => self.new_tag(kind, tag),
        }
    }

    /// The type that a list in braces is about to define.
    pub fn begin_definition(&mut self, kind: TagKind, tag: Name, position: Position) -> Type {
        let mut ty = self.tagged_type(kind, tag, true, position);
        let is_defined = match self.unit.types.kind(ty) {
            Kind::Record(id) => {
                self.unit.types.records[id].complete || self.unit.types.records[id].being_defined
            }
            Kind::Enum(id) => !self.unit.types.enums[id].constants.is_empty(),
            _ => false,
        };
        if is_defined {
            self.report.error(position, format!("`{}` is defined twice", self.spell(ty)));
            ty = self.new_tag(kind, Name::EMPTY);
        }
        if let Kind::Record(id) = self.unit.types.kind(ty) {
            self.unit.types.records[id].being_defined = true;
        }
        ty
    }

    pub fn make_member(
        &mut self,
        name: Name,
        mut ty: Type,
        width: Option<ExprId>,
        attributes: &Attributes,
        position: Position,
    ) -> Member {
        let width = width.and_then(|width| self.integer_constant(width));
        let types = &self.unit.types;
        let problem = match (width, types.integer(ty)) {
            _ if ty.is_error() => None,
            _ if !types.is_complete(ty) && !types.is_array(ty) => {
                Some(format!("a member cannot have the type `{}`, which has no size", self.spell(ty)))
            }
            (None, _) => None,
            (Some(_), None) => Some("a bit-field must have an integer type".into()),
            (Some(0), _) if name != Name::EMPTY => Some("a bit-field of width 0 cannot have a name".into()),
            (Some(width), Some(integer)) => {
                let most = if integer.rank == Rank::Bool { 1 } else { integer.bits };
                (!(0..=most.into()).contains(&width))
                    .then(|| format!("the width must be from 0 to {most}, the bits of `{}`", self.spell(ty)))
            }
        };
        if let Some(problem) = problem {
            self.report.error(position, problem);
            ty = Type::ERROR;
        }
        let width = width.filter(|_| !ty.is_error()).map(|width| width as u8);
        Member { name, position, ty, width, packed: attributes.has(Flag::Packed), align: attributes.align }
    }

    pub fn complete_record(
        &mut self,
        ty: Type,
        members: &[Member],
        attributes: &Attributes,
        pack: Option<u32>,
        position: Position,
    ) {
        let types = &mut self.unit.types;
        let Kind::Record(id) = types.kind(ty) else { return };
        for (index, member) in members.iter().enumerate() {
            if matches!(types.kind(member.ty), Kind::Array(_, Length::Unknown))
                && (index + 1 < members.len() || index == 0 || types.records[id].is_union)
            {
                self.report.error(
                    member.position,
                    "an array without a length must come last in a struct, after another member",
                );
            }
        }
        if let Some(index) = types.lay_out(
            id,
            members,
            Packing { packed: attributes.has(Flag::Packed), align: attributes.align, limit: pack },
        ) {
            self.report.error(members[index].position, "there is already a member of this name");
        }
        let largest = types.largest_size();
        let record = &mut types.records[id];
        record.may_alias = attributes.has(Flag::MayAlias);
        record.transparent = attributes.has(Flag::TransparentUnion);
        if record.size > largest {
            self.report.error(position, "the type is too large for the target's address space");
            record.size = 1;
        }
        if record.depth > limits::TYPE_DEPTH {
            self.report.fatal(
                position,
                format!("the type is nested deeper than the limit of {}", limits::TYPE_DEPTH),
            );
        }
        if members.iter().any(|member| self.unit.types.has_variable_size(member.ty)) {
            self.lay_out_at_run_time(id, position);
        }
    }

    /// The fixed layout gave members of variable size no room. Each shifts those after it, by a multiple
    /// of their alignments.
    fn lay_out_at_run_time(&mut self, id: RecordId, position: Position) {
        let (record, size_t) = (&self.unit.types.records[id], self.unit.types.size_t);
        let (fields, is_union, align) = (Vec::from_iter(record.field_ids()), record.is_union, record.align);
        let (mut shift, mut size) = (None, self.constant(0, size_t, position));
        for (index, &field_id) in fields.iter().enumerate() {
            self.unit.types.fields[field_id].shift = shift;
            let field = self.unit.types.fields[field_id];
            let earlier = match shift {
                Some(shift) => self.load_local(shift, position),
                None => self.constant(0, size_t, position),
            };
            let own = match field.bits {
                Some(bits) => self.constant(bits.span().into(), size_t, position),
                None => self.size_expression(field.ty, position),
            };
            let reach = self.apply(earlier, Token::Plus, own);
            let end = self.with_constant(BinaryOp::Add, reach, field.offset.into());
            size = if !is_union {
                end
            } else {
                let is_larger = self.apply(end, Token::Greater, size);
                let larger = self.make_conditional(is_larger, end, size);
                let larger = self.hidden_size(larger, 1);
                self.load_local(larger, position)
            };
            if !is_union && self.unit.types.has_variable_size(field.ty) {
                let later =
                    fields[index + 1..].iter().map(|&later| self.unit.types.fields[later].align).max();
                shift = later.map(|align| self.hidden_size(reach, align));
            }
        }
        self.unit.types.records[id].variable_size = Some(self.hidden_size(size, align));
    }

    /// A variable that gets a size, rounded up to `align`, where the type is declared.
    fn hidden_size(&mut self, size: ExprId, align: u32) -> LocalId {
        let (variable, slack) =
            (self.temporary(self.unit.types.size_t, self.position(size)), u128::from(align - 1));
        let padded = self.with_constant(BinaryOp::Add, size, slack);
        let rounded = self.with_constant(BinaryOp::And, padded, !slack);
        let assignment = self.store_local(variable, rounded);
        self.pending_lengths.push(assignment);
        variable
    }

    /// C23's `enum tag : type`.
    pub fn fix_underlying_type(&mut self, ty: Type, underlying: Type, position: Position) {
        match (self.unit.types.kind(ty), self.unit.types.integer(underlying)) {
            (Kind::Enum(id), Some(integer)) => self.unit.types.enums[id].underlying = Some(integer),
            _ => _ = self.report.error(position, "an enum's underlying type must be an integer type"),
        }
    }

    pub fn declare_enumerator(&mut self, ty: Type, name: Name, value: Option<ExprId>, position: Position) {
        let Kind::Enum(id) = self.unit.types.kind(ty) else { return };
        let given = value.and_then(|value| self.integer_constant(value));
        let enumeration = &mut self.unit.types.enums[id];
        let value = given.unwrap_or(enumeration.constants.last().map_or(0, |last| last.1.wrapping_add(1)));
        enumeration.constants.push((name, value));
        let fixed = enumeration.underlying;
        let integer = self.narrowest_integer(Rank::Int, value, value, true);
        if !fixed.unwrap_or(integer).holds(value) {
            self.report.error(position, format!("the enum's type cannot hold {value}"));
        }
        let constant = self.constant(
            value as u128,
            if fixed.is_some() { ty } else { Type::integer(integer.rank, integer.signed) },
            position,
        );
        self.bind_new(name, Binding::Constant(constant), position);
    }

    fn narrowest_integer(&self, least: Rank, low: i128, high: i128, prefer_signed: bool) -> Integer {
        let layout = &self.unit.types.layout;
        let ranks = Rank::ALL.into_iter().filter(|rank| (least..=Rank::LongLong).contains(rank));
        let mut candidates = ranks.flat_map(|rank| {
            [prefer_signed, !prefer_signed].map(|signed| Integer::new(rank, signed, layout))
        });
        candidates.find(|integer| integer.holds(low) && integer.holds(high)).unwrap_or(Integer::new(
            Rank::LongLong,
            true,
            layout,
        ))
    }

    pub fn complete_enum(&mut self, ty: Type, attributes: &Attributes) {
        let Kind::Enum(id) = self.unit.types.kind(ty) else { return };
        let values = || self.unit.types.enums[id].constants.iter().map(|constant| constant.1);
        let least = match attributes.mode {
            Some((size, _)) => Integer::of_size(size, true, &self.unit.types.layout).rank,
            None => {
                if attributes.has(Flag::Packed) || self.options.short_enums {
                    Rank::Char
                } else {
                    Rank::Int
                }
            }
        };
        let integer =
            self.narrowest_integer(least, values().min().unwrap_or(0), values().max().unwrap_or(0), false);
        self.unit.types.enums[id].underlying.get_or_insert(integer);
        // Constants beyond `int` take the enum's own type.
        for (name, value) in self.unit.types.enums[id].constants.clone() {
            if let Binding::Constant(old) = self.look_up(name)
                && self.ty(old) != Type::INT
            {
                self.unit.expressions[old] = {
                    let new = self.constant(value as u128, ty, self.position(old));
                    self.unit[new]
                };
            }
        }
    }
}
