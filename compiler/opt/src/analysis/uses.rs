//! Where values are defined and used.

use tilecc_ir::*;

/// The block that lists each value. Leaves have none.
pub type Homes = SecondaryMap<Value, Option<Block>>;

pub fn homes(function: &Function) -> Homes {
    let mut homes = Homes::new();
    homes.resize(function.values.len());
    for (block, data) in &function.blocks {
        data.values().for_each(|value| homes[value] = Some(block));
    }
    homes
}

/// The instructions that use each value, once for each use. Terminators are not among them.
pub struct Users {
    starts: Vec<u32>,
    users: Vec<Value>,
}

impl Users {
    pub fn new(function: &Function) -> Users {
        let listed = || function.blocks.values().flat_map(BlockData::values);
        let mut starts = vec![0; function.values.len() + 1];
        listed().for_each(|user| function[user].for_each_operand(|operand| starts[operand.index()] += 1));
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut users = vec![Value::new(0); total as usize];
        for user in listed() {
            function[user].for_each_operand(|operand| {
                starts[operand.index()] -= 1;
                users[starts[operand.index()] as usize] = user;
            });
        }
        Users { starts, users }
    }

    pub fn of(&self, value: Value) -> &[Value] {
        match self.starts.get(value.index()..value.index() + 2) {
            Some(&[start, end]) => &self.users[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// Reads a value as `base + constant`. The flags are those of an addition.
pub fn as_offset(function: &Function, value: Value) -> Option<(Value, u128, Wrap)> {
    match function[value] {
        Inst::Binary(BinaryOp::Add, x, y, wrap) => Some((x, function.as_constant(y)?, wrap)),
        Inst::Binary(BinaryOp::Sub, x, y, wrap) => {
            let (ty, amount) = (function.ty(x), function.as_constant(y)?);
            let no_signed = wrap.no_signed && amount != ty.sign_bit();
            Some((x, amount.wrapping_neg() & ty.mask(), Wrap { no_signed, no_unsigned: false }))
        }
        _ => None,
    }
}
