//! The Mini-Python front end. `docs/python.md` defines the language.
//!
//! ```text
//! bytes ─ parse ─> Parsed ─ check, infer types ─> Checked ─ lower ─> tilecc_ir::Module
//! ```
//!
//! The module defines `main`, and calls the routines in `targets/runtime/python`. The target is known
//! only through its [`DataLayout`].

mod check;
mod dump;
mod idioms;
mod infer;
mod kinds;
mod lexer;
mod limits;
mod lower;
mod outside;
mod parser;
mod source;
mod tree;

use source::Source;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::DataLayout;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// The code may grow where that saves checks.
    pub for_speed: bool,
    /// The module says what a debugger needs.
    pub describe: bool,
}

/// A program whose syntax is right.
pub struct Parsed {
    source: Source,
    functions: Vec<tree::Function>,
}

/// A program that passed the static checks, with its types.
pub struct Checked {
    source: Source,
    functions: Vec<tree::Function>,
    versions: Vec<infer::Version>,
}

/// Parses `bytes`, the contents of the file called `name`.
pub fn parse(name: &str, bytes: &[u8]) -> Result<Parsed, Diagnostic> {
    let source = Source::new(name, bytes)?;
    let functions = parser::parse(&source, &lexer::tokens(&source.text))?;
    Ok(Parsed { source, functions })
}

impl Parsed {
    /// The text that `--dump=tokens` shows.
    pub fn dump_tokens(&self) -> String {
        dump::tokens(&self.source, &lexer::tokens(&self.source.text))
    }

    pub fn check(self) -> Result<Checked, Vec<Diagnostic>> {
        let Parsed { source, mut functions } = self;
        check::check(&source, &mut functions)?;
        idioms::rewrite(&mut functions);
        Ok(Checked { source, versions: infer::versions(&functions), functions })
    }
}

impl Checked {
    /// The typed trees of all functions, or of one. The top level is called `main`.
    pub fn dump(&self, function: Option<&str>) -> String {
        dump::trees(&self.functions, &self.versions, function)
    }

    pub fn lower(&self, layout: &DataLayout, options: Options) -> tilecc_ir::Module {
        lower::lower(&self.source.name, &self.functions, &self.versions, layout, options)
    }
}
