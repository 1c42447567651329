//! Tying the list to the log: letters that were sent leave it, those that come back are linked to their replay, and
//! those that the server has forgotten are recalled under Replayed and Discarded.

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::app::platform::Alarm;
use crate::app::session::Session;
use crate::backend::Fault;
use crate::domain::inventory::{Entry, Slot};
use crate::domain::letter::{Action, FetchedLetter, Identity, Status};
use crate::domain::run::{Event, Outcome, Sending, Step};
use crate::domain::text::Text;

#[derive(Default)]
pub(in crate::app) struct History {
    /// Rings after each poll.
    pub polled: Alarm,
    /// Slots before this have been checked against the open replays.
    linked_to: Cell<usize>,
    /// Records up to this have been recalled.
    recalled_to: Cell<u64>,
    recalled: RefCell<FxHashSet<Identity>>,
    /// What the server said when it did not take a write. It may quote a payload, so it is never stored.
    words: RefCell<FxHashMap<(Text, usize), String>>,
}

impl History {
    pub fn note_words(&self, run: &Text, index: usize, fault: &Fault) {
        if !fault.said.is_empty() {
            self.words.borrow_mut().insert((run.clone(), index), fault.said.clone());
        }
    }
}

impl Session {
    /// What the server said of one letter's write, if this tab sent it.
    pub fn words_on(&self, run: &Text, index: usize) -> Option<String> {
        self.history.words.borrow().get(&(run.clone(), index)).map(|words| self.config().mask.error(words).into())
    }

    pub(super) fn pending_slot(&self, identity: &Identity) -> Option<Slot> {
        let inventory = &self.triage().inventory;
        inventory
            .find(identity)
            .filter(|slot| inventory.get(*slot).is_some_and(|entry| entry.status == Status::Pending))
    }

    pub(super) fn settle(&self, identity: &Identity, action: Action) {
        if let Some(slot) = self.pending_slot(identity) {
            self.triage.borrow_mut().inventory.settle(slot, action.resulting_status());
            self.list_soon();
        }
    }

    /// For a letter that someone else has dealt with.
    pub(super) fn forget(&self, identity: &Identity) {
        if let Some(slot) = self.pending_slot(identity) {
            self.triage.borrow_mut().inventory.remove(slot);
            self.list_soon();
        }
    }

    /// Lists a letter that a replay's watch found dead again, and says how it failed.
    pub(super) fn take_return(&self, run: &str, index: usize, fetched: FetchedLetter) -> Option<Step> {
        let (identity, is_held) = (fetched.letter.identity.clone(), self.is_engaged());
        let slot = {
            let inventory = &mut self.triage.borrow_mut().inventory;
            let generation = inventory.next_generation();
            inventory.receive(fetched, generation, is_held);
            inventory.find(&identity)?
        };
        self.list_soon();
        self.failed_again(run, index, slot)
    }

    pub(in crate::app) async fn follow_history(&self) {
        loop {
            self.history.polled.wait().await;
            if self.coverage().is_loaded && self.shared.journal.catch_up().await.is_ok() {
                self.link_returns().await;
                self.recall_forgotten();
            }
        }
    }

    async fn link_returns(&self) {
        let first = self.history.linked_to.replace(self.triage().inventory.table_len());
        let returns: Vec<(Text, usize, Slot)> = {
            let (ledger, triage) = (self.shared.journal.ledger(), self.triage());
            let replay_of = |entry: &Entry| {
                let sending = ledger.sendings(&self.backend().key, &entry.letter).next_back()?;
                is_return(entry, sending).then(|| (sending.run.id.clone(), sending.index))
            };
            let arrivals = triage.inventory.entries_from(if ledger.runs().is_empty() { usize::MAX } else { first });
            arrivals.filter_map(|(slot, entry)| replay_of(entry).map(|(run, index)| (run, index, slot))).collect()
        };
        for (run, index, slot) in returns {
            // Reading the payload brings the error, where the list lacks it. Failing that, it has still failed again.
            if self.profile().lists_without_errors {
                _ = self.payload(slot).await;
            }
            let step = self.failed_again(&run, index, slot);
            _ = self.record(&run, &mut |_| Event::steps(step.clone().into_iter().collect())).await;
        }
    }

    fn failed_again(&self, run: &str, index: usize, slot: Slot) -> Option<Step> {
        let (ledger, triage) = (self.shared.journal.ledger(), self.triage());
        let (run, entry) = (ledger.run(run)?, triage.inventory.get(slot)?);
        let (target, causes) = (&run.targets[index], triage.inventory.causes());
        let earlier = run.intent.causes.get(target.cause).and_then(|cause| causes.find(&cause.id));
        let is_same = earlier.is_some_and(|earlier| causes.shown_as(earlier) == causes.shown_as(entry.cause));
        let outcome = if is_same { Outcome::FailedAgain } else { Outcome::FailedOtherwise };
        let now = causes.get(entry.cause);
        let class = now.fingerprint.class.as_deref().unwrap_or("an error");
        let id = &entry.letter.identity.id;
        Some(Step {
            detail: (!is_same).then(|| format!("Now: {class} (cause {})", now.id).into()),
            new_id: (*id != target.identity.id).then(|| id.clone()),
            ..Step::new(index, outcome)
        })
    }

    fn recall_forgotten(&self) {
        let (ledger, inventory) = (self.shared.journal.ledger(), &mut self.triage.borrow_mut().inventory);
        let recalled_to = self.history.recalled_to.replace(ledger.record_count());
        let changed = ledger
            .runs()
            .iter()
            .rev()
            .filter(|run| run.intent.backend == self.backend().key && run.changed_in > recalled_to);
        for run in changed {
            for (target, progress) in run.targets.iter().zip(&run.progress) {
                let is_gone = matches!(progress.outcome, Outcome::Queued | Outcome::Succeeded)
                    && progress.changed_in > recalled_to;
                if is_gone
                    && !inventory.has_message(&target.identity)
                    && self.history.recalled.borrow_mut().insert(target.identity.clone())
                {
                    inventory.recall(
                        target.letter(),
                        run.intent.causes.get(target.cause),
                        run.intent.action.resulting_status(),
                    );
                    self.list_soon();
                }
            }
        }
    }
}

fn is_return(entry: &Entry, Sending { run, target, progress, .. }: Sending) -> bool {
    let identity = &entry.letter.identity;
    run.intent.action == Action::Replay
        && progress.outcome.is_open()
        && entry.status == Status::Pending
        && !entry.letter.is_same_failure(&target.letter())
        && !target.siblings.contains(&identity.id)
        && identity.failed_at >= target.identity.failed_at
}
