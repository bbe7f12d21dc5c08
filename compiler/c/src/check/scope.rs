//! Scopes (C17 6.2.1). Each name has one current meaning, and closing a scope restores the old ones.

use super::Checker;
use crate::names::{Name, NameMap};
use crate::source::Position;
use crate::tree::{CleanupId, ExprId, GlobalId, LabelId, LocalId, StatementKind};
use crate::types::{Rank, Type};
use crate::warning::Warning;

/// What an ordinary identifier means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    #[default]
    None,
    Local(LocalId),
    Global(GlobalId),
    Typedef(Type),
    /// An enumerator, or a `constexpr` scalar.
    Constant(ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

/// What a scope declared.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Ordinary(Name, Binding),
    Tag(Name, Option<Type>),
    Label(Name, Option<LabelId>),
}

#[derive(Default)]
pub struct Scopes {
    /// Each meaning comes with the depth of the scope that gave it.
    ordinary: NameMap<(Binding, u32)>,
    tags: NameMap<(Option<Type>, u32)>,
    pub labels: NameMap<Option<LabelId>>,
    /// The meanings that the open scopes hide.
    hidden: Vec<(Entry, u32)>,
    /// For each open scope, where its part of `hidden` starts and the cleanup that was innermost.
    open: Vec<(usize, Option<CleanupId>)>,
}

impl Scopes {
    fn depth(&self) -> u32 {
        self.open.len() as u32
    }
}

impl Checker<'_> {
    pub(super) fn declare_built_in_types(&mut self) {
        let va_list = self.unit.types.pointer_to(Type::CHAR);
        let wide = [("__int128_t", true), ("__uint128_t", false)]
            .map(|(name, signed)| (name, Type::integer(Rank::Int128, signed)));
        let wide = wide.into_iter().filter(|_| self.unit.types.layout.int128.is_some()).collect::<Vec<_>>();
        for (name, ty) in wide.into_iter().chain([("__builtin_va_list", va_list)]) {
            let name = self.names.intern(name.as_bytes());
            self.bind(name, Binding::Typedef(ty));
        }
        // Before C23 these are not reserved. They belong to no scope, so any declaration replaces them.
        if self.options.standard.gnu && self.options.standard.year >= 2017 {
            let start = Position(0);
            let constants = [
                ("true", self.truth_literal(true, start)),
                ("false", self.truth_literal(false, start)),
                ("nullptr", self.null_pointer(start)),
            ];
            let meanings = constants.map(|(name, value)| (name, Binding::Constant(value)));
            for (name, binding) in meanings.into_iter().chain([("bool", Binding::Typedef(Type::BOOL))]) {
                self.scopes.ordinary.set(self.names.intern(name.as_bytes()), (binding, u32::MAX));
            }
        }
    }

    pub fn at_file_scope(&self) -> bool {
        self.scopes.open.is_empty()
    }

    #[inline]
    pub fn look_up(&self, name: Name) -> Binding {
        self.scopes.ordinary.get(name).0
    }

    /// Whether the name means something only because C23 would say so.
    pub fn is_borrowed(&self, name: Name) -> bool {
        self.scopes.ordinary.get(name).1 == u32::MAX
    }

    /// The meaning that the innermost scope itself gave the name.
    pub(super) fn look_up_here(&self, name: Name) -> Binding {
        let (binding, depth) = self.scopes.ordinary.get(name);
        if depth == self.scopes.depth() { binding } else { Binding::None }
    }

    /// The tag's type, and whether the innermost scope declared it.
    pub(super) fn look_up_tag(&self, name: Name) -> Option<(Type, bool)> {
        let (ty, depth) = self.scopes.tags.get(name);
        Some((ty?, depth == self.scopes.depth()))
    }

    pub(super) fn bind(&mut self, name: Name, binding: Binding) {
        self.enter(Entry::Ordinary(name, binding));
    }

    /// Binds a name that the scope must not have yet.
    pub(super) fn bind_new(&mut self, name: Name, binding: Binding, position: Position) {
        if name == Name::EMPTY {
            return;
        }
        match self.look_up_here(name) {
            Binding::None => {}
            old => self.redeclared(name, position, old, "is already declared in this scope"),
        }
        if let (Binding::Local(_), Binding::Local(old)) = (binding, self.look_up(name)) {
            self.report.warn(
                Warning::Shadow,
                position,
                format_args!("`{}` hides another variable", self.names.text(name)),
            );
            self.report.note(self.unit.locals[old].position, "that one is declared here");
        }
        self.bind(name, binding);
    }

    pub(super) fn redeclared(&mut self, name: Name, position: Position, old: Binding, problem: &str) {
        self.report.error(position, format!("`{}` {problem}", self.names.text(name)));
        let earlier = match old {
            Binding::Local(id) => self.unit.locals[id].position,
            Binding::Global(id) => self.unit.globals[id].position,
            Binding::Constant(id) => self.position(id),
            Binding::Typedef(_) | Binding::None => return,
        };
        self.report.note(earlier, "the earlier declaration is here");
    }

    pub(super) fn enter(&mut self, entry: Entry) {
        let depth = self.scopes.depth();
        let old = self.exchange(entry, depth);
        if depth > 0 {
            self.scopes.hidden.push(old);
        }
    }

    fn exchange(&mut self, entry: Entry, depth: u32) -> (Entry, u32) {
        match entry {
            Entry::Ordinary(name, binding) => {
                let (old, depth) = self.scopes.ordinary.set(name, (binding, depth));
                (Entry::Ordinary(name, old), depth)
            }
            Entry::Tag(name, ty) => {
                let (old, depth) = self.scopes.tags.set(name, (ty, depth));
                (Entry::Tag(name, old), depth)
            }
            Entry::Label(name, label) => (Entry::Label(name, self.scopes.labels.set(name, label)), 0),
        }
    }

    pub fn open_scope(&mut self) {
        self.scopes.open.push((self.scopes.hidden.len(), self.body.cleanup));
    }

    fn unwind(&mut self, mut visit: impl FnMut(&mut Self, Entry)) -> Option<CleanupId> {
        let (start, cleanup) = self.scopes.open.pop()?;
        while self.scopes.hidden.len() > start
            && let Some((old, depth)) = self.scopes.hidden.pop()
        {
            let (entry, _) = self.exchange(old, depth);
            visit(self, entry);
        }
        cleanup
    }

    /// Closes a prototype's scope, and returns what it declared, last first.
    pub fn close_prototype_scope(&mut self) -> Vec<Entry> {
        let mut entries = Vec::new();
        self.unwind(|_, entry| entries.push(entry));
        entries
    }

    /// Closes a block's scope at `position`, and runs its cleanups.
    pub fn close_scope(&mut self, position: Position) {
        let outer = self.unwind(|checker, entry| match entry {
            Entry::Ordinary(_, Binding::Local(id)) => {
                checker.unit.locals[id].scope_end = position;
                checker.check_use(id)
            }
            Entry::Ordinary(_, Binding::Global(id)) => {
                let global = &mut checker.unit.globals[id];
                if !global.external
                    && global.name != Name::EMPTY
                    && checker.linked.get(global.name) != Some(id)
                {
                    global.scope_end = position;
                }
                checker.check_static_use(id)
            }
            Entry::Label(_, Some(label)) => checker.check_label(label),
            _ => {}
        });
        if outer != self.body.cleanup {
            self.emit(StatementKind::Leave(self.body.cleanup, outer), position);
            self.body.cleanup = outer;
        }
    }

    /// Checks what the first clause of a `for` has declared in the current scope (C17 6.8.5).
    pub fn check_loop_declaration(&mut self, position: Position) {
        let start = self.scopes.open.last().map_or(0, |scope| scope.0);
        let is_static = |&(entry, _): &(Entry, u32)| match entry {
            Entry::Ordinary(name, _) => {
                matches!(self.look_up(name), Binding::Global(id) if !self.unit.globals[id].implicit)
            }
            _ => false,
        };
        if self.scopes.hidden[start..].iter().any(is_static) {
            self.report.error(position, "a `for` can declare only automatic variables");
        }
    }

    fn check_use(&mut self, id: LocalId) {
        let local = &self.unit.locals[id];
        if !local.used {
            let (warning, what) = if local.is_parameter {
                (Warning::UnusedParameter, "parameter")
            } else {
                (Warning::UnusedVariable, "variable")
            };
            self.report.warn(
                warning,
                local.position,
                format_args!("the {what} `{}` is never used", self.names.text(local.name)),
            );
        } else if let Some(read) =
            local.first_read.filter(|_| !local.assigned && !local.address_taken && !local.is_parameter)
        {
            self.report.warn(
                Warning::Uninitialized,
                read,
                format_args!("`{}` is read but never set", self.names.text(local.name)),
            );
        }
    }
}
