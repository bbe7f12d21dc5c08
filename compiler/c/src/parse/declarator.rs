//! Declarators, parameter lists and type names (C17 6.7.6, 6.7.7).

use super::Parser;
use super::specifier::qualifier;
use crate::attribute::Attributes;
use crate::check::{ArrayLength, Declarator, Derivation, Parameters};
use crate::names::Name;
use crate::report::Result;
use crate::token::Kind;
use crate::types::{Qualifiers, Type};
use crate::warning::Warning;
use smallvec::SmallVec;

/// Whether a declarator has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    /// In a parameter.
    Optional,
    Absent,
}

impl Parser<'_> {
    pub(super) fn type_name(&mut self) -> Result<Type> {
        let specifiers = self.type_specifiers()?;
        let declarator = self.declarator(Naming::Absent)?;
        let (ty, attributes) = self.check.declared_type(&specifiers, &declarator);
        Ok(self.check.named_type(ty, &attributes))
    }

    pub(super) fn named_declarator(&mut self) -> Result<Declarator> {
        self.declarator(Naming::Required)
    }

    pub(super) fn declarator(&mut self, naming: Naming) -> Result<Declarator> {
        let mut declarator = Declarator { position: self.token.position, ..Declarator::default() };
        self.derivations(naming, &mut declarator)?;
        Ok(declarator)
    }

    /// `*qualifiers... (name | (declarator)) ([length] | (parameters))...`
    fn derivations(&mut self, naming: Naming, declarator: &mut Declarator) -> Result<()> {
        self.attributes(&mut declarator.attributes)?;
        let mut pointers: SmallVec<[Qualifiers; 8]> = SmallVec::new();
        while self.accept(Kind::Star) {
            pointers.push(self.qualifiers(&mut declarator.attributes)?);
        }
        if self.is(Kind::Identifier) && naming != Naming::Absent {
            (declarator.name, declarator.position) = self.identifier()?;
        } else if self.is(Kind::LeftParen) && (naming == Naming::Required || !self.opens_parameters()) {
            self.nested(|parser| parser.parenthesized(|parser| parser.derivations(naming, declarator)))?;
        } else if naming == Naming::Required {
            return Err(self.expected("a name"));
        }
        loop {
            let derivation = match self.token.kind {
                _ if self.at_attribute() => {
                    self.attributes(&mut declarator.attributes)?;
                    continue;
                }
                Kind::LeftBracket => self.array_suffix(naming == Naming::Optional)?,
                Kind::LeftParen => Derivation::Function(self.nested(Parser::parameters)?),
                _ => break,
            };
            declarator.derivations.push(derivation);
        }
        declarator.derivations.extend(pointers.into_iter().rev().map(Derivation::Pointer));
        Ok(())
    }

    /// Where a name may be missing, whether `(` opens parameters and not an inner declarator.
    fn opens_parameters(&mut self) -> bool {
        let start = self.at;
        self.advance();
        while self.accept(Kind::Attribute) && self.accept(Kind::LeftParen) {
            self.skip_arguments();
            self.advance();
        }
        let next = self.token;
        (self.at, self.token) = (start, self.tokens[start]);
        matches!(next.kind, Kind::RightParen | Kind::Ellipsis)
            || next.kind.starts_declaration()
            || self.is_typedef_name(next)
    }

    fn qualifiers(&mut self, attributes: &mut Attributes) -> Result<Qualifiers> {
        let mut qualifiers = 0;
        loop {
            self.attributes(attributes)?;
            let Some(next) = qualifier(self.token.kind) else { return Ok(qualifiers) };
            qualifiers |= next;
            self.advance();
        }
    }

    fn array_suffix(&mut self, in_parameter: bool) -> Result<Derivation> {
        let (position, start) = (self.advance().position, self.at);
        let mut qualifiers = self.qualifiers(&mut Attributes::default())?;
        if self.accept(Kind::Static) {
            qualifiers |= self.qualifiers(&mut Attributes::default())?;
        }
        let is_unspecified = self.peek(1).kind == Kind::RightBracket && self.accept(Kind::Star);
        if self.at > start && !in_parameter {
            return Err(
                self.error(position, "only a parameter's brackets can hold qualifiers, `static` or `*`")
            );
        }
        let length = match self.token.kind {
            _ if is_unspecified => ArrayLength::Unspecified,
            Kind::RightBracket => ArrayLength::Absent,
            _ => ArrayLength::Given(self.assignment()?),
        };
        self.expect(Kind::RightBracket)?;
        Ok(Derivation::Array(length, qualifiers))
    }

    fn parameters(&mut self) -> Result<Box<Parameters>> {
        let (mut list, lengths) = (Box::<Parameters>::default(), self.check.pending_lengths.len());
        self.check.open_scope();
        let result = self.parenthesized(|parser| parser.parameter_list(&mut list));
        list.scope = self.check.close_prototype_scope();
        list.lengths = self.check.pending_lengths.split_off(lengths.min(self.check.pending_lengths.len()));
        result.map(|()| list)
    }

    /// Whether this is the `(bool, x) int bool;` of an old-style definition.
    fn starts_names_with_borrowed(&self) -> bool {
        let is_listed = |token: &&crate::token::Token| matches!(token.kind, Kind::Identifier | Kind::Comma);
        self.check.is_borrowed(self.token.name) && {
            let length = self.tokens[self.at..].iter().take_while(is_listed).count();
            let next = self.peek(length + 1);
            next.kind != Kind::Attribute && (next.kind.starts_declaration() || self.is_typedef_name(next))
        }
    }

    fn parameter_list(&mut self, list: &mut Parameters) -> Result<()> {
        if self.is(Kind::RightParen) {
            list.old_style = self.check.options.standard.year < 2023;
            return Ok(());
        }
        if self.is(Kind::Identifier)
            && (!self.is_typedef_name(self.token) || self.starts_names_with_borrowed())
            && matches!(self.peek(1).kind, Kind::Comma | Kind::RightParen)
        {
            list.old_style = true;
            while list.names.is_empty() || self.accept(Kind::Comma) {
                list.names.push(self.identifier()?);
            }
            return Ok(());
        }
        loop {
            if self.accept(Kind::Ellipsis) {
                list.variadic = true;
                return Ok(());
            }
            let start = self.at;
            let specifiers = self.specifiers()?;
            if self.at == start {
                return Err(self.expected("a parameter's type"));
            }
            if list.locals.is_empty() && self.is(Kind::RightParen) && specifiers.ty == Type::VOID {
                return Ok(());
            }
            let declarator = self.declarator(Naming::Optional)?;
            if specifiers.untyped
                && declarator.name != Name::EMPTY
                && self.check.options.standard.year >= 1999
            {
                self.check.report.warn(
                    Warning::ImplicitInt,
                    declarator.position,
                    "the parameter's type defaults to `int`",
                );
            }
            list.locals.push(self.check.declare_parameter(&specifiers, &declarator));
            if !self.accept(Kind::Comma) {
                return Ok(());
            }
        }
    }
}
