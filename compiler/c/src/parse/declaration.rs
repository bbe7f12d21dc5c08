//! Declarations, initializers and function definitions (C17 6.7, 6.9).

use super::Parser;
use super::declarator::Naming;
use crate::check::{Declaration, Declarator, Initializing, Parameters, Specifiers};
use crate::report::Result;
use crate::token::Kind;
use crate::tree::{ExprId, Initial};
use crate::types::Type;
use crate::warning::Warning;

impl Parser<'_> {
    pub(super) fn external_declaration(&mut self) -> Result<()> {
        while self.accept(Kind::Extension) {}
        match self.token.kind {
            Kind::Semicolon => self.expect_semicolon(),
            Kind::Asm => {
                let position = self.advance().position;
                let text = self.parenthesized(Parser::string_bytes)?;
                self.check.unit.assembly.push((text, position));
                self.expect_semicolon()
            }
            Kind::Identifier | Kind::Star | Kind::LeftParen => self.declaration(),
            _ if self.at_declaration() => self.declaration(),
            _ => Err(self.expected("a declaration")),
        }
    }

    pub(super) fn at_declaration(&self) -> bool {
        let ahead = self.tokens[self.at..].iter().take_while(|token| token.kind == Kind::Extension).count();
        let token = self.peek(ahead);
        match token.kind {
            Kind::Identifier if self.is_typedef_name(token) => self.peek(ahead + 1).kind != Kind::Colon,
            Kind::Identifier => ahead == 0 && self.is_unknown_type_name(),
            kind => kind.starts_declaration() || kind == Kind::StaticAssert || self.at_attribute(),
        }
    }

    /// `specifiers declarator [= initializer], ... ;` or a function's definition.
    pub(super) fn declaration(&mut self) -> Result<()> {
        if self.is(Kind::StaticAssert) {
            return self.static_assertion();
        }
        let (specifiers, mut is_first) = (self.specifiers()?, true);
        if self.accept(Kind::Semicolon) {
            self.check.run_pending_lengths(specifiers.position);
            return Ok(());
        }
        loop {
            let first_local = self.check.unit.locals.len();
            let mut declarator = self.named_declarator()?;
            if self.accept(Kind::Asm) {
                declarator.attributes.assembly_name = Some(self.parenthesized(Parser::string_name)?);
                self.attributes(&mut declarator.attributes)?;
            }
            let (ty, attributes) = self.check.declared_type(&specifiers, &declarator);
            let Declarator { name, position, .. } = declarator;
            let mut declaration =
                Declaration { specifiers: &specifiers, name, position, ty, attributes, defines: true };
            if let Some(parameters) = declarator.parameters() {
                let has_names = !parameters.names.is_empty();
                if is_first && (self.is(Kind::LeftBrace) || has_names && self.at_declaration()) {
                    return self.function_definition(&declaration, parameters, first_local);
                } else if has_names {
                    self.check.report.warn(
                        Warning::Nonstandard,
                        position,
                        "the parameters have names but no types",
                    );
                }
            }
            declaration.defines = self.accept(Kind::Equal);
            self.initialized_declarator(declaration)?;
            if !self.accept(Kind::Comma) {
                return self.expect_semicolon();
            }
            is_first = false;
        }
    }

    fn initialized_declarator(&mut self, mut declaration: Declaration) -> Result<()> {
        let mut model = None;
        if declaration.specifiers.infers {
            if !declaration.defines {
                return Err(self.expected("an initializer to take the type from"));
            }
            let value = self.assignment()?;
            let value = *model.insert(self.check.value(value));
            declaration.ty =
                self.check.qualify(self.check.ty(value), declaration.ty.qualifiers(), declaration.position);
        }
        let binding = self.check.declare(&declaration);
        if declaration.defines {
            let ty = self.check.type_to_initialize(&declaration, binding);
            let (ty, steps) = self.initializer(ty, model)?;
            self.check.initialize(&declaration, binding, ty, steps);
        }
        self.check.finish_declaration(&declaration, binding);
        Ok(())
    }

    fn function_definition(
        &mut self,
        declaration: &Declaration,
        parameters: &mut Parameters,
        first_local: usize,
    ) -> Result<()> {
        self.check.begin_function(declaration, parameters, first_local);
        let result = self.function_body(parameters);
        self.check.end_function(result.unwrap_or(self.token.position));
        result.map(drop)
    }

    /// Returns the position of the closing brace.
    fn function_body(&mut self, parameters: &Parameters) -> Result<crate::source::Position> {
        while !self.is(Kind::LeftBrace) {
            if !self.at_declaration() {
                return Err(self.expected("`{`"));
            }
            let specifiers = self.specifiers()?;
            self.old_style_parameters(&specifiers, parameters)?;
        }
        self.check.begin_body(parameters, self.token.position);
        self.nested(Parser::block_items)
    }

    fn old_style_parameters(&mut self, specifiers: &Specifiers, parameters: &Parameters) -> Result<()> {
        loop {
            let declarator = self.declarator(Naming::Optional)?;
            let id = self.check.declare_parameter(specifiers, &declarator);
            self.check.check_listed(id, parameters);
            if !self.accept(Kind::Comma) {
                return self.expect_semicolon();
            }
        }
    }

    /// `_Static_assert(condition [, message]);`
    pub(super) fn static_assertion(&mut self) -> Result<()> {
        let position = self.advance().position;
        self.expect(Kind::LeftParen)?;
        let holds = self.constant_expression()? != 0;
        let reason =
            if self.accept(Kind::Comma) { format!(": {}", self.string_text()?) } else { String::new() };
        if !holds {
            self.error(position, format!("the static assertion fails{reason}"));
        }
        self.expect(Kind::RightParen)?;
        self.expect_semicolon()
    }

    /// Reads an initializer, unless its only `value` has been read already.
    pub(super) fn initializer(&mut self, ty: Type, value: Option<ExprId>) -> Result<(Type, Vec<Initial>)> {
        let mut state = Initializing::new(ty);
        match value {
            Some(value) => self.check.initial_value(&mut state, value),
            None => self.initializer_item(&mut state)?,
        }
        Ok(self.check.finish_initializer(state))
    }

    /// `value` or `{ [designation] item, ... }`
    fn initializer_item(&mut self, state: &mut Initializing) -> Result<()> {
        if !self.is(Kind::LeftBrace) {
            let value = self.assignment()?;
            self.check.initial_value(state, value);
            return Ok(());
        }
        let position = self.advance().position;
        self.check.open_brace(state, position);
        loop {
            self.at += self.check.pack_numbers(state, &self.tokens[self.at..]);
            self.token = self.tokens[self.at];
            if self.is(Kind::RightBrace) {
                break;
            }
            self.designation(state)?;
            self.nested(|parser| parser.initializer_item(state))?;
            if !self.accept(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        self.check.close_brace(state);
        Ok(())
    }

    /// `(.name | [index] | [first ... last])... =`, or the old GNU forms `name:` and `[index]`.
    fn designation(&mut self, state: &mut Initializing) -> Result<()> {
        if self.is(Kind::Identifier) && self.peek(1).kind == Kind::Colon {
            let (name, position) = self.identifier()?;
            state.leave_unbraced();
            self.check.designate_member(state, name, position);
            return self.expect(Kind::Colon).map(drop);
        }
        let mut last = None;
        while matches!(self.token.kind, Kind::Dot | Kind::LeftBracket) {
            if last.is_none() {
                state.leave_unbraced()
            } else {
                self.check.enter_designated(state)
            }
            if *last.insert(self.advance().kind) == Kind::Dot {
                let (name, position) = self.identifier()?;
                self.check.designate_member(state, name, position);
            } else {
                let first = self.conditional()?;
                let end = if self.accept(Kind::Ellipsis) { Some(self.conditional()?) } else { None };
                self.check.designate_elements(state, first, end);
                self.expect(Kind::RightBracket)?;
            }
        }
        match last {
            Some(Kind::Dot) => _ = self.expect(Kind::Equal)?,
            Some(_) => _ = self.accept(Kind::Equal),
            None => {}
        }
        Ok(())
    }
}
