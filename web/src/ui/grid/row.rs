//! One row of the list: where it stands, and what a screen reader is told of it.

use leptos::attr::custom::custom_attribute;
use leptos::html::Div;
use leptos::prelude::*;

use super::{Grid, ROW_PX, group, letter};
use crate::domain::list::{Row, Rows, Ticks};
use crate::ui::widgets::px;
use crate::ui::{details, effect, unsubscribe_on_cleanup};

#[derive(Clone, Default, PartialEq)]
struct Placement {
    index: usize,
    top_px: f64,
    height_px: f64,
    is_pinned: bool,
    has_cursor: bool,
}

#[derive(Clone, PartialEq)]
struct State {
    level: Option<&'static str>,
    is_expanded: Option<bool>,
    is_selected: bool,
    /// Its details are open.
    is_current: bool,
}

pub fn view(grid: Grid, row: Row) -> AnyView {
    let (ui, cursor, node) = (grid.ui, grid.cursor, NodeRef::<Div>::new());
    let placement = Memo::new(move |last| placement(grid, row, last));
    let state = Memo::new(move |_| state(grid, row));
    let has_cursor = Memo::new(move |_| placement.read().has_cursor);
    effect(move || {
        if has_cursor.get()
            && ui.list_wants_focus.get()
            && let Some(node) = node.get()
        {
            cursor.take_focus(&node);
        }
    });
    let (class, cells) = match row {
        Row::Group(key) => ("row group", redrawn(Box::new(move || group::cells(grid, key)))),
        Row::Summary(key) => ("row overview", ui.with_tools(move |tools| (tools.group_summary)(grid, key))),
        Row::Labels(_) => ("row labels", redrawn(Box::new(move || letter::labels(grid, false)))),
        Row::Letter(slot) => ("row letter", redrawn(Box::new(move || letter::cells(grid, slot)))),
    };
    view! {
        <div
            role="row"
            class=move || if placement.read().is_pinned { "row group pinned" } else { class }
            node_ref=node
            style:top=move || px(placement.read().top_px)
            style:height=move || px(placement.read().height_px)
            tabindex=move || if has_cursor.get() { "0" } else { "-1" }
            aria-rowindex=move || (placement.read().index + 2).to_string()
            {..custom_attribute("aria-level", move || state.read().level)}
            aria-expanded=move || state.read().is_expanded.map(|is_open| is_open.to_string())
            aria-selected=move || state.with(|state| state.level.map(|_| state.is_selected.to_string()))
            aria-current=move || state.read().is_current.then_some("true")
            on:focusin=move |_| cursor.on_focus(row)
            on:click=move |_| cursor.activate(row)
        >
            {cells}
        </div>
    }
    .into_any()
}

/// A row that is about to be removed stays where it `last` was.
fn placement(grid: Grid, row: Row, last: Option<&Placement>) -> Placement {
    unsubscribe_on_cleanup();
    let placed = grid.placed.read().iter().find(|(placed, _)| *placed == row).map(|(_, index)| *index);
    let (index, catalog) = (placed.or(last.map(|last| last.index)).unwrap_or(0), grid.ui.catalog());
    let is_pinned = grid.pinned.get() == Some(row);
    Placement {
        index,
        top_px: if is_pinned { 0.0 } else { grid.viewport.scroll(catalog.with_rows(Rows::count)).row_top_px(index) },
        height_px: ROW_PX * catalog.with_rows(|rows| rows.height_of(row)) as f64,
        is_pinned,
        has_cursor: grid.cursor.at.get().is_some_and(|(at, _)| at == row),
    }
}

fn state(grid: Grid, row: Row) -> State {
    unsubscribe_on_cleanup();
    let catalog = grid.ui.catalog();
    let (level, is_expanded) = match row {
        Row::Group(key) => (Some("1"), Some(catalog.with_rows(|rows| rows.is_open(key)))),
        Row::Letter(_) => (Some(if catalog.with_rows(Rows::is_flat) { "1" } else { "2" }), None),
        Row::Summary(_) | Row::Labels(_) => (None, None),
    };
    State {
        level,
        is_expanded,
        is_selected: catalog.ticks(row) == Ticks::All,
        is_current: matches!(row, Row::Letter(slot) if details::open_slot(grid.ui) == Some(slot)),
    }
}

/// Cells that follow the signals that they read.
fn redrawn(cells: Box<dyn Fn() -> Vec<AnyView> + Send>) -> AnyView {
    let draw = move || {
        unsubscribe_on_cleanup();
        cells()
    };
    draw.into_any()
}
