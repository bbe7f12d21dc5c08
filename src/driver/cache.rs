//! Compiled library members, kept on disk between runs.
//!
//! The folder's name holds all that a member depends on. An entry appears by an atomic rename and
//! ends with a checksum, so one that is damaged is simply made again. Nothing here can fail a build.

use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::PathBuf;
use std::{env, fs};
use tilecc_machine::{Environment, Machine};

pub const BUILD_ID: &str = env!("TILECC_BUILD_ID");

pub struct Cache {
    folder: Option<PathBuf>,
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish().to_le_bytes()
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

    fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(name.replace('/', "-")))
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(name)?).ok()?;
        let sum = bytes.split_off(bytes.len().checked_sub(8)?);
        (sum == checksum(&bytes)).then_some(bytes)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Option<()> {
        let folder = self.folder.as_ref()?;
        fs::create_dir_all(folder).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
        file.write_all(&[bytes, &checksum(bytes)].concat()).ok()?;
        file.persist(self.path(name)?).ok().map(drop)
    }
}
