//! Takes each input as far as the command asks, all inputs at once.

use super::compile::{Compiler, Log, Result};
use super::library::START_FILES;
use super::link::Piece;
use super::settings::{Goal, Input, Language, Settings};
use super::{read, rule, write};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use tilecc_c::Preprocessed;
use tilecc_diagnostics::Diagnostic;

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
    pub fn add_default_libraries(&mut self) {
        self.inputs.extend((!self.linking.no_default_libraries).then(|| Input::Library("c".into())));
        if !self.linking.no_start_files {
            let [first, last] = START_FILES.map(|name| Input::Library(format!(":{name}.o")));
            self.inputs.insert(0, first);
            self.inputs.push(last);
        }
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
        let build = |input| {
            let mut log = Log::default();
            (self.build(input, &mut log), log)
        };
        let (inputs, mut products, mut errors, mut failed) =
            (&self.settings.inputs, Vec::new(), Vec::new(), false);
        let has_several_files = inputs.iter().filter_map(Input::path).count() > 1;
        let outcomes: Vec<_> = if has_several_files {
            inputs.par_iter().with_max_len(1).map(build).collect()
        } else {
            inputs.iter().map(build).collect()
        };
        for (outcome, own) in outcomes {
            log.warnings.extend(own.warnings);
            log.dumps += &own.dumps;
            log.times.extend(own.times);
            log.graphs.extend(own.graphs);
            failed |=
                outcome.map(|product| products.push(product)).map_err(|own| errors.extend(own)).is_err();
        }
        if failed { Err(errors) } else { Ok(products) }
    }

    fn build(&self, input: &Input, log: &mut Log) -> Result<Product> {
        match (input, self.settings.goal) {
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
            (Input::Library(_), _) => Ok(Product::Nothing),
        }
    }

    fn build_source(&self, path: &Path, language: Language, log: &mut Log) -> Result<Product> {
        let (settings, mut bytes) = (self.settings, read(path)?);
        let shown = if path == Path::new("-") { Path::new("<stdin>") } else { path };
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
        let unit = match (module, settings.goal) {
            (_, Goal::Preprocessed | Goal::Checked) | (None, Goal::Assembly) => return Ok(Product::Nothing),
            (None, _) => {
                let macros =
                    crate::commands::assemble::macros(self.machine, settings.assembly_macros.as_deref())
                        .map_err(|error| vec![error])?;
                tilecc_syntax::parse_with(self.machine, macros, &shown.to_string_lossy(), 1, &bytes)?
            }
            (Some(module), Goal::Program) if settings.keeps_ir() => {
                return Ok(Product::Piece(Piece::Module((module, self.manner()))));
            }
            (Some(module), Goal::Assembly) => {
                let unit = self.unit(module, settings.append_ir, log)?;
                return write(&settings.output_for(path), &tilecc_syntax::print(self.machine, &unit))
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
        let object = log.timed("assemble", |_| self.assemble(&shown.to_string_lossy(), &unit))?;
        if settings.goal == Goal::Object || settings.save_temps {
            write(&settings.output_for(path), &object.write(self.machine))?;
        }
        Ok(Product::Piece(
            match (settings.whole_program && settings.goal == Goal::Program)
                .then(|| self.carried_ir(&object))
                .flatten()
            {
                Some(carried) => Piece::Module(carried),
                None => Piece::Object(object),
            },
        ))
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
