//! Printing the stack style.
//!
//! An operation with no symbol is taken apart into real instructions, which are gathered again into
//! statements that the parser turns into exactly those; what the language cannot say becomes `data1`.
//! An operation with a symbol is printed as the statement that behaves alike, and `#: as` names it.

use crate::builder::{SECTIONS, print_facts, print_ir};
use crate::stack_statements::MNEMONICS;
use crate::unit::*;
use std::io::Write;
use tilecc_machine::Machine;
use tilecc_machine::isa::{self, Form, Isa, Step};
use tilecc_machine::meaning::Binary;

/// Pushes that have not been printed, as the next instruction may take them as its operand.
#[derive(Clone, Copy)]
enum Pending {
    Nothing,
    Number(i64),
    /// The stack pointer plus this.
    Stack(i64),
    StackThenNumber(i64),
    Slot(i64),
}

struct Printer<'a> {
    isa: &'a Isa,
    unit: &'a Unit,
    out: Vec<u8>,
    pending: Pending,
}

macro_rules! line {
    ($printer:expr, $($format:tt)*) => {{
        // Writing to a `Vec` cannot fail.
        let _ = writeln!($printer.out, $($format)*);
    }};
}

pub fn print(machine: &Machine, unit: &Unit) -> Vec<u8> {
    let mut printer = Printer { isa: &machine.isa, unit, out: Vec::new(), pending: Pending::Nothing };
    printer.out = print_facts(unit, "#: ", |id| name(unit, id)).into();
    for chunk in &unit.chunks {
        let section_name = chunk.section_name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
        line!(printer, "\n#: chunk {}{section_name}", SECTIONS[chunk.section as usize].0);
        if chunk.align > 1 {
            line!(printer, "#: align {}", chunk.align);
        }
        if chunk.retain {
            line!(printer, "#: retain");
        }
        chunk.items.iter().for_each(|item| printer.item(item));
        printer.flush();
    }
    for &(id, target) in &unit.aliases {
        printer.export(id);
        line!(printer, "{} = {}", name(unit, id), value(unit, target));
    }
    for (id, own) in &unit.formulas {
        line!(printer, "{} = {}", name(unit, *id), formula(unit, own));
    }
    print_ir(unit, "#: ", &mut printer.out);
    printer.out
}

/// The statement that gives just this real instruction, if the language has one. `target` names where it jumps.
pub fn plain_statement(
    isa: &Isa,
    instruction: &isa::Instruction,
    operand: Option<i64>,
    target: Option<&str>,
) -> Option<String> {
    let mnemonic = isa.operation(instruction.operation).mnemonic;
    let is_first_choice = |name: &str, operand: i64| {
        let form = isa.with_mnemonic(name).next().and_then(|operation| isa.select(operation, &[operand], 0));
        form.is_some_and(|form| matches!(form.steps, [step] if std::ptr::eq(isa.instruction(step.instruction), instruction)))
    };
    match (target, operand) {
        (Some(target), _) => mnemonic.starts_with("jz").then(|| format!("jump_zero! {target}")),
        _ if is_first_choice("push", operand.unwrap_or(0)) => {
            Some(format!("push! {}", number(operand.unwrap_or(0))))
        }
        _ if mnemonic == "get_sp" => Some("push! &0".into()),
        (_, None) => spelling(mnemonic).map(|known| known.0.into()),
        _ => None,
    }
}

fn formula(unit: &Unit, Formula { operator, operands }: &Formula) -> String {
    let [left, right] = operands.map(|operand| value(unit, operand));
    let (sign, mark) = match operator {
        Binary::Subtract => return format!("(+ {left} -{right})"),
        Binary::SignExtend => return format!("(sigx{} {left})", operands[1].addend / 8),
        Binary::Add => ("", "+"),
        Binary::Multiply => ("", "*"),
        Binary::Divide => ("", "/u"),
        Binary::Remainder => ("", "%u"),
        Binary::SignedDivide => ("", "/s"),
        Binary::SignedRemainder => ("", "%s"),
        Binary::And => ("", "&"),
        Binary::Or => ("", "|"),
        Binary::Xor => ("", "^"),
        Binary::ShiftLeft => ("", "<<"),
        Binary::ShiftRight => ("", ">>u"),
        Binary::SignedShiftRight => ("", ">>s"),
        Binary::Equal => ("-", "="),
        Binary::Less => ("-", "<u"),
        Binary::SignedLess => ("-", "<s"),
    };
    format!("{sign}({mark} {left} {right})")
}

fn name(unit: &Unit, id: SymbolId) -> String {
    match &unit.symbols[id.0 as usize].name[..] {
        "" => format!(".L{}", id.0),
        name => name.into(),
    }
}

fn number(value: i64) -> String {
    if value.unsigned_abs() < 1 << 16 { value.to_string() } else { format!("{value:#x}") }
}

fn value(unit: &Unit, value: Value) -> String {
    let mut terms: Vec<_> = value.plus.map(|id| name(unit, id)).into_iter().collect();
    terms.extend(value.minus.map(|id| format!("-{}", name(unit, id))));
    terms.extend((value.addend != 0 || terms.is_empty()).then(|| number(value.addend)));
    if terms.len() == 1 { terms.remove(0) } else { format!("(+ {})", terms.join(" ")) }
}

impl Printer<'_> {
    fn export(&mut self, id: SymbolId) {
        if self.unit.symbols[id.0 as usize].binding != Binding::Local {
            line!(self, "EXPORT {}", name(self.unit, id));
        }
    }

    fn item(&mut self, item: &Item) {
        if !matches!(item, Item::Instruction(_)) {
            self.flush();
        }
        match item {
            Item::Instruction(instruction) => self.instruction(instruction),
            Item::Label(id) => {
                self.export(*id);
                line!(self, "{}:", name(self.unit, *id));
            }
            Item::Bytes(bytes) => bytes.chunks(24).for_each(|row| self.bytes(row, "")),
            Item::Zeros(size) => line!(self, "    data1 [0] * {size}"),
            Item::Align(bytes) => line!(self, "#: align {bytes}"),
            Item::Data { size, value: item } => line!(self, "    data{size} [{}]", value(self.unit, *item)),
            Item::Line { file, line, note } => line!(self, "#: loc {} {line} {note}", file + 1),
            Item::Comment(text) => text.lines().for_each(|line| line!(self, "# {line}")),
            Item::Text { text, .. } => self.out.extend([b"    ", &text[..], b"\n"].concat()),
            Item::Macro { .. } => {}
        }
    }

    fn bytes(&mut self, bytes: &[u8], comment: &str) {
        line!(self, "    data1 [{}]{comment}", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(" "));
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let operation = self.isa.operation(instruction.operation);
        let numbers: Option<Vec<i64>> = instruction.operands.iter().map(Value::constant).collect();
        let numbers = numbers.filter(|_| !operation.placed);
        if let Some((form, numbers)) =
            numbers.and_then(|numbers| Some((self.isa.select(instruction.operation, &numbers, 0)?, numbers)))
        {
            if numbers.is_empty() && spelling(operation.mnemonic).is_some() {
                return self.statement(operation.mnemonic);
            }
            return form.steps.iter().for_each(|step| {
                self.step(step, &numbers, (form.steps.len() == 1).then_some(operation.mnemonic))
            });
        }
        self.flush();
        let kinds = [
            ("jump_not_zero", "jump_not_zero"),
            ("jump_zero", "jump_zero"),
            ("jz", "jump_zero"),
            ("jump", "jump"),
            ("call", "call"),
        ];
        let kind =
            kinds.iter().find(|kind| operation.mnemonic.starts_with(kind.0)).map_or("push", |kind| kind.1);
        let Some(&operand) = instruction.operands.first() else {
            return line!(self, "    {}", operation.mnemonic);
        };
        let usual = match kind {
            "push" if operand.plus.is_some() && operand.minus.is_none() => "push_address".into(),
            "push" => kind.into(),
            _ => format!("{kind}_to"),
        };
        let swap = if usual == operation.mnemonic {
            String::new()
        } else {
            format!("  #: as {}", operation.mnemonic)
        };
        line!(self, "    {kind}! {}{swap}", value(self.unit, operand));
    }

    fn step(&mut self, step: &'static Step, operands: &[i64], alias: Option<&str>) {
        let instruction = self.isa.instruction(step.instruction);
        let mnemonic = self.isa.operation(instruction.operation).mnemonic;
        let stored = step.fields.first().map(|field| field.evaluate(operands, 0));
        let pushed = stored.unwrap_or(0);
        let usual_push =
            self.isa.with_mnemonic("push").next().and_then(|push| self.isa.select(push, &[pushed], 0));
        if usual_push
            .is_some_and(|form| form.steps.len() == 1 && form.steps[0].instruction == step.instruction)
        {
            if matches!(self.pending, Pending::Stack(0)) && pushed != 0 {
                self.pending = Pending::StackThenNumber(pushed);
            } else {
                self.flush();
                self.pending = Pending::Number(pushed);
            }
        } else if mnemonic == "get_sp" {
            self.flush();
            self.pending = Pending::Stack(0);
        } else if stored.is_none() && spelling(mnemonic).is_some() {
            self.statement(mnemonic);
        } else {
            self.flush();
            let mut bytes = Vec::new();
            self.isa.encode(
                &Form { size: 0, cycles: 0, checks: &[], steps: std::slice::from_ref(step) },
                operands,
                0,
                &mut bytes,
            );
            self.bytes(&bytes, &format!("  # {}", alias.unwrap_or(mnemonic)));
        }
    }

    fn statement(&mut self, mnemonic: &str) {
        let (spelled, most) = spelling(mnemonic).unwrap_or((mnemonic, 0));
        match (self.pending, mnemonic) {
            (Pending::StackThenNumber(offset), "add") => self.pending = Pending::Stack(offset),
            (Pending::Stack(offset), "load8") if offset % 8 == 0 => self.pending = Pending::Slot(offset / 8),
            _ if most == 0 => {
                self.flush();
                line!(self, "    {spelled}");
            }
            _ => match self.operand() {
                Some(operand) => line!(self, "    {spelled}! {operand}"),
                None => line!(self, "    {spelled}"),
            },
        }
    }

    fn operand(&mut self) -> Option<String> {
        Some(match std::mem::replace(&mut self.pending, Pending::Nothing) {
            Pending::Nothing => return None,
            Pending::Number(value) => number(value),
            Pending::Stack(offset) if offset % 8 == 0 => format!("&{}", offset / 8),
            Pending::Stack(offset) => format!("(+ &0 {offset})"),
            Pending::Slot(index) => format!("${index}"),
            Pending::StackThenNumber(value) => {
                line!(self, "    push! &0");
                number(value)
            }
        })
    }

    fn flush(&mut self) {
        if let Some(operand) = self.operand() {
            line!(self, "    push! {operand}");
        }
    }
}

/// The language's word for an operation, and the most operands that it takes. The machine's own
/// division and comparison are the unsigned ones.
fn spelling(mnemonic: &str) -> Option<(&'static str, usize)> {
    MNEMONICS
        .iter()
        .copied()
        .find(|known| known.0 == mnemonic || known.0.strip_suffix("_u") == Some(mnemonic))
}
