//! The host's instructions, with labels. `cranelift-assembler-x64` encodes them.

use cranelift_assembler_x64::{
    Amode, AmodeOffsetPlusKnownOffset, Fixed, GprMem, NonRspGpr, Registers, Scale, TrapCode, inst,
};
use std::num::NonZeroU8;

pub type Register = u8;
pub type Operand = GprMem<Register, Register>;
pub type Address = Amode<Register>;

/// These two hold nothing from one operation to the next.
pub const RAX: Register = 0;
pub const RDX: Register = 2;
pub const RCX: Register = 1;
pub const RSP: Register = 4;
pub const RBP: Register = 5;
pub const RSI: Register = 6;
pub const RDI: Register = 7;

#[derive(Debug)]
pub struct Plain;

impl Registers for Plain {
    type ReadGpr = Register;
    type ReadWriteGpr = Register;
    type WriteGpr = Register;
    type ReadXmm = Register;
    type ReadWriteXmm = Register;
    type WriteXmm = Register;
}

/// Appends an instruction, which is named as in `cranelift_assembler_x64::inst`.
macro_rules! put {
    ($host:expr, $name:ident $(, $operand:expr)*) => {
        cranelift_assembler_x64::inst::$name::<crate::fast::emit::x64::Plain>::new($($operand),*).encode(&mut $host.bytes)
    };
}
pub(super) use put;

#[derive(Clone, Copy, PartialEq)]
pub struct Label(u32);

#[derive(Clone, Copy)]
pub enum Condition {
    Equal,
    NotEqual,
    Below,
    NotBelow,
    Above,
    NotAbove,
    Less,
    NotLess,
    Greater,
    NotGreater,
}

#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Compare,
}

pub struct Assembler {
    pub bytes: Vec<u8>,
    /// The host address that the first byte will have.
    start: u64,
    labels: Vec<u64>,
    /// The offset after each jump, and where it goes.
    jumps: Vec<(usize, Label)>,
}

pub fn small(number: u64) -> Option<i32> {
    i32::try_from(number as i64).ok()
}

pub fn at(base: Register, offset: i32) -> Address {
    Amode::ImmReg {
        base,
        simm32: AmodeOffsetPlusKnownOffset { simm32: offset.into(), offset: None },
        trap: None,
    }
}

pub fn indexed(base: Register, index: Register, shift: u8, offset: i32) -> Address {
    let (index, scale) = (NonRspGpr::new(index), Scale::new(shift));
    Amode::ImmRegRegShift { base, index, scale, simm32: offset.into(), trap: None }
}

/// Points the jump or call that ends at `end` to `target`. Both are offsets from the start of `code`.
pub fn aim(code: &mut [u8], end: usize, target: u64) {
    code[end - 4..end].copy_from_slice(&(target.wrapping_sub(end as u64) as u32).to_le_bytes());
}

impl Condition {
    pub fn opposite(self) -> Condition {
        use Condition::*;
        [NotEqual, Equal, NotBelow, Below, NotAbove, Above, NotLess, Less, NotGreater, Greater][self as usize]
    }
}

/// Expands to a `match` with one arm for each condition, given their instructions in order.
macro_rules! by_condition {
    ($condition:expr, $emit:ident, $($name:ident)*) => {
        by_condition!(@ $condition, $emit, [Equal NotEqual Below NotBelow Above NotAbove Less NotLess Greater NotGreater] $($name)*)
    };
    (@ $condition:expr, $emit:ident, [$($case:ident)*] $($name:ident)*) => {
        match $condition { $(Condition::$case => $emit!($name),)* }
    };
}

impl Assembler {
    pub fn new(start: u64) -> Assembler {
        Assembler { bytes: Vec::with_capacity(4096), start, labels: Vec::new(), jumps: Vec::new() }
    }

    pub fn finish(mut self) -> Vec<u8> {
        for (end, Label(label)) in self.jumps {
            aim(&mut self.bytes, end, self.labels[label as usize].wrapping_sub(self.start));
        }
        self.bytes
    }

    pub fn here(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub fn label(&mut self) -> Label {
        self.label_at(0)
    }

    /// For code that is already in place, within 2 GiB.
    pub fn label_at(&mut self, address: u64) -> Label {
        self.labels.push(address);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.here();
    }

    pub fn jump(&mut self, to: Label) {
        inst::jmp_d32::new(0).encode(&mut self.bytes);
        self.jumps.push((self.bytes.len(), to));
    }

    pub fn jump_if(&mut self, condition: Condition, to: Label) {
        macro_rules! emit {
            ($name:ident) => {
                inst::$name::new(0).encode(&mut self.bytes)
            };
        }
        by_condition!(condition, emit, je_d32 jne_d32 jb_d32 jae_d32 ja_d32 jbe_d32 jl_d32 jge_d32 jg_d32 jle_d32);
        self.jumps.push((self.bytes.len(), to));
    }

    pub fn call(&mut self, to: Label) {
        inst::callq_d::new(0).encode(&mut self.bytes);
        self.jumps.push((self.bytes.len(), to));
    }

    pub fn ret(&mut self) {
        inst::retq_zo::new().encode(&mut self.bytes);
    }

    pub fn move_if(&mut self, condition: Condition, to: Register, from: Operand) {
        macro_rules! emit {
            ($name:ident) => {
                put!(self, $name, to, from)
            };
        }
        by_condition!(condition, emit, cmoveq_rm cmovneq_rm cmovbq_rm cmovaeq_rm cmovaq_rm cmovbeq_rm cmovlq_rm cmovgeq_rm cmovgq_rm cmovleq_rm);
    }

    /// Gives a register 1 or 0.
    pub fn flag(&mut self, condition: Condition, to: Register) {
        macro_rules! emit {
            ($name:ident) => {
                put!(self, $name, to)
            };
        }
        by_condition!(condition, emit, sete_m setne_m setb_m setae_m seta_m setbe_m setl_m setge_m setg_m setle_m);
        put!(self, movzbl_rm, to, to);
    }

    /// Leaves the flags alone, as does `copy`.
    pub fn number(&mut self, to: Register, number: u64) {
        match (u32::try_from(number), small(number)) {
            (Ok(number), _) => put!(self, movl_oi, to, number),
            (_, Some(number)) => put!(self, movq_mi_sxl, to, number),
            _ => put!(self, movabsq_oi, to, number),
        }
    }

    pub fn copy(&mut self, to: Register, from: impl Into<Operand>) {
        match from.into() {
            GprMem::Gpr(same) if same == to => {}
            from => put!(self, movq_rm, to, from),
        }
    }

    /// Zero-extends.
    pub fn load(&mut self, size: u8, to: Register, from: impl Into<Operand>) {
        let from: Operand = from.into();
        match size {
            1 => put!(self, movzbl_rm, to, from),
            2 => put!(self, movzwl_rm, to, from),
            4 => put!(self, movl_rm, to, from),
            _ => self.copy(to, from),
        }
    }

    pub fn store(&mut self, size: u8, to: Address, from: Register) {
        match size {
            1 => put!(self, movb_mr, to, from),
            2 => put!(self, movw_mr, to, from),
            4 => put!(self, movl_mr, to, from),
            _ => put!(self, movq_mr, to, from),
        }
    }

    /// Reverses the low bytes. With 8 or 4, nothing is left above them.
    pub fn swap(&mut self, size: u8, register: Register) {
        match size {
            1 => {}
            2 => put!(self, rolw_mi, register, 8),
            4 => put!(self, bswapl_o, register),
            _ => put!(self, bswapq_o, register),
        }
    }

    pub fn operate(&mut self, operation: Arithmetic, to: Register, from: impl Into<Operand>) {
        let from: Operand = from.into();
        match operation {
            Arithmetic::Add => put!(self, addq_rm, to, from),
            Arithmetic::Subtract => put!(self, subq_rm, to, from),
            Arithmetic::And => put!(self, andq_rm, to, from),
            Arithmetic::Or => put!(self, orq_rm, to, from),
            Arithmetic::Xor => put!(self, xorq_rm, to, from),
            Arithmetic::Compare => put!(self, cmpq_rm, to, from),
        }
    }

    /// A large number goes through `RDX`.
    pub fn operate_with(&mut self, operation: Arithmetic, to: Register, number: u64) {
        macro_rules! emit {
            ($byte:ident, $long:ident) => {
                match (i8::try_from(number as i64), small(number)) {
                    (Ok(number), _) => put!(self, $byte, to, number),
                    (_, Some(number)) => put!(self, $long, to, number),
                    _ => {
                        self.number(RDX, number);
                        self.operate(operation, to, RDX);
                    }
                }
            };
        }
        match operation {
            Arithmetic::Add => emit!(addq_mi_sxb, addq_mi_sxl),
            Arithmetic::Subtract => emit!(subq_mi_sxb, subq_mi_sxl),
            Arithmetic::And => emit!(andq_mi_sxb, andq_mi_sxl),
            Arithmetic::Or => emit!(orq_mi_sxb, orq_mi_sxl),
            Arithmetic::Xor => emit!(xorq_mi_sxb, xorq_mi_sxl),
            Arithmetic::Compare => emit!(cmpq_mi_sxb, cmpq_mi),
        }
    }

    /// Leaves the flags alone. A large number goes through `RDX`, which `from` must not be.
    pub fn sum(&mut self, to: Register, from: Register, number: u64) {
        match small(number) {
            Some(0) => self.copy(to, from),
            Some(number) => put!(self, leaq_rm, to, at(from, number)),
            None => {
                self.number(RDX, number);
                put!(self, leaq_rm, to, indexed(RDX, from, 0, 0));
            }
        }
    }

    /// Divides `RAX`, leaving the quotient there and the remainder in `RDX`. It must not trap.
    pub fn divide(&mut self, divisor: Register, is_signed: bool) {
        let never = TrapCode(NonZeroU8::MIN);
        if is_signed {
            put!(self, cqto_zo, Fixed(RDX), Fixed(RAX));
            put!(self, idivq_m, Fixed(RAX), Fixed(RDX), divisor, never);
        } else {
            self.number(RDX, 0);
            put!(self, divq_m, Fixed(RAX), Fixed(RDX), divisor, never);
        }
    }

    /// Gives `RDX` the upper half of the product with `RAX`.
    pub fn multiply_wide(&mut self, factor: Operand) {
        put!(self, mulq_m, Fixed(RAX), Fixed(RDX), factor);
    }
}
