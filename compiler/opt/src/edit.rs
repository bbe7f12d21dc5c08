//! Edits that several passes share.
//!
//! To copy code, a pass *demotes* the values that leave it to slots, copies it freely, and has
//! `memory::promote` rebuild the SSA form. So there is one SSA construction, and no SSA update.

use crate::analysis::homes;
use rustc_hash::FxHashMap;
use tilecc_ir::analysis::Cfg;
use tilecc_ir::*;

/// Drops the phi entries of edges that are gone, and compacts. Blocks are then numbered in reverse
/// postorder.
pub fn tidy(function: &mut Function) {
    if function.blocks.values().any(|block| !block.phis.is_empty()) {
        let cfg = Cfg::new(function);
        let mut leads_to = SecondaryMap::<Block, Option<Block>>::new();
        for &block in &cfg.order {
            if !function[block].phis.is_empty() {
                cfg.predecessors[block].iter().for_each(|&from| leads_to[from] = Some(block));
                function.edit_phis(block, |entries| entries.retain(|entry| leads_to[entry.0] == Some(block)));
            }
        }
    }
    function.compact();
}

/// A builder that appends to a block, at the source position of its terminator.
pub fn at_end(function: &mut Function, block: Block) -> Builder<'_> {
    let location = function[block].location;
    Builder { function, block, location }
}

/// Rebuilds each block's list. `visit` may append instructions, and says whether the given one stays
/// after them.
pub fn rewrite_blocks(function: &mut Function, mut visit: impl FnMut(&mut Builder, Value) -> bool) {
    for block in function.blocks.keys() {
        let insts = std::mem::take(&mut function[block].insts);
        function[block].insts.reserve(insts.len());
        for value in insts {
            let location = function.values[value].location;
            if visit(&mut Builder { function, block, location }, value) {
                function[block].insts.push(value);
            }
        }
    }
}

pub fn resolve_operands(function: &mut Function, value: Value) {
    let mut any = false;
    function[value].for_each_operand(|operand| any |= matches!(function[operand], Inst::Copy(_)));
    if any {
        function.map_operands(value, |function, operand| function.resolve(operand));
    }
}

/// Passes through a slot each value that is defined in a region and used outside it. A phi uses its
/// input at the end of the predecessor.
pub fn demote(function: &mut Function, region: &SecondaryMap<Block, Option<u32>>) {
    let homes = homes(function);
    demote_uses(function, |value, block| {
        homes[value].is_some_and(|home| region[home].is_some() && region[home] != region[block])
    });
}

/// Passes a value through a slot to each use in a block for which `leaves` holds.
pub fn demote_uses(function: &mut Function, leaves: impl Fn(Value, Block) -> bool) {
    let mut slots = SecondaryMap::<Value, Option<Value>>::new();
    let mut reload = |builder: &mut Builder, value: Value| {
        if !leaves(value, builder.block) {
            return value;
        }
        let ty = builder.ty(value);
        let address = *slots[value].get_or_insert_with(|| {
            let slot = builder.add_slot(ty.size().into(), ty.size().into());
            builder.local(slot, 0)
        });
        builder.load(address, Access::plain(ty))
    };
    rewrite_blocks(function, |builder, value| {
        let mut any = false;
        builder[value].for_each_operand(|operand| any |= leaves(operand, builder.block));
        if any {
            let mut inst = builder[value].clone();
            inst.for_each_operand_mut(|operand| *operand = reload(builder, *operand));
            builder[value] = inst;
        }
        true
    });
    for block in function.blocks.keys() {
        for index in 0..function[block].phis.len() {
            let phi = function[block].phis[index];
            if function.phi_entries(phi).iter().any(|&(from, input)| leaves(input, from)) {
                let mut entries = function.phi_entries(phi).to_vec();
                entries
                    .iter_mut()
                    .for_each(|entry| entry.1 = reload(&mut at_end(function, entry.0), entry.1));
                function[phi] = Inst::Phi(entries);
            }
        }
        if let Some(operand) = function[block].terminator.operand() {
            let operand = reload(&mut at_end(function, block), operand);
            function[block].terminator.operand_mut().into_iter().for_each(|old| *old = operand);
        }
    }
    for block in function.blocks.keys() {
        if function[block].values().all(|value| slots[value].is_none()) {
            continue;
        }
        let (phis, insts) = (function[block].phis.clone(), std::mem::take(&mut function[block].insts));
        let mut builder = at_end(function, block);
        for (index, &value) in phis.iter().chain(&insts).enumerate() {
            if index >= phis.len() {
                builder[block].insts.push(value);
            }
            if let Some(address) = slots[value] {
                let access = Access::plain(builder.ty(value));
                builder.store(address, value, access);
            }
        }
    }
    function.bind_demoted(|value| slots[value]);
}

/// What became of each block and value of a copied region. Others stand for themselves.
#[derive(Default)]
pub struct Copies {
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl Copies {
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}

/// Copies a region whose values have been demoted. Edges between its blocks lead to the copies, and
/// the blocks that it leaves to learn of their new predecessors. Nothing enters the copy yet.
pub fn copy_region(function: &mut Function, blocks: &[Block]) -> Copies {
    let mut copies = Copies::default();
    for &block in blocks {
        let mut data = function[block].clone();
        for value in data.phis.iter_mut().chain(&mut data.insts) {
            let copy = function.values.push(function.values[*value].clone());
            copies.values.insert(std::mem::replace(value, copy), copy);
        }
        copies.blocks.insert(block, function.blocks.push(data));
    }
    for &block in blocks {
        let copy = copies.block(block);
        for value in function.blocks[copy].values() {
            let inst = &mut function.values[value].inst;
            inst.for_each_operand_mut(|operand| *operand = copies.value(*operand));
            if let Inst::Phi(entries) = inst {
                entries.iter_mut().for_each(|entry| entry.0 = copies.block(entry.0));
            }
        }
        let terminator = &mut function[copy].terminator;
        terminator.operand_mut().into_iter().for_each(|operand| *operand = copies.value(*operand));
        terminator.for_each_target_mut(|target| *target = copies.block(*target));
        for next in
            function[block].terminator.successors().into_iter().filter(|&next| copies.block(next) == next)
        {
            function.edit_phis(next, |entries| {
                let input = entries.iter().find(|entry| entry.0 == block).map(|entry| entry.1);
                entries.extend(input.map(|input| (copy, copies.value(input))));
            });
        }
    }
    copies
}

/// Copies one block for some of its predecessors, which must be sorted.
pub fn copy_block_for(function: &mut Function, block: Block, predecessors: &[Block]) -> Block {
    let copy = copy_region(function, &[block]).block(block);
    let moves = |from: Block| predecessors.binary_search(&from).is_ok();
    function.edit_phis(copy, |entries| entries.retain(|entry| moves(entry.0)));
    function.edit_phis(block, |entries| entries.retain(|entry| !moves(entry.0)));
    predecessors.iter().for_each(|&from| function[from].terminator.retarget(block, copy));
    copy
}

/// Leads the edges from some predecessors, which must be sorted, through one new block.
pub fn join_edges(function: &mut Function, block: Block, predecessors: &[Block]) -> Block {
    let join = function.add_block();
    function[join].location = function[predecessors[0]].location;
    function[join].terminator = Terminator::Jump(block);
    for phi in function[block].phis.clone() {
        let (moved, mut kept): (Vec<_>, Vec<_>) =
            function.phi_entries(phi).iter().partition(|entry| predecessors.binary_search(&entry.0).is_ok());
        let input = if moved.iter().all(|entry: &(Block, Value)| entry.1 == moved[0].1) {
            moved[0].1
        } else {
            let ty = function.ty(phi);
            at_end(function, join).phi(ty, moved)
        };
        kept.push((join, input));
        function[phi] = Inst::Phi(kept);
    }
    predecessors.iter().for_each(|&from| function[from].terminator.retarget(block, join));
    join
}

/// Whether a function is so large that copying code in it, and rebuilding its phis, takes too long.
pub fn is_huge(function: &Function) -> bool {
    function.blocks.len() > 5000
}

/// Whether a block may be copied: the labels inside `asm` text must stay unique.
pub fn is_copyable(function: &Function, block: Block) -> bool {
    let has_label = |piece: &AsmPiece| matches!(piece, AsmPiece::Text(text) if text.contains(&b':'));
    function[block].insts.iter().all(|&value| match &function[value] {
        Inst::Asm(asm) => asm.labels == 0 && !asm.template.iter().any(has_label),
        _ => true,
    })
}

/// The low bits of a value of any type, as another type.
pub fn reinterpret(builder: &mut Builder, value: Value, shift: u32, to: Type) -> Value {
    let from = builder.ty(value);
    let bits = builder.convert(Conversion::Bitcast, value, from.as_integer());
    let shifted = builder.binary_constant(BinaryOp::LShr, bits, shift.into());
    let resized = builder.resize(shifted, to.as_integer(), false);
    builder.convert(Conversion::Bitcast, resized, to)
}

/// How many bits lie below a field of `size` bytes at `position` in a number of `whole` bytes.
pub fn field_shift(big_endian: bool, whole: u64, position: u64, size: u64) -> u32 {
    8 * if big_endian { whole - position - size } else { position } as u32
}

/// A byte, repeated to fill a type.
pub fn repeated(byte: u128, ty: Type) -> u128 {
    (u128::MAX / 255 * byte) & ty.mask()
}

/// The alignment of an address that lies `offset` above one with the given alignment.
pub fn align_at(align: u8, offset: u64) -> u8 {
    1 << (offset | u64::from(align.max(1))).trailing_zeros()
}
