//! Joins the IR of a whole program, the library's included, so that it is optimized as one.
//!
//! Archive members and library files are taken in as a linker would take them. What has no IR stays
//! outside, and every name that it or any inline assembly mentions keeps its public form. Routines that
//! the back end calls later have no state, so the linker may take them from the library again.

use super::compile::{Carried, Compiler, Manner, Result};
use super::library::{Library, Part};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use tilecc_assembler::Object;
use tilecc_diagnostics::Diagnostic;
use tilecc_ir::{AsmPiece, Definition, Inlining, Inst, Linkage, Linker, Module, Symbol};

pub struct Gathering<'a> {
    compiler: &'a Compiler<'a>,
    linker: Linker,
    manner: Manner,
    /// Symbols, as assembly spells them, that code without IR uses or defines.
    used_outside: BTreeSet<String>,
    defined_outside: FxHashSet<String>,
    /// The members of all archives that have not been taken, and the first that defines each symbol.
    members: Vec<Option<Object>>,
    index: FxHashMap<String, usize>,
    /// The members without IR that have been taken.
    taken: Vec<Object>,
    /// Whether code without IR has constructors, and destructors.
    tables_outside: [bool; 2],
}

pub struct Gathered {
    pub module: Module,
    pub manner: Manner,
    pub roots: Vec<String>,
    /// The archive members that the linker may still want.
    pub members: Vec<Object>,
}

impl<'a> Gathering<'a> {
    pub fn new(compiler: &'a Compiler<'a>, needed: impl Iterator<Item = String>) -> Gathering<'a> {
        let layout = &compiler.machine.layout;
        let pointer = tilecc_ir::Type::integer(layout.pointer.size.into()).unwrap_or(tilecc_ir::Type::I64);
        Gathering {
            compiler,
            linker: Linker::new(pointer, layout.big_endian),
            manner: Manner::ANY,
            used_outside: needed.collect(),
            defined_outside: FxHashSet::default(),
            members: Vec::new(),
            index: FxHashMap::default(),
            taken: Vec::new(),
            tables_outside: [false; 2],
        }
    }

    fn spelling(&self, symbol: &Symbol) -> String {
        let prefix =
            if symbol.attributes.verbatim_name { "" } else { self.compiler.machine.assembly.symbol_prefix };
        [prefix, &symbol.name].concat()
    }

    pub fn add_module(&mut self, (mut module, manner): Carried) -> Result<()> {
        self.manner = self.manner.joined(manner);
        tilecc_opt::distrust_definitions(&mut module);
        self.join(module)
    }

    fn join(&mut self, module: Module) -> Result<()> {
        let inline =
            module.functions().flat_map(|(_, function)| function.values.values()).filter_map(|value| {
                match &value.inst {
                    Inst::Asm(asm) => Some(asm.template.iter().filter_map(|piece| {
                        if let AsmPiece::Text(text) = piece { Some(text) } else { None }
                    })),
                    _ => None,
                }
            });
        for text in inline.flatten().chain(module.assembly.iter().map(|piece| &piece.0)) {
            let words = text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_$".contains(byte));
            self.used_outside.extend(
                words.filter(|word| !word.is_empty()).map(|word| String::from_utf8_lossy(word).into()),
            );
        }
        self.linker.add(module).map_err(|error| vec![Diagnostic::error(error.to_string())])
    }

    /// Takes note of an object that is linked as it is.
    pub fn add_outside(&mut self, object: &Object) {
        self.note_tables(object);
        self.used_outside.extend(object.imports().map(String::from));
        self.defined_outside.extend(object.exports().map(String::from));
    }

    fn note_tables(&mut self, object: &Object) {
        self.tables_outside[0] |= !object.constructors.is_empty();
        self.tables_outside[1] |= !object.destructors.is_empty();
    }

    pub fn add_archive(&mut self, members: Vec<Object>) {
        for member in members {
            self.note_tables(&member);
            for name in member.exports() {
                self.index.entry(name.into()).or_insert(self.members.len());
            }
            self.members.push(Some(member));
        }
    }

    /// The symbols that are defined so far, and those that are wanted but not defined.
    fn survey(&self) -> (FxHashSet<String>, Vec<String>) {
        let (mut defined, mut wanted) =
            (self.defined_outside.clone(), Vec::from_iter(self.used_outside.iter().cloned()));
        for symbol in self.linker.program().symbols.values() {
            match (symbol.linkage, symbol.is_defined()) {
                (Linkage::Internal, _) | (Linkage::Weak, false) => {}
                (Linkage::InlineOnly, _) | (_, false) => wanted.push(self.spelling(symbol)),
                _ => _ = defined.insert(self.spelling(symbol)),
            }
        }
        wanted.retain(|name| !defined.contains(name));
        (defined, wanted)
    }

    /// Library functions that the optimizer may want to call, and that nothing else defines.
    fn stand_ins(&self, defined: &FxHashSet<String>) -> Vec<String> {
        let prefix = self.compiler.machine.assembly.symbol_prefix;
        let names =
            self.linker.program().symbols.values().flat_map(|symbol| tilecc_opt::stand_ins(&symbol.name));
        let spelled = names.map(|name| [prefix, name].concat());
        spelled.filter(|name| !defined.contains(name) && !self.index.contains_key(name)).collect()
    }

    /// Returns whether any member was wanted.
    fn take_members(&mut self, wanted: &[String]) -> Result<bool> {
        let members: Vec<Object> =
            wanted.iter().filter_map(|name| self.members[*self.index.get(name)?].take()).collect();
        let any = !members.is_empty();
        for member in members {
            match self.compiler.carried_ir(&member) {
                Some(carried) => self.add_module(carried)?,
                None => {
                    self.add_outside(&member);
                    self.taken.push(member);
                }
            }
        }
        Ok(any)
    }

    /// The library's definitions yield to the program's, to its archives' and to the port's.
    fn take_parts(&mut self, parts: Vec<Part>, library: &Library, defined: &FxHashSet<String>) -> Result<()> {
        let (in_c, in_assembly): (Vec<Part>, Vec<Part>) =
            parts.into_iter().partition(|&part| library.is_c(part));
        for part in in_assembly {
            self.add_outside(&library.object(part)?);
        }
        let modules: Result<Vec<Module>> = in_c.par_iter().map(|&part| library.module(part)).collect();
        for (mut module, part) in modules?.into_iter().zip(in_c) {
            for symbol in module
                .symbols
                .values_mut()
                .filter(|symbol| symbol.is_defined() && symbol.linkage != Linkage::Internal)
            {
                let name = self.spelling(symbol);
                if defined.contains(&name)
                    || self.index.contains_key(&name)
                    || library.defining(&name).is_some_and(|owner| owner != part)
                {
                    (symbol.definition, symbol.linkage) = (Definition::Elsewhere, Linkage::External);
                }
            }
            self.join(module)?;
        }
        Ok(())
    }

    pub fn finish(mut self, library: Option<&Library>) -> Result<Gathered> {
        let mut seen = FxHashSet::default();
        loop {
            let (defined, wanted) = self.survey();
            if self.take_members(&wanted)? {
                continue;
            }
            let Some(library) = library else { break };
            let stand_ins = self.stand_ins(&defined);
            let mut parts = library.parts_for(wanted.iter().chain(&stand_ins).map(String::as_str));
            parts.retain(|&part| seen.insert(part));
            if parts.is_empty() {
                break;
            }
            self.take_parts(parts, library, &defined)?;
        }
        let is_root = |symbol: &&Symbol| {
            let name = self.spelling(symbol);
            symbol.linkage != Linkage::Internal
                && (self.used_outside.contains(&name) || self.defined_outside.contains(&name))
        };
        let roots = self
            .linker
            .program()
            .symbols
            .values()
            .filter(is_root)
            .map(|symbol| symbol.name.clone())
            .collect();
        let members = self.taken.into_iter().chain(self.members.into_iter().flatten()).collect();
        let mut module = self.linker.finish();
        // A table that is sure to be empty ends where it starts, and the loop over it goes.
        let tables = [
            ("__init_array", module.constructors.is_empty()),
            ("__fini_array", module.destructors.is_empty()),
        ];
        for ((table, is_empty), outside) in tables.into_iter().zip(self.tables_outside) {
            let bounds = module.find(&format!("{table}_start")).zip(module.find(&format!("{table}_end")));
            let Some((start, end)) = bounds.filter(|_| is_empty && !outside) else { continue };
            let functions = module.symbols.values_mut().filter_map(Symbol::function_mut);
            functions.for_each(|function| {
                function.map_symbols(|symbol| if symbol == end { start } else { symbol })
            });
        }
        // People look for `main` in maps, profiles and messages.
        if let Some(main) = module.find("main") {
            module.symbols[main].attributes.inlining = Inlining::Never;
        }
        Ok(Gathered { module, manner: self.manner, roots, members })
    }
}
