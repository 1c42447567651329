//! The orders in which letters and groups can be listed.

use std::cmp::Ordering;

use super::facet::Facet;
use super::inventory::{Entry, Inventory, Slot};
use super::letter::Text;
use super::location::Choice;
use super::order::{natural, natural_key, sort_indexes};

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
        (Self::Retries, "retries", "Retries"),
        (Self::Status, "status", "Status"),
        (Self::Age, "age", "Age"),
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GroupColumn {
    #[default]
    Count,
    Category,
    Cause,
    Destination,
    LastHour,
    FirstSeen,
    LastSeen,
}

impl Choice for GroupColumn {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Count, "count", "Count"),
        (Self::Category, "category", "Category"),
        (Self::Cause, "cause", "Cause"),
        (Self::Destination, "destination", "Queue"),
        (Self::LastHour, "last-hour", "Last hour"),
        (Self::FirstSeen, "first-seen", "First seen"),
        (Self::LastSeen, "last-seen", "Last seen"),
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sort<C> {
    pub column: C,
    /// Against the column's own order, which puts the largest, the latest or A first.
    pub is_reversed: bool,
}

impl<C: Choice> Sort<C> {
    pub fn parse(text: &str) -> Self {
        let name = text.strip_suffix(":reversed");
        C::named(name.unwrap_or(text)).map(|column| Self { column, is_reversed: name.is_some() }).unwrap_or_default()
    }

    pub fn name(self) -> String {
        format!("{}{}", self.column.name(), if self.is_reversed { ":reversed" } else { "" })
    }

    /// What a click on a column's label asks for.
    pub fn after_click(self, column: C) -> Self {
        Self { column, is_reversed: column == self.column && !self.is_reversed }
    }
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

    /// Greater comes first.
    fn number(self, entry: &Entry) -> Option<i64> {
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

/// Sorts letters that are newest first. Ties stay so, and letters without the value come last either way.
pub fn sort_letters(slots: &mut Vec<Slot>, inventory: &Inventory, sort: Sort<Column>) {
    if sort == Sort::default() {
        return;
    }
    let texts: Vec<_> = slots.iter().map(|slot| sort.column.text(inventory, inventory.get(*slot)?)).collect();
    let key = |(slot, text): (&Slot, Option<&Text>)| {
        let number =
            || inventory.get(*slot).and_then(|entry| sort.column.number(entry)).map(|number| !(number as u128));
        let key = text.map(|text| natural_key(text)).or_else(number)?;
        Some(if sort.is_reversed { !key } else { key })
    };
    let keys: Vec<_> = slots.iter().zip(texts.iter().copied()).map(key).collect();
    let mut positions: Vec<u32> = (0..slots.len() as u32).collect();
    sort_indexes(&mut positions, &|a, b| {
        let (Some(key_a), Some(key_b)) = (keys[a as usize], keys[b as usize]) else {
            return keys[a as usize].is_none().cmp(&keys[b as usize].is_none());
        };
        key_a.cmp(&key_b).then_with(|| match (texts[a as usize], texts[b as usize]) {
            (Some(a), Some(b)) if !Text::ptr_eq(a, b) => {
                if sort.is_reversed {
                    natural(b, a)
                } else {
                    natural(a, b)
                }
            }
            _ => Ordering::Equal,
        })
    });
    *slots = positions.into_iter().map(|position| slots[position as usize]).collect();
}
