//! Loading every letter, and then keeping up with the server as cheaply as it allows.
//!
//! A poll reads the counts. It starts a pass only where they say that something has changed, and stops it as soon as they
//! agree again. A peek at a queue's newest letter catches what counts cannot show, and a slow timer forces a whole pass.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use futures_util::future::join;
use futures_util::future::join_all;

use super::pass::{Intake, PageResult, Pass, PassResult, fetch_page};
use super::track::{POLLS_BETWEEN_WHOLE_PASSES, Track, WholePass};
use crate::app::catalog::{Catalog, ListCommand};
use crate::app::config::Config;
use crate::app::platform::{Notify, Platform, Topic};
use crate::app::tasks::Alarm;
use crate::backend::{Backend, Fault, FaultKind, Page, Position};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::inventory::Facet;
use crate::domain::letter::{Action, Capability, Queue};
use crate::domain::query::{Field, Query};
use crate::domain::text::{Text, sorted};

/// A shorter queue is simply read through.
const FEWEST_WORTH_TRIMMING: usize = 500;
const LAST_PAGE: usize = 100;
const QUEUES_AT_ONCE: usize = 4;
/// One queue's newest letter is checked every so many polls, for one that arrived as another left.
const POLLS_BETWEEN_PEEKS: usize = 6;
/// A queue whose count cannot show an arrival has its newest letter checked about this often.
const BETWEEN_PEEKS_WHEN_FULL: Millis = 20 * SECOND;
/// A peek may bring the counts of all queues, so a poll's peeks are limited to this many counts between them.
const MOST_COUNTS_A_POLL: usize = 200;
const MOST_PEEKS_A_POLL: usize = 10;
/// A queue that may have changed unseen for longer than this, and three polls, is behind.
const LONGEST_DOUBT: Millis = 30 * SECOND;

/// How much of what the server holds is here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Every queue has been read through, once.
    pub is_loaded: bool,
    /// What the server says that it holds, where it says.
    pub on_server: Option<usize>,
    /// How many the server counts but does not list.
    pub hidden: usize,
    /// Why the server may have more than it lists, where it gives no count to show that.
    pub doubt: Option<&'static str>,
    /// `maxLetters` was reached, or only some queues are loaded because of it.
    pub is_capped: bool,
    pub fault: Option<Fault>,
    /// When the server last answered a whole poll.
    pub answered_at: Option<Millis>,
    pub is_paused: bool,
    /// How many queues may have had changes for a while that are not listed.
    pub queues_behind: usize,
}

impl Coverage {
    pub fn is_whole(&self) -> bool {
        self.is_loaded && !self.is_capped && self.hidden == 0 && self.doubt.is_none()
    }
}

pub struct Loader {
    config: Rc<Config>,
    platform: Rc<dyn Platform>,
    notify: Notify,
    adapter: Rc<dyn Backend>,
    catalog: Rc<Catalog>,
    on_polled: Box<dyn Fn()>,
    tracks: RefCell<Vec<Track>>,
    coverage: RefCell<Coverage>,
    /// The only queues to load, once they do not all fit.
    scope: RefCell<Vec<String>>,
    is_shown: Cell<bool>,
    is_started: Cell<bool>,
    /// A run's writes shift the pages, so whole passes wait for it.
    is_run_sending: Cell<bool>,
    /// Polling goes on until then even if nobody is looking.
    needed_until: Cell<Millis>,
    polls: Cell<usize>,
    /// Passes that are only a safety net take turns, or many small queues would all be read again and again.
    next_safety_poll: Cell<usize>,
    alarm: Alarm,
}

impl Loader {
    pub(in crate::app) fn new(
        config: Rc<Config>,
        platform: Rc<dyn Platform>,
        notify: Notify,
        adapter: Rc<dyn Backend>,
        catalog: Rc<Catalog>,
        on_polled: Box<dyn Fn()>,
    ) -> Self {
        Self {
            config,
            platform,
            notify,
            adapter,
            catalog,
            on_polled,
            tracks: RefCell::default(),
            coverage: RefCell::default(),
            scope: RefCell::default(),
            is_shown: Cell::default(),
            is_started: Cell::default(),
            is_run_sending: Cell::default(),
            needed_until: Cell::new(Millis::MIN),
            polls: Cell::default(),
            next_safety_poll: Cell::default(),
            alarm: Alarm::default(),
        }
    }

    pub fn queues(&self) -> Vec<Queue> {
        self.tracks.borrow().iter().map(|track| track.queue.clone()).collect()
    }

    /// Whether the action is possible on a letter of this queue.
    pub(in crate::app) fn allows_in(&self, action: Action, queue: &str) -> Capability {
        Queue::allows_among(self.tracks.borrow().iter().map(|track| &track.queue), action, queue)
    }

    pub fn coverage(&self) -> Coverage {
        self.coverage.borrow().clone()
    }

    pub fn set_paused(self: &Rc<Self>, is_paused: bool) {
        self.change_coverage(|coverage| coverage.is_paused = is_paused);
        if !is_paused {
            self.refresh();
        }
    }

    /// Polls now.
    pub fn refresh(self: &Rc<Self>) {
        if self.is_started.replace(true) {
            self.alarm.ring();
        } else {
            self.platform.spawn(Box::pin(self.clone().keep_polling()));
        }
    }

    /// The same, and reads through the queues that have no count to show a change.
    pub(in crate::app) fn reread(self: &Rc<Self>) {
        for track in self.tracks.borrow_mut().iter_mut().filter(|track| track.queue.count.is_none()) {
            track.last_pass.iter_mut().for_each(|pass| pass.next_poll = 0);
        }
        self.refresh();
    }

    pub(in crate::app) fn set_shown(self: &Rc<Self>, is_shown: bool) {
        if !self.is_shown.replace(is_shown) && is_shown {
            self.refresh();
        }
    }

    pub(in crate::app) fn set_run_sending(&self, is_sending: bool) {
        self.is_run_sending.set(is_sending);
    }

    pub(in crate::app) fn keep_polling_for(&self, span: Millis) {
        self.needed_until.set(self.platform.elapsed() + span);
    }

    /// Once the letters do not all fit, a `queue:` filter decides which are loaded.
    pub(in crate::app) fn narrow(self: &Rc<Self>, query: &str) {
        if !self.coverage.borrow().is_capped {
            return;
        }
        let wanted: Vec<String> =
            Query::parse(query).wanted(&Field::Facet(Facet::Queue)).into_iter().map(String::from).collect();
        let names_a_queue =
            |name: &String| self.tracks.borrow().iter().any(|track| track.queue.name.eq_ignore_ascii_case(name));
        if wanted.iter().all(names_a_queue) && self.scope.replace(wanted.clone()) != wanted {
            self.change_coverage(|coverage| coverage.is_loaded = false);
            self.tracks.borrow_mut().iter_mut().for_each(|track| track.last_pass = None);
            self.refresh();
        }
    }

    async fn keep_polling(self: Rc<Self>) {
        let (mut is_asked_for, mut failures) = (true, 0);
        loop {
            let Coverage { is_paused, is_loaded, .. } = self.coverage();
            let is_watched = self.is_shown.get() && !self.platform.is_hidden() && !(is_paused && is_loaded);
            let mut pause = self.config.poll;
            if is_asked_for || is_watched || self.platform.elapsed() < self.needed_until.get() {
                let fault = self.poll().await.err();
                failures = if fault.is_some() { failures + 1 } else { 0 };
                if let Some(fault) = fault.as_ref().filter(|fault| fault.asks_for_rest()) {
                    pause = pause.max(fault.back_off(failures));
                }
                let now = self.platform.now();
                self.change_coverage(|coverage| {
                    coverage.answered_at = if fault.is_none() { Some(now) } else { coverage.answered_at };
                    coverage.fault = fault;
                });
            }
            is_asked_for = self.alarm.sleep(&*self.platform, pause).await;
        }
    }

    async fn poll(self: &Rc<Self>) -> Result<(), Fault> {
        self.polls.set(self.polls.get() + 1);
        let arrivals = self.read_counts().await?;
        let passes = self.tracks.borrow_mut().iter_mut().filter_map(|track| self.due_pass(track, &arrivals)).collect();
        let passes = RefCell::new(passes);
        let outcome = join_all((0..QUEUES_AT_ONCE).map(|_| self.read_pages(&passes))).await.into_iter().collect();
        if !self.catalog.is_engaged() && self.catalog.counts().unshown > 0 {
            self.catalog.apply(ListCommand::ShowNewLetters);
        }
        self.update_coverage();
        self.narrow(&self.catalog.arrangement().query);
        (self.on_polled)();
        outcome
    }

    /// Returns the queues in which a peek found a new letter.
    async fn read_counts(&self) -> Result<Vec<Text>, Fault> {
        let peeked = self.queues_to_peek();
        let peeks = join_all(peeked.iter().map(|queue| self.adapter.peek(queue))).await;
        let (mut queues, mut arrivals) = (None, Vec::new());
        for (name, (counted, newest)) in
            peeked.into_iter().zip(peeks).filter_map(|(name, peek)| Some((name, peek.ok()?)))
        {
            let has_arrival = newest.is_some_and(|newest| self.catalog.inventory().find(&newest).is_none());
            if let Some(queue) = counted.iter().find(|queue| queue.name == name) {
                self.with_track(&name, |track| track.note_peek(queue, has_arrival, self.platform.elapsed()));
            }
            arrivals.extend(has_arrival.then_some(name));
            queues = Some(counted);
        }
        self.adopt(match queues {
            Some(queues) => queues,
            None => self.adapter.queues().await?,
        });
        Ok(arrivals)
    }

    /// The full queues that are due, and one other: an active one, or every few polls the one that has waited longest.
    fn queues_to_peek(&self) -> Vec<Text> {
        let tracks = self.tracks.borrow();
        let can_peek = |track: &&Track| {
            self.adapter.profile().lists_newest_first
                && track.last_pass.is_some()
                && track.queue.count != Some(0)
                && self.is_in_scope(&track.queue)
        };
        let longest_first = sorted(tracks.iter().filter(can_peek).collect(), |a, b| a.peeked_at.cmp(&b.peeked_at));
        let due_by = self.platform.elapsed() + self.config.poll - BETWEEN_PEEKS_WHEN_FULL;
        let (full, others): (Vec<_>, Vec<_>) = longest_first
            .into_iter()
            .partition(|track| track.peeked_at <= due_by && track.hides_arrivals(&*self.platform));
        let is_any_due = self.polls.get().is_multiple_of(POLLS_BETWEEN_PEEKS);
        let due = full.into_iter().chain(others.into_iter().find(|track| is_any_due || track.is_active));
        let most = (MOST_COUNTS_A_POLL / tracks.len().max(1)).clamp(1, MOST_PEEKS_A_POLL);
        due.take(most).map(|track| track.queue.name.clone()).collect()
    }

    fn adopt(&self, queues: Vec<Queue>) {
        let (mut earlier, mut inventory) = (self.tracks.take(), self.catalog.inventory_mut());
        let generation = inventory.next_generation();
        for queue in queues {
            inventory.name_queue(&queue.name);
            if !self.is_in_scope(&queue) {
                inventory.sweep(&queue, generation, true);
            }
            let mut track = match earlier.iter().position(|track| track.queue.name == queue.name) {
                Some(position) => earlier.swap_remove(position),
                None => Track::new(queue.clone()),
            };
            track.update(queue);
            self.tracks.borrow_mut().push(track);
        }
        for gone in earlier {
            inventory.sweep(&gone.queue, generation, true);
        }
        drop(inventory);
        self.update_server_count();
    }

    fn due_pass(&self, track: &mut Track, arrivals: &[Text]) -> Option<Pass> {
        let (profile, polls, now) = (self.adapter.profile(), self.polls.get(), self.platform.elapsed());
        let pending = self.catalog.inventory().pending_in(&track.queue);
        if !self.is_in_scope(&track.queue) || (track.queue.count == Some(0) && pending == 0) {
            track.last_pass = Some(WholePass { next_poll: polls + POLLS_BETWEEN_WHOLE_PASSES, ..WholePass::default() });
            (track.agreed_at, track.peeked_at) = (now, now);
            return None;
        }
        let is_whole = track.last_pass.as_ref().is_none_or(|last| {
            let is_safety_net = last.is_settled && profile.lists_newest_first;
            let is_due = polls >= last.next_poll && (!is_safety_net || polls >= self.next_safety_poll.get());
            let is_revised = track.queue.revision != last.revision && !profile.lists_newest_first;
            let is_whole = (is_due || is_revised) && !track.is_resting(now) && !self.is_run_sending.get();
            if is_whole && is_safety_net {
                self.next_safety_poll
                    .set(polls + POLLS_BETWEEN_WHOLE_PASSES.max(self.catalog.inventory().queue_count()));
            }
            is_whole
        });
        if track.agrees_with(pending) || self.is_run_sending.get() {
            track.agreed_at = now;
        }
        let has_no_count = track.queue.count.is_none();
        let seems_changed = has_no_count || !track.agrees_with(pending) || arrivals.contains(&track.queue.name);
        let is_worth_reading = seems_changed && (profile.lists_newest_first || has_no_count || !track.is_resting(now));
        (is_whole || is_worth_reading)
            .then(|| Pass::new(track.queue.clone(), is_whole, profile.first_page, &self.catalog, now))
    }

    /// Reads a page of whichever queue has waited longest, until none needs another. Several of these run side by side,
    /// so that one's page is on its way while another's is taken in.
    async fn read_pages(&self, passes: &RefCell<VecDeque<Pass>>) -> Result<(), Fault> {
        let mut outcome = Ok(());
        loop {
            let Some(mut pass) = passes.borrow_mut().pop_front() else { return outcome };
            match pass.fetch(&*self.adapter, &*self.platform).await {
                Ok(page) => {
                    if self.take_page(&mut pass, page).await {
                        passes.borrow_mut().push_back(pass);
                    }
                }
                // One broken queue does not hide the others, but a server that hangs is not asked for each in turn.
                Err(fault) if fault.kind == FaultKind::TimedOut => return Err(fault),
                Err(fault) => outcome = Err(fault),
            }
        }
    }

    /// Says whether the pass needs another page. A whole pass has that on its way while it takes this one in.
    async fn take_page(&self, pass: &mut Pass, page: Page) -> bool {
        let has_room = self.catalog.inventory().pending() + page.letters.len() < self.config.max_letters;
        let next =
            pass.position_after(&page, self.adapter.profile().largest_page).filter(|_| pass.is_whole && has_room);
        let queue = pass.queue.name.clone();
        let ahead = async { Some(fetch_page(&*self.adapter, &*self.platform, &queue, &next?).await) };
        let (ahead, result) = join(ahead, async { self.take_in(pass, page) }).await;
        pass.ahead = ahead;
        if result == PageResult::MetKnown && self.has_trimmed(pass).await {
            self.with_track(&queue, |track| {
                (track.queue.count, track.agreed_at) = (pass.queue.count, self.platform.elapsed());
                (track.peeked_at, track.is_active) = (pass.began_at, false);
            });
            return false;
        }
        self.advance(pass, result)
    }

    /// Letters mostly leave from the old end. Says whether a look at that end accounts for all that have left.
    async fn has_trimmed(&self, pass: &mut Pass) -> bool {
        let is_short = |count: usize| count < self.catalog.inventory().pending_in(&pass.queue);
        let is_due = self.adapter.profile().lists_newest_first
            && !pass.is_whole
            && !pass.has_read_end
            && !self.is_run_sending.get();
        let Some(count) = pass.queue.count.filter(|count| is_due && *count > FEWEST_WORTH_TRIMMING && is_short(*count))
        else {
            return false;
        };
        pass.has_read_end = true;
        let position = Position { offset: count - 1, limit: LAST_PAGE, ..Position::default() };
        let Ok(Page { letters, next: None, total: Some(total), .. }) =
            self.adapter.page(&pass.queue.name, &position).await
        else {
            return false;
        };
        let Some(oldest) = letters.iter().map(|fetched| fetched.letter.identity.failed_at).min().flatten() else {
            return false;
        };
        let mut inventory = self.catalog.inventory_mut();
        inventory.drop_older(&pass.queue, oldest);
        inventory.pending_in(&pass.queue) <= total
    }

    fn take_in(&self, pass: &mut Pass, page: Page) -> PageResult {
        let is_unshown = self.coverage.borrow().is_loaded && self.catalog.is_engaged();
        let intake = Intake { most_letters: self.config.max_letters, is_unshown };
        pass.take_in(page, &self.catalog, intake, self.adapter.profile().largest_page)
    }

    fn advance(&self, pass: &Pass, result: PageResult) -> bool {
        let goes_on = self.with_track(&pass.queue.name, |track| {
            track.queue.count = pass.queue.count;
            match result {
                PageResult::End => self.finish(track, pass),
                PageResult::MetKnown if !pass.is_whole && self.may_stop_early(track) => {}
                _ => return true,
            }
            (track.peeked_at, track.is_active) = (pass.began_at, false);
            false
        });
        // Some views take time in proportion to the letters, so they must not be redrawn for every page.
        if self.server_count() != self.coverage.borrow().on_server {
            self.update_server_count();
        }
        goes_on == Some(true)
    }

    fn may_stop_early(&self, track: &mut Track) -> bool {
        let now = self.platform.elapsed();
        if track.agrees_with(self.catalog.inventory().pending_in(&track.queue)) {
            track.agreed_at = now;
            return true;
        }
        track.is_resting(now) || (self.is_run_sending.get() && self.adapter.profile().lists_newest_first)
    }

    fn finish(&self, track: &mut Track, pass: &Pass) {
        let (mut inventory, now) = (self.catalog.inventory_mut(), self.platform.elapsed());
        let PassResult { pending, is_settled, unlisted } = pass.finish(&mut inventory);
        let (limit, expires_at) = inventory.retention_limits(&pass.queue);
        let count = pass.queue.count.filter(|_| is_settled && !self.is_run_sending.get());
        track.agreed_at = now;
        track.last_pass = Some(WholePass {
            is_settled,
            revision: pass.queue.revision.clone(),
            surplus: count.map_or(0, |count| count as isize - pending as isize),
            unlisted,
            doubt: pass.doubt,
            next_poll: self.polls.get()
                + WholePass::polls_to_wait(is_settled, pending, self.adapter.profile().lists_newest_first),
            rests_until: now + if pass.pages > 1 { WholePass::rest_after(now - pass.began_at) } else { 0 },
            limit,
            expires_at,
        });
    }

    fn update_coverage(&self) {
        let was_loaded = self.coverage.borrow().is_loaded;
        let (is_loaded, unlisted, queues_behind) = {
            let tracks = self.tracks.borrow();
            let passes: Vec<_> = tracks.iter().filter_map(|track| track.last_pass.as_ref()).collect();
            let behind = tracks.iter().filter(|track| self.is_behind(track)).count();
            (passes.len() == tracks.len(), passes.iter().map(|pass| pass.unlisted).sum::<usize>(), behind)
        };
        let doubt = self.tracks.borrow().iter().find_map(|track| track.last_pass.as_ref()?.doubt);
        let is_full = self.catalog.inventory().pending() >= self.config.max_letters;
        let is_capped = (is_full && unlisted > 0) || !self.scope.borrow().is_empty();
        self.change_coverage(|coverage| {
            coverage.is_loaded |= is_loaded;
            (coverage.queues_behind, coverage.doubt) = (queues_behind, doubt);
            (coverage.is_capped, coverage.hidden) = (is_capped, if is_capped { 0 } else { unlisted });
        });
        self.catalog.set_loading(!was_loaded && !is_loaded);
        if !was_loaded || self.catalog.is_listing_stale() {
            self.catalog.list();
        }
    }

    fn is_behind(&self, track: &Track) -> bool {
        let since = self.platform.elapsed() - LONGEST_DOUBT.max(3 * self.config.poll);
        let is_unpeeked = self.adapter.profile().lists_newest_first && track.peeked_at < since;
        track.last_pass.is_some() && (track.agreed_at < since || (is_unpeeked && track.hides_arrivals(&*self.platform)))
    }

    fn server_count(&self) -> Option<usize> {
        self.tracks.borrow().iter().map(|track| track.queue.count).sum()
    }

    fn update_server_count(&self) {
        let on_server = self.server_count();
        self.change_coverage(|coverage| coverage.on_server = on_server);
    }

    fn is_in_scope(&self, queue: &Queue) -> bool {
        let scope = self.scope.borrow();
        scope.is_empty() || scope.iter().any(|name| name.eq_ignore_ascii_case(&queue.name))
    }

    fn with_track<T>(&self, name: &str, change: impl FnOnce(&mut Track) -> T) -> Option<T> {
        self.tracks.borrow_mut().iter_mut().find(|track| *track.queue.name == *name).map(change)
    }

    fn change_coverage(&self, change: impl FnOnce(&mut Coverage)) {
        change(&mut self.coverage.borrow_mut());
        (self.notify)(Topic::Connection);
    }
}
