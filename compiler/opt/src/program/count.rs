//! `-fcount-loads`: the program counts the IR's loads as it runs them.
//!
//! A module asks for this by having the library's report among its destructors, so the wish travels with the
//! IR. The counting is added after all other passes, which therefore do just what they would without it.

use tilecc_ir::*;

const REPORT: &str = "__report_loads";
const COUNTER: &str = "__loads_counted";

pub fn request_load_count(module: &mut Module) {
    let report = module.declare(REPORT);
    module.destructors.push((report, 0));
}

/// Each run of loads is added up ahead of the call or terminator that ends it, as a call may not return.
pub fn run(module: &mut Module) {
    if !module.destructors.iter().any(|entry| module.symbols[entry.0].name == REPORT) {
        return;
    }
    let counter = module.declare(COUNTER);
    let is_own: Vec<bool> = module.files.iter().map(|file| !tilecc_debug_info::is_built_in(file)).collect();
    for function in module.symbols.values_mut().filter_map(Symbol::function_mut) {
        for block in function.blocks.keys() {
            let (mut builder, mut loads) = (Builder::new(function, block), 0);
            for value in std::mem::take(&mut builder[block].insts).into_iter().map(Some).chain([None]) {
                match value.map(|value| &builder.values[value]) {
                    Some(ValueData { inst: Inst::Load(..), location, .. }) => {
                        loads += u128::from(is_own.get(location.file as usize) != Some(&false))
                    }
                    None | Some(ValueData { inst: Inst::Call(_), .. }) if loads > 0 => {
                        let (address, access) = (builder.global(counter, 0), Access::plain(Type::I64));
                        let old = builder.load(address, access);
                        let new = builder.binary_constant(BinaryOp::Add, old, std::mem::take(&mut loads));
                        builder.store(address, new, access);
                    }
                    _ => {}
                }
                builder[block].insts.extend(value);
            }
        }
    }
}
