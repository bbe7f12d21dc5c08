//! The toolchains that tilecc replaces: their names, their flags and their files.
//!
//! `tilecc` looks at the name that it was called by. Most names only choose a subcommand and a target.

pub mod autoconf;
mod ivm_assembler;
mod ivm_emulator;
pub mod text;

pub use ivm_emulator::run_as_ivm_executable;

use crate::commands;
use crate::failure::{Failure, Outcome, exit_code};
use crate::files;
use clap::Parser;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

pub const IVM: &str = "ivm64";
const MAGIC_1: &str = "m1";

enum Tool {
    /// A subcommand, and the target for input that does not name its own.
    Command(&'static str, Option<&'static str>),
    IvmAssembler,
    IvmEmulator,
}

use Tool::Command;

const NAMES: [(&str, Tool); 19] = [
    ("m1_as", Command("as", Some(MAGIC_1))),
    ("m1_ld", Command("ld", Some(MAGIC_1))),
    ("m1_ar", Command("ar", None)),
    ("m1_ranlib", Command("ranlib", None)),
    ("m1_lorder", Command("lorder", None)),
    ("m1_nm", Command("nm", None)),
    ("m1_size", Command("size", None)),
    ("m1_strip", Command("strip", None)),
    ("m1_header", Command("header", None)),
    ("m1_dis", Command("dis", Some(MAGIC_1))),
    ("ivm64-gcc", Command("cc", None)),
    ("ivm64-cpp", Command("cpp", None)),
    ("ivm64-ar", Command("ar", None)),
    ("ivm64-nm", Command("nm", None)),
    ("ivm64-ranlib", Command("ranlib", None)),
    ("ivm64-as", Tool::IvmAssembler),
    ("ivm64-emu", Tool::IvmEmulator),
    ("ivm64-fsgen", Command("fsgen", None)),
    ("minipython", Command("minipython", None)),
];

pub fn main(mut words: Vec<OsString>) -> ExitCode {
    let called = words.first().and_then(|path| Path::new(path).file_name()).unwrap_or_default();
    let Some((name, tool)) = NAMES.iter().find(|row| row.0 == called) else { return commands::main(words) };
    let (command, target) = match *tool {
        Tool::IvmAssembler => {
            // It takes its long options with one dash too.
            words
                .iter_mut()
                .filter(|word| word.as_encoded_bytes().starts_with(b"-noopt"))
                .for_each(|word| *word = "--noopt".into());
            return exit_code(ivm_assembler::main(&Parser::parse_from(words)));
        }
        Tool::IvmEmulator => return exit_code(ivm_emulator::main(&Parser::parse_from(words))),
        Command(command, target) => (command, target),
    };
    let names_target =
        |word: &OsString| ["--target", "--md"].iter().any(|start| word.to_string_lossy().starts_with(start));
    let mut own = vec!["tilecc".to_string(), command.into()];
    own.extend(target.filter(|_| !words.iter().any(names_target)).map(|target| format!("--target={target}")));
    let mut given = words.split_off(1);
    if name.starts_with("m1_") && given.iter().any(|word| word == "-usage") {
        let _ = files::print(format!("Usage: {name} [OPTIONS] FILES\n{name} is `{}`.\n\n", own.join(" ")));
        given = vec!["--help".into()];
    } else if *name == "m1_ld" {
        given = given.into_iter().map(magic_1_linker_word).collect();
    }
    commands::main(own.into_iter().map(OsString::from).chain(given))
}

/// Magic-1's linker lists sizes with `-s`, and is given its start-up files by name.
fn magic_1_linker_word(word: OsString) -> OsString {
    let path = Path::new(&word);
    match (word.to_str(), path.file_name().and_then(|name| name.to_str())) {
        (Some("-s"), _) => "--sizes".into(),
        (Some("-le"), _) => "-lc".into(),
        (_, Some(name @ ("crt0.o" | "crtn.o"))) if !path.exists() => format!("-l:{name}").into(),
        _ => word,
    }
}

/// `tilecc links`. It replaces links, and nothing else.
pub fn make_links(folder: &Path) -> Outcome {
    let failure = |path: &Path, error| Failure::input(format!("cannot make {}: {error}", path.display()));
    let paths = NAMES.each_ref().map(|row| folder.join(row.0));
    if let Some(path) = paths.iter().find(|path| path.exists() && !path.is_symlink()) {
        return Err(Failure::input(format!(
            "{} exists, and is not a link; no links were made",
            path.display()
        )));
    }
    let program = std::env::current_exe().map_err(|error| failure(folder, error))?;
    std::fs::create_dir_all(folder).map_err(|error| failure(folder, error))?;
    for path in &paths {
        let removed = if path.is_symlink() { std::fs::remove_file(path) } else { Ok(()) };
        removed
            .and_then(|()| std::os::unix::fs::symlink(&program, path))
            .map_err(|error| failure(path, error))?;
    }
    Ok(0)
}
