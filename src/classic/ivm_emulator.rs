//! `ivm64-emu`, and the `IVM_` variables that an iVM executable looks at when it is run.

use super::text::Kind;
use super::{IVM, ivm_assembler};
use crate::commands::run::{self, FAULT_STATUS, HOST_STACK};
use crate::failure::{Failure, Outcome, show};
use crate::files;
use crate::target::built_in;
use std::env;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use tilecc_assembler::elf;
use tilecc_diagnostics::Diagnostic;
use tilecc_emulator::{Emulator, Pace, Program, Segment, Stop, Tier, World};
use tilecc_linker::{Format, Image};
use tilecc_machine::{Environment, Machine};

const VARIABLES: [&str; 5] = ["IVM_EMU", "IVM_AS", "IVM_MAXMEM", "IVM_INDIR", "IVM_OUTDIR"];
const NO_FOLDER_STATUS: u8 = 7;
const SHOWN_SLOTS: usize = 32;

/// Puts the arguments and the environment where an image expects them, which is just after it.
const IMAGE_CALL: &str = "\
.first:
    push!! (load8 (+ .first -16)) .end
    push! (+ (load8 $1) 8)
    add! (+ (load8 (+ $2 $0)) 8)
.next:
    store1!! (load1 $2) $1
    store8!! (+ $2 1) &2
    store8!! (+ $1 1) &1
    add! -1
    jump_not_zero!! $0 .next
    set_sp! &3
";

/// Runs an iVM binary. Its text goes to the standard error, and its last stack to the standard output.
#[derive(clap::Parser)]
#[command(name = "ivm64-emu", version, after_help = "Example: ivm64-emu -o frames a.b")]
pub struct Arguments {
    /// The size of the memory
    #[arg(short, value_name = "BYTES", default_value = "512M", value_parser = run::byte_count)]
    memory: u64,
    /// The argument file; a second one is the environment
    #[arg(short, value_name = "FILE")]
    arguments: Vec<PathBuf>,
    /// The folder of PNG files that the program can read
    #[arg(short, value_name = "DIR")]
    input: Option<PathBuf>,
    /// The folder for each frame's text, bytes, image and sound
    #[arg(short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// A `.b` file, or an executable
    file: PathBuf,
}

pub fn main(arguments: &Arguments) -> Outcome {
    if let Some(folder) = arguments.input.iter().chain(&arguments.output).find(|folder| !folder.is_dir()) {
        show(&[Diagnostic::error(format!("{} is not a folder", folder.display()))]);
        return Ok(NO_FOLDER_STATUS);
    }
    // Compiled code turns the guest's calls into the host's.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(HOST_STACK + (2 << 20));
        let thread = thread.spawn_scoped(scope, || emulate(arguments));
        let thread = thread.map_err(|error| Failure::input(format!("cannot start the emulator: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn emulate(arguments: &Arguments) -> Outcome {
    let (machine, mut bytes) = (built_in(IVM)?, files::read(&arguments.file)?);
    if bytes.starts_with(elf::SCRIPT) {
        bytes = Image::read(machine, &arguments.file.to_string_lossy(), &bytes)?
            .write(machine, Format::Binary)?;
    }
    let block =
        |index: usize| arguments.arguments.get(index).map_or(Ok(Vec::new()), |path| files::read(path));
    let program = Program {
        environment: Environment::Hosted,
        entry: 0,
        segments: vec![Segment { address: 0, bytes: &bytes, is_code: true }],
        end: bytes.len() as u64,
        stack_floor: 0,
        arguments: &block(0)?,
        variables: &block(1)?,
        memory: Some(arguments.memory),
    };
    let world = World::standard()
        .with_output(io::stderr())
        .with_frames(arguments.input.clone(), arguments.output.clone());
    let mut emulator =
        Emulator::load(machine, &program, world).map_err(|error| Failure::input(error.to_string()))?;
    emulator.host_stack = HOST_STACK;
    let stop = emulator.run(Pace { tier: Tier::Compile, limit: None, counts: true });
    emulator.world.finish().map_err(|error| Failure::input(error.to_string()))?;

    let most =
        env::var("IVM_EMU_MAX_DUMPED_STACK").ok().and_then(|text| text.parse::<usize>().ok()?.checked_add(1));
    let most = most.unwrap_or(if env::var_os("IVM_EMU_DUMP_FULL_STACK").is_some() {
        usize::MAX
    } else {
        SHOWN_SLOTS
    });
    let (size, count) = (bytes.len() as u64, emulator.counts.instructions);
    let mut report = format!("\nBinary file size: {size} bytes ({}B)\n", scaled(size, 1));
    report += &format!("Executed {count} instructions ({}i)\n\nEnd stack:\n", scaled(count, 2));
    let slots = emulator.operand_stack(most);
    report.extend(slots.iter().map(|&slot| format!("0x..{:06x} {:8}\n", slot & 0xFF_FFFF, slot as i64)));
    files::print(report + "\n")?;
    match stop {
        Stop::Exit(status) => Ok(status),
        Stop::Fault { address, cause } => {
            let mut image = Image::raw(Environment::Hosted, 0, bytes);
            image.symbol_source = Some(arguments.file.with_extension("sym"));
            let (image, offset) = (run::with_symbols(&image), address.wrapping_sub(emulator.image_base()));
            let label =
                image.function_at(offset).map(|symbol| format!(" in `{}`", symbol.name)).unwrap_or_default();
            show(&[Diagnostic::error(format!("guest fault: {cause}, at offset {offset}{label}"))]);
            Ok(FAULT_STATUS)
        }
        Stop::HostError(message) => Err(Failure::input(message)),
        _ => Ok(FAULT_STATUS),
    }
}

/// A count in thousands or millions, with its unit's prefix.
fn scaled(count: u64, decimals: usize) -> String {
    let power = (count.max(1).ilog10() / 3).min(4) as usize;
    format!("{:.decimals$} {}", count as f64 / 1000f64.powi(power as i32), ["", "K", "M", "G", "T"][power])
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The command in a variable, unless it is tilecc itself or cannot be found.
fn other_tool(name: &str) -> Option<Command> {
    let words = shlex::split(variable(name)?.to_str()?)?;
    let (program, path) = (words.first()?, env::var_os("PATH").unwrap_or_default());
    let folders = env::split_paths(if program.contains('/') { "".as_ref() } else { path.as_os_str() });
    let found = folders.map(|folder| folder.join(program)).find(|path| path.is_file())?;
    let mut command = Command::new(program);
    command.args(&words[1..]);
    (found.canonicalize().ok() != env::current_exe().ok()).then_some(command)
}

fn status(command: &mut Command) -> Outcome {
    let status = command.status();
    let status = status.map_err(|error| {
        Failure::input(format!("cannot run {}: {error}", command.get_program().display()))
    })?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

/// Whether assembly for the iVM is a program in itself, and not one for the C library to call.
fn stands_alone(machine: &Machine, path: &Path) -> bool {
    let unit = files::read(path).ok().and_then(|text| tilecc_syntax::parse(machine, "", 1, &text).ok());
    unit.is_some_and(|unit| {
        unit.symbols.iter().all(|own| own.name != "main" || own.binding == tilecc_syntax::Binding::Local)
    })
}

/// Runs an iVM program that is text, or an executable if a variable bears on it. `None` for any other file.
pub fn run_as_ivm_executable(arguments: &run::Arguments) -> Result<Option<u8>, Failure> {
    let (path, target) = (Path::new(&arguments.command[0]), &arguments.target);
    if target.md.is_some() || target.target.as_ref().is_some_and(|name| name != IVM) {
        return Ok(None);
    }
    let (machine, opening) = (built_in(IVM)?, files::opening(path));
    let is_text = matches!(Kind::of(&opening), Some(Kind::Program | Kind::Image))
        || path.extension().is_some_and(|extension| extension == "s") && stands_alone(machine, path);
    let mut image = if is_text {
        ivm_assembler::program(machine, &[path.into()], None, None)?
    } else if opening.starts_with(elf::SCRIPT) && VARIABLES.iter().any(|name| variable(name).is_some()) {
        let Ok(image) = Image::read(machine, "", &files::read(path)?) else { return Ok(None) };
        image
    } else {
        return Ok(None);
    };

    let mut options = arguments.options.clone();
    let folder = |name| variable(name).map(PathBuf::from).filter(|folder| folder.is_dir());
    options.input_frames = options.input_frames.or(folder("IVM_INDIR"));
    options.output_frames = options.output_frames.or(folder("IVM_OUTDIR"));
    let memory = variable("IVM_MAXMEM").map(|text| run::byte_count(&text.to_string_lossy())).transpose();
    options.memory =
        options.memory.or(memory.map_err(|error| Failure::Usage(format!("IVM_MAXMEM: {error}")))?);

    // Options that only this emulator has ask for this emulator.
    let is_watched =
        options.stats || options.trace || options.profile || options.interpret || options.max_steps.is_some();
    let [assembler, emulator] = ["IVM_AS", "IVM_EMU"].map(|name| other_tool(name).filter(|_| !is_watched));
    if assembler.is_none() && emulator.is_none() {
        return run::execute(machine, &image, &options, &arguments.command).map(Some);
    }
    let scratch = tempfile::tempdir()
        .map_err(|error| Failure::input(format!("cannot make a temporary folder: {error}")))?;
    let [text, binary, symbols, words] =
        ["a.s", "a.b", "a.sym", "arguments"].map(|name| scratch.path().join(name));
    let bytes = image.write(machine, Format::Binary)?;
    if let Some(mut assembler) = assembler {
        if !is_text {
            let row = |row: &[u8]| {
                format!("    data1 [{}]\n", row.iter().map(u8::to_string).collect::<Vec<_>>().join(" "))
            };
            files::write(
                &text,
                format!("{IMAGE_CALL}{}.end:\n", bytes.chunks(32).map(row).collect::<String>()).as_bytes(),
            )?;
        }
        assembler.arg("--bin").arg(&binary).arg("--sym").arg(&symbols).arg(if is_text {
            path
        } else {
            &text
        });
        if status(assembler.stdout(io::stderr()))? != 0 {
            return Err(Failure::input(format!("the assembler in IVM_AS failed on {}", path.display())));
        }
        image = Image::raw(Environment::Hosted, 0, files::read(&binary)?);
    } else {
        files::write(&binary, &bytes)?;
        files::write(&symbols, image.symbol_file().as_bytes())?;
    }
    let Some(mut emulator) = emulator else {
        return run::execute(machine, &image, &options, &arguments.command).map(Some);
    };
    files::write(
        &words,
        &arguments.command.iter().flat_map(|word| [word.as_bytes(), b"\0"].concat()).collect::<Vec<_>>(),
    )?;
    for (option, folder) in [("-o", &options.output_frames), ("-i", &options.input_frames)] {
        emulator.args(folder.iter().flat_map(|folder| [option.as_ref(), folder.as_os_str()]));
    }
    let memory = options.memory.unwrap_or(machine.system.hosted.size).to_string();
    // Those emulators print the program's text on the standard error.
    emulator
        .arg("-a")
        .arg(&words)
        .args(["-m", &memory])
        .arg(&binary)
        .stdout(io::stderr())
        .stderr(io::stdout());
    status(&mut emulator).map(Some)
}
