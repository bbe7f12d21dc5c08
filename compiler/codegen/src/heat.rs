//! A guess at how often each function is called, so that code that hardly runs is made small.
//!
//! Counts flow from the functions that outsiders can call, along the calls, weighted by their blocks'
//! frequencies. They are capped, which ends recursion, and only whether they are large matters.

use rayon::prelude::*;
use tilecc_ir::analysis::{Cfg, Dominators, Frequencies, Loops};
use tilecc_ir::*;

const OFTEN: f32 = 1000.0;

pub fn is_cold(module: &Module, symbol: SymbolId) -> bool {
    let attributes = module.symbols[symbol].attributes;
    attributes.cold || attributes.no_return
}

pub fn calls(module: &Module, whole_program: bool) -> SecondaryMap<SymbolId, f32> {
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
            true if !runs_once => work.push((id, OFTEN)),
            _ if is_public || references[id] > 0 => work.push((id, 1.0)),
            _ => {}
        }
    }
    work.extend(module.constructors.iter().chain(&module.destructors).map(|entry| (entry.0, 1.0)));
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
    counts
}

fn call_sites(module: &Module, function: &Function) -> Vec<(SymbolId, f32)> {
    let cfg = Cfg::new(function);
    let frequencies = Frequencies::new(function, &cfg, &Loops::new(&cfg, &Dominators::new(&cfg)), |symbol| {
        is_cold(module, symbol)
    });
    let site = |block: Block, value: Value| match &function[value] {
        Inst::Call(call) => Some((function.direct_callee(call)?, frequencies.of(block))),
        _ => None,
    };
    cfg.order
        .iter()
        .flat_map(|&block| function[block].insts.iter().filter_map(move |&value| site(block, value)))
        .collect()
}
