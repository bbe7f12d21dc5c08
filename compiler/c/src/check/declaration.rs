//! Declarations of objects, functions and typedefs: linkage, redeclaration and definition (C17 6.2.2,
//! 6.7, 6.9.2).

use super::{Binding, Checker, Specifiers};
use crate::attribute::{Attributes, Flag};
use crate::limits;
use crate::names::Name;
use crate::source::Position;
use crate::tree::{
    Cleanup, Definition, ExprId, ExprKind, Global, GlobalId, Initial, Local, LocalId, StatementKind, Unit,
};
use crate::types::{Kind, Length, Type};
use crate::warning::Warning;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    None,
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

/// One declarator with its specifiers.
pub struct Declaration<'a> {
    pub specifiers: &'a Specifiers,
    pub name: Name,
    pub position: Position,
    pub ty: Type,
    pub attributes: Attributes,
    /// Whether an initializer or a body follows.
    pub defines: bool,
}

impl Checker<'_> {
    pub fn declare(&mut self, declaration: &Declaration) -> Binding {
        let &Declaration { specifiers, name, position, ty, .. } = declaration;
        self.run_pending_lengths(position);
        let (storage, is_function) = (specifiers.storage, self.unit.types.is_function(ty));
        if specifiers.untyped && !specifiers.infers && self.options.standard.year >= 1999 {
            self.report.warn(
                Warning::ImplicitInt,
                position,
                format_args!("the type of `{}` defaults to `int`", self.names.text(name)),
            );
        }
        let is_automatic =
            !self.at_file_scope() && matches!(storage, Storage::None | Storage::Auto | Storage::Register);
        let problem = match storage {
            Storage::Typedef => return self.declare_typedef(declaration),
            Storage::Auto | Storage::Register if self.at_file_scope() => {
                Some("cannot be `auto` or `register` outside a function")
            }
            Storage::Static | Storage::Register if is_function && !self.at_file_scope() => {
                Some("is a function in a block, so it cannot have this storage class")
            }
            Storage::Extern if declaration.defines && !self.at_file_scope() => {
                Some("is `extern` in a block, so it cannot be defined here")
            }
            _ if specifiers.is_thread_local && (is_automatic || is_function) => {
                Some("cannot be thread-local, as it is not a static variable")
            }
            _ if self.unit.types.is_void(ty) && (storage != Storage::Extern || declaration.defines) => {
                Some("cannot have type `void`")
            }
            _ if !is_automatic && !is_function && self.unit.types.has_variable_size(ty) => {
                Some("is static, so it needs a constant size")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            self.report.error(position, format!("`{}` {problem}", self.names.text(name)));
        }
        if is_function && is_automatic && (declaration.defines || storage == Storage::Auto) {
            self.declare_nested_function(declaration)
        } else if is_function || storage == Storage::Extern || self.at_file_scope() {
            Binding::Global(self.declare_linked(declaration))
        } else if is_automatic {
            Binding::Local(self.declare_local(declaration))
        } else {
            let attributes = declaration.attributes;
            let id = self.unit.globals.push(Global {
                name,
                ty,
                position,
                attributes,
                definition: Definition::Tentative,
                ..Global::default()
            });
            self.bind_new(name, Binding::Global(id), position);
            if !declaration.defines {
                self.check_size(name, ty, position);
            }
            Binding::Global(id)
        }
    }

    pub fn run_pending_lengths(&mut self, position: Position) {
        for length in std::mem::take(&mut self.pending_lengths) {
            self.emit(StatementKind::Expression(length), position);
        }
    }

    fn declare_typedef(&mut self, declaration: &Declaration) -> Binding {
        let &Declaration { name, position, .. } = declaration;
        let ty = self.named_type(declaration.ty, &declaration.attributes);
        match self.look_up_here(name) {
            Binding::Typedef(old) if self.unit.types.compatible(old, ty) => {}
            _ => self.bind_new(name, Binding::Typedef(ty), position),
        }
        if self.unit.types.is_variably_modified(ty) {
            self.push_cleanup(None, true);
        }
        Binding::Typedef(ty)
    }

    fn push_cleanup(&mut self, action: Option<ExprId>, variably_modified: bool) {
        self.body.cleanup =
            Some(self.unit.cleanups.push(Cleanup { outer: self.body.cleanup, action, variably_modified }));
    }

    /// Checks that an object of this type can be given storage.
    pub(super) fn check_size(&mut self, name: Name, ty: Type, position: Position) -> bool {
        let subject = || {
            if name == Name::EMPTY { "the literal".into() } else { format!("`{}`", self.names.text(name)) }
        };
        let message = match self.unit.types.size(ty) {
            _ if self.unit.types.is_void(ty) => return false,
            _ if !self.unit.types.is_complete(ty) => {
                format!("{} has the incomplete type `{}`", subject(), self.spell(ty))
            }
            size if size > limits::OBJECT_BYTES => {
                format!("{} takes {size} bytes, beyond the limit of {}", subject(), limits::OBJECT_BYTES)
            }
            _ => return true,
        };
        self.report.error(position, message);
        false
    }

    fn declare_local(&mut self, declaration: &Declaration) -> LocalId {
        let &Declaration { specifiers, name, position, ty, ref attributes, defines } = declaration;
        let id = self.unit.locals.push(Local {
            name,
            ty,
            position,
            owner: self.body.function,
            align: attributes.align,
            is_register: specifiers.storage == Storage::Register,
            used: attributes.has(Flag::Unused) || attributes.cleanup.is_some(),
            assigned: defines || attributes.assembly_name.is_some() || !self.unit.types.is_scalar(ty),
            ..Local::default()
        });
        self.bind_new(name, Binding::Local(id), position);
        if attributes.assembly_name.is_some() {
            self.report.warn(
                Warning::Attributes,
                position,
                "a variable cannot be tied to a register; `asm` is ignored",
            );
        }
        if !defines {
            self.check_size(name, ty, position);
        }
        if self.unit.types.has_variable_size(ty) {
            let (mark, release) = self.side_stack_pair(position);
            let (pointer, size) =
                (self.temporary(self.unit.types.void_pointer, position), self.size_expression(ty, position));
            let memory = self.allocate(size, attributes.align.max(self.unit.types.align(ty)), position);
            for step in [mark, self.store_local(pointer, memory)] {
                self.emit(StatementKind::Expression(step), position);
            }
            self.unit.locals[id].storage = Some(pointer);
            self.push_cleanup(Some(release), true);
        } else if self.unit.types.is_variably_modified(ty) {
            self.push_cleanup(None, true);
        }
        id
    }

    /// Arranges for a variable's `cleanup` function to run, now that its initializer has.
    pub fn finish_declaration(&mut self, declaration: &Declaration, binding: Binding) {
        if let (Some(function), Binding::Local(_)) = (declaration.attributes.cleanup, binding) {
            let position = declaration.position;
            let (callee, variable) =
                (self.global_place(function, position), self.identifier(declaration.name, position));
            let address = self.address_of(variable, position);
            let call = self.call(callee, &mut [address], position);
            self.push_cleanup(Some(call), false);
        }
    }

    fn declare_nested_function(&mut self, declaration: &Declaration) -> Binding {
        let &Declaration { name, position, ty, attributes, .. } = declaration;
        if let Binding::Global(old) = self.look_up_here(name)
            && self.unit.globals[old].parent.is_some()
        {
            self.merge_type(old, declaration);
            return Binding::Global(old);
        }
        let id = self.unit.globals.push(Global {
            name,
            ty,
            position,
            attributes,
            parent: self.body.function,
            ..Global::default()
        });
        self.bind_new(name, Binding::Global(id), position);
        Binding::Global(id)
    }

    fn declare_linked(&mut self, declaration: &Declaration) -> GlobalId {
        let &Declaration { specifiers, name, position, ty, .. } = declaration;
        let (storage, is_function) = (specifiers.storage, self.unit.types.is_function(ty));
        let id = match self.linked.get(name) {
            Some(id) => {
                self.merge_linkage(id, declaration);
                self.merge_type(id, declaration);
                id
            }
            None => self.add_linked(Global {
                name,
                ty,
                position,
                external: storage != Storage::Static,
                ..Global::default()
            }),
        };
        if self.look_up_here(name) != Binding::Global(id) {
            self.bind_new(name, Binding::Global(id), position);
        }
        let at_file_scope = self.at_file_scope();
        let global = &mut self.unit.globals[id];
        global.implicit = false;
        global.attributes.merge(&declaration.attributes);
        global.is_inline |= specifiers.is_inline;
        global.has_plain_declaration |=
            at_file_scope && (!specifiers.is_inline || storage == Storage::Extern);
        if !is_function && storage != Storage::Extern && matches!(global.definition, Definition::None) {
            (global.definition, global.position) = (Definition::Tentative, position);
        }
        id
    }

    fn merge_linkage(&mut self, id: GlobalId, declaration: &Declaration) {
        let (storage, global) = (declaration.specifiers.storage, &mut self.unit.globals[id]);
        let problem = match storage {
            Storage::Static if global.implicit || global.inline_only => return global.external = false,
            Storage::Static if global.external => "is `static` here, but was declared without it",
            Storage::None if !global.external && !self.unit.types.is_function(declaration.ty) => {
                "was declared `static`, but is not here"
            }
            _ => return,
        };
        self.redeclared(declaration.name, declaration.position, Binding::Global(id), problem);
    }

    fn merge_type(&mut self, id: GlobalId, declaration: &Declaration) {
        let &Declaration { name, position, ty: new, .. } = declaration;
        let Global { ty: old, implicit, .. } = self.unit.globals[id];
        let types = &self.unit.types;
        // As in GCC, an old-style definition may follow a prototype with narrow parameters.
        let follows_prototype = declaration.defines
            && types
                .prototype(old)
                .zip(types.prototype(new))
                .is_some_and(|(old, new)| new.old_style && types.compatible(old.result, new.result));
        if types.compatible(old, new) || follows_prototype {
            self.unit.globals[id].ty = self.unit.types.composite(old, new);
            return;
        }
        let problem = format!("has the type `{}` here, but had `{}`", self.spell(new), self.spell(old));
        let is_harmless = |old: &crate::types::Prototype| {
            !old.old_style || types.prototype(new).is_some_and(|new| types.is_void(new.result))
        };
        if implicit && types.prototype(old).is_some_and(is_harmless) {
            self.report.warn(
                Warning::BuiltinMismatch,
                position,
                format_args!("`{}` {problem}", self.names.text(name)),
            );
        } else {
            self.redeclared(name, position, Binding::Global(id), &problem);
        }
        self.unit.globals[id].ty = new;
    }

    /// The type that an initializer for what was just declared has to fill.
    pub fn type_to_initialize(&mut self, declaration: &Declaration, binding: Binding) -> Type {
        let ty = match binding {
            Binding::Global(id) => self.unit.globals[id].ty,
            _ => declaration.ty,
        };
        let problem = match self.unit.types.kind(ty) {
            _ if matches!(binding, Binding::Typedef(_)) => "a typedef cannot have an initializer",
            Kind::Function(_) => "a function cannot have an initializer",
            _ if self.unit.types.has_variable_size(ty) => {
                "a variable-length array cannot have an initializer"
            }
            Kind::Array(_, Length::Unknown) => return ty,
            _ => {
                return if self.check_size(declaration.name, ty, declaration.position) {
                    ty
                } else {
                    Type::ERROR
                };
            }
        };
        self.report.error(declaration.position, problem);
        Type::ERROR
    }

    /// `ty` is the declared type, completed by the initializer.
    pub fn initialize(&mut self, declaration: &Declaration, binding: Binding, ty: Type, steps: Vec<Initial>) {
        let &Declaration { name, position, specifiers, .. } = declaration;
        if ty.is_error() || !self.check_size(name, ty, position) {
            return;
        }
        if specifiers.is_constexpr {
            self.check_constexpr(name, ty, &steps);
        }
        match binding {
            Binding::Local(id) => {
                self.check_no_flexible_part(ty, &steps, position);
                self.unit.locals[id].ty = ty;
                let initializer = self.unit.initializers.push(steps);
                self.emit(StatementKind::Initialize(id, initializer), position);
            }
            Binding::Global(id) => {
                if let Definition::Data(_) = self.unit.globals[id].definition {
                    return self.redeclared(name, position, binding, "is defined twice");
                }
                let definition = self.static_definition(&steps);
                let global = &mut self.unit.globals[id];
                (global.ty, global.definition, global.position) = (ty, definition, position);
            }
            _ => {}
        }
    }

    /// The name of a `constexpr` scalar stands for its value from here on.
    fn check_constexpr(&mut self, name: Name, ty: Type, steps: &[Initial]) {
        self.static_definition(steps);
        if let ([Initial { value: Some(value), .. }], Some(_)) = (steps, self.unit.types.ir(ty))
            && let Some(bits) = self.evaluator(true).number(*value)
        {
            let constant = self.constant(bits, ty.unqualified(), self.position(*value));
            match self.look_up(name) {
                Binding::Local(id) => self.unit.locals[id].used = true,
                Binding::Global(id) => self.unit.globals[id].used = true,
                _ => {}
            }
            self.bind(name, Binding::Constant(constant));
        }
    }

    fn check_no_flexible_part(&mut self, ty: Type, steps: &[Initial], position: Position) {
        let types = &self.unit.types;
        if steps.iter().any(|step| step.bits.is_none() && step.offset + types.size(step.ty) > types.size(ty))
        {
            self.report
                .error(position, "only a static object can have its flexible array member initialized");
        }
    }

    fn static_definition(&mut self, steps: &[Initial]) -> Definition {
        let last = steps.iter().filter_map(|step| Some((step.offset, step.value?))).max_by_key(|step| step.0);
        if let Some((offset, value)) = last {
            self.data_bytes += offset;
            if self.data_bytes > limits::DATA_BYTES {
                let message = format!(
                    "the initialized data exceeds the limit of {} MiB for one file",
                    limits::DATA_BYTES >> 20
                );
                self.report.error(self.position(value), message);
                return Definition::Data(Default::default());
            }
        }
        Definition::Data(self.evaluator(true).image(steps).unwrap_or_else(|culprit| {
            self.report.error(self.position(culprit), "the initializer of a static object must be constant");
            Default::default()
        }))
    }

    pub fn compound_literal(&mut self, ty: Type, steps: Vec<Initial>, position: Position) -> ExprId {
        if ty.is_error() || !self.check_size(Name::EMPTY, ty, position) {
            return self.invalid(position);
        }
        if self.at_file_scope() && self.unevaluated == 0 {
            let definition = self.static_definition(&steps);
            let id = self.unit.globals.push(Global { ty, position, definition, ..Global::default() });
            return self.node(ExprKind::Global(id), ty, position);
        }
        self.check_no_flexible_part(ty, &steps, position);
        let (local, initializer) = (self.temporary(ty, position), self.unit.initializers.push(steps));
        self.node(ExprKind::Literal(local, initializer), ty, position)
    }

    pub(super) fn check_static_use(&mut self, id: GlobalId) {
        let global = &self.unit.globals[id];
        let (name, position, attributes) = (global.name, global.position, &global.attributes);
        let is_function = self.unit.types.is_function(global.ty);
        if global.parent.is_some() && matches!(global.definition, Definition::None) {
            self.report
                .error(position, format!("the nested function `{}` is never defined", self.names.text(name)));
        }
        let is_wanted = global.used
            || global.external
            || global.is_inline
            || attributes.has(Flag::Unused)
            || attributes.has(Flag::Used);
        let is_const = self.unit.types.has_const_part(self.unit.types.innermost(global.ty));
        if !is_wanted && !is_const && attributes.constructor.or(attributes.destructor).is_none() {
            let warning = if is_function { Warning::UnusedFunction } else { Warning::UnusedVariable };
            self.report.warn(warning, position, format_args!("`{}` is never used", self.names.text(name)));
        }
    }

    /// `#pragma weak name`, or `#pragma weak name = target`.
    pub fn make_weak(&mut self, name: Name, target: Option<Name>, position: Position) {
        let model = target.and_then(|target| self.linked.get(target)).map(|id| self.unit.globals[id].ty);
        let id = self.linked.get(name).or_else(|| {
            Some(self.add_linked(Global { name, ty: model?, position, external: true, ..Global::default() }))
        });
        if let Some(id) = id {
            let attributes = &mut self.unit.globals[id].attributes;
            attributes.set(Flag::Weak);
            attributes.alias = attributes.alias.or(target);
        }
    }

    /// Settles what only the end of the unit can.
    pub fn finish(mut self) -> Unit {
        let is_linked =
            |checker: &Self, id: GlobalId| checker.linked.get(checker.unit.globals[id].name) == Some(id);
        let linked: Vec<GlobalId> = self.unit.globals.keys().filter(|&id| is_linked(&self, id)).collect();
        for &id in &linked {
            self.finish_global(id);
        }
        linked.into_iter().for_each(|id| self.check_static_use(id));
        self.unit
    }

    fn finish_global(&mut self, id: GlobalId) {
        let Global { name, ty, position, attributes, .. } = self.unit.globals[id];
        if let Some(target) = attributes.alias {
            let is_defined = |&target: &GlobalId| {
                !matches!(self.unit.globals[target].definition, Definition::None)
                    || self.unit.globals[target].attributes.alias.is_some()
            };
            let target = match self.linked.get(target) {
                known if attributes.has(Flag::WeakReference) => known.or_else(|| {
                    let mut reference =
                        Global { name: target, ty, position, external: true, ..Global::default() };
                    reference.attributes.set(Flag::Weak);
                    Some(self.add_linked(reference))
                }),
                known => known.filter(is_defined),
            };
            // Each alias points to the end of its chain, so that none can lead back to itself.
            let end = |&target: &GlobalId| {
                if let Definition::Alias(next) = self.unit.globals[target].definition {
                    Some(next)
                } else {
                    None
                }
            };
            match std::iter::successors(target, end).last().filter(|&target| target != id) {
                Some(target) => {
                    (self.unit.globals[id].definition, self.unit.globals[target].used) =
                        (Definition::Alias(target), true)
                }
                None => {
                    _ = self.report.error(
                        position,
                        format!(
                            "`{}` is an alias of something that this file does not define",
                            self.names.text(name)
                        ),
                    )
                }
            }
        }
        let global = &mut self.unit.globals[id];
        match (&global.definition, self.unit.types.kind(ty)) {
            (Definition::Tentative, Kind::Array(element, Length::Unknown)) => {
                global.ty = self.unit.types.array_of(element, 1);
                self.report.warn(Warning::Nonstandard, position, "the array is taken to have one element");
            }
            (Definition::Tentative, _) => _ = self.check_size(name, ty, position),
            (Definition::Function(_), _)
                if !self.options.gnu89_inline && !attributes.has(Flag::GnuInline) =>
            {
                global.inline_only = global.external && !global.has_plain_declaration;
            }
            (Definition::None, Kind::Function(_)) if !global.external && global.used => {
                self.report.warn(
                    Warning::Nonstandard,
                    position,
                    format_args!("the static function `{}` is never defined", self.names.text(name)),
                );
            }
            _ => {}
        }
    }
}
