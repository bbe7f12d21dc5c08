//! Trims the signatures of functions whose callers are all known: a parameter goes if it is unused or
//! always the same constant, and so does a result.

use super::calls::{CallGraph, fits};
use super::{Changed, direct_calls, has_assembly};
use crate::context::is_final;
use tilecc_ir::*;

#[derive(Clone, Default, PartialEq)]
enum Seen {
    #[default]
    Nothing,
    Always(Inst),
    Several,
}

#[derive(Clone, Default)]
struct Plan {
    arguments: Vec<Seen>,
    /// Which parameters stay.
    kept: Vec<bool>,
    result: Seen,
    result_used: bool,
}

impl Seen {
    fn add(&mut self, inst: &Inst) {
        *self = match (&*self, inst) {
            (_, Inst::Undefined) => return,
            (Seen::Nothing, Inst::Const(_) | Inst::Global(..)) => Seen::Always(inst.clone()),
            (Seen::Always(known), _) if known == inst => return,
            _ => Seen::Several,
        };
    }

    fn leaf(&self) -> Inst {
        if let Seen::Always(leaf) = self { leaf.clone() } else { Inst::Undefined }
    }
}

impl Plan {
    fn keeps_result(&self) -> bool {
        self.result_used && self.result == Seen::Several
    }

    fn trim(&self, signature: &mut Signature) {
        let mut kept = self.kept.iter().skip(signature.returns_aggregate().into());
        signature.params.retain(|_| kept.next() != Some(&false));
        if !self.keeps_result() && !signature.returns_aggregate() {
            signature.result = None;
        }
    }
}

pub fn run(module: &mut Module) -> Changed {
    let mut changed = drop_surplus(module);
    let plans = plan(module);
    for (id, symbol) in &mut module.symbols {
        let Some(function) = symbol.function_mut() else { continue };
        let sites: Vec<_> =
            direct_calls(function).filter_map(|site| Some((site.1, plans[site.3].as_ref()?))).collect();
        if sites.is_empty() && plans[id].is_none() {
            continue;
        }
        let mut results = SecondaryMap::<Value, Option<Value>>::new();
        for (value, plan) in sites {
            let Inst::Call(call) = &mut function[value] else { continue };
            let mut kept = plan.kept.iter();
            call.arguments.retain(|_| kept.next() != Some(&false));
            plan.trim(&mut call.signature);
            if let Some(ty) = function.values[value].ty.take_if(|_| !plan.keeps_result()) {
                results[value] = Some(function.leaf(plan.result.leaf(), ty));
            }
        }
        let substitute = |operand: &mut Value| *operand = results[*operand].unwrap_or(*operand);
        function.values.values_mut().for_each(|data| data.inst.for_each_operand_mut(substitute));
        function.blocks.values_mut().filter_map(|block| block.terminator.operand_mut()).for_each(substitute);
        if let Some(plan) = &plans[id] {
            trim_body(function, plan);
        }
        function.compact();
        changed.push(id);
    }
    changed
}

/// Old-style calls, and start-up's call of `main`, may pass more than the function takes.
fn drop_surplus(module: &mut Module) -> Changed {
    let mut fixes = Vec::new();
    for (id, function) in module.functions() {
        for (_, value, call, callee) in direct_calls(function) {
            let callee = &module.symbols[callee];
            let Some(body) = callee.function().filter(|_| is_final(callee)) else { continue };
            let own = &body.signature;
            if own.variadic.is_none()
                && call.signature != *own
                && fits(&call.signature, own)
                && !has_assembly(body)
            {
                fixes.push((id, value, own.clone()));
            }
        }
    }
    let pointer = module.pointer;
    let fix = |(id, value, signature): (SymbolId, Value, Signature)| {
        if let Some(Inst::Call(call)) = module.symbols[id].function_mut().map(|function| &mut function[value])
        {
            call.arguments.truncate(signature.argument_types(pointer).count());
            call.signature = signature;
        }
        id
    };
    fixes.into_iter().map(fix).collect()
}

/// A plan for each function whose signature changes.
fn plan(module: &Module) -> SecondaryMap<SymbolId, Option<Plan>> {
    let graph = CallGraph::new(module);
    let mut plans = SecondaryMap::<SymbolId, Option<Plan>>::new();
    for (id, function) in module.functions() {
        if !graph.open[id]
            && function.signature.variadic.is_none()
            && !function.keeps_slots
            && !has_assembly(function)
        {
            let count = function.signature.argument_types(module.pointer).count();
            plans[id] = Some(Plan {
                arguments: vec![Seen::Nothing; count],
                kept: vec![false; count],
                ..Plan::default()
            });
        }
    }
    for (id, function) in module.functions() {
        let mut uses = function.use_counts();
        for (_, value, call, callee) in direct_calls(function) {
            if module.symbols[callee].function().is_none_or(|body| body.signature != call.signature) {
                plans[callee] = None;
            }
            let Some(plan) = &mut plans[callee] else { continue };
            plan.result_used |= uses[value] > 0;
            for (index, &argument) in call.arguments.iter().enumerate() {
                if callee == id && function[argument] == Inst::Param(index as u32) {
                    uses[argument] -= 1;
                } else {
                    plan.arguments[index].add(&function[argument]);
                }
            }
        }
        let Some(plan) = &mut plans[id] else { continue };
        for (value, data) in &function.values {
            if let Inst::Param(index) = data.inst {
                plan.kept[index as usize] |= uses[value] > 0;
            }
        }
        for block in function.blocks.values() {
            if let Terminator::Return(Some(result)) = block.terminator {
                plan.result.add(&function[result]);
            }
        }
    }
    for (id, function) in module.functions() {
        let Some(plan) = &mut plans[id] else { continue };
        let signature = &function.signature;
        let first = usize::from(signature.returns_aggregate());
        plan.kept[..first].fill(true);
        for (index, passing) in signature.params.iter().enumerate() {
            let is_scalar = matches!(passing, Passing::Scalar { .. });
            plan.kept[first + index] &= !is_scalar || plan.arguments[first + index] == Seen::Several;
        }
        if !plan.kept.contains(&false) && (plan.keeps_result() || signature.result_type().is_none()) {
            plans[id] = None;
        }
    }
    plans
}

fn trim_body(function: &mut Function, plan: &Plan) {
    plan.trim(&mut function.signature);
    let mut dropped = Vec::new();
    for (value, data) in &mut function.values {
        let Inst::Param(index) = &mut data.inst else { continue };
        if plan.kept[*index as usize] {
            *index = plan.kept[..*index as usize].iter().filter(|&&kept| kept).count() as u32;
        } else {
            dropped.push((value, plan.arguments[*index as usize].leaf()));
            data.inst = Inst::VaStart;
        }
    }
    function.forget_leaves();
    for (value, leaf) in dropped {
        function[value] = Inst::Copy(function.leaf(leaf, function.ty(value)));
    }
    for block in function.blocks.values_mut().filter(|_| !plan.keeps_result()) {
        if let Terminator::Return(result) = &mut block.terminator {
            *result = None;
        }
    }
}
