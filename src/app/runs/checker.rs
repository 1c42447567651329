//! The second look: whether a letter is still the one that was confirmed, and safe to write.

use std::rc::Rc;

use futures_util::lock::Mutex;

use super::environment::Environment;
use super::listing::{Listed, Listings};
use crate::backend::{Backend, Fault, FaultKind, LetterState};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::letter::{Action, Consent, Editing, FetchedLetter, Identity, Letter, Queue, SideEffectKind};
use crate::domain::run::machine::{Checked, Trouble, TroubleKind};
use crate::domain::run::{Intent, Target};

const OLDEST_QUEUES: Millis = 30 * SECOND;

const GONE: &str = "It is no longer in the dead-letter queue.";
const NOT_FOUND_BUT_LISTED: &str = "Asked for one letter it answers 404, yet it still lists that letter. Check \"get.path\", and \
    any gateway on the way.";

pub struct Checker {
    environment: Rc<Environment>,
    backend: usize,
    /// With when they were read.
    queues: Mutex<Option<(Rc<[Queue]>, Millis)>>,
    listings: Listings,
}

impl Checker {
    pub fn new(environment: Rc<Environment>, backend: usize) -> Self {
        Self { environment, backend, queues: Mutex::default(), listings: Listings::default() }
    }

    /// Also returns the letter as it is now, if it is ready.
    pub async fn check(&self, intent: &Intent, target: &Target) -> Result<(Checked, Option<FetchedLetter>), Fault> {
        if let Err(reason) = self.environment.policy.allows_writes() {
            let trouble = Trouble { kind: TroubleKind::NeedsOperator, reason: reason.into(), retry_after: None };
            return Ok((Checked::Failed(trouble), None));
        }
        if let Err(reason) = Queue::allows_among(self.queues().await?.iter(), intent.action, &target.identity.queue) {
            return Ok((Checked::Forbidden(reason), None));
        }
        if intent.is_from_file() {
            return Ok((Checked::Ready(Vec::new()), None));
        }
        let mut fetched = match self.look(intent.action, &target.identity).await? {
            Ok(fetched) => fetched,
            Err(reason) => return Ok((Checked::Taken(reason), None)),
        };
        let needs_payload = match intent.action {
            Action::Replay => target.digests.is_some() || self.adapter().profile().editing == Ok(Editing::WithReplay),
            _ => self.environment.journal.keeps_payloads(),
        };
        if needs_payload
            && fetched.payload.is_none()
            && let LetterState::Dead(whole) = self.adapter().inspect(&target.identity).await?
        {
            fetched.payload = whole.payload;
        }
        Ok((compare(intent, target, &fetched.letter), Some(fetched)))
    }

    /// The dead letter with this id, or why there is none.
    async fn look(&self, action: Action, identity: &Identity) -> Result<Result<FetchedLetter, &'static str>, Fault> {
        let asked_at = self.environment.platform.elapsed();
        Ok(match self.adapter().recheck(action, identity).await? {
            LetterState::Dead(fetched) if !fetched.is_stamp_assumed => Ok(*fetched),
            state @ (LetterState::Dead(_) | LetterState::Unsupported) => {
                match self.find_in_list(identity, Millis::MIN).await? {
                    // The listing may be older than an edit.
                    Listed::As(listed) => match state {
                        LetterState::Dead(fetched) => Ok(FetchedLetter { payload: fetched.payload, ..*listed }),
                        _ => Ok(*listed),
                    },
                    Listed::Absent { .. } => Err(GONE),
                }
            }
            LetterState::NotFound => match self.find_in_list(identity, asked_at).await? {
                Listed::As(_) => return Err(Fault::new(FaultKind::WrongPath, NOT_FOUND_BUT_LISTED)),
                Listed::Absent { .. } => Err(GONE),
            },
            LetterState::Waiting => Err("It is no longer dead: it is waiting to be delivered."),
            LetterState::Succeeded => Err("It is no longer dead: it has been delivered."),
            LetterState::Gone => Err(GONE),
        })
    }

    /// If the letter is listed, it is by a reading that began after `not_before`.
    pub async fn find_in_list(&self, identity: &Identity, not_before: Millis) -> Result<Listed, Fault> {
        let Some(queue) = self.queue_of(identity).await? else { return Ok(Listed::Absent { is_certain: false }) };
        self.listings.find(self.adapter(), &*self.environment.platform, &queue.name, identity, not_before).await
    }

    /// The backend's queue that holds the letter.
    pub async fn queue_of(&self, identity: &Identity) -> Result<Option<Queue>, Fault> {
        Ok(self.queues().await?.iter().find(|queue| queue.holds(&identity.queue)).cloned())
    }

    pub async fn queues(&self) -> Result<Rc<[Queue]>, Fault> {
        let (mut known, now) = (self.queues.lock().await, self.environment.platform.elapsed());
        if let Some((queues, _)) = known.as_ref().filter(|(_, read_at)| now - read_at < OLDEST_QUEUES) {
            return Ok(queues.clone());
        }
        Ok(known.insert((self.adapter().queues().await?.into(), now)).0.clone())
    }

    fn adapter(&self) -> &dyn Backend {
        self.environment.adapter(self.backend)
    }
}

fn compare(intent: &Intent, target: &Target, now: &Letter) -> Checked {
    if now.identity.queue != target.identity.queue {
        return Checked::Unsafe("Its id now leads to a letter in another queue.".into());
    }
    if now.identity.created_at != target.identity.created_at {
        return Checked::Taken("Its id now belongs to another message.");
    }
    if !now.is_same_failure(&target.letter()) {
        return Checked::Taken("It has failed again since you saw it.");
    }
    if let Err(reason) = now.allows(intent.action) {
        return Checked::Forbidden(reason);
    }
    let mut notes = Vec::new();
    for effect in now.side_effects_of(intent.action) {
        let mut note = effect.note();
        let reason = match effect.affected.as_slice() {
            [] => effect.kind.reason().into(),
            _ => format!("{} It would reach: {}.", effect.kind.reason(), note.list()),
        };
        match effect.kind.consent() {
            Consent::Warning => {}
            Consent::Tick if target.side_effects.contains(&effect.kind) => {}
            Consent::Wait if !effect.affected.iter().any(|child| child.is_dead_letter) => {
                return Checked::NotYet(reason);
            }
            _ => return Checked::Unsafe(reason),
        }
        if effect.kind == SideEffectKind::TrimsQueue {
            note.count = intent.letters_at_risk;
        }
        notes.push(note);
    }
    Checked::Ready(notes)
}
