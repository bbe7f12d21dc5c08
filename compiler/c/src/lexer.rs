//! Bytes to preprocessing tokens (C17 6.4).
//!
//! Line splices stay in the text, so that positions are exact. Between tokens they are skipped like
//! white space; the rare token that runs into one is scanned again from a copy without them.

use crate::names::{Name, Names};
use crate::report::Report;
use crate::source::{Position, Text};
use crate::token::{Kind, LINE_START, SPACE, Token};
use std::rc::Rc;

pub struct Lexer {
    text: Rc<Text>,
    start: Position,
    at: usize,
    /// The flags of the next token.
    flags: u8,
    /// Whether the end of the line is the end of the input.
    pub in_directive: bool,
}

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..);
        byte += 1;
    }
    table
};

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[byte as usize]
}

/// The offset after the line splice at `at`, if there is one. Blanks may follow the backslash.
#[inline]
fn splice_end(bytes: &[u8], at: usize) -> Option<usize> {
    if bytes[at] != b'\\' {
        return None;
    }
    let end = at + 1 + bytes[at + 1..].iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
    (bytes[end] == b'\n').then_some(end + 1)
}

fn skip_splices(bytes: &[u8], mut at: usize) -> usize {
    while let Some(end) = splice_end(bytes, at) {
        at = end;
    }
    at
}

/// The character and the length of a `\u` or `\U` sequence at the start of `bytes`.
pub fn universal_character(bytes: &[u8]) -> Option<(char, usize)> {
    let length = match bytes {
        [b'\\', b'u', ..] => 6,
        [b'\\', b'U', ..] => 10,
        _ => return None,
    };
    let code = bytes
        .get(2..length)?
        .iter()
        .try_fold(0, |code, &byte| Some(code << 4 | (byte as char).to_digit(16)?))?;
    let allowed = code >= 0xa0 || matches!(code as u8, b'$' | b'@' | b'`');
    Some((char::from_u32(code).filter(|_| allowed)?, length))
}

/// Scans a literal from its opening quote.
fn scan_quoted(bytes: &[u8], mut at: usize) -> (Kind, usize) {
    let quote = bytes[at];
    loop {
        at = skip_splices(bytes, at + 1);
        match bytes[at] {
            b'\n' => return (Kind::Stray, at),
            b'\\' => {
                at = skip_splices(bytes, at + 1);
                if bytes[at] == b'\n' {
                    return (Kind::Stray, at);
                }
            }
            byte if byte == quote => {
                return (if quote == b'"' { Kind::String } else { Kind::Character }, at + 1);
            }
            _ => {}
        }
    }
}

fn scan_number(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes[at] {
            b'e' | b'E' | b'p' | b'P' if matches!(bytes[at + 1], b'+' | b'-') => at += 2,
            b'\'' if bytes[at + 1].is_ascii_hexdigit() && bytes[at + 2] != b'\'' => at += 2,
            byte if is_word_byte(byte) || byte == b'.' => at += 1,
            _ => return at,
        }
    }
}

/// The kind and the end of the token at `at`. A line end and three more bytes follow it.
#[inline(always)]
pub fn scan(bytes: &[u8], at: usize) -> (Kind, usize) {
    use Kind::*;
    let first = bytes[at];
    if is_word_byte(first) {
        if first.is_ascii_digit() {
            return (Number, scan_number(bytes, at));
        }
        let end = at + bytes[at..].iter().position(|&byte| !is_word_byte(byte)).unwrap_or_default();
        if matches!(bytes[end], b'"' | b'\'') && matches!(&bytes[at..end], b"L" | b"u" | b"U" | b"u8") {
            return scan_quoted(bytes, end);
        }
        return (Identifier, end);
    }
    let (kind, length) = match (first, bytes[at + 1]) {
        (b'(', _) => (LeftParen, 1),
        (b')', _) => (RightParen, 1),
        (b',', _) => (Comma, 1),
        (b';', _) => (Semicolon, 1),
        (b'{', _) => (LeftBrace, 1),
        (b'}', _) => (RightBrace, 1),
        (b'[', _) => (LeftBracket, 1),
        (b']', _) => (RightBracket, 1),
        (b'?', _) => (Question, 1),
        (b'~', _) => (Tilde, 1),
        (b'"' | b'\'', _) => return scan_quoted(bytes, at),
        (b'.', b'0'..=b'9') => return (Number, scan_number(bytes, at)),
        (b'.', b'.') if bytes[at + 2] == b'.' => (Ellipsis, 3),
        (b'.', _) => (Dot, 1),
        (b'-', b'>') => (Arrow, 2),
        (b'-', b'-') => (MinusMinus, 2),
        (b'-', b'=') => (MinusEqual, 2),
        (b'-', _) => (Minus, 1),
        (b'+', b'+') => (PlusPlus, 2),
        (b'+', b'=') => (PlusEqual, 2),
        (b'+', _) => (Plus, 1),
        (b'*', b'=') => (StarEqual, 2),
        (b'*', _) => (Star, 1),
        (b'/', b'=') => (SlashEqual, 2),
        (b'/', _) => (Slash, 1),
        (b'&', b'&') => (AndAnd, 2),
        (b'&', b'=') => (AmpersandEqual, 2),
        (b'&', _) => (Ampersand, 1),
        (b'|', b'|') => (BarBar, 2),
        (b'|', b'=') => (BarEqual, 2),
        (b'|', _) => (Bar, 1),
        (b'^', b'=') => (CaretEqual, 2),
        (b'^', _) => (Caret, 1),
        (b'=', b'=') => (EqualEqual, 2),
        (b'=', _) => (Equal, 1),
        (b'!', b'=') => (BangEqual, 2),
        (b'!', _) => (Bang, 1),
        (b'<', b'<') if bytes[at + 2] == b'=' => (ShiftLeftEqual, 3),
        (b'<', b'<') => (ShiftLeft, 2),
        (b'<', b'=') => (LessEqual, 2),
        (b'<', b':') => (LeftBracket, 2),
        (b'<', b'%') => (LeftBrace, 2),
        (b'<', _) => (Less, 1),
        (b'>', b'>') if bytes[at + 2] == b'=' => (ShiftRightEqual, 3),
        (b'>', b'>') => (ShiftRight, 2),
        (b'>', b'=') => (GreaterEqual, 2),
        (b'>', _) => (Greater, 1),
        (b':', b'>') => (RightBracket, 2),
        (b':', _) => (Colon, 1),
        (b'%', b':') if bytes[at + 2..].starts_with(b"%:") => (HashHash, 4),
        (b'%', b':') => (Hash, 2),
        (b'%', b'>') => (RightBrace, 2),
        (b'%', b'=') => (PercentEqual, 2),
        (b'%', _) => (Percent, 1),
        (b'#', b'#') => (HashHash, 2),
        (b'#', _) => (Hash, 1),
        _ => (Stray, 1),
    };
    (kind, at + length)
}

/// The name that a token of this kind and text carries.
#[inline(always)]
pub fn name_of(kind: Kind, text: &[u8], names: &mut Names) -> Name {
    let usual = kind > Kind::Stray && (text.len() == 1 || text == kind.text().as_bytes());
    if usual { Name::EMPTY } else { names.intern(text) }
}

impl Lexer {
    pub fn new(text: Rc<Text>, start: Position) -> Lexer {
        Lexer { text, start, at: 0, flags: LINE_START, in_directive: false }
    }

    pub fn position(&self) -> Position {
        Position(self.start.0 + self.at as u32)
    }

    /// Skips white space and comments, and returns the byte after them.
    #[inline(always)]
    pub fn peek(&mut self, report: &mut Report) -> u8 {
        loop {
            let bytes = &self.text.bytes[..];
            let (mut at, mut flags) = (self.at, self.flags);
            let byte = loop {
                match bytes[at] {
                    b' ' | b'\t' | 0x0b | 0x0c => flags |= SPACE,
                    b'\n' if !self.in_directive => flags |= SPACE | LINE_START,
                    byte => break byte,
                }
                at += 1;
            };
            (self.at, self.flags) = (at, flags);
            if !matches!(byte, b'/' | b'\\') || !self.skip_comment_or_splice(report) {
                return byte;
            }
        }
    }

    fn skip_comment_or_splice(&mut self, report: &mut Report) -> bool {
        let bytes = &self.text.bytes[..];
        if bytes[self.at] == b'\\' {
            // With no line left to join, it is a stray character, though a directive may end so.
            let joins = |&end: &usize| self.in_directive || end + 2 < self.text.end();
            return splice_end(bytes, self.at).filter(joins).map(|end| self.at = end).is_some();
        }
        let second = skip_splices(bytes, self.at + 1);
        match bytes[second] {
            b'*' => {
                let mut stars = memchr::memchr_iter(b'*', &bytes[second + 1..]);
                let next = |star: usize| {
                    Some(skip_splices(bytes, second + star + 2)).filter(|&at| bytes[at] == b'/')
                };
                self.at = stars.find_map(next).map(|slash| slash + 1).unwrap_or_else(|| {
                    report.error(self.position(), "this comment is never closed");
                    self.text.end() - 1
                });
            }
            b'/' => {
                let mut ends = memchr::memchr_iter(b'\n', &bytes[second..]).map(|length| second + length);
                let spliced = |end: usize| {
                    bytes[..end].iter().rfind(|&&byte| byte != b' ' && byte != b'\t') == Some(&b'\\')
                };
                self.at = ends.find(|&end| !spliced(end)).unwrap_or(self.text.end());
            }
            _ => return false,
        }
        self.flags |= SPACE;
        true
    }

    #[inline]
    pub fn next(&mut self, names: &mut Names, report: &mut Report) -> Token {
        let first = self.peek(report);
        let (start, position) = (self.at, self.position());
        if first == b'\n' || first == 0 && start >= self.text.end() {
            return Token::new(Kind::End, Name::EMPTY, position);
        }
        let flags = std::mem::take(&mut self.flags);
        let bytes = &self.text.bytes[..];
        let (kind, end) = scan(bytes, start);
        let irregular = match kind {
            Kind::String | Kind::Character => memchr::memchr(b'\n', &bytes[start..end]).is_some(),
            Kind::Dot | Kind::Hash => bytes[end] == b'\\' || bytes[end + 1] == b'\\',
            _ => bytes[end] == b'\\' || first == b'\\',
        };
        let (kind, name, end) = if irregular {
            scan_irregular(bytes, start, names)
        } else {
            (kind, name_of(kind, &bytes[start..end], names), end)
        };
        self.at = end;
        Token { kind, flags, name, position }
    }

    /// Reads `<name>` or `"name"`, in which backslashes and slashes are plain characters.
    pub fn header_name(&mut self, report: &mut Report) -> Option<(Vec<u8>, bool)> {
        let close = match self.peek(report) {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let (bytes, mut at, mut name) = (&self.text.bytes[..], self.at, Vec::new());
        loop {
            at = skip_splices(bytes, at + 1);
            match bytes[at] {
                b'\n' => return None,
                byte if byte == close => break,
                byte => name.push(byte),
            }
        }
        self.at = at + 1;
        Some((name, close == b'"'))
    }

    /// Moves to the end of the logical line.
    pub fn skip_line(&mut self, report: &mut Report) {
        loop {
            let rest = &self.text.bytes[self.at..];
            let Some(length) =
                rest.iter().position(|byte| matches!(byte, b'\n' | b'/' | b'\\' | b'"' | b'\''))
            else {
                return;
            };
            self.at += length;
            match rest[length] {
                b'\n' => return,
                b'"' | b'\'' => match scan_quoted(&self.text.bytes, self.at) {
                    // An apostrophe in skipped prose must not hide a comment that starts after it.
                    (Kind::Stray, _) => self.at += 1,
                    (_, end) => self.at = end,
                },
                _ => self.at += usize::from(!self.skip_comment_or_splice(report)),
            }
        }
    }

    /// From the end of a line, moves past the `#` of the next directive. False at the end of the file.
    pub fn skip_to_directive(&mut self, names: &mut Names, report: &mut Report) -> bool {
        loop {
            self.in_directive = false;
            let first = self.peek(report);
            if self.at >= self.text.end() {
                return false;
            }
            self.in_directive = true;
            if matches!(first, b'#' | b'%') && self.next(names, report).kind == Kind::Hash {
                return true;
            }
            self.skip_line(report);
        }
    }
}

/// Scans a token that may hold line splices or, if it is a word, universal character names.
#[cold]
fn scan_irregular(bytes: &[u8], start: usize, names: &mut Names) -> (Kind, Name, usize) {
    // The copy doubles until the token ends well inside it, so that long macros stay linear.
    let mut wanted = 32;
    loop {
        let (mut copy, mut ends, mut at, mut quoted) = (Vec::new(), Vec::new(), start, false);
        while copy.len() < wanted && bytes[at] != b'\n' {
            quoted |= matches!(bytes[at], b'"' | b'\'');
            match universal_character(&bytes[at..]).filter(|_| !quoted) {
                Some((character, length)) => {
                    copy.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                    at += length;
                }
                None => {
                    copy.push(bytes[at]);
                    at += 1;
                }
            }
            ends.resize(copy.len(), at);
            at = skip_splices(bytes, at);
        }
        copy.extend_from_slice(b"\0\n\0\0\0");
        let (kind, length) = scan(&copy, 0);
        if length + 4 < wanted || bytes[at] == b'\n' {
            let length = length.min(ends.len());
            return (kind, name_of(kind, &copy[..length], names), ends[length - 1]);
        }
        wanted *= 2;
    }
}
