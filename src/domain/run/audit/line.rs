//! One letter of one run, with all that a reader needs.

use std::sync::Arc;

use crate::domain::cause::CauseNote;
use crate::domain::format::time::Millis;
use crate::domain::letter::SideEffectNote;
use crate::domain::run::model::RunSummary;
use crate::domain::run::outcome::Outcome;
use crate::domain::run::page::{Progress, RunLine};
use crate::domain::run::record::{Intent, Target};
use crate::domain::run::{Digests, EditState};
use crate::domain::text::Text;

#[derive(Clone, Debug, PartialEq)]
pub struct AuditLine {
    pub run: Text,
    pub intent: Arc<Intent>,
    pub started_at: Millis,
    /// Its place in the run.
    pub index: usize,
    pub target: Target,
    pub progress: Progress,
    /// As [`RunLine::outcome`] gives it.
    pub outcome: Outcome,
}

impl AuditLine {
    pub fn new(run: &RunSummary, index: usize, line: &RunLine, is_live: bool) -> Self {
        Self {
            run: run.id.clone(),
            intent: run.intent.clone(),
            started_at: run.started_at,
            index,
            target: line.target.clone(),
            progress: line.progress.clone(),
            outcome: line.outcome(is_live),
        }
    }

    pub fn cause(&self) -> Option<&CauseNote> {
        self.intent.causes.get(self.target.cause)
    }

    pub fn sent_at(&self) -> Option<Millis> {
        self.progress.sent_at.filter(|_| self.outcome.may_have_been_sent())
    }

    /// Describes the edit to its payload, by paths and digests but never values.
    pub fn edit(&self) -> Option<String> {
        let (paths, Digests { before, after }) = (self.intent.edited_paths()?, self.target.digests.as_ref()?);
        let verb = match self.progress.edit {
            EditState::Editing => "May have edited",
            EditState::Unedited if !self.outcome.may_have_been_sent() => return None,
            _ => "Edited",
        };
        Some(format!("{verb} {paths} (hash {before} to {after})"))
    }

    /// What its write reached beyond it.
    pub fn side_effects(&self) -> Option<String> {
        let effects: Vec<_> = self.progress.side_effects.iter().map(SideEffectNote::describe).collect();
        (self.outcome.may_have_been_sent() && !effects.is_empty()).then(|| effects.join(". "))
    }
}
