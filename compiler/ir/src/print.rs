//! The text form. Leaves are written where they are used.

use crate::*;
use std::fmt::{Display, Formatter, Result, from_fn};

/// A function's signature and body, with the module that names its symbols.
pub struct FunctionText<'a>(pub &'a Module, pub &'a Function);

/// An attribute's name, and how to set it.
type Attribute = (&'static str, fn(&mut Attributes));

pub(crate) const ATTRIBUTES: [Attribute; 14] = [
    ("verbatim", |set| set.verbatim_name = true),
    ("retain", |set| set.retain = true),
    ("mergeable", |set| set.mergeable = true),
    ("noinline", |set| set.inlining = Inlining::Never),
    ("inline", |set| set.inlining = Inlining::Hinted),
    ("always_inline", |set| set.inlining = Inlining::Always),
    ("const", |set| set.effects = Effects::None),
    ("pure", |set| set.effects = Effects::ReadsMemory),
    ("noreturn", |set| set.no_return = true),
    ("returns_twice", |set| set.returns_twice = true),
    ("cold", |set| set.cold = true),
    ("malloc", |set| set.allocates = true),
    ("interrupt", |set| set.interrupt = true),
    ("no_builtin", |set| set.no_builtin = true),
];

/// The linkage, the attributes and the section.
fn qualifiers(symbol: &Symbol) -> String {
    let mut text = format!("{:?}", symbol.linkage).to_lowercase();
    for (name, set) in ATTRIBUTES {
        let mut with = symbol.attributes;
        set(&mut with);
        // Nothing internal is taken for a library function anyway.
        if with == symbol.attributes && (name != "no_builtin" || symbol.linkage != Linkage::Internal) {
            text += &format!(" {name}");
        }
    }
    text + &symbol.section.as_ref().map_or(String::new(), |section| format!(" section {}", quoted(section)))
}

fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", text.as_ref().escape_ascii())
}

/// With `{:#}`, each function is a `Listing`.
impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "pointer {} {}", self.pointer, if self.big_endian { "big" } else { "little" })?;
        let mut is_used = SecondaryMap::<SymbolId, bool>::new();
        self.symbols.values().for_each(|symbol| symbol.for_each_reference(|id| is_used[id] = true));

        for (id, symbol) in &self.symbols {
            let (name, linkage) = (symbol_name(self, id), qualifiers(symbol));
            match &symbol.definition {
                Definition::Elsewhere if is_used[id] && linkage != "external" => {
                    writeln!(out, "{linkage} symbol {name}")?
                }
                Definition::Elsewhere => {}
                Definition::Alias(target) => {
                    writeln!(out, "{linkage} alias {name} = {}", symbol_name(self, *target))?
                }
                Definition::Function(function) if out.alternate() => {
                    writeln!(out, "{linkage} function {name}{}", Listing::new(self, symbol, function))?
                }
                Definition::Function(function) => {
                    writeln!(out, "{linkage} function {name}{}", FunctionText(self, function))?
                }
                Definition::Data(data) => {
                    let kind = if data.constant { "constant" } else { "variable" };
                    let Data { size, align, .. } = data;
                    write!(
                        out,
                        "{linkage} {kind} {name} size {size} align {align} \"{}\"",
                        data.bytes.escape_ascii()
                    )?;
                    for Relocation { offset, symbol, addend } in &data.relocations {
                        write!(out, ", {offset}: {}{}", symbol_name(self, *symbol), signed_offset(*addend))?;
                    }
                    writeln!(out)?;
                }
            }
        }
        for (kind, list) in [("constructor", &self.constructors), ("destructor", &self.destructors)] {
            list.iter().try_for_each(|&(id, priority)| {
                writeln!(out, "{kind} {} {priority}", symbol_name(self, id))
            })?;
        }
        self.assembly.iter().try_for_each(|(text, _)| writeln!(out, "assembly {}", quoted(text)))
    }
}

impl Display for FunctionText<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let function = self.1;
        writeln!(out, "{} {{", self.head())?;
        for (slot, SlotData { size, align }) in &function.slots {
            writeln!(out, "    {slot}: size {size} align {align}")?;
        }
        for block in analysis::reverse_postorder(function) {
            writeln!(out, "{block}:")?;
            for value in function[block].values() {
                writeln!(out, "    {}", self.instruction(value))?;
            }
            writeln!(out, "    {}", self.terminator(block))?;
        }
        writeln!(out, "}}")
    }
}

impl FunctionText<'_> {
    pub fn head(&self) -> String {
        format!("{}{}", self.1.signature, flag(self.1.keeps_slots, " keeps_slots"))
    }

    pub fn operand(&self, value: Value) -> impl Display {
        from_fn(move |out| match self.1[value] {
            Inst::Const(bits) if self.1.ty(value).is_float() => write!(out, "{bits:#x}:{}", self.1.ty(value)),
            Inst::Const(bits) => write!(out, "{}:{}", self.1.ty(value).signed(bits), self.1.ty(value)),
            Inst::Global(symbol, offset) => {
                write!(out, "{}{}", symbol_name(self.0, symbol), signed_offset(offset))
            }
            Inst::Local(slot, offset) => write!(out, "{slot}{}", signed_offset(offset)),
            Inst::Param(index) => write!(out, "p{index}"),
            Inst::Undefined => write!(out, "undefined:{}", self.1.ty(value)),
            _ => write!(out, "{value}"),
        })
    }

    pub fn instruction(&self, value: Value) -> impl Display {
        from_fn(move |out| {
            if let Some(ty) = self.1.values[value].ty {
                write!(out, "{value}:{ty} = ")?;
            }
            let inst = &self.1[value];
            match inst {
                Inst::Phi(entries) => {
                    let entry = |&(block, input): &(Block, Value)| format!("{block} {}", self.operand(input));
                    return write!(out, "phi {}", list(entries.iter().map(entry)));
                }
                Inst::Unary(op, _) => out.write_str(op.name()),
                Inst::Binary(op, _, _, wrap) => {
                    write!(
                        out,
                        "{}{}{}",
                        op.name(),
                        flag(wrap.no_signed, ".nsw"),
                        flag(wrap.no_unsigned, ".nuw")
                    )
                }
                Inst::Compare(condition, ..) => out.write_str(condition.name()),
                Inst::Convert(conversion, _) => out.write_str(conversion.name()),
                Inst::Select(..) => out.write_str("select"),
                Inst::Load(_, access) => write!(out, "load{access}"),
                Inst::Store { access, .. } => write!(out, "store{access}"),
                Inst::MemCopy { align, volatile, .. } => {
                    write!(out, "memcopy.align{align}{}", flag(*volatile, ".volatile"))
                }
                Inst::MemSet { align, volatile, .. } => {
                    write!(out, "memset.align{align}{}", flag(*volatile, ".volatile"))
                }
                Inst::Call(call) => write!(out, "call {}", call.signature),
                Inst::VaStart => return out.write_str("vastart"),
                Inst::SecondResult => return out.write_str("secondresult"),
                Inst::ReturnSecond(_) => out.write_str("returnsecond"),
                Inst::VaArg(_, passing) => write!(out, "vaarg {passing}"),
                Inst::Asm(asm) => {
                    let (template, clobbers) =
                        (list(asm.template.iter().map(piece_text)), list(asm.clobbers.iter().map(quoted)));
                    let kind = |operand: &AsmOperand| {
                        format!("{:?}", operand.kind).to_lowercase().replace('(', ".").replace(')', "")
                    };
                    let operands = list(
                        asm.operands
                            .iter()
                            .map(|operand| format!("{} {}", kind(operand), quoted(&operand.constraint))),
                    );
                    write!(out, "asm ({template}) ({clobbers}) ({operands}) labels {}", asm.labels)
                }
                _ => out.write_str("copy"),
            }?;
            write!(out, " {}", list(inst.operands().into_iter().map(|operand| self.operand(operand))))
        })
    }

    pub fn terminator(&self, block: Block) -> impl Display {
        from_fn(move |out| match &self.1[block].terminator {
            Terminator::Jump(target) => write!(out, "jump {target}"),
            Terminator::Branch { condition, then, otherwise, likely } => {
                let hint = likely.map_or("", |likely| if likely { ".likely" } else { ".unlikely" });
                write!(out, "branch{hint} {}, {then}, {otherwise}", self.operand(*condition))
            }
            Terminator::Switch { value, cases, default } => {
                write!(out, "switch {}, {default}", self.operand(*value))?;
                cases.iter().try_for_each(|(case, target)| write!(out, ", {case} {target}"))
            }
            Terminator::Table { index, targets } => {
                write!(out, "table {}, {}", self.operand(*index), list(targets.iter()))
            }
            Terminator::Return(Some(value)) => write!(out, "return {}", self.operand(*value)),
            Terminator::Return(None) => out.write_str("return"),
            Terminator::Unreachable => out.write_str("unreachable"),
        })
    }
}

impl Display for Signature {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let mut params: Vec<_> = self.params.iter().map(Passing::to_string).collect();
        if let Some(named) = self.variadic {
            params.insert(params.len().min(named as usize), "...".into());
        }
        write!(out, "({})", params.join(", "))?;
        self.result.map_or(Ok(()), |result| write!(out, " -> {result}"))
    }
}

impl Display for Passing {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match *self {
            Passing::Scalar { ty, signed } => write!(out, "{ty}{}", flag(signed, ".signed")),
            Passing::Aggregate { size, align, complex } => {
                write!(out, "bytes{size}.align{align}{}", flag(complex, ".complex"))
            }
        }
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, ".{}{}{}", self.ty, flag(self.signed, ".signed"), flag(self.volatile, ".volatile"))?;
        let AliasClass { kind, record, offset } = self.alias;
        let settings = [
            ("align", self.align.into(), self.align != self.ty.size()),
            ("kind", kind.into(), kind != 0),
            ("record", record, record != 0),
            ("at", offset.into(), record != 0),
        ];
        settings
            .into_iter()
            .filter(|setting| setting.2)
            .try_for_each(|(name, number, _)| write!(out, ".{name}{number}"))
    }
}

/// Internal names may repeat, so they carry their number.
fn symbol_name(module: &Module, id: SymbolId) -> impl Display {
    from_fn(move |out| match module.symbols.get(id) {
        Some(symbol) if symbol.linkage != Linkage::Internal => write!(out, "@{}", symbol.name),
        symbol => write!(out, "@{}#{}", symbol.map_or("", |symbol| &symbol.name), id.index()),
    })
}

fn piece_text(piece: &AsmPiece) -> String {
    match piece {
        AsmPiece::Text(text) => quoted(text),
        AsmPiece::Operand(index) => format!("%{index}"),
        AsmPiece::Label(index) => format!("%l{index}"),
        AsmPiece::Unique => "%=".into(),
    }
}

fn signed_offset(offset: i64) -> impl Display {
    from_fn(move |out| if offset == 0 { Ok(()) } else { write!(out, "{offset:+}") })
}

fn flag(set: bool, text: &str) -> &str {
    if set { text } else { "" }
}

fn list(items: impl Iterator<Item = impl Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
