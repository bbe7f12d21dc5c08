//! Lifting a run of instructions to a block, by running their meanings on symbolic values.
//!
//! Writes to registers, to the stack near the anchor and to static addresses are held back, so later
//! reads see them and later writes replace them. An access through a pointer checks that it misses them; in a
//! block where one has not, they are committed first. A guard leaves to the last commit, from which the
//! single-stepper does the work again; so nothing may be stored between a commit and a guard. An
//! instruction's own effects count only once all its guards are behind it.

mod memory;

use super::fold::{Folder, Value, number};
use super::ir::{ANCHOR, Anchor, Code, End, Exit, Op, Pointers, union};
use super::model::{self, Model};
use crate::Counts;
use memory::{Held, Target};
use tilecc_assembler::decode::Decoded;
use tilecc_machine::isa::RegisterId;
use tilecc_machine::meaning::Service::{self, AddSample, PutByte, PutChar, SetPixel};
use tilecc_machine::meaning::{Binary, Micro, Temp, mask};

const MOST_INSTRUCTIONS: u64 = 400;

/// What the lifter needs of the running machine.
pub trait Source {
    /// `None` if the instruction must be left to the single-stepper.
    fn instruction(&mut self, address: u64) -> Option<Decoded>;
    /// Promises that these bytes are not code, if they are not.
    fn reserve_as_data(&mut self, offset: u64, size: u8) -> bool;
    fn register(&self, register: RegisterId) -> u64;
}

/// A register's value after the last whole instruction, and the one that is in the register file.
#[derive(Clone, Copy, Default)]
struct Register {
    value: Option<Value>,
    stored: Option<Value>,
}

#[derive(Default)]
pub struct Lifter {
    fold: Folder,
    registers: Vec<Register>,
    held: Vec<Held>,
    exits: Vec<Exit>,
    /// The last commit, unless something has been stored since.
    checkpoint: Option<Exit>,
    /// The state before the present instruction.
    here: u64,
    counts: Counts,
    frame: Option<(i64, i64)>,
    pointers: Pointers,
    /// The parts of the frame that have been read from memory, or that were written first. Nothing is added
    /// after the first guard, which may let the single-stepper read anything.
    read: Vec<(i64, u8)>,
    overwrites: Vec<(i64, u8)>,
    is_exposed: bool,
    /// Constants that have been saved, one of which may be a return address.
    saved: Vec<u64>,
    /// The present instruction's values and effects.
    temps: Vec<Value>,
    sets: Vec<(u32, Value)>,
    stores: Vec<(Target, u8, Value)>,
    loads: Vec<(Value, u8, Value)>,
    gain: Counts,
}

struct Run<'a, S> {
    state: &'a mut Lifter,
    model: &'a Model,
    source: &'a mut S,
    is_template: bool,
}

impl Lifter {
    pub fn lift(
        &mut self,
        model: &Model,
        source: &mut impl Source,
        address: u64,
        pointers: Pointers,
    ) -> Code {
        let mut run = self.start(model, source, address, pointers);
        let (end, next) = run.block();
        let is_call = matches!(end, End::Jump(target) if Value::from(target) != number(next))
            && run.state.saved.contains(&next);
        run.finish(address, end, is_call.then_some(next))
    }

    /// One instruction, for any address and operands: it reads them from `model::HERE` on.
    pub fn template(&mut self, model: &Model, source: &mut impl Source, decoded: &Decoded) -> Option<Code> {
        let names_register =
            |micro: &Micro| matches!(micro, Micro::GetOperand { .. } | Micro::SetOperand { .. });
        let (instruction, isa) = (decoded.instruction, &model.machine.isa);
        let has_room = instruction.fields.len() < (model::SPILLED - model::HERE) as usize;
        (has_room && !instruction.meaning.iter().any(names_register)).then_some(())?;
        let mut run = self.start(model, source, 0, Pointers::Anywhere);
        run.is_template = true;
        let next = run.given(0, 0).plus(instruction.size.into());
        let next = run.state.fold.cut(next, isa.register(isa.pc).bits.into());
        let target = run.instruction(decoded, next)?;
        let end = End::Jump(run.state.fold.arg(target));
        Some(run.finish(0, end, None))
    }

    fn start<'a, S>(
        &'a mut self,
        model: &'a Model,
        source: &'a mut S,
        address: u64,
        pointers: Pointers,
    ) -> Run<'a, S> {
        let isa = &model.machine.isa;
        self.fold.restart(model.anchor.map_or(0, |anchor| mask(isa.register(anchor).bits as u32)));
        self.registers.clear();
        self.registers.resize(model.lifted_registers(), Register::default());
        self.held.clear();
        self.sets.clear();
        self.saved.clear();
        self.read.clear();
        self.exits.clear();
        self.overwrites.clear();
        (self.pointers, self.is_exposed) = (pointers, false);
        (self.here, self.counts, self.frame) = (address, Counts::default(), None);
        self.checkpoint = Some(Exit { pc: address, ..Exit::default() });
        Run { state: self, model, source, is_template: false }
    }
}

impl<S: Source> Run<'_, S> {
    fn finish(mut self, address: u64, end: End, returns_to: Option<u64>) -> Code {
        let anchor = self.anchor();
        self.commit();
        let state = self.state;
        let anchor =
            anchor.anchored().map_or_else(|| Anchor::Becomes(state.fold.arg(anchor)), Anchor::MovesBy);
        Code {
            address,
            ops: state.fold.ops.clone(),
            exits: state.exits.clone(),
            end,
            anchor,
            counts: state.counts,
            frame: state.frame,
            returns_to,
            overwrites: state.overwrites.clone(),
            lookahead: 0,
            pointers: state.pointers,
        }
    }

    /// The instruction's address, for 0, or else one of its operands: its value, unless this is a template.
    #[inline]
    fn given(&mut self, index: u32, value: u64) -> Value {
        if self.is_template { self.get(self.model.extra(model::HERE + index)) } else { number(value) }
    }

    /// Returns the end, and the address after the last instruction.
    fn block(&mut self) -> (End, u64) {
        let isa = &self.model.machine.isa;
        loop {
            let here = self.state.here;
            let Some(decoded) = self.source.instruction(here) else { return (End::Step(here), here) };
            let next =
                here.wrapping_add(decoded.instruction.size as u64) & mask(isa.register(isa.pc).bits as u32);
            let Some(target) = self.instruction(&decoded, number(next)) else {
                return (End::Step(here), here);
            };
            let is_full = self.state.counts.instructions == MOST_INSTRUCTIONS
                || self.state.fold.ops.len() > model::MOST_OPS as usize / 2;
            if target == number(next) && !is_full && self.anchor().anchored().is_some() {
                self.state.here = next;
                continue;
            }
            let fold = &mut self.state.fold;
            return match fold.definition(target) {
                Some(Op::Select(condition, yes, no)) if yes.node().is_none() && no.node().is_none() => {
                    (End::Branch(condition, [yes, no].map(|target| Value::from(target).addend)), next)
                }
                _ => (End::Jump(fold.arg(target)), next),
            };
        }
    }

    fn anchor(&self) -> Value {
        self.model
            .anchor
            .and_then(|anchor| self.state.registers[anchor.0 as usize].value)
            .unwrap_or(Value::of(ANCHOR))
    }

    /// Returns where the instruction goes next, or `None` if it cannot be lifted.
    fn instruction(&mut self, decoded: &Decoded, next: Value) -> Option<Value> {
        let (meaning, pc) = (decoded.instruction.meaning, self.model.machine.isa.pc.0 as u32);
        let state = &mut *self.state;
        if state.temps.len() < meaning.len() {
            state.temps.resize(meaning.len(), number(0));
        }
        state.sets.clear();
        state.sets.push((pc, next));
        state.stores.clear();
        state.loads.clear();
        state.gain =
            Counts { instructions: 1, cycles: decoded.instruction.cycles as u64, loads: 0, stores: 0 };
        self.run(decoded, 0..meaning.len(), number(1))?;

        let target = self.get(pc);
        let state = &mut *self.state;
        state.counts += state.gain;
        for &(register, value) in state.sets.iter().filter(|set| set.0 != pc) {
            state.registers[register as usize].value = Some(value);
            state.saved.extend(value.known().filter(|&value| value == next.addend));
        }
        for index in 0..state.stores.len() {
            let (target, size, value) = self.state.stores[index];
            self.state.saved.extend(value.known().filter(|&value| value >= next.addend));
            self.perform(index, target, size, value);
        }
        Some(target)
    }

    /// Lifts part of a meaning, whose effects happen only if `active` is 1.
    fn run(&mut self, decoded: &Decoded, range: std::ops::Range<usize>, active: Value) -> Option<()> {
        let (isa, meaning) = (&self.model.machine.isa, decoded.instruction.meaning);
        let named = |class, operand: u8| isa.class(class).members[decoded.operand(operand as usize) as usize];
        let mut index = range.start;
        while index < range.end {
            let temp = |temp: u16| self.state.temps[temp as usize];
            let mut result = number(0);
            match meaning[index] {
                Micro::Number(value) => result = number(value),
                Micro::Input(operand) => {
                    let whole = self.given(1 + u32::from(operand), decoded.operand(operand as usize) as u64);
                    result = self.state.fold.cut(whole, isa.word_bits.into());
                }
                Micro::Here => result = self.given(0, decoded.address),
                Micro::Hosted => result = number(self.model.hosted as u64),
                Micro::Get(register) => result = self.get(register.0 as u32),
                Micro::GetOperand { class, operand } => result = self.get(named(class, operand).0 as u32),
                Micro::Set(register, value) if !self.model.is_guarded[register.0 as usize] => {
                    self.set(register.0 as u32, temp(value), active)
                }
                Micro::SetOperand { class, operand, value }
                    if !self.model.is_guarded[named(class, operand).0 as usize] =>
                {
                    if isa.register(named(class, operand)).hardwired.is_none() {
                        self.set(named(class, operand).0 as u32, temp(value), active);
                    }
                }
                Micro::Binary(operator, left, right) => {
                    result = self.binary(operator, temp(left), temp(right))
                }
                Micro::Select(condition, yes, no) => {
                    let (condition, yes, no) = (temp(condition), temp(yes), temp(no));
                    result = self.state.fold.select(condition, yes, no);
                }
                Micro::Load { space, size, address } => {
                    result = self.load(space, size, temp(address), active)?
                }
                Micro::Store { space, size, address, value } => {
                    self.store(space, size, temp(address), temp(value), active)?
                }
                Micro::Cycles(cycles) => {
                    let cycles = temp(cycles);
                    (cycles.known().is_some() || self.state.fold.bits(cycles) <= model::MOST_VARYING_CYCLES)
                        .then_some(())?;
                    self.count(model::CYCLES, cycles, active);
                }
                Micro::FetchRest => {}
                Micro::SkipUnless { condition, to } => {
                    index = self.branch(decoded, index, temp(condition), to as usize, active)?;
                    continue;
                }
                Micro::Service(service @ (PutChar | PutByte | AddSample | SetPixel), arguments)
                    if self.model.queues_output && active == number(1) =>
                {
                    self.enqueue(service, arguments)?;
                }
                // All the rest need the single-stepper.
                _ => return self.guard(active),
            }
            self.state.temps[index] = result;
            index += 1;
        }
        Some(())
    }

    /// Lifts both arms of an `if`, and returns the index after them.
    fn branch(
        &mut self,
        decoded: &Decoded,
        index: usize,
        condition: Value,
        to: usize,
        active: Value,
    ) -> Option<usize> {
        let (then_end, end) = match decoded.instruction.meaning[to - 1] {
            Micro::Skip { to: end } if end as usize > to => (to - 1, end as usize),
            _ => (to, to),
        };
        let fails = self.state.fold.not(condition);
        let holds = self.state.fold.not(fails);
        for (range, condition) in [(index + 1..then_end, holds), (to..end, fails)] {
            let active = self.state.fold.binary(Binary::And, condition, active);
            if active != number(0) && !range.is_empty() {
                self.run(decoded, range, active)?;
            }
        }
        Some(end)
    }

    #[inline]
    fn binary(&mut self, operator: Binary, left: Value, right: Value) -> Value {
        // Near the anchor nothing wraps, as the block's frame is checked before it runs.
        if let (Binary::And, Some(distance), Some(anchor)) = (operator, left.anchored(), self.model.anchor) {
            let bits = self.model.machine.isa.register(anchor).bits as u32;
            let distance = Binary::SignExtend.apply(distance as u64, bits as u64);
            if right == number(mask(bits)) && self.cover(distance as i64, 1) {
                return Value::of(ANCHOR).plus(distance);
            }
        }
        self.state.fold.binary(operator, left, right)
    }

    /// Adds a range to the frame, if it is near enough.
    fn cover(&mut self, distance: i64, size: u8) -> bool {
        let is_near = distance.unsigned_abs() < self.model.reach;
        if is_near {
            let own = (distance, distance + size as i64);
            self.state.frame = Some(self.state.frame.map_or(own, |frame| union(frame, own)));
        }
        is_near
    }

    #[inline]
    fn get(&mut self, register: u32) -> Value {
        let own = self.state.sets.iter().rfind(|set| set.0 == register).map(|set| set.1);
        own.or(self.state.registers[register as usize].value).unwrap_or_else(|| self.first_read(register))
    }

    fn first_read(&mut self, register: u32) -> Value {
        let id = RegisterId(register as u16);
        let value = match self.model.machine.isa.registers.get(register as usize) {
            _ if Some(id) == self.model.anchor => Value::of(ANCHOR),
            Some(declared) if declared.hardwired.is_some() || self.model.modes.contains(&id) => {
                number(self.source.register(id))
            }
            declared => Value::of(
                self.state
                    .fold
                    .push(Op::Get(register), mask(declared.map_or(64, |declared| declared.bits as u32))),
            ),
        };
        self.state.registers[register as usize] = Register { value: Some(value), stored: Some(value) };
        value
    }

    #[inline]
    fn set(&mut self, register: u32, mut value: Value, active: Value) {
        if active != number(1) {
            let old = self.get(register);
            value = self.state.fold.select(active, value, old);
        }
        self.state.sets.push((register, value));
    }

    fn count(&mut self, counter: u32, amount: Value, active: Value) {
        let amount = self.state.fold.select(active, amount, number(0));
        let gain = &mut self.state.gain;
        match (amount.known(), counter) {
            (Some(amount), model::CYCLES) => gain.cycles = gain.cycles.wrapping_add(amount),
            (Some(amount), model::LOADS) => gain.loads += amount,
            (Some(amount), _) => gain.stores += amount,
            (None, _) => {
                let register = self.model.extra(counter);
                let old = self.get(register);
                let sum = self.state.fold.binary(Binary::Add, old, amount);
                self.state.sets.push((register, sum));
            }
        }
    }

    /// The entry counts only once the queue's new length is committed.
    fn enqueue(&mut self, service: Service, arguments: &[Temp]) -> Option<()> {
        let (length, queue) = (self.model.extra(model::QUEUED), self.model.extra(model::QUEUE));
        let queued = self.get(length);
        let is_full = self.state.fold.binary(Binary::Less, number(model::QUEUE_LENGTH as u64), queued);
        self.guard(is_full)?;
        let Lifter { fold, temps, sets, .. } = self.state;
        let index = fold.node(queued);
        for (word, first) in [number(service as u64)]
            .into_iter()
            .chain(arguments.iter().map(|&temp| temps[temp as usize]))
            .zip(queue..)
        {
            let value = fold.arg(word);
            fold.push(Op::SetAt { first, index, value }, 0);
        }
        sets.push((length, queued.plus(1 + arguments.len() as u64)));
        Some(())
    }

    fn exit(&mut self) -> u16 {
        self.state.is_exposed = true;
        let checkpoint = self.state.checkpoint.unwrap_or_else(|| self.commit());
        let exit =
            Exit { steps: self.state.counts.instructions - checkpoint.counts.instructions + 1, ..checkpoint };
        // Guards with one checkpoint share an exit, whose steps get past them all.
        self.state.exits.pop_if(|last| last.counts == exit.counts);
        self.state.exits.push(exit);
        self.state.exits.len() as u16 - 1
    }

    /// Leaves if the condition holds; `None` if it always does.
    fn guard(&mut self, condition: Value) -> Option<()> {
        if let Some(known) = condition.known() {
            return (known == 0).then_some(());
        }
        let op = Op::Guard { exit: self.exit(), condition: self.state.fold.node(condition) };
        self.state.fold.push(op, 0);
        Some(())
    }

    /// Puts in place all that the instructions before the present one did.
    fn commit(&mut self) -> Exit {
        self.flush();
        let anchor = self.anchor().addend as i64;
        let Lifter { fold, registers, .. } = self.state;
        for (register, index) in registers.iter_mut().zip(0..) {
            if let Some(value) = register.value.filter(|_| register.value != register.stored)
                && self.model.anchor != Some(RegisterId(index as u16))
            {
                let value = fold.arg(value);
                fold.push(Op::Set(index, value), 0);
                register.stored = register.value;
            }
        }
        *self.state.checkpoint.insert(Exit {
            pc: self.state.here,
            anchor,
            counts: self.state.counts,
            steps: 0,
        })
    }
}
