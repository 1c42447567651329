//! Everything about a letter but its payload.

use std::sync::Arc;

use leptos::prelude::*;

use super::{error, payload};
use crate::browser::locale;
use crate::domain::cause::fingerprint::headline;
use crate::domain::format::time::Millis;
use crate::domain::inventory::{Facet, Slot};
use crate::domain::letter::{Action, Attempt, Letter, Status};
use crate::domain::run::audit::AuditLine;
use crate::domain::text::{Text, without_colours};
use crate::domain::view::Tab;
use crate::ui::widgets::{button, outcome_badge};
use crate::ui::{Ui, acting};

const ALREADY_SENT: &str =
    "A replay or discard of this message has been sent, though the server still lists it. Another needs Force.";
const LONGEST_ATTEMPT_ERROR: usize = 300;

pub fn about(ui: Ui, slot: Slot, letter: &Arc<Letter>) -> AnyView {
    let (console, entry) = (ui.console(), ui.session().catalog.letter(slot));
    let (config, cause) = (console.config(), entry.as_ref().map(|entry| &entry.cause));
    let advice = cause.filter(|_| letter.restriction.is_none() && letter.error.is_some()).map(|cause| {
        let diagnosis = cause.diagnosis;
        match letter.category {
            Some(given) if given != diagnosis.category => format!("{}, because the backend says so.", given.label()),
            _ => format!("{}: {}. {}", diagnosis.category.label(), diagnosis.reason, diagnosis.advice),
        }
    });
    let is_recalled = entry.as_ref().is_some_and(|entry| entry.status != Status::Pending && entry.payload.is_none());
    let values = ui.session().catalog.values_in(slot);
    let links =
        config.links.iter().filter_map(|link| Some((link.label.clone(), link.url_for(letter, &values, &config.mask)?)));
    let runbook = cause.and_then(|cause| Some(("Runbook".into(), cause.runbook.clone()?)));
    let links: Vec<_> = runbook.into_iter().chain(links).map(|(label, url)| external_link(label, url)).collect();
    let code = letter.code.or(cause.and_then(|cause| cause.fingerprint.status));
    let more =
        vec![("HTTP status", code.map(|code| code.to_string())), ("Cause", cause.map(|cause| cause.id.to_string()))];
    let (replayed, listed) = (letter.clone(), letter.clone());
    let is_pending = move || ui.catalog().letter(slot).is_some_and(|entry| entry.status == Status::Pending);
    let is_guarded = move || is_pending() && acting::was_sent(ui, &listed);
    view! {
        {letter.restriction.map(|restriction| view! { <p class="note warning">{restriction.reason()}</p> })}
        {move || is_guarded().then(|| view! { <p class="note warning">{ALREADY_SENT}</p> })}
        {error::section(ui, letter, is_recalled)}
        {advice.map(|advice| view! { <p class="muted">{advice}</p> })}
        {facts(ui, letter, more)}
        <p class="links">{links}</p>
        {move || history(ui, &replayed)}
    }
    .into_any()
}

/// What is seldom needed, folded away under the payload.
pub fn attempts_and_headers(ui: Ui, letter: &Letter) -> AnyView {
    let headers = letter.headers.as_ref().map(|headers| untrack(|| payload::viewer(ui, "Headers", headers)));
    view! {
        {attempts(ui, letter)}
        {headers.map(|headers| view! { <details><summary>"Headers"</summary>{headers}</details> })}
    }
    .into_any()
}

/// The fields that the letter has, then `more`.
pub fn facts(ui: Ui, letter: &Letter, more: Vec<(&str, Option<String>)>) -> AnyView {
    let console = ui.console();
    let field = |name, value: &Option<Text>| {
        value.as_deref().map(|value| console.config().mask.field(name, value).into_owned())
    };
    let (identity, queue, kind) = (&letter.identity, ui.label_of(Facet::Queue), ui.label_of(Facet::Type));
    let known = [
        (queue.as_str(), (!identity.queue.is_empty()).then(|| identity.queue.to_string())),
        ("Route", letter.route()),
        ("Handler", field("handler", &letter.handler)),
        (kind.as_str(), field("type", &letter.kind)),
        ("Source id", field("sourceId", &letter.source_id)),
        ("Correlation id", field("correlationId", &letter.correlation_id)),
        ("Reason", field("reason", &letter.reason)),
        ("Attempts", letter.retries.map(|retries| locale::number(retries as usize))),
        ("Failed", Some(ui.exact_time(identity.failed_at))),
        ("Created", identity.created_at.map(|at| ui.exact_time(Some(at)))),
        (
            "Unreadable time",
            identity
                .unread_stamps
                .as_ref()
                .map(|written| format!("The server wrote {written}, which is in no known form or zone.")),
        ),
        ("Expires", letter.expires_at.map(|at| expiry(ui, at))),
    ];
    let row = |(label, value): (&str, Option<String>)| {
        Some(view! { <dt>{label.to_owned()}</dt> <dd dir="auto">{value?}</dd> }.into_any())
    };
    view! { <dl class="facts">{known.into_iter().chain(more).filter_map(row).collect::<Vec<_>>()}</dl> }.into_any()
}

fn expiry(ui: Ui, at: Millis) -> String {
    let warning =
        if at <= ui.now.get_untracked() { ". It is past that, and can be deleted at any moment." } else { "" };
    ui.exact_time(Some(at)) + warning
}

pub fn external_link(label: String, url: String) -> AnyView {
    view! { <a href=url target="_blank" rel="noopener noreferrer">{label}</a> }.into_any()
}

fn history(ui: Ui, letter: &Letter) -> Option<AnyView> {
    let item = |line: &AuditLine| {
        let (intent, id) = (&line.intent, line.run.to_string());
        let as_id = (line.target.identity.id != letter.identity.id).then(|| format!(" as {}", line.target.identity.id));
        let by = (!intent.operator.is_empty()).then(|| format!(" by {}", intent.operator));
        let label = format!("{} {}", intent.action.label(), ui.exact_time(line.progress.sent_at));
        let open = move || ui.go(|location| (location.tab, location.run) = (Tab::Runs, Some(id.clone())));
        view! { <li>{button("link", label, open)}{as_id}{by}" "{outcome_badge(line.outcome, intent.action)}</li> }
            .into_any()
    };
    let lines = ui.runs().history_of(ui.session().position, letter);
    let items: Vec<_> = lines.iter().map(item).collect();
    let has_removal = lines.iter().any(|line| line.intent.action != Action::Replay);
    let title = if has_removal { "Earlier replays and discards" } else { "Earlier replays" };
    (!items.is_empty()).then(|| view! { <h3>{title}</h3> <ol class="history" aria-label=title>{items}</ol> }.into_any())
}

fn attempts(ui: Ui, letter: &Letter) -> Option<AnyView> {
    let console = ui.console();
    let item = |attempt: &Attempt| {
        let error = attempt.error.as_deref().map(|error| {
            console
                .config()
                .mask
                .text(&without_colours(headline(error)))
                .chars()
                .take(LONGEST_ATTEMPT_ERROR)
                .collect::<String>()
        });
        view! { <li><span class="muted">{attempt.failed_at.map(|at| ui.exact_time(Some(at)) + " ")}</span>{error}</li> }
            .into_any()
    };
    let items: Vec<_> = letter.attempts.iter().map(item).collect();
    let summary = format!("Attempts ({})", locale::number(items.len()));
    (!items.is_empty())
        .then(|| view! { <details><summary>{summary}</summary><ol class="history">{items}</ol></details> }.into_any())
}
