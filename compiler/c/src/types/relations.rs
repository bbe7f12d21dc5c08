//! Compatible and composite types (C17 6.2.7), and the types that arithmetic converts to (6.3.1).

use super::{Integer, Kind, Length, Prototype, Rank, Type, Types};

impl Types {
    pub fn compatible(&self, first: Type, second: Type) -> bool {
        if first == second || first.is_error() || second.is_error() {
            return true;
        }
        first.qualifiers() == second.qualifiers()
            && match (self.kind(first), self.kind(second)) {
                (Kind::Pointer(first), Kind::Pointer(second)) => self.compatible(first, second),
                (Kind::Array(first, first_length), Kind::Array(second, second_length)) => {
                    !matches!((first_length, second_length), (Length::Known(a), Length::Known(b)) if a != b)
                        && self.compatible(first, second)
                }
                (Kind::Function(first), Kind::Function(second)) => {
                    self.compatible_prototypes(&self.prototypes[first], &self.prototypes[second])
                }
                (Kind::Enum(id), Kind::Integer(integer)) | (Kind::Integer(integer), Kind::Enum(id)) => {
                    self.enums[id].underlying == Some(integer)
                }
                (first, second) => first == second,
            }
    }

    /// Also leaves out the qualifiers of an array's elements.
    pub fn compatible_unqualified(&self, first: Type, second: Type) -> bool {
        match (self.kind(first), self.kind(second)) {
            (Kind::Array(_, Length::Known(a)), Kind::Array(_, Length::Known(b))) if a != b => false,
            (Kind::Array(first, _), Kind::Array(second, _)) => self.compatible_unqualified(first, second),
            _ => self.compatible(first.unqualified(), second.unqualified()),
        }
    }

    fn compatible_prototypes(&self, first: &Prototype, second: &Prototype) -> bool {
        let survives_promotion = |prototype: &Prototype| {
            let is_promoted = |&ty: &Type| {
                ty != Type::FLOAT && self.integer(ty).is_none_or(|integer| integer.rank >= Rank::Int)
            };
            !prototype.variadic && prototype.parameters.iter().all(is_promoted)
        };
        self.compatible(first.result, second.result)
            && match (first.old_style, second.old_style) {
                (true, true) => true,
                (true, false) => survives_promotion(second),
                (false, true) => survives_promotion(first),
                (false, false) => {
                    first.variadic == second.variadic
                        && first.parameters.len() == second.parameters.len()
                        && first
                            .parameters
                            .iter()
                            .zip(&second.parameters)
                            .all(|(&a, &b)| self.compatible_parameters(a, b))
                }
            }
    }

    fn compatible_parameters(&self, first: Type, second: Type) -> bool {
        let has_member = |union: Type, member: Type| {
            let record = self.record(union).filter(|record| record.transparent);
            record.is_some_and(|record| {
                record.field_ids().any(|id| self.compatible(self.fields[id].ty, member))
            })
        };
        self.compatible(first, second) || has_member(first, second) || has_member(second, first)
    }

    /// Of two compatible types, one that says all that either does.
    pub fn composite(&mut self, first: Type, second: Type) -> Type {
        let merged = match (self.kind(first), self.kind(second)) {
            _ if first == second => return first,
            (Kind::Pointer(a), Kind::Pointer(b)) => Kind::Pointer(self.composite(a, b)),
            (Kind::Array(a, length @ Length::Known(_)), Kind::Array(b, _))
            | (Kind::Array(a, length), Kind::Array(b, Length::Unknown))
            | (Kind::Array(a, _), Kind::Array(b, length)) => Kind::Array(self.composite(a, b), length),
            (Kind::Function(a), Kind::Function(b)) => {
                let (mut merged, other) = (self.prototypes[a].clone(), self.prototypes[b].clone());
                if merged.old_style || other.old_style {
                    return if merged.old_style { second } else { first };
                }
                merged.result = self.composite(merged.result, other.result);
                for (mine, theirs) in merged.parameters.iter_mut().zip(other.parameters) {
                    *mine = self.composite(*mine, theirs);
                }
                return self.function(merged);
            }
            _ => return first,
        };
        if merged == self.kind(first) {
            return first;
        }
        let merged = self.intern(merged);
        self.qualified(merged, first.qualifiers())
    }

    /// The integer promotions.
    #[inline]
    pub fn promoted(&mut self, ty: Type) -> Type {
        match self.integer(ty) {
            _ if ty == Type::INT => ty,
            Some(integer) if integer.rank >= Rank::Int => self.integer_type(integer),
            Some(integer) if integer.signed || integer.bits < self.layout.int.size * 8 => Type::INT,
            Some(_) => Type::UNSIGNED,
            None => ty.unqualified(),
        }
    }

    pub fn integer_type(&mut self, integer: Integer) -> Type {
        if integer.unused_bits() == 0 {
            Type::integer(integer.rank, integer.signed)
        } else {
            self.intern(Kind::Integer(integer))
        }
    }

    /// The default argument promotions.
    pub fn promoted_argument(&mut self, ty: Type) -> Type {
        if self.kind(ty) == self.kind(Type::FLOAT) { Type::DOUBLE } else { self.promoted(ty) }
    }

    /// The type of the value of a bit-field.
    pub fn bit_field_value(&mut self, declared: Type, width: u8) -> Type {
        match self.integer(declared) {
            Some(integer) if integer.rank == Rank::Bool || integer.bits == width => declared.unqualified(),
            Some(_) if width < self.layout.int.size * 8 => Type::INT,
            Some(integer) => {
                let rank = Integer::of_size(width.div_ceil(8).next_power_of_two(), false, &self.layout).rank;
                self.integer_type(Integer { rank, bits: width, ..integer })
            }
            None => Type::ERROR,
        }
    }

    /// The usual arithmetic conversions, of two real types.
    pub fn common(&mut self, first: Type, second: Type) -> Type {
        let (first, second) = (self.promoted(first), self.promoted(second));
        match (self.kind(first), self.kind(second)) {
            _ if first == second => first,
            (Kind::Float(a), Kind::Float(b)) => Type::float(a.max(b)),
            (Kind::Float(precision), _) | (_, Kind::Float(precision)) => Type::float(precision),
            (Kind::Integer(a), Kind::Integer(b)) if a.bits == b.bits => self.integer_type(Integer {
                rank: a.rank.max(b.rank),
                signed: a.signed && b.signed,
                bits: a.bits,
            }),
            (Kind::Integer(a), Kind::Integer(b)) => {
                if a.bits > b.bits {
                    first
                } else {
                    second
                }
            }
            _ => Type::ERROR,
        }
    }
}
