//! The full error, with its stack frames folded.

use leptos::prelude::*;

use crate::browser::locale::counted;
use crate::domain::cause::fingerprint::is_frame;
use crate::domain::letter::Letter;
use crate::ui::Ui;
use crate::ui::widgets::button;

/// Laying out more text than this stalls the page. Copy has all of it.
const LONGEST_SHOWN: usize = 30_000;

pub fn section(ui: Ui, letter: &Letter, is_recalled: bool) -> AnyView {
    let letter = letter.unfolded();
    let texts = StoredValue::new([letter.error.clone(), letter.stack.clone()]);
    let joined = move |most_bytes: usize| {
        texts
            .read_value()
            .iter()
            .flatten()
            .map(|text| &text[..text.floor_char_boundary(most_bytes)])
            .collect::<Vec<_>>()
            .join("\n")
    };
    let masked =
        move |text: &str| Some(ui.console().config().mask.text(text).into_owned()).filter(|masked| masked != text);
    // Twice what is shown, so that a secret that straddles the cut is still masked.
    let start = joined(2 * LONGEST_SHOWN);
    let masked_start = masked(&start);
    let absence = match &letter.error {
        _ if is_recalled => Some("This letter has left the queue, and the audit log keeps no error text."),
        None if letter.is_error_unread => Some("Reading the error…"),
        None => Some(ui.session().profile().missing_error),
        Some(_) => None,
    };
    let (has_secrets, is_revealed) = (masked_start.is_some(), RwSignal::new(false));
    let copy = move || {
        let exact = joined(usize::MAX);
        let masked = if is_revealed.get_untracked() { None } else { masked(&exact) };
        ui.copy(exact, masked);
    };
    let reveal =
        move || (has_secrets && !is_revealed.get()).then(|| button("quiet", "Reveal", move || is_revealed.set(true)));
    let content = move || blocks(masked_start.as_ref().filter(|_| !is_revealed.get()).unwrap_or(&start));
    view! {
        <div class="heading"><h3>"Error"</h3><div class="end">{reveal}{button("quiet", "Copy error", copy)}</div></div>
        <div class="error" tabindex="0" role="group" aria-label="Error">
            {absence.map(|absence| view! { <p class="muted">{absence}</p> })}
            {content}
        </div>
    }
    .into_any()
}

pub fn blocks(text: &str) -> Vec<AnyView> {
    let shown = &text[..text.floor_char_boundary(LONGEST_SHOWN)];
    let lines: Vec<(bool, &str)> = shown.lines().map(|line| (is_frame(line), line)).collect();
    let block = |lines: &[(bool, &str)]| {
        let text = view! { <pre dir="auto">{lines.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n")}</pre> };
        if lines[0].0 {
            view! { <details><summary>{counted(lines.len(), "stack frame", "stack frames")}</summary>{text}</details> }
                .into_any()
        } else {
            text.into_any()
        }
    };
    let cut = (shown.len() < text.len())
        .then(|| view! { <p class="muted">"The rest is too long to show. Copy has all of it."</p> }.into_any());
    lines.chunk_by(|a, b| a.0 == b.0).map(block).chain(cut).collect()
}
