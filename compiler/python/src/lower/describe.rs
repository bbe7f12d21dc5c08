//! Functions and variables, for a debugger.
//!
//! A variable of one kind has that kind's type. One of mixed kinds is shown as its bits, beside a second
//! variable `NAME.kind`. A variable that is never read has no place, and is left out.

use super::Body;
use super::layout::Layout;
use crate::kinds::Kinds;
use crate::tree::Form;
use tilecc_debug_info::{self as info, Kind, TypeId};
use tilecc_ir::{Binding, BindingKind, Bound, Origins, Value};

struct Types<'a> {
    layout: Layout,
    all: &'a mut Vec<info::Type>,
}

impl Body<'_> {
    pub fn describe(&mut self) {
        let (function, module) = (self.function, &mut self.unit.module);
        let Some(declarations) = module.declarations.first_mut() else { return };
        // The shape of each variable's lists, or `UNSET` if they differ.
        let mut shapes = vec![None; self.homes.len()];
        for (expression, found) in function.expressions.iter().zip(&self.version.expressions) {
            if let Form::Variable(variable) = expression.form
                && *shapes[variable].get_or_insert(found.elements) != found.elements
            {
                shapes[variable] = Some(Kinds::UNSET);
            }
        }
        let mut types = Types { layout: self.layout, all: &mut declarations.types };
        let (mut described, mut parameters) = (Vec::<(String, TypeId, Value)>::new(), 0);
        for (index, (variable, home)) in function.variables.iter().zip(&self.homes).enumerate() {
            let (kinds, Some(shape)) = (home.kinds & Kinds::VALUE, shapes[index]) else { continue };
            described.push((variable.name.clone(), types.of_value(kinds, shape), home.bits));
            if kinds.is_mixed() {
                described.push((format!("{}.kind", variable.name), types.of_tag(), home.tag));
            }
            if index < function.parameters.len() {
                parameters = described.len() as u32;
            }
        }
        let result = types.of_value(self.version.result.kinds, self.version.result.elements);
        let ty = types.add(format!("def -> {}", self.version.result.kinds), 0, Kind::Function(result));
        let variable = |name, ty| info::Variable { name, ty, lines: (0, u32::MAX) };
        let bind = |(entry, variable): (&(String, TypeId, Value), u32)| Binding {
            scope: 0,
            variable,
            kind: BindingKind::Address,
            to: Bound::Value(entry.2),
        };
        let bindings = described.iter().zip(0..).map(bind).collect();
        self.code.origins = Some(Box::new(Origins { bindings, inlined: Vec::new() }));
        let symbol = &mut module.symbols[self.symbol];
        symbol.declaration =
            Some(info::DeclarationId { source: 0, symbol: declarations.symbols.len() as u32 });
        declarations.symbols.push(info::Declaration {
            own: variable(function.name.clone(), ty),
            file: module.files[0].clone(),
            is_external: symbol.linkage == tilecc_ir::Linkage::External,
            variables: described.into_iter().map(|(name, ty, _)| variable(name, ty)).collect(),
            parameters,
        });
    }
}

impl Types<'_> {
    /// A name stands for one type, and there are only a few.
    fn add(&mut self, name: String, size: u64, kind: Kind) -> TypeId {
        let known = self.all.iter().position(|ty| ty.name == name && ty.size == size);
        known.unwrap_or_else(|| {
            self.all.push(info::Type { name, size, kind });
            self.all.len() - 1
        }) as TypeId
    }

    fn choice(&mut self, name: &str, size: u64, constants: Vec<(String, i64)>) -> TypeId {
        self.add(name.into(), size, Kind::Enum { tag: name.into(), signed: false, constants })
    }

    fn of_tag(&mut self) -> TypeId {
        let constants = (0..6).map(|bit| (Kinds(1 << bit).to_string(), 1 << bit)).collect();
        self.choice("kind", self.layout.word_size(), constants)
    }

    fn of_value(&mut self, kinds: Kinds, shape: Kinds) -> TypeId {
        self.of_bits(kinds, shape, self.layout.bits(kinds).size().into())
    }

    fn of_bits(&mut self, kinds: Kinds, shape: Kinds, size: u64) -> TypeId {
        match kinds {
            Kinds::NONE => self.choice("None", size, vec![("None".into(), 0)]),
            Kinds::BOOLEAN => self.choice("bool", size, vec![("False".into(), 0), ("True".into(), 1)]),
            Kinds::STRING => {
                let character = self.add("char".into(), 1, Kind::Character { signed: false });
                self.object("str".into(), Some(character))
            }
            Kinds::LIST if shape.is_mixed() || shape == Kinds::UNSET => self.object("list".into(), None),
            Kinds::LIST => {
                let element = self.of_bits(shape, Kinds::UNSET, self.layout.element_size(shape));
                self.object(format!("list[{shape}]"), Some(element))
            }
            _ => self.add(kinds.to_string(), size, Kind::Integer { signed: true }),
        }
    }

    /// A pointer to the length and, if their type is known, the `items`.
    fn object(&mut self, name: String, element: Option<TypeId>) -> TypeId {
        let field = |name: &str, ty, offset| info::Field {
            name: name.into(),
            ty,
            bit_offset: 8 * offset,
            bit_width: None,
        };
        let header = self.layout.header_size();
        let length =
            self.add("length".into(), self.layout.length.size().into(), Kind::Integer { signed: false });
        let items = element.map(|element| self.add(format!("items of {name}"), 0, Kind::Array(element, 0)));
        let fields =
            [field("length", length, 0)].into_iter().chain(items.map(|ty| field("items", ty, header)));
        let record = Kind::Record { tag: name.clone(), is_union: false, fields: fields.collect() };
        let record = self.add(format!("{name} object"), header, record);
        self.add(name, self.layout.word_size(), Kind::Pointer(record))
    }
}
