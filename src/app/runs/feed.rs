//! What the rest of the app asks of runs: which letters were sent before, and what has changed for the list.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::environment::log_unavailable;
use super::journal::PagePin;
use super::overlap::Overlap;
use super::service::Runs;
use crate::domain::letter::{Action, FetchedLetter, Letter};
use crate::domain::run::audit::AuditLine;
use crate::domain::run::{Ledger, PageRef, Plan, RunLine, RunSummary, State, Target};

/// Which of the letters that the server has forgotten are wanted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recall {
    /// About this many of the latest.
    Latest(usize),
    Ids(Vec<String>),
    All,
}

impl Runs {
    /// Completes a plan with what any tab has already sent.
    pub(in crate::app) async fn consult_guard(&self, backend: usize, plan: &mut Plan) -> Result<(), String> {
        let letters: Vec<_> = plan.letters.iter().map(|planned| planned.letter.clone()).collect();
        let _pin = self.read_history_of(backend, &letters).await.map_err(|problem| log_unavailable(&problem))?;
        let environment = &self.environment;
        if plan.action == Action::Replay {
            let identities: Vec<_> = letters.iter().map(|letter| &letter.identity).collect();
            let overlap =
                environment.overlap(backend, &identities).await.map_err(|problem| log_unavailable(&problem))?;
            if let Some(Overlap { operator, letters }) = overlap {
                plan.leave_out(&|planned| {
                    letters.contains(&planned.letter.identity).then_some("A replay that is under way will send it.")
                });
                plan.warnings.push(format!("{operator} is already replaying some of these."));
            }
        }
        plan.consult_guard(
            &environment.journal.ledger(),
            &environment.on_backend(backend),
            environment.config.max_replays,
        );
        Ok(())
    }

    pub(in crate::app) async fn read_history_of(
        &self,
        backend: usize,
        letters: &[Arc<Letter>],
    ) -> Result<PagePin, String> {
        let (journal, on_backend) = (&self.environment.journal, self.environment.on_backend(backend));
        journal.catch_up().await?;
        journal
            .read_history(&|ledger| {
                ledger.unread_history(&on_backend, &mut letters.iter().map(|letter| Target::of(letter)))
            })
            .await
    }

    /// How many records there are, once the log has been read to its end.
    pub(in crate::app) async fn record_count(&self) -> Result<u64, String> {
        self.environment.journal.catch_up().await?;
        Ok(self.environment.journal.ledger().record_count())
    }

    pub(in crate::app) fn sends_from_here(&self) -> bool {
        self.gate.is_some()
    }

    /// Rises whenever pages of the log are dropped from memory.
    pub(in crate::app) fn unload_count(&self) -> u32 {
        self.environment.journal.unload_count()
    }

    /// The lines that have changed after record number `after`, and the number of the last record that they cover.
    pub(in crate::app) async fn changes(&self, backend: usize, after: u64) -> Result<(Vec<AuditLine>, u64), String> {
        let (journal, on_backend) = (&self.environment.journal, self.environment.on_backend(backend));
        let pages = |ledger: &Ledger| ledger.pages_changed(after, &|run| on_backend(&run.intent));
        let _pin = journal
            .read_history(&|ledger| pages(ledger).into_iter().filter(|page| ledger.is_unread(*page)).collect())
            .await?;
        let ledger = journal.ledger();
        Ok((lines_of(&ledger, &pages(&ledger), &|line| line.progress.changed_in > after), ledger.record_count()))
    }

    /// The letters that runs have taken out of the queue, newest run first. Pages in `known` are passed over, and those
    /// that are read are added to it.
    pub(in crate::app) async fn recall(
        &self,
        backend: usize,
        wanted: &Recall,
        known: &mut FxHashSet<PageRef>,
    ) -> Result<Vec<AuditLine>, String> {
        let (journal, on_backend) = (&self.environment.journal, self.environment.on_backend(backend));
        let mut pages = {
            let ledger = journal.ledger();
            let mut pages = match wanted {
                Recall::Ids(ids) => ledger.pages_naming(ids.iter().map(String::as_str)),
                _ => ledger.pages_changed(0, &|_| true),
            };
            pages.retain(|page| on_backend(&ledger.runs()[page.run].summary.intent));
            if let Recall::Latest(most) = wanted {
                let mut count = 0;
                pages.retain(|page| {
                    count += ledger.letters_in(*page);
                    count <= *most
                });
            }
            pages
        };
        pages.retain(|page| !known.contains(page));
        let _pin = journal.read_pages(pages.clone()).await?;
        known.extend(&pages);
        Ok(lines_of(&journal.ledger(), &pages, &|line| line.progress.outcome.has_left_the_queue()))
    }

    /// The replay whose outcome is open and whose failure this letter is, if any. Call `read_history_of` first.
    pub(in crate::app) fn replay_before(&self, backend: usize, letter: &Letter) -> Option<AuditLine> {
        self.history_of(backend, letter).pop().filter(|AuditLine { intent, target, progress, .. }| {
            intent.action == Action::Replay
                && progress.outcome.is_open()
                && (!intent.is_from_file() || progress.new_id.as_ref() == Some(&letter.identity.id))
                && !letter.is_same_failure(&target.letter())
                && !target.siblings.contains(&letter.identity.id)
                && letter.identity.failed_at >= target.identity.failed_at
        })
    }

    pub(in crate::app) async fn record_return(
        &self,
        backend: usize,
        replay: &AuditLine,
        letter: &Letter,
    ) -> Result<(), String> {
        let Some(gate) = &self.gate else { return Ok(()) };
        gate.poller(backend).record_return(&replay.run, replay.index, letter).await
    }

    /// Replayed letters that were found dead again.
    pub(in crate::app) fn take_returns(&self, backend: usize) -> Vec<FetchedLetter> {
        self.environment.activity.take_returns(backend)
    }

    /// The runs that this process, or the team's server, is sending to a backend.
    pub(in crate::app) fn sending_to(&self, backend: usize) -> Vec<RunSummary> {
        let ledger = self.environment.journal.ledger();
        let is_sending = |run: &&RunSummary| {
            if self.gate.is_some() { self.environment.activity.is_sending(&run.id) } else { run.is_under_way() }
        };
        let runs = ledger.runs().iter().map(|run| &run.summary).filter(is_sending).cloned();
        runs.filter(|run| run.state != State::Waiting && self.environment.backend_of(&run.intent) == Some(backend))
            .collect()
    }
}

fn lines_of(ledger: &Ledger, pages: &[PageRef], is_wanted: &dyn Fn(&RunLine) -> bool) -> Vec<AuditLine> {
    let lines_in = |PageRef { run, page }: &PageRef| {
        let run = &ledger.runs()[*run];
        // A message from a file says nothing of the dead letter that it was copied from.
        run.lines_of(*page)
            .filter(|(_, line)| is_wanted(line) && !run.summary.intent.is_from_file())
            .map(|(index, line)| AuditLine::new(&run.summary, index, line, true))
    };
    pages.iter().flat_map(lines_in).collect()
}
