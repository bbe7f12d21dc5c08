//! `eval`: C's integer expressions in 32 bits, and `**`.

const DEEPEST_NESTING: u32 = 500;

/// Longer operators come before their prefixes.
#[rustfmt::skip]
const OPERATORS: [(&[u8], u8); 20] = [
    (b"||", 1), (b"&&", 2), (b"**", 11), (b"==", 6), (b"!=", 6), (b"<=", 7), (b">=", 7), (b"<<", 8), (b">>", 8),
    (b"|", 3), (b"^", 4), (b"&", 5), (b"=", 6), (b"<", 7), (b">", 7), (b"+", 9), (b"-", 9), (b"*", 10), (b"/", 10), (b"%", 10),
];

/// An arithmetic fault is a value, so that `&&` and `||` can drop it.
type Value = Result<i32, &'static str>;

pub fn evaluate(text: &[u8]) -> Result<i32, String> {
    let mut rest = text;
    let value = if text.is_empty() { Some(Ok(0)) } else { binary(&mut rest, 0, 0) };
    let marks = || text.iter().filter(|byte| b"(+-~!*".contains(byte)).count();
    if value.is_none() && marks() >= DEEPEST_NESTING as usize {
        return Err(format!(
            "the expression is faulty, or nested deeper than the limit of {DEEPEST_NESTING}"
        ));
    }
    let value = value.filter(|_| rest.trim_ascii().is_empty()).unwrap_or(Err("bad expression"));
    value.map_err(|fault| format!("{fault} in `{}`", String::from_utf8_lossy(text)))
}

fn binary(text: &mut &[u8], weakest: u8, depth: u32) -> Option<Value> {
    let mut left = unary(text, depth)?;
    loop {
        *text = text.trim_ascii_start();
        let found = OPERATORS.iter().find(|(mark, _)| text.first() == mark.first() && text.starts_with(mark));
        let Some(&(mark, strength)) = found.filter(|found| found.1 > weakest) else { return Some(left) };
        *text = &text[mark.len()..];
        let right = binary(text, strength - (mark == b"**") as u8, depth + 1)?;
        left = left.and_then(|left| match (mark, left) {
            (b"&&", 0) => Ok(0),
            (b"||", _) if left != 0 => Ok(1),
            _ => apply(mark, left, right?),
        });
    }
}

fn apply(mark: &[u8], left: i32, right: i32) -> Value {
    Ok(match mark {
        b"/" | b"%" if right == 0 => return Err("division by zero"),
        b"**" if right < 0 || left == 0 && right == 0 => return Err("bad exponent"),
        b"**" => left.wrapping_pow(right as u32),
        b"&&" | b"||" => (right != 0) as i32,
        b"==" | b"=" => (left == right) as i32,
        b"!=" => (left != right) as i32,
        b"<=" => (left <= right) as i32,
        b">=" => (left >= right) as i32,
        b"<" => (left < right) as i32,
        b">" => (left > right) as i32,
        b"<<" => left.wrapping_shl(right as u32),
        b">>" => left.wrapping_shr(right as u32),
        b"|" => left | right,
        b"^" => left ^ right,
        b"&" => left & right,
        b"+" => left.wrapping_add(right),
        b"-" => left.wrapping_sub(right),
        b"*" => left.wrapping_mul(right),
        b"/" => left.wrapping_div(right),
        _ => left.wrapping_rem(right),
    })
}

fn unary(text: &mut &[u8], depth: u32) -> Option<Value> {
    let start = text.trim_ascii_start();
    let (&first, rest) = start.split_first().filter(|_| depth < DEEPEST_NESTING)?;
    *text = rest;
    Some(match first {
        b'+' | b'-' if rest.first() == Some(&first) => return None,
        b'+' => unary(text, depth + 1)?,
        b'-' => unary(text, depth + 1)?.map(i32::wrapping_neg),
        b'~' => unary(text, depth + 1)?.map(|value| !value),
        b'!' => unary(text, depth + 1)?.map(|value| (value == 0) as i32),
        b'(' => {
            let value = binary(text, 0, depth + 1)?;
            *text = text.strip_prefix(b")")?;
            value
        }
        b'0'..=b'9' => {
            let word;
            (word, *text) = start.split_at(
                start.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b':').count(),
            );
            Ok(number(std::str::from_utf8(word).ok()?)?)
        }
        _ => return None,
    })
}

fn number(word: &str) -> Option<i32> {
    let (radix, digits) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &word[2..]),
        [b'0', b'b' | b'B', ..] => (2, &word[2..]),
        [b'0', b'r' | b'R', ..] => {
            word[2..].split_once(':').and_then(|(radix, digits)| Some((radix.parse().ok()?, digits)))?
        }
        [b'0', ..] => (8, word),
        _ => (10u32, word),
    };
    let digit = |digit: char| digit.to_digit(36).filter(|&value| value < radix.max(2) && radix <= 36);
    digits
        .chars()
        .try_fold(0i32, |sum, next| Some(sum.wrapping_mul(radix as i32).wrapping_add(digit(next)? as i32)))
}

pub fn print(value: i32, radix: i32, width: i32, out: &mut Vec<u8>) -> Result<(), String> {
    if !(1..=36).contains(&radix)
        || !(0..1 << 20).contains(&width)
        || radix == 1 && value.unsigned_abs() >= 1 << 20
    {
        return Err("the radix or the width is out of range".into());
    }
    out.extend((value < 0).then_some(b'-'));
    let (start, mut left) = (out.len(), value.unsigned_abs());
    while left > 0 {
        let (digit, rest) =
            if radix == 1 { (1, left - 1) } else { (left % radix as u32, left / radix as u32) };
        out.push(b"0123456789abcdefghijklmnopqrstuvwxyz"[digit as usize]);
        left = rest;
    }
    out.resize(out.len().max(start + width.max(1) as usize), b'0');
    out[start..].reverse();
    Ok(())
}
