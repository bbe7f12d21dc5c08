//! Simpler operands for branches and switches.

use super::Simplifier;
use crate::analysis::as_offset;
use rustc_hash::FxHashMap;
use tilecc_ir::*;

/// The most entries of a table that a switch looks through.
const MOST_ENTRIES: u64 = 4096;

impl Simplifier<'_> {
    pub(super) fn terminator(&mut self, block: Block) {
        let mut terminator = std::mem::take(&mut self.function[block].terminator);
        terminator.operand_mut().into_iter().for_each(|operand| *operand = self.function.resolve(*operand));
        match &mut terminator {
            _ if self.function.legalized => {}
            Terminator::Branch { condition, then, otherwise, likely } => match self.function[*condition] {
                // Floats' orderings have no opposite, but a branch has.
                Inst::Compare(Condition::Eq, x, zero)
                    if self.number(zero) == Some(0) && matches!(self.function[x], Inst::Compare(..)) =>
                {
                    (*condition, *then, *otherwise, *likely) =
                        (x, *otherwise, *then, likely.map(|likely| !likely));
                    self.uses[x] += 1;
                    self.changed = true;
                }
                Inst::Compare(..) | Inst::Const(_) | Inst::Asm(_) => {}
                _ => {
                    self.uses[*condition] = self.uses[*condition].saturating_sub(1);
                    *condition = self.compare_with(Condition::Ne, *condition, 0, self.context.costs.word());
                    self.uses[*condition] += 1;
                    self.changed = true;
                }
            },
            Terminator::Switch { value, cases, default } => {
                while let Some(inner) = self.look_through(*value, cases, *default) {
                    *value = inner;
                    self.changed = true;
                    self.lost_edges = true;
                }
            }
            _ => {}
        }
        self.function[block].terminator = terminator;
    }

    /// Restates the cases for an operand of the value, and returns that operand.
    fn look_through(
        &mut self,
        value: Value,
        cases: &mut Vec<(u128, Block)>,
        default: Block,
    ) -> Option<Value> {
        let ty = self.ty(value);
        if let Some((x, signed)) = self.extended(value) {
            let narrow = self.ty(x);
            let extension = if signed { Conversion::SignExtend } else { Conversion::ZeroExtend };
            cases.retain_mut(|case| {
                let wide = case.0;
                case.0 &= narrow.mask();
                fold::convert(extension, narrow, ty, case.0) == wide
            });
            return Some(x);
        }
        if let Some((x, amount, _)) = as_offset(self.function, value).filter(|_| self.is_single(value)) {
            cases.iter_mut().for_each(|case| case.0 = case.0.wrapping_sub(amount) & ty.mask());
            return Some(x);
        }
        // A computed goto through a table of labels.
        let Inst::Load(address, Access { volatile: false, .. }) = self.function[value] else { return None };
        let (table, scaled) = self.operands(address, BinaryOp::Add)?;
        let (index, stride, _) = self.as_product(scaled)?;
        let Inst::Global(symbol, start) = self.function[table] else { return None };
        let (size, stride) = (self.context.constant_data(symbol)?.size, u64::try_from(stride).ok()?);
        let fallback = &self.function[default];
        let is_complete = fallback.insts.is_empty() && fallback.terminator == Terminator::Unreachable;
        if !is_complete || !(0..stride).contains(&(start as u64)) || size / stride > MOST_ENTRIES {
            return None;
        }
        let targets: FxHashMap<u128, Block> = cases.iter().copied().collect();
        let mut direct = Vec::new();
        for entry in 0..size / stride {
            let Inst::Const(label) =
                self.context.read_constant(symbol, start + (entry * stride) as i64, ty)?
            else {
                return None;
            };
            direct.extend(targets.get(&label).map(|&target| (entry.into(), target)));
        }
        *cases = direct;
        Some(index)
    }
}
