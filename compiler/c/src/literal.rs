//! The values of numbers, character constants and strings (C17 6.4.4, 6.4.5).

use crate::lexer::universal_character;
use crate::report::Report;
use crate::source::Position;
use crate::warning::Warning;
use rustc_apfloat::{Float, Round, ieee};
use tilecc_machine::DataLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub value: u64,
    pub decimal: bool,
    pub unsigned: bool,
    /// How many `l`s the suffix has.
    pub longs: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Precision {
    Float,
    Double,
    LongDouble,
}

impl Precision {
    pub fn scalar(self, layout: &DataLayout) -> tilecc_machine::Scalar {
        match self {
            Precision::Float => layout.float,
            Precision::Double => layout.double,
            Precision::LongDouble => layout.long_double,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(Integer),
    /// Already rounded to its precision.
    Float(f64, Precision),
}

/// Returns the number and whether it is imaginary.
pub fn number(text: &[u8], layout: &DataLayout) -> Result<(Number, bool), String> {
    if let [b'1'..=b'9', ..] | [b'0'] = text
        && text.len() < 19
        && text.iter().all(u8::is_ascii_digit)
    {
        let value = text.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
        return Ok((Number::Integer(Integer { value, decimal: true, unsigned: false, longs: 0 }), false));
    }
    let spelling = String::from_utf8_lossy(text);
    let text = spelling.replace('\'', "");
    let (radix, body) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, &text[..]),
    };
    let skip_digits = |text, radix| str::trim_start_matches(text, move |digit: char| digit.is_digit(radix));
    let mut suffix = skip_digits(body, radix.max(10));
    let digits = &body[..body.len() - suffix.len()];
    let exponent_letters = if radix == 16 { ['p', 'P'] } else { ['e', 'E'] };
    let is_float = radix != 2 && (suffix.starts_with('.') || suffix.starts_with(exponent_letters));
    if is_float {
        suffix = suffix.strip_prefix('.').map_or(suffix, |fraction| skip_digits(fraction, radix));
        if let Some(exponent) = suffix.strip_prefix(exponent_letters) {
            suffix = skip_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10);
        }
    }
    let invalid = || format!("`{spelling}` is not a valid number");
    let plain_suffix = suffix.replacen(['i', 'j', 'I', 'J'], "", 1);
    let imaginary = plain_suffix.len() < suffix.len();
    if is_float {
        let precision = match plain_suffix.to_ascii_lowercase().as_str() {
            "f" | "f32" => Precision::Float,
            "" | "d" | "f64" | "f32x" => Precision::Double,
            "l" => Precision::LongDouble,
            "df" | "dd" | "dl" => return Err("decimal floating point is not supported".into()),
            _ => return Err(invalid()),
        };
        let value = float(&text[..text.len() - suffix.len()], radix, precision.scalar(layout).size);
        return Ok((Number::Float(value.ok_or_else(invalid)?, precision), imaginary));
    }
    let width = plain_suffix.strip_prefix(['u', 'U']).or(plain_suffix.strip_suffix(['u', 'U']));
    let longs = match width.unwrap_or(&plain_suffix) {
        "" => 0,
        "l" | "L" => 1,
        "ll" | "LL" => 2,
        _ => return Err(invalid()),
    };
    let radix = if radix == 10 && digits.starts_with('0') { 8 } else { radix };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => format!("`{spelling}` is too large for any integer type"),
        _ => invalid(),
    })?;
    Ok((
        Number::Integer(Integer { value, decimal: radix == 10, unsigned: width.is_some(), longs }),
        imaginary,
    ))
}

fn float(text: &str, radix: u32, size: u8) -> Option<f64> {
    let round = Round::NearestTiesToEven;
    Some(match (radix, size) {
        (16, 4) => f32::from_bits(ieee::Single::from_str_r(text, round).ok()?.value.to_bits() as u32).into(),
        (16, _) => f64::from_bits(ieee::Double::from_str_r(text, round).ok()?.value.to_bits() as u64),
        (_, 4) => text.parse::<f32>().ok()?.into(),
        _ => text.parse().ok()?,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Utf8,
    Utf16,
    Utf32,
    Wide,
}

impl Encoding {
    pub fn of(literal: &[u8]) -> Encoding {
        match literal {
            [b'u', b'8', ..] => Encoding::Utf8,
            [b'u', ..] => Encoding::Utf16,
            [b'U', ..] => Encoding::Utf32,
            [b'L', ..] => Encoding::Wide,
            _ => Encoding::Plain,
        }
    }

    pub fn unit_size(self) -> usize {
        match self {
            Encoding::Plain | Encoding::Utf8 => 1,
            Encoding::Utf16 => 2,
            Encoding::Utf32 | Encoding::Wide => 4,
        }
    }

    fn encode(self, character: char, emit: &mut impl FnMut(u32)) {
        match self.unit_size() {
            1 => character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| emit(byte.into())),
            2 => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| emit(unit.into())),
            _ => emit(character.into()),
        }
    }
}

/// What stands between a literal's quotes.
pub fn inside_quotes(literal: &[u8]) -> &[u8] {
    let open = literal.iter().position(|byte| matches!(byte, b'"' | b'\'')).unwrap_or_default();
    &literal[open + 1..literal.len() - 1]
}

/// Passes each code unit of a string or character literal to `emit`.
pub fn decode(
    literal: &[u8],
    encoding: Encoding,
    position: Position,
    report: &mut Report,
    mut emit: impl FnMut(u32),
) {
    let mut rest = inside_quotes(literal);
    let mask = u32::MAX >> (32 - 8 * encoding.unit_size());
    while let [first, after @ ..] = rest {
        let length = match (*first, after) {
            (b'\\', [b'u' | b'U', ..]) => match universal_character(rest) {
                Some((character, length)) => {
                    encoding.encode(character, &mut emit);
                    length
                }
                None => {
                    report.error(position, "this universal character name is not valid");
                    2
                }
            },
            (b'\\', [letter @ (b'x' | b'0'..=b'7'), ..]) => {
                let (start, radix, most) = if *letter == b'x' { (2, 16, usize::MAX) } else { (1, 8, 3) };
                let digits =
                    rest[start..].iter().take(most).map_while(|&byte| (byte as char).to_digit(radix));
                let (count, value) = digits.fold((0, 0u64), |(count, value), digit| {
                    (count + 1, value.saturating_mul(radix.into()) | u64::from(digit))
                });
                if count == 0 {
                    report.error(position, "`\\x` needs hexadecimal digits");
                } else if value > mask.into() {
                    report.warn(Warning::Overflow, position, "this escape sequence is out of range");
                }
                emit(value as u32 & mask);
                start + count
            }
            (b'\\', [letter, ..]) => {
                let known = memchr::memchr(*letter, b"abeEfnrtv\\'\"?");
                if known.is_none() {
                    let message = format_args!("unknown escape sequence `\\{}`", letter.escape_ascii());
                    report.warn(Warning::Nonstandard, position, message);
                }
                emit(known.map_or(*letter, |at| b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[at]).into());
                2
            }
            (0x80.., _) if mask > 0xff => {
                let chunk = rest[..rest.len().min(4)].utf8_chunks().next();
                let character = chunk.and_then(|chunk| chunk.valid().chars().next());
                encoding.encode(character.unwrap_or(char::from(*first)), &mut emit);
                character.map_or(1, char::len_utf8)
            }
            _ => {
                emit((*first).into());
                1
            }
        };
        rest = &rest[length..];
    }
}

/// The value of a character constant.
pub fn character(literal: &[u8], layout: &DataLayout, position: Position, report: &mut Report) -> i64 {
    let encoding = Encoding::of(literal);
    let (mut count, mut value) = (0, 0u64);
    decode(literal, encoding, position, report, |unit| {
        count += 1;
        value = if encoding == Encoding::Plain { value << 8 } else { 0 } | u64::from(unit);
    });
    if count == 0 {
        report.error(position, "a character constant cannot be empty");
    } else if count > 1 {
        report.warn(Warning::Multichar, position, "this character constant holds several characters");
    }
    let unused = match encoding {
        Encoding::Plain if count > 1 => 64 - 8 * layout.int.size,
        Encoding::Plain if layout.char_is_signed => 56,
        Encoding::Wide => 32,
        _ => 0,
    };
    (value as i64) << unused >> unused
}

/// Appends `text` as a string literal.
pub fn quote(text: &[u8], output: &mut Vec<u8>) {
    output.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => output.extend_from_slice(&[b'\\', byte]),
            b'\n' => output.extend_from_slice(b"\\n"),
            _ => output.push(byte),
        }
    }
    output.push(b'"');
}
