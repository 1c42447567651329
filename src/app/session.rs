//! One backend as the operator sees it. Loading, inspection and the gate each extend it in their own file.

use std::cell::{Cell, Ref, RefCell};
use std::rc::{Rc, Weak};

use super::config::{BackendConfig, Config};
use super::console::{Shared, Topic};
use super::gate::{History, Watchlist};
use super::inspection::Inspector;
use super::loading::Loader;
use crate::domain::cause::Causes;
use crate::domain::format::time::{MINUTE, Millis};
use crate::domain::inventory::Inventory;
use crate::domain::letter::BackendProfile;
use crate::domain::list::{Arrangement, Triage};

/// Rows hold still for this long after the pointer moves over a button in them.
const AIMING: Millis = 1500;
const LEAST_BETWEEN_LISTINGS: Millis = 100;
/// Drawing the list takes time from a fast run.
const LEAST_BETWEEN_LISTINGS_IN_A_RUN: Millis = 500;

/// Ways in which the operator is at work on the list, besides having a selection. New letters wait meanwhile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Engagement {
    pub has_dialog: bool,
    pub is_scrolled: bool,
}

pub struct Session {
    pub(super) shared: Rc<Shared>,
    pub(super) triage: RefCell<Triage>,
    pub(super) loader: Loader,
    pub(super) inspector: Inspector,
    pub(super) watchlist: Watchlist,
    pub(super) history: History,
    backend: BackendConfig,
    this: Weak<Self>,
    engagement: Cell<Engagement>,
    aimed_at: Cell<Option<Millis>>,
    is_listing_due: Cell<bool>,
    /// Listing takes time in proportion to the letters, so with many it is done less often.
    next_listing: Cell<Millis>,
    /// The inventory's revision at the last listing, and until when that will do if it stays the same.
    listed: Cell<(u64, Millis)>,
}

impl Session {
    pub(super) fn new(shared: Rc<Shared>, backend: BackendConfig) -> Rc<Self> {
        let config = &shared.config;
        let inventory = Inventory::new(Causes::new(config.rules.clone(), config.mask.clone()), config.payload_budget);
        Rc::new_cyclic(|this| Self {
            shared,
            triage: RefCell::new(Triage::new(inventory)),
            loader: Loader::default(),
            inspector: Inspector::default(),
            watchlist: Watchlist::default(),
            history: History::default(),
            backend,
            this: this.clone(),
            engagement: Cell::default(),
            aimed_at: Cell::default(),
            is_listing_due: Cell::default(),
            next_listing: Cell::new(Millis::MIN),
            listed: Cell::default(),
        })
    }

    pub fn backend(&self) -> &BackendConfig {
        &self.backend
    }

    pub fn profile(&self) -> BackendProfile {
        self.backend.adapter.profile()
    }

    pub fn triage(&self) -> Ref<'_, Triage> {
        self.triage.borrow()
    }

    /// For what needs no new listing: opening groups and selecting.
    pub fn adjust(&self, change: impl FnOnce(&mut Triage)) {
        change(&mut self.triage.borrow_mut());
        self.notify(Topic::List);
    }

    /// For a question whose answer the triage keeps, and which changes nothing on screen.
    pub fn consult<T>(&self, ask: impl FnOnce(&mut Triage) -> T) -> T {
        ask(&mut self.triage.borrow_mut())
    }

    pub fn arrange(&self, arrangement: Arrangement) {
        if *self.triage().arrangement() == arrangement {
            return;
        }
        self.narrow_loading(&arrangement.query);
        self.adjust(|triage| triage.arrange(arrangement, self.shared.platform.moment()));
    }

    pub fn engage(&self, engagement: Engagement) {
        self.engagement.set(engagement);
    }

    pub fn note_aiming(&self) {
        self.aimed_at.set(Some(self.elapsed()));
    }

    pub fn show_new_letters(&self) {
        self.triage.borrow_mut().inventory.show_held();
        self.list();
    }

    pub(super) fn is_engaged(&self) -> bool {
        self.engagement.get() != Engagement::default()
            || self.triage().selection.count() > 0
            || self.aimed_at.get().is_some_and(|aimed_at| self.elapsed() - aimed_at < AIMING)
    }

    pub(super) fn list(&self) {
        // A group that a run is emptying would otherwise sink through the list.
        let is_sending = self.shared.journal.is_sending_any();
        let (started, is_steady) = (self.elapsed(), is_sending || self.is_engaged());
        self.is_listing_due.set(false);
        self.adjust(|triage| triage.refresh(self.shared.platform.moment(), is_steady));
        let (now, cost) = (self.elapsed(), self.elapsed() - started);
        let least = if is_sending { LEAST_BETWEEN_LISTINGS_IN_A_RUN } else { LEAST_BETWEEN_LISTINGS };
        self.next_listing.set(now + (8 * cost).max(least));
        self.listed.set((self.triage().inventory.revision(), now + (1000 * cost).min(MINUTE)));
    }

    pub(super) fn is_listing_stale(&self) -> bool {
        let (revision, good_until) = self.listed.get();
        revision != self.triage().inventory.revision() || self.elapsed() >= good_until
    }

    /// Lists once for any number of changes that come close together.
    pub(super) fn list_soon(&self) {
        if self.is_listing_due.replace(true) {
            return;
        }
        self.spawn(|session| async move {
            session.sleep(session.next_listing.get().saturating_sub(session.elapsed()).max(0)).await;
            if session.is_listing_due.get() {
                session.list();
            }
        });
    }

    pub(super) fn config(&self) -> &Config {
        &self.shared.config
    }

    pub(super) fn notify(&self, topic: Topic) {
        (self.shared.notify)(topic);
    }

    pub(super) fn elapsed(&self) -> Millis {
        self.shared.platform.elapsed()
    }

    pub(super) async fn sleep(&self, span: Millis) {
        self.shared.platform.sleep(span).await;
    }

    /// Waits until `is_met`, for `span` at most, and says whether it was.
    pub(super) async fn wait_until(&self, span: Millis, is_met: &dyn Fn() -> bool) -> bool {
        const TICK: Millis = 50;
        let began = self.elapsed();
        while !is_met() && self.elapsed() - began < span {
            self.sleep(TICK).await;
        }
        is_met()
    }

    /// The task belongs to the session, so it outlives whichever dialog or row began it.
    pub(super) fn spawn<F: Future<Output = ()> + 'static>(&self, task: impl FnOnce(Rc<Self>) -> F) {
        if let Some(session) = self.this.upgrade() {
            self.shared.platform.spawn(Box::pin(task(session)));
        }
    }
}
