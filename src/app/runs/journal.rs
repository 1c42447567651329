//! The ledger, kept in step with the log that every tab shares.
//!
//! A record is appended only if the log has not grown since the decision behind it was made. That one rule is the lock
//! between tabs, and it needs no secure context.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use futures_util::future::{LocalBoxFuture, join};
use futures_util::lock::Mutex;

use super::attachments::{Attachment, UnstoredAttachments, contents_key};
use super::log::{Append, Log};
use crate::backend::Clock;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::run::{Event, INDEX_PREFIX, Ledger, PageRef, Record};
use crate::domain::text::Text;

const RECORDS_IN_A_READ: usize = 2000;
/// After this long, the screen says that it is waiting for the log.
const SLOW_AFTER: Millis = SECOND;

pub struct Journal {
    log: Rc<dyn Log>,
    clock: Rc<dyn Clock>,
    on_change: Box<dyn Fn()>,
    ledger: RefCell<Ledger>,
    /// The lock that allows one use of the log at a time.
    is_index_read: Mutex<bool>,
    has_caught_up: Cell<bool>,
    busy_since: Cell<Option<Millis>>,
    problem: RefCell<Option<String>>,
    /// Each [`PagePin`] has a clone.
    pins: Rc<()>,
    unstored: UnstoredAttachments,
    unload_count: Cell<u32>,
}

/// While one exists, the pages that have been read stay in memory.
pub struct PagePin(#[expect(dead_code, reason = "only its count matters")] Rc<()>);

impl Journal {
    pub fn new(log: Rc<dyn Log>, clock: Rc<dyn Clock>, on_change: Box<dyn Fn()>) -> Self {
        Self {
            log,
            clock,
            on_change,
            ledger: RefCell::default(),
            is_index_read: Mutex::new(false),
            has_caught_up: Cell::default(),
            busy_since: Cell::default(),
            problem: RefCell::default(),
            pins: Rc::default(),
            unstored: UnstoredAttachments::default(),
            unload_count: Cell::default(),
        }
    }

    pub fn ledger(&self) -> Ref<'_, Ledger> {
        self.ledger.borrow()
    }

    /// Why the log could not be read or written when it was last tried.
    pub fn problem(&self) -> Option<String> {
        self.problem.borrow().clone()
    }

    pub fn is_slow(&self) -> bool {
        self.busy_since.get().is_some_and(|since| self.clock.elapsed() - since > SLOW_AFTER)
    }

    /// Rises whenever pages are dropped from memory.
    pub fn unload_count(&self) -> u32 {
        self.unload_count.get()
    }

    /// Takes in what other tabs have recorded.
    pub async fn catch_up(&self) -> Result<(), String> {
        self.with_lock(Box::pin(self.read_missed())).await?;
        if !self.has_caught_up.replace(true) {
            (self.on_change)();
        }
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.has_caught_up.get()
    }

    pub async fn read_pages(&self, pages: Vec<PageRef>) -> Result<PagePin, String> {
        let pin = PagePin(self.pins.clone());
        for page in pages {
            if self.ledger().is_unread(page) {
                self.with_lock(Box::pin(self.read_page(page))).await?;
                (self.on_change)();
            }
        }
        Ok(pin)
    }

    /// Reads pages until `unread` names no more.
    pub async fn read_history(&self, unread: &dyn Fn(&Ledger) -> Vec<PageRef>) -> Result<PagePin, String> {
        let pin = PagePin(self.pins.clone());
        loop {
            let pages = unread(&self.ledger());
            if pages.is_empty() {
                return Ok(pin);
            }
            self.read_pages(pages).await?;
        }
    }

    /// Appends the events that `decide` returns. It is called again if another tab appends first.
    pub async fn append(&self, run: &Text, decide: &mut dyn FnMut(&Ledger) -> Vec<Event>) -> Result<(), String> {
        self.append_with(run, Vec::new(), decide).await
    }

    /// The same, with attachments that are stored in the same transaction.
    pub async fn append_with(
        &self,
        run: &Text,
        attachments: Vec<Attachment>,
        decide: &mut dyn FnMut(&Ledger) -> Vec<Event>,
    ) -> Result<(), String> {
        self.with_lock(Box::pin(self.try_append(run, &attachments, decide))).await?;
        self.problem.take();
        (self.on_change)();
        Ok(())
    }

    pub fn keeps_payloads(&self) -> bool {
        self.log.keeps_payloads()
    }

    /// Returns the attachment if it may be stored, and otherwise keeps it in memory. `is_plain` says that it has no
    /// payload or secret.
    pub fn store_or_keep(&self, attachment: Attachment, is_plain: bool) -> Option<Attachment> {
        if is_plain || self.keeps_payloads() {
            return Some(attachment);
        }
        self.unstored.keep(attachment);
        None
    }

    pub async fn read_attachments(&self, prefix: String) -> Result<Vec<String>, String> {
        let unstored = self.unstored.read(&prefix);
        if unstored.is_empty() { self.log.read_keyed(prefix).await } else { Ok(unstored) }
    }

    /// A problem is normally cleared by the next append. A team's client never appends, so it calls this after a read.
    pub fn clear_problem(&self) {
        if self.problem.take().is_some() {
            (self.on_change)();
        }
    }

    pub async fn snapshot_if_due(&self) -> Result<(), String> {
        if !self.ledger().needs_snapshot() {
            return Ok(());
        }
        self.append(&Text::default(), &mut |ledger| Vec::from_iter(ledger.needs_snapshot().then_some(Event::Snapshot)))
            .await
    }

    /// Frees the memory of pages that are no longer needed.
    pub fn unload_pages(&self) {
        if Rc::strong_count(&self.pins) == 1
            && self.busy_since.get().is_none()
            && self.ledger.borrow_mut().unload_pages()
        {
            self.unload_count.set(self.unload_count.get() + 1);
        }
    }

    async fn with_lock(&self, work: LocalBoxFuture<'_, Result<(), String>>) -> Result<(), String> {
        let mut is_index_read = self.is_index_read.lock().await;
        self.busy_since.set(Some(self.clock.elapsed()));
        let outcome = async {
            if !*is_index_read {
                self.ledger.replace(Ledger::from_index(&self.log.read_keyed(INDEX_PREFIX.into()).await?)?);
                *is_index_read = true;
                (self.on_change)();
            }
            work.await
        };
        let outcome = outcome.await;
        self.busy_since.set(None);
        if let Err(problem) = &outcome
            && self.problem.replace(Some(problem.clone())).as_ref() != Some(problem)
        {
            (self.on_change)();
        }
        outcome
    }

    async fn try_append(
        &self,
        run: &Text,
        attachments: &[Attachment],
        decide: &mut dyn FnMut(&Ledger) -> Vec<Event>,
    ) -> Result<(), String> {
        loop {
            let (after, events) = (self.ledger().record_count(), decide(&self.ledger()));
            if events.is_empty() {
                return Ok(());
            }
            let mut keyed =
                if events.contains(&Event::Snapshot) { self.ledger().snapshots() } else { attachments.to_vec() };
            let ends_run = events.iter().any(|event| matches!(event, Event::State(change) if change.state.is_final()));
            keyed.extend(ends_run.then(|| (contents_key(run), String::new())));
            let is_durable = events.iter().any(Event::must_be_durable);
            let records: Vec<_> =
                events.into_iter().map(|event| Record::new(self.clock.now(), run.clone(), event)).collect();
            if self
                .log
                .append(Append { after, records: records.iter().map(Record::encode).collect(), keyed, is_durable })
                .await?
            {
                if ends_run {
                    self.unstored.forget(&contents_key(run));
                }
                for record in records {
                    self.apply(record).await?;
                }
                return Ok(());
            }
            self.read_missed().await?;
        }
    }

    async fn read_missed(&self) -> Result<(), String> {
        loop {
            let count = self.ledger().record_count();
            let missed = self.log.read_records(count, RECORDS_IN_A_READ).await?;
            if missed.is_empty() {
                return Ok(());
            }
            for text in &missed {
                self.apply(Record::decode(text)?).await?;
            }
            (self.on_change)();
        }
    }

    async fn apply(&self, record: Record) -> Result<(), String> {
        let pages = self.ledger().pages_touched_by(&record);
        for page in pages {
            self.read_page(page).await?;
        }
        self.ledger.borrow_mut().apply(record);
        Ok(())
    }

    async fn read_page(&self, page: PageRef) -> Result<(), String> {
        if !self.ledger().is_unread(page) {
            return Ok(());
        }
        let (record, key) = self.ledger().sources_of(page);
        let (targets, outcomes) = join(self.log.read_records(record - 1, 1), self.log.read_keyed(key)).await;
        let (targets, outcomes) = targets?.pop().zip(outcomes?.pop()).ok_or("a part of it is missing")?;
        self.ledger.borrow_mut().read_page(page, &targets, &outcomes)
    }
}
