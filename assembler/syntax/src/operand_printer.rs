//! Printing the style with a mnemonic and operands on each line.

use crate::builder::{print_facts, print_ir};
use crate::template::{OPERATORS, is_name_letter};
use crate::unit::*;
use std::fmt::Write;
use tilecc_machine::Machine;
use tilecc_machine::isa::{Isa, OperationId, Piece};

/// Writes an operation with its operands. `register` gives a register operand's number in its class, and
/// `number` writes any other.
pub fn write_instruction(
    isa: &Isa,
    operation: OperationId,
    register: impl Fn(usize) -> i64,
    number: impl Fn(usize, &mut String),
    out: &mut String,
) {
    let operation = isa.operation(operation);
    *out += operation.mnemonic;
    out.extend(operation.pattern.first().map(|_| '\t'));
    let mut index = 0;
    for &piece in operation.pattern {
        let is_word = if let Piece::Literal(text) = piece { text.starts_with(is_name_letter) } else { true };
        out.extend((is_word && out.ends_with(is_name_letter)).then_some(' '));
        match piece {
            Piece::Literal(text) => *out += text,
            Piece::Number => number(index, out),
            Piece::Register(class) => {
                *out += isa.register(isa.class(class).members[register(index) as usize]).name
            }
        }
        index += !matches!(piece, Piece::Literal(_)) as usize;
    }
}

pub fn print(machine: &Machine, unit: &Unit) -> Vec<u8> {
    let assembly = &machine.assembly;
    let own = |standard: &'static str| {
        assembly.directives.iter().find(|pair| pair.0 == standard).map_or(standard, |pair| pair.1)
    };
    let label_prefix = if assembly.symbol_prefix.is_empty() { ".L" } else { "L" };
    let name = |id: SymbolId| match &unit.symbols[id.0 as usize].name[..] {
        "" => format!("{label_prefix}{}", id.0),
        name => name.into(),
    };
    let value = |value: &Value| {
        let mut text = value.plus.map(name).unwrap_or_default();
        text.extend(value.minus.map(|minus| format!("-{}", name(minus))));
        match value.addend {
            number if text.is_empty() => number.to_string(),
            0 => text,
            number => format!("{text}{number:+}"),
        }
    };
    let export = |id: SymbolId| match unit.symbols[id.0 as usize].binding {
        Binding::Global => format!("\t{}\t{}\n", own(".globl"), name(id)),
        _ => String::new(),
    };

    let mut bytes = Vec::new();
    let mut out = print_facts(unit, "\t.", name);
    for chunk in &unit.chunks {
        let (standard, flags) = match chunk.section {
            Section::Code => (own(".text"), "\"ax\""),
            Section::Constants => (".section .rodata", "\"a\""),
            Section::Data => (own(".data"), "\"aw\""),
            Section::Zeroed => (own(".bss"), "\"aw\",@nobits"),
        };
        let section =
            chunk.section_name.as_ref().map_or(standard.into(), |name| format!(".section {name},{flags}"));
        out += &format!("\n\t{section}\n\t.chunk\n");
        out.extend((chunk.align > 1).then(|| format!("\t.balign\t{}\n", chunk.align)));
        out.extend(chunk.retain.then_some("\t.retain\n"));
        let mut items = chunk.items.iter();
        while let Some(item) = items.next() {
            // Writing to a `String` cannot fail.
            let _ = match item {
                Item::Label(id) => writeln!(out, "{}{}:", export(*id), name(*id)),
                Item::Instruction(Instruction { operation, operands }) => {
                    out.push('\t');
                    let number = |index: usize, out: &mut String| *out += &value(&operands[index]);
                    write_instruction(
                        &machine.isa,
                        *operation,
                        |index| operands[index].addend,
                        number,
                        &mut out,
                    );
                    writeln!(out)
                }
                Item::Bytes(bytes) => bytes.chunks(16).try_for_each(|row| {
                    writeln!(
                        out,
                        "\t{}\t{}",
                        own(".byte"),
                        row.iter().map(u8::to_string).collect::<Vec<_>>().join(",")
                    )
                }),
                Item::Zeros(size) => writeln!(out, "\t{}\t{size}", own(".zero")),
                Item::Align(bytes) => writeln!(out, "\t.balign\t{bytes}"),
                Item::Data { size, value: item } => {
                    let directive = [".byte", ".short", ".long", ".quad"][size.ilog2() as usize];
                    writeln!(out, "\t{}\t{}", own(directive), value(item))
                }
                Item::Line { file, line, note } => writeln!(out, "\t.loc\t{} {line} {note}", file + 1),
                Item::Comment(text) => {
                    text.lines().try_for_each(|line| writeln!(out, "{} {line}", assembly.comment))
                }
                Item::Text { text, .. } => {
                    bytes.extend(std::mem::take(&mut out).bytes().chain(*b"\t").chain(text.iter().copied()));
                    writeln!(out)
                }
                Item::Macro { call, items: count } => {
                    items.by_ref().take(*count as usize).for_each(drop);
                    writeln!(out, "\t{call}")
                }
            };
        }
    }
    for (id, target) in &unit.aliases {
        out += &format!("{}{} = {}\n", export(*id), name(*id), value(target));
    }
    for (id, Formula { operator, operands: [left, right] }) in &unit.formulas {
        let mark = OPERATORS.iter().find(|known| known.2 == *operator).map_or("?", |known| known.0);
        out += &format!("{} = ({}) {mark} ({})\n", name(*id), value(left), value(right));
    }
    bytes.extend(out.bytes());
    print_ir(unit, "\t.", &mut bytes);
    bytes
}
