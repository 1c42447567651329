//! Who a group's letters are about, and what they have in common.

use leptos::prelude::*;
use rustc_hash::FxHashMap;

use crate::browser::locale::{counted, distinct_values, number};
use crate::domain::format::csv::pasted_cell;
use crate::domain::inventory::{Breakdown, FieldValue, PayloadColumn};
use crate::domain::list::GroupKey;
use crate::domain::payload::CommonValue;
use crate::domain::query::Field;
use crate::domain::text::Text;
use crate::ui::grid::Grid;
use crate::ui::widgets::{button, select};
use crate::ui::{Ui, effect};

const VALUES_SHOWN: usize = 4;

/// By group. Each reads up to 2,000 payloads, so it is kept when the row scrolls out of view.
pub type Analyses = RwSignal<FxHashMap<GroupKey, Analysis>>;

#[derive(Clone, Default, PartialEq)]
pub struct Analysis {
    /// How many payloads the group had then.
    payloads: usize,
    in_common: Vec<CommonValue>,
    likely_paths: Vec<String>,
    chosen_path: Option<String>,
}

pub fn panel(grid: Grid, key: GroupKey) -> AnyView {
    let ui = grid.ui;
    keep_fresh(grid, key);
    let analysis = Memo::new(move |_| grid.analyses.read().get(&key).cloned().unwrap_or_default());
    let choices = Memo::new(move |_| {
        let (mut columns, grouped_by) = (ui.catalog().payload_columns(), ui.catalog().arrangement().group_path);
        for path in &analysis.read().likely_paths {
            columns.extend((!columns.iter().any(|column| column.path == *path)).then(|| PayloadColumn::at(path)));
        }
        columns.retain(|column| Some(&column.path) != grouped_by.as_ref());
        columns
    });
    let chosen = Memo::new(move |_| {
        let choices = choices.read();
        choices
            .iter()
            .find(|column| Some(&column.path) == analysis.read().chosen_path.as_ref())
            .or(choices.first())
            .cloned()
    });
    let content = move || {
        let column = chosen.get()?;
        ui.session().catalog.keep_field(&column.path);
        let options = choices.get().into_iter().map(|choice| (choice.path, format!("By {}", choice.name))).collect();
        let choose = move |path| grid.analyses.write().entry(key).or_default().chosen_path = Some(path);
        let picker = select("Break down by", options, &column.path, Box::new(choose));
        Some(untrack(|| values(ui, key, column, picker)))
    };
    let in_common = move || {
        let values: Vec<_> = analysis.read().in_common.iter().map(|value| common_value(ui, value)).collect();
        (!values.is_empty()).then(|| view! { <p class="common"><span class="muted">"In common:"</span>{values}</p> })
    };
    let unread = move || chosen.read().is_none().then(|| unread_note(ui, key, ui.catalog().without_payload(key)));
    view! { {content} {unread} {in_common} }.into_any()
}

fn values(ui: Ui, key: GroupKey, column: PayloadColumn, picker: AnyView) -> AnyView {
    let column = StoredValue::new(column);
    let path = move || column.read_value().path.clone();
    let breakdown = Memo::new(move |_| ui.catalog().breakdown(key, &path(), VALUES_SHOWN));
    let bars = move || {
        let Breakdown { values, .. } = breakdown.get();
        let most = values.first().map_or(1, |(_, count)| *count);
        let bar = |(value, count): (Text, usize)| {
            let (label, width) = (value.to_string(), format!("{}%", count * 100 / most));
            let filter = move || ui.edit_query(|query| query.set(&Field::Payload(path()), vec![value.to_string()]));
            view! {
                <li>
                    {button("link", label, filter)}
                    <span class="share"><span style:width=width></span></span>
                    <span>{number(count)}</span>
                </li>
            }
            .into_any()
        };
        values.into_iter().map(bar).collect::<Vec<_>>()
    };
    let rest = move || {
        let Breakdown { values, distinct, absent, .. } = breakdown.get();
        let parts =
            [(distinct - values.len(), "more"), (absent, "without one")].into_iter().filter(|(count, _)| *count > 0);
        parts.map(|(count, what)| format!("and {} {what}", number(count))).collect::<Vec<_>>().join(", ")
    };
    let unread = move || {
        (breakdown.read().unread > 0).then(|| unread_note(ui, key, ui.catalog().unread_at(&path(), Some(key)).len()))
    };
    let copy =
        move || ui.copy(table(&column.read_value().name, &ui.catalog().breakdown(key, &path(), usize::MAX)), None);
    view! {
        <div class="heading">
            <h2>{move || distinct_values(breakdown.read().distinct, &column.read_value().name)}</h2>
            <div class="end"><span class="plain-select">{picker}</span>{button("link", "Copy all", copy)}</div>
        </div>
        <ul class="breakdown" aria-label="Breakdown">{bars}</ul>
        <p class="muted">{rest}</p>
        {unread}
    }
    .into_any()
}

fn unread_note(ui: Ui, key: GroupKey, unread: usize) -> Option<AnyView> {
    let read = move || ui.read_payloads(ui.catalog().pending_in(key));
    let text = format!("{} not read, and not counted here. ", counted(unread, "payload is", "payloads are"));
    (unread > 0).then(|| view! { <p class="muted">{text}{button("link", "Read them", read)}</p> }.into_any())
}

/// For a spreadsheet or a ticket.
fn table(name: &str, Breakdown { values, absent, unread, .. }: &Breakdown) -> String {
    let rest = [(FieldValue::Absent.label(), absent), (FieldValue::Unread.label(), unread)];
    let mut text = format!("{}\tLetters\n", pasted_cell(name));
    for (value, count) in
        values.iter().map(|(value, count)| (&**value, count)).chain(rest).filter(|(_, count)| **count > 0)
    {
        text.extend([&pasted_cell(value), "\t", &count.to_string(), "\n"]);
    }
    text
}

fn keep_fresh(grid: Grid, key: GroupKey) {
    let ui = grid.ui;
    // Payloads that are read later count too.
    let size = Memo::new(move |_| ui.catalog().payloads_in(key));
    effect(move || {
        let payloads = size.get();
        let is_fresh = move |analysis: &Analysis| analysis.payloads.abs_diff(payloads) * 10 <= analysis.payloads;
        ui.spawn(async move {
            // After the rows have been drawn.
            ui.sleep(30).await;
            if grid.analyses.try_read_untracked().is_some_and(|all| !all.get(&key).is_some_and(is_fresh)) {
                let (in_common, likely_paths) = (ui.catalog().in_common(key), ui.catalog().likely_paths(key));
                let chosen_path = grid.analyses.write().remove(&key).and_then(|earlier| earlier.chosen_path);
                grid.analyses.write().insert(key, Analysis { payloads, in_common, likely_paths, chosen_path });
            }
        });
    });
}

fn common_value(ui: Ui, found: &CommonValue) -> AnyView {
    let (field, value) = (Field::Payload(found.path.clone()), found.value.clone());
    let filter = move || ui.edit_query(|query| query.set(&field, vec![value.clone()]));
    let [here, elsewhere] = [found.here, found.elsewhere].map(|share| (share * 100.0).round() as u32);
    view! {
        <span>
            {button("link", format!("{}: {}", found.path, found.value), filter)}
            <span class="muted">{format!("{here}% here, {elsewhere}% elsewhere")}</span>
        </span>
    }
    .into_any()
}
