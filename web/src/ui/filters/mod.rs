//! Ways of narrowing the list. Each of them only edits the query in the location.

mod column;
mod findings;
mod histogram;
mod menus;
mod search;
mod views;

use leptos::prelude::*;

use super::Ui;
use super::widgets::menu;

pub use column::column_menu;
pub use findings::{findings, handled};
pub use histogram::filter_to_bars;
pub use menus::{time_menu, values_menu};
pub use search::suggestions;
pub use views::views_menu;

pub fn filters(ui: Ui) -> AnyView {
    view! {
        <div class="filters">
            {search::search(ui)}
            <div class="findings" aria-live="polite">{ui.with_tools(move |tools| (tools.findings)(ui))}</div>
            <div class="menus">
                {menus::facet_menus(ui)}
                {menu(ui, "Views".into(), move |tools| (tools.views_menu)(ui))}
                <div class="end">{move || menus::category_chips(ui)}</div>
            </div>
            {histogram::histogram(ui)}
        </div>
    }
    .into_any()
}
