//! The tree grammar that selects instructions.
//!
//! mdgen has expanded the addressing modes into the rules that use them, and cut each pattern into
//! productions of one operator and at most two children. So a rule's cost and clobbers are exact, and
//! the state of a node depends only on its operator and its children's states.

use crate::bake::Bake;
use crate::facts::{Known, Location};
use crate::isa::{Isa, OperationId, Piece, RegisterId};
use crate::meaning::Binary;
use crate::op::{BinaryOp, Condition, Conversion, UnaryOp};

/// Costs weigh cycles against bytes by this factor, in favour of whichever is the goal.
pub const GOAL_WEIGHT: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    Speed,
    Size,
}

#[derive(Clone, Copy, Debug, Default, Bake)]
pub struct Grammar {
    /// Those with a name come first, starting with `Nonterminal::STATEMENT`.
    pub nonterminals: &'static [NonterminalData],
    /// Sorted by operator.
    pub productions: &'static [Production],
    pub chains: &'static [Chain],
    pub rules: &'static [Rule],
    /// The ranges that sort constants and frame offsets into classes.
    pub guards: &'static [(i64, i64)],
    /// The registers that the accumulators occupy. A set of them is a bit mask.
    pub accumulators: &'static [RegisterId],
    /// The bank is made of memory cells, not of registers.
    pub bank_is_memory: bool,
    /// The routines and variables that templates name.
    pub symbols: &'static [&'static str],
    pub peepholes: &'static [Peephole],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Bake)]
pub struct Nonterminal(pub u16);

impl Nonterminal {
    pub const STATEMENT: Nonterminal = Nonterminal(0);
}

#[derive(Clone, Copy, Debug, Bake)]
pub struct NonterminalData {
    pub name: &'static str,
    pub kind: Kind,
    /// The sizes of the values that it stands for, as the sum of those powers of two.
    pub sizes: u8,
    /// The accumulators that hold it.
    pub holds: u8,
    /// The same as indexes, the most significant first.
    pub parts: &'static [u8],
}

/// In a bank or a slot, an *owned* value is one that a rule may overwrite. Rules yield owned values,
/// and a variable is owned only by the statement that assigns to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub enum Kind {
    Statement,
    Accumulator,
    Bank {
        owned: bool,
    },
    Slot {
        owned: bool,
    },
    Stack,
    /// A part of a pattern.
    Inner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Bake)]
pub enum Operator {
    Constant,
    /// The address of a symbol or label.
    Global,
    /// An address in the frame, as its offset from the stack pointer.
    Local,
    /// What the store at the root of the tree is about to overwrite.
    Same,
    Load,
    Store,
    /// Its children are `Both` (destination, source) and the count.
    CopyBytes,
    Both,
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// A comparison that yields 1 or 0, of the size of its operands.
    Set(Condition),
    Branch(Condition),
    /// With the size of the operand.
    Convert(Conversion, u8),
    Jump,
    Call,
    Return,
    /// Starts an interrupt handler, by saving what is outside the bank.
    Save,
    ReturnFromInterrupt,
    /// Makes a frame of a constant size, or on a stack machine pushes that many bytes.
    Enter,
    /// Undoes `Enter`.
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake)]
pub struct Production {
    pub operator: Operator,
    /// The sizes that the operator may have; 0 for any.
    pub sizes: u8,
    pub guard: Option<u8>,
    pub children: &'static [Nonterminal],
    /// The first child matches the node's second, and the reverse.
    pub swapped: bool,
    pub result: Nonterminal,
    /// `None` for a part of a pattern.
    pub rule: Option<u16>,
}

#[derive(Clone, Copy, Debug, Bake)]
pub struct Chain {
    pub from: Nonterminal,
    pub result: Nonterminal,
    pub rule: u16,
}

/// A rule's operands are the leaves of its pattern, left to right, but for `Same`.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Rule {
    /// Where it is written; line 0 for one that mdgen adds.
    pub line: u32,
    /// The nonterminal and the pattern, with its modes expanded.
    pub text: &'static str,
    pub action: Action,
    pub steps: &'static [Step],
    /// `None` if the rule does not serve that goal.
    pub speed_cost: Option<u32>,
    pub size_cost: Option<u32>,
    pub clobbers: u8,
    /// The operands that are read after the result is first written, so cannot share its register.
    pub read_late: u16,
    pub labels: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub enum Action {
    /// The steps compute the result.
    Compute,
    /// The result is where this operand is, after the steps have changed it.
    InPlace(u8),
    /// The result lies this many bytes into the operand's slot.
    Part(u8),
    /// The operands are the low and the high half of the result's slot.
    Join,
}

#[derive(Clone, Copy, Debug, PartialEq, Bake)]
pub enum Step {
    Instruction(Template),
    /// On a stack machine: compute this operand here.
    Push(u8),
    Label(u8),
    /// The next `steps` steps come from a macro, called with this text and these operands for each `%`.
    Macro {
        call: &'static str,
        operands: &'static [Expr],
        steps: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Bake)]
pub struct Template {
    pub operation: OperationId,
    pub operands: &'static [Expr],
    /// Its effect on an operand stack.
    pub pops: u8,
    pub pushes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Bake)]
pub enum Expr {
    Number(i64),
    /// An index into `Grammar::symbols`.
    Symbol(u16),
    Operand(u8),
    Result,
    /// Where a branch goes.
    Target,
    Label(u8),
    Binary(Binary, &'static Expr, &'static Expr),
}

/// Replaces a run of instructions. In `from`, an operand is a number or `Expr::Operand`, and the
/// latter stands for the same value wherever it appears.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Peephole {
    pub line: u32,
    pub from: &'static [Template],
    pub to: &'static [Template],
}

impl Grammar {
    pub fn nonterminal(&self, id: Nonterminal) -> &'static NonterminalData {
        &self.nonterminals[usize::from(id.0)]
    }

    pub fn productions_of(&self, operator: Operator) -> std::ops::Range<usize> {
        let start = self.productions.partition_point(|production| production.operator < operator);
        start..self.productions.partition_point(|production| production.operator <= operator)
    }

    /// The nonterminals of a kind that can stand for a value of this size.
    pub fn holding(&self, kind: Kind, size: u8) -> impl Iterator<Item = Nonterminal> + use<> {
        let named = self.nonterminals.iter().take_while(|data| data.kind != Kind::Inner).zip(0..);
        named
            .filter(move |(data, _)| data.kind == kind && data.sizes & size != 0)
            .map(|(_, id)| Nonterminal(id))
    }
}

impl Template {
    /// The registers that it may change, other than those that its holes stand for.
    pub fn fixed_writes(&self, isa: &Isa) -> Vec<RegisterId> {
        let holes = isa.operation(self.operation).holes();
        let known = |(operand, piece): (&Expr, Piece)| match (operand, piece) {
            (&Expr::Number(number), Piece::Register(_)) => Known::Value(number),
            _ => Known::Any,
        };
        let operands: Vec<Known> = self.operands.iter().zip(holes.clone()).map(known).collect();
        let register = |location| match location {
            Location::Register(register) => Some(register),
            Location::Operand(index) => {
                match (operands[usize::from(index)], holes.clone().nth(index.into())?) {
                    (Known::Value(number), Piece::Register(class)) => {
                        isa.class(class).members.get(number as usize).copied()
                    }
                    _ => None,
                }
            }
        };
        isa.facts(self.operation, &operands)
            .into_iter()
            .flat_map(|facts| facts.writes)
            .filter_map(register)
            .collect()
    }
}

impl Rule {
    pub fn cost(&self, goal: Goal) -> Option<u32> {
        if goal == Goal::Speed { self.speed_cost } else { self.size_cost }
    }
}

/// lcc's names for the operators, with the type letters that each takes.
pub const OPERATOR_NAMES: &[(&str, &str, Operator)] = {
    use {BinaryOp::*, Condition::*, Operator::*, UnaryOp::*};
    &[
        ("CNST", "IUPF", Constant),
        ("ADDRG", "P", Global),
        ("ADDRL", "P", Local),
        ("SAME", "IUPF", Same),
        ("INDIR", "IUPF", Load),
        ("ASGN", "IUPF", Store),
        ("COPY", "B", CopyBytes),
        ("NEG", "IU", Unary(Neg)),
        ("NEG", "F", Unary(FNeg)),
        ("BCOM", "IU", Unary(Not)),
        ("CLZ", "IU", Unary(LeadingZeros)),
        ("CTZ", "IU", Unary(TrailingZeros)),
        ("POPCOUNT", "IU", Unary(CountOnes)),
        ("BSWAP", "IU", Unary(SwapBytes)),
        ("ADD", "IUP", Binary(Add)),
        ("SUB", "IUP", Binary(Sub)),
        ("MUL", "IU", Binary(Mul)),
        ("DIVI", "", Binary(SDiv)),
        ("DIVU", "", Binary(UDiv)),
        ("MODI", "", Binary(SRem)),
        ("MODU", "", Binary(URem)),
        ("BAND", "IU", Binary(And)),
        ("BOR", "IU", Binary(Or)),
        ("BXOR", "IU", Binary(Xor)),
        ("LSH", "IU", Binary(Shl)),
        ("RSHU", "", Binary(LShr)),
        ("RSHI", "", Binary(AShr)),
        ("ADD", "F", Binary(FAdd)),
        ("SUB", "F", Binary(FSub)),
        ("MUL", "F", Binary(FMul)),
        ("DIV", "F", Binary(FDiv)),
        ("WIDEMULI", "", Binary(SMulWide)),
        ("WIDEMULU", "", Binary(UMulWide)),
        ("HIGHMULU", "", Binary(UMulHigh)),
        ("PAIR", "", Binary(Pair)),
        ("EQ", "IUP", Branch(Eq)),
        ("NE", "IUP", Branch(Ne)),
        ("LTI", "", Branch(SLt)),
        ("LEI", "", Branch(SLe)),
        ("GTI", "", Branch(SGt)),
        ("GEI", "", Branch(SGe)),
        ("LTU", "", Branch(ULt)),
        ("LEU", "", Branch(ULe)),
        ("GTU", "", Branch(UGt)),
        ("GEU", "", Branch(UGe)),
        ("EQ", "F", Branch(FEq)),
        ("NE", "F", Branch(FNe)),
        ("LT", "F", Branch(FLt)),
        ("LE", "F", Branch(FLe)),
        ("GT", "F", Branch(FGt)),
        ("GE", "F", Branch(FGe)),
        ("UNORDERED", "F", Branch(FUnordered)),
        ("JUMP", "V", Jump),
        ("CALL", "V", Call),
        ("RET", "V", Return),
        ("SAVE", "V", Save),
        ("RETI", "V", ReturnFromInterrupt),
        ("ENTER", "V", Enter),
        ("LEAVE", "V", Leave),
    ]
};

/// The type letters of a conversion's operand and result, as in `CVI2I4`.
pub const CONVERSION_LETTERS: &[(char, char, Conversion)] = &[
    ('U', 'U', Conversion::ZeroExtend),
    ('I', 'I', Conversion::SignExtend),
    ('F', 'I', Conversion::FloatToSigned),
    ('F', 'U', Conversion::FloatToUnsigned),
    ('I', 'F', Conversion::SignedToFloat),
    ('U', 'F', Conversion::UnsignedToFloat),
    ('F', 'F', Conversion::FloatResize),
];

impl Operator {
    /// How a rule would write the operator at this size.
    pub fn spell(self, size: u8) -> String {
        let digits = if size == 0 { String::new() } else { size.to_string() };
        match self {
            Operator::Set(condition) => format!("SET{}", Operator::Branch(condition).spell(size)),
            Operator::Convert(Conversion::High, _) => format!("HIGH{size}"),
            Operator::Convert(conversion, from) => {
                let letters = CONVERSION_LETTERS.iter().find(|entry| entry.2 == conversion);
                let (source, result) = letters.map_or(('U', 'U'), |entry| (entry.0, entry.1));
                format!("CV{source}{from}{result}{size}")
            }
            _ => match OPERATOR_NAMES.iter().find(|entry| entry.2 == self) {
                Some((name, "F", _)) => format!("{name}F{digits}"),
                Some((name, ..)) => format!("{name}{digits}"),
                None => String::new(),
            },
        }
    }

    /// The operator that gives the same result with its children swapped.
    pub fn mirrored(self) -> Option<Operator> {
        match self {
            Operator::Binary(op) if op.commutes() => Some(self),
            Operator::Set(condition) => Some(Operator::Set(condition.swapped())),
            Operator::Branch(condition) => Some(Operator::Branch(condition.swapped())),
            _ => None,
        }
    }

    /// Whether it yields no value.
    pub fn is_statement(self) -> bool {
        matches!(self, Operator::Store | Operator::CopyBytes | Operator::Branch(_)) || self >= Operator::Jump
    }
}
