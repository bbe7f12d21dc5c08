//! `tilecc size`, `nm`, `header` and `lorder`, on executables, objects and archives.
//!
//! An object's instructions get their forms only in a link, so it is measured as if linked alone.

use crate::classic::text;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::TargetOptions;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;
use tilecc_assembler::object::Definition;
use tilecc_assembler::{Object, elf};
use tilecc_linker::{Image, archive, link_alone};
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::{Binding, Section};

#[derive(clap::Args)]
pub struct Files {
    #[command(flatten)]
    target: TargetOptions,
    #[arg(default_value = "a.out")]
    files: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Sizes {
    /// Add a line of totals
    #[arg(short, long)]
    totals: bool,
    /// Show the sizes in hexadecimal
    #[arg(short = 'x')]
    hexadecimal: bool,
    /// Accepted: the table is Berkeley's, in decimal
    #[arg(short = 'B', short_alias = 'd', action = clap::ArgAction::Count)]
    berkeley: u8,
    #[command(flatten)]
    files: Files,
}

#[derive(clap::Args)]
pub struct Listing {
    /// Only the symbols that other files can use
    #[arg(short = 'g', long = "extern-only")]
    global: bool,
    /// Only the undefined symbols
    #[arg(short = 'u', long = "undefined-only")]
    undefined: bool,
    /// Only the defined symbols
    #[arg(short = 'U', long = "defined-only")]
    defined: bool,
    /// Sort by address, not by name
    #[arg(short = 'n', short_alias = 'v', long = "numeric-sort")]
    numeric: bool,
    /// Sort by size
    #[arg(long = "size-sort")]
    by_size: bool,
    /// Do not sort
    #[arg(short = 'p', long = "no-sort")]
    unsorted: bool,
    /// Reverse the order
    #[arg(short = 'r', long = "reverse-sort")]
    reversed: bool,
    /// Start each line with the file's name
    #[arg(short = 'A', short_alias = 'o', long = "print-file-name")]
    with_file: bool,
    /// Show sizes too
    #[arg(short = 'S', long = "print-size")]
    with_size: bool,
    /// POSIX's format: name, kind, address, size
    #[arg(short = 'P', long = "portability")]
    portable: bool,
    /// Show numbers in decimal
    #[arg(short = 'd')]
    decimal: bool,
    /// Accepted: the format is Berkeley's, and no symbol is hidden
    #[arg(short = 'B', short_alias = 'a', action = clap::ArgAction::Count)]
    berkeley: u8,
    #[command(flatten)]
    files: Files,
}

struct Contents {
    name: String,
    machine: &'static Machine,
    image: Image,
    /// `None` for an executable.
    object: Option<Object>,
}

struct Row<'a> {
    name: &'a str,
    letter: char,
    /// `None` if it is undefined.
    address: Option<u64>,
    size: u64,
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
        let is_executable = !text::is_gcc(bytes) && elf::File::open(&name, bytes)?.is_executable();
        let machine = self.target.for_file(bytes)?.ok_or_else(|| elf::damaged(&name))?;
        if is_executable {
            return Ok(Contents { image: Image::read(machine, &name, bytes)?, name, machine, object: None });
        }
        let object = text::read_object(machine, &name, bytes)?;
        Ok(Contents { image: link_alone(machine, object.clone())?, name, machine, object: Some(object) })
    }
}

impl Contents {
    /// The bytes of code, constants, data and zeroed data, without the linker's own.
    fn sizes(&self) -> [u64; 4] {
        if self.object.is_some() {
            let own = self.image.contributions.iter().find(|object| object.name == self.name);
            return own.map_or([0; 4], |object| object.sizes);
        }
        let mut sizes = self.image.parts.each_ref().map(|part| part.size);
        sizes[Section::Constants as usize] += self.image.fixed.iter().map(|own| own.1.size).sum::<u64>();
        sizes
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let placed = self.image.symbols.iter().map(|symbol| {
            let letter = ['t', 'r', 'd', 'b'][symbol.section as usize];
            let letter = if symbol.global { letter.to_ascii_uppercase() } else { letter };
            Row { name: &symbol.name, letter, address: Some(symbol.address), size: symbol.size }
        });
        let Some(object) = &self.object else { return placed.collect() };
        let placed: FxHashMap<&str, Row> = placed.map(|row| (row.name, row)).collect();
        let named = object.symbols.iter().filter(|symbol| !symbol.name.is_empty());
        let rows = named.filter_map(|symbol| {
            let (name, absolute) =
                (&symbol.name[..], |address| Row { name: "", letter: 'A', address, size: 0 });
            let row = match symbol.definition {
                Definition::Elsewhere => Row { letter: 'U', ..absolute(None) },
                Definition::Label { .. } => Row { name, ..*placed.get(name)? },
                _ if symbol.binding == Binding::Local => return None,
                Definition::Formula(_) => absolute(Some(0)),
                Definition::Alias(value) => {
                    match value.plus.and_then(|own| placed.get(&object.symbols[own.0 as usize].name[..])) {
                        Some(row) => Row { letter: row.letter.to_ascii_uppercase(), ..*row },
                        None => absolute(Some(value.addend as u64)),
                    }
                }
            };
            let letter = match (symbol.binding, row.letter) {
                (Binding::Weak, 'U') => 'w',
                (Binding::Weak, 'T' | 'A') => 'W',
                (Binding::Weak, _) => 'V',
                (Binding::Common, _) => 'C',
                (_, letter) => letter,
            };
            Some(Row { name, letter, ..row })
        });
        rows.collect()
    }
}

/// The Berkeley table, but with constants under `data`, so that `text` is code alone.
pub fn size(options: &Sizes) -> Outcome {
    let mut rows: Vec<(String, [u64; 4])> =
        options.files.read()?.iter().map(|file| (file.name.clone(), file.sizes())).collect();
    if options.totals {
        rows.push((
            "(TOTALS)".into(),
            std::array::from_fn(|index| rows.iter().map(|row| row.1[index]).sum()),
        ));
    }
    let mut table =
        format!("{:>7}\t{:>7}\t{:>7}\t{:>7}\t{:>7}\tfilename\n", "text", "data", "bss", "dec", "hex");
    for (name, [text, constants, variables, bss]) in rows {
        let all = text + constants + variables + bss;
        let [text, data, bss] = [text, constants + variables, bss]
            .map(|size| if options.hexadecimal { format!("{size:#7x}") } else { format!("{size:7}") });
        table += &format!("{text}\t{data}\t{bss}\t{all:7}\t{all:7x}\t{name}\n");
    }
    files::print(table)?;
    Ok(0)
}

pub fn nm(listing: &Listing) -> Outcome {
    let (all, mut text) = (listing.files.read()?, String::new());
    for file in &all {
        if all.len() > 1 && !listing.with_file {
            text += &format!("\n{}:\n", file.name);
        }
        let mut rows = file.rows();
        rows.retain(|row| match row.address {
            None => !listing.defined,
            Some(_) => !listing.undefined && (!listing.global || row.letter.is_ascii_uppercase()),
        });
        if !listing.unsorted {
            rows.sort_by_key(|row| {
                (listing.by_size.then_some(row.size), row.address.filter(|_| listing.numeric), row.name)
            });
        }
        if listing.reversed {
            rows.reverse();
        }
        let digits = 2 * usize::from(file.machine.layout.pointer.size);
        let number = |value: u64| {
            if listing.decimal { format!("{value:0digits$}") } else { format!("{value:0digits$x}") }
        };
        for Row { name, letter, address, size } in rows {
            text.extend(
                listing
                    .with_file
                    .then(|| format!("{}:{}", file.name, if listing.portable { " " } else { "" })),
            );
            let [address, size] =
                [address, address.and(Some(size))].map(|value| value.map_or(String::new(), number));
            text += match () {
                _ if listing.portable => format!("{name} {letter} {address} {size}"),
                _ if listing.with_size => format!("{address:digits$} {size:digits$} {letter} {name}"),
                _ => format!("{address:digits$} {letter} {name}"),
            }
            .trim_end();
            text.push('\n');
        }
    }
    files::print(text)?;
    Ok(0)
}

pub fn header(files: &Files) -> Outcome {
    let mut text = String::new();
    for file in files.read()? {
        let kind = match (&file.object, file.image.environment) {
            (Some(_), _) => "object",
            (None, Environment::Bare) => "executable, for bare metal",
            (None, _) if file.machine.system.hosted.separate_code => {
                "executable, hosted, with separate code and data"
            }
            (None, _) => "executable, hosted",
        };
        let mut fields = vec![
            ("target", file.machine.name.into()),
            ("kind", kind.into()),
            ("format", elf::FORMAT.to_string()),
        ];
        fields.extend(file.object.is_none().then(|| ("entry", format!("{:#x}", file.image.entry))));
        for ((section, name), size) in elf::SECTIONS.into_iter().zip(file.sizes()) {
            let (part, mut value) = (file.image.part(section), format!("{size} bytes"));
            value.extend(file.object.is_none().then(|| format!(" at {:#x}", part.address)));
            value.extend(
                (part.load_address != part.address)
                    .then(|| format!(", copied from {:#x}", part.load_address)),
            );
            fields.push((&name[1..], value));
        }
        fields.push(("symbols", file.rows().len().to_string()));
        if let Some(object) = &file.object {
            let open: usize = object.chunks.iter().map(|chunk| chunk.fragments.len()).sum();
            fields.push(("relocations", open.to_string()));
            fields.push(("IR", object.ir.as_ref().map_or("none".into(), |ir| format!("{} bytes", ir.len()))));
        }
        text += &format!("{}:\n", file.name);
        text.extend(fields.iter().map(|(name, value)| format!("  {name:12} {value}\n")));
    }
    files::print(text)?;
    Ok(0)
}

/// Pairs for `tsort`: each object with itself, and then with each that it takes a symbol from.
pub fn lorder(files: &Files) -> Outcome {
    let all = files.read()?;
    let objects = || all.iter().filter_map(|file| Some((&file.name[..], file.object.as_ref()?)));
    let mut owners: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for (name, object) in objects() {
        object.exports().for_each(|symbol| owners.entry(symbol).or_default().push(name));
    }
    let mut pairs: Vec<(&str, &str)> = all.iter().map(|file| (&file.name[..], &file.name[..])).collect();
    for (name, object) in objects() {
        pairs.extend(
            object.imports().filter_map(|symbol| owners.get(symbol)).flatten().map(|&owner| (name, owner)),
        );
    }
    let mut seen = FxHashSet::default();
    pairs.retain(|&pair| seen.insert(pair));
    files::print(pairs.iter().map(|(user, owner)| format!("{user} {owner}\n")).collect::<String>())?;
    Ok(0)
}
