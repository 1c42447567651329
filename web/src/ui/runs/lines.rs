//! The letters of runs as a table, one line each.

use leptos::prelude::*;

use crate::app::{AuditResults, ExportFormat};
use crate::browser::locale::counted;
use crate::domain::inventory::Facet;
use crate::domain::letter::Status;
use crate::domain::list::{Arrangement, Grouping};
use crate::domain::query::{Field, Query};
use crate::domain::run::Outcome;
use crate::domain::run::audit::{AuditLine, LineFilter};
use crate::domain::view::Location;
use crate::ui::widgets::{Viewport, badge, button, outcome_badge, virtual_list};
use crate::ui::{Ui, effect, export};

/// As in the stylesheet.
const LINE_PX: f64 = 32.0;

/// Follows the filter and the log. A search that is overtaken is dropped.
fn matching(ui: Ui, filter: Signal<LineFilter>) -> RwSignal<AuditResults> {
    let (results, searches) = (RwSignal::new(AuditResults::default()), StoredValue::new(0));
    effect(move || {
        let (runs, filter, search) = (ui.runs(), filter.get(), searches.get_value() + 1);
        searches.set_value(search);
        ui.spawn(async move {
            if let Ok(found) = runs.search(filter).await
                && searches.try_get_value() == Some(search)
            {
                results.set(found);
            }
        });
    });
    results
}

pub fn export(ui: Ui, filter: LineFilter, format: ExportFormat) {
    let name = export::file_name(ui, "audit-log", if format == ExportFormat::Csv { "csv" } else { "jsonl" });
    ui.spawn(async move {
        match ui.runs().export(filter, format).await {
            Ok(parts) => ui.download(&name, &mut parts.iter().map(String::as_bytes)),
            Err(problem) => {
                ui.show_error(format!("Nothing was downloaded, because the audit log is unavailable: {problem}."))
            }
        }
    });
}

/// `names_runs` adds who, when and what, for lines of several runs.
pub fn table(ui: Ui, filter: Signal<LineFilter>, names_runs: bool) -> AnyView {
    let results = matching(ui, filter);
    let row = move |index: usize| match ui.runs().line(&results.read(), index) {
        Some(line) => line_view(ui, &line, names_runs),
        None => view! { <div class="entry"></div> }.into_any(),
    };
    let queue = ui.label_of(Facet::Queue);
    let run_labels = [("when", "When"), ("who", "Who"), ("what", "What")].into_iter().filter(|_| names_runs);
    let labels = run_labels.chain([
        ("letter", "Letter"),
        ("where", &queue),
        ("outcome", "Outcome"),
        ("detail", if names_runs { "Note and detail" } else { "Detail" }),
    ]);
    let count = Signal::derive(move || results.read().count());
    let hint = move || {
        (count.get() == 0 && !filter.read().terms.is_empty())
            .then_some(". The log knows a letter by its id, and has no payloads or errors to search.")
    };
    view! {
        <div class="lines">
            <div class="entry labels" aria-hidden="true">
                {labels.map(|(column, label)| cell(column, label.to_owned().into_any())).collect::<Vec<_>>()}
            </div>
            {virtual_list(Viewport::new(LINE_PX, 0.0), "", "Entries", count, Box::new(row))}
            <p class="muted">
                {move || ui.runs().log_status().is_open.then(|| counted(count.get(), "entry", "entries"))}
                {hint}
            </p>
        </div>
    }
    .into_any()
}

fn cell(column: &str, content: AnyView) -> AnyView {
    view! { <span class=format!("cell c-{column}")>{content}" "</span> }.into_any()
}

fn line_view(ui: Ui, line: &AuditLine, names_runs: bool) -> AnyView {
    let (intent, identity, progress, outcome) = (&line.intent, &line.target.identity, &line.progress, line.outcome);
    let details = [
        (names_runs && !intent.note.is_empty()).then(|| format!("“{}”", intent.note)),
        present_cause(ui, line)
            .or_else(|| progress.detail.as_deref().map(String::from))
            .or_else(|| outcome.has_failed_again().then(|| outcome.meaning().into())),
        line.edit(),
        line.side_effects(),
        ui.runs().server_message(line).map(|words| format!("It said: “{words}”")),
        progress.new_id.as_ref().map(|id| format!("New id {id}")),
    ];
    let details = details.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let mut cells = Vec::new();
    if names_runs {
        let id = line.run.clone();
        let what = (
            button("link", intent.label(), move || super::open(ui, &id, None)),
            intent.forces(&line.target).then(|| badge("warning", "Force")),
        );
        let who = if intent.operator.is_empty() { "unnamed" } else { &intent.operator };
        cells = vec![
            cell("when", ui.exact_time(progress.sent_at.or(Some(line.started_at))).into_any()),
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
        cell("outcome", outcome_badge(outcome, intent.action)),
        cell("detail", view! { <span title=details.clone()>{details.clone()}</span> }.into_any()),
    ]);
    view! { <div class="entry">{cells}</div> }.into_any()
}

/// The log has no error text, but a letter that failed in another way is in the list with its own.
fn present_cause(ui: Ui, AuditLine { run, target, progress, outcome, .. }: &AuditLine) -> Option<String> {
    let backend = (*outcome == Outcome::FailedOtherwise).then(|| ui.runs().run(run)?.backend)??;
    let id = progress.new_id.as_ref().unwrap_or(&target.identity.id);
    let cause = ui.console().sessions()[backend].catalog.latest(&target.identity.queue, id)?.cause;
    progress.detail.as_ref()?.contains(&*cause.id).then(|| format!("Now: {}", cause.describe()))
}

/// The list narrowed to one letter, whatever its status, with its details open.
fn location_of(backend: &str, queue: &str, id: &str) -> Location {
    let mut query = Query::default();
    query.set(&Field::Facet(Facet::Queue), if queue.is_empty() { Vec::new() } else { vec![queue.into()] });
    query.set(&Field::Id, vec![id.into()]);
    query.set(&Field::Facet(Facet::Status), Status::ALL.map(|status| status.label().to_ascii_lowercase()).into());
    let arrangement = Arrangement { query: query.to_string(), grouping: Grouping::Nothing, ..Arrangement::default() };
    Location {
        backend: Some(backend.into()),
        arrangement,
        letter: Some((queue.into(), id.into())),
        ..Location::default()
    }
}
