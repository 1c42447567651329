//! Which letters and groups a hold or a note applies to.

use rustc_hash::FxHashSet;

use super::session::Session;
use crate::app::Runs;
use crate::domain::cause::{Cause, CauseNote, CauseRef, MergedBy};
use crate::domain::format::time::Millis;
use crate::domain::inventory::{Inventory, Slot};
use crate::domain::letter::{Action, Affected, SideEffect, SideEffectKind};
use crate::domain::run::{HELD, Inclusion, Plan, RecordedRemark, Remark, RemarkKind, RuleRemark};

/// A remark lists at most this many members of an automatic merger. The merger's id covers the rest.
const MOST_MEMBERS: usize = 100;
const MOST_SAMPLES: usize = 20;

const MAY_BE_HELD: &str = "Its error has not been read yet, and may be one that is on hold.";
const WOULD_TRIM_HELD: &str = "If it failed again, the server would delete letters that are on hold.";
const WOULD_DELETE_HELD: &str = "The server would also delete its child, which is on hold.";

/// What has been said of one group's cause.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remarks {
    /// Newest first.
    pub recorded: Vec<RecordedRemark>,
    pub by_rule: Vec<RuleRemark>,
    /// The group is a merger, and some of its causes are not held.
    pub is_partly_held: bool,
}

impl Remarks {
    pub fn is_held_at(&self, now: Millis) -> bool {
        self.holds_at(now).next().is_some() || self.by_rule.iter().any(|rule| rule.is_hold)
    }

    pub fn holds_at(&self, now: Millis) -> impl Iterator<Item = &RecordedRemark> {
        self.recorded.iter().filter(move |remark| remark.holds_at(now))
    }
}

impl Session {
    pub fn remarks_on(&self, runs: &Runs, cause: &str) -> Remarks {
        let (all, rules, inventory) =
            (runs.remarks(self.position), self.policy.rule_remarks(), self.catalog.inventory());
        if all.is_empty() && rules.is_empty() {
            return Remarks::default();
        }
        let (members, now) = (inventory.causes().members_of(cause), self.platform.now());
        let (mut remarks, mut held) = (Remarks::default(), FxHashSet::default());
        for recorded in all {
            let about = causes_under(&recorded.remark, &inventory);
            if members.iter().any(|member| about.contains(member)) {
                held.extend(about.into_iter().filter(|_| recorded.holds_at(now)));
                remarks.recorded.push(recorded);
            }
        }
        for rule in rules.iter() {
            let about: Vec<_> =
                members.iter().copied().filter(|member| rule.is_about(&inventory.causes().note_of(*member))).collect();
            remarks.by_rule.extend((!about.is_empty()).then(|| rule.clone()));
            held.extend(about.into_iter().filter(|_| rule.is_hold));
        }
        remarks.is_partly_held = !held.is_empty() && members.iter().any(|member| !held.contains(member));
        remarks
    }

    /// Drafts a remark on a group's cause. `slots` are its letters. The caller fills in the operator and the text.
    pub fn remark(&self, kind: RemarkKind, cause: &Cause, slots: &[Slot]) -> Remark {
        let inventory = self.catalog.inventory();
        let is_by_hand = cause.merger.as_ref().is_some_and(|merger| merger.by == MergedBy::Operator);
        let members = cause
            .merger
            .iter()
            .flat_map(|merger| &merger.members)
            .map(|member| inventory.causes().get(*member).id.clone());
        let samples =
            slots.iter().step_by(slots.len().div_ceil(MOST_SAMPLES).max(1)).filter_map(|slot| inventory.get(*slot));
        Remark {
            kind,
            backend: self.backend.id.address.clone(),
            backend_name: self.name().into(),
            operator: String::new(),
            text: String::new(),
            cause: CauseNote::of(cause, cause.diagnosis.category, slots.len()),
            members: members.take(if is_by_hand { usize::MAX } else { MOST_MEMBERS }).collect(),
            samples: samples.map(|entry| entry.letter.identity.clone()).collect(),
        }
    }

    /// Takes held letters out of a plan. The gate asks again for each letter, since a hold may come later.
    pub(super) fn leave_out_held(&self, runs: &Runs, plan: &mut Plan) -> Result<(), String> {
        let (inventory, rules) = (self.catalog.inventory(), self.policy.rule_remarks());
        let mut holds = runs.remarks(self.position);
        holds.retain(|hold| hold.holds_at(self.platform.now()));
        if holds.is_empty() && !rules.iter().any(|rule| rule.is_hold) {
            return Ok(());
        }
        let held: FxHashSet<_> = holds.iter().flat_map(|hold| causes_under(&hold.remark, &inventory)).collect();
        let is_held = |note: CauseNote| {
            // Merging waits while the operator is at work, so a new cause may belong to a held group and not yet be in
            // it.
            let is_late_member = |cause| {
                note.merged_into.is_none()
                    && holds.iter().any(|hold| inventory.causes().fits(cause, &hold.remark.cause.id))
            };
            inventory.causes().find(&note.id).is_some_and(|cause| held.contains(&cause) || is_late_member(cause))
                || holds.iter().any(|hold| hold.remark.is_about(&note))
                || rules.iter().any(|rule| rule.is_hold && rule.is_about(&note))
        };
        if plan.action == Action::Purge && plan.letters.iter().any(|planned| is_held(planned.cause_note(0))) {
            return Err("The queue has letters whose cause is on hold, and a purge would delete them too.".into());
        }
        if plan.action == Action::Purge && plan.letters.iter().any(|planned| planned.letter.is_error_unread) {
            return Err(
                "Some errors have not been read, and may be ones that are on hold. Wait for them, or release the holds.".into()
            );
        }
        let holds_slot =
            |slot: Slot| inventory.get(slot).is_some_and(|entry| is_held(inventory.causes().note_of(entry.cause)));
        let risks_held = plan.at_risk.iter().copied().any(holds_slot);
        let holds_child = |child: &Affected| {
            child.is_dead_letter && inventory.latest(&child.queue, &child.name).is_some_and(holds_slot)
        };
        let causes =
            plan.causes(&Inclusion { force: true, side_effects: SideEffectKind::ALL.into(), ..Inclusion::default() });
        let held_ids: FxHashSet<_> = causes
            .iter()
            .map(|(first, _)| first.cause_note(0))
            .filter(|note| is_held(note.clone()))
            .map(|note| note.id)
            .collect();
        let reason_against = |effect: &SideEffect| match effect.kind {
            SideEffectKind::TrimsQueue if risks_held => Some(WOULD_TRIM_HELD),
            SideEffectKind::DeletesChildren if effect.affected.iter().any(holds_child) => Some(WOULD_DELETE_HELD),
            _ => None,
        };
        plan.leave_out(&|planned| {
            let own = held_ids.contains(&planned.cause.id).then_some(HELD);
            own.or(planned.letter.is_error_unread.then_some(MAY_BE_HELD))
                .or_else(|| planned.side_effects.iter().find_map(reason_against))
        });
        Ok(())
    }
}

/// The causes that a remark covers: those that it names, the present causes of its sample letters, and all that have
/// been merged automatically with either.
fn causes_under(remark: &Remark, inventory: &Inventory) -> FxHashSet<CauseRef> {
    let causes = inventory.causes();
    let named =
        causes.members_of(&remark.cause.id).into_iter().chain(remark.members.iter().filter_map(|id| causes.find(id)));
    let sampled = remark.samples.iter().filter_map(|sample| Some(inventory.get(inventory.find(sample)?)?.cause));
    let mut found: FxHashSet<_> = named.chain(sampled).collect();
    let mergers: FxHashSet<_> = found.iter().filter_map(|cause| Some(&causes.automatic_merger(*cause)?.id)).collect();
    found.extend(mergers.into_iter().flat_map(|id| causes.members_of(id)));
    found
}
