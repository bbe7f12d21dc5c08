//! Function calls (C17 6.5.2.2).

use super::{Binding, Checker, Purpose};
use crate::attribute::Flag;
use crate::names::Name;
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, Global, GlobalId};
use crate::types::{Kind, Prototype, Type};
use crate::warning::Warning;

impl Checker<'_> {
    pub fn call(&mut self, callee: ExprId, arguments: &mut [ExprId], position: Position) -> ExprId {
        let callee = self.value(callee);
        let types = &self.unit.types;
        let Some(Kind::Function(id)) = types.pointee(self.ty(callee)).map(|target| types.kind(target)) else {
            return self.wrong_type(callee, "only a function can be called");
        };
        let Prototype { result, variadic, old_style, ref parameters } = types.prototypes[id];
        let (expected, given, named) = (parameters.len(), arguments.len(), self.unit.named_function(callee));
        if !old_style && (given < expected || given > expected && !variadic) {
            let message = format!(
                "the function takes {}{expected} argument{}, not {given}",
                if variadic { "at least " } else { "" },
                if expected == 1 { "" } else { "s" }
            );
            let fault = self.fault(position, message);
            if let Some(global) = named {
                self.report.note(self.unit.globals[global].position, "it is declared here");
            }
            return fault;
        }
        if !types.is_void(result) && !types.is_complete(result) {
            return self.fault(
                position,
                format!("the function returns the incomplete type `{}`", self.spell(result)),
            );
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = match self.unit.types.prototypes[id].parameters.get(index) {
                Some(&ty) => self.assignable(*argument, ty, Purpose::Argument(index + 1)),
                None => self.promote_argument(*argument),
            };
        }
        if let (Some(global), &mut [number]) = (named, &mut *arguments)
            && let Some(cheaper) = self.shortcut(global, number, result)
        {
            return cheaper;
        }
        let attributes = named.map(|global| &self.unit.globals[global].attributes);
        let returns_twice = attributes.is_some_and(|attributes| attributes.has(Flag::ReturnsTwice));
        if let Some(format) = attributes.and_then(|attributes| attributes.format) {
            self.check_format(format, arguments);
        }
        let list = self.list(arguments);
        let call = self.node(ExprKind::Call(callee, list), result, position);
        if returns_twice { self.restoring_side_stack(call) } else { call }
    }

    fn promote_argument(&mut self, argument: ExprId) -> ExprId {
        let value = self.value(argument);
        if self.unit.types.is_void(self.ty(value)) {
            return self.wrong_type(value, "an argument needs a value");
        }
        let ty = self.unit.types.promoted_argument(self.ty(value));
        self.convert(value, ty)
    }

    /// Wraps a call of `setjmp` so that a `longjmp` to it frees what `alloca` has given since.
    pub(super) fn restoring_side_stack(&mut self, call: ExprId) -> ExprId {
        let Some(function) = self.body.function else { return call };
        self.unit.functions[function].calls_setjmp = true;
        let (mark, release) = self.side_stack_pair(self.position(call));
        let call = self.share(call, |checker, result| checker.make_comma(release, result));
        self.make_comma(mark, call)
    }

    /// An expression that notes the side stack's height, and one that goes back to it.
    pub(super) fn side_stack_pair(&mut self, position: Position) -> (ExprId, ExprId) {
        let local = self.temporary(self.unit.types.void_pointer, position);
        let height = self.call_library("__side_stack_mark", &mut [], position);
        let saved = self.load_local(local, position);
        (self.store_local(local, height), self.call_library("__side_stack_release", &mut [saved], position))
    }

    /// A call of a name that has no declaration: a built-in function, or C89's `int name()`.
    pub fn call_undeclared(&mut self, name: Name, arguments: &mut [ExprId], position: Position) -> ExprId {
        let text = self.names.text(name).into_owned();
        if let Some(result) = self.call_builtin(&text, arguments, position) {
            return result;
        }
        let plain = text.strip_prefix("__builtin_");
        let id = match plain.map(|plain| self.library_function(plain, position)) {
            Some(Some(id)) => id,
            Some(None) => {
                return self.fault(position, format!("the built-in function `{text}` is not supported"));
            }
            None => self.declare_implicitly(name, &text, position),
        };
        let callee = self.global_place(id, position);
        self.call(callee, arguments, position)
    }

    fn declare_implicitly(&mut self, name: Name, text: &str, position: Position) -> GlobalId {
        if self.options.standard.year >= 1999 {
            self.report.warn(
                Warning::ImplicitFunction,
                position,
                format_args!("the function `{text}` is called without a declaration"),
            );
        }
        let known = self
            .linked
            .get(name)
            .or_else(|| self.options.library_builtins.then(|| self.library_function(text, position))?);
        let id = known.unwrap_or_else(|| {
            let ty = self.unit.types.function(Prototype {
                result: Type::INT,
                parameters: Vec::new(),
                variadic: false,
                old_style: true,
            });
            self.add_linked(Global {
                name,
                ty,
                position,
                external: true,
                implicit: true,
                ..Global::default()
            })
        });
        self.bind(name, Binding::Global(id));
        id
    }

    /// Whether a name that is declared must still go to `call_undeclared`, as no library can define it.
    pub fn is_always_builtin(&self, name: Name) -> bool {
        matches!(self.look_up(name), Binding::Global(id) if self.unit.globals[id].external && self.names.bytes(name) == b"alloca")
    }
}
