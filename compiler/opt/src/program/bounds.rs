//! Ranges across functions: of parameters, of results, and of the elements of private variables.
//!
//! Each of these is first supposed never to be negative. A function that shows otherwise withdraws the
//! supposition, and those that relied on it are looked at again. What is observed once nothing more is
//! withdrawn holds by induction on the run.

use super::calls::CallGraph;
use super::direct_calls;
use crate::analysis::{Aliases, Object, Point, Range, Ranges, Shape, as_offset, is_tracked};
use crate::context::{Context, Facts, is_final};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilecc_ir::*;

/// If suppositions are still being withdrawn after so many rounds, all are.
const MOST_ROUNDS: usize = 12;
const MOST_ELEMENTS: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Parameter(SymbolId, u32),
    /// A function's result, or a variable's elements.
    Contents(SymbolId),
}

pub type Bounds = FxHashMap<Subject, (Type, Range)>;

/// The variable that an address selects an element of, if it is plainly a whole one.
pub fn element_of(function: &Function, mut address: Value, ty: Type) -> Option<SymbolId> {
    let is_whole = |bits: u128| bits.is_multiple_of(ty.size().into());
    for _ in 0..5 {
        address = match (as_offset(function, address), &function[address]) {
            (Some((base, amount, _)), _) if is_whole(amount) => base,
            (_, &Inst::Global(symbol, offset)) if is_whole(offset as u128) => return Some(symbol),
            (None, &Inst::Binary(BinaryOp::Add, base, index, _)) => {
                let stride = match function[index] {
                    Inst::Binary(BinaryOp::Mul, _, factor, _) => function.as_constant(factor),
                    Inst::Binary(BinaryOp::Shl, _, count, _) => {
                        function.as_constant(count).map(|count| 1 << count.min(4))
                    }
                    _ => None,
                };
                is_whole(stride.unwrap_or(1)).then_some(base)?
            }
            _ => return None,
        };
    }
    None
}

/// The subjects, with what each holds before the program runs.
fn subjects(context: &Context) -> Bounds {
    let module = context.module;
    let graph = CallGraph::new(module);
    // Supposing things of addresses would only cost rounds.
    let is_number = |ty: Type| is_tracked(ty) && (ty != module.pointer || ty < Type::I64);
    let mut subjects = Bounds::default();
    let mut is_miscalled = SecondaryMap::<SymbolId, bool>::new();
    for (_, _, call, callee) in module.functions().flat_map(|entry| direct_calls(entry.1)) {
        is_miscalled[callee] |=
            module.symbols[callee].function().is_none_or(|own| own.signature != call.signature);
    }
    for (id, function) in
        module.functions().filter(|entry| is_final(&module.symbols[entry.0]) && !super::has_assembly(entry.1))
    {
        let result = function.signature.result_type().filter(|&ty| is_number(ty) && graph.sites[id] > 0);
        subjects.extend(result.map(|ty| (Subject::Contents(id), (ty, Range::EMPTY))));
        let params = (0..).zip(function.signature.argument_types(module.pointer));
        let known = params.filter(|&(_, ty)| is_number(ty) && !graph.open[id] && !is_miscalled[id]);
        let on_scalars = function
            .signature
            .params
            .iter()
            .chain(&function.signature.result)
            .all(|passing| matches!(passing, Passing::Scalar { .. }));
        subjects.extend(
            known
                .filter(|_| on_scalars)
                .map(|(index, ty)| (Subject::Parameter(id, index), (ty, Range::EMPTY))),
        );
    }

    // The one type that each variable is accessed as, or `None` once it is written in another way.
    let functions: Vec<&Function> = module.functions().map(|entry| entry.1).collect();
    let mut types = FxHashMap::<SymbolId, Option<Type>>::default();
    let accesses: Vec<_> =
        functions.par_iter().flat_map_iter(|function| named_accesses(function, context)).collect();
    for &(id, ty, _) in accesses.iter().filter(|access| access.2) {
        types.entry(id).and_modify(|known| *known = known.filter(|_| *known == ty)).or_insert(ty);
    }
    accesses
        .iter()
        .filter(|access| access.1.is_some())
        .for_each(|&(id, ty, _)| _ = types.entry(id).or_insert(ty));
    for (id, ty) in types {
        let Some((ty, data)) = ty.filter(|&ty| is_number(ty)).zip(module.symbols[id].data()) else {
            continue;
        };
        let (size, stored) = (u64::from(ty.size()), data.bytes.len() as u64);
        if (context.facts.private[id] || context.constant_data(id).is_some())
            && data.relocations.is_empty()
            && stored / size <= MOST_ELEMENTS
        {
            let starts = (0..data.size.min(stored + size)).step_by(size as usize);
            let elements = starts.map(|start| Range::exactly(ty, context.read_number(data, start, ty)));
            subjects.insert(Subject::Contents(id), (ty, elements.fold(Range::EMPTY, Range::join)));
        }
    }
    subjects
}

/// Each access of a variable, with its type if it is of a whole element, and whether it writes.
fn named_accesses(function: &Function, context: &Context) -> Vec<(SymbolId, Option<Type>, bool)> {
    let aliases = Aliases::new(function, context);
    let mut found = Vec::new();
    for &value in function.blocks.values().flat_map(|block| &block.insts) {
        aliases.for_each_place(function, value, |place, writes| {
            let Object::Global(id) = place.object else { return };
            let ty = match function[value] {
                Inst::Load(address, access) | Inst::Store { address, access, .. } => {
                    element_of(function, address, access.ty).map(|_| access.ty)
                }
                _ => None,
            };
            found.push((id, ty, writes));
        });
    }
    found
}

/// The subjects that a function relies on, and what it gives to each that it gives anything.
fn observe(id: SymbolId, function: &Function, context: &Context) -> (Vec<Subject>, Vec<(Subject, Range)>) {
    let (context, shape) = (Context { this: Some(id), ..*context }, Shape::new(function));
    let count = function.signature.params.len() as u32;
    let (mut read, mut given): (Vec<Subject>, Vec<_>) =
        ((0..count).map(|index| Subject::Parameter(id, index)).collect(), Vec::new());
    Ranges::new(function, &shape, &context).walk(function, |ranges, block, point| match point {
        Point::Value(value) => match function[value] {
            Inst::Load(address, access) => {
                read.extend(element_of(function, address, access.ty).map(Subject::Contents))
            }
            Inst::Store { address, value, access } => given.extend(
                element_of(function, address, access.ty)
                    .map(|variable| (Subject::Contents(variable), ranges.of(value))),
            ),
            Inst::Call(ref call) => {
                let Some(callee) = function.direct_callee(call) else { return };
                read.push(Subject::Contents(callee));
                given.extend(
                    (0..)
                        .zip(&call.arguments)
                        .map(|(index, &argument)| (Subject::Parameter(callee, index), ranges.of(argument))),
                );
            }
            _ => {}
        },
        Point::End => {
            if let Terminator::Return(Some(result)) = function[block].terminator {
                given.push((Subject::Contents(id), ranges.of(result)));
            }
        }
    });
    (read, given)
}

pub fn find(context: &Context) -> Bounds {
    let mut found = subjects(context);
    let supposed = found.iter().filter(|entry| entry.1.1.is_non_negative());
    let bounds = supposed
        .map(|(&subject, &(ty, _))| (subject, (ty, Range::wrapping(ty, 0, ty.sign_bit() as i128 - 1))))
        .collect();
    let mut facts = Facts { bounds, ..Facts::default() };
    let functions: Vec<_> = context.module.functions().collect();
    let mut seen = vec![(Vec::new(), Vec::new()); functions.len()];
    for round in 0.. {
        let trial = Context { facts: &facts, ..*context };
        seen.par_iter_mut().zip(&functions).for_each(|(seen, &(id, function))| {
            if round == 0 || seen.0.iter().any(|subject| !facts.bounds.contains_key(subject)) {
                *seen = observe(id, function, &trial);
                seen.0.retain(|subject| facts.bounds.contains_key(subject));
            }
        });
        let before = facts.bounds.len();
        let refuted = seen.iter().flat_map(|seen| &seen.1).filter(|given| !given.1.is_non_negative());
        refuted.for_each(|given| _ = facts.bounds.remove(&given.0));
        if facts.bounds.len() == before {
            break;
        } else if round == MOST_ROUNDS {
            facts.bounds.clear();
        }
    }
    for (subject, range) in seen.into_iter().flat_map(|seen| seen.1) {
        found.entry(subject).and_modify(|known| known.1 = known.1.join(range));
    }
    found.retain(|_, known| !known.1.is_empty());
    found
}
