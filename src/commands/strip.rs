//! `tilecc strip`.

use crate::classic::text;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::TargetOptions;
use std::path::PathBuf;
use tilecc_assembler::{Object, elf};
use tilecc_linker::{Format, Image, archive};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// Remove only what -g adds
    #[arg(short = 'g', short_aliases = ['S', 'd'], long = "strip-debug")]
    only_lines: bool,
    /// Remove all symbols, but those that a link of an object needs. This is the default.
    #[arg(short = 's', short_alias = 'x', long = "strip-all", alias = "strip-unneeded")]
    all: bool,
    /// Write the result here, and leave the input as it is
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Executables, objects and archives
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn main(arguments: &Arguments) -> Outcome {
    if arguments.output.is_some() && arguments.files.len() > 1 {
        return Err(Failure::Usage("-o can name the output for only one file".into()));
    }
    for path in &arguments.files {
        let (name, bytes) = (path.to_string_lossy(), files::read(path)?);
        let stripped = if archive::is_archive(&bytes) {
            let members = archive::members(&name, &bytes)?;
            let each =
                members.iter().map(|(member, bytes)| arguments.strip(&format!("{name}({member})"), bytes));
            let each = each.collect::<Result<Vec<_>, _>>()?;
            let members: Vec<_> =
                members.into_iter().zip(&each).map(|(old, new)| (old.0, &new[..])).collect();
            super::archive::bytes(path, &members)?
        } else {
            arguments.strip(&name, &bytes)?
        };
        match &arguments.output {
            Some(output) if stripped.starts_with(elf::SCRIPT) => files::write_executable(output, &stripped)?,
            Some(output) => files::write(output, &stripped)?,
            None => files::rewrite(path, &stripped)?,
        }
    }
    Ok(0)
}

impl Arguments {
    fn strip(&self, name: &str, bytes: &[u8]) -> Result<Vec<u8>, Failure> {
        // Text needs all its names.
        if text::is_gcc(bytes) {
            return Ok(bytes.into());
        }
        let is_executable = elf::File::open(name, bytes)?.is_executable();
        let machine = self.target.for_file(bytes)?.ok_or_else(|| elf::damaged(name))?;
        let keeps_symbols = self.only_lines && !self.all;
        if !is_executable {
            let mut object = Object::read(machine, name, bytes)?;
            if keeps_symbols {
                object.strip_lines()
            } else {
                object.strip()
            }
            return Ok(object.write(machine));
        }
        let mut image = Image::read(machine, name, bytes)?;
        let symbols = std::mem::take(&mut image.symbols);
        image.strip();
        image.symbols.extend(symbols.into_iter().filter(|_| keeps_symbols));
        Ok(image
            .write(machine, if bytes.starts_with(elf::SCRIPT) { Format::Executable } else { Format::Elf })?)
    }
}
