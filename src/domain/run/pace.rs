//! How fast a run goes, and when it stops by itself.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::ledger::Run;
use super::outcome::Outcome;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{Action, BackendProfile};

const LARGEST_WITHOUT_TRIAL: usize = 20;
const RECENT_LETTERS: usize = 40;
/// Requests bunch up on their way, so the limit is kept over a little more than a second.
const RATE_WINDOW: Millis = SECOND + 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pace {
    /// How many letters are sent before waiting for their outcomes. 0 skips the trial.
    pub first: usize,
    /// Letters a second. 0 is as fast as the server answers.
    pub rate: u32,
    /// The run stops when more than this share of recent letters fail.
    pub stop_percent: u32,
}

impl Pace {
    pub fn suited_to(action: Action, count: usize, profile: &BackendProfile) -> Self {
        let (first, rate) = match action {
            Action::Replay if profile.is_fragile => (usize::from(count > 1), 20),
            Action::Replay => (if count > LARGEST_WITHOUT_TRIAL { 5 } else { 0 }, 20),
            Action::Discard | Action::Purge => (0, 0),
        };
        Self { first, rate, stop_percent: 20 }
    }

    /// The rate that the run really keeps.
    pub fn rate_within(self, profile: &BackendProfile) -> u32 {
        profile.greatest_rate.map_or(self.rate, |limit| if self.rate == 0 { limit } else { self.rate.min(limit) })
    }

    /// Why the run must stop, if it must. Only targets from `first_target` on count: the operator has seen the others.
    ///
    /// The letters judged are those sent just before the latest failure, not the latest sent. So a slow worker's
    /// failures still count, and so do successes that the backend never reports.
    pub fn reason_to_stop(self, run: &Run, first_target: usize, least_sample: usize) -> Option<String> {
        let recent = run.progress.get(first_target..=run.last_failure?)?.iter().rev().map(|progress| progress.outcome);
        let judged = recent.filter(|outcome| outcome.may_have_been_sent() || outcome.is_failure());
        let sample: Vec<Outcome> = judged.take(RECENT_LETTERS).collect();
        let failures = sample.iter().filter(|outcome| outcome.is_failure()).count();
        let size = sample.len().max(least_sample);
        let verb =
            if sample.iter().any(|outcome| outcome.has_failed_again()) { "failed again" } else { "did not go through" };
        let sent = size.min(run.first_unsent.saturating_sub(first_target)).max(sample.len());
        (failures * 100 > self.stop_percent as usize * size)
            .then(|| format!("{failures} of the last {sent} {verb}. Nothing more is being sent."))
    }
}

/// Keeps to a rate: evenly while timers are punctual, and never above it in any one second when they are not.
pub struct Pacer {
    rate: usize,
    /// When the latest writes left, a second's worth at most.
    sent: VecDeque<Millis>,
    next_due: f64,
}

impl Pacer {
    pub fn new(rate: u32) -> Self {
        Self { rate: rate as usize, sent: VecDeque::new(), next_due: f64::MIN }
    }

    /// How many letters, up to `most`, may go now; or how long until one may.
    pub fn allowance(&mut self, now: Millis, most: usize) -> Result<usize, Millis> {
        if self.rate == 0 {
            return Ok(most);
        }
        while self.sent.front().is_some_and(|sent_at| now - sent_at >= RATE_WINDOW) {
            self.sent.pop_front();
        }
        if let Some(oldest) = self.sent.front().filter(|_| self.sent.len() >= self.rate) {
            return Err(oldest + RATE_WINDOW - now);
        }
        // Time lost to a stall or a sleeping tab is not made up for, beyond one batch.
        let behind = if self.sent.is_empty() { 0.0 } else { (most - 1) as f64 * self.interval() };
        self.next_due = self.next_due.max(now as f64 - behind);
        if self.next_due > now as f64 {
            return Err((self.next_due - now as f64).ceil() as Millis);
        }
        let due = ((now as f64 - self.next_due) / self.interval()) as usize + 1;
        Ok(due.min(most).min(self.rate - self.sent.len()))
    }

    pub fn note_sent(&mut self, now: Millis) {
        if self.rate > 0 {
            self.sent.push_back(now);
            self.next_due += self.interval();
        }
    }

    fn interval(&self) -> f64 {
        SECOND as f64 / self.rate as f64
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// When each write leaves, if every timer fires late by the next of `delays`.
    fn send_times(rate: u32, delays: &[Millis], count: usize) -> Vec<Millis> {
        let (mut pacer, mut now, mut times) = (Pacer::new(rate), 0, Vec::new());
        let mut delays = delays.iter().cycle();
        while times.len() < count {
            match pacer.allowance(now, 6) {
                Ok(allowed) => (0..allowed).for_each(|_| {
                    pacer.note_sent(now);
                    times.push(now);
                }),
                Err(wait) => now += wait + delays.next().unwrap(),
            }
        }
        times
    }

    #[test]
    fn slightly_late_timers_do_not_slow_the_run() {
        let last = send_times(20, &[3], 201)[200];
        assert!((10_000..10_300).contains(&last), "{last}");
    }

    proptest! {
        #[test]
        fn no_second_ever_exceeds_the_rate(rate in 1..60_u32, delays in prop::collection::vec(prop_oneof![0..5_i64, 0..70_000_i64], 1..20)) {
            let times = send_times(rate, &delays, 200);
            prop_assert!(times.windows(rate as usize + 1).all(|window| window[rate as usize] - window[0] >= SECOND));
        }
    }
}
