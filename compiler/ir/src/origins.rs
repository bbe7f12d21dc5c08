//! What a function's code was in the source: which values are variables, and which calls were inlined.
//!
//! None of this is an instruction or a use, so keeping it cannot change the code. A binding follows its value
//! through copies, and is dropped with it.

use crate::*;
use serde::{Deserialize, Serialize};
use tilecc_debug_info::{Declaration, DeclarationId};
use tilecc_diagnostics::crash::Crash;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origins {
    pub bindings: Vec<Binding>,
    /// The scopes from 1 on, each after its caller's. Scope 0 is the function itself.
    #[serde(skip)]
    pub inlined: Vec<Inlined>,
}

#[derive(Clone, Copy, Debug)]
pub struct Inlined {
    pub callee: SymbolId,
    pub call: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Binding {
    pub scope: u32,
    /// An index into the `Declaration::variables` of the scope's function.
    pub variable: u32,
    pub kind: BindingKind,
    pub to: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BindingKind {
    /// The variable is in memory, at this address.
    Address,
    /// It has no other value.
    OnlyValue,
    /// It has this value while that is live.
    OneValue,
    /// The same, but the value may be older than the assignment. If it is another variable's, it is left to that.
    BorrowedValue,
    /// One of its values passes through this slot, which is about to be promoted again.
    Demoted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Bound {
    Value(Value),
    /// These two stand for leaves, which are gone once no instruction uses them.
    Local(Slot, i64),
    Constant(u64),
}

impl Function {
    /// The bindings, past copies. Leaves have no lifetime, so they are left out if there are other values.
    pub fn bindings(&self) -> impl Iterator<Item = Binding> {
        use BindingKind::*;
        self.origins.iter().flat_map(|origins| &origins.bindings).filter_map(|&binding| {
            let Bound::Value(value) = binding.to else { return Some(binding) };
            let source = self.resolve(value);
            let kind = if binding.kind == OneValue && source != value { BorrowedValue } else { binding.kind };
            let to = match self[source] {
                Inst::Local(..) | Inst::Const(_) if matches!(kind, OneValue | BorrowedValue) => return None,
                Inst::Local(slot, offset) => Bound::Local(slot, offset),
                Inst::Const(bits) => Bound::Constant(bits.try_into().ok()?),
                _ => Bound::Value(source),
            };
            Some(Binding { kind, to, ..binding })
        })
    }

    /// Changes what each variable is bound to, or with `None` unbinds it. No value is borrowed afterwards.
    pub fn rebind(&mut self, mut map: impl FnMut(Bound) -> Option<Bound>) {
        if self.origins.is_none() {
            return;
        }
        let bindings =
            self.bindings().filter_map(|binding| Some(Binding { to: map(binding.to)?, ..binding }));
        let mut bindings: Vec<_> = bindings.collect();
        bindings.sort_unstable_by_key(|binding| (binding.to, binding.scope, binding.kind, binding.variable));
        let mut owned = None;
        bindings.retain_mut(|binding| {
            let key = Some((binding.to, binding.scope));
            match binding.kind {
                BindingKind::OnlyValue | BindingKind::OneValue => owned = key,
                BindingKind::BorrowedValue if owned == key => return false,
                BindingKind::BorrowedValue => binding.kind = BindingKind::OneValue,
                _ => {}
            }
            true
        });
        bindings.dedup();
        self.origins.get_or_insert_default().bindings = bindings;
    }

    /// `address` says where a value has been stored. The phis that its loads turn into are the same variable.
    pub fn bind_demoted(&mut self, address: impl Fn(Value) -> Option<Value>) {
        let demote = |binding: Binding| match binding.to {
            Bound::Value(value) if binding.kind != BindingKind::Address => {
                Some(Binding { kind: BindingKind::Demoted, to: Bound::Value(address(value)?), ..binding })
            }
            _ => None,
        };
        let added = self.bindings().filter_map(demote).collect();
        self.add_bindings(added);
    }

    fn add_bindings(&mut self, added: Vec<Binding>) {
        if let Some(origins) = &mut self.origins {
            origins.bindings.extend(added);
        }
    }

    /// Binds the variables whose slots have become values. `assigned` gives all of those for a slot.
    pub fn bind_promoted<'a>(&mut self, assigned: impl Fn(Slot) -> &'a [Value]) {
        let mut added = Vec::new();
        for binding in self.bindings() {
            let Bound::Local(slot, 0) = binding.to else { continue };
            let kind = match binding.kind {
                BindingKind::Address if assigned(slot).len() == 1 => BindingKind::OnlyValue,
                BindingKind::Address => BindingKind::OneValue,
                BindingKind::Demoted => BindingKind::BorrowedValue,
                _ => continue,
            };
            added.extend(assigned(slot).iter().map(|&value| Binding {
                kind,
                to: Bound::Value(value),
                ..binding
            }));
        }
        self.add_bindings(added);
    }

    /// Takes over the origins of a callee whose blocks have just been appended. Scopes with no code left are
    /// left out, or nested calls of empty functions would double them at each level.
    pub fn adopt_origins(
        &mut self,
        site: Inlined,
        callee: &Function,
        values: &PrimaryMap<Value, Value>,
        first_slot: usize,
    ) {
        let Some(mut origins) = self.origins.take() else { return };
        let inner = callee.origins.as_ref().map_or(&[][..], |origins| &origins.inlined);
        let mut is_used = vec![false; inner.len() + 1];
        is_used[0] = true;
        for block in callee.blocks.values() {
            let locations = block.values().map(|value| callee.values[value].location).chain([block.location]);
            locations.for_each(|location| is_used[location.scope as usize] = true);
        }
        for (index, inlined) in inner.iter().enumerate().rev() {
            is_used[inlined.call.scope as usize] |= is_used[index + 1];
        }
        origins.inlined.push(site);
        let mut scopes = vec![origins.inlined.len() as u32];
        for (&Inlined { callee, call }, &is_used) in inner.iter().zip(&is_used[1..]) {
            let call = Location { scope: scopes[call.scope as usize], ..call };
            origins.inlined.extend(is_used.then_some(Inlined { callee, call }));
            scopes.push(origins.inlined.len() as u32);
        }
        for block in self.blocks.values_mut().rev().take(callee.blocks.len()) {
            block.location.scope = scopes[block.location.scope as usize];
            for value in block.values() {
                let scope = &mut self.values[value].location.scope;
                *scope = scopes[*scope as usize];
            }
        }
        for binding in callee.bindings().filter(|binding| is_used[binding.scope as usize]) {
            let to = match binding.to {
                Bound::Value(value) => Bound::Value(values[value]),
                Bound::Local(slot, offset) => Bound::Local(Slot::new(first_slot + slot.index()), offset),
                constant => constant,
            };
            origins.bindings.push(Binding { scope: scopes[binding.scope as usize], to, ..binding });
        }
        self.origins = Some(origins);
    }
}

impl Module {
    /// Has every function keep its origins from now on.
    pub fn keep_origins(&mut self) {
        for function in self.symbols.values_mut().filter_map(Symbol::function_mut) {
            function.origins.get_or_insert_default();
        }
    }

    pub fn declaration(&self, id: Option<DeclarationId>) -> Option<&Declaration> {
        self.declarations.get(id?.source as usize)?.symbols.get(id?.symbol as usize)
    }

    /// The source's name for a variable that the function `own` has bound.
    pub fn variable_name(&self, own: &Symbol, inlined: &[Inlined], binding: &Binding) -> Option<&str> {
        let scope = binding.scope.checked_sub(1).and_then(|index| inlined.get(index as usize));
        let owner = scope.map_or(own, |inlined| &self.symbols[inlined.callee]);
        Some(&self.declaration(owner.declaration)?.variables.get(binding.variable as usize)?.name)
    }

    pub fn file_of(&self, location: Location) -> &str {
        self.files.get(location.file as usize).map_or("", String::as_str)
    }

    /// Whether dumps show a symbol: the one that is named, or else any that is not the library's.
    pub fn shows(&self, symbol: &Symbol, only: Option<&str>) -> bool {
        only.map_or(!tilecc_debug_info::is_built_in(self.file_of(symbol.location)), |name| {
            name == symbol.name
        })
    }

    /// For an internal error in a pass, at a place or else at the function's start.
    pub fn crash(&self, pass: &'static str, function: Option<&Symbol>, at: Location) -> Crash {
        let at = Some(at).filter(|at| at.line != 0).or(function.map(|symbol| symbol.location));
        Crash {
            pass: Some(pass),
            function: function.map(|symbol| symbol.name.clone()),
            place: at.map(|at| (self.file_of(at).into(), at.line)),
            ..Crash::default()
        }
    }
}
