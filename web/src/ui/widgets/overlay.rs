//! Menus and dialogs, on the browser's own popover and `dialog`: they need no portal, and so stay inside a shadow root.

use std::sync::atomic::{AtomicUsize, Ordering};

use leptos::html::{Button, Dialog, Div};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDialogElement, HtmlElement};

use super::controls::text_field;
use super::viewport::px;
use crate::browser::window;
use crate::ui::tools::Tools;
use crate::ui::{Ui, effect};

/// `content` is built when the menu opens.
pub fn menu(ui: Ui, label: String, content: impl Fn(&Tools) -> AnyView + Clone + Send + 'static) -> AnyView {
    popover(label, Box::new(move || ui.with_tools(content.clone())))
}

fn popover(label: String, content: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let id = format!("dlq-menu-{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let (opener, panel, is_open) = (NodeRef::<Button>::new(), NodeRef::<Div>::new(), RwSignal::new(false));
    let on_toggle = move |_: web_sys::Event| {
        let (Some(opener), Some(panel)) = (opener.get_untracked(), panel.get_untracked()) else { return };
        let is_opening = panel.matches(":popover-open") == Ok(false);
        // The content is removed before the browser would restore the focus, so that is done here.
        if !is_opening && panel.matches(":focus-within") == Ok(true) {
            _ = opener.focus();
        }
        is_open.set(is_opening);
        place_under(&panel, &opener);
    };
    view! {
        <button type="button" class="menu-button" popovertarget=id.clone() node_ref=opener>{label.clone()}</button>
        <div class="menu" id=id popover="auto" role="group" aria-label=label node_ref=panel on:beforetoggle=on_toggle>
            {move || is_open.get().then(&content)}
        </div>
    }
    .into_any()
}

/// Places an overlay by its anchor, toward whichever side of the window has more room.
pub(super) fn place_under(overlay: &HtmlElement, anchor: &Element) {
    let (anchor, viewport) = (anchor.get_bounding_client_rect(), window());
    let size = |size: Result<wasm_bindgen::JsValue, _>| size.ok().and_then(|size| size.as_f64()).unwrap_or_default();
    let (right, below) =
        (size(viewport.inner_width()) - anchor.right(), size(viewport.inner_height()) - anchor.bottom());
    let (is_leftward, is_upward) = (anchor.left() > right, below < 160.0 && anchor.top() > below);
    let (near, far) = (px(if is_leftward { right } else { anchor.left() }), "auto".to_owned());
    let room = px(if is_upward { anchor.top() } else { below } - 12.0);
    let (top, bottom) = if is_upward {
        (far.clone(), px(below + anchor.height() + 4.0))
    } else {
        (px(anchor.bottom() + 4.0), far.clone())
    };
    let inset = if is_leftward { [top, near, bottom, far] } else { [top, far, bottom, near] };
    _ = overlay.style().set_property("inset", &inset.join(" "));
    _ = overlay.style().set_property("max-height", &room);
}

/// Closes the open menu, or else the open dialog. Either gives the focus back to what opened it.
pub fn close_overlay(ui: Ui) {
    let find = |selector| ui.root.get_untracked()?.query_selector(selector).ok()?;
    if let Some(menu) = find(".menu:popover-open") {
        _ = menu.unchecked_into::<HtmlElement>().hide_popover();
    } else if let Some(dialog) = find("dialog.modal[open]") {
        dialog.unchecked_into::<HtmlDialogElement>().close();
        ui.dialog.set(None);
    }
}

/// Focus starts on the element with `autofocus`. A click outside does not close it, since that may be a stray one.
pub fn modal(ui: Ui, title: Signal<String>, content: AnyView) -> AnyView {
    let dialog = NodeRef::<Dialog>::new();
    effect(move || dialog.get().map(|dialog| dialog.show_modal()));
    let on_close = move |_| {
        if dialog.try_get_untracked().flatten().is_some_and(|dialog| dialog.is_connected() && !dialog.open()) {
            ui.dialog.set(None);
        }
    };
    view! {
        <dialog class="modal" aria-label=move || title.get() node_ref=dialog on:close=on_close>
            <h2>{move || title.get()}</h2>
            {content}
        </dialog>
    }
    .into_any()
}

/// Closes the dialog. It has the focus when the dialog opens.
pub fn cancel_button(ui: Ui, label: &'static str) -> AnyView {
    view! { <button type="button" autofocus on:click=move |_| close_overlay(ui)>{label}</button> }.into_any()
}

/// A row of a dialog's form, unless the configuration or the portal gives the name.
pub fn name_field(ui: Ui, name: RwSignal<String>) -> Option<AnyView> {
    let field = || {
        view! { <span>"Your name"</span> {text_field("text", "Your name", "Needed for the audit log", name)} }
            .into_any()
    };
    ui.given_operator.get_untracked().is_none().then(field)
}
