//! Finds the least kinds that satisfy the constraints.
//!
//! Kinds flow forward along edges. Lists can be updated, so where one flows, both ends join one *class*
//! (a union-find set), which has a node for the elements of all its lists. A node changes at most once
//! for each kind, and only then are its edges followed.

use super::Type;
use crate::kinds::Kinds;

pub type Node = usize;

#[derive(Default)]
pub struct Solver {
    nodes: Vec<NodeData>,
    edges: Vec<Edge>,
    /// Nodes with news for their edges.
    changed: Vec<Node>,
}

struct NodeData {
    kinds: Kinds,
    last_edge: Option<usize>,
    parent: Node,
    /// At the root of a class, the node of its elements.
    elements: Option<Node>,
}

#[derive(Clone, Copy)]
struct Edge {
    to: Node,
    only: Kinds,
    /// In a sum, the other operand, which must have a kind too for it to pass.
    partner: Option<Node>,
    previous: Option<usize>,
}

impl Solver {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Returns the first.
    pub fn add_nodes(&mut self, count: usize) -> Node {
        let first = self.nodes.len();
        let fresh = |parent| NodeData { kinds: Kinds::NOTHING, last_edge: None, parent, elements: None };
        self.nodes.extend((first..first + count).map(fresh));
        first
    }

    pub fn widen(&mut self, node: Node, kinds: Kinds) {
        let known = &mut self.nodes[node].kinds;
        if !kinds.is_within(*known) {
            *known = *known | kinds;
            self.changed.push(node);
        }
    }

    pub fn copy(&mut self, from: Node, to: Node, only: Kinds) {
        self.connect(from, to, only, None);
    }

    pub fn load(&mut self, list: Node, to: Node) {
        let elements = self.elements(list);
        self.copy(elements, to, Kinds::VALUE);
    }

    pub fn store(&mut self, from: Node, list: Node) {
        let elements = self.elements(list);
        self.copy(from, elements, Kinds::VALUE);
    }

    pub fn sum(&mut self, [x, y]: [Node; 2], to: Node) {
        self.connect(x, to, Kinds::SUMMAND, Some(y));
        self.connect(y, to, Kinds::SUMMAND, Some(x));
    }

    /// Follows all constraints, which must have been given by now.
    pub fn solve(&mut self) {
        while let Some(node) = self.changed.pop() {
            let mut next = self.nodes[node].last_edge;
            while let Some(Edge { to, only, partner, previous }) = next.map(|index| self.edges[index]) {
                let kinds = self.nodes[node].kinds & only & partner.map_or(only, |it| self.nodes[it].kinds);
                self.widen(to, kinds);
                if kinds.meets(Kinds::LIST) {
                    [node].into_iter().chain(partner).for_each(|from| self.unite(from, to));
                }
                next = previous;
            }
        }
    }

    pub fn type_of(&mut self, node: Node) -> Type {
        let (kinds, root) = (self.nodes[node].kinds, self.root(node));
        let elements = self.nodes[root].elements.filter(|_| kinds.meets(Kinds::LIST));
        Type { kinds, elements: elements.map_or(Kinds::NOTHING, |elements| self.nodes[elements].kinds) }
    }

    fn connect(&mut self, from: Node, to: Node, only: Kinds, partner: Option<Node>) {
        let previous = self.nodes[from].last_edge.replace(self.edges.len());
        self.edges.push(Edge { to, only, partner, previous });
    }

    fn root(&mut self, mut node: Node) -> Node {
        while self.nodes[node].parent != node {
            self.nodes[node].parent = self.nodes[self.nodes[node].parent].parent;
            node = self.nodes[node].parent;
        }
        node
    }

    /// Only before solving, when each node is a class of its own.
    fn elements(&mut self, list: Node) -> Node {
        let elements = self.nodes[list].elements.unwrap_or_else(|| self.add_nodes(1));
        *self.nodes[list].elements.insert(elements)
    }

    fn unite(&mut self, one: Node, other: Node) {
        let (one, other) = (self.root(one), self.root(other));
        if one == other {
            return;
        }
        self.nodes[other].parent = one;
        match (self.nodes[one].elements, self.nodes[other].elements) {
            (Some(x), Some(y)) => self.equate(x, y),
            (x, y) => self.nodes[one].elements = x.or(y),
        }
    }

    /// Makes two nodes alike through a third, so that their older edges are followed only if they change.
    fn equate(&mut self, x: Node, y: Node) {
        let relay = self.add_nodes(1);
        for node in [x, y] {
            self.copy(node, relay, Kinds::VALUE);
            self.copy(relay, node, Kinds::VALUE);
            self.widen(relay, self.nodes[node].kinds);
        }
    }
}
