//! A 16550 whose line is infinitely fast. The end of the input shows as a break.

use super::{Bus, Chip};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::collections::VecDeque;
use std::io::{self, Read, Write};

/// How often a UART that may interrupt looks for input.
const POLL_CYCLES: u64 = 8192;
/// A guest reads the line status before each write too, so only a run of reads is a wait for input.
const READS_OF_A_WAIT: u8 = 4;
const FIFO_BYTES: usize = 16;

const DATA: usize = 0;
const INTERRUPT_ENABLE: usize = 1;
const INTERRUPT_CAUSE: usize = 2;
const LINE_CONTROL: usize = 3;
const MODEM_CONTROL: usize = 4;
const LINE_STATUS: usize = 5;
const MODEM_STATUS: usize = 6;

#[derive(Default)]
pub struct Uart {
    is_console: bool,
    registers: [u8; 8],
    divisor: [u8; 2],
    /// The line gives one byte at a time, so none is ever lost. Only the loopback gives more.
    received: VecDeque<u8>,
    ended: bool,
    /// The guest has read the line status since the input ended.
    knows_of_end: bool,
    status_reads: u8,
    /// The transmitter has become empty, and the guest has not yet been told.
    sent: bool,
    next_poll: Option<u64>,
}

impl Uart {
    pub fn new(is_console: bool) -> Uart {
        Uart { is_console, ..Uart::default() }
    }

    fn loops_back(&self) -> bool {
        self.registers[MODEM_CONTROL] & 0x10 != 0
    }

    fn has_input(&self, bus: &Bus) -> bool {
        !self.ended && !self.loops_back() && (self.is_console || bus.world.board.serial_input.is_some())
    }

    fn receive(&mut self, bus: &mut Bus) -> io::Result<()> {
        if !self.received.is_empty() || !self.has_input(bus) {
            return Ok(());
        }
        let byte = if let Some(file) = bus.world.board.serial_input.as_mut().filter(|_| !self.is_console) {
            if poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&Timespec::default())) == Ok(0) {
                return Ok(());
            }
            let mut byte = [0];
            (file.read(&mut byte)? == 1).then_some(byte[0])
        } else if bus.world.is_input_ready() {
            bus.world.read_byte()?
        } else {
            return Ok(());
        };
        self.ended = byte.is_none();
        self.received.extend(byte);
        Ok(())
    }

    fn send(&mut self, byte: u8, bus: &mut Bus) -> io::Result<()> {
        if self.loops_back() {
            self.received.extend((self.received.len() < FIFO_BYTES).then_some(byte));
            Ok(())
        } else if self.is_console {
            bus.world.write(&[byte])
        } else {
            bus.world.board.serial_output.as_mut().map_or(Ok(()), |file| file.write_all(&[byte]))
        }
    }

    /// The most urgent cause of an interrupt, or 1 for none.
    fn cause(&self) -> u8 {
        match self.registers[INTERRUPT_ENABLE] {
            enabled if enabled & 4 != 0 && self.ended && !self.knows_of_end => 6,
            enabled if enabled & 1 != 0 && !self.received.is_empty() => 4,
            enabled if enabled & 2 != 0 && self.sent => 2,
            _ => 1,
        }
    }

    fn is_divisor(&self, register: usize) -> bool {
        register < 2 && self.registers[LINE_CONTROL] & 0x80 != 0
    }
}

impl Chip for Uart {
    fn read(&mut self, offset: u64, bus: &mut Bus) -> io::Result<u8> {
        Ok(match offset as usize % 8 {
            register if self.is_divisor(register) => self.divisor[register],
            DATA => {
                self.status_reads = 0;
                self.received.pop_front().unwrap_or(0)
            }
            INTERRUPT_CAUSE => {
                let cause = self.cause();
                self.sent &= cause != 2;
                cause | if self.registers[INTERRUPT_CAUSE] & 1 != 0 { 0xC0 } else { 0 }
            }
            LINE_STATUS => {
                self.status_reads = self.status_reads.saturating_add(1);
                if self.status_reads >= READS_OF_A_WAIT {
                    self.receive(bus)?;
                }
                self.knows_of_end = self.ended;
                0x60 | u8::from(self.ended) << 4 | u8::from(!self.received.is_empty())
            }
            MODEM_STATUS if self.loops_back() => {
                let control = self.registers[MODEM_CONTROL];
                (control & 0x0C) << 4 | (control & 1) << 5 | (control & 2) << 3
            }
            // Carrier, data set ready and clear to send.
            MODEM_STATUS => 0xB0,
            register => self.registers[register],
        })
    }

    fn write(&mut self, offset: u64, byte: u8, bus: &mut Bus) -> io::Result<()> {
        match offset as usize % 8 {
            register if self.is_divisor(register) => self.divisor[register] = byte,
            DATA => {
                // The request drops while the byte is being sent.
                (self.status_reads, self.sent) = (0, false);
                bus.request.set(self.cause() != 1);
                self.sent = true;
                self.send(byte, bus)?;
            }
            register => {
                self.sent |= register == INTERRUPT_ENABLE;
                self.registers[register] = byte;
            }
        }
        Ok(())
    }

    fn advance(&mut self, bus: &mut Bus) -> io::Result<u64> {
        let listens = self.registers[INTERRUPT_ENABLE] & 1 != 0 && self.has_input(bus);
        if listens && self.next_poll.is_some_and(|due| bus.cycles >= due) {
            self.receive(bus)?;
        }
        self.next_poll = listens.then(|| (bus.cycles + 1).next_multiple_of(POLL_CYCLES));
        bus.request.set(self.cause() != 1);
        Ok(self.next_poll.unwrap_or(u64::MAX))
    }
}
