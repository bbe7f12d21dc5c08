//! Says where things are on the stack: to a debugger, and in the `alloc` dump.

use super::Placer;
use super::layout::Entry;
use std::fmt::Write;
use tilecc_debug_info::{Base, Place};
use tilecc_ir::Block;

impl Placer<'_, '_> {
    /// Writes the line record for a block's statement, or past those for its exit.
    #[inline]
    pub(super) fn mark(&mut self, block: Block, index: usize) {
        let (base, word, slot_bytes, layout) = (self.base, self.word, self.slot_bytes, &self.layout);
        let Some(marker) = &mut self.emitter.marker else { return };
        self.items.extend(marker.statement(block, &self.body.blocks[block], index, |variable| {
            // Copies lie higher, and may be consumed.
            let index = layout.entries.iter().position(|entry| entry.value() == Some(variable))?;
            let offset =
                (base as i64 - index as i64) * i64::from(word) - if index > base { slot_bytes } else { 0 };
            Some((Place::Memory(Base::Frame, offset, word), false))
        }));
    }

    pub(super) fn report(&mut self) {
        if let Some(mut marker) = self.emitter.marker.take() {
            self.layout = self.first_layout();
            marker.fix_frame(|area, offset| self.offset_in(area, offset) - self.offset_of(self.base));
            self.emitter.marker = Some(marker);
        }
        let Some((headings, text)) = &mut self.emitter.allocation else { return };
        for (_, heading) in headings {
            let _ = writeln!(text, "{heading} the stack");
        }
        for (slot, data) in &self.body.slots {
            let below = self.slot_bytes - self.slot_offsets[slot];
            let _ = writeln!(text, "{slot}: {} bytes, from {below} below the return address", data.size);
        }
        for block in self.body.order() {
            let is_live = |variable| self.body.is_live(variable, self.body.blocks[block].start);
            let entries = self.entries[block].iter().flat_map(|layout| &layout.entries).enumerate();
            let words: Vec<String> = (entries.map(|(index, entry)| match entry {
                _ if index == self.base => "return".into(),
                Entry::Variable(variable) if block == Block::ENTRY || is_live(*variable) => {
                    variable.to_string()
                }
                _ => "_".into(),
            }))
            .collect();
            let _ = writeln!(text, "{block} starts with the stack [{}]", words.join(" "));
        }
    }
}
