//! One console: its configuration, its journal, and a session for each backend.

use std::cell::Cell;
use std::rc::Rc;

use super::config::{Config, backend_of};
use super::journal::Journal;
use super::outbox::Outbox;
use super::platform::{Platform, throttled};
use super::session::Session;
use crate::domain::format::time::Millis;

/// A fast run records hundreds of times a second, and drawing each would slow it.
const BETWEEN_NEWS_OF_RUNS: Millis = 250;

/// What has changed, so that only the views of it are drawn again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The letters, their groups and the selection.
    List,
    /// Loading, faults and background jobs.
    Connection,
    Runs,
}

/// What the sessions of a console share.
pub(super) struct Shared {
    pub config: Config,
    pub platform: Rc<dyn Platform>,
    pub journal: Journal,
    pub outbox: Outbox,
    pub is_read_only: Cell<bool>,
    pub notify: Rc<dyn Fn(Topic)>,
}

pub struct Console {
    shared: Rc<Shared>,
    sessions: Vec<Rc<Session>>,
}

impl Console {
    pub fn start(config: Config, platform: Rc<dyn Platform>, notify: Rc<dyn Fn(Topic)>) -> Self {
        let notify_runs = notify.clone();
        let shared = Rc::new(Shared {
            journal: Journal::new(
                platform.clone(),
                config.backends.clone(),
                throttled(platform.clone(), BETWEEN_NEWS_OF_RUNS, move || notify_runs(Topic::Runs)),
            ),
            outbox: Outbox::default(),
            is_read_only: Cell::new(config.is_read_only),
            config,
            platform,
            notify,
        });
        let sessions =
            shared.config.backends.iter().map(|backend| Session::new(shared.clone(), backend.clone())).collect();
        Self { shared, sessions }
    }

    /// Begins to follow the log. Listing letters does not need it, so its code can arrive later.
    pub fn open_journal(&self) {
        self.shared.platform.spawn(Box::pin(self.shared.clone().keep_journal()));
        for session in &self.sessions {
            session.spawn(|session| async move { session.follow_history().await });
        }
    }

    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    pub fn journal(&self) -> &Journal {
        &self.shared.journal
    }

    pub fn sessions(&self) -> &[Rc<Session>] {
        &self.sessions
    }

    /// The session that can resume or follow a run, if its backend is still configured.
    pub fn session_of(&self, run: &str) -> Option<Rc<Session>> {
        let backend = backend_of(&self.shared.config.backends, &self.journal().ledger().run(run)?.intent)?;
        self.sessions.iter().find(|session| session.backend().name == backend.name).cloned()
    }

    /// Loads and polls this backend. The others rest, unless they have a run going.
    pub fn show(&self, position: usize) {
        for (index, session) in self.sessions.iter().enumerate() {
            session.set_shown(index == position);
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.shared.is_read_only.get()
    }

    /// A host can forbid writes, but cannot allow what the configuration forbids.
    pub fn set_read_only(&self, is_read_only: bool) {
        self.shared.is_read_only.set(is_read_only || self.config().is_read_only);
        (self.shared.notify)(Topic::List);
    }

    /// How many runs `audit.url` has not had in full, and why the last try failed.
    pub fn undelivered(&self) -> (usize, Option<String>) {
        self.shared.undelivered()
    }
}
