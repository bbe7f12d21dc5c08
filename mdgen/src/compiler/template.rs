//! Templates: from text to instructions, with the cost and clobbers that their meanings imply.

use super::abi::Storage;
use super::pattern::{Tree, Written};
use super::{Rule as Syntax, modes};
use crate::source::Line;
use pest::iterators::Pair;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::bake::{leak, leak_str};
use tilecc_machine::facts::{Facts, Known};
use tilecc_machine::grammar::*;
use tilecc_machine::isa::{Isa, Piece};
use tilecc_machine::machine::Assembly;
use tilecc_machine::meaning::Binary;
use tilecc_syntax::template::{self, Hole, MatchError};

/// Costs assume that a frame offset or a branch is about this small.
const NEAR: i64 = 16;

pub struct Assembler<'a> {
    isa: &'a Isa,
    storage: &'a Storage,
    comment: &'a str,
    macros: Option<tilecc_m4::Macros>,
    symbols: Vec<&'static str>,
}

/// A rule whose operands are final.
pub struct Draft<'a> {
    pub written: &'a Written<'a>,
    pub result: Nonterminal,
    pub tree: &'a Tree,
    pub template: &'a str,
}

pub enum Failure {
    /// An instruction lacks this addressing mode, which is no error while another variant works.
    NoShape(String),
    Error(Diagnostic),
}

impl<'a> Assembler<'a> {
    pub fn new(isa: &'a Isa, assembly: &Assembly, storage: &'a Storage) -> Result<Assembler<'a>, Diagnostic> {
        let macros = assembly.macros.map(|(name, text)| tilecc_m4::Macros::load(name, text)).transpose()?;
        Ok(Assembler { isa, storage, comment: assembly.comment, macros, symbols: Vec::new() })
    }

    pub fn symbols(self) -> &'static [&'static str] {
        leak(self.symbols)
    }

    pub fn rule(&mut self, draft: &Draft) -> Result<Rule, Failure> {
        let fail = |message: &str| Failure::Error(draft.written.line.error(message));
        let leaves = draft.tree.leaves();
        let kind = |leaf: &Tree| match *leaf {
            Tree::Nonterminal { id, .. } => self.storage.data(id).kind,
            _ => Kind::Inner,
        };
        let kinds: Vec<Kind> = leaves.iter().map(|leaf| kind(leaf)).collect();
        let result = self.storage.data(draft.result);
        let bank = self.storage.bank_class.map_or(Hole::Number, Hole::Register);
        let as_hole = |kind| match kind {
            Kind::Bank { .. } => Some(bank),
            Kind::Slot { .. } | Kind::Inner => Some(Hole::Number),
            _ => None,
        };
        let operand = |name: &str| leaves.iter().position(|leaf| leaf.hole() == name.parse().ok());
        let branches = matches!(draft.tree, Tree::Node { operator: Operator::Branch(_), .. });
        let hole = |name: &str| match name.as_bytes() {
            b"c" => Some((as_hole(result.kind)?, Expr::Result)),
            b"t" if branches => Some((Hole::Number, Expr::Target)),
            &[letter @ b'A'..=b'F'] => Some((Hole::Number, Expr::Label(letter - b'A'))),
            _ => operand(name).and_then(|index| Some((as_hole(kinds[index])?, Expr::Operand(index as u8)))),
        };

        let mut steps = Vec::new();
        for piece in draft.template.split(';').map(str::trim).filter(|piece| !piece.is_empty()) {
            let pushed = piece.strip_prefix('{').and_then(|rest| operand(rest.strip_suffix('}')?));
            match pushed.filter(|&index| kinds[index] == Kind::Stack) {
                Some(index) => steps.push(Step::Push(index as u8)),
                None => self.piece(draft.written.line, piece, &hole, &mut steps)?,
            }
        }
        let pushes = (0..kinds.len())
            .filter(|&index| kinds[index] == Kind::Stack)
            .map(|index| Step::Push(index as u8));
        if !steps.iter().any(|step| matches!(step, Step::Push(_))) {
            steps.splice(..0, pushes);
        } else if pushes.into_iter().any(|push| steps.iter().filter(|&&step| step == push).count() != 1) {
            return Err(fail("a template that places its stack operands must place each once"));
        }

        let mut rule = Rule {
            line: draft.written.line.number,
            text: leak_str(&format!("{}: {}", result.name, draft.tree.spell(self.storage))),
            action: Action::Compute,
            steps: &[],
            speed_cost: None,
            size_cost: None,
            clobbers: 0,
            read_late: read_late(&steps),
            labels: steps
                .iter()
                .map(|step| if let Step::Label(label) = step { label + 1 } else { 0 })
                .max()
                .unwrap_or(0),
        };
        let is_owned = |kind: &Kind| matches!(kind, Kind::Bank { owned: true } | Kind::Slot { owned: true });
        if let Some(index) = kinds.iter().position(is_owned) {
            rule.action = Action::InPlace(index as u8);
        } else if result.kind == (Kind::Bank { owned: false }) {
            rule.action = Action::InPlace(0);
        }
        self.measure(draft, &leaves, &mut steps, &mut rule).map_err(Failure::Error)?;
        rule.steps = leak(steps);
        Ok(rule)
    }

    pub fn peephole(&mut self, line: &Line, pair: Pair<Syntax>) -> Result<Peephole, Diagnostic> {
        let names: Vec<String> = (0..10).map(|index| format!("{{{index}}}")).collect();
        let mut sides = Vec::new();
        for side in pair.into_inner() {
            let text = modes::fill(line, side.as_str().trim_matches('"'), &names)?;
            let pieces = text.split(';').filter(|piece| !piece.trim().is_empty());
            sides.push(leak(
                pieces.map(|piece| self.loose_instruction(line, piece)).collect::<Result<Vec<_>, _>>()?,
            ));
        }
        let (from, to) = (sides[0], sides[1]);
        let bound: Vec<&Expr> = from.iter().flat_map(|template| template.operands).collect();
        if bound.iter().any(|operand| !matches!(operand, Expr::Number(_) | Expr::Operand(_))) {
            return Err(line.error("on the left of `=>`, an operand is a number or a hole"));
        }
        let unbound = |index| !bound.contains(&&Expr::Operand(index));
        let used = |index| {
            to.iter()
                .flat_map(|template| template.operands)
                .any(|operand| mentions(operand, Expr::Operand(index)).is_some())
        };
        if (0..10).any(|index| unbound(index) && used(index)) {
            return Err(line.error("the right of `=>` uses a hole that the left does not have"));
        }
        if to.len() >= from.len() {
            return Err(line.error("a peephole must leave fewer instructions, so that rewriting ends"));
        }
        Ok(Peephole { line: line.number, from, to })
    }

    /// An instruction whose holes may each be a number or a bank register.
    fn loose_instruction(&mut self, line: &Line, text: &str) -> Result<Template, Diagnostic> {
        let mut failure = Failure::NoShape(String::new());
        for registers in 0..if self.storage.bank_class.is_some() { 1 << 10 } else { 1 } {
            let hole = |name: &str| {
                let index: u8 = name.parse().ok()?;
                let class = self.storage.bank_class.filter(|_| registers >> index & 1 == 1);
                Some((class.map_or(Hole::Number, Hole::Register), Expr::Operand(index)))
            };
            match self.instruction(line, text, &hole, &[]) {
                Ok(template) => return Ok(template),
                Err(other) => failure = other,
            }
        }
        Err(failure.diagnostic(line))
    }

    /// A label, an instruction or a macro call.
    fn piece(&mut self, line: &Line, text: &str, hole: Holes, steps: &mut Vec<Step>) -> Result<(), Failure> {
        if let Some((label, rest)) = text.split_once(':').filter(|(_, rest)| !rest.trim().is_empty()) {
            self.lines(line, &[&text[..=label.len()]], hole, steps)?;
            return self.piece(line, rest.trim(), hole, steps);
        }
        let name = text.split(|letter| !template::is_name_letter(letter)).next().unwrap_or_default();
        let Some(macros) = self.macros.as_ref().filter(|macros| macros.is_macro(name)) else {
            return self.lines(line, &[text], hole, steps);
        };
        let expansion = macros.expand(text).map_err(|error| Failure::Error(line.error(error.message)))?;
        let lines: Vec<&str> = expansion.lines().filter_map(|line| line.split(self.comment).next()).collect();
        let start = steps.len();
        self.lines(line, &lines, hole, steps)?;
        let mut pieces = text.split(['{', '}']);
        let (mut call, mut operands) = (pieces.next().unwrap_or_default().to_string(), Vec::new());
        while let (Some(name), Some(rest)) = (pieces.next(), pieces.next()) {
            operands.extend(hole(name).map(|(_, operand)| operand));
            call = call + "%" + rest;
        }
        let count = (steps.len() - start) as u8;
        // A macro without operands is only shorthand, and is printed in full.
        if !operands.is_empty() {
            steps
                .insert(start, Step::Macro { call: leak_str(&call), operands: leak(operands), steps: count });
        }
        Ok(())
    }

    fn lines(
        &mut self,
        line: &Line,
        lines: &[&str],
        hole: Holes,
        steps: &mut Vec<Step>,
    ) -> Result<(), Failure> {
        // Labels that a macro defines follow the six that templates can name.
        let own_labels: Vec<&str> =
            lines.iter().filter_map(|text| Some(text.split_once(':')?.0.trim())).collect();
        for mut text in lines.iter().copied() {
            if let Some((label, rest)) = text.split_once(':') {
                steps.push(Step::Label(match hole(label.trim().trim_matches(['{', '}'])) {
                    Some((_, Expr::Label(index))) => index,
                    _ => own_label(&own_labels, label.trim()).unwrap_or_default(),
                }));
                text = rest;
            }
            if !text.trim().is_empty() {
                steps.push(Step::Instruction(self.instruction(line, text, hole, &own_labels)?));
            }
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        line: &Line,
        text: &str,
        hole: Holes,
        labels: &[&str],
    ) -> Result<Template, Failure> {
        let matched = template::parse(self.isa, text, &|name| Some(hole(name)?.0)).map_err(|error| match error {
            MatchError::NoShape(_) => Failure::NoShape(error.to_string()),
            MatchError::UnknownHole(_) => Failure::Error(line.error(
                "this template has a hole that stands for nothing: accumulators are written by name, `%c` is a \
                 result in the bank, and `%t` the target of a branch",
            )),
            _ => Failure::Error(line.error(error.to_string())),
        })?;
        let operands = leak(matched.operands.iter().map(|operand| self.expression(operand, hole, labels)));
        Ok(Template { operation: matched.operation, operands, pops: 0, pushes: 0 })
    }

    fn expression(&mut self, expression: &template::Expr, hole: Holes, labels: &[&str]) -> Expr {
        match expression {
            template::Expr::Number(number) => Expr::Number(*number),
            template::Expr::Hole(name) => hole(name).map_or(Expr::Number(0), |(_, operand)| operand),
            template::Expr::Symbol(name) => own_label(labels, name).map(Expr::Label).unwrap_or_else(|| {
                if !self.symbols.contains(name) {
                    self.symbols.push(leak_str(name));
                }
                Expr::Symbol(self.symbols.iter().take_while(|symbol| symbol != &name).count() as u16)
            }),
            template::Expr::Binary(operator, left, right) => {
                let sides = leak([left, right].map(|side| self.expression(side, hole, labels)));
                Expr::Binary(*operator, &sides[0], &sides[1])
            }
        }
    }

    /// Fills in the costs, the clobbers and each instruction's effect on an operand stack.
    fn measure(
        &self,
        draft: &Draft,
        leaves: &[&Tree],
        steps: &mut [Step],
        rule: &mut Rule,
    ) -> Result<(), Diagnostic> {
        let Written { line, cycles: stated_cycles, goal, .. } = *draft.written;
        let root = if let Tree::Node { operator, .. } = *draft.tree { Some(operator) } else { None };
        let (mut bytes, mut doubled_cycles, mut calls) = (0, 0, false);
        for step in steps {
            let Step::Instruction(template) = step else { continue };
            let [low, high] =
                [false, true].map(|upper| self.facts(template, leaves, upper, root == Some(Operator::Jump)));
            let name = self.isa.operation(template.operation).name;
            let (low, high) = low
                .zip(high)
                .ok_or_else(|| line.error(format!("`{name}` cannot hold every value of its operand")))?;
            bytes += low.bytes.max(high.bytes);
            doubled_cycles += (low.cycles + low.cycles_taken).max(high.cycles + high.cycles_taken);
            (template.pops, template.pushes) =
                low.stack.map_or((0, 0), |(pops, pushes)| (pops as u8, pushes as u8));
            calls |=
                low.transfers && template.operands.iter().any(|operand| matches!(operand, Expr::Symbol(_)));
            for register in template.fixed_writes(self.isa) {
                if let Some(bit) = self.storage.accumulators.iter().position(|&other| other == register) {
                    rule.clobbers |= 1 << bit;
                } else if self.storage.bank_registers.contains(&register) && root != Some(Operator::Call) {
                    let name = self.isa.register(register).name;
                    return Err(line.error(format!(
                        "this rule overwrites `{name}`, which may hold a variable; take it out of the bank"
                    )));
                }
            }
        }
        match &draft.written.clobbers {
            Some(names) => {
                rule.clobbers = self.storage.data(draft.result).holds;
                for name in names {
                    let id = self
                        .storage
                        .named(name)
                        .ok_or_else(|| line.error(format!("`{name}` is no accumulator")))?;
                    rule.clobbers |= self.storage.data(id).holds;
                }
            }
            None if calls => rule.clobbers = (1 << self.storage.accumulators.len()) - 1,
            None => {}
        }
        if calls && stated_cycles.is_none() {
            return Err(line.error("a rule that calls a routine must state its cycles after the template"));
        }
        let doubled_cycles = stated_cycles.map_or(doubled_cycles, |cycles| 2 * cycles);
        rule.speed_cost = (goal != Some(Goal::Size)).then_some(doubled_cycles * GOAL_WEIGHT / 2 + bytes);
        rule.size_cost =
            (goal != Some(Goal::Speed)).then_some(bytes * GOAL_WEIGHT + doubled_cycles.min(400).div_ceil(8));
        Ok(())
    }

    /// With each guarded operand at the lower or the upper end of its range.
    fn facts(&self, template: &Template, leaves: &[&Tree], upper: bool, jumps: bool) -> Option<Facts> {
        let holes = self.isa.operation(template.operation).holes();
        let known = |(operand, piece): (&Expr, Piece)| match operand {
            Expr::Number(number) => Known::Value(*number),
            _ if piece != Piece::Number => Known::Any,
            Expr::Target | Expr::Label(_) => Known::Distance(NEAR),
            _ if jumps && example(operand, leaves, upper).is_none() => Known::Distance(NEAR),
            _ => example(operand, leaves, upper).map_or(Known::Any, Known::Value),
        };
        self.isa
            .facts(template.operation, &template.operands.iter().zip(holes).map(known).collect::<Vec<_>>())
    }
}

type Holes<'a> = &'a dyn Fn(&str) -> Option<(Hole, Expr)>;

impl Failure {
    pub fn diagnostic(self, line: &Line) -> Diagnostic {
        match self {
            Failure::NoShape(message) => line.error(message),
            Failure::Error(error) => error,
        }
    }
}

fn own_label(labels: &[&str], name: &str) -> Option<u8> {
    labels.iter().position(|&label| label == name).map(|index| 6 + index as u8)
}

/// A value that the operand may have; `None` if it can be as large as any.
fn example(operand: &Expr, leaves: &[&Tree], upper: bool) -> Option<i64> {
    match *operand {
        Expr::Number(number) => Some(number),
        Expr::Result => Some(NEAR),
        Expr::Operand(index) => match *leaves[usize::from(index)] {
            Tree::Leaf { guard: Some((low, high)), .. } => Some(if upper { high } else { low }),
            Tree::Leaf { operator: Operator::Local, .. } | Tree::Nonterminal { .. } => Some(NEAR),
            _ => None,
        },
        Expr::Binary(operator, left, right) => {
            Some(operator.apply(example(left, leaves, upper)? as u64, example(right, leaves, upper)? as u64)
                as i64)
        }
        _ => None,
    }
}

/// If `operand` uses `hole`, the constant that it adds to it: which cell of the hole it names.
fn mentions(operand: &Expr, hole: Expr) -> Option<i64> {
    match *operand {
        Expr::Binary(Binary::Add, other, &Expr::Number(offset))
        | Expr::Binary(Binary::Add, &Expr::Number(offset), other) => Some(mentions(other, hole)? + offset),
        Expr::Binary(_, left, right) => mentions(left, hole).or(mentions(right, hole)),
        _ => (*operand == hole).then_some(0),
    }
}

/// The operands with a cell that is used after the same cell of the result has been.
fn read_late(steps: &[Step]) -> u16 {
    let (mut written, mut late) = (Vec::new(), 0);
    for step in steps {
        let Step::Instruction(template) = step else { continue };
        for index in 0..16 {
            let mut cells =
                template.operands.iter().filter_map(|operand| mentions(operand, Expr::Operand(index)));
            late |= u16::from(cells.any(|cell| written.contains(&cell))) << index;
        }
        written.extend(template.operands.iter().filter_map(|operand| mentions(operand, Expr::Result)));
    }
    late
}
