//! The data layout: all that a front end knows of a target.

use crate::bake::Bake;

/// Size and alignment, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub struct Scalar {
    pub size: u8,
    pub align: u8,
}

/// How bit-fields fill a struct. Big-endian machines fill from the top bit, others from the low bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub enum BitFields {
    /// System V: a field does not cross an aligned unit of its declared type.
    SystemV,
    /// lcc: fields fill `int`-sized units (wider for a wider type) and do not straddle them.
    IntUnits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub struct DataLayout {
    pub big_endian: bool,
    pub char_is_signed: bool,
    pub short: Scalar,
    pub int: Scalar,
    pub long: Scalar,
    pub long_long: Scalar,
    /// `__int128`, where the target has it.
    pub int128: Option<Scalar>,
    /// Data and function pointers. `size_t` is `unsigned int` if that has this size, else `unsigned long`.
    pub pointer: Scalar,
    pub float: Scalar,
    pub double: Scalar,
    pub long_double: Scalar,
    pub bit_fields: BitFields,
    /// Whether code that a program writes to its stack can run, as a nested function's trampoline must.
    pub runs_written_code: bool,
    /// Predefined macros, as name and replacement.
    pub macros: &'static [(&'static str, &'static str)],
}
