//! An assembled file.
//!
//! Open fragments take no room in a chunk's bytes. A position is therefore an offset in those bytes and
//! the number of fragments that come before it.

use serde::{Deserialize, Serialize};
use tilecc_syntax::{Binding, Formula, Instruction, Section, SymbolId, Value};

/// The order of the fields here is the stored format; see `elf::FORMAT`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object {
    /// For messages and maps.
    #[serde(skip)]
    pub name: String,
    pub symbols: Vec<Symbol>,
    pub chunks: Vec<Chunk>,
    pub files: Vec<String>,
    pub constructors: Vec<(SymbolId, u16)>,
    pub destructors: Vec<(SymbolId, u16)>,
    pub notes: Option<Vec<u8>>,
    #[serde(skip)]
    pub ir: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symbol {
    /// Empty for a compiler's label.
    pub name: String,
    pub binding: Binding,
    pub definition: Definition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Definition {
    Elsewhere,
    Label { chunk: u32, at: Position },
    Alias(Value),
    Formula(Formula),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub offset: u32,
    pub fragments: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chunk {
    pub section: Section,
    pub section_name: Option<String>,
    pub align: u32,
    pub retain: bool,
    /// Whether some of the bytes were written as data, so that they may not be instructions.
    pub holds_data: bool,
    /// Without the open fragments.
    pub size: u32,
    /// `size` bytes, or none in a zeroed chunk.
    #[serde(skip)]
    pub bytes: Vec<u8>,
    pub fragments: Vec<Fragment>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fragment {
    pub offset: u32,
    pub open: Open,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Open {
    Instruction(Instruction),
    Data { size: u8, value: Value },
    Align(u32),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Line {
    pub at: Position,
    pub file: u32,
    pub line: u32,
    pub note: u32,
}

impl Definition {
    /// The values that the symbol is worked out from.
    pub fn values(&self) -> &[Value] {
        match self {
            Definition::Alias(value) => std::slice::from_ref(value),
            Definition::Formula(formula) => &formula.operands,
            Definition::Elsewhere | Definition::Label { .. } => &[],
        }
    }
}

impl Open {
    pub fn values(&self) -> &[Value] {
        match self {
            Open::Instruction(instruction) => &instruction.operands,
            Open::Data { value, .. } => std::slice::from_ref(value),
            Open::Align(_) => &[],
        }
    }
}

impl Chunk {
    pub fn new(section: Section, align: u32) -> Chunk {
        let (bytes, fragments, lines) = Default::default();
        Chunk {
            section,
            section_name: None,
            align,
            retain: false,
            holds_data: false,
            size: 0,
            bytes,
            fragments,
            lines,
        }
    }

    /// The symbols that the chunk refers to, with repeats.
    pub fn references(&self) -> impl Iterator<Item = SymbolId> {
        let values = self.fragments.iter().flat_map(|fragment| fragment.open.values());
        values.flat_map(Value::symbols)
    }
}

impl Object {
    /// The names that other files can use.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        let is_export =
            |symbol: &&Symbol| symbol.binding != Binding::Local && symbol.definition != Definition::Elsewhere;
        self.symbols.iter().filter(is_export).map(|symbol| &symbol.name[..])
    }

    /// Drops all that a link does not need: local names, source lines and the IR.
    pub fn strip(&mut self) {
        let locals = self.symbols.iter_mut().filter(|symbol| symbol.binding == Binding::Local);
        locals.for_each(|symbol| symbol.name.clear());
        self.strip_lines();
    }

    /// The IR goes too, as it holds the lines.
    pub fn strip_lines(&mut self) {
        self.chunks.iter_mut().for_each(|chunk| chunk.lines.clear());
        (self.files, self.notes, self.ir) = Default::default();
    }

    /// The names that the file uses and does not define.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        let is_import =
            |symbol: &&Symbol| symbol.definition == Definition::Elsewhere && !symbol.name.is_empty();
        self.symbols.iter().filter(is_import).map(|symbol| &symbol.name[..])
    }
}
