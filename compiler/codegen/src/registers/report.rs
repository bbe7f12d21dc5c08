//! Says where things are in the registers and the frame: to a debugger, and in the `alloc` dump.

use super::held::Held;
use super::homes::Home;
use super::plan::{Plan, Step};
use super::tiles::Scene;
use crate::code::Emitter;
use crate::target::Target;
use crate::trees::{Area, Variable};
use std::fmt::Write;
use tilecc_debug_info::{Base, Place};
use tilecc_ir::Block;
use tilecc_syntax::Item;

fn held_before(step: &Step) -> Held {
    step.moves.first().map_or(step.way.before, |first| first.before)
}

/// How far below its value on entry the stack pointer is.
fn depth(scene: &Scene, target: Target) -> i64 {
    scene.frame.incoming - i64::from(target.convention.incoming)
}

/// The offset of a variable's slot from the stack pointer.
fn slot(scene: &Scene, variable: Variable) -> Option<i64> {
    match scene.homes.of[variable] {
        Home::Slot(offset) => Some(scene.frame.variables + i64::from(offset)),
        Home::Incoming(offset) => Some(scene.frame.incoming + i64::from(offset)),
        _ => None,
    }
}

/// The line record for a block's statement, or past those for its exit.
#[inline]
pub fn mark(emitter: &mut Emitter, scene: &Scene, step: &Step, block: Block, index: usize) -> Option<Item> {
    let (target, machine) = (emitter.target, emitter.target.machine);
    emitter.marker.as_mut()?.statement(block, &scene.body.blocks[block], index, |variable| {
        let size = scene.body.variables[variable].size;
        if let Some(entry) = held_before(step).find(variable).filter(|entry| entry.dirty) {
            let &[part] = machine.grammar.nonterminal(entry.place).parts else { return None };
            return Some((Place::Register(machine.grammar.accumulators[usize::from(part)].0), true));
        }
        let Home::Register(register) = scene.homes.of[variable] else {
            return Some((
                Place::Memory(Base::Frame, slot(scene, variable)? - depth(scene, target), size),
                false,
            ));
        };
        let register = target.convention.bank[usize::from(register)];
        Some(match machine.grammar.bank_is_memory {
            true => (Place::Memory(Base::Zero, register.number, size), false),
            false => (Place::Register(machine.isa.register_named(register.name)?.0), false),
        })
    })
}

pub fn report(emitter: &mut Emitter, scene: &Scene, plan: &Plan) {
    let (target, body, frame) = (emitter.target, scene.body, scene.frame);
    if let Some(marker) = &mut emitter.marker {
        marker.fix_frame(|area, offset| frame.offset(area, offset) - depth(scene, target));
    }
    let Some((headings, text)) = &mut emitter.allocation else { return };
    let name = |register: &u8| target.convention.bank[usize::from(*register)].name;
    for (variable, heading) in headings {
        let _ = match (scene.homes.of[*variable], slot(scene, *variable)) {
            (Home::Register(register), _) => writeln!(text, "{heading} {}", name(&register)),
            (_, Some(offset)) => writeln!(text, "{heading} slot[{offset}]"),
            _ => writeln!(text, "{heading} accumulators only"),
        };
    }
    for (slot, data) in &body.slots {
        let _ = writeln!(text, "{slot}: {} bytes at slot[{}]", data.size, frame.offset(Area::Slot(slot), 0));
    }
    let saved: String =
        scene.homes.saved.iter().map(|register| format!(", saves {}", name(register))).collect();
    let _ = writeln!(text, "the frame has {} bytes{saved}", frame.size);
    for block in body.order() {
        let spell = |entry: super::held::Entry| {
            let place = target.machine.grammar.nonterminal(entry.place).name;
            format!("{} in {place}{}", entry.variable, if entry.dirty { " only" } else { "" })
        };
        let held: Vec<_> = held_before(&plan.steps[block][0]).entries().map(spell).collect();
        if !held.is_empty() {
            let _ = writeln!(text, "{block} starts with {}", held.join(", "));
        }
    }
}
