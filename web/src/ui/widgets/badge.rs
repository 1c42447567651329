//! Small labels. Each has its word, so colour is never the only signal.

use leptos::prelude::*;

use crate::browser::locale;
use crate::domain::cause::Cause;
use crate::domain::cause::fingerprint::Piece;
use crate::domain::letter::{Action, Category, Status};
use crate::domain::run::Outcome;

/// `tone` is one of `neutral`, `accent`, `transient`, `danger`, `warning` and `success`.
pub fn badge(tone: &str, text: impl Into<String>) -> AnyView {
    span(format!("badge {tone}"), text.into())
}

fn span(class: String, text: String) -> AnyView {
    view! { <span class=class>{text}</span> }.into_any()
}

pub fn category_tone(category: Category) -> &'static str {
    ["transient", "danger", "neutral"][category as usize]
}

pub fn category_badge(category: Category) -> AnyView {
    badge(category_tone(category), category.label())
}

pub fn status_badge(status: Status) -> AnyView {
    badge(["neutral", "accent", "warning"][status as usize], status.label())
}

pub fn retries_badge(retries: u32) -> AnyView {
    let tone = match retries {
        0..3 => "plain",
        3..5 => "warning",
        5.. => "danger",
    };
    badge(tone, if retries == 0 { "No retry".into() } else { locale::counted(retries as usize, "attempt", "attempts") })
}

pub fn outcome_tone(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Succeeded => "success",
        Outcome::FailedAgain | Outcome::FailedOtherwise | Outcome::Refused => "danger",
        Outcome::Queued | Outcome::Untracked | Outcome::Sending => "transient",
        Outcome::Unknown | Outcome::Skipped => "warning",
        Outcome::NotSent => "neutral",
    }
}

pub fn outcome_badge(outcome: Outcome, action: Action) -> AnyView {
    badge(outcome_tone(outcome), outcome.label_in(action))
}

/// The class in bold, then the message with its variable parts as placeholders.
pub fn cause_text(cause: &Cause) -> AnyView {
    let fingerprint = &cause.fingerprint;
    // A status that the backend gave apart from the text is all that tells two such causes apart.
    let code = fingerprint.status.map(|code| code.to_string()).filter(|code| !fingerprint.pattern.contains(code));
    // `connect ECONNREFUSED` names its class itself.
    let own_class =
        fingerprint.class.as_deref().filter(|class| fingerprint.pattern.split([' ', ':']).any(|word| word == *class));
    let heading = fingerprint.class.iter().filter(|_| own_class.is_none()).chain(&code);
    let mut parts: Vec<_> = heading.map(|word| span("class".into(), format!("{word} "))).collect();
    for piece in cause.pieces() {
        let (text, style) = match piece {
            Piece::Text(text) => (text, ""),
            Piece::Placeholder(name) => (name, "placeholder"),
        };
        let named = own_class.and_then(|class| text.split_once(class).map(|(before, after)| (before, class, after)));
        let (before, class, after) = named.unwrap_or((text, "", ""));
        let spans =
            [(style, before), ("class", class), (style, after)].into_iter().filter(|(_, text)| !text.is_empty());
        parts.extend(spans.map(|(style, text)| span(style.into(), text.into())));
    }
    if parts.is_empty() {
        parts.push(span("muted".into(), cause.describe()));
    }
    view! { <span class="cause" dir="auto" title=cause.describe()>{parts}</span> }.into_any()
}
