//! `ivm64-as`: from the iVM's reference language, or from an executable, to a `.b` file and a `.sym` file.
//!
//! A program of assembly alone starts at its first statement, after the prologue that the description's `crt0`
//! and `nostart` make. Nothing is dropped, and there is no library.

use super::IVM;
use super::text::Kind;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::built_in;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use tilecc_assembler::{Object, assemble, elf};
use tilecc_linker::{Format, Image, Input, Options};
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::{Binding, Item, Unit};

/// The reference assembler's call of an entry point, whose third argument becomes the exit status.
const ENTRY_CALL: &str = "
.first:
    push!!! (load8 (+ .first -8)) (load8 (load8 (+ .first -16))) (+ (load8 (+ .first -16)) 8)
    call! .entry
    set_sp! &2
    exit";

/// Assembles iVM source files into a binary, or writes an executable as one
#[derive(clap::Parser)]
#[command(name = "ivm64-as", version, after_help = "Example: ivm64-as a.out && ivm64-emu a.b")]
pub struct Arguments {
    /// Call this label, instead of starting at the first statement
    #[arg(short, long, value_name = "NAME")]
    entry: Option<String>,
    /// The binary [default: the first file's name, with `.b`]
    #[arg(long, value_name = "FILE", short = 'o')]
    bin: Option<PathBuf>,
    /// The symbols [default: the binary's name, with `.sym`]
    #[arg(long, value_name = "FILE")]
    sym: Option<PathBuf>,
    /// The folder that IMPORT's paths start from [default: the first file's]
    #[arg(short, long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Accepted: abbreviations are always expanded, and statements are never merged
    #[arg(short = 'p', long, aliases = ["noopt-as1", "noopt-asopt1"], action = clap::ArgAction::Count)]
    noopt: u8,
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn main(arguments: &Arguments) -> Outcome {
    let (machine, first) = (built_in(IVM)?, &arguments.files[0]);
    let opening = files::opening(first);
    let image = match opening.starts_with(elf::SCRIPT) || opening.starts_with(b"\x7fELF") {
        true => Image::read(machine, &first.to_string_lossy(), &files::read(first)?)?,
        false => program(machine, &arguments.files, arguments.root.as_deref(), arguments.entry.as_deref())?,
    };
    let binary = arguments.bin.clone().unwrap_or(first.with_extension("b"));
    let symbols = arguments.sym.clone().unwrap_or(binary.with_extension("sym"));
    files::check_output(&symbols)?;
    files::write(&binary, &image.write(machine, Format::Binary)?)?;
    files::write(&symbols, image.symbol_file().as_bytes())?;
    Ok(0)
}

struct Source {
    path: PathBuf,
    unit: Unit,
    /// Each name after `IMPORT`, with the index of its file.
    imports: FxHashMap<String, usize>,
}

impl Source {
    fn definitions(&self) -> impl Iterator<Item = usize> {
        let items = self.unit.chunks.iter().flat_map(|chunk| &chunk.items);
        let labels =
            items.filter_map(|item| if let Item::Label(symbol) = item { Some(*symbol) } else { None });
        labels.chain(self.unit.aliases.iter().map(|alias| alias.0)).map(|symbol| symbol.0 as usize)
    }
}

/// The files, and then those that they import.
fn read_sources(machine: &Machine, paths: &[PathBuf], root: &Path) -> Result<Vec<Source>, Failure> {
    let identity = |path: &PathBuf| path.canonicalize().unwrap_or(path.clone());
    let (mut paths, mut sources) = (paths.to_vec(), Vec::new());
    let mut known: FxHashMap<PathBuf, usize> = paths.iter().map(identity).zip(0..).collect();
    while let Some(path) = paths.get(sources.len()).cloned() {
        let (bytes, mut imports) = (files::read(&path)?, FxHashMap::default());
        for import in tilecc_syntax::imports(&String::from_utf8_lossy(&bytes)) {
            let Some((file, name)) = import.rsplit_once('/') else { continue };
            let file = root.join(file).with_added_extension("s");
            if !file.is_file() {
                return Err(Failure::input(format!(
                    "{} imports `{import}`, but there is no {}",
                    path.display(),
                    file.display()
                )));
            }
            let index = *known.entry(identity(&file)).or_insert(paths.len());
            paths.extend((index == paths.len()).then_some(file));
            imports.insert(name.to_string(), index);
        }
        sources.push(Source {
            unit: tilecc_syntax::parse(machine, &path.to_string_lossy(), 1, &bytes)?,
            path,
            imports,
        });
    }
    Ok(sources)
}

/// Several files may export one name. The first keeps it, and `IMPORT` tells the others apart.
fn qualify_names(sources: &mut [Source]) -> Result<(), Failure> {
    let (mut owners, mut spellings) = (FxHashMap::default(), FxHashMap::default());
    for (index, source) in sources.iter_mut().enumerate() {
        for symbol in source.definitions().collect::<Vec<_>>() {
            let symbol = &mut source.unit.symbols[symbol];
            if symbol.binding != Binding::Local {
                let name = symbol.name.clone();
                if *owners.entry(name.clone()).or_insert(index) != index && symbol.binding == Binding::Global
                {
                    symbol.name += &format!(".{index}");
                }
                spellings.insert((index, name), symbol.name.clone());
            }
        }
    }
    for source in sources {
        for symbol in &mut source.unit.symbols {
            let Some(&file) = source.imports.get(&symbol.name) else { continue };
            let lacks = || {
                format!(
                    "{} imports `{}` from a file that does not export it",
                    source.path.display(),
                    symbol.name
                )
            };
            symbol.name =
                spellings.get(&(file, symbol.name.clone())).ok_or_else(|| Failure::input(lacks()))?.clone();
        }
    }
    Ok(())
}

pub fn program(
    machine: &Machine,
    paths: &[PathBuf],
    root: Option<&Path>,
    entry: Option<&str>,
) -> Result<Image, Failure> {
    let mut sources = read_sources(machine, paths, root.or(paths[0].parent()).unwrap_or(Path::new("")))?;
    let mut objects = Vec::new();
    let has_prologue = Kind::of(&files::opening(&paths[0])) != Some(Kind::Image);
    for member in
        machine.members.iter().filter(|member| has_prologue && ["crt0.s", "nostart.s"].contains(&member.name))
    {
        let unit = tilecc_syntax::parse(machine, member.file, member.line, member.source.as_bytes())?;
        objects.push(assemble(machine, member.name, &unit)?);
    }
    if let Some(entry) = entry {
        let label =
            |source: &Source| source.definitions().find(|&symbol| source.unit.symbols[symbol].name == entry);
        let found = sources
            .iter_mut()
            .find_map(|source| label(source).map(|symbol| &mut source.unit.symbols[symbol]));
        found.ok_or_else(|| Failure::input(format!("no file defines the entry point `{entry}`")))?.binding =
            Binding::Global;
        let mut call = tilecc_syntax::parse(machine, "the entry point", 1, ENTRY_CALL.as_bytes())?;
        call.symbols
            .iter_mut()
            .filter(|symbol| symbol.name == ".entry")
            .for_each(|symbol| symbol.name = entry.into());
        objects.push(assemble(machine, "the entry point", &call)?);
    }
    // The program's own names come first, whatever the prologue's are.
    let prologue =
        objects.iter_mut().take(2 * usize::from(has_prologue)).flat_map(|object| &mut object.symbols);
    prologue
        .filter(|symbol| symbol.name.starts_with("__start"))
        .for_each(|symbol| symbol.name.insert(0, '.'));
    qualify_names(&mut sources)?;
    for source in &sources {
        objects.push(assemble(machine, &source.path.to_string_lossy(), &source.unit)?);
    }
    // The last input would go after all others.
    let inputs = objects.into_iter().chain([Object::default()]).map(Input::Object).collect();
    let options = Options { keep_unused: true, ..Options::new(Environment::Hosted) };
    Ok(tilecc_linker::link(machine, inputs, &options, &mut |_| Ok(Vec::new()))?)
}
