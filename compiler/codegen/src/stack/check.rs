//! Checks the edges of a placed function. Debug builds run it on every one.
//!
//! Every variable that is live into a block must have an entry there, and replaying an edge's moves on
//! what its source leaves must bring each such variable to that entry.

use super::layout::{Entry, Layout};
use super::shuffle::Move;
use crate::trees::{Body, Variable};
use tilecc_ir::Block;

pub fn check_edge(
    body: &Body,
    from: &Layout,
    moves: &[Move],
    to: Block,
    wanted: &Layout,
) -> Result<(), String> {
    let mut stack: Vec<Option<Variable>> = from.entries.iter().map(|entry| entry.value()).collect();
    for step in moves {
        match *step {
            Move::Read { index, .. } => stack.push(stack[index]),
            Move::Store(index) => stack[index] = stack.pop().flatten(),
            Move::Drop(count) => stack.truncate(stack.len() - count),
            Move::Pad(count) => stack.resize(stack.len() + count, None),
        }
    }
    if stack.len() != wanted.height() {
        return Err(format!("{to} is entered at two heights"));
    }
    let arrives = |&variable: &Variable| {
        let index = wanted.entries.iter().position(|&entry| entry == Entry::Variable(variable));
        index.is_some_and(|index| stack[index] == Some(variable))
    };
    let mut live = body.variables.keys().filter(|&variable| body.is_live(variable, body.blocks[to].start));
    live.find(|variable| !arrives(variable)).map_or(Ok(()), |lost| Err(format!("{lost} does not reach {to}")))
}
