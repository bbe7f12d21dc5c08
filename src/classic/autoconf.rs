//! Lets autoconf measure the iVM.
//!
//! `configure` finds that programs run, and so has one write a size to the file `conftest.val`. An iVM program's files
//! never leave its memory. So that program prints the size instead, and a script puts it in the file.

use super::IVM;
use crate::files;
use std::path::Path;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::Machine;

const SOURCE: &str = "conftest.c";
const OPENING: &str = r#"fopen ("conftest.val", "w")"#;

/// The source to compile in place of this one, if it is such a probe.
pub fn printing_probe(machine: &Machine, path: &Path) -> Option<Vec<u8>> {
    let text = (machine.name == IVM && path == SOURCE).then(|| std::fs::read_to_string(path).ok())??;
    text.contains(OPENING).then(|| text.replace(OPENING, "stdout").into())
}

/// Writes a program, with the script around it if it is a probe.
pub fn write_executable(machine: &Machine, path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    if path != "conftest" || printing_probe(machine, SOURCE.as_ref()).is_none() {
        return files::write_executable(path, bytes);
    }
    files::write_executable("conftest.run".as_ref(), bytes)?;
    files::write_executable(path, b"#!/bin/sh\nexec ./conftest.run >conftest.val\n")
}
