//! The standalone page: the view lives in the URL's fragment, and the tab's title carries the count.

use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use js_sys::{Date, Function};
use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::components::Router;
use leptos_router::hooks::{use_location, use_navigate};
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use super::{Source, boot};
use crate::browser::{Browser, Hooks, document, locale, window};
use crate::ui::{Host, Ui, effect};

#[wasm_bindgen(js_name = startPage)]
pub fn start_page(container: HtmlElement, take_early: Function) {
    container.set_text_content(None);
    // Here and not in the views, since a portal has a main landmark of its own.
    _ = container.set_attribute("role", "main");
    let routed = move || {
        let take_early = StoredValue::new_local(take_early);
        view! { <Router>{page(take_early.get_value())}</Router> }
    };
    leptos::mount::mount_to(container, routed).forget();
}

type Navigate = dyn Fn(&str, NavigateOptions);

/// Safari throws if the history changes more than ten times a second, as it would while a key repeats.
const BETWEEN_REPLACEMENTS_MS: f64 = 120.0;

struct Page {
    navigate: Rc<Navigate>,
    /// The fragment that the console last set.
    written: Rc<Cell<Option<String>>>,
    replaced_at: Cell<f64>,
    delayed: Cell<Option<Timeout>>,
}

fn page(take_early: Function) -> impl IntoView {
    let host = Rc::new(Page {
        navigate: Rc::new(use_navigate()),
        written: Rc::default(),
        replaced_at: Cell::default(),
        delayed: Cell::default(),
    });
    let (hash, written) = (use_location().hash, host.written.clone());
    let follow_url = move |ui: Ui| {
        ui.hear_keys_on(&document());
        ui.arrive(&fragment());
        effect(move || {
            // A memo follows its sources only once it has been read.
            drop(hash.read());
            // The console's own navigation comes back here too, by when the operator may have typed on.
            if written.take().is_none_or(|written| written != fragment()) {
                ui.arrive(&fragment());
            }
        });
    };
    let source = Source { path: Some("config.json".into()), text: None };
    boot(
        source,
        Rc::new(Browser::new(Hooks { take_early: Some(take_early), ..Hooks::default() })),
        host,
        Box::new(follow_url),
    )
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

impl Page {
    fn path_with(view: &str) -> String {
        let location = window().location();
        let (path, search) = (location.pathname().unwrap_or_default(), location.search().unwrap_or_default());
        format!("{path}{search}{}{view}", if view.is_empty() { "" } else { "#" })
    }
}

impl Host for Page {
    fn navigate(&self, view: &str, replace: bool) {
        let (navigate, written, view) = (self.navigate.clone(), self.written.clone(), view.to_owned());
        let go = move || {
            let go = |replace| {
                navigate(
                    &Self::path_with(&view),
                    NavigateOptions { resolve: false, replace, scroll: false, ..Default::default() },
                )
            };
            go(replace);
            // The router drops a push of the URL that it last pushed, even after Back has left it.
            if fragment().trim_start_matches('#') != view {
                go(true);
            }
            written.set(Some(fragment()));
        };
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
        window().origin() + &Self::path_with(view)
    }

    fn report_count(&self, title: &str, pending: usize) {
        document().set_title(&if pending == 0 {
            title.into()
        } else {
            format!("({}) {title}", locale::number(pending))
        });
    }
}
