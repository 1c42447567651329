//! Small labels. Each has its word, so colour is never the only signal.

use leptos::prelude::*;

use crate::browser::locale;
use crate::domain::category::Category;
use crate::domain::causes::Cause;
use crate::domain::fingerprint::Piece;
use crate::domain::letter::Status;
use crate::domain::run::Outcome;

/// `tone` is one of `neutral`, `accent`, `transient`, `danger`, `warning` and `success`.
pub fn badge(tone: &str, text: impl Into<String>) -> AnyView {
    span(format!("badge {tone}"), text.into())
}

fn span(class: String, text: String) -> AnyView {
    view! { <span class=class>{text}</span> }.into_any()
}

pub fn category_badge(category: Category) -> AnyView {
    badge(["transient", "danger", "neutral"][category as usize], category.label())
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
    badge(tone, locale::counted(retries as usize, "retry", "retries"))
}

pub fn tone_of(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Succeeded => "success",
        Outcome::FailedAgain | Outcome::FailedOtherwise | Outcome::Refused => "danger",
        Outcome::Queued | Outcome::Sending => "transient",
        Outcome::Unknown | Outcome::Skipped => "warning",
        Outcome::NotSent => "neutral",
    }
}

pub fn outcome_badge(outcome: Outcome) -> AnyView {
    badge(tone_of(outcome), outcome.label())
}

/// The class in bold, then the message with its variable parts as placeholders.
pub fn cause_text(cause: &Cause) -> AnyView {
    let fingerprint = &cause.fingerprint;
    // A status that the backend gave apart from the text is all that tells two such causes apart.
    let code = fingerprint.status.map(|code| code.to_string()).filter(|code| !fingerprint.pattern.contains(code));
    let heading = fingerprint.class.iter().chain(&code).map(|word| span("class".into(), format!("{word} ")));
    let piece = |piece| match piece {
        Piece::Text(text) => span(String::new(), text.into()),
        Piece::Placeholder(name) => span("placeholder".into(), name.into()),
    };
    let mut parts: Vec<_> = heading.chain(fingerprint.pieces().map(piece)).collect();
    if parts.is_empty() {
        parts.push(span("muted".into(), cause.describe()));
    }
    view! { <span class="cause" dir="auto" title=cause.describe()>{parts}</span> }.into_any()
}
