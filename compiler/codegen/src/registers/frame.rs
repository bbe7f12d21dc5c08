//! The frame, from the stack pointer up: outgoing arguments, temporaries, saved registers, variables'
//! slots, what has its address taken (smallest first), and a variadic function's argument registers.

use super::homes::Homes;
use crate::target::{Error, Result, Target};
use crate::trees::{Area, Body};
use tilecc_ir::{SecondaryMap, Slot};

pub struct Frame {
    /// What `ENTER` is given; 0 for no frame.
    pub size: i64,
    pub temporaries: i64,
    pub saved: i64,
    pub variables: i64,
    pub incoming: i64,
    slots: SecondaryMap<Slot, i64>,
    outgoing: i64,
    end: i64,
    reach: i64,
}

impl Frame {
    pub fn new(body: &Body, homes: &Homes, target: Target, temporary_bytes: u32) -> Result<Frame> {
        let convention = target.convention;
        let (word, widest) =
            (u64::from(target.word.size()), u64::from(target.alignment(tilecc_ir::Type::I64)));
        let mut end = u64::from(convention.outgoing) + u64::from(body.outgoing);
        let mut take = |bytes: u64, align: u64| {
            let start = if bytes == 0 {
                end
            } else {
                end.next_multiple_of(align.clamp(1, convention.frame_alignment.into()))
            };
            end = start.saturating_add(bytes).min(1 << 60);
            start as i64
        };
        let temporaries = take(temporary_bytes.into(), widest);
        let saved = take(homes.saved.len() as u64 * word, widest.min(word));
        let variables = take(homes.slot_bytes.into(), widest);
        let mut by_size: Vec<_> = body.slots.iter().collect();
        by_size.sort_by_key(|slot| slot.1.size);
        let mut slots = SecondaryMap::new();
        for (slot, data) in by_size {
            slots[slot] = take(data.size, data.align.into());
        }
        end += body.unnamed_registers.len() as u64 * word;
        let size =
            (end - u64::from(convention.outgoing)).next_multiple_of(convention.frame_alignment.into()) as i64;
        if size as u128 > target.pointer.mask() - u128::from(body.incoming + convention.incoming_framed) {
            return Err(Error::Unsupported(format!(
                "its frame of {size} bytes is larger than the address space"
            )));
        }
        let incoming =
            if size == 0 { convention.incoming.into() } else { size + i64::from(convention.incoming_framed) };
        let (outgoing, end, reach) =
            (convention.outgoing.into(), incoming + i64::from(body.incoming), convention.frame_reach.into());
        Ok(Frame { size, temporaries, saved, variables, incoming, slots, outgoing, end, reach })
    }

    pub fn offset(&self, area: Area, offset: i64) -> i64 {
        offset.wrapping_add(match area {
            Area::Slot(slot) => self.slots[slot],
            Area::Incoming => self.incoming,
            Area::Outgoing => self.outgoing,
        })
    }

    /// Whether a value of any size at this offset can be named by an `ADDRL`.
    pub fn is_within_reach(&self, offset: i64) -> bool {
        (0..self.reach - 16).contains(&offset)
    }

    pub fn is_all_within_reach(&self) -> bool {
        self.is_within_reach(self.end)
    }

    /// Whether more temporaries than were allowed for leave everything within reach.
    pub fn reaches(&self, temporary_bytes: u32) -> bool {
        self.is_within_reach(self.end + i64::from(temporary_bytes))
    }
}
