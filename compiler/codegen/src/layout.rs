//! Puts the blocks in order and writes the jumps between them.
//!
//! Each edge is worth what falling through it saves, times how often it is taken. Blocks are chained
//! along the most valuable edges first; the chains keep the order of the source, with the rare ones last.

use crate::code::{Code, CodeBlock, CodeExit, Emitter, TARGET};
use crate::stack::islands::{self, Stretch};
use crate::target::Result;
use crate::trees::{Exit, Statements};
use crate::{endings, peephole};
use tilecc_ir::{Block, EntityRef};
use tilecc_machine::grammar::{Nonterminal, Operator};
use tilecc_syntax::{Item, SymbolId, Value};

/// A block that runs less often than this for each call is moved out of the way.
const RARE: f32 = 0.03;

pub struct Listing {
    pub items: Vec<Item>,
    /// The jump tables, each with its label.
    pub tables: Vec<Item>,
    /// The label and the size of the static cells that variables live in.
    pub cells: Option<(Value, u64)>,
    pub notes: Option<crate::notes::Described>,
}

/// A branch's successors come in the order of its targets.
pub fn code_block(data: &Statements, items: Vec<Item>, exit: CodeExit) -> CodeBlock {
    let mut successors: Vec<_> =
        data.successors.iter().map(|&(block, frequency)| (block.index(), frequency)).collect();
    if matches!(data.exit, Exit::Branch { targets, .. } if targets[0].index() != successors[0].0) {
        successors.reverse();
    }
    CodeBlock {
        items,
        exit,
        successors,
        frequency: data.frequency,
        for_size: data.goal == tilecc_machine::grammar::Goal::Size,
    }
}

/// The exit of a block whose items end in a jump through a table.
pub fn table_exit(table: Value, targets: &[Block], data: &Statements) -> CodeExit {
    let edges: rustc_hash::FxHashMap<Block, usize> =
        data.successors.iter().enumerate().map(|(edge, successor)| (successor.0, edge)).collect();
    CodeExit::Table(table, targets.iter().map(|target| edges[target]).collect())
}

pub fn lay_out(mut code: Code, emitter: &mut Emitter, optimizes: bool) -> Result<Listing> {
    thread_jumps(&mut code);
    let mut any_jump = Vec::new();
    jump(emitter, TARGET, &mut any_jump)?;
    let isa = &emitter.target.machine.isa;
    if optimizes && endings::is_harmless(&any_jump, isa) {
        endings::share(&mut code, isa);
        thread_jumps(&mut code);
    }
    let mut order = order(&code, emitter);
    if optimizes && duplicate_tails(&mut code, &order, emitter) {
        order = self::order(&code, emitter);
    }
    let first_label = emitter.labels.reserve(code.blocks.len() as u32);
    let label = |block: usize| Value::symbol(SymbolId(first_label + block as u32), 0);
    let mut is_target = vec![false; code.blocks.len()];
    let (mut tables, mut table_labels, mut stretches) =
        (Vec::new(), Vec::new(), Vec::with_capacity(order.len()));
    for (index, &at) in order.iter().enumerate() {
        let (next, block) = (order.get(index + 1).copied(), &mut code.blocks[at]);
        emitter.selector.goal = block.goal();
        emitter.selector.tiles.clear();
        let mut label = |block: usize| {
            is_target[block] = true;
            label(block)
        };
        let mut branch = None;
        let falls_to = match std::mem::take(&mut block.exit) {
            CodeExit::None => None,
            CodeExit::Jump => Some(block.successors[0].0),
            CodeExit::Table(table, _) if table_labels.contains(&table) => None,
            CodeExit::Table(table, edges) => {
                let size = emitter.target.pointer.size();
                table_labels.push(table);
                tables.extend(table.plus.map(Item::Label));
                tables.extend(
                    edges.into_iter().map(|edge| Item::Data { size, value: label(block.successors[edge].0) }),
                );
                None
            }
            CodeExit::Branch(mut tests) => {
                let jump = jump_cost(emitter);
                let cost = |sense: usize| {
                    branch_cost(
                        &tests,
                        &block.successors,
                        sense,
                        Some(block.successors[1 - sense].0) == next,
                        jump,
                    )
                };
                let sense = usize::from(cost(1) < cost(0) || tests[0].is_none());
                let target = label(block.successors[sense].0);
                for mut item in tests[sense].take().into_iter().flat_map(|test| test.0) {
                    if let Item::Instruction(instruction) = &mut item {
                        for operand in
                            instruction.operands.iter_mut().filter(|operand| operand.plus == TARGET.plus)
                        {
                            (operand.plus, branch) = (target.plus, Some(block.items.len()));
                        }
                    }
                    block.items.push(item);
                }
                Some(block.successors[1 - sense].0)
            }
        };
        if let Some(to) = falls_to.filter(|&to| Some(to) != next) {
            jump(emitter, label(to), &mut block.items)?;
        }
        let (items, branch) = (std::mem::take(&mut block.items), branch.filter(|_| !block.for_size));
        stretches.push(Stretch { items, branch, falls_through: falls_to.is_some() && falls_to == next });
    }
    for (stretch, &at) in stretches.iter_mut().zip(&order).filter(|entry| is_target[*entry.1]) {
        stretch.items.splice(..0, label(at).plus.map(Item::Label));
        stretch.branch = stretch.branch.map(|index| index + 1);
    }
    if optimizes && emitter.target.convention.operand_stack {
        islands::add(&mut stretches, emitter)?;
    }
    let items = stretches.into_iter().flat_map(|stretch| stretch.items);
    let items = peephole::rewrite(items, emitter.selector.grammar.peepholes, emitter.explainer.is_some());
    Ok(Listing { items, tables, cells: None, notes: None })
}

fn jump(emitter: &mut Emitter, label: Value, items: &mut Vec<Item>) -> Result<()> {
    match emitter.target.convention.operand_stack {
        true => crate::stack::jump(emitter, label, items),
        false => crate::registers::jump(emitter, label, items),
    }
}

/// Puts a copy of a short block in place of each frequent jump to it, and says whether there was one.
fn duplicate_tails(code: &mut Code, order: &[usize], emitter: &Emitter) -> bool {
    let (isa, most_bytes) = (&emitter.target.machine.isa, 3 * usize::from(emitter.target.word.size()));
    let bytes = |items: &[Item]| {
        let size = |item: &Item| match item {
            Item::Instruction(instruction) => isa.operation(instruction.operation).forms[0].size.into(),
            Item::Label(_) | Item::Text { .. } => most_bytes + 1,
            _ => 0,
        };
        items.iter().map(size).sum::<usize>()
    };
    let mut changed = false;
    for (index, &from) in order.iter().enumerate() {
        let block = &code.blocks[from];
        let (CodeExit::Jump, &[(to, often)], false) = (&block.exit, &block.successors[..], block.for_size)
        else {
            continue;
        };
        let tail = &code.blocks[to];
        let (test_bytes, least) = match &tail.exit {
            CodeExit::Branch(tests) => {
                (tests.iter().flatten().map(|test| bytes(&test.0)).max().unwrap_or(0), 1.0)
            }
            CodeExit::Jump => (0, 1.0),
            // Each copy would have to list all the successors.
            CodeExit::Table(..) if tail.successors.len() > 512 => continue,
            CodeExit::Table(..) => (0, 0.0),
            CodeExit::None => (0, 0.2),
        };
        if to != from
            && order.get(index + 1) != Some(&to)
            && often >= least
            && bytes(&tail.items) + test_bytes <= most_bytes
        {
            let share = (often / tail.frequency).min(1.0);
            let CodeBlock { items, exit, mut successors, .. } = tail.clone();
            successors.iter_mut().for_each(|edge| edge.1 *= share);
            code.blocks[to].successors.iter_mut().for_each(|edge| edge.1 *= 1.0 - share);
            code.blocks[to].frequency *= 1.0 - share;
            let block = &mut code.blocks[from];
            block.items.extend(items);
            (block.exit, block.successors, changed) = (exit, successors, true);
        }
    }
    changed
}

/// Points each edge past the blocks that only jump.
fn thread_jumps(code: &mut Code) {
    let mut final_target: Vec<usize> = (0..code.blocks.len()).collect();
    for (index, block) in code.blocks.iter().enumerate().rev() {
        if matches!(block.exit, CodeExit::Jump) && block.items.iter().all(crate::code::is_remark) {
            final_target[index] = final_target[block.successors[0].0];
        }
    }
    for edge in code.blocks.iter_mut().flat_map(|block| &mut block.successors) {
        edge.0 = final_target[edge.0];
    }
}

fn jump_cost(emitter: &mut Emitter) -> f32 {
    let size = emitter.target.pointer.size();
    let label = emitter.selector.global(size, TARGET);
    let jump = emitter.selector.node(Operator::Jump, size, &[label]);
    emitter.selector.cost(jump, Nonterminal::STATEMENT, 0).unwrap_or(0) as f32
}

/// What a branch costs if it jumps to successor `sense`, and the other `follows` or needs a jump too.
fn branch_cost(
    tests: &[Option<(Vec<Item>, u32)>; 2],
    successors: &[(usize, f32)],
    sense: usize,
    follows: bool,
    jump: f32,
) -> f32 {
    let Some((_, cost)) = tests[sense] else { return f32::INFINITY };
    let total = (successors[0].1 + successors[1].1).max(f32::MIN_POSITIVE);
    cost as f32 + if follows { 0.0 } else { jump * (0.1 + 0.9 * successors[1 - sense].1 / total) }
}

fn order(code: &Code, emitter: &mut Emitter) -> Vec<usize> {
    let count = code.blocks.len();
    // Blocks that were added on edges rank with the block that they come from.
    let mut rank = vec![None; count];
    rank[0] = Some(0);
    let (mut work, mut edges) = (vec![0], Vec::new());
    while let Some(from) = work.pop() {
        let block = &code.blocks[from];
        emitter.selector.goal = block.goal();
        let jump = jump_cost(emitter).max(1.0);
        for (edge, &(to, frequency)) in block.successors.iter().enumerate() {
            if rank[to].is_none() {
                rank[to] = Some(if to >= code.sourced { rank[from].unwrap_or(0) } else { to });
                work.push(to);
            }
            let saving = match &block.exit {
                CodeExit::Jump => block.frequency,
                CodeExit::Branch(tests) => {
                    let cost = |sense, follows| branch_cost(tests, &block.successors, sense, follows, jump);
                    (cost(0, false).min(cost(1, false)) - cost(1 - edge, true)) / jump * block.frequency
                        + frequency / 16.0
                }
                _ => continue,
            };
            // Of two edges that are worth the same, the forward one keeps the loop in one piece.
            edges.push((if to <= from && from < code.sourced { saving * 0.99 } else { saving }, from, to));
        }
    }
    edges.sort_by(|x, y| y.0.total_cmp(&x.0).then(x.1.cmp(&y.1)));

    // At either end of a chain, `other_end` has the block at the other.
    let (mut next, mut has_previous) = (vec![None; count], vec![false; count]);
    let mut other_end: Vec<usize> = (0..count).collect();
    for (saving, from, to) in edges {
        if saving >= 0.0 && to != 0 && next[from].is_none() && !has_previous[to] && other_end[from] != to {
            (next[from], has_previous[to]) = (Some(to), true);
            let (head, tail) = (other_end[from], other_end[to]);
            (other_end[head], other_end[tail]) = (tail, head);
        }
    }
    let chain = |head: usize| std::iter::successors(Some(head), |&block| next[block]);
    let mut heads: Vec<usize> =
        (0..count).filter(|&block| rank[block].is_some() && !has_previous[block]).collect();
    heads.sort_by_cached_key(|&head| {
        (head != 0, chain(head).all(|block| code.blocks[block].frequency < RARE), rank[head])
    });
    heads.into_iter().flat_map(chain).collect()
}
