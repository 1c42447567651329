//! Ways of narrowing the list. Each of them only edits the query in the location.

mod histogram;
mod menus;
mod search;
mod views;

use leptos::prelude::*;

pub use menus::{time_menu, values_menu};
pub use search::suggestions;
pub use views::views_menu;

use super::Ui;
use super::widgets::{button, menu};
use crate::browser::locale::counted;

const MOST_IDS_SHOWN: usize = 30;
const MOST_PROBLEMS_SHOWN: usize = 5;

pub fn filters(ui: Ui) -> AnyView {
    view! {
        <div class="filters">
            {search::search(ui)}
            {findings(ui)}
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

fn findings(ui: Ui) -> AnyView {
    // Until all is loaded, a value that seems mistyped may only be on a later page.
    let findings = Memo::new(move |_| {
        ui.connection.track();
        ui.triage(|triage| ui.session().coverage().is_loaded.then(|| triage.findings().clone())).unwrap_or_default()
    });
    let content = move || {
        let findings = findings.get();
        let missing = findings.ids_not_found;
        let problems = findings
            .problems
            .into_iter()
            .take(MOST_PROBLEMS_SHOWN)
            .map(|problem| view! { <p class="note warning">{problem}</p> }.into_any());
        let not_found = (!missing.is_empty()).then(|| {
            let (shown, more) = (missing[..missing.len().min(MOST_IDS_SHOWN)].join(", "), if missing.len() > MOST_IDS_SHOWN { ", …" } else { "" });
            let text = format!("{} not found: {shown}{more} ", counted(missing.len(), "id", "ids"));
            view! { <p class="note warning">{text}{button("link", "Copy them", move || ui.copy(missing.join("\n"), None))}</p> }.into_any()
        });
        problems.chain(not_found).collect::<Vec<_>>()
    };
    view! { <div class="findings" aria-live="polite">{content}</div> }.into_any()
}
