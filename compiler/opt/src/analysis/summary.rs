//! What a call may read and write.

use tilecc_ir::{AliasClass, Effects, EntityRef, SymbolId};

/// A set of memory. Both parts are hashed, so it may hold more than was put in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Touches {
    /// The alias kinds of the accesses to memory that pointers can reach.
    kinds: u64,
    /// Variables that are reached only by name.
    names: [u64; 4],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Summary {
    pub reads: Touches,
    pub writes: Touches,
    /// It returns, and leaves no trace but its result.
    pub removable: bool,
}

impl Touches {
    pub const NOTHING: Touches = Touches { kinds: 0, names: [0; 4] };
    pub const EVERYTHING: Touches = Touches { kinds: !0, names: [!0; 4] };

    pub fn add_class(&mut self, class: AliasClass) {
        self.kinds |= kind_bits(class);
    }

    pub fn has_class(&self, class: AliasClass) -> bool {
        self.kinds & kind_bits(class) != 0
    }

    pub fn add_name(&mut self, symbol: SymbolId) {
        self.names[symbol.index() / 64 % 4] |= 1 << (symbol.index() % 64);
    }

    pub fn has_name(&self, symbol: SymbolId) -> bool {
        self.names[symbol.index() / 64 % 4] & 1 << (symbol.index() % 64) != 0
    }

    pub fn is_empty(&self) -> bool {
        *self == Touches::NOTHING
    }

    fn add(&mut self, other: &Touches) {
        self.kinds |= other.kinds;
        self.names.iter_mut().zip(other.names).for_each(|(own, other)| *own |= other);
    }
}

fn kind_bits(class: AliasClass) -> u64 {
    if class.kind == 0 { !0 } else { 1 << (class.kind % 64) }
}

impl Summary {
    pub const NOTHING: Summary =
        Summary { reads: Touches::NOTHING, writes: Touches::NOTHING, removable: true };
    pub const ANYTHING: Summary =
        Summary { reads: Touches::EVERYTHING, writes: Touches::EVERYTHING, removable: false };

    pub fn declared(effects: Effects) -> Summary {
        match effects {
            Effects::None => Summary::NOTHING,
            Effects::ReadsMemory => Summary { reads: Touches::EVERYTHING, ..Summary::NOTHING },
            Effects::Any => Summary::ANYTHING,
        }
    }

    pub fn add(&mut self, other: &Summary) {
        self.reads.add(&other.reads);
        self.writes.add(&other.writes);
        self.removable &= other.removable;
    }
}
