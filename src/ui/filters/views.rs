//! Views saved by name, in this browser.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use crate::domain::view::Location;
use crate::ui::Ui;
use crate::ui::widgets::{button, close_overlay, icon_button, text_field};

pub fn views_menu(ui: Ui) -> AnyView {
    let name = RwSignal::new(String::new());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        save(ui, name.get_untracked().trim());
        name.set(String::new());
    };
    view! {
        {move || ui.preferences.get().views.into_iter().map(|(name, view)| item(ui, name, view)).collect::<Vec<_>>()}
        <form class="item" on:submit=submit>{text_field("text", "Name of the view", "Name this view", name)}<button>"Save"</button></form>
    }
    .into_any()
}

fn save(ui: Ui, name: &str) {
    if name.is_empty() {
        return;
    }
    let arrangement = ui.location.get_untracked().arrangement;
    let view =
        Location { backend: Some(ui.session().name().to_owned()), arrangement, ..Location::default() }.to_string();
    let is_stored = ui.prefer(&|preferences| {
        preferences.views.retain(|(known, _)| known != name);
        preferences.views.push((name.into(), view.clone()));
    });
    if !is_stored {
        ui.complain("This browser would not store the view, so it lasts only until the page is closed.".into());
    }
}

fn item(ui: Ui, name: String, view: String) -> AnyView {
    let open = move || {
        close_overlay(ui);
        ui.go(|location| *location = Location::parse(&view));
    };
    let (open, label) = (button("item", name.clone(), open), format!("Delete the view {name}"));
    let delete = move || _ = ui.prefer(&|preferences| preferences.views.retain(|(known, _)| *known != name));
    view! { <div class="saved-view">{open}{icon_button("×", label, delete)}</div> }.into_any()
}
