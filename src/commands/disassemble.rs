//! `tilecc dis`.

use super::run::read_image;
use crate::failure::Outcome;
use crate::files;
use crate::target::TargetOptions;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use std::path::PathBuf;
use tilecc_assembler::decode::Decoder;
use tilecc_assembler::object::{Definition, Symbol};
use tilecc_assembler::{Object, elf};
use tilecc_linker::{Image, Input, Options};
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::{Binding, Section, Value};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    file: PathBuf,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (name, bytes) = (arguments.file.to_string_lossy(), files::read(&arguments.file)?);
    let is_object = elf::File::open(&name, &bytes).is_ok_and(|file| !file.is_executable());
    let (machine, image) = match arguments.target.for_file(&bytes)?.filter(|_| is_object) {
        Some(machine) => (machine, link_alone(machine, Object::read(machine, &name, &bytes)?)?),
        None => read_image(&arguments.target, &arguments.file, &bytes)?,
    };
    files::print(listing(machine, &super::run::with_symbols(&image)))?;
    Ok(0)
}

/// An object's instructions get their forms only in a link. Here all that it lacks is 0.
pub fn link_alone(machine: &Machine, object: Object) -> tilecc_linker::Result<Image> {
    let options = Options { environment: Environment::Hosted, entry: None, keep_unused: true };
    let zero = |name: &&str| Symbol {
        name: name.to_string(),
        binding: Binding::Global,
        definition: Definition::Alias(Value::default()),
    };
    tilecc_linker::link(machine, vec![Input::Object(object)], &options, &mut |names| {
        Ok(vec![Object { symbols: names.iter().map(zero).collect(), ..Object::default() }])
    })
}

fn listing(machine: &'static Machine, image: &Image) -> String {
    let (decoder, code, comment) =
        (Decoder::new(&machine.isa), image.part(Section::Code), machine.assembly.comment);
    let mut labels: FxHashMap<u64, Vec<&str>> = FxHashMap::default();
    for symbol in image.symbols.iter().filter(|symbol| symbol.section == Section::Code) {
        labels.entry(symbol.address).or_default().push(&symbol.name);
    }
    let (mut out, mut offset) = (String::new(), 0);
    while offset < code.bytes.len() {
        let address = code.address + offset as u64;
        labels.get(&address).into_iter().flatten().for_each(|label| out += &format!("{label}:\n"));
        // Data among the code must not swallow the start of the next function.
        let decoded = decoder.decode_slice(address, &code.bytes[offset..]);
        let decoded = decoded.filter(|decoded| {
            (1..decoded.instruction.size).all(|inside| !labels.contains_key(&(address + inside as u64)))
        });
        let (text, size) = match decoded {
            Some(decoded) => (
                decoder.text(&decoded, |target| Some(labels.get(&target)?[0].into())),
                decoded.instruction.size as usize,
            ),
            None => (format!(".byte {}", code.bytes[offset]), 1),
        };
        let _ = write!(out, "\t{:32}{comment} {address:04x}:", text.replace('\t', " "));
        code.bytes[offset..][..size].iter().for_each(|byte| _ = write!(out, " {byte:02x}"));
        out.push('\n');
        offset += size;
    }
    out
}
