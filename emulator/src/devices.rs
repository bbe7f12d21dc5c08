//! Models of the chips that a memory map can hold. They run on the guest's cycles.

use crate::World;
use std::io;
use tilecc_machine::system::{Device, Region, RegionKind};

/// How often a UART that may interrupt looks for input.
const POLL_CYCLES: u64 = 8192;

/// A guest reads the line status before each write too, so only a run of reads is a wait for input.
const READS_OF_A_WAIT: u8 = 4;

pub struct Devices {
    /// One for each region.
    chips: Vec<Option<(Device, Chip)>>,
    /// The cycle count at which `advance` next has something to do.
    pub next_event: u64,
}

enum Chip {
    /// Reads back what was last written.
    Latch(u8),
    Uart(Uart),
}

/// A 16550 whose line is infinitely fast. The end of the input shows as a break.
#[derive(Default)]
struct Uart {
    registers: [u8; 8],
    divisor: [u8; 2],
    received: Option<u8>,
    ended: bool,
    status_reads: u8,
    /// The transmitter has become empty, and the guest has not yet been told.
    sent: bool,
    interrupting: bool,
}

const DATA: usize = 0;
const INTERRUPT_ENABLE: usize = 1;
const INTERRUPT_CAUSE: usize = 2;
const LINE_CONTROL: usize = 3;
const LINE_STATUS: usize = 5;
const MODEM_STATUS: usize = 6;

impl Devices {
    pub fn new(regions: &[Region]) -> Devices {
        let chip = |region: &Region| match region.kind {
            RegionKind::Device(device) if device.model == "uart16550" => {
                Some((device, Chip::Uart(Uart::default())))
            }
            RegionKind::Device(device) => Some((device, Chip::Latch(0))),
            _ => None,
        };
        Devices { chips: regions.iter().map(chip).collect(), next_event: u64::MAX }
    }

    pub fn read(&mut self, index: usize, offset: u64, world: &mut World) -> io::Result<u8> {
        self.next_event = 0;
        match &mut self.chips[index] {
            Some((device, Chip::Uart(uart))) => {
                uart.read(offset as usize % 8, device.console.then_some(world))
            }
            Some((_, Chip::Latch(byte))) => Ok(*byte),
            None => Ok(0),
        }
    }

    pub fn write(&mut self, index: usize, offset: u64, byte: u8, world: &mut World) -> io::Result<()> {
        self.next_event = 0;
        match &mut self.chips[index] {
            Some((device, Chip::Uart(uart))) => {
                uart.write(offset as usize % 8, byte, device.console.then_some(world))?
            }
            Some((_, Chip::Latch(held))) => *held = byte,
            None => {}
        }
        Ok(())
    }

    /// Sets a chip's bit in its interrupt register each time that it starts to ask.
    pub fn advance(&mut self, cycles: u64, world: &mut World, registers: &mut [u64]) -> io::Result<()> {
        if cycles < self.next_event {
            return Ok(());
        }
        let is_due = std::mem::replace(&mut self.next_event, u64::MAX) != 0;
        for (device, chip) in self.chips.iter_mut().flatten() {
            let (Chip::Uart(uart), Some((register, bit))) = (chip, device.interrupt) else { continue };
            if device.console && uart.registers[INTERRUPT_ENABLE] & 1 != 0 && !uart.ended {
                self.next_event = (cycles + 1).next_multiple_of(POLL_CYCLES);
                if is_due {
                    uart.receive(world)?;
                }
            }
            let asks = uart.cause() != 1;
            registers[register.0 as usize] |= ((asks && !uart.interrupting) as u64) << bit;
            uart.interrupting = asks;
        }
        Ok(())
    }
}

impl Uart {
    fn receive(&mut self, world: &mut World) -> io::Result<()> {
        if self.received.is_none() && !self.ended && world.is_input_ready() {
            self.received = world.read_byte()?;
            self.ended = self.received.is_none();
        }
        Ok(())
    }

    /// The most urgent cause of an interrupt, or 1 for none.
    fn cause(&self) -> u8 {
        match self.registers[INTERRUPT_ENABLE] {
            enabled if enabled & 4 != 0 && self.ended => 6,
            enabled if enabled & 1 != 0 && self.received.is_some() => 4,
            enabled if enabled & 2 != 0 && self.sent => 2,
            _ => 1,
        }
    }

    fn is_divisor(&self, register: usize) -> bool {
        register < 2 && self.registers[LINE_CONTROL] & 0x80 != 0
    }

    fn read(&mut self, register: usize, world: Option<&mut World>) -> io::Result<u8> {
        Ok(match register {
            _ if self.is_divisor(register) => self.divisor[register],
            DATA => {
                self.status_reads = 0;
                self.received.take().unwrap_or(0)
            }
            INTERRUPT_CAUSE => {
                let cause = self.cause();
                self.sent &= cause != 2;
                cause | if self.registers[INTERRUPT_CAUSE] & 1 != 0 { 0xC0 } else { 0 }
            }
            LINE_STATUS => {
                self.status_reads = self.status_reads.saturating_add(1);
                if let Some(world) = world.filter(|_| self.status_reads >= READS_OF_A_WAIT) {
                    self.receive(world)?;
                }
                0x60 | (self.ended as u8) << 4 | self.received.is_some() as u8
            }
            // Carrier, data set ready and clear to send.
            MODEM_STATUS => 0xB0,
            _ => self.registers[register],
        })
    }

    fn write(&mut self, register: usize, byte: u8, world: Option<&mut World>) -> io::Result<()> {
        match register {
            _ if self.is_divisor(register) => self.divisor[register] = byte,
            DATA => {
                (self.status_reads, self.sent) = (0, true);
                // The request drops while the byte is being sent.
                self.interrupting &= self.received.is_some();
                world.map_or(Ok(()), |world| world.write(&[byte]))?;
            }
            _ => {
                self.sent |= register == INTERRUPT_ENABLE;
                self.registers[register] = byte;
            }
        }
        Ok(())
    }
}
