//! What an open group starts with: its newest error, who is affected, its history, and its actions.

mod breakdown;
mod history;

use std::rc::Rc;
use std::sync::Arc;

use leptos::html::Div;
use leptos::prelude::*;

use super::{Grid, ROW_PX};
use crate::app::{Chosen, ListCommand, Remarks};
use crate::browser::listener::SizeWatcher;
use crate::browser::locale::{self, Precision, counted, number};
use crate::domain::cause::fingerprint::is_frame;
use crate::domain::cause::{Cause, MergedBy};
use crate::domain::format::time::HOUR;
use crate::domain::letter::{Action, Category};
use crate::domain::list::{GroupKey, Summary};
use crate::domain::query::Field;
use crate::ui::details::external_link;
use crate::ui::repair::fix_button;
use crate::ui::widgets::button;
use crate::ui::{Ui, acting, effect, remarks};

pub use breakdown::Analyses;
pub use history::badges;

const LONGEST_ERROR: usize = 600;

pub fn cell(grid: Grid, key: GroupKey) -> AnyView {
    let (ui, node) = (grid.ui, NodeRef::<Div>::new());
    let watcher = StoredValue::new_local(None);
    let measure = move || {
        let Some(node) = node.try_get_untracked().flatten().filter(|node| node.offset_height() > 0) else { return };
        let rows = (f64::from(node.offset_height()) / ROW_PX).ceil() as usize;
        if ui.session().catalog.with_rows(|all| all.summary_height(key)) != rows {
            ui.change_list(ListCommand::SizeSummary(key, rows));
        }
    };
    effect(move || watcher.set_value(node.get().map(|node| SizeWatcher::new(&node, Box::new(measure)))));
    let summary = Memo::new(move |_| ui.catalog().with_rows(|rows| Some(rows.group(key)?.summary.clone())));
    let cause = Memo::new(move |_| summary.read().as_ref()?.cause.clone());
    let remarks = Memo::new(move |_| cause.get().map(|cause| remarks::for_cause(ui, &cause)).unwrap_or_default());
    let history = move || summary.get().map(|summary| history::panel(ui, &summary, &remarks.read()));
    view! {
        <div role="gridcell" class="overview-cell" node_ref=node>
            <div class="panels">
                <section>{move || summary.get().map(|summary| newest(ui, &summary))}</section>
                <section>{breakdown::panel(grid, key)}</section>
                {move || cause.read().is_some().then(|| view! { <section>{history}</section> })}
            </div>
            <div class="group-actions">
                {move || actions(ui, key, cause.get(), &remarks.read())}
                <div class="end">{move || cause.get().map(|cause| about_cause(ui, &cause))}</div>
            </div>
        </div>
    }
    .into_any()
}

fn newest(ui: Ui, summary: &Summary) -> AnyView {
    let error =
        ui.session().catalog.newest_in(summary.key).and_then(|newest| newest.letter.error.clone()).map(|error| {
            let start = ui.console().config().mask.excerpt(&error, &error, LONGEST_ERROR);
            let lines: Vec<_> = start.lines().filter(|line| !is_frame(line) && !line.trim().is_empty()).collect();
            view! { <pre dir="auto">{lines.join("\n")}</pre> }
        });
    let advice =
        summary.cause.as_ref().filter(|cause| Some(cause.diagnosis.category) == summary.category).map(|cause| {
            let mut reason = cause.diagnosis.reason.to_owned();
            reason[..1].make_ascii_uppercase();
            format!("{reason}. {} ", cause.diagnosis.advice)
        });
    let runbook =
        summary.cause.as_ref().and_then(|cause| cause.runbook.clone()).map(|url| external_link("Runbook".into(), url));
    view! { <h2>"Newest error"</h2> {error} {timing(ui, summary)} <p class="muted">{advice}{runbook}</p> }.into_any()
}

fn timing(ui: Ui, summary: &Summary) -> Option<AnyView> {
    let (first, now) = (summary.first_seen?, ui.now.get_untracked());
    let began = ui.time(first, if now - first < 12 * HOUR { Precision::Seconds } else { Precision::Exact });
    let since = match summary.rate(now) {
        Some(rate) => {
            let pace = if rate >= 1.0 {
                format!(", {} a minute.", number(rate.round() as usize))
            } else {
                format!(", {} an hour.", number((rate * 60.0) as usize))
            };
            view! { "is "<b>"still failing"</b>{pace} }.into_any()
        }
        None => format!("last failed {}.", locale::age(summary.last_seen, now)).into_any(),
    };
    // A run removes the oldest letters first, so after one the oldest letter no longer shows when the cause began.
    let is_handled = !ui.session().earlier(&ui.runs(), summary).runs.is_empty();
    let (start, link) = if is_handled { ("The oldest left is from ", ". The cause ") } else { ("Began at ", ", and ") };
    Some(view! { <p>{start}<b title=ui.exact_time(Some(first))>{began}</b>{link}{since}</p> }.into_any())
}

fn actions(ui: Ui, key: GroupKey, cause: Option<Arc<Cause>>, remarks: &Remarks) -> Vec<AnyView> {
    ui.connection.track();
    let pending = ui.catalog().pending_in(key);
    let choose: Rc<dyn Fn() -> Chosen> =
        Rc::new(move || Chosen { slots: ui.catalog().pending_in(key), how: "one group".into(), ..Chosen::default() });
    let label = |action: &str| format!("{action} {}", number(pending.len()));
    let is_held = remarks.is_held_at(ui.now.get_untracked()) && !remarks.is_partly_held;
    let allows =
        |action| if is_held { Err("This cause is on hold.") } else { ui.session().allows_for_any(action, &pending) };
    let is_permanent = cause.as_ref().is_some_and(|cause| cause.diagnosis.category == Category::Permanent);
    let mut buttons =
        acting::buttons(ui, [if is_permanent { "" } else { "primary" }, "danger"], &label, &allows, &choose);
    buttons.insert(1, fix_button(ui, "", "Fix and replay", allows(Action::Replay), &choose));
    buttons.extend(cause.into_iter().flat_map(|cause| remarks::buttons(ui, key, &cause, remarks)));
    buttons
}

fn about_cause(ui: Ui, cause: &Cause) -> Vec<AnyView> {
    let mut parts = Vec::new();
    if let Some(merger) = &cause.merger {
        let text = if merger.varies.is_empty() {
            let by = match merger.by {
                MergedBy::Rule => " by a rule",
                MergedBy::Operator => " by hand",
                MergedBy::Evidence => "",
            };
            format!("Merged from {}{by}", counted(merger.members.len(), "cause", "causes"))
        } else {
            format!("Varies: {}", merger.varies.join(", "))
        };
        let id = cause.id.clone();
        parts.push(view! { <span class="muted varies" title=text.clone()>{text.clone()}</span> }.into_any());
        parts.push(button("link", "Split", move || ui.go(|location| location.arrangement.regrouping.split(&id))));
    }
    let id = cause.id.to_string();
    parts.push(button("link", "Only this cause", move || {
        ui.edit_query(|query| query.set(&Field::Cause, id.split('+').map(String::from).collect()))
    }));
    parts
}
