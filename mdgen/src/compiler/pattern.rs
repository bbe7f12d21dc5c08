//! Selection rules as they are written, and their trees once the names are resolved.

use super::abi::{SIZES, Storage};
use super::{Rule, number};
use crate::source::Line;
use pest::iterators::Pair;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::grammar::{CONVERSION_LETTERS, Goal, Nonterminal, OPERATOR_NAMES, Operator};
use tilecc_machine::op::Conversion;

const MOST_OPERATORS: usize = 40;

pub struct Written<'a> {
    pub line: &'a Line,
    /// A nonterminal, or else the addressing mode that this line adds to.
    pub result: String,
    pub tree: WrittenTree,
    pub template: String,
    pub cycles: Option<u32>,
    pub clobbers: Option<Vec<String>>,
    pub goal: Option<Goal>,
}

pub struct WrittenTree {
    pub name: String,
    /// Where the name stands in the line.
    pub offset: usize,
    pub guard: Option<(i64, i64)>,
    pub children: Vec<WrittenTree>,
}

/// A pattern without modes. Leaves carry the number by which a template knows them.
#[derive(Clone)]
pub enum Tree {
    Nonterminal { id: Nonterminal, hole: usize },
    Leaf { operator: Operator, size: u8, guard: Option<(i64, i64)>, hole: usize },
    Node { operator: Operator, size: u8, children: Vec<Tree> },
}

impl<'a> Written<'a> {
    pub fn read(line: &'a Line, pair: Pair<Rule>) -> Result<Written<'a>, Diagnostic> {
        let parts: Vec<_> = pair.into_inner().collect();
        if parts[1].as_str().matches('(').count() > MOST_OPERATORS {
            return Err(line.error(format!("the limit is {MOST_OPERATORS} operators in a pattern")));
        }
        let mut rule = Written {
            line,
            result: parts[0].as_str().into(),
            tree: WrittenTree::read(line, parts[1].clone())?,
            template: parts[2].as_str().trim_matches('"').into(),
            cycles: None,
            clobbers: None,
            goal: None,
        };
        for part in &parts[3..] {
            match part.as_rule() {
                Rule::cycles => rule.cycles = Some(number::<u16>(line, part)?.into()),
                Rule::clobbers => {
                    rule.clobbers = Some(part.clone().into_inner().map(|name| name.as_str().into()).collect())
                }
                _ => {
                    rule.goal = Some(if part.as_str().ends_with("speed") { Goal::Speed } else { Goal::Size })
                }
            }
        }
        Ok(rule)
    }
}

impl WrittenTree {
    fn read(line: &Line, pair: Pair<Rule>) -> Result<WrittenTree, Diagnostic> {
        let mut tree = WrittenTree {
            name: String::new(),
            offset: pair.as_span().start(),
            guard: None,
            children: Vec::new(),
        };
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::name => tree.name = part.as_str().into(),
                Rule::tree => tree.children.push(WrittenTree::read(line, part)?),
                _ => {
                    let ends: Vec<i128> =
                        part.into_inner().map(|end| number(line, &end)).collect::<Result<_, _>>()?;
                    tree.guard = Some((ends[0] as i64, ends[ends.len() - 1] as i64));
                }
            }
        }
        Ok(tree)
    }

    pub fn error(&self, line: &Line, message: impl Into<String>) -> Diagnostic {
        line.error_at(self.offset, self.name.len(), message)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.name == name || self.children.iter().any(|child| child.mentions(name))
    }
}

impl Tree {
    /// The rule's operands, left to right.
    pub fn leaves(&self) -> Vec<&Tree> {
        match self {
            Tree::Node { children, .. } => children.iter().flat_map(Tree::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    pub fn hole(&self) -> Option<usize> {
        match *self {
            Tree::Nonterminal { hole, .. } | Tree::Leaf { hole, .. } => Some(hole),
            Tree::Node { .. } => None,
        }
    }

    /// Rewrites from the leaves up.
    pub fn map(self, change: &mut impl FnMut(Tree) -> Tree) -> Tree {
        let tree = match self {
            Tree::Node { operator, size, children } => Tree::Node {
                operator,
                size,
                children: children.into_iter().map(|child| child.map(change)).collect(),
            },
            leaf => leaf,
        };
        change(tree)
    }

    pub fn spell(&self, storage: &Storage) -> String {
        match self {
            Tree::Nonterminal { id, .. } => storage.data(*id).name.into(),
            Tree::Leaf { operator, size, guard, .. } => match guard {
                None => operator.spell(*size),
                Some((low, high)) if low == high => format!("{}[{low}]", operator.spell(*size)),
                Some((low, high)) => format!("{}[{low}..{high}]", operator.spell(*size)),
            },
            Tree::Node { operator, size, children } => {
                let children =
                    children.iter().map(|child| child.spell(storage)).collect::<Vec<_>>().join(", ");
                match operator {
                    Operator::Both => children,
                    _ if children.is_empty() => operator.spell(*size),
                    _ => format!("{}({children})", operator.spell(*size)),
                }
            }
        }
    }
}

/// Reads a name such as `ADD`, `ADDI2`, `SETLTU` or `CVI2I4`. Size 0 stands for any.
pub fn operator(name: &str, word: u8) -> Option<(Operator, u8)> {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let written = match &name[stem.len()..] {
        "" => None,
        digits => Some(digits.parse().ok().filter(|size| SIZES.contains(size))?),
    };
    let size = written.unwrap_or(word);
    if stem == "HIGH" {
        return Some((Operator::Convert(Conversion::High, size * 2), size));
    }
    if let Some(types) = stem.strip_prefix("CV") {
        let is_it = |entry: &&(char, char, _)| types.starts_with(entry.0) && types.ends_with(entry.1);
        let conversion = CONVERSION_LETTERS.iter().find(is_it)?.2;
        let from = types.get(1..types.len() - 1)?.parse().ok().filter(|size| SIZES.contains(size))?;
        let truncates = size < from && matches!(conversion, Conversion::ZeroExtend | Conversion::SignExtend);
        return Some((
            Operator::Convert(if truncates { Conversion::Truncate } else { conversion }, from),
            size,
        ));
    }
    let (stem, sets) = stem.strip_prefix("SET").map_or((stem, false), |rest| (rest, true));
    let is_it = |(name, letters, _): &&(&str, &str, Operator)| match stem.strip_prefix(name) {
        Some("") => *letters != "F",
        Some(letter) => letter.len() == 1 && letters.contains(letter),
        None => false,
    };
    match OPERATOR_NAMES.iter().find(is_it)?.2 {
        Operator::Branch(condition) if sets => Some((Operator::Set(condition), size)),
        _ if sets => None,
        operator @ (Operator::Constant | Operator::Same) => Some((operator, written.unwrap_or(0))),
        operator @ (Operator::Global | Operator::Local | Operator::CopyBytes) => Some((operator, 0)),
        operator if operator >= Operator::Jump => Some((operator, 0)),
        operator => Some((operator, size)),
    }
}

pub fn arity(operator: Operator) -> usize {
    use Operator::*;
    match operator {
        Constant | Global | Local | Same | Return | Save | ReturnFromInterrupt => 0,
        Load | Unary(_) | Convert(..) | Jump | Call | Enter | Leave => 1,
        Store | Both | Binary(_) | Set(_) | Branch(_) => 2,
        CopyBytes => 3,
    }
}
