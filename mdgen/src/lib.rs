//! Turns a machine description into the tables of a `Machine`.
//!
//! A description is Markdown. The first word after a block's opening fence says what the block holds;
//! prose, and blocks of any other kind, are for people. The tables are leaked, to live as long as baked ones.

mod compiler;
mod declarations;
mod forms;
mod instructions;
mod lower;
mod parse;
pub mod source;

use declarations::{Declarations, ENVIRONMENTS};
use parse::{Node, Result, Rule};
use source::{Block, Expander, Line};
use std::hash::{Hash, Hasher};
use std::path::Path;
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_machine::bake::{leak, leak_str};
use tilecc_machine::{Environment, Machine, Member};

/// Reads a description, and the files that it names, from disk.
pub fn load(path: &Path) -> Result<&'static Machine> {
    let name = path.to_string_lossy();
    let text =
        std::fs::read(path).map_err(|error| Diagnostic::error(format!("cannot read {name}: {error}")))?;
    build(&name, &text, &|sibling| std::fs::read(path.with_file_name(sibling)))
}

/// Builds a machine again from its `Machine::files`.
pub fn rebuild(files: &[(String, String)]) -> Result<&'static Machine> {
    let (name, text) = files.first().ok_or_else(|| Diagnostic::error("the description is missing"))?;
    build(name, text.as_bytes(), &|sibling| {
        let found = files.iter().find(|file| file.0 == sibling).ok_or(std::io::ErrorKind::NotFound)?;
        Ok(found.1.clone().into_bytes())
    })
}

/// `read` gives the files that the description names, by their paths from its folder.
pub fn build(
    file: &str,
    bytes: &[u8],
    read: &dyn Fn(&str) -> std::io::Result<Vec<u8>>,
) -> Result<&'static Machine> {
    let (file, text) = (leak_str(file), clean(file, bytes)?);
    let blocks = source::blocks(file, text)?;
    let mut expander = Expander::default();
    let mut lines: Vec<(&str, Line)> = Vec::new();
    let mut members = Vec::new();
    for block in &blocks {
        match block.info[..] {
            [kind @ ("machine" | "instructions" | "abi" | "rules"), ..] => {
                lines.extend(expander.expand(file, block)?.into_iter().map(|line| (kind, line)));
            }
            ["asm" | "c" | "h", _, ..] => members.push(member(file, block)?),
            _ => {}
        }
    }

    let mut declared = Declarations::default();
    let mut instruction_lines = Vec::new();
    for (kind, line) in &lines {
        let node = match *kind {
            "machine" => parse::parse(Rule::machine_line, line)?,
            "instructions" => parse::parse(Rule::instructions_line, line)?,
            _ => continue,
        };
        match node.rule() {
            Rule::instruction | Rule::pseudo => instruction_lines.push(node),
            _ => declared.declare(&node)?,
        }
    }
    let lacks =
        |statement: &str| Diagnostic::error(format!("{file} needs `{statement}` in a `machine` block"));
    if let Some(statement) = declared.missing() {
        return Err(lacks(statement));
    }

    let mut files = vec![(file.rsplit(['/', '\\']).next().unwrap_or(file), text)];
    let mut include = |path: &Node| -> Result<_> {
        let bytes =
            read(path.text()).map_err(|error| path.error(format!("cannot read this file: {error}")))?;
        files.push((leak_str(path.text()), clean(path.text(), &bytes)?));
        Ok(files[files.len() - 1])
    };
    let macros = declared.macros.as_ref().map(&mut include).transpose()?;
    for (path, environment) in &declared.members {
        let (file, source) = include(path)?;
        let name = file.rsplit('/').next().unwrap_or(file);
        members.push(Member { name, environment: *environment, source, file, line: 1 });
    }
    let mut hasher = rustc_hash::FxHasher::default();
    files.iter().for_each(|file| file.1.hash(&mut hasher));

    let mut machine = Machine {
        name: declared.name.unwrap_or_default(),
        built_in: false,
        digest: hasher.finish(),
        files: leak(files),
        layout: declared.layout().map_err(|statement| lacks(&statement))?,
        bare_macros: declared.macros_for(Environment::Bare),
        isa: instructions::build(&declared, &instruction_lines)?,
        system: declared.system()?,
        assembly: declared.assembly(macros),
        convention: Default::default(),
        grammar: Default::default(),
        members: leak(members),
    };
    let [abi, rules] = ["abi", "rules"].map(|wanted| {
        lines.iter().filter(|line| line.0 == wanted).map(|line| line.1.clone()).collect::<Vec<_>>()
    });
    (machine.convention, machine.grammar) =
        compiler::build(&machine.isa, &machine.layout, &machine.assembly, &abi, &rules)?;
    Ok(Box::leak(Box::new(machine)))
}

/// The text of a file, whatever its line ends and with no byte-order mark.
fn clean(file: &str, bytes: &[u8]) -> Result<&'static str> {
    Ok(leak_str(&String::from_utf8_lossy(&tilecc_diagnostics::text(file, bytes)?)))
}

/// A block that opens with `asm NAME`, `c NAME` or `h NAME`, and perhaps an environment.
fn member(file: &'static str, block: &Block) -> Result<Member> {
    let environment = match block.info[2..] {
        [] => Some(None),
        [word] => ENVIRONMENTS.iter().find(|choice| choice.0 == word).map(|choice| Some(choice.1)),
        _ => None,
    };
    let environment = environment.ok_or_else(|| {
        let place = Place::line(file, block.fence, format!("```{}", block.info.join(" ")).as_bytes());
        Diagnostic::error("expected `hosted`, `bare` or nothing after the member's name").at(place)
    })?;
    let name =
        leak_str(&format!("{}.{}", block.info[1], if block.info[0] == "asm" { "s" } else { block.info[0] }));
    Ok(Member {
        name,
        environment,
        source: leak_str(&(block.lines.join("\n") + "\n")),
        file,
        line: block.fence + 1,
    })
}
