//! Passing messages: the toast, and the tooltip of a disabled button.

use std::rc::Rc;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, KeyboardEvent};

use super::controls::{button, icon_button};
use super::overlay::place_under;
use crate::domain::format::time::SECOND;
use crate::ui::{Ui, effect};

/// An error, or an offer, stays until it is dismissed.
pub fn toast(ui: Ui) -> AnyView {
    effect(move || {
        let passing = ui.toast.get().filter(|toast| !toast.is_error && toast.offer.is_none())?;
        ui.spawn(async move {
            ui.sleep(4 * SECOND).await;
            ui.toast.update(|toast| _ = toast.take_if(|toast| Rc::ptr_eq(toast, &passing)));
        });
        Some(())
    });
    let content = move || {
        let toast = ui.toast.get()?;
        let (message, is_error, label) =
            (toast.message.clone(), toast.is_error, toast.offer.as_ref().map(|(label, _)| *label));
        let accept = move || {
            ui.toast.set(None);
            toast.offer.iter().for_each(|(_, action)| action());
        };
        let offer = label.map(|label| button("link", label, accept));
        Some(view! {
            <div class=if is_error { "toast danger" } else { "toast" } role=is_error.then_some("alert")>
                <span>{message}</span>
                {offer}
                {icon_button("×", "Dismiss", move || ui.toast.set(None))}
            </div>
        })
    };
    view! { <div class="toasts" aria-live="polite">{content}</div> }.into_any()
}

/// A `title` shows only under the pointer, so this shows it for the keyboard and for touch.
pub fn tooltip(ui: Ui) -> AnyView {
    let (tip, text) = (NodeRef::<Div>::new(), RwSignal::new(String::new()));
    effect(move || {
        let (root, tip) = (ui.root.get()?, tip.get()?);
        // Safari gives a tapped button no focus.
        for name in ["focusin", "pointerup", "focusout", "keydown"] {
            let tip = tip.clone();
            ui.listen(&root, name, move |event| {
                let target: Element = event_target(&event);
                let is_dismissed =
                    name == "focusout" || event.dyn_ref::<KeyboardEvent>().is_some_and(|event| event.key() == "Escape");
                let reason =
                    target.get_attribute("title").filter(|_| !is_dismissed && target.has_attribute("aria-disabled"));
                if reason.is_some() {
                    place_under(&tip, &target);
                }
                _ = tip.toggle_popover_with_force(reason.is_some());
                text.set(reason.unwrap_or_default());
            });
        }
        Some(())
    });
    view! { <div class="tooltip" role="tooltip" popover="manual" node_ref=tip>{move || text.get()}</div> }.into_any()
}
