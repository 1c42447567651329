//! The operator's preferences, in `localStorage`.

use super::window;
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
