//! Placing values in registers.
//!
//! Every variable has one home for life: a register of the bank, or a slot (`homes`). Accumulators are
//! caches in front of the homes. `plan` searches, statement by statement, for the cheapest way to use
//! them, at the exact prices that the selector gives; a value that is used up in an accumulator never
//! reaches its home. Only then is the `frame` laid out, with the slots that the plan touches, and the
//! trees are covered again with the real offsets (`emit`, `reduce`).
//!
//! Spilling cannot fail: with every accumulator written back, any legal tree has a cover.

mod check;
mod emit;
mod frame;
mod held;
mod homes;
mod plan;
mod reduce;
mod report;
mod search;
mod tiles;

use crate::code::{Code, Emitter};
use crate::target::{Error, Result};
use crate::trees::{Action, Body, Lifetime, NodeKind, Statement, Tree, Variable};
use tilecc_ir::{BinaryOp, Conversion};
use tilecc_machine::grammar::Operator;

pub use reduce::jump;

/// The room that the first layout leaves for temporaries, when deciding what is within reach.
const TEMPORARY_MARGIN: u32 = 64;

pub fn place(body: &mut Body, emitter: &mut Emitter, searches: bool) -> Result<Code> {
    separate_halves(body);
    let target = emitter.target;
    let mut homes = homes::Homes::new(body, target);
    homes.assign_slots(body, |_| true);
    let reach = frame::Frame::new(body, &homes, target, TEMPORARY_MARGIN)?;
    let plan = plan::plan(
        body,
        emitter,
        &tiles::Scene { body, homes: &homes, frame: &reach, reach: &reach },
        searches,
    )?;
    if reach.is_all_within_reach() {
        homes.assign_slots(body, |variable| plan.touches_home[variable]);
    }
    debug_assert_eq!(check::check(body, &homes, &plan, target), Ok(()));
    let mut temporaries = 0;
    loop {
        let frame = frame::Frame::new(body, &homes, target, temporaries)?;
        let labels = emitter.labels.next;
        let (code, needed) =
            emit::emit(emitter, &tiles::Scene { body, homes: &homes, frame: &frame, reach: &reach }, &plan)?;
        if needed <= temporaries {
            report::report(
                emitter,
                &tiles::Scene { body, homes: &homes, frame: &frame, reach: &reach },
                &plan,
            );
            return Ok(code);
        } else if needed > TEMPORARY_MARGIN && !frame.reaches(needed) {
            return Err(Error::Unsupported(
                "an expression needs more temporaries than the frame can reach".into(),
            ));
        }
        (temporaries, emitter.labels.next) = (needed, labels);
    }
}

/// A variable may be written half by half, in either order. So a half whose tree reads the other half
/// of the same variable is computed beforehand.
fn separate_halves(body: &mut Body) {
    for block in body.blocks.keys() {
        let mut statements = Vec::new();
        for statement in std::mem::take(&mut body.blocks[block].statements) {
            if let Action::Assign(variable, tree) = statement.action
                && let NodeKind::Binary(pair @ Operator::Binary(BinaryOp::Pair), low, high) =
                    body.nodes[tree].kind
            {
                let mut set_aside = |half: Tree, own: Conversion, position: u32| {
                    if !reads_beyond(body, half, variable, own) {
                        return half;
                    }
                    let aside = body.new_variable(body.nodes[half].size);
                    body.variables[aside].lifetime = Lifetime::between(position + 1, statement.position);
                    statements.push(Statement {
                        action: Action::Assign(aside, half),
                        position,
                        location: statement.location,
                    });
                    body.read(aside)
                };
                let low = set_aside(low, Conversion::Truncate, statement.position - 4);
                let high = set_aside(high, Conversion::High, statement.position - 2);
                body.nodes[tree].kind = NodeKind::Binary(pair, low, high);
            }
            statements.push(statement);
        }
        body.blocks[block].statements = statements;
    }
}

/// Whether the tree reads more of the variable than its `own` half.
fn reads_beyond(body: &Body, tree: Tree, variable: Variable, own: Conversion) -> bool {
    match body.nodes[tree].kind {
        NodeKind::Unary(Operator::Convert(part, _), whole)
            if part == own && body.as_variable(whole).is_some() =>
        {
            false
        }
        NodeKind::Variable(read) => read == variable,
        _ => body.children(tree).any(|child| reads_beyond(body, child, variable, own)),
    }
}
