//! Assembly text in the place of objects and executables, as ivm64-gcc has it.
//!
//! Such a file says what it is in its first lines. ivm64-gcc's objects do not record which definitions are weak,
//! and its linker takes the first of several, so all of them count as weak here.

use super::IVM;
use rayon::prelude::*;
use std::path::Path;
use tilecc_assembler::Object;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::Machine;
use tilecc_syntax::{Binding, Item, Unit};

type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

const GCC_OBJECT: &str = "##:ivm64:obj-id:";
const GCC_OPENINGS: [&str; 3] =
    [GCC_OBJECT, "# GCC Cross Compiler for ivm64", "# This is an ivm64 assembly container"];
const GCC_TABLES: [(&str, &str); 2] = [("#:ivm64:#CTOR", "constructor"), ("#:ivm64:#DTOR", "destructor")];

/// Text that holds more than one source's code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// From `dis`: every byte of an image.
    Image,
    /// A program with its library. On the iVM it counts on the assembler's prologue.
    Program,
    Part,
}

impl Kind {
    fn words(self) -> &'static str {
        ["tilecc: a whole image", "tilecc: a whole program", "tilecc: a partial link"][self as usize]
    }

    pub fn of(opening: &[u8]) -> Option<Kind> {
        let text = String::from_utf8_lossy(opening);
        let says = |kind: &Kind| text.lines().take(2).any(|line| line.contains(kind.words()));
        let is_gcc_program = text.starts_with("#!") && text.contains("##:ivm64:");
        [Kind::Image, Kind::Program, Kind::Part]
            .into_iter()
            .find(says)
            .or(is_gcc_program.then_some(Kind::Program))
    }

    /// What a link writes to a file of this name, if not an executable.
    pub fn for_output(path: &Path) -> Option<Kind> {
        match path.extension()?.to_str()? {
            "s" => Some(Kind::Program),
            "S" => Some(Kind::Part),
            _ => None,
        }
    }

    pub fn heading(self, machine: &Machine) -> String {
        format!(
            "{} {}{}\n",
            machine.assembly.comment,
            self.words(),
            if machine.name == IVM { GCC_ABI } else { "" }
        )
    }
}

/// ivm64-gcc's linker refuses text without these two words.
const GCC_ABI: &str = ", in the ABI of gcc for ivm64";

/// The line that makes a program's text run as a command.
pub fn shell_line(machine: &Machine) -> String {
    format!(
        "#!/usr/bin/env -S sh -c 'exec \"${{TILECC:-tilecc}}\" run --target={} -- \"$0\" \"$@\"'\n",
        machine.name
    )
}

/// A unit as text, with what ivm64-gcc's linker needs to take it.
pub fn print(machine: &Machine, unit: &Unit) -> Vec<u8> {
    let mut text = tilecc_syntax::print(machine, unit);
    if machine.name == IVM {
        text.extend(format!("\n# Made by tilecc{GCC_ABI}\n").bytes());
        for ((mark, _), list) in GCC_TABLES.iter().zip([&unit.constructors, &unit.destructors]) {
            let name = |symbol: &tilecc_syntax::SymbolId| &unit.symbols[symbol.0 as usize].name;
            list.iter().for_each(|(symbol, priority)| {
                text.extend(format!("{mark} {} {priority:05}\n", name(symbol)).bytes())
            });
        }
    }
    text
}

/// Whether a linker wrote this text, so that it must not be preprocessed.
pub fn is_linked(opening: &[u8]) -> bool {
    is_gcc(opening) || Kind::of(opening).is_some()
}

pub fn is_gcc(opening: &[u8]) -> bool {
    GCC_OPENINGS.iter().any(|start| opening.starts_with(start.as_bytes()))
}

/// One file of ivm64-gcc's. Each function is a chunk, and so is the data between two.
pub fn gcc_unit(machine: &Machine, name: &str, text: &[u8]) -> Result<Unit> {
    gcc_unit_at(machine, name, 1, &String::from_utf8_lossy(text))
}

fn gcc_unit_at(machine: &Machine, name: &str, first_line: u32, text: &str) -> Result<Unit> {
    if machine.name != IVM {
        return Err(vec![Diagnostic::error(format!("{name} is for {IVM}, not {}", machine.name))]);
    }
    let (mut own, mut is_inside) = (String::with_capacity(text.len()), false);
    for line in text.lines() {
        let mut words = line.split_ascii_whitespace();
        match words.next().unwrap_or_default() {
            "#:ivm64:#FUNCTION_START" => (own, is_inside) = (own + "#: chunk code", true),
            "#:ivm64:#FUNCTION_END" if std::mem::take(&mut is_inside) => own += "#: chunk data",
            first if first.starts_with(".stab_") => {}
            first => match GCC_TABLES.iter().find(|table| table.0 == first) {
                Some((_, fact)) => {
                    own += &format!("#: {fact} {}", words.take(2).collect::<Vec<_>>().join(", "))
                }
                None => own += line,
            },
        }
        own.push('\n');
    }
    let mut unit = tilecc_syntax::parse(machine, name, first_line, own.as_bytes())?;
    let labels = unit.chunks.iter().flat_map(|chunk| &chunk.items);
    let labels = labels.filter_map(|item| if let Item::Label(symbol) = item { Some(*symbol) } else { None });
    for symbol in labels.chain(unit.aliases.iter().map(|alias| alias.0)) {
        let binding = &mut unit.symbols[symbol.0 as usize].binding;
        *binding = if *binding == Binding::Local { Binding::Local } else { Binding::Weak };
    }
    Ok(unit)
}

/// An object of ours, or of ivm64-gcc's.
pub fn read_object(machine: &Machine, name: &str, bytes: &[u8]) -> Result<Object> {
    match is_gcc(bytes) {
        true => tilecc_assembler::assemble(machine, name, &gcc_unit(machine, name, bytes)?),
        false => Object::read(machine, name, bytes).map_err(|error| vec![error]),
    }
}

/// The objects that ivm64-gcc's linker has put end to end, which may define a name more than once.
pub fn gcc_objects(machine: &Machine, name: &str, bytes: &[u8]) -> Result<Vec<Object>> {
    let text = String::from_utf8_lossy(bytes);
    let starts = text.match_indices(&format!("\n{GCC_OBJECT}")).map(|found| found.0 + 1).collect::<Vec<_>>();
    let (mut pieces, mut start, mut line) = (Vec::new(), 0, 1);
    for end in starts.into_iter().chain([text.len()]) {
        pieces.push((line, &text[start..end]));
        (line, start) = (line + text[start..end].lines().count() as u32, end);
    }
    let object =
        |(line, text)| tilecc_assembler::assemble(machine, name, &gcc_unit_at(machine, name, line, text)?);
    pieces.into_par_iter().map(object).collect()
}
