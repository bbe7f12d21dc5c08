//! Sends values to slots where very many are live at once.
//!
//! The back end takes time for each live value at each block, and no machine could keep so many at hand.
//! A value is taken to live from its definition to its last use, in the order of the blocks, or to the end
//! of a cycle that it enters. Wherever too many overlap, the one that ends last goes.

use crate::context::Context;
use crate::edit::demote_uses;
use std::collections::BTreeSet;
use tilecc_ir::*;

const MOST_LIVE: usize = 400;

pub fn run(function: &mut Function, _: &Context) -> bool {
    if function.size() <= MOST_LIVE {
        return false;
    }
    let (mut live, mut goes, mut any) = (BTreeSet::new(), SecondaryMap::<Value, bool>::new(), false);
    for (value, start, end) in spans(function) {
        while live.first().is_some_and(|&(end, _)| end <= start) {
            live.pop_first();
        }
        live.insert((end, value));
        if live.len() > MOST_LIVE
            && let Some((_, longest)) = live.pop_last()
        {
            (goes[longest], any) = (true, true);
        }
    }
    if any {
        demote_uses(function, |value, _| goes[value]);
    }
    any
}

/// Each value with its first and last position, in the order of the first.
fn spans(function: &Function) -> Vec<(Value, u32, u32)> {
    let (mut starts, mut exits, mut next) =
        (SecondaryMap::<Value, u32>::new(), SecondaryMap::<Block, u32>::new(), 0);
    let mut entries = exits.clone();
    for (block, data) in &function.blocks {
        entries[block] = next;
        data.values().zip(next + 1..).for_each(|(value, position)| starts[value] = position);
        next += (data.phis.len() + data.insts.len()) as u32 + 1;
        exits[block] = next;
    }
    // The stretches that backward edges span, merged.
    let backward = function.blocks.iter().flat_map(|(from, data)| {
        data.terminator.successors().into_iter().filter(move |&to| to <= from).map(move |to| (to, from))
    });
    let mut cycles: Vec<(u32, u32)> = backward.map(|(to, from)| (entries[to], exits[from])).collect();
    cycles.sort_unstable();
    cycles.dedup_by(|later, earlier| {
        let overlaps = later.0 < earlier.1;
        earlier.1 = if overlaps { earlier.1.max(later.1) } else { earlier.1 };
        overlaps
    });
    let mut ends = starts.clone();
    let mut note = |value: Value, position: u32| {
        let around = cycles.get(cycles.partition_point(|cycle| cycle.1 < position));
        let entered = around.filter(|cycle| (starts[value]..position).contains(&cycle.0));
        ends[value] = ends[value].max(entered.map_or(position, |cycle| cycle.1));
    };
    for (block, data) in &function.blocks {
        for &phi in &data.phis {
            function.phi_entries(phi).iter().for_each(|&(from, input)| note(input, exits[from]));
        }
        for &user in &data.insts {
            function[user].for_each_operand(|operand| note(operand, starts[user]));
        }
        data.terminator.operand().into_iter().for_each(|operand| note(operand, exits[block]));
    }
    let values = function.blocks.values().flat_map(BlockData::values);
    values.map(|value| (value, starts[value], ends[value])).filter(|span| span.1 < span.2).collect()
}
