//! The page's Run button. The program has its input, its output and the clock, and nothing else of the host's.

use super::worker::{IS_STOPPED, Work, problem};
use crate::commands::run::{RunOptions, report, start};
use crate::failure::Failure;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::io::{ErrorKind, Write};
use std::sync::atomic::Ordering;
use tilecc_debug::{Profile, Program};
use tilecc_emulator::{Pace, Stop, Tier, World};
use tilecc_syntax::Section;

const MOST_MEMORY: u64 = 64 << 20;
const MOST_OUTPUT: usize = 256 << 10;
/// So many instructions are single-stepped, to find the cycles of each line. Longer runs get no such figures.
const PROFILED_STEPS: u64 = 3_000_000;
/// How many instructions run before the next look at the Stop button.
const SLICE: u64 = 50_000_000;

/// Both of the program's streams. Once it is full, it ends the program as a closed pipe would.
struct Output<'a>(&'a RefCell<Vec<u8>>);

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let mut kept = self.0.borrow_mut();
        let taken = bytes.len().min(MOST_OUTPUT - kept.len());
        kept.extend(&bytes[..taken]);
        if taken == 0 && !bytes.is_empty() { Err(ErrorKind::BrokenPipe.into()) } else { Ok(taken) }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn run(work: &mut Work, most_steps: u64) -> Result<Value, Failure> {
    let module = work.lower()?;
    let (machine, image, output) = (work.draft.machine, work.draft.link(module)?, RefCell::default());
    let memory = Some(MOST_MEMORY).filter(|&most| most < machine.system.hosted.size);
    let options = RunOptions { memory, without_environment: true, ..RunOptions::default() };
    let world = World::new(work.job.input.as_bytes(), Output(&output), Output(&output)).without_files();
    let (program, mut emulator) =
        (Program::new(machine, &image), start(machine, &image, &options, &["program".into()], world)?);
    let mut profile = Profile::new(&program, &mut emulator);
    let ended = (0..PROFILED_STEPS.min(most_steps)).find_map(|_| profile.step(&mut emulator).err());
    let own = |file: &str| work.own_line(file, 1) != 0;
    let lines = ended.as_ref().map_or_else(Vec::new, |_| profile.cycles_by_line(own));
    let mut stop = ended.unwrap_or(Stop::StepLimit);
    while stop == Stop::StepLimit
        && emulator.counts.instructions < most_steps
        && !IS_STOPPED.load(Ordering::Relaxed)
    {
        let limit = Some(most_steps.min(emulator.counts.instructions + SLICE));
        stop = emulator.run(Pace { tier: Tier::Compile, limit, counts: true });
    }
    let is_full = emulator.world.finish().is_err() || output.borrow().len() == MOST_OUTPUT;
    let text = |file: &str, line: u32| {
        Some(work.job.source.lines().nth(work.own_line(file, line).checked_sub(1)? as usize)?.into())
    };
    let ending = report(&program, &mut emulator, &stop, text);
    let status = match stop {
        _ if is_full => format!("stopped at {} KiB of output", MOST_OUTPUT >> 10),
        Stop::Exit(_) if ending.is_some() => "aborted".into(),
        Stop::Exit(status) => format!("exit {status}"),
        Stop::Fault { .. } | Stop::HostError(_) => "fault".into(),
        Stop::StepLimit if emulator.counts.instructions >= most_steps => "step limit".into(),
        Stop::StepLimit => "stopped".into(),
    };
    Ok(json!({
        "status": status,
        "output": String::from_utf8_lossy(&output.borrow()),
        "ending": ending.map(|ending| problem(&ending, &work.path)),
        "cycles": emulator.counts.cycles,
        "instructions": emulator.counts.instructions,
        "code": image.part(Section::Code).size,
        "data": image.parts[1..].iter().map(|part| part.size).sum::<u64>(),
        "lines": lines,
    }))
}
