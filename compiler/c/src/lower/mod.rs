//! From the checked tree to the IR.
//!
//! Only what the unit exports, and what that refers to, is lowered. Every variable gets a frame slot,
//! which the optimizer may promote. A value of a struct, union, complex or vector type is its address.

mod call;
mod describe;
mod expression;
mod frame;
mod function;
mod initializer;
mod place;
mod probes;
mod statement;

use crate::attribute::Flag;
use crate::names::{Name, Names};
use crate::options::Options;
use crate::report::Report;
use crate::source::Position;
use crate::tree::{Definition, FunctionId, Global, GlobalId, Image, LabelId, LocalId, Unit};
use crate::types::{CONST, VOLATILE};
use cranelift_entity::SecondaryMap;
use frame::Frames;
use rustc_hash::FxHashMap;
use tilecc_ir::{self as ir, Effects, Inlining, Linkage, SymbolId};

struct Lowering<'a> {
    unit: &'a Unit,
    names: &'a Names,
    report: &'a mut Report,
    options: &'a Options,
    module: ir::Module,
    symbols: SecondaryMap<GlobalId, Option<SymbolId>>,
    /// The symbols that other modules can name.
    exported: FxHashMap<&'a [u8], SymbolId>,
    /// What has a symbol but is not defined yet.
    queue: Vec<GlobalId>,
    /// For each source file, its index in the module.
    files: Vec<Option<u32>>,
    /// These two are valid for the function that owns the variable or label.
    addresses: SecondaryMap<LocalId, Option<ir::Value>>,
    blocks: SecondaryMap<LabelId, Option<ir::Block>>,
    frames: Frames,
    probing: probes::Probing,
    is_lowered: SecondaryMap<FunctionId, bool>,
    /// Present if the unit is to be described.
    variables: Option<describe::Variables>,
}

pub fn lower(unit: &Unit, names: &Names, options: &Options, report: &mut Report) -> ir::Module {
    let mut lowering = Lowering {
        unit,
        names,
        options,
        module: ir::Module::new(unit.types.ir_pointer, unit.types.layout.big_endian),
        symbols: SecondaryMap::with_capacity(unit.globals.len()),
        exported: FxHashMap::default(),
        queue: Vec::new(),
        files: vec![None; report.sources.file_names.len()],
        addresses: SecondaryMap::with_capacity(unit.locals.len()),
        blocks: SecondaryMap::with_capacity(unit.labels.len()),
        frames: Frames::default(),
        probing: Default::default(),
        is_lowered: SecondaryMap::new(),
        variables: options.describe.then(|| describe::variables(unit)),
        report,
    };
    let mut roots: Vec<GlobalId> = unit.globals.keys().filter(|&id| is_root(&unit.globals[id])).collect();
    roots.sort_by_key(|&id| unit.globals[id].position);
    for id in roots {
        let (symbol, attributes) = (lowering.symbol(id), &unit.globals[id].attributes);
        lowering.module.constructors.extend(attributes.constructor.map(|priority| (symbol, priority)));
        lowering.module.destructors.extend(attributes.destructor.map(|priority| (symbol, priority)));
    }
    while let Some(id) = lowering.queue.pop() {
        lowering.define(id);
    }
    lowering.write_counts_at_exit();
    for (text, position) in &unit.assembly {
        let location = lowering.location(*position);
        lowering.module.assembly.push((text.clone(), location));
    }
    lowering.describe();
    lowering.module
}

fn is_root(global: &Global) -> bool {
    let attributes = &global.attributes;
    let is_wanted = global.external && !global.inline_only
        || attributes.has(Flag::Used)
        || attributes.constructor.or(attributes.destructor).is_some();
    is_wanted && !matches!(global.definition, Definition::None) && !attributes.has(Flag::WeakReference)
}

impl<'a> Lowering<'a> {
    fn location(&mut self, position: Position) -> ir::Location {
        let location = self.report.sources.location(position);
        let file = *self.files[location.file.0 as usize].get_or_insert_with(|| {
            self.module.files.push(self.report.sources.file_name(location.file).into());
            self.module.files.len() as u32 - 1
        });
        ir::Location::new(file, location.line)
    }

    fn symbol(&mut self, id: GlobalId) -> SymbolId {
        if let Some(symbol) = self.symbols[id] {
            return symbol;
        }
        let global = &self.unit.globals[id];
        if let (Definition::Alias(target), true) =
            (&global.definition, global.attributes.has(Flag::WeakReference))
        {
            return self.symbol(*target);
        }
        let (name, linkage) =
            (self.names.bytes(global.attributes.assembly_name.unwrap_or(global.name)), self.linkage(global));
        let known = self.exported.get(name).copied().filter(|_| linkage != Linkage::Internal);
        let symbol = known.unwrap_or_else(|| self.module.symbols.push(ir::Symbol::default()));
        if known.is_none() || !matches!(global.definition, Definition::None) {
            self.module.symbols[symbol] = ir::Symbol {
                name: String::from_utf8_lossy(name).into(),
                linkage,
                definition: ir::Definition::Elsewhere,
                attributes: self.attributes(global),
                section: global.attributes.section.map(|section| self.names.text(section).into()),
                location: self.location(global.position),
                declaration: None,
            };
            self.queue.push(id);
        }
        if linkage != Linkage::Internal {
            self.exported.insert(name, symbol);
        }
        self.symbols[id] = Some(symbol);
        symbol
    }

    /// A symbol of the runtime library that C does not see.
    fn runtime_symbol(&mut self, name: &'a str) -> SymbolId {
        *self.exported.entry(name.as_bytes()).or_insert_with(|| {
            self.module.symbols.push(ir::Symbol { name: name.into(), ..ir::Symbol::default() })
        })
    }

    fn linkage(&self, global: &Global) -> Linkage {
        let attributes = &global.attributes;
        let may_be_common = attributes.has(Flag::Common)
            || self.options.common && !attributes.has(Flag::NoCommon) && attributes.section.is_none();
        match global.definition {
            _ if attributes.has(Flag::Weak) && global.external => Linkage::Weak,
            Definition::None => Linkage::External,
            // Such a function need not be defined anywhere else, even if nothing inlines it.
            _ if !global.external || global.inline_only && attributes.has(Flag::AlwaysInline) => {
                Linkage::Internal
            }
            _ if global.inline_only => Linkage::InlineOnly,
            Definition::Tentative if may_be_common => Linkage::Common,
            _ => Linkage::External,
        }
    }

    fn attributes(&self, global: &Global) -> ir::Attributes {
        let has = |flag| global.attributes.has(flag);
        let inlining = [
            (has(Flag::NoInline), Inlining::Never),
            (has(Flag::AlwaysInline), Inlining::Always),
            (global.is_inline, Inlining::Hinted),
        ];
        let effects = [(has(Flag::Const), Effects::None), (has(Flag::Pure), Effects::ReadsMemory)];
        ir::Attributes {
            verbatim_name: global.attributes.assembly_name.is_some(),
            retain: has(Flag::Used),
            mergeable: global.is_string,
            inlining: inlining.iter().find(|row| row.0).map_or(Inlining::Allowed, |row| row.1),
            effects: effects.iter().find(|row| row.0).map_or(Effects::Any, |row| row.1),
            no_return: has(Flag::NoReturn),
            returns_twice: has(Flag::ReturnsTwice),
            cold: has(Flag::Cold),
            allocates: has(Flag::Malloc),
            interrupt: has(Flag::Interrupt),
            no_builtin: !self.options.library_builtins,
        }
    }

    fn define(&mut self, id: GlobalId) {
        let (global, types) = (&self.unit.globals[id], &self.unit.types);
        let image = match &global.definition {
            Definition::None => return,
            Definition::Function(function) => return self.lower_function(*function),
            Definition::Alias(target) => {
                let (symbol, target) = (self.symbol(id), self.symbol(*target));
                return self.module.symbols[symbol].definition = ir::Definition::Alias(target);
            }
            Definition::Tentative => &Image::default(),
            Definition::Data(image) => image,
        };
        let constant =
            global.is_string || types.innermost(global.ty).qualifiers() & (CONST | VOLATILE) == CONST;
        let data = self.data(
            image,
            types.size(global.ty),
            global.attributes.align.max(types.align(global.ty)),
            constant,
        );
        let symbol = self.symbol(id);
        self.module.symbols[symbol].definition = data;
    }

    fn data(&mut self, image: &Image, size: u64, align: u32, constant: bool) -> ir::Definition {
        let relocations = image
            .addresses
            .iter()
            .map(|(&offset, &(target, addend))| ir::Relocation {
                offset,
                symbol: self.symbol(target),
                addend,
            })
            .collect();
        let bytes = image.bytes[..image.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
            .to_vec();
        ir::Definition::Data(ir::Data { size: size.max(image.size), align, constant, bytes, relocations })
    }

    fn name(&self, name: Name) -> std::borrow::Cow<'a, str> {
        self.names.text(name)
    }
}
