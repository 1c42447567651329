//! The present state of every run, folded from the log's records.

use rustc_hash::FxHashMap;

use super::outcome::{Outcome, Step, Tally};
use super::record::{Event, Intent, Record, State, Target};
use crate::domain::format::time::Millis;
use crate::domain::letter::{Action, Letter, Message, SideEffectNote};
use crate::domain::text::Text;

#[derive(Default)]
pub struct Ledger {
    /// Oldest first.
    runs: Vec<Run>,
    by_id: FxHashMap<Text, usize>,
    /// By backend and message: each run and target that has set out to send it.
    claims: FxHashMap<(Text, Message), Vec<(usize, usize)>>,
    /// A message's other names: the ids that it was sent under, and those that its replays got.
    aliases: FxHashMap<(Text, Message), Message>,
    record_count: u64,
}

pub struct Run {
    pub id: Text,
    pub intent: Intent,
    pub started_at: Millis,
    /// When it last sent or changed state.
    pub active_at: Millis,
    /// When the last start or resumption was, and at which target.
    pub stint_began: (Millis, usize),
    pub state: State,
    pub reason: String,
    pub targets: Vec<Target>,
    /// By target.
    pub progress: Vec<Progress>,
    pub tally: Tally,
    /// Every target before this one has had its turn.
    pub first_unsent: usize,
    /// The last target that counts as a failure.
    pub last_failure: Option<usize>,
    /// Record numbers: of the last start or resumption, of the last change, and of the last delivered.
    pub stint: u64,
    pub changed_in: u64,
    pub delivered_to: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub outcome: Outcome,
    pub detail: Option<Text>,
    pub new_id: Option<Text>,
    pub sent_at: Option<Millis>,
    pub side_effects: Box<[SideEffectNote]>,
    claimed_in: u64,
    pub changed_in: u64,
}

/// One time that a message was sent, or may have been.
#[derive(Clone, Copy)]
pub struct Sending<'a> {
    pub run: &'a Run,
    pub index: usize,
    pub target: &'a Target,
    pub progress: &'a Progress,
}

/// Why the duplicate guard holds a letter back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    AlreadySent,
    /// It has come back `maxReplays` times.
    Looping,
}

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

    /// Each time that the letter's message was sent, oldest first.
    pub fn sendings<'a>(
        &'a self,
        backend: &Text,
        letter: &Letter,
    ) -> impl DoubleEndedIterator<Item = Sending<'a>> + use<'a> {
        self.claims_on(backend, letter).filter(|sending| sending.progress.outcome.may_have_been_sent())
    }

    pub fn was_refused(&self, backend: &Text, letter: &Letter) -> bool {
        self.claims_on(backend, letter).next_back().is_some_and(|last| last.progress.outcome == Outcome::Refused)
    }

    fn claims_on<'a>(
        &'a self,
        backend: &Text,
        letter: &Letter,
    ) -> impl DoubleEndedIterator<Item = Sending<'a>> + use<'a> {
        self.claims.get(&self.key_of(backend, letter)).into_iter().flatten().map(|&(run, index)| {
            let run = &self.runs[run];
            Sending { run, index, target: &run.targets[index], progress: &run.progress[index] }
        })
    }

    /// A backend may know a letter's lineage at one reading and not at the next, so what was recorded comes first.
    fn key_of(&self, backend: &Text, letter: &Letter) -> (Text, Message) {
        let by_id = (backend.clone(), Message::of(&letter.identity, None));
        let by_new_id = (backend.clone(), Message::of(&letter.identity, Some(&letter.identity.id)));
        match self.aliases.get(&by_id).or_else(|| self.aliases.get(&by_new_id)) {
            Some(message) => (by_id.0, message.clone()),
            None if self.claims.contains_key(&by_id) => by_id,
            None => (by_id.0, letter.message()),
        }
    }

    /// The duplicate guard. Force excuses what was recorded up to `excused_to`, which is all that the operator was
    /// told of; it does not excuse what another tab sends later.
    pub fn guard(
        &self,
        backend: &Text,
        action: Action,
        target: &Target,
        max_replays: usize,
        excused_to: u64,
    ) -> Option<Guard> {
        let mut replays = 0;
        for sending in
            self.sendings(backend, &target.letter()).filter(|sending| sending.progress.claimed_in > excused_to)
        {
            let is_replay = sending.run.intent.action == Action::Replay;
            let is_sibling =
                action == Action::Replay && is_replay && sending.target.siblings.contains(&target.identity.id);
            if is_sibling || sending.target.letter().is_same_failure(&target.letter()) {
                return Some(Guard::AlreadySent);
            }
            replays += usize::from(is_replay);
        }
        (action == Action::Replay && replays >= max_replays).then_some(Guard::Looping)
    }

    /// The run's next letters: up to `most` that may be sent, and those before them that the guard skips.
    pub fn next_steps(&self, run: &Run, most: usize, max_replays: usize) -> Vec<Step> {
        const MOST_CONSIDERED: usize = 1000;
        let intent = &run.intent;
        let unsent =
            (run.first_unsent..run.targets.len()).filter(|index| run.progress[*index].outcome == Outcome::NotSent);
        if intent.action == Action::Purge {
            return unsent.map(|index| Step::new(index, Outcome::Sending)).collect();
        }
        let (mut steps, mut messages) = (Vec::new(), Vec::new());
        for index in unsent.take(MOST_CONSIDERED) {
            let target = &run.targets[index];
            // A second letter of one message waits until the guard can see how the first fared.
            if messages.len() == most
                || messages.contains(&target.message())
                || (target.is_parent && !messages.is_empty())
            {
                break;
            }
            steps.push(
                match self.guard(&intent.backend, intent.action, target, max_replays, intent.forced_to.unwrap_or(0)) {
                    Some(Guard::AlreadySent) => {
                        Step::because(index, Outcome::Skipped, "The message has already been sent.")
                    }
                    Some(Guard::Looping) => {
                        Step::because(index, Outcome::Skipped, "The message has come back too often.")
                    }
                    None => {
                        messages.push(target.message());
                        Step::new(index, Outcome::Sending)
                    }
                },
            );
        }
        steps
    }

    pub fn apply(&mut self, record: Record) {
        self.record_count += 1;
        let (number, Record { at, run: id, event, .. }) = (self.record_count, record);
        if let Event::Planned(intent) = event {
            self.by_id.insert(id.clone(), self.runs.len());
            return self.runs.push(Run::new(id, *intent, at, number));
        }
        let Some(&position) = self.by_id.get(&id) else { return };
        let run = &mut self.runs[position];
        match event {
            Event::Planned(_) => {}
            Event::AuditSent(to) => return run.delivered_to = run.delivered_to.max(to),
            Event::Targets(targets) => {
                run.tally.add(Outcome::NotSent, targets.len());
                run.targets.extend(targets);
                run.progress.resize(run.targets.len(), Progress::default());
            }
            Event::State(state, reason) => run.enter(state, reason, at, number),
            Event::Steps(steps) => steps.into_iter().for_each(|step| self.take(position, step, at)),
        }
        self.runs[position].changed_in = number;
    }

    fn take(&mut self, position: usize, step: Step, at: Millis) {
        let (index, new_id, run) = (step.target, step.new_id.clone(), &mut self.runs[position]);
        let is_claim = run.take(step, at, self.record_count) == Some(Outcome::Sending);
        let run = &self.runs[position];
        let Some(target) = run.targets.get(index).filter(|_| is_claim || new_id.is_some()) else { return };
        let (backend, message) = self.key_of(&run.intent.backend, &target.letter());
        if let Some(new_id) = new_id {
            self.aliases.insert((backend, Message::of(&target.identity, Some(&new_id))), message);
        } else {
            if target.lineage.is_some() {
                self.aliases.insert((backend.clone(), Message::of(&target.identity, None)), message.clone());
            }
            let claims = self.claims.entry((backend, message)).or_default();
            claims.retain(|claim| *claim != (position, index));
            claims.push((position, index));
        }
    }
}

impl Run {
    fn new(id: Text, intent: Intent, at: Millis, number: u64) -> Self {
        Self {
            id,
            intent,
            started_at: at,
            active_at: at,
            stint_began: (at, 0),
            state: State::Running,
            reason: String::new(),
            targets: Vec::new(),
            progress: Vec::new(),
            tally: Tally::default(),
            first_unsent: 0,
            last_failure: None,
            stint: number,
            changed_in: number,
            delivered_to: 0,
        }
    }

    pub fn has_unsent(&self) -> bool {
        self.first_unsent < self.targets.len()
    }

    /// A purge is checked against a count that the operator has just seen, so it is never taken up later.
    pub fn can_resume(&self) -> bool {
        !self.is_over() && self.has_unsent() && self.intent.action != Action::Purge
    }

    pub fn is_over(&self) -> bool {
        matches!(self.state, State::Cancelled | State::Finished)
    }

    /// A target's outcome as a reader should take it. With nobody sending, "Sending" was cut short and is Unknown.
    pub fn outcome_of(&self, index: usize, is_live: bool) -> Outcome {
        match self.progress[index].outcome {
            Outcome::Sending if !is_live => Outcome::Unknown,
            outcome => outcome,
        }
    }

    pub fn receipt(&self, is_live: bool) -> Tally {
        let mut tally = self.tally;
        tally.shift(Outcome::Sending, Outcome::Unknown, if is_live { 0 } else { tally.of(Outcome::Sending) });
        tally
    }

    fn enter(&mut self, state: State, reason: String, at: Millis, number: u64) {
        if state == State::Running {
            (self.stint, self.stint_began) = (number, (at, self.first_unsent));
            // What an earlier stint left on its way will get no reply in this one.
            for index in 0..self.targets.len() {
                if self.progress[index].outcome == Outcome::Sending {
                    self.take(Step::because(index, Outcome::Unknown, "The run was interrupted."), at, number);
                }
            }
        }
        (self.state, self.reason, self.active_at) = (state, reason, at);
    }

    fn take(&mut self, step: Step, at: Millis, number: u64) -> Option<Outcome> {
        let progress = self.progress.get_mut(step.target)?;
        // The server's reply may name a new id after a read has already shown the outcome.
        progress.new_id = step.new_id.or(progress.new_id.take());
        if !step.side_effects.is_empty() {
            progress.side_effects = step.side_effects.into();
        }
        if !progress.outcome.may_become(step.outcome) {
            return None;
        }
        self.tally.shift(progress.outcome, step.outcome, 1);
        (progress.outcome, progress.detail, progress.changed_in) = (step.outcome, step.detail, number);
        if step.outcome == Outcome::Sending {
            (progress.sent_at, progress.claimed_in, self.active_at) = (Some(at), number, at);
        } else if step.outcome.is_failure() {
            self.last_failure = self.last_failure.max(Some(step.target));
        }
        let from = self.first_unsent.min(if step.outcome == Outcome::NotSent { step.target } else { usize::MAX });
        self.first_unsent =
            from + self.progress[from..].iter().take_while(|progress| progress.outcome != Outcome::NotSent).count();
        Some(step.outcome)
    }
}
