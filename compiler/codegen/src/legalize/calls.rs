//! The calling convention, applied to signatures.
//!
//! In a legal signature every parameter is a scalar that the machine holds, and they take the argument
//! registers and then the stack strictly in turn. So wide values and aggregates are cut into pieces, and
//! padding is a parameter too. A result is one scalar, or two words (the second travels as
//! `SecondResult` and `ReturnSecond`), or goes to memory. Applying the convention again changes nothing.
//!
//! Once this has run, `VaStart` is the address of the first argument on the stack.

use super::Rewriter;
use super::sweep::Outcome;
use tilecc_ir::*;

/// How one argument travels.
enum Route {
    Whole,
    Extended {
        signed: bool,
    },
    /// A scalar as its words, in memory order.
    Words,
    /// An aggregate as the loads that cover it, its size rounded up.
    Pieces {
        pieces: Vec<(i64, Access)>,
        size: u32,
    },
    /// The address of a copy.
    Indirect {
        size: u32,
        align: u32,
    },
}

enum ResultRoute {
    /// Nothing, or a scalar that travels as it is.
    Whole,
    /// As an integer of this type, in one or two registers.
    Scalar(Type),
    Memory,
}

struct Lowered {
    signature: Signature,
    /// For each parameter, its route and the index of its first piece among the new arguments.
    routes: Vec<(Route, usize)>,
    result: ResultRoute,
}

impl Rewriter<'_> {
    /// Rewrites the function's own parameters and returns.
    pub fn apply_convention(&mut self) {
        let old = self.signature.clone();
        let lowered = self.lower_signature(&old);
        let uses: Vec<_> = self
            .values
            .iter()
            .filter(|(_, data)| matches!(data.inst, Inst::Param(_) | Inst::VaStart))
            .map(|entry| entry.0)
            .collect();
        if lowered.signature == old && old.variadic.is_none() {
            return;
        }
        // The old parameters become copies. Their leaves are forgotten first, to free their numbers.
        let indexes: Vec<_> =
            uses.iter().map(|&value| std::mem::replace(&mut self.function[value], Inst::VaStart)).collect();
        self.forget_leaves();
        self.signature = lowered.signature.clone();
        self.block = Block::ENTRY;
        let body = std::mem::take(&mut self.function[Block::ENTRY].insts);
        let result_address = match (old.result, &lowered.result) {
            (_, ResultRoute::Memory) => Some(self.param(0)),
            (Some(Passing::Aggregate { .. }), &ResultRoute::Scalar(ty)) => {
                Some(self.temporary(ty.size().into()))
            }
            _ => None,
        };
        for (value, inst) in uses.into_iter().zip(indexes) {
            let incoming = match inst {
                Inst::Param(0) if old.returns_aggregate() => result_address.unwrap_or(value),
                Inst::Param(index) => {
                    let (route, first) =
                        &lowered.routes[index as usize - usize::from(old.returns_aggregate())];
                    let ty = self.ty(value);
                    self.receive(route, *first, ty)
                }
                _ => {
                    let signature = &lowered.signature;
                    let unused = self
                        .target
                        .argument_registers(signature)
                        .len()
                        .saturating_sub(signature.params.len());
                    let offset = i64::from(self.target.argument_places(signature).1)
                        - (unused * usize::from(self.target.word.size())) as i64;
                    self.incoming_address(offset)
                }
            };
            self.function[value] = Inst::Copy(incoming);
        }
        self.function[Block::ENTRY].insts.extend(body);
        for block in self.blocks.keys() {
            if let Terminator::Return(value) = self.function[block].terminator {
                (self.block, self.location) = (block, self.function[block].location);
                let result = self.give_result(&old, &lowered, value, result_address);
                self.function[block].terminator = Terminator::Return(result);
            }
        }
        self.resolve_copies();
    }

    pub fn lower_call(&mut self, value: Value) -> Outcome {
        let Inst::Call(call) = &self.function[value] else { return Outcome::Legal };
        let lowered = self.lower_signature(&call.signature);
        if lowered.signature == call.signature {
            return Outcome::Legal;
        }
        let Call { callee, signature: old, arguments: given } = (**call).clone();
        let (address, given) = given.split_at(old.returns_aggregate().into());
        let mut arguments = Vec::new();
        if let (ResultRoute::Memory, Some(result)) = (&lowered.result, old.result) {
            arguments.push(address.first().copied().unwrap_or_else(|| self.temporary(result.size())));
        }
        for ((route, first), &argument) in lowered.routes.iter().zip(given) {
            let word = self.target.word;
            arguments.resize(*first, self.undefined(word));
            self.send(route, argument, &mut arguments);
        }
        let place = arguments.first().copied();
        let mut result = self.call(callee, lowered.signature, arguments);
        if let (&ResultRoute::Scalar(ty), Some(first)) = (&lowered.result, result)
            && ty > self.ty(first)
        {
            let word = self.target.word;
            let second = self.append(Inst::SecondResult, Some(word));
            let (low, high) = self.in_memory_order(first, second);
            result = Some(self.binary(BinaryOp::Pair, low, high));
        }
        Outcome::Replaced(match (old.result, lowered.result, result) {
            (Some(Passing::Scalar { ty, .. }), ResultRoute::Memory, _) => {
                place.map(|place| self.load(place, Access::plain(ty)))
            }
            (Some(Passing::Scalar { ty, .. }), _, Some(result)) => Some(self.resize(result, ty, false)),
            (Some(Passing::Aggregate { size, align, .. }), ResultRoute::Scalar(ty), Some(result)) => {
                let place = self.temporary(ty.size().into());
                self.store(place, result, Access::plain(ty));
                self.copy_bytes(address[0], place, size.into(), align.into());
                None
            }
            _ => None,
        })
    }

    /// `va_arg`: the address of the next argument.
    pub fn next_variadic(&mut self, list: Value, passing: Passing) -> Value {
        let (pointer, route) = (Access::plain(self.target.pointer), self.route(passing));
        let mut address = self.load(list, pointer);
        let align = self.alignment(passing, &route);
        if align > 1 {
            let beyond = self.offset(address, i64::from(align) - 1);
            address = self.binary_constant(BinaryOp::And, beyond, !(u128::from(align) - 1));
        }
        let indirect = matches!(route, Route::Indirect { .. });
        let size = self.target.stack_size(if indirect { Passing::unsigned(pointer.ty) } else { passing });
        let next = self.offset(address, size.into());
        self.store(list, next, pointer);
        if indirect { self.load(address, pointer) } else { address }
    }

    fn lower_signature(&self, old: &Signature) -> Lowered {
        let (word, pointer, convention) = (self.target.word, self.target.pointer, self.target.convention);
        let result = self.result_route(old.result);
        let mut signature = Signature { params: Vec::with_capacity(old.params.len()), ..*old };
        match result {
            ResultRoute::Whole => {}
            ResultRoute::Scalar(ty) => {
                let in_one = self.target.result_places(ty).is_some_and(|places| places.len() == 1);
                signature.result = Some(Passing::unsigned(if in_one { ty } else { word }));
            }
            ResultRoute::Memory if convention.result_address.is_some() => {
                signature.result = Some(Passing::Aggregate { size: 0, align: 1, complex: false });
            }
            ResultRoute::Memory => {
                signature.result = Some(Passing::unsigned(pointer));
                signature.params.push(Passing::unsigned(pointer));
            }
        }
        let (hidden, registers) =
            (usize::from(signature.returns_aggregate()), self.target.argument_registers(old).len());
        let mut named = signature.params.len();
        let mut routes = Vec::with_capacity(old.params.len());
        for (index, &passing) in old.params.iter().enumerate() {
            let route = self.route(passing);
            let is_named = old.variadic.is_none_or(|named| index < named as usize);
            let count = signature.params.len();
            if self.alignment(passing, &route) > 1 && count % 2 == 1 && (!is_named || count >= registers) {
                signature.params.push(Passing::unsigned(word));
            }
            let first = hidden + signature.params.len();
            match &route {
                Route::Whole => signature.params.push(passing),
                Route::Extended { .. } => signature.params.push(Passing::unsigned(word)),
                Route::Words => signature
                    .params
                    .extend((0..passing.size() / u32::from(word.size())).map(|_| Passing::unsigned(word))),
                Route::Pieces { pieces, .. } => {
                    signature.params.extend(pieces.iter().map(|piece| Passing::unsigned(piece.1.ty)))
                }
                Route::Indirect { .. } => signature.params.push(Passing::unsigned(pointer)),
            }
            if is_named {
                named = signature.params.len();
            }
            routes.push((route, first));
        }
        signature.variadic = old.variadic.map(|_| named as u32);
        Lowered { signature, routes, result }
    }

    fn route(&self, passing: Passing) -> Route {
        let (target, convention) = (self.target, self.target.convention);
        let in_registers = !convention.arguments.is_empty();
        match passing {
            Passing::Scalar { ty, signed } if ty < target.word && convention.extends => {
                Route::Extended { signed }
            }
            Passing::Scalar { ty, .. }
                if target.splits(ty) || (ty > target.word && in_registers && !target.bank_holds(ty)) =>
            {
                Route::Words
            }
            Passing::Scalar { .. } => Route::Whole,
            Passing::Aggregate { size, align, .. }
                if convention.small_aggregates.is_some_and(|most| size > most) =>
            {
                Route::Indirect { size, align: align.into() }
            }
            Passing::Aggregate { size, align, .. } => {
                let unit = Type::integer(convention.argument_size.into()).unwrap_or(target.word);
                let pieces = if in_registers {
                    let access = Access { align: align.min(16) as u8, ..Access::plain(target.word) };
                    (0..size.into())
                        .step_by(target.word.size().into())
                        .map(|offset| (offset, access))
                        .collect()
                } else {
                    self.pieces(target.stack_size(passing).into(), align.into(), unit)
                };
                Route::Pieces { pieces, size }
            }
        }
    }

    fn result_route(&self, result: Option<Passing>) -> ResultRoute {
        let (target, convention) = (self.target, self.target.convention);
        let fits = |ty: Type| {
            target.result_places(ty).is_some()
                || (convention.operand_stack && ty.size() <= 2 * target.word.size())
        };
        let ty = match result {
            None => return ResultRoute::Whole,
            Some(Passing::Scalar { ty, .. }) if ty < target.word && convention.extends => target.word,
            Some(Passing::Scalar { ty, .. })
                if ty <= target.word || target.result_places(ty).is_some_and(|places| places.len() == 1) =>
            {
                return ResultRoute::Whole;
            }
            Some(Passing::Scalar { ty, .. }) => ty,
            Some(Passing::Aggregate { size, complex, .. }) => {
                let as_words = convention.small_aggregates.is_some_and(|most| size <= most)
                    || (complex && convention.operand_stack);
                match Type::integer(size.next_power_of_two().into()) {
                    Some(ty) if as_words => ty.max(target.word),
                    _ => return ResultRoute::Memory,
                }
            }
        };
        if fits(ty) { ResultRoute::Scalar(ty) } else { ResultRoute::Memory }
    }

    /// The alignment that an argument keeps beyond that of a word; 1 if none.
    fn alignment(&self, passing: Passing, route: &Route) -> u32 {
        let double = 2 * u32::from(self.target.word.size());
        let natural = match (passing, route) {
            (Passing::Scalar { ty, .. }, Route::Words) => ty.size().into(),
            (Passing::Aggregate { align, .. }, Route::Pieces { .. }) => align.into(),
            _ => 1,
        };
        if self.target.convention.aligned_arguments && natural >= double { double } else { 1 }
    }

    fn send(&mut self, route: &Route, argument: Value, arguments: &mut Vec<Value>) {
        let word = self.target.word;
        match *route {
            Route::Words if self.ty(argument) > word => {
                let (low, high) = self.halves(argument);
                let (first, second) = self.in_memory_order(low, high);
                [first, second].into_iter().for_each(|half| self.send(route, half, arguments));
            }
            Route::Whole | Route::Words => arguments.push(argument),
            Route::Extended { signed } => arguments.push(self.resize(argument, word, signed)),
            Route::Pieces { ref pieces, size } => {
                for &(offset, access) in pieces {
                    let mut address = self.offset(argument, offset);
                    // The last piece must not read past the aggregate.
                    let left = u64::from(size) - offset as u64;
                    if left < access.ty.size().into() {
                        let whole = self.temporary(access.ty.size().into());
                        self.copy_bytes(whole, address, left, access.align.into());
                        address = whole;
                    }
                    arguments.push(self.load(address, access));
                }
            }
            Route::Indirect { size, align } => {
                let copy = self.temporary(size);
                self.copy_bytes(copy, argument, size.into(), align);
                arguments.push(copy);
            }
        }
    }

    fn receive(&mut self, route: &Route, first: usize, ty: Type) -> Value {
        let word = self.target.word;
        match route {
            Route::Words if ty > word => {
                let half = ty.half().unwrap_or(word);
                let [first, second] = [first, first + usize::from(half.size() / word.size())]
                    .map(|index| self.receive(route, index, half));
                let (low, high) = self.in_memory_order(first, second);
                self.binary(BinaryOp::Pair, low, high)
            }
            Route::Pieces { pieces, .. } if pieces.is_empty() => self.temporary(0),
            Route::Pieces { pieces, size } => match self.target.argument_places(&self.signature).0[first] {
                crate::target::ArgumentPlace::Stack(offset) => self.incoming_address(offset.into()),
                _ => {
                    let whole = self.temporary(size.next_multiple_of(word.size().into()));
                    for (index, &(offset, access)) in pieces.iter().enumerate() {
                        let (address, piece) =
                            (self.offset(whole, offset), self.param((first + index) as u32));
                        self.store(address, piece, Access::plain(access.ty));
                    }
                    whole
                }
            },
            _ => {
                let param = self.param(first as u32);
                self.resize(param, ty, false)
            }
        }
    }

    fn give_result(
        &mut self,
        old: &Signature,
        lowered: &Lowered,
        value: Option<Value>,
        address: Option<Value>,
    ) -> Option<Value> {
        match lowered.result {
            ResultRoute::Whole => value,
            ResultRoute::Memory => {
                if let Some((address, value)) = address.zip(value) {
                    let access = Access::plain(self.ty(value));
                    self.store(address, value, access);
                }
                address.filter(|_| !lowered.signature.returns_aggregate())
            }
            ResultRoute::Scalar(ty) => {
                let signed = matches!(old.result, Some(Passing::Scalar { signed: true, .. }));
                let whole = match address {
                    Some(address) => self.load(address, Access::plain(ty)),
                    None => self.resize(value?, ty, signed),
                };
                if lowered.signature.result_type() == Some(ty) {
                    return Some(whole);
                }
                let (low, high) = self.halves(whole);
                let (first, second) = self.in_memory_order(low, high);
                self.append(Inst::ReturnSecond(second), None);
                Some(first)
            }
        }
    }

    /// Takes the low and the high half to the first and the second in memory, and back.
    fn in_memory_order(&self, x: Value, y: Value) -> (Value, Value) {
        if self.target.machine.layout.big_endian { (y, x) } else { (x, y) }
    }

    fn incoming_address(&mut self, offset: i64) -> Value {
        let pointer = self.target.pointer;
        let base = self.append(Inst::VaStart, Some(pointer));
        self.offset(base, offset)
    }

    fn temporary(&mut self, size: u32) -> Value {
        let slot = self.builder.add_slot(size.into(), self.target.alignment(Type::I64).into());
        self.local(slot, 0)
    }
}
