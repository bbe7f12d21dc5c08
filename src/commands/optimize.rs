//! `tilecc opt`.

use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::{DEFAULT_TARGET, TargetOptions};
use std::path::PathBuf;
use tilecc_codegen::Backend;
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_ir::{Module, Type};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// The passes to run, in order; without this, those of -O2
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    passes: Option<Vec<String>>,
    /// Take the file for a whole program, of which only these symbols are used from outside
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    roots: Option<Vec<String>>,
    /// Show each function after these passes have changed it; `all` names each one
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    dump: Vec<String>,
    /// Print the time in each pass on the standard error
    #[arg(long)]
    time_passes: bool,
    /// Where to write the result, instead of the standard output
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// IR as text, such as `tilecc cc -S --dump=ir` prints
    file: PathBuf,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (machine, name) = (arguments.target.or(DEFAULT_TARGET)?, arguments.file.to_string_lossy());
    let bytes = files::read(&arguments.file)?;
    let bytes = tilecc_diagnostics::text(&name, &bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let pointer = Type::integer(machine.layout.pointer.size.into()).unwrap_or(Type::I64);
    let mut module = Module::parse(&text, pointer, machine.layout.big_endian).map_err(|error| {
        let line = text.lines().nth(error.line as usize - 1).unwrap_or_default();
        Diagnostic::error(error.problem).at(Place::line(&name, error.line, line.as_bytes()))
    })?;
    if (module.pointer, module.big_endian) != (pointer, machine.layout.big_endian) {
        return Err(Failure::input(format!(
            "{name} is not for {}; name its machine with --target or --md",
            machine.name
        )));
    }
    let (costs, options) = (
        Backend::new(machine, false),
        tilecc_opt::Options {
            roots: arguments.roots.clone(),
            dumps: arguments.dump.clone(),
            time_passes: arguments.time_passes,
            ..Default::default()
        },
    );
    let report = match &arguments.passes {
        Some(passes) => tilecc_opt::run_passes(&mut module, passes, &options, &costs)
            .map_err(|error| Failure::Usage(error.to_string()))?,
        None => tilecc_opt::optimize(&mut module, &options, &costs),
    };
    files::print(report.text)?;
    if arguments.time_passes {
        files::remark(crate::driver::time_table(&report.times));
    }
    match &arguments.output {
        Some(path) => files::write(path, module.to_string().as_bytes())?,
        None => files::print(module.to_string())?,
    }
    Ok(0)
}
