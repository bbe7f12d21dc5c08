//! Two runs of instructions that must do the same: the sides of a peephole, or the forms of an operation.
//!
//! Both start from one state, in which values are either noise or point into the rig's memory. Flags may
//! differ afterwards, as no rule reads those that another has set.

use crate::rig::{DATA_BYTES, Holes, Placed, Rig};
use tilecc_machine::facts::Known;
use tilecc_machine::grammar::{Expr, Peephole, Step};
use tilecc_machine::isa::{Form, OperationId, Piece, RegisterId};

const TRIALS: usize = 32;

pub fn try_peephole(rig: &mut Rig, peephole: &Peephole) -> Result<(), String> {
    let [from, to] = [peephole.from, peephole.to]
        .map(|side| side.iter().copied().map(Step::Instruction).collect::<Vec<_>>());
    for _ in 0..TRIALS {
        let mut holes = Holes { operands: vec![0; 10], ..Holes::default() };
        for template in peephole.from {
            for (operand, piece) in
                template.operands.iter().zip(rig.machine.isa.operation(template.operation).holes())
            {
                if let Expr::Operand(hole) = *operand {
                    holes.operands[usize::from(hole)] = some_operand(rig, piece);
                }
            }
        }
        let code = rig.code;
        compare(rig, &mut |rig| rig.place(&from, &holes, code), &mut |rig| rig.place(&to, &holes, code))
            .map_err(|why| format!("with the holes {:?}: {why}", holes.operands))?;
    }
    Ok(())
}

/// Jumps are left to the rules that use them, which try each form too.
pub fn try_forms(rig: &mut Rig, index: usize) -> Result<(), String> {
    let (isa, id) = (&rig.machine.isa, OperationId(index as u32));
    let operation = isa.operation(id);
    let facts = isa.facts(id, &operation.holes().map(|_| Known::Any).collect::<Vec<_>>());
    if operation.forms.len() < 2 || facts.is_none_or(|facts| facts.transfers || facts.has_effects) {
        return Ok(());
    }
    for _ in 0..TRIALS {
        let operands: Vec<i64> = operation.holes().map(|piece| some_operand(rig, piece)).collect();
        let fitting: Vec<_> =
            operation.forms.iter().filter(|form| isa.fits(form, &operands, rig.code)).collect();
        // Two real instructions may differ, as when a short one wraps within a page.
        let is_pseudo =
            |form: &&Form| !matches!(form.steps, [step] if isa.instruction(step.instruction).operation == id);
        for pair in fitting.windows(2).filter(|pair| pair.iter().any(is_pseudo)) {
            compare(rig, &mut |rig| Ok(rig.place_form(pair[0], &operands)), &mut |rig| {
                Ok(rig.place_form(pair[1], &operands))
            })
            .map_err(|why| {
                format!(
                    "with the operands {operands:?}, and {} bytes for {}: {why}",
                    pair[1].size, pair[0].size
                )
            })?;
        }
    }
    Ok(())
}

fn some_operand(rig: &mut Rig, piece: Piece) -> i64 {
    let bank = rig.machine.convention.bank;
    match piece {
        Piece::Register(_) => bank.get(rig.random.below(3) as usize).map_or(0, |register| register.number),
        _ => [0, 8, 24, 96, -8, rig.random.below(128) as i64, (rig.data + 64) as i64]
            [rig.random.below(7) as usize],
    }
}

type Writer<'a> = &'a mut dyn FnMut(&mut Rig) -> Result<Placed, String>;

fn compare(rig: &mut Rig, first: Writer, second: Writer) -> Result<(), String> {
    let (machine, word) = (rig.machine, rig.machine.convention.word);
    rig.reset();
    let value = |rig: &mut Rig| {
        if rig.random.one_in(2) { rig.data + 128 + 8 * rig.random.below(16) } else { rig.random.value(word) }
    };
    let bank =
        machine.convention.bank.iter().filter_map(|register| machine.isa.register_named(register.name));
    for id in machine.grammar.accumulators.iter().copied().chain(bank) {
        let value = value(rig);
        rig.emulator.set_register(id, value);
    }
    for address in (rig.data..rig.data + DATA_BYTES).chain(rig.frame..rig.frame + 128).step_by(word.into()) {
        let value = value(rig);
        rig.write(address, word, value);
    }
    let start = rig.snapshot();
    // Operands that the first cannot hold, or that make it fault, prove nothing.
    if first(rig).and_then(|placed| rig.run(&placed, placed.end)).is_err() {
        return Ok(());
    }
    let mut expected = rig.snapshot();
    rig.restore(&start);
    let placed = second(rig)?;
    rig.run(&placed, placed.end)?;
    // What has been popped does not count.
    let (popped, actual) = (rig.stack_pointer().saturating_sub(rig.frame) as usize, rig.snapshot());
    expected.memory[1]
        .1
        .iter_mut()
        .zip(&actual.memory[1].1)
        .take(popped)
        .for_each(|(wanted, got)| *wanted = *got);
    rig.difference(&expected, |id: RegisterId| machine.isa.register(id).bits > 1).map_or(Ok(()), Err)
}
