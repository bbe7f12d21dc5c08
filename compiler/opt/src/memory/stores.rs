//! Removes stores that nothing reads.
//!
//! A short list of places that are overwritten, or go out of existence, before they are read flows
//! backward through the blocks. It does not cross back edges. Apart from that, every store to a slot
//! that is never read goes.

use crate::analysis::{Aliases, Object, Place};
use crate::context::Context;
use tilecc_ir::*;

const CAPACITY: usize = 24;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let aliases = Aliases::new(function, context);
    let mut is_read = SecondaryMap::<Slot, bool>::new();
    for &value in function.blocks.values().flat_map(|block| &block.insts) {
        aliases.for_each_place(function, value, |place, writes| match place.object {
            Object::Slot(slot) if !writes => is_read[slot] = true,
            _ => {}
        });
    }
    let mut at_start = SecondaryMap::<Block, Vec<Place>>::new();
    let mut changed = false;
    for block in function.blocks.keys().rev() {
        let successors = function[block].terminator.successors();
        let mut dead = match successors.first() {
            Some(&first) => at_start[first].clone(),
            None if matches!(function[block].terminator, Terminator::Return(_)) => function
                .slots
                .keys()
                .take(CAPACITY / 2)
                .map(|slot| Place::whole_slot(function, slot))
                .collect(),
            None => Vec::new(),
        };
        successors.iter().skip(1).for_each(|&next| dead.retain(|place| at_start[next].contains(place)));
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.reverse();
        insts.retain(|&value| {
            let written = match function[value] {
                Inst::Store { address, access, .. } if !access.volatile => {
                    Some(aliases.accessed(function, address, access))
                }
                Inst::MemCopy { to, size, volatile: false, .. }
                | Inst::MemSet { to, size, volatile: false, .. } => Some(aliases.range(function, to, size)),
                ref inst if inst.is_pure() => return true,
                _ => None,
            };
            if let Some(place) = written {
                let unread = matches!(place.object, Object::Slot(slot) if !is_read[slot])
                    && !aliases.is_exposed(place.object);
                if unread || dead.iter().any(|later| later.position_of(&place).is_some()) {
                    changed = true;
                    return false;
                }
                if dead.len() == CAPACITY {
                    dead.remove(0);
                }
                // A read of any type may see an earlier store of its own type.
                let mut untyped = place;
                untyped.class = AliasClass::default();
                dead.push(untyped);
            }
            aliases.for_each_place(function, value, |read, writes| {
                dead.retain(|place| writes || !aliases.overlap(&read, place))
            });
            let unnamed = aliases.unnamed(function, value, false);
            dead.retain(|place| unnamed.is_empty() || !aliases.is_among(place, &unnamed));
            true
        });
        insts.reverse();
        function[block].insts = insts;
        at_start[block] = dead;
    }
    changed
}
