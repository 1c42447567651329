//! The orders in which letters and groups can be listed.

use std::cmp::Ordering;

use crate::domain::inventory::{Column, Inventory, PayloadField, Slot};
use crate::domain::text::{Choice, Text, natural, natural_key, sort_indexes};

/// Follows the name of a column in a link.
pub(super) const REVERSED: &str = ":reversed";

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
        let name = text.strip_suffix(REVERSED);
        C::named(name.unwrap_or(text)).map(|column| Self { column, is_reversed: name.is_some() }).unwrap_or_default()
    }

    pub fn name(self) -> String {
        format!("{}{}", self.column.name(), if self.is_reversed { REVERSED } else { "" })
    }

    /// What a click on a column's label asks for.
    pub fn after_click(self, column: C) -> Self {
        Self { column, is_reversed: column == self.column && !self.is_reversed }
    }
}

/// Sorts letters that are newest first. Ties stay so, and letters without the value come last either way.
pub fn sort_letters(slots: &mut Vec<Slot>, inventory: &Inventory, sort: Sort<Column>, field: Option<&PayloadField>) {
    if sort == Sort::default() && field.is_none() {
        return;
    }
    let text_of = |slot: &Slot| {
        field.map_or_else(|| sort.column.text(inventory, inventory.get(*slot)?), |field| field.text(*slot))
    };
    let texts: Vec<_> = slots.iter().map(text_of).collect();
    let key = |(slot, text): (&Slot, Option<&Text>)| {
        let number = || {
            inventory
                .get(*slot)
                .filter(|_| field.is_none())
                .and_then(|entry| sort.column.number(entry))
                .map(|number| !(number as u128))
        };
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
