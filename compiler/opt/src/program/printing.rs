//! A `printf` with nothing to format becomes `puts` or `putchar`, and an `fprintf` their kin.
//!
//! Only calls whose result is unused change, and only in a whole program that has the library's own
//! definition of both functions: a program may define either in terms of the other.

use super::builtins::constant_string;
use super::{Changed, direct_calls};
use crate::context::Context;
use tilecc_ir::*;

struct Printer {
    name: &'static str,
    /// The first argument is a stream.
    to_stream: bool,
    /// Which argument is the format.
    format: usize,
    /// The values come as a `va_list`.
    has_list: bool,
}

const fn printer(name: &'static str, to_stream: bool, format: usize, has_list: bool) -> Printer {
    Printer { name, to_stream, format, has_list }
}

/// The second half are the forms that fortified headers call.
const PRINTERS: [Printer; 8] = [
    printer("printf", false, 0, false),
    printer("vprintf", false, 0, true),
    printer("fprintf", true, 1, false),
    printer("vfprintf", true, 1, true),
    printer("__printf_chk", false, 1, false),
    printer("__vprintf_chk", false, 1, true),
    printer("__fprintf_chk", true, 2, false),
    printer("__vfprintf_chk", true, 2, true),
];

impl Printer {
    fn named(name: &str) -> Option<&'static Printer> {
        PRINTERS.iter().find(|printer| printer.name == name)
    }

    /// The functions for a character and for a string.
    fn stand_ins(&self) -> &'static [&'static str] {
        if self.to_stream { &["fputc", "fputs"] } else { &["putchar", "puts"] }
    }
}

/// The library functions that calls of this one may turn into, if the program has them.
pub fn stand_ins(name: &str) -> &'static [&'static str] {
    Printer::named(name).map_or(&[], Printer::stand_ins)
}

/// Notes that a module is the program's own, so that what it defines need not act like the library.
pub fn distrust_definitions(module: &mut Module) {
    let is_involved = |name: &str| {
        PRINTERS.iter().any(|printer| printer.name == name || printer.stand_ins().contains(&name))
    };
    for symbol in module.symbols.values_mut().filter(|symbol| symbol.is_defined()) {
        // A reserved name is the implementation's, whoever defines it.
        symbol.attributes.no_builtin |= !symbol.name.starts_with("__") && is_involved(&symbol.name);
    }
}

enum Output {
    Nothing,
    Byte(u8),
    Character(Value),
    /// `puts` adds the line's end, and `fputs` does not.
    Text(Vec<u8>),
    String(Value),
}

fn output(printer: &Printer, function: &Function, context: &Context, call: &Call) -> Option<Output> {
    let (&format, values) = call.arguments.get(printer.format..)?.split_first()?;
    let is_scalar = |passing: &Passing| matches!(passing, Passing::Scalar { .. });
    let int = call.signature.result_type().filter(|_| call.signature.params.iter().all(is_scalar))?;
    let whole_string: &[u8] = if printer.to_stream { b"%s" } else { b"%s\n" };
    let (string, text) = match (constant_string(function, context, format)?, values) {
        (text, _) if !text.contains(&b'%') => (format, text),
        _ if printer.has_list => return None,
        (b"%c", &[value]) if function.ty(value) == int => return Some(Output::Character(value)),
        (text, &[value]) if text == whole_string && function.ty(value) == function.pointer => {
            return Some(Output::String(value));
        }
        (b"%s", &[value]) => (value, constant_string(function, context, value)?),
        _ => return None,
    };
    match text {
        [] => Some(Output::Nothing),
        &[byte] => Some(Output::Byte(byte)),
        _ if printer.to_stream => Some(Output::String(string)),
        [line @ .., b'\n'] => Some(Output::Text(line.into())),
        _ => None,
    }
}

pub struct Rewrite {
    caller: SymbolId,
    block: Block,
    call: Value,
    callee: SymbolId,
    stream: Option<Value>,
    output: Output,
}

pub fn find(context: &Context) -> Vec<Rewrite> {
    let module = context.module;
    let is_library = |symbol: &Symbol| symbol.function().is_some() && !symbol.attributes.no_builtin;
    let library = |name: &str| {
        module.symbols.iter().find(|entry| entry.1.name == name && is_library(entry.1)).map(|entry| entry.0)
    };
    let usable = |printer: &'static Printer| {
        let id = library(printer.name)?;
        Some((id, printer, library(printer.stand_ins()[0])?, library(printer.stand_ins()[1])?))
    };
    let printers: Vec<_> = PRINTERS.iter().filter_map(usable).collect();
    let mut rewrites = Vec::new();
    for (caller, function) in module.functions() {
        let mut uses = None;
        for (block, value, call, callee) in direct_calls(function) {
            let Some(&(_, printer, for_character, for_string)) = printers.iter().find(|row| row.0 == callee)
            else {
                continue;
            };
            let is_unused = uses.get_or_insert_with(|| function.use_counts())[value] == 0;
            let Some(output) = output(printer, function, context, call).filter(|_| is_unused) else {
                continue;
            };
            let is_string = matches!(output, Output::Text(_) | Output::String(_));
            let callee = if is_string { for_string } else { for_character };
            let stream = printer.to_stream.then(|| call.arguments[0]);
            rewrites.push(Rewrite { caller, block, call: value, callee, stream, output });
        }
    }
    rewrites
}

pub fn apply(module: &mut Module, rewrites: Vec<Rewrite>) -> Changed {
    let mut changed = Vec::new();
    for Rewrite { caller, block, call, callee, stream, output } in rewrites {
        let Some(signature) = module.symbols[callee].function().map(|callee| callee.signature.clone()) else {
            continue;
        };
        let literal = if let Output::Text(text) = &output { Some(add_string(module, text)) } else { None };
        let Some(function) = module.symbols[caller].function_mut() else { continue };
        let first = match output {
            Output::Byte(byte) => Some(function.constant(function.ty(call), byte.into())),
            Output::Character(value) | Output::String(value) => Some(value),
            Output::Text(_) | Output::Nothing => literal.map(|literal| function.global(literal, 0)),
        };
        match first {
            Some(first) => {
                let (callee, arguments) = (function.global(callee, 0), [first].into_iter().chain(stream));
                function[call] =
                    Inst::Call(Box::new(Call { callee, signature, arguments: arguments.collect() }));
            }
            None => function.blocks[block].insts.retain(|&value| value != call),
        }
        changed.push(caller);
    }
    changed.dedup();
    changed
}

fn add_string(module: &mut Module, text: &[u8]) -> SymbolId {
    let data =
        Data { size: text.len() as u64 + 1, align: 1, constant: true, bytes: text.into(), ..Data::default() };
    module.symbols.push(Symbol {
        linkage: Linkage::Internal,
        definition: Definition::Data(data),
        attributes: Attributes { mergeable: true, ..Attributes::default() },
        ..Symbol::default()
    })
}
