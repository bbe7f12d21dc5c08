//! The sizes past which a source is refused. `docs/python.md` lists them.

pub const SOURCE_BYTES: usize = 16 << 20;
/// Brackets and prefix operators, one inside the other.
pub const EXPRESSION_NESTING: u32 = 1_000;
/// Levels of indentation.
pub const BLOCK_NESTING: usize = 200;
/// Parameters of one function.
pub const PARAMETERS: usize = 255;
/// Static errors reported for one program.
pub const ERRORS: usize = 20;

/// Runs one level of a recursion on the input, on a fresh piece of stack if this one runs low.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}
