//! Every write starts here, and only after its run has been recorded in the log.

use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::{LocalBoxFuture, select};
use futures_util::lock::Mutex;

use super::attachments::contents_key;
use super::commands::{Command, Commands};
use super::environment::{Environment, NO_BACKEND, log_unavailable, operator_name};
use super::executor::RunExecutor;
use super::journal::PagePin;
use super::outcomes::{OutcomePoller, Persistence};
use super::overlap::Overlap;
use super::purge::Purge;
use crate::domain::format::json::encode;
use crate::domain::format::time::{DAY, Millis};
use crate::domain::letter::{Action, Capability};
use crate::domain::run::{
    Contents, Event, LETTERS_IN_A_PAGE, Ledger, Outcome, Run, RunLine, RunRequest, RunSummary, State, StateChange,
    Target,
};
use crate::domain::text::Text;

/// When the console opens, it asks about the open outcomes of runs that were active this recently.
const OLDEST_POLLED_RUN: Millis = 7 * DAY;

/// How soon a run that is waiting to try again notices that it has been paused.
const BETWEEN_CHECKS_FOR_A_PAUSE: Millis = 200;

pub struct Gate {
    environment: Rc<Environment>,
    /// By backend.
    pollers: Vec<Rc<OutcomePoller>>,
    /// Runs start one at a time, so that each sees those before it.
    starting: Mutex<()>,
}

impl Commands for Gate {
    fn execute(&self, command: Command) -> LocalBoxFuture<'_, Result<Text, String>> {
        Box::pin(async move {
            match command {
                Command::Start(request) => self.start(*request).await,
                Command::Resume { run, by } => self.resume(&run, Some(operator_name(&by)?)).await.map(|()| run),
                Command::Pause { run, by } => self.halt(&run, State::Paused, operator_name(&by)?).await.map(|()| run),
                Command::Cancel { run, by } => {
                    self.halt(&run, State::Cancelled, operator_name(&by)?).await.map(|()| run)
                }
                Command::Remark(remark) => self.environment.record_remark(*remark).await,
                Command::PollOutcomes { run } => {
                    self.poll_outcomes(&run, Persistence::ForTwoMinutes).await.map(|()| run)
                }
            }
        })
    }
}

impl Gate {
    pub fn new(environment: Rc<Environment>) -> Self {
        let poller = |backend| Rc::new(OutcomePoller::new(environment.clone(), backend));
        Self {
            pollers: (0..environment.config.backends.len()).map(poller).collect(),
            environment,
            starting: Mutex::new(()),
        }
    }

    pub fn poller(&self, backend: usize) -> &OutcomePoller {
        &self.pollers[backend]
    }

    /// Asks about the outcomes that were still open when the last tab closed.
    pub async fn poll_recent_outcomes(&self) -> Result<(), String> {
        let since = self.environment.platform.now() - OLDEST_POLLED_RUN;
        let has_open =
            |run: &RunSummary| run.active_at > since && run.tally.present().any(|(outcome, _)| outcome.is_awaited());
        for run in self.runs_where(has_open).iter().rev() {
            self.poll_outcomes(&run.id, Persistence::Once).await?;
        }
        Ok(())
    }

    pub async fn resume_interrupted(&self) -> Result<(), String> {
        let environment = &self.environment;
        environment.journal.catch_up().await?;
        let is_interrupted = |run: &RunSummary| run.is_under_way() && !environment.activity.is_sending(&run.id);
        for run in self.runs_where(is_interrupted) {
            let outcome = match run.intent.action {
                Action::Purge => Err("A purge is not taken up later.".into()),
                _ => self.resume(&run.id, None).await,
            };
            if let Err(reason) = outcome {
                let stop =
                    Event::State(StateChange::because(State::Stopped, format!("The server was restarted. {reason}")));
                environment.record(&run.id, &mut |now| is_interrupted(&now.summary).then(|| stop.clone())).await?;
            }
        }
        Ok(())
    }

    /// Oldest first.
    fn runs_where(&self, is_wanted: impl Fn(&RunSummary) -> bool) -> Vec<RunSummary> {
        let ledger = self.environment.journal.ledger();
        ledger.runs().iter().map(|run| &run.summary).filter(|run| is_wanted(run)).cloned().collect()
    }

    async fn poll_outcomes(&self, id: &Text, persistence: Persistence) -> Result<(), String> {
        match self.environment.summary(id).and_then(|run| self.environment.backend_of(&run.intent)) {
            Some(backend) => self.pollers[backend].watch_run(id, persistence).await,
            None => Ok(()),
        }
    }

    async fn start(&self, RunRequest { mut intent, targets, contents }: RunRequest) -> Result<Text, String> {
        let environment = &self.environment;
        environment.policy.reread().await?;
        operator_name(&intent.operator)?;
        let backend = environment.backend_of(&intent).ok_or(NO_BACKEND)?;
        if targets.is_empty() || targets.iter().any(|target| target.cause >= intent.causes.len()) {
            return Err("Nothing was sent: the run has no letters, or one without a cause.".into());
        }
        intent.note = environment.config.mask.text(&intent.note).into();
        intent.audit_url = environment.config.audit.as_ref().map(|sink| sink.url().into());
        let _turn = self.starting.lock().await;
        environment.journal.catch_up().await.map_err(|problem| log_unavailable(&problem))?;
        if intent.action == Action::Replay {
            let identities: Vec<_> = targets.iter().map(|target| &target.identity).collect();
            let overlap =
                environment.overlap(backend, &identities).await.map_err(|problem| log_unavailable(&problem))?;
            if let Some(Overlap { operator, letters }) = overlap {
                return Err(format!("Nothing was sent: {operator} is already replaying {} of these.", letters.len()));
            }
        }
        // Force overrides only the sends that are in the log now, and not a later one.
        intent.forced_to = intent.forced_to.min(Some(environment.journal.ledger().record_count()));
        let (id, intent) = (Text::from(environment.platform.new_id()), Arc::new(intent));
        let on_backend = environment.on_backend(backend);
        let record = async {
            let pin = environment
                .journal
                .read_history(&|ledger| ledger.unread_history(&on_backend, &mut targets.iter().cloned()))
                .await?;
            let pages = || targets.chunks(LETTERS_IN_A_PAGE).map(<[Target]>::to_vec).map(Event::Targets);
            let attach = |contents: &Contents| {
                environment
                    .journal
                    .store_or_keep((contents_key(&id), encode(contents)), contents.is_plain(&environment.config.mask))
            };
            environment
                .journal
                .append_with(&id, Vec::from_iter(contents.as_ref().and_then(attach)), &mut |_| {
                    std::iter::once(Event::Planned(intent.clone())).chain(pages()).collect()
                })
                .await?;
            Ok(pin)
        };
        let pin = record.await.map_err(|problem: String| log_unavailable(&problem))?;
        self.execute_run(&id, backend, pin, contents);
        Ok(id)
    }

    /// `by` is `None` after a restart, and then only a run that was under way is resumed.
    async fn resume(&self, id: &Text, by: Option<String>) -> Result<(), String> {
        let environment = &self.environment;
        environment.policy.reread().await?;
        environment.journal.catch_up().await.map_err(|problem| log_unavailable(&problem))?;
        let seen = environment.summary(id).ok_or("There is no such run.")?;
        let backend = environment.backend_of(&seen.intent).ok_or(NO_BACKEND)?;
        let pin = self.read_for_sending(id, backend).await.map_err(|problem| log_unavailable(&problem))?;
        self.check_same_server(&seen, backend)?;
        let stored = environment
            .journal
            .read_attachments(contents_key(id))
            .await
            .map_err(|problem| log_unavailable(&problem))?;
        let contents = stored.first().and_then(|text| serde_json::from_str(text).ok());
        // "Send the rest anyway" must not go ahead on a trial that has failed since.
        self.pollers[backend].poll_trial(id).await.map_err(|problem| log_unavailable(&problem))?;
        let mut is_resumed = false;
        let decide = &mut |run: &Run| {
            let has_just_stopped = run.summary.state == State::Stopped && seen.state != State::Stopped;
            let may_go_on = if by.is_some() { run.summary.can_resume() } else { run.summary.is_under_way() };
            is_resumed = may_go_on && !environment.activity.is_sending(id) && !has_just_stopped;
            is_resumed
                .then(|| Event::State(StateChange { state: State::Running, reason: String::new(), by: by.clone() }))
        };
        environment.record(id, decide).await.map_err(|problem| log_unavailable(&problem))?;
        if is_resumed {
            self.execute_run(id, backend, pin, contents);
            self.poll_outcomes(id, Persistence::Once).await?;
        }
        Ok(())
    }

    async fn read_for_sending(&self, id: &Text, backend: usize) -> Result<PagePin, String> {
        let (_pin, on_backend) = (self.environment.read_run(id).await?, self.environment.on_backend(backend));
        let unread = |ledger: &Ledger| {
            let unsent = ledger
                .run(id)
                .into_iter()
                .flat_map(Run::lines)
                .filter(|(_, line)| line.progress.outcome == Outcome::NotSent);
            ledger.unread_history(&on_backend, &mut unsent.map(|(_, line)| line.target.clone()))
        };
        self.environment.journal.read_history(&unread).await
    }

    /// A backend with a new address may be another server, whose letters have the same ids. Only their times tell them
    /// apart.
    fn check_same_server(&self, run: &RunSummary, backend: usize) -> Capability {
        let ledger = self.environment.journal.ledger();
        let has_stamp =
            |(_, line): (usize, &RunLine)| line.target.identity.failed_at.or(line.target.identity.created_at).is_some();
        if self.environment.config.backends[backend].id.is_at(&run.intent.backend)
            || ledger.run(&run.id).into_iter().flat_map(Run::lines).all(has_stamp)
        {
            Ok(())
        } else {
            Err(
                "The backend's address has changed since this run began, and its letters have no times to be recognised by. Cancel it, and start a new one.",
            )
        }
    }

    async fn halt(&self, id: &Text, state: State, by: String) -> Result<(), String> {
        let decide = &mut |Run { summary, .. }: &Run| {
            let is_possible = summary.is_under_way() || (state == State::Cancelled && !summary.is_over());
            is_possible.then(|| Event::State(StateChange { state, reason: String::new(), by: Some(by.clone()) }))
        };
        let halt = async { self.environment.journal.catch_up().await.and(self.environment.record(id, decide).await) };
        halt.await.map_err(|problem| format!("The run goes on, because the audit log is unavailable: {problem}."))
    }

    /// The task belongs to the console, so it outlives whichever dialog or row began it.
    fn execute_run(&self, id: &Text, backend: usize, pin: PagePin, contents: Option<Contents>) {
        let (environment, poller) = (self.environment.clone(), self.pollers[backend].clone());
        let Some(run) = environment.summary(id) else { return };
        environment.activity.note_began(id);
        self.environment.platform.spawn(Box::pin(async move {
            let id = run.id.clone();
            if run.intent.action == Action::Purge {
                _ = Purge { environment: environment.clone(), backend, run }.run().await;
            } else {
                let sending = send(&environment, &poller, backend, run, contents.map(Rc::new));
                select(pin!(sending), pin!(environment.policy.keep_rereading())).await;
            }
            environment.activity.note_ended(&id);
            (environment.on_change)();
            drop(pin);
        }));
    }
}

/// Executes a run until it halts or is taken over. With "keep trying", it waits and executes it again.
async fn send(
    environment: &Rc<Environment>,
    poller: &Rc<OutcomePoller>,
    backend: usize,
    mut run: RunSummary,
    contents: Option<Rc<Contents>>,
) -> Option<()> {
    loop {
        RunExecutor::new(environment.clone(), poller.clone(), backend, &run, contents.clone()).run().await;
        let next_try = |now: &RunSummary| now.next_try().filter(|_| now.execution == run.execution);
        while next_try(&environment.summary(&run.id)?)? > environment.platform.now() {
            if environment.activity.is_winding_down.get() {
                return None;
            }
            environment.platform.sleep(BETWEEN_CHECKS_FOR_A_PAUSE).await;
        }
        let mut is_resumed = false;
        let resume = &mut |now: &Run| {
            is_resumed = next_try(&now.summary).is_some();
            is_resumed.then(|| Event::State(StateChange::because(State::Running, "")))
        };
        environment.record(&run.id, resume).await.ok()?;
        run = environment.summary(&run.id).filter(|_| is_resumed)?;
    }
}
