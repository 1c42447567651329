//! A letter's row, and the labels of its columns.

use std::rc::Rc;

use leptos::ev::PointerEvent;
use leptos::prelude::*;

use super::Grid;
use super::cells::{age_cell, cell, label, text_cell, tick_all_label, tick_cell};
use crate::app::{Catalog, Chosen, LetterView};
use crate::browser::locale;
use crate::domain::cause::fingerprint::headline;
use crate::domain::format::time::{DAY, Millis};
use crate::domain::inventory::{Column, Facet, Slot};
use crate::domain::letter::{Restriction, Status};
use crate::domain::list::Row;
use crate::domain::text::Choice;
use crate::ui::widgets::{badge, category_badge, retries_badge};
use crate::ui::{Ui, acting};

/// Whose buttons the pointer last moved over.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Aim {
    #[default]
    Nowhere,
    At(Slot),
    /// It has been pressed on another letter's since, without moving.
    Missed,
}

pub fn labels(grid: Grid, is_header: bool) -> Vec<AnyView> {
    let ui = grid.ui;
    let (sort, columns) = (ui.catalog().arrangement().sort, ui.catalog().columns());
    let label_of = |column: Column| {
        let text = match column {
            Column::Queue => ui.label_of(Facet::Queue),
            Column::Type => ui.label_of(Facet::Type),
            _ => column.label().into(),
        };
        let on_click = move || ui.go(|location| location.arrangement.sort = sort.after_click(column));
        let is_descending = (column == Column::Retries) != sort.is_reversed;
        label(column.name(), text, (sort.column == column).then_some(is_descending), Some(Box::new(on_click)))
    };
    let first = if is_header { tick_all_label(grid) } else { cell("tick", ().into_any()) };
    std::iter::once(first)
        .chain(columns.into_iter().map(label_of))
        .chain([label("actions", "Actions".into(), None, None)])
        .collect()
}

pub fn cells(grid: Grid, slot: Slot) -> Vec<AnyView> {
    let catalog = grid.ui.catalog();
    let Some(entry) = catalog.letter(slot) else { return Vec::new() };
    let tick = tick_cell(grid, Row::Letter(slot), format!("Select {}", entry.letter.identity.id));
    let fields = catalog.columns().into_iter().map(|column| field(grid, column, &catalog, &entry));
    std::iter::once(tick).chain(fields).chain([actions(grid, &entry)]).collect()
}

/// A row's Replay asks nothing, unless its button came to lie under a pointer that had been put on another's.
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

/// Only when it is near. The details always have it.
fn expiry_note(ui: Ui, at: Millis) -> Option<AnyView> {
    let left = at - ui.now.get_untracked();
    let text = if left <= 0 { "expired".into() } else { format!("{} left", locale::span(left)) };
    (left < DAY)
        .then(|| view! { " "<small title=format!("Expires {}", ui.exact_time(Some(at)))>{text}</small> }.into_any())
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
            let route = letter.route().map(|route| view! { " "<small>{route}</small> });
            cell(name, view! { <span title=letter.identity.queue.to_string()>{letter.identity.queue.to_string()}</span>{route} }.into_any())
        }
        // Ids tend to differ at their ends, so the stylesheet cuts a long one at its start.
        Column::Id => cell(name, view! { <bdi title=letter.identity.id.to_string()>{letter.identity.id.to_string()}</bdi> }.into_any()),
        Column::Reason => {
let reason = letter.reason.as_deref().map(|reason| mask.text(reason).into_owned());
cell(name, reason.map(|reason| view! { <span class="badge neutral" title=reason.clone()>{reason.clone()}</span> }).into_any())
}
        Column::Error if letter.error.is_none() => {
            cell(name, view! { <span class="muted">{if letter.is_error_unread { "Not read yet" } else { "No error text" }}</span> }.into_any())
        }
        Column::Error => {
            let line = headline(letter.error.as_deref().unwrap_or_default());
            let has_code = letter.code.or(entry.cause.fingerprint.status).is_some();
let class = entry.cause.fingerprint.class.as_deref().filter(|_| !has_code);
            // The class has its own column.
            let message = class.and_then(|class| line.strip_prefix(class)?.strip_prefix(": ")).unwrap_or(line);
            text_cell(name, &mask.excerpt(letter.error.as_deref().unwrap_or_default(), message, 400))
        }
        Column::Retries => cell(name, letter.retries.map(retries_badge).into_any()),
        Column::Status => {
            let tools = grid.ui.tools.get().filter(|_| entry.status == Status::Pending);
            let sent = tools.filter(|tools| (tools.was_sent)(grid.ui, letter)).map(|_| view! { " "<small>"but sent"</small> });
            let expiry = letter.expires_at.filter(|_| entry.status == Status::Pending && sent.is_none());
            cell(name, view! { {entry.status.label()}{sent}{expiry.and_then(|at| expiry_note(grid.ui, at))} }.into_any())
        }
        Column::Age => age_cell(grid, name, letter.identity.failed_at),
        Column::SourceId => text_cell(name, &mask.field("sourceId", letter.source_id.as_deref().unwrap_or_default())),
        _ => text_cell(name, &catalog.cell_text(entry.slot, column).unwrap_or_default()),
    }
}
