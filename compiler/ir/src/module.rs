//! Translation units and whole programs: symbols, and what defines them.

use crate::{Function, Inst, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

/// A function that nothing defines. The optimizer replaces each call by whether its argument is a constant.
pub const IS_CONSTANT: &str = "__is_constant";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// The integer type that addresses have.
    pub pointer: Type,
    pub big_endian: bool,
    pub symbols: PrimaryMap<SymbolId, Symbol>,
    /// The source files that locations refer to.
    pub files: Vec<String>,
    /// Functions to call before `main`, with their priorities.
    pub constructors: Vec<(SymbolId, u16)>,
    pub destructors: Vec<(SymbolId, u16)>,
    /// Assembly written at file scope.
    pub assembly: Vec<(Vec<u8>, Location)>,
    /// For a debugger: what each source file declares.
    pub declarations: Vec<tilecc_debug_info::Declarations>,
}

/// A line of `Module::files[file]`. Line 0 means nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    /// The inlined call that it came with; see `Origins`.
    #[serde(skip)]
    pub scope: u32,
}

impl Location {
    pub fn new(file: u32, line: u32) -> Location {
        Location { file, line, scope: 0 }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Symbol {
    /// Internal names may repeat, and are empty for literals; the back end makes them unique.
    pub name: String,
    pub linkage: Linkage,
    pub definition: Definition,
    pub attributes: Attributes,
    pub section: Option<String>,
    pub location: Location,
    pub declaration: Option<tilecc_debug_info::DeclarationId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    Internal,
    #[default]
    External,
    /// A definition that yields to another, or a reference that may stay null.
    Weak,
    /// A tentative definition that merges with others of its name.
    Common,
    /// A body to inline but never to emit: C99's inline definition, or GNU's `extern inline`.
    InlineOnly,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Definition {
    /// Defined in another module, or by the linker.
    #[default]
    Elsewhere,
    Function(Box<Function>),
    Data(Data),
    Alias(SymbolId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    /// The name is already spelled for the assembler, as with `asm("name")`.
    pub verbatim_name: bool,
    /// Kept, with its public convention, even if nothing refers to it.
    pub retain: bool,
    /// Nobody may rely on the address being distinct, as with string literals.
    pub mergeable: bool,
    pub inlining: Inlining,
    pub effects: Effects,
    pub no_return: bool,
    pub returns_twice: bool,
    pub cold: bool,
    /// The result points to memory that nothing else points to.
    pub allocates: bool,
    /// Entered by the hardware: saves every register and returns from an interrupt.
    pub interrupt: bool,
    /// Do not take this for the library function of the same name.
    pub no_builtin: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inlining {
    Never,
    #[default]
    Allowed,
    /// Declared `inline`.
    Hinted,
    Always,
}

/// What a call may do besides computing its result, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effects {
    None,
    ReadsMemory,
    #[default]
    Any,
}

/// A variable or constant with static storage.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Data {
    pub size: u64,
    pub align: u32,
    /// Never written, and not volatile.
    pub constant: bool,
    /// The first bytes, in the target's order. The rest are zero, as are those under a relocation.
    pub bytes: Vec<u8>,
    /// By rising offset.
    pub relocations: Vec<Relocation>,
}

/// A pointer-sized field that holds `symbol + addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub symbol: SymbolId,
    pub addend: i64,
}

impl Module {
    pub fn new(pointer: Type, big_endian: bool) -> Module {
        Module {
            pointer,
            big_endian,
            symbols: PrimaryMap::new(),
            files: Vec::new(),
            constructors: Vec::new(),
            destructors: Vec::new(),
            assembly: Vec::new(),
            declarations: Vec::new(),
        }
    }

    /// The symbol that other modules know by this name. It searches the whole table.
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        let is_it = |symbol: &Symbol| symbol.linkage != Linkage::Internal && symbol.name == name;
        self.symbols.iter().find(|(_, symbol)| is_it(symbol)).map(|(id, _)| id)
    }

    /// The symbol of this name, declared now if need be.
    pub fn declare(&mut self, name: &str) -> SymbolId {
        self.find(name)
            .unwrap_or_else(|| self.symbols.push(Symbol { name: name.into(), ..Symbol::default() }))
    }

    pub fn functions(&self) -> impl Iterator<Item = (SymbolId, &Function)> {
        self.symbols.iter().filter_map(|(id, symbol)| Some((id, symbol.function()?)))
    }

    /// The form that travels in objects and caches. Only the same build of the compiler reads it back.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("every part of a module serializes")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Module> {
        postcard::from_bytes(bytes).ok()
    }
}

impl Symbol {
    pub fn function(&self) -> Option<&Function> {
        if let Definition::Function(function) = &self.definition { Some(function) } else { None }
    }

    pub fn function_mut(&mut self) -> Option<&mut Function> {
        if let Definition::Function(function) = &mut self.definition { Some(function) } else { None }
    }

    pub fn data(&self) -> Option<&Data> {
        if let Definition::Data(data) = &self.definition { Some(data) } else { None }
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::Elsewhere)
    }

    /// Visits each symbol that the definition uses, perhaps more than once.
    pub fn for_each_reference(&self, mut visit: impl FnMut(SymbolId)) {
        match &self.definition {
            Definition::Elsewhere => {}
            Definition::Alias(target) => visit(*target),
            Definition::Data(data) => data.relocations.iter().for_each(|relocation| visit(relocation.symbol)),
            Definition::Function(function) => function.for_each_use(|value| {
                if let Inst::Global(symbol, _) = function[value] {
                    visit(symbol);
                }
            }),
        }
    }
}
