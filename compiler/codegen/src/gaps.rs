//! Finds the gaps in a grammar before anyone's program does.
//!
//! Every operation of C is compiled once at every type, in a function of its own that takes its operands
//! from memory, and so are the things that any function needs: calls, jumps, frames and constants.

use crate::{Backend, Options};
use tilecc_diagnostics::Diagnostic;
use tilecc_ir::*;

/// Some C, and what writes the IR for it given two operands of a type.
type Sample = (String, Type, Write);
type Write = Box<dyn Fn(&mut Builder, Value, Value) -> Value>;

impl Backend {
    /// An error for each missing rule, with some C that needs it.
    pub fn gaps(&self) -> Vec<Diagnostic> {
        let mut gaps: Vec<Diagnostic> = Vec::new();
        for (source, ty, write) in self.samples() {
            let mut module = Module::new(self.target.pointer, self.target.machine.layout.big_endian);
            let function = sample_function(&mut module, ty, &write);
            module.symbols.push(Symbol {
                name: "sample".into(),
                definition: Definition::Function(Box::new(function)),
                ..Symbol::default()
            });
            if let Err(error) = self.compile(module, &Options::default()) {
                let message = error.message.trim_start_matches("cannot compile `sample`: ");
                if gaps.iter().all(|gap| gap.message != message) {
                    gaps.push(Diagnostic::error(message).with(Diagnostic::note(format!(
                        "this C needs it: {} x, y; {source};",
                        self.c_type(ty)
                    ))));
                }
            }
        }
        gaps
    }

    fn c_type(&self, ty: Type) -> &'static str {
        let layout = &self.target.machine.layout;
        let integers = [
            (layout.int, "int"),
            (layout.short, "short"),
            (layout.long, "long"),
            (layout.long_long, "long long"),
        ];
        match ty {
            Type::I8 => "char",
            Type::F32 => "float",
            Type::F64 => "double",
            _ => integers.iter().find(|entry| entry.0.size == ty.size()).map_or("__int128", |entry| entry.1),
        }
    }

    fn samples(&self) -> Vec<Sample> {
        use BinaryOp::*;
        let types = Type::ALL
            .into_iter()
            .filter(|&ty| ty != Type::I128 || self.target.machine.layout.int128.is_some());
        let pointer = self.target.pointer;
        let mut samples: Vec<Sample> = vec![
            ("void *p = &global".into(), pointer, Box::new(|out, _, _| out.global(SymbolId::new(0), 0))),
            (
                "void *p = &local".into(),
                pointer,
                Box::new(|out, _, _| {
                    let slot = out.add_slot(8, 1);
                    out.local(slot, 0)
                }),
            ),
        ];
        for ty in types.clone() {
            let mut add = |source: String, write: Write| samples.push((source, ty, write));
            add("x = y".into(), Box::new(|_, _, y| y));
            add("x = 12345".into(), Box::new(move |out, _, _| out.constant(ty, 0x1234_5678_9abc_def1)));
            add("x = f(x, y)".into(), Box::new(move |out, x, y| call(out, ty, x, y)));
            let integer = [
                (Add, "+"),
                (Sub, "-"),
                (Mul, "*"),
                (SDiv, "/"),
                (UDiv, "/ (unsigned)"),
                (SRem, "%"),
                (URem, "% (unsigned)"),
            ];
            let bits = [(And, "&"), (Or, "|"), (Xor, "^"), (Shl, "<<"), (AShr, ">>"), (LShr, "+ 0u >>")];
            let binary = if ty.is_float() {
                vec![(FAdd, "+"), (FSub, "-"), (FMul, "*"), (FDiv, "/")]
            } else {
                [&integer[..], &bits].concat()
            };
            for (op, sign) in binary {
                add(format!("x = x {sign} y"), Box::new(move |out, x, y| out.binary(op, x, y)));
            }
            let unary = if ty.is_float() {
                vec![(UnaryOp::FNeg, "-")]
            } else {
                vec![(UnaryOp::Neg, "-"), (UnaryOp::Not, "~")]
            };
            for (op, sign) in unary {
                add(format!("x = {sign}x"), Box::new(move |out, x, _| out.unary(op, x)));
            }
            for &condition in Condition::ALL.iter().filter(|condition| condition.is_float() == ty.is_float())
            {
                let source = format!("x = /* {} */ x < y ? x : y", condition.name());
                add(
                    source,
                    Box::new(move |out, x, y| {
                        let holds = out.compare(condition, x, y, Type::I8);
                        out.select(holds, x, y)
                    }),
                );
            }
            for to in types.clone().filter(|to| *to != ty && !ty.is_float() && !to.is_float()) {
                for signed in [true, false] {
                    add(
                        format!("({}) x", self.c_type(to)),
                        Box::new(move |out, x, _| out.resize(x, to, signed)),
                    );
                }
            }
        }
        samples
    }
}

/// A call through a pointer, with the address of a local in a large frame.
fn call(out: &mut Builder, ty: Type, x: Value, y: Value) -> Value {
    let (pointer, slot) = (out.pointer, out.add_slot(4000, 1));
    let (local, global) = (out.local(slot, 3000), out.global(SymbolId::new(0), 0));
    let callee = out.load(global, Access::plain(pointer));
    let params = [ty, ty, pointer].map(Passing::unsigned).into();
    let signature = Signature { params, result: Some(Passing::unsigned(ty)), variadic: None };
    out.call(callee, signature, vec![x, y, local]).unwrap_or(x)
}

fn sample_function(
    module: &mut Module,
    ty: Type,
    write: &dyn Fn(&mut Builder, Value, Value) -> Value,
) -> Function {
    let signature = Signature { params: vec![Passing::unsigned(module.pointer)], ..Signature::default() };
    let mut function = Function::new(signature, module.pointer);
    let mut out = Builder::new(&mut function, Block::ENTRY);
    let (global, address) = (out.global(module.declare("global"), 0), out.param(0));
    let (x, y) = (out.load(global, Access::plain(ty)), out.load(address, Access::plain(ty)));
    let result = write(&mut out, x, y);
    let access = Access::plain(out.ty(result));
    out.store(address, result, access);
    out.terminate(Terminator::Return(None));
    function
}
