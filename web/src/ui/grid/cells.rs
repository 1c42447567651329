//! Cells that rows of every kind use.

use leptos::ev::MouseEvent;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::Grid;
use super::cursor::focus_in_place;
use crate::app::ListCommand;
use crate::browser::locale;
use crate::domain::format::time::Millis;
use crate::domain::list::{Row, Ticks};
use crate::ui::unsubscribe_on_cleanup;
use crate::ui::widgets::named_button;

/// A cell shows one line, and a megabyte in the page would slow every frame.
pub const LONGEST_TEXT: usize = 400;

/// `column` names its width in the stylesheet.
pub fn cell(column: &str, content: AnyView) -> AnyView {
    titled_cell(column, content, None)
}

pub fn text_cell(column: &str, text: &str) -> AnyView {
    let text = text[..text.floor_char_boundary(LONGEST_TEXT)].to_owned();
    titled_cell(column, text.clone().into_any(), Some(text))
}

pub fn age_cell(grid: Grid, column: &str, moment: Option<Millis>) -> AnyView {
    let age = move || {
        unsubscribe_on_cleanup();
        locale::age(moment, grid.ui.now.get())
    };
    titled_cell(column, age.into_any(), Some(grid.ui.exact_time(moment)))
}

fn titled_cell(column: &str, content: AnyView, title: Option<String>) -> AnyView {
    view! { <div role="gridcell" class=format!("cell c-{column}") title=title>{content}</div> }.into_any()
}

fn tick_box(name: String, ticks: Ticks, on_click: Box<dyn Fn(MouseEvent)>) -> AnyView {
    // The label makes the whole cell the target, and keeps a near miss from opening the row.
    view! {
        <label on:click=|event| event.stop_propagation()>
            <input
                type="checkbox"
                aria-label=name
                disabled=ticks == Ticks::Impossible
                prop:checked=ticks == Ticks::All
                prop:indeterminate=ticks == Ticks::Some
                on:click=on_click
            />
        </label>
    }
    .into_any()
}

pub fn tick_cell(grid: Grid, row: Row, name: String) -> AnyView {
    let ticks = grid.ui.catalog().ticks(row);
    let tick = move |event: MouseEvent| {
        grid.cursor.tick(row, event.shift_key());
        // Chromium may scroll back to a checkbox that has the focus, just after it was clicked.
        if event.detail() > 0
            && let Ok(Some(row)) = event_target::<Element>(&event).closest(".row")
        {
            focus_in_place(row.unchecked_ref());
        }
    };
    cell("tick", tick_box(name, ticks, Box::new(tick)))
}

pub fn tick_all_label(grid: Grid) -> AnyView {
    let ui = grid.ui;
    let counts = ui.catalog().counts();
    let ticks = Ticks::of(counts.selected, counts.matching_pending);
    let tick = move |_| ui.change_list(ListCommand::SelectMatching(ticks != Ticks::All));
    view! { <div role="columnheader" class="cell c-tick">{tick_box("Select all".into(), ticks, Box::new(tick))}</div> }
        .into_any()
}

/// `is_descending` is `None` for a column that the list is not sorted by.
pub fn label(column: &str, text: String, is_descending: Option<bool>, on_click: Option<Box<dyn Fn()>>) -> AnyView {
    let order = is_descending.map(|is_descending| if is_descending { "descending" } else { "ascending" });
    let content = match on_click {
        Some(on_click) => named_button("sort", format!("Sort by {text}"), text, on_click),
        None => text.into_any(),
    };
    view! { <div role="columnheader" class=format!("cell c-{column}") aria-sort=order>{content}</div> }.into_any()
}
