//! A program under the debugger: running it until something happens, and its frames when it has stopped.

use crate::calls::CallStack;
use crate::stops::{Access, Arrival, Breakpoint, Trigger};
use crate::types::Types;
use crate::values::Value;
use crate::{Error, Program, Result, Site};
use std::sync::atomic::{AtomicBool, Ordering};
use tilecc_debug_info::Role;
use tilecc_emulator::{Emulator, Stop};
use tilecc_machine::Environment;
use tilecc_machine::convention::Place;
use tilecc_syntax::Section;

pub struct Session<'a> {
    pub program: &'a Program<'a>,
    pub emulator: Emulator<'a>,
    pub breakpoints: Vec<Breakpoint>,
    /// An index into `frames`.
    pub selected: usize,
    pub(crate) calls: CallStack<Progress>,
    pub(crate) types: Types,
    /// The address of the next instruction, or of the one that faulted.
    address: u64,
    /// The inlined calls within this scope have not begun, so they are not shown.
    shown_scope: Option<u32>,
    /// For each byte of code, the role of the line record that starts there, and whether a breakpoint is on it.
    starts: Vec<(Option<Role>, bool)>,
    numbered: u32,
}

#[derive(Default)]
pub(crate) struct Progress {
    /// The registers as the caller left them.
    pub registers: Vec<u64>,
    /// The address of the last statement that was begun, and of the last breakpoint that was come to.
    statement: Option<u64>,
    arrived: Option<u64>,
}

#[derive(Clone, Copy, Default)]
pub struct Frame<'a> {
    pub site: Site<'a>,
    pub address: u64,
    pub(crate) activation: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Continue,
    Instruction {
        over_calls: bool,
    },
    Line {
        over_calls: bool,
    },
    /// Out of the selected frame.
    Finish,
}

pub enum Event {
    Arrived,
    Breakpoint(u32),
    /// With the value before, if it has changed, and now.
    Watchpoint(u32, Option<String>, String),
    /// The function whose variable it watched has returned, and so it has been deleted.
    WatchpointGone(u32),
    /// The machine has memory at this address, but no object lies there.
    NullAccess {
        address: u64,
        is_write: bool,
    },
    Interrupted,
    Ended(Stop),
}

impl<'a> Session<'a> {
    pub fn new(program: &'a Program<'a>, mut emulator: Emulator<'a>) -> Session<'a> {
        let mut starts = vec![(None, false); program.code().count()];
        for row in &program.image.lines {
            if let Some(start) = starts.get_mut(row.address.wrapping_sub(program.code().start) as usize) {
                start.0 = Some(program.role(row));
            }
        }
        Session {
            calls: CallStack::new(program, &mut emulator, Progress::default()),
            address: emulator.pc().wrapping_sub(emulator.image_base()),
            types: Types::new(program),
            program,
            emulator,
            breakpoints: Vec::new(),
            selected: 0,
            shown_scope: None,
            starts,
            numbered: 0,
        }
    }

    /// Starts over with another machine. Breakpoints stay, but for those that watch a frame.
    pub fn restart(&mut self, mut emulator: Emulator<'a>) {
        self.calls = CallStack::new(self.program, &mut emulator, Progress::default());
        self.address = emulator.pc().wrapping_sub(emulator.image_base());
        (self.emulator, self.selected, self.shown_scope) = (emulator, 0, None);
        self.breakpoints.retain(|point| !matches!(point.trigger, Trigger::Data { depth: 1.., .. }));
        self.breakpoints.iter_mut().for_each(|point| point.hits = 0);
    }

    pub fn add_breakpoint(
        &mut self,
        what: String,
        trigger: Trigger,
        condition: Option<String>,
        is_temporary: bool,
    ) -> u32 {
        self.numbered += 1;
        let number = self.numbered;
        self.breakpoints.push(Breakpoint {
            number,
            what,
            trigger,
            condition,
            is_temporary,
            is_enabled: true,
            hits: 0,
        });
        number
    }

    /// A trigger for an expression that names memory.
    pub fn watching(&mut self, expression: &str, access: Access) -> Result<Trigger> {
        let value = self.evaluate(expression)?;
        let address = self.address_of(&value)?;
        let bytes = self.read(address, self.types[value.ty].size)?;
        let top = self.calls.model.top(&mut self.emulator).unwrap_or(u64::MAX);
        // The frame that holds it is the innermost that starts above it. Its own parameters lie a little higher.
        let owner = self
            .calls
            .activations
            .iter()
            .rposition(|activation| activation.frame.is_some_and(|frame| frame > address));
        let is_name = expression.trim().chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let depth = match owner.filter(|_| address >= top) {
            Some(_) if is_name => self.frame().activation + 1,
            owner => owner.map_or(0, |owner| owner + 1),
        };
        Ok(Trigger::Data { access, value, address, bytes, depth })
    }

    /// From the innermost out to `main`.
    pub fn frames(&self) -> impl Iterator<Item = Frame<'a>> {
        let (program, mut address, mut is_past_main) = (self.program, self.address, false);
        let all = self.calls.activations.iter().enumerate().rev().flat_map(move |(activation, data)| {
            let address = std::mem::replace(&mut address, data.call);
            program.sites(address).into_iter().map(move |site| Frame { site, address, activation })
        });
        let shown = all.skip_while(|frame| self.shown_scope.is_some_and(|scope| frame.site.scope > scope));
        shown.take_while(move |frame| {
            !std::mem::replace(&mut is_past_main, frame.site.function == "main") || frame.site.is_own()
        })
    }

    /// How many calls have not returned, leaving out those that were inlined.
    pub fn depth(&self) -> usize {
        self.calls.activations.len()
    }

    pub(crate) fn follow_pc(&mut self) {
        self.address = self.emulator.pc().wrapping_sub(self.emulator.image_base());
    }

    pub fn frame(&self) -> Frame<'a> {
        self.frames().nth(self.selected).unwrap_or_default()
    }

    /// Whether the frame is at the first instruction of a statement, or of a part of one that starts it.
    pub(crate) fn is_at_statement(&self, frame: &Frame) -> bool {
        frame.activation + 1 == self.calls.activations.len()
            && self.start(frame.address).0 == Some(Role::Statement)
    }

    fn start(&self, address: u64) -> (Option<Role>, bool) {
        self.starts.get(address.wrapping_sub(self.program.code().start) as usize).copied().unwrap_or_default()
    }

    /// Tells the machine and `starts` what is watched.
    fn arm(&mut self) {
        let (image, origin) = (self.program.image, self.program.code().start);
        self.starts.iter_mut().for_each(|start| start.1 = false);
        let has_null =
            image.environment == Environment::Hosted && self.program.machine.system.hosted.separate_code;
        self.emulator.watched = Vec::from_iter(has_null.then(|| 0..image.part(Section::Constants).address));
        for point in self.breakpoints.iter_mut().filter(|point| point.is_enabled) {
            match &mut point.trigger {
                Trigger::Code(places) => {
                    for address in places.keys() {
                        self.starts
                            .get_mut(address.wrapping_sub(origin) as usize)
                            .into_iter()
                            .for_each(|start| start.1 = true);
                    }
                }
                Trigger::Data { address, bytes, .. } => {
                    self.emulator.peek_bytes(*address, bytes);
                    self.emulator.watched.push(*address..*address + bytes.len() as u64);
                }
            }
        }
    }

    /// Runs until the motion is done, something else happens, or `interrupt` is set.
    pub fn resume(&mut self, motion: Motion, interrupt: &AtomicBool) -> Event {
        self.arm();
        self.follow_pc();
        let from = if matches!(motion, Motion::Instruction { .. }) {
            self.frames().next().unwrap_or_default()
        } else {
            self.frame()
        };
        let watches = self
            .breakpoints
            .iter()
            .any(|point| point.is_enabled && matches!(point.trigger, Trigger::Data { .. }));
        let hidden = self
            .shown_scope
            .take()
            .filter(|_| motion == Motion::Line { over_calls: false } && self.selected == 0);
        self.selected = 0;
        // A step into an inlined call that is about to begin takes no instruction.
        let sites = self.program.sites(self.address);
        if let Some(inner) = hidden
            .and_then(|scope| sites.iter().rfind(|site| site.scope > scope))
            .filter(|site| site.is_own())
        {
            self.shown_scope = Some(inner.scope);
            return Event::Arrived;
        }
        loop {
            let before = (self.address, self.emulator.counts);
            if let Err(stop) = self.emulator.step() {
                self.emulator.set_register(self.program.machine.isa.pc, self.emulator.last_address());
                return Event::Ended(stop);
            }
            let progress = |_: &Progress, emulator: &Emulator| Progress {
                registers: emulator.registers().into(),
                ..Progress::default()
            };
            self.calls.follow(self.program, &mut self.emulator, before, progress);
            self.follow_pc();
            let (role, is_marked) = self.start(self.address);
            let touched = self.emulator.touched.take();
            let mut event = if watches || touched.is_some() { self.check_data(touched) } else { None };
            if is_marked {
                event = self.check_code().or(event);
            }
            if role == Some(Role::Statement) {
                self.calls.top().data.statement = Some(self.address);
            }
            if let Some(event) = event {
                if let Event::NullAccess { .. } = event {
                    self.address = before.0;
                }
                return event;
            } else if self.has_arrived(motion, &from, role) {
                return Event::Arrived;
            } else if interrupt.load(Ordering::Relaxed) {
                return Event::Interrupted;
            }
        }
    }

    fn has_arrived(&mut self, motion: Motion, from: &Frame, role: Option<Role>) -> bool {
        let activation = self.calls.activations.len() - 1;
        let is_inside = |site: &Site| site.scope == from.site.scope;
        match motion {
            Motion::Continue => false,
            Motion::Instruction { over_calls } => !over_calls || activation <= from.activation,
            Motion::Finish if activation != from.activation || from.site.scope == 0 => {
                activation < from.activation
            }
            Motion::Finish => role.is_some() && !self.program.sites(self.address).iter().any(is_inside),
            Motion::Line { .. } if from.site.line == 0 && activation < from.activation => true,
            Motion::Line { over_calls }
                if role != Some(Role::Statement) || (over_calls && activation > from.activation) =>
            {
                false
            }
            Motion::Line { over_calls } => {
                let (old, new) = (self.program.sites(from.address), self.program.sites(self.address));
                let was_in = |site: &&Site| {
                    let mut callers = old.iter().skip_while(|old| !is_inside(old));
                    activation == from.activation && callers.any(|old| old.scope == site.scope)
                };
                // The innermost function that both are in; a step goes one call further, if that is still on the line.
                let common = new.iter().position(|site| was_in(&site)).unwrap_or(new.len() - 1);
                let is_same = activation == from.activation && new[common] == from.site;
                let inner = common.checked_sub(1).filter(|_| is_same && !over_calls).map(|index| new[index]);
                let site = inner.or(Some(new[common]).filter(|_| !is_same));
                let site = site.and_then(|site| {
                    new.iter()
                        .find(|outer| outer.scope <= site.scope && (outer.is_own() || !from.site.is_own()))
                });
                self.shown_scope = site
                    .filter(|site| activation != from.activation || **site != from.site)
                    .map(|site| site.scope);
                self.shown_scope.is_some()
            }
        }
    }

    /// Counts a hit, if the breakpoint's condition holds or cannot be worked out.
    fn hit(&mut self, index: usize) -> bool {
        let condition = self.breakpoints[index].condition.clone();
        let holds = condition
            .is_none_or(|text| self.evaluate(&text).and_then(|value| self.is_true(&value)).unwrap_or(true));
        self.breakpoints[index].hits += u64::from(holds);
        holds
    }

    fn check_code(&mut self) -> Option<Event> {
        let (address, &Progress { statement, arrived, .. }) = (self.address, &self.calls.top().data);
        let before = statement.map_or(Vec::new(), |statement| self.program.sites(statement));
        for index in 0..self.breakpoints.len() {
            let Breakpoint { trigger: Trigger::Code(places), is_enabled: true, number, is_temporary, .. } =
                &self.breakpoints[index]
            else {
                continue;
            };
            let (number, is_temporary) = (*number, *is_temporary);
            // A loop on one line comes to the line again at the same address.
            let is_new = |arrival: &Arrival| {
                !arrival.is_among(&before)
                    || (arrived == Some(address) && matches!(arrival, Arrival::Line { .. }))
            };
            let Some(arrival) = places.get(&address).copied().filter(is_new) else { continue };
            (self.calls.top().data.arrived, self.shown_scope) = (Some(address), arrival.scope());
            if self.hit(index) {
                is_temporary.then(|| self.breakpoints.remove(index));
                return Some(Event::Breakpoint(number));
            }
            self.shown_scope = None;
        }
        None
    }

    /// `touched` is an address in a watched range that the last instruction accessed, and whether it wrote there.
    fn check_data(&mut self, touched: Option<(u64, bool)>) -> Option<Event> {
        let mut is_watched = false;
        for index in 0..self.breakpoints.len() {
            let point = &mut self.breakpoints[index];
            let (Trigger::Data { access, value, address, bytes, depth }, true) =
                (&mut point.trigger, point.is_enabled)
            else {
                continue;
            };
            if *depth > self.calls.activations.len() {
                return Some(Event::WatchpointGone(self.breakpoints.remove(index).number));
            }
            let own = touched
                .filter(|touched| touched.0 < *address + bytes.len() as u64 && touched.0 + 8 > *address);
            is_watched |= own.is_some();
            let mut now = bytes.clone();
            self.emulator.peek_bytes(*address, &mut now);
            let old = (now != *bytes).then(|| std::mem::replace(bytes, now));
            let is_hit = match access {
                Access::Change => old.is_some(),
                Access::Read => own.is_some_and(|own| !own.1),
                Access::Any => own.is_some(),
            };
            let (number, value) = (point.number, value.clone());
            if is_hit && self.hit(index) {
                let old = old.map(|bytes| self.format_former(&value, bytes));
                let new = self.format(&value, None);
                // A bit-field shares its bytes with others.
                if old.as_ref() != Some(&new) {
                    return Some(Event::Watchpoint(number, old, new));
                }
            }
        }
        touched.filter(|_| !is_watched).map(|(address, is_write)| Event::NullAccess { address, is_write })
    }

    /// Selects the innermost frame that is in the user's own source.
    pub fn select_own_frame(&mut self) {
        let own = self.frames().position(|frame| frame.site.is_own());
        self.selected = own.unwrap_or(0);
    }

    /// What a function of this frame's has just returned, if that is in one register or on top of the stack.
    pub fn returned(&mut self, frame: &Frame) -> Result<Value> {
        let ty = self.result_type(frame).filter(|_| frame.site.scope == 0).ok_or(Error::OptimizedOut)?;
        let machine = self.program.machine;
        let (place, size) = (machine.convention.results.first(), self.types[ty].size);
        if let Some(&Place::Bank(index)) = place
            && machine.grammar.bank_is_memory
            && self.types.is_scalar(ty)
            && size <= machine.convention.word.into()
        {
            let bytes = self.read(machine.convention.bank[usize::from(index)].number as u64, size)?;
            return Ok(Value::number(ty, tilecc_emulator::number(&bytes, machine.layout.big_endian).into()));
        }
        let register = place.and_then(|place| match *place {
            Place::Bank(index) => {
                machine.isa.register_named(machine.convention.bank[usize::from(index)].name)
            }
            Place::Accumulator(id) => match machine.grammar.nonterminal(id).parts {
                &[part] => Some(machine.grammar.accumulators[usize::from(part)]),
                _ => None,
            },
        });
        let bits = register
            .map(|register| self.emulator.register(register))
            .or(self.emulator.operand_stack(1).pop());
        let bits = bits
            .filter(|_| self.types.is_scalar(ty) && self.types[ty].size <= machine.convention.word.into());
        Ok(Value::number(ty, bits.ok_or(Error::OptimizedOut)?.into()))
    }
}
