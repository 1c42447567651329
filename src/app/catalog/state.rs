//! When the list is made afresh, and when it holds still.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::rc::Rc;

use crate::app::config::Config;
use crate::app::platform::{Notify, Platform, Topic};
use crate::domain::cause::Causes;
use crate::domain::format::time::{MINUTE, Millis};
use crate::domain::inventory::{Inventory, Slot};
use crate::domain::letter::Letter;
use crate::domain::list::{BYTES_READ_AT_ONCE, Triage};
use crate::domain::secret::Mask;
use crate::domain::text::Text;

/// Rows hold still for this long after the pointer moves over a button in them.
const AIMING: Millis = 1500;
const LEAST_BETWEEN_LISTINGS: Millis = 100;
/// Drawing the list takes time from the first load, and from a fast run.
const LEAST_BETWEEN_LISTINGS_WHEN_BUSY: Millis = 500;

/// Ways in which the operator is at work on the list, besides having a selection. New letters wait meanwhile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Engagement {
    pub has_dialog: bool,
    pub is_scrolled: bool,
}

pub struct Catalog {
    pub(super) platform: Rc<dyn Platform>,
    pub(super) notify: Notify,
    pub(super) triage: RefCell<Triage>,
    pub(super) mask: Mask,
    engagement: Cell<Engagement>,
    aimed_at: Cell<Option<Millis>>,
    is_loading: Cell<bool>,
    is_run_sending: Cell<bool>,
    is_listing_due: Cell<bool>,
    is_filling: Cell<bool>,
    /// Listing takes time in proportion to the letters, so with many it is done less often.
    next_listing: Cell<Millis>,
    /// The inventory's revision at the last listing, and when that listing goes stale even if nothing changes.
    listed_revision: Cell<u64>,
    listed_until: Cell<Millis>,
}

impl Catalog {
    pub(in crate::app) fn new(config: &Config, platform: Rc<dyn Platform>, notify: Notify) -> Self {
        let inventory =
            Inventory::new(Causes::new(config.rules.on_causes.clone(), config.mask.clone()), config.payload_budget);
        Self {
            platform,
            notify,
            triage: RefCell::new(Triage::new(inventory, &config.columns)),
            mask: config.mask.clone(),
            engagement: Cell::default(),
            aimed_at: Cell::default(),
            is_loading: Cell::new(true),
            is_run_sending: Cell::default(),
            is_listing_due: Cell::default(),
            is_filling: Cell::default(),
            next_listing: Cell::new(Millis::MIN),
            listed_revision: Cell::default(),
            listed_until: Cell::default(),
        }
    }

    pub fn engage(&self, engagement: Engagement) {
        self.engagement.set(engagement);
    }

    pub fn note_aiming(&self) {
        self.aimed_at.set(Some(self.platform.elapsed()));
    }

    pub(in crate::app) fn inventory(&self) -> Ref<'_, Inventory> {
        Ref::map(self.triage.borrow(), |triage| &triage.inventory)
    }

    /// A change shows with the next listing.
    pub(in crate::app) fn inventory_mut(&self) -> RefMut<'_, Inventory> {
        RefMut::map(self.triage.borrow_mut(), |triage| &mut triage.inventory)
    }

    /// Takes in a fuller reading of a letter.
    pub(in crate::app) fn complete(self: &Rc<Self>, slot: Slot, letter: Letter, payload: Option<&Text>) {
        self.inventory_mut().complete(slot, letter, payload.cloned());
        if let Some(payload) = payload {
            self.triage.borrow_mut().learn(slot, payload);
        }
        self.list_soon();
    }

    /// Makes a breakdown by the path possible.
    pub fn keep_field(self: &Rc<Self>, path: &str) {
        let mut triage = self.triage.borrow_mut();
        triage.inventory.keep_field(path);
        triage.keep_fields();
        drop(triage);
        self.fill_fields();
    }

    /// Reads a new column's values a slice at a time, so that the page stays alive.
    pub(super) fn fill_fields(self: &Rc<Self>) {
        if !self.inventory_mut().fill_fields(0) || self.is_filling.replace(true) {
            return;
        }
        let catalog = self.clone();
        self.platform.spawn(Box::pin(async move {
            loop {
                catalog.platform.sleep(0).await;
                if !catalog.inventory_mut().fill_fields(BYTES_READ_AT_ONCE) {
                    break;
                }
            }
            catalog.is_filling.set(false);
            catalog.platform.sleep(0).await;
            catalog.list();
        }));
    }

    pub(in crate::app) fn set_loading(&self, is_loading: bool) {
        self.is_loading.set(is_loading);
    }

    pub(in crate::app) fn set_run_sending(self: &Rc<Self>, is_sending: bool) {
        if self.is_run_sending.replace(is_sending) && !is_sending {
            self.list();
        }
    }

    pub(in crate::app) fn is_engaged(&self) -> bool {
        self.engagement.get() != Engagement::default()
            || self.triage.borrow().selection.count() > 0
            || self.aimed_at.get().is_some_and(|aimed_at| self.platform.elapsed() - aimed_at < AIMING)
    }

    pub(in crate::app) fn list(self: &Rc<Self>) {
        // A group that a run is emptying would otherwise sink through the list.
        let (started, is_steady) = (self.platform.elapsed(), self.is_run_sending.get() || self.is_engaged());
        self.is_listing_due.set(false);
        self.triage.borrow_mut().refresh(self.platform.moment(), is_steady);
        (self.notify)(Topic::List);
        let now = self.platform.elapsed();
        let is_busy = self.is_run_sending.get() || (self.is_loading.get() && self.inventory().pending() > 0);
        let least = if is_busy { LEAST_BETWEEN_LISTINGS_WHEN_BUSY } else { LEAST_BETWEEN_LISTINGS };
        self.next_listing.set(now + (8 * (now - started)).max(least));
        self.listed_revision.set(self.inventory().revision());
        self.listed_until.set(now + (1000 * (now - started)).min(MINUTE));
        if !is_steady && self.is_grouping() {
            self.list_soon();
        }
    }

    /// For a caller with no screen to keep alive.
    pub fn finish_grouping(self: &Rc<Self>) {
        let regrouping = self.arrangement().regrouping;
        self.inventory_mut().causes_mut().regroup(&regrouping);
        self.list();
    }

    /// Some groups may yet turn out to be one.
    fn is_grouping(&self) -> bool {
        self.inventory().causes().has_unjudged()
    }

    /// Trends and `since:1h` move with the time even when no letter does.
    pub(in crate::app) fn is_listing_stale(&self) -> bool {
        self.listed_revision.get() != self.inventory().revision()
            || self.platform.elapsed() >= self.listed_until.get()
            || (self.is_grouping() && !self.is_engaged())
    }

    /// Lists once for any number of changes that come close together.
    pub(in crate::app) fn list_soon(self: &Rc<Self>) {
        if self.is_listing_due.replace(true) {
            return;
        }
        let catalog = self.clone();
        self.platform.spawn(Box::pin(async move {
            catalog.platform.sleep(catalog.next_listing.get().saturating_sub(catalog.platform.elapsed()).max(0)).await;
            if catalog.is_listing_due.get() {
                catalog.list();
            }
        }));
    }
}
