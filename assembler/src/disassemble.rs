//! From an object back to a unit, which assembles to the same bytes.

use crate::decode::{Decoded, Decoder};
use crate::object::{Chunk, Definition, Object, Open, Position};
use tilecc_machine::Machine;
use tilecc_machine::meaning::Micro;
use tilecc_syntax::{self as syntax, Instruction, Item, Section, SymbolId, Unit, Value};

/// Who will read the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// This assembler, which encodes an instruction as it was. So data may be shown as instructions.
    Own,
    /// One that may encode it otherwise. Data stays bytes, and so does code that counts on its own length.
    Any,
}

pub fn unit(machine: &Machine, object: &Object, reader: Reader) -> Unit {
    let mut marks: Vec<Vec<(Position, Item)>> = vec![Vec::new(); object.chunks.len()];
    let (constructors, destructors) = (object.constructors.clone(), object.destructors.clone());
    let mut unit = Unit {
        files: object.files.clone(),
        notes: object.notes.clone(),
        constructors,
        destructors,
        ..Unit::default()
    };
    for (symbol, id) in object.symbols.iter().zip((0..).map(SymbolId)) {
        unit.symbols.push(syntax::Symbol { name: symbol.name.clone(), binding: symbol.binding });
        match symbol.definition {
            Definition::Elsewhere => {}
            Definition::Label { chunk, at } => marks[chunk as usize].push((at, Item::Label(id))),
            Definition::Alias(value) => unit.aliases.push((id, value)),
            Definition::Formula(formula) => unit.formulas.push((id, formula)),
        }
    }
    let decoder = Decoder::new(&machine.isa);
    for (chunk, mut marks) in object.chunks.iter().zip(marks) {
        marks.extend(
            chunk
                .lines
                .iter()
                .map(|line| (line.at, Item::Line { file: line.file, line: line.line, note: line.note })),
        );
        marks.extend(chunk.fragments.iter().zip(0..).map(|(fragment, fragments)| {
            let item = match fragment.open {
                Open::Instruction(ref instruction) => Item::Instruction(instruction.clone()),
                Open::Data { size, value } => Item::Data { size, value },
                Open::Align(bytes) => Item::Align(bytes),
            };
            (Position { offset: fragment.offset, fragments }, item)
        }));
        marks.sort_by_key(|mark| mark.0);
        let (mut items, mut done) = (Vec::new(), 0);
        for (offset, item) in
            marks.into_iter().map(|(at, item)| (at.offset, Some(item))).chain([(chunk.size, None)])
        {
            if offset > done {
                add_run(machine, &decoder, chunk, done as usize..offset as usize, reader, &mut items);
            }
            items.extend(item);
            done = offset;
        }
        let &Chunk { section, align, retain, .. } = chunk;
        unit.chunks.push(syntax::Chunk {
            section,
            section_name: chunk.section_name.clone(),
            align,
            retain,
            items,
        });
    }
    unit
}

/// Adds bytes that have no label or fragment among them.
fn add_run(
    machine: &Machine,
    decoder: &Decoder,
    chunk: &Chunk,
    range: std::ops::Range<usize>,
    reader: Reader,
    items: &mut Vec<Item>,
) {
    let Some(bytes) = chunk.bytes.get(range.clone()) else {
        return items.push(Item::Zeros(range.len() as u64));
    };
    if chunk.section != Section::Code || reader == Reader::Any && chunk.holds_data {
        let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let (data, zeros) = bytes.split_at(if bytes.len() - used > 8 { used } else { bytes.len() });
        items.extend((!data.is_empty()).then(|| Item::Bytes(data.into())));
        return items.extend((!zeros.is_empty()).then_some(Item::Zeros(zeros.len() as u64)));
    }
    let (first, mut at) = (items.len(), 0);
    while at < bytes.len() {
        let decoded = decoder.decode_slice(at as u64, &bytes[at..]);
        if reader == Reader::Any && decoded.is_some_and(|decoded| counts_bytes(machine, &decoded)) {
            items.truncate(first);
            return items.push(Item::Bytes(bytes.into()));
        }
        let size = decoded.map_or(1, |decoded| decoded.instruction.size as usize);
        let plain =
            decoded.filter(|decoded| decoded.relative_operand().is_none() && decoded.is_usual(&machine.isa));
        items.push(plain.map_or_else(
            || Item::Bytes(bytes[at..][..size].into()),
            |decoded| {
                let operands = decoded.operands().into_iter().map(Value::number).collect();
                Item::Instruction(Instruction { operation: decoded.instruction.operation, operands })
            },
        ));
        at += size;
    }
}

/// Whether an instruction jumps a fixed distance, or takes its own address for the next ones to add to.
fn counts_bytes(machine: &Machine, decoded: &Decoded) -> bool {
    let next = decoded.address + u64::from(decoded.instruction.size);
    match decoded.relative_operand() {
        Some(index) => decoded.operand(index) as u64 != next,
        None => {
            machine.convention.operand_stack
                && decoded.instruction.meaning.contains(&Micro::Get(machine.isa.pc))
        }
    }
}
