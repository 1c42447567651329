//! What a run records in one transaction.

use super::state::Context;
use crate::domain::run::EditState;
use crate::domain::run::outcome::Outcome;
use crate::domain::run::page::RunLine;
use crate::domain::run::record::{Event, Step};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// Outcomes. Those of its own writes are recorded even if the run has been halted or taken over meanwhile.
    pub steps: Vec<Step>,
    /// The letters that are to be written next.
    pub claims: Vec<Step>,
    /// The trial's result, or the run's new state.
    pub conclusion: Option<Event>,
    /// The record with the execution's latest claims so far.
    pub last_claim_in: u64,
}

impl Batch {
    /// The events to append to the log as it stands, and the letters that they claim. Deciding and appending are one
    /// atomic step, so two tabs cannot both claim a letter.
    pub fn decide(&self, execution: u64, context: &Context) -> (Vec<Event>, Vec<usize>) {
        let is_owner = context.run.summary.is_owned_by(execution);
        let (mut steps, mut claimed) = (self.steps.clone(), Vec::new());
        if context.run.summary.execution != execution {
            let is_own = |line: &RunLine| {
                line.progress.outcome != Outcome::NotSent
                    && (execution..=self.last_claim_in).contains(&line.progress.tried_in)
            };
            steps.retain(|step| {
                step.edit == Some(EditState::Edited) || context.run.line(step.target).is_some_and(is_own)
            });
        }
        for claim in self.claims.iter().filter(|_| is_owner) {
            let is_unsent =
                context.run.line(claim.target).is_some_and(|line| line.progress.outcome == Outcome::NotSent);
            match (context.guard)(claim.target) {
                _ if !is_unsent => {}
                Some(guard) => steps.push(Step::because(claim.target, Outcome::Skipped, guard.reason())),
                None => {
                    claimed.push(claim.target);
                    steps.push(claim.clone());
                }
            }
        }
        (Event::steps(steps).into_iter().chain(self.conclusion.clone().filter(|_| is_owner)).collect(), claimed)
    }
}
