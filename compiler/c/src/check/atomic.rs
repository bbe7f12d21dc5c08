//! The `__atomic` and `__sync` functions, for a program with one thread: plain volatile accesses.

use super::Checker;
use crate::source::Position;
use crate::token::Kind as Token;
use crate::tree::ExprId;
use crate::types::{Type, VOLATILE};

const NAMED: &str = "__atomic_load __atomic_load_n __atomic_store __atomic_store_n __atomic_exchange __atomic_exchange_n \
    __atomic_compare_exchange __atomic_compare_exchange_n __atomic_test_and_set __atomic_clear __atomic_thread_fence \
    __atomic_signal_fence __atomic_always_lock_free __atomic_is_lock_free __sync_bool_compare_and_swap \
    __sync_val_compare_and_swap __sync_lock_test_and_set __sync_lock_release __sync_synchronize";

/// For a function such as `__atomic_fetch_add`: its operator, where `~` stands for nand, and whether it
/// yields the old value.
fn modification(name: &str) -> Option<(Token, bool)> {
    let name = name.strip_prefix("__atomic_").or(name.strip_prefix("__sync_"))?;
    let before = name.strip_prefix("fetch_and_").or(name.strip_prefix("fetch_"));
    let operator = match before.or(name.strip_suffix("_and_fetch")).or(name.strip_suffix("_fetch"))? {
        "add" => Token::Plus,
        "sub" => Token::Minus,
        "and" => Token::Ampersand,
        "or" => Token::Bar,
        "xor" => Token::Caret,
        "nand" => Token::Tilde,
        _ => return None,
    };
    Some((operator, before.is_some()))
}

pub fn is_atomic(name: &str) -> bool {
    name.starts_with("__") && (NAMED.split(' ').any(|known| known == name) || modification(name).is_some())
}

impl Checker<'_> {
    pub(super) fn call_atomic(
        &mut self,
        name: &str,
        arguments: &[ExprId],
        position: Position,
    ) -> Option<ExprId> {
        if name.ends_with("fence") || name.ends_with("synchronize") {
            return Some(self.nothing(position));
        }
        if name.ends_with("lock_free") {
            let size = self.constant(self.unit.types.size(Type::INT).into(), Type::INT, position);
            return Some(self.apply(*arguments.first()?, Token::LessEqual, size));
        }
        let (&pointer, rest) = arguments.split_first()?;
        let target = self.unit.types.pointee(self.ty(pointer))?;
        let target = if matches!(name, "__atomic_test_and_set" | "__atomic_clear") {
            Type::BOOL
        } else {
            target.unqualified()
        };
        let volatile = self.unit.types.qualified(target, VOLATILE);
        let pointer_type = self.unit.types.pointer_to(volatile);
        let pointer = self.convert(pointer, pointer_type);
        let mut is_valid = true;
        let result = self.share(pointer, |checker, pointer| {
            let object = checker.make_dereference(pointer, position);
            let result = checker.atomic_operation(name, object, rest, position);
            is_valid = result.is_some();
            result.unwrap_or(pointer)
        });
        is_valid.then_some(result)
    }

    fn atomic_operation(
        &mut self,
        name: &str,
        object: ExprId,
        arguments: &[ExprId],
        position: Position,
    ) -> Option<ExprId> {
        let (ty, zero, one) = (self.ty(object), self.int(0, position), self.int(1, position));
        if let Some((operator, yields_old)) = modification(name) {
            // These add bytes to a pointer, not elements.
            let number = if self.unit.types.pointee(ty).is_some() { self.unit.types.size_t } else { ty };
            let operand = self.cast(*arguments.first()?, number, position);
            return Some(self.exchange_with(object, operand, |checker, old, operand| {
                let bits = checker.cast(old, number, position);
                let new = checker.apply(
                    bits,
                    if operator == Token::Tilde { Token::Ampersand } else { operator },
                    operand,
                );
                let new = if operator == Token::Tilde { checker.unary(operator, new, position) } else { new };
                let new = checker.cast(new, ty, position);
                let store = checker.assign(object, new, position);
                if yields_old { checker.make_comma(store, old) } else { store }
            }));
        }
        let through = |checker: &mut Self, pointer| checker.dereference(pointer, position);
        let (target, value) = match (name, arguments) {
            ("__atomic_load_n", [_]) => return Some(self.value(object)),
            ("__atomic_exchange_n", &[new, _]) | ("__sync_lock_test_and_set", &[new, ..]) => {
                return Some(self.swap(object, new));
            }
            ("__atomic_test_and_set", [_]) => return Some(self.swap(object, one)),
            ("__atomic_compare_exchange" | "__atomic_compare_exchange_n", &[expected, new, _, _, _]) => {
                let new = if name.ends_with("_n") { new } else { through(self, new) };
                return Some(self.share(expected, |checker, expected| {
                    let expected = through(checker, expected);
                    checker.compare_and_swap(object, expected, new, |checker, old, swapped| {
                        let update = checker.assign(expected, old, position);
                        let failure = checker.make_comma(update, zero);
                        let outcome = checker.make_conditional(swapped, one, failure);
                        checker.convert(outcome, Type::BOOL)
                    })
                }));
            }
            ("__sync_bool_compare_and_swap" | "__sync_val_compare_and_swap", &[expected, new, ..]) => {
                let expected = self.cast(expected, ty, position);
                return Some(self.share(expected, |checker, expected| {
                    checker.compare_and_swap(object, expected, new, |checker, old, swapped| {
                        if name.contains("bool") {
                            checker.convert(swapped, Type::BOOL)
                        } else {
                            checker.make_comma(swapped, old)
                        }
                    })
                }));
            }
            ("__atomic_load", &[result, _]) => (through(self, result), object),
            ("__atomic_store_n", &[new, _]) => (object, new),
            ("__atomic_store", &[new, _]) => (object, through(self, new)),
            ("__atomic_clear" | "__sync_lock_release", _) => (object, zero),
            ("__atomic_exchange", &[new, result, _]) => {
                let new = through(self, new);
                (through(self, result), self.swap(object, new))
            }
            _ => return None,
        };
        let store = self.assign(target, value, position);
        Some(self.convert(store, Type::VOID))
    }

    /// Gives `body` a copy of the object's old value, and the operand, which is computed first.
    fn exchange_with(
        &mut self,
        object: ExprId,
        operand: ExprId,
        body: impl FnOnce(&mut Self, ExprId, ExprId) -> ExprId,
    ) -> ExprId {
        let (operand, position) = (self.value(operand), self.position(object));
        self.share(operand, |checker, operand| {
            let (copy, value) =
                (checker.temporary(checker.ty(object).unqualified(), position), checker.value(object));
            let (save, old) = (checker.store_local(copy, value), checker.load_local(copy, position));
            let result = body(checker, old, operand);
            checker.make_comma(save, result)
        })
    }

    fn swap(&mut self, object: ExprId, new: ExprId) -> ExprId {
        self.exchange_with(object, new, |checker, old, new| {
            let store = checker.assign(object, new, checker.position(object));
            checker.make_comma(store, old)
        })
    }

    /// `outcome` gets the old value, and a condition that tries the swap and must be used exactly once.
    fn compare_and_swap(
        &mut self,
        object: ExprId,
        expected: ExprId,
        new: ExprId,
        outcome: impl FnOnce(&mut Self, ExprId, ExprId) -> ExprId,
    ) -> ExprId {
        let position = self.position(object);
        self.exchange_with(object, new, |checker, old, new| {
            let equal = if checker.unit.types.is_scalar(checker.ty(object)) {
                checker.apply(old, Token::EqualEqual, expected)
            } else {
                let mut arguments = [
                    checker.address_of(object, position),
                    checker.address_of(expected, position),
                    checker.size_of(object, position),
                ];
                let difference = checker.call_library("memcmp", &mut arguments, position);
                checker.make_not(difference, position)
            };
            let (store, one) = (checker.assign(object, new, position), checker.int(1, position));
            let stored = checker.make_comma(store, one);
            let swapped = checker.make_logical(true, equal, stored, position);
            outcome(checker, old, swapped)
        })
    }
}
