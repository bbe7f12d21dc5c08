//! Unrolls innermost loops: wholly if they are short, else so that one update of their variables serves
//! several iterations. If the loop counts, so does one test, and the original does what is left over.

use super::counter::{Counter, constant_step, counters};
use super::{Nest, nests, prepare};
use crate::Level;
use crate::context::Context;
use crate::edit::{Copies, at_end, copy_region, demote, is_copyable};
use crate::memory::promote::restore;
use crate::program::inline::weight;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

/// The weight of a loop's own counting.
const OVERHEAD: usize = 4;
/// How much weight one function may gain.
const BUDGET: usize = 1200;

/// What the choice of a loop's treatment goes by.
#[derive(Clone, Copy)]
struct Survey {
    counter: Option<Counter>,
    /// The weight of what it does besides counting.
    body: usize,
    /// How often its header runs in all.
    heat: f32,
}

pub fn fully(function: &mut Function, context: &Context) -> bool {
    let plan = |function: &Function, nest: Nest, Survey { counter, body, heat }: Survey| {
        let allowance = match () {
            _ if context.for_size() => OVERHEAD,
            _ if context.level == Level::One || heat < 30.0 => 2 * OVERHEAD,
            _ if context.is_cramped() => 36,
            _ if has_calls(function, nest) => 40,
            _ => 160,
        };
        let count = usize::try_from(counter?.exact?).ok().filter(|&count| count <= 32)?;
        (body * (count - 1) <= allowance).then_some(count)
    };
    run(function, context, plan, |function, nest, counter, count| {
        let copies = chain(function, nest, count, false);
        function[nest.preheader].terminator = Terminator::Jump(copies[0].block(nest.header));
        function[copies[count - 1].block(nest.latch)].terminator =
            counter.map_or(Terminator::Unreachable, |counter| Terminator::Jump(counter.exit));
    })
}

/// How many copies to make of an innermost loop. This is settled before its variables are chosen, as it
/// changes what they cost.
pub fn factor(
    function: &Function,
    context: &Context,
    nest: Nest,
    counter: Option<Counter>,
    frequency: f32,
) -> Option<usize> {
    let Survey { counter, body, heat } = Survey::new(function, context, nest, counter, frequency);
    if context.for_size() || context.level == Level::One || heat < 90.0 || has_calls(function, nest) {
        return None;
    }
    // Variables that only hand their values along cost copies, which unrolling turns into renaming.
    let phis = &function[nest.header].phis;
    let handed = phis
        .iter()
        .filter(|&&phi| function.phi_input(phi, nest.latch).is_some_and(|input| phis.contains(&input)))
        .count();
    let allowance = if context.is_cramped() { 12 } else { 48 + 48 * handed.min(8) };
    let Some(counter) = counter else {
        let steps = phis.iter().filter(|&&phi| constant_step(function, nest, phi).is_some()).count();
        let updates = if context.is_cramped() || context.costs.variable(function.pointer) == 0 {
            0
        } else {
            steps + handed
        };
        return [4, 2].into_iter().find(|factor| (body + OVERHEAD) * factor <= 24 * updates.min(2));
    };
    let divides = |factor: usize| counter.exact.is_some_and(|exact| exact.is_multiple_of(factor as u128));
    let even = [8, 6, 5, 4, 3, 2].into_iter().find(|&factor| divides(factor) && body * factor <= allowance);
    let is_long = counter.most >= 16 && !context.is_cramped() && nest.ends_only_at_latch(function);
    even.filter(|&factor| factor > 2 || body * 4 > allowance || !is_long)
        .or((is_long && body * 4 <= allowance).then_some(4))
}

pub fn partly(function: &mut Function, context: &Context) -> bool {
    let plan = |function: &Function, nest: Nest, _| {
        Some(function[nest.header].unroll.into()).filter(|&factor| factor > 1)
    };
    let changed =
        function.blocks.values().any(|block| block.unroll > 1) && run(function, context, plan, unroll_by);
    function.blocks.values_mut().for_each(|block| block.unroll = 0);
    changed
}

impl Survey {
    fn new(
        function: &Function,
        context: &Context,
        nest: Nest,
        counter: Option<Counter>,
        frequency: f32,
    ) -> Survey {
        let iterations =
            counter.and_then(|counter| counter.exact).map_or(1.0, |exact| (exact as f32 / 10.0).max(1.0));
        let body = weight(function, nest.blocks().iter().copied()).saturating_sub(OVERHEAD).max(1);
        Survey { counter, body, heat: context.heat() * frequency * iterations }
    }
}

fn has_calls(function: &Function, nest: Nest) -> bool {
    nest.insts(function).any(|value| match function[value] {
        Inst::Binary(op, ..) => op.is_float(),
        ref inst => matches!(inst, Inst::Call(_) | Inst::MemCopy { .. } | Inst::MemSet { .. }),
    })
}

/// `plan` gives the number of copies for a loop, knowing how often its header runs in all.
fn run(
    function: &mut Function,
    context: &Context,
    plan: impl Fn(&Function, Nest, Survey) -> Option<usize>,
    apply: impl Fn(&mut Function, Nest, Option<Counter>, usize),
) -> bool {
    let Some(shape) = prepare(function) else { return false };
    let (counters, frequencies) =
        (counters(function, &shape, context), context.frequencies(function, &shape));
    let mut loops: Vec<Nest> = nests(&shape).filter(|nest| nest.is_innermost()).collect();
    loops.sort_by(|one, other| frequencies.of(other.header).total_cmp(&frequencies.of(one.header)));
    let (mut plans, mut regions, mut grown) = (Vec::new(), SecondaryMap::new(), 0);
    for nest in
        loops.into_iter().filter(|nest| nest.blocks().iter().all(|&block| is_copyable(function, block)))
    {
        let (counter, size) = (counters[nest.id], weight(function, nest.blocks().iter().copied()));
        let survey = Survey::new(function, context, nest, counter, frequencies.of(nest.header));
        let Some(count) = plan(function, nest, survey).filter(|_| grown < BUDGET) else { continue };
        grown += count * size;
        nest.blocks().iter().for_each(|&block| regions[block] = Some(nest.header.as_u32()));
        plans.push((nest, counter, count));
    }
    if plans.is_empty() {
        return false;
    }
    demote(function, &regions);
    for (nest, counter, count) in plans {
        let counter = counter.map(|counter| after_demotion(function, nest, counter));
        apply(function, nest, counter, count);
    }
    restore(function, context);
    true
}

/// What comes from another loop that is being copied now arrives through a slot.
fn after_demotion(function: &mut Function, nest: Nest, mut counter: Counter) -> Counter {
    counter.start = function.phi_input(counter.phi, nest.preheader).unwrap_or(counter.start);
    if let Some(&Inst::Compare(_, x, y)) =
        function[nest.latch].terminator.operand().map(|test| &function[test])
    {
        let limit = if x == counter.tested { y } else { x };
        if limit != counter.limit {
            let ValueData { inst, ty, .. } = function.values[limit].clone();
            counter.limit = at_end(function, nest.preheader).append(inst, ty);
        }
    }
    counter
}

/// Gives the phis of the header `to` what the latch of a copy hands on, as coming from `from`.
fn feed(function: &mut Function, nest: Nest, source: &Copies, from: Block, to: &Copies) {
    for phi in function[nest.header].phis.clone() {
        let Some(input) = function.phi_input(phi, nest.latch) else { continue };
        if let Inst::Phi(entries) = &mut function[to.value(phi)] {
            entries.retain(|entry| entry.0 != from);
            entries.push((from, source.value(input)));
        }
    }
}

/// Copies of the loop, each going on to the next, with its latch's test or without.
fn chain(function: &mut Function, nest: Nest, count: usize, tests: bool) -> Vec<Copies> {
    let copies: Vec<Copies> = (0..count).map(|_| copy_region(function, nest.blocks())).collect();
    for pair in copies.windows(2) {
        let latch = pair[0].block(nest.latch);
        let (own, next) = (pair[0].block(nest.header), pair[1].block(nest.header));
        if tests {
            function[latch].terminator.retarget(own, next)
        } else {
            function[latch].terminator = Terminator::Jump(next)
        }
        feed(function, nest, &pair[0], latch, &pair[1]);
    }
    copies
}

fn unroll_by(function: &mut Function, nest: Nest, counter: Option<Counter>, factor: usize) {
    let fits = |counter: &Counter| counter.step.unsigned_abs() <= function.ty(counter.phi).mask() >> 5;
    let counter = counter.filter(fits);
    let copies = chain(function, nest, factor, counter.is_none());
    let (first, last) = (&copies[0], &copies[factor - 1]);
    let (header, latch) = (first.block(nest.header), last.block(nest.latch));
    feed(function, nest, last, latch, first);
    let Some(counter) =
        counter.filter(|counter| counter.exact.is_none_or(|exact| !exact.is_multiple_of(factor as u128)))
    else {
        function[nest.preheader].terminator = Terminator::Jump(header);
        return function[latch].terminator.retarget(last.block(nest.header), header);
    };
    let rest = function.split_block(latch, function[latch].insts.len());
    function[rest].terminator.retarget(last.block(nest.header), nest.header);
    feed(function, nest, last, rest, &Copies::default());

    let (ty, stride) = (function.ty(counter.phi), counter.step.unsigned_abs());
    let back = if counter.step > 0 { Sub } else { Add };
    let mut builder = at_end(function, nest.preheader);
    let distance = counter.distance(&mut builder);
    // What the counter moves from the first test of a round to the last.
    let span = builder.constant(ty, stride * (factor as u128 - 1));
    let has_round = builder.compare(
        if counter.is_strict() { Condition::UGt } else { Condition::UGe },
        distance,
        span,
        ty,
    );
    builder.branch(has_round, header, nest.header);
    let entry = builder.split_edge(nest.preheader, header);
    builder.block = entry;
    let tested = last.value(counter.tested);
    let goes_on = if counter.condition != Condition::Ne {
        let is_signed = counter.condition.is_signed();
        let stop = builder.binary_with(
            back,
            counter.limit,
            span,
            Wrap { no_signed: is_signed || counter.signed == Some(true), no_unsigned: !is_signed },
        );
        builder.block = latch;
        builder.compare(counter.condition, tested, stop, ty)
    } else {
        let over = builder.binary_constant(URem, distance, stride * factor as u128);
        let stop = builder.binary(back, counter.limit, over);
        builder.block = latch;
        builder.compare(Condition::Ne, tested, stop, ty)
    };
    builder.branch(goes_on, header, rest);
}
