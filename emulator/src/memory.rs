//! Physical memory: one host allocation, and what each address in it is.

use crate::LoadError;
use crate::mapping::Mapping;
use std::ops::Range;
use tilecc_machine::system::{Region, RegionKind, System};

/// The room after the guest's bytes and after the code map, which lifted code may touch.
const SPARE: usize = 4096;

pub struct Memory {
    /// The guest's memory, and then the code map.
    pub bytes: Mapping,
    /// Where the map starts. It has a byte for each of the guest's, which is 1 if that has been lifted.
    pub code_map: usize,
    /// All of the map's ones lie in this range of offsets.
    lifted: Range<usize>,
    /// The offsets of lifted code that has been written to.
    pub overwritten: Vec<usize>,
    /// The address of the first byte, and how many the guest can address from there.
    pub start: u64,
    pub size: u64,
    /// Where in `bytes` the code space starts.
    pub code: u64,
    /// With no regions, all is RAM.
    pub regions: &'static [Region],
    /// Addresses wrap around at `size`.
    repeats: bool,
    pub stack_floor: u64,
}

/// What answers to a physical address. Memory is an offset in `Memory::bytes`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    Ram(usize),
    Rom(usize),
    /// A region's index, and the offset in it.
    Device(usize, u64),
    Nothing,
}

/// A run of addresses from `Memory::start` on, and the offset of the first in `Memory::bytes`.
#[derive(Clone, Copy, Debug)]
pub struct Plain {
    pub length: u64,
    pub offset: u64,
}

impl Memory {
    /// The part of a space that needs no translation, does not wrap, and has no devices.
    pub fn plain(&self, system: &System, space: u8, hosted: bool) -> Plain {
        let end = 1u64.checked_shl(system.spaces[space as usize].bits as u32);
        let length = end.map_or(self.size, |end| self.size.min(end.saturating_sub(self.start)));
        let offset = if space == system.code_space { self.code } else { 0 };
        Plain { length: if hosted && !self.repeats { length } else { 0 }, offset }
    }

    fn new(start: u64, size: u64, code: u64, regions: &'static [Region]) -> Result<Memory, LoadError> {
        let length = size
            .checked_add(code)
            .filter(|&length| length < 1 << 44)
            .and_then(|length| usize::try_from(length).ok());
        let code_map = (length.ok_or(LoadError::Unaddressable(size))? + SPARE).next_multiple_of(SPARE);
        // Compiled code is a little shorter if the guest's addresses are the host's.
        let bytes = Mapping::new(2 * code_map, if start >> 32 == 0 { 0 } else { start }, false)?;
        Ok(Memory {
            bytes,
            code_map,
            lifted: 0..0,
            overwritten: Vec::new(),
            start,
            size,
            code,
            regions,
            repeats: false,
            stack_floor: 0,
        })
    }

    #[inline]
    pub fn mark_code(&mut self, range: Range<usize>) {
        self.bytes[self.code_map..][range.clone()].fill(1);
        let known = if self.lifted.is_empty() { &range } else { &self.lifted };
        self.lifted = known.start.min(range.start)..known.end.max(range.end);
    }

    pub fn forget_code(&mut self) {
        self.bytes[self.code_map..][std::mem::take(&mut self.lifted)].fill(0);
    }

    #[inline(always)]
    pub fn holds_code(&self, offset: usize, size: usize) -> bool {
        let range = offset.max(self.lifted.start)..(offset + size).min(self.lifted.end);
        !range.is_empty() && self.bytes[self.code_map..][range].contains(&1)
    }

    /// Bytes that are about to be written.
    #[inline(always)]
    pub fn for_writing(&mut self, offset: usize, size: usize) -> &mut [u8] {
        if self.holds_code(offset, size) {
            self.overwritten.extend(offset..offset + size.min(8));
        }
        &mut self.bytes[offset..][..size]
    }

    pub fn hosted(system: &System, size: Option<u64>) -> Result<Memory, LoadError> {
        let (start, size) = (system.hosted.start, size.unwrap_or(system.hosted.size));
        if system.spaces.iter().all(|space| start as u128 + size as u128 > 1 << space.bits.min(63)) {
            return Err(LoadError::Unaddressable(size));
        }
        Memory::new(start, size, if system.hosted.separate_code { size } else { 0 }, &[])
    }

    pub fn mapped(system: &System) -> Result<Memory, LoadError> {
        let end = system.regions.iter().map(|region| region.start + region.size).max();
        Memory::new(0, end.unwrap_or(0), 0, system.regions)
    }

    /// For tests of single instructions: plain RAM, as large as any of the machine's, at every address.
    pub fn repeating(system: &System) -> Result<Memory, LoadError> {
        let size = system.regions.iter().map(|region| region.size).fold(system.hosted.size, u64::max);
        Ok(Memory { repeats: true, ..Memory::new(0, size.next_power_of_two(), 0, &[])? })
    }

    /// What lies at `size` bytes from a physical address, if it is all one thing.
    #[inline]
    pub fn cell(&self, is_code: bool, address: u64, size: u64) -> Cell {
        let offset = if self.repeats { address & (self.size - 1) } else { address.wrapping_sub(self.start) };
        if offset > self.size || size > self.size - offset {
            return Cell::Nothing;
        }
        if self.regions.is_empty() {
            return Cell::Ram((offset + if is_code { self.code } else { 0 }) as usize);
        }
        let holds = |region: &Region| region.start <= offset && offset + size <= region.start + region.size;
        self.regions.iter().position(holds).map_or(Cell::Nothing, |index| match self.regions[index].kind {
            RegionKind::Ram => Cell::Ram(offset as usize),
            RegionKind::Rom => Cell::Rom(offset as usize),
            RegionKind::Device(_) => Cell::Device(index, offset - self.regions[index].start),
        })
    }

    /// Memory as a loader or a host service sees it.
    pub fn slice(&mut self, is_code: bool, address: u64, size: u64) -> Option<&mut [u8]> {
        match self.cell(is_code, address, size) {
            _ if size == 0 => Some(&mut []),
            Cell::Ram(offset) | Cell::Rom(offset) => Some(self.for_writing(offset, size as usize)),
            _ => None,
        }
    }
}

#[inline(always)]
pub fn number(bytes: &[u8], big_endian: bool) -> u64 {
    let add = |value: u64, &byte: &u8| value << 8 | byte as u64;
    match (bytes.try_into(), big_endian) {
        (Ok(word), false) => u64::from_le_bytes(word),
        (_, false) => bytes.iter().rev().fold(0, add),
        (_, true) => bytes.iter().fold(0, add),
    }
}

#[inline(always)]
pub fn put_number(bytes: &mut [u8], value: u64, big_endian: bool) {
    match (bytes.len(), big_endian) {
        (8, false) => bytes.copy_from_slice(&value.to_le_bytes()),
        (size, false) => bytes.copy_from_slice(&value.to_le_bytes()[..size]),
        (size, true) => bytes.copy_from_slice(&value.to_be_bytes()[8 - size..]),
    }
}
