//! Keeping to a rate: evenly while timers are punctual, and never above it in any one second when they are not.

use std::collections::VecDeque;

use crate::domain::format::time::{Millis, SECOND};

/// Requests bunch up on their way, so the limit is kept over a little more than a second.
const WINDOW: Millis = SECOND + 10;
/// Time that is lost to a stall or a late timer is made up for, up to this much.
const MOST_BEHIND: f64 = 300.0;

pub struct Pacer {
    /// Letters a second. 0 is no limit.
    rate: usize,
    next_start: Option<f64>,
    /// When the latest writes left, a window's worth at most.
    sent: VecDeque<Millis>,
}

impl Pacer {
    pub fn new(rate: u32) -> Self {
        Self { rate: rate as usize, next_start: None, sent: VecDeque::new() }
    }

    /// When the next letter's turn may begin.
    pub fn next_start(&self) -> Millis {
        self.next_start.map_or(Millis::MIN, |at| at.ceil() as Millis)
    }

    pub fn note_started(&mut self, now: Millis) {
        if self.rate > 0 {
            let due = self.next_start.map_or(now as f64, |at| at.max(now as f64 - MOST_BEHIND));
            self.next_start = Some(due + SECOND as f64 / self.rate as f64);
        }
    }

    /// After a deliberate wait there is no lost time to make up for.
    pub fn restart(&mut self, now: Millis) {
        self.next_start = self.next_start.filter(|at| *at > now as f64);
    }

    /// When one more write may leave, if `promised` are about to.
    pub fn next_write(&self, promised: usize) -> Millis {
        if self.rate == 0 {
            return Millis::MIN;
        }
        match (self.sent.len() + promised).checked_sub(self.rate) {
            Some(surplus) => self.sent.get(surplus).map_or(Millis::MAX, |sent_at| sent_at + WINDOW),
            None => Millis::MIN,
        }
    }

    pub fn note_sent(&mut self, now: Millis) {
        if self.rate > 0 {
            self.sent.push_back(now);
            self.sent.drain(..self.sent.len().saturating_sub(self.rate));
        }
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
            let due = pacer.next_start().max(pacer.next_write(0));
            if due > now {
                now = due + delays.next().unwrap();
            }
            pacer.note_started(now);
            pacer.note_sent(now);
            times.push(now);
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
