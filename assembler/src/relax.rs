//! Choosing the forms of open fragments.
//!
//! Every fragment starts in its shortest form. The caller lays the program out with the present sizes and
//! has each fragment `grow` to the first later form that fits, until none does. A fragment never goes back
//! to an earlier form, so this ends. A chain in which each growth causes just one more would take a pass
//! for each link; so after `PATIENT_PASSES` the caller makes the fragments near any growth take their last
//! fitting form.
//!
//! On a machine whose images move, a form also has to work wherever the image lies: a field may depend
//! on the image's address only if it is a whole word, which start-up can relocate.

use crate::object::Open;
use smallvec::SmallVec;
use tilecc_machine::Machine;
use tilecc_machine::isa::{Field, Form, Isa};
use tilecc_syntax::Value;

pub const PATIENT_PASSES: usize = 32;

/// A value, and how many bytes it moves when the image moves by one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resolved {
    pub value: i64,
    pub drift: i64,
}

struct Operands {
    values: SmallVec<[i64; 4]>,
    drifts: SmallVec<[i64; 4]>,
}

impl Operands {
    #[inline]
    fn new(values: &[Value], resolve: impl Fn(&Value) -> Resolved) -> Operands {
        let mut operands = Operands { values: SmallVec::new(), drifts: SmallVec::new() };
        for Resolved { value, drift } in values.iter().map(resolve) {
            operands.values.push(value);
            operands.drifts.push(drift);
        }
        operands
    }

    #[inline]
    fn fit(&self, machine: &Machine, form: &Form, here: u64, moves: bool) -> bool {
        let isa = &machine.isa;
        let is_movable = || {
            let mut fields = form
                .steps
                .iter()
                .flat_map(|step| isa.instruction(step.instruction).fields.iter().zip(step.fields));
            form.checks.iter().all(|(value, _)| value.drift(&self.drifts) == Some(0))
                && fields.all(|(field, value)| match value.drift(&self.drifts) {
                    Some(0) => true,
                    drift => drift == Some(1) && is_whole_word(isa, field),
                })
        };
        isa.fits(form, &self.values, here) && (!moves || is_movable())
    }
}

fn is_whole_word(isa: &Isa, field: &Field) -> bool {
    field.runs.iter().map(|run| run.width).sum::<u8>() == isa.word_bits
        && field.runs.iter().all(|run| run.at % 8 == 0)
}

pub fn put_number(machine: &Machine, number: i64, size: u8, out: &mut Vec<u8>) {
    match machine.layout.big_endian {
        true => out.extend_from_slice(&(number as i128).to_be_bytes()[16 - size as usize..]),
        false => out.extend_from_slice(&(number as i128).to_le_bytes()[..size as usize]),
    }
}

impl Open {
    #[inline]
    pub fn size(&self, isa: &Isa, form: u16, here: u64) -> u64 {
        match *self {
            Open::Instruction(ref instruction) => {
                isa.operation(instruction.operation).forms[form as usize].size as u64
            }
            Open::Data { size, .. } => size as u64,
            Open::Align(bytes) => here.next_multiple_of(bytes as u64) - here,
        }
    }

    /// The form that the fragment should have now: the first from `form` on that fits, or with
    /// `at_once` the last.
    #[inline]
    pub fn grow(
        &self,
        machine: &Machine,
        form: u16,
        here: u64,
        moves: bool,
        at_once: bool,
        resolve: impl Fn(&Value) -> Resolved,
    ) -> u16 {
        let Open::Instruction(instruction) = self else { return form };
        let forms = machine.isa.operation(instruction.operation).forms;
        if form as usize + 1 == forms.len() {
            return form;
        }
        let operands = Operands::new(&instruction.operands, resolve);
        let mut fitting = (form..forms.len() as u16)
            .filter(|&form| operands.fit(machine, &forms[form as usize], here, moves));
        (if at_once { fitting.next_back() } else { fitting.next() }).unwrap_or(form)
    }

    /// Appends the fragment's bytes. `relocations` is present if the image moves, and gets the address of
    /// each word that must move with it.
    pub fn emit(
        &self,
        machine: &Machine,
        form: u16,
        here: u64,
        resolve: impl Fn(&Value) -> Resolved,
        out: &mut Vec<u8>,
        relocations: Option<&mut Vec<u64>>,
    ) -> Result<(), String> {
        let isa = &machine.isa;
        let operands = Operands::new(self.values(), resolve);
        match *self {
            Open::Align(_) => out.resize(out.len() + self.size(isa, form, here) as usize, 0),
            Open::Data { size, .. } => {
                let (value, bits) = (operands.values[0], 8 * size);
                match (relocations, operands.drifts[0]) {
                    (Some(relocations), 1) if bits == isa.word_bits => relocations.push(here),
                    (Some(_), drift) if drift != 0 => {
                        return Err(format!("{bits} bits cannot hold an address that moves"));
                    }
                    _ if !tilecc_syntax::fits_in(value, size) => {
                        return Err(format!("{value} does not fit in {bits} bits"));
                    }
                    _ => {}
                }
                put_number(machine, value, size, out);
            }
            Open::Instruction(ref instruction) => {
                let operation = isa.operation(instruction.operation);
                let form = &operation.forms[form as usize];
                if !operands.values.iter().all(|&value| isa.is_word(value))
                    || !operands.fit(machine, form, here, relocations.is_some())
                {
                    let values: Vec<_> = operands.values.iter().map(|value| format!("{value:#x}")).collect();
                    return Err(format!(
                        "`{}` at {here:#x} cannot hold {}",
                        operation.name,
                        values.join(", ")
                    ));
                }
                isa.encode(form, &operands.values, here, out);
                let (Some(relocations), mut at) = (relocations, here) else { return Ok(()) };
                for step in form.steps {
                    let instruction = isa.instruction(step.instruction);
                    for (field, value) in instruction.fields.iter().zip(step.fields) {
                        if value.drift(&operands.drifts) == Some(1) {
                            relocations.extend(field.runs.first().map(|run| at + run.at as u64 / 8));
                        }
                    }
                    at += instruction.size as u64;
                }
            }
        }
        Ok(())
    }
}
