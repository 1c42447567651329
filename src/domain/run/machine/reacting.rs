//! How each input changes the machine's state.

use super::colleagues::COLLEAGUE_AT_WORK;
use super::io::{Checked, Effect, Input, Trouble, TroubleKind, Written};
use super::state::{Context, LogState, Machine, Phase, Stage};
use super::troubles::Troubles;
use crate::domain::format::time::{MINUTE, Millis, SECOND};
use crate::domain::run::EditState;
use crate::domain::run::guard::Guard;
use crate::domain::run::outcome::Outcome;
use crate::domain::run::record::{Event, State, StateChange, Step};
use crate::domain::text::Text;

/// How long after the last outcome a parent goes on waiting for its children.
const LONGEST_WAIT_FOR_CHILDREN: Millis = MINUTE;
const BETWEEN_TRIES_OF_THE_LOG: Millis = SECOND;

const TOO_SLOW: &str = "Each look at a letter is out of date before its write can leave: the server, the audit log or the \
    login is too slow. Nothing more is being sent.";
const EDIT_IGNORED: &str = "The server took the edit, but still shows the old payload.";
const HAS_MOVED: &str =
    "It had changed since the look: someone else's write came first, or the browser repeated this one.";

impl Machine {
    pub(super) fn react(&mut self, input: Input, context: &Context) -> Vec<Effect> {
        match input {
            Input::Tick => {}
            Input::Checked(target, checked) => return self.on_checked(target, checked, context).into_iter().collect(),
            Input::Probed(target, is_server_well) => self.on_probed(target, is_server_well, context.now),
            Input::Recorded(claimed) => return self.on_recorded(&claimed, context),
            Input::RecordFailed => self.on_record_failed(context.now),
            Input::Edited(target, written) => self.on_edited(target, written, context.now),
            Input::Written(target, written) => self.on_written(target, written, context.now),
        }
        Vec::new()
    }

    fn on_checked(&mut self, target: usize, checked: Checked, context: &Context) -> Option<Effect> {
        let now = context.now;
        let Stage::Checking { sent_at } = self.end_turn(target)? else { return None };
        let skip = |reason: &str| Step::because(target, Outcome::Skipped, reason);
        match checked {
            Checked::Ready(side_effects) => {
                // Only an edited payload passes the look of a fix, even if the edit's reply was lost.
                let edit = context
                    .run
                    .line(target)
                    .filter(|line| line.progress.edit == EditState::Editing)
                    .map(|_| EditState::Edited);
                self.make_ready(Step { side_effects, edit, ..Step::new(target, Outcome::Sending) }, sent_at, now);
            }
            Checked::NeedsEdit
                if context.run.line(target).is_some_and(|line| line.progress.edit == EditState::Edited) =>
            {
                self.note_step(Step::because(target, Outcome::Refused, EDIT_IGNORED), now)
            }
            Checked::NeedsEdit => self.make_ready(Step::of_edit(target, EditState::Editing), sent_at, now),
            Checked::Taken(reason) => {
                // A tab that shares this log is no danger, since the guard stands between the two.
                let is_ours = matches!((context.guard)(target), Some(Guard::AlreadySent | Guard::Unconfirmed));
                if !is_ours && self.colleagues.note_taken(target, now) {
                    self.halt(Some(StateChange::because(State::Paused, COLLEAGUE_AT_WORK)));
                }
                self.note_step(skip(reason), now);
                self.troubles.clear();
            }
            Checked::NotYet(_) if self.colleagues.is_surveying() => {
                self.colleagues.note_untouched(target, sent_at, now);
                self.put_back(target);
            }
            Checked::NotYet(_) if now - self.progress_at < LONGEST_WAIT_FOR_CHILDREN => {
                self.troubles.resting_until = now + SECOND;
                self.put_back(target);
            }
            // The wait is over for the other parents too, so this does not count as progress.
            Checked::NotYet(reason) => self.unrecorded.push(skip(&reason)),
            Checked::Unsafe(reason) => self.note_step(skip(&reason), now),
            Checked::Forbidden(reason) => self.note_step(Step::because(target, Outcome::Refused, reason), now),
            Checked::Failed(trouble) => return self.on_check_failed(target, trouble, context),
        }
        None
    }

    fn make_ready(&mut self, claim: Step, sent_at: Millis, now: Millis) {
        self.colleagues.note_untouched(claim.target, sent_at, now);
        let deadline = self.freshness.deadline(sent_at, now);
        self.set_turn(claim.target, Stage::Ready { deadline, claim });
    }

    fn on_check_failed(&mut self, target: usize, trouble: Trouble, context: &Context) -> Option<Effect> {
        let halt = self.note_trouble(&trouble, context.now);
        let other = self.unsent.front().copied().or(target.checked_sub(1));
        match (halt, other.filter(|_| matches!(trouble.kind, TroubleKind::Passing | TroubleKind::Denied))) {
            (Some(halt), Some(other)) => {
                self.set_turn(target, Stage::Probing { halt, reason: trouble.reason });
                return Some(Effect::Probe { failing: target, other });
            }
            (Some(halt), None) => self.halt(Some(halt)),
            (None, _) => {}
        }
        self.put_back(target);
        None
    }

    /// One letter that cannot be read must not hold up the rest for ever.
    fn on_probed(&mut self, target: usize, is_server_well: bool, now: Millis) {
        let Some(Stage::Probing { halt, reason }) = self.end_turn(target) else { return };
        if is_server_well {
            self.troubles = Troubles::default();
            self.note_step(Step::because(target, Outcome::Refused, &reason), now);
        } else {
            self.put_back(target);
            self.halt(Some(halt));
        }
    }

    fn on_recorded(&mut self, claimed: &[usize], context: &Context) -> Vec<Effect> {
        let LogState::Recording(batch) = std::mem::replace(&mut self.log, LogState::Idle) else { return Vec::new() };
        let mut writes = Vec::new();
        let claimed_in =
            claimed.iter().filter_map(|target| context.run.line(*target)).map(|line| line.progress.tried_in);
        self.last_claim_in = claimed_in.fold(self.last_claim_in, u64::max);
        for claim in batch.claims {
            let target = claim.target;
            let Some(Stage::Claiming { deadline }) = self.end_turn(target) else { continue };
            if !claimed.contains(&target) {
                // Unless the guard has skipped it, the run has been halted or taken over.
                if context.run.line(target).is_some_and(|line| line.progress.outcome == Outcome::NotSent) {
                    self.put_back(target);
                }
            } else if self.colleagues.is_surveying() || matches!(self.phase, Phase::Halting(Some(_))) {
                self.withdraw(&claim, context.now);
            } else if claim.outcome == Outcome::NotSent {
                self.set_turn(target, Stage::Writing);
                writes.push(Effect::Edit { target, deadline });
            } else {
                self.set_turn(target, Stage::Writing);
                self.pacer.note_sent(context.now);
                writes.push(Effect::Write { target, deadline });
            }
        }
        match (batch.conclusion, &self.phase) {
            (Some(Event::TrialPassed), Phase::Passing) => self.phase = Phase::Sending,
            (Some(Event::State(_)), _) => self.phase = Phase::Done,
            _ => {}
        }
        writes
    }

    /// The outcomes are kept until the log works again. The claims are withdrawn, in case they were stored after all.
    fn on_record_failed(&mut self, now: Millis) {
        let failing = LogState::Failing { retry_at: now + BETWEEN_TRIES_OF_THE_LOG };
        let LogState::Recording(batch) = std::mem::replace(&mut self.log, failing) else { return };
        self.unrecorded.splice(..0, batch.steps);
        for claim in batch.claims {
            self.end_turn(claim.target);
            self.withdraw(&claim, now);
        }
    }

    /// An edit leaves the letter dead. Its next turn's look shows which payload it has, so a lost reply does no harm.
    fn on_edited(&mut self, target: usize, written: Written, now: Millis) {
        let (state, trouble) = match written {
            Written::Accepted { .. } => (EditState::Edited, None),
            Written::Unknown(trouble) => (EditState::Editing, Some(trouble)),
            not_done => {
                self.note_step(Step::of_edit(target, EditState::Unedited), now);
                return self.on_written(target, not_done, now);
            }
        };
        self.end_turn(target);
        self.freshness.note_hit();
        self.note_step(Step::of_edit(target, state), now);
        self.put_back(target);
        if let Some(halt) = trouble.and_then(|trouble| self.note_trouble(&trouble, now)) {
            self.halt(Some(halt));
        }
    }

    fn on_written(&mut self, target: usize, written: Written, now: Millis) {
        self.end_turn(target);
        if written != Written::TooLate {
            self.freshness.note_hit();
        }
        let trouble = match written {
            Written::Accepted { outcome, new_id } => {
                self.is_proven = true;
                self.troubles.clear();
                return self.note_step(Step { new_id, ..Step::new(target, outcome) }, now);
            }
            Written::Refused { mut reason, has_moved } => {
                if has_moved {
                    reason = format!("{reason} {HAS_MOVED}");
                    self.halt(Some(StateChange::because(State::Paused, COLLEAGUE_AT_WORK)));
                }
                self.troubles.clear();
                return self.note_step(Step::because(target, Outcome::Refused, &reason), now);
            }
            Written::TooLate => {
                self.release(target, None, now);
                return self.on_stale_look(now);
            }
            Written::NotDone(trouble) => {
                self.release(target, Some(&trouble.reason), now);
                trouble
            }
            Written::Unknown(trouble) => {
                self.note_step(Step::because(target, Outcome::Unknown, &trouble.reason), now);
                trouble
            }
        };
        if let Some(halt) = self.note_trouble(&trouble, now) {
            self.halt(Some(halt));
        }
    }

    /// The looks in hand are as old as the one that went stale, so all are taken again, one at a time at first.
    pub(super) fn on_stale_look(&mut self, now: Millis) {
        self.put_back_all(Stage::is_ready);

        self.is_proven = false;
        if !self.freshness.note_miss(now) {
            self.halt(Some(StateChange::because(State::Stopped, TOO_SLOW)));
        }
    }

    fn note_trouble(&mut self, trouble: &Trouble, now: Millis) -> Option<StateChange> {
        self.is_proven = false;
        self.is_hopeless |= trouble.kind == TroubleKind::Fatal;
        self.troubles.back_off_or_halt(trouble, now)
    }

    fn withdraw(&mut self, claim: &Step, now: Millis) {
        if claim.edit == Some(EditState::Editing) {
            self.note_step(Step::of_edit(claim.target, EditState::Unedited), now);
        }
        self.release(claim.target, None, now);
    }

    /// Withdraws a claim whose write did not take place.
    fn release(&mut self, target: usize, reason: Option<&str>, now: Millis) {
        self.note_step(Step { detail: reason.map(Text::from), ..Step::new(target, Outcome::NotSent) }, now);
        self.put_back(target);
    }
}
