//! From the operator's click to a recorded run, and the controls of one.

use futures_util::future::{Either, select};

use crate::app::session::Session;
use crate::domain::format::time::Millis;
use crate::domain::inventory::Slot;
use crate::domain::letter::{Action, Capability, Consent, Letter};
use crate::domain::run::{Event, Inclusion, Intent, Outcome, Pace, Plan, Run, State, Surroundings, Target};
use crate::domain::text::Text;

const TARGETS_IN_A_RECORD: usize = 1000;
const LONGEST_SURVEY: Millis = 5000;
const USUAL_TRIAL_SECONDS: u32 = 10;

/// What the operator settles in the confirmation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    pub inclusion: Inclusion,
    pub reextract: bool,
    pub note: String,
    pub pace: Pace,
    /// How long the first letters are waited for. It is not recorded, so a resumed run waits the usual time.
    pub trial_seconds: u32,
}

impl Session {
    /// Whether the action is possible on any queue. A disabled button only reflects this; the gate asks again.
    pub fn allows(&self, action: Action) -> Capability {
        self.allows_writes()?;
        let queues = self.queues();
        let filled = queues.iter().filter(|queue| queue.count != Some(0));
        filled.map(|queue| queue.allows(action)).reduce(Result::or).unwrap_or(Ok(()))
    }

    pub fn allows_in(&self, action: Action, queue: &str) -> Capability {
        self.allows_writes()?;
        let queues = self.queues();
        queues.iter().find(|known| known.holds(queue)).ok_or("The server no longer lists this queue.")?.allows(action)
    }

    pub fn allows_for(&self, action: Action, letter: &Letter) -> Capability {
        self.allows_in(action, &letter.identity.queue)?;
        if let Some(effect) = letter.side_effects_of(action).find(|effect| effect.kind.consent() == Consent::Never) {
            return Err(effect.kind.reason());
        }
        letter.restriction.filter(|_| action != Action::Purge).map_or(Ok(()), |restriction| Err(restriction.reason()))
    }

    /// Whether the action is possible on at least one of the letters, or else why not on the first.
    pub fn allows_for_any(&self, action: Action, slots: &mut dyn Iterator<Item = Slot>) -> Capability {
        let triage = self.triage();
        let mut answers =
            slots.filter_map(|slot| triage.inventory.get(slot)).map(|entry| self.allows_for(action, &entry.letter));
        let first = answers.next().unwrap_or(Err("None of these letters is pending."));
        first.or_else(|reason| answers.find(Result::is_ok).unwrap_or(Err(reason)))
    }

    /// Fixes the letters now. Whatever arrives later is never touched.
    pub fn freeze(&self, action: Action, slots: &[Slot], scope: String, is_hand_picked: bool) -> Plan {
        let mut plan = self.with_surroundings(|around| Plan::freeze(action, slots, scope, is_hand_picked, around));
        let coverage = self.coverage();
        if !is_hand_picked && (!coverage.is_loaded || coverage.is_capped || coverage.hidden > 0) {
            plan.warnings
                .push("Not every dead letter on the server is loaded. This covers only those that are.".into());
        }
        plan
    }

    fn with_surroundings<T>(&self, read: impl FnOnce(&Surroundings) -> T) -> T {
        let (triage, queues, now) = (self.triage(), self.queues(), self.shared.platform.now());
        let allows = |action, letter: &Letter| self.allows_for(action, letter);
        read(&Surroundings {
            inventory: &triage.inventory,
            queues: &queues,
            profile: self.profile(),
            allows: &allows,
            now,
        })
    }

    /// Completes a plan with its side effects, and with what any tab has already sent.
    pub async fn consult_guard(&self, plan: &mut Plan) -> Result<(), String> {
        let letters: Vec<_> = plan.letters.iter().map(|planned| planned.letter.clone()).collect();
        // Without an answer the list's word stands, and the gate asks again before each write.
        let survey = self.backend().adapter.side_effects(plan.action, &letters);
        let surveyed = match select(survey, self.shared.platform.sleep(LONGEST_SURVEY)).await {
            Either::Left((surveyed, _)) => surveyed.ok(),
            Either::Right(_) => None,
        };
        self.with_surroundings(|around| plan.weigh_side_effects(surveyed, around));
        self.shared.journal.catch_up().await.map_err(|problem| unrecordable(&problem))?;
        plan.consult_guard(&self.shared.journal.ledger(), &self.backend().key, self.config().max_replays);
        Ok(())
    }

    pub fn usual_terms(&self, plan: &Plan) -> Terms {
        let pace = Pace::suited_to(plan.action, plan.letters.len(), &self.profile());
        Terms {
            inclusion: Inclusion::default(),
            reextract: false,
            note: String::new(),
            pace,
            trial_seconds: USUAL_TRIAL_SECONDS,
        }
    }

    /// Records the run, then starts it. No record, no write.
    pub async fn begin(&self, plan: &Plan, terms: Terms, operator: String) -> Result<Text, String> {
        self.allows_writes()?;
        let (causes, targets) = plan.targets(&terms.inclusion);
        if targets.is_empty() {
            return Err("There is nothing to send.".into());
        }
        let intent = Intent {
            action: plan.action,
            backend: self.backend().key.clone(),
            backend_name: self.backend().name.clone(),
            operator,
            note: terms.note.trim().into(),
            scope: plan.scope.clone(),
            forced_to: terms.inclusion.force.then_some(plan.guarded_to),
            reextract: terms.reextract && plan.action == Action::Replay && self.profile().can_reextract,
            pace: terms.pace,
            causes,
        };
        let id = Text::from(self.shared.platform.new_id());
        let events = || {
            let parts = targets.chunks(TARGETS_IN_A_RECORD).map(<[Target]>::to_vec).map(Event::Targets);
            std::iter::once(Event::Planned(Box::new(intent.clone()))).chain(parts).collect()
        };
        self.shared.journal.append(&id, &mut |_| events()).await.map_err(|problem| unrecordable(&problem))?;
        self.shared.outbox.alarm.ring();
        self.send_run(&id, Some(terms.trial_seconds));
        Ok(id)
    }

    /// Takes the run over, from another tab too, and sends what is Not sent.
    pub async fn resume(&self, id: &Text) -> Result<(), String> {
        self.allows_writes()?;
        // Straight after a reload, the queues' capabilities and letters are not known yet.
        if !self.coverage().is_loaded {
            self.refresh();
            self.wait_until(Millis::MAX, &|| self.coverage().is_loaded || self.coverage().fault.is_some()).await;
            self.coverage().fault.map_or(Ok(()), |fault| Err(fault.describe()))?;
        }
        let mut needs_trial = None;
        let mut resume = |run: &Run| {
            let sent = run.targets.len() - run.tally.of(Outcome::NotSent) - run.tally.of(Outcome::Skipped);
            let has_passed_trial =
                run.state == State::Asking || (run.state == State::Paused && sent > run.intent.pace.first);
            needs_trial = (run.can_resume() && !self.shared.journal.is_sending(id)).then_some(!has_passed_trial);
            needs_trial.map(|_| Event::State(State::Running, String::new()))
        };
        self.record(id, &mut resume).await?;
        if let Some(needs_trial) = needs_trial {
            self.follow_run(id);
            self.send_run(id, needs_trial.then_some(USUAL_TRIAL_SECONDS));
        }
        Ok(())
    }

    /// Pauses or cancels a run, whichever tab is sending it. What is on its way still gets its outcome.
    pub async fn halt(&self, id: &Text, state: State) -> Result<(), String> {
        let is_possible = |run: &Run| run.state == State::Running || (state == State::Cancelled && !run.is_over());
        self.record(id, &mut |run| is_possible(run).then(|| Event::State(state, String::new()))).await
    }

    pub(super) async fn record(&self, id: &Text, decide: &mut dyn FnMut(&Run) -> Option<Event>) -> Result<(), String> {
        let outcome = self
            .shared
            .journal
            .append(id, &mut |ledger| ledger.run(id).and_then(&mut *decide).into_iter().collect())
            .await;
        outcome.map_err(|problem| unrecordable(&problem))
    }

    pub(super) fn allows_writes(&self) -> Capability {
        if self.shared.is_read_only.get() { Err("This console is read-only.") } else { Ok(()) }
    }
}

fn unrecordable(problem: &str) -> String {
    format!("Nothing was sent, because the audit log is unavailable: {problem}.")
}
