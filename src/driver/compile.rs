//! One source on its way to an object.

use super::back_end::BackEnds;
use super::cache::BUILD_ID;
use super::settings::{Language, Settings};
use super::views::Drawing;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::{fs, io};
use tilecc_assembler::Object;
use tilecc_c::{Files, Preprocessed};
use tilecc_diagnostics::Diagnostic;
use tilecc_ir::Module;
use tilecc_machine::{DataLayout, Machine, Member};
use tilecc_opt::Level;
use tilecc_syntax::{Item, Unit};
use tilecc_targets::runtime;

pub type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

/// Where the library's own sources lie among the built-in files, beside its headers.
pub const LIBRARY_FOLDER: &str = "lib/";
const LEVELS: [Level; 5] = [Level::Zero, Level::Size, Level::One, Level::Two, Level::Three];

/// What a piece of work has to say besides its result. It is shown afterwards, so that work done in
/// parallel speaks in order.
#[derive(Default)]
pub struct Log {
    pub warnings: Vec<Diagnostic>,
    pub dumps: String,
    pub graphs: Vec<tilecc_graphs::Graph>,
    pub covers: Vec<tilecc_codegen::Cover>,
    pub times: Vec<(&'static str, std::time::Duration)>,
}

/// How code is to be made of a module. It travels with the IR, so that a link needs no options.
#[derive(Clone, Copy)]
pub struct Manner {
    pub level: Level,
    pub lines: bool,
}

pub type Carried = (Module, Manner);

pub struct Compiler<'a> {
    pub machine: &'static Machine,
    pub settings: &'a Settings,
    pub back_ends: &'a BackEnds,
}

/// What it takes to read a source as its language.
pub struct Source<'a> {
    path: &'a Path,
    layout: DataLayout,
    members: &'static [Member],
    options: tilecc_c::Options,
}

/// The host's files, and the runtime library as the built-in ones.
pub struct DiskAndRuntime;

impl Files for DiskAndRuntime {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        crate::files::contents(path)
    }

    fn built_in(&self, name: &str) -> Option<&[u8]> {
        name.strip_prefix(LIBRARY_FOLDER)
            .map_or_else(|| runtime::file(&format!("include/{name}")), runtime::file)
    }
}

/// The same, after the headers in a machine's description.
struct WithPortHeaders<'a>(&'static [Member], ReadFile<'a>);

pub type ReadFile<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

impl Files for WithPortHeaders<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.1(path)
    }

    fn built_in(&self, name: &str) -> Option<&[u8]> {
        let own = self.0.iter().find(|member| member.name == name && name.ends_with(".h"));
        own.map(|member| member.source.as_bytes()).or_else(|| DiskAndRuntime.built_in(name))
    }
}

impl Source<'_> {
    pub fn preprocess(&self, bytes: Vec<u8>) -> Preprocessed<'_> {
        self.preprocess_with(bytes, &|path| DiskAndRuntime.read(path))
    }

    pub fn preprocess_with(&self, bytes: Vec<u8>, read: ReadFile) -> Preprocessed<'_> {
        tilecc_c::preprocess(
            self.path,
            bytes,
            &self.layout,
            &self.options,
            &WithPortHeaders(self.members, read),
        )
    }
}

impl Log {
    /// Keeps the warnings, or gives all the diagnostics back if one is an error.
    pub fn take(&mut self, diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(diagnostics);
        }
        self.warnings.extend(diagnostics);
        Ok(())
    }
}

impl Compiler<'_> {
    pub fn source<'a>(&self, path: &'a Path, language: Language) -> Source<'a> {
        let mut layout = self.machine.layout_for(self.settings.environment);
        layout.char_is_signed = self.settings.char_is_signed.unwrap_or(layout.char_is_signed);
        let language = match language {
            Language::C | Language::Python => tilecc_c::Language::C,
            Language::PreprocessedC => tilecc_c::Language::Preprocessed,
            Language::MacroAssembly | Language::Assembly => tilecc_c::Language::Assembly,
        };
        let (describe, trace_builder) = (self.settings.shows_origins(), self.settings.traces_builder());
        Source {
            path,
            layout,
            members: self.machine.members,
            options: tilecc_c::Options { language, describe, trace_builder, ..self.settings.c.clone() },
        }
    }

    pub fn lower(&self, tokens: Preprocessed, log: &mut Log) -> Result<Module> {
        let (settings, only) = (self.settings, self.settings.optimizer.dump_function.as_deref());
        if settings.dumps("tokens") {
            log.dumps += &tokens.dump();
        }
        let tree = log.timed("parse", |_| tokens.check());
        if settings.dumps("ast") {
            log.dumps += &tree.dump(only);
        }
        if settings.prints_declarations {
            crate::files::remark(tree.declarations());
        }
        let (module, diagnostics) = log.timed("lower", |log| tree.lower_traced(&mut log.dumps));
        log.take(diagnostics)?;
        Ok(self.lowered(module.ok_or_else(Vec::new)?, log))
    }

    /// What any front end's module goes through first.
    pub fn lowered(&self, mut module: Module, log: &mut Log) -> Module {
        self.show_lowered(&module, log);
        if self.settings.views.count_loads {
            tilecc_opt::request_load_count(&mut module);
        }
        module
    }

    /// Optimizes a module and generates its code. A whole program has `roots`.
    pub fn generate(
        &self,
        (mut module, manner): Carried,
        roots: Option<Vec<String>>,
        log: &mut Log,
    ) -> Result<Unit> {
        let options = &tilecc_opt::Options { level: manner.level, roots, ..self.settings.optimizer.clone() };
        let back_end = self.back_ends.for_level(options.level)?;
        let lines = manner.lines || self.settings.debug;
        if lines || self.settings.shows_origins() {
            module.keep_origins();
        }
        let report = tilecc_opt::optimize(&mut module, options, back_end);
        self.show_optimized(&module, log);
        log.dumps += &report.text;
        log.times.extend(report.times);
        let options = tilecc_codegen::Options {
            optimize: options.level != Level::Zero,
            whole_program: options.roots.is_some(),
            lines,
            covers: self.settings.views.drawings.contains(&Drawing::Cover),
            time_passes: options.time_passes,
            crash_in: options.crash_in.clone(),
            disabled: options.disabled.clone(),
            dumps: options.dumps.clone(),
            dump_function: options.dump_function.clone(),
        };
        let hidden = self.hidden_in_assembly(&module);
        let tilecc_codegen::Output { mut unit, text, covers, times } =
            back_end.compile(module, &options).map_err(|error| vec![error])?;
        log.dumps += &text;
        log.times.extend(times);
        log.covers.extend(covers);
        if self.settings.source_comments {
            add_source_comments(&mut unit);
        }
        if let Some(hidden) = hidden {
            self.show_assembly(&unit, &hidden, log);
        }
        Ok(unit)
    }

    /// The code of one source, with its IR if that is wanted for the link.
    pub fn unit(&self, module: Module, with_ir: bool, log: &mut Log) -> Result<Unit> {
        let ir = with_ir.then(|| {
            let level = LEVELS.iter().position(|&level| level == self.settings.optimizer.level).unwrap_or(0);
            [self.ir_stamp(), vec![level as u8, self.settings.debug.into()], module.to_bytes()].concat()
        });
        Ok(Unit { ir, ..self.generate((module, self.manner()), None, log)? })
    }

    pub fn assemble(&self, name: &str, unit: &Unit) -> Result<Object> {
        tilecc_assembler::assemble(self.machine, name, unit)
    }

    fn ir_stamp(&self) -> Vec<u8> {
        [BUILD_ID.as_bytes(), &self.machine.digest.to_le_bytes()].concat()
    }

    /// An object's IR, if this compiler and description made it.
    pub fn carried_ir(&self, object: &Object) -> Option<Carried> {
        let (&[level, lines], module) =
            object.ir.as_ref()?.strip_prefix(&self.ir_stamp()[..])?.split_first_chunk()?;
        Some((
            Module::from_bytes(module)?,
            Manner { level: *LEVELS.get(usize::from(level))?, lines: lines != 0 },
        ))
    }

    pub fn manner(&self) -> Manner {
        Manner { level: self.settings.optimizer.level, lines: self.settings.debug }
    }
}

impl Manner {
    /// Asks for nothing.
    pub const ANY: Manner = Manner { level: Level::Zero, lines: false };

    /// For a program with parts of both manners. The level that cares more for speed wins.
    pub fn joined(self, other: Manner) -> Manner {
        let level = LEVELS.into_iter().rfind(|&level| level == self.level || level == other.level);
        Manner { level: level.unwrap_or(self.level), lines: self.lines || other.lines }
    }
}

/// Puts each line of the source ahead of its code.
fn add_source_comments(unit: &mut Unit) {
    let mut texts: FxHashMap<u32, Vec<String>> = FxHashMap::default();
    for chunk in &mut unit.chunks {
        let mut shown = None;
        for item in std::mem::take(&mut chunk.items) {
            if let Item::Line { file, line, .. } = item
                && shown.replace((file, line)) != Some((file, line))
            {
                let read = || {
                    String::from_utf8_lossy(&fs::read(&unit.files[file as usize]).unwrap_or_default())
                        .lines()
                        .map(String::from)
                        .collect()
                };
                let text = texts.entry(file).or_insert_with(read).get((line as usize).wrapping_sub(1));
                chunk.items.extend(text.map(|text| Item::Comment(text.trim_end().into())));
            }
            chunk.items.push(item);
        }
    }
}
