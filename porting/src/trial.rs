//! One rule against the meaning of its tree.
//!
//! A trial walks the pattern, puts a value in each leaf and folds the operators; addresses are steered
//! into memory that the rig owns. Everything else that holds a value is filled with noise. Afterwards the
//! result must be right, and nothing may have changed but what the rule is known to change.

use crate::rig::{DATA_BYTES, Holes, PAGE, Rig};
use tilecc_machine::fold;
use tilecc_machine::grammar::{Action, Kind, Nonterminal, Operator, Rule, Step};
use tilecc_machine::isa::RegisterId;
use tilecc_machine::op::BinaryOp;
use tilecc_machine::pattern::{Part, Pattern};
use tilecc_machine::ty::Type;

const TRIALS: usize = 48;
const FRAME_BYTES: i64 = 512;
/// The distance between the places that a trial hands out.
const SPACING: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Accumulator(Nonterminal),
    Bank(usize),
    Slot(u64),
    Stack,
    Nowhere,
}

struct Trial<'a> {
    rig: &'a mut Rig,
    holes: Holes,
    /// For each operand, its place, size and value.
    leaves: Vec<(Place, u8, u64)>,
    places_given: u64,
    /// The address that the root stores to, and the value of an earlier operand of the same size.
    stored_at: u64,
    last_value: (u8, u64),
    story: Vec<String>,
}

/// Opens the frame that slots lie in. The error has the line of the rule at fault.
pub fn open_frame(rig: &mut Rig) -> Result<(), (u32, String)> {
    let line_of =
        |rig: &Rig, operator, number| rule_for(rig, operator, number).map_or(0, |found| found.0.line);
    run_simple(rig, Operator::Enter, FRAME_BYTES, rig.code)
        .map_err(|why| (line_of(rig, Operator::Enter, FRAME_BYTES), why))?;
    rig.frame = frame_base(rig).map_err(|why| (line_of(rig, Operator::Local, 0), why))?;
    rig.come_to_rest();
    Ok(())
}

pub fn try_rule(rig: &mut Rig, index: usize) -> Result<(), String> {
    let rule = &rig.machine.grammar.rules[index];
    let (result, patterns) = Pattern::of_rule(rig.machine, index);
    let instructions = rule
        .steps
        .iter()
        .filter_map(|step| if let Step::Instruction(template) = step { Some(template) } else { None });
    let written: Vec<RegisterId> =
        instructions.flat_map(|template| template.fixed_writes(&rig.machine.isa)).collect();
    for pattern in patterns.iter().filter(|pattern| {
        pattern.size <= 8
            && !matches!(pattern.operator(), Some(Operator::Save | Operator::ReturnFromInterrupt))
    }) {
        for _ in 0..TRIALS {
            let mut trial = Trial::new(rig, &written);
            trial
                .run(rule, result, pattern, &written)
                .map_err(|why| format!("with {}: {why}", trial.story.join(", ")))?;
        }
    }
    Ok(())
}

/// The first rule for an operator on this constant, or on a label or nothing.
fn rule_for(rig: &Rig, operator: Operator, number: i64) -> Option<(&'static Rule, Nonterminal)> {
    let (machine, grammar) = (rig.machine, &rig.machine.grammar);
    let suits = |pattern: &Pattern| match pattern.children.first().unwrap_or(pattern).part {
        Part::Operator(_, guard) => guard.is_none_or(|(low, high)| (low..=high).contains(&number)),
        Part::Nonterminal(_) => false,
    };
    grammar.productions[grammar.productions_of(operator)]
        .iter()
        .filter_map(|production| production.rule)
        .find_map(|index| {
            let (result, patterns) = Pattern::of_rule(machine, index.into());
            patterns.iter().any(suits).then_some((&grammar.rules[usize::from(index)], result))
        })
}

/// Runs that rule at `start`, and returns where it ends.
fn run_simple(rig: &mut Rig, operator: Operator, number: i64, start: u64) -> Result<u64, String> {
    let (rule, _) = rule_for(rig, operator, number)
        .ok_or_else(|| format!("there is no rule for {}", operator.spell(0)))?;
    let holes = Holes {
        operands: vec![number],
        result: rig.machine.convention.bank.last().map_or(0, |register| register.number),
        ..Holes::default()
    };
    let placed = rig.place(rule.steps, &holes, start)?;
    rig.run(
        &placed,
        if matches!(operator, Operator::Call | Operator::Return) { number as u64 } else { placed.end },
    )?;
    Ok(placed.end)
}

/// What `ADDRL` counts from just now, by the description's own rule for it.
fn frame_base(rig: &mut Rig) -> Result<u64, String> {
    if rig.machine.convention.operand_stack {
        return Ok(rig.stack_pointer());
    }
    let (before, result) =
        (rig.snapshot(), rule_for(rig, Operator::Local, 0).map_or(Nonterminal::STATEMENT, |found| found.1));
    run_simple(rig, Operator::Local, 0, rig.code + 7000)?;
    let place = match rig.machine.grammar.nonterminal(result).kind {
        Kind::Accumulator => Place::Accumulator(result),
        _ => Place::Bank(rig.machine.convention.bank.len().saturating_sub(1)),
    };
    let base = read(rig, place, rig.machine.layout.pointer.size);
    rig.restore(&before);
    Ok(base)
}

/// The registers of a place, the most significant first.
fn registers(rig: &Rig, place: Place) -> Vec<RegisterId> {
    let grammar = &rig.machine.grammar;
    match place {
        Place::Accumulator(id) => {
            grammar.nonterminal(id).parts.iter().map(|&bit| grammar.accumulators[usize::from(bit)]).collect()
        }
        Place::Bank(index) if !grammar.bank_is_memory => {
            rig.machine.isa.register_named(rig.machine.convention.bank[index].name).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn address(rig: &Rig, place: Place) -> Option<u64> {
    match place {
        Place::Bank(index) if rig.machine.grammar.bank_is_memory => {
            Some(rig.machine.convention.bank[index].number as u64)
        }
        Place::Slot(offset) => Some(rig.frame + offset),
        Place::Stack => Some(rig.stack_pointer()),
        _ => None,
    }
}

fn mask(size: u8) -> u64 {
    u64::MAX >> (64 - 8 * u32::from(size.min(8)))
}

fn read(rig: &mut Rig, place: Place, size: u8) -> u64 {
    match address(rig, place) {
        Some(address) => rig.read(address, size),
        None => {
            let join = |value: u64, id: RegisterId| {
                value.unbounded_shl(rig.machine.isa.register(id).bits.into()) | rig.emulator.register(id)
            };
            registers(rig, place).into_iter().fold(0, join) & mask(size)
        }
    }
}

/// What lies above a narrow value in its register is noise.
fn write(rig: &mut Rig, place: Place, size: u8, value: u64) {
    if let Some(address) = address(rig, place) {
        return rig.write(address, size, value);
    }
    let mut value = value | rig.random.next() & !mask(size);
    for id in registers(rig, place).into_iter().rev() {
        rig.emulator.set_register(id, value);
        value = value.unbounded_shr(rig.machine.isa.register(id).bits.into());
    }
}

impl<'a> Trial<'a> {
    fn new(rig: &'a mut Rig, written: &[RegisterId]) -> Trial<'a> {
        rig.reset();
        let (machine, word) = (rig.machine, rig.machine.convention.word);
        for &id in written
            .iter()
            .filter(|&&id| machine.isa.register(id).bits == 1)
            .chain(machine.grammar.accumulators)
        {
            let noise = rig.random.next();
            rig.emulator.set_register(id, noise);
        }
        for index in 0..machine.convention.bank.len() {
            let noise = rig.random.value(word);
            write(rig, Place::Bank(index), word, noise);
        }
        for (start, size) in
            [(rig.data, DATA_BYTES), (rig.frame + u64::from(machine.convention.outgoing), PAGE - SPACING)]
        {
            let noise = rig.random.next();
            rig.emulator
                .bytes(false, start, size)
                .into_iter()
                .flatten()
                .zip(0..)
                .for_each(|(byte, at)| *byte = (noise >> (at % 57)) as u8);
        }
        let holes = Holes { target: rig.some_target(), ..Holes::default() };
        Trial {
            rig,
            holes,
            leaves: Vec::new(),
            places_given: 0,
            stored_at: 0,
            last_value: (0, 0),
            story: Vec::new(),
        }
    }

    fn run(
        &mut self,
        rule: &Rule,
        result: Nonterminal,
        pattern: &Pattern,
        written: &[RegisterId],
    ) -> Result<(), String> {
        let Some(operator) = pattern.operator().filter(|operator| *operator >= Operator::Jump) else {
            return self.computation(rule, result, pattern, written);
        };
        let (convention, target, frame, code) =
            (&self.rig.machine.convention, self.holes.target, self.rig.frame, self.rig.code);
        let bytes = match pattern.children.first().map(|child| child.part) {
            Some(Part::Operator(_, Some((low, high)))) => {
                self.rig.random.within((low.max(1), high.min(2000).max(low))) as u64
            }
            _ => 16 + self.rig.random.below(2000),
        };
        let bytes = bytes
            - bytes
                % u64::from(convention.frame_alignment.max(if convention.operand_stack {
                    convention.word
                } else {
                    1
                }));
        let is_frame = matches!(operator, Operator::Enter | Operator::Leave);
        if let Some(child) = pattern.children.first()
            && (bytes == 0 || self.value(child, Some(if is_frame { bytes } else { target })).is_none())
        {
            return Ok(());
        }
        let expect_base = |rig: &mut Rig, expected: u64| match frame_base(rig)? {
            base if base == expected => Ok(()),
            base => Err(format!(
                "the stack pointer moves by {}, not {}",
                base.wrapping_sub(frame) as i64,
                expected.wrapping_sub(frame) as i64
            )),
        };
        let (mut start, mut back) = (code, 0);
        match operator {
            Operator::Leave => drop(run_simple(self.rig, Operator::Enter, bytes as i64, code)?),
            Operator::Return => {
                (back, start) = (run_simple(self.rig, Operator::Call, target as i64, code)?, target)
            }
            _ => {}
        }
        let placed = self.rig.place(rule.steps, &self.holes, start)?;
        let goal = if is_frame {
            placed.end
        } else if operator == Operator::Return {
            back
        } else {
            target
        };
        if !self.rig.run(&placed, goal)? {
            return Err("it does not go where it should".into());
        }
        match operator {
            Operator::Enter => expect_base(
                self.rig,
                frame.wrapping_sub(
                    bytes + u64::from(convention.incoming_framed.saturating_sub(convention.incoming)),
                ),
            ),
            Operator::Call => {
                let pushed = if convention.operand_stack {
                    convention.word.into()
                } else {
                    convention.incoming.saturating_sub(convention.outgoing)
                };
                expect_base(self.rig, frame.wrapping_sub(pushed.into()))?;
                run_simple(self.rig, Operator::Return, placed.end as i64, target)?;
                if self.rig.emulator.pc() == placed.end {
                    Ok(())
                } else {
                    Err("a return does not come back to it".into())
                }
            }
            _ => expect_base(self.rig, frame),
        }
    }

    fn computation(
        &mut self,
        rule: &Rule,
        result: Nonterminal,
        pattern: &Pattern,
        written: &[RegisterId],
    ) -> Result<(), String> {
        let (machine, grammar, size) = (self.rig.machine, &self.rig.machine.grammar, pattern.size);
        let (mut stores, mut jumps, mut value) = (Vec::new(), false, 0);
        let prepared = match pattern.operator() {
            Some(Operator::Store) => self.address(&pattern.children[0]).and_then(|address| {
                self.stored_at = address;
                stores.push((address, size, self.value(&pattern.children[1], None)?));
                Some(())
            }),
            Some(Operator::CopyBytes) => (|| {
                let [to, from] = [
                    self.address(&pattern.children[0].children[0])?,
                    self.address(&pattern.children[0].children[1])?,
                ];
                let count = self.rig.random.below(SPACING / 2);
                let count = self
                    .value(&pattern.children[1], Some(count))
                    .filter(|&count| count < SPACING && to != from)?;
                stores.extend((0..count).map(|at| (to + at, 1, self.rig.read(from + at, 1))));
                Some(())
            })(),
            _ => self
                .value(pattern, None)
                .map(|found| (value, jumps) = (found, found != 0 && result == Nonterminal::STATEMENT)),
        };
        if prepared.is_none() {
            return Ok(());
        }
        let place = self.result_place(rule, result, size);
        let before = self.rig.snapshot();
        let placed = self.rig.place(rule.steps, &self.holes, self.rig.code)?;
        if self.rig.run(&placed, self.holes.target)? != jumps {
            return Err(if jumps { "it does not jump" } else { "it jumps" }.into());
        }
        let got = read(self.rig, place, size);
        if place != Place::Nowhere && got != value {
            return Err(format!("it gives {got:#x}, not {value:#x}"));
        }

        // The expected state is the one before, with the rule's own changes made by hand.
        let whole = if matches!(place, Place::Bank(_)) { machine.convention.word.max(size) } else { size };
        stores
            .extend(address(self.rig, place).map(|address| (address, whole, self.rig.read(address, whole))));
        let after = self.rig.snapshot();
        self.rig.restore(&before);
        stores.into_iter().for_each(|(address, size, value)| self.rig.write(address, size, value));
        if let (Place::Stack, Some(pointer)) = (place, machine.isa.stack_pointer) {
            self.rig.emulator.set_register(pointer, self.rig.frame.wrapping_sub(size.into()));
        }
        let expected = self.rig.snapshot();
        self.rig.restore(&after);
        let own = if matches!(place, Place::Bank(_)) { registers(self.rig, place) } else { Vec::new() };
        let is_in_bank = |id| {
            machine
                .convention
                .bank
                .iter()
                .any(|register| machine.isa.register_named(register.name) == Some(id))
        };
        let compares = |id: RegisterId| match grammar.accumulators.iter().position(|&other| other == id) {
            Some(bit) => rule.clobbers >> bit & 1 == 0,
            None if is_in_bank(id) => !own.contains(&id),
            None => {
                Some(id) == machine.isa.stack_pointer
                    || (!written.contains(&id) && machine.isa.register(id).bits > 1)
            }
        };
        match self.rig.difference(&expected, compares) {
            Some(difference) => Err(format!("afterwards {difference}")),
            None if !machine.convention.operand_stack && frame_base(self.rig)? != self.rig.frame => {
                Err("it moves the stack pointer".into())
            }
            None => Ok(()),
        }
    }

    /// Now and then the result goes where an operand is, if the rule allows that.
    fn result_place(&mut self, rule: &Rule, result: Nonterminal, size: u8) -> Place {
        let kind = self.rig.machine.grammar.nonterminal(result).kind;
        let may_share = |&(index, leaf): &(usize, &(Place, u8, u64))| match (kind, leaf.0) {
            (Kind::Bank { .. }, Place::Bank(_)) => {
                rule.read_late >> index & 1 == 0
                    && self.leaves.iter().filter(|other| other.0 == leaf.0).count() == 1
            }
            (Kind::Slot { .. }, Place::Slot(_)) => leaf.1 == size,
            _ => false,
        };
        let shared: Vec<Place> =
            self.leaves.iter().enumerate().filter(may_share).map(|entry| entry.1.0).collect();
        let place = match (rule.action, kind) {
            (Action::InPlace(index), _) => self.leaves[usize::from(index)].0,
            _ if !shared.is_empty() && self.rig.random.one_in(2) => {
                shared[self.rig.random.below(shared.len() as u64) as usize]
            }
            _ => self.fresh_place(result),
        };
        self.holes.result = self.hole(place);
        if self.leaves.iter().any(|leaf| leaf.0 == place) && matches!(place, Place::Bank(_) | Place::Slot(_))
        {
            self.story.push("the result where an operand is".into());
        }
        place
    }

    fn fresh_place(&mut self, id: Nonterminal) -> Place {
        self.places_given += 1;
        match self.rig.machine.grammar.nonterminal(id).kind {
            Kind::Accumulator => Place::Accumulator(id),
            Kind::Bank { .. } => {
                let count = self.rig.machine.convention.bank.len();
                Place::Bank(count - 1 - self.places_given as usize % count)
            }
            Kind::Slot { .. } => Place::Slot(self.places_given % 6 * SPACING + SPACING / 2),
            Kind::Stack => Place::Stack,
            Kind::Statement | Kind::Inner => Place::Nowhere,
        }
    }

    fn hole(&self, place: Place) -> i64 {
        match place {
            Place::Bank(index) => self.rig.machine.convention.bank[index].number,
            Place::Slot(offset) => offset as i64,
            _ => 0,
        }
    }

    fn address(&mut self, pattern: &Pattern) -> Option<u64> {
        self.places_given += 1;
        let wanted = self.rig.data + self.places_given % (DATA_BYTES / SPACING - 1) * SPACING;
        let (address, frame) = (self.value(pattern, Some(wanted))?, self.rig.frame);
        let is_ours = (self.rig.data..self.rig.data + DATA_BYTES - SPACING).contains(&address)
            || (frame..frame + PAGE - SPACING).contains(&address);
        is_ours.then_some(address)
    }

    /// Sets up a subtree, so that it has the value `wanted` if it can. `None` if this trial has no meaning.
    fn value(&mut self, pattern: &Pattern, wanted: Option<u64>) -> Option<u64> {
        let (size, children) = (pattern.size, &pattern.children[..]);
        let ty = |pattern: &Pattern| Type::integer(pattern.size.into()).filter(|&ty| ty <= Type::I64);
        // Comparisons need operands that are equal or close.
        let any = match self.last_value {
            (same, last) if same == size && self.rig.random.one_in(3) => {
                last ^ if self.rig.random.one_in(2) {
                    0
                } else {
                    1 << self.rig.random.below(8 * u64::from(size))
                }
            }
            _ => self.rig.random.value(size),
        };
        let chosen = wanted.unwrap_or(any) & mask(size);
        let (operator, guard) = match pattern.part {
            Part::Nonterminal(id) => return self.variable(id, size, chosen),
            Part::Operator(operator, guard) => (operator, guard),
        };
        let value = match operator {
            Operator::Constant => {
                let signed = ty(pattern)?.signed(chosen.into()) as i64;
                let number = match guard {
                    Some((low, high)) if !(low..=high).contains(&signed) => {
                        self.rig.random.within((low, high))
                    }
                    _ => signed,
                };
                (number >> 1 >> (8 * size - 1) == number >> 63).then_some(())?;
                self.operand(Place::Nowhere, size, number, number as u64 & mask(size))
            }
            Operator::Global => self.operand(Place::Nowhere, size, chosen as i64, chosen),
            Operator::Local => {
                self.places_given += 1;
                let offset = (self.places_given % 6 * SPACING + SPACING / 2) as i64;
                let offset = guard
                    .filter(|range| !(range.0..=range.1).contains(&offset))
                    .map_or(offset, |range| range.0);
                self.operand(Place::Nowhere, size, offset, self.rig.frame.wrapping_add_signed(offset))
            }
            Operator::Same | Operator::Load => {
                let address =
                    if operator == Operator::Same { self.stored_at } else { self.address(&children[0])? };
                // C does not let what is read overlap only a part of what is written.
                (address == self.stored_at || address.abs_diff(self.stored_at) >= size.into())
                    .then_some(())?;
                // Two loads through one register see one value, so it is written only once.
                if !self.story.iter().any(|told| told.starts_with(&format!("[{address:#x}]"))) {
                    self.rig.write(address, size, chosen);
                    self.story.push(format!("[{address:#x}] = {chosen:#x}"));
                }
                self.rig.read(address, size)
            }
            Operator::Unary(op) => {
                fold::unary(op, ty(pattern)?, self.value(&children[0], None)?.into())? as u64
            }
            Operator::Convert(conversion, _) => fold::convert(
                conversion,
                ty(&children[0])?,
                ty(pattern)?,
                self.value(&children[0], None)?.into(),
            ) as u64,
            Operator::Binary(BinaryOp::Add) if wanted.is_some() => {
                // The left operand comes first among the holes, so it leaves room for a likely right one.
                let right = match children[1].part {
                    Part::Operator(Operator::Constant, Some(range)) => self.rig.random.within(range) as u64,
                    Part::Operator(Operator::Convert(..), _) => 0,
                    _ => self.rig.random.below(200),
                };
                let left = self.value(&children[0], Some(chosen.wrapping_sub(right)))?;
                left.wrapping_add(self.value(&children[1], Some(chosen.wrapping_sub(left)))?) & mask(size)
            }
            Operator::Binary(op) => {
                let (left, count) =
                    (self.value(&children[0], None)?, self.rig.random.below(8 * u64::from(size)));
                fold::binary(
                    op,
                    ty(&children[0])?,
                    left.into(),
                    self.value(&children[1], op.is_shift().then_some(count))?.into(),
                )? as u64
            }
            Operator::Set(condition) | Operator::Branch(condition) => {
                // A constant on the right is matched now and then by the value on the left.
                let near = match children[1].part {
                    Part::Operator(_, Some((low, high))) if low == high && self.rig.random.one_in(3) => {
                        Some(low as u64)
                    }
                    _ => None,
                };
                let (left, right) = (self.value(&children[0], near)?, self.value(&children[1], None)?);
                fold::compare(condition, ty(pattern)?, left.into(), right.into()).into()
            }
            _ => return None,
        };
        self.last_value = (size, value);
        Some(value)
    }

    fn variable(&mut self, id: Nonterminal, size: u8, value: u64) -> Option<u64> {
        let (place, grammar) = (self.fresh_place(id), &self.rig.machine.grammar);
        let overlaps = |leaf: &&(Place, u8, u64)| matches!(leaf.0, Place::Accumulator(other) if grammar.nonterminal(other).holds & grammar.nonterminal(id).holds != 0);
        let value = match self.leaves.iter().find(overlaps) {
            Some(&(other, other_size, value)) => {
                Some(value).filter(|_| other == place && other_size == size)?
            }
            None if place == Place::Stack => value,
            None => {
                write(self.rig, place, size, value);
                value
            }
        };
        self.last_value = (size, value);
        Some(self.operand(place, size, self.hole(place), value))
    }

    fn operand(&mut self, place: Place, size: u8, hole: i64, value: u64) -> u64 {
        self.story.push(format!("%{} = {value:#x}", self.leaves.len()));
        self.leaves.push((place, size, value));
        self.holes.operands.push(hole);
        self.holes.pushed.push(value);
        value
    }
}
