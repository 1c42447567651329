//! A run before it is confirmed: its letters frozen at the click, and what the operator should know about them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::{Guard, Ledger};
use super::record::Target;
use crate::domain::cause::{Cause, CauseNote};
use crate::domain::format::time::{MINUTE, Millis, SECOND};
use crate::domain::inventory::{Inventory, Slot};
use crate::domain::letter::{
    Action, Affected, BackendProfile, Capability, Category, Consent, Identity, Letter, Message, Queue, SideEffect,
    SideEffectKind, SideEffectNote, Status,
};
use crate::domain::text::{Text, sorted};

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
    pub side_effects: Vec<SideEffect>,
    is_parent: bool,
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
    /// The letters that the server deletes if one of these fails again.
    pub at_risk: Vec<Slot>,
    is_broadcast: bool,
}

/// The boxes that bring in letters which a plan otherwise leaves out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inclusion {
    pub force: bool,
    pub side_effects: Vec<SideEffectKind>,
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
    pub profile: BackendProfile,
    pub allows: &'a dyn Fn(Action, &Letter) -> Capability,
    pub now: Millis,
}

impl Plan {
    pub fn freeze(action: Action, slots: &[Slot], scope: String, is_hand_picked: bool, around: &Surroundings) -> Self {
        let inventory = around.inventory;
        let is_broadcast = action == Action::Replay && around.profile.replay_is_broadcast;
        let mut siblings = if is_broadcast { ids_by_message(inventory) } else { FxHashMap::default() };
        siblings.retain(|_, ids| ids.len() > 1);
        let (mut letters, mut left_out) = (Vec::new(), Vec::<LeftOut>::new());
        // Lists are newest first, so reversing keeps letters with one timestamp in their order.
        for (slot, entry) in slots.iter().rev().filter_map(|slot| Some((*slot, inventory.get(*slot)?))) {
            if entry.status != Status::Pending || entry.is_held {
                continue;
            }
            if let Err(reason) = (around.allows)(action, &entry.letter) {
                leave_out(&mut left_out, reason, &entry.letter);
                continue;
            }
            letters.push(Planned {
                slot,
                letter: entry.letter.clone(),
                cause: inventory.causes().get(entry.cause).clone(),
                category: entry.category,
                guard: None,
                side_effects: entry.letter.side_effects_of(action).cloned().collect(),
                is_parent: false,
                siblings: siblings.get(&entry.letter.message()).cloned().unwrap_or_default(),
            });
        }
        let letters = sorted(letters, |a, b| a.letter.identity.failed_at.cmp(&b.letter.identity.failed_at));
        let warnings = if action == Action::Replay { replay_warnings(&letters, around) } else { Vec::new() };
        Self {
            action,
            letters,
            left_out,
            warnings,
            scope,
            is_hand_picked,
            guarded_to: 0,
            at_risk: Vec::new(),
            is_broadcast,
        }
    }

    /// Settles what the letters' side effects mean for the plan. `surveyed` has each letter's, where the backend could say
    /// more than its list did.
    pub fn weigh_side_effects(&mut self, surveyed: Option<Vec<Vec<SideEffect>>>, around: &Surroundings) {
        for (planned, effects) in self.letters.iter_mut().zip(surveyed.into_iter().flatten()) {
            planned.side_effects = effects;
        }
        self.order_families();
        if self.action == Action::Replay {
            self.find_letters_at_risk(around);
        }
        for (kind, count, note) in
            self.side_effects(Consent::Warning).into_iter().chain(self.side_effects(Consent::Wait))
        {
            self.warnings.push(match kind.consent() {
                Consent::Wait => {
                    format!("{} {count} will be sent last, and skipped if that takes too long.", kind.reason())
                }
                _ => format!("{} These will get the message again: {}.", kind.reason(), note.list()),
            });
        }
    }

    /// A child that is in the plan is dealt with first, so it is no side effect of its parent's write.
    fn order_families(&mut self) {
        let is_about_children = |effect: &SideEffect| {
            matches!(effect.kind, SideEffectKind::DeletesChildren | SideEffectKind::RunsBeforeChildren)
        };
        if !self.letters.iter().any(|planned| planned.side_effects.iter().any(is_about_children)) {
            return;
        }
        let key = |planned: &Planned| (planned.letter.identity.queue.clone(), planned.letter.identity.id.clone());
        let chosen: FxHashSet<_> = self.letters.iter().map(key).collect();
        let is_chosen = |child: &Affected| chosen.contains(&(child.queue.clone(), child.name.clone()));
        self.letters.retain_mut(|planned| {
            let Some(position) = planned.side_effects.iter().position(is_about_children) else { return true };
            let effect = &planned.side_effects[position];
            planned.is_parent = true;
            if effect.kind == SideEffectKind::RunsBeforeChildren {
                let is_stuck = effect.affected.iter().any(|child| child.is_dead_letter && !is_chosen(child));
                if is_stuck {
                    leave_out(
                        &mut self.left_out,
                        "It has a failed child, which must be replayed first or with it.",
                        &planned.letter,
                    );
                }
                return !is_stuck;
            }
            if !effect.affected.is_empty() && effect.affected.iter().all(is_chosen) {
                planned.side_effects.remove(position);
            }
            true
        });
        let (parents, others): (Vec<_>, Vec<_>) = self.letters.drain(..).partition(|planned| planned.is_parent);
        self.letters = others.into_iter().chain(parents).collect();
    }

    fn find_letters_at_risk(&mut self, around: &Surroundings) {
        // Letters go on ageing while the dialog is open and the run is sent.
        let end_of_run = around.now + 2 * MINUTE + self.letters.len() as Millis * SECOND / 10;
        let mut past_retention: FxHashMap<_, Vec<Slot>> = FxHashMap::default();
        let mut at_risk = FxHashSet::default();
        for planned in &mut self.letters {
            let (Some(retention), queue) = (planned.letter.retention, &planned.letter.identity.queue) else { continue };
            let slots = past_retention.entry((queue.clone(), retention)).or_insert_with(|| {
                around.inventory.past_retention(&Queue::new(queue.clone(), None), retention, end_of_run)
            });
            if slots.iter().any(|slot| *slot != planned.slot) {
                planned.side_effects.push(SideEffect::new(SideEffectKind::TrimsQueue, Vec::new()));
            }
        }
        let only = if let [only] = self.letters.as_slice() { Some(only.slot) } else { None };
        let slots = past_retention.into_values().flatten().filter(|slot| Some(*slot) != only);
        self.at_risk = slots.filter(|slot| at_risk.insert(*slot)).collect();
    }

    /// Each kind of side effect that needs this consent, how many letters have it, and all that it reaches.
    pub fn side_effects(&self, consent: Consent) -> Vec<(SideEffectKind, usize, SideEffectNote)> {
        let summarise = |kind: SideEffectKind| {
            let effects = self.letters.iter().flat_map(|planned| &planned.side_effects);
            let effects: Vec<_> = effects.filter(|effect| effect.kind == kind).collect();
            let mut seen = FxHashSet::default();
            let affected = effects.iter().flat_map(|effect| &effect.affected).filter(|one| seen.insert(*one));
            let note = SideEffect::new(kind, affected.cloned().collect()).note();
            (!effects.is_empty()).then_some((kind, effects.len(), note))
        };
        SideEffectKind::ALL.into_iter().filter(|kind| kind.consent() == consent).filter_map(summarise).collect()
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
            || self.letters.iter().any(|planned| planned.guard.is_some() || !planned.side_effects.is_empty());
        self.action != Action::Replay || !self.is_hand_picked || has_something_to_say
    }

    pub fn guarded(&self, guard: Guard) -> usize {
        self.letters.iter().filter(|planned| planned.guard == Some(guard)).count()
    }

    pub fn included<'a>(&'a self, inclusion: &Inclusion) -> impl Iterator<Item = &'a Planned> {
        let is_accepted = |effect: &SideEffect| {
            effect.kind.consent() != Consent::Tick || inclusion.side_effects.contains(&effect.kind)
        };
        self.letters.iter().filter(move |planned| {
            (inclusion.force || planned.guard.is_none()) && planned.side_effects.iter().all(is_accepted)
        })
    }

    /// How many writes the run will make: fewer than its letters, where one replay stands for several.
    pub fn write_count(&self, inclusion: &Inclusion) -> usize {
        if !self.is_broadcast {
            return self.included(inclusion).count();
        }
        self.included(inclusion).map(|planned| planned.letter.message()).collect::<FxHashSet<_>>().len()
    }

    /// One letter of each cause and category, with how many there are; largest first.
    pub fn causes(&self, inclusion: &Inclusion) -> Vec<(&Planned, usize)> {
        let mut counts: FxHashMap<_, (&Planned, usize)> = FxHashMap::default();
        for planned in self.included(inclusion) {
            counts.entry(planned.cause_key()).or_insert((planned, 0)).1 += 1;
        }
        sorted(counts.into_values().collect(), |a, b| b.1.cmp(&a.1).then_with(|| a.0.cause.id.cmp(&b.0.cause.id)))
    }

    /// The plan as it is recorded.
    pub fn targets(&self, inclusion: &Inclusion) -> (Vec<CauseNote>, Vec<Target>) {
        let causes = self.causes(inclusion);
        let positions: FxHashMap<_, _> =
            causes.iter().enumerate().map(|(at, (first, _))| (first.cause_key(), at)).collect();
        let target = |planned: &Planned| Target {
            cause: positions[&planned.cause_key()],
            siblings: planned.siblings.clone(),
            side_effects: planned.side_effects.iter().map(|effect| effect.kind).collect(),
            is_parent: planned.is_parent,
            ..Target::of(&planned.letter)
        };
        let note = |(Planned { cause, category, .. }, _): &(&Planned, usize)| CauseNote {
            id: cause.id.clone(),
            class: cause.fingerprint.class.clone(),
            category: *category,
        };
        (causes.iter().map(note).collect(), self.included(inclusion).map(target).collect())
    }
}

impl Planned {
    fn cause_key(&self) -> (&str, Category) {
        (&self.cause.id, self.category)
    }
}

fn leave_out(left_out: &mut Vec<LeftOut>, reason: &'static str, letter: &Letter) {
    match left_out.iter_mut().find(|known| known.reason == reason) {
        Some(known) => known.count += 1,
        None => left_out.push(LeftOut { reason, count: 1, first: letter.identity.clone() }),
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
        if letters.iter().any(|planned| queue.holds(&planned.letter.identity.queue)) {
            warnings.extend(queue.replay_warnings.iter().cloned());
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
