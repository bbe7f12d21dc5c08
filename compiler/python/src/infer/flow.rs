//! The constraints of one function.
//!
//! Each expression is the node of its own number. A variable has a new node at each assignment and where
//! paths join, as in SSA form, so it may have different types at different points. Statements that no
//! path reaches give no constraints.

use super::solver::Node;
use crate::kinds::Kinds;
use crate::limits::with_stack;
use crate::tree::{Action, ExpressionId, Form, Function, Statement, VariableId};
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Constraint {
    Is(Node, Kinds),
    Copy {
        from: Node,
        to: Node,
        only: Kinds,
    },
    Load {
        list: Node,
        to: Node,
    },
    Store {
        from: Node,
        list: Node,
    },
    Sum([Node; 2], Node),
    /// The call, and the function that it names.
    Call(ExpressionId, usize),
}

pub struct Flow {
    pub nodes: usize,
    pub parameters: Range<Node>,
    pub result: Node,
    pub constraints: Vec<Constraint>,
}

struct Walk<'a> {
    function: &'a Function,
    flow: Flow,
    /// The node of each variable at this point.
    current: Vec<Node>,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let result = function.expressions.len();
        let parameters = result + 1..result + 1 + function.parameters.len();
        let current = parameters.clone().collect();
        let flow = Flow { nodes: parameters.end, parameters, result, constraints: Vec::new() };
        let mut walk = Walk { function, flow, current };
        let unset = walk.node(Kinds::UNSET);
        walk.current.resize(function.variables.len(), unset);
        if walk.block(&function.body) {
            walk.add(Constraint::Is(result, Kinds::NONE));
        }
        walk.flow
    }
}

impl Walk<'_> {
    fn add(&mut self, constraint: Constraint) {
        self.flow.constraints.push(constraint);
    }

    fn node(&mut self, kinds: Kinds) -> Node {
        self.add(Constraint::Is(self.flow.nodes, kinds));
        self.flow.nodes += 1;
        self.flow.nodes - 1
    }

    fn copy(&mut self, from: Node, to: Node) {
        self.add(Constraint::Copy { from, to, only: Kinds::VALUE });
    }

    /// Returns whether control can reach the end.
    fn block(&mut self, statements: &[Statement]) -> bool {
        statements.iter().all(|statement| with_stack(|| self.statement(statement)))
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        let (all, assigned) = (&statement.expressions, &statement.assigned);
        let inner = statement.blocks().iter().flatten().next();
        (all.start..inner.map_or(all.end, |first| first.expressions.start))
            .for_each(|id| self.expression(id));
        match statement.action {
            Action::Evaluate(_) | Action::Print(_) => {}
            Action::Return(value) => {
                self.copy(value, self.flow.result);
                return false;
            }
            Action::Assign(variable, value) => {
                self.current[variable] = self.node(Kinds::NOTHING);
                self.copy(value, self.current[variable]);
            }
            Action::Store([list, _, from]) => self.add(Constraint::Store { from, list }),
            Action::If(_, ref arms) => {
                let before: Vec<Node> = assigned.iter().map(|&variable| self.current[variable]).collect();
                let (joined, mut goes_on) = (self.join(assigned), false);
                for arm in arms {
                    self.enter(assigned, &before);
                    if self.block(arm) {
                        self.leave(assigned, &joined);
                        goes_on = true;
                    }
                }
                self.enter(assigned, &joined);
                return goes_on;
            }
            Action::For(variable, list, ref body) => {
                let joined = self.join(assigned);
                self.leave(assigned, &joined);
                self.enter(assigned, &joined);
                self.current[variable] = self.node(Kinds::NOTHING);
                self.add(match self.function.expressions[list].yields_indexes {
                    true => Constraint::Is(self.current[variable], Kinds::INTEGER),
                    false => Constraint::Load { list, to: self.current[variable] },
                });
                if self.block(body) {
                    self.leave(assigned, &joined);
                }
                self.enter(assigned, &joined);
            }
        }
        true
    }

    /// New nodes for the variables at a point where paths join.
    fn join(&mut self, variables: &[VariableId]) -> Vec<Node> {
        self.flow.nodes += variables.len();
        (self.flow.nodes - variables.len()..self.flow.nodes).collect()
    }

    /// This path leads to a join.
    fn leave(&mut self, variables: &[VariableId], nodes: &[Node]) {
        for (&variable, &to) in variables.iter().zip(nodes) {
            self.read(variable, to);
        }
    }

    fn enter(&mut self, variables: &[VariableId], nodes: &[Node]) {
        variables.iter().zip(nodes).for_each(|(&variable, &node)| self.current[variable] = node);
    }

    fn read(&mut self, variable: VariableId, to: Node) {
        self.add(Constraint::Copy { from: self.current[variable], to, only: Kinds::VALUE | Kinds::UNSET });
    }

    fn expression(&mut self, id: ExpressionId) {
        let kinds = match *self.function.form(id) {
            Form::None | Form::Unresolved(_) => Kinds::NONE,
            Form::Boolean(_) | Form::Not(_) | Form::Compare(..) => Kinds::BOOLEAN,
            Form::Integer(_) | Form::Negate(_) | Form::Arithmetic(..) | Form::Length(_) => Kinds::INTEGER,
            Form::Text(_) => Kinds::STRING,
            Form::Blank(_) => Kinds::LIST,
            Form::List(ref elements) => {
                elements.iter().for_each(|&from| self.add(Constraint::Store { from, list: id }));
                Kinds::LIST
            }
            Form::Range(_) => {
                let from = self.node(Kinds::INTEGER);
                self.add(Constraint::Store { from, list: id });
                Kinds::LIST
            }
            Form::Variable(variable) => return self.read(variable, id),
            Form::Index([list, _]) => return self.add(Constraint::Load { list, to: id }),
            Form::Add(pair) | Form::Append(_, pair) => return self.add(Constraint::Sum(pair, id)),
            Form::Call(callee, _) => return self.add(Constraint::Call(id, callee)),
            Form::And(pair) => return pair.into_iter().for_each(|operand| self.copy(operand, id)),
            Form::Or([from, right]) => {
                self.add(Constraint::Copy { from, to: id, only: Kinds::VALUE.without(Kinds::NONE) });
                return self.copy(right, id);
            }
        };
        self.add(Constraint::Is(id, kinds));
    }
}
