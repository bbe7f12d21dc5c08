//! Statements and variables.

use super::layout::{CLAIM, Layout};
use super::operand::{Operand, slot};
use super::{Body, Home};
use crate::infer::Version;
use crate::kinds::Kinds;
use crate::limits::with_stack;
use crate::tree::{Action, ExpressionId, Form, Function, Statement, Variable, VariableId};
use tilecc_ir::{Access, Builder, Type};

pub fn homes(code: &mut Builder, layout: Layout, function: &Function, version: &Version) -> Vec<Home> {
    let mut read = vec![Kinds::NOTHING; function.variables.len()];
    for (expression, found) in function.expressions.iter().zip(&version.expressions) {
        if let Form::Variable(variable) = expression.form {
            read[variable] = read[variable] | found.kinds;
        }
    }
    let home = |(kinds, variable): (Kinds, &Variable)| Home {
        kinds,
        tag: slot(code, layout.word),
        bits: slot(code, layout.bits(kinds)),
        claim: (variable.is_appended_to && kinds.meets(Kinds::OBJECT)).then(|| slot(code, CLAIM.ty)),
    };
    read.into_iter().zip(&function.variables).map(home).collect()
}

impl Body<'_> {
    /// Returns whether control can reach the end. `is_last` says that the function then returns.
    pub fn block(&mut self, statements: &[Statement], is_last: bool) -> bool {
        statements.iter().enumerate().all(|(index, statement)| {
            with_stack(|| self.statement(statement, is_last && index + 1 == statements.len()))
        })
    }

    fn statement(&mut self, statement: &Statement, is_last: bool) -> bool {
        let end = statement.expressions.end;
        self.code.location.line = statement.line;
        match statement.action {
            Action::Evaluate(call)
                if is_last && self.version.result.kinds == Kinds::NONE && self.recurses(call) =>
            {
                self.tail_call(call);
                self.code.block = self.code.add_block();
            }
            Action::Evaluate(value) => _ = self.expression(value),
            Action::Print(value) => self.print(value),
            Action::Return(value) => {
                self.return_value(value);
                return false;
            }
            Action::Assign(variable, id) => {
                let value = self.expression(id);
                self.root_variable(variable, value, end);
                self.store_variable(variable, value);
                if !matches!(self.function.form(id), Form::Append(..)) {
                    self.disclaim(variable);
                }
            }
            Action::Store(operands) => self.holding(|this| {
                let [list, index, value] = operands.map(|operand| this.held(operand, end));
                let shape = this.version.expressions[operands[0]].elements;
                let address = this.element_address(list, index, shape);
                this.store_element(address, shape, value);
            }),
            Action::If(condition, ref arms) => {
                let [then, otherwise, after] = [(); 3].map(|()| self.code.add_block());
                self.condition(condition, [then, otherwise]);
                let mut goes_on = false;
                for (block, arm) in [then, otherwise].into_iter().zip(arms) {
                    self.code.block = block;
                    if self.block(arm, is_last) {
                        self.code.jump(after);
                        goes_on = true;
                    }
                }
                self.code.block = after;
                return goes_on;
            }
            Action::For(variable, list, ref body) => self.for_loop(statement, variable, list, body),
        }
        true
    }

    fn print(&mut self, value: ExpressionId) {
        let value = self.expression(value);
        match value.kinds {
            Kinds::INTEGER => self.runtime("__py_print_integer", &[value.bits], None),
            Kinds::STRING => self.runtime("__py_print_string", &[value.bits], None),
            _ => {
                let arguments = [self.code.resize(value.bits, Type::I64, false), value.tag, self.line()];
                self.runtime("__py_print", &arguments, None)
            }
        };
    }

    pub fn unset_variables(&mut self) {
        let unset = self.word(Kinds::UNSET.0.into());
        for home in self.homes.iter().filter(|home| home.kinds.meets(Kinds::UNSET)) {
            self.code.store(home.tag, unset, Access::plain(self.layout.word));
        }
    }

    /// `next` is the first expression that is evaluated afterwards.
    pub fn assign(&mut self, variable: VariableId, value: Operand, next: ExpressionId) {
        self.root_variable(variable, value, next);
        self.set(variable, value);
    }

    /// Assigns a value that something else keeps alive.
    pub fn set(&mut self, variable: VariableId, value: Operand) {
        self.store_variable(variable, value);
        self.disclaim(variable);
    }

    /// Something else may now refer to the variable's value.
    pub fn disclaim(&mut self, variable: VariableId) {
        if let Some(claim) = self.homes[variable].claim {
            let none = self.code.integer(CLAIM.ty, 0);
            self.code.store(claim, none, CLAIM);
        }
    }

    fn store_variable(&mut self, variable: VariableId, value: Operand) {
        let home = self.homes[variable];
        if home.kinds.meets(value.kinds) {
            let bits = self.bits_as(value, home.kinds);
            self.code.store(home.bits, bits, Access::plain(self.layout.bits(home.kinds)));
            if home.kinds.is_mixed() {
                self.code.store(home.tag, value.tag, Access::plain(self.layout.word));
            }
        }
    }

    pub fn read(&mut self, variable: VariableId, kinds: Kinds) -> Operand {
        let home = self.homes[variable];
        let bits = self.code.load(home.bits, Access::plain(self.layout.bits(home.kinds)));
        let tag = match kinds.is_mixed() {
            true => self.code.load(home.tag, Access::plain(self.layout.word)),
            false => self.word(kinds.0.into()),
        };
        let value = Operand { kinds, tag, bits };
        if kinds.meets(Kinds::UNSET) {
            let is_set = self.is(value, Kinds::VALUE);
            self.check(is_set, &format!("`{}` has no value yet", self.function.variables[variable].name));
        }
        self.convert(value, kinds & Kinds::VALUE)
    }
}
