//! A guess at how often each block runs in one call of its function.
//!
//! Each edge gets a weight from static hints: the programmer's, leading to a dead end or a cold call,
//! leaving a loop, testing for equality. Frequencies then flow forward. A loop multiplies what enters
//! it by a fixed count, or by more if it dispatches, and its exits share out exactly what entered.

use super::{Cfg, Loops};
use crate::{Block, Condition, Function, Inst, SecondaryMap, SymbolId, Terminator};
use smallvec::SmallVec;

const ITERATIONS: f32 = 16.0;
/// The weight of an edge out of a loop, or out of a cycle with several entries.
const EXIT: f32 = 0.1;
const LARGEST: f32 = 1e12;

pub struct Frequencies {
    blocks: SecondaryMap<Block, f32>,
    /// The share of each successor, in the order of `Cfg::successors`.
    shares: SecondaryMap<Block, SmallVec<[f32; 2]>>,
    iterations: SecondaryMap<super::Loop, f32>,
    /// On a cycle with several entries, which is no loop to the other analyses.
    is_tangled: SecondaryMap<Block, bool>,
}

impl Frequencies {
    pub fn new(
        function: &Function,
        cfg: &Cfg,
        loops: &Loops,
        is_cold: impl Fn(SymbolId) -> bool,
    ) -> Frequencies {
        let mut cold = SecondaryMap::<Block, bool>::new();
        for &block in cfg.order.iter().rev() {
            let calls_cold = function[block].insts.iter().any(|&value| {
                matches!(&function[value], Inst::Call(call) if function.direct_callee(call).is_some_and(&is_cold))
            });
            cold[block] = calls_cold
                || (!matches!(function[block].terminator, Terminator::Return(_))
                    && cfg.successors[block].iter().all(|&next| cold[next]));
        }
        let mut this = Frequencies {
            blocks: SecondaryMap::new(),
            shares: SecondaryMap::new(),
            iterations: SecondaryMap::with_default(ITERATIONS),
            is_tangled: SecondaryMap::new(),
        };
        for &block in &cfg.order {
            let weigh = |&next: &Block| {
                let weight = weight(function, loops, block, next);
                if cold[next] { weight / 500.0 } else { weight }
            };
            let weights: SmallVec<[f32; 2]> = cfg.successors[block].iter().map(weigh).collect();
            let total: f32 = weights.iter().sum();
            // The loop of an interpreter or a scanner comes to each of its cases.
            if let Some(id) = loops.innermost[block] {
                this.iterations[id] = this.iterations[id].max(weights.len() as f32);
            }
            this.shares[block] = weights.iter().map(|weight| weight / total).collect();
        }

        // For each loop, what leaves it when 1 enters its header once. Inner loops come first.
        let mut leaving = SecondaryMap::with_default(1.0f32);
        for (id, data) in &loops.loops {
            let mut total = 0.0;
            this.flow(cfg, loops, &leaving, &data.blocks, false, |to, amount| {
                total += if loops.contains(id, to) { 0.0 } else { amount };
            });
            leaving[id] = total.max(1e-9);
        }
        this.flow(cfg, loops, &leaving, &cfg.order, true, |_, _| {});
        this.repeat_tangles(cfg, loops);
        this
    }

    /// Takes all that lies between the ends of a backward edge that closes no loop to repeat.
    fn repeat_tangles(&mut self, cfg: &Cfg, loops: &Loops) {
        let (mut open, mut closing) = (0, SecondaryMap::<Block, u32>::new());
        for &block in cfg.order.iter().rev() {
            for &to in cfg.successors[block].iter().filter(|&&to| cfg.goes_back(block, to)) {
                if loops.headed_by(to).is_none_or(|id| !loops.contains(id, block)) {
                    (open, closing[to]) = (open + 1, closing[to] + 1);
                }
            }
            self.is_tangled[block] = open > 0;
            self.blocks[block] /= EXIT.powi(open.min(2) as i32);
            open -= closing[block];
        }
    }

    pub fn repeats(&self, loops: &Loops, block: Block) -> bool {
        self.is_tangled[block] || loops.depth(block) > 0
    }

    pub fn of(&self, block: Block) -> f32 {
        self.blocks[block]
    }

    pub fn of_edge(&self, cfg: &Cfg, from: Block, to: Block) -> f32 {
        let successors = &cfg.successors[from];
        // More than two successors are sorted.
        let index = match successors.len() {
            ..=2 => successors.iter().position(|&next| next == to),
            _ => successors.binary_search(&to).ok(),
        };
        index.map_or(0.0, |index| self.blocks[from] * self.shares[from][index])
    }

    /// Sends 1 into the first block of a region, and reports what each forward edge carries.
    fn flow(
        &mut self,
        cfg: &Cfg,
        loops: &Loops,
        leaving: &SecondaryMap<super::Loop, f32>,
        region: &[Block],
        whole: bool,
        mut report: impl FnMut(Block, f32),
    ) {
        let outer_depth = if whole { 0 } else { loops.depth(region[0]) };
        region.iter().for_each(|&block| self.blocks[block] = 0.0);
        self.blocks[region[0]] = 1.0;
        for &block in region {
            if let Some(id) = loops.headed_by(block).filter(|_| loops.depth(block) > outer_depth) {
                self.blocks[block] = (self.blocks[block] * self.iterations[id]).min(LARGEST);
            }
            for (&next, share) in cfg.successors[block].iter().zip(&self.shares[block]) {
                let left = loops.around(block).take_while(|&id| loops.loops[id].depth > outer_depth);
                let left = left.take_while(|&id| !loops.contains(id, next));
                let amount = left.fold(self.blocks[block] * share, |amount, id| {
                    amount / (self.iterations[id] * leaving[id])
                });
                report(next, amount);
                if !cfg.goes_back(block, next) {
                    self.blocks[next] += amount;
                }
            }
        }
    }
}

fn weight(function: &Function, loops: &Loops, from: Block, to: Block) -> f32 {
    let leaves_loop = loops.innermost[from].is_some_and(|id| !loops.contains(id, to));
    let mut weight = if leaves_loop { EXIT } else { 1.0 };
    match function[from].terminator {
        Terminator::Branch { then, likely: Some(likely), .. } => {
            return if (to == then) == likely { 1.0 } else { 0.02 };
        }
        Terminator::Branch { condition, then, .. } => {
            let usually = match function[condition] {
                Inst::Compare(Condition::Eq | Condition::FEq, ..) => Some(false),
                Inst::Compare(Condition::Ne | Condition::FNe, ..) => Some(true),
                Inst::Compare(Condition::SLt | Condition::SLe, _, y)
                    if function.as_constant(y) == Some(0) =>
                {
                    Some(false)
                }
                Inst::Compare(Condition::SGt | Condition::SGe, _, y)
                    if function.as_constant(y) == Some(0) =>
                {
                    Some(true)
                }
                _ => None,
            };
            if usually == Some(to != then) {
                weight *= 0.55;
            }
        }
        _ => {}
    }
    // A guard in front of a loop usually lets it run.
    let next = if let Terminator::Jump(next) = function[to].terminator { next } else { to };
    let enters = |block| loops.headed_by(block).is_some_and(|id| !loops.contains(id, from));
    if !leaves_loop && (enters(to) || enters(next)) {
        weight *= 2.0;
    }
    weight
}
