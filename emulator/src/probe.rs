//! Changing a stopped machine from outside, for tools that go on with `Emulator::step`.

use crate::Emulator;
use tilecc_machine::isa::RegisterId;
use tilecc_machine::meaning::mask;

impl Emulator<'_> {
    pub fn set_register(&mut self, id: RegisterId, value: u64) {
        let register = self.machine.isa.register(id);
        self.registers[usize::from(id.0)] = register.hardwired.unwrap_or(value & mask(register.bits.into()));
    }

    /// Memory with no translation; `None` unless it is all there.
    pub fn bytes(&mut self, is_code: bool, address: u64, size: u64) -> Option<&mut [u8]> {
        self.memory.slice(is_code, address, size)
    }
}
