//! Guesses which value of an item is which field, from its key and its content.

use super::envelope::{Leaf, members};
use super::guesses::{GUESSES, Guess, is_within_payload, score};
use crate::domain::format::json::Json;

/// Each field's pointer, and all the pointers that could be chosen. A value serves one field only.
pub fn propose(items: &[Json]) -> (Vec<(&'static str, Option<String>)>, Vec<String>) {
    let leaves = leaves_of(items);
    let mut chosen: Vec<(&str, Option<String>)> = Vec::new();
    for guess in &GUESSES {
        let id = chosen.first().and_then(|(_, pointer)| pointer.clone()).unwrap_or_default();
        let is_free = |leaf: &&Leaf| {
            !chosen.iter().any(|(_, taken)| taken.as_ref() == Some(&leaf.pointer))
                && !id.starts_with(&format!("{}/", leaf.pointer))
        };
        let candidates = leaves
            .iter()
            .filter(is_free)
            .filter(|leaf| (guess.fits)(leaf.value) && behaves_as(guess, leaf, items, &id));
        let scored = candidates.filter_map(|leaf| Some((score(leaf, guess)?, &leaf.pointer)));
        chosen.push((guess.field, scored.min_by_key(|(score, _)| *score).map(|(_, pointer)| pointer.clone())));
    }
    (chosen, leaves.into_iter().map(|leaf| leaf.pointer).collect())
}

/// Every pointer of the items, each with the first value that is not `null`.
fn leaves_of<'a>(items: &[Json<'a>]) -> Vec<Leaf<'a>> {
    let mut leaves: Vec<Leaf> = Vec::new();
    for item in items {
        // An item with one member only wraps its fields.
        let is_wrapped = item.members().count() == 1 && item.members().all(|(_, inner)| inner.is_object());
        for mut leaf in members(*item, 3 + usize::from(is_wrapped), true) {
            leaf.keys.drain(..usize::from(is_wrapped).min(leaf.keys.len()));
            match leaves.iter_mut().find(|known| known.pointer == leaf.pointer) {
                Some(known) if known.value.is_null() || known.value.raw() == "\"\"" => *known = leaf,
                None if !leaf.keys.is_empty() && !["/@", "/__"].iter().any(|mark| leaf.pointer.contains(mark)) => {
                    leaves.push(leaf)
                }
                _ => {}
            }
        }
    }
    leaves
}

/// Whether the leaf's values across all items are plausible for the field. `id` is the pointer to their ids.
fn behaves_as(guess: &Guess, leaf: &Leaf, items: &[Json], id: &str) -> bool {
    let values: Vec<_> = items.iter().map(|item| item.pointer(&leaf.pointer)).collect();
    let names_its_item = |(item, value): (&Json, &Option<Json>)| {
        value
            .zip(item.pointer(id))
            .is_some_and(|(value, id)| value.text().contains(&*id.text()) && value.raw().contains('/'))
    };
    match guess.field {
        "id" => {
            values.iter().enumerate().all(|(position, value)| value.is_some() && !values[..position].contains(value))
        }
        // Only where a response was recorded is `url` a destination, and not the item's own page.
        "queue" if leaf.key() == "url" => {
            items.iter().any(|item| item.members().any(|(key, _)| key.to_lowercase().contains("response")))
        }
        "queue" | "type" => !items.iter().zip(&values).all(names_its_item),
        // A dead letter has been tried, so a count that is always 0 is of the tries that are left.
        "retries" => leaf.key() != "retries" || values.iter().any(|value| value.and_then(Json::count) != Some(0)),
        "payload" => !leaf.pointer.contains("/-1/") || is_within_payload(leaf) || leaf.keys.len() > 2,
        _ => true,
    }
}
