//! A source that is not in a file, such as the explorer's, on its way through the stages one by one.

use super::arguments;
use super::back_end::BackEnds;
use super::compile::{Compiler, Log, ReadFile, Result};
use super::link::Piece;
use super::settings::{Input, Language, Settings};
use super::views::Drawing;
use crate::failure::Failure;
use std::path::Path;
use tilecc_ir::Module;
use tilecc_linker::Image;
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::Unit;

pub struct Draft {
    pub machine: &'static Machine,
    pub log: Log,
    settings: Settings,
    back_ends: BackEnds,
}

impl Draft {
    pub fn new(machine: &'static Machine, options: &[String]) -> std::result::Result<Draft, Failure> {
        let mut settings = Settings::new(Environment::Hosted);
        arguments::read(&mut settings, options.iter().map(Into::into).collect(), false)?;
        Ok(Draft { machine, log: Log::default(), settings, back_ends: BackEnds::new(machine) })
    }

    pub fn optimizer(&mut self) -> &mut tilecc_opt::Options {
        &mut self.settings.optimizer
    }

    pub fn draw(&mut self, drawing: Drawing) {
        self.settings.views.drawings.push(drawing);
    }

    fn parts(&mut self) -> (Compiler<'_>, &mut Log) {
        (
            Compiler { machine: self.machine, settings: &self.settings, back_ends: &self.back_ends },
            &mut self.log,
        )
    }

    /// `read` is the only way to the files that it includes.
    pub fn lower(&mut self, path: &Path, bytes: &[u8], read: ReadFile) -> Result<Module> {
        let (compiler, log) = self.parts();
        match Input::of(path.into()) {
            Ok(Input::Source(_, Language::Python)) => compiler.lower_python(path, bytes, log),
            _ => compiler.lower(compiler.source(path, Language::C).preprocess_with(bytes.into(), read), log),
        }
    }

    /// What the back end would be given.
    pub fn optimize(&mut self, mut module: Module) -> Result<Module> {
        let (compiler, log) = self.parts();
        let options = &compiler.settings.optimizer;
        module.keep_origins();
        tilecc_opt::optimize(&mut module, options, compiler.back_ends.for_level(options.level)?);
        compiler.show_optimized(&module, log);
        Ok(module)
    }

    /// As `-S` would make it.
    pub fn unit(&mut self, module: Module) -> Result<Unit> {
        let (compiler, log) = self.parts();
        compiler.unit(module, false, log)
    }

    /// A hosted program.
    pub fn link(&mut self, module: Module) -> Result<Image> {
        self.settings.add_default_libraries(self.machine);
        let (compiler, log) = self.parts();
        let own = match compiler.settings.keeps_ir() {
            true => Piece::Module((module, compiler.manner())),
            false => Piece::Object(compiler.assemble("the program", &compiler.unit(module, false, log)?)?),
        };
        let library = |input: &Input| {
            if let Input::Library(name) = input { Some(Piece::Library(name.clone())) } else { None }
        };
        let mut pieces: Vec<_> = compiler.settings.inputs.iter().filter_map(library).collect();
        pieces.insert(1, own);
        compiler.link(pieces, log)
    }
}
