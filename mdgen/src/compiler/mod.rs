//! The compiler's half of a description: the `abi` and `rules` blocks.
//!
//! `abi` declares where values can live, which gives the nonterminals. Each rule is then read
//! (`pattern`), multiplied by its addressing modes (`modes`), assembled and priced (`template`), and
//! cut into productions (`grammar`).

mod abi;
mod grammar;
mod modes;
mod pattern;
mod template;

use crate::source::Line;
use pest::Parser;
use pest::iterators::Pair;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::DataLayout;
use tilecc_machine::convention::Convention;
use tilecc_machine::grammar::Grammar;
use tilecc_machine::isa::Isa;
use tilecc_machine::machine::Assembly;

#[derive(pest_derive::Parser)]
#[grammar = "compiler/compiler.pest"]
struct LineParser;

/// A description without these blocks yields an empty grammar, and every tool but the compiler.
pub fn build(
    isa: &Isa,
    layout: &DataLayout,
    assembly: &Assembly,
    abi: &[Line],
    rules: &[Line],
) -> Result<(Convention, Grammar), Diagnostic> {
    if abi.is_empty() && rules.is_empty() {
        return Ok(Default::default());
    }
    let storage = abi::read(isa, layout, abi)?;
    let mut assembler = template::Assembler::new(isa, assembly, &storage)?;
    let mut written = Vec::new();
    let mut peepholes = Vec::new();
    for line in rules {
        let pair = parse(Rule::rules_line, line)?;
        match pair.as_rule() {
            Rule::peephole => peepholes.push(assembler.peephole(line, pair)?),
            _ => written.push(pattern::Written::read(line, pair)?),
        }
    }
    let mut builder = grammar::Builder::new(&storage);
    for rule in &written {
        if let Some(result) = storage.named(&rule.result) {
            builder.add(rule, result, modes::expand(rule, &written, &storage)?, &mut assembler)?;
        }
    }
    modes::check_all_used(&written, &storage)?;
    Ok(builder.finish(assembler.symbols(), peepholes))
}

fn parse(rule: Rule, line: &Line) -> Result<Pair<'_, Rule>, Diagnostic> {
    match LineParser::parse(rule, &line.text) {
        Ok(mut pairs) => pairs.next().ok_or_else(|| line.error("this line is empty")),
        Err(error) => {
            let (pest::error::InputLocation::Pos(at) | pest::error::InputLocation::Span((at, _))) =
                error.location;
            Err(line.error_at(at, 1, error.variant.message().replace('_', " ")))
        }
    }
}

fn error_in(line: &Line, pair: &Pair<Rule>, message: impl Into<String>) -> Diagnostic {
    line.error_at(pair.as_span().start(), pair.as_str().trim_end().len(), message)
}

fn number<T: TryFrom<i128>>(line: &Line, pair: &Pair<Rule>) -> Result<T, Diagnostic> {
    let text = pair.as_str().trim();
    let value = i128::from_str_radix(&text.replace("0x", ""), if text.contains("0x") { 16 } else { 10 });
    value
        .ok()
        .and_then(|value| value.try_into().ok())
        .ok_or_else(|| error_in(line, pair, "this number is out of range"))
}
