//! From text to tokens, with the layout made explicit.
//!
//! The last token is `EndOfFile` or a fault. The parser reports a fault when it gets there, so the
//! first error in the file is the one that is shown.

use crate::limits::BLOCK_NESTING;
use crate::outside;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Name,
    Integer(i64),
    Text,
    /// A keyword, an operator or punctuation.
    Word(&'static str),
    Newline,
    Begin,
    End,
    EndOfFile,
    Invalid(&'static str),
    TooDeep,
    /// The start of something that Python has and Mini-Python lacks.
    Outside(&'static str),
}

const KEYWORDS: [&str; 13] =
    ["and", "def", "else", "for", "if", "in", "not", "or", "print", "return", "True", "False", "None"];
/// Each comes before those that it starts with.
const SYMBOLS: [&str; 18] =
    ["(", ")", "[", "]", ",", ":", "==", "=", "+", "-", "*", "//", "%", "!=", "<=", "<", ">=", ">"];
const TAB_STOP: usize = 8;

struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    line: u32,
    /// The widths of the open levels of indentation, after the outermost.
    widths: Vec<usize>,
    tokens: Vec<(Token, Span)>,
}

pub fn tokens(text: &[u8]) -> Vec<(Token, Span)> {
    let mut lexer = Lexer { text, at: 0, line: 1, widths: Vec::new(), tokens: Vec::new() };
    while lexer.at < text.len() {
        if !lexer.line() {
            return lexer.tokens;
        }
    }
    // An error at the end of the file points to the end of its last statement.
    let end = lexer.tokens.last().map_or(Span { line: 1, ..Span::default() }, |last| last.1);
    lexer.tokens.extend(lexer.widths.iter().map(|_| (Token::End, end)));
    lexer.tokens.push((Token::EndOfFile, end));
    lexer.tokens
}

/// The bytes that a string literal, with its quotes, stands for.
pub fn unescape(literal: &[u8]) -> Vec<u8> {
    let (mut rest, mut bytes) = (&literal[1..literal.len() - 1], Vec::new());
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return bytes,
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b'"', rest @ ..] => (b'"', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}

fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| belongs(byte)).count()]
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Lexer<'a> {
    /// Reads one line, with its end. Returns false after a fault.
    fn line(&mut self) -> bool {
        let widen = |width, &byte| if byte == b'\t' { (width / TAB_STOP + 1) * TAB_STOP } else { width + 1 };
        let width = self.skip_blanks().iter().fold(0, widen);
        if !self.is_at_line_end() {
            // As in the course's compilers, only a line end opens a level.
            if self.line > 1 && !self.indent(width) {
                return false;
            }
            while !self.is_at_line_end() {
                let (token, length) = token(&self.text[self.at..]);
                if !self.push(token, length) {
                    return false;
                }
                self.skip_blanks();
            }
            self.push(Token::Newline, 0);
        }
        self.at += run(&self.text[self.at..], |byte| byte != b'\n').len() + 1;
        self.line += 1;
        true
    }

    fn skip_blanks(&mut self) -> &'a [u8] {
        let blanks = run(&self.text[self.at..], |byte| matches!(byte, b' ' | b'\t' | b'\x0c'));
        self.at += blanks.len();
        blanks
    }

    fn is_at_line_end(&self) -> bool {
        matches!(self.text.get(self.at), None | Some(b'\n' | b'#'))
    }

    fn indent(&mut self, width: usize) -> bool {
        let current = |lexer: &Self| lexer.widths.last().copied().unwrap_or(0);
        if width > current(self) {
            self.widths.push(width);
            return self
                .push(if self.widths.len() > BLOCK_NESTING { Token::TooDeep } else { Token::Begin }, 0);
        }
        while width < current(self) {
            self.widths.pop();
            self.push(Token::End, 0);
        }
        width == current(self) || self.push(Token::Invalid("this indentation matches no outer level"), 0)
    }

    /// Returns false if the token is a fault.
    fn push(&mut self, token: Token, length: usize) -> bool {
        self.tokens.push((token, Span { start: self.at as u32, length: length as u32, line: self.line }));
        self.line += self.text[self.at..][..length].iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.at += length;
        !matches!(token, Token::Invalid(_) | Token::Outside(_) | Token::TooDeep)
    }
}

/// The token that the text starts with, and its length.
fn token(text: &[u8]) -> (Token, usize) {
    if text[0].is_ascii_digit() {
        return number(text);
    }
    if let name @ [_, ..] = run(text, is_in_name) {
        let keyword = KEYWORDS.into_iter().find(|keyword| keyword.as_bytes() == name);
        return (keyword.map_or(Token::Name, Token::Word), name.len());
    }
    if let Some((what, length)) = outside::symbol(text) {
        return (Token::Outside(what), length);
    }
    match SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol.as_bytes())) {
        Some(symbol) => (Token::Word(symbol), symbol.len()),
        None if text[0] == b'"' => {
            match text.windows(2).position(|pair| pair[0] != b'\\' && pair[1] == b'"') {
                Some(before_quote) => (Token::Text, before_quote + 2),
                None => (Token::Invalid("this string is never closed"), 1),
            }
        }
        None => (
            Token::Invalid("this character may appear only in a comment or a string"),
            run(text, |byte| !byte.is_ascii()).len().max(1),
        ),
    }
}

fn number(text: &[u8]) -> (Token, usize) {
    let digits = run(text, |byte| byte.is_ascii_digit());
    let after = run(&text[digits.len()..], |byte| is_in_name(byte) || byte == b'.');
    let add_digit = |value: i64, digit: &u8| value.checked_mul(10)?.checked_add((digit - b'0').into());
    let token = match (digits, after) {
        (_, [b'.' | b'e' | b'E', ..]) => Token::Outside("a floating-point number"),
        ([b'0'], [b'x' | b'X' | b'b' | b'B', ..] | [b'o' | b'O', b'0'..=b'7', ..]) | (_, [b'_', ..]) => {
            Token::Outside("a number that is not plain decimal")
        }
        ([b'0', _, ..], _) => Token::Invalid("an integer may not start with 0"),
        _ => match digits.iter().try_fold(0, add_digit) {
            Some(value) => return (Token::Integer(value), digits.len()),
            None => Token::Invalid("this integer is above 9223372036854775807, the largest"),
        },
    };
    (token, digits.len() + after.len())
}
