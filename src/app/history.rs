//! Keeps the catalog in step with the log.
//!
//! Letters that were sent leave the list, and those that fail again are linked to their replay. Those that the server
//! has forgotten are recalled from the log, and listed under Replayed and Discarded.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::runs::{Recall, Runs};
use super::session::Session;
use crate::domain::format::time::{MINUTE, Millis, SECOND};
use crate::domain::inventory::Facet;
use crate::domain::letter::{Action, FailureShows, Identity, Letter, Status};
use crate::domain::query::{Field, Query, Term};
use crate::domain::run::audit::AuditLine;
use crate::domain::run::{EditState, Outcome, PageRef, Trial};

const BETWEEN_ROUNDS: Millis = 50;
/// How many of the latest letters are recalled at the start. A search can ask for more.
const ALWAYS_RECALLED: usize = 20_000;
/// These two apply to a backend that shows a failed replay only in its list.
const BETWEEN_POLLS_IN_A_TRIAL: Millis = SECOND;
/// How long polling goes on after a run, even if nobody is looking.
const LONGEST_WATCH: Millis = MINUTE;

pub struct HistoryFollower {
    session: Rc<Session>,
    runs: Rc<Runs>,
    /// The last record that the catalog has followed. `None` until the log is open.
    followed_to: Option<u64>,
    /// Slots before this have been looked up in the log. It starts over when `unload_count` changes.
    linked_to: usize,
    unload_count: u32,
    /// The pages of the log and the letters that have been recalled, and the last request for them.
    recalled_pages: FxHashSet<PageRef>,
    recalled: FxHashSet<Identity>,
    last_recall: Option<Recall>,
    /// Letters that a fix may have edited. Their times have not changed, so they must be dropped and read again.
    edited: Vec<Letter>,
    was_sending: bool,
    /// A run has found that the list is out of date.
    needs_reread: bool,
    polled_at: Millis,
}

impl HistoryFollower {
    pub fn new(session: Rc<Session>, runs: Rc<Runs>) -> Self {
        Self {
            session,
            runs,
            followed_to: None,
            linked_to: 0,
            unload_count: 0,
            recalled_pages: FxHashSet::default(),
            recalled: FxHashSet::default(),
            last_recall: None,
            edited: Vec::new(),
            was_sending: false,
            needs_reread: false,
            polled_at: Millis::MIN / 2,
        }
    }

    /// The journal reports its own failures, and the next change tries again.
    pub async fn run(mut self) {
        loop {
            _ = self.follow_outcomes().await;
            let is_in_a_trial = self.follow_sending();
            if self.session.loader.coverage().is_loaded {
                _ = self.link_returns().await;
                _ = self.recall_forgotten().await;
            }
            let (platform, changed) = (&*self.session.platform, &self.session.changed);
            platform.sleep(BETWEEN_ROUNDS).await;
            if is_in_a_trial {
                changed.sleep(platform, BETWEEN_POLLS_IN_A_TRIAL).await;
            } else {
                changed.wait().await;
            }
        }
    }

    async fn follow_outcomes(&mut self) -> Result<(), String> {
        let after = match self.followed_to {
            Some(after) => after,
            None => self.runs.record_count().await?,
        };
        let (session, catalog) = (self.session.clone(), self.session.catalog.clone());
        let (changes, position) = self.runs.changes(session.position, after).await?;
        self.followed_to = Some(position);
        let (revision, is_unshown) = (catalog.inventory().revision(), catalog.is_engaged());
        for line in &changes {
            self.needs_reread |= matches!(line.outcome, Outcome::Skipped | Outcome::Refused);
            if line.target.digests.is_some()
                && (line.progress.edit != EditState::Unedited || line.outcome == Outcome::Skipped)
            {
                self.edited.push(line.target.letter());
            }
            let slot = catalog.inventory().find_pending(&line.target.letter());
            if let Some(slot) = slot.filter(|_| line.outcome.has_left_the_queue() || line.outcome.has_failed_again()) {
                catalog.inventory_mut().settle(slot, line.intent.action.resulting_status());
            }
        }
        catalog.inventory_mut().receive_all(self.runs.take_returns(session.position), is_unshown);
        if session.loader.coverage().is_loaded {
            self.recall(changes.iter().filter(|line| line.outcome.has_left_the_queue()));
        }
        if catalog.inventory().revision() != revision {
            catalog.list_soon();
        }
        Ok(())
    }

    /// Tells the loader and the catalog whether a run is sending. Returns whether one is waiting for the list to show
    /// how its trial went.
    fn follow_sending(&mut self) -> bool {
        let Session { loader, catalog, platform, position, .. } = &*self.session;
        let sending = self.runs.sending_to(*position);
        loader.set_run_sending(!sending.is_empty());
        catalog.set_run_sending(!sending.is_empty());
        let has_ended = std::mem::replace(&mut self.was_sending, !sending.is_empty()) && sending.is_empty();
        for letter in self.edited.extract_if(.., |_| sending.is_empty()) {
            let slot = catalog.inventory().find_pending(&letter);
            if let Some(slot) = slot {
                catalog.inventory_mut().remove(slot);
                self.needs_reread = true;
            }
        }
        if sending.is_empty() && std::mem::take(&mut self.needs_reread) {
            loader.reread();
        } else if has_ended {
            loader.refresh();
        }
        if self.session.profile().failure_shows != FailureShows::InList || (sending.is_empty() && !has_ended) {
            return false;
        }
        loader.keep_polling_for(LONGEST_WATCH);
        let is_in_a_trial = sending.iter().any(|run| run.trial == Trial::Pending);
        if is_in_a_trial && platform.elapsed() - self.polled_at >= BETWEEN_POLLS_IN_A_TRIAL {
            self.polled_at = platform.elapsed();
            loader.refresh();
        }
        is_in_a_trial
    }

    /// Records each newly listed letter that is the next failure of a replay.
    async fn link_returns(&mut self) -> Result<(), String> {
        let Session { catalog, payloads, position, .. } = &*self.session;
        if std::mem::replace(&mut self.unload_count, self.runs.unload_count()) != self.unload_count {
            self.linked_to = 0;
        }
        if self.runs.latest(1).is_empty() {
            self.linked_to = catalog.inventory().table_len();
            return Ok(());
        }
        let (end, (slots, letters)): (usize, (Vec<_>, Vec<_>)) = {
            let inventory = catalog.inventory();
            let arrivals = inventory.entries_from(self.linked_to).filter(|(_, entry)| entry.status == Status::Pending);
            (inventory.table_len(), arrivals.map(|(slot, entry)| (slot, entry.letter.clone())).unzip())
        };
        if letters.is_empty() {
            return Ok(());
        }
        let _pin = self.runs.read_history_of(*position, &letters).await?;
        for (slot, letter) in slots.into_iter().zip(letters) {
            let is_earlier_replay = |line: &AuditLine| {
                line.intent.action == Action::Replay && !line.target.letter().is_same_failure(&letter)
            };
            if self.runs.history_of(*position, &letter).iter().any(is_earlier_replay) {
                catalog.inventory_mut().mark_return(slot);
                catalog.list_soon();
            }
            let Some(replay) = self.runs.replay_before(*position, &letter) else { continue };
            // The list may lack the error, which comes with the payload. The return is recorded even if that read
            // fails.
            if letter.is_error_unread {
                _ = payloads.payload(slot).await;
            }
            let letter: Arc<Letter> = catalog.letter(slot).map_or(letter, |now| now.letter);
            self.runs.record_return(*position, &replay, &letter).await?;
        }
        self.linked_to = end;
        Ok(())
    }

    async fn recall_forgotten(&mut self) -> Result<(), String> {
        let wanted = recall_for(&Query::parse(&self.session.catalog.arrangement().query));
        if self.last_recall.is_none() {
            self.recall_from_log(&Recall::Latest(ALWAYS_RECALLED)).await?;
        }
        if self.last_recall.as_ref() != Some(&wanted) {
            self.recall_from_log(&wanted).await?;
        }
        self.last_recall = Some(wanted);
        Ok(())
    }

    async fn recall_from_log(&mut self, wanted: &Recall) -> Result<(), String> {
        let lines = self.runs.recall(self.session.position, wanted, &mut self.recalled_pages).await?;
        if self.recall(lines.iter()) {
            self.session.catalog.list_soon();
        }
        Ok(())
    }

    /// Says whether any was new.
    fn recall<'a>(&mut self, lines: impl Iterator<Item = &'a AuditLine>) -> bool {
        let mut inventory = self.session.catalog.inventory_mut();
        let revision = inventory.revision();
        for line in lines {
            if !inventory.has_message(&line.target.identity) && self.recalled.insert(line.target.identity.clone()) {
                inventory.recall(line.target.letter(), line.cause(), line.intent.action.resulting_status());
            }
        }
        inventory.revision() != revision
    }
}

/// Which forgotten letters the query could match.
fn recall_for(query: &Query) -> Recall {
    let ids: Vec<_> = [Field::Id, Field::Text].iter().flat_map(|field| query.wanted(field)).map(String::from).collect();
    let asks_for_others = |term: &Term| {
        term.field == Field::Facet(Facet::Status)
            && (term.is_negated || term.values.iter().any(|status| !status.eq_ignore_ascii_case("pending")))
    };
    if query.wanted(&Field::Id).is_empty() && query.terms.iter().any(asks_for_others) {
        Recall::All
    } else if ids.is_empty() {
        Recall::Latest(0)
    } else {
        Recall::Ids(ids)
    }
}
