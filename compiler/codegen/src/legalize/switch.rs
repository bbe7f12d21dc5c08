//! Switches: a table for each dense run of cases, and a binary search between the runs.

use super::{Rewriter, Shape};
use rustc_hash::FxHashMap;
use tilecc_ir::*;
use tilecc_machine::grammar::{Goal, Operator};

/// Up to this many ranges are tested one after the other.
const LONGEST_CHAIN: usize = 3;

/// Consecutive values with one target.
#[derive(Clone, Copy)]
struct Range {
    low: u128,
    high: u128,
    target: Block,
}

struct Search {
    value: Value,
    /// `None` if the value is always one of the cases.
    default: Option<Block>,
    /// The most entries that a table may have for each range in it; 0 without indirect jumps.
    sparseness: u128,
}

impl Rewriter<'_> {
    pub fn lower_switch(&mut self, block: Block) {
        let Terminator::Switch { value, ref cases, default } = self.function[block].terminator else {
            return;
        };
        let (mut cases, ty) = (cases.clone(), self.ty(value));
        let falls_nowhere = self.function[default].insts.is_empty()
            && self.function[default].terminator == Terminator::Unreachable;

        // A block of its own on each edge keeps the phis as they are, however many tests lead there.
        let mut edges = FxHashMap::default();
        let mut edge = |this: &mut Self, target: Block| match this.function[target].phis.is_empty() {
            true => target,
            false => *edges.entry(target).or_insert_with(|| {
                let middle = this
                    .blocks
                    .push(BlockData { terminator: Terminator::Jump(target), ..BlockData::default() });
                this.rename_predecessor(target, block, middle);
                middle
            }),
        };
        cases.retain(|case| case.1 != default);
        cases.iter_mut().for_each(|case| case.1 = edge(self, case.1));
        let default = edge(self, default);

        // Cases around zero become neighbours once the lowest is subtracted.
        let lowest = cases.iter().map(|case| ty.signed(case.0)).min().unwrap_or(0);
        let shift = if lowest < 0 && lowest > -(1 << (ty.bits() - 2)) { lowest as u128 } else { 0 };
        let mut value = self.binary_constant(BinaryOp::Sub, value, shift);
        if self.target.widens(ty) {
            let word = self.target.word;
            value = self.resize(value, word, false);
        }
        cases.iter_mut().for_each(|case| case.0 = case.0.wrapping_sub(shift) & ty.mask());
        cases.sort_unstable();
        let mut ranges: Vec<Range> = Vec::new();
        for (case, target) in cases {
            match ranges.last_mut() {
                Some(last) if last.high + 1 == case && last.target == target => last.high = case,
                _ => ranges.push(Range { low: case, high: case, target }),
            }
        }
        let pointer = self.target.pointer;
        let sparseness =
            match self.oracle.price(Shape::Node(Operator::Jump, pointer, &[Shape::Variable(pointer)])) {
                None => 0,
                Some(_) if self.oracle.selector.goal == Goal::Speed => 8,
                Some(_) => 24 / u128::from(pointer.size() + 4),
            };
        let default = Some(default).filter(|_| !falls_nowhere || ranges.is_empty());
        self.search(&Search { value, default, sparseness }, &ranges, (0, ty.mask()));
    }

    /// Ends the current block with the tests for a value that lies within `bounds`.
    fn search(&mut self, search: &Search, ranges: &[Range], bounds: (u128, u128)) {
        let dense = |ranges: &[Range]| {
            ranges.len() > LONGEST_CHAIN + 1
                && (ranges[ranges.len() - 1].high - ranges[0].low) / (ranges.len() as u128)
                    < search.sparseness
        };
        if dense(ranges) {
            return self.table(search, ranges, bounds);
        }
        if ranges.len() <= LONGEST_CHAIN {
            let (tested, last) = match (search.default, ranges.split_last()) {
                (None, Some((last, rest))) => (rest, last.target),
                (default, _) => (ranges, default.unwrap_or(self.block)),
            };
            for range in tested {
                let next = self.add_block();
                self.test_range(search.value, *range, bounds, next);
                self.block = next;
            }
            return self.jump(last);
        }
        // The widest gap in the middle half, so that dense runs stay whole and the depth logarithmic.
        let (count, gap) =
            (ranges.len(), |index: usize| (ranges[index].low - ranges[index - 1].high).ilog2());
        let middle = (count.div_ceil(4)..=count * 3 / 4)
            .max_by_key(|&index| (gap(index), count - index.abs_diff(count / 2)))
            .unwrap_or(1);
        let (below, above, pivot) = (self.add_block(), self.add_block(), ranges[middle].low);
        self.test(Condition::ULt, search.value, pivot, below, above);
        self.block = below;
        self.search(search, &ranges[..middle], (bounds.0, pivot - 1));
        self.block = above;
        self.search(search, &ranges[middle..], (pivot, bounds.1));
    }

    fn table(&mut self, search: &Search, ranges: &[Range], bounds: (u128, u128)) {
        // A few entries at the start cost less than a subtraction.
        let low = if ranges[0].low <= 4 { 0 } else { ranges[0].low };
        let high = ranges[ranges.len() - 1].high;
        let mut targets = vec![search.default.unwrap_or(ranges[0].target); (high - low) as usize + 1];
        for range in ranges {
            targets[(range.low - low) as usize..=(range.high - low) as usize].fill(range.target);
        }
        let index = self.binary_constant(BinaryOp::Sub, search.value, low);
        if let Some(default) = search.default.filter(|_| bounds.0 < low || bounds.1 > high) {
            let inside = self.add_block();
            self.test(Condition::ULe, index, high - low, inside, default);
            self.block = inside;
        }
        let pointer = self.target.pointer;
        let index = self.resize(index, pointer, false);
        let index = self.binary_constant(BinaryOp::Mul, index, pointer.size().into());
        self.terminate(Terminator::Table { index, targets });
    }

    fn test_range(
        &mut self,
        value: Value,
        Range { low, high, target }: Range,
        bounds: (u128, u128),
        otherwise: Block,
    ) {
        match (low == bounds.0, high == bounds.1) {
            _ if low == high => self.test(Condition::Eq, value, low, target, otherwise),
            (true, _) => self.test(Condition::ULe, value, high, target, otherwise),
            (_, true) => self.test(Condition::UGe, value, low, target, otherwise),
            _ => {
                let distance = self.binary_constant(BinaryOp::Sub, value, low);
                self.test(Condition::ULe, distance, high - low, target, otherwise);
            }
        }
    }

    fn test(&mut self, condition: Condition, value: Value, bound: u128, then: Block, otherwise: Block) {
        let (ty, word) = (self.ty(value), self.target.word);
        let bound = self.constant(ty, bound);
        let holds = self.compare(condition, value, bound, word);
        self.branch(holds, then, otherwise);
    }
}
