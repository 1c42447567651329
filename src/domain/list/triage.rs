//! Turns the inventory and an arrangement into rows, counts and a histogram, and keeps the selection among them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arrangement::Arrangement;
use super::groups::{self, Group, Period};
use super::histogram::Histogram;
use super::rows::{Row, Rows};
use super::selection::{Selection, Ticks};
use super::sort;
use crate::domain::inventory::{Column, Facet, Inventory, PayloadColumn, Slot};
use crate::domain::letter::Status;

use crate::domain::query::{Field, Filter, Findings, Moment, Query};

use crate::domain::text::{Choice, Text, sorted};

/// How many bytes of payloads a new column reads at a time. This takes about one frame.
pub const BYTES_READ_AT_ONCE: usize = 2_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub matching: usize,
    /// The matching letters that can still be acted on.
    pub matching_pending: usize,
    /// The letters that would match if they had not been replayed or discarded.
    pub handled: usize,
    /// The letters with the statuses that the query covers.
    pub covered: usize,
    /// Pending, whether shown or not.
    pub pending: usize,
    /// Waiting behind "N new · Show".
    pub unshown: usize,
    pub causes: usize,
    /// The causes that are failing now.
    pub failing: usize,
    pub selected: usize,
    /// Those that would match or not, depending on something that has not been read.
    pub undecided: usize,
}

pub struct Triage {
    pub inventory: Inventory,
    pub rows: Rows,
    pub selection: Selection,
    pub counts: Counts,
    pub histogram: Histogram,
    /// The columns that some letter fills.
    pub columns: Vec<Column>,
    pub payload_columns: Vec<PayloadColumn>,
    configured_columns: Vec<PayloadColumn>,
    /// The letters that would match or not, depending on a payload or error that has not been read.
    pub undecided: Vec<Slot>,
    arrangement: Arrangement,
    pub(super) filter: Filter,
    /// Newest first.
    pub(super) matches: Vec<Slot>,
    only_match: Option<Slot>,
    /// By facet: its counted values, once they have been asked for since the last listing.
    pub(super) values: [Option<Vec<(Text, usize)>>; Facet::COUNT],
}

impl Triage {
    pub fn new(mut inventory: Inventory, columns: &[PayloadColumn]) -> Self {
        for column in columns {
            inventory.keep_field(&column.path);
        }
        Self {
            inventory,
            payload_columns: columns.into(),
            configured_columns: columns.into(),
            rows: Rows::default(),
            selection: Selection::default(),
            counts: Counts::default(),
            histogram: Histogram::default(),
            columns: Vec::new(),
            undecided: Vec::new(),
            arrangement: Arrangement::default(),
            filter: Filter::default(),
            matches: Vec::new(),
            only_match: None,
            values: Default::default(),
        }
    }

    pub fn arrangement(&self) -> &Arrangement {
        &self.arrangement
    }

    pub fn findings(&self) -> &Findings {
        &self.filter.findings
    }

    pub fn arrange(&mut self, arrangement: Arrangement, moment: Moment) {
        let is_added = |path: &&String| {
            !self.configured_columns.iter().any(|column| column.path == **path)
                && !self.inventory.causes().mask().hides_path(path)
        };
        let added = arrangement.columns.iter().filter(is_added).map(|path| PayloadColumn::at(path));
        self.payload_columns = self.configured_columns.iter().cloned().chain(added).collect();
        self.arrangement = arrangement;
        self.keep_fields();
        self.inventory.fill_fields(BYTES_READ_AT_ONCE);
        self.refresh(moment, false);
    }

    /// Keeps the payload fields that the arrangement needs, in preference to any that only a breakdown has asked for.
    pub fn keep_fields(&mut self) {
        let Arrangement { group_path, sort_path, .. } = &self.arrangement;
        for path in self.payload_columns.iter().map(|column| &column.path).chain(group_path).chain(sort_path) {
            self.inventory.keep_field(path);
        }
    }

    /// Lists the inventory again. `is_steady` keeps the groups as they are, for an operator who is working on them.
    pub fn refresh(&mut self, moment: Moment, is_steady: bool) {
        self.inventory.order();
        if !is_steady {
            self.inventory.free_unused_causes();
            self.inventory.causes_mut().regroup_some(&self.arrangement.regrouping);
        }
        let verdicts = std::mem::take(&mut self.filter).into_verdicts();
        self.filter = Filter::new(&Query::parse(&self.arrangement.query), &self.inventory, moment, verdicts);
        let mut matches = self.find_matches();
        self.filter.account_for(&matches, &self.inventory);
        let period = self.summarise(&matches, moment);
        if self.selection.count() > 0 {
            self.selection.keep_only(&self.pending_among(&matches));
        }
        self.matches.clone_from(&matches);
        let field = self.arrangement.sort_path.as_ref().and_then(|path| self.inventory.field(path));
        sort::sort_letters(&mut matches, &self.inventory, self.arrangement.sort, field);
        let mut groups = groups::gather(&matches, &self.inventory, &self.arrangement, period);
        if is_steady {
            groups = in_order_of(groups, self.rows.groups());
        }
        let failing = groups.iter().filter(|group| group.summary.rate(moment.now).is_some());
        self.counts.failing =
            failing.filter_map(|group| Some(&group.summary.cause.as_ref()?.id)).collect::<FxHashSet<_>>().len();
        self.rows.replace(groups, self.arrangement.is_flat());
        // Whoever has searched and found one letter wants to see it.
        let only = Some(&self.matches)
            .filter(|matches| matches.len() == 1 && !self.arrangement.query.is_empty())
            .map(|matches| matches[0]);
        if let Some(slot) = only.filter(|_| self.only_match != only) {
            self.rows.open_group_of(slot);
        }
        self.only_match = only;
    }

    fn find_matches(&mut self) -> Vec<Slot> {
        let mut matches = Vec::new();
        self.counts = Counts { pending: self.inventory.pending(), ..Counts::default() };
        self.undecided.clear();
        self.values = Default::default();
        let status = Field::Facet(Facet::Status);
        for (slot, entry) in self.inventory.entries() {
            let is_pending = entry.status == Status::Pending;
            self.counts.unshown += usize::from(entry.is_unshown);
            if entry.is_unshown {
                continue;
            }
            if !self.filter.covers(slot, entry) {
                let is_handled = !is_pending && self.filter.matches(slot, entry, Some(&status)) == Some(true);
                self.counts.handled += usize::from(is_handled);
                continue;
            }
            self.counts.covered += 1;
            match self.filter.matches(slot, entry, None) {
                Some(true) => {
                    matches.push(slot);
                    self.counts.matching_pending += usize::from(is_pending);
                }
                None if is_pending => self.undecided.push(slot),
                _ => {}
            }
        }
        self.counts.matching = matches.len();
        matches
    }

    fn summarise(&mut self, matches: &[Slot], moment: Moment) -> Period {
        let inventory = &self.inventory;
        let entries = || matches.iter().filter_map(|slot| inventory.get(*slot));
        let start =
            entries().rev().find_map(|entry| entry.failed_at).map_or(moment.now, |oldest| oldest.min(moment.now));
        let count_within = |span| {
            matches.partition_point(|slot| {
                inventory.get(*slot).and_then(|entry| entry.failed_at) >= Some(moment.now - span)
            })
        };
        let zoom = self.arrangement.zoom.settled(moment.now - start, matches.len(), &count_within);
        let period = Period { start, now: moment.now, zone_offset: (moment.zone)(moment.now), zoom };
        let mut has_cause = vec![false; inventory.causes().table_len()];
        self.histogram = Histogram::over(period);
        for entry in entries() {
            self.histogram.add(entry);
            has_cause[inventory.causes().shown_as(entry.cause).index()] = true;
        }
        self.counts.causes = has_cause.iter().filter(|has| **has).count();
        self.columns = Column::ALL.iter().map(|choice| choice.0).filter(|column| inventory.fills(*column)).collect();
        period
    }

    pub fn pending_among(&self, slots: &[Slot]) -> Vec<Slot> {
        let is_pending = |slot: &Slot| self.inventory.get(*slot).is_some_and(|entry| entry.status == Status::Pending);
        slots.iter().copied().filter(is_pending).collect()
    }

    pub fn select(&mut self, slots: &[Slot], is_selected: bool, is_hand_picked: bool) {
        self.selection.set(&self.pending_among(slots), is_selected, is_hand_picked);
    }

    /// Ticks or unticks a row, and with `start` every row from that one.
    pub fn tick(&mut self, start: Option<Row>, row: Row, is_selected: bool) {
        let range = start.and_then(|start| self.rows.index_of(start)).zip(self.rows.index_of(row));
        let slots = match (range, row) {
            (Some((start, end)), _) => self.rows.letters_between(start, end),
            (None, Row::Letter(slot)) => vec![slot],
            (None, Row::Group(key)) => self.rows.group(key).map(|group| group.letters.clone()).unwrap_or_default(),
            (None, _) => Vec::new(),
        };
        let is_letter = |index| !matches!(self.rows.at(index), Some(Row::Group(_)));
        let is_hand_picked = range
            .map_or(matches!(row, Row::Letter(_)), |(start, end)| (start.min(end)..=start.max(end)).all(is_letter));
        self.select(&slots, is_selected, is_hand_picked);
    }

    /// The state of a row's checkbox.
    pub fn ticks(&self, row: Row) -> Ticks {
        let slots = match &row {
            Row::Letter(slot) => std::slice::from_ref(slot),
            Row::Group(key) => self.rows.group(*key).map_or(&[][..], |group| &group.letters),
            Row::Summary(_) | Row::Labels(_) => &[],
        };
        let is_all_pending = self.counts.matching_pending == self.counts.matching;
        let pending = if is_all_pending { slots.len() } else { self.pending_among(slots).len() };
        let selected = if self.selection.count() == 0 {
            0
        } else {
            slots.iter().filter(|slot| self.selection.contains(**slot)).count()
        };
        Ticks::of(selected, pending)
    }

    /// The ids of the causes whose groups are wholly selected, which is what can be merged.
    pub fn selected_causes(&self) -> Vec<Text> {
        let whole =
            self.rows.groups().iter().filter(|group| group.letters.iter().all(|slot| self.selection.contains(*slot)));
        let mut seen = FxHashSet::default();
        let ids = whole
            .filter_map(|group| Some(group.summary.cause.as_ref()?.id.clone()))
            .filter(|id| seen.insert(id.clone()));
        if self.selection.is_hand_picked() { Vec::new() } else { ids.collect() }
    }

    pub fn matching(&self) -> Vec<Slot> {
        self.rows.letters().collect()
    }

    pub fn selected(&self) -> Vec<Slot> {
        self.rows.letters().filter(|slot| self.selection.contains(*slot)).collect()
    }

    /// Lets the search take its answers from a payload that has just been read.
    pub fn learn(&mut self, slot: Slot, payload: &Text) {
        if let Some(entry) = self.inventory.get(slot) {
            self.filter.learn(slot, entry, payload);
        }
    }
}

/// Groups that were not listed before come last.
fn in_order_of(groups: Vec<Group>, earlier: &[Group]) -> Vec<Group> {
    let ranks: FxHashMap<_, _> = earlier.iter().enumerate().map(|(rank, group)| (group.summary.key, rank)).collect();
    let rank = |group: &Group| ranks.get(&group.summary.key).copied().unwrap_or(usize::MAX);
    sorted(groups, |a, b| rank(a).cmp(&rank(b)))
}
