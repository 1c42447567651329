//! The operator's preferences, in `localStorage`, and their place in each view, in `sessionStorage`.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::window;
use crate::domain::format::json::encode;
use crate::domain::list::Place;
use crate::domain::view::Preferences;

const KEY: &str = "dlq-console";

pub fn load() -> Option<Preferences> {
    Preferences::decode(&window().local_storage().ok()??.get_item(KEY).ok()?.unwrap_or_default())
}

/// Changes what is stored now, which another tab may have added to. `None` if it could not be stored.
pub fn change(change: &dyn Fn(&mut Preferences)) -> Option<Preferences> {
    let mut preferences = load()?;
    change(&mut preferences);
    window().local_storage().ok()??.set_item(KEY, &preferences.encode()).ok()?;
    Some(preferences)
}

pub fn load_place(view: &str) -> Option<Place> {
    serde_json::from_str(&window().session_storage().ok()??.get_item(&place_key(view)).ok()??).ok()
}

pub fn save_place(view: &str, place: &Place) {
    let (Ok(Some(storage)), key) = (window().session_storage(), place_key(view)) else { return };
    _ = if *place == Place::default() { storage.remove_item(&key) } else { storage.set_item(&key, &encode(place)) };
}

/// A hash, since a view may hold a secret that was searched for.
fn place_key(view: &str) -> String {
    format!("{KEY}-place-{}", FxBuildHasher.hash_one(view))
}
