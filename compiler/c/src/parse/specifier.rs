//! Declaration specifiers, with those of structs, unions and enums (C17 6.7.1 to 6.7.5).

use super::Parser;
use crate::attribute::{Attributes, Flag};
use crate::check::{Binding, Declarator, Specifiers, Storage, TagKind};
use crate::names::Name;
use crate::report::Result;
use crate::source::Position;
use crate::token::Kind;
use crate::types::{self, ATOMIC, CONST, Member, Qualifiers, RESTRICT, Rank, Type, VOLATILE};
use crate::warning::Warning;

/// The type specifiers seen so far.
#[derive(Default)]
struct Words {
    base: Option<Type>,
    /// Whether `base` came from a keyword, which `long` or `unsigned` may modify.
    is_keyword: bool,
    signed: Option<bool>,
    shorts: u8,
    longs: u8,
    complex: bool,
    clash: bool,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.signed.is_none() && self.shorts == 0 && self.longs == 0 && !self.complex
    }

    fn set_base(&mut self, ty: Type, is_keyword: bool) {
        self.clash |= self.base.replace(ty).is_some();
        self.is_keyword = is_keyword;
    }

    fn real_type(&self) -> Option<Type> {
        const INT128: Type = Type::integer(Rank::Int128, true);
        let rank = match (self.base, self.signed, self.shorts, self.longs) {
            _ if self.clash => return None,
            (Some(ty), None, 0, 0) => return Some(ty),
            (Some(_), ..) if !self.is_keyword => return None,
            (None, None, 0, 0) if self.complex => return Some(Type::DOUBLE),
            (Some(Type::DOUBLE), None, 0, 1) => return Some(Type::LONG_DOUBLE),
            (Some(Type::CHAR), _, 0, 0) => Rank::Char,
            (Some(INT128), _, 0, 0) => Rank::Int128,
            (None | Some(Type::INT), _, 1, 0) => Rank::Short,
            (None | Some(Type::INT), _, 0, longs @ 0..=2) => {
                [Rank::Int, Rank::Long, Rank::LongLong][usize::from(longs)]
            }
            _ => return None,
        };
        Some(Type::integer(rank, self.signed.unwrap_or(true)))
    }
}

pub fn qualifier(kind: Kind) -> Option<Qualifiers> {
    match kind {
        Kind::Const => Some(CONST),
        Kind::Volatile => Some(VOLATILE),
        Kind::Restrict => Some(RESTRICT),
        Kind::Atomic => Some(ATOMIC),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let mut specifiers = Specifiers { position: self.token.position, ..Specifiers::default() };
        let (mut words, mut qualifiers) = (Words::default(), 0);
        loop {
            let kind = self.token.kind;
            match kind {
                Kind::Typedef => self.set_storage(&mut specifiers, Storage::Typedef),
                Kind::Extern => self.set_storage(&mut specifiers, Storage::Extern),
                Kind::Static => self.set_storage(&mut specifiers, Storage::Static),
                Kind::Auto => self.set_storage(&mut specifiers, Storage::Auto),
                Kind::Register => self.set_storage(&mut specifiers, Storage::Register),
                Kind::ThreadLocal => specifiers.is_thread_local = true,
                Kind::Constexpr => (specifiers.is_constexpr, qualifiers) = (true, qualifiers | CONST),
                Kind::Inline => specifiers.is_inline = true,
                Kind::Noreturn => specifiers.attributes.set(Flag::NoReturn),
                Kind::AutoType => specifiers.infers = true,
                Kind::Extension => {}
                Kind::Void => words.set_base(Type::VOID, true),
                Kind::Bool => words.set_base(Type::BOOL, true),
                Kind::Char => words.set_base(Type::CHAR, true),
                Kind::Int => words.set_base(Type::INT, true),
                Kind::Float => words.set_base(Type::FLOAT, true),
                Kind::Double => words.set_base(Type::DOUBLE, true),
                Kind::Int128 if self.check.unit.types.layout.int128.is_some() => {
                    words.set_base(Type::integer(Rank::Int128, true), true)
                }
                Kind::Int128 | Kind::Unsupported => {
                    return Err(self.error(
                        self.token.position,
                        format!(
                            "the type {} is not supported on this target",
                            self.token.describe(self.check.names)
                        ),
                    ));
                }
                Kind::Short => words.shorts = words.shorts.saturating_add(1),
                Kind::Long => words.longs = words.longs.saturating_add(1),
                Kind::Signed | Kind::Unsigned => {
                    words.clash |= words.signed.replace(kind == Kind::Signed).is_some()
                }
                Kind::Complex => words.complex = true,
                Kind::Identifier if words.is_empty() && !specifiers.infers => {
                    match self.check.look_up(self.token.name) {
                        Binding::Typedef(ty) => words.set_base(ty, false),
                        Binding::None if self.is_unknown_type_name() => {
                            self.error(
                                self.token.position,
                                format!("{} is not a type", self.token.describe(self.check.names)),
                            );
                            words.set_base(Type::ERROR, false);
                        }
                        _ => break,
                    }
                }
                Kind::Atomic if self.peek(1).kind != Kind::LeftParen => qualifiers |= ATOMIC,
                Kind::Const | Kind::Volatile | Kind::Restrict => qualifiers |= qualifier(kind).unwrap_or(0),
                Kind::Struct
                | Kind::Union
                | Kind::Enum
                | Kind::Typeof
                | Kind::TypeofUnqual
                | Kind::Atomic => {
                    words.set_base(self.nested(Parser::compound_specifier)?, false);
                    continue;
                }
                Kind::Alignas => {
                    self.advance();
                    let align = self.nested(|parser| parser.parenthesized(Parser::alignment_operand))?;
                    specifiers.attributes.align = specifiers.attributes.align.max(align);
                    continue;
                }
                _ if self.at_attribute() => {
                    self.attributes(&mut specifiers.attributes)?;
                    continue;
                }
                _ => break,
            }
            self.advance();
        }
        specifiers.untyped = words.is_empty();
        specifiers.infers |= specifiers.untyped
            && specifiers.storage == Storage::Auto
            && self.check.options.standard.year >= 2023;
        let types = &mut self.check.unit.types;
        let ty = match words.real_type() {
            Some(ty) if !words.complex => ty,
            Some(ty) if types.is_real(ty) => types.intern(types::Kind::Complex(ty)),
            _ => {
                self.error(specifiers.position, "these type specifiers do not go together");
                Type::ERROR
            }
        };
        specifiers.ty = self.check.qualify(ty, qualifiers, specifiers.position);
        Ok(specifiers)
    }

    /// Whether an undeclared name can only have been meant as a type.
    pub(super) fn is_unknown_type_name(&self) -> bool {
        let next = self.peek(1).kind;
        (next == Kind::Identifier || next == Kind::Star && self.peek(2).kind != Kind::Number)
            && self.check.look_up(self.token.name) == Binding::None
    }

    fn set_storage(&mut self, specifiers: &mut Specifiers, storage: Storage) {
        if std::mem::replace(&mut specifiers.storage, storage) != Storage::None {
            self.error(self.token.position, "a declaration can have only one storage class");
        }
    }

    fn alignment_operand(&mut self) -> Result<u32> {
        if !self.starts_type_name(self.token) {
            return self.alignment();
        }
        let ty = self.type_name()?;
        Ok(self.check.unit.types.align(ty))
    }

    /// Specifiers without a storage class, as members and type names have.
    pub(super) fn type_specifiers(&mut self) -> Result<Specifiers> {
        let start = self.at;
        let specifiers = self.specifiers()?;
        if self.at == start {
            return Err(self.expected("a type"));
        }
        if specifiers.storage != Storage::None || specifiers.is_thread_local {
            self.error(specifiers.position, "a storage class is not allowed here");
        }
        Ok(specifiers)
    }

    fn compound_specifier(&mut self) -> Result<Type> {
        let keyword = self.advance();
        let kind = match keyword.kind {
            Kind::Struct => TagKind::Struct,
            Kind::Union => TagKind::Union,
            Kind::Enum => TagKind::Enum,
            Kind::Atomic => {
                return self
                    .parenthesized(Parser::type_name)
                    .map(|ty| self.check.qualify(ty, ATOMIC, keyword.position));
            }
            kind => {
                return self
                    .parenthesized(Parser::typeof_operand)
                    .map(|ty| if kind == Kind::Typeof { ty } else { ty.unqualified() });
            }
        };
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let (tag, position) =
            if self.is(Kind::Identifier) { self.identifier()? } else { (Name::EMPTY, keyword.position) };
        let has_underlying_type =
            kind == TagKind::Enum && self.is(Kind::Colon) && self.starts_type_name(self.peek(1));
        let underlying = if has_underlying_type && self.accept(Kind::Colon) {
            Some(self.type_specifiers()?.ty)
        } else {
            None
        };
        let defines = self.accept(Kind::LeftBrace);
        let ty = match defines {
            true => self.check.begin_definition(kind, tag, position),
            false if tag == Name::EMPTY => return Err(self.expected("a tag or `{`")),
            false => self.check.tagged_type(kind, tag, self.is(Kind::Semicolon), position),
        };
        if let Some(underlying) = underlying {
            self.check.fix_underlying_type(ty, underlying, position);
        }
        if defines && kind == TagKind::Enum {
            self.enumerators(ty)?;
            self.attributes(&mut attributes)?;
            self.check.complete_enum(ty, &attributes);
        } else if defines {
            let mut members = Vec::new();
            while !self.is(Kind::RightBrace) && !self.is(Kind::End) {
                self.recovering(|parser| parser.member_declaration(&mut members));
            }
            self.expect(Kind::RightBrace)?;
            self.attributes(&mut attributes)?;
            self.check.complete_record(ty, &members, &attributes, self.pragmas.pack, position);
        }
        Ok(ty)
    }

    fn typeof_operand(&mut self) -> Result<Type> {
        if self.starts_type_name(self.token) {
            return self.type_name();
        }
        let operand = self.unevaluated(true, Parser::expression)?;
        Ok(self.check.type_of(operand))
    }

    /// `name [= value], ... }`
    fn enumerators(&mut self, ty: Type) -> Result<()> {
        loop {
            let (name, position) = self.identifier()?;
            self.attributes(&mut Attributes::default())?;
            let value = if self.accept(Kind::Equal) { Some(self.conditional()?) } else { None };
            self.check.declare_enumerator(ty, name, value, position);
            if !self.accept(Kind::Comma) || self.is(Kind::RightBrace) {
                return self.expect(Kind::RightBrace).map(drop);
            }
        }
    }

    /// `specifiers [declarator] [: width], ... ;`
    fn member_declaration(&mut self, members: &mut Vec<Member>) -> Result<()> {
        if self.accept(Kind::Semicolon) {
            return Ok(());
        }
        if self.is(Kind::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.type_specifiers()?;
        if self.accept(Kind::Semicolon) {
            self.anonymous_member(&specifiers, members, specifiers.position);
            return Ok(());
        }
        loop {
            let mut declarator = Declarator { position: self.token.position, ..Declarator::default() };
            if !self.is(Kind::Colon) {
                declarator = self.named_declarator()?;
            }
            let width = if self.accept(Kind::Colon) { Some(self.conditional()?) } else { None };
            self.attributes(&mut declarator.attributes)?;
            let (ty, attributes) = self.check.declared_type(&specifiers, &declarator);
            members.push(self.check.make_member(
                declarator.name,
                ty,
                width,
                &attributes,
                declarator.position,
            ));
            if self.is(Kind::RightBrace) {
                self.check.report.warn(
                    Warning::Nonstandard,
                    self.token.position,
                    "the last member lacks its `;`",
                );
                return Ok(());
            }
            if !self.accept(Kind::Comma) {
                return self.expect_semicolon();
            }
        }
    }

    fn anonymous_member(&mut self, specifiers: &Specifiers, members: &mut Vec<Member>, position: Position) {
        if self.check.unit.types.record(specifiers.ty).is_some_and(|record| record.tag == Name::EMPTY) {
            members.push(self.check.make_member(
                Name::EMPTY,
                specifiers.ty,
                None,
                &specifiers.attributes,
                position,
            ));
        } else {
            self.check.report.warn(Warning::Nonstandard, position, "this declares no member");
        }
    }
}
