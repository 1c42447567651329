//! Where the operator was in the list, in terms that outlast a reload.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::groups::Summary;
use super::rows::Row;
use super::triage::Triage;

/// Groups and letters are named by hashes, so that storage holds none of their text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    are_open_by_default: bool,
    toggled: Vec<u64>,
    /// The row at the top, unless that is the first.
    top: Option<u64>,
}

impl Triage {
    pub fn place(&self, top: usize) -> Place {
        let are_open_by_default = self.rows.are_open_by_default();
        let toggled =
            self.rows.groups().iter().filter(|group| self.rows.is_open(group.summary.key) != are_open_by_default);
        Place {
            are_open_by_default,
            toggled: toggled.filter(|_| !self.rows.is_flat()).map(|group| name_of(&group.summary)).collect(),
            top: self.rows.at(top).filter(|_| top > 0).and_then(|row| self.name_row(row)),
        }
    }

    /// Opens the groups that were open, and returns the index of the row that was at the top, if it is listed.
    pub fn return_to(&mut self, place: &Place) -> Option<usize> {
        self.rows.set_all_open(place.are_open_by_default);
        let summaries = self.rows.groups().iter().map(|group| &group.summary);
        for key in summaries
            .filter(|summary| place.toggled.contains(&name_of(summary)))
            .map(|summary| summary.key)
            .collect::<Vec<_>>()
        {
            self.rows.set_open(key, !place.are_open_by_default);
        }
        let top = place.top?;
        (0..self.rows.count()).find(|index| self.rows.at(*index).and_then(|row| self.name_row(row)) == Some(top))
    }

    fn name_row(&self, row: Row) -> Option<u64> {
        Some(match row {
            Row::Letter(slot) => FxBuildHasher.hash_one(&self.inventory.get(slot)?.letter.identity),
            Row::Group(key) | Row::Summary(key) | Row::Labels(key) => name_of(&self.rows.group(key)?.summary),
        })
    }
}

fn name_of(Summary { key, cause, title, destination, .. }: &Summary) -> u64 {
    FxBuildHasher.hash_one((cause.as_ref().map(|cause| &cause.id), title, destination, key.hour))
}
