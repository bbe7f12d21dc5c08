//! What the accumulators hold, and the moves that change it.

use crate::trees::Variable;
use tilecc_machine::grammar::Nonterminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub variable: Variable,
    pub place: Nonterminal,
    /// The accumulators that `place` occupies.
    pub mask: u8,
    /// Its home does not have this value.
    pub dirty: bool,
}

/// Each entry stands at the index of its lowest accumulator. A variable has at most one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Held([Option<Entry>; 4]);

/// Copies a variable to an accumulator, or with `None` to its home.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub before: Held,
    pub variable: Variable,
    pub to: Option<Nonterminal>,
    pub keep: u8,
}

impl Held {
    pub fn entries(&self) -> impl Iterator<Item = Entry> + Clone + use<> {
        self.0.into_iter().flatten()
    }

    pub fn find(&self, variable: Variable) -> Option<Entry> {
        self.entries().find(|entry| entry.variable == variable)
    }

    /// The accumulators of the entries that pass the test.
    pub fn mask(&self, test: impl Fn(Entry) -> bool) -> u8 {
        self.entries().filter(|&entry| test(entry)).fold(0, |mask, entry| mask | entry.mask)
    }

    pub fn retaining(&self, test: impl Fn(Entry) -> bool) -> Held {
        Held(self.0.map(|entry| entry.filter(|&entry| test(entry))))
    }

    /// Without the entries that have an accumulator outside `keep`.
    pub fn keeping(&self, keep: u8) -> Held {
        self.retaining(|entry| entry.mask & !keep == 0)
    }

    /// With this entry in place of any other for its variable or its accumulators.
    pub fn with(&self, new: Entry) -> Held {
        let mut held = self.retaining(|entry| entry.variable != new.variable && entry.mask & new.mask == 0);
        held.0[new.mask.trailing_zeros() as usize] = Some(new);
        held
    }
}

/// The subsets of `most` that include `least`, the largest first.
pub fn sets_between(least: u8, most: u8) -> impl Iterator<Item = u8> {
    (0..=most).rev().filter(move |set| set & !most == 0 && set & least == least)
}
