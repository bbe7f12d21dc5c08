//! What every stage of the back end knows about the machine and the program.

use rustc_hash::FxHashMap;
use tilecc_ir::{Module, Passing, SecondaryMap, Signature, SymbolId, Type};
use tilecc_machine::Machine;
use tilecc_machine::convention::{Convention, Place};
use tilecc_machine::grammar::Kind;

/// Why a function cannot be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the machine's description has no rule for {0}")]
    Gap(String),
    #[error("this routine needs itself: the machine has no other way to do what `{0}` does")]
    NeedsItself(String),
    #[error("{0}")]
    Unsupported(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy)]
pub struct Target {
    pub machine: &'static Machine,
    pub convention: &'static Convention,
    pub word: Type,
    pub pointer: Type,
}

/// The module without its functions' bodies, and the library routines that legalization may call.
pub struct Program<'a> {
    pub module: &'a Module,
    pub helpers: FxHashMap<&'a str, SymbolId>,
    /// The functions that take their first arguments in accumulators.
    pub is_private: SecondaryMap<SymbolId, bool>,
}

/// Where an argument of a legal signature travels.
#[derive(Clone, Copy)]
pub enum ArgumentPlace {
    Register(Place),
    /// The offset from the first argument on the stack.
    Stack(u32),
}

impl Target {
    pub fn new(machine: &'static Machine) -> Target {
        let integer = |size: u8| Type::integer(size.into()).unwrap_or(Type::I64);
        let convention = &machine.convention;
        Target {
            machine,
            convention,
            word: integer(convention.word),
            pointer: integer(machine.layout.pointer.size),
        }
    }

    pub fn holds(&self, ty: Type) -> bool {
        self.convention.sizes & ty.size() != 0
    }

    /// Whether values of this type are computed as words.
    pub fn widens(&self, ty: Type) -> bool {
        ty < self.word && !self.holds(ty)
    }

    /// Whether values of this type exist only as their halves.
    pub fn splits(&self, ty: Type) -> bool {
        ty > self.word && !self.holds(ty)
    }

    pub fn bank_holds(&self, ty: Type) -> bool {
        self.machine.grammar.holding(Kind::Bank { owned: false }, ty.size()).next().is_some()
    }

    pub fn place_name(&self, place: Place) -> &'static str {
        match place {
            Place::Accumulator(id) => self.machine.grammar.nonterminal(id).name,
            Place::Bank(index) => self.convention.bank[usize::from(index)].name,
        }
    }

    /// The type that a shift's count has.
    pub fn count_type(&self, shifted: Type) -> Type {
        shifted.min(self.word)
    }

    pub fn int(&self) -> Type {
        Type::integer(self.machine.layout.int.size.into()).unwrap_or(self.word)
    }

    /// What the address of an access must be a multiple of.
    pub fn alignment(&self, ty: Type) -> u8 {
        let layout = &self.machine.layout;
        let scalars = [layout.short, layout.int, layout.long, layout.long_long];
        let natural = scalars.iter().find(|scalar| scalar.size == ty.size()).map_or(1, |scalar| scalar.align);
        if self.convention.unaligned { 1 } else { natural }
    }

    /// The registers that a result of this type comes in, low word first; `None` if it needs memory.
    pub fn result_places(&self, ty: Type) -> Option<&'static [Place]> {
        let results = self.convention.results;
        let takes = |place: &Place| match *place {
            Place::Accumulator(id) => self.machine.grammar.nonterminal(id).sizes & ty.size() != 0,
            Place::Bank(_) => self.bank_holds(ty),
        };
        match results.iter().position(takes) {
            Some(index) => Some(&results[index..=index]),
            None if Some(ty) == self.word.double() && matches!(results, [Place::Bank(_), Place::Bank(_)]) => {
                Some(results)
            }
            None => None,
        }
    }

    pub fn argument_registers(&self, signature: &Signature) -> &'static [u8] {
        let on_stack = signature.variadic.is_some() && !self.convention.variadic_in_registers;
        if on_stack { &[] } else { self.convention.arguments }
    }

    pub fn stack_size(&self, passing: Passing) -> u32 {
        passing.size().next_multiple_of(self.convention.argument_size.into())
    }

    /// The place of each argument of a legal signature, and the bytes that they take on the stack.
    pub fn argument_places(&self, signature: &Signature) -> (Vec<ArgumentPlace>, u32) {
        let address = self.convention.result_address.filter(|_| signature.returns_aggregate());
        let mut places: Vec<_> =
            address.map(|id| ArgumentPlace::Register(Place::Accumulator(id))).into_iter().collect();
        let (mut registers, mut offset) = (self.argument_registers(signature).iter(), 0);
        for &passing in &signature.params {
            places.push(match registers.next() {
                Some(&register) => ArgumentPlace::Register(Place::Bank(register)),
                None => {
                    offset += self.stack_size(passing);
                    ArgumentPlace::Stack(offset - self.stack_size(passing))
                }
            });
        }
        (places, offset)
    }

    /// Moves the first arguments to the accumulators that private calls use, and returns where each was.
    /// It keeps that room, so the callee needs no frame to set it aside.
    pub fn make_private(&self, signature: &Signature, places: &mut [ArgumentPlace]) -> Vec<(Place, u32)> {
        let grammar = &self.machine.grammar;
        let address = self.convention.result_address.filter(|_| signature.returns_aggregate());
        let (mut taken, mut moved) = (address.map_or(0, |id| grammar.nonterminal(id).holds), Vec::new());
        for (place, passing) in places.iter_mut().rev().zip(signature.params.iter().rev()).rev() {
            let (&ArgumentPlace::Stack(offset), Passing::Scalar { ty, .. }) = (&*place, passing) else {
                continue;
            };
            let suits = |&&id: &&_| {
                let accumulator = grammar.nonterminal(id);
                accumulator.holds & taken == 0 && accumulator.sizes & ty.size() != 0
            };
            if let Some(&id) = self.convention.private_arguments.iter().find(suits) {
                taken |= grammar.nonterminal(id).holds;
                *place = ArgumentPlace::Register(Place::Accumulator(id));
                moved.push((Place::Accumulator(id), offset));
            }
        }
        moved
    }
}
