//! Asking what became of sent letters, less and less often, so that the cost follows the run and not the queue.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use futures_util::future::join_all;
use rustc_hash::FxHashSet;

use super::checker::Checker;
use super::environment::Environment;
use super::listing::Listed;
use crate::backend::{Fault, LetterState, SentLetter, Sighting};
use crate::domain::cause::fingerprint_of;
use crate::domain::format::time::{HOUR, Millis, SECOND};
use crate::domain::letter::{Action, FailureShows, Letter};
use crate::domain::run::audit::AuditLine;
use crate::domain::run::{Event, Outcome, Run, State, StateChange, Step, trial_failure};
use crate::domain::text::Text;

/// Before each poll of a letter.
const DELAYS: [Millis; 7] = [300, 700, 1500, 3000, 4000, 20 * SECOND, 90 * SECOND];
/// A letter on trial stays in one of these rounds: the quick one while its run waits, the slow one while it is halted.
const TRIAL_ROUNDS: (usize, usize) = (1, 3);
const LONGEST_TRIAL_WATCH: Millis = HOUR;
const POLLS_AT_ONCE: usize = 6;
const TICK: Millis = 100;

const REPEATED: &str = "The server counts more deliveries than this one: the browser repeated the request, or someone else \
    replayed it too.";

/// A run, and a target's place in it.
type Watched = (Text, usize);

/// How hard to try for a letter's outcome.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Persistence {
    Once,
    ForTwoMinutes,
}

pub struct OutcomePoller {
    environment: Rc<Environment>,
    backend: usize,
    /// By how many polls they have had. The delay is the same within each, so each is in the order that it is due.
    rounds: RefCell<[VecDeque<(Millis, Watched)>; DELAYS.len()]>,
    /// Those that get a single poll, when nothing else is due.
    backlog: RefCell<VecDeque<Watched>>,
    watched: RefCell<FxHashSet<Watched>>,
    is_running: Cell<bool>,
}

/// What one poll showed.
#[derive(Default)]
struct Finding {
    step: Option<Step>,
    may_learn_more: bool,
}

impl OutcomePoller {
    pub fn new(environment: Rc<Environment>, backend: usize) -> Self {
        Self {
            environment,
            backend,
            rounds: RefCell::default(),
            backlog: RefCell::default(),
            watched: RefCell::default(),
            is_running: Cell::default(),
        }
    }

    pub fn watch(self: &Rc<Self>, run: &Text, index: usize, persistence: Persistence) {
        let watched = (run.clone(), index);
        if persistence == Persistence::Once {
            self.backlog.borrow_mut().push_back(watched);
        } else if self.watched.borrow_mut().insert(watched.clone()) {
            self.schedule(0, watched);
        }
        if !self.is_running.replace(true) {
            self.environment.platform.spawn(Box::pin(self.clone().keep_polling()));
        }
    }

    /// Watches every letter of the run whose outcome is open.
    pub async fn watch_run(self: &Rc<Self>, id: &Text, persistence: Persistence) -> Result<(), String> {
        for (index, is_on_trial) in self.awaited_in(id).await? {
            self.watch(id, index, if is_on_trial { Persistence::ForTwoMinutes } else { persistence });
        }
        Ok(())
    }

    /// Asks at once about the letters of a run's trial.
    pub async fn poll_trial(&self, id: &Text) -> Result<(), String> {
        let on_trial = self.awaited_in(id).await?.into_iter().filter(|(_, is_on_trial)| *is_on_trial);
        let watched: Vec<_> = on_trial.map(|(index, _)| (id.clone(), index)).collect();
        for batch in watched.chunks(POLLS_AT_ONCE) {
            self.poll_all(&Checker::new(self.environment.clone(), self.backend), batch).await;
        }
        Ok(())
    }

    /// Records that a replayed letter is dead again, and how it failed.
    pub async fn record_return(&self, run: &Text, index: usize, letter: &Letter) -> Result<(), String> {
        let Some(line) = self.read_line(run, index).await else { return Ok(()) };
        // A server may read a page's ids and then its letters, and so list one that has been replayed in between.
        let adapter = self.environment.adapter(self.backend);
        if adapter.profile().failure_shows == FailureShows::OnRequest
            && let Ok(Sighting { state: LetterState::Waiting | LetterState::Succeeded, .. }) =
                adapter.poll_outcome(&sent_letter(&line)).await
        {
            return Ok(());
        }
        self.record(run, vec![failed_again(&line, letter)]).await
    }

    /// The letters whose outcomes are awaited, and whether each is part of the trial.
    async fn awaited_in(&self, id: &Text) -> Result<Vec<(usize, bool)>, String> {
        let journal = &self.environment.journal;
        let pages = journal.ledger().pages_awaiting_outcomes(&|run| run.id == *id);
        let _pin = journal.read_pages(pages).await?;
        let ledger = journal.ledger();
        let Some(run) = ledger.run(id) else { return Ok(Vec::new()) };
        let is_live = self.environment.is_live(&run.summary);
        let awaited =
            run.lines().filter(|(_, line)| matches!(line.outcome(is_live), Outcome::Queued | Outcome::Unknown));
        Ok(awaited.map(|(index, line)| (index, run.summary.is_on_trial(&line.progress))).collect())
    }

    fn schedule(&self, round: usize, watched: Watched) {
        match DELAYS.get(round) {
            Some(delay) => {
                self.rounds.borrow_mut()[round].push_back((self.environment.platform.elapsed() + delay, watched))
            }
            None => drop(self.watched.borrow_mut().remove(&watched)),
        }
    }

    /// First polls go first, since a run's automatic stop depends on them.
    fn take_due(&self) -> (Vec<usize>, Vec<Watched>) {
        let (now, mut rounds, mut due) = (self.environment.platform.elapsed(), Vec::new(), Vec::new());
        for (round, waiting) in self.rounds.borrow_mut().iter_mut().enumerate() {
            while let Some((_, watched)) = waiting.pop_front_if(|(at, _)| *at <= now && due.len() < POLLS_AT_ONCE) {
                rounds.push(round);
                due.push(watched);
            }
        }
        if due.is_empty() {
            let mut backlog = self.backlog.borrow_mut();
            let count = backlog.len().min(POLLS_AT_ONCE);
            due.extend(backlog.drain(..count));
        }
        (rounds, due)
    }

    async fn keep_polling(self: Rc<Self>) {
        let checker = Checker::new(self.environment.clone(), self.backend);
        while !self.watched.borrow().is_empty() || !self.backlog.borrow().is_empty() {
            let (rounds, due) = self.take_due();
            let may_learn_more = self.poll_all(&checker, &due).await;
            let greatest_rate = self.environment.adapter(self.backend).profile().greatest_rate;
            let spacing = greatest_rate.map_or(0, |rate| due.len() as Millis * SECOND / (2 * Millis::from(rate)));
            let pause = if rounds.is_empty() { TICK.max(spacing) } else { spacing };
            for ((round, watched), may_learn_more) in rounds.into_iter().zip(due).zip(may_learn_more) {
                let next = if may_learn_more { self.trial_round(&watched).unwrap_or(round + 1) } else { DELAYS.len() };
                self.schedule(next, watched);
            }
            self.environment.platform.sleep(pause).await;
        }
        self.is_running.set(false);
    }

    fn trial_round(&self, (run, index): &Watched) -> Option<usize> {
        let ledger = self.environment.journal.ledger();
        let (run, now) = (ledger.run(run)?, self.environment.platform.now());
        let is_watched = now - run.summary.active_at < LONGEST_TRIAL_WATCH || run.summary.gives_up_at() > Some(now);
        let is_on_trial = run.summary.is_on_trial(&run.line(*index)?.progress) && is_watched;
        is_on_trial.then(|| if self.environment.is_live(&run.summary) { TRIAL_ROUNDS.0 } else { TRIAL_ROUNDS.1 })
    }

    /// Says of each whether asking again may tell more.
    async fn poll_all(&self, checker: &Checker, due: &[Watched]) -> Vec<bool> {
        let mut findings = join_all(due.iter().map(|watched| self.poll(checker, watched))).await;
        for run in due.iter().map(|(run, _)| run).collect::<FxHashSet<_>>() {
            let of_run =
                || due.iter().enumerate().filter(|(_, watched)| watched.0 == *run).map(|(position, _)| position);
            let steps = of_run().filter_map(|position| findings[position].step.take()).collect();
            if self.record(run, steps).await.is_err() {
                of_run().for_each(|position| findings[position].may_learn_more = true);
            }
        }
        findings.into_iter().map(|finding| finding.may_learn_more).collect()
    }

    /// Also stops a run that is asking whether to go on, if these outcomes show that its trial has failed.
    async fn record(&self, id: &Text, steps: Vec<Step>) -> Result<(), String> {
        if steps.is_empty() {
            return Ok(());
        }
        self.environment.record(id, &mut |_| Event::steps(steps.clone())).await?;
        let stop = &mut |run: &Run| {
            let reason = (run.summary.state == State::Asking).then(|| trial_failure(run))??;
            Some(Event::State(StateChange::because(State::Stopped, reason)))
        };
        self.environment.record(id, stop).await
    }

    async fn read_line(&self, id: &Text, index: usize) -> Option<AuditLine> {
        let journal = &self.environment.journal;
        let page = journal.ledger().page_of(id, index)?;
        let _pin = journal.read_pages(vec![page]).await.ok()?;
        let ledger = journal.ledger();
        let run = ledger.run(id)?;
        Some(AuditLine::new(&run.summary, index, run.line(index)?, false))
    }

    async fn poll(&self, checker: &Checker, watched: &Watched) -> Finding {
        let Some(line) = self.read_line(&watched.0, watched.1).await.filter(|line| line.outcome.is_awaited()) else {
            return Finding::default();
        };
        // Without its new id a message from a file cannot be found, and the old letter proves nothing.
        if line.intent.is_from_file() && line.progress.new_id.is_none() {
            let step = (line.outcome == Outcome::Queued).then(|| Step::new(line.index, Outcome::Untracked));
            return Finding { step, may_learn_more: false };
        }
        let sent = sent_letter(&line);
        let found = async {
            let Sighting { state, is_repeated } = self.environment.adapter(self.backend).poll_outcome(&sent).await?;
            let is_in_doubt = line.outcome == Outcome::Unknown || line.intent.action != Action::Replay;
            let state = match state {
                LetterState::NotFound | LetterState::Unsupported
                    if (is_in_doubt || self.trial_round(watched).is_some()) && !line.intent.is_from_file() =>
                {
                    match checker.find_in_list(&line.target.identity, Millis::MIN).await? {
                        Listed::As(listed) if listed.letter.is_same_failure(&line.target.letter()) => return Ok(None),
                        Listed::As(_) if line.intent.action != Action::Replay => LetterState::Waiting,
                        Listed::Absent { is_certain: false } if is_in_doubt => return Ok(None),
                        _ => LetterState::Gone,
                    }
                }
                state => state,
            };
            Ok::<_, Fault>(Some((state, is_repeated)))
        };
        match found.await {
            Ok(Some((state, is_repeated))) => self.interpret(&line, state, is_repeated),
            _ => Finding { step: None, may_learn_more: true },
        }
    }

    fn interpret(&self, line: &AuditLine, state: LetterState, is_repeated: bool) -> Finding {
        let (index, target) = (line.index, &line.target);
        let mut step = match state {
            // An unchanged letter proves nothing: the write may still be on its way.
            LetterState::Dead(now) if now.letter.is_same_failure(&target.letter()) => {
                return Finding { step: None, may_learn_more: true };
            }
            LetterState::Gone if line.intent.action != Action::Replay => Step::new(index, Outcome::Succeeded),
            _ if line.intent.action != Action::Replay => return Finding::default(),
            LetterState::Dead(now) if line.progress.new_id.is_some() || now.letter.message() == target.message() => {
                let step = failed_again(line, &now.letter);
                self.environment.activity.note_return(self.backend, *now);
                step
            }
            LetterState::Waiting => Step::new(index, Outcome::Queued),
            LetterState::Succeeded => Step::new(index, Outcome::Succeeded),
            _ => Step::new(index, Outcome::Untracked),
        };
        let may_learn_more = step.outcome == Outcome::Queued;
        if is_repeated && !may_learn_more && self.is_latest_claim(line) {
            (step.is_repeated, step.detail) = (true, Some(REPEATED.into()));
        }
        Finding { step: (step.outcome != line.outcome).then_some(step), may_learn_more }
    }

    /// A later replay from this same log also raises the server's count.
    fn is_latest_claim(&self, line: &AuditLine) -> bool {
        let ledger = self.environment.journal.ledger();
        let claims = ledger.claims_on(&self.environment.on_backend(self.backend), &line.target);
        let mut sent = claims.iter().filter(|claim| claim.line.progress.outcome.may_have_been_sent());
        sent.all(|claim| {
            claim.run.id == line.run || claim.line.target.identity.failed_at < line.target.identity.failed_at
        })
    }
}

fn sent_letter(line: &AuditLine) -> SentLetter {
    SentLetter { target: line.target.clone(), new_id: line.progress.new_id.clone() }
}

fn failed_again(line: &AuditLine, now: &Letter) -> Step {
    let fingerprint = fingerprint_of(now);
    let cause = fingerprint.id();
    let is_same = line.cause().is_some_and(|earlier| *earlier.id == *cause);
    let class = fingerprint.class.as_deref().unwrap_or("an error");
    Step {
        detail: (!is_same).then(|| format!("Now: {class} (cause {cause})").into()),
        new_id: (now.identity.id != line.target.identity.id).then(|| now.identity.id.clone()),
        ..Step::new(line.index, if is_same { Outcome::FailedAgain } else { Outcome::FailedOtherwise })
    }
}
