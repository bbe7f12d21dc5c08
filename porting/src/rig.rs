//! A machine on which to run a few instructions at a time.
//!
//! The port's own start-up code runs first, as far as its call into C, so whatever compiled code may
//! assume of the registers is true. The routines that templates call are linked in.

use crate::random::Random;
use tilecc_diagnostics::Diagnostic;
use tilecc_emulator::{Emulator, Stop};
use tilecc_linker::{Image, Input};
use tilecc_machine::grammar::{Expr, Step, Template};
use tilecc_machine::isa::{Form, RegisterId};
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::{Binding, Chunk, Item, Section, Symbol, SymbolId, Unit, Value};

pub type Loader<'a> = &'a dyn Fn(&Image) -> Result<Emulator<'static>, Vec<Diagnostic>>;

const CODE_BYTES: u64 = 8192;
pub const DATA_BYTES: u64 = 512;
/// How much of the frame trials use.
pub const PAGE: u64 = 256;
const MOST_STEPS: usize = 100_000;

pub struct Rig {
    pub machine: &'static Machine,
    pub emulator: Emulator<'static>,
    pub random: Random,
    pub code: u64,
    pub data: u64,
    /// What `ADDRL` counts from, once a frame is open.
    pub frame: u64,
    symbols: Vec<u64>,
    rest: Snapshot,
}

/// The registers, and the memory that trials may change, by address.
#[derive(Clone, Default, PartialEq)]
pub struct Snapshot {
    pub registers: Vec<u64>,
    pub memory: Vec<(u64, Vec<u8>)>,
}

/// What a template's holes stand for.
#[derive(Default)]
pub struct Holes {
    pub operands: Vec<i64>,
    pub result: i64,
    pub target: u64,
    /// For a stack machine, the operands' values.
    pub pushed: Vec<u64>,
}

/// Instructions in memory, and the addresses at which operands are pushed.
pub struct Placed {
    pub start: u64,
    pub end: u64,
    pushes: Vec<(u64, u64)>,
}

impl Rig {
    pub fn new(machine: &'static Machine, load: Loader) -> Result<Rig, Vec<Diagnostic>> {
        let (mut first, mut library) = (Vec::new(), Vec::new());
        for member in machine.members_for(Environment::Hosted).filter(|member| member.name.ends_with(".s")) {
            let unit = tilecc_syntax::parse(machine, member.file, member.line, member.source.as_bytes())?;
            let object = tilecc_assembler::assemble(machine, member.name, &unit)?;
            if member.name == "crt0.s" { first.push(Input::Object(object)) } else { library.push(object) }
        }
        first.extend([
            Input::Object(tilecc_assembler::assemble(machine, "a rule", &stub(machine))?),
            Input::Archive(library),
        ]);
        let options = tilecc_linker::Options::new(Environment::Hosted);
        let image = tilecc_linker::link(machine, first, &options, &mut |_| Ok(Vec::new()))?;
        let emulator = load(&image)?;
        let address = |name: &str| {
            emulator.image_base()
                + image.symbols.iter().find(|symbol| symbol.name == name).map_or(0, |symbol| symbol.address)
        };
        let (code, data) = (address("trial_code"), address("trial_data"));
        let symbols = machine.grammar.symbols.iter().map(|name| address(name)).collect();
        let mut rig = Rig {
            machine,
            emulator,
            random: Random(1),
            code,
            data,
            frame: 0,
            symbols,
            rest: Snapshot::default(),
        };
        let start = Placed { start: rig.emulator.pc(), end: code, pushes: Vec::new() };
        rig.run(&start, code).map_err(|why| {
            vec![Diagnostic::error(format!("`crt0` does not reach the C library's start: {why}"))]
        })?;
        rig.come_to_rest();
        Ok(rig)
    }

    /// Makes the present state the one that each trial starts from.
    pub fn come_to_rest(&mut self) {
        self.rest = self.snapshot();
    }

    pub fn reset(&mut self) {
        self.restore(&self.rest.clone());
    }

    pub fn snapshot(&mut self) -> Snapshot {
        // The stack pointer may be among the cells too, so those below the bank count; those above it are free.
        let convention = &self.machine.convention;
        let end = convention.bank.iter().map(|cell| cell.number as u64 + u64::from(convention.word)).max();
        let cells = end
            .filter(|_| self.machine.grammar.bank_is_memory)
            .map(|end| (end.saturating_sub(PAGE), end.min(PAGE)));
        let areas = [(self.data, DATA_BYTES)]
            .into_iter()
            .chain((self.frame != 0).then_some((self.frame, PAGE)))
            .chain(cells);
        let memory = areas.map(|(address, size)| {
            (address, self.emulator.bytes(false, address, size).map_or(Vec::new(), |bytes| bytes.to_vec()))
        });
        Snapshot { memory: memory.collect(), registers: self.emulator.registers().into() }
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        (0..)
            .zip(&snapshot.registers)
            .for_each(|(index, &value)| self.emulator.set_register(RegisterId(index), value));
        for (address, bytes) in &snapshot.memory {
            self.emulator
                .bytes(false, *address, bytes.len() as u64)
                .into_iter()
                .for_each(|place| place.copy_from_slice(bytes));
        }
    }

    pub fn read(&mut self, address: u64, size: u8) -> u64 {
        let big_endian = self.machine.layout.big_endian;
        let bytes = self.emulator.bytes(false, address, size.into()).unwrap_or_default();
        let add = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        if big_endian { bytes.iter().fold(0, add) } else { bytes.iter().rev().fold(0, add) }
    }

    pub fn write(&mut self, address: u64, size: u8, value: u64) {
        let mut bytes = Vec::new();
        tilecc_assembler::relax::put_number(self.machine, value as i64, size, &mut bytes);
        self.emulator
            .bytes(false, address, size.into())
            .into_iter()
            .for_each(|place| place.copy_from_slice(&bytes));
    }

    pub fn stack_pointer(&self) -> u64 {
        self.machine.isa.stack_pointer.map_or(0, |register| self.emulator.register(register))
    }

    /// An address in the code for a jump to go to, near or beyond the reach of short forms.
    pub fn some_target(&mut self) -> u64 {
        self.code + if self.random.one_in(2) { 96 } else { 6000 }
    }

    /// Encodes steps at `start`, each in one of the forms that fit, at random.
    pub fn place(&mut self, steps: &[Step], holes: &Holes, start: u64) -> Result<Placed, String> {
        let isa = &self.machine.isa;
        let mut chosen: Vec<usize> = steps
            .iter()
            .map(|_| if self.random.one_in(4) { self.random.below(4) as usize } else { 0 })
            .collect();
        let mut labels = [start; 256];
        for _ in 0..64 {
            let (mut bytes, mut pushes, mut settled) = (Vec::new(), Vec::new(), true);
            for (step, form) in steps.iter().zip(&mut chosen) {
                let here = start + bytes.len() as u64;
                match *step {
                    Step::Label(label) => {
                        settled &= std::mem::replace(&mut labels[usize::from(label)], here) == here
                    }
                    Step::Push(operand) => pushes.push((here, holes.pushed[usize::from(operand)])),
                    Step::Macro { .. } => {}
                    Step::Instruction(template) => {
                        let (operation, operands) =
                            (isa.operation(template.operation), self.operands(&template, holes, &labels));
                        let fits = |index: &usize| {
                            operands.iter().all(|&value| isa.is_word(value))
                                && isa.fits(&operation.forms[*index], &operands, here)
                        };
                        let found = (*form..operation.forms.len()).chain(0..operation.forms.len()).find(fits);
                        *form = found.ok_or_else(|| {
                            format!("`{}` cannot hold the operands {operands:?}", operation.name)
                        })?;
                        isa.encode(&operation.forms[*form], &operands, here, &mut bytes);
                    }
                }
            }
            if settled {
                return Ok(self.put(start, &bytes, pushes));
            }
        }
        Err("its labels do not settle".into())
    }

    /// One operation in a given form.
    pub fn place_form(&mut self, form: &Form, operands: &[i64]) -> Placed {
        let mut bytes = Vec::new();
        self.machine.isa.encode(form, operands, self.code, &mut bytes);
        self.put(self.code, &bytes, Vec::new())
    }

    fn put(&mut self, start: u64, bytes: &[u8], pushes: Vec<(u64, u64)>) -> Placed {
        self.emulator
            .bytes(true, start, bytes.len() as u64)
            .into_iter()
            .for_each(|place| place.copy_from_slice(bytes));
        Placed { start, end: start + bytes.len() as u64, pushes }
    }

    /// Runs to the end of the instructions or to `target`, and says whether it was the latter.
    pub fn run(&mut self, placed: &Placed, target: u64) -> Result<bool, String> {
        let (isa, word) = (&self.machine.isa, self.machine.convention.word);
        self.emulator.set_register(isa.pc, placed.start);
        let mut pushes = placed.pushes.iter().peekable();
        for _ in 0..MOST_STEPS {
            let pc = self.emulator.pc();
            while let (Some(&(_, value)), Some(pointer)) =
                (pushes.next_if(|push| push.0 == pc), isa.stack_pointer)
            {
                self.emulator.set_register(pointer, self.stack_pointer().wrapping_sub(word.into()));
                self.write(self.stack_pointer(), word, value);
            }
            if pc == placed.end || pc == target {
                return Ok(pc == target);
            }
            match self.emulator.step() {
                Ok(()) => {}
                Err(Stop::Fault { cause, .. }) => return Err(format!("it faults: {cause}")),
                Err(_) => return Err("it stops the machine".into()),
            }
        }
        Err("it does not end".into())
    }

    fn operands(&self, template: &Template, holes: &Holes, labels: &[u64]) -> Vec<i64> {
        template.operands.iter().map(|operand| self.evaluate(operand, holes, labels)).collect()
    }

    fn evaluate(&self, expression: &Expr, holes: &Holes, labels: &[u64]) -> i64 {
        match *expression {
            Expr::Number(number) => number,
            Expr::Symbol(index) => self.symbols[usize::from(index)] as i64,
            Expr::Operand(index) => holes.operands[usize::from(index)],
            Expr::Result => holes.result,
            Expr::Target => holes.target as i64,
            Expr::Label(index) => labels[usize::from(index)] as i64,
            Expr::Binary(operator, left, right) => operator
                .apply(self.evaluate(left, holes, labels) as u64, self.evaluate(right, holes, labels) as u64)
                as i64,
        }
    }

    /// The first thing in which the present state differs from `expected`.
    pub fn difference(
        &mut self,
        expected: &Snapshot,
        compares: impl Fn(RegisterId) -> bool,
    ) -> Option<String> {
        let (actual, isa) = (self.snapshot(), &self.machine.isa);
        let registers = (0..).map(RegisterId).zip(actual.registers.iter().zip(&expected.registers));
        if let Some((id, (got, wanted))) =
            registers.into_iter().find(|&(id, (got, wanted))| got != wanted && id != isa.pc && compares(id))
        {
            return Some(format!("`{}` is {got:#x}, not {wanted:#x}", isa.register(id).name));
        }
        actual.memory.iter().zip(&expected.memory).find_map(|((start, got), (_, wanted))| {
            let at = got.iter().zip(wanted).position(|(got, wanted)| got != wanted)?;
            Some(format!("the byte at {:#x} is {:#04x}, not {:#04x}", start + at as u64, got[at], wanted[at]))
        })
    }
}

/// Room for code, under the names of the C library's entry points, and for data.
fn stub(machine: &Machine) -> Unit {
    let entries = ["__start_hosted", "__start_blocks", "__start_bare"]
        .map(|name| format!("{}{name}", machine.assembly.symbol_prefix));
    let names = ["trial_data".into(), "trial_code".into()]
        .into_iter()
        .chain(entries)
        .chain(machine.grammar.symbols.iter().map(|name| name.to_string()));
    let symbols: Vec<Symbol> = names.map(|name| Symbol { name, binding: Binding::Global }).collect();
    let chunk = |section, items| Chunk { section, section_name: None, align: 16, retain: true, items };
    let routines = (5..symbols.len() as u32)
        .map(|id| Item::Data { size: machine.layout.pointer.size, value: Value::symbol(SymbolId(id), 0) });
    let code = (1..5).map(|id| Item::Label(SymbolId(id))).chain([Item::Zeros(CODE_BYTES)]).collect();
    let data = [Item::Label(SymbolId(0)), Item::Zeros(DATA_BYTES)].into_iter().chain(routines).collect();
    Unit { symbols, chunks: vec![chunk(Section::Code, code), chunk(Section::Data, data)], ..Unit::default() }
}
