//! The Triage tab: filters, the line that counts the letters, the list, the selection's toolbar, and the details.

use std::rc::Rc;

use leptos::prelude::*;

use super::widgets::{button, menu, select};
use super::{Ui, acting, filters, grid};
use crate::app::{Chosen, ListCommand};
use crate::browser::locale::{counted, number};
use crate::domain::inventory::PayloadColumn;
use crate::domain::letter::{Action, Capability};
use crate::domain::list::{Counts, Grouping};
use crate::domain::text::Choice as _;

pub fn page(ui: Ui) -> AnyView {
    view! {
        <div class="triage">
            <div class="list">
                {filters::filters(ui)}
                {summary(ui)}
                {ui.with_tools(move |tools| (tools.unread_banner)(ui))}
                <div class="rows">{grid::grid(ui)}{move || empty_state(ui)}</div>
                {ui.with_tools(move |tools| (tools.selection_toolbar)(ui))}
                {ui.with_tools(move |tools| (tools.run_strip)(ui))}
            </div>
            {ui.with_tools(move |tools| (tools.details)(ui))}
        </div>
    }
    .into_any()
}

pub fn is_filtered(ui: Ui) -> bool {
    !ui.query().terms.is_empty()
}

/// For an action on all that is listed.
pub fn allows_all(ui: Ui, action: Action) -> Capability {
    let has_letters = ui.catalog().counts().matching_pending > 0;
    ui.session().allows(action).and(if has_letters { Ok(()) } else { Err("No pending letter is listed.") })
}

pub fn choose_all(ui: Ui) -> Rc<dyn Fn() -> Chosen> {
    let how = if is_filtered(ui) { "all filtered" } else { "all" };
    Rc::new(move || Chosen { slots: ui.catalog().matching(), how: how.into(), ..Chosen::default() })
}

fn summary(ui: Ui) -> AnyView {
    let status = Memo::new(move |_| count_line(ui));
    let causes = move || {
        let Counts { causes, failing, .. } = ui.catalog().counts();
        let failing = (failing > 0)
            .then(|| view! { <span class="failing">{format!(" · {} failing now", number(failing))}</span> });
        (causes > 0).then(|| view! { <span>{format!("· {}", counted(causes, "cause", "causes"))}</span>{failing} })
    };
    let columns = Memo::new(move |_| ui.catalog().payload_columns());
    let grouping = move || {
        let (arrangement, mut columns) = (ui.location.read().arrangement.clone(), columns.get());
        let unlisted =
            arrangement.group_path.as_ref().filter(|path| !columns.iter().any(|column| column.path == **path));
        columns.extend(unlisted.map(|path| PayloadColumn::at(path)));
        let own = Grouping::ALL.iter().map(|(_, name, label)| ((*name).into(), (*label).into()));
        let options = own.chain(columns.into_iter().map(|column| (format!("payload.{}", column.path), column.name)));
        let choose = move |name: String| ui.go(|location| location.arrangement.group_by(&name));
        select(
            "Group by",
            options.map(|(name, label)| (name, format!("Group by {label}"))).collect(),
            &arrangement.group_name(),
            Box::new(choose),
        )
    };
    let split_by_hour =
        move |event| ui.go(|location| location.arrangement.is_split_by_hour = event_target_checked(&event));
    let expander = move || {
        let is_any_open = ui.catalog().with_rows(|rows| (!rows.is_flat()).then(|| rows.is_any_open()))?;
        let toggle = move || ui.change_list(ListCommand::OpenAll(!is_any_open));
        Some(button("quiet", if is_any_open { "Collapse all" } else { "Expand all" }, toggle))
    };
    let actions = move || {
        ui.connection.track();
        let suffix = if is_filtered(ui) { " all filtered" } else { " all" };
        acting::buttons(
            ui,
            ["", "danger"],
            &|action| format!("{action}{suffix}"),
            &|action| allows_all(ui, action),
            &choose_all(ui),
        )
    };
    view! {
        <div class="summary">
            <strong role="status">{move || status.get()}</strong>
            <span class="muted">{causes}</span>
            {ui.with_tools(move |tools| (tools.handled)(ui))}
            <span class="plain-select">{grouping}</span>
            <label class="check muted">
                <input
                    type="checkbox"
                    prop:checked=move || ui.location.read().arrangement.is_split_by_hour
                    on:change=split_by_hour
                />
                "Split by hour"
            </label>
            {expander}
            <div class="end">
                {menu(ui, "Export".into(), move |tools| (tools.export_menu)(ui))}
                {menu(ui, "Repair".into(), move |tools| (tools.repair_menu)(ui))}
                {actions}
            </div>
        </div>
    }
    .into_any()
}

fn count_line(ui: Ui) -> String {
    let (counts, coverage) = (ui.catalog().counts(), ui.coverage());
    let all = counted(counts.covered, "dead letter", "dead letters");
    let listed = if is_filtered(ui) { format!("{} of {all}", number(counts.matching)) } else { all };
    match (coverage.is_loaded, &coverage.fault) {
        (true, _) if !coverage.is_whole() => format!("{listed} loaded"),
        (true, _) => listed,
        (false, Some(_)) if counts.covered == 0 => "Not loaded".into(),
        (false, Some(_)) => format!("{listed} loaded so far"),
        // Without the words "dead letters", a partial count cannot be taken for the whole.
        (false, None) if counts.covered == 0 => "Loading…".into(),
        (false, None) => format!(
            "Loading… {} so far{}",
            number(counts.covered),
            coverage.on_server.map(|all| format!(", of {}", number(all))).unwrap_or_default()
        ),
    }
}

fn empty_state(ui: Ui) -> Option<AnyView> {
    let counts = Some(ui.catalog().counts()).filter(|counts| counts.matching == 0)?;
    let coverage = ui.coverage();
    let is_known_empty = counts.pending == 0 && coverage.fault.is_none() && coverage.is_whole();
    let (title, text) = if !coverage.is_loaded && coverage.fault.is_none() {
        ("Loading dead letters…", "")
    } else if counts.undecided > 0 {
        ("No matches so far", "Some letters have not been read.")
    } else if is_filtered(ui) && (counts.pending > 0 || coverage.fault.is_none()) {
        ("No matches", "No dead letter meets all of the filters.")
    } else if is_known_empty {
        ("Dead letter queue is empty", "No message is waiting for you.")
    } else if counts.unshown > 0 {
        ("New letters are waiting", "Show them from the top of the page.")
    } else {
        ("Nothing to show", "The server has not said what the queue holds.")
    };
    Some(view! { <div class="state"><h2>{title}</h2><p>{text}</p></div> }.into_any())
}
