//! The standalone page: the view lives in the URL's fragment, and the tab's title carries the count.

use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use super::history::History;
use super::{Source, boot};
use crate::browser::{Browser, Hooks, document, window};
use crate::ui::{Host, Ui};

#[wasm_bindgen(js_name = startPage)]
pub fn start_page(container: HtmlElement, take_early: Function) {
    container.set_text_content(None);
    // Here and not in the views, since a portal has a main landmark of its own.
    _ = container.set_attribute("role", "main");
    let page = Rc::new(PageHost::default());
    let follow_url = {
        let page = page.clone();
        move |ui: Ui| {
            ui.listen_for_keys(&document());
            ui.set_view_from_host(&fragment());
            ui.listen(&window(), "popstate", move |_| {
                page.history.drop_pending();
                ui.set_view_from_host(&fragment());
            });
        }
    };
    let source = Source { path: Some("config.json".into()), text: None };
    let browser = Rc::new(Browser::new(Hooks { get_headers: None, take_early }));
    leptos::mount::mount_to(container, || boot(source, browser, page, Box::new(follow_url))).forget();
}

#[derive(Default)]
struct PageHost {
    history: Rc<History>,
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

impl Host for PageHost {
    fn navigate(&self, view: &str, replace: bool) {
        let address = self.link_to(view);
        if replace { self.history.replace(address) } else { self.history.push(address) }
    }

    fn link_to(&self, view: &str) -> String {
        let address = window().location().href().unwrap_or_default();
        let page = address.split('#').next().unwrap_or_default();
        if view.is_empty() { page.into() } else { format!("{page}#{view}") }
    }

    fn show_title(&self, title: &str) {
        document().set_title(title);
    }
}
