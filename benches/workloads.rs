//! `cargo bench`: each workload's figures as a ratio to those of the existing compilers in `peers.tsv`,
//! and the whole-process time to compile it and to run it. Words after `--` pick workloads by name, or
//! are options for the compiler.

mod timing;

use std::path::Path;
use std::process::Command;
use tilecc_linker::Image;
use tilecc_syntax::Section;
use timing::{Result, timed};

const FOLDER: &str = "benches/workloads";

/// How one machine is measured.
struct Setup {
    target: &'static str,
    options: &'static [&'static str],
    /// What `--stats` calls the count, and the columns of the peer's count and size.
    count: &'static str,
    columns: [usize; 2],
    size: fn(&Path) -> Result<u64>,
}

const SETUPS: [Setup; 2] = [
    Setup {
        target: "ivm64",
        options: &["-Xlinker", "-mbin"],
        count: "instructions",
        columns: [1, 2],
        size: image_bytes,
    },
    Setup {
        target: "m1",
        options: &["--bare", "-Wl--oformat=elf"],
        count: "cycles",
        columns: [3, 4],
        size: code_bytes,
    },
];

fn main() -> Result<()> {
    let (options, names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).filter(|word| word != "--bench").partition(|word| word.starts_with('-'));
    let peers = std::fs::read_to_string(format!("{FOLDER}/peers.tsv"))?;
    let rows: Vec<Vec<&str>> = peers.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    for setup in &SETUPS {
        println!(
            "\n{:<14}{:>13}  ratio    bytes  ratio  compile ms   run ms  M instr/s",
            setup.target, setup.count
        );
        for set in ["a_", "b_"] {
            let is_chosen =
                |row: &&Vec<&str>| names.is_empty() || names.iter().any(|name| row[0].contains(name));
            let rows = rows
                .iter()
                .filter(|row| row[0].starts_with(set) && row[setup.columns[0]] != "-")
                .filter(is_chosen);
            let ratios = rows.map(|row| measure(setup, row, &options)).collect::<Result<Vec<_>>>()?;
            let mean = |index: usize| {
                (ratios.iter().map(|pair| pair[index].ln()).sum::<f64>() / ratios.len() as f64).exp()
            };
            if !ratios.is_empty() {
                println!("{:<27}{:7.3}{:16.3}", format!("geometric mean of {set}*"), mean(0), mean(1));
            }
        }
    }
    Ok(())
}

fn measure(setup: &Setup, row: &[&str], options: &[String]) -> Result<[f64; 2]> {
    let (name, folder) = (row[0], tempfile::tempdir()?);
    let program = folder.path().join("program");
    let mut compile = Command::new(env!("CARGO_BIN_EXE_tilecc"));
    compile
        .args(["cc", &format!("--target={}", setup.target), &format!("{FOLDER}/{name}.c")])
        .args(setup.options)
        .args(options)
        .arg("-o")
        .arg(&program);
    let (_, compile_time) = timed(&mut compile)?;
    let (output, run_time) =
        timed(Command::new(env!("CARGO_BIN_EXE_tilecc")).args(["run", "--stats"]).arg(&program))?;
    if output.stdout != std::fs::read(format!("{FOLDER}/{name}.expected"))? {
        return Err(format!("{name} prints a wrong result on {}", setup.target).into());
    }
    let figure = |label| timing::figure(&output, label);
    let (count, bytes, speed) =
        (figure(setup.count)?, (setup.size)(&program)?, figure("instructions")? as f64 / run_time / 1000.0);
    let ratios = [
        count as f64 / row[setup.columns[0]].parse::<f64>()?,
        bytes as f64 / row[setup.columns[1]].parse::<f64>()?,
    ];
    println!(
        "{name:<14}{count:13}{:7.3}{bytes:9}{:7.3}{compile_time:12.1}{run_time:9.1}{speed:11.0}",
        ratios[0], ratios[1]
    );
    Ok(ratios)
}

fn image_bytes(program: &Path) -> Result<u64> {
    Ok(std::fs::metadata(program.with_extension("b"))?.len())
}

fn code_bytes(program: &Path) -> Result<u64> {
    let machine = tilecc_targets::find("m1").ok_or("no such target")?;
    Ok(Image::read(machine, "program", &std::fs::read(program)?)?.part(Section::Code).size)
}
