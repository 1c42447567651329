//! The duplicate guard: what has been sent of a message, and whether a letter may be claimed for a write.

use rustc_hash::FxHashSet;

use super::ledger::{Ledger, PageRef};
use super::model::{Run, RunSummary};
use super::outcome::Outcome;
use super::page::{Progress, RunLine, id_hash};
use super::record::{Intent, State, Target};
use super::remark::HELD;
use super::repair::EditState;
use crate::domain::letter::{Action, Identity};
use crate::domain::text::sorted;

/// Why the duplicate guard holds a letter back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    AlreadySent,
    /// Its write got no clear reply.
    Unconfirmed,
    /// It has come back `maxReplays` times.
    Looping,
    /// Another run has its edit on the way.
    BeingEdited,
    /// Force does not lift this.
    Held,
}

/// One time that a run claimed a message.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub run: &'a RunSummary,
    pub index: usize,
    pub line: &'a RunLine,
}

/// Proof that the log has a claim on a letter. Adapters write only with one, and only the ledger can make one.
///
/// ```compile_fail
/// use dlq_console::domain::letter::{Action, Identity};
/// let _ = dlq_console::domain::run::WritePermit { action: Action::Discard, identity: Identity::default() };
/// ```
#[derive(Clone, Debug)]
pub struct WritePermit {
    action: Action,
    identity: Identity,
}

/// Picks the runs that were on one backend.
pub type OnBackend<'a> = &'a dyn Fn(&Intent) -> bool;

impl WritePermit {
    pub fn action(&self) -> Action {
        self.action
    }

    /// For a purge, only the queue counts.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }
}

impl Guard {
    pub fn reason(self) -> &'static str {
        match self {
            Self::AlreadySent => "The message has already been sent.",
            Self::Unconfirmed => "The message may have been sent already.",
            Self::Looping => "The message has come back too often.",
            Self::BeingEdited => "The message is being edited by another run.",
            Self::Held => HELD,
        }
    }
}

impl Ledger {
    /// The pages that have yet to be read before [`Ledger::claims_on`] is right about these letters. Reading them may
    /// lead to more, since a replay can give a message a new id.
    pub fn unread_history(&self, on_backend: OnBackend, letters: &mut dyn Iterator<Item = Target>) -> Vec<PageRef> {
        let unread = self.pages_where(&|run, page| page.lines.is_none() && on_backend(&run.intent));
        if unread.is_empty() {
            return unread;
        }
        let (mut hashes, mut queues) = (FxHashSet::default(), FxHashSet::default());
        for letter in letters {
            let earlier = self.claims_on(on_backend, &letter).into_iter().flat_map(|claim| claim.line.ids());
            hashes
                .extend([&letter.identity.id].into_iter().chain(&letter.lineage).chain(earlier).map(|id| id_hash(id)));
            queues.insert(letter.identity.queue);
        }
        let may_have_one = |PageRef { run, page }: &PageRef| {
            let page = &self.runs[*run].pages[*page];
            page.queues.iter().any(|queue| queues.contains(queue))
                && page.id_hashes.iter().any(|hash| hashes.contains(hash))
        };
        unread.into_iter().filter(may_have_one).collect()
    }

    /// Each time that a run claimed the letter's message, under any of its ids; oldest first.
    pub fn claims_on(&self, on_backend: OnBackend, letter: &Target) -> Vec<Claim<'_>> {
        let mut found: Vec<Claim> = Vec::new();
        if self.claimed.is_empty() {
            return found;
        }
        let (mut known, mut next) = (letter, 0);
        loop {
            let ids = [&known.identity.id].into_iter().chain(&known.lineage);
            for &(run, index) in ids.filter_map(|id| self.claimed.get(&id_hash(id))).flatten() {
                let (run, index) = (&self.runs[run as usize], index as usize);
                let Some(line) = run.line(index) else { continue };
                let is_new = !found.iter().any(|earlier| std::ptr::eq(earlier.line, line));
                if is_new && is_same_message(known, line) && on_backend(&run.summary.intent) {
                    found.push(Claim { run: &run.summary, index, line });
                }
            }
            let Some(claim) = found.get(next) else { break };
            (known, next) = (&claim.line.target, next + 1);
        }
        sorted(found, |a, b| a.line.progress.tried_in.cmp(&b.line.progress.tried_in))
    }

    /// Why the letter must not be sent, if it must not. Force excuses only the claims that the operator was told of,
    /// and not those that another tab makes later.
    pub fn guard(&self, on_backend: OnBackend, action: Action, target: &Target, limits: GuardLimits) -> Option<Guard> {
        let mut replays = 0;
        for Claim { run, line, .. } in self.claims_on(on_backend, target) {
            if !line.progress.outcome.may_have_been_sent() || line.progress.tried_in <= limits.excused_to {
                continue;
            }
            let is_replay = run.intent.action == Action::Replay;
            // A discard does not block restoring the letter from a file, and that restore does not block discarding the
            // original.
            if (limits.is_from_file && !is_replay) || (run.intent.is_from_file() && action != Action::Replay) {
                continue;
            }
            let is_sibling =
                action == Action::Replay && is_replay && line.target.siblings.contains(&target.identity.id);
            if is_sibling || is_same_failure(&line.target, target) {
                let is_in_doubt = matches!(line.progress.outcome, Outcome::Sending | Outcome::Unknown);
                return Some(if is_in_doubt { Guard::Unconfirmed } else { Guard::AlreadySent });
            }
            replays += usize::from(is_replay);
        }
        (action == Action::Replay && replays >= limits.max_replays).then_some(Guard::Looping)
    }

    /// The guard's answer for a target of a run.
    pub fn guard_in(&self, on_backend: OnBackend, run: &Run, index: usize, max_replays: usize) -> Option<Guard> {
        let (intent, target) = (&run.summary.intent, &run.line(index)?.target);
        let excused_to = intent.forced_to.filter(|_| intent.forces(target)).unwrap_or(0);
        let is_editing = |other: &Claim| {
            let Progress { edit, outcome, .. } = other.line.progress;
            edit == EditState::Editing
                && outcome == Outcome::NotSent
                && other.run.state == State::Running
                && other.run.id != run.summary.id
        };
        let limits = GuardLimits { max_replays, excused_to, is_from_file: intent.is_from_file() };
        self.guard(on_backend, intent.action, target, limits)
            .or_else(|| self.claims_on(on_backend, target).iter().any(is_editing).then_some(Guard::BeingEdited))
    }

    /// `None` unless the run's claim on the letter is in the log and still open.
    pub fn permit(&self, run: &str, index: usize) -> Option<WritePermit> {
        let run = self.run(run)?;
        let is_claimed = |Progress { outcome, edit, .. }: &Progress| {
            *outcome == Outcome::Sending || (*outcome == Outcome::NotSent && *edit == EditState::Editing)
        };
        let line = run.line(index).filter(|line| is_claimed(&line.progress))?;
        Some(WritePermit { action: run.summary.intent.action, identity: line.target.identity.clone() })
    }
}

#[derive(Clone, Copy)]
pub struct GuardLimits {
    pub max_replays: usize,
    /// Claims up to this record are ignored. 0 without Force.
    pub excused_to: u64,
    pub is_from_file: bool,
}

/// Compares only the timestamps that were readable when the letter was sent, since a later release may read more.
fn is_same_failure(sent: &Target, letter: &Target) -> bool {
    let mut letter = letter.letter();
    let (then, now) = (&sent.identity, &mut letter.identity);
    (now.created_at, now.failed_at) = (then.created_at.and(now.created_at), then.failed_at.and(now.failed_at));
    now.unread_stamps.take_if(|_| then.unread_stamps.is_none());
    sent.letter().is_same_failure(&letter)
}

/// A backend may know a letter's lineage at one reading and not at the next, so any one link is enough.
fn is_same_message(letter: &Target, line: &RunLine) -> bool {
    let (ours, theirs) = (&letter.identity, &line.target.identity);
    ours.queue == theirs.queue
        && ((ours.id == theirs.id && (theirs.created_at.is_none() || ours.created_at == theirs.created_at))
            || (letter.lineage.is_some() && letter.lineage == line.target.lineage)
            || line.progress.new_id.as_ref() == Some(&ours.id))
}
