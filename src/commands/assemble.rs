//! `tilecc as`.

use crate::failure::Outcome;
use crate::files;
use crate::target::{DEFAULT_TARGET, TargetOptions};
use std::path::PathBuf;
use tilecc_m4::Macros;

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

pub fn main(arguments: &Arguments) -> Outcome {
    let machine = arguments.target.or(DEFAULT_TARGET)?;
    let is_own =
        |path: &PathBuf| machine.assembly.macros.is_some_and(|(own, _)| path == own && !path.exists());
    let macros = match arguments.macros.as_ref().filter(|path| !is_own(path)) {
        Some(path) => {
            Some(Macros::load(&path.to_string_lossy(), &String::from_utf8_lossy(&files::read(path)?))?)
        }
        None => tilecc_syntax::macros(machine)?,
    };
    let name = arguments.input.to_string_lossy();
    let unit = tilecc_syntax::parse_with(machine, macros, &name, 1, &files::read(&arguments.input)?)?;
    let object = tilecc_assembler::assemble(machine, &name, &unit)?;
    let beside =
        PathBuf::from(arguments.input.file_name().filter(|name| *name != "-").unwrap_or("a".as_ref()));
    files::write(&arguments.output.clone().unwrap_or(beside.with_extension("o")), &object.write(machine))?;
    Ok(0)
}
