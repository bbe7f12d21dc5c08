//! Checks what passes rely on: operands have the types that their instructions want, every use is
//! dominated by its definition, phis match the predecessors, and each value stands in one place.

use crate::analysis::{Cfg, Dominators};
use crate::*;

#[derive(Debug, thiserror::Error)]
#[error("invalid IR in `{function}`: {problem}")]
pub struct VerifyError {
    pub function: String,
    pub problem: String,
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions().try_for_each(|(id, function)| verify_function(&module.symbols[id].name, function))
}

pub fn verify_function(name: &str, function: &Function) -> Result<(), VerifyError> {
    check(function).map_err(|problem| VerifyError { function: name.into(), problem })
}

fn check(function: &Function) -> Result<(), String> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    if !cfg.predecessors[Block::ENTRY].is_empty() {
        return Err("the entry block has a predecessor".into());
    }
    let mut place = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    for &block in &cfg.order {
        for (index, value) in function[block].values().enumerate() {
            let misplaced = match function[value] {
                Inst::Phi(_) => index >= function[block].phis.len(),
                Inst::Copy(_) => false,
                ref inst => inst.is_leaf() || index < function[block].phis.len(),
            };
            if misplaced || place[value].replace((block, index)).is_some() {
                return Err(format!("{value} does not belong where it stands in {block}"));
            }
        }
    }
    let check_use = |value: Value, block: Block, index: usize| {
        let available = match place[value] {
            None => function[value].is_leaf(),
            Some((home, at)) if home == block => at < index,
            Some((home, _)) => dominators.dominates(home, block),
        };
        match function.values[value].ty {
            Some(_) if available => Ok(()),
            _ => Err(format!("{value} is used in {block}, where it has no value")),
        }
    };
    for &block in &cfg.order {
        for (index, value) in function[block].values().enumerate() {
            if let Inst::Phi(entries) = &function[value] {
                let entries = entries.iter().filter(|entry| cfg.is_reachable(entry.0));
                let mut sources: Vec<_> = entries.clone().map(|entry| entry.0).collect();
                sources.sort_by_key(|&source| cfg.rank[source]);
                if sources != cfg.predecessors[block].as_slice() {
                    return Err(format!("{value} does not match the predecessors of {block}"));
                }
                entries.into_iter().try_for_each(|&(from, input)| check_use(input, from, usize::MAX))?;
            } else {
                function[value]
                    .operands()
                    .into_iter()
                    .try_for_each(|operand| check_use(operand, block, index))?;
            }
            let is_exempt = function.legalized && is_float_operation(&function[value]);
            if !is_exempt && !is_well_typed(function, value) {
                return Err(format!("{value} has a wrong type: {:?}", function.values[value]));
            }
        }
        if let Some(operand) = function[block].terminator.operand() {
            check_use(operand, block, usize::MAX)?;
            let ty = function.ty(operand);
            let fits = match &function[block].terminator {
                Terminator::Return(_) => function.signature.result_type() == Some(ty),
                Terminator::Switch { cases, .. } => {
                    !ty.is_float() && cases.iter().all(|case| case.0 <= ty.mask())
                }
                _ => !ty.is_float(),
            };
            if !fits {
                return Err(format!("the terminator of {block} has an operand of a wrong type"));
            }
        }
    }
    Ok(())
}

fn is_float_operation(inst: &Inst) -> bool {
    match *inst {
        Inst::Unary(op, _) => op == UnaryOp::FNeg,
        Inst::Binary(op, ..) => op.is_float(),
        Inst::Compare(condition, ..) => condition.is_float(),
        Inst::Convert(conversion, _) => conversion.is_float(),
        _ => false,
    }
}

fn is_well_typed(function: &Function, value: Value) -> bool {
    use Conversion::*;
    let result = function.values[value].ty;
    let ty = |operand: Value| function.ty(operand);
    let is_pointer = |operand: Value| ty(operand) == function.pointer;
    let holds = |wide: Type, access: Access| wide == access.ty || (function.legalized && access.ty < wide);
    match (&function[value], result) {
        (Inst::Phi(entries), Some(result)) => entries.iter().all(|entry| ty(entry.1) == result),
        (&Inst::Copy(x), Some(result)) => ty(x) == result,
        (&Inst::Unary(op, x), Some(result)) => ty(x) == result && result.is_float() == (op == UnaryOp::FNeg),
        (&Inst::Binary(op, x, y, _), Some(result)) => {
            let on_floats = op.is_float();
            Some(result) == if op.doubles() { ty(x).double() } else { Some(ty(x)) }
                && (op.is_shift() || ty(x) == ty(y))
                && [x, y].iter().all(|&operand| ty(operand).is_float() == on_floats)
        }
        (&Inst::Compare(condition, x, y), Some(result)) => {
            ty(x) == ty(y) && ty(x).is_float() == condition.is_float() && !result.is_float()
        }
        (&Inst::Convert(conversion, x), Some(to)) => match (conversion, ty(x).is_float(), to.is_float()) {
            (ZeroExtend | SignExtend, false, false) => ty(x) < to,
            (Truncate, false, false) => to < ty(x),
            (High, false, false) => ty(x).half() == Some(to),
            (FloatToSigned | FloatToUnsigned, true, false)
            | (SignedToFloat | UnsignedToFloat, false, true) => true,
            (FloatResize, true, true) => ty(x) != to,
            (Bitcast, from_float, to_float) => from_float != to_float && ty(x).size() == to.size(),
            _ => false,
        },
        (&Inst::Select(test, x, y), Some(result)) => {
            !ty(test).is_float() && ty(x) == result && ty(y) == result
        }
        (&Inst::Load(address, access), Some(result)) => is_pointer(address) && holds(result, access),
        (&Inst::Store { address, value, access }, None) => is_pointer(address) && holds(ty(value), access),
        (&Inst::MemCopy { to, from, size, .. }, None) => [to, from, size].into_iter().all(is_pointer),
        (&Inst::MemSet { to, byte, size, .. }, None) => {
            is_pointer(to) && ty(byte) == Type::I8 && is_pointer(size)
        }
        (Inst::Call(call), _) => {
            let arguments = call.arguments.iter().map(|&argument| ty(argument));
            is_pointer(call.callee)
                && result == call.signature.result_type()
                && arguments.eq(call.signature.argument_types(function.pointer))
        }
        (Inst::VaStart, Some(result)) => result == function.pointer,
        (&Inst::VaArg(list, _), Some(result)) => is_pointer(list) && result == function.pointer,
        (Inst::SecondResult, Some(_)) | (Inst::ReturnSecond(_), None) => true,
        (Inst::Asm(asm), _) => result.is_some() == (asm.labels > 0),
        _ => false,
    }
}
