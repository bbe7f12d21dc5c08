//! Induction variables.
//!
//! A *use* is a linear function of the iteration number that something other than linear arithmetic
//! needs. The candidates are the loop's own variables, one for each family of uses, and a count down to
//! zero. Each use, and the test that ends the loop, can be computed from some of them at some cost, and
//! `selection` finds the cheapest set. What is wanted after the loop is computed directly.

use super::counter::{Counter, counters};
use super::linear::{Affine, Analyzer, Linear};
use super::selection::{MOST_CANDIDATES, Way, cheapest, choose};
use super::{Nest, idiom, nests, prepare, unroll};
use crate::analysis::{Aliases, Homes, Users, homes};
use crate::context::Context;
use crate::edit::at_end;
use crate::scalar::remove_dead_code;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::analysis::Frequencies;
use tilecc_ir::*;

/// How many levels of a nest are treated, from the inside.
const LEVELS: u32 = 3;
const MOST_USES: usize = 48;

struct Use {
    value: Value,
    affine: Affine,
    /// How often it is needed in an iteration.
    weight: f32,
    is_address: bool,
    /// It is accessed in each iteration, so it cannot wrap around.
    always_accessed: bool,
}

struct Candidate {
    affine: Affine,
    ty: Type,
    /// The phi, if the loop has it already.
    existing: Option<Value>,
    always_accessed: bool,
}

/// `candidate * ratio + rest`, the candidate being extended as `signed` says.
struct Recipe {
    candidate: usize,
    signed: bool,
    ratio: i64,
    rest: Linear,
}

/// What is known of the function at the start of a round.
struct Round<'a> {
    context: &'a Context<'a>,
    frequencies: &'a Frequencies,
    homes: Homes,
    users: Users,
    /// The blocks whose terminators use each value.
    tested_in: FxHashMap<Value, Vec<Block>>,
    aliases: Aliases<'a>,
    /// Those of the loop in hand.
    shares: Cell<Shares>,
}

/// How much of some work falls on one iteration.
#[derive(Clone, Copy, Default)]
struct Shares {
    /// What is done once, before the loop.
    setup: f32,
    /// The update of a variable, and the test of a counter.
    counting: f32,
}

impl Shares {
    fn new(context: &Context, counter: Option<&Counter>, copies: usize) -> Shares {
        let iterations =
            counter.map_or(5, |counter| counter.exact.unwrap_or((counter.most / 2).clamp(2, 10)));
        Shares {
            setup: if context.for_size() { 1.0 } else { 1.0 / iterations as f32 },
            counting: 1.0 / copies as f32,
        }
    }
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(shape) = prepare(function) else { return false };
    let (counters, frequencies) =
        (counters(function, &shape, context), context.frequencies(function, &shape));
    let mut heights = SecondaryMap::<_, u32>::new();
    for (id, data) in &shape.loops.loops {
        data.parent.into_iter().for_each(|parent| heights[parent] = heights[parent].max(heights[id] + 1));
    }
    let mut finished = Vec::new();
    for level in (0..LEVELS).take_while(|&level| nests(&shape).any(|nest| heights[nest.id] == level)) {
        function.resolve_copies();
        remove_dead_code(function, context);
        let mut tested_in = FxHashMap::<Value, Vec<Block>>::default();
        for (block, data) in &function.blocks {
            data.terminator
                .operand()
                .into_iter()
                .for_each(|operand| tested_in.entry(operand).or_default().push(block));
        }
        let (homes, users, aliases) =
            (homes(function), Users::new(function), Aliases::new(function, context));
        let round = Round {
            context,
            frequencies: &frequencies,
            homes,
            users,
            tested_in,
            aliases,
            shares: Cell::default(),
        };
        for nest in nests(&shape).filter(|nest| heights[nest.id] == level) {
            let counter = counters[nest.id].filter(|counter| round.homes[counter.phi].is_some());
            let analyzer = &mut Analyzer::new(function, nest, &round.homes);
            let settled =
                counter.map_or_else(Vec::new, |counter| round.compute_final_values(analyzer, &counter));
            match counter {
                Some(counter) if level == 0 && round.make_idle(analyzer, &counter, &settled) => {
                    finished.push((nest.latch, counter.exit))
                }
                _ => {
                    let frequency = frequencies.of(nest.header);
                    let factor = (level == 0)
                        .then(|| unroll::factor(analyzer.function, context, nest, counter, frequency))
                        .flatten();
                    analyzer.function[nest.header].unroll = factor.unwrap_or(0) as u8;
                    round.shares.set(Shares::new(context, counter.as_ref(), factor.unwrap_or(1)));
                    round.select(analyzer, counter.as_ref(), &settled);
                }
            }
        }
    }
    finished.into_iter().for_each(|(latch, exit)| function[latch].terminator = Terminator::Jump(exit));
    true
}

impl Round<'_> {
    fn is_outside(&self, nest: Nest, user: Value) -> bool {
        self.homes[user].is_none_or(|home| !nest.contains(home))
    }

    fn tests(&self, value: Value) -> impl Iterator<Item = Block> {
        self.tested_in.get(&value).into_iter().flatten().copied()
    }

    fn leaves(&self, nest: Nest, value: Value) -> bool {
        self.users.of(value).iter().any(|&user| self.is_outside(nest, user))
            || self.tests(value).any(|block| !nest.contains(block))
    }

    fn own_values(&self, function: &Function, nest: Nest) -> Vec<Value> {
        nest.blocks()
            .iter()
            .filter(|&&block| nest.owns(block))
            .flat_map(|&block| function[block].values())
            .collect()
    }

    /// Gives what follows the loop the last values of its variables by formula. Returns those variables.
    fn compute_final_values(&self, analyzer: &mut Analyzer, counter: &Counter) -> Vec<Value> {
        let nest = analyzer.nest;
        let mut settled = Vec::new();
        if nest.exits().any(|edge| edge.0 != nest.latch) {
            return settled;
        }
        let is_idle = !nest.insts(analyzer.function).any(|value| analyzer.function[value].has_effect());
        for value in
            self.own_values(analyzer.function, nest).into_iter().filter(|&value| self.leaves(nest, value))
        {
            let Some(affine) = analyzer.induction(value) else { continue };
            let ty = analyzer.function.ty(value);
            let Some(repetitions) = analyzer.repetitions(counter, ty) else { continue };
            let last = affine.start.plus(&analyzer.product(&affine.step, &repetitions, ty), 1, ty);
            if last.terms.len() > 1 && !is_idle {
                continue;
            }
            let last = analyzer.emit(&last, ty);
            let substitute = |operand: &mut Value| *operand = if *operand == value { last } else { *operand };
            for &user in self.users.of(value).iter().filter(|&&user| self.is_outside(nest, user)) {
                analyzer.function[user].for_each_operand_mut(substitute);
            }
            for block in self.tests(value).filter(|&block| !nest.contains(block)) {
                analyzer.function[block].terminator.operand_mut().into_iter().for_each(substitute);
            }
            settled.push(value);
        }
        settled
    }

    /// Whether the loop leaves no trace, perhaps once its stores have become one block operation.
    fn make_idle(&self, analyzer: &mut Analyzer, counter: &Counter, settled: &[Value]) -> bool {
        let (nest, function) = (analyzer.nest, &*analyzer.function);
        let is_wanted = |value: Value| self.leaves(nest, value) && !settled.contains(&value);
        if nest.exits().any(|edge| edge.0 != nest.latch)
            || self.own_values(function, nest).into_iter().any(is_wanted)
        {
            return false;
        }
        let effects: Vec<Value> =
            nest.insts(function).filter(|&value| self.context.has_effect(function, value)).take(2).collect();
        match effects[..] {
            [] => true,
            [store] if nest.header == nest.latch => {
                idiom::replace(analyzer, self.context, &self.aliases, counter, store).is_some()
            }
            _ => false,
        }
    }

    fn find_uses(&self, analyzer: &mut Analyzer, test: Option<Value>, settled: &[Value]) -> Vec<Use> {
        let nest = analyzer.nest;
        let share = |block: Block| {
            if self.context.for_size() {
                1.0
            } else {
                self.frequencies.of(block) / self.frequencies.of(nest.header).max(1e-9)
            }
        };
        let mut uses = Vec::new();
        for value in self.own_values(analyzer.function, nest) {
            let (Some(affine), Some(home)) = (analyzer.induction(value), self.homes[value]) else { continue };
            let mut found = Use { value, affine, weight: 0.0, is_address: true, always_accessed: false };
            let mut blocks: Vec<Block> = self.tests(value).collect();
            for &user in self.users.of(value).iter().filter(|&&user| Some(user) != test) {
                let Some(block) =
                    self.homes[user].filter(|&block| !nest.owns(block) || analyzer.induction(user).is_none())
                else {
                    continue;
                };
                let is_access = matches!(analyzer.function[user], Inst::Load(address, _) | Inst::Store { address, .. } if address == value);
                found.is_address &= is_access;
                found.always_accessed |= is_access && nest.owns(block) && nest.always_runs(block);
                blocks.push(block);
            }
            blocks.retain(|&block| nest.contains(block) || !settled.contains(&value));
            found.weight =
                blocks.iter().map(|&block| share(block).min(share(home))).sum::<f32>().min(share(home) * 1.5);
            uses.extend((!blocks.is_empty()).then_some(found));
        }
        uses
    }

    /// The cost of a value as the loop computes it now, and the variables that it reads.
    fn as_written(&self, analyzer: &Analyzer, candidates: &[Candidate], value: Value, depth: u32) -> Way {
        let function = &*analyzer.function;
        let (costs, value) = (self.context.costs, function.resolve(value));
        let fetch = costs.variable(function.ty(value)) as f32;
        let is_it = |phi: Value| phi == value || function.phi_input(phi, analyzer.nest.latch) == Some(value);
        if let Some(index) = candidates.iter().position(|candidate| candidate.existing.is_some_and(is_it)) {
            return Way { cost: fetch, needs: 1 << index };
        }
        let cost = match function[value] {
            Inst::Const(_) => return Way { cost: 0.0, needs: 0 },
            Inst::Global(..) | Inst::Local(..) => {
                return Way { cost: self.address_cost(function, value), needs: 0 };
            }
            _ if !analyzer.varies(value) || depth > 8 => return Way { cost: fetch, needs: 0 },
            // A narrow counter is kept extended.
            Inst::Convert(_, x) if !costs.holds(function.ty(x)) => 0.0,
            _ => self.context.price(function, value) as f32,
        };
        let ways = function[value]
            .operands()
            .into_iter()
            .map(|operand| self.as_written(analyzer, candidates, operand, depth + 1));
        ways.fold(Way { cost, needs: 0 }, |sum, way| Way {
            cost: sum.cost + way.cost,
            needs: sum.needs | way.needs,
        })
    }

    /// What it costs to fetch the address of a symbol or slot as an operand.
    fn address_cost(&self, function: &Function, leaf: Value) -> f32 {
        let (costs, ty) = (self.context.costs, function.pointer);
        let direct = if matches!(function[leaf], Inst::Global(..)) {
            costs.global_access(ty)
        } else {
            costs.variable(ty)
        };
        direct.saturating_sub(costs.access(ty)) as f32
    }

    fn recipe(
        &self,
        analyzer: &mut Analyzer,
        candidates: &[Candidate],
        index: usize,
        wanted: &Use,
    ) -> Option<(Recipe, Way)> {
        let (candidate, costs, ty) =
            (&candidates[index], self.context.costs, analyzer.function.ty(wanted.value));
        let (signed, affine) = match candidate.existing {
            _ if candidate.ty == ty => (false, candidate.affine.clone()),
            Some(phi) if candidate.ty < ty => [true, false]
                .into_iter()
                .find_map(|signed| Some((signed, analyzer.affine(phi, ty, signed, 0)?)))?,
            _ => return None,
        };
        let ratio = wanted.affine.step.ratio_to(&affine.step, ty)?;
        let rest = wanted.affine.start.plus(&affine.start, ratio.wrapping_neg(), ty);
        let (variable, add) = (costs.variable(ty) as f32, costs.binary(Add, ty, None) as f32);
        let mut cost = costs.variable(candidate.ty) as f32;
        if candidate.ty < ty && costs.holds(candidate.ty) {
            cost += costs.convert(
                if signed { Conversion::SignExtend } else { Conversion::ZeroExtend },
                candidate.ty,
                ty,
            ) as f32;
        }
        cost += if ratio == 1 { 0.0 } else { costs.binary(Mul, ty, Some(ratio as u128 & ty.mask())) as f32 };
        let is_leaf = |value: Value| matches!(analyzer.function[value], Inst::Global(..) | Inst::Local(..));
        let mut setup = 0.0;
        cost += match rest.terms[..] {
            [] if rest.constant == 0 => 0.0,
            [] if wanted.is_address => costs.offset() as f32,
            [] => costs.binary(Add, ty, Some(rest.constant as u128 & ty.mask())) as f32,
            [((base, _), 1)]
                if is_leaf(base) && wanted.is_address && costs.offset() == 0 && costs.variable(ty) > 0 =>
            {
                0.0
            }
            [((base, _), 1)] if is_leaf(base) => add + self.address_cost(analyzer.function, base),
            ref terms => {
                setup = self.shares.get().setup * (variable + add) * terms.len() as f32;
                add + variable
            }
        };
        // A narrow result that no longer promises not to wrap will need extending.
        if !costs.holds(ty) && (ratio != 1 || rest != Linear::default() || candidate.existing.is_none()) {
            cost += variable;
        }
        Some((
            Recipe { candidate: index, signed, ratio, rest },
            Way { cost: cost * wanted.weight + setup, needs: 1 << index },
        ))
    }

    fn upkeep(&self, function: &Function, candidate: &Candidate) -> f32 {
        let (costs, Candidate { affine, ty, .. }) = (self.context.costs, candidate);
        let step = affine.step.as_number().map(|step| step as u128 & ty.mask());
        let (variable, add) = (costs.variable(*ty) as f32, costs.binary(Add, *ty, step) as f32);
        let is_computed = |term: &&((Value, bool), i64)| {
            term.1 != 1 || !matches!(function[term.0.0], Inst::Global(..) | Inst::Local(..))
        };
        let computed = if candidate.existing.is_some() {
            0
        } else {
            affine.start.terms.iter().filter(is_computed).count()
        };
        let setup = 0.5 + computed as f32;
        let shares = self.shares.get();
        shares.counting * (add + variable * if step.is_some() { 2.0 } else { 3.0 })
            + shares.setup * setup * (variable + add)
    }

    /// The value that a candidate has after the last iteration, if it cannot have that any earlier.
    fn final_value(
        &self,
        analyzer: &mut Analyzer,
        counter: &Counter,
        candidate: &Candidate,
    ) -> Option<Linear> {
        let (step, ty) = (candidate.affine.step.as_number()?, candidate.ty);
        let is_short = counter.most.saturating_mul(step.unsigned_abs().into()) <= ty.mask() + 1;
        let stays_valid = candidate.always_accessed && analyzer.nest.ends_only_at_latch(analyzer.function);
        if !is_short && !stays_valid {
            return None;
        }
        let iterations = analyzer.repetitions(counter, ty)?.plus(&Linear::number(1), 1, ty);
        Some(candidate.affine.start.plus(&iterations, step, ty))
    }

    fn candidates(
        &self,
        analyzer: &mut Analyzer,
        counter: Option<&Counter>,
        uses: &[Use],
    ) -> Option<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for phi in analyzer.function[analyzer.nest.header].phis.clone() {
            let Some(affine) = analyzer.induction(phi) else { continue };
            let is_near =
                |own: &&Use| own.affine.step == affine.step && own.affine.start.terms == affine.start.terms;
            let always_accessed = uses.iter().filter(is_near).any(|own| own.always_accessed);
            candidates.push(Candidate {
                affine,
                ty: analyzer.function.ty(phi),
                existing: Some(phi),
                always_accessed,
            });
        }
        if candidates.is_empty() || candidates.len() > MOST_CANDIDATES || uses.len() > MOST_USES {
            return None;
        }
        let mut by_weight: Vec<&Use> = uses.iter().collect();
        by_weight.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        for wanted in by_weight {
            let (ty, affine) = (analyzer.function.ty(wanted.value), wanted.affine.clone());
            let is_kin = |other: &&Candidate| {
                other.ty == ty
                    && other.affine.step == affine.step
                    && other.affine.start.terms == affine.start.terms
            };
            if candidates
                .iter()
                .filter(is_kin)
                .all(|other| other.existing.is_some() && other.affine != affine)
            {
                candidates.push(Candidate {
                    affine,
                    ty,
                    existing: None,
                    always_accessed: wanted.always_accessed,
                });
            }
        }
        let originals = candidates.iter().filter(|candidate| candidate.existing.is_some()).count();
        candidates.truncate(originals.max(MOST_CANDIDATES - 1));
        if let Some(counter) = counter.filter(|_| candidates.len() < MOST_CANDIDATES) {
            let (costs, own) = (self.context.costs, analyzer.function.ty(counter.phi));
            let fits_word = counter.exact.is_some_and(|exact| exact <= costs.word().mask());
            let ty = if fits_word { costs.word() } else { own.max(costs.word()) };
            if let Some(repetitions) = analyzer.repetitions(counter, ty) {
                let affine =
                    Affine { start: repetitions.plus(&Linear::number(1), 1, ty), step: Linear::number(-1) };
                candidates.push(Candidate { affine, ty, existing: None, always_accessed: false });
            }
        }
        Some(candidates)
    }

    fn select(&self, analyzer: &mut Analyzer, counter: Option<&Counter>, settled: &[Value]) -> Option<()> {
        let (nest, costs) = (analyzer.nest, self.context.costs);
        let test = analyzer.function[nest.latch].terminator.operand();
        let test = test.filter(|&test| {
            counter.is_some() && self.users.of(test).is_empty() && self.tests(test).count() == 1
        });
        let counter = counter.filter(|_| test.is_some());
        let uses = self.find_uses(analyzer, test, settled);
        let candidates = self.candidates(analyzer, counter, &uses)?;
        // The first way of each need is to leave it as it is.
        let (mut needs, mut recipes) = (Vec::new(), Vec::new());
        for wanted in &uses {
            let written = self.as_written(analyzer, &candidates, wanted.value, 0);
            let (own, ways): (Vec<Recipe>, Vec<Way>) = (0..candidates.len())
                .filter_map(|index| self.recipe(analyzer, &candidates, index, wanted))
                .unzip();
            needs.push(
                [Way { cost: written.cost * wanted.weight, ..written }]
                    .into_iter()
                    .chain(ways)
                    .collect::<Vec<_>>(),
            );
            recipes.push(own);
        }
        let mut endings = Vec::new();
        if let Some(counter) = counter {
            let ty = analyzer.function.ty(counter.phi);
            let fetch = |function: &Function, limit: Value| match function[limit] {
                Inst::Const(_) => 0.0,
                Inst::Global(..) | Inst::Local(..) => self.address_cost(function, limit),
                _ => costs.variable(function.ty(limit)) as f32,
            };
            let branch =
                costs.branch(counter.condition, ty, analyzer.function.as_constant(counter.limit)) as f32;
            let cost = costs.variable(ty) as f32
                + branch
                + fetch(analyzer.function, analyzer.function.resolve(counter.limit));
            let mut ways = vec![Way {
                cost: cost * self.shares.get().counting,
                ..self.as_written(analyzer, &candidates, counter.phi, 0)
            }];
            for (index, candidate) in candidates.iter().enumerate() {
                let Some(last) = self.final_value(analyzer, counter, candidate) else { continue };
                let (ty, limit) = (candidate.ty, analyzer.emit(&last, candidate.ty));
                let variable = costs.variable(ty) as f32;
                let branch = costs.branch(Condition::Ne, ty, analyzer.function.as_constant(limit)) as f32;
                let setup = if analyzer.function[limit].is_leaf() {
                    0.0
                } else {
                    self.shares.get().setup * (variable + branch) * last.terms.len() as f32
                };
                let extending =
                    if costs.holds(ty) || candidate.existing == Some(counter.phi) { 0.0 } else { variable };
                ways.push(Way {
                    cost: (variable + branch + fetch(analyzer.function, limit) + extending)
                        * self.shares.get().counting
                        + setup,
                    needs: 1 << index,
                });
                endings.push((index, limit));
            }
            needs.push(ways);
        }
        let set = choose(
            &candidates.iter().map(|candidate| self.upkeep(analyzer.function, candidate)).collect::<Vec<_>>(),
            &needs,
        )?;

        let mut made: Vec<Option<(Value, Value)>> = vec![None; candidates.len()];
        let mut variable = |analyzer: &mut Analyzer, index: usize| {
            *made[index].get_or_insert_with(|| materialize(analyzer, &candidates[index]))
        };
        let mut replacements = Vec::new();
        for ((wanted, ways), recipes) in uses.iter().zip(&needs).zip(&recipes) {
            if let Some(recipe) = cheapest(ways, set)?.checked_sub(1).map(|index| &recipes[index]) {
                let (phi, next) = variable(analyzer, recipe.candidate);
                let candidate = &candidates[recipe.candidate];
                let is_next = recipe.ratio == 1
                    && recipe.rest == candidate.affine.step
                    && candidate.ty == analyzer.function.ty(wanted.value);
                let shortcut =
                    (is_next && candidate.existing.is_none() && self.homes[wanted.value] == Some(nest.latch))
                        .then_some(next);
                if wanted.value != next && wanted.value != phi {
                    replacements.push((
                        wanted.value,
                        shortcut.unwrap_or_else(|| self.rebuild(analyzer, wanted, phi, recipe)),
                    ));
                }
            }
        }
        if let (Some(counter), Some(ways)) = (counter, needs.get(uses.len()))
            && let Some(&(index, limit)) = cheapest(ways, set)?.checked_sub(1).map(|index| &endings[index])
        {
            let (_, next) = variable(analyzer, index);
            let mut builder = at_end(analyzer.function, nest.latch);
            let goes_on = builder.compare(Condition::Ne, next, limit, costs.word());
            builder.branch(goes_on, nest.header, counter.exit);
        }
        replacements.into_iter().for_each(|(old, new)| analyzer.function[old] = Inst::Copy(new));
        Some(())
    }

    /// Computes a use by a recipe, where it stands.
    fn rebuild(&self, analyzer: &mut Analyzer, wanted: &Use, phi: Value, recipe: &Recipe) -> Value {
        let (value, ty) = (wanted.value, analyzer.function.ty(wanted.value));
        // Uses that differ by a constant share the rest, where an offset is free.
        let outside = recipe.rest.terms.is_empty() || self.context.costs.offset() == 0 || wanted.weight < 0.3;
        let offset = if outside { recipe.rest.constant } else { 0 };
        let rest = analyzer.emit(&recipe.rest.plus(&Linear::number(offset), -1, ty), ty);
        let block = self.homes[value].unwrap_or(analyzer.nest.header);
        let location = analyzer.function.values[value].location;
        let mut builder = Builder { function: analyzer.function, block, location };
        let at = builder[block].insts.iter().position(|&listed| listed == value).unwrap_or(0);
        let later = builder[block].insts.split_off(at);
        let extended = builder.resize(phi, ty, recipe.signed);
        let scaled = builder.binary_constant(Mul, extended, recipe.ratio as u128);
        let sum = builder.binary(Add, rest, scaled);
        let result = builder.offset(sum, offset);
        builder[block].insts.extend(later);
        result
    }
}

/// A candidate's phi and its next value.
fn materialize(analyzer: &mut Analyzer, candidate: &Candidate) -> (Value, Value) {
    let nest = analyzer.nest;
    if let Some(phi) = candidate.existing {
        return (phi, analyzer.function.phi_input(phi, nest.latch).unwrap_or(phi));
    }
    let (start, step) = (
        analyzer.emit(&candidate.affine.start, candidate.ty),
        analyzer.emit(&candidate.affine.step, candidate.ty),
    );
    let phi = at_end(analyzer.function, nest.header).phi(candidate.ty, Vec::new());
    let function = &mut *analyzer.function;
    let next = function.add_value(
        Inst::Binary(Add, phi, step, Wrap::ANY),
        Some(candidate.ty),
        function[nest.latch].location,
    );
    function[nest.latch].insts.insert(0, next);
    function[phi] = Inst::Phi(vec![(nest.preheader, start), (nest.latch, next)]);
    (phi, next)
}
