//! Whether a dead letter is worth replaying as it is, judged from its fingerprint.

mod kinds;
mod signs;

use kinds::{
    ABSENT, BUG, CONFLICT, CONTENDED, DENIED, DUPLICATE, INVALID, MIXED, QUOTA, SERVER_FAULT, THROTTLED, TIMEOUT,
    UNAVAILABLE, UNPAID, UNRECOGNISED,
};
use signs::{
    BRIEF_LIMITS, DOUBTS, LOAD, LONG_LIMITS, NEUTRAL_UNDER_LOAD, PERMANENT, Signs, TRANSIENT, UNPAID_LIMITS, WEAK,
};

use super::fingerprint::{Fingerprint, Piece};
use crate::domain::letter::Category;

/// A category, why it was chosen, and what to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diagnosis {
    pub category: Category,
    /// A short clause: "the target timed out".
    pub reason: &'static str,
    pub advice: &'static str,
}

/// An error's words outrank its status. Conflicting signs give Unknown, because a wrong replay or discard costs more
/// than having the operator look.
pub fn diagnose(fingerprint: &Fingerprint) -> Diagnosis {
    let text = searchable(fingerprint);
    // From Java's collections, this class means a bug. With a status, it is a service reporting a lost race.
    if fingerprint.status.is_none() && fingerprint.class.as_deref() == Some("ConcurrentModificationException") {
        return BUG;
    }
    match weigh(&text, fingerprint.status) {
        diagnosis if diagnosis.category == Category::Permanent && has_any(&text.replace('_', " "), DOUBTS) => MIXED,
        diagnosis => diagnosis,
    }
}

fn weigh(text: &str, status: Option<u16>) -> Diagnosis {
    let squeezed: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
    let load = find(LOAD, &squeezed).or((status == Some(429) || text.contains("(429)")).then_some(THROTTLED));
    if let Some(diagnosis) = diagnose_limit(&squeezed, load) {
        return diagnosis;
    }
    if let Some(load) = load {
        let said = NEUTRAL_UNDER_LOAD.split('|').fold(text.to_owned(), |text, echo| text.replace(echo, " "));
        let is_doubtful = find(PERMANENT, &said).is_some()
            || find(WEAK, &said).is_some_and(|sign| sign != INVALID)
            || matches!(status, Some(401 | 402 | 404 | 410))
            || (status.is_none() && has_mail_status(&said, b'5'));
        return if is_doubtful { MIXED } else { load };
    }
    let permanent = find(PERMANENT, text);
    let transient_sign = find(TRANSIENT, text).filter(|_| !is_out_of_use(text));
    let refusal = |diagnosis| if transient_sign.is_some() { MIXED } else { diagnosis };
    let transient = match status {
        Some(401 | 403 | 407) => return refusal(DENIED),
        Some(404 | 410) => return refusal(ABSENT),
        Some(409) if is_bare_conflict(text) => return DUPLICATE,
        Some(409 | 412) => return refusal(permanent.unwrap_or(CONFLICT)),
        Some(408 | 504 | 522 | 524) => Some(TIMEOUT),
        Some(423 | 425) if is_out_of_use(text) => return MIXED,
        Some(423 | 425) => Some(CONTENDED),
        Some(502 | 503 | 521 | 523 | 529) => Some(UNAVAILABLE),
        Some(499) => return transient_sign.unwrap_or(UNRECOGNISED),
        Some(400..500) => return refusal(permanent.unwrap_or(INVALID)),
        None if has_mail_status(text, b'4') => return UNAVAILABLE,
        None if has_mail_status(text, b'5') => return permanent.unwrap_or(INVALID),
        _ => transient_sign,
    };
    let weak = find(WEAK, text);
    match (permanent, transient) {
        (_, None) if weak == Some(BUG) => BUG,
        (Some(_), Some(_)) => MIXED,
        (None, Some(_)) if weak.is_some() => MIXED,
        (Some(diagnosis), None) | (None, Some(diagnosis)) => diagnosis,
        (None, None) if status.is_some_and(|status| status >= 500) => SERVER_FAULT,
        (None, None) => weak.unwrap_or(UNRECOGNISED),
    }
}

fn has_any(text: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| text.contains(phrase))
}

fn find(signs: Signs, text: &str) -> Option<Diagnosis> {
    signs.iter().find(|(phrases, _)| has_any(text, phrases)).map(|(_, diagnosis)| **diagnosis)
}

/// A conflict that comes with no words of its own is most often a record that was sent twice.
fn is_bare_conflict(text: &str) -> bool {
    const STATUS_WORDS: &str = "http httperror client error conflict for url request failed with status code response";
    let prose = text.split(' ').filter(|word| !word.contains('/'));
    let mut words = prose.flat_map(|word| word.split(|c: char| !c.is_alphabetic()));
    words.all(|word| word.is_empty() || STATUS_WORDS.split(' ').any(|known| known == word))
}

/// Tells apart limits that lift in a second, next month, or only when someone pays.
fn diagnose_limit(squeezed: &str, load: Option<Diagnosis>) -> Option<Diagnosis> {
    let is_throttled = load == Some(THROTTLED);
    let is_used_up =
        squeezed.contains("quota") && has_any(squeezed, "exceed|exhaust|reached|usedup|overquota|insufficient");
    if !is_throttled && !is_used_up {
        return None;
    }
    let is_brief = has_any(squeezed, BRIEF_LIMITS);
    if has_any(squeezed, UNPAID_LIMITS) {
        Some(if is_brief { MIXED } else { UNPAID })
    } else if has_any(squeezed, LONG_LIMITS) || (is_used_up && !is_brief) {
        Some(QUOTA)
    } else {
        (!is_throttled).then_some(THROTTLED)
    }
}

/// A mailbox that is unavailable or an account that is locked may well stay so, unlike a service or a row.
fn is_out_of_use(text: &str) -> bool {
    const LASTING_THINGS: &str = "mailbox|product|item|sku|coupon|feature|username|in this region|in this country";
    // These count only next to "unavailable": in "tenant acme: search is unavailable", the tenant is not what is down.
    const OWNERS: &str = "shop|account|tenant|merchant|subscription|organization|workspace";
    if let Some((subject, _)) = text.split_once("is locked") {
        return has_any(subject, "account|user|card|period|invoice") && !has_any(subject, "database|table|row");
    }
    let Some((subject, rest)) = text.split_once("unavailable") else { return false };
    let neighbours = [
        subject.split_whitespace().rfind(|word| *word != "is"),
        rest.strip_prefix(' ').and_then(|rest| rest.split([' ', ':', '.']).next()),
    ];
    find(TRANSIENT, text) == Some(UNAVAILABLE)
        && !has_any(subject, "service|server|temporarily")
        && (LASTING_THINGS.split('|').any(|thing| subject.contains(thing) || rest.trim_start().starts_with(thing))
            || OWNERS.split('|').any(|owner| neighbours.contains(&Some(owner))))
}

/// The class and the pattern in lower case, without quoted names: a column called "timeout" is no timeout.
fn searchable(fingerprint: &Fingerprint) -> String {
    let mut text = [" ", fingerprint.class.as_deref().unwrap_or_default()].concat();
    for piece in fingerprint.pieces() {
        let Piece::Text(piece) = piece else { continue };
        for word in piece.split(' ').filter(|word| word.matches(['\'', '"']).count() < 2) {
            text.push(' ');
            text.push_str(word);
        }
    }
    text.make_ascii_lowercase();
    text
}

/// SMTP says itself whether a failure will pass (`4.7.0`) or last (`5.1.1`).
fn has_mail_status(text: &str, kind: u8) -> bool {
    text.as_bytes().windows(5).enumerate().any(|(at, code)| {
        matches!(*code, [b' ' | b'\'' | b'-', first, b'.', b'0'..=b'7', b'.'] if first == kind)
            && !text[..at].ends_with("version")
    })
}
