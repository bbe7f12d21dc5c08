//! Checking a description against single-step vectors, one JSON object to a line.
//!
//! A state names registers and views with their values, and tables and `ram` with lists of
//! `[index, value]`. `NAME_mask` limits a comparison to some bits. All memory is one plain RAM.

use crate::memory::Memory;
use crate::{Counts, Emulator, LoadError, Stop, World};
use serde_json::Value;
use std::io;
use tilecc_machine::Machine;
use tilecc_machine::meaning::mask;

pub struct Checker {
    emulator: Emulator<'static>,
}

/// What a name in a state stands for.
#[derive(Clone, Copy)]
enum Part {
    Register(usize),
    View(usize),
    Entry(usize, usize),
    Byte(usize),
}

impl Checker {
    pub fn new(machine: &'static Machine) -> Result<Checker, LoadError> {
        let world = World::new(io::empty(), io::sink(), io::sink());
        Ok(Checker { emulator: Emulator::new(machine, Memory::repeating(&machine.system)?, false, world) })
    }

    /// The error says what differed, or what is wrong with the vector.
    pub fn check(&mut self, line: &str) -> Result<(), String> {
        let vector: Value =
            serde_json::from_str(line).map_err(|error| format!("this is not JSON: {error}"))?;
        let (initial, expected) = (self.parts(&vector["initial"])?, self.parts(&vector["final"])?);
        let (machine, number) =
            (self.emulator.machine, |name: &str| vector["initial"][name].as_u64().unwrap_or(0));
        let emulator = &mut self.emulator;
        emulator.registers =
            machine.isa.registers.iter().map(|register| register.hardwired.unwrap_or(0)).collect();
        emulator
            .routine(machine.system.on_start, &[number("pc"), number("sp")])
            .map_err(|_| "the machine faults as it starts")?;
        initial.iter().for_each(|&(_, part, value)| self.set(part, value));
        let text = self.emulator.next_text(|_| None).unwrap_or_default().replace('\t', " ");

        self.emulator.counts = Counts::default();
        let (mut differences, mut first_trap) = (Vec::new(), None);
        for step in 0..vector["steps"].as_u64().unwrap_or(1).min(1 << 20) {
            if let Err(Stop::Fault { cause, .. }) = self.emulator.step() {
                differences.push(cause);
            }
            first_trap = if step == 0 { self.emulator.trapped } else { first_trap };
        }
        for (name, part, value) in &expected {
            let (actual, compared) =
                (self.get(*part), vector[format!("{name}_mask")].as_u64().unwrap_or(u64::MAX));
            if (actual ^ value) & compared != 0 {
                differences.push(format!("{name} is {actual:#x}, not {value:#x}"));
            }
        }
        // Where in an instruction a page fault strikes is below what a description says.
        let cycles =
            vector["cycles"].as_u64().filter(|_| !first_trap.is_some_and(|trap| trap.in_translation));
        if let Some(cycles) = cycles.filter(|&cycles| cycles != self.emulator.counts.cycles) {
            differences.push(format!("it takes {} cycles, not {cycles}", self.emulator.counts.cycles));
        }
        let memory =
            initial.iter().chain(&expected).filter(|part| matches!(part.1, Part::Entry(..) | Part::Byte(_)));
        memory.for_each(|&(_, part, _)| self.set(part, 0));
        match differences.is_empty() {
            true => Ok(()),
            false => Err(format!(
                "{} `{text}`: {}",
                vector["name"].as_str().unwrap_or("vector"),
                differences.join("; ")
            )),
        }
    }

    fn parts(&self, state: &Value) -> Result<Vec<(String, Part, u64)>, String> {
        let (machine, mut parts) = (self.emulator.machine, Vec::new());
        for (name, value) in state.as_object().ok_or("expected the states `initial` and `final`")? {
            let unknown = || format!("the description has nothing that suits `{name}`");
            if let Some(number) = value.as_u64() {
                let view = machine.system.views.iter().position(|view| view.name == name).map(Part::View);
                let register =
                    machine.isa.register_named(name).map(|register| Part::Register(register.0 as usize));
                parts.push((name.clone(), view.or(register).ok_or_else(unknown)?, number));
                continue;
            }
            let table = machine.system.tables.iter().position(|table| table.name == name);
            for pair in value.as_array().ok_or_else(unknown)? {
                let (index, value) =
                    pair[0].as_u64().zip(pair[1].as_u64()).ok_or("expected `[index, value]`")?;
                let part = match table {
                    Some(table) if index < machine.system.tables[table].length as u64 => {
                        Part::Entry(table, index as usize)
                    }
                    None if name == "ram" => Part::Byte((index % self.emulator.memory.size) as usize),
                    _ => return Err(unknown()),
                };
                parts.push((format!("{name}[{index:#x}]"), part, value));
            }
        }
        Ok(parts)
    }

    fn get(&mut self, part: Part) -> u64 {
        let emulator = &mut self.emulator;
        match part {
            Part::Register(register) => emulator.registers[register],
            Part::View(view) => emulator.routine(emulator.machine.system.views[view].get, &[]).unwrap_or(0),
            Part::Entry(table, index) => emulator.tables[table][index],
            Part::Byte(at) => emulator.memory.bytes[at] as u64,
        }
    }

    fn set(&mut self, part: Part, value: u64) {
        let (machine, emulator) = (self.emulator.machine, &mut self.emulator);
        match part {
            Part::Register(register) => {
                emulator.registers[register] = value & mask(machine.isa.registers[register].bits as u32)
            }
            Part::View(view) => drop(emulator.routine(machine.system.views[view].set, &[value])),
            Part::Entry(table, index) => {
                emulator.tables[table][index] = value & mask(machine.system.tables[table].bits as u32)
            }
            Part::Byte(at) => emulator.memory.bytes[at] = value as u8,
        }
    }
}
