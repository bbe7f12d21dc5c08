//! Clears the features of `printf` and `scanf` that no format string of the program needs.
//!
//! The library's `tilecc/format.h` defines the bits. Formats are traced back from the one function that
//! interprets them, through every function that hands on a parameter, to constant strings.

use super::builtins::constant_string;
use super::calls::CallGraph;
use super::direct_calls;
use super::symbols::is_closed;
use crate::context::Context;
use rustc_hash::FxHashSet;
use tilecc_ir::*;

/// Each word of features, its interpreter, and which argument of that is the format.
const FAMILIES: [(&str, &str, u32); 2] =
    [("__printf_features", "__format", 1), ("__scanf_features", "__scan", 1)];

const SIGNED: u32 = 0x1;
const UNSIGNED: u32 = 0x2;
const RADIX: u32 = 0x4;
const CHAR: u32 = 0x8;
const STRING: u32 = 0x10;
const WIDTH: u32 = 0x20;
const PRECISION: u32 = 0x40;
const FLAGS: u32 = 0x80;
const LENGTH: u32 = 0x100;
const LONG_LONG: u32 = 0x200;
const FIXED: u32 = 0x400;
const EXPONENT: u32 = 0x800;
const HEX_FLOAT: u32 = 0x1000;
const COUNT: u32 = 0x2000;
const WIDE: u32 = 0x4000;
const SET: u32 = 0x8000;

fn find(module: &Module, name: &str) -> Option<SymbolId> {
    module.symbols.iter().find(|(_, symbol)| symbol.name == name && is_closed(symbol)).map(|entry| entry.0)
}

/// Keeps the words from being folded before they are narrowed. They are never written, so they are
/// found to be constants again.
pub fn hold_back(module: &mut Module) {
    for (word, ..) in FAMILIES {
        if let Some(Definition::Data(data)) = find(module, word).map(|id| &mut module.symbols[id].definition)
        {
            data.constant = false;
        }
    }
}

/// The new contents of each word that can be narrowed.
pub fn narrowed(context: &Context) -> Vec<(SymbolId, Vec<u8>)> {
    let module = context.module;
    let narrow = |(word, interpreter, argument): (&str, &str, u32)| {
        let word = find(module, word)?;
        let size = module.symbols[word].data()?.size as usize;
        let features = needed(context, find(module, interpreter)?, argument)?;
        let mut bytes = u128::from(features).to_le_bytes().get(..size)?.to_vec();
        if module.big_endian {
            bytes.reverse();
        }
        Some((word, bytes))
    };
    FAMILIES.into_iter().filter_map(narrow).collect()
}

fn needed(context: &Context, interpreter: SymbolId, argument: u32) -> Option<u32> {
    let graph = CallGraph::new(context.module);
    let mut takers = vec![(interpreter, argument)];
    let (mut all, mut next) = (0, 0);
    while let Some(&(taker, argument)) = takers.get(next) {
        next += 1;
        if graph.open[taker] {
            return None;
        }
        for (id, function) in
            context.module.functions().filter(|entry| graph.callees[entry.0].contains(&taker))
        {
            let sites = direct_calls(function).filter(|site| site.3 == taker);
            let mut work: Vec<Value> =
                sites.map(|site| site.2.arguments.get(argument as usize).copied()).collect::<Option<_>>()?;
            let mut seen = FxHashSet::default();
            while let Some(format) = work.pop() {
                match function[format] {
                    _ if !seen.insert(format) => {}
                    Inst::Param(index) if takers.contains(&(id, index)) => {}
                    Inst::Param(index) => takers.push((id, index)),
                    Inst::Phi(ref entries) => work.extend(entries.iter().map(|entry| entry.1)),
                    Inst::Select(_, one, other) => work.extend([one, other]),
                    _ => all |= features(constant_string(function, context, format)?)?,
                }
            }
        }
    }
    Some(all)
}

/// What a format needs, or `None` if it has a conversion that is not known here.
fn features(format: &[u8]) -> Option<u32> {
    let mut all = 0;
    let mut rest = format.iter();
    while rest.any(|&byte| byte == b'%') {
        let mut longs = 0;
        let mut after_stop = false;
        loop {
            let letter = *rest.next()?;
            let wide = if longs > 0 { WIDE } else { 0 };
            longs += u32::from(letter == b'l');
            after_stop |= letter == b'.';
            let (bits, is_last) = match letter {
                b'0'..=b'9' | b'*' if after_stop => (0, false),
                b'0'..=b'9' | b'*' | b'-' => (WIDTH, false),
                b'.' => (PRECISION, false),
                b'+' | b' ' | b'#' | b'\'' => (FLAGS, false),
                b'l' if longs == 1 => (LENGTH, false),
                b'h' | b'z' | b't' => (LENGTH, false),
                b'l' | b'j' | b'L' => (LENGTH | LONG_LONG, false),
                b'%' => (0, true),
                b'd' | b'i' => (SIGNED, true),
                b'u' => (UNSIGNED, true),
                b'x' | b'X' | b'o' | b'b' | b'B' | b'p' => (RADIX, true),
                b'c' => (CHAR | wide, true),
                b's' => (STRING | wide, true),
                b'[' => (SET | wide, true),
                b'f' | b'F' => (FIXED, true),
                b'e' | b'E' | b'g' | b'G' => (EXPONENT, true),
                b'a' | b'A' => (HEX_FLOAT, true),
                b'n' => (COUNT, true),
                _ => return None,
            };
            all |= bits;
            // A set may hold a `%` of its own.
            if letter == b'[' {
                let members = rest.as_slice().strip_prefix(b"^").unwrap_or(rest.as_slice());
                rest = members.get(1..)?.iter();
                rest.find(|&&byte| byte == b']')?;
            }
            if is_last {
                break;
            }
        }
    }
    Some(all)
}
