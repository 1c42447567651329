//! Opening the console, and finding a query's letters in it.

use std::env;
use std::rc::Rc;

use anyhow::{anyhow, bail};
use dlq_console::app::{Console, Platform, Runs, Session};
use dlq_console::domain::list::{Arrangement, Grouping};
use indicatif::ProgressBar;

use crate::arguments::{Source, usage_error};
use crate::configuration;
use crate::platform::NativePlatform;
use crate::store::Store;

const POLL_INTERVAL: i64 = 20;
const LONGEST_DELIVERY: i64 = 30_000;

pub struct Client {
    pub console: Console,
    pub platform: Rc<dyn Platform>,
    source: Source,
}

impl Client {
    pub async fn open(source: Source) -> anyhow::Result<Self> {
        let platform: Rc<dyn Platform> =
            Rc::new(NativePlatform::new(source.server.as_ref().and(env::var("DLQ_LOGIN").ok()))?);
        let config = match &source.server {
            Some(server) => configuration::join(server, &platform).await?,
            None => configuration::build(&configuration::read_text(&source.backends)?, &platform)?,
        };
        Ok(Self { console: Console::start(config, platform.clone(), Rc::new(|_| {})), platform, source })
    }

    pub async fn runs(&self) -> anyhow::Result<Rc<Runs>> {
        let runs = match self.console.join_runs() {
            Some(runs) => runs,
            None => self
                .console
                .open_runs(Rc::new(Store::open(&self.source.data.folder()?, self.console.config().keep_days)?)),
        };
        while !runs.log_status().is_open {
            if let Some(problem) = runs.log_status().problem {
                bail!("The audit log is unavailable: {problem}.");
            }
            self.pause().await;
        }
        Ok(runs)
    }

    /// Loads the backend, and lists what the query finds. A query that seems mistyped is an error.
    pub async fn find(&self, query: &str, grouping: Grouping) -> anyhow::Result<Rc<Session>> {
        let (session, progress) = (self.session()?, ProgressBar::new_spinner());
        self.console.show(session.position);
        while !session.loader.coverage().is_loaded {
            if let Some(fault) = session.loader.coverage().fault {
                bail!("{}: {} {}", session.name(), self.console.config().mask.text(&fault.describe()), fault.advice());
            }
            progress.set_message(format!("Loading… {}", session.catalog.counts().covered));
            self.pause().await;
        }
        session.loader.set_paused(true);
        session.catalog.finish_grouping();
        session.arrange(Arrangement { query: query.into(), grouping, ..Arrangement::default() });
        progress.set_message("Reading payloads and errors…");
        let unread =
            [session.catalog.undecided(), session.payloads.without_errors(&session.catalog.matching())].concat();
        session.payloads.read(&unread).await.map_err(|fault| anyhow!(fault.for_the_record()))?;
        session.catalog.finish_grouping();

        progress.finish_and_clear();
        let findings = session.catalog.findings();
        if !findings.problems.is_empty() {
            return Err(usage_error(findings.problems.join(" ")));
        }
        if !findings.ids.absent.is_empty() {
            eprintln!("Not found: {}", findings.ids.absent.join(", "));
        }
        if let Some((count, path)) = findings.ids.ambiguous {
            eprintln!("{count} of the ids were taken as letters' own, and are also values of payload.{path}.");
        }
        Ok(session)
    }

    /// Gives `audit.url` its entries before the program ends. The next command delivers what is left.
    pub async fn deliver_audit(&self, runs: &Runs) {
        let deadline = self.platform.elapsed() + LONGEST_DELIVERY;
        while let (1.., fault) = runs.undelivered() {
            if fault.is_some() || self.platform.elapsed() > deadline {
                return eprintln!("audit.url does not have all entries yet. {}", fault.unwrap_or_default());
            }
            self.pause().await;
        }
    }

    /// A server that has logins records the login instead.
    pub fn operator(&self, given: Option<String>) -> String {
        given
            .or_else(|| self.console.config().operator.clone())
            .or_else(|| env::var("USER").ok())
            .unwrap_or_else(|| "dlq".into())
    }

    pub async fn pause(&self) {
        self.platform.sleep(POLL_INTERVAL).await;
    }

    fn session(&self) -> anyhow::Result<Rc<Session>> {
        let (sessions, wanted) = (self.console.sessions(), self.source.backend.as_deref());
        let found = sessions.iter().find(|session| wanted.map_or(sessions.len() == 1, |name| name == session.name()));
        let names: Vec<_> = sessions.iter().map(|session| session.name()).collect();
        found.cloned().ok_or_else(|| usage_error(format!("Give --backend, as one of: {}.", names.join(", "))))
    }
}

/// Fails if some letters could not be read, so that a script does not take a partial result for a complete one.
pub fn check_whole(session: &Session) -> anyhow::Result<()> {
    if !session.loader.coverage().is_whole() || session.catalog.counts().undecided > 0 {
        bail!("Not every dead letter on the server could be read, so this covers only some.");
    }
    Ok(())
}
