//! Calls that become something cheaper: those of `abs`, of rounding functions on a `float`, and
//! `__builtin_constant_p`.

use super::Checker;
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, Global, GlobalId};
use crate::types::Type;
use tilecc_ir::{Condition, Conversion, UnaryOp};

/// Given a `float`, these give the same value as their `float` forms.
const EXACT_IN_FLOAT: [&str; 7] = ["ceil", "fabs", "floor", "nearbyint", "rint", "round", "trunc"];

impl Checker<'_> {
    /// What takes the place of a call of a library function with one argument, if anything does.
    pub(super) fn shortcut(&mut self, callee: GlobalId, argument: ExprId, result: Type) -> Option<ExprId> {
        let Global { name, external, .. } = self.unit.globals[callee];
        if !external || !self.options.library_builtins || self.ty(argument) != result {
            return None;
        }
        let name = self.names.text(name);
        if matches!(&*name, "abs" | "labs" | "llabs") && self.unit.types.is_signed(result) {
            return Some(self.share(argument, |checker, number| {
                let is_negative = checker.compare_with(Condition::SLt, number, 0);
                let negated = checker.make_unary(UnaryOp::Neg, number);
                checker.make_conditional(is_negative, negated, number)
            }));
        }
        let ExprKind::Convert(Conversion::FloatResize, single) = self.unit[argument].kind else {
            return None;
        };
        let is_exact =
            self.options.optimize && self.ty(single) == Type::FLOAT && EXACT_IN_FLOAT.contains(&&*name);
        let narrow = format!("{name}f");
        // A program may well define the `float` form by the other, or have something else of that name.
        let declared = self.linked.get(self.names.intern(narrow.as_bytes()));
        let caller = self.unit.functions[self.body.function?].global;
        if !is_exact || declared.is_some_and(|id| id == caller || !self.unit.globals[id].external) {
            return None;
        }
        let call = self.call_library(&narrow, &mut [single], self.position(argument));
        Some(self.convert(call, result))
    }

    /// Arithmetic on variables is left for the optimizer to decide, after inlining.
    pub(super) fn is_constant(&mut self, value: ExprId, position: Position) -> ExprId {
        let optimize = self.options.optimize;
        let is_known = self.evaluator(optimize).number(value).is_some() || self.string_bytes(value).is_some();
        if is_known || !optimize || self.body.function.is_none() || !self.is_arithmetic_on_locals(value, 0) {
            return self.int(is_known.into(), position);
        }
        let call = self.call_library(tilecc_ir::IS_CONSTANT, &mut [value], position);
        self.node(ExprKind::IsConstant(call), Type::INT, position)
    }

    /// Such an expression can be evaluated with no effect, and cannot fault.
    fn is_arithmetic_on_locals(&self, id: ExprId, depth: u32) -> bool {
        let inner = |id| self.is_arithmetic_on_locals(id, depth + 1);
        match self.unit[id].kind {
            _ if depth > 12 || self.unit.types.ir(self.ty(id)).is_none() => false,
            ExprKind::Constant(_) => true,
            ExprKind::Load(place) => self.root_local(place).is_some() && !self.may_have_effect(id, 0),
            ExprKind::Retype(a) | ExprKind::Convert(_, a) | ExprKind::Unary(_, a) | ExprKind::Not(a) => {
                inner(a)
            }
            ExprKind::Binary(op, _, b) if op.is_division() && self.known_truth(b) != Some(true) => false,
            ExprKind::Binary(_, a, b)
            | ExprKind::Compare(_, a, b)
            | ExprKind::And(a, b)
            | ExprKind::Or(a, b) => inner(a) && inner(b),
            _ => false,
        }
    }
}
