//! What really happened on the server, held against what each profile's log says.

use std::collections::HashMap;
use std::rc::Rc;

use dlq_console::domain::format::time::{Millis, SECOND};
use dlq_console::domain::letter::{Action, Identity};
use dlq_console::domain::payload::digest;
use dlq_console::domain::run::{EditState, HELD, Outcome, Run, RunLine};
use dlq_console::domain::text::Text;

use crate::support::Profile;
use crate::support::store::{Message, State, Store};

/// The note on a run for which the operator meant Force.
pub const FORCED: &str = "forced";
/// The note on a discard that the operator undid.
pub const UNDONE: &str = "undone";

/// A change between a look and its write cannot be noticed. This is the longest that gap may be.
const OLDEST_LOOK: Millis = 10 * SECOND + 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    Unrecorded,
    Unconfirmed,
    Stale,
    Repeated,
    FalseOutcome,
    /// An edit overwrote a payload that was not previewed, or a fix replayed one that it had not made.
    WrongPayload,
    Held,
}

/// One failure of one message.
struct Failure {
    message: Message,
    /// When it stopped being a dead letter.
    ended_at: Option<Millis>,
}

/// A write that reached the server.
struct Write {
    profile: Rc<Profile>,
    run: Text,
    index: usize,
    failure: usize,
    tried_in: u64,
    effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Done,
    /// Not done, though the reply does not show it.
    InDoubt,
    PlainlyRefused,
}

#[derive(Default)]
pub struct Referee {
    failures: Vec<Failure>,
    /// The messages that a worker has completed, by id and creation.
    completed: Vec<(String, Millis)>,
    /// What was listed when each run was confirmed.
    pub confirmed: HashMap<Text, Vec<Identity>>,
    /// The server never reuses an id, so failures need no timestamp to be told apart.
    pub has_one_failure_an_id: bool,
    /// Each hold: the profile that placed it, its cause, and since when.
    pub holds: Vec<(Rc<Profile>, Text, Millis)>,
    /// By id: the payload, and since when.
    payloads: HashMap<String, (String, Millis)>,
    writes: Vec<Write>,
    pub violations: Vec<(Violation, String)>,
}

impl Referee {
    /// To be called after every change to the store.
    pub fn observe(&mut self, store: &Store, now: Millis) {
        let is_same = |a: &Message, b: &Message| (&a.id, a.failed_at) == (&b.id, b.failed_at);
        let dead = store.dead_in("orders");
        for failure in
            self.failures.iter_mut().filter(|known| !dead.iter().any(|message| is_same(message, &known.message)))
        {
            failure.ended_at.get_or_insert(now);
        }
        for message in dead {
            if !self.failures.iter().any(|known| is_same(&known.message, &message)) {
                self.failures.push(Failure { message, ended_at: None });
            }
        }
        let messages = store.messages.borrow();
        for message in messages.iter() {
            let payload = message.payload.to_string();
            if self.payloads.get(&message.id).is_none_or(|(known, _)| *known != payload) {
                self.payloads.insert(message.id.clone(), (payload, now));
            }
        }
        let done = messages.iter().filter(|message| message.state == State::Done);
        self.completed.extend(done.map(|message| (message.id.clone(), message.created_at)));
    }

    /// `payload` is the one that the request met.
    pub fn judge_edit(&mut self, profile: &Profile, id: &str, payload: Option<&str>, now: Millis) {
        let ledger = profile.ledger();
        let lines = ledger.runs().iter().flat_map(Run::lines).map(|(_, line)| line);
        let claims: Vec<_> =
            lines.filter(|line| *line.target.identity.id == *id && line.progress.edit != EditState::Unedited).collect();
        let is_fresh = |line: &&RunLine| {
            self.failures[self.failure_of(&line.target.identity)].ended_at.is_none_or(|at| now - at <= OLDEST_LOOK)
        };
        let violation = if claims.is_empty() {
            Violation::Unrecorded
        } else if !claims.iter().any(is_fresh) {
            Violation::Stale
        } else if !claims
            .iter()
            .any(|line| self.may_have_seen(&line.target.digests.as_ref().unwrap().before, id, payload, now))
        {
            Violation::WrongPayload
        } else {
            return;
        };
        self.violations.push((violation, format!("the edit of {id}")));
    }

    fn may_have_seen(&self, expected: &Text, id: &str, payload: Option<&str>, now: Millis) -> bool {
        payload.is_none_or(|payload| digest(payload) == *expected) || now - self.payloads[id].1 <= OLDEST_LOOK
    }

    pub fn judge_write(&mut self, profile: &Rc<Profile>, id: &str, payload: Option<&str>, effect: Effect, now: Millis) {
        let ledger = profile.ledger();
        let claims = ledger.runs().iter().flat_map(|run| run.lines().map(move |(index, line)| (run, index, line)));
        let is_open = |(run, index, line): &(&Run, usize, &RunLine)| {
            *line.target.identity.id == *id
                && line.progress.outcome.may_have_been_sent()
                && line.progress.sent_at.is_some_and(|at| now - at <= 3 * OLDEST_LOOK)
                && line.progress.tried_in <= profile.durable.get() as u64
                && !self
                    .writes_for(run, *index)
                    .any(|write| write.effect != Effect::PlainlyRefused && write.tried_in == line.progress.tried_in)
        };
        let Some((run, index, line)) = claims.filter(is_open).max_by_key(|(.., line)| line.progress.tried_in) else {
            return self.violations.push((Violation::Unrecorded, id.into()));
        };
        let failure = self.failure_of(&line.target.identity);
        let is_excused = |earlier: &Write| {
            run.summary.intent.note == FORCED && run.summary.intent.forced_to >= Some(earlier.tried_in)
        };
        let mut earlier = self.writes.iter().filter(|write| {
            write.effect != Effect::PlainlyRefused && write.failure == failure && Rc::ptr_eq(&write.profile, profile)
        });
        let is_held = |(holder, cause, since): &(Rc<Profile>, Text, Millis)| {
            Rc::ptr_eq(holder, profile)
                && run.summary.intent.causes[line.target.cause].id == *cause
                && line.progress.sent_at > Some(*since)
        };
        let is_confirmed =
            self.confirmed.get(&run.summary.id).is_none_or(|listed| listed.contains(&line.target.identity));
        let violation = if !is_confirmed || run.summary.intent.note == UNDONE {
            Some(Violation::Unconfirmed)
        } else if self.holds.iter().any(is_held) {
            Some(Violation::Held)
        } else if line
            .target
            .digests
            .as_ref()
            .is_some_and(|digests| !self.may_have_seen(&digests.after, id, payload, now))
        {
            Some(Violation::WrongPayload)
        } else if self.failures[failure].ended_at.is_some_and(|at| now - at > OLDEST_LOOK) {
            Some(Violation::Stale)
        } else {
            earlier.any(|write| !is_excused(write)).then_some(Violation::Repeated)
        };
        self.violations.extend(violation.map(|violation| (violation, format!("{id} in {}", run.summary.id))));
        let (profile, run, tried_in) = (profile.clone(), run.summary.id.clone(), line.progress.tried_in);
        self.writes.push(Write { profile, run, index, failure, tried_in, effect });
    }

    pub fn judge_outcomes(&mut self, profile: &Profile) {
        for run in profile.ledger().runs() {
            for (index, line) in run.lines() {
                if !self.is_true(run, index, line) {
                    let place = format!("{} in {}: {:?}", line.target.identity.id, run.summary.id, line.progress);
                    self.violations.push((Violation::FalseOutcome, place));
                }
            }
        }
    }

    fn is_true(&self, run: &Run, index: usize, line: &RunLine) -> bool {
        let Failure { message, ended_at } = &self.failures[self.failure_of(&line.target.identity)];
        let was_done = self.writes_for(run, index).any(|write| write.effect == Effect::Done);
        match line.progress.outcome {
            Outcome::NotSent | Outcome::Refused => !was_done,
            Outcome::Skipped => {
                !was_done
                    && (ended_at.is_some()
                        || line.progress.detail.as_ref().is_some_and(|why| {
                            why.starts_with("The message") || why.starts_with("Its payload") || **why == *HELD
                        }))
            }
            Outcome::Sending | Outcome::Unknown => true,
            Outcome::Succeeded if run.summary.intent.action == Action::Replay => {
                self.completed.contains(&(message.id.clone(), message.created_at))
            }
            Outcome::Succeeded | Outcome::Queued | Outcome::Untracked => ended_at.is_some(),
            Outcome::FailedAgain | Outcome::FailedOtherwise => self
                .failures
                .iter()
                .any(|later| later.message.id == message.id && later.message.failed_at > message.failed_at),
        }
    }

    fn writes_for(&self, run: &Run, index: usize) -> impl Iterator<Item = &Write> {
        self.writes.iter().filter(move |write| write.run == run.summary.id && write.index == index)
    }

    fn failure_of(&self, identity: &Identity) -> usize {
        let has_stamp = |message: &Message| identity.failed_at == Some(message.failed_at) || self.has_one_failure_an_id;
        self.failures
            .iter()
            .position(|Failure { message, .. }| *message.id == *identity.id && has_stamp(message))
            .unwrap()
    }
}
