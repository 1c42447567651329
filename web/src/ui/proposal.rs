//! A proposed mapping in the connection check: the letters as it reads them, a choice for each field, and its text.

use leptos::prelude::*;

use super::Ui;
use super::widgets::{button, select};
use crate::backend::Proposal;
use crate::domain::letter::FetchedLetter;
use crate::domain::text::Text;

const LETTERS_SHOWN: usize = 4;
const LONGEST_CELL: usize = 120;
const NONE: &str = "(none)";
const ADVICE: &str = "If these letters look right, save the configuration as config.json. Replay and discard are \
                      never guessed: add them yourself.";

pub fn section(ui: Ui, proposed: Proposal) -> AnyView {
    let (fields, pointers) = (proposed.fields.clone(), proposed.pointers.clone());
    let proposal = RwSignal::new(proposed);
    let choice = |(field, chosen): (&'static str, Option<String>)| {
        let options = [NONE.to_owned()].into_iter().chain(pointers.clone()).map(|pointer| (pointer.clone(), pointer));
        let choose =
            move |pointer: String| proposal.write().choose(field, Some(pointer).filter(|pointer| pointer != NONE));
        view! {
            <label>
                <code>{field}</code>
                {select(field, options.collect(), chosen.as_deref().unwrap_or(NONE), Box::new(choose))}
            </label>
        }
        .into_any()
    };
    let copy = move || ui.copy(proposal.read_untracked().configuration(), None);
    let preview = move || match proposal.read().preview() {
        Ok(letters) => table(ui, &letters),
        Err(problem) => view! { <p class="note danger">{problem}</p> }.into_any(),
    };
    view! {
        <div class="heading">
            <h3>"Proposed mapping"</h3>
            <div class="end">{button("primary", "Copy configuration", copy)}</div>
        </div>
        <p class="muted">{ADVICE}</p>
        {preview}
        <div class="choices">{fields.into_iter().map(choice).collect::<Vec<_>>()}</div>
        <details class="exchange">
            <summary>"config.json"</summary>
            <pre>{move || proposal.read().configuration()}</pre>
        </details>
    }
    .into_any()
}

fn table(ui: Ui, letters: &[FetchedLetter]) -> AnyView {
    let console = ui.console();
    let mask = &console.config().mask;
    let row = |FetchedLetter { letter, payload, .. }: &FetchedLetter| {
        let masked = |text: Option<&Text>| text.map(|text| mask.text(text).into_owned()).unwrap_or_default();
        let cells = [
            masked(Some(&letter.identity.id)),
            masked(Some(&letter.identity.queue)),
            masked(letter.kind.as_ref()),
            masked(letter.error.as_ref()),
            ui.exact_time(letter.identity.failed_at),
            payload.as_ref().map(|payload| mask.json(payload).into_owned()).unwrap_or_default(),
        ];
        let cell = |text: String| {
            view! { <td dir="auto">{text[..text.floor_char_boundary(LONGEST_CELL)].to_owned()}</td> }.into_any()
        };
        view! { <tr>{Vec::from(cells.map(cell))}</tr> }.into_any()
    };
    let headings =
        ["Id", "Queue", "Type", "Error", "Failed", "Payload"].map(|heading| view! { <th>{heading}</th> }.into_any());
    view! {
        <table class="preview" aria-label="The first letters">
            <thead><tr>{Vec::from(headings)}</tr></thead>
            <tbody>{letters.iter().take(LETTERS_SHOWN).map(row).collect::<Vec<_>>()}</tbody>
        </table>
    }
    .into_any()
}
