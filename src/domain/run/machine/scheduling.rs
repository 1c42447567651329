//! What the machine does next.
//!
//! A letter's turn is a look, a claim in the log, and a write, with no wait between them. The claim comes last, so a
//! closed tab leaves in doubt only the letters that were on their way.

use super::batch::Batch;
use super::io::{Effect, Input};
use super::state::{Context, LogState, Machine, Phase, Stage, Turn};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{Action, FailureShows};
use crate::domain::run::EditState;
use crate::domain::run::model::{Run, Trial};
use crate::domain::run::outcome::Outcome;
use crate::domain::run::record::{Event, State, StateChange, Step};
use crate::domain::run::stop_rule::{reason_to_stop, trial_failure};

/// A browser opens six connections to a server.
const MOST_TURNS: usize = 6;
/// An outcome waits this long for the next claim, so that the two share a transaction.
const LONGEST_UNRECORDED: Millis = 50;
/// Outcomes and pauses reach the ledger from elsewhere.
const LONGEST_SLEEP: Millis = 100;

const CANNOT_JUDGE: &str = "The first letters are sent, but this backend cannot show whether they failed again. Check the target, then resume.";

impl Machine {
    pub fn step(&mut self, input: Input, context: &Context) -> Vec<Effect> {
        self.wake_at = context.now + LONGEST_SLEEP;
        let mut effects = self.react(input, context);
        self.change_phase(context);
        if self.is_sending() {
            self.drop_unusable_looks(context.now);
            effects.extend(self.begin_turns(context).into_iter().map(Effect::Check));
        }
        if matches!(self.phase, Phase::Halting(_)) {
            self.put_back_all(|stage| !stage.is_claimed());
        }
        effects.extend(self.next_batch(context).map(Effect::Record));
        if matches!(self.phase, Phase::Halting(None)) && self.is_idle() {
            self.phase = Phase::Done;
        }
        effects
    }

    fn is_sending(&self) -> bool {
        matches!(self.phase, Phase::Trial { .. } | Phase::Sending)
    }

    fn is_recorded(&self) -> bool {
        self.unrecorded.is_empty() && !matches!(self.log, LogState::Recording(_))
    }

    fn is_idle(&self) -> bool {
        self.turns.is_empty() && self.is_recorded()
    }

    /// Says whether the moment has come, and otherwise asks to be woken for it.
    fn is_time(&mut self, moment: Millis, now: Millis) -> bool {
        if moment > now {
            self.wake_at = self.wake_at.min(moment);
        }
        moment <= now
    }

    fn change_phase(&mut self, context: &Context) {
        let (run, pace) = (context.run, context.run.summary.intent.pace);
        // A few failures among a few letters are no trend, unless a few already do harm.
        let least_sample = if self.profile.is_fragile { 5 } else { 20 };
        match &self.phase {
            _ if !run.summary.is_owned_by(self.execution) => self.halt(None),
            _ if self.unsent.is_empty() && self.turns.is_empty() => {
                self.halt(Some(StateChange::because(State::Finished, "")))
            }
            Phase::Trial { tried } if tried.len() >= pace.first && self.is_idle() => {
                let until = context.now + Millis::from(pace.wait_seconds) * SECOND;
                self.phase = Phase::Judging { tried: tried.clone(), until };
            }
            Phase::Sending if !self.unsent.is_empty() => {
                if let Some(reason) = reason_to_stop(run, least_sample) {
                    self.halt(Some(StateChange::because(State::Stopped, reason)));
                }
            }
            _ => {}
        }
        if let Phase::Judging { tried, until } = &self.phase {
            // With no worker there are no outcomes, and a run that is to keep trying waits for one.
            let is_patient =
                self.profile.failure_shows == FailureShows::OnRequest && run.summary.gives_up_at() > Some(context.date);
            match self.judge_trial(run, tried, *until <= context.now && !is_patient) {
                Some(Ok(())) => self.phase = Phase::Passing,
                Some(Err(halt)) => self.halt(Some(halt)),
                None => {}
            }
            self.pacer.restart(context.now);
            self.progress_at = context.now;
        }
    }

    /// `None` while there is more to wait for.
    fn judge_trial(&self, run: &Run, tried: &[usize], is_time_up: bool) -> Option<Result<(), StateChange>> {
        let is_awaited = |index: &&usize| run.line(**index).is_some_and(|line| line.progress.outcome.is_awaited());
        let (awaited, shows) = (tried.iter().filter(is_awaited).count(), self.profile.failure_shows);
        let has_failed = |index: &usize| run.line(*index).is_some_and(|line| line.progress.outcome.is_failure());
        let has_succeeded =
            |index: &usize| run.line(*index).is_some_and(|line| line.progress.outcome == Outcome::Succeeded);
        let is_decided = match shows {
            FailureShows::OnRequest => awaited == 0,
            FailureShows::InList => awaited == 0 && tried.iter().all(|index| has_failed(index) || has_succeeded(index)),
            FailureShows::Never => true,
        };
        if !is_decided && !is_time_up {
            return None;
        }
        let (state, reason) = match trial_failure(run) {
            Some(reason) => (State::Stopped, reason),
            None if run.summary.trial == Trial::Waived => return Some(Ok(())),
            None if shows == FailureShows::Never => (State::Asking, CANNOT_JUDGE.into()),
            None if awaited == 0 => return Some(Ok(())),
            None => {
                let (all, seconds) = (tried.len(), run.summary.intent.pace.wait_seconds);
                let doubt = format!("{awaited} of the first {all} still had no outcome after {seconds} s.");
                (State::Asking, format!("{doubt} Resume to send the rest anyway."))
            }
        };
        Some(Err(StateChange::because(state, reason)))
    }

    /// A look is of no use if its write must wait.
    fn drop_unusable_looks(&mut self, now: Millis) {
        let is_stale = |turn: &Turn| matches!(turn.stage, Stage::Ready { deadline, .. } if deadline < now);
        let must_wait = self.colleagues.is_surveying()
            || now < self.troubles.resting_until
            || matches!(self.log, LogState::Failing { .. });
        // A look that went stale behind a slow write does not count as a miss.
        if must_wait || (self.turns.iter().any(is_stale) && self.count_turns(Stage::is_claimed) > 0) {
            self.put_back_all(Stage::is_ready);
        } else if self.turns.iter().any(is_stale) {
            self.on_stale_look(now);
        }
    }

    /// Returns the letters to look at.
    fn begin_turns(&mut self, context: &Context) -> Vec<usize> {
        let (mut begun, now) = (Vec::new(), context.now);
        if !self.is_sending()
            || matches!(self.log, LogState::Failing { .. })
            || !self.is_time(self.troubles.resting_until, now)
        {
            return begun;
        }
        while let Some(position) = self.next_turn(context) {
            let Some(target) = self.unsent.remove(position) else { break };
            if let Some(guard) = (context.guard)(target) {
                self.note_step(Step::because(target, Outcome::Skipped, guard.reason()), now);
                continue;
            }
            // An edit and its replay are two turns, but one letter.
            let is_edited = context.run.line(target).is_some_and(|line| line.progress.edit == EditState::Edited);
            if !self.colleagues.is_surveying() && !is_edited {
                self.pacer.note_started(now);
            }
            self.set_turn(target, Stage::Checking { sent_at: now });
            begun.push(target);
        }
        begun
    }

    /// The place in `unsent` of a letter whose turn can begin now.
    fn next_turn(&mut self, context: &Context) -> Option<usize> {
        /// Keeps a record small when the guard skips a whole run.
        const MOST_UNRECORDED: usize = 1000;
        // Until a withdrawn claim is in the log, the guard would take the letter for sent.
        let is_releasing = |steps: &[Step]| steps.iter().any(|step| step.outcome == Outcome::NotSent);
        let is_release_pending = is_releasing(&self.unrecorded)
            || matches!(&self.log, LogState::Recording(batch) if is_releasing(&batch.steps));
        let most_turns = if self.troubles.is_clear() { MOST_TURNS } else { 1 };
        if is_release_pending || self.unrecorded.len() >= MOST_UNRECORDED || self.turns.len() >= most_turns {
            return None;
        }
        if self.colleagues.is_surveying() {
            let position = self.colleagues.next_to_read(&self.unsent);
            if position.is_some() || !self.turns.is_empty() {
                return position;
            }
            if let Some(until) = self.colleagues.wait_until(context.now) {
                self.is_time(until, context.now);
                return None;
            }
            self.pacer.restart(context.now);
        }
        let next_write = self.pacer.next_write(self.count_turns(|stage| !matches!(stage, Stage::Writing)));
        let due = self.pacer.next_start().max(next_write.saturating_sub(self.freshness.lead()));
        (self.has_room_for(*self.unsent.front()?, context.run) && self.is_time(due, context.now)).then_some(0)
    }

    fn has_room_for(&self, target: usize, run: &Run) -> bool {
        // A parent follows its children, and the guard must see how one letter of a message fared before the next.
        let goes_alone =
            |index| run.line(index).is_some_and(|line| line.target.is_parent || !line.target.siblings.is_empty());
        let is_trial_full = matches!(&self.phase, Phase::Trial { tried } if tried.len() + self.turns.len() >= run.summary.intent.pace.first);
        if is_trial_full || self.turns.iter().any(|turn| goes_alone(turn.target)) {
            false
        } else if goes_alone(target) {
            self.is_idle()
        } else if !self.is_proven {
            self.turns.is_empty()
        } else if is_in_order(run) {
            // The next look travels beside the last write.
            self.count_turns(|stage| !stage.is_claimed()) == 0 && self.count_turns(Stage::is_claimed) <= 1
        } else {
            self.count_turns(Stage::is_ready) == 0
        }
    }

    fn next_batch(&mut self, context: &Context) -> Option<Batch> {
        let now = context.now;
        let log_is_free_at = match self.log {
            LogState::Idle => now,
            LogState::Recording(_) => return None,
            LogState::Failing { retry_at } => retry_at,
        };
        if !self.is_time(log_is_free_at, now) {
            return None;
        }
        let claims = if self.is_sending() { self.claim_ready_letters(context) } else { Vec::new() };
        let conclusion = match &self.phase {
            Phase::Passing => Some(Event::TrialPassed),
            Phase::Halting(Some(change)) if self.turns.is_empty() => Some(Event::State(self.conclude(change, context))),
            _ => None,
        };
        let is_claim_near = self.count_turns(Stage::is_checking) > 0 && !self.colleagues.is_surveying();
        if claims.is_empty()
            && conclusion.is_none()
            && (self.unrecorded.is_empty()
                || (is_claim_near && !self.is_time(self.unrecorded_since + LONGEST_UNRECORDED, now)))
        {
            return None;
        }
        let batch = Batch {
            steps: std::mem::take(&mut self.unrecorded),
            claims,
            conclusion,
            last_claim_in: self.last_claim_in,
        };
        self.log = LogState::Recording(batch.clone());
        Some(batch)
    }

    fn conclude(&self, halt: &StateChange, context: &Context) -> StateChange {
        let run = &context.run.summary;
        let may_pass = !self.is_hopeless && run.repeats == run.repeats_seen && !self.unsent.is_empty();
        match halt.state {
            State::Paused if self.unsent.is_empty() => StateChange::because(State::Finished, ""),
            State::Stopped if may_pass => run.wait_or_stop(&halt.reason, context.date),
            _ => halt.clone(),
        }
    }

    /// In order, since an earlier look may yet show that someone else is at work.
    fn claim_ready_letters(&mut self, context: &Context) -> Vec<Step> {
        let is_serial = is_in_order(context.run) || self.profile.takes_one_write_at_a_time;
        let most_in_flight = if is_serial || !self.is_proven { 1 } else { MOST_TURNS };
        let mut claims = Vec::new();
        while let Some(position) = self.turns.iter().position(|turn| !turn.stage.is_claimed())
            && self.turns[position].stage.is_ready()
            && self.count_turns(Stage::is_claimed) < most_in_flight
            && self.is_time(self.pacer.next_write(claims.len()), context.now)
            && let Turn { target, stage: Stage::Ready { deadline, claim } } = self.turns.remove(position)
        {
            claims.push(claim);
            self.set_turn(target, Stage::Claiming { deadline });
        }
        claims
    }
}

fn is_in_order(run: &Run) -> bool {
    run.summary.intent.action == Action::Replay && run.summary.intent.pace.is_in_order
}
