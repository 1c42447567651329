//! Reading the letters of runs: the audit log, receipts, and a letter's own history.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::attachments::originals_prefix;
use super::outbox::entries;
use super::service::Runs;
use crate::domain::cause::CauseNote;
use crate::domain::format::json::Json;
use crate::domain::letter::{Action, Letter};
use crate::domain::run::audit::{AuditLine, LineFilter, Segment, csv_header, summary};
use crate::domain::run::{Claim, GuardLimits, Ledger, PageRef, RecordedRemark, Repair, Run, RunSummary, Target};
use crate::domain::text::Text;

/// The lines that match a filter. They are read from the log only as they are shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AuditResults {
    filter: LineFilter,
    segments: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Csv,
    JsonLines,
}

impl AuditResults {
    pub fn count(&self) -> usize {
        self.segments.iter().filter_map(|segment| segment.count).sum()
    }

    /// The page that holds a line of the results, and the line's position among that page's matches.
    fn locate(&self, mut position: usize) -> Option<(PageRef, usize)> {
        for segment in &self.segments {
            let count = segment.count.unwrap_or(0);
            if position < count {
                return Some((segment.page, position));
            }
            position -= count;
        }
        None
    }
}

impl Runs {
    pub async fn search(&self, filter: LineFilter) -> Result<AuditResults, String> {
        let journal = &self.environment.journal;
        let segments = |ledger: &Ledger| filter.segments(ledger, &|run| self.environment.is_live(run));
        let uncounted = |ledger: &Ledger| {
            segments(ledger).iter().filter(|segment| segment.count.is_none()).map(|segment| segment.page).collect()
        };
        let _pin = journal.read_history(&uncounted).await?;
        let segments = segments(&journal.ledger());
        Ok(AuditResults { filter, segments })
    }

    /// `None` while the line's page is being read. A change is announced once it has been.
    pub fn line(self: &Rc<Self>, results: &AuditResults, position: usize) -> Option<AuditLine> {
        let (page, position) = results.locate(position)?;
        let ledger = self.environment.journal.ledger();
        if ledger.is_unread(page) {
            let runs = self.clone();
            self.environment
                .platform
                .spawn(Box::pin(async move { _ = runs.environment.journal.read_pages(vec![page]).await }));
        }
        let run = &ledger.runs()[page.run];
        results.filter.line_in(run, page.page, self.environment.is_live(&run.summary), position)
    }

    pub async fn lines(&self, filter: LineFilter) -> Result<Vec<AuditLine>, String> {
        let mut lines = Vec::new();
        self.for_each_page(filter, &mut |_, page| lines.extend(page)).await?;
        Ok(lines)
    }

    /// Returns the file in pieces, so that it is never copied whole.
    pub async fn export(&self, filter: LineFilter, format: ExportFormat) -> Result<Vec<String>, String> {
        let mut parts = Vec::from_iter((format == ExportFormat::Csv).then(csv_header));
        let write_remark =
            if format == ExportFormat::Csv { RecordedRemark::csv_line } else { RecordedRemark::json_line };
        parts.extend(self.matching_remarks(&filter).iter().map(write_remark));
        let write = if format == ExportFormat::Csv { AuditLine::csv_line } else { AuditLine::json_line };
        self.for_each_page(filter, &mut |run, lines| parts.push(lines.iter().map(|line| write(line, run)).collect()))
            .await?;
        Ok(parts)
    }

    /// The letters as they were before a run edited or discarded them, as JSON Lines, as far as they have been kept.
    pub async fn originals(&self, filter: LineFilter) -> Result<Vec<String>, String> {
        let (mut pages, mut originals) = (Vec::new(), Vec::new());
        self.for_each_page(filter, &mut |run, lines| {
            self.environment.activity.note_originals_read(&run.id);
            let identities: FxHashSet<_> = lines
                .iter()
                .map(|line| (line.target.identity.queue.clone(), line.target.identity.id.clone()))
                .collect();
            pages.extend(
                lines
                    .first()
                    .filter(|_| run.intent.destroys_payloads())
                    .map(|first| (originals_prefix(&run.id, first.index), identities)),
            );
        })
        .await?;
        for (prefix, identities) in pages {
            let is_wanted = |line: &String| {
                let [queue, id] = Json::from_raw(line)
                    .pick(["queue", "id"])
                    .map(|value| Text::from(value.map(Json::text).unwrap_or_default()));
                identities.contains(&(queue, id))
            };
            originals.extend(self.environment.journal.read_attachments(prefix).await?.into_iter().filter(is_wanted));
        }
        Ok(originals)
    }

    /// Whether closing this tab would lose the only originals of letters that were edited and are still dead.
    pub fn has_unsaved_originals(&self) -> bool {
        let is_at_stake =
            |run: RunSummary| matches!(run.intent.repair, Some(Repair::Fix(_))) && run.tally.failures() > 0;
        let unread = self.environment.activity.with_unread_originals();
        self.sends_from_here() && unread.iter().filter_map(|id| self.environment.summary(id)).any(is_at_stake)
    }

    /// A summary of the run as text, to hand over to a colleague.
    pub async fn summary(&self, id: &str, describe: &dyn Fn(&CauseNote) -> String) -> Result<String, String> {
        let _pin = self.environment.read_run(id).await?;
        let ledger = self.environment.journal.ledger();
        let run = ledger.run(id).ok_or("There is no such run.")?;
        Ok(summary(run, self.environment.is_live(&run.summary), describe))
    }

    /// Why the run skipped letters, with how many for each reason.
    pub async fn skip_reasons(&self, id: &str) -> Result<Vec<(Text, usize)>, String> {
        let _pin = self.environment.read_run(id).await?;
        Ok(self.environment.journal.ledger().run(id).map(Run::skip_reasons).unwrap_or_default())
    }

    /// The entries that `audit.url` gets for what has happened in a run since a record.
    pub async fn audit_entries(&self, id: &str, since: u64) -> Vec<String> {
        entries(&self.environment, id, since).await.map(|(entries, _)| entries).unwrap_or_default()
    }

    /// What the server said of one letter's write, if this tab sent it.
    pub fn server_message(&self, line: &AuditLine) -> Option<String> {
        let words = self.environment.activity.server_message(&line.run, line.index)?;
        Some(self.environment.config.mask.text(&words).into())
    }

    /// Each time that a listed letter's message was sent, oldest first.
    pub fn history_of(&self, backend: usize, letter: &Letter) -> Vec<AuditLine> {
        let ledger = self.environment.journal.ledger();
        let claims = ledger.claims_on(&self.environment.on_backend(backend), &Target::of(letter));
        let sent = claims.into_iter().filter(|claim| claim.line.progress.outcome.may_have_been_sent());
        sent.map(|Claim { run, index, line }| AuditLine::new(run, index, line, self.environment.is_live(run))).collect()
    }

    /// Whether the duplicate guard holds a letter back, though the server still lists it.
    pub fn was_sent(&self, backend: usize, letter: &Letter) -> bool {
        let (on_backend, limits) = (
            self.environment.on_backend(backend),
            GuardLimits { max_replays: usize::MAX, excused_to: 0, is_from_file: false },
        );
        self.environment.journal.ledger().guard(&on_backend, Action::Replay, &Target::of(letter), limits).is_some()
    }

    async fn for_each_page(
        &self,
        filter: LineFilter,
        take: &mut dyn FnMut(&RunSummary, Vec<AuditLine>),
    ) -> Result<(), String> {
        let AuditResults { filter, segments } = self.search(filter).await?;
        for Segment { page, .. } in segments {
            let _pin = self.environment.journal.read_pages(vec![page]).await?;
            {
                let ledger = self.environment.journal.ledger();
                let run = &ledger.runs()[page.run];
                take(&run.summary, filter.lines_in(run, page.page, self.environment.is_live(&run.summary)).collect());
            }
            self.environment.platform.sleep(0).await;
        }
        Ok(())
    }
}
