//! `tilecc m4`.

use crate::failure::Outcome;
use crate::files;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tilecc_m4::{Macros, Processor, System};

#[derive(clap::Args)]
struct Options {
    /// Define a macro, for the files that follow
    #[arg(short = 'D', long, value_name = "NAME[=TEXT]")]
    define: Vec<OsString>,
    /// Remove a macro
    #[arg(short = 'U', long, value_name = "NAME")]
    undefine: Vec<OsString>,
    /// Look for files here too
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Put `m4_` before the name of every builtin
    #[arg(short = 'P', long)]
    prefix_builtins: bool,
    /// Write `#line` directives
    #[arg(short, long)]
    synclines: bool,
    /// The default is the standard input
    files: Vec<OsString>,
}

enum Step {
    Define,
    Undefine,
    Read,
}

pub struct Arguments {
    options: Options,
    /// In the order of the command line.
    steps: Vec<(usize, &'static Step, OsString)>,
}

impl clap::Args for Arguments {
    fn augment_args(command: clap::Command) -> clap::Command {
        Options::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Options::augment_args_for_update(command)
    }
}

impl clap::FromArgMatches for Arguments {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Arguments, clap::Error> {
        let (options, mut steps) = (Options::from_arg_matches(matches)?, Vec::new());
        for (name, step, words) in [
            ("define", &Step::Define, &options.define),
            ("undefine", &Step::Undefine, &options.undefine),
            ("files", &Step::Read, &options.files),
        ] {
            let places = matches.indices_of(name).into_iter().flatten();
            steps.extend(places.zip(words).map(|(place, word)| (place, step, word.clone())));
        }
        steps.extend(options.files.is_empty().then(|| (usize::MAX, &Step::Read, "-".into())));
        steps.sort_by_key(|step| step.0);
        Ok(Arguments { options, steps })
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Arguments::from_arg_matches(matches).map(|new| *self = new)
    }
}

struct Shell<'a> {
    folders: &'a [PathBuf],
}

fn find(path: &Path, folders: &[PathBuf]) -> PathBuf {
    folders
        .iter()
        .map(|folder| folder.join(path))
        .find(|other| !path.exists() && other.exists())
        .unwrap_or(path.into())
}

impl System for Shell<'_> {
    fn find(&mut self, name: &[u8]) -> Vec<u8> {
        find(OsStr::from_bytes(name).as_ref(), self.folders).into_os_string().into_vec()
    }

    fn read(&mut self, path: &[u8]) -> io::Result<Vec<u8>> {
        files::contents(OsStr::from_bytes(&self.find(path)).as_ref())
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
        files::remark(text);
    }
}

pub fn main(Arguments { options, steps }: &Arguments) -> Outcome {
    let mut macros = Macros::default();
    if options.prefix_builtins {
        macros.prefix_builtins();
    }
    let mut shell = Shell { folders: &options.include };
    let mut processor = Processor::new(macros, &mut shell);
    (processor.marks_lines, processor.needs_closed_comments) = (options.synclines, true);
    let outcome = steps.iter().try_for_each(|(_, step, word)| {
        let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=');
        match step {
            Step::Define => {
                processor.macros.define(parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
            }
            Step::Undefine => processor.macros.undefine(word.as_bytes()),
            Step::Read if word == "-" => processor.process("stdin", &files::read(word.as_ref())?)?,
            Step::Read => {
                let path = find(word.as_ref(), &options.include);
                processor.process(&path.to_string_lossy(), &files::read(&path)?)?
            }
        }
        Ok(())
    });
    let outcome = outcome.and_then(|()| processor.finish());
    files::print(&processor.output)?;
    outcome?;
    Ok(processor.status as u8)
}
