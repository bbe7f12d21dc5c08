//! A linked program, and its form as an ELF file.

use serde::{Deserialize, Serialize};
use tilecc_assembler::elf::{self, Contents, Name, Parts, SECTIONS};
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::{Binding, Section};

/// The order of the fields here is the stored format; see `elf::FORMAT`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub environment: Environment,
    /// Addresses in an image that moves count from 0.
    pub entry: u64,
    /// By `Section`.
    pub parts: [Part; 4],
    /// The sections that were given addresses of their own, with their names.
    pub fixed: Vec<(String, Part)>,
    /// By section and then by address.
    pub symbols: Vec<Symbol>,
    pub files: Vec<String>,
    /// Those of the code, by address.
    pub lines: Vec<Line>,
    pub data_lines: Vec<Line>,
    /// What the compiler tells a debugger about each object that has line records.
    pub notes: Vec<Vec<u8>>,
    /// The sections of DWARF to write with it.
    #[serde(skip)]
    pub dwarf: Vec<(&'static str, Vec<u8>)>,
    #[serde(skip)]
    pub contributions: Vec<Contribution>,
    #[serde(skip)]
    pub facts: LinkFacts,
    /// Where a raw image's `.sym` file would be.
    #[serde(skip)]
    pub symbol_source: Option<std::path::PathBuf>,
}

/// What only the link that made an image knows.
#[derive(Clone, Debug, Default)]
pub struct LinkFacts {
    /// For each pass of relaxation, the bytes of code before it, and how many instructions grew.
    pub passes: Vec<(u64, usize)>,
    /// The address after the memory that the code is in.
    pub rom_end: u64,
    /// The bytes of stack that each function needs at most, or why there is no bound. By index in `symbols`.
    pub stack: Vec<(usize, Result<u64, String>)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Part {
    pub address: u64,
    /// Where the bytes are at reset.
    pub load_address: u64,
    pub size: u64,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub address: u64,
    /// 0 for a label within a function.
    pub size: u64,
    pub section: Section,
    pub global: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Line {
    pub address: u64,
    pub file: u32,
    pub line: u32,
    /// An index into `Image::notes`, and a number among those or 0.
    pub object: u32,
    pub note: u32,
}

/// The bytes that one object has in each section.
#[derive(Clone, Debug, Serialize)]
pub struct Contribution {
    pub name: String,
    pub sizes: [u64; 4],
}

impl Part {
    fn contents(&self) -> Contents<'_> {
        Contents {
            address: self.address,
            load_address: self.load_address,
            size: self.size,
            bytes: &self.bytes,
        }
    }
}

impl Image {
    /// An image of which only the bytes are known.
    pub fn raw(environment: Environment, address: u64, bytes: Vec<u8>) -> Image {
        let end = address + bytes.len() as u64;
        let mut parts = std::array::from_fn(|_| Part { address: end, load_address: end, ..Part::default() });
        parts[0] = Part { address, load_address: address, size: bytes.len() as u64, bytes };
        let (fixed, symbols, files, lines, contributions, facts) = Default::default();
        Image {
            environment,
            entry: address,
            parts,
            fixed,
            facts,
            symbols,
            files,
            lines,
            data_lines: Vec::new(),
            notes: Vec::new(),
            dwarf: Vec::new(),
            contributions,
            symbol_source: None,
        }
    }

    pub fn part(&self, section: Section) -> &Part {
        &self.parts[section as usize]
    }

    /// The parts that a loader puts in memory, each with whether it goes to the code space.
    pub fn loaded_parts(&self) -> impl Iterator<Item = (&Part, bool)> {
        let usual = self.parts.iter().zip([true, false, false, false]);
        usual.chain(self.fixed.iter().map(|own| (&own.1, true))).filter(|(part, _)| !part.bytes.is_empty())
    }

    pub fn strip(&mut self) {
        (self.symbols, self.files, self.lines, self.data_lines, self.notes, self.dwarf) = Default::default();
    }

    /// The function that holds an address.
    pub fn function_at(&self, address: u64) -> Option<&Symbol> {
        let end = self
            .symbols
            .partition_point(|symbol| symbol.section == Section::Code && symbol.address <= address);
        self.symbols[..end]
            .iter()
            .rfind(|symbol| symbol.size > 0)
            .filter(|symbol| address - symbol.address < symbol.size)
    }

    /// The source file and line of an address in code.
    pub fn line_at(&self, address: u64) -> Option<(&str, u32)> {
        let line = self.lines[..self.lines.partition_point(|line| line.address <= address)].last()?;
        let in_function = self.function_at(address).is_some_and(|function| function.address <= line.address);
        Some((self.files.get(line.file as usize).filter(|_| in_function)?, line.line))
    }

    pub(crate) fn elf(&self, machine: &Machine) -> Vec<u8> {
        let sections = self.parts.each_ref().map(Part::contents);
        let fixed = self.fixed.iter().map(|(name, part)| (&name[..], part.contents())).collect();
        let names = self.symbols.iter().map(|symbol| Name {
            name: &symbol.name,
            binding: if symbol.global { Binding::Global } else { Binding::Local },
            section: Some(symbol.section),
            value: Some(symbol.address),
            size: symbol.size,
        });
        elf::write(
            machine,
            Parts {
                entry: Some(self.entry),
                sections,
                fixed,
                names: names.collect(),
                extras: self.dwarf.iter().map(|(name, bytes)| (*name, &bytes[..])).collect(),
            },
            self,
        )
    }

    /// Reads an executable, with or without its shell header.
    pub fn read(machine: &Machine, name: &str, bytes: &[u8]) -> Result<Image, Diagnostic> {
        let file = elf::File::open(name, bytes)?;
        if !file.is_executable() {
            return Err(Diagnostic::error(format!("{name} is an object, and needs linking")));
        }
        let mut image: Image = file.body(machine, name)?;
        let usual = image.parts.iter_mut().zip(SECTIONS.map(|section| section.1));
        for (part, section) in usual.chain(image.fixed.iter_mut().map(|(name, part)| (part, &name[..]))) {
            part.bytes = file.section(section).unwrap_or_default().into();
        }
        let is_sound = image
            .parts
            .iter()
            .chain(image.fixed.iter().map(|own| &own.1))
            .all(|part| part.address.max(part.load_address).max(part.size) < 1 << 62)
            && image.symbols.is_sorted_by_key(|symbol| (symbol.section as u8, symbol.address));
        if is_sound { Ok(image) } else { Err(elf::damaged(name)) }
    }

    /// The `.sym` file that iVM emulators read beside a `.b` file.
    pub fn symbol_file(&self) -> String {
        let size: u64 = self.parts.iter().map(|part| part.bytes.len() as u64).sum();
        let labels: String =
            self.symbols.iter().map(|symbol| format!("z/{}\t{}\n", symbol.name, symbol.address)).collect();
        format!(
            "--Previous--\n\n--Size--\n{size}\n--Relative--\n--Constant--\n--Labels--\n{labels}--Spacers--\n"
        )
    }

    /// Takes the labels of a `.sym` file as the functions of a raw image.
    pub fn read_symbol_file(&mut self, text: &str) {
        let labels = text
            .lines()
            .skip_while(|line| *line != "--Labels--")
            .skip(1)
            .map_while(|line| line.split_once('\t'));
        let labels =
            labels.filter_map(|(path, address)| Some((address.parse().ok()?, path.rsplit('/').next()?)));
        let mut labels: Vec<(u64, &str)> = labels.filter(|label| !label.1.starts_with('.')).collect();
        labels.sort_unstable();
        let ends = labels.iter().skip(1).map(|label| label.0).chain([self.parts[0].size]);
        let symbol = |(&(address, name), end): (&(u64, &str), u64)| Symbol {
            name: name.into(),
            address,
            size: end.saturating_sub(address),
            section: Section::Code,
            global: true,
        };
        self.symbols = labels.iter().zip(ends).map(symbol).collect();
    }
}
