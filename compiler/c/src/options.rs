//! What a caller chooses: the dialect, where headers are, and which warnings to give.

use crate::warning::Warnings;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The front end's only way to the outside.
pub trait Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// A header that comes with the compiler, by the name that `#include` gives it.
    fn built_in(&self, name: &str) -> Option<&[u8]>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standard {
    /// 1989, 1994, 1999, 2011, 2017 or 2023.
    pub year: u16,
    /// Whether `asm` and `typeof` are keywords and trigraphs are left alone.
    pub gnu: bool,
}

impl Standard {
    /// Reads the value of `-std=`.
    pub fn named(name: &str) -> Option<Standard> {
        let (gnu, version) = match name.strip_prefix("gnu") {
            Some(version) => (true, version),
            None => (false, name.strip_prefix('c').or(name.strip_prefix("iso9899:"))?),
        };
        let year = match version {
            "89" | "90" | "1990" => 1989,
            "199409" => 1994,
            "99" | "9x" | "1999" => 1999,
            "11" | "1x" | "2011" => 2011,
            "17" | "18" | "2017" | "2018" => 2017,
            "23" | "2x" | "2024" => 2023,
            _ => return None,
        };
        Some(Standard { year, gnu })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    /// The preprocessor's output: only line markers and pragmas are left to read.
    Preprocessed,
    /// Assembly that uses the preprocessor. Unknown directives and lone quotes pass through.
    Assembly,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// `NAME`, `NAME=VALUE` or `NAME(PARAMETERS)=VALUE`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub language: Language,
    pub standard: Standard,
    pub trigraphs: bool,
    pub macros: Vec<MacroOption>,
    /// Files to read before the source.
    pub forced_includes: Vec<PathBuf>,
    /// Searched for `"file"` alone.
    pub quote_folders: Vec<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    /// Searched next. Their headers give no warnings.
    pub system_folders: Vec<PathBuf>,
    pub built_in_headers: bool,
    /// Searched after the built-in headers.
    pub last_folders: Vec<PathBuf>,
    /// What `__DATE__` and `__TIME__` show, in UTC.
    pub time: SystemTime,
    pub hosted: bool,
    pub optimize: bool,
    pub optimize_size: bool,
    /// Whether signed overflow wraps instead of being undefined.
    pub wrap_signed: bool,
    /// Whether accesses through pointers to different types may be taken not to overlap.
    pub strict_aliasing: bool,
    /// Whether an enum takes only the bytes that its constants need.
    pub short_enums: bool,
    /// Whether `int x;` in several files is one variable.
    pub common: bool,
    /// Whether `inline` has the meaning that it had in GNU C89.
    pub gnu89_inline: bool,
    /// Whether `memcpy`, `strlen` and their kin may be taken for the library's.
    pub library_builtins: bool,
    pub warnings: Warnings,
    /// Whether to describe variables and types for a debugger.
    pub describe: bool,
    /// Whether calls to the IR builder are traced until `#pragma off(dump_cg)`.
    pub trace_builder: bool,
    pub probes: Probes,
}

/// Code that watches the program as it runs.
#[derive(Clone, Debug, Default)]
pub struct Probes {
    /// Reports the use of a null pointer, and aborts.
    pub checks_null: bool,
    /// The function like `printf` that is told of each call and return.
    pub tracer: Option<String>,
    pub counting: Option<Counting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    Calls,
    /// Statements and conditions too.
    Expressions,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            language: Language::C,
            standard: Standard { year: 2017, gnu: true },
            trigraphs: false,
            macros: Vec::new(),
            forced_includes: Vec::new(),
            quote_folders: Vec::new(),
            include_folders: Vec::new(),
            system_folders: Vec::new(),
            built_in_headers: true,
            last_folders: Vec::new(),
            time: SystemTime::UNIX_EPOCH,
            hosted: true,
            optimize: false,
            optimize_size: false,
            wrap_signed: false,
            strict_aliasing: true,
            short_enums: false,
            common: false,
            gnu89_inline: false,
            library_builtins: true,
            warnings: Warnings::default(),
            describe: false,
            trace_builder: false,
            probes: Probes::default(),
        }
    }
}
