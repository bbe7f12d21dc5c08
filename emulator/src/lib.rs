//! Runs programs by the meanings in a machine's description.
//!
//! The single-stepper in `step` is the reference: it runs each meaning as written, with every check.
//! The tiers in `fast` give the same results sooner.
//! A guest reaches the host only through `World`, and never the host's memory.

mod devices;
mod fast;
mod host;
mod mapping;
mod media;
mod memory;
mod probe;
mod step;
pub mod vectors;
mod world;

pub use devices::Board;
pub use fast::{Pace, Tier};
pub use memory::number;
pub use world::World;

use devices::Devices;
use memory::Memory;
use tilecc_assembler::decode::Decoder;
use tilecc_machine::isa::RegisterId;
use tilecc_machine::{Environment, Machine};

pub struct Emulator<'w> {
    machine: &'static Machine,
    decoder: std::rc::Rc<Decoder>,
    hosted: bool,
    registers: Vec<u64>,
    tables: Vec<Vec<u64>>,
    memory: Memory,
    devices: Devices,
    pub world: World<'w>,
    pub counts: Counts,
    /// How many bytes of this thread's stack compiled code may use for the guest's calls.
    pub host_stack: usize,
    /// The address of the instruction that is running, or ran last.
    here: u64,
    /// The address after that instruction.
    sequel: u64,
    /// Ranges of data addresses. A single step that accesses one sets `touched` to the address, and whether it wrote.
    pub watched: Vec<std::ops::Range<u64>>,
    pub touched: Option<(u64, bool)>,
    /// Room for the values of meanings, lent to each that runs.
    temps: Vec<step::Temps>,
    /// For each space, the addresses that are plain RAM whatever the machine's state.
    plain: Vec<memory::Plain>,
    /// The trap that the last step took.
    trapped: Option<step::Trap>,
    /// Whether the last step did more than its instruction: it trapped, or took an interrupt.
    was_diverted: bool,
    /// How often a register has been written.
    writes: u64,
    wrote_table: bool,
    /// Present if `registers` has a cache of pages for lifted code, which the steps fill.
    page_cache: Option<fast::Model>,
    /// The end of the program's data, which a guest may move.
    program_break: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: u64,
    pub cycles: u64,
    /// These two leave out the pushes and pops of an operand stack.
    pub loads: u64,
    pub stores: u64,
}

impl std::ops::AddAssign for Counts {
    #[inline]
    fn add_assign(&mut self, other: Counts) {
        self.instructions += other.instructions;
        self.cycles = self.cycles.wrapping_add(other.cycles);
        self.loads += other.loads;
        self.stores += other.stores;
    }
}

/// Why a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Exit(u8),
    /// The instruction at `address` did something that the machine cannot go on from.
    Fault {
        address: u64,
        cause: String,
    },
    StepLimit,
    /// The host could not read or write for the guest.
    HostError(String),
}

/// Bytes to put in memory before the start.
pub struct Segment<'a> {
    /// From the start of memory, if the machine's images move.
    pub address: u64,
    pub bytes: &'a [u8],
    pub is_code: bool,
}

pub struct Program<'a> {
    pub environment: Environment,
    pub entry: u64,
    pub segments: Vec<Segment<'a>>,
    /// Where the zeroed data ends.
    pub end: u64,
    /// An operand stack that grows below this has overflowed.
    pub stack_floor: u64,
    /// Each string ends in a zero byte.
    pub arguments: &'a [u8],
    pub variables: &'a [u8],
    /// The size of a hosted program's memory, if not the description's.
    pub memory: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("the program and its arguments do not fit in the machine's memory")]
    TooBig,
    #[error("this machine cannot address {0} bytes of memory")]
    Unaddressable(u64),
    #[error("cannot get memory for the machine: {0}")]
    NoMemory(#[from] std::io::Error),
    #[error("the machine faults as it starts")]
    Start,
}

impl<'w> Emulator<'w> {
    fn new(machine: &'static Machine, memory: Memory, hosted: bool, world: World<'w>) -> Emulator<'w> {
        Emulator {
            machine,
            decoder: Decoder::new(&machine.isa).into(),
            hosted,
            registers: machine.isa.registers.iter().map(|register| register.hardwired.unwrap_or(0)).collect(),
            tables: machine.system.tables.iter().map(|table| vec![0; table.length as usize]).collect(),
            devices: Devices::new(memory.regions, machine.system.hertz(), &world.board),
            plain: (0..machine.system.spaces.len() as u8)
                .map(|space| memory.plain(&machine.system, space, hosted))
                .collect(),
            memory,
            world,
            counts: Counts::default(),
            host_stack: 512 << 10,
            here: 0,
            sequel: 0,
            watched: Vec::new(),
            touched: None,
            temps: Vec::new(),
            trapped: None,
            was_diverted: false,
            writes: 0,
            wrote_table: false,
            page_cache: None,
            program_break: 0,
        }
    }

    pub fn load(
        machine: &'static Machine,
        program: &Program,
        world: World<'w>,
    ) -> Result<Emulator<'w>, LoadError> {
        let system = &machine.system;
        let hosted = program.environment == Environment::Hosted || system.regions.is_empty();
        let memory = if hosted { Memory::hosted(system, program.memory)? } else { Memory::mapped(system)? };
        let mut emulator = Emulator::new(machine, memory, hosted, world);
        let base = emulator.image_base();
        let mut end = base;
        for segment in &program.segments {
            let place =
                emulator.memory.slice(segment.is_code, base + segment.address, segment.bytes.len() as u64);
            place.ok_or(LoadError::TooBig)?.copy_from_slice(segment.bytes);
            end = end.max(base + segment.address + segment.bytes.len() as u64);
        }
        emulator.program_break = base + program.end;
        emulator.memory.stack_floor = base + program.stack_floor;
        let top = match (hosted, system.hosted.relocatable) {
            (false, _) => Some(
                system.region(tilecc_machine::system::RegionKind::Ram).map_or(0, |ram| ram.start + ram.size),
            ),
            (true, true) => emulator.put_blocks(end, program),
            (true, false) => emulator.put_vectors(program),
        };
        let top = top.filter(|&top| !hosted || top >= emulator.program_break).ok_or(LoadError::TooBig)?;
        emulator.routine(system.on_start, &[base + program.entry, top]).map_err(|_| LoadError::Start)?;
        Ok(emulator)
    }

    /// What has been added to the addresses in the program's image.
    pub fn image_base(&self) -> u64 {
        if self.hosted && self.machine.system.hosted.relocatable { self.memory.start } else { 0 }
    }

    fn word(&self, value: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        tilecc_assembler::relax::put_number(
            self.machine,
            value as i64,
            self.machine.layout.pointer.size,
            &mut bytes,
        );
        bytes
    }

    /// Puts the arguments and the environment after the image, each after its length. Returns the top of the stack.
    fn put_blocks(&mut self, address: u64, program: &Program) -> Option<u64> {
        let bytes = [program.arguments, program.variables]
            .map(|block| [&self.word(block.len() as u64), block].concat())
            .concat();
        self.memory.slice(false, address, bytes.len() as u64)?.copy_from_slice(&bytes);
        Some(self.memory.start + self.memory.size)
    }

    /// Puts `argc`, `argv` and the environment on the stack, as Unix does. Returns the top of the stack.
    fn put_vectors(&mut self, program: &Program) -> Option<u64> {
        let strings = [program.arguments, program.variables].concat();
        let first = (self.memory.start + self.memory.size).checked_sub(strings.len() as u64)?;
        let mut words = vec![program.arguments.iter().filter(|&&byte| byte == 0).count() as u64];
        let mut address = first;
        for block in [program.arguments, program.variables] {
            for string in block.split_inclusive(|&byte| byte == 0) {
                words.push(address);
                address += string.len() as u64;
            }
            words.push(0);
        }
        let vectors: Vec<u8> = words.into_iter().flat_map(|word| self.word(word)).collect();
        let top = first.checked_sub(vectors.len() as u64)? & !15;
        self.memory.slice(false, first, strings.len() as u64)?.copy_from_slice(&strings);
        self.memory.slice(false, top, vectors.len() as u64)?.copy_from_slice(&vectors);
        Some(top)
    }

    /// A hash of the registers, tables and memory, for comparing two runs. It reads all the memory.
    pub fn digest(&self) -> u64 {
        use std::hash::BuildHasher;
        let memory = &self.memory.bytes[..(self.memory.size + self.memory.code) as usize];
        rustc_hash::FxBuildHasher.hash_one((self.registers(), &self.tables, memory))
    }

    pub fn register(&self, register: RegisterId) -> u64 {
        self.registers[register.0 as usize]
    }

    /// By `RegisterId`.
    pub fn registers(&self) -> &[u64] {
        &self.registers[..self.machine.isa.registers.len()]
    }

    pub fn pc(&self) -> u64 {
        self.register(self.machine.isa.pc)
    }

    /// The next instruction as assembly, if it can be fetched with no effect.
    pub fn next_text(&mut self, name: impl Fn(u64) -> Option<String>) -> Option<String> {
        Some(self.text_at(self.pc(), name)?.0)
    }

    /// The slots of the operand stack, top first.
    pub fn operand_stack(&mut self, most: usize) -> Vec<u64> {
        let (slot, end) = (self.machine.layout.pointer.size, self.memory.start + self.memory.size);
        let Some(pointer) = self.machine.isa.stack_pointer else { return Vec::new() };
        let (top, big_endian) = (self.register(pointer), self.machine.layout.big_endian);
        let bytes = self.memory.slice(false, top, end.saturating_sub(top)).unwrap_or_default();
        bytes.chunks_exact(slot as usize).take(most).map(|slot| memory::number(slot, big_endian)).collect()
    }
}
