//! Assembly as values, and its text forms.

pub mod template;
pub mod unit;

pub use unit::*;
