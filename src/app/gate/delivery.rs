//! The last steps of the gate, for letters that have been claimed: look again, then write once.

use super::stint::{MOST_FAULTS, Stint};
use crate::app::platform::together;
use crate::backend::{Fault, FaultKind, LetterState, Position, WriteRequest, WriteResult};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{Action, Consent, Letter, Queue, SideEffect, SideEffectKind, SideEffectNote};
use crate::domain::run::{Outcome, Step, Target};

/// A second look older than this is not "just before" the write.
const OLDEST_LOOK: Millis = SECOND;

/// How long after the run's last write a parent goes on waiting for its children.
const LONGEST_WAIT: Millis = 60 * SECOND;

/// A target and its place in the run.
pub(super) type Claimed = (usize, Target);

/// What became of one claim. A fault is one that bears on the rest of the run.
pub(super) struct Delivery {
    pub step: Step,
    pub fault: Option<Fault>,
}

impl Delivery {
    fn settled(index: usize, outcome: Outcome, reason: &str) -> Self {
        Self { step: Step::because(index, outcome, reason), fault: None }
    }

    /// Nothing was changed, and the letter will have its turn again.
    fn released(index: usize, fault: Option<Fault>) -> Self {
        Self { step: Step::new(index, Outcome::NotSent), fault }
    }
}

impl Stint {
    pub(super) async fn deliver(&self, batch: &[Claimed]) -> Vec<Delivery> {
        if self.intent.action != Action::Replay {
            let deliver = async |claimed| match self.look_again(claimed).await {
                Ok(effects) => self.write(claimed, effects).await,
                Err(delivery) => delivery,
            };
            return together(batch.iter().map(deliver)).await;
        }
        // Replays are written one after another, so that they arrive oldest first.
        let look = async |claimed| self.look_again(claimed).await.map(|effects| (effects, self.session.elapsed()));
        let mut deliveries: Vec<Delivery> = Vec::new();
        for (claimed, look) in batch.iter().zip(together(batch.iter().map(look)).await) {
            let is_held_up = deliveries.iter().any(|earlier| earlier.fault.is_some());
            deliveries.push(match look {
                Ok((_, looked_at)) if is_held_up || self.session.elapsed() - looked_at > OLDEST_LOOK => {
                    Delivery::released(claimed.0, None)
                }
                Ok((effects, _)) => self.write(claimed, effects).await,
                Err(delivery) => delivery,
            });
        }
        deliveries
    }

    /// `Err` if the letter must not be written.
    async fn look_again(&self, (index, target): &Claimed) -> Result<Vec<SideEffectNote>, Delivery> {
        let session = &self.session;
        let refuse = |reason| Delivery::settled(*index, Outcome::Refused, reason);
        session.allows_writes().map_err(|_| Delivery::released(*index, None))?;
        session.allows_in(self.intent.action, &target.identity.queue).map_err(refuse)?;
        let found = match session.backend().adapter.recheck(self.intent.action, &target.identity).await {
            Ok(found) => found,
            Err(fault) if fault.is_refusal() || self.is_unreadable(*index, target, &fault).await => {
                return Err(self.refused(*index, &fault));
            }
            Err(fault) => return Err(Delivery::released(*index, Some(fault))),
        };
        let reason = match &found {
            LetterState::Dead(now) if now.letter.is_same_failure(&target.letter()) => {
                session.allows_for(self.intent.action, &now.letter).map_err(refuse)?;
                return self.consent_to(*index, target, &now.letter).await;
            }
            LetterState::Unsupported if self.is_still_listed(target) => return Ok(Vec::new()),
            LetterState::Dead(now) if now.letter.identity.queue != target.identity.queue => {
                "Its id now leads to a letter in another queue."
            }
            LetterState::Dead(now) if now.letter.identity.created_at != target.identity.created_at => {
                "Its id now belongs to another message."
            }
            LetterState::Dead(_) => "It has failed again since you saw it.",
            LetterState::Unsupported if session.pending_slot(&target.identity).is_some() => {
                "It has failed again since you saw it."
            }
            LetterState::Waiting => "It is no longer dead: it is waiting to be delivered.",
            LetterState::Succeeded => "It is no longer dead: it has been delivered.",
            LetterState::Gone | LetterState::Unsupported => "It is no longer in the dead-letter queue.",
        };
        if !matches!(found, LetterState::Dead(_) | LetterState::Unsupported) {
            session.forget(&target.identity);
        }
        Err(Delivery::settled(*index, Outcome::Skipped, reason))
    }

    /// The write's side effects, if each has the consent that it needs.
    async fn consent_to(
        &self,
        index: usize,
        target: &Target,
        letter: &Letter,
    ) -> Result<Vec<SideEffectNote>, Delivery> {
        let (session, action) = (&self.session, self.intent.action);
        let mut notes: Vec<_> = letter.side_effects_of(action).map(SideEffect::note).collect();
        if let Some(retention) = letter.retention.filter(|_| action == Action::Replay) {
            let (inventory, queue) = (&session.triage().inventory, Queue::new(letter.identity.queue.clone(), None));
            let own = inventory.find(&letter.identity);
            let slots = inventory.past_retention(&queue, retention, session.shared.platform.now());
            let count = slots.iter().filter(|slot| Some(**slot) != own).count();
            notes
                .extend((count > 0).then(|| SideEffectNote::of(SideEffectKind::TrimsQueue, count, std::iter::empty())));
        }
        let has_dead_child =
            letter.side_effects_of(action).flat_map(|effect| &effect.affected).any(|one| one.is_dead_letter);
        for note in &notes {
            match note.kind.consent() {
                Consent::Warning => continue,
                Consent::Tick if target.side_effects.contains(&note.kind) => continue,
                Consent::Wait if !has_dead_child && session.elapsed() - self.last_write.get() < LONGEST_WAIT => {
                    session.sleep(SECOND).await;
                    return Err(Delivery::released(index, None));
                }
                _ => {}
            }
            return Err(Delivery::settled(
                index,
                Outcome::Skipped,
                &format!("{} ({})", note.kind.reason(), note.list()),
            ));
        }
        Ok(notes)
    }

    /// The last list stands in for a second look, where the API has none.
    fn is_still_listed(&self, target: &Target) -> bool {
        let (slot, triage) = (self.session.pending_slot(&target.identity), self.session.triage());
        slot.and_then(|slot| triage.inventory.get(slot))
            .is_some_and(|entry| entry.letter.is_same_failure(&target.letter()))
    }

    /// Whether the fault is this letter's own, which must not hold up the rest for ever: it keeps coming, though the
    /// server lists the queue well enough.
    async fn is_unreadable(&self, index: usize, target: &Target, fault: &Fault) -> bool {
        self.failed_looks.borrow_mut().push(index);
        let tries = self.failed_looks.borrow().iter().filter(|failed| **failed == index).count();
        let queue = self
            .session
            .queues()
            .iter()
            .find(|queue| queue.holds(&target.identity.queue))
            .map(|queue| queue.name.clone());
        matches!(fault.kind, FaultKind::Failed(_) | FaultKind::Unexpected)
            && tries >= MOST_FAULTS as usize
            && self
                .session
                .backend()
                .adapter
                .page(&queue.unwrap_or_default(), &Position { limit: 1, ..Position::default() })
                .await
                .is_ok()
    }

    /// The only call of `Backend::write`.
    pub(super) async fn write(&self, (index, target): &Claimed, side_effects: Vec<SideEffectNote>) -> Delivery {
        self.last_write.set(self.session.elapsed());
        let (action, force, reextract) = (self.intent.action, self.intent.forced_to.is_some(), self.intent.reextract);
        let order = WriteRequest { action, identity: target.identity.clone(), force, reextract };
        self.pacer.borrow_mut().note_sent(self.session.elapsed());
        match self.session.backend().adapter.write(&order).await {
            Ok(WriteResult { is_deferred, new_id }) => {
                let outcome =
                    if action == Action::Replay || is_deferred { Outcome::Queued } else { Outcome::Succeeded };
                self.session.settle(&target.identity, action);
                Delivery { step: Step { new_id, side_effects, ..Step::new(*index, outcome) }, fault: None }
            }
            Err(fault)
                if matches!(fault.kind, FaultKind::RateLimited(_) | FaultKind::Unauthorized | FaultKind::WrongPath) =>
            {
                Delivery::released(*index, Some(fault))
            }
            Err(fault) if fault.is_refusal() => self.refused(*index, &fault),
            Err(fault) => {
                self.session.history.note_words(&self.id, *index, &fault);
                Delivery { step: Step::because(*index, Outcome::Unknown, &fault.for_the_record()), fault: Some(fault) }
            }
        }
    }

    fn refused(&self, index: usize, fault: &Fault) -> Delivery {
        self.session.history.note_words(&self.id, index, fault);
        Delivery::settled(index, Outcome::Refused, &fault.for_the_record())
    }
}
