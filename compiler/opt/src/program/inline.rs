//! Inlining, from the leaves of the call graph up.
//!
//! Functions are dealt into *waves*, each after the waves of its callees, so a body is copied only once
//! it has been optimized, and the functions of one wave can be worked on at the same time.

use super::calls::{CallGraph, fits};
use super::direct_calls;
use crate::Level;
use crate::analysis::Shape;
use crate::context::{Context, is_final};
use crate::edit::is_copyable;
use rayon::prelude::*;
use tilecc_ir::*;

/// A caller of this size takes in nothing more but tiny bodies.
const LARGEST_CALLER: usize = 5000;
/// The largest body that moves into its only caller.
const LARGEST_MOVED: usize = 1500;
/// The most functions that move, one into the next, into one body. Each move copies all those before it.
const LONGEST_CHAIN: u32 = 16;
/// The largest body that `always_inline` is obeyed for, as each level of such calls may double it.
const LARGEST_FORCED: usize = 20_000;
/// How many words of slots a caller's frame may gain.
const FRAME_GROWTH: u64 = 128;

pub struct Inliner {
    graph: CallGraph,
    pub waves: Vec<Vec<SymbolId>>,
    wave: SecondaryMap<SymbolId, usize>,
    /// How many functions may have moved into each, one through the next.
    chain: SecondaryMap<SymbolId, u32>,
    /// A guess at how often each function runs.
    heat: SecondaryMap<SymbolId, f32>,
    bodies: SecondaryMap<SymbolId, Option<Body>>,
    /// A small program can afford to grow by a larger share.
    generosity: f32,
    is_large: bool,
}

/// What the choice needs to know of a callee that can be inlined.
#[derive(Clone)]
struct Body {
    size: usize,
    /// Its cost when each instruction counts once.
    price: u32,
    frame: u64,
    has_loop: bool,
    /// For each parameter, how much less there is to do if it is a constant.
    bonuses: Vec<usize>,
}

/// A measure of the code that a function becomes.
pub fn weight(function: &Function, blocks: impl Iterator<Item = Block>) -> usize {
    let of_inst = |&value: &Value| match &function[value] {
        Inst::Convert(conversion, _) => 4 * usize::from(conversion.is_float()),
        Inst::Binary(op, ..) if op.is_float() || op.is_division() => 4,
        Inst::Call(call) => 3 + call.arguments.len(),
        Inst::MemCopy { .. } | Inst::MemSet { .. } | Inst::Asm(_) | Inst::VaArg(..) => 5,
        _ => 1,
    };
    let of_block = |block: &BlockData| {
        let ending = match &block.terminator {
            Terminator::Switch { cases, .. } => 3 + cases.len(),
            Terminator::Branch { .. } => 1,
            _ => 0,
        };
        block.insts.iter().map(of_inst).sum::<usize>() + block.phis.len() + ending
    };
    blocks.map(|block| of_block(&function[block])).sum()
}

fn price(function: &Function, context: &Context) -> u32 {
    let (uses, costs) = (function.use_counts(), context.costs);
    let is_variable = |value: Value| match function[value] {
        Inst::Param(_) | Inst::Phi(_) => true,
        ref inst => !inst.is_leaf() && uses[value] > 1,
    };
    let mut total = costs.jump() * (function.blocks.len() as u32 - 1);
    function.for_each_use(|value| {
        total += if is_variable(value) { costs.variable(function.ty(value)) } else { 0 }
    });
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    total + insts.map(|&value| context.price(function, value)).sum::<u32>()
}

impl Inliner {
    pub fn new(context: &Context) -> Inliner {
        let module = context.module;
        let graph = CallGraph::new(module);
        let mut wave = SecondaryMap::<SymbolId, usize>::new();
        let mut waves: Vec<Vec<SymbolId>> = Vec::new();
        let mut heat = SecondaryMap::<SymbolId, f32>::new();
        let mut chain = SecondaryMap::<SymbolId, u32>::new();
        for &id in &graph.order {
            let moves = |callee: &&SymbolId| graph.sites[**callee] == 1 && !graph.open[**callee];
            let chains =
                graph.callees[id].iter().filter(moves).map(|&callee| (chain[callee] + 1) % LONGEST_CHAIN);
            chain[id] = chains.max().unwrap_or(0);
            let is_recursive = graph.callees[id].iter().any(|&callee| wave[callee] == 0);
            heat[id] = if is_recursive { 10.0 } else { f32::from(u8::from(graph.open[id])) * 2.0 };
            wave[id] = 1 + graph.callees[id].iter().map(|&callee| wave[callee]).max().unwrap_or(0);
            waves.resize(waves.len().max(wave[id]), Vec::new());
            waves[wave[id] - 1].push(id);
        }
        let sites_of = |&id: &SymbolId| -> Vec<(SymbolId, f32)> {
            let Some(function) = module.symbols[id].function() else { return Vec::new() };
            if graph.callees[id].is_empty() || context.level == Level::Zero {
                return Vec::new();
            }
            let frequencies = context.frequencies(function, &Shape::new(function));
            direct_calls(function).map(|site| (site.3, frequencies.of(site.0))).collect()
        };
        let sites: Vec<_> = graph.order.par_iter().map(sites_of).collect();
        for (&id, sites) in graph.order.iter().zip(sites).rev() {
            for (callee, frequency) in sites.into_iter().filter(|site| wave[site.0] < wave[id]) {
                heat[callee] = (heat[callee] + heat[id] * frequency).min(1e6);
            }
        }
        let total: usize = module.functions().map(|entry| entry.1.size()).sum();
        let generosity = match context.level {
            Level::Zero | Level::One | Level::Size => 0.0,
            _ if context.is_cramped() => (1500.0 / total as f32).clamp(0.2, 1.0),
            level => {
                (12_000.0 / total as f32).clamp(0.5, 2.0) * if level == Level::Three { 2.0 } else { 1.0 }
            }
        };
        Inliner {
            graph,
            waves,
            wave,
            chain,
            heat,
            bodies: SecondaryMap::new(),
            generosity,
            is_large: total > 25_000 && context.level != Level::Three,
        }
    }

    /// How often each function is worth supposing to run. The guesses mean little in a large program.
    pub fn into_heat(mut self) -> SecondaryMap<SymbolId, f32> {
        let most = if self.is_large { 5.0 } else { f32::MAX };
        self.heat.values_mut().for_each(|heat| *heat = heat.min(most));
        self.heat
    }

    /// Measures a function that has been optimized, and so offers it to later waves.
    pub fn offer(&mut self, context: &Context, id: SymbolId) {
        let symbol = &context.module.symbols[id];
        let Some(function) = symbol.function().filter(|_| self.graph.sites[id] > 0) else { return };
        let Attributes { inlining, returns_twice, interrupt, .. } = symbol.attributes;
        let is_forced = inlining == Inlining::Always;
        let stays = function.keeps_slots || inlining == Inlining::Never || returns_twice || interrupt;
        let is_bound = function.values.values().any(|data| data.inst == Inst::VaStart)
            || (!is_forced
                && (symbol.section.is_some()
                    || !function.blocks.keys().all(|block| is_copyable(function, block))));
        if stays || is_bound || !(is_final(symbol) || is_forced || symbol.linkage == Linkage::InlineOnly) {
            return;
        }
        let mut bonuses = vec![0; function.signature.argument_types(function.pointer).count()];
        let mut credit = |operand: Value, bonus: usize| {
            if let Inst::Param(index) = function[operand] {
                bonuses[index as usize] += bonus;
            }
        };
        for block in function.blocks.values() {
            for &value in &block.insts {
                match function[value] {
                    Inst::Compare(_, x, y) if function[y].is_leaf() => credit(x, 6),
                    Inst::Binary(op, _, y, _) if op.is_division() || op.is_shift() || op == BinaryOp::Mul => {
                        credit(y, 3)
                    }
                    Inst::Call(ref call) => credit(call.callee, 30),
                    ref inst => inst.for_each_operand(|operand| credit(operand, 1)),
                }
            }
            if let Terminator::Switch { value, cases, .. } = &block.terminator {
                credit(*value, 4 * cases.len());
            }
        }
        let has_loop = crate::loops::has_cycle(function);
        let frame = function.slots.values().map(|slot| slot.size).fold(0, u64::saturating_add);
        let size = weight(function, function.blocks.keys());
        let price = if context.for_size() && size < 40 { price(function, context) } else { u32::MAX >> 8 };
        self.bodies[id] = Some(Body { size, price, frame, has_loop, bonuses });
    }

    pub fn run(&self, function: &mut Function, context: &Context) -> bool {
        let Some(this) = context.this else { return false };
        let mut sites: Vec<_> = direct_calls(function)
            .filter(|site| self.wave[site.3] < self.wave[this] && self.bodies[site.3].is_some())
            .collect();
        if sites.is_empty() {
            return false;
        }
        let frequencies = context.frequencies(function, &Shape::new(function));
        sites.sort_by(|one, other| frequencies.of(other.0).total_cmp(&frequencies.of(one.0)));
        let (mut size, mut frame) = (weight(function, function.blocks.keys()), 0u64);
        // Every activation of a recursive function pays for a larger frame.
        let is_recursive =
            self.graph.callees[this].iter().any(|&callee| self.wave[callee] >= self.wave[this]);
        let room = FRAME_GROWTH / if is_recursive { 16 } else { 1 } * u64::from(function.pointer.size());
        let mut chosen = SecondaryMap::<Value, Option<&Function>>::new();
        let mut any = false;
        for (block, value, call, id) in sites {
            let symbol = &context.module.symbols[id];
            let (Some(body), Some(callee)) = (&self.bodies[id], symbol.function()) else { continue };
            let is_wanted = (symbol.attributes.inlining == Inlining::Always && body.size <= LARGEST_FORCED)
                || (context.level != Level::Zero
                    && !function.keeps_slots
                    && frame.saturating_add(body.frame) <= room
                    && self.pays(function, context, call, id, frequencies.of(block), size));
            if is_wanted && fits(&call.signature, &callee.signature) {
                (size, frame) = (size + body.size, frame.saturating_add(body.frame));
                chosen[value] = Some(callee);
                any = true;
            }
        }
        for block in function.blocks.keys() {
            for index in (0..function[block].insts.len()).rev() {
                if let Some(callee) = chosen[function[block].insts[index]] {
                    splice(function, block, index, callee);
                }
            }
        }
        any
    }

    fn pays(
        &self,
        caller: &Function,
        context: &Context,
        call: &Call,
        id: SymbolId,
        frequency: f32,
        size: usize,
    ) -> bool {
        let (Some(body), Some(this)) = (&self.bodies[id], context.this) else { return false };
        let attributes = context.module.symbols[id].attributes;
        let overhead = 3 + call.arguments.len();
        if context.for_size() {
            // If every call goes, so does the function.
            let (sites, calling) = (self.graph.sites[id].min(255), context.costs.call(call.arguments.len()));
            if body.price * (sites - u32::from(!self.graph.open[id])) <= calling * sites && body.size < 40 {
                return true;
            }
        } else if body.size <= overhead {
            return true;
        }
        if size > LARGEST_CALLER {
            return false;
        }
        if self.graph.sites[id] == 1 && !self.graph.open[id] {
            return self.chain[id] + 1 < LONGEST_CHAIN
                && body.size <= if frequency < 0.01 && !context.for_size() { 60 } else { LARGEST_MOVED };
        }
        let is_known =
            |argument: Value| matches!(caller[argument], Inst::Const(_) | Inst::Global(..) | Inst::Local(..));
        let bonus: usize = call
            .arguments
            .iter()
            .zip(&body.bonuses)
            .filter(|pair| is_known(*pair.0))
            .map(|pair| pair.1)
            .sum();
        let growth = body.size.saturating_sub(overhead + bonus.min(body.size / 2)) as f32;
        let heat = self.heat[this] * frequency;
        let mut allowance: f32 = match () {
            _ if attributes.cold || attributes.no_return || frequency < 0.02 => 0.0,
            _ if frequency >= 30.0 || (frequency >= 0.3 && heat >= 300.0) => 60.0,
            _ if frequency >= 3.0 || (frequency >= 0.3 && heat >= 20.0) => 30.0,
            _ if heat >= 2.0 => 8.0,
            _ => 2.0,
        };
        allowance *= if attributes.inlining == Inlining::Hinted { 2.0 } else { 1.0 };
        // The call is a small part of the time of a function that loops.
        allowance *= if body.has_loop { 0.5 } else { 1.0 };
        allowance /= (self.graph.sites[id] as f32 / 6.0).sqrt().max(1.0);
        growth <= allowance * self.generosity && !context.for_size()
    }
}

/// Copies a small recursive function into itself once, which spares the calls that end at once.
pub fn unfold_recursion(function: &mut Function, context: &Context) -> bool {
    let Some((this, symbol)) = context.this.and_then(|id| Some((id, context.symbol(id)?))) else {
        return false;
    };
    let is_own =
        |site: &(Block, Value, &Call, SymbolId)| site.3 == this && site.2.signature == function.signature;
    let sites: Vec<(Block, Value)> =
        direct_calls(function).filter(is_own).map(|site| (site.0, site.1)).collect();
    let is_wanted = context.level != Level::One
        && !context.for_size()
        && !context.is_cramped()
        && symbol.attributes.inlining != Inlining::Never;
    let is_plain =
        function.slots.is_empty() && function.signature.variadic.is_none() && !super::has_assembly(function);
    if sites.is_empty()
        || !is_wanted
        || !is_plain
        || !is_final(symbol)
        || sites.len() * weight(function, function.blocks.keys()) > 60
    {
        return false;
    }
    let body = function.clone();
    for (block, call) in sites.into_iter().rev() {
        if let Some(index) = function[block].insts.iter().position(|&value| value == call) {
            splice(function, block, index, &body);
        }
    }
    true
}

/// Replaces the call at `index` by a copy of the callee's body.
fn splice(function: &mut Function, block: Block, index: usize, callee: &Function) {
    let rest = function.split_block(block, index + 1);
    let Some(value) = function[block].insts.pop() else { return };
    let Inst::Call(call) = function[value].clone() else { return };
    let named = function.direct_callee(&call);
    let mut arguments = call.arguments;
    let location = function.values[value].location;
    let first = usize::from(callee.signature.returns_aggregate());
    for (argument, passing) in arguments[first..].iter_mut().zip(&callee.signature.params) {
        if let Passing::Aggregate { size, align, .. } = *passing {
            let mut builder = Builder { function, block, location };
            let slot = builder.add_slot(size.into(), align.into());
            let copy = builder.local(slot, 0);
            builder.copy_bytes(copy, std::mem::replace(argument, copy), size.into(), align.into());
        }
    }

    let (first_block, first_slot) = (function.blocks.len(), function.slots.len());
    let new_block = |old: Block| Block::new(first_block + old.index());
    callee.slots.values().for_each(|slot| _ = function.slots.push(slot.clone()));
    let copy_value = |data: &ValueData| match (&data.inst, data.ty) {
        (&Inst::Param(index), _) => arguments[index as usize],
        (&Inst::Local(slot, at), _) => function.local(Slot::new(first_slot + slot.index()), at),
        (leaf, Some(ty)) if leaf.is_leaf() => function.leaf(leaf.clone(), ty),
        _ => function.values.push(data.clone()),
    };
    let values: PrimaryMap<Value, Value> = callee.values.values().map(copy_value).collect();
    let mut results = Vec::new();
    for (old, data) in &callee.blocks {
        let mut data = data.clone();
        for listed in data.phis.iter_mut().chain(&mut data.insts) {
            *listed = values[*listed];
            function[*listed].for_each_operand_mut(|operand| *operand = values[*operand]);
            if let Inst::Phi(entries) = &mut function[*listed] {
                entries.iter_mut().for_each(|entry| entry.0 = new_block(entry.0));
            }
        }
        data.terminator.operand_mut().into_iter().for_each(|operand| *operand = values[*operand]);
        data.terminator.for_each_target_mut(|target| *target = new_block(*target));
        if let Terminator::Return(result) = data.terminator {
            let undefined = function.values[value].ty.map(|ty| function.undefined(ty));
            results.extend(result.or(undefined).map(|result| (new_block(old), result)));
            data.terminator = Terminator::Jump(rest);
        }
        function.blocks.push(data);
    }
    if let Some(id) = named {
        function.adopt_origins(Inlined { callee: id, call: location }, callee, &values, first_slot);
    }
    function[block].terminator = Terminator::Jump(new_block(Block::ENTRY));
    if function.values[value].ty.is_some() {
        function[value] = Inst::Phi(results);
        function[rest].phis.push(value);
    }
}
