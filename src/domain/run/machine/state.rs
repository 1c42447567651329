//! What the machine remembers between inputs.

use std::collections::VecDeque;

use super::batch::Batch;
use super::colleagues::ColleagueWatch;
use super::freshness::Freshness;
use super::pacer::Pacer;
use super::troubles::Troubles;
use crate::domain::format::time::Millis;
use crate::domain::letter::BackendProfile;
use crate::domain::run::guard::Guard;
use crate::domain::run::model::{Run, Trial};
use crate::domain::run::outcome::Outcome;
use crate::domain::run::page::{Progress, id_hash};
use crate::domain::run::record::{StateChange, Step};

/// What the machine may read: the run as the log has it, the duplicate guard, and a clock that never jumps.
pub struct Context<'a> {
    pub run: &'a Run,
    pub guard: &'a dyn Fn(usize) -> Option<Guard>,
    pub now: Millis,
    /// By the calendar, as the log's times are.
    pub date: Millis,
}

pub struct Machine {
    pub(super) execution: u64,
    /// The record with its latest claims.
    pub(super) last_claim_in: u64,
    pub(super) profile: BackendProfile,
    pub(super) phase: Phase,
    /// The letters that have yet to have their turn, in order.
    pub(super) unsent: VecDeque<usize>,
    /// The letters whose turn it is, in order.
    pub(super) turns: Vec<Turn>,
    /// Outcomes that the log does not have yet, and since when.
    pub(super) unrecorded: Vec<Step>,
    pub(super) unrecorded_since: Millis,
    pub(super) log: LogState,
    pub(super) pacer: Pacer,
    pub(super) troubles: Troubles,
    pub(super) colleagues: ColleagueWatch,
    pub(super) freshness: Freshness,
    /// A write has been accepted since the start or the last fault. Until then they go one at a time, so that a login
    /// page costs one Unknown and not six.
    pub(super) is_proven: bool,
    /// Waiting would not cure what stopped the run.
    pub(super) is_hopeless: bool,
    /// When a letter last had its outcome.
    pub(super) progress_at: Millis,
    pub(super) wake_at: Millis,
}

pub(super) enum Phase {
    /// Sending the first letters. `tried` has those that have gone.
    Trial {
        tried: Vec<usize>,
    },
    /// Waiting for their outcomes.
    Judging {
        tried: Vec<usize>,
        until: Millis,
    },
    /// Recording that the trial has passed.
    Passing,
    Sending,
    /// Waiting for the writes in flight, and then recording this state. `None` if someone else has halted the run.
    Halting(Option<StateChange>),
    Done,
}

pub(super) struct Turn {
    pub target: usize,
    pub stage: Stage,
}

pub(super) enum Stage {
    Checking {
        sent_at: Millis,
    },
    /// Its look keeps failing, so another letter is being read. If that fails too, the run halts with `halt`.
    Probing {
        halt: StateChange,
        reason: String,
    },
    Ready {
        deadline: Millis,
        claim: Step,
    },
    Claiming {
        deadline: Millis,
    },
    Writing,
}

pub(super) enum LogState {
    Idle,
    Recording(Batch),
    Failing { retry_at: Millis },
}

impl Machine {
    /// Every page of the run must have been read.
    pub fn new(run: &Run, profile: BackendProfile, now: Millis) -> Self {
        let summary = &run.summary;
        let indexes = |is_wanted: &dyn Fn(&Progress) -> bool| -> Vec<usize> {
            run.lines().filter(|(_, line)| is_wanted(&line.progress)).map(|(index, _)| index).collect()
        };
        let phase = match summary.trial {
            Trial::Pending => Phase::Trial { tried: indexes(&|progress| summary.judges(progress)) },
            Trial::Waived => Phase::Judging { tried: Vec::new(), until: now },
            Trial::Passed => Phase::Sending,
        };
        Self {
            execution: summary.execution,
            last_claim_in: 0,
            profile,
            phase,
            unsent: indexes(&|progress| progress.outcome == Outcome::NotSent).into(),
            turns: Vec::new(),
            unrecorded: Vec::new(),
            unrecorded_since: now,
            log: LogState::Idle,
            pacer: Pacer::new(summary.intent.pace.rate_within(&profile)),
            troubles: Troubles::default(),
            colleagues: ColleagueWatch::new(id_hash(&summary.id)),
            freshness: Freshness::default(),
            is_proven: false,
            is_hopeless: false,
            progress_at: now,
            wake_at: now,
        }
    }

    /// The record that began this execution.
    pub fn execution(&self) -> u64 {
        self.execution
    }

    pub fn is_done(&self) -> bool {
        matches!(self.phase, Phase::Done)
    }

    /// When it needs a tick, if nothing else has happened by then.
    pub fn wake_at(&self) -> Millis {
        self.wake_at
    }

    /// What it is waiting for, where a run that seems to stand still needs explaining.
    pub fn waiting_for(&self, now: Millis) -> Option<&'static str> {
        match self.phase {
            Phase::Judging { .. } => Some("Waiting for the outcome of the first letters."),
            _ if self.colleagues.is_surveying() => Some("Making sure that nobody else is at work on these letters."),
            _ if now < self.troubles.resting_until && !self.troubles.is_clear() => Some("Waiting for the server."),
            _ => None,
        }
    }

    pub(super) fn count_turns(&self, is_wanted: fn(&Stage) -> bool) -> usize {
        self.turns.iter().filter(|turn| is_wanted(&turn.stage)).count()
    }

    /// Ends a letter's turn, and returns how far it had come.
    pub(super) fn end_turn(&mut self, target: usize) -> Option<Stage> {
        let position = self.turns.iter().position(|turn| turn.target == target)?;
        Some(self.turns.remove(position).stage)
    }

    pub(super) fn set_turn(&mut self, target: usize, stage: Stage) {
        self.turns.insert(self.turns.partition_point(|turn| turn.target < target), Turn { target, stage });
    }

    /// The letter will have another turn.
    pub(super) fn put_back(&mut self, target: usize) {
        self.unsent.insert(self.unsent.partition_point(|other| *other < target), target);
    }

    /// Puts back every letter whose stage satisfies `has_stage`. None of them may have been claimed.
    pub(super) fn put_back_all(&mut self, has_stage: fn(&Stage) -> bool) {
        for turn in self.turns.extract_if(.., |turn| has_stage(&turn.stage)).collect::<Vec<_>>() {
            self.put_back(turn.target);
        }
    }

    pub(super) fn note_step(&mut self, step: Step, now: Millis) {
        if self.unrecorded.is_empty() {
            self.unrecorded_since = now;
        }
        if step.outcome != Outcome::NotSent {
            self.progress_at = now;
            self.colleagues.forget(step.target);
        }
        if let Phase::Trial { tried } = &mut self.phase {
            tried.extend(step.outcome.was_tried().then_some(step.target));
        }
        self.unrecorded.push(step);
    }

    /// The first reason to halt stands. With none, the run's state is left as it is.
    pub fn halt(&mut self, change: Option<StateChange>) {
        if !matches!(self.phase, Phase::Halting(_) | Phase::Done) {
            self.phase = Phase::Halting(change);
        }
    }
}

impl Stage {
    pub fn is_checking(&self) -> bool {
        matches!(self, Self::Checking { .. })
    }

    pub fn is_ready(&self) -> bool {
        matches!(self, Self::Ready { .. })
    }

    pub fn is_claimed(&self) -> bool {
        matches!(self, Self::Claiming { .. } | Self::Writing)
    }
}
