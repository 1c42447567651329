//! Asking after sent letters, less and less often, so that the cost follows the run and not the queue.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::app::platform::together;
use crate::app::session::Session;
use crate::backend::{LetterState, Sent};
use crate::domain::format::time::{MINUTE, Millis, SECOND};
use crate::domain::letter::{Action, FailureShows};
use crate::domain::run::{Event, Outcome, Step};
use crate::domain::text::Text;

/// Before each look at a letter. The fifth comes just before a trial's wait ends.
const DELAYS: [Millis; 7] = [300, 700, 1500, 3000, 4000, 20 * SECOND, 90 * SECOND];
const LOOKS_AT_ONCE: usize = 6;
const TICK: Millis = 100;

/// A run, and a target's place in it.
type Watched = (Text, usize);

#[derive(Default)]
pub(in crate::app) struct Watchlist {
    /// By how many looks they have had. The delay is the same within each, so each is in the order that it is due.
    rounds: RefCell<[VecDeque<(Millis, Watched)>; DELAYS.len()]>,
    watched: RefCell<FxHashSet<Watched>>,
    is_running: Cell<bool>,
    last_added: Cell<Option<Millis>>,
}

impl Watchlist {
    /// Whether the letter is known to be waiting, or has yet to be asked after.
    pub fn has(&self, run: &Text, index: usize) -> bool {
        self.watched.borrow().contains(&(run.clone(), index))
    }

    /// Whether polling must go on even though nobody is looking.
    pub fn needs_the_list(&self, session: &Session) -> bool {
        session.profile().failure_shows == FailureShows::InList
            && self.last_added.get().is_some_and(|at| session.elapsed() - at < MINUTE)
    }

    fn schedule(&self, round: usize, watched: Watched, now: Millis) {
        match DELAYS.get(round) {
            Some(delay) => self.rounds.borrow_mut()[round].push_back((now + delay, watched)),
            None => drop(self.watched.borrow_mut().remove(&watched)),
        }
    }

    /// First looks go first, since a run's automatic stop depends on them.
    fn take_due(&self, now: Millis) -> Vec<(usize, Watched)> {
        let mut due = Vec::new();
        for (round, waiting) in self.rounds.borrow_mut().iter_mut().enumerate() {
            while let Some((_, watched)) = waiting.pop_front_if(|(at, _)| *at <= now && due.len() < LOOKS_AT_ONCE) {
                due.push((round, watched));
            }
        }
        due
    }
}

impl Session {
    /// Asks again after every letter of a run whose outcome is open.
    pub fn follow_run(&self, id: &Text) {
        let ledger = self.shared.journal.ledger();
        let Some(run) = ledger.run(id) else { return };
        let is_live = self.shared.journal.is_live(run);
        let is_open = |index: &usize| matches!(run.outcome_of(*index, is_live), Outcome::Queued | Outcome::Unknown);
        (0..run.targets.len()).filter(is_open).for_each(|index| self.watch(id, index));
    }

    pub(super) fn watch(&self, run: &Text, index: usize) {
        let (watchlist, now) = (&self.watchlist, self.elapsed());
        watchlist.last_added.set(Some(now));
        if watchlist.watched.borrow_mut().insert((run.clone(), index)) {
            watchlist.schedule(0, (run.clone(), index), now);
        }
        if !watchlist.is_running.replace(true) {
            self.spawn(|session| async move { session.keep_watching().await });
        }
    }

    async fn keep_watching(&self) {
        let watchlist = &self.watchlist;
        while !watchlist.watched.borrow().is_empty() {
            let due = watchlist.take_due(self.elapsed());
            let findings = together(due.iter().map(|(_, watched)| self.ask_after(watched))).await;
            for run in due.iter().map(|(_, (run, _))| run).collect::<FxHashSet<_>>() {
                let in_run = due.iter().zip(&findings).filter(|((_, watched), _)| watched.0 == *run);
                let steps: Vec<Step> = in_run.filter_map(|(_, (step, _))| step.clone()).collect();
                // An outcome that cannot be recorded stays open, and is asked after when the receipt is next opened.
                _ = self.record(run, &mut |_| Event::steps(steps.clone())).await;
            }
            let spacing =
                self.profile().greatest_rate.map_or(0, |rate| due.len() as Millis * SECOND / (2 * Millis::from(rate)));
            let pause = if due.is_empty() { TICK } else { spacing };
            for ((round, watched), (_, is_unsettled)) in due.into_iter().zip(findings) {
                watchlist.schedule(if is_unsettled { round + 1 } else { DELAYS.len() }, watched, self.elapsed());
            }
            self.sleep(pause).await;
        }
        watchlist.is_running.set(false);
    }

    /// What has been learnt, and whether asking again may tell more.
    async fn ask_after(&self, (run, index): &Watched) -> (Option<Step>, bool) {
        let Some((action, outcome, sent)) = self.open_sending(run, *index) else { return (None, false) };
        let Ok(found) = self.backend().adapter.poll_outcome(&sent).await else { return (None, true) };
        let identity = &sent.target.identity;
        let (learnt, is_unsettled) = match found {
            LetterState::Unsupported => return (None, false),
            // An unchanged letter proves nothing: the write may still be on its way.
            LetterState::Dead(now) if now.letter.is_same_failure(&sent.target.letter()) => return (None, true),
            LetterState::Gone if action != Action::Replay => (Outcome::Succeeded, false),
            _ if action != Action::Replay => return (None, false),
            LetterState::Dead(now) if sent.new_id.is_some() || now.letter.message() == sent.target.message() => {
                return (self.take_return(run, *index, *now), false);
            }
            LetterState::Dead(_) | LetterState::Gone => (Outcome::Queued, false),
            LetterState::Waiting => (Outcome::Queued, true),
            LetterState::Succeeded => (Outcome::Succeeded, false),
        };
        if outcome != Outcome::Queued {
            self.settle(identity, action);
        }
        ((learnt != outcome).then(|| Step::new(*index, learnt)), is_unsettled)
    }

    fn open_sending(&self, run: &str, index: usize) -> Option<(Action, Outcome, Sent)> {
        let ledger = self.shared.journal.ledger();
        let run = ledger.run(run)?;
        let progress = run.progress.get(index).filter(|progress| progress.outcome.is_open())?;
        let sent = Sent { target: run.targets[index].clone(), new_id: progress.new_id.clone(), at: progress.sent_at? };
        Some((run.intent.action, progress.outcome, sent))
    }
}
