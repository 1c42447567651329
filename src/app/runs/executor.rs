//! Performs the effects of a run's state machine, and tells it how they went. It decides nothing about the run.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attachments::{Attachment, original_key};
use super::checker::Checker;
use super::environment::Environment;
use super::outcomes::{OutcomePoller, Persistence};
use super::preparing::{Prepared, original_line, prepare};
use crate::app::tasks::within;
use crate::backend::{Fault, FaultKind, WriteRequest, WriteResult};
use crate::domain::format::time::Millis;
use crate::domain::letter::Action;
use crate::domain::run::machine::{Batch, Checked, Context, Effect, Input, Machine, Trouble, TroubleKind, Written};
use crate::domain::run::{Contents, Guard, HELD, Intent, Ledger, Outcome, Run, RunLine, RunSummary, Step, Target};
use crate::domain::text::Text;

const DENIED: &str = "The login may have expired. Log in again, then resume.";

pub struct RunExecutor {
    environment: Rc<Environment>,
    poller: Rc<OutcomePoller>,
    checker: Checker,
    backend: usize,
    id: Text,
    intent: Arc<Intent>,
    contents: Option<Rc<Contents>>,
    /// By target, from its latest look until its write.
    prepared: RefCell<FxHashMap<usize, Prepared>>,
}

impl RunExecutor {
    pub fn new(
        environment: Rc<Environment>,
        poller: Rc<OutcomePoller>,
        backend: usize,
        run: &RunSummary,
        contents: Option<Rc<Contents>>,
    ) -> Self {
        let checker = Checker::new(environment.clone(), backend);
        Self {
            environment,
            poller,
            checker,
            backend,
            id: run.id.clone(),
            intent: run.intent.clone(),
            contents,
            prepared: RefCell::default(),
        }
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
            if self.environment.activity.is_winding_down.get() {
                machine.halt(None);
            }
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
        let Environment { platform, config, .. } = &*self.environment;
        let guard = |index| {
            let cause = run.line(index).and_then(|line| self.intent.causes.get(line.target.cause));
            let is_held = cause.is_some_and(|cause| self.environment.is_held(ledger, self.backend, cause));
            is_held.then_some(Guard::Held).or_else(|| ledger.guard_in(&on_backend, run, index, config.max_replays))
        };
        Some(read(&Context { run, guard: &guard, now: platform.elapsed(), date: platform.now() }))
    }

    fn target(&self, index: usize) -> Target {
        self.with_context(|context| Some(context.run.line(index)?.target.clone())).flatten().unwrap_or_default()
    }

    async fn perform(&self, effect: Effect, execution: u64, denied_before: &FxHashSet<usize>) -> Input {
        match effect {
            Effect::Check(index) => Input::Checked(index, self.check(index).await),
            Effect::Probe { failing, other } => {
                let checked = self.checker.check(&self.intent, &self.target(other)).await;
                Input::Probed(failing, checked.is_ok_and(|(checked, _)| !matches!(checked, Checked::Failed(_))))
            }
            Effect::Record(batch) => self.record(&batch, execution).await.map_or(Input::RecordFailed, Input::Recorded),
            Effect::Edit { target, deadline } => {
                Input::Edited(target, self.write(target, deadline, denied_before).await)
            }
            Effect::Write { target, deadline } => {
                Input::Written(target, self.write(target, deadline, denied_before).await)
            }
        }
    }

    async fn check(&self, index: usize) -> Checked {
        let target = self.target(index);
        let (ready, seen) = match self.checker.check(&self.intent, &target).await {
            Ok((ready @ Checked::Ready(_), seen)) => (ready, seen),
            Ok((checked, _)) => return checked,
            Err(fault) => {
                self.environment.activity.note_server_message(&self.id, index, &fault);
                return Checked::Failed(trouble(&fault));
            }
        };
        // Holds are checked against the letter itself, since the cause in the run came from whoever asked for the run.
        if seen.as_ref().is_some_and(|seen| self.environment.holds_letter(self.backend, &seen.letter)) {
            return Checked::Unsafe(HELD.into());
        }
        match prepare(
            &self.intent,
            (index, &target),
            seen,
            self.contents.as_deref(),
            &self.environment.adapter(self.backend).profile(),
        ) {
            Ok(prepared) => {
                let checked = if prepared.needs_edit { Checked::NeedsEdit } else { ready };
                self.prepared.borrow_mut().insert(index, prepared);
                checked
            }
            Err(reason) => Checked::Unsafe(reason.into()),
        }
    }

    /// A browser keeps only what an edit destroys, since a discard offers its download beforehand.
    fn originals(&self, batch: &Batch) -> Vec<Attachment> {
        let journal = &self.environment.journal;
        let original = |&Step { target, .. }: &Step| {
            let line = original_line(
                self.prepared.borrow().get(&target)?.original.as_ref()?,
                self.intent.causes.get(self.target(target).cause)?,
            );
            journal.store_or_keep((original_key(&self.id, target), line), false)
        };
        let is_kept = self.intent.repair.is_some() || journal.keeps_payloads();
        batch.claims.iter().filter(|_| is_kept).filter_map(original).collect()
    }

    async fn record(&self, batch: &Batch, execution: u64) -> Result<Vec<usize>, String> {
        let mut claimed = Vec::new();
        let decide = &mut |ledger: &Ledger| {
            let events;
            (events, claimed) = self.context_in(ledger, |context| batch.decide(execution, context)).unwrap_or_default();
            events
        };
        self.environment.journal.append_with(&self.id, self.originals(batch), decide).await?;
        for step in batch.steps.iter().filter(|step| step.outcome.is_awaited()) {
            self.poller.watch(&self.id, step.target, Persistence::ForTwoMinutes);
        }
        Ok(claimed)
    }

    async fn write(&self, index: usize, deadline: Millis, denied_before: &FxHashSet<usize>) -> Written {
        let Some(permit) = self.environment.journal.ledger().permit(&self.id, index) else { return Written::TooLate };
        let force = self.intent.forces(&self.target(index));
        let Some(Prepared { payload, kind, needs_edit, .. }) = self.prepared.borrow_mut().remove(&index) else {
            return Written::TooLate;
        };
        let request = WriteRequest { permit, deadline, force, reextract: self.intent.reextract, payload, kind };
        let adapter = self.environment.adapter(self.backend);
        let reply = match (needs_edit, self.intent.is_from_file()) {
            (true, _) => adapter.edit(&request),
            (false, true) => adapter.add(&request),
            (false, false) => adapter.write(&request),
        };
        let fault = match reply.await {
            Ok(result) => {
                return Written::Accepted { outcome: outcome_of(self.intent.action, &result), new_id: result.new_id };
            }
            Err(fault) => fault,
        };
        self.environment.activity.note_server_message(&self.id, index, &fault);
        let is_alone = self.with_context(|context| context.run.summary.count() == 1) == Some(true);
        match fault.kind {
            FaultKind::TooLate => Written::TooLate,
            // A 403 just after a good look may be an expired login. In a run of one letter, or a second time for the
            // same letter, it is taken as a refusal.
            FaultKind::Refused(403) if !is_alone && !denied_before.contains(&index) => {
                Written::NotDone(trouble(&fault))
            }
            FaultKind::Refused(_) => Written::Refused {
                reason: fault.for_the_record(),
                has_moved: matches!(
                    self.checker.check(&self.intent, &self.target(index)).await,
                    Ok((Checked::Taken(_), _))
                ),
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
