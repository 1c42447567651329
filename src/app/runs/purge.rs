//! Purge: one request that deletes a whole queue, for backends that cannot discard one letter.
//!
//! The server deletes whatever it holds at that moment, so the whole queue is listed again just before the request.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::attachments::{Attachment, original_key};
use super::checker::Checker;
use super::environment::Environment;
use super::executor::outcome_of;
use super::listing::{WholeQueue, read_whole};
use super::preparing::original_line;
use crate::app::tasks::retry_on_429;
use crate::backend::{Backend, Clock, Fault, FaultKind, LetterState, WriteRequest};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{Action, FetchedLetter, Identity};
use crate::domain::run::{Event, Outcome, Run, RunSummary, State, StateChange, Step};
use crate::domain::text::Text;

/// The request is not sent if the listing is older than this.
const LONGEST_DELAY: Millis = 3 * SECOND;

/// Every pending letter of the queue. An error if the server holds more than it lists.
pub async fn list_for_purge(
    adapter: &dyn Backend,
    clock: &dyn Clock,
    queue: &Text,
) -> Result<Vec<FetchedLetter>, String> {
    let unreadable = |fault: Fault| format!("The queue could not be listed. {}", fault.for_the_record());
    let WholeQueue { pending, listed, total, doubt } = read_whole(adapter, clock, queue).await.map_err(unreadable)?;
    if let Some(doubt) = doubt {
        return Err(format!("A purge could delete letters that nobody has seen. {doubt}"));
    }
    let queues = retry_on_429(clock, &|| adapter.queues()).await.map_err(unreadable)?;
    let count = queues.iter().find(|known| known.name == *queue).and_then(|known| known.count).max(total);
    match count.filter(|count| *count > listed) {
        Some(count) => Err(format!(
            "The server counts {count} letters in this queue but listed {listed}, so a purge would delete letters that nobody has seen."
        )),
        None => Ok(pending),
    }
}

/// `inspect` is the fallback, since it may also make slow requests for other things.
async fn payload_of(adapter: &dyn Backend, clock: &dyn Clock, identity: &Identity) -> Result<Option<Text>, Fault> {
    let payload_in = |state| match state {
        LetterState::Dead(fetched) if fetched.letter.identity == *identity => fetched.payload,
        _ => None,
    };
    match payload_in(retry_on_429(clock, &|| adapter.fetch(identity)).await?) {
        Some(payload) => Ok(Some(payload)),
        None => retry_on_429(clock, &|| adapter.inspect(identity)).await.map(payload_in),
    }
}

pub struct Purge {
    pub environment: Rc<Environment>,
    pub backend: usize,
    pub run: RunSummary,
}

impl Purge {
    /// If the log fails, the run shows as interrupted and the journal says why.
    pub async fn run(&self) -> Result<(), String> {
        let step = match self.list_again().await {
            Ok(originals) => {
                let deadline = self.environment.platform.elapsed() + LONGEST_DELAY;
                self.record_for_all(&Step::new(0, Outcome::Sending), originals).await?;
                let Some(permit) = self.environment.journal.ledger().permit(&self.run.id, 0) else { return Ok(()) };
                self.write(WriteRequest { permit, deadline, force: false, reextract: false, payload: None, kind: None })
                    .await
            }
            Err(reason) => Step::because(0, Outcome::Skipped, &reason),
        };
        self.record_for_all(&step, Vec::new()).await?;
        let end = match step.detail {
            Some(reason) => StateChange::because(State::Stopped, &*reason),
            None => StateChange::because(State::Finished, ""),
        };
        self.environment.record(&self.run.id, &mut |run| self.is_ours(run).then(|| Event::State(end.clone()))).await
    }

    /// Checks that the queue holds exactly the planned letters, and returns the payloads to keep.
    async fn list_again(&self) -> Result<Vec<Attachment>, String> {
        let environment = &self.environment;
        let planned: FxHashMap<Identity, (usize, usize)> = {
            let ledger = environment.journal.ledger();
            let lines = ledger.run(&self.run.id).into_iter().flat_map(Run::lines);
            lines.map(|(index, line)| (line.target.identity.clone(), (index, line.target.cause))).collect()
        };
        let first = planned.keys().next().ok_or("There is nothing to purge.")?;
        // This may take minutes, so the checks and the listing come after it.
        let payloads = self.read_payloads(&self.allowed_queue(first).await?).await?;
        let queue = self.allowed_queue(first).await?;
        let listed = list_for_purge(environment.adapter(self.backend), &*environment.platform, &queue).await?;
        if self
            .run
            .intent
            .causes
            .iter()
            .any(|cause| environment.is_held(&environment.journal.ledger(), self.backend, cause))
        {
            return Err("A cause in the queue is on hold, so nothing was deleted.".into());
        }
        let is_same = listed.len() == planned.len()
            && listed.iter().all(|fetched| planned.contains_key(&fetched.letter.identity));
        if !is_same {
            return Err("The queue has changed since it was counted, so nothing was deleted.".into());
        }
        let original = |mut fetched: FetchedLetter| {
            let (index, cause) = planned[&fetched.letter.identity];
            fetched.payload = fetched.payload.or_else(|| payloads.get(&fetched.letter.identity).cloned());
            Some((original_key(&self.run.id, index), original_line(&fetched, self.run.intent.causes.get(cause)?)))
        };
        Ok(listed.into_iter().filter(|_| environment.journal.keeps_payloads()).filter_map(original).collect())
    }

    /// The name of the letter's queue, if that may be purged now.
    async fn allowed_queue(&self, letter: &Identity) -> Result<Text, String> {
        let queue = Checker::new(self.environment.clone(), self.backend).queue_of(letter).await;
        let queue = queue.map_err(|fault| fault.for_the_record())?.ok_or("The server no longer lists this queue.")?;
        self.environment.policy.allows_writes().and(queue.allows(Action::Purge))?;
        Ok(queue.name)
    }

    /// Those that are to be kept, and that the list does not bring.
    async fn read_payloads(&self, queue: &Text) -> Result<FxHashMap<Identity, Text>, String> {
        let mut payloads = FxHashMap::default();
        if !self.environment.journal.keeps_payloads() {
            return Ok(payloads);
        }
        let (adapter, clock) = (self.environment.adapter(self.backend), &*self.environment.platform);
        let listed = list_for_purge(adapter, clock, queue).await?;
        for fetched in listed.iter().filter(|fetched| fetched.payload.is_none()) {
            let identity = &fetched.letter.identity;
            let payload = payload_of(adapter, clock, identity).await.map_err(|fault| {
                format!("A payload could not be saved, so nothing was deleted. {}", fault.for_the_record())
            })?;
            payloads.extend(payload.map(|payload| (identity.clone(), payload)));
        }
        Ok(payloads)
    }

    async fn write(&self, request: WriteRequest) -> Step {
        match self.environment.adapter(self.backend).write(&request).await {
            Ok(result) => Step::new(0, outcome_of(Action::Purge, &result)),
            Err(fault) => {
                self.environment.activity.note_server_message(&self.run.id, 0, &fault);
                let outcome = match fault.kind {
                    FaultKind::TooLate | FaultKind::Unauthorized | FaultKind::RateLimited => Outcome::NotSent,
                    _ if fault.is_refusal() => Outcome::Refused,
                    _ => Outcome::Unknown,
                };
                Step::because(0, outcome, &fault.for_the_record())
            }
        }
    }

    /// A claim is recorded only if the purge has not been cancelled.
    async fn record_for_all(&self, step: &Step, originals: Vec<Attachment>) -> Result<(), String> {
        let steps = || (0..self.run.count()).map(|target| Step { target, ..step.clone() }).collect();
        let decide = |run: &Run| (step.outcome != Outcome::Sending || self.is_ours(run)).then(|| Event::Steps(steps()));
        let id = &self.run.id;
        self.environment
            .journal
            .append_with(id, originals, &mut |ledger| ledger.run(id).and_then(decide).into_iter().collect())
            .await
    }

    fn is_ours(&self, run: &Run) -> bool {
        run.summary.is_owned_by(self.run.execution)
    }
}
