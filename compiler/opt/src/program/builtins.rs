//! Calls of C library functions whose meaning the standard fixes.

use crate::context::Context;
use crate::edit::{resolve_operands, rewrite_blocks};
use tilecc_ir::*;

/// The bytes of constant data from an address on. Zeros at the end may be left out.
fn constant_bytes<'a>(function: &Function, context: &'a Context, address: Value) -> Option<(&'a [u8], u64)> {
    let Inst::Global(symbol, offset) = function[address] else { return None };
    let data = context.constant_data(symbol).filter(|data| data.relocations.is_empty())?;
    let room = data.size.checked_sub(u64::try_from(offset).ok()?)?;
    Some((data.bytes.get(offset as usize..).unwrap_or_default(), room))
}

/// The constant string at an address, without its terminator.
pub fn constant_string<'a>(function: &Function, context: &'a Context, address: Value) -> Option<&'a [u8]> {
    let (bytes, room) = constant_bytes(function, context, address)?;
    let length = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    ((length as u64) < room).then(|| &bytes[..length])
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let own = context.this.and_then(|id| context.symbol(id));
    if own.is_some_and(|own| ["memcpy", "memset"].contains(&own.name.as_str())) {
        return false;
    }
    replace_calls(function, |builder, value| expand(builder, context, value))
}

/// Answers the questions of `IS_CONSTANT` that are still open.
pub fn settle_constants(function: &mut Function, context: &Context) -> bool {
    replace_calls(function, |builder, value| {
        let is_constant = constant_query(builder, context, value)?;
        let ty = builder.ty(value);
        Some(builder.constant(ty, is_constant.into()))
    })
}

/// If the value is a call of `IS_CONSTANT`, the answer so far.
fn constant_query(function: &Function, context: &Context, value: Value) -> Option<bool> {
    let Inst::Call(call) = &function[value] else { return None };
    context.callee(function, call).filter(|callee| callee.name == IS_CONSTANT)?;
    Some(function.as_constant(*call.arguments.first()?).is_some())
}

fn replace_calls(function: &mut Function, expand: impl Fn(&mut Builder, Value) -> Option<Value>) -> bool {
    let mut changed = false;
    rewrite_blocks(function, |builder, value| {
        if !matches!(builder[value], Inst::Call(_)) {
            return true;
        }
        resolve_operands(builder, value);
        let Some(result) = expand(builder, value) else { return true };
        builder.replace(value, result);
        changed = true;
        false
    });
    changed
}

/// Appends what takes the place of a call, and returns the result.
fn expand(builder: &mut Builder, context: &Context, value: Value) -> Option<Value> {
    if constant_query(builder, context, value) == Some(true) {
        let ty = builder.ty(value);
        return Some(builder.constant(ty, 1));
    }
    let Inst::Call(call) = &builder[value] else { return None };
    let callee = context.callee(builder, call).filter(|callee| !callee.attributes.no_builtin)?;
    let (pointer, ty) = (builder.pointer, builder.values[value].ty.filter(|ty| !ty.is_float())?);
    let is_pointer = |value: Value| builder.ty(value) == pointer;
    let string = |address: Value| constant_string(builder, context, address);
    let sign = |order: std::cmp::Ordering| order as i64;
    match (callee.name.as_str(), call.arguments.as_slice()) {
        (name @ ("memcpy" | "memmove"), &[to, from, size])
            if ty == pointer && [to, from, size].into_iter().all(is_pointer) =>
        {
            let is_apart =
                constant_bytes(builder, context, from).is_some() || builder.as_constant(size) == Some(0);
            (name == "memcpy" || is_apart).then(|| {
                builder.append(Inst::MemCopy { to, from, size, align: 1, volatile: false }, None);
                to
            })
        }
        ("memset", &[to, byte, size])
            if ty == pointer && is_pointer(to) && is_pointer(size) && !builder.ty(byte).is_float() =>
        {
            let byte = builder.resize(byte, Type::I8, false);
            builder.append(Inst::MemSet { to, byte, size, align: 1, volatile: false }, None);
            Some(to)
        }
        ("strcpy", &[to, from]) if ty == pointer && is_pointer(to) => {
            let size = string(from)?.len() as u64 + 1;
            builder.copy_bytes(to, from, size, 1);
            Some(to)
        }
        ("strlen", &[text]) => {
            let length = string(text)?.len();
            Some(builder.constant(ty, length as u128))
        }
        ("strcmp", &[one, other]) => {
            let order = string(one)?.cmp(string(other)?);
            Some(builder.integer(ty, sign(order)))
        }
        ("memcmp", &[one, other, size]) => {
            let size = builder.as_constant(size)? as usize;
            let bytes = |address| constant_bytes(builder, context, address)?.0.get(..size);
            let order = bytes(one)?.cmp(bytes(other)?);
            Some(builder.integer(ty, sign(order)))
        }
        _ => None,
    }
}
