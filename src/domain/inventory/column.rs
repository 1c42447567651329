//! The columns of a letter's row.

use super::facet::Facet;
use super::store::{Entry, Inventory};
use crate::domain::text::{Choice, Text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Column {
    Id,
    Category,
    Queue,
    Handler,
    Type,
    SourceId,
    Class,
    Reason,
    Error,
    Retries,
    Status,
    #[default]
    Age,
}

impl Choice for Column {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Id, "id", "Id"),
        (Self::Category, "category", "Category"),
        (Self::Queue, "queue", "Queue"),
        (Self::Handler, "handler", "Handler"),
        (Self::Type, "type", "Type"),
        (Self::SourceId, "source-id", "Source id"),
        (Self::Class, "class", "Code or class"),
        (Self::Reason, "reason", "Reason"),
        (Self::Error, "error", "Error"),
        (Self::Retries, "retries", "Attempts"),
        (Self::Status, "status", "Status"),
        (Self::Age, "age", "Age"),
    ];
}

impl Column {
    /// What the column sorts by, where that is text.
    pub fn text<'a>(self, inventory: &'a Inventory, entry: &'a Entry) -> Option<&'a Text> {
        let letter = &entry.letter;
        match self {
            Self::Id => Some(&letter.identity.id),
            Self::Category => inventory.text(entry, Facet::Category),
            Self::Queue => Some(&letter.identity.queue),
            Self::Handler => letter.handler.as_ref(),
            Self::Type => letter.kind.as_ref(),
            Self::SourceId => letter.source_id.as_ref(),
            Self::Class => inventory.text(entry, Facet::Code).or_else(|| inventory.text(entry, Facet::Class)),
            Self::Reason => letter.reason.as_ref(),
            Self::Error => letter.error.as_ref(),
            Self::Status => inventory.text(entry, Facet::Status),
            Self::Retries | Self::Age => None,
        }
    }

    /// What the column sorts by, where that is a number. The greatest is listed first.
    pub fn number(self, entry: &Entry) -> Option<i64> {
        match self {
            Self::Retries => entry.letter.retries.map(i64::from),
            Self::Age => entry.failed_at,
            _ => None,
        }
    }

    pub fn is_filled_by(self, inventory: &Inventory, entry: &Entry) -> bool {
        self.number(entry).is_some() || self.text(inventory, entry).is_some_and(|text| !text.is_empty())
    }
}
