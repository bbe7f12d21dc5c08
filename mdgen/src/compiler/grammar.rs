//! From rules to productions, and the rules that nobody should have to write.
//!
//! A value in the frame is `INDIR(ADDRL)` to the author. Here that becomes a slot nonterminal, and each
//! rule that stores to an `ADDRL` also yields one that computes *into* a slot. So any subtree can be
//! set aside in the frame at its true cost, and variables in the frame need no rules of their own.

use super::abi::{SIZES, Storage};
use super::modes::Variant;
use super::pattern::{Tree, Written};
use super::template::{Assembler, Draft, Failure};
use std::collections::HashMap;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::bake::leak;
use tilecc_machine::convention::Convention;
use tilecc_machine::grammar::*;
use tilecc_machine::op::{BinaryOp, Conversion};

const MOST_GUARDS: usize = 128;
const MOST_PRODUCTIONS: usize = 30_000;

/// An operator with its size, guard and children.
type Shape = (Operator, u8, Option<u8>, Vec<Nonterminal>);

pub struct Builder<'a> {
    storage: &'a Storage,
    convention: Convention,
    nonterminals: Vec<NonterminalData>,
    inner: HashMap<Shape, Nonterminal>,
    productions: Vec<Production>,
    chains: Vec<Chain>,
    rules: Vec<Rule>,
    guards: Vec<(i64, i64)>,
}

impl<'a> Builder<'a> {
    pub fn new(storage: &'a Storage) -> Builder<'a> {
        Builder {
            storage,
            convention: storage.convention,
            nonterminals: storage.nonterminals.clone(),
            inner: HashMap::new(),
            productions: Vec::new(),
            chains: Vec::new(),
            rules: Vec::new(),
            guards: Vec::new(),
        }
    }

    pub fn add(
        &mut self,
        written: &Written,
        result: Nonterminal,
        variants: Vec<Variant>,
        assembler: &mut Assembler,
    ) -> Result<(), Diagnostic> {
        let (before, mut missing) = (self.rules.len(), None);
        for variant in variants {
            let is_statement = matches!(variant.tree, Tree::Node { operator, .. } if operator.is_statement());
            if is_statement != (result == Nonterminal::STATEMENT) {
                let message = if is_statement {
                    "this tree has no value, so it is a `stmt`"
                } else {
                    "a `stmt` has no value"
                };
                return Err(written.tree.error(written.line, message));
            }
            let variant = Variant { tree: variant.tree.map(&mut |tree| self.frame_to_slot(tree)), ..variant };
            let into_slot = self.computing_into_slot(&variant);
            for (result, Variant { tree, template }) in
                [self.tie(written, result, variant)?].into_iter().chain(into_slot)
            {
                match assembler.rule(&Draft { written, result, tree: &tree, template: &template }) {
                    Ok(rule) => self.add_rule(rule, result, &tree),
                    Err(failure @ Failure::NoShape(_)) => missing = Some(failure),
                    Err(Failure::Error(error)) => return Err(error),
                }
            }
        }
        match missing {
            Some(failure) if self.rules.len() == before => Err(failure.diagnostic(written.line)),
            _ if self.guards.len() > MOST_GUARDS => {
                Err(written.line.error(format!("the limit is {MOST_GUARDS} different ranges")))
            }
            _ if self.productions.len() > MOST_PRODUCTIONS => {
                Err(written.line.error(format!("the limit is {MOST_PRODUCTIONS} productions")))
            }
            _ => Ok(()),
        }
    }

    pub fn finish(
        mut self,
        symbols: &'static [&'static str],
        peepholes: Vec<Peephole>,
    ) -> (Convention, Grammar) {
        self.add_implied_rules();
        // Stable, so that of equal covers the one that is written first wins, and unswapped.
        self.productions.sort_by_key(|production| (production.operator, production.swapped));
        let grammar = Grammar {
            nonterminals: leak(self.nonterminals),
            productions: leak(self.productions),
            chains: leak(self.chains),
            rules: leak(self.rules),
            guards: leak(self.guards),
            accumulators: leak(self.storage.accumulators.iter().copied()),
            bank_is_memory: !self.convention.bank.is_empty() && self.storage.bank_class.is_none(),
            symbols,
            peepholes: leak(peepholes),
        };
        (self.convention, grammar)
    }

    fn frame_to_slot(&self, tree: Tree) -> Tree {
        if let Tree::Node { operator: Operator::Load, size, children } = &tree
            && let Tree::Leaf { operator: Operator::Local, guard: None, hole, .. } = children[0]
            && let Some(id) = self.storage.slot(*size)
        {
            return Tree::Nonterminal { id, hole };
        }
        tree
    }

    /// `stmt: ASGN(ADDRL, x)` as `slot: x`.
    fn computing_into_slot(&mut self, variant: &Variant) -> Option<(Nonterminal, Variant)> {
        let Tree::Node { operator: Operator::Store, size, children } = &variant.tree else { return None };
        let Tree::Leaf { operator: Operator::Local, guard: None, hole, .. } = children[0] else {
            return None;
        };
        let slot = self.storage.owned(self.storage.slot(*size)?);
        let tree = children[1].clone().map(&mut |tree| match tree {
            Tree::Node { operator: Operator::Same, .. } => Tree::Nonterminal { id: slot, hole: 0 },
            other => other,
        });
        // What can be copied from slot to slot is a value, even if no register holds it.
        if matches!(tree, Tree::Nonterminal { id, .. } if self.storage.owned(id) == slot)
            && *size > self.convention.word
        {
            self.convention.sizes |= size;
        }
        Some((slot, Variant { tree, template: variant.template.replace(&format!("{{{hole}}}"), "{c}") }))
    }

    /// A bank rule that does not name its result changes its first bank operand, which it must own.
    fn tie(
        &self,
        written: &Written,
        result: Nonterminal,
        variant: Variant,
    ) -> Result<(Nonterminal, Variant), Diagnostic> {
        let owned = self.storage.owned(result);
        if owned == result || variant.template.contains("{c}") {
            return Ok((owned, variant));
        }
        let is_bank = |leaf: &Tree| matches!(*leaf, Tree::Nonterminal { id, .. } if id == result);
        let Some(index) = variant.tree.leaves().into_iter().position(is_bank) else {
            return Err(written
                .line
                .error("this rule must write its result, `%c`, or change an operand in the bank"));
        };
        if variant.template.trim().is_empty() && index == 0 {
            return Ok((result, variant));
        }
        let mut first = true;
        let tree = variant.tree.map(&mut |tree| match tree {
            Tree::Nonterminal { id, hole } if id == result && std::mem::take(&mut first) => {
                Tree::Nonterminal { id: owned, hole }
            }
            other => other,
        });
        Ok((owned, Variant { tree, ..variant }))
    }

    fn add_rule(&mut self, rule: Rule, result: Nonterminal, tree: &Tree) {
        let index = self.rules.len() as u16;
        self.rules.push(rule);
        match *tree {
            Tree::Nonterminal { id, .. } => self.chains.push(Chain { from: id, result, rule: index }),
            _ => {
                let shape = self.shape(tree);
                self.add_production(shape, result, Some(index));
            }
        }
    }

    fn shape(&mut self, tree: &Tree) -> Shape {
        match tree {
            Tree::Node { operator, size, children } => {
                (*operator, *size, None, children.iter().map(|child| self.nonterminal(child)).collect())
            }
            Tree::Leaf { operator, size, guard, .. } => {
                (*operator, *size, guard.map(|guard| self.guard(guard)), Vec::new())
            }
            Tree::Nonterminal { .. } => unreachable!("a nonterminal alone is a chain rule"),
        }
    }

    fn nonterminal(&mut self, tree: &Tree) -> Nonterminal {
        if let Tree::Nonterminal { id, .. } = *tree {
            return id;
        }
        let shape = self.shape(tree);
        if let Some(&id) = self.inner.get(&shape) {
            return id;
        }
        let id = Nonterminal(self.nonterminals.len() as u16);
        let holds =
            shape.3.iter().fold(0, |holds, child| holds | self.nonterminals[usize::from(child.0)].holds);
        self.nonterminals.push(NonterminalData { name: "", kind: Kind::Inner, sizes: 0, holds, parts: &[] });
        self.inner.insert(shape.clone(), id);
        self.add_production(shape, id, None);
        id
    }

    fn add_production(
        &mut self,
        (operator, sizes, guard, children): Shape,
        result: Nonterminal,
        rule: Option<u16>,
    ) {
        let production =
            Production { operator, sizes, guard, children: leak(children), swapped: false, result, rule };
        self.productions.push(production);
        if let Some(mirrored) = operator.mirrored()
            // On a stack, the order of commutative operands is the placer's to choose.
            && !(self.convention.operand_stack && matches!(operator, Operator::Binary(_)))
            && (mirrored != operator || production.children[0] != production.children[1])
        {
            self.productions.push(Production { operator: mirrored, swapped: true, ..production });
        }
    }

    fn guard(&mut self, range: (i64, i64)) -> u8 {
        if !self.guards.contains(&range) {
            self.guards.push(range);
        }
        self.guards.iter().take_while(|&&other| other != range).count() as u8
    }

    /// What is owned can be read, and a slot can be read in parts and written in halves.
    fn add_implied_rules(&mut self) {
        let storage = self.storage;
        let mut imply = |text, action, result, tree: Tree| {
            let (speed_cost, size_cost) = (Some(0), Some(0));
            let rule = Rule {
                line: 0,
                text,
                action,
                steps: &[],
                speed_cost,
                size_cost,
                clobbers: 0,
                read_late: 0,
                labels: 0,
            };
            self.add_rule(rule, result, &tree);
        };
        let leaf = |id| Tree::Nonterminal { id, hole: 0 };
        for id in (0..storage.nonterminals.len() as u16).map(Nonterminal) {
            if storage.owned(id) != id {
                imply("", Action::InPlace(0), id, leaf(storage.owned(id)));
            }
        }
        let big_endian = storage.big_endian;
        for (whole, part) in SIZES.into_iter().flat_map(|whole| SIZES.map(|part| (whole, part))) {
            let (Some(wide), Some(narrow), true) = (storage.slot(whole), storage.slot(part), part < whole)
            else {
                continue;
            };
            let node = |operator, size, children| Tree::Node { operator, size, children };
            let low = if big_endian { whole - part } else { 0 };
            let convert = |conversion| node(Operator::Convert(conversion, whole), part, vec![leaf(wide)]);
            imply("the low part of a slot", Action::Part(low), narrow, convert(Conversion::Truncate));
            if whole == 2 * part {
                imply("the high half of a slot", Action::Part(part - low), narrow, convert(Conversion::High));
                let halves = vec![leaf(storage.owned(narrow)); 2];
                let pair = node(Operator::Binary(BinaryOp::Pair), whole, halves);
                imply("a slot written in halves", Action::Join, storage.owned(wide), pair);
            }
        }
    }
}
