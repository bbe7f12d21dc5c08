//! Reading inputs, and writing outputs whole or not at all. The path `-` is the standard stream.
//!
//! Every file that is read here is remembered, and only [`rewrite`] will write over one. So no command can lose
//! an input, under whatever name it is reached.

use crate::progress::Beside;
use rustc_hash::FxHashSet;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use tilecc_diagnostics::Diagnostic;

const LARGEST_FILE: u64 = 2 << 30;
/// A pipe or a device may never end.
const LARGEST_STREAM: u64 = 256 << 20;
const MOST_LINKS: usize = 40;

/// The time tells a file from a later one that was given its number.
type Identity = (u64, u64, i64, i64);

static INPUTS: LazyLock<Mutex<FxHashSet<Identity>>> = LazyLock::new(Mutex::default);

pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let standard = || read_within_limits(rustix::io::dup(io::stdin())?.into());
    (if path == "-" { standard() } else { contents(path) })
        .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}

/// Reads a file that another one names.
pub fn contents(path: &Path) -> io::Result<Vec<u8>> {
    read_within_limits(File::open(path)?)
}

/// The first bytes of a plain file; nothing for any other, which could not be read twice.
pub fn opening(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        // Whoever reads the whole file reports a failure.
        let _ = File::open(path).and_then(|file| file.take(256).read_to_end(&mut bytes));
    }
    bytes
}

/// Keeps outputs off a file that is not read here.
pub fn protect(path: &Path) {
    inputs().extend(fs::metadata(path).ok().as_ref().and_then(identity));
}

/// Refuses an output that is one of the inputs.
pub fn check_output(path: &Path) -> Result<(), Diagnostic> {
    match fs::metadata(path).ok().filter(|_| path != "-").as_ref().and_then(identity) {
        Some(file) if inputs().contains(&file) => {
            Err(Diagnostic::error(format!("the output would overwrite the input {}", path.display())))
        }
        _ => Ok(()),
    }
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    check_output(path).and_then(|()| replace(path, bytes, 0o666))
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    check_output(path).and_then(|()| replace(path, bytes, 0o777))
}

/// Writes a file again, with the permissions that it had.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    replace(path, bytes, fs::metadata(path).map_or(0o666, |metadata| metadata.permissions().mode()))
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    write(Path::new("-"), bytes.as_ref())
}

/// Writes to the standard error, where a failure cannot be reported.
pub fn remark(text: impl AsRef<[u8]>) {
    let _ = Beside(io::stderr()).write_all(text.as_ref());
}

/// Makes a plain file appear whole.
pub fn put_whole(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    // A file with no name yet leaves nothing behind if the process is killed.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};
        use std::os::fd::AsRawFd;
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        if let Ok(mut file) = open(folder, flags, Mode::from_bits_truncate(mode)).map(File::from) {
            file.write_all(bytes)?;
            let own = format!("/proc/self/fd/{}", file.as_raw_fd());
            let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            if link(path).is_ok() {
                return Ok(());
            } else if let Ok(named) = tempfile::Builder::new().make_in(folder, link) {
                return Ok(named.persist(path)?);
            }
        }
    }
    let create = |name: &Path| {
        use std::os::unix::fs::OpenOptionsExt;
        File::options().write(true).create_new(true).mode(mode).open(name)
    };
    let mut file = tempfile::Builder::new().make_in(folder, create)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}

fn inputs() -> MutexGuard<'static, FxHashSet<Identity>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn identity(file: &Metadata) -> Option<Identity> {
    file.is_file().then(|| (file.dev(), file.ino(), file.mtime(), file.mtime_nsec()))
}

fn read_within_limits(file: File) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    inputs().extend(identity(&metadata));
    let limit = if metadata.is_file() { LARGEST_FILE } else { LARGEST_STREAM };
    if metadata.len() <= limit {
        // The C front end pads its text.
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 16);
        if (&file).take(limit).read_to_end(&mut bytes)? < limit as usize || (&file).read(&mut [0])? == 0 {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("it is longer than the limit of {} MiB", limit >> 20)))
}

/// The plain file, old or new, that a path leads to. Renaming onto a link, a device or a pipe would replace it.
fn plain_file(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        match fs::symlink_metadata(&path) {
            // Such a link as `/dev/stdout` stands for a file that someone holds open.
            Ok(link) if link.is_symlink() && (path.starts_with("/dev/fd") || path.starts_with("/proc")) => {
                break;
            }
            Ok(link) if link.is_symlink() => path = path.with_file_name(fs::read_link(&path).ok()?),
            Ok(file) if !file.is_file() => break,
            _ => return Some(path),
        }
    }
    None
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<(), Diagnostic> {
    let written = if path == "-" {
        Beside(io::stdout()).write_all(bytes).and_then(|()| io::stdout().flush())
    } else {
        plain_file(path).map_or_else(|| fs::write(path, bytes), |file| put_whole(&file, bytes, mode))
    };
    match written {
        // The reader has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let name = if path == "-" { "the standard output".into() } else { path.to_string_lossy() };
            Err(Diagnostic::error(format!("cannot write {name}: {error}")))
        }
        _ => Ok(()),
    }
}
