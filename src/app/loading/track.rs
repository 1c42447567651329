//! What polling has learnt of one queue, and what that says about reading it again.

use crate::backend::Clock;
use crate::domain::format::time::{MINUTE, Millis};
use crate::domain::letter::Queue;

/// A whole pass comes after this many polls, or after one poll for each hundred letters if that is longer.
pub const POLLS_BETWEEN_WHOLE_PASSES: usize = 12;
const LETTERS_A_POLL: usize = 100;
/// Where every arrival shows on the first page, the whole pass is only a safety net.
const LETTERS_A_POLL_NEWEST_FIRST: usize = 2;
/// A server rests this many times as long as a whole pass took, however busy its queue.
const REST_RATIO: Millis = 4;
/// After an arrival that its count did not show, a queue is taken to be full for this long.
const SUSPICION: Millis = 10 * MINUTE;

pub struct Track {
    pub queue: Queue,
    /// `None` until it has been read through.
    pub last_pass: Option<WholePass>,
    /// The queue has been active since its newest letter was checked.
    pub is_active: bool,
    /// When its newest letter was last checked, and when its count last agreed with the catalog's.
    pub peeked_at: Millis,
    pub agreed_at: Millis,
    is_suspect_until: Millis,
}

#[derive(Clone, Default)]
pub struct WholePass {
    /// It accounted for every letter.
    pub is_settled: bool,
    pub revision: Option<String>,
    /// The server's count less the catalog's, where the pass showed that the difference is real.
    pub surplus: isize,
    /// How many the server counted and the pass did not get.
    pub unlisted: usize,
    pub doubt: Option<&'static str>,
    pub next_poll: usize,
    pub rests_until: Millis,
    /// The count to which the server trims the queue, and when its first letter expires.
    pub limit: Option<usize>,
    pub expires_at: Option<Millis>,
}

impl WholePass {
    pub fn polls_to_wait(is_settled: bool, pending: usize, lists_newest_first: bool) -> usize {
        let letters_a_poll = if lists_newest_first { LETTERS_A_POLL_NEWEST_FIRST } else { LETTERS_A_POLL };
        if is_settled { POLLS_BETWEEN_WHOLE_PASSES.max(pending / letters_a_poll) } else { 1 }
    }

    pub fn rest_after(took: Millis) -> Millis {
        REST_RATIO * took
    }
}

impl Track {
    pub fn new(queue: Queue) -> Self {
        Self { queue, last_pass: None, is_active: false, peeked_at: 0, agreed_at: 0, is_suspect_until: Millis::MIN }
    }

    pub fn update(&mut self, queue: Queue) {
        self.is_active |= queue.activity != self.queue.activity;
        self.queue = queue;
    }

    /// `counted` is the queue as the same reply had it.
    pub fn note_peek(&mut self, counted: &Queue, has_arrival: bool, now: Millis) {
        if has_arrival && counted.count == self.queue.count {
            self.is_suspect_until = now + SUSPICION;
        }
        (self.peeked_at, self.is_active) = (now, false);
        self.queue.activity.clone_from(&counted.activity);
    }

    pub fn agrees_with(&self, pending: usize) -> bool {
        let surplus = self.last_pass.as_ref().map_or(0, |pass| pass.surplus);
        self.queue.count.is_none_or(|count| count as isize == pending as isize + surplus)
    }

    pub fn is_resting(&self, now: Millis) -> bool {
        self.last_pass.as_ref().is_some_and(|pass| now < pass.rests_until)
    }

    /// Whether the server may drop an old letter for each new one. A worker's own limit shows only as a round count.
    pub fn hides_arrivals(&self, clock: &dyn Clock) -> bool {
        let (Some(pass), Some(count @ 1..)) = (&self.last_pass, self.queue.count) else { return false };
        pass.limit.is_some_and(|limit| count >= limit)
            || pass.expires_at.is_some_and(|at| at <= clock.now())
            || count.is_multiple_of(100)
            || clock.elapsed() < self.is_suspect_until
    }
}
