//! The C front end: GNU C17, with the everyday parts of C23 and of pre-standard C.
//!
//! A source goes through three stages, each a value that the next consumes:
//!
//! ```text
//! bytes ─ preprocess ─> Preprocessed ─ parse and check ─> Checked ─ lower ─> tilecc_ir::Module
//! ```
//!
//! The target is known only through its [`DataLayout`], and files only through [`Files`].

mod attribute;
mod check;
mod constant;
mod declarations;
mod dump;
mod lexer;
mod limits;
mod literal;
mod lower;
mod names;
mod options;
mod parse;
mod preprocess;
mod report;
mod source;
mod token;
mod tree;
mod types;
mod warning;

pub use limits::SOURCE_BYTES;
pub use options::{Counting, Files, Language, MacroOption, Options, Probes, Standard};
pub use preprocess::Dependency;
pub use warning::Warnings;

use check::is_builtin;
use names::Names;
use report::Report;
use std::path::Path;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::DataLayout;

/// A translation unit's tokens.
pub struct Preprocessed<'a> {
    layout: &'a DataLayout,
    options: &'a Options,
    names: Names,
    report: Report,
    unit: preprocess::Preprocessed,
}

/// A translation unit's typed tree.
pub struct Checked<'a> {
    options: &'a Options,
    names: Names,
    report: Report,
    unit: tree::Unit,
}

/// Preprocesses `source`, the contents of the file at `path`. A path such as `<tilecc/stdio/puts.c>`
/// stands for a built-in file, which includes its neighbours through [`Files::built_in`].
pub fn preprocess<'a>(
    path: &Path,
    source: Vec<u8>,
    layout: &'a DataLayout,
    options: &'a Options,
    files: &dyn Files,
) -> Preprocessed<'a> {
    let (mut names, mut report) = (Names::new(), Report::new(options.warnings));
    let unit = preprocess::preprocess(path, source, layout, options, files, &mut names, &mut report);
    Preprocessed { layout, options, names, report, unit }
}

impl<'a> Preprocessed<'a> {
    /// The text that `-E` shows.
    pub fn text(&self, line_markers: bool) -> Vec<u8> {
        preprocess::print(
            &self.unit,
            &self.names,
            &self.report.sources,
            line_markers,
            self.options.language == Language::Assembly,
        )
    }

    /// The text that `-dM` shows.
    pub fn macros(&self) -> Vec<u8> {
        preprocess::print_macros(&self.unit, &self.names)
    }

    pub fn dump(&self) -> String {
        dump::tokens(&self.unit.tokens, &self.names, &self.report.sources)
    }

    pub fn dependencies(&self) -> &[Dependency] {
        &self.unit.dependencies
    }

    /// The errors and warnings so far.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.report.diagnostics
    }

    pub fn check(self) -> Checked<'a> {
        let Preprocessed { layout, options, mut names, mut report, unit } = self;
        let checker = check::Checker::new(layout, options, &mut names, &mut report, unit.tokens.len());
        let unit = parse::parse(&unit.tokens, &unit.pragmas, checker);
        Checked { options, names, report, unit }
    }
}

impl Checked<'_> {
    /// The trees of all the unit's own functions, or of one.
    pub fn dump(&self, function: Option<&str>) -> String {
        dump::tree(&self.unit, &self.names, &self.report.sources, function)
    }

    /// A declaration, with a prototype, for each function and variable that is defined at file scope.
    pub fn declarations(&self) -> String {
        declarations::text(&self.unit, &self.names, &self.report.sources)
    }

    /// The module, unless there were errors, and the diagnostics of all stages.
    pub fn lower(self) -> (Option<tilecc_ir::Module>, Vec<Diagnostic>) {
        self.lower_traced(&mut String::new())
    }

    /// Also appends the calls to the IR builder, where the options or a pragma ask for them.
    pub fn lower_traced(mut self, trace: &mut String) -> (Option<tilecc_ir::Module>, Vec<Diagnostic>) {
        let module = (self.report.errors == 0)
            .then(|| lower::lower(&self.unit, &self.names, self.options, &mut self.report));
        self.report.traces.sort();
        trace.extend(self.report.traces.into_iter().map(|entry| entry.1));
        (module.filter(|_| self.report.errors == 0), self.report.diagnostics)
    }
}

fn is_attribute(name: &str) -> bool {
    attribute::Form::named(name).is_some_and(|form| form != attribute::Form::Unsupported)
}
