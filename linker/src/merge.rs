//! The live chunks of a program as one object, in the order of the layout.
//!
//! A partial link keeps its bindings and its lists of constructors. A whole program has only local names, and
//! the linker's tables as data, so that an assembler with no linker behind it can read it.

use crate::resolve::{MARKS, Program, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use tilecc_assembler::Object;
use tilecc_assembler::object::{Definition, Open, Symbol};
use tilecc_syntax::{Binding, SymbolId, Value};

struct Merger<'a> {
    program: &'a Program,
    /// The merged symbol for each of the program's that defines itself, and the way back.
    ids: FxHashMap<u32, SymbolId>,
    numbers: Vec<u32>,
    undefined: FxHashMap<&'a str, u32>,
}

impl Merger<'_> {
    fn id(&mut self, number: u32) -> SymbolId {
        let mut number = self.program.meaning[number as usize];
        let symbol = self.program.symbol(number);
        if symbol.definition == Definition::Elsewhere {
            let first = self.undefined.entry(&symbol.name).or_insert(number);
            // One plain reference makes the symbol needed.
            if let Some(&id) = self.ids.get(first).filter(|_| symbol.binding != Binding::Weak) {
                self.numbers[id.0 as usize] = number;
            }
            number = *first;
        }
        *self.ids.entry(number).or_insert_with(|| {
            self.numbers.push(number);
            SymbolId(self.numbers.len() as u32 - 1)
        })
    }

    fn renumber(&mut self, unit: &Unit, value: &mut Value) {
        for symbol in [&mut value.plus, &mut value.minus].into_iter().flatten() {
            *symbol = self.id(unit.base + symbol.0);
        }
    }
}

pub fn merge(program: &Program, is_partial: bool) -> Object {
    let (ids, numbers, undefined) = Default::default();
    let mut merger = Merger { program, ids, numbers, undefined };
    let (mut object, mut places, mut files) = (Object::default(), FxHashMap::default(), FxHashMap::default());
    // An object has room for what one unit tells a debugger. The others keep only their lines.
    let described = program.units.iter().find(|unit| unit.object.notes.is_some());
    object.notes = described.and_then(|unit| unit.object.notes.clone());
    for (unit, index, chunk) in
        program.live_chunks().into_iter().filter(|live| !is_partial || live.0.base > 0)
    {
        places.insert((unit.base, index as u32), object.chunks.len() as u32);
        let mut chunk = chunk.clone();
        for fragment in &mut chunk.fragments {
            match &mut fragment.open {
                Open::Instruction(own) => {
                    own.operands.iter_mut().for_each(|value| merger.renumber(unit, value))
                }
                Open::Data { value, .. } => merger.renumber(unit, value),
                Open::Align(_) => {}
            }
        }
        for line in &mut chunk.lines {
            line.note = if described.is_some_and(|own| own.base == unit.base) { line.note } else { 0 };
            let name = &unit.object.files[line.file as usize];
            line.file = *files.entry(name).or_insert_with(|| {
                object.files.push(name.clone());
                object.files.len() as u32 - 1
            });
        }
        object.chunks.push(chunk);
    }
    for unit in &program.units[1..] {
        for (symbol, number) in unit.object.symbols.iter().zip(unit.base..) {
            let is_wanted = match symbol.definition {
                Definition::Label { chunk, .. } => unit.live[chunk as usize] && !symbol.name.is_empty(),
                Definition::Elsewhere => false,
                _ => is_partial && symbol.binding != Binding::Local,
            };
            if is_wanted && program.meaning[number as usize] == number {
                merger.id(number);
            }
        }
        let mut list = |own: &[(SymbolId, u16)]| -> Vec<_> {
            let own = own.iter().filter(|_| is_partial);
            own.map(|&(symbol, priority)| (merger.id(unit.base + symbol.0), priority)).collect()
        };
        object.constructors.extend(list(&unit.object.constructors));
        object.destructors.extend(list(&unit.object.destructors));
    }
    while let Some(&number) = merger.numbers.get(object.symbols.len()) {
        let (unit, mut symbol) = (program.owner(number), program.symbol(number).clone());
        match &mut symbol.definition {
            Definition::Label { chunk, .. } => match places.get(&(unit.base, *chunk)) {
                Some(&place) => *chunk = place,
                None => (symbol.definition, symbol.binding) = (Definition::Elsewhere, Binding::Global),
            },
            _ if (number as usize) < MARKS.len() => {
                (symbol.definition, symbol.binding) = (Definition::Elsewhere, Binding::Global)
            }
            Definition::Alias(value) => merger.renumber(unit, value),
            Definition::Formula(formula) => {
                formula.operands.iter_mut().for_each(|value| merger.renumber(unit, value))
            }
            Definition::Elsewhere if !is_partial => symbol.definition = Definition::Alias(Value::default()),
            Definition::Elsewhere => {}
        }
        object.symbols.push(symbol);
    }
    separate_names(&mut object.symbols);
    for symbol in
        object.symbols.iter_mut().filter(|symbol| !is_partial && symbol.definition != Definition::Elsewhere)
    {
        symbol.binding = Binding::Local;
    }
    object
}

fn separate_names(symbols: &mut [Symbol]) {
    let shared = symbols.iter().filter(|symbol| symbol.binding != Binding::Local);
    let mut taken: FxHashSet<String> = shared.map(|symbol| symbol.name.clone()).collect();
    for (index, symbol) in
        symbols.iter_mut().enumerate().filter(|(_, symbol)| symbol.binding == Binding::Local)
    {
        while !symbol.name.is_empty() && !taken.insert(symbol.name.clone()) {
            symbol.name += &format!(".{index}");
        }
    }
}
