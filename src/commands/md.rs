//! `tilecc md`.

use crate::failure::{Failure, Outcome};
use crate::{files, progress};
use std::io::Read;
use std::path::{Path, PathBuf};
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_emulator::World;
use tilecc_emulator::vectors::Checker;
use tilecc_linker::Image;
use tilecc_machine::Machine;
use tilecc_porting::Report;

const MOST_SHOWN: usize = 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write NAME.md, a small working port to edit
    #[command(after_help = "Example: tilecc md new mycpu")]
    New { name: String },
    /// Report the faults of a description
    #[command(after_help = "Example: tilecc md check mycpu.md")]
    Check { description: PathBuf },
    /// Run every rule, peephole and pseudo-instruction against its meaning
    #[command(after_help = "Example: tilecc md verify mycpu.md")]
    Verify { description: PathBuf },
    /// Compile and run a graded set of C programs, up to the first that fails
    #[command(after_help = "Example: tilecc md conform mycpu.md")]
    Conform { description: PathBuf },
    /// Check the instructions' meanings against single-step vectors
    #[command(after_help = "Example: tilecc md test m1.md vectors.jsonl.gz")]
    Test {
        description: PathBuf,
        /// Files of JSON lines, plain or gzipped
        #[arg(required = true)]
        vectors: Vec<PathBuf>,
    },
}

pub fn main(command: &Command) -> Outcome {
    match command {
        Command::New { name } => new(name),
        Command::Verify { description } => verify(crate::target::load(description)?),
        Command::Conform { description } => super::conform::main(description),
        Command::Check { description } => check(crate::target::load(description)?),
        Command::Test { description, vectors } => {
            let machine = crate::target::load(description)?;
            vectors.iter().try_for_each(|path| test(machine, path)).map(|()| 0)
        }
    }
}

fn new(name: &str) -> Outcome {
    let is_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    if !name.starts_with(|letter: char| letter.is_ascii_alphabetic()) || !name.chars().all(is_letter) {
        return Err(Failure::Usage("a machine's name is a letter, and then letters, digits and `_`".into()));
    }
    let path = PathBuf::from(format!("{name}.md"));
    if path.exists() {
        return Err(Failure::input(format!("{} exists already", path.display())));
    }
    files::write(&path, tilecc_porting::skeleton(name)?.as_bytes())?;
    files::print(format!("wrote {name}.md; try `tilecc run --md={name}.md hello.c`\n"))?;
    Ok(0)
}

fn verify(machine: &'static Machine) -> Outcome {
    let load = |image: &Image| {
        let world = World::new(std::io::empty(), std::io::sink(), std::io::sink());
        let started = super::run::start(machine, image, &Default::default(), &[], world);
        started.map_err(|_| vec![Diagnostic::error("the machine cannot load a program of 9,000 bytes")])
    };
    let _task = progress::start(format!("verifying the rules of {}", machine.name));
    let Report { rules, peepholes, operations, faults } = tilecc_porting::verify(machine, &load)?;
    if !faults.is_empty() {
        return Err(faults.into());
    }
    files::print(format!(
        "{}: {rules} rules, {peepholes} peepholes and {operations} shapes do what they say\n",
        machine.name
    ))?;
    Ok(0)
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
        let backend = tilecc_codegen::Backend::new(machine, false);
        errors.extend(backend.gaps());
        for line in backend.losing_lines() {
            let warning = Diagnostic::warning("this rule can never win: others do the same for no more");
            files::print(format!("{}\n", warning.at(tilecc_porting::line(machine, line))))?;
        }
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
    let (mut total, mut errors, _task) = (0, Vec::new(), progress::start(name.clone()));
    let text = String::from_utf8_lossy(&bytes);
    for (line, number) in
        text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty())
    {
        total += 1;
        progress::update(|| format!("{name}: vector {total}"));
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
