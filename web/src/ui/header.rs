//! The bar at the top: the count, the backend, the tabs, and whether the list is live.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;

use super::context::Dialog;
use super::widgets::{badge, button, icon_button, select};
use super::{Ui, keys};
use crate::app::ListCommand;
use crate::browser::locale;
use crate::domain::text::Choice;
use crate::domain::view::{Location, Tab};

pub fn header(ui: Ui) -> AnyView {
    let count = move || {
        ui.pending().map(|count| badge(if count > 0 { "danger total" } else { "neutral total" }, locale::number(count)))
    };
    let new_letters = move || {
        let unshown = ui.catalog().counts().unshown;
        (unshown > 0).then(|| {
            button("pill accent", format!("{} new · Show", locale::number(unshown)), move || {
                ui.change_list(ListCommand::ShowNewLetters)
            })
        })
    };
    let zone = move || {
        let is_utc = ui.preferences.read().is_utc;
        let options = vec![("local".into(), "Local time".into()), ("utc".into(), "UTC".into())];
        let choose = move |zone: String| _ = ui.update_preferences(&|preferences| preferences.is_utc = zone == "utc");
        select("Time zone", options, if is_utc { "utc" } else { "local" }, Box::new(choose))
    };
    view! {
        <div class="top">
            <h1>{ui.console().config().title.clone()}</h1>
            {count}
            {move || picker(ui)}
            {tabs(ui)}
            <div class="end">
                {new_letters}
                {move || live_badge(ui)}
                <span class="plain-select">{zone}</span>
                {button("quiet", "Connection", move || ui.dialog.set(Some(Dialog::Check)))}
                {icon_button("?", "Keyboard shortcuts", move || ui.dialog.set(Some(Dialog::Keys)))}
            </div>
        </div>
    }
    .into_any()
}

fn picker(ui: Ui) -> AnyView {
    ui.backend.track();
    let (console, session) = (ui.console(), ui.session());
    let options = console.sessions().iter().map(|session| (session.name().to_owned(), session.name().to_owned()));
    // One backend's filter and open letter mean nothing on another.
    let choose = move |name| {
        ui.go(|location| *location = Location { backend: Some(name), tab: location.tab, ..Location::default() })
    };
    let demo = session.profile().is_demo.then(|| badge("warning", "Demo"));
    let read_only = move || {
        ui.list.track();
        ui.console().allows_writes().is_err().then(|| badge("neutral", "Read-only"))
    };
    view! { {select("Backend", options.collect(), session.name(), Box::new(choose))} {demo} {read_only} }.into_any()
}

fn tabs(ui: Ui) -> AnyView {
    let open = move |tab| ui.go(|location| (location.tab, location.run, location.outcome) = (tab, None, None));
    let tab = |(position, &(tab, _, label)): (usize, &(Tab, &str, &'static str))| {
        let is_open = move || ui.location.read().tab == tab;
        let on_key = move |event: KeyboardEvent| {
            let count = Tab::ALL.len();
            let next = match event.key().as_str() {
                "ArrowRight" => (position + 1) % count,
                "ArrowLeft" => (position + count - 1) % count,
                _ => return,
            };
            open(Tab::ALL[next].0);
            keys::focus(ui, &format!("[role=tab]:nth-child({})", next + 1));
        };
        view! {
            <button
                type="button"
                role="tab"
                aria-selected=move || is_open().to_string()
                tabindex=move || if is_open() { "0" } else { "-1" }
                on:click=move |_| open(tab)
                on:keydown=on_key
            >
                {label}
            </button>
        }
        .into_any()
    };
    view! { <div role="tablist" aria-label="Sections">{Tab::ALL.iter().enumerate().map(tab).collect::<Vec<_>>()}</div> }
        .into_any()
}

fn live_badge(ui: Ui) -> AnyView {
    let coverage = ui.coverage();
    let (class, label, name) = match (coverage.is_paused, coverage.fault) {
        (true, _) => ("pill live neutral", "Paused", "Paused: resume live refresh"),
        (false, Some(_)) => ("pill live danger", "Offline", "Offline: pause live refresh"),
        (false, None) if coverage.queues_behind > 0 => (
            "pill live warning",
            "Behind",
            "Behind: some queues may have new letters that are not listed yet. Pause refresh",
        ),
        (false, None) => ("pill live success", "Live", "Live: pause refresh"),
    };
    let toggle = move |_| ui.session().loader.set_paused(!coverage.is_paused);
    view! { <button type="button" class=class aria-label=name title=name on:click=toggle>{label}</button> }.into_any()
}
