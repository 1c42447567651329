//! A stretch of sending, from a run's start or resumption to its next halt.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::join;

use super::delivery::{Claimed, Delivery};
use crate::app::session::Session;
use crate::backend::{Fault, FaultKind};
use crate::domain::letter::Action;
use crate::domain::run::{Event, Intent, Ledger, Outcome, Pacer, Run, State, Step};
use crate::domain::text::Text;

/// A browser opens six connections to a server.
const LETTERS_IN_A_BATCH: usize = 6;
/// After this many faults in a row the server is taken to be down.
pub(super) const MOST_FAULTS: u32 = 3;
const MOST_RATE_LIMITS: u32 = 8;

pub(super) struct Stint {
    pub session: Rc<Session>,
    pub id: Text,
    pub intent: Intent,
    /// Earlier targets belong to earlier stints, whose outcomes the operator has seen.
    pub first_target: usize,
    pub pacer: RefCell<Pacer>,
    pub last_write: std::cell::Cell<crate::domain::format::time::Millis>,
    /// A target for each time that its second look failed.
    pub failed_looks: RefCell<Vec<usize>>,
    /// The outcomes of a batch that the server took whole. They share a transaction with the next claim.
    unrecorded: RefCell<Vec<Step>>,
    /// The record that began it. A later one means that another tab has taken over.
    number: u64,
}

/// Why a stint ends.
pub(super) enum End {
    Halt(State, String),
    /// The operator or another tab halted the run, or the log failed: there is nothing more to record.
    Overruled,
}

impl Session {
    /// Without `trial_seconds` there is no trial.
    pub(super) fn send_run(&self, id: &Text, trial_seconds: Option<u32>) {
        let id = id.clone();
        self.shared.journal.set_sending(&id, true);
        self.spawn(|session| async move {
            let stint = session.shared.journal.ledger().run(&id).map(|run| Stint::new(session.clone(), run));
            if let Some(stint) = stint {
                stint.run(trial_seconds).await;
            }
            session.shared.journal.set_sending(&id, false);
            session.shared.outbox.alarm.ring();
            session.list();
            session.refresh();
        });
    }
}

impl Stint {
    fn new(session: Rc<Session>, run: &Run) -> Self {
        let pacer = RefCell::new(Pacer::new(run.intent.pace.rate_within(&session.profile())));
        Self {
            last_write: session.elapsed().into(),
            session,
            id: run.id.clone(),
            intent: run.intent.clone(),
            first_target: run.first_unsent,
            pacer,
            failed_looks: RefCell::default(),
            unrecorded: RefCell::default(),
            number: run.stint,
        }
    }

    async fn run(&self, trial_seconds: Option<u32>) {
        let sent =
            if self.intent.action == Action::Purge { self.purge().await } else { self.send_all(trial_seconds).await };
        if let End::Halt(state, reason) = sent.err().unwrap_or(End::Halt(State::Finished, String::new())) {
            // If this cannot be recorded, the run shows as interrupted and the journal says why.
            _ = self
                .session
                .record(&self.id, &mut |run| self.owns(run).then(|| Event::State(state, reason.clone())))
                .await;
        }
    }

    async fn send_all(&self, trial_seconds: Option<u32>) -> Result<(), End> {
        let first = self.intent.pace.first;
        if let Some(seconds) = trial_seconds.filter(|_| first > 0) {
            self.send(first, &|_| None).await?;
            if self.read(Run::has_unsent)? {
                self.judge_trial(seconds).await?;
            }
        }
        // A few failures among a few letters are no trend, unless a few already do harm.
        let least_sample = if self.session.profile().is_fragile { 5 } else { 20 };
        self.send(usize::MAX, &|run| self.intent.pace.reason_to_stop(run, self.first_target, least_sample)).await
    }

    /// Sends until `most` letters have been tried or none is left.
    async fn send(&self, most: usize, reason_to_stop: &dyn Fn(&Run) -> Option<String>) -> Result<(), End> {
        let ending = self.send_batches(most, reason_to_stop).await;
        self.record(&[]).await.and(ending)
    }

    async fn send_batches(&self, mut most: usize, reason_to_stop: &dyn Fn(&Run) -> Option<String>) -> Result<(), End> {
        let (mut faults, mut width) = (0, 1);
        while most > 0 && self.read(Run::has_unsent)? {
            if let Some(reason) = self.read(reason_to_stop)? {
                return Err(End::Halt(State::Stopped, reason));
            }
            self.session.allows_writes().map_err(|reason| End::Halt(State::Paused, reason.into()))?;
            let allowance = self.pacer.borrow_mut().allowance(self.session.elapsed(), LETTERS_IN_A_BATCH);
            let deliveries = match allowance {
                Ok(allowed) => self.deliver(&self.claim(allowed.min(most).min(width)).await?).await,
                Err(wait) => {
                    join(self.record(&[]), self.session.sleep(wait)).await.0?;
                    continue;
                }
            };
            if deliveries.iter().all(|delivery| matches!(delivery.step.outcome, Outcome::Queued | Outcome::Succeeded)) {
                self.unrecorded.borrow_mut().extend(deliveries.iter().map(|delivery| delivery.step.clone()));
            } else {
                self.record(&deliveries).await?;
            }
            let is_tried = |outcome: Outcome| outcome.may_have_been_sent() || outcome == Outcome::Refused;
            most -= deliveries.iter().filter(|delivery| is_tried(delivery.step.outcome)).count();
            let has_got_through =
                deliveries.iter().any(|delivery| delivery.fault.is_none() && delivery.step.outcome != Outcome::NotSent);
            // One at a time until a letter gets through: a login page then costs one Unknown, and no look goes stale
            // behind a slow one twice.
            width = if has_got_through { LETTERS_IN_A_BATCH } else { 1 };
            let batch_faults = || deliveries.iter().filter_map(|delivery| delivery.fault.as_ref());
            faults = if has_got_through { 0 } else { faults };
            if let Some(fault) = batch_faults().max_by_key(|fault| fault.ends_a_run()) {
                faults += 1;
                self.weather(fault, faults).await?;
            }
        }
        Ok(())
    }

    /// Records the intent to send the next letters, in one atomic step with the duplicate guard's decision on them.
    pub async fn claim(&self, most: usize) -> Result<Vec<Claimed>, End> {
        let max_replays = self.session.config().max_replays;
        let (mut claimed, outcomes) = (None, self.unrecorded.take());
        let mut decide = |ledger: &Ledger| {
            let run = ledger.run(&self.id).filter(|run| self.owns(run));
            let steps = run.map(|run| ledger.next_steps(run, most, max_replays)).unwrap_or_default();
            let to_send = steps.iter().filter(|step| step.outcome == Outcome::Sending);
            claimed = run.map(|run| to_send.map(|step| (step.target, run.targets[step.target].clone())).collect());
            Event::steps([outcomes.clone(), steps].concat()).into_iter().collect()
        };
        self.session.shared.journal.append(&self.id, &mut decide).await.map_err(|_| End::Overruled)?;
        self.watch(&outcomes);
        claimed.ok_or(End::Overruled)
    }

    /// Outcomes are recorded even if the run has been halted or taken over meanwhile.
    pub async fn record(&self, deliveries: &[Delivery]) -> Result<(), End> {
        let mut steps = self.unrecorded.take();
        steps.extend(deliveries.iter().map(|delivery| delivery.step.clone()));
        if !steps.is_empty() {
            self.session.record(&self.id, &mut |_| Event::steps(steps.clone())).await.map_err(|_| End::Overruled)?;
        }
        self.watch(&steps);
        Ok(())
    }

    fn watch(&self, steps: &[Step]) {
        for step in steps.iter().filter(|step| step.outcome.is_open()) {
            self.session.watch(&self.id, step.target);
        }
    }

    /// Waits out a fault, the last of `in_a_row`, or ends the stint over it.
    async fn weather(&self, fault: &Fault, in_a_row: u32) -> Result<(), End> {
        let headline = fault.for_the_record();
        let patience = if matches!(fault.kind, FaultKind::RateLimited(_)) { MOST_RATE_LIMITS } else { MOST_FAULTS };
        if fault.kind == FaultKind::Unauthorized {
            return Err(End::Halt(State::Paused, format!("{headline} Log in again, then resume.")));
        }
        if fault.ends_a_run() || in_a_row >= patience {
            return Err(End::Halt(State::Stopped, format!("{headline} Nothing more is being sent.")));
        }
        self.session.wait_until(fault.back_off(in_a_row), &|| !self.read(Run::has_unsent).unwrap_or(false)).await;
        Ok(())
    }

    fn owns(&self, run: &Run) -> bool {
        run.state == State::Running && run.stint == self.number
    }

    /// Reads the run, for as long as this stint may send it.
    pub fn read<T>(&self, read: impl FnOnce(&Run) -> T) -> Result<T, End> {
        self.session.shared.journal.ledger().run(&self.id).filter(|run| self.owns(run)).map(read).ok_or(End::Overruled)
    }
}
