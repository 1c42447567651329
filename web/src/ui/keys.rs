//! Shortcuts that work anywhere in the console, and the sheet that lists them all. No single key writes.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, EventTarget, HtmlElement, KeyboardEvent, UiEvent};

use super::context::Dialog;
use super::widgets::{cancel_button, modal};
use super::{Ui, details, effect};
use crate::app::ListCommand;
use crate::browser::listener::Listener;

const SHORTCUTS: [(&str, &str); 12] = [
    ("/", "Search"),
    ("j or ↓", "Next row"),
    ("k or ↑", "Previous row"),
    ("→ and ←", "Open and close a group"),
    ("Home, End, Page Up, Page Down", "Move further"),
    ("Enter", "Open a letter's details, or a group"),
    ("x or Space", "Select the row"),
    ("Shift with ↓, ↑ or Space", "Select a range"),
    ("Ctrl+A", "Select all matching"),
    ("Escape", "Close the details, then clear the selection"),
    ("u", "Undo a discard that is waiting"),
    ("?", "This sheet"),
];

impl Ui {
    /// A page listens on the document. An element listens on itself, and hides the keys that it uses from the portal.
    pub fn listen_for_keys(self, target: &EventTarget) {
        self.listen(target, "keydown", move |event| {
            let Some(event) = event.dyn_ref::<KeyboardEvent>() else { return };
            if event.key() == "Tab" {
                keep_tab_to_one_row(self);
            }
            let target: Element = event_target(event);
            let is_within = |selector| target.closest(selector).is_ok_and(|found| found.is_some());
            let has_modifier = event.ctrl_key() || event.meta_key() || event.alt_key();
            // Seen from outside a shadow root, typing looks like keys pressed on the element itself.
            if is_within("input:not([type=checkbox]), textarea, select, dialog[open], .menu:popover-open")
                && !has_modifier
            {
                return event.stop_propagation();
            }
            if event.default_prevented() || (!has_modifier && self.act_on(&event.key())) {
                event.prevent_default();
                event.stop_propagation();
            }
        });
    }

    fn act_on(self, key: &str) -> bool {
        let has_menu = self
            .root
            .get_untracked()
            .is_some_and(|root| root.query_selector(".menu:popover-open").is_ok_and(|menu| menu.is_some()));
        match key {
            "/" => focus(self, "[type=search]"),
            "?" => self.dialog.set(Some(Dialog::Keys)),
            "u" => return self.tools.get_untracked().is_some_and(|tools| (tools.undo_latest)(self)),
            "j" | "k" => self.list_wants_focus.set(true),
            "Escape" if has_menu => return false,
            "Escape" if self.location.read_untracked().letter.is_some() => details::close(self),
            "Escape" if self.catalog().counts().selected > 0 => self.change_list(ListCommand::ClearSelection),
            _ => return false,
        }
        true
    }
}

/// A double click's first click may close a dialog or move a row. Its second must not hit what takes that place.
pub fn ignore_stray_second_clicks(ui: Ui) {
    effect(move || {
        let mut first_target = None;
        ui.keep_listener(Listener::capturing(&ui.root.get()?.into(), "click", move |event| {
            let clicks = event.unchecked_ref::<UiEvent>().detail();
            if clicks == 1 {
                first_target = event.target();
            } else if clicks > 1
                && event.target() != first_target
                && event_target::<Element>(&event).matches("input") != Ok(true)
            {
                event.prevent_default();
                event.stop_propagation();
            }
        }));
        Some(())
    });
}

/// Tab visits the controls of the cursor's row and then leaves the list, rather than walking through every row.
fn keep_tab_to_one_row(ui: Ui) {
    let controls =
        ui.root.get_untracked().and_then(|root| root.query_selector_all(".spacer .row :is(button, input, a)").ok());
    for control in controls.iter().flat_map(|controls| (0..controls.length()).filter_map(|index| controls.get(index))) {
        let control: HtmlElement = control.unchecked_into();
        control.set_tab_index(if control.matches(".row[tabindex='0'] *") == Ok(true) { 0 } else { -1 });
    }
}

pub fn focus(ui: Ui, selector: &str) {
    let found = ui.root.get_untracked().and_then(|root| root.query_selector(selector).ok()?);
    _ = found.map(|element| element.unchecked_into::<HtmlElement>().focus());
}

pub fn dialog(ui: Ui) -> AnyView {
    let rows = SHORTCUTS.map(|(keys, meaning)| view! { <dt><kbd>{keys}</kbd></dt> <dd>{meaning}</dd> }.into_any());
    let content = view! {
        <dl class="facts">{Vec::from(rows)}</dl>
        <p class="muted">"No single key replays or discards. Tab reaches a row's buttons, and the selection's."</p>
        <div class="actions">{cancel_button(ui, "Close")}</div>
    };
    modal(ui, "Keyboard shortcuts".into(), content.into_any())
}
