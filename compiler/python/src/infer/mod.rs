//! Type inference for the whole program, in time near-linear in its size.
//!
//! `flow` turns each function into constraints. Each call gets an *instance* of its callee's, so that
//! one caller's types do not spoil another's, and `solver` solves them all together. Instances that
//! come out alike are then one [`Version`], which is compiled once.
//!
//! Invariants: an expression only ever has a kind that its type lists. All references to one list agree
//! on the kinds of its elements, which therefore can settle its layout.

mod flow;
mod solver;

use crate::kinds::Kinds;
use crate::tree::{ExpressionId, Function};
use flow::{Constraint, Flow};
use rustc_hash::FxHashMap;
use solver::{Node, Solver};
use std::collections::BTreeMap;

/// Instances may have this many times the program's nodes, and this many more. After that, further
/// calls of a function share one instance.
const GROWTH: usize = 4;
const ALLOWANCE: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub kinds: Kinds,
    /// If it is a list, what its elements may be.
    pub elements: Kinds,
}

/// A function with the types of some of its calls.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Version {
    pub function: usize,
    pub parameters: Vec<Type>,
    pub result: Type,
    pub expressions: Vec<Type>,
    /// The version that each call leads to. A function's calls of itself stay in this version.
    pub callees: BTreeMap<ExpressionId, usize>,
}

struct Instance {
    function: usize,
    /// Its first node in the solver.
    base: Node,
    callees: Vec<(ExpressionId, usize)>,
}

/// The versions that the top level leads to, in the order of their functions. So callees come first.
pub fn versions(functions: &[Function]) -> Vec<Version> {
    let flows: Vec<Flow> = functions.iter().map(Flow::new).collect();
    let mut solver = Solver::default();
    let instances = instantiate(functions, &flows, &mut solver);
    solver.solve();

    let mut order: Vec<usize> = (0..instances.len()).collect();
    order.sort_by_key(|&index| instances[index].function);
    let (mut versions, mut known) = (Vec::new(), FxHashMap::default());
    let mut version_of = vec![0; instances.len()];
    for index in order {
        let &Instance { function, base, ref callees } = &instances[index];
        let (flow, mut solved) = (&flows[function], |node| solver.type_of(base + node));
        let version = Version {
            function,
            parameters: flow.parameters.clone().map(&mut solved).collect(),
            result: solved(flow.result),
            expressions: (0..functions[function].expressions.len()).map(solved).collect(),
            callees: callees.iter().map(|&(call, instance)| (call, version_of[instance])).collect(),
        };
        version_of[index] = *known.entry(version).or_insert_with_key(|version| {
            versions.push(version.clone());
            versions.len() - 1
        });
    }
    versions
}

fn instantiate(functions: &[Function], flows: &[Flow], solver: &mut Solver) -> Vec<Instance> {
    let budget = GROWTH * flows.iter().map(|flow| flow.nodes).sum::<usize>() + ALLOWANCE;
    let create = |function: usize, solver: &mut Solver| Instance {
        function,
        base: solver.add_nodes(flows[function].nodes),
        callees: Vec::new(),
    };
    let (mut instances, mut shared) = (vec![create(functions.len() - 1, solver)], FxHashMap::default());
    let mut next = 0;
    while let Some(&Instance { function, base, .. }) = instances.get(next) {
        for &constraint in &flows[function].constraints {
            match constraint {
                Constraint::Is(node, kinds) => solver.widen(base + node, kinds),
                Constraint::Copy { from, to, only } => solver.copy(base + from, base + to, only),
                Constraint::Load { list, to } => solver.load(base + list, base + to),
                Constraint::Store { from, list } => solver.store(base + from, base + list),
                Constraint::Sum([x, y], to) => solver.sum([base + x, base + y], base + to),
                Constraint::Call(call, callee) => {
                    let mut instance = next;
                    if callee != function {
                        instance = instances.len();
                        if solver.size() + flows[callee].nodes > budget {
                            instance = *shared.entry(callee).or_insert(instance);
                        }
                        if instance == instances.len() {
                            instances.push(create(callee, solver));
                        }
                        instances[next].callees.push((call, instance));
                    }
                    let (inner, flow) = (instances[instance].base, &flows[callee]);
                    let arguments = functions[function].form(call).operands();
                    for (argument, parameter) in arguments.iter().zip(flow.parameters.clone()) {
                        solver.copy(base + argument, inner + parameter, Kinds::VALUE);
                    }
                    solver.copy(inner + flow.result, base + call, Kinds::VALUE);
                }
            }
        }
        next += 1;
    }
    instances
}
