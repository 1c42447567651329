//! What the operator may have meant by a search that finds nothing.

use super::syntax::{Field, Query, Term};
use super::typos::near_field;
use crate::domain::inventory::{Facet, Inventory};
use crate::domain::payload::leaves;
use crate::domain::secret::HIDDEN;
use crate::domain::text::Needle;

/// The first likely slip, as a sentence.
pub fn hint(query: &Query, inventory: &Inventory) -> Option<String> {
    let wanted = || query.terms.iter().filter(|term| !term.is_negated);
    let words = || wanted().filter(|term| term.field == Field::Text).map(|term| term.values[0].as_str());
    let spaced = |word: &str| {
        Field::left_empty_in(word)
            .map(|_| format!("\"{word}\" is searched for as text. To filter, leave out the space after it."))
    };
    let named = |word: &str| {
        let needle = Needle::new(word);
        Facet::ALL.into_iter().find_map(|facet| {
            let (_, value) = inventory.dictionary(facet).iter().find(|(_, value)| needle.equals(value))?;
            let term = Term { is_negated: false, field: Field::Facet(facet), values: vec![value.to_string()] };
            Some(format!("Words are looked for in errors, ids and payloads. Did you mean {term}?"))
        })
    };
    let keyed = |word: &str| {
        const MOST_PAYLOADS_READ: usize = 200;
        let (key, value) = word.split_once([':', '='])?;
        let mut found = None;
        for payload in inventory.entries().filter_map(|(_, entry)| entry.payload.as_ref()).take(MOST_PAYLOADS_READ) {
            leaves(payload, &mut |path, _| {
                let is_meant = path.last().is_some_and(|last| last.eq_ignore_ascii_case(key))
                    || (key.contains('.') && path.join(".") == key);
                found = found.take().or_else(|| is_meant.then(|| path.join(".")));
            });
        }
        let value = if inventory.causes().mask().hides_path(key) { HIDDEN } else { value };
        Some(format!("\"{key}\" is not a field. Did you mean payload.{}:{value}?", found?))
    };
    let mistyped =
        |word: &str| near_field(word.split_once(':').filter(|(_, value)| !value.is_empty() && !value.contains(' '))?.0);
    let repeated = |facet: Facet| {
        let field = Field::Facet(facet);
        wanted().filter(|term| term.field == field).nth(1)?;
        let values = query.wanted(&field).into_iter().map(String::from).collect();
        Some(format!(
            "A letter has one {}. For any of them, write {}.",
            facet.name(),
            Term { is_negated: false, field, values }
        ))
    };
    words()
        .find_map(|word| spaced(word).or_else(|| named(word)).or_else(|| keyed(word)).or_else(|| mistyped(word)))
        .or_else(|| Facet::ALL.into_iter().find_map(repeated))
}
