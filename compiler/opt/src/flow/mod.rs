//! Passes that reshape the control flow.

pub mod branches;
pub mod clean;
pub mod joins;
pub mod recursion;
pub mod thread;
