//! Addressing modes. A line whose left side is no declared nonterminal defines one: a pattern and the
//! operand text that stands for it. A rule that uses modes becomes one variant for each combination.

use super::abi::Storage;
use super::pattern::{self, Tree, Written, WrittenTree};
use crate::source::Line;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::grammar::Operator;

const DEEPEST_MODE: usize = 8;
const MOST_VARIANTS: usize = 4096;

/// In its template, leaf `n` is written `{n}`, and the other holes `{c}`, `{t}` and `{A}` to `{F}`.
pub struct Variant {
    pub tree: Tree,
    pub template: String,
}

/// A tree, and the text of each operand that the written pattern has.
type Partial<T> = (T, Vec<String>);

struct Expander<'a> {
    written: &'a [Written<'a>],
    storage: &'a Storage,
    holes: usize,
}

pub fn expand(rule: &Written, written: &[Written], storage: &Storage) -> Result<Vec<Variant>, Diagnostic> {
    Expander { written, storage, holes: 0 }.rule(rule, 0)
}

/// A mode that nothing uses is most likely a misspelt nonterminal.
pub fn check_all_used(written: &[Written], storage: &Storage) -> Result<(), Diagnostic> {
    let is_used =
        |name: &str| storage.named(name).is_some() || written.iter().any(|rule| rule.tree.mentions(name));
    match written.iter().find(|rule| !is_used(&rule.result)) {
        Some(Written { line, result, .. }) => Err(line
            .error(format!("`{result}` is not declared in the `abi` block, and no rule uses it as a mode"))),
        None => Ok(()),
    }
}

/// Rewrites `%0`, `%c` and the like. `%hi` and other words stay as they are.
pub fn fill(line: &Line, template: &str, operands: &[String]) -> Result<String, Diagnostic> {
    let mut pieces = template.split('%');
    let mut text = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let (name, rest) =
            piece.split_at(piece.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(piece.len()));
        match name.parse::<usize>() {
            Ok(index) => {
                text += operands
                    .get(index)
                    .ok_or_else(|| line.error(format!("the pattern has no operand `%{index}`")))?
            }
            Err(_) if name.len() == 1 && "ctABCDEF".contains(name) => text += &format!("{{{name}}}"),
            Err(_) => text += &format!("%{name}"),
        }
        text += rest;
    }
    Ok(text)
}

impl Expander<'_> {
    fn rule(&mut self, rule: &Written, depth: usize) -> Result<Vec<Variant>, Diagnostic> {
        let variant = |(tree, operands): Partial<Tree>| {
            Ok(Variant { tree, template: fill(rule.line, &rule.template, &operands)? })
        };
        self.tree(rule.line, &rule.tree, depth)?.into_iter().map(variant).collect()
    }

    fn tree(
        &mut self,
        line: &Line,
        tree: &WrittenTree,
        depth: usize,
    ) -> Result<Vec<Partial<Tree>>, Diagnostic> {
        let found = pattern::operator(&tree.name, self.storage.convention.word);
        let arity = found.map_or(0, |(operator, _)| pattern::arity(operator));
        let known = |rule: &Written| rule.result == tree.name;
        if found.is_none() && self.storage.named(&tree.name).is_none() && !self.written.iter().any(known) {
            return Err(tree.error(line, "this is no operator, nonterminal or mode"));
        }
        if tree.children.len() != arity {
            return Err(tree.error(line, format!("`{}` takes {arity} operands", tree.name)));
        }
        if tree.guard.is_some() && !matches!(found, Some((Operator::Constant | Operator::Local, _))) {
            return Err(tree.error(line, "only `CNST` and `ADDRL` take a range"));
        }
        self.holes += 1;
        let hole = self.holes;
        let leaf = |tree| Ok(vec![(tree, vec![format!("{{{hole}}}")])]);
        match (found, self.storage.named(&tree.name)) {
            (_, Some(id)) => leaf(Tree::Nonterminal { id, hole }),
            (Some((operator @ (Operator::Constant | Operator::Global | Operator::Local), size)), _) => {
                leaf(Tree::Leaf { operator, size, guard: tree.guard, hole })
            }
            (Some((operator, size)), _) => {
                let node = |(mut children, operands): Partial<Vec<Tree>>| {
                    if operator == Operator::CopyBytes {
                        let both = children.drain(..2).collect();
                        children.insert(0, Tree::Node { operator: Operator::Both, size: 0, children: both });
                    }
                    (Tree::Node { operator, size, children }, operands)
                };
                Ok(self.combinations(line, &tree.children, depth)?.into_iter().map(node).collect())
            }
            _ if depth == DEEPEST_MODE => Err(tree.error(line, "this mode is defined through itself")),
            _ => {
                let mut all = Vec::new();
                for mode in self.written.iter().filter(|rule| known(rule)) {
                    let variants = self.rule(mode, depth + 1)?;
                    all.extend(variants.into_iter().map(|variant| (variant.tree, vec![variant.template])));
                }
                Ok(all)
            }
        }
    }

    fn combinations(
        &mut self,
        line: &Line,
        trees: &[WrittenTree],
        depth: usize,
    ) -> Result<Vec<Partial<Vec<Tree>>>, Diagnostic> {
        let mut all: Vec<Partial<Vec<Tree>>> = vec![Default::default()];
        for tree in trees {
            let choices = self.tree(line, tree, depth)?;
            if all.len() * choices.len() > MOST_VARIANTS {
                return Err(
                    line.error(format!("the limit is {MOST_VARIANTS} combinations of modes in a rule"))
                );
            }
            let extend = |(trees, texts): &Partial<Vec<Tree>>, (tree, more): &Partial<Tree>| {
                ([trees, std::slice::from_ref(tree)].concat(), [&texts[..], more].concat())
            };
            all = all
                .iter()
                .flat_map(|before| choices.iter().map(move |choice| extend(before, choice)))
                .collect();
        }
        Ok(all)
    }
}
