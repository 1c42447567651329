//! A query as it may leave the tab, in an address or a saved view: with no secret, and meaning the same everywhere.

use super::filter::Moment;
use super::syntax::{Field, Query, Term};
use crate::domain::format::time::{parse_moment, to_iso_at};
use crate::domain::inventory::Entry;
use crate::domain::secret::{HIDDEN, Mask};
use crate::domain::text::Needle;

/// A term is judged by the first letters that it finds.
const MOST_LETTERS_JUDGED: usize = 5;

impl Query {
    /// `found_as_secret` has the terms that only found hidden values.
    pub fn without_secrets(&self, mask: &Mask, found_as_secret: &[Term]) -> Self {
        let is_typed_text = |term: &&Term| matches!(term.field, Field::Text | Field::Id | Field::Payload(_));
        let typed: Vec<_> =
            self.terms.iter().filter(is_typed_text).flat_map(|term| &term.values).map(String::as_str).collect();
        let typed = typed.join(" ");
        let shown = mask.text(&typed);
        let hide = |term: &Term| {
            let is_secret =
                found_as_secret.contains(term) || matches!(&term.field, Field::Payload(path) if mask.hides_path(path));
            let is_hidden =
                |value: &String| is_secret || (is_typed_text(&term) && *shown != *typed && !shown.contains(value));
            let values = term.values.iter().map(|value| if is_hidden(value) { HIDDEN.into() } else { value.clone() });
            Term { values: values.collect(), ..term.clone() }
        };
        Self { terms: self.terms.iter().map(hide).collect() }
    }

    /// A time that names no zone gets the offset that it has here.
    pub fn with_offsets(mut self, Moment { zone, .. }: Moment) -> Self {
        for term in self.terms.iter_mut().filter(|term| matches!(term.field, Field::Since | Field::Until)) {
            let value = term.values.join(",");
            let has_own_zone = parse_moment(&value, &|_| 0) == parse_moment(&value, &|_| 1);
            if let Some(moment) = parse_moment(&value, &zone).filter(|_| !has_own_zone) {
                term.values = vec![to_iso_at(moment, zone(moment))];
            }
        }
        self
    }
}

/// Whether the letters have one of the values only where it is hidden.
pub fn finds_only_secrets<'a>(needles: &[Needle], found: impl Iterator<Item = &'a Entry>, mask: &Mask) -> bool {
    let mut has_secret = false;
    for entry in found.take(MOST_LETTERS_JUDGED) {
        let letter = &entry.letter;
        let is_json = |text: &str| {
            [&entry.payload, &letter.headers].into_iter().flatten().any(|json| std::ptr::eq(&raw const **json, text))
        };
        for text in
            letter.searched_texts(entry.payload.as_ref()).filter(|text| needles.iter().any(|needle| needle.is_in(text)))
        {
            let shown = if is_json(text) { mask.json(text) } else { mask.text(text) };
            if needles.iter().any(|needle| needle.is_in(&shown)) {
                return false;
            }
            has_secret = true;
        }
    }
    has_secret
}
