//! A letter's row, and the labels of its columns.

use std::rc::Rc;

use leptos::ev::PointerEvent;
use leptos::prelude::*;

use super::Grid;
use super::cells::{LONGEST_TEXT, age_cell, cell, label, text_cell, tick_all_label, tick_cell};
use crate::app::{Catalog, Chosen, LetterView};
use crate::browser::locale;
use crate::domain::cause::fingerprint::headline;
use crate::domain::format::time::{DAY, Millis};
use crate::domain::inventory::{Column, Facet, FieldValue, PayloadColumn, Slot};
use crate::domain::letter::{Restriction, Status};
use crate::domain::list::{Arrangement, Row, Sort};
use crate::domain::secret::Mask;
use crate::domain::text::Choice;
use crate::ui::widgets::{badge, category_badge, retries_badge};
use crate::ui::{Ui, acting};

/// The letter whose buttons the pointer last moved over.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Aim {
    #[default]
    Nowhere,
    At(Slot),
    /// The list moved under a still pointer, which then pressed another letter's button.
    Missed,
}

pub fn labels(grid: Grid, is_header: bool) -> Vec<AnyView> {
    let ui = grid.ui;
    let (Arrangement { sort, sort_path, .. }, columns) = (ui.catalog().arrangement(), ui.catalog().columns());
    let is_by_payload = sort_path.is_some();
    let sort_by = move |sort, path: Option<String>| {
        ui.go(|location| (location.arrangement.sort, location.arrangement.sort_path) = (sort, path))
    };
    let payload_label = |PayloadColumn { name, path }| {
        let is_sorted = sort_path.as_ref() == Some(&path);
        let on_click = move || {
            sort_by(Sort { is_reversed: is_sorted && !sort.is_reversed, ..Sort::default() }, Some(path.clone()))
        };
        label("payload", name, is_sorted.then_some(sort.is_reversed), Some(Box::new(on_click)))
    };
    let label_of = |column: Column| {
        let text = match column {
            Column::Queue => ui.label_of(Facet::Queue),
            Column::Type => ui.label_of(Facet::Type),
            Column::Error if shows_differences(ui) => "What differs".into(),
            _ => column.label().into(),
        };
        let on_click = move || {
            sort_by(if is_by_payload { Sort { column, is_reversed: false } } else { sort.after_click(column) }, None)
        };
        let is_descending = (column == Column::Retries) != sort.is_reversed;
        label(
            column.name(),
            text,
            (sort.column == column && !is_by_payload).then_some(is_descending),
            Some(Box::new(on_click)),
        )
    };
    let first = if is_header { tick_all_label(grid) } else { cell("tick", ().into_any()) };
    let mut labels: Vec<_> = [first].into_iter().chain(columns.into_iter().map(label_of)).collect();
    insert_after_id(&mut labels, ui.catalog().payload_columns().into_iter().map(payload_label));
    labels.push(label("actions", "Actions".into(), None, None));
    labels
}

fn insert_after_id(cells: &mut Vec<AnyView>, more: impl Iterator<Item = AnyView>) {
    let place = cells.len().min(2);
    cells.splice(place..place, more);
}

/// Under its group's row, a letter need not repeat the error.
fn shows_differences(ui: Ui) -> bool {
    ui.location.read().arrangement.is_by_cause()
}

pub fn cells(grid: Grid, slot: Slot) -> Vec<AnyView> {
    let catalog = grid.ui.catalog();
    let Some(entry) = catalog.letter(slot) else { return Vec::new() };
    let tick = tick_cell(grid, Row::Letter(slot), format!("Select {}", entry.letter.identity.id));
    let fields = catalog.columns().into_iter().map(|column| field(grid, column, &catalog, &entry));
    let mut cells: Vec<_> = [tick].into_iter().chain(fields).chain([actions(grid, &entry)]).collect();
    let value_cell = |(_, value): (_, FieldValue)| {
        text_cell(if value.text().is_some() { "payload" } else { "payload muted" }, value.label())
    };
    insert_after_id(&mut cells, catalog.values_in(slot).into_iter().map(value_cell));
    cells
}

/// A row's Replay needs no confirmation, unless the list moved and put it under a pointer aimed at another row.
fn actions(grid: Grid, entry: &LetterView) -> AnyView {
    const MOVED: &str = "The list moved under the pointer. Check that this is the letter you meant.";
    let slot = entry.slot;
    let aim = move |_| {
        grid.aim.set_value(Aim::At(slot));
        grid.ui.session().catalog.note_aiming();
    };
    let press = move |event: PointerEvent| {
        if event.pointer_type() == "mouse" && matches!(grid.aim.get_value(), Aim::At(aimed) if aimed != slot) {
            grid.aim.set_value(Aim::Missed);
        }
    };
    let complete = move |choice| {
        let aim = std::mem::replace(&mut *grid.aim.write_value(), Aim::At(slot));
        Chosen { warning: (aim == Aim::Missed).then_some(MOVED), ..choice }
    };
    let buttons = acting::letter_buttons(grid.ui, ["link", "link danger"], entry, Rc::new(complete));
    view! { <div role="gridcell" class="cell c-actions" on:pointermove=aim on:pointerdown=press>{buttons}</div> }
        .into_any()
}

/// Shown only within a day of the expiry. The details always have it.
fn expiry_note(ui: Ui, at: Millis) -> Option<AnyView> {
    let left = at - ui.now.get_untracked();
    let text = if left <= 0 { "expired".into() } else { format!("{} left", locale::span(left)) };
    (left < DAY)
        .then(|| view! { " "<small title=format!("Expires {}", ui.exact_time(Some(at)))>{text}</small> }.into_any())
}

/// `None` if nothing differs, or it cannot be told.
fn differences(entry: &LetterView, mask: &Mask) -> Option<String> {
    let error = entry.letter.error.as_deref()?;
    let error = mask.excerpt(error, error, 2000);
    Some(entry.shown_cause.differences_in(&error)?.join(" · ")).filter(|text| !text.is_empty())
}

fn field(grid: Grid, column: Column, catalog: &Catalog, entry: &LetterView) -> AnyView {
    let (letter, name, console) = (&entry.letter, column.name(), grid.ui.console());
    let mask = &console.config().mask;
    match column {
        Column::Category if letter.restriction == Some(Restriction::Unreadable) => {
            cell(name, badge("warning", "Unreadable"))
        }
        Column::Category => cell(name, category_badge(entry.category)),
        Column::Queue => {
            let (queue, route) =
                (&letter.identity.queue, letter.route().map(|route| view! { " "<small>{route}</small> }));
            cell(name, view! { <span title=queue.to_string()>{queue.to_string()}</span>{route} }.into_any())
        }
        Column::Id => {
            // Ids tend to differ at their ends, so the stylesheet cuts a long one at its start.
            let id = &letter.identity.id;
            cell(name, view! { <bdi title=id.to_string()>{id.to_string()}</bdi> }.into_any())
        }
        Column::Reason => {
            let reason = letter.reason.as_deref().map(|reason| {
                let reason = mask.text(reason).into_owned();
                view! { <span class="badge neutral" title=reason.clone()>{reason.clone()}</span> }
            });
            cell(name, reason.into_any())
        }
        Column::Error => error_cell(grid.ui, entry, mask),
        Column::Retries => cell(name, letter.retries.map(retries_badge).into_any()),
        Column::Status => status_cell(grid.ui, entry),
        Column::Age => age_cell(grid, name, letter.identity.failed_at),
        Column::SourceId => text_cell(name, &mask.field("sourceId", letter.source_id.as_deref().unwrap_or_default())),
        _ => text_cell(name, &catalog.cell_text(entry.slot, column).unwrap_or_default()),
    }
}

fn error_cell(ui: Ui, entry: &LetterView, mask: &Mask) -> AnyView {
    let (letter, name) = (&entry.letter, Column::Error.name());
    let Some(error) = letter.error.as_deref() else {
        let text = if letter.is_error_unread { "Not read yet" } else { "No error text" };
        return cell(name, view! { <span class="muted">{text}</span> }.into_any());
    };
    if shows_differences(ui)
        && let Some(text) = differences(entry, mask)
    {
        return text_cell("error differs", &text);
    }
    let line = headline(error);
    let has_code = letter.code.or(entry.cause.fingerprint.status).is_some();
    let class = entry.cause.fingerprint.class.as_deref().filter(|_| !has_code);
    // The class has its own column.
    let message = class.and_then(|class| line.strip_prefix(class)?.strip_prefix(": ")).unwrap_or(line);
    text_cell(name, &mask.excerpt(error, message, LONGEST_TEXT))
}

fn status_cell(ui: Ui, LetterView { letter, status, .. }: &LetterView) -> AnyView {
    let is_pending = *status == Status::Pending;
    let was_sent = ui.tools.get().is_some_and(|tools| is_pending && (tools.was_sent)(ui, letter));
    let sent = was_sent.then(|| view! { " "<small>"but sent"</small> });
    let expiry = letter.expires_at.filter(|_| is_pending && !was_sent).and_then(|at| expiry_note(ui, at));
    cell(Column::Status.name(), view! { {status.label()}{sent}{expiry} }.into_any())
}
