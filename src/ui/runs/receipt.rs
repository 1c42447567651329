//! One run: how it stands, its receipt, and its controls.

use leptos::prelude::*;

use super::{lines, open};
use crate::browser::locale::{self, number};
use crate::domain::cause::CauseNote;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::run::audit::{self, LineFilter, standing};
use crate::domain::run::{Outcome, Run, State};
use crate::domain::text::Text;
use crate::ui::Ui;
use crate::ui::widgets::{action_button, badge, button, outcome_badge, tone_of};

const MOST_CAUSES_SHOWN: usize = 3;

pub fn title(run: &Run) -> String {
    format!("{} of {}", run.intent.action.label(), number(run.targets.len()))
}

pub fn announcement(run: &Run, is_live: bool) -> String {
    format!("{}: {}. {}", title(run), standing(run, is_live), run.reason)
}

/// On one line.
pub fn brief(ui: Ui, run: &Run, is_live: bool) -> AnyView {
    let count = |(outcome, count): (Outcome, usize)| {
        let id = run.id.clone();
        let class = format!("pill {}", tone_of(outcome));
        let label = format!("{} {}", number(count), outcome.label());
        view! { <button type="button" class=class title=outcome.meaning() on:click=move |_| open(ui, &id, Some(outcome))>{label}</button> }.into_any()
    };
    // Letters on their way change with every batch, and would make the others jump about.
    let counts: Vec<_> =
        run.receipt(is_live).present().filter(|(outcome, _)| *outcome != Outcome::Sending).map(count).collect();
    view! {
        <b>{title(run)}</b>
        {standing_badge(run, is_live)}
        {bar(run, is_live)}
        <span class="counts">{counts}<span class="muted">{time_left(ui, run, is_live)}</span></span>
        <span class="controls">{controls(ui, run, is_live)}</span>
        {(!run.reason.is_empty()).then(|| view! { <p class="reason">{run.reason.clone()}</p> })}
    }
    .into_any()
}

pub fn full(ui: Ui, run: &Run, is_live: bool) -> AnyView {
    let (intent, chosen) = (&run.intent, ui.location.read().outcome);
    let row = |(outcome, count): (Outcome, usize)| {
        let (id, is_chosen) = (run.id.clone(), chosen == Some(outcome));
        view! {
            <li>
                <button type="button" class="item" aria-pressed=is_chosen.to_string() on:click=move |_| open(ui, &id, (!is_chosen).then_some(outcome))>
                    <b>{number(count)}</b>" "{outcome_badge(outcome)}" "<span>{outcome.meaning()}</span>
                </button>
            </li>
        }
        .into_any()
    };
    let flags = [(intent.forced_to.is_some(), "Force"), (intent.reextract, "Re-extracted")];
    let about = [intent.backend_name.as_str(), &intent.scope, &intent.operator, &intent.note]
        .into_iter()
        .chain(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
    let (id, exported) = (run.id.clone(), LineFilter { run: Some(run.id.to_string()), ..LineFilter::default() });
    view! {
        <div class="heading"><h2>{title(run)}</h2>{standing_badge(run, is_live)}<span class="end muted">{ui.exact_time(Some(run.started_at))}</span></div>
        <p class="muted">{about.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")}</p>
        <ul class="causes" aria-label="Causes">{causes(ui, run)}</ul>
        <p>{run.reason.clone()}{time_left(ui, run, is_live)}</p>
        {bar(run, is_live)}
        <ul class="tally">{run.receipt(is_live).present().map(row).collect::<Vec<_>>()}</ul>
        <div class="actions">
            <span class="start">{button("", "Copy summary", move || copy_summary(ui, &id))}{button("", "Export", move || lines::export(ui, &exported, true))}</span>
            {controls(ui, run, is_live)}
        </div>
    }
    .into_any()
}

pub fn bar(run: &Run, is_live: bool) -> AnyView {
    let receipt = run.receipt(is_live);
    let part = |(outcome, count): (Outcome, usize)| {
        view! { <span class=tone_of(outcome) style:flex-grow=count.to_string()></span> }.into_any()
    };
    let (done, all) = ((receipt.total() - receipt.of(Outcome::NotSent)).to_string(), receipt.total().to_string());
    view! { <span class="progress" role="progressbar" aria-label="Progress" aria-valuemin="0" aria-valuemax=all aria-valuenow=done>{receipt.present().map(part).collect::<Vec<_>>()}</span> }.into_any()
}

fn standing_badge(run: &Run, is_live: bool) -> AnyView {
    let tone = match run.state {
        State::Running if is_live => "accent",
        State::Finished | State::Cancelled => "neutral",
        _ => "warning",
    };
    badge(tone, standing(run, is_live))
}

fn time_left(ui: Ui, run: &Run, is_live: bool) -> Option<String> {
    let (left, since) = (run.tally.of(Outcome::NotSent) as Millis, run.stint_began);
    let done = run.first_unsent.saturating_sub(since.1) as Millis;
    let rate = Millis::from(run.intent.pace.rate_within(&ui.console().session_of(&run.id)?.profile()));
    // The set rate at first, and the measured one once that says more.
    let measured = (done >= 50).then(|| left * (run.active_at - since.0) / done);
    let span = measured.max((rate > 0).then(|| left * SECOND / rate))?;
    (is_live && run.state == State::Running && left > 0)
        .then(|| format!(" About {} left", locale::span(span.max(SECOND))))
}

fn controls(ui: Ui, run: &Run, is_live: bool) -> Vec<AnyView> {
    let Some(session) = ui.console().session_of(&run.id).filter(|_| !run.is_over()) else { return Vec::new() };
    let command = |state: State| {
        let (session, id) = (session.clone(), run.id.clone());
        move || {
            let (session, id) = (session.clone(), id.clone());
            ui.spawn(async move {
                let outcome =
                    if state == State::Running { session.resume(&id).await } else { session.halt(&id, state).await };
                _ = outcome.map_err(|problem| ui.complain(problem));
            });
        }
    };
    if is_live && run.state == State::Running {
        return vec![button("", "Cancel run", command(State::Cancelled)), button("", "Pause", command(State::Paused))];
    }
    let readiness =
        if is_live { Err("The last letters are still on their way.") } else { session.allows(run.intent.action) };
    let resume = run.can_resume().then(|| {
        action_button(
            // It stopped for a reason, so going on is not the obvious choice.
            if run.state == State::Stopped { "" } else { "primary" },
            format!("Resume {}", number(run.tally.of(Outcome::NotSent))),
            readiness,
            command(State::Running),
        )
    });
    std::iter::once(button("", "Cancel run", command(State::Cancelled))).chain(resume).collect()
}

fn causes(ui: Ui, run: &Run) -> Vec<AnyView> {
    let item = |text: String| view! { <li dir="auto">{text}</li> }.into_any();
    let (shown, rest) = run.intent.causes.split_at(run.intent.causes.len().min(MOST_CAUSES_SHOWN));
    let more =
        (!rest.is_empty()).then(|| format!("and {}", locale::counted(rest.len(), "other cause", "other causes")));
    shown.iter().map(|note| describe(ui, &run.id, note)).chain(more).map(item).collect()
}

/// In full where the list still has the cause.
fn describe(ui: Ui, run: &str, note: &CauseNote) -> String {
    let known = ui.console().session_of(run).and_then(|session| {
        let triage = session.triage();
        let causes = triage.inventory.causes();
        causes.find(&note.id).map(|cause| causes.get(cause).describe())
    });
    known.unwrap_or_else(|| format!("{} (cause {})", note.class.as_deref().unwrap_or("No error class"), note.id))
}

fn copy_summary(ui: Ui, id: &Text) {
    let write = |run: &Run, is_live| audit::summary(run, is_live, &|note| describe(ui, id, note));
    let Some(mut summary) = untrack(|| super::with_run(ui, id, write)) else { return };
    if let Some(pending) = ui.console().session_of(id).and_then(|session| session.coverage().on_server) {
        summary.extend(["\nDead letters on the server now: ", &pending.to_string(), "\n"]);
    }
    ui.copy(summary, None);
}
