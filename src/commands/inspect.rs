//! `tilecc size` and `tilecc nm`, on executables, objects and archives.
//!
//! An object's instructions get their forms only in a link, so it is measured as if linked alone.

use super::disassemble::link_alone;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::TargetOptions;
use std::path::PathBuf;
use tilecc_assembler::{Object, elf};
use tilecc_linker::{Image, archive};

#[derive(clap::Args)]
pub struct Files {
    #[command(flatten)]
    target: TargetOptions,
    #[arg(default_value = "a.out")]
    files: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Listing {
    /// Only the symbols that other files can use
    #[arg(short = 'g')]
    global: bool,
    /// Only the undefined symbols
    #[arg(short = 'u')]
    undefined: bool,
    /// Sort by address, not by name
    #[arg(short = 'n')]
    numeric: bool,
    #[command(flatten)]
    files: Files,
}

struct Contents {
    name: String,
    image: Image,
    /// What an object defines for others, and what it lacks; `None` for an executable.
    linkage: Option<[Vec<String>; 2]>,
    digits: usize,
}

impl Files {
    fn read(&self) -> Result<Vec<Contents>, Failure> {
        let mut all = Vec::new();
        for path in &self.files {
            let (name, bytes) = (path.to_string_lossy(), files::read(path)?);
            if !archive::is_archive(&bytes) {
                all.push(self.contents(name.into(), &bytes)?);
                continue;
            }
            for (member, bytes) in archive::members(&name, &bytes)? {
                all.push(self.contents(format!("{name}({member})"), bytes)?);
            }
        }
        Ok(all)
    }

    fn contents(&self, name: String, bytes: &[u8]) -> Result<Contents, Failure> {
        let is_executable = elf::File::open(&name, bytes)?.is_executable();
        let machine = self.target.for_file(bytes)?.ok_or_else(|| elf::damaged(&name))?;
        let digits = 2 * usize::from(machine.layout.pointer.size);
        if is_executable {
            return Ok(Contents { image: Image::read(machine, &name, bytes)?, name, linkage: None, digits });
        }
        let object = Object::read(machine, &name, bytes)?;
        let linkage = Some([
            object.exports().map(String::from).collect(),
            object.imports().map(String::from).collect(),
        ]);
        Ok(Contents { image: link_alone(machine, object)?, name, linkage, digits })
    }
}

/// The Berkeley table, but with constants under `data`, so that `text` is code alone.
pub fn size(files: &Files) -> Outcome {
    let mut table =
        format!("{:>7}\t{:>7}\t{:>7}\t{:>7}\t{:>7}\tfilename\n", "text", "data", "bss", "dec", "hex");
    for Contents { name, image, linkage, .. } in files.read()? {
        let own = image.contributions.iter().find(|object| linkage.is_some() && object.name == name);
        let [text, constants, variables, bss] =
            own.map_or(image.parts.map(|part| part.size), |object| object.sizes);
        let (data, all) = (constants + variables, text + constants + variables + bss);
        table += &format!("{text:7}\t{data:7}\t{bss:7}\t{all:7}\t{all:7x}\t{name}\n");
    }
    files::print(table)?;
    Ok(0)
}

pub fn nm(listing: &Listing) -> Outcome {
    let (all, mut text) = (listing.files.read()?, String::new());
    for Contents { name, image, linkage, digits } in &all {
        if all.len() > 1 {
            text += &format!("\n{name}:\n");
        }
        // The linker's own symbols are no part of an object.
        let is_own = |name: &String| linkage.as_ref().is_none_or(|[exports, _]| exports.contains(name));
        let defined = image.symbols.iter().filter(|symbol| {
            !listing.undefined && if symbol.global { is_own(&symbol.name) } else { !listing.global }
        });
        let mut rows: Vec<_> = defined
            .map(|symbol| {
                let letter = ['t', 'r', 'd', 'b'][symbol.section as usize];
                (
                    Some(symbol.address),
                    if symbol.global { letter.to_ascii_uppercase() } else { letter },
                    &symbol.name,
                )
            })
            .chain(linkage.iter().flat_map(|[_, imports]| imports).map(|name| (None, 'U', name)))
            .collect();
        rows.sort_by_key(|row| (row.0.filter(|_| listing.numeric), row.2));
        for (address, letter, name) in rows {
            text += &format!(
                "{:digits$} {letter} {name}\n",
                address.map_or(String::new(), |address| format!("{address:0digits$x}"))
            );
        }
    }
    files::print(text)?;
    Ok(0)
}
