//! Finding the mistyped among terms on text and payloads, which have no list of values to be held against.

use super::needle::Needle;
use super::path::any_at;
use super::syntax::{Field, Term};
use crate::domain::inventory::Inventory;
use crate::domain::json::Json;
use crate::domain::letter::Status;
use crate::domain::spelling;

/// Negated text that was meant for a field would leave nothing out. Pasted errors are not negated.
pub fn in_text(term: &Term) -> Option<String> {
    let word = term.values.first().filter(|_| term.is_negated)?;
    if Field::left_empty_in(word).is_some() {
        return Some(format!("\"-{word}\" needs its value straight after the colon, with no space."));
    }
    let (name, _) = word.split_once(':')?;
    let field = spelling::nearest(name, &mut Field::named().map(|field| field.name()))?;
    Some(format!("\"{name}\" is not a field. Did you mean \"{field}\"?"))
}

/// `verdicts` has the term's answers by slot, also for payloads that were read and not kept.
pub fn in_payloads(term: &Term, path: &str, inventory: &Inventory, verdicts: &[Option<bool>]) -> Option<String> {
    let (mut has_unread, mut has_unkept) = (false, false);
    for (slot, _) in inventory.entries().filter(|(_, entry)| entry.payload.is_none() && entry.status == Status::Pending)
    {
        match verdicts.get(slot.index()).copied().flatten() {
            Some(true) => return None,
            Some(false) => has_unkept = true,
            None => has_unread = true,
        }
    }
    // What has not been read may hold anything. But a negation must not go ahead on the rest if it looks mistyped.
    if has_unread && !term.is_negated {
        return None;
    }
    let payloads = || inventory.entries().filter_map(|(_, entry)| entry.payload.as_deref());
    let any =
        |is_wanted: &dyn Fn(Json) -> bool| payloads().any(|payload| any_at(Json::from_raw(payload), path, is_wanted));
    if !has_unkept && !any(&|_| true) {
        return payloads().next().map(|_| format!("No payload that has been read has \"{path}\"."));
    }
    term.values.iter().find_map(|value| {
        let needle = Needle::new(value);
        if any(&|found| needle.equals(&found.text())) {
            return None;
        }
        // The near value is not named, since it may be a secret.
        let has_near = || any(&|found| spelling::nearest(value, &mut std::iter::once(&*found.text())).is_some());
        (!has_unread || has_near()).then(|| format!("No payload that has been read has {path} \"{value}\"."))
    })
}
