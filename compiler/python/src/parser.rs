//! Recursive descent, with precedence climbing for operators. It stops at the first error.

use crate::lexer::{Token, unescape};
use crate::limits::{BLOCK_NESTING, EXPRESSION_NESTING, PARAMETERS, with_stack};
use crate::outside;
use crate::source::{Source, Span};
use crate::tree::*;
use rustc_hash::FxHashMap;
use tilecc_diagnostics::Diagnostic;

type Result<T> = std::result::Result<T, Diagnostic>;

struct Parser<'a> {
    source: &'a Source,
    tokens: &'a [(Token, Span)],
    at: usize,
    depth: u32,
    /// The function being read, and its variables by name.
    function: Function,
    variables: FxHashMap<&'a str, VariableId>,
}

/// program = {function} statement {statement}
pub fn parse(source: &Source, tokens: &[(Token, Span)]) -> Result<Vec<Function>> {
    let mut parser = Parser {
        source,
        tokens,
        at: 0,
        depth: 0,
        function: Function::default(),
        variables: FxHashMap::default(),
    };
    let mut functions = Vec::new();
    while parser.accept("def") {
        functions.push(parser.function()?);
    }
    let span = parser.span();
    let body = parser.statements(Token::EndOfFile)?;
    functions.push(Function { name: "main".into(), span, body, ..parser.function });
    Ok(functions)
}

impl Parser<'_> {
    /// function = "def" NAME "(" [NAME {"," NAME}] ")" body
    fn function(&mut self) -> Result<Function> {
        let span = self.name()?;
        self.expect("(")?;
        let parameters =
            self.separated(")", |parser| parser.name().map(|name| (parser.assigned(name), name)))?;
        if let Some(&(_, extra)) = parameters.get(PARAMETERS) {
            return Err(self
                .source
                .error(extra, format!("a function may have at most {PARAMETERS} parameters")));
        }
        let (name, body) = (self.source.word(span).into(), self.body()?);
        self.variables = FxHashMap::default();
        Ok(Function { name, span, parameters, body, ..std::mem::take(&mut self.function) })
    }

    /// body = ":" (line | NEWLINE BEGIN statement {statement} END)
    fn body(&mut self) -> Result<Vec<Statement>> {
        self.expect(":")?;
        if self.peek() != Token::Newline {
            return Ok(vec![self.statement(Self::line)?]);
        }
        self.at += 1;
        self.take(Token::Begin, "an indented block")?;
        let statements = with_stack(|| self.statements(Token::End))?;
        self.at += 1;
        Ok(statements)
    }

    fn statements(&mut self, end: Token) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while statements.is_empty() || self.peek() != end {
            statements.push(self.statement(Self::action)?);
        }
        Ok(statements)
    }

    fn statement(&mut self, read: fn(&mut Self) -> Result<Action>) -> Result<Statement> {
        let (line, first) = (self.span().line, self.function.expressions.len());
        let action = read(self)?;
        let expressions = first..self.function.expressions.len();
        let mut statement = Statement { action, line, expressions, assigned: Vec::new() };
        let inner = statement.blocks().iter().flatten().flat_map(|inner| &inner.assigned);
        let mut assigned: Vec<VariableId> = inner.copied().collect();
        if let Action::Assign(variable, _) | Action::For(variable, ..) = statement.action {
            assigned.push(variable);
        }
        assigned.sort();
        assigned.dedup();
        statement.assigned = assigned;
        Ok(statement)
    }

    /// statement = "if" expression body ["else" body] | "for" NAME "in" expression body | line
    fn action(&mut self) -> Result<Action> {
        if self.accept("if") {
            let (condition, then) = (self.expression(0)?, self.body()?);
            let otherwise = if self.accept("else") { self.body()? } else { Vec::new() };
            Ok(Action::If(condition, [then, otherwise]))
        } else if self.accept("for") {
            let name = self.name()?;
            self.expect("in")?;
            let action = Action::For(self.assigned(name), self.expression(0)?, self.body()?);
            match self.peek() {
                Token::Word("else") => {
                    Err(self.source.error(self.span(), outside::message("`else` after a loop")))
                }
                _ => Ok(action),
            }
        } else {
            self.line()
        }
    }

    /// line = ("return" expression | "print" "(" expression ")" | [place "="] expression) NEWLINE
    fn line(&mut self) -> Result<Action> {
        let span = self.span();
        let action = if self.accept("return") {
            self.function.first_return.get_or_insert(span);
            Action::Return(self.expression(0)?)
        } else if self.accept("print") {
            self.expect("(")?;
            Action::Print(self.enclosed(")")?)
        } else if self.peek() == Token::Name && self.tokens[self.at + 1].0 == Token::Word("=") {
            self.at += 2;
            Action::Assign(self.assigned(span), self.expression(0)?)
        } else {
            let start = self.at;
            let left = self.expression(0).map_err(|error| match self.at == start {
                true => self.unexpected("a statement"),
                false => error,
            })?;
            let ends_in_bracket = self.tokens[self.at - 1].0 == Token::Word("]");
            match (self.accept("="), self.function.form(left)) {
                (false, _) => Action::Evaluate(left),
                (true, &Form::Index([list, index])) if ends_in_bracket => {
                    self.function.expressions.pop();
                    Action::Store([list, index, self.expression(0)?])
                }
                _ => return Err(self.source.error(span, "only a name or an element can be assigned to")),
            }
        };
        self.take(Token::Newline, "the end of the line").map(|_| action)
    }

    /// An expression whose binary operators bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: u8) -> Result<ExpressionId> {
        if self.depth > EXPRESSION_NESTING {
            let message = format!("expressions may nest at most {EXPRESSION_NESTING} deep");
            return Err(self.source.error(self.span(), message));
        }
        self.depth += 1;
        let (mut left, mut is_comparison) = (with_stack(|| self.operand())?, false);
        while let Token::Word(word) = self.peek()
            && let Some(&(_, binding, combine)) =
                OPERATORS.iter().find(|row| row.0 == word && row.1 >= loosest)
        {
            let span = self.span();
            if std::mem::replace(&mut is_comparison, binding == COMPARISON) && is_comparison {
                return Err(self.source.error(span, outside::message("a chain of comparisons")));
            }
            self.at += 1;
            let right = self.expression(binding + 1)?;
            left = self.add(combine([left, right]), span);
        }
        self.depth -= 1;
        Ok(left)
    }

    /// operand = ("not" | "-") expression | (atom | "(" expression ")") {"[" expression "]"}
    fn operand(&mut self) -> Result<ExpressionId> {
        let span = self.span();
        if self.accept("not") {
            return self.expression(COMPARISON).map(|operand| self.add(Form::Not(operand), span));
        }
        if self.accept("-") {
            let operand = self.expression(NEGATION)?;
            return Ok(match &mut self.function.expressions[operand].form {
                Form::Integer(number) => {
                    *number = -*number;
                    operand
                }
                _ => self.add(Form::Negate(operand), span),
            });
        }
        let mut value = match self.accept("(") {
            true => self.enclosed(")")?,
            false => self.atom().map(|form| self.add(form, span))?,
        };
        while self.accept("[") {
            let index = self.enclosed("]")?;
            value = self.add(Form::Index([value, index]), span);
        }
        Ok(value)
    }

    /// atom = literal | NAME ["(" arguments ")"] | "[" arguments "]"
    fn atom(&mut self) -> Result<Form> {
        let (token, span) = self.tokens[self.at];
        self.at += 1;
        Ok(match token {
            Token::Integer(number) => Form::Integer(number),
            Token::Text => Form::Text(unescape(self.source.bytes(span))),
            Token::Word("None") => Form::None,
            Token::Word(word @ ("True" | "False")) => Form::Boolean(word == "True"),
            Token::Word("[") => Form::List(self.separated("]", |parser| parser.expression(0))?),
            Token::Name if self.accept("(") => {
                Form::Unresolved(self.separated(")", |parser| parser.expression(0))?)
            }
            Token::Name => Form::Variable(self.variable(span)),
            _ => {
                self.at -= 1;
                return Err(self.unexpected("an expression"));
            }
        })
    }

    fn enclosed(&mut self, close: &'static str) -> Result<ExpressionId> {
        let inner = self.expression(0)?;
        self.expect(close).map(|()| inner)
    }

    fn separated<T>(&mut self, close: &'static str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            if !items.is_empty() && !self.accept(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn add(&mut self, form: Form, span: Span) -> ExpressionId {
        self.function.expressions.push(Expression { form, span, is_borrowed: false, yields_indexes: false });
        self.function.expressions.len() - 1
    }

    fn variable(&mut self, name: Span) -> VariableId {
        let variables = &mut self.function.variables;
        *self.variables.entry(self.source.word(name)).or_insert_with_key(|&word| {
            variables.push(Variable {
                name: word.into(),
                first_mention: name,
                is_assigned: false,
                is_appended_to: false,
            });
            variables.len() - 1
        })
    }

    fn assigned(&mut self, name: Span) -> VariableId {
        let variable = self.variable(name);
        self.function.variables[variable].is_assigned = true;
        variable
    }

    fn peek(&self) -> Token {
        self.tokens[self.at].0
    }

    fn span(&self) -> Span {
        self.tokens[self.at].1
    }

    fn accept(&mut self, word: &'static str) -> bool {
        let is_next = self.peek() == Token::Word(word);
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, word: &'static str) -> Result<()> {
        if self.accept(word) { Ok(()) } else { Err(self.unexpected(&format!("`{word}`"))) }
    }

    fn name(&mut self) -> Result<Span> {
        self.take(Token::Name, "a name")
    }

    fn take(&mut self, token: Token, description: &str) -> Result<Span> {
        if self.peek() != token {
            return Err(self.unexpected(description));
        }
        self.at += 1;
        Ok(self.tokens[self.at - 1].1)
    }

    fn unexpected(&self, expected: &str) -> Diagnostic {
        let (source, (next, span)) = (self.source, self.tokens[self.at]);
        let is_layout = |entry: &(Token, Span)| matches!(entry.0, Token::Newline | Token::Begin | Token::End);
        let start = self.tokens[..self.at].iter().rposition(is_layout).map_or(0, |index| index + 1);
        let mut names = self.tokens[start..=self.at].iter().filter(|entry| entry.0 == Token::Name);
        if let Some(&(_, keyword)) = names.find(|entry| outside::is_keyword(source.word(entry.1))) {
            return source.error(keyword, outside::message(&format!("`{}`", source.word(keyword))));
        }
        let line: Vec<Token> = self.tokens[start..self.at].iter().map(|entry| entry.0).collect();
        if let Some(what) = outside::construct(&line, next) {
            return source.error(span, outside::message(what));
        }
        let found = match next {
            Token::Invalid(message) => return source.error(span, message),
            Token::TooDeep => {
                return source.error(span, format!("blocks may nest at most {BLOCK_NESTING} deep"));
            }
            Token::Begin => return source.error(span, "this line is indented, but no block starts here"),
            Token::Newline => "the end of the line".into(),
            Token::End => "the end of the block".into(),
            Token::EndOfFile => "the end of the file".into(),
            Token::Text => "a string".into(),
            _ => format!("`{}`", source.word(span)),
        };
        source.error(span, format!("expected {expected}, but found {found}"))
    }
}
