//! The load map.

use crate::image::Image;
use serde::Serialize;
use tilecc_assembler::elf::SECTIONS;
use tilecc_machine::Machine;

/// The cells are padded here, as the template language cannot.
#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    address: String,
    size: String,
    loaded_at: Option<String>,
    symbols: Vec<Row<'a>>,
}

impl Image {
    pub fn load_map(&self, machine: &Machine) -> String {
        let digits = machine.isa.word_bits.min(32).div_ceil(4) as usize;
        let address = |address: u64| format!("{address:0digits$x}");
        let row = |name, at, size: u64| Row {
            name,
            address: address(at),
            size: format!("{size:8}"),
            loaded_at: None,
            symbols: Vec::new(),
        };
        let sections = SECTIONS.map(|(section, name)| {
            let (part, own) =
                (self.part(section), self.symbols.iter().filter(|symbol| symbol.section == section));
            Row {
                loaded_at: (part.load_address != part.address).then(|| address(part.load_address)),
                symbols: own.map(|symbol| row(&symbol.name, symbol.address, symbol.size)).collect(),
                ..row(name, part.address, part.size)
            }
        });
        let fixed: Vec<_> =
            self.fixed.iter().map(|(name, part)| row(name, part.address, part.size)).collect();
        let stack: Vec<_> = (self.facts.stack.iter())
            .map(|(symbol, bytes)| {
                let figure = bytes.as_ref().map_or("unbounded".into(), u64::to_string);
                (format!("{figure:>9}"), &self.symbols[*symbol].name, bytes.as_ref().err())
            })
            .collect();
        let objects: Vec<_> = self
            .contributions
            .iter()
            .map(|object| (object.sizes.map(|size| format!("{size:8}")), &object.name))
            .collect();
        let mut context = tera::Context::new();
        context.insert("machine", machine.name);
        context.insert("entry", &address(self.entry));
        context.insert("sections", &sections);
        context.insert("fixed", &fixed);
        context.insert("stack", &stack);
        context.insert("objects", &objects);
        tera::Tera::one_off(include_str!("map.tera"), &context, false).expect("the template is sound")
    }
}
