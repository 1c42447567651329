//! The connection check: what was asked, what came back, and how the first letter was read.

use leptos::prelude::*;

use super::banners::explain_fault;
use super::details::facts;
use super::widgets::{badge, cancel_button, modal};
use super::{Ui, proposal};
use crate::app::Check;
use crate::backend::Exchange;
use crate::browser::locale;
use crate::domain::format::json::Json;

const LONGEST_BODY_SHOWN: usize = 1500;

pub fn dialog(ui: Ui) -> AnyView {
    let check = RwSignal::new(None::<Check>);
    ui.spawn(async move { _ = check.try_set(Some(ui.session().check_connection().await)) });
    let result = move || match check.get() {
        Some(check) => report(ui, check),
        None => view! { <p class="muted">"Checking…"</p> }.into_any(),
    };
    let content = view! {
        {result}
        <div class="actions">{cancel_button(ui, "Close")}</div>
    };
    modal(ui, format!("Connection to {}", ui.session().name()).into(), content.into_any())
}

fn report(ui: Ui, Check { exchanges, fault, first, problems, proposal }: Check) -> AnyView {
    let (class, verdict) = match (&fault, &first) {
        (Some(fault), _) => ("note danger", explain_fault(ui, fault)),
        (None, _) if !problems.is_empty() => {
            ("note warning", "The server answers, but the configuration does not fit it.".into())
        }
        (None, Some(_)) => ("note success", "Connected, and the first letter was read.".into()),
        (None, None) => ("note success", "Connected. There is no dead letter to try the mapping on.".into()),
    };
    let problem = |problem: String| {
        view! { <p class="note warning">{ui.console().config().mask.text(&problem).into_owned()}</p> }.into_any()
    };
    let problems: Vec<_> = problems.into_iter().map(problem).collect();
    let first = first.filter(|_| proposal.is_none()).map(|first| {
        let error = first.letter.error.as_ref().map(|error| ui.console().config().mask.text(error).into_owned());
        let payload = first.payload.map(|payload| locale::size(payload.len()));
        let more = [
            ("Id", Some(first.letter.identity.id.to_string())),
            ("Status", Some(first.status.label().into())),
            ("Error", error),
            ("Payload", payload),
        ];
        view! { <h3>"The first letter, as it was read"</h3> {facts(ui, &first.letter, more.into())} }
    });
    let exchanges: Vec<_> = exchanges.into_iter().map(|exchange| exchange_view(ui, exchange)).collect();
    view! {
        <p class=class>{verdict}</p>
        {problems}
        {proposal.map(|proposal| proposal::section(ui, proposal))}
        {first}
        {exchanges}
    }
    .into_any()
}

fn exchange_view(ui: Ui, Exchange { request, response }: Exchange) -> AnyView {
    let console = ui.console();
    let mask = &console.config().mask;
    let (outcome, body) = response.map_or((badge("danger", "No answer"), String::new()), |response| {
        let body =
            if Json::parse(&response.body).is_ok() { mask.json(&response.body) } else { mask.text(&response.body) };
        let tone = if response.status < 300 { "success" } else { "danger" };
        (
            badge(tone, format!("HTTP {}", response.status)),
            body[..body.floor_char_boundary(LONGEST_BODY_SHOWN)].to_owned(),
        )
    });
    view! {
        <details class="exchange">
            <summary>{outcome}" "<code>{mask.text(&request).into_owned()}</code></summary>
            <pre>{body}</pre>
        </details>
    }
    .into_any()
}
