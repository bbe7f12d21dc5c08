//! `tilecc fsgen`: C that puts files into a program's in-memory file system.

use crate::driver::{self, Role};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::TargetOptions;
use rustc_hash::FxHashSet;
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tilecc_diagnostics::Diagnostic;

/// With every byte an escape, the text stays below the compiler's limit.
/// The source goes by this name, and not by that of its temporary file.
pub const FIRST_LINE: &[u8] = b"#line 1 \"<embedded files>\"\n";
const MOST_BYTES: usize = tilecc_c::SOURCE_BYTES / 5;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// Write here: an object if the name ends in `.o`, and otherwise C
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Add what is in a named folder too
    #[arg(short, long)]
    recursive: bool,
    /// The program opens each by this path. One named `stdin` becomes its standard input.
    files: Vec<PathBuf>,
}

pub fn main(arguments: &Arguments) -> Outcome {
    if arguments.output.extension().is_none_or(|extension| extension != "o") {
        files::write(&arguments.output, &source(&arguments.files, arguments.recursive)?)?;
        return Ok(0);
    }
    let file = temporary_source(&arguments.files, arguments.recursive, None)?;
    let mut words: Vec<OsString> = ["-c", "-fno-lto", "-o"].map(OsString::from).into();
    words.extend([arguments.output.clone().into(), file.path().into()]);
    words.extend(arguments.target.target.iter().flat_map(|name| ["--target".into(), name.into()]));
    words.extend(arguments.target.md.iter().flat_map(|path| ["--md".into(), path.into()]));
    driver::main(Role::Cc, words)
}

pub fn temporary_source(
    paths: &[PathBuf],
    is_recursive: bool,
    folder: Option<&Path>,
) -> Result<tempfile::NamedTempFile, Failure> {
    let (text, folder) =
        (source(paths, is_recursive)?, folder.map_or_else(std::env::temp_dir, PathBuf::from));
    let file = tempfile::Builder::new().prefix("tilecc").suffix(".c").tempfile_in(folder);
    let file = file.and_then(|mut file| file.write_all(&text).map(|()| file));
    file.map_err(|error| Failure::input(format!("cannot write a temporary file: {error}")))
}

fn literal(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for (index, &byte) in bytes.iter().enumerate() {
        out.extend(if index % 96 == 95 { &b"\"\n        \""[..] } else { b"" });
        match byte {
            b' '..=b'~' if !b"\"\\?".contains(&byte) => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b'"');
}

fn source(paths: &[PathBuf], is_recursive: bool) -> Result<Vec<u8>, Diagnostic> {
    let mut out = FIRST_LINE.to_vec();
    out.extend(
        b"#include <tilecc/memfs.h>\n\n#ifdef __TILECC_HOST_CALLS__\n\
        #error \"this program uses the host's files, so none can be embedded\"\n#endif\n\n\
        __attribute__((constructor(101))) static void add_files(void)\n{\n",
    );
    let (mut waiting, mut total): (Vec<PathBuf>, _) = (paths.iter().rev().cloned().collect(), 0);
    let mut seen = FxHashSet::default();
    while let Some(path) = waiting.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let is_folder = path.is_dir();
        let bytes = if is_folder { Vec::new() } else { files::read(&path)? };
        total += bytes.len();
        if total > MOST_BYTES {
            return Err(Diagnostic::error(format!(
                "with {}, the files have more than {MOST_BYTES} bytes",
                path.display()
            )));
        }
        // A link to a folder may lead in a circle.
        if is_folder && is_recursive && (paths.contains(&path) || !path.is_symlink()) {
            let entries = path.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
            let mut entries: Vec<PathBuf> = entries
                .map_err(|error| Diagnostic::error(format!("cannot read {}: {error}", path.display())))?;
            entries.sort();
            waiting.extend(entries.into_iter().rev());
        }
        out.extend(b"    __memfs_add(");
        literal(&[path.as_os_str().as_bytes(), if is_folder { b"/" } else { b"" }].concat(), &mut out);
        out.extend(b",\n        ");
        literal(&bytes, &mut out);
        out.extend(format!(", {});\n", bytes.len()).bytes());
    }
    out.extend(b"}\n");
    Ok(out)
}
