//! The inside of `<dlq-console>`: the view lives in memory, and is exchanged with the portal by attribute and event.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use leptos::prelude::*;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use super::{Source, boot};
use crate::browser::{Browser, Hooks};
use crate::domain::format::json::encode;
use crate::ui::{Host, Ui};

#[wasm_bindgen]
extern "C" {
    /// What `public/element.js` hands over.
    #[derive(Clone)]
    pub type Shell;

    /// The `config` property, or the file at `config_url` if it has been downloaded already.
    #[wasm_bindgen(method, getter)]
    fn config(this: &Shell) -> Option<String>;

    #[wasm_bindgen(method, getter, js_name = configUrl)]
    fn config_url(this: &Shell) -> Option<String>;

    #[wasm_bindgen(method, getter, js_name = getHeaders)]
    fn get_headers(this: &Shell) -> js_sys::Function;

    #[wasm_bindgen(method, getter, js_name = takeEarly)]
    fn take_early(this: &Shell) -> js_sys::Function;

    #[wasm_bindgen(method)]
    fn attribute(this: &Shell, name: &str) -> Option<String>;

    /// `detail` is JSON.
    #[wasm_bindgen(method)]
    fn emit(this: &Shell, event: &str, detail: &str);

    #[wasm_bindgen(method, js_name = linkTo)]
    fn link(this: &Shell, view: &str) -> String;
}

/// A console inside an element. Freeing it stops everything that it began.
#[wasm_bindgen]
pub struct Embedded {
    shell: Shell,
    browser: Rc<Browser>,
    ui: Rc<Cell<Option<Ui>>>,
    owner: Owner,
    view: Option<Box<dyn Any>>,
}

#[wasm_bindgen]
impl Embedded {
    #[wasm_bindgen(constructor)]
    pub fn new(container: HtmlElement, shell: Shell) -> Self {
        let source = Source { path: shell.config_url(), text: shell.config() };
        let browser =
            Rc::new(Browser::new(Hooks { get_headers: Some(shell.get_headers()), take_early: shell.take_early() }));
        let (handle, owner) = (Rc::new(Cell::new(None)), Owner::new_root(None));
        let on_ready = {
            let (handle, shell, container) = (handle.clone(), shell.clone(), container.clone());
            move |ui: Ui| {
                handle.set(Some(ui));
                ui.listen_for_keys(&container);
                for name in ["operator", "read-only", "view"] {
                    apply(ui, &shell, name);
                }
            }
        };
        let (platform, host) = (browser.clone(), Rc::new(shell.clone()));
        let view =
            owner.with(|| leptos::mount::mount_to(container, || boot(source, platform, host, Box::new(on_ready))));
        Self { shell, browser, ui: handle, owner, view: Some(Box::new(view)) }
    }

    #[wasm_bindgen(js_name = attributeChanged)]
    pub fn attribute_changed(&self, name: &str) {
        if let Some(ui) = self.ui.get() {
            apply(ui, &self.shell, name);
        }
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        self.browser.shut_down();
        self.view.take();
        // Unmounting alone cleans up only when the last reference to the owner goes, and tasks hold some.
        self.owner.cleanup();
        self.owner.clone().unset();
    }
}

fn apply(ui: Ui, shell: &Shell, attribute: &str) {
    let value = shell.attribute(attribute);
    match attribute {
        "view" => ui.set_view_from_host(&value.unwrap_or_default()),
        "operator" => ui.set_given_operator(value),
        "read-only" => ui.console().set_read_only(value.is_some()),
        // A request that failed without a token is retried now, and not after its back-off.
        "getHeaders" if ui.coverage().fault.is_some() => ui.session().loader.refresh(),
        _ => {}
    }
}

/// An event's `detail`.
#[derive(Serialize)]
#[serde(untagged)]
enum Detail<'a> {
    Navigate { view: &'a str, replace: bool },
    Count { pending: Option<usize> },
    Error { message: &'a str },
}

impl Host for Shell {
    fn navigate(&self, view: &str, replace: bool) {
        self.emit("dlq-navigate", &encode(&Detail::Navigate { view, replace }));
    }

    fn link_to(&self, view: &str) -> String {
        self.link(view)
    }

    fn report_count(&self, pending: Option<usize>) {
        self.emit("dlq-count", &encode(&Detail::Count { pending }));
    }

    fn report_error(&self, message: &str) {
        self.emit("dlq-error", &encode(&Detail::Error { message }));
    }

    fn wants_audit(&self) -> bool {
        true
    }

    fn report_audit(&self, entry: &str) {
        self.emit("dlq-audit", entry);
    }
}
