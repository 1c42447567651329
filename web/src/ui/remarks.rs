//! Holds and notes: their buttons, their dialog, and how they read.

use std::rc::Rc;
use std::sync::Arc;

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;

use super::Ui;
use super::context::Dialog;
use super::widgets::{action_button, badge, cancel_button, cause_text, close_overlay, modal, name_field, text_field};
use crate::app::{Command, Platform, Remarks};
use crate::browser::locale::Precision;
use crate::domain::cause::Cause;
use crate::domain::list::GroupKey;
use crate::domain::run::{Remark, RemarkKind, read_end};

const IN_THIS_BROWSER: &str =
    "It is kept in this browser only. To reach the team, use dlq serve or a rule in the configuration.";

pub fn for_cause(ui: Ui, cause: &Cause) -> Remarks {
    ui.session().remarks_on(&ui.runs(), &cause.id)
}

/// For a group's row: who holds it, until when, and why.
pub fn badges(ui: Ui, remarks: &Remarks) -> Vec<AnyView> {
    let held = if remarks.is_partly_held { "Partly held" } else { "Held" };
    let recorded = remarks
        .holds_at(ui.now.get_untracked())
        .map(|hold| format!("{held} by {}{}", hold.remark.operator, terms(ui, &hold.remark)));
    let by_rule =
        remarks.by_rule.iter().filter(|rule| rule.is_hold).map(|rule| format!("{held} by a rule: {}", rule.text));
    let first = recorded
        .chain(by_rule)
        .next()
        .map(|text| view! { <span class="badge accent hold" title=text.clone()>{text.clone()}</span> }.into_any());
    let has_note = remarks.by_rule.iter().any(|rule| !rule.is_hold)
        || remarks.recorded.iter().any(|note| note.remark.kind == RemarkKind::Note);
    first.into_iter().chain(has_note.then(|| badge("neutral", "Note"))).collect()
}

/// What follows the operator's name.
pub fn describe(ui: Ui, remark: &Remark) -> String {
    let verb = match remark.kind {
        RemarkKind::Hold { .. } => "held it",
        RemarkKind::Release { .. } => "released it",
        RemarkKind::Note => "noted",
    };
    format!(" {verb}{}", terms(ui, remark))
}

fn terms(ui: Ui, remark: &Remark) -> String {
    let until = remark
        .kind
        .until()
        .map(|until| format!(" until {}", ui.time(until, Precision::DayAndHour)))
        .unwrap_or_default();
    if remark.text.is_empty() { until } else { format!("{until}: “{}”", remark.text) }
}

pub fn buttons(ui: Ui, key: GroupKey, cause: &Arc<Cause>, remarks: &Remarks) -> Vec<AnyView> {
    let holds: Vec<_> = remarks.holds_at(ui.now.get_untracked()).map(|hold| hold.id.clone()).collect();
    let hold = (holds.is_empty() || remarks.is_partly_held).then_some(("Hold", RemarkKind::Hold { until: None }));
    let release = (!holds.is_empty()).then_some(("Release", RemarkKind::Release { holds }));
    let button = |(label, kind): (&str, RemarkKind)| {
        let cause = cause.clone();
        action_button("", label, ui.console().allows_writes(), move || {
            let remark = ui.session().remark(kind.clone(), &cause, &ui.catalog().pending_in(key));
            ui.dialog.set(Some(Dialog::Remark(Rc::new(remark), cause.clone())));
        })
    };
    [hold, release, Some(("Add note", RemarkKind::Note))].into_iter().flatten().map(button).collect()
}

pub fn dialog(ui: Ui, draft: Rc<Remark>, cause: &Cause) -> AnyView {
    let (title, meaning, field, label) = match draft.kind {
        RemarkKind::Hold { .. } => (
            "Hold this cause?",
            "Its letters, and those that arrive later, are left out of every replay and discard until it is released.",
            "Reason",
            "Hold",
        ),
        RemarkKind::Release { .. } => {
            ("Release this cause?", "Its letters can be replayed and discarded again.", "Note", "Release")
        }
        RemarkKind::Note => {
            ("Add a note", "It shows in the cause's history, and holds nothing back.", "Note", "Add note")
        }
    };
    let [text, until, name] = [String::new(), String::new(), ui.operator()].map(RwSignal::new);
    let (is_hold, is_release) =
        (matches!(draft.kind, RemarkKind::Hold { .. }), matches!(draft.kind, RemarkKind::Release { .. }));
    let end = Memo::new(move |_| read_end(&until.read(), ui.browser().moment()));
    let draft = StoredValue::new_local(draft);
    let readiness = move || match (text.read().trim(), name.read().trim()) {
        ("", _) if !is_release => Err(if is_hold { "Type the reason first." } else { "Type the note first." }),
        (_, "") => Err("Type your name first."),
        _ => end.get().map(drop),
    };
    let record = move || {
        let mut remark =
            Remark { text: text.get_untracked(), operator: name.get_untracked(), ..(*draft.get_value()).clone() };
        if let RemarkKind::Hold { until } = &mut remark.kind {
            *until = end.get_untracked().unwrap_or_default();
        }
        close_overlay(ui);
        ui.remember_operator(&remark.operator);
        ui.spawn(async move {
            _ = ui.runs().execute(Command::Remark(Box::new(remark))).await.map_err(|problem| ui.show_error(problem))
        });
    };
    let confirm = move || action_button("primary", label, readiness(), record);
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.is_composing() && untrack(readiness).is_ok() {
            // The focus goes back to the button that opened the dialog, which this key must not press.
            event.prevent_default();
            record();
        }
    };
    let reading = move || {
        end.get().map_or_else(String::from, |end| {
            end.map_or_else(|| "Empty: until it is released.".into(), |end| ui.exact_time(Some(end)))
        })
    };
    let until_field = is_hold.then(|| {
        view! {
            <span>"Until"</span>
            <span>
                {text_field("text", "Until", "2d, or 2027-01-31 09:00", until)}
                " "
                <span class="muted">{reading}</span>
            </span>
        }
    });
    let content = view! {
        <p>{cause_text(cause)}</p>
        <p class="muted">{meaning}" "{(!is_release && !ui.is_team()).then_some(IN_THIS_BROWSER)}</p>
        <div class="form" on:keydown=on_key>
            <span>{field}</span>
            {text_field("text", field, if is_release { "" } else { "Required" }, text).attr("autofocus", true)}
            {until_field}
            {name_field(ui, name)}
        </div>
        <div class="actions">{cancel_button(ui, "Cancel")}{confirm}</div>
    };
    modal(ui, title.into(), content.into_any())
}
