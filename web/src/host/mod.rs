//! The two ways in which the console is put on a page. They differ in where the view's location lives.

mod element;
mod history;
mod page;

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use crate::app::{Config, Platform, Resolve};
use crate::backend::{BackendType, FIRST_TYPES, Fault, TYPES};
use crate::browser::{Browser, document, resolve_url};
use crate::domain::format::settings::Section;
use crate::ui::{self, Host, Ui};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);
}

thread_local! {
    static ON_CRASH: RefCell<Option<js_sys::Function>> = const { RefCell::new(None) };
}

/// Makes a panic a message on screen instead of a page that has silently stopped.
pub fn prepare() {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.to_string();
        log_error(&message);
        _ = ON_CRASH.with_borrow(|report| report.as_ref().map(|report| report.call1(&JsValue::NULL, &message.into())));
    }));
}

#[wasm_bindgen(js_name = onCrash)]
pub fn on_crash(report: js_sys::Function) {
    ON_CRASH.set(Some(report));
}

/// Where the configuration comes from: a file, which is downloaded unless its text is given, or only a text.
#[derive(Clone)]
struct Source {
    path: Option<String>,
    text: Option<String>,
}

/// The console once its configuration has been read, or else what is wrong with that. `on_ready` gets its handle.
fn boot(source: Source, browser: Rc<Browser>, host: Rc<dyn Host>, on_ready: Box<dyn FnOnce(Ui)>) -> impl IntoView {
    let config = RwSignal::new_local(None);
    let (reader, path) = (browser.clone(), source.path.clone());
    let start = move |source| {
        let browser = reader.clone();
        reader.spawn(Box::pin(async move {
            let outcome = read_config(source, browser, &|problem| config.set(Some(Err(problem)))).await;
            config.set(Some(outcome));
        }));
    };
    start(source);
    // Retry is offered only for a file, since a text would be the same again.
    let retry = StoredValue::new_local(path.map(|path| move || start(Source { path: Some(path.clone()), text: None })));
    let on_ready = StoredValue::new_local(Some(on_ready));
    let parts = StoredValue::new_local((browser, host));
    move || {
        config.track();
        let Some(config) = config.write_untracked().take() else { return ui::loading() };
        let (browser, host) = parts.get_value();
        untrack(|| match config {
            Ok(config) => {
                let ui = Ui::new(config, browser, host);
                on_ready.write_value().take().into_iter().for_each(|on_ready| on_ready(ui));
                ui::console(ui)
            }
            Err(problem) => {
                host.report_error(&problem);
                ui::not_started(problem, retry.get_value().map(|retry| Box::new(retry) as _))
            }
        })
    }
}

/// `warn` gets a problem that is still being retried.
async fn read_config(source: Source, browser: Rc<Browser>, warn: &dyn Fn(String)) -> Result<Config, String> {
    let page = document().base_uri().ok().flatten().unwrap_or_default();
    let name = source.path.as_deref().unwrap_or("The config property");
    let base = match &source.path {
        Some(path) => resolve_url(path, &page).ok_or_else(|| format!("{path} is not an http(s) address."))?,
        None => page,
    };
    let text = if let Some(text) = source.text {
        text
    } else {
        let response = browser.fetch_config(&base).await.map_err(Fault::from);
        let text = response.and_then(|response| Fault::in_response(&response, 0).map_or(Ok(response.body), Err));
        text.map_err(|fault| format!("{name} could not be loaded. {}", fault.for_the_record()))?
    };
    let platform: Rc<dyn Platform> = browser;
    let invalid = |problem| format!("{name} is not valid. {problem}");
    let root = Config::read(&text).map_err(invalid)?;
    let resolve = |path: &str| resolve_url(path, &base);
    let config = if root.raw("team").is_some() {
        (adapters(&*platform, warn).await.join)(&root, &resolve, &platform).await?
    } else {
        let types =
            if Config::uses_only(&root, FIRST_TYPES) { FIRST_TYPES } else { adapters(&*platform, warn).await.types };
        Config::build(&root, types, &resolve, &platform).map_err(invalid)?
    };
    Ok(Config { url: source.path.is_some().then_some(base), ..config })
}

/// What only some configurations need. It is a download of its own.
struct Adapters {
    types: &'static [BackendType],
    join: Join,
}

type Join =
    for<'a> fn(&'a Section<'a>, Resolve<'a>, &'a Rc<dyn Platform>) -> LocalBoxFuture<'a, Result<Config, String>>;

const ADAPTERS: Adapters =
    Adapters { types: TYPES, join: |root, resolve, platform| Box::pin(Config::join(root, resolve, platform)) };

async fn adapters(platform: &dyn Platform, warn: &dyn Fn(String)) -> &'static Adapters {
    let mut warning =
        Some("Part of it could not be downloaded. It keeps trying; if this lasts, reload the page.".into());
    loop {
        if let Ok(adapters) = download_adapters().await {
            return adapters;
        }
        warning.take().into_iter().for_each(warn);
        platform.sleep(ui::BETWEEN_DOWNLOADS).await;
    }
}

#[wasm_split(adapters, fallible)]
#[allow(clippy::unnecessary_wraps, reason = "the attribute adds the error")]
fn download_adapters() -> Result<&'static Adapters, SplitLoaderError> {
    Ok(&ADAPTERS)
}
