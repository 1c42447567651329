//! What the operator has asked of the list.

use super::groups::Grouping;
use super::histogram::Zoom;
use super::sort::{GroupColumn, REVERSED, Sort};
use crate::domain::cause::Regrouping;
use crate::domain::inventory::Column;

use crate::domain::text::Choice;

/// The most payload columns that a link or the configuration may add.
pub const MOST_COLUMNS: usize = 8;

/// Which letters are listed, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arrangement {
    pub query: String,
    pub grouping: Grouping,
    pub is_split_by_hour: bool,
    pub sort: Sort<Column>,
    pub group_sort: Sort<GroupColumn>,
    pub regrouping: Regrouping,
    /// The payload paths shown as columns, besides those in the configuration.
    pub columns: Vec<String>,
    /// A payload path that overrides `grouping`.
    pub group_path: Option<String>,
    /// A payload path that overrides the column of `sort`.
    pub sort_path: Option<String>,
    pub zoom: Zoom,
}

impl Arrangement {
    pub fn is_by_cause(&self) -> bool {
        self.group_path.is_none() && matches!(self.grouping, Grouping::Cause | Grouping::CauseAcrossQueues)
    }

    pub fn is_flat(&self) -> bool {
        self.group_path.is_none() && self.grouping == Grouping::Nothing && !self.is_split_by_hour
    }

    /// As the address and the menu name it.
    pub fn group_name(&self) -> String {
        self.group_path.as_ref().map_or_else(|| self.grouping.name().into(), |path| format!("payload.{path}"))
    }

    pub fn group_by(&mut self, name: &str) {
        (self.grouping, self.group_path) = (Grouping::named(name).unwrap_or_default(), payload_path(name));
    }

    pub fn sort_name(&self) -> String {
        let reversed = if self.sort.is_reversed { REVERSED } else { "" };
        self.sort_path.as_ref().map_or_else(|| self.sort.name(), |path| format!("payload.{path}{reversed}"))
    }

    pub fn sort_by(&mut self, name: &str) {
        let column = name.strip_suffix(REVERSED);
        (self.sort, self.sort_path) = (Sort::parse(name), payload_path(column.unwrap_or(name)));
        self.sort.is_reversed |= self.sort_path.is_some() && column.is_some();
    }

    pub fn add_column(&mut self, name: &str) {
        let is_new = |path: &String| !self.columns.contains(path) && self.columns.len() < MOST_COLUMNS;
        self.columns.extend(payload_path(name).filter(is_new));
    }
}

/// `customer.name`, of `payload.customer.name`.
pub fn payload_path(name: &str) -> Option<String> {
    name.strip_prefix("payload.").filter(|path| !path.is_empty()).map(String::from)
}
