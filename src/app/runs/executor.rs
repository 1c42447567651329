//! Performs the effects of a run's state machine, and tells it how they went. It decides nothing about the run.

use std::rc::Rc;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustc_hash::FxHashSet;

use super::checker::Checker;
use super::environment::Environment;
use super::outcomes::{OutcomePoller, Persistence};
use crate::app::tasks::within;
use crate::backend::{Fault, FaultKind, WriteRequest, WriteResult};
use crate::domain::format::time::Millis;
use crate::domain::letter::Action;
use crate::domain::run::machine::{Batch, Checked, Context, Effect, Input, Machine, Trouble, TroubleKind, Written};
use crate::domain::run::{Intent, Ledger, Outcome, Run, RunLine, RunSummary, Target};
use crate::domain::text::Text;

const DENIED: &str = "The login may have expired. Log in again, then resume.";

pub struct RunExecutor {
    environment: Rc<Environment>,
    poller: Rc<OutcomePoller>,
    checker: Checker,
    backend: usize,
    id: Text,
    intent: Arc<Intent>,
}

impl RunExecutor {
    pub fn new(environment: Rc<Environment>, poller: Rc<OutcomePoller>, backend: usize, run: &RunSummary) -> Self {
        let checker = Checker::new(environment.clone(), backend);
        Self { environment, poller, checker, backend, id: run.id.clone(), intent: run.intent.clone() }
    }

    /// Sends until the run halts. Its pages, and its letters' history, must have been read.
    pub async fn run(&self) {
        let (platform, profile) = (&self.environment.platform, self.environment.adapter(self.backend).profile());
        let Some(mut machine) = self.with_context(|context| Machine::new(context.run, profile, context.now)) else {
            return;
        };
        let denied_before = self.with_context(|context| denied_in(context.run)).unwrap_or_default();
        let (mut work, mut input) = (FuturesUnordered::new(), Input::Tick);
        loop {
            let effects = self.with_context(|context| machine.step(input, context)).unwrap_or_default();
            if machine.is_done() {
                return;
            }
            let (now, execution) = (platform.elapsed(), machine.execution());
            self.environment.activity.note_waiting(&self.id, machine.waiting_for(now));
            work.extend(effects.into_iter().map(|effect| self.perform(effect, execution, &denied_before)));
            let wait = (machine.wake_at() - now).max(0);
            input = if work.is_empty() {
                platform.sleep(wait).await;
                Input::Tick
            } else {
                within(&**platform, wait, work.next()).await.flatten().unwrap_or(Input::Tick)
            };
        }
    }

    fn with_context<T>(&self, read: impl FnOnce(&Context) -> T) -> Option<T> {
        self.context_in(&self.environment.journal.ledger(), read)
    }

    fn context_in<T>(&self, ledger: &Ledger, read: impl FnOnce(&Context) -> T) -> Option<T> {
        let (run, on_backend) = (ledger.run(&self.id)?, self.environment.on_backend(self.backend));
        let guard = |index| ledger.guard_in(&on_backend, run, index, self.environment.config.max_replays);
        Some(read(&Context { run, guard: &guard, now: self.environment.platform.elapsed() }))
    }

    fn target(&self, index: usize) -> Target {
        self.with_context(|context| Some(context.run.line(index)?.target.clone())).flatten().unwrap_or_default()
    }

    async fn perform(&self, effect: Effect, execution: u64, denied_before: &FxHashSet<usize>) -> Input {
        match effect {
            Effect::Check(index) => Input::Checked(index, self.check(index).await),
            Effect::Probe { failing, other } => {
                Input::Probed(failing, !matches!(self.check(other).await, Checked::Failed(_)))
            }
            Effect::Record(batch) => self.record(&batch, execution).await.map_or(Input::RecordFailed, Input::Recorded),
            Effect::Write { target, deadline } => {
                Input::Written(target, self.write(target, deadline, denied_before.contains(&target)).await)
            }
        }
    }

    async fn check(&self, index: usize) -> Checked {
        self.checker.check(&self.intent, &self.target(index)).await.unwrap_or_else(|fault| {
            self.environment.activity.note_words(&self.id, index, &fault);
            Checked::Failed(trouble(&fault))
        })
    }

    async fn record(&self, batch: &Batch, execution: u64) -> Result<Vec<usize>, String> {
        let mut claimed = Vec::new();
        let decide = &mut |ledger: &Ledger| {
            let events;
            (events, claimed) = self.context_in(ledger, |context| batch.decide(execution, context)).unwrap_or_default();
            events
        };
        self.environment.journal.append(&self.id, decide).await?;
        for step in batch.steps.iter().filter(|step| step.outcome.is_awaited()) {
            self.poller.watch(&self.id, step.target, Persistence::ForTwoMinutes);
        }
        Ok(claimed)
    }

    async fn write(&self, index: usize, deadline: Millis, was_denied_before: bool) -> Written {
        let Some(permit) = self.environment.journal.ledger().permit(&self.id, index) else { return Written::TooLate };
        let force = self.intent.forces(&self.target(index));
        let request = WriteRequest { permit, deadline, force, reextract: self.intent.reextract };
        let fault = match self.environment.adapter(self.backend).write(&request).await {
            Ok(result) => {
                return Written::Accepted { outcome: outcome_of(self.intent.action, &result), new_id: result.new_id };
            }
            Err(fault) => fault,
        };
        self.environment.activity.note_words(&self.id, index, &fault);
        let is_alone = self.with_context(|context| context.run.summary.count() == 1) == Some(true);
        match fault.kind {
            FaultKind::TooLate => Written::TooLate,
            // The look has just worked, so a login that expires in between is likely only in a longer run, and once.
            FaultKind::Refused(403) if !is_alone && !was_denied_before => Written::NotDone(trouble(&fault)),
            FaultKind::Refused(_) => Written::Refused {
                reason: fault.for_the_record(),
                has_moved: matches!(self.check(index).await, Checked::Taken(_)),
            },
            FaultKind::RateLimited | FaultKind::Unauthorized | FaultKind::WrongPath => {
                Written::NotDone(trouble(&fault))
            }
            _ => Written::Unknown(trouble(&fault)),
        }
    }
}

/// A replay that the server took has only been queued.
pub fn outcome_of(action: Action, result: &WriteResult) -> Outcome {
    if action == Action::Replay || result.is_deferred { Outcome::Queued } else { Outcome::Succeeded }
}

/// The letters whose writes got a 403 before the run was resumed.
fn denied_in(run: &Run) -> FxHashSet<usize> {
    let was_denied = |line: &RunLine| line.progress.detail.as_ref().is_some_and(|detail| detail.ends_with(DENIED));
    run.lines().filter(|(_, line)| was_denied(line)).map(|(index, _)| index).collect()
}

fn trouble(fault: &Fault) -> Trouble {
    let cause = fault.for_the_record();
    let (kind, reason) = match fault.kind {
        FaultKind::Unauthorized => (TroubleKind::NeedsOperator, format!("{cause} Log in again, then resume.")),
        FaultKind::Refused(403) => (TroubleKind::Denied, format!("{cause} {DENIED}")),
        FaultKind::RateLimited => (TroubleKind::RateLimited, cause),
        FaultKind::Redirected | FaultKind::LoginPage => (TroubleKind::Fatal, format!("{cause} {}", fault.advice())),
        FaultKind::Overreach => (TroubleKind::Fatal, cause),
        _ => (TroubleKind::Passing, format!("{cause} {}", fault.own_advice).trim_end().into()),
    };
    Trouble { kind, reason, retry_after: fault.retry_after }
}
