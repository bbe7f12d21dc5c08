//! Every folder of `tests/programs`, and the workloads, on every target, with and without optimization.

use crate::{suite, tilecc};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use tilecc_machine::Machine;

fn check_all(folder: &Path, options: &[&str], suits: impl Fn(&Machine, &Path) -> bool) {
    let sources = suite::sources(folder);
    assert!(!sources.is_empty());
    let mut cases: Vec<(&PathBuf, String, &str)> = Vec::new();
    for machine in tilecc_targets::MACHINES {
        for source in sources.iter().filter(|source| suits(machine, source)) {
            cases.extend(["-O0", "-O2"].map(|level| (source, format!("--target={}", machine.name), level)));
        }
    }
    let failure = |(source, target, level): &(&PathBuf, String, &str)| {
        let failure = suite::check(&tilecc, source, &[&[target.as_str(), level], options].concat()).err()?;
        Some(format!("{} {target} {level}: {failure}\n", source.display()))
    };
    let failures: String = cases.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{failures}");
}

/// Those whose names start with `a_` fit a 16-bit machine.
fn is_small(workload: &Path) -> bool {
    workload.file_name().unwrap().to_string_lossy().starts_with("a_")
}

#[test]
fn self_checking_programs_pass() {
    for folder in std::fs::read_dir("tests/programs").unwrap() {
        check_all(&folder.unwrap().path(), &[], |_, _| true);
    }
}

#[test]
fn workloads_print_their_results() {
    check_all(Path::new("benches/workloads"), &[], |machine, source| {
        machine.layout.pointer.size > 2 || is_small(source)
    });
}

#[test]
fn small_workloads_run_from_rom() {
    check_all(Path::new("benches/workloads"), &["--bare"], |machine, source| {
        machine.layout.pointer.size == 2 && is_small(source)
    });
}
