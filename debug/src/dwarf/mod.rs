//! DWARF 4 for a linked program: lines, frames, types and variables. It is written after relaxation, so it has
//! plain addresses and no relocations.
//!
//! Each object is one unit, and a program that was optimized whole is one object. A register's number is its place
//! among the description's registers. The canonical frame address is the stack pointer after the return.

mod functions;
mod types;

use crate::Program;
use crate::frames::{Shape, analyze};
use crate::stack::StackModel;
use gimli::write::{
    Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, Dwarf, EndianVec, FileId,
    FrameDescriptionEntry, FrameTable, LineProgram, LineString, Range, RangeList, Sections, Unit,
    UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, LineEncoding, Register, RunTimeEndian};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilecc_assembler::decode::Decoder;
use tilecc_debug_info::{DeclarationId, Notes, Role};
use tilecc_linker::Symbol;

/// Writes one unit.
struct Writer<'a> {
    program: &'a Program<'a>,
    model: &'a StackModel,
    notes: &'a Notes,
    unit: Unit,
    files: FxHashMap<&'a str, FileId>,
    /// For each source, the entry of each type; `None` for `void`.
    types: Vec<Vec<Option<UnitEntryId>>>,
    /// The entries that inlined calls refer to.
    inlined: FxHashMap<(&'a str, Option<DeclarationId>), UnitEntryId>,
}

/// The sections' names and bytes. `folder` is the one that the sources' names start from.
pub fn dwarf(program: &Program, folder: &str) -> gimli::write::Result<Vec<(&'static str, Vec<u8>)>> {
    let (machine, image) = (program.machine, program.image);
    let encoding = Encoding {
        format: Format::Dwarf32,
        version: 4,
        address_size: if machine.isa.word_bits > 32 { 8 } else { 4 },
    };
    let mut functions: Vec<&Symbol> = program.functions().collect();
    functions.dedup_by_key(|symbol| symbol.address);
    let mut by_object = vec![Vec::new(); program.notes.len()];
    for &function in &functions {
        let first = image.lines[program.rows_of(function)].first();
        first
            .and_then(|row| by_object.get_mut(row.object as usize))
            .into_iter()
            .for_each(|own| own.push(function));
    }
    let (model, mut dwarf) = (StackModel::new(machine), Dwarf::new());
    for ((notes, functions), object) in program.notes.iter().zip(by_object).zip(0..) {
        let own_files = notes.sources.iter().flat_map(|source| &source.symbols).map(|symbol| &symbol.file);
        let name = own_files.chain(&notes.files).chain(&image.files).next().map_or("program", String::as_str);
        let lines = LineProgram::new(encoding, LineEncoding::default(), text(folder), None, text(name), None);
        let (files, types, inlined) = Default::default();
        let mut writer =
            Writer { program, model: &model, notes, unit: Unit::new(encoding, lines), files, types, inlined };
        writer.describe_unit(name, folder, &functions);
        writer.describe_types();
        writer.describe_data(object);
        for function in functions {
            writer.describe_lines(function);
            writer.describe_function(function);
        }
        dwarf.units.add(writer.unit);
    }
    let endian = if machine.layout.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
    let (mut sections, mut written) = (Sections::new(EndianVec::new(endian)), Vec::new());
    dwarf.write(&mut sections)?;
    frame_table(program, &model, encoding, &functions).write_debug_frame(&mut sections.debug_frame)?;
    sections.for_each(|id, bytes| {
        written.extend((!bytes.slice().is_empty()).then(|| (id.name(), bytes.slice().to_vec())));
        Ok::<(), gimli::write::Error>(())
    })?;
    Ok(written)
}

/// DWARF ends a string with a zero, and a list of files with an empty name.
fn bytes(text: &str) -> Vec<u8> {
    if text.is_empty() { b"?".into() } else { text.replace('\0', "?").into() }
}

fn text(text: &str) -> LineString {
    LineString::String(bytes(text))
}

impl<'a> Writer<'a> {
    fn add(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.unit.add(parent, tag);
        if !name.is_empty() {
            self.set(entry, gimli::DW_AT_name, AttributeValue::String(bytes(name)));
        }
        entry
    }

    fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(name, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, name: DwAt, number: impl Into<u64>) {
        self.set(entry, name, AttributeValue::Udata(number.into()));
    }

    fn set_ranges(&mut self, entry: UnitEntryId, ranges: impl Iterator<Item = std::ops::Range<u64>>) {
        let mut joined: Vec<std::ops::Range<u64>> = Vec::new();
        for range in ranges.filter(|range| !range.is_empty()) {
            let start = joined.pop_if(|last| last.end == range.start).map_or(range.start, |last| last.start);
            joined.push(start..range.end);
        }
        let list = joined.into_iter().map(|range| Range::OffsetPair { begin: range.start, end: range.end });
        let list = self.unit.ranges.add(RangeList(list.collect()));
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn file(&mut self, name: &'a str) -> FileId {
        let lines = &mut self.unit.line_program;
        *self.files.entry(name).or_insert_with(|| lines.add_file(text(name), lines.default_directory(), None))
    }

    fn describe_unit(&mut self, name: &str, folder: &str, functions: &[&Symbol]) {
        let root = self.unit.root();
        let producer = concat!("tilecc ", env!("CARGO_PKG_VERSION"));
        for (attribute, text) in
            [(gimli::DW_AT_producer, producer), (gimli::DW_AT_name, name), (gimli::DW_AT_comp_dir, folder)]
        {
            self.set(root, attribute, AttributeValue::String(bytes(text)));
        }
        self.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C11));
        self.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        self.set_ranges(
            root,
            functions.iter().map(|function| function.address..function.address + function.size),
        );
    }

    fn describe_lines(&mut self, function: &Symbol) {
        let (program, mut is_past_prologue) = (self.program, false);
        self.unit.line_program.begin_sequence(Some(Address::Constant(function.address)));
        for line in &program.image.lines[program.rows_of(function)] {
            let (file, role) = (
                self.file(program.image.files.get(line.file as usize).map_or("", String::as_str)),
                program.role(line),
            );
            let row = self.unit.line_program.row();
            (row.address_offset, row.file, row.line) =
                (line.address - function.address, file, line.line.into());
            row.is_statement = role != Role::Part;
            row.prologue_end = role != Role::Prologue && !std::mem::replace(&mut is_past_prologue, true);
            self.unit.line_program.generate_row();
        }
        self.unit.line_program.end_sequence(function.size);
    }
}

fn frame_table(
    program: &Program,
    model: &StackModel,
    encoding: Encoding,
    functions: &[&Symbol],
) -> FrameTable {
    let mut table = FrameTable::default();
    let Some(stack_pointer) = model.register() else { return table };
    let (popped, return_address) =
        (model.popped() as i64, Register(model.link.unwrap_or(program.machine.isa.pc).0));
    let mut common = CommonInformationEntry::new(Encoding { version: 3, ..encoding }, 1, -1, return_address);
    common.add_instruction(CallFrameInstruction::Cfa(Register(stack_pointer.0), popped as i32));
    if model.link.is_none() {
        common.add_instruction(CallFrameInstruction::Offset(return_address, -popped as i32));
    }
    let (common, decoder) = (table.add_cie(common), Decoder::new(&program.machine.isa));
    let describe = |function: &&Symbol| {
        let mut entry = FrameDescriptionEntry::new(Address::Constant(function.address), function.size as u32);
        let mut old = Shape::default();
        for (address, new) in analyze(program, model, &decoder, function).shapes {
            let mut add =
                |instruction| entry.add_instruction((address - function.address) as u32, instruction);
            if new.top != old.top {
                add(CallFrameInstruction::CfaOffset((popped - new.top) as i32));
            }
            for (register, _) in old.saved.iter().filter(|saved| !new.saved.contains(saved)) {
                add(CallFrameInstruction::Restore(Register(register.0)));
            }
            for (register, offset) in new.saved.iter().filter(|saved| !old.saved.contains(saved)) {
                add(CallFrameInstruction::Offset(Register(register.0), (offset - popped) as i32));
            }
            old = new;
        }
        entry
    };
    functions
        .par_iter()
        .map(describe)
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|entry| table.add_fde(common, entry));
    table
}
