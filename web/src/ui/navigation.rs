//! Changing the view, and exchanging it with the host as text.

use leptos::prelude::*;
use rustc_hash::FxHashMap;

use super::{Ui, effect};
use crate::app::Platform;
use crate::browser::was_reloaded_or_returned_to;
use crate::domain::query::Query;
use crate::domain::view::Location;

/// What the host has been told of the view.
#[derive(Default)]
pub struct Address {
    view: String,
    has_arrived: bool,
    /// The queries as they were typed, keyed by the form that the host got, so that Back restores them.
    typed: FxHashMap<String, String>,
    /// The view came from the host, as after Back, and the list has yet to return to its place.
    pub is_return: bool,
}

impl Ui {
    pub fn query(self) -> Query {
        Query::parse(&self.location.read().arrangement.query)
    }

    /// Changes the view, as a step that Back undoes.
    pub fn go(self, change: impl FnOnce(&mut Location)) {
        let mut location = self.location.get_untracked();
        change(&mut location);
        self.navigate(location, false);
    }

    /// The same, without a step in the history.
    pub fn adjust(self, change: impl FnOnce(&mut Location)) {
        let mut location = self.location.get_untracked();
        change(&mut location);
        self.navigate(location, true);
    }

    pub fn edit_query(self, edit: impl FnOnce(&mut Query)) {
        let mut query = untrack(|| self.query());
        edit(&mut query);
        self.go(|location| location.arrangement.query = query.to_string());
    }

    /// The host says where the view is: at the start, and after Back or a link.
    pub fn set_view_from_host(self, view: &str) {
        let mut location = Location::parse(view);
        self.address.update_value(|address| {
            for text in [&mut location.arrangement.query, &mut location.audit_query] {
                address.typed.get(text).into_iter().for_each(|typed| text.clone_from(typed));
            }
            address.is_return = address.has_arrived || was_reloaded_or_returned_to();
            (address.has_arrived, address.view) = (true, Location::parse(view).to_string());
        });
        if location != self.location.get_untracked() {
            // A dialog belongs to the view that opened it.
            self.dialog.set(None);
        }
        self.show(location);
    }

    fn navigate(self, location: Location, replace: bool) {
        if location != self.location.get_untracked() {
            self.address.write_value().is_return = location.tab != self.location.read_untracked().tab;
            self.show(location);
            self.tell_host(replace);
        }
    }

    /// The session is updated at once, so that a click always acts on the filter that is on screen.
    fn show(self, location: Location) {
        let console = self.console();
        let named = console.sessions().iter().position(|session| Some(session.name()) == location.backend.as_deref());
        let position = named.unwrap_or(0);
        if position != self.backend.get_untracked() {
            self.backend.set(position);
            self.latest_run.set(None);
            self.opened.set(None);
            self.list.notify();
            self.connection.notify();
        }
        console.show(position);
        self.session().arrange(location.arrangement.clone());
        if location != self.location.get_untracked() {
            self.location.set(location);
        }
    }

    /// The view as text that is safe in a link or a saved view: without secrets, and with each time's zone.
    pub fn shareable(self, mut location: Location) -> String {
        for text in [&mut location.arrangement.query, &mut location.audit_query] {
            let query = Query::parse(text);
            let shared = self.session().catalog.without_secrets(&query).with_offsets(self.browser().moment());
            if shared != query {
                let typed = std::mem::replace(text, shared.to_string());
                self.address.write_value().typed.insert(text.clone(), typed);
            }
        }
        location.to_string()
    }

    /// A search term is known to be a secret only once a letter that holds it is loaded, so the address is rewritten
    /// then.
    pub(super) fn keep_secrets_out_of_the_address(self) {
        let secrets = Memo::new(move |_| self.catalog().secret_terms());
        effect(move || {
            if !secrets.read().is_empty() {
                self.tell_host(true);
            }
        });
    }

    fn tell_host(self, replace: bool) {
        let view = self.shareable(self.location.get_untracked());
        if std::mem::replace(&mut self.address.write_value().view, view.clone()) != view {
            self.host().navigate(&view, replace);
        }
    }
}
