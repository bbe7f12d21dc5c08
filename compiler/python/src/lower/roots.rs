//! Tells the collector which objects a function is using.
//!
//! Objects never move, so a root is only ever written: the code goes on using its own copy. An object
//! gets a root only if something may be allocated while it is in use, and a function that needs none
//! pays nothing. A caller keeps the arguments of a call alive.

use super::operand::Operand;
use super::{Body, Callee};
use crate::infer::Version;
use crate::kinds::Kinds;
use crate::tree::{Action, ExpressionId, Form, Function, Statement, VariableId};
use std::ops::Range;
use tilecc_ir::{Access, Builder, Slot, Value};

/// The words of a frame's record before its roots: the outer record, and their number.
const LEADING_WORDS: u64 = 2;

pub struct Roots {
    slot: Slot,
    count: u64,
    of_variable: Vec<Option<u64>>,
    /// The roots of intermediate values, of which the first `held` are in use.
    temporaries: Vec<u64>,
    held: usize,
    /// For each expression, how many of those before it may allocate.
    allocations: Vec<u32>,
    /// Inside a loop, the first expression that may be evaluated again.
    pub loop_start: Option<ExpressionId>,
}

impl Roots {
    pub fn new(code: &mut Builder, function: &Function, version: &Version, callees: &[Callee]) -> Roots {
        let directly = |id: usize| match function.form(id) {
            Form::List(elements) => !elements.is_empty(),
            Form::Range(_) | Form::Blank(_) => true,
            Form::Add(_) | Form::Append(..) => version.expressions[id].kinds.meets(Kinds::OBJECT),
            _ => version.callees.get(&id).is_some_and(|&callee| callees[callee].allocates),
        };
        let mut allocates: Vec<bool> = (0..function.expressions.len()).map(directly).collect();
        clear_unbuilt(function, &function.body, &mut allocates);
        let at_all = allocates.contains(&true);
        let mut allocations = vec![0];
        for (id, allocates) in allocates.into_iter().enumerate() {
            let recurses = matches!(function.form(id), Form::Call(callee, _) if *callee == version.function);
            allocations.push(allocations[id] + u32::from(allocates || recurses && at_all));
        }
        let align = code.pointer.size().into();
        Roots {
            slot: code.add_slot(0, align),
            count: 0,
            of_variable: vec![None; function.variables.len()],
            temporaries: Vec::new(),
            held: 0,
            allocations,
            loop_start: None,
        }
    }
}

/// A loop over a range builds no list.
fn clear_unbuilt(function: &Function, statements: &[Statement], allocates: &mut [bool]) {
    for statement in statements {
        if let Action::For(_, list, _) = statement.action {
            allocates[list] &= !matches!(function.form(list), Form::Range(_));
        }
        statement.blocks().iter().for_each(|block| clear_unbuilt(function, block, allocates));
    }
}

impl Body<'_> {
    pub fn allocates(&self, expressions: Range<ExpressionId>) -> bool {
        self.roots.allocations[expressions.start] < self.roots.allocations[expressions.end]
    }

    /// Keeps a variable's new value alive, if anything from the expression `next` on may allocate.
    pub fn root_variable(&mut self, variable: VariableId, value: Operand, next: ExpressionId) {
        let future =
            self.roots.loop_start.map_or(next, |start| start.min(next))..self.function.expressions.len();
        let (roots, allocates) = (self.roots.of_variable[variable], self.allocates(future));
        let is_needed = (value.kinds & self.homes[variable].kinds).meets(Kinds::OBJECT);
        if allocates && (is_needed || roots.is_some()) {
            let root = roots.unwrap_or_else(|| self.new_root());
            self.roots.of_variable[variable] = Some(root);
            self.set_root(root, value);
        }
    }

    /// Keeps a value alive until the scope that `holding` opened ends.
    pub fn hold(&mut self, value: Operand) {
        if value.kinds.meets(Kinds::OBJECT) {
            if self.roots.held == self.roots.temporaries.len() {
                let root = self.new_root();
                self.roots.temporaries.push(root);
            }
            self.set_root(self.roots.temporaries[self.roots.held], value);
            self.roots.held += 1;
        }
    }

    pub fn holding<T>(&mut self, scope: impl FnOnce(&mut Self) -> T) -> T {
        let (held, pending) = (self.roots.held, self.pending);
        let result = scope(self);
        for index in held..self.roots.held {
            let null = self.word(0);
            self.store_word(LEADING_WORDS + self.roots.temporaries[index], null);
        }
        self.most_pending = self.most_pending.max(self.pending);
        (self.roots.held, self.pending) = (held, pending);
        result
    }

    /// Evaluates an operand, which stays alive while the expressions before `end` are evaluated.
    pub fn held(&mut self, id: ExpressionId, end: ExpressionId) -> Operand {
        let value = self.expression(id);
        self.pending += 1;
        let has_root = match self.function.form(id) {
            Form::List(elements) => elements.is_empty(),
            form => matches!(form, Form::Variable(_) | Form::Text(_)),
        };
        if !has_root && self.allocates(id + 1..end) {
            self.hold(value);
        }
        value
    }

    fn new_root(&mut self) -> u64 {
        self.roots.count += 1;
        self.roots.count - 1
    }

    fn set_root(&mut self, root: u64, value: Operand) {
        let (is_object, bits) = (self.is(value, Kinds::OBJECT), self.bits_as(value, Kinds::OBJECT));
        let null = self.word(0);
        let object = match value.kinds.is_within(Kinds::OBJECT | Kinds::NONE) {
            true => bits,
            false => self.code.select(is_object, bits, null),
        };
        self.store_word(LEADING_WORDS + root, object);
    }

    fn word_of_record(&mut self, index: u64) -> Value {
        self.code.local(self.roots.slot, (index * self.layout.word_size()) as i64)
    }

    fn store_word(&mut self, index: u64, value: Value) {
        let address = self.word_of_record(index);
        self.code.store(address, value, self.layout.root());
    }

    pub fn roots_size(&self) -> u64 {
        (LEADING_WORDS + self.roots.count) * self.layout.word_size()
    }

    /// The code for the function's entry, which is made last.
    pub fn link_roots(&mut self) {
        if self.roots.count > 0 {
            self.code.slots[self.roots.slot].size = self.roots_size();
            let (innermost, access) = (self.import("__py_roots"), Access::plain(self.layout.word));
            let first = [self.code.load(innermost, access), self.word(self.roots.count)];
            let (null, record) = (self.word(0), self.word_of_record(0));
            for index in 0..LEADING_WORDS + self.roots.count {
                self.store_word(index, first.get(index as usize).copied().unwrap_or(null));
            }
            self.code.store(innermost, record, access);
        }
    }

    pub fn unlink_roots(&mut self) {
        if self.roots.count > 0 {
            let (innermost, record) = (self.import("__py_roots"), self.word_of_record(0));
            let outer = self.code.load(record, self.layout.root());
            self.code.store(innermost, outer, Access::plain(self.layout.word));
        }
    }
}
