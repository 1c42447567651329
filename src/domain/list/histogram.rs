//! Failures over time, by category.

use super::groups::Period;
use crate::domain::format::time::{DAY, HOUR, MINUTE, Millis, SECOND};
use crate::domain::inventory::Entry;
use crate::domain::text::Choice;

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

/// How far back the histogram and the trends reach. It filters nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Zoom {
    #[default]
    Automatic,
    Hours,
    Day,
    All,
}

impl Choice for Zoom {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Automatic, "auto", ""),
        (Self::Hours, "3h", "3 h"),
        (Self::Day, "24h", "24 h"),
        (Self::All, "all", "All"),
    ];
}

impl Zoom {
    pub fn span(self) -> Option<Millis> {
        match self {
            Self::Hours => Some(3 * HOUR),
            Self::Day => Some(DAY),
            Self::Automatic | Self::All => None,
        }
    }

    /// The zoom to use. Automatic zooms in on an incident: a recent stretch that is much shorter and busier than the
    /// whole.
    pub(super) fn settled(self, whole: Millis, count: usize, count_within: &dyn Fn(Millis) -> usize) -> Self {
        const FEWEST_IN_AN_INCIDENT: usize = 20;
        let has_incident = |span: Millis| {
            let recent = count_within(span);
            whole >= 8 * span
                && recent >= FEWEST_IN_AN_INCIDENT
                && recent as Millis * (whole / span) >= 4 * count as Millis
        };
        match self {
            Self::Automatic => [Self::Hours, Self::Day]
                .into_iter()
                .find(|zoom| zoom.span().is_some_and(has_incident))
                .unwrap_or(Self::All),
            chosen if chosen.span() < Some(whole) => chosen,
            _ => Self::All,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    /// Never automatic.
    pub zoom: Zoom,
    /// From the oldest letter to now.
    pub whole_span: Millis,
    pub start: Millis,
    pub bar_span: Millis,
    /// Each bar's counts, in the order of `Category::ALL`.
    pub bars: Vec<[u32; 3]>,
}

impl Histogram {
    /// Bars begin at round times, so that a drag across them makes a filter that reads well.
    pub fn over(period: Period) -> Self {
        let least_span = (period.now - period.shown_from()).max(MINUTE) / MOST_BARS;
        let bar_span = ROUND_SPANS.into_iter().find(|span| *span >= least_span).unwrap_or((least_span / DAY + 1) * DAY);
        let first = period.shown_from().min(period.now - MINUTE);
        let start = first - (first + period.zone_offset).rem_euclid(bar_span);
        Self {
            zoom: period.zoom,
            whole_span: period.now - period.start,
            start,
            bar_span,
            bars: vec![[0; 3]; ((period.now - start) / bar_span + 1) as usize],
        }
    }

    /// A time after now, from a server whose clock is ahead, counts in the last bar.
    pub fn add(&mut self, entry: &Entry) {
        let Some(failed_at) = entry.failed_at.filter(|at| *at >= self.start) else { return };
        let bar = ((failed_at - self.start) / self.bar_span).clamp(0, self.bars.len() as Millis - 1);
        self.bars[bar as usize][entry.category as usize] += 1;
    }

    pub fn start_of(&self, bar: usize) -> Millis {
        self.start + bar as Millis * self.bar_span
    }
}
