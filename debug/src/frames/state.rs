//! Runs an instruction's meaning on values that are known only in terms of the function's entry.

use crate::Program;
use tilecc_assembler::decode::Decoded;
use tilecc_machine::isa::RegisterId;
use tilecc_machine::meaning::{Binary, Micro, mask};
use tilecc_syntax::Section;

/// An instruction with more ways through it than this is left where it is.
const MOST_FORKS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Known {
    #[default]
    Nothing,
    Number(u64),
    /// What a register held on entry, plus this.
    Entry(RegisterId, i64),
    /// This address plus something.
    Indexed(u64),
    /// Some entry of the table at this address.
    Element(u64),
    /// One byte of `Entry`, counted from the lowest. Some machines push a word byte by byte.
    Byte(RegisterId, i64, u8),
}

/// What is known of some bytes of the stack. The offset is from the stack pointer on entry.
#[derive(Clone, Copy)]
pub struct Cell {
    pub offset: i64,
    pub size: u8,
    pub value: Known,
}

#[derive(Clone)]
pub struct State {
    pub registers: Vec<Known>,
    pub cells: Vec<Cell>,
}

pub struct Interpreter<'a> {
    pub program: &'a Program<'a>,
    pub stack_pointer: RegisterId,
    pub word: u8,
}

impl State {
    pub fn register(&self, id: RegisterId) -> Known {
        self.registers[usize::from(id.0)]
    }

    pub fn set(&mut self, id: RegisterId, value: Known) {
        self.registers[usize::from(id.0)] = value;
    }

    /// Keeps only what holds on every way to a label.
    pub fn forget_numbers(&mut self) {
        let lasts = |value: Known| matches!(value, Known::Entry(..) | Known::Byte(..));
        self.registers.iter_mut().filter(|value| !lasts(**value)).for_each(|value| *value = Known::Nothing);
        self.cells.retain(|cell| lasts(cell.value));
    }
}

impl Interpreter<'_> {
    /// How far the stack pointer is from where it was on entry.
    pub fn top(&self, state: &State) -> Option<i64> {
        self.in_stack(state.register(self.stack_pointer))
    }

    fn in_stack(&self, address: Known) -> Option<i64> {
        if let Known::Entry(register, offset) = address
            && register == self.stack_pointer
        {
            Some(offset)
        } else {
            None
        }
    }

    /// Appends the state after each way through the instruction.
    pub fn run(&self, decoded: &Decoded, mut state: State, outcomes: &mut Vec<State>) {
        let (isa, meaning) = (&self.program.machine.isa, decoded.instruction.meaning);
        let named = |class, operand: u8| isa.class(class).members[decoded.operand(operand.into()) as usize];
        state.set(isa.pc, Known::Number(decoded.address + u64::from(decoded.instruction.size)));
        let mut ways = vec![(0, state, vec![Known::Nothing; meaning.len()])];
        'ways: while let Some((mut index, mut state, mut temps)) =
            ways.pop().filter(|_| outcomes.len() < MOST_FORKS)
        {
            while let Some(&micro) = meaning.get(index) {
                let temp = |temp: u16| temps[usize::from(temp)];
                let get = |id| isa.register(id).hardwired.map_or(state.register(id), Known::Number);
                let (mut result, mut next) = (Known::Nothing, index + 1);
                match micro {
                    Micro::Number(number) => result = Known::Number(number),
                    Micro::Input(input) => {
                        result =
                            Known::Number(decoded.operand(input.into()) as u64 & mask(isa.word_bits.into()))
                    }
                    Micro::Here => result = Known::Number(decoded.address),
                    Micro::Get(register) => result = get(register),
                    Micro::GetOperand { class, operand } => result = get(named(class, operand)),
                    Micro::Set(register, value) => state.set(register, temp(value)),
                    Micro::SetOperand { class, operand, value } => {
                        state.set(named(class, operand), temp(value))
                    }
                    Micro::Binary(operator, left, right) => {
                        result = self.binary(operator, temp(left), temp(right))
                    }
                    Micro::Select(condition, yes, no) => match temp(condition) {
                        Known::Number(truth) => result = temp(if truth != 0 { yes } else { no }),
                        _ if temp(yes) == temp(no) => result = temp(yes),
                        // It may be a branch.
                        _ if meaning[index..].contains(&Micro::Set(isa.pc, index as u16)) => {
                            let mut other = temps.clone();
                            (result, other[index]) = (temp(yes), temp(no));
                            ways.push((next, state.clone(), other));
                        }
                        _ => {}
                    },
                    Micro::Load { size, address, .. } => result = self.load(&state, temp(address), size),
                    Micro::Store { size, address, value, .. } => {
                        self.store(&mut state, temp(address), size, temp(value))
                    }
                    Micro::SkipUnless { condition, to } => match temp(condition) {
                        Known::Number(0) => next = to.into(),
                        Known::Number(_) => {}
                        _ => ways.push((to.into(), state.clone(), temps.clone())),
                    },
                    Micro::Skip { to } => next = to.into(),
                    Micro::Trap { .. } => continue 'ways,
                    _ => {}
                }
                (temps[index], index) = (result, next);
            }
            if let Some(top) = self.top(&state) {
                state.cells.retain(|cell| cell.offset >= top);
            }
            outcomes.push(state);
        }
    }

    fn binary(&self, operator: Binary, left: Known, right: Known) -> Known {
        use Known::*;
        let bits = 8 * u64::from(self.word);
        let signed = |number: u64| Binary::SignExtend.apply(number, bits) as i64;
        match (operator, left, right) {
            (_, Number(left), Number(right)) => Number(operator.apply(left, right)),
            (Binary::Add | Binary::And, Number(_), _) => self.binary(operator, right, left),
            (Binary::Add, Entry(register, offset), Number(more)) => {
                Entry(register, offset.wrapping_add(signed(more)))
            }
            (Binary::Subtract, Entry(register, offset), Number(less)) => {
                Entry(register, offset.wrapping_sub(signed(less)))
            }
            (Binary::Add, _, Number(address)) if self.is_constant(address) => Indexed(address),
            (Binary::Add, Element(_), Number(0)) => left,
            // A table's address may be added in two parts.
            (Binary::Add, Indexed(part), Number(more)) => {
                Indexed(part.wrapping_add(more) & mask(bits as u32))
            }
            (Binary::Add, Nothing, Number(part)) => Indexed(part),
            (Binary::And, _, Number(kept)) if !kept & mask(bits as u32) == 0 => left,
            (Binary::SignExtend, _, Number(width)) if width >= bits => left,
            // An indirect jump may clear the lowest bit.
            (Binary::And, Element(_), Number(kept)) if !kept & mask(bits as u32) == 1 => left,
            (Binary::And, Entry(register, offset), Number(0xFF)) => Byte(register, offset, 0),
            (Binary::And, Byte(..), Number(0xFF)) => left,
            (Binary::ShiftRight, Entry(register, offset), Number(count)) if count % 8 == 0 => {
                Byte(register, offset, count as u8 / 8)
            }
            _ => Nothing,
        }
    }

    fn is_constant(&self, address: u64) -> bool {
        self.constant(address).is_some()
    }

    /// A word of the program's constants.
    pub fn constant(&self, address: u64) -> Option<u64> {
        let part = self.program.image.part(Section::Constants);
        let bytes = part
            .bytes
            .get(usize::try_from(address.checked_sub(part.address)?).ok()?..)?
            .get(..self.word.into())?;
        Some(tilecc_emulator::number(bytes, self.program.machine.layout.big_endian))
    }

    pub fn load(&self, state: &State, address: Known, size: u8) -> Known {
        let offset = match address {
            _ if size != self.word => return Known::Nothing,
            Known::Indexed(table) => return Known::Element(table),
            Known::Number(address) => return self.constant(address).map_or(Known::Nothing, Known::Number),
            _ => self.in_stack(address),
        };
        let find = |offset: i64, size| {
            state.cells.iter().find(|cell| (cell.offset, cell.size) == (offset, size)).map(|cell| cell.value)
        };
        let from_bytes = |offset: i64| {
            let place =
                |index: u8| if self.program.machine.layout.big_endian { size - 1 - index } else { index };
            let mut bytes = (0..size).map(|index| Some((index, find(offset + i64::from(place(index)), 1)?)));
            let first = match bytes.next()??.1 {
                Known::Byte(register, offset, 0) => Known::Entry(register, offset),
                other => other,
            };
            bytes.try_fold(first, |whole, byte| match (whole, byte?) {
                (Known::Number(low), (index, Known::Number(byte))) => {
                    Some(Known::Number(low | byte << (8 * index)))
                }
                (Known::Entry(register, offset), (index, byte)) => {
                    (byte == Known::Byte(register, offset, index)).then_some(whole)
                }
                _ => None,
            })
        };
        offset.and_then(|offset| find(offset, size).or_else(|| from_bytes(offset))).unwrap_or_default()
    }

    fn store(&self, state: &mut State, address: Known, size: u8, value: Known) {
        let Some(offset) = self.in_stack(address).filter(|offset| offset.unsigned_abs() < 1 << 48) else {
            return;
        };
        state.cells.retain(|cell| {
            cell.offset + i64::from(cell.size) <= offset || offset + i64::from(size) <= cell.offset
        });
        let value = match value {
            Known::Number(number) => Known::Number(number & mask(8 * u32::from(size))),
            Known::Entry(register, offset) if size == 1 => Known::Byte(register, offset, 0),
            _ => value,
        };
        state.cells.extend((value != Known::Nothing).then_some(Cell { offset, size, value }));
    }
}
