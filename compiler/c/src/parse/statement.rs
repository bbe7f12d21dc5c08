//! Statements (C17 6.8). Each goes to the list that the checker has open.

use super::Parser;
use crate::attribute::{Attributes, Flag};
use crate::check::{AsmSyntax, OperandSyntax};
use crate::names::Name;
use crate::report::Result;
use crate::source::Position;
use crate::token::{EXPANDED, Kind, Token};
use crate::tree::{ExprId, ExprKind, List, Loop, StatementKind};
use crate::warning::Warning;

impl Parser<'_> {
    /// `{ item... }` in the current scope. Returns the position of the closing brace.
    pub(super) fn block_items(&mut self) -> Result<Position> {
        self.expect(Kind::LeftBrace)?;
        while !self.is(Kind::RightBrace) && !self.is(Kind::End) && !self.check.report.stopped {
            self.recovering(Parser::block_item);
        }
        self.expect(Kind::RightBrace)
    }

    fn block_item(&mut self) -> Result<()> {
        if self.accept(Kind::Label) {
            loop {
                let (name, position) = self.identifier()?;
                self.check.declare_local_label(name, position);
                if !self.accept(Kind::Comma) {
                    return self.expect_semicolon();
                }
            }
        }
        // As in C23, a label may also come before a declaration or the closing brace.
        self.labels()?;
        match self.token.kind {
            Kind::RightBrace => Ok(()),
            Kind::LeftBracket if self.precedes_statement() => self.statement(),
            _ if self.at_declaration() => self.declaration(),
            _ => self.statement(),
        }
    }

    /// Whether what follows the `[[attributes]]` at hand is a statement.
    fn precedes_statement(&self) -> bool {
        let ends = |pair: &[Token]| pair[0].kind == Kind::RightBracket && pair[1].kind == Kind::RightBracket;
        let next = self.peek(self.tokens[self.at..].windows(2).position(ends).unwrap_or(0) + 2);
        !next.kind.starts_declaration() && !self.is_typedef_name(next) && next.kind != Kind::LeftBracket
    }

    /// GNU C's `({ item... })`, inside the parentheses.
    pub(super) fn statement_expression(&mut self) -> Result<ExprId> {
        let (position, start) = (self.token.position, self.check.open_list());
        if !self.check.in_function() {
            return Err(self.error(position, "braces in an expression are allowed only inside a function"));
        }
        let value = self.scoped(|parser| {
            parser.block_items()?;
            let is_last_empty = matches!(parser.tokens[parser.at - 3].kind, Kind::Semicolon | Kind::Colon);
            let ends_in_semicolon = parser.tokens[parser.at - 2].kind == Kind::Semicolon && !is_last_empty;
            Ok(if ends_in_semicolon { parser.check.keep_last_value(start) } else { None })
        })?;
        Ok(self.check.statement_expression(start, value, position))
    }

    fn labels(&mut self) -> Result<()> {
        loop {
            let Token { kind, name, position, .. } = self.token;
            match kind {
                Kind::Identifier if self.peek(1).kind == Kind::Colon => {
                    let mut attributes = Attributes::default();
                    self.advance();
                    self.advance();
                    if self.is(Kind::Attribute) {
                        self.attributes(&mut attributes)?;
                    }
                    self.check.define_label(name, attributes.has(Flag::Unused), position);
                }
                Kind::Case => {
                    self.advance();
                    let first = self.conditional()?;
                    let last = if self.accept(Kind::Ellipsis) { self.conditional()? } else { first };
                    self.expect(Kind::Colon)?;
                    self.check.case(Some((first, last)), position);
                }
                Kind::Default => {
                    self.advance();
                    self.expect(Kind::Colon)?;
                    self.check.case(None, position);
                }
                _ => return Ok(()),
            }
        }
    }

    /// The body of a selection or a loop.
    fn substatement(&mut self) -> Result<List> {
        let start = self.check.open_list();
        let result = self.scoped(|parser| parser.labels().and_then(|()| parser.statement()));
        let list = self.check.close_list(start);
        result.map(|()| list)
    }

    fn statement(&mut self) -> Result<()> {
        self.attributes(&mut Attributes::default())?;
        let Token { kind, position, .. } = self.token;
        let compound: fn(&mut Self) -> Result<()> = match kind {
            Kind::LeftBrace => |parser| parser.block_items().map(drop),
            Kind::If => Parser::if_statement,
            Kind::Switch => Parser::switch_statement,
            Kind::While | Kind::For => Parser::loop_statement,
            Kind::Do => Parser::do_statement,
            _ => return self.simple_statement(kind, position).and_then(|()| self.expect_semicolon()),
        };
        self.nested(|parser| parser.scoped(compound))
    }

    /// A statement that a semicolon ends, without it.
    fn simple_statement(&mut self, kind: Kind, position: Position) -> Result<()> {
        if matches!(kind, Kind::Break | Kind::Continue | Kind::Return | Kind::Goto | Kind::Asm) {
            self.advance();
        }
        match kind {
            Kind::Semicolon => {}
            Kind::Break | Kind::Continue => self.check.break_or_continue(kind == Kind::Break, position),
            Kind::Return => {
                let value = if self.is(Kind::Semicolon) { None } else { Some(self.expression()?) };
                self.check.return_statement(value, position);
            }
            Kind::Goto if self.accept(Kind::Star) => {
                let target = self.expression()?;
                self.check.computed_goto(target, position);
            }
            Kind::Goto => {
                let (name, position) = self.identifier()?;
                self.check.goto(name, position);
            }
            Kind::Asm => {
                while self.accept(Kind::Volatile) || self.accept(Kind::Inline) || self.accept(Kind::Goto) {}
                let syntax = self.parenthesized(Parser::asm_operands)?;
                self.check.asm_statement(syntax, position);
            }
            _ => {
                let value = self.discarded_expression()?;
                self.check.emit(StatementKind::Expression(value), position);
            }
        }
        Ok(())
    }

    fn discarded_expression(&mut self) -> Result<ExprId> {
        let is_from_macro = self.token.has(EXPANDED);
        let value = self.expression()?;
        let may_give_value = self.peek(1).kind == Kind::RightBrace && self.peek(2).kind == Kind::RightParen;
        Ok(self.check.discarded(value, !is_from_macro && !may_give_value))
    }

    fn condition(&mut self) -> Result<ExprId> {
        let first = self.token.kind;
        let value = self.expression()?;
        if first != Kind::LeftParen && matches!(self.check.unit[value].kind, ExprKind::Assign(..)) {
            self.check.report.warn(
                Warning::Parentheses,
                self.check.position(value),
                "an assignment is used as a condition; add parentheses if that is meant",
            );
        }
        Ok(self.check.condition(value))
    }

    fn if_statement(&mut self) -> Result<()> {
        let position = self.advance().position;
        let condition = self.parenthesized(Parser::condition)?;
        if self.is(Kind::Semicolon) && self.peek(1).kind != Kind::Else {
            self.check.report.warn(Warning::EmptyBody, self.token.position, "the `if` has an empty body");
        }
        let truth = self.check.known_truth(condition);
        let then = self.unevaluated(truth == Some(false), Parser::substatement)?;
        let otherwise = if self.accept(Kind::Else) {
            self.unevaluated(truth == Some(true), Parser::substatement)?
        } else {
            List::default()
        };
        self.check.emit(StatementKind::If(condition, then, otherwise), position);
        Ok(())
    }

    fn switch_statement(&mut self) -> Result<()> {
        let position = self.advance().position;
        let value = self.parenthesized(Parser::expression)?;
        self.check.begin_switch(value, position);
        let body = self.substatement();
        self.check.end_switch(body.unwrap_or_default(), position);
        body.map(drop)
    }

    fn loop_body(&mut self, tests_first: bool, position: Position) -> Result<Box<Loop>> {
        let (mut repetition, outer) = self.check.begin_loop(tests_first, position);
        let body = self.substatement();
        self.check.end_loop_body(outer);
        repetition.body = body?;
        Ok(repetition)
    }

    /// `while (condition) body` or `for (start; condition; step) body`
    fn loop_statement(&mut self) -> Result<()> {
        let Token { kind, position, .. } = self.advance();
        let header = |parser: &mut Self| {
            if kind == Kind::For { parser.for_header() } else { Ok((Some(parser.condition()?), None)) }
        };
        let (condition, step) = self.parenthesized(header)?;
        let mut repetition = self.loop_body(true, position)?;
        (repetition.condition, repetition.step) = (condition, step);
        self.check.emit(StatementKind::Loop(repetition), position);
        Ok(())
    }

    fn for_header(&mut self) -> Result<(Option<ExprId>, Option<ExprId>)> {
        let position = self.token.position;
        if self.at_declaration() {
            self.declaration()?;
            self.check.check_loop_declaration(position);
        } else if !self.accept(Kind::Semicolon) {
            let start = self.discarded_expression()?;
            self.check.emit(StatementKind::Expression(start), position);
            self.expect(Kind::Semicolon)?;
        }
        let condition = if self.is(Kind::Semicolon) { None } else { Some(self.condition()?) };
        self.expect(Kind::Semicolon)?;
        Ok((condition, if self.is(Kind::RightParen) { None } else { Some(self.discarded_expression()?) }))
    }

    fn do_statement(&mut self) -> Result<()> {
        let position = self.advance().position;
        let mut repetition = self.loop_body(false, position)?;
        self.expect(Kind::While)?;
        repetition.condition = Some(self.parenthesized(Parser::condition)?);
        self.check.emit(StatementKind::Loop(repetition), position);
        self.expect_semicolon()
    }

    /// `template : outputs : inputs : clobbers : labels`
    fn asm_operands(&mut self) -> Result<AsmSyntax> {
        Ok(AsmSyntax {
            template: self.string_bytes()?,
            extended: self.is(Kind::Colon),
            outputs: self.asm_section(Parser::asm_operand)?,
            inputs: self.asm_section(Parser::asm_operand)?,
            clobbers: self.asm_section(Parser::string_text)?,
            labels: self.asm_section(Parser::identifier)?,
        })
    }

    fn asm_section<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.accept(Kind::Colon) && !self.is(Kind::Colon) && !self.is(Kind::RightParen) {
            while items.is_empty() || self.accept(Kind::Comma) {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    /// `[[name]] "constraint" (expression)`
    fn asm_operand(&mut self) -> Result<OperandSyntax> {
        let mut name = Name::EMPTY;
        if self.accept(Kind::LeftBracket) {
            name = self.identifier()?.0;
            self.expect(Kind::RightBracket)?;
        }
        Ok(OperandSyntax {
            name,
            constraint: self.string_text()?,
            value: self.parenthesized(Parser::expression)?,
        })
    }
}
