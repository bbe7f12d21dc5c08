//! Loops that only fill or copy consecutive memory.

use super::counter::Counter;
use super::linear::{Analyzer, Linear};
use crate::analysis::Aliases;
use crate::context::Context;
use crate::edit::{at_end, repeated};
use tilecc_ir::*;

/// Fewer iterations than this are not worth a call.
const FEWEST: u128 = 12;

/// Does before the loop all that its one store does, and takes the store out.
pub fn replace(
    analyzer: &mut Analyzer,
    context: &Context,
    aliases: &Aliases,
    counter: &Counter,
    store: Value,
) -> Option<()> {
    let Inst::Store { address, value, access: access @ Access { volatile: false, .. } } =
        analyzer.function[store]
    else {
        return None;
    };
    let (pointer, size) = (analyzer.function.pointer, i64::from(access.ty.size()));
    if counter.most < FEWEST || context.for_size() {
        return None;
    }
    let repetitions = analyzer.repetitions(counter, pointer)?;
    let step = analyzer.induction(address)?.step.as_number().filter(|step| step.abs() == size)?;
    let lowest = |analyzer: &mut Analyzer, address: Value| {
        let affine = analyzer.induction(address).filter(|affine| affine.step.as_number() == Some(step))?;
        let first = affine.start.plus(&repetitions, step.min(0), pointer);
        Some(analyzer.emit(&first, pointer))
    };
    let to = lowest(analyzer, address)?;
    let bytes = analyzer.emit(&Linear::number(size).plus(&repetitions, size, pointer), pointer);
    let inst = match analyzer.function[value] {
        Inst::Load(source, read) if analyzer.varies(value) => {
            let whole = |address, class| aliases.place(analyzer.function, address, None, class);
            if aliases.overlap(&whole(address, access.alias), &whole(source, read.alias)) {
                return None;
            }
            Inst::MemCopy {
                to,
                from: lowest(analyzer, source)?,
                size: bytes,
                align: access.align.min(read.align),
                volatile: false,
            }
        }
        Inst::Const(bits) if bits == repeated(bits & 255, access.ty) => Inst::MemSet {
            to,
            byte: analyzer.function.constant(Type::I8, bits),
            size: bytes,
            align: access.align,
            volatile: false,
        },
        _ if size == 1 && !analyzer.varies(value) => {
            Inst::MemSet { to, byte: value, size: bytes, align: 1, volatile: false }
        }
        _ => return None,
    };
    if may_implement_blocks(context) {
        return None;
    }
    at_end(analyzer.function, analyzer.nest.preheader).append(inst, None);
    analyzer.function[analyzer.nest.header].insts.retain(|&listed| listed != store);
    Some(())
}

/// Whether the function is `memcpy` or `memset`, or shares their file, so that they may call it.
fn may_implement_blocks(context: &Context) -> bool {
    let Some(own) = context.this.and_then(|id| context.symbol(id)) else { return true };
    let is_routine = |symbol: &&Symbol| {
        symbol.is_defined() && ["memcpy", "memset", "memmove"].contains(&symbol.name.as_str())
    };
    own.attributes.no_builtin && own.linkage != Linkage::Internal
        || context
            .module
            .symbols
            .values()
            .filter(is_routine)
            .any(|routine| routine.location.file == own.location.file)
}
