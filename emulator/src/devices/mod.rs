//! Models of the chips that a memory map can hold. They run on the guest's cycles.

mod clock;
mod ide;
mod uart;

use crate::World;
use std::fs::File;
use std::io::{self, Write};
use tilecc_machine::isa::RegisterId;
use tilecc_machine::system::{Region, RegionKind};

/// What is plugged into the devices.
#[derive(Default)]
pub struct Board {
    pub switches: u8,
    /// Prints each byte that goes to a display on the standard error.
    pub shows_display: bool,
    pub disk: Option<File>,
    /// The other end of a UART that is not the console.
    pub serial_input: Option<File>,
    pub serial_output: Option<File>,
    /// What a clock shows at reset, in seconds since 1970.
    pub time: u64,
}

/// What a chip has at hand.
struct Bus<'a, 'w> {
    cycles: u64,
    world: &'a mut World<'w>,
    request: &'a mut Request,
}

/// A chip's interrupt line.
#[derive(Default)]
struct Request {
    is_high: bool,
    has_risen: bool,
}

trait Chip {
    fn read(&mut self, offset: u64, bus: &mut Bus) -> io::Result<u8>;

    fn write(&mut self, offset: u64, byte: u8, bus: &mut Bus) -> io::Result<()>;

    /// Catches up with the time. Gives the cycle count at which it next has something to do.
    fn advance(&mut self, _bus: &mut Bus) -> io::Result<u64> {
        Ok(u64::MAX)
    }
}

struct Socket {
    chip: Box<dyn Chip>,
    request: Request,
    interrupt: Option<(RegisterId, u8)>,
}

pub struct Devices {
    /// One for each region.
    sockets: Vec<Option<Socket>>,
    /// The cycle count at which `advance` next has something to do.
    pub next_event: u64,
}

impl Request {
    fn set(&mut self, is_high: bool) {
        self.has_risen |= is_high && !self.is_high;
        self.is_high = is_high;
    }
}

impl Devices {
    /// `hertz` is the number of cycles in a second.
    pub fn new(regions: &[Region], hertz: u64, board: &Board) -> Devices {
        let socket = |region: &Region| {
            let RegionKind::Device(device) = region.kind else { return None };
            let chip: Box<dyn Chip> = match device.model {
                "uart16550" => Box::new(uart::Uart::new(device.console)),
                "rtc72421" => Box::new(clock::Clock::new(hertz, board.time)),
                "ide82c55" => Box::new(ide::Interface::new(board.disk.as_ref())),
                "switches" => Box::new(Switches),
                model => Box::new(Latch { byte: 0, is_display: model == "display" }),
            };
            Some(Socket { chip, request: Request::default(), interrupt: device.interrupt })
        };
        Devices { sockets: regions.iter().map(socket).collect(), next_event: u64::MAX }
    }

    pub fn read(&mut self, index: usize, offset: u64, cycles: u64, world: &mut World) -> io::Result<u8> {
        self.next_event = 0;
        let Some(Socket { chip, request, .. }) = &mut self.sockets[index] else { return Ok(0) };
        chip.read(offset, &mut Bus { cycles, world, request })
    }

    pub fn write(
        &mut self,
        index: usize,
        offset: u64,
        byte: u8,
        cycles: u64,
        world: &mut World,
    ) -> io::Result<()> {
        self.next_event = 0;
        let Some(Socket { chip, request, .. }) = &mut self.sockets[index] else { return Ok(()) };
        chip.write(offset, byte, &mut Bus { cycles, world, request })
    }

    /// Sets a chip's bit in its interrupt register each time that it starts to ask.
    pub fn advance(&mut self, cycles: u64, world: &mut World, registers: &mut [u64]) -> io::Result<()> {
        if cycles < self.next_event {
            return Ok(());
        }
        self.next_event = u64::MAX;
        for Socket { chip, request, interrupt } in self.sockets.iter_mut().flatten() {
            let Some((register, bit)) = *interrupt else { continue };
            self.next_event = self.next_event.min(chip.advance(&mut Bus { cycles, world, request })?);
            registers[register.0 as usize] |= u64::from(std::mem::take(&mut request.has_risen)) << bit;
        }
        Ok(())
    }
}

/// Reads back what was last written.
struct Latch {
    byte: u8,
    is_display: bool,
}

impl Chip for Latch {
    fn read(&mut self, _: u64, _: &mut Bus) -> io::Result<u8> {
        Ok(self.byte)
    }

    fn write(&mut self, _: u64, byte: u8, bus: &mut Bus) -> io::Result<()> {
        self.byte = byte;
        if self.is_display && bus.world.board.shows_display {
            bus.world.flush()?;
            writeln!(bus.world.errors, "POST {byte:02X}")?;
        }
        Ok(())
    }
}

struct Switches;

impl Chip for Switches {
    fn read(&mut self, _: u64, bus: &mut Bus) -> io::Result<u8> {
        Ok(bus.world.board.switches)
    }

    fn write(&mut self, _: u64, _: u8, _: &mut Bus) -> io::Result<()> {
        Ok(())
    }
}
