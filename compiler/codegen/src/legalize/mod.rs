//! Legalization: rewrites a function until the machine's rules cover every instruction in it.
//!
//! Floats become their bits, and the calling convention is applied (`calls`). Then two sweeps alternate
//! until neither has work: `control` lowers what needs new blocks, and `sweep` the rest, by the cheapest
//! of the `strategies` that the `oracle` has priced. Types narrower than any that the machine holds are
//! left to `widen`, which sees the whole function and so needs the fewest extensions.
//!
//! Invariant: afterwards every value has a type that the machine holds, and each branch tests a
//! comparison of its own.

mod calls;
mod control;
mod forms;
mod halves;
mod helpers;
mod memory;
mod oracle;
mod strategies;
mod sweep;
mod switch;
mod widen;

pub use helpers::helper_names;
pub use oracle::{Oracle, Query, Shape, branch_variants};

use crate::target::{Program, Result, Target};
use std::ops::{Deref, DerefMut};
use tilecc_ir::*;

/// A place to append instructions, and all that deciding on them needs.
struct Rewriter<'a> {
    builder: Builder<'a>,
    oracle: &'a mut Oracle,
    target: Target,
    /// `None` while a strategy is only being priced.
    program: Option<&'a Program<'a>>,
    /// The guessed cost of the routines called so far.
    routine_cost: u32,
}

pub fn legalize(function: &mut Function, oracle: &mut Oracle, program: &Program) -> Result<()> {
    let first_time = !std::mem::replace(&mut function.legalized, true);
    if first_time {
        floats_to_bits(function);
    }
    let builder = Builder::new(function, Block::ENTRY);
    let mut rewriter =
        Rewriter { builder, target: oracle.target, oracle, program: Some(program), routine_cost: 0 };
    if first_time {
        rewriter.apply_convention();
    }
    rewriter.settle()?;
    if first_time && widen::widen(&mut rewriter) {
        rewriter.settle()?;
    }
    Ok(())
}

impl Rewriter<'_> {
    fn settle(&mut self) -> Result<()> {
        loop {
            let conditions = self.lower_control()?;
            let needs_blocks = self.sweep(&conditions)?;
            self.resolve_copies();
            self.remove_dead_values(|function, value| function[value].has_effect());
            if !needs_blocks {
                return Ok(());
            }
        }
    }
}

fn floats_to_bits(function: &mut Function) {
    let retype = |signature: &mut Signature| {
        for passing in signature.params.iter_mut().chain(&mut signature.result) {
            if let Passing::Scalar { ty, .. } = passing {
                *ty = ty.as_integer();
            }
        }
    };
    retype(&mut function.signature);
    for value in function.values.keys() {
        let ty = function.values[value].ty;
        if let Some(float) = ty.filter(|ty| ty.is_float() && function[value].is_leaf()) {
            function[value] = Inst::Copy(function.leaf(function[value].clone(), float.as_integer()));
        }
        function.values[value].ty = ty.map(Type::as_integer);
        match &mut function[value] {
            Inst::Load(_, access) | Inst::Store { access, .. } => access.ty = access.ty.as_integer(),
            Inst::Call(call) => retype(&mut call.signature),
            &mut Inst::Convert(Conversion::Bitcast, bits) => function[value] = Inst::Copy(bits),
            _ => {}
        }
    }
    function.compact();
}

impl<'a> Deref for Rewriter<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl<'a> DerefMut for Rewriter<'a> {
    fn deref_mut(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}
