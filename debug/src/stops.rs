//! Breakpoints and watchpoints.
//!
//! A line may have code in many places: copies of it, and pieces with other lines between. A breakpoint is on all of
//! them, and is hit where control comes to the line from another.

use crate::values::Value;
use crate::{Error, Program, Result, Site};
use rustc_hash::FxHashMap;
use tilecc_debug_info::Role;

pub struct Breakpoint {
    pub number: u32,
    /// Its place or its expression.
    pub what: String,
    pub trigger: Trigger,
    pub condition: Option<String>,
    pub is_temporary: bool,
    pub is_enabled: bool,
    pub hits: u64,
}

pub enum Trigger {
    Code(FxHashMap<u64, Arrival>),
    /// With the value's bytes as last seen, and the number of activations that it needs to exist.
    Data {
        access: Access,
        value: Value,
        address: u64,
        bytes: Vec<u8>,
        depth: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Change,
    Read,
    Any,
}

/// What control must newly have come to.
#[derive(Clone, Copy)]
pub enum Arrival {
    Instruction,
    Call { scope: u32 },
    Line { scope: u32, line: u32 },
}

impl Arrival {
    /// Whether these sites are already there.
    pub(crate) fn is_among(self, sites: &[Site]) -> bool {
        sites.iter().any(|site| match self {
            Arrival::Instruction => false,
            Arrival::Call { scope } => site.scope == scope,
            Arrival::Line { scope, line } => (site.scope, site.line) == (scope, line),
        })
    }

    pub(crate) fn scope(self) -> Option<u32> {
        if let Arrival::Call { scope } | Arrival::Line { scope, .. } = self { Some(scope) } else { None }
    }
}

impl Program<'_> {
    /// The sites of each line record that is past its function's prologue.
    fn all_sites(&self) -> impl Iterator<Item = (u64, Role, Site<'_>)> {
        let rows = self
            .image
            .lines
            .iter()
            .map(|row| (row.address, self.role(row)))
            .filter(|row| row.1 != Role::Prologue);
        rows.flat_map(|(address, role)| {
            self.sites(address).into_iter().map(move |site| (address, role, site))
        })
    }

    /// The full name of the source file whose path ends so.
    pub fn file_named(&self, name: &str) -> Option<&str> {
        let mut files = self.image.files.iter().map(String::as_str);
        files
            .clone()
            .find(|file| *file == name)
            .or_else(|| files.find(|file| std::path::Path::new(file.trim_end_matches('>')).ends_with(name)))
    }

    /// The first line from this one on that has code, and a trigger for it.
    pub fn at_line(&self, file: &str, line: u32) -> Result<(Site<'_>, Trigger)> {
        let later: Vec<_> =
            self.all_sites().filter(|found| found.2.file == file && found.2.line >= line).collect();
        let first = later.iter().map(|found| found.2).min_by_key(|site| site.line);
        let site = first.ok_or_else(|| Error::NoCode(format!("{file}:{line} or any line after it")))?;
        let on_line = || later.iter().filter(|found| found.2.line == site.line);
        let has_statements = on_line().any(|found| found.1 == Role::Statement);
        let starts = on_line().filter(|found| found.1 == Role::Statement || !has_statements);
        Ok((
            site,
            Trigger::Code(
                starts
                    .map(|found| (found.0, Arrival::Line { scope: found.2.scope, line: site.line }))
                    .collect(),
            ),
        ))
    }

    /// A trigger for each call of a function, inlined or not.
    pub fn at_function(&self, name: &str) -> Result<(Site<'_>, Trigger)> {
        let found: Vec<_> = self.all_sites().filter(|found| found.2.function == name).collect();
        if let Some(first) = found.first() {
            let starts = found.iter().map(|found| (found.0, Arrival::Call { scope: found.2.scope }));
            return Ok((first.2, Trigger::Code(starts.collect())));
        }
        let symbol = self.symbol_named(name).filter(|symbol| symbol.section == tilecc_syntax::Section::Code);
        Ok(self.at_address(symbol.ok_or_else(|| Error::NoCode(format!("a function `{name}`")))?.address))
    }

    pub fn at_address(&self, address: u64) -> (Site<'_>, Trigger) {
        (self.sites(address)[0], Trigger::Code([(address, Arrival::Instruction)].into_iter().collect()))
    }
}
