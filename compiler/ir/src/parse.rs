//! Reads the text form that `print` writes: one declaration or instruction to a line, with comments
//! after `;`. It does not take what only legalization makes. The result has passed the verifier.

use crate::print::ATTRIBUTES;
use crate::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::str::FromStr;

#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct ParseError {
    pub line: u32,
    pub problem: String,
}

type Result<T> = std::result::Result<T, String>;

/// The words of a line. Commas only separate them.
struct Words<'a>(VecDeque<&'a str>);

struct Parser<'a> {
    module: Module,
    symbols: FxHashMap<&'a str, SymbolId>,
    body: Option<Body<'a>>,
}

/// The function being read.
struct Body<'a> {
    id: SymbolId,
    function: Function,
    block: Option<Block>,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
    slots: FxHashMap<&'a str, Slot>,
    /// The values and blocks that have been defined.
    defined: FxHashSet<&'a str>,
}

impl Module {
    /// The text may start with a `pointer` line, which overrides the arguments.
    pub fn parse(text: &str, pointer: Type, big_endian: bool) -> std::result::Result<Module, ParseError> {
        let mut parser =
            Parser { module: Module::new(pointer, big_endian), symbols: FxHashMap::default(), body: None };
        let mut line = 0;
        for text in text.lines() {
            line += 1;
            Words::new(text)
                .and_then(|words| parser.line(words))
                .map_err(|problem| ParseError { line, problem })?;
        }
        match parser.body {
            Some(_) => Err(ParseError { line, problem: "the function has no closing `}`".into() }),
            None => Ok(parser.module),
        }
    }
}

impl<'a> Words<'a> {
    fn new(mut rest: &'a str) -> Result<Words<'a>> {
        let mut words = VecDeque::new();
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
            let length = match rest.as_bytes().first() {
                None | Some(b';') => return Ok(Words(words)),
                Some(b'(' | b')') => 1,
                Some(b'"') => {
                    let mut escaped = true;
                    let closes = |byte: u8| {
                        !std::mem::replace(&mut escaped, false) && {
                            escaped = byte == b'\\';
                            byte == b'"'
                        }
                    };
                    1 + rest.bytes().position(closes).ok_or("the string has no end")?
                }
                _ => rest.find(|c: char| c.is_whitespace() || ",();".contains(c)).unwrap_or(rest.len()),
            };
            words.push_back(&rest[..length]);
            rest = &rest[length..];
        }
    }

    fn next(&mut self) -> Result<&'a str> {
        Ok(self.0.pop_front().ok_or("the line ends too soon")?)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.0.pop_front_if(|first| *first == word).is_some()
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(format!("expected `{word}`")) }
    }

    fn field<T: FromStr>(&mut self, name: &str) -> Result<T> {
        self.expect(name)?;
        number(self.next()?)
    }

    /// The inverse of `escape_ascii`.
    fn string(&mut self) -> Result<Vec<u8>> {
        let quoted = self
            .next()?
            .strip_prefix('"')
            .and_then(|text| text.strip_suffix('"'))
            .ok_or("expected a string")?;
        let (mut bytes, mut rest) = (Vec::new(), quoted.bytes());
        while let Some(byte) = rest.next() {
            bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
                Some(b'n') => b'\n',
                Some(b'r') => b'\r',
                Some(b't') => b'\t',
                Some(b'x') => {
                    let digits: String = rest.by_ref().take(2).map(char::from).collect();
                    u8::from_str_radix(&digits, 16)
                        .map_err(|_| "expected two hexadecimal digits after `\\x`")?
                }
                other => other.unwrap_or(byte),
            });
        }
        Ok(bytes)
    }

    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into())
    }

    fn signature(&mut self) -> Result<Signature> {
        let mut signature = Signature::default();
        self.expect("(")?;
        while !self.eat(")") {
            match self.next()? {
                "..." => signature.variadic = Some(signature.params.len() as u32),
                word => signature.params.push(passing(word)?),
            }
        }
        signature.result = self.eat("->").then(|| passing(self.next()?)).transpose()?;
        Ok(signature)
    }
}

fn number<T: FromStr>(word: &str) -> Result<T> {
    word.parse().map_err(|_| format!("`{word}` is not a number that fits here"))
}

fn named<T: Copy>(all: &[T], name: impl Fn(T) -> &'static str, word: &str) -> Option<T> {
    all.iter().copied().find(|&item| name(item) == word)
}

fn ty(word: &str) -> Result<Type> {
    named(&Type::ALL, Type::name, word).ok_or_else(|| format!("`{word}` is not a type"))
}

fn has_flag(word: &str, flag: &str) -> bool {
    word.split('.').skip(1).any(|part| part == flag)
}

/// The number after `name` in one of a word's parts.
fn setting<T: FromStr>(word: &str, name: &str) -> Result<Option<T>> {
    word.split('.').find_map(|part| part.strip_prefix(name)).map(number).transpose()
}

fn passing(word: &str) -> Result<Passing> {
    Ok(match setting(word, "bytes")? {
        Some(size) => Passing::Aggregate {
            size,
            align: setting(word, "align")?.unwrap_or(1),
            complex: has_flag(word, "complex"),
        },
        None => Passing::Scalar {
            ty: ty(word.split('.').next().unwrap_or(word))?,
            signed: has_flag(word, "signed"),
        },
    })
}

fn access(word: &str) -> Result<Access> {
    let ty = ty(word.split('.').nth(1).ok_or("the access has no type")?)?;
    let alias = AliasClass {
        kind: setting(word, "kind")?.unwrap_or(0),
        record: setting(word, "record")?.unwrap_or(0),
        offset: setting(word, "at")?.unwrap_or(0),
    };
    Ok(Access {
        volatile: has_flag(word, "volatile"),
        align: setting(word, "align")?.unwrap_or(ty.size()),
        alias,
        ..Access::plain(ty)
    })
}

fn with_offset(word: &str) -> Result<(&str, i64)> {
    word.rfind(['+', '-']).map_or(Ok((word, 0)), |at| Ok((&word[..at], number(&word[at..])?)))
}

impl<'a> Parser<'a> {
    fn line(&mut self, mut words: Words<'a>) -> Result<()> {
        if words.0.is_empty() {
            return Ok(());
        }
        match self.body.take() {
            Some(body) if words.eat("}") => self.finish(body)?,
            Some(mut body) => {
                self.statement(&mut body, &mut words)?;
                self.body = Some(body);
            }
            None => self.declaration(&mut words)?,
        }
        words.0.front().map_or(Ok(()), |word| Err(format!("`{word}` is not expected here")))
    }

    fn symbol(&mut self, word: &'a str) -> Result<SymbolId> {
        let name = word.strip_prefix('@').ok_or_else(|| format!("`{word}` is not a symbol"))?;
        let new = || {
            self.module
                .symbols
                .push(Symbol { name: name.split('#').next().unwrap_or(name).into(), ..Symbol::default() })
        };
        Ok(*self.symbols.entry(name).or_insert_with(new))
    }

    fn declaration(&mut self, words: &mut Words<'a>) -> Result<()> {
        use Linkage::*;
        if self.module.symbols.is_empty() && words.eat("pointer") {
            self.module.pointer = Some(ty(words.next()?)?)
                .filter(|&ty| ty <= Type::I64)
                .ok_or("a pointer has at most 64 bits")?;
            self.module.big_endian = words.eat("big");
            return if self.module.big_endian { Ok(()) } else { words.expect("little") };
        } else if words.eat("assembly") {
            self.module.assembly.push((words.string()?, Location::default()));
            return Ok(());
        } else if let Some(kind) = ["constructor", "destructor"].into_iter().find(|kind| words.eat(kind)) {
            let entry = (self.symbol(words.next()?)?, number(words.next()?)?);
            if kind == "constructor" { &mut self.module.constructors } else { &mut self.module.destructors }
                .push(entry);
            return Ok(());
        }
        let linkages = [Internal, External, Weak, Common, InlineOnly].into_iter();
        let linkage = linkages
            .into_iter()
            .find(|linkage| words.eat(&format!("{linkage:?}").to_lowercase()))
            .unwrap_or(External);
        let mut attributes = Attributes::default();
        while let Some((_, set)) = ATTRIBUTES.iter().find(|attribute| words.eat(attribute.0)) {
            set(&mut attributes);
        }
        let section = words.eat("section").then(|| words.text()).transpose()?;
        let (kind, name) = (words.next()?, words.next()?);
        let id = self.symbol(name)?;
        let definition = match kind {
            _ if self.module.symbols[id].is_defined() => return Err(format!("`{name}` is defined twice")),
            "symbol" => Definition::Elsewhere,
            "alias" => words.expect("=").and_then(|()| self.symbol(words.next()?)).map(Definition::Alias)?,
            "constant" | "variable" => Definition::Data(self.data(words, kind == "constant")?),
            "function" => {
                let function = Function::new(words.signature()?, self.module.pointer);
                let function = Function { keeps_slots: words.eat("keeps_slots"), ..function };
                words.expect("{")?;
                let (values, blocks, slots, defined) = Default::default();
                self.body = Some(Body { id, function, block: None, values, blocks, slots, defined });
                Definition::Elsewhere
            }
            _ => return Err(format!("`{kind}` is not a kind of symbol")),
        };
        let symbol = &mut self.module.symbols[id];
        (symbol.linkage, symbol.attributes, symbol.section, symbol.definition) =
            (linkage, attributes, section, definition);
        Ok(())
    }

    fn data(&mut self, words: &mut Words<'a>, constant: bool) -> Result<Data> {
        let (size, align, bytes) =
            (words.field::<u32>("size")?.into(), words.field("align")?, words.string()?);
        let mut data = Data { size, align, constant, bytes, relocations: Vec::new() };
        let mut end = 0;
        while !words.0.is_empty() {
            let offset: u64 = number::<u32>(words.next()?.trim_end_matches(':'))?.into();
            let (name, addend) = with_offset(words.next()?)?;
            if offset < std::mem::replace(&mut end, offset + u64::from(self.module.pointer.size())) {
                return Err("the addresses overlap, or are out of order".into());
            }
            data.relocations.push(Relocation { offset, symbol: self.symbol(name)?, addend });
        }
        if end.max(data.bytes.len() as u64) > size {
            Err("the contents exceed the size".into())
        } else {
            Ok(data)
        }
    }

    fn finish(&mut self, body: Body) -> Result<()> {
        if let Some(name) =
            body.values.keys().chain(body.blocks.keys()).filter(|name| !body.defined.contains(*name)).min()
        {
            return Err(format!("`{name}` is not defined in this function"));
        } else if body.block.is_some() {
            return Err("the last block has no terminator".into());
        }
        let symbol = &mut self.module.symbols[body.id];
        verify_function(&symbol.name, &body.function).map_err(|error| error.to_string())?;
        symbol.definition = Definition::Function(Box::new(body.function));
        Ok(())
    }

    fn statement(&mut self, body: &mut Body<'a>, words: &mut Words<'a>) -> Result<()> {
        let mut first = words.next()?;
        let mut result = None;
        if let Some((name, rest)) = first.split_once(':') {
            if !body.defined.insert(name) {
                return Err(format!("`{name}` is defined twice"));
            } else if rest.is_empty() && name.starts_with('s') {
                let slot = body.function.add_slot(words.field::<u32>("size")?.into(), words.field("align")?);
                body.slots.insert(name, slot);
                return Ok(());
            } else if rest.is_empty() {
                let block = body.named_block(name)?;
                return body
                    .block
                    .replace(block)
                    .map_or(Ok(()), |_| Err("the block before this has no terminator".into()));
            }
            result = Some((body.value(name)?, ty(rest)?));
            words.expect("=")?;
            first = words.next()?;
        }
        let block = body.block.ok_or("the instruction is in no block")?;
        if let Some(terminator) = self.terminator(body, first, words)? {
            body.function[block].terminator = terminator;
            body.block = None;
            return if result.is_some() { Err("a terminator has no value".into()) } else { Ok(()) };
        }
        let (inst, ty) = (self.instruction(body, first, words)?, result.map(|result| result.1));

        let function = &mut body.function;
        let value = result
            .map_or_else(|| function.add_value(Inst::VaStart, None, Location::default()), |result| result.0);
        if matches!(inst, Inst::Phi(_)) { &mut function[block].phis } else { &mut function[block].insts }
            .push(value);
        function.values[value] = ValueData { inst, ty, location: Location::default() };
        Ok(())
    }

    fn operand(&mut self, body: &mut Body<'a>, words: &mut Words<'a>) -> Result<Value> {
        let (word, function) = (words.next()?, &mut body.function);
        match (word.as_bytes()[0], word.split_once(':')) {
            (b'@', _) => {
                with_offset(word).and_then(|(name, offset)| Ok(function.global(self.symbol(name)?, offset)))
            }
            (b's', _) => {
                let (name, offset) = with_offset(word)?;
                Ok(function.local(
                    *body.slots.get(name).ok_or_else(|| format!("there is no slot `{name}`"))?,
                    offset,
                ))
            }
            (b'p', _) => match number::<u32>(&word[1..])? {
                index if (index as usize) < function.signature.argument_types(function.pointer).count() => {
                    Ok(function.param(index))
                }
                _ => Err(format!("there is no parameter `{word}`")),
            },
            (_, Some(("undefined", name))) => Ok(function.undefined(ty(name)?)),
            (_, Some((digits, name))) => {
                let hexadecimal =
                    digits.strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
                Ok(function.constant(
                    ty(name)?,
                    hexadecimal.map_or_else(|| number::<i128>(digits).map(|bits| bits as u128), Ok)?,
                ))
            }
            _ => body.value(word),
        }
    }

    fn terminator(
        &mut self,
        body: &mut Body<'a>,
        word: &str,
        words: &mut Words<'a>,
    ) -> Result<Option<Terminator>> {
        Ok(Some(match word {
            "jump" => Terminator::Jump(body.named_block(words.next()?)?),
            "branch" | "branch.likely" | "branch.unlikely" => Terminator::Branch {
                condition: self.operand(body, words)?,
                then: body.named_block(words.next()?)?,
                otherwise: body.named_block(words.next()?)?,
                likely: (word != "branch").then_some(word == "branch.likely"),
            },
            "switch" => {
                let (value, default, mut cases) =
                    (self.operand(body, words)?, body.named_block(words.next()?)?, Vec::new());
                while !words.0.is_empty() {
                    cases.push((number(words.next()?)?, body.named_block(words.next()?)?));
                }
                Terminator::Switch { value, cases, default }
            }
            "return" => {
                Terminator::Return((!words.0.is_empty()).then(|| self.operand(body, words)).transpose()?)
            }
            "unreachable" => Terminator::Unreachable,
            _ => return Ok(None),
        }))
    }

    fn instruction(&mut self, body: &mut Body<'a>, word: &str, words: &mut Words<'a>) -> Result<Inst> {
        let name = word.split('.').next().unwrap_or(word);
        let volatile = has_flag(word, "volatile");
        // The operands are filled in below.
        let x = Value::new(0);
        let mut inst = match name {
            "phi" => {
                let mut entries = Vec::new();
                while !words.0.is_empty() {
                    entries.push((body.named_block(words.next()?)?, self.operand(body, words)?));
                }
                return Ok(Inst::Phi(entries));
            }
            "select" => Inst::Select(x, x, x),
            "load" => Inst::Load(x, access(word)?),
            "store" => Inst::Store { address: x, value: x, access: access(word)? },
            "memcopy" => Inst::MemCopy {
                to: x,
                from: x,
                size: x,
                align: setting(word, "align")?.unwrap_or(1),
                volatile,
            },
            "memset" => Inst::MemSet {
                to: x,
                byte: x,
                size: x,
                align: setting(word, "align")?.unwrap_or(1),
                volatile,
            },
            "vastart" => Inst::VaStart,
            "vaarg" => Inst::VaArg(x, passing(words.next()?)?),
            "call" => {
                let signature = words.signature()?;
                Inst::Call(Box::new(Call {
                    callee: x,
                    signature,
                    arguments: vec![x; words.0.len().saturating_sub(1)],
                }))
            }
            "asm" => Inst::Asm(Box::new(assembly(words)?)),
            _ => {
                let wrap = Wrap { no_signed: has_flag(word, "nsw"), no_unsigned: has_flag(word, "nuw") };
                let binary = named(BinaryOp::ALL, BinaryOp::name, name).filter(|&op| op < BinaryOp::SMulWide);
                let conversion = named(Conversion::ALL, Conversion::name, name)
                    .filter(|&conversion| conversion != Conversion::High);
                (binary.map(|op| Inst::Binary(op, x, x, wrap)))
                    .or(conversion.map(|conversion| Inst::Convert(conversion, x)))
                    .or(named(UnaryOp::ALL, UnaryOp::name, name).map(|op| Inst::Unary(op, x)))
                    .or(named(Condition::ALL, Condition::name, name)
                        .map(|condition| Inst::Compare(condition, x, x)))
                    .ok_or_else(|| format!("there is no instruction `{name}`"))?
            }
        };
        let operands: Result<Vec<Value>> =
            inst.operands().iter().map(|_| self.operand(body, words)).collect();
        let mut operands = operands?.into_iter();
        inst.for_each_operand_mut(|operand| *operand = operands.next().unwrap_or(x));
        Ok(inst)
    }
}

/// `(pieces) (clobbers) (operands' kinds and constraints) labels N`.
fn assembly(words: &mut Words) -> Result<Asm> {
    let mut asm = Asm { template: Vec::new(), operands: Vec::new(), clobbers: Vec::new(), labels: 0 };
    words.expect("(")?;
    while !words.eat(")") {
        asm.template.push(match words.0.pop_front_if(|word| word.starts_with('%')) {
            Some("%=") => AsmPiece::Unique,
            Some(word) if word.starts_with("%l") => AsmPiece::Label(number(&word[2..])?),
            Some(word) => AsmPiece::Operand(number(&word[1..])?),
            None => AsmPiece::Text(words.string()?),
        });
    }
    words.expect("(")?;
    while !words.eat(")") {
        asm.clobbers.push(words.text()?);
    }
    words.expect("(")?;
    while !words.eat(")") {
        let word = words.next()?;
        let kind = match word.split_once('.').unwrap_or((word, "")) {
            ("input", _) => AsmOperandKind::Input,
            ("immediate", _) => AsmOperandKind::Immediate,
            ("memory", _) => AsmOperandKind::Memory,
            ("output", name) => AsmOperandKind::Output(ty(name)?),
            ("inout", name) => AsmOperandKind::InOut(ty(name)?),
            _ => return Err(format!("`{word}` is not a kind of operand")),
        };
        asm.operands.push(AsmOperand { kind, value: Value::new(0), constraint: words.text()? });
    }
    asm.labels = words.field("labels")?;
    Ok(asm)
}

impl<'a> Body<'a> {
    fn value(&mut self, name: &'a str) -> Result<Value> {
        let new = || self.function.add_value(Inst::VaStart, None, Location::default());
        if name.starts_with('v') {
            Ok(*self.values.entry(name).or_insert_with(new))
        } else {
            Err(format!("`{name}` is not a value"))
        }
    }

    /// The first block that is named is the entry.
    fn named_block(&mut self, name: &'a str) -> Result<Block> {
        let is_first = self.blocks.is_empty();
        let new = || if is_first { Block::ENTRY } else { self.function.add_block() };
        if name.starts_with('b') {
            Ok(*self.blocks.entry(name).or_insert_with(new))
        } else {
            Err(format!("`{name}` is not a block"))
        }
    }
}
