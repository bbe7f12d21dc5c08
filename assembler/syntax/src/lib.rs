//! Assembly as values, and its text forms.
//!
//! There are two styles. In one a line is a mnemonic and its operands. The other is the iVM's reference
//! language, whose statements push the values of expressions; facts that it cannot state go in `#:` comments.

mod builder;
mod operand_parser;
mod operand_printer;
mod stack_parser;
mod stack_printer;
mod stack_statements;
pub mod template;
pub mod unit;

pub use operand_parser::fits_in;
pub use operand_printer::write_instruction;
pub use stack_printer::plain_statement;
pub use stack_statements::imports;
pub use unit::*;

use builder::{Builder, Source};
use tilecc_diagnostics::Diagnostic;
use tilecc_m4::Macros;
use tilecc_machine::{Machine, Style};

/// The macros of the machine's own file, if it names one.
pub fn macros(machine: &Machine) -> Result<Option<Macros>, Diagnostic> {
    machine.assembly.macros.map(|(file, text)| Macros::load(file, text)).transpose()
}

/// Parses `text`, which starts at `line` of `file`, after expanding the machine's macros.
pub fn parse(machine: &Machine, file: &str, line: u32, text: &[u8]) -> Result<Unit, Vec<Diagnostic>> {
    parse_with(machine, macros(machine).map_err(|error| vec![error])?, file, line, text)
}

pub fn parse_with(
    machine: &Machine,
    macros: Option<Macros>,
    file: &str,
    line: u32,
    text: &[u8],
) -> Result<Unit, Vec<Diagnostic>> {
    let mut builder = Builder::new(machine, macros, Unit::default());
    parse_into(&mut builder, file, line, text);
    builder.finish()
}

/// The labels around one statement.
pub struct Span {
    /// Of the text as it was written, counted from 0.
    pub line: usize,
    chunk: usize,
    pub labels: [SymbolId; 2],
}

/// Parses a file, and marks where the bytes of each statement start and end.
pub fn parse_for_listing(
    machine: &Machine,
    macros: Option<Macros>,
    file: &str,
    text: &[u8],
) -> Result<(Unit, Vec<Span>), Vec<Diagnostic>> {
    let mut builder = Builder::new(machine, macros, Unit::default());
    builder.spans = Some(Vec::new());
    parse_into(&mut builder, file, 1, text);
    let spans = builder.spans.take().unwrap_or_default();
    Ok((builder.finish()?, spans))
}

/// The same unit, with each `Item::Text` parsed in its place.
pub fn parse_inline(machine: &Machine, unit: &Unit) -> Result<Unit, Vec<Diagnostic>> {
    let mut unit = unit.clone();
    let chunks = std::mem::take(&mut unit.chunks);
    let mut builder = Builder::new(machine, macros(machine).map_err(|error| vec![error])?, unit);
    for mut chunk in chunks {
        let items = std::mem::take(&mut chunk.items);
        let own = builder.open(chunk);
        for item in items {
            builder.current = own;
            match item {
                Item::Text { text, file, line } => {
                    let file =
                        builder.unit.files.get(file as usize).map_or("inline assembly".into(), String::clone);
                    parse_into(&mut builder, &file, line, &text);
                }
                Item::Macro { .. } => {}
                _ => builder.push(item),
            }
        }
    }
    builder.finish()
}

fn parse_into(builder: &mut Builder, file: &str, first_line: u32, text: &[u8]) {
    let written = &match tilecc_diagnostics::text(file, text) {
        Ok(written) => written,
        Err(error) => return builder.errors.push(error),
    }[..];
    let expansion = match builder.macros.as_ref().map(|macros| macros.expand_file(file, written)).transpose()
    {
        Ok(expansion) => expansion,
        Err(error) => return builder.errors.push(error),
    };
    let (text, lines) =
        expansion.as_ref().map_or((written, &[][..]), |done| (&done.text[..], &done.lines[..]));
    let source = Source { file, first_line, written, lines };
    match builder.machine.assembly.style {
        Style::Operands => operand_parser::parse(builder, &source, text),
        Style::Stack => stack_parser::parse(builder, &source, &String::from_utf8_lossy(text)),
    }
}

pub fn print(machine: &Machine, unit: &Unit) -> Vec<u8> {
    match machine.assembly.style {
        Style::Operands => operand_printer::print(machine, unit),
        Style::Stack => stack_printer::print(machine, unit),
    }
}
