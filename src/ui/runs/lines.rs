//! The letters of runs as a table, one line each.

use leptos::prelude::*;

use crate::browser::locale::counted;
use crate::domain::format::time::SECOND;
use crate::domain::inventory::Facet;
use crate::domain::letter::Status;
use crate::domain::list::Arrangement;
use crate::domain::query::{Field, Query};
use crate::domain::run::audit::{self, Line, LineFilter};
use crate::domain::run::{Outcome, Run};
use crate::domain::view::Location;
use crate::ui::widgets::{Viewport, badge, button, outcome_badge, virtual_list};
use crate::ui::{Ui, effect, export};

/// As in the stylesheet.
const LINE_PX: f64 = 32.0;

fn find(ui: Ui, filter: &LineFilter) -> Vec<Line> {
    let console = ui.console();
    audit::lines(&console.journal().ledger(), filter, &|run| console.journal().is_live(run))
}

/// Follows the filter at once, and the log a few times a second: a run records far more often than that.
pub fn matching(ui: Ui, filter: Signal<LineFilter>) -> Memo<Vec<Line>> {
    let (settled, is_waiting) = (Trigger::new(), StoredValue::new(false));
    effect(move || {
        ui.runs.track();
        if !std::mem::replace(&mut *is_waiting.write_value(), true) {
            ui.spawn(async move {
                ui.sleep(SECOND / 4).await;
                is_waiting.try_set_value(false);
                settled.notify();
            });
        }
    });
    Memo::new(move |_| {
        settled.track();
        find(ui, &filter.get())
    })
}

pub fn export(ui: Ui, filter: &LineFilter, is_csv: bool) {
    let console = ui.console();
    let text =
        audit::export(&console.journal().ledger(), &find(ui, filter), is_csv, &|run| console.journal().is_live(run));
    ui.download(
        &export::file_name(ui, "audit-log", if is_csv { "csv" } else { "jsonl" }),
        &mut std::iter::once(text.as_bytes()),
    );
}

/// `names_runs` adds who, when and what, for lines of several runs.
pub fn table(ui: Ui, lines: Memo<Vec<Line>>, names_runs: bool) -> AnyView {
    let row = move |index: usize| {
        ui.runs.track();
        let console = ui.console();
        let ledger = console.journal().ledger();
        let line = lines.read().get(index).map(|(run, target)| (&ledger.runs()[*run], *target));
        line.map(|(run, target)| line_view(ui, run, target, names_runs)).into_any()
    };
    let queue = ui.label_of(Facet::Queue);
    let run_labels = [("when", "When"), ("who", "Who"), ("what", "What")].into_iter().filter(|_| names_runs);
    let labels = run_labels.chain([
        ("letter", "Letter"),
        ("where", &queue),
        ("outcome", "Outcome"),
        ("detail", if names_runs { "Note and detail" } else { "Detail" }),
    ]);
    let count = Signal::derive(move || lines.read().len());
    view! {
        <div class="lines">
            <div class="entry labels" aria-hidden="true">{labels.map(|(column, label)| cell(column, label.to_owned().into_any())).collect::<Vec<_>>()}</div>
            {virtual_list(Viewport::new(LINE_PX, 0.0), "", "Entries", count, Box::new(row))}
            <p class="muted">{move || counted(count.get(), "entry", "entries")}</p>
        </div>
    }
    .into_any()
}

fn cell(column: &str, content: AnyView) -> AnyView {
    view! { <span class=format!("cell c-{column}")>{content}" "</span> }.into_any()
}

fn line_view(ui: Ui, run: &Run, index: usize, names_runs: bool) -> AnyView {
    let (console, intent) = (ui.console(), &run.intent);
    let (identity, progress) = (run.targets[index].identity.clone(), &run.progress[index]);
    let outcome = run.outcome_of(index, console.journal().is_live(run));
    let words = console.session_of(&run.id).and_then(|session| session.words_on(&run.id, index));
    let details = [
        (names_runs && !intent.note.is_empty()).then(|| format!("“{}”", intent.note)),
        present_cause(ui, run, index)
            .or_else(|| progress.detail.as_deref().map(String::from))
            .or_else(|| outcome.has_failed_again().then(|| outcome.meaning().into())),
        audit::side_effects(run, index, console.journal().is_live(run)),
        words.map(|words| format!("It said: “{words}”")),
        progress.new_id.as_ref().map(|id| format!("New id {id}")),
    ];
    let details = details.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let mut cells = Vec::new();
    if names_runs {
        let id = run.id.clone();
        let what = (
            button("link", intent.action.label(), move || super::open(ui, &id, None)),
            intent.forced_to.map(|_| badge("warning", "Force")),
        );
        let who = if intent.operator.is_empty() { "unnamed" } else { &intent.operator };
        cells = vec![
            cell("when", ui.exact_time(progress.sent_at.or(Some(run.started_at))).into_any()),
            cell("who", who.to_owned().into_any()),
            cell("what", what.into_any()),
        ];
    }
    let (backend, queue) = (intent.backend_name.clone(), identity.queue.to_string());
    let id = progress.new_id.clone().filter(|_| outcome.has_failed_again()).unwrap_or_else(|| identity.id.clone());
    let show = move || ui.go(|location| *location = location_of(&backend, &queue, &id));
    let place =
        if names_runs { format!("{} · {}", intent.backend_name, identity.queue) } else { identity.queue.to_string() };
    cells.extend([
        cell("letter", button("link", identity.id.to_string(), show)),
        cell("where", place.into_any()),
        cell("outcome", outcome_badge(outcome)),
        cell("detail", view! { <span title=details.clone()>{details.clone()}</span> }.into_any()),
    ]);
    view! { <div class="entry">{cells}</div> }.into_any()
}

/// The log has no error text, but a letter that failed in another way is in the list with its own.
fn present_cause(ui: Ui, run: &Run, index: usize) -> Option<String> {
    let progress = run.progress.get(index).filter(|progress| progress.outcome == Outcome::FailedOtherwise)?;
    let (session, identity) = (ui.console().session_of(&run.id)?, &run.targets[index].identity);
    let inventory = &session.triage().inventory;
    let entry = inventory.get(inventory.latest(&identity.queue, progress.new_id.as_ref().unwrap_or(&identity.id))?)?;
    let cause = inventory.causes().get(entry.cause);
    progress.detail.as_ref()?.contains(&*cause.id).then(|| format!("Now: {}", cause.describe()))
}

/// The list narrowed to one letter, whatever its status, with its details open.
fn location_of(backend: &str, queue: &str, id: &str) -> Location {
    let mut query = Query::default();
    query.set(&Field::Facet(Facet::Queue), if queue.is_empty() { Vec::new() } else { vec![queue.into()] });
    query.set(&Field::Id, vec![id.into()]);
    query.set(&Field::Facet(Facet::Status), Status::ALL.map(|status| status.label().to_ascii_lowercase()).into());
    let arrangement = Arrangement {
        query: query.to_string(),
        grouping: crate::domain::list::Grouping::Nothing,
        ..Arrangement::default()
    };
    Location {
        backend: Some(backend.into()),
        arrangement,
        letter: Some((queue.into(), id.into())),
        ..Location::default()
    }
}
