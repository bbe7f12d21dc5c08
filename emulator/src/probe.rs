//! Looking into a stopped machine and changing it, for tools that go on with `Emulator::step`.

use crate::Emulator;
use crate::memory::{Cell, number};
use tilecc_machine::isa::RegisterId;
use tilecc_machine::meaning::mask;

impl Emulator<'_> {
    pub fn set_register(&mut self, id: RegisterId, value: u64) {
        let register = self.machine.isa.register(id);
        self.registers[usize::from(id.0)] = register.hardwired.unwrap_or(value & mask(register.bits.into()));
    }

    /// The address of the last instruction that was single-stepped, as one that ends a run always is.
    pub fn last_address(&self) -> u64 {
        self.here
    }

    /// The address that follows that instruction.
    pub fn sequel(&self) -> u64 {
        self.sequel
    }

    /// An instruction as assembly, with its size, if it can be fetched with no effect.
    pub fn text_at(&mut self, address: u64, name: impl Fn(u64) -> Option<String>) -> Option<(String, u8)> {
        let decoded = self.peek(address)?;
        Some((self.decoder.text(&decoded, name), decoded.instruction.size))
    }

    #[inline]
    pub(crate) fn note_access(&mut self, space: u8, address: u64, size: u8, writes: bool) {
        let system = &self.machine.system;
        if self
            .watched
            .iter()
            .any(|range| address < range.end && range.start < address.saturating_add(size.into()))
            && (space != system.code_space || !system.hosted.separate_code)
        {
            self.touched = Some((address, writes));
        }
    }

    /// Where a byte of data lies, as the program sees it now. Devices are left alone.
    fn data_offset(&mut self, address: u64) -> Option<usize> {
        let system = &self.machine.system;
        let space = (0..system.spaces.len() as u8)
            .find(|&space| space != system.code_space)
            .unwrap_or(system.code_space);
        (address <= mask(system.spaces[usize::from(space)].bits.into())).then_some(())?;
        if let Cell::Ram(at) | Cell::Rom(at) = self.cell(space, address, 1, false).ok()? {
            Some(at)
        } else {
            None
        }
    }

    pub fn peek_bytes(&mut self, address: u64, bytes: &mut [u8]) -> Option<()> {
        (0..).zip(bytes).try_for_each(|(offset, byte)| {
            self.data_offset(address.wrapping_add(offset)).map(|at| *byte = self.memory.bytes[at])
        })
    }

    pub fn poke_bytes(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        (0..).zip(bytes).try_for_each(|(offset, &byte)| {
            self.data_offset(address.wrapping_add(offset)).map(|at| self.memory.for_writing(at, 1)[0] = byte)
        })
    }

    pub fn peek_number(&mut self, address: u64, size: u8) -> Option<u64> {
        let bytes = &mut [0; 8][..size.into()];
        self.peek_bytes(address, bytes)?;
        Some(number(bytes, self.machine.layout.big_endian))
    }

    /// Memory with no translation; `None` unless it is all there.
    pub fn bytes(&mut self, is_code: bool, address: u64, size: u64) -> Option<&mut [u8]> {
        self.memory.slice(is_code, address, size)
    }
}
