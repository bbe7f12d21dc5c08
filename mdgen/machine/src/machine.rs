//! Everything that one description says.

use crate::bake::Bake;
use crate::convention::Convention;
use crate::grammar::Grammar;
use crate::isa::Isa;
use crate::layout::DataLayout;
use crate::system::System;

#[derive(Clone, Copy, Debug, Bake)]
pub struct Machine {
    pub name: &'static str,
    /// Files made for any other machine carry its description.
    pub built_in: bool,
    /// A hash of `files`, for caches and for telling whether two objects suit each other.
    pub digest: u64,
    /// The description and then the files that it names, as name and text.
    pub files: &'static [(&'static str, &'static str)],
    /// With the macros of a hosted program; see `layout_for`.
    pub layout: DataLayout,
    pub bare_macros: &'static [(&'static str, &'static str)],
    pub isa: Isa,
    pub system: System,
    pub assembly: Assembly,
    pub convention: Convention,
    pub grammar: Grammar,
    pub members: &'static [Member],
}

/// How assembly files are written.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Assembly {
    pub style: Style,
    /// The `e_machine` of ELF files.
    pub elf_machine: u16,
    /// Starts a comment.
    pub comment: &'static str,
    /// Goes before a C name to make its symbol.
    pub symbol_prefix: &'static str,
    /// Directives that this machine spells its own way, as the standard name and its own.
    pub directives: &'static [(&'static str, &'static str)],
    /// The m4 file that every assembly file may use, as name and text.
    pub macros: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub enum Style {
    /// A mnemonic and its operands on each line.
    Operands,
    /// Statements that push the values of prefix expressions.
    Stack,
}

/// A source file of the runtime. It replaces the portable file with the same stem.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Member {
    /// Such as `crt0.s` or `divide.c`.
    pub name: &'static str,
    /// `None` if it serves both.
    pub environment: Option<Environment>,
    pub source: &'static str,
    /// Where the source starts, for messages.
    pub file: &'static str,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Bake, serde::Serialize, serde::Deserialize)]
pub enum Environment {
    /// With arguments, files and an exit status.
    Hosted,
    /// In the machine's ROM and RAM.
    Bare,
}

impl Machine {
    pub fn layout_for(&self, environment: Environment) -> DataLayout {
        match environment {
            Environment::Hosted => self.layout,
            Environment::Bare => DataLayout { macros: self.bare_macros, ..self.layout },
        }
    }

    /// The members that a program for this environment can use.
    pub fn members_for(&self, environment: Environment) -> impl Iterator<Item = &'static Member> + use<> {
        self.members.iter().filter(move |member| member.environment.is_none_or(|own| own == environment))
    }
}
