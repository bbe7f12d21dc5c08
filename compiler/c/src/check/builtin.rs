//! GCC's built-in functions, rewritten as ordinary trees.

use super::numeric::Numeric;
use super::{Checker, Purpose, atomic, library};
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, LocalId};
use crate::types::{Kind, Type};
use crate::warning::Warning;
use tilecc_ir::BinaryOp;

/// Those whose arguments include types are read by the parser.
const OTHERS: &str = "va_arg offsetof types_compatible_p choose_expr convertvector \
    va_start va_end va_copy expect expect_with_probability constant_p unreachable trap prefetch assume_aligned \
    object_size dynamic_object_size classify_type alloca alloca_with_align setjmp longjmp frame_address complex \
    shuffle LINE FILE FUNCTION __clear_cache";

pub fn is_builtin(name: &str) -> bool {
    atomic::is_atomic(name)
        || name.strip_prefix("__builtin_").is_some_and(|plain| {
            OTHERS.split(' ').any(|known| known == plain)
                || Numeric::named(plain).is_some()
                || library::signature(plain).is_some()
        })
}

impl Checker<'_> {
    /// `None` if the name is not that of a built-in function, or is one that the library provides.
    pub(super) fn call_builtin(
        &mut self,
        name: &str,
        arguments: &mut [ExprId],
        position: Position,
    ) -> Option<ExprId> {
        let plain = name.strip_prefix("__builtin_").or((name == "alloca").then_some(name));
        if plain.is_none() && !atomic::is_atomic(name) {
            return None;
        }
        let first_place = arguments.first().copied();
        // Naming a `va_list` to start it does not read it.
        self.unevaluated += u32::from(name.starts_with("__builtin_va_"));
        arguments.iter_mut().for_each(|argument| *argument = self.value(*argument));
        self.unevaluated -= u32::from(name.starts_with("__builtin_va_"));
        if arguments.iter().any(|&argument| self.ty(argument).is_error()) {
            return Some(self.invalid(position));
        }
        let result = match plain.map(|plain| (plain, Numeric::named(plain))) {
            None => self.call_atomic(name, arguments, position),
            Some((_, Some(numeric))) => self.call_numeric(numeric, arguments, position),
            Some(("strlen", _)) => {
                let text = self.string_bytes(first_place?)?;
                let length = memchr::memchr(0, text).unwrap_or(text.len());
                Some(self.constant(length as u128, self.unit.types.size_t, position))
            }
            Some((plain, _)) if OTHERS.split(' ').any(|known| known == plain) => {
                self.call_other(plain, first_place, arguments, position)
            }
            _ => return None,
        };
        Some(result.unwrap_or_else(|| self.fault(position, format!("`{name}` cannot take these arguments"))))
    }

    fn call_other(
        &mut self,
        name: &str,
        first_place: Option<ExprId>,
        arguments: &[ExprId],
        position: Position,
    ) -> Option<ExprId> {
        let (size_t, void_pointer) = (self.unit.types.size_t, self.unit.types.void_pointer);
        Some(match (name, arguments) {
            ("va_start", [_, ..]) => {
                if !self.body.function.is_some_and(|id| self.unit.functions[id].variadic) {
                    return Some(self.fault(position, "`va_start` needs a function with a `...` parameter"));
                }
                let start = self.node(ExprKind::VaStart, void_pointer, position);
                let assignment = self.assign(first_place?, start, position);
                self.convert(assignment, Type::VOID)
            }
            ("va_copy", &[_, source]) => {
                let assignment = self.assign(first_place?, source, position);
                self.convert(assignment, Type::VOID)
            }
            ("va_end", [_]) | ("prefetch", [_, ..]) | ("__clear_cache", [_, _]) => {
                let nothing = self.nothing(position);
                self.after_effects(arguments, nothing)
            }
            ("expect", &[value, expected]) | ("expect_with_probability", &[value, expected, _]) => {
                self.expect(value, expected)
            }
            ("constant_p", &[value]) => self.is_constant(value, position),
            ("unreachable", []) => self.node(ExprKind::Unreachable, Type::VOID, position),
            ("trap", []) => self.call_library("abort", &mut [], position),
            ("assume_aligned", &[pointer, _, ..]) => {
                let pointer = self.cast(pointer, void_pointer, position);
                self.after_effects(&arguments[1..], pointer)
            }
            ("object_size" | "dynamic_object_size", &[_, kind]) => {
                let unknown = if self.try_integer_constant(kind)? & 2 == 0 { u128::MAX } else { 0 };
                self.constant(unknown, size_t, position)
            }
            ("classify_type", &[value]) => self.int(self.type_class(self.ty(value)), position),
            ("alloca", &[size]) => self.alloca(size, 1, position)?,
            ("alloca_with_align", &[size, bits]) => {
                self.alloca(size, u32::try_from(self.try_integer_constant(bits)? / 8).ok()?, position)?
            }
            ("setjmp" | "longjmp", &[buffer, ..]) => self.builtin_jump(name == "setjmp", buffer, position)?,
            ("frame_address", &[level]) if self.try_integer_constant(level) == Some(0) => {
                self.body.function?;
                let marker = self.body.frame_marker.unwrap_or_else(|| self.temporary(Type::CHAR, position));
                self.body.frame_marker = Some(marker);
                let place = self.local_place(marker, position);
                self.make_address(place, Type::VOID)
            }
            ("frame_address", [_]) => {
                self.fault(position, "`__builtin_frame_address` is supported only for level 0")
            }
            ("complex", &[real, imaginary])
                if self.unit.types.is_float(self.ty(real)) && self.unit.types.is_real(self.ty(imaginary)) =>
            {
                let ty = self.unit.types.intern(Kind::Complex(self.ty(real)));
                self.build(arguments, ty, position)
            }
            ("shuffle", &[source, mask]) => self.shuffle([source; 2], mask, position),
            ("shuffle", &[first, second, mask]) => self.shuffle([first, second], mask, position),
            ("LINE", []) => self.int(self.report.sources.location(position).line.into(), position),
            ("FILE", []) => {
                let sources = &self.report.sources;
                let name = self.string_object(
                    sources.file_name(sources.location(position).file).into(),
                    Type::CHAR,
                    position,
                );
                self.value(name)
            }
            ("FUNCTION", []) => {
                let name = self.function_name(position);
                self.value(name)
            }
            _ => return None,
        })
    }

    /// `result`, after whatever effects the unused `operands` have.
    pub(super) fn after_effects(&mut self, operands: &[ExprId], result: ExprId) -> ExprId {
        operands.iter().rfold(result, |result, &operand| {
            if self.may_have_effect(operand, 0) { self.make_comma(operand, result) } else { result }
        })
    }

    fn expect(&mut self, value: ExprId, expected: ExprId) -> ExprId {
        let value = self.assignable(value, Type::LONG, Purpose::Argument(1));
        match self.known_truth(expected).filter(|_| self.unit.constant(value).is_none()) {
            Some(truth) => self.node(ExprKind::Expect(value, truth), self.ty(value), self.position(value)),
            None => self.after_effects(&[expected], value),
        }
    }

    /// The numbers of GCC's `enum type_class`.
    fn type_class(&self, ty: Type) -> i128 {
        match self.unit.types.kind(ty) {
            Kind::Void => 0,
            Kind::Integer(_) | Kind::Enum(_) => 1,
            Kind::Pointer(_) => 5,
            Kind::Float(_) => 8,
            Kind::Complex(_) => 9,
            Kind::Record(id) => 12 + i128::from(self.unit.types.records[id].is_union),
            _ => -1,
        }
    }

    fn alloca(&mut self, size: ExprId, align: u32, position: Position) -> Option<ExprId> {
        let function = self.body.function?;
        if self.unit.functions[function].side_stack.is_none() {
            self.unit.functions[function].side_stack = Some(self.side_stack_pair(position));
        }
        // The memory must outlive the variable-length arrays that lie below it.
        let mut pending = self.body.cleanup;
        while let Some(cleanup) = pending.map(|id| &mut self.unit.cleanups[id]) {
            cleanup.action.take_if(|_| cleanup.variably_modified);
            pending = cleanup.outer;
        }
        let size = self.assignable(size, self.unit.types.size_t, Purpose::Argument(1));
        Some(self.allocate(size, align, position))
    }

    /// Memory from the side stack.
    pub(super) fn allocate(&mut self, size: ExprId, align: u32, position: Position) -> ExprId {
        if align <= crate::types::biggest_alignment(&self.unit.types.layout) {
            return self.call_library("__side_stack_allocate", &mut [size], position);
        }
        let slack = u128::from(align - 1);
        let size = self.with_constant(BinaryOp::Add, size, slack);
        let memory = self.call_library("__side_stack_allocate", &mut [size], position);
        let memory = self.with_constant(BinaryOp::Add, memory, slack);
        self.with_constant(BinaryOp::And, memory, !slack)
    }

    /// A variable that is as large as the library's `jmp_buf`.
    pub(super) fn jump_buffer(&mut self, position: Position) -> LocalId {
        let types = &mut self.unit.types;
        let words = types.layout.macros.iter().find(|definition| definition.0 == "__TILECC_JMP_BUF_WORDS__");
        let ty = types.array_of(
            types.void_pointer,
            words.and_then(|definition| definition.1.parse().ok()).unwrap_or(64),
        );
        self.temporary(ty, position)
    }

    /// The five words that `__builtin_setjmp` gets are too few, so the first points to a real `jmp_buf`.
    fn builtin_jump(&mut self, sets: bool, words: ExprId, position: Position) -> Option<ExprId> {
        self.body.function?;
        let pointer = self.unit.types.pointer_to(self.unit.types.void_pointer);
        let words = self.cast(words, pointer, position);
        let first = self.make_dereference(words, position);
        if !sets {
            let mut arguments = [self.value(first), self.int(1, position)];
            return Some(self.call_library("longjmp", &mut arguments, position));
        }
        let buffer = self.jump_buffer(position);
        let buffer = self.load_local(buffer, position);
        let buffer = self.assign(first, buffer, position);
        let call = self.call_library("setjmp", &mut [buffer], position);
        Some(self.restoring_side_stack(call))
    }

    pub fn va_arg(&mut self, list: ExprId, ty: Type, position: Position) -> ExprId {
        if self.unit.types.pointee(self.ty(list)).is_none() || !self.is_lvalue(list) {
            return self.wrong_type(list, "`va_arg` needs a `va_list`");
        }
        if !self.unit.types.is_complete(ty)
            || self.unit.types.is_array(ty)
            || self.unit.types.has_variable_size(ty)
        {
            return self
                .fault(position, format!("an argument of the type `{}` is not supported", self.spell(ty)));
        }
        let passed = self.unit.types.promoted_argument(ty);
        if self.unit.types.size(passed) != self.unit.types.size(ty) {
            let message = format!("`{}` is passed through `...` as `{}`", self.spell(ty), self.spell(passed));
            self.report.warn(Warning::Nonstandard, position, message);
        }
        let (list, pointer) = (self.make_address(list, Type::VOID), self.unit.types.pointer_to(passed));
        let address = self.node(ExprKind::VaArg(list, passed), pointer, position);
        let argument = self.make_dereference(address, position);
        let argument = self.value(argument);
        self.convert(argument, ty)
    }
}
