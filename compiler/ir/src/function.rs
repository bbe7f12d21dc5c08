//! Functions: their signatures, values, blocks and frame slots.
//!
//! Invariants: `Block::ENTRY` has no predecessors. Blocks that it does not reach are ignored by
//! analyses, and values that no block lists are garbage; `Function::compact` removes both.

use crate::{Inst, Location, SymbolId, Terminator, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot(u32);
entity_impl!(Slot, "s");

impl Block {
    pub const ENTRY: Block = Block(0);
}

/// What a call carries.
///
/// An aggregate travels in the IR as its address: the caller gives the original's, and the callee
/// sees that of a copy of its own. An aggregate *result* adds a first argument, `Param(0)`, ahead of
/// `params`: the address to write it to, which the callee must be unable to reach in any other way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub params: Vec<Passing>,
    pub result: Option<Passing>,
    /// In a variadic function, how many of `params` are named.
    pub variadic: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Passing {
    /// `signed` says how a convention that extends narrow integers extends this one.
    Scalar { ty: Type, signed: bool },
    /// A struct, union or complex number. Some conventions return the last like a scalar.
    Aggregate { size: u32, align: u16, complex: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub signature: Signature,
    pub pointer: Type,
    pub values: PrimaryMap<Value, ValueData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// Locals stay in their slots and statements in their order, so it is neither optimized nor
    /// inlined. Set where a call may return twice, and where `asm` statements may pass values to one
    /// another on the stack (the function has more than one).
    pub keeps_slots: bool,
    /// Legalization has begun. Every value then has an integer type, those that are floats too.
    pub legalized: bool,
    /// Kept for a debugger, and for dumps.
    pub origins: Option<Box<crate::Origins>>,
    /// The builder's calls are recorded while this is present.
    #[serde(skip)]
    pub trace: Option<Vec<crate::Traced>>,
    /// Finds the leaves again. It is filled from `values` when first needed.
    #[serde(skip)]
    pub(crate) leaves: FxHashMap<(Inst, Type), Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ValueData {
    pub inst: Inst,
    /// `None` for an instruction that yields nothing.
    pub ty: Option<Type>,
    pub location: Location,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BlockData {
    pub phis: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// Where the terminator comes from.
    pub location: Location,
    /// In a loop's header: how many copies of the loop the optimizer means to make, if more than one.
    pub unroll: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
}

impl Signature {
    pub fn returns_aggregate(&self) -> bool {
        matches!(self.result, Some(Passing::Aggregate { .. }))
    }

    pub fn result_type(&self) -> Option<Type> {
        if let Some(Passing::Scalar { ty, .. }) = self.result { Some(ty) } else { None }
    }

    /// The type of each argument of a call, which is also that of each `Param`.
    pub fn argument_types(&self, pointer: Type) -> impl Iterator<Item = Type> {
        let params = self.params.iter().map(move |passing| match *passing {
            Passing::Scalar { ty, .. } => ty,
            Passing::Aggregate { .. } => pointer,
        });
        self.returns_aggregate().then_some(pointer).into_iter().chain(params)
    }
}

impl Passing {
    pub fn unsigned(ty: Type) -> Passing {
        Passing::Scalar { ty, signed: false }
    }

    pub fn size(self) -> u32 {
        match self {
            Passing::Scalar { ty, .. } => ty.size().into(),
            Passing::Aggregate { size, .. } => size,
        }
    }
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(signature: Signature, pointer: Type) -> Function {
        Function {
            signature,
            pointer,
            values: PrimaryMap::new(),
            blocks: [BlockData::default()].into_iter().collect(),
            slots: PrimaryMap::new(),
            keeps_slots: false,
            legalized: false,
            origins: None,
            trace: None,
            leaves: FxHashMap::default(),
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.note(crate::Traced::Block(self.blocks.next_key()));
        self.blocks.push(BlockData::default())
    }

    pub fn add_slot(&mut self, size: u64, align: u32) -> Slot {
        self.note(crate::Traced::Slot(self.slots.next_key()));
        self.slots.push(SlotData { size, align })
    }

    /// Defines a value that the caller will list in a block.
    pub fn add_value(&mut self, inst: Inst, ty: Option<Type>, location: Location) -> Value {
        self.values.push(ValueData { inst, ty, location })
    }

    /// The one value for this leaf.
    pub fn leaf(&mut self, inst: Inst, ty: Type) -> Value {
        if self.leaves.is_empty() {
            let leaves = self.values.iter().filter(|(_, data)| data.inst.is_leaf());
            self.leaves
                .extend(leaves.filter_map(|(value, data)| Some(((data.inst.clone(), data.ty?), value))));
        }
        *self.leaves.entry((inst, ty)).or_insert_with_key(|(inst, _)| {
            self.values.push(ValueData { inst: inst.clone(), ty: Some(ty), location: Location::default() })
        })
    }

    /// Must follow any change to a leaf in place.
    pub fn forget_leaves(&mut self) {
        self.leaves.clear();
    }

    /// The low bits of `bits`, as a constant.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.leaf(Inst::Const(bits & ty.mask()), ty)
    }

    pub fn integer(&mut self, ty: Type, number: i64) -> Value {
        self.constant(ty, number as u128)
    }

    pub fn global(&mut self, symbol: SymbolId, offset: i64) -> Value {
        self.leaf(Inst::Global(symbol, self.pointer.signed(offset as u128) as i64), self.pointer)
    }

    pub fn local(&mut self, slot: Slot, offset: i64) -> Value {
        self.leaf(Inst::Local(slot, self.pointer.signed(offset as u128) as i64), self.pointer)
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.leaf(Inst::Undefined, ty)
    }

    pub fn param(&mut self, index: u32) -> Value {
        let ty = self.signature.argument_types(self.pointer).nth(index as usize);
        self.leaf(Inst::Param(index), ty.expect("the signature has the parameter"))
    }

    /// The type of a value that has one.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty.expect("only values with a type are used")
    }

    pub fn as_constant(&self, value: Value) -> Option<u128> {
        if let Inst::Const(bits) = self[value] { Some(bits) } else { None }
    }

    /// The function that a call names, if it names one.
    pub fn direct_callee(&self, call: &crate::Call) -> Option<SymbolId> {
        if let Inst::Global(symbol, 0) = self[call.callee] { Some(symbol) } else { None }
    }

    /// Visits every operand of every instruction and terminator that a block lists.
    pub fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        for block in self.blocks.values() {
            block.values().for_each(|value| self[value].for_each_operand(&mut visit));
            block.terminator.operand().into_iter().for_each(&mut visit);
        }
    }

    pub fn use_counts(&self) -> crate::SecondaryMap<Value, u32> {
        let mut counts = crate::SecondaryMap::with_capacity(self.values.len());
        self.for_each_use(|value| counts[value] += 1);
        counts
    }

    /// The number of instructions and terminators.
    pub fn size(&self) -> usize {
        self.blocks.values().map(|block| block.insts.len() + 1).sum()
    }
}

impl BlockData {
    /// The phis, then the other instructions.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.phis.iter().chain(&self.insts).copied()
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value].inst
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value].inst
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
