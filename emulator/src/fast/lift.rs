//! Lifting a run of instructions to a block, by running their meanings on symbolic values.
//!
//! Writes to registers, to the stack near the anchor and to static addresses are held back, so later
//! reads see them and later writes replace them. An access through a pointer checks that it misses them; in a
//! block where one has not, they are committed first. A guard leaves to the last commit, from which the
//! single-stepper does the work again; so nothing may be stored between a commit and a guard. An
//! instruction's own effects count only once all its guards are behind it.

use super::fold::{Folder, Value, number};
use super::ir::{ANCHOR, Anchor, Code, End, Exit, Node, Op, Place, Pointers, Window, union};
use super::model::{self, Model};
use crate::Counts;
use tilecc_assembler::decode::Decoded;
use tilecc_machine::isa::RegisterId;
use tilecc_machine::meaning::Service::{self, AddSample, PutByte, PutChar, SetPixel};
use tilecc_machine::meaning::{Binary, Micro, Temp, mask};

const MOST_INSTRUCTIONS: u64 = 400;
const MOST_HELD: usize = 24;

/// The keys of static addresses start here, beyond any distance from the anchor.
const STATIC: i64 = 1 << 50;

/// What the lifter needs of the running machine.
pub trait Source {
    /// `None` if the instruction must be left to the single-stepper.
    fn instruction(&mut self, address: u64) -> Option<Decoded>;
    /// Promises that these bytes are not code, if they are not.
    fn reserve_as_data(&mut self, offset: u64, size: u8) -> bool;
    fn register(&self, register: RegisterId) -> u64;
}

/// Memory whose value is known. The value's high bits mean nothing.
#[derive(Clone, Copy)]
struct Held {
    key: i64,
    size: u8,
    value: Value,
    dirty: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Key(i64),
    Offset(Node),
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
}

impl Held {
    fn overlaps(&self, key: i64, size: u8) -> bool {
        self.key < key + size as i64 && key < self.key + self.size as i64
    }

    fn covers(&self, key: i64, size: u8) -> bool {
        self.key <= key && key + size as i64 <= self.key + self.size as i64
    }
}

fn place(key: i64) -> Place {
    if key >= STATIC { Place::Fixed((key - STATIC) as u64) } else { Place::Frame(key as i32) }
}

impl Lifter {
    pub fn lift(
        &mut self,
        model: &Model,
        source: &mut impl Source,
        address: u64,
        pointers: Pointers,
    ) -> Code {
        let isa = &model.machine.isa;
        self.fold.restart(model.anchor.map_or(0, |anchor| mask(isa.register(anchor).bits as u32)));
        self.registers.clear();
        self.registers.resize(model.lifted_registers(), Register::default());
        self.held.clear();
        self.saved.clear();
        self.read.clear();
        (self.pointers, self.is_exposed) = (pointers, false);
        (self.here, self.counts, self.frame) = (address, Counts::default(), None);
        self.checkpoint = Some(Exit { pc: address, ..Exit::default() });
        let mut run = Run { state: self, model, source };
        let (end, next) = run.block();
        let anchor = run.anchor();
        run.commit();
        let anchor =
            anchor.anchored().map_or_else(|| Anchor::Becomes(self.fold.arg(anchor)), Anchor::MovesBy);
        let is_call = matches!(end, End::Jump(target) if Value::from(target) != number(next))
            && self.saved.contains(&next);
        let (ops, exits) = (self.fold.ops.clone(), std::mem::take(&mut self.exits));
        Code {
            address,
            ops,
            exits,
            end,
            anchor,
            counts: self.counts,
            frame: self.frame,
            returns_to: is_call.then_some(next),
            overwrites: std::mem::take(&mut self.overwrites),
            lookahead: 0,
            pointers,
        }
    }
}

impl<S: Source> Run<'_, S> {
    /// Returns the end, and the address after the last instruction.
    fn block(&mut self) -> (End, u64) {
        let isa = &self.model.machine.isa;
        loop {
            let here = self.state.here;
            let Some(decoded) = self.source.instruction(here) else { return (End::Step(here), here) };
            let next =
                here.wrapping_add(decoded.instruction.size as u64) & mask(isa.register(isa.pc).bits as u32);
            let Some(target) = self.instruction(&decoded, next) else { return (End::Step(here), here) };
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
    fn instruction(&mut self, decoded: &Decoded, next: u64) -> Option<Value> {
        let (meaning, pc) = (decoded.instruction.meaning, self.model.machine.isa.pc.0 as u32);
        let state = &mut *self.state;
        if state.temps.len() < meaning.len() {
            state.temps.resize(meaning.len(), number(0));
        }
        state.sets.clear();
        state.sets.push((pc, number(next)));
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
            state.saved.extend(value.known().filter(|&value| value == next));
        }
        for index in 0..state.stores.len() {
            let (target, size, value) = self.state.stores[index];
            self.state.saved.extend(value.known().filter(|&value| value >= next));
            match target {
                Target::Key(key) => self.hold(key, size, value),
                Target::Offset(offset) => {
                    // What is still held was checked to lie elsewhere, unless this instruction stored it.
                    if index > 0 && self.state.stores.iter().any(|store| matches!(store.0, Target::Key(_))) {
                        self.flush();
                    }
                    self.emit_store(Place::Offset(offset), size, value);
                    self.state.held.retain(|held| held.dirty);
                }
            }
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
                    result = number(decoded.operand(operand as usize) as u64 & mask(isa.word_bits as u32))
                }
                Micro::Here => result = number(decoded.address),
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

    fn flush(&mut self) {
        for index in 0..self.state.held.len() {
            let Held { key, size, value, dirty } = self.state.held[index];
            if dirty {
                self.state.held[index].dirty = false;
                self.emit_store(place(key), size, value);
            }
        }
    }

    fn emit_store(&mut self, at: Place, size: u8, value: Value) {
        let value = self.state.fold.arg(value);
        self.state.fold.push(Op::Store { size, at, value }, 0);
        self.state.checkpoint = None;
    }

    fn hold(&mut self, mut key: i64, mut size: u8, mut value: Value) {
        let Lifter { held, fold, is_exposed, read, overwrites, .. } = self.state;
        // A word that is stored a byte at a time becomes one store, which the host can forward to a load.
        if let Some(&last) = held
            .last()
            .filter(|last| last.dirty && (size, last.size) == (1, 1) && last.key.abs_diff(key) == 1)
        {
            let is_high = (key < last.key) == self.model.machine.layout.big_endian;
            let (high, low) = if is_high { (value, last.value) } else { (last.value, value) };
            if fold.binary(Binary::ShiftRight, low, number(8)) == high {
                (key, size, value) = (key.min(last.key), 2, low);
            }
        }
        let new = Held { key, size, value, dirty: true };
        if !*is_exposed
            && key < STATIC
            && !overwrites.contains(&(key, size))
            && !read.iter().any(|&(key, size)| new.overlaps(key, size))
        {
            overwrites.push((key, size));
        }
        if held
            .iter()
            .rfind(|old| old.overlaps(key, size))
            .is_some_and(|old| (old.key, old.size, old.value) == (key, size, value))
        {
            return;
        }
        // An older entry that is partly overwritten keeps its place, and the newer one wins.
        held.retain(|old| !new.covers(old.key, old.size));
        if held.len() >= MOST_HELD {
            self.flush();
            self.state.held.clear();
        }
        self.state.held.push(new);
    }

    /// How far the lowest bit of `inner` lies above that of `outer`; each is a key and a size.
    fn shift(&self, outer: (i64, u8), inner: (i64, u8)) -> i64 {
        let ends = (outer.0 + outer.1 as i64) - (inner.0 + inner.1 as i64);
        8 * if self.model.machine.layout.big_endian { ends } else { inner.0 - outer.0 }
    }

    fn recall(&mut self, key: i64, size: u8) -> Value {
        let bits = 8 * size as u32;
        if let Some(&held) = self
            .state
            .held
            .iter()
            .rfind(|held| held.overlaps(key, size))
            .filter(|held| held.covers(key, size))
        {
            if held.size == 8 && size == 8 {
                return held.value;
            }
            let shift = self.shift((held.key, held.size), (key, size));
            let part = self.state.fold.binary(Binary::ShiftRight, held.value, number(shift as u64));
            return self.binary(Binary::And, part, number(mask(bits)));
        }
        self.state.read.push((key, size));
        let mut value = Value::of(self.state.fold.push(Op::Load { size, at: place(key) }, mask(bits)));
        for index in 0..self.state.held.len() {
            let held = self.state.held[index];
            if held.dirty && held.overlaps(key, size) {
                let shift = self.shift((key, size), (held.key, held.size));
                let (operator, fold) =
                    (if shift < 0 { Binary::ShiftRight } else { Binary::ShiftLeft }, &mut self.state.fold);
                let field = operator.apply(mask(8 * held.size as u32), shift.unsigned_abs()) & mask(bits);
                let moved = fold.binary(operator, held.value, number(shift.unsigned_abs()));
                let [new, old] = [(moved, field), (value, !field)]
                    .map(|(value, kept)| fold.binary(Binary::And, value, number(kept)));
                value = fold.binary(Binary::Or, old, new);
            }
        }
        if self.state.held.len() < MOST_HELD {
            self.state.held.push(Held { key, size, value, dirty: false });
        }
        value
    }

    fn load(&mut self, space: u8, size: u8, address: Value, active: Value) -> Option<Value> {
        let target = self.target(space, size, address, false, active)?;
        let is_apart = |&(other, other_size, _): &(Target, u8, Value)| match (target, other) {
            (Target::Key(key), Target::Key(other)) => {
                key + size as i64 <= other || other + other_size as i64 <= key
            }
            _ => false,
        };
        self.state.stores.iter().all(is_apart).then_some(())?;
        let value = match target {
            Target::Key(key) => self.recall(key, size),
            Target::Offset(offset) => Value::of(
                self.state.fold.push(Op::Load { size, at: Place::Offset(offset) }, mask(8 * size as u32)),
            ),
        };
        if Some(space) != self.model.machine.isa.stack_space {
            self.count(model::LOADS, number(1), active);
            self.state.loads.push((address, space, value));
        }
        Some(value)
    }

    fn store(&mut self, space: u8, size: u8, address: Value, value: Value, active: Value) -> Option<()> {
        let target = self.target(space, size, address, true, active)?;
        if Some(space) != self.model.machine.isa.stack_space {
            self.count(model::STORES, number(1), active);
        }
        // Writing back the byte that was just read only tests that the write is allowed.
        let state = &mut *self.state;
        if !(size == 1
            && state.stores.is_empty()
            && state.loads.contains(&(address, space, value))
            && state.fold.bits(value) <= 0xFF)
        {
            state.stores.push((target, size, value));
        }
        Some(())
    }

    /// Checks an access, and says where it goes.
    #[inline]
    fn target(&mut self, space: u8, size: u8, address: Value, writes: bool, active: Value) -> Option<Target> {
        let model = self.model;
        if model.hosted && active == number(1) && model.offset_of(space) == 0 {
            if let Some(distance) = address.anchored().filter(|&distance| self.cover(distance, size)) {
                return Some(Target::Key(distance));
            }
            let offset = address.known().map(|address| address.wrapping_sub(model.start));
            if let Some(offset) = offset.filter(|&offset| offset.saturating_add(size as u64) <= model.floor)
                && Some(space) != model.machine.isa.stack_space
            {
                return (!writes || self.source.reserve_as_data(offset, size))
                    .then_some(Target::Key(STATIC + offset as i64));
            }
        }
        self.through_pointer(space, size, address, writes, active).map(Target::Offset)
    }

    fn through_pointer(
        &mut self,
        space: u8,
        size: u8,
        address: Value,
        writes: bool,
        active: Value,
    ) -> Option<Node> {
        let model = self.model;
        let dirty = self
            .state
            .held
            .iter()
            .filter(|held| held.dirty)
            .map(|held| (held.key + 1 - size as i64, held.key + held.size as i64));
        let is_plain = active == number(1) && address.node.is_some() && model.offset_of(space) == 0;
        let window = match (dirty.reduce(union), self.state.pointers) {
            (None, _) => Window::Empty,
            (Some((_, high)), pointers)
                if !is_plain
                    || pointers == Pointers::Anywhere
                    || high > STATIC / 2
                    || self.state.checkpoint.is_none() =>
            {
                self.commit();
                Window::Empty
            }
            (_, Pointers::BelowTheStack) => Window::Below,
            (Some((low, high)), _) => Window::Around { low: low as i32, width: (high - low) as u32 },
        };
        // Even with no guard, this may look at the frame.
        self.state.is_exposed = true;
        if writes && Some(space) == model.machine.isa.stack_space {
            let overflows = self.state.fold.binary(Binary::Less, address, number(model.stack_floor));
            let overflows = self.state.fold.binary(Binary::And, overflows, active);
            self.guard(overflows)?;
        }
        let offset = if model.hosted {
            let offset = self.state.fold.select(active, address.plus(model.start.wrapping_neg()), number(0));
            let limit = model.extent(space).checked_sub(size as u64 - 1)?;
            let checked = match offset.node {
                _ if self.state.fold.bits(offset) < limit && window == Window::Empty => offset,
                None => return None,
                Some(value) => {
                    let exit = self.exit();
                    Value::of(
                        self.state
                            .fold
                            .push(Op::Bound { value, addend: offset.addend, limit, window, exit }, u64::MAX),
                    )
                }
            };
            checked.plus(model.offset_of(space))
        } else {
            self.through_page_cache(space, size, address, writes, active)?
        };
        let offset = self.state.fold.select(active, offset, number(model.spare));
        let offset = self.state.fold.node(offset);
        if writes && model.may_hold_code(space) {
            let op = Op::NotCode { size, offset, exit: self.exit() };
            self.state.fold.push(op, 0);
        }
        Some(offset)
    }

    fn through_page_cache(
        &mut self,
        space: u8,
        size: u8,
        address: Value,
        writes: bool,
        active: Value,
    ) -> Option<Value> {
        let (fold, first) = (&mut self.state.fold, self.model.page_cache(space, writes));
        let page_bits = number(self.model.page_bits(space) as u64);
        let [page, last_page] = [address, address.plus(size as u64 - 1)]
            .map(|byte| fold.binary(Binary::ShiftRight, byte, page_bits));
        let index = fold.binary(Binary::And, page, number(model::CACHED_PAGES as u64 - 1));
        let index = fold.node(index);
        let [tag, delta] = [first, first + model::CACHED_PAGES]
            .map(|first| fold.share(Op::GetAt { first, index }, u64::MAX));
        let hits = fold.binary(Binary::Equal, tag, last_page);
        let misses = fold.not(hits);
        let (misses, offset) =
            (fold.binary(Binary::And, misses, active), fold.binary(Binary::Add, address, delta));
        self.guard(misses)?;
        Some(offset)
    }
}
