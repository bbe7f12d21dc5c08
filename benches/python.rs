//! `cargo bench --bench python`: each Mini-Python program's instructions on ivm64 beside those of its twin
//! in C, and its whole-process time under `tilecc run`, compiling included, beside CPython's.

mod timing;

use std::process::Command;
use timing::{Result, figure, timed};

const PROGRAMS: [&str; 3] = ["fibonacci", "sieve", "queens"];

fn main() -> Result<()> {
    println!("\n{:<12}{:>14}{:>14}  ratio   run ms  CPython ms  ratio", "Python", "instructions", "in C");
    for name in PROGRAMS {
        let [python, c] = ["py", "c"].map(|extension| format!("benches/python/{name}.{extension}"));
        let run = |words: &[&str]| timed(Command::new(env!("CARGO_BIN_EXE_tilecc")).arg("run").args(words));
        let ((ours, _), (twin, _)) = (run(&["--stats", &python])?, run(&["--stats", &c])?);
        let ((_, time), (peer, peer_time)) = (run(&[&python])?, timed(Command::new("python3").arg(&python))?);
        if ours.stdout != twin.stdout || ours.stdout != peer.stdout {
            return Err(format!("{name} prints a wrong result").into());
        }
        let (count, in_c) = (figure(&ours, "instructions")?, figure(&twin, "instructions")?);
        let ratios = (count as f64 / in_c as f64, time / peer_time);
        println!("{name:<12}{count:14}{in_c:14}{:7.2}{time:9.1}{peer_time:12.1}{:7.2}", ratios.0, ratios.1);
    }
    Ok(())
}
