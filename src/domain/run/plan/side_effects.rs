//! What the letters' side effects mean for a plan.

use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{LeftOut, Plan, Planned, Surroundings};
use crate::domain::format::time::{MINUTE, Millis, SECOND};
use crate::domain::inventory::Slot;
use crate::domain::letter::{Action, Affected, Consent, Queue, SideEffect, SideEffectKind, SideEffectNote};

impl Plan {
    /// Orders parents last, and adds the warnings for side effects. `surveyed` has each letter's side effects, if the
    /// backend could tell more than its list did.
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
                    LeftOut::add(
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
}
