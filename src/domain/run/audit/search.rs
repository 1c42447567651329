//! Finding lines of the audit log. Most pages are counted or ruled out without being read.

use super::line::AuditLine;
use super::terms::AuditTerm;
use crate::domain::letter::Action;
use crate::domain::run::RecordedRemark;
use crate::domain::run::ledger::{Ledger, PageRef};
use crate::domain::run::model::{Run, RunSummary};
use crate::domain::run::outcome::Outcome;
use crate::domain::run::page::RunLine;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineFilter {
    pub terms: Vec<AuditTerm>,
    pub action: Option<Action>,
    pub outcome: Option<Outcome>,
    pub run: Option<String>,
}

/// The matching lines of one page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub page: PageRef,
    /// `None` until the page has been read.
    pub count: Option<usize>,
}

impl LineFilter {
    /// Newest run first. `is_live` says whether a run is being sent.
    pub fn segments(&self, ledger: &Ledger, is_live: &dyn Fn(&RunSummary) -> bool) -> Vec<Segment> {
        let is_wanted = |run: &RunSummary| {
            self.action.is_none_or(|action| action == run.intent.action)
                && self.run.as_ref().is_none_or(|id| **id == *run.id)
        };
        let segment = |page: PageRef| {
            let run = &ledger.runs()[page.run];
            let tally = run.pages[page.page].tally.as_read(is_live(&run.summary));
            let count = match (
                self.outcome.map_or(tally.total(), |outcome| tally.of(outcome)),
                self.open_terms(run, page.page),
            ) {
                (0, _) | (_, None) => Some(0),
                (count, Some(terms)) if terms.is_empty() => Some(count),
                _ if ledger.is_unread(page) => None,
                _ => Some(self.matches_in(run, page.page, is_live(&run.summary)).count()),
            };
            Segment { page, count }
        };
        ledger
            .pages_where(&|run, _| is_wanted(run))
            .into_iter()
            .map(segment)
            .filter(|segment| segment.count != Some(0))
            .collect()
    }

    /// The holds, releases and notes that match, newest first.
    pub fn remarks(&self, ledger: &Ledger) -> Vec<RecordedRemark> {
        let is_about_letters = self.action.is_some() || self.outcome.is_some() || self.run.is_some();
        let matches =
            |remark: &&RecordedRemark| !is_about_letters && self.terms.iter().all(|term| term.matches_remark(remark));
        ledger.remarks().iter().rev().filter(matches).cloned().collect()
    }

    /// The page must have been read.
    pub fn lines_in<'a>(&'a self, run: &'a Run, page: usize, is_live: bool) -> impl Iterator<Item = AuditLine> {
        self.matches_in(run, page, is_live).map(move |(index, line)| AuditLine::new(&run.summary, index, line, is_live))
    }

    /// The match at this position in the page.
    pub fn line_in(&self, run: &Run, page: usize, is_live: bool, position: usize) -> Option<AuditLine> {
        self.matches_in(run, page, is_live)
            .nth(position)
            .map(|(index, line)| AuditLine::new(&run.summary, index, line, is_live))
    }

    fn matches_in<'a>(
        &'a self,
        run: &'a Run,
        page: usize,
        is_live: bool,
    ) -> impl Iterator<Item = (usize, &'a RunLine)> {
        let terms = self.open_terms(run, page);
        run.lines_of(page).filter(move |(_, line)| {
            self.outcome.is_none_or(|outcome| outcome == line.outcome(is_live))
                && terms.as_ref().is_some_and(|terms| terms.iter().all(|term| term.matches_line(&run.summary, line)))
        })
    }

    /// The terms that must be tried on each line of the page. `None` if one of them rules it out.
    fn open_terms(&self, run: &Run, page: usize) -> Option<Vec<&AuditTerm>> {
        let answers = || self.terms.iter().map(|term| (term, term.matches_page(&run.summary, &run.pages[page])));
        answers()
            .all(|(_, answer)| answer != Some(false))
            .then(|| answers().filter(|(_, answer)| answer.is_none()).map(|(term, _)| term).collect())
    }
}
