//! Passes over values.

pub mod bits;
pub mod constants;
pub mod narrow;
pub mod numbering;
pub mod placement;
pub mod ranges;
pub mod remainder;
pub mod simplify;

use crate::context::Context;
use tilecc_ir::Function;

pub fn remove_dead_code(function: &mut Function, context: &Context) -> bool {
    function.remove_dead_values(|function, value| context.has_effect(function, value))
}
