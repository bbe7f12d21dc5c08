//! The types of the IR's values. A pointer is an integer of the target's pointer size.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Type {
    I8,
    I16,
    I32,
    I64,
    I128,
    F32,
    F64,
}

impl Type {
    pub const INTEGERS: [Type; 5] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::I128];
    pub const ALL: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::I128, Type::F32, Type::F64];

    /// The integer type of `size` bytes.
    pub fn integer(size: u64) -> Option<Type> {
        Type::INTEGERS.into_iter().find(|ty| u64::from(ty.size()) == size)
    }

    pub const fn size(self) -> u8 {
        match self {
            Type::I8 => 1,
            Type::I16 => 2,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::F64 => 8,
            Type::I128 => 16,
        }
    }

    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The integer type of the same size.
    pub const fn as_integer(self) -> Type {
        match self {
            Type::F32 => Type::I32,
            Type::F64 => Type::I64,
            integer => integer,
        }
    }

    pub fn half(self) -> Option<Type> {
        Type::integer(u64::from(self.size() / 2))
    }

    pub fn double(self) -> Option<Type> {
        Type::integer(u64::from(self.size() * 2))
    }

    /// All ones. Constants are kept zero-extended, so they lie within this mask.
    pub const fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    pub const fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    /// The low bits of `bits`, read as a signed number.
    pub const fn signed(self, bits: u128) -> i128 {
        let unused = 128 - self.bits();
        ((bits << unused) as i128) >> unused
    }

    pub const fn name(self) -> &'static str {
        ["i8", "i16", "i32", "i64", "i128", "f32", "f64"][self as usize]
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
