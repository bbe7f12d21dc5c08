//! Follows the source's variables from values to the body's variables.

use super::build::TreeBuilder;
use super::{Area, Body, Tree};
use crate::notes::Held;
use tilecc_ir::{BinaryOp, BindingKind, Bound, Inst, Value};

impl TreeBuilder<'_> {
    pub fn note_location(&mut self, tree: Tree, value: Value) -> Tree {
        if let Some(origins) = &mut self.body.origins {
            origins.locations[tree] = self.function.values[value].location;
        }
        tree
    }

    /// The lifetimes are still to be filled in.
    pub fn watch_bindings(&mut self) {
        let (function, Some(origins)) = (self.function, &mut self.body.origins) else { return };
        let held = |bound| match bound {
            Bound::Constant(number) => Some(Held::Constant(number)),
            Bound::Local(slot, offset) => Some(Held::Address(Area::Slot(slot), offset)),
            Bound::Value(value) => match function[value] {
                Inst::VaStart => Some(Held::Address(Area::Incoming, 0)),
                Inst::Binary(BinaryOp::Add, base, offset, _) if function[base] == Inst::VaStart => {
                    Some(Held::Address(
                        Area::Incoming,
                        function.pointer.signed(function.as_constant(offset)?) as i64,
                    ))
                }
                _ => Some(Held::Variable(self.variables[value]?, Default::default())),
            },
        };
        origins.watched = function
            .bindings()
            .filter(|binding| binding.kind != BindingKind::Demoted)
            .filter_map(|binding| Some((binding, held(binding.to)?)))
            .collect();
        origins.inlined = function.origins.as_ref().map_or(Vec::new(), |origins| origins.inlined.clone());
    }
}

impl Body {
    pub fn watched(&mut self) -> impl Iterator<Item = &mut Held> {
        self.origins.iter_mut().flat_map(|origins| &mut origins.watched).map(|entry| &mut entry.1)
    }

    /// Comes before coalescing, which gives a variable the values of others too.
    pub(super) fn watch_lifetimes(&mut self) {
        for (_, held) in self.origins.iter_mut().flat_map(|origins| &mut origins.watched) {
            if let Held::Variable(variable, lifetime) = held {
                lifetime.clone_from(&self.variables[*variable].lifetime);
            }
        }
    }
}
