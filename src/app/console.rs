//! One console: its configuration, a session for each backend, and the runs.

use std::rc::Rc;

use super::config::Config;
use super::history::HistoryFollower;
use super::platform::{Notify, Platform, Topic};
use super::policy::WritePolicy;
use super::runs::{Log, Runs};
use super::session::Session;
use super::tasks::Alarm;
use crate::app::Commands;
use crate::domain::format::time::Millis;
use crate::domain::letter::Capability;

/// A fast run records hundreds of times a second, and drawing each would slow it.
const BETWEEN_REDRAWS_OF_RUNS: Millis = 200;

/// Drawing takes time from a fast run.
const BETWEEN_REDRAWS_WHILE_SENDING: Millis = 400;

pub struct Console {
    config: Rc<Config>,
    platform: Rc<dyn Platform>,
    notify: Notify,
    policy: Rc<WritePolicy>,
    sessions: Vec<Rc<Session>>,
}

impl Console {
    pub fn start(config: Config, platform: Rc<dyn Platform>, notify: Notify) -> Self {
        let config = Rc::new(config);
        let policy = Rc::new(WritePolicy::new(&config, platform.clone(), notify.clone()));
        let session = |position| Rc::new(Session::new(position, &config, &platform, policy.clone(), &notify));
        let sessions = (0..config.backends.len()).map(session).collect();
        Self { config, platform, notify, policy, sessions }
    }

    /// To be called once. Listing letters does not need the runs, so their code can arrive later.
    pub fn open_runs(&self, own_log: Rc<dyn Log>) -> Rc<Runs> {
        self.open(own_log, None)
    }

    /// Call this in place of `open_runs` if the console has joined a team. `None` if it has not.
    pub fn join_runs(&self) -> Option<Rc<Runs>> {
        let server = self.config.team.clone()?;
        Some(self.open(server.clone(), Some(server)))
    }

    fn open(&self, log: Rc<dyn Log>, remote_gate: Option<Rc<dyn Commands>>) -> Rc<Runs> {
        let runs_changed = Rc::new(Alarm::default());
        let alarms: Vec<_> =
            self.sessions.iter().map(|session| session.changed.clone()).chain([runs_changed.clone()]).collect();
        let on_change = Rc::new(move || alarms.iter().for_each(|alarm| alarm.ring()));
        let runs =
            Runs::open(self.config.clone(), self.platform.clone(), self.policy.clone(), log, remote_gate, on_change);
        for session in &self.sessions {
            self.platform.spawn(Box::pin(HistoryFollower::new(session.clone(), runs.clone()).run()));
        }
        let (platform, notify, watched) = (self.platform.clone(), self.notify.clone(), runs.clone());
        self.platform.spawn(Box::pin(async move {
            loop {
                runs_changed.wait().await;
                notify(Topic::Runs);
                let is_sending = watched.is_sending_here();
                platform.sleep(if is_sending { BETWEEN_REDRAWS_WHILE_SENDING } else { BETWEEN_REDRAWS_OF_RUNS }).await;
            }
        }));
        runs
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn sessions(&self) -> &[Rc<Session>] {
        &self.sessions
    }

    /// Loads and polls this backend. The others stop polling, unless they have a run going.
    pub fn show(&self, position: usize) {
        for session in &self.sessions {
            session.loader.set_shown(session.position == position);
        }
    }

    pub fn show_all(&self) {
        for session in &self.sessions {
            session.loader.set_shown(true);
        }
    }

    pub fn allows_writes(&self) -> Capability {
        self.policy.allows_writes()
    }

    pub fn set_read_only(&self, is_read_only: bool) {
        self.policy.set_read_only(is_read_only);
    }
}
