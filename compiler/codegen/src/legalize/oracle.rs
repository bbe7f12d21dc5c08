//! What is legal on the machine, and the cheapest way to what is not.
//!
//! An operation is *direct* if the grammar covers it with its operands and result in the frame, where
//! any value can be. A strategy is priced by applying it to a scratch function and pricing what it
//! wrote. Where that leads back to an operation being planned, only its direct cost counts, and
//! what was found under that restriction is not remembered.

use super::Rewriter;
use super::strategies::{Operation, STRATEGIES};
use crate::select::{Operand, Selector, TileId};
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use tilecc_ir::*;
use tilecc_machine::grammar::{Goal, Kind, Nonterminal, Operator};

pub struct Oracle {
    pub target: Target,
    pub selector: Selector,
    direct: FxHashMap<(Goal, Query), Option<u32>>,
    plans: FxHashMap<(Goal, Query), Option<Plan>>,
    /// The operations being planned, and the index of the first that was met again.
    planning: Vec<Query>,
    met_again: usize,
}

/// An operator on operands of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub operator: Operator,
    /// Of the left operand.
    pub ty: Type,
    pub result: Type,
    /// The right operand, if it is a constant.
    pub constant: Option<u128>,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub cost: u32,
    /// An index into `STRATEGIES`; `None` to leave the operation as it is.
    pub strategy: Option<usize>,
}

/// A tree to ask about.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Variable(Type),
    Constant(Type, u128),
    Global,
    Local,
    Node(Operator, Type, &'a [Shape<'a>]),
}

impl Query {
    pub fn new(operator: Operator, ty: Type, constant: Option<u128>) -> Query {
        let doubles = matches!(operator, Operator::Binary(op) if op.doubles());
        Query { operator, ty, result: ty.double().filter(|_| doubles).unwrap_or(ty), constant }
    }

    pub fn conversion(conversion: Conversion, from: Type, to: Type) -> Query {
        Query { operator: Operator::Convert(conversion, from.size()), ty: from, result: to, constant: None }
    }

    /// `None` for an instruction that is no arithmetic.
    pub fn of(function: &Function, value: Value) -> Option<Query> {
        let with = |operator, x, y| Query::new(operator, function.ty(x), function.as_constant(y));
        Some(match function[value] {
            Inst::Unary(op, x) => Query::new(Operator::Unary(op), function.ty(x), None),
            Inst::Binary(op, x, y, _) => with(Operator::Binary(op), x, y),
            Inst::Compare(condition, x, y) => with(Operator::Set(condition), x, y),
            Inst::Convert(conversion, x) => Query::conversion(conversion, function.ty(x), function.ty(value)),
            _ => return None,
        })
    }

    pub fn is_float(&self) -> bool {
        match self.operator {
            Operator::Unary(op) => op == UnaryOp::FNeg,
            Operator::Binary(op) => op.is_float(),
            Operator::Set(condition) | Operator::Branch(condition) => condition.is_float(),
            Operator::Convert(conversion, _) => conversion.is_float(),
            _ => false,
        }
    }

    pub fn spell(&self) -> String {
        self.operator.spell(self.result.size())
    }
}

/// The tests that decide the same branch: each a condition, its constant, and whether it is the opposite.
pub fn branch_variants(
    condition: Condition,
    ty: Type,
    constant: Option<u128>,
) -> SmallVec<[(Condition, Option<u128>, bool); 6]> {
    use Condition::*;
    let mut variants: SmallVec<[_; 6]> = smallvec![(condition, constant, false)];
    if let Some(bits) = constant {
        let lowest = if condition.is_signed() { ty.sign_bit() } else { 0 };
        let (end, step) = if matches!(condition.unsigned(), ULt | UGe) {
            (lowest, u128::MAX)
        } else {
            (lowest ^ ty.mask(), 1)
        };
        if let Some(other) = condition.other_strictness().filter(|_| bits != end) {
            variants.push((other, Some(bits.wrapping_add(step) & ty.mask()), false));
        }
        match (condition, bits) {
            (Eq, 0) => variants.push((ULt, Some(1), false)),
            (Ne, 0) => variants.push((UGe, Some(1), false)),
            (ULt, 1) | (ULe, 0) => variants.push((Eq, Some(0), false)),
            (UGe, 1) | (UGt, 0) => variants.push((Ne, Some(0), false)),
            _ => {}
        }
    }
    for index in 0..variants.len() {
        let (condition, constant, _) = variants[index];
        variants.extend(condition.negated().map(|opposite| (opposite, constant, true)));
    }
    variants
}

impl Oracle {
    pub fn new(target: Target) -> Oracle {
        let selector = Selector::new(&target.machine.grammar);
        Oracle {
            target,
            selector,
            direct: FxHashMap::default(),
            plans: FxHashMap::default(),
            planning: Vec::new(),
            met_again: usize::MAX,
        }
    }

    /// The cost of a tree whose variables are where it likes them; `None` unless it can be computed with
    /// them all in the frame.
    pub fn price(&mut self, shape: Shape) -> Option<u32> {
        self.selector.tiles.clear();
        let root = self.build(shape, &mut false, false)?;
        let size = self.selector.tile(root).size;
        let is_statement = matches!(shape, Shape::Node(operator, ..) if operator.is_statement());
        let result = if is_statement { Nonterminal::STATEMENT } else { self.home(size, true)? };
        let mut best = self.selector.cost(root, result, 0)?;
        let root = self.build(shape, &mut true, true)?;
        let grammar = self.selector.grammar;
        let results = [Kind::Accumulator, Kind::Bank { owned: false }]
            .into_iter()
            .flat_map(|kind| grammar.holding(kind, size));
        for result in results.filter(|_| !is_statement).chain([result]) {
            best = best.min(self.selector.cost(root, result, 0).unwrap_or(best));
        }
        Some(best)
    }

    /// The cost of an operation that needs no rewriting.
    pub fn direct(&mut self, query: Query) -> Option<u32> {
        let key = (self.selector.goal, query);
        if let Some(&known) = self.direct.get(&key) {
            return known;
        }
        let shifts = matches!(query.operator, Operator::Binary(op) if op.is_shift());
        let right = if shifts { self.target.count_type(query.ty) } else { query.ty };
        let both = [
            Shape::Variable(query.ty),
            query.constant.map_or(Shape::Variable(right), |bits| Shape::Constant(right, bits)),
        ];
        let arity = if matches!(query.operator, Operator::Unary(_) | Operator::Convert(..)) { 1 } else { 2 };
        let held = self.target.holds(query.result);
        let cost = self.price(Shape::Node(query.operator, query.result, &both[..arity])).filter(|_| held);
        self.direct.insert(key, cost);
        cost
    }

    pub fn has(&mut self, op: BinaryOp, ty: Type) -> bool {
        self.direct(Query::new(Operator::Binary(op), ty, None)).is_some()
    }

    /// Whether some rule decides this branch, in one sense or the other.
    pub fn can_branch(&mut self, condition: Condition, ty: Type, constant: Option<u128>) -> bool {
        let mut is_direct = |condition, constant| {
            self.direct(Query::new(Operator::Branch(condition), ty, constant)).is_some()
        };
        is_direct(condition, None)
            || condition.negated().is_some_and(|opposite| is_direct(opposite, None))
            || branch_variants(condition, ty, constant)
                .into_iter()
                .any(|(condition, constant, _)| is_direct(condition, constant))
    }

    /// `None` is a gap in the description or, for a comparison, means that it takes a branch.
    pub fn plan(&mut self, query: Query) -> Option<Plan> {
        let key = (self.selector.goal, query);
        if let Some(&known) = self.plans.get(&key) {
            return known;
        }
        let mut best = self.direct(query).map(|cost| Plan { cost, strategy: None });
        if let Some(index) = self.planning.iter().position(|&other| other == query) {
            self.met_again = self.met_again.min(index);
            return best;
        }
        self.planning.push(query);
        for strategy in 0..STRATEGIES.len() {
            let cost = self.try_strategy(query, strategy);
            if let Some(cost) = cost.filter(|&cost| best.is_none_or(|best| cost < best.cost)) {
                best = Some(Plan { cost, strategy: Some(strategy) });
            }
        }
        self.planning.pop();
        if self.met_again >= self.planning.len() {
            self.met_again = usize::MAX;
            self.plans.insert(key, best);
        }
        best
    }

    /// The cost of any operation, with a guess for those that `widen` or `control` will deal with.
    pub fn cost(&mut self, query: Query) -> Option<u32> {
        use Conversion::{High, Truncate};
        let word = self.target.word;
        let in_halves = match query.operator {
            Operator::Convert(High | Truncate, _) => query.ty > word,
            Operator::Binary(BinaryOp::Pair) => query.result > word,
            _ => false,
        };
        if in_halves {
            return Some(0);
        }
        if self.is_left_to_widen(query) {
            return match query.operator {
                Operator::Convert(Truncate, _) => Some(0),
                Operator::Convert(..) => {
                    self.cost(Query::new(Operator::Binary(BinaryOp::And), word, Some(query.ty.mask())))
                }
                operator => self.cost(Query::new(operator, word, query.constant)),
            };
        }
        match (self.plan(query), query.operator) {
            (None, Operator::Set(_)) => {
                Some(u32::from(query.ty.size().div_ceil(word.size()) + 3) * self.unit())
            }
            (plan, _) => plan.map(|plan| plan.cost),
        }
    }

    /// Whether it computes with a narrow type in a way that works on words too.
    pub fn is_left_to_widen(&self, query: Query) -> bool {
        let works_on_words = match query.operator {
            Operator::Unary(op) => matches!(op, UnaryOp::Neg | UnaryOp::Not),
            Operator::Binary(op) => op <= BinaryOp::AShr,
            Operator::Set(condition) | Operator::Branch(condition) => !condition.is_float(),
            Operator::Convert(conversion, _) => conversion <= Conversion::Truncate,
            _ => false,
        };
        let types = [query.ty, query.result];
        works_on_words
            && types.iter().any(|&ty| self.target.widens(ty))
            && types.iter().all(|&ty| ty <= self.target.word)
    }

    /// The cost of a plain instruction on a word.
    pub fn unit(&mut self) -> u32 {
        self.direct(Query::new(Operator::Binary(BinaryOp::Add), self.target.word, Some(1))).unwrap_or(1)
    }

    /// The cost of reading a variable.
    pub fn variable_cost(&mut self, ty: Type) -> u32 {
        let words = u32::from(ty.size().div_ceil(self.target.word.size()));
        let word = self.target.word;
        if self.target.bank_holds(word) {
            return 0;
        }
        words * self.price(Shape::Node(Operator::Load, word, &[Shape::Local])).unwrap_or(0)
    }

    fn try_strategy(&mut self, query: Query, strategy: usize) -> Option<u32> {
        let (applies, rewrite) = STRATEGIES[strategy];
        if !applies(query.operator) {
            return None;
        }
        let shifts = matches!(query.operator, Operator::Binary(op) if op.is_shift());
        let right = if shifts { self.target.count_type(query.ty) } else { query.ty };
        let signature =
            Signature { params: [query.ty, right].map(Passing::unsigned).into(), ..Signature::default() };
        let mut scratch = Function::new(signature, self.target.pointer);
        let x = scratch.param(0);
        let y = match query.constant {
            Some(bits) => scratch.constant(right, bits),
            None => scratch.param(1),
        };
        let builder = Builder::new(&mut scratch, Block::ENTRY);
        let mut rewriter =
            Rewriter { builder, target: self.target, oracle: self, program: None, routine_cost: 0 };
        let result = rewrite(&mut rewriter, Operation { query, x, y })?;
        let mut cost = rewriter.routine_cost;
        scratch[Block::ENTRY].terminator = Terminator::Return(Some(result));
        scratch.remove_dead_values(|_, _| false);
        for &value in &scratch[Block::ENTRY].insts {
            if let Some(query) = Query::of(&scratch, value) {
                cost += self.cost(query)?;
            }
        }
        // A value that is used again has to be kept, and halves have to be fetched one by one.
        for (value, &uses) in scratch
            .use_counts()
            .iter()
            .filter(|(value, uses)| **uses > 1 && scratch.as_constant(*value).is_none())
        {
            cost += (uses - 1) * self.variable_cost(scratch.ty(value));
        }
        Some(cost)
    }

    fn home(&self, size: u8, owned: bool) -> Option<Nonterminal> {
        self.selector.nonterminal(Kind::Stack, size).or(self.selector.nonterminal(Kind::Slot { owned }, size))
    }

    /// With `at_hand`, the first variable is in an accumulator and the others are in the bank.
    fn build(&mut self, shape: Shape, accumulator_free: &mut bool, at_hand: bool) -> Option<TileId> {
        let pointer = self.target.pointer.size();
        Some(match shape {
            Shape::Variable(ty) => {
                let size = Some(ty.size()).filter(|_| self.target.holds(ty))?;
                let accumulator = self
                    .selector
                    .nonterminal(Kind::Accumulator, size)
                    .filter(|_| std::mem::take(accumulator_free));
                let bank = self.selector.nonterminal(Kind::Bank { owned: true }, size).filter(|_| at_hand);
                let home = bank.or(self.home(size, at_hand));
                self.selector.variable(size, accumulator, home, Operand::Implied)
            }
            Shape::Constant(ty, bits) => self.selector.constant(ty.size(), ty.signed(bits) as i64),
            Shape::Global => self.selector.global(pointer, Default::default()),
            Shape::Local => self.selector.local(pointer, 16),
            Shape::Node(Operator::Load, ty, [Shape::Local]) if !self.target.convention.operand_stack => {
                self.selector.variable(ty.size(), None, self.home(ty.size(), false), Operand::Implied)
            }
            Shape::Node(operator, ty, children) => {
                let children = children.iter().map(|&child| self.build(child, accumulator_free, at_hand));
                let children: SmallVec<[TileId; 2]> = children.collect::<Option<_>>()?;
                self.selector.node(operator, ty.size(), &children)
            }
        })
    }
}
