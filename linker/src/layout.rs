//! Placing the live chunks, relaxing them, and writing their bytes.
//!
//! Sections go in the order code, constants, data, zeroed. On bare metal the last two are in RAM, and
//! the data's first values follow the constants in ROM. An image that moves is laid out from 0, with its
//! relocation table between the data and the zeroed section. The table's size is known only once the bytes
//! are written, so the room for it grows, like a form, until it is enough.

use crate::image::{Contribution, Image, Line, LinkFacts, Part, Symbol};
use crate::memory::{Areas, fixed_section};
use crate::resolve::{MARKS, Program, Unit};
use crate::{Options, Result, stack};
use rustc_hash::FxHashMap;
use tilecc_assembler::object::{Chunk, Definition, Fragment, Open, Position};
use tilecc_assembler::relax::{PATIENT_PASSES, Resolved, put_number};
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::Environment;
use tilecc_machine::Machine;
use tilecc_machine::meaning::Binary;
use tilecc_syntax::{Binding, LARGEST_UNIT, Section, Value, too_much_data};

/// The parts that every image has. Those of the fixed sections follow them.
const USUAL: usize = 4;

/// A live chunk.
struct Placed<'a> {
    unit: &'a Unit,
    index: usize,
    chunk: &'a Chunk,
    /// An index into `Layout::parts`.
    part: usize,
    address: u64,
    /// Its place in `Layout::forms` and `Layout::grown`, where it has one entry more than it has fragments.
    first: usize,
}

struct Layout<'a> {
    machine: &'a Machine,
    program: &'a Program,
    options: &'a Options,
    areas: Areas,
    /// The sections with addresses of their own.
    fixed: Vec<(String, u64)>,
    placed: Vec<Placed<'a>>,
    forms: Vec<u16>,
    /// The bytes that a chunk's fragments take, before each one.
    grown: Vec<u64>,
    /// Each label's symbol, its index in `placed`, and its position.
    labels: Vec<(u32, u32, Position)>,
    /// Those that others depend on come first.
    aliases: Vec<(u32, &'a Unit, Definition)>,
    values: Vec<Resolved>,
    parts: Vec<Part>,
    table_size: u64,
    facts: LinkFacts,
}

pub fn lay_out(machine: &Machine, program: &Program, options: &Options) -> Result<Image> {
    let mut layout = Layout::new(machine, program, options)?;
    loop {
        layout.relax();
        if !options.lenient {
            layout.check_room()?;
            layout.check_fixed()?;
        }
        let stored = layout.parts.iter().enumerate().filter(|part| part.0 != Section::Zeroed as usize);
        // Alignment can make a great deal of very little.
        if options.lenient && stored.map(|part| part.1.size).fold(0, u64::saturating_add) > LARGEST_UNIT {
            return Err(vec![Diagnostic::error(too_much_data())]);
        }
        let table = layout.write()?;
        if table.len() as u64 <= layout.table_size {
            return Ok(layout.finish(table));
        }
        layout.table_size = table.len() as u64;
    }
}

impl<'a> Layout<'a> {
    fn new(machine: &'a Machine, program: &'a Program, options: &'a Options) -> Result<Layout<'a>> {
        let fixed = options.placement.fixed_sections(machine, options.environment);
        let place = |(unit, index, chunk): (_, _, &'a Chunk)| {
            let part = fixed_section(&fixed, chunk).map_or(chunk.section as usize, |index| USUAL + index);
            Placed { unit, index, chunk, part, address: 0, first: 0 }
        };
        let mut placed: Vec<Placed> = program.live_chunks().into_iter().map(place).collect();
        placed.sort_by_key(|placed| placed.part);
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
        Ok(Layout {
            machine,
            program,
            options,
            areas: options.placement.areas(machine, options.environment)?,
            placed,
            forms: vec![0; count],
            grown: vec![0; count],
            labels,
            aliases: ordered_aliases(program)?,
            values: vec![Resolved::default(); program.meaning.len()],
            parts: vec![Part::default(); USUAL + fixed.len()],
            table_size: 0,
            facts: LinkFacts::default(),
            fixed,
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
        let (mut address, mut table, mut load) = (self.areas.code.start, 0, None);
        let mut rest = &mut self.placed[..];
        for (index, part) in self.parts.iter_mut().enumerate() {
            let is = |section: Section| index == section as usize;
            let own;
            (own, rest) = rest.split_at_mut(rest.partition_point(|placed| placed.part == index));
            if let Some((second, _)) = self.areas.variables.filter(|&(_, split)| is(split)) {
                load = is(Section::Data).then_some(address);
                address = second.start;
            }
            address = index.checked_sub(USUAL).map_or(address, |index| self.fixed[index].1);
            // A host that translates code takes any write to the same page for a change to it.
            if is(Section::Data) && self.areas.variables.is_none() && self.machine.assembly.elf_machine != 0 {
                address = address.next_multiple_of(tilecc_assembler::elf::PAGE as u64);
            }
            if is(Section::Zeroed) && self.areas.moves {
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
            let word = if is(Section::Zeroed) && self.areas.moves {
                self.machine.layout.pointer.size as u64
            } else {
                1
            };
            (part.address, part.size) = (start, (address - start).next_multiple_of(word));
            part.load_address = load.filter(|_| is(Section::Data)).unwrap_or(start);
        }

        let drift = self.areas.moves as i64;
        for index in 0..self.labels.len() {
            let (symbol, placed, at) = self.labels[index];
            self.values[symbol as usize] =
                Resolved { value: self.address(&self.placed[placed as usize], at) as i64, drift };
        }
        let [data, zeroed] = [Section::Data, Section::Zeroed].map(|section| &self.parts[section as usize]);
        let (top, end) =
            (self.areas.variables.map_or(self.areas.code, |pair| pair.0).end, zeroed.address + zeroed.size);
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
            self.areas.code.start,
            self.areas.code.end,
        ];
        for (value, mark) in self.values[4..].iter_mut().zip(marks) {
            *value = Resolved { value: mark as i64, drift };
        }
        for index in 0..self.aliases.len() {
            let (symbol, unit, definition) = self.aliases[index];
            self.values[symbol as usize] = match definition {
                Definition::Formula(formula) => {
                    combine(formula.operator, formula.operands.map(|value| self.resolve(unit, &value)))
                }
                _ => self.resolve(unit, &definition.values()[0]),
            };
        }
    }

    fn relax(&mut self) {
        let mut restless = vec![false; self.placed.len()];
        for pass in 0.. {
            self.place();
            let (mut forms, mut grew) = (std::mem::take(&mut self.forms), 0);
            for (placed, restless) in self.placed.iter().zip(&mut restless) {
                let at_once = std::mem::take(restless) && pass > PATIENT_PASSES || pass > 2 * PATIENT_PASSES;
                for (fragment, index) in placed.chunk.fragments.iter().zip(placed.first..) {
                    let here = placed.address + fragment.offset as u64 + self.grown[index];
                    let resolve = |value: &Value| self.resolve(placed.unit, value);
                    let form = fragment.open.grow(
                        self.machine,
                        forms[index],
                        here,
                        self.areas.moves,
                        at_once,
                        resolve,
                    );
                    if std::mem::replace(&mut forms[index], form) != form {
                        (*restless, grew) = (true, grew + 1);
                    }
                }
            }
            self.forms = forms;
            self.facts.passes.push((self.parts[0].size, grew));
            if grew == 0 {
                return;
            }
        }
    }

    fn check_room(&self) -> Result<()> {
        let (first, second) = (self.areas.code, self.areas.variables);
        let mut errors = Vec::new();
        for (area, is_second) in [(Some(first), false), (second.map(|pair| pair.0), true)] {
            let Some(area) = area else { continue };
            let holds =
                |section: usize| is_second == second.is_some_and(|(_, split)| section >= split as usize);
            let is_copied = |section: usize| {
                !is_second && self.parts[section].load_address != self.parts[section].address
            };
            let ends = self.parts[..USUAL].iter().enumerate().filter_map(|(section, part)| match () {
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

    /// A fixed section may not overlap anything else, and has values only where the image is.
    fn check_fixed(&self) -> Result<()> {
        let usual = tilecc_assembler::elf::SECTIONS.iter().map(|section| section.1);
        let parts: Vec<_> =
            usual.chain(self.fixed.iter().map(|section| &*section.0)).zip(&self.parts).collect();
        for (index, &(name, part)) in parts.iter().enumerate().skip(USUAL).filter(|own| own.1.1.size > 0) {
            let (start, end) = (part.address, part.address + part.size);
            let overlaps = |other: &Part| {
                other.size > 0
                    && [other.address, other.load_address]
                        .iter()
                        .any(|&at| at < end && start < at + other.size)
            };
            let has_values = self.placed.iter().filter(|placed| placed.part == index).any(|placed| {
                !placed.chunk.fragments.is_empty() || placed.chunk.bytes.iter().any(|&byte| byte != 0)
            });
            let fault = match parts[..index].iter().find(|other| overlaps(other.1)) {
                Some((other, _)) => format!("overlaps `{other}`"),
                None if has_values && !self.is_in_image(part) => {
                    format!("has values, but does not lie within {}", self.areas.code.name)
                }
                None => continue,
            };
            return Err(vec![Diagnostic::error(format!(
                "the section `{name}` at {start:#x}..{:#x} {fault}",
                end - 1
            ))]);
        }
        Ok(())
    }

    fn is_in_image(&self, part: &Part) -> bool {
        self.areas.code.start <= part.address && part.address + part.size <= self.areas.code.end
    }

    /// Fills in the parts' bytes, and returns the relocation table.
    fn write(&mut self) -> Result<Vec<u8>> {
        let mut all = vec![Vec::new(); self.parts.len()];
        let (mut relocations, mut errors) = (Vec::new(), Vec::new());
        for placed in self.placed.iter().filter(|placed| placed.chunk.section != Section::Zeroed) {
            let (out, start) = (&mut all[placed.part], self.parts[placed.part].address);
            out.resize((placed.address - start) as usize, 0);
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
                    self.areas.moves.then_some(&mut relocations),
                );
                if let Err(message) = outcome {
                    out.resize(
                        (here + fragment.open.size(&self.machine.isa, form, here) - start) as usize,
                        0,
                    );
                    if errors.len() < 20 && !self.options.lenient {
                        errors.push(placed.unit.error(placed.index, number, &message));
                    }
                }
            }
            out.extend_from_slice(&placed.chunk.bytes[copied..]);
        }
        if !relocations.is_empty() && !self.program.relocates && !self.options.lenient {
            errors.push(Diagnostic::error(
                "the program holds addresses, and has no start-up code to relocate them",
            ));
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        self.parts.iter_mut().zip(all).for_each(|(part, bytes)| part.bytes = bytes);
        Ok(if self.areas.moves && self.program.relocates {
            relocation_table(self.machine, &relocations)
        } else {
            Vec::new()
        })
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
        symbols.sort_by_key(|(_, symbol)| (symbol.section as u8, symbol.address));
        symbols.into_iter().map(|pair| pair.1).collect()
    }

    fn mentions(&self) -> stack::Mentions {
        let mut mentions = Vec::new();
        // Vectors, which only the hardware follows, have an address of their own or lie where a ROM starts.
        let is_bare = self.options.environment == Environment::Bare;
        let is_reset = |placed: &Placed| {
            is_bare
                && placed.part == Section::Code as usize
                && placed.address == self.parts[placed.part].address
        };
        for placed in &self.placed {
            let holds_vectors = placed.part >= USUAL || is_reset(placed);
            for (&Fragment { offset, ref open }, index) in placed.chunk.fragments.iter().zip(0..) {
                let end = index + u32::from(matches!(open, Open::Instruction(_)));
                if holds_vectors && end == index {
                    continue;
                }
                let [start, end] =
                    [index, end].map(|fragments| self.address(placed, Position { offset, fragments }));
                for symbol in open.values().iter().filter_map(|value| value.plus) {
                    mentions.push((
                        self.resolve(placed.unit, &Value::symbol(symbol, 0)).value as u64,
                        start..end,
                    ));
                }
            }
        }
        mentions
    }

    /// Each instruction that refers to a table of addresses in its own chunk, with those addresses.
    fn jump_tables(&self) -> stack::Tables {
        let homes: FxHashMap<u32, u32> = self.labels.iter().map(|label| (label.0, label.1)).collect();
        let home = |placed: &Placed, value: &Value| {
            homes.get(&self.program.meaning[(placed.unit.base + value.plus?.0) as usize]).copied()
        };
        let mut targets: FxHashMap<(u32, u32), std::rc::Rc<Vec<u64>>> = FxHashMap::default();
        for (table, own) in self.placed.iter().zip(0..) {
            for fragment in &table.chunk.fragments {
                if let Open::Data { value, .. } = fragment.open
                    && let Some(code) = home(table, &value)
                {
                    let address = self.resolve(table.unit, &Value { addend: 0, minus: None, ..value }).value;
                    std::rc::Rc::make_mut(targets.entry((own, code)).or_default()).push(address as u64);
                }
            }
        }
        let mut tables = Vec::new();
        for (placed, own) in self.placed.iter().zip(0..).filter(|pair| pair.0.chunk.section == Section::Code)
        {
            for (fragment, fragments) in placed.chunk.fragments.iter().zip(0..) {
                let used =
                    fragment.open.values().iter().find_map(|value| targets.get(&(home(placed, value)?, own)));
                let address = self.address(placed, Position { offset: fragment.offset, fragments });
                tables.extend(used.map(|targets| (address, targets.clone())));
            }
        }
        tables.sort_by_key(|table| table.0);
        tables
    }

    fn finish(mut self, mut table: Vec<u8>) -> Image {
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
        let (symbols, tables) =
            (self.symbols(), self.options.measures_stack.then(|| (self.jump_tables(), self.mentions())));
        if !self.fixed.is_empty() {
            lines.sort_by_key(|line| line.address);
        }
        let entry = self
            .program
            .entry
            .map(|symbol| self.values[self.program.meaning[symbol as usize] as usize].value as u64);
        table.resize(self.table_size as usize, 0);
        let data = &mut self.parts[Section::Data as usize];
        data.size += table.len() as u64;
        data.bytes.extend(table);
        let entry =
            entry.or(self.placed.first().map(|placed| placed.address)).unwrap_or(self.areas.code.start);
        let own = self.parts.split_off(USUAL);
        let in_image =
            self.fixed.iter().zip(own).filter(|(_, part)| !part.bytes.is_empty() && self.is_in_image(part));
        let fixed = in_image.map(|(section, part)| (section.0.clone(), part)).collect();
        let mut image = Image {
            environment: self.options.environment,
            entry,
            parts: std::array::from_fn(|index| std::mem::take(&mut self.parts[index])),
            fixed,
            symbols,
            files,
            lines,
            data_lines,
            notes,
            dwarf: Vec::new(),
            contributions,
            facts: LinkFacts { rom_end: self.areas.code.end, ..self.facts },
            symbol_source: None,
        };
        image.facts.stack = tables
            .map_or(Vec::new(), |(tables, mentions)| stack::measure(self.machine, &image, &tables, mentions));
        image
    }
}

/// Only sums and multiples move in step with the image. Anything else gets a drift that nothing can hold.
fn combine(operator: Binary, [left, right]: [Resolved; 2]) -> Resolved {
    let drift = match (operator, left.drift, right.drift) {
        (Binary::Add | Binary::Subtract, ..) => operator.apply(left.drift as u64, right.drift as u64) as i64,
        (_, 0, 0) => 0,
        (Binary::Multiply, drift, 0) => drift.wrapping_mul(right.value),
        (Binary::Multiply, 0, drift) => drift.wrapping_mul(left.value),
        _ => 0x5555_5555,
    };
    Resolved { value: operator.apply(left.value as u64, right.value as u64) as i64, drift }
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

fn ordered_aliases(program: &Program) -> Result<Vec<(u32, &Unit, Definition)>> {
    let alias = |number: u32| match program.symbol(number).definition {
        derived if !derived.values().is_empty() && number as usize >= MARKS.len() => {
            Some((number, program.owner(number), derived))
        }
        _ => None,
    };
    // Maps each alias that has been met to whether it is done.
    let (mut ordered, mut met) = (Vec::new(), FxHashMap::default());
    let mut stack: Vec<_> = (0..program.meaning.len() as u32).filter_map(alias).collect();
    while let Some(&(number, unit, definition)) = stack.last() {
        let used = definition.values().iter().flat_map(Value::symbols);
        let used = used.map(|symbol| program.meaning[(unit.base + symbol.0) as usize]);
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
