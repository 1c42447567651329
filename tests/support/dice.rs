//! A seeded random number generator.

use std::cell::Cell;

pub struct Dice(pub Cell<u64>);

impl Dice {
    pub fn below(&self, limit: u64) -> u64 {
        self.0.set(self.0.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let mixed = (self.0.get() ^ (self.0.get() >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb).rotate_right(32) % limit
    }

    pub fn one_in(&self, chances: u64) -> bool {
        self.below(chances) == 0
    }
}
