//! Chooses what lies in the upper bits of each narrow value once it is a word.
//!
//! Most operations work whatever those bits are. Comparisons, divisions, right shifts and extensions
//! *want* them to be zeros or copies of the sign, each as often as its block runs. Wants flow back
//! through the operations that keep a form, such as an addition that cannot overflow. A value that is
//! wanted in a form more often than it is computed gets that form at its definition; a phi gets it if
//! extending on the incoming edges is cheaper than at the uses. The rest are extended where needed.

use tilecc_ir::BinaryOp::*;
use tilecc_ir::Conversion::*;
use tilecc_ir::analysis::{Cfg, Dominators, Frequencies, Loops};
use tilecc_ir::*;

/// A set of the two forms. A value with both is not negative.
pub type Forms = u8;
pub const ZEROS: Forms = 1;
pub const SIGNS: Forms = 2;
pub const BOTH: Forms = 3;

#[derive(Clone, Copy, Default)]
pub struct Choice {
    /// What the word will have, after any extension at its definition.
    pub has: Forms,
    /// The form that is wanted most, or 0.
    pub wanted: Forms,
    pub non_negative: bool,
    leans_signed: bool,
    /// How often `ZEROS` and `SIGNS` are wanted.
    weights: [f32; 2],
}

pub struct Chooser<'a> {
    pub function: &'a Function,
    pub is_narrow: &'a dyn Fn(Type) -> bool,
    /// Whether the machine compares signed words by itself.
    pub compares_signed: bool,
    /// The sizes that it can load with their sign extended.
    pub loads_signed: u8,
}

pub type Choices = SecondaryMap<Value, Choice>;

impl Chooser<'_> {
    pub fn choose(&self, cfg: &Cfg) -> Choices {
        let function = self.function;
        let frequencies = Frequencies::new(function, cfg, &Loops::new(cfg, &Dominators::new(cfg)), |_| false);
        let narrow = |value: &Value| function.values[*value].ty.is_some_and(self.is_narrow);
        let values: Vec<(Block, Value)> = cfg
            .order
            .iter()
            .flat_map(|&block| function[block].values().map(move |value| (block, value)))
            .collect();
        let params = function
            .values
            .keys()
            .filter(|&value| matches!(function[value], Inst::Param(_)))
            .map(|value| (Block::ENTRY, value));
        let defined: Vec<(Block, Value)> =
            params.chain(values.iter().copied()).filter(|entry| narrow(&entry.1)).collect();

        let mut choices = Choices::with_capacity(function.values.len());
        for value in function.values.keys().filter(narrow) {
            let non_negative =
                function.as_constant(value).is_none_or(|bits| bits < function.ty(value).sign_bit());
            choices[value] = Choice { has: BOTH, non_negative, ..Choice::default() };
        }
        settle(&defined, |_, value| {
            let old = choices[value];
            choices[value].non_negative &= self.is_non_negative(value, &choices);
            choices[value].leans_signed |= self.leans_signed(value, &choices);
            (old.non_negative, old.leans_signed) != (choices[value].non_negative, choices[value].leans_signed)
        });

        // A phi's wants reach its inputs along back edges only in a second round.
        for round in 0..2 {
            for &(block, value) in values.iter().rev() {
                match &function[value] {
                    Inst::Phi(entries) if narrow(&value) => {
                        for &(from, input) in
                            entries.iter().filter(|entry| cfg.goes_back(entry.0, block) == (round == 0))
                        {
                            let often = frequencies.of_edge(cfg, from, block);
                            for form in [ZEROS, SIGNS] {
                                let weight = choices[value].weights[usize::from(form - 1)].min(often);
                                want(&mut choices, input, form, weight);
                            }
                        }
                    }
                    _ if round == 0 => self.want_operands(value, frequencies.of(block), &mut choices),
                    _ if narrow(&value) => self.pass_wants(value, frequencies.of(block), &mut choices),
                    _ => {}
                }
                if round == 0 && narrow(&value) {
                    self.pass_wants(value, frequencies.of(block) / 2.0, &mut choices);
                }
            }
        }
        for &(_, value) in &defined {
            let choice = &mut choices[value];
            choice.wanted = match choice.weights {
                [0.0, 0.0] => 0,
                [zeros, signs] if zeros > signs || choice.non_negative => ZEROS,
                _ => SIGNS,
            };
        }

        settle(&defined, |block, value| {
            let Choice { wanted, weights, non_negative, has: old, .. } = choices[value];
            let benefit = if non_negative { weights[0] + weights[1] } else { weights[0].max(weights[1]) };
            let lacks = |entry: &&(Block, Value)| choices[entry.1].has & wanted == 0;
            let (free, price) = match &function[value] {
                Inst::Phi(entries) => (
                    entries.iter().fold(BOTH, |all, entry| all & choices[entry.1].has),
                    entries.iter().filter(lacks).map(|entry| frequencies.of_edge(cfg, entry.0, block)).sum(),
                ),
                _ => (self.free_forms(value, &choices), frequencies.of(block) * 1.1),
            };
            let mut has = if free & wanted == 0 && wanted != 0 && benefit > price { wanted } else { free };
            if has == BOTH && !non_negative {
                has = if wanted == 0 { SIGNS } else { wanted };
            } else if has != 0 && non_negative {
                has = BOTH;
            }
            // Forms are only ever lost, so that this ends. What `has` lists, `widen` makes true.
            choices[value].has &= has;
            choices[value].has != old
        });
        choices
    }

    /// The form that the two operands of a comparison should share.
    pub fn comparison_form(&self, condition: Condition, x: Value, y: Value, choices: &Choices) -> Forms {
        let leans = |value: Value| choices[value].leans_signed && !choices[value].non_negative;
        if leans(x) || leans(y) || (condition.is_signed() && self.compares_signed) { SIGNS } else { ZEROS }
    }

    /// The forms that the operation yields with no more than it needs anyway.
    pub fn free_forms(&self, value: Value, choices: &Choices) -> Forms {
        let function = self.function;
        let has = |value: Value| choices[value].has;
        match function[value] {
            Inst::Load(_, access)
                if choices[value].wanted == SIGNS && self.loads_signed & access.ty.size() != 0 =>
            {
                SIGNS
            }
            Inst::Load(..)
            | Inst::Compare(..)
            | Inst::Convert(ZeroExtend, _)
            | Inst::Binary(LShr | UDiv | URem, ..) => ZEROS,
            Inst::Convert(SignExtend, _) | Inst::Binary(SDiv | SRem, ..) => SIGNS,
            Inst::Binary(AShr, ..) if choices[value].wanted == SIGNS || choices[value].non_negative => SIGNS,
            Inst::Convert(Truncate, x)
                if !(self.is_narrow)(function.ty(x)) && self.largest(x) <= function.ty(value).mask() =>
            {
                ZEROS
            }
            Inst::Unary(UnaryOp::Not, x) => has(x) & SIGNS,
            Inst::Binary(And, x, y, _)
                if (has(x) | has(y)) & ZEROS != 0 && choices[value].wanted != SIGNS =>
            {
                ZEROS
            }
            Inst::Binary(And, x, y, _)
                if [x, y].iter().any(|&side| has(side) == BOTH && choices[side].non_negative) =>
            {
                ZEROS
            }
            Inst::Binary(And | Or | Xor, x, y, _) => has(x) & has(y),
            Inst::Binary(op @ (Add | Sub | Mul | Shl), x, y, wrap) => {
                has(x) & if op == Shl { BOTH } else { has(y) } & kept_by(wrap)
            }
            _ => 0,
        }
    }

    /// A bound on an unsigned word, from its operation alone.
    fn largest(&self, value: Value) -> u128 {
        let (function, all) = (self.function, self.function.ty(value).mask());
        match function[value] {
            Inst::Binary(op, _, y, _) => match (op, function.as_constant(y)) {
                (And, Some(mask)) => mask,
                (URem, Some(divisor)) => divisor.wrapping_sub(1),
                (LShr, Some(count)) => all.checked_shr(count as u32).unwrap_or(0),
                (UDiv, Some(divisor @ 1..)) => all / divisor,
                _ => all,
            },
            Inst::Compare(..) => 1,
            _ => all,
        }
    }

    fn is_non_negative(&self, value: Value, choices: &Choices) -> bool {
        let function = self.function;
        let is = |value: Value| choices[value].non_negative;
        match function[value] {
            Inst::Phi(ref entries) => entries.iter().all(|entry| is(entry.1)),
            Inst::Compare(..) | Inst::Convert(ZeroExtend, _) => true,
            Inst::Convert(SignExtend, x) | Inst::Binary(AShr | SRem, x, ..) => {
                is(x) && (self.is_narrow)(function.ty(x))
            }
            Inst::Convert(Truncate, x) => {
                !(self.is_narrow)(function.ty(x)) && self.largest(x) < function.ty(value).sign_bit()
            }
            Inst::Binary(And | URem, x, y, _) => is(x) || is(y),
            Inst::Binary(Or | Xor | SDiv, x, y, _) => is(x) && is(y),
            // Not products: programs that hash with them overflow, and expect the low bits all the same.
            Inst::Binary(Add, x, y, wrap) => wrap.no_signed && is(x) && is(y),
            Inst::Binary(Sub, x, _, wrap) => wrap.no_unsigned && is(x),
            Inst::Binary(Mul | Shl, x, y, wrap) => wrap.no_signed && wrap.no_unsigned && is(x) && is(y),
            Inst::Binary(LShr, x, y, _) => is(x) || function.as_constant(y).is_some_and(|count| count > 0),
            Inst::Binary(UDiv, x, y, _) => {
                is(x) || function.as_constant(y).is_some_and(|divisor| divisor > 1)
            }
            _ => false,
        }
    }

    fn leans_signed(&self, value: Value, choices: &Choices) -> bool {
        match self.function[value] {
            Inst::Phi(ref entries) => entries.iter().any(|entry| choices[entry.1].leans_signed),
            Inst::Convert(SignExtend, _) | Inst::Binary(SDiv | SRem, ..) => true,
            // Sums of loaded values are as cheap to mask; counters and what is extended anyway are not.
            Inst::Binary(Add | Sub | Mul | Shl, x, y, wrap) => {
                let is_signed =
                    |side: Value| choices[side].leans_signed || matches!(self.function[side], Inst::Phi(_));
                wrap.no_signed && (is_signed(x) || is_signed(y))
            }
            _ => false,
        }
    }

    fn want_operands(&self, value: Value, often: f32, choices: &mut Choices) {
        let mut wants = |operands: &[Value], form| {
            operands.iter().for_each(|&operand| want(choices, operand, form, often))
        };
        match self.function[value] {
            Inst::Convert(ZeroExtend, x) => wants(&[x], ZEROS),
            Inst::Convert(SignExtend, x) => wants(&[x], SIGNS),
            Inst::Binary(UDiv | URem | LShr, x, y, _) => wants(&[x, y], ZEROS),
            Inst::Binary(SDiv | SRem, x, y, _) => wants(&[x, y], SIGNS),
            Inst::Binary(Shl, _, count, _) => wants(&[count], ZEROS),
            Inst::Binary(AShr, x, count, _) => {
                wants(&[count], ZEROS);
                want(choices, x, self.comparison_form(Condition::SLt, x, x, choices), often);
            }
            Inst::Compare(condition, x, y) => {
                let form = self.comparison_form(condition, x, y, choices);
                [x, y].into_iter().for_each(|operand| want(choices, operand, form, often));
            }
            _ => {}
        }
    }

    /// Shares a value's wants among the operands whose form it would keep.
    fn pass_wants(&self, value: Value, often: f32, choices: &mut Choices) {
        let (x, y, kept) = match self.function[value] {
            Inst::Binary(Or | Xor, x, y, _) => (x, y, BOTH),
            Inst::Binary(Add | Sub | Mul, x, y, wrap) => (x, y, kept_by(wrap)),
            Inst::Binary(Shl, x, _, wrap) => (x, x, kept_by(wrap)),
            _ => return,
        };
        let Choice { weights, non_negative, .. } = choices[value];
        for form in [ZEROS, SIGNS].into_iter().filter(|form| kept & form != 0) {
            let weight = if non_negative { weights[0] + weights[1] } else { weights[usize::from(form - 1)] };
            [x, y].into_iter().for_each(|operand| want(choices, operand, form, weight.min(often) / 2.0));
        }
    }
}

fn kept_by(wrap: Wrap) -> Forms {
    (if wrap.no_signed { SIGNS } else { 0 }) | if wrap.no_unsigned { ZEROS } else { 0 }
}

fn want(choices: &mut Choices, value: Value, form: Forms, weight: f32) {
    choices[value].weights[usize::from(form - 1)] += weight;
}

/// Repeats a step over all the values until it changes none.
fn settle(values: &[(Block, Value)], mut step: impl FnMut(Block, Value) -> bool) {
    while values.iter().fold(false, |changed, &(block, value)| step(block, value) | changed) {}
}
