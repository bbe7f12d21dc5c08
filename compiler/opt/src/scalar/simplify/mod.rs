//! Algebraic simplification: one forward walk that rewrites each instruction by local identities.
//!
//! A rule builds its result with `make`, which simplifies in turn. Canonical forms: a constant is on
//! the right, subtracting one is an addition (unless only the subtraction is known not to wrap),
//! multiplying by a power of two is a shift, and a branch tests a comparison. After legalization the
//! operations have been chosen by price, so a rewrite is kept only if it costs no more.

mod arithmetic;
mod compare;
mod convert;
mod memory;
mod terminator;

use super::constants::evaluate;
use crate::context::Context;
use crate::edit::{resolve_operands, tidy};
use tilecc_ir::*;

/// How deep rules may call on further rules.
const MOST_DEPTH: u32 = 10;

struct Simplifier<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    uses: SecondaryMap<Value, u32>,
    /// The current block's new list.
    out: Vec<Value>,
    location: Location,
    depth: u32,
    changed: bool,
    lost_edges: bool,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let mut this = Simplifier {
        uses: function.use_counts(),
        function,
        context,
        out: Vec::new(),
        location: Location::default(),
        depth: 0,
        changed: false,
        lost_edges: false,
    };
    for block in this.function.blocks.keys() {
        for index in 0..this.function[block].phis.len() {
            this.phi(this.function[block].phis[index]);
        }
        let mut insts = std::mem::take(&mut this.function[block].insts);
        insts.drain(..).for_each(|value| this.instruction(value));
        this.location = this.function[block].location;
        this.terminator(block);
        this.function[block].insts = std::mem::replace(&mut this.out, insts);
    }
    let Simplifier { changed, lost_edges, .. } = this;
    if lost_edges {
        tidy(function);
    }
    changed
}

impl Simplifier<'_> {
    fn phi(&mut self, phi: Value) {
        let function = &*self.function;
        let mut inputs = function.phi_entries(phi).iter().map(|entry| function.resolve(entry.1));
        let is_defined = |input: &Value| *input != phi && function[*input] != Inst::Undefined;
        let only = match inputs.clone().find(is_defined) {
            // An undefined input may be taken for a leaf, but another value might not be there yet.
            Some(only)
                if function[only].is_leaf()
                    && inputs.clone().filter(is_defined).all(|input| input == only) =>
            {
                only
            }
            Some(only) if inputs.all(|input| input == only || input == phi) => only,
            Some(_) => match self.only_source(phi) {
                Some(only) => only,
                None => return,
            },
            None => self.function.undefined(self.ty(phi)),
        };
        self.replace(phi, only);
    }

    /// The one value that enters a small web of phis.
    fn only_source(&self, phi: Value) -> Option<Value> {
        let (mut web, mut source, mut next) = (smallvec::SmallVec::<[Value; 8]>::from_elem(phi, 1), None, 0);
        while let Some(&member) = web.get(next) {
            next += 1;
            for input in self.function.phi_entries(member).iter().map(|entry| self.function.resolve(entry.1))
            {
                match self.function[input] {
                    Inst::Phi(_) if web.contains(&input) => {}
                    Inst::Phi(_) if web.len() < web.inline_size() => web.push(input),
                    Inst::Phi(_) => return None,
                    _ if *source.get_or_insert(input) != input => return None,
                    _ => {}
                }
            }
        }
        source
    }

    fn instruction(&mut self, value: Value) {
        resolve_operands(self.function, value);
        self.location = self.function.values[value].location;
        let inst = &self.function[value];
        if !inst.is_pure() {
            if self.access(value) {
                self.out.push(value);
            }
            return;
        }
        if self.uses[value] == 0 {
            self.changed = true;
            return self.release_operands(value, 0);
        }
        let (inst, start) = (inst.clone(), self.out.len());
        match self.rewrite(&inst, self.ty(value)).filter(|_| self.is_no_dearer(value, start)) {
            Some(simpler) => self.replace(value, simpler),
            None => {
                while self.out.len() > start {
                    let unused = self.out.pop().unwrap_or(value);
                    self.function[unused].for_each_operand(|operand| self.uses[operand] -= 1);
                }
                self.out.push(value)
            }
        }
    }

    /// Whether the instructions made from `start` on may take the place of `value`.
    fn is_no_dearer(&self, value: Value, start: usize) -> bool {
        if !self.function.legalized || start == self.out.len() {
            return true;
        }
        let (made, price) = (&self.out[start..], |value: Value| self.context.price(self.function, value));
        let mut saved = price(value);
        self.function[value].for_each_operand(|operand| {
            if self.is_single(operand) && self.function[operand].is_pure() {
                saved += price(operand);
            }
        });
        made.iter().all(|&new| self.context.costs.holds(self.ty(new)))
            && made.iter().map(|&new| price(new)).sum::<u32>() <= saved
    }

    fn replace(&mut self, value: Value, with: Value) {
        self.uses[with] += self.uses[value];
        self.release_operands(value, 0);
        self.function.replace(value, with);
        self.changed = true;
    }

    /// Keeps the counts of uses near the truth. Rules rely on them for profit only.
    fn release_operands(&mut self, value: Value, depth: u32) {
        for operand in self.function[value].operands() {
            let operand = self.function.resolve(operand);
            self.uses[operand] = self.uses[operand].saturating_sub(1);
            let is_phi = matches!(self.function[value], Inst::Phi(_));
            if is_phi {
                // The input may come later in the walk, which drops what it counts as unused.
                self.uses[operand] = self.uses[operand].max(1);
            } else if self.uses[operand] == 0 && depth < MOST_DEPTH && self.function[operand].is_pure() {
                self.release_operands(operand, depth + 1);
            }
        }
    }

    fn rewrite(&mut self, inst: &Inst, ty: Type) -> Option<Value> {
        if let Some(leaf) = evaluate(self.function, self.context, inst, ty, |value| value) {
            return Some(self.function.leaf(leaf, ty));
        }
        if self.depth == MOST_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = self.without_undefined(inst, ty).or_else(|| match *inst {
            Inst::Copy(x) => Some(x),
            Inst::Unary(op, x) => self.rewrite_unary(op, x),
            Inst::Binary(op, x, y, wrap) => self.rewrite_binary(op, x, y, wrap),
            Inst::Compare(condition, x, y) => self.rewrite_compare(condition, x, y, ty),
            Inst::Convert(conversion, x) => self.rewrite_convert(conversion, x, ty),
            Inst::Select(test, x, y) => self.rewrite_select(test, x, y),
            _ => None,
        });
        self.depth -= 1;
        result
    }

    /// An undefined operand is taken for zero, so that masking and merging it still work.
    fn without_undefined(&mut self, inst: &Inst, ty: Type) -> Option<Value> {
        let mut any = false;
        inst.for_each_operand(|operand| any |= self.function[operand] == Inst::Undefined);
        let mut inst = any.then(|| inst.clone())?;
        inst.for_each_operand_mut(|operand| {
            if self.function[*operand] == Inst::Undefined {
                *operand = self.constant(self.ty(*operand), 0);
            }
        });
        Some(self.make(inst, ty))
    }

    fn rewrite_select(&mut self, test: Value, x: Value, y: Value) -> Option<Value> {
        match (self.number(test), self.number(x), self.number(y)) {
            (Some(bits), ..) => Some(if bits != 0 { x } else { y }),
            _ if x == y => Some(x),
            _ if self.ty(x).is_float() => None,
            (_, Some(1), Some(0)) => Some(self.compare_with(Condition::Ne, test, 0, self.ty(x))),
            (_, Some(0), Some(1)) => Some(self.compare_with(Condition::Eq, test, 0, self.ty(x))),
            _ => None,
        }
    }

    fn make(&mut self, inst: Inst, ty: Type) -> Value {
        self.rewrite(&inst, ty).unwrap_or_else(|| self.append(inst, Some(ty)))
    }

    fn append(&mut self, inst: Inst, ty: Option<Type>) -> Value {
        inst.for_each_operand(|operand| self.uses[operand] += 1);
        let value = self.function.add_value(inst, ty, self.location);
        self.out.push(value);
        value
    }

    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    fn number(&self, value: Value) -> Option<u128> {
        self.function.as_constant(value)
    }

    /// Whether the instruction in hand is the value's only user.
    fn is_single(&self, value: Value) -> bool {
        self.uses[value] <= 1
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.function.constant(ty, bits)
    }

    /// Reads a value as `x op constant`.
    fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, u128, Wrap)> {
        match self.function[value] {
            Inst::Binary(own, x, y, wrap) if own == op => Some((x, self.number(y)?, wrap)),
            _ => None,
        }
    }

    fn operands(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        match self.function[value] {
            Inst::Binary(own, x, y, _) if own == op => Some((x, y)),
            _ => None,
        }
    }

    /// Reads a value as an extension, and says if that is by the sign.
    fn extended(&self, value: Value) -> Option<(Value, bool)> {
        match self.function[value] {
            Inst::Convert(Conversion::SignExtend, x) => Some((x, true)),
            Inst::Convert(Conversion::ZeroExtend, x) => Some((x, false)),
            _ => None,
        }
    }

    fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.make(Inst::Unary(op, x), self.ty(x))
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: Value, wrap: Wrap) -> Value {
        self.make(Inst::Binary(op, x, y, wrap), self.ty(x))
    }

    fn binary_with(&mut self, op: BinaryOp, x: Value, bits: u128, wrap: Wrap) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.binary(op, x, y, wrap)
    }

    fn compare(&mut self, condition: Condition, x: Value, y: Value, ty: Type) -> Value {
        self.make(Inst::Compare(condition, x, y), ty)
    }

    fn compare_with(&mut self, condition: Condition, x: Value, bits: u128, ty: Type) -> Value {
        let y = self.constant(self.ty(x), bits);
        self.compare(condition, x, y, ty)
    }

    fn resize(&mut self, x: Value, to: Type, signed: bool) -> Value {
        let conversion = match signed {
            _ if to == self.ty(x) => return x,
            _ if to < self.ty(x) => Conversion::Truncate,
            true => Conversion::SignExtend,
            false => Conversion::ZeroExtend,
        };
        self.make(Inst::Convert(conversion, x), to)
    }
}
