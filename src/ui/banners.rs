//! What must be seen on every tab: a failing server, a failing audit log, and letters that are not shown.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use super::Ui;
use super::context::Dialog;
use super::widgets::{button, text_field};
use crate::backend::FaultKind;
use crate::browser::locale;
use crate::domain::view::Tab;

pub fn banners(ui: Ui) -> AnyView {
    let fault = Memo::new(move |_| {
        ui.connection.track();
        ui.session().coverage().fault
    });
    // A 401 from another origin often lacks CORS headers, and then looks like a blocked request.
    let wants_token = Memo::new(move |_| {
        let may_be_login =
            |kind| matches!(kind, FaultKind::Unauthorized | FaultKind::Blocked | FaultKind::Refused(403));
        fault.get().is_some_and(|fault| may_be_login(fault.kind)) && ui.session().backend().api.takes_token()
    });
    let has_fault = Memo::new(move |_| fault.read().is_some());
    let outage = move || {
        let cause = move || {
            ui.connection.track();
            let (fault, session) = (fault.get()?, ui.session());
            let api = &session.backend().api;
            Some(match fault.kind {
                FaultKind::Unauthorized if api.takes_token() && fault.detail.is_empty() => {
                    let problem = if api.has_token() { "That token was refused" } else { "The login needs a token" };
                    format!("{problem} (401 Unauthorized).")
                }
                _ => format!("{} {}", ui.console().config().mask.error(&fault.describe()), fault.advice()),
            })
        };
        // It changes every second, which a screen reader must not keep announcing.
        let age = move || {
            ui.session()
                .coverage()
                .answered_at
                .map(|at| format!(" The rows shown are {} old.", locale::span(ui.now.get() - at)))
        };
        has_fault.get().then(|| view! {
            <div class="banner danger" role="alert">
                <p><strong>{ui.session().backend().name.clone()}": "</strong>{cause}<span aria-live="off">{age}</span></p>
                {move || wants_token.get().then(|| token_form(ui))}
                {button("", "Retry", move || ui.session().refresh())}
                {button("", "Check connection", move || ui.dialog.set(Some(Dialog::Check)))}
            </div>
        })
    };
    let notes = Memo::new(move |_| notes(ui));
    let notes = move || {
        notes
            .get()
            .into_iter()
            .map(|note| view! { <div class="banner warning"><p>{note}</p></div> }.into_any())
            .collect::<Vec<_>>()
    };
    view! { {outage} {notes} {ui.with_tools(move |tools| (tools.journal_banners)(ui))} }.into_any()
}

pub fn alert(problem: String) -> AnyView {
    view! { <div class="banner danger" role="alert"><p>{problem}</p></div> }.into_any()
}

pub fn about_the_journal(ui: Ui) -> AnyView {
    let storage = move || {
        ui.runs.track();
        let problem = ui.console().journal().problem()?;
        Some(alert(format!("Nothing can be replayed or discarded, because the audit log is unavailable: {problem}.")))
    };
    view! { {storage} {move || interrupted(ui)} }.into_any()
}

fn token_form(ui: Ui) -> AnyView {
    let token = RwSignal::new(String::new());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        ui.session().backend().api.set_token(&token.get_untracked());
        token.set(String::new());
        ui.session().refresh();
    };
    view! {
        <form on:submit=submit>
            {text_field("password", "Bearer token", "Token, kept in memory only", token)}
            <button class="primary">"Use token"</button>
        </form>
    }
    .into_any()
}

fn notes(ui: Ui) -> Vec<String> {
    ui.connection.track();
    let session = ui.session();
    let coverage = session.coverage();
    let mut notes: Vec<String> = session.queues().iter().filter_map(|queue| queue.notice.clone()).collect();
    if let Some(name) = ui.location.read().backend.as_ref().filter(|name| **name != session.backend().name) {
        notes.push(format!("No backend is named \"{name}\". This is {}.", session.backend().name));
    }
    if coverage.is_capped {
        let limit = locale::number(ui.console().config().max_letters);
        notes.push(format!("At most {limit} letters are loaded, and the server has more. Counts and actions cover only those loaded. Filter by queue to choose which."));
    } else if coverage.hidden > 0 {
        let hidden = locale::counted(coverage.hidden, "more dead letter", "more dead letters");
        notes.push(format!("The server holds {hidden} than it lists. Counts and actions cover only those listed."));
    }
    notes
}

/// A closed tab's run is easy to forget, and part of it has been sent.
fn interrupted(ui: Ui) -> Option<AnyView> {
    ui.runs.track();
    ui.now.track();
    let console = ui.console();
    let ledger = console.journal().ledger();
    let is_left = |run: &&crate::domain::run::Run| {
        run.can_resume() && !console.journal().is_live(run) && ui.latest_run.read().as_ref() != Some(&run.id)
    };
    let mut unfinished = ledger.runs().iter().rev().filter(is_left);
    let run = unfinished.next().filter(|_| ui.location.read().tab == Tab::Triage)?;
    let others = Some(unfinished.count()).filter(|count| *count > 0);
    let others = others
        .map(|count| format!(" {} unfinished too.", locale::counted(count, "earlier run is", "earlier runs are")));
    let id = run.id.to_string();
    let text = format!(
        "A {} of {} is unfinished.",
        run.intent.action.label().to_ascii_lowercase(),
        locale::number(run.targets.len())
    );
    let open = move || ui.go(|location| (location.tab, location.run) = (Tab::Runs, Some(id.clone())));
    Some(view! { <div class="banner warning"><p>{text}{others}</p>{button("", "Open the run", open)}</div> }.into_any())
}
