//! The range of each integer, at each point.
//!
//! A walk down the dominator tree computes ranges from those of the operands, narrowed by the branches
//! that lead there. The phis of loops start from what enters and are widened until a walk confirms
//! them. Each later walk narrows them again, and its visitor sees sound facts.

use super::interval::{ANY_ORDER, Range, decide, is_tracked, orders};
use super::{Shape, as_offset};
use crate::context::Context;
use crate::program::bounds::{Subject, element_of};
use rustc_hash::FxHashMap;
use tilecc_ir::*;

/// After this many walks, the phis of loops are taken to hold anything.
const MOST_WALKS: usize = 7;

pub struct Ranges<'a> {
    shape: &'a Shape,
    context: &'a Context<'a>,
    current: SecondaryMap<Value, Range>,
    phis: SecondaryMap<Value, PhiState>,
    /// The orders that pairs of values can be in here.
    relations: FxHashMap<(Value, Value), u8>,
    undo: Vec<(Block, Undo)>,
    mode: Mode,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Widening,
    GivingUp,
    Narrowing,
}

#[derive(Clone, Copy)]
struct PhiState {
    range: Range,
    /// What has come along forward edges in this walk, and along back edges in the last.
    forward: Range,
    back: Range,
}

enum Undo {
    Range(Value, Range),
    Relation((Value, Value), u8),
}

/// A place in a walk: just after a value's range is computed, or at a block's terminator.
#[derive(Clone, Copy)]
pub enum Point {
    Value(Value),
    End,
}

/// The comparison of integers that holds along an edge.
pub fn edge_condition(function: &Function, from: Block, to: Block) -> Option<(Condition, Value, Value)> {
    let Terminator::Branch { condition, then, otherwise, .. } = function[from].terminator else {
        return None;
    };
    match function[condition] {
        Inst::Compare(condition, x, y) if !condition.is_float() && then != otherwise => {
            Some((if to == then { condition } else { condition.negated()? }, x, y))
        }
        _ => None,
    }
}

impl<'a> Ranges<'a> {
    pub fn new(function: &Function, shape: &'a Shape, context: &'a Context<'a>) -> Ranges<'a> {
        let empty = PhiState { range: Range::EMPTY, forward: Range::EMPTY, back: Range::EMPTY };
        let mut this = Ranges {
            shape,
            context,
            current: SecondaryMap::with_default(Range::EMPTY),
            phis: SecondaryMap::with_default(empty),
            relations: FxHashMap::default(),
            undo: Vec::new(),
            mode: Mode::Widening,
        };
        this.current.resize(function.values.len());
        for (value, data) in &function.values {
            this.current[value] = match (&data.inst, data.ty) {
                (&Inst::Const(bits), Some(ty)) if is_tracked(ty) => Range::exactly(ty, bits),
                (&Inst::Param(index), Some(ty)) => {
                    context.bounds(context.this.map(|id| Subject::Parameter(id, index)), ty)
                }
                (_, ty) => Range::full(ty.unwrap_or(Type::I64)),
            };
        }
        let is_header = |&&block: &&Block| {
            shape.cfg.predecessors[block].iter().any(|&from| shape.cfg.goes_back(from, block))
        };
        let cyclic: Vec<Value> = shape
            .cfg
            .order
            .iter()
            .filter(is_header)
            .flat_map(|&block| function[block].phis.clone())
            .collect();
        for walks in 1.. {
            if walks > MOST_WALKS {
                this.mode = Mode::GivingUp;
            }
            if !cyclic.is_empty() {
                this.walk(function, |_, _, _| {});
            }
            let is_settled =
                |&phi: &Value| this.phis[phi].range.join(this.phis[phi].back) == this.phis[phi].range;
            if this.mode == Mode::GivingUp || cyclic.iter().all(is_settled) {
                break;
            }
        }
        this.mode = Mode::Narrowing;
        this
    }

    pub fn of(&self, value: Value) -> Range {
        self.current[value]
    }

    /// Whether a comparison is known to hold here, or known not to.
    pub fn decide(&self, function: &Function, condition: Condition, x: Value, y: Value) -> Option<bool> {
        let (condition, x, y) = if x <= y { (condition, x, y) } else { (condition.swapped(), y, x) };
        let possible = self.relations.get(&(x, y)).copied().unwrap_or(ANY_ORDER);
        decide(condition, function.ty(x), self.of(x), self.of(y), possible)
    }

    pub fn walk(&mut self, function: &Function, mut visit: impl FnMut(&Ranges, Block, Point)) {
        let Shape { cfg, dominators, .. } = self.shape;
        for &block in &dominators.preorder {
            while let Some((_, undo)) = self.undo.pop_if(|entry| !dominators.dominates(entry.0, block)) {
                self.revert(undo);
            }
            if let [from] = cfg.predecessors[block][..] {
                self.assume_edge(function, from, block);
            }
            let is_header = cfg.predecessors[block].iter().any(|&from| cfg.goes_back(from, block));
            for value in function[block].values() {
                if let Some(ty) = function.values[value].ty.filter(|&ty| is_tracked(ty)) {
                    self.current[value] = match function[value] {
                        Inst::Phi(_) => self.settle_phi(value, ty, is_header),
                        _ => self.compute(function, value, ty),
                    };
                }
                visit(self, block, Point::Value(value));
            }
            visit(self, block, Point::End);
            for &next in cfg.successors[block].iter().filter(|&&next| !function[next].phis.is_empty()) {
                let mark = self.undo.len();
                self.assume_edge(function, block, next);
                for &phi in &function[next].phis {
                    // Finding one's own entry among very many would take quadratic time.
                    let input = (function.phi_entries(phi).len() <= 256)
                        .then(|| function.phi_input(phi, block))
                        .flatten();
                    let range = input.map_or(Range::full(function.ty(phi)), |input| self.of(input));
                    let state = &mut self.phis[phi];
                    let side = if cfg.goes_back(block, next) { &mut state.back } else { &mut state.forward };
                    *side = side.join(range);
                }
                self.revert_to(mark);
            }
        }
        self.revert_to(0);
    }

    fn revert_to(&mut self, mark: usize) {
        while let Some((_, undo)) = (self.undo.len() > mark).then(|| self.undo.pop()).flatten() {
            self.revert(undo);
        }
    }

    fn revert(&mut self, undo: Undo) {
        match undo {
            Undo::Range(value, range) => self.current[value] = range,
            Undo::Relation(pair, possible) => _ = self.relations.insert(pair, possible),
        }
    }

    fn settle_phi(&mut self, phi: Value, ty: Type, is_header: bool) -> Range {
        let PhiState { range, forward, back } = self.phis[phi];
        let range = match self.mode {
            _ if !is_header => forward,
            Mode::Widening => range.join(forward).widen(back, ty),
            Mode::GivingUp => Range::full(ty),
            Mode::Narrowing => range.meet(forward.join(back), ty),
        };
        self.phis[phi] = PhiState { range, forward: Range::EMPTY, back: Range::EMPTY };
        range
    }

    fn assume_edge(&mut self, function: &Function, from: Block, to: Block) {
        if let Terminator::Switch { value, ref cases, default } = function[from].terminator
            && to != default
            && cases.len() <= 64
            && is_tracked(function.ty(value))
        {
            let own = cases
                .iter()
                .filter(|case| case.1 == to)
                .map(|case| Range::exactly(function.ty(value), case.0));
            return self.narrow(function, to, value, own.fold(Range::EMPTY, Range::join), 0);
        }
        let Some((condition, x, y)) = edge_condition(function, from, to) else { return };
        let (ty, left, right) = (function.ty(x), self.of(x), self.of(y));
        if is_tracked(ty) {
            self.narrow(function, to, x, left.given(condition, right, ty), 0);
            self.narrow(function, to, y, right.given(condition.swapped(), left, ty), 0);
        }
        if function.as_constant(y).is_none() || condition == Condition::Ne {
            let (condition, pair) = if x <= y { (condition, (x, y)) } else { (condition.swapped(), (y, x)) };
            let possible = self.relations.entry(pair).or_insert(ANY_ORDER);
            self.undo.push((to, Undo::Relation(pair, *possible)));
            *possible &= orders(condition);
        }
    }

    /// Narrows a value for the blocks that one dominates, and with it what it was made from.
    fn narrow(&mut self, function: &Function, block: Block, value: Value, range: Range, depth: u32) {
        let (ty, old) = (function.ty(value), self.of(value));
        let range = old.meet(range, ty);
        if range == old || function.as_constant(value).is_some() {
            return;
        }
        self.undo.push((block, Undo::Range(value, old)));
        self.current[value] = range;
        let (source, implied) = match (as_offset(function, value), &function[value]) {
            _ if depth == 2 || range.is_empty() => return,
            (Some((base, amount, _)), _) => {
                (base, Range::binary(BinaryOp::Sub, ty, range, Range::exactly(ty, amount), Wrap::ANY))
            }
            (_, &Inst::Convert(conversion @ (Conversion::ZeroExtend | Conversion::SignExtend), x)) => {
                let (low, high) = range.bounds(conversion == Conversion::SignExtend);
                (x, Range::wrapping(function.ty(x), low, high))
            }
            _ => return,
        };
        self.narrow(function, block, source, implied, depth + 1);
    }

    fn compute(&self, function: &Function, value: Value, ty: Type) -> Range {
        let (inst, full) = (&function[value], Range::full(ty));
        let between = |(low, high)| Range::wrapping(ty, low, high);
        match *inst {
            Inst::Binary(op, x, y, wrap) if !op.doubles() && is_tracked(function.ty(y)) => {
                let (left, right) = (self.of(x), self.of(y));
                if left.is_empty() || right.is_empty() {
                    return Range::EMPTY;
                }
                let mut range = Range::binary(op, ty, left, right, wrap);
                if op == BinaryOp::Sub
                    && (wrap.no_signed || right.is_non_negative())
                    && !self.relations.is_empty()
                {
                    let least = [(Condition::SGt, 1), (Condition::SGe, 0)]
                        .into_iter()
                        .find(|test| self.decide(function, test.0, x, y) == Some(true));
                    range =
                        least.map_or(range, |test| range.meet(between((test.1, full.bounds(true).1)), ty));
                }
                if range.is_empty() { full } else { range }
            }
            Inst::Compare(..) => between((0, 1)),
            Inst::Unary(_, x) | Inst::Convert(_, x) if self.of(x).is_empty() => Range::EMPTY,
            Inst::Unary(UnaryOp::Neg, x) => {
                Range::binary(BinaryOp::Sub, ty, between((0, 0)), self.of(x), Wrap::ANY)
            }
            Inst::Unary(UnaryOp::Not, x) => {
                Range::binary(BinaryOp::Sub, ty, between((-1, -1)), self.of(x), Wrap::ANY)
            }
            Inst::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::CountOnes, _) => {
                between((0, ty.bits().into()))
            }
            Inst::Convert(conversion, x) if is_tracked(function.ty(x)) => match conversion {
                Conversion::ZeroExtend => between(self.of(x).bounds(false)),
                Conversion::SignExtend => between(self.of(x).bounds(true)),
                Conversion::Truncate => {
                    between(self.of(x).bounds(true)).meet(between(self.of(x).bounds(false)), ty)
                }
                _ => full,
            },
            Inst::Select(_, x, y) => self.of(x).join(self.of(y)),
            Inst::Load(_, access) if access.ty < ty => between(Range::full(access.ty).bounds(access.signed)),
            Inst::Load(address, access) if !access.volatile => {
                self.context.bounds(element_of(function, address, ty).map(Subject::Contents), ty)
            }
            Inst::Call(ref call) => {
                self.context.bounds(function.direct_callee(call).map(Subject::Contents), ty)
            }
            _ => full,
        }
    }
}
