//! The graph of direct calls.

use super::direct_calls;
use super::symbols::held_outside_code;
use tilecc_ir::*;

pub struct CallGraph {
    /// The functions, each after those that it calls, except around a cycle.
    pub order: Vec<SymbolId>,
    /// The distinct functions that each one calls.
    pub callees: SecondaryMap<SymbolId, Vec<SymbolId>>,
    /// The number of calls that name each symbol.
    pub sites: SecondaryMap<SymbolId, u32>,
    /// Whether it may be called in some other way too.
    pub open: SecondaryMap<SymbolId, bool>,
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let mut graph = CallGraph {
            order: Vec::new(),
            callees: SecondaryMap::new(),
            sites: SecondaryMap::new(),
            open: held_outside_code(module),
        };
        let mut references = SecondaryMap::<SymbolId, u32>::new();
        for (id, function) in module.functions() {
            module.symbols[id].for_each_reference(|other| references[other] += 1);
            let mut callees: Vec<SymbolId> = direct_calls(function).map(|site| site.3).collect();
            callees.iter().for_each(|&callee| graph.sites[callee] += 1);
            callees.retain(|&callee| module.symbols[callee].function().is_some());
            callees.sort_unstable();
            callees.dedup();
            graph.callees[id] = callees;
        }
        references.iter().for_each(|(id, &count)| graph.open[id] |= count > graph.sites[id]);

        let mut seen = vec![false; module.symbols.len()];
        // Starting from the entries makes the calls that close cycles the ones that lead back up.
        let (entries, others): (Vec<_>, Vec<_>) =
            module.functions().map(|entry| entry.0).partition(|&id| graph.open[id]);
        for start in entries.into_iter().chain(others) {
            let mut path = Vec::new();
            path.extend((!std::mem::replace(&mut seen[start.index()], true)).then_some((start, 0)));
            while let Some((id, next)) = path.last_mut() {
                *next += 1;
                match graph.callees[*id].get(*next - 1) {
                    Some(&callee) if !std::mem::replace(&mut seen[callee.index()], true) => {
                        path.push((callee, 0))
                    }
                    Some(_) => {}
                    None => graph.order.extend(path.pop().map(|entry| entry.0)),
                }
            }
        }
        graph
    }
}

/// Whether a call passes what the function expects, if any surplus arguments are left out.
pub fn fits(call: &Signature, own: &Signature) -> bool {
    let same = |one: &Passing, other: &Passing| match (one, other) {
        (Passing::Scalar { ty, .. }, Passing::Scalar { ty: other, .. }) => ty == other,
        _ => one == other,
    };
    let same_result = match (&call.result, &own.result) {
        (Some(one), Some(other)) => same(one, other),
        (one, other) => one == other,
    };
    same_result
        && call.params.len() >= own.params.len()
        && call.params.iter().zip(&own.params).all(|(one, other)| same(one, other))
}
