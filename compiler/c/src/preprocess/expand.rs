//! Macro expansion (C17 6.10.3.1 to 6.10.3.4).
//!
//! Invariant: every token of an expansion has a position on the line of the macro's name, so the
//! printed output numbers its lines as a direct compilation does.

use super::Preprocessor;
use super::macros::Special;
use crate::names::Name;
use crate::options::Language;
use crate::report::Result;
use crate::source::Position;
use crate::token::{Kind, LINE_START, PASTE, SPACE, STRINGIZE, Token};
use crate::warning::Warning;
use crate::{lexer, limits, literal};
use smallvec::SmallVec;
use std::ops::Range;

/// One use of a macro.
struct Call {
    position: Position,
    variadic: bool,
    /// The arguments as written, followed by the expansions of those that were needed so far.
    tokens: Vec<Token>,
    arguments: SmallVec<[Argument; 4]>,
    /// Whether the call has nothing at all for `...`, not even a comma.
    variadic_absent: bool,
}

#[derive(Clone, Default)]
struct Argument {
    raw: Range<usize>,
    expanded: Option<Range<usize>>,
}

impl Preprocessor<'_> {
    /// Replaces a macro's name and arguments by its expansion. False if the name stands for itself.
    pub(super) fn expand(&mut self, index: usize, name: Token) -> bool {
        let definition = &self.macros.list[index];
        if let Some(special) = definition.special {
            return self.expand_special(special, name);
        }
        let (body, position) = (definition.body.clone(), name.position);
        let mut marker = Token::new(Kind::EndOfMacro, Name(index as u32), position);
        let base;
        if definition.needs_substitution {
            let (function_like, variadic) = (definition.function_like, definition.variadic);
            if function_like && !self.next_is_parenthesis() {
                return false;
            }
            let mut call = Call {
                position,
                variadic,
                tokens: self.buffer(),
                arguments: SmallVec::new(),
                variadic_absent: false,
            };
            let mut output = self.buffer();
            if !function_like || self.collect_arguments(index, &mut call).is_ok() {
                self.substitute(body, &mut call, &mut output);
            }
            base = self.pending.len();
            self.pending.push(marker);
            self.pending.extend(output.iter().rev().filter(|token| token.kind != Kind::Placemarker));
            self.recycle(output);
            self.recycle(call.tokens);
        } else {
            base = self.pending.len();
            self.pending.push(marker);
            self.pending
                .extend(self.macros.tokens[body].iter().rev().map(|&token| Token { position, ..token }));
        }
        self.macros.list[index].expanding = true;
        // The first token takes the name's spacing; the marker hands it on if there is none.
        if let Some(first) = self.pending.last_mut() {
            marker.flags = name.flags & (SPACE | LINE_START);
            first.flags = first.flags & !SPACE | marker.flags;
        }
        self.charge(self.pending.len() - base, position)
    }

    /// Counts work against the limit on one expansion. False once the run has been stopped.
    fn charge(&mut self, tokens: usize, position: Position) -> bool {
        self.expansion_cost += tokens;
        if self.expansion_cost > limits::EXPANSION_TOKENS {
            let limit = limits::EXPANSION_TOKENS;
            self.report
                .fatal(position, format!("this macro's expansion exceeds the limit of {limit} tokens"));
        }
        !self.report.stopped
    }

    fn next_is_parenthesis(&mut self) -> bool {
        match self.pending.iter().rfind(|token| token.kind != Kind::EndOfMacro) {
            Some(token) => token.kind == Kind::LeftParen,
            None => self.lexer.peek(self.report) == b'(',
        }
    }

    fn collect_arguments(&mut self, index: usize, call: &mut Call) -> Result<()> {
        let (name, expected) = (self.macros.list[index].name, self.macros.list[index].parameters.len());
        let mut on_later_line = self.next_raw().has(LINE_START);
        let (mut depth, mut start) = (0, 0);
        loop {
            let mut token = self.next_raw();
            let is_separator =
                token.kind == Kind::Comma && !(call.variadic && call.arguments.len() + 1 == expected);
            on_later_line |= token.has(LINE_START);
            match token.kind {
                Kind::End => {
                    self.pending.push(token);
                    let message = format!("the arguments of `{}` are never closed", self.names.text(name));
                    return Err(self.report.error(call.position, message));
                }
                _ if depth == 0 && (is_separator || token.kind == Kind::RightParen) => {
                    call.arguments.push(Argument { raw: start..call.tokens.len(), expanded: None });
                    start = call.tokens.len();
                    if is_separator {
                        continue;
                    }
                    break;
                }
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                _ => {}
            }
            if on_later_line && token.name != self.macros.line {
                token.position = call.position;
            }
            token.flags &= !LINE_START;
            call.tokens.push(token);
        }
        if call.tokens.is_empty() && call.arguments.len() == 1 && expected == usize::from(call.variadic) {
            call.arguments.clear();
        }
        if call.variadic && call.arguments.len() + 1 == expected {
            call.variadic_absent = true;
            call.arguments.push(Argument::default());
        }
        if call.arguments.len() != expected {
            let (name, given) = (self.names.text(name), call.arguments.len());
            let message = format!(
                "the macro `{name}` takes {expected} argument{}, not {given}",
                if expected == 1 { "" } else { "s" }
            );
            return Err(self.report.error(call.position, message));
        }
        self.charge(call.tokens.len(), call.position);
        Ok(())
    }

    fn expanded_argument(&mut self, call: &mut Call, index: usize) -> Range<usize> {
        let Argument { raw, expanded } = call.arguments[index].clone();
        if let Some(expanded) = expanded {
            return expanded;
        }
        let is_macro =
            |token: &Token| token.kind == Kind::Identifier && self.macros.find(token.name).is_some();
        let mut range = raw.clone();
        if call.tokens[raw.clone()].iter().any(is_macro) {
            if self.argument_depth == limits::MACRO_NESTING {
                let limit = limits::MACRO_NESTING;
                self.report
                    .fatal(call.position, format!("macro calls are nested deeper than the limit of {limit}"));
            }
            if self.report.stopped {
                return 0..0;
            }
            self.push_bounded(&call.tokens[raw], call.position);
            range.start = call.tokens.len();
            self.argument_depth += 1;
            limits::with_stack(|| self.expand_to_end(&mut call.tokens));
            self.argument_depth -= 1;
            range.end = call.tokens.len();
        }
        call.arguments[index].expanded = Some(range.clone());
        range
    }

    pub(super) fn expand_to_end(&mut self, output: &mut Vec<Token>) {
        loop {
            match self.next_expanded() {
                Token { kind: Kind::End, .. } => return,
                token => output.push(token),
            }
        }
    }

    fn substitute(&mut self, body: Range<usize>, call: &mut Call, output: &mut Vec<Token>) {
        let (mut at, mut pasting) = (body.start, false);
        while at < body.end {
            let mut token = Token { position: call.position, ..self.macros.tokens[at] };
            at += 1;
            let (start, index) = (output.len(), token.name.0 as usize);
            match token.kind {
                Kind::Parameter => {
                    let is_variadic = call.variadic && index + 1 == call.arguments.len();
                    let as_written = pasting || token.has(PASTE | STRINGIZE);
                    let range = if as_written {
                        call.arguments[index].raw.clone()
                    } else {
                        self.expanded_argument(call, index)
                    };
                    // In GNU C, `, ## __VA_ARGS__` pastes nothing, and loses its comma if there are no arguments.
                    if pasting
                        && is_variadic
                        && !token.has(STRINGIZE)
                        && output[start - 1].kind == Kind::Comma
                    {
                        pasting = false;
                        token.flags |=
                            call.tokens[range.clone()].first().map_or(0, |first| first.flags & SPACE);
                        if call.variadic_absent {
                            output[start - 1].kind = Kind::Placemarker;
                        }
                    }
                    if output.len() + range.len() > limits::EXPANSION_TOKENS
                        && !self.charge(output.len() + range.len(), call.position)
                    {
                        return output.truncate(1);
                    }
                    output.extend_from_slice(&call.tokens[range]);
                }
                Kind::Optional => {
                    if !self.expanded_argument(call, call.arguments.len() - 1).is_empty() {
                        self.substitute(at..at + index, call, output);
                    }
                    at += index;
                }
                _ => output.push(Token { flags: token.flags & !PASTE, ..token }),
            }
            if self.report.stopped {
                return output.clear();
            }
            if token.has(STRINGIZE) {
                let string = self.stringize(&output[start..], call.position);
                output.truncate(start);
                output.push(string);
            }
            if output.len() == start {
                if !pasting && !token.has(PASTE) {
                    continue;
                }
                output.push(Token::new(Kind::Placemarker, Name::EMPTY, call.position));
            }
            output[start].flags = output[start].flags & !SPACE | token.flags & SPACE;
            if pasting && let Some(joined) = self.paste(output[start - 1], output[start]) {
                output[start - 1] =
                    Token { flags: output[start - 1].flags & SPACE | joined.flags & !SPACE, ..joined };
                output.remove(start);
            }
            pasting = token.has(PASTE);
        }
    }

    fn stringize(&mut self, tokens: &[Token], position: Position) -> Token {
        let mut text = vec![b'"'];
        for token in tokens.iter().filter(|token| token.kind != Kind::Placemarker) {
            if token.has(SPACE) && text.len() > 1 {
                text.push(b' ');
            }
            let spelling = token.spelling(self.names);
            for &byte in spelling {
                if byte == b'"' || byte == b'\\' && matches!(token.kind, Kind::String | Kind::Character) {
                    text.push(b'\\');
                }
                text.push(byte);
            }
            if !self.charge(spelling.len(), position) {
                break;
            }
        }
        if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            self.report.warn(Warning::Nonstandard, position, "`#` drops the `\\` that ends its argument");
            text.pop();
        }
        text.push(b'"');
        self.make_token(Kind::String, &text, position)
    }

    fn paste(&mut self, left: Token, right: Token) -> Option<Token> {
        match (left.kind, right.kind) {
            (Kind::Placemarker, _) => return Some(right),
            (_, Kind::Placemarker) => return Some(left),
            _ => {}
        }
        let mut text: SmallVec<[u8; 64]> = left.spelling(self.names).into();
        text.extend_from_slice(right.spelling(self.names));
        let length = text.len();
        self.charge(length, left.position);
        text.extend_from_slice(b"\0\n\0\0\0");
        let (kind, end) = lexer::scan(&text, 0);
        if end == length {
            return Some(Token::new(kind, lexer::name_of(kind, &text[..length], self.names), left.position));
        }
        if self.options.language != Language::Assembly {
            let message =
                format!("`##` makes `{}`, which is not one token", String::from_utf8_lossy(&text[..length]));
            self.report.error(left.position, message);
        }
        None
    }

    /// Reads `( tokens )` without expanding them.
    pub(super) fn parenthesized(&mut self, operator: Token) -> Result<Vec<Token>> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.next_raw();
            depth += i32::from(token.kind == Kind::LeftParen) - i32::from(token.kind == Kind::RightParen);
            if token.kind == Kind::End || tokens.is_empty() && depth != 1 {
                self.pending.push(token);
                let message = format!("{} needs an operand in parentheses", operator.describe(self.names));
                return Err(self.report.error(operator.position, message));
            }
            if depth == 0 {
                return Ok(tokens.split_off(1));
            }
            tokens.push(token);
        }
    }

    pub(super) fn expand_all(&mut self, tokens: &[Token], position: Position) -> Vec<Token> {
        let mut output = Vec::new();
        self.push_bounded(tokens, position);
        limits::with_stack(|| self.expand_to_end(&mut output));
        output
    }

    fn expand_special(&mut self, special: Special, name: Token) -> bool {
        let string = |text: &str| {
            let mut quoted = Vec::new();
            literal::quote(text.as_bytes(), &mut quoted);
            (Kind::String, quoted)
        };
        let number = |value: u32| (Kind::Number, value.to_string().into_bytes());
        let (kind, text) = match special {
            Special::File | Special::FileName => {
                let sources = &self.report.sources;
                let path = sources.file_name(sources.location(name.position).file);
                string(if special == Special::File { path } else { path.rsplit('/').next().unwrap_or(path) })
            }
            Special::BaseFile => string(&self.report.sources.file_names[0]),
            Special::Line => number(self.report.sources.location(name.position).line),
            Special::Counter => {
                self.counter += 1;
                number(self.counter - 1)
            }
            Special::IncludeLevel => number(self.includers.len() as u32),
            Special::Date | Special::Time | Special::Timestamp => {
                // "Sun, 06 Nov 1994 08:49:37 GMT"
                let date = httpdate::fmt_http_date(self.options.time);
                let (day, month, year, time) =
                    (date[5..7].trim_start_matches('0'), &date[8..11], &date[12..16], &date[17..25]);
                string(&match special {
                    Special::Date => format!("{month} {day:>2} {year}"),
                    Special::Time => time.into(),
                    _ => format!("{} {month} {day:>2} {time} {year}", &date[..3]),
                })
            }
            // It takes effect where the argument ends up, not while that is being expanded.
            Special::Pragma if self.argument_depth > 0 || self.lexer.in_directive => return false,
            Special::Pragma => {
                let _ = self.pragma_operator(name);
                return true;
            }
            _ => number(self.feature_test(special, name).unwrap_or(0)),
        };
        let token = self.make_token(kind, &text, name.position);
        self.pending.push(Token { flags: name.flags, ..token });
        true
    }

    fn feature_test(&mut self, special: Special, name: Token) -> Result<u32> {
        let operand = self.parenthesized(name)?;
        if let Special::HasAttribute | Special::HasBuiltin = special {
            let subject = self.names.text(operand.last().map_or(Name::EMPTY, |token| token.name));
            let is_known =
                if special == Special::HasBuiltin { crate::is_builtin } else { crate::is_attribute };
            return Ok(is_known(&subject).into());
        }
        let (header, rest) = self.header_from_tokens(operand, name.position)?;
        Ok(match special {
            Special::HasEmbed => match self.embedded_bytes(&header, &rest, false) {
                Ok((bytes, _)) => 1 + u32::from(bytes.is_empty()),
                Err(_) => 0,
            },
            _ => self.find_header(&header, special == Special::HasIncludeNext)?.is_some().into(),
        })
    }
}
