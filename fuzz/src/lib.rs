//! A function for each reader. Each takes its input as far as a command would, and renders any errors.
//!
//! Everything stays in this process, and nothing reads or writes the host's files. Where the machine is open,
//! the input's length picks it, so that ordinary files serve as seeds.

use std::io;
use std::path::Path;
use std::sync::LazyLock;
use tilecc_assembler::disassemble::Reader;
use tilecc_assembler::{Object, elf};
use tilecc_codegen::Backend;
use tilecc_diagnostics::Diagnostic;
use tilecc_emulator::{Emulator, Pace, Program, Segment, Tier, World};
use tilecc_ir::{Module, Type};
use tilecc_linker::{Format, Image, Input, archive};
use tilecc_machine::system::RegionKind;
use tilecc_machine::{Environment, Machine, Style};
use tilecc_opt::Level;
use tilecc_targets::{MACHINES, runtime};

type Result<T = ()> = std::result::Result<T, Vec<Diagnostic>>;

const GUEST_STEPS: u64 = 2_000;

static BACK_ENDS: LazyLock<Vec<Backend>> =
    LazyLock::new(|| MACHINES.iter().map(|machine| Backend::new(machine, false)).collect());

pub fn c(bytes: &[u8]) {
    attempt(|| {
        let (target, describe) = (bytes.len() % MACHINES.len(), bytes.len().is_multiple_of(5));
        let options = tilecc_c::Options { describe, ..Default::default() };
        let layout = &MACHINES[target].layout;
        let tokens = tilecc_c::preprocess(Path::new("x.c"), bytes.into(), layout, &options, &BuiltInFiles);
        let (module, diagnostics) = tokens.check().lower();
        compile(module.ok_or(diagnostics)?, target, level(bytes), describe)
    });
}

pub fn preprocessor(bytes: &[u8]) {
    use tilecc_c::Language::{Assembly, C, Preprocessed};
    let language = [C, C, C, Assembly, Preprocessed][bytes.len() % 5];
    let options =
        tilecc_c::Options { language, trigraphs: bytes.len().is_multiple_of(3), ..Default::default() };
    let layout = &MACHINES[0].layout;
    let tokens = tilecc_c::preprocess(Path::new("x.c"), bytes.into(), layout, &options, &BuiltInFiles);
    tokens.text(true);
    tokens.macros();
    attempt(|| Err(tokens.diagnostics().into()));
}

pub fn python(bytes: &[u8]) {
    attempt(|| {
        let (target, describe) = (bytes.len() % MACHINES.len(), bytes.len().is_multiple_of(5));
        let program = tilecc_python::parse("x.py", bytes).map_err(one)?.check()?;
        let options = tilecc_python::Options { for_speed: level(bytes) == Level::Two, describe };
        compile(program.lower(&MACHINES[target].layout, options), target, level(bytes), describe)
    });
}

pub fn description(bytes: &[u8]) {
    attempt(|| {
        let sibling = |name: &str| {
            let found = MACHINES.iter().flat_map(|machine| machine.files).find(|file| file.0 == name);
            Ok(found.ok_or(io::ErrorKind::NotFound)?.1.into())
        };
        let machine = tilecc_mdgen::build("x.md", bytes, &sibling).map_err(one)?;
        let image = Image::raw(Environment::Bare, 0, bytes.iter().copied().take(64).collect());
        tilecc_linker::text::disassemble(machine, &image);
        if machine.grammar.rules.is_empty() { Ok(()) } else { Err(Backend::new(machine, false).gaps()) }
    });
}

pub fn ir(bytes: &[u8]) {
    let Ok(mut module) = Module::parse(&String::from_utf8_lossy(bytes), Type::I64, false) else { return };
    let suits = |machine: &&Machine| {
        Type::integer(machine.layout.pointer.size.into()) == Some(module.pointer)
            && machine.layout.big_endian == module.big_endian
    };
    if let Some(target) = MACHINES.iter().position(suits) {
        tilecc_opt::optimize(&mut module, &Default::default(), &BACK_ENDS[target]);
        drop(module.to_string());
    }
}

pub fn m4(bytes: &[u8]) {
    attempt(|| tilecc_m4::Macros::default().expand_file("x.m4", bytes).map(drop).map_err(one));
}

pub fn operand_assembly(bytes: &[u8]) {
    assemble(Style::Operands, bytes);
}

pub fn stack_assembly(bytes: &[u8]) {
    assemble(Style::Stack, bytes);
}

/// Objects, archives and executables.
pub fn object(bytes: &[u8]) {
    attempt(|| {
        let members = match archive::is_archive(bytes) {
            true => archive::members("x.a", bytes).map_err(one)?,
            false => vec![("x.o".into(), bytes)],
        };
        for (name, bytes) in members {
            let file = elf::File::open(&name, bytes).map_err(one)?;
            let Some(machine) = tilecc_targets::find(&file.target.name) else { continue };
            if file.is_executable() {
                let image = Image::read(machine, &name, bytes).map_err(one)?;
                tilecc_linker::text::disassemble(machine, &image);
                image.write(machine, Format::Elf).map_err(one)?;
            } else {
                link(machine, Object::read(machine, &name, bytes).map_err(one)?)?;
            }
        }
        Ok(())
    });
}

pub fn hex(bytes: &[u8]) {
    for format in [Format::IntelHex, Format::SRecord, Format::Verilog, Format::Logisim] {
        attempt(|| tilecc_linker::read_rom("x.hex", format, 0, bytes).map(drop).map_err(one));
    }
}

/// Raw code, on each machine. The fast tiers must agree with the single-stepper.
pub fn guest(bytes: &[u8]) {
    for machine in MACHINES {
        let system = &machine.system;
        let (environment, entry, memory) =
            match system.region(RegionKind::Rom).or(system.region(RegionKind::Ram)) {
                Some(region) => (Environment::Bare, region.start, None),
                None => (Environment::Hosted, 0, Some(1 << 20)),
            };
        let segments = vec![Segment { address: entry, bytes, is_code: true }];
        let end = entry + bytes.len() as u64;
        let program = Program {
            environment,
            entry,
            segments,
            end,
            stack_floor: 0,
            arguments: b"x\0",
            variables: b"",
            memory,
        };
        let outcome = |tier| {
            let world = World::new(&b"input"[..], io::sink(), io::sink()).without_files();
            let mut emulator = Emulator::load(machine, &program, world).ok()?;
            let stop = emulator.run(Pace { tier, limit: Some(GUEST_STEPS), counts: true });
            Some((stop, emulator.counts, emulator.registers().to_vec()))
        };
        let reference = outcome(Tier::SingleStep);
        for tier in [Tier::Interpret, Tier::CompileEagerly] {
            assert_eq!(outcome(tier), reference, "{} {tier:?}", machine.name);
        }
    }
}

struct BuiltInFiles;

impl tilecc_c::Files for BuiltInFiles {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn built_in(&self, name: &str) -> Option<&[u8]> {
        runtime::file(&format!("include/{name}"))
    }
}

fn attempt(work: impl FnOnce() -> Result) {
    work().err().iter().flatten().for_each(|diagnostic| drop(diagnostic.render(false)));
}

fn one(diagnostic: Diagnostic) -> Vec<Diagnostic> {
    vec![diagnostic]
}

fn level(bytes: &[u8]) -> Level {
    [Level::Zero, Level::Two, Level::Two, Level::Size][bytes.len() % 4]
}

fn compile(mut module: Module, target: usize, level: Level, lines: bool) -> Result {
    if lines {
        module.keep_origins();
    }
    tilecc_opt::optimize(
        &mut module,
        &tilecc_opt::Options { level, ..Default::default() },
        &BACK_ENDS[target],
    );
    let options = tilecc_codegen::Options { optimize: level != Level::Zero, lines, ..Default::default() };
    let unit = BACK_ENDS[target].compile(module, &options).map_err(one)?.unit;
    tilecc_assembler::assemble(MACHINES[target], "x.o", &unit).map(drop)
}

fn assemble(style: Style, bytes: &[u8]) {
    for machine in MACHINES.iter().filter(|machine| machine.assembly.style == style) {
        attempt(|| {
            let unit = tilecc_syntax::parse(machine, "x.s", 1, bytes)?;
            let stored = tilecc_assembler::assemble(machine, "x.s", &unit)?.write(machine);
            link(machine, Object::read(machine, "x.o", &stored).expect("what was written can be read"))
        });
    }
}

fn link(machine: &'static Machine, object: Object) -> Result {
    tilecc_syntax::print(machine, &tilecc_assembler::disassemble::unit(machine, &object, Reader::Own));
    tilecc_linker::link_alone(machine, object.clone())?;
    let options =
        tilecc_linker::Options { measures_stack: true, ..tilecc_linker::Options::new(Environment::Hosted) };
    let image = tilecc_linker::link(machine, vec![Input::Object(object)], &options, &mut |_| Ok(Vec::new()))?;
    image.load_map(machine);
    image.write(machine, Format::Executable).map(drop).map_err(one)
}
