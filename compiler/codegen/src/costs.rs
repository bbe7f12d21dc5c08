//! Answers the optimizer's questions from the grammar and the legalizer's plans.

use crate::Backend;
use crate::legalize::{Oracle, Query, Shape, branch_variants};
use tilecc_ir::*;
use tilecc_machine::convention::Role;
use tilecc_machine::grammar::Operator;

/// The price of what the machine cannot do.
const DEAR: u32 = 1 << 20;

impl Backend {
    fn ask(&self, question: impl FnOnce(&mut Oracle) -> Option<u32>) -> u32 {
        self.with_oracle(|oracle| {
            oracle.selector.goal = self.goal;
            question(oracle)
        })
        .unwrap_or(DEAR)
    }

    /// The type that stands for this one in a tree, and how many such trees it takes.
    fn as_held(&self, ty: Type) -> (Type, u32) {
        let (ty, word) = (ty.as_integer(), self.target.word);
        if self.target.holds(ty) && ty <= word {
            (ty, 1)
        } else {
            (word, ty.size().div_ceil(word.size()).into())
        }
    }

    fn load_cost(&self, ty: Type, address: Shape) -> u32 {
        let (ty, count) = self.as_held(ty);
        count * self.ask(|oracle| oracle.price(Shape::Node(Operator::Load, ty, &[address])))
    }
}

fn branch_cost(oracle: &mut Oracle, condition: Condition, ty: Type, constant: Option<u128>) -> Option<u32> {
    let (word, unit) = (oracle.target.word, oracle.unit());
    let ty = if oracle.target.widens(ty) && !condition.is_float() { word } else { ty };
    let jump = oracle.price(Shape::Node(Operator::Jump, word, &[Shape::Global]))?;
    let direct =
        branch_variants(condition, ty, constant).into_iter().filter_map(|(condition, constant, opposite)| {
            Some(
                oracle.direct(Query::new(Operator::Branch(condition), ty, constant))?
                    + if opposite { jump } else { 0 },
            )
        });
    match direct.min() {
        Some(cost) => Some(cost),
        None if condition.is_float() => oracle.cost(Query::new(Operator::Set(condition), ty, None)),
        None if ty > word => Some(2 * branch_cost(oracle, condition, ty.half()?, None)?),
        None if condition.is_signed() => Some(
            branch_cost(oracle, condition.unsigned(), word, constant)?
                + if constant.is_some() { unit } else { 2 * unit },
        ),
        None => Some(3 * unit),
    }
}

impl Costs for Backend {
    fn word(&self) -> Type {
        self.target.word
    }

    fn holds(&self, ty: Type) -> bool {
        self.target.holds(ty)
    }

    fn registers(&self) -> u32 {
        let homes =
            self.target.convention.bank.iter().filter(|register| register.role != Role::Scratch).count();
        homes as u32 + self.target.machine.grammar.accumulators.len().saturating_sub(1) as u32
    }

    fn unaligned(&self) -> bool {
        self.target.alignment(self.target.word) == 1
    }

    fn unary(&self, op: UnaryOp, ty: Type) -> u32 {
        self.ask(|oracle| oracle.cost(Query::new(Operator::Unary(op), ty.as_integer(), None)))
    }

    fn binary(&self, op: BinaryOp, ty: Type, constant: Option<u128>) -> u32 {
        let constant = constant
            .filter(|&count| !op.is_float() && (!op.is_shift() || (1..ty.bits().into()).contains(&count)));
        self.ask(|oracle| oracle.cost(Query::new(Operator::Binary(op), ty.as_integer(), constant)))
    }

    fn convert(&self, conversion: Conversion, from: Type, to: Type) -> u32 {
        if conversion == Conversion::Bitcast {
            return 0;
        }
        self.ask(|oracle| oracle.cost(Query::conversion(conversion, from.as_integer(), to.as_integer())))
    }

    fn compare(&self, condition: Condition, ty: Type, constant: Option<u128>) -> u32 {
        self.ask(|oracle| oracle.cost(Query::new(Operator::Set(condition), ty.as_integer(), constant)))
    }

    fn branch(&self, condition: Condition, ty: Type, constant: Option<u128>) -> u32 {
        self.ask(|oracle| {
            branch_cost(oracle, condition, ty.as_integer(), constant.filter(|_| !condition.is_float()))
        })
    }

    fn jump(&self) -> u32 {
        self.ask(|oracle| oracle.price(Shape::Node(Operator::Jump, self.target.pointer, &[Shape::Global])))
    }

    fn access(&self, ty: Type) -> u32 {
        self.load_cost(ty, Shape::Variable(self.target.pointer))
    }

    fn offset(&self) -> u32 {
        let (word, pointer) = (self.target.word, self.target.pointer);
        let sum = Shape::Node(
            Operator::Binary(BinaryOp::Add),
            pointer,
            &[Shape::Variable(pointer), Shape::Constant(pointer, 8)],
        );
        self.load_cost(word, sum).saturating_sub(self.access(word))
    }

    fn global_access(&self, ty: Type) -> u32 {
        self.load_cost(ty, Shape::Global)
    }

    fn variable(&self, ty: Type) -> u32 {
        self.ask(|oracle| Some(oracle.variable_cost(ty)))
    }

    fn call(&self, arguments: usize) -> u32 {
        let word = self.target.word;
        let frame = [Shape::Constant(word, 16)];
        let parts = [
            (Operator::Call, &[Shape::Global][..]),
            (Operator::Return, &[]),
            (Operator::Enter, &frame),
            (Operator::Leave, &frame),
        ];
        let fixed: u32 = parts
            .into_iter()
            .map(|(operator, children)| {
                self.ask(|oracle| oracle.price(Shape::Node(operator, word, children)))
            })
            .sum();
        fixed + (arguments as u32 + 1) * self.variable(word).max(self.ask(|oracle| Some(oracle.unit())))
    }
}
