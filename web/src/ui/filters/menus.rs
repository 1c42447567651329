//! A menu for each field, with its values and the counts that the other filters leave.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use rustc_hash::FxHashMap;

use crate::app::Platform;
use crate::browser::locale::number;
use crate::domain::format::time::{Millis, to_iso_at};
use crate::domain::inventory::{Facet, PayloadColumn};
use crate::domain::letter::{Action, Category};
use crate::domain::query::{Field, Query};
use crate::domain::text::{Needle, Text, natural, sorted};
use crate::ui::tools::Tools;
use crate::ui::widgets::{action_button, button, category_tone, close_overlay, menu, text_field};
use crate::ui::{Ui, acting};

const MOST_VALUES_SHOWN: usize = 100;
const MOST_VALUES_UNSEARCHED: usize = 12;
const RARER_FACETS: [Facet; 4] = [Facet::Code, Facet::Source, Facet::Target, Facet::Handler];
const SPANS: [(&str, &str); 5] = [
    ("15m", "Last 15 minutes"),
    ("1h", "Last hour"),
    ("6h", "Last 6 hours"),
    ("24h", "Last 24 hours"),
    ("7d", "Last 7 days"),
];

pub fn facet_menus(ui: Ui) -> AnyView {
    let is_filled = move |facet| ui.catalog().has_values(facet);
    let menu_of = |facet: Facet| {
        let is_offered = Memo::new(move |_| facet == Facet::Queue || is_filled(facet));
        let build = move || menu(ui, ui.label_of(facet), move |tools| (tools.values_menu)(ui, facet));
        (move || is_offered.get().then(build)).into_any()
    };
    let rarer = Memo::new(move |_| RARER_FACETS.into_iter().filter(|facet| is_filled(*facet)).collect::<Vec<_>>());
    let section = move |tools: &Tools, facet| {
        view! { <p class="muted">{ui.label_of(facet)}</p> {(tools.values_menu)(ui, facet)} }.into_any()
    };
    let sections =
        move |tools: &Tools| rarer.get().into_iter().map(|facet| section(tools, facet)).collect::<Vec<_>>().into_any();
    let more = move || menu(ui, "More".into(), sections);
    let time = menu(ui, "Time".into(), move |tools| (tools.time_menu)(ui));
    let has_more = Memo::new(move |_| !rarer.read().is_empty());
    let menus = Vec::from([Facet::Queue, Facet::Type, Facet::Class, Facet::Status].map(menu_of));
    let columns = Memo::new(move |_| ui.catalog().payload_columns());
    let column_menu =
        move |column: PayloadColumn| menu(ui, column.name.clone(), move |tools| (tools.column_menu)(ui, &column));
    view! {
        {menus}
        {move || columns.get().into_iter().map(column_menu).collect::<Vec<_>>()}
        {time}
        {move || has_more.get().then(more)}
    }
    .into_any()
}

/// How the query spells the value, if it asks for it. Letter case is forgiven, unless it tells two values apart.
fn wanted_as(ui: Ui, facet: Facet, value: &str) -> Option<String> {
    let names_another = |wanted: &str| ui.catalog().has_value(facet, wanted);
    let means_it = |wanted: &&str| *wanted == value || (wanted.eq_ignore_ascii_case(value) && !names_another(wanted));
    ui.query().wanted(&Field::Facet(facet)).into_iter().find(means_it).map(String::from)
}

fn toggle(ui: Ui, facet: Facet, value: &str) {
    let spelling = untrack(|| wanted_as(ui, facet, value));
    ui.edit_query(|query| query.toggle(&Field::Facet(facet), spelling.as_deref().unwrap_or(value)));
}

pub fn values_menu(ui: Ui, facet: Facet) -> AnyView {
    let narrowing = RwSignal::new(String::new());
    // The order is fixed when the menu opens, so that live counts do not move an item from under the pointer.
    let first_order: Vec<Text> = ui.catalog().values_of(facet).into_iter().map(|(value, _)| value).collect();
    let finder = (first_order.len() > MOST_VALUES_UNSEARCHED)
        .then(|| text_field("text", "Narrow the values", "Narrow…", narrowing));
    let ranks: FxHashMap<Text, usize> = first_order.into_iter().zip(0..).collect();
    let items = move || {
        let needle = Needle::new(&narrowing.read());
        let rank = |value: &Text| ranks.get(value).copied().unwrap_or(usize::MAX);
        let values =
            sorted(ui.catalog().values_of(facet), |a, b| rank(&a.0).cmp(&rank(&b.0)).then_with(|| natural(&a.0, &b.0)));
        let shown = values.into_iter().filter(|(value, _)| needle.is_in(value)).take(MOST_VALUES_SHOWN);
        shown.map(|(value, count)| item(ui, facet, value, count)).collect::<Vec<_>>()
    };
    view! { {finder} {items} {(facet == Facet::Queue).then(|| purge_buttons(ui))} }.into_any()
}

fn item(ui: Ui, facet: Facet, value: Text, count: usize) -> AnyView {
    let (label, is_checked) = (value.to_string(), wanted_as(ui, facet, &value).is_some());
    value_item(
        label,
        if facet == Facet::Status { "capital" } else { "" },
        count,
        is_checked,
        Box::new(move || toggle(ui, facet, &value)),
    )
}

pub(super) fn value_item(
    label: String,
    class: &'static str,
    count: usize,
    is_checked: bool,
    toggle: Box<dyn Fn()>,
) -> AnyView {
    view! {
        <label class="item">
            <input type="checkbox" prop:checked=is_checked on:change=move |_| toggle() />
            <span class=class dir="auto">{label}</span>
            " "
            <span class="muted">{number(count)}</span>
        </label>
    }
    .into_any()
}

fn purge_buttons(ui: Ui) -> Vec<AnyView> {
    let session = ui.session();
    let button = |name: Text| {
        let (label, capability) =
            (format!("Purge {}…", session.purge_name(&name)), session.allows_in(Action::Purge, &name));
        action_button("item danger", label, capability, move || acting::purge(ui, name.clone()))
    };
    let queues = session.loader.queues();
    queues
        .iter()
        .filter(|queue| queue.purge.is_some() && queue.count != Some(0))
        .map(|queue| button(queue.name.clone()))
        .collect()
}

pub fn category_chips(ui: Ui) -> Vec<AnyView> {
    let counts = ui.catalog().values_of(Facet::Category);
    let chip = |category: Category| {
        let tone = category_tone(category);
        let name = category.label().to_ascii_lowercase();
        let count = counts.iter().find(|(value, _)| **value == name).map_or(0, |(_, count)| *count);
        let is_pressed = wanted_as(ui, Facet::Category, &name).is_some().to_string();
        let toggle = move |_| toggle(ui, Facet::Category, &name);
        view! {
            <button type="button" class=format!("pill {tone}") aria-pressed=is_pressed on:click=toggle>
                {format!("{} {}", category.label(), number(count))}
            </button>
        }
        .into_any()
    };
    Category::ALL.into_iter().map(chip).collect()
}

pub fn time_menu(ui: Ui) -> AnyView {
    let moment = ui.browser().moment();
    let period = untrack(|| ui.query()).period(moment);
    let [since, until] = [period.start, period.end].map(|end| {
        let is_given = end != Millis::MIN && end != Millis::MAX;
        RwSignal::new(if is_given {
            to_iso_at(end, (moment.zone)(end))[.."2027-01-02T07:00".len()].into()
        } else {
            String::new()
        })
    });
    let problem = RwSignal::new(None);
    let choose = move |since: String, until: String| {
        close_overlay(ui);
        set_period(ui, since, until);
    };
    let spans = SPANS
        .iter()
        .chain(&[("", "Any time")])
        .map(|(span, label)| button("item", *label, move || choose((*span).into(), String::new())));
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let query = period_query(Query::default(), since.get_untracked(), until.get_untracked()).with_offsets(moment);
        let [since, until] = [Field::Since, Field::Until].map(|field| query.wanted(&field).concat());
        match query.check_period(moment) {
            Ok(()) => choose(since, until),
            Err(reason) => problem.set(Some(reason)),
        }
    };
    view! {
        {spans.collect::<Vec<_>>()}
        <form class="form" on:submit=submit>
            <span>"Since"</span>{text_field("datetime-local", "Since", "", since)}
            <span>"Until"</span>{text_field("datetime-local", "Until", "", until)}
            <span></span><button>"Apply"</button>
        </form>
        {move || problem.get().map(|problem| view! { <p class="note warning" role="alert">{problem}</p> })}
    }
    .into_any()
}

/// An empty end is an open one.
pub fn set_period(ui: Ui, since: String, until: String) {
    ui.edit_query(|query| *query = period_query(query.clone(), since, until));
}

fn period_query(mut query: Query, since: String, until: String) -> Query {
    for (field, value) in [(Field::Since, since), (Field::Until, until)] {
        query.set(&field, if value.is_empty() { Vec::new() } else { vec![value] });
    }
    query
}
