//! Merges the two sides of a copy where their lifetimes allow, the most frequent copies first, and then
//! takes the blocks that this emptied off their edges.

use super::{Action, Body, Exit, NodeKind, Variable};
use tilecc_ir::{Block, PrimaryMap};

pub fn coalesce(body: &mut Body) {
    let mut copies = Vec::new();
    for block in body.blocks.values() {
        for statement in &block.statements {
            if let Action::Assign(to, tree) = statement.action
                && let Some(from) = body.as_variable(tree)
            {
                copies.push((block.frequency, to, from));
            }
        }
    }
    copies.sort_by(|x, y| y.0.total_cmp(&x.0));
    let mut leaders: PrimaryMap<Variable, Variable> = body.variables.keys().collect();
    for (_, to, from) in copies {
        let mut sides = [leader(&mut leaders, to), leader(&mut leaders, from)];
        sides.sort_by_key(|&side| body.variables[side].lifetime.0.len());
        let [small, large] = sides.map(|side| &body.variables[side]);
        if small.fixed.is_none() && large.fixed.is_none() && !small.lifetime.overlaps(&large.lifetime) {
            let lifetime = std::mem::take(&mut body.variables[sides[0]].lifetime);
            body.variables[sides[1]].lifetime.include(&lifetime);
            leaders[sides[0]] = sides[1];
        }
    }

    for held in body.watched() {
        if let crate::notes::Held::Variable(variable, _) = held {
            *variable = leader(&mut leaders, *variable);
        }
    }
    for node in body.nodes.values_mut() {
        if let NodeKind::Variable(variable) = &mut node.kind {
            *variable = leader(&mut leaders, *variable);
        }
    }
    for block in body.blocks.values_mut() {
        block.statements.retain_mut(|statement| {
            match &mut statement.action {
                Action::Assign(variable, _) | Action::Forget(variable) | Action::Receive(variable, _) => *variable = leader(&mut leaders, *variable),
                Action::Call(call) => call.results.iter_mut().for_each(|result| result.0 = leader(&mut leaders, result.0)),
                Action::Effect { .. } => {}
            }
            !matches!(statement.action, Action::Assign(to, tree) if body.nodes[tree].kind == NodeKind::Variable(to))
        });
    }
    weigh(body);
    bypass_empty_blocks(body);
}

fn leader(leaders: &mut PrimaryMap<Variable, Variable>, mut variable: Variable) -> Variable {
    while leaders[variable] != variable {
        leaders[variable] = leaders[leaders[variable]];
        variable = leaders[variable];
    }
    variable
}

fn weigh(body: &mut Body) {
    let mut variables = std::mem::take(&mut body.variables);
    for block in body.blocks.values() {
        for tree in
            block.statements.iter().flat_map(|statement| statement.action.trees()).chain(block.exit.trees())
        {
            body.for_each_read(tree, &mut |variable| variables[variable].weight += block.frequency);
        }
        for variable in block.statements.iter().flat_map(|statement| statement.action.assigned()) {
            variables[variable].weight += block.frequency;
            variables[variable].assignments += 1;
        }
    }
    body.variables = variables;
}

/// Only blocks with one way in are bypassed; the layout threads the jumps through the others.
fn bypass_empty_blocks(body: &mut Body) {
    for block in body.blocks.keys().rev() {
        let data = &body.blocks[block];
        let (Exit::Jump(to), &[from], []) = (&data.exit, &data.predecessors[..], &data.statements[..]) else {
            continue;
        };
        let to: Block = *to;
        let source = &mut body.blocks[from];
        if source.successors.len() > 2 || source.successors.iter().any(|edge| edge.0 == to) {
            continue;
        }
        let edges =
            source.exit.targets_mut().iter_mut().chain(source.successors.iter_mut().map(|edge| &mut edge.0));
        edges.filter(|target| **target == block).for_each(|target| *target = to);
        body.blocks[block].predecessors.clear();
        body.blocks[to]
            .predecessors
            .iter_mut()
            .filter(|other| **other == block)
            .for_each(|other| *other = from);
    }
}
