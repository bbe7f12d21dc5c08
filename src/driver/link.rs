//! The `ld` stage: finds libraries, optimizes what carries IR as a whole, and links.

use super::compile::{Carried, Compiler, Log, Result};
use super::library::{ENTRY_CALL, FIRST_FILE, Library, NO_START, START_FILES, TEXT_START};
use super::program::Gathering;
use super::{read, write};
use crate::classic::text;
use rayon::prelude::*;
use std::path::Path;
use tilecc_assembler::Object;
use tilecc_assembler::object::{Definition, Symbol};
use tilecc_diagnostics::Diagnostic;
use tilecc_linker::{Image, Input, Options, archive};
use tilecc_syntax::{Binding, Section, SymbolId, Value};

/// The names under which the built-in library answers.
const BUILT_IN: [&str; 4] = ["c", "m", "gcc", "pthread"];

/// One input of a link.
pub enum Piece {
    /// A source that this command has compiled, and whose code is not generated yet.
    Module(Carried),
    Object(Object),
    Archive(Vec<Object>),
    /// What follows `-l`.
    Library(String),
    Several(Vec<Piece>),
    /// Whether all the members of the next archives are linked.
    WholeArchives(bool),
}

/// All that the linker needs.
pub struct Prepared<'a> {
    compiler: &'a Compiler<'a>,
    inputs: Vec<Input>,
    options: Options,
    library: Library<'a>,
    uses_library: bool,
    /// The inputs start with `crt0`, and then perhaps with `nostart`.
    has_first_file: bool,
    has_prologue: bool,
}

pub fn error(message: String) -> Vec<Diagnostic> {
    vec![Diagnostic::error(message)]
}

impl Prepared<'_> {
    fn objects_for(&self, symbols: &[&str]) -> Result<Vec<Object>> {
        if self.uses_library { self.library.objects_for(symbols) } else { Ok(Vec::new()) }
    }

    pub fn link(mut self, log: &mut Log) -> Result<Image> {
        let inputs = std::mem::take(&mut self.inputs);
        let library: &mut tilecc_linker::Library = &mut |symbols| self.objects_for(symbols);
        log.timed("link", |_| tilecc_linker::link(self.compiler.machine, inputs, &self.options, library))
    }

    pub fn merge_part(self) -> Result<Object> {
        tilecc_linker::merge(
            self.compiler.machine,
            self.inputs,
            &Options { keep_unused: true, ..self.options },
            None,
        )
    }

    /// The whole program, for an assembler that brings its own prologue if the machine has such a thing.
    pub fn merge_program(&self) -> Result<Object> {
        let mut inputs = self.inputs.clone();
        if let Some(start) = self.library.named(TEXT_START)?.filter(|_| self.has_first_file) {
            inputs.splice(
                ..=usize::from(self.has_prologue),
                (!self.has_prologue).then_some(Input::Object(start)),
            );
        }
        let library: &mut tilecc_linker::Library = &mut |symbols| self.objects_for(symbols);
        tilecc_linker::merge(self.compiler.machine, inputs, &self.options, Some(library))
    }
}

impl Compiler<'_> {
    pub fn read_binary(&self, path: &Path) -> Result<Piece> {
        let (name, bytes) = (path.to_string_lossy(), read(path)?);
        if text::is_gcc(&bytes) {
            let objects = text::gcc_objects(self.machine, &name, &bytes)?;
            return Ok(Piece::Several(objects.into_iter().map(Piece::Object).collect()));
        } else if !archive::is_archive(&bytes) {
            return Ok(self.piece(text::read_object(self.machine, &name, &bytes)?));
        }
        let members = archive::members(&name, &bytes).map_err(|error| vec![error])?;
        let read = |(member, bytes): &(String, &[u8])| {
            let object = text::read_object(self.machine, &format!("{name}({member})"), bytes)?;
            // ivm64-gcc's linker takes every member that has something to run at the start or the end.
            Ok((text::is_gcc(bytes) && object.constructors.len() + object.destructors.len() > 0, object))
        };
        let objects: Vec<Result<_>> = match members.iter().any(|member| text::is_gcc(member.1)) {
            true => members.par_iter().filter(|member| !member.1.is_empty()).map(read).collect(),
            false => members.iter().map(read).collect(),
        };
        let (taken, others): (Vec<_>, Vec<_>) =
            objects.into_iter().collect::<Result<Vec<_>>>()?.into_iter().partition(|own| own.0);
        let others = Piece::Archive(others.into_iter().map(|own| own.1).collect());
        Ok(Piece::Several(taken.into_iter().map(|own| Piece::Object(own.1)).chain([others]).collect()))
    }

    /// An object, or its IR if that is to be used.
    pub fn piece(&self, object: Object) -> Piece {
        let carried = self.settings.whole_program.then(|| self.carried_ir(&object)).flatten();
        carried.map_or(Piece::Object(object), Piece::Module)
    }

    fn find_library(&self, name: &str, library: &Library) -> Result<Piece> {
        let file = name.strip_prefix(':').map_or(format!("lib{name}.a"), String::from);
        let mut paths = self.settings.linking.folders.iter().map(|folder| folder.join(&file));
        // Another library's folder has a `crt0.o` of its own.
        let is_start_file = file.strip_suffix(".o").is_some_and(|stem| START_FILES.contains(&stem));
        if let Some(path) = paths.find(|path| !is_start_file && path.is_file()) {
            return self.read_binary(&path);
        }
        match name.strip_prefix(':').map(|name| library.named(name)).transpose()?.flatten() {
            Some(member) => Ok(Piece::Object(member)),
            None if BUILT_IN.contains(&name) => Ok(Piece::Several(Vec::new())),
            None => Err(error(format!("cannot find the library `-l{name}`: no `-L` folder has {file}"))),
        }
    }

    /// Leaves only modules, objects and archives.
    fn flatten(&self, mut waiting: Vec<Piece>, library: &Library) -> Result<Vec<Piece>> {
        let (mut pieces, mut are_whole) = (Vec::new(), false);
        waiting.reverse();
        while let Some(piece) = waiting.pop() {
            match piece {
                Piece::Library(name) => waiting.push(self.find_library(&name, library)?),
                Piece::Several(several) => waiting.extend(several.into_iter().rev()),
                Piece::WholeArchives(now) => are_whole = now,
                Piece::Archive(members) if are_whole => {
                    pieces.extend(members.into_iter().map(|own| self.piece(own)))
                }
                other => pieces.push(other),
            }
        }
        Ok(pieces)
    }

    /// The symbols that the command line defines. `__entry` stands for the function that `entry` calls.
    fn given_symbols(&self, called: Option<&String>) -> Option<Object> {
        let symbol = |name, definition| Symbol { name, binding: Binding::Global, definition };
        let mut symbols = Vec::new();
        if let Some(name) = called {
            let alias = Definition::Alias(Value::symbol(SymbolId(0), 0));
            symbols.extend([symbol(name.clone(), Definition::Elsewhere), symbol("__entry".into(), alias)]);
        }
        for (name, value) in &self.settings.linking.symbols {
            let name = [self.machine.assembly.symbol_prefix, name].concat();
            symbols.push(symbol(name, Definition::Alias(Value::number(*value as i64))));
        }
        (!symbols.is_empty()).then(|| Object {
            name: "the command line".into(),
            symbols,
            ..Object::default()
        })
    }

    pub fn link(&self, given: Vec<Piece>, log: &mut Log) -> Result<Image> {
        self.prepare(given, log)?.link(log)
    }

    pub fn prepare(&self, given: Vec<Piece>, log: &mut Log) -> Result<Prepared<'_>> {
        let (linking, prefix) = (&self.settings.linking, self.machine.assembly.symbol_prefix);
        let names =
            |wanted: &str| given.iter().any(|piece| matches!(piece, Piece::Library(name) if name == wanted));
        let uses_library = BUILT_IN.into_iter().any(names) && !self.settings.links_partly();
        let [has_first_file, has_prologue, has_call] =
            [FIRST_FILE, NO_START, ENTRY_CALL].map(|name| names(&format!(":{name}.o")));
        // With start-up code, `-e` names the function that it calls instead of `main`.
        let has_start_up = has_first_file && !has_prologue;
        let library = Library::new(self, linking.entry.clone().filter(|_| has_start_up))?;
        let entry = linking.entry.as_ref().filter(|_| !has_start_up).map(|name| format!("{prefix}{name}"));
        let (called, entry) = if has_call { (entry, None) } else { (None, entry) };
        let mut pieces = self.flatten(given, &library)?;
        if let Some(symbols) = self.given_symbols(called.as_ref()) {
            // The last file stays last.
            pieces.insert(pieces.len() - usize::from(has_start_up), Piece::Object(symbols));
        }
        let own_first = if has_prologue { 2 } else { 0 };
        let mut inputs = if pieces.iter().any(|piece| matches!(piece, Piece::Module(_))) {
            let needed =
                entry.iter().cloned().chain(linking.undefined.iter().map(|name| format!("{prefix}{name}")));
            // With no start-up code and no entry, the program starts wherever its first function does.
            let has_start =
                linking.entry.is_some() || !matches!(pieces.get(own_first), Some(Piece::Module(_)));
            let is_whole = has_start && !linking.keep_unused && !self.settings.links_partly();
            let library = Some(&library).filter(|_| uses_library);
            self.optimize_program(pieces, Gathering::new(self, needed), library, is_whole, log)?
        } else {
            let input = |piece| match piece {
                Piece::Object(object) => Some(Input::Object(object)),
                Piece::Archive(members) => Some(Input::Archive(members)),
                _ => None,
            };
            pieces.into_iter().filter_map(input).collect()
        };
        if has_prologue {
            // The prologue runs on into the program's first code, so that must be kept and must not go last.
            if let Some(Input::Object(first)) = inputs.get_mut(own_first) {
                first
                    .chunks
                    .iter_mut()
                    .filter(|chunk| chunk.section == Section::Code)
                    .take(1)
                    .for_each(|own| own.retain = true);
            }
            inputs.push(Input::Object(Object::default()));
        }
        let options = Options {
            entry,
            keep_unused: linking.keep_unused,
            placement: linking.placement.clone(),
            measures_stack: linking.map.is_some(),
            ..Options::new(self.settings.environment)
        };
        Ok(Prepared { compiler: self, inputs, options, library, uses_library, has_first_file, has_prologue })
    }

    /// Puts one object in the place of the first module, for all of them.
    fn optimize_program(
        &self,
        pieces: Vec<Piece>,
        mut gathering: Gathering,
        library: Option<&Library>,
        is_whole: bool,
        log: &mut Log,
    ) -> Result<Vec<Input>> {
        let (mut inputs, mut place) = (Vec::new(), None);
        for piece in pieces {
            match piece {
                Piece::Module(carried) => {
                    place.get_or_insert(inputs.len());
                    gathering.add_module(carried)?;
                }
                Piece::Object(object) => {
                    gathering.add_outside(&object);
                    inputs.push(Input::Object(object));
                }
                Piece::Archive(members) => gathering.add_archive(members),
                _ => {}
            }
        }
        let (program, place) = (log.timed("library", |_| gathering.finish(library))?, place.unwrap_or(0));
        let roots = is_whole.then_some(program.roots);
        let unit = self.generate((program.module, program.manner), roots, log)?;
        if self.settings.save_temps {
            write(&self.output_path().with_added_extension("s"), &tilecc_syntax::print(self.machine, &unit))?;
        }
        let object = log.timed("assemble", |_| self.assemble("the program", &unit))?;
        inputs.splice(place..place, [Input::Object(object), Input::Archive(program.members)]);
        Ok(inputs)
    }

    pub fn output_path(&self) -> &Path {
        self.settings.output.as_deref().unwrap_or(Path::new("a.out"))
    }
}
