//! Matching one instruction, written as a mnemonic and operands, against the machine's shapes.
//!
//! The assembler, mdgen's pseudo-instructions and the compiler's templates all come through here. The
//! last two have holes, `{like this}`, that stand for a number or a register. The shapes of a mnemonic are
//! tried with the most specific first, and an operand expression takes all the tokens that it can.

use smallvec::SmallVec;
use tilecc_machine::isa::{ClassId, Isa, OperationId, Piece, Register};
use tilecc_machine::meaning::Binary;

/// Parsing recurses, and so does dropping an `Expr`.
const DEEPEST_EXPRESSION: usize = 200;

/// What a hole stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    Number,
    Register(ClassId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matched<'a> {
    pub operation: OperationId,
    /// A fixed register is its number in the operand's class, and a register hole is an `Expr::Hole`.
    pub operands: SmallVec<[Expr<'a>; 2]>,
}

/// Negation and complement are written as subtraction; `>>` and `/` are signed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr<'a> {
    Number(i64),
    Symbol(&'a str),
    /// The text between the braces.
    Hole(&'a str),
    Binary(Binary, Box<Expr<'a>>, Box<Expr<'a>>),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MatchError {
    #[error("there is no instruction `{0}`")]
    NoMnemonic(String),
    #[error("`{0}` does not take these operands")]
    NoShape(String),
    #[error("nothing is known as `{{{0}}}`")]
    UnknownHole(String),
    #[error("{0}")]
    Malformed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a str),
    Number(i64),
    Hole(&'a str),
    Mark(&'a str),
}

pub type Tokens<'a> = SmallVec<[Token<'a>; 16]>;

/// Matches one instruction. `holes` says what the text between a pair of braces stands for.
pub fn parse<'a>(
    isa: &Isa,
    line: &'a str,
    holes: &dyn Fn(&str) -> Option<Hole>,
) -> Result<Matched<'a>, MatchError> {
    let line = line.trim();
    let (mnemonic, rest) = line.split_at(line.find(|letter| !is_name_letter(letter)).unwrap_or(line.len()));
    let tokens = tokenize(rest)?;
    for token in &tokens {
        if let Token::Hole(name) = *token {
            holes(name).ok_or_else(|| MatchError::UnknownHole(name.into()))?;
        }
    }
    let mut shapes: SmallVec<[OperationId; 32]> = isa.with_mnemonic(mnemonic).collect();
    if shapes.is_empty() {
        shapes.extend(isa.with_mnemonic(&mnemonic.to_ascii_lowercase()));
    }
    if shapes.is_empty() {
        return Err(MatchError::NoMnemonic(mnemonic.into()));
    }
    // A word that some shape reads as a register is no symbol, so a missing shape is reported as such.
    let is_operand = |token: Token| match token {
        Token::Hole(name) => holes(name) == Some(Hole::Number),
        Token::Word(word) => {
            !shapes.iter().flat_map(|&id| isa.operation(id).pattern).any(|piece| match *piece {
                Piece::Literal(text) => text.eq_ignore_ascii_case(word) && isa.register_named(text).is_some(),
                Piece::Register(class) => number_in(isa, class, word).is_some(),
                Piece::Number => false,
            })
        }
        _ => true,
    };
    let attempt = |&operation: &OperationId| {
        let mut rest = &tokens[..];
        let mut operands = SmallVec::new();
        for piece in isa.operation(operation).pattern {
            match (*piece, *rest.first()?) {
                (Piece::Number, _) => {
                    let before = rest;
                    operands.push(expression(&mut rest)?);
                    before[..before.len() - rest.len()]
                        .iter()
                        .all(|&token| is_operand(token))
                        .then_some(())?;
                    continue;
                }
                (Piece::Literal(text), Token::Word(word) | Token::Mark(word))
                    if text.eq_ignore_ascii_case(word) => {}
                (Piece::Literal(text), Token::Number(number)) if text.parse() == Ok(number) => {}
                (Piece::Register(class), Token::Word(word)) => {
                    operands.push(Expr::Number(number_in(isa, class, word)?))
                }
                (Piece::Register(class), Token::Hole(name)) if holes(name) == Some(Hole::Register(class)) => {
                    operands.push(Expr::Hole(name));
                }
                _ => return None,
            }
            rest = &rest[1..];
        }
        rest.is_empty().then_some(Matched { operation, operands })
    };
    shapes.iter().find_map(attempt).ok_or_else(|| MatchError::NoShape(mnemonic.into()))
}

fn number_in(isa: &Isa, class: ClassId, word: &str) -> Option<i64> {
    let is_it = |register: &Register| {
        std::iter::once(&register.name).chain(register.aliases).any(|name| name.eq_ignore_ascii_case(word))
    };
    isa.class(class)
        .members
        .iter()
        .position(|&member| is_it(isa.register(member)))
        .map(|number| number as i64)
}

/// What to add to an error in a statement that may have met the limit on nesting.
pub(crate) fn hint(statement: &[u8]) -> String {
    match statement.iter().filter(|byte| b"(+-~*/%&|^<>".contains(byte)).count() {
        ..DEEPEST_EXPRESSION => String::new(),
        _ => format!("; operators and parentheses may nest {DEEPEST_EXPRESSION} deep"),
    }
}

pub fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$') || !letter.is_ascii()
}

pub fn tokenize(mut text: &str) -> Result<Tokens<'_>, MatchError> {
    let malformed = |message: String| MatchError::Malformed(message);
    let mut tokens = Tokens::new();
    loop {
        text = text.trim_ascii_start();
        let Some(first) = text.chars().next() else { return Ok(tokens) };
        let mut length = 1;
        tokens.push(if is_name_letter(first) {
            length = text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len());
            let word = &text[..length];
            match number(word) {
                _ if !first.is_ascii_digit() => Token::Word(word),
                Some(value) => Token::Number(value),
                // A reference to a numbered label, such as `1f`.
                None if word.strip_suffix(['f', 'b']).is_some_and(|rest| rest.parse::<u32>().is_ok()) => {
                    Token::Word(word)
                }
                None => return Err(malformed(format!("`{word}` is not a number of at most 64 bits"))),
            }
        } else if first == '{' {
            length = text.find('}').ok_or_else(|| malformed("expected `}`".into()))? + 1;
            Token::Hole(text[1..length - 1].trim())
        } else if first == '\'' {
            let (byte, size) = character(&text.as_bytes()[1..])
                .filter(|&(_, size)| text.as_bytes().get(size + 1) == Some(&b'\''))
                .ok_or_else(|| malformed("expected one character between the quotes".into()))?;
            length = size + 2;
            Token::Number(byte as i64)
        } else {
            length += (text.starts_with("<<") || text.starts_with(">>")) as usize;
            Token::Mark(&text[..length])
        });
        text = &text[length..];
    }
}

/// Decimal, `0x2a`, `02aH`, `0b101010` or `0o52`.
pub fn number(word: &str) -> Option<i64> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [.., b'h' | b'H'] => (&word[..word.len() - 1], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', b'o' | b'O', ..] => (&word[2..], 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

/// The first character of a quoted text, with C's escapes, and the bytes that it takes.
pub fn character(text: &[u8]) -> Option<(u8, usize)> {
    let digits = |start: usize, most: usize, radix: u32| {
        let values = text[start..].iter().take(most).map_while(|&digit| (digit as char).to_digit(radix));
        let (value, count) = values.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        (count > 0).then_some((value as u8, start + count))
    };
    match *text {
        [] | [b'\\'] => None,
        [b'\\', b'0'..=b'7', ..] => digits(1, 3, 8),
        [b'\\', b'x', ..] => digits(2, 2, 16),
        [b'\\', letter, ..] => {
            let control = b"abtnvfr".iter().position(|&known| known == letter);
            Some((control.map_or(letter, |index| index as u8 + 7), 2))
        }
        [byte, ..] => Some((byte, 1)),
    }
}

/// Parses the longest expression at the start of `tokens`, with C's precedence, and steps past it.
pub fn expression<'a>(tokens: &mut &[Token<'a>]) -> Option<Expr<'a>> {
    binary(tokens, 0, 0)
}

/// Each operator's mark, and how strongly it binds.
pub const OPERATORS: [(&str, u8, Binary); 10] = [
    ("|", 1, Binary::Or),
    ("^", 2, Binary::Xor),
    ("&", 3, Binary::And),
    ("<<", 4, Binary::ShiftLeft),
    (">>", 4, Binary::SignedShiftRight),
    ("+", 5, Binary::Add),
    ("-", 5, Binary::Subtract),
    ("*", 6, Binary::Multiply),
    ("/", 6, Binary::SignedDivide),
    ("%", 6, Binary::SignedRemainder),
];

fn binary<'a>(tokens: &mut &[Token<'a>], weakest: u8, mut depth: usize) -> Option<Expr<'a>> {
    let mut left = unary(tokens, depth)?;
    while let Some(Token::Mark(mark)) = tokens.first() {
        let Some(&(_, strength, operator)) = OPERATORS.iter().find(|known| known.0 == *mark) else { break };
        let mut rest = &tokens[1..];
        depth += 1;
        let right = (strength > weakest).then(|| binary(&mut rest, strength, depth)).flatten();
        let Some(right) = right else { break };
        *tokens = rest;
        left = Expr::combine(operator, left, right);
    }
    Some(left)
}

fn unary<'a>(tokens: &mut &[Token<'a>], depth: usize) -> Option<Expr<'a>> {
    let (&first, rest) = tokens.split_first().filter(|_| depth < DEEPEST_EXPRESSION)?;
    *tokens = rest;
    Some(match first {
        Token::Number(value) => Expr::Number(value),
        Token::Word(name) => Expr::Symbol(name),
        Token::Hole(name) => Expr::Hole(name),
        Token::Mark("+") => unary(tokens, depth + 1)?,
        Token::Mark("-") => Expr::combine(Binary::Subtract, Expr::Number(0), unary(tokens, depth + 1)?),
        Token::Mark("~") => Expr::combine(Binary::Subtract, Expr::Number(-1), unary(tokens, depth + 1)?),
        Token::Mark("(") => {
            let inner = binary(tokens, 0, depth + 1)?;
            *tokens = tokens.strip_prefix(&[Token::Mark(")")])?;
            inner
        }
        Token::Mark(_) => return None,
    })
}

impl<'a> Expr<'a> {
    /// Folds constants, except a division by zero, which is left for the caller to refuse.
    fn combine(operator: Binary, left: Expr<'a>, right: Expr<'a>) -> Expr<'a> {
        let divides = matches!(operator, Binary::SignedDivide | Binary::SignedRemainder);
        match (&left, &right) {
            (&Expr::Number(left), &Expr::Number(right)) if right != 0 || !divides => {
                Expr::Number(operator.apply(left as u64, right as u64) as i64)
            }
            _ => Expr::Binary(operator, Box::new(left), Box::new(right)),
        }
    }
}
