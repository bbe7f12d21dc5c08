//! `__attribute__((...))` and `[[...]]`.

use super::Parser;
use crate::attribute::{Attributes, Flag, Form, Format, plain_word};
use crate::names::Name;
use crate::report::Result;
use crate::token::Kind;
use crate::tree::ExprKind;
use crate::types::biggest_alignment;
use crate::warning::Warning;

/// The priority of a constructor or destructor that names none.
const LAST: u16 = u16::MAX;
const LARGEST_ALIGNMENT: u32 = 1 << 28;
const LARGEST_VECTOR: u32 = 1 << 12;

impl Parser<'_> {
    #[inline]
    pub(super) fn at_attribute(&self) -> bool {
        self.is(Kind::Attribute) || self.is(Kind::LeftBracket) && self.peek(1).kind == Kind::LeftBracket
    }

    /// Adds any attributes that come next to `attributes`.
    #[inline]
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.at_attribute() {
            self.attribute_list(attributes)?;
        }
        Ok(())
    }

    fn attribute_list(&mut self, attributes: &mut Attributes) -> Result<()> {
        let [open, close] = if self.accept(Kind::Attribute) {
            [Kind::LeftParen, Kind::RightParen]
        } else {
            [Kind::LeftBracket, Kind::RightBracket]
        };
        self.expect(open)?;
        self.expect(open)?;
        loop {
            if self.token.kind.is_word() {
                self.attribute(attributes)?;
            }
            if !self.accept(Kind::Comma) {
                break;
            }
        }
        self.expect(close)?;
        self.expect(close).map(drop)
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let mut word = self.advance();
        if self.is(Kind::Colon) && self.peek(1).kind == Kind::Colon {
            word = [self.advance(), self.advance(), self.advance()][2];
        }
        let form = Form::named(&self.check.names.text(word.name));
        let has_arguments = self.is(Kind::LeftParen) && self.peek(1).kind != Kind::RightParen;
        match (form, has_arguments) {
            (None, _) => {
                let message =
                    format!("the attribute {} is unknown, and ignored", word.describe(self.check.names));
                self.check.report.warn(Warning::Attributes, word.position, message);
            }
            (Some(Form::Unsupported), _) => {
                _ = self.error(
                    word.position,
                    format!("the attribute {} is not supported", word.describe(self.check.names)),
                )
            }
            (Some(Form::Flag(Flag::WeakReference)), true) => {
                attributes.set(Flag::WeakReference);
                return self.parenthesized(|parser| parser.attribute_arguments(Form::Alias, attributes));
            }
            (Some(Form::Flag(flag)), _) => attributes.set(flag),
            (Some(Form::Ignored), _) => {}
            (Some(Form::Aligned), false) => {
                attributes.align = attributes.align.max(biggest_alignment(&self.check.unit.types.layout))
            }
            (Some(Form::Constructor), false) => attributes.constructor = Some(LAST),
            (Some(Form::Destructor), false) => attributes.destructor = Some(LAST),
            (Some(form), _) => {
                return self.parenthesized(|parser| parser.attribute_arguments(form, attributes));
            }
        }
        if self.accept(Kind::LeftParen) {
            self.skip_arguments();
            self.expect(Kind::RightParen)?;
        }
        Ok(())
    }

    /// Moves to the parenthesis that closes the current one.
    pub(super) fn skip_arguments(&mut self) {
        let mut depth = 0;
        while !self.is(Kind::End) && (depth > 0 || !self.is(Kind::RightParen)) {
            let kind = self.advance().kind;
            depth += i32::from(kind == Kind::LeftParen) - i32::from(kind == Kind::RightParen);
        }
    }

    fn bounded_constant(&mut self, largest: u32) -> Result<u32> {
        let position = self.token.position;
        let value = self.constant_expression()?;
        u32::try_from(value)
            .ok()
            .filter(|&value| value <= largest)
            .ok_or_else(|| self.error(position, format!("expected a number from 0 to {largest}")))
    }

    pub(super) fn alignment(&mut self) -> Result<u32> {
        let position = self.token.position;
        let align = self.bounded_constant(LARGEST_ALIGNMENT)?;
        if align.count_ones() > 1 {
            Err(self.error(position, "an alignment must be a power of two"))
        } else {
            Ok(align)
        }
    }

    pub(super) fn string_name(&mut self) -> Result<Name> {
        let bytes = self.string_bytes()?;
        Ok(self.check.names.intern(&bytes))
    }

    fn attribute_arguments(&mut self, form: Form, attributes: &mut Attributes) -> Result<()> {
        match form {
            Form::Aligned => attributes.align = attributes.align.max(self.alignment()?),
            Form::VectorSize => attributes.vector_size = self.bounded_constant(LARGEST_VECTOR)?,
            Form::Constructor => attributes.constructor = Some(self.bounded_constant(LAST.into())? as u16),
            Form::Destructor => attributes.destructor = Some(self.bounded_constant(LAST.into())? as u16),
            Form::Alias => attributes.alias = Some(self.string_name()?),
            Form::Section => attributes.section = Some(self.string_name()?),
            Form::Cleanup => {
                let (name, position) = self.identifier()?;
                let function = self.check.identifier(name, position);
                let ExprKind::Global(id) = self.check.unit[function].kind else {
                    return Err(self.error(position, "expected a function"));
                };
                attributes.cleanup = Some(id);
            }
            Form::Format => {
                let style = self.identifier()?.0;
                let mut number = || {
                    self.expect(Kind::Comma)
                        .and_then(|_| self.bounded_constant(255))
                        .map(|number| number as u8)
                };
                let (string, first_value) = (number()?, number()?);
                attributes.format = match plain_word(&self.check.names.text(style)).trim_start_matches("gnu_")
                {
                    style @ ("printf" | "scanf") => {
                        Some(Format { scans: style == "scanf", string, first_value })
                    }
                    _ => None,
                };
            }
            Form::Mode => {
                let (name, position) = self.identifier()?;
                attributes.mode = Some(match plain_word(&self.check.names.text(name)) {
                    "QI" | "byte" => (1, false),
                    "HI" => (2, false),
                    "SI" => (4, false),
                    "DI" => (8, false),
                    "TI" => (16, false),
                    "word" | "pointer" => (self.check.unit.types.layout.pointer.size, false),
                    "SF" => (4, true),
                    "DF" => (8, true),
                    _ => return Err(self.error(position, "this `mode` is not supported")),
                });
            }
            _ => {
                if self.is(Kind::String) && matches!(&*self.string_text()?, "wrapv" | "-fwrapv") {
                    attributes.set(Flag::WrapSigned);
                }
                self.skip_arguments();
            }
        }
        Ok(())
    }
}
