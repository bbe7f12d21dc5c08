//! Directives: their dispatch, conditional groups, line control and pragmas.

use super::include::Guard;
use super::{Conditional, Pragma, Preprocessor};
use crate::lexer::Lexer;
use crate::literal::{self, Encoding};
use crate::options::Language;
use crate::report::Result;
use crate::source::{Location, Position, Text};
use crate::token::{Kind, Token};
use crate::warning::Warning;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Expression,
    Defined,
    Undefined,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Directive {
    If(Test),
    Elif(Test),
    Else,
    Endif,
    Define,
    Undef,
    Include,
    IncludeNext,
    Embed,
    Line,
    Error,
    Warning,
    Pragma,
    Ignored,
    Unknown,
}

impl Preprocessor<'_> {
    fn classify(&self, token: Token) -> Directive {
        match token.spelling(self.names) {
            b"define" => Directive::Define,
            b"if" => Directive::If(Test::Expression),
            b"ifdef" => Directive::If(Test::Defined),
            b"ifndef" => Directive::If(Test::Undefined),
            b"elif" => Directive::Elif(Test::Expression),
            b"elifdef" => Directive::Elif(Test::Defined),
            b"elifndef" => Directive::Elif(Test::Undefined),
            b"else" => Directive::Else,
            b"endif" => Directive::Endif,
            b"undef" => Directive::Undef,
            b"include" => Directive::Include,
            b"include_next" => Directive::IncludeNext,
            b"embed" => Directive::Embed,
            b"line" => Directive::Line,
            b"error" => Directive::Error,
            b"warning" => Directive::Warning,
            b"pragma" => Directive::Pragma,
            b"ident" | b"sccs" | b"" => Directive::Ignored,
            _ => Directive::Unknown,
        }
    }

    /// Carries out the directive that `hash` starts.
    pub(super) fn directive(&mut self, hash: Token) {
        self.lexer.in_directive = true;
        let word = self.lex();
        let (directive, position) = (self.classify(word), word.position);
        let may_be_guard = self.file.guard == Guard::Start;
        if !matches!(self.file.guard, Guard::Inside(_)) {
            self.file.guard = Guard::None;
        }
        // An error has been reported where it arose, and the rest of the line is skipped below.
        let _ = match directive {
            Directive::If(test) => {
                self.open_conditional(test, position, may_be_guard);
                Ok(())
            }
            Directive::Elif(_) | Directive::Else | Directive::Endif => {
                self.next_group(directive, position).map(|active| self.skip_groups_unless(active))
            }
            Directive::Define => self.define(),
            Directive::Undef => self.undefine(),
            Directive::Include | Directive::IncludeNext => {
                match self.include(directive == Directive::IncludeNext, position) {
                    Ok(()) => return,
                    error => error,
                }
            }
            Directive::Embed => self.embed(position),
            Directive::Line => {
                let line = self.rest_of_line();
                let line = self.expand_all(&line, position);
                self.renumber(&line, position, false)
            }
            Directive::Error | Directive::Warning => {
                let line = self.rest_of_line();
                let text = super::print::join(&line, self.names);
                let message = format!("#{} {}", self.names.text(word.name), String::from_utf8_lossy(&text));
                match directive {
                    Directive::Error => _ = self.report.error(position, message),
                    _ => self.report.warn(Warning::Cpp, position, message),
                }
                Ok(())
            }
            Directive::Pragma => {
                let line = self.rest_of_line();
                self.pragma(line, position)
            }
            Directive::Ignored => Ok(()),
            Directive::Unknown => self.unknown_directive(hash, word),
        };
        self.finish_line();
    }

    pub(super) fn finish_line(&mut self) {
        if self.lexer.in_directive {
            self.lexer.skip_line(self.report);
            self.lexer.in_directive = false;
        }
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::repeat_with(|| self.lex()).take_while(|token| token.kind != Kind::End).collect()
    }

    pub(super) fn end_directive(&mut self) {
        let token = self.lex();
        self.extra_tokens(Some(&token).filter(|token| token.kind != Kind::End));
    }

    pub(super) fn extra_tokens(&mut self, first: Option<&Token>) {
        if let Some(token) = first {
            self.report.warn(
                Warning::ExtraTokens,
                token.position,
                "extra tokens at the end of the directive",
            );
        }
    }

    fn unknown_directive(&mut self, hash: Token, word: Token) -> Result<()> {
        let mut line = vec![hash, word];
        line.extend(self.rest_of_line());
        if self.options.language == Language::Assembly {
            self.pending.extend(line.iter().rev());
            Ok(())
        } else if word.kind == Kind::Number {
            self.renumber(&line[1..], word.position, true)
        } else {
            Err(self.report.error(word.position, format!("{} is not a directive", word.describe(self.names))))
        }
    }

    fn open_conditional(&mut self, test: Test, position: Position, may_be_guard: bool) {
        let (taken, absent_macro) = self.test(test, position).unwrap_or((false, None));
        if let Some(name) = absent_macro.filter(|_| may_be_guard) {
            self.file.guard = Guard::Inside(name);
        }
        self.conditionals.push(Conditional { position, taken, seen_else: false });
        self.skip_groups_unless(taken);
    }

    /// The outcome, and the macro if the test is only that one is not defined.
    fn test(&mut self, test: Test, position: Position) -> Result<(bool, Option<crate::names::Name>)> {
        if test == Test::Expression {
            let line = self.rest_of_line();
            let absent_macro = match line[..] {
                [not, defined, name]
                | [
                    not,
                    defined,
                    Token { kind: Kind::LeftParen, .. },
                    name,
                    Token { kind: Kind::RightParen, .. },
                ] => (not.kind == Kind::Bang && defined.name == self.macros.defined).then_some(name.name),
                _ => None,
            };
            return Ok((self.evaluate(&line, position)?.is_true(), absent_macro));
        }
        let name = self.macro_name()?.name;
        self.end_directive();
        let wanted = test == Test::Defined;
        Ok((self.macros.find(name).is_some() == wanted, Some(name).filter(|_| !wanted)))
    }

    /// Handles `#elif`, `#else` or `#endif`. Returns whether the lines after it count.
    fn next_group(&mut self, directive: Directive, position: Position) -> Result<bool> {
        let depth = self.conditionals.len();
        if depth == self.file.outer_conditionals {
            return Err(self.report.error(position, "there is no `#if` for this directive"));
        }
        if let Guard::Inside(name) = self.file.guard
            && depth == self.file.outer_conditionals + 1
        {
            self.file.guard = if directive == Directive::Endif { Guard::After(name) } else { Guard::None };
        }
        let Conditional { taken, seen_else, .. } = self.conditionals[depth - 1];
        if seen_else && directive != Directive::Endif {
            self.report.error(position, "this conditional has had its `#else`");
        }
        let active = match directive {
            Directive::Elif(test) => !taken && self.test(test, position).is_ok_and(|outcome| outcome.0),
            Directive::Else => {
                self.end_directive();
                self.conditionals[depth - 1].seen_else = true;
                !taken
            }
            _ => {
                self.end_directive();
                self.conditionals.pop();
                return Ok(true);
            }
        };
        self.conditionals[depth - 1].taken |= active;
        Ok(active)
    }

    fn skip_groups_unless(&mut self, mut active: bool) {
        let mut depth = 0usize;
        while !active {
            self.lexer.skip_line(self.report);
            if !self.lexer.skip_to_directive(self.names, self.report) {
                return;
            }
            let word = self.lex();
            match self.classify(word) {
                Directive::If(_) => depth += 1,
                Directive::Endif if depth > 0 => depth -= 1,
                directive @ (Directive::Elif(_) | Directive::Else | Directive::Endif) if depth == 0 => {
                    active = self.next_group(directive, word.position).unwrap_or(true);
                }
                _ => {}
            }
        }
    }

    /// `#line`, or a marker in the preprocessor's own output, where a flag 3 means a system header.
    fn renumber(&mut self, line: &[Token], position: Position, is_marker: bool) -> Result<()> {
        let number = line.first().and_then(|token| self.names.text(token.name).parse::<u32>().ok());
        let Some(number) = number else {
            return Err(self.report.error(position, "expected a decimal line number"));
        };
        if !is_marker && (number == 0 || number > i32::MAX as u32) {
            self.report.warn(Warning::Nonstandard, position, "the line number is out of range");
        }
        let mut location = Location { line: number, ..self.report.sources.location(position) };
        if let Some(&name) = line.get(1) {
            let name = self.plain_string(name)?;
            location.file = self.report.sources.file_id(&String::from_utf8_lossy(&name));
            if is_marker {
                location.system = line[2..].iter().any(|flag| flag.spelling(self.names) == b"3");
            } else {
                self.extra_tokens(line.get(2));
            }
        }
        self.report.sources.renumber(Position(self.lexer.position().0 + 1), location);
        Ok(())
    }

    fn plain_string(&mut self, token: Token) -> Result<Vec<u8>> {
        let (literal, mut bytes) = (token.spelling(self.names), Vec::new());
        if token.kind != Kind::String || Encoding::of(literal) != Encoding::Plain {
            return Err(self.report.error(token.position, "expected a plain string"));
        }
        literal::decode(literal, Encoding::Plain, token.position, self.report, |unit| bytes.push(unit as u8));
        Ok(bytes)
    }

    pub(super) fn pragma_operator(&mut self, operator: Token) -> Result<()> {
        let position = operator.position;
        let operand = self.parenthesized(operator)?;
        self.argument_depth += 1;
        let operand = self.expand_all(&operand, position);
        self.argument_depth -= 1;
        let [string @ Token { kind: Kind::String, .. }] = operand[..] else {
            return Err(self.report.error(position, "`_Pragma` takes one string"));
        };
        let mut text = Vec::new();
        let mut bytes = literal::inside_quotes(string.spelling(self.names)).iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            text.push(bytes.next_if(|next| byte == b'\\' && matches!(next, b'\\' | b'"')).unwrap_or(byte));
        }
        let text = Text::new(text, false);
        let mut lexer = Lexer::new(text.clone(), self.report.sources.add("<_Pragma>", text, false));
        let tokens = std::iter::repeat_with(|| Token { position, ..lexer.next(self.names, self.report) });
        let tokens = tokens.take_while(|token| token.kind != Kind::End).collect();
        self.pragma(tokens, position)
    }

    fn pragma(&mut self, tokens: Vec<Token>, position: Position) -> Result<()> {
        let words: Vec<&[u8]> = tokens.iter().map(|token| token.spelling(self.names)).collect();
        match words[..] {
            [b"once"] => self.include_once(),
            [word @ (b"push_macro" | b"pop_macro"), b"(", _, b")"] => {
                let is_push = word == b"push_macro";
                let name = self.plain_string(tokens[2])?;
                let name = self.names.intern(&name);
                if is_push { self.macros.push(name) } else { self.macros.pop(name) }
            }
            [b"GCC", b"system_header"] => {
                let location =
                    Location { system: true, ..self.report.sources.location(self.lexer.position()) };
                self.report.sources.renumber(self.lexer.position(), location);
            }
            [b"GCC", word @ (b"warning" | b"error"), _] => {
                let is_error = word == b"error";
                let message = String::from_utf8_lossy(&self.plain_string(tokens[2])?).into_owned();
                if is_error {
                    return Err(self.report.error(position, message));
                }
                self.report.warn(Warning::Cpp, position, message);
            }
            _ => self.pragmas.push(Pragma { before: self.output.len(), position, tokens }),
        }
        Ok(())
    }
}
