//! Runs passes, with the switches, dumps, timing and checks around each.

use crate::Options;
use crate::context::Context;
use crate::edit::tidy;
use crate::passes::{Id, TABLE};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use tilecc_diagnostics::crash;
use tilecc_ir::*;

pub struct Runner<'a> {
    pub options: &'a Options,
    changes: AtomicU64,
    times: Mutex<BTreeMap<&'static str, Duration>>,
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a Options) -> Runner<'a> {
        Runner { options, changes: AtomicU64::new(0), times: Mutex::default() }
    }

    pub fn allows(&self, name: &str) -> bool {
        !self.options.disabled.iter().any(|disabled| disabled == name)
            && self.options.bisect.is_none_or(|limit| self.changes.load(Ordering::Relaxed) < limit)
    }

    pub fn timed<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = self.options.time_passes.then(Instant::now);
        let result = work();
        start.into_iter().for_each(|start| self.add_time(name, start));
        result
    }

    pub fn add_time(&self, name: &'static str, start: Instant) {
        if let Some(Ok(mut times)) = self.options.time_passes.then(|| self.times.lock()) {
            *times.entry(name).or_default() += start.elapsed();
        }
    }

    pub fn into_times(self) -> Vec<(&'static str, Duration)> {
        self.times.into_inner().unwrap_or_default().into_iter().collect()
    }

    /// Counts a change for `bisect`.
    pub fn count(&self, name: &str, subject: &str, text: &mut String) {
        if self.options.bisect.is_some_and(|limit| self.changes.fetch_add(1, Ordering::Relaxed) + 1 == limit)
        {
            _ = writeln!(text, "; the last change is by {name}, in {subject}");
        }
    }

    /// Checks a function that a pass has changed, and dumps it if asked to.
    pub fn show(
        &self,
        name: &str,
        module: &Module,
        id: Option<SymbolId>,
        function: &Function,
        text: &mut String,
    ) {
        let subject = id.map_or("", |id| &module.symbols[id].name);
        if cfg!(debug_assertions)
            && let Err(error) = verify_function(subject, function)
        {
            panic!("after {name}: {error}\n{}", FunctionText(module, function));
        }
        let Options { dumps, dump_function, observer, .. } = self.options;
        let Some(symbol) = id.map(|id| &module.symbols[id]) else { return };
        observer.iter().for_each(|observer| observer.0(name, module, symbol, function));
        if dumps.iter().any(|dump| dump == name || dump == "all")
            && module.shows(symbol, dump_function.as_deref())
        {
            _ = write!(text, "; after {name}\nfunction @{subject}{}", Listing::new(module, symbol, function));
        }
    }

    /// Panics if the options ask for that in this pass.
    pub fn obey_crash(&self, name: &str, module: &Module, symbol: Option<&Symbol>) {
        let is_shown = |symbol| module.shows(symbol, self.options.dump_function.as_deref());
        let is_asked = self.options.crash_in.as_deref() == Some(name) && symbol.is_none_or(is_shown);
        assert!(!is_asked, "--crash-in asked for this");
    }

    pub fn pass(
        &self,
        name: &'static str,
        changes_edges: bool,
        function: &mut Function,
        context: &Context,
        text: &mut String,
        run: impl FnOnce(&mut Function, &Context) -> bool,
    ) -> bool {
        let symbol = context.this.map(|id| &context.module.symbols[id]);
        let work = |function: &mut Function| {
            self.obey_crash(name, context.module, symbol);
            let changed = self.timed(name, || run(function, context));
            if changed {
                self.timed("tidy", || if changes_edges { tidy(function) } else { function.resolve_copies() });
                self.show(name, context.module, context.this, function, text);
                self.count(name, symbol.map_or("", |symbol| &symbol.name), text);
            }
            changed
        };
        self.allows(name)
            && crash::during(function, work, |_| context.module.crash(name, symbol, Location::default()))
    }

    /// Runs passes in order. One that found nothing is skipped until another changes the function.
    pub fn sequence(&self, passes: &[Id], function: &mut Function, context: &Context, text: &mut String) {
        let mut idle = 0u64;
        let mut any = false;
        for &id in if function.keeps_slots { &[] } else { passes } {
            let (pass, bit) = (&TABLE[id as usize], 1 << id as u32);
            if idle & bit == 0 {
                // A loop pass may add the blocks that it needs, and then find nothing to do.
                let blocks = function.blocks.len();
                let changed = self.pass(pass.name, pass.changes_edges, function, context, text, pass.run)
                    || function.blocks.len() != blocks;
                idle = if changed { 0 } else { idle | bit };
                any |= changed;
            }
        }
        if any {
            self.timed("tidy", || function.compact());
        }
    }
}
