//! Runs commands as users type them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use tempfile::TempDir;

static LINKS: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("links");
    assert!(crate::tilecc().arg("links").arg(&folder).status().unwrap().success());
    folder
});

/// A folder with some files, in which shell commands find the toolchain, under its classic names too.
pub struct Project(pub TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Project(folder)
    }

    pub fn shell(&self, script: &str) -> Output {
        let tools = Path::new(env!("CARGO_BIN_EXE_tilecc")).parent().unwrap();
        let path = format!("{}:{}:{}", tools.display(), LINKS.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.0).env("PATH", path).env("TMPDIR", self.0.path());
        command.env("EXAMPLES", concat!(env!("CARGO_MANIFEST_DIR"), "/examples"));
        command.env("TILECC_CACHE", env!("CARGO_TARGET_TMPDIR")).output().unwrap()
    }

    /// What a script prints, on either stream, if it ends with this status.
    #[track_caller]
    pub fn run(&self, script: &str, status: i32) -> String {
        let output = self.shell(script);
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(status), "{script}\n{text}");
        text
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn count_files(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in its turn, in:\n{text}")).1;
    }
}
