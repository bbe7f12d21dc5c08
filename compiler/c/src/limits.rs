//! The sizes past which a source is refused. `docs/c.md` lists them.

/// Files open at once through `#include`.
pub const INCLUDE_DEPTH: usize = 200;
/// Bytes read for one translation unit, counting a file each time it is included.
pub const SOURCE_BYTES: usize = 1 << 28;
/// Files read for one translation unit, counted the same way.
pub const INCLUSIONS: usize = 200_000;
/// Macro calls nested in the arguments of macro calls.
pub const MACRO_NESTING: u32 = 1_000;
/// Tokens that one macro call may go through, with all the calls that it leads to.
pub const EXPANSION_TOKENS: usize = 10_000_000;
/// Tokens in a preprocessed translation unit.
pub const TOKENS: usize = 50_000_000;
/// Nested parentheses, operators, blocks, declarators and initializers, taken together.
pub const NESTING: u32 = 10_000;
/// Pointers, arrays, functions and structs that one type is built from, one inside the other.
pub const TYPE_DEPTH: u16 = 500;
/// Bytes in one variable.
pub const OBJECT_BYTES: u64 = (1 << 30) - 1;
/// Bytes of initialized data in one translation unit, without the zeros at the end of each variable.
pub const DATA_BYTES: u64 = 512 << 20;
/// Errors reported for one translation unit.
pub const ERRORS: usize = 50;

/// Runs one level of a recursion on the input, on a fresh piece of stack if this one runs low.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 8 << 20, level)
}
