//! A function's call of itself, just before it returns, becomes a jump to its start. The result may
//! still have something added to it or be multiplied, which an accumulator then takes over.

use crate::context::{Context, is_final};
use crate::edit::at_end;
use tilecc_ir::*;

struct Site {
    block: Block,
    call: Value,
    /// The operation on the result, and its other operand.
    last_step: Option<(BinaryOp, Value)>,
}

fn site(function: &Function, this: SymbolId, block: Block) -> Option<Site> {
    let returned = match function[block].terminator {
        Terminator::Return(value) => value,
        Terminator::Jump(next) if function[next].insts.is_empty() => match function[next].terminator {
            Terminator::Return(Some(phi)) if function[next].phis.contains(&phi) => {
                function.phi_input(phi, block)
            }
            Terminator::Return(value) => value,
            _ => return None,
        },
        _ => return None,
    };
    let insts = &function[block].insts;
    let (call, last_step) = match (&insts[..], returned.map(|value| &function[value])) {
        (&[.., call], _) if returned.is_none_or(|value| value == call) && !function[call].is_pure() => {
            (call, None)
        }
        (&[.., call, last], Some(&Inst::Binary(op @ (BinaryOp::Add | BinaryOp::Mul), x, y, _)))
            if returned == Some(last) && (x == call) != (y == call) =>
        {
            (call, Some((op, if x == call { y } else { x })))
        }
        _ => return None,
    };
    let Inst::Call(details) = &function[call] else { return None };
    (function.direct_callee(details) == Some(this) && details.signature == function.signature)
        .then_some(Site { block, call, last_step })
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(this) = context.this.filter(|&id| context.symbol(id).is_some_and(is_final)) else {
        return false;
    };
    let signature = &function.signature;
    let on_scalars = signature
        .params
        .iter()
        .chain(&signature.result)
        .all(|passing| matches!(passing, Passing::Scalar { .. }));
    let mut sites: Vec<Site> =
        function.blocks.keys().filter_map(|block| site(function, this, block)).collect();
    let has_slots =
        || function.values.values().any(|data| matches!(data.inst, Inst::Local(..) | Inst::Asm(_)));
    if sites.is_empty() || !on_scalars || signature.variadic.is_some() || has_slots() {
        return false;
    }
    let op = sites.iter().find_map(|site| site.last_step).map(|step| step.0);
    sites.retain(|site| site.last_step.is_none_or(|step| Some(step.0) == op));
    let header = function.split_block(Block::ENTRY, 0);
    let count = function.signature.params.len() as u32;
    let mut initial: Vec<Value> = (0..count).map(|index| function.param(index)).collect();
    let result = function.signature.result_type();
    initial.extend(op.zip(result).map(|(op, ty)| function.constant(ty, (op == BinaryOp::Mul).into())));
    let phi = |&value: &Value| {
        let ty = function.ty(value);
        at_end(function, header).phi(ty, Vec::new())
    };
    let phis: Vec<Value> = initial.iter().map(phi).collect();
    let params = initial[..count as usize].to_vec();
    let current = |operand: Value| {
        params.iter().position(|&param| param == operand).map_or(operand, |index| phis[index])
    };
    let substitute = |operand: &mut Value| *operand = current(*operand);
    function.values.values_mut().for_each(|data| data.inst.for_each_operand_mut(substitute));
    function.blocks.values_mut().filter_map(|block| block.terminator.operand_mut()).for_each(substitute);

    let mut edges = vec![(Block::ENTRY, initial)];
    for Site { block, call, last_step } in sites {
        let block = if block == Block::ENTRY { header } else { block };
        let Inst::Call(call) = function[call].clone() else { continue };
        let mut builder = at_end(function, block);
        let kept = builder[block].insts.len() - 1 - usize::from(last_step.is_some());
        builder[block].insts.truncate(kept);
        let mut inputs = call.arguments;
        if let Some(&total) = phis.get(count as usize) {
            inputs.push(last_step.map_or(total, |(op, other)| builder.binary(op, total, current(other))));
        }
        builder.jump(header);
        edges.push((block, inputs));
    }
    for (index, &phi) in phis.iter().enumerate() {
        function[phi] = Inst::Phi(edges.iter().map(|(from, inputs)| (*from, inputs[index])).collect());
    }
    for block in function.blocks.keys() {
        if let (Some(op), Terminator::Return(Some(value))) = (op, &function.blocks[block].terminator) {
            let value = *value;
            let total = at_end(function, block).binary(op, value, phis[count as usize]);
            function[block].terminator = Terminator::Return(Some(total));
        }
    }
    true
}
