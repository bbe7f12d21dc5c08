//! The lines of `instructions` blocks: shapes, operands and encodings.
//!
//! Lines with the same shape make one operation. All shapes are gathered first, and then all real
//! instructions, so a pseudo-instruction may use any of them, and the pseudo-instructions above it.

use crate::declarations::{Declarations, power_of_two};
use crate::forms::{self, Draft};
use crate::lower::Lowering;
use crate::parse::{self, Children, Expression, Kind, Node, Result, Rule};
use rustc_hash::FxHashMap;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::bake::{leak, leak_str};
use tilecc_machine::isa::{
    ClassId, Field, Instruction, InstructionId, Isa, Operation, OperationId, Piece, Range, Run,
};
use tilecc_machine::meaning::mask;
use tilecc_syntax::template::{Token, is_name_letter, tokenize};

const MOST_INSTRUCTIONS: usize = 8192;
const MOST_OPERANDS: usize = 8;

/// What an operand may be. It is stored as `scale * value + here * address + next * end + addend`.
#[derive(Clone, Copy)]
pub struct OperandKind {
    scale: i64,
    here: i64,
    next: i64,
    addend: i64,
    range: Range,
    bits: u8,
    pub class: Option<ClassId>,
}

/// The syntax on one line.
pub struct Shape<'a> {
    name: String,
    pattern: Vec<Piece>,
    pub operands: Vec<(&'a str, OperandKind)>,
}

impl OperandKind {
    fn plain(min: i64, span: u64, bits: u32) -> OperandKind {
        let range = Range { min, span, step: 1 };
        OperandKind { scale: 1, here: 0, next: 0, addend: 0, range, bits: bits as u8, class: None }
    }

    fn spanning(min: i64, span: u64) -> OperandKind {
        OperandKind::plain(min, span, 64 - span.leading_zeros())
    }

    /// `u8` is unsigned, `s8` signed and `i8` either.
    fn built_in(name: &str) -> Option<OperandKind> {
        let bits = name.get(1..)?.parse().ok().filter(|bits| (1..=64).contains(bits))?;
        let (span, lowest) = (mask(bits), -1i64 << (bits - 1));
        match &name[..1] {
            "u" => Some(OperandKind::plain(0, span, bits)),
            "s" => Some(OperandKind::plain(lowest, span, bits)),
            "i" => Some(OperandKind::plain(lowest, span.saturating_add(lowest.unsigned_abs()), bits)),
            _ => None,
        }
    }

    /// From what follows the name in an `operand` statement.
    pub fn declared(mut parts: Children) -> Result<OperandKind> {
        let range = parts.take_one();
        let mut kind = if range.rule() == Rule::range {
            let mut ends = range.children();
            let min = ends.take_one().number()?;
            OperandKind::spanning(min, ends.take_one().number_in(min..=i64::MAX)?.abs_diff(min))
        } else {
            OperandKind::built_in(range.text())
                .ok_or_else(|| range.error("expected a range, or a type such as `u8`, `s8` or `i8`"))?
        };
        if let Some(step) = parts.take_if(Rule::number) {
            kind.range.step = power_of_two(&step, 1 << 32)?;
        }
        if let Some(node) = parts.next() {
            let terms = linear(&parse::expression(&node)?).filter(|terms| matches!(terms[0], 1 | -1));
            let message = "expected sums and differences of `value` (once), `here`, `next` and numbers";
            [kind.scale, kind.here, kind.next, kind.addend] = terms.ok_or_else(|| node.error(message))?;
        }
        Ok(kind)
    }

    /// As a field of an instruction or form of this size.
    pub fn field(&self, size: u16, runs: &'static [Run]) -> Field {
        let addend = self.addend.wrapping_add(self.next * size as i64);
        Field { scale: self.scale, here: self.here + self.next, addend, range: self.range, runs }
    }
}

/// The factors of `value`, `here`, `next` and 1.
fn linear(expression: &Expression) -> Option<[i64; 4]> {
    let sum = |left: [i64; 4], sign: i64, right: [i64; 4]| {
        std::array::from_fn(|index| left[index].wrapping_add(sign.wrapping_mul(right[index])))
    };
    Some(match &expression.kind {
        Kind::Name("value") => [1, 0, 0, 0],
        Kind::Name("here") => [0, 1, 0, 0],
        Kind::Name("next") => [0, 0, 1, 0],
        Kind::Number(number) => [0, 0, 0, *number as i64],
        Kind::Unary("-", operand) => sum([0; 4], -1, linear(operand)?),
        Kind::Binary("+", sides) => sum(linear(&sides[0])?, 1, linear(&sides[1])?),
        Kind::Binary("-", sides) => sum(linear(&sides[0])?, -1, linear(&sides[1])?),
        _ => return None,
    })
}

fn shape<'a>(declared: &Declarations, node: &Node<'a>) -> Result<Shape<'a>> {
    let mut shape = Shape { name: String::new(), pattern: Vec::new(), operands: Vec::new() };
    let mut ends_in_word = false;
    for part in node.children() {
        let mut add = |shape: &mut Shape, piece: Piece, text: &str| {
            let is_word = text.starts_with(is_name_letter);
            if shape.pattern.is_empty() || is_word && ends_in_word {
                shape.name.push(' ');
            }
            shape.name += text;
            shape.pattern.push(piece);
            ends_in_word = is_word;
        };
        let mut text = part.text();
        if shape.name.is_empty() {
            let mnemonic;
            (mnemonic, text) =
                text.split_at(text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len()));
            if mnemonic.is_empty() {
                return Err(part.error("expected a mnemonic"));
            }
            shape.name = mnemonic.into();
        }
        if part.rule() == Rule::shape_text {
            for token in tokenize(text).map_err(|error| part.error(error.to_string()))? {
                let text = match token {
                    Token::Word(text) | Token::Mark(text) | Token::Hole(text) => leak_str(text),
                    Token::Number(number) => leak_str(&number.to_string()),
                };
                add(&mut shape, Piece::Literal(text), text);
            }
            continue;
        }
        let mut words = part.children();
        let (name, kind) = (words.take_one(), words.take_one());
        let register = declared.class_named(kind.text()).map(|class| {
            let count = declared.classes[class.0 as usize].members.len();
            OperandKind { class: Some(class), ..OperandKind::spanning(0, count as u64 - 1) }
        });
        let found =
            register.or(declared.operands.get(kind.text()).copied()).or(OperandKind::built_in(kind.text()));
        let found =
            found.ok_or_else(|| kind.error("expected a class, an operand, or a type such as `u8`"))?;
        match found.class {
            Some(class) => add(&mut shape, Piece::Register(class), &format!("_{}", kind.text())),
            None => add(&mut shape, Piece::Number, "_"),
        }
        if shape.operands.iter().any(|operand| operand.0 == name.text())
            || shape.operands.len() == MOST_OPERANDS
        {
            return Err(
                name.error(format!("each operand needs its own name, and there may be {MOST_OPERANDS}"))
            );
        }
        shape.operands.push((name.text(), found));
    }
    Ok(shape)
}

/// Where each bit of an instruction comes from, with the first byte lowest.
#[derive(Clone, Copy)]
enum Bit {
    Fixed(bool),
    Operand(usize, u8),
}

fn encoding(shape: &Shape, node: &Node, big_endian: bool) -> Result<Vec<Bit>> {
    let mut all = Vec::new();
    for unit in node.children() {
        let parts = if unit.rule() == Rule::group { unit.children().collect() } else { vec![unit.clone()] };
        let mut bits = Vec::new();
        for part in parts.iter().rev() {
            let fixed = |value: i64, width: i64| (0..width).map(move |bit| Bit::Fixed(value >> bit & 1 == 1));
            let mut words = part.children();
            match part.rule() {
                Rule::constant => bits.extend(fixed(part.number_in(0..=255)?, 8)),
                Rule::bits => bits.extend(part.text().bytes().rev().map(|digit| Bit::Fixed(digit == b'1'))),
                Rule::sized => {
                    let (value, width) = (words.take_one(), words.take_one().number_in(1..=62)?);
                    bits.extend(fixed(value.number_in(0..=(1 << width) - 1)?, width));
                }
                _ => {
                    let name = words.take_one();
                    let operand = shape.operands.iter().position(|operand| operand.0 == name.text());
                    let operand = operand.ok_or_else(|| name.error("the syntax has no such operand"))?;
                    let mut range = 0..shape.operands[operand].1.bits as i64;
                    if let Some(high) = words.next() {
                        let high = high.number_in(0..=range.end - 1)?;
                        range = words.next().map_or(Ok(high), |low| low.number_in(0..=high))?..high + 1;
                    }
                    bits.extend(range.map(|bit| Bit::Operand(operand, bit as u8)));
                }
            }
        }
        if bits.len() % 8 != 0 {
            return Err(
                unit.error(format!("this has {} bits, which is not a whole number of bytes", bits.len()))
            );
        }
        all.extend(if big_endian { bits.rchunks(8).flatten().copied().collect() } else { bits });
    }
    if !(8..=128).contains(&all.len()) {
        return Err(node.error("an instruction has 1 to 16 bytes"));
    }
    Ok(all)
}

fn instruction<'a>(
    declared: &Declarations<'a>,
    shape: &Shape<'a>,
    operation: OperationId,
    mut parts: Children<'a>,
) -> Result<Instruction> {
    let written = parts.take_one();
    let layout = encoding(shape, &written, declared.big_endian)?;
    let size = (layout.len() / 8) as u8;
    let (mut bits, mut fixed) = (0, 0);
    let mut runs = vec![Vec::<Run>::new(); shape.operands.len()];
    for (at, bit) in (0u8..).zip(layout) {
        match bit {
            Bit::Fixed(value) => (bits, fixed) = (bits | (value as u128) << at, fixed | 1 << at),
            Bit::Operand(operand, from) => match runs[operand].last_mut() {
                Some(run) if run.from + run.width == from && run.at + run.width == at => run.width += 1,
                _ => runs[operand].push(Run { from, width: 1, at }),
            },
        }
    }
    for ((name, kind), runs) in shape.operands.iter().zip(&runs) {
        let stored =
            runs.iter().fold(kind.range.step - 1, |all, run| all | mask(run.width as u32) << run.from);
        if stored.trailing_ones() < kind.bits as u32 {
            return Err(
                written.error(format!("bit {} of `{name}` is not in the encoding", stored.trailing_ones()))
            );
        }
    }
    let cycles = parts.take_one().number_in(0..=4095)? as u16;
    let inputs: Vec<_> = shape.operands.iter().map(|(name, kind)| (*name, kind.class)).collect();
    let mut lowering = Lowering::new(declared, &inputs);
    let meaning = lowering.routine(&parse::statements(&parts.take_one())?)?;
    let late = lowering.late.and_then(|operand| runs[operand as usize].iter().map(|run| run.at / 8).min());
    let fields =
        leak(shape.operands.iter().zip(runs).map(|((_, kind), runs)| kind.field(size as u16, leak(runs))));
    Ok(Instruction {
        operation,
        size,
        early: late.unwrap_or(size),
        cycles,
        bits,
        mask: fixed,
        fields,
        meaning,
    })
}

/// One operation for each shape, without forms, in the order that `Isa::operations` demands.
fn operations(shapes: &[Shape]) -> Vec<Operation> {
    let mut operations: Vec<_> = (shapes.iter())
        .map(|shape| {
            let name = leak_str(&shape.name);
            let mnemonic = name.split(' ').next().unwrap_or(name);
            Operation {
                name,
                mnemonic,
                pattern: leak(shape.pattern.iter().copied()),
                forms: &[],
                placed: false,
            }
        })
        .collect();
    operations.sort_by_key(|operation| {
        let vague = |piece: &&Piece| !matches!(piece, Piece::Literal(_));
        let literals = operation.pattern.len() - operation.pattern.iter().filter(vague).count();
        (operation.mnemonic, std::cmp::Reverse(literals), operation.name)
    });
    operations.dedup_by_key(|operation| operation.name);
    operations
}

pub fn build<'a>(declared: &Declarations<'a>, lines: &[Node<'a>]) -> Result<Isa> {
    if let Some(line) = lines.get(MOST_INSTRUCTIONS) {
        return Err(line.error(format!("a description may have {MOST_INSTRUCTIONS} instructions")));
    }
    let shapes =
        lines.iter().map(|line| shape(declared, &line.children().take_one())).collect::<Result<Vec<_>>>()?;
    let mut operations = operations(&shapes);
    let ids: FxHashMap<_, _> =
        operations.iter().zip(0..).map(|(operation, id)| (operation.name, OperationId(id))).collect();
    let sorted = |rule: Rule| {
        let all = lines.iter().zip(&shapes).filter(move |(line, _)| line.rule() == rule);
        all.map(|(line, shape)| {
            let mut parts = line.children();
            parts.take_one();
            (line, shape, ids[shape.name.as_str()], parts)
        })
    };

    let mut instructions: Vec<(Instruction, &Node)> = Vec::new();
    for (line, shape, operation, parts) in sorted(Rule::instruction) {
        let new = instruction(declared, shape, operation, parts)?;
        let overlaps = |old: &Instruction| (old.bits ^ new.bits) & old.mask & new.mask == 0;
        if let Some((_, other)) = instructions.iter().find(|(old, _)| overlaps(old)) {
            let note = Diagnostic {
                severity: tilecc_diagnostics::Severity::Note,
                ..other.error("this is the other")
            };
            return Err(line.error("the same bytes could be this instruction or another").with(note));
        }
        instructions.push((new, line));
    }

    let mut isa = Isa {
        word_bits: declared.registers.iter().map(|register| register.bits).max().unwrap_or(0).max(8),
        registers: leak(declared.registers.iter().copied()),
        classes: leak(declared.classes.iter().copied()),
        pc: declared.register_named("pc").expect("`missing` has checked"),
        stack_pointer: declared.stack.map(|stack| stack.0),
        stack_space: declared.stack.map(|stack| stack.1),
        instructions: leak(instructions.iter().map(|pair| pair.0)),
        operations: leak(operations.iter().copied()),
    };
    let mut drafts = vec![Vec::<Draft>::new(); operations.len()];
    for (instruction, id) in isa.instructions.iter().zip(0..) {
        forms::add(&mut drafts[instruction.operation.0 as usize], forms::real(&isa, InstructionId(id)));
    }
    for (line, shape, operation, steps) in sorted(Rule::pseudo) {
        for draft in forms::pseudo(&isa, &drafts, line, shape, steps)? {
            forms::add(&mut drafts[operation.0 as usize], draft);
        }
    }
    for (operation, drafts) in operations.iter_mut().zip(drafts) {
        operation.placed = drafts.iter().any(Draft::uses_address);
        operation.forms = leak(drafts.into_iter().map(Draft::finish));
    }
    isa.operations = leak(operations);
    Ok(isa)
}
