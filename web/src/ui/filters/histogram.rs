//! Failures over time, stacked by category. Dragging across it filters; the Time menu does the same by keyboard.

use std::fmt::Write as _;
use std::ops::Range;

use leptos::ev::PointerEvent;
use leptos::html::Div;
use leptos::prelude::*;

use super::menus::set_period;
use crate::browser::locale::{self, Precision, number, zone_offset};
use crate::domain::format::time::{DAY, HOUR, MINUTE, to_iso_at};
use crate::domain::list::{Histogram, Zoom};
use crate::domain::text::Choice;
use crate::ui::Ui;

/// In the drawing's own units, a bar is 10 wide and at most this tall.
const HEIGHT: u32 = 100;
const TICKS: usize = 4;

pub fn histogram(ui: Ui) -> AnyView {
    let histogram = Memo::new(move |_| ui.catalog().histogram());
    let area = NodeRef::<Div>::new();
    // The bars under the press and under the pointer, and the histogram that they were bars of.
    let drag = RwSignal::new(None::<(usize, usize, Histogram)>);
    let shown = Memo::new(move |_| drag.read().as_ref().map_or_else(|| histogram.get(), |(.., frozen)| frozen.clone()));
    let hovered = RwSignal::new(0);
    let bar_at = move |event: &PointerEvent| {
        let (bounds, bars) = (area.get_untracked()?.get_bounding_client_rect(), shown.read_untracked().bars.len());
        let bar = (f64::from(event.client_x()) - bounds.left()) / bounds.width() * bars as f64;
        Some((bar.max(0.0) as usize).min(bars.checked_sub(1)?))
    };
    let press = move |event: PointerEvent| {
        _ = area.get_untracked().map(|area| area.set_pointer_capture(event.pointer_id()));
        drag.set(bar_at(&event).filter(|_| event.button() == 0).map(|bar| (bar, bar, histogram.get_untracked())));
    };
    let moved = move |event: PointerEvent| {
        let bar = bar_at(&event).unwrap_or(0);
        hovered.set(bar);
        drag.update(|drag| drag.iter_mut().for_each(|drag| drag.1 = bar));
    };
    // On the click and not on the release, or a tap's click would land on whatever the filter has moved there.
    let release = move || {
        let Some((from, to, histogram)) = drag.write().take() else { return };
        let bars = from.min(to)..from.max(to) + 1;
        ui.when_tools_arrive(Box::new(move |tools| (tools.filter_to_bars)(ui, &histogram, bars)));
    };
    // A swipe ends in no click.
    let end_swipe = move |event: PointerEvent| {
        if event.pointer_type() != "mouse" && drag.read_untracked().as_ref().is_some_and(|(from, to, _)| from != to) {
            release();
        }
    };
    let brush = move || {
        drag.read()
            .as_ref()
            .map(|(from, to, _)| format!("M{} 0h{}V{HEIGHT}H{0}z", from.min(to) * 10, (from.abs_diff(*to) + 1) * 10))
    };
    let hint = move || {
        let histogram = shown.read();
        let count: u32 = histogram.bars.get(hovered.get())?.iter().sum();
        Some(format!(
            "{} from {}",
            number(count as usize),
            ui.time(histogram.start_of(hovered.get()), Precision::Exact)
        ))
    };
    let layer = move |category: usize| move || outline(&shown.read(), category);
    view! {
        <div class="chart">
            <span class="scale" aria-hidden="true">
                {move || Some(tallest(&shown.read())).filter(|most| *most > 0).map(|most| number(most as usize))}
            </span>
            <div
                class="histogram"
                role="img"
                aria-label="Histogram of failures over time. Drag across it to filter."
                title=hint
                node_ref=area
                on:pointerdown=press
                on:pointermove=moved
                on:click=move |_| release()
                on:pointerup=end_swipe
                on:pointercancel=move |_| drag.set(None)
            >
                <svg
                    viewBox=move || format!("0 0 {} {HEIGHT}", shown.read().bars.len().max(1) * 10)
                    preserveAspectRatio="none"
                >
                    <path class="transient" d=layer(0) />
                    <path class="danger" d=layer(1) />
                    <path class="neutral" d=layer(2) />
                    <path class="brush" d=brush />
                </svg>
            </div>
            <div class="ticks">{move || ticks(ui, &shown.read())}</div>
        </div>
    }
    .into_any()
}

pub fn filter_to_bars(ui: Ui, histogram: &Histogram, bars: Range<usize>) {
    let start_of = |bar| {
        let moment = histogram.start_of(bar);
        to_iso_at(moment, if ui.preferences.read_untracked().is_utc { 0 } else { zone_offset(moment) })
    };
    let until = if bars.end < histogram.bars.len() { start_of(bars.end) } else { String::new() };
    set_period(ui, start_of(bars.start), until);
}

/// One category's parts of all the bars, as a single path.
fn outline(histogram: &Histogram, category: usize) -> String {
    let tallest = u64::from(tallest(histogram).max(1));
    let height = |counts: &[u32]| (u64::from(counts.iter().sum::<u32>()) * u64::from(HEIGHT)).div_ceil(tallest);
    let mut path = String::new();
    for (position, bar) in histogram.bars.iter().enumerate().filter(|(_, bar)| bar[category] > 0) {
        let [bottom, top] = [category, category + 1].map(|end| u64::from(HEIGHT) - height(&bar[..end]));
        _ = write!(path, "M{} {bottom}V{top}h8V{bottom}z", position * 10 + 1);
    }
    path
}

fn tallest(histogram: &Histogram) -> u32 {
    histogram.bars.iter().map(|bar| bar.iter().sum()).max().unwrap_or(0)
}

fn zooms(ui: Ui, histogram: &Histogram) -> AnyView {
    let choice = |&(zoom, _, label): &(Zoom, &str, &str)| {
        let label =
            if zoom == Zoom::All { format!("{label} {}", locale::span(histogram.whole_span)) } else { label.into() };
        let choose = move |_| ui.adjust(|location| location.arrangement.zoom = zoom);
        view! {
            <button type="button" class="link" aria-pressed=(zoom == histogram.zoom).to_string() on:click=choose>
                {label}
            </button>
        }
        .into_any()
    };
    let offered: Vec<_> = Zoom::ALL[1..].iter().filter(|(zoom, ..)| zoom.span() < Some(histogram.whole_span)).collect();
    let choices: Vec<_> = offered.iter().copied().filter(|_| offered.len() > 1).map(choice).collect();
    view! {
        <span class="zooms" role="group" aria-label="Zoom">
            {format!("per {} ·", locale::span(histogram.bar_span))}
            {choices}
            " now"
        </span>
    }
    .into_any()
}

fn ticks(ui: Ui, histogram: &Histogram) -> Vec<AnyView> {
    let span = histogram.start_of(histogram.bars.len()) - histogram.start;
    let precision = match span {
        _ if span > 5 * DAY => Precision::Date,
        _ if span > 18 * HOUR => Precision::DayAndHour,
        _ if span > 10 * MINUTE => Precision::Clock,
        _ => Precision::Seconds,
    };
    let label = |tick| {
        view! { <span>{ui.time(histogram.start + span * tick as i64 / TICKS as i64, precision)}</span> }.into_any()
    };
    let has_letters = histogram.whole_span > 0 || tallest(histogram) > 0;
    (0..TICKS - 1).map(label).chain([zooms(ui, histogram)]).filter(|_| has_letters).collect()
}
