//! An image as assembly that gives the same bytes again.
//!
//! Code is decoded from its first byte on, and every place that it jumps to gets a label. An instruction is
//! written as bytes if the assembler might choose another form for it: either now, or while relaxation has the
//! instructions around it in their shortest forms.

use crate::image::{Image, Part};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::fmt::Write;
use tilecc_assembler::decode::{Decoded, Decoder};
use tilecc_machine::meaning::mask;
use tilecc_machine::{Machine, Style};
use tilecc_syntax::Section;

const ROW: usize = 8;
/// So many equal bytes are data or padding.
const LONG_RUN: usize = 16;

struct Writer<'a> {
    machine: &'static Machine,
    decoder: Decoder,
    image: &'a Image,
    taken: FxHashSet<String>,
    out: String,
}

type Labels = BTreeMap<u64, Vec<String>>;

pub fn disassemble(machine: &'static Machine, image: &Image) -> String {
    let decoder = Decoder::new(&machine.isa);
    let mut writer = Writer { machine, decoder, image, taken: FxHashSet::default(), out: String::new() };
    for (section, _) in tilecc_assembler::elf::SECTIONS {
        writer.part(section, None, image.part(section));
    }
    for (name, part) in &image.fixed {
        writer.part(Section::Constants, Some(name), part);
    }
    writer.out
}

fn run_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == bytes[0]).count()
}

impl Writer<'_> {
    fn is_stack(&self) -> bool {
        self.machine.assembly.style == Style::Stack
    }

    fn directive(&self, standard: &'static str) -> &'static str {
        self.machine
            .assembly
            .directives
            .iter()
            .find(|pair| pair.0 == standard)
            .map_or(standard, |pair| pair.1)
    }

    /// Static names repeat, and a raw image's may be anything.
    fn unique(&mut self, name: &str, address: u64) -> String {
        let is_name = name.chars().all(tilecc_syntax::template::is_name_letter)
            && !name.starts_with(|first: char| first.is_ascii_digit() || first == '$' && self.is_stack());
        let mut name = if is_name && !name.is_empty() { name.into() } else { format!("at_{address:04x}") };
        while !self.taken.insert(name.clone()) {
            name += &format!("_{address:x}");
        }
        name
    }

    fn part(&mut self, section: Section, name: Option<&str>, part: &Part) {
        if part.size == 0 {
            return;
        }
        self.out += &match (self.is_stack(), name) {
            (true, _) => format!(
                "\n#: chunk {}\n#: retain\n",
                ["code", "constants", "data", "zeroed"][section as usize]
            ),
            (false, Some(name)) => format!("\n\t.section {name},\"a\"\n\t.retain\n"),
            (false, None) => {
                format!(
                    "\n\t{}\n\t.retain\n",
                    self.directive([".text", ".rodata", ".data", ".bss"][section as usize])
                )
            }
        };
        let (range, mut labels) = (part.address..part.address + part.size, Labels::new());
        for symbol in &self.image.symbols {
            if (symbol.section == section || name.is_some()) && range.contains(&symbol.address) {
                labels.entry(symbol.address).or_default().push(self.unique(&symbol.name, symbol.address));
            }
        }
        if section == Section::Code {
            return self.code(part, labels);
        }
        let starts = labels.keys().copied().filter(|&start| start > range.start);
        for (start, end) in std::iter::once(range.start).chain(starts.clone()).zip(starts.chain([range.end]))
        {
            self.labels(&labels, start);
            match part.bytes.get((start - part.address) as usize..(end - part.address) as usize) {
                Some(bytes) => self.data(start, bytes),
                None => self.repeated(start, 0, end - start),
            }
        }
    }

    fn labels(&mut self, labels: &Labels, address: u64) {
        labels.get(&address).into_iter().flatten().for_each(|label| _ = writeln!(self.out, "{label}:"));
    }

    fn line(&mut self, text: &str, address: u64, remark: &str) {
        let line = format!(
            "\t{:31} {} {address:04x}: {remark}",
            text.replace('\t', " "),
            self.machine.assembly.comment
        );
        let _ = writeln!(self.out, "{}", line.trim_end());
    }

    fn bytes_text(&self, bytes: &[u8]) -> String {
        let numbers: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        match self.is_stack() {
            true => format!("data1 [{}]", numbers.join(" ")),
            false => format!("{} {}", self.directive(".byte"), numbers.join(",")),
        }
    }

    fn repeated(&mut self, address: u64, byte: u8, count: u64) {
        let text = match (self.is_stack(), byte) {
            (true, _) => format!("data1 [{byte}] * {count}"),
            (false, 0) => format!("{} {count}", self.directive(".zero")),
            (false, _) => format!(".space {count},{byte:#04x}"),
        };
        self.line(&text, address, "");
    }

    fn data(&mut self, mut address: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let mut size = run_length(bytes);
            if size >= LONG_RUN {
                self.repeated(address, bytes[0], size as u64);
            } else {
                size = bytes.len().min(ROW);
                let shown =
                    |&byte: &u8| if byte.is_ascii_graphic() || byte == b' ' { byte as char } else { '.' };
                self.line(
                    &self.bytes_text(&bytes[..size]),
                    address,
                    &bytes[..size].iter().map(shown).collect::<String>(),
                );
            }
            (address, bytes) = (address + size as u64, &bytes[size..]);
        }
    }

    /// The instructions and the stretches of other bytes, with their addresses.
    fn sweep<'p>(&self, part: &'p Part, labels: &Labels) -> Vec<(u64, &'p [u8], Option<Decoded>)> {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < part.bytes.len() {
            let address = part.address + offset as u64;
            // Data among the code must not swallow the start of the next function.
            let room =
                labels.range(address + 1..).next().map_or(usize::MAX, |label| (label.0 - address) as usize);
            let rest = &part.bytes[offset..];
            let rest = &rest[..room.min(rest.len())];
            let run = run_length(rest);
            let is_padding = run >= LONG_RUN && matches!(rest[0], 0 | 0xFF);
            let decoded = self.decoder.decode_slice(address, rest).filter(|_| !is_padding);
            let smallest =
                self.machine.isa.instructions.iter().map(|instruction| usize::from(instruction.size));
            let size = match decoded {
                Some(decoded) => decoded.instruction.size.into(),
                None => smallest
                    .min()
                    .map_or(1, |unit| if is_padding { run - run % unit } else { unit.min(rest.len()) }),
            };
            pieces.push((address, &rest[..size], decoded));
            offset += size;
        }
        pieces
    }

    fn code(&mut self, part: &Part, mut labels: Labels) {
        let (isa, pieces) = (&self.machine.isa, self.sweep(part, &labels));
        let target = |decoded: &Decoded| {
            Some(decoded.operand(decoded.relative_operand()?) as u64 & mask(isa.word_bits.into()))
        };
        // Where each piece would be with every branch in its shortest form.
        let (mut shortest, mut at) = (FxHashMap::default(), part.address);
        for &(address, bytes, decoded) in &pieces {
            shortest.insert(address, at);
            let branch = decoded.filter(|decoded| decoded.relative_operand().is_some());
            at += branch.map_or(bytes.len() as u64, |own| {
                isa.operation(own.instruction.operation).forms[0].size.into()
            });
        }
        for address in pieces.iter().filter_map(|piece| target(piece.2.as_ref()?)) {
            if shortest.contains_key(&address) && !labels.contains_key(&address) {
                labels.insert(address, vec![self.unique("", address)]);
            }
        }
        for &(address, bytes, decoded) in &pieces {
            self.labels(&labels, address);
            let Some(decoded) = decoded else {
                self.data(address, bytes);
                continue;
            };
            let name = |address: u64| Some(labels.get(&address)?[0].clone());
            let stays = decoded.relative_operand().zip(target(&decoded)).is_none_or(|(index, target)| {
                let (mut operands, operation) = (decoded.operands(), decoded.instruction.operation);
                let Some(&nearest) = shortest.get(&target) else { return false };
                operands[index] = nearest as i64;
                isa.select(operation, &operands, shortest[&address])
                    .is_some_and(|form| usize::from(form.size) == bytes.len())
            });
            let text = self.decoder.text(&decoded, name).replace('\t', " ");
            let statement = match self.is_stack() {
                true => {
                    let (operand, label) =
                        (decoded.operands().first().copied(), target(&decoded).and_then(name));
                    tilecc_syntax::plain_statement(isa, decoded.instruction, operand, label.as_deref())
                }
                false => Some(text.clone()),
            };
            let hex: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            match statement.filter(|_| stays && decoded.is_usual(isa)) {
                Some(statement) if statement == text => self.line(&statement, address, &hex.join(" ")),
                Some(statement) => self.line(&statement, address, &format!("{}  {text}", hex.join(" "))),
                None => self.line(&self.bytes_text(bytes), address, &text),
            }
        }
    }
}
