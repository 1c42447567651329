//! Holds and notes: recording them, and whether a cause is held.

use std::sync::Arc;

use super::environment::{Environment, NO_BACKEND, operator_name};
use super::service::Runs;
use crate::domain::cause::{CauseNote, Causes};
use crate::domain::letter::Letter;
use crate::domain::run::audit::LineFilter;
use crate::domain::run::{BackendId, Event, Ledger, RecordedRemark, Remark, RemarkKind};
use crate::domain::text::Text;

const LONGEST_TEXT: usize = 2000;

impl Environment {
    pub async fn record_remark(&self, mut remark: Remark) -> Result<Text, String> {
        self.policy.reread().await?;
        BackendId::owner_of(&remark.backend, &remark.backend_name, &self.backend_ids).ok_or(NO_BACKEND)?;
        remark.operator = operator_name(&remark.operator)?;
        remark.text = self.config.mask.text(remark.text.trim()).into();
        if remark.text.is_empty() && !matches!(remark.kind, RemarkKind::Release { .. }) {
            return Err("Nothing was recorded: the text is empty.".into());
        } else if remark.text.chars().count() > LONGEST_TEXT {
            return Err(format!("Nothing was recorded: the text may have at most {LONGEST_TEXT} characters."));
        } else if remark.kind.until().is_some_and(|until| until <= self.platform.now()) {
            return Err("Nothing was recorded: the hold's end is in the past.".into());
        }
        let (id, event) = (Text::from(self.platform.new_id()), Event::Remark(Arc::new(remark)));
        let recorded = self.journal.append(&id, &mut |_| vec![event.clone()]).await;
        recorded
            .map_err(|problem| format!("Nothing was recorded, because the audit log is unavailable: {problem}."))?;
        Ok(id)
    }

    /// Whether the letter's cause, worked out from its error, is on hold.
    pub fn holds_letter(&self, backend: usize, letter: &Letter) -> bool {
        let ledger = self.journal.ledger();
        if letter.error.is_none() || (ledger.remarks().is_empty() && self.policy.rule_remarks().is_empty()) {
            return false;
        }
        let mut causes = Causes::new(Vec::new(), self.config.mask.clone());
        let cause = causes.of(letter, None);
        self.is_held(&ledger, backend, &causes.note_of(cause))
    }

    /// A letter whose error is unread may have any cause, so every hold applies to it.
    pub fn is_held(&self, ledger: &Ledger, backend: usize, cause: &CauseNote) -> bool {
        let holds_it = |hold: &RecordedRemark| {
            hold.holds_at(self.platform.now())
                && (cause.is_unread() || hold.remark.is_about(cause))
                && self.is_on(backend, &hold.remark.backend, &hold.remark.backend_name)
        };
        ledger.remarks().iter().any(holds_it)
            || self.policy.rule_remarks().iter().any(|rule| rule.is_hold && (cause.is_unread() || rule.is_about(cause)))
    }
}

impl Runs {
    /// A backend's holds, releases and notes, newest first.
    pub(in crate::app) fn remarks(&self, backend: usize) -> Vec<RecordedRemark> {
        let is_here = |recorded: &&RecordedRemark| {
            self.environment.is_on(backend, &recorded.remark.backend, &recorded.remark.backend_name)
        };
        self.environment.journal.ledger().remarks().iter().rev().filter(is_here).cloned().collect()
    }

    pub fn matching_remarks(&self, filter: &LineFilter) -> Vec<RecordedRemark> {
        filter.remarks(&self.environment.journal.ledger())
    }
}
