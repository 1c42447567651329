//! Buttons and inputs. Each takes its callback boxed, so that its view is compiled once.

use leptos::ev::MouseEvent;
use leptos::prelude::*;

use crate::domain::letter::Capability;

/// `class` holds any of `primary`, `danger`, `quiet`, `link` and `small`.
pub fn button(class: &'static str, label: impl Into<String>, on_click: impl Fn() + 'static) -> AnyView {
    any_button(class, label.into(), None, Ok(()), Box::new(move |_| on_click()))
}

pub fn icon_button(icon: &str, name: impl Into<String>, on_click: impl Fn() + 'static) -> AnyView {
    named_button("quiet icon", name.into(), icon.into(), Box::new(on_click))
}

/// For a label that says too little without its place on screen.
pub fn named_button(class: &'static str, name: String, label: String, on_click: Box<dyn Fn()>) -> AnyView {
    any_button(class, label, Some(name), Ok(()), Box::new(move |_| on_click()))
}

/// A button that leads to a write. When it cannot, it stays focusable and says why.
pub fn action_button(
    class: &'static str,
    label: impl Into<String>,
    capability: Capability,
    on_click: impl Fn() + 'static,
) -> AnyView {
    any_button(class, label.into(), None, capability, single_clicks(on_click))
}

/// For a button that deletes something, and whose label says too little.
pub fn named_action(class: &'static str, name: String, label: &str, on_click: impl Fn() + 'static) -> AnyView {
    any_button(class, label.into(), Some(name), Ok(()), single_clicks(on_click))
}

/// By the second half of a double click, the same button may stand for another letter or view.
fn single_clicks(on_click: impl Fn() + 'static) -> Box<dyn Fn(MouseEvent)> {
    Box::new(move |event| {
        if event.detail() <= 1 {
            on_click();
        }
    })
}

fn any_button(
    class: &'static str,
    label: String,
    name: Option<String>,
    capability: Capability,
    on_click: Box<dyn Fn(MouseEvent)>,
) -> AnyView {
    let title = capability.err().map(String::from).or_else(|| name.clone());
    let on_click = move |event: MouseEvent| {
        event.stop_propagation();
        if capability.is_ok() {
            on_click(event);
        }
    };
    let is_disabled = capability.err().map(|_| String::from("true"));
    view! {
        <button type="button" class=class aria-label=name aria-disabled=is_disabled title=title on:click=on_click>
            {label}
        </button>
    }
    .into_any()
}

pub fn checkbox(label: impl Into<String>, is_checked: RwSignal<bool>) -> AnyView {
    fn build(label: String, is_checked: RwSignal<bool>) -> AnyView {
        view! {
            <label class="check">
                <input
                    type="checkbox"
                    prop:checked=move || is_checked.get()
                    on:change=move |event| is_checked.set(event_target_checked(&event))
                />
                {label}
            </label>
        }
        .into_any()
    }
    build(label.into(), is_checked)
}

pub fn reextract_checkbox(is_checked: RwSignal<bool>) -> AnyView {
    checkbox("Re-extract from source", is_checked)
}

/// `kind` is the input's type.
pub fn text_field(
    kind: &'static str,
    name: &'static str,
    placeholder: &'static str,
    text: RwSignal<String>,
) -> AnyView {
    view! {
        <input
            type=kind
            aria-label=name
            placeholder=placeholder
            autocomplete="off"
            spellcheck="false"
            prop:value=move || text.get()
            on:input=move |event| text.set(event_target_value(&event))
        />
    }
    .into_any()
}

/// Options are values and their labels.
pub fn select(
    name: &'static str,
    options: Vec<(String, String)>,
    chosen: &str,
    on_change: Box<dyn Fn(String)>,
) -> AnyView {
    let option = |(value, label): (String, String)| {
        let is_chosen = value == chosen;
        view! { <option value=value prop:selected=is_chosen>{label}</option> }.into_any()
    };
    let options: Vec<_> = options.into_iter().map(option).collect();
    view! { <select aria-label=name on:change=move |event| on_change(event_target_value(&event))>{options}</select> }
        .into_any()
}
