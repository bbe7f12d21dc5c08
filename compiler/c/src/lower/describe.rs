//! The unit's functions, variables and types, for a debugger. Only what has been lowered is described.

use super::Lowering;
use crate::names::Name;
use crate::source::Position;
use crate::tree::{Definition, FunctionId, LocalId};
use crate::types::{FieldId, Kind, Length, Rank, Type};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use tilecc_debug_info as info;
use tilecc_ir::{Binding, BindingKind, Bound, Origins};

/// The named variables of each function, its parameters first.
pub type Variables = SecondaryMap<FunctionId, Vec<LocalId>>;

/// Numbers the types as they are met.
#[derive(Default)]
struct TypeTable {
    ids: FxHashMap<Type, info::TypeId>,
    met: Vec<Type>,
}

impl TypeTable {
    fn id(&mut self, ty: Type) -> info::TypeId {
        *self.ids.entry(ty).or_insert_with(|| {
            self.met.push(ty);
            self.met.len() as u32 - 1
        })
    }
}

pub fn variables(unit: &crate::tree::Unit) -> Variables {
    let mut variables = Variables::new();
    for (id, local) in unit.locals.iter().filter(|(_, local)| local.name != Name::EMPTY) {
        local.owner.into_iter().for_each(|owner| variables[owner].push(id));
    }
    variables.values_mut().for_each(|list| list.sort_by_key(|&id| !unit.locals[id].is_parameter));
    variables
}

impl Lowering<'_> {
    /// A variable-length array is shown as the pointer to its storage.
    fn stand_in(&self, local: LocalId) -> LocalId {
        self.unit.locals[local].storage.unwrap_or(local)
    }

    /// Where the variables of a function that has just been lowered are.
    pub(super) fn origins(&self, id: FunctionId) -> Option<Box<Origins>> {
        let bind = |(&local, variable): (&LocalId, u32)| {
            let to = Bound::Value(self.addresses[self.stand_in(local)]?);
            Some(Binding { scope: 0, variable, kind: BindingKind::Address, to })
        };
        let bindings = self.variables.as_ref()?[id].iter().zip(0..).filter_map(bind).collect();
        Some(Box::new(Origins { bindings, inlined: Vec::new() }))
    }

    pub(super) fn describe(&mut self) {
        let Some(variables) = self.variables.take() else { return };
        let (unit, mut table, mut symbols) = (self.unit, TypeTable::default(), Vec::new());
        let mut pointers = Vec::new();
        for (id, global) in unit.globals.iter().filter(|(_, global)| global.name != Name::EMPTY) {
            let Some(symbol) = self.symbols[id] else { continue };
            let (locals, end) = match global.definition {
                Definition::None | Definition::Alias(_) => continue,
                Definition::Function(function) => (&variables[function][..], unit.functions[function].end),
                _ => (&[][..], global.scope_end),
            };
            let mut variable = |name, ty, start: Position, end: Position| {
                let line = |position| self.report.sources.location(position).line;
                let last = if end == Position::default() { u32::MAX } else { line(end) };
                info::Variable { name: self.name(name).into(), ty: table.id(ty), lines: (line(start), last) }
            };
            let own = variable(global.name, global.ty, global.position, end);
            let mut described = Vec::new();
            for local in locals.iter().map(|&local| &unit.locals[local]) {
                pointers.extend(local.storage.map(|_| (symbols.len(), described.len())));
                described.push(variable(local.name, local.ty, local.position, local.scope_end));
            }
            self.module.symbols[symbol].declaration =
                Some(info::DeclarationId { source: 0, symbol: symbols.len() as u32 });
            symbols.push(info::Declaration {
                own,
                file: self.module.file_of(self.module.symbols[symbol].location).into(),
                is_external: global.external,
                variables: described,
                parameters: locals.iter().filter(|&&local| unit.locals[local].is_parameter).count() as u32,
            });
        }
        let mut types = Vec::new();
        while let Some(&ty) = table.met.get(types.len()) {
            let name = unit.types.spell(ty, self.names);
            types.push(info::Type { name, size: unit.types.size(ty), kind: self.kind(ty, &mut table) });
        }
        for (symbol, variable) in pointers {
            let ty = &mut symbols[symbol].variables[variable].ty;
            let info::Kind::Array(element, _) = types[*ty as usize].kind else { continue };
            let (name, size) =
                (format!("{} *", types[element as usize].name), unit.types.layout.pointer.size);
            types.push(info::Type { name, size: size.into(), kind: info::Kind::Pointer(element) });
            *ty = types.len() as u32 - 1;
        }
        self.module.declarations.push(info::Declarations { types, symbols });
    }

    fn kind(&self, ty: Type, table: &mut TypeTable) -> info::Kind {
        let (types, signed) = (&self.unit.types, self.unit.types.is_signed(ty));
        match types.kind(ty) {
            Kind::Error | Kind::Void => info::Kind::Void,
            Kind::Integer(integer) if integer.rank == Rank::Bool => info::Kind::Boolean,
            Kind::Integer(_) if types.size(ty) == 1 => info::Kind::Character { signed },
            Kind::Integer(_) => info::Kind::Integer { signed },
            Kind::Float(_) => info::Kind::Float,
            Kind::Complex(part) => info::Kind::Array(table.id(part), 2),
            Kind::Vector(part, count) => info::Kind::Array(table.id(part), count.into()),
            Kind::Pointer(target) => info::Kind::Pointer(table.id(target)),
            Kind::Array(element, Length::Known(length)) => info::Kind::Array(table.id(element), length),
            Kind::Array(element, _) => info::Kind::Array(table.id(element), 0),
            Kind::Function(id) => info::Kind::Function(table.id(types.prototypes[id].result)),
            Kind::Enum(id) => {
                let constant = |&(name, value): &(Name, i128)| (self.name(name).into(), value as i64);
                let constants = types.enums[id].constants.iter().map(constant).collect();
                info::Kind::Enum { tag: self.name(types.enums[id].tag).into(), signed, constants }
            }
            Kind::Record(id) => {
                let field = |index| {
                    let field = &types.fields[FieldId::new(index)];
                    info::Field {
                        name: self.name(field.name).into(),
                        ty: table.id(field.ty),
                        bit_offset: field.offset.wrapping_mul(8)
                            + field.bits.map_or(0, |bits| bits.start.into()),
                        bit_width: field.bits.map(|bits| bits.width),
                    }
                };
                let record = &types.records[id];
                let fields = record.fields.clone().map(field).collect();
                info::Kind::Record { tag: self.name(record.tag).into(), is_union: record.is_union, fields }
            }
        }
    }
}
