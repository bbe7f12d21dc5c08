//! The table of `tilecc`'s commands.

pub mod assemble;
pub mod disassemble;
pub mod m4;
pub mod md;
pub mod run;

use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "tilecc", version, about)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run an executable, a ROM image or a source file in the emulator
    Run(run::Arguments),
    /// Assemble a file into an object
    As(assemble::Arguments),
    /// Disassemble an executable, an object or a ROM image
    Dis(disassemble::Arguments),
    /// Expand m4 macros
    M4(m4::Arguments),
    /// Check a machine description
    #[command(subcommand)]
    Md(md::Command),
}

pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    crate::failure::exit_code(match CommandLine::parse_from(arguments).command {
        Command::Run(arguments) => run::main(&arguments),
        Command::As(arguments) => assemble::main(&arguments),
        Command::Dis(arguments) => disassemble::main(&arguments),
        Command::M4(arguments) => m4::main(&arguments),
        Command::Md(command) => md::main(&command),
    })
}
