//! Snapshots of the ledger, stored beside the log so that opening it takes no longer as it grows.
//!
//! They hold nothing that the records do not. The index has each run's summary; a page's outcomes are stored apart, and
//! read when they are needed. A later format must use other keys, and rebuild its snapshots from the records.

use serde::{Deserialize, Serialize};

use super::ledger::{Ledger, PageRef};
use super::model::Run;
use super::page::{Progress, RunLine, RunPage};
use super::record::{Event, Record};
use super::remark::RecordedRemark;
use super::repair::EditState;
use crate::domain::format::json::encode;

pub const SNAPSHOT_PREFIX: &str = "v2/";
pub const INDEX_PREFIX: &str = "v2/index/";
const HEAD_KEY: &str = "v2/index/head";
const RECORDS_BETWEEN_SNAPSHOTS: u64 = 1000;
const PAGES_BETWEEN_SNAPSHOTS: usize = 10;
/// About 100 MB.
const MOST_PAGES_KEPT: usize = 300;

/// A key and its JSON.
pub type Snapshot = (String, String);

#[derive(Serialize, Deserialize)]
struct Head {
    records: u64,
    remarks: Vec<RecordedRemark>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredPage {
    changed_in: u64,
    progress: Vec<Progress>,
}

impl Ledger {
    /// `index` is all that is stored under [`INDEX_PREFIX`], in the order of its keys.
    pub fn from_index(index: &[String]) -> Result<Self, String> {
        let mut ledger = Self::default();
        let Some((head, runs)) = index.split_first() else { return Ok(ledger) };
        let Head { records, remarks } = serde_json::from_str(head).map_err(damaged)?;
        (ledger.record_count, ledger.snapshot_in, ledger.remarks) = (records, records, remarks);
        for run in runs {
            ledger.add_run(serde_json::from_str(run).map_err(damaged)?);
        }
        Ok(ledger)
    }

    /// The number of the record with a page's targets, and the key of its outcomes.
    pub fn sources_of(&self, PageRef { run, page }: PageRef) -> (u64, String) {
        let targets_in = self.runs[run].pages[page].targets_in;
        (targets_in, page_key(targets_in))
    }

    pub fn read_page(&mut self, PageRef { run, page }: PageRef, targets: &str, outcomes: &str) -> Result<(), String> {
        let Event::Targets(targets) = Record::decode(targets)?.event else {
            return Err("one of its snapshots names the wrong record".into());
        };
        let StoredPage { changed_in, progress } = serde_json::from_str(outcomes).map_err(damaged)?;
        let lines = targets.into_iter().zip(progress).map(|(target, progress)| RunLine { target, progress });
        let stored = &mut self.runs[run];
        stored.pages[page].fill(lines.collect());
        stored.pages[page].changed_in = changed_in;
        stored.recount();
        let claimed = stored
            .lines_of(page)
            .filter(|(_, line)| line.progress.sent_at.is_some() || line.progress.edit != EditState::Unedited);
        for index in claimed.map(|(index, _)| index).collect::<Vec<_>>() {
            self.index_claim(run, index);
        }
        Ok(())
    }

    pub fn needs_snapshot(&self) -> bool {
        self.record_count - self.snapshot_in >= RECORDS_BETWEEN_SNAPSHOTS
            || self.changed_runs().flat_map(|(_, run)| self.changed_pages(run)).count() >= PAGES_BETWEEN_SNAPSHOTS
    }

    /// What has changed since the last snapshot. It must be stored with an [`Event::Snapshot`] as the next record.
    pub fn snapshots(&self) -> Vec<Snapshot> {
        let head = Head { records: self.record_count + 1, remarks: self.remarks.clone() };
        let mut snapshots = vec![(HEAD_KEY.into(), encode(&head))];
        for (position, run) in self.changed_runs() {
            snapshots.push((format!("{INDEX_PREFIX}run/{position:010}"), encode(run)));
            for page in self.changed_pages(run) {
                let progress = page.lines.iter().flatten().map(|line| line.progress.clone()).collect();
                snapshots
                    .push((page_key(page.targets_in), encode(&StoredPage { changed_in: page.changed_in, progress })));
            }
        }
        snapshots
    }

    /// Lets go of the pages that are in a snapshot, once there are many. Says whether it did.
    pub fn unload_pages(&mut self) -> bool {
        let snapshot_in = self.snapshot_in;
        let stored = self.pages_where(&|_, page| page.lines.is_some() && page.changed_in < snapshot_in);
        if stored.len() <= MOST_PAGES_KEPT {
            return false;
        }
        for PageRef { run, page } in stored {
            self.runs[run].pages[page].lines = None;
        }
        let runs = &self.runs;
        self.claimed.retain(|_, lines| {
            lines.retain(|(run, index)| runs[*run as usize].line(*index as usize).is_some());
            !lines.is_empty()
        });
        self.claimed.shrink_to_fit();
        true
    }

    fn changed_runs(&self) -> impl Iterator<Item = (usize, &Run)> {
        self.runs.iter().enumerate().filter(|(_, run)| run.stored_in > self.snapshot_in)
    }

    fn changed_pages<'a>(&self, run: &'a Run) -> impl Iterator<Item = &'a RunPage> {
        run.pages.iter().filter(|page| page.changed_in > self.snapshot_in)
    }
}

fn page_key(targets_in: u64) -> String {
    format!("{SNAPSHOT_PREFIX}page/{targets_in:012}")
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn damaged(error: serde_json::Error) -> String {
    format!("one of its snapshots is damaged ({error})")
}
