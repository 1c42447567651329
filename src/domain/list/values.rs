//! What values the listed letters have: for the menus, a group's breakdown, and "In common".

use super::groups::GroupKey;
use super::selection::Selection;
use super::triage::Triage;
use crate::domain::inventory::{Breakdown, Facet, Slot, Symbol};
use crate::domain::letter::Status;
use crate::domain::payload::{self, CommonValue};
use crate::domain::query::Field;
use crate::domain::text::{Text, natural, sorted};

impl Triage {
    /// A field's values, commonest first, with the counts that the query's other terms leave.
    pub fn values_of(&mut self, facet: Facet) -> Vec<(Text, usize)> {
        let values = self.values[facet as usize].take().unwrap_or_else(|| self.count_values(facet));
        self.values[facet as usize].insert(values).clone()
    }

    /// The same for a payload column.
    pub fn values_at(&mut self, path: &str, most: usize) -> Breakdown {
        let slots = self.matches_ignoring(&Field::Payload(path.into()));
        self.inventory.field(path).map(|field| field.breakdown(&slots, most)).unwrap_or_default()
    }

    pub fn breakdown(&self, key: GroupKey, path: &str, most: usize) -> Breakdown {
        self.inventory.field(path).map(|field| field.breakdown(self.letters_of(key), most)).unwrap_or_default()
    }

    pub fn likely_paths(&self, key: GroupKey) -> Vec<String> {
        payload::likely_paths(&self.payloads_in(key).collect::<Vec<_>>(), self.inventory.causes().mask())
    }

    pub fn payloads_in(&self, key: GroupKey) -> impl Iterator<Item = &Text> {
        self.letters_of(key).iter().filter_map(|slot| self.inventory.get(*slot)?.payload.as_ref())
    }

    /// The payload values that set a group apart from all other pending letters, listed or not.
    pub fn in_common(&self, key: GroupKey) -> Vec<CommonValue> {
        let mut members = Selection::default();
        members.set(self.letters_of(key), true, false);
        let (mut group, mut others) = (Vec::new(), Vec::new());
        for (slot, entry) in self.inventory.entries() {
            if members.contains(slot) {
                group.extend(&entry.payload);
            } else if entry.status == Status::Pending {
                others.extend(&entry.payload);
            }
        }
        payload::in_common(&group, &others, self.inventory.causes().mask())
    }

    pub fn letters_of(&self, key: GroupKey) -> &[Slot] {
        self.rows.group(key).map_or(&[], |group| &group.letters)
    }

    fn matches_ignoring(&mut self, field: &Field) -> Vec<Slot> {
        if !self.filter.has_term_on(field) {
            return self.matches.clone();
        }
        let listed = self
            .inventory
            .entries()
            .filter(|(slot, entry)| !entry.is_unshown && self.filter.matches(*slot, entry, Some(field)) == Some(true));
        listed.map(|(slot, _)| slot).collect()
    }

    fn count_values(&mut self, facet: Facet) -> Vec<(Text, usize)> {
        let slots = self.matches_ignoring(&Field::Facet(facet));
        let dictionary = self.inventory.dictionary(facet);
        let mut counts = vec![0; dictionary.table_len()];
        for entry in slots.into_iter().filter_map(|slot| self.inventory.get(slot)) {
            counts[entry.symbol(facet).index()] += 1;
        }
        let is_always_offered = matches!(facet, Facet::Queue | Facet::Category | Facet::Status);
        let counted = |(symbol, text): (Symbol, &Text)| (text.clone(), counts[symbol.index()]);
        let values = dictionary
            .iter()
            .map(counted)
            .filter(|(text, count)| !text.is_empty() && (*count > 0 || is_always_offered));
        sorted(values.collect(), |a, b| b.1.cmp(&a.1).then_with(|| natural(&a.0, &b.0)))
    }
}
