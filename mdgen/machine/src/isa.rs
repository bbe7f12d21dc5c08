//! The instruction set: syntax, encodings and meanings.

/// One way to write an instruction, such as `ld.16 a,OFFSET(sp)`. The assembler picks the shortest of
/// its forms whose ranges hold the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OperationId(pub u32);
