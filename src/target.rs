//! Choosing the machine.

use crate::classic;
use crate::failure::Failure;
use crate::files;
use std::path::{Path, PathBuf};
use tilecc_diagnostics::Diagnostic;
use tilecc_linker::archive;
use tilecc_machine::Machine;

pub const DEFAULT_TARGET: &str = "ivm64";

#[derive(clap::Args, Clone, Debug, Default)]
pub struct TargetOptions {
    /// A built-in machine
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// The description of a machine that is not built in
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    pub md: Option<PathBuf>,
}

pub fn built_in(name: &str) -> Result<&'static Machine, Failure> {
    tilecc_targets::find(name).ok_or_else(|| {
        let names: Vec<_> = tilecc_targets::MACHINES.iter().map(|machine| machine.name).collect();
        Failure::Usage(format!("there is no target `{name}`; the built-in ones are {}", names.join(", ")))
    })
}

/// Reads a description, and the files that it names.
pub fn load(path: &Path) -> Result<&'static Machine, Diagnostic> {
    let sibling = |name: &str| files::contents(&path.with_file_name(name));
    tilecc_mdgen::build(&path.to_string_lossy(), &files::read(path)?, &sibling)
}

impl TargetOptions {
    /// The machine that the options name, if they name one.
    pub fn named(&self) -> Result<Option<&'static Machine>, Failure> {
        match &self.md {
            Some(path) => Ok(Some(load(path)?)),
            None => self.target.as_deref().map(built_in).transpose(),
        }
    }

    pub fn or(&self, default: &str) -> Result<&'static Machine, Failure> {
        self.named()?.map_or_else(|| built_in(default), Ok)
    }

    /// The machine that the options name, or else the one that an object, archive or executable is for.
    pub fn for_file(&self, bytes: &[u8]) -> Result<Option<&'static Machine>, Failure> {
        let members = archive::is_archive(bytes).then(|| archive::members("", bytes).unwrap_or_default());
        let bytes = members.iter().flatten().next().map_or(bytes, |member| member.1);
        Ok(match (self.named()?, tilecc_assembler::target_of(bytes)) {
            (None, Some(target)) if target.files.is_empty() => Some(built_in(&target.name)?),
            (None, Some(target)) => Some(tilecc_mdgen::rebuild(&target.files)?),
            (None, None) if classic::text::is_gcc(bytes) => Some(built_in(classic::IVM)?),
            (named, _) => named,
        })
    }
}
