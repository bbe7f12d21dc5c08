//! Gives each variable a register of the bank or a slot.
//!
//! Variables choose in order of how much they are used for the time that they live. One takes a register
//! that is free for its whole lifetime, if it can that of a variable that it is copied to or from. A
//! call occupies every register that it may change, for the instant of the call.

use crate::target::{ArgumentPlace, Target};
use crate::trees::{Action, Body, Callee, Lifetime, Variable};
use smallvec::SmallVec;
use tilecc_ir::SecondaryMap;
use tilecc_machine::convention::Role;
use tilecc_machine::grammar::Kind;

/// Looking through more slots than this for one to share would make huge functions slow.
const MOST_TRIED_SLOTS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Home {
    Register(u8),
    /// The offset among the variables' slots.
    Slot(u32),
    /// The offset among the incoming arguments.
    Incoming(u32),
    /// It never leaves the accumulators.
    #[default]
    Nowhere,
}

pub struct Homes {
    pub of: SecondaryMap<Variable, Home>,
    /// When each register of the bank holds a variable.
    pub occupied: Vec<Lifetime>,
    /// The registers that the function saves on entry.
    pub saved: Vec<u8>,
    pub slot_bytes: u32,
    target: Target,
}

impl Homes {
    pub fn new(body: &Body, target: Target) -> Homes {
        let bank = target.convention.bank;
        let mut homes = Homes {
            of: SecondaryMap::new(),
            occupied: vec![Lifetime::default(); bank.len()],
            saved: Vec::new(),
            slot_bytes: 0,
            target,
        };
        if !bank.is_empty() {
            homes.assign_registers(body);
        }
        homes
    }

    /// Gives slots to those variables without a register that `needs` one.
    pub fn assign_slots(&mut self, body: &Body, needs: impl Fn(Variable) -> bool) {
        let mut incoming = SecondaryMap::<Variable, Option<u32>>::new();
        let mut slots: Vec<(Home, u8, Lifetime)> = Vec::new();
        for statement in &body.blocks[tilecc_ir::Block::ENTRY].statements {
            if let Action::Receive(variable, place) = statement.action
                && let Some(offset) = match place {
                    ArgumentPlace::Stack(offset) => Some(offset),
                    ArgumentPlace::Register(place) => {
                        body.spare_places.iter().find(|spare| spare.0 == place).map(|spare| spare.1)
                    }
                }
                && !matches!(self.of[variable], Home::Register(_))
            {
                incoming[variable] = Some(offset);
                let data = &body.variables[variable];
                let mut lifetime = data.lifetime.clone();
                lifetime.include(&Lifetime::between(0, statement.position));
                slots.push((Home::Incoming(offset), data.size, lifetime));
            }
        }
        self.slot_bytes = 0;
        let mut variables: Vec<Variable> = body
            .variables
            .keys()
            .filter(|&variable| !matches!(self.of[variable], Home::Register(_)))
            .collect();
        variables.sort_by(|&x, &y| body.variables[y].weight.total_cmp(&body.variables[x].weight));
        for variable in variables {
            let data = &body.variables[variable];
            let mut tried = (0..slots.len().min(MOST_TRIED_SLOTS))
                .chain(slots.len().saturating_sub(MOST_TRIED_SLOTS).max(MOST_TRIED_SLOTS)..slots.len());
            self.of[variable] = match incoming[variable] {
                Some(offset) => Home::Incoming(offset),
                None if data.lifetime.0.is_empty() || !needs(variable) => Home::Nowhere,
                // A slot is not shared with what the same statement reads: it may be written in parts.
                None => match tried.find(|&index| {
                    slots[index].1 == data.size
                        && !touches(&slots[index].2, &data.lifetime, data.size > self.target.word.size())
                }) {
                    Some(index) => {
                        slots[index].2.include(&data.lifetime);
                        slots[index].0
                    }
                    None => {
                        let align = tilecc_ir::Type::integer(data.size.into())
                            .map_or(1, |ty| self.target.alignment(ty));
                        let home = Home::Slot(self.slot_bytes.next_multiple_of(align.into()));
                        self.slot_bytes =
                            self.slot_bytes.next_multiple_of(align.into()) + u32::from(data.size);
                        slots.push((home, data.size, data.lifetime.clone()));
                        home
                    }
                },
            };
        }
    }

    /// The registers that a temporary of the statement at this position may take.
    pub fn free_at(&self, position: u32) -> u64 {
        let bank = self.target.convention.bank;
        let is_free = |&index: &usize| {
            let may_change =
                bank[index].role != Role::CalleeSaved && self.target.convention.link != Some(index as u8);
            (may_change || self.saved.contains(&(index as u8)))
                && !self.occupied[index].meets(position, position + 1)
        };
        (0..bank.len()).filter(is_free).fold(0, |free, index| free | 1 << index)
    }

    fn assign_registers(&mut self, body: &Body) {
        let (target, bank) = (self.target, self.target.convention.bank);
        let mut partners = SecondaryMap::<Variable, SmallVec<[Variable; 2]>>::new();
        let (mut calls, mut must_save) = (Vec::new(), 0u64);
        for statement in body.blocks.values().flat_map(|block| &block.statements) {
            match &statement.action {
                &Action::Assign(to, tree) => {
                    if let Some(from) = body.as_variable(tree) {
                        partners[to].push(from);
                        partners[from].push(to);
                    }
                }
                Action::Call(call) => {
                    let named: &[String] =
                        if let Callee::Text(text) = &call.callee { &text.clobbers } else { &[] };
                    let named =
                        (0..bank.len()).filter(|&index| named.iter().any(|name| name == bank[index].name));
                    let named = named.fold(0, |all, index| all | 1 << index);
                    must_save |= named | target.convention.link.map_or(0, |link| 1 << link);
                    calls.push((statement.position, named));
                }
                _ => {}
            }
        }
        for (variable, data) in &body.variables {
            if let Some(register) = data.fixed {
                self.take(body, variable, register);
            }
        }

        let density = |variable: Variable| {
            let data = &body.variables[variable];
            data.weight
                / (data.lifetime.0.iter().map(|range| range.1 - range.0 + 16).sum::<u32>() as f32).sqrt()
        };
        let fits = |data: &crate::trees::VariableData| {
            data.fixed.is_none()
                && !data.lifetime.0.is_empty()
                && target.machine.grammar.holding(Kind::Bank { owned: false }, data.size).next().is_some()
        };
        let mut variables: Vec<(f32, Variable)> = body
            .variables
            .iter()
            .filter(|entry| fits(entry.1))
            .map(|entry| (density(entry.0), entry.0))
            .collect();
        variables.sort_by(|x, y| y.0.total_cmp(&x.0));
        let with_role = |role| {
            (0..bank.len())
                .filter(|&index| bank[index].role == role)
                .fold(0u64, |all, index| all | 1 << index)
        };
        let (caller_saved, callee_saved) = (with_role(Role::CallerSaved), with_role(Role::CalleeSaved));
        let link = target.convention.link.map_or(0, |link| 1 << link);
        for (_, variable) in variables {
            let data = &body.variables[variable];
            let mut allowed = (caller_saved | callee_saved) & !link;
            for &(first, last) in &data.lifetime.0 {
                let crossed = calls[calls.partition_point(|call| call.0 < first)..]
                    .iter()
                    .take_while(|call| call.0 < last);
                for call in crossed.take(if must_save & !link == 0 { 1 } else { usize::MAX }) {
                    allowed &= callee_saved & !call.1;
                }
            }
            // Saving a register costs as much as two accesses to a slot.
            let paid_for = if data.weight > 2.0 { u64::MAX } else { caller_saved | must_save };
            let hinted = partners[variable].iter().filter_map(|&other| {
                if let Home::Register(register) = self.of[other] { Some(register) } else { None }
            });
            let by_price = [caller_saved, must_save, paid_for]
                .into_iter()
                .flat_map(|set| (0..bank.len() as u8).rev().filter(move |index| set >> index & 1 == 1));
            let is_free = |&register: &u8| {
                allowed >> register & 1 == 1 && !self.occupied[usize::from(register)].overlaps(&data.lifetime)
            };
            if let Some(register) = hinted.chain(by_price).find(is_free) {
                self.take(body, variable, register);
                must_save |= callee_saved & 1 << register;
            }
        }
        must_save &= callee_saved | link;
        if body.is_interrupt {
            must_save |= caller_saved | with_role(Role::Scratch);
        }
        self.saved = (0..bank.len() as u8).filter(|index| must_save >> index & 1 == 1).collect();
    }

    fn take(&mut self, body: &Body, variable: Variable, register: u8) {
        self.of[variable] = Home::Register(register);
        self.occupied[usize::from(register)].include(&body.variables[variable].lifetime);
    }
}

/// Whether the lifetimes overlap or, if `strictly`, one ends where the other starts.
fn touches(slot: &Lifetime, variable: &Lifetime, strictly: bool) -> bool {
    let margin = u32::from(strictly);
    variable.0.iter().any(|&(first, last)| slot.meets(first.saturating_sub(margin), last + margin))
}
