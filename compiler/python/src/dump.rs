//! Tokens and typed trees as text.

use crate::infer::{Type, Version};
use crate::kinds::Kinds;
use crate::lexer::Token;
use crate::limits::with_stack;
use crate::source::{Source, Span};
use crate::tree::{Action, ExpressionId, Form, Function, Statement};

pub fn tokens(source: &Source, tokens: &[(Token, Span)]) -> String {
    let row = |&(token, span): &(Token, Span)| match source.bytes(span) {
        [] => format!("{}: {token:?}\n", span.line),
        text => format!("{}: {}\n", span.line, String::from_utf8_lossy(text).replace('\n', "\\n")),
    };
    tokens.iter().map(row).collect()
}

/// A function is shown once for each of its versions, and without types if nothing calls it.
pub fn trees(functions: &[Function], versions: &[Version], only: Option<&str>) -> String {
    let mut text = String::new();
    let mut groups = versions.chunk_by(|one, other| one.function == other.function).peekable();
    for (index, function) in functions.iter().enumerate() {
        let group = groups.next_if(|group| group[0].function == index);
        if only.is_none_or(|name| name == function.name) {
            for version in group.map_or(vec![None], |group| group.iter().map(Some).collect()) {
                Printer { functions, function, version, text: &mut text }.definition();
            }
        }
    }
    text
}

struct Printer<'a> {
    functions: &'a [Function],
    function: &'a Function,
    version: Option<&'a Version>,
    text: &'a mut String,
}

impl Printer<'_> {
    fn definition(&mut self) {
        *self.text += &format!("def {}(", self.function.name);
        for index in 0..self.function.parameters.len() {
            *self.text += if index > 0 { ", " } else { "" };
            *self.text += &self.function.variables[index].name;
            self.annotate(": ", |version| version.parameters[index]);
        }
        *self.text += ")";
        self.annotate(" -> ", |version| version.result);
        *self.text += "\n";
        self.block(&self.function.body, 1);
    }

    fn annotate(&mut self, separator: &str, pick: impl Fn(&Version) -> Type) {
        if let Some(Type { kinds, elements }) = self.version.map(pick) {
            *self.text += separator;
            *self.text += &match kinds.meets(Kinds::LIST) {
                true => kinds.to_string().replace("list", &format!("list[{elements}]")),
                false => kinds.to_string(),
            };
        }
    }

    fn block(&mut self, statements: &[Statement], depth: usize) {
        let (indent, name) =
            ("  ".repeat(depth), |variable: &usize| &self.function.variables[*variable].name);
        for statement in statements {
            let (head, operands): (String, &[ExpressionId]) = match &statement.action {
                Action::Evaluate(value) => ("evaluate".into(), &[*value]),
                Action::Print(value) => ("print".into(), &[*value]),
                Action::Return(value) => ("return".into(), &[*value]),
                Action::Assign(variable, value) => (format!("{} =", name(variable)), &[*value]),
                Action::Store(operands) => ("store".into(), operands),
                Action::If(condition, _) => ("if".into(), &[*condition]),
                Action::For(variable, list, _) => (format!("for {} in", name(variable)), &[*list]),
            };
            *self.text += &format!("{indent}{head}");
            operands.iter().for_each(|&operand| self.expression(operand));
            *self.text += &format!("  # line {}\n", statement.line);
            for (index, block) in statement.blocks().iter().enumerate() {
                if index > 0 && !block.is_empty() {
                    *self.text += &format!("{indent}else\n");
                }
                with_stack(|| self.block(block, depth + 1));
            }
        }
    }

    fn expression(&mut self, id: ExpressionId) {
        let form = self.function.form(id);
        let head = match form {
            Form::None => return *self.text += " None",
            Form::Boolean(value) => return *self.text += if *value { " True" } else { " False" },
            Form::Integer(value) => return *self.text += &format!(" {value}"),
            Form::Text(bytes) => return *self.text += &format!(" {:?}", String::from_utf8_lossy(bytes)),
            Form::Variable(variable) => {
                *self.text += &format!(" {}", self.function.variables[*variable].name);
                return self.annotate(":", |version| version.expressions[id]);
            }
            Form::List(_) => "list",
            Form::Index(_) => "index",
            Form::Negate(_) => "neg",
            Form::Not(_) => "not",
            Form::And(_) => "and",
            Form::Or(_) => "or",
            Form::Add(_) => "add",
            Form::Arithmetic(op, _) => op.name(),
            Form::Compare(condition, _) => condition.name(),
            Form::Unresolved(_) => "call",
            Form::Call(callee, _) => &format!("call {}", self.functions[*callee].name),
            Form::Length(_) => "len",
            Form::Range(_) => "range",
            Form::Blank(_) => "blank",
            Form::Append(..) => "append",
        };
        *self.text += &format!(" ({head}");
        form.operands().iter().for_each(|&operand| with_stack(|| self.expression(operand)));
        *self.text += ")";
        self.annotate(":", |version| version.expressions[id]);
    }
}
