//! Statements.

use super::function::Body;
use super::place::Place;
use crate::tree::{CleanupId, ExprId, ExprKind, List, Loop, StatementKind, Switch};
use tilecc_ir::{BinaryOp, Condition, Terminator};

/// A case range with more values than this is tested by a comparison instead of being listed.
const LISTED_RANGE: i128 = 256;

impl Body<'_, '_> {
    pub fn statements(&mut self, list: List) {
        for statement in &self.unit.statements[list.range()] {
            self.move_to(statement.position);
            self.count_statement(statement);
            match statement.kind {
                StatementKind::Expression(id) => self.effect(id),
                StatementKind::Initialize(local, initializer) => self.initialize(local, initializer),
                StatementKind::If(test, then, otherwise) => {
                    self.fork(test, !otherwise.range().is_empty(), |body, is_true| {
                        body.nested(if is_true { then } else { otherwise })
                    })
                }
                StatementKind::Loop(ref repetition) => self.repetition(repetition),
                StatementKind::Switch(ref switch) => self.switch(switch),
                StatementKind::Label(label) => {
                    let block = self.label_block(label);
                    self.fall_into(block);
                }
                StatementKind::Goto(label, pending) => {
                    self.run_cleanups(pending, self.unit.labels[label].cleanup);
                    let block = self.label_block(label);
                    self.code.jump(block);
                    self.start_dead_code();
                }
                StatementKind::Leave(inner, outer) => self.run_cleanups(inner, outer),
                StatementKind::ComputedGoto(target) => self.computed_goto(target),
                StatementKind::Return(value, pending) => self.return_statement(value, pending),
                StatementKind::Asm(ref asm) => self.asm(asm),
            }
        }
    }

    fn nested(&mut self, list: List) {
        self.deeper(|body| body.statements(list));
    }

    fn run_cleanups(&mut self, from: Option<CleanupId>, to: Option<CleanupId>) {
        for action in self.unit.cleanups_left(from, to).into_iter().filter_map(|cleanup| cleanup.action) {
            self.effect(action);
        }
    }

    fn return_statement(&mut self, value: Option<ExprId>, pending: Option<CleanupId>) {
        let mut result = None;
        match value {
            Some(value) if self.code.signature.returns_aggregate() => {
                let destination = self.code.param(0);
                if let ExprKind::Call(..) = self.unit[value].kind {
                    self.call(value, Some(destination));
                } else {
                    let source = self.place(value);
                    self.copy(&Place::new(destination, self.function.result), &source);
                }
            }
            Some(value) if self.code.signature.result.is_some() => result = Some(self.value(value)),
            Some(value) => self.effect(value),
            None => {}
        }
        self.run_cleanups(pending, None);
        self.leave(result);
        self.start_dead_code();
    }

    fn repetition(&mut self, repetition: &Loop) {
        let &Loop { condition, tests_first, body, step, next, exit } = repetition;
        let (top, next, exit) = (self.code.add_block(), self.label_block(next), self.label_block(exit));
        let test = if step.is_some() { self.code.add_block() } else { next };
        self.code.jump(if tests_first { test } else { top });
        self.code.block = top;
        self.nested(body);
        self.fall_into(next);
        if let Some(step) = step {
            self.move_to(self.unit[step].position);
            self.count(step);
            self.effect(step);
            self.fall_into(test);
        }
        match condition {
            Some(condition) => {
                self.move_to(self.unit[condition].position);
                self.count(condition);
                self.branch(condition, top, exit);
            }
            None => self.code.jump(top),
        }
        self.code.block = exit;
    }

    fn switch(&mut self, switch: &Switch) {
        let value = self.value(switch.value);
        let (ty, default, mut cases) =
            (self.code.ty(value), self.label_block(switch.default.unwrap_or(switch.exit)), Vec::new());
        for (&first, &(last, label)) in &switch.cases {
            let (target, span) = (self.label_block(label), last.wrapping_sub(first));
            if (0..LISTED_RANGE).contains(&span) {
                cases.extend((first..=last).map(|number| (number as u128 & ty.mask(), target)));
                continue;
            }
            let (distance, span) = (
                self.code.binary_constant(BinaryOp::Sub, value, first as u128),
                self.code.constant(ty, span as u128),
            );
            let (is_inside, next) =
                (self.code.compare(Condition::ULe, distance, span, ty), self.code.add_block());
            self.code.branch(is_inside, target, next);
            self.code.block = next;
        }
        let terminator = match self.code.as_constant(value) {
            Some(bits) => {
                Terminator::Jump(cases.iter().find(|case| case.0 == bits).map_or(default, |case| case.1))
            }
            None => Terminator::Switch { value, cases, default },
        };
        self.code.terminate(terminator);
        self.start_dead_code();
        self.nested(switch.body);
        let exit = self.label_block(switch.exit);
        self.fall_into(exit);
    }

    /// All computed gotos share one `Switch`, so that the number of edges stays linear.
    fn computed_goto(&mut self, target: ExprId) {
        let (target, ty) = (self.value(target), self.types.void_pointer);
        let (block, variable) = self.dispatch.unwrap_or_else(|| (self.code.add_block(), self.temporary(ty)));
        self.dispatch = Some((block, variable));
        self.store(&Place::new(variable, ty), target);
        self.code.jump(block);
        self.start_dead_code();
    }

    pub fn close_dispatch(&mut self) {
        let (Some((block, variable)), ty) = (self.dispatch, self.types.void_pointer) else { return };
        self.code.block = block;
        let (value, default) = (self.load(&Place::new(variable, ty), ty), self.code.add_block());
        let cases = (1..)
            .zip(&self.function.addressed_labels)
            .map(|(number, &label)| (number, self.label_block(label)))
            .collect();
        self.code.terminate(Terminator::Switch { value, cases, default });
    }
}
