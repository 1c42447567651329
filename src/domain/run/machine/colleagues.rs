//! Noticing that someone else is taking a run's letters.
//!
//! No server takes a precondition, so two runs that are in step write the same letters. And a run that skips what a
//! colleague has taken is bound to catch up with them. So after any skip the run writes nothing, and only reads ahead,
//! until the next letter has lain untouched for a while. If that one then turns out taken, a colleague is at work.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::domain::format::time::{Millis, SECOND};

/// Longer than the gap between two writes at the slowest rate.
const QUIET: Millis = 1500;
/// Reading this far ahead finds scattered skips together, so that they cost one wait.
const READ_AHEAD: usize = 100;
/// A letter that was untouched this recently, and has been taken since, shows someone at work now.
const RECENT: Millis = 10 * SECOND;

pub const COLLEAGUE_AT_WORK: &str = "Someone else is at work on these letters: one was taken while this run was looking \
    at it. Find out who, and resume when they are done.";

pub struct ColleagueWatch {
    quiet: Millis,
    /// When the letters that have yet to be sent were last seen untouched.
    untouched: FxHashMap<usize, Millis>,
    survey: Option<Survey>,
}

struct Survey {
    last_taken: usize,
    /// The letters before this one have been read.
    next: usize,
    reads_left: usize,
    /// `None` until a letter after the last taken one has been seen untouched.
    until: Option<Millis>,
}

impl ColleagueWatch {
    /// `jitter` differs between runs, so that two which wait together do not go on together.
    pub fn new(jitter: u32) -> Self {
        Self { quiet: QUIET + Millis::from(jitter % 1000), untouched: FxHashMap::default(), survey: None }
    }

    pub fn is_surveying(&self) -> bool {
        self.survey.is_some()
    }

    /// Notes that someone else took the letter. Says whether that was recent, which shows a colleague at work now.
    pub fn note_taken(&mut self, target: usize, now: Millis) -> bool {
        let survey =
            self.survey.get_or_insert(Survey { last_taken: target, next: 0, reads_left: READ_AHEAD, until: None });
        if target >= survey.last_taken {
            (survey.last_taken, survey.until) = (target, None);
            survey.next = survey.next.min(target + 1);
        }
        self.untouched.remove(&target).is_some_and(|seen_at| now - seen_at <= RECENT)
    }

    pub fn note_untouched(&mut self, target: usize, sent_at: Millis, now: Millis) {
        self.untouched.insert(target, sent_at);
        if let Some(survey) = &mut self.survey {
            survey.reads_left = survey.reads_left.saturating_sub(1);
            if target > survey.last_taken {
                survey.until.get_or_insert(now + self.quiet);
            }
        }
    }

    pub fn forget(&mut self, target: usize) {
        self.untouched.remove(&target);
    }

    /// The place in `unsent` of the next letter to read ahead, if one is wanted.
    pub fn next_to_read(&mut self, unsent: &VecDeque<usize>) -> Option<usize> {
        let survey = self.survey.as_mut().filter(|survey| survey.reads_left > 0 || survey.until.is_none())?;
        let position = unsent.partition_point(|target| *target < survey.next);
        survey.next = unsent.get(position)? + 1;
        Some(position)
    }

    /// To be asked once nothing is being read. Returns when the run may write again, or `None` if it may now.
    pub fn wait_until(&mut self, now: Millis) -> Option<Millis> {
        let until = *self.survey.as_mut()?.until.get_or_insert(now + self.quiet);
        self.survey.take_if(|_| until <= now).is_none().then_some(until)
    }
}
