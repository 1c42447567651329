//! The ledger, kept in step with the log that every tab shares.
//!
//! A record is appended only if the log has not grown since the decision behind it was made. That one rule is the lock
//! between tabs, and it needs no secure context.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use futures_util::lock::Mutex;

use super::config::{BackendConfig, backend_of};
use super::platform::Platform;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::run::{Event, Ledger, Record, Run, State};
use crate::domain::text::Text;

/// A run that another tab has not advanced for this long is shown as interrupted. Resuming it is safe either way.
const SILENCE_OF_A_CLOSED_TAB: Millis = 3 * SECOND;

pub struct Journal {
    platform: Rc<dyn Platform>,
    backends: Vec<BackendConfig>,
    ledger: RefCell<Ledger>,
    turn: Mutex<()>,
    /// The runs that this tab has begun or resumed, and whether it is sending each now.
    sending: RefCell<Vec<(Text, bool)>>,
    opened_at: Millis,
    problem: RefCell<Option<String>>,
    on_change: Box<dyn Fn()>,
}

impl Journal {
    pub(super) fn new(platform: Rc<dyn Platform>, backends: Vec<BackendConfig>, on_change: Box<dyn Fn()>) -> Self {
        let (ledger, sending, problem) = Default::default();
        Self {
            opened_at: platform.now(),
            platform,
            backends,
            ledger,
            turn: Mutex::new(()),
            sending,
            problem,
            on_change,
        }
    }

    pub fn ledger(&self) -> Ref<'_, Ledger> {
        self.ledger.borrow()
    }

    /// Why the log could not be read or written when it was last tried.
    pub fn problem(&self) -> Option<String> {
        self.problem.borrow().clone()
    }

    pub fn is_sending(&self, run: &str) -> bool {
        self.sending.borrow().iter().any(|(id, is_sending)| *is_sending && **id == *run)
    }

    pub fn is_sending_any(&self) -> bool {
        self.sending.borrow().iter().any(|(_, is_sending)| *is_sending)
    }

    /// The runs that this tab has begun or resumed.
    pub fn own_runs(&self) -> Vec<Text> {
        self.sending.borrow().iter().map(|(id, _)| id.clone()).collect()
    }

    /// Whether this tab or another is at work on the run.
    pub fn is_live(&self, run: &Run) -> bool {
        let was_just_active = run.active_at > self.opened_at.max(self.platform.now() - SILENCE_OF_A_CLOSED_TAB);
        self.is_sending(&run.id) || (run.state == State::Running && was_just_active)
    }

    pub(super) fn set_sending(&self, run: &Text, is_sending: bool) {
        self.sending.borrow_mut().retain(|(id, _)| id != run);
        self.sending.borrow_mut().push((run.clone(), is_sending));
        (self.on_change)();
    }

    /// Takes in what other tabs have recorded.
    pub async fn catch_up(&self) -> Result<(), String> {
        let _turn = self.turn.lock().await;
        self.read_missed().await.inspect_err(|problem| self.report(Some(problem)))
    }

    /// Records what `decide` makes of the ledger. It is asked again if another tab records something first.
    pub(super) async fn append(&self, run: &Text, decide: &mut dyn FnMut(&Ledger) -> Vec<Event>) -> Result<(), String> {
        let _turn = self.turn.lock().await;
        let outcome = self.try_append(run, decide).await;
        self.report(outcome.as_ref().err());
        outcome
    }

    async fn try_append(&self, run: &Text, decide: &mut dyn FnMut(&Ledger) -> Vec<Event>) -> Result<(), String> {
        loop {
            let (count, events) = (self.ledger().record_count(), decide(&self.ledger()));
            let records: Vec<_> =
                events.into_iter().map(|event| Record::new(self.platform.now(), run.clone(), event)).collect();
            if records.is_empty() {
                return Ok(());
            }
            if self.platform.append_after(count, records.iter().map(Record::encode).collect()).await? {
                for record in records {
                    self.ledger.borrow_mut().apply(record);
                }
                return Ok(());
            }
            self.read_missed().await?;
        }
    }

    async fn read_missed(&self) -> Result<(), String> {
        loop {
            let count = self.ledger().record_count();
            let missed = self.platform.read_after(count).await?;
            if missed.is_empty() {
                return Ok(());
            }
            for text in &missed {
                self.ledger.borrow_mut().apply(self.with_present_key(Record::decode(text)?));
            }
            (self.on_change)();
        }
    }

    fn with_present_key(&self, mut record: Record) -> Record {
        if let Event::Planned(intent) = &mut record.event
            && let Some(backend) = backend_of(&self.backends, intent)
        {
            intent.backend = backend.key.clone();
        }
        record
    }

    fn report(&self, problem: Option<&String>) {
        self.problem.replace(problem.cloned());
        (self.on_change)();
    }
}
