//! Loading every letter, and then keeping up with the server as cheaply as it allows.
//!
//! There is one mechanism, the pass: a read of one queue from its first page. A poll starts one only if the counts say
//! that something changed, and it stops as soon as they agree again. A slow timer forces a whole one.

use std::cell::{Cell, Ref, RefCell};
use std::collections::VecDeque;

use super::console::Topic;
use super::platform::{Alarm, together};
use super::session::Session;
use crate::backend::{Fault, FaultKind, Page, Position};
use crate::domain::format::time::{MINUTE, Millis, SECOND};
use crate::domain::inventory::{Arrival, Facet, Generation};
use crate::domain::letter::{Identity, Queue, Status};
use crate::domain::query::{Field, Query};
use crate::domain::text::{Text, sorted};

const QUEUES_AT_ONCE: usize = 4;
/// Small enough to take in without a pause that can be felt.
const PAGE_BYTES: usize = 2_000_000;
const PAGE_GROWTH: usize = 20;
/// A cursor may lead through pages that the server has filtered down to nothing.
const MOST_EMPTY_PAGES: usize = 50;
/// A whole pass comes after this many polls, or after one poll for each hundred letters if that is longer.
const POLLS_BETWEEN_WHOLE_PASSES: usize = 12;
const LETTERS_A_POLL: usize = 100;
/// Where every arrival shows on the first page, the whole pass is only a safety net.
const LETTERS_A_POLL_NEWEST_FIRST: usize = 2;
/// One queue's newest letter is checked every so many polls, for one that arrived as another left.
const POLLS_BETWEEN_PEEKS: usize = 6;
/// A queue whose count cannot show an arrival has its newest letter checked about this often.
const BETWEEN_PEEKS_WHEN_FULL: Millis = 20 * SECOND;
/// A peek may bring the counts of all queues, so a poll's peeks are limited to this many counts between them.
const MOST_COUNTS_A_POLL: usize = 200;
const MOST_PEEKS_A_POLL: usize = 10;
/// A queue that may have changed unseen for longer than this, and three polls, is behind.
const LONGEST_DOUBT: Millis = 30 * SECOND;
/// After an arrival that its count did not show, a queue is taken to be full for this long.
const SUSPICION: Millis = 10 * MINUTE;
/// A server rests this many times as long as a whole pass took, however busy its queue.
const REST_RATIO: Millis = 4;

/// How much of what the server holds is here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Every queue has been read through, once.
    pub is_loaded: bool,
    /// What the server says that it holds, where it says.
    pub on_server: Option<usize>,
    /// How many the server counts but does not list.
    pub hidden: usize,
    /// `maxLetters` was reached, or only some queues are loaded because of it.
    pub is_capped: bool,
    pub fault: Option<Fault>,
    /// When the server last answered a whole poll.
    pub answered_at: Option<Millis>,
    pub is_paused: bool,
    /// How many queues may have had changes for a while that are not listed.
    pub queues_behind: usize,
}

#[derive(Default)]
pub(super) struct Loader {
    queues: RefCell<Vec<Queue>>,
    /// In the order of `queues`.
    tracks: RefCell<Vec<Track>>,
    coverage: RefCell<Coverage>,
    /// The only queues to load, once they do not all fit.
    scope: RefCell<Vec<String>>,
    is_shown: Cell<bool>,
    is_started: Cell<bool>,
    polls: Cell<usize>,
    /// Passes that are only a safety net take turns, or many small queues would all be read again and again.
    next_safety_poll: Cell<usize>,
    alarm: Alarm,
}

/// What earlier passes learnt of a queue.
#[derive(Clone, Default)]
struct Track {
    is_loaded: bool,
    /// The last whole pass accounted for every letter.
    is_settled: bool,
    revision: Option<String>,
    /// The server's count less ours, where a pass showed that the difference is real.
    surplus: isize,
    /// How many the server counted and the pass did not get.
    unlisted: usize,
    next_whole_poll: usize,
    rests_until: Millis,
    /// The count to which the server trims the queue, and when its first letter expires.
    limits: (Option<usize>, Option<Millis>),
    is_suspect_until: Millis,
    activity: Option<String>,
    /// It has been at work since its newest letter was checked.
    is_active: bool,
    peeked_at: Millis,
    /// When its count last agreed with ours.
    agreed_at: Millis,
}

struct Pass {
    /// Its place among the queues.
    index: usize,
    queue: Queue,
    generation: Generation,
    position: Position,
    is_whole: bool,
    began_at: Millis,
    pages: usize,
    seen: usize,
    /// The count changed between pages, so entries may have slipped past.
    has_shifted: bool,
}

impl Session {
    pub fn queues(&self) -> Ref<'_, Vec<Queue>> {
        self.loader.queues.borrow()
    }

    pub fn coverage(&self) -> Coverage {
        self.loader.coverage.borrow().clone()
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.cover(|coverage| coverage.is_paused = is_paused);
        if !is_paused {
            self.refresh();
        }
    }

    /// Polls now.
    pub fn refresh(&self) {
        if self.loader.is_started.replace(true) {
            self.loader.alarm.ring();
        } else {
            self.spawn(|session| async move { session.keep_polling().await });
        }
    }

    pub(super) fn set_shown(&self, is_shown: bool) {
        if self.loader.is_shown.replace(is_shown) != is_shown && is_shown {
            self.refresh();
        }
    }

    /// Once the letters do not all fit, a `queue:` filter decides which are loaded.
    pub(super) fn narrow_loading(&self, query: &str) {
        let wanted: Vec<String> =
            Query::parse(query).wanted(&Field::Facet(Facet::Queue)).into_iter().map(String::from).collect();
        let names_a_queue = |name: &String| self.queues().iter().any(|queue| queue.name.eq_ignore_ascii_case(name));
        if self.coverage().is_capped
            && wanted.iter().all(names_a_queue)
            && self.loader.scope.replace(wanted.clone()) != wanted
        {
            self.cover(|coverage| coverage.is_loaded = false);
            self.loader.tracks.borrow_mut().fill(Track::default());
            self.refresh();
        }
    }

    async fn keep_polling(&self) {
        let (mut is_asked_for, mut failures) = (true, 0);
        loop {
            let Coverage { is_paused, is_loaded, .. } = self.coverage();
            let is_watched =
                self.loader.is_shown.get() && !self.shared.platform.is_hidden() && !(is_paused && is_loaded);
            let mut pause = self.config().poll;
            if is_asked_for || is_watched || self.watchlist.needs_the_list(self) {
                let fault = self.poll().await.err();
                failures = if fault.is_some() { failures + 1 } else { 0 };
                if let Some(fault) = fault.as_ref().filter(|fault| matches!(fault.kind, FaultKind::RateLimited(_))) {
                    pause = pause.max(fault.back_off(failures));
                }
                let now = self.shared.platform.now();
                self.cover(|coverage| {
                    coverage.answered_at = if fault.is_none() { Some(now) } else { coverage.answered_at };
                    coverage.fault = fault;
                });
            }
            is_asked_for = self.loader.alarm.sleep(&*self.shared.platform, pause).await;
        }
    }

    async fn poll(&self) -> Result<(), Fault> {
        self.loader.polls.set(self.loader.polls.get() + 1);
        let adapter = &self.backend().adapter;
        let peeked = self.queues_to_peek();
        let peeks = together(peeked.iter().map(|queue| adapter.peek(queue))).await;
        let (mut queues, mut arrivals) = (None, Vec::new());
        for (name, (counted, newest)) in peeked.iter().zip(peeks).filter_map(|(name, peek)| Some((name, peek.ok()?))) {
            let arrival = newest.filter(|newest| self.triage().inventory.find(newest).is_none());
            self.note_peek(name, &counted, arrival.is_some());
            arrivals.extend(arrival);
            queues = Some(counted);
        }
        self.adopt(match queues {
            Some(queues) => queues,
            None => adapter.queues().await?,
        });
        let queue_count = self.queues().len();
        let passes = (0..queue_count).filter_map(|index| self.due_pass(index, &arrivals)).collect();
        let passes = RefCell::new(passes);
        let outcome = together((0..QUEUES_AT_ONCE).map(|_| self.take_turns(&passes))).await.into_iter().collect();
        if !self.is_engaged() && self.triage().counts.held > 0 {
            self.show_new_letters();
        }
        self.take_stock();
        self.history.polled.ring();
        self.read_missing_errors();
        outcome
    }

    /// Reads a page of whichever queue has waited longest, until none needs another. Several of these run side by side,
    /// so that one's page is on its way while another's is taken in.
    async fn take_turns(&self, passes: &RefCell<VecDeque<Pass>>) -> Result<(), Fault> {
        let mut outcome = Ok(());
        loop {
            let Some(pass) = passes.borrow_mut().pop_front() else { return outcome };
            match self.advance(pass).await {
                Ok(unfinished) => passes.borrow_mut().extend(unfinished),
                // One broken queue does not hide the others, but a server that hangs is not asked for each in turn.
                Err(fault) if fault.kind == FaultKind::TimedOut => return Err(fault),
                Err(fault) => outcome = Err(fault),
            }
        }
    }

    fn adopt(&self, queues: Vec<Queue>) {
        let earlier: Vec<_> = self.loader.queues.take().into_iter().zip(self.loader.tracks.take()).collect();
        let inventory = &mut self.triage.borrow_mut().inventory;
        let generation = inventory.next_generation();
        for (queue, _) in earlier.iter().filter(|(old, _)| !queues.iter().any(|queue| queue.name == old.name)) {
            inventory.sweep(queue, generation, true);
        }
        for queue in &queues {
            inventory.name_queue(&queue.name);
            let track = earlier.iter().find(|(old, _)| old.name == queue.name).map(|(_, track)| track.clone());
            let mut track: Track = track.unwrap_or_default();
            track.is_active |= std::mem::replace(&mut track.activity, queue.activity.clone()) != queue.activity;
            self.loader.tracks.borrow_mut().push(track);
            if !self.is_in_scope(queue) {
                inventory.sweep(queue, generation, true);
            }
        }
        self.cover(|coverage| coverage.on_server = queues.iter().map(|queue| queue.count).sum());
        self.loader.queues.replace(queues);
    }

    fn is_in_scope(&self, queue: &Queue) -> bool {
        let scope = self.loader.scope.borrow();
        scope.is_empty() || scope.iter().any(|name| name.eq_ignore_ascii_case(&queue.name))
    }

    fn due_pass(&self, index: usize, arrivals: &[Identity]) -> Option<Pass> {
        let (queue, track) = (self.queues()[index].clone(), self.loader.tracks.borrow()[index].clone());
        let (profile, polls) = (self.profile(), self.loader.polls.get());
        let pending = self.triage().inventory.pending_in(&queue);
        if !self.is_in_scope(&queue) || (queue.count == Some(0) && pending == 0) {
            self.loader.tracks.borrow_mut()[index] = Track {
                is_loaded: true,
                next_whole_poll: polls + POLLS_BETWEEN_WHOLE_PASSES,
                agreed_at: self.elapsed(),
                peeked_at: self.elapsed(),
                ..Track::default()
            };
            return None;
        }
        let is_revised = queue.revision != track.revision && !profile.lists_newest_first;
        let is_due =
            polls >= track.next_whole_poll && (!track.is_settled || polls >= self.loader.next_safety_poll.get());
        let is_whole = !track.is_loaded || ((is_revised || is_due) && self.may_read_whole(&track));
        if is_whole && track.is_settled && profile.lists_newest_first {
            self.loader.next_safety_poll.set(polls + POLLS_BETWEEN_WHOLE_PASSES.max(self.queues().len()));
        }
        let counts_differ = queue.count.is_some_and(|count| count as isize != pending as isize + track.surplus);
        if !counts_differ || self.shared.journal.is_sending_any() {
            self.loader.tracks.borrow_mut()[index].agreed_at = self.elapsed();
        }
        let seems_changed =
            counts_differ || queue.count.is_none() || arrivals.iter().any(|arrival| queue.holds(&arrival.queue));
        let is_worth_reading = seems_changed
            && (profile.lists_newest_first || queue.count.is_none() || self.elapsed() >= track.rests_until);
        (is_whole || is_worth_reading).then(|| Pass {
            index,
            queue,
            generation: self.triage.borrow_mut().inventory.next_generation(),
            position: Position { limit: profile.first_page, ..Position::default() },
            is_whole,
            began_at: self.elapsed(),
            pages: 0,
            seen: 0,
            has_shifted: false,
        })
    }

    /// The full queues that are due, then one that has been at work, or now and then any one.
    fn queues_to_peek(&self) -> Vec<Text> {
        let (queues, tracks) = (self.queues(), self.loader.tracks.borrow());
        let filled = queues.iter().zip(tracks.iter()).filter(|(queue, track)| {
            self.profile().lists_newest_first && track.is_loaded && queue.count != Some(0) && self.is_in_scope(queue)
        });
        let longest_first = sorted(filled.collect(), |a, b| a.1.peeked_at.cmp(&b.1.peeked_at));
        let due_by = self.elapsed() + self.config().poll - BETWEEN_PEEKS_WHEN_FULL;
        let (full, others): (Vec<_>, Vec<_>) = longest_first
            .into_iter()
            .partition(|(queue, track)| track.peeked_at <= due_by && self.hides_arrivals(queue, track));
        let is_any_due = self.loader.polls.get().is_multiple_of(POLLS_BETWEEN_PEEKS);
        let due = full.into_iter().chain(others.into_iter().find(|(_, track)| is_any_due || track.is_active));
        let most = (MOST_COUNTS_A_POLL / queues.len().max(1)).clamp(1, MOST_PEEKS_A_POLL);
        due.take(most).map(|(queue, _)| queue.name.clone()).collect()
    }

    /// Whether the server may drop an old letter for each new one. A worker's own limit shows only as a round count.
    fn hides_arrivals(&self, queue: &Queue, track: &Track) -> bool {
        let ((limit, expires_at), count) = (track.limits, queue.count.unwrap_or(0));
        count > 0
            && (limit.is_some_and(|limit| count >= limit)
                || expires_at.is_some_and(|at| at <= self.shared.platform.now())
                || count.is_multiple_of(100)
                || self.elapsed() < track.is_suspect_until)
    }

    fn note_peek(&self, name: &Text, counted: &[Queue], has_arrival: bool) {
        let queues = self.queues();
        let Some(index) = queues.iter().position(|queue| queue.name == *name) else { return };
        let (track, now) = (&mut self.loader.tracks.borrow_mut()[index], counted.iter().find(|now| now.name == *name));
        (track.peeked_at, track.is_active) = (self.elapsed(), false);
        track.activity = now.and_then(|now| now.activity.clone());
        if has_arrival && now.is_some_and(|now| now.count == queues[index].count) {
            track.is_suspect_until = self.elapsed() + SUSPICION;
        }
    }

    fn queues_behind(&self) -> usize {
        let since = self.elapsed() - LONGEST_DOUBT.max(3 * self.config().poll);
        let is_behind = |(queue, track): &(&Queue, &Track)| {
            let is_unpeeked = self.profile().lists_newest_first && track.peeked_at < since;
            track.is_loaded && (track.agreed_at < since || (is_unpeeked && self.hides_arrivals(queue, track)))
        };
        self.queues().iter().zip(self.loader.tracks.borrow().iter()).filter(is_behind).count()
    }

    /// Not during a run: its writes would shift the pages.
    fn may_read_whole(&self, track: &Track) -> bool {
        self.elapsed() >= track.rests_until && !self.shared.journal.is_sending_any()
    }

    /// Reads one page, and returns the pass if it needs more.
    async fn advance(&self, mut pass: Pass) -> Result<Option<Pass>, Fault> {
        let page = self.retry_on_429(&|| self.backend().adapter.page(&pass.queue.name, &pass.position)).await?;
        let Page { letters, next, total, bytes, .. } = page;
        if bytes > PAGE_BYTES / 2 {
            // Reading such a page and taking it in are each as much as one task should do.
            self.sleep(0).await;
        }
        pass.has_shifted |= pass.pages > 0 && total.is_some_and(|total| Some(total) != pass.queue.count);
        (pass.pages, pass.queue.count) = (pass.pages + 1, total.or(pass.queue.count));
        self.note_count(&pass);
        let (listed, seen_before) = (letters.len(), pass.seen);
        let (mut has_met_known, mut is_full) = (false, false);
        let is_held = self.coverage().is_loaded && self.is_engaged();
        for fetched in letters {
            is_full |= self.triage().inventory.pending() >= self.config().max_letters;
            if is_full && self.triage().inventory.find(&fetched.letter.identity).is_none() {
                continue;
            }
            let is_held = is_held && fetched.status == Status::Pending;
            let arrival = self.triage.borrow_mut().inventory.receive(fetched, pass.generation, is_held);
            pass.seen += usize::from(arrival != Arrival::Repeated);
            has_met_known |= arrival == Arrival::Known;
            if arrival == Arrival::New {
                self.list_soon();
            }
        }
        // A server that ignores the position would be read for ever.
        let is_stuck = pass.seen == seen_before && pass.position.offset > pass.seen * 2 + listed * 4 + MOST_EMPTY_PAGES;
        let Some(next) = next.filter(|_| !is_stuck && (!is_full || pass.seen > seen_before)) else {
            self.finish(&pass);
            return Ok(None);
        };
        if has_met_known && !pass.is_whole && self.may_stop_early(&pass) {
            let track = &mut self.loader.tracks.borrow_mut()[pass.index];
            (track.peeked_at, track.is_active) = (pass.began_at, false);
            if pass.queue.count == Some(self.triage().inventory.pending_in(&pass.queue)) {
                track.agreed_at = self.elapsed();
            }
            return Ok(None);
        }
        let fitting = PAGE_BYTES / (bytes / listed.max(1)).max(1);
        let limit = fitting.min(pass.position.limit * PAGE_GROWTH).clamp(1, self.profile().largest_page);
        // Sizes that keep changing would make a server that serves whole pages repeat much of each.
        let is_near_enough = (pass.position.limit * 2 / 3..pass.position.limit * 3 / 2).contains(&limit);
        pass.position = Position { limit: if is_near_enough { pass.position.limit } else { limit }, ..next };
        Ok(Some(pass))
    }

    fn note_count(&self, pass: &Pass) {
        self.loader.queues.borrow_mut()[pass.index].count = pass.queue.count;
        let on_server = self.queues().iter().map(|queue| queue.count).sum();
        self.cover(|coverage| coverage.on_server = on_server);
    }

    fn may_stop_early(&self, pass: &Pass) -> bool {
        let track = self.loader.tracks.borrow()[pass.index].clone();
        let expected = self.triage().inventory.pending_in(&pass.queue) as isize + track.surplus;
        let is_resting =
            !self.may_read_whole(&track) && (self.profile().lists_newest_first || self.elapsed() < track.rests_until);
        is_resting || pass.queue.count.is_none_or(|count| count as isize == expected)
    }

    fn finish(&self, pass: &Pass) {
        let inventory = &mut self.triage.borrow_mut().inventory;
        let is_exact = pass.pages == 1 || (!pass.has_shifted && pass.queue.count == Some(pass.seen));
        inventory.sweep(&pass.queue, pass.generation, is_exact);
        let pending = inventory.pending_in(&pass.queue);
        let is_settled = is_exact || (!pass.has_shifted && pending <= pass.seen);
        let letters_a_poll =
            if self.profile().lists_newest_first { LETTERS_A_POLL_NEWEST_FIRST } else { LETTERS_A_POLL };
        let polls_to_wait = if is_settled { POLLS_BETWEEN_WHOLE_PASSES.max(pending / letters_a_poll) } else { 1 };
        let surplus = pass.queue.count.filter(|_| is_settled && !self.shared.journal.is_sending_any());
        let track = &mut self.loader.tracks.borrow_mut()[pass.index];
        *track = Track {
            is_loaded: true,
            is_settled,
            limits: inventory.retention_limits(&pass.queue),
            is_suspect_until: track.is_suspect_until,
            activity: track.activity.take(),
            is_active: false,
            peeked_at: pass.began_at,
            agreed_at: self.elapsed(),
            revision: pass.queue.revision.clone(),
            surplus: surplus.map_or(0, |count| count as isize - pending as isize),
            unlisted: pass.queue.count.filter(|_| is_settled).map_or(0, |count| count.saturating_sub(pass.seen)),
            next_whole_poll: self.loader.polls.get() + polls_to_wait,
            rests_until: self.elapsed()
                + if pass.pages > 1 { REST_RATIO * (self.elapsed() - pass.began_at) } else { 0 },
        };
    }

    fn take_stock(&self) {
        let was_loaded = self.coverage().is_loaded;
        let is_full = self.triage().inventory.pending() >= self.config().max_letters;
        let (is_loaded, unlisted) = {
            let tracks = self.loader.tracks.borrow();
            (tracks.iter().all(|track| track.is_loaded), tracks.iter().map(|track| track.unlisted).sum::<usize>())
        };
        let is_capped = (is_full && unlisted > 0) || !self.loader.scope.borrow().is_empty();
        let queues_behind = self.queues_behind();
        self.cover(|coverage| {
            coverage.queues_behind = queues_behind;
            coverage.is_loaded |= is_loaded;
            (coverage.is_capped, coverage.hidden) = (is_capped, if is_capped { 0 } else { unlisted });
        });
        // Trends and `since:1h` move with the time even when no letter does.
        if !was_loaded || self.is_listing_stale() {
            self.list();
        }
        let query = self.triage().arrangement().query.clone();
        self.narrow_loading(&query);
    }

    fn cover(&self, change: impl FnOnce(&mut Coverage)) {
        change(&mut self.loader.coverage.borrow_mut());
        self.notify(Topic::Connection);
    }
}
