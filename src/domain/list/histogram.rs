//! Failures over time, by category.

use super::groups::Period;
use crate::domain::format::time::{DAY, HOUR, MINUTE, Millis, SECOND};
use crate::domain::inventory::Entry;

const MOST_BARS: Millis = 100;
const ROUND_SPANS: [Millis; 16] = [
    SECOND,
    5 * SECOND,
    15 * SECOND,
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    pub start: Millis,
    pub bar_span: Millis,
    /// Each bar's counts, in the order of `Category::ALL`.
    pub bars: Vec<[u32; 3]>,
}

impl Histogram {
    /// Bars begin at round times, so that a drag across them makes a filter that reads well.
    pub fn over(period: Period) -> Self {
        let least_span = (period.now - period.start).max(MINUTE) / MOST_BARS;
        let bar_span = ROUND_SPANS.into_iter().find(|span| *span >= least_span).unwrap_or((least_span / DAY + 1) * DAY);
        let first = period.start.min(period.now - MINUTE);
        let start = first - (first + period.zone_offset).rem_euclid(bar_span);
        Self { start, bar_span, bars: vec![[0; 3]; ((period.now - start) / bar_span + 1) as usize] }
    }

    /// A time after now, from a server whose clock is ahead, counts in the last bar.
    pub fn add(&mut self, entry: &Entry) {
        let Some(failed_at) = entry.failed_at else { return };
        let bar = ((failed_at - self.start) / self.bar_span).clamp(0, self.bars.len() as Millis - 1);
        self.bars[bar as usize][entry.category as usize] += 1;
    }

    pub fn start_of(&self, bar: usize) -> Millis {
        self.start + bar as Millis * self.bar_span
    }
}
