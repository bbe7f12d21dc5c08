//! From statements of the stack style to instructions.
//!
//! A description with this style names its operations as the language does, and adds `get_sp`,
//! `push_address`, and `NAME_to` for a jump or call whose target is known. `#: as NAME` after a statement
//! swaps its last operation for another with the same operands.

use crate::builder::{Builder, LARGEST_DATA, MOST_ERRORS, SECTIONS, Source};
use crate::stack_statements::{Expr, Reader, Statement};
use crate::unit::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tilecc_machine::isa::OperationId;
use tilecc_machine::meaning::Binary;

/// Abbreviations can be circular, or double at each level.
const DEEPEST_VALUE: usize = 400;
const MOST_VALUES: usize = 1 << 16;

const SLOT: i64 = 8;

type Result<T> = std::result::Result<T, String>;

/// An expression with its abbreviations replaced and its constants folded.
enum Folded {
    Known(Value),
    /// So many bytes above where the stack pointer was at the start of the statement.
    Stack(i64),
    Apply(&'static str, Vec<Folded>),
}

struct Parser<'a, 'b, 'm> {
    builder: &'b mut Builder<'m>,
    abbreviations: FxHashMap<&'a str, &'a Expr<'a>>,
    exported: FxHashSet<&'a str>,
    operations: FxHashMap<&'static str, OperationId>,
    work: usize,
}

pub fn parse(builder: &mut Builder, source: &Source, text: &str) {
    let error = |left: usize, message| source.error(text[..text.len() - left].matches('\n').count(), message);
    let (mut reader, mut statements) = (Reader { rest: text }, Vec::new());
    loop {
        reader.skip(false);
        let left = reader.rest.len();
        if left == 0 || builder.errors.len() >= MOST_ERRORS {
            break;
        }
        match reader.statement() {
            Ok(statement) => statements.extend(statement.map(|statement| (left, statement))),
            Err(message) => {
                builder.errors.push(error(left, message));
                reader.take_while(|letter| letter != '\n');
            }
        }
    }

    let operations = builder
        .machine
        .isa
        .operations
        .iter()
        .zip(0..)
        .map(|(operation, id)| (operation.mnemonic, OperationId(id)));
    let (abbreviations, exported) = Default::default();
    let mut parser = Parser { operations: operations.collect(), builder, abbreviations, exported, work: 0 };
    for (_, statement) in &statements {
        match statement {
            Statement::Abbreviation(name, value) => drop(parser.abbreviations.insert(name, value)),
            Statement::Export(name) => drop(parser.exported.insert(name)),
            _ => {}
        }
    }
    for (left, statement) in &statements {
        match parser.statement(statement) {
            Err(_) if parser.builder.errors.len() >= MOST_ERRORS => break,
            Err(message) => parser.builder.errors.push(error(*left, message)),
            Ok(()) => {}
        }
    }
}

impl<'a> Parser<'a, '_, '_> {
    fn statement(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        match statement {
            Statement::Label(name) => self.builder.label(name)?,
            Statement::Export(name) => self.builder.bind(name, Binding::Global),
            Statement::Abbreviation(name, value) => {
                // One that other files cannot see is never used by name, but this reports a second definition.
                let value = if self.exported.contains(name) { self.known(value)? } else { Value::number(0) };
                self.builder.alias(name, value)?;
            }
            Statement::Data { size, values, times } => {
                let values = values.iter().map(|value| self.known(value)).collect::<Result<Vec<_>>>()?;
                let row = values.len() as i64 * *size as i64;
                let times = self.count(times, LARGEST_DATA / row.max(1))?;
                if values.iter().all(|value| value.constant() == Some(0)) {
                    self.builder.push(Item::Zeros((row * times) as u64));
                } else {
                    (0..times)
                        .flat_map(|_| &values)
                        .try_for_each(|&value| self.builder.data(*size, value))?;
                }
            }
            Statement::Space(size) => {
                let (size, block, outer) =
                    (self.count(size, LARGEST_DATA)?, self.builder.anonymous(), self.builder.current);
                self.builder.switch(Section::Zeroed, Some("space".into()));
                self.builder.chunk().items.extend([Item::Label(block), Item::Zeros(size as u64)]);
                self.builder.current = outer;
                self.builder.data(8, Value::symbol(block, 0))?;
            }
            Statement::Operation(mnemonic, operands) => {
                let mut operands =
                    operands.iter().map(|operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
                let direct = ["jump", "jump_zero", "jump_not_zero", "call"].contains(mnemonic);
                let target = operands.pop_if(|last| {
                    direct && matches!(last, Folded::Known(Value { plus: Some(_), minus: None, .. }))
                });
                operands.iter().zip(0..).try_for_each(|(operand, depth)| self.push(operand, depth))?;
                match target {
                    Some(Folded::Known(target)) => self.emit(&format!("{mnemonic}_to"), Some(target))?,
                    _ if *mnemonic == "push" => {}
                    _ => self.emit(mnemonic, None)?,
                }
            }
            Statement::Fact(text) => self.fact(text)?,
        }
        Ok(())
    }

    fn fact(&mut self, text: &str) -> Result<()> {
        let (word, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        match word {
            "chunk" => {
                let (kind, name) =
                    rest.split_once(' ').map_or((rest, None), |(kind, name)| (kind, Some(name.into())));
                let section = SECTIONS.iter().find(|pair| pair.0 == kind || kind.is_empty());
                let section = section.ok_or("expected `code`, `constants`, `data` or `zeroed`")?.1;
                self.builder.new_chunk(section, name);
                Ok(())
            }
            "align" => self.builder.align(rest.parse().unwrap_or(0)),
            "as" => {
                let (operation, isa) = (self.operation(rest)?, self.builder.machine.isa);
                match self.builder.chunk().items.last_mut() {
                    Some(Item::Instruction(last))
                        if isa.operation(last.operation).pattern == isa.operation(operation).pattern =>
                    {
                        last.operation = operation;
                        Ok(())
                    }
                    _ => Err(format!("`{rest}` cannot stand for the statement before it")),
                }
            }
            // Other tools write comments of this kind too.
            _ => self.builder.fact(word, rest).unwrap_or(Ok(())),
        }
    }

    fn operation(&self, name: &str) -> Result<OperationId> {
        self.operations.get(name).copied().ok_or_else(|| format!("this machine has no operation `{name}`"))
    }

    fn emit(&mut self, name: &str, operand: Option<Value>) -> Result<()> {
        let instruction =
            Instruction { operation: self.operation(name)?, operands: operand.into_iter().collect() };
        if self.builder.machine.isa.operation(instruction.operation).holes().count()
            != instruction.operands.len()
        {
            return Err(format!("this machine's `{name}` has other operands than the language's"));
        }
        self.builder.push(Item::Instruction(instruction));
        Ok(())
    }

    /// Pushes a value when the statement has already pushed `depth` slots.
    fn push(&mut self, value: &Folded, depth: i64) -> Result<()> {
        match *value {
            Folded::Known(value @ Value { plus: Some(_), minus: None, .. }) => {
                self.emit("push_address", Some(value))
            }
            Folded::Known(value @ Value { plus: None, minus: Some(_), .. }) => {
                self.emit("push_address", Some(value.negated()))?;
                self.emit("neg", None)
            }
            Folded::Known(value) => self.emit("push", Some(value)),
            Folded::Stack(offset) => {
                self.emit("get_sp", None)?;
                match offset.wrapping_add(SLOT * depth) {
                    0 => Ok(()),
                    offset => {
                        self.emit("push", Some(Value::number(offset))).and_then(|()| self.emit("add", None))
                    }
                }
            }
            Folded::Apply(operation, ref operands) => {
                self.push(&operands[0], depth)?;
                if operands.len() == 1 {
                    return self.emit(operation, None);
                }
                operands[1..].iter().try_for_each(|operand| {
                    self.push(operand, depth + 1)?;
                    self.emit(operation, None)
                })
            }
        }
    }

    fn known(&mut self, value: &'a Expr<'a>) -> Result<Value> {
        match self.value(value)? {
            Folded::Known(value) => Ok(value),
            _ => Err("expected a number, a label plus a number, or the difference of two labels".into()),
        }
    }

    fn count(&mut self, value: &'a Expr<'a>, most: i64) -> Result<i64> {
        let count = self.known(value)?.constant().filter(|count| (0..=most).contains(count));
        count.ok_or_else(|| format!("expected a number from 0 to {most}"))
    }

    fn value(&mut self, value: &'a Expr<'a>) -> Result<Folded> {
        self.work = 0;
        self.fold(value, 0)
    }

    fn fold(&mut self, value: &'a Expr<'a>, depth: usize) -> Result<Folded> {
        self.work += 1;
        if depth > DEEPEST_VALUE || self.work > MOST_VALUES {
            return Err("these abbreviations are circular, or too large".into());
        }
        Ok(match value {
            Expr::Number(number) => Folded::Known(Value::number(*number)),
            Expr::Name(name) => {
                let abbreviated = self
                    .abbreviations
                    .get(name)
                    .copied()
                    .map(|value| self.fold(value, depth + 1))
                    .transpose()?;
                // Another file may override an exported name for a label.
                let is_label = |value: &Folded| matches!(value, Folded::Known(Value { plus: Some(_), .. }));
                let abbreviated =
                    abbreviated.filter(|value| !(is_label(value) && self.exported.contains(name)));
                abbreviated.unwrap_or_else(|| Folded::Known(Value::symbol(self.builder.symbol(name), 0)))
            }
            Expr::Slot(index) => {
                let offset =
                    apply("mult", vec![self.fold(index, depth + 1)?, Folded::Known(Value::number(SLOT))]);
                apply("add", vec![Folded::Stack(0), offset])
            }
            Expr::Apply(operation, operands) => apply(
                operation,
                operands.iter().map(|operand| self.fold(operand, depth + 1)).collect::<Result<_>>()?,
            ),
        })
    }
}

fn constant(value: &Folded) -> Option<i64> {
    if let Folded::Known(value) = value { value.constant() } else { None }
}

fn apply(operation: &'static str, mut operands: Vec<Folded>) -> Folded {
    let numbers: Option<Vec<u64>> = operands.iter().map(|operand| Some(constant(operand)? as u64)).collect();
    if let Some(number) = numbers.and_then(|numbers| evaluate(operation, &numbers)) {
        return Folded::Known(Value::number(number as i64));
    }
    match (operation, &operands[..]) {
        ("neg", &[Folded::Known(value)]) => return Folded::Known(value.negated()),
        ("add", _) => {
            let mut sum = Value::default();
            operands.retain(|operand| match operand {
                Folded::Known(value) => sum.checked_add(*value).map(|total| sum = total).is_none(),
                _ => true,
            });
            let has_others = !operands.is_empty();
            match (operands.iter_mut().find(|operand| matches!(operand, Folded::Stack(_))), sum.constant()) {
                (Some(Folded::Stack(offset)), Some(number)) => *offset = offset.wrapping_add(number),
                (_, Some(0)) if has_others => {}
                _ => operands.push(Folded::Known(sum)),
            }
        }
        _ => {}
    }
    match ["add", "mult", "and", "or", "xor"].contains(&operation) && operands.len() == 1 {
        true => operands.swap_remove(0),
        false => Folded::Apply(operation, operands),
    }
}

fn evaluate(operation: &str, numbers: &[u64]) -> Option<u64> {
    let all =
        |operator: Binary, start: u64| numbers.iter().fold(start, |sum, &number| operator.apply(sum, number));
    let (x, y) = (numbers.first().copied().unwrap_or(0), numbers.get(1).copied().unwrap_or(0));
    let less = if operation.ends_with("_s") { Binary::SignedLess } else { Binary::Less };
    Some(match operation {
        "add" => all(Binary::Add, 0),
        "mult" => all(Binary::Multiply, 1),
        "and" => all(Binary::And, u64::MAX),
        "or" => all(Binary::Or, 0),
        "xor" => all(Binary::Xor, 0),
        "neg" => x.wrapping_neg(),
        "not" => !x,
        "eq" => Binary::Equal.apply(x, y).wrapping_neg(),
        "lt_u" | "lt_s" => less.apply(x, y).wrapping_neg(),
        "gt_u" | "gt_s" => less.apply(y, x).wrapping_neg(),
        "gte_u" | "gte_s" => less.apply(x, y).wrapping_sub(1),
        "lte_u" | "lte_s" => less.apply(y, x).wrapping_sub(1),
        "shift_l" => Binary::ShiftLeft.apply(x, y),
        "shift_ru" => Binary::ShiftRight.apply(x, y),
        "shift_rs" => Binary::SignedShiftRight.apply(x, y),
        "div_u" => Binary::Divide.apply(x, y),
        "div_s" => Binary::SignedDivide.apply(x, y),
        "rem_u" => Binary::Remainder.apply(x, y),
        "rem_s" => Binary::SignedRemainder.apply(x, y),
        _ => Binary::SignExtend.apply(x, 8 * operation.strip_prefix("sigx")?.parse::<u64>().ok()?),
    })
}
