//! The browser, as the app's platform and as the few services that views need.

pub mod files;
mod http;
pub mod listener;
pub mod locale;
mod log;
pub mod storage;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{AbortHandle, Abortable, LocalBoxFuture};
use gloo_timers::future::TimeoutFuture;
use js_sys::{Date, Function, Object, Promise, Reflect};
use rustc_hash::FxHashMap;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{MessageChannel, Performance, PerformanceNavigation, PerformanceResourceTiming};

use self::log::BrowserLog;
use crate::app::{Log, Platform};
use crate::backend::Clock;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::query::Moment;

pub use http::resolve_url;

#[wasm_bindgen]
extern "C" {
    /// From `public/loader.js`.
    #[wasm_bindgen(js_namespace = host, js_name = sleepInWorker)]
    fn sleep_in_worker(span: u32) -> Promise;
}

/// What the JavaScript around a console offers it.
pub struct Hooks {
    /// The portal's `getHeaders`.
    pub get_headers: Option<Function>,
    /// Gives the reply to a `GET` that was sent while the wasm downloaded, once.
    pub take_early: Function,
}

/// The browser's services for one console. [`Browser::shut_down`] ends every task that it started.
pub struct Browser {
    tasks: Rc<RefCell<FxHashMap<u32, AbortHandle>>>,
    task_count: Cell<u32>,
    is_shut_down: Cell<bool>,
    log: Rc<BrowserLog>,
    performance: Option<Performance>,
    /// The furthest that the wall clock has been ahead of `performance`, whose clock stops while the machine sleeps.
    greatest_lead: Cell<Millis>,
    hooks: Hooks,
    is_utc: Cell<bool>,
}

impl Browser {
    pub fn new(hooks: Hooks) -> Self {
        Self {
            tasks: Rc::default(),
            task_count: Cell::default(),
            is_shut_down: Cell::default(),
            log: Rc::default(),
            performance: window().performance(),
            greatest_lead: Cell::default(),
            hooks,
            is_utc: Cell::default(),
        }
    }

    pub fn log(&self) -> Rc<dyn Log> {
        self.log.clone()
    }

    /// Decides the zone in which a typed time is read, and in which hours begin.
    pub fn set_utc(&self, is_utc: bool) {
        self.is_utc.set(is_utc);
    }

    /// Dropping a task aborts its requests and clears its timers.
    pub fn shut_down(&self) {
        self.is_shut_down.set(true);
        self.tasks.take().into_values().for_each(|task| task.abort());
        self.log.close();
    }
}

impl Platform for Browser {
    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        if self.is_shut_down.get() {
            return;
        }
        let (handle, registration) = AbortHandle::new_pair();
        let (number, tasks) = (self.task_count.replace(self.task_count.get().wrapping_add(1)), self.tasks.clone());
        tasks.borrow_mut().insert(number, handle);
        spawn_local(async move {
            _ = Abortable::new(task, registration).await;
            tasks.borrow_mut().remove(&number);
        });
    }

    fn new_id(&self) -> String {
        let random = || (js_sys::Math::random() * f64::from(u32::MAX)) as u32;
        format!("{:08x}{:08x}", random(), random())
    }

    fn is_hidden(&self) -> bool {
        document().hidden()
    }

    fn moment(&self) -> Moment {
        Moment { now: self.now(), zone: if self.is_utc.get() { |_| 0 } else { locale::zone_offset } }
    }

    fn limits_connections(&self, url: &str) -> bool {
        let requests = window().performance().map(|all| all.get_entries_by_type("resource")).unwrap_or_default();
        let is_multiplexed = |request: PerformanceResourceTiming| {
            request.name().starts_with(url) && matches!(&*request.next_hop_protocol(), "h2" | "h3")
        };
        !requests.iter().map(JsCast::unchecked_into).any(is_multiplexed)
    }
}

impl Clock for Browser {
    fn now(&self) -> Millis {
        Date::now() as Millis
    }

    fn elapsed(&self) -> Millis {
        let awake = self.performance.as_ref().map_or(0.0, Performance::now) as Millis;
        self.greatest_lead.update(|lead| lead.max(self.now() - awake));
        awake + self.greatest_lead.get()
    }

    fn sleep(&self, span: Millis) -> LocalBoxFuture<'static, ()> {
        match span {
            ..=0 => Box::pin(next_turn()),
            // A hidden tab's timers fire once a second at best, which would slow a run.
            1..SECOND if self.is_hidden() => Box::pin(JsFuture::from(sleep_in_worker(span as u32)).map(drop)),
            _ => Box::pin(TimeoutFuture::new(span.min(i32::MAX.into()) as u32)),
        }
    }
}

/// A message, unlike a timer, is neither delayed by 4 ms nor throttled in a hidden tab.
async fn next_turn() {
    let Ok(channel) = MessageChannel::new() else { return };
    let received = Promise::new(&mut |resolve, _| channel.port1().set_onmessage(Some(&resolve)));
    _ = channel.port2().post_message(&JsValue::NULL);
    _ = JsFuture::from(received).await;
    channel.port1().close();
}

pub fn was_reloaded_or_returned_to() -> bool {
    window()
        .performance()
        .is_some_and(|performance| performance.navigation().type_() != PerformanceNavigation::TYPE_NAVIGATE)
}

pub fn window() -> web_sys::Window {
    js_sys::global().unchecked_into()
}

pub fn document() -> web_sys::Document {
    leptos::prelude::document()
}

fn options(entries: &[(&str, &str)]) -> Object {
    let object = Object::new();
    for (name, value) in entries {
        _ = Reflect::set(&object, &(*name).into(), &(*value).into());
    }
    object
}

/// A thrown value as text.
fn describe(error: &JsValue) -> String {
    error
        .as_string()
        .unwrap_or_else(|| error.dyn_ref::<js_sys::Object>().map_or_else(String::new, |error| error.to_string().into()))
}
