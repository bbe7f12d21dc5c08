//! From the statements of a meaning to micro-operations.
//!
//! Functions are inlined and constants folded, so a width or a bit number can be a parameter. Values
//! that nothing uses are dropped at the end.

use crate::declarations::Declarations;
use crate::parse::{Expression, Kind, Node, Result, Statement};
use tilecc_machine::bake::leak;
use tilecc_machine::isa::{ClassId, RegisterId};
use tilecc_machine::meaning::{Binary, MOST_MICROS, Meaning, Micro, SERVICES, Temp, mask};

const DEEPEST_CALL: usize = 16;

/// What a local name stands for.
#[derive(Clone, Copy)]
enum Local {
    Value(Temp),
    Operand(u8, Option<ClassId>),
}

/// What can be assigned to, with its address worked out.
enum Target {
    Register(RegisterId),
    Operand(ClassId, u8),
    Memory { space: u8, size: u8, address: Temp },
    Entry { table: u8, index: Temp },
    Bits { of: Box<Target>, low: u32, width: u32 },
}

pub struct Lowering<'a, 'b> {
    declared: &'b Declarations<'a>,
    code: Vec<Micro>,
    locals: Vec<(&'a str, Local)>,
    depth: usize,
    /// What the stack pointer is known to hold. Pushes and pops read it back all the time.
    stack_value: Option<Temp>,
    /// The operand that `fetch` names.
    pub late: Option<u8>,
}

impl<'a, 'b> Lowering<'a, 'b> {
    /// `inputs` are the operands or parameters; a register operand has its class.
    pub fn new(declared: &'b Declarations<'a>, inputs: &[(&'a str, Option<ClassId>)]) -> Self {
        let locals =
            inputs.iter().zip(0..).map(|(&(name, class), index)| (name, Local::Operand(index, class)));
        Lowering {
            declared,
            code: Vec::new(),
            locals: locals.collect(),
            depth: 0,
            stack_value: None,
            late: None,
        }
    }

    pub fn routine(&mut self, body: &[Statement<'a>]) -> Result<Meaning> {
        if let Some(result) = self.block(body, true)? {
            self.emit(Micro::Return(result));
        }
        Ok(without_dead_values(std::mem::take(&mut self.code)))
    }

    /// Half the room is left for the rest of the expressions that are open.
    fn check_length(&self, node: &Node) -> Result<()> {
        if self.code.len() > MOST_MICROS / 2 {
            return Err(node.error(format!("a meaning may come to {} micro-operations", MOST_MICROS / 2)));
        }
        Ok(())
    }

    fn emit(&mut self, micro: Micro) -> Temp {
        let is_stack = |register| self.declared.stack.is_some_and(|stack| stack.0 == register);
        self.stack_value = match (micro, self.stack_value) {
            (Micro::Get(register), Some(value)) if is_stack(register) => return value,
            (Micro::Get(register), None) if is_stack(register) => Some(self.code.len() as Temp),
            (Micro::Set(register, value), _) if is_stack(register) => Some(value),
            // `FetchRest` also holds the place of each skip.
            (Micro::SetOperand { .. } | Micro::Service(..) | Micro::FetchRest, _) => None,
            (_, known) => known,
        };
        self.code.push(micro);
        (self.code.len() - 1) as Temp
    }

    fn number(&mut self, value: u64) -> Temp {
        self.emit(Micro::Number(value))
    }

    fn known(&self, temp: Temp) -> Option<u64> {
        if let Micro::Number(value) = self.code[temp as usize] { Some(value) } else { None }
    }

    fn binary(&mut self, operator: Binary, left: Temp, right: Temp) -> Temp {
        use Binary::*;
        match (operator, self.known(left), self.known(right)) {
            (_, Some(left), Some(right)) => self.number(operator.apply(left, right)),
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight, _, Some(0)) | (And, _, Some(u64::MAX)) => {
                left
            }
            (Add | Or, Some(0), _) => right,
            (And, _, Some(0)) => right,
            (Add | Subtract, _, Some(second))
                if let Micro::Binary(inner @ (Add | Subtract), base, first) = self.code[left as usize]
                    && let Some(first) = self.known(first) =>
            {
                self.with_number(Add, base, operator.apply(inner.apply(0, first), second))
            }
            _ => self.emit(Micro::Binary(operator, left, right)),
        }
    }

    fn with_number(&mut self, operator: Binary, left: Temp, right: u64) -> Temp {
        let right = self.number(right);
        self.binary(operator, left, right)
    }

    fn not(&mut self, value: Temp) -> Temp {
        self.with_number(Binary::Equal, value, 0)
    }

    fn cut(&mut self, value: Temp, bits: u8) -> Temp {
        self.with_number(Binary::And, value, mask(bits as u32))
    }

    /// Runs statements in a scope of their own, and gives the value of a final `return`.
    fn block(&mut self, body: &[Statement<'a>], may_return: bool) -> Result<Option<Temp>> {
        let outer = self.locals.len();
        let mut result = None;
        for (index, statement) in body.iter().enumerate() {
            match statement {
                Statement::Let(name, value) => {
                    let value = self.value(value)?;
                    self.locals.push((name.text(), Local::Value(value)));
                }
                Statement::Return(value) if may_return && index + 1 == body.len() => {
                    result = Some(self.value(value)?)
                }
                Statement::Return(value) => {
                    return Err(value.node.error("`return` must come last in its function"));
                }
                Statement::Evaluate(Expression { kind: Kind::Call(name, arguments), node }) => {
                    self.call(node, name, arguments)?;
                }
                Statement::Evaluate(other) => {
                    return Err(other.node.error("expected a call or an assignment"));
                }
                Statement::Assign(target, operator, value) => self.assign(target, operator, value)?,
                Statement::If(condition, then, otherwise) => self.branch(condition, then, otherwise)?,
            }
        }
        self.locals.truncate(outer);
        Ok(result)
    }

    fn branch(
        &mut self,
        condition: &Expression<'a>,
        then: &[Statement<'a>],
        otherwise: &[Statement<'a>],
    ) -> Result<()> {
        let condition = self.value(condition)?;
        if let Some(known) = self.known(condition) {
            return self.block(if known != 0 { then } else { otherwise }, false).map(drop);
        }
        let test = self.emit(Micro::FetchRest) as usize;
        self.block(then, false)?;
        let exit = (!otherwise.is_empty()).then(|| self.emit(Micro::FetchRest) as usize);
        self.code[test] = Micro::SkipUnless { condition, to: self.code.len() as u16 };
        if let Some(exit) = exit {
            self.block(otherwise, false)?;
            self.code[exit] = Micro::Skip { to: self.code.len() as u16 };
        }
        self.stack_value = None;
        Ok(())
    }

    fn assign(&mut self, target: &Expression<'a>, operator: &str, value: &Expression<'a>) -> Result<()> {
        if let Kind::Name("cycles") = target.kind {
            if operator != "+" {
                return Err(target.node.error("`cycles` can only be added to, with `+=`"));
            }
            let value = self.value(value)?;
            self.emit(Micro::Cycles(value));
            return Ok(());
        }
        let place = self.target(target)?.ok_or_else(|| target.node.error("this cannot be assigned to"))?;
        let mut value = self.value(value)?;
        if !operator.is_empty() {
            let old = self.read(&place);
            value = self.operate(operator, old, value);
        }
        self.write(&place, value);
        Ok(())
    }

    fn local(&self, name: &str) -> Option<Local> {
        self.locals.iter().rev().find(|(own, _)| *own == name).map(|&(_, local)| local)
    }

    fn target(&mut self, expression: &Expression<'a>) -> Result<Option<Target>> {
        Ok(match &expression.kind {
            Kind::Name(name) => match self.local(name) {
                Some(Local::Operand(operand, Some(class))) => Some(Target::Operand(class, operand)),
                Some(_) => None,
                None => self.declared.register_named(name).map(Target::Register),
            },
            Kind::Index(base, indexes) => match self.element(base, indexes)? {
                Some(element) => Some(element),
                None => {
                    let (low, width) = self.bit_range(indexes)?;
                    self.target(base)?.map(|of| Target::Bits { of: Box::new(of), low, width })
                }
            },
            _ => None,
        })
    }

    /// `data16[address]` or `table[index]`.
    fn element(&mut self, base: &Expression<'a>, indexes: &[Expression<'a>]) -> Result<Option<Target>> {
        let (&Kind::Name(name), [index]) = (&base.kind, indexes) else { return Ok(None) };
        if self.local(name).is_some() {
            return Ok(None);
        }
        if let Some(table) = self.declared.tables.iter().position(|table| table.name == name) {
            let index = self.value(index)?;
            let index = self.with_number(Binary::And, index, self.declared.tables[table].length as u64 - 1);
            return Ok(Some(Target::Entry { table: table as u8, index }));
        }
        for (space, declared) in self.declared.spaces.iter().enumerate() {
            if let Some(Ok(bits @ (8 | 16 | 32 | 64))) =
                name.strip_prefix(declared.name).map(str::parse::<u8>)
            {
                let address = self.value(index)?;
                let address = self.cut(address, declared.bits);
                return Ok(Some(Target::Memory { space: space as u8, size: bits / 8, address }));
            }
        }
        Ok(None)
    }

    fn bit_range(&mut self, indexes: &[Expression<'a>]) -> Result<(u32, u32)> {
        let mut bounds = Vec::new();
        for index in indexes {
            let value = self.value(index)?;
            let bit =
                self.known(value).filter(|&bit| bit < 64 && bounds.first().is_none_or(|&high| bit <= high));
            bounds.push(
                bit.ok_or_else(|| index.node.error("expected a constant bit number, high before low"))?,
            );
        }
        let (high, low) = (bounds[0] as u32, bounds[bounds.len() - 1] as u32);
        Ok((low, high - low + 1))
    }

    fn bits_of(&mut self, value: Temp, low: u32, width: u32) -> Temp {
        let shifted = self.with_number(Binary::ShiftRight, value, low as u64);
        self.cut(shifted, width as u8)
    }

    fn read(&mut self, target: &Target) -> Temp {
        match *target {
            Target::Register(register) => match self.declared.registers[register.0 as usize].hardwired {
                Some(value) => self.number(value),
                None => self.emit(Micro::Get(register)),
            },
            Target::Operand(class, operand) => self.emit(Micro::GetOperand { class, operand }),
            Target::Memory { space, size, address } => self.emit(Micro::Load { space, size, address }),
            Target::Entry { table, index } => self.emit(Micro::GetEntry { table, index }),
            Target::Bits { ref of, low, width } => {
                let whole = self.read(of);
                self.bits_of(whole, low, width)
            }
        }
    }

    fn write(&mut self, target: &Target, value: Temp) {
        let registers = &self.declared.registers;
        let micro = match *target {
            Target::Register(register) if registers[register.0 as usize].hardwired.is_some() => return,
            Target::Register(register) => {
                Micro::Set(register, self.cut(value, registers[register.0 as usize].bits))
            }
            Target::Operand(class, operand) => {
                let first = self.declared.classes[class.0 as usize].members[0];
                Micro::SetOperand { class, operand, value: self.cut(value, registers[first.0 as usize].bits) }
            }
            Target::Memory { space, size, address } => Micro::Store { space, size, address, value },
            Target::Entry { table, index } => Micro::SetEntry {
                table,
                index,
                value: self.cut(value, self.declared.tables[table as usize].bits),
            },
            Target::Bits { ref of, low, width } => {
                let size = match **of {
                    Target::Register(register) => registers[register.0 as usize].bits as u32,
                    _ => 64,
                };
                let old = self.read(of);
                let kept = self.with_number(Binary::And, old, mask(size) & !(mask(width) << low));
                let new = self.cut(value, width as u8);
                let new = self.with_number(Binary::ShiftLeft, new, low as u64);
                let merged = self.binary(Binary::Or, kept, new);
                return self.write(of, merged);
            }
        };
        self.emit(micro);
    }

    fn value(&mut self, expression: &Expression<'a>) -> Result<Temp> {
        let node = &expression.node;
        self.check_length(node)?;
        Ok(match &expression.kind {
            Kind::Number(value) => self.number(*value),
            Kind::Name(name) => match (self.target(expression)?, self.local(name), *name) {
                (Some(target), ..) => self.read(&target),
                (_, Some(Local::Value(value)), _) => value,
                (_, Some(Local::Operand(index, _)), _) => self.emit(Micro::Input(index)),
                (_, _, "here") => self.emit(Micro::Here),
                (_, _, "hosted") => self.emit(Micro::Hosted),
                _ => match self.declared.traps.iter().find(|trap| trap.name == *name) {
                    Some(trap) => self.number(trap.number),
                    None => return Err(node.error(format!("nothing is named `{name}`"))),
                },
            },
            Kind::Call(name, arguments) => self
                .call(node, name, arguments)?
                .ok_or_else(|| node.error(format!("`{name}` returns no value")))?,
            Kind::Index(base, indexes) => match self.element(base, indexes)? {
                Some(element) => self.read(&element),
                None => {
                    let whole = self.value(base)?;
                    let (low, width) = self.bit_range(indexes)?;
                    self.bits_of(whole, low, width)
                }
            },
            Kind::Unary(sign, operand) => {
                let value = self.value(operand)?;
                match *sign {
                    "!" => self.not(value),
                    "~" => self.with_number(Binary::Xor, value, u64::MAX),
                    _ => {
                        let zero = self.number(0);
                        self.binary(Binary::Subtract, zero, value)
                    }
                }
            }
            Kind::Binary(operator, sides) => {
                let left = self.value(&sides[0])?;
                let is_logical = matches!(*operator, "&&" | "||");
                let right = if is_logical { self.pure_value(&sides[1])? } else { self.value(&sides[1])? };
                self.operate(operator, left, right)
            }
            Kind::Choice(parts) => {
                let condition = self.value(&parts[0])?;
                let (yes, no) = (self.pure_value(&parts[1])?, self.pure_value(&parts[2])?);
                match self.known(condition) {
                    Some(0) => no,
                    Some(_) => yes,
                    None => self.emit(Micro::Select(condition, yes, no)),
                }
            }
        })
    }

    /// A value that looks conditional but is always worked out.
    fn pure_value(&mut self, expression: &Expression<'a>) -> Result<Temp> {
        let start = self.code.len();
        let value = self.value(expression)?;
        if !self.code[start..].iter().all(is_pure) {
            return Err(expression
                .node
                .error("`?`, `&&` and `||` cannot skip memory or an effect; use `if`"));
        }
        Ok(value)
    }

    fn operate(&mut self, operator: &str, left: Temp, right: Temp) -> Temp {
        let (operator, swapped, negated) = match operator {
            "+" => (Binary::Add, false, false),
            "-" => (Binary::Subtract, false, false),
            "*" => (Binary::Multiply, false, false),
            "/" => (Binary::Divide, false, false),
            "%" => (Binary::Remainder, false, false),
            "&" => (Binary::And, false, false),
            "|" => (Binary::Or, false, false),
            "^" => (Binary::Xor, false, false),
            "<<" => (Binary::ShiftLeft, false, false),
            ">>" => (Binary::ShiftRight, false, false),
            "==" | "!=" => (Binary::Equal, false, operator == "!="),
            "<" | ">=" => (Binary::Less, false, operator == ">="),
            ">" | "<=" => (Binary::Less, true, operator == "<="),
            logical => {
                let (left, right) = (self.not(left), self.not(right));
                let neither =
                    self.binary(if logical == "&&" { Binary::Or } else { Binary::And }, left, right);
                return self.not(neither);
            }
        };
        let value =
            if swapped { self.binary(operator, right, left) } else { self.binary(operator, left, right) };
        if negated { self.not(value) } else { value }
    }

    fn call(&mut self, node: &Node, name: &str, arguments: &[Expression<'a>]) -> Result<Option<Temp>> {
        let expect = |count: usize| match arguments.len() == count {
            true => Ok(()),
            false => Err(node.error(format!("`{name}` takes {count} arguments, not {}", arguments.len()))),
        };
        let values = arguments.iter().map(|argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
        if let Some(function) = self.declared.functions.get(name) {
            expect(function.parameters.len())?;
            if self.depth == DEEPEST_CALL {
                return Err(
                    node.error(format!("functions cannot recurse, and calls may nest {DEEPEST_CALL} deep"))
                );
            }
            // Counts towards the limit even if the body is empty.
            self.number(0);
            let parameters = function.parameters.iter().copied().zip(values.into_iter().map(Local::Value));
            let caller = std::mem::replace(&mut self.locals, parameters.collect());
            self.check_length(node)?;
            self.depth += 1;
            let result = self.block(&function.body, true)?;
            self.depth -= 1;
            self.locals = caller;
            return Ok(result);
        }
        if let Some(&(_, service, count)) = SERVICES.iter().find(|service| service.0 == name) {
            expect(count)?;
            return Ok(Some(self.emit(Micro::Service(service, leak(values)))));
        }
        let operator = match name {
            "sext" => Binary::SignExtend,
            "slt" => Binary::SignedLess,
            "sar" => Binary::SignedShiftRight,
            "sdiv" => Binary::SignedDivide,
            "srem" => Binary::SignedRemainder,
            "trap" => {
                expect(2)?;
                self.emit(Micro::Trap { number: values[0], value: values[1] });
                return Ok(None);
            }
            "fetch" => {
                expect(1)?;
                let Micro::Input(operand) = self.code[values[0] as usize] else {
                    return Err(node.error("`fetch` takes one of the instruction's operands"));
                };
                self.late = Some(operand);
                self.emit(Micro::FetchRest);
                return Ok(None);
            }
            _ => return Err(node.error(format!("there is no function `{name}`"))),
        };
        expect(2)?;
        if operator == Binary::SignExtend && !matches!(self.known(values[1]), Some(1..=64)) {
            return Err(node.error("`sext` takes a constant number of bits, 1 to 64"));
        }
        Ok(Some(self.binary(operator, values[0], values[1])))
    }
}

fn is_pure(micro: &Micro) -> bool {
    use Micro::*;
    matches!(micro, Number(_) | Input(_) | Here | Hosted | Get(_) | Binary(..) | Select(..))
        || matches!(micro, GetOperand { .. } | GetEntry { .. })
}

/// Rewrites the values that a micro-operation uses.
fn map_uses(micro: &mut Micro, mut change: impl FnMut(Temp) -> Temp) {
    let uses = match micro {
        Micro::Service(_, arguments) => return *arguments = leak(arguments.iter().map(|&temp| change(temp))),
        Micro::Set(_, value)
        | Micro::SetOperand { value, .. }
        | Micro::Cycles(value)
        | Micro::Return(value) => vec![value],
        Micro::GetEntry { index: value, .. } | Micro::Load { address: value, .. } => vec![value],
        Micro::SkipUnless { condition, .. } => vec![condition],
        Micro::SetEntry { index: first, value, .. } | Micro::Store { address: first, value, .. } => {
            vec![first, value]
        }
        Micro::Binary(_, first, value) | Micro::Trap { number: first, value } => vec![first, value],
        Micro::Select(condition, yes, no) => vec![condition, yes, no],
        _ => Vec::new(),
    };
    uses.into_iter().for_each(|temp| *temp = change(*temp));
}

fn without_dead_values(mut code: Vec<Micro>) -> Meaning {
    let mut live: Vec<bool> = code.iter().map(|micro| !is_pure(micro)).collect();
    for (index, micro) in code.iter_mut().enumerate().rev() {
        if live[index] {
            map_uses(micro, |temp| {
                live[temp as usize] = true;
                temp
            });
        }
    }
    let mut moved = vec![0];
    for &kept in &live {
        moved.push(moved[moved.len() - 1] + kept as u16);
    }
    leak(code.into_iter().zip(live).filter(|&(_, kept)| kept).map(|(mut micro, _)| {
        map_uses(&mut micro, |temp| moved[temp as usize]);
        if let Micro::Skip { to } | Micro::SkipUnless { to, .. } = &mut micro {
            *to = moved[*to as usize];
        }
        micro
    }))
}

/// The emulator keeps the results of translation, so it must not depend on memory or have effects.
pub fn may_translate(micro: &Micro) -> bool {
    use Micro::*;
    is_pure(micro) && *micro != Here
        || matches!(micro, Skip { .. } | SkipUnless { .. } | Trap { .. } | Return(_))
}
