//! Simpler accesses: constant parts of an address move to its top, and small blocks become scalars.

use super::{Simplifier, evaluate};
use crate::analysis::as_offset;
use crate::edit::repeated;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::*;

impl Simplifier<'_> {
    /// Simplifies an instruction that is not pure, and says if it stays.
    pub(super) fn access(&mut self, value: Value) -> bool {
        match self.function[value] {
            Inst::Store { value: stored, access, .. }
                if self.function[stored] == Inst::Undefined && !access.volatile =>
            {
                self.changed = true;
                false
            }
            Inst::Load(address, _) | Inst::Store { address, .. } => {
                let ty = self.function.values[value].ty;
                let read =
                    |ty| evaluate(self.function, self.context, &self.function[value], ty, |value| value);
                if let (Some(leaf), Some(ty)) = (ty.and_then(read), ty) {
                    let leaf = self.function.leaf(leaf, ty);
                    self.replace(value, leaf);
                    return false;
                }
                if let Some(moved) = self.lift_offset(address)
                    && let Inst::Load(address, _) | Inst::Store { address, .. } = &mut self.function[value]
                {
                    *address = moved;
                    self.uses[moved] += 1;
                    self.changed = true;
                }
                true
            }
            Inst::MemCopy { to, from, volatile: false, .. } if to == from => {
                self.changed = true;
                false
            }
            Inst::MemCopy { to, from: source, size, align, volatile: false }
            | Inst::MemSet { to, byte: source, size, align, volatile: false } => {
                let fills = matches!(self.function[value], Inst::MemSet { .. });
                let done = self.number(size) == Some(0)
                    || self.move_scalar(to, source, size, align, fills).is_some();
                self.changed |= done;
                !done
            }
            _ => true,
        }
    }

    fn move_scalar(&mut self, to: Value, source: Value, size: Value, align: u8, fills: bool) -> Option<()> {
        let costs = self.context.costs;
        let ty = Type::integer(self.number(size)? as u64).filter(|_| !self.function.legalized)?;
        if ty > costs.word() || (align < ty.size() && !costs.unaligned()) {
            return None;
        }
        let access = Access { align, ..Access::plain(ty) };
        let value = if fills {
            self.constant(ty, repeated(self.number(source)?, ty))
        } else {
            self.append(Inst::Load(source, access), Some(ty))
        };
        self.append(Inst::Store { address: to, value, access }, None);
        Some(())
    }

    /// Makes `a[i + 1]` an offset from `a[i]`.
    fn lift_offset(&mut self, address: Value) -> Option<Value> {
        let (base, index) =
            self.operands(address, Add).filter(|_| self.is_single(address) && !self.function.legalized)?;
        let (inner, outer) = self.number(index).map_or((address, 0), |outer| (base, outer));
        let (rest, offset) = self.split_offset(inner, 0)?;
        Some(self.binary_with(Add, rest, offset.wrapping_add(outer), Wrap::ANY))
    }

    fn feeds_back(&self, value: Value, phi: Value) -> bool {
        let entries = self.function.phi_entries(phi);
        entries.len() > 2 || entries.iter().any(|entry| self.function.resolve(entry.1) == value)
    }

    /// Splits a value that has one user into a new value and a constant to add to it.
    fn split_offset(&mut self, value: Value, depth: u32) -> Option<(Value, u128)> {
        let ty = self.ty(value);
        // In an unrolled loop, several accesses share each `i + k`.
        let is_of_counter = |value: Value| {
            as_offset(self.function, value).is_some_and(|parts| {
                matches!(self.function[parts.0], Inst::Phi(_)) && !self.feeds_back(value, parts.0)
            })
        };
        let is_shared_index =
            is_of_counter(value) || self.extended(value).is_some_and(|(x, _)| is_of_counter(x));
        if !(self.is_single(value) || (is_shared_index && depth > 0)) || depth > 4 {
            return None;
        }
        if let Some((base, amount, _)) = as_offset(self.function, value) {
            return Some((base, amount));
        }
        if let Some((x, factor, _)) = self.as_product(value) {
            let (rest, amount) = self.split_offset(x, depth + 1)?;
            return Some((self.binary_with(Mul, rest, factor, Wrap::ANY), amount.wrapping_mul(factor)));
        }
        if let Some((x, signed)) = self.extended(value) {
            let (base, amount, wrap) =
                as_offset(self.function, x).filter(|_| self.is_single(x) || is_shared_index)?;
            let amount = if signed { self.ty(x).signed(amount) as u128 } else { amount };
            let is_exact = if signed { wrap.no_signed } else { wrap.no_unsigned };
            return is_exact.then(|| (self.resize(base, ty, signed), amount));
        }
        let (x, y) = self.operands(value, Add)?;
        match (self.split_offset(x, depth + 1), self.split_offset(y, depth + 1)) {
            (None, None) => None,
            (left, right) => {
                let ((x, first), (y, second)) = (left.unwrap_or((x, 0)), right.unwrap_or((y, 0)));
                Some((self.binary(Add, x, y, Wrap::ANY), first.wrapping_add(second)))
            }
        }
    }
}
