//! Exact cycles by line, by function and by call stack.
//!
//! Stacks are the nodes of a tree of names, in which an inlined call counts as any other.

use crate::Program;
use crate::calls::CallStack;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use tilecc_emulator::{Emulator, Stop};

/// Deeper calls take the place of their callers.
const DEEPEST: u32 = 256;
const ROWS: usize = 25;
const UNKNOWN: &str = "(unknown)";

struct Node<'a> {
    parent: usize,
    name: &'a str,
    depth: u32,
    cycles: u64,
}

pub struct Profile<'a> {
    program: &'a Program<'a>,
    /// Each activation has the node of its caller.
    calls: CallStack<usize>,
    /// The first is the root, and each comes after its parent.
    nodes: Vec<Node<'a>>,
    children: FxHashMap<(usize, &'a str), usize>,
    /// For each byte of code, its cycles and the number of its list of names, counted from 1.
    bytes: Vec<(u64, u32)>,
    names: Vec<Vec<&'a str>>,
    numbers: FxHashMap<Vec<&'a str>, u32>,
    /// The node for a caller's node and a list of names, and the one that was last asked for.
    leaves: FxHashMap<(usize, u32), usize>,
    latest: ((usize, u32), usize),
}

impl<'a> Profile<'a> {
    pub fn new(program: &'a Program<'a>, emulator: &mut Emulator) -> Profile<'a> {
        Profile {
            program,
            calls: CallStack::new(program, emulator, 0),
            nodes: vec![Node { parent: 0, name: "", depth: 0, cycles: 0 }],
            children: FxHashMap::default(),
            bytes: vec![(0, 0); program.code().count()],
            names: vec![vec![UNKNOWN]],
            numbers: FxHashMap::default(),
            leaves: FxHashMap::default(),
            latest: ((usize::MAX, 0), 0),
        }
    }

    pub fn step(&mut self, emulator: &mut Emulator) -> Result<(), Stop> {
        let (address, before) = (emulator.pc().wrapping_sub(emulator.image_base()), emulator.counts);
        let outcome = emulator.step();
        let (cycles, offset) = (
            emulator.counts.cycles - before.cycles,
            address.wrapping_sub(self.program.code().start) as usize,
        );
        let names = match self.bytes.get(offset) {
            Some((_, 0)) => self.names_at(address),
            found => found.map_or(0, |byte| byte.1),
        };
        if let Some(byte) = self.bytes.get_mut(offset) {
            *byte = (byte.0 + cycles, names);
        }
        let key = (self.calls.top().data, names);
        if key != self.latest.0 {
            self.latest = (key, self.leaves.get(&key).copied().unwrap_or_else(|| self.add_leaf(key)));
        }
        let node = self.latest.1;
        self.nodes[node].cycles += cycles;
        self.calls.follow(self.program, emulator, (address, before), |_, _| node);
        outcome
    }

    fn names_at(&mut self, address: u64) -> u32 {
        let sites = self.program.sites(address).into_iter().rev();
        let names =
            sites.map(|site| if site.function.is_empty() { UNKNOWN } else { site.function }).collect();
        *self.numbers.entry(names).or_insert_with_key(|names| {
            self.names.push(names.clone());
            self.names.len() as u32 - 1
        })
    }

    fn add_leaf(&mut self, key @ (mut node, names): (usize, u32)) -> usize {
        for &name in &self.names[names as usize] {
            let parent = if self.nodes[node].depth < DEEPEST { node } else { self.nodes[node].parent };
            node = *self.children.entry((parent, name)).or_insert_with(|| {
                self.nodes.push(Node { parent, name, depth: self.nodes[parent].depth + 1, cycles: 0 });
                self.nodes.len() - 1
            });
        }
        *self.leaves.entry(key).or_insert(node)
    }

    /// The names on a node's stack, from the inside out.
    fn stack(&self, node: usize) -> impl Iterator<Item = &'a str> {
        let nodes = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        nodes.take_while(|&node| node != 0).map(|node| self.nodes[node].name)
    }

    /// A line for each stack, as flame graph tools read them.
    pub fn folded(&self) -> String {
        let line = |(index, node): (usize, &Node)| {
            let mut names: Vec<_> = self.stack(index).collect();
            names.reverse();
            format!("{} {}\n", names.join(";"), node.cycles)
        };
        let mut lines: Vec<_> =
            self.nodes.iter().enumerate().filter(|entry| entry.1.cycles > 0).map(line).collect();
        lines.sort_unstable();
        lines.concat()
    }

    /// The cycles of each line of one file, with those of the calls of other files' functions that were inlined there.
    pub fn cycles_by_line(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<(u32, u64)> {
        let mut lines = std::collections::BTreeMap::new();
        for (address, cycles) in self.busy_addresses() {
            if let Some(site) = self.program.sites(address).into_iter().find(|site| is_wanted(site.file)) {
                *lines.entry(site.line).or_default() += cycles;
            }
        }
        lines.into_iter().collect()
    }

    fn busy_addresses(&self) -> impl Iterator<Item = (u64, u64)> {
        self.program.code().zip(self.bytes.iter().map(|byte| byte.0)).filter(|entry| entry.1 > 0)
    }

    /// The busiest functions and lines.
    pub fn tables(&self) -> String {
        let mut below: Vec<u64> = self.nodes.iter().map(|node| node.cycles).collect();
        let mut functions = FxHashMap::<String, (u64, u64)>::default();
        for (index, node) in self.nodes.iter().enumerate().skip(1).rev() {
            below[node.parent] += below[index];
            let sums = functions.entry(node.name.into()).or_default();
            let is_outermost = self.stack(node.parent).all(|name| name != node.name);
            *sums = (sums.0 + node.cycles, sums.1 + if is_outermost { below[index] } else { 0 });
        }
        let mut lines = FxHashMap::<String, (u64, u64)>::default();
        for (address, cycles) in self.busy_addresses() {
            if let Some((file, line)) = self.program.image.line_at(address) {
                lines.entry(format!("{file}:{line}")).or_default().0 += cycles;
            }
        }
        let heading = |rest: &str| format!("{:>14} {:>6}  {rest}\n", "cycles", "%");
        let mut text =
            heading("with callees  function") + &rows(functions, below[0], |all| format!("{all:>12}  "));
        if !lines.is_empty() {
            text += &(heading("line") + &rows(lines, below[0], |_| String::new()));
        }
        text
    }
}

fn rows(sums: FxHashMap<String, (u64, u64)>, total: u64, extra: impl Fn(String) -> String) -> String {
    let mut sums: Vec<_> =
        sums.into_iter().map(|(name, (own, all))| (Reverse(own), all.to_string(), name)).collect();
    sums.sort_unstable();
    if sums.len() > ROWS + 1 {
        let rest = sums.split_off(ROWS);
        sums.push((
            Reverse(rest.iter().map(|row| row.0.0).sum()),
            String::new(),
            format!("({} others)", rest.len()),
        ));
    }
    let row = |(Reverse(own), all, name)| {
        format!("{own:14} {:6.2}  {}{name}\n", 100.0 * own as f64 / total.max(1) as f64, extra(all))
    };
    sums.into_iter().map(row).collect()
}
