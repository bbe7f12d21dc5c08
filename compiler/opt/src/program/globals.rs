//! What the program does with its variables, and what each function may do to memory.
//!
//! A variable is *private* if its address escapes nowhere. Then all its accesses are in sight: if none
//! writes, it is a constant, and if none reads, its stores go.

use super::calls::CallGraph;
use super::symbols::held_outside_code;
use super::{Changed, direct_calls, has_assembly};
use crate::analysis::{Aliases, Object, Summary};
use crate::context::{Context, Facts, is_final};
use rayon::prelude::*;
use tilecc_ir::*;

/// One function's own accesses.
#[derive(Default)]
struct Accesses {
    escaped: Vec<SymbolId>,
    /// The instruction, its object and class, and whether it writes. Slots are left out.
    list: Vec<(Value, Object, AliasClass, bool)>,
}

pub struct Survey {
    accesses: Vec<(SymbolId, Accesses)>,
    private: SecondaryMap<SymbolId, bool>,
}

fn is_volatile(inst: &Inst) -> bool {
    match *inst {
        Inst::Load(_, access) | Inst::Store { access, .. } => access.volatile,
        Inst::MemCopy { volatile, .. } | Inst::MemSet { volatile, .. } => volatile,
        _ => false,
    }
}

fn accesses(function: &Function, context: &Context) -> Accesses {
    let aliases = Aliases::new(function, context);
    let mut found = Accesses::default();
    let mut escaped: Vec<Object> = aliases.escaped.iter().copied().collect();
    for &value in function.blocks.values().flat_map(|block| &block.insts) {
        aliases.for_each_place(function, value, |place, writes| {
            if is_volatile(&function[value]) {
                escaped.push(place.object);
            }
            if !matches!(place.object, Object::Slot(_)) {
                found.list.push((value, place.object, place.class, writes));
            }
        });
    }
    found.escaped.extend(
        escaped.iter().filter_map(|object| if let Object::Global(id) = *object { Some(id) } else { None }),
    );
    found
}

impl Survey {
    pub fn new(context: &Context) -> Survey {
        let module = context.module;
        let functions: Vec<_> = module.functions().collect();
        let accesses: Vec<_> =
            functions.par_iter().map(|&(id, function)| (id, accesses(function, context))).collect();
        let held = held_outside_code(module);
        let mut private = SecondaryMap::new();
        module.symbols.iter().for_each(|(id, symbol)| private[id] = symbol.data().is_some() && !held[id]);
        accesses.iter().flat_map(|entry| &entry.1.escaped).for_each(|&id| private[id] = false);
        Survey { accesses, private }
    }

    /// Makes constants of the variables that are never written, and drops stores that are never read.
    pub fn simplify(&self, module: &mut Module) -> Changed {
        let [mut read, mut written] = [(); 2].map(|_| SecondaryMap::<SymbolId, bool>::new());
        for (id, accesses) in &self.accesses {
            let Some(function) = module.symbols[*id].function() else { continue };
            for &(value, object, _, writes) in &accesses.list {
                let Object::Global(variable) = object else { continue };
                let is_blank = module.symbols[variable].data().is_some_and(is_all_zero);
                match function[value] {
                    Inst::Store { value, .. } if is_blank && function.as_constant(value) == Some(0) => {}
                    // A call's result cannot be dropped by itself.
                    Inst::Call(_) | Inst::VaArg(..) if writes => {
                        (read[variable], written[variable]) = (true, true)
                    }
                    _ if writes => written[variable] = true,
                    _ => read[variable] = true,
                }
            }
        }
        let mut frozen = SecondaryMap::<SymbolId, bool>::new();
        for (id, symbol) in &mut module.symbols {
            // Zeros take no room in the image as long as they are variables.
            if let Definition::Data(data) = &mut symbol.definition
                && self.private[id]
                && !written[id]
                && (data.size <= 64 || !is_all_zero(data))
            {
                frozen[id] = !std::mem::replace(&mut data.constant, true);
            }
        }
        let mut changed = Vec::new();
        for (id, accesses) in &self.accesses {
            let Some(function) = module.symbols[*id].function_mut() else { continue };
            let mut dead = SecondaryMap::<Value, bool>::new();
            let mut is_touched = false;
            for &(value, object, _, writes) in &accesses.list {
                let Object::Global(variable) = object else { continue };
                dead[value] |= writes && self.private[variable] && !(read[variable] && written[variable]);
                is_touched |= dead[value] || frozen[variable];
            }
            if is_touched {
                function.blocks.values_mut().for_each(|block| block.insts.retain(|&value| !dead[value]));
                changed.push(*id);
            }
        }
        changed
    }

    /// Each function's own effects, spread to its callers until nothing changes.
    pub fn into_facts(self, module: &Module) -> Facts {
        let mut summaries = SecondaryMap::<SymbolId, Option<Summary>>::new();
        let mut callers = SecondaryMap::<SymbolId, Vec<SymbolId>>::new();
        for (id, accesses) in &self.accesses {
            let symbol = &module.symbols[*id];
            if let Some(function) = symbol.function().filter(|_| is_known(symbol)) {
                summaries[*id] = Some(self.own_summary(module, function, accesses));
                direct_calls(function).for_each(|site| callers[site.3].push(*id));
            }
        }
        let mut work: Vec<SymbolId> = CallGraph::new(module).order.into_iter().rev().collect();
        while let Some(id) = work.pop() {
            let Some(mut callee) = summaries[id] else { continue };
            callee.removable |= module.symbols[id].attributes.effects != Effects::Any;
            // Nothing after the call sees these writes, short of `setjmp`, whose callers may do anything.
            if module.symbols[id].attributes.no_return {
                callee = Summary { reads: callee.reads, removable: false, ..Summary::NOTHING };
            }
            for &caller in &callers[id] {
                let Some(summary) = &mut summaries[caller] else { continue };
                let before = *summary;
                summary.add(&callee);
                work.extend((*summary != before).then_some(caller));
            }
        }
        Facts { private: self.private, summaries, ..Facts::default() }
    }

    fn own_summary(&self, module: &Module, function: &Function, accesses: &Accesses) -> Summary {
        let mut summary = Summary::NOTHING;
        for &(_, object, class, writes) in &accesses.list {
            let touches = if writes { &mut summary.writes } else { &mut summary.reads };
            match object {
                Object::Global(id)
                    if !writes && module.symbols[id].data().is_some_and(|data| data.constant) => {}
                Object::Global(id) if self.private[id] => touches.add_name(id),
                _ => touches.add_class(class),
            }
        }
        summary.removable = summary.writes.is_empty() && always_has_way_out(function);
        for &value in function.blocks.values().flat_map(|block| &block.insts) {
            match &function[value] {
                Inst::Call(call) => match function.direct_callee(call).map(|id| &module.symbols[id]) {
                    Some(callee) if is_known(callee) => {}
                    callee => summary.add(&Summary::declared(
                        callee.map_or(Effects::Any, |callee| callee.attributes.effects),
                    )),
                },
                Inst::Asm(_) => return Summary::ANYTHING,
                inst => summary.removable &= !is_volatile(inst),
            }
        }
        summary
    }
}

fn is_known(symbol: &Symbol) -> bool {
    is_final(symbol) && symbol.function().is_some()
}

fn is_all_zero(data: &Data) -> bool {
    data.relocations.is_empty() && data.bytes.len() <= 64 && data.bytes.iter().all(|&byte| byte == 0)
}

/// Whether a return can be reached from everywhere. C lets a loop that has an exit be taken to end.
fn always_has_way_out(function: &Function) -> bool {
    let cfg = analysis::Cfg::new(function);
    let returns = |block: &Block| matches!(function[*block].terminator, Terminator::Return(_));
    let mut work: Vec<Block> = cfg.order.iter().copied().filter(returns).collect();
    let mut seen = vec![false; function.blocks.len()];
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut seen[block.index()], true) {
            work.extend(&cfg.predecessors[block]);
        }
    }
    cfg.order.iter().all(|block| seen[block.index()])
}

/// Marks the functions that have no return, and reports their callers.
pub fn infer_no_return(module: &mut Module) -> Changed {
    let mut found = SecondaryMap::<SymbolId, bool>::new();
    for (id, symbol) in &mut module.symbols {
        let Some(function) = symbol.function().filter(|_| is_final(symbol) && !symbol.attributes.no_return)
        else {
            continue;
        };
        let returns = function.blocks.values().any(|block| matches!(block.terminator, Terminator::Return(_)));
        found[id] = !returns && !has_assembly(function);
        symbol.attributes.no_return = found[id];
    }
    if !found.values().any(|&found| found) {
        return Vec::new();
    }
    let callers = module.functions().filter(|entry| direct_calls(entry.1).any(|site| found[site.3]));
    callers.map(|entry| entry.0).collect()
}
