//! The commands: all that touches the command line, the environment and the terminal.

pub mod classic;
pub mod commands;
pub mod driver;
mod explorer;
pub mod failure;
pub mod files;
pub mod progress;
pub mod sources;
pub mod target;

/// The compiler makes many small allocations on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
