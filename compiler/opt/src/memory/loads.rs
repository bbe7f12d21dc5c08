//! Removes loads whose value is already at hand.
//!
//! A short list of what memory is known to hold flows forward through the blocks. A join keeps what
//! all its predecessors agree on, and a loop's header what nothing in the loop may overwrite.

use crate::analysis::{Aliases, Place, Shape};
use crate::context::Context;
use crate::edit::{align_at, field_shift, reinterpret, repeated, resolve_operands};
use tilecc_ir::*;

/// How many facts are remembered at once.
const CAPACITY: usize = 32;
/// In a loop with more writes than this, no fact survives.
const MOST_LOOP_WRITES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Contents {
    /// A value that was stored, and perhaps truncated.
    Stored(Value),
    Loaded(Value),
    Filled(u8),
    /// The same as at this address, which is that of the place.
    Copied(Value, Place, u8),
}

#[derive(Clone, Copy, PartialEq)]
struct Fact {
    place: Place,
    contents: Contents,
}

pub fn may_write(inst: &Inst) -> bool {
    inst.has_effect() && !matches!(inst, Inst::Load(..) | Inst::SecondResult | Inst::ReturnSecond(_))
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let shape = Shape::new(function);
    let mut aliases = Aliases::new(function, context);
    let mut at_end = SecondaryMap::<Block, Vec<Fact>>::new();
    let mut waiting: Vec<usize> =
        function.blocks.keys().map(|block| shape.cfg.successors[block].len()).collect();
    let mut changed = false;
    for &block in &shape.cfg.order {
        let mut facts = facts_on_entry(function, &shape, &aliases, &mut at_end, &mut waiting, block);
        for value in std::mem::take(&mut function[block].insts) {
            resolve_operands(function, value);
            let location = function.values[value].location;
            let builder = &mut Builder { function, block, location };
            if step(builder, context, &mut aliases, &mut facts, value, &mut changed) {
                function[block].insts.push(value);
            } else {
                changed = true;
            }
        }
        at_end[block] = facts;
    }
    changed
}

fn facts_on_entry(
    function: &Function,
    shape: &Shape,
    aliases: &Aliases,
    at_end: &mut SecondaryMap<Block, Vec<Fact>>,
    waiting: &mut [usize],
    block: Block,
) -> Vec<Fact> {
    let mut facts: Option<Vec<Fact>> = None;
    for &from in &shape.cfg.predecessors[block] {
        if shape.cfg.goes_back(from, block) && shape.dominators.dominates(block, from) {
            continue;
        }
        waiting[from.index()] -= 1;
        let is_last = waiting[from.index()] == 0;
        match &mut facts {
            Some(facts) => facts.retain(|fact| at_end[from].contains(fact)),
            None if is_last => facts = Some(std::mem::take(&mut at_end[from])),
            None => facts = Some(at_end[from].clone()),
        }
        if is_last {
            at_end[from] = Vec::new();
        }
    }
    let mut facts = facts.unwrap_or_default();
    if let Some(id) = shape.loops.headed_by(block) {
        let insts = shape.loops.loops[id].blocks.iter().flat_map(|&block| &function[block].insts);
        for (count, &value) in insts.filter(|&&value| may_write(&function[value])).enumerate() {
            if count == MOST_LOOP_WRITES || facts.is_empty() {
                return Vec::new();
            }
            forget(function, aliases, &mut facts, value);
        }
    }
    facts
}

/// Drops the facts that an instruction may falsify.
fn forget(function: &Function, aliases: &Aliases, facts: &mut Vec<Fact>, value: Value) {
    let mut keep_unless = |hit: &dyn Fn(&Place) -> bool| {
        let changes = |place: &Place| hit(place) && !aliases.is_constant(place);
        facts.retain(|fact| {
            !changes(&fact.place)
                && !matches!(&fact.contents, Contents::Copied(_, source, _) if changes(source))
        })
    };
    aliases.for_each_place(function, value, |written, writes| {
        if writes {
            keep_unless(&|place| aliases.overlap(&written, place));
        }
    });
    let unnamed = aliases.unnamed(function, value, true);
    if !unnamed.is_empty() {
        keep_unless(&|place| aliases.is_among(place, &unnamed));
    }
}

/// Applies one instruction to the facts, and says if it stays.
fn step(
    builder: &mut Builder,
    context: &Context,
    aliases: &mut Aliases,
    facts: &mut Vec<Fact>,
    value: Value,
    changed: &mut bool,
) -> bool {
    let fact = match builder[value] {
        Inst::Load(address, access) if !access.volatile => {
            let place = aliases.accessed(builder, address, access);
            for fact in facts.iter().rev() {
                let Some(position) = fact.place.position_of(&place) else { continue };
                if let Some(known) = recall(builder, context, fact, position, value, access) {
                    builder.replace(value, known);
                    return false;
                }
                if let Contents::Copied(from, _, align) = fact.contents
                    && from.ne(&address)
                    && builder[from].is_leaf()
                {
                    let source = builder.offset(from, position as i64);
                    aliases.inherit(source, from);
                    let (align, alias) = (align_at(align, position), AliasClass::default());
                    builder[value] = Inst::Load(source, Access { align, alias, ..access });
                    *changed = true;
                    break;
                }
            }
            Some(Fact { place, contents: Contents::Loaded(value) })
        }
        Inst::Store { address, value: stored, access } if !access.volatile => {
            let fact = Fact {
                place: aliases.accessed(builder, address, access),
                contents: Contents::Stored(stored),
            };
            if facts.last() == Some(&Fact { contents: Contents::Loaded(stored), ..fact }) {
                return false;
            }
            Some(fact)
        }
        Inst::MemSet { to, byte, size, volatile: false, .. } => builder.as_constant(byte).map(|byte| Fact {
            place: aliases.range(builder, to, size),
            contents: Contents::Filled(byte as u8),
        }),
        Inst::MemCopy { to, from, size, align, volatile: false } => {
            let contents = Contents::Copied(from, aliases.range(builder, from, size), align);
            Some(Fact { place: aliases.range(builder, to, size), contents })
        }
        _ => None,
    };
    if may_write(&builder[value]) && !facts.is_empty() {
        forget(builder, aliases, facts, value);
    }
    if let Some(fact) = fact.filter(|fact| fact.place.size.is_some()) {
        if facts.len() == CAPACITY {
            facts.remove(0);
        }
        facts.push(fact);
    }
    true
}

/// What a load reads at some position within a known place.
fn recall(
    builder: &mut Builder,
    context: &Context,
    fact: &Fact,
    position: u64,
    load: Value,
    access: Access,
) -> Option<Value> {
    let ty = builder.ty(load);
    let (whole, size) = (fact.place.size?, u64::from(access.ty.size()));
    match fact.contents {
        Contents::Filled(byte) if ty == access.ty => Some(builder.constant(ty, repeated(byte.into(), ty))),
        Contents::Loaded(known) if builder.legalized => {
            let is_alike =
                matches!(builder[known], Inst::Load(_, earlier) if earlier.signed == access.signed);
            (is_alike && whole == size && builder.ty(known) == ty).then_some(known)
        }
        Contents::Stored(known) if builder.legalized => {
            (whole == size && ty == access.ty && builder.ty(known) == ty).then_some(known)
        }
        Contents::Stored(known) | Contents::Loaded(known) if builder.ty(known) == ty => Some(known),
        Contents::Stored(known) | Contents::Loaded(known) => {
            let shift = field_shift(context.module.big_endian, whole, position, size);
            let is_cheap = whole == size || builder.as_constant(known).is_some();
            is_cheap.then(|| reinterpret(builder, known, shift, ty))
        }
        _ => None,
    }
}
