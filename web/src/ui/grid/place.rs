//! Returning to the same open groups and scroll position after a reload, Back, or a visit to another tab.

use leptos::prelude::*;

use crate::browser::storage;
use crate::domain::list::Place;
use crate::domain::view::Location;
use crate::ui::Ui;

#[derive(Clone, Copy)]
pub struct PlaceKeeper {
    ui: Ui,
    /// The place that the list is on its way back to, and how many letters it had when that was last tried.
    wanted: StoredValue<Option<(Place, Option<usize>)>>,
}

impl PlaceKeeper {
    pub fn new(ui: Ui) -> Self {
        Self { ui, wanted: StoredValue::new(None) }
    }

    /// For when the list shows another view.
    pub fn begin(self) {
        let is_return = std::mem::take(&mut self.ui.address.write_value().is_return);
        self.wanted
            .set_value(is_return.then(|| storage::load_place(&self.view())).flatten().map(|place| (place, None)));
    }

    /// The operator has taken over.
    pub fn give_up(self) {
        self.wanted.set_value(None);
    }

    /// Tries again as letters arrive. Returns the index of the row to scroll to.
    pub fn advance(self) -> Option<usize> {
        let (place, tried_with) = self.wanted.get_value()?;
        let catalog = self.ui.catalog();
        let count = Some(catalog.counts().matching);
        self.wanted.set_value((!self.ui.coverage().is_loaded).then(|| (place.clone(), count)));
        (count != tried_with).then(|| catalog.return_to(&place))?
    }

    pub fn note(self, top: usize) {
        if self.wanted.read_value().is_none() {
            storage::save_place(&self.view(), &self.ui.session().catalog.place(top));
        }
    }

    fn view(self) -> String {
        let session = self.ui.session();
        Location {
            backend: Some(session.name().into()),
            arrangement: session.catalog.arrangement(),
            ..Location::default()
        }
        .to_string()
    }
}
