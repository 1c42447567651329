//! The toolbar that acts on the selection.

use std::rc::Rc;

use leptos::prelude::*;

use super::repair::fix_button;
use super::widgets::{button, icon_button, reextract_checkbox};
use super::{Ui, acting};
use crate::app::{Chosen, ListCommand};
use crate::browser::locale::number;
use crate::domain::letter::Action;

pub fn toolbar(ui: Ui) -> AnyView {
    let has_selection = Memo::new(move |_| ui.catalog().counts().selected > 0);
    (move || has_selection.get().then(|| untrack(|| controls(ui)))).into_any()
}

fn controls(ui: Ui) -> AnyView {
    let reextract = RwSignal::new(false);
    let count = move || ui.catalog().counts().selected;
    let select_all = move || {
        let all = ui.catalog().counts().matching_pending;
        let select = move || ui.change_list(ListCommand::SelectMatching(true));
        (count() < all).then(|| button("link", format!("Select all {} matching", number(all)), select))
    };
    let merge = move || {
        let causes = ui.catalog().selected_causes();
        let merge = {
            let causes = causes.clone();
            move || {
                ui.change_list(ListCommand::ClearSelection);
                ui.go(|location| location.arrangement.regrouping.merge(&causes));
            }
        };
        (causes.len() > 1).then(|| button("", "Merge groups", merge))
    };
    let actions = move || {
        ui.connection.track();
        let choose: Rc<dyn Fn() -> Chosen> = Rc::new(move || Chosen {
            slots: ui.catalog().selected(),
            how: "selected".into(),
            is_hand_picked: ui.catalog().is_selection_hand_picked(),
            reextract: reextract.get_untracked(),
            warning: None,
        });
        let label = |action: &str| format!("{action} selected ({})", number(count()));
        let allows = |action| ui.session().allows_for_any(action, &ui.catalog().selected());
        let mut buttons = acting::buttons(ui, ["primary", "danger"], &label, &allows, &choose);
        buttons.insert(1, fix_button(ui, "", "Fix and replay", allows(Action::Replay), &choose));
        buttons
    };
    let clear = move || {
        ui.change_list(ListCommand::ClearSelection);
        ui.list_wants_focus.set(true);
    };
    view! {
        <div class="selection" role="toolbar" aria-label="Selection">
            <strong>{move || format!("{} selected", number(count()))}</strong>
            {select_all}
            {ui.session().profile().can_reextract.then(|| reextract_checkbox(reextract))}
            {merge}
            {actions}
            {icon_button("×", "Clear selection", clear)}
        </div>
    }
    .into_any()
}
