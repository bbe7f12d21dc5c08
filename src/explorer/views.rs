//! What a pane of the page shows, as JSON. `page/api.js` has the types.

use super::worker::Work;
use crate::driver::Drawing;
use crate::failure::Failure;
use serde_json::{Value, json};
use similar::{Algorithm, ChangeTag, DiffOp};
use std::sync::{Arc, Mutex, PoisonError};
use tilecc_codegen::{CoverStep, CoveredTree, Offer};
use tilecc_graphs::Graph;
use tilecc_ir::{Listing, Module, Row};
use tilecc_opt::Observer;
use tilecc_syntax::{Item, Section, Unit};

/// Past these a page is too slow to be of use.
const MOST_ROWS: usize = 10_000;
const MOST_TREES: usize = 300;
const MOST_BLOCKS: usize = 400;
/// Stands for a line record while the assembly is printed.
const MARK: char = '\u{1}';

/// A line of a listing.
#[derive(Clone, Default, serde::Serialize)]
struct Line {
    text: String,
    /// The source's line, or 0.
    line: u32,
    remark: String,
    /// `+`, `-` or nothing.
    change: &'static str,
}

pub fn view(work: &mut Work) -> Result<Value, Failure> {
    let (job, module) = (work.job, work.lower()?);
    let own =
        |symbol: &tilecc_ir::Symbol| work.own_line(module.file_of(symbol.location), symbol.location.line);
    let mut functions: Vec<_> = module
        .functions()
        .map(|(id, _)| (own(&module.symbols[id]), module.symbols[id].name.clone()))
        .collect();
    functions.retain(|function| function.0 != 0);
    functions.sort();
    functions.dedup();
    let chosen = functions.iter().find(|function| function.1 == job.function).or(functions.first());
    let name = chosen.map_or(String::new(), |function| function.1.clone());
    let own_file = module.files.iter().position(|file| work.own_line(file, 1) != 0).map(|index| index as u32);

    let changes = (job.view == "passes").then(|| follow_passes(work, &module, &name, own_file));
    // The back end takes most of the time, so it runs once at most.
    let is_in_back_end = ["tiles", "legal", "trees", "alloc"].contains(&&*job.view);
    let may_vanish = module.find(&name).is_none();
    let host = match may_vanish && (is_in_back_end || job.view == "graph") {
        true => host_of(&work.draft.optimize(module.clone())?, &name),
        false => None,
    };
    work.draft.optimizer().dump_function = Some(host.clone().unwrap_or(name.clone()));
    match &job.view[..] {
        "graph" => work.draft.draw(Drawing::ControlFlow),
        "tiles" => work.draft.draw(Drawing::Cover),
        stage @ ("ast" | "legal" | "trees" | "alloc") => work.draft.optimizer().dumps.push(stage.into()),
        _ => {}
    }
    let unit = match &job.view[..] {
        "ast" => {
            work.draft.log.warnings.clear();
            work.lower().map(|_| None)?
        }
        "passes" | "graph" => work.draft.optimize(module).map(|_| None)?,
        _ => Some(work.draft.unit(module)?),
    };
    let bytes = unit.as_ref().map_or(Ok(None), |unit| code_bytes(work, unit))?;
    let mut result = json!({ "functions": functions, "function": name, "host": host, "ownFile": own_file, "bytes": bytes });
    let log = &work.draft.log;
    let (key, value) = match &job.view[..] {
        _ if let Some(changes) = changes => {
            ("passes", passes(&changes.lock().unwrap_or_else(PoisonError::into_inner), job.step))
        }
        "assembly" if let Some(unit) = unit => ("lines", json!(assembly(work, unit, own_file))),
        "graph" if log.graphs.iter().any(|graph| graph.size() > MOST_BLOCKS) => (
            "excuse",
            format!("This function has more than {MOST_BLOCKS} blocks. `--svg=cfg` draws it.").into(),
        ),
        "graph" if !log.graphs.is_empty() => ("svg", tilecc_graphs::svg(&log.graphs, false).into()),
        "tiles" if let Some(cover) = log.covers.first() => {
            let trees = log.covers.iter().flat_map(|cover| &cover.trees);
            let shown: Vec<_> = trees.clone().take(MOST_TREES).map(|tree| tiles(work, tree)).collect();
            (
                "cover",
                json!({ "file": cover.description, "omitted": trees.count() - shown.len(), "trees": shown }),
            )
        }
        _ if !log.dumps.is_empty() => (
            "lines",
            json!(capped(
                log.dumps.lines().map(|text| Line { text: text.into(), ..Line::default() }).collect()
            )),
        ),
        _ if name.is_empty() => ("excuse", "There is no function to show.".into()),
        _ => (
            "excuse",
            format!("`{name}` has no code left: it is not used, or all that it does has been worked out.")
                .into(),
        ),
    };
    result[key] = value;
    Ok(result)
}

/// A function that another was inlined into, if that one has no code of its own.
fn host_of(module: &Module, name: &str) -> Option<String> {
    let is_named = |id: tilecc_ir::SymbolId| module.symbols[id].name == name;
    let hosts = |function: &tilecc_ir::Function| {
        function.origins.iter().flat_map(|origins| &origins.inlined).any(|call| is_named(call.callee))
    };
    let is_gone = !module.functions().any(|(id, _)| is_named(id));
    let (host, _) = module.functions().find(|(_, function)| is_gone && hosts(function))?;
    Some(module.symbols[host].name.clone())
}

/// Assembling also finds the faults in inline assembly.
fn code_bytes(work: &Work, unit: &Unit) -> Result<Option<u64>, Failure> {
    let object = tilecc_assembler::assemble(work.draft.machine, &work.path.to_string_lossy(), unit)?;
    let image = tilecc_linker::link_alone(work.draft.machine, object);
    Ok(image.ok().map(|image| image.part(Section::Code).size))
}

fn capped(mut lines: Vec<Line>) -> Vec<Line> {
    if lines.len() > MOST_ROWS {
        let remark = format!("and {} more lines", lines.split_off(MOST_ROWS).len());
        lines.push(Line { remark, ..Line::default() });
    }
    lines
}

fn assembly(work: &Work, mut unit: Unit, own_file: Option<u32>) -> Vec<Line> {
    unit.notes = None;
    unit.files.clear();
    for chunk in &mut unit.chunks {
        let mut shown = None;
        chunk.items.retain_mut(|item| {
            let Item::Line { file, line, .. } = *item else { return true };
            let line = if Some(file) == own_file { line } else { 0 };
            *item = Item::Comment(format!("{MARK}{line}"));
            shown.replace(line) != Some(line)
        });
    }
    let (printed, mut lines, mut line) = (tilecc_syntax::print(work.draft.machine, &unit), Vec::new(), 0);
    for text in String::from_utf8_lossy(&printed).trim_start_matches('\n').lines() {
        match text.split_once(MARK).and_then(|parts| parts.1.parse().ok()) {
            Some(number) => line = number,
            // What only tells the linker where functions and variables start is left out.
            None if ["#:", ".chunk", ".text", ".globl", ".global", ".cseg", "EXPORT "]
                .iter()
                .any(|word| text.trim_start().starts_with(word)) => {}
            None => {
                line = if text.is_empty() { 0 } else { line };
                let text = match text.split_once('\t').and_then(|parts| parts.1.split_once('\t')) {
                    Some((mnemonic, operands)) => format!("    {mnemonic:10} {operands}"),
                    None => text.split("  #: ").next().unwrap_or_default().replace('\t', "    "),
                };
                lines.push(Line {
                    line: if text.starts_with(' ') { line } else { 0 },
                    text,
                    ..Line::default()
                });
            }
        }
    }
    capped(lines)
}

type Changes = Arc<Mutex<Vec<(String, Vec<Line>)>>>;

/// The function as the front end left it, to which each pass that changes it will add its version.
fn follow_passes(work: &mut Work, module: &Module, name: &str, own_file: Option<u32>) -> Changes {
    let first = module.functions().find(|entry| module.symbols[entry.0].name == name);
    let first = first.map(|(id, function)| (&module.symbols[id], function));
    let version = move |module: &Module, symbol: &tilecc_ir::Symbol, function: &tilecc_ir::Function| {
        listing(&symbol.name, &Listing::new(module, symbol, function), own_file)
    };
    let changes: Changes = Arc::new(Mutex::new(Vec::from_iter(
        first.map(|(symbol, function)| ("front end".into(), version(module, symbol, function))),
    )));
    // Mini-Python makes several functions of one name, one for each set of types. This is the first.
    let (own, wanted) = (
        changes.clone(),
        module.functions().map(|entry| entry.0).find(|&id| module.symbols[id].name == name),
    );
    work.draft.optimizer().observer = Some(Observer(Arc::new(move |pass, module, symbol, function| {
        if wanted.is_some_and(|id| std::ptr::eq(symbol, &module.symbols[id])) {
            own.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push((pass.into(), version(module, symbol, function)));
        }
    })));
    changes
}

fn listing(name: &str, listing: &Listing, own_file: Option<u32>) -> Vec<Line> {
    let row = |row: &Row| Line {
        text: format!("    {}", row.brief()),
        line: if Some(row.location.file) == own_file { row.location.line } else { 0 },
        remark: row.names.join(", "),
        change: "",
    };
    let mut lines = vec![Line { text: format!("function @{name}{}", listing.head), ..Line::default() }];
    lines.extend(listing.slots.iter().map(row));
    for block in &listing.blocks {
        let depth = if block.depth == 0 { String::new() } else { format!("loop depth {}; ", block.depth) };
        lines.push(Line {
            text: format!("{}:", block.block),
            remark: depth + &block.liveness(),
            ..Line::default()
        });
        lines.extend(block.rows.iter().map(row));
    }
    lines
}

/// Values, blocks and slots are often numbered afresh, which is no change.
fn without_numbers(line: &Line) -> String {
    let mut text = String::new();
    for word in line.text.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
        let rest = word
            .strip_prefix(['v', 'b', 's'])
            .map(|rest| rest.trim_start_matches(|digit: char| digit.is_ascii_digit()));
        text += rest.filter(|rest| rest.len() <= 1 && rest.len() + 1 < word.len()).unwrap_or(word);
    }
    text + &line.line.to_string()
}

fn passes(versions: &[(String, Vec<Line>)], step: usize) -> Value {
    let (mut steps, mut lines) = (Vec::new(), Vec::new());
    let step = step.min(versions.len().saturating_sub(1));
    for (index, (pass, new)) in versions.iter().enumerate() {
        let old = &versions[index.saturating_sub(1)].1;
        let keys =
            |key: fn(&Line) -> String| [old, new].map(|lines| lines.iter().map(key).collect::<Vec<_>>());
        // A pass may have changed nothing but operands.
        let [old_keys, keys] = Some(keys(without_numbers))
            .filter(|keys| keys[0] != keys[1])
            .unwrap_or_else(|| keys(|line| line.text.clone()));
        let (mut added, mut removed) = (0, 0);
        let edits: Vec<DiffOp> = similar::capture_diff_slices(Algorithm::Myers, &old_keys, &keys);
        for change in edits.iter().flat_map(|edit| edit.iter_changes(&old_keys, &keys)) {
            let line =
                change.new_index().map_or_else(|| &old[change.old_index().unwrap_or(0)], |index| &new[index]);
            let (change, count) = match change.tag() {
                ChangeTag::Insert => ("+", &mut added),
                ChangeTag::Delete => ("-", &mut removed),
                ChangeTag::Equal => ("", &mut 0),
            };
            *count += 1;
            lines.extend((index == step).then(|| Line { change, ..line.clone() }));
        }
        steps.push(json!({ "pass": pass, "added": added, "removed": removed }));
    }
    json!({ "steps": steps, "step": step, "lines": capped(lines) })
}

fn tiles(work: &Work, tree: &CoveredTree) -> Value {
    let offer = |offer: &Offer| json!({ "text": offer.text, "line": offer.line, "total": offer.total });
    let step = |step: &CoverStep| {
        let rivals: Vec<_> = step.rivals.iter().map(offer).collect();
        json!({ "rule": offer(&step.rule), "cost": step.cost, "isDrawn": !step.nodes.is_empty(), "rivals": rivals, "instructions": step.instructions })
    };
    json!({
        "labels": tree.labels,
        "line": work.own_line(&tree.file, tree.line),
        "svg": (!tree.nodes.is_empty()).then(|| tilecc_graphs::svg(&[Graph::tiles(tree)], false)),
        "steps": tree.steps.iter().map(step).collect::<Vec<_>>(),
    })
}
