//! Values as linear functions of a loop's iteration number.
//!
//! All arithmetic is modulo the width of the type asked for. An extension is seen through only where
//! the operations under it promise not to wrap. Terms keep their order, so a pointer stays leftmost.

use super::Nest;
use super::counter::{Counter, promises};
use crate::analysis::{Homes, as_offset};
use crate::edit::at_end;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

const MOST_DEPTH: u32 = 10;
const MOST_TERMS: usize = 5;

/// A value from outside the loop, and whether it is extended by its sign.
type Atom = (Value, bool);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linear {
    pub terms: SmallVec<[(Atom, i64); 2]>,
    pub constant: i64,
}

/// `start + step * iteration`.
#[derive(Clone, Debug, PartialEq)]
pub struct Affine {
    pub start: Linear,
    pub step: Linear,
}

impl Linear {
    pub fn number(constant: i64) -> Linear {
        Linear { terms: SmallVec::new(), constant }
    }

    fn atom(value: Value, signed: bool) -> Linear {
        Linear { terms: [((value, signed), 1)].into_iter().collect(), constant: 0 }
    }

    pub fn as_number(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + other * factor`.
    pub fn plus(&self, other: &Linear, factor: i64, ty: Type) -> Linear {
        let sum = |own: i64, more: i64| ty.signed(own.wrapping_add(more.wrapping_mul(factor)) as u128) as i64;
        let mut terms = self.terms.clone();
        for &(atom, more) in &other.terms {
            match terms.iter_mut().find(|term| term.0 == atom) {
                Some(term) => term.1 = sum(term.1, more),
                None => terms.push((atom, sum(0, more))),
            }
        }
        terms.retain(|term| term.1 != 0);
        Linear { terms, constant: sum(self.constant, other.constant) }
    }

    /// The number that `unit` must be multiplied by to give this.
    pub fn ratio_to(&self, unit: &Linear, ty: Type) -> Option<i64> {
        let lead = |linear: &Linear| linear.terms.first().map_or(linear.constant, |term| term.1);
        let ratio = lead(self).checked_div(lead(unit))?;
        (self.plus(unit, ratio.wrapping_neg(), ty) == Linear::default()).then_some(ratio)
    }

    pub fn emit(&self, builder: &mut Builder, ty: Type) -> Value {
        let mut sum = None;
        let mut constant = self.constant;
        for &((value, signed), factor) in &self.terms {
            let mut value = builder.resolve(value);
            if factor == 1
                && matches!(builder[value], Inst::Global(..) | Inst::Local(..))
                && ty == builder.pointer
            {
                value = builder.offset(value, std::mem::take(&mut constant));
            }
            let value = builder.resize(value, ty, signed);
            let subtracts = factor < 0 && sum.is_some();
            let term = builder.binary_constant(
                Mul,
                value,
                if subtracts { factor.wrapping_neg() } else { factor } as u128,
            );
            sum = Some(sum.map_or(term, |sum| builder.binary(if subtracts { Sub } else { Add }, sum, term)));
        }
        match sum {
            Some(sum) => builder.offset(sum, constant),
            None => builder.integer(ty, constant),
        }
    }
}

pub struct Analyzer<'a> {
    pub function: &'a mut Function,
    pub nest: Nest<'a>,
    homes: &'a Homes,
    known: FxHashMap<(Value, Type, bool), Option<Affine>>,
}

impl<'a> Analyzer<'a> {
    pub fn new(function: &'a mut Function, nest: Nest<'a>, homes: &'a Homes) -> Analyzer<'a> {
        Analyzer { function, nest, homes, known: FxHashMap::default() }
    }

    pub fn varies(&self, value: Value) -> bool {
        self.homes[value].is_some_and(|home| self.nest.contains(home))
    }

    pub fn emit(&mut self, linear: &Linear, ty: Type) -> Value {
        linear.emit(&mut at_end(self.function, self.nest.preheader), ty)
    }

    /// A value from outside the loop, extended to `ty`.
    pub fn invariant(&mut self, value: Value, ty: Type, signed: bool) -> Linear {
        let (mut value, mut signed, mut constant) = (self.function.resolve(value), signed, 0i64);
        let mut leaf = None;
        for _ in 0..4 {
            let own = self.function.ty(value);
            let extend = move |bits: u128| if signed { own.signed(bits) as i64 } else { bits as i64 };
            let (inner, amount) = match self.function[value] {
                Inst::Const(bits) => {
                    return Linear::number(constant).plus(&Linear::number(extend(bits)), 1, ty);
                }
                Inst::Global(symbol, at) if own == ty => (*leaf.insert(self.function.global(symbol, 0)), at),
                Inst::Local(slot, at) if own == ty => (*leaf.insert(self.function.local(slot, 0)), at),
                Inst::Convert(conversion @ (Conversion::ZeroExtend | Conversion::SignExtend), x)
                    if own == ty || signed || conversion == Conversion::ZeroExtend =>
                {
                    signed = conversion == Conversion::SignExtend;
                    (x, 0)
                }
                _ => match as_offset(self.function, value) {
                    Some((x, amount, wrap))
                        if own == ty || (signed && wrap.no_signed) || (!signed && wrap.no_unsigned) =>
                    {
                        (x, extend(amount))
                    }
                    _ => break,
                },
            };
            (value, constant) = (self.function.resolve(inner), constant.wrapping_add(amount));
            if leaf.is_some() {
                break;
            }
        }
        Linear::atom(value, signed && self.function.ty(value) != ty).plus(&Linear::number(constant), 1, ty)
    }

    /// A value that changes from one iteration to the next, in its own type.
    pub fn induction(&mut self, value: Value) -> Option<Affine> {
        let ty = self.function.values[value].ty.filter(|&ty| ty <= Type::I64)?;
        self.affine(value, ty, false, 0).filter(|affine| affine.step != Linear::default())
    }

    /// A value, extended to `ty`.
    pub fn affine(&mut self, value: Value, ty: Type, signed: bool, depth: u32) -> Option<Affine> {
        let value = self.function.resolve(value);
        if !self.varies(value) {
            return Some(Affine { start: self.invariant(value, ty, signed), step: Linear::default() });
        }
        let key = (value, ty, signed && self.function.ty(value) != ty);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let affine = (depth < MOST_DEPTH).then(|| self.compute(value, ty, signed, depth + 1)).flatten();
        let affine = affine.filter(|affine| affine.start.terms.len() <= MOST_TERMS);
        self.known.insert(key, affine.clone());
        affine
    }

    fn compute(&mut self, value: Value, ty: Type, signed: bool, depth: u32) -> Option<Affine> {
        let own = self.function.ty(value);
        let is_exact = |wrap: Wrap| own == ty || if signed { wrap.no_signed } else { wrap.no_unsigned };
        let zero = Linear::default();
        match self.function[value] {
            Inst::Phi(_) if self.homes[value] == Some(self.nest.header) => {
                let next = self.function.phi_input(value, self.nest.latch)?;
                let Inst::Binary(op @ (Add | Sub), x, y, wrap) = self.function[next] else { return None };
                if x != value || self.varies(y) || !is_exact(wrap) {
                    return None;
                }
                let step = zero.plus(&self.invariant(y, ty, signed), if op == Add { 1 } else { -1 }, ty);
                Some(Affine {
                    start: self.invariant(self.function.phi_input(value, self.nest.preheader)?, ty, signed),
                    step,
                })
            }
            Inst::Convert(Conversion::SignExtend, x) if own == ty || signed => {
                self.affine(x, ty, true, depth)
            }
            Inst::Convert(Conversion::ZeroExtend, x) => self.affine(x, ty, false, depth),
            Inst::Binary(op @ (Add | Sub), x, y, wrap) if is_exact(wrap) => {
                let (x, y, sign) = (
                    self.affine(x, ty, signed, depth)?,
                    self.affine(y, ty, signed, depth)?,
                    if op == Add { 1 } else { -1 },
                );
                Some(Affine { start: x.start.plus(&y.start, sign, ty), step: x.step.plus(&y.step, sign, ty) })
            }
            Inst::Binary(op @ (Mul | Shl), x, y, wrap) if is_exact(wrap) => {
                let (x, y) = if op == Mul && self.varies(y) { (y, x) } else { (x, y) };
                let factor = match op {
                    Shl => Linear::number(
                        1 << self.function.as_constant(y).filter(|&count| count < own.bits().into())?,
                    ),
                    _ if self.varies(y) => return None,
                    _ => self.invariant(y, ty, signed),
                };
                let x = self.affine(x, ty, signed, depth)?;
                Some(Affine {
                    start: self.product(&x.start, &factor, ty),
                    step: self.product(&x.step, &factor, ty),
                })
            }
            _ => None,
        }
    }

    /// Unless a factor is a number, the product is computed before the loop, and may stay unused.
    pub fn product(&mut self, one: &Linear, other: &Linear, ty: Type) -> Linear {
        match (one.as_number(), other.as_number()) {
            (Some(factor), _) => Linear::default().plus(other, factor, ty),
            (_, Some(factor)) => Linear::default().plus(one, factor, ty),
            _ => {
                let (one, other) = (self.emit(one, ty), self.emit(other, ty));
                Linear::atom(at_end(self.function, self.nest.preheader).binary(Mul, one, other), false)
            }
        }
    }

    /// How often the latch leads back, as a `ty` that is at least as wide as the counter.
    pub fn repetitions(&mut self, counter: &Counter, ty: Type) -> Option<Linear> {
        let own = self.function.ty(counter.phi);
        let (stride, strict) = (counter.step.unsigned_abs(), i64::from(counter.is_strict()));
        if let Some(exact) = counter.exact {
            return Some(Linear::number(ty.signed(exact - 1) as i64));
        }
        if ty < own || !stride.is_power_of_two() || (stride > 1 && counter.condition == Condition::Ne) {
            return None;
        }
        let is_promised =
            |signed| counter.lead == 0 && promises(self.function, counter.tested, signed, counter.step > 0);
        let signed = counter.signed.or([true, false].into_iter().find(|&signed| is_promised(signed)));
        if stride == 1 && (ty == own || signed.is_some()) {
            let signed = signed == Some(true);
            let origin =
                self.invariant(counter.start, ty, signed).plus(&Linear::number(counter.lead as i64), 1, ty);
            let distance = self.invariant(counter.limit, ty, signed).plus(&origin, -1, ty);
            return Some(Linear::number(-strict).plus(&distance, counter.step as i64, ty));
        }
        let mut builder = at_end(self.function, self.nest.preheader);
        let distance = counter.distance(&mut builder);
        let short = builder.offset(distance, -strict);
        Some(Linear::atom(builder.binary_constant(LShr, short, stride.ilog2().into()), false))
    }
}
