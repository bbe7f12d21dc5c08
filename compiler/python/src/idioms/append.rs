//! Finds each `x = x + ...` in a loop, which may extend `x` in place as long as nothing else refers to it.
//!
//! That is known at run time: an append leaves the variable the *owner* of its value, and a read that
//! may keep the value, or any other assignment, ends that. This module marks the reads that keep nothing.

use crate::tree::{Action, ExpressionId, Form, Function, Statement, VariableId};

pub fn rewrite(functions: &mut [Function]) {
    // For each function so far, the parameters whose values it may keep.
    let mut keeps: Vec<Vec<bool>> = Vec::new();
    for (this, function) in functions.iter_mut().enumerate() {
        let body = std::mem::take(&mut function.body);
        rewrite_block(function, &body, false);
        function.body = body;
        // A parameter that is passed on in its own place is kept only if something else keeps it.
        let mut passed_on = Vec::new();
        for id in 0..function.expressions.len() {
            let form = function.form(id);
            let mut borrowed = form.operands().to_vec();
            match *form {
                Form::List(_) | Form::And(_) | Form::Or(_) => continue,
                Form::Call(callee, _) if callee == this => {
                    let places = borrowed.into_iter().enumerate();
                    passed_on
                        .extend(places.filter(|&(place, argument)| function.is_variable(argument, place)));
                    continue;
                }
                Form::Call(callee, _) => {
                    let mut is_kept = keeps[callee].iter();
                    borrowed.retain(|_| is_kept.next() == Some(&false));
                }
                _ => {}
            }
            borrow(function, &borrowed);
        }
        passed_on.iter().for_each(|&(_, argument)| borrow(function, &[argument]));
        let mut kept = vec![false; function.variables.len()];
        for expression in function.expressions.iter().filter(|expression| !expression.is_borrowed) {
            if let Form::Variable(variable) = expression.form {
                kept[variable] = true;
            }
        }
        for (place, argument) in passed_on {
            function.expressions[argument].is_borrowed = !kept[place];
        }
        keeps.push(kept);
    }
}

fn borrow(function: &mut Function, expressions: &[ExpressionId]) {
    expressions.iter().for_each(|&id| function.expressions[id].is_borrowed = true);
}

fn rewrite_block(function: &mut Function, statements: &[Statement], is_in_loop: bool) {
    for statement in statements {
        match statement.action {
            Action::Evaluate(value)
            | Action::Print(value)
            | Action::If(value, _)
            | Action::Store([value, ..]) => borrow(function, &[value]),
            Action::For(_, list, _) => {
                let is_reassigned = statement.assigned.iter().any(|&it| function.is_variable(list, it));
                function.expressions[list].is_borrowed = !is_reassigned;
            }
            Action::Assign(variable, value) if is_in_loop => {
                rewrite_sum(function, statement, variable, value)
            }
            Action::Assign(..) | Action::Return(_) => {}
        }
        let is_in_loop = is_in_loop || matches!(statement.action, Action::For(..));
        statement.blocks().iter().for_each(|block| rewrite_block(function, block, is_in_loop));
    }
}

fn rewrite_sum(function: &mut Function, statement: &Statement, variable: VariableId, mut left: ExpressionId) {
    let mut sums = Vec::new();
    while let Form::Add(pair) = *function.form(left) {
        sums.push((left, pair));
        left = pair[0];
    }
    // What comes after the first append would see the variable changed.
    if let Some(&(first, _)) = sums.last()
        && function.is_variable(left, variable)
        && function.mentions(first..statement.expressions.end, variable) == 0
    {
        function.variables[variable].is_appended_to = true;
        sums.into_iter().for_each(|(id, pair)| function.expressions[id].form = Form::Append(variable, pair));
    }
}
