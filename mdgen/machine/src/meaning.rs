//! What instructions do, as micro-operations.
//!
//! A meaning is a flat list that runs from top to bottom and only ever skips forwards. Each entry yields
//! one 64-bit value, named by its index. Registers and memory hold values zero-extended, and mdgen has
//! put in the masks that keep them so.

use crate::bake::Bake;
use crate::isa::{ClassId, RegisterId};

pub type Meaning = &'static [Micro];

/// No meaning is longer.
pub const MOST_MICROS: usize = 8192;

/// The index of the micro-operation that yields a value.
pub type Temp = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake)]
pub enum Micro {
    Number(u64),
    /// An operand as written, cut to the machine's word; or a parameter of a routine.
    Input(u8),
    /// The address of this instruction. The program counter already holds that of the next.
    Here,
    /// 1 if the emulator stands in for an operating system.
    Hosted,
    Get(RegisterId),
    Set(RegisterId, Temp),
    /// Reads the register that an operand names.
    GetOperand {
        class: ClassId,
        operand: u8,
    },
    SetOperand {
        class: ClassId,
        operand: u8,
        value: Temp,
    },
    /// Reads an entry of one of `System::tables`.
    GetEntry {
        table: u8,
        index: Temp,
    },
    SetEntry {
        table: u8,
        index: Temp,
        value: Temp,
    },
    Binary(Binary, Temp, Temp),
    /// The second value if the first is not zero, else the third.
    Select(Temp, Temp, Temp),
    /// Reads `size` bytes of one of `System::spaces`, by rising address.
    Load {
        space: u8,
        size: u8,
        address: Temp,
    },
    Store {
        space: u8,
        size: u8,
        address: Temp,
        value: Temp,
    },
    /// Goes on at index `to` if the condition is zero.
    SkipUnless {
        condition: Temp,
        to: u16,
    },
    Skip {
        to: u16,
    },
    /// Adds to the instruction's cycles.
    Cycles(Temp),
    /// Fetches the bytes after `Instruction::early`.
    FetchRest,
    Service(Service, &'static [Temp]),
    /// Abandons the instruction and runs `System::on_trap`.
    Trap {
        number: Temp,
        value: Temp,
    },
    /// Ends a routine with a result.
    Return(Temp),
}

/// Comparisons give 0 or 1. Division by zero gives 0, and so does a logical shift by 64 or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake, serde::Serialize, serde::Deserialize)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    SignedDivide,
    SignedRemainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    Equal,
    Less,
    SignedLess,
    /// Extends the left value from as many bits as the right one says, 1 to 64.
    SignExtend,
}

/// What a meaning can ask of the world outside the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake)]
pub enum Service {
    Exit,
    /// A host service of the C library: its number and five arguments.
    Host,
    ReadChar,
    PutChar,
    PutByte,
    AddSample,
    SetPixel,
    NewFrame,
    /// Loads an input image, and gives its width plus its height times 2^32.
    ReadFrame,
    ReadPixel,
}

/// Each service's name in descriptions, and the number of its arguments, in the order of the type.
pub const SERVICES: [(&str, Service, usize); 10] = [
    ("exit", Service::Exit, 1),
    ("host", Service::Host, 6),
    ("read_char", Service::ReadChar, 0),
    ("put_char", Service::PutChar, 1),
    ("put_byte", Service::PutByte, 1),
    ("add_sample", Service::AddSample, 2),
    ("set_pixel", Service::SetPixel, 5),
    ("new_frame", Service::NewFrame, 3),
    ("read_frame", Service::ReadFrame, 1),
    ("read_pixel", Service::ReadPixel, 2),
];

/// The value whose low `bits` bits are set.
#[inline]
pub const fn mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, left: u64, right: u64) -> u64 {
        let (signed_left, signed_right) = (left as i64, right as i64);
        match self {
            Binary::Add => left.wrapping_add(right),
            Binary::Subtract => left.wrapping_sub(right),
            Binary::Multiply => left.wrapping_mul(right),
            Binary::Divide => left.checked_div(right).unwrap_or(0),
            Binary::Remainder => left.checked_rem(right).unwrap_or(0),
            Binary::SignedDivide | Binary::SignedRemainder if right == 0 => 0,
            Binary::SignedDivide => signed_left.wrapping_div(signed_right) as u64,
            Binary::SignedRemainder => signed_left.wrapping_rem(signed_right) as u64,
            Binary::And => left & right,
            Binary::Or => left | right,
            Binary::Xor => left ^ right,
            Binary::ShiftLeft | Binary::ShiftRight if right > 63 => 0,
            Binary::ShiftLeft => left << right,
            Binary::ShiftRight => left >> right,
            Binary::SignedShiftRight => (signed_left >> right.min(63)) as u64,
            Binary::Equal => (left == right) as u64,
            Binary::Less => (left < right) as u64,
            Binary::SignedLess => (signed_left < signed_right) as u64,
            Binary::SignExtend => {
                let unused = right.wrapping_neg() & 63;
                ((signed_left << unused) >> unused) as u64
            }
        }
    }
}
