//! Objects as files. Open fragments name their operations, so a description can gain others.

use crate::elf::{self, Contents, Name, Parts, SECTIONS, damaged};
use crate::object::{Chunk, Definition, Object, Open, Position};
use rustc_hash::FxHashMap;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::Machine;
use tilecc_machine::isa::{OperationId, Piece};
use tilecc_syntax::{Instruction, Section, SymbolId, Value};

impl Object {
    pub fn write(&self, machine: &Machine) -> Vec<u8> {
        let mut used = FxHashMap::default();
        let (mut bytes, mut sizes) = (<[Vec<u8>; 4]>::default(), [0u64; 4]);
        let mut starts = Vec::new();
        for chunk in &self.chunks {
            starts.push(sizes[chunk.section as usize]);
            sizes[chunk.section as usize] += chunk.size as u64;
            bytes[chunk.section as usize].extend_from_slice(&chunk.bytes);
            for fragment in &chunk.fragments {
                if let Open::Instruction(Instruction { operation, .. }) = fragment.open {
                    used.insert(operation.0, machine.isa.operation(operation).name);
                }
            }
        }
        let mut operations: Vec<(u32, &str)> = used.into_iter().collect();
        operations.sort_unstable();
        let names = self.symbols.iter().filter(|symbol| !symbol.name.is_empty()).map(|symbol| {
            let (section, value) = match symbol.definition {
                Definition::Elsewhere => (None, None),
                Definition::Alias(value) => (None, Some(value.addend as u64)),
                Definition::Formula(_) => (None, Some(0)),
                Definition::Label { chunk, at } => (
                    Some(self.chunks[chunk as usize].section),
                    Some(starts[chunk as usize] + at.offset as u64),
                ),
            };
            Name { name: &symbol.name, binding: symbol.binding, section, value, size: 0 }
        });
        let sections = std::array::from_fn(|index| Contents {
            size: sizes[index],
            bytes: &bytes[index],
            ..Contents::default()
        });
        elf::write(
            machine,
            Parts {
                entry: None,
                sections,
                fixed: Vec::new(),
                names: names.collect(),
                extras: Vec::from_iter(self.ir.as_deref().map(|ir| (".tilecc.ir", ir))),
            },
            &(operations, self),
        )
    }

    pub fn read(machine: &Machine, name: &str, bytes: &[u8]) -> Result<Object, Diagnostic> {
        let file = elf::File::open(name, bytes)?;
        if file.is_executable() {
            return Err(Diagnostic::error(format!("{name} is an executable, not an object")));
        }
        let (names, mut object): (Vec<(u32, String)>, Object) = file.body(machine, name)?;
        (object.name, object.ir) = (name.into(), file.section(".tilecc.ir").map(Vec::from));
        let mut operations = FxHashMap::default();
        for (number, operation) in names {
            let lacks = || {
                Diagnostic::error(format!(
                    "{name} uses `{operation}`, which the description of {} lacks",
                    machine.name
                ))
            };
            operations.insert(number, machine.isa.operation_named(&operation).ok_or_else(lacks)?);
        }
        let mut contents = SECTIONS.map(|(_, section)| file.section(section).unwrap_or_default());
        for chunk in &mut object.chunks {
            if chunk.section != Section::Zeroed {
                let bytes = contents[chunk.section as usize].split_off(..chunk.size as usize);
                chunk.bytes = bytes.ok_or_else(|| damaged(name))?.into();
            }
            for fragment in &mut chunk.fragments {
                if let Open::Instruction(Instruction { operation: OperationId(number), .. }) =
                    &mut fragment.open
                {
                    *number = operations.get(number).ok_or_else(|| damaged(name))?.0;
                }
            }
        }
        if object.is_sound(machine) { Ok(object) } else { Err(damaged(name)) }
    }

    /// Whether every index and size is one that the linker can trust.
    fn is_sound(&self, machine: &Machine) -> bool {
        let has_symbol = |id: SymbolId| (id.0 as usize) < self.symbols.len();
        let has_value = |value: &Value| value.symbols().all(has_symbol);
        let has_position = |chunk: &Chunk, at: Position| {
            at.offset <= chunk.size && at.fragments as usize <= chunk.fragments.len()
        };
        let is_sound = |open: &Open| match open {
            Open::Instruction(Instruction { operation, operands }) => {
                let holes = machine.isa.operation(*operation).holes();
                holes.clone().count() == operands.len()
                    && holes.zip(operands).all(|(hole, value)| match hole {
                        Piece::Register(class) => {
                            (value.addend as usize) < machine.isa.class(class).members.len()
                        }
                        _ => true,
                    })
            }
            Open::Data { size, .. } => (1..=8).contains(size),
            Open::Align(bytes) => bytes.is_power_of_two(),
        };
        self.constructors.iter().chain(&self.destructors).all(|entry| has_symbol(entry.0))
            && self.symbols.iter().all(|symbol| match symbol.definition {
                Definition::Label { chunk, at } => {
                    self.chunks.get(chunk as usize).is_some_and(|chunk| has_position(chunk, at))
                }
                other => other.values().iter().all(has_value),
            })
            && self.chunks.iter().all(|chunk| {
                chunk.align.is_power_of_two()
                    && chunk.fragments.is_sorted_by_key(|fragment| fragment.offset)
                    && chunk.fragments.iter().all(|fragment| {
                        fragment.offset <= chunk.size
                            && is_sound(&fragment.open)
                            && fragment.open.values().iter().all(has_value)
                    })
                    && chunk
                        .lines
                        .iter()
                        .all(|line| has_position(chunk, line.at) && (line.file as usize) < self.files.len())
            })
    }
}
