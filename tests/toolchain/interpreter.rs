//! Runs unoptimized IR directly. It is the oracle for random programs on targets whose types no host
//! compiler shares. It knows what those programs use: no variadic calls, and of the library only `putchar`.

use tilecc_ir::{
    Block, Function, Inst, Module, Passing, SecondaryMap, Slot, SymbolId, Terminator, Value, fold,
};

struct Interpreter<'a> {
    module: &'a Module,
    memory: Vec<u8>,
    addresses: SecondaryMap<SymbolId, usize>,
    steps_left: u64,
    output: Vec<u8>,
}

struct Frame<'a> {
    function: &'a Function,
    arguments: Vec<u128>,
    slots: SecondaryMap<Slot, usize>,
    values: SecondaryMap<Value, u128>,
}

/// What `main` prints, or `None` if it runs too long, lacks memory or does something undefined.
pub fn run(module: &Module, steps: u64) -> Option<Vec<u8>> {
    let mut machine = Interpreter {
        module,
        memory: vec![0; 16],
        addresses: SecondaryMap::new(),
        steps_left: steps,
        output: Vec::new(),
    };
    for (id, symbol) in &module.symbols {
        let (bytes, size) = symbol.data().map_or((&[][..], 1), |data| (&data.bytes, data.size));
        let address = machine.allocate(size)?;
        machine.memory[address..][..bytes.len()].copy_from_slice(bytes);
        machine.addresses[id] = address;
    }
    for (id, symbol) in &module.symbols {
        for field in symbol.data().map_or(&[][..], |data| &data.relocations) {
            let value = (machine.addresses[field.symbol] as i64 + field.addend) as u128;
            machine.store(machine.addresses[id] + field.offset as usize, module.pointer.size(), value)?;
        }
    }
    machine.call(module.find("main")?, Vec::new())?;
    Some(machine.output)
}

impl Interpreter<'_> {
    fn allocate(&mut self, size: u64) -> Option<usize> {
        let address = self.memory.len().next_multiple_of(self.module.pointer.size().into());
        self.memory.resize(address + size as usize, 0);
        // The real program needs room for its library and stack too.
        (self.memory.len() as u128 <= self.module.pointer.mask() / 2).then_some(address)
    }

    fn load(&self, address: usize, size: u8) -> Option<u128> {
        let (bytes, append) = (self.memory.get(address..)?.get(..size.into())?.iter(), |bits, &byte| {
            bits << 8 | u128::from(byte)
        });
        Some(if self.module.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }

    fn store(&mut self, address: usize, size: u8, value: u128) -> Option<u128> {
        let bytes = self.memory.get_mut(address..)?.get_mut(..size.into())?;
        bytes.copy_from_slice(&value.to_le_bytes()[..size.into()]);
        if self.module.big_endian {
            bytes.reverse();
        }
        Some(0)
    }

    fn call(&mut self, symbol: SymbolId, mut arguments: Vec<u128>) -> Option<u128> {
        let symbol = &self.module.symbols[symbol];
        let Some(function) = symbol.function() else {
            assert_eq!(symbol.name, "putchar");
            self.output.push(arguments[0] as u8);
            return Some(arguments[0]);
        };
        let base = self.memory.len();
        let named = &mut arguments[usize::from(function.signature.returns_aggregate())..];
        for (argument, passing) in named.iter_mut().zip(&function.signature.params) {
            if let &Passing::Aggregate { size, .. } = passing {
                let (original, copy) = (*argument as usize, self.allocate(size.into())?);
                self.memory.copy_within(original..original + size as usize, copy);
                *argument = copy as u128;
            }
        }
        let mut frame =
            Frame { function, arguments, slots: SecondaryMap::new(), values: SecondaryMap::new() };
        for (slot, data) in &function.slots {
            frame.slots[slot] = self.allocate(data.size)?;
        }
        let result = self.run_blocks(&mut frame);
        self.memory.truncate(base);
        result
    }

    fn run_blocks(&mut self, frame: &mut Frame) -> Option<u128> {
        let (function, mut block) = (frame.function, Block::ENTRY);
        loop {
            self.steps_left = self.steps_left.checked_sub(function[block].insts.len() as u64 + 1)?;
            for &value in &function[block].insts {
                frame.values[value] = self.execute(frame, value)?;
            }
            let operand = function[block].terminator.operand().map_or(0, |value| self.get(frame, value));
            let next = match &function[block].terminator {
                Terminator::Jump(target) => *target,
                Terminator::Branch { then, otherwise, .. } => *if operand != 0 { then } else { otherwise },
                Terminator::Switch { cases, default, .. } => {
                    cases.iter().find(|case| case.0 == operand).map_or(*default, |case| case.1)
                }
                Terminator::Return(_) => return Some(operand),
                Terminator::Table { .. } | Terminator::Unreachable => return None,
            };
            // The front end makes at most one phi in a block.
            for &phi in &function[next].phis {
                frame.values[phi] = self.get(frame, function.phi_input(phi, block)?);
            }
            block = next;
        }
    }

    fn get(&self, frame: &Frame, value: Value) -> u128 {
        let address = |base: usize, offset: i64| (base as i64 + offset) as u128 & self.module.pointer.mask();
        match frame.function[value] {
            Inst::Const(bits) => bits,
            Inst::Global(symbol, offset) => address(self.addresses[symbol], offset),
            Inst::Local(slot, offset) => address(frame.slots[slot], offset),
            Inst::Param(index) => frame.arguments[index as usize],
            _ => frame.values[value],
        }
    }

    fn execute(&mut self, frame: &Frame, value: Value) -> Option<u128> {
        let (function, inst) = (frame.function, &frame.function[value]);
        let (mut operands, mut count) = ([0; 3], 0);
        inst.for_each_operand(|operand| {
            operands[count.min(2)] = self.get(frame, operand);
            count += 1;
        });
        let [x, y, z] = operands;
        match *inst {
            Inst::Unary(op, operand) => fold::unary(op, function.ty(operand), x),
            Inst::Binary(op, operand, _, wrap) => {
                let (ty, result) = (function.ty(operand), fold::binary(op, function.ty(operand), x, y)?);
                let exact =
                    || fold::binary(op, tilecc_ir::Type::I128, ty.signed(x) as u128, ty.signed(y) as u128);
                (!wrap.no_signed || exact() == Some(ty.signed(result) as u128)).then_some(result)
            }
            Inst::Compare(condition, operand, _) => {
                Some(fold::compare(condition, function.ty(operand), x, y).into())
            }
            Inst::Convert(conversion, operand) => {
                Some(fold::convert(conversion, function.ty(operand), function.ty(value), x))
            }
            Inst::Load(_, access) => self.load(x as usize, access.ty.size()),
            Inst::Store { access, .. } => self.store(x as usize, access.ty.size(), y),
            Inst::MemCopy { .. } => {
                (0..z).try_fold(0, |_, at| self.store((x + at) as usize, 1, self.load((y + at) as usize, 1)?))
            }
            Inst::MemSet { .. } => (0..z).try_fold(0, |_, at| self.store((x + at) as usize, 1, y)),
            Inst::Call(ref call) => {
                let arguments = call.arguments.iter().map(|&argument| self.get(frame, argument)).collect();
                self.call(function.direct_callee(call)?, arguments)
            }
            _ => panic!("the interpreter does not know {inst:?}"),
        }
    }
}
