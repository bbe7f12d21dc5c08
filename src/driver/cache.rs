//! Compiled library members, kept on disk between runs.
//!
//! The folder's name holds all that a member depends on. An entry appears by an atomic rename and
//! ends with a checksum, so one that is damaged is simply made again. Nothing here can fail a build.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs};
use tilecc_machine::{Environment, Machine};

pub const BUILD_ID: &str = env!("TILECC_BUILD_ID");

pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn new(machine: &Machine, environment: Environment) -> Cache {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = || {
            Some(
                variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?.join("tilecc"),
            )
        };
        let key = format!("{BUILD_ID}-{:016x}-{environment:?}", machine.digest).to_lowercase();
        Cache { folder: variable("TILECC_CACHE").or_else(shared).map(|root| root.join(key)) }
    }

    /// It covers the entry's place too, so that a sound entry under another name counts as damaged.
    fn checksum(&self, name: &str, bytes: &[u8]) -> [u8; 8] {
        let mut hasher = DefaultHasher::new();
        (self.folder.as_ref().and_then(|folder| folder.file_name()), name, bytes).hash(&mut hasher);
        hasher.finish().to_le_bytes()
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(name.replace('/', "-")))
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(name)?).ok()?;
        let sum = bytes.split_off(bytes.len().checked_sub(8)?);
        (sum == self.checksum(name, &bytes)).then_some(bytes)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Option<()> {
        fs::create_dir_all(self.folder.as_ref()?).ok()?;
        crate::files::put_whole(&self.path(name)?, &[bytes, &self.checksum(name, bytes)].concat(), 0o666).ok()
    }
}
