//! Statements and labels (C17 6.8).

use super::scope::Entry;
use super::{Checker, Purpose};
use crate::attribute::Flag;
use crate::names::Name;
use crate::source::Position;
use crate::tree::{
    CleanupId, ExprId, ExprKind, Label, LabelId, List, Loop, Statement, StatementKind, Switch,
};
use crate::types::{Kind, Type};
use crate::warning::Warning;

pub struct OpenSwitch {
    switch: Box<Switch>,
    /// The type of the value before it was promoted.
    written_type: Type,
    cleanup: Option<CleanupId>,
    outer_break: Option<LabelId>,
}

/// The targets of `break` and `continue` outside a loop.
pub struct OuterTargets(Option<LabelId>, Option<LabelId>);

impl Checker<'_> {
    pub fn emit(&mut self, kind: StatementKind, position: Position) {
        self.statements.push(Statement { kind, position });
    }

    /// Starts a list of the statements that are emitted from now on.
    pub fn open_list(&self) -> usize {
        self.statements.len()
    }

    pub fn close_list(&mut self, start: usize) -> List {
        let first = self.unit.statements.len() as u32;
        self.unit.statements.extend(self.statements.drain(start.min(self.statements.len())..));
        List { start: first, end: self.unit.statements.len() as u32 }
    }

    /// An expression whose value is not wanted.
    pub fn discarded(&mut self, id: ExprId, may_warn: bool) -> ExprId {
        let value = self.value(id);
        let position = self.position(value);
        if let ExprKind::Call(callee, _) = self.unit[value].kind {
            if self
                .unit
                .named_function(callee)
                .is_some_and(|id| self.unit.globals[id].attributes.has(Flag::MustUse))
            {
                self.report.warn(
                    Warning::UnusedResult,
                    position,
                    "the result of this function should be used",
                );
            }
        } else if may_warn && !self.unit.types.is_void(self.ty(value)) && !self.may_have_effect(value, 0) {
            self.report.warn(Warning::UnusedValue, position, "this has no effect");
        }
        value
    }

    /// The value of GNU C's `({ ... })`, whose last expression statement, if it ends in one, gives it.
    pub fn keep_last_value(&mut self, start: usize) -> Option<ExprId> {
        let &Statement { kind: StatementKind::Expression(value), position } =
            self.statements.get(start..)?.last()?
        else {
            return None;
        };
        if self.unit.types.is_void(self.ty(value)) {
            return None;
        }
        self.statements.pop();
        if self.statements.len() == start && self.unit.constant(value).is_some() {
            return Some(value);
        }
        let local = self.temporary(self.ty(value), position);
        let store = self.store_local(local, value);
        self.emit(StatementKind::Expression(store), position);
        Some(self.load_local(local, position))
    }

    pub fn statement_expression(
        &mut self,
        start: usize,
        value: Option<ExprId>,
        position: Position,
    ) -> ExprId {
        let list = self.close_list(start);
        let statements = self.node(ExprKind::Statements(list), Type::VOID, position);
        value.map_or(statements, |value| {
            if list.range().is_empty() { value } else { self.make_comma(statements, value) }
        })
    }

    pub fn in_function(&self) -> bool {
        self.body.function.is_some()
    }

    fn new_label(&mut self, name: Name, position: Position) -> LabelId {
        self.unit.labels.push(Label {
            name,
            position,
            owner: self.body.function,
            cleanup: self.body.cleanup,
            ..Label::default()
        })
    }

    /// GNU C's `__label__ name;`.
    pub fn declare_local_label(&mut self, name: Name, position: Position) {
        let label = self.new_label(name, position);
        self.enter(Entry::Label(name, Some(label)));
    }

    fn named_label(&mut self, name: Name, position: Position, defines: bool) -> LabelId {
        let declared = self
            .scopes
            .labels
            .get(name)
            .filter(|&label| !defines || self.unit.labels[label].owner == self.body.function);
        self.body.labels.get(&name).copied().filter(|_| declared.is_none()).or(declared).unwrap_or_else(
            || {
                let label = self.new_label(name, position);
                self.body.labels.insert(name, label);
                label
            },
        )
    }

    pub(super) fn use_label(&mut self, name: Name, position: Position) -> LabelId {
        let label = self.named_label(name, position, false);
        self.unit.labels[label].used = true;
        label
    }

    pub fn define_label(&mut self, name: Name, may_be_unused: bool, position: Position) {
        let id = self.named_label(name, position, true);
        let label = &mut self.unit.labels[id];
        if label.defined {
            self.report.error(position, format!("the label `{}` is defined twice", self.names.text(name)));
            return self.report.note(label.position, "the first is here");
        }
        *label = Label {
            defined: true,
            position,
            cleanup: self.body.cleanup,
            used: label.used || may_be_unused,
            ..*label
        };
        self.emit(StatementKind::Label(id), position);
    }

    pub(super) fn check_label(&mut self, id: LabelId) {
        let Label { name, position, defined, used, .. } = self.unit.labels[id];
        if !used {
            self.report.warn(
                Warning::UnusedLabel,
                position,
                format_args!("the label `{}` is never used", self.names.text(name)),
            );
        } else if !defined {
            self.report.error(position, format!("there is no label `{}`", self.names.text(name)));
        }
    }

    pub(super) fn check_jump(&mut self, from: Option<CleanupId>, to: Option<CleanupId>, position: Position) {
        if self.unit.cleanups_left(to, from).iter().any(|entered| entered.variably_modified) {
            self.report.error(position, "this jumps into the scope of a variable-length array");
        }
    }

    pub fn goto(&mut self, name: Name, position: Position) {
        let id = self.use_label(name, position);
        let Label { owner, buffer, .. } = self.unit.labels[id];
        if owner == self.body.function {
            self.body.jumps.push((id, self.body.cleanup, position));
            return self.emit(StatementKind::Goto(id, self.body.cleanup), position);
        }
        // Out of a nested function: the label's owner waits in a `setjmp`.
        let buffer = buffer.unwrap_or_else(|| {
            let buffer = self.jump_buffer(position);
            (self.unit.locals[buffer].owner, self.unit.labels[id].buffer) = (owner, Some(buffer));
            self.outer_bodies
                .iter_mut()
                .filter(|body| body.function == owner)
                .for_each(|body| body.landing_labels.push(id));
            owner.into_iter().for_each(|owner| self.unit.functions[owner].calls_setjmp = true);
            buffer
        });
        let mut arguments = [self.load_local(buffer, position), self.int(1, position)];
        let jump = self.call_library("longjmp", &mut arguments, position);
        self.emit(StatementKind::Expression(jump), position);
    }

    /// GNU C's `&&name`: a small number that only `goto *` gives a meaning.
    pub fn label_address(&mut self, name: Name, position: Position) -> ExprId {
        let label = self.use_label(name, position);
        let Some(owner) = self.unit.labels[label].owner else {
            return self.fault(position, "there are no labels outside a function");
        };
        let addressed = &mut self.unit.functions[owner].addressed_labels;
        let number = *self.unit.labels[label].number.get_or_insert_with(|| {
            addressed.push(label);
            addressed.len() as u32
        });
        self.constant(number.into(), self.unit.types.void_pointer, position)
    }

    pub fn computed_goto(&mut self, target: ExprId, position: Position) {
        let target = self.cast(target, self.unit.types.void_pointer, position);
        self.emit(StatementKind::ComputedGoto(target), position);
    }

    pub fn break_or_continue(&mut self, is_break: bool, position: Position) {
        match if is_break { self.body.break_label } else { self.body.continue_label } {
            Some(label) => self.emit(StatementKind::Goto(label, self.body.cleanup), position),
            None if is_break => _ = self.report.error(position, "`break` is not in a loop or a `switch`"),
            None => _ = self.report.error(position, "`continue` is not in a loop"),
        }
    }

    pub fn return_statement(&mut self, value: Option<ExprId>, position: Position) {
        let result = self.body.function.map_or(Type::ERROR, |id| self.unit.functions[id].result);
        let value = match (value, self.unit.types.is_void(result)) {
            (None, true) => None,
            (None, false) => {
                if self.options.standard.year >= 1999 {
                    self.report.warn(
                        Warning::ReturnMismatch,
                        position,
                        "`return` gives no value, but the function has a result",
                    );
                }
                None
            }
            (Some(value), true) => {
                let value = self.value(value);
                if !self.unit.types.is_void(self.ty(value)) {
                    self.report.warn(
                        Warning::ReturnMismatch,
                        position,
                        "`return` gives a value, but the function returns `void`",
                    );
                }
                Some(self.convert(value, Type::VOID))
            }
            (Some(value), false) => {
                let value = self.value(value);
                if let ExprKind::Address(place) = self.unit[value].kind
                    && self
                        .root_local(place)
                        .is_some_and(|id| self.unit.locals[id].owner == self.body.function)
                {
                    self.report.warn(
                        Warning::ReturnLocalAddress,
                        self.position(value),
                        "this returns the address of a local variable",
                    );
                }
                Some(self.assignable(value, result, Purpose::Return))
            }
        };
        self.emit(StatementKind::Return(value, self.body.cleanup), position);
    }

    /// Starts a loop's body.
    pub fn begin_loop(&mut self, tests_first: bool, position: Position) -> (Box<Loop>, OuterTargets) {
        let (next, exit) = (self.new_label(Name::EMPTY, position), self.new_label(Name::EMPTY, position));
        let outer = OuterTargets(self.body.break_label.replace(exit), self.body.continue_label.replace(next));
        (
            Box::new(Loop { condition: None, tests_first, body: List::default(), step: None, next, exit }),
            outer,
        )
    }

    pub fn end_loop_body(&mut self, outer: OuterTargets) {
        OuterTargets(self.body.break_label, self.body.continue_label) = outer;
    }

    pub fn begin_switch(&mut self, value: ExprId, position: Position) {
        let value = self.value(value);
        let written_type = self.ty(value);
        let value = if self.unit.types.is_integer(written_type) {
            self.promote(value)
        } else {
            self.wrong_type(value, "`switch` needs an integer")
        };
        let exit = self.new_label(Name::EMPTY, position);
        let switch =
            Box::new(Switch { value, cases: Default::default(), default: None, body: List::default(), exit });
        let outer_break = self.body.break_label.replace(exit);
        self.body.switches.push(OpenSwitch { switch, written_type, cleanup: self.body.cleanup, outer_break });
    }

    pub fn end_switch(&mut self, body: List, position: Position) {
        let Some(OpenSwitch { mut switch, written_type, outer_break, .. }) = self.body.switches.pop() else {
            return;
        };
        (switch.body, self.body.break_label) = (body, outer_break);
        if let (Kind::Enum(id), None) = (self.unit.types.kind(written_type), switch.default) {
            let is_missing =
                |value: i128| switch.cases.range(..=value).next_back().is_none_or(|case| case.1.0 < value);
            for &(name, _) in
                self.unit.types.enums[id].constants.iter().filter(|constant| is_missing(constant.1))
            {
                self.report.warn(
                    Warning::Switch,
                    position,
                    format_args!("the `switch` does not handle `{}`", self.names.text(name)),
                );
            }
        }
        self.emit(StatementKind::Switch(switch), position);
    }

    /// A `case` with its first and last value, or `default`.
    pub fn case(&mut self, values: Option<(ExprId, ExprId)>, position: Position) {
        let Some(mut open) = self.body.switches.pop() else {
            self.report.error(position, "this label is not in a `switch`");
            return;
        };
        self.check_jump(open.cleanup, self.body.cleanup, position);
        let label = self.new_label(Name::EMPTY, position);
        let earlier = match values {
            None => open.switch.default.replace(label),
            Some((first, last)) => self.add_case(&mut open.switch, first, last, label),
        };
        if let Some(earlier) = earlier {
            self.report.error(position, "the `switch` already has this case");
            self.report.note(self.unit.labels[earlier].position, "it is here");
        }
        self.body.switches.push(open);
        self.emit(StatementKind::Label(label), position);
    }

    /// Returns the label of an earlier case that overlaps this one.
    fn add_case(
        &mut self,
        switch: &mut Switch,
        first: ExprId,
        last: ExprId,
        label: LabelId,
    ) -> Option<LabelId> {
        let written = self.integer_constant(first)?;
        let integer = self.unit.types.integer(self.ty(switch.value))?;
        let (low, high) =
            (integer.value(written as u128), integer.value(self.integer_constant(last)? as u128));
        if ![true, false].iter().any(|&signed| crate::types::Integer { signed, ..integer }.holds(written)) {
            self.report.warn(
                Warning::Overflow,
                self.position(first),
                format_args!("the case changes from {written} to {low}"),
            );
        }
        if low > high {
            self.report.warn(Warning::Nonstandard, self.position(first), "the range is empty");
            return None;
        }
        let earlier =
            switch.cases.range(..=high).next_back().filter(|case| case.1.0 >= low).map(|case| case.1.1);
        switch.cases.insert(low, (high, label));
        earlier
    }
}
