//! The static checks, which are about names and the numbers of arguments. Calls are resolved on the way.

use crate::limits::ERRORS;
use crate::outside;
use crate::source::{Source, Span};
use crate::tree::{ExpressionId, Form, Function};
use rustc_hash::{FxHashMap, FxHashSet};
use tilecc_diagnostics::Diagnostic;

const BUILT_INS: [&str; 3] = ["len", "list", "range"];

struct Checker<'a> {
    source: &'a Source,
    /// The index of each function, and how many parameters it has.
    functions: FxHashMap<&'a str, (usize, usize)>,
    top_level: FxHashSet<String>,
    errors: Vec<(Span, String)>,
}

pub fn check(source: &Source, functions: &mut [Function]) -> Result<(), Vec<Diagnostic>> {
    let Some((top, defined)) = functions.split_last() else { return Ok(()) };
    let assigned = top.variables.iter().filter(|variable| variable.is_assigned);
    let top_level = assigned.map(|variable| variable.name.clone()).collect();
    let mut checker = Checker { source, functions: FxHashMap::default(), top_level, errors: Vec::new() };
    checker.errors.extend(top.first_return.map(|span| (span, "`return` must be inside a function".into())));
    for (index, function) in defined.iter().enumerate() {
        checker.declare(index, function);
    }
    for (index, function) in functions.iter_mut().enumerate() {
        checker.variables(function);
        checker.calls(index, function);
    }
    checker.errors.sort_by_key(|error| error.0.start);
    let errors: Vec<_> =
        checker.errors.into_iter().take(ERRORS).map(|(span, message)| source.error(span, message)).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

impl Checker<'_> {
    fn declare(&mut self, index: usize, function: &Function) {
        let name = self.source.word(function.span);
        if BUILT_INS.contains(&name) {
            self.errors.push((function.span, format!("`{name}` is built in, and cannot be defined again")));
        } else if self.functions.entry(name).or_insert((index, function.parameters.len())).0 != index {
            self.errors.push((function.span, format!("there is already a function `{name}`")));
        }
        let repeated =
            function.parameters.iter().enumerate().find(|(place, parameter)| parameter.0 != *place);
        if let Some((_, &(_, span))) = repeated {
            self.errors.push((span, format!("there is already a parameter `{}`", self.source.word(span))));
        }
    }

    fn variables(&mut self, function: &Function) {
        for variable in function.variables.iter().filter(|variable| !variable.is_assigned) {
            let name = &*variable.name;
            let message = if self.top_level.contains(name) {
                outside::message(&format!("reading the top-level variable `{name}` in a function"))
            } else if self.functions.contains_key(name) || BUILT_INS.contains(&name) {
                outside::message(&format!("using the function `{name}` as a value"))
            } else {
                unknown("variable", name)
            };
            self.errors.push((variable.first_mention, message));
        }
    }

    /// Goes backwards, so that `list` takes its `range` before that is looked at.
    fn calls(&mut self, caller: usize, function: &mut Function) {
        for id in (0..function.expressions.len()).rev() {
            let span = function.expressions[id].span;
            if let Some(arguments) = take_arguments(function, id) {
                match self.call(caller, function, self.source.word(span), arguments) {
                    Ok(form) => function.expressions[id].form = form,
                    Err(message) => self.errors.push((span, message)),
                }
            }
        }
    }

    fn call(
        &self,
        caller: usize,
        function: &mut Function,
        name: &str,
        arguments: Vec<ExpressionId>,
    ) -> Result<Form, String> {
        let given = arguments.len();
        let takes = |count: usize| match count {
            _ if count == given => Ok(()),
            1 => Err(format!("`{name}` takes 1 argument, not {given}")),
            _ => Err(format!("`{name}` takes {count} arguments, not {given}")),
        };
        match (name, self.functions.get(name)) {
            ("len", _) => takes(1).map(|()| Form::Length(arguments[0])),
            ("list", _) => {
                takes(1)?;
                let is_range = self.source.word(function.expressions[arguments[0]].span) == "range";
                match is_range.then(|| take_arguments(function, arguments[0])).flatten() {
                    Some(bounds) if (1..=3).contains(&bounds.len()) => Ok(Form::Range(bounds)),
                    Some(bounds) => Err(format!("`range` takes 1 to 3 arguments, not {}", bounds.len())),
                    None => Err(outside::message("`list` of anything but `range(...)`")),
                }
            }
            ("range", _) => Err(outside::message("`range(...)` without `list(...)` around it")),
            (_, Some(&(callee, _))) if callee > caller => {
                Err(outside::message(&format!("calling `{name}` ahead of its definition")))
            }
            (_, Some(&(callee, count))) => takes(count).map(|()| Form::Call(callee, arguments)),
            (_, None) => Err(unknown("function", name)),
        }
    }
}

/// The arguments of a call that is not resolved yet. It leaves a `None` in the call's place.
fn take_arguments(function: &mut Function, id: ExpressionId) -> Option<Vec<ExpressionId>> {
    let form = &mut function.expressions[id].form;
    let Form::Unresolved(arguments) = form else { return None };
    let arguments = std::mem::take(arguments);
    *form = Form::None;
    Some(arguments)
}

fn unknown(what: &str, name: &str) -> String {
    match outside::is_keyword(name) || outside::is_built_in(name) {
        true => outside::message(&format!("`{name}`")),
        false => format!("there is no {what} `{name}`"),
    }
}
