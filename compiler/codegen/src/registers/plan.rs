//! Decides what the accumulators hold everywhere.
//!
//! A *trace* is a path along the most frequent edges. A beam search runs through it, keeping the few
//! cheapest states after each statement, and always the one with nothing in an accumulator, from which
//! any statement can be done. The best path fixes the state at the start of each block on the trace and
//! beside it; other edges into those blocks get moves. For a loop's header the search first runs round
//! the loop three times, and takes the state that it has settled into.

use super::held::{Held, Move};
use super::search::{Moves, Searcher, Task, Way};
use super::tiles::Scene;
use crate::code::Emitter;
use crate::target::{Error, Result};
use crate::trees::{Action, Body, Exit, STRIDE, Variable};
use smallvec::SmallVec;
use tilecc_ir::{Block, SecondaryMap};
use tilecc_machine::grammar::{GOAL_WEIGHT, Goal, Kind, Nonterminal};

/// How many statements ahead a value must be read for it to be worth having at hand.
const LOOK_AHEAD: usize = 4;
const LONGEST_LOOP: usize = 100;

#[derive(Clone, Default)]
pub struct Step {
    pub moves: Moves,
    pub way: Way,
}

#[derive(Default)]
pub struct Plan {
    /// For each statement of a block, and last for its exit.
    pub steps: SecondaryMap<Block, Vec<Step>>,
    /// For each of a block's successors.
    pub edges: SecondaryMap<Block, Vec<Moves>>,
    pub touches_home: SecondaryMap<Variable, bool>,
}

/// A state of the search, and how it was reached.
#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    held: Held,
    cost: f32,
    event: Event,
}

#[derive(Clone, Copy)]
enum Event {
    Nothing,
    Enter(Block),
    Move(Move),
    Execute(Way),
}

/// What is known beforehand of where a variable must go.
#[derive(Clone, Copy, Default, PartialEq)]
enum Fate {
    #[default]
    Open,
    /// It is an argument or a result there.
    Accumulator(Nonterminal),
    /// Its one value outlives a call.
    Home,
}

struct Planner<'a> {
    searcher: Searcher<'a>,
    body: &'a Body,
    entries: SecondaryMap<Block, Option<Held>>,
    exits: SecondaryMap<Block, Held>,
    nodes: Vec<Node>,
    fates: SecondaryMap<Variable, Fate>,
    searches: bool,
    /// About what a load or a store costs.
    access: f32,
}

pub fn plan(body: &Body, emitter: &mut Emitter, scene: &Scene, searches: bool) -> Result<Plan> {
    let searcher = Searcher { scene, selector: emitter.selector, target: emitter.target };
    let (entries, exits) = (SecondaryMap::new(), SecondaryMap::new());
    let mut planner = Planner {
        searcher,
        body,
        entries,
        exits,
        nodes: Vec::new(),
        fates: fates(body, scene),
        searches,
        access: 0.0,
    };
    let mut plan = Plan::default();
    planner.entries[Block::ENTRY] = Some(Held::default());
    if searches && !emitter.target.machine.grammar.accumulators.is_empty() {
        body.order()
            .filter(|&block| !body.blocks[block].loop_blocks.is_empty())
            .try_for_each(|header| planner.settle_loop(header))?;
    }
    for block in body.order() {
        if plan.steps[block].is_empty() {
            planner.plan_trace(block, &mut plan)?;
        }
    }
    for block in body.order() {
        planner.aim_at(block);
        for &(to, _) in &body.blocks[block].successors {
            let from = planner.entering(planner.exits[block], to);
            let moves = planner.searcher.reach(from, planner.entries[to].unwrap_or_default());
            plan.edges[block].push(
                moves.ok_or_else(|| Error::Gap("moving values between accumulators and the frame".into()))?.1,
            );
        }
        note_touches(body, block, &mut plan);
    }
    Ok(plan)
}

fn fates(body: &Body, scene: &Scene) -> SecondaryMap<Variable, Fate> {
    let (mut fates, mut calls) = (SecondaryMap::new(), Vec::new());
    for (task, position) in body.order().flat_map(|block| tasks(body, block)) {
        task.required(scene)
            .into_iter()
            .for_each(|(variable, place)| fates[variable] = Fate::Accumulator(place));
        calls.extend(matches!(task, Task::Statement(Action::Call(_))).then_some(position));
    }
    for (variable, data) in body.variables.iter().filter(|entry| entry.1.assignments == 1) {
        if data.lifetime.spans_any(&calls) {
            fates[variable] = Fate::Home;
        }
    }
    fates
}

pub fn tasks(body: &Body, block: Block) -> impl Iterator<Item = (Task<'_>, u32)> {
    let data = &body.blocks[block];
    data.statements
        .iter()
        .map(|statement| (Task::Statement(&statement.action), statement.position))
        .chain([(Task::Exit(&data.exit), data.end)])
}

pub fn reads_of(body: &Body, task: Task) -> SmallVec<[Variable; 8]> {
    let mut reads = SmallVec::new();
    task.trees().into_iter().for_each(|tree| {
        body.for_each_read(tree, &mut |variable| {
            reads.extend(Some(variable).filter(|variable| !reads.contains(variable)))
        })
    });
    reads
}

/// A variable needs its home if it is ever anything but a dirty value in an accumulator.
fn note_touches(body: &Body, block: Block, plan: &mut Plan) {
    let is_elsewhere = |held: Held, variable| held.find(variable).is_none_or(|entry| !entry.dirty);
    for step in
        plan.steps[block].iter().flat_map(|step| &step.moves).chain(plan.edges[block].iter().flatten())
    {
        plan.touches_home[step.variable] |= step.to.is_none() || is_elsewhere(step.before, step.variable);
    }
    for ((task, _), step) in tasks(body, block).zip(&plan.steps[block]) {
        for variable in reads_of(body, task) {
            plan.touches_home[variable] |= is_elsewhere(step.way.before, variable);
        }
        if let (Task::Statement(&Action::Assign(variable, _)), None) = (task, step.way.destination) {
            plan.touches_home[variable] = true;
        }
    }
}

impl Planner<'_> {
    fn aim_at(&mut self, block: Block) {
        let (selector, size) = (&mut *self.searcher.selector, self.searcher.target.word.size());
        selector.goal = self.body.blocks[block].goal;
        let slot = selector.variable(
            size,
            None,
            selector.nonterminal(Kind::Slot { owned: false }, size),
            crate::select::Operand::Implied,
        );
        let load = selector
            .nonterminal(Kind::Accumulator, size)
            .and_then(|accumulator| selector.cost(slot, accumulator, 0));
        self.access = load.unwrap_or(2 * GOAL_WEIGHT) as f32;
    }

    /// Size is paid for once, however often the code runs.
    fn weight(&self, block: Block, frequency: f32) -> f32 {
        let data = &self.body.blocks[block];
        if data.goal == Goal::Speed { frequency } else { frequency / data.frequency.max(1.0) }
    }

    fn entering(&self, held: Held, block: Block) -> Held {
        held.retaining(|entry| self.body.is_live(entry.variable, self.body.blocks[block].start))
    }

    fn hottest_successor(&self, block: Block, allowed: impl Fn(Block) -> bool) -> Option<Block> {
        let successors = self.body.blocks[block].successors.iter().rev().filter(|edge| allowed(edge.0));
        successors.max_by(|x, y| x.1.total_cmp(&y.1)).map(|edge| edge.0)
    }

    fn settle_loop(&mut self, header: Block) -> Result<()> {
        let body = self.body;
        self.entries[header] = Some(Held::default());
        let mut path = vec![header];
        while let Some(next) =
            self.hottest_successor(path[path.len() - 1], |next| body.blocks[next].header == Some(header))
        {
            if next <= path[path.len() - 1] {
                path.push(next);
                break;
            }
            path.push(next);
        }
        let length: usize = path.iter().map(|&block| body.blocks[block].statements.len() + 1).sum();
        if path.len() < 2 || path.pop() != Some(header) || length > LONGEST_LOOP {
            return Ok(());
        }
        let best = self.search(&path.repeat(3), Held::default(), true)?;
        let at_header = |node: &Node| matches!(node.event, Event::Enter(block) if block == header);
        let settled =
            self.path_to(best).into_iter().filter(at_header).nth(2).map(|node| node.held).unwrap_or_default();
        self.entries[header] = Some(settled).filter(|&held| self.is_usable(held)).or(Some(Held::default()));
        Ok(())
    }

    /// Whether any other state can reach this one, and it any other.
    fn is_usable(&mut self, held: Held) -> bool {
        held == Held::default()
            || (self.searcher.reach(Held::default(), held).is_some()
                && self.searcher.reach(held, Held::default()).is_some())
    }

    fn plan_trace(&mut self, first: Block, plan: &mut Plan) -> Result<()> {
        let body = self.body;
        let mut trace = vec![first];
        while let Some(next) = self.hottest_successor(trace[trace.len() - 1], |_| true) {
            let is_open = next > trace[trace.len() - 1]
                && self.entries[next].is_none()
                && body.blocks[next].loop_blocks.is_empty();
            if !is_open || trace.len() == 64 {
                break;
            }
            trace.push(next);
        }
        let best = self.search(&trace, self.entries[first].unwrap_or_default(), false)?;
        let (mut block, mut moves) = (first, Moves::new());
        for node in self.path_to(best) {
            match node.event {
                Event::Nothing => {}
                Event::Enter(next) => (block, self.entries[next]) = (next, Some(node.held)),
                Event::Move(step) => moves.push(step),
                Event::Execute(way) => {
                    plan.steps[block].push(Step { moves: std::mem::take(&mut moves), way });
                    self.exits[block] = node.held;
                }
            }
        }
        for &block in &trace {
            self.aim_at(block);
            for &(next, _) in &body.blocks[block].successors {
                if self.entries[next].is_none() {
                    let held = self.for_join(self.entering(self.exits[block], next), next);
                    self.entries[next] = Some(if self.is_usable(held) { held } else { Held::default() });
                }
            }
        }
        Ok(())
    }

    /// Other edges into a join would have to load what it holds, so it keeps only what is of use.
    fn for_join(&self, held: Held, block: Block) -> Held {
        let is_join = self.body.blocks[block].predecessors.len() > 1;
        held.retaining(|entry| !is_join || entry.dirty || self.is_wanted(entry.variable, block))
    }

    fn is_wanted(&self, variable: Variable, block: Block) -> bool {
        let in_loop = self.body.blocks[block].header.and_then(|header| self.entries[header]?.find(variable));
        in_loop.is_some()
            || tasks(self.body, block)
                .take(LOOK_AHEAD)
                .any(|(task, _)| reads_of(self.body, task).contains(&variable))
    }

    fn path_to(&self, last: u32) -> Vec<Node> {
        let mut path: Vec<Node> = std::iter::successors(Some(self.nodes[last as usize]), |node| {
            self.nodes.get(node.parent as usize).copied()
        })
        .collect();
        path.reverse();
        path
    }

    /// The last node of the cheapest path through the blocks.
    fn search(&mut self, trace: &[Block], start: Held, is_cyclic: bool) -> Result<u32> {
        let body = self.body;
        self.nodes.clear();
        self.nodes.push(Node { parent: u32::MAX, held: start, cost: 0.0, event: Event::Nothing });
        let mut beam = vec![0];
        for (index, &block) in trace.iter().enumerate() {
            self.aim_at(block);
            let mut entered = Vec::new();
            for &parent in &beam {
                let Node { held, cost, .. } = self.nodes[parent as usize];
                let (mut held, mut cost) = (held, cost);
                if index > 0 {
                    held = self.entering(held, block);
                    if body.blocks[block].predecessors.len() > 1 && !(is_cyclic && block == trace[0]) {
                        held = self.for_join(held, block);
                        let along = body.blocks[trace[index - 1]]
                            .successors
                            .iter()
                            .find(|edge| edge.0 == block)
                            .map_or(0.0, |edge| edge.1);
                        let others = self.weight(block, (body.blocks[block].frequency - along).max(0.0));
                        cost += others
                            * self.access
                            * held.entries().map(|entry| if entry.dirty { 0.2 } else { 0.6 }).sum::<f32>();
                        if !self.is_usable(held) {
                            continue;
                        }
                    }
                }
                self.offer(&mut entered, Node { parent, held, cost, event: Event::Enter(block) });
            }
            beam = entered;
            for (task, position) in tasks(body, block) {
                beam = self.advance(beam, block, task, position)?;
            }
            let next = trace.get(index + 1).or(trace.first().filter(|_| is_cyclic));
            for &id in &beam {
                for &(to, frequency) in
                    body.blocks[block].successors.iter().filter(|edge| Some(&edge.0) != next)
                {
                    self.nodes[id as usize].cost +=
                        self.weight(block, frequency) * self.leaving(self.nodes[id as usize].held, block, to);
                }
            }
        }
        let best = beam
            .into_iter()
            .min_by(|&x, &y| self.nodes[x as usize].cost.total_cmp(&self.nodes[y as usize].cost));
        best.ok_or_else(|| Error::Gap("moving values between accumulators and the frame".into()))
    }

    /// What it will cost to take an edge off the trace in this state.
    fn leaving(&mut self, held: Held, from: Block, to: Block) -> f32 {
        let (held, wanted) = (self.entering(held, to), self.entries[to]);
        let Some((cost, moves)) = self.searcher.reach(held, wanted.unwrap_or_default()) else {
            return f32::INFINITY;
        };
        if wanted.is_some() {
            let detour = !moves.is_empty() && !matches!(self.body.blocks[from].exit, Exit::Jump(_));
            return cost as f32 + if detour { 0.6 * self.access } else { 0.0 };
        }
        let worth = |variable| if self.is_wanted(variable, to) { 0.7 * self.access } else { 0.0 };
        0.8 * cost as f32 - held.entries().map(|entry| worth(entry.variable)).sum::<f32>()
    }

    fn advance(
        &mut self,
        mut prepared: Vec<u32>,
        block: Block,
        task: Task,
        position: u32,
    ) -> Result<Vec<u32>> {
        let data = &self.body.blocks[block];
        let (weight, reads) = (self.weight(block, data.frequency).max(1e-6), reads_of(self.body, task));
        let (width, rounds) = match data.goal {
            _ if !self.searches => (1, 0),
            Goal::Speed => (6, 2),
            Goal::Size => (5, 2),
        };
        if !self.searcher.selector.grammar.accumulators.is_empty()
            && !matches!(task, Task::Statement(Action::Receive(..)))
        {
            let (beam, mut fresh) = (prepared.clone(), self.nodes.len());
            let mut from = beam.clone();
            for _ in 0..rounds {
                for parent in from {
                    let (node, mut found) = (self.nodes[parent as usize], SmallVec::<[Node; 16]>::new());
                    self.searcher.prepare(node.held, &reads, |cost, step, held| {
                        found.push(Node {
                            parent,
                            held,
                            cost: node.cost + weight * cost as f32,
                            event: step.map_or(Event::Nothing, Event::Move),
                        })
                    });
                    found.into_iter().for_each(|node| self.offer(&mut prepared, node));
                }
                self.narrow(&mut prepared, 4 * width, weight, position);
                from = prepared.iter().copied().filter(|&id| id as usize >= fresh).collect();
                fresh = self.nodes.len();
            }
            self.add_plain_states(&mut prepared, &beam, task, position, weight);
        }
        let mut next = Vec::new();
        for parent in prepared {
            let (node, mut found) = (self.nodes[parent as usize], SmallVec::<[Node; 16]>::new());
            self.searcher.execute(task, position, node.held, |cost, way, held| {
                found.push(Node {
                    parent,
                    held,
                    cost: node.cost + weight * cost as f32,
                    event: Event::Execute(way),
                })
            });
            found.into_iter().for_each(|node| self.offer(&mut next, node));
        }
        self.narrow(&mut next, width, weight, position);
        if next.is_empty() {
            let trees = task.trees().into_iter().map(|tree| self.body.spell(tree, &|_| "symbol".into()));
            return Err(Error::Gap(format!("a statement with {}", trees.collect::<Vec<_>>().join(" and "))));
        }
        Ok(next)
    }

    /// From the best state and from the emptiest: nothing in the accumulators but what the task requires.
    fn add_plain_states(
        &mut self,
        prepared: &mut Vec<u32>,
        beam: &[u32],
        task: Task,
        position: u32,
        weight: f32,
    ) {
        let required = task.required(self.searcher.scene);
        let emptiest = beam.iter().min_by_key(|&&id| self.nodes[id as usize].held.entries().count());
        for &start in beam.first().into_iter().chain(emptiest.filter(|&id| Some(id) != beam.first())) {
            let goal = required.iter().fold(Held::default(), |goal, &(variable, place)| {
                goal.with(self.searcher.entry(variable, place, !self.body.is_live(variable, position + 1)))
            });
            let Node { held, cost, .. } = self.nodes[start as usize];
            let Some((price, moves)) = self.searcher.reach(held, goal) else { continue };
            let mut parent = start;
            for step in moves {
                self.nodes.push(Node { parent, held, cost, event: Event::Move(step) });
                parent = self.nodes.len() as u32 - 1;
            }
            self.offer(
                prepared,
                Node { parent, held: goal, cost: cost + weight * price as f32, event: Event::Nothing },
            );
        }
    }

    /// Adds a node to a set, unless one with the same state is as cheap.
    fn offer(&mut self, set: &mut Vec<u32>, node: Node) {
        let id = self.nodes.len() as u32;
        match set.iter_mut().find(|other| self.nodes[**other as usize].held == node.held) {
            Some(other) if self.nodes[*other as usize].cost <= node.cost => return,
            Some(other) => *other = id,
            None => set.push(id),
        }
        self.nodes.push(node);
    }

    /// Keeps the most promising states, best first, and the empty one.
    fn narrow(&self, set: &mut Vec<u32>, width: usize, weight: f32, position: u32) {
        let promise = |id: u32| {
            let node = &self.nodes[id as usize];
            let worth = |entry: super::held::Entry| {
                let is_brief = !self.body.is_live(entry.variable, position + LOOK_AHEAD as u32 * STRIDE);
                match self.fates[entry.variable] {
                    Fate::Home if entry.dirty => -0.7,
                    Fate::Accumulator(place) if is_brief && place == entry.place => 1.0,
                    _ if entry.dirty && !is_brief => -0.2,
                    _ => 0.5,
                }
            };
            node.cost - weight * self.access * node.held.entries().map(worth).sum::<f32>()
        };
        if set.len() > 1 {
            let mut ranked: SmallVec<[(f32, u32); 32]> = set.iter().map(|&id| (promise(id), id)).collect();
            ranked.sort_by(|x, y| x.0.total_cmp(&y.0));
            let kept = ranked.iter().enumerate().filter(|(rank, entry)| {
                *rank < width || self.nodes[entry.1 as usize].held == Held::default()
            });
            *set = kept.map(|(_, entry)| entry.1).collect();
        }
    }
}
