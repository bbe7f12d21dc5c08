//! The lifter's view of memory: what it holds back, and how it checks an access through a pointer.

use super::{Lifter, Run, Source};
use crate::fast::fold::{Value, number};
use crate::fast::ir::{Node, Op, Place, Pointers, Window, union};
use crate::fast::model;
use tilecc_machine::meaning::{Binary, mask};

const MOST_HELD: usize = 24;

/// The keys of static addresses start here, beyond any distance from the anchor.
const STATIC: i64 = 1 << 50;

/// Memory whose value is known. The value's high bits mean nothing.
#[derive(Clone, Copy)]
pub struct Held {
    key: i64,
    size: u8,
    value: Value,
    dirty: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Key(i64),
    Offset(Node),
}

impl Held {
    fn overlaps(&self, key: i64, size: u8) -> bool {
        self.key < key + size as i64 && key < self.key + self.size as i64
    }

    fn covers(&self, key: i64, size: u8) -> bool {
        self.key <= key && key + size as i64 <= self.key + self.size as i64
    }
}

fn place(key: i64) -> Place {
    if key >= STATIC { Place::Fixed((key - STATIC) as u64) } else { Place::Frame(key as i32) }
}

impl<S: Source> Run<'_, S> {
    /// Carries out one of the present instruction's stores.
    pub(super) fn perform(&mut self, index: usize, target: Target, size: u8, value: Value) {
        match target {
            Target::Key(key) => self.hold(key, size, value),
            Target::Offset(offset) => {
                // What is still held was checked to lie elsewhere, unless this instruction stored it.
                if index > 0 && self.state.stores.iter().any(|store| matches!(store.0, Target::Key(_))) {
                    self.flush();
                }
                self.emit_store(Place::Offset(offset), size, value);
                self.state.held.retain(|held| held.dirty);
            }
        }
    }

    pub(super) fn flush(&mut self) {
        for index in 0..self.state.held.len() {
            let Held { key, size, value, dirty } = self.state.held[index];
            if dirty {
                self.state.held[index].dirty = false;
                self.emit_store(place(key), size, value);
            }
        }
    }

    fn emit_store(&mut self, at: Place, size: u8, value: Value) {
        let value = self.state.fold.arg(value);
        self.state.fold.push(Op::Store { size, at, value }, 0);
        self.state.checkpoint = None;
    }

    fn hold(&mut self, mut key: i64, mut size: u8, mut value: Value) {
        let Lifter { held, fold, is_exposed, read, overwrites, .. } = self.state;
        // A word that is stored a byte at a time becomes one store, which the host can forward to a load.
        if let Some(&last) = held
            .last()
            .filter(|last| last.dirty && (size, last.size) == (1, 1) && last.key.abs_diff(key) == 1)
        {
            let is_high = (key < last.key) == self.model.machine.layout.big_endian;
            let (high, low) = if is_high { (value, last.value) } else { (last.value, value) };
            if fold.binary(Binary::ShiftRight, low, number(8)) == high {
                (key, size, value) = (key.min(last.key), 2, low);
            }
        }
        let new = Held { key, size, value, dirty: true };
        if !*is_exposed
            && key < STATIC
            && !overwrites.contains(&(key, size))
            && !read.iter().any(|&(key, size)| new.overlaps(key, size))
        {
            overwrites.push((key, size));
        }
        if held
            .iter()
            .rfind(|old| old.overlaps(key, size))
            .is_some_and(|old| (old.key, old.size, old.value) == (key, size, value))
        {
            return;
        }
        // An older entry that is partly overwritten keeps its place, and the newer one wins.
        held.retain(|old| !new.covers(old.key, old.size));
        if held.len() >= MOST_HELD {
            self.flush();
            self.state.held.clear();
        }
        self.state.held.push(new);
    }

    /// How far the lowest bit of `inner` lies above that of `outer`; each is a key and a size.
    fn shift(&self, outer: (i64, u8), inner: (i64, u8)) -> i64 {
        let ends = (outer.0 + outer.1 as i64) - (inner.0 + inner.1 as i64);
        8 * if self.model.machine.layout.big_endian { ends } else { inner.0 - outer.0 }
    }

    fn recall(&mut self, key: i64, size: u8) -> Value {
        let bits = 8 * size as u32;
        if let Some(&held) = self
            .state
            .held
            .iter()
            .rfind(|held| held.overlaps(key, size))
            .filter(|held| held.covers(key, size))
        {
            if held.size == 8 && size == 8 {
                return held.value;
            }
            let shift = self.shift((held.key, held.size), (key, size));
            let part = self.state.fold.binary(Binary::ShiftRight, held.value, number(shift as u64));
            return self.binary(Binary::And, part, number(mask(bits)));
        }
        self.state.read.push((key, size));
        let mut value = Value::of(self.state.fold.push(Op::Load { size, at: place(key) }, mask(bits)));
        for index in 0..self.state.held.len() {
            let held = self.state.held[index];
            if held.dirty && held.overlaps(key, size) {
                let shift = self.shift((key, size), (held.key, held.size));
                let (operator, fold) =
                    (if shift < 0 { Binary::ShiftRight } else { Binary::ShiftLeft }, &mut self.state.fold);
                let field = operator.apply(mask(8 * held.size as u32), shift.unsigned_abs()) & mask(bits);
                let moved = fold.binary(operator, held.value, number(shift.unsigned_abs()));
                let [new, old] = [(moved, field), (value, !field)]
                    .map(|(value, kept)| fold.binary(Binary::And, value, number(kept)));
                value = fold.binary(Binary::Or, old, new);
            }
        }
        if self.state.held.len() < MOST_HELD {
            self.state.held.push(Held { key, size, value, dirty: false });
        }
        value
    }

    pub(super) fn load(&mut self, space: u8, size: u8, address: Value, active: Value) -> Option<Value> {
        let target = self.target(space, size, address, false, active)?;
        let is_apart = |&(other, other_size, _): &(Target, u8, Value)| match (target, other) {
            (Target::Key(key), Target::Key(other)) => {
                key + size as i64 <= other || other + other_size as i64 <= key
            }
            _ => false,
        };
        self.state.stores.iter().all(is_apart).then_some(())?;
        let value = match target {
            Target::Key(key) => self.recall(key, size),
            Target::Offset(offset) => Value::of(
                self.state.fold.push(Op::Load { size, at: Place::Offset(offset) }, mask(8 * size as u32)),
            ),
        };
        if Some(space) != self.model.machine.isa.stack_space {
            self.count(model::LOADS, number(1), active);
            self.state.loads.push((address, space, value));
        }
        Some(value)
    }

    pub(super) fn store(
        &mut self,
        space: u8,
        size: u8,
        address: Value,
        value: Value,
        active: Value,
    ) -> Option<()> {
        let target = self.target(space, size, address, true, active)?;
        if Some(space) != self.model.machine.isa.stack_space {
            self.count(model::STORES, number(1), active);
        }
        // Writing back the byte that was just read only tests that the write is allowed.
        let state = &mut *self.state;
        if !(size == 1
            && state.stores.is_empty()
            && state.loads.contains(&(address, space, value))
            && state.fold.bits(value) <= 0xFF)
        {
            state.stores.push((target, size, value));
        }
        Some(())
    }

    /// Checks an access, and says where it goes.
    #[inline]
    fn target(&mut self, space: u8, size: u8, address: Value, writes: bool, active: Value) -> Option<Target> {
        let model = self.model;
        if model.hosted && active == number(1) && model.offset_of(space) == 0 {
            if let Some(distance) = address.anchored().filter(|&distance| self.cover(distance, size)) {
                return Some(Target::Key(distance));
            }
            let offset = address.known().map(|address| address.wrapping_sub(model.start));
            if let Some(offset) = offset.filter(|&offset| offset.saturating_add(size as u64) <= model.floor)
                && Some(space) != model.machine.isa.stack_space
            {
                return (!writes || self.source.reserve_as_data(offset, size))
                    .then_some(Target::Key(STATIC + offset as i64));
            }
        }
        self.through_pointer(space, size, address, writes, active).map(Target::Offset)
    }

    fn through_pointer(
        &mut self,
        space: u8,
        size: u8,
        address: Value,
        writes: bool,
        active: Value,
    ) -> Option<Node> {
        let model = self.model;
        let dirty = self
            .state
            .held
            .iter()
            .filter(|held| held.dirty)
            .map(|held| (held.key + 1 - size as i64, held.key + held.size as i64));
        let is_plain = active == number(1) && address.node.is_some() && model.offset_of(space) == 0;
        let window = match (dirty.reduce(union), self.state.pointers) {
            (None, _) => Window::Empty,
            (Some((_, high)), pointers)
                if !is_plain
                    || pointers == Pointers::Anywhere
                    || high > STATIC / 2
                    || self.state.checkpoint.is_none() =>
            {
                self.commit();
                Window::Empty
            }
            (_, Pointers::BelowTheStack) => Window::Below,
            (Some((low, high)), _) => Window::Around { low: low as i32, width: (high - low) as u32 },
        };
        // Even with no guard, this may look at the frame.
        self.state.is_exposed = true;
        if writes && Some(space) == model.machine.isa.stack_space {
            let overflows = self.state.fold.binary(Binary::Less, address, number(model.stack_floor));
            let overflows = self.state.fold.binary(Binary::And, overflows, active);
            self.guard(overflows)?;
        }
        let offset = if model.hosted {
            let offset = self.state.fold.select(active, address.plus(model.start.wrapping_neg()), number(0));
            let limit = model.extent(space).checked_sub(size as u64 - 1)?;
            let checked = match offset.node {
                _ if self.state.fold.bits(offset) < limit && window == Window::Empty => offset,
                None => return None,
                Some(value) => {
                    let exit = self.exit();
                    Value::of(
                        self.state
                            .fold
                            .push(Op::Bound { value, addend: offset.addend, limit, window, exit }, u64::MAX),
                    )
                }
            };
            checked.plus(model.offset_of(space))
        } else {
            self.through_page_cache(space, size, address, writes, active)?
        };
        let offset = self.state.fold.select(active, offset, number(model.spare));
        let offset = self.state.fold.node(offset);
        if writes && model.may_hold_code(space) {
            let op = Op::NotCode { size, offset, exit: self.exit() };
            self.state.fold.push(op, 0);
        }
        Some(offset)
    }

    fn through_page_cache(
        &mut self,
        space: u8,
        size: u8,
        address: Value,
        writes: bool,
        active: Value,
    ) -> Option<Value> {
        let (fold, first) = (&mut self.state.fold, self.model.page_cache(space, writes));
        let page_bits = number(self.model.page_bits(space) as u64);
        let [page, last_page] = [address, address.plus(size as u64 - 1)]
            .map(|byte| fold.binary(Binary::ShiftRight, byte, page_bits));
        let index = fold.binary(Binary::And, page, number(model::CACHED_PAGES as u64 - 1));
        let index = fold.node(index);
        let [tag, delta] = [first, first + model::CACHED_PAGES]
            .map(|first| fold.share(Op::GetAt { first, index }, u64::MAX));
        let hits = fold.binary(Binary::Equal, tag, last_page);
        let misses = fold.not(hits);
        let (misses, offset) =
            (fold.binary(Binary::And, misses, active), fold.binary(Binary::Add, address, delta));
        self.guard(misses)?;
        Some(offset)
    }
}
