//! Checks a plan, knowing nothing of how it was found nor of lifetimes. Debug builds run it on every function.
//!
//! It follows which variable's present value each accumulator and each home has, on all paths, and
//! confirms that every read finds its variable where the plan says it is.

use super::held::{Held, Move};
use super::homes::{Home, Homes};
use super::plan::{Plan, reads_of, tasks};
use super::search::Task;
use crate::target::{ArgumentPlace, Target};
use crate::trees::{Action, Body, Variable};
use std::collections::BTreeSet;
use tilecc_ir::{Block, SecondaryMap};
use tilecc_machine::convention::{Place, Role};
use tilecc_machine::grammar::Nonterminal;

#[derive(Clone, Default, PartialEq)]
struct Contents {
    accumulators: [Option<Variable>; 4],
    at_home: BTreeSet<Variable>,
}

struct Checker<'a> {
    homes: &'a Homes,
    target: Target,
    now: Contents,
}

pub fn check(body: &Body, homes: &Homes, plan: &Plan, target: Target) -> Result<(), String> {
    let mut entries = SecondaryMap::<Block, Option<Contents>>::new();
    entries[Block::ENTRY] = Some(Contents::default());
    let mut work = BTreeSet::from([Block::ENTRY]);
    while let Some(block) = work.pop_first() {
        let mut checker = Checker { homes, target, now: entries[block].clone().unwrap_or_default() };
        let fail = |variable| format!("{variable} is not where {block} looks for it");
        for ((task, _), step) in tasks(body, block).zip(&plan.steps[block]) {
            checker.moves(&step.moves).map_err(fail)?;
            reads_of(body, task)
                .into_iter()
                .try_for_each(|read| checker.read(read, step.way.before))
                .map_err(fail)?;
            checker.keep(step.way.keep);
            if let Task::Statement(action) = task {
                checker.act(action, step.way.destination);
            }
        }
        let exit = checker.now.clone();
        for (&(next, _), moves) in body.blocks[block].successors.iter().zip(&plan.edges[block]) {
            checker.now = exit.clone();
            checker.moves(moves).map_err(fail)?;
            if let Some(known) = &entries[next] {
                checker.now.at_home.retain(|variable| known.at_home.contains(variable));
                let pairs = checker.now.accumulators.iter_mut().zip(known.accumulators);
                pairs.for_each(|(here, there)| *here = here.filter(|_| *here == there));
            }
            if entries[next].replace(checker.now.clone()) != entries[next] {
                work.insert(next);
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn read(&self, variable: Variable, claimed: Held) -> Result<(), Variable> {
        let entry = claimed.find(variable);
        let mut bits = (0..4).filter(|bit| entry.is_some_and(|entry| entry.mask >> bit & 1 == 1));
        let is_held = bits.all(|bit| self.now.accumulators[bit] == Some(variable));
        let is_home = entry.is_some_and(|entry| entry.dirty) || self.now.at_home.contains(&variable);
        if is_held && is_home { Ok(()) } else { Err(variable) }
    }

    fn keep(&mut self, keep: u8) {
        (0..4).filter(|bit| keep >> bit & 1 == 0).for_each(|bit| self.now.accumulators[bit] = None);
    }

    fn moves(&mut self, moves: &[Move]) -> Result<(), Variable> {
        for step in moves {
            self.read(step.variable, step.before)?;
            self.keep(step.keep);
            self.put(step.variable, step.to);
        }
        Ok(())
    }

    fn act(&mut self, action: &Action, destination: Option<Nonterminal>) {
        for variable in action.assigned() {
            self.now.at_home.remove(&variable);
            self.now.accumulators.iter_mut().for_each(|held| *held = held.filter(|&other| other != variable));
        }
        let accumulator = |place| if let Some(Place::Accumulator(id)) = place { Some(id) } else { None };
        match *action {
            Action::Assign(variable, _) => self.put(variable, destination),
            Action::Forget(variable) => drop(self.now.at_home.insert(variable)),
            Action::Receive(variable, ArgumentPlace::Register(place)) => {
                self.put(variable, accumulator(Some(place)))
            }
            Action::Receive(variable, ArgumentPlace::Stack(_)) => self.put(variable, None),
            Action::Effect { .. } => {}
            Action::Call(ref call) => {
                self.keep(0);
                let bank = self.target.convention.bank;
                self.now.at_home.retain(|&variable| match self.homes.of[variable] {
                    Home::Register(register) => bank[usize::from(register)].role == Role::CalleeSaved,
                    _ => true,
                });
                call.results.iter().for_each(|&(variable, place)| self.put(variable, accumulator(place)));
            }
        }
    }

    fn put(&mut self, variable: Variable, accumulator: Option<Nonterminal>) {
        match (accumulator, self.homes.of[variable]) {
            (Some(id), _) => {
                let parts = self.target.machine.grammar.nonterminal(id).parts;
                parts.iter().for_each(|&bit| self.now.accumulators[usize::from(bit)] = Some(variable));
            }
            (None, Home::Nowhere) => {}
            (None, home) => {
                self.now.at_home.retain(|&other| self.homes.of[other] != home);
                self.now.at_home.insert(variable);
            }
        }
    }
}
