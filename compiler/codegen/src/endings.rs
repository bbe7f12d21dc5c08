//! Shares the last instructions of blocks that are compiled for size and go on to the same place.
//!
//! The blocks that jump to one target, or that return, are sorted by their last instruction. Those that
//! agree hand their common ending to a new block, which is then a target in its turn.
//!
//! A block may be cut inside a template, so this is done only where a jump changes no register or flag.

use crate::code::{Code, CodeBlock, CodeExit};
use std::collections::BTreeMap;
use tilecc_machine::facts::{Known, Location};
use tilecc_machine::isa::Isa;
use tilecc_syntax::{Instruction, Item};

/// A jump that only a return's ending needs must save this many bytes, with each short form counted.
const LEAST_RETURN_BYTES: usize = 6;

/// Whether the code of a jump leaves all but the program counter and the stack pointer alone.
pub fn is_harmless(jump: &[Item], isa: &Isa) -> bool {
    let is_harmless = |item: &Item| {
        let Item::Instruction(Instruction { operation, operands }) = item else { return true };
        let is_stack = |place: &Location| isa.stack_pointer.map(Location::Register) == Some(*place);
        let facts = isa.facts(*operation, &vec![Known::Distance(8); operands.len()]);
        facts.is_some_and(|facts| facts.writes.iter().all(is_stack))
    };
    jump.iter().all(is_harmless)
}

pub fn share(code: &mut Code, isa: &Isa) {
    let mut sources = BTreeMap::<Option<usize>, Vec<usize>>::new();
    for (index, block) in code.blocks.iter().enumerate().filter(|entry| entry.1.for_size) {
        match block.exit {
            CodeExit::Jump => sources.entry(Some(block.successors[0].0)).or_default().push(index),
            CodeExit::None => sources.entry(None).or_default().push(index),
            _ => {}
        }
    }
    let mut work: Vec<Vec<usize>> = sources.into_values().filter(|group| group.len() > 1).collect();
    while let Some(group) = work.pop() {
        let returns = matches!(code.blocks[group[0]].exit, CodeExit::None);
        let least = if returns { LEAST_RETURN_BYTES } else { 1 };
        let mut classes = rustc_hash::FxHashMap::<Vec<_>, Vec<usize>>::default();
        for block in group {
            let key = shortest_ending(&code.blocks[block].items, least, isa);
            key.into_iter().for_each(|key| classes.entry(key).or_default().push(block));
        }
        let mut classes: Vec<Vec<usize>> = classes.into_values().filter(|class| class.len() > 1).collect();
        classes.sort_unstable();
        for class in classes {
            hand_over(code, &class);
            work.push(class);
        }
    }
}

/// The instructions that a block may be cut before, from the last one back, with their indexes.
fn backwards(items: &[Item]) -> impl Iterator<Item = (usize, &Instruction)> {
    // A macro's expansion is printed as its call, so it stays whole.
    let end_of_barrier = |(index, item): (usize, &Item)| match *item {
        Item::Label(_) | Item::Text { .. } => Some(index + 1),
        Item::Macro { items, .. } => Some(index + 1 + items as usize),
        _ => None,
    };
    let start = items.iter().enumerate().filter_map(end_of_barrier).max().unwrap_or(0);
    items.iter().enumerate().skip(start).rev().filter_map(|(index, item)| match item {
        Item::Instruction(instruction) => Some((index, instruction)),
        _ => None,
    })
}

/// The last instructions of a block that take at least this many bytes.
fn shortest_ending(items: &[Item], least: usize, isa: &Isa) -> Option<Vec<Instruction>> {
    let (mut ending, mut bytes) = (Vec::new(), 0);
    for (_, instruction) in backwards(items) {
        bytes += usize::from(isa.operation(instruction.operation).forms[0].size);
        ending.push(instruction.clone());
        if bytes >= least {
            return Some(ending);
        }
    }
    None
}

/// Moves all that the blocks end with alike to a new block, and has them jump to it.
fn hand_over(code: &mut Code, class: &[usize]) {
    let model = &code.blocks[class[0]].items;
    let common = |&block: &usize| {
        backwards(model).zip(backwards(&code.blocks[block].items)).take_while(|(x, y)| x.1 == y.1).count()
    };
    let length = class[1..].iter().map(common).min().unwrap_or(0);
    let (next, mut shared) = (code.blocks.len(), CodeBlock { for_size: true, ..CodeBlock::default() });
    for &index in class {
        let block = &mut code.blocks[index];
        let cut = backwards(&block.items).take(length).last().map_or(block.items.len(), |last| last.0);
        let line =
            block.items[..cut].iter().rfind(|item| matches!(item, Item::Line { line: 1.., .. })).cloned();
        shared.items = line.into_iter().chain(block.items.drain(cut..)).collect();
        shared.exit = std::mem::replace(&mut block.exit, CodeExit::Jump);
        shared.successors = std::mem::replace(&mut block.successors, vec![(next, block.frequency)]);
        shared.frequency += block.frequency;
    }
    shared.successors.iter_mut().for_each(|edge| edge.1 = shared.frequency);
    code.blocks.push(shared);
}
