//! The statements of `machine` blocks: data layout, registers, memory and assembly syntax.
//!
//! Statements are read in order, so a name is declared before another declaration uses it. Meanings are
//! lowered afterwards, and may use any name in the description.

use crate::instructions::OperandKind;
use crate::lower::Lowering;
use crate::parse::{self, Children, Node, Result, Rule, Statement};
use rustc_hash::FxHashMap;
use tilecc_machine::bake::{leak, leak_str};
use tilecc_machine::isa::{Class, ClassId, Register, RegisterId};
use tilecc_machine::layout::BitFields;
use tilecc_machine::machine::Assembly;
use tilecc_machine::meaning::Meaning;
use tilecc_machine::system::{DEVICE_MODELS, Device, Hosted, Region, RegionKind, Space, System, Table, Trap};
use tilecc_machine::{DataLayout, Environment, Scalar, Style};

/// The version of the description language.
pub const FORMAT: i64 = 1;

const MOST_REGISTERS: usize = 1024;
const MOST_SMALL_TABLES: usize = 255;
/// Physical and hosted memory are each one host allocation.
const LARGEST_MEMORY: u64 = 1 << 32;

const TYPES: [(&str, usize); 9] = [
    ("short", 0),
    ("int", 1),
    ("long", 2),
    ("long_long", 3),
    ("pointer", 4),
    ("float", 5),
    ("double", 6),
    ("long_double", 7),
    ("int128", 8),
];

pub const ENVIRONMENTS: [(&str, Environment); 2] =
    [("hosted", Environment::Hosted), ("bare", Environment::Bare)];

pub struct Function<'a> {
    pub parameters: Vec<&'a str>,
    pub body: Vec<Statement<'a>>,
}

#[derive(Default)]
pub struct Declarations<'a> {
    pub has_format: bool,
    pub name: Option<&'static str>,
    clock: u64,
    elf_machine: u16,
    views: Vec<Node<'a>>,
    pub big_endian: bool,
    char_is_unsigned: bool,
    types: [Option<Scalar>; TYPES.len()],
    bit_fields: Option<BitFields>,
    defines: Vec<(Option<Environment>, &'static str, &'static str)>,
    pub registers: Vec<Register>,
    pub classes: Vec<Class>,
    pub tables: Vec<Table>,
    pub spaces: Vec<Space>,
    translations: Vec<Option<[Statement<'a>; 1]>>,
    pub stack: Option<(RegisterId, u8)>,
    pub traps: Vec<Trap>,
    /// For the start, a trap and a step.
    handlers: [Option<Function<'a>>; 3],
    hosted: Option<Hosted>,
    regions: Vec<Region>,
    sections: Vec<(&'static str, u64)>,
    style: Option<Style>,
    comment: Option<&'static str>,
    prefix: &'static str,
    directives: Vec<(&'static str, &'static str)>,
    pub macros: Option<Node<'a>>,
    pub members: Vec<(Node<'a>, Option<Environment>)>,
    pub functions: FxHashMap<&'a str, Function<'a>>,
    pub operands: FxHashMap<&'a str, OperandKind>,
}

impl<'a> Declarations<'a> {
    pub fn declare(&mut self, node: &Node<'a>) -> Result<()> {
        let mut parts = node.children();
        let first = parts.take_one();
        let unquoted = |string: &Node| leak_str(string.text().trim_matches('"'));
        match node.rule() {
            Rule::format if first.number()? == FORMAT => self.has_format = true,
            Rule::format => {
                return Err(first.error(format!(
                    "this tilecc reads descriptions of format {FORMAT}; a later format needs a later tilecc"
                )));
            }
            Rule::machine_name => self.name = Some(leak_str(first.text())),
            Rule::elf => self.elf_machine = first.number_in(0..=0xFFFF)? as u16,
            Rule::view => self.views.push(first),
            Rule::clock => self.clock = first.number()? as u64,
            Rule::endian => self.big_endian = first.choice(&[("little", false), ("big", true)])?,
            Rule::char_sign => {
                self.char_is_unsigned = first.choice(&[("signed", false), ("unsigned", true)])?
            }
            Rule::bit_fields => {
                let choices = [("system_v", BitFields::SystemV), ("int_units", BitFields::IntUnits)];
                self.bit_fields = Some(first.choice(&choices)?);
            }
            Rule::types => {
                let size = power_of_two(&parts.take_one(), 16)? as u8;
                let align =
                    parts.next().map_or(Ok(size as u64), |align| power_of_two(&align, size as u64))? as u8;
                for name in first.children() {
                    self.types[name.choice(&TYPES)?] = Some(Scalar { size, align });
                }
            }
            Rule::define => {
                let environment =
                    (first.rule() == Rule::environment).then(|| first.choice(&ENVIRONMENTS)).transpose()?;
                let name = if environment.is_some() { parts.take_one() } else { first };
                let value = Some(parts.take_one().text()).filter(|text| !text.is_empty()).unwrap_or("1");
                self.defines.push((environment, leak_str(name.text()), leak_str(value)));
            }
            Rule::register | Rule::flag | Rule::class | Rule::alias | Rule::hardwired => {
                self.declare_registers(node.rule(), &first, parts)?;
            }
            Rule::syntax => {
                self.style = Some(first.choice(&[("operands", Style::Operands), ("stack", Style::Stack)])?)
            }
            Rule::comment if first.text().len() == 2 => {
                return Err(first.error("expected the mark that starts a comment"));
            }
            Rule::comment => self.comment = Some(unquoted(&first)),
            Rule::prefix => self.prefix = unquoted(&first),
            Rule::directive => {
                self.directives.push((leak_str(first.text()), leak_str(parts.take_one().text())))
            }
            Rule::macros => self.macros = Some(first),
            Rule::member => {
                self.members.push((first, parts.next().map(|word| word.choice(&ENVIRONMENTS)).transpose()?))
            }
            Rule::trap => {
                let number = parts.take_one().number()? as u64;
                self.traps.push(Trap {
                    name: leak_str(first.text()),
                    number,
                    message: unquoted(&parts.take_one()),
                });
            }
            Rule::function => {
                if self.functions.insert(first.text(), function(parts)?).is_some() {
                    return Err(first.error("there is already a function of this name"));
                }
            }
            Rule::handler => {
                let (index, count) =
                    first.choice(&[("start", (0, 2)), ("trap", (1, 2)), ("step", (2, 0))])?;
                let handler = function(parts)?;
                if handler.parameters.len() != count {
                    return Err(first.error(format!("this handler takes {count} parameters")));
                }
                if self.handlers[index].replace(handler).is_some() {
                    return Err(first.error("there is already such a handler"));
                }
            }
            Rule::operand => {
                if self.operands.insert(first.text(), OperandKind::declared(parts)?).is_some() {
                    return Err(first.error("there is already an operand of this name"));
                }
            }
            _ => self.declare_memory(node.rule(), &first, parts)?,
        }
        Ok(())
    }

    fn declare_registers(&mut self, rule: Rule, first: &Node, mut parts: Children) -> Result<()> {
        match rule {
            Rule::class => {
                let members = self.registers_in(&parts.take_one())?;
                let bits = |register: &RegisterId| self.registers[register.0 as usize].bits;
                if members.iter().any(|member| bits(member) != bits(&members[0])) {
                    return Err(first.error("the registers of a class must have one width"));
                }
                if self.class_named(first.text()).is_some() || self.classes.len() == MOST_SMALL_TABLES {
                    return Err(first
                        .error(format!("a class needs a new name, and there may be {MOST_SMALL_TABLES}")));
                }
                self.classes.push(Class { name: leak_str(first.text()), members: leak(members) });
            }
            Rule::alias => {
                let (aliases, registers) = (names(first)?, self.registers_in(&parts.take_one())?);
                if aliases.len() != registers.len() {
                    return Err(first.error(format!(
                        "{} names for {} registers",
                        aliases.len(),
                        registers.len()
                    )));
                }
                for (alias, register) in aliases.into_iter().zip(registers) {
                    let alias = self.new_register_name(first, &alias)?;
                    let register = &mut self.registers[register.0 as usize];
                    register.aliases = leak(register.aliases.iter().copied().chain([alias]));
                }
            }
            Rule::hardwired => {
                let register = self.register(first, first.text())?;
                self.registers[register.0 as usize].hardwired = Some(parts.take_one().number()? as u64);
            }
            _ => {
                let bits = parts.next().map_or(Ok(1), |bits| bits.number_in(1..=64))? as u8;
                for name in names(first)? {
                    let name = self.new_register_name(first, &name)?;
                    self.registers.push(Register { name, aliases: &[], bits, hardwired: None });
                }
            }
        }
        Ok(())
    }

    fn declare_memory(&mut self, rule: Rule, first: &Node<'a>, mut parts: Children<'a>) -> Result<()> {
        if self.tables.len().max(self.spaces.len()) == MOST_SMALL_TABLES {
            return Err(first.error(format!("there may be {MOST_SMALL_TABLES} tables and as many spaces")));
        }
        match rule {
            Rule::table => {
                let length = power_of_two(&parts.take_one(), 1 << 20)? as u32;
                let bits = parts.take_one().number_in(1..=64)? as u8;
                self.tables.push(Table { name: leak_str(first.text()), length, bits });
            }
            Rule::space => {
                let bits = parts.take_one().number_in(1..=64)? as u8;
                let page = parts.next().map(|page| power_of_two(&page, 1 << bits.min(30))).transpose()?;
                let page_bits = page.map_or(bits, |page| page.ilog2() as u8);
                self.spaces.push(Space { name: leak_str(first.text()), bits, translate: &[], page_bits });
                let translation = parts.next().map(|node| parse::expression(&node)).transpose()?;
                self.translations.push(translation.map(|value| [Statement::Return(value)]));
            }
            Rule::stack => {
                let name = parts.take_one();
                let space = self.spaces.iter().position(|space| space.name == name.text());
                let space = space.ok_or_else(|| name.error("there is no such space"))?;
                self.stack = Some((self.register(first, first.text())?, space as u8));
            }
            Rule::hosted => {
                let (start, size) = extent(first)?;
                let origin = parts
                    .take_if(Rule::number)
                    .map(|origin| origin.number_in(start as i64..=(start + size - 1) as i64));
                let origin = origin.transpose()?.map_or(start, |origin| origin as u64);
                let mut hosted = Hosted { start, size, origin, separate_code: false, relocatable: false };
                for word in parts {
                    let separate = word.choice(&[("separate", true), ("relocatable", false)])?;
                    *(if separate { &mut hosted.separate_code } else { &mut hosted.relocatable }) = true;
                }
                self.hosted = Some(hosted);
            }
            Rule::section => {
                let address = parts.take_one().number_in(0..=LARGEST_MEMORY as i64 - 1)?;
                self.sections.push((leak_str(first.text()), address as u64));
            }
            Rule::rom => self.add_region(first, RegionKind::Rom)?,
            Rule::ram => self.add_region(first, RegionKind::Ram)?,
            _ => {
                let model = first.choice(&DEVICE_MODELS.map(|model| (model, model)))?;
                let (range, console) = (parts.take_one(), parts.take_if(Rule::console).is_some());
                let mut interrupt = None;
                if let Some(name) = parts.next() {
                    let register = self.register(&name, name.text())?;
                    let bit = parts
                        .take_one()
                        .number_in(0..=self.registers[register.0 as usize].bits as i64 - 1)?;
                    interrupt = Some((register, bit as u8));
                }
                self.add_region(&range, RegionKind::Device(Device { model, console, interrupt }))?;
            }
        }
        Ok(())
    }

    fn add_region(&mut self, range: &Node, kind: RegionKind) -> Result<()> {
        let (start, size) = extent(range)?;
        if start + size > LARGEST_MEMORY {
            return Err(range.error("physical addresses may have 32 bits"));
        }
        if self.regions.iter().any(|other| start < other.start + other.size && other.start < start + size) {
            return Err(range.error("this overlaps an earlier region"));
        }
        self.regions.push(Region { start, size, kind });
        Ok(())
    }

    pub fn register_named(&self, name: &str) -> Option<RegisterId> {
        let is_it = |register: &Register| register.name == name || register.aliases.contains(&name);
        self.registers.iter().position(is_it).map(|index| RegisterId(index as u16))
    }

    pub fn class_named(&self, name: &str) -> Option<ClassId> {
        self.classes.iter().position(|class| class.name == name).map(|index| ClassId(index as u8))
    }

    fn register(&self, node: &Node, name: &str) -> Result<RegisterId> {
        self.register_named(name).ok_or_else(|| node.error(format!("there is no register `{name}`")))
    }

    fn registers_in(&self, list: &Node) -> Result<Vec<RegisterId>> {
        names(list)?.iter().map(|name| self.register(list, name)).collect()
    }

    fn new_register_name(&self, node: &Node, name: &str) -> Result<&'static str> {
        match self.register_named(name) {
            Some(_) => Err(node.error(format!("there is already a register `{name}`"))),
            None if self.registers.len() == MOST_REGISTERS => {
                Err(node.error(format!("there may be {MOST_REGISTERS} registers")))
            }
            None => Ok(leak_str(name)),
        }
    }

    /// The error is the statement that is missing.
    pub fn layout(&self) -> std::result::Result<DataLayout, String> {
        let scalar =
            |index: usize| self.types[index].ok_or_else(|| format!("type {}: BYTES", TYPES[index].0));
        let hosted = self.hosted.ok_or("hosted FIRST..LAST")?;
        Ok(DataLayout {
            big_endian: self.big_endian,
            char_is_signed: !self.char_is_unsigned,
            short: scalar(0)?,
            int: scalar(1)?,
            long: scalar(2)?,
            long_long: scalar(3)?,
            pointer: scalar(4)?,
            float: scalar(5)?,
            double: scalar(6)?,
            long_double: scalar(7)?,
            int128: self.types[8],
            bit_fields: self.bit_fields.unwrap_or(BitFields::SystemV),
            runs_written_code: !hosted.separate_code,
            macros: self.macros_for(Environment::Hosted),
        })
    }

    pub fn macros_for(&self, environment: Environment) -> &'static [(&'static str, &'static str)] {
        let defines = self.defines.iter().filter(|define| define.0.is_none_or(|own| own == environment));
        leak(defines.map(|&(_, name, value)| (name, value)))
    }

    pub fn assembly(&self, macros: Option<(&'static str, &'static str)>) -> Assembly {
        Assembly {
            style: self.style.unwrap_or(Style::Operands),
            elf_machine: self.elf_machine,
            comment: self.comment.unwrap_or(";"),
            symbol_prefix: self.prefix,
            directives: leak(self.directives.iter().copied()),
            macros,
        }
    }

    /// The first statement that every description needs and this one lacks.
    pub fn missing(&self) -> Option<&'static str> {
        let needs = [
            (self.has_format, "format 1"),
            (self.name.is_some(), "name NAME"),
            (self.register_named("pc").is_some(), "register pc: BITS"),
            (!self.spaces.is_empty(), "space NAME: BITS"),
            (self.hosted.is_some(), "hosted FIRST..LAST"),
            (self.handlers[0].is_some(), "on start(entry, top) { ... }"),
        ];
        needs.iter().find(|(present, _)| !present).map(|&(_, statement)| statement)
    }

    pub fn system(&self) -> Result<System> {
        let lower = |parameters: &[&'a str], body: &[Statement<'a>]| {
            let inputs: Vec<_> = parameters.iter().map(|&name| (name, None)).collect();
            Lowering::new(self, &inputs).routine(body)
        };
        let handler = |index: usize| -> Result<Meaning> {
            self.handlers[index].as_ref().map_or(Ok(&[]), |handler| lower(&handler.parameters, &handler.body))
        };
        let mut spaces = self.spaces.clone();
        for (space, translation) in spaces.iter_mut().zip(&self.translations) {
            if let Some(body @ [Statement::Return(value)]) = translation {
                space.translate = lower(&["address", "write"], body)?;
                if !space.translate.iter().all(crate::lower::may_translate) {
                    return Err(value.node.error("translation may only read registers and tables, and trap"));
                }
            }
        }
        let mut views = Vec::new();
        for view in &self.views {
            let name = leak_str(view.text());
            let function = |name: &str, count: usize| {
                let found = self.functions.get(name).filter(|function| function.parameters.len() == count);
                let found = found.ok_or_else(|| {
                    view.error(format!("expected a function `{name}` with {count} parameters"))
                })?;
                lower(&found.parameters, &found.body)
            };
            views.push(tilecc_machine::system::View {
                name,
                get: function(name, 0)?,
                set: function(&format!("set_{name}"), 1)?,
            });
        }
        Ok(System {
            views: leak(views),
            code_space: spaces.iter().position(|space| space.name == "code").unwrap_or(0) as u8,
            spaces: leak(spaces),
            tables: leak(self.tables.iter().copied()),
            traps: leak(self.traps.iter().copied()),
            hosted: self.hosted.expect("`missing` has checked"),
            regions: leak(self.regions.iter().copied()),
            sections: leak(self.sections.iter().copied()),
            on_start: handler(0)?,
            on_trap: handler(1)?,
            on_step: handler(2)?,
            clock: self.clock,
        })
    }
}

fn function(mut parts: Children) -> Result<Function> {
    let parameters =
        parts.take_if(Rule::parameters).map(|list| list.children().map(|name| name.text()).collect());
    Ok(Function { parameters: parameters.unwrap_or_default(), body: parse::statements(&parts.take_one())? })
}

pub fn power_of_two(node: &Node, most: u64) -> Result<u64> {
    let value = node.number()? as u64;
    (value.is_power_of_two() && value <= most)
        .then_some(value)
        .ok_or_else(|| node.error(format!("expected a power of two, at most {most}")))
}

/// The start and size of `FIRST..LAST`.
fn extent(range: &Node) -> Result<(u64, u64)> {
    let mut ends = range.children();
    let first = ends.take_one().number_in(0..=1 << 62)?;
    let last = ends.take_one().number_in(first..=first + LARGEST_MEMORY as i64 - 1)?;
    Ok((first as u64, (last - first + 1) as u64))
}

/// A list of names, with ranges such as `r0..r7` written out.
fn names(list: &Node) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for item in list.children() {
        let Some((first, last)) = item.text().split_once("..") else {
            names.push(item.text().into());
            continue;
        };
        let stem = first.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let number = |name: &str| name.strip_prefix(stem)?.parse::<u8>().ok();
        let ends = number(first).zip(number(last)).filter(|(first, last)| first <= last);
        let (first, last) = ends.ok_or_else(|| item.error("expected a range of names such as `r0..r7`"))?;
        names.extend((first..=last).map(|number| format!("{stem}{number}")));
    }
    Ok(names)
}
