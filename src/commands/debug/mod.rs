//! `tilecc debug`: gdb's everyday commands, on the engine in `tilecc_debug`.

mod commands;
mod motion;
mod show;

use super::run::{self, RunOptions};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::TargetOptions;
use rustc_hash::FxHashMap;
use rustyline::error::ReadlineError;
use rustyline::history::{DefaultHistory, History};
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use tilecc_debug::{Program, Session};
use tilecc_emulator::{Emulator, World};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// Run this command first; may be repeated
    #[arg(short = 'e', long = "ex", value_name = "COMMAND")]
    commands: Vec<String>,
    /// Run the commands in this file first
    #[arg(short = 'x', value_name = "FILE")]
    script: Option<PathBuf>,
    /// Quit after those commands, with status 1 if one failed
    #[arg(long)]
    batch: bool,
    /// The level at which a source file is compiled
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0")]
    level: String,
    /// The size of a hosted program's memory; K, M and G are understood
    #[arg(long, value_name = "BYTES", value_parser = run::byte_count)]
    memory: Option<u64>,
    /// An executable, a ROM image or a source file, and then its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "FILE")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Loaded,
    Running,
    /// It can be looked at, but cannot go on.
    Faulted,
    Exited,
}

/// What a command says when it cannot be done.
struct Refusal(String);

type Done = Result<(), Refusal>;

struct Debugger<'a> {
    session: Session<'a>,
    state: State,
    options: RunOptions,
    command: Vec<OsString>,
    interrupt: Arc<AtomicBool>,
    sources: FxHashMap<String, Option<Vec<Vec<u8>>>>,
    displays: Vec<String>,
    /// Where `list` and `x` go on.
    listed: Option<(String, u32)>,
    examined: show::Examination,
    is_done: bool,
}

impl<T: std::error::Error> From<T> for Refusal {
    fn from(error: T) -> Refusal {
        Refusal(error.to_string())
    }
}

/// Prints a line. A reader that has gone away is no reason to stop.
macro_rules! say {
    ($($format:tt)*) => { _ = $crate::files::print(format!($($format)*) + "\n") };
}
use say;

pub fn main(arguments: &Arguments) -> Outcome {
    let path = Path::new(&arguments.command[0]);
    let (machine, image) =
        match crate::driver::compile_to_run(&arguments.target, path, &[&format!("-O{}", arguments.level)])? {
            Some(compiled) => compiled,
            None => run::read_image(&arguments.target, path, &files::read(path)?)?,
        };
    let image = run::with_symbols(&image);
    let (program, options) =
        (Program::new(machine, &image), RunOptions { memory: arguments.memory, ..RunOptions::default() });
    let mut debugger = Debugger {
        session: Session::new(&program, load(&program, &options, &arguments.command, None)?),
        state: State::Loaded,
        options,
        command: arguments.command.clone(),
        interrupt: Arc::default(),
        sources: FxHashMap::default(),
        displays: Vec::new(),
        listed: None,
        examined: Default::default(),
        is_done: false,
    };
    let trouble = |error: &dyn std::error::Error| Failure::input(format!("cannot use the terminal: {error}"));
    if !arguments.batch {
        signal_hook::flag::register(signal_hook::consts::SIGINT, debugger.interrupt.clone())
            .map_err(|error| trouble(&error))?;
    }
    if image.lines.is_empty() {
        say!("{} has no line records; compile it with -g to see its source and variables.", path.display());
    }
    let script = arguments.script.as_deref().map(files::read).transpose()?.unwrap_or_default();
    let script = String::from_utf8_lossy(&script);
    let given =
        script.trim_start_matches('\u{feff}').lines().chain(arguments.commands.iter().map(String::as_str));
    let failures = given.filter(|line| !debugger.is_done && !debugger.obey(line)).count();
    if arguments.batch {
        return Ok((failures > 0).into());
    }
    let (mut history, mut again) = (DefaultHistory::new(), String::new());
    while !debugger.is_done {
        match prompt(&mut history) {
            Ok(line) if line.trim().is_empty() => _ = debugger.obey(&again),
            Ok(line) => {
                let _ = history.add(&line);
                again = commands::repetition(&line).into();
                debugger.obey(&line);
            }
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(trouble(&error)),
        }
    }
    Ok(0)
}

/// An editor takes Ctrl-C for as long as it lives, so each line gets its own.
fn prompt(history: &mut DefaultHistory) -> rustyline::Result<String> {
    let mut editor = rustyline::DefaultEditor::with_history(Default::default(), std::mem::take(history))?;
    let line = editor.readline("(tilecc) ");
    *history = std::mem::take(editor.history_mut());
    line
}

/// A program shares a terminal with the debugger, but not a pipe, which has the commands.
fn load<'w>(
    program: &Program,
    options: &RunOptions,
    command: &[OsString],
    input: Option<&Path>,
) -> Result<Emulator<'w>, Failure> {
    let world = match input.map(files::read).transpose()? {
        None if std::io::stdin().is_terminal() => World::standard(),
        bytes => {
            World::new(std::io::Cursor::new(bytes.unwrap_or_default()), std::io::stdout(), std::io::stderr())
        }
    };
    run::start(program.machine, program.image, options, command, world)
}

impl Debugger<'_> {
    /// Returns whether the command worked.
    fn obey(&mut self, line: &str) -> bool {
        commands::run(self, line).map_err(|Refusal(reason)| eprintln!("error: {reason}")).is_ok()
    }
}
