//! Moves the busiest variables off the stack into static cells, where the machine reaches those quicker.
//!
//! A cell belongs to one variable of one function, so it is safe unless the function can be entered
//! again while the variable is live. What is used once, right away, is cheaper on the stack, and so is
//! the one variable that a loop keeps on top.

use crate::notes::Held;
use crate::trees::{Action, Body, Callee, Lifetime, NodeKind, Statement, Variable};
use tilecc_ir::{Block, SecondaryMap};
use tilecc_machine::grammar::{Goal, Operator};
use tilecc_syntax::Value;

pub struct Policy<'a> {
    /// The address of the first cell.
    pub base: Value,
    /// Whether a call to this address may enter the function again; `None` for an unknown one.
    pub may_reenter: &'a dyn Fn(Option<Value>) -> bool,
    /// The instructions that each access must save in a call of the function, as it takes more bytes.
    pub threshold: f32,
}

#[derive(Clone, Copy, Default)]
struct Estimate {
    /// In instructions.
    saving: f32,
    accesses: f32,
    /// The innermost loop that updates it most, and how often it is updated and read there.
    updated_in: Option<(Block, f32)>,
    reads: f32,
}

/// Returns how many bytes the cells take.
pub fn assign(body: &mut Body, policy: &Policy) -> u64 {
    let estimates = estimate(body);
    let mut calls = Vec::new();
    for statement in body.blocks.values().flat_map(|block| &block.statements) {
        if let Action::Call(call) = &statement.action {
            let address = |tree| {
                if let NodeKind::Global(address) = body.nodes[tree].kind { Some(address) } else { None }
            };
            match call.callee {
                Callee::Function(tree) if !(policy.may_reenter)(address(tree)) => {}
                Callee::Function(_) => calls.push(statement.position),
                Callee::Text(_) => return 0,
            }
        }
    }
    // On top, an update is free and a read may be. That pays for a variable that is read little else.
    let mut on_top = SecondaryMap::<Block, Option<(Variable, f32)>>::new();
    for (variable, estimate) in estimates.iter() {
        if let Some((header, updates)) = estimate.updated_in {
            let gain = 6.0 * updates - 1.2 * estimate.reads;
            if gain > on_top[header].map_or(0.0, |best| best.1) {
                on_top[header] = Some((variable, gain));
            }
        }
    }
    let (mut cells, mut bytes) = (SecondaryMap::<Variable, Option<Value>>::new(), 0);
    for (variable, estimate) in
        estimates.iter().filter(|entry| entry.1.saving > policy.threshold * entry.1.accesses)
    {
        let stays = estimate
            .updated_in
            .is_some_and(|(header, _)| on_top[header].is_some_and(|best| best.0 == variable));
        if !stays && !body.variables[variable].lifetime.spans_any(&calls) {
            body.variables[variable].lifetime = Lifetime::default();
            cells[variable] = Some(Value { addend: bytes, ..policy.base });
            bytes += i64::from(body.variables[variable].size);
        }
    }
    if bytes > 0 {
        rewrite(body, &cells);
    }
    bytes as u64
}

fn estimate(body: &Body) -> SecondaryMap<Variable, Estimate> {
    let mut estimates = SecondaryMap::<Variable, Estimate>::with_capacity(body.variables.len());
    for data in body.order().map(|block| &body.blocks[block]) {
        let (often, is_hot) = (data.frequency, f32::from(data.goal == Goal::Speed));
        for tree in
            data.statements.iter().flat_map(|statement| statement.action.trees()).chain(data.exit.trees())
        {
            body.for_each_read(tree, &mut |variable| {
                let estimate = &mut estimates[variable];
                *estimate = Estimate {
                    saving: estimate.saving + 2.0 * often * is_hot,
                    accesses: estimate.accesses + is_hot,
                    reads: estimate.reads + often,
                    ..*estimate
                };
            });
        }
        for statement in &data.statements {
            for variable in statement.action.assigned() {
                let estimate = &mut estimates[variable];
                let carrying =
                    data.header.filter(|&header| body.is_live(variable, body.blocks[header].start));
                estimate.accesses += is_hot;
                estimate.saving += often
                    * match (&statement.action, carrying) {
                        (Action::Receive(..), _) => -6.0,
                        (_, Some(_)) => 2.0 * is_hot,
                        // Left on top, it would cost nothing to define, and little to read the first time.
                        _ => -5.5,
                    };
                if let Some(header) = carrying.filter(|&header| body.blocks[header].is_innermost) {
                    estimate.updated_in = match estimate.updated_in {
                        Some((other, updates)) if other == header => Some((header, updates + often)),
                        Some((other, updates)) if updates > often => Some((other, updates)),
                        _ => Some((header, often)),
                    };
                }
            }
        }
    }
    estimates
}

fn rewrite(body: &mut Body, cells: &SecondaryMap<Variable, Option<Value>>) {
    for (_, held) in body.origins.iter_mut().flat_map(|origins| &mut origins.watched) {
        if let Held::Variable(variable, lifetime) = held
            && let Some(cell) = cells[*variable]
        {
            *held = Held::Cell(cell.addend, body.variables[*variable].size, std::mem::take(lifetime));
        }
    }
    for tree in body.nodes.keys() {
        if let Some(cell) = body.as_variable(tree).and_then(|variable| cells[variable]) {
            let address = body.add(NodeKind::Global(cell), body.nodes[tree].size);
            body.nodes[tree].kind = NodeKind::Unary(Operator::Load, address);
        }
    }
    let store = |body: &mut Body, cell: Value, value| {
        let size = body.nodes[value].size;
        let kind = NodeKind::Binary(Operator::Store, body.add(NodeKind::Global(cell), size), value);
        Action::Effect { tree: body.add(kind, size), same: None }
    };
    for block in body.blocks.keys() {
        let mut statements = Vec::new();
        for mut statement in std::mem::take(&mut body.blocks[block].statements) {
            let arriving: Vec<&mut Variable> = match &mut statement.action {
                Action::Receive(variable, _) => vec![variable],
                Action::Call(call) => call.results.iter_mut().map(|result| &mut result.0).collect(),
                _ => Vec::new(),
            };
            // What arrives on the stack is stored by a statement of its own.
            let (mut stores, mut position) = (Vec::new(), statement.position);
            for variable in arriving {
                let Some(cell) = cells[*variable] else { continue };
                let first = if block == Block::ENTRY { 0 } else { statement.position + 1 };
                position += 2;
                *variable = body.new_variable(body.variables[*variable].size);
                body.variables[*variable].lifetime = Lifetime::between(first, position);
                let value = body.read(*variable);
                stores.push(Statement {
                    action: store(body, cell, value),
                    position,
                    location: statement.location,
                });
            }
            match statement.action {
                Action::Assign(variable, tree) if let Some(cell) = cells[variable] => {
                    statement.action = store(body, cell, tree)
                }
                Action::Forget(variable) if cells[variable].is_some() => continue,
                _ => {}
            }
            statements.push(statement);
            statements.append(&mut stores);
        }
        body.blocks[block].statements = statements;
    }
}
