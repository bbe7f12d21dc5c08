//! What the benchmarks share.

use std::process::{Command, Output};
use std::time::Instant;

const REPEATS: usize = 5;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The output, and the median time in milliseconds.
pub fn timed(command: &mut Command) -> Result<(Output, f64)> {
    let mut runs = Vec::new();
    for _ in 0..REPEATS {
        let start = Instant::now();
        let output = command.output()?;
        if !output.status.success() {
            return Err(format!("{command:?} fails: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        runs.push((output, start.elapsed().as_secs_f64() * 1000.0));
    }
    runs.sort_by(|x, y| x.1.total_cmp(&y.1));
    Ok(runs.swap_remove(REPEATS / 2))
}

/// One of the counts that `--stats` printed.
pub fn figure(output: &Output, label: &str) -> Result<u64> {
    let stats = str::from_utf8(&output.stderr)?;
    Ok(stats
        .lines()
        .find_map(|line| line.strip_prefix(label)?.strip_prefix(": "))
        .ok_or("no figure")?
        .parse()?)
}
