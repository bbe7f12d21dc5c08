//! Parsing the style with a mnemonic and operands on each line. Directives are GNU's, and the
//! description's own names for them; those may also be written without their dot.

use crate::builder::{Builder, LARGEST_DATA, MOST_ERRORS, Source, unquote};
use crate::template::{self, Expr, MatchError, Token, is_name_letter};
use crate::unit::*;
use tilecc_machine::meaning::Binary;

type Result<T> = std::result::Result<T, String>;

pub fn parse(builder: &mut Builder, source: &Source, text: &[u8]) {
    let comment = builder.machine.assembly.comment.as_bytes();
    for (index, line) in text.split(|&byte| byte == b'\n').enumerate() {
        let (mut start, mut at) = (0, 0);
        // Where `;` is not the comment, it parts statements. The preprocessor's lines start with `#`.
        while start < line.len() && !line.starts_with(b"# ") && !line.starts_with(b"#!") {
            let rest = &line[at..];
            if rest.is_empty() || rest[0] == b';' || rest.starts_with(comment) {
                builder.begin_statement(|| source.written_line(index));
                let outcome = statement(builder, &line[start..at]);
                builder.end_statement();
                match outcome {
                    Ok(true) => {}
                    Ok(false) => return,
                    Err(_) if builder.errors.len() == MOST_ERRORS => return,
                    Err(message) => {
                        builder.errors.push(source.error(index, message + &template::hint(&line[start..at])))
                    }
                }
                start = if rest.starts_with(comment) { line.len() } else { at + 1 };
            }
            let quoted = match rest.first() {
                Some(b'"') => Some(rest.len() - unquote(rest).map_or(0, |(_, after)| after.len())),
                Some(b'\'') => template::character(&rest[1..]).map(|(_, size)| size + 2),
                _ => None,
            };
            at = line.len().min(at + quoted.unwrap_or(1));
        }
    }
}

/// Returns false at `.end`.
fn statement(builder: &mut Builder, bytes: &[u8]) -> Result<bool> {
    let text = String::from_utf8_lossy(bytes);
    let mut text = text.trim();
    loop {
        let (word, rest) = text.split_at(text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len()));
        let rest = rest.trim_start();
        if text.is_empty() {
            return Ok(true);
        } else if word.is_empty() {
            return Err("expected a label, an instruction or a directive".into());
        } else if let Some(after) = rest.strip_prefix(':') {
            let name = if word.starts_with(|first: char| first.is_ascii_digit()) {
                let count = builder.numbered.entry(word.into()).or_default();
                *count += 1;
                &format!(".L{word}.{count}")
            } else {
                word
            };
            builder.label(name)?;
            text = after.trim_start();
            continue;
        } else if let Some(written) = rest.strip_prefix('=') {
            let [value] = values(builder, written)?[..] else { return Err("expected one value".into()) };
            return builder.alias(word, value).map(|()| true);
        }
        let unknown = match template::parse(&builder.machine.isa, text, &|_| None) {
            Ok(matched) => return instruction(builder, &matched).map(|()| true),
            Err(error @ (MatchError::NoShape(_) | MatchError::UnknownHole(_))) if !word.starts_with('.') => {
                return Err(with_shapes(builder, word, &error));
            }
            Err(error) => error,
        };
        let bare = word.strip_prefix('.').unwrap_or(word).to_ascii_lowercase();
        let own =
            builder.machine.assembly.directives.iter().find(|pair| pair.1.trim_start_matches('.') == bare);
        let name = own.map_or(&bare[..], |pair| pair.0.trim_start_matches('.'));
        return match directive(builder, name, rest, bytes) {
            _ if name == "end" => Ok(false),
            Some(result) => result.map(|()| true),
            None if word.starts_with('.') => Err(format!("there is no directive `{word}`")),
            None => Err(unknown.to_string()),
        };
    }
}

fn with_shapes(builder: &Builder, mnemonic: &str, error: &MatchError) -> String {
    let isa = &builder.machine.isa;
    let shapes: Vec<_> = isa
        .with_mnemonic(&mnemonic.to_ascii_lowercase())
        .map(|id| format!("`{}`", isa.operation(id).name))
        .collect();
    format!("{error}; its shapes are {}", shapes.join(", "))
}

fn instruction(builder: &mut Builder, matched: &template::Matched) -> Result<()> {
    let operands = matched.operands.iter().map(|operand| value(builder, operand)).collect::<Result<_>>()?;
    let instruction = Instruction { operation: matched.operation, operands };
    let isa = &builder.machine.isa;
    let numbers: Option<smallvec::SmallVec<[i64; 4]>> =
        instruction.operands.iter().map(Value::constant).collect();
    if numbers.is_some_and(|numbers| isa.select(matched.operation, &numbers, 0).is_none())
        && !isa.operation(matched.operation).placed
    {
        return Err("an operand is out of range".into());
    }
    builder.push(Item::Instruction(instruction));
    Ok(())
}

fn value(builder: &mut Builder, written: &Expr) -> Result<Value> {
    Ok(match *written {
        Expr::Number(number) => Value::number(number),
        Expr::Hole(_) => return Err("braces have no meaning here".into()),
        Expr::Symbol(".") => {
            let here = builder.anonymous();
            builder.push(Item::Label(here));
            Value::symbol(here, 0)
        }
        Expr::Symbol(name) if name.starts_with(|first: char| first.is_ascii_digit()) => {
            let (number, direction) = name.split_at(name.len() - 1);
            let count = builder.numbered.get(number).unwrap_or(&0) + (direction == "f") as u32;
            Value::symbol(builder.symbol(&format!(".L{number}.{count}")), 0)
        }
        Expr::Symbol(name) => {
            let symbol = builder.symbol(name);
            builder.constants.get(&symbol).map_or(Value::symbol(symbol, 0), |&number| Value::number(number))
        }
        Expr::Binary(operator, ref left, ref right) => {
            let (left, right) = (value(builder, left)?, value(builder, right)?);
            if matches!(operator, Binary::SignedDivide | Binary::SignedRemainder)
                && right.constant() == Some(0)
            {
                return Err("division by zero".into());
            }
            builder.combine(operator, left, right)
        }
    })
}

fn values(builder: &mut Builder, text: &str) -> Result<Vec<Value>> {
    let tokens = template::tokenize(text).map_err(|error| error.to_string())?;
    let each = tokens.split(|&token| token == Token::Mark(",")).map(|mut tokens| {
        let written = template::expression(&mut tokens).filter(|_| tokens.is_empty());
        value(builder, &written.ok_or("expected values, parted by commas")?)
    });
    each.collect()
}

fn sizes(builder: &mut Builder, text: &str) -> Result<Vec<i64>> {
    let size = |value: &Value| value.constant().filter(|size| (0..=LARGEST_DATA).contains(size));
    values(builder, text)?
        .iter()
        .map(|value| size(value).ok_or(format!("expected a number from 0 to {LARGEST_DATA}")))
        .collect()
}

/// `None` if there is no such directive. `line` is the whole statement, for text that is not UTF-8.
fn directive(builder: &mut Builder, name: &str, rest: &str, line: &[u8]) -> Option<Result<()>> {
    let data_size = match name {
        "byte" => 1,
        "short" | "half" | "2byte" => 2,
        "long" | "4byte" => 4,
        "quad" | "dword" | "8byte" => 8,
        "word" => builder.machine.layout.int.size,
        _ => 0,
    };
    let (first, others) = rest.split_once(',').map_or((rest, ""), |(first, others)| (first.trim(), others));
    let mut switch = |section| {
        builder.switch(section, None);
        Ok(())
    };
    Some(match name {
        "text" => switch(Section::Code),
        "rodata" => switch(Section::Constants),
        "data" => switch(Section::Data),
        "bss" => switch(Section::Zeroed),
        "type" | "size" | "ident" | "option" | "attribute" | "extern" | "local" => Ok(()),
        "section" => section(builder, first, others),
        "chunk" => {
            let (section, name) = (builder.chunk().section, builder.chunk().section_name.clone());
            builder.new_chunk(section, name);
            Ok(())
        }
        "globl" | "global" => {
            rest.split(',').for_each(|name| builder.bind(name.trim(), Binding::Global));
            Ok(())
        }
        "set" | "equ" => values(builder, others).and_then(|values| builder.alias(first, values[0])),
        "ascii" | "asciz" | "string" => strings(builder, line, name != "ascii"),
        "balign" | "align" => sizes(builder, first).and_then(|sizes| builder.align(sizes[0])),
        "p2align" => sizes(builder, first).and_then(|sizes| builder.align(1 << sizes[0].min(32))),
        "zero" | "space" | "skip" => sizes(builder, rest).and_then(|sizes| {
            builder.repeat(1, &[Value::number(sizes.get(1).copied().unwrap_or(0))], sizes[0] as u64)
        }),
        "comm" | "lcomm" => sizes(builder, others).and_then(|sizes| {
            let outer = builder.current;
            builder.new_chunk(Section::Zeroed, None);
            builder.bind(first, if name == "comm" { Binding::Common } else { Binding::Local });
            builder.align(sizes.get(1).copied().unwrap_or(1))?;
            builder.label(first)?;
            builder.push(Item::Zeros(sizes[0] as u64));
            builder.current = outer;
            Ok(())
        }),
        _ if data_size == 0 => return builder.fact(name, rest),
        _ => values(builder, rest).and_then(|values| {
            values.into_iter().try_for_each(|value| match value.constant() {
                Some(number) if !fits_in(number, data_size) => {
                    Err(format!("{number} does not fit in {} bits", 8 * data_size))
                }
                _ => builder.data(data_size, value),
            })
        }),
    })
}

/// Whether a number is a signed or unsigned value of `size` bytes.
pub fn fits_in(number: i64, size: u8) -> bool {
    size >= 8 || (-1 << (8 * size - 1)..1 << (8 * size)).contains(&number)
}

/// A section's kind comes from its flags, or else from its name.
fn section(builder: &mut Builder, name: &str, flags: &str) -> Result<()> {
    let name = name.trim_matches('"');
    let known = [
        (".text", Section::Code),
        (".rodata", Section::Constants),
        (".srodata", Section::Constants),
        (".data", Section::Data),
        (".sdata", Section::Data),
        (".bss", Section::Zeroed),
        (".sbss", Section::Zeroed),
    ];
    let by_name = known.iter().find(|(prefix, _)| name.starts_with(prefix));
    let letters = flags.split('"').nth(1);
    let section = match letters {
        None => by_name.map_or(Section::Data, |pair| pair.1),
        Some(_) if flags.contains("nobits") => Section::Zeroed,
        Some(letters) if letters.contains('x') => Section::Code,
        Some(letters) if letters.contains('w') => Section::Data,
        Some(_) => Section::Constants,
    };
    if name.is_empty() {
        return Err("expected the section's name".into());
    }
    builder.switch(section, by_name.is_none_or(|pair| pair.0 != name).then(|| name.into()));
    Ok(())
}

fn strings(builder: &mut Builder, line: &[u8], terminated: bool) -> Result<()> {
    let mut rest = &line[line.iter().position(|&byte| byte == b'"').unwrap_or(0)..];
    loop {
        let (mut bytes, after) = unquote(rest).ok_or("expected text in double quotes")?;
        bytes.extend(terminated.then_some(0));
        builder.bytes(&bytes)?;
        match after.trim_ascii() {
            [] => return Ok(()),
            [b',', more @ ..] => rest = more.trim_ascii(),
            _ => return Err("expected a comma".into()),
        }
    }
}
