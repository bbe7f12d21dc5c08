//! Instructions in blocks that have no order yet: what the placers write and `layout` reads.
//!
//! Within a function, symbols are numbered as in the module, then as in `Grammar::symbols`, and then
//! come its own labels.

use crate::cover::Explainer;
use crate::notes::Marker;
use crate::select::{Holes, Selector, Tile, TileId};
use crate::target::Target;
use crate::trees::Variable;
use crate::unit::Names;
use tilecc_ir::Location;
use tilecc_machine::grammar::{Goal, Nonterminal, Operator, Rule, Step};
use tilecc_syntax::{Item, SymbolId, Value};

/// Stands for a branch's target until the layout has chosen its sense.
pub const TARGET: Value = Value { plus: Some(SymbolId(u32::MAX)), minus: None, addend: 0 };

pub struct Labels {
    pub next: u32,
}

#[derive(Default)]
pub struct Code {
    /// The first is the entry.
    pub blocks: Vec<CodeBlock>,
    /// How many of them come from the source; the others were added on edges.
    pub sourced: usize,
}

#[derive(Clone, Default)]
pub struct CodeBlock {
    pub items: Vec<Item>,
    pub exit: CodeExit,
    /// The blocks that may follow, with how often they do.
    pub successors: Vec<(usize, f32)>,
    pub frequency: f32,
    pub for_size: bool,
}

#[derive(Clone, Default)]
pub enum CodeExit {
    /// The items end in a return, or control never gets past them.
    #[default]
    None,
    Jump,
    /// For each of the two successors, the code that goes there or else falls through, with its cost.
    Branch([Option<(Vec<Item>, u32)>; 2]),
    /// The items end in a jump through this table, of indexes into `successors`.
    Table(Value, Vec<usize>),
}

/// What both placers need to turn rules into items.
pub struct Emitter<'a> {
    pub target: Target,
    pub selector: &'a mut Selector,
    pub labels: Labels,
    pub names: &'a Names,
    /// Present if source lines are to be marked.
    pub marker: Option<Marker>,
    /// Present if the cover is to be shown.
    pub explainer: Option<Explainer>,
    /// Present if a placer is to say where it has put things: the start of each variable's line, and the text.
    pub allocation: Option<(Vec<(Variable, String)>, String)>,
}

/// Whether an item takes no room, and only says something of those that follow.
pub fn is_remark(item: &Item) -> bool {
    matches!(item, Item::Line { .. } | Item::Comment(_))
}

impl Labels {
    pub fn fresh(&mut self) -> Value {
        Value::symbol(SymbolId(self.reserve(1)), 0)
    }

    /// The first of `count` new labels.
    pub fn reserve(&mut self, count: u32) -> u32 {
        self.next += count;
        self.next - count
    }
}

impl CodeBlock {
    pub fn goal(&self) -> Goal {
        if self.for_size { Goal::Size } else { Goal::Speed }
    }
}

impl Code {
    /// Has `items` run on one edge of a block.
    pub fn add_to_edge(&mut self, from: usize, edge: usize, items: Vec<Item>) {
        let next = self.blocks.len();
        let source = &mut self.blocks[from];
        if matches!(source.exit, CodeExit::Jump) {
            source.items.extend(items);
        } else if !items.iter().all(is_remark) {
            let line = source.items.iter().rfind(|item| matches!(item, Item::Line { line: 1.., .. }));
            let items = line.cloned().into_iter().chain(items).collect();
            let (to, frequency) = source.successors[edge];
            source.successors[edge].0 = next;
            let for_size = source.for_size;
            self.blocks.push(CodeBlock {
                items,
                exit: CodeExit::Jump,
                successors: vec![(to, frequency)],
                frequency,
                for_size,
            });
        }
    }
}

impl Emitter<'_> {
    pub fn holes<'a>(
        &mut self,
        rule: &Rule,
        operands: &'a [Value],
        result: Value,
        target: Value,
    ) -> Holes<'a> {
        let labels = self.labels.reserve(rule.labels.into());
        Holes { operands, result, target, labels, symbols: self.names.first_template_symbol }
    }

    /// `None` for a step that pushes an operand.
    pub fn item(&self, step: &Step, holes: &Holes) -> Option<Item> {
        Some(match *step {
            Step::Instruction(ref template) => Item::Instruction(holes.instruction(template)),
            Step::Label(index) => Item::Label(SymbolId(holes.labels + u32::from(index))),
            Step::Push(_) => return None,
            Step::Macro { call, operands, steps } => {
                let values: Vec<_> = operands.iter().map(|operand| holes.value(operand)).collect();
                // A label of ours has no name yet, so a call that takes one is shown expanded.
                let named = |value: &Value| {
                    value.plus.is_none_or(|symbol| symbol.0 < self.names.first_template_symbol)
                };
                let mut texts = values.iter().map(|&value| self.names.spell(value));
                let call = call
                    .split('%')
                    .flat_map(|piece| [piece.to_string(), texts.next().unwrap_or_default()])
                    .collect();
                Some(Item::Macro { call, items: steps.into() }).filter(|_| values.iter().all(named))?
            }
        })
    }

    /// The line record for the rule that yields `tile` as `result`. A load may fault, so its line counts first.
    pub fn line_of(&mut self, rule: &Rule, (tile, result, keep): (TileId, Nonterminal, u8)) -> Option<Item> {
        let marker = self.marker.as_mut().filter(|_| !rule.steps.is_empty())?;
        let tiles = self.selector.pattern(tile, result, keep);
        let tiles = || tiles.iter().map(|&id| self.selector.tile(id));
        let loads = tiles().filter(|tile| tile.operator == Some(Operator::Load));
        let location =
            |tile: &Tile| Some(marker.origins.locations[tile.tree.expand()?]).filter(|at| at.line != 0);
        let location = loads.chain(tiles().take(1)).find_map(location);
        location
            .or((result == Nonterminal::STATEMENT).then(Location::default))
            .map(|location| marker.part(location))
    }

    /// Inline assembly with its operands filled in, and the labels that it may jump to.
    pub fn assembly(
        &mut self,
        text: &crate::trees::Assembly,
        operands: &[String],
        location: Location,
    ) -> (Item, Vec<SymbolId>) {
        let unique = self.labels.reserve(1);
        let labels: Vec<_> = (0..text.labels).map(|_| self.labels.fresh()).collect();
        let mut filled = Vec::new();
        for piece in &text.template {
            match *piece {
                tilecc_ir::AsmPiece::Text(ref bytes) => filled.extend(bytes),
                tilecc_ir::AsmPiece::Operand(index) => filled.extend(operands[index as usize].bytes()),
                // `unit` names the label or number when it merges the functions.
                tilecc_ir::AsmPiece::Label(index) => filled
                    .extend(format!("\0L{}\0", labels[index as usize].plus.map_or(0, |id| id.0)).bytes()),
                tilecc_ir::AsmPiece::Unique => filled.extend(format!("\0N{unique}\0").bytes()),
            }
        }
        (
            Item::Text { text: filled, file: location.file, line: location.line },
            labels.iter().filter_map(|label| label.plus).collect(),
        )
    }
}
