//! The optimizer.

mod options;

pub use options::{Level, Options, Report};
use tilecc_ir::{Costs, Function, Module};

/// Symbols keep their ids. One that is dropped becomes `Definition::Elsewhere`, and nothing uses it.
pub fn optimize(module: &mut Module, _: &Options, costs: &dyn Costs) -> Report {
    module.symbols.values_mut().filter_map(|symbol| symbol.function_mut()).for_each(|f| clean_up(f, costs));
    Report::default()
}

/// The names that `Options::disabled` and `Options::dumps` know.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    ["dce"].into_iter()
}

/// Tidies a function after legalization, within the types and operations that the machine has.
pub fn clean_up(function: &mut Function, _: &dyn Costs) {
    function.remove_dead_values(|function, value| function[value].has_effect());
    function.compact();
}
