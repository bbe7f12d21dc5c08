//! Which accesses can overlap.
//!
//! An address belongs to the object that its leftmost summand does, so passes keep a pointer on the
//! left of an addition. An object *escapes* when its address goes anywhere that this analysis does
//! not follow; only then can an address of unknown origin lie in it. Legalization keeps no such
//! order, so after it only the leaves themselves have an origin.

use super::as_offset;
use super::summary::Touches;
use crate::context::Context;
use rustc_hash::FxHashSet;
use tilecc_ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(Slot),
    Global(SymbolId),
    Unknown,
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub object: Object,
    /// The address is the sum of the start of `root` (unless it is unknown), `index` and `offset`.
    root: Object,
    index: Option<Value>,
    offset: i64,
    /// `None` stands for any part of the object.
    pub size: Option<u64>,
    pub class: AliasClass,
}

pub struct Aliases<'a> {
    context: &'a Context<'a>,
    origins: SecondaryMap<Value, Option<Object>>,
    pub escaped: FxHashSet<Object>,
    /// A variable that the rest of the program reaches only by name has escaped here.
    leaks_private: bool,
}

/// Rounds of propagation around loops, after which every phi is given up on.
const ROUNDS: usize = 6;

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, context: &'a Context<'a>) -> Aliases<'a> {
        let mut this = Aliases {
            context,
            origins: SecondaryMap::new(),
            escaped: FxHashSet::default(),
            leaks_private: false,
        };
        this.find_origins(function);
        this.find_escapes(function);
        this.leaks_private = this
            .escaped
            .iter()
            .any(|object| matches!(*object, Object::Global(id) if context.facts.private[id]));
        this
    }

    fn find_origins(&mut self, function: &Function) {
        let origins = &mut self.origins;
        origins.resize(function.values.len());
        for (value, data) in &function.values {
            origins[value] = match data.inst {
                Inst::Global(symbol, _) => Some(Object::Global(symbol)),
                Inst::Local(slot, _) => Some(Object::Slot(slot)),
                _ if function.legalized || data.ty != Some(function.pointer) => Some(Object::Unknown),
                Inst::Phi(_) | Inst::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => None,
                _ => Some(Object::Unknown),
            };
        }
        let listed = function.blocks.values().flat_map(BlockData::values);
        let derived: Vec<Value> = listed.filter(|&value| origins[value].is_none()).collect();
        for round in 0.. {
            let mut changed = false;
            for &value in &derived {
                let origin = match function[value] {
                    Inst::Phi(ref entries) if round < ROUNDS => entries
                        .iter()
                        .filter_map(|entry| origins[entry.1])
                        .reduce(|one, other| if one == other { one } else { Object::Unknown }),
                    Inst::Binary(BinaryOp::Sub, _, y, _)
                        if !matches!(origins[y], None | Some(Object::Unknown)) =>
                    {
                        Some(Object::Unknown)
                    }
                    Inst::Binary(_, x, ..) => origins[x],
                    _ => Some(Object::Unknown),
                };
                if origins[value] != origin && origins[value] != Some(Object::Unknown) {
                    origins[value] = if origins[value].is_none() { origin } else { Some(Object::Unknown) };
                    changed = true;
                }
            }
            if !changed {
                break;
            }
        }
    }

    fn find_escapes(&mut self, function: &Function) {
        let mut escaped = FxHashSet::default();
        let mut escape = |value: Value| {
            if self.origin(value) != Object::Unknown {
                escaped.insert(self.origin(value));
            }
        };
        for block in function.blocks.values() {
            for value in block.values() {
                let follows = |operand: Value| self.origin(operand) == self.origin(value);
                match function[value] {
                    Inst::Load(..) | Inst::Compare(..) => {}
                    Inst::Store { value: stored, .. } => escape(stored),
                    Inst::MemCopy { size, .. } | Inst::MemSet { size, .. } => escape(size),
                    Inst::Binary(BinaryOp::Sub, x, y, _)
                        if self.origin(x) == self.origin(y) && !function.legalized => {}
                    Inst::Binary(_, x, y, _) if follows(x) => escape(y),
                    Inst::Phi(ref entries) => {
                        entries.iter().filter(|entry| !follows(entry.1)).for_each(|entry| escape(entry.1))
                    }
                    Inst::Call(ref call) => {
                        let passed = call.arguments.iter().zip(aggregate_sizes(call));
                        passed.filter(|pair| pair.1.is_none()).for_each(|pair| escape(*pair.0));
                    }
                    ref inst => inst.for_each_operand(&mut escape),
                }
            }
            block.terminator.operand().into_iter().for_each(&mut escape);
        }
        self.escaped = escaped;
    }

    pub fn origin(&self, value: Value) -> Object {
        self.origins[value].unwrap_or(Object::Unknown)
    }

    /// Gives a new value the origin of an old one.
    pub fn inherit(&mut self, new: Value, old: Value) {
        self.origins[new] = self.origins[old];
    }

    pub fn place(&self, function: &Function, address: Value, size: Option<u64>, class: AliasClass) -> Place {
        let (mut base, mut offset) = (function.resolve(address), 0i64);
        let object = self.origin(address);
        for _ in 0..4 {
            let Some((inner, amount, _)) = as_offset(function, base) else { break };
            (base, offset) = (function.resolve(inner), offset.wrapping_add(amount as i64));
        }
        let (leaf, index) = match function[base] {
            Inst::Binary(BinaryOp::Add, x, y, _) => (x, Some(y)),
            _ => (base, None),
        };
        let (root, index, start) = match function[leaf] {
            Inst::Global(symbol, start) => (Object::Global(symbol), index, start),
            Inst::Local(slot, start) => (Object::Slot(slot), index, start),
            _ => (Object::Unknown, Some(base), 0),
        };
        let object = if index.is_none() { root } else { object };
        let offset = function.pointer.signed(offset.wrapping_add(start) as u128) as i64;
        Place { object, root, index, offset, size, class }
    }

    pub fn accessed(&self, function: &Function, address: Value, access: Access) -> Place {
        self.place(function, address, Some(access.ty.size().into()), access.alias)
    }

    pub fn range(&self, function: &Function, address: Value, size: Value) -> Place {
        self.place(
            function,
            address,
            function.as_constant(size).map(|size| size as u64),
            AliasClass::default(),
        )
    }

    /// Whether an address of unknown origin can lie in the object.
    pub fn is_exposed(&self, object: Object) -> bool {
        match object {
            Object::Unknown => true,
            Object::Global(id) if !self.context.facts.private[id] => true,
            _ => self.escaped.contains(&object),
        }
    }

    pub fn is_constant(&self, place: &Place) -> bool {
        matches!(place.object, Object::Global(id) if self.context.constant_data(id).is_some())
    }

    pub fn overlap(&self, one: &Place, other: &Place) -> bool {
        if let (Some(distance), Some(size), Some(other_size)) = (one.distance_to(other), one.size, other.size)
        {
            let mask = self.context.module.pointer.mask() as u64;
            return (distance as u64 & mask) < size || (distance.wrapping_neg() as u64 & mask) < other_size;
        }
        let (x, y) = (one.class, other.class);
        let classes_differ = (x.kind != y.kind && x.kind != 0 && y.kind != 0)
            || (x.record == y.record && x.record != 0 && x.offset != y.offset);
        match (one.object, other.object) {
            _ if classes_differ => false,
            (Object::Unknown, object) | (object, Object::Unknown) => self.is_exposed(object),
            (object, other_object) => object == other_object,
        }
    }

    /// Visits the places that an instruction names, with whether it writes them.
    pub fn for_each_place(&self, function: &Function, value: Value, mut visit: impl FnMut(Place, bool)) {
        match function[value] {
            Inst::Load(address, access) => visit(self.accessed(function, address, access), false),
            Inst::Store { address, access, .. } => visit(self.accessed(function, address, access), true),
            Inst::MemSet { to, size, .. } => visit(self.range(function, to, size), true),
            Inst::MemCopy { to, from, size, .. } => {
                visit(self.range(function, from, size), false);
                visit(self.range(function, to, size), true);
            }
            Inst::VaArg(list, _) => {
                let place = self.accessed(function, list, Access::plain(function.pointer));
                visit(place, false);
                visit(place, true);
            }
            Inst::Call(ref call) => {
                for (index, (&argument, size)) in call.arguments.iter().zip(aggregate_sizes(call)).enumerate()
                {
                    if size.is_some() {
                        let written = index == 0 && call.signature.returns_aggregate();
                        visit(self.place(function, argument, size, AliasClass::default()), written);
                    }
                }
            }
            _ => {}
        }
    }

    /// What an instruction reads or writes besides the places that it names.
    pub fn unnamed(&self, function: &Function, value: Value, writes: bool) -> Touches {
        match &function[value] {
            Inst::Call(call) if writes => self.context.summary(function, call).writes,
            Inst::Call(call) => self.context.summary(function, call).reads,
            Inst::Asm(_) => Touches::EVERYTHING,
            _ => Touches::NOTHING,
        }
    }

    pub fn is_among(&self, place: &Place, touches: &Touches) -> bool {
        match place.object {
            Object::Global(id) if self.context.facts.private[id] => touches.has_name(id),
            Object::Unknown if self.leaks_private => !touches.is_empty(),
            object => touches.has_class(place.class) && self.is_exposed(object),
        }
    }

    /// Whether the instruction may write to the place or, if `writes` is false, read it.
    pub fn touches(&self, function: &Function, value: Value, place: &Place, writes: bool) -> bool {
        let mut found = false;
        self.for_each_place(function, value, |own, written| {
            found |= written == writes && self.overlap(&own, place)
        });
        (found || self.is_among(place, &self.unnamed(function, value, writes)))
            && !(writes && self.is_constant(place))
    }
}

impl Place {
    pub fn whole_slot(function: &Function, slot: Slot) -> Place {
        let (object, size) = (Object::Slot(slot), Some(function.slots[slot].size));
        Place { object, root: object, index: None, offset: 0, size, class: AliasClass::default() }
    }

    /// How far above this place the other starts, if that is known.
    pub fn distance_to(&self, other: &Place) -> Option<i64> {
        (self.root == other.root && self.index == other.index).then(|| other.offset.wrapping_sub(self.offset))
    }

    /// Where the other place starts within this one, if it lies wholly inside.
    pub fn position_of(&self, other: &Place) -> Option<u64> {
        let start = u64::try_from(self.distance_to(other)?).ok()?;
        (start.checked_add(other.size?)? <= self.size?).then_some(start)
    }

    /// Whether it lies at a fixed position inside a slot or a variable, so that reading it cannot fault.
    pub fn is_in_bounds(&self, function: &Function, context: &Context) -> bool {
        let extent = match self.root {
            Object::Slot(slot) => Some(function.slots[slot].size),
            Object::Global(id) => context.symbol(id).and_then(Symbol::data).map(|data| data.size),
            Object::Unknown => None,
        };
        let end =
            u64::try_from(self.offset).ok().zip(self.size).and_then(|(start, size)| start.checked_add(size));
        self.index.is_none() && end.zip(extent).is_some_and(|(end, extent)| end <= extent)
    }
}

/// For each argument, the size of the aggregate that it is the address of.
fn aggregate_sizes(call: &Call) -> impl Iterator<Item = Option<u64>> {
    let result = call.signature.result.filter(|_| call.signature.returns_aggregate());
    result.into_iter().chain(call.signature.params.iter().copied()).map(|passing| match passing {
        Passing::Aggregate { size, .. } => Some(size.into()),
        Passing::Scalar { .. } => None,
    })
}
