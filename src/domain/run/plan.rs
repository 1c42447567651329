//! A run before it is confirmed: its letters frozen at the click, and what the operator should know about them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::{Guard, Ledger};
use super::record::{CauseNote, Target};
use crate::domain::capability::{Action, Capability, Queue, Traits};
use crate::domain::category::Category;
use crate::domain::causes::Cause;
use crate::domain::inventory::{Inventory, Slot};
use crate::domain::letter::{Identity, Letter, Message, Status, Text};
use crate::domain::order::sorted;
use crate::domain::time::{Millis, SECOND};

/// A cause that failed within this long is taken to be failing still.
const STILL_FAILING: Millis = 60 * SECOND;
const LONGEST_CAUSE_NAMED: usize = 70;

#[derive(Clone)]
pub struct Planned {
    pub slot: Slot,
    pub letter: Arc<Letter>,
    pub cause: Arc<Cause>,
    pub category: Category,
    pub guard: Option<Guard>,
    siblings: Vec<Text>,
}

#[derive(Clone)]
pub struct Plan {
    pub action: Action,
    /// Oldest first, which is the order of sending.
    pub letters: Vec<Planned>,
    pub left_out: Vec<LeftOut>,
    pub warnings: Vec<String>,
    pub scope: String,
    pub is_hand_picked: bool,
    /// How much of the log the guard had read.
    pub guarded_to: u64,
    is_broadcast: bool,
}

/// Chosen letters that are not in the plan, for one reason.
#[derive(Clone)]
pub struct LeftOut {
    pub reason: &'static str,
    pub count: usize,
    pub first: Identity,
}

pub struct Surroundings<'a> {
    pub inventory: &'a Inventory,
    pub queues: &'a [Queue],
    pub traits: Traits,
    pub allows: &'a dyn Fn(Action, &Letter) -> Capability,
    pub now: Millis,
}

impl Plan {
    pub fn freeze(action: Action, slots: &[Slot], scope: String, is_hand_picked: bool, around: &Surroundings) -> Self {
        let inventory = around.inventory;
        let is_broadcast = action == Action::Replay && around.traits.replay_is_broadcast;
        let mut siblings = if is_broadcast { ids_by_message(inventory) } else { FxHashMap::default() };
        siblings.retain(|_, ids| ids.len() > 1);
        let (mut letters, mut left_out) = (Vec::new(), Vec::<LeftOut>::new());
        // Lists are newest first, so reversing keeps letters with one timestamp in their order.
        for (slot, entry) in slots.iter().rev().filter_map(|slot| Some((*slot, inventory.get(*slot)?))) {
            if entry.status != Status::Pending || entry.is_held {
                continue;
            }
            if let Err(reason) = (around.allows)(action, &entry.letter) {
                match left_out.iter_mut().find(|known| known.reason == reason) {
                    Some(known) => known.count += 1,
                    None => left_out.push(LeftOut { reason, count: 1, first: entry.letter.identity.clone() }),
                }
                continue;
            }
            letters.push(Planned {
                slot,
                letter: entry.letter.clone(),
                cause: inventory.causes().get(entry.cause).clone(),
                category: entry.category,
                guard: None,
                siblings: siblings.get(&entry.letter.message()).cloned().unwrap_or_default(),
            });
        }
        let letters = sorted(letters, |a, b| a.letter.identity.failed_at.cmp(&b.letter.identity.failed_at));
        let warnings = if action == Action::Replay { replay_warnings(&letters, around) } else { Vec::new() };
        Self { action, letters, left_out, warnings, scope, is_hand_picked, guarded_to: 0, is_broadcast }
    }

    /// Marks the letters that the duplicate guard holds back. The gate asks it again for each letter as it is sent.
    pub fn consult_guard(&mut self, ledger: &Ledger, backend: &Text, max_replays: usize) {
        self.guarded_to = ledger.record_count();
        for planned in self.letters.iter_mut().filter(|_| self.action != Action::Purge) {
            planned.guard = ledger.guard(backend, self.action, &Target::of(&planned.letter), max_replays, 0);
        }
        if self.letters.iter().any(|planned| ledger.was_refused(backend, &planned.letter)) {
            self.warnings.push("The server refused this the last time that it was tried.".into());
        }
    }

    pub fn needs_confirmation(&self) -> bool {
        let has_something_to_say = !self.warnings.is_empty()
            || !self.left_out.is_empty()
            || self.letters.is_empty()
            || self.letters.iter().any(|planned| planned.guard.is_some());
        self.action != Action::Replay || !self.is_hand_picked || has_something_to_say
    }

    pub fn guarded(&self, guard: Guard) -> usize {
        self.letters.iter().filter(|planned| planned.guard == Some(guard)).count()
    }

    pub fn included(&self, force: bool) -> impl Iterator<Item = &Planned> {
        self.letters.iter().filter(move |planned| force || planned.guard.is_none())
    }

    /// How many writes the run will make: fewer than its letters, where one replay stands for several.
    pub fn write_count(&self, force: bool) -> usize {
        if !self.is_broadcast {
            return self.included(force).count();
        }
        self.included(force).map(|planned| planned.letter.message()).collect::<FxHashSet<_>>().len()
    }

    /// One letter of each cause and category, with how many there are; largest first.
    pub fn causes(&self, force: bool) -> Vec<(&Planned, usize)> {
        let mut counts: FxHashMap<_, (&Planned, usize)> = FxHashMap::default();
        for planned in self.included(force) {
            counts.entry(planned.cause_key()).or_insert((planned, 0)).1 += 1;
        }
        sorted(counts.into_values().collect(), |a, b| b.1.cmp(&a.1).then_with(|| a.0.cause.id.cmp(&b.0.cause.id)))
    }

    /// The plan as it is recorded.
    pub fn targets(&self, force: bool) -> (Vec<CauseNote>, Vec<Target>) {
        let causes = self.causes(force);
        let positions: FxHashMap<_, _> =
            causes.iter().enumerate().map(|(at, (first, _))| (first.cause_key(), at)).collect();
        let target = |planned: &Planned| Target {
            cause: positions[&planned.cause_key()],
            siblings: planned.siblings.clone(),
            ..Target::of(&planned.letter)
        };
        let note = |(Planned { cause, category, .. }, _): &(&Planned, usize)| CauseNote {
            id: cause.id.clone(),
            class: cause.fingerprint.class.clone(),
            category: *category,
        };
        (causes.iter().map(note).collect(), self.included(force).map(target).collect())
    }
}

impl Planned {
    fn cause_key(&self) -> (&str, Category) {
        (&self.cause.id, self.category)
    }
}

fn ids_by_message(inventory: &Inventory) -> FxHashMap<Message, Vec<Text>> {
    let mut ids: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (_, entry) in inventory.entries().filter(|(_, entry)| entry.status == Status::Pending) {
        ids.entry(entry.letter.message()).or_default().push(entry.letter.identity.id.clone());
    }
    ids
}

fn replay_warnings(letters: &[Planned], around: &Surroundings) -> Vec<String> {
    let mut warnings = Vec::new();
    let permanent = letters.iter().filter(|planned| planned.category == Category::Permanent).count();
    if permanent > 0 {
        let subject = match (permanent, letters.len()) {
            (_, 1) => "This letter has",
            (permanent, all) if permanent == all => "These letters have",
            _ => "Some of these letters have",
        };
        warnings.push(format!("{subject} a Permanent error, which comes back unless something has been fixed."));
    }
    if let Some((cause, failed_at)) = latest_failure(letters, around) {
        let (cause, age) = (cause.describe(), (around.now - failed_at).max(0) / SECOND);
        let end = cause.floor_char_boundary(LONGEST_CAUSE_NAMED);
        let cut = if end < cause.len() { "…" } else { "" };
        warnings.push(format!("“{}{cut}” last failed {age} s ago, so it may still be failing.", &cause[..end]));
    }
    for queue in around.queues {
        let in_queue: Vec<_> = letters.iter().filter(|planned| queue.holds(&planned.letter.identity.queue)).collect();
        if in_queue.is_empty() {
            continue;
        }
        warnings.extend(queue.replay_warnings.iter().cloned());
        let is_bystander =
            |handler: &&Text| in_queue.iter().any(|planned| planned.letter.handler.as_ref() != Some(handler));
        let others: Vec<&str> = queue.handlers.iter().filter(is_bystander).map(|handler| &**handler).collect();
        if !others.is_empty() {
            let (name, others) = (&queue.name, others.join(", "));
            warnings
                .push(format!("A replay goes to every handler of {name}. These will get the message again: {others}."));
        }
    }
    warnings
}

/// The latest failure with one of the plan's causes, if it is recent.
fn latest_failure<'a>(letters: &[Planned], around: &Surroundings<'a>) -> Option<(&'a Cause, Millis)> {
    let causes: FxHashSet<&str> = letters.iter().map(|planned| &*planned.cause.id).collect();
    let entries = around.inventory.entries().map(|(_, entry)| entry);
    let recent = entries.take_while(|entry| entry.failed_at > Some(around.now - STILL_FAILING));
    let mut failures =
        recent.filter_map(|entry| Some((&**around.inventory.causes().get(entry.cause), entry.failed_at?)));
    failures.find(|(cause, _)| causes.contains(&*cause.id))
}
