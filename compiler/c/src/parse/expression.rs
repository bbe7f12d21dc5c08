//! Expressions (C17 6.5). Binary operators are read by precedence climbing.

use super::Parser;
use crate::check::Binding;
use crate::names::Name;
use crate::report::{Reported, Result};
use crate::source::Position;
use crate::token::{EXPANDED, Kind, Token};
use crate::tree::ExprId;
use crate::types::Type;
use crate::warning::Warning;
use smallvec::SmallVec;

/// The operator that a compound assignment applies.
fn applied_operator(kind: Kind) -> Option<Kind> {
    Some(match kind {
        Kind::StarEqual => Kind::Star,
        Kind::SlashEqual => Kind::Slash,
        Kind::PercentEqual => Kind::Percent,
        Kind::PlusEqual | Kind::PlusPlus => Kind::Plus,
        Kind::MinusEqual | Kind::MinusMinus => Kind::Minus,
        Kind::ShiftLeftEqual => Kind::ShiftLeft,
        Kind::ShiftRightEqual => Kind::ShiftRight,
        Kind::AmpersandEqual => Kind::Ampersand,
        Kind::CaretEqual => Kind::Caret,
        Kind::BarEqual => Kind::Bar,
        _ => return None,
    })
}

/// Whether readers are likely to misjudge `inner` without parentheses as an operand of `outer`.
fn is_misleading(outer: Kind, inner: Kind) -> bool {
    let is_comparison = |kind| {
        matches!(
            kind,
            Kind::EqualEqual
                | Kind::BangEqual
                | Kind::Less
                | Kind::Greater
                | Kind::LessEqual
                | Kind::GreaterEqual
        )
    };
    match outer {
        Kind::Ampersand | Kind::Bar | Kind::Caret => is_comparison(inner),
        Kind::ShiftLeft | Kind::ShiftRight => matches!(inner, Kind::Plus | Kind::Minus),
        _ => is_comparison(outer) && outer.precedence() == inner.precedence(),
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut result = self.assignment()?;
        while self.accept(Kind::Comma) {
            let next = self.assignment()?;
            result = self.check.comma(result, next);
        }
        Ok(result)
    }

    pub(super) fn assignment(&mut self) -> Result<ExprId> {
        self.nested(|parser| {
            let target = parser.conditional()?;
            let Token { kind, position, .. } = parser.token;
            let operator = applied_operator(kind);
            if kind != Kind::Equal && operator.is_none() {
                return Ok(target);
            }
            parser.advance();
            let value = parser.assignment()?;
            Ok(match operator {
                Some(operator) => parser.check.update(operator, target, value, false, position),
                None => parser.check.assign(target, value, position),
            })
        })
    }

    pub(super) fn constant_expression(&mut self) -> Result<i128> {
        let value = self.nested(Parser::conditional)?;
        self.check.integer_constant(value).ok_or(Reported)
    }

    pub(super) fn conditional(&mut self) -> Result<ExprId> {
        let first = self.operand()?;
        let (first, _) = self.binary(first, 2)?;
        if !self.is(Kind::Question) {
            return Ok(first);
        }
        let position = self.advance().position;
        if self.accept(Kind::Colon) {
            let otherwise = self.nested(Parser::conditional)?;
            return Ok(self.check.value_or(first, otherwise, position));
        }
        let test = self.check.condition(first);
        let truth = self.check.known_truth(test);
        let then = self.unevaluated(truth == Some(false), Parser::expression)?;
        self.expect(Kind::Colon)?;
        let otherwise = self.unevaluated(truth == Some(true), |parser| parser.nested(Parser::conditional))?;
        Ok(self.check.conditional(test, then, otherwise, position))
    }

    /// Applies the operators of at least this precedence that follow `left`, and tells the last one.
    fn binary(&mut self, mut left: ExprId, least: u8) -> Result<(ExprId, Kind)> {
        let mut previous = Kind::End;
        while let Some(level) = self.token.kind.precedence().filter(|&level| level >= least) {
            let Token { kind, position, flags, .. } = self.advance();
            let is_logical = matches!(kind, Kind::AndAnd | Kind::BarBar);
            if is_logical {
                left = self.check.condition(left);
            }
            let is_skipped = is_logical && self.check.known_truth(left) == Some(kind == Kind::BarBar);
            let (right, inner) = self.unevaluated(is_skipped, |parser| {
                parser.operand().and_then(|right| parser.binary(right, level + 1))
            })?;
            if let Some(inner) = [previous, inner]
                .into_iter()
                .find(|&inner| inner != Kind::End && flags & EXPANDED == 0 && is_misleading(kind, inner))
            {
                let message = format_args!(
                    "`{}` is applied before this `{}`; add parentheses if that is meant",
                    inner.text(),
                    kind.text()
                );
                self.check.report.warn(Warning::Parentheses, position, message);
            }
            left = if is_logical {
                let right = self.check.condition(right);
                self.check.make_logical(kind == Kind::AndAnd, left, right, position)
            } else {
                self.check.binary(kind, left, right, position)
            };
            previous = kind;
        }
        Ok((left, previous))
    }

    /// A cast expression: prefix operators and casts, then a postfix expression.
    fn operand(&mut self) -> Result<ExprId> {
        let Token { kind, position, .. } = self.token;
        match kind {
            Kind::LeftParen if self.starts_type_name(self.peek(1)) => self.nested(Parser::cast),
            Kind::Sizeof | Kind::Alignof => self.nested(Parser::measurement),
            Kind::AndAnd => {
                self.advance();
                let (name, position) = self.identifier()?;
                Ok(self.check.label_address(name, position))
            }
            Kind::Plus
            | Kind::Minus
            | Kind::Tilde
            | Kind::Bang
            | Kind::Star
            | Kind::Ampersand
            | Kind::PlusPlus
            | Kind::MinusMinus
            | Kind::Real
            | Kind::Imag
            | Kind::Extension => {
                self.advance();
                let operand = self.nested(Parser::operand)?;
                Ok(match (kind, applied_operator(kind)) {
                    (_, Some(operator)) => self.check.increment(operator, operand, false, position),
                    (Kind::Star, _) => self.check.dereference(operand, position),
                    (Kind::Ampersand, _) => self.check.address_of(operand, position),
                    (Kind::Real | Kind::Imag, _) => {
                        self.check.complex_part(operand, (kind == Kind::Imag).into())
                    }
                    (Kind::Extension, _) => operand,
                    _ => self.check.unary(kind, operand, position),
                })
            }
            _ => {
                let primary = self.primary()?;
                self.postfix(primary)
            }
        }
    }

    /// `(type) operand`, or a compound literal.
    fn cast(&mut self) -> Result<ExprId> {
        let (position, lengths) = (self.token.position, self.check.pending_lengths.len());
        let ty = self.parenthesized(Parser::type_name)?;
        if self.is(Kind::LeftBrace) {
            return self.compound_literal(ty, position);
        }
        let operand = self.operand()?;
        let result = self.check.cast(operand, ty, position);
        Ok(self.check.after_lengths(lengths, result))
    }

    fn compound_literal(&mut self, ty: Type, position: Position) -> Result<ExprId> {
        if self.check.unit.types.has_variable_size(ty)
            || self.check.unit.types.is_function(ty)
            || self.check.unit.types.is_void(ty)
        {
            return Err(self.error(
                position,
                format!("a compound literal cannot have the type `{}`", self.check.spell(ty)),
            ));
        }
        self.check.run_pending_lengths(position);
        let (ty, steps) = self.initializer(ty, None)?;
        let literal = self.check.compound_literal(ty, steps, position);
        self.postfix(literal)
    }

    /// `sizeof` or `_Alignof`, of a type or an operand.
    fn measurement(&mut self) -> Result<ExprId> {
        let (Token { kind, position, .. }, lengths) = (self.advance(), self.check.pending_lengths.len());
        let operand = if self.is(Kind::LeftParen) && self.starts_type_name(self.peek(1)) {
            let ty = self.parenthesized(Parser::type_name)?;
            if !self.is(Kind::LeftBrace) {
                let result = if kind == Kind::Sizeof {
                    self.check.size_of_type(ty, position)
                } else {
                    self.check.align_of_type(ty, position)
                };
                if self.check.unit.constant(result).is_some() {
                    self.check.pending_lengths.truncate(lengths);
                }
                return Ok(self.check.after_lengths(lengths, result));
            }
            self.unevaluated(true, |parser| parser.compound_literal(ty, position))?
        } else {
            self.unevaluated(true, Parser::operand)?
        };
        Ok(if kind == Kind::Sizeof {
            self.check.size_of(operand, position)
        } else {
            self.check.align_of(operand, position)
        })
    }

    fn postfix(&mut self, mut operand: ExprId) -> Result<ExprId> {
        loop {
            let Token { kind, position, .. } = self.token;
            operand = match kind {
                Kind::LeftBracket => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(Kind::RightBracket)?;
                    self.check.subscript(operand, index, position)
                }
                Kind::LeftParen => {
                    let mut arguments = self.arguments()?;
                    self.check.call(operand, &mut arguments, self.check.position(operand))
                }
                Kind::Dot | Kind::Arrow => {
                    self.advance();
                    let record =
                        if kind == Kind::Arrow { self.check.dereference(operand, position) } else { operand };
                    let (name, position) = self.identifier()?;
                    self.check.member(record, name, position)
                }
                Kind::PlusPlus | Kind::MinusMinus => {
                    self.advance();
                    self.check.increment(
                        if kind == Kind::PlusPlus { Kind::Plus } else { Kind::Minus },
                        operand,
                        true,
                        position,
                    )
                }
                _ => return Ok(operand),
            };
        }
    }

    fn arguments(&mut self) -> Result<SmallVec<[ExprId; 8]>> {
        let mut arguments = SmallVec::new();
        self.advance();
        while if arguments.is_empty() { !self.is(Kind::RightParen) } else { self.accept(Kind::Comma) } {
            arguments.push(self.assignment()?);
        }
        self.expect(Kind::RightParen)?;
        Ok(arguments)
    }

    fn primary(&mut self) -> Result<ExprId> {
        let token = self.token;
        let result = match token.kind {
            Kind::Identifier
                if self.peek(1).kind == Kind::LeftParen && self.is_built_in_callee(token.name) =>
            {
                return self.undeclared_call();
            }
            Kind::Identifier => self.check.identifier(token.name, token.position),
            Kind::Number => self.check.number(token),
            Kind::Character => self.check.character(token),
            Kind::True | Kind::False => self.check.truth_literal(token.kind == Kind::True, token.position),
            Kind::Nullptr => self.check.null_pointer(token.position),
            Kind::String => return self.string_tokens().map(|range| self.check.string(&self.tokens[range])),
            Kind::LeftParen if self.peek(1).kind == Kind::LeftBrace => {
                return self.parenthesized(Parser::statement_expression);
            }
            Kind::LeftParen => return self.parenthesized(Parser::expression),
            Kind::Generic => {
                self.advance();
                return self.parenthesized(Parser::generic_selection);
            }
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        Ok(result)
    }

    fn is_built_in_callee(&self, name: Name) -> bool {
        self.check.look_up(name) == Binding::None
            || self.check.is_borrowed(name)
            || self.check.is_always_builtin(name)
    }

    fn undeclared_call(&mut self) -> Result<ExprId> {
        let (name, position) = self.identifier()?;
        let with_types: fn(&mut Self, Position) -> Result<ExprId> = match self.check.names.bytes(name) {
            b"__builtin_va_arg" => |parser, position| {
                parser.operand_and_type().map(|(list, ty)| parser.check.va_arg(list, ty, position))
            },
            b"__builtin_convertvector" => |parser, position| {
                parser
                    .operand_and_type()
                    .map(|(vector, ty)| parser.check.convert_vector(vector, ty, position))
            },
            b"__builtin_offsetof" => Parser::offset_of,
            b"__builtin_types_compatible_p" => Parser::types_compatible,
            b"__builtin_choose_expr" => |parser, _| parser.choice(),
            _ => {
                let mut arguments = self.arguments()?;
                return Ok(self.check.call_undeclared(name, &mut arguments, position));
            }
        };
        let lengths = self.check.pending_lengths.len();
        let result = self.parenthesized(|parser| with_types(parser, position))?;
        if self.check.unit.constant(result).is_some() {
            self.check.pending_lengths.truncate(lengths);
        }
        Ok(self.check.after_lengths(lengths, result))
    }

    fn operand_and_type(&mut self) -> Result<(ExprId, Type)> {
        let operand = self.assignment()?;
        self.expect(Kind::Comma)?;
        Ok((operand, self.type_name()?))
    }

    fn offset_of(&mut self, position: Position) -> Result<ExprId> {
        let ty = self.type_name()?;
        self.expect(Kind::Comma)?;
        let (object, (name, name_position)) = (self.check.object_at_zero(ty, position), self.identifier()?);
        let member = self.check.member(object, name, name_position);
        let member = self.postfix(member)?;
        Ok(self.check.offset_of(member, position))
    }

    fn types_compatible(&mut self, position: Position) -> Result<ExprId> {
        let first = self.type_name()?;
        self.expect(Kind::Comma)?;
        let second = self.type_name()?;
        Ok(self.check.int(self.check.unit.types.compatible_unqualified(first, second).into(), position))
    }

    fn choice(&mut self) -> Result<ExprId> {
        let takes_first = self.constant_expression()? != 0;
        let mut branch = |is_taken: bool| {
            self.expect(Kind::Comma).and_then(|_| self.unevaluated(!is_taken, Parser::assignment))
        };
        let (first, second) = (branch(takes_first)?, branch(!takes_first)?);
        Ok(if takes_first { first } else { second })
    }

    /// `value, (type | default): result, ...`
    fn generic_selection(&mut self) -> Result<ExprId> {
        let position = self.token.position;
        let value =
            self.unevaluated(true, |parser| parser.assignment().map(|value| parser.check.value(value)))?;
        let (ty, mut seen, mut chosen, mut default) = (self.check.ty(value), Vec::new(), None, None);
        while self.accept(Kind::Comma) {
            let position = self.token.position;
            let case = if self.accept(Kind::Default) { None } else { Some(self.type_name()?) };
            let types = &self.check.unit.types;
            let matches = case.is_some_and(|case| types.compatible(case, ty));
            if case.map_or(default.is_some(), |case| {
                !case.is_error() && seen.iter().any(|&earlier| types.compatible(earlier, case))
            }) {
                self.error(position, "`_Generic` already has this case");
            }
            seen.extend(case);
            self.expect(Kind::Colon)?;
            let result = Some(self.unevaluated(!matches, Parser::assignment)?);
            if matches {
                chosen = result;
            } else if case.is_none() {
                default = result;
            }
        }
        Ok(chosen.or(default).unwrap_or_else(|| {
            self.check.fault(position, format!("`_Generic` has no case for `{}`", self.check.spell(ty)))
        }))
    }
}
