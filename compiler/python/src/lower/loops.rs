//! `for`. A loop is skipped or entered by a first test, and from then on tests at its bottom.

use super::Body;
use super::operand::{Operand, slot};
use crate::kinds::Kinds;
use crate::tree::{Action, ExpressionId, Form, Statement, VariableId};
use tilecc_ir::BinaryOp::{Add, Mul};
use tilecc_ir::{Access, Block, Condition, Type, Value, Wrap};

/// The most expressions in a loop whose first iteration is copied.
const LARGEST_PEELED: usize = 80;

/// The values of a loop's counter, of which there is at least one.
struct Counter {
    first: Value,
    step: Value,
    wrap: Wrap,
    end: End,
}

enum End {
    /// The loop goes on while the next value is so related to this one.
    While(Condition, Value),
    /// This value is the last. The one after it might overflow.
    After(Value),
}

impl Body<'_> {
    pub fn for_loop(
        &mut self,
        whole: &Statement,
        variable: VariableId,
        list: ExpressionId,
        body: &[Statement],
    ) {
        self.holding(|this| {
            let after = this.code.add_block();
            let (counter, elements) = match this.function.form(list) {
                Form::Range(bounds) => (this.count_range(bounds, after), None),
                _ => this.count_list(whole, list, after),
            };
            this.pending += 2;
            let (ty, outer_start) = (this.code.ty(counter.first), this.roots.loop_start);
            let home = slot(&mut this.code, ty);
            this.code.store(home, counter.first, Access::plain(ty));
            this.roots.loop_start.get_or_insert(list + 1);
            let top = this.code.add_block();
            let first = if this.is_worth_peeling(whole, body) { this.code.add_block() } else { top };
            this.code.jump(first);
            for block in [first].into_iter().chain((first != top).then_some(top)) {
                this.code.block = block;
                let current = this.code.load(home, Access::plain(ty));
                let value = this.loop_value(list, elements, current);
                this.assign(variable, value, list + 1);
                if this.block(body, false) {
                    this.code.location.line = whole.line;
                    this.advance(&counter, current, home, [top, after]);
                }
            }
            this.roots.loop_start = outer_start;
            this.code.block = after;
        })
    }

    /// A check that may fail cannot move out of a loop. But after a copy of the first iteration, the
    /// optimizer finds those that are the same each time redundant.
    fn is_worth_peeling(&self, whole: &Statement, body: &[Statement]) -> bool {
        let function = self.function;
        let is_fixed = |&operand: &ExpressionId| match function.form(operand) {
            Form::Variable(variable) => !whole.assigned.contains(variable),
            form => matches!(form, Form::Integer(_)),
        };
        let repeats_check = |id: ExpressionId| match function.form(id) {
            Form::Index(pair) => pair.iter().all(is_fixed),
            Form::Variable(_) => self.version.expressions[id].kinds.is_mixed() && is_fixed(&id),
            _ => false,
        };
        self.unit.peels
            && whole.expressions.len() <= LARGEST_PEELED
            && !has_loop(body)
            && whole.expressions.clone().any(repeats_check)
    }

    fn loop_value(&mut self, list: ExpressionId, elements: Option<Value>, current: Value) -> Operand {
        if let Some(elements) = elements {
            let shape = self.version.expressions[list].elements;
            let address = self.address_in(elements, current, shape);
            return self.load_element(address, shape);
        }
        let number = self.code.resize(current, Type::I64, false);
        self.known(Kinds::INTEGER, number)
    }

    fn advance(&mut self, counter: &Counter, current: Value, home: Value, targets: [Block; 2]) {
        if let End::After(last) = counter.end {
            let has_more = self.test(Condition::Ne, current, last);
            self.go_on_if(has_more, targets[1]);
        }
        let next = self.code.binary_with(Add, current, counter.step, counter.wrap);
        let access = Access::plain(self.code.ty(next));
        self.code.store(home, next, access);
        let has_more = match counter.end {
            End::While(condition, bound) => self.test(condition, next, bound),
            End::After(_) => self.word(1),
        };
        self.branch(has_more, targets);
    }

    /// With the list, unless the loop wants only its indexes.
    fn count_list(
        &mut self,
        whole: &Statement,
        list: ExpressionId,
        if_empty: Block,
    ) -> (Counter, Option<Value>) {
        let value = self.expression(list);
        let value = self.require(value, Kinds::LIST, "`for` needs a list");
        if self.allocates(list + 1..whole.expressions.end) {
            self.hold(value);
        }
        let (first, step, length) = (self.word(0), self.word(1), self.length(value.bits, self.layout.word));
        self.go_on_if(length, if_empty);
        let counter =
            Counter { first, step, wrap: Wrap::NO_UNSIGNED, end: End::While(Condition::ULt, length) };
        (counter, (!self.function.expressions[list].yields_indexes).then_some(value.bits))
    }

    fn count_range(&mut self, bounds: &[ExpressionId], if_empty: Block) -> Counter {
        let [first, stop, step] = self.range_bounds(bounds);
        let [known_stop, known_step] =
            [stop, step].map(|it| self.code.as_constant(it).map(|bits| bits as i64));
        let cannot_overflow = |step: &i64| match known_stop {
            _ if matches!(step, 1 | -1) => true,
            stop => *step != 0 && stop.is_some_and(|stop| stop.checked_add(*step).is_some()),
        };
        let end = if let Some(step) = known_step.filter(cannot_overflow) {
            let condition = if step > 0 { Condition::SLt } else { Condition::SGt };
            let has_any = self.test(condition, first, stop);
            self.go_on_if(has_any, if_empty);
            End::While(condition, stop)
        } else {
            let length = self.range_length([first, stop, step]);
            self.go_on_if(length, if_empty);
            let steps = self.code.offset(length, -1);
            let distance = self.code.binary(Mul, steps, step);
            End::After(self.code.binary(Add, first, distance))
        };
        Counter { first, step, wrap: Wrap::NO_SIGNED, end }
    }

    /// The start, the stop and the step.
    pub fn range_bounds(&mut self, bounds: &[ExpressionId]) -> [Value; 3] {
        let values: Vec<Operand> = bounds.iter().map(|&bound| self.expression(bound)).collect();
        let mut all = [0, 0, 1].map(|default| self.code.integer(Type::I64, default));
        for (place, &value) in all[usize::from(bounds.len() == 1)..].iter_mut().zip(&values) {
            *place = self.require(value, Kinds::INTEGER, "`range` needs integers").bits;
        }
        all
    }

    pub fn range_length(&mut self, [start, stop, step]: [Value; 3]) -> Value {
        let line = self.line();
        self.runtime("__py_range_length", &[start, stop, step, line], Some(Type::I64))
    }
}

fn has_loop(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| {
        matches!(statement.action, Action::For(..)) || statement.blocks().iter().any(|block| has_loop(block))
    })
}
