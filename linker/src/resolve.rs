//! Which definition each name has, and which chunks the program needs.
//!
//! All objects' symbols are numbered in one series, and `Program::meaning` leads from each to the one
//! that defines it. A strong definition beats a common one, the largest common one a weak one.

use crate::memory::fixed_section;
use crate::{Input, Library, Options, Result};
use rustc_hash::FxHashMap;
use tilecc_assembler::Object;
use tilecc_assembler::object::{Chunk, Definition, Fragment, Open, Position, Symbol};
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_machine::Machine;
use tilecc_syntax::{Binding, Section, SymbolId, Value};

const MOST_ERRORS: usize = 20;

/// The symbols that the linker defines, after the machine's prefix. The first four are labels of the two
/// chunks of the linker's own object, and `layout` gives the others their values.
pub const MARKS: [&str; 15] = [
    "__init_array_start",
    "__init_array_end",
    "__fini_array_start",
    "__fini_array_end",
    "__data_start",
    "__data_end",
    "__data_load",
    "__relocations",
    "__image_end",
    "__bss_start",
    "__bss_end",
    "__heap_start",
    "__stack_top",
    "__rom_start",
    "__rom_end",
];

pub struct Unit {
    pub object: Object,
    /// The number of its first symbol.
    pub base: u32,
    pub live: Vec<bool>,
    /// Where it stands in the layout.
    pub rank: u8,
    yields: bool,
}

#[derive(Default)]
pub struct Program {
    /// The first is the linker's own.
    pub units: Vec<Unit>,
    /// For each symbol, the one that defines it. One that nothing defines stands for itself, and is 0.
    pub meaning: Vec<u32>,
    owners: Vec<u32>,
    /// A symbol, or else the start of the code.
    pub entry: Option<u32>,
    /// Whether start-up code reads the relocation table.
    pub relocates: bool,
}

#[derive(Default)]
struct Resolver {
    program: Program,
    defined: FxHashMap<String, u32>,
    reached: Vec<bool>,
    /// Symbols that live chunks use, to be followed.
    work: Vec<u32>,
    /// References with no definition yet.
    waiting: Vec<u32>,
    errors: Vec<Diagnostic>,
    /// The sections that have addresses of their own. They are kept, as hardware or other programs use them.
    fixed: Vec<(String, u64)>,
}

impl Program {
    /// Each live chunk, as its unit and its index there, in the order of the layout.
    pub fn live_chunks(&self) -> Vec<(&Unit, usize, &Chunk)> {
        let mut chunks = Vec::new();
        for unit in &self.units {
            let live = unit.object.chunks.iter().enumerate().filter(|(index, _)| unit.live[*index]);
            chunks.extend(live.map(|(index, chunk)| (unit, index, chunk)));
        }
        // Chunks of a section with a name of its own stay together.
        chunks.sort_by_key(|&(unit, _, chunk): &(&Unit, usize, &Chunk)| {
            let group = chunk.section_name.as_deref().filter(|name| !name.starts_with('.'));
            (chunk.section as u8, unit.rank == 2, group, unit.rank)
        });
        chunks
    }

    pub fn owner(&self, symbol: u32) -> &Unit {
        &self.units[self.owners[symbol as usize] as usize]
    }

    pub fn symbol(&self, symbol: u32) -> &Symbol {
        let unit = self.owner(symbol);
        &unit.object.symbols[(symbol - unit.base) as usize]
    }
}

impl Unit {
    /// An error about a place in a chunk, which names its function and, if known, its line.
    pub fn error(&self, chunk: usize, fragment: usize, message: &str) -> Diagnostic {
        let labels = self.object.symbols.iter().filter_map(|symbol| match symbol.definition {
            Definition::Label { chunk: own, at }
                if own as usize == chunk && at.fragments as usize <= fragment =>
            {
                Some((at, &symbol.name))
            }
            _ => None,
        });
        let function =
            labels.filter(|label| !label.1.is_empty()).max().map(|label| format!("`{}` in ", label.1));
        let error =
            Diagnostic::error(format!("{message}, in {}{}", function.unwrap_or_default(), self.object.name));
        match self.object.chunks[chunk].lines.iter().rfind(|line| line.at.fragments as usize <= fragment) {
            Some(line) => error.at(Place::line(&self.object.files[line.file as usize], line.line, &[])),
            None => error,
        }
    }
}

pub fn resolve(
    machine: &Machine,
    inputs: Vec<Input>,
    options: &Options,
    library: &mut Library,
    allows_undefined: bool,
) -> Result<Program> {
    let mut resolver = Resolver {
        fixed: options.placement.fixed_sections(machine, options.environment),
        ..Resolver::default()
    };
    resolver.add(own_object(machine), 1, true, false);
    let (mut members, mut index) = (Vec::new(), FxHashMap::default());
    let last = inputs.len().saturating_sub(1);
    for (position, input) in inputs.into_iter().enumerate() {
        match input {
            Input::Object(object) => {
                let is_first = resolver.program.units.len() == 1;
                let start = object.chunks.iter().position(|chunk| chunk.section == Section::Code);
                resolver.add(
                    object,
                    if position == last && !is_first { 2 } else { 0 },
                    false,
                    options.keep_unused,
                );
                start.filter(|_| is_first).into_iter().for_each(|chunk| resolver.keep(1, chunk));
            }
            Input::Archive(objects) => {
                for object in objects {
                    object
                        .exports()
                        .for_each(|name| _ = index.entry(name.to_string()).or_insert(members.len()));
                    members.push(Some(object));
                }
            }
        }
    }
    if let Some(name) = &options.entry {
        let symbol =
            Symbol { name: name.clone(), binding: Binding::Global, definition: Definition::Elsewhere };
        let number = resolver.reached.len() as u32;
        resolver.add(Object { symbols: vec![symbol], ..Object::default() }, 1, true, false);
        resolver.work.push(number);
        resolver.program.entry = Some(number);
    }

    let mut asked = rustc_hash::FxHashSet::default();
    loop {
        resolver.follow();
        let program = &resolver.program;
        let needed = resolver
            .waiting
            .iter()
            .map(|&symbol| program.symbol(symbol))
            .filter(|symbol| symbol.binding != Binding::Weak);
        let mut names: Vec<&str> = needed.map(|symbol| &symbol.name[..]).collect();
        names.sort_unstable();
        names.dedup();
        let mut found: Vec<Object> =
            names.iter().filter_map(|&name| members[*index.get(name)?].take()).collect();
        let from_library = found.is_empty();
        if from_library {
            names.retain(|&name| asked.insert(name.to_string()));
            if names.is_empty() {
                break;
            }
            found = library(&names)?;
        }
        found
            .into_iter()
            .for_each(|object| resolver.add(object, 1, from_library, options.keep_unused && !from_library));
        for symbol in std::mem::take(&mut resolver.waiting) {
            resolver.reached[symbol as usize] = false;
            resolver.work.push(symbol);
        }
    }
    if allows_undefined {
        resolver.waiting.clear();
    }
    resolver.finish(machine)
}

fn own_object(machine: &Machine) -> Object {
    let symbols = MARKS.iter().zip(0..).map(|(name, index)| Symbol {
        name: format!("{}{name}", machine.assembly.symbol_prefix),
        binding: Binding::Weak,
        definition: match index {
            0..4 => Definition::Label { chunk: index / 2, at: Position::default() },
            _ => Definition::Alias(Value::default()),
        },
    });
    let table = Chunk::new(Section::Constants, machine.layout.pointer.align as u32);
    Object {
        name: "the linker".into(),
        symbols: symbols.collect(),
        chunks: vec![table.clone(), table],
        ..Object::default()
    }
}

impl Resolver {
    fn add(&mut self, object: Object, rank: u8, yields: bool, keep_all: bool) {
        let (base, count, owner) =
            (self.reached.len() as u32, object.symbols.len(), self.program.units.len());
        self.reached.resize(base as usize + count, false);
        self.program.owners.resize(base as usize + count, owner as u32);
        self.work.extend(object.constructors.iter().chain(&object.destructors).map(|entry| base + entry.0.0));
        let is_kept = |chunk: &Chunk| keep_all || chunk.retain || fixed_section(&self.fixed, chunk).is_some();
        let kept: Vec<_> = (0..object.chunks.len()).filter(|&chunk| is_kept(&object.chunks[chunk])).collect();
        self.program.units.push(Unit { live: vec![false; object.chunks.len()], object, base, rank, yields });
        kept.into_iter().for_each(|chunk| self.keep(owner, chunk));

        for new in base..base + count as u32 {
            let symbol = self.program.symbol(new);
            if symbol.binding == Binding::Local || symbol.definition == Definition::Elsewhere {
                continue;
            }
            let Some(&old) = self.defined.get(&symbol.name) else {
                self.defined.insert(symbol.name.clone(), new);
                continue;
            };
            let strong = (2, 0);
            if yields {
                continue;
            } else if self.strength(new) > self.strength(old) {
                self.defined.insert(symbol.name.clone(), new);
                self.work.extend(self.reached[old as usize].then_some(new));
            } else if self.strength(new) == strong {
                let [first, second] = [old, new].map(|symbol| &self.program.owner(symbol).object.name);
                self.errors.push(Diagnostic::error(format!(
                    "`{}` is defined in both {first} and {second}",
                    symbol.name
                )));
            }
        }
    }

    fn strength(&self, number: u32) -> (i8, u32) {
        let (symbol, unit) = (self.program.symbol(number), self.program.owner(number));
        match (symbol.binding, symbol.definition) {
            _ if unit.yields => (-1, 0),
            (Binding::Weak, _) => (0, 0),
            (Binding::Common, Definition::Label { chunk, .. }) => {
                (1, unit.object.chunks[chunk as usize].size)
            }
            _ => (2, 0),
        }
    }

    fn keep(&mut self, unit: usize, chunk: usize) {
        let unit = &mut self.program.units[unit];
        if !std::mem::replace(&mut unit.live[chunk], true) {
            let used = unit.object.chunks[chunk].references().map(|symbol| unit.base + symbol.0);
            self.work.extend(used.filter(|&symbol| !self.reached[symbol as usize]));
        }
    }

    fn definer(&self, number: u32) -> u32 {
        let symbol = self.program.symbol(number);
        if symbol.binding == Binding::Local {
            number
        } else {
            self.defined.get(&symbol.name).copied().unwrap_or(number)
        }
    }

    fn follow(&mut self) {
        while let Some(number) = self.work.pop() {
            if std::mem::replace(&mut self.reached[number as usize], true) {
                continue;
            }
            let definer = self.definer(number);
            match self.program.symbol(number).definition {
                _ if definer != number => self.work.push(definer),
                Definition::Elsewhere => self.waiting.push(number),
                Definition::Label { chunk, .. } => {
                    self.keep(self.program.owners[number as usize] as usize, chunk as usize)
                }
                derived => {
                    let base = self.program.owner(number).base;
                    self.work.extend(
                        derived.values().iter().flat_map(Value::symbols).map(|symbol| base + symbol.0),
                    );
                }
            }
        }
    }

    fn finish(mut self, machine: &Machine) -> Result<Program> {
        let mut missing = self.waiting.clone();
        missing.retain(|&symbol| self.program.symbol(symbol).binding != Binding::Weak);
        missing.sort_by_key(|&symbol| (&self.program.symbol(symbol).name, symbol));
        missing.dedup_by_key(|symbol| &self.program.symbol(*symbol).name);
        for &symbol in missing.iter().take(MOST_ERRORS) {
            let (unit, message) = (
                self.program.owner(symbol),
                format!("undefined symbol `{}`", self.program.symbol(symbol).name),
            );
            let own = Some(SymbolId(symbol - unit.base));
            let uses = |fragment: &Fragment| {
                fragment.open.values().iter().any(|value| value.plus == own || value.minus == own)
            };
            let mut live = unit.object.chunks.iter().enumerate().filter(|(index, _)| unit.live[*index]);
            let user = live.find_map(|(index, chunk)| {
                Some(unit.error(index, chunk.fragments.iter().position(uses)?, &message))
            });
            self.errors.push(user.unwrap_or_else(|| Diagnostic::error(message)));
        }
        if !self.errors.is_empty() {
            self.errors.truncate(MOST_ERRORS);
            return Err(self.errors);
        }
        self.program.meaning = (0..self.reached.len() as u32).map(|symbol| self.definer(symbol)).collect();
        self.program.relocates =
            MARKS.iter().zip(&self.reached).any(|mark| mark == (&"__relocations", &true));
        self.fill_tables(machine.layout.pointer.size);
        Ok(self.program)
    }

    /// The linker's object is the first, so its symbol numbers are those of the whole series.
    fn fill_tables(&mut self, size: u8) {
        for table in 0..2 {
            let mut entries = Vec::new();
            for unit in &self.program.units {
                let list = if table == 0 { &unit.object.constructors } else { &unit.object.destructors };
                entries.extend(
                    list.iter().map(|&(symbol, priority)| (priority, SymbolId(unit.base + symbol.0))),
                );
            }
            entries.sort_by_key(|entry| entry.0);
            let own = &mut self.program.units[0].object;
            let at = Position { offset: 0, fragments: entries.len() as u32 };
            own.symbols[2 * table + 1].definition = Definition::Label { chunk: table as u32, at };
            let entry = |(_, symbol)| Fragment {
                offset: 0,
                open: Open::Data { size, value: Value::symbol(symbol, 0) },
            };
            own.chunks[table].fragments = entries.into_iter().map(entry).collect();
        }
    }
}
