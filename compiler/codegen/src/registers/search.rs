//! The ways to get through one statement, and from one content of the accumulators to another.
//!
//! Before a statement, a few moves may *prepare*: write a value back, load one that is about to be
//! read, or park one in another accumulator. The statement is then labelled once for each prepared
//! state, and its costs for every set of kept accumulators and every destination are read off.

use super::held::{Entry, Held, Move, sets_between};
use super::tiles::{Root, Scene, Tiler};
use crate::legalize::branch_variants;
use crate::select::Selector;
use crate::target::{ArgumentPlace, Target};
use crate::trees::{Action, Callee, Exit, NodeKind, Tree, Variable};
use smallvec::SmallVec;
use tilecc_ir::{Condition, Type};
use tilecc_machine::convention::Place;
use tilecc_machine::grammar::{Kind, Nonterminal, Operator};

/// A statement or an exit.
#[derive(Clone, Copy)]
pub enum Task<'a> {
    Statement(&'a Action),
    Exit(&'a Exit),
}

/// How a task is carried out, once the accumulators hold `before`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Way {
    pub before: Held,
    pub keep: u8,
    /// The accumulator that the value stays in; `None` for its home.
    pub destination: Option<Nonterminal>,
    pub uses_same: bool,
}

pub type Moves = SmallVec<[Move; 2]>;

pub struct Searcher<'a> {
    pub scene: &'a Scene<'a>,
    pub selector: &'a mut Selector,
    pub target: Target,
}

impl Task<'_> {
    pub fn trees(&self) -> SmallVec<[Tree; 4]> {
        match self {
            Task::Statement(action) => action.trees(),
            Task::Exit(exit) => exit.trees(),
        }
    }

    /// The arguments or results that must be in accumulators.
    pub fn required(&self, scene: &Scene) -> SmallVec<[(Variable, Nonterminal); 2]> {
        let list = match self {
            Task::Statement(Action::Call(call)) => &call.arguments[..],
            Task::Exit(Exit::Return(results)) => &results[..],
            _ => &[],
        };
        let required = |&(tree, place)| match place {
            Some(Place::Accumulator(id)) => Some((scene.body.as_variable(tree)?, id)),
            _ => None,
        };
        list.iter().filter_map(required).collect()
    }
}

/// The tests that decide a branch: each with whether it is the opposite.
pub fn branch_roots(
    tiler: &mut Tiler,
    condition: Condition,
    x: Tree,
    y: Tree,
) -> SmallVec<[(Root, bool); 6]> {
    let right = tiler.scene.body.nodes[y];
    let ty = Type::integer(right.size.into()).unwrap_or(Type::I64);
    let constant =
        if let NodeKind::Constant(number) = right.kind { Some(number as u128 & ty.mask()) } else { None };
    let (x, y) = (tiler.tile(x), tiler.tile(y));
    let root = |(condition, constant, opposite): (Condition, Option<u128>, bool)| {
        let y = constant.map_or(y, |bits| tiler.selector.constant(right.size, ty.signed(bits) as i64));
        (tiler.statement(Operator::Branch(condition), right.size, &[x, y]), opposite)
    };
    branch_variants(condition, ty, constant).into_iter().map(root).collect()
}

impl<'a> Searcher<'a> {
    pub fn tiler(&mut self, held: Held) -> Tiler<'_> {
        self.selector.tiles.clear();
        let (pointer, big_endian) = (self.target.pointer.size(), self.target.machine.layout.big_endian);
        Tiler {
            scene: self.scene,
            selector: self.selector,
            held,
            pointer,
            big_endian,
            same: None,
            set_aside: &[],
        }
    }

    pub fn places(&self, variable: Variable) -> impl Iterator<Item = Nonterminal> + use<> {
        self.selector.grammar.holding(Kind::Accumulator, self.scene.body.variables[variable].size)
    }

    pub fn entry(&self, variable: Variable, place: Nonterminal, dirty: bool) -> Entry {
        Entry { variable, place, mask: self.selector.grammar.nonterminal(place).holds, dirty }
    }

    /// Copies a variable, losing no dirty value, nothing in `keep`, and as little else as it can.
    pub fn transfer(
        &mut self,
        held: Held,
        variable: Variable,
        to: Option<Nonterminal>,
        keep: u8,
    ) -> Option<(u32, Move, Held)> {
        let own = held.find(variable);
        let taken = to.map_or(0, |place| self.selector.grammar.nonterminal(place).holds);
        let least = keep | held.mask(|entry| entry.dirty && entry.variable != variable);
        let most = held.mask(|entry| entry.mask & taken == 0 && (to.is_none() || entry.variable != variable));
        let root = self.tiler(held).transfer(variable, to)?;
        let (cost, keep) = sets_between(least, most)
            .find_map(|keep| Some((self.selector.cost(root.tile, root.result, keep)?, keep)))?;
        let mut after = held.keeping(keep);
        if let Some(place) = to.or(after.find(variable).map(|entry| entry.place)) {
            after =
                after.with(self.entry(variable, place, to.is_some() && own.is_some_and(|entry| entry.dirty)));
        }
        Some((cost, Move { before: held, variable, to, keep }, after))
    }

    /// The cheapest moves that give the accumulators what `goal` has, and write back all else.
    pub fn reach(&mut self, from: Held, goal: Held) -> Option<(u32, Moves)> {
        let wanted: SmallVec<[Entry; 4]> = goal.entries().collect();
        let is_there = |entry: &Entry| from.find(entry.variable).is_some_and(|now| now.place == entry.place);
        let mut best = None;
        // Values may have to go through their homes, and an accumulator to be loaded through another.
        for through_homes in [false, true] {
            for start in 0..wanted.len().max(1) {
                for backward in [false, true].into_iter().take(if wanted.len() > 2 { 2 } else { 1 }) {
                    let mut order = wanted.clone();
                    order.rotate_left(start);
                    if backward {
                        order.reverse();
                    }
                    let found = self.reach_in_order(from, goal, &order, through_homes);
                    best = [best, found].into_iter().flatten().min_by_key(|found| found.0);
                    if best.is_some() && wanted.iter().all(is_there) {
                        return best;
                    }
                }
            }
            if best.is_some() {
                break;
            }
        }
        best
    }

    fn reach_in_order(
        &mut self,
        mut held: Held,
        goal: Held,
        order: &[Entry],
        through_homes: bool,
    ) -> Option<(u32, Moves)> {
        let (mut cost, mut moves) = (0, Moves::new());
        let may_stay_dirty =
            |entry: Entry| !through_homes && goal.find(entry.variable).is_some_and(|wanted| wanted.dirty);
        while held.entries().any(|entry| entry.dirty && !may_stay_dirty(entry)) {
            let mut dirty = held.entries().filter(|&entry| entry.dirty && !may_stay_dirty(entry));
            let (price, step, after) =
                dirty.find_map(|entry| self.transfer(held, entry.variable, None, 0))?;
            (cost, held) = (cost + price, after);
            moves.push(step);
        }
        let mut placed = 0;
        for wanted in order {
            if held.find(wanted.variable).is_none_or(|now| now.place != wanted.place) {
                let (price, step, after) =
                    self.transfer(held, wanted.variable, Some(wanted.place), placed)?;
                (cost, held) = (cost + price, after);
                moves.push(step);
            }
            placed |= wanted.mask;
        }
        Some((cost, moves))
    }

    /// Reports each state that one more preparing move leads to. Forgetting a value takes no move.
    pub fn prepare(
        &mut self,
        held: Held,
        reads: &[Variable],
        mut report: impl FnMut(u32, Option<Move>, Held),
    ) {
        let unheld = reads.iter().copied().filter(|&variable| held.find(variable).is_none()).take(3);
        for variable in held.entries().map(|entry| entry.variable).chain(unheld) {
            let own = held.find(variable);
            if own.is_some_and(|entry| !entry.dirty) && reads.contains(&variable) {
                report(0, None, held.retaining(|entry| entry.variable != variable));
            }
            let elsewhere =
                self.places(variable).filter(|&place| own.is_none_or(|entry| entry.place != place)).map(Some);
            for to in elsewhere.chain(own.filter(|entry| entry.dirty).map(|_| None)) {
                if let Some((cost, step, after)) = self.transfer(held, variable, to, 0) {
                    report(cost, Some(step), after);
                }
            }
        }
    }

    /// Reports each way to carry out the task, with its cost and what the accumulators then hold.
    pub fn execute(
        &mut self,
        task: Task,
        position: u32,
        before: Held,
        mut report: impl FnMut(u32, Way, Held),
    ) {
        let (scene, body) = (self.scene, self.scene.body);
        let assigned = if let Task::Statement(action) = task { action.assigned() } else { SmallVec::new() };
        let living = before.retaining(|entry| {
            !assigned.contains(&entry.variable) && body.is_live(entry.variable, position + 1)
        });
        let (least, most) = (living.mask(|entry| entry.dirty), living.mask(|_| true));
        let way = Way { before, keep: most, ..Way::default() };
        let arriving = |this: &Self, held: Held, variable: Variable, place: Option<Place>| match place {
            Some(Place::Accumulator(id)) if body.is_live(variable, position + 2) => {
                held.with(this.entry(variable, id, true))
            }
            _ => held,
        };
        let mut roots: SmallVec<[(Root, Way); 8]> = SmallVec::new();
        match task {
            Task::Statement(&Action::Receive(variable, ArgumentPlace::Register(place))) => {
                return report(0, way, arriving(self, living, variable, Some(place)));
            }
            Task::Statement(Action::Receive(..) | Action::Forget(_))
            | Task::Exit(Exit::Jump(_) | Exit::Unreachable) => {
                return report(0, way, living);
            }
            Task::Statement(Action::Call(_)) | Task::Exit(Exit::Return(_)) => {
                let required = task.required(scene);
                if least != 0
                    || !required.iter().all(|&(variable, place)| {
                        before.find(variable).is_some_and(|entry| entry.place == place)
                    })
                {
                    return;
                }
                let keep = before.mask(|entry| required.iter().any(|argument| argument.0 == entry.variable));
                let Task::Statement(Action::Call(call)) = task else {
                    return report(0, Way { keep, ..way }, Held::default());
                };
                let after = call
                    .results
                    .iter()
                    .fold(Held::default(), |held, &(variable, place)| arriving(self, held, variable, place));
                let cost = match call.callee {
                    Callee::Function(callee) => {
                        let mut tiler = self.tiler(before);
                        let callee = tiler.tile(callee);
                        let root = tiler.statement(Operator::Call, tiler.pointer, &[callee]);
                        self.selector.cost(root.tile, root.result, keep)
                    }
                    Callee::Text(_) => Some(0),
                };
                return cost.into_iter().for_each(|cost| report(cost, Way { keep, ..way }, after));
            }
            Task::Statement(&Action::Assign(variable, tree)) => {
                let places = self.places(variable);
                let mut tiler = self.tiler(before);
                roots.extend(tiler.assignment(variable, tree).map(|root| (root, way)));
                let tile = tiler.tile(tree);
                roots.extend(places.map(|result| {
                    (Root { tile, result, target: None }, Way { destination: Some(result), ..way })
                }));
            }
            Task::Statement(&Action::Effect { tree, same }) => {
                let mut tiler = self.tiler(before);
                roots.extend(tiler.effect(tree).map(|root| (root, way)));
                tiler.same = same;
                roots.extend(
                    same.and_then(|_| tiler.effect(tree)).map(|root| (root, Way { uses_same: true, ..way })),
                );
            }
            Task::Exit(&Exit::Table { tree, .. }) => {
                roots.extend(self.tiler(before).effect(tree).map(|root| (root, way)))
            }
            Task::Exit(&Exit::Branch { condition, x, y, .. }) => {
                roots.extend(
                    branch_roots(&mut self.tiler(before), condition, x, y)
                        .into_iter()
                        .map(|test| (test.0, way)),
                );
            }
        }
        for (root, way) in roots {
            let taken = way.destination.map_or(0, |place| self.selector.grammar.nonterminal(place).holds);
            for keep in sets_between(least, most & !taken) {
                let Some(cost) = self.selector.cost(root.tile, root.result, keep) else { continue };
                let after = living.keeping(keep);
                let after = match way.destination {
                    Some(place) => arriving(self, after, assigned[0], Some(Place::Accumulator(place))),
                    None => after,
                };
                report(cost, Way { keep, ..way }, after);
            }
        }
    }
}
