//! Placing values on an operand stack.
//!
//! There is no fixed frame but for what has its address taken. A variable is created by leaving its
//! value on top, and an operand that is on top at its last use is simply consumed (`statements`). Each
//! block starts from a `Layout`: that of its one predecessor, or at a join the one that is cheapest to
//! reach from them all (`shuffle`). An innermost loop is tried with each of its busiest variables on top.
//!
//! Invariant: generated code never reads below the stack pointer.

pub mod cells;
mod check;
mod events;
pub mod islands;
mod layout;
mod report;
mod shuffle;
mod statements;

use crate::code::{Code, CodeBlock, Emitter};
use crate::target::{ArgumentPlace, Result};
use crate::trees::{Action, Body, Exit, Variable};
use layout::{Entry, Layout};
use tilecc_ir::{Block, EntityRef, SecondaryMap, Slot};
use tilecc_machine::grammar::{Goal, Operator};
use tilecc_syntax::Item;

pub use events::jump;

/// Loops with more statements than this gain too little from their top entry to be worth trying.
const LONGEST_TRIED_LOOP: usize = 60;
/// In instructions, like the costs of `shuffle::Move`.
const JUMP_COST: f32 = 2.0;

struct Placer<'a, 'e> {
    body: &'a Body,
    emitter: &'a mut Emitter<'e>,
    word: u8,
    /// The index of the return address. The slots lie between it and the next entry.
    base: usize,
    slot_offsets: SecondaryMap<Slot, i64>,
    slot_bytes: i64,
    entries: SecondaryMap<Block, Option<Layout>>,
    exits: SecondaryMap<Block, Layout>,
    /// For each loop header, how many of its entries the loop must not consume.
    floors: SecondaryMap<Block, usize>,
    code: Vec<CodeBlock>,
    /// The block being placed: its stack, its floor, its code and how many instructions that runs.
    layout: Layout,
    floor: usize,
    items: Vec<Item>,
    cost: u32,
}

pub fn place(body: &Body, emitter: &mut Emitter, tries_loops: bool) -> Result<Code> {
    let word = emitter.target.word.size();
    let base = (body.incoming / u32::from(word)).max(body.result_words) as usize;
    let mut placer = Placer {
        body,
        emitter,
        word,
        base,
        slot_offsets: SecondaryMap::new(),
        slot_bytes: 0,
        entries: SecondaryMap::new(),
        exits: SecondaryMap::new(),
        floors: SecondaryMap::new(),
        code: vec![CodeBlock::default(); body.blocks.len()],
        layout: Layout::default(),
        floor: 0,
        items: Vec::new(),
        cost: 0,
    };
    // Small slots go on top, where their offsets are short.
    let mut slots: Vec<_> = body.slots.iter().collect();
    slots.sort_by_key(|slot| slot.1.size);
    for (slot, data) in slots {
        placer.slot_offsets[slot] = placer.slot_bytes;
        placer.slot_bytes += data.size.next_multiple_of(word.into()) as i64;
    }
    placer.entries[Block::ENTRY] = Some(placer.first_layout());
    for block in body.order() {
        if placer.entries[block].is_none() {
            placer.entries[block] = Some(placer.arrival(block));
            let data = &body.blocks[block];
            if tries_loops
                && data.is_innermost
                && data.goal == Goal::Speed
                && !data.loop_blocks.is_empty()
                && !body.keeps_slots
            {
                placer.choose_loop_layout(block)?;
            } else {
                placer.floors[block] = placer.entries[block].as_ref().map_or(0, Layout::height);
            }
        }
        placer.block(block)?;
    }
    placer.report();
    placer.connect()
}

impl Placer<'_, '_> {
    fn first_layout(&self) -> Layout {
        let mut layout = Layout { entries: vec![Entry::Pinned; self.base + 1] };
        for statement in &self.body.blocks[Block::ENTRY].statements {
            if let Action::Receive(variable, ArgumentPlace::Stack(offset)) = statement.action {
                layout.entries[self.base - 1 - offset as usize / usize::from(self.word)] =
                    Entry::Variable(variable);
            }
        }
        layout
    }

    fn is_live_in(&self, block: Block) -> impl Fn(Variable) -> bool + Copy {
        move |variable| self.body.is_live(variable, self.body.blocks[block].start)
    }

    /// The forward edges into a block, the most frequent first.
    fn edges_into(&self, block: Block) -> Vec<(Block, f32)> {
        let frequency = |from: Block| {
            self.body.blocks[from].successors.iter().find(|edge| edge.0 == block).map_or(0.0, |edge| edge.1)
        };
        let placed = self.body.blocks[block].predecessors.iter().filter(|&&from| from < block);
        let mut edges: Vec<_> = placed.map(|&from| (from, frequency(from))).collect();
        edges.sort_by(|x, y| y.1.total_cmp(&x.1));
        edges
    }

    /// The layout that a block is cheapest to enter with.
    fn arrival(&self, block: Block) -> Layout {
        let data = &self.body.blocks[block];
        if let [from] = data.predecessors[..] {
            return self.exits[from].clone();
        }
        let (edges, is_live) = (self.edges_into(block), self.is_live_in(block));
        let mut needed: Vec<Variable> = edges
            .iter()
            .flat_map(|edge| self.exits[edge.0].variables())
            .filter(|&variable| is_live(variable))
            .collect();
        needed.sort_unstable();
        needed.dedup();
        let lowest = edges.iter().map(|edge| self.exits[edge.0].height()).min().unwrap_or(0);
        let mut candidates = Vec::new();
        for &(from, _) in edges.iter().take(3) {
            let whole = self.exits[from].retaining(is_live);
            let floor = data.header.filter(|&header| header != block).map_or(0, |header| self.floors[header]);
            let trimmed = whole.trimmed(floor.max(self.base + 1));
            for height in [whole.height(), trimmed, lowest, lowest.saturating_sub(1).max(self.base + 1)] {
                let candidate = whole.cut_to(height, &needed);
                if !candidates.contains(&candidate) {
                    candidates.push(candidate);
                }
            }
        }
        // What is left on the stack has to be dropped some time.
        let price = |layout: &Layout| {
            self.entry_cost(block, &edges, layout)
                + 0.6 * data.frequency.min(edges.iter().map(|edge| edge.1).sum()) * layout.height() as f32
        };
        let priced = candidates.into_iter().map(|layout| (price(&layout), layout));
        priced.min_by(|x, y| x.0.total_cmp(&y.0)).map(|best| best.1).unwrap_or_default()
    }

    fn entry_cost(&self, block: Block, edges: &[(Block, f32)], layout: &Layout) -> f32 {
        let cost = |&(from, frequency): &(Block, f32)| {
            let moves = shuffle::moves(&self.exits[from], layout, self.is_live_in(block));
            let detour = !moves.is_empty() && !matches!(self.body.blocks[from].exit, Exit::Jump(_));
            frequency
                * (moves.iter().map(shuffle::Move::cost).sum::<u32>() as f32
                    + if detour { JUMP_COST } else { 0.0 })
        };
        edges.iter().map(cost).sum()
    }

    fn choose_loop_layout(&mut self, header: Block) -> Result<()> {
        let body = self.body;
        let blocks: Vec<Block> = body.blocks[header]
            .loop_blocks
            .iter()
            .copied()
            .filter(|&block| !body.blocks[block].predecessors.is_empty())
            .collect();
        let plain = self.entries[header].clone().unwrap_or_default();
        self.floors[header] = plain.height();
        if blocks.iter().map(|&block| body.blocks[block].statements.len() + 1).sum::<usize>()
            > LONGEST_TRIED_LOOP
        {
            return Ok(());
        }
        // An assignment to the top entry saves a read and a store, and a read of it saves half a read.
        let mut gains: Vec<(Variable, f32)> = plain.variables().map(|variable| (variable, 0.0)).collect();
        for data in blocks.iter().map(|&block| &body.blocks[block]) {
            let mut add = |variable, gain: f32| {
                gains
                    .iter_mut()
                    .filter(|entry| entry.0 == variable)
                    .for_each(|entry| entry.1 += gain * data.frequency)
            };
            data.statements
                .iter()
                .flat_map(|statement| statement.action.assigned())
                .for_each(|variable| add(variable, 6.0));
            for tree in
                data.statements.iter().flat_map(|statement| statement.action.trees()).chain(data.exit.trees())
            {
                body.for_each_read(tree, &mut |variable| add(variable, 2.0));
            }
        }
        gains.retain(|entry| entry.1 > 0.0);
        gains.sort_by(|x, y| y.1.total_cmp(&x.1));
        let mut candidates = vec![(plain.clone(), 0)];
        for &(variable, _) in gains.iter().take(3) {
            let layout = plain.with_on_top(variable, self.base + 1);
            candidates.extend([(layout.clone(), 0), (layout, 1)]);
        }
        candidates.dedup();

        let (edges, labels) = (self.edges_into(header), self.emitter.labels.next);
        let mut best = (f32::INFINITY, plain, 0);
        for (layout, consumable) in candidates {
            self.floors[header] = layout.height() - consumable;
            self.entries[header] = Some(layout.clone());
            let mut cost = self.entry_cost(header, &edges, &layout)
                + edges.iter().map(|edge| edge.1).sum::<f32>() * layout.height() as f32;
            for &block in &blocks {
                if block != header {
                    let arrival = self.arrival(block);
                    cost += self.entry_cost(block, &self.edges_into(block), &arrival);
                    self.entries[block] = Some(arrival);
                }
                self.block(block)?;
                let data = &body.blocks[block];
                cost += self.cost as f32 * data.frequency;
                let back = data.successors.iter().filter(|edge| edge.0 == header).map(|edge| (block, edge.1));
                cost += self.entry_cost(header, &back.collect::<Vec<_>>(), &layout);
            }
            if cost < best.0 {
                best = (cost, layout, self.floors[header]);
            }
        }
        blocks.iter().for_each(|&block| self.entries[block] = None);
        (self.entries[header], self.floors[header], self.emitter.labels.next) =
            (Some(best.1), best.2, labels);
        Ok(())
    }

    fn block(&mut self, block: Block) -> Result<()> {
        let data = &self.body.blocks[block];
        self.layout = self.entries[block].clone().unwrap_or_default();
        self.floor = data.header.map_or(0, |header| self.floors[header]).max(self.base + 1);
        self.emitter.selector.goal = data.goal;
        self.cost = 0;
        if block == Block::ENTRY && self.slot_bytes > 0 {
            self.adjust(Operator::Enter, self.slot_bytes)?;
        }
        for index in 0..data.statements.len() {
            self.mark(block, index);
            self.statement(block, index)?;
        }
        self.mark(block, data.statements.len());
        let exit = self.exit(block)?;
        self.layout.drop_copies();
        self.exits[block] = std::mem::take(&mut self.layout);
        self.code[block.index()] = crate::layout::code_block(data, std::mem::take(&mut self.items), exit);
        Ok(())
    }

    /// Puts on each edge the moves from the layout at its start to that at its end.
    fn connect(mut self) -> Result<Code> {
        let mut code = Code { sourced: self.code.len(), blocks: std::mem::take(&mut self.code) };
        for from in self.body.order() {
            self.emitter.selector.goal = self.body.blocks[from].goal;
            for edge in 0..code.blocks[from.index()].successors.len() {
                let to = Block::new(code.blocks[from.index()].successors[edge].0);
                if let Some(wanted) =
                    self.entries[to].as_ref().filter(|_| self.body.blocks[to].predecessors.len() > 1)
                {
                    let moves = shuffle::moves(&self.exits[from], wanted, self.is_live_in(to));
                    debug_assert_eq!(
                        check::check_edge(self.body, &self.exits[from], &moves, to, wanted),
                        Ok(())
                    );
                    self.layout = self.exits[from].clone();
                    moves.into_iter().try_for_each(|step| self.perform(step))?;
                    code.add_to_edge(from.index(), edge, std::mem::take(&mut self.items));
                }
            }
        }
        Ok(code)
    }
}
