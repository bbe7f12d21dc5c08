//! One function: its entry, its variables and its exit.

use super::Lowering;
use crate::attribute::Flag;
use crate::source::Position;
use crate::tree::{ExprId, Function, FunctionId, LabelId, LocalId, Unit};
use crate::types::{Type, Types, biggest_alignment};
use crate::warning::Warning;
use tilecc_diagnostics::crash::{self, Crash};
use tilecc_ir::{self as ir, BinaryOp, Block, Builder, Passing, Signature, Terminator, Value, Wrap};

/// The state of lowering a function.
pub struct Body<'a, 'b> {
    pub lowering: &'b mut Lowering<'a>,
    pub unit: &'a Unit,
    pub types: &'a Types,
    pub id: FunctionId,
    pub function: &'a Function,
    pub code: Builder<'b>,
    /// The values of the enclosing `Let`s and `Update`s.
    pub shared: Vec<(ExprId, Value)>,
    /// What arithmetic on signed integers promises.
    pub signed_wrap: Wrap,
    /// The variables that nested functions use: this function's, and those of the one around it.
    pub frame: Option<Value>,
    pub chain: Option<Value>,
    /// Where all computed gotos meet, and the variable that tells it the target.
    pub dispatch: Option<(Block, Value)>,
}

pub fn passing(types: &Types, ty: Type) -> Passing {
    match types.ir(ty) {
        Some(scalar) => Passing::Scalar { ty: scalar, signed: types.is_signed(ty) },
        None => Passing::Aggregate {
            size: types.size(ty) as u32,
            align: types.align(ty).min(biggest_alignment(&types.layout)) as u16,
            complex: types.is_complex(ty),
        },
    }
}

pub fn signature(
    types: &Types,
    result: Type,
    parameters: impl Iterator<Item = Type>,
    named: Option<usize>,
) -> Signature {
    Signature {
        params: parameters.map(|ty| passing(types, ty)).collect(),
        result: (!types.is_void(result)).then(|| passing(types, result)),
        variadic: named.map(|count| count as u32),
    }
}

impl Lowering<'_> {
    pub(super) fn lower_function(&mut self, id: FunctionId) {
        if std::mem::replace(&mut self.is_lowered[id], true) {
            return;
        }
        let (unit, types) = (self.unit, &self.unit.types);
        let function = &unit.functions[id];
        // They settle which variables live in this function's frame record.
        function.nested.iter().for_each(|&nested| crate::limits::with_stack(|| self.lower_function(nested)));
        let parameters = function.parameters.iter().map(|&local| unit.locals[local].ty);
        let signature = signature(
            types,
            function.result,
            parameters,
            function.variadic.then_some(function.parameters.len()),
        );
        let mut code = ir::Function::new(signature, types.ir_pointer);
        code.keeps_slots = function.calls_setjmp || function.asm_statements > 1;
        let wraps =
            self.options.wrap_signed || unit.globals[function.global].attributes.has(Flag::WrapSigned);
        code.trace = function.is_traced.then(Vec::new);
        let mut body = Body {
            unit,
            types,
            id,
            function,
            code: Builder::new(&mut code, Block::ENTRY),
            shared: Vec::new(),
            signed_wrap: if wraps { Wrap::ANY } else { Wrap::NO_SIGNED },
            frame: None,
            chain: None,
            dispatch: None,
            lowering: self,
        };
        crash::during(&mut body, Body::lower, |body| {
            let name = body.lowering.name(unit.globals[function.global].name).into();
            Crash { function: Some(name), ..body.lowering.module.crash("lower", None, body.code.location) }
        });
        let symbol = self.symbol(function.global);
        self.module.symbols[symbol].definition = ir::Definition::Function(Box::new(code));
    }
}

impl Body<'_, '_> {
    fn lower(&mut self) {
        let (function, global) = (self.function, &self.unit.globals[self.function.global]);
        self.move_to(global.position);
        self.open_frames();
        let first = u32::from(self.code.signature.returns_aggregate());
        for (&local, index) in function.parameters.iter().zip(first..) {
            let (value, ty) = (self.code.param(index), self.unit.locals[local].ty);
            if self.types.ir(ty).is_none()
                && !self.is_captured(local)
                && self.types.align(ty) <= biggest_alignment(&self.types.layout)
            {
                self.lowering.addresses[local] = Some(value);
            } else {
                let place = self.local_place(local);
                self.store(&place, value);
            }
        }
        self.probe_entry();
        if let Some((mark, _)) = function.side_stack {
            self.effect(mark);
        }
        self.statements(function.body);
        self.move_to(function.end);
        let (last, is_main) = (self.code.block, global.external && self.lowering.name(global.name) == "main");
        let result =
            self.code.signature.result_type().filter(|_| is_main).map(|ty| self.code.constant(ty, 0));
        self.leave(result);
        self.close_dispatch();
        let reached = self.reached_blocks();
        if reached[last] && !is_main && !self.types.is_void(function.result) {
            let message = format_args!(
                "`{}` can reach its end without returning a value",
                self.lowering.name(global.name)
            );
            self.lowering.report.warn(Warning::ReturnType, function.end, message);
        }
        self.code.origins = self.lowering.origins(self.id);
        if function.is_traced {
            let trace = self.code.take_trace(&self.lowering.module, &self.lowering.name(global.name));
            self.lowering.report.traces.push((global.position, trace));
        }
        if self.code.blocks.keys().any(|block| !reached[block]) {
            self.code.compact();
        }
    }

    fn reached_blocks(&self) -> ir::SecondaryMap<Block, bool> {
        let (mut reached, mut stack) =
            (ir::SecondaryMap::with_capacity(self.code.blocks.len()), vec![Block::ENTRY]);
        while let Some(block) = stack.pop() {
            if !std::mem::replace(&mut reached[block], true) {
                stack.extend(self.code[block].terminator.successors());
            }
        }
        reached
    }

    /// Returns from the function.
    pub fn leave(&mut self, result: Option<Value>) {
        self.probe_return(result);
        if let Some((_, release)) = self.function.side_stack {
            self.effect(release);
        }
        self.code.terminate(Terminator::Return(result));
    }

    pub fn move_to(&mut self, position: Position) {
        self.code.location = self.lowering.location(position);
    }

    /// Goes on in a block that nothing leads to.
    pub fn start_dead_code(&mut self) {
        self.code.block = self.code.add_block();
    }

    /// Falls into `block` and goes on there.
    pub fn fall_into(&mut self, block: Block) {
        self.code.jump(block);
        self.code.block = block;
    }

    pub fn label_block(&mut self, label: LabelId) -> Block {
        *self.lowering.blocks[label].get_or_insert_with(|| self.code.add_block())
    }

    /// The address of new memory in the frame. What it takes to compute it goes to the entry block,
    /// whose end comes before every other block.
    pub fn slot(&mut self, size: u64, align: u32) -> Value {
        let natural = biggest_alignment(&self.types.layout);
        let slot = self.code.add_slot(size + u64::from(align.saturating_sub(natural)), align.min(natural));
        if align <= natural {
            return self.code.local(slot, 0);
        }
        let (block, last) = (
            std::mem::replace(&mut self.code.block, Block::ENTRY),
            self.code.local(slot, (align - natural).into()),
        );
        let address = self.code.binary_constant(BinaryOp::And, last, !u128::from(align - 1));
        self.code.block = block;
        address
    }

    pub fn temporary(&mut self, ty: Type) -> Value {
        self.slot(self.types.size(ty), self.types.align(ty).min(biggest_alignment(&self.types.layout)))
    }

    pub fn local_address(&mut self, id: LocalId) -> Value {
        let local = &self.unit.locals[id];
        if local.owner != Some(self.id) || self.is_captured(id) {
            return self.captured_address(id);
        }
        self.lowering.addresses[id].unwrap_or_else(|| {
            let address = self.slot(self.types.size(local.ty), local.align.max(self.types.align(local.ty)));
            *self.lowering.addresses[id].insert(address)
        })
    }
}
