//! The checked program: typed trees in arenas.
//!
//! Everything implicit has been made explicit: loads, conversions, the scaling of pointer arithmetic,
//! the parts of complex and vector arithmetic, the storage of variable-length arrays. Operators are
//! already the IR's, and an operator whose operands are constant has been folded.

use crate::attribute::Attributes;
use crate::names::Name;
use crate::source::Position;
use crate::types::{BitField, FieldId, Type, Types};
use cranelift_entity::{PrimaryMap, entity_impl};
use std::collections::BTreeMap;
use std::ops::{Index, Range};
use tilecc_ir::{AsmPiece, BinaryOp, Condition, Conversion, UnaryOp};

macro_rules! ids {
    ($($id:ident $prefix:literal)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(u32);
        entity_impl!($id, $prefix);
    )*};
}

ids!(ExprId "e" GlobalId "g" LocalId "l" LabelId "label" FunctionId "f" CleanupId "cleanup" InitializerId "init");

pub struct Unit {
    pub types: Types,
    pub expressions: PrimaryMap<ExprId, Expr>,
    pub expression_lists: Vec<ExprId>,
    pub statements: Vec<Statement>,
    pub initializers: PrimaryMap<InitializerId, Vec<Initial>>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub locals: PrimaryMap<LocalId, Local>,
    pub labels: PrimaryMap<LabelId, Label>,
    pub cleanups: PrimaryMap<CleanupId, Cleanup>,
    pub functions: PrimaryMap<FunctionId, Function>,
    /// Assembly at file scope.
    pub assembly: Vec<(Vec<u8>, Position)>,
}

/// A stretch of `Unit::expression_lists` or `Unit::statements`.
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    pub start: u32,
    pub end: u32,
}

/// A constant as the IR holds it. Two halves keep a node small, which `u128`'s alignment would not.
#[derive(Clone, Copy, Debug)]
pub struct Bits([u64; 2]);

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub position: Position,
}

/// The first seven kinds are *places*: they name memory. A value of a struct, union, complex or vector
/// type lies in memory too, so its members can be places.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    Local(LocalId),
    Global(GlobalId),
    Dereference(ExprId),
    Member(ExprId, FieldId),
    /// One part of a complex number or a vector.
    Part(ExprId, u32),
    /// The same memory as another type.
    View(ExprId),
    /// A compound literal in a function.
    Literal(LocalId, InitializerId),

    /// Stands for what has been reported as faulty.
    Error,
    Constant(Bits),
    Load(ExprId),
    Address(ExprId),
    /// The same bits as another type, or as `void` none.
    Retype(ExprId),
    Convert(Conversion, ExprId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Compare(Condition, ExprId, ExprId),
    /// The conditions of the next four are integers or pointers, true unless zero.
    Not(ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    /// A value that the programmer expects to be non-zero, or to be zero.
    Expect(ExprId, bool),
    /// A call that asks the optimizer whether a value is constant. Where a constant is needed, it is 0.
    IsConstant(ExprId),
    Comma(ExprId, ExprId),
    /// Evaluates the first once, for the second to use through `Shared`.
    Let(ExprId, ExprId),
    Shared(ExprId),
    Assign(ExprId, ExprId),
    /// An assignment whose value reads the target's old one as `Shared(target)`.
    Update {
        target: ExprId,
        value: ExprId,
        yields_old: bool,
    },
    Call(ExprId, List),
    /// A complex number or a vector, from its parts.
    Build(List),
    Statements(List),
    VaStart,
    /// From the address of a `va_list` to that of its next argument, which has this type.
    VaArg(ExprId, Type),
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub position: Position,
}

/// Blocks are spliced into their lists; `break`, `continue` and cases use labels.
#[derive(Clone, Debug)]
pub enum StatementKind {
    Expression(ExprId),
    Initialize(LocalId, InitializerId),
    If(ExprId, List, List),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Label(LabelId),
    /// A jump carries the innermost cleanup that is pending where it stands.
    Goto(LabelId, Option<CleanupId>),
    /// The end of a scope: the innermost pending cleanup before it and after it.
    Leave(Option<CleanupId>, Option<CleanupId>),
    ComputedGoto(ExprId),
    Return(Option<ExprId>, Option<CleanupId>),
    Asm(Box<Asm>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub condition: Option<ExprId>,
    pub tests_first: bool,
    pub body: List,
    pub step: Option<ExprId>,
    pub next: LabelId,
    pub exit: LabelId,
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub value: ExprId,
    /// From the first value of each range to its last and its label.
    pub cases: BTreeMap<i128, (i128, LabelId)>,
    pub default: Option<LabelId>,
    pub body: List,
    pub exit: LabelId,
}

#[derive(Clone, Debug, Default)]
pub struct Asm {
    pub template: Vec<AsmPiece>,
    pub operands: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    pub labels: Vec<LabelId>,
}

#[derive(Clone, Debug)]
pub struct AsmOperand {
    pub kind: tilecc_ir::AsmOperandKind,
    pub value: ExprId,
    pub constraint: String,
    /// The input with a matching constraint, which is stored in this output first.
    pub initial: Option<ExprId>,
}

/// One step of an initializer. Later steps overwrite earlier ones, and what none covers is zero.
#[derive(Clone, Copy, Debug)]
pub struct Initial {
    pub offset: u64,
    pub ty: Type,
    pub bits: Option<BitField>,
    /// `None` clears the part. An array's value may be a string of another length.
    pub value: Option<ExprId>,
}

/// The contents of a static object.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// How far the initializer reaches, which a flexible array member can take beyond the type's size.
    pub size: u64,
    /// The bytes after these are zero.
    pub bytes: Vec<u8>,
    pub addresses: BTreeMap<u64, (GlobalId, i64)>,
}

#[derive(Clone, Debug, Default)]
pub enum Definition {
    #[default]
    None,
    /// Zero, unless the unit defines it later.
    Tentative,
    Data(Image),
    Function(FunctionId),
    Alias(GlobalId),
}

/// A function or an object with static storage.
#[derive(Clone, Debug, Default)]
pub struct Global {
    /// Empty for a literal.
    pub name: Name,
    pub ty: Type,
    pub position: Position,
    pub external: bool,
    pub definition: Definition,
    pub attributes: Attributes,
    pub is_string: bool,
    pub is_inline: bool,
    /// Whether a declaration at file scope lacks `inline` or has `extern`, which in C99 exports the body.
    pub has_plain_declaration: bool,
    /// Whether the body is only there to be inlined.
    pub inline_only: bool,
    /// Declared by a call or by the compiler, so that a real declaration may differ.
    pub implicit: bool,
    pub used: bool,
    /// For a nested function, the one around it.
    pub parent: Option<FunctionId>,
    /// Where the block ends, for one that is declared in a block.
    pub scope_end: Position,
}

#[derive(Clone, Debug, Default)]
pub struct Local {
    /// Empty for a temporary.
    pub name: Name,
    pub ty: Type,
    pub position: Position,
    /// `None` in a prototype that is not a definition's.
    pub owner: Option<FunctionId>,
    /// From an attribute or `_Alignas`; else 0.
    pub align: u32,
    /// For a variable-length array, the variable that points to its storage.
    pub storage: Option<LocalId>,
    pub is_register: bool,
    pub is_parameter: bool,
    pub declared_as_array: bool,
    pub used: bool,
    pub address_taken: bool,
    pub assigned: bool,
    pub first_read: Option<Position>,
    pub scope_end: Position,
}

#[derive(Clone, Debug, Default)]
pub struct Label {
    pub name: Name,
    pub position: Position,
    pub owner: Option<FunctionId>,
    pub defined: bool,
    pub used: bool,
    /// The innermost cleanup that is pending where it stands.
    pub cleanup: Option<CleanupId>,
    /// What its address is, once that is taken.
    pub number: Option<u32>,
    /// The `jmp_buf` through which nested functions jump here.
    pub buffer: Option<LocalId>,
}

/// Something to do when control leaves a declaration's scope.
#[derive(Clone, Copy, Debug)]
pub struct Cleanup {
    pub outer: Option<CleanupId>,
    pub action: Option<ExprId>,
    /// Whether the declaration has a variably modified type. No jump may enter its scope.
    pub variably_modified: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub global: GlobalId,
    pub result: Type,
    pub variadic: bool,
    pub parameters: Vec<LocalId>,
    pub body: List,
    /// The position of the closing brace.
    pub end: Position,
    pub nested: Vec<FunctionId>,
    /// The labels whose addresses are taken. The address of the first is 1, and so on.
    pub addressed_labels: Vec<LabelId>,
    /// If it calls `alloca`: what marks the side stack on entry, and what releases it on return.
    pub side_stack: Option<(ExprId, ExprId)>,
    pub calls_setjmp: bool,
    pub asm_statements: u32,
    /// Whether its calls to the IR builder are to be shown.
    pub is_traced: bool,
}

impl List {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<u128> for Bits {
    fn from(bits: u128) -> Bits {
        Bits([bits as u64, (bits >> 64) as u64])
    }
}

impl Bits {
    pub fn get(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }
}

impl ExprKind {
    pub fn is_place(self) -> bool {
        use ExprKind::*;
        matches!(self, Local(_) | Global(_) | Dereference(_) | Member(..) | Part(..) | View(_) | Literal(..))
    }
}

impl Index<ExprId> for Unit {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.expressions[id]
    }
}

impl Unit {
    pub fn new(types: Types, tokens: usize) -> Unit {
        Unit {
            types,
            expressions: PrimaryMap::with_capacity(tokens / 2),
            expression_lists: Vec::new(),
            statements: Vec::new(),
            initializers: PrimaryMap::new(),
            globals: PrimaryMap::with_capacity(512),
            locals: PrimaryMap::with_capacity(1024),
            labels: PrimaryMap::new(),
            cleanups: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            assembly: Vec::new(),
        }
    }

    #[inline]
    pub fn constant(&self, id: ExprId) -> Option<u128> {
        if let ExprKind::Constant(bits) = self[id].kind { Some(bits.get()) } else { None }
    }

    pub fn list(&self, list: List) -> &[ExprId] {
        &self.expression_lists[list.range()]
    }

    /// The function that a callee names, if it names one.
    pub fn named_function(&self, callee: ExprId) -> Option<GlobalId> {
        let ExprKind::Address(place) = self[callee].kind else { return None };
        if let ExprKind::Global(id) = self[place].kind { Some(id) } else { None }
    }

    /// The cleanups that a jump leaves, innermost first. A later cleanup has a greater number than those
    /// around it, so the walk ends at the first that is also around the target.
    pub fn cleanups_left(&self, mut from: Option<CleanupId>, mut to: Option<CleanupId>) -> Vec<Cleanup> {
        let mut left = Vec::new();
        while let Some(inner) = from.max(to).filter(|_| from != to) {
            if from > to {
                left.push(self.cleanups[inner]);
                from = self.cleanups[inner].outer;
            } else {
                to = self.cleanups[inner].outer;
            }
        }
        left
    }
}
