//! Reading letters one by one, for what the list did not bring: payloads and, on some backends, errors.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;

use super::console::Topic;
use super::platform::together;
use super::session::Session;
use crate::backend::{Background, Fault, FaultKind, LetterState, Reply};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::inventory::Slot;
use crate::domain::letter::{Identity, Status};
use crate::domain::list::Exported;
use crate::domain::text::Text;

const READS_AT_ONCE: usize = 4;
const MOST_RATE_LIMITED_TRIES: u32 = 4;
const LETTERS_IN_A_SLICE: usize = 2000;

/// A long read that the operator asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub title: &'static str,
    pub done: usize,
    pub total: usize,
}

pub struct Download {
    /// In pieces, so that it is never copied whole.
    pub parts: Vec<String>,
    /// How many payloads the server no longer has.
    pub missing: usize,
}

#[derive(Default)]
pub(super) struct Inspector {
    job: RefCell<Option<Job>>,
    /// Counts up to tell a job that it has been cancelled or replaced.
    job_number: Cell<u32>,
    is_reading_errors: Cell<bool>,
    /// Letters that a read did not complete. They are not asked for again in the background.
    given_up: RefCell<FxHashSet<Slot>>,
}

impl Session {
    pub fn job(&self) -> Option<Job> {
        self.inspector.job.borrow().clone()
    }

    pub fn cancel_job(&self) {
        self.inspector.job_number.set(self.inspector.job_number.get() + 1);
        self.show_job(None);
    }

    /// A letter's payload, from the server if it is not here. `None` if the server no longer has it.
    pub async fn payload(&self, slot: Slot) -> Result<Option<Text>, Fault> {
        let known =
            self.triage().inventory.get(slot).map(|entry| (entry.letter.clone(), entry.payload.clone(), entry.status));
        let letter = match known {
            Some((letter, payload, Status::Pending)) if payload.is_none() || letter.is_error_unread => letter,
            known => return Ok(known.and_then(|(_, payload, _)| payload)),
        };
        let found = match self.retry_on_429(&|| self.backend().adapter.inspect(&letter.identity)).await {
            // One letter that cannot be asked for must not end a scan or an export.
            Err(fault) if fault.is_refusal() && fault.kind != FaultKind::Refused(403) => return Ok(None),
            found => found?,
        };
        let LetterState::Dead(fetched) = found else { return Ok(None) };
        if !fetched.letter.is_same_failure(&letter) {
            return Ok(None);
        }
        let triage = &mut *self.triage.borrow_mut();
        let payload = fetched.payload;
        triage.inventory.complete(slot, fetched.letter.filled_from(&letter), payload.clone());
        if let Some(payload) = &payload {
            triage.learn(slot, payload);
        }
        self.list_soon();
        Ok(payload)
    }

    pub async fn background(&self, identity: &Identity) -> Result<Background, Fault> {
        self.retry_on_429(&|| self.backend().adapter.background(identity)).await
    }

    /// Reads the payloads that the search could not yet decide on.
    pub async fn scan(&self) -> Result<(), Fault> {
        let slots = self.triage().undecided.clone();
        let outcome = self.read_each("Reading payloads", &slots, &mut |_, _| {}).await;
        self.list();
        outcome.map(drop)
    }

    /// The letters as CSV, which needs no payloads.
    pub async fn export_csv(&self, slots: &[Slot]) -> Download {
        let mut parts = vec![Exported::csv_header()];
        for slice in slots.chunks(LETTERS_IN_A_SLICE) {
            parts.push(
                slice.iter().filter_map(|slot| self.export(*slot, &|letter| letter.csv(&self.config().mask))).collect(),
            );
            self.sleep(0).await;
        }
        Download { parts, missing: 0 }
    }

    /// The letters with their exact payloads. `None` if the operator cancelled.
    pub async fn export_json_lines(&self, slots: &[Slot]) -> Result<Option<Download>, Fault> {
        let mut download = Download { parts: Vec::new(), missing: 0 };
        let mut add = |slot, payload: Option<Text>| {
            download.missing += usize::from(payload.is_none());
            let line = self.export(slot, &|letter| letter.json_line(payload.as_ref())).unwrap_or_default();
            match download.parts.last_mut().filter(|part| part.len() < 1 << 20) {
                Some(part) => part.push_str(&line),
                None => download.parts.push(line),
            }
        };
        let is_complete = self.read_each("Preparing the download", slots, &mut add).await?;
        Ok(is_complete.then_some(download))
    }

    /// Recovers the errors that the list does not have, one at a time and newest first, to spare the server.
    pub(super) fn read_missing_errors(&self) {
        if self.inspector.is_reading_errors.replace(true) {
            return;
        }
        self.spawn(|session| async move {
            for slot in session.with_unread_errors() {
                let began = session.elapsed();
                match session.payload(slot).await {
                    Ok(None) => drop(session.inspector.given_up.borrow_mut().insert(slot)),
                    Ok(Some(_)) => {}
                    // The next poll starts again.
                    Err(_) => break,
                }
                // Resting as long as the request took leaves the server at least half of its time.
                session.sleep((session.elapsed() - began).min(SECOND)).await;
            }
            session.inspector.is_reading_errors.set(false);
        });
    }

    /// A read that waits out the server's rate limit.
    pub(super) async fn retry_on_429<'a, T>(&self, read: &dyn Fn() -> Reply<'a, T>) -> Result<T, Fault> {
        let mut tries = 1;
        loop {
            match read().await {
                Err(fault) if matches!(fault.kind, FaultKind::RateLimited(_)) && tries < MOST_RATE_LIMITED_TRIES => {
                    self.sleep(fault.back_off(tries)).await;
                    tries += 1;
                }
                outcome => return outcome,
            }
        }
    }

    fn with_unread_errors(&self) -> Vec<Slot> {
        let (triage, given_up) = (self.triage(), self.inspector.given_up.borrow());
        if !self.profile().lists_without_errors {
            return Vec::new();
        }
        let unread = triage
            .inventory
            .entries()
            .filter(|(_, entry)| entry.letter.is_error_unread && entry.status == Status::Pending);
        unread.map(|(slot, _)| slot).filter(|slot| !given_up.contains(slot)).collect()
    }

    /// Says whether it got through them all without being cancelled.
    async fn read_each(
        &self,
        title: &'static str,
        slots: &[Slot],
        take: &mut dyn FnMut(Slot, Option<Text>),
    ) -> Result<bool, Fault> {
        const LONGEST_WITHOUT_PAUSE: Millis = 20;
        self.cancel_job();
        let number = self.inspector.job_number.get();
        let mut paused_at = Millis::MIN / 2;
        for (round, batch) in slots.chunks(READS_AT_ONCE).enumerate() {
            if self.elapsed() - paused_at > LONGEST_WITHOUT_PAUSE {
                self.show_job(Some(Job { title, done: round * READS_AT_ONCE, total: slots.len() }));
                self.sleep(0).await;
                paused_at = self.elapsed();
            }
            let payloads = together(batch.iter().map(|slot| self.payload(*slot))).await;
            if self.inspector.job_number.get() != number {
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
        let triage = self.triage();
        let entry = triage.inventory.get(slot)?;
        let cause = triage.inventory.causes().get(entry.cause);
        Some(write(&Exported { letter: &entry.letter, cause, category: entry.category, status: entry.status }))
    }

    fn show_job(&self, job: Option<Job>) {
        self.inspector.job.replace(job);
        self.notify(Topic::Connection);
    }
}
