//! Interned spellings. Identifiers, numbers and literals are all compared and stored as one index.

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use std::borrow::Cow;
use std::hash::Hasher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(pub u32);

impl Name {
    pub const EMPTY: Name = Name(0);
}

pub struct Names {
    bytes: Vec<u8>,
    /// Name `n` is `bytes[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<usize>,
    table: HashTable<(Name, u32)>,
}

/// Spreads 32 bits of hash over the 64 that the table looks at.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Names {
    pub fn new() -> Names {
        let mut names = Names {
            bytes: Vec::with_capacity(1 << 15),
            bounds: vec![0],
            table: HashTable::with_capacity(3500),
        };
        names.intern(b"");
        names
    }

    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Name {
        let mut hasher = FxHasher::default();
        hasher.write(text);
        let hash = hasher.finish() as u32;
        let same = |&(name, other): &(Name, u32)| other == hash && self.bytes(name) == text;
        if let Some(&(name, _)) = self.table.find(spread(hash), same) {
            return name;
        }
        let name = Name(self.bounds.len() as u32 - 1);
        self.bytes.extend_from_slice(text);
        self.bounds.push(self.bytes.len());
        self.table.insert_unique(spread(hash), (name, hash), |&(_, hash)| spread(hash));
        name
    }

    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        &self.bytes[self.bounds[name.0 as usize]..self.bounds[name.0 as usize + 1]]
    }

    pub fn text(&self, name: Name) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(name))
    }
}

/// A value for every name, the default until it is set.
#[derive(Default)]
pub struct NameMap<T>(Vec<T>);

impl<T: Copy + Default> NameMap<T> {
    #[inline]
    pub fn get(&self, name: Name) -> T {
        self.0.get(name.0 as usize).copied().unwrap_or_default()
    }

    /// Returns the old value.
    pub fn set(&mut self, name: Name, value: T) -> T {
        let index = name.0 as usize;
        if index >= self.0.len() {
            self.0.resize((index + 1).next_power_of_two(), T::default());
        }
        std::mem::replace(&mut self.0[index], value)
    }
}
