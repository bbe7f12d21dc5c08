//! Assembly as values, and its text forms.

pub mod unit;

pub use unit::*;
