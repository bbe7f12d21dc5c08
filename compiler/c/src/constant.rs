//! Constant expressions (C17 6.6) beyond what the checker folds as it goes: addresses, and the
//! images of static objects.

use crate::limits;
use crate::tree::{Definition, ExprId, ExprKind, GlobalId, Image, Initial, Unit};
use crate::types::{CONST, Type, VOLATILE};
use tilecc_ir::{BinaryOp, Condition, Conversion, fold};

/// A number, or an offset from the address of `base`.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub bits: u128,
    pub base: Option<GlobalId>,
}

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub unit: &'a Unit,
    /// Whether `const` objects may be read, as GCC allows in initializers.
    pub reads_objects: bool,
}

impl Constant {
    fn number(bits: u128) -> Constant {
        Constant { bits, base: None }
    }
}

impl Evaluator<'_> {
    pub fn number(self, id: ExprId) -> Option<u128> {
        self.value(id).filter(|value| value.base.is_none()).map(|value| value.bits)
    }

    fn truth(self, id: ExprId) -> Option<bool> {
        let value = self.value(id)?;
        let may_be_null = |base| self.unit.globals[base].attributes.has(crate::attribute::Flag::Weak);
        (!value.base.is_some_and(may_be_null)).then_some(value.base.is_some() || value.bits != 0)
    }

    #[inline]
    pub fn value(self, id: ExprId) -> Option<Constant> {
        self.unit.constant(id).map(Constant::number).or_else(|| limits::with_stack(|| self.compute(id)))
    }

    fn compute(self, id: ExprId) -> Option<Constant> {
        let unit = self.unit;
        let ir_type = |id: ExprId| unit.types.ir(unit[id].ty);
        let ty = ir_type(id)?;
        let bits = match unit[id].kind {
            ExprKind::Address(place) => return self.address(place),
            ExprKind::Retype(inner) | ExprKind::Expect(inner, _) | ExprKind::Shared(inner) => {
                return self.value(inner);
            }
            ExprKind::Let(bound, body) => return self.value(bound).and(self.value(body)),
            ExprKind::Load(place) if self.reads_objects => return self.read(place),
            ExprKind::Conditional(test, then, otherwise) => {
                return self.value(if self.truth(test)? { then } else { otherwise });
            }
            ExprKind::Convert(conversion, inner) => {
                let value = self.value(inner)?;
                let keeps_address = matches!(conversion, Conversion::ZeroExtend | Conversion::Truncate)
                    && ty >= unit.types.ir_pointer;
                let bits = fold::convert(conversion, ir_type(inner)?, ty, value.bits);
                return (value.base.is_none() || keeps_address).then_some(Constant { bits, ..value });
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let base = match (op, left.base, right.base) {
                    (_, None, None) => None,
                    (BinaryOp::Add | BinaryOp::Sub, base, None) | (BinaryOp::Add, None, base) => base,
                    (BinaryOp::Sub, first, second) if first == second => None,
                    _ => return None,
                };
                return Some(Constant { bits: fold::binary(op, ty, left.bits, right.bits)?, base });
            }
            ExprKind::Compare(condition, left, right) => match (self.value(left)?, self.value(right)?) {
                (first, second) if first.base == second.base => {
                    fold::compare(condition, ir_type(left)?, first.bits, second.bits).into()
                }
                (_, Constant { bits: 0, base: None }) if condition.is_equality() => {
                    (self.truth(left)? == (condition == Condition::Ne)).into()
                }
                _ => return None,
            },
            ExprKind::IsConstant(_) => 0,
            ExprKind::Unary(op, inner) => fold::unary(op, ty, self.number(inner)?)?,
            ExprKind::Not(inner) => (!self.truth(inner)?).into(),
            ExprKind::And(left, right) => (self.truth(left)? && self.truth(right)?).into(),
            ExprKind::Or(left, right) => (self.truth(left)? || self.truth(right)?).into(),
            _ => return None,
        };
        Some(Constant::number(bits))
    }

    fn address(self, place: ExprId) -> Option<Constant> {
        let types = &self.unit.types;
        let (inner, offset) = match self.unit[place].kind {
            ExprKind::Global(id) if self.unit.globals[id].parent.is_none() => {
                return Some(Constant { bits: 0, base: Some(id) });
            }
            ExprKind::Dereference(pointer) => return self.value(pointer),
            ExprKind::Member(inner, field) if types.fields[field].bits.is_none() => {
                (inner, types.fields[field].offset)
            }
            ExprKind::Part(inner, index) => (inner, u64::from(index) * types.size(self.unit[place].ty)),
            ExprKind::View(inner) => (inner, 0),
            _ => return None,
        };
        let inner = limits::with_stack(|| self.address(inner))?;
        Some(Constant { bits: inner.bits.wrapping_add(offset.into()) & types.ir_pointer.mask(), ..inner })
    }

    /// The image that holds a place for good, and the place's offset in it.
    fn fixed_image(&self, place: ExprId) -> Option<(&Image, u64)> {
        let Constant { bits: offset, base } = self.address(place)?;
        let (types, global) = (&self.unit.types, &self.unit.globals[base?]);
        let is_fixed = global.name == crate::names::Name::EMPTY
            || types.innermost(global.ty).qualifiers() & (CONST | VOLATILE) == CONST;
        let Definition::Data(image) = &global.definition else { return None };
        (is_fixed && offset + u128::from(types.size(self.unit[place].ty)) <= types.size(global.ty).into())
            .then_some((image, offset as u64))
    }

    fn read(self, place: ExprId) -> Option<Constant> {
        let types = &self.unit.types;
        if let ExprKind::Literal(_, initializer) = self.unit[place].kind
            && let [only] = self.unit.initializers[initializer][..]
        {
            return self.value(only.value?);
        }
        let (image, offset) = self.fixed_image(place)?;
        let size = types.size(self.unit[place].ty);
        match image
            .addresses
            .range(offset.saturating_sub(u64::from(types.ir_pointer.size()) - 1)..offset + size)
            .next()
        {
            None => Some(Constant::number(image.read(offset, size, types.layout.big_endian))),
            Some((&at, &(base, addend))) if at == offset && size == types.ir_pointer.size().into() => {
                Some(Constant { bits: addend as u128 & types.ir_pointer.mask(), base: Some(base) })
            }
            Some(_) => None,
        }
    }

    /// The image that an initializer makes, or the first expression in it that is not constant.
    pub fn image(self, initializer: &[Initial]) -> Result<Image, ExprId> {
        let mut image = Image::default();
        self.write_all(initializer, 0, &mut image)?;
        Ok(image)
    }

    fn write_all(self, initializer: &[Initial], base: u64, image: &mut Image) -> Result<(), ExprId> {
        for step in initializer {
            let step = Initial { offset: base + step.offset, ..*step };
            if step.bits.is_none() {
                let size = self.unit.types.size(step.ty);
                image.clear(step.offset, size);
                image.size = image.size.max(step.offset + size);
            }
            if let Some(value) = step.value {
                self.write(step, value, image).ok_or(value)?;
            }
        }
        Ok(())
    }

    fn write(self, step: Initial, value: ExprId, image: &mut Image) -> Option<()> {
        let types = &self.unit.types;
        let (big_endian, size) = (types.layout.big_endian, types.size(step.ty));
        if self.unit[value].ty.is_error() {
            return Some(());
        }
        if types.ir(step.ty).is_none() {
            return limits::with_stack(|| self.write_aggregate(step.offset, step.ty, value, image));
        }
        match (self.value(value)?, step.bits) {
            (Constant { bits, base: None }, None) => image.write(step.offset, size, bits, big_endian),
            (Constant { bits, base: None }, Some(field)) => {
                for piece in field.pieces(big_endian) {
                    let (offset, unit) = (step.offset + piece.offset, field.unit.into());
                    let kept = image.read(offset, unit, big_endian) & !(piece.mask() << piece.shift_in_unit);
                    image.write(
                        offset,
                        unit,
                        kept | (bits >> piece.shift_in_value & piece.mask()) << piece.shift_in_unit,
                        big_endian,
                    );
                }
            }
            (Constant { bits, base: Some(base) }, None) => {
                let padding = if big_endian { size - u64::from(types.ir_pointer.size()) } else { 0 };
                image.addresses.insert(step.offset + padding, (base, types.ir_pointer.signed(bits) as i64));
            }
            _ => return None,
        }
        Some(())
    }

    fn write_aggregate(self, offset: u64, ty: Type, value: ExprId, image: &mut Image) -> Option<()> {
        let unit = self.unit;
        match unit[value].kind {
            ExprKind::Load(inner) | ExprKind::Retype(inner) | ExprKind::View(inner) => {
                self.write_aggregate(offset, ty, inner, image)
            }
            ExprKind::Literal(_, initializer) => {
                self.write_all(&unit.initializers[initializer], offset, image).ok()
            }
            ExprKind::Build(parts) => unit.list(parts).iter().zip(0..).try_for_each(|(&part, index)| {
                let ty = unit[part].ty;
                self.write(
                    Initial { offset: offset + index * unit.types.size(ty), ty, bits: None, value: None },
                    part,
                    image,
                )
            }),
            _ => {
                let (source, start) = self.fixed_image(value)?;
                let size = unit.types.size(ty).min(unit.types.size(unit[value].ty));
                let bytes = source.bytes.get(start as usize..).unwrap_or_default();
                let bytes = &bytes[..bytes.len().min(size as usize)];
                image.reach(offset, bytes.len() as u64).copy_from_slice(bytes);
                image.addresses.extend(
                    source
                        .addresses
                        .range(start..start + size)
                        .map(|(&at, &address)| (at - start + offset, address)),
                );
                Some(())
            }
        }
    }
}

impl Image {
    fn reach(&mut self, offset: u64, size: u64) -> &mut [u8] {
        let end = (offset + size) as usize;
        self.bytes.resize(self.bytes.len().max(end), 0);
        &mut self.bytes[offset as usize..end]
    }

    fn clear(&mut self, offset: u64, size: u64) {
        self.bytes.iter_mut().skip(offset as usize).take(size as usize).for_each(|byte| *byte = 0);
        while let Some((&at, _)) = self.addresses.range(offset..offset + size).next() {
            self.addresses.remove(&at);
        }
    }

    pub fn read(&self, offset: u64, size: u64, big_endian: bool) -> u128 {
        let byte = |index: u64| u128::from(self.bytes.get((offset + index) as usize).copied().unwrap_or(0));
        (0..size).fold(0, |bits, index| bits << 8 | byte(if big_endian { index } else { size - 1 - index }))
    }

    pub fn write(&mut self, offset: u64, size: u64, bits: u128, big_endian: bool) {
        if bits != 0 || offset < self.bytes.len() as u64 {
            let bytes = self.reach(offset, size);
            bytes.copy_from_slice(&bits.to_le_bytes()[..size as usize]);
            if big_endian {
                bytes.reverse();
            }
        }
    }
}
