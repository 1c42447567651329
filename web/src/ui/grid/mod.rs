//! The treegrid. Rows are keyed by what they show, not by their place, so a click cannot land on a letter that moved
//! under it.

mod cells;
mod cursor;
mod group;
mod letter;
mod place;
mod row;
mod summary;

use leptos::prelude::*;

use self::cursor::Cursor;
use super::widgets::{Viewport, px};
use super::{Ui, effect};
use crate::domain::list::{Grouping, Row, Rows};
use crate::domain::text::{Choice, sorted};

pub use summary::{badges as group_badges, cell as group_summary};

/// As in the stylesheet.
const ROW_PX: f64 = 36.0;
const HEADER_PX: f64 = 32.0;

#[derive(Clone, Copy)]
pub struct Grid {
    ui: Ui,
    viewport: Viewport,
    cursor: Cursor,
    /// The rows in the page, with their indexes: those on screen, and the cursor's wherever it is.
    placed: Memo<Vec<(Row, usize)>>,
    /// The group whose row stays at the top while its letters scroll.
    pinned: Memo<Option<Row>>,
    analyses: summary::Analyses,
    aim: StoredValue<letter::Aim>,
}

pub fn grid(ui: Ui) -> AnyView {
    let viewport = Viewport::new(ROW_PX, HEADER_PX);
    let cursor = Cursor::new(ui, viewport);
    let pinned = Memo::new(move |_| {
        ui.catalog().with_rows(|rows| {
            let top = viewport.scroll(rows.count()).first_visible();
            let is_inside = !rows.is_flat() && matches!(rows.at(top), Some(Row::Labels(_) | Row::Letter(_)));
            rows.group_at(top).filter(|_| is_inside).map(|group| Row::Group(group.summary.key))
        })
    });
    let placed = Memo::new(move |_| {
        let (at, pinned) = (cursor.at.get(), pinned.get());
        ui.catalog().with_rows(|rows| {
            let kept = at.map(|(_, index)| index).into_iter().chain(pinned.and_then(|row| rows.index_of(row)));
            let indexes = sorted(viewport.scroll(rows.count()).window().chain(kept).collect(), Ord::cmp);
            let mut placed: Vec<_> = indexes.into_iter().filter_map(|index| rows.placed_at(index)).collect();
            placed.dedup();
            placed
        })
    });
    let grid = Grid {
        ui,
        viewport,
        cursor,
        placed,
        pinned,
        analyses: summary::Analyses::default(),
        aim: StoredValue::default(),
    };
    let is_scrolled = Memo::new(move |_| viewport.scroll(usize::MAX >> 8).top_px > 0.0);
    effect(move || ui.is_scrolled.set(is_scrolled.get()));
    on_cleanup(move || _ = ui.is_scrolled.try_set(false));
    let count = move || ui.catalog().with_rows(Rows::count);
    // The labels that stay at the top are those of the row just under them.
    let is_over_letters = Memo::new(move |_| pinned.get().is_some() || ui.catalog().with_rows(Rows::is_flat));
    let header = move || if is_over_letters.get() { letter::labels(grid, true) } else { group::labels(grid) };
    let is_by_cause = move || ui.location.read().arrangement.group_name() == Grouping::Cause.name();
    let rows = move || {
        cursor.hold_focus();
        placed.get()
    };
    let on_scroll = move |_| {
        viewport.measure();
        cursor.note_place();
    };
    view! {
        <div
            class=move || if is_by_cause() { "scroller grid by-cause" } else { "scroller grid" }
            role="treegrid"
            aria-label="Dead letters"
            aria-multiselectable="true"
            aria-rowcount=move || (count() + 1).to_string()
            node_ref=viewport.node
            style:--spacer=move || px(viewport.scroll(count()).spacer_px())
            on:scroll=on_scroll
            on:wheel=move |_| cursor.place.give_up()
            on:pointerdown=move |_| cursor.place.give_up()
            on:keydown=move |event| cursor.on_key(&event)
        >
            <div role="rowgroup" class=move || if pinned.get().is_some() { "head lowered" } else { "head" }>
                <div role="row" class="row labels" aria-rowindex="1">{header}</div>
            </div>
            <div role="rowgroup" class="spacer">
                <For each=rows key=|(row, _)| *row children=move |(row, _)| row::view(grid, row) />
            </div>
        </div>
    }
    .into_any()
}
