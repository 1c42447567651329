//! Everything about runs, as views and commands see it.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::commands::{Command, Commands};
use super::environment::Environment;
use super::gate::Gate;
use super::log::Log;
use super::outbox::{deliver, due_remarks, due_runs};
use crate::app::config::Config;
use crate::app::platform::Platform;
use crate::app::policy::WritePolicy;
use crate::app::tasks::Alarm;
use crate::backend::Fault;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::run::{Answers, Outcome, Plan, Run, RunSummary};
use crate::domain::text::Text;

const BETWEEN_ROUNDS: Millis = SECOND;

pub struct Runs {
    pub(super) environment: Rc<Environment>,
    commands: Rc<dyn Commands>,
    /// `None` if the gate is on the team's server.
    pub(super) gate: Option<Rc<Gate>>,
    audit_fault: RefCell<Option<Fault>>,
    alarm: Alarm,
}

/// A run as it stands now.
#[derive(Clone, Debug, PartialEq)]
pub struct RunView {
    pub summary: RunSummary,
    /// Someone is sending it.
    pub is_live: bool,
    /// The place of its backend in the configuration, if it is still there.
    pub backend: Option<usize>,
    /// Why it seems to stand still.
    pub waiting_for: Option<String>,
    pub time_left: Option<Millis>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogStatus {
    /// Why the log could not be read or written.
    pub problem: Option<String>,
    pub is_slow: bool,
    /// The log has been read to its end. Until then, a run may exist and not be listed.
    pub is_open: bool,
}

impl Runs {
    pub(in crate::app) fn open(
        config: Rc<Config>,
        platform: Rc<dyn Platform>,
        policy: Rc<WritePolicy>,
        log: Rc<dyn Log>,
        remote_gate: Option<Rc<dyn Commands>>,
        on_change: Rc<dyn Fn()>,
    ) -> Rc<Self> {
        let environment = Rc::new(Environment::new(config, platform, policy, log, on_change));
        let gate = Rc::new(Gate::new(environment.clone()));
        let runs = Rc::new(Self {
            environment,
            gate: remote_gate.is_none().then(|| gate.clone()),
            commands: remote_gate.unwrap_or(gate),
            audit_fault: RefCell::default(),
            alarm: Alarm::default(),
        });
        runs.environment.platform.spawn(Box::pin(runs.clone().follow_log()));
        runs.environment.platform.spawn(Box::pin(runs.clone().keep_delivering()));
        runs
    }

    pub async fn execute(&self, command: Command) -> Result<Text, String> {
        let is_sending = matches!(command, Command::Start(_) | Command::Resume { .. });
        // The team's server knows nothing of this page's own configuration or host.
        if self.gate.is_none() && !matches!(command, Command::PollOutcomes { .. }) {
            self.environment.policy.reread().await?;
        }
        let outcome = self.commands.execute(command).await;
        if let (Ok(id), None) = (&outcome, &self.gate) {
            if is_sending {
                self.environment.activity.note_own(id);
            }
            _ = self.environment.journal.catch_up().await;
        }
        self.alarm.ring();
        outcome
    }

    /// Resumes the runs that were under way when the process last ended. Only for the sole writer of the log.
    pub async fn resume_interrupted(&self) -> Result<(), String> {
        match &self.gate {
            Some(gate) => gate.resume_interrupted().await,
            None => Ok(()),
        }
    }

    /// Begins no more writes, and waits for those on their way. The runs stay under way, so a restart resumes them.
    pub async fn wind_down(&self) {
        self.environment.activity.is_winding_down.set(true);
        while self.is_sending_here() {
            self.environment.platform.sleep(SECOND / 20).await;
        }
    }

    /// Confirms a plan, records it and starts it.
    pub async fn start(&self, plan: &Plan, answers: &Answers) -> Result<Text, String> {
        self.execute(Command::Start(Box::new(plan.confirm(answers)?))).await
    }

    pub fn run(&self, id: &str) -> Option<RunView> {
        self.environment.journal.ledger().run(id).map(|run| self.view(&run.summary))
    }

    /// Newest first.
    pub fn latest(&self, most: usize) -> Vec<RunView> {
        self.environment.journal.ledger().runs().iter().rev().take(most).map(|run| self.view(&run.summary)).collect()
    }

    /// The runs that have letters left and that nobody is sending, newest first.
    pub fn unfinished(&self) -> Vec<RunView> {
        let ledger = self.environment.journal.ledger();
        let resumable = ledger.runs().iter().rev().filter(|run| run.summary.can_resume());
        resumable.map(|run| self.view(&run.summary)).filter(|run| !run.is_live).collect()
    }

    /// The runs that sent letters of any of these causes, in the queue if one is given; newest first.
    pub fn on_causes(&self, backend: usize, causes: &FxHashSet<Text>, queue: Option<&str>) -> Vec<RunView> {
        let (ledger, on_backend) = (self.environment.journal.ledger(), self.environment.on_backend(backend));
        let is_about = |run: &&Run| {
            let summary = &run.summary;
            summary.intent.causes.iter().any(|note| causes.contains(&note.id))
                && summary.tally.present().any(|(outcome, _)| Outcome::may_have_been_sent(outcome))
                && queue.is_none_or(|queue| run.queues().any(|known| **known == *queue))
                && on_backend(&summary.intent)
        };
        ledger.runs().iter().rev().filter(is_about).map(|run| self.view(&run.summary)).collect()
    }

    /// The runs that someone else is sending.
    pub fn others_at_work(&self) -> Vec<RunView> {
        let (ledger, own) = (self.environment.journal.ledger(), self.environment.activity.own_runs());
        let others =
            ledger.runs().iter().map(|run| &run.summary).filter(|run| run.is_under_way() && !own.contains(&run.id));
        others.map(|run| self.view(run)).filter(|run| run.is_live).collect()
    }

    /// Whether closing this tab would interrupt a run.
    pub fn is_sending_here(&self) -> bool {
        self.environment.activity.is_sending_any()
    }

    /// The runs that this tab has begun or resumed.
    pub fn own_runs(&self) -> Vec<RunView> {
        self.environment.activity.own_runs().iter().filter_map(|id| self.run(id)).collect()
    }

    pub fn log_status(&self) -> LogStatus {
        let journal = &self.environment.journal;
        LogStatus { problem: journal.problem(), is_slow: journal.is_slow(), is_open: journal.is_open() }
    }

    /// How many runs and remarks have yet to be delivered to `audit.url`, and why the last try failed.
    pub fn undelivered(&self) -> (usize, Option<String>) {
        (
            due_runs(&self.environment).len() + due_remarks(&self.environment).len(),
            self.audit_fault.borrow().as_ref().map(Fault::describe),
        )
    }

    pub(super) fn view(&self, run: &RunSummary) -> RunView {
        let environment = &self.environment;
        let (is_live, backend) = (environment.is_live(run), environment.backend_of(&run.intent));
        let waiting_for = match self.log_status() {
            _ if !environment.activity.is_sending(&run.id) => None,
            LogStatus { problem: Some(problem), .. } => {
                Some(format!("Waiting for the audit log: {problem}. Nothing is sent meanwhile."))
            }
            LogStatus { is_slow: true, .. } => Some("Waiting for the audit log. Nothing is sent meanwhile.".into()),
            _ => environment.activity.waiting_for(&run.id).map(String::from),
        };
        let rate = backend.map(|backend| run.intent.pace.rate_within(&environment.adapter(backend).profile()));
        let time_left = rate.filter(|_| is_live && waiting_for.is_none()).and_then(|rate| run.time_left(rate));
        RunView { summary: run.clone(), is_live, backend, waiting_for, time_left }
    }

    /// Follows other tabs' records for as long as the console lives. The journal reports its own failures.
    async fn follow_log(self: Rc<Self>) {
        let (journal, mut has_polled) = (&self.environment.journal, false);
        loop {
            if journal.catch_up().await.is_ok() {
                if let Some(gate) = &self.gate {
                    _ = journal.snapshot_if_due().await;
                    has_polled = has_polled || gate.poll_recent_outcomes().await.is_ok();
                } else {
                    journal.clear_problem();
                }
                journal.unload_pages();
            }
            self.environment.platform.sleep(BETWEEN_ROUNDS).await;
        }
    }

    async fn keep_delivering(self: Rc<Self>) {
        let mut failures = 0;
        while self.environment.config.audit.is_some() {
            let fault = deliver(&self.environment).await.err();
            failures = if fault.is_some() { failures + 1 } else { 0 };
            let pause = fault.as_ref().map_or(BETWEEN_ROUNDS, |fault| fault.back_off(failures));
            if self.audit_fault.replace(fault.clone()) != fault {
                (self.environment.on_change)();
            }
            self.alarm.sleep(&*self.environment.platform, pause).await;
        }
    }
}
