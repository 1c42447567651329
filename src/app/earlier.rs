//! What has been done about a group's cause before.

use rustc_hash::FxHashSet;

use super::session::Session;
use crate::app::{RunView, Runs};
use crate::domain::format::time::Millis;
use crate::domain::list::Summary;

/// The runs on a cause, newest first, and what the backend says was done before the log began.
#[derive(Default)]
pub struct Earlier {
    pub runs: Vec<RunView>,
    pub past: Vec<(Millis, &'static str)>,
}

impl Earlier {
    pub fn first_handled(&self) -> Option<Millis> {
        self.past.last().map(|(at, _)| *at).or(self.runs.last().map(|run| run.summary.started_at))
    }
}

impl Session {
    pub fn earlier(&self, runs: &Runs, group: &Summary) -> Earlier {
        let Some(cause) = &group.cause else { return Earlier::default() };
        let causes: FxHashSet<_> = self.catalog.members_of(&cause.id).into_iter().collect();
        let queue = group.destination.as_ref().and_then(|_| self.catalog.queue_of(group.key));
        let past = self.backend.adapter.past().into_iter().filter(|(cause, ..)| causes.contains(cause));
        Earlier {
            runs: runs.on_causes(self.position, &causes, queue.as_deref()),
            past: past.map(|(_, at, what)| (at, what)).collect(),
        }
    }

    /// Whether most of the group's letters failed after its cause was first handled.
    pub fn has_come_back(&self, group: &Summary, earlier: &Earlier) -> bool {
        earlier.first_handled().is_some_and(|at| self.catalog.is_mostly_after(group.key, at))
    }
}
