//! The calling convention and the frame.
//!
//! From the stack pointer up, a frame holds the outgoing arguments, the slots and the saved registers.
//! The incoming arguments lie above it.

use crate::bake::Bake;
use crate::grammar::Nonterminal;

#[derive(Clone, Copy, Debug, Default, Bake)]
pub struct Convention {
    /// The size that the machine computes with best, which an operator has unless it names another.
    pub word: u8,
    /// The sizes that a value can have as a whole, as the sum of those powers of two.
    pub sizes: u8,
    /// Values live on an operand stack, which is also the frame.
    pub operand_stack: bool,
    /// Interchangeable registers, or cells of memory that serve as such.
    pub bank: &'static [BankRegister],
    /// The bank register that a call leaves the return address in.
    pub link: Option<u8>,
    /// The bank registers that take the first arguments.
    pub arguments: &'static [u8],
    /// The accumulators that take the first arguments of a function whose callers are all known.
    pub private_arguments: &'static [Nonterminal],
    /// Otherwise a variadic function gets all its arguments on the stack.
    pub variadic_in_registers: bool,
    /// Aggregates up to this size travel as words, and larger ones by address. Otherwise they are
    /// copied to the stack, and always returned through an address.
    pub small_aggregates: Option<u32>,
    /// An argument on the stack takes a multiple of this many bytes.
    pub argument_size: u8,
    /// An argument of two words is aligned as it would be in a struct.
    pub aligned_arguments: bool,
    /// Narrow arguments and results are extended to a word.
    pub extends: bool,
    /// A result comes in the first accumulator that holds its size, or in up to two bank registers.
    pub results: &'static [Place],
    /// Where the address for a result in memory goes. Otherwise it is the first argument, and is returned.
    pub result_address: Option<Nonterminal>,
    pub frame_alignment: u8,
    /// The largest offset that an `ADDRL` may have.
    pub frame_reach: u32,
    /// The offset of the first outgoing argument.
    pub outgoing: u32,
    /// The offset of the first incoming argument in a function without a frame.
    pub incoming: u32,
    /// The same with a frame, less the frame's size.
    pub incoming_framed: u32,
    /// Memory can be accessed at any address, whatever the types' alignments are.
    pub unaligned: bool,
}

#[derive(Clone, Copy, Debug, Bake)]
pub struct BankRegister {
    pub name: &'static str,
    /// Its number in its class, or its address.
    pub number: i64,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub enum Role {
    CallerSaved,
    CalleeSaved,
    /// Never a variable's home, so that any tree can be computed.
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub enum Place {
    Accumulator(Nonterminal),
    Bank(u8),
}
