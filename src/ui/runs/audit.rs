//! The Audit log tab.

use leptos::prelude::*;

use super::lines;
use crate::app::ExportFormat;
use crate::browser::locale::counted;
use crate::domain::letter::Action;
use crate::domain::run::Outcome;
use crate::domain::run::audit::LineFilter;
use crate::ui::Ui;
use crate::ui::widgets::{button, select, text_field};

const ACTIONS: [Action; 3] = [Action::Replay, Action::Discard, Action::Purge];

pub fn page(ui: Ui) -> AnyView {
    let (text, action) = (RwSignal::new(String::new()), RwSignal::new(None));
    let filter = Signal::derive(move || LineFilter {
        text: text.get(),
        action: action.get(),
        outcome: ui.location.read().outcome,
        run: None,
    });
    let any = |label: &str| std::iter::once((String::new(), label.to_owned()));
    let actions =
        any("Any action").chain(ACTIONS.map(|action| (action.label().into(), action.label().into()))).collect();
    let choose_action = move |label: String| action.set(ACTIONS.into_iter().find(|action| action.label() == label));
    let outcomes = move || {
        let label = |outcome: Outcome| {
            if outcome.has_failed_again() || outcome == Outcome::Untracked {
                format!("{}, {}", outcome.label(), outcome.meaning())
            } else {
                outcome.label().into()
            }
        };
        let options = any("Any outcome").chain(Outcome::ALL.map(|outcome| (outcome.name(), label(outcome)))).collect();
        let choose = move |name: String| ui.go(|location| location.outcome = Outcome::named(&name));
        select("Outcome", options, &ui.location.read().outcome.map(Outcome::name).unwrap_or_default(), Box::new(choose))
    };
    let export = move |format| move || lines::export(ui, filter.get_untracked(), format);
    view! {
        <div class="audit">
            <div class="menus">
                {text_field("text", "Filter the audit log", "Filter by id, queue, name, note or YYYY-MM-DD", text)}
                {select("Action", actions, "", Box::new(choose_action))}
                {outcomes}
                <div class="end">{button("", "Export CSV", export(ExportFormat::Csv))}{button("", "Export JSON Lines", export(ExportFormat::JsonLines))}</div>
            </div>
            {move || keeping(ui)}
            {lines::table(ui, filter, true)}
        </div>
    }
    .into_any()
}

/// Where the log is, and for how long.
fn keeping(ui: Ui) -> AnyView {
    let console = ui.console();
    let kept =
        "This log is stored in this browser only, until its site data is cleared. The console never drops an entry.";
    let (class, delivery) = match (console.config().audit.is_some(), ui.runs().undelivered()) {
        (false, _) => ("muted", String::new()),
        (true, (0, _)) => ("muted", "Every entry has been delivered to the audit server.".into()),
        (true, (runs, fault)) => (
            "note warning",
            format!(
                "{} waiting to be delivered to the audit server. {}",
                counted(runs, "run is", "runs are"),
                fault.unwrap_or_default()
            ),
        ),
    };
    view! { <p class=class>{format!("{kept} {delivery}")}</p> }.into_any()
}
