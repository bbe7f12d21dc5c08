//! Sparse conditional constant propagation, after Wegman and Zadeck. Addresses of symbols and slots
//! count as constants.

use crate::analysis::{Homes, Users, homes};
use crate::context::Context;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tilecc_ir::*;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unseen,
    Leaf(Value),
    Varying,
}

struct Solver<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    homes: Homes,
    states: SecondaryMap<Value, State>,
    reached: SecondaryMap<Block, bool>,
    edges: FxHashSet<(Block, Block)>,
    /// Blocks to visit, for the first time or for the sake of their phis.
    blocks: std::collections::BTreeSet<Block>,
    changed: Vec<Value>,
}

/// The leaf that an instruction comes to, given the leaves that its operands are.
pub fn evaluate(
    function: &Function,
    context: &Context,
    inst: &Inst,
    ty: Type,
    leaf: impl Fn(Value) -> Value,
) -> Option<Inst> {
    let number = |value: Value| function.as_constant(leaf(value));
    let bits = match *inst {
        Inst::Unary(op, x) => fold::unary(op, ty, number(x)?)?,
        Inst::Convert(conversion, x) => fold::convert(conversion, function.ty(x), ty, number(x)?),
        Inst::Binary(op, x, y, _) => {
            let moved = |at: i64, by: u128| {
                Some(ty.signed(fold::binary(op, ty, at as u128 & ty.mask(), by)?) as i64)
                    .filter(|_| matches!(op, BinaryOp::Add | BinaryOp::Sub))
            };
            match (&function[leaf(x)], &function[leaf(y)]) {
                (&Inst::Const(left), &Inst::Const(right)) => fold::binary(op, function.ty(x), left, right)?,
                (&Inst::Global(symbol, at), &Inst::Const(by)) => {
                    return Some(Inst::Global(symbol, moved(at, by)?));
                }
                (&Inst::Local(slot, at), &Inst::Const(by)) => return Some(Inst::Local(slot, moved(at, by)?)),
                (left, right) if op == BinaryOp::Sub => distance(left, right)? as u128 & ty.mask(),
                _ => return None,
            }
        }
        Inst::Compare(condition, x, y) => match (&function[leaf(x)], &function[leaf(y)]) {
            (&Inst::Const(left), &Inst::Const(right)) => {
                fold::compare(condition, function.ty(x), left, right)
            }
            (left, right) => compare_addresses(function, context, condition, left, right)?,
        }
        .into(),
        Inst::Load(address, access) if !access.volatile && access.ty == ty => {
            let Inst::Global(symbol, offset) = function[leaf(address)] else { return None };
            return context.read_constant(symbol, offset, ty);
        }
        _ => return None,
    };
    Some(Inst::Const(bits))
}

/// The difference of two addresses in one object.
fn distance(left: &Inst, right: &Inst) -> Option<i64> {
    match (left, right) {
        (Inst::Global(one, x), Inst::Global(other, y)) if one == other => Some(x.wrapping_sub(*y)),
        (Inst::Local(one, x), Inst::Local(other, y)) if one == other => Some(x.wrapping_sub(*y)),
        _ => None,
    }
}

fn compare_addresses(
    function: &Function,
    context: &Context,
    condition: Condition,
    left: &Inst,
    right: &Inst,
) -> Option<bool> {
    // The offset, and the size of the object, which is not null. A function counts as one byte.
    let position = |leaf: &Inst| match *leaf {
        Inst::Local(slot, at) => Some((u64::try_from(at).ok()?, function.slots[slot].size)),
        Inst::Global(id, at) => {
            let symbol = context.symbol(id).filter(|symbol| symbol.linkage != Linkage::Weak)?;
            Some((
                u64::try_from(at).ok()?,
                symbol.data().map_or(symbol.function().is_some().into(), |data| data.size),
            ))
        }
        _ => None,
    };
    let is_valid = |leaf: &Inst| position(leaf).is_some_and(|(at, size)| at <= size);
    if let Some(distance) = distance(left, right) {
        let is_ordered = !condition.is_signed() && !condition.is_float() && is_valid(left) && is_valid(right);
        return (condition.is_equality() || is_ordered)
            .then(|| fold::compare(condition.signed(), Type::I64, (distance as u64).into(), 0));
    }
    let is_inside = |leaf: &Inst| {
        let may_merge = matches!(*leaf, Inst::Global(id, _) if context.symbol(id).is_some_and(|symbol| symbol.attributes.mergeable));
        position(leaf).is_some_and(|(at, size)| at < size) && !may_merge
    };
    let differ = (is_inside(left) && is_inside(right)) || (is_valid(left) && *right == Inst::Const(0));
    (differ && condition.is_equality()).then_some(condition == Condition::Ne)
}

/// Where a terminator goes if its operand is this constant.
pub fn destination(terminator: &Terminator, bits: u128) -> Option<Block> {
    match *terminator {
        Terminator::Branch { then, otherwise, .. } => Some(if bits != 0 { then } else { otherwise }),
        Terminator::Switch { ref cases, default, .. } => {
            Some(cases.iter().find(|case| case.0 == bits).map_or(default, |case| case.1))
        }
        _ => None,
    }
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let users = Users::new(function);
    let mut decides = FxHashMap::<Value, SmallVec<[Block; 1]>>::default();
    for (block, data) in &function.blocks {
        data.terminator
            .operand()
            .into_iter()
            .for_each(|operand| decides.entry(operand).or_default().push(block));
    }
    let mut solver = Solver {
        homes: homes(function),
        function,
        context,
        states: SecondaryMap::new(),
        reached: SecondaryMap::new(),
        edges: FxHashSet::default(),
        blocks: [Block::ENTRY].into(),
        changed: Vec::new(),
    };
    loop {
        if let Some(value) = solver.changed.pop() {
            for &user in users.of(value) {
                if solver.homes[user].is_some_and(|home| solver.reached[home]) {
                    solver.visit(user);
                }
            }
            for &block in decides.get(&value).into_iter().flatten() {
                if solver.reached[block] {
                    solver.leave(block);
                }
            }
        } else if let Some(block) = solver.blocks.pop_first() {
            solver.enter(block);
        } else {
            break;
        }
    }

    let Solver { states, .. } = solver;
    let mut changed = false;
    for (value, state) in states.iter() {
        if let State::Leaf(leaf) = *state {
            function.replace(value, leaf);
            changed = true;
        }
    }
    for block in function.blocks.keys() {
        let terminator = &function[block].terminator;
        let bits = terminator.operand().and_then(|operand| function.as_constant(function.resolve(operand)));
        if let Some(target) = bits.and_then(|bits| destination(terminator, bits)) {
            function[block].terminator = Terminator::Jump(target);
            changed = true;
        }
    }
    changed
}

impl Solver<'_> {
    fn state(&self, value: Value) -> State {
        match self.function[value] {
            Inst::Const(_) | Inst::Global(..) | Inst::Local(..) => State::Leaf(value),
            Inst::Param(_) | Inst::Undefined => State::Varying,
            _ => self.states[value],
        }
    }

    fn enter(&mut self, block: Block) {
        (0..self.function[block].phis.len()).for_each(|index| self.visit(self.function[block].phis[index]));
        if !std::mem::replace(&mut self.reached[block], true) {
            (0..self.function[block].insts.len())
                .for_each(|index| self.visit(self.function[block].insts[index]));
            self.leave(block);
        }
    }

    fn leave(&mut self, block: Block) {
        let terminator = &self.function[block].terminator;
        let only = match terminator.operand().map(|operand| self.state(operand)) {
            Some(State::Unseen) => return,
            Some(State::Leaf(leaf)) => {
                self.function.as_constant(leaf).and_then(|bits| destination(terminator, bits))
            }
            _ => None,
        };
        for next in only.map_or_else(|| terminator.successors(), |only| [only].into_iter().collect()) {
            if !self.function[next].phis.is_empty() && self.edges.insert((block, next)) || !self.reached[next]
            {
                self.blocks.insert(next);
            }
        }
    }

    fn visit(&mut self, value: Value) {
        if self.states[value] == State::Varying {
            return;
        }
        let state = match self.compute(value) {
            State::Leaf(_)
                if self.states[value] != State::Unseen && self.compute(value) != self.states[value] =>
            {
                State::Varying
            }
            state => state,
        };
        if state != State::Unseen && std::mem::replace(&mut self.states[value], state) != state {
            self.changed.push(value);
        }
    }

    fn compute(&mut self, value: Value) -> State {
        let Some(ty) = self.function.values[value].ty else { return State::Varying };
        let inst = &self.function[value];
        if let (Inst::Phi(entries), Some(block)) = (inst, self.homes[value]) {
            let mut met = State::Unseen;
            let mut undefined = false;
            for &(_, input) in entries.iter().filter(|entry| self.edges.contains(&(entry.0, block))) {
                match self.state(input) {
                    _ if self.function[input] == Inst::Undefined => undefined = true,
                    State::Unseen => {}
                    state if state != State::Varying && (met == State::Unseen || met == state) => met = state,
                    _ => return State::Varying,
                }
            }
            return if undefined && met == State::Unseen { State::Varying } else { met };
        }
        let (mut unseen, mut varying) = (false, !inst.is_pure() && !matches!(inst, Inst::Load(..)));
        inst.for_each_operand(|operand| {
            unseen |= self.state(operand) == State::Unseen;
            varying |= self.state(operand) == State::Varying;
        });
        if varying || unseen {
            return if varying { State::Varying } else { State::Unseen };
        }
        let leaf = |operand| if let State::Leaf(leaf) = self.state(operand) { leaf } else { operand };
        match evaluate(self.function, self.context, inst, ty, leaf) {
            Some(leaf) => State::Leaf(self.function.leaf(leaf, ty)),
            None => State::Varying,
        }
    }
}
