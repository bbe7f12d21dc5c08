//! The tokens and the checked tree as text, for people who want to see the front end's work.

use crate::limits;
use crate::names::{Name, Names};
use crate::source::Sources;
use crate::token::{Kind, Token};
use crate::tree::{Expr, ExprId, ExprKind, GlobalId, InitializerId, List, LocalId, StatementKind, Unit};
use tilecc_ir::Type as Scalar;

/// Deeper levels are not indented further, so that the text grows no faster than the tree.
const DEEPEST_INDENT: usize = 60;

/// One line for each token: where it is, its class and its spelling.
pub fn tokens(tokens: &[Token], names: &Names, sources: &Sources) -> String {
    let line = |token: &Token| {
        let class = match token.kind {
            Kind::Identifier => "name",
            Kind::Number => "number",
            Kind::Character => "character",
            Kind::String => "string",
            kind if kind.is_word() => "keyword",
            _ => "punctuator",
        };
        let (location, spelling) =
            (sources.location(token.position), String::from_utf8_lossy(token.spelling(names)));
        format!("{}:{}\t{class}\t{spelling}\n", sources.file_name(location.file), location.line)
    };
    tokens[..tokens.len() - 1].iter().map(line).collect()
}

/// The trees of the functions outside system headers, or of the one called `only`.
pub fn tree(unit: &Unit, names: &Names, sources: &Sources, only: Option<&str>) -> String {
    let mut printer = Printer { unit, names, sources, text: String::new(), depth: 0 };
    for function in unit.functions.values() {
        let global = &unit.globals[function.global];
        if only.map_or(!sources.location(global.position).system, |only| names.text(global.name) == only) {
            let heading =
                format!("function {}: {}", names.text(global.name), unit.types.spell(global.ty, names));
            printer.node(&heading, |printer| printer.statements(function.body));
        }
    }
    printer.text
}

struct Printer<'a> {
    unit: &'a Unit,
    names: &'a Names,
    sources: &'a Sources,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn node(&mut self, heading: &str, children: impl FnOnce(&mut Self)) {
        self.text.extend(std::iter::repeat_n("  ", self.depth.min(DEEPEST_INDENT)).chain([heading, "\n"]));
        self.depth += 1;
        limits::with_stack(|| children(self));
        self.depth -= 1;
    }

    fn name(&self, name: Name, number: impl std::fmt::Display) -> String {
        if name == Name::EMPTY { format!("%{number}") } else { self.names.text(name).into() }
    }

    fn local(&self, id: LocalId) -> String {
        self.name(self.unit.locals[id].name, id)
    }

    fn global(&self, id: GlobalId) -> String {
        match &self.unit.globals[id] {
            global @ crate::tree::Global { definition: crate::tree::Definition::Data(image), .. }
                if global.is_string =>
            {
                format!("\"{}\"", image.bytes.escape_ascii())
            }
            global => self.name(global.name, id),
        }
    }

    fn statements(&mut self, list: List) {
        let unit = self.unit;
        for statement in &unit.statements[list.range()] {
            let label = |id| self.name(unit.labels[id].name, id);
            let (heading, operands, lists) = match &statement.kind {
                StatementKind::Expression(id) => ("evaluate".into(), vec![*id], vec![]),
                StatementKind::Initialize(local, steps) => {
                    (format!("initialize {}", self.local(*local)), self.initial_values(*steps), vec![])
                }
                StatementKind::If(test, then, otherwise) => {
                    ("if".into(), vec![*test], vec![("then", *then), ("else", *otherwise)])
                }
                StatementKind::Loop(it) => {
                    let heading = format!(
                        "{}, continue {}, break {}",
                        if it.tests_first { "while" } else { "do" },
                        label(it.next),
                        label(it.exit)
                    );
                    (heading, it.condition.into_iter().chain(it.step).collect(), vec![("body", it.body)])
                }
                StatementKind::Switch(it) => {
                    let case = |(first, &(last, id))| {
                        format!(
                            ", {first}{} {}",
                            if first == &last { String::new() } else { format!("...{last}") },
                            label(id)
                        )
                    };
                    let cases: String = it.cases.iter().map(case).collect();
                    (
                        format!("switch{cases}, default {}", label(it.default.unwrap_or(it.exit))),
                        vec![it.value],
                        vec![("body", it.body)],
                    )
                }
                StatementKind::Label(id) => (format!("label {}", label(*id)), vec![], vec![]),
                StatementKind::Goto(id, _) => (format!("goto {}", label(*id)), vec![], vec![]),
                StatementKind::Leave(from, to) => (
                    "clean up".into(),
                    unit.cleanups_left(*from, *to).iter().filter_map(|it| it.action).collect(),
                    vec![],
                ),
                StatementKind::ComputedGoto(target) => ("goto".into(), vec![*target], vec![]),
                StatementKind::Return(value, _) => ("return".into(), Vec::from_iter(*value), vec![]),
                StatementKind::Asm(asm) => {
                    ("asm".into(), asm.operands.iter().map(|operand| operand.value).collect(), vec![])
                }
            };
            self.node(
                &format!("{heading}  (line {})", self.sources.location(statement.position).line),
                |printer| {
                    operands.into_iter().for_each(|operand| printer.expression(operand));
                    for (heading, list) in lists.into_iter().filter(|list| !list.1.range().is_empty()) {
                        printer.node(heading, |printer| printer.statements(list));
                    }
                },
            );
        }
    }

    fn initial_values(&self, id: InitializerId) -> Vec<ExprId> {
        self.unit.initializers[id].iter().filter_map(|step| step.value).collect()
    }

    fn expression(&mut self, id: ExprId) {
        use ExprKind::*;
        let (unit, types, Expr { kind, ty, .. }) = (self.unit, &self.unit.types, self.unit[id]);
        let (heading, operands): (String, Vec<ExprId>) = match kind {
            Local(local) => (self.local(local), vec![]),
            Global(global) => (self.global(global), vec![]),
            Constant(bits) => match (types.integer(ty), types.ir(ty)) {
                (Some(integer), _) => (integer.value(bits.get()).to_string(), vec![]),
                (_, Some(Scalar::F32)) => (format!("{:?}", f32::from_bits(bits.get() as u32)), vec![]),
                (_, Some(Scalar::F64)) => (format!("{:?}", f64::from_bits(bits.get() as u64)), vec![]),
                _ => (format!("{:#x}", bits.get()), vec![]),
            },
            Member(a, field) => (format!(".{}", self.names.text(types.fields[field].name)), vec![a]),
            Part(a, index) => (format!("part {index}"), vec![a]),
            Literal(_, steps) => ("literal".into(), self.initial_values(steps)),
            Convert(conversion, a) => (conversion.name().into(), vec![a]),
            Unary(op, a) => (op.name().into(), vec![a]),
            Binary(op, a, b) => (op.name().into(), vec![a, b]),
            Compare(condition, a, b) => (condition.name().into(), vec![a, b]),
            Let(a, b) => (format!("let {a}"), vec![a, b]),
            Shared(a) => (a.to_string(), vec![]),
            Update { target, value, yields_old } => {
                (format!("{}update {target}", if yields_old { "post-" } else { "" }), vec![target, value])
            }
            Call(callee, arguments) => ("call".into(), [&[callee], unit.list(arguments)].concat()),
            Build(parts) => ("build".into(), unit.list(parts).into()),
            Statements(list) => return self.node("statements", |printer| printer.statements(list)),
            Dereference(a) => ("*".into(), vec![a]),
            Address(a) => ("&".into(), vec![a]),
            Load(a) => ("load".into(), vec![a]),
            View(a) | Retype(a) => ("as".into(), vec![a]),
            Not(a) => ("!".into(), vec![a]),
            IsConstant(a) => ("is constant".into(), vec![a]),
            Expect(a, truth) => (format!("expect {truth}"), vec![a]),
            VaArg(a, _) => ("va_arg".into(), vec![a]),
            And(a, b) => ("&&".into(), vec![a, b]),
            Or(a, b) => ("||".into(), vec![a, b]),
            Comma(a, b) => (",".into(), vec![a, b]),
            Assign(a, b) => ("=".into(), vec![a, b]),
            Conditional(a, b, c) => ("?:".into(), vec![a, b, c]),
            VaStart => ("va_start".into(), vec![]),
            Unreachable => ("unreachable".into(), vec![]),
            Error => ("error".into(), vec![]),
        };
        self.node(&format!("{heading}: {}", types.spell(ty, self.names)), |printer| {
            operands.into_iter().for_each(|operand| printer.expression(operand))
        });
    }
}
