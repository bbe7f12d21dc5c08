//! Repeatable values, most of them at the edges where mistakes show.

pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit.max(1)
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == 0
    }

    /// A value of `size` bytes, at most 8.
    pub fn value(&mut self, size: u8) -> u64 {
        let bits = 8 * u64::from(size.min(8));
        let value = match self.below(8) {
            0 => self.below(5).wrapping_sub(2),
            1 => (1u64 << (8 * self.below(bits / 8) + 7)).wrapping_sub(self.below(2)),
            2 => (1u64 << self.below(bits)).wrapping_sub(self.below(2)),
            3 => self.next() >> (64 - bits + self.below(bits)),
            4 => (0..8).fold(0, |value, _| value << 8 | [0, 0xff, 0x80, 0x7f, 1][self.below(5) as usize]),
            _ => self.next(),
        };
        value & u64::MAX >> (64 - bits)
    }

    pub fn within(&mut self, (low, high): (i64, i64)) -> i64 {
        match self.below(4) {
            0 => low,
            1 => high,
            _ => low.wrapping_add(self.below(high.abs_diff(low).saturating_add(1)) as i64),
        }
    }
}
