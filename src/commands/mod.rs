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
mod manuals;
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
#[command(after_help = "Example: tilecc run hello.c")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(about = Role::Cc.introduction()[0], after_help = format!("Example: {}", Role::Cc.introduction()[1]))]
    Cc(Words),
    #[command(about = Role::Cpp.introduction()[0], after_help = format!("Example: {}", Role::Cpp.introduction()[1]))]
    Cpp(Words),
    #[command(about = Role::Rcc.introduction()[0], after_help = format!("Example: {}", Role::Rcc.introduction()[1]))]
    Rcc(Words),
    /// Check or compile a Mini-Python program
    #[command(after_help = "Example: tilecc minipython --target=m1 -o queens queens.py")]
    Minipython(Words),
    /// Run the optimizer, or some of its passes, on IR as text
    #[command(after_help = "Example: tilecc opt --passes=constprop,dce f.ir")]
    Opt(optimize::Arguments),
    #[command(about = Role::Ld.introduction()[0], after_help = format!("Example: {}", Role::Ld.introduction()[1]))]
    Ld(Words),
    /// Run an executable, a ROM image or a source file in the emulator
    #[command(after_help = "Example: tilecc run --stats hello.c")]
    Run(run::Arguments),
    /// Run a program under a debugger with gdb's commands
    #[command(after_help = "Example: tilecc debug hello.c")]
    Debug(debug::Arguments),
    /// Serve a local page that shows the compiler's work as you type
    #[command(after_help = "Example: tilecc explore hello.c")]
    Explore(crate::explorer::Arguments),
    /// Assemble a file into an object
    #[command(after_help = "Example: tilecc as --target=m1 -l main.lst main.s")]
    As(assemble::Arguments),
    /// Disassemble an executable, an object or a ROM image
    #[command(after_help = "Example: tilecc dis -o listing.s hello")]
    Dis(disassemble::Arguments),
    /// Make, change or read an archive
    #[command(after_help = "Example: tilecc ar rc libhello.a hello.o")]
    Ar(archive::Arguments),
    /// Write the index of each archive again
    #[command(after_help = "Example: tilecc ranlib libhello.a")]
    Ranlib(archive::Indexing),
    /// List the symbols of executables, objects and archives
    #[command(after_help = "Example: tilecc nm hello.o")]
    Nm(inspect::Listing),
    /// Print the bytes of code, data and zeroed data
    #[command(after_help = "Example: tilecc size hello hello.o")]
    Size(inspect::Sizes),
    /// Remove symbols and source lines
    #[command(after_help = "Example: tilecc strip -o small hello")]
    Strip(strip::Arguments),
    /// Print the target, kind, entry point and sections of executables and objects
    #[command(after_help = "Example: tilecc header hello")]
    Header(inspect::Files),
    /// List which objects depend on which, for tsort
    #[command(after_help = "Example: tilecc lorder hello.o | tsort")]
    Lorder(inspect::Files),
    /// Print sources with the counts from a program that was compiled with -b
    #[command(after_help = "Example: tilecc cc --target=m1 -b hello.c && ./a.out && tilecc bprint")]
    Bprint(bprint::Arguments),
    /// Write C that puts files into a program's in-memory file system
    #[command(after_help = "Example: tilecc fsgen -r -o files.c data")]
    Fsgen(embed::Arguments),
    /// Make links to tilecc in a folder, under the names of the tools that it replaces
    #[command(after_help = "Example: tilecc links ~/.local/bin")]
    Links { folder: std::path::PathBuf },
    /// Write the man pages and the completions for bash, zsh and fish under a `share` folder
    #[command(after_help = "Example: tilecc manuals ~/.local/share")]
    Manuals { folder: std::path::PathBuf },
    /// Expand m4 macros
    #[command(after_help = "Example: tilecc m4 -DSIZE=4 table.m4")]
    M4(m4::Arguments),
    /// Start, check or test a machine description
    #[command(subcommand)]
    #[command(after_help = "Example: tilecc md new toy && tilecc run --md=toy.md hello.c")]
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
        Command::Manuals { folder } => manuals::main(&folder),
        Command::M4(arguments) => m4::main(&arguments),
        Command::Md(command) => md::main(&command),
    })
}
