//! The present state of every run, folded from the log's records.
//!
//! It holds every run's summary, but only the pages that have been asked for. The caller must read in the pages that a
//! record or a query needs first.

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Run, RunSummary, Trial};
use super::page::{LETTERS_IN_A_PAGE, RunLine, RunPage, id_hash};
use super::record::{Event, Record, State, Step};
use super::remark::RecordedRemark;
use crate::domain::format::time::Millis;
use crate::domain::text::Text;

#[derive(Default)]
pub struct Ledger {
    /// Oldest first.
    pub(super) runs: Vec<Run>,
    by_id: FxHashMap<Text, usize>,
    pub(super) remarks: Vec<RecordedRemark>,
    /// By [`id_hash`]: the lines that have been claimed, among the pages that have been read.
    pub(super) claimed: FxHashMap<u32, Vec<LineRef>>,
    pub(super) record_count: u64,
    /// The record that came with the last snapshot.
    pub(super) snapshot_in: u64,
}

/// A run's place in the ledger, and a page's in the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PageRef {
    pub run: usize,
    pub page: usize,
}

/// A run's place in the ledger, and a target's in the run.
pub(super) type LineRef = (u32, u32);

impl Ledger {
    pub fn record_count(&self) -> u64 {
        self.record_count
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn run(&self, id: &str) -> Option<&Run> {
        self.runs.get(*self.by_id.get(id)?)
    }

    /// The pages that meet a condition, newest run first.
    pub(super) fn pages_where(&self, is_wanted: &dyn Fn(&RunSummary, &RunPage) -> bool) -> Vec<PageRef> {
        let mut wanted = Vec::new();
        for (position, run) in self.runs.iter().enumerate().rev() {
            let pages = run.pages.iter().enumerate().filter(|(_, page)| is_wanted(&run.summary, page));
            wanted.extend(pages.map(|(page, _)| PageRef { run: position, page }));
        }
        wanted
    }

    /// The pages of one run that have changed after a record.
    pub fn pages_of(&self, id: &str, changed_after: u64) -> Vec<PageRef> {
        let Some(&run) = self.by_id.get(id) else { return Vec::new() };
        let pages = self.runs[run].pages.iter().enumerate().filter(|(_, page)| page.changed_in > changed_after);
        pages.map(|(page, _)| PageRef { run, page }).collect()
    }

    pub fn page_of(&self, id: &str, index: usize) -> Option<PageRef> {
        Some(PageRef { run: *self.by_id.get(id)?, page: index / LETTERS_IN_A_PAGE })
    }

    /// The pages that have changed after a record, in the runs that `is_wanted` picks.
    pub fn pages_changed(&self, after: u64, is_wanted: &dyn Fn(&RunSummary) -> bool) -> Vec<PageRef> {
        self.pages_where(&|run, page| page.changed_in > after && is_wanted(run))
    }

    /// The pages with letters that can still be asked after, in the runs that `is_wanted` picks.
    pub fn pages_awaiting_outcomes(&self, is_wanted: &dyn Fn(&RunSummary) -> bool) -> Vec<PageRef> {
        self.pages_where(&|run, page| page.tally.present().any(|(outcome, _)| outcome.is_awaited()) && is_wanted(run))
    }

    /// The pages that may have a letter with one of these ids.
    pub fn pages_naming<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<PageRef> {
        let hashes: FxHashSet<u32> = ids.map(id_hash).collect();
        self.pages_where(&|_, page| page.id_hashes.iter().any(|hash| hashes.contains(hash)))
    }

    /// The pages that must have been read before the record is applied.
    pub fn pages_touched_by(&self, Record { run: id, event, .. }: &Record) -> Vec<PageRef> {
        let mut pages = match event {
            Event::Steps(steps) => steps.iter().filter_map(|step| self.page_of(id, step.target)).collect(),
            Event::State(change) if change.state == State::Running => self.pages_of(id, 0),
            _ => Vec::new(),
        };
        pages.dedup();
        pages
    }

    pub fn letters_in(&self, PageRef { run, page }: PageRef) -> usize {
        self.runs[run].pages[page].tally.total()
    }

    pub fn is_unread(&self, PageRef { run, page }: PageRef) -> bool {
        self.runs[run].pages.get(page).is_some_and(|page| page.lines.is_none())
    }

    pub fn apply(&mut self, Record { at, run: id, event, .. }: Record) {
        self.record_count += 1;
        let record = self.record_count;
        match event {
            Event::Planned(intent) => self.add_run(Run::new(id, intent, at, record)),
            Event::Snapshot => self.snapshot_in = record,
            Event::Remark(remark) => self.add_remark(id, at, remark),
            Event::AuditSent(_) if !self.by_id.contains_key(&id) => {
                self.remarks.iter_mut().filter(|remark| remark.id == id).for_each(|remark| remark.is_delivered = true)
            }
            event => {
                if let Some(&position) = self.by_id.get(&id) {
                    self.apply_to_run(position, event, at);
                }
            }
        }
    }

    fn apply_to_run(&mut self, position: usize, event: Event, at: Millis) {
        let (run, record) = (&mut self.runs[position], self.record_count);
        run.stored_in = record;
        if !matches!(event, Event::AuditSent(_) | Event::TrialPassed) {
            run.summary.changed_in = record;
        }
        match event {
            Event::Planned(_) | Event::Snapshot | Event::Remark(_) => {}
            Event::AuditSent(to) => run.summary.audit_sent_to = run.summary.audit_sent_to.max(to),
            Event::Targets(targets) => run.add_page(RunPage::new(targets, record)),
            Event::TrialPassed => run.summary.trial = Trial::Passed,
            Event::State(change) => run.change_state(change, at, record),
            Event::Steps(steps) => {
                let adds_an_id = |step: &&Step| step.is_claim() || step.new_id.is_some();
                let claimed: Vec<_> = steps.iter().filter(adds_an_id).map(|step| step.target).collect();
                run.apply_steps(steps, at, record);
                for index in claimed {
                    self.index_claim(position, index);
                }
            }
        }
    }

    pub(super) fn add_run(&mut self, run: Run) {
        self.by_id.insert(run.summary.id.clone(), self.runs.len());
        self.runs.push(run);
    }

    pub(super) fn index_claim(&mut self, run: usize, index: usize) {
        let line = (run as u32, index as u32);
        for id in self.runs[run].line(index).into_iter().flat_map(RunLine::ids) {
            let lines = self.claimed.entry(id_hash(id)).or_default();
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
}
