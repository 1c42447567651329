//! What all parts of `runs` share.

use std::rc::Rc;

use super::activity::Activity;
use super::journal::{Journal, PagePin};
use super::log::Log;
use crate::app::config::Config;
use crate::app::platform::Platform;
use crate::app::policy::WritePolicy;
use crate::backend::Backend;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::run::{BackendId, Event, Intent, Run, RunSummary, State, Trial};
use crate::domain::text::Text;

/// A run that another tab has not advanced for this long is shown as interrupted. Resuming it is safe either way.
const SILENCE_OF_A_CLOSED_TAB: Millis = 3 * SECOND;

pub const NO_BACKEND: &str = "Its backend is no longer in this console's configuration, under that name or address.";

pub struct Environment {
    pub config: Rc<Config>,
    pub platform: Rc<dyn Platform>,
    pub policy: Rc<WritePolicy>,
    pub journal: Journal,
    pub activity: Activity,
    pub on_change: Rc<dyn Fn()>,
    pub backend_ids: Vec<BackendId>,
    opened_at: Millis,
}

impl Environment {
    pub fn new(
        config: Rc<Config>,
        platform: Rc<dyn Platform>,
        policy: Rc<WritePolicy>,
        log: Rc<dyn Log>,
        on_change: Rc<dyn Fn()>,
    ) -> Self {
        let tell = on_change.clone();
        Self {
            journal: Journal::new(log, platform.clone(), Box::new(move || tell())),
            activity: Activity::default(),
            backend_ids: config.backends.iter().map(|backend| backend.id.clone()).collect(),
            opened_at: platform.now(),
            config,
            platform,
            policy,
            on_change,
        }
    }

    /// The place of the run's backend in the configuration, if it is still there.
    pub fn backend_of(&self, intent: &Intent) -> Option<usize> {
        BackendId::owner_of(&intent.backend, &intent.backend_name, &self.backend_ids)
    }

    /// Tests whether a run is on this backend. Two entries of the configuration with one address count as the same
    /// backend, so that they share a duplicate guard.
    pub fn on_backend(&self, backend: usize) -> impl Fn(&Intent) -> bool {
        move |intent| self.is_on(backend, &intent.backend, &intent.backend_name)
    }

    pub fn is_on(&self, backend: usize, address: &str, name: &str) -> bool {
        *self.backend_ids[backend].address == *address
            || BackendId::owner_of(address, name, &self.backend_ids) == Some(backend)
    }

    pub fn adapter(&self, backend: usize) -> &dyn Backend {
        &*self.config.backends[backend].adapter
    }

    pub fn summary(&self, run: &str) -> Option<RunSummary> {
        self.journal.ledger().run(run).map(|run| run.summary.clone())
    }

    /// Whether this tab or another is at work on the run.
    pub fn is_live(&self, run: &RunSummary) -> bool {
        // The team's server resumes its runs after any interruption.
        if self.config.team.is_some() {
            return run.is_under_way();
        }
        let trial_wait =
            if run.trial == Trial::Passed { 0 } else { Millis::from(run.intent.pace.wait_seconds) * SECOND };
        let was_just_active =
            run.active_at > self.opened_at.max(self.platform.now() - SILENCE_OF_A_CLOSED_TAB - trial_wait);
        let is_waiting = run.active_at > self.opened_at
            && run.next_try().is_some_and(|at| at + SILENCE_OF_A_CLOSED_TAB > self.platform.now());
        self.activity.is_sending(&run.id) || (run.state == State::Running && was_just_active) || is_waiting
    }

    pub async fn read_run(&self, run: &str) -> Result<PagePin, String> {
        let pages = self.journal.ledger().pages_of(run, 0);
        self.journal.read_pages(pages).await
    }

    /// Appends the event that `decide` returns for the run, if any.
    pub async fn record(&self, id: &Text, decide: &mut dyn FnMut(&Run) -> Option<Event>) -> Result<(), String> {
        self.journal.append(id, &mut |ledger| ledger.run(id).and_then(&mut *decide).into_iter().collect()).await
    }
}

/// The name without surrounding spaces. An empty one is an error.
pub fn operator_name(operator: &str) -> Result<String, &'static str> {
    Some(operator.trim())
        .filter(|name| !name.is_empty())
        .map(String::from)
        .ok_or("Nothing was done: the audit log needs your name.")
}

pub fn log_unavailable(problem: &str) -> String {
    format!("Nothing was sent, because the audit log is unavailable: {problem}.")
}
