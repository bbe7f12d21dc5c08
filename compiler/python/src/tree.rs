//! The syntax tree. A program is its functions, the last of which is the top level.
//!
//! Invariant: a function's expressions are numbered in the order of evaluation, operands first. So what
//! is evaluated between two points of the text is a range of numbers.

use crate::source::Span;
use tilecc_ir::{BinaryOp, Condition};

/// An index into `Function::expressions`.
pub type ExpressionId = usize;
/// An index into `Function::variables`.
pub type VariableId = usize;

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub span: Span,
    /// Once checked, they are the first variables, in order.
    pub parameters: Vec<(VariableId, Span)>,
    pub variables: Vec<Variable>,
    pub expressions: Vec<Expression>,
    pub body: Vec<Statement>,
    pub first_return: Option<Span>,
}

pub struct Variable {
    pub name: String,
    pub first_mention: Span,
    pub is_assigned: bool,
    pub is_appended_to: bool,
}

pub struct Expression {
    pub form: Form,
    pub span: Span,
    /// Nothing keeps the value once its user is done with it.
    pub is_borrowed: bool,
    /// A loop over this list takes its indexes, which a blank list stands for.
    pub yields_indexes: bool,
}

pub enum Form {
    None,
    Boolean(bool),
    Integer(i64),
    Text(Vec<u8>),
    Variable(VariableId),
    List(Vec<ExpressionId>),
    Index([ExpressionId; 2]),
    Negate(ExpressionId),
    Not(ExpressionId),
    And([ExpressionId; 2]),
    Or([ExpressionId; 2]),
    Add([ExpressionId; 2]),
    /// An operation on integers alone.
    Arithmetic(BinaryOp, [ExpressionId; 2]),
    Compare(Condition, [ExpressionId; 2]),
    /// A call of the name that the span covers. Checking turns it into one of the next three.
    Unresolved(Vec<ExpressionId>),
    Call(usize, Vec<ExpressionId>),
    Length(ExpressionId),
    /// `list(range(...))`.
    Range(Vec<ExpressionId>),
    /// A list of some length whose elements are stored before they are read.
    Blank(ExpressionId),
    /// A sum on its way back to the variable that its left operand came from.
    Append(VariableId, [ExpressionId; 2]),
}

/// The binary operators, from the loosest binding to the tightest. `not` comes after `and`.
pub const OPERATORS: [(&str, u8, Combine); 13] = [
    ("or", 1, Form::Or),
    ("and", 2, Form::And),
    ("==", COMPARISON, |pair| Form::Compare(Condition::Eq, pair)),
    ("!=", COMPARISON, |pair| Form::Compare(Condition::Ne, pair)),
    ("<", COMPARISON, |pair| Form::Compare(Condition::SLt, pair)),
    ("<=", COMPARISON, |pair| Form::Compare(Condition::SLe, pair)),
    (">", COMPARISON, |pair| Form::Compare(Condition::SGt, pair)),
    (">=", COMPARISON, |pair| Form::Compare(Condition::SGe, pair)),
    ("+", 4, Form::Add),
    ("-", 4, |pair| Form::Arithmetic(BinaryOp::Sub, pair)),
    ("*", 5, |pair| Form::Arithmetic(BinaryOp::Mul, pair)),
    ("//", 5, |pair| Form::Arithmetic(BinaryOp::SDiv, pair)),
    ("%", 5, |pair| Form::Arithmetic(BinaryOp::SRem, pair)),
];
pub const COMPARISON: u8 = 3;
pub const NEGATION: u8 = 6;

type Combine = fn([ExpressionId; 2]) -> Form;

pub struct Statement {
    pub action: Action,
    pub line: u32,
    /// The expressions in it, those of inner statements included.
    pub expressions: std::ops::Range<ExpressionId>,
    /// The variables that it may assign, each once.
    pub assigned: Vec<VariableId>,
}

pub enum Action {
    Evaluate(ExpressionId),
    Print(ExpressionId),
    Return(ExpressionId),
    Assign(VariableId, ExpressionId),
    /// The list, the index and the value.
    Store([ExpressionId; 3]),
    If(ExpressionId, [Vec<Statement>; 2]),
    For(VariableId, ExpressionId, Vec<Statement>),
}

impl Function {
    pub fn form(&self, id: ExpressionId) -> &Form {
        &self.expressions[id].form
    }
}

impl Form {
    pub fn operands(&self) -> &[ExpressionId] {
        use Form::*;
        match self {
            None | Boolean(_) | Integer(_) | Text(_) | Variable(_) => &[],
            Negate(operand) | Not(operand) | Length(operand) | Blank(operand) => {
                std::slice::from_ref(operand)
            }
            Index(pair) | And(pair) | Or(pair) | Add(pair) => pair,
            Append(_, pair) | Arithmetic(_, pair) | Compare(_, pair) => pair,
            List(all) | Unresolved(all) | Call(_, all) | Range(all) => all,
        }
    }
}

impl Statement {
    pub fn blocks(&self) -> &[Vec<Statement>] {
        match &self.action {
            Action::If(_, arms) => arms,
            Action::For(_, _, body) => std::slice::from_ref(body),
            _ => &[],
        }
    }
}
