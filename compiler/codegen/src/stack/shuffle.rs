//! Turns one layout into another: a parallel move, with the top of the stack as its only temporary.

use super::layout::{Entry, Layout};
use crate::trees::Variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Pushes a copy of the entry at this index, which lies so many entries below the top.
    Read {
        index: usize,
        depth: usize,
    },
    /// Pops into the entry at this index.
    Store(usize),
    Drop(usize),
    /// Pushes entries of any value.
    Pad(usize),
}

impl Move {
    /// In instructions of a machine with no more than loads and stores relative to its stack pointer.
    pub fn cost(&self) -> u32 {
        match *self {
            Move::Read { depth: 0, .. } => 2,
            Move::Read { .. } | Move::Store(_) => 4,
            Move::Drop(count) | Move::Pad(count) => count.min(4) as u32,
        }
    }
}

pub fn moves(from: &Layout, to: &Layout, is_live: impl Fn(Variable) -> bool) -> Vec<Move> {
    let wanted = |index: usize| match to.entries[index] {
        Entry::Variable(variable)
            if from.entries.get(index).and_then(|entry| entry.value()) != Some(variable)
                && is_live(variable) =>
        {
            Some((index, from.find(variable)?))
        }
        _ => None,
    };
    // Each is a destination and its source. No entry is the source of two.
    let mut pending: Vec<(usize, usize)> = (0..to.height()).filter_map(wanted).collect();
    let (mut moves, mut height) = (Vec::new(), from.height());
    let read = |moves: &mut Vec<Move>, index: usize, height: usize| {
        moves.push(Move::Read { index, depth: height - 1 - index })
    };
    let resize =
        |moves: &mut Vec<Move>, height: &mut usize, wanted: usize| match std::mem::replace(height, wanted) {
            old if old > wanted => moves.push(Move::Drop(old - wanted)),
            old if old < wanted => moves.push(Move::Pad(wanted - old)),
            _ => {}
        };

    // Unused entries on top give way to a variable that belongs there.
    let busy = |index: usize| {
        pending.iter().any(|entry| entry.1 == index)
            || (index < to.height() && to.entries[index].is_needed(&is_live) && wanted(index).is_none())
    };
    let mut used = height;
    while used > 0 && !busy(used - 1) && used + 3 > height {
        used -= 1;
    }
    if pending.iter().any(|entry| entry.0 == used) && used < height {
        resize(&mut moves, &mut height, used);
    }
    while let Some(at) = pending.iter().position(|entry| entry.0 >= height) {
        let (index, source) = pending.remove(at);
        resize(&mut moves, &mut height, index);
        read(&mut moves, source, height);
        height += 1;
    }

    while !pending.is_empty() {
        let is_free = |index: usize| pending.iter().all(|entry| entry.1 != index);
        let top = (0..pending.len()).max_by_key(|&at| pending[at].1).unwrap_or(0);
        let (index, source) = pending[top];
        if source >= to.height() && is_free(index) && height - source <= 4 {
            resize(&mut moves, &mut height, source + 1);
            moves.push(Move::Store(index));
            height -= 1;
            pending.remove(top);
        } else if let Some(at) = (0..pending.len()).rfind(|&at| is_free(pending[at].0)) {
            let (index, source) = pending.remove(at);
            read(&mut moves, source, height);
            moves.push(Move::Store(index));
        } else {
            // Only cycles are left. One of their values waits on top.
            read(&mut moves, source, height);
            pending[top].1 = height;
            height += 1;
        }
    }
    resize(&mut moves, &mut height, to.height());
    moves
}

#[cfg(test)]
mod tests {
    use super::*;
    use tilecc_ir::EntityRef;

    #[test]
    fn moves_reach_any_layout() {
        let mut seed = 7u64;
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) as usize % limit
        };
        for _ in 0..20_000 {
            let count = below(6);
            let [from, to] = [(); 2].map(|()| {
                let mut entries = vec![Entry::Dead; below(5)];
                (0..count).for_each(|index| {
                    entries.insert(below(entries.len() + 1), Entry::Variable(Variable::new(index)))
                });
                Layout { entries }
            });
            let mut stack = from.entries.clone();
            for step in moves(&from, &to, |_| true) {
                match step {
                    Move::Read { index, depth } => {
                        assert_eq!(index + depth + 1, stack.len());
                        stack.push(stack[index]);
                    }
                    Move::Store(index) => stack[index] = stack.pop().unwrap(),
                    Move::Drop(count) => stack.truncate(stack.len() - count),
                    Move::Pad(count) => stack.resize(stack.len() + count, Entry::Dead),
                }
            }
            assert_eq!(stack.len(), to.height());
            assert!(
                stack.iter().zip(&to.entries).all(|(got, wanted)| *wanted == Entry::Dead || got == wanted),
                "{from:?} {to:?}"
            );
        }
    }
}
