//! Parameters, calls, results and inline assembly as statements.
//!
//! A value that must be in a certain bank register is copied to or from a variable that is fixed there
//! and lives only that long. One that must be in an accumulator is any variable: the placer moves it.

use super::build::TreeBuilder;
use super::*;
use crate::target::{Error, Result};
use tilecc_ir::{Asm, Inst, Type};
use tilecc_machine::convention::Role;
use tilecc_machine::grammar::Kind;

impl TreeBuilder<'_> {
    pub fn receive_parameters(&mut self, is_private: bool) {
        let (function, target) = (self.function, self.target);
        let (mut places, incoming) = target.argument_places(&function.signature);
        if is_private {
            self.body.spare_places = target.make_private(&function.signature, &mut places);
        }
        self.body.incoming = incoming;
        self.body.result_words = function.signature.result_type().map_or(0, |_| 1);
        if function.signature.variadic.is_some() {
            let registers = target.argument_registers(&function.signature);
            self.body.unnamed_registers =
                registers.get(function.signature.params.len()..).unwrap_or_default();
        }
        let param = |(value, data): (tilecc_ir::Value, &tilecc_ir::ValueData)| match data.inst {
            Inst::Param(index) => Some((index, value)),
            _ => None,
        };
        let mut params: Vec<_> = function.values.iter().filter_map(param).collect();
        params.sort_unstable();
        let mut copies = Vec::new();
        for (index, value) in params {
            let (variable, place) = (self.variable(value), places[index as usize]);
            let register = if let ArgumentPlace::Register(place) = place { Some(place) } else { None };
            let received = self.arriving(variable, register, &mut copies);
            self.push(Action::Receive(received, place));
        }
        copies.into_iter().for_each(|copy| self.push(copy));
    }

    pub fn call(
        &mut self,
        value: tilecc_ir::Value,
        call: &tilecc_ir::Call,
        second: Option<tilecc_ir::Value>,
    ) {
        let (function, target) = (self.function, self.target);
        let mut callee = self.tree(call.callee);
        let size = function.pointer.size();
        let mut arguments: Vec<_> =
            call.arguments.iter().map(|&argument| (self.tree(argument), None)).collect();
        if !target.convention.operand_stack {
            let (mut places, bytes) = target.argument_places(&call.signature);
            if function.direct_callee(call).is_some_and(|callee| self.is_private[callee]) {
                target.make_private(&call.signature, &mut places);
            }
            self.body.outgoing = self.body.outgoing.max(bytes);
            if !matches!(self.body.nodes[callee].kind, NodeKind::Global(_)) {
                callee = self.in_variable(callee, None);
            }
            // Values at hand go first, while they still are.
            let mut pending: Vec<_> = arguments
                .drain(..)
                .zip(places)
                .zip(&call.arguments)
                .filter(|entry| function[*entry.1] != Inst::Undefined)
                .collect();
            pending.sort_by_key(|&(((tree, _), place), value)| match place {
                ArgumentPlace::Stack(_) => {
                    (0, self.body.as_variable(tree).is_none(), std::cmp::Reverse(Some(*value)))
                }
                ArgumentPlace::Register(Place::Bank(_)) => (1, false, std::cmp::Reverse(None)),
                // A leaf can be loaded without disturbing another accumulator.
                ArgumentPlace::Register(_) => {
                    (2, self.body.children(tree).next().is_none(), std::cmp::Reverse(None))
                }
            });
            for (((tree, _), place), _) in pending {
                match place {
                    ArgumentPlace::Register(place) => {
                        arguments.push((self.in_variable(tree, Some(place)), Some(place)))
                    }
                    ArgumentPlace::Stack(offset) => {
                        let address = self.body.add(NodeKind::Local(Area::Outgoing, offset.into()), size);
                        self.store(address, tree);
                    }
                }
            }
        }
        let words = function.values[value].ty.map(|_| value).into_iter().chain(second);
        let places = self.result_places(function.values[value].ty, second.is_some());
        let (mut results, mut copies) = (SmallVec::new(), Vec::new());
        for (index, word) in words.enumerate() {
            let (variable, place) = (self.variable(word), places.get(index).copied());
            results.push((self.arriving(variable, place, &mut copies), place));
        }
        self.push(Action::Call(Box::new(Call { callee: Callee::Function(callee), arguments, results })));
        copies.into_iter().for_each(|copy| self.push(copy));
    }

    pub fn give_results(&mut self, first: Option<tilecc_ir::Value>, second: Option<Tree>) -> Exit {
        let places = self.result_places(self.function.signature.result_type(), second.is_some());
        self.body.result_words = self.body.result_words.max(if second.is_some() { 2 } else { 0 });
        let first = first
            .filter(|&value| second.is_some() || self.function[value] != Inst::Undefined)
            .map(|value| self.tree(value));
        let give = |(index, tree)| match places.get(index) {
            Some(&place) => (self.in_variable(tree, Some(place)), Some(place)),
            None => (tree, None),
        };
        Exit::Return(first.into_iter().chain(second).enumerate().map(give).collect())
    }

    pub fn assembly(&mut self, value: tilecc_ir::Value, asm: &Asm) -> Result<()> {
        let (function, target) = (self.function, self.target);
        let mut free = self.operand_places(asm);
        let (mut operands, mut arguments, mut results) = (Vec::new(), Vec::new(), SmallVec::new());
        let mut stores = Vec::new();
        for operand in &asm.operands {
            let (mut kind, mut tree) = (operand.kind, self.tree(operand.value));
            if kind == AsmOperandKind::Immediate {
                if !matches!(self.body.nodes[tree].kind, NodeKind::Constant(_) | NodeKind::Global(_)) {
                    return Err(Error::Unsupported(
                        "an `i` operand of this `asm` statement is not a constant".into(),
                    ));
                }
                operands.push((kind, tree, None));
                continue;
            }
            if target.convention.operand_stack {
                // A local is named where it is, so that nothing is pushed between two statements.
                if let (AsmOperandKind::Input, Inst::Load(address, _)) = (kind, &function[operand.value])
                    && function.keeps_slots
                    && self.is_folded(operand.value)
                    && matches!(function[*address], Inst::Local(_, 0))
                {
                    (kind, tree) = (AsmOperandKind::Memory, self.tree(*address));
                }
                if kind == AsmOperandKind::Input
                    || !matches!(self.body.nodes[tree].kind, NodeKind::Local(..) | NodeKind::Global(_))
                {
                    tree = if self.body.as_variable(tree).is_some() {
                        tree
                    } else {
                        self.in_variable(tree, None)
                    };
                    arguments.push((tree, None));
                }
                operands.push((kind, tree, None));
                continue;
            }
            let named = free.iter().position(|&place| operand.constraint == target.place_name(place));
            let place = (!free.is_empty()).then(|| free.remove(named.unwrap_or(0)));
            let place = Some(place.ok_or_else(|| {
                Error::Unsupported("this `asm` statement needs more registers than there are".into())
            })?);
            match kind {
                AsmOperandKind::Output(ty) | AsmOperandKind::InOut(ty) => {
                    let held = if target.widens(ty.as_integer()) { target.word } else { ty };
                    let address = self.in_variable(tree, None);
                    if kind == AsmOperandKind::InOut(ty) {
                        let mut old = self.body.add(NodeKind::Unary(Operator::Load, address), ty.size());
                        if held != ty {
                            old = self.body.add(
                                NodeKind::Unary(
                                    Operator::Convert(tilecc_ir::Conversion::ZeroExtend, ty.size()),
                                    old,
                                ),
                                held.size(),
                            );
                        }
                        arguments.push((self.in_variable(old, place), place));
                    }
                    let (variable, mut copies) = (self.body.new_variable(held.size()), Vec::new());
                    results.push((self.arriving(variable, place, &mut copies), place));
                    let kind = NodeKind::Binary(Operator::Store, address, self.body.read(variable));
                    stores.splice(..0, copies);
                    stores.push(Action::Effect { tree: self.body.add(kind, ty.size()), same: None });
                }
                _ => arguments.push((self.in_variable(tree, place), place)),
            }
            operands.push((kind, tree, place));
        }
        if asm.labels > 0 {
            let (variable, mut copies) = (self.variable(value), Vec::new());
            let place = free.first().copied();
            results.push((self.arriving(variable, place, &mut copies), place));
            stores.splice(..0, copies);
        }
        let text = Assembly {
            template: asm.template.clone(),
            operands,
            clobbers: asm.clobbers.clone(),
            labels: asm.labels,
        };
        self.push(Action::Call(Box::new(Call { callee: Callee::Text(text), arguments, results })));
        stores.into_iter().for_each(|store| self.push(store));
        Ok(())
    }

    /// A new variable that holds the tree's value, on its way to `place`.
    pub fn in_variable(&mut self, tree: Tree, place: Option<Place>) -> Tree {
        let variable = self.body.new_variable(self.body.nodes[tree].size);
        if let Some(Place::Bank(register)) = place {
            self.body.variables[variable].fixed = Some(register);
        }
        self.push(Action::Assign(variable, tree));
        self.body.read(variable)
    }

    /// The variable that takes `variable`'s value from `place`.
    fn arriving(&mut self, variable: Variable, place: Option<Place>, copies: &mut Vec<Action>) -> Variable {
        let Some(Place::Bank(register)) = place else { return variable };
        let fixed = self.body.new_variable(self.body.variables[variable].size);
        self.body.variables[fixed].fixed = Some(register);
        copies.push(Action::Assign(variable, self.body.read(fixed)));
        fixed
    }

    fn store(&mut self, address: Tree, value: Tree) {
        let tree =
            self.body.add(NodeKind::Binary(Operator::Store, address, value), self.body.nodes[value].size);
        self.push(Action::Effect { tree, same: None });
    }

    fn result_places(&self, ty: Option<Type>, two_words: bool) -> &'static [Place] {
        let ty = if two_words { self.target.word.double() } else { ty };
        ty.and_then(|ty| self.target.result_places(ty)).unwrap_or_default()
    }

    /// The registers that the operands of inline assembly can have.
    fn operand_places(&self, asm: &Asm) -> Vec<Place> {
        let (target, convention) = (self.target, self.target.convention);
        let bank = (0..).zip(convention.bank).filter(|&(index, register)| {
            register.role == Role::CallerSaved && convention.link != Some(index)
        });
        let accumulators =
            target.machine.grammar.holding(Kind::Accumulator, target.word.size()).map(Place::Accumulator);
        let places = bank.map(|(index, _)| Place::Bank(index)).chain(accumulators);
        places.filter(|&place| !asm.clobbers.iter().any(|name| name == target.place_name(place))).collect()
    }
}
