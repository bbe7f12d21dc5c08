//! The edits that many passes share. Each keeps the phis in step with the edges.

use crate::analysis::reverse_postorder;
use crate::*;

impl Function {
    /// Makes `value` stand for `with` until `resolve_copies` removes it.
    pub fn replace(&mut self, value: Value, with: Value) {
        debug_assert!(!self[value].is_leaf() && self.resolve(with) != value);
        self[value] = Inst::Copy(with);
    }

    /// The value at the end of a chain of copies.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Inst::Copy(source) = self[value] {
            value = source;
        }
        value
    }

    /// Replaces each operand of one instruction.
    pub fn map_operands(&mut self, value: Value, mut map: impl FnMut(&mut Function, Value) -> Value) {
        let mut inst = std::mem::replace(&mut self[value], Inst::Undefined);
        inst.for_each_operand_mut(|operand| *operand = map(self, *operand));
        self[value] = inst;
    }

    /// Points every use past the copies, and takes them out of their blocks.
    pub fn resolve_copies(&mut self) {
        let mut source: PrimaryMap<Value, Value> = self.values.keys().collect();
        let mut any = false;
        for value in self.values.keys() {
            if let Inst::Copy(_) = self[value] {
                let end = self.resolve(value);
                // Shortening the chain keeps the whole linear.
                let mut link = value;
                while let Inst::Copy(next) = self[link] {
                    self[link] = Inst::Copy(end);
                    link = next;
                }
                source[value] = end;
                any = true;
            }
        }
        if !any {
            return;
        }
        for block in self.blocks.values_mut() {
            block.phis.retain(|&value| source[value] == value);
            block.insts.retain(|&value| source[value] == value);
            for value in block.values() {
                self.values[value].inst.for_each_operand_mut(|operand| *operand = source[*operand]);
            }
            if let Some(operand) = block.terminator.operand_mut() {
                *operand = source[*operand];
            }
        }
    }

    pub fn phi_entries(&self, phi: Value) -> &[(Block, Value)] {
        if let Inst::Phi(entries) = &self[phi] { entries } else { &[] }
    }

    /// What a phi takes when control comes from `from`.
    pub fn phi_input(&self, phi: Value, from: Block) -> Option<Value> {
        self.phi_entries(phi).iter().find(|entry| entry.0 == from).map(|entry| entry.1)
    }

    /// Edits the entries of each phi of a block.
    pub fn edit_phis(&mut self, block: Block, mut edit: impl FnMut(&mut Vec<(Block, Value)>)) {
        for &phi in &self.blocks[block].phis {
            if let Inst::Phi(entries) = &mut self.values[phi].inst {
                edit(entries);
            }
        }
    }

    /// Tells the phis of `block` that what came from `old` now comes from `new`.
    pub fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        self.edit_phis(block, |entries| {
            entries.iter_mut().filter(|entry| entry.0 == old).for_each(|entry| entry.0 = new)
        });
    }

    /// Tells the phis of `block` that `from` no longer leads there.
    pub fn remove_predecessor(&mut self, block: Block, from: Block) {
        self.edit_phis(block, |entries| entries.retain(|entry| entry.0 != from));
    }

    /// Puts a new, empty block on an edge.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let location = self[from].location;
        let middle =
            self.blocks.push(BlockData { terminator: Terminator::Jump(to), location, ..Default::default() });
        self[from].terminator.retarget(to, middle);
        self.rename_predecessor(to, from, middle);
        middle
    }

    /// Moves the instructions from index `at` on, and the terminator, to a new block that the old one
    /// then jumps to.
    pub fn split_block(&mut self, block: Block, at: usize) -> Block {
        let rest = self.add_block();
        self[rest].insts = self[block].insts.split_off(at);
        self[rest].location = self[block].location;
        self[rest].terminator = std::mem::replace(&mut self[block].terminator, Terminator::Jump(rest));
        for successor in self[rest].terminator.successors() {
            self.rename_predecessor(successor, block, rest);
        }
        rest
    }

    /// Takes out every instruction that no effect or terminator depends on, and says if there was one.
    pub fn remove_dead_values(&mut self, has_effect: impl Fn(&Function, Value) -> bool) -> bool {
        let mut live = vec![false; self.values.len()];
        let mut work = Vec::new();
        for block in self.blocks.values() {
            work.extend(block.insts.iter().copied().filter(|&value| has_effect(self, value)));
            work.extend(block.terminator.operand());
        }
        while let Some(value) = work.pop() {
            if !std::mem::replace(&mut live[value.index()], true) {
                self[value].for_each_operand(|operand| work.push(operand));
            }
        }
        let mut changed = false;
        for list in self.blocks.values_mut().flat_map(|block| [&mut block.phis, &mut block.insts]) {
            let before = list.len();
            list.retain(|value| live[value.index()]);
            changed |= list.len() != before;
        }
        changed
    }

    /// Drops copies, unreachable blocks, and values and slots that nothing lists or uses. What is left
    /// is renumbered, the blocks in reverse postorder.
    pub fn compact(&mut self) {
        self.resolve_copies();
        // Bindings must be past the copies before any instruction is taken away.
        self.rebind(Some);
        let origins = self.origins.take();
        let order = reverse_postorder(self);
        let mut new_block: SecondaryMap<Block, Option<Block>> =
            SecondaryMap::with_capacity(self.blocks.len());
        let mut blocks = PrimaryMap::<Block, BlockData>::with_capacity(order.len());
        for &block in &order {
            new_block[block] = Some(blocks.push(std::mem::take(&mut self[block])));
        }

        let mut new_value: Vec<Option<Value>> = vec![None; self.values.len()];
        let mut old_values: PrimaryMap<Value, Value> = PrimaryMap::with_capacity(self.values.len());
        let mut renumber = |value: &mut Value| {
            *value = *new_value[value.index()].get_or_insert_with(|| old_values.push(*value))
        };
        for block in blocks.values_mut() {
            for value in block.phis.iter_mut().chain(&mut block.insts) {
                let inst = &mut self.values[*value].inst;
                if let Inst::Phi(entries) = inst {
                    entries.retain_mut(|entry| new_block[entry.0].map(|block| entry.0 = block).is_some());
                }
                inst.for_each_operand_mut(&mut renumber);
                renumber(value);
            }
            block.terminator.operand_mut().map(&mut renumber);
            block.terminator.for_each_target_mut(|target| *target = new_block[*target].unwrap_or(*target));
        }

        let mut new_slot: SecondaryMap<Slot, Option<Slot>> = SecondaryMap::new();
        let mut slots = PrimaryMap::new();
        let mut take = |old: &Value| {
            let data = &mut self.values[*old];
            let mut inst = std::mem::replace(&mut data.inst, Inst::Undefined);
            if let Inst::Local(slot, _) = &mut inst {
                let old_slot = *slot;
                *slot = *new_slot[old_slot].get_or_insert_with(|| slots.push(self.slots[old_slot].clone()));
            }
            ValueData { inst, ty: data.ty, location: data.location }
        };
        self.values = old_values.values().map(&mut take).collect();
        self.blocks = blocks;
        self.slots = slots;
        self.leaves.clear();
        self.origins = origins;
        if let Some(origins) = &mut self.origins {
            origins.bindings.retain_mut(|binding| match &mut binding.to {
                Bound::Value(value) => new_value[value.index()].map(|new| *value = new).is_some(),
                Bound::Local(slot, _) => new_slot[*slot].map(|new| *slot = new).is_some(),
                Bound::Constant(_) => true,
            });
        }
    }

    /// Renumbers the symbols that the function refers to. Leaves that become equal are merged.
    pub fn map_symbols(&mut self, map: impl Fn(SymbolId) -> SymbolId) {
        let mut seen = rustc_hash::FxHashMap::default();
        let mut merged = false;
        for (value, data) in &mut self.values {
            if let Inst::Global(symbol, offset) = &mut data.inst {
                *symbol = map(*symbol);
                let first = *seen.entry((*symbol, *offset)).or_insert(value);
                if first != value {
                    data.inst = Inst::Copy(first);
                    merged = true;
                }
            }
        }
        self.leaves.clear();
        if merged {
            self.resolve_copies();
        }
    }
}
