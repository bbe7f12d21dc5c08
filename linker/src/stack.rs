//! The most stack that each function can use, from the linked code and the meanings of its instructions.
//!
//! Every path is followed with values that say only whether they are a constant, a place in the stack or the
//! return address. A jump that leaves the next address on top of the stack, or puts it in a register, is a
//! call. Constants are forgotten at each jump, so no path is left out for a value that a loop or a callee may
//! change, and an address needs only one visit for each depth. Stores through pointers are taken to leave
//! saved stack pointers and return addresses alone. A call through a pointer may reach any function that is
//! named other than by a jump.

use crate::image::{Image, Symbol};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use tilecc_assembler::decode::{Decoded, Decoder};
use tilecc_machine::Machine;
use tilecc_machine::isa::RegisterId;
use tilecc_machine::meaning::{Binary, Micro, Service, mask};
use tilecc_syntax::Section;

const DEEPEST_CALL: usize = 400;
/// An address that is reached at more depths than this is in a loop that pushes.
const MOST_DEPTHS: usize = 8;
const MOST_OFFSETS: usize = 8;

/// By rising address, each instruction that refers to a jump table, and the table's targets.
pub type Tables = Vec<(u64, Rc<Vec<u64>>)>;

/// Each address that is named, with the instructions that name it. For data there are none.
pub type Mentions = Vec<(u64, Range<u64>)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Abstract {
    Unknown,
    Number(u64),
    /// This number plus something unknown, as for a jump into a row of instructions.
    Beyond(u64),
    /// So far from where the stack pointer was on entry, and then shifted right by so many bytes.
    Stack(i64, u8),
    /// The return address, likewise shifted.
    Return(u8),
}

use Abstract::{Beyond, Number, Return, Stack, Unknown};

#[derive(Clone)]
struct State {
    registers: Vec<Abstract>,
    /// What each byte of the stack is the low byte of.
    bytes: BTreeMap<i64, Abstract>,
}

/// One way through an instruction.
#[derive(Clone)]
struct Path {
    state: State,
    temps: Vec<Abstract>,
    jumps: bool,
    /// Whether a register was given the address of the next instruction.
    links: bool,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    bytes: u64,
    returns: bool,
}

struct Analysis<'a> {
    machine: &'a Machine,
    image: &'a Image,
    tables: &'a Tables,
    decoder: Decoder,
    pointer: RegisterId,
    /// The addresses that pointers may hold, and the functions among them.
    kept: BTreeSet<u64>,
    pointed_at: Rc<[u64]>,
    /// `None` while a function is being followed.
    known: FxHashMap<u64, Option<Result<Usage, String>>>,
}

/// Nothing, if the description does not show which register is the stack pointer.
pub fn measure(
    machine: &Machine,
    image: &Image,
    tables: &Tables,
    mentions: Mentions,
) -> Vec<(usize, Result<u64, String>)> {
    let Some(pointer) = stack_pointer(machine) else { return Vec::new() };
    let (decoder, pointed_at, known) = (Decoder::new(&machine.isa), Rc::default(), FxHashMap::default());
    let mut analysis =
        Analysis { machine, image, tables, decoder, pointer, kept: BTreeSet::new(), pointed_at, known };
    let symbols = image.symbols.iter().enumerate();
    let functions = symbols.filter(|(_, symbol)| symbol.section == Section::Code && symbol.size > 0);
    analysis.kept =
        mentions.into_iter().filter(|own| !analysis.jumps_in(own.1.clone())).map(|own| own.0).collect();
    let starts = functions.clone().map(|own| own.1.address);
    analysis.pointed_at = starts.filter(|own| *own != image.entry && analysis.kept.contains(own)).collect();
    functions
        .map(|(index, symbol)| (index, analysis.function(symbol.address, 0).map(|usage| usage.bytes)))
        .collect()
}

/// The first register that `on start` gives the top of the stack.
fn stack_pointer(machine: &Machine) -> Option<RegisterId> {
    let start = machine.system.on_start;
    let is_top = |value: u16| match start[value as usize] {
        Micro::Binary(Binary::And, inner, _) => start[inner as usize] == Micro::Input(1),
        micro => micro == Micro::Input(1),
    };
    machine.isa.stack_pointer.or(start.iter().find_map(|micro| match *micro {
        Micro::Set(register, value) if is_top(value) => Some(register),
        _ => None,
    }))
}

impl Abstract {
    fn shifted(self, bytes: u8) -> Abstract {
        match self {
            _ if bytes == 0 => self,
            Number(number) => Number(Binary::ShiftRight.apply(number, 8 * u64::from(bytes))),
            Stack(offset, 0) => Stack(offset, bytes),
            Return(0) => Return(bytes),
            _ => Unknown,
        }
    }
}

impl State {
    fn forget_numbers(&mut self) {
        let is_number = |value: &Abstract| matches!(value, Number(_) | Beyond(_));
        self.registers.iter_mut().filter(|value| is_number(value)).for_each(|value| *value = Unknown);
        self.bytes.retain(|_, value| !is_number(value));
    }
}

impl Analysis<'_> {
    fn name(&self, address: u64) -> String {
        self.image.function_at(address).map_or_else(|| format!("{address:#x}"), |symbol| symbol.name.clone())
    }

    fn function(&mut self, entry: u64, depth: usize) -> Result<Usage, String> {
        match self.known.get(&entry) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return Err(format!("{} is recursive", self.name(entry))),
            None if depth > DEEPEST_CALL => return Err(format!("calls nest more than {DEEPEST_CALL} deep")),
            None => self.known.insert(entry, None),
        };
        let usage = self.follow(entry, depth);
        self.known.insert(entry, Some(usage.clone()));
        usage
    }

    fn through_pointer(&mut self, call: u64, depth: usize) -> Result<Usage, String> {
        let mut bytes = 0;
        for &callee in &*self.pointed_at.clone() {
            let doubt = |this: &Self| {
                format!("{} calls through a pointer, perhaps {}", this.name(call), this.name(callee))
            };
            bytes = bytes.max(self.function(callee, depth).map_err(|_| doubt(self))?.bytes);
        }
        Ok(Usage { bytes, returns: true })
    }

    /// Whether a jump through a pointer hands on the return address, and has no label of its own to go to.
    fn is_tail_call(&self, jump: u64, state: &State) -> bool {
        let has_label =
            |own: &Symbol| self.kept.range(own.address + 1..own.address + own.size).next().is_some();
        (state.registers.contains(&Return(0))
            || self.load(state, 0, self.machine.layout.pointer.size) == Return(0))
            && self.image.function_at(jump).is_some_and(|own| own.size > 0 && !has_label(own))
    }

    fn jumps_in(&self, code: Range<u64>) -> bool {
        let at = |address| code.contains(&address).then(|| self.decode(address)).flatten();
        std::iter::successors(at(code.start), |last| at(last.address + u64::from(last.instruction.size)))
            .any(|decoded| self.sets_pc(&decoded))
    }

    fn sets_pc(&self, decoded: &Decoded) -> bool {
        let is_jump =
            |micro: &Micro| matches!(*micro, Micro::Set(register, _) if register == self.machine.isa.pc);
        decoded.instruction.meaning.iter().any(is_jump)
    }

    fn entry_state(&self) -> State {
        let (isa, convention) = (&self.machine.isa, &self.machine.convention);
        let mut state = State { registers: vec![Unknown; isa.registers.len()], bytes: BTreeMap::new() };
        state.registers[self.pointer.0 as usize] = Stack(0, 0);
        match convention.link.and_then(|link| isa.register_named(convention.bank[link as usize].name)) {
            Some(link) => state.registers[link.0 as usize] = Return(0),
            None => self.store(&mut state, 0, self.machine.layout.pointer.size, Return(0)),
        }
        state
    }

    fn follow(&mut self, entry: u64, depth: usize) -> Result<Usage, String> {
        let (pointer, word) = (self.pointer.0 as usize, self.machine.layout.pointer.size);
        let (mut usage, mut work) = (Usage::default(), vec![(entry, self.entry_state())]);
        let mut visited: FxHashMap<u64, Vec<(i64, Option<u64>)>> = FxHashMap::default();
        while let Some((address, state)) = work.pop() {
            let Some(decoded) = self.decode(address) else { continue };
            let next = address + u64::from(decoded.instruction.size);
            for Path { mut state, jumps, links, .. } in self.execute(&decoded, state) {
                let target = state.registers[self.machine.isa.pc.0 as usize];
                let mut top = match state.registers[pointer] {
                    Stack(top, 0) => top,
                    // Start-up code makes a new stack.
                    Number(_) => 0,
                    // A return from an interrupt.
                    _ if jumps => continue,
                    _ => return Err(format!("{} sets the stack pointer", self.name(address))),
                };
                usage.bytes = usage.bytes.max(top.min(0).unsigned_abs());
                let pushes = jumps && !links && self.load(&state, top, word) == Number(next);
                let targets = match target {
                    _ if !jumps => {
                        state.registers[pointer] = Stack(top, 0);
                        work.push((next, state));
                        continue;
                    }
                    Number(target) | Beyond(target) if target == next && !links && !pushes => vec![next],
                    _ if links || pushes => {
                        let callee = match target {
                            Number(callee) => self.function(callee, depth + 1)?,
                            _ => self.through_pointer(address, depth + 1)?,
                        };
                        usage.bytes = usage.bytes.max(callee.bytes.saturating_add_signed(-top));
                        top += if pushes { word.into() } else { 0 };
                        // A call that ends a function is known to its author not to return.
                        let is_last = self.image.function_at(next).is_some_and(|own| own.address == next);
                        Vec::from_iter((callee.returns && !is_last).then_some(next))
                    }
                    Number(target) => vec![target],
                    Return(0) => {
                        usage.returns = true;
                        continue;
                    }
                    _ => match self.table_targets(address) {
                        Some(targets) => targets,
                        None if top == 0 && self.is_tail_call(address, &state) => {
                            let bytes = self.through_pointer(address, depth + 1)?.bytes;
                            usage = Usage { bytes: usage.bytes.max(bytes), returns: true };
                            continue;
                        }
                        None => return Err(format!("{} jumps through a pointer", self.name(address))),
                    },
                };
                state.registers[pointer] = Stack(top, 0);
                // On an operand stack, code that is shared may finish working out a place in the frame.
                let offset = match [top, top + i64::from(word)].map(|place| self.load(&state, place, word)) {
                    [Number(offset), Stack(..)] if self.machine.convention.operand_stack => Some(offset),
                    _ => None,
                };
                state.forget_numbers();
                for target in targets {
                    let (seen, mut state) = (visited.entry(target).or_default(), state.clone());
                    let offset = offset.filter(|_| seen.len() < MOST_OFFSETS);
                    if seen.len() == MOST_OFFSETS + MOST_DEPTHS {
                        return Err(format!("{} pushes in a loop", self.name(target)));
                    } else if !seen.contains(&(top, offset)) {
                        seen.push((top, offset));
                        offset
                            .into_iter()
                            .for_each(|offset| self.store(&mut state, top, word, Number(offset)));
                        work.push((target, state));
                    }
                }
            }
        }
        Ok(usage)
    }

    /// An operand stack differs from one `switch` to the next, and each has its table's address just before it.
    fn table_targets(&self, jump: u64) -> Option<Vec<u64>> {
        let function = self.image.function_at(jump)?;
        let is_stack = self.machine.convention.operand_stack;
        let range = function.address..function.address + function.size;
        let bounds = [range.start, if is_stack { jump } else { range.end }];
        let [first, end] = bounds.map(|bound| self.tables.partition_point(|table| table.0 < bound));
        let tables = self.tables[first..end].iter().rev().take(if is_stack { 1 } else { usize::MAX });
        let targets = tables.flat_map(|table| table.1.iter().copied());
        let targets: Vec<u64> =
            targets.filter(|&target| range.start < target && target < range.end).collect();
        (!targets.is_empty()).then_some(targets)
    }

    fn decode(&self, address: u64) -> Option<Decoded> {
        let mut code = self.image.loaded_parts().filter(|part| part.1);
        let bytes = code.find_map(|(part, _)| {
            part.bytes.get(address.checked_sub(part.address)? as usize..).filter(|bytes| !bytes.is_empty())
        });
        self.decoder.decode_slice(address, bytes?)
    }

    /// The place of each byte of a value, from its lowest.
    fn places(&self, offset: i64, size: u8) -> impl Iterator<Item = (i64, u8)> + use<> {
        let big_endian = self.machine.layout.big_endian;
        (0..size).map(move |byte| (offset + i64::from(if big_endian { size - 1 - byte } else { byte }), byte))
    }

    fn store(&self, state: &mut State, offset: i64, size: u8, value: Abstract) {
        for (place, byte) in self.places(offset, size) {
            match value.shifted(byte) {
                Unknown => state.bytes.remove(&place),
                part => state.bytes.insert(place, part),
            };
        }
    }

    fn load(&self, state: &State, offset: i64, size: u8) -> Abstract {
        let parts =
            || self.places(offset, size).map(|(place, byte)| (state.bytes.get(&place).copied(), byte));
        let number = parts().map(|(part, byte)| match part {
            Some(Number(number)) => Some((number & 0xFF) << (8 * byte)),
            _ => None,
        });
        let whole =
            parts().next().and_then(|part| part.0).filter(|_| size == self.machine.layout.pointer.size);
        let whole = whole.filter(|whole| parts().all(|(part, byte)| part == Some(whole.shifted(byte))));
        number.sum::<Option<u64>>().map(Number).or(whole).unwrap_or(Unknown)
    }

    fn binary(&self, operator: Binary, left: Abstract, right: Abstract) -> Abstract {
        let bits = 8 * u64::from(self.machine.layout.pointer.size);
        match (operator, left, right) {
            (_, Number(left), Number(right)) => Number(operator.apply(left, right)),
            (Binary::Add, Number(_), _) => self.binary(operator, right, left),
            (Binary::Add | Binary::Subtract, Stack(offset, 0), Number(number)) => {
                Stack(Binary::SignExtend.apply(operator.apply(offset as u64, number), bits) as i64, 0)
            }
            (Binary::Add | Binary::Subtract, _, Number(0)) => left,
            (Binary::Add, Unknown, Number(number)) => Beyond(number),
            // Masks that keep a word, or that clear the bits that an address cannot have.
            (Binary::And, _, Number(kept)) if (kept | 1) & mask(bits as u32) == mask(bits as u32) => left,
            (Binary::And, Stack(..) | Return(_), Number(0xFF)) => left,
            (Binary::SignExtend, _, Number(from)) if from >= bits => left,
            (Binary::ShiftRight, _, Number(by @ (8 | 16 | 24))) => left.shifted(by as u8 / 8),
            _ => Unknown,
        }
    }

    /// The ways through an instruction that do not stop the machine.
    fn execute(&self, decoded: &Decoded, mut state: State) -> Vec<Path> {
        let (isa, meaning) = (&self.machine.isa, decoded.instruction.meaning);
        let next = Number(decoded.address + u64::from(decoded.instruction.size));
        let named = |class, operand: u8| isa.class(class).members[decoded.operand(operand.into()) as usize];
        state.registers[isa.pc.0 as usize] = next;
        let first =
            Path { state, temps: vec![Unknown; meaning.len()], jumps: self.sets_pc(decoded), links: false };
        let (mut open, mut done) = (vec![(0, first)], Vec::new());
        'paths: while let Some((mut index, mut path)) = open.pop() {
            while let Some(&micro) = meaning.get(index) {
                let (temps, state) = (&path.temps, &mut path.state);
                let temp = |temp: u16| temps[temp as usize];
                let get = |register: RegisterId| {
                    isa.register(register).hardwired.map_or(state.registers[register.0 as usize], Number)
                };
                let (mut result, mut written, here) = (Unknown, None, index);
                index += 1;
                match micro {
                    Micro::Number(number) => result = Number(number),
                    Micro::Input(input) => {
                        result = Number(decoded.operand(input.into()) as u64 & mask(isa.word_bits.into()))
                    }
                    Micro::Here => result = Number(decoded.address),
                    Micro::Get(register) => result = get(register),
                    Micro::GetOperand { class, operand } => result = get(named(class, operand)),
                    Micro::Set(register, value) => written = Some((register, temp(value))),
                    Micro::SetOperand { class, operand, value } => {
                        written = Some((named(class, operand), temp(value)))
                    }
                    Micro::Binary(operator, left, right) => {
                        result = self.binary(operator, temp(left), temp(right))
                    }
                    Micro::Select(condition, yes, no) => {
                        result = match temp(condition) {
                            Number(number) => temp(if number == 0 { no } else { yes }),
                            _ if temp(yes) == temp(no) => temp(yes),
                            _ => Unknown,
                        }
                    }
                    Micro::Load { size, address, .. } => {
                        if let Stack(offset, 0) = temp(address) {
                            result = self.load(state, offset, size);
                        }
                    }
                    Micro::Store { size, address, value, .. } => match temp(address) {
                        Stack(offset, 0) => self.store(state, offset, size, temp(value)),
                        Number(_) => {}
                        _ => state.bytes.retain(|_, value| !matches!(value, Number(_))),
                    },
                    Micro::SkipUnless { condition, to } => match temp(condition) {
                        Number(0) => index = to.into(),
                        Number(_) => {}
                        _ => open.push((to.into(), Path { jumps: true, ..path.clone() })),
                    },
                    Micro::Skip { to } => index = to.into(),
                    Micro::Service(Service::Exit, _) => continue 'paths,
                    Micro::Trap { .. } if self.sets_pc(decoded) => continue 'paths,
                    // A handler comes back to the next instruction.
                    Micro::Trap { .. } => break,
                    _ => {}
                }
                if let Some((register, value)) = written.filter(|own| isa.register(own.0).hardwired.is_none())
                {
                    path.state.registers[register.0 as usize] = value;
                    path.links |= register != isa.pc && value == next && self.sets_pc(decoded);
                }
                path.temps[here] = result;
            }
            done.push(path);
        }
        done
    }
}
