//! Placing the live chunks, relaxing them, and writing their bytes.
//!
//! Sections go in the order code, constants, data, zeroed. On bare metal the last two are in RAM, and
//! the data's first values follow the constants in ROM. An image that moves is laid out from 0, with its
//! relocation table between the data and the zeroed section. The table's size is known only once the bytes
//! are written, so the room for it grows, like a form, until it is enough.

use crate::Result;
use crate::image::{Contribution, Image, Line, Part, Symbol};
use crate::resolve::{MARKS, Program, Unit};
use rustc_hash::FxHashMap;
use tilecc_assembler::object::{Chunk, Definition, Position};
use tilecc_assembler::relax::{PATIENT_PASSES, Resolved, put_number};
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::system::RegionKind;
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::{Binding, Section, Value};

/// A live chunk.
struct Placed<'a> {
    unit: &'a Unit,
    index: usize,
    chunk: &'a Chunk,
    address: u64,
    /// Its place in `Layout::forms` and `Layout::grown`, where it has one entry more than it has fragments.
    first: usize,
}

/// A memory that sections go to.
#[derive(Clone, Copy)]
struct Area {
    name: &'static str,
    start: u64,
    end: u64,
}

struct Layout<'a> {
    machine: &'a Machine,
    program: &'a Program,
    moves: bool,
    /// The memory of the code, and that of the variables if it is another.
    areas: (Area, Option<Area>),
    /// The first section in the second area.
    split: Section,
    placed: Vec<Placed<'a>>,
    forms: Vec<u16>,
    /// The bytes that a chunk's fragments take, before each one.
    grown: Vec<u64>,
    /// Each label's symbol, its index in `placed`, and its position.
    labels: Vec<(u32, u32, Position)>,
    /// Those that others depend on come first.
    aliases: Vec<(u32, &'a Unit, Value)>,
    values: Vec<Resolved>,
    parts: [Part; 4],
    table_size: u64,
}

pub fn lay_out(machine: &Machine, program: &Program, environment: Environment) -> Result<Image> {
    let mut layout = Layout::new(machine, program, environment)?;
    loop {
        layout.relax();
        layout.check_room()?;
        let table = layout.write()?;
        if table.len() as u64 <= layout.table_size {
            return Ok(layout.finish(environment, table));
        }
        layout.table_size = table.len() as u64;
    }
}

fn areas(machine: &Machine, environment: Environment) -> Result<(Area, Option<Area>, Section)> {
    let (system, hosted) = (&machine.system, machine.system.hosted);
    let region = |name, kind| {
        system.region(kind).map(|region| Area { name, start: region.start, end: region.start + region.size })
    };
    let whole = |name, start| Area { name, start, end: start + hosted.size };
    Ok(match (environment, region("ROM", RegionKind::Rom), region("RAM", RegionKind::Ram)) {
        (Environment::Bare, Some(rom), Some(ram)) => (rom, Some(ram), Section::Data),
        (Environment::Bare, None, Some(ram)) => (ram, None, Section::Data),
        _ if hosted.relocatable => (whole("memory", 0), None, Section::Data),
        (Environment::Bare, _, None) => {
            return Err(vec![Diagnostic::error(format!(
                "the description of {} has no `ram` for a bare-metal program",
                machine.name
            ))]);
        }
        _ if hosted.separate_code => {
            // No object may lie at the null address.
            let data = Area { start: hosted.start.max(2), ..whole("the data space", hosted.start) };
            (whole("the code space", hosted.start), Some(data), Section::Constants)
        }
        _ => (Area { start: hosted.origin, ..whole("memory", hosted.start) }, None, Section::Data),
    })
}

impl<'a> Layout<'a> {
    fn new(machine: &'a Machine, program: &'a Program, environment: Environment) -> Result<Layout<'a>> {
        let mut placed = Vec::new();
        for unit in &program.units {
            let live = unit.object.chunks.iter().enumerate().filter(|(index, _)| unit.live[*index]);
            placed.extend(live.map(|(index, chunk)| Placed { unit, index, chunk, address: 0, first: 0 }));
        }
        // Chunks of a section with a name of its own stay together.
        let group = |chunk: &'a Chunk| chunk.section_name.as_deref().filter(|name| !name.starts_with('.'));
        placed.sort_by_key(|placed| {
            (placed.chunk.section as u8, placed.unit.rank == 2, group(placed.chunk), placed.unit.rank)
        });
        let (mut count, mut positions) = (0, FxHashMap::default());
        for (position, placed) in placed.iter_mut().enumerate() {
            placed.first = count;
            count += placed.chunk.fragments.len() + 1;
            positions.insert((placed.unit.base, placed.index as u32), position as u32);
        }
        let mut labels = Vec::new();
        for unit in &program.units {
            for (symbol, number) in unit.object.symbols.iter().zip(unit.base..) {
                if let Definition::Label { chunk, at } = symbol.definition
                    && unit.live[chunk as usize]
                {
                    labels.push((number, positions[&(unit.base, chunk)], at));
                }
            }
        }
        let (first, second, split) = areas(machine, environment)?;
        Ok(Layout {
            machine,
            program,
            moves: machine.system.hosted.relocatable && first.name == "memory",
            areas: (first, second),
            split,
            placed,
            forms: vec![0; count],
            grown: vec![0; count],
            labels,
            aliases: ordered_aliases(program)?,
            values: vec![Resolved::default(); program.meaning.len()],
            parts: Default::default(),
            table_size: 0,
        })
    }

    #[inline]
    fn resolve(&self, unit: &Unit, value: &Value) -> Resolved {
        let of = |symbol: Option<tilecc_syntax::SymbolId>| {
            symbol.map_or(Resolved::default(), |symbol| {
                self.values[self.program.meaning[(unit.base + symbol.0) as usize] as usize]
            })
        };
        let (plus, minus) = (of(value.plus), of(value.minus));
        Resolved {
            value: plus.value.wrapping_sub(minus.value).wrapping_add(value.addend),
            drift: plus.drift.wrapping_sub(minus.drift),
        }
    }

    fn address(&self, placed: &Placed, at: Position) -> u64 {
        placed.address + at.offset as u64 + self.grown[placed.first + at.fragments as usize]
    }

    fn size(&self, placed: &Placed) -> u64 {
        placed.chunk.size as u64 + self.grown[placed.first + placed.chunk.fragments.len()]
    }

    /// Gives every chunk and symbol its address, with the forms as they are.
    fn place(&mut self) {
        let (mut address, mut table, mut load) = (self.areas.0.start, 0, None);
        let mut rest = &mut self.placed[..];
        for (section, _) in tilecc_assembler::elf::SECTIONS {
            let own;
            (own, rest) = rest.split_at_mut(rest.partition_point(|placed| placed.chunk.section == section));
            if let Some(second) = self.areas.1.filter(|_| section == self.split) {
                load = (section == Section::Data).then_some(address);
                address = second.start;
            }
            // A host that translates code takes any write to the same page for a change to it.
            if section == Section::Data && self.areas.1.is_none() && self.machine.assembly.elf_machine != 0 {
                address = address.next_multiple_of(tilecc_assembler::elf::PAGE as u64);
            }
            if section == Section::Zeroed && self.moves {
                table = address;
                address += self.table_size;
            }
            let start = address;
            for placed in own {
                placed.address = address.next_multiple_of(placed.chunk.align as u64);
                let mut grown = 0;
                for (fragment, index) in placed.chunk.fragments.iter().zip(placed.first..) {
                    grown += fragment.open.size(
                        &self.machine.isa,
                        self.forms[index],
                        placed.address + fragment.offset as u64 + grown,
                    );
                    self.grown[index + 1] = grown;
                }
                address = placed.address + placed.chunk.size as u64 + grown;
            }
            // Start-up may clear the zeroed section a word at a time.
            let word = if section == Section::Zeroed && self.moves {
                self.machine.layout.pointer.size as u64
            } else {
                1
            };
            let part = &mut self.parts[section as usize];
            (part.address, part.size) = (start, (address - start).next_multiple_of(word));
            part.load_address = load.filter(|_| section == Section::Data).unwrap_or(start);
        }

        let drift = self.moves as i64;
        for index in 0..self.labels.len() {
            let (symbol, placed, at) = self.labels[index];
            self.values[symbol as usize] =
                Resolved { value: self.address(&self.placed[placed as usize], at) as i64, drift };
        }
        let [_, _, data, zeroed] = &self.parts;
        let (top, end) = (self.areas.1.unwrap_or(self.areas.0).end, zeroed.address + zeroed.size);
        let marks: [u64; MARKS.len() - 4] = [
            data.address,
            data.address + data.size,
            data.load_address,
            table,
            zeroed.address,
            zeroed.address,
            end,
            end,
            top,
        ];
        for (value, mark) in self.values[4..].iter_mut().zip(marks) {
            *value = Resolved { value: mark as i64, drift };
        }
        for index in 0..self.aliases.len() {
            let (symbol, unit, value) = self.aliases[index];
            self.values[symbol as usize] = self.resolve(unit, &value);
        }
    }

    fn relax(&mut self) {
        let mut restless = vec![false; self.placed.len()];
        for pass in 0.. {
            self.place();
            let (mut forms, mut changed) = (std::mem::take(&mut self.forms), false);
            for (placed, restless) in self.placed.iter().zip(&mut restless) {
                let at_once = std::mem::take(restless) && pass > PATIENT_PASSES || pass > 2 * PATIENT_PASSES;
                for (fragment, index) in placed.chunk.fragments.iter().zip(placed.first..) {
                    let here = placed.address + fragment.offset as u64 + self.grown[index];
                    let resolve = |value: &Value| self.resolve(placed.unit, value);
                    let form =
                        fragment.open.grow(self.machine, forms[index], here, self.moves, at_once, resolve);
                    *restless |= std::mem::replace(&mut forms[index], form) != form;
                }
                changed |= *restless;
            }
            self.forms = forms;
            if !changed {
                return;
            }
        }
    }

    fn check_room(&self) -> Result<()> {
        let (first, second) = self.areas;
        let mut errors = Vec::new();
        for (area, is_second) in [(Some(first), false), (second, true)] {
            let Some(area) = area else { continue };
            let holds = |section: usize| is_second == (second.is_some() && section >= self.split as usize);
            let is_copied = |section: usize| {
                !is_second && self.parts[section].load_address != self.parts[section].address
            };
            let ends = self.parts.iter().enumerate().filter_map(|(section, part)| match () {
                _ if holds(section) => Some(part.address + part.size),
                _ => is_copied(section).then_some(part.load_address + part.size),
            });
            let Some(excess) =
                ends.max().and_then(|end| end.checked_sub(area.end)).filter(|&excess| excess > 0)
            else {
                continue;
            };
            let mut symbols = self.symbols();
            symbols.retain(|symbol| holds(symbol.section as usize) || is_copied(symbol.section as usize));
            symbols.sort_by_key(|symbol| std::cmp::Reverse(symbol.size));
            let largest: Vec<_> =
                symbols.iter().take(8).map(|symbol| format!("`{}` ({})", symbol.name, symbol.size)).collect();
            let message = format!(
                "the program is {excess} bytes too big for {}, which has {}",
                area.name,
                area.end - area.start
            );
            errors.push(
                Diagnostic::error(message)
                    .with(Diagnostic::note(format!("the largest parts are {}", largest.join(", ")))),
            );
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// Fills in the parts' bytes, and returns the relocation table.
    fn write(&mut self) -> Result<Vec<u8>> {
        let mut all: [Vec<u8>; 3] =
            std::array::from_fn(|section| Vec::with_capacity(self.parts[section].size as usize + 16));
        let (mut relocations, mut errors) = (Vec::new(), Vec::new());
        for placed in &self.placed {
            let section = placed.chunk.section as usize;
            let Some(out) = all.get_mut(section) else { break };
            out.resize((placed.address - self.parts[section].address) as usize, 0);
            let mut copied = 0;
            for (number, fragment) in placed.chunk.fragments.iter().enumerate() {
                out.extend_from_slice(&placed.chunk.bytes[copied..fragment.offset as usize]);
                copied = fragment.offset as usize;
                let (form, here) = (
                    self.forms[placed.first + number],
                    placed.address + copied as u64 + self.grown[placed.first + number],
                );
                let resolve = |value: &Value| self.resolve(placed.unit, value);
                let outcome = fragment.open.emit(
                    self.machine,
                    form,
                    here,
                    resolve,
                    out,
                    self.moves.then_some(&mut relocations),
                );
                if let Some(message) = outcome.err().filter(|_| errors.len() < 20) {
                    errors.push(placed.unit.error(placed.index, number, &message));
                }
            }
            out.extend_from_slice(&placed.chunk.bytes[copied..]);
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        self.parts.iter_mut().zip(all).for_each(|(part, bytes)| part.bytes = bytes);
        Ok(if self.moves { relocation_table(self.machine, &relocations) } else { Vec::new() })
    }

    fn symbols(&self) -> Vec<Symbol> {
        let mut symbols: Vec<(u32, Symbol)> = Vec::new();
        for &(number, position, _) in &self.labels {
            let (symbol, placed) = (self.program.symbol(number), &self.placed[position as usize]);
            if !symbol.name.is_empty() && self.program.meaning[number as usize] == number {
                let address = self.values[number as usize].value as u64;
                let (name, global) = (symbol.name.clone(), symbol.binding != Binding::Local);
                let size = (placed.address + self.size(placed)).saturating_sub(address);
                symbols
                    .push((position, Symbol { name, address, size, section: placed.chunk.section, global }));
            }
        }
        symbols.sort_unstable_by(|left, right| {
            (left.0, left.1.address, &left.1.name).cmp(&(right.0, right.1.address, &right.1.name))
        });
        // A global ends at the next in its chunk; a local label within one is only a place.
        let mut next: Option<(u32, u64)> = None;
        for (position, symbol) in symbols.iter_mut().rev() {
            if let Some((_, end)) = next.filter(|&(chunk, end)| chunk == *position && end > symbol.address) {
                symbol.size = end - symbol.address;
            }
            match symbol.global || symbol.section != Section::Code {
                true => next = Some((*position, symbol.address)),
                false if symbol.address != self.placed[*position as usize].address => symbol.size = 0,
                false => {}
            }
        }
        symbols.into_iter().map(|pair| pair.1).collect()
    }

    fn finish(mut self, environment: Environment, mut table: Vec<u8>) -> Image {
        let (mut files, mut lines) = (Vec::new(), Vec::new());
        let mut contributions: FxHashMap<u32, Contribution> = FxHashMap::default();
        let mut file_numbers = FxHashMap::default();
        let (mut data_lines, mut notes, mut note_numbers) = (Vec::new(), Vec::new(), FxHashMap::default());
        for placed in &self.placed {
            let object = &placed.unit.object;
            let entry = contributions
                .entry(placed.unit.base)
                .or_insert_with(|| Contribution { name: object.name.clone(), sizes: [0; 4] });
            entry.sizes[placed.chunk.section as usize] += self.size(placed);
            for line in &placed.chunk.lines {
                let name = &object.files[line.file as usize];
                let file = *file_numbers.entry(name).or_insert_with(|| {
                    files.push(name.clone());
                    files.len() as u32 - 1
                });
                let object = *note_numbers.entry(placed.unit.base).or_insert_with(|| {
                    notes.push(object.notes.clone().unwrap_or_default());
                    notes.len() as u32 - 1
                });
                let list = if placed.chunk.section == Section::Code { &mut lines } else { &mut data_lines };
                list.push(Line {
                    address: self.address(placed, line.at),
                    file,
                    line: line.line,
                    object,
                    note: line.note,
                });
            }
        }
        let contributions =
            self.program.units.iter().filter_map(|unit| contributions.remove(&unit.base)).collect();
        let symbols = self.symbols();
        let entry = self
            .program
            .entry
            .map(|symbol| self.values[self.program.meaning[symbol as usize] as usize].value as u64);
        table.resize(self.table_size as usize, 0);
        let data = &mut self.parts[Section::Data as usize];
        data.size += table.len() as u64;
        data.bytes.extend(table);
        let entry = entry.or(self.placed.first().map(|placed| placed.address)).unwrap_or(self.areas.0.start);
        Image {
            environment,
            entry,
            parts: self.parts,
            symbols,
            files,
            lines,
            data_lines,
            notes,
            dwarf: Vec::new(),
            contributions,
            symbol_source: None,
        }
    }
}

/// Each byte is the distance to the next word. After a zero byte the distance is in four, and 0 ends the table.
fn relocation_table(machine: &Machine, addresses: &[u64]) -> Vec<u8> {
    let (mut table, mut last) = (Vec::new(), 0);
    for &address in addresses {
        match u8::try_from(address - last) {
            Ok(distance @ 1..) => table.push(distance),
            _ => {
                table.push(0);
                put_number(machine, (address - last) as i64, 4, &mut table);
            }
        }
        last = address;
    }
    table.extend([0; 5]);
    table
}

fn ordered_aliases(program: &Program) -> Result<Vec<(u32, &Unit, Value)>> {
    let alias = |number: u32| match program.symbol(number).definition {
        Definition::Alias(value) if number as usize >= MARKS.len() => {
            Some((number, program.owner(number), value))
        }
        _ => None,
    };
    // Maps each alias that has been met to whether it is done.
    let (mut ordered, mut met) = (Vec::new(), FxHashMap::default());
    let mut stack: Vec<_> = (0..program.meaning.len() as u32).filter_map(alias).collect();
    while let Some(&(number, unit, value)) = stack.last() {
        let used = value
            .plus
            .into_iter()
            .chain(value.minus)
            .map(|symbol| program.meaning[(unit.base + symbol.0) as usize]);
        match used.filter_map(alias).find(|other| met.get(&other.0) != Some(&true)) {
            Some(other) if met.contains_key(&other.0) => {
                let (name, object) = (&program.symbol(number).name, &unit.object.name);
                return Err(vec![Diagnostic::error(format!(
                    "`{name}` in {object} is defined in terms of itself"
                ))]);
            }
            Some(other) => {
                met.insert(number, false);
                stack.push(other);
            }
            None => {
                ordered.extend(stack.pop().filter(|_| met.insert(number, true) != Some(true)));
            }
        }
    }
    Ok(ordered)
}
