//! What the values of an `id:` term stand for.
//!
//! A value is first taken as a letter's id, then as a source or correlation id, and only then as a whole value in a
//! payload. So `id:17` finds job 17, and not also the letter whose order number happens to be 17.

use rustc_hash::FxHashMap;

use super::table::names_ids;
use crate::domain::inventory::{Inventory, Slot};
use crate::domain::payload::leaves;
use crate::domain::text::{Needle, Text, fold};

/// Up to this many values, looking for each as text is quicker than reading every payload's structure.
const MOST_PREFILTERED: usize = 8;
/// Under a key that names no id, a shorter value is more likely an amount or a count.
const SHORTEST_UNNAMED: usize = 7;

/// How a value matches a letter, best first. A value stands only for the letters that it matches best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    ExactId,
    IdInOtherCase,
    SourceOrCorrelationId,
    InPayload,
    Unmatched,
}

/// A value's best rank, and the letters that have it.
type Meaning = (Rank, Vec<Slot>);

pub struct IdSearch {
    values: Vec<String>,
    /// The positions of the values, by their folded text.
    wanted: FxHashMap<String, Vec<usize>>,
    needles: Vec<Needle>,
    /// By slot. It outlasts a refresh, and a payload that did not fit the memory budget.
    is_scanned: Vec<bool>,
    /// A letter, a value's position, and the path at which the letter's payload has it.
    in_payloads: Vec<(Slot, usize, Text)>,
    /// One for each value.
    meanings: Vec<Meaning>,
    /// The worst of their ranks.
    worst_rank: Rank,
}

/// What has become of each value that is not simply listed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IdReport {
    pub absent: Vec<String>,
    /// Pending, but left out by another term.
    pub hidden: Vec<String>,
    pub handled: Vec<String>,
    /// How many were found only in payloads, and the commonest path.
    pub in_payloads: Option<(usize, Text)>,
    /// How many were taken as letters' ids and are also in other letters' payloads, and the commonest path.
    pub ambiguous: Option<(usize, Text)>,
}

impl IdSearch {
    pub fn new(values: &[String]) -> Self {
        let mut wanted: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (position, value) in values.iter().enumerate() {
            wanted.entry(fold(value)).or_default().push(position);
        }
        let needles =
            values.iter().filter(|_| values.len() <= MOST_PREFILTERED).map(|value| Needle::new(value)).collect();
        Self {
            values: values.to_vec(),
            wanted,
            needles,
            is_scanned: Vec::new(),
            in_payloads: Vec::new(),
            meanings: Vec::new(),
            worst_rank: Rank::ExactId,
        }
    }

    /// Returns a table by slot. `reads_payloads` is off for a negation, which must name letters exactly.
    pub fn resolve(&mut self, inventory: &Inventory, reads_payloads: bool) -> Vec<bool> {
        self.meanings = vec![(Rank::Unmatched, Vec::new()); self.values.len()];
        for (slot, entry) in inventory.entries() {
            let letter = &entry.letter;
            let ids = [
                (Rank::IdInOtherCase, Some(&letter.identity.id)),
                (Rank::SourceOrCorrelationId, letter.source_id.as_ref()),
                (Rank::SourceOrCorrelationId, letter.correlation_id.as_ref()),
            ];
            for (rank, id) in ids.into_iter().filter_map(|(rank, id)| Some((rank, id?))) {
                for &position in self.wanted.get(&fold(id)).into_iter().flatten() {
                    let is_exact = rank == Rank::IdInOtherCase && **id == *self.values[position];
                    let rank = if is_exact { Rank::ExactId } else { rank };
                    offer(&mut self.meanings[position], rank, slot);
                }
            }
        }
        self.worst_rank = self.meanings.iter().map(|(rank, _)| *rank).max().unwrap_or(Rank::ExactId);
        if reads_payloads && (self.values.len() > 1 || self.worst_rank >= Rank::InPayload) {
            let trigrams: Vec<_> = self.needles.iter().map(Needle::trigrams).collect();
            for (slot, entry) in inventory.entries_from(0) {
                let may_have_one =
                    trigrams.is_empty() || trigrams.iter().any(|wanted| inventory.may_hold(slot.index(), wanted));
                entry.payload.iter().for_each(|payload| self.scan(slot, if may_have_one { payload } else { "" }));
            }
            for (slot, position, _) in self.in_payloads.iter().filter(|(slot, ..)| inventory.get(*slot).is_some()) {
                offer(&mut self.meanings[*position], Rank::InPayload, *slot);
            }
        }
        let mut table = vec![false; inventory.table_len()];
        for slot in self.meanings.iter().flat_map(|(_, slots)| slots) {
            table[slot.index()] = true;
        }
        table
    }

    /// Whether a letter that has not been read in full could turn out to be one of those meant.
    pub fn may_mean_unread(&self, slot: Slot, is_error_unread: bool, has_payload: bool) -> bool {
        let is_unscanned = !has_payload && self.is_scanned.get(slot.index()) != Some(&true);
        (is_error_unread && self.worst_rank > Rank::IdInOtherCase)
            || (is_unscanned && self.worst_rank >= Rank::InPayload)
    }

    pub fn scan(&mut self, slot: Slot, payload: &str) {
        self.is_scanned.resize(self.is_scanned.len().max(slot.index() + 1), false);
        let is_ruled_out = || !self.needles.is_empty() && !self.needles.iter().any(|needle| needle.is_in(payload));
        if std::mem::replace(&mut self.is_scanned[slot.index()], true) || is_ruled_out() {
            return;
        }
        leaves(payload, &mut |path, value| {
            let positions = self
                .wanted
                .get(&fold(value))
                .filter(|_| value.len() >= SHORTEST_UNNAMED || path.last().is_some_and(|key| names_a_reference(key)));
            self.in_payloads
                .extend(positions.into_iter().flatten().map(|position| (slot, *position, path.join(".").into())));
        });
    }

    pub fn absent(&self) -> impl Iterator<Item = &String> {
        self.values.iter().zip(&self.meanings).filter(|(_, (_, slots))| slots.is_empty()).map(|(value, _)| value)
    }

    pub fn report(&self, is_listed: &dyn Fn(Slot) -> bool, is_pending: &dyn Fn(Slot) -> bool) -> IdReport {
        let mut report = IdReport { absent: self.absent().cloned().collect(), ..IdReport::default() };
        for (value, (_, slots)) in self.values.iter().zip(&self.meanings) {
            if !slots.is_empty() && !slots.iter().any(|slot| is_listed(*slot)) {
                let list =
                    if slots.iter().any(|slot| is_pending(*slot)) { &mut report.hidden } else { &mut report.handled };
                list.push(value.clone());
            }
        }
        report.in_payloads = self.commonest_path(&|(rank, _), _| *rank == Rank::InPayload);
        report.ambiguous = self.commonest_path(&|(rank, slots), slot| {
            *rank < Rank::InPayload && !slots.contains(&slot) && is_pending(slot)
        });
        report
    }

    fn commonest_path(&self, counts: &dyn Fn(&Meaning, Slot) -> bool) -> Option<(usize, Text)> {
        let (mut paths, mut is_counted): (FxHashMap<_, usize>, _) =
            (FxHashMap::default(), vec![false; self.values.len()]);
        for (_, position, path) in
            self.in_payloads.iter().filter(|(slot, position, _)| counts(&self.meanings[*position], *slot))
        {
            *paths.entry(path).or_default() += 1;
            is_counted[*position] = true;
        }
        let (path, _) = paths.into_iter().max_by_key(|(path, count)| (*count, *path))?;
        Some((is_counted.iter().filter(|is_counted| **is_counted).count(), path.clone()))
    }
}

fn offer((best, slots): &mut Meaning, rank: Rank, slot: Slot) {
    if rank < *best {
        (*best, *slots) = (rank, Vec::new());
    }
    if rank == *best {
        slots.push(slot);
    }
}

fn names_a_reference(key: &str) -> bool {
    let lower_case = key.to_ascii_lowercase();
    names_ids(key)
        || ["number", "no", "nr", "num", "ref", "reference", "order", "invoice"]
            .iter()
            .any(|ending| lower_case.ends_with(ending))
}
