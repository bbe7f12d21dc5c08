//! The optimizer: passes over functions and whole programs, steered by the machine's [`Costs`].
//!
//! `passes` has the table of passes over one function, and `pipeline` the order of work on a module.
//! Every pass takes time near-linear in its function: where an exact answer would take more, it looks at
//! a bounded neighbourhood and assumes the worst of the rest.

mod analysis;
mod context;
mod edit;
mod flow;
mod loops;
mod memory;
mod options;
mod passes;
mod pipeline;
mod program;
mod runner;
mod scalar;

pub use options::{Level, Observer, Options, Report};
pub use program::count::request_load_count;

pub use program::printing::{distrust_definitions, stand_ins};

use context::{Context, Facts};
use pipeline::Pipeline;
use tilecc_ir::{Costs, Function, Module};

#[derive(Debug, thiserror::Error)]
#[error("there is no pass named `{0}`; the passes are {passes}", passes = pass_names().collect::<Vec<_>>().join(", "))]
pub struct UnknownPass(pub String);

/// Symbols keep their ids. One that is dropped becomes `Definition::Elsewhere`, and nothing uses it.
pub fn optimize(module: &mut Module, options: &Options, costs: &dyn Costs) -> Report {
    let mut pipeline = Pipeline::new(module, options, costs);
    pipeline.run();
    let report = pipeline.finish();
    program::count::run(module);
    report
}

/// Runs just the named passes, in order.
pub fn run_passes(
    module: &mut Module,
    names: &[String],
    options: &Options,
    costs: &dyn Costs,
) -> Result<Report, UnknownPass> {
    let mut pipeline = Pipeline::new(module, options, costs);
    match names.iter().find(|name| !pipeline.run_named(name)) {
        Some(name) => Err(UnknownPass(name.clone())),
        None => Ok(pipeline.finish()),
    }
}

/// The names that `Options::disabled` and `Options::dumps` know.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    passes::TABLE.iter().map(|pass| pass.name).chain(pipeline::MODULE_PASSES)
}

/// Tidies a function after legalization, within the types and operations that the machine has.
pub fn clean_up(function: &mut Function, costs: &dyn Costs) {
    let (options, module, facts) =
        (Options::default(), Module::new(function.pointer, false), Facts::default());
    let context = Context { costs, level: options.level, module: &module, facts: &facts, this: None };
    edit::tidy(function);
    runner::Runner::new(&options).sequence(passes::CLEAN_UP, function, &context, &mut String::new());
}
