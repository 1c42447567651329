//! Two replays of the same letters send none twice, but together they go at twice the rate that either promised.

use rustc_hash::FxHashSet;

use super::environment::Environment;
use crate::domain::letter::{Action, Identity};
use crate::domain::run::{Outcome, Run};

/// So few add nothing to the rate, and an operator may want them ahead of the rest.
const MOST_SHARED: usize = 20;

/// Letters that a replay under way has yet to send.
pub struct Overlap {
    pub operator: String,
    pub letters: FxHashSet<Identity>,
}

impl Environment {
    /// `None` unless more than a few of the letters are waiting in other replays.
    pub async fn overlap(&self, backend: usize, letters: &[&Identity]) -> Result<Option<Overlap>, String> {
        let is_replaying = |Run { summary: run, .. }: &&Run| {
            run.is_under_way()
                && run.intent.action == Action::Replay
                && self.on_backend(backend)(&run.intent)
                && self.is_live(run)
        };
        let runs: Vec<_> =
            self.journal.ledger().runs().iter().filter(is_replaying).map(|run| run.summary.clone()).collect();
        let Some(latest) = runs.last().filter(|_| letters.len() > MOST_SHARED) else { return Ok(None) };
        let wanted: FxHashSet<_> = letters.iter().copied().collect();
        let mut overlap = Overlap { operator: latest.intent.operator.clone(), letters: FxHashSet::default() };
        for run in &runs {
            let _pin = self.read_run(&run.id).await?;
            for (_, line) in self.journal.ledger().run(&run.id).into_iter().flat_map(Run::lines) {
                if line.progress.outcome == Outcome::NotSent && wanted.contains(&line.target.identity) {
                    overlap.letters.insert(line.target.identity.clone());
                    overlap.operator.clone_from(&run.intent.operator);
                }
            }
        }
        Ok((overlap.letters.len() > MOST_SHARED).then_some(overlap))
    }
}
