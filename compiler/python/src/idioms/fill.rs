//! Finds a `x = list(range(n))` whose elements are all replaced before any is read, by a following loop
//! that does `x[i] = ...`. Such a list starts blank, so it need not be able to hold integers.

use crate::tree::{Action, ExpressionId, Form, Function, Statement, VariableId};
use std::ops::Range;

/// The most statements between the list and its loop, and the most expressions in a length.
const FARTHEST: usize = 8;
const LONGEST: usize = 16;

struct Fill<'a> {
    function: &'a Function,
    list: VariableId,
    index: VariableId,
}

pub fn rewrite(function: &mut Function) {
    let mut body = std::mem::take(&mut function.body);
    rewrite_block(function, &mut body);
    function.body = body;
}

fn rewrite_block(function: &mut Function, mut statements: &mut [Statement]) {
    while let [statement, rest @ ..] = statements {
        match &mut statement.action {
            Action::If(_, arms) => arms.iter_mut().for_each(|arm| rewrite_block(function, arm)),
            Action::For(_, _, body) => rewrite_block(function, body),
            &mut Action::Assign(list, value) => {
                if let Form::Range(bounds) = function.form(value)
                    && let [length] = bounds[..]
                    && let Some(source) =
                        filling_loop(function, list, statement.expressions.start..length + 1, rest)
                {
                    function.expressions[value].form = Form::Blank(length);
                    function.expressions[source].yields_indexes = function.is_variable(source, list);
                }
            }
            _ => {}
        }
        statements = rest;
    }
}

/// What the loop that fills the list runs over. The last expression of `length` is the length.
fn filling_loop(
    function: &Function,
    list: VariableId,
    length: Range<ExpressionId>,
    following: &[Statement],
) -> Option<ExpressionId> {
    let mut is_length_current = length.len() <= LONGEST && function.mentions(length.clone(), list) == 0;
    for statement in following.iter().take(FARTHEST).take_while(|it| !it.assigned.contains(&list)) {
        if let Action::For(index, source, ref body) = statement.action {
            let is_length = |stop: ExpressionId| match *function.form(stop) {
                Form::Length(operand) if function.is_variable(operand, list) => true,
                _ => is_length_current && is_same(function, length.end - 1, stop),
            };
            let covers_list = match function.form(source) {
                Form::Range(bounds) => match bounds[..] {
                    [stop] => is_length(stop),
                    [start, stop] => matches!(function.form(start), Form::Integer(0)) && is_length(stop),
                    _ => false,
                },
                _ => function.is_variable(source, list),
            };
            let keeps_index = body.iter().all(|inner| !inner.assigned.contains(&index));
            if covers_list && keeps_index && (Fill { function, list, index }).block(body) {
                return Some(source);
            }
        }
        if function.mentions(statement.expressions.clone(), list) > 0 {
            return None;
        }
        is_length_current = is_length_current
            && statement.assigned.iter().all(|&variable| function.mentions(length.clone(), variable) == 0);
    }
    None
}

/// Whether two expressions are alike, and depend on nothing but their variables.
fn is_same(function: &Function, one: ExpressionId, other: ExpressionId) -> bool {
    let forms = (function.form(one), function.form(other));
    let is_alike = match forms {
        (Form::Integer(x), Form::Integer(y)) => x == y,
        (Form::Variable(x), Form::Variable(y)) => x == y,
        (Form::Arithmetic(x, _), Form::Arithmetic(y, _)) => x == y,
        (Form::Add(_), Form::Add(_)) | (Form::Length(_), Form::Length(_)) => true,
        _ => false,
    };
    is_alike && forms.0.operands().iter().zip(forms.1.operands()).all(|(&x, &y)| is_same(function, x, y))
}

impl Fill<'_> {
    /// Whether every path stores the element, and none reads the list but for that element afterwards.
    fn block(&self, statements: &[Statement]) -> bool {
        let mut rest = statements.iter().skip_while(|it| self.is_harmless(it.expressions.clone(), false));
        let stores = rest.next().is_some_and(|statement| match statement.action {
            Action::Store([list, index, value]) => {
                self.is_element([list, index]) && self.is_harmless(index + 1..value + 1, false)
            }
            Action::If(condition, ref arms) => {
                self.is_harmless(statement.expressions.start..condition + 1, false)
                    && arms.iter().all(|arm| self.block(arm))
            }
            _ => false,
        });
        stores && rest.all(|statement| self.is_harmless(statement.expressions.clone(), true))
    }

    fn is_element(&self, [list, index]: [ExpressionId; 2]) -> bool {
        self.function.is_variable(list, self.list) && self.function.is_variable(index, self.index)
    }

    fn is_harmless(&self, expressions: Range<ExpressionId>, is_stored: bool) -> bool {
        let harmless = expressions.clone().filter(|&id| match *self.function.form(id) {
            Form::Length(operand) => self.function.is_variable(operand, self.list),
            Form::Index(pair) => is_stored && self.is_element(pair),
            _ => false,
        });
        harmless.count() == self.function.mentions(expressions, self.list)
    }
}
