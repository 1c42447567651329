//! Views saved by name, in this browser.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use crate::domain::view::Location;
use crate::ui::Ui;
use crate::ui::widgets::{button, close_overlay, named_action, text_field};

pub fn views_menu(ui: Ui) -> AnyView {
    let name = RwSignal::new(String::new());
    // The name that was submitted and is taken. It no longer counts once another is typed.
    let taken = RwSignal::new(None::<String>);
    let is_asking = move || taken.read().as_deref() == Some(name.read().trim());
    let finish = move || {
        save(ui, name.get_untracked().trim());
        name.set(String::new());
        taken.set(None);
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let wanted = name.get_untracked().trim().to_owned();
        if ui.preferences.read_untracked().views.iter().any(|(known, _)| *known == wanted) {
            taken.set(Some(wanted));
        } else if !wanted.is_empty() {
            finish();
        }
    };
    let items = move || {
        let views = ui.preferences.get().views.into_iter().enumerate();
        views.map(|(position, view)| item(ui, position, view)).collect::<Vec<_>>()
    };
    let question = move || {
        is_asking().then(|| {
            view! {
                <p class="note warning" role="alert">
                    "A view has this name already. "
                    {button("link", "Replace it", finish)}
                </p>
            }
        })
    };
    view! {
        {items}
        <form class="item" on:submit=submit>
            {text_field("text", "Name of the view", "Name this view", name)}
            <button>"Save"</button>
        </form>
        {question}
    }
    .into_any()
}

fn save(ui: Ui, name: &str) {
    let arrangement = ui.location.get_untracked().arrangement;
    let view = ui.shareable(Location { backend: Some(ui.session().name().into()), arrangement, ..Location::default() });
    store(ui, usize::MAX, &(name.into(), view));
}

fn store(ui: Ui, position: usize, saved: &(String, String)) {
    let is_stored = ui.update_preferences(&|preferences| {
        preferences.views.retain(|(known, _)| *known != saved.0);
        preferences.views.insert(position.min(preferences.views.len()), saved.clone());
    });
    if !is_stored {
        ui.show_error("This browser would not store the view, so it lasts only until the page is closed.".into());
    }
}

fn item(ui: Ui, position: usize, saved: (String, String)) -> AnyView {
    let (name, view) = saved.clone();
    let open = move || {
        close_overlay(ui);
        ui.go(|location| *location = Location::parse(&view));
    };
    let delete = move || {
        let saved = saved.clone();
        ui.update_preferences(&|preferences| preferences.views.retain(|(known, _)| *known != saved.0));
        ui.show_offer(format!("The view {} was deleted.", saved.0), "Undo", move || store(ui, position, &saved));
    };
    let delete = named_action("quiet icon", format!("Delete the view {name}"), "×", delete);
    view! { <div class="saved-view">{button("item", name, open)}{delete}</div> }.into_any()
}
