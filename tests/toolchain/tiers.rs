//! Random programs must leave the same state, output and counts on every tier of the emulator.
//!
//! A program is a loop around random operations whose operands are often addresses in the program itself,
//! so it branches, calls, faults and overwrites its own code.

use tilecc_emulator::{Counts, Emulator, Pace, Program, Segment, Stop, Tier, World};
use tilecc_machine::bake::leak;
use tilecc_machine::isa::{Instruction, Isa, OperationId, Piece};
use tilecc_machine::meaning::{Micro, Service};
use tilecc_machine::system::{RegionKind, System};
use tilecc_machine::{Environment, Machine};

struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

struct Generator {
    machine: &'static Machine,
    random: Random,
    /// Where the code will run, and some memory for it to use.
    start: u64,
    data: u64,
    bytes: Vec<u8>,
    labels: Vec<u64>,
    /// Each operation's length is fixed before its targets are known.
    last_labels: Vec<u64>,
}

impl Generator {
    fn number(&mut self) -> i64 {
        let random = &mut self.random;
        let label = self
            .last_labels
            .get(random.below(self.last_labels.len().max(1) as u64) as usize)
            .copied()
            .unwrap_or(self.start);
        let (small, power) =
            (random.below(12) as i64, 1i64.wrapping_shl(random.pick(&[1, 3, 7, 8, 15, 16, 31, 32, 63])));
        let data = self.data as i64 + random.below(40) as i64;
        random.pick(&[
            small,
            small,
            8 * small,
            -small,
            power,
            power.wrapping_neg(),
            power.wrapping_sub(1),
            label as i64,
            label as i64,
            data,
            data,
        ])
    }

    fn put(&mut self, operation: OperationId, operands: &[i64]) -> bool {
        let (isa, here) = (&self.machine.isa, self.start + self.bytes.len() as u64);
        isa.select(operation, operands, here)
            .map(|form| isa.encode(form, operands, here, &mut self.bytes))
            .is_some()
    }

    fn put_named(&mut self, name: &str, operands: &[i64]) {
        self.put(self.machine.isa.operation_named(name).unwrap(), operands);
    }

    /// Most of the instructions that would end the run at once are left out.
    fn operation(&mut self) {
        let isa = &self.machine.isa;
        let id = OperationId(self.random.below(isa.operations.len() as u64) as u32);
        let (operation, is_reckless) = (isa.operation(id), self.random.below(40) == 0);
        let meanings =
            || operation.forms[0].steps.iter().flat_map(|step| isa.instruction(step.instruction).meaning);
        let jumps = meanings().any(|micro| matches!(micro, Micro::Set(register, _) if *register == isa.pc));
        let is_wild = meanings().any(|micro| matches!(micro, Micro::Service(..) | Micro::Trap { .. }))
            || jumps
                && operation.holes().count() == 0
                && operation.mnemonic != "drop"
                && isa.stack_pointer.is_some()
            || jumps && !operation.placed && !isa.classes.is_empty()
            || operation.mnemonic == "set_sp";
        let is_wild = is_wild
            || !isa.classes.is_empty()
                && operation.holes().count() == 2
                && meanings().any(|micro| matches!(micro, Micro::Load { .. } | Micro::Store { .. }));
        if is_wild && !is_reckless {
            return;
        }
        if isa.stack_pointer.is_some()
            && (operation.mnemonic.starts_with("load") || operation.mnemonic.starts_with("store"))
            && !is_reckless
        {
            let (small, label) = (self.random.below(40) as i64, self.random.pick(&self.labels) as i64);
            match self.random.below(12) {
                0 => self.put_named("push _", &[label + small % 3]),
                1..4 => self.put_named("push _", &[self.data as i64 + small]),
                kind => {
                    self.put_named("get_sp", &[]);
                    // The last kind hides the address from the lifter, by adding a zero from memory.
                    if kind > 8 {
                        self.put_named("push _", &[self.data as i64 + 64]);
                        ["load1", "add"].iter().for_each(|name| self.put_named(name, &[]));
                    }
                    self.put_named("push _", &[if kind % 2 == 0 { small - 24 } else { small / 4 * 8 - 16 }]);
                    self.put_named("add", &[]);
                }
            }
        }
        let mut operands: Vec<i64> = (operation.holes())
            .map(|hole| match hole {
                Piece::Register(class) => self.random.below(isa.class(class).members.len() as u64) as i64,
                _ => self.number(),
            })
            .collect();
        // Where registers are wide, a random base would nearly always fault.
        let accesses = meanings().any(|micro| matches!(micro, Micro::Load { .. } | Micro::Store { .. }));
        let load_number = isa.with_mnemonic("li").next().filter(|_| accesses && !is_reckless);
        if let (Some(load_number), [_, offset, base]) = (load_number, &mut operands[..]) {
            let address = if self.random.below(12) == 0 { self.labels[0] } else { self.data };
            (*offset, *base) = (self.random.below(40) as i64, 1 + *base % 4);
            self.put(load_number, &[*base, address as i64]);
        }
        let target =
            self.last_labels.get(self.labels.len() + self.random.below(4) as usize).or(self.labels.first());
        match operands.last_mut() {
            Some(last) if jumps => *last = *target.unwrap() as i64,
            Some(last) if matches!(operation.mnemonic, "pick" | "put") => *last &= 3,
            _ => {}
        }
        self.put(id, &operands);
    }

    fn program(&mut self, seed: u64) {
        let jump = ["jump_to _", "br _", "j _", "jmp _"]
            .into_iter()
            .find(|name| self.machine.isa.operation_named(name).is_some());
        for _ in 0..3 {
            (self.random, self.bytes, self.last_labels) =
                (Random(seed), Vec::new(), std::mem::take(&mut self.labels));
            // Room above the stack pointer, for what the loop pops.
            if self.machine.isa.stack_pointer.is_some() {
                self.put_named("push _", &[(self.start + MEMORY - 0x4000) as i64]);
                self.put_named("set_sp", &[]);
            }
            for _ in 0..10 + self.random.below(50) {
                self.labels.push(self.start + self.bytes.len() as u64);
                self.operation();
            }
            jump.into_iter().for_each(|name| self.put_named(name, &[self.labels[0] as i64]));
        }
    }
}

const MEMORY: u64 = 1 << 16;

fn outcome(
    machine: &'static Machine,
    program: &Program,
    pace: Pace,
) -> (Stop, Counts, Vec<u64>, u64, Vec<u8>) {
    let mut output = Vec::new();
    let mut emulator =
        Emulator::load(machine, program, World::new(&b"some input"[..], &mut output, std::io::sink()))
            .unwrap();
    let (stop, counts, registers, digest) =
        (emulator.run(pace), emulator.counts, emulator.registers().to_vec(), emulator.digest());
    drop(emulator);
    (stop, counts, registers, digest, output)
}

/// Returns how many instructions ran.
fn compare(machine: &'static Machine, program: &Program, limit: u64, seed: u64) -> u64 {
    let pace = |tier| Pace { tier, limit: Some(limit), counts: true };
    let reference = outcome(machine, program, pace(Tier::SingleStep));
    for tier in [Tier::Interpret, Tier::Compile, Tier::CompileEagerly] {
        assert_eq!(
            outcome(machine, program, pace(tier)),
            reference,
            "{} {:?} {tier:?} seed {seed}",
            machine.name,
            program.environment
        );
    }
    if reference.0 != Stop::StepLimit {
        assert_eq!(
            outcome(machine, program, Pace { limit: None, ..pace(Tier::CompileEagerly) }),
            reference,
            "seed {seed}"
        );
    }
    reference.1.instructions
}

fn program<'a>(environment: Environment, address: u64, bytes: &'a [u8]) -> Program<'a> {
    let (segments, end) = (vec![Segment { address, bytes, is_code: true }], address + bytes.len() as u64);
    Program {
        environment,
        entry: address,
        segments,
        end,
        stack_floor: 0,
        arguments: &[],
        variables: &[],
        memory: Some(MEMORY),
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TILECC_SEEDS").map_or(60, |count| count.parse().unwrap())
}

/// The machine with no system calls, which could touch the host's files, and with RAM up to its devices,
/// so that fewer programs end at once.
fn tamed(machine: &Machine) -> &'static Machine {
    let instructions = machine.isa.instructions.iter().map(|&instruction| {
        let calls_host =
            instruction.meaning.iter().any(|micro| matches!(micro, Micro::Service(Service::Host, _)));
        Instruction { meaning: if calls_host { &[] } else { instruction.meaning }, ..instruction }
    });
    let mut regions = machine.system.regions.to_vec();
    let devices = regions.iter().filter(|region| matches!(region.kind, RegionKind::Device(_)));
    let first_device = devices.map(|region| region.start).min().unwrap_or(0);
    if let Some(ram) =
        regions.iter_mut().find(|region| region.kind == RegionKind::Ram && region.start < first_device)
    {
        ram.size = first_device - ram.start;
    }
    let (isa, system) = (
        Isa { instructions: leak(instructions), ..machine.isa },
        System { regions: leak(regions), ..machine.system },
    );
    Box::leak(Box::new(Machine { isa, system, ..*machine }))
}

#[test]
fn random_programs_run_alike() {
    for machine in tilecc_targets::MACHINES.iter().map(|machine| tamed(machine)) {
        let (hosted, ram) = (machine.system.hosted, machine.system.region(RegionKind::Ram));
        for (environment, start) in [(Environment::Hosted, hosted.start)]
            .into_iter()
            .chain(ram.map(|ram| (Environment::Bare, ram.start)))
        {
            let mut total = 0;
            for seed in seeds() {
                let (bytes, labels, last_labels) = Default::default();
                let mut generator = Generator {
                    machine,
                    random: Random(0),
                    start,
                    data: start + 0x1000 + seed % 2 * 0x2000,
                    bytes,
                    labels,
                    last_labels,
                };
                generator.program(seed);
                let address = if hosted.relocatable { 0 } else { start };
                let mut program = program(environment, address, &generator.bytes);
                program.end += seed % 3 * 0x1000;
                total += compare(machine, &program, 3000 + seed % 1000, seed);
            }
            assert!(
                total > 200 * seeds().end,
                "{} {environment:?} ran only {total} instructions",
                machine.name
            );
        }
    }
}

/// Maps every page, with some read-only or missing; turns on paging and the UART's interrupts; and runs
/// random code in user mode. The one handler takes what the UART has, and goes on after the instruction.
#[test]
fn paging_and_interrupts_run_alike() {
    let machine = tilecc_targets::find("m1").unwrap();
    for seed in seeds() {
        let mut random = Random(seed);
        let mut text =
            format!("sbr go\n.defw {}\ngo: ld.16 a,0x8000\ncopy sp,a\n", ["handler"; 15].join(","));
        for table in [0, 1] {
            text += &format!("ld.16 a,{table}\ncopy ptb,a\n");
            for page in 0..32 {
                let own = if page < 16 || page == 31 { 0xC000 | page } else { 0xE000 | page };
                let data = if table == 0 {
                    own
                } else {
                    random.pick(&[0xE000 | page, 0xE000 | page, 0xE001, 0xA000 | page, 0, 0xC009])
                };
                text += &format!(
                    "ld.16 b,{}\nld.16 a,{own}\nwcpte a,(b)\nld.16 a,{data}\nwdpte a,(b)\n",
                    page << 11
                );
            }
        }
        text += "ld.8 a,1\nst.8 0xFFF1(dp),a\nld.16 a,0xD0\npush a\nld.16 a,0x9000\npush a\nld.16 a,0x4800\npush a\npush a\npush a\npush a\npush a\nreti
            handler: ld.8 a,0xFFF0(dp)\nst.8 0xFFF0(dp),a\nld.16 a,8(sp)\nadd.16 a,1\nand.16 a,0x3F\nadd.16 a,0x4800\nst.16 8(sp),a\nreti";
        let object = tilecc_assembler::assemble(
            machine,
            "boot",
            &tilecc_syntax::parse(machine, "boot", 1, text.as_bytes()).unwrap(),
        )
        .unwrap();
        let options =
            tilecc_linker::Options { keep_unused: true, ..tilecc_linker::Options::new(Environment::Bare) };
        let boot =
            tilecc_linker::link(machine, vec![tilecc_linker::Input::Object(object)], &options, &mut |_| {
                Ok(Vec::new())
            })
            .unwrap();
        let (bytes, labels, last_labels) = Default::default();
        let mut generator =
            Generator { machine, random, start: 0x4800, data: 0x27F0, bytes, labels, last_labels };
        generator.program(seed);
        let mut program = program(Environment::Bare, 0, &boot.parts[0].bytes);
        program.segments.push(Segment { address: 0x4800, bytes: &generator.bytes, is_code: true });
        compare(machine, &program, 8000 + seed % 1000, seed);
    }
}

fn run_c(source: &str, options: &[&str]) -> (Option<i32>, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("test.c"), source).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tilecc"));
    let done = command.arg("run").args(options).arg("test.c").current_dir(&folder).output().unwrap();
    (done.status.code(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

/// Compiled code predicts returns with the host's stack, and these calls do not return as it expects.
#[test]
fn calls_that_never_return_run_alike() {
    let source = "
        #include <setjmp.h>
        #include <stdio.h>
        jmp_buf back;
        volatile int one = 1;
        long down(long n, int jumps) {
            if (n == 0 && jumps) longjmp(back, 1);
            return n ? (down(n - one, jumps) * 3 + one) % 1000003 : 0;
        }
        int main(void) {
            for (volatile int i = 0; i < 20000; i++)
                if (setjmp(back)) putchar('a' + i % 26); else down(i % 7, 1);
            printf(\"%ld\\n\", down(3000000, 0));
        }";
    let compiled = run_c(source, &["--stats"]);
    assert!(
        compiled.0 == Some(0) && compiled.1.len() > 20000 && compiled.2.starts_with("instructions: "),
        "{}",
        compiled.2
    );
    assert_eq!(compiled, run_c(source, &["--stats", "--interpret"]));
}

#[test]
fn runaway_programs_are_stopped_and_named() {
    let recurses = "volatile int one = 1; int down(int n) { return down(n + one) * 3 + down(n); } int main(void) { return down(0); }";
    let writes_null = "int *volatile null; int main(void) { *null = 1; }";
    for (source, option, status, messages) in [
        (recurses, "--memory=4M", 139, ["stack overflow", "in `down`"]),
        (recurses, "--max-steps=100000", 124, ["stopped after 100000 instructions", "in `down`"]),
        (writes_null, "--stats", 139, ["write to 0x0, where there is no memory", "test.c:1"]),
    ] {
        let (code, _, errors) = run_c(source, &[option]);
        assert!(code == Some(status) && messages.iter().all(|message| errors.contains(message)), "{errors}");
    }
}
