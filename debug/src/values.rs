//! The program's variables: finding them, reading and writing them, and showing them as gdb does.

use crate::program::Noted;
use crate::{Error, Frame, Result, Session};
use tilecc_debug_info::{
    Base, Declaration, DeclarationId, Declarations, Field, Kind, Located, Note, Place, TypeId,
};
use tilecc_machine::isa::RegisterId;
use tilecc_syntax::Section;

/// How many elements, members and characters one value shows.
const MOST_SHOWN: usize = 200;
const LARGEST_READ: u64 = 1 << 20;

#[derive(Clone)]
pub struct Value {
    pub(crate) ty: TypeId,
    pub(crate) at: At,
    /// For a bit-field, its first bit in the order of filling, and its width.
    pub(crate) bits: Option<(u8, u8)>,
}

#[derive(Clone, Copy)]
pub(crate) enum At {
    Memory(u64),
    Register(RegisterId),
    Number(u128),
    Nowhere,
}

impl Value {
    pub(crate) fn new(ty: TypeId, at: At) -> Value {
        Value { ty, at, bits: None }
    }

    pub(crate) fn number(ty: TypeId, bits: u128) -> Value {
        Value::new(ty, At::Number(bits))
    }
}

/// Whether it is a static variable of some function's.
fn is_static_local(declaration: &Declaration, source: &Declarations) -> bool {
    declaration.own.lines.1 != u32::MAX
        && !matches!(source.types[declaration.own.ty as usize].kind, Kind::Function(_))
}

fn low_bits(count: u64) -> u128 {
    u128::MAX.checked_shr(128u64.saturating_sub(count) as u32).unwrap_or(0)
}

impl<'a> Session<'a> {
    fn scope(&self, frame: &Frame) -> Option<(Noted<'a>, DeclarationId, &'a Declaration)> {
        let noted = self.program.noted(self.program.row_at(frame.address)?)?;
        let id = noted.function.scopes.get(frame.site.scope as usize)?.declaration?;
        Some((noted, id, noted.notes.declaration(id)))
    }

    pub(crate) fn result_type(&self, frame: &Frame) -> Option<TypeId> {
        let (noted, id, declaration) = self.scope(frame)?;
        let Kind::Function(result) =
            self.types[self.types.of(noted.object, id.source, declaration.own.ty)].kind
        else {
            return None;
        };
        Some(result)
    }

    /// A frame's parameters, or else its locals that are in scope, in the order of the source.
    pub fn variables(&mut self, frame: &Frame, parameters: bool) -> Vec<(&'a str, Value)> {
        let Some((noted, id, declaration)) = self.scope(frame) else { return Vec::new() };
        let places =
            noted.function.place_sets[noted.point.places as usize].iter().chain(&noted.function.fixed);
        let is_fresh = self.is_at_statement(frame);
        let mut found = Vec::new();
        for (variable, index) in declaration.variables.iter().zip(0..) {
            let is_known = (variable.lines.0..=variable.lines.1).contains(&frame.site.line);
            if parameters == (index < declaration.parameters) && (parameters || is_known) {
                let ty = self.types.of(noted.object, id.source, variable.ty);
                let is_it = |place: &&Located| {
                    (place.scope, place.variable) == (frame.site.scope, index)
                        && (is_fresh || !place.is_brief)
                };
                let at =
                    places.clone().find(is_it).and_then(|located| self.locate(frame, &noted, located, ty));
                found.push((variable.lines.0, &*variable.name, Value::new(ty, at.unwrap_or(At::Nowhere))));
            }
        }
        if !parameters {
            let (source, (first, last)) = (&noted.notes.sources[id.source as usize], declaration.own.lines);
            for (other, symbol) in source
                .symbols
                .iter()
                .zip(0..)
                .filter(|entry| entry.0.file == declaration.file && is_static_local(entry.0, source))
            {
                let (lines, own) = (other.own.lines, DeclarationId { symbol, ..id });
                if first <= lines.0 && lines.1 <= last && (lines.0..=lines.1).contains(&frame.site.line) {
                    found.push((lines.0, &*other.own.name, self.static_value(noted.object, own)));
                }
            }
        }
        found.sort_by_key(|entry| entry.0);
        found.into_iter().map(|entry| (entry.1, entry.2)).collect()
    }

    fn static_value(&self, object: u32, id: DeclarationId) -> Value {
        let (program, own) = (self.program, &self.program.notes[object as usize].declaration(id).own);
        let row = program
            .image
            .data_lines
            .iter()
            .find(|row| row.object == object && program.note(row) == Some(Note::Data(id)));
        let function = || program.symbol_named(&own.name).filter(|symbol| symbol.section == Section::Code);
        let address = row.map(|row| row.address).or_else(|| Some(function()?.address));
        let at = address.map_or(At::Nowhere, |address| At::Memory(address + self.emulator.image_base()));
        Value::new(self.types.of(object, id.source, own.ty), at)
    }

    fn locate(&mut self, frame: &Frame, noted: &Noted, located: &Located, ty: TypeId) -> Option<At> {
        let address = |base, offset: i64| {
            let base = match base {
                Base::Zero => 0,
                Base::Frame => self.calls.activations[frame.activation].frame?,
                Base::Cells => self.program.cells(noted)? + self.emulator.image_base(),
            };
            Some(base.wrapping_add_signed(offset) & low_bits(8 * u64::from(self.calls.model.word)) as u64)
        };
        let ty = if located.is_address { self.types.word } else { ty };
        let at = match located.place {
            Place::Constant(number) => At::Number(number.into()),
            Place::Register(register) => self.register_in(frame, RegisterId(register))?,
            Place::Address(base, offset) => At::Number(address(base, offset)?.into()),
            Place::Memory(base, offset, size) => {
                let spare = u64::from(size).checked_sub(self.types[ty].size)?;
                At::Memory(
                    address(base, offset)? + if self.program.machine.layout.big_endian { spare } else { 0 },
                )
            }
        };
        if located.is_address {
            Some(At::Memory(self.bits(&Value::new(ty, at)).ok()? as u64))
        } else {
            Some(at)
        }
    }

    /// An outer frame has the registers that it had at its call.
    pub(crate) fn register_in(&self, frame: &Frame, register: RegisterId) -> Option<At> {
        self.emulator.registers().get(usize::from(register.0))?;
        Some(match self.calls.activations.get(frame.activation + 1) {
            Some(callee) => At::Number(callee.data.registers[usize::from(register.0)].into()),
            None => At::Register(register),
        })
    }

    pub(crate) fn look_up(&mut self, name: &str) -> Result<Value> {
        let (frame, base) = (self.frame(), self.emulator.image_base());
        let locals = [true, false].into_iter().flat_map(|parameters| self.variables(&frame, parameters));
        if let Some((_, value)) = locals.filter(|local| local.0 == name).last() {
            return Ok(value);
        }
        let mut statics = Vec::new();
        for (notes, object) in self.program.notes.iter().zip(0..) {
            for (declarations, source) in notes.sources.iter().zip(0..) {
                for (declared, symbol) in
                    declarations.symbols.iter().zip(0..).filter(|entry| entry.0.own.name == name)
                {
                    let rank = (
                        !is_static_local(declared, declarations),
                        declared.file == frame.site.file,
                        declared.is_external,
                    );
                    statics.push((rank, object, DeclarationId { source, symbol }));
                }
            }
        }
        if let Some((_, object, id)) = statics.into_iter().max_by_key(|found| found.0) {
            return Ok(self.static_value(object, id));
        }
        if let Some((ty, number)) = self.types.enumerator(name) {
            return Ok(Value::number(ty, number as u128));
        }
        // Without -g, all that is known is a symbol's size.
        let symbol = self.program.symbol_named(name).ok_or_else(|| Error::UnknownName(name.into()))?;
        let integer = [self.types.int, self.types.word, self.types.long]
            .into_iter()
            .find(|&ty| self.types[ty].size == symbol.size);
        let ty = match (symbol.section, integer) {
            (Section::Code, _) => self.types.code,
            (_, Some(ty)) => ty,
            _ => self.types.array_of(self.types.character, symbol.size),
        };
        Ok(Value::new(ty, At::Memory(symbol.address + base)))
    }

    pub fn read(&mut self, address: u64, size: u64) -> Result<Vec<u8>> {
        if size > LARGEST_READ {
            return Err(Error::Expected("at most 1 MiB"));
        }
        let mut bytes = vec![0; size as usize];
        self.emulator.peek_bytes(address, &mut bytes).ok_or(Error::NoMemory(address))?;
        Ok(bytes)
    }

    pub(crate) fn address_of(&self, value: &Value) -> Result<u64> {
        match value.at {
            At::Memory(address) => Ok(address),
            At::Nowhere => Err(Error::OptimizedOut),
            _ => Err(Error::Expected("something that is in memory; -O0 keeps all variables there")),
        }
    }

    /// The bytes that hold a scalar, and where in the number that they make it lies.
    fn extent(&self, value: &Value) -> (u64, u64, u64) {
        let Some((first, width)) = value.bits.map(|(first, width)| (u64::from(first), u64::from(width)))
        else {
            let size = self.types[value.ty].size.min(16);
            return (size, 0, 8 * size);
        };
        let size = (first + width).div_ceil(8).min(16);
        (
            size,
            if self.program.machine.layout.big_endian {
                (8 * size).saturating_sub(first + width)
            } else {
                first
            },
            width,
        )
    }

    fn holder(&mut self, value: &Value) -> Result<u128> {
        Ok(match value.at {
            At::Memory(address) => {
                let mut bytes = self.read(address, self.extent(value).0)?;
                (!self.program.machine.layout.big_endian).then(|| bytes.reverse());
                bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte))
            }
            At::Register(register) => self.emulator.register(register).into(),
            At::Number(bits) => bits,
            At::Nowhere => return Err(Error::OptimizedOut),
        })
    }

    /// A scalar's bits, extended as its type says.
    pub(crate) fn bits(&mut self, value: &Value) -> Result<u128> {
        let (_, shift, width) = self.extent(value);
        let bits = self.holder(value)? >> shift & low_bits(width);
        let is_negative = self.types.is_signed(value.ty) && bits & !low_bits(width.saturating_sub(1)) != 0;
        Ok(if is_negative { bits | !low_bits(width) } else { bits })
    }

    pub(crate) fn store(&mut self, place: &Value, bits: u128) -> Result<()> {
        let (size, shift, width) = self.extent(place);
        let whole = self.holder(place)? & !(low_bits(width) << shift) | (bits & low_bits(width)) << shift;
        match place.at {
            At::Memory(address) => {
                let mut bytes = whole.to_le_bytes()[..size as usize].to_vec();
                self.program.machine.layout.big_endian.then(|| bytes.reverse());
                self.emulator.poke_bytes(address, &bytes).ok_or(Error::NoMemory(address))
            }
            At::Register(register) => {
                self.emulator.set_register(register, bits as u64);
                self.follow_pc();
                Ok(())
            }
            _ => Err(Error::Expected("something that can be assigned to")),
        }
    }

    /// The part of an array or a record at an offset.
    pub(crate) fn part(&self, whole: &Value, ty: TypeId, offset: u64) -> Value {
        let (size, own) = (self.types[whole.ty].size, self.types[ty].size);
        let below = if self.program.machine.layout.big_endian {
            size.wrapping_sub(offset).wrapping_sub(own)
        } else {
            offset
        };
        let number = |bits: u128| {
            At::Number(
                u32::try_from(below.saturating_mul(8))
                    .ok()
                    .and_then(|shift| bits.checked_shr(shift))
                    .unwrap_or(0),
            )
        };
        let at = match whole.at {
            At::Memory(address) => At::Memory(address.wrapping_add(offset)),
            At::Register(register) => number(self.emulator.register(register).into()),
            At::Number(bits) => number(bits),
            At::Nowhere => At::Nowhere,
        };
        Value::new(ty, at)
    }

    pub(crate) fn field(&self, whole: &Value, field: &Field) -> Value {
        let part = self.part(whole, field.ty, field.bit_offset / 8);
        let is_lost = field.bit_width.is_some() && !matches!(part.at, At::Memory(_));
        let at = if is_lost { At::Nowhere } else { part.at };
        Value { at, bits: field.bit_width.map(|width| ((field.bit_offset % 8) as u8, width)), ..part }
    }

    pub fn type_name(&self, value: &Value) -> &str {
        &self.types[value.ty].name
    }

    /// With the members of the record or enum that it is or points to.
    pub fn type_definition(&self, value: &Value) -> String {
        let inner = |&ty: &TypeId| {
            if let Kind::Pointer(inner) | Kind::Array(inner, _) = self.types[ty].kind {
                Some(inner)
            } else {
                None
            }
        };
        let base = &self.types[self
            .types
            .completed(std::iter::successors(Some(value.ty), inner).take(64).last().unwrap_or(value.ty))];
        let member = |field: &Field| {
            let (name, width) =
                (&self.types[field.ty].name, field.bit_width.map(|width| format!(" : {width}")));
            let (before, after) = name.split_at(name.find(['[', ')']).unwrap_or(name.len()));
            let space = if before.ends_with(['*', ' ']) || field.name.is_empty() { "" } else { " " };
            format!("    {before}{space}{}{after}{};\n", field.name, width.unwrap_or_default())
        };
        let members = match &base.kind {
            Kind::Record { fields, .. } => format!("\n{}", fields.iter().map(member).collect::<String>()),
            Kind::Enum { constants, .. } => {
                constants.iter().map(|constant| &*constant.0).collect::<Vec<_>>().join(", ")
            }
            _ => return self.type_name(value).into(),
        };
        self.type_name(value).replacen(&base.name, &format!("{} {{{members}}}", base.name), 1)
    }

    /// `format` is one of gdb's letters: `x`, `o`, `t`, `d`, `u` or `c`.
    pub fn format(&mut self, value: &Value, format: Option<char>) -> String {
        self.format_within(value, format, &mut MOST_SHOWN.clone())
    }

    /// In a list of arguments, only scalars are shown.
    pub fn format_briefly(&mut self, value: &Value) -> String {
        if self.types.is_scalar(value.ty) { self.format(value, None) } else { "...".into() }
    }

    /// A value in memory, as it was when that held these bytes.
    pub(crate) fn format_former(&mut self, value: &Value, mut bytes: Vec<u8>) -> String {
        let At::Memory(address) = value.at else { return String::new() };
        let former = bytes.clone();
        self.emulator.peek_bytes(address, &mut bytes);
        self.emulator.poke_bytes(address, &former);
        let text = self.format(value, None);
        self.emulator.poke_bytes(address, &bytes);
        text
    }

    fn format_within(&mut self, value: &Value, format: Option<char>, room: &mut usize) -> String {
        *room = room.saturating_sub(1);
        let whole = Value { ty: self.types.completed(value.ty), ..value.clone() };
        let parts: Vec<(String, Value)> = match (self.types[whole.ty].kind.clone(), value.at) {
            (_, At::Nowhere) => return "<optimized out>".into(),
            (Kind::Array(element, length), At::Memory(address))
                if self.is_character(element) && format.is_none() =>
            {
                return self.string(address, if length == 0 { u64::MAX } else { length }).0;
            }
            (Kind::Array(element, length), _) => {
                let (size, shown) = (self.types[element].size, length.min(MOST_SHOWN as u64 + 1));
                (0..shown)
                    .map(|index| (String::new(), self.part(&whole, element, index.wrapping_mul(size))))
                    .collect()
            }
            (Kind::Record { fields, .. }, _) => {
                let label = |field: &Field| {
                    if field.name.is_empty() { String::new() } else { format!("{} = ", field.name) }
                };
                fields.iter().map(|field| (label(field), self.field(&whole, field))).collect()
            }
            (Kind::Function(_), At::Memory(address)) => {
                return format!("{{{}}} {}", self.type_name(value), self.code_address(address));
            }
            (Kind::Void, _) => return "void".into(),
            _ => return self.scalar(value, format).unwrap_or_else(|error| format!("<{error}>")),
        };
        let mut texts = Vec::new();
        for (label, part) in parts {
            if *room == 0 {
                texts.push("...".into());
                break;
            }
            texts.push(label + &self.format_within(&part, format, room));
        }
        let run = |run: &[String]| {
            if run.len() >= 10 { format!("{} <repeats {} times>", run[0], run.len()) } else { run.join(", ") }
        };
        format!("{{{}}}", texts.chunk_by(|x, y| x == y).map(run).collect::<Vec<_>>().join(", "))
    }

    fn is_character(&self, ty: TypeId) -> bool {
        matches!(self.types[ty].kind, Kind::Character { .. })
    }

    /// The quoted text at an address, and how many bytes it takes with its zero.
    pub fn string(&mut self, address: u64, most: u64) -> (String, u64) {
        let offsets = 0..most.min(MOST_SHOWN as u64);
        let mut bytes: Vec<u8> = offsets
            .map_while(|offset| self.emulator.peek_number(address.wrapping_add(offset), 1))
            .map(|byte| byte as u8)
            .collect();
        if bytes.is_empty() {
            return (format!("<{}>", Error::NoMemory(address)), 1);
        }
        // An array may hold more than one string.
        let end = if most == u64::MAX {
            bytes.iter().position(|&byte| byte == 0)
        } else {
            Some(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1))
        };
        let more =
            if end.is_none() || (most != u64::MAX && most > MOST_SHOWN as u64 && end == Some(bytes.len())) {
                "..."
            } else {
                ""
            };
        bytes.truncate(end.unwrap_or(MOST_SHOWN));
        (format!("\"{}\"{more}", bytes.escape_ascii()).replace("\\'", "'"), bytes.len() as u64 + 1)
    }

    pub fn code_address(&self, address: u64) -> String {
        let label = self.program.label(address.wrapping_sub(self.emulator.image_base()));
        format!("{address:#x}{}", label.map(|label| format!(" <{label}>")).unwrap_or_default())
    }

    fn scalar(&mut self, value: &Value, format: Option<char>) -> Result<String> {
        let (bits, ty) = (self.bits(value)?, self.types[value.ty].clone());
        let unsigned = bits & low_bits(8 * ty.size);
        let decimal =
            if self.types.is_signed(value.ty) { (bits as i128).to_string() } else { bits.to_string() };
        Ok(match (format, ty.kind) {
            (Some('x'), _) => format!("{unsigned:#x}"),
            (Some('o'), _) => format!("0{unsigned:o}"),
            (Some('t'), _) => format!("{unsigned:b}"),
            (Some('u'), _) => unsigned.to_string(),
            (Some('d'), _) => (bits as i128).to_string(),
            (Some('c'), _) | (_, Kind::Character { .. }) => {
                format!("{decimal} '{}'", [bits as u8].escape_ascii())
            }
            (_, Kind::Boolean) if bits < 2 => (bits == 1).to_string(),
            (_, Kind::Float) if ty.size == 4 => format!("{:?}", f32::from_bits(bits as u32)),
            (_, Kind::Float) => format!("{:?}", f64::from_bits(bits as u64)),
            (_, Kind::Enum { constants, .. }) => constants
                .into_iter()
                .find(|constant| constant.1 == bits as i64)
                .map_or(decimal, |constant| constant.0),
            (_, Kind::Pointer(target)) if bits != 0 && self.is_character(target) => {
                format!("{bits:#x} {}", self.string(bits as u64, u64::MAX).0)
            }
            (_, Kind::Pointer(target))
                if bits != 0 && matches!(self.types[target].kind, Kind::Function(_)) =>
            {
                self.code_address(bits as u64)
            }
            (_, Kind::Pointer(_)) => format!("{bits:#x}"),
            _ => decimal,
        })
    }
}
