//! A guess at how often each function is called, so that code that hardly runs is made small, and
//! which functions can be running twice at once.
//!
//! Counts flow from the functions that outsiders can call, along the calls, weighted by their blocks'
//! frequencies. They are capped, which ends recursion, and only whether they are large matters.

use rayon::prelude::*;
use tilecc_ir::analysis::{Cfg, Dominators, Frequencies, Loops};
use tilecc_ir::*;

const OFTEN: f32 = 10_000.0;
/// For a function whose callers are not known.
const UNKNOWN: f32 = 100.0;

pub fn is_cold(module: &Module, symbol: SymbolId) -> bool {
    let attributes = module.symbols[symbol].attributes;
    attributes.cold || attributes.no_return
}

#[derive(Default)]
pub struct Heat {
    pub calls: SecondaryMap<SymbolId, f32>,
    pub is_reentered: SecondaryMap<SymbolId, bool>,
}

pub fn estimate(module: &Module, whole_program: bool) -> Heat {
    let functions: Vec<_> = module.functions().collect();
    let sites: Vec<_> = functions.par_iter().map(|&(_, function)| call_sites(module, function)).collect();
    // What is left of a symbol's references after its calls takes its address.
    let mut references = SecondaryMap::<SymbolId, i64>::new();
    module.symbols.values().for_each(|symbol| symbol.for_each_reference(|other| references[other] += 1));
    let mut sites_of = SecondaryMap::<SymbolId, &[(SymbolId, f32)]>::new();
    for (&(id, _), sites) in functions.iter().zip(&sites) {
        sites_of[id] = sites;
        sites.iter().for_each(|site| references[site.0] -= 1);
    }
    let mut work = Vec::new();
    for &(id, _) in &functions {
        let symbol = &module.symbols[id];
        let runs_once = symbol.attributes.no_return || symbol.name == "main" || symbol.attributes.cold;
        let is_public = symbol.linkage != Linkage::Internal;
        match references[id] > 0
            || symbol.attributes.interrupt
            || (is_public && !(whole_program && runs_once))
        {
            true if !runs_once => work.push((id, UNKNOWN)),
            _ if is_public || references[id] > 0 => work.push((id, 1.0)),
            _ => {}
        }
    }
    work.extend(module.constructors.iter().chain(&module.destructors).map(|entry| (entry.0, 1.0)));
    // Start-up is entered from outside too, but never again.
    let is_start =
        |id: SymbolId| whole_program && references[id] == 0 && module.symbols[id].attributes.no_return;
    let entries: Vec<SymbolId> = work.iter().map(|entry| entry.0).filter(|&id| !is_start(id)).collect();
    let is_reentered = on_cycles(module, &functions, &entries);
    let mut counts = SecondaryMap::<SymbolId, f32>::new();
    let mut passed_on = counts.clone();
    while let Some((id, more)) = work.pop() {
        counts[id] = (counts[id] + more).min(if module.symbols[id].attributes.cold { 1.0 } else { OFTEN });
        // Small increases wait until they add up, so each function is visited a bounded number of times.
        if counts[id] > passed_on[id] * 1.2 + 0.001 {
            let increase = counts[id] - std::mem::replace(&mut passed_on[id], counts[id]);
            // A function that calls itself is taken to do so often.
            work.extend(sites_of[id].iter().map(|&(callee, frequency)| {
                (callee, if callee == id { OFTEN } else { increase * frequency })
            }));
        }
    }
    Heat { calls: counts, is_reentered }
}

/// The functions on or between cycles of calls: those that are left when the call graph is peeled from both
/// ends. One more node stands for all that is outside the module or called through a pointer.
fn on_cycles(
    module: &Module,
    functions: &[(SymbolId, &Function)],
    entries: &[SymbolId],
) -> SecondaryMap<SymbolId, bool> {
    let outside = module.symbols.len();
    let mut edges: Vec<[usize; 2]> = entries.iter().map(|entry| [outside, entry.index()]).collect();
    for &(id, function) in functions {
        for value in function.blocks.values().flat_map(|block| &block.insts) {
            let callee = match &function[*value] {
                Inst::Call(call) => function.direct_callee(call),
                Inst::Asm(_) => None,
                _ => continue,
            };
            let is_final = |callee: &SymbolId| {
                module.symbols[*callee].function().is_some()
                    && matches!(module.symbols[*callee].linkage, Linkage::Internal | Linkage::External)
            };
            edges.push([id.index(), callee.filter(is_final).map_or(outside, EntityRef::index)]);
        }
    }
    let mut is_left = vec![true; outside + 1];
    for [near, far] in [[0, 1], [1, 0]] {
        edges.retain(|edge| is_left[edge[0]] && is_left[edge[1]]);
        edges.sort_unstable_by_key(|edge| edge[near]);
        let mut arriving = vec![0; outside + 1];
        edges.iter().for_each(|edge| arriving[edge[far]] += 1);
        let mut work: Vec<usize> = (0..=outside).filter(|&node| arriving[node] == 0).collect();
        while let Some(node) = work.pop() {
            is_left[node] = false;
            for edge in edges[edges.partition_point(|edge| edge[near] < node)..]
                .iter()
                .take_while(|edge| edge[near] == node)
            {
                arriving[edge[far]] -= 1;
                work.extend((arriving[edge[far]] == 0).then_some(edge[far]));
            }
        }
    }
    let mut is_reentered = SecondaryMap::new();
    functions.iter().for_each(|&(id, _)| is_reentered[id] = is_left[id.index()]);
    is_reentered
}

fn call_sites(module: &Module, function: &Function) -> Vec<(SymbolId, f32)> {
    let cfg = Cfg::new(function);
    let frequencies = Frequencies::new(function, &cfg, &Loops::new(&cfg, &Dominators::new(&cfg)), |symbol| {
        is_cold(module, symbol)
    });
    // A run of tests for errors would otherwise make all that comes after it seem rare.
    let weight = |block: Block| frequencies.of(block).max(frequencies.of(block).sqrt().sqrt());
    let site = |block: Block, value: Value| match &function[value] {
        Inst::Call(call) => Some((function.direct_callee(call)?, weight(block))),
        _ => None,
    };
    cfg.order
        .iter()
        .flat_map(|&block| function[block].insts.iter().filter_map(move |&value| site(block, value)))
        .collect()
}
