//! The files that an image can be written as, and reading ROM images back.

use crate::image::Image;
use crate::rom::{Finish, LARGEST_ROM};
use std::fmt::Write;
use tilecc_assembler::elf::SCRIPT;
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_machine::Machine;

const ROW: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// ELF after a shell header that runs it.
    Executable,
    Elf,
    /// Raw bytes from the image's first address. An iVM `.b` file is this.
    Binary,
    IntelHex,
    SRecord,
    /// For Verilog's `$readmemh`.
    Verilog,
    Logisim,
}

/// Each format's name for `--oformat`, and its usual extensions.
const NAMES: [(Format, &str, &[&str]); 6] = [
    (Format::Elf, "elf", &["elf"]),
    (Format::Binary, "bin", &["bin", "b", "rom"]),
    (Format::IntelHex, "ihex", &["hex", "ihex"]),
    (Format::SRecord, "srec", &["srec", "s19", "s28", "s37"]),
    (Format::Verilog, "mem", &["mem"]),
    (Format::Logisim, "logisim", &["logisim"]),
];

impl Format {
    pub fn named(name: &str) -> Option<Format> {
        NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn for_extension(extension: &str) -> Option<Format> {
        NAMES.iter().find(|row| row.2.iter().any(|own| own.eq_ignore_ascii_case(extension))).map(|row| row.0)
    }
}

fn hex(bytes: &[u8], separator: &str) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(separator)
}

fn sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte))
}

impl Image {
    pub fn write(&self, machine: &Machine, format: Format) -> Result<Vec<u8>, Diagnostic> {
        match format {
            Format::Executable => Ok([&SCRIPT[..], &self.elf(machine)].concat()),
            Format::Elf => Ok(self.elf(machine)),
            _ => Ok(format.encode(self.start(), &self.rom(machine, &Finish::default())?, self.entry)),
        }
    }
}

impl Format {
    /// Whether it holds just the bytes of one memory.
    pub fn is_flat(self) -> bool {
        !matches!(self, Format::Executable | Format::Elf)
    }

    /// The file of a flat format, for bytes from the address `start`.
    pub fn encode(self, start: u64, bytes: &[u8], entry: u64) -> Vec<u8> {
        let rows = || bytes.chunks(ROW).map(|row| hex(row, " ") + "\n").collect::<String>();
        match self {
            Format::IntelHex => intel_hex(start, bytes).into(),
            Format::SRecord => s_records(start, bytes, entry).into(),
            Format::Verilog => rows().into(),
            Format::Logisim => format!("v2.0 raw\n{}", rows()).into(),
            _ => bytes.into(),
        }
    }
}

fn intel_hex(mut address: u64, mut bytes: &[u8]) -> String {
    let mut out = String::new();
    let mut record = |kind: u8, address: u16, data: &[u8]| {
        let fields = [&[data.len() as u8][..], &address.to_be_bytes(), &[kind], data].concat();
        let _ = writeln!(out, ":{}{:02X}", hex(&fields, ""), sum(&fields).wrapping_neg());
    };
    let mut upper = 0;
    // A row ends at a multiple of its length, so that none crosses 64 KiB.
    while let Some(row) =
        bytes.split_off(..bytes.len().min(ROW - address as usize % ROW)).filter(|row| !row.is_empty())
    {
        if std::mem::replace(&mut upper, (address >> 16) as u16) != upper {
            record(4, 0, &upper.to_be_bytes());
        }
        record(0, address as u16, row);
        address += row.len() as u64;
    }
    record(1, 0, &[]);
    out
}

fn s_records(start: u64, bytes: &[u8], entry: u64) -> String {
    let last = (start + bytes.len() as u64).saturating_sub(1);
    let width = (2..4).find(|width| last >> (8 * width) == 0).unwrap_or(4);
    let mut out = String::new();
    let mut record = |kind: usize, width: usize, address: u64, data: &[u8]| {
        let fields =
            [&[(width + data.len() + 1) as u8][..], &address.to_be_bytes()[8 - width..], data].concat();
        let _ = writeln!(out, "S{kind}{}{:02X}", hex(&fields, ""), !sum(&fields));
    };
    record(0, 2, 0, &[]);
    bytes
        .chunks(ROW)
        .zip((start..).step_by(ROW))
        .for_each(|(row, address)| record(width - 1, width, address, row));
    record(11 - width, width, entry, &[]);
    out
}

/// The bytes of a ROM image, from the address `start`.
pub fn read_rom(name: &str, format: Format, start: u64, text: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    if format == Format::Binary {
        return Ok(text.into());
    }
    let (mut bytes, mut base) = (Vec::new(), 0);
    for (line, number) in String::from_utf8_lossy(&tilecc_diagnostics::text(name, text)?).lines().zip(1..) {
        let line = line.split("//").next().unwrap_or_default().trim();
        if line.is_empty() || line == "v2.0 raw" {
            continue;
        }
        let next = start + bytes.len() as u64;
        let placed = read_line(format, line, next, &mut base).and_then(|(address, data)| {
            if !data.is_empty() {
                let offset = address.checked_sub(start).filter(|&offset| offset < LARGEST_ROM)? as usize;
                bytes.resize(bytes.len().max(offset + data.len()), 0);
                bytes[offset..][..data.len()].copy_from_slice(&data);
            }
            Some(())
        });
        let message = "this record is malformed, fails its checksum, or lies outside the ROM";
        placed.ok_or_else(|| Diagnostic::error(message).at(Place::line(name, number, line.as_bytes())))?;
    }
    Ok(bytes)
}

fn read_line(format: Format, line: &str, next: u64, base: &mut u64) -> Option<(u64, Vec<u8>)> {
    let pairs = |digits: &str| -> Option<Vec<u8>> {
        (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
    };
    let number = |bytes: &[u8]| bytes.iter().fold(0, |value, &byte| value << 8 | byte as u64);
    match format {
        Format::IntelHex => {
            let fields = pairs(line.strip_prefix(':')?).filter(|fields| sum(fields) == 0)?;
            let [_, high, low, kind, ref data @ .., _] = fields[..] else { return None };
            match kind {
                0 => return Some((base.checked_add(number(&[high, low]))?, data.into())),
                2 => *base = number(data) << 4,
                4 => *base = number(data) << 16,
                _ => {}
            }
            Some((0, Vec::new()))
        }
        Format::SRecord => {
            let fields = pairs(line.strip_prefix('S')?.get(1..)?).filter(|fields| sum(fields) == 0xFF)?;
            let Some(kind) = line[1..2].parse::<usize>().ok().filter(|kind| (1..=3).contains(kind)) else {
                return Some((0, Vec::new()));
            };
            Some((number(fields.get(1..kind + 2)?), fields.get(kind + 2..fields.len() - 1)?.into()))
        }
        _ => Some((
            next,
            line.split_whitespace().map(|word| u8::from_str_radix(word, 16).ok()).collect::<Option<_>>()?,
        )),
    }
}
