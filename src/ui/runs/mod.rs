//! Runs on screen: the strip under the list, the Runs tab, and the Audit log tab.

mod audit;
mod lines;
mod receipt;
mod reporting;

use leptos::prelude::*;

use super::Ui;
use super::widgets::{button, icon_button};
use crate::browser::locale;
use crate::domain::run::audit::{LineFilter, standing};
use crate::domain::run::{Outcome, Run};
use crate::domain::text::Text;
use crate::domain::view::Tab;

pub use audit::page as audit_page;
pub use reporting::report_to_host;

const RUNS_AT_A_TIME: usize = 50;

/// Reads a run and whether it is live, and runs again when either changes.
fn with_run<T>(ui: Ui, id: &str, read: impl FnOnce(&Run, bool) -> T) -> Option<T> {
    ui.runs.track();
    ui.now.track();
    let console = ui.console();
    let ledger = console.journal().ledger();
    ledger.run(id).map(|run| read(run, console.journal().is_live(run)))
}

fn open(ui: Ui, id: &str, outcome: Option<Outcome>) {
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
                {move || with_run(ui, &shown, |run, is_live| receipt::brief(ui, run, is_live))}
                {button("link", "Receipt", move || open(ui, &opened, None))}
                {icon_button("×", "Hide the run", dismiss)}
            </section>
        })
    };
    // Only changes of standing are announced, not every letter.
    let announcement = Memo::new(move |_| with_run(ui, &ui.latest_run.get()?, receipt::announcement));
    view! { {content} <p class="unseen" aria-live="polite">{move || announcement.get()}</p> }.into_any()
}

pub fn page(ui: Ui) -> AnyView {
    let shown = Memo::new(move |_| {
        ui.runs.track();
        let latest = || ui.console().journal().ledger().runs().last().map(|run| run.id.clone());
        ui.location.read().run.as_deref().map(Text::from).or_else(latest)
    });
    let most = RwSignal::new(RUNS_AT_A_TIME);
    let list = move || {
        ui.runs.track();
        ui.now.track();
        let console = ui.console();
        let ledger = console.journal().ledger();
        let item =
            |run: &Run| list_item(ui, run, console.journal().is_live(run), shown.read().as_ref() == Some(&run.id));
        let more = (ledger.runs().len() > most.get())
            .then(|| button("link", "Show older runs", move || most.update(|most| *most += RUNS_AT_A_TIME)));
        ledger.runs().iter().rev().take(most.get()).map(item).chain(more).collect::<Vec<_>>()
    };
    let exists = Memo::new(move |_| shown.get().filter(|id| with_run(ui, id, |_, _| ()).is_some()));
    let detail = move || {
        let Some(id) = exists.get() else {
            let title = if shown.read().is_some() { "This browser has no such run" } else { "No runs yet" };
            return view! { <div class="state"><h2>{title}</h2><p>"Every replay, discard and purge made in this browser is listed here."</p></div> }.into_any();
        };
        // Outcomes that were still open when the run was last watched may be known by now.
        ui.console().session_of(&id).iter().for_each(|session| session.follow_run(&id));
        let run = id.to_string();
        let filter = Signal::derive(move || LineFilter {
            run: Some(run.clone()),
            outcome: ui.location.read().outcome,
            ..LineFilter::default()
        });
        view! {
            <section class="receipt" aria-label="Receipt">{move || with_run(ui, &id, |run, is_live| receipt::full(ui, run, is_live))}</section>
            {untrack(|| lines::table(ui, lines::matching(ui, filter), false))}
        }
        .into_any()
    };
    view! { <div class="runs"><nav aria-label="Runs">{list}</nav><div class="run">{detail}</div></div> }.into_any()
}

fn list_item(ui: Ui, run: &Run, is_live: bool, is_shown: bool) -> AnyView {
    let id = run.id.clone();
    let about = [standing(run, is_live), &run.intent.backend_name, &locale::age(Some(run.started_at), ui.now.get())]
        .join(" · ");
    view! {
        <button type="button" class="item" aria-current=is_shown.then_some("true") on:click=move |_| open(ui, &id, None)>
            <b>{receipt::title(run)}</b>
            <span class="muted">{about}</span>
            {receipt::bar(run, is_live)}
        </button>
    }
    .into_any()
}
