//! From a unit to an object.

use crate::object::{Chunk, Definition, Fragment, Line, Object, Open, Position, Symbol};
use smallvec::SmallVec;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::Machine;
use tilecc_syntax::{self as syntax, Binding, Item, Section, SymbolId, Unit, Value};

const LARGEST_CHUNK: u64 = u32::MAX as u64;

pub fn assemble(machine: &Machine, name: &str, unit: &Unit) -> Result<Object, Vec<Diagnostic>> {
    let mut items = unit.chunks.iter().flat_map(|chunk| &chunk.items);
    if items.any(|item| matches!(item, Item::Text { .. })) {
        return assemble(machine, name, &syntax::parse_inline(machine, unit)?);
    }
    let symbols = unit.symbols.iter().map(|symbol| {
        let is_hidden = symbol.binding == Binding::Local && syntax::is_temporary(&symbol.name);
        let name = if is_hidden { String::new() } else { symbol.name.clone() };
        Symbol { name, binding: symbol.binding, definition: Definition::Elsewhere }
    });
    let mut object = Object {
        name: name.into(),
        symbols: symbols.collect(),
        chunks: Vec::with_capacity(unit.chunks.len()),
        files: unit.files.clone(),
        constructors: unit.constructors.clone(),
        destructors: unit.destructors.clone(),
        notes: unit.notes.clone(),
        ir: unit.ir.clone(),
    };
    let failure = |message: String| vec![Diagnostic::error(format!("{name}: {message}"))];
    let stored =
        unit.chunks.iter().filter(|chunk| chunk.section != Section::Zeroed).flat_map(|chunk| &chunk.items);
    let zeros = stored.map(|item| if let Item::Zeros(count) = item { *count } else { 0 });
    if zeros.fold(0, u64::saturating_add) > syntax::LARGEST_UNIT {
        return Err(failure(syntax::too_much_data()));
    }
    for chunk in &unit.chunks {
        let chunk = encode(machine, chunk, &mut object).map_err(failure)?;
        object.chunks.push(chunk);
    }
    for &(symbol, value) in &unit.aliases {
        define(&mut object, symbol, Definition::Alias(value)).map_err(failure)?;
    }
    for &(symbol, formula) in &unit.formulas {
        define(&mut object, symbol, Definition::Formula(formula)).map_err(failure)?;
    }
    for (symbol, written) in object.symbols.iter_mut().zip(&unit.symbols) {
        if symbol.definition == Definition::Elsewhere
            && symbol.binding != Binding::Weak
            && !written.name.is_empty()
        {
            (symbol.name, symbol.binding) = (written.name.clone(), Binding::Global);
        }
    }
    Ok(object)
}

fn define(object: &mut Object, id: SymbolId, definition: Definition) -> Result<(), String> {
    let symbol = &mut object.symbols[id.0 as usize];
    match std::mem::replace(&mut symbol.definition, definition) {
        Definition::Elsewhere => Ok(()),
        _ => Err(format!("`{}` is defined twice", symbol.name)),
    }
}

fn encode(machine: &Machine, written: &syntax::Chunk, object: &mut Object) -> Result<Chunk, String> {
    let (isa, is_zeroed) = (&machine.isa, written.section == Section::Zeroed);
    let mut chunk = Chunk::new(written.section, written.align.max(1));
    (chunk.section_name, chunk.retain) = (written.section_name.clone(), written.retain);
    // The zeros of a zeroed chunk are only counted.
    let mut unstored = 0;
    for item in &written.items {
        let size = chunk.bytes.len() as u64 + unstored;
        let at = Position { offset: size as u32, fragments: chunk.fragments.len() as u32 };
        chunk.holds_data |= matches!(item, Item::Bytes(_) | Item::Zeros(_) | Item::Data { .. });
        let mut leave = |open| chunk.fragments.push(Fragment { offset: at.offset, open });
        match item {
            Item::Instruction(instruction) => {
                let operation = isa.operation(instruction.operation);
                let numbers: Option<SmallVec<[i64; 4]>> =
                    instruction.operands.iter().map(Value::constant).collect();
                match numbers.filter(|_| !operation.placed) {
                    None => leave(Open::Instruction(instruction.clone())),
                    Some(numbers) => {
                        let form = isa.select(instruction.operation, &numbers, 0);
                        let form =
                            form.ok_or_else(|| format!("`{}` cannot hold {numbers:?}", operation.name))?;
                        isa.encode(form, &numbers, 0, &mut chunk.bytes);
                    }
                }
            }
            Item::Label(symbol) => {
                define(object, *symbol, Definition::Label { chunk: object.chunks.len() as u32, at })?
            }
            Item::Bytes(bytes) => chunk.bytes.extend_from_slice(bytes),
            Item::Zeros(count) if size.saturating_add(*count) > LARGEST_CHUNK => {
                return Err("a function or variable may take at most 4 GiB".into());
            }
            Item::Zeros(count) if is_zeroed => unstored += count,
            Item::Zeros(count) => chunk.bytes.resize((size + count) as usize, 0),
            Item::Align(bytes) => leave(Open::Align(*bytes)),
            &Item::Data { size, value } => match value.constant() {
                Some(number) => crate::relax::put_number(machine, number, size, &mut chunk.bytes),
                None => leave(Open::Data { size, value }),
            },
            &Item::Line { file, line, note } => chunk.lines.push(Line { at, file, line, note }),
            Item::Comment(_) | Item::Macro { .. } | Item::Text { .. } => {}
        }
    }
    chunk.size = (chunk.bytes.len() as u64 + unstored) as u32;
    if is_zeroed {
        let has_values = chunk.fragments.iter().any(|fragment| !matches!(fragment.open, Open::Align(_)));
        if has_values || std::mem::take(&mut chunk.bytes).iter().any(|&byte| byte != 0) {
            return Err("a zeroed section holds something other than zeros".into());
        }
    }
    Ok(chunk)
}
