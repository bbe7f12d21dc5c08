//! `tilecc dis`.

use super::run::{read_image, with_symbols};
use crate::classic::text;
use crate::failure::Outcome;
use crate::files;
use crate::target::TargetOptions;
use std::path::PathBuf;
use tilecc_assembler::disassemble::{Reader, unit};
use tilecc_assembler::elf;
use tilecc_linker::archive;
use tilecc_machine::Machine;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// Write the assembly here
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// An executable, an object, an archive or a ROM image
    #[arg(default_value = "a.out")]
    file: PathBuf,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (name, bytes) = (arguments.file.to_string_lossy(), files::read(&arguments.file)?);
    let is_object =
        text::is_gcc(&bytes) || elf::File::open(&name, &bytes).is_ok_and(|file| !file.is_executable());
    let object = |machine: &Machine, name: &str, bytes| {
        let object = text::read_object(machine, name, bytes);
        object.map(|object| tilecc_syntax::print(machine, &unit(machine, &object, Reader::Own)))
    };
    let assembly = match arguments.target.for_file(&bytes)? {
        Some(machine) if is_object => object(machine, &name, &bytes)?,
        Some(machine) if archive::is_archive(&bytes) => {
            let mut all = Vec::new();
            for (member, bytes) in archive::members(&name, &bytes)? {
                all.extend(format!("{} {}\n", machine.assembly.comment, member.escape_debug()).bytes());
                all.extend(object(machine, &format!("{name}({member})"), bytes)?);
            }
            all
        }
        _ => {
            let (machine, image) = read_image(&arguments.target, &arguments.file, &bytes)?;
            let listing = tilecc_linker::text::disassemble(machine, &with_symbols(&image));
            (text::Kind::Image.heading(machine) + &listing).into()
        }
    };
    files::write(&arguments.output, &assembly)?;
    Ok(0)
}
