//! What operators record about a cause: notes, holds that keep it out of every run, and releases of those holds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use crate::domain::cause::{CauseNote, Rule};
use crate::domain::format::time::{Millis, parse_day, parse_moment, parse_span};
use crate::domain::letter::Identity;
use crate::domain::query::Moment;
use crate::domain::text::Text;

pub const HELD: &str = "Its cause is on hold.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remark {
    pub kind: RemarkKind,
    /// Its type and address.
    pub backend: Text,
    pub backend_name: String,
    pub operator: String,
    pub text: String,
    /// As its group showed it.
    pub cause: CauseNote,
    /// The causes that were merged in that group.
    pub members: Vec<Text>,
    /// A few of its letters. If a later release gives the cause another id, they lead to it.
    pub samples: Vec<Identity>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RemarkKind {
    Hold {
        until: Option<Millis>,
    },
    /// With the ids of the holds that it ends.
    Release {
        holds: Vec<Text>,
    },
    Note,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedRemark {
    pub id: Text,
    pub at: Millis,
    pub remark: Arc<Remark>,
    pub is_released: bool,
    /// `audit.url` has had it.
    pub is_delivered: bool,
}

/// A hold or a note in the configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleRemark {
    pub conditions: Rule,
    pub is_hold: bool,
    pub text: String,
}

/// When a hold is to end, as it was typed. `None` is never.
pub fn read_end(typed: &str, Moment { now, zone }: Moment) -> Result<Option<Millis>, &'static str> {
    let typed = typed.trim();
    // A hold until a day lasts through that day.
    match parse_span(typed)
        .map(|span| now + span)
        .or_else(|| Some(parse_day(typed, &zone)?.end))
        .or_else(|| parse_moment(typed, &zone))
    {
        _ if typed.is_empty() => Ok(None),
        Some(end) if end > now => Ok(Some(end)),
        Some(_) => Err("That time is in the past."),
        None => Err("Write a span such as 2d, or a date such as 2027-01-31 09:00."),
    }
}

impl RemarkKind {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Hold { .. } => "Hold",
            Self::Release { .. } => "Release",
            Self::Note => "Note",
        }
    }

    pub fn until(&self) -> Option<Millis> {
        if let Self::Hold { until } = self { *until } else { None }
    }
}

impl Remark {
    pub fn is_about(&self, cause: &CauseNote) -> bool {
        [&cause.id].into_iter().chain(&cause.merged_into).any(|id| *id == self.cause.id || self.members.contains(id))
    }
}

impl RecordedRemark {
    pub fn holds_at(&self, now: Millis) -> bool {
        !self.is_released
            && matches!(self.remark.kind, RemarkKind::Hold { until } if until.is_none_or(|until| now < until))
    }
}

impl RuleRemark {
    pub fn is_about(&self, note: &CauseNote) -> bool {
        let ids = [&note.id].into_iter().chain(&note.merged_into);
        ids.into_iter().any(|id| self.conditions.applies_to(&CauseNote { id: id.clone(), ..note.clone() }.cause()))
    }
}

impl Ledger {
    /// Oldest first.
    pub fn remarks(&self) -> &[RecordedRemark] {
        &self.remarks
    }

    pub(super) fn add_remark(&mut self, id: Text, at: Millis, remark: Arc<Remark>) {
        if let RemarkKind::Release { holds } = &remark.kind {
            self.remarks
                .iter_mut()
                .filter(|earlier| holds.contains(&earlier.id))
                .for_each(|hold| hold.is_released = true);
        }
        self.remarks.push(RecordedRemark { id, at, remark, is_released: false, is_delivered: false });
    }
}
