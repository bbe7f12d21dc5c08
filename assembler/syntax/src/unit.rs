//! One assembly file as values: what the back end writes, the parsers read and the assembler encodes.
//!
//! Invariant: printing a unit and parsing the text gives a unit that assembles to the same bytes.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tilecc_machine::isa::OperationId;
use tilecc_machine::meaning::Binary;

/// The most bytes of code and initialized data that one unit may have.
pub const LARGEST_UNIT: u64 = 512 << 20;

pub fn too_much_data() -> String {
    format!("the initialized data exceeds the limit of {} MiB for one file", LARGEST_UNIT >> 20)
}

#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub symbols: Vec<Symbol>,
    pub chunks: Vec<Chunk>,
    /// The source files that `Item::Line` refers to.
    pub files: Vec<String>,
    /// Functions to call before `main`, with their priorities.
    pub constructors: Vec<(SymbolId, u16)>,
    /// Functions to call at exit, with their priorities.
    pub destructors: Vec<(SymbolId, u16)>,
    /// Symbols that stand for another's value.
    pub aliases: Vec<(SymbolId, Value)>,
    /// Symbols for what a `Value` cannot say.
    pub formulas: Vec<(SymbolId, Formula)>,
    /// The compiler's IR, which the assembler carries into the object unread.
    pub ir: Option<Vec<u8>>,
    /// What the compiler tells a debugger, which is carried on to the executable unread.
    pub notes: Option<Vec<u8>>,
}

/// An index into `Unit::symbols`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SymbolId(pub u32);

/// A name that an `Item::Label` or an alias defines, or else another file does.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// As assembly spells it. Empty for a compiler's label, which the printer names by its number.
    pub name: String,
    pub binding: Binding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binding {
    Local,
    Global,
    /// A definition that yields to another, or a reference that may stay null.
    Weak,
    /// A zeroed variable that merges with others of its name; the largest wins.
    Common,
}

/// A function or variable: the linker keeps or drops it whole.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub section: Section,
    /// From `__attribute__((section))` or a directive.
    pub section_name: Option<String>,
    pub align: u32,
    /// Kept even if nothing refers to it.
    pub retain: bool,
    pub items: Vec<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Section {
    Code,
    Constants,
    Data,
    Zeroed,
}

#[derive(Clone, Debug)]
pub enum Item {
    Label(SymbolId),
    Instruction(Instruction),
    Bytes(Vec<u8>),
    Zeros(u64),
    /// Zeros up to a multiple of this power of two.
    Align(u32),
    /// A value of `size` bytes, in the machine's byte order.
    Data {
        size: u8,
        value: Value,
    },
    /// What follows comes from this line of `Unit::files[file]`.
    Line {
        file: u32,
        line: u32,
        /// Its number among `Unit::notes`, or 0.
        note: u32,
    },
    Comment(String),
    /// Inline assembly, with its operands filled in; the assembler parses it in place.
    Text {
        text: Vec<u8>,
        file: u32,
        line: u32,
    },
    /// The next `items` items are the expansion of this macro call, which is printed in their stead.
    Macro {
        call: String,
        items: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instruction {
    pub operation: OperationId,
    /// One for each hole in the operation's syntax. A register is its number in the hole's class, and
    /// a branch target is the label itself, not the distance to it.
    pub operands: SmallVec<[Value; 2]>,
}

/// `plus - minus + addend`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub addend: i64,
}

/// An operation on addresses, which the linker works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Formula {
    pub operator: Binary,
    pub operands: [Value; 2],
}

impl Value {
    pub fn symbols(&self) -> impl Iterator<Item = SymbolId> + use<> {
        self.plus.into_iter().chain(self.minus)
    }

    pub fn number(addend: i64) -> Value {
        Value { plus: None, minus: None, addend }
    }

    pub fn symbol(symbol: SymbolId, addend: i64) -> Value {
        Value { plus: Some(symbol), minus: None, addend }
    }

    /// The number, if no symbol takes part.
    pub fn constant(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    pub fn negated(self) -> Value {
        Value { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg() }
    }

    /// `None` if the sum has two symbols of one sign.
    pub fn checked_add(mut self, mut other: Value) -> Option<Value> {
        if self.plus == other.minus {
            (self.plus, other.minus) = (None, None);
        }
        if self.minus == other.plus {
            (self.minus, other.plus) = (None, None);
        }
        let one = |left: Option<SymbolId>, right| left.zip(right).is_none().then_some(left.or(right));
        let addend = self.addend.wrapping_add(other.addend);
        Some(Value { plus: one(self.plus, other.plus)?, minus: one(self.minus, other.minus)?, addend })
    }
}

/// Whether a local name is one that compilers make up, and so of no use in a symbol table.
pub fn is_temporary(name: &str) -> bool {
    let numbered = name.strip_prefix('L').is_some_and(|rest| rest.parse::<u32>().is_ok());
    name.is_empty() || name.starts_with(".L") || numbered
}
