//! Freezes the set of a plan's letters, so that whatever arrives later is never touched.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::model::{Connection, LeftOut, Plan, PlanGroup, Planned, Surroundings};
use super::warnings::replay_warnings;
use crate::domain::inventory::{Inventory, Slot};
use crate::domain::letter::{Action, Identity, Message, Status};
use crate::domain::list::GroupKey;
use crate::domain::run::Repair;
use crate::domain::run::guard::{GuardLimits, OnBackend};
use crate::domain::run::ledger::Ledger;
use crate::domain::run::outcome::Outcome;
use crate::domain::run::record::Target;
use crate::domain::text::{Text, sorted};

impl Plan {
    pub fn freeze(action: Action, slots: &[Slot], scope: String, is_hand_picked: bool, around: &Surroundings) -> Self {
        let inventory = around.inventory;
        let siblings = if action == Action::Replay { ids_by_lineage(inventory) } else { FxHashMap::default() };
        let (mut letters, mut left_out) = (Vec::new(), Vec::new());
        let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
        // Lists are newest first, so reversing keeps letters with one timestamp in their order.
        for (slot, entry) in slots.iter().rev().filter_map(|slot| Some((*slot, inventory.get(*slot)?))) {
            if entry.status != Status::Pending || entry.is_unshown {
                continue;
            }
            if let Err(reason) = (around.allows)(action, &entry.letter) {
                LeftOut::add(&mut left_out, reason, &entry.letter);
                continue;
            }
            let group =
                *positions.entry(GroupKey::of_cause(entry, inventory, around.is_across_queues)).or_insert_with(|| {
                    let cause = inventory.causes().get(inventory.causes().shown_as(entry.cause)).clone();
                    let destination =
                        if around.is_across_queues { Text::default() } else { entry.letter.destination() };
                    groups.push(PlanGroup { cause, category: entry.category, destination, count: 0 });
                    groups.len() - 1
                });
            groups[group].count += 1;
            letters.push(Planned {
                slot,
                group,
                letter: entry.letter.clone(),
                cause: inventory.causes().get(entry.cause).clone(),
                category: entry.category,
                guard: None,
                side_effects: entry.letter.side_effects_of(action).cloned().collect(),
                payload: None,
                merged_into: inventory.causes().automatic_merger(entry.cause).map(|merger| merger.id.clone()),
                is_parent: false,
                siblings: siblings.get(&entry.letter.message()).cloned().unwrap_or_default(),
            });
        }
        let letters = sorted(letters, |a, b| oldest_first(&a.letter.identity, &b.letter.identity));
        Self {
            action,
            repair: None,
            backend: around.backend.clone(),
            profile: around.profile,
            warnings: if action == Action::Replay { replay_warnings(&letters, around) } else { Vec::new() },
            letters,
            groups,
            left_out,
            shown_scope: scope.clone(),
            scope,
            is_hand_picked,
            purged_name: None,
            at_risk: Vec::new(),
            connection: Connection::default(),
            guarded_to: 0,
        }
    }

    /// Marks the letters that the duplicate guard holds back. The gate asks it again for each letter as it is sent.
    pub fn consult_guard(&mut self, ledger: &Ledger, on_backend: OnBackend, max_replays: usize) {
        self.guarded_to = ledger.record_count();
        let limits = GuardLimits { max_replays, excused_to: 0, is_from_file: self.repair == Some(Repair::FromFile) };
        let mut was_refused = false;
        for planned in self.letters.iter_mut().filter(|_| self.action != Action::Purge) {
            let target = Target::of(&planned.letter);
            planned.guard = ledger.guard(on_backend, self.action, &target, limits);
            let last = ledger.claims_on(on_backend, &target).pop();
            was_refused |= last.is_some_and(|last| last.line.progress.outcome == Outcome::Refused);
        }
        if was_refused {
            self.warnings.push("The server refused this the last time that it was tried.".into());
        }
    }
}

/// A server lists letters that failed in one millisecond in any order, such as 99, 100, 98.
fn oldest_first(a: &Identity, b: &Identity) -> Ordering {
    let number = |identity: &Identity| identity.id.parse::<u64>().ok();
    (a.failed_at, a.created_at).cmp(&(b.failed_at, b.created_at)).then_with(|| number(a).cmp(&number(b)))
}

/// The messages that have several pending letters.
fn ids_by_lineage(inventory: &Inventory) -> FxHashMap<Message, Vec<Text>> {
    let mut ids: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (_, entry) in
        inventory.entries().filter(|(_, entry)| entry.status == Status::Pending && entry.letter.lineage.is_some())
    {
        ids.entry(entry.letter.message()).or_default().push(entry.letter.identity.id.clone());
    }
    ids.retain(|_, ids| ids.len() > 1);
    ids
}
