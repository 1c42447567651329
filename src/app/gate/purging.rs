//! Purge: one request that deletes a whole queue, for backends that cannot discard one letter.
//!
//! The server deletes whatever it holds at that moment, so the gate's second look is a second listing of all of it.

use rustc_hash::FxHashSet;

use super::delivery::Delivery;
use super::stint::{End, Stint};
use crate::app::session::Session;
use crate::backend::{Fault, Position};
use crate::domain::letter::{Action, FetchedLetter, Identity, Status};
use crate::domain::run::{Outcome, Plan, State, Step};
use crate::domain::text::Text;

impl Session {
    /// What purging `queue` deletes, by name: the queue, or all of a backend that has only one list.
    pub fn purge_name(&self, queue: &str) -> String {
        let is_listed_apart = !queue.is_empty() && self.queues().iter().any(|known| *known.name == *queue);
        if is_listed_apart { queue.into() } else { self.backend().name.clone() }
    }

    /// Lists the queue afresh, and plans to purge exactly that.
    pub async fn freeze_purge(&self, queue: &Text) -> Result<Plan, String> {
        self.allows_in(Action::Purge, queue)?;
        let letters = self.list_whole(queue).await?;
        let mut slots = Vec::new();
        {
            let inventory = &mut self.triage.borrow_mut().inventory;
            let generation = inventory.next_generation();
            for fetched in letters {
                let identity = fetched.letter.identity.clone();
                inventory.receive(fetched, generation, false);
                slots.extend(inventory.find(&identity));
            }
            inventory.show_held();
        }
        self.list();
        let name = self.purge_name(queue);
        let mut plan = self.freeze(Action::Purge, &slots, format!("all of {name}"), false);
        // The queue has just been listed whole, however little of the others is loaded.
        plan.warnings.clear();
        Ok(plan)
    }

    /// Every pending letter of the queue. An error if the server holds more than it lists.
    async fn list_whole(&self, queue: &Text) -> Result<Vec<FetchedLetter>, String> {
        let adapter = &self.backend().adapter;
        let unreadable = |fault: Fault| format!("The queue could not be listed. {}", fault.for_the_record());
        let (mut letters, mut seen, mut total) = (Vec::new(), FxHashSet::default(), None);
        let mut next = Some(Position { limit: self.profile().largest_page, ..Position::default() });
        while let Some(position) = next {
            let page = self.retry_on_429(&|| adapter.page(queue, &position)).await.map_err(unreadable)?;
            let known = seen.len();
            letters.extend(page.letters.into_iter().filter(|fetched| seen.insert(fetched.letter.identity.clone())));
            (total, next) = (page.total, page.next.filter(|_| position.offset <= 4 * known + position.limit));
        }
        let queues = self.retry_on_429(&|| adapter.queues()).await.map_err(unreadable)?;
        let count = queues.iter().find(|known| known.name == *queue).and_then(|known| known.count).max(total);
        match count.filter(|count| *count > letters.len()) {
            Some(count) => Err(format!(
                "The server counts {count} letters in this queue but listed {}, so a purge would delete letters that nobody has seen.",
                letters.len()
            )),
            None => Ok(letters.into_iter().filter(|fetched| fetched.status == Status::Pending).collect()),
        }
    }
}

impl Stint {
    pub(super) async fn purge(&self) -> Result<(), End> {
        let claimed = self.claim(usize::MAX).await?;
        let Some(first) = claimed.first() else { return Ok(()) };
        let planned = claimed.iter().map(|(_, target)| &target.identity).collect();
        let step = match self.look_at_whole(&first.1.identity.queue, &planned).await {
            Ok(()) => self.write(first, Vec::new()).await.step,
            Err(reason) => Step::because(0, Outcome::Skipped, &reason),
        };
        let share = |(index, _): &(usize, _)| Delivery { step: Step { target: *index, ..step.clone() }, fault: None };
        self.record(&claimed.iter().map(share).collect::<Vec<_>>()).await?;
        if matches!(step.outcome, Outcome::Succeeded | Outcome::Queued) {
            for identity in planned {
                self.session.settle(identity, Action::Purge);
            }
            return Ok(());
        }
        let reason = step.detail.as_deref().unwrap_or("The server did not take the request.");
        Err(End::Halt(State::Stopped, reason.into()))
    }

    async fn look_at_whole(&self, queue: &str, planned: &FxHashSet<&Identity>) -> Result<(), String> {
        self.session.allows_in(Action::Purge, queue)?;
        let name = self.session.queues().iter().find(|known| known.holds(queue)).map(|known| known.name.clone());
        let listed = self.session.list_whole(&name.unwrap_or_default()).await?;
        if listed.len() != planned.len() || !listed.iter().all(|fetched| planned.contains(&fetched.letter.identity)) {
            return Err("The queue has changed since it was counted, so nothing was deleted.".into());
        }
        self.read(|_| ()).map_err(|_| "The purge was cancelled.".into())
    }
}
