//! What there is to say about a search besides its matches.

use leptos::prelude::*;

use crate::browser::locale::{counted, number};
use crate::domain::inventory::Facet;
use crate::domain::letter::Status;
use crate::domain::query::{Field, Findings, IdReport};
use crate::ui::Ui;
use crate::ui::widgets::button;

const MOST_IDS_SHOWN: usize = 30;
const MOST_PROBLEMS_SHOWN: usize = 5;

pub fn findings(ui: Ui) -> AnyView {
    // Until all is loaded, a value that seems mistyped may only be on a later page.
    let findings = Memo::new(move |_| ui.coverage().is_loaded.then(|| ui.catalog().findings()));
    let notes = move || {
        let Findings { problems, ids, .. } = findings.get().unwrap_or_default();
        let problem = |problem| view! { <p class="note warning">{problem}</p> }.into_any();
        problems.into_iter().take(MOST_PROBLEMS_SHOWN).map(problem).chain(about_ids(ui, ids)).collect::<Vec<_>>()
    };
    notes.into_any()
}

fn about_ids(ui: Ui, IdReport { absent, hidden, handled, in_payloads, ambiguous }: IdReport) -> Vec<AnyView> {
    let in_payloads = in_payloads.map(|(count, path)| {
        let text = format!("{} found in payloads, as payload.{path}.", counted(count, "id was", "ids were"));
        view! { <p class="note neutral">{text}</p> }.into_any()
    });
    let ambiguous = ambiguous.map(|(count, path)| {
        let text = format!(
            "{} also in other letters' payloads. The list has the letters with these ids. ",
            counted(count, "value is", "values are")
        );
        let (label, field) = (format!("Search payload.{path} instead"), Field::Payload(path.to_string()));
        let switch = move || {
            ui.edit_query(|query| {
                query
                    .terms
                    .iter_mut()
                    .filter(|term| term.field == Field::Id && !term.is_negated)
                    .for_each(|term| term.field = field.clone())
            })
        };
        view! { <p class="note warning">{text}{button("link", label, switch)}</p> }.into_any()
    });
    let lists =
        [(absent, "not found"), (hidden, "hidden by another filter"), (handled, "already replayed or discarded")];
    lists.into_iter().filter_map(|(ids, fate)| id_list(ui, ids, fate)).chain(in_payloads).chain(ambiguous).collect()
}

fn id_list(ui: Ui, ids: Vec<String>, fate: &str) -> Option<AnyView> {
    let shown = ids.get(..ids.len().clamp(1, MOST_IDS_SHOWN))?.join(", ");
    let more = if ids.len() > MOST_IDS_SHOWN { ", …" } else { "" };
    let text = format!("{} {fate}: {shown}{more} ", counted(ids.len(), "id", "ids"));
    let copy =
        button("link", if ids.len() == 1 { "Copy it" } else { "Copy them" }, move || ui.copy(ids.join("\n"), None));
    Some(view! { <p class="note warning">{text}{copy}</p> }.into_any())
}

/// Someone who looks for a message by its id or its text also wants to know that it has been dealt with.
/// It stands in the count's line, since a line of its own would push the list down after each replay.
pub fn handled(ui: Ui) -> AnyView {
    let status = Field::Facet(Facet::Status);
    let count = Memo::new(move |_| {
        let terms = ui.query().terms;
        let seeks_a_message =
            terms.iter().any(|term| matches!(term.field, Field::Id | Field::Text) && !term.is_negated);
        let is_wanted = seeks_a_message && !terms.iter().any(|term| term.field == status);
        if is_wanted { ui.catalog().counts().handled } else { 0 }
    });
    let include = move || {
        let statuses = Status::ALL.map(|status| status.label().to_ascii_lowercase());
        ui.edit_query(|query| query.set(&Field::Facet(Facet::Status), statuses.into()));
    };
    let note = move || {
        (count.get() > 0).then(|| button("link", format!("Include {} no longer pending", number(count.get())), include))
    };
    note.into_any()
}
