//! Rewrites the two ways in which programs make up for the lack of `[v] * n` and `append`.
//! Both look at the text alone, so they come before type inference.

mod append;
mod fill;

use crate::tree::{ExpressionId, Form, Function, VariableId};
use std::ops::Range;

pub fn rewrite(functions: &mut [Function]) {
    functions.iter_mut().for_each(fill::rewrite);
    append::rewrite(functions);
}

impl Function {
    fn is_variable(&self, id: ExpressionId, variable: VariableId) -> bool {
        matches!(self.form(id), Form::Variable(read) if *read == variable)
    }

    fn mentions(&self, expressions: Range<ExpressionId>, variable: VariableId) -> usize {
        expressions.filter(|&id| self.is_variable(id, variable)).count()
    }
}
