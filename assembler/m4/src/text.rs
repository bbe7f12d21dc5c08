//! The builtins that work on text: `translit`, `regexp`, `patsubst` and `format`.
//!
//! Regular expressions are Emacs's, without back-references. The engine sees each byte as one character.

use crate::LARGEST_EXPANSION;
use crate::builtins::integer;
use regex_lite::{Captures, Regex, RegexBuilder};

pub fn translate(text: &[u8], from: &[u8], to: &[u8], out: &mut Vec<u8>) {
    let mut table: [Option<u8>; 256] = std::array::from_fn(|byte| Some(byte as u8));
    let to = with_ranges(to);
    for (index, &byte) in with_ranges(from).iter().enumerate().rev() {
        table[byte as usize] = to.get(index).copied();
    }
    out.extend(text.iter().filter_map(|&byte| table[byte as usize]));
}

fn with_ranges(set: &[u8]) -> Vec<u8> {
    let (mut all, mut rest) = (Vec::new(), set);
    loop {
        rest = match (all.last(), rest) {
            (Some(&first), &[b'-', last, ref rest @ ..]) => {
                if first <= last {
                    all.extend((first..=last).skip(1))
                } else {
                    all.extend((last..first).rev())
                }
                rest
            }
            (_, [byte, rest @ ..]) => {
                all.push(*byte);
                rest
            }
            (_, []) => return all,
        };
    }
}

fn widen(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| byte as char).collect()
}

fn narrow(text: &str) -> impl Iterator<Item = u8> {
    text.chars().map(|letter| letter as u8)
}

fn compile(pattern: &[u8]) -> Result<Regex, String> {
    let literal = |letter: char| regex_lite::escape(&letter.to_string());
    let written = widen(pattern);
    let (mut letters, mut out, mut at_start) = (written.chars().peekable(), String::new(), true);
    while let Some(letter) = letters.next() {
        let was_at_start = std::mem::take(&mut at_start);
        match letter {
            '\\' => match letters.next().ok_or("a regular expression cannot end in `\\`")? {
                mark @ ('(' | '|' | ')') => {
                    out.push(mark);
                    at_start = mark != ')';
                }
                class @ ('w' | 'W' | 'b' | 'B' | 's' | 'S' | '<' | '>') => out.extend(['\\', class]),
                '`' => out += "\\A",
                '\'' => out += "\\z",
                '1'..='9' => return Err("back-references in a pattern are not supported".into()),
                other => out += &literal(other),
            },
            '[' => {
                out.push('[');
                out.extend(letters.next_if_eq(&'^'));
                let mut member = letters.next();
                while let Some(letter) = member {
                    let is_range =
                        letter == '-' && !out.ends_with(['[', '^']) && letters.peek() != Some(&']');
                    out += &if is_range { "-".into() } else { literal(letter) };
                    member = letters.next().filter(|&letter| letter != ']');
                }
                out.push(']');
            }
            '^' if was_at_start => (out, at_start) = (out + "^", true),
            '$' if matches!(&letters.clone().take(2).collect::<String>()[..], "" | "\\)" | "\\|") => {
                out.push('$')
            }
            '*' | '+' | '?' if !was_at_start => out.push(letter),
            '.' => out.push('.'),
            _ => out += &literal(letter),
        }
    }
    RegexBuilder::new(&out)
        .multi_line(true)
        .build()
        .map_err(|error| format!("bad regular expression: {error}"))
}

fn fill(mut replacement: &[u8], found: &Captures, out: &mut Vec<u8>) {
    while out.len() <= LARGEST_EXPANSION {
        replacement = match *replacement {
            [b'\\', group @ (b'&' | b'0'..=b'9'), ref rest @ ..] => {
                out.extend(narrow(
                    found.get(group.saturating_sub(b'0') as usize).map_or("", |part| part.as_str()),
                ));
                rest
            }
            [] | [b'\\'] => return,
            [b'\\', byte, ref rest @ ..] | [byte, ref rest @ ..] => {
                out.push(byte);
                rest
            }
        };
    }
}

pub fn search(
    text: &[u8],
    pattern: &[u8],
    replacement: Option<&[u8]>,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    let text = widen(text);
    match (compile(pattern)?.captures(&text), replacement) {
        (Some(found), Some(replacement)) => fill(replacement, &found, out),
        (None, Some(_)) => {}
        (found, None) => {
            let start =
                found.and_then(|found| found.get(0)).map(|whole| text[..whole.start()].chars().count());
            out.extend(start.map_or(-1, |start| start as i64).to_string().bytes());
        }
    }
    Ok(())
}

pub fn replace(text: &[u8], pattern: &[u8], replacement: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
    let (text, pattern) = (widen(text), compile(pattern)?);
    let mut at = 0;
    while let Some(found) = pattern.captures_at(&text, at) {
        let whole = found.get(0).map_or(at..at, |whole| whole.range());
        out.extend(narrow(&text[at..whole.start]));
        fill(replacement, &found, out);
        at = whole.end;
        if whole.is_empty() {
            let Some(letter) = text[at..].chars().next() else { break };
            out.push(letter as u8);
            at += letter.len_utf8();
        }
    }
    out.extend(narrow(&text[at..]));
    Ok(())
}

fn float(size: f64, conversion: u8, precision: usize, keeps_zeros: bool) -> String {
    let is_general = conversion == b'g';
    let digits = precision.saturating_sub(is_general.into());
    let scientific = format!("{size:.digits$e}");
    let Some((mantissa, exponent)) = scientific.split_once('e').filter(|_| conversion != b'f') else {
        return format!("{size:.digits$}");
    };
    let exponent: isize = exponent.parse().unwrap_or(0);
    let (number, suffix) = match digits.checked_add_signed(-exponent).filter(|_| is_general && exponent >= -4)
    {
        Some(decimals) => (format!("{size:.decimals$}"), String::new()),
        None => (mantissa.into(), format!("e{exponent:+03}")),
    };
    let trims = is_general && !keeps_zeros && number.contains('.');
    [if trims { number.trim_end_matches('0').trim_end_matches('.') } else { &number }, &suffix].concat()
}

/// C's `printf`, with the conversions `c s d i o u x X f e g` and their capitals.
pub fn format<'a>(
    mut rest: &[u8],
    mut arguments: impl Iterator<Item = &'a [u8]>,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    let mut next = || arguments.next().unwrap_or_default();
    while let Some(at) = memchr::memchr(b'%', rest).filter(|_| out.len() <= LARGEST_EXPANSION) {
        out.extend_from_slice(&rest[..at]);
        let length = rest[at + 1..].iter().take_while(|byte| b"-+ #0123456789.*lh".contains(byte)).count();
        let (specification, tail) = rest[at + 1..].split_at(length);
        let conversion = *tail.first().ok_or("a conversion is cut short")?;
        rest = &tail[1..];
        let (flags, sizes) =
            specification.split_at(specification.iter().take_while(|byte| b"-+ #0".contains(byte)).count());
        let mut sizes = sizes.split(|&byte| byte == b'.').map(|size| {
            let digits = size.iter().take_while(|byte| byte.is_ascii_digit()).count();
            integer(if size.starts_with(b"*") { next() } else { &size[..digits] })
                .map(|size| size.clamp(-60_000, 60_000))
        });
        let width = sizes.next().transpose()?.unwrap_or(0);
        let precision = sizes.next().transpose()?.and_then(|precision| usize::try_from(precision).ok());
        let has = |flag: u8| flags.contains(&flag);
        let sign = |negative: bool| {
            [(negative, "-"), (has(b'+'), "+"), (has(b' '), " ")]
                .iter()
                .find(|pair| pair.0)
                .map_or("", |pair| pair.1)
        };
        let (prefix, body): (&str, Vec<u8>) = match conversion {
            b'%' => ("", b"%".into()),
            b'c' => ("", vec![integer(next())? as u8]),
            b's' => ("", next().iter().copied().take(precision.unwrap_or(usize::MAX)).collect()),
            b'f' | b'e' | b'g' | b'F' | b'E' | b'G' => {
                let value: f64 = String::from_utf8_lossy(next()).trim().parse().unwrap_or(0.0);
                let text =
                    float(value.abs(), conversion.to_ascii_lowercase(), precision.unwrap_or(6), has(b'#'));
                let text =
                    if conversion.is_ascii_uppercase() { text.to_uppercase() } else { text.to_lowercase() };
                (sign(value < 0.0), text.into())
            }
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let (value, digits) = (integer(next())?, precision.unwrap_or(1));
                let marked = |mark| if has(b'#') && value != 0 { mark } else { "" };
                let (prefix, text) = match conversion {
                    b'u' => ("", format!("{:0digits$}", value as u32)),
                    b'o' => (marked("0"), format!("{value:0digits$o}")),
                    b'x' => (marked("0x"), format!("{value:0digits$x}")),
                    b'X' => (marked("0X"), format!("{value:0digits$X}")),
                    _ => (sign(value < 0), format!("{:0digits$}", value.unsigned_abs())),
                };
                (prefix, text.into())
            }
            other => return Err(format!("there is no conversion `%{}`", other as char)),
        };
        let room = (width.unsigned_abs() as usize).saturating_sub(prefix.len() + body.len());
        let (blanks, zeros, prefix) = (vec![b' '; room], vec![b'0'; room], prefix.as_bytes());
        out.extend(match () {
            _ if has(b'-') || width < 0 => [prefix, &body, &blanks].concat(),
            _ if has(b'0') && !matches!(&body.to_ascii_lowercase()[..], b"inf" | b"nan") => {
                [prefix, &zeros, &body].concat()
            }
            _ => [&blanks, prefix, &body].concat(),
        });
    }
    out.extend_from_slice(rest);
    Ok(())
}
