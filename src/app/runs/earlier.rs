//! What has been done about a cause before.

use rustc_hash::FxHashSet;

use super::service::{RunView, Runs};
use crate::domain::run::{Outcome, Run};
use crate::domain::text::Text;

impl Runs {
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
}
