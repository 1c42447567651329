//! The views. They show the app's state and send it commands; they decide nothing, and name no backend.
//!
//! Views are plain functions of a [`Ui`] that return `AnyView`, which keeps the download and the build small.

mod acting;
mod banners;
mod check;
mod confirm;
mod context;
mod details;
mod export;
mod feedback;
mod filters;
mod grid;
mod header;
mod keys;
mod navigation;
mod proposal;
mod remarks;
mod repair;
mod runs;
mod selection;
mod tools;
mod triage;
mod unread;
mod widgets;

use leptos::prelude::*;
use leptos::reactive::graph::{Observer, Subscriber};

use crate::domain::format::time::Millis;
use crate::domain::text::Choice;
use crate::domain::view::Tab;

pub use context::{Host, Ui};
pub use tools::BETWEEN_DOWNLOADS;

/// Waits a moment for the first letters, so that the views are built once, with their rows.
pub fn console(ui: Ui) -> AnyView {
    const LONGEST_WAIT: Millis = 20;
    let is_due = RwSignal::new(false);
    ui.spawn(async move {
        ui.sleep(LONGEST_WAIT).await;
        is_due.set(true);
    });
    let is_ready = Memo::new(move |_| is_due.get() || ui.catalog().counts().covered > 0);
    (move || if is_ready.get() { untrack(|| frame(ui)) } else { loading() }).into_any()
}

fn frame(ui: Ui) -> AnyView {
    keys::ignore_stray_second_clicks(ui);
    let tab = Memo::new(move |_| ui.location.read().tab);
    let page = move || {
        ui.backend.track();
        let tab = tab.get();
        untrack(|| match tab {
            Tab::Triage => triage::page(ui),
            Tab::Runs => ui.with_tools(move |tools| (tools.runs_page)(ui)),
            Tab::Audit => ui.with_tools(move |tools| (tools.audit_page)(ui)),
        })
    };
    view! {
        <div class="dlq" node_ref=ui.root>
            {header::header(ui)}
            <div class="page" role="tabpanel" aria-label=move || tab.get().label()>
                {tools::fetch(ui)}
                {banners::banners(ui)}
                {page}
            </div>
            {ui.with_tools(move |tools| (tools.overlays)(ui))}
            {widgets::tooltip(ui)}
        </div>
    }
    .into_any()
}

/// Runs now and whenever a signal that it reads changes. Boxed, so that Leptos's machinery for it is compiled once.
pub fn effect<T>(mut run: impl FnMut() -> T + 'static) {
    fn start(run: Box<dyn FnMut()>) {
        Effect::new(run);
    }
    start(Box::new(move || {
        unsubscribe_on_cleanup();
        run();
    }));
}

/// Leptos leaves a dropped effect or memo in the lists of the signals that it read. Those in rows, which come and go
/// without end, must call this, or the lists grow for as long as the tab is open.
pub fn unsubscribe_on_cleanup() {
    let Some(observer) = Observer::get() else { return };
    // A view is dropped before its cleanups run, and only an observer that is alive knows its signals.
    let kept_alive = observer.1.upgrade();
    on_cleanup(move || {
        observer.clear_sources(&observer);
        drop(kept_alive);
    });
}

pub fn loading() -> AnyView {
    view! { <div class="dlq"><p class="state" role="status">"Loading…"</p></div> }.into_any()
}

pub fn not_started(problem: String, retry: Option<Box<dyn Fn()>>) -> AnyView {
    view! {
        <div class="dlq">
            <div class="state" role="alert">
                <h1>"The console cannot start"</h1>
                <p>{problem}</p>
                {retry.map(|retry| widgets::button("", "Retry", retry))}
            </div>
        </div>
    }
    .into_any()
}
