//! `tilecc as`.

use crate::failure::Outcome;
use crate::files;
use crate::target::{DEFAULT_TARGET, TargetOptions};
use std::path::{Path, PathBuf};
use tilecc_diagnostics::Diagnostic;
use tilecc_m4::Macros;
use tilecc_machine::Machine;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// The object to write [default: the input's name, with `.o`]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The m4 file to read first: a path, or the name of the machine's own
    #[arg(short, long, value_name = "FILE")]
    macros: Option<PathBuf>,
    /// The assembly file, or `-`
    input: PathBuf,
}

/// The macros in a file, or else the machine's own, which go by their file's name too.
pub fn macros(machine: &Machine, file: Option<&Path>) -> Result<Option<Macros>, Diagnostic> {
    let is_own = |path: &Path| machine.assembly.macros.is_some_and(|(own, _)| path == own && !path.exists());
    match file.filter(|path| !is_own(path)) {
        Some(path) => {
            Macros::load(&path.to_string_lossy(), &String::from_utf8_lossy(&files::read(path)?)).map(Some)
        }
        None => tilecc_syntax::macros(machine),
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    let machine = arguments.target.or(DEFAULT_TARGET)?;
    let macros = macros(machine, arguments.macros.as_deref())?;
    let name = arguments.input.to_string_lossy();
    let unit = tilecc_syntax::parse_with(machine, macros, &name, 1, &files::read(&arguments.input)?)?;
    let object = tilecc_assembler::assemble(machine, &name, &unit)?;
    let beside =
        PathBuf::from(arguments.input.file_name().filter(|name| *name != "-").unwrap_or("a".as_ref()));
    files::write(&arguments.output.clone().unwrap_or(beside.with_extension("o")), &object.write(machine))?;
    Ok(0)
}
