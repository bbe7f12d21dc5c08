//! What is on the stack, from the last argument up.

use crate::trees::Variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Dead,
    /// The return address, or an argument that is reached through memory.
    Pinned,
    /// The variable's one place. While the variable is dead, its next value may go here.
    Variable(Variable),
    /// Another copy of a variable's present value, which may be consumed or dropped at will.
    Copy(Variable),
    /// Where a variable was that is now higher up, and may come back to.
    Reserved(Variable),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub entries: Vec<Entry>,
}

impl Entry {
    /// The variable whose value it holds.
    pub fn value(self) -> Option<Variable> {
        if let Entry::Variable(variable) | Entry::Copy(variable) = self { Some(variable) } else { None }
    }

    pub fn is_needed(self, is_live: impl Fn(Variable) -> bool) -> bool {
        match self {
            Entry::Pinned => true,
            Entry::Variable(variable) => is_live(variable),
            _ => false,
        }
    }
}

impl Layout {
    pub fn height(&self) -> usize {
        self.entries.len()
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.entries.iter().filter_map(|entry| entry.value())
    }

    /// The topmost entry with the variable's value.
    pub fn find(&self, variable: Variable) -> Option<usize> {
        self.entries.iter().rposition(|entry| entry.value() == Some(variable))
    }

    /// The lowest entry that is or was the variable's place.
    pub fn home(&self, variable: Variable) -> Option<usize> {
        self.entries
            .iter()
            .position(|&entry| entry == Entry::Variable(variable) || entry == Entry::Reserved(variable))
    }

    /// The variable's present value is nowhere any more.
    pub fn invalidate(&mut self, variable: Variable) {
        for entry in self.entries.iter_mut().filter(|entry| entry.value() == Some(variable)) {
            *entry = if *entry == Entry::Copy(variable) { Entry::Dead } else { Entry::Reserved(variable) };
        }
    }

    pub fn drop_copies(&mut self) {
        self.entries
            .iter_mut()
            .filter(|entry| matches!(entry, Entry::Copy(_)))
            .for_each(|entry| *entry = Entry::Dead);
    }

    /// With the places of the other variables only reserved.
    pub fn retaining(&self, is_live: impl Fn(Variable) -> bool) -> Layout {
        let keep = |&entry| match entry {
            Entry::Variable(variable) if !is_live(variable) => Entry::Reserved(variable),
            other => other,
        };
        Layout { entries: self.entries.iter().map(keep).collect() }
    }

    /// The height without the unused entries on top, but at least `floor`.
    pub fn trimmed(&self, floor: usize) -> usize {
        let used = self.entries.iter().rposition(|entry| entry.is_needed(|_| true)).map_or(0, |top| top + 1);
        used.max(floor).min(self.height())
    }

    /// The lowest entries, and then those of the sorted `needed` that they lack, each where it was
    /// before, or else in an unused entry at the top, or else above.
    pub fn cut_to(&self, height: usize, needed: &[Variable]) -> Layout {
        let mut layout = Layout { entries: self.entries[..height.min(self.height())].to_vec() };
        let mut present: Vec<Variable> = layout.variables().collect();
        present.sort_unstable();
        let cut = self.entries[layout.height()..].iter().filter_map(|entry| entry.value());
        let absent = needed.iter().copied().filter(|variable| present.binary_search(variable).is_err());
        for variable in cut.chain(absent) {
            if layout.find(variable).is_none() {
                match layout.home(variable) {
                    Some(index) => layout.entries[index] = Entry::Variable(variable),
                    None => layout.entries.push(Entry::Variable(variable)),
                }
            }
        }
        layout
    }

    pub fn with_on_top(&self, variable: Variable, floor: usize) -> Layout {
        let mut layout = self.clone();
        layout
            .entries
            .iter_mut()
            .filter(|entry| entry.value() == Some(variable) || **entry == Entry::Reserved(variable))
            .for_each(|entry| *entry = Entry::Dead);
        layout.entries.truncate(layout.trimmed(floor));
        layout.entries.push(Entry::Variable(variable));
        layout
    }
}
