//! What a view can ask about the list. Answers are copies, so the view holds no borrow.

use std::sync::Arc;

use super::state::Catalog;
use crate::domain::cause::Cause;
use crate::domain::format::time::Millis;
use crate::domain::inventory::{Breakdown, Column, Facet, FieldValue, PayloadColumn, Slot};
use crate::domain::letter::{Category, Letter, Status};
use crate::domain::list::{Arrangement, Counts, GroupKey, Histogram, Place, Row, Rows, Ticks};
use crate::domain::payload::CommonValue;
use crate::domain::query::{Findings, Query, Term, hint};
use crate::domain::text::Text;

/// A listed letter, with what the catalog has made of it.
#[derive(Clone, Debug, PartialEq)]
pub struct LetterView {
    pub slot: Slot,
    pub letter: Arc<Letter>,
    pub cause: Arc<Cause>,
    /// The cause of its group, which may be a merger.
    pub shown_cause: Arc<Cause>,
    pub category: Category,
    pub status: Status,
    /// Waiting behind "N new · Show".
    pub is_unshown: bool,
    /// `None` if it has not been read, or did not fit the budget.
    pub payload: Option<Text>,
}

impl Catalog {
    pub fn letter(&self, slot: Slot) -> Option<LetterView> {
        let inventory = self.inventory();
        let entry = inventory.get(slot)?;
        Some(LetterView {
            slot,
            letter: entry.letter.clone(),
            cause: inventory.causes().get(entry.cause).clone(),
            shown_cause: inventory.causes().get(inventory.causes().shown_as(entry.cause)).clone(),
            category: entry.category,
            status: entry.status,
            is_unshown: entry.is_unshown,
            payload: entry.payload.clone(),
        })
    }

    /// The latest letter with this id, whatever its stamps.
    pub fn latest(&self, queue: &str, id: &str) -> Option<LetterView> {
        let slot = self.inventory().latest(queue, &id.into())?;
        self.letter(slot)
    }

    pub fn cell_text(&self, slot: Slot, column: Column) -> Option<Text> {
        let inventory = self.inventory();
        column.text(&inventory, inventory.get(slot)?).cloned()
    }

    pub fn cause(&self, id: &str) -> Option<Arc<Cause>> {
        let inventory = self.inventory();
        Some(inventory.causes().get(inventory.causes().find(id)?).clone())
    }

    /// The rows are too many to copy.
    pub fn with_rows<T>(&self, read: impl FnOnce(&Rows) -> T) -> T {
        read(&self.triage.borrow().rows)
    }

    pub fn arrangement(&self) -> Arrangement {
        self.triage.borrow().arrangement().clone()
    }

    pub fn counts(&self) -> Counts {
        let triage = self.triage.borrow();
        Counts { selected: triage.selection.count(), undecided: triage.undecided.len(), ..triage.counts }
    }

    /// The columns that some letter fills.
    pub fn columns(&self) -> Vec<Column> {
        self.triage.borrow().columns.clone()
    }

    pub fn histogram(&self) -> Histogram {
        self.triage.borrow().histogram.clone()
    }

    pub fn findings(&self) -> Findings {
        let triage = self.triage.borrow();
        let mut findings = triage.findings().clone();
        if triage.counts.matching + triage.counts.handled == 0 && findings == Findings::default() {
            findings.problems.extend(hint(&Query::parse(&triage.arrangement().query), &triage.inventory));
        }
        findings
    }

    pub fn secret_terms(&self) -> Vec<Term> {
        self.triage.borrow().findings().secrets.clone()
    }

    /// The query as it may be shown, linked to or stored.
    pub fn without_secrets(&self, query: &Query) -> Query {
        query.without_secrets(&self.mask, &self.triage.borrow().findings().secrets)
    }

    /// The causes that an id stands for: a merged cause's members, or else the cause itself.
    pub fn members_of(&self, cause: &str) -> Vec<Text> {
        let inventory = self.inventory();
        inventory
            .causes()
            .members_of(cause)
            .into_iter()
            .map(|member| inventory.causes().get(member).id.clone())
            .collect()
    }

    pub fn place(&self, top: usize) -> Place {
        self.triage.borrow().place(top)
    }

    pub fn ticks(&self, row: Row) -> Ticks {
        self.triage.borrow().ticks(row)
    }

    pub fn matching(&self) -> Vec<Slot> {
        self.triage.borrow().matching()
    }

    pub fn selected(&self) -> Vec<Slot> {
        self.triage.borrow().selected()
    }

    pub fn is_selection_hand_picked(&self) -> bool {
        self.triage.borrow().selection.is_hand_picked()
    }

    /// The ids of the causes whose groups are wholly selected, which is what can be merged.
    pub fn selected_causes(&self) -> Vec<Text> {
        self.triage.borrow().selected_causes()
    }

    pub fn pending_in(&self, group: GroupKey) -> Vec<Slot> {
        let triage = self.triage.borrow();
        triage.rows.group(group).map(|group| triage.pending_among(&group.letters)).unwrap_or_default()
    }

    pub fn payloads_in(&self, group: GroupKey) -> usize {
        self.triage.borrow().payloads_in(group).count()
    }

    pub fn in_common(&self, group: GroupKey) -> Vec<CommonValue> {
        self.triage.borrow().in_common(group)
    }

    pub fn likely_paths(&self, group: GroupKey) -> Vec<String> {
        self.triage.borrow().likely_paths(group)
    }

    pub fn breakdown(&self, group: GroupKey, path: &str, most: usize) -> Breakdown {
        self.triage.borrow().breakdown(group, path, most)
    }

    /// The letters whose value at the path takes a request to read: a group's, or all that match.
    pub fn unread_at(&self, path: &str, group: Option<GroupKey>) -> Vec<Slot> {
        let triage = self.triage.borrow();
        let (slots, field) = (
            group.map_or_else(|| triage.matching(), |key| triage.letters_of(key).into()),
            triage.inventory.field(path),
        );
        let lacks_payload = |slot: &Slot| triage.inventory.get(*slot).is_some_and(|entry| entry.payload.is_none());
        triage
            .pending_among(&slots)
            .into_iter()
            .filter(|slot| field.is_some_and(|field| field.symbol(*slot).is_none()) && lacks_payload(slot))
            .collect()
    }

    pub fn without_payload(&self, group: GroupKey) -> usize {
        self.pending_in(group).len().saturating_sub(self.payloads_in(group))
    }

    /// The queue of the group's first letter.
    pub fn queue_of(&self, group: GroupKey) -> Option<Text> {
        let triage = self.triage.borrow();
        Some(triage.inventory.get(*triage.letters_of(group).first()?)?.letter.identity.queue.clone())
    }

    pub fn newest_in(&self, group: GroupKey) -> Option<LetterView> {
        let triage = self.triage.borrow();
        let newest = triage
            .letters_of(group)
            .iter()
            .rev()
            .max_by_key(|slot| triage.inventory.get(**slot).and_then(|entry| entry.failed_at));
        self.letter(*newest?)
    }

    /// Whether most of the group's letters failed anew after the moment.
    pub fn is_mostly_after(&self, group: GroupKey, moment: Millis) -> bool {
        let triage = self.triage.borrow();
        let (letters, is_after) = (triage.letters_of(group), |slot: &&Slot| {
            triage.inventory.get(**slot).is_some_and(|entry| !entry.is_return && entry.failed_at > Some(moment))
        });
        letters.iter().filter(is_after).count() * 2 > letters.len()
    }

    pub fn payload_columns(&self) -> Vec<PayloadColumn> {
        self.triage.borrow().payload_columns.clone()
    }

    /// The letter's value in each payload column.
    pub fn values_in(&self, slot: Slot) -> Vec<(PayloadColumn, FieldValue)> {
        let triage = self.triage.borrow();
        let value = |column: &PayloadColumn| {
            triage.inventory.field(&column.path).map_or(FieldValue::Unread, |field| field.value(slot))
        };
        triage.payload_columns.iter().map(|column| (column.clone(), value(column))).collect()
    }

    /// A payload column's commonest values, with the counts that the query's other terms leave.
    pub fn values_at(&self, path: &str, most: usize) -> Breakdown {
        self.triage.borrow_mut().values_at(path, most)
    }

    /// A facet's values, commonest first, with the counts that the query's other terms leave.
    pub fn values_of(&self, facet: Facet) -> Vec<(Text, usize)> {
        self.triage.borrow_mut().values_of(facet)
    }

    pub fn has_values(&self, facet: Facet) -> bool {
        self.inventory().dictionary(facet).table_len() > 1
    }

    pub fn has_value(&self, facet: Facet, value: &str) -> bool {
        self.inventory().dictionary(facet).find(value).is_some()
    }

    pub(in crate::app) fn has_mistyped_term(&self) -> bool {
        !self.triage.borrow().findings().problems.is_empty()
    }

    /// The letters that would match or not, depending on something that has not been read.
    pub fn undecided(&self) -> Vec<Slot> {
        self.triage.borrow().undecided.clone()
    }
}
