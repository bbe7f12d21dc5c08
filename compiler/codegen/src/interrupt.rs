//! The parameter of an interrupt handler, which points at what the hardware has pushed.

use crate::target::{Error, Result, Target};
use tilecc_ir::{BinaryOp, Block, Function, Inst, Passing, Wrap};

/// Turns the parameter into the stack pointer on entry. That lies a fixed way below a first unnamed argument.
pub fn point_at_frame(function: &mut Function, target: Target) -> Result<()> {
    let convention = target.convention;
    let refusal = match function.signature.params[..] {
        _ if convention.operand_stack => "a machine with an operand stack has no interrupt handlers",
        _ if function.signature.result.is_some() => "an interrupt handler cannot return a value",
        [] => return Ok(()),
        _ if !convention.arguments.is_empty() => "an interrupt handler for this machine has no parameters",
        [Passing::Scalar { ty, .. }] if ty == function.pointer => "",
        _ => "an interrupt handler's only parameter is a pointer to the saved state",
    };
    if !refusal.is_empty() {
        return Err(Error::Unsupported(refusal.into()));
    }
    let (pointer, frame) = (function.pointer, function.param(0));
    let unnamed = function.add_value(Inst::VaStart, Some(pointer), function[Block::ENTRY].location);
    let distance = function.integer(pointer, -i64::from(convention.incoming));
    function[frame] = Inst::Binary(BinaryOp::Add, unnamed, distance, Wrap::ANY);
    function.forget_leaves();
    function[Block::ENTRY].insts.splice(..0, [unnamed, frame]);
    function.signature.params.clear();
    function.signature.variadic = Some(0);
    Ok(())
}
