//! The browser's history, changed no faster than it allows.

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use js_sys::Date;
use leptos_router::location::{BrowserUrl, LocationChange, LocationProvider};

/// Safari throws if the history changes more than ten times a second, as it would while a key repeats.
const BETWEEN_REPLACEMENTS_MS: f64 = 120.0;

#[derive(Default)]
pub struct History {
    changed_at: Cell<f64>,
    /// The address that is to replace the present one.
    pending: Cell<Option<String>>,
    timer: Cell<Option<Timeout>>,
}

impl History {
    pub fn push(&self, address: String) {
        self.flush();
        self.change(address, false);
    }

    pub fn replace(self: &Rc<Self>, address: String) {
        self.pending.set(Some(address));
        let (history, wait) = (self.clone(), self.changed_at.get() + BETWEEN_REPLACEMENTS_MS - Date::now());
        if wait > 0.0 {
            self.timer.set(Some(Timeout::new(wait.min(BETWEEN_REPLACEMENTS_MS) as u32, move || history.flush())));
        } else {
            self.flush();
        }
    }

    /// After Back, a replacement would overwrite the wrong entry.
    pub fn drop_pending(&self) {
        self.pending.take();
    }

    fn flush(&self) {
        if let Some(address) = self.pending.take() {
            self.change(address, true);
        }
    }

    /// There are no routes to match, so the router's history is used without its `<Router>`.
    fn change(&self, value: String, replace: bool) {
        self.changed_at.set(Date::now());
        let change = LocationChange { value, replace, scroll: false, ..LocationChange::default() };
        _ = BrowserUrl::new().map(|history| history.complete_navigation(&change));
    }
}
