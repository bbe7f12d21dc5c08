//! C's expressions without calls, and gdb's `$register` and `array@length`. They are evaluated as they are read.
//!
//! Integers are computed at 128 bits, and the result has the wider operand's type, but at least `int`.

use crate::values::{At, Value};
use crate::{Error, Result, Session};
use tilecc_debug_info::{Kind, TypeId};

const DEEPEST: u32 = 200;

/// Each with its precedence. Of two that start alike, the longer comes first.
const OPERATORS: [(&str, u8); 20] = [
    ("||", 2),
    ("&&", 3),
    ("==", 7),
    ("!=", 7),
    ("<=", 8),
    (">=", 8),
    ("<<", 10),
    (">>", 10),
    ("=", 1),
    ("|", 4),
    ("^", 5),
    ("&", 6),
    ("<", 8),
    (">", 8),
    ("@", 9),
    ("+", 11),
    ("-", 11),
    ("*", 12),
    ("/", 12),
    ("%", 12),
];

#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Float(f64),
}

struct Reader<'s, 'a> {
    session: &'s mut Session<'a>,
    rest: &'s str,
    depth: u32,
    /// In the right operand of `&&` or `||` that does not count, and in `sizeof`, nothing is read or written.
    is_idle: bool,
}

impl Number {
    fn integer(self) -> i128 {
        match self {
            Number::Integer(number) => number,
            Number::Float(number) => number as i128,
        }
    }

    fn float(self) -> f64 {
        match self {
            Number::Integer(number) => number as f64,
            Number::Float(number) => number,
        }
    }
}

impl Session<'_> {
    /// In the selected frame.
    pub fn evaluate(&mut self, text: &str) -> Result<Value> {
        let mut reader = Reader { session: self, rest: text, depth: 0, is_idle: false };
        let named = reader.type_name().filter(|_| reader.rest.trim().is_empty());
        if let Some(ty) = named {
            return Ok(Value::new(ty, At::Nowhere));
        }
        reader.rest = text;
        let value = reader.binary(0)?;
        if reader.rest.trim().is_empty() {
            Ok(value)
        } else {
            Err(Error::Expected("an operator, or the end of the expression"))
        }
    }

    pub(crate) fn is_true(&mut self, value: &Value) -> Result<bool> {
        Ok(self.number(value)?.float() != 0.0)
    }

    /// The number that an expression gives; for an array or a function, its address.
    pub fn evaluate_address(&mut self, text: &str) -> Result<u64> {
        let value = self.evaluate(text)?;
        Ok(self.number(&value)?.integer() as u64)
    }

    fn number(&mut self, value: &Value) -> Result<Number> {
        Ok(match (&self.types[value.ty].kind, self.types[value.ty].size) {
            (Kind::Array(..) | Kind::Function(_), _) => Number::Integer(self.address_of(value)?.into()),
            (Kind::Void | Kind::Record { .. }, _) => return Err(Error::Expected("a number or a pointer")),
            (Kind::Float, 4) => Number::Float(f32::from_bits(self.bits(value)? as u32).into()),
            (Kind::Float, _) => Number::Float(f64::from_bits(self.bits(value)? as u64)),
            _ => Number::Integer(self.bits(value)? as i128),
        })
    }

    fn encoded(&self, ty: TypeId, number: Number) -> u128 {
        match (&self.types[ty].kind, self.types[ty].size) {
            (Kind::Float, 4) => (number.float() as f32).to_bits().into(),
            (Kind::Float, _) => number.float().to_bits().into(),
            (Kind::Boolean, _) => (number.float() != 0.0).into(),
            _ => number.integer() as u128,
        }
    }

    /// A member, perhaps of an anonymous one.
    fn member(&self, record: &Value, name: &str, depth: u32) -> Option<Value> {
        let record = Value { ty: self.types.completed(record.ty), ..record.clone() };
        let Kind::Record { fields, .. } = &self.types[record.ty].kind else { return None };
        fields.iter().find_map(|field| match &*field.name {
            "" if depth < DEEPEST => self.member(&self.field(&record, field), name, depth + 1),
            own => (own == name).then(|| self.field(&record, field)),
        })
    }
}

impl<'s> Reader<'s, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str, what: &'static str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(Error::Expected(what)) }
    }

    /// A name or a number; empty if there is none.
    fn word(&mut self) -> &'s str {
        let rest = self.rest.trim_start();
        let is_number = rest.starts_with(|letter: char| letter.is_ascii_digit());
        let end = rest
            .find(|letter: char| !letter.is_alphanumeric() && letter != '_' && !(is_number && letter == '.'));
        let word;
        (word, self.rest) = rest.split_at(end.unwrap_or(rest.len()));
        word
    }

    fn number(&mut self, value: &Value) -> Result<Number> {
        if self.is_idle { Ok(Number::Integer(1)) } else { self.session.number(value) }
    }

    fn made(&self, ty: TypeId, number: Number) -> Value {
        Value::number(ty, self.session.encoded(ty, number))
    }

    fn truth(&self, holds: bool) -> Value {
        Value::number(self.session.types.int, holds.into())
    }

    fn idly(&mut self, is_idle: bool, read: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        let was_idle = self.is_idle;
        self.is_idle |= is_idle;
        let value = read(self);
        self.is_idle = was_idle;
        value
    }

    fn target(&self, value: &Value) -> Option<TypeId> {
        let types = &self.session.types;
        if let Kind::Pointer(target) | Kind::Array(target, _) = types[value.ty].kind {
            Some(types.completed(target))
        } else {
            None
        }
    }

    /// binary: unary (OPERATOR unary)*, with operators that bind tighter than `least`
    fn binary(&mut self, least: u8) -> Result<Value> {
        let mut left = self.unary()?;
        while let Some(&(operator, precedence)) =
            OPERATORS.iter().find(|row| self.rest.trim_start().starts_with(row.0)).filter(|row| row.1 > least)
        {
            self.eat(operator);
            if let "&&" | "||" = operator {
                let holds = self.number(&left)?.float() != 0.0;
                let is_settled = holds == (operator == "||");
                let right = self.idly(is_settled, |reader| reader.binary(precedence))?;
                left = if is_settled {
                    self.truth(holds)
                } else {
                    self.number(&right).map(|right| self.truth(right.float() != 0.0))?
                };
            } else {
                let right = self.binary(precedence)?;
                left = self.apply(operator, left, &right)?;
            }
        }
        Ok(left)
    }

    fn apply(&mut self, operator: &str, left: Value, right: &Value) -> Result<Value> {
        let y = self.number(right)?;
        if operator == "@" {
            let length = u64::try_from(y.integer()).map_err(|_| Error::Expected("a length"))?;
            self.session.address_of(&left)?;
            return Ok(Value::new(self.session.types.array_of(left.ty, length), left.at));
        } else if operator == "=" {
            if !self.session.types.is_scalar(left.ty) {
                return Err(Error::Expected("a number or a pointer to assign to"));
            }
            let bits = self.session.encoded(left.ty, y);
            return if self.is_idle { Ok(left) } else { self.session.store(&left, bits).map(|()| left) };
        }
        let (x, targets) = (self.number(&left)?, (self.target(&left), self.target(right)));
        let order = match (x, y) {
            (Number::Integer(x), Number::Integer(y)) => Some(x.cmp(&y)),
            _ => x.float().partial_cmp(&y.float()),
        };
        let types = &mut self.session.types;
        let (m, n, size) = (x.integer(), y.integer(), |ty: TypeId| i128::from(types[ty].size.max(1)));
        let (ty, result) = match (operator, targets) {
            ("==" | "!=", _) => {
                return Ok(self.truth(order.is_some_and(|order| order.is_eq()) == (operator == "==")));
            }
            ("<" | "<=" | ">" | ">=", _) => {
                let sign = |order: std::cmp::Ordering| ['<', '=', '>'][(order as i8 + 1) as usize];
                return Ok(self.truth(order.is_some_and(|order| operator.contains(sign(order)))));
            }
            ("-", (Some(target), Some(_))) => (types.long, Number::Integer(m.wrapping_sub(n) / size(target))),
            ("+" | "-", (Some(target), None)) => {
                let moved = m.wrapping_add(n.wrapping_mul(if operator == "+" {
                    size(target)
                } else {
                    -size(target)
                }));
                (types.pointer_to(target), Number::Integer(moved))
            }
            ("+", (None, Some(_))) => return self.apply(operator, right.clone(), &left),
            _ if matches!((x, y), (Number::Float(_), _) | (_, Number::Float(_))) => {
                let (x, y) = (x.float(), y.float());
                let results = [("+", x + y), ("-", x - y), ("*", x * y), ("/", x / y)];
                let result =
                    results.iter().find(|row| row.0 == operator).ok_or(Error::Expected("integers"))?;
                (types.double, Number::Float(result.1))
            }
            _ => {
                let result = match operator {
                    "+" => m.wrapping_add(n),
                    "-" => m.wrapping_sub(n),
                    "*" => m.wrapping_mul(n),
                    "/" | "%" => (if operator == "/" { m.checked_div(n) } else { m.checked_rem(n) })
                        .ok_or(Error::Expected("a divisor other than zero"))?,
                    "&" => m & n,
                    "|" => m | n,
                    "^" => m ^ n,
                    "<<" => m.wrapping_shl(n as u32),
                    _ => m.wrapping_shr(n as u32),
                };
                let is_integer = |&ty: &TypeId| matches!(types[ty].kind, Kind::Integer { .. });
                let operands = [left.ty, right.ty].map(|ty| {
                    if matches!(types[ty].kind, Kind::Pointer(_) | Kind::Function(_)) {
                        types.word
                    } else {
                        ty
                    }
                });
                let widest = operands
                    .into_iter()
                    .filter(is_integer)
                    .chain([types.int])
                    .max_by_key(|&ty| (types[ty].size, !types.is_signed(ty)));
                (widest.unwrap_or(types.int), Number::Integer(result))
            }
        };
        Ok(self.made(ty, result))
    }

    /// type-name: WORD+ '*'*
    fn type_name(&mut self) -> Option<TypeId> {
        let words: Vec<_> =
            std::iter::repeat_with(|| self.word()).take_while(|word| !word.is_empty()).collect();
        let mut ty = self.session.types.named(&words.join(" "))?;
        while self.eat("*") {
            ty = self.session.types.pointer_to(ty);
        }
        Some(ty)
    }

    fn type_in_parentheses(&mut self) -> Option<TypeId> {
        let start = self.rest;
        let ty = self.eat("(").then(|| self.type_name()).flatten().filter(|_| self.eat(")"));
        self.rest = if ty.is_some() { self.rest } else { start };
        ty
    }

    fn unary(&mut self) -> Result<Value> {
        self.depth += 1;
        let value = if self.depth > DEEPEST {
            Err(Error::Expected("a shallower expression"))
        } else {
            self.prefixed()
        };
        self.depth -= 1;
        value
    }

    /// unary: ('*' | '&' | '-' | '!' | '~' | 'sizeof' | '(' type-name ')') unary | postfix
    fn prefixed(&mut self) -> Result<Value> {
        if let Some(ty) = self.type_in_parentheses() {
            let operand = self.unary()?;
            return self.number(&operand).map(|number| self.made(ty, number));
        }
        let start = self.rest;
        if self.word() == "sizeof" {
            let ty = self
                .type_in_parentheses()
                .map_or_else(|| self.idly(true, Self::unary).map(|value| value.ty), Ok)?;
            return Ok(Value::number(self.session.types.word, self.session.types[ty].size.into()));
        }
        self.rest = start;
        let Some(operator) = ["*", "&", "-", "!", "~"].into_iter().find(|operator| self.eat(operator)) else {
            return self.postfix();
        };
        let (operand, int) = (self.unary()?, self.session.types.int);
        match operator {
            "*" => self.dereference(&operand),
            "&" => Ok(Value::number(
                self.session.types.pointer_to(operand.ty),
                self.session.address_of(&operand)?.into(),
            )),
            "!" => self.apply("==", Value::number(int, 0), &operand),
            "-" => self.apply("-", Value::number(int, 0), &operand),
            _ => self.apply("^", Value::number(int, u128::MAX), &operand),
        }
    }

    /// A plain number points to an `int`, as in gdb.
    fn dereference(&mut self, pointer: &Value) -> Result<Value> {
        let ty = self.target(pointer).unwrap_or(self.session.types.int);
        Ok(Value::new(ty, At::Memory(self.number(pointer)?.integer() as u64)))
    }

    /// postfix: primary ('[' binary ']' | '.' NAME | '->' NAME)*
    fn postfix(&mut self) -> Result<Value> {
        let mut value = self.primary()?;
        loop {
            if self.eat("[") {
                let index = self.binary(0)?;
                self.expect("]", "`]`")?;
                self.target(&value).ok_or(Error::Expected("an array or a pointer before `[`"))?;
                value = self.apply("+", value, &index).and_then(|address| self.dereference(&address))?;
            } else if self.eat(".") || self.eat("->") {
                let record = if self.target(&value).is_some() { self.dereference(&value)? } else { value };
                let name = self.word();
                let member = self.session.member(&record, name, 0);
                value = member
                    .ok_or_else(|| Error::NoMember(self.session.type_name(&record).into(), name.into()))?;
            } else {
                return Ok(value);
            }
        }
    }

    /// primary: '(' binary ')' | '$' REGISTER | CHARACTER | NUMBER | NAME
    fn primary(&mut self) -> Result<Value> {
        if self.eat("(") {
            return self.binary(0).and_then(|value| self.expect(")", "`)`").map(|()| value));
        } else if self.eat("$") {
            let name = self.word();
            return self.register(name).ok_or_else(|| Error::UnknownName(format!("${name}")));
        } else if self.eat("'") {
            let (byte, length) = tilecc_syntax::template::character(self.rest.as_bytes())
                .ok_or(Error::Expected("a character"))?;
            self.rest = self.rest.get(length..).unwrap_or_default();
            return self
                .expect("'", "`'`")
                .map(|()| Value::number(self.session.types.character, byte.into()));
        }
        let (word, types) = (self.word(), &self.session.types);
        match word.chars().next() {
            None => Err(Error::Expected("an expression")),
            Some('0'..='9') => {
                match tilecc_syntax::template::number(word.trim_end_matches(['u', 'U', 'l', 'L'])) {
                    Some(number) => {
                        let fits = (number as u64) < 1 << (8 * types[types.int].size - 1);
                        Ok(Value::number(if fits { types.int } else { types.long }, number as u128))
                    }
                    None => word
                        .parse()
                        .map(|number| self.made(types.double, Number::Float(number)))
                        .map_err(|_| Error::Expected("a number")),
                }
            }
            Some(_) if word == "NULL" => Ok(Value::number(types.int, 0)),
            Some(_) => self.session.look_up(word),
        }
    }

    fn register(&mut self, name: &str) -> Option<Value> {
        let (isa, frame) = (&self.session.program.machine.isa, self.session.frame());
        let usual = [("pc", Some(isa.pc)), ("sp", self.session.calls.model.register())];
        let register =
            isa.register_named(name).or(usual.iter().find(|row| row.0 == name).and_then(|row| row.1))?;
        let types = &mut self.session.types;
        let ty = if register == isa.pc { types.pointer_to(types.code) } else { types.word };
        let at = match self.session.register_in(&frame, register)? {
            At::Number(_) if register == isa.pc => {
                At::Number((frame.address + self.session.emulator.image_base()).into())
            }
            at => at,
        };
        Some(Value::new(ty, at))
    }
}
