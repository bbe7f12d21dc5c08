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
    statements: &'a [(usize, Statement<'a>)],
    /// For a label among data, the start of that run of data and its offset from there. Made when a count needs it.
    offsets: Option<FxHashMap<&'a str, Value>>,
    is_counting: bool,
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
    let mut parser = Parser {
        operations: operations.collect(),
        builder,
        abbreviations,
        exported,
        work: 0,
        statements: &statements,
        offsets: None,
        is_counting: false,
    };
    for (_, statement) in &statements {
        match statement {
            Statement::Abbreviation(name, value) => drop(parser.abbreviations.insert(name, value)),
            Statement::Export(name) => drop(parser.exported.insert(name)),
            _ => {}
        }
    }
    let (mut line, mut counted) = (0, 0);
    for (left, statement) in &statements {
        // A fact may speak of the item before it.
        let is_listed = !matches!(statement, Statement::Fact(_));
        if is_listed {
            parser.builder.begin_statement(|| {
                line += text[counted..text.len() - left].matches('\n').count();
                counted = text.len() - left;
                source.written_line(line)
            });
        }
        let outcome = parser.statement(statement);
        is_listed.then(|| parser.builder.end_statement());
        match outcome {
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
                self.builder.repeat(*size, &values, times as u64)?;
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
                let closing_labels = usize::from(self.builder.spans.is_some());
                match self.builder.chunk().items.iter_mut().nth_back(closing_labels) {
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
        let folded = self.value(value)?;
        self.settle(&folded).ok_or_else(|| "this value is not known until the program runs".into())
    }

    /// What the linker can work out.
    fn settle(&mut self, value: &Folded) -> Option<Value> {
        match value {
            Folded::Known(value) => Some(*value),
            Folded::Stack(_) => None,
            Folded::Apply(operation, operands) => {
                let operands: Vec<Value> =
                    operands.iter().map(|operand| self.settle(operand)).collect::<Option<_>>()?;
                evaluate(operation, &operands, Value::number, |operator, left, right| {
                    self.builder.combine(operator, left, right)
                })
            }
        }
    }

    fn count(&mut self, value: &'a Expr<'a>, most: i64) -> Result<i64> {
        let mut count = constant(&self.value(value)?);
        if count.is_none() {
            self.measure_data();
            count = self.measured(value);
        }
        let expected = || {
            format!(
                "expected a number from 0 to {most}, or a distance between labels with only data between them"
            )
        };
        count.filter(|count| (0..=most).contains(count)).ok_or_else(expected)
    }

    fn measured(&mut self, value: &'a Expr<'a>) -> Option<i64> {
        self.is_counting = true;
        let folded = self.value(value);
        self.is_counting = false;
        constant(&folded.ok()?)
    }

    /// Fills in `offsets`. The size of code is not known until the link, so any ends a run.
    fn measure_data(&mut self) {
        if self.offsets.is_some() {
            return;
        }
        self.offsets = Some(FxHashMap::default());
        let mut place = None;
        for (_, statement) in self.statements {
            let size = match statement {
                Statement::Label(name) => {
                    let here = *place.get_or_insert_with(|| Value::symbol(self.builder.symbol(name), 0));
                    self.offsets.get_or_insert_default().insert(name, here);
                    Some(0)
                }
                Statement::Data { size, values, times } => self
                    .measured(times)
                    .and_then(|times| times.checked_mul(values.len() as i64 * *size as i64)),
                Statement::Space(_) => Some(SLOT),
                Statement::Abbreviation(..) | Statement::Export(_) => Some(0),
                Statement::Operation(..) | Statement::Fact(_) => None,
            };
            place = place.zip(size).and_then(|(place, size)| place.checked_add(Value::number(size)));
        }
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
                let offset = self.offsets.as_ref().filter(|_| self.is_counting).and_then(|all| all.get(name));
                if let Some(&offset) = offset {
                    return Ok(Folded::Known(offset));
                }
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
    let numbers: Option<Vec<i64>> = operands.iter().map(constant).collect();
    let combine = |operator: Binary, left, right| operator.apply(left as u64, right as u64) as i64;
    if let Some(number) = numbers.and_then(|numbers| evaluate(operation, &numbers, |number| number, combine))
    {
        return Folded::Known(Value::number(number));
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

/// An operation in terms of `Binary`'s, on numbers or on values. `None` for a load.
fn evaluate<T: Copy>(
    operation: &str,
    operands: &[T],
    number: impl Fn(i64) -> T,
    mut combine: impl FnMut(Binary, T, T) -> T,
) -> Option<T> {
    let mut all = |operator: Binary, none: i64| {
        operands.iter().copied().reduce(|sum, operand| combine(operator, sum, operand)).or(Some(number(none)))
    };
    let operand = |index: usize| operands.get(index).copied().unwrap_or(number(0));
    let (x, y) = (operand(0), operand(1));
    let less = if operation.ends_with("_s") { Binary::SignedLess } else { Binary::Less };
    let (operator, left, right) = match operation {
        "add" => return all(Binary::Add, 0),
        "mult" => return all(Binary::Multiply, 1),
        "and" => return all(Binary::And, -1),
        "or" => return all(Binary::Or, 0),
        "xor" => return all(Binary::Xor, 0),
        "neg" => (Binary::Subtract, number(0), x),
        "not" => (Binary::Xor, x, number(-1)),
        "eq" => (Binary::Subtract, number(0), combine(Binary::Equal, x, y)),
        "lt_u" | "lt_s" => (Binary::Subtract, number(0), combine(less, x, y)),
        "gt_u" | "gt_s" => (Binary::Subtract, number(0), combine(less, y, x)),
        "gte_u" | "gte_s" => (Binary::Subtract, combine(less, x, y), number(1)),
        "lte_u" | "lte_s" => (Binary::Subtract, combine(less, y, x), number(1)),
        "shift_l" => (Binary::ShiftLeft, x, y),
        "shift_ru" => (Binary::ShiftRight, x, y),
        "shift_rs" => (Binary::SignedShiftRight, x, y),
        "div_u" => (Binary::Divide, x, y),
        "div_s" => (Binary::SignedDivide, x, y),
        "rem_u" => (Binary::Remainder, x, y),
        "rem_s" => (Binary::SignedRemainder, x, y),
        _ => (Binary::SignExtend, x, number(8 * operation.strip_prefix("sigx")?.parse::<i64>().ok()?)),
    };
    Some(combine(operator, left, right))
}
