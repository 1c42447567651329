//! A plan's letters, and which of them the operator's answers bring in.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::domain::cause::{Cause, CauseNote};
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::inventory::{Inventory, Slot};
use crate::domain::letter::{
    Action, BackendProfile, Capability, Category, Consent, Identity, Letter, Queue, SideEffect, SideEffectKind,
};
use crate::domain::run::backend_id::BackendId;
use crate::domain::run::guard::Guard;
use crate::domain::run::record::label_of;
use crate::domain::run::{Pace, Repair};
use crate::domain::text::{Text, sorted};

#[derive(Clone)]
pub struct Planned {
    pub slot: Slot,
    pub letter: Arc<Letter>,
    pub cause: Arc<Cause>,
    pub category: Category,
    /// Its place among the plan's groups.
    pub group: usize,
    pub guard: Option<Guard>,
    pub side_effects: Vec<SideEffect>,
    /// Only a repair needs it.
    pub payload: Option<Text>,
    pub(super) merged_into: Option<Text>,
    pub(super) is_parent: bool,
    pub(super) siblings: Vec<Text>,
}

/// A group of the list, as far as the plan has its letters.
#[derive(Clone)]
pub struct PlanGroup {
    pub cause: Arc<Cause>,
    pub category: Category,
    pub destination: Text,
    pub count: usize,
}

#[derive(Clone)]
pub struct Plan {
    pub action: Action,
    pub repair: Option<Repair>,
    pub backend: BackendId,
    pub profile: BackendProfile,
    /// In the order of sending: oldest first, and parents last.
    pub letters: Vec<Planned>,
    pub groups: Vec<PlanGroup>,
    pub left_out: Vec<LeftOut>,
    pub warnings: Vec<String>,
    /// How the letters were chosen.
    pub scope: String,
    /// `scope` with the searched values, which are shown but must not be logged.
    pub shown_scope: String,
    pub is_hand_picked: bool,
    /// For a purge: the name of what it deletes.
    pub purged_name: Option<String>,
    /// The letters that the server deletes if one of these fails again.
    pub at_risk: Vec<Slot>,
    pub connection: Connection,
    /// How much of the log the guard had read.
    pub(super) guarded_to: u64,
}

/// The boxes that decide which of a plan's letters are sent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inclusion {
    pub force: bool,
    pub side_effects: Vec<SideEffectKind>,
    pub unticked_groups: Vec<usize>,
    /// The letters that a fix would not change.
    pub unchanged: FxHashSet<Slot>,
}

/// The way to the server, where it was measured.
#[derive(Clone, Copy, Default)]
pub struct Connection {
    /// How long a read of one letter took.
    pub round_trip: Millis,
    pub has_few_connections: bool,
}

/// Chosen letters that are not in the plan, for one reason.
#[derive(Clone)]
pub struct LeftOut {
    pub reason: &'static str,
    pub count: usize,
    pub first: Identity,
}

pub struct Surroundings<'a> {
    pub backend: &'a BackendId,
    pub inventory: &'a Inventory,
    pub queues: &'a [Queue],
    pub profile: BackendProfile,
    /// The list's groups are causes across queues.
    pub is_across_queues: bool,
    pub allows: &'a dyn Fn(Action, &Letter) -> Capability,
    pub now: Millis,
}

impl LeftOut {
    pub(super) fn add(all: &mut Vec<Self>, reason: &'static str, letter: &Letter) {
        match all.iter_mut().find(|known| known.reason == reason) {
            Some(known) => known.count += 1,
            None => all.push(Self { reason, count: 1, first: letter.identity.clone() }),
        }
    }
}

impl Plan {
    pub fn label(&self) -> &'static str {
        label_of(self.action, self.repair.as_ref())
    }

    /// Takes out the letters for which there is a reason.
    pub fn leave_out(&mut self, reason_for: &dyn Fn(&Planned) -> Option<&'static str>) {
        self.letters.retain(|planned| {
            reason_for(planned).inspect(|reason| LeftOut::add(&mut self.left_out, reason, &planned.letter)).is_none()
        });
    }

    /// Roughly how long `count` letters take to send. `None` if there is neither a rate nor a measured round trip.
    pub fn duration(&self, pace: Pace, count: usize) -> Option<Millis> {
        let round_trips = if self.is_fix() {
            4.0
        } else if pace.is_in_order {
            // The second look overlaps the previous write.
            1.05
        } else if self.connection.has_few_connections {
            // A look, a write and a poll share six connections.
            3.0 / 6.0
        } else {
            // Six letters at a time have their look and their write.
            2.0 / 6.0
        };
        let by_rate = Some(pace.rate_within(&self.profile))
            .filter(|rate| *rate > 0)
            .map_or(0.0, |rate| SECOND as f64 / f64::from(rate));
        let each = by_rate.max(self.connection.round_trip as f64 * round_trips);
        (each > 0.0).then_some((each * count as f64) as Millis)
    }

    pub fn guarded(&self, guard: Guard) -> usize {
        self.letters.iter().filter(|planned| planned.guard == Some(guard)).count()
    }

    pub fn included<'a>(&'a self, inclusion: &Inclusion) -> impl Iterator<Item = &'a Planned> {
        let is_accepted = |effect: &SideEffect| {
            effect.kind.consent() != Consent::Tick || inclusion.side_effects.contains(&effect.kind)
        };
        self.letters.iter().filter(move |planned| {
            (inclusion.force || planned.guard.is_none())
                && !inclusion.unticked_groups.contains(&planned.group)
                && !inclusion.unchanged.contains(&planned.slot)
                && planned.side_effects.iter().all(is_accepted)
        })
    }

    /// The included letters that will be skipped, because an earlier one stands for the same message.
    pub fn copies<'a>(&'a self, inclusion: &Inclusion) -> impl Iterator<Item = &'a Planned> {
        let mut messages = FxHashSet::default();
        self.included(inclusion)
            .filter(move |planned| !planned.siblings.is_empty() && !messages.insert(planned.letter.message()))
    }

    /// How many writes the run will make.
    pub fn write_count(&self, inclusion: &Inclusion) -> usize {
        self.included(inclusion).count() - self.copies(inclusion).count()
    }

    /// Each group's place and how many of its letters are included; largest group first.
    pub fn group_counts(&self, inclusion: &Inclusion) -> Vec<(usize, usize)> {
        let mut counts = vec![0; self.groups.len()];
        self.included(inclusion).for_each(|planned| counts[planned.group] += 1);
        sorted(counts.into_iter().enumerate().collect(), |a, b| self.groups[b.0].count.cmp(&self.groups[a.0].count))
    }

    /// One letter of each cause and category, with how many there are; largest first.
    pub fn causes(&self, inclusion: &Inclusion) -> Vec<(&Planned, usize)> {
        let mut counts: FxHashMap<_, (&Planned, usize)> = FxHashMap::default();
        for planned in self.included(inclusion) {
            counts.entry(planned.cause_key()).or_insert((planned, 0)).1 += 1;
        }
        sorted(counts.into_values().collect(), |a, b| b.1.cmp(&a.1).then_with(|| a.0.cause.id.cmp(&b.0.cause.id)))
    }
}

impl Planned {
    pub fn cause_note(&self, count: usize) -> CauseNote {
        CauseNote { merged_into: self.merged_into.clone(), ..CauseNote::of(&self.cause, self.category, count) }
    }

    pub(super) fn cause_key(&self) -> (&str, Category) {
        (&self.cause.id, self.category)
    }
}
