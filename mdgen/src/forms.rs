//! Flattening pseudo-instructions into forms.
//!
//! Each step of a pseudo-instruction is an operation with forms of its own, and every choice of one form
//! for each step gives a form of fixed size. Choices that can never fit, or never be the shortest, go.

use crate::instructions::Shape;
use crate::parse::{Children, Node, Result};
use tilecc_machine::bake::leak;
use tilecc_machine::isa::{Expr, Field, Form, InstructionId, Isa, Range, Step};
use tilecc_machine::meaning::{Binary, mask};
use tilecc_syntax::template::{self, Hole};

const MOST_CHOICES: usize = 1024;
const LARGEST_FORM: usize = 4095;

const HERE: Expr = Expr::Linear { operand: 0, scale: 0, here: 1, addend: 0 };

#[derive(Clone, Default)]
pub struct Draft {
    size: u16,
    cycles: u16,
    checks: Vec<(Expr, Range)>,
    steps: Vec<(InstructionId, Vec<Expr>)>,
}

impl Draft {
    pub fn uses_address(&self) -> bool {
        let fields = self.steps.iter().flat_map(|step| &step.1);
        self.checks.iter().map(|check| &check.0).chain(fields).any(Expr::uses_address)
    }

    pub fn finish(self) -> Form {
        let steps =
            self.steps.into_iter().map(|(instruction, fields)| Step { instruction, fields: leak(fields) });
        Form { size: self.size, cycles: self.cycles, checks: leak(self.checks), steps: leak(steps) }
    }

    /// Demands that a value be in a range, and says whether it can be.
    fn require(&mut self, isa: &Isa, value: Expr, range: Range) -> bool {
        if let Some(number) = constant(&value) {
            return range.holds(number, isa.word_bits);
        }
        let holds_all = range.span >= mask(isa.word_bits as u32) && range.step == 1;
        if !holds_all && !self.checks.contains(&(value, range)) {
            self.checks.push((value, range));
        }
        true
    }
}

/// Keeps the forms in order, and without any that a shorter one always beats.
pub fn add(drafts: &mut Vec<Draft>, new: Draft) {
    let cost = |draft: &Draft| (draft.size, draft.cycles);
    let beats = |one: &Draft, other: &Draft| {
        cost(one) <= cost(other) && one.checks.iter().all(|check| other.checks.contains(check))
    };
    if !drafts.iter().any(|old| beats(old, &new)) {
        drafts.retain(|old| !beats(&new, old));
        drafts.insert(drafts.partition_point(|old| cost(old) <= cost(&new)), new);
    }
}

fn stored(field: &Field, operand: u8) -> Expr {
    Expr::Linear { operand, scale: field.scale, here: field.here, addend: field.addend }
}

pub fn real(isa: &Isa, id: InstructionId) -> Draft {
    let instruction = isa.instruction(id);
    let fields: Vec<_> =
        instruction.fields.iter().zip(0..).map(|(field, index)| stored(field, index)).collect();
    let mut draft = Draft { size: instruction.size as u16, cycles: instruction.cycles, ..Draft::default() };
    for (field, &value) in instruction.fields.iter().zip(&fields) {
        draft.require(isa, value, field.range);
    }
    draft.steps.push((id, fields));
    draft
}

pub fn pseudo(
    isa: &Isa,
    known: &[Vec<Draft>],
    line: &Node,
    shape: &Shape,
    steps: Children,
) -> Result<Vec<Draft>> {
    let holes = |name: &str| {
        let (_, kind) = shape.operands.iter().find(|operand| operand.0 == name)?;
        Some(kind.class.map_or(Hole::Number, Hole::Register))
    };
    let mut parsed = Vec::new();
    let mut choices: Vec<Vec<&Draft>> = vec![Vec::new()];
    for step in steps {
        let matched =
            template::parse(isa, step.text(), &holes).map_err(|error| step.error(error.to_string()))?;
        let mut forms: Vec<&Draft> = known[matched.operation.0 as usize].iter().collect();
        let number = |operand: &template::Expr| {
            if let template::Expr::Number(value) = *operand { Some(value) } else { None }
        };
        let numbers: Option<Vec<i64>> = matched.operands.iter().map(number).collect();
        if let Some(numbers) = numbers.filter(|_| !forms.iter().any(|form| form.uses_address())) {
            let holds =
                |(value, range): &(Expr, Range)| range.holds(value.evaluate(&numbers, 0), isa.word_bits);
            forms = forms.into_iter().find(|form| form.checks.iter().all(holds)).into_iter().collect();
        }
        if forms.is_empty() {
            return Err(
                step.error("no instruction, and no pseudo-instruction above this line, holds these operands")
            );
        }
        choices = choices
            .iter()
            .flat_map(|choice| forms.iter().map(|&form| [&choice[..], &[form]].concat()))
            .collect();
        let size = |choice: &Vec<&Draft>| choice.iter().map(|form| form.size as usize).sum::<usize>();
        if choices.len() > MOST_CHOICES || choices.iter().any(|choice| size(choice) > LARGEST_FORM) {
            return Err(
                step.error(format!("a line may come to {MOST_CHOICES} forms of {LARGEST_FORM} bytes"))
            );
        }
        parsed.push((step, matched));
    }

    let mut drafts = Vec::new();
    for choice in choices {
        let size = choice.iter().map(|form| form.size).sum();
        let (mut draft, mut possible) = (Draft::default(), true);
        for ((_, kind), index) in shape.operands.iter().zip(0..) {
            let field = kind.field(size, &[]);
            possible &= draft.require(isa, stored(&field, index), field.range);
        }
        for (form, (step, matched)) in choice.into_iter().zip(&parsed) {
            let operands = matched.operands.iter().map(|operand| convert(operand, shape, size, step));
            let (operands, offset) = (operands.collect::<Result<Vec<_>>>()?, draft.size);
            for (value, range) in &form.checks {
                possible &= draft.require(isa, substitute(value, &operands, offset), *range);
            }
            for (instruction, fields) in &form.steps {
                draft.steps.push((
                    *instruction,
                    fields.iter().map(|field| substitute(field, &operands, offset)).collect(),
                ));
            }
            draft.size += form.size;
            draft.cycles = draft.cycles.saturating_add(form.cycles);
        }
        drafts.extend(possible.then_some(draft));
    }
    if drafts.is_empty() {
        return Err(line.error("the operands of these steps never fit"));
    }
    Ok(drafts)
}

fn convert(written: &template::Expr, shape: &Shape, size: u16, step: &Node) -> Result<Expr> {
    Ok(match written {
        template::Expr::Number(value) => Expr::number(*value),
        template::Expr::Symbol("here") => HERE,
        template::Expr::Symbol("next") => combine(Binary::Add, HERE, Expr::number(size as i64)),
        template::Expr::Symbol(name) => {
            return Err(step.error(format!("expected `here`, `next` or an operand in braces, not `{name}`")));
        }
        template::Expr::Hole(name) => {
            let operand = shape.operands.iter().take_while(|operand| operand.0 != *name).count() as u8;
            Expr::Linear { operand, scale: 1, here: 0, addend: 0 }
        }
        template::Expr::Binary(operator, left, right) => {
            combine(*operator, convert(left, shape, size, step)?, convert(right, shape, size, step)?)
        }
    })
}

/// Rewrites an expression of a step, which lies `offset` bytes into the form, in the form's own terms.
fn substitute(inner: &Expr, operands: &[Expr], offset: u16) -> Expr {
    match *inner {
        Expr::Linear { operand, scale, here, addend } => {
            let rest = Expr::Linear {
                operand: 0,
                scale: 0,
                here,
                addend: addend.wrapping_add(here.wrapping_mul(offset as i64)),
            };
            match scale {
                0 => rest,
                _ => combine(
                    Binary::Add,
                    combine(Binary::Multiply, operands[operand as usize], Expr::number(scale)),
                    rest,
                ),
            }
        }
        Expr::Binary(operator, left, right) => {
            combine(operator, substitute(left, operands, offset), substitute(right, operands, offset))
        }
    }
}

fn constant(value: &Expr) -> Option<i64> {
    if let Expr::Linear { scale: 0, here: 0, addend, .. } = *value { Some(addend) } else { None }
}

/// Applies an operator, keeping the result linear where it can be.
fn combine(operator: Binary, left: Expr, right: Expr) -> Expr {
    let linear = |operand: u8, scale: i64, here: i64, addend: i64| Expr::Linear {
        operand: if scale == 0 { 0 } else { operand },
        scale,
        here,
        addend,
    };
    match (operator, left, right, constant(&left), constant(&right)) {
        (.., Some(left), Some(right)) => Expr::number(operator.apply(left as u64, right as u64) as i64),
        (Binary::Add, _, _, _, Some(0)) | (Binary::Multiply, _, _, _, Some(1)) => left,
        (Binary::Multiply, Expr::Linear { operand, scale, here, addend }, _, _, Some(factor))
        | (Binary::Multiply, _, Expr::Linear { operand, scale, here, addend }, Some(factor), _) => linear(
            operand,
            scale.wrapping_mul(factor),
            here.wrapping_mul(factor),
            addend.wrapping_mul(factor),
        ),
        (Binary::Subtract, _, Expr::Linear { .. }, ..) => {
            combine(Binary::Add, left, combine(Binary::Multiply, right, Expr::number(-1)))
        }
        (
            Binary::Add,
            Expr::Linear { operand, scale, here, addend },
            Expr::Linear { operand: other, scale: more, here: further, addend: extra },
            ..,
        ) if scale == 0 || more == 0 || operand == other => {
            let operand = if scale == 0 { other } else { operand };
            linear(operand, scale.wrapping_add(more), here.wrapping_add(further), addend.wrapping_add(extra))
        }
        _ => Expr::Binary(operator, Box::leak(Box::new(left)), Box::leak(Box::new(right))),
    }
}
