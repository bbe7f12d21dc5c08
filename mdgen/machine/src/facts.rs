//! What an operation costs and touches, worked out from the meanings of its instructions.
//!
//! Costs are those of the form that the assembler would pick. What may be read or written is the union
//! over all forms, as the linker has the last word on which one is used.

use crate::isa::{ClassId, Expr, Form, Isa, OperationId, Piece, RegisterId, Step};
use crate::meaning::{Binary, Micro, mask};

/// What is known of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// A number, or a register's number in its class.
    Value(i64),
    /// A label this far from the start of the operation.
    Distance(i64),
    /// Any register, or a number as large as the operation takes.
    Any,
}

/// A register, or the one that an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(RegisterId),
    Operand(u8),
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// An index into `Operation::forms`.
    pub form: usize,
    pub bytes: u32,
    pub cycles: u32,
    /// With every branch taken, or for one round of an instruction that repeats.
    pub cycles_taken: u32,
    /// Whose earlier values may be used. These three leave out the program counter.
    pub reads: Vec<Location>,
    /// What may be written.
    pub writes: Vec<Location>,
    /// What is always written.
    pub kills: Vec<Location>,
    /// Reads memory, other than by popping an operand stack.
    pub loads: bool,
    pub stores: bool,
    /// May jump elsewhere. Repeating itself, or skipping within a pseudo-instruction, does not count.
    pub transfers: bool,
    /// Traps, uses a device or a host service, or changes a table.
    pub has_effects: bool,
    /// The slots that it pops and then pushes; `None` if it sets the stack pointer some other way.
    pub stack: Option<(u32, u32)>,
}

impl Isa {
    /// `None` if no form holds the operands.
    pub fn facts(&self, id: OperationId, operands: &[Known]) -> Option<Facts> {
        let operation = self.operation(id);
        let here = 1 << (self.word_bits - 2);
        // Probe from the widest value down. Zeros at the bottom keep it aligned.
        let chosen = (0..=self.word_bits as u32).rev().find_map(|bits| {
            let value = |(known, hole): (&Known, Piece)| match *known {
                Known::Value(value) => value,
                Known::Distance(distance) => (here as i64).wrapping_add(distance),
                Known::Any if hole == Piece::Number => (0xB5B5_B5B5_B5B5_B5B4 & mask(bits)) as i64,
                Known::Any => 0,
            };
            let values: Vec<i64> = operands.iter().zip(operation.holes()).map(value).collect();
            self.select(id, &values, here).or_else(|| self.select(id, &values, 0))
        })?;
        let mut facts = self.form_facts(chosen);
        for (index, form) in operation.forms.iter().enumerate() {
            if std::ptr::eq(form, chosen) {
                facts.form = index;
                continue;
            }
            let other = self.form_facts(form);
            other.reads.iter().for_each(|&location| insert(&mut facts.reads, location));
            other.writes.iter().for_each(|&location| insert(&mut facts.writes, location));
            facts.kills.retain(|location| other.kills.contains(location));
        }
        Some(facts)
    }

    fn form_facts(&self, form: &Form) -> Facts {
        let cycles = form.cycles as u32;
        let mut facts = Facts {
            bytes: form.size as u32,
            cycles,
            cycles_taken: cycles,
            stack: Some((0, 0)),
            ..Facts::default()
        };
        let mut certain = true;
        for step in form.steps {
            certain &= !self.add_step(step, certain, &mut facts);
        }
        facts
    }

    /// Returns whether the step may skip those after it.
    fn add_step(&self, step: &Step, certain: bool, facts: &mut Facts) -> bool {
        let meaning = self.instruction(step.instruction).meaning;
        let named = |class: ClassId, operand: u8| {
            let member = |number: i64| Location::Register(self.class(class).members[number as usize]);
            match step.fields[operand as usize] {
                Expr::Linear { scale: 0, addend, .. } => member(addend),
                Expr::Linear { operand, .. } => Location::Operand(operand),
                Expr::Binary(..) => unreachable!("mdgen passes registers on unchanged"),
            }
        };
        let is_stack = |space: u8| Some(space) == self.stack_space;
        let (mut conditional_until, mut skips, mut extra) = (0, false, 0);
        for (index, &micro) in meaning.iter().enumerate() {
            let (mut read, mut written) = (None, None);
            match micro {
                Micro::Get(register) if register == self.pc => {}
                Micro::Set(register, value) if register == self.pc => match meaning[value as usize] {
                    Micro::Here => {}
                    Micro::Input(field) if !step.fields[field as usize].uses_operands() => skips = true,
                    _ => (facts.transfers, skips) = (true, true),
                },
                Micro::Get(register) => read = Some(Location::Register(register)),
                Micro::Set(register, value) => {
                    written = Some(Location::Register(register));
                    if Some(register) == self.stack_pointer && !steps_from(meaning, value, register) {
                        facts.stack = None;
                    }
                }
                Micro::GetOperand { class, operand } => read = Some(named(class, operand)),
                Micro::SetOperand { class, operand, .. } => written = Some(named(class, operand)),
                Micro::Load { space, .. } if is_stack(space) => match &mut facts.stack {
                    Some((pops, 0)) => *pops += 1,
                    Some((_, pushes)) => *pushes -= 1,
                    None => {}
                },
                Micro::Store { space, .. } if is_stack(space) => {
                    facts.stack = facts.stack.map(|(pops, pushes)| (pops, pushes + 1));
                }
                Micro::Load { .. } => facts.loads = true,
                Micro::Store { .. } => facts.stores = true,
                Micro::SkipUnless { to, .. } | Micro::Skip { to } => {
                    conditional_until = conditional_until.max(to as usize);
                }
                Micro::Cycles(value) => {
                    if let Micro::Number(cycles) = meaning[value as usize] {
                        extra = extra.max(cycles as u32);
                    }
                }
                Micro::Service(..) | Micro::Trap { .. } | Micro::SetEntry { .. } => facts.has_effects = true,
                _ => {}
            }
            if let Some(location) = read.filter(|location| !facts.kills.contains(location)) {
                insert(&mut facts.reads, location);
            }
            if let Some(location) = written {
                insert(&mut facts.writes, location);
                if certain && index >= conditional_until {
                    insert(&mut facts.kills, location);
                }
            }
        }
        facts.cycles_taken += extra;
        skips
    }
}

/// Whether `value` is the register plus or minus a constant.
fn steps_from(meaning: &[Micro], value: u16, register: RegisterId) -> bool {
    match meaning[value as usize] {
        Micro::Get(source) => source == register,
        Micro::Binary(Binary::Add | Binary::Subtract | Binary::And, left, right) => {
            matches!(meaning[right as usize], Micro::Number(_)) && steps_from(meaning, left, register)
        }
        _ => false,
    }
}

fn insert(set: &mut Vec<Location>, location: Location) {
    if !set.contains(&location) {
        set.push(location);
    }
}
