//! An ATA disk behind an 82C55, whose ports A and B are the data bus and whose port C drives the other lines.
//!
//! The lowest address line is inverted, so the order is B, A, the mode, C. The disk is drive 0. It is never busy,
//! and each sector that the guest writes goes to the file at once.

use super::{Bus, Chip};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

const SECTOR: usize = 512;

/// Port C, above the register's number.
const SELECT_COMMAND: u8 = 0x08;
const SELECT_CONTROL: u8 = 0x10;
const WRITE: u8 = 0x20;
const READ: u8 = 0x40;
const RESET: u8 = 0x80;

const DATA: usize = 0;
const ERROR: usize = 1;
const COUNT: usize = 2;
const FIRST: usize = 3;
const CYLINDER: usize = 4;
const DRIVE: usize = 6;
const STATUS: usize = 7;

const READY: u8 = 0x50;
const WANTS_DATA: u8 = 0x08;
const FAILED: u8 = 0x01;
const ABORTED: u8 = 0x04;
const NO_SUCH_SECTOR: u8 = 0x10;
const UNREADABLE: u8 = 0x40;

pub struct Interface {
    /// What the guest has written to ports A and B, and what the disk last put on them.
    output: [u8; 2],
    input: [u8; 2],
    mode: u8,
    lines: u8,
    disk: Option<Disk>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transfer {
    Reading,
    Writing,
    Identity,
}

struct Disk {
    sectors: u64,
    heads: u64,
    track: u64,
    registers: [u8; 8],
    control: u8,
    is_asking: bool,
    transfer: Option<Transfer>,
    buffer: [u8; SECTOR],
    done: usize,
}

impl Interface {
    pub fn new(file: Option<&File>) -> Interface {
        let size = file.map(|mut file| io::Seek::seek(&mut file, io::SeekFrom::End(0)).unwrap_or(0));
        let disk = size.map(|size| Disk::new((size / SECTOR as u64).min(1 << 28)));
        Interface { output: [0; 2], input: [0; 2], mode: 0x9B, lines: 0, disk }
    }

    /// The disk answers a read as it starts, and takes a write as it ends.
    fn drive_lines(&mut self, lines: u8, bus: &mut Bus) {
        let before = std::mem::replace(&mut self.lines, lines);
        let Some(disk) = &mut self.disk else { return };
        let selected = |lines: u8| (lines & (SELECT_COMMAND | SELECT_CONTROL), usize::from(lines & 7));
        if lines & RESET != 0 {
            *disk = Disk::new(disk.sectors);
        } else if before & !lines & WRITE != 0 {
            match selected(before) {
                (SELECT_COMMAND, register) => disk.write(register, self.output, bus),
                (SELECT_CONTROL, 6) if self.output[0] & 4 != 0 => *disk = Disk::new(disk.sectors),
                (SELECT_CONTROL, 6) => disk.control = self.output[0],
                _ => {}
            }
        } else if lines & READ != 0 && (before & READ == 0 || selected(before) != selected(lines)) {
            self.input = match selected(lines) {
                (SELECT_COMMAND, register) => disk.read(register, bus),
                (SELECT_CONTROL, 6) => [disk.status(), 0],
                _ => [0; 2],
            };
        }
        bus.request.set(disk.is_asking && disk.control & 2 == 0);
    }
}

impl Chip for Interface {
    fn read(&mut self, offset: u64, _: &mut Bus) -> io::Result<u8> {
        let port = |index: usize, direction: u8| {
            if self.mode & direction != 0 { self.input[index] } else { self.output[index] }
        };
        Ok([port(1, 0x02), port(0, 0x10), self.mode, self.lines][offset as usize % 4])
    }

    fn write(&mut self, offset: u64, byte: u8, bus: &mut Bus) -> io::Result<()> {
        match offset % 4 {
            0 => self.output[1] = byte,
            1 => self.output[0] = byte,
            2 if byte & 0x80 != 0 => {
                self.drive_lines(0, bus);
                (self.mode, self.output) = (byte, [0; 2]);
            }
            // Sets or clears one bit of port C.
            2 => self.drive_lines(self.lines & !(1 << (byte >> 1 & 7)) | (byte & 1) << (byte >> 1 & 7), bus),
            _ => self.drive_lines(byte, bus),
        }
        Ok(())
    }
}

impl Disk {
    fn new(sectors: u64) -> Disk {
        let registers = [0, 1, 1, 1, 0, 0, 0, READY];
        Disk {
            sectors,
            heads: 16,
            track: 63,
            registers,
            control: 0,
            is_asking: false,
            transfer: None,
            buffer: [0; SECTOR],
            done: 0,
        }
    }

    fn is_selected(&self) -> bool {
        self.registers[DRIVE] & 0x10 == 0
    }

    fn status(&self) -> u8 {
        if self.is_selected() { self.registers[STATUS] } else { 0 }
    }

    fn uses_block_numbers(&self) -> bool {
        self.registers[DRIVE] & 0x40 != 0
    }

    /// The sector that the registers name, if the disk has it.
    fn sector(&self) -> Option<u64> {
        let [first, low, high, head] =
            [FIRST, CYLINDER, CYLINDER + 1, DRIVE].map(|index| u64::from(self.registers[index]));
        let (cylinder, head) = (high << 8 | low, head & 15);
        let sector = match self.uses_block_numbers() {
            true => head << 24 | cylinder << 8 | first,
            false if head >= self.heads || first > self.track => return None,
            false => (cylinder * self.heads + head) * self.track + first.checked_sub(1)?,
        };
        (sector < self.sectors).then_some(sector)
    }

    /// Moves on to the next sector. Returns whether the command has one.
    fn step(&mut self) -> bool {
        self.registers[COUNT] = self.registers[COUNT].wrapping_sub(1);
        let Some(next) = self.sector().filter(|_| self.registers[COUNT] != 0).map(|sector| sector + 1) else {
            return false;
        };
        let (first, cylinder, head) = match self.uses_block_numbers() {
            true => (next, next >> 8, next >> 24),
            false => (next % self.track + 1, next / self.track / self.heads, next / self.track % self.heads),
        };
        let drive = self.registers[DRIVE] & 0xF0 | head as u8 & 15;
        self.registers[FIRST..=DRIVE].copy_from_slice(&[
            first as u8,
            cylinder as u8,
            (cylinder >> 8) as u8,
            drive,
        ]);
        true
    }

    /// Ends a step of a command, with a transfer to come or with an error's code.
    fn report(&mut self, outcome: Result<Option<Transfer>, u8>) {
        (self.transfer, self.done, self.is_asking) = (outcome.ok().flatten(), 0, true);
        self.registers[ERROR] = outcome.err().unwrap_or(0);
        self.registers[STATUS] =
            READY | outcome.map_or(FAILED, |transfer| transfer.map_or(0, |_| WANTS_DATA));
    }

    fn load(&mut self, bus: &Bus) -> Result<Option<Transfer>, u8> {
        let (sector, file) = self.sector().zip(bus.world.board.disk.as_ref()).ok_or(NO_SUCH_SECTOR)?;
        file.read_exact_at(&mut self.buffer, sector * SECTOR as u64).map_err(|_| UNREADABLE)?;
        Ok(Some(Transfer::Reading))
    }

    fn save(&mut self, bus: &Bus) -> Result<Option<Transfer>, u8> {
        let (sector, file) = self.sector().zip(bus.world.board.disk.as_ref()).ok_or(NO_SUCH_SECTOR)?;
        file.write_all_at(&self.buffer, sector * SECTOR as u64).map_err(|_| ABORTED)?;
        Ok(self.step().then_some(Transfer::Writing))
    }

    fn read(&mut self, register: usize, bus: &Bus) -> [u8; 2] {
        match (register, self.transfer) {
            (DATA, Some(transfer @ (Transfer::Reading | Transfer::Identity))) => {
                let word = [self.buffer[self.done], self.buffer[self.done + 1]];
                self.done += 2;
                if self.done == SECTOR && transfer == Transfer::Reading && self.step() {
                    let outcome = self.load(bus);
                    self.report(outcome);
                } else if self.done == SECTOR {
                    (self.transfer, self.registers[STATUS]) = (None, READY);
                }
                word
            }
            (STATUS, _) => {
                self.is_asking &= !self.is_selected();
                [self.status(), 0]
            }
            _ => [self.registers[register], 0],
        }
    }

    fn write(&mut self, register: usize, word: [u8; 2], bus: &mut Bus) {
        match register {
            DATA if self.transfer == Some(Transfer::Writing) => {
                self.buffer[self.done..][..2].copy_from_slice(&word);
                self.done += 2;
                if self.done == SECTOR {
                    let outcome = self.save(bus);
                    self.report(outcome);
                }
            }
            STATUS if self.is_selected() => {
                bus.request.set(false);
                let outcome = self.command(word[0], bus);
                self.report(outcome);
                // The first sector of a write is asked for without an interrupt.
                self.is_asking = self.transfer != Some(Transfer::Writing);
            }
            DATA | ERROR | STATUS => {}
            _ => self.registers[register] = word[0],
        }
    }

    fn command(&mut self, code: u8, bus: &Bus) -> Result<Option<Transfer>, u8> {
        match code {
            0x20 | 0x21 => self.load(bus),
            0x30 | 0x31 => self.sector().map(|_| Some(Transfer::Writing)).ok_or(NO_SUCH_SECTOR),
            0x40 | 0x41 => {
                while self.load(bus).map(|_| self.step())? {}
                Ok(None)
            }
            0x91 if self.registers[COUNT] != 0 => {
                (self.heads, self.track) =
                    (u64::from(self.registers[DRIVE] & 15) + 1, self.registers[COUNT].into());
                Ok(None)
            }
            0xEC => {
                self.identify();
                Ok(Some(Transfer::Identity))
            }
            // Recalibrate, seek, power modes, flush and features.
            0x10..=0x1F | 0x70..=0x7F | 0xE0..=0xE3 | 0xE6 | 0xE7 | 0xEF => Ok(None),
            _ => Err(ABORTED),
        }
    }

    fn identify(&mut self) {
        let cylinders = |heads: u64, track: u64| (self.sectors / heads / track).min(0xFFFF);
        let present = cylinders(self.heads, self.track);
        let reach = present * self.heads * self.track;
        #[rustfmt::skip]
        let words = [
            (0, 0x40), (1, cylinders(16, 63)), (3, 16), (6, 63), (49, 0x200), (53, 1), (54, present), (55, self.heads),
            (56, self.track), (57, reach), (58, reach >> 16), (60, self.sectors), (61, self.sectors >> 16),
        ];
        self.buffer = [0; SECTOR];
        for (index, word) in words {
            self.buffer[2 * index..][..2].copy_from_slice(&(word as u16).to_le_bytes());
        }
        // Each word of a text has its first letter in its high byte.
        for (first, text) in [
            (10, format!("{:20}", 1)),
            (23, format!("{:8}", "1.0")),
            (27, format!("{:40}", "tilecc disk image")),
        ] {
            text.bytes().enumerate().for_each(|(index, byte)| self.buffer[2 * first + (index ^ 1)] = byte);
        }
    }
}
