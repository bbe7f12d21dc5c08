//! Builds and runs self-checking C files. The tests and `cargo run --example suite` share it.
//!
//! A program passes if it exits with 0 and, where `NAME.expected` or `NAME.c.expected` exists, prints
//! just that. `NAME.input` is its standard input. A line of the source with `options:`, or with DejaGnu's
//! `dg-options`, adds options.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs};

/// A program that runs longer is taken to hang.
const MOST_STEPS: u64 = 20_000_000_000;

pub enum Failure {
    /// With the compiler's first error.
    Refused(String),
    /// The compiler itself ended abnormally.
    Crashed(String),
    Wrong(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Refused(reason) => write!(formatter, "refused: {reason}"),
            Failure::Crashed(reason) => write!(formatter, "CRASHED: {reason}"),
            Failure::Wrong(reason) => write!(formatter, "WRONG: {reason}"),
        }
    }
}

/// The C files in a folder, in order, or the one file that the path names.
pub fn sources(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.into()] };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    paths.sort();
    paths
}

fn own_options(source: &str) -> Vec<&str> {
    let lists = source.lines().filter_map(|line| {
        let deja_gnu = || {
            let (_, rest) = line.split_once("dg-options").or(line.split_once("dg-additional-options"))?;
            rest.split('"').nth(1).filter(|_| !rest.contains("target"))
        };
        line.split_once("/* options:").map(|parts| parts.1).or_else(deja_gnu)
    });
    lists.flat_map(str::split_whitespace).filter(|word| word.starts_with('-')).collect()
}

fn summary(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines
        .clone()
        .skip_while(|line| !line.contains("error") && !line.contains("panicked"))
        .chain(lines)
        .take(2)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Returns what the program prints. `tilecc` makes a command that runs the toolchain.
pub fn build_and_run(
    tilecc: &impl Fn() -> Command,
    source: &Path,
    options: &[&str],
) -> Result<Vec<u8>, Failure> {
    let crashed = |error: std::io::Error| Failure::Crashed(error.to_string());
    let (folder, text) = (tempfile::tempdir().map_err(crashed)?, fs::read(source).map_err(crashed)?);
    let program = folder.path().join("program");
    let mut build = tilecc();
    build.args(["cc", "-w"]).args(options).args(own_options(&String::from_utf8_lossy(&text)));
    let built = build.arg("-o").args([&program, source]).output().map_err(crashed)?;
    match built.status.code() {
        Some(0) => {}
        Some(1 | 2) => return Err(Failure::Refused(summary(&built.stderr))),
        _ => return Err(Failure::Crashed(summary(&built.stderr))),
    }
    let mut run = tilecc();
    run.args(["run", &format!("--max-steps={MOST_STEPS}")]);
    if options.contains(&"--bare") {
        run.args(
            options.iter().filter(|option| option.starts_with("--target=") || option.starts_with("--md=")),
        );
    }
    let input = fs::File::open(source.with_extension("input")).map_or(Stdio::null(), Stdio::from);
    let ran = run.arg(&program).current_dir(&folder).stdin(input).output().map_err(crashed)?;
    if !ran.status.success() {
        let last_words = &ran.stdout[ran.stdout.len().saturating_sub(40)..];
        return Err(Failure::Wrong(format!(
            "{}; {} {}",
            ran.status,
            last_words.escape_ascii(),
            summary(&ran.stderr)
        )));
    }
    Ok(ran.stdout)
}

pub fn check(tilecc: &impl Fn() -> Command, source: &Path, options: &[&str]) -> Result<(), Failure> {
    let printed = build_and_run(tilecc, source, options)?;
    match fs::read(source.with_extension("expected"))
        .or_else(|_| fs::read(source.with_extension("c.expected")))
    {
        Ok(expected) if expected != printed => {
            let same = expected.iter().zip(&printed).take_while(|(wanted, got)| wanted == got);
            Err(Failure::Wrong(format!(
                "line {} of the output differs",
                same.filter(|pair| *pair.0 == b'\n').count() + 1
            )))
        }
        _ => Ok(()),
    }
}
