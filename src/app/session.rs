//! One backend as the operator sees it: its catalog, and what loads it.

use std::rc::Rc;

use super::catalog::Catalog;
use super::config::{BackendConfig, Config};
use super::loading::{Check, Loader, PayloadReader, check_connection};
use super::platform::{Notify, Platform};
use super::policy::WritePolicy;
use super::tasks::{Alarm, within};
use crate::domain::format::time::SECOND;
use crate::domain::inventory::Slot;
use crate::domain::letter::{Action, BackendProfile, Capability, Letter};
use crate::domain::list::{Arrangement, Summary};

pub struct Session {
    /// Its place in the configuration.
    pub position: usize,
    pub backend: BackendConfig,
    pub catalog: Rc<Catalog>,
    pub loader: Rc<Loader>,
    pub payloads: Rc<PayloadReader>,
    pub(super) platform: Rc<dyn Platform>,
    /// Rings after each poll, each change of the query, and each change in the runs.
    pub(super) changed: Rc<Alarm>,
    pub(super) policy: Rc<WritePolicy>,
}

impl Session {
    pub(super) fn new(
        position: usize,
        config: &Rc<Config>,
        platform: &Rc<dyn Platform>,
        policy: Rc<WritePolicy>,
        notify: &Notify,
    ) -> Self {
        let (backend, changed) = (config.backends[position].clone(), Rc::new(Alarm::default()));
        let catalog = Rc::new(Catalog::new(config, platform.clone(), notify.clone()));
        let payloads =
            Rc::new(PayloadReader::new(platform.clone(), notify.clone(), backend.adapter.clone(), catalog.clone()));
        let (reader, alarm) = (payloads.clone(), changed.clone());
        let on_polled = Box::new(move || {
            reader.read_missing_errors();
            alarm.ring();
        });
        let loader = Loader::new(
            config.clone(),
            platform.clone(),
            notify.clone(),
            backend.adapter.clone(),
            catalog.clone(),
            on_polled,
        );
        Self {
            position,
            backend,
            catalog,
            loader: Rc::new(loader),
            payloads,
            platform: platform.clone(),
            changed,
            policy,
        }
    }

    pub fn name(&self) -> &str {
        &self.backend.id.name
    }

    pub fn profile(&self) -> BackendProfile {
        self.backend.adapter.profile()
    }

    pub fn arrange(&self, arrangement: Arrangement) {
        if self.catalog.arrangement() != arrangement {
            self.loader.narrow(&arrangement.query);
            self.catalog.arrange(arrangement);
            self.changed.ring();
        }
    }

    /// The listed groups, in their order.
    pub fn groups(&self) -> Vec<Summary> {
        self.catalog.with_rows(|rows| rows.groups().iter().map(|group| group.summary.clone()).collect())
    }

    pub async fn check_connection(&self) -> Check {
        check_connection(&self.backend).await
    }

    /// Whether the action is possible on any queue. A disabled button only reflects this; the gate asks again.
    pub fn allows(&self, action: Action) -> Capability {
        self.policy.allows_writes()?;
        let filled = self.loader.queues().into_iter().filter(|queue| queue.count != Some(0));
        filled.map(|queue| queue.allows(action)).reduce(Result::or).unwrap_or(Ok(()))
    }

    pub fn allows_writes(&self) -> Capability {
        self.policy.allows_writes()
    }

    pub fn allows_in(&self, action: Action, queue: &str) -> Capability {
        self.policy.allows_writes().and_then(|()| self.loader.allows_in(action, queue))
    }

    pub fn allows_for(&self, action: Action, letter: &Letter) -> Capability {
        self.allows_in(action, &letter.identity.queue).and_then(|()| letter.allows(action))
    }

    /// Whether the action is possible on at least one of the letters, or else why not on the first.
    pub fn allows_for_any(&self, action: Action, slots: &[Slot]) -> Capability {
        let inventory = self.catalog.inventory();
        let mut answers =
            slots.iter().filter_map(|slot| inventory.get(*slot)).map(|entry| self.allows_for(action, &entry.letter));
        let first = answers.next().unwrap_or(Err("None of these letters is pending."));
        first.or_else(|reason| answers.find(Result::is_ok).unwrap_or(Err(reason)))
    }

    /// What purging `queue` deletes, by name: the queue, or all of a backend that has only one list.
    pub fn purge_name(&self, queue: &str) -> String {
        if queue.is_empty() { self.name() } else { queue }.into()
    }

    /// Asks the server for its count, even if polling is paused. `None` if it takes so long that the browser would no
    /// longer let the click write to the clipboard.
    pub async fn count_afresh(&self) -> Option<usize> {
        let queues = within(&*self.platform, 2 * SECOND, self.backend.adapter.queues()).await?.ok()?;
        queues.iter().map(|queue| queue.count).sum()
    }

    /// How many dead letters the backend has, loaded or not. `None` until it has said.
    pub fn pending(&self) -> Option<usize> {
        let (coverage, loaded) = (self.loader.coverage(), self.catalog.counts().pending);
        if coverage.is_whole() {
            return Some(loaded);
        }
        coverage.on_server.max((loaded > 0).then_some(loaded)).filter(|count| *count > 0 || coverage.is_loaded)
    }
}
