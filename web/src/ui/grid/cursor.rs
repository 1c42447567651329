//! The operator's place in the list: the row with the focus and the scroll position, kept through every refresh.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use web_sys::{Element, FocusOptions, HtmlElement};

use super::place::PlaceKeeper;
use crate::app::ListCommand;
use crate::domain::inventory::Slot;
use crate::domain::list::{Row, Rows, Ticks};
use crate::ui::widgets::Viewport;
use crate::ui::{Ui, details, effect};

const MOST_SUCCESSORS: usize = 20;

#[derive(Clone, Copy)]
pub struct Cursor {
    ui: Ui,
    viewport: Viewport,
    pub place: PlaceKeeper,
    /// The row, and its index.
    pub at: RwSignal<Option<(Row, usize)>>,
    /// Where a range begins: the row that was last ticked.
    range_start: StoredValue<Option<Row>>,
    /// The rows on screen, and how far below the viewport's top each was.
    landmarks: StoredValue<Vec<(Row, f64)>>,
    /// The rows after the cursor. If its own row goes, it moves to the first of these that is left.
    successors: StoredValue<Vec<Row>>,
    /// Until a row has had the focus, the cursor stays on whichever is first.
    had_focus: StoredValue<bool>,
}

pub fn focus_in_place(node: &HtmlElement) {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    _ = node.focus_with_options(&options);
}

impl Cursor {
    pub fn new(ui: Ui, viewport: Viewport) -> Self {
        let (range_start, landmarks, successors, had_focus) = Default::default();
        let cursor = Self {
            ui,
            viewport,
            place: PlaceKeeper::new(ui),
            at: RwSignal::new(None),
            range_start,
            landmarks,
            successors,
            had_focus,
        };
        let mut earlier = None;
        effect(move || {
            let arrangement = ui.catalog().arrangement();
            untrack(|| if earlier.as_ref() == Some(&arrangement) { cursor.keep_place() } else { cursor.start_over() });
            earlier = Some(arrangement);
            if let Some(top) = cursor.place.advance() {
                untrack(|| cursor.scroll_to_top(top));
            }
        });
        // Scrolls to the open letter when the location names a new one, but not when that letter merely fails again.
        let mut shown = None;
        effect(move || {
            let named = ui.location.read().letter.clone();
            let slot = details::open_slot(ui).filter(|_| named != shown);
            shown = if slot.is_some() { named } else { shown.take().filter(|shown| Some(shown) == named.as_ref()) };
            slot.map(|slot| untrack(|| cursor.show_letter(slot)))
        });
        cursor
    }

    fn show_letter(self, slot: Slot) {
        let index = || self.with_rows(|rows| rows.index_of(Row::Letter(slot)));
        if index().is_none() {
            self.ui.change_list(ListCommand::OpenGroupOf(slot));
        }
        if let Some(index) = index() {
            self.move_to(index);
        }
    }

    fn scroll_to_top(self, index: usize) {
        let count = self.with_rows(Rows::count);
        self.viewport.scroll_to(count, self.viewport.scroll(count).top_for(index as f64 * super::ROW_PX));
        self.settle_on(index);
        self.note_place();
    }

    pub fn on_focus(self, row: Row) {
        self.had_focus.set_value(true);
        if self.at.get_untracked().is_none_or(|(at, _)| at != row)
            && let Some(index) = self.with_rows(|rows| rows.index_of(row))
        {
            self.settle_on(index);
        }
    }

    /// Before rows are moved or removed, which drops the focus if it is in one of them.
    pub fn hold_focus(self) {
        let grid = self.viewport.node.get_untracked();
        if grid.is_some_and(|grid| grid.query_selector(".spacer > :focus-within").is_ok_and(|row| row.is_some())) {
            self.ui.list_wants_focus.set(true);
        }
    }

    pub fn take_focus(self, node: &HtmlElement) {
        if node.matches(":focus-within") != Ok(true) {
            focus_in_place(node);
        }
        self.ui.list_wants_focus.set(false);
    }

    pub fn note_place(self) {
        self.place.note(untrack(|| self.viewport.scroll(self.with_rows(Rows::count))).first_visible());
        self.landmarks.set_value(self.with_rows(|rows| {
            let scroll = untrack(|| self.viewport.scroll(rows.count()));
            let on_screen = (scroll.first_visible()..scroll.window().end).filter(|_| scroll.top_px > 0.0);
            on_screen
                .filter_map(|index| rows.placed_at(index))
                .map(|(row, index)| (row, index as f64 * scroll.row_px - scroll.offset_px()))
                .collect()
        }));
    }

    /// A click, or Enter.
    pub fn activate(self, row: Row) {
        match row {
            Row::Group(key) => {
                // The row of a group that is closed from far down among its letters would be left far above.
                self.with_rows(|rows| rows.index_of(row)).into_iter().for_each(|index| self.move_to(index));
                self.ui.change_list(ListCommand::ToggleGroup(key));
            }
            Row::Letter(slot) => details::open(self.ui, slot),
            Row::Summary(_) | Row::Labels(_) => {}
        }
    }

    /// Ticks or unticks a row, or with `is_range` every row from the one last ticked.
    pub fn tick(self, row: Row, is_range: bool) {
        let from = self.range_start.get_value().filter(|_| is_range);
        self.range_start.set_value(Some(row));
        self.ui.change_list(ListCommand::Tick { from, row, is_selected: self.ui.catalog().ticks(row) != Ticks::All });
    }

    pub fn on_key(self, event: &KeyboardEvent) {
        let Some((row, index)) = self.at.get_untracked() else { return };
        self.place.give_up();
        let target: Element = event_target(event);
        if target.matches("select") == Ok(true) {
            return;
        }
        let next = index + self.with_rows(|rows| rows.height_of(row));
        let is_on_row = target.matches(".spacer > .row") == Ok(true);
        let (count, is_open) =
            self.with_rows(|rows| (rows.count(), matches!(row, Row::Group(key) if rows.is_open(key))));
        let page = (untrack(|| self.viewport.scroll(count)).viewport_px / super::ROW_PX) as usize;
        let go = |index: usize| self.go(index.min(count.saturating_sub(1)), event.shift_key());
        let is_command = event.ctrl_key() || event.meta_key();
        match event.key().as_str() {
            "a" if is_command => self.ui.change_list(ListCommand::SelectMatching(true)),
            "Home" => go(0),
            "End" => go(count),
            _ if is_command || event.alt_key() => return,
            "ArrowDown" | "j" | "J" => go(next),
            "ArrowUp" | "k" | "K" => go(index.saturating_sub(1)),
            "PageDown" => go(index + page),
            "PageUp" => go(index.saturating_sub(page)),
            "ArrowRight" if matches!(row, Row::Group(_)) && !is_open => self.activate(row),
            "ArrowRight" if is_open => go(index + 1),
            "ArrowLeft" if is_open => self.activate(row),
            "ArrowLeft" => self
                .with_rows(|rows| rows.index_of(Row::Group(rows.group_at(index)?.summary.key)))
                .into_iter()
                .for_each(go),
            "Enter" if is_on_row => self.activate(row),
            " " if is_on_row => self.tick(row, event.shift_key()),
            "x" | "X" => self.tick(row, event.shift_key()),
            _ => return,
        }
        event.prevent_default();
    }

    fn go(self, index: usize, is_selecting: bool) {
        let from = self.at.get_untracked().map(|(row, _)| row);
        let Some(row) = self.with_rows(|rows| rows.at(index)) else { return };
        self.move_to(index);
        self.ui.list_wants_focus.set(true);
        if is_selecting {
            self.range_start.set_value(Some(row));
            self.ui.change_list(ListCommand::Tick { from, row, is_selected: true });
        } else if let Row::Letter(slot) = row
            && self.ui.location.read_untracked().letter.is_some()
        {
            details::open(self.ui, slot);
        }
    }

    fn move_to(self, index: usize) {
        self.settle_on(index);
        // A letter must also clear its group's row, which stays at the top.
        let is_under_a_group = self.with_rows(|rows| !rows.is_flat() && matches!(rows.at(index), Some(Row::Letter(_))));
        for index in [index, index - usize::from(is_under_a_group)] {
            self.viewport.show_row(self.with_rows(Rows::count), index);
        }
        self.note_place();
    }

    fn settle_on(self, index: usize) {
        let at = self.with_rows(|rows| rows.placed_at(index));
        self.successors.set_value(
            self.with_rows(|rows| (index + 1..=index + MOST_SUCCESSORS).filter_map(|next| rows.at(next)).collect()),
        );
        if at != self.at.get_untracked() {
            self.at.set(at);
        }
    }

    fn start_over(self) {
        self.place.begin();
        // Scrolling makes the browser lay the page out, so it is not asked for needlessly.
        if self.ui.is_scrolled.get_untracked() {
            self.viewport.scroll_to(self.with_rows(Rows::count), 0.0);
        }
        self.range_start.set_value(None);
        self.had_focus.set_value(false);
        self.move_to(0);
    }

    fn keep_place(self) {
        let count = self.with_rows(Rows::count);
        let scroll = self.viewport.scroll(count);
        let offset_of = |(row, below_top): &(Row, f64)| {
            Some(self.with_rows(|rows| rows.index_of(*row))? as f64 * scroll.row_px - below_top)
        };
        // Setting the position would cut a smooth scroll short, so it is set only if the rows have moved.
        if let Some(offset_px) = self.landmarks.get_value().iter().find_map(offset_of)
            && (offset_px - scroll.offset_px()).abs() >= 1.0
        {
            self.viewport.scroll_to(count, scroll.top_for(offset_px));
        }
        self.note_place();
        let was_at = self.at.get_untracked();
        let is_untouched = !self.had_focus.get_value() && was_at.is_none_or(|(_, index)| index == 0);
        let mut candidates =
            was_at.map(|(row, _)| row).into_iter().chain(self.successors.get_value()).filter(|_| !is_untouched);
        let survivor = candidates.find_map(|row| self.with_rows(|rows| rows.index_of(row)));
        self.settle_on(survivor.unwrap_or_else(|| was_at.map_or(0, |(_, index)| index).min(count.saturating_sub(1))));
    }

    fn with_rows<T>(self, read: impl FnOnce(&Rows) -> T) -> T {
        self.ui.session().catalog.with_rows(read)
    }
}
