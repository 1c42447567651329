//! The standalone page: the view lives in the URL's fragment, and the tab's title carries the count.

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use js_sys::{Date, Function};
use leptos_router::location::{BrowserUrl, LocationChange, LocationProvider};
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use super::{Source, boot};
use crate::browser::{Browser, Hooks, document, locale, window};
use crate::ui::{Host, Ui};

/// Safari throws if the history changes more than ten times a second, as it would while a key repeats.
const BETWEEN_REPLACEMENTS_MS: f64 = 120.0;

#[wasm_bindgen(js_name = startPage)]
pub fn start_page(container: HtmlElement, take_early: Function) {
    container.set_text_content(None);
    // Here and not in the views, since a portal has a main landmark of its own.
    _ = container.set_attribute("role", "main");
    let page = Rc::new(Page::default());
    let follow_url = {
        let page = page.clone();
        move |ui: Ui| {
            ui.hear_keys_on(&document());
            ui.arrive(&fragment());
            ui.listen(&window(), "popstate", move |_| {
                page.delayed.take();
                ui.arrive(&fragment());
            });
        }
    };
    let source = Source { path: Some("config.json".into()), text: None };
    let browser = Rc::new(Browser::new(Hooks { get_headers: None, take_early }));
    leptos::mount::mount_to(container, || boot(source, browser, page, Box::new(follow_url))).forget();
}

#[derive(Default)]
struct Page {
    replaced_at: Cell<f64>,
    delayed: Cell<Option<Timeout>>,
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

impl Host for Page {
    fn navigate(&self, view: &str, replace: bool) {
        let change = LocationChange { value: self.link_to(view), replace, scroll: false, ..LocationChange::default() };
        // There are no routes to match, so the router's history is used without its `<Router>`.
        let go = move || _ = BrowserUrl::new().map(|history| history.complete_navigation(&change));
        let wait = self.replaced_at.get() + BETWEEN_REPLACEMENTS_MS - Date::now();
        if replace && wait > 0.0 {
            self.delayed.set(Some(Timeout::new(wait as u32, go)));
        } else {
            self.delayed.take();
            self.replaced_at.set(Date::now());
            go();
        }
    }

    fn link_to(&self, view: &str) -> String {
        let address = window().location().href().unwrap_or_default();
        let page = address.split('#').next().unwrap_or_default();
        if view.is_empty() { page.into() } else { format!("{page}#{view}") }
    }

    fn report_count(&self, title: &str, pending: usize) {
        document().set_title(&if pending == 0 {
            title.into()
        } else {
            format!("({}) {title}", locale::number(pending))
        });
    }
}
