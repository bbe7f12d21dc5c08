//! `tilecc run`.

mod report;
mod watch;

pub use report::{is_abort, report};

use crate::failure::{Failure, Outcome, show};
use crate::files;
use crate::progress::{self, Beside};
use crate::target::{DEFAULT_TARGET, TargetOptions};
use std::cell::OnceCell;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tilecc_assembler::elf::SCRIPT;
use tilecc_emulator::{Emulator, Pace, Program, Segment, Stop, Tier, World};
use tilecc_linker::{Format, Image};
use tilecc_machine::system::RegionKind;
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::Section;

pub const FAULT_STATUS: u8 = 139;
const STEP_LIMIT_STATUS: u8 = 124;
/// Compiled code turns the guest's calls into the host's, and is slower once they no longer fit.
pub const HOST_STACK: usize = 64 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub target: TargetOptions,
    #[command(flatten)]
    pub options: RunOptions,
    /// The program, and then its arguments
    #[arg(help_heading = "Arguments", required = true, trailing_var_arg = true, value_name = "FILE")]
    pub command: Vec<OsString>,
}

#[derive(clap::Args, Clone, Debug, Default)]
pub struct RunOptions {
    /// At exit, print the counts of instructions, cycles, loads and stores
    #[arg(long)]
    pub stats: bool,
    /// Stop after so many instructions
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
    /// The size of a hosted program's memory; K, M and G are understood
    #[arg(long, value_name = "BYTES", value_parser = byte_count)]
    pub memory: Option<u64>,
    /// Do not compile guest code to host code
    #[arg(long)]
    pub interpret: bool,
    /// Print each instruction, with the registers that it changes
    #[arg(long)]
    pub trace: bool,
    /// At exit, print the cycles by function and by source line
    #[arg(long)]
    pub profile: bool,
    /// Write the cycles by call stack to a file, as flame graph tools read them
    #[arg(long, value_name = "FILE")]
    pub folded: Option<PathBuf>,
    #[arg(skip)]
    pub without_environment: bool,
    /// The folder of PNG files that the program can read
    #[arg(long, value_name = "DIR")]
    pub input_frames: Option<PathBuf>,
    /// The folder for each frame's text, bytes, image and sound
    #[arg(long, value_name = "DIR")]
    pub output_frames: Option<PathBuf>,
    #[command(flatten)]
    pub board: super::board::BoardOptions,
}

pub fn byte_count(text: &str) -> Result<u64, &'static str> {
    let digits = text.trim_end_matches(['k', 'K', 'm', 'M', 'g', 'G']);
    let power = ["", "K", "M", "G"].iter().position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]));
    let count = tilecc_syntax::template::number(digits)
        .zip(power)
        .and_then(|(count, power)| (count as u64).checked_mul(1 << (10 * power)));
    count.filter(|&count| count > 0).ok_or("expected a number of bytes, such as 65536 or 64M")
}

pub fn main(arguments: &Arguments) -> Outcome {
    let path = Path::new(&arguments.command[0]);
    if let Some(status) = crate::classic::run_as_ivm_executable(arguments)? {
        return Ok(status);
    }
    let (machine, image) = match crate::driver::compile_to_run(&arguments.target, path, &[])? {
        Some(compiled) => compiled,
        None => read_image(&arguments.target, path, &files::read(path)?)?,
    };
    execute(machine, &image, &arguments.options, &arguments.command)
}

/// An executable, or else raw bytes in the format that the extension says.
pub fn read_image(
    target: &TargetOptions,
    path: &Path,
    bytes: &[u8],
) -> Result<(&'static Machine, Image), Failure> {
    let (name, extension) = (path.to_string_lossy(), path.extension().unwrap_or_default().to_string_lossy());
    let machine = target.for_file(bytes)?;
    if bytes.starts_with(SCRIPT) || bytes.starts_with(b"\x7fELF") {
        let machine = machine.map_or_else(|| target.or(DEFAULT_TARGET), Ok)?;
        return Ok((machine, Image::read(machine, &name, bytes)?));
    }
    let machine = match machine {
        Some(machine) => machine,
        None if extension == "b" => target.or(DEFAULT_TARGET)?,
        None => {
            return Err(Failure::Usage(format!(
                "{name} is not an executable; for a raw image, give --target or --md"
            )));
        }
    };
    let system = &machine.system;
    let (environment, start) = match system.region(RegionKind::Rom).or(system.region(RegionKind::Ram)) {
        Some(region) => (Environment::Bare, region.start),
        None => (Environment::Hosted, if system.hosted.relocatable { 0 } else { system.hosted.origin }),
    };
    let format =
        Format::for_extension(&extension).or(bytes.starts_with(b"v2.0 raw").then_some(Format::Logisim));
    let mut image = Image::raw(
        environment,
        start,
        tilecc_linker::read_rom(&name, format.unwrap_or(Format::Binary), start, bytes)?,
    );
    image.symbol_source = Some(path.with_extension("sym"));
    Ok((machine, image))
}

/// Loads an image. `command` is the program's name and its arguments.
pub fn start<'w>(
    machine: &'static Machine,
    image: &Image,
    options: &RunOptions,
    command: &[OsString],
    world: World<'w>,
) -> Result<Emulator<'w>, Failure> {
    let arguments: Vec<u8> = command.iter().flat_map(|word| [word.as_bytes(), b"\0"].concat()).collect();
    let variables = std::env::vars_os()
        .filter(|_| !options.without_environment)
        .map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat());
    // A small machine cannot spare the room for a large environment.
    let mut room = (options.memory.unwrap_or(machine.system.hosted.size) / 32) as usize;
    let variables: Vec<u8> = variables
        .filter(|entry| room.checked_sub(entry.len()).map(|left| room = left).is_some())
        .flatten()
        .collect();
    let zeroed = image.part(Section::Zeroed);
    let program = Program {
        environment: image.environment,
        entry: image.entry,
        segments: (image.loaded_parts())
            .map(|(part, is_code)| Segment { address: part.load_address, bytes: &part.bytes, is_code })
            .collect(),
        end: zeroed.address + zeroed.size,
        // A raw image may keep a stack anywhere in itself.
        stack_floor: if image.symbols.is_empty() { 0 } else { image.part(Section::Data).address },
        arguments: &arguments,
        variables: &variables,
        memory: options.memory,
    };
    if let Some(folder) =
        options.input_frames.iter().chain(&options.output_frames).find(|folder| !folder.is_dir())
    {
        return Err(Failure::input(format!("{} is not a folder", folder.display())));
    }
    let mut world = world.with_frames(options.input_frames.clone(), options.output_frames.clone());
    world.board = options.board.board()?;
    Emulator::load(machine, &program, world).map_err(|error| Failure::input(error.to_string()))
}

pub fn execute(
    machine: &'static Machine,
    image: &Image,
    options: &RunOptions,
    command: &[OsString],
) -> Outcome {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(HOST_STACK + (2 << 20));
        let thread = thread.spawn_scoped(scope, || execute_here(machine, image, options, command));
        let thread = thread.map_err(|error| Failure::input(format!("cannot start the emulator: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn execute_here(
    machine: &'static Machine,
    image: &Image,
    options: &RunOptions,
    command: &[OsString],
) -> Outcome {
    let world = World::over_standard(Beside(io::stdin()), Beside(io::stdout()), Beside(io::stderr()));
    let mut emulator = start(machine, image, options, command, world)?;
    emulator.host_stack = HOST_STACK;
    let has_console = image.environment == Environment::Bare && !options.board.line_input;
    let _console = has_console.then(super::board::RawConsole::start);
    let name = command.first().map(|name| name.to_string_lossy()).unwrap_or_default();
    let _task = (!has_console && !options.trace).then(|| progress::start(format!("running {name}")));
    let is_watched = options.trace || options.profile || options.folded.is_some();
    let (symbols, program) = (OnceCell::new(), OnceCell::new());
    let program = || {
        program
            .get_or_init(|| tilecc_debug::Program::new(machine, symbols.get_or_init(|| with_symbols(image))))
    };
    let mut profile = None;
    let stop = match is_watched.then(|| watch::watch(program(), &mut emulator, options)) {
        Some((stop, own)) => {
            profile = Some(own);
            stop
        }
        None => emulator.run(Pace {
            tier: if options.interpret { Tier::Interpret } else { Tier::Compile },
            limit: options.max_steps,
            counts: options.stats,
        }),
    };
    let stop = emulator
        .world
        .finish()
        .err()
        .filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe)
        .map_or(stop, |error| Stop::HostError(error.to_string()));
    if report::may_be_bad(&stop) {
        show(report(program(), &mut emulator, &stop, crate::sources::line).as_slice());
    }
    let status = match stop {
        Stop::Exit(status) => status,
        Stop::HostError(message) => return Err(Failure::input(message)),
        Stop::Fault { .. } => FAULT_STATUS,
        Stop::StepLimit => STEP_LIMIT_STATUS,
    };
    if let Some(profile) = profile {
        options.profile.then(|| files::remark(profile.tables()));
        options.folded.iter().try_for_each(|path| files::write(path, profile.folded().as_bytes()))?;
    }
    if options.stats {
        let tilecc_emulator::Counts { instructions, cycles, loads, stores } = emulator.counts;
        files::remark(format!(
            "instructions: {instructions}\ncycles: {cycles}\nloads: {loads}\nstores: {stores}\n"
        ));
    }
    Ok(status)
}

/// A raw image's symbols are read only when something needs them.
pub fn with_symbols(image: &Image) -> std::borrow::Cow<'_, Image> {
    let mut image = std::borrow::Cow::Borrowed(image);
    if let Some(Ok(text)) = image.symbol_source.as_ref().map(std::fs::read) {
        image.to_mut().read_symbol_file(&String::from_utf8_lossy(&text));
    }
    image
}
