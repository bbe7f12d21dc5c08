//! The report of an internal error: where the compiler was, and all that it takes to get there again.

use super::compile::Compiler;
use super::settings::{Input, Language};
use crate::failure::Failure;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use tilecc_diagnostics::Diagnostic;
use tilecc_diagnostics::crash::{self, Crash};

/// The place in the compiler's own source of the first panic.
static PANICKED_AT: OnceLock<String> = OnceLock::new();

/// Does some work, and turns a panic in it into a report.
pub fn guard<T>(compiler: &Compiler, work: impl FnOnce() -> T) -> Result<T, Failure> {
    caught(work).map_err(|crash| {
        let at = PANICKED_AT.get().map(|at| format!(", at {at}")).unwrap_or_default();
        let blame = Diagnostic::note(format!("this is a fault in tilecc {}{at}", env!("CARGO_PKG_VERSION")));
        let error = crash.diagnostic(crate::sources::line).with(blame);
        let note = match save_inputs(compiler) {
            Ok(command) => format!("the input has been saved; this repeats the error:\n{command}"),
            Err(error) => format!("the input could not be saved: {error}"),
        };
        Failure::Internal(error.with(Diagnostic::note(note.trim_end())))
    })
}

/// The usual message would come before the report, and say less.
fn caught<T>(work: impl FnOnce() -> T) -> Result<T, Crash> {
    let usual = std::panic::take_hook();
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|value| value == "0") {
        std::panic::set_hook(Box::new(|panic| {
            _ = panic.location().map(|at| PANICKED_AT.set(at.to_string()))
        }));
    }
    let result = crash::catch(work);
    std::panic::set_hook(usual);
    result
}

/// Returns this process's command line, with the saved files in place of the sources.
fn save_inputs(compiler: &Compiler) -> std::io::Result<String> {
    let folder = tempfile::Builder::new().prefix("tilecc-crash-").tempdir()?.keep();
    let mut words: Vec<OsString> = super::arguments::expand_response_files(std::env::args_os().collect())
        .map_or_else(|_| std::env::args_os().collect(), Vec::from);
    for (number, input) in compiler.settings.inputs.iter().enumerate() {
        let Input::Source(path, language) = input else { continue };
        let (mut bytes, mut name) =
            (std::fs::read(path)?, PathBuf::from(path.file_name().unwrap_or_default()));
        let source = (*language == Language::C).then(|| compiler.source(path, *language));
        if let Some(Ok(text)) = source.map(|source| caught(|| source.preprocess(bytes.clone()).text(true))) {
            (bytes, name) = (text, name.with_extension("i"));
        }
        let own = if folder.join(&name).exists() { folder.join(number.to_string()) } else { folder.clone() };
        std::fs::create_dir_all(&own)?;
        std::fs::write(own.join(&name), bytes)?;
        words.iter_mut().filter(|word| *word == path).for_each(|word| *word = own.join(&name).into());
    }
    Ok(super::stages::line(&[&words]))
}
