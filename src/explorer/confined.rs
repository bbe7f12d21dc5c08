//! What a source from the page may ask of the compiler: which files, and which options.

use crate::driver::DiskAndRuntime;
use crate::failure::Failure;
use std::io::{Error, ErrorKind, Result};
use std::path::{Component, Path, PathBuf};
use tilecc_c::Files;

/// The files in and below one folder that are not hidden.
pub struct Confined {
    /// As the source's name has it, and with its links resolved.
    folder: Option<(PathBuf, PathBuf)>,
}

impl Confined {
    pub fn beside(file: Option<&Path>) -> Confined {
        let resolve = |folder: &Path| Some((folder.into(), Path::new(".").join(folder).canonicalize().ok()?));
        Confined { folder: file.and_then(Path::parent).and_then(resolve) }
    }
}

/// Whether a relative path never rises above its start, and has no hidden part.
fn stays_below(path: &Path) -> bool {
    let step = |depth: usize, part| match part {
        Component::Normal(name) if !name.as_encoded_bytes().starts_with(b".") => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        _ => None,
    };
    path.components().try_fold(0, step).is_some()
}

impl Confined {
    /// The name is judged before the disk is asked, so that the answer does not tell what exists elsewhere.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let outside =
            || Error::new(ErrorKind::PermissionDenied, "the explorer reads only the opened file's folder");
        let named = self.folder.as_ref().map_or(Path::new(""), |folder| &folder.0);
        path.strip_prefix(named).ok().filter(|rest| stays_below(rest)).ok_or_else(outside)?;
        let (_, folder) = self.folder.as_ref().ok_or(ErrorKind::NotFound)?;
        let real = path.canonicalize()?;
        real.strip_prefix(folder).ok().filter(|rest| stays_below(rest)).ok_or_else(outside)?;
        if real.is_file() { DiskAndRuntime.read(&real) } else { Err(ErrorKind::NotFound.into()) }
    }
}

/// The words of the page's options, if none of them can name a file or another stage.
pub fn options(text: &str) -> std::result::Result<Vec<String>, Failure> {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-=".contains(&byte));
    let is_allowed = |word: &str| match word.split_at_checked(2).unwrap_or_default() {
        ("-D" | "-U", name) => !name.is_empty(),
        ("-O" | "-w", level) => is_name(level),
        // `-Wp-X` and its like pass X on.
        ("-W", name) => is_name(name) && name.get(1..2) != Some("-"),
        ("-f", name) => is_name(name) && (name.starts_with("no-") || FEATURES.contains(&name)),
        _ => word.strip_prefix("-std=").is_some(),
    };
    let words = shlex::split(text).ok_or(Failure::Usage("a quote in the options is never closed".into()))?;
    match words.iter().find(|word| !is_allowed(word)) {
        Some(word) => Err(Failure::Usage(format!(
            "the explorer does not take `{word}`; it takes -D, -U, -O, -W, -w, -std=, -fno-NAME and -f{}",
            FEATURES.join(", -f")
        ))),
        None => Ok(words),
    }
}

const FEATURES: [&str; 6] =
    ["wrapv", "signed-char", "unsigned-char", "short-enums", "gnu89-inline", "count-loads"];
