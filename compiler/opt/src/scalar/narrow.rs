//! Does arithmetic that is wider than a word in a narrower type, where the ranges fit.

use crate::analysis::{Point, Range, Ranges, Shape, is_tracked};
use crate::context::Context;
use crate::edit::{at_end, rewrite_blocks};
use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

#[derive(Clone, Copy)]
struct Plan {
    ty: Type,
    signed: bool,
    /// Only the operands fit: the product of two extensions is a widening multiplication.
    operands_only: bool,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let word = context.costs.word();
    if !function.values.values().any(|data| data.ty.is_some_and(|ty| ty > word && is_tracked(ty))) {
        return false;
    }
    let shape = Shape::new(function);
    let mut plans = SecondaryMap::<Value, Option<Plan>>::new();
    let mut any = false;
    Ranges::new(function, &shape, context).walk(function, |ranges, _, point| {
        if let Point::Value(value) = point {
            plans[value] = plan(function, ranges, word, value);
            any |= plans[value].is_some();
        }
    });
    if !any {
        return false;
    }
    rewrite_blocks(function, |builder, value| {
        let Some(Plan { ty, signed, operands_only }) = plans[value] else { return true };
        let (wide, mut inst) = (builder.ty(value), builder[value].clone());
        inst.for_each_operand_mut(|operand| {
            let narrow = builder.resize(*operand, ty.min(builder.ty(*operand)), signed);
            *operand = if operands_only { builder.resize(narrow, wide, signed) } else { narrow };
        });
        let narrow = match inst {
            _ if operands_only => builder.append(inst, Some(wide)),
            Inst::Compare(condition, x, y) => {
                builder.compare(if signed { condition } else { condition.unsigned() }, x, y, wide)
            }
            Inst::Binary(op, x, y, _) => builder.binary(op, x, y),
            _ => builder.append(inst, Some(ty)),
        };
        let result = builder.resize(narrow, wide, signed);
        builder.replace(value, result);
        false
    });
    for block in function.blocks.keys() {
        for index in 0..function[block].phis.len() {
            let phi = function[block].phis[index];
            let Some(Plan { ty, signed, .. }) = plans[phi] else { continue };
            let mut entries = function.phi_entries(phi).to_vec();
            entries
                .iter_mut()
                .for_each(|entry| entry.1 = at_end(function, entry.0).resize(entry.1, ty, signed));
            let narrow = function.add_value(Inst::Phi(entries), Some(ty), function.values[phi].location);
            function[phi] =
                Inst::Convert(if signed { Conversion::SignExtend } else { Conversion::ZeroExtend }, narrow);
            function[block].phis[index] = narrow;
            function[block].insts.insert(0, phi);
        }
    }
    true
}

fn plan(function: &Function, ranges: &Ranges, word: Type, value: Value) -> Option<Plan> {
    let inst = &function[value];
    let wide = if let Inst::Compare(_, x, _) = *inst { function.ty(x) } else { function.values[value].ty? };
    let narrower = Type::INTEGERS.into_iter().filter(|&ty| word <= ty && ty < wide && is_tracked(wide));
    let kinds = narrower.flat_map(|ty| [false, true].map(|signed| Plan { ty, signed, operands_only: false }));
    let fits = |value: Value, plan: &Plan| {
        !ranges.of(value).is_empty() && ranges.of(value).fits(plan.ty, plan.signed)
    };
    let is_count = |count: Value, ty: Type| {
        ranges.of(count).bounds(false).1 < ty.bits().into() && is_tracked(function.ty(count))
    };
    let works = |plan: &Plan| match *inst {
        Inst::Phi(_)
        | Inst::Unary(UnaryOp::Neg | UnaryOp::Not, _)
        | Inst::Binary(Add | Sub | Mul | And | Or | Xor, ..) => fits(value, plan),
        Inst::Binary(Shl, _, count, _) => fits(value, plan) && is_count(count, plan.ty),
        Inst::Binary(op @ (LShr | AShr), x, count, _) => {
            plan.signed == (op == AShr) && fits(x, plan) && is_count(count, plan.ty)
        }
        Inst::Binary(UDiv | URem, x, y, _) => !plan.signed && fits(x, plan) && fits(y, plan),
        Inst::Binary(SDiv | SRem, x, y, _) => {
            let cannot_overflow = ranges.of(y).is_non_negative()
                || ranges.of(x).bounds(true).0 > Range::full(plan.ty).bounds(true).0;
            plan.signed && fits(x, plan) && fits(y, plan) && cannot_overflow
        }
        Inst::Compare(_, x, y) => fits(x, plan) && fits(y, plan),
        _ => false,
    };
    kinds.clone().find(works).or_else(|| {
        let Inst::Binary(Mul, x, y, _) = *inst else { return None };
        let half =
            kinds.filter(|plan| Some(plan.ty) == wide.half()).find(|plan| fits(x, plan) && fits(y, plan))?;
        Some(Plan { operands_only: true, ..half })
    })
}
