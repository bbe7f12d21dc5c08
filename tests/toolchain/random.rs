//! Differential testing with Csmith's random programs.
//!
//! The oracle is the host's `cc` where the target's types are the host's, and otherwise the IR
//! interpreter. `CSMITH_SEEDS=FIRST..END` chooses the programs; docs/c.md has the command for a long run.

use crate::{interpreter, suite, tilecc};
use rayon::prelude::*;
use std::ffi::{c_int, c_long};
use std::path::Path;
use std::process::Command;
use std::{env, fs};
use tilecc_machine::Machine;

const HEADERS: &str = "/usr/include/csmith";

/// Each program gets some of these. What is left out gives more weight to the rest, and without
/// `volatile` the optimizer has more to do.
const VARIATIONS: [&str; 10] = [
    "--no-volatiles",
    "--no-pointers",
    "--no-structs",
    "--no-bitfields",
    "--no-jumps",
    "--no-longlong",
    "--no-arrays",
    "--no-consts",
    "--no-divs",
    "--inline-function",
];

/// Prints the checksum without `printf`, whose `%X` does not suit a 16-bit `int`.
const PRELUDE: &str = r#"#include <stdio.h>
static void show(unsigned long sum)
{
    for (int shift = 28; shift >= 0; shift -= 4)
        putchar("0123456789abcdef"[sum >> shift & 15]);
}
#define printf(format, ...) SHOW(__VA_ARGS__, 0)
#define SHOW(first, ...) show((unsigned long)(first))
"#;

fn generate(machine: &Machine, seed: u64, folder: &Path) -> Vec<u8> {
    let layout = &machine.layout;
    fs::write(
        folder.join("platform.info"),
        format!("integer size = {}\npointer size = {}\n", layout.int.size, layout.pointer.size),
    )
    .unwrap();
    let mut csmith = Command::new("csmith");
    csmith.args(["--no-argc", "--seed", &seed.to_string()]).current_dir(folder);
    let mut random = fastrand::Rng::with_seed(seed);
    let functions = if seed.is_multiple_of(16) && layout.pointer.size > 2 { 8 } else { random.u8(1..=3) };
    csmith.args(["--max-funcs", &functions.to_string(), "--max-block-depth", "3", "--max-array-dim", "2"]);
    csmith.args(VARIATIONS.iter().filter(|_| random.u8(..3) == 0));
    [PRELUDE.as_bytes(), &csmith.output().expect("Debian's csmith and libcsmith-dev are installed").stdout]
        .concat()
}

/// `None` for a program that takes too long or is otherwise of no use.
fn expected_output(machine: &Machine, source: &Path) -> Option<Vec<u8>> {
    let layout = &machine.layout;
    let sizes = [layout.int.size, layout.long.size, layout.pointer.size].map(usize::from);
    if sizes == [size_of::<c_int>(), size_of::<c_long>(), size_of::<usize>()]
        && layout.big_endian == cfg!(target_endian = "big")
    {
        let program = source.with_extension("host");
        assert!(
            Command::new("cc")
                .args(["-w", "-fsigned-char", "-I", HEADERS, "-o"])
                .args([&program, source])
                .status()
                .unwrap()
                .success()
        );
        let ran = Command::new("timeout").arg("0.1").arg(&program).output().unwrap();
        return ran.status.success().then_some(ran.stdout);
    }
    let options = tilecc_c::Options { system_folders: vec![HEADERS.into()], ..Default::default() };
    let tokens = tilecc_c::preprocess(
        source,
        fs::read(source).unwrap(),
        layout,
        &options,
        &tilecc::driver::DiskAndRuntime,
    );
    let (module, diagnostics) = tokens.check().lower();
    interpreter::run(&module.unwrap_or_else(|| panic!("{diagnostics:?}")), 3_000_000)
}

/// Whether the program could be compared, or else what went wrong.
fn compare(machine: &Machine, seed: u64) -> Result<bool, String> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("random.c");
    fs::write(&source, generate(machine, seed, folder.path())).unwrap();
    let Some(expected) = expected_output(machine, &source) else { return Ok(false) };
    for level in ["-O0", "-O2", "-O3", "-Os"] {
        let problem = match suite::build_and_run(
            &tilecc,
            &source,
            &[&format!("--target={}", machine.name), level, &format!("-I{HEADERS}")],
        ) {
            Ok(printed) if printed == expected => continue,
            Err(suite::Failure::Refused(reason)) if reason.contains("too big") => return Ok(false),
            Ok(_) => "the checksum differs".into(),
            Err(failure) => failure.to_string(),
        };
        let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{}-{seed}.c", machine.name));
        fs::copy(&source, &kept).unwrap();
        fs::write(kept.with_extension("expected"), expected).unwrap();
        return Err(format!("{} {level}: {problem}\n", kept.display()));
    }
    Ok(true)
}

#[test]
fn random_programs_agree_with_their_oracle() {
    let seeds = env::var("CSMITH_SEEDS").unwrap_or("1..21".into());
    let [first, end] =
        <[&str; 2]>::from(seeds.split_once("..").unwrap()).map(|seed| seed.parse::<u64>().unwrap());
    let mut failures = String::new();
    for machine in tilecc_targets::MACHINES {
        let results: Vec<_> = (first..end)
            .into_par_iter()
            .map(|seed| compare(machine, seed).inspect_err(|failure| print!("{failure}")))
            .collect();
        let agreed = results.iter().filter(|result| **result == Ok(true)).count();
        println!(
            "{}: {agreed} of {} programs agree, and {} were of no use",
            machine.name,
            results.len(),
            results.iter().filter(|result| **result == Ok(false)).count()
        );
        failures.extend(results.into_iter().filter_map(Result::err));
        assert!(agreed > 0, "{failures}");
    }
    assert!(failures.is_empty(), "{failures}");
}
