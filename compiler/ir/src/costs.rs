//! What the optimizer may ask of the machine.

use crate::{BinaryOp, Condition, Conversion, Type, UnaryOp};

/// Prices under one goal, speed or size, in a unit of the machine's own. An operation's price leaves
/// out fetching its operands from variables and keeping its result in one; it includes whatever the
/// operation is legalized into, a library call too.
pub trait Costs: Sync {
    /// The type that the machine computes with best.
    fn word(&self) -> Type;
    /// Whether a value of this type is kept as it is, rather than widened or split into words.
    fn holds(&self, ty: Type) -> bool;
    /// How many variables can be in registers at once. The others are in memory.
    fn registers(&self) -> u32;
    /// Whether memory can be accessed at any address.
    fn unaligned(&self) -> bool;

    fn unary(&self, op: UnaryOp, ty: Type) -> u32;
    /// `constant` is the right operand, if it is one; fetching it is included.
    fn binary(&self, op: BinaryOp, ty: Type, constant: Option<u128>) -> u32;
    fn convert(&self, conversion: Conversion, from: Type, to: Type) -> u32;
    /// A comparison that yields 1 or 0.
    fn compare(&self, condition: Condition, ty: Type, constant: Option<u128>) -> u32;
    /// Comparing, and jumping if the condition holds.
    fn branch(&self, condition: Condition, ty: Type, constant: Option<u128>) -> u32;
    fn jump(&self) -> u32;
    /// A load or store through a pointer.
    fn access(&self, ty: Type) -> u32;
    /// What a small constant offset adds to an access; 0 with base-plus-offset addressing.
    fn offset(&self) -> u32;
    /// A load or store of a static variable.
    fn global_access(&self, ty: Type) -> u32;
    /// Reading a variable, which is any value with several uses or a use in another block. Updating
    /// one in a loop costs as much again.
    fn variable(&self, ty: Type) -> u32;
    /// A call with this many arguments of a word each, with the callee's entry and return.
    fn call(&self, arguments: usize) -> u32;
}
