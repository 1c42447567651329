//! What must be seen on every tab: a failing server, a failing audit log, and letters that are not shown.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use super::Ui;
use super::context::Dialog;
use super::widgets::{button, text_field};
use crate::backend::{Auth, Fault, FaultKind};
use crate::browser::locale;

pub fn banners(ui: Ui) -> AnyView {
    let fault = Memo::new(move |_| ui.coverage().fault);
    // A 401 from another origin often lacks CORS headers, and then looks like a blocked request.
    let wants_token = Memo::new(move |_| {
        let may_be_login =
            |kind| matches!(kind, FaultKind::Unauthorized | FaultKind::Blocked | FaultKind::Refused(403));
        fault.get().is_some_and(|fault| may_be_login(fault.kind)) && ui.session().backend.api.login.is_typed()
    });
    let has_fault = Memo::new(move |_| fault.read().is_some());
    let outage = move || {
        let cause = move || {
            ui.connection.track();
            let (fault, session) = (fault.get()?, ui.session());
            let login = &session.backend.api.login;
            Some(match fault.kind {
                FaultKind::Unauthorized if login.is_typed() && fault.detail.is_empty() => {
                    let secret = if *login.auth() == Auth::Basic { "password" } else { "token" };
                    let problem = if login.has_secret() {
                        format!("That {secret} was refused")
                    } else {
                        format!("The login needs a {secret}")
                    };
                    format!("{problem} (401 Unauthorized).")
                }
                _ => explain_fault(ui, &fault),
            })
        };
        // It changes every second, which a screen reader must not keep announcing.
        let age = move || {
            ui.coverage().answered_at.map(|at| format!(" The rows shown are {} old.", locale::span(ui.now.get() - at)))
        };
        has_fault.get().then(|| view! {
            <div class="banner danger" role="alert">
                <p><strong>{ui.session().name().to_owned()}": "</strong>{cause}<span aria-live="off">{age}</span></p>
                {move || wants_token.get().then(|| login_form(ui))}
                {button("", "Retry", move || ui.session().loader.refresh())}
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
    view! { {outage} {notes} {ui.with_tools(move |tools| (tools.run_banners)(ui))} }.into_any()
}

/// What went wrong, with secrets hidden, and what to do about it.
pub fn explain_fault(ui: Ui, fault: &Fault) -> String {
    format!("{} {}", ui.console().config().mask.text(&fault.describe()), fault.advice())
}

pub fn alert(problem: String) -> AnyView {
    view! { <div class="banner danger" role="alert"><p>{problem}</p></div> }.into_any()
}

fn login_form(ui: Ui) -> AnyView {
    let [user, secret] = [(); 2].map(|()| RwSignal::new(String::new()));
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        ui.session().backend.api.login.set_secret(&user.get_untracked(), &secret.get_untracked());
        secret.set(String::new());
        ui.session().loader.refresh();
    };
    let auth = ui.session().backend.api.login.auth().clone();
    let (name, hint, label) = match auth {
        Auth::Basic => ("Password", "Password, kept in memory only", "Log in"),
        Auth::Bearer => ("Bearer token", "Token, kept in memory only", "Use token"),
        _ => ("Token", "Token, kept in memory only", "Use token"),
    };
    view! {
        <form on:submit=submit>
            {(auth == Auth::Basic).then(|| text_field("text", "User name", "User name", user))}
            {text_field("password", name, hint, secret)}
            <button class="primary">{label}</button>
        </form>
    }
    .into_any()
}

fn notes(ui: Ui) -> Vec<String> {
    let (session, coverage) = (ui.session(), ui.coverage());
    let mut notes: Vec<String> = session.loader.queues().iter().filter_map(|queue| queue.notice.clone()).collect();
    if let Some(name) = ui.location.read().backend.as_ref().filter(|name| **name != session.name()) {
        notes.push(format!("No backend is named \"{name}\". This is {}.", session.name()));
    }
    notes.dedup();
    notes.extend(coverage.doubt.map(|doubt| format!("These may be only some of the dead letters. {doubt}")));
    if coverage.is_capped {
        let limit = locale::number(ui.console().config().max_letters);
        notes.push(format!(
            "At most {limit} letters are loaded, and the server has more. Counts and actions cover only those loaded. \
             Filter by queue to choose which."
        ));
    } else if coverage.hidden > 0 {
        let hidden = locale::counted(coverage.hidden, "more dead letter", "more dead letters");
        notes.push(format!("The server holds {hidden} than it lists. Counts and actions cover only those listed."));
    }
    notes
}
