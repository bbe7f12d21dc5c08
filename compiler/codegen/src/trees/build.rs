//! From legal IR to statements.

use super::schedule::{Schedule, schedule};
use super::*;
use crate::code::Labels;
use crate::target::{Program, Result, Target};
use tilecc_ir::analysis::{Cfg, Dominators, Frequencies, Loops};
use tilecc_ir::{Access, BinaryOp, Conversion, EntityRef, Function, Inst, SecondaryMap, Terminator};

pub struct TreeBuilder<'a> {
    pub function: &'a Function,
    pub target: Target,
    pub body: Body,
    pub is_private: &'a SecondaryMap<tilecc_ir::SymbolId, bool>,
    schedule: &'a Schedule,
    pub variables: SecondaryMap<tilecc_ir::Value, Option<Variable>>,
    /// For each phi, the variable that its edges assign to.
    carriers: SecondaryMap<tilecc_ir::Value, Option<Variable>>,
    statements: Vec<Statement>,
    location: Location,
    /// The access that the current store makes, and the load of the same that its tree has.
    store: Option<(tilecc_ir::Value, Access)>,
    same: Option<Tree>,
}

/// `goal` says what to aim for in a block that runs so often for each call, and is in a loop or not.
pub fn build(
    function: &mut Function,
    target: Target,
    labels: &mut Labels,
    program: &Program,
    id: tilecc_ir::SymbolId,
    goal: impl Fn(f32, bool) -> Goal,
) -> Result<Body> {
    split_edges_to_phis(function);
    function.compact();
    let function = &*function;
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let frequencies =
        Frequencies::new(function, &cfg, &loops, |symbol| crate::heat::is_cold(program.module, symbol));
    let schedule = schedule(function);
    let mut builder = TreeBuilder {
        function,
        target,
        body: Body { slots: function.slots.clone(), keeps_slots: function.keeps_slots, ..Body::default() },
        is_private: &program.is_private,
        schedule: &schedule,
        variables: SecondaryMap::with_capacity(function.values.len()),
        carriers: SecondaryMap::new(),
        statements: Vec::new(),
        location: Location::default(),
        store: None,
        same: None,
    };
    builder.body.origins = function.origins.as_ref().map(|_| Box::default());
    builder.receive_parameters(program.is_private[id]);
    let mut position = 0;
    for block in function.blocks.keys() {
        let exit = builder.block(block, labels)?;
        let mut statements = std::mem::take(&mut builder.statements);
        let start = position;
        for statement in &mut statements {
            position += STRIDE;
            statement.position = position - 2;
        }
        position += STRIDE;
        builder.body.blocks.push(Statements {
            statements,
            exit,
            location: function[block].location,
            start,
            end: position - 2,
            frequency: frequencies.of(block),
            goal: goal(frequencies.of(block), frequencies.repeats(&loops, block)),
            successors: cfg.successors[block]
                .iter()
                .map(|&next| (next, frequencies.of_edge(&cfg, block, next)))
                .collect(),
            predecessors: cfg.predecessors[block].clone(),
            loop_blocks: loops.headed_by(block).map_or(Vec::new(), |id| loops.loops[id].blocks.clone()),
            is_innermost: true,
            header: loops.innermost[block].map(|id| loops.loops[id].header),
        });
    }
    builder.watch_bindings();
    let mut body = builder.body;
    for outer in loops.loops.values().filter_map(|data| data.parent) {
        body.blocks[loops.loops[outer].header].is_innermost = false;
    }
    liveness::compute(&mut body);
    body.watch_lifetimes();
    coalesce::coalesce(&mut body);
    Ok(body)
}

/// Turns each jump to a block that only returns into a return. Where no registers have to be restored that
/// is no longer, and the result goes straight to its place.
pub fn return_early(function: &mut Function) {
    for block in tilecc_ir::analysis::reverse_postorder(function).into_iter().rev() {
        let Terminator::Jump(next) = function[block].terminator else { continue };
        if let (&Terminator::Return(result), []) = (&function[next].terminator, &function[next].insts[..]) {
            let input = |value| {
                if function[next].phis.contains(&value) {
                    function.phi_input(value, block)
                } else {
                    Some(value)
                }
            };
            function[block].terminator = Terminator::Return(result.and_then(input));
            function.remove_predecessor(next, block);
        }
    }
}

/// Gives the copies for each phi a block to stand in.
fn split_edges_to_phis(function: &mut Function) {
    for block in function.blocks.keys() {
        if let Terminator::Branch { then, otherwise, .. } = function[block].terminator
            && then == otherwise
        {
            function[block].terminator = Terminator::Jump(then);
        }
        if !matches!(function[block].terminator, Terminator::Jump(_)) {
            for next in function[block].terminator.successors() {
                if !function[next].phis.is_empty() {
                    function.split_edge(block, next);
                }
            }
        }
    }
    function.remove_dead_values(|function, value| function[value].has_effect());
}

impl TreeBuilder<'_> {
    pub fn push(&mut self, action: Action) {
        self.statements.push(Statement { action, position: 0, location: self.location });
    }

    pub fn variable(&mut self, value: tilecc_ir::Value) -> Variable {
        *self.variables[value].get_or_insert_with(|| self.body.new_variable(self.function.ty(value).size()))
    }

    pub fn is_folded(&self, value: tilecc_ir::Value) -> bool {
        self.schedule.folded[value.index()]
    }

    /// The tree that reads a value.
    pub fn tree(&mut self, value: tilecc_ir::Value) -> Tree {
        let ty = self.function.ty(value);
        let kind = match self.function[value] {
            Inst::Const(bits) => NodeKind::Constant(ty.signed(bits) as i64),
            Inst::Undefined => NodeKind::Constant(0),
            Inst::Global(symbol, offset) => {
                NodeKind::Global(Value::symbol(tilecc_syntax::SymbolId(symbol.as_u32()), offset))
            }
            Inst::Local(slot, offset) => NodeKind::Local(Area::Slot(slot), offset),
            _ if self.is_folded(value) => return self.computation(value),
            _ => NodeKind::Variable(self.variable(value)),
        };
        self.body.add(kind, ty.size())
    }

    /// The tree that computes a value.
    fn computation(&mut self, value: tilecc_ir::Value) -> Tree {
        let function = self.function;
        let size = function.ty(value).size();
        let kind = match function[value] {
            Inst::Unary(op, x) => NodeKind::Unary(Operator::Unary(op), self.tree(x)),
            Inst::Convert(conversion, x) => {
                NodeKind::Unary(Operator::Convert(conversion, function.ty(x).size()), self.tree(x))
            }
            Inst::Compare(condition, x, y) => {
                NodeKind::Binary(Operator::Set(condition), self.tree(x), self.tree(y))
            }
            Inst::Binary(op, x, y, _) => {
                let (x, y) = (self.tree(x), self.tree(y));
                match (op, self.body.nodes[x].kind, self.body.nodes[y].kind) {
                    (BinaryOp::Add, NodeKind::Local(area, offset), NodeKind::Constant(more)) => {
                        NodeKind::Local(area, offset.wrapping_add(more))
                    }
                    _ => NodeKind::Binary(Operator::Binary(op), x, y),
                }
            }
            Inst::Load(address, access) => {
                let kind = NodeKind::Unary(Operator::Load, self.tree(address));
                let load = self.body.add(kind, access.ty.size());
                self.note_location(load, value);
                if self.store.is_some_and(|(stored, store)| {
                    self.is_same_address(address, stored) && store.ty == access.ty && !access.volatile
                }) {
                    self.same.get_or_insert(load);
                }
                if size == access.ty.size() {
                    return load;
                }
                let extension = if access.signed { Conversion::SignExtend } else { Conversion::ZeroExtend };
                NodeKind::Unary(Operator::Convert(extension, access.ty.size()), load)
            }
            _ => NodeKind::Local(Area::Incoming, 0),
        };
        let tree = self.body.add(kind, size);
        self.note_location(tree, value)
    }

    fn is_same_address(&self, x: tilecc_ir::Value, y: tilecc_ir::Value) -> bool {
        x == y || (self.function[x].is_pure() && self.function[x] == self.function[y])
    }

    fn block(&mut self, block: Block, labels: &mut Labels) -> Result<Exit> {
        let function = self.function;
        self.location = Location::default();
        for &phi in &function[block].phis {
            let (variable, carrier) = (self.variable(phi), self.carrier(phi));
            let tree = self.body.read(carrier);
            self.push(Action::Assign(variable, tree));
        }
        let (roots, mut second) = (&self.schedule.roots[block], None);
        for (index, &value) in roots.iter().enumerate() {
            self.location = function.values[value].location;
            match function[value] {
                Inst::Store { address, value, access } => {
                    self.store = Some((address, access)).filter(|_| !access.volatile);
                    let value = self.tree(value);
                    self.store = None;
                    let kind = NodeKind::Binary(Operator::Store, self.tree(address), value);
                    let (tree, same) = (self.body.add(kind, access.ty.size()), self.same.take());
                    self.push(Action::Effect { tree, same });
                }
                Inst::MemCopy { to, from, size, .. } => {
                    let (ends, count, size) = (
                        NodeKind::Binary(Operator::Both, self.tree(to), self.tree(from)),
                        self.tree(size),
                        function.pointer.size(),
                    );
                    let kind = NodeKind::Binary(Operator::CopyBytes, self.body.add(ends, size), count);
                    let tree = self.body.add(kind, size);
                    self.push(Action::Effect { tree, same: None });
                }
                Inst::Call(ref call) => {
                    let second = roots[index + 1..].iter().copied().find(|&next| !function[next].is_pure());
                    self.call(value, call, second.filter(|&next| function[next] == Inst::SecondResult));
                }
                Inst::Asm(ref asm) => self.assembly(value, asm)?,
                Inst::SecondResult => {}
                Inst::ReturnSecond(word) => {
                    let tree = self.tree(word);
                    second = Some(self.in_variable(tree, None));
                }
                _ => {
                    let (variable, tree) = (self.variable(value), self.computation(value));
                    self.push(Action::Assign(variable, tree));
                }
            }
        }
        self.location = function[block].location;
        Ok(match function[block].terminator {
            Terminator::Jump(next) => {
                self.copies_for(block, next);
                Exit::Jump(next)
            }
            Terminator::Branch { condition, then, otherwise, .. } => {
                let Inst::Compare(condition, x, y) = function[condition] else {
                    unreachable!("a legal branch tests a comparison")
                };
                Exit::Branch { condition, x: self.tree(x), y: self.tree(y), targets: [then, otherwise] }
            }
            Terminator::Table { index, ref targets } => {
                let (size, table, index) = (function.pointer.size(), labels.fresh(), self.tree(index));
                let base = self.body.add(NodeKind::Global(table), size);
                let entry =
                    self.body.add(NodeKind::Binary(Operator::Binary(BinaryOp::Add), index, base), size);
                let address = self.body.add(NodeKind::Unary(Operator::Load, entry), size);
                Exit::Table {
                    tree: self.body.add(NodeKind::Unary(Operator::Jump, address), size),
                    table,
                    targets: targets.clone(),
                }
            }
            Terminator::Return(value) => self.give_results(value, second),
            Terminator::Switch { .. } | Terminator::Unreachable => Exit::Unreachable,
        })
    }

    fn carrier(&mut self, phi: tilecc_ir::Value) -> Variable {
        *self.carriers[phi].get_or_insert_with(|| self.body.new_variable(self.function.ty(phi).size()))
    }

    /// A phi that another copy reads is assigned after that copy, where it can be; then it needs no
    /// place apart from its carrier.
    fn copies_for(&mut self, from: Block, to: Block) {
        let function = self.function;
        let mut copies: Vec<_> =
            function[to].phis.iter().filter_map(|&phi| Some((phi, function.phi_input(phi, from)?))).collect();
        while !copies.is_empty() {
            let is_read =
                |phi| copies.len() < 64 && copies.iter().any(|&(other, input)| input == phi && other != phi);
            let (phi, input) =
                copies.swap_remove(copies.iter().position(|copy| !is_read(copy.0)).unwrap_or(0));
            let carrier = self.carrier(phi);
            let action = if function[input] == Inst::Undefined {
                Action::Forget(carrier)
            } else {
                Action::Assign(carrier, self.tree(input))
            };
            self.push(action);
        }
    }
}
