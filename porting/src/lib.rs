//! Help for porters: a description to start from, and a test of each of its rules.
//!
//! `verify` needs nothing but the description. It runs each template on the `rig`, by the meanings of its
//! instructions, and compares the outcome with the meaning of the rule's tree (`trial`). Peepholes, and
//! the forms of each pseudo-instruction, are compared with one another (`equivalence`).

mod equivalence;
mod random;
mod rig;
mod trial;

pub use rig::Loader;

use std::collections::BTreeSet;
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_machine::Machine;

pub struct Report {
    pub rules: usize,
    pub peepholes: usize,
    pub operations: usize,
    /// The first counterexample for each faulty line.
    pub faults: Vec<Diagnostic>,
}

/// A complete port of a small machine with this name.
pub fn skeleton(name: &str) -> Result<String, Diagnostic> {
    let mut context = tera::Context::new();
    context.insert("name", name);
    tera::Tera::one_off(include_str!("skeleton.md.tera"), &context, false)
        .map_err(|error| Diagnostic::error(error.to_string()))
}

/// A line of the machine's own description.
pub fn line(machine: &Machine, number: u32) -> Place {
    let (file, text) = machine.files.first().copied().unwrap_or_default();
    Place::line(
        file,
        number,
        text.lines().nth(number.saturating_sub(1) as usize).unwrap_or_default().as_bytes(),
    )
}

pub fn verify(machine: &'static Machine, load: Loader) -> Result<Report, Vec<Diagnostic>> {
    let grammar = &machine.grammar;
    let mut rig = rig::Rig::new(machine, load)?;
    let (mut faults, mut faulty) = (Vec::new(), BTreeSet::new());
    trial::open_frame(&mut rig)
        .map_err(|(number, why)| vec![Diagnostic::error(why).at(line(machine, number))])?;
    let written = grammar.rules.iter().enumerate().filter(|entry| entry.1.line != 0);
    for (index, rule) in written.clone() {
        if !faulty.contains(&rule.line)
            && let Err(why) = trial::try_rule(&mut rig, index)
        {
            faulty.insert(rule.line);
            faults.push(
                Diagnostic::error(format!("`{}` is wrong", rule.text))
                    .at(line(machine, rule.line))
                    .with(Diagnostic::note(why)),
            );
        }
    }
    for peephole in grammar.peepholes {
        if let Err(why) = equivalence::try_peephole(&mut rig, peephole) {
            faults.push(
                Diagnostic::error("this peephole is wrong")
                    .at(line(machine, peephole.line))
                    .with(Diagnostic::note(why)),
            );
        }
    }
    for (index, operation) in machine.isa.operations.iter().enumerate() {
        if let Err(why) = equivalence::try_forms(&mut rig, index) {
            faults.push(
                Diagnostic::error(format!("the forms of `{}` do not agree", operation.name))
                    .with(Diagnostic::note(why)),
            );
        }
    }
    Ok(Report {
        rules: written.count(),
        peepholes: grammar.peepholes.len(),
        operations: machine.isa.operations.len(),
        faults,
    })
}
