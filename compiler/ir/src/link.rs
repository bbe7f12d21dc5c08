//! Merges modules into one program, resolving names as a linker does.

use crate::*;
use rustc_hash::FxHashMap;

pub struct Linker {
    program: Module,
    names: FxHashMap<(String, bool), SymbolId>,
    files: FxHashMap<String, u32>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{name}` is defined twice, in {first} and in {second}")]
pub struct DuplicateSymbol {
    pub name: String,
    pub first: String,
    pub second: String,
}

impl Linker {
    pub fn new(pointer: Type, big_endian: bool) -> Linker {
        Linker {
            program: Module::new(pointer, big_endian),
            names: FxHashMap::default(),
            files: FxHashMap::default(),
        }
    }

    /// The program so far. New symbols appear only at the end of its table.
    pub fn program(&self) -> &Module {
        &self.program
    }

    pub fn finish(self) -> Module {
        self.program
    }

    pub fn add(&mut self, module: Module) -> Result<(), DuplicateSymbol> {
        let files: Vec<u32> = module.files.into_iter().map(|name| self.file(name)).collect();
        let relocate = |location: &mut Location| {
            location.file = files.get(location.file as usize).copied().unwrap_or(0);
        };
        let ids: PrimaryMap<SymbolId, SymbolId> =
            module.symbols.values().map(|symbol| self.id(symbol)).collect();
        for (old, mut symbol) in module.symbols {
            relocate(&mut symbol.location);
            symbol.declaration.iter_mut().for_each(|id| id.source += self.program.declarations.len() as u32);
            match &mut symbol.definition {
                Definition::Elsewhere => {}
                Definition::Alias(target) => *target = ids[*target],
                Definition::Data(data) => {
                    data.relocations.iter_mut().for_each(|field| field.symbol = ids[field.symbol])
                }
                Definition::Function(function) => {
                    function.map_symbols(|symbol| ids[symbol]);
                    function.values.values_mut().for_each(|data| relocate(&mut data.location));
                    function.blocks.values_mut().for_each(|data| relocate(&mut data.location));
                }
            }
            self.merge(ids[old], symbol)?;
        }
        self.program.declarations.extend(module.declarations);
        let renumber = |(symbol, priority): (SymbolId, u16)| (ids[symbol], priority);
        self.program.constructors.extend(module.constructors.into_iter().map(renumber));
        self.program.destructors.extend(module.destructors.into_iter().map(renumber));
        for (text, mut location) in module.assembly {
            relocate(&mut location);
            self.program.assembly.push((text, location));
        }
        Ok(())
    }

    fn file(&mut self, name: String) -> u32 {
        *self.files.entry(name).or_insert_with_key(|name| {
            self.program.files.push(name.clone());
            self.program.files.len() as u32 - 1
        })
    }

    /// The program's symbol for a module's. A new one starts as a weak reference, which yields to all.
    fn id(&mut self, symbol: &Symbol) -> SymbolId {
        let mut fresh = || self.program.symbols.push(Symbol { linkage: Linkage::Weak, ..Symbol::default() });
        if symbol.linkage == Linkage::Internal {
            return fresh();
        }
        *self.names.entry((symbol.name.clone(), symbol.attributes.verbatim_name)).or_insert_with(fresh)
    }

    fn merge(&mut self, id: SymbolId, new: Symbol) -> Result<(), DuplicateSymbol> {
        let old = &mut self.program.symbols[id];
        if strength(old).0 == STRONG && strength(&new).0 == STRONG {
            let file = |symbol: &Symbol| self.program.files.get(symbol.location.file as usize).cloned();
            let (first, second) = (file(old).unwrap_or_default(), file(&new).unwrap_or_default());
            return Err(DuplicateSymbol { name: new.name, first, second });
        }
        let retain = old.attributes.retain || new.attributes.retain;
        if old.name.is_empty() || strength(&new) > strength(old) {
            *old = new;
        }
        old.attributes.retain = retain;
        Ok(())
    }
}

const STRONG: u8 = 5;

/// Of two symbols of one name the stronger wins, and of two common ones the larger.
fn strength(symbol: &Symbol) -> (u8, u64) {
    match symbol.linkage {
        Linkage::Weak if !symbol.is_defined() => (0, 0),
        _ if !symbol.is_defined() => (1, 0),
        Linkage::InlineOnly => (2, 0),
        Linkage::Weak => (3, 0),
        Linkage::Common => (4, symbol.data().map_or(0, |data| data.size)),
        Linkage::External | Linkage::Internal => (STRONG, 0),
    }
}
