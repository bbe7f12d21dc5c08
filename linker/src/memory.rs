//! Where a program goes: the description's memories, and what a command line changes of them.

use crate::Result;
use tilecc_assembler::object::Chunk;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::system::RegionKind;
use tilecc_machine::{Environment, Machine};
use tilecc_syntax::Section;

/// What is left out stays as the description has it.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// The memory of the code, and that of the variables if it is another.
    pub rom: Bounds,
    pub ram: Bounds,
    /// Puts everything in RAM, for a program that a monitor loads.
    pub without_rom: bool,
    /// Sections with addresses of their own.
    pub sections: Vec<(String, u64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub start: Option<u64>,
    /// The address after the last.
    pub end: Option<u64>,
}

/// A memory that sections go to.
#[derive(Clone, Copy)]
pub struct Area {
    pub name: &'static str,
    pub start: u64,
    pub end: u64,
}

pub struct Areas {
    pub code: Area,
    /// The memory of the variables if it is another, and the first section in it.
    pub variables: Option<(Area, Section)>,
    /// Loaders put the image anywhere.
    pub moves: bool,
}

impl Bounds {
    /// A start beyond the area moves all of it.
    fn apply(self, name: &'static str, area: Option<Area>) -> Option<Area> {
        let start = self.start.or(area.map(|area| area.start))?;
        let moved = |area: Area| if start < area.end { area.end } else { start + (area.end - area.start) };
        Some(Area { name, start, end: self.end.or(area.map(moved))? })
    }
}

/// The index of the fixed section that a chunk belongs to. The dot before a name is optional.
pub fn fixed_section(sections: &[(String, u64)], chunk: &Chunk) -> Option<usize> {
    let name = chunk.section_name.as_ref()?.trim_start_matches('.');
    sections.iter().rposition(|section| section.0.trim_start_matches('.') == name)
}

impl Placement {
    /// The description's, and then these, which win.
    pub(crate) fn fixed_sections(&self, machine: &Machine, environment: Environment) -> Vec<(String, u64)> {
        let described = machine.system.sections.iter().filter(|_| environment == Environment::Bare);
        described
            .map(|&(name, address)| (name.into(), address))
            .chain(self.sections.iter().cloned())
            .collect()
    }

    pub(crate) fn areas(&self, machine: &Machine, environment: Environment) -> Result<Areas> {
        let (system, hosted) = (&machine.system, machine.system.hosted);
        let failure = |message: String| Err(vec![Diagnostic::error(message)]);
        let region = |name, kind, bounds: Bounds| {
            let described = system.region(kind);
            bounds.apply(
                name,
                described.map(|region| Area { name, start: region.start, end: region.start + region.size }),
            )
        };
        let whole = |name, start, bounds: Bounds| {
            let area = Area { name, start, end: hosted.start + hosted.size };
            bounds.apply(name, Some(area)).unwrap_or(area)
        };
        let rom = region("ROM", RegionKind::Rom, self.rom).filter(|_| !self.without_rom);
        let (code, variables) = match (environment, rom, region("RAM", RegionKind::Ram, self.ram)) {
            (Environment::Bare, Some(rom), Some(ram)) if rom.start < ram.end && ram.start < rom.end => {
                let [rom, ram] = [rom, ram].map(|area| format!("{:#x}..{:#x}", area.start, area.end - 1));
                return failure(format!("ROM at {rom} overlaps RAM at {ram}"));
            }
            (Environment::Bare, Some(rom), Some(ram)) => (rom, Some((ram, Section::Data))),
            (Environment::Bare, None, Some(ram)) => (ram, None),
            _ if hosted.relocatable => {
                if [self.rom, self.ram] != [Bounds::default(); 2] || !self.sections.is_empty() {
                    return failure(format!("a loader for {} chooses the addresses", machine.name));
                }
                let code = Area { name: "memory", start: 0, end: hosted.size };
                return Ok(Areas { code, variables: None, moves: true });
            }
            (Environment::Bare, _, None) => {
                return failure(format!(
                    "the description of {} has no `ram` for a bare-metal program",
                    machine.name
                ));
            }
            _ if hosted.separate_code => {
                // No object may lie at the null address.
                let data = whole("the data space", hosted.start.max(2), self.ram);
                (whole("the code space", hosted.start, self.rom), Some((data, Section::Constants)))
            }
            _ => (whole("memory", hosted.origin, self.rom), None),
        };
        let reach = 1u128 << system.spaces.iter().map(|space| space.bits).max().unwrap_or(64);
        for area in std::iter::once(code).chain(variables.map(|pair| pair.0)) {
            if area.start >= area.end || u128::from(area.start) >= reach {
                return failure(format!("{} has no {} at {:#x}", machine.name, area.name, area.start));
            }
        }
        Ok(Areas { code, variables, moves: false })
    }
}
