//! Reading letters one by one, for what the list did not bring: payloads and, on some backends, errors.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::future::join_all;
use rustc_hash::FxHashSet;

use crate::app::catalog::{Catalog, LetterView};
use crate::app::platform::{Notify, Platform, Topic};
use crate::app::tasks::retry_on_429;
use crate::backend::{Backend, Background, Fault, FaultKind, LetterState};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::inventory::Slot;
use crate::domain::letter::{Identity, Status};
use crate::domain::list::{Csv, Exported};
use crate::domain::secret::Mask;
use crate::domain::text::Text;

const READS_AT_ONCE: usize = 4;
const LETTERS_IN_A_SLICE: usize = 50;
const BYTES_IN_A_PART: usize = 1_000_000;
const MOST_FIXED_BYTES: usize = 256_000_000;
const LONGEST_WITHOUT_PAUSE: Millis = 20;

/// A long read that the operator asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub title: &'static str,
    pub done: usize,
    pub total: usize,
}

/// Takes the next part of an export, or says why it cannot.
pub type Sink<'a> = &'a mut dyn FnMut(&str) -> Result<(), String>;

pub struct PayloadReader {
    platform: Rc<dyn Platform>,
    notify: Notify,
    adapter: Rc<dyn Backend>,
    catalog: Rc<Catalog>,
    job: RefCell<Option<Job>>,
    /// Counts up to tell a job that it has been cancelled or replaced.
    job_number: Cell<u32>,
    is_reading_errors: Cell<bool>,
    /// Letters that a read did not complete. They are not asked for again in the background.
    given_up: RefCell<FxHashSet<Slot>>,
}

impl PayloadReader {
    pub(in crate::app) fn new(
        platform: Rc<dyn Platform>,
        notify: Notify,
        adapter: Rc<dyn Backend>,
        catalog: Rc<Catalog>,
    ) -> Self {
        Self {
            platform,
            notify,
            adapter,
            catalog,
            job: RefCell::default(),
            job_number: Cell::default(),
            is_reading_errors: Cell::default(),
            given_up: RefCell::default(),
        }
    }

    pub fn job(&self) -> Option<Job> {
        self.job.borrow().clone()
    }

    pub fn cancel_job(&self) {
        self.job_number.set(self.job_number.get() + 1);
        self.show_job(None);
    }

    /// A letter's payload, from the server if it is not here. `None` if the server no longer has it.
    pub async fn payload(&self, slot: Slot) -> Result<Option<Text>, Fault> {
        let letter = match self.catalog.letter(slot) {
            Some(LetterView { letter, payload, status: Status::Pending, .. })
                if payload.is_none() || letter.is_error_unread =>
            {
                letter
            }
            known => return Ok(known.and_then(|known| known.payload)),
        };
        let found = match retry_on_429(&*self.platform, &|| self.adapter.inspect(&letter.identity)).await {
            // One letter that cannot be asked for must not end a scan or an export.
            Err(fault) if fault.is_refusal() && fault.kind != FaultKind::Refused(403) => return Ok(None),
            found => found?,
        };
        match found {
            LetterState::Dead(fetched) if fetched.letter.is_same_failure(&letter) => {
                self.catalog.complete(slot, fetched.letter.filled_from(&letter), fetched.payload.as_ref());
                Ok(fetched.payload)
            }
            _ => Ok(None),
        }
    }

    pub async fn background(&self, identity: &Identity) -> Result<Background, Fault> {
        retry_on_429(&*self.platform, &|| self.adapter.background(identity)).await
    }

    /// Lets the search and the columns take their values from these letters' payloads.
    pub async fn read(&self, slots: &[Slot]) -> Result<(), Fault> {
        let outcome = self.read_each("Reading payloads", slots, &mut |_, _| {}).await;
        self.catalog.list();
        outcome.map(drop)
    }

    /// Each letter's payload. `None` if the operator cancelled.
    pub(in crate::app) async fn read_for_fix(&self, slots: &[Slot]) -> Result<Option<Vec<Option<Text>>>, String> {
        let (mut payloads, mut bytes) = (Vec::new(), 0);
        let mut take = |_, payload: Option<Text>| {
            bytes += payload.as_ref().map_or(0, |payload| payload.len());
            if bytes > MOST_FIXED_BYTES { self.cancel_job() } else { payloads.push(payload) }
        };
        let is_complete =
            self.read_each("Reading payloads", slots, &mut take).await.map_err(|fault| fault.for_the_record())?;
        if bytes > MOST_FIXED_BYTES {
            return Err(format!(
                "At most {} MB of payloads can be fixed at once. Choose fewer letters.",
                MOST_FIXED_BYTES / 1_000_000
            ));
        }
        Ok(is_complete.then_some(payloads))
    }

    /// The letters as CSV, which needs their errors but no payloads. Says whether it ended without being cancelled.
    pub async fn export_csv(&self, slots: &[Slot], mask: &Mask, sink: Sink<'_>) -> Result<bool, String> {
        let unread = self.without_errors(slots);
        if !unread.is_empty()
            && !self
                .read_each("Reading errors", &unread, &mut |_, _| {})
                .await
                .map_err(|fault| fault.for_the_record())?
        {
            return Ok(false);
        }
        let csv = Csv::new(mask);
        sink(&Csv::header(&self.catalog.payload_columns()))?;
        let (mut part, mut paused_at) = (String::new(), self.platform.elapsed());
        for slice in slots.chunks(LETTERS_IN_A_SLICE) {
            part.extend(slice.iter().filter_map(|slot| self.export(*slot, &|letter| csv.row(letter))));
            if self.platform.elapsed() - paused_at > LONGEST_WITHOUT_PAUSE {
                sink(&std::mem::take(&mut part))?;
                self.platform.sleep(0).await;
                paused_at = self.platform.elapsed();
            }
        }
        sink(&part).map(|()| true)
    }

    /// The letters with their exact payloads. Returns how many the server no longer has, or `None` if cancelled.
    pub async fn export_json_lines(&self, slots: &[Slot], sink: Sink<'_>) -> Result<Option<usize>, String> {
        let (mut part, mut missing, mut outcome) = (String::new(), 0, Ok(()));
        let mut add = |slot, payload: Option<Text>| {
            missing += usize::from(payload.is_none());
            part.extend(self.export(slot, &|letter| letter.json_line(payload.as_ref())));
            if part.len() > BYTES_IN_A_PART && outcome.is_ok() {
                outcome = sink(&std::mem::take(&mut part)).inspect_err(|_| self.cancel_job());
            }
        };
        let is_complete =
            self.read_each("Preparing the download", slots, &mut add).await.map_err(|fault| fault.for_the_record())?;
        outcome.and_then(|()| sink(&part)).map(|()| is_complete.then_some(missing))
    }

    /// Recovers the errors that the list does not have, one at a time and newest first, to spare the server.
    pub(in crate::app) fn read_missing_errors(self: &Rc<Self>) {
        if !self.adapter.profile().lists_without_errors || self.is_reading_errors.replace(true) {
            return;
        }
        let reader = self.clone();
        self.platform.spawn(Box::pin(async move {
            for slot in reader.with_unread_errors() {
                let began = reader.platform.elapsed();
                match reader.payload(slot).await {
                    Ok(None) => drop(reader.given_up.borrow_mut().insert(slot)),
                    Ok(Some(_)) => {}
                    // The next poll starts again.
                    Err(_) => break,
                }
                // Resting as long as the request took leaves the server at least half of its time.
                reader.platform.sleep((reader.platform.elapsed() - began).min(SECOND)).await;
            }
            reader.is_reading_errors.set(false);
        }));
    }

    /// Those of the letters whose errors have not been read.
    pub fn without_errors(&self, slots: &[Slot]) -> Vec<Slot> {
        let inventory = self.catalog.inventory();
        slots.iter().copied().filter(|slot| inventory.get(*slot).is_some_and(|entry| entry.is_error_unread)).collect()
    }

    fn with_unread_errors(&self) -> Vec<Slot> {
        let (inventory, given_up) = (self.catalog.inventory(), self.given_up.borrow());
        let unread = inventory.entries().filter(|(_, entry)| entry.is_error_unread && entry.status == Status::Pending);
        unread.map(|(slot, _)| slot).filter(|slot| !given_up.contains(slot)).collect()
    }

    /// Says whether it got through them all without being cancelled.
    async fn read_each(
        &self,
        title: &'static str,
        slots: &[Slot],
        take: &mut dyn FnMut(Slot, Option<Text>),
    ) -> Result<bool, Fault> {
        self.cancel_job();
        let number = self.job_number.get();
        let mut paused_at = Millis::MIN / 2;
        for (round, batch) in slots.chunks(READS_AT_ONCE).enumerate() {
            if self.platform.elapsed() - paused_at > LONGEST_WITHOUT_PAUSE {
                self.show_job(Some(Job { title, done: round * READS_AT_ONCE, total: slots.len() }));
                self.platform.sleep(0).await;
                paused_at = self.platform.elapsed();
            }
            let payloads = join_all(batch.iter().map(|slot| self.payload(*slot))).await;
            if self.job_number.get() != number {
                return Ok(false);
            }
            for (slot, payload) in batch.iter().zip(payloads) {
                take(*slot, payload.inspect_err(|_| self.show_job(None))?);
            }
        }
        self.show_job(None);
        Ok(true)
    }

    fn export(&self, slot: Slot, write: &dyn Fn(&Exported) -> String) -> Option<String> {
        let LetterView { letter, cause, category, status, .. } = self.catalog.letter(slot)?;
        let values = self.catalog.values_in(slot).into_iter().map(|(_, value)| value).collect();
        Some(write(&Exported { letter: &letter.unfolded(), cause: &cause, category, status, values }))
    }

    fn show_job(&self, job: Option<Job>) {
        self.job.replace(job);
        (self.notify)(Topic::Connection);
    }
}
