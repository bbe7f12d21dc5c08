//! Instructions and terminators.

use crate::{BinaryOp, Block, Condition, Conversion, Signature, Slot, SymbolId, Type, UnaryOp, Value};
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

/// What defines a value. The first five kinds are *leaves*: they stand in no block, may be used
/// anywhere, and are shared, so equal leaves are the same `Value`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Inst {
    /// An integer, zero-extended, or the bits of a float.
    Const(u128),
    /// The address of a symbol, plus an offset.
    Global(SymbolId, i64),
    /// The address of a frame slot, plus an offset.
    Local(Slot, i64),
    /// See `Signature` for the numbering.
    Param(u32),
    Undefined,

    /// One entry for each distinct predecessor.
    Phi(Vec<(Block, Value)>),
    Copy(Value),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value, Wrap),
    /// 1 or 0, of any integer type.
    Compare(Condition, Value, Value),
    Convert(Conversion, Value),
    /// The second operand if the first, of any integer type, is not zero; else the third.
    Select(Value, Value, Value),
    Load(Value, Access),
    Store {
        address: Value,
        value: Value,
        access: Access,
    },
    /// The two ranges are the same or do not overlap. `size` has the pointer type.
    MemCopy {
        to: Value,
        from: Value,
        size: Value,
        align: u8,
        volatile: bool,
    },
    /// `byte` is an `I8`.
    MemSet {
        to: Value,
        byte: Value,
        size: Value,
        align: u8,
        volatile: bool,
    },
    Call(Box<Call>),
    /// The first value of a `va_list`, which is a pointer.
    VaStart,
    /// Advances the `va_list` at the given address, and yields the address of the argument passed over.
    VaArg(Value, crate::Passing),
    /// With labels, it yields 0 if it falls through and `n + 1` if it jumps to label `n`.
    Asm(Box<Asm>),
    /// The second word of the result of the call just before it. Only legalization makes it.
    SecondResult,
    /// The second word of what the block then returns. Only legalization makes it.
    ReturnSecond(Value),
}

/// What an `Add`, `Sub`, `Mul` or `Shl` promises. If it breaks the promise, its value is unspecified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Wrap {
    pub no_signed: bool,
    pub no_unsigned: bool,
}

impl Wrap {
    pub const ANY: Wrap = Wrap { no_signed: false, no_unsigned: false };
    pub const NO_SIGNED: Wrap = Wrap { no_signed: true, no_unsigned: false };
    pub const NO_UNSIGNED: Wrap = Wrap { no_signed: false, no_unsigned: true };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    /// The type in memory. Only after legalization may the value be wider: a store then truncates,
    /// and a load extends as `signed` says.
    pub ty: Type,
    pub signed: bool,
    pub volatile: bool,
    /// What the address is known to be a multiple of, at most 16.
    pub align: u8,
    pub alias: AliasClass,
}

/// What the language's rules say about which accesses can overlap. The default overlaps everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AliasClass {
    /// Accesses of different non-zero kinds never overlap. A kind means the same in every module.
    pub kind: u8,
    /// For a scalar member of a struct, a non-zero hash of the innermost struct's tag that is the same
    /// in every module; else 0. Members at different offsets of one struct never overlap.
    pub record: u32,
    pub offset: u16,
}

impl Access {
    /// Naturally aligned, not volatile, and able to overlap anything.
    pub fn plain(ty: Type) -> Access {
        Access { ty, signed: false, volatile: false, align: ty.size(), alias: AliasClass::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub callee: Value,
    /// As the caller sees it, with a parameter for each variadic argument too. In old-style C it may
    /// differ from the callee's own.
    pub signature: Signature,
    pub arguments: Vec<Value>,
}

/// GNU inline assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Asm {
    pub template: Vec<AsmPiece>,
    pub operands: Vec<AsmOperand>,
    /// Register names. Every `Asm` is taken to read and write memory.
    pub clobbers: Vec<String>,
    pub labels: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AsmPiece {
    Text(Vec<u8>),
    Operand(u32),
    Label(u32),
    /// `%=`: a number that no other copy of the statement has.
    Unique,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AsmOperand {
    pub kind: AsmOperandKind,
    pub value: Value,
    /// The constraint's letters, without `=`, `+` or `&`.
    pub constraint: String,
}

/// A matching constraint is an `InOut` whose place the front end has stored the input in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AsmOperandKind {
    /// The value itself, in a register or slot.
    Input,
    /// A constant or a symbol's address, written into the text.
    Immediate,
    /// The value is the address of the operand.
    Memory,
    /// The value is the address that the result goes to.
    Output(Type),
    /// The value is the address that the operand comes from and goes back to.
    InOut(Type),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Block),
    /// Goes to `then` if `condition`, of any integer type, is not zero. `likely` is the programmer's
    /// guess at whether it does.
    Branch {
        condition: Value,
        then: Block,
        otherwise: Block,
        likely: Option<bool>,
    },
    /// Cases are distinct, zero-extended and in any order.
    Switch {
        value: Value,
        cases: Vec<(u128, Block)>,
        default: Block,
    },
    /// Goes to the target whose address lies `index` bytes into a table of them. Only legalization makes it.
    Table {
        index: Value,
        targets: Vec<Block>,
    },
    /// Without a value in a function that has a scalar result, the result is undefined.
    Return(Option<Value>),
    #[default]
    Unreachable,
}

/// One body for the shared and the mutable walk over an instruction's operands.
macro_rules! visit_operands {
    ($inst:expr, $visit:ident, $($borrow:tt)+) => {
        match $inst {
            Inst::Const(_) | Inst::Global(..) | Inst::Local(..) | Inst::Param(_) => {}
            Inst::Undefined | Inst::VaStart | Inst::SecondResult => {}
            Inst::ReturnSecond(x) => $visit(x),
            Inst::Phi(entries) => entries.into_iter().for_each(|(_, value)| $visit(value)),
            Inst::Copy(x) | Inst::Unary(_, x) | Inst::Convert(_, x) | Inst::Load(x, _) | Inst::VaArg(x, _) => {
                $visit(x)
            }
            Inst::Binary(_, x, y, _) | Inst::Compare(_, x, y) | Inst::Store { address: x, value: y, .. } => {
                $visit(x);
                $visit(y);
            }
            Inst::Select(x, y, z)
            | Inst::MemCopy { to: x, from: y, size: z, .. }
            | Inst::MemSet { to: x, byte: y, size: z, .. } => {
                $visit(x);
                $visit(y);
                $visit(z);
            }
            Inst::Call(call) => {
                $visit($($borrow)+ call.callee);
                ($($borrow)+ call.arguments).into_iter().for_each($visit);
            }
            Inst::Asm(asm) => {
                ($($borrow)+ asm.operands).into_iter().for_each(|operand| $visit($($borrow)+ operand.value))
            }
        }
    };
}

impl Inst {
    pub fn is_leaf(&self) -> bool {
        matches!(self, Inst::Const(_) | Inst::Global(..) | Inst::Local(..) | Inst::Param(_) | Inst::Undefined)
    }

    /// Whether the value depends on the operands alone, so that it may be dropped or shared. A division
    /// is pure, but must not be moved to where it might divide by zero.
    pub fn is_pure(&self) -> bool {
        use Inst::*;
        self.is_leaf()
            || matches!(self, Copy(_) | Unary(..) | Binary(..) | Compare(..) | Convert(..) | Select(..))
    }

    /// Whether it must run even if nothing uses its value. Every call counts.
    pub fn has_effect(&self) -> bool {
        match self {
            Inst::Load(_, access) => access.volatile,
            Inst::Phi(_) | Inst::VaStart => false,
            other => !other.is_pure(),
        }
    }

    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        visit_operands!(self, visit, &)
    }

    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        visit_operands!(self, visit, &mut)
    }

    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let mut operands = SmallVec::new();
        self.for_each_operand(|operand| operands.push(operand));
        operands
    }
}

impl Terminator {
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Terminator::Branch { condition: value, .. }
            | Terminator::Switch { value, .. }
            | Terminator::Table { index: value, .. } => Some(value),
            Terminator::Return(value) => value,
            Terminator::Jump(_) | Terminator::Unreachable => None,
        }
    }

    pub fn operand_mut(&mut self) -> Option<&mut Value> {
        match self {
            Terminator::Branch { condition: value, .. }
            | Terminator::Switch { value, .. }
            | Terminator::Table { index: value, .. } => Some(value),
            Terminator::Return(value) => value.as_mut(),
            Terminator::Jump(_) | Terminator::Unreachable => None,
        }
    }

    /// The distinct blocks that may run next.
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        let mut blocks: SmallVec<[Block; 2]> = match self {
            Terminator::Jump(target) => return smallvec![*target],
            Terminator::Branch { then, otherwise, .. } if then == otherwise => return smallvec![*then],
            Terminator::Branch { then, otherwise, .. } => return smallvec![*then, *otherwise],
            Terminator::Return(_) | Terminator::Unreachable => return smallvec![],
            Terminator::Switch { cases, default, .. } => {
                cases.iter().map(|case| case.1).chain([*default]).collect()
            }
            Terminator::Table { targets, .. } => targets.iter().copied().collect(),
        };
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    pub fn for_each_target_mut(&mut self, mut visit: impl FnMut(&mut Block)) {
        match self {
            Terminator::Jump(target) => visit(target),
            Terminator::Branch { then, otherwise, .. } => [then, otherwise].into_iter().for_each(visit),
            Terminator::Switch { cases, default, .. } => {
                cases.iter_mut().map(|case| &mut case.1).chain([default]).for_each(visit)
            }
            Terminator::Table { targets, .. } => targets.iter_mut().for_each(visit),
            Terminator::Return(_) | Terminator::Unreachable => {}
        }
    }

    pub fn retarget(&mut self, from: Block, to: Block) {
        self.for_each_target_mut(|target| {
            if *target == from {
                *target = to;
            }
        });
    }
}
