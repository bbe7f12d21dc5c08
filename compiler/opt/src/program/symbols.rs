//! Which symbols the outside can see, and which are needed at all.

use super::Changed;
use crate::context::is_final;
use rustc_hash::FxHashSet;
use tilecc_ir::*;

/// Marks what assembly text may name, looks through aliases, and hides all but the roots.
pub fn prepare(module: &mut Module, roots: Option<&[String]>) {
    let named = names_in_assembly(module);
    let roots: Option<FxHashSet<&str>> = roots.map(|roots| roots.iter().map(String::as_str).collect());
    for symbol in module.symbols.values_mut() {
        symbol.attributes.retain |= symbol.is_defined() && named.contains(symbol.name.as_bytes());
        symbol.attributes.no_builtin |= symbol.linkage == Linkage::Internal;
        let Some(roots) = roots.as_ref().filter(|_| symbol.is_defined()) else { continue };
        let is_hidden = !roots.contains(symbol.name.as_str()) && !is_pinned(symbol);
        if is_hidden && symbol.linkage != Linkage::InlineOnly {
            symbol.linkage = Linkage::Internal;
        }
    }
    let target = |id: SymbolId| {
        let step = |&id: &SymbolId| match module.symbols[id].definition {
            Definition::Alias(target) if is_final(&module.symbols[id]) => Some(target),
            _ => None,
        };
        std::iter::successors(Some(id), step).take(64).last().unwrap_or(id)
    };
    let targets: PrimaryMap<SymbolId, SymbolId> = module.symbols.keys().map(target).collect();
    if targets.iter().all(|(id, &target)| id == target) {
        return;
    }
    for symbol in module.symbols.values_mut() {
        match &mut symbol.definition {
            Definition::Function(function) => function.map_symbols(|id| targets[id]),
            Definition::Data(data) => {
                data.relocations.iter_mut().for_each(|field| field.symbol = targets[field.symbol])
            }
            _ => {}
        }
    }
}

/// Whether it may be found by other means than a reference in the IR.
fn is_pinned(symbol: &Symbol) -> bool {
    symbol.attributes.retain || symbol.attributes.interrupt || symbol.section.is_some()
}

/// Whether every use of the symbol is in this module's IR.
pub fn is_closed(symbol: &Symbol) -> bool {
    symbol.linkage == Linkage::Internal && symbol.is_defined() && !is_pinned(symbol)
}

/// Every word of the assembly text, also without the prefix that C names may get.
fn names_in_assembly(module: &Module) -> FxHashSet<Vec<u8>> {
    let mut names = FxHashSet::default();
    let mut scan = |text: &[u8]| {
        for word in
            text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty())
        {
            names.extend([word, word.strip_prefix(b"_").unwrap_or(word)].map(<[u8]>::to_vec));
        }
    };
    module.assembly.iter().for_each(|(text, _)| scan(text));
    for data in module.functions().flat_map(|(_, function)| function.values.values()) {
        let Inst::Asm(asm) = &data.inst else { continue };
        for piece in &asm.template {
            if let AsmPiece::Text(text) = piece {
                scan(text);
            }
        }
    }
    names.remove(&b""[..]);
    names
}

/// Drops the definitions that nothing visible leads to.
pub fn remove_dead(module: &mut Module) -> Changed {
    let is_root = |symbol: &Symbol| !is_closed(symbol) && symbol.linkage != Linkage::InlineOnly;
    let mut work: Vec<SymbolId> =
        module.symbols.iter().filter(|entry| is_root(entry.1)).map(|entry| entry.0).collect();
    work.extend(module.constructors.iter().chain(&module.destructors).map(|entry| entry.0));
    let mut live = vec![false; module.symbols.len()];
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut live[id.index()], true) {
            module.symbols[id]
                .for_each_reference(|other| work.extend((!live[other.index()]).then_some(other)));
        }
    }
    let dead = module.symbols.iter_mut().filter(|(id, symbol)| !live[id.index()] && symbol.is_defined());
    let drop = |(id, symbol): (SymbolId, &mut Symbol)| {
        symbol.definition = Definition::Elsewhere;
        id
    };
    dead.map(drop).collect()
}

/// The symbols whose address is held by something other than a function's code.
pub fn held_outside_code(module: &Module) -> SecondaryMap<SymbolId, bool> {
    let mut held = SecondaryMap::new();
    for (id, symbol) in &module.symbols {
        held[id] |= !is_closed(symbol);
        if symbol.function().is_none() {
            symbol.for_each_reference(|other| held[other] = true);
        }
    }
    module.constructors.iter().chain(&module.destructors).for_each(|entry| held[entry.0] = true);
    held
}
