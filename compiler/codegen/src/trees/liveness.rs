//! Where each variable is live. Each is followed back from its reads to its assignments, so the work
//! is in proportion to the result.

use super::{Body, Variable};
use smallvec::SmallVec;
use tilecc_ir::{Block, SecondaryMap};

/// A set of positions, as sorted, disjoint ranges that include their ends.
#[derive(Clone, Default)]
pub struct Lifetime(pub SmallVec<[(u32, u32); 2]>);

impl Lifetime {
    /// Whether it goes on past any of these sorted positions.
    pub fn spans_any(&self, positions: &[u32]) -> bool {
        let spans = |&(first, last): &(u32, u32)| {
            positions.get(positions.partition_point(|&at| at < first)).is_some_and(|&at| at < last)
        };
        self.0.iter().any(spans)
    }

    pub fn between(first: u32, last: u32) -> Lifetime {
        Lifetime(smallvec::smallvec![(first, last)])
    }

    pub fn contains(&self, position: u32) -> bool {
        self.meets(position, position)
    }

    /// Where the range that holds a position starts.
    pub fn start_of(&self, position: u32) -> Option<u32> {
        let range = self.0.get(self.0.partition_point(|range| range.1 < position))?;
        Some(range.0).filter(|&first| first <= position)
    }

    pub fn meets(&self, first: u32, last: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < first)).is_some_and(|range| range.0 <= last)
    }

    pub fn overlaps(&self, other: &Lifetime) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().any(|&(first, last)| many.meets(first, last))
    }

    /// `other` must not overlap it.
    pub fn include(&mut self, other: &Lifetime) {
        for &(first, last) in &other.0 {
            let at = self.0.partition_point(|range| range.1 < first);
            let joins_next = self.0.get(at).is_some_and(|next| next.0 == last + 1);
            match (at > 0 && self.0[at - 1].1 + 1 == first, joins_next) {
                (true, true) => self.0[at - 1].1 = self.0.remove(at).1,
                (true, false) => self.0[at - 1].1 = last,
                (false, true) => self.0[at].0 = first,
                (false, false) => self.0.insert(at, (first, last)),
            }
        }
    }
}

/// One read (at an even position) or assignment (at an odd one).
struct Mention {
    variable: Variable,
    position: u32,
    block: Block,
}

pub fn compute(body: &mut Body) {
    let mut mentions = Vec::with_capacity(body.nodes.len());
    for (block, data) in &body.blocks {
        let statements = data
            .statements
            .iter()
            .map(|statement| (statement.action.trees(), statement.action.assigned(), statement.position));
        for (trees, assigned, position) in statements.chain([(data.exit.trees(), SmallVec::new(), data.end)])
        {
            for tree in trees {
                body.for_each_read(tree, &mut |variable| {
                    mentions.push(Mention { variable, position, block })
                });
            }
            mentions.extend(assigned.into_iter().map(|variable| Mention {
                variable,
                position: position + 1,
                block,
            }));
        }
    }
    mentions.sort_by_key(|mention| mention.variable);

    // Stamped with the variable at hand: the blocks that it leaves live, and its last assignment in each.
    let mut live_out = SecondaryMap::<Block, Option<Variable>>::new();
    let mut assigned = SecondaryMap::<Block, Option<(Variable, u32)>>::new();
    let (mut ranges, mut work) = (Vec::new(), Vec::new());
    for mentions in mentions.chunk_by(|x, y| x.variable == y.variable) {
        let variable = mentions[0].variable;
        let since = |assigned: &SecondaryMap<Block, Option<(Variable, u32)>>,
                     block: Block,
                     work: &mut Vec<Block>| match assigned[block] {
            Some((other, position)) if other == variable => position,
            _ => {
                work.extend(&body.blocks[block].predecessors);
                body.blocks[block].start
            }
        };
        for &Mention { position, block, .. } in mentions {
            if position % 2 == 1 {
                assigned[block] = Some((variable, position));
            }
            ranges.push((since(&assigned, block, &mut work), position));
        }
        while let Some(block) = work.pop() {
            if live_out[block].replace(variable) != Some(variable) {
                ranges.push((since(&assigned, block, &mut work), body.blocks[block].end + 1));
            }
        }
        ranges.sort_unstable();
        let data = &mut body.variables[variable];
        for (first, last) in ranges.drain(..) {
            match data.lifetime.0.last_mut() {
                Some(previous) if first <= previous.1 + 1 => previous.1 = previous.1.max(last),
                _ => data.lifetime.0.push((first, last)),
            }
        }
    }
}
