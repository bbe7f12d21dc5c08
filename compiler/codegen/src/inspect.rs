//! What is seen of one function's way through the back end: dumps, times, and where a panic struck.

use crate::code::Emitter;
use crate::layout::Listing;
use crate::notes::Held;
use crate::trees::{Body, Variable};
use crate::{Cover, Job};
use std::time::{Duration, Instant};
use tilecc_diagnostics::crash;
use tilecc_ir::{Location, SecondaryMap};
use tilecc_syntax::Item;

#[derive(Default)]
pub struct Seen {
    pub text: String,
    pub times: Vec<(&'static str, Duration)>,
    pub cover: Option<Cover>,
}

impl Job<'_> {
    pub fn is_shown(&self) -> bool {
        self.program.module.shows(self.symbol, self.options.dump_function.as_deref())
    }

    pub fn dumps(&self, stage: &str) -> bool {
        self.options.dumps.iter().any(|dump| dump == stage || dump == "all") && self.is_shown()
    }

    /// Runs one of the back end's stages.
    pub fn stage<T>(&self, name: &'static str, seen: &mut Seen, work: impl FnOnce() -> T) -> T {
        let start = self.options.time_passes.then(Instant::now);
        let run = |(): &mut ()| {
            assert!(
                self.options.crash_in.as_deref() != Some(name) || !self.is_shown(),
                "--crash-in asked for this"
            );
            work()
        };
        let result = crash::during(&mut (), run, |()| {
            self.program.module.crash(name, Some(self.symbol), Location::default())
        });
        seen.times.extend(start.map(|start| (name, start.elapsed())));
        result
    }

    /// Turns what the emitter has noted into dumps, and into notes for a debugger.
    pub fn finish(&self, emitter: &mut Emitter, listing: &mut Listing, seen: &mut Seen) {
        let (module, name) = (self.program.module, &self.symbol.name);
        listing.notes =
            emitter.marker.take().map(|marker| marker.finish(&mut listing.items, module, self.symbol));
        if let Some((_, text)) = emitter.allocation.take() {
            seen.text += &format!("; alloc of {name}\n{text}\n");
        }
        seen.cover = emitter.cover(&mut listing.items, module, name);
        seen.text.extend(seen.cover.as_ref().filter(|_| self.dumps("cover")).map(Cover::to_string));
        seen.cover.take_if(|_| !self.options.covers);
        if !self.options.lines && listing.notes.take().is_some() {
            listing.items.retain(|item| !matches!(item, Item::Line { .. }));
        }
    }

    /// The `alloc` dump's lines for the source's variables that are in static cells.
    pub fn cell_lines(&self, body: &Body) -> String {
        let mut lines = std::collections::BTreeSet::new();
        if let Some(origins) = &body.origins {
            for (binding, held) in &origins.watched {
                let name = self.program.module.variable_name(self.symbol, &origins.inlined, binding);
                if let (Held::Cell(offset, ..), Some(name)) = (held, name) {
                    lines.insert(format!("{name} is in the static cell at offset {offset}\n"));
                }
            }
        }
        lines.into_iter().collect()
    }

    /// The start of each variable's line in the `alloc` dump. Those that are never live have none.
    pub fn variable_headings(&self, body: &Body) -> Vec<(Variable, String)> {
        let mut names = SecondaryMap::<Variable, Vec<&str>>::new();
        if let Some(origins) = &body.origins {
            for (binding, held) in &origins.watched {
                if let Held::Variable(variable, _) = *held {
                    let name = self.program.module.variable_name(self.symbol, &origins.inlined, binding);
                    let is_new = name.filter(|name| !names[variable].contains(name));
                    names[variable].extend(is_new);
                }
            }
        }
        let live = body.variables.iter().filter(|(_, data)| !data.lifetime.0.is_empty());
        let heading = |(variable, data): (Variable, &crate::trees::VariableData)| {
            let block_at = |position: u32| {
                body.blocks.values().as_slice().partition_point(|block| block.end + 1 < position)
            };
            let mut blocks: Vec<_> =
                data.lifetime.0.iter().flat_map(|&(first, last)| block_at(first)..=block_at(last)).collect();
            blocks.dedup();
            let run = |run: &[usize]| match run {
                [first, .., last] => format!("b{first}-b{last}"),
                _ => format!("b{}", run[0]),
            };
            let blocks: Vec<_> = blocks.chunk_by(|x, y| x + 1 == *y).map(run).collect();
            let name = format!("{variable} {}", names[variable].join(", "));
            let facts =
                format!("size {}, weight {:.1}, live in {}", data.size, data.weight, blocks.join(" "));
            (variable, format!("{name:16} {facts:44}"))
        };
        live.map(heading).collect()
    }
}
