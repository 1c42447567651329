//! The menu of a payload column.

use leptos::prelude::*;

use super::menus::value_item;
use crate::browser::locale::number;
use crate::domain::inventory::{Breakdown, FieldValue, PayloadColumn};
use crate::domain::query::Field;
use crate::domain::text::{Needle, Text};
use crate::ui::Ui;
use crate::ui::widgets::{button, close_overlay, text_field};

const MOST_SHOWN: usize = 100;
/// Rarer values than these are found by the search box.
const MOST_NARROWED: usize = 2000;

pub fn column_menu(ui: Ui, column: &PayloadColumn) -> AnyView {
    let (path, narrowing) = (StoredValue::new(column.path.clone()), RwSignal::new(String::new()));
    // As they are when the menu opens, so that live counts do not move an item from under the pointer.
    let Breakdown { values, distinct, absent, unread } = ui.session().catalog.values_at(&column.path, MOST_NARROWED);
    let rest = [
        ("rarer values", distinct - values.len()),
        (FieldValue::Absent.label(), absent),
        (FieldValue::Unread.label(), unread),
    ];
    let rest = rest
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .map(|(label, count)| view! { <p class="muted">{format!("{label} {}", number(count))}</p> }.into_any());
    let items = move || {
        let (needle, field, query) = (Needle::new(&narrowing.read()), Field::Payload(path.get_value()), ui.query());
        let item = |(value, count): &(Text, usize)| {
            let (is_checked, field, toggled) = (query.wanted(&field).contains(&&**value), field.clone(), value.clone());
            value_item(
                value.to_string(),
                "",
                *count,
                is_checked,
                Box::new(move || ui.edit_query(|query| query.toggle(&field, &toggled))),
            )
        };
        values.iter().filter(|(value, _)| needle.is_in(value)).take(MOST_SHOWN).map(item).collect::<Vec<_>>()
    };
    let remove = move || {
        close_overlay(ui);
        ui.go(|location| location.arrangement.columns.retain(|added| *added != *path.read_value()));
    };
    let is_added = ui.location.read_untracked().arrangement.columns.contains(&column.path);
    view! {
        {text_field("text", "Narrow the values", "Narrow…", narrowing)}
        {is_added.then(|| button("item", "Remove this column", remove))}
        {items}
        {rest.collect::<Vec<_>>()}
    }
    .into_any()
}
