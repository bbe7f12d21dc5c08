//! What a pass over one function may know of the machine and of the rest of the program.

use crate::Level;
use crate::analysis::{Range, Shape, Summary};
use crate::program::bounds::{Bounds, Subject};
use tilecc_ir::analysis::Frequencies;
use tilecc_ir::*;

/// What whole-module analysis has found. The defaults promise nothing.
#[derive(Default)]
pub struct Facts {
    /// Variables that are reached only by name.
    pub private: SecondaryMap<SymbolId, bool>,
    pub summaries: SecondaryMap<SymbolId, Option<Summary>>,
    /// A guess at how often each function runs.
    pub heat: SecondaryMap<SymbolId, f32>,
    pub bounds: Bounds,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub costs: &'a dyn Costs,
    pub level: Level,
    /// The functions being worked on have empty bodies here. After legalization it has no symbols.
    pub module: &'a Module,
    pub facts: &'a Facts,
    /// The function's own symbol.
    pub this: Option<SymbolId>,
}

impl Context<'_> {
    pub fn symbol(&self, id: SymbolId) -> Option<&Symbol> {
        self.module.symbols.get(id)
    }

    pub fn callee(&self, function: &Function, call: &Call) -> Option<&Symbol> {
        self.symbol(function.direct_callee(call)?)
    }

    pub fn for_size(&self) -> bool {
        self.level == Level::Size
    }

    /// Whether the address space is so small that code should grow only for a clear gain.
    pub fn is_cramped(&self) -> bool {
        self.module.pointer <= Type::I16 && self.level != Level::Three
    }

    pub fn summary(&self, function: &Function, call: &Call) -> Summary {
        let Some(id) = function.direct_callee(call) else { return Summary::ANYTHING };
        let declared = self.symbol(id).map_or(Effects::Any, |symbol| symbol.attributes.effects);
        match self.facts.summaries[id] {
            Some(found) => Summary { removable: found.removable || declared != Effects::Any, ..found },
            None => Summary::declared(declared),
        }
    }

    pub fn has_effect(&self, function: &Function, value: Value) -> bool {
        match &function[value] {
            Inst::Call(call) => call.signature.returns_aggregate() || !self.summary(function, call).removable,
            inst => inst.has_effect(),
        }
    }

    /// The contents of a symbol that never changes and that no other definition can replace.
    pub fn constant_data(&self, id: SymbolId) -> Option<&Data> {
        let symbol = self.symbol(id).filter(|symbol| is_final(symbol))?;
        symbol.data().filter(|data| data.constant)
    }

    /// What a load from constant data yields, as a leaf.
    pub fn read_constant(&self, id: SymbolId, offset: i64, ty: Type) -> Option<Inst> {
        let data = self.constant_data(id)?;
        let start = (offset as u128 & self.module.pointer.mask()) as u64;
        let end = start.checked_add(ty.size().into()).filter(|&end| end <= data.size)?;
        let width = u64::from(self.module.pointer.size());
        let next = data.relocations.partition_point(|field| field.offset + width <= start);
        if let Some(field) = data.relocations.get(next).filter(|field| field.offset < end) {
            let whole = field.offset == start && ty == self.module.pointer;
            return whole.then(|| Inst::Global(field.symbol, ty.signed(field.addend as u128) as i64));
        }
        Some(Inst::Const(self.read_number(data, start, ty)))
    }

    pub fn read_number(&self, data: &Data, start: u64, ty: Type) -> u128 {
        let bytes =
            (start..start + u64::from(ty.size())).map(|at| data.bytes.get(at as usize).copied().unwrap_or(0));
        let join = |bits: u128, byte: u8| bits << 8 | u128::from(byte);
        if self.module.big_endian { bytes.fold(0, join) } else { bytes.rev().fold(0, join) }
    }

    pub fn heat(&self) -> f32 {
        self.this.map_or(1.0, |id| self.facts.heat[id].max(0.1))
    }

    /// What the whole program shows of a subject's range, when it is read as a `ty`.
    pub fn bounds(&self, subject: Option<Subject>, ty: Type) -> Range {
        let known = subject.and_then(|subject| self.facts.bounds.get(&subject)).filter(|known| known.0 == ty);
        known.map_or(Range::full(ty), |known| known.1)
    }

    pub fn frequencies(&self, function: &Function, shape: &Shape) -> Frequencies {
        let is_cold = |id| self.symbol(id).is_some_and(|symbol| symbol.attributes.cold);
        Frequencies::new(function, &shape.cfg, &shape.loops, is_cold)
    }

    /// The price of an operation, without fetching its variables.
    pub fn price(&self, function: &Function, value: Value) -> u32 {
        let costs = self.costs;
        let access = |address: Value, ty: Type| match function[address] {
            Inst::Global(..) => costs.global_access(ty),
            Inst::Local(..) => costs.variable(ty),
            _ => costs.access(ty),
        };
        match function[value] {
            Inst::Unary(op, x) => costs.unary(op, function.ty(x)),
            Inst::Binary(op, x, y, _) => costs.binary(op, function.ty(x), function.as_constant(y)),
            Inst::Compare(condition, x, y) => {
                costs.compare(condition, function.ty(x), function.as_constant(y))
            }
            Inst::Convert(conversion, x) => costs.convert(conversion, function.ty(x), function.ty(value)),
            Inst::Select(test, ..) => costs.branch(Condition::Eq, function.ty(test), Some(0)) + costs.jump(),
            Inst::Load(address, how) | Inst::Store { address, access: how, .. } => access(address, how.ty),
            Inst::Call(ref call) => costs.call(call.arguments.len()),
            Inst::MemCopy { .. } | Inst::MemSet { .. } | Inst::Asm(_) | Inst::VaArg(..) => costs.call(3),
            _ => 0,
        }
    }
}

/// Whether the definition is the one that the program will run with.
pub fn is_final(symbol: &Symbol) -> bool {
    symbol.is_defined() && !matches!(symbol.linkage, Linkage::Weak | Linkage::Common | Linkage::InlineOnly)
}
