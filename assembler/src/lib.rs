//! Encodes assembly into objects, and decodes instructions.
//!
//! An instruction whose operands are all numbers is encoded at once. Any other stays in the object as an
//! open fragment, and gets its form from `relax` when the linker knows the addresses.

pub mod decode;
pub mod disassemble;
pub mod elf;
mod encode;
pub mod object;
pub mod relax;
mod store;

pub use elf::{Target, target_of};
pub use encode::assemble;
pub use object::Object;
