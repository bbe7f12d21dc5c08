//! Passes that reshape the control flow.

pub mod clean;
