//! Finds typos in text and payload terms, which, unlike facets, have no list of values to be checked against.

use std::cell::RefCell;

use super::syntax::{Field, Term};
use crate::domain::format::json::Json;
use crate::domain::inventory::{Entry, Inventory, Slot};
use crate::domain::letter::Status;
use crate::domain::payload::any_at;
use crate::domain::text::{Needle, spelling};

/// What people take for fields. Any other word before a colon may well be text, as in `redis:6379`.
const LIKELY_GUESSES: [&str; 9] = ["error", "exception", "message", "msg", "reason", "text", "name", "job", "payload"];

/// Negated text that was meant for a field would leave nothing out. Pasted errors are not negated.
pub fn in_text(term: &Term, inventory: &Inventory) -> Option<String> {
    let word = term.values.first().filter(|_| term.is_negated)?;
    if Field::left_empty_in(word).is_some() {
        return Some(format!("\"-{word}\" needs its value straight after the colon, with no space."));
    }
    let (name, value) = word.split_once(':').filter(|(_, value)| !value.starts_with([' ', '/']))?;
    let needle = Needle::new(word);
    let has_it = |entry: &Entry| entry.letter.searched_texts(entry.payload.as_ref()).any(|text| needle.is_in(text));
    let is_made_up = || LIKELY_GUESSES.contains(&name) && !inventory.entries().any(|(_, entry)| has_it(entry));
    let value = inventory.causes().mask().field(name, value);
    near_field(name)
        .or_else(|| is_made_up().then(|| format!("\"{name}\" is not a field. To leave out a text, write -{value}.")))
}

pub fn near_field(name: &str) -> Option<String> {
    let field =
        spelling::nearest(name, &mut Field::named().map(|field| field.name())).filter(|field| *field != name)?;
    Some(format!("\"{name}\" is not a field. Did you mean \"{field}\"?"))
}

/// `verdicts` has the term's answers by slot, also for payloads that were read and not kept.
pub fn in_payloads(term: &Term, path: &str, inventory: &Inventory, verdicts: &[Option<bool>]) -> Option<String> {
    let verdict = |slot: Slot| verdicts.get(slot.index()).copied().flatten();
    let is_absent = |entry: &Entry| entry.payload.is_none() && entry.status == Status::Pending;
    let absent = || inventory.entries().filter(|(_, entry)| is_absent(entry)).map(|(slot, _)| verdict(slot));
    let has_unkept_match = absent().any(|verdict| verdict == Some(true));
    // An unread payload may hold the value. A negation is checked anyway, since a typo in it would exclude nothing.
    let has_unseen = absent().any(|verdict| verdict != Some(false));
    if (has_unseen && !term.is_negated) || (has_unkept_match && term.values.len() == 1) {
        return None;
    }
    let payloads =
        || inventory.entries().filter_map(|(slot, entry)| Some((slot, Json::from_raw(entry.payload.as_ref()?))));
    let any = |is_wanted: &dyn Fn(Json) -> bool| payloads().any(|(_, payload)| any_at(payload, path, is_wanted));
    if !has_unkept_match && !any(&|_| true) {
        let has_read_one = payloads().next().is_some() || absent().any(|verdict| verdict.is_some());
        return has_read_one.then(|| format!("No payload that is loaded has \"{path}\"."));
    }
    let missing = RefCell::new(term.values.iter().map(|value| (value, Needle::new(value))).collect::<Vec<_>>());
    let finds_the_last = |found: Json| {
        missing.borrow_mut().retain(|(_, needle)| !needle.equals(&found.text()));
        missing.borrow().is_empty()
    };
    // A payload that is known not to match has none of the values, so a listing reads only the new and the matching.
    payloads().any(|(slot, payload)| verdict(slot) != Some(false) && any_at(payload, path, &finds_the_last));
    // The near value is not named, since it may be a secret.
    let is_near = |value: &str| any(&|found| spelling::nearest(value, &mut std::iter::once(&*found.text())).is_some());
    let (mistyped, _) = missing.take().into_iter().find(|(value, _)| !has_unseen || is_near(value))?;
    let mistyped = inventory.causes().mask().field(path, mistyped);
    Some(format!("No payload that has been read has {path} \"{mistyped}\"."))
}
