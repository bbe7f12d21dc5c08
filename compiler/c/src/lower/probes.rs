//! Code that watches the program: tests for null pointers, a trace of calls, and counters.
//!
//! The counters of a unit are one array. A text lists their places, in the form that `tilecc bprint` reads, and a
//! destructor hands both to the library.

use super::Lowering;
use super::function::Body;
use super::place::Place;
use crate::options::Counting;
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, FunctionId, GlobalId, Statement, StatementKind};
use crate::types::{Kind, Length, Type};
use rustc_hash::FxHashMap;
use tilecc_ir::{self as ir, Access, BinaryOp, Linkage, Passing, Signature, SymbolId, Terminator, Value};

/// A trace shows so many of the numbers in one value.
const MOST_TRACED_PARTS: usize = 16;

#[derive(Default)]
pub struct Probing {
    /// A pointer that is not followed, as in `&*p`.
    exempt: Option<ExprId>,
    /// Which call of the function this is.
    activation: Option<Value>,
    file_names: FxHashMap<u32, SymbolId>,
    counters: Option<SymbolId>,
    numbers: FxHashMap<(u32, String), i64>,
    places: String,
    last_place: Option<(u32, FunctionId)>,
}

/// A format, and its arguments.
#[derive(Default)]
struct Message {
    format: String,
    values: Vec<Value>,
}

impl Lowering<'_> {
    fn private_data(&mut self, size: u64, bytes: &[u8]) -> SymbolId {
        let (constant, bytes) = (!bytes.is_empty(), bytes.into());
        let align = if constant { 1 } else { self.unit.types.align(Type::LONG) };
        let definition =
            ir::Definition::Data(ir::Data { size, align, constant, bytes, relocations: Vec::new() });
        self.module.symbols.push(ir::Symbol {
            linkage: Linkage::Internal,
            definition,
            ..ir::Symbol::default()
        })
    }

    fn string(&mut self, text: &str) -> SymbolId {
        self.private_data(text.len() as u64 + 1, text.as_bytes())
    }

    pub(super) fn write_counts_at_exit(&mut self) {
        let Some(counters) = self.probing.counters else { return };
        if let ir::Definition::Data(data) = &mut self.module.symbols[counters].definition {
            data.size = self.probing.numbers.len() as u64 * self.unit.types.size(Type::LONG);
        }
        let places = std::mem::take(&mut self.probing.places);
        let symbols = [self.runtime_symbol("__write_counts"), self.string(&places), counters];
        let mut function = ir::Function::new(Signature::default(), self.module.pointer);
        let mut code = ir::Builder::new(&mut function, ir::Block::ENTRY);
        let [callee, places, counters] = symbols.map(|symbol| code.global(symbol, 0));
        call(&mut code, callee, vec![places, counters]);
        code.terminate(Terminator::Return(None));
        let (name, definition) = ("__counts_at_exit".into(), ir::Definition::Function(Box::new(function)));
        let symbol = ir::Symbol { name, linkage: Linkage::Internal, definition, ..ir::Symbol::default() };
        // The lowest priority runs last.
        self.module.destructors.push((self.module.symbols.push(symbol), 0));
    }
}

fn call(code: &mut ir::Builder, callee: Value, arguments: Vec<Value>) {
    let params = arguments.iter().map(|&value| Passing::unsigned(code.ty(value))).collect();
    code.call(callee, Signature { params, result: None, variadic: None }, arguments);
}

impl Body<'_, '_> {
    fn long(&self) -> ir::Type {
        self.types.ir(Type::LONG).unwrap_or(ir::Type::I32)
    }

    fn increment(&mut self, symbol: SymbolId, index: i64) -> Value {
        let access = Access { align: self.types.align(Type::LONG) as u8, ..Access::plain(self.long()) };
        let address = self.code.global(symbol, index * i64::from(access.ty.size()));
        let old = self.code.load(address, access);
        let new = self.code.binary_constant(BinaryOp::Add, old, 1);
        self.code.store(address, new, access);
        new
    }

    fn count_at(&mut self, kind: &str, position: Position) {
        let location = self.lowering.report.sources.location(position);
        if location.system {
            return;
        }
        let counters = self.lowering.probing.counters.unwrap_or_else(|| self.lowering.private_data(0, &[]));
        let (probing, sources) = (&mut self.lowering.probing, &self.lowering.report.sources);
        let number = probing.numbers.len() as i64;
        // What one macro expands to has one place, and only its first part counts.
        if *probing.numbers.entry((position.0, kind.into())).or_insert(number) != number {
            return;
        }
        if probing.last_place.replace((location.file.0, self.id)) != Some((location.file.0, self.id)) {
            let function = self.lowering.names.text(self.unit.globals[self.function.global].name);
            probing.places += &format!("@file {}\n@function {function}\n", sources.file_name(location.file));
        }
        probing.places += &format!("@{kind} {} {} \n", location.line, sources.line(position).1 + 1);
        probing.counters = Some(counters);
        self.increment(counters, number);
    }

    fn counts_expressions(&self) -> bool {
        self.lowering.options.probes.counting == Some(Counting::Expressions)
    }

    /// Counts an expression, at its first word.
    pub fn count(&mut self, mut id: ExprId) {
        if !self.counts_expressions() {
            return;
        }
        let mut first = self.unit[id].position;
        loop {
            use ExprKind::*;
            id = match self.unit[id].kind {
                Dereference(left)
                | Member(left, _)
                | Load(left)
                | Address(left)
                | Retype(left)
                | Convert(_, left)
                | Binary(_, left, _)
                | Compare(_, left, _)
                | And(left, _)
                | Or(left, _)
                | Conditional(left, ..)
                | Comma(left, _)
                | Assign(left, _)
                | Update { target: left, .. }
                | Call(left, _) => left,
                _ => return self.count_at("at", first),
            };
            first = first.min(self.unit[id].position);
        }
    }

    pub fn count_statement(&mut self, statement: &Statement) {
        match statement.kind {
            _ if !self.counts_expressions() => {}
            StatementKind::If(test, ..) => self.count(test),
            StatementKind::Switch(ref switch) => self.count(switch.value),
            StatementKind::Loop(_) | StatementKind::Label(_) | StatementKind::Leave(..) => {}
            _ => self.count_at("at", statement.position),
        }
    }

    pub fn count_call(&mut self, callee: GlobalId, position: Position) {
        if self.lowering.options.probes.counting.is_some() {
            self.count_at(&format!("call:{}", self.lowering.name(self.unit.globals[callee].name)), position);
        }
    }

    /// Taking the address of what a pointer points to does not follow it, nor does the usual `offsetof`.
    pub fn exempt_from_null_check(&mut self, place: ExprId) {
        let mut whole = place;
        while self.lowering.options.probes.checks_null {
            whole = match self.unit[whole].kind {
                ExprKind::Member(inner, _) => inner,
                ExprKind::Dereference(pointer) if whole == place || self.unit.constant(pointer).is_some() => {
                    return self.lowering.probing.exempt = Some(pointer);
                }
                _ => return,
            };
        }
    }

    /// The value of a pointer that is about to be followed. In `p[i]` it is `p` that must not be null.
    pub fn pointer(&mut self, id: ExprId) -> Value {
        if !self.lowering.options.probes.checks_null || self.lowering.probing.exempt.take() == Some(id) {
            return self.value(id);
        }
        match self.unit[id].kind {
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), base, offset) => {
                let (base, offset) = (self.deeper(|body| body.pointer(base)), self.value(offset));
                self.code.binary(op, base, offset)
            }
            ExprKind::Address(_) => self.value(id),
            _ => {
                let value = self.value(id);
                self.require_not_null(value, self.unit[id].position);
                value
            }
        }
    }

    fn require_not_null(&mut self, pointer: Value, position: Position) {
        let (fine, null) = (self.code.add_block(), self.code.add_block());
        match self.code.as_constant(pointer) {
            Some(address) => self.code.jump(if address == 0 { null } else { fine }),
            None => self.code.terminate(Terminator::Branch {
                condition: pointer,
                then: fine,
                otherwise: null,
                likely: Some(true),
            }),
        }
        self.code.block = null;
        let location = self.lowering.report.sources.location(position);
        let file = self.lowering.probing.file_names.get(&location.file.0).copied().unwrap_or_else(|| {
            let name = self.lowering.report.sources.file_name(location.file).to_string();
            self.lowering.string(&name)
        });
        self.lowering.probing.file_names.insert(location.file.0, file);
        let [callee, file] =
            [self.lowering.runtime_symbol("__null_dereferenced"), file].map(|own| self.code.global(own, 0));
        let long = self.long();
        let line = self.code.constant(long, location.line.into());
        call(&mut self.code, callee, vec![file, line]);
        self.code.block = fine;
    }

    /// The function that prints, unless this is that function or the library's.
    fn tracer(&mut self) -> Option<SymbolId> {
        let (name, global) =
            (self.lowering.options.probes.tracer.as_ref()?, &self.unit.globals[self.function.global]);
        if self.lowering.name(global.name) == **name
            || self.lowering.report.sources.location(global.position).system
        {
            return None;
        }
        let is_it = |own: &crate::tree::Global| {
            self.lowering.name(own.name) == **name && self.types.is_function(own.ty)
        };
        let declared = self.unit.globals.iter().find(|(_, own)| is_it(own)).map(|(id, _)| id);
        Some(match declared {
            Some(id) => self.lowering.symbol(id),
            None => self.lowering.runtime_symbol(name),
        })
    }

    fn heading(&self, activation: Value) -> Message {
        let format = format!("{}#%lu", self.lowering.name(self.unit.globals[self.function.global].name));
        Message { format, values: vec![activation] }
    }

    pub fn probe_entry(&mut self) {
        if self.lowering.options.probes.counting.is_some() {
            self.count_at("entry", self.unit.globals[self.function.global].position);
        }
        let Some(tracer) = self.tracer() else { return };
        let counter = self.lowering.private_data(self.types.size(Type::LONG), &[]);
        let activation = self.increment(counter, 0);
        self.lowering.probing.activation = Some(activation);
        let mut message = self.heading(activation);
        message.format.push('(');
        for (&local, index) in self.function.parameters.iter().zip(0..) {
            let name = self.lowering.name(self.unit.locals[local].name);
            message.format += &format!(
                "{}{name}{}",
                if index > 0 { "," } else { "" },
                if name.is_empty() { "" } else { "=" }
            );
            let (place, mut room) = (self.local_place(local), MOST_TRACED_PARTS);
            self.show_place(&place, &mut room, &mut message);
        }
        message.format += if self.function.variadic { ",...) called\n" } else { ") called\n" };
        self.print(tracer, message);
    }

    pub fn probe_return(&mut self, result: Option<Value>) {
        let Some((tracer, activation)) = self.tracer().zip(self.lowering.probing.activation) else { return };
        let mut message = self.heading(activation);
        message.format += " returned";
        if let Some(value) = result {
            message.format.push(' ');
            self.show(value, self.function.result, &mut message);
        } else if self.code.signature.returns_aggregate() {
            message.format.push(' ');
            let place = Place::new(self.code.param(0), self.function.result);
            self.show_place(&place, &mut { MOST_TRACED_PARTS }, &mut message);
        }
        message.format.push('\n');
        self.print(tracer, message);
    }

    fn print(&mut self, tracer: SymbolId, Message { format, mut values }: Message) {
        let [callee, format] =
            [tracer, self.lowering.string(&format)].map(|symbol| self.code.global(symbol, 0));
        values.insert(0, format);
        let params = values.iter().map(|&value| Passing::unsigned(self.code.ty(value))).collect();
        let result = Some(super::function::passing(self.types, Type::INT));
        self.code.call(callee, Signature { params, result, variadic: Some(1) }, values);
    }

    fn show_place(&mut self, place: &Place, room: &mut usize, message: &mut Message) {
        let Some(left) = room.checked_sub(1) else { return message.format += "..." };
        *room = left;
        let (types, mut parts) = (self.types, Vec::new());
        match types.kind(place.ty) {
            _ if types.ir(place.ty).is_some() => {
                let value = self.load(place, place.ty);
                return self.show(value, place.ty, message);
            }
            Kind::Record(id) if !types.records[id].is_union && types.records[id].variable_size.is_none() => {
                for field in types
                    .fields
                    .values()
                    .skip(types.records[id].fields.start)
                    .take(types.records[id].fields.len())
                {
                    let mut part = self.part_place(place, field.offset, field.ty);
                    part.bits = field.bits;
                    parts.push((format!("{}=", self.lowering.name(field.name)), part));
                }
            }
            Kind::Array(element, Length::Known(length)) => {
                for index in 0..length.min(MOST_TRACED_PARTS as u64) {
                    parts.push((String::new(), self.part_place(place, index * types.size(element), element)));
                }
            }
            _ => return message.format += "{...}",
        }
        message.format.push('{');
        for (index, (name, part)) in parts.iter().enumerate() {
            let is_last = *room == 0;
            message.format +=
                &format!("{}{}", if index > 0 { "," } else { "" }, name.trim_start_matches('='));
            self.show_place(part, room, message);
            if is_last {
                break;
            }
        }
        message.format.push('}');
    }

    fn show(&mut self, mut value: Value, ty: Type, message: &mut Message) {
        let (types, own) = (self.types, self.code.ty(value));
        if types.is_float(ty) {
            message.format += "%g";
            value = self.code.convert(ir::Conversion::FloatResize, value, ir::Type::F64);
        } else if types.pointee(ty).is_some_and(|target| types.is_integer(target) && types.size(target) == 1)
        {
            // The library prints a null string as `(null)`.
            message.format += "%p \"%.30s\"";
            message.values.push(value);
        } else if types.pointee(ty).is_some() {
            message.format += "%p";
        } else {
            let (is_long, is_signed) = (own <= self.long(), types.is_signed(ty));
            message.format +=
                [["%llu", "%lld"], ["%lu", "%ld"]][usize::from(is_long)][usize::from(is_signed)];
            let wide = if is_long { self.long() } else { ir::Type::I64 };
            value = self.code.resize(value, wide, is_signed);
        }
        message.values.push(value);
    }
}
