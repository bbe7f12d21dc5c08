//! Passes over a whole module. Each returns the symbols that it changed.

pub mod arguments;
pub mod bounds;
pub mod builtins;
pub mod calls;
pub mod count;
pub mod formats;
pub mod globals;
pub mod inline;
pub mod printing;
pub mod symbols;

use tilecc_ir::*;

pub type Changed = Vec<SymbolId>;

/// The instructions of a function that call a symbol, with the call and the symbol.
pub fn direct_calls(function: &Function) -> impl Iterator<Item = (Block, Value, &Call, SymbolId)> {
    function.blocks.iter().flat_map(move |(block, data)| {
        data.insts.iter().filter_map(move |&value| match &function[value] {
            Inst::Call(call) => Some((block, value, &**call, function.direct_callee(call)?)),
            _ => None,
        })
    })
}

pub fn has_assembly(function: &Function) -> bool {
    function
        .blocks
        .values()
        .flat_map(|block| &block.insts)
        .any(|&value| matches!(function[value], Inst::Asm(_)))
}
