//! The checker: the parser calls it for each construct, and it builds the typed tree.
//!
//! A faulty expression is reported and replaced by one of the error type, which every later check
//! lets pass in silence. So checking never stops the parser.

mod asm;
mod atomic;
mod build;
mod builtin;
mod call;
mod convert;
mod declaration;
mod declarator;
mod expression;
mod format;
mod function;
mod initializer;
mod library;
mod numeric;
mod operator;
mod parts;
mod scope;
mod shortcuts;
mod statement;
mod tag;

pub use asm::{AsmSyntax, OperandSyntax};
pub use builtin::is_builtin;
pub use convert::Purpose;
pub use declaration::{Declaration, Storage};
pub use declarator::{ArrayLength, Declarator, Derivation, Parameters, Specifiers};
pub use initializer::Initializing;
pub use scope::{Binding, TagKind};

use crate::names::{NameMap, Names};
use crate::options::Options;
use crate::report::Report;
use crate::source::Position;
use crate::tree::{ExprId, GlobalId, Statement, Unit};
use crate::types::{Type, Types};
use crate::warning::Warning;
use function::Body;
use rustc_hash::FxHashMap;
use scope::Scopes;
use tilecc_machine::DataLayout;

pub struct Checker<'a> {
    pub unit: Unit,
    pub names: &'a mut Names,
    pub report: &'a mut Report,
    pub options: &'a Options,
    scopes: Scopes,
    /// The functions and objects with linkage, whatever scope declared them.
    linked: NameMap<Option<GlobalId>>,
    strings: FxHashMap<(crate::names::Name, Type), GlobalId>,
    /// The function being defined, and those around it.
    body: Body,
    outer_bodies: Vec<Body>,
    /// The statements of the lists that are still open.
    statements: Vec<Statement>,
    /// Assignments of array lengths that must run before the type that has just been read is used.
    pub pending_lengths: Vec<ExprId>,
    /// How many enclosing operands are never evaluated. They give no warnings about values.
    pub unevaluated: u32,
    traces_builder: bool,
    /// Counts towards `limits::DATA_BYTES`.
    data_bytes: u64,
}

impl<'a> Checker<'a> {
    pub fn new(
        layout: &DataLayout,
        options: &'a Options,
        names: &'a mut Names,
        report: &'a mut Report,
        tokens: usize,
    ) -> Checker<'a> {
        let mut checker = Checker {
            unit: Unit::new(Types::new(layout), tokens),
            names,
            report,
            options,
            scopes: Scopes::default(),
            linked: NameMap::default(),
            strings: FxHashMap::default(),
            body: Body::default(),
            outer_bodies: Vec::new(),
            statements: Vec::new(),
            pending_lengths: Vec::new(),
            unevaluated: 0,
            data_bytes: 0,
            traces_builder: options.trace_builder,
        };
        checker.declare_built_in_types();
        checker
    }

    #[inline]
    pub fn ty(&self, id: ExprId) -> Type {
        self.unit[id].ty
    }

    #[inline]
    pub fn position(&self, id: ExprId) -> Position {
        self.unit[id].position
    }

    pub fn spell(&self, ty: Type) -> String {
        self.unit.types.spell(ty, self.names)
    }

    /// Reports an error, and returns the expression that stands for the faulty one.
    #[cold]
    pub fn fault(&mut self, position: Position, message: impl Into<String>) -> ExprId {
        self.report.error(position, message);
        self.invalid(position)
    }

    /// Reports that `operand` has the wrong type for `what`, unless it is faulty already.
    #[cold]
    fn wrong_type(&mut self, operand: ExprId, what: &str) -> ExprId {
        match self.ty(operand) {
            ty if ty.is_error() => operand,
            ty => {
                self.fault(self.position(operand), format!("{what}, but this has type `{}`", self.spell(ty)))
            }
        }
    }

    /// Warns about a value, unless it is never computed.
    fn warn_if_evaluated(&mut self, warning: Warning, position: Position, message: impl std::fmt::Display) {
        if self.unevaluated == 0 {
            self.report.warn(warning, position, message);
        }
    }
}
