//! Tests of the whole toolchain, in one binary.

mod assembly;
mod bare_metal;
mod binaries;
mod browser;
mod damaged;
mod debugging;
mod descriptions;
mod driver;
mod explorer;
mod formats;
mod interpreter;
mod ivm;
mod limits;
mod magic1;
mod manual;
mod mishaps;
mod optimizer;
mod porting;
mod programs;
mod project;
mod python;
mod python_random;
mod random;
mod random_loops;
mod runtime_index;
mod suite;
mod tiers;
mod views;

use std::process::Command;

/// The toolchain, with a cache of the tests' own.
fn tilecc() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tilecc"));
    command.env("TILECC_CACHE", env!("CARGO_TARGET_TMPDIR"));
    command
}
