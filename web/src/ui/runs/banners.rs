//! What must be seen of runs on every tab: a log that fails or is slow, and a run that was left unfinished.

use leptos::prelude::*;

use super::open;
use super::undo::waiting_discards;
use crate::app::RunView;
use crate::browser::locale::{age, counted, number};
use crate::domain::format::time::Millis;
use crate::domain::letter::Action;
use crate::domain::view::Tab;
use crate::ui::banners::alert;
use crate::ui::widgets::button;
use crate::ui::{Ui, effect};

/// A dialog that takes longer than this to open is announced.
const SLOW_PLANNING: Millis = 400;
const MOST_OTHERS_SHOWN: usize = 3;

pub fn banners(ui: Ui) -> AnyView {
    let problem = Memo::new(move |_| ui.runs().log_status().problem);
    let failing = move || {
        problem.get().map(|problem| {
            alert(format!("Nothing can be replayed or discarded, because the audit log is unavailable: {problem}."))
        })
    };
    view! { {failing} {waiting_discards(ui)} {preparing(ui)} {move || others_at_work(ui)} {move || unfinished(ui)} }
        .into_any()
}

fn preparing(ui: Ui) -> AnyView {
    let is_late = RwSignal::new(false);
    effect(move || {
        is_late.set(false);
        if ui.is_planning.get() {
            ui.spawn(async move {
                ui.sleep(SLOW_PLANNING).await;
                is_late.try_set(ui.is_planning.get_untracked());
            });
        }
    });
    let note = move || {
        is_late.get().then(|| {
            ui.now.track();
            let text = if ui.runs().log_status().is_slow {
                "Waiting for the audit log, which another tab may have locked. Nothing is sent meanwhile."
            } else {
                "Checking the letters…"
            };
            view! { <div class="toasts" aria-live="polite"><p class="toast">{text}</p></div> }
        })
    };
    note.into_any()
}

fn others_at_work(ui: Ui) -> Vec<AnyView> {
    let banner = |RunView { summary: run, .. }| {
        let (intent, done) = (&run.intent, run.count() - run.unsent());
        let verb = if intent.action == Action::Replay { "replaying" } else { "discarding" };
        let text = format!(
            "{} is {verb} {} on {}: {} done.",
            intent.operator,
            number(run.count()),
            intent.backend_name,
            number(done)
        );
        view! {
            <div class="banner neutral">
                <p>{text}</p>
                {button("small", "Open the run", move || open(ui, &run.id, None))}
            </div>
        }
        .into_any()
    };
    let is_shown = ui.is_team() && ui.location.read().tab == Tab::Triage;
    ui.runs().others_at_work().into_iter().filter(|_| is_shown).take(MOST_OTHERS_SHOWN).map(banner).collect()
}

/// A closed tab's run is easy to forget, and part of it has been sent.
fn unfinished(ui: Ui) -> Option<AnyView> {
    ui.now.track();
    let mut runs = ui
        .runs()
        .unfinished()
        .into_iter()
        .map(|run| run.summary)
        .filter(|run| ui.latest_run.read().as_ref() != Some(&run.id));
    let run = runs.next().filter(|_| ui.location.read().tab == Tab::Triage)?;
    let others = Some(runs.count()).filter(|count| *count > 0);
    let others =
        others.map(|count| format!(" {} unfinished too.", counted(count, "earlier run is", "earlier runs are")));
    let (what, count) = (run.intent.label().to_ascii_lowercase(), number(run.count()));
    let who = if run.intent.operator.is_empty() { "Someone" } else { &run.intent.operator };
    let text =
        format!("A {what} of {count} is unfinished. {who} began it {}.", age(Some(run.started_at), ui.now.get()));
    let open = button("", "Open the run", move || open(ui, &run.id, None));
    Some(view! { <div class="banner warning"><p>{text}{others}</p>{open}</div> }.into_any())
}
