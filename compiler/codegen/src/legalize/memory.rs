//! Loads, stores and block operations.

use super::sweep::Outcome;
use super::{Rewriter, Shape};
use crate::target::Result;
use tilecc_ir::*;
use tilecc_machine::grammar::{Goal, Operator};

impl Rewriter<'_> {
    pub fn lower_access(&mut self, value: Value) -> Result<Outcome> {
        Ok(Outcome::Replaced(match self.function[value] {
            Inst::Load(address, access) if self.goes_by_halves(access) => {
                let [low, high] =
                    self.half_accesses(address, access).map(|(address, access)| self.load(address, access));
                Some(self.binary(BinaryOp::Pair, low, high))
            }
            Inst::Store { address, value, access }
                if self.goes_by_halves(access) || self.is_wide_pair(value, access) =>
            {
                let (low, high) = self.halves(value);
                for ((address, access), half) in
                    self.half_accesses(address, access).into_iter().zip([low, high])
                {
                    self.store(address, half, access);
                }
                None
            }
            Inst::MemCopy { to, from, size, align, volatile } => {
                if let Some(pieces) = self.short_block(size, align) {
                    for (offset, access) in pieces {
                        let (to, from) = (self.offset(to, offset), self.offset(from, offset));
                        let piece = self.load(from, Access { volatile, ..access });
                        self.store(to, piece, Access { volatile, ..access });
                    }
                } else if self.copies_blocks() {
                    return Ok(Outcome::Legal);
                } else {
                    let pointer = self.target.pointer;
                    self.call_helper("memcpy", &[to, from, size], pointer);
                }
                None
            }
            Inst::MemSet { to, byte, size, align, volatile } => {
                if let Some((byte, pieces)) = self.as_constant(byte).zip(self.short_block(size, align)) {
                    for (offset, access) in pieces {
                        let (to, piece) =
                            (self.offset(to, offset), self.constant(access.ty, u128::MAX / 0xff * byte));
                        self.store(to, piece, Access { volatile, ..access });
                    }
                } else {
                    let (int, pointer) = (self.target.int().max(self.target.word), self.target.pointer);
                    let byte = self.resize(byte, int, false);
                    self.call_helper("memset", &[to, byte, size], pointer);
                }
                None
            }
            _ => return Ok(Outcome::Legal),
        }))
    }

    /// Cuts `size` bytes into the widest accesses that their alignment allows.
    pub fn pieces(&self, size: u64, align: u32, narrowest: Type) -> Vec<(i64, Access)> {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < size {
            let align = (1 << (offset | u64::from(align) | 16).trailing_zeros()) as u8;
            let fits = |&ty: &Type| {
                u64::from(ty.size()) <= size - offset
                    && !self.target.splits(ty)
                    && self.target.alignment(ty) <= align
            };
            let ty = Type::INTEGERS.into_iter().rfind(fits).unwrap_or(Type::I8).max(narrowest);
            pieces.push((offset as i64, Access { align, ..Access::plain(ty) }));
            offset += u64::from(ty.size());
        }
        pieces
    }

    /// The pieces of a block that is quicker to do piece by piece.
    fn short_block(&mut self, size: Value, align: u8) -> Option<Vec<(i64, Access)>> {
        let most = match (self.copies_blocks(), self.oracle.selector.goal) {
            (true, _) => 2,
            (false, Goal::Speed) => 8,
            (false, Goal::Size) => 3,
        };
        let size = self.as_constant(size).filter(|&size| size <= 16 * most as u128)?;
        Some(self.pieces(size as u64, align.into(), Type::I8)).filter(|pieces| pieces.len() <= most)
    }

    fn copies_blocks(&mut self) -> bool {
        let (ty, pointer) = (self.target.pointer, Shape::Variable(self.target.pointer));
        self.oracle
            .price(Shape::Node(
                Operator::CopyBytes,
                ty,
                &[Shape::Node(Operator::Both, ty, &[pointer; 2]), pointer],
            ))
            .is_some()
    }

    fn goes_by_halves(&self, access: Access) -> bool {
        self.target.splits(access.ty) || access.align < self.target.alignment(access.ty)
    }

    fn is_wide_pair(&self, value: Value, access: Access) -> bool {
        access.ty > self.target.word && matches!(self.function[value], Inst::Binary(BinaryOp::Pair, ..))
    }

    /// Those of the low and the high half.
    fn half_accesses(&mut self, address: Value, access: Access) -> [(Value, Access); 2] {
        let ty = access.ty.half().unwrap_or(Type::I8);
        let access = Access { ty, align: access.align.min(ty.size()), ..access };
        let (first, second) = (address, self.offset(address, ty.size().into()));
        if self.target.machine.layout.big_endian { [second, first] } else { [first, second] }
            .map(|address| (address, access))
    }
}
