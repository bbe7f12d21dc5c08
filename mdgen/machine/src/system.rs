//! All of a machine that is not an instruction: address spaces, memory map, traps and interrupts.

use crate::bake::Bake;
use crate::isa::RegisterId;
use crate::meaning::Meaning;

#[derive(Clone, Copy, Debug, Bake)]
pub struct System {
    pub spaces: &'static [Space],
    /// The space from which instructions are fetched.
    pub code_space: u8,
    pub tables: &'static [Table],
    pub views: &'static [View],
    pub traps: &'static [Trap],
    pub hosted: Hosted,
    /// The physical memory map, for bare-metal programs.
    pub regions: &'static [Region],
    /// Sections that a bare-metal link puts at these addresses, such as a table of vectors.
    pub sections: &'static [(&'static str, u64)],
    /// Runs before the first instruction. Its inputs are the entry point and the end of memory.
    pub on_start: Meaning,
    /// Enters a trap handler, given the trap's number and value. If empty, a trap ends the program.
    pub on_trap: Meaning,
    /// Runs after every instruction that did not trap, to take interrupts.
    pub on_step: Meaning,
    /// Cycles in a second, or 0 if the description does not say.
    pub clock: u64,
}

/// One way in which instructions address memory.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Space {
    pub name: &'static str,
    pub bits: u8,
    /// Returns the physical address, given an address and 1 for a write. Empty if the two are the same.
    pub translate: Meaning,
    /// Translation keeps this many low bits of an address, and does not depend on them.
    pub page_bits: u8,
}

/// An array of registers that instructions index with a computed value, such as page tables.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Table {
    pub name: &'static str,
    /// A power of two.
    pub length: u32,
    pub bits: u8,
}

/// A value that is made of several registers, such as a status word.
#[derive(Clone, Copy, Debug, Bake)]
pub struct View {
    pub name: &'static str,
    pub get: Meaning,
    pub set: Meaning,
}

#[derive(Clone, Copy, Debug, Bake)]
pub struct Trap {
    pub name: &'static str,
    pub number: u64,
    /// What the emulator says when the trap ends a program.
    pub message: &'static str,
}

/// The memory of a hosted program: plain RAM, with no translation and no devices.
#[derive(Clone, Copy, Debug, Bake)]
pub struct Hosted {
    pub start: u64,
    pub size: u64,
    /// Where the program is put. Memory below it is the port's own.
    pub origin: u64,
    /// Code has a memory of its own, with the same start and size.
    pub separate_code: bool,
    /// Other loaders choose another start, so an image must relocate itself. Its arguments follow it.
    pub relocatable: bool,
}

#[derive(Clone, Copy, Debug, Bake)]
pub struct Region {
    pub start: u64,
    pub size: u64,
    pub kind: RegionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub enum RegionKind {
    Rom,
    Ram,
    Device(Device),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Bake)]
pub struct Device {
    /// The emulator's name for the chip.
    pub model: &'static str,
    /// Joined to standard input and output.
    pub console: bool,
    /// The register and bit that the device sets when it asks for an interrupt.
    pub interrupt: Option<(RegisterId, u8)>,
}

/// The device models that the emulator has.
pub const DEVICE_MODELS: [&str; 6] = ["uart16550", "latch", "display", "switches", "rtc72421", "ide82c55"];

impl System {
    /// Cycles in a second.
    pub fn hertz(&self) -> u64 {
        if self.clock == 0 { 1_000_000_000 } else { self.clock }
    }

    /// The first region of this kind, which is the one that the linker fills.
    pub fn region(&self, kind: RegionKind) -> Option<&'static Region> {
        self.regions.iter().find(|region| region.kind == kind)
    }
}
