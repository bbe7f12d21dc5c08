//! The initialization of automatic objects.

use super::function::Body;
use super::place::Place;
use crate::constant::Evaluator;
use crate::tree::{ExprKind, Initial, InitializerId, LocalId};
use tilecc_ir as ir;

/// From this many constant steps on, an object is copied from a static image.
const COPY_FROM_STEPS: usize = 9;

impl Body<'_, '_> {
    pub fn initialize(&mut self, local: LocalId, initializer: InitializerId) {
        let (steps, whole) = (&self.unit.initializers[initializer][..], self.local_place(local));
        let size = self.types.size(whole.ty);
        if let &[Initial { value: Some(value), ty, .. }] = steps
            && ty == whole.ty
        {
            if self.types.ir(ty).is_some() {
                let value = self.value(value);
                self.store(&whole, value);
                return;
            }
            // Only a mention of the variable in its own initializer could let the callee see it.
            if matches!(self.unit[value].kind, ExprKind::Call(..))
                && !self.unit.locals[local].address_taken
                && !self.is_captured(local)
            {
                self.call(value, Some(whole.address));
                return;
            }
        }
        if steps.len() >= COPY_FROM_STEPS && self.copy_image(&whole, steps) {
            return;
        }
        let covered = self.covered_prefix(steps);
        let rest = self.part_place(&whole, covered, whole.ty);
        self.clear(&rest, size.saturating_sub(covered));
        let mut written = covered;
        for step in steps {
            let mut place = self.part_place(&whole, step.offset, step.ty).punned();
            place.bits = step.bits;
            let is_still_zero = step.offset >= written;
            match step.value {
                Some(value) if is_still_zero && self.unit.constant(value) == Some(0) => continue,
                Some(value) if self.types.ir(step.ty).is_some() => {
                    let value = self.value(value);
                    self.store(&place, value);
                }
                value => {
                    let source = value.map(|value| self.place(value));
                    if !is_still_zero
                        && source.is_none_or(|source| self.types.size(source.ty) < self.types.size(step.ty))
                    {
                        self.clear(&place, self.types.size(step.ty));
                    }
                    source.inspect(|source| self.copy(&place, source));
                }
            }
            written = written.max(step.offset + self.types.size(step.ty) + u64::from(step.bits.is_some()));
        }
    }

    /// How many bytes from the start the steps fill without a gap.
    fn covered_prefix(&self, steps: &[Initial]) -> u64 {
        let mut covered = 0;
        for step in steps {
            let size = self.types.size(step.ty);
            if step.offset != covered
                || step.bits.is_some()
                || step.value.is_none_or(|value| self.types.size(self.unit[value].ty) < size)
            {
                break;
            }
            covered += size;
        }
        covered
    }

    fn copy_image(&mut self, whole: &Place, steps: &[Initial]) -> bool {
        // A sparse image would waste room.
        let most = 32 * steps.len() as u64;
        let is_zero = |step: &Initial| step.value.is_none_or(|value| self.unit.constant(value) == Some(0));
        if steps.iter().any(|step| step.offset > most && !is_zero(step)) {
            return false;
        }
        let Ok(mut image) = (Evaluator { unit: self.unit, reads_objects: false }).image(steps) else {
            return false;
        };
        let (size, align) = (self.types.size(whole.ty), self.types.align(whole.ty));
        let last_address = image
            .addresses
            .keys()
            .next_back()
            .map_or(0, |offset| offset + u64::from(self.types.ir_pointer.size()));
        image.size = last_address.max(image.bytes.len() as u64).next_multiple_of(align.into()).min(size);
        if image.size > most {
            return false;
        }
        if image.size > 0 {
            let definition = self.lowering.data(&image, image.size, align, true);
            let attributes = ir::Attributes { mergeable: true, ..ir::Attributes::default() };
            let symbol = self.lowering.module.symbols.push(ir::Symbol {
                linkage: ir::Linkage::Internal,
                definition,
                attributes,
                ..ir::Symbol::default()
            });
            let source = self.code.global(symbol, 0);
            self.code.copy_bytes(whole.address, source, image.size, align);
        }
        let rest = self.part_place(whole, image.size, whole.ty);
        self.clear(&rest, size - image.size);
        true
    }
}
