//! Finds the functions that may have a calling convention of their own: those whose every call is
//! in this module, direct, and made with the function's own signature.

use crate::target::Target;
use tilecc_ir::*;

pub fn find(module: &Module, target: Target) -> SecondaryMap<SymbolId, bool> {
    // What is left of a symbol's references after its proper calls is some other use.
    let mut others = SecondaryMap::<SymbolId, i64>::new();
    module.symbols.values().for_each(|symbol| symbol.for_each_reference(|other| others[other] += 1));
    module.constructors.iter().chain(&module.destructors).for_each(|entry| others[entry.0] += 1);
    for (_, function) in module.functions() {
        for &value in function.blocks.values().flat_map(|block| &block.insts) {
            if let Inst::Call(call) = &function[value]
                && let Some(callee) = function.direct_callee(call)
                && module.symbols[callee].function().is_some_and(|own| own.signature == call.signature)
            {
                others[callee] -= 1;
            }
        }
    }
    // What comes in pieces may be used where it lies on the stack.
    let is_one_piece =
        |passing: &Passing| matches!(*passing, Passing::Scalar { ty, .. } if !target.splits(ty.as_integer()));
    let mut is_private = SecondaryMap::new();
    for (id, function) in module.functions() {
        let Symbol { linkage, attributes, section, .. } = &module.symbols[id];
        let is_pinned =
            attributes.retain || attributes.interrupt || section.is_some() || function.keeps_slots;
        is_private[id] = *linkage == Linkage::Internal
            && others[id] == 0
            && !is_pinned
            && function.signature.variadic.is_none()
            && function.signature.params.iter().all(is_one_piece);
    }
    is_private
}
