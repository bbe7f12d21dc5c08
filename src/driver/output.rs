//! What a link writes: the program, in its format or as assembly, and the files beside it.

use super::compile::{Compiler, Log, Result};
use super::link::{Prepared, error};
use super::write;
use crate::classic::autoconf;
use crate::classic::text::{self, Kind};
use crate::files;
use std::path::{Path, PathBuf};
use tilecc_assembler::Object;
use tilecc_assembler::disassemble::{Reader, unit};
use tilecc_linker::{Finish, Format, Image};
use tilecc_machine::Environment;
use tilecc_syntax::{Binding, Item, Symbol, SymbolId, Unit};

/// `rom.hex` gives `rom.0.hex`, `rom.1.hex` and so on.
fn chip_path(output: &Path, number: usize) -> PathBuf {
    output.with_extension(number.to_string()).with_added_extension(output.extension().unwrap_or_default())
}

impl Compiler<'_> {
    pub fn write_link(&self, prepared: Prepared, log: &mut Log) -> Result<()> {
        let (machine, output) = (self.machine, self.output_path());
        match self.settings.text_output() {
            None if self.settings.links_partly() => write(output, &prepared.merge_part()?.write(machine)),
            None => self.write_program(prepared.link(log)?, None, log),
            Some(Kind::Part) => {
                let text = text::print(machine, &self.as_assembly(&prepared.merge_part()?));
                write(output, &[Kind::Part.heading(machine).as_bytes(), &text].concat())
            }
            Some(kind) => {
                let text = tilecc_syntax::print(machine, &self.as_assembly(&prepared.merge_program()?));
                let runs = machine.built_in && self.settings.environment == Environment::Hosted;
                let heading =
                    if runs { text::shell_line(machine) } else { String::new() } + &kind.heading(machine);
                self.write_program(prepared.link(log)?, Some([heading.as_bytes(), &text].concat()), log)
            }
        }
    }

    fn as_assembly(&self, object: &Object) -> Unit {
        let mut unit = unit(self.machine, object, Reader::Any);
        for chunk in unit.chunks.iter_mut().filter(|_| self.settings.linking.labels_instructions) {
            for item in std::mem::take(&mut chunk.items) {
                if let Item::Instruction(_) = item {
                    chunk.items.push(Item::Label(SymbolId(unit.symbols.len() as u32)));
                    unit.symbols.push(Symbol { name: String::new(), binding: Binding::Local });
                }
                chunk.items.push(item);
            }
        }
        unit
    }

    fn format(&self) -> Result<Format> {
        let by_extension = || Format::for_extension(self.output_path().extension()?.to_str()?);
        match (&self.settings.linking.format, self.settings.environment) {
            (Some(name), _) => {
                Format::named(name).ok_or_else(|| error(format!("there is no output format `{name}`")))
            }
            (None, Environment::Hosted) => Ok(Format::Executable),
            (None, Environment::Bare) => Ok(by_extension().unwrap_or(Format::Binary)),
        }
    }

    fn dwarf(&self, image: &Image) -> Result<Vec<(&'static str, Vec<u8>)>> {
        if image.lines.is_empty() {
            return Ok(Vec::new());
        }
        // Naming the working folder would make the bytes depend on it.
        tilecc_debug::dwarf(&tilecc_debug::Program::new(self.machine, image), ".")
            .map_err(|cause| error(format!("cannot write DWARF: {cause}")))
    }

    /// `text` is the program as assembly, if that is the output.
    fn write_program(&self, mut image: Image, text: Option<Vec<u8>>, log: &mut Log) -> Result<()> {
        let (linking, output, format) = (&self.settings.linking, self.output_path(), self.format()?);
        let encode = |image: &Image, format| image.write(self.machine, format).map_err(|error| vec![error]);
        let mut extras = Vec::new();
        if let Some(path) = &linking.map {
            extras.push((
                path.clone().unwrap_or(output.with_added_extension("map")),
                image.load_map(self.machine).into_bytes(),
            ));
        }
        if linking.raw_copy {
            extras.extend([
                (output.with_added_extension("b"), encode(&image, Format::Binary)?),
                (output.with_added_extension("sym"), image.symbol_file().into_bytes()),
            ]);
        }
        if linking.print_sizes {
            log.dumps += "   text   const    data     bss  object\n";
            for object in &image.contributions {
                let [code, constants, data, zeroed] = object.sizes;
                log.dumps += &format!("{code:7} {constants:7} {data:7} {zeroed:7}  {}\n", object.name);
            }
        }
        for object in image.contributions.iter().filter(|_| linking.is_verbose) {
            files::remark(format!("ld: {} bytes from {}\n", object.sizes.iter().sum::<u64>(), object.name));
        }
        if linking.strip {
            image.strip();
        }
        let bytes = match text {
            None if format.is_flat() => {
                let rom = image.rom(self.machine, &linking.finish).map_err(|error| vec![error])?;
                let chips = linking.finish.chips(&rom).map_err(|error| vec![error])?;
                extras.extend(
                    chips
                        .iter()
                        .zip(0..)
                        .map(|(chip, number)| (chip_path(output, number), format.encode(0, chip, 0))),
                );
                format.encode(image.start(), &rom, image.entry)
            }
            _ if linking.finish != Finish::default() => {
                return Err(error(
                    "only a ROM image can be padded, filled, summed or split, and the output is not one"
                        .into(),
                ));
            }
            None => {
                image.dwarf = log.timed("dwarf", |_| self.dwarf(&image))?;
                encode(&image, format)?
            }
            Some(text) => text,
        };
        if bytes.starts_with(b"#!") && format == Format::Executable {
            autoconf::write_executable(self.machine, output, &bytes).map_err(|error| vec![error])?;
        } else if format == Format::Elf && self.settings.environment == Environment::Hosted {
            files::write_executable(output, &bytes).map_err(|error| vec![error])?;
        } else {
            write(output, &bytes)?;
        }
        extras.iter().try_for_each(|(path, bytes)| write(path, bytes))
    }
}
