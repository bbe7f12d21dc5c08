//! The text of the source files that line records name.

use crate::driver::DiskAndRuntime;
use tilecc_c::Files;

/// A file's lines, whether it is the user's or the library's.
pub fn lines(file: &str) -> Option<Vec<Vec<u8>>> {
    let text = match file.strip_prefix("<tilecc/").and_then(|name| name.strip_suffix('>')) {
        Some(name) => DiskAndRuntime.built_in(name)?.to_vec(),
        None => std::fs::metadata(file)
            .ok()
            .filter(|data| data.is_file())
            .and_then(|_| std::fs::read(file).ok())?,
    };
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    Some(text.split_inclusive(|&byte| byte == b'\n').map(|line| line.trim_ascii_end().into()).collect())
}

/// Counted from 1.
pub fn line(file: &str, line: u32) -> Option<Vec<u8>> {
    lines(file)?.into_iter().nth((line as usize).checked_sub(1)?)
}
