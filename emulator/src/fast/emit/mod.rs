//! From a region to x86-64 code, in one pass.
//!
//! Only the frame, which is the anchor as a host pointer, and the fuel stay in registers from block to block.
//! The lifter has done the optimizing, so what is left is to choose instructions (`steps`) and, within each
//! block, registers (`values`). Compiled code keeps nothing on the host's stack but return addresses, and
//! returns with the guest's program counter in `RAX`.

mod steps;
mod values;
mod x64;

pub use x64::aim;

use super::ir::{Anchor, Arg, End};
use super::model::{self, Model};
use super::native::{self, CHECK_FAILED, LEAVING, NEEDS_STEP, TOO_DEEP};
use super::region::{Plan, Region};
use values::Values;
use x64::{
    Address, Arithmetic, Assembler, Condition, Label, RAX, RBP, RCX, RDI, RDX, RSI, RSP, Register, at,
    indexed, put,
};

const FRAME: Register = 3;
const MEMORY: Register = 13;
const REGISTERS: Register = 14;
const FUEL: Register = 15;
/// Those that the host's calling convention has a function keep.
const SAVED: [Register; 6] = [FRAME, RBP, 12, MEMORY, REGISTERS, FUEL];

/// Host addresses, and what the code has to keep track of.
pub struct Settings {
    pub model: Model,
    pub memory: u64,
    pub code_map: u64,
    pub registers: u64,
    pub checks_fuel: bool,
    pub counts_cycles: bool,
    pub counts_accesses: bool,
}

/// The addresses of the routines that all regions share.
#[derive(Clone, Copy, Default)]
pub struct Helpers {
    /// Returns at once. It is the first code of all.
    pub nothing: u64,
    /// Called from Rust, with the address of an entry.
    pub enter: u64,
    /// Takes a reason in `RAX`.
    leave: u64,
    /// Takes the address of a call's target in `RAX`.
    too_deep: u64,
    /// Called with the address that a call came back to in `RAX`, and the one awaited in `RDX`.
    after_miss: u64,
}

/// Where computed jumps and calls look up host code.
#[derive(Clone, Copy)]
pub struct Directory {
    /// The host address of a `u32` for each guest address: the distance of its code from `Helpers::nothing`.
    pub table: u64,
    pub first: u64,
    pub length: u64,
}

pub struct Function {
    pub bytes: Vec<u8>,
    /// Each member that is an entry, and its host address.
    pub entries: Vec<(usize, u64)>,
    /// The jumps and calls that leave the region: the guest address, and the host's after the instruction.
    pub links: Vec<(u64, u64)>,
}

pub fn suits_host() -> bool {
    #[cfg(all(target_arch = "x86_64", unix))]
    return std::is_x86_feature_detected!("bmi2");
    #[cfg(not(all(target_arch = "x86_64", unix)))]
    false
}

impl Settings {
    /// What to add to a guest's address to get the host's.
    pub fn bias(&self) -> u64 {
        self.memory.wrapping_sub(self.model.start)
    }

    fn word(&self, word: u32) -> Address {
        at(REGISTERS, 8 * self.model.extra(word) as i32)
    }
}

/// `resume` is called with `runner`, the address that a call came back to, and the one awaited.
pub fn helpers(start: u64, settings: &Settings, resume: u64, runner: u64) -> (Helpers, Vec<u8>) {
    let state = [(FRAME, native::FRAME), (FUEL, native::FUEL)]
        .map(|(register, word)| (register, settings.word(word)));
    let take_state =
        |host: &mut Assembler| state.iter().for_each(|&(register, word)| host.copy(register, word));
    let give_state =
        |host: &mut Assembler| state.iter().for_each(|&(register, word)| host.store(8, word, register));
    let (mut host, mut helpers) = (Assembler::new(start), Helpers { nothing: start, ..Helpers::default() });
    host.ret();

    helpers.enter = host.here();
    SAVED.into_iter().for_each(|register| put!(host, pushq_o, register));
    host.number(MEMORY, settings.memory);
    host.number(REGISTERS, settings.registers);
    take_state(&mut host);
    put!(host, callq_m, RDI);
    give_state(&mut host);
    SAVED.into_iter().rev().for_each(|register| put!(host, popq_o, register));
    host.ret();

    helpers.too_deep = host.here();
    host.store(8, at(REGISTERS, 8 * i32::from(settings.model.machine.isa.pc.0)), RAX);
    host.number(RAX, TOO_DEEP);
    helpers.leave = host.here();
    host.store(8, settings.word(native::REASON), RAX);
    host.number(RAX, LEAVING);
    host.ret();

    helpers.after_miss = host.here();
    give_state(&mut host);
    host.copy(RBP, RSP);
    host.operate_with(Arithmetic::And, RSP, !15);
    host.number(RDI, runner);
    host.copy(RSI, RAX);
    host.number(RAX, resume);
    put!(host, callq_m, RAX);
    host.copy(RSP, RBP);
    take_state(&mut host);
    host.operate_with(Arithmetic::Compare, RAX, LEAVING);
    let nothing = host.label_at(start);
    host.jump_if(Condition::NotEqual, nothing);
    // Returns from the function that called this.
    put!(host, popq_o, RDX);
    host.ret();
    (helpers, host.finish())
}

/// Code that is seldom run, and goes after the members.
enum Aside {
    /// Gives a number to a helper.
    Hand(u64, u64),
    Check(usize),
    /// Waits for a call to come back, and goes on at the label.
    Missed(Label),
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Body(usize),
    /// To a member, through the checks of its frame and fuel.
    Check(usize),
    /// To a guest address outside the region.
    Out(u64),
}

struct Emitter<'a> {
    host: Assembler,
    settings: &'a Settings,
    helpers: Helpers,
    directory: Directory,
    region: &'a Region,
    plan: Plan,
    bodies: Vec<Label>,
    checks: Vec<Label>,
    asides: Vec<(Label, Aside)>,
    /// The jump that the last member ends in. It is left out if it goes to what comes next.
    pending: Option<Way>,
    entries: Vec<(usize, u64)>,
    links: Vec<(u64, u64)>,
}

/// The code is to lie at `start`.
pub fn region(
    start: u64,
    region: &Region,
    settings: &Settings,
    helpers: Helpers,
    directory: Directory,
) -> Function {
    let (mut host, plan) = (Assembler::new(start), region.plan());
    let [bodies, checks] = [(); 2].map(|()| region.members.iter().map(|_| host.label()).collect());
    let (order, needs_check) = (plan.order(region), plan.checked_members(region, settings.checks_fuel));
    let (asides, entries, links) = Default::default();
    let mut emitter = Emitter {
        host,
        settings,
        helpers,
        directory,
        region,
        plan,
        bodies,
        checks,
        asides,
        pending: None,
        entries,
        links,
    };
    for (index, &member) in order.iter().enumerate() {
        let pending = emitter.pending.take();
        pending
            .filter(|&way| way != Way::Body(member) && way != Way::Check(member))
            .inspect(|&way| emitter.go(None, way));
        match needs_check[member] {
            true if pending == Some(Way::Body(member)) => {
                emitter.asides.push((emitter.checks[member], Aside::Check(member)))
            }
            true => emitter.check(member),
            false => {}
        }
        emitter.body(member, order.get(index + 1).copied());
    }
    emitter.pending.take().inspect(|&way| emitter.go(None, way));
    while let Some((label, aside)) = emitter.asides.pop() {
        emitter.host.bind(label);
        emitter.aside(aside);
    }
    Function { bytes: emitter.host.finish(), entries: emitter.entries, links: emitter.links }
}

fn set_aside(host: &mut Assembler, asides: &mut Vec<(Label, Aside)>, aside: Aside) -> Label {
    let label = host.label();
    asides.push((label, aside));
    label
}

impl Emitter<'_> {
    fn later(&mut self, aside: Aside) -> Label {
        set_aside(&mut self.host, &mut self.asides, aside)
    }

    fn aside(&mut self, aside: Aside) {
        let next = match aside {
            Aside::Hand(number, helper) => {
                self.host.number(RAX, number);
                self.host.label_at(helper)
            }
            Aside::Check(member) => {
                self.check(member);
                self.bodies[member]
            }
            Aside::Missed(back) => {
                let after_miss = self.host.label_at(self.helpers.after_miss);
                self.host.call(after_miss);
                back
            }
        };
        self.host.jump(next);
    }

    fn leaving(&self, member: usize, kind: u64) -> Aside {
        Aside::Hand(self.region.members[member].number << 16 | kind, self.helpers.leave)
    }

    fn check(&mut self, member: usize) {
        self.host.bind(self.checks[member]);
        self.entries.extend(self.region.members[member].is_entry.then(|| (member, self.host.here())));
        let (failed, host) = (self.later(self.leaving(member, CHECK_FAILED)), &mut self.host);
        if self.settings.checks_fuel {
            host.operate_with(Arithmetic::Compare, FUEL, self.plan.fuel[member]);
            host.jump_if(Condition::Below, failed);
        }
        if let own @ Some(_) = self.plan.frame(member) {
            let (lowest, count) = self.settings.model.sound_anchors(own);
            host.sum(RAX, FRAME, lowest.wrapping_neg());
            host.operate(Arithmetic::Subtract, RAX, MEMORY);
            host.operate_with(Arithmetic::Compare, RAX, count);
            host.jump_if(Condition::NotBelow, failed);
        }
    }

    fn way(&self, from: usize, address: u64) -> Way {
        match self.region.find(address) {
            None => Way::Out(address),
            Some(to) if self.plan.is_covered(self.region, from, to, self.settings.checks_fuel) => {
                Way::Body(to)
            }
            Some(to) => Way::Check(to),
        }
    }

    fn go(&mut self, condition: Option<Condition>, way: Way) {
        let label = match way {
            Way::Body(member) => self.bodies[member],
            Way::Check(member) => self.checks[member],
            Way::Out(address) => self.later(Aside::Hand(address, self.helpers.nothing)),
        };
        match condition {
            Some(condition) => self.host.jump_if(condition, label),
            None => self.host.jump(label),
        }
        if let Way::Out(address) = way {
            self.links.push((address, self.host.here()));
        }
    }

    /// `next` is the member that will follow it.
    fn body(&mut self, member: usize, next: Option<usize>) {
        let code = &*self.region.members[member].code;
        self.host.bind(self.bodies[member]);
        match (code.end, self.operations(member), code.returns_to) {
            (End::Step(_), ..) => self.aside(self.leaving(member, NEEDS_STEP)),
            (End::Branch(_, targets), Some(condition), _) => {
                let [yes, no] = targets.map(|address| self.way(member, address));
                let follows =
                    |way| next.is_some_and(|next| way == Way::Body(next) || way == Way::Check(next));
                let goes_back = targets[1] <= code.address;
                let turns = follows(yes) || goes_back && !follows(no);
                self.go(
                    Some(if turns { condition.opposite() } else { condition }),
                    if turns { no } else { yes },
                );
                self.pending = Some(if turns { yes } else { no });
            }
            (End::Jump(target), _, Some(back)) => {
                self.call(target, back);
                self.pending = Some(self.way(member, back));
            }
            (End::Jump(Arg::Number(address)), ..) => self.pending = Some(self.way(member, address)),
            _ if self.region.members[member].switches => {
                self.look_up();
                put!(self.host, jmpq_m, RDX);
            }
            _ => self.host.ret(),
        }
    }

    /// Does all of a member but its last jump. It leaves a computed target in `RAX`, or else the flags
    /// for the condition that it returns.
    fn operations(&mut self, member: usize) -> Option<Condition> {
        let (code, settings, leave) = (&*self.region.members[member].code, self.settings, self.helpers.leave);
        let (steps, reason) = (steps::choose(code, settings), self.region.members[member].number << 16);
        let mut values = Values::new(&mut self.host, settings, code, &steps);
        let mut latest = None;
        let mut exit = |host: &mut Assembler, number: u16| {
            latest.take_if(|latest: &mut (u16, Label)| latest.0 != number);
            let aside = Aside::Hand(reason | u64::from(number), leave);
            latest.get_or_insert_with(|| (number, set_aside(host, &mut self.asides, aside))).1
        };
        steps.list.iter().enumerate().for_each(|(index, &step)| values.emit(index, step, &mut exit));

        let counted = [
            (model::CYCLES, code.counts.cycles, settings.counts_cycles && !settings.model.is_uniform),
            (model::LOADS, code.counts.loads, settings.counts_accesses),
            (model::STORES, code.counts.stores, settings.counts_accesses),
        ];
        for (word, amount, _) in
            counted.into_iter().filter(|&(_, amount, is_wanted)| is_wanted && amount != 0)
        {
            values.host.number(RAX, amount);
            put!(values.host, addq_mr, settings.word(word), RAX);
        }
        if settings.counts_cycles {
            values.host.sum(FUEL, FUEL, code.counts.instructions.wrapping_neg());
        }
        let condition = steps.test.map(|test| values.test(test));
        if let End::Jump(target @ Arg::Node(_)) = code.end {
            values.copy(RAX, target);
        }
        // Last, as the anchor's old value may be in the frame's register.
        match code.anchor {
            Anchor::MovesBy(distance) => values.host.sum(FRAME, FRAME, distance as u64),
            Anchor::Becomes(anchor) => {
                let anchor = values.register(anchor, FRAME);
                values.host.sum(FRAME, anchor, settings.bias());
            }
        }
        condition
    }

    /// Gives `RDX` the host code for the guest address in `RAX`.
    fn look_up(&mut self) {
        let (host, Directory { table, first, length }) = (&mut self.host, self.directory);
        host.sum(RSI, RAX, first.wrapping_neg());
        host.number(RDX, 0);
        host.operate_with(Arithmetic::Compare, RSI, length);
        let beyond = host.label();
        host.jump_if(Condition::NotBelow, beyond);
        host.number(RCX, table);
        host.load(4, RDX, indexed(RCX, RSI, 2, 0));
        host.bind(beyond);
        host.number(RCX, self.helpers.nothing);
        host.operate(Arithmetic::Add, RDX, RCX);
    }

    fn call(&mut self, target: Arg, back: u64) {
        self.host.operate(Arithmetic::Compare, RSP, self.settings.word(native::STACK_LIMIT));
        if let Arg::Number(address) = target {
            let [too_deep, callee] = [self.helpers.too_deep, self.helpers.nothing]
                .map(|helper| self.later(Aside::Hand(address, helper)));
            self.host.jump_if(Condition::Below, too_deep);
            self.host.call(callee);
            self.links.push((address, self.host.here()));
        } else {
            let too_deep = self.host.label_at(self.helpers.too_deep);
            self.host.jump_if(Condition::Below, too_deep);
            self.look_up();
            put!(self.host, callq_m, RDX);
        }
        let returned = self.host.label();
        let missed = self.later(Aside::Missed(returned));
        self.host.number(RDX, back);
        self.host.operate(Arithmetic::Compare, RAX, RDX);
        self.host.jump_if(Condition::NotEqual, missed);
        self.host.bind(returned);
    }
}
