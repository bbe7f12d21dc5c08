//! Passes over values.

pub mod constants;
pub mod numbering;
pub mod simplify;

use crate::context::Context;
use tilecc_ir::Function;

pub fn remove_dead_code(function: &mut Function, context: &Context) -> bool {
    function.remove_dead_values(|function, value| context.has_effect(function, value))
}
