//! `tilecc md conform`: the toolchain's own test programs, from the simplest up, on any description.
//!
//! Each is built and run by the commands that a porter would type, so a failure can be repeated by hand.

use crate::failure::{Failure, Outcome};
use crate::{files, progress};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use tilecc_diagnostics::Diagnostic;

macro_rules! programs {
    ($($path:literal)*) => { [$(($path, include_str!(concat!("../../tests/programs/", $path)))),*] };
}

const HEADER: (&str, &str) = programs!("library/check.h")[0];
const PROGRAMS: [(&str, &str); 16] = programs!(
    "basics/1_return.c" "basics/2_variables.c" "basics/3_calls.c" "basics/4_wide.c"
    "language/integers.c" "language/control.c" "language/arrays.c" "language/records.c" "language/calls.c"
    "language/initializers.c" "language/floats.c" "language/builtins.c"
    "library/strings.c" "library/heap.c" "library/sort.c" "library/printf.c"
);
const MOST_STEPS: &str = "--max-steps=4000000000";
const DEAREST_SHOWN: usize = 6;

pub fn main(description: &Path) -> Outcome {
    let machine = crate::target::load(description)?;
    let folder = tempfile::tempdir()
        .map_err(|error| Failure::input(format!("cannot make a temporary folder: {error}")))?;
    let mut option = OsString::from("--md=");
    option.push(description);
    let mut unused: BTreeSet<u32> =
        machine.grammar.rules.iter().map(|rule| rule.line).filter(|&line| line != 0).collect();
    for (name, text) in [HEADER].into_iter().chain(PROGRAMS) {
        let path = folder.path().join(name);
        let _ = std::fs::create_dir(path.with_file_name(""));
        files::write(&path, text.as_bytes())?;
    }
    let (program, _task) = (folder.path().join("program"), progress::start(""));
    for (name, _) in PROGRAMS {
        let source = folder.path().join(name);
        for level in ["-O0", "-O2", "-Os"] {
            progress::update(|| format!("{name} at {level}"));
            let built = tilecc(|command| {
                command
                    .args(["cc", "-w", "--dump=cover", level])
                    .arg(&option)
                    .arg("-o")
                    .args([&program, &source])
            })?;
            for rest in String::from_utf8_lossy(&built.stdout).split("(line ").skip(1) {
                rest.split(',').next().and_then(|line| line.parse().ok()).map(|line| unused.remove(&line));
            }
            let (verb, last) = match built.status.success() {
                true => ("run", tilecc(|command| command.args(["run", MOST_STEPS]).arg(&program))?),
                false => ("build", built),
            };
            if !last.status.success() {
                let printed = if verb == "run" { [last.stdout, last.stderr].concat() } else { last.stderr };
                let _kept = folder.keep();
                let error = Diagnostic::error(format!("{name} fails to {verb} at {level} ({})", last.status));
                let repeat = format!(
                    "to repeat it: tilecc cc {} {level} {} && ./a.out",
                    option.display(),
                    source.display()
                );
                return Err(error
                    .with(Diagnostic::note(format!("{}{repeat}", String::from_utf8_lossy(&printed))))
                    .into());
            }
        }
        files::print(format!("ok  {name}\n"))?;
    }
    let mut report = format!("all {} programs pass\n", PROGRAMS.len());
    if !unused.is_empty() {
        report += "\nrules that they never used:\n";
        report.extend(unused.into_iter().map(|line| {
            format!(
                "{line:5}  {}\n",
                String::from_utf8_lossy(tilecc_porting::line(machine, line).text.trim_ascii())
            )
        }));
    }
    report += "\nthe dearest operations without a rule, with a guess at their cycles:\n";
    let costs = tilecc_codegen::Backend::new(machine, false).legalized_costs();
    report
        .extend(costs.into_iter().take(DEAREST_SHOWN).map(|(name, cycles)| format!("{cycles:5}  {name}\n")));
    files::print(report)?;
    Ok(0)
}

fn tilecc(with: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output, Failure> {
    let output =
        std::env::current_exe().and_then(|program| with(Command::new(program).stdin(Stdio::null())).output());
    output.map_err(|error| Failure::input(format!("cannot run tilecc: {error}")))
}
