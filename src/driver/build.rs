//! Takes each input as far as the command asks, all inputs at once.

use super::compile::{Compiler, Log, Result};
use super::library::{ENTRY_CALL, FIRST_FILE, LAST_FILE, NO_START, stem};
use super::link::Piece;
use super::settings::{Goal, Input, Language, Settings};
use super::{read, rule, write};
use crate::classic::autoconf;
use crate::classic::text::{self, Kind};
use crate::commands::{assemble, embed};
use crate::{files, progress};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tilecc_c::Preprocessed;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::Machine;

/// What became of one input.
pub enum Product {
    Nothing,
    /// For the standard output, or the one file that `-o` names.
    Text(Vec<u8>),
    Piece(Piece),
}

/// The file that a source gives when nothing names it: in the working folder, with another extension.
pub fn derived(source: &Path, extension: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(extension)
}

impl Settings {
    /// Surrounds the inputs with the start-up files and the library, as `ld` needs them named.
    pub fn add_default_libraries(&mut self, machine: &Machine) {
        if self.links_partly() {
            return;
        }
        let kind = self.inputs.iter().find_map(|input| match input {
            Input::Source(path, Language::Assembly) => {
                Kind::of(&files::opening(path)).filter(|&kind| kind != Kind::Part)
            }
            _ => None,
        });
        let linking = &mut self.linking;
        if kind.is_some() {
            (linking.no_start_files, linking.no_default_libraries) = (true, true);
        } else if linking.forces_start_up && !linking.no_default_libraries {
            linking.no_start_files = false;
        } else if linking.forces_start_up && linking.entry.is_none() {
            // Start-up needs the library, so only its call of `main` is left.
            linking.entry = Some("main".into());
            self.words.linker.push("-emain".into());
        }
        let has = |name: &str| machine.members_for(self.environment).any(|member| stem(member.name) == name);
        let has_prologue = linking.no_start_files && has(NO_START) && kind != Some(Kind::Image);
        let has_call = linking.no_start_files && has(ENTRY_CALL) && linking.entry.is_some();
        let first = [
            (FIRST_FILE, has_prologue || !linking.no_start_files),
            (NO_START, has_prologue),
            (ENTRY_CALL, has_call),
        ];
        let member = |name| Input::Library(format!(":{name}.o"));
        self.inputs.splice(..0, first.into_iter().filter(|own| own.1).map(|own| member(own.0)));
        self.inputs.extend((!linking.no_default_libraries).then(|| Input::Library("c".into())));
        self.inputs.extend((!linking.no_start_files).then(|| member(LAST_FILE)));
    }

    /// What the assembler is to do for one source.
    pub fn assembler_for(&self, source: &Path) -> assemble::Options {
        let listing =
            self.assembler.listing.clone().or(self.lists_each_source.then(|| derived(source, "lst")));
        assemble::Options { listing, ..self.assembler.clone() }
    }

    /// Where the assembly or the object of a source goes.
    pub fn output_for(&self, source: &Path) -> PathBuf {
        let named = self.output.clone().filter(|_| matches!(self.goal, Goal::Assembly | Goal::Object));
        named.unwrap_or_else(|| derived(source, if self.goal == Goal::Assembly { "s" } else { "o" }))
    }
}

impl Compiler<'_> {
    /// Returns the inputs' products in order, or the errors of all that failed.
    pub fn build_inputs(&self, log: &mut Log) -> Result<Vec<Product>> {
        let (total, begun) =
            (self.settings.inputs.iter().filter_map(Input::path).count(), AtomicUsize::new(0));
        let build = |input: &Input| {
            if let Some(path) = input.path() {
                let number = begun.fetch_add(1, Relaxed) + 1;
                progress::update(|| format!("compiling {} ({number} of {total})", path.display()));
            }
            let mut log = Log::default();
            (self.build(input, &mut log), log)
        };
        let (inputs, mut products, mut errors, mut failed) =
            (&self.settings.inputs, Vec::new(), Vec::new(), false);
        let outcomes: Vec<_> = if total > 1 {
            inputs.par_iter().with_max_len(1).map(build).collect()
        } else {
            inputs.iter().map(build).collect()
        };
        for (outcome, own) in outcomes {
            log.warnings.extend(own.warnings);
            log.dumps += &own.dumps;
            log.times.extend(own.times);
            log.graphs.extend(own.graphs);
            log.covers.extend(own.covers);
            failed |=
                outcome.map(|product| products.push(product)).map_err(|own| errors.extend(own)).is_err();
        }
        if failed { Err(errors) } else { Ok(products) }
    }

    fn build(&self, input: &Input, log: &mut Log) -> Result<Product> {
        match (input, self.settings.goal) {
            (Input::Source(path, Language::Assembly), Goal::Program)
                if text::is_gcc(&files::opening(path)) =>
            {
                self.read_binary(path).map(Product::Piece)
            }
            (Input::Source(path, language), _) => self.build_source(path, *language, log),
            (Input::Binary(path), Goal::Program) => self.read_binary(path).map(Product::Piece),
            (Input::Library(name), Goal::Program) => Ok(Product::Piece(Piece::Library(name.clone()))),
            (Input::Binary(path), _) => {
                log.warnings.push(Diagnostic::warning(format!(
                    "{} is not used, as nothing is linked",
                    path.display()
                )));
                Ok(Product::Nothing)
            }
            (&Input::WholeArchives(are_whole), _) => Ok(Product::Piece(Piece::WholeArchives(are_whole))),
            (Input::Library(_), _) => Ok(Product::Nothing),
        }
    }

    fn build_source(&self, path: &Path, language: Language, log: &mut Log) -> Result<Product> {
        let settings = self.settings;
        let mut bytes = autoconf::printing_probe(self.machine, path).map_or_else(|| read(path), Ok)?;
        let shown = match () {
            _ if path == "-" => Path::new("<stdin>"),
            _ if bytes.starts_with(embed::FIRST_LINE) => Path::new("<embedded files>"),
            _ => path,
        };
        let mut module = None;
        if language == Language::Python {
            module = Some(self.lower_python(shown, &bytes, log)?);
        } else if language != Language::Assembly {
            let source = self.source(shown, language);
            let tokens = log.timed("preprocess", |_| source.preprocess(std::mem::take(&mut bytes)));
            let is_c = language != Language::MacroAssembly;
            if settings.goal == Goal::Preprocessed || !is_c {
                log.take(tokens.diagnostics().into())?;
            }
            let rule = self.dependency_rule(path, &tokens)?;
            match settings.goal {
                Goal::Preprocessed if settings.list_macros => return Ok(Product::Text(tokens.macros())),
                Goal::Preprocessed => {
                    return Ok(Product::Text(
                        rule.unwrap_or_else(|| tokens.text(settings.line_markers && is_c)),
                    ));
                }
                _ if !is_c => bytes = tokens.text(false),
                _ => {
                    if settings.save_temps && language == Language::C {
                        write(&derived(path, "i"), &tokens.text(true))?;
                    }
                    module = Some(self.lower(tokens, log)?);
                }
            }
        }
        let (assembler, name) = (settings.assembler_for(path), shown.to_string_lossy());
        if assembler.wants_report() && settings.goal >= Goal::Object {
            let compiled =
                module.clone().map(|module| self.unit(module, false, &mut Log::default())).transpose()?;
            let text = compiled.map(|unit| tilecc_syntax::print(self.machine, &unit));
            let macros = assembler.macros.clone().filter(|_| text.is_none());
            assemble::Options { macros, ..assembler.clone() }.report(
                self.machine,
                &name,
                text.as_ref().unwrap_or(&bytes),
            )?;
        }
        let unit = match (module, settings.goal) {
            (_, Goal::Preprocessed | Goal::Checked) | (None, Goal::Assembly) => return Ok(Product::Nothing),
            (None, _) => assembler.parse(self.machine, &name, &bytes)?,
            (Some(module), Goal::Program) if settings.keeps_ir() => {
                return Ok(Product::Piece(Piece::Module((module, self.manner()))));
            }
            (Some(module), Goal::Assembly) => {
                let unit = self.unit(module, settings.append_ir, log)?;
                return write(&settings.output_for(path), &text::print(self.machine, &unit))
                    .map(|()| Product::Nothing);
            }
            (Some(module), _) => {
                let unit = self.unit(module, settings.keeps_ir(), log)?;
                if settings.save_temps {
                    write(&derived(path, "s"), &tilecc_syntax::print(self.machine, &unit))?;
                }
                unit
            }
        };
        let object = log.timed("assemble", |_| self.assemble(&name, &unit))?;
        if settings.goal == Goal::Object || settings.save_temps {
            write(&settings.output_for(path), &object.write(self.machine))?;
        }
        Ok(if settings.goal == Goal::Program { Product::Piece(self.piece(object)) } else { Product::Nothing })
    }

    /// Writes the rule for `make` if it has a file of its own, and returns what takes the output's place.
    fn dependency_rule(&self, source: &Path, tokens: &Preprocessed) -> Result<Option<Vec<u8>>> {
        let (wanted, object) = (&self.settings.rule, self.settings.output_for(source));
        if !wanted.instead && !wanted.beside || tokens.diagnostics().iter().any(Diagnostic::is_error) {
            return Ok(None);
        }
        let text = rule::text(wanted, &object, source, tokens.dependencies()).into_bytes();
        match wanted.file.clone().or(wanted.beside.then(|| object.with_extension("d"))) {
            Some(path) => write(&path, &text).map(|()| wanted.instead.then(Vec::new)),
            None => Ok(Some(text)),
        }
    }
}
