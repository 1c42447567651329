//! The discards that have yet to be sent, and can be undone.

use leptos::prelude::*;

use crate::app::{Platform, WaitingDiscard};
use crate::browser::locale::counted;
use crate::domain::format::time::SECOND;
use crate::ui::Ui;
use crate::ui::widgets::{action_button, button};

/// Says whether there was one.
pub fn undo_latest(ui: Ui) -> bool {
    ui.runs().waiting_discards().pop().inspect(|latest| undo(ui, &latest.id)).is_some()
}

fn undo(ui: Ui, id: &str) {
    if ui.runs().undo(id) {
        ui.show_message("Undone. Nothing was sent.");
    }
    ui.list_wants_focus.set(true);
}

pub fn waiting_discards(ui: Ui) -> AnyView {
    let waiting = Memo::new(move |_| ui.runs().waiting_discards());
    let banner = move |WaitingDiscard { id, action, count, until }| {
        let (undone, label) = (id.clone(), action.label());
        let hurry = move || {
            ui.runs().discard_now(&id);
            ui.list_wants_focus.set(true);
        };
        let left = move || {
            ui.now.track();
            format!(" begins in {} s.", ((until - ui.browser().moment().now).max(0) + SECOND / 2) / SECOND)
        };
        view! {
            <div class="banner warning" role="group" aria-label="Waiting discard">
                <p>
                    {format!("The {} of {}", label.to_ascii_lowercase(), counted(count, "letter", "letters"))}
                    <span aria-live="off">{left}</span>
                    " Nothing has been sent yet."
                    <span class="key-hint">" Press "<kbd>"u"</kbd>" to undo it."</span>
                </p>
                {button("primary", "Undo", move || undo(ui, &undone))}
                {action_button("danger", format!("{label} now"), Ok(()), hurry)}
            </div>
        }
        .into_any()
    };
    view! { <div aria-live="polite">{move || waiting.get().into_iter().map(banner).collect::<Vec<_>>()}</div> }
        .into_any()
}
