//! Groups and letters as the numbered rows of a treegrid. Only the rows on screen are ever asked for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::{Group, GroupKey};
use crate::domain::inventory::Slot;

/// A row's identity, which lasts while rows move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Row {
    Group(GroupKey),
    /// Under an open group. It is as tall as several rows, and has each of their indexes.
    Summary(GroupKey),
    /// Under an open group: the labels of its letters' columns.
    Labels(GroupKey),
    Letter(Slot),
}

/// In rows. It is assumed until the summary has been measured.
const USUAL_SUMMARY_HEIGHT: usize = 5;

#[derive(Default)]
pub struct Rows {
    groups: Vec<Group>,
    /// The letters of a single group are listed without it.
    is_flat: bool,
    /// Each group's first row, then the number of rows.
    starts: Vec<usize>,
    are_open_by_default: bool,
    toggled: FxHashSet<GroupKey>,
    positions: FxHashMap<GroupKey, usize>,
    summary_heights: FxHashMap<GroupKey, usize>,
    tallest_trend: u32,
}

impl Rows {
    pub fn replace(&mut self, groups: Vec<Group>, is_flat: bool) {
        self.positions = groups.iter().map(|group| group.summary.key).zip(0..).collect();
        self.tallest_trend = groups.iter().flat_map(|group| group.summary.trend).max().unwrap_or(0);
        (self.groups, self.is_flat) = (groups, is_flat);
        self.renumber();
    }

    /// All trends share this scale.
    pub fn tallest_trend(&self) -> u32 {
        self.tallest_trend
    }

    pub fn summary_height(&self, key: GroupKey) -> usize {
        self.summary_heights.get(&key).copied().unwrap_or(USUAL_SUMMARY_HEIGHT)
    }

    pub fn set_summary_height(&mut self, key: GroupKey, rows: usize) {
        self.summary_heights.insert(key, rows.max(1));
        self.renumber();
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    pub fn group(&self, key: GroupKey) -> Option<&Group> {
        self.groups.get(*self.positions.get(&key)?)
    }

    pub fn is_flat(&self) -> bool {
        self.is_flat
    }

    pub fn count(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    pub fn is_open(&self, key: GroupKey) -> bool {
        self.is_flat || self.are_open_by_default != self.toggled.contains(&key)
    }

    pub fn are_open_by_default(&self) -> bool {
        self.are_open_by_default
    }

    pub fn open_group_of(&mut self, slot: Slot) {
        if let Some(group) = self.groups.iter().find(|group| group.letters.contains(&slot)) {
            self.set_open(group.summary.key, true);
        }
    }

    pub fn is_any_open(&self) -> bool {
        self.count() > self.groups.len()
    }

    pub fn set_open(&mut self, key: GroupKey, is_open: bool) {
        if is_open == self.are_open_by_default {
            self.toggled.remove(&key);
        } else {
            self.toggled.insert(key);
        }
        self.renumber();
    }

    pub fn set_all_open(&mut self, are_open: bool) {
        self.are_open_by_default = are_open;
        self.toggled.clear();
        self.renumber();
    }

    pub fn group_at(&self, index: usize) -> Option<&Group> {
        self.groups.get(self.group_position_at(index)?)
    }

    pub fn at(&self, index: usize) -> Option<Row> {
        let position = self.group_position_at(index)?;
        let group = self.groups.get(position)?;
        let key = group.summary.key;
        let offset = index - self.starts[position];
        match offset.checked_sub(self.rows_before_letters(key)) {
            Some(letter) => group.letters.get(letter).copied().map(Row::Letter),
            None if offset == 0 => Some(Row::Group(key)),
            None if offset <= self.summary_height(key) => Some(Row::Summary(key)),
            None => Some(Row::Labels(key)),
        }
    }

    /// The row's index. A summary has several, and this is the first.
    pub fn index_of(&self, row: Row) -> Option<usize> {
        let start_of = |key| Some(self.starts[*self.positions.get(&key)?]);
        let index = match row {
            Row::Group(key) => start_of(key)?,
            Row::Summary(key) => start_of(key)? + 1,
            Row::Labels(key) => start_of(key)? + 1 + self.summary_height(key),
            Row::Letter(slot) => {
                self.groups.iter().zip(&self.starts).filter(|(group, _)| self.is_open(group.summary.key)).find_map(
                    |(group, start)| {
                        Some(
                            start
                                + self.rows_before_letters(group.summary.key)
                                + group.letters.iter().position(|letter| *letter == slot)?,
                        )
                    },
                )?
            }
        };
        (self.at(index) == Some(row)).then_some(index)
    }

    /// The row at an index, and the index at which that row begins.
    pub fn placed_at(&self, index: usize) -> Option<(Row, usize)> {
        let row = self.at(index)?;
        Some((row, if matches!(row, Row::Summary(_)) { self.index_of(row)? } else { index }))
    }

    pub fn height_of(&self, row: Row) -> usize {
        if let Row::Summary(key) = row { self.summary_height(key) } else { 1 }
    }

    /// Every letter in the order of the list, whether or not its group is open.
    pub fn letters(&self) -> impl DoubleEndedIterator<Item = Slot> {
        self.groups.iter().flat_map(|group| &group.letters).copied()
    }

    /// The letter after or before this one, in any group.
    pub fn neighbour(&self, slot: Slot, is_forward: bool) -> Option<Slot> {
        let after = |letters: &mut dyn Iterator<Item = Slot>| letters.skip_while(|letter| *letter != slot).nth(1);
        if is_forward { after(&mut self.letters()) } else { after(&mut self.letters().rev()) }
    }

    /// The letters that the rows from one index to another stand for. A closed group stands for all of its own.
    pub fn letters_between(&self, one: usize, other: usize) -> Vec<Slot> {
        let mut letters = Vec::new();
        for index in one.min(other)..=one.max(other) {
            match (self.at(index), self.group_at(index)) {
                (Some(Row::Letter(slot)), _) => letters.push(slot),
                (Some(Row::Group(key)), Some(group)) if !self.is_open(key) => letters.extend(&group.letters),
                _ => {}
            }
        }
        letters
    }

    fn group_position_at(&self, index: usize) -> Option<usize> {
        self.starts.partition_point(|start| *start <= index).checked_sub(1)
    }

    fn rows_before_letters(&self, key: GroupKey) -> usize {
        if self.is_flat { 0 } else { 2 + self.summary_height(key) }
    }

    fn renumber(&mut self) {
        let mut starts = vec![0];
        for group in &self.groups {
            let height = if self.is_open(group.summary.key) {
                self.rows_before_letters(group.summary.key) + group.letters.len()
            } else {
                1
            };
            starts.push(starts[starts.len() - 1] + height);
        }
        self.starts = starts;
    }
}
