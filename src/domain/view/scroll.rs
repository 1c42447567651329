//! From a scroll position to rows and back, for lists taller than a browser lets an element be.

use std::ops::Range;

/// Browsers cap an element's height, some at under 15 million pixels, and lower still when zoomed.
const TALLEST_SPACER_PX: f64 = 6_000_000.0;
const SPARE_ROWS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scroll {
    pub rows: usize,
    pub row_px: f64,
    pub viewport_px: f64,
    pub top_px: f64,
}

impl Scroll {
    pub fn spacer_px(self) -> f64 {
        self.content_px().min(TALLEST_SPACER_PX)
    }

    /// How far into the rows the viewport begins.
    pub fn offset_px(self) -> f64 {
        self.clamped_top_px() * self.stretch()
    }

    /// The rows to draw.
    pub fn window(self) -> Range<usize> {
        let end = ((self.offset_px() + self.viewport_px) / self.row_px) as usize + 1 + SPARE_ROWS;
        self.first_visible().saturating_sub(SPARE_ROWS)..end.min(self.rows)
    }

    pub fn first_visible(self) -> usize {
        (self.offset_px() / self.row_px) as usize
    }

    /// Where a row stands within the spacer.
    pub fn row_top_px(self, index: usize) -> f64 {
        index as f64 * self.row_px - self.offset_px() + self.clamped_top_px()
    }

    /// The scroll position at which the viewport begins `offset_px` into the rows.
    pub fn top_for(self, offset_px: f64) -> f64 {
        offset_px.max(0.0) / self.stretch()
    }

    /// The nearest scroll position that shows the whole row, if this one does not.
    pub fn top_showing(self, index: usize) -> Option<f64> {
        let row_top = index as f64 * self.row_px;
        if row_top < self.offset_px() {
            Some(self.top_for(row_top).floor())
        } else if row_top + self.row_px > self.offset_px() + self.viewport_px {
            Some(self.top_for(row_top + self.row_px - self.viewport_px).ceil())
        } else {
            None
        }
    }

    fn content_px(self) -> f64 {
        self.rows as f64 * self.row_px
    }

    fn clamped_top_px(self) -> f64 {
        self.top_px.min(self.spacer_px() - self.viewport_px).max(0.0)
    }

    /// Pixels of rows for each pixel scrolled.
    fn stretch(self) -> f64 {
        if self.content_px() <= TALLEST_SPACER_PX {
            return 1.0;
        }
        (self.content_px() - self.viewport_px) / (TALLEST_SPACER_PX - self.viewport_px)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_row_of_any_list_can_be_brought_into_view(rows in 1..2_000_000_usize, share in 0.0..=1.0_f64, top_px in 0.0..7e6) {
            let index = ((rows - 1) as f64 * share).round() as usize;
            let before = Scroll { rows, row_px: 36.0, viewport_px: 600.0, top_px };
            let scroll = Scroll { top_px: before.top_showing(index).unwrap_or(top_px), ..before };
            let in_viewport = scroll.row_top_px(index) - scroll.clamped_top_px();
            prop_assert!(scroll.window().contains(&index) && scroll.window().len() < 40);
            prop_assert!((-0.01..=564.01).contains(&in_viewport), "{in_viewport}");
        }
    }
}
