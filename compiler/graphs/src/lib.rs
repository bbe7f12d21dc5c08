//! The compiler's graphs: control flow, calls and covers, as Graphviz text or as SVG.
//!
//! Invariant: nodes are listed so that an edge to an earlier one, or to its own, closes a cycle.

mod dot;
mod layout;
mod svg;

pub use dot::dot;
pub use svg::{STYLE, svg};

use tilecc_codegen::{Cover, CoveredTree};
use tilecc_ir::{Block, EntityRef, Function, Inst, Listing, Module, SecondaryMap, SymbolId, Terminator};

/// Fills for tiles. The style sheet has the same ones.
const COLOURS: [&str; 8] =
    ["#bfdbfe", "#fde68a", "#bbf7d0", "#fbcfe8", "#ddd6fe", "#fed7aa", "#a5f3fc", "#d9f99d"];
const LONGEST_ROW: usize = 72;

#[derive(Default)]
pub struct Graph {
    pub title: String,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Default)]
struct Node {
    /// The first is its name.
    rows: Vec<Row>,
    /// Nodes that one rule covers have the number of its step.
    tile: Option<usize>,
}

#[derive(Default)]
struct Row {
    text: String,
    is_remark: bool,
    /// The file's number and the line that it comes from.
    source: (u32, u32),
}

#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    kind: EdgeKind,
}

#[derive(Clone, Copy, PartialEq)]
enum EdgeKind {
    Plain,
    Taken,
    NotTaken,
    /// From a function to one whose address it takes.
    Mention,
    Operand,
}

impl Row {
    fn new(text: &str, is_remark: bool) -> Row {
        let text = match text.char_indices().nth(LONGEST_ROW) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.into(),
        };
        Row { text, is_remark, source: (0, 0) }
    }
}

impl Graph {
    pub fn control_flow(name: &str, function: &Function, listing: &Listing) -> Graph {
        let mut numbers = SecondaryMap::<Block, usize>::new();
        listing.blocks.iter().enumerate().for_each(|(number, block)| numbers[block.block] = number);
        let mut graph = Graph { title: name.into(), ..Graph::default() };
        for (from, block) in listing.blocks.iter().enumerate() {
            let depth =
                if block.depth == 0 { String::new() } else { format!("  loop depth {}", block.depth) };
            let row = |row: &tilecc_ir::Row| Row {
                source: (row.location.file, row.location.line),
                ..Row::new(&row.brief(), false)
            };
            let head = Row::new(&format!("{}{depth}", block.block), false);
            graph.nodes.push(Node {
                rows: [head].into_iter().chain(block.rows.iter().map(row)).collect(),
                tile: None,
            });
            let kind = |to: Block| match function[block.block].terminator {
                Terminator::Branch { then, .. } if then == to => EdgeKind::Taken,
                Terminator::Branch { .. } => EdgeKind::NotTaken,
                _ => EdgeKind::Plain,
            };
            graph.edges.extend(block.successors.iter().map(|&to| Edge {
                from,
                to: numbers[to],
                kind: kind(to),
            }));
        }
        graph
    }

    /// The calls of the functions that dumps show.
    pub fn calls(module: &Module, only: Option<&str>) -> Graph {
        let is_shown = |id: SymbolId| module.shows(&module.symbols[id], only);
        let mut targets = SecondaryMap::<SymbolId, Vec<(SymbolId, bool)>>::new();
        for (id, function) in module.functions().filter(|entry| is_shown(entry.0)) {
            for value in function.blocks.values().flat_map(|block| &block.insts) {
                let Inst::Call(call) = &function[*value] else { continue };
                targets[id].extend(function.direct_callee(call).map(|callee| (callee, false)));
            }
            module.symbols[id].for_each_reference(|other| {
                targets[id].extend(module.symbols[other].function().map(|_| (other, true)))
            });
            targets[id].sort_unstable();
            targets[id].dedup_by_key(|target| target.0);
        }
        let (mut order, mut is_seen) = (Vec::new(), vec![false; module.symbols.len()]);
        let roots = module.find("main").into_iter().chain(module.functions().map(|entry| entry.0));
        for root in roots.filter(|&id| is_shown(id)) {
            let mut path =
                Vec::from_iter((!std::mem::replace(&mut is_seen[root.index()], true)).then_some((root, 0)));
            while let Some((id, next)) = path.pop() {
                let Some(&(target, _)) = targets[id].get(next) else {
                    order.push(id);
                    continue;
                };
                path.push((id, next + 1));
                path.extend((!std::mem::replace(&mut is_seen[target.index()], true)).then_some((target, 0)));
            }
        }
        order.reverse();
        let mut numbers = SecondaryMap::<SymbolId, usize>::new();
        order.iter().enumerate().for_each(|(number, &id)| numbers[id] = number);
        let mut graph = Graph { title: "calls".into(), ..Graph::default() };
        for (from, &id) in order.iter().enumerate() {
            graph.nodes.push(Node { rows: vec![Row::new(&module.symbols[id].name, false)], tile: None });
            let kind = |is_mention| if is_mention { EdgeKind::Mention } else { EdgeKind::Plain };
            graph.edges.extend(targets[id].iter().map(|target| Edge {
                from,
                to: numbers[target.0],
                kind: kind(target.1),
            }));
        }
        graph
    }

    /// One graph for each tree, with its rules and instructions in the nodes.
    pub fn covers(cover: &Cover) -> impl Iterator<Item = Graph> {
        cover.trees.iter().filter(|tree| !tree.nodes.is_empty()).map(|tree| {
            let mut graph = Graph::tiles(tree);
            graph.title = format!("{}, {}:{}", cover.function, tree.file, tree.line);
            for step in &tree.steps {
                let Some(&node) = step.nodes.first() else { continue };
                let rule = format!(
                    "{}  ({}:{}, cost {})",
                    step.rule.text, cover.description, step.rule.line, step.cost
                );
                let instructions = step.instructions.iter().map(|text| Row::new(&format!("  {text}"), false));
                graph.nodes[node].rows.extend([Row::new(&rule, true)].into_iter().chain(instructions));
            }
            graph
        })
    }

    /// A tree's operators, each in the tile of the rule that matches it.
    pub fn tiles(tree: &CoveredTree) -> Graph {
        let mut graph = Graph::default();
        for (from, node) in tree.nodes.iter().enumerate() {
            graph.nodes.push(Node { rows: vec![Row::new(&node.label, false)], tile: None });
            graph.edges.extend(node.children.iter().map(|&to| Edge { from, to, kind: EdgeKind::Operand }));
        }
        for (tile, step) in tree.steps.iter().enumerate() {
            step.nodes.iter().for_each(|&node| _ = graph.nodes[node].tile.get_or_insert(tile));
        }
        graph
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    fn is_within_tile(&self, edge: &Edge) -> Option<usize> {
        self.nodes[edge.from].tile.filter(|&tile| self.nodes[edge.to].tile == Some(tile))
    }
}
