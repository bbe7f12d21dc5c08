//! What the compiler tells a debugger.
//!
//! A front end writes [`Declarations`]. The back end wraps those of its module in [`Notes`], and gives each
//! line record the number of a [`Note`]. The assembler and the linker carry both unread, so no address appears
//! here: they come from the line records, after relaxation.
//!
//! The order of fields and variants is a stored format.

use serde::{Deserialize, Serialize};

/// An index into the `Declarations::types` of the same source file.
pub type TypeId = u32;

/// What one source file declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declarations {
    pub types: Vec<Type>,
    pub symbols: Vec<Declaration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeclarationId {
    pub source: u32,
    pub symbol: u32,
}

/// A function, or a variable with static storage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declaration {
    pub own: Variable,
    pub file: String,
    pub is_external: bool,
    /// A function's parameters, and then its locals.
    pub variables: Vec<Variable>,
    pub parameters: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub ty: TypeId,
    /// The first and last line on which the name is known.
    pub lines: (u32, u32),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Type {
    /// As the language writes it.
    pub name: String,
    pub size: u64,
    pub kind: Kind,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Void,
    Boolean,
    Character {
        signed: bool,
    },
    Integer {
        signed: bool,
    },
    Float,
    Pointer(TypeId),
    Array(TypeId, u64),
    Record {
        tag: String,
        is_union: bool,
        fields: Vec<Field>,
    },
    Enum {
        tag: String,
        signed: bool,
        constants: Vec<(String, i64)>,
    },
    /// With its result.
    Function(TypeId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub ty: TypeId,
    /// From the start of the record, in the order in which the machine fills bit-fields.
    pub bit_offset: u64,
    pub bit_width: Option<u8>,
}

/// All that one object says about its code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    pub sources: Vec<Declarations>,
    pub files: Vec<String>,
    pub functions: Vec<Function>,
    /// A line record counts these from 1.
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Note {
    Code(Point),
    /// The record is at the start of this variable.
    Data(DeclarationId),
    /// The record is at the start of this function's static cells.
    Cells(u32),
}

/// What holds from one line record up to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Point {
    pub function: u32,
    /// Indexes into that function's `scopes` and `place_sets`.
    pub scope: u32,
    pub places: u32,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// The frame is being made, and the parameters put away.
    #[default]
    Prologue,
    Statement,
    /// A part of the statement before, which comes from another line or is the rest of it.
    Part,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// The function itself, and then the calls that were inlined in it, each after its caller.
    pub scopes: Vec<Scope>,
    /// The variables that have one place throughout.
    pub fixed: Vec<Located>,
    pub place_sets: Vec<Vec<Located>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    pub name: String,
    pub declaration: Option<DeclarationId>,
    pub call: Option<Call>,
}

/// Where an inlined function was called.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Call {
    pub scope: u32,
    /// An index into `Notes::files`.
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Located {
    pub scope: u32,
    /// An index into the scope's `Declaration::variables`.
    pub variable: u32,
    pub place: Place,
    /// The place has the variable's address, not its value.
    pub is_address: bool,
    /// It is there only before the statement's first instruction.
    pub is_brief: bool,
}

/// Where a number is. One that is wider than its variable has the variable in its low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    Constant(u64),
    /// An index into the description's registers.
    Register(u16),
    /// The number is this address itself.
    Address(Base, i64),
    /// So many bytes at an address.
    Memory(Base, i64, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Base {
    Zero,
    /// What the stack pointer was before the function's first instruction.
    Frame,
    Cells,
}

impl Notes {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("plain data can be encoded")
    }

    /// `None` unless every index in them is sound.
    pub fn from_bytes(bytes: &[u8]) -> Option<Notes> {
        postcard::from_bytes(bytes).ok().filter(Notes::is_sound)
    }

    pub fn declaration(&self, id: DeclarationId) -> &Declaration {
        &self.sources[id.source as usize].symbols[id.symbol as usize]
    }

    fn is_sound(&self) -> bool {
        let declares = |id: DeclarationId| {
            self.sources.get(id.source as usize).is_some_and(|source| holds(&source.symbols, id.symbol))
        };
        let is_sound = |(index, scope): (usize, &Scope)| {
            scope.declaration.is_none_or(declares)
                && scope
                    .call
                    .is_none_or(|call| (call.scope as usize) < index && holds(&self.files, call.file))
        };
        self.sources.iter().all(Declarations::is_sound)
            && self.functions.iter().all(|function| function.scopes.iter().enumerate().all(is_sound))
            && self.notes.iter().all(|note| match *note {
                Note::Code(point) => self.functions.get(point.function as usize).is_some_and(|function| {
                    holds(&function.scopes, point.scope) && holds(&function.place_sets, point.places)
                }),
                Note::Data(id) => declares(id),
                Note::Cells(function) => holds(&self.functions, function),
            })
    }
}

impl Declarations {
    fn is_sound(&self) -> bool {
        let has = |ty: TypeId| holds(&self.types, ty);
        let mut variables =
            self.symbols.iter().flat_map(|symbol| symbol.variables.iter().chain([&symbol.own]));
        variables.all(|variable| has(variable.ty))
            && self.types.iter().all(|ty| match &ty.kind {
                &(Kind::Pointer(inner) | Kind::Array(inner, _) | Kind::Function(inner)) => has(inner),
                Kind::Record { fields, .. } => fields.iter().all(|field| has(field.ty)),
                _ => true,
            })
    }
}

impl Function {
    /// A scope and those of its callers, from the inside out.
    pub fn around(&self, scope: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(scope), |&scope| Some(self.scopes[scope as usize].call?.scope))
    }
}

fn holds<T>(list: &[T], index: u32) -> bool {
    (index as usize) < list.len()
}

/// Whether a file's name is that of one of the library's.
pub fn is_built_in(file: &str) -> bool {
    file.starts_with("<tilecc/")
}
