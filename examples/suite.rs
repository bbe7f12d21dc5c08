//! Runs any folders of self-checking C files, and counts the results.
//!
//!     cargo run --release --example suite -- [COMPILER OPTIONS] FOLDER_OR_FILE...

#[path = "../tests/toolchain/suite.rs"]
mod suite;

use rayon::prelude::*;
use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

/// Set for the copies of this program that play the toolchain.
const AS_TOOLCHAIN: &str = "TILECC_SUITE_CHILD";

fn main() -> ExitCode {
    if env::var_os(AS_TOOLCHAIN).is_some() {
        return tilecc::commands::main(env::args_os());
    }
    let itself = env::current_exe().expect("the program knows its own path");
    let tilecc = || {
        let mut command = Command::new(&itself);
        command.env(AS_TOOLCHAIN, "1");
        command
    };
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (options, paths): (Vec<&str>, Vec<&str>) =
        arguments.iter().map(String::as_str).partition(|word| word.starts_with('-'));
    let sources: Vec<_> = paths.iter().flat_map(|path| suite::sources(Path::new(path))).collect();
    let fails = |source: &&std::path::PathBuf| {
        suite::check(&tilecc, source, &options)
            .inspect_err(|failure| println!("{}: {failure}", source.display()))
            .is_err()
    };
    let failed = sources.par_iter().with_max_len(1).filter(fails).count();
    println!("{} of {} pass", sources.len() - failed, sources.len());
    ExitCode::from(u8::from(failed > 0))
}
