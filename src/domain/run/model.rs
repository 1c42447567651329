//! One run, as its records add up.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Tally};
use super::pace::Pace;
use super::page::{LETTERS_IN_A_PAGE, Progress, RunLine, RunPage};
use super::record::{Intent, State, StateChange, Step};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::Action;
use crate::domain::text::Text;

/// All of a run but its letters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub id: Text,
    pub intent: Arc<Intent>,
    pub started_at: Millis,
    /// When it last sent or changed state.
    pub active_at: Millis,
    pub state: State,
    pub reason: String,
    pub tally: Tally,
    pub trial: Trial,
    /// Who paused, resumed or cancelled it, oldest first.
    pub steering: Vec<Steering>,
    /// How many letters the server delivered more than once, and how many of those the operator has seen.
    pub repeats: usize,
    pub repeats_seen: usize,
    /// The latest target that counts as a failure.
    pub last_failure: Option<usize>,
    /// When it was last started or resumed, and how many letters were Not sent then.
    pub resumed: (Millis, usize),
    /// The record that last started or resumed it. Whoever wrote that one may send.
    pub execution: u64,
    /// Only letters that are tried after this record count toward the trial and the automatic stop.
    pub judged_after: u64,
    pub changed_in: u64,
    /// The last record that `audit.url` has had.
    pub audit_sent_to: u64,
    /// How often it has waited to try again.
    pub waits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trial {
    Pending,
    /// The operator has said to go on without its outcomes. A failure among them still stops the run.
    Waived,
    Passed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Steering {
    pub at: Millis,
    pub by: String,
    pub state: State,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub summary: RunSummary,
    pub(super) pages: Vec<RunPage>,
    /// The last record about it, of any kind.
    pub(super) stored_in: u64,
}

impl RunSummary {
    pub fn count(&self) -> usize {
        self.tally.total()
    }

    pub fn unsent(&self) -> usize {
        self.tally.of(Outcome::NotSent)
    }

    /// A purge is checked against a count that the operator has just seen, so it is never taken up later.
    pub fn can_resume(&self) -> bool {
        !self.is_over() && self.unsent() > 0 && self.intent.action != Action::Purge
    }

    pub fn is_over(&self) -> bool {
        self.state.is_final()
    }

    /// It goes on by itself, for as long as whoever sends it is there.
    pub fn is_under_way(&self) -> bool {
        matches!(self.state, State::Running | State::Waiting)
    }

    /// Whether it has halted by itself. Only then does it have a reason: an operator's pause has none.
    pub fn needs_operator(&self) -> bool {
        matches!(self.state, State::Stopped | State::Asking | State::Paused) && !self.reason.is_empty()
    }

    fn take_trial_again(&mut self, record: u64) {
        (self.judged_after, self.last_failure, self.repeats_seen) = (record, None, self.repeats);
        self.trial = Trial::at_start(self.intent.pace);
    }

    pub fn is_owned_by(&self, execution: u64) -> bool {
        self.state == State::Running && self.execution == execution
    }

    /// Whether the run cannot go on until it knows how this letter fared.
    pub fn is_on_trial(&self, progress: &Progress) -> bool {
        self.trial != Trial::Passed && self.can_resume() && self.judges(progress)
    }

    pub(super) fn judges(&self, progress: &Progress) -> bool {
        progress.tried_in > self.judged_after && progress.outcome.was_tried()
    }

    /// The outcomes as [`Tally::as_read`] gives them.
    pub fn receipt(&self, is_live: bool) -> Tally {
        self.tally.as_read(is_live)
    }

    /// Estimated from the set rate, or from the measured one if enough has been sent and it is slower.
    pub fn time_left(&self, rate: u32) -> Option<Millis> {
        const LEAST_MEASURED: Millis = 50;
        let ((resumed_at, unsent_then), left) = (self.resumed, self.unsent() as Millis);
        let done = unsent_then as Millis - left;
        let measured = (done >= LEAST_MEASURED).then(|| left * (self.active_at - resumed_at) / done);
        measured
            .max((rate > 0).then(|| left * SECOND / Millis::from(rate)))
            .filter(|_| self.state == State::Running && left > 0)
    }

    /// How it stands, in a word or two.
    pub fn standing(&self, is_live: bool) -> &'static str {
        match self.state {
            State::Running if is_live => "Running",
            State::Waiting if is_live => "Waiting to try again",
            State::Running | State::Waiting => "Interrupted",
            State::Paused | State::Asking => "Paused",
            State::Stopped => "Stopped itself",
            State::Cancelled => "Cancelled",
            State::Finished => "Finished",
        }
    }
}

impl Trial {
    fn at_start(pace: Pace) -> Self {
        if pace.first == 0 { Self::Passed } else { Self::Pending }
    }
}

impl Steering {
    pub fn verb(&self) -> &'static str {
        match self.state {
            State::Running => "Resumed",
            State::Cancelled => "Cancelled",
            _ => "Paused",
        }
    }
}

impl Run {
    pub(super) fn new(id: Text, intent: Arc<Intent>, at: Millis, record: u64) -> Self {
        let summary = RunSummary {
            trial: Trial::at_start(intent.pace),
            id,
            intent,
            started_at: at,
            active_at: at,
            state: State::Running,
            reason: String::new(),
            tally: Tally::default(),
            steering: Vec::new(),
            repeats: 0,
            repeats_seen: 0,
            last_failure: None,
            resumed: (at, 0),
            execution: record,
            judged_after: record,
            changed_in: record,
            audit_sent_to: 0,
            waits: 0,
        };
        Self { summary, pages: Vec::new(), stored_in: record }
    }

    /// The queues of its letters, possibly with repeats.
    pub fn queues(&self) -> impl Iterator<Item = &Text> {
        self.pages.iter().flat_map(|page| &page.queues)
    }

    /// `None` also if its page has not been read.
    pub fn line(&self, index: usize) -> Option<&RunLine> {
        self.pages.get(index / LETTERS_IN_A_PAGE)?.lines.as_ref()?.get(index % LETTERS_IN_A_PAGE)
    }

    /// The lines of the pages that have been read, with their places in the run.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &RunLine)> {
        (0..self.pages.len()).flat_map(|page| self.lines_of(page))
    }

    pub fn lines_of(&self, page: usize) -> impl Iterator<Item = (usize, &RunLine)> {
        (page * LETTERS_IN_A_PAGE..)
            .zip(self.pages.get(page).and_then(|page| page.lines.as_ref()).into_iter().flatten())
    }

    /// Among the pages that have been read, in the order that they first occur.
    pub fn skip_reasons(&self) -> Vec<(Text, usize)> {
        let mut reasons: Vec<(Text, usize)> = Vec::new();
        let skipped = self.lines().filter(|(_, line)| line.progress.outcome == Outcome::Skipped);
        for reason in skipped.filter_map(|(_, line)| line.progress.detail.as_ref()) {
            match reasons.iter_mut().find(|(known, _)| known == reason) {
                Some((_, count)) => *count += 1,
                None => reasons.push((reason.clone(), 1)),
            }
        }
        reasons
    }

    pub(super) fn add_page(&mut self, page: RunPage) {
        self.summary.tally.add(Outcome::NotSent, page.tally.total());
        self.summary.resumed.1 = self.summary.unsent();
        self.pages.push(page);
    }

    pub(super) fn recount(&mut self) {
        self.summary.tally = self.pages.iter().map(|page| page.tally).sum();
    }

    pub(super) fn apply_steps(&mut self, steps: Vec<Step>, at: Millis, record: u64) {
        let summary = &mut self.summary;
        let mut touched = Vec::new();
        for step in steps {
            let (index, outcome, is_repeated) = (step.target, step.outcome, step.is_repeated);
            let Some(page) = self.pages.get_mut(index / LETTERS_IN_A_PAGE) else { continue };
            // A page that was read from another tab's later snapshot has this record in it already.
            if page.changed_in < record {
                touched.push(index / LETTERS_IN_A_PAGE);
                if !page.apply(step, at, record) {
                    continue;
                }
            }
            summary.repeats += usize::from(is_repeated);
            summary.last_failure = summary.last_failure.max(outcome.is_failure().then_some(index));
            if matches!(outcome, Outcome::Sending | Outcome::Skipped) {
                summary.active_at = at;
            }
        }
        for page in touched {
            self.pages[page].changed_in = record;
        }
        self.recount();
    }

    pub(super) fn change_state(&mut self, StateChange { state, reason, by }: StateChange, at: Millis, record: u64) {
        if state == State::Running {
            self.resume(at, record);
        }
        let summary = &mut self.summary;
        if state == State::Waiting {
            summary.waits += 1;
            summary.take_trial_again(record);
        }
        summary.steering.extend(by.map(|by| Steering { at, by, state }));
        (summary.state, summary.reason, summary.active_at) = (state, reason, at);
    }

    fn resume(&mut self, at: Millis, record: u64) {
        // The replies to the writes of an earlier execution will never arrive.
        let on_their_way = self.lines().filter(|(_, line)| line.progress.outcome == Outcome::Sending);
        let steps = on_their_way.map(|(index, _)| Step::because(index, Outcome::Unknown, "The run was interrupted."));
        self.apply_steps(steps.collect(), at, record);

        let summary = &mut self.summary;
        (summary.execution, summary.resumed) = (record, (at, summary.unsent()));
        let tried = summary.count() - summary.unsent() - summary.tally.of(Outcome::Skipped);
        // Version 1 did not record a trial's result.
        let has_unrecorded_trial = summary.trial == Trial::Pending
            && summary.steering.is_empty()
            && summary.waits == 0
            && tried > summary.intent.pace.first;
        if summary.state == State::Asking {
            summary.trial = Trial::Waived;
        } else if summary.state == State::Stopped || has_unrecorded_trial {
            summary.take_trial_again(record);
        }
    }
}
