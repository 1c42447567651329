//! A group's row, and the labels of its columns.

use std::fmt::Write;

use leptos::prelude::*;

use super::Grid;
use super::cells::{age_cell, cell, label, text_cell, tick_all_label, tick_cell};
use crate::browser::locale::{Precision, number};
use crate::domain::inventory::Facet;
use crate::domain::list::{Badge, GroupColumn, GroupKey, Row, Summary, TREND_BARS};
use crate::domain::text::Choice;
use crate::ui::widgets::{badge, category_badge, cause_text};

const TREND_HEIGHT: u32 = 18;

pub fn labels(grid: Grid) -> Vec<AnyView> {
    let ui = grid.ui;
    let sort = ui.catalog().arrangement().group_sort;
    let mut labels = vec![tick_all_label(grid)];
    for &(column, name, text) in GroupColumn::ALL {
        if column == GroupColumn::LastHour {
            labels.push(label("trend", "Trend".into(), None, None));
        }
        let is_text = matches!(column, GroupColumn::Category | GroupColumn::Cause | GroupColumn::Destination);
        let text = if column == GroupColumn::Destination { ui.label_of(Facet::Queue) } else { text.into() };
        let on_click = move || ui.go(|location| location.arrangement.group_sort = sort.after_click(column));
        labels.push(label(
            name,
            text,
            (sort.column == column).then_some(is_text == sort.is_reversed),
            Some(Box::new(on_click)),
        ));
    }
    labels
}

pub fn cells(grid: Grid, key: GroupKey) -> Vec<AnyView> {
    let ui = grid.ui;
    let Some(summary) = ui.catalog().with_rows(|rows| Some(rows.group(key)?.summary.clone())) else {
        return Vec::new();
    };
    let hour = key.hour.map(|hour| badge("accent", ui.time(hour, Precision::DayAndHour)));
    let title = summary.cause.as_deref().map_or_else(
        || view! { <span class="cause class" dir="auto">{summary.title.clone()}</span> }.into_any(),
        cause_text,
    );
    let merged = summary.cause.as_ref().and_then(|cause| cause.merger.as_ref()).map(|_| badge("neutral", "Merged"));
    let trend = summary.badge.map(|earned| badge("warning", if earned == Badge::New { "New" } else { "Rising" }));
    vec![
        tick_cell(grid, Row::Group(key), format!("Select the group {}", summary.describe())),
        cell("count", number(summary.count).into_any()),
        cell("category", summary.category.map_or_else(|| badge("plain", "Mixed"), category_badge)),
        cell("cause", [hour, Some(title), merged, trend].into_iter().flatten().collect::<Vec<_>>().into_any()),
        text_cell("destination", summary.destination.as_deref().unwrap_or("several")),
        cell("trend", sparkline(&summary)),
        cell("last-hour", number(summary.last_hour).into_any()),
        age_cell(grid, "first-seen", summary.first_seen),
        age_cell(grid, "last-seen", summary.last_seen),
    ]
}

fn sparkline(summary: &Summary) -> AnyView {
    let tallest = summary.trend.iter().max().copied().unwrap_or(0).max(1);
    let mut path = String::new();
    for (position, count) in summary.trend.iter().enumerate() {
        let height = 1 + (count * (TREND_HEIGHT - 1)).div_ceil(tallest);
        _ = write!(path, "M{} {TREND_HEIGHT}v-{height}h4v{height}z", position * 5);
    }
    let tone = summary.category.map_or("neutral", |category| ["transient", "danger", "neutral"][category as usize]);
    view! { <svg class="sparkline" aria-hidden="true" viewBox=format!("0 0 {} {TREND_HEIGHT}", TREND_BARS * 5)><path class=tone d=path /></svg> }.into_any()
}
