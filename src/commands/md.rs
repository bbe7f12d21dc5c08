//! `tilecc md`.

use crate::failure::{Failure, Outcome};
use crate::files;
use std::io::Read;
use std::path::{Path, PathBuf};
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_emulator::vectors::Checker;
use tilecc_machine::Machine;

const MOST_SHOWN: usize = 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report the faults of a description
    Check { description: PathBuf },
    /// Check the instructions' meanings against single-step vectors
    Test {
        description: PathBuf,
        /// Files of JSON lines, plain or gzipped
        #[arg(required = true)]
        vectors: Vec<PathBuf>,
    },
}

pub fn main(command: &Command) -> Outcome {
    match command {
        Command::Check { description } => check(tilecc_mdgen::load(description)?),
        Command::Test { description, vectors } => {
            let machine = tilecc_mdgen::load(description)?;
            vectors.iter().try_for_each(|path| test(machine, path)).map(|()| 0)
        }
    }
}

fn check(machine: &'static Machine) -> Outcome {
    tilecc_syntax::macros(machine)?;
    let mut errors = Vec::new();
    for member in machine.members.iter().filter(|member| member.name.ends_with(".s")) {
        let unit = tilecc_syntax::parse(machine, member.file, member.line, member.source.as_bytes());
        errors.extend(
            unit.and_then(|unit| tilecc_assembler::assemble(machine, member.name, &unit))
                .err()
                .unwrap_or_default(),
        );
    }
    if !machine.grammar.rules.is_empty() {
        errors.extend(tilecc_codegen::Backend::new(machine, false).gaps());
    }
    if !errors.is_empty() {
        return Err(errors.into());
    }
    let (instructions, operations) = (machine.isa.instructions.len(), machine.isa.operations.len());
    files::print(format!(
        "{}: {instructions} instructions in {operations} shapes, and no faults\n",
        machine.name
    ))?;
    Ok(0)
}

fn test(machine: &'static Machine, path: &Path) -> Result<(), Failure> {
    let (name, mut bytes) = (path.to_string_lossy(), files::read(path)?);
    if path.extension().is_some_and(|extension| extension == "gz") {
        let packed = std::mem::take(&mut bytes);
        let unpacked = flate2::read::MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes);
        unpacked.map_err(|error| Failure::input(format!("cannot unpack {name}: {error}")))?;
    }
    let mut checker = Checker::new(machine).map_err(|error| Failure::input(error.to_string()))?;
    let (mut total, mut errors) = (0, Vec::new());
    let text = String::from_utf8_lossy(&bytes);
    for (line, number) in
        text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty())
    {
        total += 1;
        errors.extend(
            checker
                .check(line)
                .err()
                .map(|message| Diagnostic::error(message).at(Place::line(&name, number, &[]))),
        );
    }
    files::print(format!("{name}: {} of {total} vectors match\n", total - errors.len()))?;
    errors.truncate(MOST_SHOWN);
    if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
}
