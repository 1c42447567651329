//! The Audit log tab.

use std::rc::Rc;

use leptos::prelude::*;

use super::{lines, originals};
use crate::app::{ExportFormat, Platform};
use crate::browser::locale::counted;
use crate::domain::letter::Action;
use crate::domain::run::audit::{AuditTerm, LineFilter};
use crate::domain::run::{Outcome, RecordedRemark};
use crate::ui::remarks::describe;
use crate::ui::widgets::{button, select, text_field};
use crate::ui::{Ui, effect};

pub fn page(ui: Ui) -> AnyView {
    let text = RwSignal::new(ui.location.get_untracked().audit_query);
    effect(move || {
        let typed = text.get();
        ui.adjust(|location| location.audit_query = typed);
    });
    let linked = Memo::new(move |_| ui.location.read().audit_query.clone());
    effect(move || (linked.get() != text.get_untracked()).then(|| text.set(linked.get())));
    let terms = Memo::new(move |_| terms_of(ui, &linked.read()));
    let filter = Signal::derive(move || {
        let location = ui.location.read();
        // No run has an empty id, so a search that cannot be read matches nothing.
        let run = terms.read().is_err().then(String::new);
        LineFilter {
            terms: terms.get().unwrap_or_default(),
            action: location.audit_action,
            outcome: location.outcome,
            run,
        }
    });
    let any = |label: &str| std::iter::once((String::new(), label.to_owned()));
    let actions = move || {
        let options = any("Any action").chain(Action::ALL.map(|action| (action.label().into(), action.label().into())));
        let choose = move |label: String| {
            ui.go(|location| location.audit_action = Action::ALL.into_iter().find(|action| action.label() == label))
        };
        select("Action", options.collect(), ui.location.read().audit_action.map_or("", Action::label), Box::new(choose))
    };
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
                {text_field("text", "Filter the audit log", "An id, a date, a name, or cause: queue: since:", text)}
                {actions}
                {outcomes}
                <div class="end">
                    {originals::buttons(ui, Rc::new(move || filter.get_untracked()))}
                    {button("", "Export CSV", export(ExportFormat::Csv))}
                    {button("", "Export JSON Lines", export(ExportFormat::JsonLines))}
                </div>
            </div>
            {move || terms.get().err().map(|problem| view! { <p class="note warning" role="alert">{problem}</p> })}
            {move || retention_note(ui)}
            {remarks(ui, filter)}
            {lines::table(ui, filter, true)}
        </div>
    }
    .into_any()
}

fn remarks(ui: Ui, filter: Signal<LineFilter>) -> AnyView {
    let matching = Memo::new(move |_| ui.runs().matching_remarks(&filter.read()));
    let item = move |RecordedRemark { at, remark, .. }| {
        let about = format!(" · {} · {}", remark.backend_name, remark.cause.cause().describe());
        view! {
            <li>
                <span class="muted">{ui.exact_time(Some(at))}</span>
                " "
                <b>{remark.operator.clone()}</b>
                {describe(ui, &remark)}
                <span class="muted">{about}</span>
            </li>
        }
        .into_any()
    };
    let list = move || {
        let items: Vec<_> = matching.get().into_iter().map(item).collect();
        (!items.is_empty())
            .then(|| view! { <ul class="remarks" aria-label="Holds and notes" tabindex="0">{items}</ul> })
    };
    list.into_any()
}

/// The log has the causes of letters, so a merged cause stands for its members.
fn terms_of(ui: Ui, text: &str) -> Result<Vec<AuditTerm>, String> {
    ui.preferences.track();
    let members_of = |cause: &str| ui.session().catalog.members_of(cause).iter().map(ToString::to_string).collect();
    AuditTerm::parse_all(text, ui.browser().moment(), &members_of)
}

/// Where the log is, and for how long.
fn retention_note(ui: Ui) -> AnyView {
    let console = ui.console();
    let kept = if ui.is_team() {
        "This is the whole team's log. It never drops an entry."
    } else {
        "This log is stored in this browser only, until its site data is cleared. The console never drops an entry."
    };
    let (class, delivery) =
        match (console.config().audit.is_some() && ui.runs().log_status().is_open, ui.runs().undelivered()) {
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
