//! Parsing one statement, and the syntax trees of meanings.

use crate::source::Line;
use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pair;
use tilecc_diagnostics::Diagnostic;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// The parser and the lowering recurse on nesting, and on chains of operators.
const DEEPEST_NESTING: usize = 40;
const MOST_OPERATORS: usize = 200;

#[derive(pest_derive::Parser)]
#[grammar = "grammar.pest"]
struct Grammar;

/// A piece of a statement, which knows its place.
#[derive(Clone)]
pub struct Node<'a> {
    pub line: &'a Line,
    pair: Pair<'a, Rule>,
}

/// The children of a node that have not been taken yet.
pub struct Children<'a>(std::iter::Peekable<std::vec::IntoIter<Node<'a>>>);

pub fn parse(rule: Rule, line: &Line) -> Result<Node<'_>> {
    let mut depth = 0usize;
    for (at, mark) in line.text.char_indices() {
        depth = depth.saturating_add_signed("([{".contains(mark) as isize - ")]}".contains(mark) as isize);
        if depth > DEEPEST_NESTING {
            return Err(line.error_at(at, 1, format!("brackets may nest {DEEPEST_NESTING} deep")));
        }
    }
    if line.text.matches('?').count() + line.text.matches("else").count() > MOST_OPERATORS {
        return Err(line.error(format!("one statement may have {MOST_OPERATORS} alternatives")));
    }
    match Grammar::parse(rule, &line.text) {
        Ok(mut pairs) => {
            Ok(Node { line, pair: pairs.next().ok_or_else(|| line.error("expected a statement"))? })
        }
        Err(error) => {
            let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
            let mut expected: Vec<&str> = match &error.variant {
                ErrorVariant::ParsingError { positives, .. } => {
                    positives.iter().map(|&rule| describe(rule)).collect()
                }
                ErrorVariant::CustomError { .. } => Vec::new(),
            };
            expected.sort_unstable();
            expected.dedup();
            let message = match rule {
                Rule::machine_line if at == 0 => "this is not a statement of a `machine` block".into(),
                _ => format!("expected {}", expected.join(", or ")),
            };
            Err(line.error_at(at, 1, message))
        }
    }
}

fn describe(rule: Rule) -> &'static str {
    match rule {
        Rule::EOI => "the end of the line",
        Rule::name | Rule::names | Rule::name_range => "a name",
        Rule::number | Rule::signed | Rule::constant => "a number",
        Rule::string => "text in double quotes",
        Rule::range => "a range such as `0..255`",
        Rule::term | Rule::unary | Rule::expression | Rule::call | Rule::effect => "a value",
        Rule::operator | Rule::arithmetic | Rule::index | Rule::assignment => "an operator",
        Rule::hole | Rule::shape | Rule::shape_text => {
            "`SYNTAX | ENCODING | CYCLES | MEANING` or `SYNTAX => STEPS`"
        }
        Rule::encoding | Rule::group | Rule::field | Rule::bits | Rule::sized => "a part of the encoding",
        Rule::binding | Rule::branch | Rule::result | Rule::statements => "a statement",
        Rule::parameters => "parameters in parentheses",
        Rule::environment => "`hosted` or `bare`",
        _ => "another word",
    }
}

impl<'a> Node<'a> {
    pub fn rule(&self) -> Rule {
        self.pair.as_rule()
    }

    pub fn text(&self) -> &'a str {
        self.pair.as_str().trim()
    }

    pub fn children(&self) -> Children<'a> {
        let nodes: Vec<_> =
            self.pair.clone().into_inner().map(|pair| Node { line: self.line, pair }).collect();
        Children(nodes.into_iter().peekable())
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.line.error_at(self.pair.as_span().start(), self.text().len(), message)
    }

    /// The value of a `number`, `signed` or `constant`.
    pub fn number(&self) -> Result<i64> {
        if self.rule() == Rule::constant {
            return self.constant();
        }
        let (sign, digits) = self.text().strip_prefix('-').map_or((1, self.text()), |digits| (-1, digits));
        let value = tilecc_syntax::template::number(&digits.replace('_', ""));
        value
            .map(|value| value.wrapping_mul(sign))
            .ok_or_else(|| self.error("this is not a number of at most 64 bits"))
    }

    pub fn number_in(&self, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
        let (value, min, max) = (self.number()?, range.start(), range.end());
        range
            .contains(&value)
            .then_some(value)
            .ok_or_else(|| self.error(format!("expected {min} to {max}, not {value}")))
    }

    fn constant(&self) -> Result<i64> {
        let mut parts = self.children();
        let (mut sum, mut product) = (0i64, parts.take_one().number()?);
        while let Some(operator) = parts.next() {
            let value = parts.take_one().number()?;
            (sum, product) = match operator.text() {
                "+" => (sum.wrapping_add(product), value),
                "-" => (sum.wrapping_add(product), value.wrapping_neg()),
                "*" => (sum, product.wrapping_mul(value)),
                _ => (sum, product.checked_div(value).ok_or_else(|| self.error("division by zero"))?),
            };
        }
        Ok(sum.wrapping_add(product))
    }

    /// Picks the value that goes with this word.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(word, _)| *word == self.text());
        found.map(|&(_, value)| value).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| format!("`{word}`")).collect();
            self.error(format!("expected one of {}", words.join(", ")))
        })
    }
}

impl<'a> Children<'a> {
    /// The next child, which the grammar guarantees.
    pub fn take_one(&mut self) -> Node<'a> {
        self.0.next().expect("the grammar has this child")
    }

    pub fn take_if(&mut self, rule: Rule) -> Option<Node<'a>> {
        self.0.next_if(|node| node.rule() == rule)
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.0.next()
    }
}

pub struct Expression<'a> {
    pub node: Node<'a>,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    Number(u64),
    Name(&'a str),
    Call(&'a str, Vec<Expression<'a>>),
    /// Memory, a table's entry, or bits from the first index down to the second.
    Index(Box<Expression<'a>>, Vec<Expression<'a>>),
    Unary(&'a str, Box<Expression<'a>>),
    Binary(&'a str, Box<[Expression<'a>; 2]>),
    Choice(Box<[Expression<'a>; 3]>),
}

pub enum Statement<'a> {
    Let(Node<'a>, Expression<'a>),
    If(Expression<'a>, Vec<Statement<'a>>, Vec<Statement<'a>>),
    Return(Expression<'a>),
    Evaluate(Expression<'a>),
    /// The operator is empty for a plain assignment.
    Assign(Expression<'a>, &'a str, Expression<'a>),
}

pub fn statements<'a>(node: &Node<'a>) -> Result<Vec<Statement<'a>>> {
    match node.rule() {
        Rule::statements => node.children().map(|child| statement(&child)).collect(),
        _ => Ok(vec![statement(node)?]),
    }
}

fn statement<'a>(node: &Node<'a>) -> Result<Statement<'a>> {
    let mut parts = node.children();
    let first = parts.take_one();
    Ok(match node.rule() {
        Rule::binding => Statement::Let(first, expression(&parts.take_one())?),
        Rule::result => Statement::Return(expression(&first)?),
        Rule::branch => {
            let then = statements(&parts.take_one())?;
            let otherwise = parts.next().map(|node| statements(&node)).transpose()?;
            Statement::If(expression(&first)?, then, otherwise.unwrap_or_default())
        }
        _ => match parts.next() {
            None => Statement::Evaluate(term(&first)?),
            Some(operator) => {
                let operator = operator.text().trim_end_matches('=');
                Statement::Assign(term(&first)?, operator, expression(&parts.take_one())?)
            }
        },
    })
}

/// As in Rust, comparisons bind less tightly than `&`, `^` and `|`.
const PRECEDENCE: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", ">", "<=", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub fn expression<'a>(node: &Node<'a>) -> Result<Expression<'a>> {
    let (chain, arms): (Vec<_>, Vec<_>) = node.children().partition(|child| child.rule() != Rule::expression);
    if chain.len() > 2 * MOST_OPERATORS {
        return Err(node.error(format!("an expression may have {MOST_OPERATORS} operators")));
    }
    let value = operators(&chain)?;
    let [yes, no] = &arms[..] else { return Ok(value) };
    let kind = Kind::Choice(Box::new([value, expression(yes)?, expression(no)?]));
    Ok(Expression { node: node.clone(), kind })
}

/// Splits terms and operators at the last of the weakest operators.
fn operators<'a>(chain: &[Node<'a>]) -> Result<Expression<'a>> {
    let strength = |&at: &usize| PRECEDENCE.iter().position(|level| level.contains(&chain[at].text()));
    let Some(at) = (1..chain.len()).step_by(2).rev().min_by_key(strength) else { return term(&chain[0]) };
    let sides = Box::new([operators(&chain[..at])?, operators(&chain[at + 1..])?]);
    Ok(Expression { node: chain[at].clone(), kind: Kind::Binary(chain[at].text(), sides) })
}

fn term<'a>(node: &Node<'a>) -> Result<Expression<'a>> {
    if node.children().count() > DEEPEST_NESTING {
        return Err(node.error(format!("a value may have {DEEPEST_NESTING} signs and indexes")));
    }
    let mut parts = node.children();
    let signs: Vec<_> = std::iter::from_fn(|| parts.take_if(Rule::unary)).collect();
    let expressions = |nodes: Children<'a>| nodes.map(|node| expression(&node)).collect::<Result<Vec<_>>>();
    let primary = parts.take_one();
    let mut value = match primary.rule() {
        Rule::number => Expression { kind: Kind::Number(primary.number()? as u64), node: primary },
        Rule::name => Expression { kind: Kind::Name(primary.text()), node: primary },
        Rule::call => {
            let mut arguments = primary.children();
            let name = arguments.take_one();
            Expression { kind: Kind::Call(name.text(), expressions(arguments)?), node: name }
        }
        _ => expression(&primary)?,
    };
    for index in parts {
        value = Expression {
            kind: Kind::Index(Box::new(value), expressions(index.children())?),
            node: node.clone(),
        };
    }
    for sign in signs.into_iter().rev() {
        value = Expression { kind: Kind::Unary(sign.text(), Box::new(value)), node: sign };
    }
    Ok(value)
}
