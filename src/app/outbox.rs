//! Delivery to `audit.url`. The log itself is the outbox: a run is due until a record says that it was delivered.

use std::cell::RefCell;
use std::rc::Rc;

use super::console::{Shared, Topic};
use super::platform::Alarm;
use crate::backend::{Api, Fault, Method};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::run::{Event, Run, audit};
use crate::domain::text::Text;

const BETWEEN_ROUNDS: Millis = SECOND;

#[derive(Default)]
pub(super) struct Outbox {
    pub alarm: Alarm,
    fault: RefCell<Option<Fault>>,
}

impl Shared {
    pub fn undelivered(&self) -> (usize, Option<String>) {
        (self.due_runs().len(), self.outbox.fault.borrow().as_ref().map(Fault::describe))
    }

    /// Consoles on one origin share the log, and each delivers only the runs on its own backends.
    fn due_runs(&self) -> Vec<Text> {
        let is_ours = |run: &Run| self.config.backends.iter().any(|backend| backend.key == run.intent.backend);
        let ledger = self.journal.ledger();
        ledger
            .runs()
            .iter()
            .filter(|run| run.changed_in > run.delivered_to && is_ours(run))
            .map(|run| run.id.clone())
            .collect()
    }

    /// Follows other tabs' records, and delivers what is due, for as long as the console lives.
    pub async fn keep_journal(self: Rc<Self>) {
        let mut failures = 0;
        loop {
            // The journal reports its own failures.
            _ = self.journal.catch_up().await;
            let fault = match &self.config.audit {
                Some(api) => self.deliver(api).await.err(),
                None => None,
            };
            failures = if fault.is_some() { failures + 1 } else { 0 };
            let pause = fault.as_ref().map_or(BETWEEN_ROUNDS, |fault| fault.back_off(failures));
            if self.outbox.fault.replace(fault.clone()) != fault {
                (self.notify)(Topic::Runs);
            }
            self.outbox.alarm.sleep(&*self.platform, pause).await;
        }
    }

    /// One run that the receiver will not take does not hold up the others.
    async fn deliver(&self, api: &Api) -> Result<(), Fault> {
        let mut outcome = Ok(());
        for id in self.due_runs() {
            match self.deliver_run(api, &id).await {
                Err(fault) if fault.is_refusal() => outcome = Err(fault),
                other => other?,
            }
        }
        outcome
    }

    async fn deliver_run(&self, api: &Api, id: &Text) -> Result<(), Fault> {
        let read = |run: &Run| (audit::entries_since(run, run.delivered_to, self.journal.is_live(run)), run.changed_in);
        let Some((entries, changed_in)) = self.journal.ledger().run(id).map(read) else { return Ok(()) };
        for entry in entries {
            api.send(Method::Post, "", Some(entry)).await?;
        }
        // If this cannot be recorded, the entries go again, and the receiver drops them by their ids.
        _ = self.journal.append(id, &mut |_| vec![Event::AuditSent(changed_in)]).await;
        Ok(())
    }
}
