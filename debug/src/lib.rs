//! Looking into a linked program, and into its run.
//!
//! [`Program`] joins an image's line records to the compiler's notes. Call stacks come in two ways. A run that is
//! single-stepped has its calls followed as they happen (`calls`), which serves the [`Profile`] and the debugger's
//! [`Session`]. After a run at full speed, and for DWARF, each function's frame is worked out from the meanings of
//! its instructions (`frames`). Neither needs `-g`, or anything of a port but its description.
//!
//! Addresses of code are those of the image; `Emulator::image_base` is added only where the machine is touched.

mod backtrace;
mod calls;
mod dwarf;
mod expression;
mod frames;
mod profile;
mod program;
mod session;
mod stack;
mod stops;
mod types;
mod values;

pub use backtrace::backtrace;
pub use dwarf::dwarf;
pub use profile::Profile;
pub use program::{Program, Site};
pub use session::{Event, Frame, Motion, Session};
pub use stops::{Access, Breakpoint, Trigger};
pub use values::Value;

/// Why a debugger's request cannot be met.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no `{0}` here")]
    UnknownName(String),
    #[error("`{0}` has no member `{1}`")]
    NoMember(String, String),
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("there is no memory at {0:#x}")]
    NoMemory(u64),
    #[error("the value has been optimized out")]
    OptimizedOut,
    #[error("there is no code for {0}")]
    NoCode(String),
}

pub type Result<T> = std::result::Result<T, Error>;
