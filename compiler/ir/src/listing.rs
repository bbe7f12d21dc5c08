//! A function as dumps show it: its text, with what is known of each block in comments.
//!
//! Liveness covers values, and the slots that are only ever loaded and stored whole. A phi's input is live out
//! of the block that it comes from, and not into the phi's.

use crate::analysis::{Cfg, Dominators, Loops};
use crate::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};

pub struct Listing {
    /// The signature.
    pub head: String,
    pub slots: Vec<Row>,
    /// In reverse postorder.
    pub blocks: Vec<BlockListing>,
}

pub struct Row {
    pub text: String,
    pub location: Location,
    /// The source's variables that it is the value or the place of.
    pub names: Vec<String>,
}

pub struct BlockListing {
    pub block: Block,
    pub predecessors: Vec<Block>,
    pub successors: Vec<Block>,
    pub depth: u32,
    /// Each file's name with its lines.
    pub lines: String,
    /// The sets IN, OUT, DEF and USE.
    pub live: [String; 4],
    pub rows: Vec<Row>,
}

const LIVE_SETS: [&str; 4] = ["IN", "OUT", "DEF", "USE"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Name {
    Slot(Slot),
    Value(Value),
}

#[derive(Clone, Default)]
struct Sets {
    entering: BTreeSet<Name>,
    leaving: BTreeSet<Name>,
    defined: BTreeSet<Name>,
    used: BTreeSet<Name>,
}

impl Listing {
    /// `own` is the function's symbol, which need not hold it at the moment.
    pub fn new(module: &Module, own: &Symbol, function: &Function) -> Listing {
        let (text, cfg) = (FunctionText(module, function), Cfg::new(function));
        let (loops, sets) = (Loops::new(&cfg, &Dominators::new(&cfg)), liveness(function, &cfg));
        let inlined = function.origins.as_ref().map_or(&[][..], |origins| &origins.inlined);
        let mut names = FxHashMap::<Name, BTreeSet<String>>::default();
        for binding in function.bindings() {
            let name = match (binding.to, binding.kind) {
                (Bound::Local(slot, _), BindingKind::Address) => Name::Slot(slot),
                (Bound::Value(value), BindingKind::OnlyValue | BindingKind::OneValue) => Name::Value(value),
                _ => continue,
            };
            names
                .entry(name)
                .or_default()
                .extend(module.variable_name(own, inlined, &binding).map(String::from));
        }
        let mut named = |name| names.remove(&name).into_iter().flatten().collect();
        let slot = |(slot, data): (Slot, &SlotData)| Row {
            text: format!("{slot}: size {} align {}", data.size, data.align),
            location: Location::default(),
            names: named(Name::Slot(slot)),
        };
        let slots = function.slots.iter().map(slot).collect();
        let spell = |set: &BTreeSet<Name>| {
            words(set.iter().map(|&name| match name {
                Name::Slot(slot) => slot.to_string(),
                Name::Value(value) => text.operand(value).to_string(),
            }))
        };
        let block = |&block: &Block| {
            let row = |value: Value| Row {
                text: text.instruction(value).to_string(),
                location: function.values[value].location,
                names: named(Name::Value(value)),
            };
            let (end, location) = (text.terminator(block).to_string(), function[block].location);
            let last = Row { text: end, location, names: Vec::new() };
            let rows: Vec<Row> = function[block].values().map(row).chain([last]).collect();
            let Sets { entering, leaving, defined, used } = &sets[block];
            BlockListing {
                block,
                predecessors: cfg.predecessors[block].to_vec(),
                successors: cfg.successors[block].to_vec(),
                depth: loops.depth(block),
                lines: lines(module, &rows),
                live: [entering, leaving, defined, used].map(spell),
                rows,
            }
        };
        Listing { head: text.head(), slots, blocks: cfg.order.iter().map(block).collect() }
    }
}

impl Row {
    /// The text without what an access says of its alignment and aliases, where there is little room.
    pub fn brief(&self) -> String {
        let is_noise = |piece: &str| {
            let mut words = ["align", "kind", "record", "at"].into_iter();
            words.any(|word| piece.strip_prefix(word).is_some_and(|number| number.parse::<u32>().is_ok()))
        };
        let trim = |word: &str| match word.starts_with("load.") || word.starts_with("store.") {
            true => word.split('.').filter(|piece| !is_noise(piece)).collect::<Vec<_>>().join("."),
            false => word.into(),
        };
        self.text.split(' ').map(trim).collect::<Vec<_>>().join(" ")
    }
}

impl BlockListing {
    /// Its edges, loop depth and source lines.
    pub fn facts(&self) -> String {
        let (from, to) = (words(self.predecessors.iter()), words(self.successors.iter()));
        format!("predecessors {from}; successors {to}; loop depth {}; lines {}", self.depth, self.lines)
    }

    pub fn liveness(&self) -> String {
        let sets = LIVE_SETS.iter().zip(&self.live).map(|(name, set)| format!("{name} {set}"));
        sets.collect::<Vec<_>>().join("; ")
    }
}

impl Display for Listing {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "{} {{", self.head)?;
        self.slots.iter().try_for_each(|row| write!(out, "{row}"))?;
        for block in &self.blocks {
            writeln!(out, "{}: ; {}\n    ; {}", block.block, block.facts(), block.liveness())?;
            block.rows.iter().try_for_each(|row| write!(out, "{row}"))?;
        }
        writeln!(out, "}}")
    }
}

impl Display for Row {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let line = (self.location.line != 0).then(|| format!("line {}", self.location.line));
        match line.iter().chain(&self.names).map(String::as_str).collect::<Vec<_>>().join(", ") {
            remark if remark.is_empty() => writeln!(out, "    {}", self.text),
            remark => writeln!(out, "    {:48} ; {remark}", self.text),
        }
    }
}

fn words(items: impl Iterator<Item = impl Display>) -> String {
    let words: Vec<_> = items.map(|item| item.to_string()).collect();
    if words.is_empty() { "-".into() } else { words.join(" ") }
}

/// Such as `sum.c:3-5,9`.
fn lines(module: &Module, rows: &[Row]) -> String {
    let all: BTreeSet<_> = rows.iter().map(|row| (row.location.file, row.location.line)).collect();
    let all: Vec<_> = all.into_iter().filter(|place| place.1 != 0).collect();
    words(all.chunk_by(|x, y| x.0 == y.0).map(|places| {
        let run = |run: &[(u32, u32)]| match run {
            [first, .., last] => format!("{}-{}", first.1, last.1),
            _ => run[0].1.to_string(),
        };
        let runs: Vec<_> = places.chunk_by(|x, y| x.1 + 1 == y.1).map(run).collect();
        format!("{}:{}", module.file_of(Location::new(places[0].0, 0)), runs.join(","))
    }))
}

/// The slot that an instruction loads or stores as a whole.
fn whole_access(function: &Function, value: Value) -> Option<Slot> {
    let (Inst::Load(address, access) | Inst::Store { address, access, .. }) = function[value] else {
        return None;
    };
    let Inst::Local(slot, 0) = function[address] else { return None };
    (function.slots[slot].size == u64::from(access.ty.size())).then_some(slot)
}

fn liveness(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Sets> {
    let mut other_uses = SecondaryMap::<Slot, i64>::new();
    function.for_each_use(|value| {
        if let Inst::Local(slot, _) = function[value] {
            other_uses[slot] += 1;
        }
    });
    let listed = function.blocks.values().flat_map(|block| &block.insts);
    listed.filter_map(|&value| whole_access(function, value)).for_each(|slot| other_uses[slot] -= 1);
    let name = |value: Value| {
        (!function[value].is_leaf() || matches!(function[value], Inst::Param(_)))
            .then_some(Name::Value(value))
    };

    let mut sets = SecondaryMap::<Block, Sets>::new();
    // Each is a name, and a block that it is live out of.
    let mut work = Vec::new();
    for &block in &cfg.order {
        let own = &mut sets[block];
        for &phi in &function[block].phis {
            own.defined.insert(Name::Value(phi));
            work.extend(
                function.phi_entries(phi).iter().filter_map(|&(from, input)| Some((name(input)?, from))),
            );
        }
        for &value in &function[block].insts {
            let slot = whole_access(function, value).filter(|&slot| other_uses[slot] == 0).map(Name::Slot);
            let (read, written) = if function.values[value].ty.is_some() {
                (slot, Some(Name::Value(value)))
            } else {
                (None, slot)
            };
            let reads = function[value].operands().into_iter().filter_map(name).chain(read);
            own.used.extend(reads.filter(|name| !own.defined.contains(name)));
            own.defined.extend(written);
        }
        own.used.extend(
            function[block].terminator.operand().and_then(name).filter(|name| !own.defined.contains(name)),
        );
        own.entering = own.used.clone();
        work.extend(
            own.used.iter().flat_map(|&name| cfg.predecessors[block].iter().map(move |&from| (name, from))),
        );
    }
    while let Some((name, block)) = work.pop() {
        let own = &mut sets[block];
        if own.leaving.insert(name) && !own.defined.contains(&name) && own.entering.insert(name) {
            work.extend(cfg.predecessors[block].iter().map(|&from| (name, from)));
        }
    }
    sets
}
