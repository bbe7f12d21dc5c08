//! `tilecc m4`.

use crate::failure::Outcome;
use crate::files;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tilecc_m4::{Macros, Processor, System};

#[derive(clap::Args)]
pub struct Arguments {
    /// Define a macro
    #[arg(short = 'D', long, value_name = "NAME[=TEXT]")]
    define: Vec<OsString>,
    /// Remove a macro
    #[arg(short = 'U', long, value_name = "NAME")]
    undefine: Vec<OsString>,
    /// Look for included files here too
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Put `m4_` before the name of every builtin
    #[arg(short = 'P', long)]
    prefix_builtins: bool,
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
}

struct Shell<'a> {
    folders: &'a [PathBuf],
}

impl System for Shell<'_> {
    fn read(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        let path = Path::new(OsStr::from_bytes(path));
        std::fs::read(path).or_else(|error| {
            self.folders.iter().find_map(|folder| std::fs::read(folder.join(path)).ok()).ok_or(error)
        })
    }

    fn run(&mut self, command: &[u8]) -> io::Result<(Vec<u8>, i32)> {
        let done =
            Command::new("sh").arg("-c").arg(OsStr::from_bytes(command)).stderr(Stdio::inherit()).output()?;
        Ok((done.stdout, done.status.code().unwrap_or(127)))
    }

    fn temporary_file(&mut self, template: &[u8]) -> io::Result<Vec<u8>> {
        let stem = &template[..template.iter().rposition(|&byte| byte != b'X').map_or(0, |last| last + 1)];
        let (folder, prefix) =
            stem.split_at(stem.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1));
        let file = tempfile::Builder::new()
            .prefix(OsStr::from_bytes(prefix))
            .tempfile_in(OsStr::from_bytes(folder))?;
        Ok([folder, &file.keep()?.1.file_name().unwrap_or_default().to_owned().into_vec()].concat())
    }

    fn message(&mut self, text: &[u8]) {
        let _ = io::stderr().write_all(text);
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    let mut macros = Macros::default();
    if arguments.prefix_builtins {
        macros.prefix_builtins();
    }
    for definition in &arguments.define {
        let mut parts = definition.as_bytes().splitn(2, |&byte| byte == b'=');
        macros.define(parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    }
    arguments.undefine.iter().for_each(|name| macros.undefine(name.as_bytes()));
    let mut shell = Shell { folders: &arguments.include };
    let mut processor = Processor::new(macros, &mut shell);
    let mut paths = arguments.files.iter();
    let outcome = paths.try_for_each(|path| {
        let name = if path == "-" { "stdin".into() } else { path.to_string_lossy() };
        processor.process(&name, &files::read(path)?)
    });
    let outcome = outcome.and_then(|()| processor.finish());
    files::print(&processor.output)?;
    outcome?;
    Ok(processor.status as u8)
}
