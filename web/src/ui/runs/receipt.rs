//! One run: how it stands, and its receipt.

use std::rc::Rc;

use leptos::prelude::*;

use super::steering::controls;
use super::{lines, open, originals};
use crate::app::{Chosen, ExportFormat, NO_BACKEND, RunView};
use crate::browser::locale::{Precision, counted, number};
use crate::domain::cause::CauseNote;
use crate::domain::format::time::{HOUR, MINUTE, Millis};
use crate::domain::letter::Action;
use crate::domain::run::audit::LineFilter;
use crate::domain::run::{GroupNote, Outcome, Repair, RunSummary, State};
use crate::ui::widgets::{action_button, badge, button, outcome_badge, outcome_tone};
use crate::ui::{Ui, acting};

const MOST_CAUSES_SHOWN: usize = 6;
const TEN_MINUTES: Millis = 10 * MINUTE;
const HALF_A_DAY: Millis = 12 * HOUR;

pub fn title(run: &RunSummary) -> String {
    format!("{} of {}", run.intent.label(), number(run.count()))
}

pub fn announcement(RunView { summary: run, is_live, .. }: &RunView) -> String {
    format!("{}: {}. {}", title(run), run.standing(*is_live), run.reason)
}

/// On one line.
pub fn brief(ui: Ui, view: &RunView) -> AnyView {
    let run = &view.summary;
    let receipt = run.receipt(view.is_live);
    let pill = |outcomes: &[(Outcome, usize)]| {
        let (id, outcome, count) = (run.id.clone(), outcomes[0].0, outcomes.iter().map(|(_, count)| count).sum());
        let (label, only) = (
            format!("{} {}", number(count), outcome.label_in(run.intent.action)),
            (outcomes.len() == 1).then_some(outcome),
        );
        view! {
            <button
                type="button"
                class=format!("pill {}", outcome_tone(outcome))
                title=outcome.meaning()
                on:click=move |_| open(ui, &id, only)
            >
                {label}
            </button>
        }
        .into_any()
    };
    // Letters on their way change with every batch, and would make the others jump about.
    let outcomes: Vec<_> = receipt.present().filter(|(outcome, _)| *outcome != Outcome::Sending).collect();
    let pills: Vec<_> = outcomes.chunk_by(|a, b| a.0.exported_name() == b.0.exported_name()).map(pill).collect();
    view! {
        <b>{title(run)}</b>
        {standing_badge(view)}
        {bar(view)}
        <span class="counts">{pills}<span class="muted">{time_left(ui, view)}</span></span>
        <span class="controls">{run.needs_operator().then(|| originals_buttons(ui, run))}{controls(ui, view)}</span>
        {explanation(view).map(|text| view! { <p class="reason">{text}</p> })}
    }
    .into_any()
}

pub fn full(ui: Ui, view: &RunView) -> AnyView {
    let run = &view.summary;
    let (intent, chosen) = (&run.intent, ui.location.read().outcome);
    let row = |(outcome, count): (Outcome, usize)| {
        let (id, is_chosen) = (run.id.clone(), chosen == Some(outcome));
        view! {
            <li>
                <button
                    type="button"
                    class="item"
                    aria-pressed=is_chosen.to_string()
                    on:click=move |_| open(ui, &id, (!is_chosen).then_some(outcome))
                >
                    <b>{number(count)}</b>
                    " "
                    {outcome_badge(outcome, intent.action)}
                    " "
                    <span>{outcome.meaning()}</span>
                </button>
            </li>
        }
        .into_any()
    };
    let flags = [(intent.forced_to.is_some(), "Force"), (intent.reextract, "Re-extracted")];
    let about = [intent.backend_name.as_str(), &intent.scope, &intent.operator, &intent.note]
        .into_iter()
        .chain(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
    let steering = run
        .steering
        .iter()
        .map(|change| format!("{} by {}, {}", change.verb(), change.by, ui.exact_time(Some(change.at))));
    let (copied, exported) = (view.clone(), LineFilter { run: Some(run.id.to_string()), ..LineFilter::default() });
    view! {
        <div class="heading">
            <h2>{title(run)}</h2>
            {standing_badge(view)}
            <span class="end muted">{ui.exact_time(Some(run.started_at))}</span>
        </div>
        <p class="muted">{about.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")}</p>
        <ul class="causes" aria-label="Causes">{causes(ui, view)}</ul>
        {intent.edited_paths().map(|paths| view! { <p>{format!("It changes {paths}.")}</p> })}
        <p class="muted">{steering.collect::<Vec<_>>().join(" · ")}</p>
        <p>{explanation(view)}{time_left(ui, view)}</p>
        {bar(view)}
        <ul class="tally">{run.receipt(view.is_live).present().map(row).collect::<Vec<_>>()}</ul>
        <div class="actions">
            <span class="start">
                {button("", "Copy summary", move || copy_summary(ui, copied.clone()))}
                {button("", "Export", move || lines::export(ui, exported.clone(), ExportFormat::Csv))}
            </span>
            {originals_buttons(ui, run)}
            {finish_button(ui, view)}
            {controls(ui, view)}
        </div>
    }
    .into_any()
}

pub fn bar(run: &RunView) -> AnyView {
    let receipt = run.summary.receipt(run.is_live);
    let part = |(outcome, count): (Outcome, usize)| {
        view! { <span class=outcome_tone(outcome) style:flex-grow=count.to_string()></span> }.into_any()
    };
    let (done, all) = ((receipt.total() - receipt.of(Outcome::NotSent)).to_string(), receipt.total().to_string());
    view! {
        <span
            class="progress"
            role="progressbar"
            aria-label="Progress"
            aria-valuemin="0"
            aria-valuemax=all
            aria-valuenow=done
        >
            {receipt.present().map(part).collect::<Vec<_>>()}
        </span>
    }
    .into_any()
}

fn standing_badge(RunView { summary: run, is_live, .. }: &RunView) -> AnyView {
    let tone = match run.state {
        State::Running if *is_live => "accent",
        State::Finished | State::Cancelled => "neutral",
        _ => "warning",
    };
    badge(tone, run.standing(*is_live))
}

/// Why it has halted or stands still, and anything else that must not be missed.
fn explanation(RunView { summary: run, backend, waiting_for, .. }: &RunView) -> Option<String> {
    let sentences = [
        waiting_for.clone(),
        (!run.reason.is_empty()).then(|| run.reason.clone()),
        (run.repeats > 0)
            .then(|| format!("{} delivered more than once.", counted(run.repeats, "letter was", "letters were"))),
        (backend.is_none() && !run.is_over()).then(|| NO_BACKEND.into()),
    ];
    sentences.into_iter().flatten().reduce(|text, next| format!("{text} {next}"))
}

fn time_left(ui: Ui, run: &RunView) -> Option<String> {
    let next_try = run.summary.next_try().filter(|_| run.is_live);
    let next_try = next_try.map(|at| format!(" Tries again at {}.", ui.time(at, Precision::Seconds)));
    next_try.or_else(|| run.time_left.map(|span| format!(" {}", end_estimate(ui, span))))
}

fn originals_buttons(ui: Ui, run: &RunSummary) -> Vec<AnyView> {
    let filter = LineFilter { run: Some(run.id.to_string()), ..LineFilter::default() };
    let filter = Rc::new(move || filter.clone());
    match run.intent.repair {
        Some(Repair::Fix(_)) => {
            // A browser has them only in the tab that made the edits.
            let has_them = ui.is_team() || ui.runs().own_runs().iter().any(|own| own.summary.id == run.id);
            Vec::from_iter(has_them.then(|| originals::download_button(ui, filter)))
        }
        _ if run.intent.destroys_payloads() => originals::buttons(ui, filter),
        _ => Vec::new(),
    }
}

/// When a run that takes so long from now will end.
pub fn end_estimate(ui: Ui, span: Millis) -> String {
    let precision = match span {
        ..TEN_MINUTES => Precision::Seconds,
        TEN_MINUTES..HALF_A_DAY => Precision::Clock,
        _ => Precision::DayAndHour,
    };
    let advice = if ui.is_team() { "" } else { ": keep this tab open" };
    format!("Ends about {}{advice}.", ui.time(ui.now.get_untracked() + span, precision))
}

/// For the letters that were on their way when a tab closed or a reply was lost, and that the server still has.
fn finish_button(ui: Ui, run: &RunView) -> Option<AnyView> {
    let count =
        Some(run.summary.receipt(run.is_live).of(Outcome::Unknown)).filter(|count| *count > 0 && !run.is_live)?;
    let (id, action) = (run.summary.id.clone(), run.summary.intent.action);
    if action == Action::Purge || run.summary.intent.is_from_file() {
        return None;
    }
    let session = ui.console().sessions()[run.backend?].clone();
    let readiness = match ui.coverage().is_loaded {
        _ if session.position != ui.session().position => Err("Switch to this run's backend first."),
        false => Err("The letters are still loading."),
        true => session.allows(action),
    };
    let finish = move || {
        let (id, session) = (id.clone(), session.clone());
        ui.spawn(async move {
            match session.unconfirmed_in(&ui.runs(), &id).await {
                Ok(slots) if slots.is_empty() => {
                    ui.show_message("None of them is still in the dead-letter queue as it was.")
                }
                Ok(slots) => acting::act(
                    ui,
                    action,
                    Chosen { slots, how: "left in doubt by an earlier run".into(), ..Chosen::default() },
                ),
                Err(problem) => ui.show_error(problem),
            }
        });
    };
    Some(action_button("", format!("Finish the {} that may have been sent…", number(count)), readiness, finish))
}

fn causes(ui: Ui, run: &RunView) -> Vec<AnyView> {
    let item = |text: String| view! { <li dir="auto">{text}</li> }.into_any();
    let causes = run.summary.intent.groups();
    let (shown, rest) = causes.split_at(causes.len().min(MOST_CAUSES_SHOWN));
    let more = (!rest.is_empty()).then(|| format!("and {}", counted(rest.len(), "other cause", "other causes")));
    let line = |GroupNote { cause, destination }: &GroupNote| {
        let count = if cause.count > 0 { format!("{} ", number(cause.count)) } else { String::new() };
        format!("{count}{}{}{destination}", describe(ui, run, cause), if destination.is_empty() { "" } else { " · " })
    };
    shown.iter().map(line).chain(more).map(item).collect()
}

/// The cause as the list shows it, if it is still listed. The log keeps only its pattern.
pub fn describe(ui: Ui, run: &RunView, note: &CauseNote) -> String {
    let listed = || ui.console().sessions()[run.backend?].catalog.cause(&note.id);
    listed().map_or_else(|| note.cause().describe(), |cause| cause.describe())
}

fn copy_summary(ui: Ui, run: RunView) {
    ui.spawn(async move {
        let mut summary = match ui.runs().summary(&run.summary.id, &|note| describe(ui, &run, note)).await {
            Ok(summary) => summary,
            Err(problem) => return ui.show_error(problem),
        };
        if let Some(backend) = run.backend
            && let Some(count) = ui.console().sessions()[backend].count_afresh().await
        {
            summary.extend(["\nDead letters on the server now: ", &count.to_string(), "\n"]);
        }
        ui.copy(summary, None);
    });
}
