//! The instruction set: registers, and the syntax and encoding of instructions.
//!
//! An `Instruction` is one real encoding with its meaning. An `Operation` is one written shape; each of
//! its `Form`s is a run of instructions of fixed size. Forms are flat: mdgen has already expanded the
//! pseudo-instructions that they use, and folded every operand's adjustment into one expression.

use crate::bake::Bake;
use crate::meaning::{Binary, Meaning, mask};

#[derive(Clone, Copy, Debug, Bake)]
pub struct Isa {
    /// Operands wrap at this width, which is that of the widest register.
    pub word_bits: u8,
    pub registers: &'static [Register],
    pub classes: &'static [Class],
    pub pc: RegisterId,
    /// The pointer of the operand stack, on a machine that has one.
    pub stack_pointer: Option<RegisterId>,
    /// The space through which instructions push and pop operands.
    pub stack_space: Option<u8>,
    pub instructions: &'static [Instruction],
    /// Sorted by mnemonic, and then with the most specific shape first.
    pub operations: &'static [Operation],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Bake)]
pub struct RegisterId(pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake)]
pub struct ClassId(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake)]
pub struct InstructionId(pub u16);

/// An index into `Isa::operations`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake, serde::Serialize, serde::Deserialize)]
pub struct OperationId(pub u32);

/// A register, or with one bit a flag.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Register {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub bits: u8,
    /// Reads give this value and writes are lost.
    pub hardwired: Option<u64>,
}

/// The registers that one field can name, in the order of their numbers.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Class {
    pub name: &'static str,
    pub members: &'static [RegisterId],
}

/// One way to write an instruction, such as `ld.16 a,_(sp)`. The assembler picks the shortest of its
/// forms whose ranges hold the operands.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Operation {
    /// The shape with `_` for a number and `_CLASS` for a register. Objects store this name.
    pub name: &'static str,
    pub mnemonic: &'static str,
    /// What follows the mnemonic.
    pub pattern: &'static [Piece],
    /// By size, then by cycles.
    pub forms: &'static [Form],
    /// Whether the bytes of some form depend on its own address.
    pub placed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake)]
pub enum Piece {
    /// A word, which matches in either case, or one punctuation mark.
    Literal(&'static str),
    Number,
    Register(ClassId),
}

#[derive(Clone, Copy, Debug, PartialEq, Bake)]
pub struct Form {
    pub size: u16,
    /// With no branch taken.
    pub cycles: u16,
    pub checks: &'static [(Expr, Range)],
    pub steps: &'static [Step],
}

#[derive(Clone, Copy, Debug, PartialEq, Bake)]
pub struct Step {
    pub instruction: InstructionId,
    /// What each of the instruction's fields stores.
    pub fields: &'static [Expr],
}

/// A function of an operation's operands and its address.
#[derive(Clone, Copy, Debug, PartialEq, Bake)]
pub enum Expr {
    /// `scale * operands[operand] + here * address + addend`.
    Linear {
        operand: u8,
        scale: i64,
        here: i64,
        addend: i64,
    },
    Binary(Binary, &'static Expr, &'static Expr),
}

/// `min`, `min + step`, ... `min + span`, modulo the machine's word. `step` is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub struct Range {
    pub min: i64,
    pub span: u64,
    pub step: u64,
}

#[derive(Clone, Copy, Debug, Bake)]
pub struct Instruction {
    pub operation: OperationId,
    pub size: u8,
    /// The bytes that are fetched before the meaning starts; `Micro::FetchRest` fetches the others.
    pub early: u8,
    /// With no branch taken.
    pub cycles: u16,
    /// The fixed bits, with the first byte lowest.
    pub bits: u128,
    pub mask: u128,
    /// One for each hole.
    pub fields: &'static [Field],
    pub meaning: Meaning,
}

/// How an operand is stored: as `scale * value + here * address + addend`, with `scale` 1 or -1.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Field {
    pub scale: i64,
    pub here: i64,
    pub addend: i64,
    pub range: Range,
    pub runs: &'static [Run],
}

/// `width` bits, from bit `from` of a field's value, lie at bit `at` of the instruction.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Run {
    pub from: u8,
    pub width: u8,
    pub at: u8,
}

impl Isa {
    #[inline]
    pub fn operation(&self, id: OperationId) -> &'static Operation {
        &self.operations[id.0 as usize]
    }

    pub fn instruction(&self, id: InstructionId) -> &'static Instruction {
        &self.instructions[id.0 as usize]
    }

    #[inline]
    pub fn register(&self, id: RegisterId) -> &'static Register {
        &self.registers[id.0 as usize]
    }

    #[inline]
    pub fn class(&self, id: ClassId) -> &'static Class {
        &self.classes[id.0 as usize]
    }

    pub fn register_named(&self, name: &str) -> Option<RegisterId> {
        let is_it = |register: &Register| register.name == name || register.aliases.contains(&name);
        self.registers.iter().position(is_it).map(|index| RegisterId(index as u16))
    }

    pub fn class_named(&self, name: &str) -> Option<ClassId> {
        self.classes.iter().position(|class| class.name == name).map(|index| ClassId(index as u8))
    }

    /// The operations with this mnemonic, the most specific first.
    pub fn with_mnemonic(&self, mnemonic: &str) -> impl Iterator<Item = OperationId> + Clone {
        let first = self.operations.partition_point(|operation| operation.mnemonic < mnemonic);
        let count = self.operations[first..].iter().take_while(|other| other.mnemonic == mnemonic).count();
        (first..first + count).map(|index| OperationId(index as u32))
    }

    /// Finds an operation by `Operation::name`.
    pub fn operation_named(&self, name: &str) -> Option<OperationId> {
        self.with_mnemonic(name.split(' ').next()?).find(|&id| self.operation(id).name == name)
    }

    /// Whether `form`, at address `here`, can hold these operands.
    #[inline]
    pub fn fits(&self, form: &Form, operands: &[i64], here: u64) -> bool {
        form.checks.iter().all(|(value, range)| range.holds(value.evaluate(operands, here), self.word_bits))
    }

    /// Whether a value is a signed or unsigned word, so that wrapping it loses nothing.
    #[inline]
    pub fn is_word(&self, value: i64) -> bool {
        self.word_bits >= 64 || matches!(value >> self.word_bits, -1 | 0)
    }

    /// The shortest form that holds these operands at address `here`.
    #[inline]
    pub fn select(&self, operation: OperationId, operands: &[i64], here: u64) -> Option<&'static Form> {
        if !operands.iter().all(|&value| self.is_word(value)) {
            return None;
        }
        self.operation(operation).forms.iter().find(|form| self.fits(form, operands, here))
    }

    /// Appends the bytes of a form that fits.
    pub fn encode(&self, form: &Form, operands: &[i64], here: u64, out: &mut Vec<u8>) {
        for step in form.steps {
            let instruction = self.instruction(step.instruction);
            let mut bits = instruction.bits;
            for (field, value) in instruction.fields.iter().zip(step.fields) {
                bits |= field.scatter(value.evaluate(operands, here) as u64);
            }
            let end = out.len() + instruction.size as usize;
            out.extend_from_slice(&bits.to_le_bytes());
            out.truncate(end);
        }
    }
}

impl Operation {
    /// The pieces that take an operand.
    pub fn holes(&self) -> impl Iterator<Item = Piece> + Clone + use<> {
        self.pattern.iter().copied().filter(|piece| !matches!(piece, Piece::Literal(_)))
    }
}

impl Expr {
    pub const fn number(addend: i64) -> Expr {
        Expr::Linear { operand: 0, scale: 0, here: 0, addend }
    }

    #[inline]
    pub fn evaluate(&self, operands: &[i64], address: u64) -> i64 {
        match *self {
            Expr::Linear { operand, scale, here, addend } => {
                let value = if scale == 0 { 0 } else { operands[operand as usize].wrapping_mul(scale) };
                value.wrapping_add(here.wrapping_mul(address as i64)).wrapping_add(addend)
            }
            Expr::Binary(operator, left, right) => {
                let [left, right] = [left, right].map(|side| side.evaluate(operands, address) as u64);
                operator.apply(left, right) as i64
            }
        }
    }

    /// How far the value moves when the whole program moves by one byte and each operand by its entry
    /// in `drifts`; `None` if not in proportion.
    pub fn drift(&self, drifts: &[i64]) -> Option<i64> {
        match *self {
            Expr::Linear { scale: 0, here, .. } => Some(here),
            Expr::Linear { operand, scale, here, .. } => {
                Some(scale.wrapping_mul(drifts[operand as usize]).wrapping_add(here))
            }
            Expr::Binary(_, left, right) => {
                (left.drift(drifts)? == 0 && right.drift(drifts)? == 0).then_some(0)
            }
        }
    }

    pub fn uses_operands(&self) -> bool {
        match *self {
            Expr::Linear { scale, .. } => scale != 0,
            Expr::Binary(_, left, right) => left.uses_operands() || right.uses_operands(),
        }
    }

    pub fn uses_address(&self) -> bool {
        match *self {
            Expr::Linear { here, .. } => here != 0,
            Expr::Binary(_, left, right) => left.uses_address() || right.uses_address(),
        }
    }
}

impl Range {
    #[inline]
    pub fn holds(&self, value: i64, word_bits: u8) -> bool {
        let offset = value.wrapping_sub(self.min) as u64 & mask(word_bits as u32);
        offset <= self.span && offset & (self.step - 1) == 0
    }

    pub fn max(&self) -> i128 {
        self.min as i128 + self.span as i128
    }
}

impl Field {
    #[inline]
    pub fn scatter(&self, stored: u64) -> u128 {
        let place = |run: &Run| (((stored >> run.from) & mask(run.width as u32)) as u128) << run.at;
        self.runs.iter().fold(0, |bits, run| bits | place(run))
    }

    /// The operand as it would be written, given the bits of its instruction at address `here`.
    #[inline]
    pub fn decode(&self, bits: u128, here: u64) -> i64 {
        let (mut stored, mut width) = (0, 0);
        for run in self.runs {
            stored |= ((bits >> run.at) as u64 & mask(run.width as u32)) << run.from;
            width = width.max((run.from + run.width) as u32);
        }
        // A range wider than the field takes both signed and unsigned values, and reads as unsigned.
        if self.range.span <= mask(width) {
            let min = self.range.min as u64;
            stored = min.wrapping_add(stored.wrapping_sub(min) & mask(width));
        }
        let offset = self.here.wrapping_mul(here as i64).wrapping_add(self.addend);
        (stored as i64).wrapping_sub(offset).wrapping_mul(self.scale)
    }
}
