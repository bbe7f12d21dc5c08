//! Divides slots into scalar parts.
//!
//! A slot qualifies if every use of its address is a plain access at a fixed offset. Block copies and
//! fills that touch it are first cut into loads and stores along the parts' borders. Accesses that
//! overlap share one integer part.

use crate::context::Context;
use crate::edit::{align_at, repeated, rewrite_blocks};
use tilecc_ir::*;

/// The most loads and stores that one block copy or fill is cut into.
const MOST_PIECES: usize = 12;
/// The most words in a slot that is divided although it is only copied.
const MOST_COPIED_WORDS: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub start: u64,
    pub ty: Type,
}

impl Part {
    pub fn end(self) -> u64 {
        self.start + u64::from(self.ty.size())
    }
}

#[derive(Clone, Default)]
struct Usage {
    /// Each access, and whether it is a store.
    accesses: Vec<(Part, bool)>,
    in_blocks: bool,
    refused: bool,
}

/// The parts of each slot that can live in values, by rising offset. Also says if the code changed.
pub fn divide(function: &mut Function, context: &Context) -> (SecondaryMap<Slot, Vec<Part>>, bool) {
    let mut changed = false;
    let mut rounds = 0;
    loop {
        let mut usages = usages(function);
        let mut parts = SecondaryMap::<Slot, Vec<Part>>::new();
        for (slot, usage) in usages.iter_mut().filter(|(_, usage)| !usage.refused) {
            match partition(&mut usage.accesses, context) {
                Some(found) => parts[slot] = found,
                None => usage.refused = true,
            }
        }
        let any_blocks = usages.values().any(|usage| usage.in_blocks && !usage.refused);
        rounds += 1;
        // Slots with typed accesses go first, so that their borders spread along chains of copies.
        if any_blocks
            && rounds <= 4
            && [false, true].iter().any(|&all| cut_blocks(function, context, &usages, &parts, all))
        {
            changed = true;
            continue;
        }
        usages.iter().filter(|(_, usage)| usage.in_blocks).for_each(|(slot, _)| parts[slot].clear());
        return (parts, changed);
    }
}

fn usages(function: &Function) -> SecondaryMap<Slot, Usage> {
    let mut usages = SecondaryMap::<Slot, Usage>::new();
    let within = |address: Value, size: u128| match function[address] {
        Inst::Local(slot, at) if at >= 0 && at as u128 + size <= function.slots[slot].size.into() => {
            Some((slot, at as u64))
        }
        _ => None,
    };
    let refuse = |usages: &mut SecondaryMap<Slot, Usage>, operand: Value| {
        if let Inst::Local(slot, _) = function[operand] {
            usages[slot].refused = true;
        }
    };
    for block in function.blocks.values() {
        for value in block.values() {
            match function[value] {
                Inst::Load(address, access) | Inst::Store { address, access, .. } if !access.volatile => {
                    let stored =
                        if let Inst::Store { value, .. } = function[value] { Some(value) } else { None };
                    stored.into_iter().for_each(|stored| refuse(&mut usages, stored));
                    match within(address, access.ty.size().into()) {
                        Some((slot, start)) => {
                            usages[slot].accesses.push((Part { start, ty: access.ty }, stored.is_some()))
                        }
                        None => refuse(&mut usages, address),
                    }
                }
                ref inst => inst.for_each_operand(|operand| {
                    match block_size(function, inst).and_then(|size| within(operand, size.into())) {
                        Some((slot, _)) => usages[slot].in_blocks = true,
                        None => refuse(&mut usages, operand),
                    }
                }),
            }
        }
        block.terminator.operand().into_iter().for_each(|operand| refuse(&mut usages, operand));
    }
    usages
}

/// The size of a copy or fill that can be cut up.
fn block_size(function: &Function, inst: &Inst) -> Option<u64> {
    match *inst {
        Inst::MemSet { byte, .. } if function.as_constant(byte).is_none() => None,
        Inst::MemCopy { size, volatile: false, .. } | Inst::MemSet { size, volatile: false, .. } => {
            function.as_constant(size).map(|size| size as u64)
        }
        _ => None,
    }
}

fn partition(accesses: &mut Vec<(Part, bool)>, context: &Context) -> Option<Vec<Part>> {
    accesses.sort_unstable();
    accesses.dedup();
    let mut parts = Vec::new();
    let mut rest = accesses.as_slice();
    while let Some(&(first, _)) = rest.first() {
        let (mut end, mut count) = (first.end(), 1);
        while let Some(&(next, _)) = rest.get(count).filter(|next| next.0.start < end) {
            (end, count) = (end.max(next.end()), count + 1);
        }
        let group;
        (group, rest) = rest.split_at(count);
        if group.iter().all(|access| access.0 == first) {
            parts.push(first);
            continue;
        }
        let ty = Type::integer(end - first.start)?;
        // Inserting small fields costs more than storing them.
        let is_cheap = |&(part, stores): &(Part, bool)| {
            !stores || part.ty.size() * 2 >= ty.size() || part.ty.size() >= context.costs.word().size()
        };
        if !group.iter().all(is_cheap) || (ty == Type::I128 && !group.iter().any(|access| access.0.ty == ty))
        {
            return None;
        }
        parts.push(Part { start: first.start, ty });
    }
    Some(parts)
}

/// Cuts up the copies and fills of slots that qualify. Unless `all` is set, the slot must have parts.
fn cut_blocks(
    function: &mut Function,
    context: &Context,
    usages: &SecondaryMap<Slot, Usage>,
    parts: &SecondaryMap<Slot, Vec<Part>>,
    all: bool,
) -> bool {
    let mut changed = false;
    let word = u64::from(context.costs.word().size());
    rewrite_blocks(function, |builder, value| {
        let Some(size) = block_size(builder, &builder[value]) else { return true };
        let (to, source, align) = match builder[value] {
            Inst::MemCopy { to, from, align, .. } => (to, from, align),
            Inst::MemSet { to, byte, align, .. } => (to, byte, align),
            _ => return true,
        };
        let mut known = Vec::new();
        let mut wanted = false;
        for address in [to, source] {
            let Inst::Local(slot, at) = builder[address] else { continue };
            if !usages[slot].refused {
                wanted |=
                    !parts[slot].is_empty() || (all && builder.slots[slot].size <= MOST_COPIED_WORDS * word);
                let first = parts[slot].partition_point(|part| part.end() <= at as u64);
                let inside = parts[slot][first..].iter().take_while(|part| part.start < at as u64 + size);
                known.extend(inside.take(MOST_PIECES + 1).map(|part| (part.start as i64 - at, part.ty)));
            }
        }
        let widest = if context.costs.unaligned() { word } else { word.min(align.max(1).into()) };
        let Some(pieces) = wanted.then(|| pieces(&known, size, widest)).flatten() else { return true };
        for Part { start, ty } in pieces {
            let access = Access { align: align_at(align, start), ..Access::plain(ty) };
            let piece = match builder[value] {
                Inst::MemSet { .. } => {
                    let bits = repeated(builder.as_constant(source).unwrap_or(0), ty);
                    builder.constant(ty, bits)
                }
                _ => {
                    let from = builder.offset(source, start as i64);
                    builder.load(from, access)
                }
            };
            let address = builder.offset(to, start as i64);
            builder.store(address, piece, access);
        }
        changed = true;
        false
    });
    changed
}

/// Covers `size` bytes with the known parts where they fit, and with integers between them.
fn pieces(known: &[(i64, Type)], size: u64, widest: u64) -> Option<Vec<Part>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < size {
        let borders = known.iter().flat_map(|&(at, ty)| [at, at + i64::from(ty.size())]);
        let room = borders.filter(|&at| at > start as i64).fold(size, |end, at| end.min(at as u64)) - start;
        let exact = known.iter().find(|&&(at, ty)| at == start as i64 && u64::from(ty.size()) == room);
        let filler = 1 << (start | 1 << room.min(widest).ilog2()).trailing_zeros();
        let piece = Part { start, ty: exact.map(|part| part.1).or(Type::integer(filler))? };
        pieces.push(piece);
        if pieces.len() > MOST_PIECES {
            return None;
        }
        start = piece.end();
    }
    Some(pieces)
}
