//! The parser: recursive descent over the token vector, one function to a production.
//!
//! It builds nothing itself, but calls the checker for each construct. After a syntax error it skips
//! to the end of the statement or declaration, closes the scopes that were left open, and goes on.

mod attribute;
mod declaration;
mod declarator;
mod expression;
mod pragma;
mod specifier;
mod statement;

use crate::check::{Binding, Checker};
use crate::limits;
use crate::names::Name;
use crate::preprocess::Pragma;
use crate::report::{Reported, Result};
use crate::source::Position;
use crate::token::{Kind, Token};
use crate::tree::Unit;
use pragma::Pragmas;
use tilecc_diagnostics::crash;

struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    /// `tokens[at]`.
    token: Token,
    depth: u32,
    pragmas: Pragmas<'a>,
    check: Checker<'a>,
}

/// The last of `tokens` is `Kind::End`.
pub fn parse<'a>(tokens: &'a [Token], pragmas: &'a [Pragma], check: Checker<'a>) -> Unit {
    let mut parser =
        Parser { tokens, at: 0, token: tokens[0], depth: 0, pragmas: Pragmas::new(pragmas), check };
    let read_all = |parser: &mut Parser| {
        while parser.token.kind != Kind::End && !parser.check.report.stopped {
            parser.recovering(Parser::external_declaration);
        }
    };
    crash::during(&mut parser, read_all, |parser| {
        let (sources, function) = (&parser.check.report.sources, parser.check.current_function());
        let location = sources.location(parser.token.position);
        let place = Some((sources.file_name(location.file).into(), location.line));
        crash::Crash { pass: Some("parse"), function, place, ..Default::default() }
    });
    parser.finish_pragmas();
    parser.check.finish()
}

impl Parser<'_> {
    #[inline]
    fn advance(&mut self) -> Token {
        let token = self.token;
        if let Some(&next) = self.tokens.get(self.at + 1) {
            (self.at, self.token) = (self.at + 1, next);
        }
        token
    }

    #[inline]
    fn peek(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    #[inline]
    fn is(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    fn accept(&mut self, kind: Kind) -> bool {
        self.is(kind) && {
            self.advance();
            true
        }
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Result<Position> {
        if self.is(kind) {
            Ok(self.advance().position)
        } else {
            Err(self.expected(&format!("`{}`", kind.text())))
        }
    }

    /// A semicolon that is missing at the end of a line is reported there, and taken as read.
    fn expect_semicolon(&mut self) -> Result<()> {
        if self.accept(Kind::Semicolon) {
            return Ok(());
        }
        let (previous, sources) = (self.tokens[self.at.saturating_sub(1)], &self.check.report.sources);
        if sources.location(previous.position) == sources.location(self.token.position)
            && !self.is(Kind::RightBrace)
        {
            return Err(self.expected("`;`"));
        }
        let message = format!("expected `;` after {}", previous.describe(self.check.names));
        self.check.report.error(previous.position, message);
        Ok(())
    }

    #[cold]
    fn expected(&mut self, what: &str) -> Reported {
        let message = match self.token.spelling(self.check.names) {
            text if self.is(Kind::Stray) && text.iter().any(|byte| b"\"'".contains(byte)) => {
                "this quote is never closed".into()
            }
            _ => format!("expected {what}, found {}", self.token.describe(self.check.names)),
        };
        self.error(self.token.position, message)
    }

    fn error(&mut self, position: Position, message: impl Into<String>) -> Reported {
        self.check.report.error(position, message)
    }

    fn identifier(&mut self) -> Result<(Name, Position)> {
        if !self.is(Kind::Identifier) {
            return Err(self.expected("a name"));
        }
        let token = self.advance();
        Ok((token.name, token.position))
    }

    #[inline]
    fn is_typedef_name(&self, token: Token) -> bool {
        token.kind == Kind::Identifier && matches!(self.check.look_up(token.name), Binding::Typedef(_))
    }

    #[inline]
    fn starts_type_name(&self, token: Token) -> bool {
        token.kind.starts_type_name() || self.is_typedef_name(token)
    }

    /// Runs a production that can contain itself.
    #[inline]
    fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING || self.check.report.stopped {
            return Err(self.check.report.too_deep(self.token.position));
        }
        self.depth += 1;
        let result = if self.depth.is_multiple_of(8) {
            limits::with_stack(|| production(self))
        } else {
            production(self)
        };
        self.depth -= 1;
        result
    }

    /// Runs a production inside a scope of its own.
    fn scoped<T>(&mut self, production: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check.open_scope();
        let result = production(self);
        self.check.close_scope(self.tokens[self.at.saturating_sub(1)].position);
        result
    }

    /// Runs a production whose operand is never evaluated, unless `applies` is false.
    fn unevaluated<T>(&mut self, applies: bool, production: impl FnOnce(&mut Self) -> T) -> T {
        self.check.unevaluated += u32::from(applies);
        let result = production(self);
        self.check.unevaluated -= u32::from(applies);
        result
    }

    fn parenthesized<T>(&mut self, production: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Kind::LeftParen)?;
        let result = production(self)?;
        self.expect(Kind::RightParen)?;
        Ok(result)
    }

    /// Reads a statement or declaration, or after an error skips it.
    fn recovering(&mut self, production: impl FnOnce(&mut Self) -> Result<()>) {
        let start = self.at;
        self.apply_pragmas();
        if production(self).is_ok() {
            return;
        }
        let nesting = |token: &Token| {
            i32::from(token.kind == Kind::LeftBrace) - i32::from(token.kind == Kind::RightBrace)
        };
        let mut depth: i32 =
            if self.check.report.stopped { 0 } else { self.tokens[start..self.at].iter().map(nesting).sum() };
        while !self.is(Kind::End) && (!self.is(Kind::RightBrace) || depth > 0 || self.at == start) {
            let token = self.advance();
            depth += nesting(&token);
            let ends_block = token.kind == Kind::RightBrace
                && !matches!(self.token.kind, Kind::Semicolon | Kind::Else | Kind::RightParen);
            if depth <= 0 && (token.kind == Kind::Semicolon || ends_block) {
                break;
            }
        }
    }

    /// Adjacent string literals.
    fn string_tokens(&mut self) -> Result<std::ops::Range<usize>> {
        let start = self.at;
        while self.accept(Kind::String) {}
        if self.at == start { Err(self.expected("a string")) } else { Ok(start..self.at) }
    }

    fn string_bytes(&mut self) -> Result<Vec<u8>> {
        let range = self.string_tokens()?;
        Ok(self.check.concatenate(&self.tokens[range]).0)
    }

    fn string_text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string_bytes()?).into())
    }
}
