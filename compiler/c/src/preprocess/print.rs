//! Preprocessed tokens as text that reads back as the same tokens on the same lines.

use super::Preprocessed;
use crate::names::Names;
use crate::source::{Location, Position, Sources};
use crate::token::{EXPANDED, Kind, LINE_START, PASTE, SPACE, STRINGIZE, Token};
use crate::{lexer, literal};
use smallvec::SmallVec;

/// The tokens' spellings, with a space wherever the source had any.
pub fn join(tokens: &[Token], names: &Names) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        if token.has(SPACE) && !text.is_empty() {
            text.push(b' ');
        }
        text.extend_from_slice(token.spelling(names));
    }
    text
}

struct Printer<'a> {
    text: Vec<u8>,
    sources: &'a Sources,
    line_markers: bool,
    /// In assembly, which has no markers: the lines written so far.
    lines: Option<u32>,
    /// What the line being written goes by, and the source positions known to lie on it.
    location: Location,
    known: std::ops::Range<u32>,
}

impl Printer<'_> {
    fn at_line_start(&self) -> bool {
        self.text.last().is_none_or(|&byte| byte == b'\n')
    }

    fn end_line(&mut self) {
        if !self.at_line_start() {
            self.text.push(b'\n');
            self.location.line = self.location.line.wrapping_add(1);
            self.known = 0..0;
            self.lines = self.lines.map(|lines| lines + 1);
        }
    }

    fn marker(&mut self) {
        if self.line_markers {
            self.text.extend_from_slice(format!("# {} ", self.location.line).as_bytes());
            literal::quote(self.sources.file_name(self.location.file).as_bytes(), &mut self.text);
            self.text.extend_from_slice(if self.location.system { b" 3\n" } else { b"\n" });
        }
    }

    /// Returns the position's column if it starts a line.
    fn move_to(&mut self, position: Position) -> usize {
        if self.known.contains(&position.0) {
            return 0;
        }
        let location = self.sources.location(position);
        if location != self.location {
            self.end_line();
            let gap = location.line.wrapping_sub(self.location.line);
            let is_near = gap < 8 && location == Location { line: location.line, ..self.location };
            self.location = location;
            if let Some(lines) =
                self.lines.as_mut().filter(|_| location.file == self.sources.location(Position(0)).file)
            {
                // Blank lines keep the numbers right, unless an included file has taken their room.
                let blank = location.line.saturating_sub(*lines + 1).min(1 << 16);
                self.text.resize(self.text.len() + blank as usize, b'\n');
                *lines += blank;
            } else if !is_near {
                self.marker();
            } else if self.line_markers {
                self.text.resize(self.text.len() + gap as usize, b'\n');
            }
        }
        let (line, column) = self.sources.line(position);
        self.known = position.0 - column as u32..position.0 - column as u32 + line.len() as u32;
        if self.at_line_start() { column } else { 0 }
    }
}

/// Whether two spellings written together would read as something else.
fn would_join(left: &[u8], right: &[u8]) -> bool {
    let mut text: SmallVec<[u8; 64]> = left.into();
    text.extend_from_slice(&right[..right.len().min(2)]);
    text.extend_from_slice(b"\0\n\0\0\0");
    matches!(&text[..2], b"//" | b"/*" | b"..") || lexer::scan(&text, 0).1 != left.len()
}

/// In assembly a line that a splice or a comment has joined stays one line.
pub fn print(
    unit: &Preprocessed,
    names: &Names,
    sources: &Sources,
    line_markers: bool,
    assembly: bool,
) -> Vec<u8> {
    let location = sources.location(Position(0));
    let mut printer = Printer {
        text: Vec::with_capacity(unit.tokens.len() * 4),
        sources,
        line_markers,
        lines: (assembly && !line_markers).then_some(0),
        location,
        known: 0..0,
    };
    printer.marker();
    let (mut pragmas, mut previous) = (unit.pragmas.iter().peekable(), Token::default());
    for (index, &token) in unit.tokens.iter().enumerate() {
        while let Some(pragma) = pragmas.next_if(|pragma| pragma.before <= index) {
            printer.end_line();
            printer.move_to(pragma.position);
            printer.text.extend_from_slice(b"#pragma ");
            printer.text.extend(join(&pragma.tokens, names));
            printer.end_line();
        }
        if token.kind == Kind::End {
            break;
        }
        let column = if assembly && !token.has(LINE_START) { 0 } else { printer.move_to(token.position) };
        let spelling = token.spelling(names);
        // A macro's call and what follows it never lie side by side in the source.
        let were_adjacent = || {
            previous.position.0 + previous.spelling(names).len() as u32 == token.position.0
                && (previous.flags | token.flags) & EXPANDED == 0
        };
        if printer.at_line_start() {
            printer.text.resize(printer.text.len() + column.min(200), b' ');
        } else if token.has(SPACE) || !were_adjacent() && would_join(previous.spelling(names), spelling) {
            printer.text.push(b' ');
        }
        printer.text.extend_from_slice(spelling);
        previous = token;
    }
    printer.end_line();
    printer.text
}

/// A `#define` for each macro that is defined at the end of the unit.
pub fn print_macros(unit: &Preprocessed, names: &Names) -> Vec<u8> {
    let (macros, mut text) = (&unit.macros, String::new());
    for (index, definition) in macros.list.iter().enumerate() {
        if macros.find(definition.name) != Some(index) || definition.special.is_some() {
            continue;
        }
        let parameters = &macros.tokens[definition.parameters.clone()];
        text += &format!("#define {}", names.text(definition.name));
        if definition.function_like {
            let list =
                parameters.iter().map(|parameter| names.text(parameter.name)).collect::<Vec<_>>().join(",");
            text += &format!(
                "({}{})",
                list.trim_end_matches("__VA_ARGS__"),
                if definition.variadic { "..." } else { "" }
            );
        }
        text.push(' ');
        print_body(&macros.tokens[definition.body.clone()], parameters, names, &mut text);
        text.push('\n');
    }
    text.into_bytes()
}

fn print_body(mut body: &[Token], parameters: &[Token], names: &Names, text: &mut String) {
    while let [token, rest @ ..] = body {
        body = rest;
        text.extend(
            [(SPACE, " "), (STRINGIZE, "#")].iter().filter(|mark| token.has(mark.0)).map(|mark| mark.1),
        );
        let index = token.name.0 as usize;
        match token.kind {
            Kind::Parameter => *text += &names.text(parameters[index].name),
            Kind::Optional => {
                *text += "__VA_OPT__(";
                print_body(&body[..index], parameters, names, text);
                *text += ")";
                body = &body[index..];
            }
            _ => *text += &String::from_utf8_lossy(token.spelling(names)),
        }
        if token.has(PASTE) {
            *text += " ##";
        }
    }
}
