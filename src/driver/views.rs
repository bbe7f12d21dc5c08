//! The driver's part in showing the compiler's work: dumps, graphs and times.

use super::compile::{Compiler, Log};
use super::settings::{Goal, Input, Settings};
use crate::failure::Failure;
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::{Duration, Instant};
use tilecc_diagnostics::Diagnostic;
use tilecc_graphs::Graph;
use tilecc_ir::{Listing, Module};
use tilecc_syntax::{Item, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawing {
    ControlFlow,
    Calls,
    Cover,
}

#[derive(Clone, Debug, Default)]
pub struct Views {
    pub drawings: Vec<Drawing>,
    /// Otherwise they are Graphviz text.
    pub as_svg: bool,
    pub count_loads: bool,
}

impl Views {
    /// Reads the value of `--dot` or `--svg`.
    pub fn draw(&mut self, names: &str, as_svg: bool) -> Result<(), Failure> {
        self.as_svg = as_svg;
        for name in names.split(',') {
            self.drawings.push(match name {
                "cfg" => Drawing::ControlFlow,
                "calls" => Drawing::Calls,
                "cover" => Drawing::Cover,
                _ => {
                    return Err(Failure::Usage(format!(
                        "there is no graph `{name}`; there are cfg, calls and cover"
                    )));
                }
            });
        }
        Ok(())
    }
}

impl Settings {
    /// Whether some output names the source's variables or inlined calls.
    pub fn shows_origins(&self) -> bool {
        self.debug || !self.optimizer.dumps.is_empty() || !self.views.drawings.is_empty()
    }

    /// Where nothing is linked, `-lc` traces the calls to the IR builder.
    pub fn traces_builder(&self) -> bool {
        self.goal < Goal::Program && self.inputs.contains(&Input::Library("c".into()))
    }
}

impl Log {
    pub fn timed<T>(&mut self, name: &'static str, work: impl FnOnce(&mut Log) -> T) -> T {
        let (start, result) = (Instant::now(), work(self));
        self.times.push((name, start.elapsed()));
        result
    }

    /// Completes the dumps with the graphs, and says what was asked for in vain.
    pub fn close_views(&mut self, settings: &Settings) {
        self.graphs.extend(self.covers.iter().flat_map(Graph::covers));
        let passes =
            settings.optimizer.dumps.iter().filter(|dump| tilecc_opt::pass_names().any(|name| name == *dump));
        let idle: Vec<_> = passes.filter(|pass| !self.dumps.contains(&format!("; after {pass}\n"))).collect();
        let is_asked = !settings.optimizer.dumps.is_empty() || !settings.views.drawings.is_empty();
        if let Some(name) = settings.optimizer.dump_function.as_ref()
            && is_asked
            && idle.is_empty()
            && self.dumps.is_empty()
            && self.graphs.is_empty()
        {
            let note =
                Diagnostic::note("a function that has been inlined everywhere is kept with -fno-inline");
            self.warnings
                .push(Diagnostic::warning(format!("there is no function `{name}` to show")).with(note));
        }
        idle.into_iter().for_each(|pass| self.dumps += &format!("; {pass} changed nothing\n"));
        if !self.graphs.is_empty() {
            let draw = if settings.views.as_svg {
                |graphs| tilecc_graphs::svg(graphs, true)
            } else {
                tilecc_graphs::dot
            };
            self.dumps += &draw(&self.graphs);
        }
    }
}

/// The sum for each name, the largest first.
pub fn time_table(times: &[(&'static str, Duration)]) -> String {
    let mut sums = FxHashMap::<&str, Duration>::default();
    times.iter().for_each(|&(name, time)| *sums.entry(name).or_default() += time);
    let total: Duration = sums.values().sum();
    let mut rows: Vec<_> = sums.into_iter().map(|(name, time)| (time, name)).collect();
    rows.sort_unstable_by(|x, y| y.cmp(x));
    let row = |(time, name): (Duration, &str)| {
        format!(
            "{:9.3} ms {:5.1}%  {name}\n",
            1000.0 * time.as_secs_f64(),
            100.0 * time.div_duration_f64(total)
        )
    };
    rows.into_iter().chain([(total, "in all, over all threads")]).map(row).collect()
}

impl Compiler<'_> {
    fn only(&self) -> Option<&str> {
        self.settings.optimizer.dump_function.as_deref()
    }

    fn dumps_with_all(&self, stage: &str) -> bool {
        self.settings.dumps(stage) || self.settings.dumps("all")
    }

    pub fn show_lowered(&self, module: &Module, log: &mut Log) {
        match self.only() {
            _ if !self.dumps_with_all("ir") => {}
            None => log.dumps += &format!("{module:#}"),
            Some(name) => {
                for (id, function) in module.functions().filter(|entry| module.symbols[entry.0].name == name)
                {
                    log.dumps +=
                        &format!("function @{name}{}\n", Listing::new(module, &module.symbols[id], function));
                }
            }
        }
    }

    pub fn show_optimized(&self, module: &Module, log: &mut Log) {
        let drawings = &self.settings.views.drawings;
        if drawings.contains(&Drawing::Calls) {
            log.graphs.push(Graph::calls(module, self.only()));
        }
        for (id, function) in module.functions().filter(|_| drawings.contains(&Drawing::ControlFlow)) {
            let symbol = &module.symbols[id];
            if module.shows(symbol, self.only()) {
                log.graphs.push(Graph::control_flow(
                    &symbol.name,
                    function,
                    &Listing::new(module, symbol, function),
                ));
            }
        }
    }

    /// The names of the functions that `--dump=asm` leaves out, as assembly spells them.
    pub fn hidden_in_assembly(&self, module: &Module) -> Option<FxHashSet<String>> {
        let hidden = module.symbols.values().filter(|symbol| !module.shows(symbol, self.only()));
        let spell =
            |symbol: &tilecc_ir::Symbol| format!("{}{}", self.machine.assembly.symbol_prefix, symbol.name);
        self.dumps_with_all("asm").then(|| hidden.map(spell).collect())
    }

    pub fn show_assembly(&self, unit: &Unit, hidden: &FxHashSet<String>, log: &mut Log) {
        let mut shown = Unit { notes: None, ..unit.clone() };
        let wanted = self.only().map(|name| format!("{}{name}", self.machine.assembly.symbol_prefix));
        shown.chunks.retain(|chunk| {
            let Some(Item::Label(label)) = chunk.items.first() else { return wanted.is_none() };
            let name = &unit.symbols[label.0 as usize].name;
            wanted.as_ref().map_or(!hidden.contains(name), |wanted| wanted == name)
        });
        if !shown.chunks.is_empty() {
            log.dumps += &String::from_utf8_lossy(&tilecc_syntax::print(self.machine, &shown));
        }
    }
}
