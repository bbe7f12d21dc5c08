//! An image as the bytes of one memory: filled, padded, summed, and shared among chips.

use crate::image::Image;
use tilecc_assembler::relax::put_number;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::{Environment, Machine};

pub const LARGEST_ROM: u64 = 1 << 28;
const MOST_CHIPS: usize = 256;
/// What an EPROM holds where it has not been programmed.
const ERASED: u8 = 0xFF;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Finish {
    /// For gaps and padding.
    pub fill: Option<u8>,
    /// The size to pad to; `Some(None)` is that of the ROM.
    pub pad: Option<Option<u64>>,
    /// With its address, unless it comes last.
    pub checksum: Option<(Checksum, Option<u64>)>,
    /// How many byte-wide chips lie side by side on the bus.
    pub lanes: Option<usize>,
    pub chip_size: Option<usize>,
}

/// Each is taken over all the image's other bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    /// The byte that makes the sum of all bytes 0.
    Sum8,
    Sum16,
    /// CCITT's, starting from 0xFFFF.
    Crc16,
    /// zlib's.
    Crc32,
}

impl Checksum {
    pub const NAMES: [(&str, Checksum); 4] = [
        ("sum8", Checksum::Sum8),
        ("sum16", Checksum::Sum16),
        ("crc16", Checksum::Crc16),
        ("crc32", Checksum::Crc32),
    ];

    fn size(self) -> u8 {
        [1, 2, 2, 4][self as usize]
    }

    fn of(self, bytes: &[u8]) -> i64 {
        let sum = || bytes.iter().map(|&byte| i64::from(byte)).sum::<i64>();
        match self {
            Checksum::Sum8 => -sum(),
            Checksum::Sum16 => sum(),
            Checksum::Crc16 => crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740).checksum(bytes).into(),
            Checksum::Crc32 => crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(bytes).into(),
        }
    }
}

impl Image {
    /// The address of the first byte.
    pub fn start(&self) -> u64 {
        self.parts[0].load_address
    }

    pub fn rom(&self, machine: &Machine, finish: &Finish) -> Result<Vec<u8>, Diagnostic> {
        let failure = |message: String| Err(Diagnostic::error(message));
        if self.environment == Environment::Hosted && machine.system.hosted.separate_code {
            let name = machine.name;
            return failure(format!(
                "a hosted program for {name} has two address spaces, and cannot be one memory image"
            ));
        }
        let start = self.start();
        let spans: Vec<(u64, &[u8])> = self
            .loaded_parts()
            .map(|(part, _)| (part.load_address.wrapping_sub(start), &part.bytes[..]))
            .collect();
        let used = spans.iter().map(|&(at, bytes)| at.saturating_add(bytes.len() as u64)).max().unwrap_or(0);
        let padded = finish.pad.map(|size| size.unwrap_or(self.facts.rom_end.saturating_sub(start)));
        let checksum = finish.checksum.map(|(kind, address)| {
            let last = padded.map_or(used, |size| size.saturating_sub(kind.size().into()));
            let at = address.map_or(last, |address| address.wrapping_sub(start));
            (kind, at..at.saturating_add(kind.size().into()))
        });
        let needed = checksum.as_ref().map_or(used, |(_, place)| used.max(place.end));
        let room = padded.or(checksum.as_ref().map(|_| self.facts.rom_end.saturating_sub(start)));
        if let Some(room) = room.filter(|&room| needed > room) {
            return failure(format!("the image is {} bytes too big for a size of {room}", needed - room));
        }
        let size = padded.unwrap_or(needed);
        if size > LARGEST_ROM.max(spans.iter().map(|span| 2 * span.1.len() as u64).sum()) {
            return failure(format!(
                "an image may have {LARGEST_ROM} bytes of padding, and this one would have {size} in all"
            ));
        }
        let fill = finish.fill.unwrap_or(if self.environment == Environment::Bare { ERASED } else { 0 });
        let mut rom = vec![fill; size as usize];
        spans.iter().for_each(|&(at, bytes)| rom[at as usize..][..bytes.len()].copy_from_slice(bytes));
        if let Some((kind, place)) = checksum {
            if spans.iter().any(|&(at, bytes)| at < place.end && place.start < at + bytes.len() as u64) {
                return failure(format!(
                    "the checksum at {:#x} would overwrite the program",
                    start + place.start
                ));
            }
            let (place, mut bytes) = (place.start as usize..place.end as usize, Vec::new());
            put_number(
                machine,
                kind.of(&[&rom[..place.start], &rom[place.end..]].concat()),
                kind.size(),
                &mut bytes,
            );
            rom[place].copy_from_slice(&bytes);
        }
        Ok(rom)
    }
}

impl Finish {
    /// The contents of each chip: those side by side, and then the next bank. None if the ROM is one chip.
    pub fn chips(&self, rom: &[u8]) -> Result<Vec<Vec<u8>>, Diagnostic> {
        if self.lanes.is_none() && self.chip_size.is_none() {
            return Ok(Vec::new());
        }
        let lanes = self.lanes.unwrap_or(1).max(1);
        let banks = rom.chunks(self.chip_size.map_or(rom.len(), |size| size.saturating_mul(lanes)).max(1));
        if banks.len().saturating_mul(lanes) > MOST_CHIPS {
            return Err(Diagnostic::error(format!("an image may be split among {MOST_CHIPS} chips at most")));
        }
        let lanes_of = |bank: &[u8]| -> Vec<Vec<u8>> {
            (0..lanes).map(|lane| bank.iter().skip(lane).step_by(lanes).copied().collect()).collect()
        };
        Ok(banks.flat_map(lanes_of).collect())
    }
}
