//! Function definitions (C17 6.9.1), GNU C's nested ones among them.

use super::statement::OpenSwitch;
use super::{Binding, Checker, Declaration, Parameters, Storage};
use crate::attribute::Flag;
use crate::names::Name;
use crate::source::Position;
use crate::tree::{
    CleanupId, Definition, Function, FunctionId, Global, LabelId, List, Local, LocalId, Statement,
    StatementKind,
};
use crate::types::Type;
use crate::warning::Warning;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

/// What is known of the function being read.
#[derive(Default)]
pub struct Body {
    pub function: Option<FunctionId>,
    first_statement: usize,
    /// The innermost pending cleanup.
    pub cleanup: Option<CleanupId>,
    pub labels: FxHashMap<Name, LabelId>,
    /// Each `goto`, to be checked when all labels are known.
    pub jumps: Vec<(LabelId, Option<CleanupId>, Position)>,
    /// The labels that nested functions jump to.
    pub landing_labels: Vec<LabelId>,
    pub break_label: Option<LabelId>,
    pub continue_label: Option<LabelId>,
    pub switches: Vec<OpenSwitch>,
    /// The variable whose address stands for the frame's.
    pub frame_marker: Option<LocalId>,
}

impl Checker<'_> {
    /// Declares the function and opens its scope. The variables from `first_local` on were made for its declarator.
    pub fn begin_function(
        &mut self,
        declaration: &Declaration,
        parameters: &mut Parameters,
        first_local: usize,
    ) {
        let &Declaration { name, position, specifiers, ty, .. } = declaration;
        let global = match self.declare(declaration) {
            Binding::Global(id) => id,
            _ => {
                self.report.error(position, "only a function can have a body");
                self.unit.globals.push(Global { name, ty, position, ..Global::default() })
            }
        };
        if matches!(
            self.unit.globals[global],
            Global { definition: Definition::Function(_), inline_only: false, .. }
        ) {
            self.redeclared(name, position, Binding::Global(global), "is defined twice");
        }
        let types = &self.unit.types;
        let (result, variadic) = types
            .prototype(ty)
            .map_or((Type::ERROR, false), |prototype| (prototype.result, prototype.variadic));
        if !types.is_void(result) && !types.is_complete(result) {
            self.report.error(
                position,
                format!("the function returns the incomplete type `{}`", self.spell(result)),
            );
        }
        let id = self.unit.functions.push(Function {
            global,
            result,
            variadic,
            parameters: std::mem::take(&mut parameters.locals),
            body: List::default(),
            end: position,
            nested: Vec::new(),
            addressed_labels: Vec::new(),
            side_stack: None,
            calls_setjmp: false,
            asm_statements: 0,
            is_traced: self.traces_builder,
        });
        let global = &mut self.unit.globals[global];
        (global.definition, global.position) = (Definition::Function(id), position);
        let is_gnu = self.options.gnu89_inline || global.attributes.has(Flag::GnuInline);
        global.inline_only =
            is_gnu && global.external && specifiers.is_inline && specifiers.storage == Storage::Extern;
        if let Some(parent) = global.parent {
            self.unit.functions[parent].nested.push(id);
        }
        for local in first_local..self.unit.locals.len() {
            self.unit.locals[LocalId::new(local)].owner = Some(id);
        }
        let body = Body { function: Some(id), first_statement: self.statements.len(), ..Body::default() };
        self.outer_bodies.push(std::mem::replace(&mut self.body, body));
        self.open_scope();
        parameters.scope.drain(..).rev().for_each(|entry| self.enter(entry));
        self.pending_lengths.append(&mut parameters.lengths);
    }

    /// Checks an old-style declaration of a parameter against the list of names.
    pub fn check_listed(&mut self, id: LocalId, list: &Parameters) {
        let Local { name, position, .. } = self.unit.locals[id];
        self.unit.locals[id].owner = self.body.function;
        if !list.names.iter().any(|listed| listed.0 == name) {
            self.report
                .error(position, format!("`{}` is not in the list of parameters", self.names.text(name)));
        }
    }

    /// Called at the body's opening brace.
    pub fn begin_body(&mut self, list: &Parameters, position: Position) {
        let Some(function) = self.body.function else { return };
        if list.old_style {
            self.unit.functions[function].parameters = self.old_style_parameters(function, list, position);
        }
        for id in self.unit.functions[function].parameters.clone() {
            let Local { name, ty, position, .. } = self.unit.locals[id];
            self.check_size(name, ty, position);
        }
        self.run_pending_lengths(position);
    }

    /// Arguments arrive promoted, unless a prototype came first, and are converted on entry.
    fn old_style_parameters(
        &mut self,
        function: FunctionId,
        list: &Parameters,
        position: Position,
    ) -> Vec<LocalId> {
        let global = self.unit.functions[function].global;
        let prototype = self
            .unit
            .types
            .prototype(self.unit.globals[global].ty)
            .filter(|prototype| !prototype.old_style)
            .cloned();
        if let Some(prototype) = &prototype {
            self.unit.functions[function].variadic = prototype.variadic;
            if prototype.parameters.len() != list.names.len() {
                self.report.error(position, "the number of parameters differs from the prototype's");
            }
        }
        let mut parameters = Vec::new();
        for (index, &(name, position)) in list.names.iter().enumerate() {
            let id = match self.look_up_here(name) {
                Binding::Local(id) if !parameters.contains(&id) => id,
                _ => {
                    if self.options.standard.year >= 1999 {
                        self.report.warn(
                            Warning::ImplicitInt,
                            position,
                            format_args!("the type of `{}` defaults to `int`", self.names.text(name)),
                        );
                    }
                    let id = self.unit.locals.push(Local {
                        name,
                        ty: Type::INT,
                        position,
                        owner: Some(function),
                        is_parameter: true,
                        ..Local::default()
                    });
                    self.bind_new(name, Binding::Local(id), position);
                    id
                }
            };
            let declared = self.unit.locals[id].ty.unqualified();
            let promoted = self.unit.types.promoted_argument(declared);
            let passed = prototype
                .as_ref()
                .and_then(|prototype| prototype.parameters.get(index).copied())
                .unwrap_or(promoted);
            if self.unit.types.compatible(passed, declared) {
                parameters.push(id);
                continue;
            }
            let incoming = self.temporary(passed, position);
            let value = self.load_local(incoming, position);
            let value = self.assignable(value, declared, super::Purpose::Argument(index + 1));
            let store = self.store_local(id, value);
            self.emit(StatementKind::Expression(store), position);
            parameters.push(incoming);
        }
        parameters
    }

    pub fn end_function(&mut self, end: Position) {
        self.close_scope(end);
        let mut labels: Vec<LabelId> = self.body.labels.values().copied().collect();
        labels.sort();
        labels.into_iter().for_each(|label| self.check_label(label));
        for (label, from, position) in std::mem::take(&mut self.body.jumps) {
            self.check_jump(from, self.unit.labels[label].cleanup, position);
        }
        let first = self.body.first_statement;
        for label in std::mem::take(&mut self.body.landing_labels) {
            let landing = self.landing(label, end);
            self.statements.insert(first, landing);
        }
        let body = self.close_list(first);
        if let Some(id) = self.body.function {
            (self.unit.functions[id].body, self.unit.functions[id].end) = (body, end);
        }
        self.body = self.outer_bodies.pop().unwrap_or_default();
    }

    /// `if (setjmp(buffer)) goto label;`
    fn landing(&mut self, label: LabelId, position: Position) -> Statement {
        let mut arguments =
            Vec::from_iter(self.unit.labels[label].buffer.map(|buffer| self.load_local(buffer, position)));
        let test = self.call_library("setjmp", &mut arguments, position);
        let start = self.open_list();
        self.emit(StatementKind::Goto(label, None), position);
        Statement { kind: StatementKind::If(test, self.close_list(start), List::default()), position }
    }
}

impl Checker<'_> {
    /// `#pragma on(dump_cg)` in a function's body takes in that function too.
    pub fn trace_builder(&mut self, is_on: bool) {
        self.traces_builder = is_on;
        self.body.function.into_iter().for_each(|id| self.unit.functions[id].is_traced |= is_on);
    }

    pub fn current_function(&self) -> Option<String> {
        let global = self.unit.functions[self.body.function?].global;
        Some(self.names.text(self.unit.globals[global].name).into())
    }
}
