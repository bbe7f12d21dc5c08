//! The covers of a function's trees, for people who ask why the code is as it is.
//!
//! Placers try several ways, and the layout keeps one sense of each branch. So trees and rules are only listed
//! while code is written, and a comment with the entry's number goes among the instructions. Those that reach
//! the final code are the cover.

use crate::code::Emitter;
use crate::select::{Derivation, Operand, TileId};
use crate::trees::{Body, Tree};
use std::fmt::{Display, Formatter, Result};
use tilecc_ir::{EntityRef, Location, Module};
use tilecc_machine::grammar::{Kind, Nonterminal, Operator, Rule};
use tilecc_syntax::{Item, Value};

const MOST_RIVALS: usize = 3;
/// A comment that starts so holds the number of an entry, or the line of a peephole rule.
const ENTRY: char = '\0';
const PEEPHOLE: char = '\u{1}';

pub struct Cover {
    pub function: String,
    /// The file that the rules' lines are in.
    pub description: &'static str,
    pub trees: Vec<CoveredTree>,
}

/// A tree, and all the code from its first instruction to the next tree's.
#[derive(Clone, Default)]
pub struct CoveredTree {
    pub labels: Vec<String>,
    pub file: String,
    pub line: u32,
    /// The root is first. There are none where the code only manages the stack.
    pub nodes: Vec<CoverNode>,
    pub steps: Vec<CoverStep>,
}

#[derive(Clone)]
pub struct CoverNode {
    pub label: String,
    pub children: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct CoverStep {
    pub rule: Offer,
    /// The cost of the rule alone.
    pub cost: u32,
    /// The nodes of its pattern, the top one first. A chain rule has only the node whose value it moves.
    pub nodes: Vec<usize>,
    pub is_chain: bool,
    /// The best that each other line of the description has to offer, the cheapest first.
    pub rivals: Vec<Offer>,
    pub instructions: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Offer {
    pub text: &'static str,
    pub line: u32,
    /// With the cheapest code for its operands.
    pub total: u32,
}

#[derive(Clone)]
enum Entry {
    Tree(Vec<CoverNode>),
    /// With the entry of the tree that its nodes are in.
    Step(CoverStep, usize),
}

#[derive(Default)]
pub struct Explainer {
    entries: Vec<Entry>,
    /// The entry of the latest tree, and the tile of each of its nodes.
    tree: usize,
    tiles: Vec<TileId>,
}

pub fn peephole_remark(line: u32) -> Item {
    Item::Comment(format!("{PEEPHOLE}{line}"))
}

impl Explainer {
    fn add(&mut self, entry: Entry) -> Item {
        self.entries.push(entry);
        Item::Comment(format!("{ENTRY}{}", self.entries.len() - 1))
    }
}

impl Emitter<'_> {
    /// Comes before the code of a tree.
    pub fn explain_tree(&mut self, body: Option<&Body>, tile: TileId) -> Option<Item> {
        self.explainer.as_ref()?;
        let (mut tiles, mut nodes) = (vec![tile], Vec::new());
        while let Some(&id) = tiles.get(nodes.len()) {
            let data = self.selector.tile(id);
            let first = tiles.len();
            tiles.extend(&data.children[..data.arity.into()]);
            nodes.push(CoverNode { label: self.label(body, id), children: (first..tiles.len()).collect() });
        }
        let explainer = self.explainer.as_mut()?;
        (explainer.tree, explainer.tiles) = (explainer.entries.len(), tiles);
        Some(explainer.add(Entry::Tree(nodes)))
    }

    /// Comes before the instructions of the rule that yields `tile` as `result`.
    pub fn explain_rule(
        &mut self,
        rule: &Rule,
        (tile, result, keep): (TileId, Nonterminal, u8),
        is_in_tree: bool,
    ) -> Option<Item> {
        self.explainer.as_ref().filter(|_| rule.line != 0)?;
        let offer = |rule: &Rule, total| Offer { text: rule.text, line: rule.line, total };
        let mut rivals = self.selector.offers(tile, result, keep);
        rivals.retain(|rival| rival.0.line != 0 && rival.0.line != rule.line);
        rivals.sort_by_key(|rival| rival.1);
        let mut seen = rustc_hash::FxHashSet::default();
        rivals.retain(|rival| seen.insert(rival.0.line));
        let (pattern, explainer) = (self.selector.pattern(tile, result, keep), self.explainer.as_ref()?);
        let node = |tile: &TileId| explainer.tiles.iter().position(|other| is_in_tree && other == tile);
        let step = CoverStep {
            rule: offer(rule, self.selector.cost(tile, result, keep)?),
            cost: rule.cost(self.selector.goal)?,
            nodes: pattern.iter().filter_map(node).collect(),
            is_chain: matches!(self.selector.choice(tile, result, keep)?.derivation, Derivation::Chain(_)),
            rivals: rivals.iter().take(MOST_RIVALS).map(|rival| offer(rival.0, rival.1)).collect(),
            instructions: Vec::new(),
        };
        let entry = Entry::Step(step, explainer.tree);
        Some(self.explainer.as_mut()?.add(entry))
    }

    fn label(&self, body: Option<&Body>, id: TileId) -> String {
        let (tile, grammar) = (self.selector.tile(id), self.selector.grammar);
        let reads = self.selector.reads(id);
        let accumulator = grammar.holding(Kind::Accumulator, tile.size).map(|id| grammar.nonterminal(id));
        match (tile.operator, tile.operand) {
            (Some(Operator::Constant), Operand::Value(value)) => value.addend.to_string(),
            (Some(Operator::Both), _) => "(to, from)".into(),
            (Some(operator), Operand::Value(value)) => {
                format!("{}[{}]", operator.spell(0), self.spell(value))
            }
            (Some(operator), _) => operator.spell(if operator >= Operator::Jump { 0 } else { tile.size }),
            _ if let Some(held) = { accumulator }.find(|data| data.holds == reads) => held.name.into(),
            (_, Operand::Register(register)) => {
                self.target.convention.bank[usize::from(register)].name.into()
            }
            (_, Operand::Slot { offset, .. }) => format!("slot[{offset}]"),
            (_, Operand::Late(tree)) if let Some(body) = body => {
                body.spell(Tree::new(tree as usize), &|address| self.spell(address))
            }
            _ => "top".into(),
        }
    }

    fn spell(&self, value: Value) -> String {
        match value.plus {
            plus if plus == crate::code::TARGET.plus => "target".into(),
            Some(label) if label.0 >= self.names.first_label() => {
                let offset = if value.addend == 0 { String::new() } else { format!("{:+}", value.addend) };
                format!("L{}{offset}", label.0 - self.names.first_label())
            }
            _ => self.names.spell(value),
        }
    }

    /// Reads the cover off the final code, and takes its comments out of that.
    pub fn cover(&mut self, items: &mut Vec<Item>, module: &Module, function: &str) -> Option<Cover> {
        let entries = self.explainer.take()?.entries;
        let (mut trees, mut labels) = (vec![CoveredTree::default()], Vec::new());
        let (mut location, mut current) = (Location::default(), None);
        for item in items.iter() {
            let number = |text: &str| text.strip_prefix(ENTRY)?.parse::<usize>().ok();
            let mut step = None;
            match item {
                &Item::Line { file, line, .. } => location = Location::new(file, line),
                Item::Label(label) => labels.push(self.spell(Value::symbol(*label, 0))),
                Item::Comment(text) => match number(text).map(|number| &entries[number]) {
                    Some(Entry::Tree(nodes)) => {
                        current = number(text);
                        trees.push(CoveredTree { nodes: nodes.clone(), ..Default::default() })
                    }
                    Some(Entry::Step(own, tree)) => {
                        // Blocks that end alike share the ending, which may start within a tree.
                        if let Entry::Tree(nodes) = &entries[*tree]
                            && !own.nodes.is_empty()
                            && current.replace(*tree) != Some(*tree)
                        {
                            trees.push(CoveredTree { nodes: nodes.clone(), ..Default::default() })
                        }
                        step = Some(own.clone())
                    }
                    None => {
                        let line = text.strip_prefix(PEEPHOLE).and_then(|line| line.parse().ok());
                        let rule = line.map(|line| Offer { text: "peephole", line, total: 0 });
                        step = rule.map(|rule| CoverStep { rule, ..CoverStep::default() });
                    }
                },
                _ => {}
            }
            // A label within a template stays among its instructions.
            let is_apart = step.as_ref().is_some_and(|step| step.nodes.is_empty());
            if is_apart && !labels.is_empty() && !trees.last()?.steps.is_empty() {
                current = None;
                trees.push(CoveredTree::default());
            }
            let tree = trees.last_mut()?;
            let text = match item {
                Item::Instruction(instruction) => Some(self.instruction_text(instruction)),
                Item::Text { text, .. } => {
                    let rule = Offer { text: "inline assembly", ..Offer::default() };
                    step = Some(CoverStep { rule, ..CoverStep::default() });
                    Some(String::from_utf8_lossy(text).replace('\0', ""))
                }
                _ => None,
            };
            if step.is_some() || text.is_some() {
                match tree.steps.last_mut() {
                    Some(last) => last.instructions.extend(labels.drain(..).map(|label| label + ":")),
                    None => tree.labels.append(&mut labels),
                }
            }
            tree.steps.extend(step);
            if tree.steps.iter().all(|step| step.instructions.is_empty()) {
                (tree.file, tree.line) = (module.file_of(location).into(), location.line);
            }
            if let (Some(text), Some(last)) = (text, tree.steps.last_mut()) {
                last.instructions.push(text);
                if last.nodes.first() == Some(&0) {
                    (tree.file, tree.line) = (module.file_of(location).into(), location.line);
                }
            }
        }
        items.retain(|item| !matches!(item, Item::Comment(_)));
        trees.retain(|tree| !tree.steps.is_empty());
        let description = self.target.machine.files.first().map_or("", |file| file.0);
        Some(Cover { function: function.into(), description, trees })
    }

    fn instruction_text(&self, instruction: &tilecc_syntax::Instruction) -> String {
        let (mut text, operands) = (String::new(), &instruction.operands);
        let number = |index: usize, out: &mut String| *out += &self.spell(operands[index]);
        let isa = &self.target.machine.isa;
        tilecc_syntax::write_instruction(
            isa,
            instruction.operation,
            |index| operands[index].addend,
            number,
            &mut text,
        );
        text.replace('\t', " ")
    }
}

impl CoveredTree {
    /// A node and all below it, as rules write trees.
    pub fn spell(&self, node: usize) -> String {
        let Some(CoverNode { label, children }) = self.nodes.get(node) else { return String::new() };
        let children: Vec<_> = children.iter().map(|&child| self.spell(child)).collect();
        if children.is_empty() { label.clone() } else { format!("{label}({})", children.join(", ")) }
    }
}

impl Display for Cover {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "; cover of {}", self.function)?;
        let file = self.description;
        for tree in &self.trees {
            tree.labels.iter().try_for_each(|label| writeln!(out, "{label}:"))?;
            if !tree.nodes.is_empty() {
                let place =
                    if tree.line == 0 { String::new() } else { format!("{}:{}  ", tree.file, tree.line) };
                writeln!(out, "{place}{}", tree.spell(0))?;
            }
            for CoverStep { rule, cost, rivals, instructions, .. } in &tree.steps {
                match rule {
                    Offer { line: 0, text, .. } => writeln!(out, "    {text}"),
                    Offer { total: 0, text, line } => writeln!(out, "    {text:44} {file}:{line}"),
                    Offer { text, line, total } => {
                        writeln!(out, "    {text:44} {file}:{line}, cost {cost}, {total} in all")
                    }
                }?;
                for Offer { text, line, total } in rivals {
                    writeln!(out, "      beat {text:37} {file}:{line}, {total} in all")?;
                }
                instructions.iter().try_for_each(|text| writeln!(out, "            {text}"))?;
            }
        }
        writeln!(out)
    }
}
