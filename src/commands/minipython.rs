//! `tilecc minipython`: the driver, with the options and the error format of the course's compiler.

use crate::driver::{self, Role};
use crate::failure::{Failure, Outcome, show};
use crate::files;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use tilecc_diagnostics::Diagnostic;

const HELP: &str = "Compiles a Mini-Python program, by default to a.out.

Usage: tilecc minipython [OPTIONS] FILE.py
Example: tilecc minipython --target=m1 -o queens queens.py

  --parse-only               Stop after checking the syntax
  --type-only                Stop after the static checks

The other options are those of `tilecc cc`.
";

pub fn main(mut words: Vec<OsString>) -> Outcome {
    let mut take = |option: &str| words.extract_if(.., |word| word == option).count() > 0;
    let [help, parse_only, type_only] = ["--help", "--parse-only", "--type-only"].map(&mut take);
    if help {
        return Ok(files::print(HELP).map(|()| 0)?);
    }
    let sources = words.iter().map(Path::new).filter(|path| path.extension().is_some_and(|it| it == "py"));
    let [path] = sources.collect::<Vec<_>>()[..] else {
        return Err(Failure::Usage("give one .py file; try --help".into()));
    };
    let errors = match tilecc_python::parse(&path.to_string_lossy(), &files::read(path)?) {
        Err(error) => vec![error],
        Ok(_) if parse_only => Vec::new(),
        Ok(parsed) => parsed.check().err().unwrap_or_default(),
    };
    errors.iter().for_each(report);
    match errors.is_empty() {
        true if parse_only || type_only => Ok(0),
        true => driver::main(Role::Cc, words),
        false => Ok(1),
    }
}

/// The place has a line of its own, ahead of the message.
fn report(error: &Diagnostic) {
    if let Some(place) = &error.place {
        let _ = writeln!(std::io::stderr(), "{}:{}:{}:", place.file, place.line, place.column);
    }
    show(std::slice::from_ref(error));
}
