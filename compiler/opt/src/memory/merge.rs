//! Joins narrow accesses of neighbouring bytes into one, on machines that need no alignment: a number
//! that is put together from bytes in the machine's own order, and runs of constant stores.

use super::loads::may_write;
use crate::analysis::{Aliases, Place};
use crate::context::Context;
use crate::edit::{field_shift, rewrite_blocks};
use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

/// How far back in its block the first part of a number may have been loaded.
const LOOK_BACK: usize = 48;

/// A load, and how far its bits are shifted in the whole.
#[derive(Clone, Copy)]
struct Piece {
    load: Value,
    address: Value,
    access: Access,
    shift: u32,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if !context.costs.unaligned() {
        return false;
    }
    let (aliases, uses) = (Aliases::new(function, context), function.use_counts());
    let mut changed = false;
    rewrite_blocks(function, |builder, value| {
        let is_joined = match builder[value] {
            Inst::Binary(Or | Add | Xor, ..) => join_loads(builder, context, &aliases, &uses, value),
            Inst::Store { .. } => join_stores(builder, context, &aliases, value),
            _ => None,
        };
        changed |= is_joined.is_some();
        is_joined.is_none()
    });
    changed
}

/// Collects the loads that a value is made of. No bit of them may lie at `limit` or above.
fn collect(
    function: &Function,
    uses: &SecondaryMap<Value, u32>,
    value: Value,
    (shift, limit, depth): (u32, u32, u32),
    pieces: &mut Vec<Piece>,
) -> Option<()> {
    let value = function.resolve(value);
    if depth > 24 || pieces.len() == 8 {
        return None;
    }
    let limit = limit.min(shift + function.ty(value).bits());
    let mut inner = |operand: Value, shift| {
        (uses[operand] <= 1).then(|| collect(function, uses, operand, (shift, limit, depth + 1), pieces))?
    };
    match function[value] {
        Inst::Load(address, access) if !access.volatile && shift + access.ty.bits() <= limit => {
            pieces.push(Piece { load: value, address, access, shift });
            Some(())
        }
        Inst::Convert(Conversion::ZeroExtend, x) => inner(x, shift),
        Inst::Binary(Shl, x, count, _) => inner(
            x,
            shift
                + function
                    .as_constant(count)
                    .filter(|&count| count > 0 && count < (limit - shift.min(limit)).into())?
                    as u32,
        ),

        Inst::Binary(Or | Add | Xor, x, y, _) => inner(y, shift).and_then(|()| inner(x, shift)),
        _ => None,
    }
}

fn join_loads(
    builder: &mut Builder,
    context: &Context,
    aliases: &Aliases,
    uses: &SecondaryMap<Value, u32>,
    value: Value,
) -> Option<()> {
    let mut pieces = Vec::new();
    let result = Some(builder.ty(value)).filter(|ty| !ty.is_float())?;
    collect(builder, uses, value, (0, result.bits(), 0), &mut pieces)?;
    let ty = Type::integer(pieces.iter().map(|piece| u64::from(piece.access.ty.size())).sum())?;
    let place = |piece: &Piece| aliases.accessed(builder, piece.address, piece.access);
    let first = *pieces.iter().min_by_key(|piece| place(&pieces[0]).distance_to(&place(piece)))?;
    let lowest = pieces.iter().map(|piece| piece.shift).min()?;
    let mut covered = 0u32;
    for piece in &pieces {
        let size = u64::from(piece.access.ty.size());
        let position = u64::try_from(place(&first).distance_to(&place(piece))?)
            .ok()
            .filter(|&position| position <= u64::from(ty.size()) - size)?;
        (field_shift(context.module.big_endian, ty.size().into(), position, size) == piece.shift - lowest)
            .then_some(())?;
        covered |= ((1 << size) - 1) << position;
    }
    let recent = builder[builder.block]
        .insts
        .iter()
        .rev()
        .take(LOOK_BACK)
        .take_while(|&&earlier| !may_write(&builder[earlier]));
    let found = recent.filter(|&&earlier| pieces.iter().any(|piece| piece.load == earlier)).count();
    if found < pieces.len() || covered.count_ones() != ty.size().into() {
        return None;
    }
    let whole = builder.load(first.address, Access { align: first.access.align, ..Access::plain(ty) });
    let extended = builder.resize(whole, result, false);
    let shifted = builder.binary_constant(Shl, extended, lowest.into());
    builder.replace(value, shifted);
    Some(())
}

/// Joins a store of a constant with the one before it, and the result with the one before that.
fn join_stores(builder: &mut Builder, context: &Context, aliases: &Aliases, value: Value) -> Option<()> {
    let constant_store = |function: &Function, value: Value| -> Option<(Value, Access, Place, u128)> {
        let Inst::Store { address, value, access: access @ Access { volatile: false, .. } } = function[value]
        else {
            return None;
        };
        Some((address, access, aliases.accessed(function, address, access), function.as_constant(value)?))
    };
    let (block, later) = (builder.block, constant_store(builder, value)?);
    let back = builder[block].insts.iter().rev().take(4).position(|&earlier| !builder[earlier].is_pure())?;
    let index = builder[block].insts.len() - 1 - back;
    let earlier = constant_store(builder, builder[block].insts[index])
        .filter(|earlier| earlier.1.ty.size() == later.1.ty.size())?;
    let half = later.1.ty.as_integer();
    let ty = half.double().filter(|&ty| ty <= context.costs.word())?;
    let distance =
        earlier.2.distance_to(&later.2).filter(|distance| distance.unsigned_abs() == half.size().into())?;
    let (first, second) = if distance > 0 { (earlier, later) } else { (later, earlier) };
    let (low, high) = if context.module.big_endian { (second.3, first.3) } else { (first.3, second.3) };
    builder[block].insts.remove(index);
    let whole = builder.constant(ty, low | high << half.bits());
    builder[value] = Inst::Store {
        address: first.0,
        value: whole,
        access: Access { align: first.1.align, ..Access::plain(ty) },
    };
    if join_stores(builder, context, aliases, value).is_none() {
        builder[block].insts.push(value);
    }
    Some(())
}
