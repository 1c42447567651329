//! Runs on screen: the strip under the list, the Runs tab, and the Audit log tab.

mod audit;
mod banners;
mod lines;
mod originals;
mod receipt;
mod reporting;
mod steering;
mod undo;

use leptos::prelude::*;

use super::Ui;
use super::widgets::{button, icon_button};
use crate::app::{Command, RunView};
use crate::browser::locale;
use crate::domain::run::Outcome;
use crate::domain::run::audit::LineFilter;
use crate::domain::text::Text;
use crate::domain::view::Tab;

pub use audit::page as audit_page;
pub use banners::banners;
pub use receipt::end_estimate;
pub use reporting::report_to_host;
pub use steering::{Steer, dialog as steering_dialog};
pub use undo::undo_latest;

const RUNS_AT_A_TIME: usize = 50;

/// Whether a run is live depends on the time too.
fn watch(ui: Ui, id: &str) -> Option<RunView> {
    ui.now.track();
    ui.runs().run(id)
}

pub fn open(ui: Ui, id: &str, outcome: Option<Outcome>) {
    ui.go(|location| (location.tab, location.run, location.outcome) = (Tab::Runs, Some(id.into()), outcome));
}

/// The progress of the run that was last begun here. The operator keeps triaging above it.
pub fn strip(ui: Ui) -> AnyView {
    let content = move || {
        let id = ui.latest_run.get()?;
        let dismiss = move || {
            ui.latest_run.set(None);
            ui.list_wants_focus.set(true);
        };
        let (shown, opened) = (id.clone(), id.clone());
        Some(view! {
            <section class="strip" aria-label="Latest run">
                {move || watch(ui, &shown).map(|run| receipt::brief(ui, &run))}
                {button("link", "Receipt", move || open(ui, &opened, None))}
                {icon_button("×", "Hide the run", dismiss)}
            </section>
        })
    };
    // Only changes of the run's state are announced, not every letter.
    let announcement = Memo::new(move |_| watch(ui, &ui.latest_run.get()?).map(|run| receipt::announcement(&run)));
    view! { {content} <p class="unseen" aria-live="polite">{move || announcement.get()}</p> }.into_any()
}

pub fn page(ui: Ui) -> AnyView {
    let shown = Memo::new(move |_| {
        let latest = || Some(ui.runs().latest(1).pop()?.summary.id);
        ui.location.read().run.as_deref().map(Text::from).or_else(latest)
    });
    let most = RwSignal::new(RUNS_AT_A_TIME);
    let list = move || {
        let runs = ui.runs().latest(most.get() + 1);
        let item = |run: &RunView| list_item(ui, run, shown.read().as_ref() == Some(&run.summary.id));
        let more = (runs.len() > most.get())
            .then(|| button("link", "Show older runs", move || most.update(|most| *most += RUNS_AT_A_TIME)));
        runs.iter().take(most.get()).map(item).chain(more).collect::<Vec<_>>()
    };
    let exists = Memo::new(move |_| shown.get().filter(|id| ui.runs().run(id).is_some()));
    let detail = move || {
        let Some(id) = exists.get() else {
            let title = match *shown.read() {
                _ if !ui.runs().log_status().is_open => "Reading the log…",
                Some(_) if ui.is_team() => "There is no such run",
                Some(_) => "This browser has no such run",
                None => "No runs yet",
            };
            let text = format!(
                "Every replay, discard and purge {} is listed here.",
                if ui.is_team() { "of the team" } else { "made in this browser" }
            );
            return view! { <div class="state"><h2>{title}</h2><p>{text}</p></div> }.into_any();
        };
        // Outcomes that were still open when the run was last watched may be known by now.
        let poll = Command::PollOutcomes { run: id.clone() };
        ui.spawn(async move { _ = ui.runs().execute(poll).await });
        let run = id.to_string();
        let filter = Signal::derive(move || LineFilter {
            run: Some(run.clone()),
            outcome: ui.location.read().outcome,
            ..LineFilter::default()
        });
        view! {
            <section class="receipt" aria-label="Receipt">
                {move || watch(ui, &id).map(|run| receipt::full(ui, &run))}
            </section>
            {untrack(|| lines::table(ui, filter, false))}
        }
        .into_any()
    };
    view! { <div class="runs"><nav aria-label="Runs">{list}</nav><div class="run">{detail}</div></div> }.into_any()
}

fn list_item(ui: Ui, view: &RunView, is_shown: bool) -> AnyView {
    let (run, id) = (&view.summary, view.summary.id.clone());
    let about = [
        run.standing(view.is_live),
        if ui.is_team() { &run.intent.operator } else { &run.intent.backend_name },
        &locale::age(Some(run.started_at), ui.now.get()),
    ]
    .join(" · ");
    let cause = run.intent.groups().first().map(|group| receipt::describe(ui, view, &group.cause));
    view! {
        <button
            type="button"
            class="item"
            aria-current=is_shown.then_some("true")
            on:click=move |_| open(ui, &id, None)
        >
            <b>{receipt::title(run)}</b>
            <span class="cause">{cause}</span>
            <span class="muted">{about}</span>
            {receipt::bar(view)}
        </button>
    }
    .into_any()
}
