//! Sets of the kinds that a value may have. At run time a value's *tag* is the set of its one kind.

use std::fmt;
use std::ops::{BitAnd, BitOr};

/// The bits are those of `targets/runtime/python/python.h`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(pub u8);

impl Kinds {
    /// The type of what never yields a value.
    pub const NOTHING: Kinds = Kinds(0);
    pub const NONE: Kinds = Kinds(1);
    pub const BOOLEAN: Kinds = Kinds(2);
    pub const INTEGER: Kinds = Kinds(4);
    pub const STRING: Kinds = Kinds(8);
    pub const LIST: Kinds = Kinds(16);
    /// A variable that has not been assigned.
    pub const UNSET: Kinds = Kinds(32);

    pub const NUMBER: Kinds = Kinds(Kinds::BOOLEAN.0 | Kinds::INTEGER.0);
    /// What lives in memory.
    pub const OBJECT: Kinds = Kinds(Kinds::STRING.0 | Kinds::LIST.0);
    pub const VALUE: Kinds = Kinds(Kinds::NONE.0 | Kinds::NUMBER.0 | Kinds::OBJECT.0);
    /// What `+` takes.
    pub const SUMMAND: Kinds = Kinds(Kinds::INTEGER.0 | Kinds::OBJECT.0);

    pub fn meets(self, other: Kinds) -> bool {
        self & other != Kinds::NOTHING
    }

    pub fn is_within(self, other: Kinds) -> bool {
        self & other == self
    }

    pub fn without(self, other: Kinds) -> Kinds {
        Kinds(self.0 & !other.0)
    }

    /// Whether the tag is known only at run time.
    pub fn is_mixed(self) -> bool {
        self.0.count_ones() > 1
    }
}

impl BitOr for Kinds {
    type Output = Kinds;

    fn bitor(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Kinds;

    fn bitand(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let names = ["None", "bool", "int", "str", "list", "unset"].into_iter().enumerate();
        let names: Vec<_> = names.filter(|(bit, _)| self.0 >> bit & 1 != 0).map(|entry| entry.1).collect();
        formatter.write_str(&if names.is_empty() { "nothing".into() } else { names.join("|") })
    }
}
