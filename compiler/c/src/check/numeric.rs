//! The built-in functions on bits, on the encoding of floats, and on overflow.

use super::library::float_variants;
use super::{Checker, Purpose};
use crate::source::Position;
use crate::token::Kind as Token;
use crate::tree::ExprId;
use crate::types::{Kind, Rank, Type};
use tilecc_ir::{BinaryOp, Condition, Conversion, UnaryOp};

#[derive(Clone, Copy)]
pub enum Numeric {
    /// With the rank of its operand.
    Bits(&'static str, Rank),
    SwapBytes(u64),
    /// With the type that its suffix names.
    Float(&'static str, Type),
    /// On any floats.
    Classify(&'static str),
    /// With the operands' type if the name gives one, and whether only the answer is wanted.
    Overflow(Token, Option<Type>, bool),
}

const BITS: [&str; 6] = ["clz", "ctz", "popcount", "parity", "ffs", "clrsb"];
const FLOATS: [&str; 9] = ["inf", "huge_val", "nan", "nans", "fabs", "copysign", "conj", "creal", "cimag"];
const CLASSIFIERS: [&str; 14] = [
    "isnan",
    "isinf",
    "isinf_sign",
    "isfinite",
    "finite",
    "isnormal",
    "signbit",
    "fpclassify",
    "isgreater",
    "isgreaterequal",
    "isless",
    "islessequal",
    "islessgreater",
    "isunordered",
];

fn rank_variants(name: &str) -> impl Iterator<Item = (&str, Rank)> {
    [("", Rank::Int), ("l", Rank::Long), ("ll", Rank::LongLong)]
        .into_iter()
        .filter_map(move |(suffix, rank)| Some((name.strip_suffix(suffix)?, rank)))
}

impl Numeric {
    pub fn named(name: &str) -> Option<Numeric> {
        let among = |known: &[&'static str], stem: &str| known.iter().copied().find(|&known| known == stem);
        if let Some(bits @ ("16" | "32" | "64" | "128")) = name.strip_prefix("bswap") {
            return Some(Numeric::SwapBytes(bits.parse::<u64>().ok()? / 8));
        }
        if let Some((stem, ending @ ("" | "_p"))) = name.split_once("_overflow") {
            let operator = |word: &str| {
                [("add", Token::Plus), ("sub", Token::Minus), ("mul", Token::Star)]
                    .iter()
                    .find(|row| row.0 == word)
                    .map(|row| row.1)
            };
            let generic =
                operator(stem).map(|operator| Numeric::Overflow(operator, None, !ending.is_empty()));
            let typed = |(word, rank)| {
                Some(Numeric::Overflow(
                    operator(word)?,
                    Some(Type::integer(rank, stem.starts_with('s'))),
                    false,
                ))
            };
            return generic.or_else(|| rank_variants(stem.strip_prefix(['s', 'u'])?).find_map(typed));
        }
        (rank_variants(name).find_map(|(stem, rank)| Some(Numeric::Bits(among(&BITS, stem)?, rank))))
            .or_else(|| {
                float_variants(name).find_map(|(stem, ty)| Some(Numeric::Float(among(&FLOATS, stem)?, ty)))
            })
            .or_else(|| {
                float_variants(name).find_map(|(stem, _)| Some(Numeric::Classify(among(&CLASSIFIERS, stem)?)))
            })
    }
}

impl Checker<'_> {
    pub(super) fn call_numeric(
        &mut self,
        numeric: Numeric,
        arguments: &[ExprId],
        position: Position,
    ) -> Option<ExprId> {
        match (numeric, arguments) {
            (Numeric::Bits(name, rank), &[operand]) => {
                let operand = self.assignable(operand, Type::integer(rank, false), Purpose::Argument(1));
                let count = self.count_bits(name, operand);
                Some(self.convert(count, Type::INT))
            }
            (Numeric::SwapBytes(size), &[operand]) => {
                let ty = Some(self.unit.types.integer_of_size(size, false))
                    .filter(|&ty| self.unit.types.size(ty) == size)?;
                let operand = self.assignable(operand, ty, Purpose::Argument(1));
                Some(self.make_unary(UnaryOp::SwapBytes, operand))
            }
            (Numeric::Float(name, ty), _) => self.float_function(name, ty, arguments, position),
            (Numeric::Classify(name), _) => self.classify(name, arguments, position),
            (Numeric::Overflow(operator, ty, only_asks), &[left, right, last]) => {
                let [left, right] =
                    [left, right].map(|operand| ty.map_or(operand, |ty| self.cast(operand, ty, position)));
                let types = &self.unit.types;
                let result =
                    if only_asks { self.ty(last) } else { types.pointee(self.ty(last))?.unqualified() };
                if ![self.ty(left), self.ty(right), result].iter().all(|&ty| types.is_integer(ty)) {
                    return None;
                }
                let target = (!only_asks).then(|| self.make_dereference(last, position));
                let overflows = self.share_both(left, right, |checker, left, right| {
                    checker.overflow(operator, left, right, result, target)
                });
                let overflows = self.convert(overflows, Type::BOOL);
                Some(if only_asks { self.after_effects(&[last], overflows) } else { overflows })
            }
            _ => None,
        }
    }

    fn count_bits(&mut self, name: &str, operand: ExprId) -> ExprId {
        match name {
            "clz" => self.make_unary(UnaryOp::LeadingZeros, operand),
            "ctz" => self.make_unary(UnaryOp::TrailingZeros, operand),
            "popcount" => self.make_unary(UnaryOp::CountOnes, operand),
            "parity" => {
                let ones = self.make_unary(UnaryOp::CountOnes, operand);
                self.with_constant(BinaryOp::And, ones, 1)
            }
            "ffs" => self.share(operand, |checker, operand| {
                let zeros = checker.make_unary(UnaryOp::TrailingZeros, operand);
                let index = checker.with_constant(BinaryOp::Add, zeros, 1);
                checker.make_conditional(operand, index, operand)
            }),
            // The highest bit that differs from its neighbour ends the copies of the sign.
            _ => self.share(operand, |checker, operand| {
                let doubled = checker.with_constant(BinaryOp::Shl, operand, 1);
                let changes = checker.apply(operand, Token::Caret, doubled);
                let changes = checker.with_constant(BinaryOp::Or, changes, 1);
                checker.make_unary(UnaryOp::LeadingZeros, changes)
            }),
        }
    }

    /// The encodings of a float type's sign, of infinity, and of its least normal number.
    fn float_encodings(&self, ty: Type) -> (u128, u128, u128) {
        if self.unit.types.size(ty) == 4 {
            (1 << 31, 0xff << 23, 1 << 23)
        } else {
            (1 << 63, 0x7ff << 52, 1 << 52)
        }
    }

    fn float_bits(&mut self, value: ExprId, mask: u128) -> ExprId {
        let ty = self.unit.types.integer_of_size(self.unit.types.size(self.ty(value)), false);
        let bits = self.reinterpret(Some(Conversion::Bitcast), value, ty);
        self.with_constant(BinaryOp::And, bits, mask)
    }

    pub(super) fn absolute(&mut self, value: ExprId) -> ExprId {
        let ty = self.ty(value);
        let magnitude = self.float_bits(value, !self.float_encodings(ty).0);
        self.reinterpret(Some(Conversion::Bitcast), magnitude, ty)
    }

    fn float_function(
        &mut self,
        name: &str,
        ty: Type,
        arguments: &[ExprId],
        position: Position,
    ) -> Option<ExprId> {
        let (sign, infinity, least_normal) = self.float_encodings(ty);
        Some(match (name, arguments) {
            ("inf" | "huge_val", []) => self.constant(infinity, ty, position),
            ("nan" | "nans", &[text]) => {
                let payload = match crate::literal::number(self.string_bytes(text)?, &self.unit.types.layout)
                {
                    Ok((crate::literal::Number::Integer(integer), _)) => {
                        u128::from(integer.value) % (least_normal / 2)
                    }
                    _ => 0,
                };
                let marker = if name == "nan" {
                    least_normal / 2
                } else {
                    u128::from(payload == 0) * least_normal / 4
                };
                self.constant(infinity | marker | payload, ty, position)
            }
            ("fabs", &[value]) => {
                let value = self.assignable(value, ty, Purpose::Argument(1));
                self.absolute(value)
            }
            ("copysign", &[magnitude, model]) => {
                let [magnitude, model] = [(magnitude, !sign), (model, sign)].map(|(value, mask)| {
                    let value = self.cast(value, ty, position);
                    self.float_bits(value, mask)
                });
                let bits = self.apply(magnitude, Token::Bar, model);
                self.reinterpret(Some(Conversion::Bitcast), bits, ty)
            }
            ("conj" | "creal" | "cimag", &[value]) => {
                let complex = self.unit.types.intern(Kind::Complex(ty));
                let value = self.assignable(value, complex, Purpose::Argument(1));
                if name == "conj" {
                    self.unary(Token::Tilde, value, position)
                } else {
                    self.complex_part(value, (name == "cimag").into())
                }
            }
            _ => return None,
        })
    }

    fn classify(&mut self, name: &str, arguments: &[ExprId], position: Position) -> Option<ExprId> {
        if !arguments.iter().all(|&argument| self.unit.types.is_real(self.ty(argument))) {
            return None;
        }
        if let &[left, right] = arguments {
            return self.quiet_comparison(name, left, right, position);
        }
        let (&value, classes) = arguments.split_last()?;
        let value =
            if self.unit.types.is_float(self.ty(value)) { value } else { self.convert(value, Type::DOUBLE) };
        let (sign, infinity, least_normal) = self.float_encodings(self.ty(value));
        let magnitude = |checker: &mut Self, value, condition, bound| {
            let bits = checker.float_bits(value, !sign);
            checker.compare_with(condition, bits, bound)
        };
        let is_negative = |checker: &mut Self, value| {
            let bit = checker.float_bits(value, sign);
            checker.compare_with(Condition::Ne, bit, 0)
        };
        Some(match (name, classes) {
            ("isnan", []) => magnitude(self, value, Condition::UGt, infinity),
            ("isinf", []) => magnitude(self, value, Condition::Eq, infinity),
            ("isfinite" | "finite", []) => magnitude(self, value, Condition::ULt, infinity),
            ("signbit", []) => is_negative(self, value),
            ("isnormal", []) => {
                let bits = self.float_bits(value, !sign);
                let above_least = self.with_constant(BinaryOp::Sub, bits, least_normal);
                self.compare_with(Condition::ULt, above_least, infinity - least_normal)
            }
            ("isinf_sign", []) => self.share(value, |checker, value| {
                let (is_infinite, negative) =
                    (magnitude(checker, value, Condition::Eq, infinity), is_negative(checker, value));
                let negated = checker.make_unary(UnaryOp::Neg, is_infinite);
                checker.make_conditional(negative, negated, is_infinite)
            }),
            ("fpclassify", &[nan, infinite, normal, subnormal, zero]) => {
                self.share(value, |checker, value| {
                    [(subnormal, 1), (normal, least_normal), (infinite, infinity), (nan, infinity + 1)]
                        .into_iter()
                        .fold(zero, |below, (class, bound)| {
                            let reaches = magnitude(checker, value, Condition::UGe, bound);
                            checker.conditional(reaches, class, below, position)
                        })
                })
            }
            _ => return None,
        })
    }

    fn quiet_comparison(
        &mut self,
        name: &str,
        left: ExprId,
        right: ExprId,
        position: Position,
    ) -> Option<ExprId> {
        let ty = self.unit.types.common(self.ty(left), self.ty(right));
        let ty = if self.unit.types.is_float(ty) { ty } else { Type::DOUBLE };
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        let condition = match name {
            "isgreater" => Condition::FGt,
            "isgreaterequal" => Condition::FGe,
            "isless" => Condition::FLt,
            "islessequal" => Condition::FLe,
            "isunordered" => Condition::FUnordered,
            "islessgreater" => {
                return Some(self.share_both(left, right, |checker, left, right| {
                    let (less, greater) =
                        (checker.apply(left, Token::Less, right), checker.apply(left, Token::Greater, right));
                    checker.make_logical(false, less, greater, position)
                }));
            }
            _ => return None,
        };
        Some(self.make_compare(condition, left, right, position))
    }

    /// Whether the exact result of an operator on two shared integers does not fit `result`. What does
    /// fit is stored in `target`.
    fn overflow(
        &mut self,
        operator: Token,
        left: ExprId,
        right: ExprId,
        result: Type,
        target: Option<ExprId>,
    ) -> ExprId {
        let types = &self.unit.types;
        let size = [self.ty(left), self.ty(right), result, Type::INT]
            .map(|ty| types.size(ty))
            .into_iter()
            .fold(0, u64::max);
        // A product of narrow operands is exact in a type of twice the size, but for its sign.
        let doubled = operator == Token::Star && size <= 4;
        let word = types.integer_of_size(if doubled { size * 2 } else { size }, false);
        let (x, y) = (self.convert(left, word), self.convert(right, word));
        let low = self.apply(x, operator, y);
        self.share(low, |checker, low| {
            let position = checker.position(left);
            let kept = checker.convert(low, result);
            let [left_sign, right_sign, kept_sign] = [left, right, kept].map(|value| {
                let zero = checker.int(0, position);
                checker.apply(value, Token::Less, zero)
            });
            // The exact result is `low` plus some multiple of the word's range. It fits if that is
            // also true of `kept`, with the same multiple.
            let high_differs = if operator == Token::Star {
                let signs_differ = checker.apply(left_sign, Token::Caret, right_sign);
                let is_negative = checker.make_logical(true, signs_differ, low, position);
                let sign_differs = checker.apply(is_negative, Token::BangEqual, kept_sign);
                if doubled {
                    sign_differs
                } else {
                    let too_large = checker.product_exceeds_word([(x, left_sign), (y, right_sign)]);
                    checker.apply(sign_differs, Token::Bar, too_large)
                }
            } else {
                let carry = if operator == Token::Plus {
                    checker.apply(low, Token::Less, x)
                } else {
                    checker.apply(x, Token::Less, y)
                };
                let borrowed = checker.apply(right_sign, Token::Minus, carry);
                let below_zero = checker.apply(left_sign, operator, borrowed);
                checker.apply(below_zero, Token::BangEqual, kept_sign)
            };
            let widened = checker.convert(kept, word);
            let low_differs = checker.apply(widened, Token::BangEqual, low);
            let overflows = checker.apply(low_differs, Token::Bar, high_differs);
            target.map_or(overflows, |target| {
                let store = checker.assign(target, kept, position);
                checker.make_comma(store, overflows)
            })
        })
    }

    /// Whether the magnitudes of two words, each with whether it is negative, have a product beyond a word.
    fn product_exceeds_word(&mut self, factors: [(ExprId, ExprId); 2]) -> ExprId {
        let [x, y] = factors.map(|(word, is_negative)| {
            let negated = self.make_unary(UnaryOp::Neg, word);
            self.make_conditional(is_negative, negated, word)
        });
        self.share_both(x, y, |checker, x, y| {
            let position = checker.position(x);
            // Small factors, the usual case, need no division.
            let either = checker.apply(x, Token::Bar, y);
            let is_large = checker.with_constant(
                BinaryOp::LShr,
                either,
                (checker.unit.types.size(checker.ty(x)) * 4).into(),
            );
            let may_exceed = checker.make_logical(true, is_large, x, position);
            let all_ones = checker.constant_like(u128::MAX, x);
            let largest = checker.apply(all_ones, Token::Slash, x);
            let exceeds = checker.apply(y, Token::Greater, largest);
            checker.make_logical(true, may_exceed, exceeds, position)
        })
    }
}
