//! From an address to what it was in the source.

use std::ops::Range;
use tilecc_debug_info::{self as info, Note, Notes, Point, Role};
use tilecc_linker::{Image, Line, Symbol};
use tilecc_machine::Machine;
use tilecc_syntax::Section;

pub struct Program<'a> {
    pub machine: &'static Machine,
    pub image: &'a Image,
    /// For each of `Image::notes`; empty where those are damaged.
    pub(crate) notes: Vec<Notes>,
}

/// A line in one call of a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site<'a> {
    /// Empty outside any function.
    pub function: &'a str,
    pub file: &'a str,
    /// 0 if it is not known.
    pub line: u32,
    /// 0 unless the call was inlined.
    pub scope: u32,
}

/// What the compiler says about a line record.
#[derive(Clone, Copy)]
pub(crate) struct Noted<'a> {
    pub object: u32,
    pub notes: &'a Notes,
    pub function: &'a info::Function,
    pub point: Point,
}

impl Site<'_> {
    /// Whether it is in the user's own source.
    pub fn is_own(&self) -> bool {
        self.line != 0 && !info::is_built_in(self.file)
    }
}

impl std::fmt::Display for Site<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if self.function.is_empty() { "??" } else { self.function })?;
        if self.line != 0 {
            write!(out, " at {}:{}", self.file, self.line)?;
        }
        Ok(())
    }
}

impl<'a> Program<'a> {
    pub fn new(machine: &'static Machine, image: &'a Image) -> Program<'a> {
        let notes = image.notes.iter().map(|bytes| Notes::from_bytes(bytes).unwrap_or_default()).collect();
        Program { machine, image, notes }
    }

    pub(crate) fn code(&self) -> Range<u64> {
        let part = self.image.part(Section::Code);
        part.address..part.address + part.bytes.len() as u64
    }

    pub fn functions(&self) -> impl Iterator<Item = &'a Symbol> + use<'a> {
        self.image.symbols.iter().filter(|symbol| symbol.section == Section::Code && symbol.size > 0)
    }

    /// A symbol's name as the source spells it.
    pub fn name_of(&self, symbol: &'a Symbol) -> &'a str {
        symbol.name.strip_prefix(self.machine.assembly.symbol_prefix).unwrap_or(&symbol.name)
    }

    pub(crate) fn symbol_named(&self, name: &str) -> Option<&'a Symbol> {
        let find =
            |is_it: &dyn Fn(&'a Symbol) -> bool| self.image.symbols.iter().find(|symbol| is_it(symbol));
        find(&|symbol| self.name_of(symbol) == name).or_else(|| find(&|symbol| symbol.name == name))
    }

    /// Such as `main+12`.
    pub fn label(&self, address: u64) -> Option<String> {
        let function = self.image.function_at(address)?;
        Some(match address - function.address {
            0 => function.name.clone(),
            offset => format!("{}+{offset}", function.name),
        })
    }

    /// The indexes of the line records of a function.
    pub(crate) fn rows_of(&self, function: &Symbol) -> Range<usize> {
        let before = |address| self.image.lines.partition_point(|line| line.address < address);
        before(function.address)..before(function.address + function.size)
    }

    pub(crate) fn row_at(&self, address: u64) -> Option<&'a Line> {
        let row =
            self.image.lines[..self.image.lines.partition_point(|line| line.address <= address)].last()?;
        Some(row).filter(|row| {
            self.image.function_at(address).is_some_and(|function| function.address <= row.address)
        })
    }

    pub(crate) fn note(&self, row: &Line) -> Option<Note> {
        self.notes.get(row.object as usize)?.notes.get((row.note as usize).checked_sub(1)?).copied()
    }

    pub(crate) fn noted(&self, row: &Line) -> Option<Noted<'_>> {
        let (Note::Code(point), notes) = (self.note(row)?, &self.notes[row.object as usize]) else {
            return None;
        };
        Some(Noted { object: row.object, notes, function: &notes.functions[point.function as usize], point })
    }

    /// A record of hand-written assembly counts as a statement's.
    pub(crate) fn role(&self, row: &Line) -> Role {
        self.noted(row).map_or(Role::Statement, |noted| noted.point.role)
    }

    /// The line of an address, and then those of the calls that were inlined to get there. It is never empty.
    pub fn sites(&self, address: u64) -> Vec<Site<'_>> {
        let function = self.image.function_at(address).map_or("", |symbol| self.name_of(symbol));
        let Some(row) = self.row_at(address) else { return vec![Site { function, ..Site::default() }] };
        let (mut file, mut line) =
            (self.image.files.get(row.file as usize).map_or("", String::as_str), row.line);
        let Some(noted) = self.noted(row) else { return vec![Site { function, file, line, scope: 0 }] };
        let site = |scope: u32| {
            let data = &noted.function.scopes[scope as usize];
            let site = Site { function: &data.name, file, line, scope };
            if let Some(call) = data.call {
                (file, line) = (&noted.notes.files[call.file as usize], call.line);
            }
            site
        };
        noted.function.around(noted.point.scope).map(site).collect()
    }

    /// The address of a function's static cells.
    pub(crate) fn cells(&self, noted: &Noted) -> Option<u64> {
        let is_it = |row: &&Line| {
            row.object == noted.object && self.note(row) == Some(Note::Cells(noted.point.function))
        };
        self.image.data_lines.iter().find(is_it).map(|row| row.address)
    }
}
