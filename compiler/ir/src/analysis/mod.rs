//! Facts about a function's control flow. Each is a snapshot: compute it again after changing an edge.

mod cfg;
mod dominators;
mod frequency;
mod loops;

pub use cfg::{Cfg, reverse_postorder};
pub use dominators::Dominators;
pub use frequency::Frequencies;
pub use loops::{Loop, LoopData, Loops};
