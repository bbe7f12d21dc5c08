//! The typed SSA form that front ends write and the optimizer and back end read.
//!
//! A [`Module`] is a table of symbols. A [`Function`] is an arena of instructions, each the
//! definition of one [`Value`], and blocks that list them in order. There are no use lists: a pass
//! replaces a value by turning it into a [`Inst::Copy`] and calls [`Function::resolve_copies`] once.
//!
//! Calling conventions are not applied here. Signatures say what travels, and the back end says how.

pub mod analysis;
mod builder;
mod costs;
mod edit;
mod function;
mod inst;
mod link;
mod listing;
mod module;
mod origins;
mod parse;
mod print;
mod trace;
mod verify;

pub use builder::Builder;
pub use costs::Costs;
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use function::*;
pub use inst::*;
pub use link::{DuplicateSymbol, Linker};
pub use listing::{BlockListing, Listing, Row};
pub use module::*;
pub use origins::*;
pub use parse::ParseError;
pub use print::FunctionText;
pub use tilecc_machine::fold;
pub use tilecc_machine::op::{BinaryOp, Condition, Conversion, UnaryOp};
pub use tilecc_machine::ty::Type;
pub use trace::Traced;
pub use verify::{VerifyError, verify, verify_function};
