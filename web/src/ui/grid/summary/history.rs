//! What has been done about a group's cause, by whom and why.

use leptos::prelude::*;

use crate::app::{Earlier, Remarks, RunView};
use crate::browser::locale::{Precision, number};
use crate::domain::format::time::{HOUR, Millis};
use crate::domain::letter::Action;
use crate::domain::list::{Badge, Summary};
use crate::domain::run::{Outcome, RecordedRemark, Repair, RuleRemark};
use crate::domain::text::sorted;
use crate::ui::widgets::{badge, button};
use crate::ui::{Ui, remarks, runs};

const MOST_SHOWN: usize = 4;

/// For the group's row.
pub fn badges(ui: Ui, summary: &Summary) -> Vec<AnyView> {
    let earlier = ui.session().earlier(&ui.runs(), summary);
    let news = match summary.badge {
        _ if ui.session().has_come_back(summary, &earlier) => Some("Came back"),
        Some(Badge::New) if earlier.first_handled().is_none() => Some("New"),
        Some(Badge::Rising) => Some("Rising"),
        _ => None,
    };
    let remarks = summary.cause.iter().flat_map(|cause| remarks::badges(ui, &remarks::for_cause(ui, cause)));
    news.map(|news| badge("warning", news)).into_iter().chain(remarks).collect()
}

pub fn panel(ui: Ui, summary: &Summary, remarks: &Remarks) -> AnyView {
    let Earlier { runs, past } = ui.session().earlier(&ui.runs(), summary);
    let of_run = |run: &RunView| {
        let (id, intent) = (run.summary.id.clone(), &run.summary.intent);
        let receipt = button("link", "Receipt", move || runs::open(ui, &id, None));
        (run.summary.started_at, view! { <b>{intent.operator.clone()}</b>{describe_run(run)}{receipt} }.into_any())
    };
    let of_remark = |RecordedRemark { at, remark, .. }: &RecordedRemark| {
        (*at, view! { <b>{remark.operator.clone()}</b>{remarks::describe(ui, remark)} }.into_any())
    };
    let of_rule = |rule: &RuleRemark| {
        view! {
            <li><b>"A rule"</b>{format!(" {}: “{}”", if rule.is_hold { "holds it" } else { "notes" }, rule.text)}</li>
        }
        .into_any()
    };
    let dated = runs.iter().take(MOST_SHOWN).map(of_run).chain(remarks.recorded.iter().take(MOST_SHOWN).map(of_remark));
    let dated =
        sorted(dated.chain(past.iter().map(|(at, what)| (*at, what.into_any()))).collect(), |a, b| b.0.cmp(&a.0));
    let entries: Vec<_> = remarks
        .by_rule
        .iter()
        .map(of_rule)
        .chain(dated.into_iter().map(|(at, content)| entry(ui, at, content)))
        .collect();
    let note = match runs.len().saturating_sub(MOST_SHOWN) + remarks.recorded.len().saturating_sub(MOST_SHOWN) {
        _ if entries.is_empty() => "Nothing has been done about this cause.".into(),
        0 => String::new(),
        more => format!("and {} more in the audit log", number(more)),
    };
    view! { <h2>"History"</h2> <ul class="past" aria-label="History">{entries}</ul> <p class="muted">{note}</p> }
        .into_any()
}

fn entry(ui: Ui, at: Millis, content: AnyView) -> AnyView {
    let when = ui.time(at, if ui.now.get_untracked() - at < 12 * HOUR { Precision::Clock } else { Precision::Date });
    view! { <li><span class="muted" title=ui.exact_time(Some(at))>{when}</span>" "{content}</li> }.into_any()
}

fn describe_run(RunView { summary: run, is_live, .. }: &RunView) -> String {
    let (intent, receipt) = (&run.intent, run.receipt(*is_live));
    let verb = match intent.repair {
        Some(Repair::Fix(_)) => "fixed and replayed",
        Some(Repair::FromFile) => "replayed from a file",
        None if intent.action == Action::Replay => "replayed",
        None => "discarded",
    };
    let sent: usize =
        receipt.present().filter(|(outcome, _)| outcome.may_have_been_sent()).map(|(_, count)| count).sum();
    let result = match receipt.of(Outcome::FailedAgain) + receipt.of(Outcome::FailedOtherwise) {
        0 if intent.action == Action::Replay && receipt.of(Outcome::Succeeded) == sent => ", all succeeded".into(),
        0 => String::new(),
        failed => format!(", {} failed again", number(failed)),
    };
    let why = if intent.note.is_empty() { ".".into() } else { format!(": “{}”", intent.note) };
    format!(" {verb} {}{result}{why}", number(sent))
}
