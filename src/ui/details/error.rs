//! The full error, with its stack frames folded.

use std::borrow::Cow;

use leptos::prelude::*;

use crate::browser::locale::counted;
use crate::domain::cause::fingerprint::is_frame;
use crate::domain::letter::Letter;
use crate::ui::Ui;
use crate::ui::widgets::button;

/// Laying out more text than this stalls the page. Copy has all of it.
const LONGEST_SHOWN: usize = 30_000;

pub fn section(ui: Ui, letter: &Letter, is_recalled: bool) -> AnyView {
    let exact = [&letter.error, &letter.stack].into_iter().flatten().map(|text| &**text).collect::<Vec<_>>().join("\n");
    let masked = match ui.console().config().mask.text(&exact) {
        Cow::Owned(masked) => Some(masked),
        Cow::Borrowed(_) => None,
    };
    let absence = match &letter.error {
        _ if is_recalled => Some("This letter has left the queue, and the audit log keeps no error text."),
        None if letter.is_error_unread => Some("Reading the error…"),
        None => Some(ui.session().profile().missing_error),
        Some(_) => None,
    };
    let (texts, is_revealed) = (StoredValue::new((exact, masked)), RwSignal::new(false));
    let copy = move || {
        let (exact, masked) = texts.get_value();
        ui.copy(exact, masked.filter(|_| !is_revealed.get_untracked()));
    };
    let reveal = move || {
        (texts.read_value().1.is_some() && !is_revealed.get())
            .then(|| button("quiet", "Reveal", move || is_revealed.set(true)))
    };
    let content = move || {
        let (exact, masked) = &*texts.read_value();
        blocks(masked.as_ref().filter(|_| !is_revealed.get()).unwrap_or(exact))
    };
    view! {
        <div class="heading"><h3>"Error"</h3><div class="end">{reveal}{button("quiet", "Copy error", copy)}</div></div>
        <div class="error" tabindex="0" role="group" aria-label="Error">{absence.map(|absence| view! { <p class="muted">{absence}</p> })}{content}</div>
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
