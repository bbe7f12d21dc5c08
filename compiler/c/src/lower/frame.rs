//! GNU C's nested functions.
//!
//! The variables that nested functions use lie together in their owner's *frame record*, whose first
//! word points to the record of the function around the owner. A caller passes the record of the
//! callee's parent in `__static_chain`, and a trampoline does that for a call through a pointer.

use super::function::Body;
use crate::source::Position;
use crate::tree::{Definition, FunctionId, GlobalId, LocalId};
use crate::types::biggest_alignment;
use rustc_hash::{FxHashMap, FxHashSet};
use tilecc_ir::{Access, Inst, Passing, Signature, Value};

/// The room that a port's `__trampoline` may fill.
const TRAMPOLINE_BYTES: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tenant {
    Variable(LocalId),
    Trampoline(GlobalId),
}

#[derive(Default)]
pub struct Frames {
    offsets: FxHashMap<Tenant, u64>,
    /// The size and alignment of each record.
    extents: FxHashMap<FunctionId, (u64, u32)>,
    /// The nested functions that reach outside themselves.
    need_chain: FxHashSet<FunctionId>,
}

impl Body<'_, '_> {
    fn parent(&self, function: FunctionId) -> Option<FunctionId> {
        self.unit.globals[self.unit.functions[function].global].parent
    }

    fn pointer_access(&self) -> Access {
        Access { align: self.types.layout.pointer.align, ..Access::plain(self.types.ir_pointer) }
    }

    fn chain_variable(&mut self) -> Value {
        let symbol = self.lowering.runtime_symbol("__static_chain");
        self.code.global(symbol, 0)
    }

    pub fn open_frames(&mut self) {
        let access = self.pointer_access();
        if self.parent(self.id).is_some() {
            let variable = self.chain_variable();
            self.chain = Some(self.code.load(variable, access));
        }
        if self.function.nested.is_empty() {
            return;
        }
        for &nested in &self.function.nested {
            if self.lowering.frames.need_chain.contains(&nested) && self.types.layout.runs_written_code {
                self.trampoline_offset(self.unit.functions[nested].global, self.id);
            }
        }
        let (size, align) = *self.extent(self.id);
        let frame = self.slot(size, align);
        self.frame = Some(frame);
        if let Some(chain) = self.chain {
            self.code.store(frame, chain, access);
        }
    }

    fn extent(&mut self, owner: FunctionId) -> &mut (u64, u32) {
        let pointer = self.types.layout.pointer;
        self.lowering.frames.extents.entry(owner).or_insert((pointer.size.into(), pointer.align.into()))
    }

    fn offset_in_record(&mut self, tenant: Tenant, owner: FunctionId, size: u64, align: u32) -> i64 {
        let offset = self.lowering.frames.offsets.get(&tenant).copied().unwrap_or_else(|| {
            let extent = self.extent(owner);
            let offset = extent.0.next_multiple_of(align.into());
            *extent = (offset + size, extent.1.max(align));
            offset
        });
        self.lowering.frames.offsets.insert(tenant, offset);
        offset as i64
    }

    fn trampoline_offset(&mut self, function: GlobalId, parent: FunctionId) -> i64 {
        self.offset_in_record(
            Tenant::Trampoline(function),
            parent,
            TRAMPOLINE_BYTES,
            biggest_alignment(&self.types.layout),
        )
    }

    /// The record of this function, or of one around it.
    fn record_of(&mut self, owner: FunctionId) -> Value {
        let (mut function, mut record) = (self.id, self.frame);
        while function != owner
            && let Some(parent) = self.parent(function)
        {
            self.lowering.frames.need_chain.insert(function);
            let access = self.pointer_access();
            record = if function == self.id {
                self.chain
            } else {
                record.map(|record| self.code.load(record, access))
            };
            function = parent;
        }
        record.unwrap_or_else(|| self.code.undefined(self.types.ir_pointer))
    }

    pub fn is_captured(&self, local: LocalId) -> bool {
        self.frame.is_some() && self.lowering.frames.offsets.contains_key(&Tenant::Variable(local))
    }

    pub fn captured_address(&mut self, id: LocalId) -> Value {
        let local = &self.unit.locals[id];
        let (size, align) = (self.types.size(local.ty), local.align.max(self.types.align(local.ty)));
        // Only the length in a mere prototype has no owner, and nothing sets it.
        let Some(owner) = local.owner else { return self.slot(size, align) };
        let (offset, record) =
            (self.offset_in_record(Tenant::Variable(id), owner, size, align), self.record_of(owner));
        self.code.offset(record, offset)
    }

    /// The function around a nested one that needs its chain, or is not yet known not to.
    fn chain_owner(&self, id: GlobalId) -> Option<FunctionId> {
        let global = &self.unit.globals[id];
        let Definition::Function(function) = global.definition else { return None };
        let is_finished = || {
            self.lowering.symbols[id].is_some_and(|symbol| self.lowering.module.symbols[symbol].is_defined())
        };
        global.parent.filter(|_| self.lowering.frames.need_chain.contains(&function) || !is_finished())
    }

    /// Comes right before a direct call.
    pub fn pass_chain(&mut self, callee: GlobalId) {
        if let Some(parent) = self.chain_owner(callee) {
            let (record, variable, access) =
                (self.record_of(parent), self.chain_variable(), self.pointer_access());
            self.code.store(variable, record, access);
        }
    }

    /// The address of a global, which for a nested function is that of its trampoline.
    pub fn global_address(&mut self, id: GlobalId, position: Position) -> Value {
        let symbol = self.lowering.symbol(id);
        let address = self.code.global(symbol, 0);
        let Some(parent) = self.chain_owner(id) else { return address };
        if !self.types.layout.runs_written_code {
            let message = "a pointer to this nested function needs a trampoline, and the target cannot run code on its stack";
            self.lowering.report.error(position, message);
            return address;
        }
        let (offset, record) = (self.trampoline_offset(id, parent), self.record_of(parent));
        let (trampoline, writer) =
            (self.code.offset(record, offset), self.lowering.runtime_symbol("__trampoline"));
        let signature =
            Signature { params: vec![Passing::unsigned(self.types.ir_pointer); 3], ..Signature::default() };
        let writer = self.code.leaf(Inst::Global(writer, 0), self.types.ir_pointer);
        self.code.call(writer, signature, vec![trampoline, address, record]);
        trampoline
    }
}
