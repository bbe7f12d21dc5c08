//! Reading inputs, and writing outputs whole or not at all. The path `-` is the standard stream.

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tilecc_diagnostics::Diagnostic;

pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let read = if path == "-" { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) };
    read.map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))
}

/// The first bytes of a plain file; nothing for any other, which could not be read twice.
pub fn opening(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        // Whoever reads the whole file reports a failure.
        let _ = fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut bytes));
    }
    bytes
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    replace(path, bytes, 0o666)
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    replace(path, bytes, 0o777)
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
    write(Path::new("-"), bytes.as_ref())
}

/// Writes to the standard error, where a failure cannot be reported.
pub fn remark(text: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(text.as_ref());
}

/// Writes a file again, with the permissions that it had.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    replace(path, bytes, fs::metadata(path).map_or(0o666, |metadata| metadata.permissions().mode()))
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<(), Diagnostic> {
    let attempt = || -> io::Result<()> {
        if path == "-" {
            let written = io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
            return written.or_else(|error| {
                if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
            });
        }
        // Renaming onto a device, a pipe or a link would replace it.
        if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(path, bytes);
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut file =
            tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| Diagnostic::error(format!("cannot write {}: {error}", path.display())))
}
