//! The compiler driver: `cc`, `clcc` and `lcc`, and the stages `cpp`, `rcc` and `ld` on their own.
//!
//! All stages run in this process and hand each other values. A stage's command is the driver with a
//! fixed goal, which is why the commands that `-v` prints give the same bytes.

mod arguments;
mod back_end;
mod build;
mod cache;
mod compile;
mod crash;
mod draft;
mod library;
mod link;
mod output;
mod program;
mod python;
mod rule;
mod settings;
mod stages;
mod views;

pub use arguments::expand_response_files;
pub use compile::DiskAndRuntime;
pub use draft::Draft;
pub use views::{Drawing, time_table};

use crate::commands::embed;
use crate::failure::{Failure, Outcome, show};
use crate::target::{DEFAULT_TARGET, TargetOptions};
use crate::{files, progress};
use back_end::BackEnds;
use build::Product;
use compile::{Compiler, Log};
use settings::{Goal, Input, Language, Settings};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use tilecc_linker::Image;
use tilecc_machine::{Environment, Machine};

/// The help on the options. Each row's meaning starts in the same column.
pub const OPTIONS: &str = include_str!("help.txt");

/// The command that was called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Cc,
    /// Magic-1's driver for hosted programs.
    Clcc,
    /// Magic-1's driver for ROM images.
    Lcc,
    Cpp,
    Rcc,
    Ld,
}

impl Role {
    fn default_target(self) -> &'static str {
        if matches!(self, Role::Clcc | Role::Lcc) { "m1" } else { DEFAULT_TARGET }
    }

    /// What the command does, and an example.
    pub fn introduction(self) -> [&'static str; 2] {
        match self {
            Role::Cc => ["Compile, assemble and link, with gcc's options", "tilecc cc -o hello hello.c"],
            Role::Clcc => {
                ["Compile and link a hosted program, by default for Magic-1", "clcc -o hello hello.c"]
            }
            Role::Lcc => ["Compile and link a ROM image, by default for Magic-1", "lcc -o hello.hex hello.c"],
            Role::Cpp => ["Preprocess a C file", "tilecc cpp -DNDEBUG -o hello.i hello.c"],
            Role::Rcc => ["Compile a C file to assembly", "tilecc rcc -o hello.s hello.i"],
            Role::Ld => [
                "Link objects and archives; the options listed after -Wl stand for themselves",
                "tilecc ld -o hello -l:crt0.o hello.o -lc -l:crtn.o",
            ],
        }
    }

    fn help(self) -> String {
        let [about, example] = self.introduction();
        let name = example.split(" -").next().unwrap_or_default();
        let files = if matches!(self, Role::Cpp | Role::Rcc) { "[FILE [OUTPUT]]" } else { "FILES" };
        format!("{about}\n\nUsage: {name} [OPTIONS] {files}\nExample: {example}\n\n{OPTIONS}")
    }

    /// Makes the settings those of this command.
    fn settle(self, settings: &mut Settings) {
        if let Role::Clcc | Role::Lcc = self {
            find_inputs_as_lcc(settings);
        }
        let Some(goal) = [(Role::Cpp, Goal::Preprocessed), (Role::Rcc, Goal::Assembly)]
            .iter()
            .find(|row| row.0 == self)
            .map(|row| row.1)
        else {
            return;
        };
        settings.goal = goal;
        if settings.inputs.len() == 2 && settings.output.is_none() {
            settings.output = settings.inputs.pop().and_then(|input| input.path().map(PathBuf::from));
        }
        settings.output.get_or_insert("-".into());
        settings.inputs.extend(settings.inputs.is_empty().then(|| Input::Source("-".into(), Language::C)));
        for input in &mut settings.inputs {
            if let Input::Binary(path) = input {
                *input = Input::Source(path.clone(), Language::C);
            }
        }
    }
}

/// lcc looks for files in the folders of `LCCINPUTS`, and takes an object only once.
fn find_inputs_as_lcc(settings: &mut Settings) {
    let folders = std::env::var("LCCINPUTS").unwrap_or_default();
    let folders: Vec<PathBuf> =
        folders.split([':', ';']).filter(|name| !name.is_empty()).map(PathBuf::from).collect();
    for input in &mut settings.inputs {
        if let Input::Source(path, _) | Input::Binary(path) = input {
            *path = folders
                .iter()
                .map(|folder| folder.join(&path))
                .find(|path| path.is_file())
                .unwrap_or(path.clone());
        }
    }
    settings.linking.folders.extend(folders);
    let mut seen = rustc_hash::FxHashSet::default();
    settings
        .inputs
        .retain(|input| if let Input::Binary(path) = input { seen.insert(path.clone()) } else { true });
}

/// Build systems ask where gcc's parts are. As these are built in, a name stands for itself, as it does for a
/// part that gcc cannot find.
fn location(query: &str) -> Result<String, Failure> {
    Ok(match query.trim_start_matches('-').split_once('=').unwrap_or((query.trim_start_matches('-'), "")) {
        ("print-prog-name" | "print-file-name", name) => format!("{name}\n"),
        ("print-libgcc-file-name", _) => "-lgcc\n".into(),
        ("print-search-dirs", _) => "install: \nprograms: =\nlibraries: =\n".into(),
        ("print-multi-directory" | "print-multi-os-directory", _) => ".\n".into(),
        ("print-multi-lib", _) => ".;\n".into(),
        ("print-multiarch" | "print-sysroot", _) => "\n".into(),
        _ => return Err(Failure::Usage(format!("unknown option `{query}`"))),
    })
}

pub fn main(role: Role, words: Vec<OsString>) -> Outcome {
    let mut settings = Settings::new(if role == Role::Lcc { Environment::Bare } else { Environment::Hosted });
    arguments::read(&mut settings, words, role == Role::Ld)?;
    role.settle(&mut settings);
    let machine = machine(&settings, role)?;
    let version = format!("tilecc {} ({})\n", env!("CARGO_PKG_VERSION"), cache::BUILD_ID);
    let answer = match settings.query.as_deref() {
        Some("-dumpmachine") => format!("{}\n", machine.name),
        Some("-dumpversion" | "-dumpfullversion") => format!("{}\n", env!("CARGO_PKG_VERSION")),
        Some("--version") => version,
        Some("--help") => role.help(),
        Some(query) => location(query)?,
        None if settings.inputs.is_empty() && settings.verbosity > 0 => version,
        None => return build(role, settings, machine).map(|()| 0),
    };
    Ok(files::print(answer).map(|()| 0)?)
}

/// The machine that the options name, or else the first object's, or else the command's own.
fn machine(settings: &Settings, role: Role) -> Result<&'static Machine, Failure> {
    let object = settings.inputs.iter().find_map(|input| {
        if let Input::Binary(path) = input {
            path.is_file().then(|| files::contents(path).ok())?
        } else {
            None
        }
    });
    settings
        .target
        .for_file(&object.unwrap_or_default())?
        .map_or_else(|| settings.target.or(role.default_target()), Ok)
}

fn check_files(settings: &Settings) -> Result<(), Failure> {
    let paths = || settings.inputs.iter().filter_map(Input::path);
    let sources =
        || settings.inputs.iter().filter(|input| matches!(input, Input::Source(..))).filter_map(Input::path);
    let outputs: Vec<PathBuf> = match settings.goal {
        Goal::Assembly | Goal::Object => sources().map(|source| settings.output_for(source)).collect(),
        _ => settings.output.iter().cloned().collect(),
    };
    if settings.inputs.is_empty() {
        return Err(Failure::Usage("there are no input files; try --help".into()));
    }
    if settings.output.is_some() && outputs.len() > 1 {
        return Err(Failure::Usage("with -c or -S, -o can name the output of only one source".into()));
    }
    paths().for_each(files::protect);
    outputs
        .iter()
        .try_for_each(|output| files::check_output(output))
        .map_err(|error| Failure::Usage(error.message))
}

fn build(role: Role, mut settings: Settings, machine: &'static Machine) -> Result<(), Failure> {
    check_files(&settings)?;
    if settings.goal == Goal::Program && role != Role::Ld {
        settings.add_default_libraries(machine);
    }
    if settings.verbosity > 0 {
        let _ = std::io::stderr().write_all(stages::commands(&settings, machine).as_bytes());
    }
    if settings.verbosity > 1 {
        return Ok(());
    }
    let embeds = settings.goal == Goal::Program && !settings.embedded.is_empty();
    let folder = settings.temporary_folder.as_deref();
    let embedded = embeds.then(|| embed::temporary_source(&settings.embedded, true, folder)).transpose()?;
    let place = settings.after_last_file();
    settings
        .inputs
        .splice(place..place, embedded.iter().map(|file| Input::Source(file.path().into(), Language::C)));
    with_compiler(&settings, machine, |compiler, log| match settings.goal {
        Goal::Program => compiler.write_link(compiler.prepare(pieces(compiler, log)?, log)?, log),
        Goal::Preprocessed => {
            let text = |product| if let Product::Text(text) = product { text } else { Vec::new() };
            let texts: Vec<Vec<u8>> = compiler.build_inputs(log)?.into_iter().map(text).collect();
            write(settings.output.as_deref().unwrap_or(Path::new("-")), &texts.concat())
        }
        _ => compiler.build_inputs(log).map(drop),
    })
}

fn pieces(compiler: &Compiler, log: &mut Log) -> compile::Result<Vec<link::Piece>> {
    let piece = |product| if let Product::Piece(piece) = product { Some(piece) } else { None };
    let pieces = compiler.build_inputs(log)?.into_iter().filter_map(piece).collect();
    progress::update(|| "optimizing and linking".into());
    Ok(pieces)
}

fn link_inputs(compiler: &Compiler, log: &mut Log) -> compile::Result<Image> {
    compiler.link(pieces(compiler, log)?, log)
}

/// Runs some work, and shows what it has to say whether or not it succeeds.
fn with_compiler<T>(
    settings: &Settings,
    machine: &'static Machine,
    work: impl FnOnce(&Compiler, &mut Log) -> compile::Result<T>,
) -> Result<T, Failure> {
    let mut log = Log::default();
    let compiler = Compiler { machine, settings, back_ends: &BackEnds::new(machine) };
    let task = progress::start("compiling");
    let result =
        crash::guard(&compiler, || work(&compiler, &mut log).inspect(|_| log.close_views(settings)))?;
    drop(task);
    show(&log.warnings);
    files::print(log.dumps)?;
    if settings.optimizer.time_passes {
        let _ = std::io::stderr().write_all(time_table(&log.times).as_bytes());
    }
    Ok(result?)
}

/// The program that a source file makes, for `tilecc run`. `None` if the path is not a source's.
pub fn compile_to_run(
    target: &TargetOptions,
    path: &Path,
    options: &[&str],
) -> Result<Option<(&'static Machine, Image)>, Failure> {
    let source @ Input::Source(..) = Input::of(path.into())? else { return Ok(None) };
    let (mut settings, machine) = (Settings::new(Environment::Hosted), target.or(DEFAULT_TARGET)?);
    // Lines let a fault or a profile point into the source.
    arguments::read(&mut settings, ["-g"].iter().chain(options).map(OsString::from).collect(), false)?;
    settings.inputs.push(source);
    settings.add_default_libraries(machine);
    Ok(Some((machine, with_compiler(&settings, machine, link_inputs)?)))
}

fn read(path: &Path) -> compile::Result<Vec<u8>> {
    files::read(path).map_err(|error| vec![error])
}

fn write(path: &Path, bytes: &[u8]) -> compile::Result<()> {
    files::write(path, bytes).map_err(|error| vec![error])
}
