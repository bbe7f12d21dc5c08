//! The `abi` block: where values live, and the calling convention.

use super::{Rule, error_in, number, parse};
use crate::source::Line;
use pest::iterators::Pair;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::DataLayout;
use tilecc_machine::bake::{leak, leak_str};
use tilecc_machine::convention::{BankRegister, Convention, Place, Role};
use tilecc_machine::grammar::{Kind, Nonterminal, NonterminalData};
use tilecc_machine::isa::{ClassId, Isa, RegisterId};

/// The selector prices every subset of the accumulators.
const MOST_ACCUMULATORS: usize = 4;
const LARGEST_BANK: usize = 64;
pub const SIZES: [u8; 5] = [1, 2, 4, 8, 16];

#[derive(Default)]
pub struct Storage {
    pub convention: Convention,
    pub big_endian: bool,
    pub nonterminals: Vec<NonterminalData>,
    /// The register behind each bit of a set of accumulators.
    pub accumulators: Vec<RegisterId>,
    /// `None` if the bank is made of memory cells.
    pub bank_class: Option<ClassId>,
    pub bank_registers: Vec<RegisterId>,
    bank: Vec<BankRegister>,
}

pub fn read(isa: &Isa, layout: &DataLayout, lines: &[Line]) -> Result<Storage, Diagnostic> {
    let mut storage = Storage { big_endian: layout.big_endian, ..Storage::default() };
    storage.convention = Convention {
        word: layout.pointer.size,
        frame_alignment: 1,
        frame_reach: i32::MAX as u32,
        ..Convention::default()
    };
    storage.declare("stmt", Kind::Statement, 0, &[]);
    for line in lines {
        storage.read_line(isa, line, parse(Rule::abi_line, line)?)?;
    }
    let place =
        |message: &str| lines.first().map_or_else(|| Diagnostic::error(message), |line| line.error(message));
    if storage.nonterminals.len() == 1 {
        return Err(place("the `abi` block must declare an accumulator, a bank or an operand stack"));
    }
    if !storage.convention.operand_stack {
        if storage.convention.results.is_empty() {
            return Err(place("the `abi` block must say where results go, with `result in`"));
        }
        for size in SIZES {
            storage.declare(&format!("slot{size}"), Kind::Slot { owned: false }, size, &[]);
            storage.declare(&format!("slot{size}"), Kind::Slot { owned: true }, size, &[]);
        }
    }
    if storage.convention.argument_size == 0 {
        storage.convention.argument_size = storage.convention.word;
    }
    storage.convention.bank = leak(storage.bank.iter().copied());
    Ok(storage)
}

impl Storage {
    /// A nonterminal that rules may name. For a bank it is the one that is not owned.
    pub fn named(&self, name: &str) -> Option<Nonterminal> {
        let is_it = |data: &NonterminalData| data.name == name && !matches!(data.kind, Kind::Slot { .. });
        self.nonterminals.iter().position(is_it).map(|index| Nonterminal(index as u16))
    }

    pub fn data(&self, id: Nonterminal) -> &NonterminalData {
        &self.nonterminals[usize::from(id.0)]
    }

    /// The owned twin of a bank or slot, which follows it.
    pub fn owned(&self, id: Nonterminal) -> Nonterminal {
        match self.data(id).kind {
            Kind::Bank { owned: false } | Kind::Slot { owned: false } => Nonterminal(id.0 + 1),
            _ => id,
        }
    }

    pub fn slot(&self, size: u8) -> Option<Nonterminal> {
        let is_it = |data: &NonterminalData| matches!(data.kind, Kind::Slot { .. }) && data.sizes == size;
        self.nonterminals.iter().position(is_it).map(|index| Nonterminal(index as u16))
    }

    fn declare(&mut self, name: &str, kind: Kind, sizes: u8, parts: &[u8]) {
        let (holds, parts) =
            (parts.iter().fold(0, |holds, bit| holds | 1 << bit), leak(parts.iter().copied()));
        self.nonterminals.push(NonterminalData { name: leak_str(name), kind, sizes, holds, parts });
    }

    fn read_line(&mut self, isa: &Isa, line: &Line, pair: Pair<Rule>) -> Result<(), Diagnostic> {
        let rule = pair.as_rule();
        let mut words: Vec<_> = pair.into_inner().collect();
        if let Some(sizes) = words.pop_if(|last| last.as_rule() == Rule::sizes) {
            let sizes = sizes
                .into_inner()
                .try_fold(0, |all, size| Ok::<_, Diagnostic>(all | self::size(line, &size)?))?;
            self.convention.sizes |= sizes;
            return self.read_storage(isa, line, rule, &words, sizes);
        }
        match rule {
            Rule::word => self.convention.word = size(line, &words[0])?,
            Rule::scratch | Rule::callee_saves => {
                for register in self.bank_indexes(line, &words)? {
                    self.bank[usize::from(register)].role =
                        if rule == Rule::scratch { Role::Scratch } else { Role::CalleeSaved };
                }
            }
            Rule::link => self.convention.link = Some(self.bank_indexes(line, &words)?[0]),
            Rule::arguments_in => self.convention.arguments = leak(self.bank_indexes(line, &words)?),
            Rule::private_arguments => {
                let accumulators = words.iter().map(|word| self.accumulator(line, word));
                self.convention.private_arguments = leak(accumulators.collect::<Result<Vec<_>, _>>()?);
            }
            Rule::argument_size => self.convention.argument_size = size(line, &words[0])?,
            Rule::aligned_arguments => self.convention.aligned_arguments = true,
            Rule::variadic => self.convention.variadic_in_registers = true,
            Rule::small_aggregates => self.convention.small_aggregates = Some(number(line, &words[0])?),
            Rule::extends => self.convention.extends = true,
            Rule::result_address => self.convention.result_address = Some(self.accumulator(line, &words[0])?),
            Rule::results => {
                let place = |word| match self.accumulator(line, word) {
                    Ok(accumulator) => Ok(Place::Accumulator(accumulator)),
                    Err(_) => Ok(Place::Bank(self.bank_indexes(line, std::slice::from_ref(word))?[0])),
                };
                self.convention.results =
                    leak(words.iter().map(place).collect::<Result<Vec<_>, Diagnostic>>()?);
            }
            Rule::frame_alignment => self.convention.frame_alignment = size(line, &words[0])?,
            Rule::frame_reach => self.convention.frame_reach = number(line, &words[0])?,
            Rule::outgoing => self.convention.outgoing = number::<u16>(line, &words[0])?.into(),
            Rule::incoming => {
                self.convention.incoming = number::<u16>(line, &words[0])?.into();
                self.convention.incoming_framed = number::<u16>(line, &words[words.len() - 1])?.into();
            }
            _ => self.convention.unaligned = true,
        }
        Ok(())
    }

    fn read_storage(
        &mut self,
        isa: &Isa,
        line: &Line,
        rule: Rule,
        words: &[Pair<Rule>],
        sizes: u8,
    ) -> Result<(), Diagnostic> {
        let register = |word: &Pair<Rule>| {
            isa.register_named(word.as_str()).ok_or_else(|| error_in(line, word, "there is no such register"))
        };
        let name = words[0].as_str();
        if self.named(name).is_some() {
            return Err(error_in(line, &words[0], "this name is taken"));
        }
        if self.convention.operand_stack || (rule == Rule::operand_stack && self.nonterminals.len() > 1) {
            return Err(line.error("a machine with an operand stack keeps its values nowhere else"));
        }
        match rule {
            Rule::accumulator => {
                for word in words {
                    if self.accumulators.len() == MOST_ACCUMULATORS {
                        return Err(error_in(
                            line,
                            word,
                            format!("the limit is {MOST_ACCUMULATORS} accumulators; use a bank"),
                        ));
                    }
                    self.declare(word.as_str(), Kind::Accumulator, sizes, &[self.accumulators.len() as u8]);
                    self.accumulators.push(register(word)?);
                }
            }
            Rule::accumulator_pair => {
                let mut parts = Vec::new();
                for word in &words[1..] {
                    parts.extend(self.data(self.accumulator(line, word)?).parts);
                }
                self.declare(name, Kind::Accumulator, sizes, &parts);
            }
            Rule::bank if !self.bank.is_empty() => return Err(line.error("a machine has one bank")),
            Rule::bank if words.len() > LARGEST_BANK + 1 => {
                return Err(line.error(format!("the limit is {LARGEST_BANK} registers in a bank")));
            }
            Rule::bank => {
                let members = &words[1..];
                if number::<i64>(line, &members[0]).is_err() {
                    self.bank_registers = members.iter().map(register).collect::<Result<_, _>>()?;
                    let has_all =
                        |members: &[RegisterId]| self.bank_registers.iter().all(|id| members.contains(id));
                    let class = isa.classes.iter().position(|class| has_all(class.members));
                    self.bank_class = Some(ClassId(
                        class.ok_or_else(|| line.error("no class has all these registers"))? as u8,
                    ));
                }
                for (index, word) in members.iter().enumerate() {
                    let number = match self.bank_class {
                        Some(class) => isa
                            .class(class)
                            .members
                            .iter()
                            .take_while(|&&id| id != self.bank_registers[index])
                            .count() as i64,
                        None => number(line, word)?,
                    };
                    self.bank.push(BankRegister {
                        name: leak_str(word.as_str()),
                        number,
                        role: Role::CallerSaved,
                    });
                }
                self.declare(name, Kind::Bank { owned: false }, sizes, &[]);
                self.declare(name, Kind::Bank { owned: true }, sizes, &[]);
            }
            _ if !sizes.is_power_of_two() => return Err(line.error("an operand stack holds one size")),
            _ => {
                self.convention.operand_stack = true;
                self.convention.word = sizes;
                self.declare(name, Kind::Stack, sizes, &[]);
            }
        }
        Ok(())
    }

    fn accumulator(&self, line: &Line, word: &Pair<Rule>) -> Result<Nonterminal, Diagnostic> {
        let found = self.named(word.as_str()).filter(|&id| self.data(id).kind == Kind::Accumulator);
        found.ok_or_else(|| error_in(line, word, "no accumulator of this name is declared above"))
    }

    fn bank_indexes(&self, line: &Line, words: &[Pair<Rule>]) -> Result<Vec<u8>, Diagnostic> {
        let index = |word: &Pair<Rule>| {
            let found = self.bank.iter().position(|register| register.name == word.as_str());
            found
                .map(|index| index as u8)
                .ok_or_else(|| error_in(line, word, "no bank declared above has this register"))
        };
        words.iter().map(index).collect()
    }
}

fn size(line: &Line, word: &Pair<Rule>) -> Result<u8, Diagnostic> {
    let size = number(line, word)?;
    if SIZES.contains(&size) { Ok(size) } else { Err(error_in(line, word, "a size is 1, 2, 4, 8 or 16")) }
}
