//! The order of work on a module.
//!
//! Functions are taken out of the module while they are worked on, and see only what was left in it. So
//! the result does not depend on how many threads there are.

use crate::context::{Context, Facts};
use crate::passes::{self, Id};
use crate::program::globals::{Survey, infer_no_return};
use crate::program::inline::Inliner;
use crate::program::{Changed, arguments, bounds, builtins, formats, printing, symbols};
use crate::runner::Runner;
use crate::{Level, Options, Report};
use rayon::prelude::*;
use tilecc_diagnostics::crash;
use tilecc_ir::*;

/// The names of the passes over the whole module.
pub const MODULE_PASSES: [&str; 9] =
    ["inline", "rmsymbols", "printing", "formats", "arguments", "globals", "noreturn", "effects", "bounds"];

/// How often the module's passes are repeated while they find more.
const MOST_ROUNDS: usize = 4;

pub struct Pipeline<'a> {
    module: &'a mut Module,
    costs: &'a dyn Costs,
    runner: Runner<'a>,
    facts: Facts,
    text: String,
}

impl<'a> Pipeline<'a> {
    pub fn new(module: &'a mut Module, options: &'a Options, costs: &'a dyn Costs) -> Pipeline<'a> {
        let mut this = Pipeline {
            module,
            costs,
            runner: Runner::new(options),
            facts: Facts::default(),
            text: String::new(),
        };
        symbols::prepare(this.module, options.roots.as_deref());
        this.for_all(|_, function, _, _| function.compact());
        this
    }

    pub fn finish(self) -> Report {
        Report { text: self.text, times: self.runner.into_times() }
    }

    pub fn run(&mut self) {
        if self.runner.options.level != Level::Zero && self.runner.options.roots.is_some() {
            self.simplify_printing();
        }
        self.remove_dead_symbols();
        if self.runner.options.level == Level::Zero {
            self.settle_constants();
            let is_forced =
                |symbol: &Symbol| symbol.attributes.inlining == Inlining::Always && symbol.is_defined();
            if self.module.symbols.values().any(is_forced) {
                self.inline(&[], true);
                self.remove_dead_symbols();
            }
            return;
        }
        formats::hold_back(self.module);
        self.sequence(passes::EARLY);
        self.remove_dead_symbols();
        self.narrow_formats();
        self.across_functions(passes::EARLY);
        self.inline(passes::SCALAR, true);
        self.settle_constants();
        self.across_functions(passes::SCALAR);
        self.inline(passes::SCALAR, false);
        self.across_functions(passes::SCALAR);
        self.facts.heat = Inliner::new(&self.context()).into_heat();
        self.find_bounds();
        self.sequence(passes::LATE);
        self.remove_dead_symbols();
    }

    /// Runs one pass, if there is one of this name.
    pub fn run_named(&mut self, name: &str) -> bool {
        match name {
            "inline" => self.inline(&[], true),
            "rmsymbols" => self.remove_dead_symbols(),
            "printing" => self.simplify_printing(),
            "formats" => self.narrow_formats(),
            "arguments" => _ = self.module_pass("arguments", |this| arguments::run(this.module)),
            "globals" => _ = self.simplify_globals(),
            "noreturn" => _ = self.module_pass("noreturn", |this| infer_no_return(this.module)),
            "bounds" => self.find_bounds(),
            "effects" => self.find_effects(),
            _ => {
                let Some(pass) = passes::TABLE.iter().find(|pass| pass.name == name) else { return false };
                self.for_all(|runner, function, context, text| {
                    _ = !function.keeps_slots
                        && runner.pass(pass.name, true, function, context, text, pass.run)
                });
            }
        }
        true
    }

    fn context(&self) -> Context<'_> {
        let level = self.runner.options.level;
        Context { costs: self.costs, level, module: self.module, facts: &self.facts, this: None }
    }

    fn for_each(
        &mut self,
        ids: &[SymbolId],
        work: impl Fn(&Runner, &mut Function, &Context, &mut String) + Sync,
    ) {
        let take = |&id: &SymbolId| {
            let function = self.module.symbols[id].function_mut()?;
            let stand_in = Function::new(function.signature.clone(), function.pointer);
            Some((id, std::mem::replace(function, stand_in), String::new()))
        };
        let mut jobs: Vec<(SymbolId, Function, String)> = ids.iter().filter_map(take).collect();
        let (context, runner) = (self.context(), &self.runner);
        let run = |(id, function, text): &mut (SymbolId, Function, String)| {
            work(runner, function, &Context { this: Some(*id), ..context }, text)
        };
        if runner.options.bisect.is_some() || jobs.len() == 1 {
            jobs.iter_mut().for_each(run);
        } else {
            jobs.par_iter_mut().with_max_len(4).for_each(run);
        }
        for (id, function, text) in jobs {
            self.module.symbols[id].definition = Definition::Function(Box::new(function));
            self.text += &text;
        }
    }

    fn for_all(&mut self, work: impl Fn(&Runner, &mut Function, &Context, &mut String) + Sync) {
        let ids: Vec<SymbolId> = self.module.functions().map(|entry| entry.0).collect();
        self.for_each(&ids, work);
    }

    fn sequence(&mut self, passes: &[Id]) {
        self.for_all(|runner, function, context, text| runner.sequence(passes, function, context, text));
    }

    fn module_pass(&mut self, name: &'static str, run: impl FnOnce(&mut Pipeline) -> Changed) -> Changed {
        if !self.runner.allows(name) {
            return Vec::new();
        }
        let start = std::time::Instant::now();
        let work = |this: &mut Pipeline| {
            this.runner.obey_crash(name, this.module, None);
            run(this)
        };
        let changed = crash::during(self, work, |this| this.module.crash(name, None, Location::default()));
        self.runner.add_time(name, start);
        for &id in &changed {
            if let Some(function) = self.module.symbols[id].function() {
                self.runner.show(name, self.module, Some(id), function, &mut self.text);
            }
        }
        if !changed.is_empty() {
            self.runner.count(name, "the module", &mut self.text);
        }
        changed
    }

    fn remove_dead_symbols(&mut self) {
        self.module_pass("rmsymbols", |this| symbols::remove_dead(this.module));
    }

    fn simplify_printing(&mut self) {
        self.module_pass("printing", |this| {
            let rewrites = printing::find(&this.context());
            printing::apply(this.module, rewrites)
        });
    }

    /// This is no pass, as it cannot be left out.
    fn settle_constants(&mut self) {
        if self.module.find(IS_CONSTANT).is_some() {
            self.for_all(|runner, function, context, text| {
                if builtins::settle_constants(function, context) {
                    crate::edit::tidy(function);
                    runner.sequence(passes::EARLY, function, context, text);
                }
            });
        }
    }

    fn narrow_formats(&mut self) {
        self.module_pass("formats", |this| {
            let words = formats::narrowed(&this.context());
            let store = |(id, bytes): (SymbolId, Vec<u8>)| {
                if let Definition::Data(data) = &mut this.module.symbols[id].definition {
                    data.bytes = bytes;
                }
                id
            };
            words.into_iter().map(store).collect()
        });
    }

    fn simplify_globals(&mut self) -> Changed {
        self.module_pass("globals", |this| Survey::new(&this.context()).simplify(this.module))
    }

    fn find_bounds(&mut self) {
        self.module_pass("bounds", |this| {
            this.facts.bounds = bounds::find(&this.context());
            Vec::new()
        });
    }

    fn find_effects(&mut self) {
        self.module_pass("effects", |this| {
            this.facts = Survey::new(&this.context()).into_facts(this.module);
            Vec::new()
        });
    }

    /// Carries constants and deadness from one function to another, with `passes` after each step.
    fn across_functions(&mut self, passes: &[Id]) {
        for _ in 0..MOST_ROUNDS {
            self.remove_dead_symbols();
            let mut changed = self.module_pass("arguments", |this| arguments::run(this.module));
            changed.extend(self.simplify_globals());
            changed.extend(self.module_pass("noreturn", |this| infer_no_return(this.module)));
            changed.sort_unstable();
            changed.dedup();
            if changed.is_empty() {
                break;
            }
            self.for_each(&changed, |runner, function, context, text| {
                runner.sequence(passes, function, context, text)
            });
        }
        self.find_effects();
    }

    /// Runs `passes` on each function that took in a body, or on all.
    fn inline(&mut self, passes: &[Id], on_all: bool) {
        self.remove_dead_symbols();
        let mut inliner = self.runner.timed("inline", || Inliner::new(&self.context()));
        for wave in std::mem::take(&mut inliner.waves) {
            self.for_each(&wave, |runner, function, context, text| {
                let run = |function: &mut Function, context: &Context| inliner.run(function, context);
                if runner.pass("inline", true, function, context, text, run) || on_all {
                    runner.sequence(passes, function, context, text);
                }
            });
            wave.iter().for_each(|&id| inliner.offer(&self.context(), id));
        }
    }
}
