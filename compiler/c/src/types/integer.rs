//! Integer types and their ranges.

use tilecc_ir as ir;
use tilecc_machine::{DataLayout, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    Bool,
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    pub rank: Rank,
    pub signed: bool,
    /// Less than the rank's for the value of a bit-field wider than `int`: GCC computes in that width.
    pub bits: u8,
}

impl Rank {
    pub const ALL: [Rank; 8] = [
        Rank::Bool,
        Rank::PlainChar,
        Rank::Char,
        Rank::Short,
        Rank::Int,
        Rank::Long,
        Rank::LongLong,
        Rank::Int128,
    ];

    pub fn scalar(self, layout: &DataLayout) -> Scalar {
        match self {
            Rank::Bool | Rank::PlainChar | Rank::Char => Scalar { size: 1, align: 1 },
            Rank::Short => layout.short,
            Rank::Int => layout.int,
            Rank::Long => layout.long,
            Rank::LongLong => layout.long_long,
            Rank::Int128 => layout.int128.unwrap_or(layout.long_long),
        }
    }
}

impl Integer {
    pub fn new(rank: Rank, signed: bool, layout: &DataLayout) -> Integer {
        let signed = match rank {
            Rank::Bool => false,
            Rank::PlainChar => layout.char_is_signed,
            _ => signed,
        };
        Integer { rank, signed, bits: rank.scalar(layout).size * 8 }
    }

    /// The most usual type of this size.
    pub fn of_size(size: u8, signed: bool, layout: &DataLayout) -> Integer {
        let ranks = [Rank::Int, Rank::Char, Rank::Short, Rank::Long, Rank::LongLong, Rank::Int128];
        let rank = ranks.into_iter().find(|rank| rank.scalar(layout).size == size);
        Integer::new(rank.unwrap_or(Rank::LongLong), signed, layout)
    }

    #[inline]
    pub fn ir(self) -> ir::Type {
        match self.bits {
            ..=8 => ir::Type::I8,
            9..=16 => ir::Type::I16,
            17..=32 => ir::Type::I32,
            33..=64 => ir::Type::I64,
            _ => ir::Type::I128,
        }
    }

    /// How many high bits of the IR's type only repeat the sign.
    pub fn unused_bits(self) -> u32 {
        self.ir().bits() - u32::from(self.bits)
    }

    pub fn max(self) -> u128 {
        if self.rank == Rank::Bool { 1 } else { u128::MAX >> (128 - self.bits) >> u8::from(self.signed) }
    }

    pub fn min(self) -> i128 {
        if self.signed { !(self.max() as i128) } else { 0 }
    }

    pub fn holds(self, value: i128) -> bool {
        value >= self.min() && (value < 0 || value as u128 <= self.max())
    }

    /// The number that the low bits of `bits` stand for.
    pub fn value(self, bits: u128) -> i128 {
        let unused = 128 - self.bits;
        if self.signed { (bits << unused) as i128 >> unused } else { (bits << unused >> unused) as i128 }
    }

    /// As GCC's predefined macros spell it.
    pub fn name(self) -> &'static str {
        let names = match self.rank {
            Rank::Bool => ["_Bool"; 2],
            Rank::PlainChar => ["char"; 2],
            Rank::Char => ["unsigned char", "signed char"],
            Rank::Short => ["unsigned short", "short"],
            Rank::Int => ["unsigned int", "int"],
            Rank::Long => ["unsigned long", "long"],
            Rank::LongLong => ["unsigned long long", "long long"],
            Rank::Int128 => ["unsigned __int128", "__int128"],
        };
        names[usize::from(self.signed)]
    }
}
