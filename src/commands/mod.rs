//! The table of `tilecc`'s commands.

mod archive;
pub mod assemble;
pub mod board;
mod bprint;
mod conform;
mod debug;
pub mod disassemble;
pub mod embed;
mod inspect;
pub mod m4;
pub mod md;
mod minipython;
mod optimize;
pub mod run;
mod strip;

use crate::driver::{self, Role};
use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "tilecc", bin_name = "tilecc", version, about, propagate_version = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile, assemble and link, with gcc's options
    Cc(Words),
    /// Preprocess a C file
    Cpp(Words),
    /// Compile a C file to assembly
    Rcc(Words),
    /// Check or compile a Mini-Python program
    Minipython(Words),
    /// Run the optimizer, or some of its passes, on IR as text
    Opt(optimize::Arguments),
    /// Link objects and archives
    Ld(Words),
    /// Run an executable, a ROM image or a source file in the emulator
    Run(run::Arguments),
    /// Run a program under a debugger with gdb's commands
    Debug(debug::Arguments),
    /// Serve a local page that shows the compiler's work as you type
    Explore(crate::explorer::Arguments),
    /// Assemble a file into an object
    As(assemble::Arguments),
    /// Disassemble an executable, an object or a ROM image
    Dis(disassemble::Arguments),
    /// Make, change or read an archive
    Ar(archive::Arguments),
    /// Write the index of each archive again
    Ranlib(archive::Indexing),
    /// List the symbols of executables, objects and archives
    Nm(inspect::Listing),
    /// Print the bytes of code, data and zeroed data
    Size(inspect::Sizes),
    /// Remove symbols and source lines
    Strip(strip::Arguments),
    /// Print the target, kind, entry point and sections of executables and objects
    Header(inspect::Files),
    /// List which objects depend on which, for tsort
    Lorder(inspect::Files),
    /// Print sources with the counts from a program that was compiled with -b
    Bprint(bprint::Arguments),
    /// Write C that puts files into a program's in-memory file system
    Fsgen(embed::Arguments),
    /// Make links to tilecc in a folder, under the names of the tools that it replaces
    Links { folder: std::path::PathBuf },
    /// Expand m4 macros
    M4(m4::Arguments),
    /// Start, check or test a machine description
    #[command(subcommand)]
    Md(md::Command),
}

/// A command line that the driver reads itself.
#[derive(clap::Args)]
#[command(disable_help_flag = true, disable_version_flag = true)]
struct Words {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    crate::failure::exit_code(match CommandLine::parse_from(arguments).command {
        Command::Cc(line) => driver::main(Role::Cc, line.words),
        Command::Cpp(line) => driver::main(Role::Cpp, line.words),
        Command::Rcc(line) => driver::main(Role::Rcc, line.words),
        Command::Ld(line) => driver::main(Role::Ld, line.words),
        Command::Minipython(line) => minipython::main(line.words),
        Command::Opt(arguments) => optimize::main(&arguments),
        Command::Run(arguments) => run::main(&arguments),
        Command::Debug(arguments) => debug::main(&arguments),
        Command::Explore(arguments) => crate::explorer::main(&arguments),
        Command::As(arguments) => assemble::main(&arguments),
        Command::Dis(arguments) => disassemble::main(&arguments),
        Command::Ar(arguments) => archive::main(&arguments),
        Command::Ranlib(indexing) => archive::ranlib(&indexing),
        Command::Nm(listing) => inspect::nm(&listing),
        Command::Size(files) => inspect::size(&files),
        Command::Strip(arguments) => strip::main(&arguments),
        Command::Header(files) => inspect::header(&files),
        Command::Lorder(files) => inspect::lorder(&files),
        Command::Bprint(arguments) => bprint::main(&arguments),
        Command::Fsgen(arguments) => embed::main(&arguments),
        Command::Links { folder } => crate::classic::make_links(&folder),
        Command::M4(arguments) => m4::main(&arguments),
        Command::Md(command) => md::main(&command),
    })
}
