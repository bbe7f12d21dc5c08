//! What the two parsers share: names, the current chunk, and errors.

use crate::unit::*;
use rustc_hash::FxHashMap;
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_m4::Macros;
use tilecc_machine::Machine;
use tilecc_machine::meaning::Binary;

pub const MOST_ERRORS: usize = 20;
/// The most bytes that one statement may repeat or reserve.
pub const LARGEST_DATA: i64 = 1 << 31;

pub const SECTIONS: [(&str, Section); 4] = [
    ("code", Section::Code),
    ("constants", Section::Constants),
    ("data", Section::Data),
    ("zeroed", Section::Zeroed),
];

/// The bytes that a repeated value counts as, if only the linker can work it out.
const OPEN_VALUE: u64 = 128;

pub struct Source<'a> {
    pub file: &'a str,
    pub first_line: u32,
    /// The text before macros were expanded, and its line for each expanded one.
    pub written: &'a [u8],
    pub lines: &'a [u32],
}

impl Source<'_> {
    /// The written line for a line of the expanded text, both counted from 0.
    pub fn written_line(&self, index: usize) -> usize {
        match self.lines.get(index) {
            Some(&line) => line as usize - 1,
            None if self.lines.is_empty() => index,
            None => self.written.split(|&byte| byte == b'\n').count() - 1,
        }
    }

    /// An error on a line of the expanded text, counted from 0.
    pub fn error(&self, index: usize, message: String) -> Diagnostic {
        let index = self.written_line(index).min(self.written.split(|&byte| byte == b'\n').count() - 1);
        let text = self.written.split(|&byte| byte == b'\n').nth(index).unwrap_or_default();
        Diagnostic::error(message).at(Place::line(
            self.file,
            self.first_line + index as u32,
            text.trim_ascii_end(),
        ))
    }
}

pub struct Builder<'m> {
    pub machine: &'m Machine,
    pub macros: Option<Macros>,
    pub unit: Unit,
    pub errors: Vec<Diagnostic>,
    /// The chunk that items go to.
    pub current: usize,
    /// The last chunk of each section.
    latest: FxHashMap<(u8, Option<String>), usize>,
    names: FxHashMap<String, SymbolId>,
    defined: Vec<bool>,
    /// The values of names that stand for numbers.
    pub constants: FxHashMap<SymbolId, i64>,
    /// How often each numbered label has been defined.
    pub numbered: FxHashMap<String, u32>,
    /// The index in `Unit::files` for each number that the text uses.
    files: FxHashMap<i64, u32>,
    /// How much of `LARGEST_UNIT` repetitions have taken.
    repeated: u64,
    /// Present if a listing is wanted.
    pub spans: Option<Vec<crate::Span>>,
}

impl<'m> Builder<'m> {
    pub fn new(machine: &'m Machine, mut macros: Option<Macros>, unit: Unit) -> Builder<'m> {
        macros.iter_mut().for_each(|macros| macros.set_comment(machine.assembly.comment));
        let named = unit.symbols.iter().zip(0..).filter(|(symbol, _)| !symbol.name.is_empty());
        let mut builder = Builder {
            machine,
            macros,
            errors: Vec::new(),
            current: 0,
            latest: FxHashMap::default(),
            names: named.map(|(symbol, id)| (symbol.name.clone(), SymbolId(id))).collect(),
            defined: vec![false; unit.symbols.len()],
            constants: FxHashMap::default(),
            numbered: FxHashMap::default(),
            files: FxHashMap::default(),
            repeated: 0,
            spans: None,
            unit,
        };
        builder.switch(Section::Code, None);
        builder
    }

    pub fn finish(mut self) -> Result<Unit, Vec<Diagnostic>> {
        self.unit.chunks.retain(|chunk| !chunk.items.is_empty());
        if self.errors.is_empty() { Ok(self.unit) } else { Err(self.errors) }
    }

    pub fn open(&mut self, chunk: Chunk) -> usize {
        self.current = self.unit.chunks.len();
        self.latest.insert((chunk.section as u8, chunk.section_name.clone()), self.current);
        self.unit.chunks.push(chunk);
        self.current
    }

    pub fn new_chunk(&mut self, section: Section, section_name: Option<String>) {
        self.open(Chunk { section, section_name, align: 1, retain: false, items: Vec::new() });
    }

    /// Goes on with a section's last chunk.
    pub fn switch(&mut self, section: Section, name: Option<String>) {
        match self.latest.get(&(section as u8, name.clone())) {
            Some(&index) => self.current = index,
            None => self.new_chunk(section, name),
        }
    }

    pub fn chunk(&mut self) -> &mut Chunk {
        &mut self.unit.chunks[self.current]
    }

    pub fn push(&mut self, item: Item) {
        self.chunk().items.push(item);
    }

    pub fn anonymous(&mut self) -> SymbolId {
        self.unit.symbols.push(Symbol { name: String::new(), binding: Binding::Local });
        self.defined.push(false);
        SymbolId(self.defined.len() as u32 - 1)
    }

    pub fn symbol(&mut self, name: &str) -> SymbolId {
        if let Some(&id) = self.names.get(name) {
            return id;
        }
        let id = self.anonymous();
        self.unit.symbols[id.0 as usize].name = name.into();
        self.names.insert(name.into(), id);
        id
    }

    pub fn bind(&mut self, name: &str, binding: Binding) {
        let id = self.symbol(name);
        let own = &mut self.unit.symbols[id.0 as usize].binding;
        if binding != Binding::Global || *own == Binding::Local {
            *own = binding;
        }
    }

    fn define(&mut self, name: &str) -> Result<SymbolId, String> {
        let id = self.symbol(name);
        match std::mem::replace(&mut self.defined[id.0 as usize], true) {
            true => Err(format!("`{name}` is already defined")),
            false => Ok(id),
        }
    }

    pub fn label(&mut self, name: &str) -> Result<(), String> {
        self.define(name).map(|id| self.push(Item::Label(id)))
    }

    pub fn alias(&mut self, name: &str, value: Value) -> Result<(), String> {
        let id = self.define(name)?;
        self.constants.extend(value.constant().map(|number| (id, number)));
        self.unit.aliases.push((id, value));
        Ok(())
    }

    /// An operation on two values. What a `Value` cannot hold is left to the linker.
    pub fn combine(&mut self, operator: Binary, left: Value, right: Value) -> Value {
        let plain = match (operator, left.constant().zip(right.constant())) {
            (_, Some((left, right))) => Some(Value::number(operator.apply(left as u64, right as u64) as i64)),
            (Binary::Add, _) => left.checked_add(right),
            (Binary::Subtract, _) => left.checked_add(right.negated()),
            _ => None,
        };
        plain.unwrap_or_else(|| {
            let symbol = self.anonymous();
            self.unit.formulas.push((symbol, Formula { operator, operands: [left, right] }));
            Value::symbol(symbol, 0)
        })
    }

    /// For a listing, each statement is put between two labels.
    pub fn begin_statement(&mut self, line: impl FnOnce() -> usize) {
        if self.spans.is_some() {
            let (start, end, chunk) = (self.anonymous(), self.anonymous(), self.current);
            self.push(Item::Label(start));
            let span = crate::Span { line: line(), chunk, labels: [start, end] };
            self.spans.get_or_insert_default().push(span);
        }
    }

    pub fn end_statement(&mut self) {
        if let Some(span) = self.spans.as_ref().and_then(|spans| spans.last()) {
            self.unit.chunks[span.chunk].items.push(Item::Label(span.labels[1]));
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<(), String> {
        if self.chunk().section == Section::Zeroed && bytes.iter().any(|&byte| byte != 0) {
            return Err("this section holds only zeros".into());
        }
        match self.chunk().items.last_mut() {
            Some(Item::Bytes(last)) => last.extend_from_slice(bytes),
            _ => self.push(Item::Bytes(bytes.into())),
        }
        Ok(())
    }

    /// Keeps the low `size` bytes of a number.
    pub fn data(&mut self, size: u8, value: Value) -> Result<(), String> {
        match value.constant() {
            Some(number) if self.machine.layout.big_endian => {
                self.bytes(&number.to_be_bytes()[8 - size as usize..])
            }
            Some(number) => self.bytes(&number.to_le_bytes()[..size as usize]),
            None => {
                self.push(Item::Data { size, value });
                Ok(())
            }
        }
    }

    /// Adds some values many times over.
    pub fn repeat(&mut self, size: u8, values: &[Value], times: u64) -> Result<(), String> {
        let bytes = (values.len() as u64 * u64::from(size)).saturating_mul(times);
        if values.iter().all(|value| value.constant() == Some(0)) {
            self.push(Item::Zeros(bytes));
            return Ok(());
        }
        let are_numbers = values.iter().all(|value| value.constant().is_some());
        let room = if are_numbers { bytes } else { (values.len() as u64 * OPEN_VALUE).saturating_mul(times) };
        self.repeated = self.repeated.saturating_add(room);
        if self.repeated > LARGEST_UNIT {
            return Err(too_much_data());
        }
        values.iter().take_while(|_| times > 0).try_for_each(|&value| self.data(size, value))?;
        match self.chunk().items.last_mut() {
            Some(Item::Bytes(last)) if are_numbers && times > 0 => {
                let start = last.len() - (bytes / times) as usize;
                let end = start + bytes as usize;
                while last.len() < end {
                    last.extend_from_within(start..start + (last.len() - start).min(end - last.len()));
                }
                Ok(())
            }
            _ => (1..times).flat_map(|_| values).try_for_each(|&value| self.data(size, value)),
        }
    }

    pub fn align(&mut self, bytes: i64) -> Result<(), String> {
        let bytes = u32::try_from(bytes).ok().filter(|bytes| bytes.is_power_of_two());
        let bytes = bytes.ok_or("an alignment is a power of two")?;
        let chunk = self.chunk();
        chunk.align = chunk.align.max(bytes);
        if !chunk.items.is_empty() {
            chunk.items.push(Item::Align(bytes));
        }
        Ok(())
    }

    /// The statements that both styles spell alike, after `.` or `#:`. `None` if `word` is not one.
    pub fn fact(&mut self, word: &str, rest: &str) -> Option<Result<(), String>> {
        let words: Vec<&str> = rest.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        let number = |index: usize| words.get(index).and_then(|word| crate::template::number(word));
        let done = match word {
            "weak" | "common" => {
                let binding = if word == "weak" { Binding::Weak } else { Binding::Common };
                words.iter().for_each(|name| self.bind(name, binding));
                Some(())
            }
            "retain" => {
                self.chunk().retain = true;
                Some(())
            }
            "constructor" | "destructor" => words.first().and_then(|name| {
                let entry =
                    (self.symbol(name), if words.len() > 1 { number(1)?.try_into().ok()? } else { u16::MAX });
                (if word == "constructor" {
                    &mut self.unit.constructors
                } else {
                    &mut self.unit.destructors
                })
                .push(entry);
                Some(())
            }),
            "file" => {
                if let Some((number, name)) =
                    number(0).zip(rest.find('"').and_then(|at| unquote(&rest.as_bytes()[at..])))
                {
                    self.files.insert(number, self.unit.files.len() as u32);
                    self.unit.files.push(String::from_utf8_lossy(&name.0).into());
                }
                Some(())
            }
            "loc" => number(0).and_then(|file| self.files.get(&file).copied()).zip(number(1)).map(
                |(file, line)| {
                    self.push(Item::Line { file, line: line as u32, note: number(2).unwrap_or(0) as u32 });
                },
            ),
            "ir" | "notes" => {
                let field = if word == "ir" { &mut self.unit.ir } else { &mut self.unit.notes };
                let digits = rest.trim().trim_start_matches("0x").as_bytes().chunks(2);
                let digit = |pair: &[u8], index: usize| (*pair.get(index)? as char).to_digit(16);
                let bytes: Option<Vec<u8>> =
                    digits.map(|pair| Some((digit(pair, 0)? * 16 + digit(pair, 1)?) as u8)).collect();
                bytes.map(|bytes| field.get_or_insert_default().extend(bytes))
            }
            _ => return None,
        };
        Some(done.ok_or_else(|| format!("`{word}` does not take these operands")))
    }
}

/// The bytes of the quoted text that `text` starts with, and what follows it.
pub fn unquote(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let (mut rest, mut bytes) = (text.strip_prefix(b"\"")?, Vec::new());
    while *rest.first()? != b'"' {
        let (byte, size) = crate::template::character(rest)?;
        bytes.push(byte);
        rest = &rest[size..];
    }
    Some((bytes, &rest[1..]))
}

/// Prints what `Builder::fact` reads about a whole unit, each line after `lead`.
pub fn print_facts(unit: &Unit, lead: &str, name: impl Fn(SymbolId) -> String) -> String {
    let mut out = String::new();
    for (index, file) in unit.files.iter().enumerate() {
        out += &format!("{lead}file {} \"{}\"\n", index + 1, file.as_bytes().escape_ascii());
    }
    for (word, list) in [("constructor", &unit.constructors), ("destructor", &unit.destructors)] {
        list.iter()
            .for_each(|&(symbol, priority)| out += &format!("{lead}{word} {}, {priority}\n", name(symbol)));
    }
    for symbol in &unit.symbols {
        match symbol.binding {
            Binding::Weak => out += &format!("{lead}weak {}\n", symbol.name),
            Binding::Common => out += &format!("{lead}common {}\n", symbol.name),
            _ => {}
        }
    }
    out
}

pub fn print_ir(unit: &Unit, lead: &str, out: &mut Vec<u8>) {
    let fields = [("notes", &unit.notes), ("ir", &unit.ir)].into_iter();
    let rows = fields.flat_map(|(word, field)| {
        field.iter().flat_map(|bytes| bytes.chunks(512)).map(move |row| (word, row))
    });
    for (word, row) in rows {
        out.extend(format!("{lead}{word} 0x").bytes());
        out.extend(
            row.iter()
                .flat_map(|byte| [byte >> 4, byte & 15])
                .map(|digit| b"0123456789abcdef"[digit as usize]),
        );
        out.push(b'\n');
    }
}
