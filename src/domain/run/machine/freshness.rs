//! How old a second look may be when its write leaves. Its age counts from when it was sent.

use crate::domain::format::time::{Millis, SECOND};

const SHORTEST_LIMIT: Millis = SECOND;
const LONGEST_LIMIT: Millis = 10 * SECOND;
const MOST_MISSES: u32 = 6;

#[derive(Default)]
pub struct Freshness {
    /// When the latest look came back, and how long it took.
    latest: (Millis, Millis),
    /// How long an earlier look took. It ended before the latest was sent, so one stall cannot have slowed both.
    usual: Millis,
    /// How often looks have gone stale since the last write left. Those that were in hand together count once.
    misses: u32,
    missed_at: Millis,
    has_looked_since: bool,
}

impl Freshness {
    /// When this look's write must have left. A slow link gets longer, but one slow look may be a frozen tab, so the
    /// quicker of two looks decides.
    pub fn deadline(&mut self, sent_at: Millis, now: Millis) -> Millis {
        if sent_at >= self.latest.0 {
            self.usual = self.latest.1;
        }
        self.has_looked_since |= sent_at >= self.missed_at;
        self.latest = (now, now - sent_at);
        let usual = self.usual.min(now - sent_at);
        // Where the log or the portal's token is always slow, the same limit would never be met.
        let allowance = SHORTEST_LIMIT << self.misses.saturating_sub(2);
        sent_at + (allowance + 3 * usual).min(LONGEST_LIMIT)
    }

    /// How long before its write a look must be sent.
    pub fn lead(&self) -> Millis {
        self.usual.min(SECOND)
    }

    /// For when the looks in hand go stale. Says whether it is worth trying again.
    pub fn note_miss(&mut self, now: Millis) -> bool {
        self.misses += u32::from(std::mem::take(&mut self.has_looked_since));
        self.missed_at = now;
        self.misses <= MOST_MISSES
    }

    pub fn note_hit(&mut self) {
        self.misses = 0;
    }
}
