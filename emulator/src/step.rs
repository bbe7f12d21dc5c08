//! The single-stepper.
//!
//! A step is one instruction, and then either the trap that it caused or any interrupt that is due.
//! Memory is reached a byte at a time where that could show, so a fault leaves what the machine would.

use crate::memory::{Cell, number, put_number};
use crate::{Emulator, Stop};
use tilecc_assembler::decode::Decoded;
use tilecc_machine::isa::{ClassId, RegisterId};
use tilecc_machine::meaning::{MOST_MICROS, Meaning, Micro, Service, mask};

pub type Temps = Box<[u64; MOST_MICROS]>;

#[derive(Clone, Copy, Debug)]
pub struct Trap {
    pub number: u64,
    pub value: u64,
    pub in_translation: bool,
}

/// Why a meaning did not run to its end.
pub enum Abort {
    Trap(Trap),
    Stop(Box<Stop>),
}

pub type Result<T> = std::result::Result<T, Abort>;

impl From<Stop> for Abort {
    fn from(stop: Stop) -> Abort {
        Abort::Stop(Box::new(stop))
    }
}

impl From<std::io::Error> for Abort {
    fn from(error: std::io::Error) -> Abort {
        // A program whose reader has gone ends as it would under a shell.
        let is_broken = error.kind() == std::io::ErrorKind::BrokenPipe;
        (if is_broken { Stop::Exit(141) } else { Stop::HostError(error.to_string()) }).into()
    }
}

impl Emulator<'_> {
    pub fn step(&mut self) -> std::result::Result<(), Stop> {
        let system = &self.machine.system;
        let (cycles, pc) = (self.counts.cycles, self.pc());
        (self.here, self.trapped, self.was_diverted) = (pc, None, true);
        self.counts.instructions += 1;
        let outcome = self.instruction().inspect_err(|abort| {
            // The handler says what a trapped instruction costs.
            if let Abort::Trap(_) = abort {
                self.counts.cycles = cycles;
            }
        });
        let trap = match outcome.and_then(|()| self.take_interrupts()) {
            Ok(()) => return Ok(()),
            Err(Abort::Stop(stop)) => return Err(*stop),
            Err(Abort::Trap(trap)) => trap,
        };
        let describe = |trap: Trap| {
            let known = system.traps.iter().find(|known| known.number == trap.number);
            known.map_or_else(|| format!("trap {}", trap.number), |known| known.message.into())
        };
        self.trapped = Some(trap);
        if self.hosted || system.on_trap.is_empty() {
            return Err(Stop::Fault { address: pc, cause: describe(trap) });
        }
        match self.routine(system.on_trap, &[trap.number, trap.value]) {
            Ok(_) => Ok(()),
            Err(Abort::Stop(stop)) => Err(*stop),
            Err(Abort::Trap(second)) => {
                let cause =
                    format!("{}, on the way to the handler for: {}", describe(second), describe(trap));
                Err(Stop::Fault { address: pc, cause })
            }
        }
    }

    fn take_interrupts(&mut self) -> Result<()> {
        let writes = self.writes;
        if !self.hosted {
            self.devices.advance(self.counts.cycles, &mut self.world, &mut self.registers)?;
            self.routine(self.machine.system.on_step, &[])?;
        }
        self.was_diverted = self.writes != writes;
        Ok(())
    }

    fn fault<T>(&self, cause: String) -> Result<T> {
        Err(Stop::Fault { address: self.here, cause }.into())
    }

    fn instruction(&mut self) -> Result<()> {
        let here = self.here;
        let mut decoded = match self.decode_plain(here) {
            Some((decoded, _)) => decoded,
            None => self.fetch_instruction(here)?,
        };
        let (instruction, pc) = (decoded.instruction, self.machine.isa.pc);
        let next =
            here.wrapping_add(instruction.size as u64) & mask(self.machine.isa.register(pc).bits as u32);
        self.set(pc, next);
        self.sequel = next;
        self.counts.cycles += instruction.cycles as u64;
        self.interpret(instruction.meaning, Some(&mut decoded), &[]).map(drop)
    }

    /// Fetches an instruction's early bytes one by one, as the machine does.
    #[inline(never)]
    fn fetch_instruction(&mut self, here: u64) -> Result<Decoded> {
        // The decoder is lent out, so that fetching can use the rest of the emulator.
        let decoder = self.decoder.clone();
        let Some(decoded) = decoder.decode(here, false, |offset| self.fetch(here, offset))? else {
            let byte = self.fetch(here, 0)?;
            return self.fault(format!("undefined instruction {byte:#04x}"));
        };
        Ok(decoded)
    }

    /// Where in `Memory::bytes` an access lies, if it is sure to be all plain RAM.
    #[inline(always)]
    fn plain_offset(&self, space: u8, address: u64, size: u8) -> Option<usize> {
        let (plain, offset) = (self.plain[space as usize], address.wrapping_sub(self.memory.start));
        (offset < plain.length.saturating_sub(size as u64 - 1)).then(|| (plain.offset + offset) as usize)
    }

    /// An instruction that lies well within plain RAM, and its offset there.
    #[inline(always)]
    pub(crate) fn decode_plain(&self, address: u64) -> Option<(Decoded, usize)> {
        let offset = self.plain_offset(self.machine.system.code_space, address, 16)?;
        Some((self.decoder.decode_slice(address, &self.memory.bytes[offset..][..16])?, offset))
    }

    fn code_address(&self, address: u64, offset: u8) -> (u8, u64) {
        let space = self.machine.system.code_space;
        (
            space,
            address.wrapping_add(offset as u64)
                & mask(self.machine.system.spaces[space as usize].bits as u32),
        )
    }

    #[inline]
    fn fetch(&mut self, address: u64, offset: u8) -> Result<u8> {
        let (space, address) = self.code_address(address, offset);
        self.load_byte(space, address, "fetch from")
    }

    /// Decodes an instruction that lies in plain memory.
    pub(crate) fn peek(&mut self, address: u64) -> Option<Decoded> {
        let decoder = self.decoder.clone();
        decoder
            .decode(address, true, |offset| {
                self.code_offset(address, offset).map(|at| self.memory.bytes[at]).ok_or(())
            })
            .ok()
            .flatten()
    }

    /// Where in `Memory::bytes` a byte of code lies.
    pub(crate) fn code_offset(&mut self, address: u64, offset: u8) -> Option<usize> {
        let (space, address) = self.code_address(address, offset);
        match self.cell(space, address, 1, false) {
            Ok(Cell::Ram(at) | Cell::Rom(at)) => Some(at),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn cell(&mut self, space: u8, address: u64, size: u64, write: bool) -> Result<Cell> {
        let mut physical = address;
        let system = &self.machine.system;
        let translate = system.spaces[space as usize].translate;
        if !self.hosted && !translate.is_empty() {
            physical = self.routine(translate, &[address, write as u64]).map_err(|abort| match abort {
                Abort::Trap(trap) => Abort::Trap(Trap { in_translation: true, ..trap }),
                other => other,
            })?;
        }
        let cell = self.memory.cell(space == system.code_space, physical, size);
        if let (Cell::Ram(offset) | Cell::Rom(offset), true) = (cell, self.page_cache.is_some()) {
            self.cache_page(space, address, write, offset);
        }
        Ok(cell)
    }

    /// Whether an access is sure to lie in one page, and not to wrap around.
    #[inline]
    fn is_whole(&self, space: u8, address: u64, size: u8) -> bool {
        let page = mask(self.machine.system.spaces[space as usize].page_bits as u32);
        address & page <= page.saturating_sub(size as u64 - 1)
    }

    #[inline]
    fn load_byte(&mut self, space: u8, address: u64, action: &str) -> Result<u8> {
        match self.cell(space, address, 1, false)? {
            Cell::Ram(at) | Cell::Rom(at) => Ok(self.memory.bytes[at]),
            Cell::Device(index, offset) => {
                Ok(self.devices.read(index, offset, self.counts.cycles, &mut self.world)?)
            }
            Cell::Nothing => self.fault(format!("{action} {address:#x}, where there is no memory")),
        }
    }

    #[inline(always)]
    fn read(&mut self, space: u8, address: u64, size: u8) -> Result<u64> {
        match self.plain_offset(space, address, size) {
            Some(at) => Ok(number(&self.memory.bytes[at..][..size as usize], self.machine.layout.big_endian)),
            None => self.read_mapped(space, address, size),
        }
    }

    #[inline(never)]
    fn read_mapped(&mut self, space: u8, address: u64, size: u8) -> Result<u64> {
        let big_endian = self.machine.layout.big_endian;
        if self.is_whole(space, address, size)
            && let Cell::Ram(at) | Cell::Rom(at) = self.cell(space, address, size as u64, false)?
        {
            return Ok(number(&self.memory.bytes[at..][..size as usize], big_endian));
        }
        let (mut bytes, wrap) = ([0; 8], mask(self.machine.system.spaces[space as usize].bits as u32));
        let action = if Some(space) == self.machine.isa.stack_space { "pop from" } else { "read of" };
        for offset in 0..size {
            bytes[offset as usize] =
                self.load_byte(space, address.wrapping_add(offset as u64) & wrap, action)?;
        }
        Ok(number(&bytes[..size as usize], big_endian))
    }

    #[inline(always)]
    fn write(&mut self, space: u8, address: u64, size: u8, value: u64) -> Result<()> {
        if address < self.memory.stack_floor && Some(space) == self.machine.isa.stack_space {
            return self.fault("stack overflow".into());
        }
        let Some(at) = self.plain_offset(space, address, size) else {
            return self.write_mapped(space, address, size, value);
        };
        put_number(self.memory.for_writing(at, size as usize), value, self.machine.layout.big_endian);
        Ok(())
    }

    #[inline(never)]
    fn write_mapped(&mut self, space: u8, address: u64, size: u8, value: u64) -> Result<()> {
        let big_endian = self.machine.layout.big_endian;
        if self.is_whole(space, address, size)
            && let Cell::Ram(at) = self.cell(space, address, size as u64, true)?
        {
            put_number(self.memory.for_writing(at, size as usize), value, big_endian);
            return Ok(());
        }
        let (mut bytes, wrap) = ([0; 8], mask(self.machine.system.spaces[space as usize].bits as u32));
        put_number(&mut bytes[..size as usize], value, big_endian);
        for (offset, &byte) in (0..).zip(&bytes[..size as usize]) {
            let address = address.wrapping_add(offset) & wrap;
            match self.cell(space, address, 1, true)? {
                Cell::Ram(at) => self.memory.for_writing(at, 1)[0] = byte,
                Cell::Rom(_) => {}
                Cell::Device(index, offset) => {
                    self.devices.write(index, offset, byte, self.counts.cycles, &mut self.world)?
                }
                Cell::Nothing => {
                    return self.fault(format!("write to {address:#x}, where there is no memory"));
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn set(&mut self, register: RegisterId, value: u64) {
        self.registers[register.0 as usize] = value;
        self.writes += 1;
    }

    #[inline(never)]
    pub(crate) fn routine(&mut self, meaning: Meaning, inputs: &[u64]) -> Result<u64> {
        self.interpret(meaning, None, inputs)
    }

    #[inline(always)]
    fn interpret(&mut self, meaning: Meaning, decoded: Option<&mut Decoded>, inputs: &[u64]) -> Result<u64> {
        let fresh = || vec![0; MOST_MICROS].try_into().expect("the length is that of the type");
        let mut temps = self.temps.pop().unwrap_or_else(fresh);
        let outcome = self.interpret_with(&mut temps, meaning, decoded, inputs);
        self.temps.push(temps);
        outcome
    }

    #[inline(always)]
    fn interpret_with(
        &mut self,
        temps: &mut [u64; MOST_MICROS],
        meaning: Meaning,
        mut decoded: Option<&mut Decoded>,
        inputs: &[u64],
    ) -> Result<u64> {
        let isa = &self.machine.isa;
        let named = |decoded: &Option<&mut Decoded>, class: ClassId, operand: u8| {
            isa.class(class).members
                [decoded.as_ref().map_or(0, |decoded| decoded.operand(operand as usize)) as usize]
        };
        let mut index = 0;
        while let Some(micro) = meaning.get(index) {
            let temp = |temp: u16| temps[temp as usize % MOST_MICROS];
            let (mut result, mut next) = (0, index + 1);
            match *micro {
                Micro::Number(number) => result = number,
                Micro::Input(input) => {
                    result = match &decoded {
                        Some(decoded) => decoded.operand(input as usize) as u64 & mask(isa.word_bits as u32),
                        None => inputs[input as usize],
                    }
                }
                Micro::Here => result = self.here,
                Micro::Hosted => result = self.hosted as u64,
                Micro::Get(register) => result = self.register(register),
                Micro::Set(register, value) => self.set(register, temp(value)),
                Micro::GetOperand { class, operand } => {
                    result = self.register(named(&decoded, class, operand))
                }
                Micro::SetOperand { class, operand, value } => {
                    let register = named(&decoded, class, operand);
                    self.set(register, isa.register(register).hardwired.unwrap_or(temp(value)));
                }
                Micro::GetEntry { table, index } => {
                    result = self.tables[table as usize][temp(index) as usize]
                }
                Micro::SetEntry { table, index, value } => {
                    self.tables[table as usize][temp(index) as usize] = temp(value);
                    self.wrote_table = true;
                }
                Micro::Binary(operator, left, right) => result = operator.apply(temp(left), temp(right)),
                Micro::Select(condition, yes, no) => {
                    result = temp(if temp(condition) != 0 { yes } else { no })
                }
                Micro::Load { space, size, address } => {
                    let address = temp(address);
                    self.note_access(space, address, size, false);
                    result = self.read(space, address, size)?;
                    self.counts.loads += (Some(space) != isa.stack_space) as u64;
                }
                Micro::Store { space, size, address, value } => {
                    let (address, value) = (temp(address), temp(value));
                    self.note_access(space, address, size, true);
                    self.write(space, address, size, value)?;
                    self.counts.stores += (Some(space) != isa.stack_space) as u64;
                }
                Micro::SkipUnless { condition, .. } if temp(condition) != 0 => {}
                Micro::SkipUnless { to, .. } | Micro::Skip { to } => next = to as usize,
                Micro::Cycles(cycles) => self.counts.cycles = self.counts.cycles.wrapping_add(temp(cycles)),
                Micro::FetchRest => {
                    if let Some(decoded) = &mut decoded {
                        for offset in decoded.instruction.early..decoded.instruction.size {
                            decoded.bits |= (self.fetch(decoded.address, offset)? as u128) << (8 * offset);
                        }
                    }
                }
                Micro::Service(service, arguments) => {
                    result = self.serve(
                        service,
                        std::array::from_fn(|index| {
                            arguments.get(index).map_or(0, |&argument| temp(argument))
                        }),
                    )?;
                }
                Micro::Trap { number, value } => {
                    return Err(Abort::Trap(Trap {
                        number: temp(number),
                        value: temp(value),
                        in_translation: false,
                    }));
                }
                Micro::Return(value) => return Ok(temp(value)),
            }
            temps[index % MOST_MICROS] = result;
            index = next;
        }
        Ok(0)
    }

    pub(crate) fn serve(&mut self, service: Service, arguments: [u64; 6]) -> Result<u64> {
        let [first, second, third, fourth, fifth, _] = arguments;
        let media = &mut self.world.media;
        match service {
            Service::Exit => return Err(Stop::Exit(first as u8).into()),
            Service::Host => return self.host_call(arguments),
            Service::ReadChar => return Ok(self.world.read_char()?),
            Service::ReadFrame => return Ok(media.read_frame(first)?),
            Service::ReadPixel => return Ok(media.read_pixel(first, second)),
            Service::PutChar => self.world.put_char(first as u32)?,
            Service::PutByte => media.put_byte(first as u8),
            Service::AddSample => media.add_sample(first as i16, second as i16),
            Service::SetPixel => {
                media.set_pixel(first as u16, second as u16, [third as u8, fourth as u8, fifth as u8])
            }
            Service::NewFrame => media.new_frame(first as u16, second as u16, third as u32)?,
        }
        Ok(0)
    }
}
