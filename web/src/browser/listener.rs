//! Callbacks from the browser that end when their owner is dropped.

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, Event, EventTarget, ResizeObserver};

pub struct Listener {
    target: EventTarget,
    event: &'static str,
    callback: Closure<dyn FnMut(Event)>,
    is_capturing: bool,
}

impl Listener {
    pub fn new(target: &EventTarget, event: &'static str, callback: impl FnMut(Event) + 'static) -> Self {
        Self::attach(target, event, Box::new(callback), false)
    }

    /// Hears the event before anything inside the target does.
    pub fn capturing(target: &EventTarget, event: &'static str, callback: impl FnMut(Event) + 'static) -> Self {
        Self::attach(target, event, Box::new(callback), true)
    }

    fn attach(target: &EventTarget, event: &'static str, callback: Box<dyn FnMut(Event)>, is_capturing: bool) -> Self {
        let callback = Closure::wrap(callback);
        _ = target.add_event_listener_with_callback_and_bool(event, callback.as_ref().unchecked_ref(), is_capturing);
        Self { target: target.clone(), event, callback, is_capturing }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = self.target.remove_event_listener_with_callback_and_bool(
            self.event,
            self.callback.as_ref().unchecked_ref(),
            self.is_capturing,
        );
    }
}

pub struct SizeWatcher {
    observer: Option<ResizeObserver>,
    _callback: Closure<dyn FnMut()>,
}

impl SizeWatcher {
    /// Also calls back once at the start.
    pub fn new(element: &Element, callback: Box<dyn FnMut()>) -> Self {
        let callback = Closure::wrap(callback);
        let observer =
            ResizeObserver::new(callback.as_ref().unchecked_ref()).ok().inspect(|observer| observer.observe(element));
        Self { observer, _callback: callback }
    }
}

impl Drop for SizeWatcher {
    fn drop(&mut self) {
        self.observer.iter().for_each(ResizeObserver::disconnect);
    }
}
