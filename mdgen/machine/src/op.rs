//! The IR's operators. `fold` gives their meaning.

use crate::bake::Bake;
use serde::{Deserialize, Serialize};

/// Declares an operator enum with the names that the IR's text form uses.
macro_rules! operators {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, Bake)]
        pub enum $name { $($(#[$inner])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }
        }
    };
}

operators! {
    /// The operand and the result have the same type.
    UnaryOp {
        Neg = "neg",
        Not = "not",
        /// Flips the sign bit.
        FNeg = "fneg",
        /// Undefined for zero.
        LeadingZeros = "clz",
        /// Undefined for zero.
        TrailingZeros = "ctz",
        CountOnes = "popcount",
        SwapBytes = "bswap",
    }
}

operators! {
    /// Operands and result have the same type, except where noted. A shift's count is of any integer
    /// type; a count beyond the width gives an unspecified value. Dividing by zero is undefined.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        /// The whole product, twice as wide as the operands. Only legalization makes it.
        SMulWide = "smulwide",
        /// The whole product, twice as wide as the operands. Only legalization makes it.
        UMulWide = "umulwide",
        /// The upper half of the unsigned product. Only legalization makes it.
        UMulHigh = "umulhigh",
        /// Joins a low and a high half. Only legalization makes it.
        Pair = "pair",
    }
}

operators! {
    /// With a NaN, only `FNe` and `FUnordered` hold.
    Condition {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        SGt = "sgt",
        SGe = "sge",
        ULt = "ult",
        ULe = "ule",
        UGt = "ugt",
        UGe = "uge",
        FEq = "feq",
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        FGt = "fgt",
        FGe = "fge",
        FUnordered = "funordered",
    }
}

operators! {
    Conversion {
        ZeroExtend = "zext",
        SignExtend = "sext",
        Truncate = "trunc",
        /// Rounds toward zero; out of range, the value is unspecified.
        FloatToSigned = "ftos",
        FloatToUnsigned = "ftou",
        SignedToFloat = "stof",
        UnsignedToFloat = "utof",
        FloatResize = "fresize",
        /// The same bits, between an integer and a float of one size.
        Bitcast = "bitcast",
        /// The upper half. Only legalization makes it.
        High = "high",
    }
}

impl BinaryOp {
    pub fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul | SMulWide | UMulWide | UMulHigh)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)
    }

    pub fn is_float(self) -> bool {
        (BinaryOp::FAdd..=BinaryOp::FDiv).contains(&self)
    }

    pub fn is_division(self) -> bool {
        matches!(self, BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)
    }

    /// Whether the result is twice as wide as the operands.
    pub fn doubles(self) -> bool {
        matches!(self, BinaryOp::SMulWide | BinaryOp::UMulWide | BinaryOp::Pair)
    }
}

impl Conversion {
    /// Whether it reads or yields a float's value, not just its bits.
    pub fn is_float(self) -> bool {
        (Conversion::FloatToSigned..=Conversion::FloatResize).contains(&self)
    }
}

impl Condition {
    /// The condition that holds when the operands change places.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        self.partner(&[(SLt, SGt), (SLe, SGe), (ULt, UGt), (ULe, UGe), (FLt, FGt), (FLe, FGe)])
            .unwrap_or(self)
    }

    /// The opposite condition. NaNs leave the orderings of floats without one.
    pub fn negated(self) -> Option<Condition> {
        use Condition::*;
        self.partner(&[(Eq, Ne), (SLt, SGe), (SLe, SGt), (ULt, UGe), (ULe, UGt), (FEq, FNe)])
    }

    /// The same ordering of unsigned numbers.
    pub fn unsigned(self) -> Condition {
        if self.is_signed() { self.other_signedness() } else { self }
    }

    /// The same ordering of signed numbers.
    pub fn signed(self) -> Condition {
        if self.is_signed() { self } else { self.other_signedness() }
    }

    /// `<` for `<=` and the reverse, likewise `>` and `>=`.
    pub fn other_strictness(self) -> Option<Condition> {
        use Condition::*;
        self.partner(&[(SLt, SLe), (SGt, SGe), (ULt, ULe), (UGt, UGe)])
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Condition::SLt | Condition::SLe | Condition::SGt | Condition::SGe)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Condition::Eq | Condition::Ne)
    }

    pub fn is_float(self) -> bool {
        self >= Condition::FEq
    }

    fn other_signedness(self) -> Condition {
        use Condition::*;
        self.partner(&[(SLt, ULt), (SLe, ULe), (SGt, UGt), (SGe, UGe)]).unwrap_or(self)
    }

    fn partner(self, pairs: &[(Condition, Condition)]) -> Option<Condition> {
        pairs.iter().find_map(|&(x, y)| (self == x).then_some(y).or((self == y).then_some(x)))
    }
}
