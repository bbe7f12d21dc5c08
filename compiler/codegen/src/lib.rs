//! The back end: from IR to instructions, by a machine's tables.
//!
//! Each function goes its own way, in parallel: `legalize`, `trees`, placing values (`stack` or
//! `registers`, which cover the trees through `select`), `layout` and `peephole`. `unit` then gathers
//! the results in the module's order, so the output does not depend on the number of threads.

mod code;
mod costs;
mod cover;
mod endings;
mod gaps;
mod heat;
mod inspect;
mod interrupt;
mod layout;
mod legalize;
mod notes;
mod peephole;
mod private;
mod registers;
mod review;
mod select;
mod stack;
mod target;
mod trees;
mod unit;

pub use cover::{Cover, CoverNode, CoverStep, CoveredTree, Offer};

use code::{Emitter, Labels};
use inspect::Seen;
use legalize::Oracle;
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};
use target::{Error, Program, Target};
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_ir::{Costs, Definition, Function, Inst, Linkage, Listing, Module, Symbol, SymbolId};
use tilecc_machine::Machine;
use tilecc_machine::grammar::Goal;
use tilecc_syntax::{Unit, Value};
use unit::Names;

/// The stages that `Options::dumps` can name.
pub const DUMPS: [&str; 4] = ["legal", "trees", "alloc", "cover"];

/// The optimizations that `Options::disabled` can name.
pub const PASSES: [&str; 5] = ["cleanup", "cells", "private", "search", "tails"];

/// A block that is expected to run less often than this in the whole program is compiled for size.
/// In a loop the bar is lower, as its count may be far above the guess.
const WARM: f32 = 3.0;
/// So is one that runs less often than this for each call of its function, in a program of `ROOMY` size.
/// In larger programs both bars rise.
const RARE: f32 = 0.01;
/// The larger a program is beside this many IR instructions, the more its extra bytes must earn.
const ROOMY: f32 = 10_000.0;

pub struct Backend {
    target: Target,
    goal: Goal,
    /// Oracles learn as they go, so they are kept for the next function. Each thread has a shelf.
    oracles: Vec<Mutex<Vec<Oracle>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Otherwise the back end does only what it must.
    pub optimize: bool,
    /// Nothing but start-up code calls the module's public functions.
    pub whole_program: bool,
    /// Write line records, and the notes for a debugger. The module's functions should keep their origins.
    pub lines: bool,
    /// Names from `PASSES`.
    pub disabled: Vec<String>,
    pub dumps: Vec<String>,
    pub dump_function: Option<String>,
    /// Fill in `Output::covers`.
    pub covers: bool,
    pub time_passes: bool,
    pub crash_in: Option<String>,
}

pub struct Output {
    pub unit: Unit,
    /// The dumps that were asked for.
    pub text: String,
    /// Those of the functions that dumps show.
    pub covers: Vec<Cover>,
    /// The time that each stage took on each function.
    pub times: Vec<(&'static str, std::time::Duration)>,
}

/// What compiling one function needs to know.
struct Job<'a> {
    program: &'a Program<'a>,
    names: &'a Names,
    options: &'a Options,
    id: SymbolId,
    symbol: &'a Symbol,
    /// How often it is called; 0 to compile it all for size.
    calls: f32,
    is_reentered: bool,
    has_cells: bool,
    /// The program's size over `ROOMY`, within bounds.
    thrift: f32,
}

impl Options {
    fn runs(&self, pass: &str) -> bool {
        self.optimize && self.disabled.iter().all(|name| name != pass)
    }
}

impl Backend {
    pub fn new(machine: &'static Machine, for_size: bool) -> Backend {
        let oracles = (0..16).map(|_| Mutex::default()).collect();
        Backend {
            target: Target::new(machine),
            goal: if for_size { Goal::Size } else { Goal::Speed },
            oracles,
        }
    }

    pub fn compile(&self, mut module: Module, options: &Options) -> Result<Output, Diagnostic> {
        if self.target.machine.grammar.rules.is_empty() {
            return Err(Diagnostic::error(format!(
                "the description of {} has no `rules`, so it has no compiler",
                self.target.machine.name
            )));
        }
        let helper_names = legalize::helper_names();
        let helpers = declare(&mut module, &helper_names);
        let names = Names::new(&module, self.target);
        let heat = if options.optimize && self.goal == Goal::Speed {
            heat::estimate(&module, options.whole_program)
        } else {
            Default::default()
        };
        let size: usize = module.functions().map(|entry| entry.1.size()).sum();
        let has_cells = self.target.convention.operand_stack
            && options.runs("cells")
            && self.global_access(self.target.word) < self.variable(self.target.word);
        let thrift = (size as f32 / ROOMY).clamp(0.2, 8.0);
        let is_private = match options.runs("private") && !self.target.convention.private_arguments.is_empty()
        {
            true => private::find(&module, self.target),
            false => Default::default(),
        };
        let mut functions = Vec::new();
        for (id, symbol) in module.symbols.iter_mut().filter(|entry| entry.1.linkage != Linkage::InlineOnly) {
            if let Definition::Function(function) = &mut symbol.definition {
                functions.push((
                    id,
                    std::mem::replace(&mut **function, Function::new(Default::default(), module.pointer)),
                ));
            }
        }
        let program = Program { module: &module, helpers, is_private };
        let compile = |(id, function): (SymbolId, Function)| {
            let job = Job {
                program: &program,
                names: &names,
                options,
                id,
                symbol: &module.symbols[id],
                calls: heat.calls[id],
                is_reentered: heat.is_reentered[id],
                has_cells,
                thrift,
            };
            let mut seen = Seen::default();
            match self.with_oracle(|oracle| self.function(function, &job, oracle, &mut seen)) {
                Ok(listing) => Ok(((id, listing), seen)),
                Err(error) => Err(failure(&module, job.symbol, error)),
            }
        };
        let results: Vec<_> = functions.into_par_iter().with_max_len(4).map(compile).collect();
        let (listings, seen) = results.into_iter().collect::<Result<(Vec<_>, Vec<_>), _>>()?;
        let notes = options.lines.then(|| tilecc_debug_info::Notes {
            sources: std::mem::take(&mut module.declarations),
            files: module.files.clone(),
            ..Default::default()
        });
        let unit = unit::gather(&module, &names, self.target, listings, notes);
        let mut output = Output { unit, text: String::new(), covers: Vec::new(), times: Vec::new() };
        for Seen { text, times, cover } in seen {
            output.text += &text;
            output.times.extend(times);
            output.covers.extend(cover);
        }
        Ok(output)
    }

    fn function(
        &self,
        mut function: Function,
        job: &Job,
        oracle: &mut Oracle,
        seen: &mut Seen,
    ) -> target::Result<layout::Listing> {
        let (options, module, name) = (job.options, job.program.module, &job.symbol.name);
        let optimizes = options.optimize && !function.keeps_slots;
        // For size, a shift by a constant may be a call, which the routines themselves must not make.
        let own_routine = job.program.helpers.get(name.as_str()).filter(|_| name.starts_with("__"));
        oracle.selector.goal = if own_routine.is_some() { Goal::Speed } else { self.goal };
        if job.symbol.attributes.interrupt {
            interrupt::point_at_frame(&mut function, self.target)?;
        }
        job.stage("legal", seen, || legalize::legalize(&mut function, oracle, job.program))?;
        if optimizes && options.runs("cleanup") {
            job.stage("cleanup", seen, || tilecc_opt::clean_up(&mut function, self));
            job.stage("legal", seen, || legalize::legalize(&mut function, oracle, job.program))?;
        }
        debug_assert_eq!(
            tilecc_ir::verify_function(name, &function).map_err(|error| error.to_string()),
            Ok(())
        );
        if let Some(&own) = own_routine {
            let mut needs_itself = false;
            function.for_each_use(|value| needs_itself |= function[value] == Inst::Global(own, 0));
            if needs_itself {
                return Err(Error::NeedsItself(name.clone()));
            }
        }
        if job.dumps("legal") {
            seen.text +=
                &format!("; legal\nfunction @{name}{}\n", Listing::new(module, job.symbol, &function));
        }

        let mut labels = Labels { next: job.names.first_label() };
        let goal = |frequency: f32, in_loop: bool| {
            let least = RARE * job.thrift * if in_loop { 1.0 } else { (job.thrift * job.thrift).min(8.0) };
            let crowding = (job.thrift / 1.7).clamp(1.0, 3.0);
            let warm = if in_loop { WARM / 10.0 * crowding.powi(11) } else { WARM * crowding.powi(9) };
            if job.calls * frequency >= warm && frequency >= least { Goal::Speed } else { Goal::Size }
        };
        if optimizes
            && self.target.convention.bank.is_empty()
            && (job.calls >= WARM || !self.target.convention.operand_stack)
        {
            trees::return_early(&mut function);
        }
        let build = || trees::build(&mut function, self.target, &mut labels, job.program, job.id, goal);
        let mut body = job.stage("trees", seen, build)?;
        body.is_interrupt = job.symbol.attributes.interrupt;
        let mut cells = None;
        if job.has_cells && optimizes && job.calls > 0.0 {
            let is_helper = |address: Value| {
                address.plus.is_some_and(|symbol| {
                    job.program
                        .helpers
                        .values()
                        .any(|helper| helper.as_u32() == symbol.0 && !module.symbols[*helper].is_defined())
                })
            };
            let may_reenter = |address: Option<Value>| job.is_reentered && !address.is_some_and(is_helper);
            let policy = stack::cells::Policy {
                base: labels.fresh(),
                may_reenter: &may_reenter,
                threshold: job.thrift,
            };
            cells = Some((policy.base, stack::cells::assign(&mut body, &policy))).filter(|cells| cells.1 > 0);
        }
        if job.dumps("trees") {
            seen.text += &format!("; trees of {name}\n{}\n", body.print(&|address| job.names.spell(address)));
        }

        let explains = job.dumps("cover") || (options.covers && job.is_shown());
        let mut emitter = Emitter {
            target: self.target,
            selector: &mut oracle.selector,
            labels,
            names: job.names,
            allocation: job.dumps("alloc").then(|| (job.variable_headings(&body), job.cell_lines(&body))),
            marker: (options.lines || explains)
                .then(|| notes::Marker::new(&mut body, job.symbol.location, optimizes)),
            explainer: explains.then(Default::default),
        };
        let code = job.stage("alloc", seen, || match self.target.convention.operand_stack {
            true => stack::place(&body, &mut emitter, optimizes && options.runs("search")),
            false => registers::place(&mut body, &mut emitter, optimizes && options.runs("search")),
        })?;
        let mut listing =
            job.stage("layout", seen, || layout::lay_out(code, &mut emitter, options.runs("tails")))?;
        listing.cells = cells;
        job.finish(&mut emitter, &mut listing, seen);
        Ok(listing)
    }

    fn with_oracle<T>(&self, work: impl FnOnce(&mut Oracle) -> T) -> T {
        let shelf =
            &self.oracles[rayon::current_thread_index().map_or(0, |index| (index + 1) % self.oracles.len())];
        let taken = shelf.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut oracle = taken.unwrap_or_else(|| Oracle::new(self.target));
        let result = work(&mut oracle);
        shelf.lock().unwrap_or_else(PoisonError::into_inner).push(oracle);
        result
    }
}

/// The module's symbols for these names, declared if it lacks them.
fn declare<'a>(module: &mut Module, names: &'a [String]) -> rustc_hash::FxHashMap<&'a str, SymbolId> {
    let mut found: rustc_hash::FxHashMap<&str, Option<SymbolId>> =
        names.iter().map(|name| (name.as_str(), None)).collect();
    for (id, symbol) in module.symbols.iter().filter(|entry| entry.1.linkage != Linkage::Internal) {
        if let Some(slot) = found.get_mut(symbol.name.as_str()) {
            *slot = Some(id);
        }
    }
    let mut id = |name: &str| {
        found[name].unwrap_or_else(|| module.symbols.push(Symbol { name: name.into(), ..Symbol::default() }))
    };
    names.iter().map(|name| (name.as_str(), id(name))).collect()
}

fn failure(module: &Module, symbol: &Symbol, error: Error) -> Diagnostic {
    let diagnostic = Diagnostic::error(format!("cannot compile `{}`: {error}", symbol.name));
    match module.files.get(symbol.location.file as usize) {
        Some(file) => diagnostic.at(Place::line(file, symbol.location.line, &[])),
        None => diagnostic,
    }
}
