//! Gathers the functions' code and the module's data into one assembly unit.

use crate::layout::Listing;
use crate::target::Target;
use rustc_hash::FxHashSet;
use tilecc_debug_info::{Note, Notes};
use tilecc_ir::{Data, Definition, EntityRef, Linkage, Module};
use tilecc_machine::layout::Scalar;
use tilecc_syntax::{Binding, Chunk, Item, Section, Symbol, SymbolId, Unit, Value};

/// The assembly names of the module's symbols, and then of those that templates use.
pub struct Names {
    names: Vec<String>,
    pub first_template_symbol: u32,
}

impl Names {
    pub fn new(module: &Module, target: Target) -> Names {
        let prefix = target.machine.assembly.symbol_prefix;
        let spell = |symbol: &tilecc_ir::Symbol| match symbol.name.as_str() {
            name if symbol.attributes.verbatim_name => name.to_string(),
            "" => format!("{prefix}__literal"),
            name => format!("{prefix}{}", name.replace('.', "_")),
        };
        let mut names: Vec<String> = module.symbols.values().map(spell).collect();
        names.extend(target.machine.grammar.symbols.iter().map(|name| name.to_string()));
        let is_internal = |index: usize| {
            module
                .symbols
                .get(tilecc_ir::SymbolId::new(index))
                .is_some_and(|symbol| symbol.linkage == Linkage::Internal)
        };
        let mut taken: FxHashSet<String> =
            (0..names.len()).filter(|&index| !is_internal(index)).map(|index| names[index].clone()).collect();
        for (index, name) in names.iter_mut().enumerate() {
            let is_used = is_internal(index) && module.symbols[tilecc_ir::SymbolId::new(index)].is_defined();
            while is_used
                && (target.machine.isa.register_named(name).is_some() || !taken.insert(name.clone()))
            {
                *name += &format!("_{index}");
            }
        }
        Names { names, first_template_symbol: module.symbols.len() as u32 }
    }

    /// The first number that is free for a function's own labels.
    pub fn first_label(&self) -> u32 {
        self.names.len() as u32
    }

    pub fn spell(&self, value: Value) -> String {
        match value.plus.map(|symbol| self.names.get(symbol.0 as usize).map_or("label", String::as_str)) {
            None => value.addend.to_string(),
            Some(name) if value.addend == 0 => name.into(),
            Some(name) => format!("{name}{:+}", value.addend),
        }
    }
}

struct Gatherer<'a> {
    unit: Unit,
    module: &'a Module,
    names: &'a Names,
    /// The unit's symbols for those of the module and the templates, then for the current function's labels.
    ids: Vec<Option<SymbolId>>,
    /// A routine that both a template and the program name is one symbol.
    by_name: rustc_hash::FxHashMap<&'a str, SymbolId>,
}

/// `listings` are those of the module's functions, in order.
pub fn gather(
    module: &Module,
    names: &Names,
    target: Target,
    listings: Vec<(tilecc_ir::SymbolId, Listing)>,
    mut notes: Option<Notes>,
) -> Unit {
    let pointer = target.machine.layout.pointer;
    let unit = Unit { files: module.files.clone(), ..Unit::default() };
    let mut gatherer =
        Gatherer { unit, module, names, ids: vec![None; names.names.len()], by_name: Default::default() };
    for (text, location) in &module.assembly {
        let items = vec![Item::Text { text: text.clone(), file: location.file, line: location.line }];
        gatherer.unit.chunks.push(Chunk {
            section: Section::Code,
            section_name: None,
            align: 1,
            retain: true,
            items,
        });
    }
    for (id, Listing { mut items, tables, cells, notes: own }) in listings {
        let function = notes.as_mut().zip(own).map(|(notes, own)| own.append_to(notes, &mut items));
        gatherer.add_chunk(id, Section::Code, 1, items);
        if !tables.is_empty() {
            let (items, align) = (gatherer.renumbered(tables), pointer.align.into());
            gatherer.unit.chunks.push(Chunk {
                section: Section::Constants,
                section_name: None,
                align,
                retain: false,
                items,
            });
        }
        if let Some((Value { plus: Some(label), .. }, bytes)) = cells {
            let mark = crate::notes::mark_data(&mut notes, &module.symbols[id], function.map(Note::Cells));
            let items = gatherer
                .renumbered(mark.into_iter().chain([Item::Label(label), Item::Zeros(bytes)]).collect());
            let align = pointer.align.into();
            gatherer.unit.chunks.push(Chunk {
                section: Section::Zeroed,
                section_name: None,
                align,
                retain: false,
                items,
            });
        }
        gatherer.ids.truncate(names.names.len());
    }
    for (id, symbol) in module.symbols.iter().filter(|entry| entry.1.linkage != Linkage::InlineOnly) {
        match &symbol.definition {
            Definition::Data(data) => {
                let mark = crate::notes::mark_data(&mut notes, symbol, symbol.declaration.map(Note::Data));
                gatherer.add_data(id, data, pointer, mark)
            }
            &Definition::Alias(other) => {
                let alias = (gatherer.id(id.as_u32()), Value::symbol(gatherer.id(other.as_u32()), 0));
                gatherer.unit.aliases.push(alias);
            }
            _ => {}
        }
    }
    let mut list = |functions: &[(tilecc_ir::SymbolId, u16)]| {
        functions.iter().map(|&(id, priority)| (gatherer.id(id.as_u32()), priority)).collect()
    };
    let (constructors, destructors) = (list(&module.constructors), list(&module.destructors));
    Unit { constructors, destructors, notes: notes.as_ref().map(Notes::to_bytes), ..gatherer.unit }
}

impl Gatherer<'_> {
    fn id(&mut self, number: u32) -> SymbolId {
        let index = number as usize;
        if index >= self.ids.len() {
            self.ids.resize(index + 1, None);
        }
        *self.ids[index].get_or_insert_with(|| {
            let name = self.names.names.get(index);
            let binding =
                match self.module.symbols.get(tilecc_ir::SymbolId::new(index)).map(|symbol| symbol.linkage) {
                    Some(Linkage::Internal) => Binding::Local,
                    Some(Linkage::Weak) => Binding::Weak,
                    Some(Linkage::Common) => Binding::Common,
                    _ if name.is_some() => Binding::Global,
                    _ => Binding::Local,
                };
            let mut add = || {
                self.unit.symbols.push(Symbol { name: name.cloned().unwrap_or_default(), binding });
                SymbolId(self.unit.symbols.len() as u32 - 1)
            };
            match name {
                Some(name) if binding != Binding::Local => *self.by_name.entry(name).or_insert_with(add),
                _ => add(),
            }
        })
    }

    fn renumbered(&mut self, mut items: Vec<Item>) -> Vec<Item> {
        for item in &mut items {
            let mut renumber = |value: &mut Value| {
                for symbol in [&mut value.plus, &mut value.minus].into_iter().flatten() {
                    *symbol = self.id(symbol.0);
                }
            };
            match item {
                Item::Instruction(instruction) => instruction.operands.iter_mut().for_each(renumber),
                Item::Data { value, .. } => renumber(value),
                Item::Label(label) => *label = self.id(label.0),
                Item::Text { text, .. } => *text = self.with_names(text),
                _ => {}
            }
        }
        items
    }

    /// Inline assembly has a label or unique number between NUL bytes, as `L` or `N` and its number.
    fn with_names(&mut self, text: &[u8]) -> Vec<u8> {
        let mut filled = Vec::new();
        for (index, piece) in text.split(|&byte| byte == 0).enumerate() {
            match std::str::from_utf8(piece.get(1..).unwrap_or_default())
                .ok()
                .and_then(|digits| digits.parse().ok())
            {
                Some(number) if index % 2 == 1 && number >= self.names.first_label() => {
                    let id = self.id(number).0 as usize;
                    self.unit.symbols[id].name = format!("__asm_label_{id}");
                    filled.extend(
                        if piece[0] == b'L' { self.unit.symbols[id].name.clone() } else { id.to_string() }
                            .bytes(),
                    );
                }
                _ => filled.extend(piece),
            }
        }
        filled
    }

    fn add_chunk(&mut self, id: tilecc_ir::SymbolId, section: Section, align: u32, items: Vec<Item>) {
        let (symbol, label) = (&self.module.symbols[id], Item::Label(self.id(id.as_u32())));
        let mut items = self.renumbered(items);
        items.insert(0, label);
        self.unit.chunks.push(Chunk {
            section,
            section_name: symbol.section.clone(),
            align,
            retain: symbol.attributes.retain,
            items,
        });
    }

    fn add_data(&mut self, id: tilecc_ir::SymbolId, data: &Data, pointer: Scalar, mark: Option<Item>) {
        let used = data.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1) as u64;
        let mut items = Vec::from_iter(mark);
        let fill = |items: &mut Vec<Item>, from: u64, to: u64| {
            // A few zeros at the end, such as a string's, read better as bytes.
            let middle = if to <= used + 8 && from < used { to } else { used.clamp(from, to) };
            if from < middle {
                items.push(Item::Bytes(
                    (from..middle).map(|at| data.bytes.get(at as usize).copied().unwrap_or(0)).collect(),
                ));
            }
            items.extend((middle < to).then(|| Item::Zeros(to - middle)));
        };
        let mut at = 0;
        for relocation in &data.relocations {
            fill(&mut items, at, relocation.offset);
            items.push(Item::Data {
                size: pointer.size,
                value: Value::symbol(SymbolId(relocation.symbol.as_u32()), relocation.addend),
            });
            at = relocation.offset + u64::from(pointer.size);
        }
        fill(&mut items, at, data.size.max(at));
        let section = match data.constant {
            _ if used == 0 && data.relocations.is_empty() && self.module.symbols[id].section.is_none() => {
                Section::Zeroed
            }
            true => Section::Constants,
            false => Section::Data,
        };
        // Programs carve blocks of any type out of large arrays of bytes, as the usual ABIs let them.
        let is_arena = data.size >= 16
            && !data.constant
            && pointer.align > 1
            && self.module.symbols[id].section.is_none();
        let least = if is_arena { 2 * u32::from(pointer.align) } else { 1 };
        self.add_chunk(id, section, data.align.max(least), items);
    }
}
