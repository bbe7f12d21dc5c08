//! The runtime library: the port's own members, then the portable ones. Each is compiled when a
//! program first needs it, always in the same way, and then comes from the cache.

use super::cache::Cache;
use super::compile::{Compiler, LIBRARY_FOLDER, Log, Result};
use super::settings::{Language, Settings};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::path::Path;
use tilecc_assembler::Object;
use tilecc_c::MacroOption;
use tilecc_ir::Module;
use tilecc_machine::Member;
use tilecc_opt::Level;
use tilecc_targets::runtime;

/// The members that a link names itself, at its two ends.
pub const FIRST_FILE: &str = "crt0";
pub const LAST_FILE: &str = "crtn";
/// Follows `crt0` where a program with no start-up code needs a part of it all the same.
pub const NO_START: &str = "nostart";
/// Calls the function that `-e` names, in a program with no start-up code.
pub const ENTRY_CALL: &str = "entry";
/// Takes the place of `crt0` in a program that is written as assembly.
pub const TEXT_START: &str = "crt0_text";
pub const START_FILES: [&str; 5] = [FIRST_FILE, LAST_FILE, NO_START, ENTRY_CALL, TEXT_START];

/// A file of the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// An index into `Library::members`.
    Port(usize),
    Portable(&'static str),
}

pub struct Library<'a> {
    compiler: &'a Compiler<'a>,
    settings: Settings,
    cache: Cache,
    /// The function that start-up calls instead of `main`.
    main: Option<String>,
    members: Vec<&'static Member>,
    objects: Vec<Object>,
    /// The member that defines each of the port's symbols.
    port_symbols: FxHashMap<String, usize>,
}

pub fn stem(name: &str) -> &str {
    Path::new(name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(name)
}

impl<'a> Library<'a> {
    pub fn new(compiler: &'a Compiler<'a>, main: Option<String>) -> Result<Library<'a>> {
        let environment = compiler.settings.environment;
        let mut settings = Settings::new(environment);
        let for_size = compiler.settings.optimizer.level == Level::Size;
        (settings.c.optimize, settings.c.optimize_size, settings.c.warnings.silent) = (true, for_size, true);
        settings.optimizer.level = if for_size { Level::Size } else { Level::Two };
        let mut library = Library {
            compiler,
            settings,
            cache: Cache::new(compiler.machine, environment),
            main,
            members: compiler
                .machine
                .members_for(environment)
                .filter(|own| !own.name.ends_with(".h"))
                .collect(),
            objects: Vec::new(),
            port_symbols: FxHashMap::default(),
        };
        let is_named = |member: &&Member| START_FILES.contains(&stem(member.name));
        library.members.sort_by_key(is_named);
        for index in 0..library.members.partition_point(|member| !is_named(member)) {
            let object = library.object(Part::Port(index))?;
            library.port_symbols.extend(object.exports().map(|name| (name.into(), index)));
            library.objects.push(object);
        }
        Ok(library)
    }

    /// The port's member that `-l:NAME.o` means.
    pub fn named(&self, name: &str) -> Result<Option<Object>> {
        let found = self.members.iter().position(|member| stem(member.name) == stem(name));
        // A port that has nothing to put last need not say so.
        let nothing = || (stem(name) == LAST_FILE).then(|| Object { name: name.into(), ..Object::default() });
        Ok(found.map(|index| self.object(Part::Port(index))).transpose()?.or_else(nothing))
    }

    /// The file that defines a symbol, which is spelled as in assembly.
    pub fn defining(&self, symbol: &str) -> Option<Part> {
        let portable = || {
            runtime::defining(symbol.strip_prefix(self.compiler.machine.assembly.symbol_prefix)?)
                .map(Part::Portable)
        };
        self.port_symbols.get(symbol).map(|&index| Part::Port(index)).or_else(portable)
    }

    pub fn is_c(&self, part: Part) -> bool {
        self.name(part).ends_with(".c")
    }

    fn name(&self, part: Part) -> &'static str {
        match part {
            Part::Port(index) => self.members[index].name,
            Part::Portable(path) => path,
        }
    }

    /// The name that start-up's file uses for `main`, if this is that file and the name is another.
    fn other_main(&self, part: Part) -> Option<&String> {
        self.main.as_ref().filter(|_| stem(self.name(part)) == "start")
    }

    fn cached<T>(
        &self,
        part: Part,
        kind: &str,
        decode: impl FnOnce(&[u8]) -> Option<T>,
        make: impl FnOnce() -> Result<(T, Vec<u8>)>,
    ) -> Result<T> {
        let key = format!("{}.{:?}.{kind}", self.name(part), self.settings.optimizer.level);
        let is_shared = self.other_main(part).is_none();
        if let Some(found) = is_shared.then(|| decode(&self.cache.read(&key)?)).flatten() {
            return Ok(found);
        }
        let (made, bytes) = make()?;
        is_shared.then(|| self.cache.write(&key, &bytes));
        Ok(made)
    }

    fn compile(&self, part: Part) -> Result<Module> {
        let mut settings = self.settings.clone();
        settings
            .c
            .macros
            .extend(self.other_main(part).map(|main| MacroOption::Define(format!("main={main}"))));
        let (path, text) = match part {
            Part::Port(index) => {
                let Member { file, line, source, .. } = self.members[index];
                (format!("<tilecc/{}>", self.name(part)), format!("#line {line} {file:?}\n{source}").into())
            }
            Part::Portable(path) => {
                (format!("<tilecc/{LIBRARY_FOLDER}{path}>"), runtime::file(path).unwrap_or_default().to_vec())
            }
        };
        let compiler = Compiler { settings: &settings, ..*self.compiler };
        compiler.lower(compiler.source(Path::new(&path), Language::C).preprocess(text), &mut Log::default())
    }

    /// The IR of a C file.
    pub fn module(&self, part: Part) -> Result<Module> {
        self.cached(part, "ir", Module::from_bytes, || {
            let module = self.compile(part)?;
            let bytes = module.to_bytes();
            Ok((module, bytes))
        })
    }

    pub fn object(&self, part: Part) -> Result<Object> {
        if let Part::Port(index) = part
            && let Some(object) = self.objects.get(index)
        {
            return Ok(object.clone());
        }
        let (machine, name) = (self.compiler.machine, format!("<tilecc/{}.o>", stem(self.name(part))));
        let make = || {
            let compiler = Compiler { settings: &self.settings, ..*self.compiler };
            let unit = match part {
                Part::Port(index) if !self.is_c(part) => {
                    let Member { file, line, source, .. } = self.members[index];
                    tilecc_syntax::parse(machine, file, *line, source.as_bytes())?
                }
                _ => compiler.unit(self.compile(part)?, false, &mut Log::default())?,
            };
            let object = compiler.assemble(&name, &unit)?;
            let bytes = object.write(machine);
            Ok((object, bytes))
        };
        self.cached(part, "o", |bytes| Object::read(machine, &name, bytes).ok(), make)
    }

    /// The files that define any of these symbols, the port's first.
    pub fn parts_for<'n>(&self, symbols: impl Iterator<Item = &'n str>) -> Vec<Part> {
        let mut parts: Vec<Part> = symbols.filter_map(|symbol| self.defining(symbol)).collect();
        parts.sort();
        parts.dedup();
        parts
    }

    /// What the linker asks for.
    pub fn objects_for(&self, symbols: &[&str]) -> Result<Vec<Object>> {
        self.parts_for(symbols.iter().copied()).into_par_iter().map(|part| self.object(part)).collect()
    }
}
