//! What the operator has asked of the list.

use super::groups::Grouping;
use super::sort::{GroupColumn, Sort};
use crate::domain::cause::Regrouping;
use crate::domain::inventory::Column;

/// Which letters are listed, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arrangement {
    pub query: String,
    pub grouping: Grouping,
    pub is_split_by_hour: bool,
    pub sort: Sort<Column>,
    pub group_sort: Sort<GroupColumn>,
    pub regrouping: Regrouping,
}
