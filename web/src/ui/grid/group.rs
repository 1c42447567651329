//! A group's row, and the labels of its columns.

use std::fmt::Write;

use leptos::prelude::*;

use super::Grid;
use super::cells::{age_cell, cell, label, text_cell, tick_all_label, tick_cell};
use crate::browser::locale::{self, Precision, number};
use crate::domain::inventory::{Breakdown, Facet, FieldValue, PayloadColumn};
use crate::domain::list::{GroupColumn, GroupKey, Row, Rows, Summary, TREND_BARS};
use crate::domain::text::Choice;
use crate::ui::Ui;
use crate::ui::widgets::{badge, category_badge, cause_text};

const TREND_HEIGHT: u32 = 18;

pub fn labels(grid: Grid) -> Vec<AnyView> {
    let ui = grid.ui;
    let sort = ui.catalog().arrangement().group_sort;
    let mut labels = vec![tick_all_label(grid)];
    for &(column, name, text) in GroupColumn::ALL {
        if column == GroupColumn::LastHour {
            labels.extend(
                ui.catalog().payload_columns().into_iter().map(|column| label("payload", column.name, None, None)),
            );
            let span = ui.catalog().histogram().zoom.span();
            labels.push(label(
                "trend",
                span.map_or_else(|| "Trend".into(), |span| format!("Last {}", locale::span(span))),
                None,
                None,
            ));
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
    let news = ui.tools.get().map(|tools| (tools.group_badges)(ui, &summary)).unwrap_or_default();
    let (is_failing, tallest) =
        (summary.rate(ui.now.get_untracked()).is_some(), ui.catalog().with_rows(Rows::tallest_trend));
    let mut cells = vec![
        tick_cell(grid, Row::Group(key), format!("Select the group {}", summary.describe())),
        cell("count", number(summary.count).into_any()),
        cell("category", summary.category.map_or_else(|| badge("plain", "Mixed"), category_badge)),
        cell("cause", [hour, Some(title), merged].into_iter().flatten().chain(news).collect::<Vec<_>>().into_any()),
        text_cell("destination", summary.destination.as_deref().unwrap_or("several")),
    ];
    cells.extend(ui.catalog().payload_columns().iter().map(|column| text_cell("payload", &values_in(ui, key, column))));
    cells.extend([
        cell("trend", sparkline(&summary, tallest.max(1), is_failing)),
        cell(if is_failing { "last-hour failing" } else { "last-hour" }, number(summary.last_hour).into_any()),
        age_cell(grid, "first-seen", summary.first_seen),
        age_cell(grid, if is_failing { "last-seen failing" } else { "last-seen" }, summary.last_seen),
    ]);
    cells
}

/// The one value that all of the group has, or how many it has.
fn values_in(ui: Ui, key: GroupKey, column: &PayloadColumn) -> String {
    match ui.catalog().breakdown(key, &column.path, 1) {
        Breakdown { values, distinct: 1, absent: 0, unread: 0 } => values[0].0.to_string(),
        Breakdown { distinct: 0, unread, .. } => {
            if unread > 0 { FieldValue::Unread } else { FieldValue::Absent }.label().into()
        }
        Breakdown { distinct, unread, .. } => {
            format!("{}{}", if unread > 0 { "≥ " } else { "" }, locale::distinct_values(distinct, &column.name))
        }
    }
}

fn sparkline(summary: &Summary, tallest: u32, is_failing: bool) -> AnyView {
    let mut path = String::new();
    for (position, count) in summary.trend.iter().enumerate() {
        let height = 1 + (count * (TREND_HEIGHT - 1)).div_ceil(tallest);
        _ = write!(path, "M{} {TREND_HEIGHT}v-{height}h4v{height}z", position * 5);
    }
    let tone = if is_failing {
        summary.category.map_or("warning", |category| ["transient", "danger", "warning"][category as usize])
    } else {
        "quiet"
    };
    view! {
        <svg class="sparkline" aria-hidden="true" viewBox=format!("0 0 {} {TREND_HEIGHT}", TREND_BARS * 5)>
            <path class=tone d=path />
        </svg>
    }
    .into_any()
}
