//! The table of passes over one function, and the orders that they run in.
//!
//! Between passes a function has no copies and no unreachable blocks, and its blocks are numbered in
//! reverse postorder. The runner restores that after a pass that reports a change.

use crate::context::Context;
use crate::{flow, loops, memory, program, scalar};
use tilecc_ir::Function;

pub struct Pass {
    pub name: &'static str,
    /// Returns whether it changed the function.
    pub run: fn(&mut Function, &Context) -> bool,
    pub changes_edges: bool,
}

macro_rules! passes {
    ($($id:ident: $name:literal, $run:path, $changes_edges:literal;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Id { $($id,)* }

        pub const TABLE: &[Pass] = &[$(Pass { name: $name, run: $run, changes_edges: $changes_edges },)*];
    };
}

passes! {
    Cfg: "cfg", flow::clean::run, true;
    Promote: "promote", memory::promote::run, false;
    Simplify: "simplify", scalar::simplify::run, false;
    Constants: "constprop", scalar::constants::run, true;
    Dead: "dce", scalar::remove_dead_code, false;
    Numbering: "gvn", scalar::numbering::run, false;
    Builtins: "builtins", program::builtins::run, false;
    Loads: "rmloads", memory::loads::run, false;
    Stores: "rmstores", memory::stores::run, false;
    Merge: "mergemem", memory::merge::run, false;
    Crowd: "crowd", memory::crowd::run, false;
    Remainder: "divrem", scalar::remainder::run, false;
    Ranges: "ranges", scalar::ranges::run, false;
    Bits: "bits", scalar::bits::run, false;
    Narrow: "narrow", scalar::narrow::run, false;
    Sink: "sink", scalar::placement::sink, true;
    Repeat: "remat", scalar::placement::repeat, true;
    Thread: "thread", flow::thread::run, true;
    MergeTests: "mergetests", flow::branches::merge_tests, true;
    Common: "common", flow::branches::hoist_common, false;
    Choices: "ifconvert", flow::branches::convert_choices, true;
    Recursion: "tailrec", flow::recursion::run, true;
    Unfold: "unfold", program::inline::unfold_recursion, true;
    Factor: "factor", flow::joins::factor_phis, false;
    Tails: "tails", flow::joins::share_tails, true;
    Invert: "invert", loops::invert::run, true;
    Hoist: "hoist", loops::hoist::run, false;
    Peel: "fullunroll", loops::unroll::fully, true;
    Induction: "induction", loops::induction::run, true;
    Unroll: "unroll", loops::unroll::partly, true;
    Carried: "carried", loops::carried::run, false;
    Exits: "exits", loops::exits::run, false;
}

use Id::*;

/// From the front end's form to one that shows what the function does.
pub const EARLY: &[Id] = &[Cfg, Promote, Simplify, Builtins, Constants, Dead, Cfg, Promote, Simplify];

/// After inlining. Nothing here makes a function much larger, as it may be inlined in turn.
pub const SCALAR: &[Id] = &[
    Cfg, Simplify, Builtins, Dead, Promote, Constants, Simplify, Cfg, Numbering, Loads, Simplify, Stores,
    Dead, Promote, Thread, Bits, Simplify, Dead, Cfg, Recursion,
];

/// Once all inlining is done.
#[rustfmt::skip]
pub const LATE: &[Id] = &[
    // Control flow.
    Unfold, Factor, Simplify, Numbering, Ranges, Simplify, Cfg, Thread, Simplify, Dead, Cfg, MergeTests, Cfg,
    Common, Choices,
    // Loops get their tests at the end, lose their invariants, and go if they are short.
    Invert, Simplify, Dead, Cfg, Factor, Numbering, Loads, Hoist, Simplify, Numbering, Peel, Constants, Simplify,
    Cfg, Promote, Numbering, Loads, Stores, Ranges, Bits, Simplify, Narrow, Simplify, Dead, Cfg, Thread,
    Simplify, Cfg, Peel, Constants, Simplify, Cfg, Numbering, Loads, Dead, Merge, Remainder, Hoist, Numbering,
    Dead,
    // The variables of loops.
    Induction, Simplify, Dead, Cfg, Numbering, Hoist, Unroll, Simplify, Dead, Cfg, Simplify, Exits, Simplify,
    // Where values are computed.
    Numbering, Dead, Factor, Dead, Tails, Factor, Dead, Tails, Sink, Repeat, Dead, Cfg, Crowd,
];

/// After legalization.
pub const CLEAN_UP: &[Id] =
    &[Simplify, Bits, Simplify, Numbering, Dead, Hoist, Sink, Repeat, Carried, Dead, Cfg];
