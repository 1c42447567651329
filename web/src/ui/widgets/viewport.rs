//! Scrolling through any number of rows while drawing only those on screen.

use leptos::html::Div;
use leptos::prelude::*;

use crate::browser::listener::SizeWatcher;
use crate::domain::view::Scroll;
use crate::ui::{effect, unsubscribe_on_cleanup};

/// A scrolling element, and where it is.
#[derive(Clone, Copy)]
pub struct Viewport {
    pub node: NodeRef<Div>,
    row_px: f64,
    /// The height of what stays at the top.
    sticky_px: f64,
    top_px: RwSignal<f64>,
    height_px: RwSignal<f64>,
}

impl Viewport {
    pub fn new(row_px: f64, sticky_px: f64) -> Self {
        let viewport = Self {
            node: NodeRef::new(),
            row_px,
            sticky_px,
            top_px: RwSignal::new(0.0),
            height_px: RwSignal::new(600.0),
        };
        let watcher = StoredValue::new_local(None);
        effect(move || {
            watcher.set_value(
                viewport.node.get().map(|node| SizeWatcher::new(&node, Box::new(move || viewport.measure()))),
            )
        });
        viewport
    }

    /// For the element's `scroll` event.
    pub fn measure(self) {
        let Some(node) = self.node.try_get_untracked().flatten() else { return };
        for (signal, value) in [(self.top_px, node.scroll_top()), (self.height_px, node.client_height())] {
            if signal.get_untracked() as i32 != value {
                signal.set(value.into());
            }
        }
    }

    pub fn scroll(self, rows: usize) -> Scroll {
        Scroll {
            rows,
            row_px: self.row_px,
            viewport_px: self.height_px.get() - self.sticky_px,
            top_px: self.top_px.get(),
        }
    }

    /// The spacer is sized here first, since an element cannot be scrolled to where its content does not yet reach.
    pub fn scroll_to(self, rows: usize, top_px: f64) {
        let Some(node) = self.node.get_untracked() else { return };
        let height = px(untrack(|| self.scroll(rows)).spacer_px());
        _ = web_sys::HtmlElement::style(&node).set_property("--spacer", &height);
        node.set_scroll_top(top_px.round() as i32);
        self.measure();
    }

    pub fn show_row(self, rows: usize, index: usize) {
        if let Some(top_px) = untrack(|| self.scroll(rows)).top_showing(index) {
            self.scroll_to(rows, top_px);
        }
    }
}

pub fn px(length: f64) -> String {
    format!("{}px", length.round() as i32)
}

/// Rows are keyed by index, so one keeps the focus while it stays in view. `row` runs again when its signals change.
pub fn virtual_list(
    viewport: Viewport,
    class: &'static str,
    name: &'static str,
    count: Signal<usize>,
    row: Box<dyn Fn(usize) -> AnyView + Send + Sync>,
) -> AnyView {
    let scroll = move || viewport.scroll(count.get());
    let (window, row) = (Memo::new(move |_| scroll().window()), StoredValue::new(row));
    let draw = move |index| {
        unsubscribe_on_cleanup();
        row.read_value()(index)
    };
    view! {
        <div
            class=format!("scroller {class}")
            role="group"
            aria-label=name
            tabindex="0"
            node_ref=viewport.node
            style:--spacer=move || px(scroll().spacer_px())
            on:scroll=move |_| viewport.measure()
        >
            <div class="spacer">
                <div class="window" style:top=move || px(scroll().row_top_px(window.read().start))>
                    <For each=move || window.get() key=|index| *index children=move |index| move || draw(index) />
                </div>
            </div>
        </div>
    }
    .into_any()
}
