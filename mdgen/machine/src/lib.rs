//! The ground floor: the tables that describe a machine, and the IR's operators with their meaning.
//!
//! Tables are plain data made of `&'static` slices and strings. The built-in machines are Rust
//! statics; a description read at run time leaks its tables, so one type serves both.

pub mod bake;
pub mod convention;
pub mod facts;
pub mod grammar;
pub mod isa;
pub mod layout;
pub mod machine;
pub mod meaning;
pub mod system;

pub use layout::{DataLayout, Scalar};

pub mod fold;
pub mod op;
pub mod pattern;
pub mod ty;
pub use machine::{Environment, Machine, Member, Style};
